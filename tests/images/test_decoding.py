import io
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

import dl4j_dataset as dl
from dl4j_dataset._images import Decoder, Decoding, colour_of, decode_rgb, header_of, with_opencv
from dl4j_dataset.errors import OptionError
from tests.images.specimens import HEIGHT, WIDTH, noise, png, saved, specimens, turned

STROKES = np.uint8([[[0, 0, 0, 255], [0, 0, 0, 0], [0, 0, 0, 51]]])  # black, on nothing


def image(data, **how):
    with Decoder(Decoding(**how)) as decoder:
        return decoder.image(data)


def mask(data, size=None):
    with Decoder(Decoding(size)) as decoder:
        return decoder.mask(data, "m.png")


def as_first_released(data, size, channels):
    picture = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    deep = {"I;16": "uint16", "I": "int32", "F": "float32"}.get(picture.mode)
    if "transparency" in picture.info and not deep:
        picture = picture.convert("RGBA")
    picture = picture.convert("F" if deep else {1: "L", 3: "RGB", 4: "RGBA"}[channels])
    pixels = np.atleast_3d(picture.resize(size[::-1], Image.Resampling.BILINEAR) if size else picture)
    return np.repeat(pixels if deep == "float32" else pixels.round().astype(deep), channels, 2) if deep else pixels


@pytest.mark.parametrize("name", specimens())
def test_the_default_pixels_are_the_released_ones(name):
    for size in (None, (16, 20), (80, 99)):
        for channels in (1, 3, 4):
            pixels = Decoder(Decoding(size, channels)).image(specimens()[name])
            expected = as_first_released(specimens()[name], size, channels)
            assert pixels.dtype == expected.dtype and np.array_equal(pixels, expected)


def test_a_header_tells_size_colour_and_depth():
    expected = {
        "colour.jpg": ("JPEG", False, 255),
        "bits.png": ("PNG", True, 1),
        "gray-2-bits.png": ("PNG", True, 3),
        "deep-colour.tif": ("TIFF", False, 65535),
        "dim.pgm": ("PPM", True, 100),
        "deep-gray.pgm": ("PPM", True, 65535),
    }
    for name, (kind, is_gray, brightest) in expected.items():
        assert header_of(specimens()[name]) == (kind, HEIGHT, WIDTH, is_gray, brightest)


def test_transparency_is_warned_of_and_either_advice_works():
    with pytest.warns(dl.DataWarning, match='the image has transparent pixels.*background="white".*channels=4'):
        assert not image(saved(STROKES)).any()
    assert image(saved(STROKES), background=colour_of("white"), channels=1).ravel().tolist() == [0, 255, 204]
    assert np.array_equal(image(saved(STROKES), channels=4), STROKES)
    assert image(saved(STROKES), background=(10, 20, 90), channels=4)[0, 1].tolist() == [10, 20, 90, 255]


@pytest.mark.parametrize(
    "data",
    [
        saved(np.uint8([[[9, 255], [0, 0]]])),
        saved(np.uint8([[9, 0]]), transparency=0),
        saved(np.uint8([[[9, 9, 9], [0, 0, 0]]]), transparency=(0, 0, 0)),
        saved(Image.fromarray(np.uint8([[9, 0]])).convert("P"), transparency=0),
        saved(Image.fromarray(np.uint8([[9, 0]])).convert("P"), "GIF", transparency=0),
        saved(np.uint8([[[9, 9, 9, 255], [0, 0, 0, 0]]]), "TIFF"),
        saved(np.uint8([[[9, 9, 9, 255], [0, 0, 0, 0]]]), "WEBP", lossless=True),
        png(2, 1, 16, 0, [b"\0\x09\0\0"], (b"tRNS", bytes(2))),
    ],
    ids=["gray", "gray key", "colour key", "palette", "GIF", "TIFF", "WebP", "deep key"],
)
def test_every_kind_of_transparency_is_seen(data):
    with pytest.warns(dl.DataWarning, match="transparent pixels"):
        image(data)
    pixels = image(data, background=(255, 255, 255), channels=1)
    assert pixels.ravel().tolist() == [9, 255 if pixels.dtype == np.uint8 else 65535]


