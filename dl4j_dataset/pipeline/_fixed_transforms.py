"""The transforms of one image that draw no random numbers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset.errors import DataError
from dl4j_dataset.pipeline import _pictures
from dl4j_dataset.pipeline._chunks import Row
from dl4j_dataset.pipeline._operations import Transform, array_of, only
from dl4j_dataset.pipeline._pictures import Border, Box, Inter, Margins
from dl4j_dataset.pipeline._rows import Unusable

Size = int | Sequence[int]
Colour = int | Sequence[int]


class ImageTransform(Transform):
    """Works on one image at a time, since images differ in size."""

    _is_bulk = False

    def _on_row(self, values: Row, rng: Any) -> Row:
        return (self._on_image(_pictures.checked(only(values))),)

    def _on_image(self, image: Any) -> Any:
        raise NotImplementedError


class Decode(ImageTransform):
    """The bytes of an image file to RGB, uint8 (H, W, 3), or with `to_pil` to one of Pillow's images.

    It reads JPEG, PNG, BMP, GIF, TIFF, WebP and PPM. As in MindSpore, transparency is dropped, 16 bits become 8, only
    the first frame is read, and images are not turned upright.
    """

    def __init__(self, to_pil: bool = False) -> None:
        self.to_pil = checks.switch("to_pil", to_pil)

    def _on_row(self, values: Row, rng: Any) -> Row:
        pixels = decoded(only(values))
        return (_pictures.to_pil(pixels) if self.to_pil else pixels,)


def decoded(value: Any) -> Any:
    from dl4j_dataset._images import decode_rgb

    if isinstance(value, (bytes, bytearray, memoryview)):
        data = bytes(value)
    elif ((array := array_of(value)).dtype == np.uint8 and array.ndim == 1) or (
        array.dtype.kind == "S" and array.size == 1
    ):
        data = array.tobytes()
    else:
        hint = ": it seems to be decoded already" if array.ndim > 1 else ""
        raise Unusable(f"it takes the bytes of a file, not {array.dtype} of the shape {array.shape}{hint}")
    try:
        return decode_rgb(data)
    except DataError as error:
        raise Unusable(f"{error}. To learn which file it is, give ImageFolderDataset decode=True") from None


class ToPIL(ImageTransform):
    """An array to one of Pillow's images, for a function of yours that comes next in the same `map`."""

    def __init__(self) -> None:
        pass

    def _on_image(self, image: Any) -> Any:
        return image if _pictures.is_pil(image) else _pictures.to_pil(image)


class Resize(ImageTransform):
    """To (height, width). One number is the shorter side, and keeps the proportions."""

    def __init__(self, size: Size, interpolation: Inter = Inter.LINEAR) -> None:
        sides = _pictures.sides(size)
        self.size = sides if _pictures.is_sequence(size) else sides[0]
        self.interpolation: Inter = _pictures.member("interpolation", interpolation, Inter)

    def _on_image(self, image: Any) -> Any:
        size = self.size
        if isinstance(size, int):
            height, width = _pictures.size_of(image)
            if _pictures.is_pil(image):
                longer = int(size / (width / height) if width < height else size * (width / height))
            else:  # MindSpore's arithmetic, which can fall one short of the exact length
                longer = int(np.float32(max(height, width)) / np.float32(min(height, width)) * np.float32(size))
            size = (size, longer) if height < width else (longer, size)
        return _pictures.resized(image, size, self.interpolation)


class CenterCrop(ImageTransform):
    """The middle (height, width), or a square. A smaller image is padded with zeros."""

    def __init__(self, size: Size) -> None:
        self.size = _pictures.sides(size)

    def _on_image(self, image: Any) -> Any:
        spare = [has - wanted for has, wanted in zip(_pictures.size_of(image), self.size, strict=True)]
        if _pictures.is_pil(image):  # Pillow pads a crop that overhangs
            _pictures.require_room(image, *self.size)
            return _pictures.cropped(image, Box(round(spare[0] / 2), round(spare[1] / 2), *self.size))
        rows, columns = (max(-each, 0) for each in spare)
        image = _pictures.padded(image, Margins((columns + 1) // 2, (rows + 1) // 2, columns // 2, rows // 2))
        return _pictures.cropped(image, Box(max(spare[0], 0) // 2, max(spare[1], 0) // 2, *self.size))


class Pad(ImageTransform):
    """Pad by one number, by (left and right, top and bottom), or by (left, top, right, bottom)."""

    def __init__(self, padding: Size, fill_value: Colour = 0, padding_mode: Border = Border.CONSTANT) -> None:
        self.padding = tuple(_pictures.margins(padding))
        self.fill_value = _pictures.colour("fill_value", fill_value)
        self.padding_mode: Border = _pictures.member("padding_mode", padding_mode, Border)

    def _on_image(self, image: Any) -> Any:
        return _pictures.padded(image, Margins(*self.padding), self.padding_mode, self.fill_value)
