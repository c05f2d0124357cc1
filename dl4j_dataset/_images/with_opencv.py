"""Decoding through OpenCV: as DataVec's NativeImageLoader does, and as MindSpore's Decode does.

DataVec has OpenCV 4.5 inside. What later releases do differently is undone here, or refused.
"""

from __future__ import annotations

import functools
import hashlib
from typing import Any

import numpy as np

from dl4j_dataset._base.extras import need
from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.types import Array
from dl4j_dataset._images.doubts import Doubt
from dl4j_dataset._images.opening import ImageSource, Opened, opened, unreadable
from dl4j_dataset._images.with_pillow import is_transparent
from dl4j_dataset.errors import FormatError

AS_DATAVEC = "Reading images as DataVec does"

# DataVec's conversions, by the channels of the file and those that are wanted. Four come out in the order RGBA.
_CONVERSIONS = {(1, 3): "GRAY2BGR", (1, 4): "GRAY2RGBA", (3, 1): "BGR2GRAY", (3, 4): "BGR2RGBA"}
_LATER_COMPRESSIONS = {34925: "LZMA", 50000: "Zstandard", 50001: "WebP"}  # of TIFF
_PNG_CHUNKS = {b"IHDR", b"PLTE", b"tRNS", b"eXIf", b"IDAT", b"IEND"}
_PROBE_DIGEST = "2a121dbcd322771f"  # of what DataVec makes of the probe


def opencv(purpose: str) -> Any:
    return need("cv2", "vision", purpose)


def decode_rgb(source: ImageSource, name: str = "") -> Array:
    """Bytes of red, green and blue, whatever the file holds. It is not turned upright, and loses its transparency."""
    cv2 = opencv("Decoding images in a pipeline")
    with opened(source, name) as file:
        if _is_for_animation_decoders(file):
            return np.array(file.image.convert("RGBA").convert("RGB"))
        return _decoded(file, cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION, cv2)


def pixels_of(file: Opened, size: tuple[int, int] | None, channels: int) -> tuple[Array, list[Doubt]]:
    cv2 = opencv(AS_DATAVEC)
    doubts = [Doubt.FRAMES] if file.has_frames else []
    if kind := _unlike_in_datavec(file):
        raise FormatError(
            f"{file.name} is {kind}, which DataVec cannot read, or misreads. Save it as a plain PNG, or leave out "
            f"{option('as_datavec', True)}"
        )
    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
    pixels = _decoded(file, flags if _is_turned_by_datavec(file) else flags | cv2.IMREAD_IGNORE_ORIENTATION, cv2)
    if is_transparent(file):
        doubts.append(Doubt.TRANSPARENT_IN_DATAVEC)
    return fitted(pixels, size, channels, cv2), doubts


def fitted(pixels: Array, size: tuple[int, int] | None, channels: int, cv2: Any) -> Array:
    """The channels are converted first, and then the size."""
    if pixels.shape[2] != channels:
        pixels = np.atleast_3d(cv2.cvtColor(pixels, getattr(cv2, f"COLOR_{_CONVERSIONS[pixels.shape[2], channels]}")))
    if not size or size == pixels.shape[:2]:
        return pixels
    if pixels.dtype == np.uint8:
        return np.atleast_3d(cv2.resize(pixels, size[::-1]))
    if pixels.shape[:2] == (2 * size[0], 2 * size[1]):  # which OpenCV does by averaging
        return np.atleast_3d(cv2.resize(pixels, size[::-1], interpolation=cv2.INTER_AREA))
    # Python's OpenCV hands deep images of 1, 3 or 4 channels to Intel's IPP, which rounds differently.
    pairs = (cv2.resize(cv2.merge([pixels[..., channel]] * 2), size[::-1]) for channel in range(channels))
    return np.stack([pair[..., 0] for pair in pairs], axis=2)


def probe() -> list[tuple[Array, tuple[int, int], int]]:
    """Pixels, a size and channels that try the arithmetic of `fitted`."""
    noise = np.frombuffer(hashlib.shake_128().digest(41 * 67 * 6), "<u2").reshape(41, 67, 3).astype(np.uint16)
    images = noise, (noise >> 8).astype(np.uint8)
    return [(image, size, channels) for image in images for size in ((19, 35), (64, 96)) for channels in (1, 3)]


def digest_of(results: list[Array]) -> str:
    return hashlib.sha256(b"".join(result.astype("<u2").tobytes() for result in results)).hexdigest()[:16]


@functools.cache
def rounds_as_datavec() -> bool:
    """Builds of OpenCV for some processors resize with other code."""
    cv2 = opencv(AS_DATAVEC)
    return digest_of([fitted(*case, cv2) for case in probe()]) == _PROBE_DIGEST


def _unlike_in_datavec(file: Opened) -> str | None:
    """The kind of file, if DataVec fails on it or reads other numbers than it holds."""
    kind, image = file.header.kind, file.image
    if _is_for_animation_decoders(file):
        return "a GIF" if kind == "GIF" else "an animated WebP"
    if kind == "BMP" and image.tile[0][3][0] in ("XBGR", "ABGR", "RGBA", "BGXR", "BGAR"):
        return "a BMP with its channels in an unusual order"
    return _unusual_tiff(file) if kind == "TIFF" else None


def _is_for_animation_decoders(file: Opened) -> bool:
    """OpenCV's are young, and are given no file: that of PNG crashes on damage, in releases 4.11 to 5.1 at least."""
    return file.header.kind == "GIF" or (file.header.kind == "WEBP" and file.has_frames)


def _unusual_tiff(file: Opened) -> str | None:
    tags, bits = file.image.tag_v2, file.header.brightest.bit_length()
    number_format = tags.get(339, (1,))[0]  # unsigned, signed or floating
    if number_format == 2 or (number_format == 1 and bits not in (1, 8, 16)):
        return f"a TIFF of {'signed ' if number_format == 2 else ''}integers of {bits} bits"
    if tags.get(284) == 2 and bits > 8 and not file.header.is_gray:
        return "a deep TIFF with a plane for each channel"
    if tags.get(259, 1) in _LATER_COMPRESSIONS:
        return f"a TIFF compressed with {_LATER_COMPRESSIONS[tags[259]]}"
    file.stream.seek(0)
    return "a BigTIFF" if b"+" in file.stream.read(4) else None


def _is_turned_by_datavec(file: Opened) -> bool:
    """In a JPEG, it looks for the orientation only in the first segment that could hold it."""
    if file.header.kind == "JPEG":
        return next((data for marker, data in file.image.applist if marker == "APP1"), b"").startswith(b"Exif")
    return file.header.kind != "WEBP"


def _decoded(file: Opened, flags: int, cv2: Any) -> Array:
    data = _still_png(file.content()) if file.header.kind == "PNG" else file.content()
    pixels: Array | None = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if pixels is None or sorted(pixels.shape[:2]) != sorted((file.header.height, file.header.width)):
        raise unreadable(file.name, f"it is damaged or cut short, or a kind of {file.header.kind} that OpenCV lacks")
    return np.atleast_3d(pixels)


def _still_png(data: bytes) -> bytes:
    """Only the whole chunks that make the first picture. OpenCV would allocate whatever length a chunk claims."""
    view, start = memoryview(data), 8
    kept = [view[:start]]
    while (end := start + 12 + int.from_bytes(view[start : start + 4], "big")) <= len(data):
        if data[start + 4 : start + 8] in _PNG_CHUNKS:
            kept.append(view[start:end])
        start = end
    return b"".join(kept)