@pytest.mark.parametrize("as_datavec", [False, True])
def test_an_alpha_channel_that_hides_nothing_is_no_doubt(as_datavec):
    assert (image(saved(np.full((2, 2, 4), 255, np.uint8)), as_datavec=as_datavec) == 255).all()


def test_datavec_has_no_background():
    with pytest.warns(dl.DataWarning, match="DataVec ignores transparency"):
        image(saved(STROKES), as_datavec=True, channels=4)
    with pytest.raises(OptionError, match="background= does not go with as_datavec=True"):
        Decoding(background=(0, 0, 0), as_datavec=True)


def test_colours_are_spelled_in_several_ways():
    for given in ("white", "#fff", "#FFFFFF", "255", 255, "255, 255, 255", [255] * 3, np.uint8([255] * 3)):
        assert colour_of(given) == (255, 255, 255)
    assert colour_of("1,2,3") == colour_of("#010203") == (1, 2, 3)
    for given in ("", "whit", "256", -1, 0.5, (1, 2), "#ffffff00", None, True, "1,2,3,4"):
        with pytest.raises(OptionError, match="background= takes a colour"):
            colour_of(given)


@pytest.mark.parametrize("name", ["deep-colour.png", "deep-colour.tif", "deep-colour.ppm"])
def test_deep_colour_is_warned_of_and_the_advice_keeps_it(name):
    with pytest.warns(dl.DataWarning, match="16 bits for each channel, of which 8 are read.*as_datavec=True"):
        assert image(specimens()[name]).dtype == np.uint8
    assert np.array_equal(image(specimens()[name], as_datavec=True), noise(3, np.uint16))


def test_a_doubt_is_told_once_with_its_first_file_and_a_count():
    sources = [saved(STROKES[:, :1])] * 40 + [saved(STROKES)] * 60
    with pytest.warns(dl.DataWarning) as caught, Decoder(Decoding((2, 2))) as decoder:
        assert len(list(decoder.images(sources, map(str, range(100))))) == 100
    assert [str(each.message)[:40] for each in caught] == ["40 (like 59 more images) has transparent"]


def test_an_opencv_that_rounds_otherwise_is_warned_of(monkeypatch):
    monkeypatch.setattr(with_opencv, "_PROBE_DIGEST", "of another processor")
    monkeypatch.setattr(with_opencv, "rounds_as_datavec", with_opencv.rounds_as_datavec.__wrapped__)
    with pytest.warns(dl.DataWarning, match="rounds otherwise than DataVec"):
        image(specimens()["colour.jpg"], as_datavec=True)


@pytest.mark.parametrize("as_datavec", [False, True])
def test_threads_give_what_one_does_and_errors_come_in_order(as_datavec):
    sources = [saved(noise(3, shape=(9 + number, 20)), "JPEG") for number in range(70)]
    decoder, threads = Decoder(Decoding((8, 8), as_datavec=as_datavec)), threading.active_count()
    expected = [decoder.image(source) for source in sources]
    with ThreadPoolExecutor(8) as pool:
        assert np.array_equal(list(pool.map(decoder.image, sources)), expected)
    given = []
    with pytest.raises(dl.FormatError, match="^number 70 cannot be read"):
        given.extend(decoder.images([*sources, b"x", b"y"], (f"number {number}" for number in range(99))))
    assert np.array_equal(given, expected) and threading.active_count() == threads


def test_only_a_bounded_number_of_images_is_read_ahead():
    sources = iter([saved(noise(3))] * 100_000)
    images = Decoder(Decoding((8, 8))).images(sources)
    next(images)
    images.close()
    assert sources.__length_hint__() > 90_000


