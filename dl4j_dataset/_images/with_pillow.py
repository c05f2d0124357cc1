"""The default way to decode, and masks: RGB, turned as a viewer shows it, and smoothed where it shrinks."""

from __future__ import annotations

from typing import Any

import numpy as np

from dl4j_dataset._base.extras import need
from dl4j_dataset._codec.types import Array
from dl4j_dataset._images.doubts import Doubt
from dl4j_dataset._images.opening import DEEP_MODES, Opened
from dl4j_dataset.errors import DataError

_MODES = {1: "L", 3: "RGB", 4: "RGBA"}
_LEAST_CONTRAST = 1 / 8


def pixels_of(
    file: Opened, size: tuple[int, int] | None, channels: int, background: tuple[int, int, int] | None, upright: bool
) -> tuple[Array, list[Doubt]]:
    pillow = need("PIL.Image", "images", "Reading images")
    doubts = [Doubt.FRAMES] if file.has_frames else []
    image = _upright(file) if upright else file.to_load()
    dtype = DEEP_MODES.get(image.mode)
    if not dtype and file.header.brightest > 255:
        doubts.append(Doubt.CUT_TO_8_BITS)
    keeps_alpha = channels == 4 and not dtype
    if background is None and not keeps_alpha and is_transparent(file):
        doubts.append(Doubt.TRANSPARENT)
    if background is not None and file.may_be_transparent:
        if image.mode not in DEEP_MODES and vanishes(image, background):
            doubts.append(Doubt.VANISHED)
        image = _laid_on(image, background, pillow)
    if dtype:  # Pillow would clip these at 255
        image = _in_mode(image, "F")
    else:
        image = _in_mode(_in_mode(image, "RGBA") if "transparency" in image.info else image, _MODES[channels])
    if size:
        image = image.resize(size[::-1], pillow.Resampling.BILINEAR)
    pixels = np.atleast_3d(np.asarray(image))
    if dtype:
        pixels = np.repeat(pixels if dtype == "float32" else pixels.round().astype(dtype), channels, axis=2)
    return pixels, doubts


def is_transparent(file: Opened) -> bool:
    """Many files have an alpha channel that hides nothing."""
    if not file.may_be_transparent:
        return False
    image = file.to_load()
    if image.mode in DEEP_MODES:
        return bool((np.asarray(image) == image.info["transparency"]).any())
    return bool(_in_mode(image, "RGBA").getchannel("A").getextrema()[0] < 255)


def vanishes(image: Any, background: tuple[int, int, int]) -> bool:
    """Whether it is partly transparent, and all that it shows has nearly the colour of the background."""
    image = _in_mode(image, "RGBA")
    faintest, strongest = image.getchannel("A").getextrema()
    if faintest == strongest:
        return False
    ranges = _laid_on(image, background, need("PIL.Image", "images", "Reading images")).getextrema()[:3]
    return all(highest - lowest <= strongest * _LEAST_CONTRAST for lowest, highest in ranges)


def mask_of(file: Opened, size: tuple[int, int] | None) -> tuple[Array, list[Doubt]]:
    """The numbers that the file stores, [height, width]: for a palette its indices, and not their colours."""
    doubts = [Doubt.FRAMES] if file.has_frames else []
    if file.header.kind == "JPEG":
        doubts.append(Doubt.LOSSY_MASK)
    image = _upright(file)
    stored, brightest = np.atleast_3d(np.asarray(image)), file.header.brightest
    is_colour = image.mode not in ("P", "PA") and not file.header.is_gray
    is_gray_as_colour = (
        image.mode in ("RGB", "RGBA") and brightest == 255 and (stored[..., 1:3] == stored[..., :1]).all()
    )
    if is_colour and not is_gray_as_colour:
        raise DataError(
            f"{file.name} is in colour, and a mask must hold a class id in each pixel. "
            "Save the masks as gray or palette PNG files"
        )
    ids = stored[..., 0]
    if ids.dtype.kind == "f" and not ((np.abs(ids) < 2**31) & (ids == np.floor(ids))).all():
        raise DataError(f"{file.name} holds fractions, and a mask must hold a whole number, a class id, in each pixel")
    if size:
        ids = ids[np.ix_(*map(_nearest, ids.shape, size))]
    if (image.mode == "L" and brightest < 255) or (file.header.kind == "PPM" and 255 < brightest < 65535):
        ids = np.rint(ids * (brightest / (255 if image.mode == "L" else 65535)))  # Pillow has stretched them
    return (ids != 0 if image.mode == "1" else ids).astype(np.int32), doubts


def _nearest(extent: int, wanted: int) -> Array:
    """The pixel under the centre of each new one, so that a mask stays aligned with its image."""
    return (2 * np.arange(wanted, dtype=np.int64) + 1) * extent // (2 * wanted)


def _upright(file: Opened) -> Any:
    image = file.to_load()
    need("PIL.ImageOps", "images", "Reading images").exif_transpose(image, in_place=True)
    return image


def _in_mode(image: Any, mode: str) -> Any:
    """Pillow's `convert` would copy an image that is in the mode already."""
    return image if image.mode == mode else image.convert(mode)


def _laid_on(image: Any, background: tuple[int, int, int], pillow: Any) -> Any:
    if image.mode in DEEP_MODES:
        shade = 257 * pillow.new("RGB", (1, 1), background).convert("L").getpixel((0, 0))
        pixels = np.asarray(image)
        return pillow.fromarray(np.where(pixels == image.info["transparency"], shade, pixels).astype(np.float32))
    return pillow.alpha_composite(pillow.new("RGBA", image.size, background), _in_mode(image, "RGBA"))
