"""Images in Java: Python's pixels from every kind of file and cell, DataVec's on request, and masks."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image as Pillow
from PIL import ImageCms

import dl4j_dataset as dl
from dl4j_dataset.encoders import Classes, Image, Number
from dl4j_dataset.pipeline import ImageFolderDataset, vision
from tests.serving.jvm import Refused, assert_same_answers, content_of, java_value, quietly, recipe_of

pytestmark = [pytest.mark.java, pytest.mark.usefixtures("here")]


def photo(mode="RGB", seed=0, size=(53, 37)):
    """Smooth colours with some noise, so that a wrong filter, turn or channel shows."""
    random = np.random.default_rng(seed)
    smooth = np.asarray(Pillow.fromarray(random.integers(0, 256, (4, 5, 3), "u1")).resize(size), float)
    image = Pillow.fromarray((smooth + random.normal(0, 20, smooth.shape)).clip(0, 255).astype("u1"))
    if mode == "I;16":
        return Pillow.fromarray(np.asarray(image)[..., 0] * np.uint16(251))
    if mode == "F":
        return Pillow.fromarray(np.asarray(image)[..., 0] / np.float32(7))
    if "A" in mode:
        image.putalpha(Pillow.linear_gradient("L").resize(size))
    return image.convert(mode)


def saved(image, name, **options):
    image.save(name, **options)
    return str(Path(name).absolute())


def as_files(rows):
    return [
        {key: java_value("File", cell) if isinstance(cell, str) else cell for key, cell in row.items()} for row in rows
    ]


def fitted(encoder, path, **options):
    recipe = quietly(dl.Recipe({"x": encoder}, **options).fit, [{"x": path}])
    return recipe, quietly(recipe.transform, [{"x": path}]).features


def assert_near(java, encoder, path, cell=None):
    recipe, expected = fitted(encoder, path)
    (found,) = java.prepare(recipe, [{"x": cell or java_value("File", path)}]).features
    assert found.shape == expected.shape
    assert np.abs(found - expected).mean() < 0.3, (path, encoder)


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("a.jpg", "RGB", {}),
        ("a.jpg", "RGB", {"progressive": True, "subsampling": 0}),
        ("a.jpg", "RGB", {"keep_rgb": True}),
        ("a.jpg", "L", {}),
        ("a.jpg", "CMYK", {}),
        *(("a.png", mode, {}) for mode in ("RGB", "RGBA", "L", "LA", "P", "1", "I;16")),
        ("a.png", "P", {"transparency": 3}),
        *(("a.bmp", mode, {}) for mode in ("RGB", "L", "P", "1")),
        ("a.gif", "P", {}),
        *(("a.tif", mode, {}) for mode in ("RGB", "RGBA", "L", "CMYK", "I;16", "F")),
        ("a.tif", "RGB", {"compression": "tiff_lzw"}),
    ],
)
def test_every_kind_of_file_gives_pythons_pixels(java, name, mode, options):
    path = saved(photo(mode), name, **options)
    for size in (None, (11, 16), (60, 20)):
        for channels in (None, 1, 3, 4):
            assert_near(java, Image(size, channels=channels), path)
    assert_near(java, Image(9, background="#ff8000"), path)


def test_a_colour_profile_changes_nothing(java):
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    red, blue = profile.index(b"rXYZ"), profile.index(b"bXYZ")
    profile[red], profile[blue] = b"br"  # applying it would swap these colours
    for name in ("a.jpg", "a.png"):
        assert_near(java, Image(), saved(photo(), name, icc_profile=bytes(profile)))


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_photos_are_turned_upright(java, name):
    exif = Pillow.Exif()
    for exif[274] in range(1, 9):
        assert_near(java, Image((12, 20)), saved(photo(), name, exif=exif))


def test_a_turn_in_xmp_counts_too(java):
    assert_near(java, Image(), saved(photo(), "a.jpg", xmp=b'<x tiff:Orientation="6"/>'))


@pytest.mark.parametrize("kind", ["File", "Path", "byte[]", "BufferedImage"])
def test_a_cell_is_a_file_a_path_bytes_or_a_decoded_image(any_java, kind):
    for mode in ("RGB", "L", "RGBA"):
        path = saved(photo(mode), "a.png")
        assert_near(any_java, Image(8), path, java_value(kind, path))


@pytest.mark.parametrize("layout", ["NCW", "NWC"])
@pytest.mark.parametrize("normalizer", [None, "image", "standardize"])
@pytest.mark.parametrize("settings", [{}, {"flatten": True}, {"scale": "unit"}, {"scale": "vgg16"}], ids=str)
def test_shapes_scales_and_gaps_are_pythons(java, layout, normalizer, settings):
    rows = [{"x": saved(photo(seed=seed, size=(4, 3)), f"{seed}.png"), "n": seed, "y": seed % 2} for seed in range(4)]
    content = content_of(dl.Recipe([{"x": Image(**settings)}, {"n": Number()}], [{"y": Classes()}], layout=layout))
    recipe = recipe_of(content | ({"normalizer": {"kind": normalizer}} if normalizer else {})).fit(rows)
    recipe, rows = replace(recipe, missing="drop"), [*rows, rows[0] | {"x": None}]
    found = java.prepare(recipe, as_files(rows))
    java.assert_same(found, quietly(recipe.transform, rows))
    assert found.feature_names == recipe.feature_names


@pytest.mark.parametrize(("name", "mode"), [("a.jpg", "RGB"), ("a.png", "RGB"), ("a.png", "L"), ("a.png", "I;16")])
def test_as_datavec_gives_exactly_datavecs_pixels(java, name, mode):
    path = saved(photo(mode), name)
    for encoder in (Image(as_datavec=True), *(Image((11, 16), channels=count, as_datavec=True) for count in (1, 3))):
        recipe, expected = fitted(encoder, path)
        assert np.array_equal(java.prepare(recipe, [{"x": java_value("File", path)}]).features[0], expected)


def test_as_datavec_works_on_every_release(any_java):
    path = saved(photo(), "a.png")
    recipe, expected = fitted(Image(as_datavec=True, scale="vgg16"), path)
    for kind in ("byte[]", "BufferedImage"):
        assert np.array_equal(any_java.prepare(recipe, [{"x": java_value(kind, path)}]).features[0], expected)


@pytest.mark.parametrize("layout", ["NCW", "NWC"])
@pytest.mark.parametrize(("mode", "values"), [("L", [0, 255]), ("P", [0, 2, 7]), ("RGB", [1, 5, 9]), ("L", None)])
def test_masks_and_images_are_labels_too(any_java, layout, mode, values):
    random = np.random.default_rng(0)
    target = Pillow.fromarray(random.choice(values or 256, (6, 8)).astype("u1")).convert(mode)
    rows = [{"x": saved(photo(size=(5, 4)), "x.png"), "y": saved(target, "y.png")}] * 2
    encoder = Image((4, 5), mask=True) if values else Image(scale="unit")
    recipe = dl.Recipe({"x": Image()}, {"y": encoder}, layout=layout).fit(rows)
    data = recipe.transform(rows)
    any_java.assert_same(any_java.prepare(recipe, as_files(rows)), data)
    output = random.random(data.labels.shape, "f4")
    assert_same_answers(any_java.decode(recipe, [output]), recipe.decode(output))
    with pytest.raises(Refused, match="the output has the shape"):
        any_java.decode(recipe, [output[:, :, :2]])


def test_a_name_reaches_only_the_encoders_folder(java):
    Path("photos").mkdir()
    photo().save("photos/a.png")
    assert_near(java, Image(8, folder="photos"), "a.png", "a.png")
    recipe, _ = fitted(Image(8, folder="photos"), "a.png")
    for name in (saved(photo(), "outside.png"), "../outside.png"):
        with pytest.raises(Refused, match="outside the encoder's folder"):
            java.prepare(recipe, [{"x": name}])


def test_what_is_no_image_of_the_recipe_is_refused_with_its_row(java):
    good = saved(photo(), "good.jpg")
    recipe, _ = fitted(Image(), good)
    Path("cut.jpg").write_bytes(Path(good).read_bytes()[:-300])
    Path("cut.png").write_bytes(Path(saved(photo(), "cut.png")).read_bytes()[:-300])
    Path("text.png").write_text("hello")
    huge = bytearray(Path(good).read_bytes())
    at = huge.index(b"\xff\xc0") + 5
    huge[at : at + 4] = b"\xea\x60" * 2
    Path("huge.jpg").write_bytes(huge)
    for cell, problem in (
        (str(Path("cut.jpg").absolute()), "cut.jpg cannot be read: it is cut short"),
        (java_value("byte[]", Path("cut.png").absolute()), "the image cannot be read"),
        (str(Path("text.png").absolute()), "it is no image"),
        (str(Path("huge.jpg").absolute()), "60000 x 60000 pixels, and the limit"),
        (str(Path("absent.png").absolute()), "there is no such file"),
        (saved(photo(size=(5, 4)), "small.png"), "4 high and 5 wide, and the training images 37 and 53"),
        (saved(photo("I;16"), "deep.png"), "16 bits for each sample, and the training images 8"),
        (java_value("StringBuilder", good), "text names no image"),
        (5, "is no image. Pass a File"),
        (None, "the value is missing"),
    ):
        with pytest.raises(Refused, match=problem) as refusal:
            java.prepare(recipe, as_files([{"x": good}, {"x": cell}]))
        assert (refusal.value.row, refusal.value.column) == (1, "x")


def test_what_fitting_chose_for_transparency_and_turns(java):
    strokes = Pillow.new("RGBA", (9, 7), "white")
    strokes.putalpha(Pillow.linear_gradient("L").resize(strokes.size))
    recipe, expected = fitted(Image(), path := saved(strokes, "a.png"))
    assert recipe.features["x"].background == (0, 0, 0)
    assert np.array_equal(java.prepare(recipe, [{"x": Path(path).read_bytes()}]).features[0], expected)
    exif = Pillow.Exif()
    exif[0x0112] = 6
    assert_near(java, Image(upright=False), saved(photo(), "a.jpg", exif=exif))


def test_a_pipeline_trains_on_the_pixels_and_classes_that_its_recipe_serves(java):
    """As the manual's section on augmenting has it."""
    paths, turned = [], Pillow.Exif()
    turned[0x0112] = 6
    for seed, name in enumerate(["Dog/a.png", "Dog/b.jpg", "cat/c.jpg"]):
        Path("photos", name).parent.mkdir(parents=True, exist_ok=True)
        paths.append(saved(photo("L" if seed == 2 else "RGB", seed, (90, 70)), f"photos/{name}", exif=turned))
    steps = [vision.Decode(to_pil=True), vision.Resize((32, 24)), vision.ToTensor()]
    (batch,) = ImageFolderDataset("photos", shuffle=False).map(steps).to_datasets(3, num_classes=2)
    assert batch.label_names == ["Dog", "cat"]
    image = Image((32, 24), channels=3, scale="unit", upright=False)
    recipe = dl.Recipe({"file": image}, {"class": Classes(batch.label_names)}).fit("photos")
    served = java.prepare(
        recipe, [{"file": java_value("File", path), "class": Path(path).parent.name} for path in paths]
    )
    assert np.abs(served.features[0] - batch.features).mean() < 0.3 / 255
    assert np.array_equal(served.labels[0], batch.labels)
