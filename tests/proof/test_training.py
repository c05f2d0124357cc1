"""Real networks and iterators on what Python wrote."""

import numpy as np
import pytest

import dl4j_dataset as dl
import real_dl4j
from tests.proof.golden import path_of
from tests.proof.nd4j import PARTS, Nd4j, assert_same

pytestmark = pytest.mark.java
five_releases = pytest.mark.parametrize("release", real_dl4j.DL4J_RELEASES)
EXAMPLE_SHAPES = {"dense": (3,), "recurrent": (3, 5), "convolutional": (3, 4, 4)}


def two_branch_network(java, second):
    """A recurrent branch beside another, each from 3 channels to 2 classes, with the same parameters every time."""

    def configuration(name):
        return java[f"org.deeplearning4j.nn.conf.{name}"]

    activation = java["org.nd4j.linalg.activations.Activation"].valueOf
    loss = java["org.nd4j.linalg.lossfunctions.LossFunctions$LossFunction"].valueOf("MCXENT")
    input_type = configuration("inputs.InputType")
    graph = configuration("NeuralNetConfiguration$Builder")().seed(1).activation(activation("TANH")).graphBuilder()
    graph.addInputs(["in0", "in1"]).setOutputs(["out0", "out1"])
    input_types = []
    for index, kind in enumerate(["recurrent", second]):
        if kind == "recurrent":
            hidden = configuration("layers.LSTM$Builder")()
            input_types.append(input_type.recurrent(3))
        elif kind == "dense":
            hidden = configuration("layers.DenseLayer$Builder")()
            input_types.append(input_type.feedForward(3))
        else:
            hidden = configuration("layers.ConvolutionLayer$Builder")((2, 2))
            input_types.append(input_type.convolutional(4, 4, 3))
        if kind == "segmenting":
            output = configuration("layers.CnnLossLayer$Builder")(loss)
        else:
            output = configuration(f"layers.{'Rnn' if kind == 'recurrent' else ''}OutputLayer$Builder")(loss).nOut(2)
        graph.addLayer(f"hidden{index}", hidden.nOut(4).build(), [f"in{index}"])
        graph.addLayer(f"out{index}", output.activation(activation("SOFTMAX")).build(), [f"hidden{index}"])
    network = java["org.deeplearning4j.nn.graph.ComputationGraph"](graph.setInputTypes(input_types).build())
    network.init()
    return network


def parts_with_gaps(second):
    """Features, labels and their masks. Only the first branch has masks."""
    random = np.random.default_rng(0)
    features = [random.normal(size=(4, *EXAMPLE_SHAPES[kind])).astype("float32") for kind in ("recurrent", second)]
    per_step = np.eye(2, dtype="float32")[random.integers(0, 2, (4, 5))].transpose(0, 2, 1)
    mask = (np.arange(5) < np.array([[5], [2], [4], [3]])).astype("float32")
    return [features, [per_step, per_step if second == "recurrent" else per_step[:, :, 0]], [mask, None], [mask, None]]


def in_java(java, parts):
    return java.MultiDataSet(*(arrays and [*map(java.array, arrays)] for arrays in parts))


