"""What the transforms of single images share: their arguments, Pillow's images, and resizing, padding and cropping.

An image is an array of (H, W) or (..., H, W, C), or one of Pillow's, which a transform then also gives back.
"""

from __future__ import annotations

import enum
import math
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._base.extras import need
from dl4j_dataset.pipeline._chunks import Array
from dl4j_dataset.pipeline._operations import array_of, require_numbers
from dl4j_dataset.pipeline._rows import Unusable

LONGEST = 1 << 24  # as in MindSpore
_MOST_VALUES = 1 << 30  # of an image that a transform makes


class Inter(enum.IntEnum):
    """How pixels are interpolated. ANTIALIAS is Pillow's Lanczos filter, and PILCUBIC its bicubic one.

    Those two serve only for resizing. The others are OpenCV's, whose rounding differs a little between its releases.
    """

    NEAREST = 0
    ANTIALIAS = 1
    BILINEAR = LINEAR = 2
    BICUBIC = CUBIC = 3
    AREA = 4
    PILCUBIC = 5


class Border(str, enum.Enum):
    """What padding holds: a value, the edge's pixel, or the image mirrored without or with that pixel."""

    CONSTANT = "constant"
    EDGE = "edge"
    REFLECT = "reflect"
    SYMMETRIC = "symmetric"


_IN_OPENCV = {Inter.NEAREST: "NEAREST", Inter.BILINEAR: "LINEAR", Inter.BICUBIC: "CUBIC", Inter.AREA: "AREA"}
_IN_PILLOW = {Inter.ANTIALIAS: "LANCZOS", Inter.AREA: "BOX", Inter.PILCUBIC: "BICUBIC"}  # the others are named alike


class Margins(NamedTuple):
    left: int = 0
    top: int = 0
    right: int = 0
    bottom: int = 0


class Box(NamedTuple):
    top: int
    left: int
    height: int
    width: int


def items(name: str, given: object, *counts: int) -> list[Any]:
    value = checks.plain(given)
    if not isinstance(value, (list, tuple)) or len(value) not in counts:
        raise TypeError(f"{name} must be a tuple of {' or '.join(map(str, counts))} numbers, not {given!r:.60}")
    return list(value)


def is_sequence(given: object) -> bool:
    return isinstance(checks.plain(given), (list, tuple))


def sides(given: object) -> tuple[int, int]:
    """A height and a width, or one number for both."""
    listed = items("size", given, 2) if is_sequence(given) else [given] * 2
    height, width = (checks.integer("size", side, 1, LONGEST) for side in listed)
    return height, width


def interval(name: str, given: object, least: float = -math.inf, most: float = math.inf) -> tuple[float, float]:
    low, high = (checks.number(f"each of {name}", end) for end in items(name, given, 2))
    if not (least <= low <= high <= most and math.isfinite(low + high)):
        raise ValueError(f"{name} must be (lowest, highest), finite and from {least} to {most}, not {given}")
    return low, high


def chance(given: object) -> float:
    if not 0 <= (prob := checks.number("prob", given)) <= 1:
        raise ValueError(f"prob must be from 0 to 1, not {given}")
    return prob