def test_the_settings_of_both_libraries_are_left_alone():
    def settings():
        return Image.MAX_IMAGE_PIXELS, cv2.getNumThreads(), cv2.ipp.useIPP(), cv2.useOptimized(), [*warnings.filters]

    before = settings()
    for as_datavec in (False, True):
        image(specimens()["deep-gray.png"], size=(5, 5), as_datavec=as_datavec)
    assert settings() == before


def test_the_libraries_are_imported_on_use_and_name_their_extra(monkeypatch):
    program = "import sys, dl4j_dataset._images, dl4j_dataset.pipeline; assert not {'PIL', 'cv2'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", program], check=True)
    data = specimens()["gray.png"]
    monkeypatch.setitem(sys.modules, "cv2", None)
    assert image(data).shape == (HEIGHT, WIDTH, 3)
    for missing in ("cv2", "PIL.Image"):
        monkeypatch.setitem(sys.modules, missing, None)
        with pytest.raises(ImportError, match=r'pip install ".\[vision\]"'):
            image(data, as_datavec=True)


def test_a_pipeline_decodes_to_rgb_bytes_as_they_are_stored():
    assert np.array_equal(decode_rgb(specimens()["turned-6.png"]), noise(3))
    assert np.array_equal(decode_rgb(specimens()["alpha.png"]), noise(4)[..., :3])
    for name in ("gray.png", "deep-gray.png", "deep-colour.png", "cmyk.jpg", "palette.gif", "gray.bmp", "lossy.webp"):
        pixels = decode_rgb(specimens()[name])
        assert (pixels.shape, pixels.dtype) == ((HEIGHT, WIDTH, 3), np.uint8)
    for name in ("colour.bmp", "colour.tif", "colour.ppm", "lossless.webp"):
        assert np.array_equal(decode_rgb(specimens()[name]), noise(3))


IDS = np.uint8([[0, 1, 2, 3], [3, 2, 1, 0]])


def with_palette(ids):
    picture = Image.fromarray(ids).convert("P")
    picture.putpalette(noise(3, shape=(256, 1)).tobytes())
    return picture


@pytest.mark.parametrize(
    "data",
    [
        saved(IDS),
        saved(with_palette(IDS)),
        saved(with_palette(IDS), bits=2, transparency=0),
        saved(with_palette(IDS), "BMP"),
        saved(IDS.astype(np.uint16)),
        saved(IDS.astype(np.int32), "TIFF"),
        saved(IDS.astype(np.float32), "TIFF"),
        saved(np.dstack([IDS] * 3)),
        saved(np.rot90(IDS), exif=turned(6)),
        png(4, 2, 2, 0, [b"\x1b", b"\xe4"]),
        b"P5 4 2 3\n" + IDS.tobytes(),
        b"P5 4 2 999\n" + IDS.astype(">u2").tobytes(),
    ],
    ids=range(12),
)
def test_a_mask_holds_the_stored_numbers(data):
    assert mask(data).dtype == np.int32 and np.array_equal(mask(data), IDS)


def test_a_mask_is_resized_without_making_up_ids():
    assert mask(saved(IDS * 80), (1, 2)).tolist() == [[160, 0]]
    assert np.array_equal(mask(saved(IDS), (4, 12)), IDS.repeat(2, 0).repeat(3, 1))
    assert mask(saved(IDS > 1)).tolist() == [[0, 0, 1, 1], [1, 1, 0, 0]]
    with Decoder(Decoding((16, 24))) as decoder:
        (ids,) = decoder.masks([specimens()["gray.png"]])
    assert np.array_equal(ids, Image.fromarray(noise(1)).resize((24, 16), Image.Resampling.NEAREST))


def test_what_is_no_mask_is_refused_or_warned_of():
    with pytest.raises(dl.DataError, match="m.png is in colour.*gray or palette"):
        mask(specimens()["colour.png"])
    with pytest.raises(dl.DataError, match="m.png holds fractions"):
        mask(specimens()["fractions.tif"])
    with pytest.warns(dl.DataWarning, match="m.png is a JPEG.*Save masks as PNG"):
        mask(specimens()["gray.jpg"])
