"""What a reader of MindSpore's introduction to datasets does, with this package's imports."""

import struct

import numpy as np
import pytest

import dl4j_dataset as dl
from dl4j_dataset.pipeline import GeneratorDataset, MnistDataset, vision


@pytest.fixture
def mnist(tmp_path):
    digits = np.arange(200, dtype=np.uint8) % 10
    images = np.zeros((200, 28, 28), np.uint8)
    images[np.arange(200), 4 + 2 * digits] = 255
    (tmp_path / "train-images-idx3-ubyte").write_bytes(struct.pack(">4i", 2051, 200, 28, 28) + images.tobytes())
    (tmp_path / "train-labels-idx1-ubyte").write_bytes(struct.pack(">2i", 2049, 200) + digits.tobytes())
    return str(tmp_path)


def test_rows_can_be_plotted(mnist):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    for place, (image, label) in enumerate(MnistDataset(mnist, shuffle=False).take(9).create_tuple_iterator(), 1):
        axes = figure.add_subplot(3, 3, place)
        axes.set_title(int(label))
        axes.imshow(image.asnumpy().squeeze(), cmap="gray")
    assert [axes.get_title() for axes in figure.axes] == [*"012345678"]


def test_shuffle_map_and_batch_give_the_shapes_and_types_that_mindspore_prints(mnist):
    def first_image(dataset):
        image, _ = next(dataset.create_tuple_iterator())
        return f"{image.shape} {image.dtype}"

    shuffled = MnistDataset(mnist, shuffle=False).shuffle(buffer_size=64)
    scaled = shuffled.map(vision.Rescale(1.0 / 255.0, 0))
    assert first_image(shuffled) == "(28, 28, 1) UInt8"
    assert first_image(scaled) == "(28, 28, 1) Float32"
    assert first_image(scaled.batch(batch_size=32)) == "(32, 28, 28, 1) Float32"


def test_mnist_is_saved_for_convolutions(mnist, tmp_path):
    digits = MnistDataset(mnist, usage="train").map(vision.ToTensor())
    dl.save_batches(digits.to_datasets(32, num_classes=10), tmp_path / "batches")
    first = dl.load(tmp_path / "batches" / "dataset-0.bin")
    assert (first.features.shape, first.labels.shape) == ((32, 1, 28, 28), (32, 10))
    assert (first.features[np.arange(32), 0, 4 + 2 * first.labels.argmax(axis=1)] == 1).all()


class RandomAccess:
    def __getitem__(self, index):
        return np.ones((3, 2))[index], np.zeros((3, 1))[index]

    def __len__(self):
        return 3


class OwnIterator:
    def __iter__(self):
        self.numbers = iter(range(3))
        return self

    def __next__(self):
        return next(self.numbers)


def test_rows_of_a_random_access_source_print_as_tensors():
    rows = GeneratorDataset(source=RandomAccess(), column_names=["data", "label"])
    row = "[Tensor(shape=[2], dtype=Float64, value= [1., 1.]), Tensor(shape=[1], dtype=Float64, value= [0.])]"
    assert [str(each) for each in rows] == [row] * 3


@pytest.mark.parametrize(
    "source",
    [[np.array(0), np.array(1), np.array(2)], OwnIterator(), lambda: (number for number in range(3))],
    ids=["list", "iterable", "function"],
)
def test_scalars_print_as_tensors(source):
    rows = GeneratorDataset(source=source, column_names=["data"], shuffle=False)
    assert [str(row) for row in rows] == [f"[Tensor(shape=[], dtype=Int64, value= {number})]" for number in range(3)]