def margins(given: object) -> Margins:
    if is_sequence(given) and len(checks.plain(given)) not in (2, 4):
        raise ValueError(f"padding must be one number, (sides, top and bottom) or (left, top, right, bottom): {given}")
    listed = items("padding", given, 2, 4) if is_sequence(given) else [given]
    return Margins(*(checks.integer("padding", each, 0, LONGEST) for each in listed * (4 // len(listed))))


def colour(name: str, given: object) -> int | tuple[int, ...]:
    if not is_sequence(given):
        return checks.integer(name, given, 0, 255)
    return tuple(checks.integer(name, level, 0, 255) for level in items(name, given, 3))


def member(name: str, given: object, kind: Any) -> Any:
    """MindSpore's own `Inter` and `Border` serve too."""
    if not isinstance(given, enum.Enum) or type(given).__name__ != kind.__name__:
        raise checks.wrong_type(name, f"a vision.{kind.__name__}", given)
    return kind(given.value)


def opencv() -> Any:
    return need("cv2", "vision", "This transform")


def pillow() -> Any:
    return need("PIL.Image", "vision", "This transform")


def is_pil(image: object) -> bool:
    module = sys.modules.get("PIL.Image")
    return module is not None and isinstance(image, module.Image)


def checked(value: Any) -> Any:
    """One of Pillow's images, or an array that can be an image."""
    if is_pil(value):
        return value
    image = array_of(value)
    require_numbers(image)
    if image.ndim < 2 or not image.size:
        hint = ": decode it first" if image.ndim == 1 and image.dtype == np.uint8 else ""
        raise Unusable(f"it takes an image, (H, W) or (H, W, C), not the shape {image.shape}{hint}")
    return image


def size_of(image: Any) -> tuple[int, int]:
    if not isinstance(image, np.ndarray):
        return image.height, image.width
    height, width = image.shape if image.ndim == 2 else image.shape[-3:-1]
    return height, width


def on_pixels(image: Any, work: Callable[[Array], Array]) -> Any:
    """Have work on (..., H, W, C) serve for any image."""
    if isinstance(image, np.ndarray):
        return work(image[..., None])[..., 0] if image.ndim == 2 else work(image)
    pixels = np.ascontiguousarray(on_pixels(np.asarray(image), work))
    if image.mode == "1":
        return pillow().fromarray(pixels)
    result = pillow().frombytes(image.mode, pixels.shape[1::-1], pixels.tobytes())
    if image.palette:
        result.putpalette(image.palette)
    return result


def through_opencv(image: Any, work: Callable[[Any, Array], Array]) -> Any:
    """Work that takes OpenCV and one image at a time."""
    cv2 = opencv()

    def each(pixels: Array) -> Array:
        if pixels.ndim > 3:
            return np.stack([each(inner) for inner in pixels])
        try:
            result = work(cv2, pixels.view(np.uint8) if pixels.dtype == bool else pixels)
        except cv2.error as error:
            problem = f"OpenCV cannot do this to {pixels.dtype} of the shape {pixels.shape} ({error.err})"
            raise Unusable(f"{problem}. Cast it to uint8 or float32, with TypeCast") from None
        return np.atleast_3d(result).astype(pixels.dtype, copy=False)

    if isinstance(image, np.ndarray) and image.dtype.kind in "iu" and image.dtype.itemsize == 8:
        raise Unusable(f"OpenCV cannot hold {image.dtype}. Cast the image first, with TypeCast")
    return on_pixels(image, each)


def opencv_filter(cv2: Any, interpolation: Inter) -> int:
    return int(getattr(cv2, f"INTER_{_IN_OPENCV[interpolation]}"))


def pillow_filter(interpolation: Inter) -> Any:
    return pillow().Resampling[_IN_PILLOW.get(interpolation, interpolation.name)]


def to_pil(pixels: Array) -> Any:
    if pixels.ndim > 3:
        raise Unusable(f"Pillow holds one image, not the shape {pixels.shape}")
    try:
        return pillow().fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
    except TypeError:
        raise Unusable(
            f"Pillow cannot hold {pixels.dtype} of the shape {pixels.shape}. In colour, it takes uint8 of (H, W, C)"
        ) from None


def resized(image: Any, size: tuple[int, int], interpolation: Inter) -> Any:
    if size == size_of(image):
        return image
    require_room(image, *size)
    if is_pil(image):
        return image.resize(size[::-1], pillow_filter(interpolation))
    if interpolation not in _IN_OPENCV:

        def each(pixels: Array) -> Array:
            if pixels.ndim > 3:
                return np.stack([each(inner) for inner in pixels])
            return np.atleast_3d(np.array(resized(to_pil(pixels), size, interpolation), pixels.dtype))

        return on_pixels(image, each)
    return through_opencv(
        image, lambda cv2, pixels: cv2.resize(pixels, size[::-1], interpolation=opencv_filter(cv2, interpolation))
    )


def cropped(image: Any, box: Box) -> Any:
    bottom, right = box.top + box.height, box.left + box.width
    if not isinstance(image, np.ndarray):
        return image.crop((box.left, box.top, right, bottom))
    return on_pixels(image, lambda pixels: pixels[..., box.top : bottom, box.left : right, :])


def padded(image: Any, by: Margins, border: Border = Border.CONSTANT, fill: int | tuple[int, ...] = 0) -> Any:
    if not any(by):
        return image
    height, width = size_of(image)
    size = height + by.top + by.bottom, width + by.left + by.right
    require_room(image, *size)

    def work(pixels: Array) -> Array:
        if border is not Border.CONSTANT:
            widths = [*[(0, 0)] * (pixels.ndim - 3), (by.top, by.bottom), (by.left, by.right), (0, 0)]
            mode: Any = border.value
            return np.pad(pixels, widths, mode)
        result = np.empty((*pixels.shape[:-3], *size, pixels.shape[-1]), pixels.dtype)
        result[...] = fill if isinstance(fill, int) and not is_pil(image) else levels(fill, image, pixels.shape[-1])
        result[..., by.top : by.top + height, by.left : by.left + width, :] = pixels
        return result

    return on_pixels(image, work)


def levels(fill: int | tuple[int, ...], image: Any, channels: int) -> tuple[int, ...]:
    """A colour for each channel. A gray image takes the first of three, and Pillow's alpha is opaque."""
    if is_pil(image) and image.mode in ("RGBA", "LA"):
        return (*levels(fill, None, channels - 1), 255)
    if isinstance(fill, int) or channels == 1:
        return (fill if isinstance(fill, int) else fill[0],) * channels
    if channels != 3:
        raise Unusable(f"a colour of three values cannot fill {channels} channels: give one value")
    return fill


def require_room(image: Any, height: int, width: int) -> None:
    each_pixel = 4 if is_pil(image) else image.size // math.prod(size_of(image))
    if height * width * each_pixel > _MOST_VALUES:
        raise Unusable(f"an image of {height:,} x {width:,} would have more than {_MOST_VALUES:,} values")
