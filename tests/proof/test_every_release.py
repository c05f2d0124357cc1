"""What may be written for a release, its real jars read right. What they would misread is refused."""

import os

import numpy as np
import pytest

import dl4j_dataset as dl
import real_dl4j
from dl4j_dataset._codec.releases import RELEASES
from tests.proof.cases import GROUPS, Array, Single, saved
from tests.proof.nd4j import PARTS, Nd4j, assert_same, check_each, since
from tests.proof.test_training import drained, parts_with_gaps

FURTHER = real_dl4j.OTHER_RELEASES if os.environ.get("DL4J_DATASET_ALL_RELEASES") else ()
ROWS = dl.DataSet(np.float32([[1, 5], [3, 9], [2, 7]]), np.float32([[1], [2], [3]]))


def test_each_release_that_can_be_named_has_jars_to_prove_it():
    assert set(RELEASES) == {*real_dl4j.DL4J_RELEASES, *real_dl4j.ND4J_ONLY_RELEASES, *real_dl4j.OTHER_RELEASES}


@pytest.fixture(scope="module", params=[*real_dl4j.ND4J_ONLY_RELEASES, *FURTHER])
def java(request):
    with Nd4j(request.param) as java:
        yield java


@pytest.mark.java
def test_arrays_are_read_right_or_refused(java):
    def check(case):
        try:
            data = saved(case.python(), java.release)
        except dl.FormatError:
            assert case.type not in ("FLOAT", "DOUBLE") or len(case.shape) < 2 or 0 in case.shape
            return
        java.use_type(case.type)
        assert np.array_equal(java.numpy(java.read(data)), case.python())

    check_each([case for case in GROUPS["types and ranks"] + GROUPS["axes of length 0"] if case.has_python_twin], check)
    java.use_type("FLOAT")


@pytest.mark.java
def test_a_dataset_has_the_bytes_that_java_writes(java):
    case = Single(Array((2, 3, 4), order="f"), Array((2, 2, 4)), Array((2, 4)), Array((2, 4)))
    assert saved(case.python(), java.release) == case.save_in_java(java)
    data = saved(case.python().replace(label_names=["a", "b"], metadata=["x", "y"]), java.release)
    case.check_java(java, data)
    if since("1.0.0-beta2", java.release):
        assert java.entries(java.loaded(data).getExampleMetaData()) == ["x", "y"]


@pytest.mark.java
def test_a_multi_dataset_and_a_folder(java, tmp_path):
    data = dl.MultiDataSet(*parts_with_gaps("dense")).to_bytes(java.release)
    ours = dl.MultiDataSet.from_bytes(data)
    expected = [ours.features, ours.labels, ours.features_masks, ours.labels_masks]
    assert_same(java.multi_parts(java.loaded(data, multi=True)), expected)
    dl.save_batches(ROWS, tmp_path / "out", 2, release=java.release)
    iterator = java["org.nd4j.linalg.dataset.ExistingMiniBatchDataSetIterator"]
    found = drained(java, iterator(java["java.io.File"](str(tmp_path / "out"))))
    assert_same(found, [[getattr(batch, part) for part in PARTS] for batch in ROWS.batches(2)])


@pytest.mark.java
@pytest.mark.parametrize(("kind", "first"), [("Standardize", "0.8.0"), ("MinMax", "0.8.0"), ("ImageScaler", "beta2")])
def test_a_normalizer_scales_alike_or_is_refused(java, kind, first):
    normalizer = getattr(dl.normalizers, kind)().fit(ROWS)
    if not since(first, java.release):
        with pytest.raises(dl.FormatError, match="cannot load"):
            normalizer.to_bytes(java.release)
        return
    serializer = java["org.nd4j.linalg.dataset.api.preprocessor.serializer.NormalizerSerializer"].getDefault()
    dataset = java.dataset(ROWS)
    serializer.restore(java["java.io.ByteArrayInputStream"](normalizer.to_bytes(java.release))).transform(dataset)
    assert java.numpy(dataset.getFeatures()) == pytest.approx(normalizer.transform(ROWS).features)


@pytest.mark.parametrize(("release", "shape"), [("alpha", (4, 1)), ("beta2", (4, 1, 1, 1))])
def test_an_image_input_gets_the_mask_that_its_release_trains_with(release, shape):
    data = dl.MultiDataSet(*parts_with_gaps("convolutional")).to_bytes(release)
    assert dl.MultiDataSet.from_bytes(data).features_masks[1].shape == shape


@pytest.mark.parametrize("release", ["0.7.2", "beta3", "beta6"])
def test_convert_offers_an_early_release_nothing_that_it_lacks(release, tmp_path):
    (path := tmp_path / "in.csv").write_text("x,y\n1,a\n2,b\n")
    result = dl.convert(path, tmp_path / "out", label="y", batch_size=1, release=release)
    assert "ExistingMiniBatchDataSetIterator" in result.java
    assert "Batches.open" not in result.java
    with pytest.raises(dl.OptionError, match="beta7 or later"):
        dl.convert(path, tmp_path / "traced.bin", label="y", trace=True, release=release)
