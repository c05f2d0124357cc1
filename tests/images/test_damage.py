"""Damaged files and huge ones."""

import itertools
import random
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import dl4j_dataset as dl
from dl4j_dataset._images import Decoder, Decoding, decode_rgb, header_of
from tests.formats.converting import command, read
from tests.formats.converting import saved as written
from tests.fuzz.test_mutations import mutated
from tests.images.specimens import noise, png, saved, specimens, tiff

WAYS = [
    Decoder(Decoding((8, 8))).image,
    Decoder(Decoding((8, 8), as_datavec=True)).image,
    Decoder(Decoding((8, 8))).mask,
    decode_rgb,
]


def results(data):
    """How many of the ways give pixels. Anything but pixels or a DataError is a bug."""
    count = 0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for way in WAYS:
            try:
                count += way(data).size > 0
            except dl.DataError:
                continue
    return count


def change_each_byte_of_small_files():
    pixels = noise(3, shape=(8, 8))
    files = [saved(pixels, kind) for kind in ("TIFF", "PNG", "JPEG", "BMP", "GIF", "WEBP", "PPM")]
    files += [saved(pixels, "TIFF", compression=name) for name in ("tiff_lzw", "jpeg")]
    files += [saved(pixels[..., 0] > 99, "TIFF", compression="group4"), saved(pixels, "WEBP", lossless=True)]
    outcomes = set()
    for data in files:
        for place in {*range(min(200, len(data))), *range(max(len(data) - 150, 0), len(data))}:
            outcomes |= {results(data[:place] + byte + data[place + 1 :]) for byte in (b"\0", b"\1", b"\x7f", b"\xff")}
    assert {0, 3} <= outcomes


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak of memory from /proc")
@pytest.mark.slow
def test_one_changed_byte_never_takes_much_memory_or_the_process():
    program = (
        "from tests.images.test_damage import change_each_byte_of_small_files as run\n"
        "peak = lambda: int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])\n"
        "before = peak(); run(); print(peak() - before)"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parents[2], capture_output=True)
    assert done.returncode == 0, done.stderr[-2000:]
    assert int(done.stdout) < 100_000  # KB


def test_random_damage_gives_pixels_or_a_data_error():
    chance, sound = random.Random(0), list(specimens().values())
    damaged = [mutated(data[:300], chance) + data[300:] for data in chance.choices(sound, k=600)]
    assert {0, 3} <= set(map(results, damaged))


def test_an_animated_png_without_its_frames_does_not_crash_opencv():
    rows = list(map(bytes, noise(3)))
    assert results(png(53, 37, 8, 2, rows, (b"acTL", b"\0\0\0\2\0\0\0\0"))) == 3


@pytest.mark.parametrize("name", ["colour.jpg", "progressive.jpg", "colour.png", "colour.bmp", "lzw.tif", "lossy.webp"])
def test_a_file_that_is_cut_short_is_refused(name):
    data = specimens()[name]
    assert [results(data[:length]) for length in (0, 3, 20, len(data) // 2, len(data) * 9 // 10)] == [0] * 5


@pytest.mark.parametrize(
    "data",
    [
        tiff(noise(1, shape=(8, 8)), {257: 0x01000008}),
        tiff(noise(1, shape=(8, 8)), {257: 16}),
        tiff(noise(1, shape=(8, 8)), {256: 0x01000008}),
        png(10_000, 10_000, 8, 2, [bytes(30_000)]),
        b"P6 9000 9000 255\n" + bytes(99),
        saved(noise(3, shape=(8, 8)), "JPEG").replace(b"\x08\0\x08\0\x08", b"\x08\x30\0\x30\0"),
        saved(noise(3, shape=(8, 8)), "WEBP").replace(b"\x2a\x08\0\x08\0", b"\x2a\0\x30\0\x30"),
    ],
    ids=["tall TIFF", "TIFF of half its strips", "wide TIFF", "PNG", "PPM", "JPEG", "WebP"],
)
def test_a_size_that_the_file_cannot_hold_is_refused_from_the_header(data, here):
    with pytest.raises(dl.FormatError, match="damaged or cut short"):
        header_of(data)
    written(data, "in/a/x.tif")
    assert "x.tif cannot be read" in command("in out.bin --image-size 8", 1)


def blank_png(height, width):
    return png(width, height, 1, 0, itertools.repeat(b"\xff" * -(-width // 8), height))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF"])
@pytest.mark.slow
def test_200_megapixels_convert_with_a_size(kind, here):
    options = {"compression": "packbits"} if kind == "TIFF" else {}
    data = blank_png(12_500, 16_000) if kind == "PNG" else saved(Image.new("L", (16_000, 12_500), 255), kind, **options)
    path = written(data, f"in/x.{kind}")
    assert read("in", image_size=4) == dl.DataSet(np.full((1, 1, 4, 4), 255, np.float32))
    assert (Decoder(Decoding((4, 4), 1, as_datavec=True)).image(path) == 255).all()
    with pytest.raises(dl.DataError, match="12,500 x 16,000 pixels, too many for one example.*image_size="):
        read("in")


@pytest.mark.parametrize("sides", [(16_385, 16_384), (1, 2**20 + 1)])
def test_an_image_past_the_limits_is_told_them(sides):
    with pytest.raises(dl.FormatError, match="limits are 268,435,456 in all and 1,048,576 on a side. Shrink it"):
        header_of(blank_png(*sides))
