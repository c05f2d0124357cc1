import pickle
import random
from pathlib import Path

import numpy as np
import pytest

import dl4j_dataset as dl
from dl4j_dataset._images import cifar_files, cifar_names, holds_images, java_order, list_images, read_cifar
from tests.formats.converting import command, read
from tests.formats.converting import saved as written
from tests.fuzz.test_mutations import mutated
from tests.images.specimens import cifar, noise, saved

pytestmark = pytest.mark.usefixtures("here")


def images(*names):
    for number, name in enumerate(names):
        written(saved(np.uint8([[number]])), f"in/{name}")
    return "in"


def test_folders_below_a_class_belong_to_it():
    images("cat/2020/a.png", "cat/b.png", "dog/images/deep/c.png")
    notes = dl.convert("in", "out.bin").notes
    assert notes[:1] == ["folders below a class's folder belong to it (2 images): cat/2020/a.png is of the class 'cat'"]
    assert dl.load("out.bin") == dl.DataSet.from_classes(np.arange(3).reshape(3, 1, 1, 1), ["cat", "cat", "dog"])


@pytest.mark.parametrize("tops", [("train", "test"), ("seg_train", "Val2017"), ("photos",), ("car", "train")])
def test_parts_and_a_lone_folder_are_classes_only_if_they_are_listed(tops):
    images(*(f"{top}/{name}/1.png" for top in tops for name in ("cat", "dog")))
    assert "is a class, list all with --classes" in command("in out.bin", 1)
    assert read("in", classes=tops).label_counts() == dict.fromkeys(range(len(tops)), 2)


def test_a_folder_of_parts_is_converted_as_the_message_says():
    images(*(f"{top}/{name}/1.png" for top in ("train", "val") for name in ("cat", "dog")))
    assert "first the training part, and then each other part with its --recipe" in command("in out.bin", 1)
    command("in/train train --batch-size 2")
    command("in/val val.bin --recipe train")
    assert dl.load("val.bin").label_names == ["cat", "dog"]


def test_an_image_beside_the_classes_is_refused():
    with pytest.raises(dl.DataError, match="b.png is not directly in a class's folder"):
        read(images("a/1.png", "b.png"))


def test_datavec_takes_the_nearest_folder_and_sorts_as_java():
    folder = list_images(images("train/cat/1.png", "test/dog/1.png"))
    assert folder.classes(as_datavec=True)[0] == ["dog", "cat"]
    assert sorted(["2", "apple", "10", "Banana"], key=java_order) == ["10", "2", "Banana", "apple"]


def test_many_transparent_images_make_one_warning():
    for name in ("a/1.png", "a/2.png", "b/1.png"):
        written(saved(noise(4)), f"in/{name}")
    with pytest.warns(dl.DataWarning, match=r"1.png \(like 2 more images\) has transparent pixels") as caught:
        read("in", as_datavec=True)
    assert len(caught) == 1


def test_annotations_do_not_hide_a_folder_of_images():
    assert holds_images(["a/1.png", "a/1.xml", "a/2.JPG", "a/2.JPG.json", "labels/2.txt", "README"])
    assert not holds_images(["1.png", "1.csv", "2.png", "2.csv"])
    assert not holds_images(["1.png", "2.xml"]) and not holds_images([])


@pytest.mark.parametrize("classes", [10, 100])
def test_cifar_is_read_in_blocks(classes):
    pixels, labels = noise(3, shape=(1003 * 32, 32)).reshape(-1, 32, 32, 3), np.arange(1003) % classes
    coarse = None if classes == 10 else labels // 5
    blocks = list(read_cifar(written(cifar(pixels, labels, coarse), "x.bin"), classes))
    assert [len(block.labels) for block in blocks] == [1000, 3]
    assert np.array_equal(np.concatenate([block.pixels for block in blocks]), pixels)
    assert np.array_equal(np.concatenate([block.labels for block in blocks]), labels)
    assert blocks[1].coarse_labels is None if classes == 10 else blocks[1].coarse_labels.tolist() == [0, 0, 0]


def test_cifar_files_are_found_by_their_names():
    for name in ("data_batch_10.bin", "data_batch_2.bin", "test_batch.bin", "train.bin", "x/data_batch_1.bin"):
        written("", f"in/{name}")

    def names(*arguments):
        return [Path(path).stem for path in cifar_files("in", *arguments)]

    assert names(10) == ["data_batch_2", "data_batch_10", "test_batch"]
    assert (names(10, "test"), names(100, "train")) == (["test_batch"], ["train"])
    with pytest.raises(dl.FormatError, match="no file of CIFAR-100 like test.bin"):
        names(100, "test")
    assert cifar_names("in", 10) is None
    written("\r\n".join("abcdefghij") + "\n\n", "in/batches.meta.txt")
    assert cifar_names("in", 10) == list("abcdefghij")
    written("a\nb\n", "in/fine_label_names.txt")
    with pytest.raises(dl.FormatError, match="fine_label_names.txt: it must have 100 different lines"):
        cifar_names("in", 100)


@pytest.mark.parametrize("protocol", [0, 1, 2, 5])
def test_pickled_cifar_is_refused_with_a_way_out(protocol):
    path = written(pickle.dumps({"data": b"", "labels": []}, protocol), "in/data_batch_1")
    for attempt in (lambda: cifar_files("in", 10), lambda: list(read_cifar(path, 10))):
        with pytest.raises(dl.FormatError, match="Python version, which is pickled.*cifar-10-binary.tar.gz"):
            attempt()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "x.bin: the file is empty"),
        (bytes(3074), "x.bin: its 3,074 bytes are no whole number of records of 3,073"),
        (bytes(3073) + b"\x0a" + bytes(3072), "x.bin, record 2: the label 10 is not below 10"),
    ],
    ids=["empty", "length", "label"],
)
def test_damaged_cifar_is_refused(data, message):
    with pytest.raises(dl.FormatError, match=message):
        list(read_cifar(written(data, "x.bin"), 10))


@pytest.mark.parametrize("classes", [10, 100])
def test_random_damage_to_cifar_gives_records_or_a_format_error(classes):
    chance, outcomes = random.Random(0), set()
    sound = cifar(noise(3, shape=(64, 32)).reshape(2, 32, 32, 3), [1, 2], None if classes == 10 else [3, 4])
    for number in range(300):
        try:
            (block,) = read_cifar(written(mutated(sound[:4], chance) + sound[4:], f"{number}.bin"), classes)
        except dl.FormatError:
            outcomes.add(False)
        else:
            assert block.pixels.shape == (2, 32, 32, 3) and block.labels.max() < classes
            outcomes.add(True)
    assert outcomes == {True, False}
