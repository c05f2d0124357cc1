"""What fitting finds out about images: their background, and how their masks are turned."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image as Pillow
from PIL import ImageOps

import dl4j_dataset as dl
from dl4j_dataset.encoders import Image
from tests.formats.converting import read

pytestmark = pytest.mark.usefixtures("here")
CORNER = np.zeros((16, 32), np.uint8)
CORNER[:8, :8] = 1


def save(image, name, **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    image.save(name, **options)


def pair(name, orientation, *, upright, folder="in", marked=CORNER):
    """A photo that is white where its mask is 1."""
    exif = Pillow.Exif()
    exif[0x0112] = orientation
    save(Pillow.fromarray(marked * 255), f"{folder}/images/{name}.jpg", exif=exif)
    mask = Pillow.fromarray(marked)
    mask.info["exif"] = exif.tobytes()
    save(Pillow.fromarray(np.asarray(ImageOps.exif_transpose(mask) if upright else mask)), f"{folder}/masks/{name}.png")


def assert_aligned(data):
    assert data.labels.any()
    assert np.array_equal(data.features > 127, data.labels > 0)


def without(key):
    """The recipe as it was stored before it had this key."""
    recipe = json.loads(Path("result-recipe.json").read_text())
    del recipe["features"][0]["learnt"][key]
    Path("earlier.json").write_text(json.dumps(recipe))
    return "earlier.json"


@pytest.mark.parametrize("upright", [False, True])
def test_photos_lie_as_their_masks_do(upright):
    for orientation in range(1, 9):
        pair(orientation, orientation, upright=upright)
    assert_aligned(data := read("in", image_size=8))
    assert dl.Recipe.load("result.bin").features["file"].upright is upright
    assert (read("in", recipe=without("upright")) == data) is upright


def test_the_test_part_can_be_the_one_to_tell():
    pair("a", 1, upright=False)
    pair("b", 6, upright=False)
    dl.convert("in", "out.bin", split=1)
    assert_aligned(dl.load("out-test.bin"))


@pytest.mark.parametrize(("orientation", "marked"), [(3, CORNER), (6, CORNER[:, :16])])
def test_where_no_shape_tells_the_recipe_must(orientation, marked):
    pair("a", orientation, upright=False, marked=marked)
    with pytest.raises(dl.DataError, match=r"a.jpg is turned by its EXIF data.*upright"):
        read("in")
    assert_aligned(read("in", recipe=dl.Recipe({"file": Image(upright=False)}, {"mask": Image(mask=True)})))


def test_masks_of_both_kinds_are_refused_also_by_a_fitted_recipe():
    pair("a", 6, upright=False)
    dl.convert("in", "out.bin", image_size=8)
    with pytest.raises(dl.DataError, match="takes images upright, and the mask of .*a.jpg"):
        read("in", as_datavec=True)
    pair("b", 6, upright=True, folder="later")
    with pytest.raises(dl.DataError, match="as they are stored, and the mask of .*b.jpg"):
        read("later", recipe="out.bin")
    pair("b", 6, upright=True)
    with pytest.raises(dl.DataError, match="b.jpg fits it upright, and that of .*a.jpg as it is stored"):
        read("in", image_size=8)


def test_masks_whose_compression_made_up_classes_are_refused():
    save(Pillow.fromarray(CORNER), "in/images/a.png")
    save(Pillow.fromarray(np.roll(CORNER, 3, axis=1) * 255), "in/masks/a.jpg")
    with pytest.raises(dl.DataError, match="JPEG.*makes up classes"):
        read("in")


def strokes(name, shade, mode="RGBA"):
    save(Pillow.fromarray(np.dstack([np.full_like(CORNER, shade), CORNER * 255])).convert(mode), f"in/{name}.png")


@pytest.mark.parametrize("mode", ["LA", "RGBA"])
@pytest.mark.parametrize(("shades", "background"), [([0], 255), ([255], 0), ([0, 250], 128), ([0, 128], 255)])
def test_strokes_on_a_transparent_ground_stay_visible(shades, background, mode):
    for index, shade in enumerate(shades):
        strokes(index, shade, mode)
    assert read("in").features[:, 0].tolist() == [np.where(CORNER, shade, background).tolist() for shade in shades]


def test_a_stored_recipe_without_a_background_still_ignores_transparency():
    strokes("a", 0)
    read("in")
    with pytest.warns(dl.DataWarning, match="transparent pixels"):
        assert not read("in", recipe=without("background")).features.any()


def test_strokes_that_vanish_on_a_given_background_are_told():
    strokes("a", 255)
    with pytest.warns(dl.DataWarning, match="a.png .*looks blank"):
        read("in", background="white")