@five_releases
@pytest.mark.trains
def test_absent_masks_train_as_null_masks_do_in_a_fresh_jvm(release):
    # A JVM that has once saved a null mask would recognise Java's marker, and so hide the fault.
    with Nd4j(release) as java:

        def trained(second, multi):
            network = two_branch_network(java, second)
            untrained = java.numpy(network.params())
            network.fit(multi)
            assert not np.array_equal(java.numpy(network.params()), untrained)
            return java.numpy(network.params())

        for second in EXAMPLE_SHAPES:
            gaps = parts_with_gaps(second)
            for parts in (gaps, [*gaps[:2], None, gaps[3]], [*gaps[:2], None, None]):
                loaded = java.loaded(dl.MultiDataSet(*parts).to_bytes(release=release), multi=True)
                assert_same(trained(second, loaded), trained(second, in_java(java, parts)))

        if release != "0.9.1":
            images = parts_with_gaps("convolutional")
            images[0][1] = (images[0][1] > 0).astype("uint8")
            loaded = java.loaded(dl.MultiDataSet(*images).to_bytes(release=release), multi=True)
            assert_same(trained("convolutional", loaded), trained("convolutional", in_java(java, images)))

            images[1][1] = np.eye(4, dtype="float32")[np.zeros((4, 3, 3), int)].transpose(0, 3, 1, 2)
            loaded = java.loaded(dl.MultiDataSet(*images).to_bytes(release=release), multi=True)
            assert_same(trained("segmenting", loaded), trained("segmenting", in_java(java, images)))

            # The control: this JVM does take Java's own marker for a mask.
            marked = java.loaded(path_of(real_dl4j.LATEST, "null-mask").read_bytes(), multi=True)
            assert java.numpy(marked.getFeaturesMaskArray(1)).tolist() == [-1]


@pytest.mark.parametrize("release", [*real_dl4j.DL4J_RELEASES, *real_dl4j.ND4J_ONLY_RELEASES[1:]])
def test_the_marker_that_java_writes_for_a_null_mask_reads_as_none(java):
    parts = parts_with_gaps("dense")
    multi = dl.MultiDataSet.from_bytes(java.saved(in_java(java, parts)))
    assert_same([multi.features, multi.labels, multi.features_masks, multi.labels_masks], parts)


@pytest.fixture
def batches(tmp_path, release):
    """Twelve batches, so that dataset-10.bin sorts before dataset-2.bin, the last one short, over a longer run."""
    dataset = dl.DataSet.from_classes(np.arange(70).reshape(35, 2), ["a", "b", "c", "d", "e"] * 7)
    dl.save_batches(dataset, tmp_path / "batches", batch_size=2, release=release)
    dl.save_batches(dataset, tmp_path / "batches", batch_size=3, release=release, overwrite=True)
    return [[getattr(batch, part) for part in PARTS] for batch in dataset.batches(3)]


def drained(java, iterator):
    found = []
    while iterator.hasNext():
        found.append(java.parts(iterator.next()))
    return found


@five_releases
def test_existing_mini_batch_iterator_reads_a_folder(java, batches, tmp_path):
    folder = java["java.io.File"](str(tmp_path / "batches"))
    assert_same(drained(java, java["org.nd4j.linalg.dataset.ExistingMiniBatchDataSetIterator"](folder)), batches)


@pytest.mark.parametrize("release", real_dl4j.DL4J_RELEASES[1:])
def test_file_iterator_reads_a_folder(java, batches, tmp_path):
    folder = java["java.io.File"](str(tmp_path / "batches"))
    shuffled = drained(java, java["org.deeplearning4j.datasets.iterator.file.FileDataSetIterator"](folder))
    assert_same(sorted(shuffled, key=lambda parts: parts[0][0, 0]), batches)


@pytest.mark.parametrize("release", ["0.9.1", real_dl4j.LATEST])
@pytest.mark.trains
def test_the_example_learns(tmp_path, release):
    random = np.random.default_rng(0)
    classes = random.integers(0, 3, 160)
    # Far from zero, so that the example must standardize them.
    features = 5000 + 100 * (np.eye(3, 4)[classes] + random.normal(0, 0.2, (160, 4)))
    dataset = dl.DataSet.from_classes(features, classes)
    dl.save_batches(dataset[:100], tmp_path / "train", batch_size=32, release=release)
    dl.save_batches(dataset[100:], tmp_path / "test", batch_size=32, release=release)
    output = real_dl4j.run("example.TrainClassifier", tmp_path / "train", tmp_path / "test", release=release)
    assert float(output.splitlines()[-1].removeprefix("Test accuracy: ")) > 0.9
