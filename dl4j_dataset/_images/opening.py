"""Opens an image file, and refuses from its header what no decoder should be given.

Pillow reads the header for both decoders. Its own limit on pixels is a setting of the whole process, so its classes are
called directly, under the limits here.
"""

from __future__ import annotations

import importlib
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple, TypeAlias

from dl4j_dataset._base.extras import need
from dl4j_dataset._base.wording import spelled_out
from dl4j_dataset._io.places import Place, open_binary
from dl4j_dataset.errors import DataError, FormatError

ImageSource: TypeAlias = "Place | bytes"

MOST_PIXELS = 1 << 28  # 16,384 by 16,384
LONGEST_SIDE = 1 << 20  # as in OpenCV
DEEP_MODES = {"I;16": "uint16", "I;16B": "uint16", "I": "int32", "F": "float32"}  # gray, of more than 8 bits

_GRAY_MODES = {"1", "L", "LA", *DEEP_MODES}
# The groups are named as Pillow's plug-ins are. Some of its others start programs.
_MAGIC = re.compile(
    rb"(?P<Jpeg>\xff\xd8\xff)|(?P<Png>\x89PNG\r\n\x1a\n)|(?P<Bmp>BM)|(?P<Gif>GIF8[79]a)"
    rb"|(?P<Tiff>(?:II|MM)(?:[*+]\0|\0[*+]))|(?P<WebP>RIFF....WEBP)|(?P<Ppm>P[0-6fy])",
    re.DOTALL,
)
_DEFLATE, _LZW = 1032, 4096  # the most that they can compress
_TIFF_RATIOS = {1: 1, 5: _LZW, 8: _DEFLATE, 32773: 64, 32946: _DEFLATE}  # by compression; the others have no bound
_PNG_SAMPLES = {2: 3, 4: 2, 6: 4}  # by colour type
_ARITHMETIC_JPEG = re.compile(rb"\xff[\xc9\xca]")


class Header(NamedTuple):
    """The sides are those before a photo is turned upright, except for TIFF."""

    kind: str  # JPEG, PNG, BMP, GIF, TIFF, WEBP or PPM
    height: int
    width: int
    is_gray: bool
    brightest: int  # the largest whole number that a sample of the file can hold


class Opened(NamedTuple):
    name: str
    header: Header
    image: Any  # Pillow's, with no pixels loaded yet
    stream: BinaryIO

    @property
    def has_frames(self) -> bool:
        return bool(getattr(self.image, "is_animated", False))

    @property
    def may_be_transparent(self) -> bool:
        return self.image.mode in ("RGBA", "LA", "PA") or "transparency" in self.image.info

    def content(self) -> bytes:
        self.stream.seek(0)
        return self.stream.read()

    def to_load(self) -> Any:
        """Pillow's image, for a caller that goes on to use its pixels."""
        image, pillow = self.image, need("PIL.Image", "images", "Reading images")
        is_large = image.width * image.height > (pillow.MAX_IMAGE_PIXELS or MOST_PIXELS)
        if self.header.kind == "TIFF" and is_large and image.tile:
            # Pillow applies its own limit where it has to make room for a TIFF's pixels itself.
            image.im = pillow.new(image.mode, (image.tag_v2[256], image.tag_v2[257])).im
        return image


def name_of(source: ImageSource) -> str:
    return "the image" if isinstance(source, bytes) else os.fspath(source)


def unreadable(name: str, problem: object) -> FormatError:
    return FormatError(f"{name} cannot be read ({spelled_out(str(problem).strip())}). Replace it, or remove it")


def header_of(source: ImageSource, name: str = "") -> Header:
    """No pixel is decoded."""
    with opened(source, name) as file:
        return file.header


