"""Folders of images, and of one CSV file for each sequence."""

import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import dl4j_dataset as dl
from dl4j_dataset import sequences
from tests.formats.converting import command, contents, read, saved

pytestmark = pytest.mark.usefixtures("here")
RGB = np.arange(18, dtype=np.uint8).reshape(2, 3, 3)


def image(name, pixels=RGB, **options):
    Path("in", name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(Path("in", name), **options)


def folder(**sides):
    for side, files in sides.items():
        for name, text in files.items():
            saved(text, f"in/{side}/{name}.csv")
    return "in"


def test_images_are_nchw_with_classes_and_files_in_natural_order():
    for index, name in enumerate(["2/9.png", "2/10.BMP", "10/a.tif"]):
        image(name, RGB + index)
    saved("", "in/2/.DS_Store")
    saved("", "in/LICENSE")
    pixels = np.stack([RGB + index for index in range(3)])
    assert dl.convert("in", "out.bin").notes[0] == "left out LICENSE"
    assert dl.load("out.bin") == dl.DataSet.from_classes(pixels.transpose(0, 3, 1, 2), [2, 2, 10])
    assert read("in", layout="NWC", classes=[10, 2]) == dl.DataSet.from_classes(pixels, [2, 2, 10], [10, 2])


@pytest.mark.filterwarnings("ignore:.*every example has the class")
def test_images_of_other_sizes_need_a_size():
    image("a/1.png", np.full((2, 3), 7, np.uint8))
    image("a/2.png", np.full((5, 5, 3), 9, np.uint8))
    with pytest.raises(dl.ShapeError, match="2.png is 5 high and 5 wide.*image_size="):
        read("in")
    command("in out.bin --image-size 4x6")
    assert np.array_equal(dl.load("out.bin").features, [np.full((3, 4, 6), 7), np.full((3, 4, 6), 9)])
    assert read("in", image_size=4, channels=1).features.shape == (2, 1, 4, 4)


def test_deep_pixels_are_not_clipped_and_photos_are_upright():
    exif = Image.Exif()
    exif[0x0112] = 6  # turn clockwise
    pixels = np.array([[1, 300, 65535]], np.uint16)
    image("x.png", pixels, exif=exif)
    assert read("in") == dl.DataSet(np.float32([[np.rot90(pixels, -1)]]))


def test_a_folder_of_parts_is_not_taken_for_classes():
    image("train/cat/1.png")
    with pytest.raises(dl.DataError, match="train/cat/1.png is not directly in a class's folder"):
        read("in")


@pytest.mark.parametrize("name", ["a/1.tif", "a/1.gif"])
@pytest.mark.filterwarnings("ignore:.*every example has the class")
def test_further_frames_of_an_image_are_reported(name):
    image(name, np.full((2, 3), 7, np.uint8), save_all=True, append_images=[Image.new("L", (3, 2), 9)])
    with pytest.warns(dl.DataWarning, match="has several frames or pages") as caught:
        assert (read("in").features == 7).all()
    assert sum("several frames" in str(one.message) for one in caught) == 1


def test_images_name_their_extra(monkeypatch):
    image("a/1.png")
    monkeypatch.setitem(sys.modules, "PIL.Image", None)
    assert 'pip install ".[images]"' in command("in out.bin", 1)


def test_sequences_come_in_numeric_order_and_are_paired_by_name(any_size):
    folder(features={10: "5,6\n", 2: "1,2\n3,4\n"}, labels={2: "up", 10: "down\n"})
    assert read("in") == sequences.pad([[[1, 2], [3, 4]], [[5, 6]]], ["up", "down"], metadata=["2", "10"])


@pytest.mark.parametrize(
    ("header", "labels"),
    [("", ["p\nq\n", "q\n"]), ("a\n", ["y\np\nq\n", "y\nq\n"]), ("", ["y\n0\n1\n", "y\n1\n"]), ("a\n", ["0\n1", "1"])],
)
def test_a_class_name_is_not_taken_for_a_header(header, labels):
    data = read(folder(features={0: f"{header}1\n2\n", 1: f"{header}3\n"}, labels=dict(enumerate(labels))))
    assert data.replace(label_names=["0", "1"]) == sequences.pad([[1, 2], [3]], [[0, 1], [1]], num_classes=2)


def test_files_saved_in_different_ways_are_read_alike(any_size):
    ways = ["1.5,2\n3,4\n", "1.5,2\r\n3,4", "1,5;2\n3;4\n", "1.5,2\r3,4\r", "1.5,2\n\n3,4\n,\n", "15e-1,2\n3,4"]
    data = read(folder(features={index: f"{index},0\n" if index % 3 == 2 else ways[index // 3] for index in range(18)}))
    assert data == sequences.pad([[[n, 0]] if n % 3 == 2 else [[1.5, 2], [3, 4]] for n in range(18)])


def test_labels_may_be_a_column_of_each_file():
    saved("a,y\n1,p\n2,p\n", "in/s1.csv")
    saved("a,y\n3,q\n4,p\n", "in/s2.csv")
    with pytest.raises(dl.DataError, match="s2.csv, line 2, column 'y': the label varies"):
        read("in", label="y")
    assert read("in", label="y", labels_per="step").labels.argmax(axis=1).tolist() == [[0, 0], [1, 0]]


@pytest.mark.parametrize(
    ("features", "labels", "message"),
    [
        ({0: "1,2", 1: "3,4"}, {0: "0"}, "1.csv has no file of the same name in labels"),
        ({0: "1,2"}, {0: "0", 1: "1"}, "1.csv has no file of the same name in features"),
        ({0: "1,2", 1: "3"}, {0: "0", 1: "1"}, "1.csv has 1 columns, and .*0.csv has 2"),
        ({0: "a,b\n1,2", 1: "b,a\n3,4"}, {0: "0", 1: "1"}, "1.csv has column 'b' where"),
        ({0: "a,b\n1,2", 1: "3,4\n5,6"}, {0: "0", 1: "1"}, "1.csv has column '3' where"),
        ({0: "1,2", 1: "3,4\n5,"}, {0: "0", 1: "1"}, "1.csv, line 2, column 1: the value is missing"),
        ({0: "1,2", 1: "3,4\n,5"}, {0: "0", 1: "1"}, "1.csv, line 2, column 0: the value is missing"),
        ({0: "1,2", 1: "3,4\n5,6-7"}, {0: "0", 1: "1"}, "1.csv, line 2, column 1: '6-7' is not a number"),
        ({0: "1,2", 1: "3,4"}, {0: "0", 1: "1\n0.5"}, "1.csv, line 2, column 0: '0.5' is not a class id"),
        ({0: "1,2", 1: ""}, {0: "0", 1: "1"}, "1.csv"),
        ({0: "1,2"}, {0: "0,1"}, "regression=True"),
    ],
)
def test_files_that_disagree_are_named(features, labels, message, any_size):
    with pytest.raises(dl.DataError, match=message):
        read(folder(features=features, labels=labels))


def test_a_sequence_with_a_gap_is_dropped_whole():
    folder(features={0: "1,2", 1: "3,4\n5,"}, labels={0: "0", 1: "1"})
    assert read("in", missing="drop") == dl.DataSet.from_classes([[[1], [2]]], [0], 2).replace(
        labels=np.float32([[[1], [0]]])
    )


def test_classes_are_written_as_ids_and_can_be_reordered():
    dl.convert(sequences.pad([[1, 2.5], [3]], ["up", "down"]), "out", to="sequence-csv")
    assert {name: content for name, content in contents("out").items() if content} == {
        "out/features/0.csv": b"1\n2.5\n",
        "out/features/1.csv": b"3\n",
        "out/labels/0.csv": b"1\n",
        "out/labels/1.csv": b"0\n",
        "out/label_names.csv": b'label_names\n"down"\n"up"\n',
    }
    order = ["up", "flat", "down"]
    assert read("out", classes=order) == sequences.pad([[1, 2.5], [3]], ["up", "down"], classes=order)


def test_a_header_in_a_later_file_of_labels_is_not_taken_for_a_class():
    folder(features={0: "1\n2\n", 1: "3\n4\n"}, labels={0: "0\n", 1: "label\n1\n"})
    with pytest.raises(dl.DataError, match="1.csv seems to have a header"):
        read("in")
    assert read("in", classes=["0", "1", "label"]).label_counts() == {0: 1, 1: 1, 2: 1}
