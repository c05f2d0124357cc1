"""Images through `convert` and recipes."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from PIL import Image as Pillow

import dl4j_dataset as dl
from dl4j_dataset import Recipe
from dl4j_dataset.encoders import Classes, Image, Number
from tests.formats.converting import command, read, read_text, saved
from tests.images.datavec import read_folder

pytestmark = pytest.mark.usefixtures("here")
PIXELS = np.random.default_rng(0).integers(0, 256, (4, 6, 8, 3), np.uint8)
EXPECTED = PIXELS.transpose(0, 3, 1, 2)


def encoded(pixels):
    Pillow.fromarray(pixels).save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


def pictures(*names, pixels=PIXELS):
    for name, one in zip(names, pixels, strict=False):
        saved(encoded(one), name)


@pytest.mark.java
@pytest.mark.parametrize("channels", [1, 3])
def test_as_datavec_gives_what_its_reader_gives(channels):
    pictures("in/2/a.png", "in/10/a.png", "in/apple/a.png", "in/deep/Banana/a.png")
    theirs = read_folder("in", (5, 3), channels)
    ours = read("in", as_datavec=True, image_size=(5, 3), channels=channels, metadata="file")
    assert ours.label_names == theirs.classes == ["10", "2", "Banana", "apple"]
    assert (
        ours[[ours.metadata.index(name) for name in theirs.files]].replace(label_names=None, metadata=None)
        == theirs.data
    )


def test_the_default_says_how_it_differs_from_datavec():
    pictures("in/2/a.png", "in/10/a.png")
    assert "BGR" in command("in out.bin") and "BGR" not in command("in other.bin --as-datavec")
    assert dl.load("out.bin") == dl.DataSet.from_classes(EXPECTED[:2], [2, 10])
    assert dl.load("other.bin").features.tolist() == EXPECTED[:2, ::-1].tolist()


def test_as_datavec_makes_a_whole_number_the_index_of_its_column():
    np.savez("in.npz", x=[1.5, 2.5], y=[3, 1])
    for data in (read_text("1.5,3\n2.5,1\n", label=1, as_datavec=True), read("in.npz", as_datavec=True)):
        assert data.labels.tolist() == [[0, 0, 0, 1], [0, 1, 0, 0]]
    with pytest.raises(dl.DataError, match="ids run from 0"):
        read_text("1.5,-1\n2.5,1\n", label=1, as_datavec=True)


def test_labels_from_the_names_of_files():
    pictures("in/great_dane_1.png", "in/pug_22.png", "ages/25_1_x.png", "ages/7_0_y.png")
    assert read("in", label="name").label_names == ["great_dane", "pug"]
    assert read("ages", label="name_0", regression=True).labels.tolist() == [[7], [25]]


@pytest.mark.parametrize("layout", ["NCW", "NWC"])
def test_images_named_in_a_column_beside_other_columns(layout, any_size):
    pictures(*(f"data/photos/{index}.png" for index in range(4)))
    saved(
        "photo,age,y\n" + "".join(f"photos/{index}.png,{index * 2},{index % 2}\n" for index in range(4)), "data/in.csv"
    )
    data = read("data/in.csv", label="y", features=["photo", "age"], channels=3, layout=layout)
    assert data.features[0].tolist() == (EXPECTED if layout == "NCW" else PIXELS).tolist()
    assert data.features[1].tolist() == [[0], [2], [4], [6]]
    assert read("data/in.csv", label="y", auto=True, layout=layout).features[0].tolist() == data.features[0].tolist()
    alone = Recipe.load("result.bin").transform({"age": 3, "photo": encoded(PIXELS[1])})
    assert (alone.features[0].tolist(), alone.features[1].tolist()) == (data.features[0][1:2].tolist(), [[0]])


def test_images_as_bytes_also_as_hugging_face_keeps_them():
    files = list(map(encoded, PIXELS))
    for column in (files, [{"bytes": file, "path": None} for file in files]):
        table = pa.table({"image": column, "y": [0.5, 1.5, 2.5, 3.5]})
        data = read(table, label="y", regression=True, channels=3)
        assert (data.features.tolist(), data.labels[:, 0].tolist()) == (EXPECTED.tolist(), [0.5, 1.5, 2.5, 3.5])


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("absent.png", "absent.png"),
        ("", "line 3, column 'photo': the image is missing"),
        ("http://localhost/a.png", "is a URL"),
    ],
)
def test_a_cell_that_gives_no_image_is_named(cell, message):
    pictures("0.png")
    with pytest.raises((dl.DataError, FileNotFoundError), match=message):
        read_text(f"photo,y\n0.png,p\n{cell},q\n", label="y", channels=3)


@pytest.mark.parametrize(("values", "channels"), [([0, 1], 1), ([0, 255], 1), ([0, 3, 9], 3)])
def test_masks_for_segmentation(values, channels):
    masks = np.random.default_rng(0).choice(np.uint8(values), (4, 6, 8))
    pictures(*(f"in/images/{index}.png" for index in range(4)))
    pictures(*(f"in/masks/{index}_mask.png" for index in range(4)), pixels=masks)
    result = dl.convert("in", "out.bin", normalize="image")
    data = dl.load("out.bin")
    assert (data.labels.shape, data.labels[:, -1].tolist()) == ((4, channels, 6, 8), (masks == values[-1]).tolist())
    assert np.array_equal(result.recipe.decode(data.labels)["mask"], masks)
    assert set(np.unique(read("in", image_size=4, normalize="image").labels)) == {0, 1}
    Path("in/masks/2_mask.png").unlink()
    with pytest.raises(dl.DataError, match="'images/2.png' has no mask"):
        read("in")


def test_flatten_gives_rows_for_a_dense_network():
    pictures("in/a/0.png", "in/b/0.png")
    assert read("in", flatten=True).features.tolist() == EXPECTED[:2].reshape(2, -1).tolist()
    saved(b"\0\0\x08\x03" + np.array([4, 6, 8], ">i4").tobytes() + PIXELS[..., 0].tobytes(), "in.idx")
    assert read("in.idx", flatten=True).features.tolist() == PIXELS[..., 0].reshape(4, -1).tolist()
    with pytest.raises(dl.DataError, match="no column holds images"):
        read_text("a\n1\n", flatten=True)


def test_vgg16s_means_and_other_scales():
    pictures("in/a/0.png", "in/b/0.png")
    means = np.float32([103.939, 116.779, 123.68])[:, None, None]
    assert read("in", normalize="vgg16", as_datavec=True).features.tolist() == (EXPECTED[:2, ::-1] - means).tolist()
    assert read("in", normalize="vgg16").features.tolist() == (EXPECTED[:2] - means[::-1]).tolist()
    assert read("in", recipe=Recipe.load("result.bin")) == dl.load("result.bin")
    assert read("in", recipe=Recipe({"file": Image(scale="unit")}, {"class": Classes()})).features.max() == 1
    pictures("deep/a/0.png", "deep/b/0.png", pixels=np.uint16([[[0, 65535]], [[257, 0]]]))
    np.testing.assert_allclose(read("deep", normalize="image").features.ravel(), [0, 1, 1 / 255, 0], rtol=1e-6)
    with Pillow.open("deep/a/0.png") as image:
        stored = np.asarray(image).dtype  # uint16, and int32 in Pillow 10.0
    assert dl.convert("deep", "kept.bin", dtype="keep").parts["data"].dtypes["features"] == stored


def test_whoever_serves_is_told_of_vgg16s_means():
    pictures("in/a/1.png", "in/b/2.png")
    printed = command("in out.bin --normalize vgg16 --as-datavec")
    assert "VGG16's mean is subtracted" in printed and "Recipe.load(" in printed


def test_images_under_other_endings_get_advice_that_works():
    pictures("in/a/1.jfif", "in/b/2")
    assert "if their names end in .jpg" in command("in out.bin", 1)
    for path in ("in/a/1.jfif", "in/b/2"):
        Path(path).rename(f"{path}.jpg")
    assert read("in").label_names == ["a", "b"]


def test_a_background_and_the_trace_of_an_image(here):
    pictures("in/0.png", pixels=[np.zeros((2, 2, 4), np.uint8)])
    assert "Warning" not in command("in out.bin --background 7")
    assert dl.load("out.bin").features.min() == 7
    assert "Warning" not in command("in out.bin --force --trace")
    assert (dl.load("out.bin").features.min(), dl.load("out.bin").metadata) == (
        255,
        [{"file": (here / "in/0.png").as_uri()}],
    )


@pytest.mark.filterwarnings("ignore:.*classes in 1 examples")
def test_cifars_binary_files():
    images = np.random.default_rng(0).integers(0, 256, (3, 3, 32, 32), np.uint8)
    records = [bytes([label]) + image.tobytes() for label, image in zip((9, 0, 3), images, strict=True)]
    for name, record in zip(("data_batch_1.bin", "data_batch_2.bin", "test_batch.bin"), records, strict=True):
        saved(record, f"cifar/{name}")
    saved("\n".join("abcdefghij"), "cifar/batches.meta.txt")
    assert "left out test_batch.bin" in command("cifar out.bin")
    assert dl.load("out.bin") == dl.DataSet.from_classes(images[:2], ["j", "a"], list("abcdefghij"))
    assert read("cifar/test_batch.bin", as_datavec=True, flatten=True).features.tolist() == [
        images[2, ::-1].ravel().tolist()
    ]
    saved(bytes([19, 99]) + images[0].tobytes(), "train.bin")
    assert [read("train.bin", label=label).label_counts() for label in ("fine", "coarse")] == [{99: 1}, {19: 1}]


def test_an_image_stands_alone():
    with pytest.raises(dl.DataError, match="a dict of its own"):
        Recipe({"photo": Image(), "age": Number()})
    with pytest.raises(dl.DataError, match="only for images"):
        read(pd.DataFrame({"a": [1]}), normalize="vgg16")


def test_a_class_folder_can_stand_for_no_class():
    pictures("in/neg/a.png", "in/pos/b.png", "in/unsup/c.png")
    with pytest.raises(dl.DataError, match="'unsup' is not among the classes.*na="):
        read("in", classes=["neg", "pos"])
    for classes in (["neg", "pos"], None):
        data = read("in", classes=classes, na="unsup", missing="drop")
        assert (data.label_names, data.features.tolist()) == (["neg", "pos"], EXPECTED[:2].tolist())
    for name in ("neg", "pos", "unsup"):
        saved("unsup", f"texts/{name}/a.txt")
    assert len(read("texts", tokens="words", classes=["neg", "pos"], na="unsup", missing="drop")) == 2


def test_the_names_that_browsers_give_a_jpeg():
    Pillow.fromarray(PIXELS[0]).save(stream := io.BytesIO(), "JPEG")
    for name in ("a/1.jpg", "a/2.jfif", "b/3.JFIF", "b/4.jpe"):
        saved(stream.getvalue(), f"in/{name}")
    features = read("in").features
    assert len(features) == 4
    assert (features == features[0]).all()