@contextmanager
def opened(source: ImageSource, name: str = "") -> Iterator[Opened]:
    """Whatever a decoder raises inside the block becomes a FormatError that names the file."""
    name = name or name_of(source)
    with io.BytesIO(source) if isinstance(source, bytes) else open_binary(source) as given:
        stream = given if given.seekable() else io.BytesIO(given.read())
        head, size = stream.read(32), stream.seek(0, os.SEEK_END)
        if not (magic := _MAGIC.match(head)):
            raise unreadable(name, "not an image, or not a JPEG, PNG, BMP, GIF, TIFF, WebP or PPM one")
        need("PIL.Image", "images", "Reading images")
        plugin = importlib.import_module(f"PIL.{magic.lastgroup}ImagePlugin")
        try:
            stream.seek(0)
            image = getattr(plugin, f"{magic.lastgroup}ImageFile")(stream)
            header = Header(image.format, image.height, image.width, image.mode in _GRAY_MODES, _brightest(image, head))
            file = Opened(name, header, image, stream)
            _check_size(file, head, size)
            yield file
        except (DataError, ImportError):
            raise
        except Exception as error:  # damage reaches Pillow's parsers as errors of every kind
            raise unreadable(name, str(error) or type(error).__name__) from None


def _brightest(image: Any, head: bytes) -> int:
    if image.mode == "1":
        return 1
    if image.format == "PNG":
        return (1 << head[24]) - 1
    if image.format == "TIFF":
        return (1 << int(image.tag_v2.get(258, (1,))[0])) - 1
    if image.format == "PPM" and image.tile[0][0] != "raw":
        return int(image.tile[0][3][-1])
    return 65535 if image.mode in DEEP_MODES else 255


def _check_size(file: Opened, head: bytes, size: int) -> None:
    height, width = file.header.height, file.header.width
    is_too_short = size < _fewest_bytes(file, head)
    if file.header.kind == "JPEG" and is_too_short:  # arithmetic coding has no bound
        is_too_short = not _ARITHMETIC_JPEG.search(file.content())
    if is_too_short or (file.header.kind == "TIFF" and _lacks_strips(file.image.tag_v2)):
        raise unreadable(
            file.name, f"it is damaged or cut short: {size:,} bytes lack some of {height:,} x {width:,} pixels"
        )
    if height * width > MOST_PIXELS or max(height, width) > LONGEST_SIDE:
        raise FormatError(
            f"{file.name} has {height:,} x {width:,} pixels, and the limits are {MOST_PIXELS:,} in all and "
            f"{LONGEST_SIDE:,} on a side. Shrink it, or cut it into tiles"
        )


def _fewest_bytes(file: Opened, head: bytes) -> float:
    """No sound file of this kind and of so many pixels is shorter."""
    image, kind, pixels = file.image, file.header.kind, file.header.height * file.header.width
    if kind == "JPEG":
        return pixels / 512  # a bit for each block of 8 by 8
    if kind == "PNG":
        return pixels * head[24] * _PNG_SAMPLES.get(head[25], 1) / 8 / _DEFLATE
    if kind == "TIFF":
        ratio = _TIFF_RATIOS.get(image.tag_v2.get(259, 1))
        return pixels * file.header.brightest.bit_length() / 8 / ratio if ratio else 0
    if kind == "GIF":
        return pixels / 8 / _LZW if pixels > 1 << 24 else 0  # a frame may cover only a part of the screen
    if kind == "BMP" and image.info.get("compression") in (1, 2):
        return pixels / 128 if pixels > 1 << 24 else 0  # runs may skip pixels
    if kind == "WEBP":
        return pixels / 4096 if head[12:16] == b"VP8 " else 0  # the lossy kind spends a bit on each block of 16 by 16
    return pixels / 8


def _lacks_strips(tags: Any) -> bool:
    """Pillow would leave black the rows or tiles that a TIFF does not hold."""
    width, height = tags[256], tags[257]
    across, down = (tags[322], tags[323]) if 322 in tags else (width, tags.get(278, height))
    needed = -(-width // across) * -(-height // down)
    offsets = tags.get(273) or tags.get(324)
    return offsets is not None and len(offsets) < needed
