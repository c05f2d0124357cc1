"""A column of images."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import KW_ONLY, dataclass, replace
from itertools import islice
from typing import Any, Literal, NamedTuple

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.types import Array, DType
from dl4j_dataset._containers.arrays import checked_cast
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._images import Decoder, Decoding, background_for, colour_of, header_of, masks_are_upright
from dl4j_dataset.encoders._base import Cells, Encoder, Reads, Training, file_address
from dl4j_dataset.errors import DataError, OptionError, ShapeError

_VGG16_MEANS = {"blue": 103.939, "green": 116.779, "red": 123.68}
_LONGEST_SIDE = 1 << 20
_JUDGED = 200  # images, for the choice of a background
_MOST_MASK_VALUES = 200  # a smoothed mask or a photo has more


class Picture(NamedTuple):
    """A cell. `source` is a path or a file's bytes, and `name` is for messages."""

    source: str | bytes
    name: str


@dataclass(frozen=True, repr=False)
class Image(Encoder):
    """A file's name or its bytes, as [channels, height, width] from 0 to 255. It is an input or output by itself.

    Args:
        size: The height and the width to resize to. Without it, all images must be of one size.
        channels: 1 for gray, 3 for colour, or 4 with transparency. By default 1 if all images are gray, and else 3.
        as_datavec: Give the pixels of DataVec's ImageRecordReader: blue, green, red, with OpenCV's resize and gray.
        background: The colour under transparent pixels, such as "white". Fitting chooses white, or black or gray
            if images would vanish on that.
        scale: "unit" gives 0 to 1, and "vgg16" subtracts the means of VGG16's training images.
        flatten: Give one row, for a dense network.
        mask: The pixels are classes, for segmentation. Two classes give one channel, and more give one for each.
        folder: Where the files lie, if the names are relative. By default, in the table's folder.
        mask_values: The pixel value of each class. By default they are those found, from the lowest.
        upright: Whether images are turned as their EXIF data says, as by default. Beside masks, fitting finds out
            whether those were drawn on the turned images or on the stored ones.
        original_size: That of all images, where they are not resized. Fitting finds it.
        bits: 8 or 16 for each sample, or 32 for floats. Fitting finds it.
    """

    size: Sequence[int] | int | None = None
    _: KW_ONLY
    channels: int | None = None
    as_datavec: bool = False
    background: Sequence[int] | int | str | None = None
    scale: Literal["unit", "vgg16"] | None = None
    flatten: bool = False
    mask: bool = False
    folder: str | os.PathLike[str] | None = None
    mask_values: Sequence[int] | None = None
    upright: bool | None = None
    original_size: Sequence[int] | None = None
    bits: int | None = None

    def __post_init__(self) -> None:
        checks.choice("scale", self.scale, "unit", "vgg16", None)
        for name in ("as_datavec", "flatten", "mask"):
            self._set(**{name: checks.switch(name, getattr(self, name))})
        values = self.mask_values
        self._set(
            size=_checked_sides("size", self.size, 8192),
            original_size=_checked_sides("original_size", self.original_size, _LONGEST_SIDE),
            channels=checks.whole("channels", self.channels, 1, 4),
            upright=None if self.upright is None else checks.switch("upright", self.upright),
            bits=checks.whole("bits", self.bits, 8, 32),
            background=None if self.background is None else colour_of(self.background),
            folder=None if self.folder is None else file_address("folder", self.folder),
            mask_values=None if values is None else _whole_numbers("mask_values", values, 0, 2**31 - 1),
        )
        if self._decoding.channels != 3 and self.scale == "vgg16":
            raise OptionError(f"VGG16's means are for colour images, so pass {option('channels', 3)}")
        if self.mask and (self.scale or self.channels or self.background):
            raise OptionError("a mask holds classes, so it takes no scale, channels or background")
        if self.upright is False and (self.as_datavec or self.mask):
            raise OptionError("upright=False does not go with as_datavec or mask")
        if values is not None and not (self.mask and 0 < len(set(self._classes)) == len(self._classes)):
            raise OptionError("mask_values is for a mask, and lists each of its values once")

    @property
    def _decoding(self) -> Decoding:
        settings: Any = self.size, self.channels or 3, self.background, self.as_datavec and not self.mask
        return replace(Decoding(*settings), upright=self.upright is not False)

    @property
    def _classes(self) -> Sequence[int]:
        return self.mask_values or ()

    @property
    def _sides(self) -> tuple[int, int, int]:
        """The height, the width and the channels."""
        height, width = np.broadcast_to(self.size or self.original_size or 0, 2).tolist()
        if not self.mask:
            return height, width, self.channels or 0
        return height, width, len(self._classes) if len(self._classes) > 2 else 1

    def _axes(self, layout: Layout) -> tuple[int, int, int]:
        height, width, channels = self._sides
        return (height, width, channels) if layout == "NWC" else (channels, height, width)

    def _shape(self, layout: Layout) -> tuple[int, ...]:
        return (int(np.prod(self._sides)),) if self.flatten else self._axes(layout)

    @property
    def _reads(self) -> Reads:
        return Reads("image", folder=None if self.folder is None else str(self.folder))

    @property
    def _is_continuous(self) -> bool:
        return not self.mask

    @property
    def _gives_fractions(self) -> bool:
        return self.scale is not None

    @property
    def _flattens(self) -> bool:
        return self.flatten

    @property
    def _pixel_bits(self) -> int | None:
        return self.bits

    def _serving_hints(self, column: str | int) -> list[str]:
        hints = [f"An image, in the column {json.dumps(column)}, is a File, a Path, its bytes or a BufferedImage."]
        if self.as_datavec:
            hints.append("For exactly DataVec's pixels, put datavec-data-image on the class path.")
        return hints

    @property
    def _source_options(self) -> dict[str, Any]:
        return {"as_datavec": True} if self.as_datavec else {}

    @property
    def _is_fitted(self) -> bool:
        return all(self._sides) and (self.mask_values if self.mask else self.bits) is not None

    @property
    def _learns_from_all_parts(self) -> bool:
        return True

    def _aligned(self, label: Encoder, rows: Iterable[tuple[Any, Any]]) -> Image:
        is_settled = self._is_fitted and self.upright is None  # it turns photos, whatever their masks
        if self.mask or is_settled or not isinstance(label, Image):
            return self
        return self._learning(upright=masks_are_upright(rows, True if self.as_datavec else self.upright))

    def _fit(self, training: Training) -> Image:
        def pictures() -> Iterator[Picture]:
            return (picture for cells in training.chunks() for picture in cells.values[~cells.missing])

        if (first := next(pictures(), None)) is None:
            raise DataError("it names no image at all. Choose another column")
        if self.mask:
            return self._fit_mask(pictures, first)
        is_gray = self.channels is None and self.scale != "vgg16" and all(header_of(*one).is_gray for one in pictures())
        fitted = self._learning(channels=1 if is_gray else 3)
        if self.background is None and fitted.channels != 4 and not self.as_datavec:
            fitted = fitted._learning(background=background_for(_some(pictures)))
        pixels = Decoder(fitted._decoding).image(*first)
        return fitted._learning(original_size=None if self.size else pixels.shape[:2], bits=_bits_of(pixels))

    def _fit_mask(self, pictures: Callable[[], Iterator[Picture]], first: Picture) -> Image:
        decoder, found = Decoder(self._decoding), set(self._classes)
        sources, names = (one.source for one in pictures()), (one.name for one in pictures())
        with closing(decoder.masks(sources, names)) as masks:
            for ids in () if found else masks:
                found.update(np.unique(ids).tolist())
                if len(found) > _MOST_MASK_VALUES:
                    raise DataError(
                        f"the masks have over {_MOST_MASK_VALUES} different values, so they are smoothed or no masks. "
                        "Save them with one value for each class, or list those in a recipe's mask_values"
                    )
        if self.mask_values is None and len(found) > 2 and header_of(*first).kind == "JPEG":
            raise DataError(
                f"the masks are JPEG files, such as {first.name}, whose compression makes up classes at the edges. "
                "Save them as PNG, with one value for each class"
            )
        values = [0, 1] if found <= {0, 1} else sorted(found | {0} if len(found) == 1 else found)
        return self._learning(mask_values=values, original_size=None if self.size else decoder.mask(*first).shape)

    @property
    def _colours(self) -> list[str]:
        if self.mask:
            return list(map(str, self._classes[-self._sides[2] :]))
        colours = ["blue", "green", "red"] if self.as_datavec else ["red", "green", "blue"]
        return ["gray"] if self.channels == 1 else [*colours, "alpha"][: self.channels]

    def _channels(self, column: str) -> list[str]:
        if self.flatten:
            return [f"{column}_{index}" for index in range(int(np.prod(self._sides)))]
        return [f"{column}={colour}" for colour in self._colours]

    @contextmanager
    def _encoding(self, dtype: DType, layout: Layout) -> Iterator[Callable[[Cells], Array]]:
        def encoded(cells: Cells) -> Array:
            images = np.zeros((len(cells.values), *self._axes(layout)), dtype)
            self._draw(cells, decoder, images if layout == "NWC" else images.transpose(0, 2, 3, 1))
            return images.reshape(len(images), -1) if self.flatten else images

        with Decoder(self._decoding) as decoder:  # which warns when it is left
            yield encoded

    def _draw(self, cells: Cells, decoder: Decoder, out: Array) -> None:
        """Into [rows, height, width, channels]. A missing image stays zero."""
        for row in np.flatnonzero(~cells.missing):
            picture = cells.values[row]
            pixels = decoder.mask(*picture) if self.mask else decoder.image(*picture)
            if pixels.shape[:2] != out.shape[1:3]:
                raise ShapeError(
                    f"{picture.name} is {pixels.shape[0]} high and {pixels.shape[1]} wide, and the first image "
                    f"{out.shape[1]} and {out.shape[2]}. To resize all, pass {option('image_size')}"
                )
            out[row] = self._labels(pixels, picture) if self.mask else self._numbers(pixels, picture, out.dtype)

    def _numbers(self, pixels: Array, picture: Picture, dtype: DType) -> Array:
        if _bits_of(pixels) != self.bits:
            problem = f"has pixels of {pixels.dtype}, and the first image {self.bits} bits for each. Save all alike"
            raise DataError(f"{picture.name} {problem}")
        if self.scale == "vgg16":
            return pixels - np.array([_VGG16_MEANS[colour] for colour in self._colours], np.float32)
        if self.scale:
            return pixels / np.float32(1 if self.bits == 32 else 2 ** (self.bits or 8) - 1)
        if not np.can_cast(pixels.dtype, dtype) and checked_cast(pixels, dtype)[1] is not None:
            raise DataError(f"the pixels of {picture.name} do not fit {dtype}. Pass a wider {option('dtype')}")
        return pixels

    def _labels(self, ids: Array, picture: Picture) -> Array:
        one_hot = ids[:, :, None] == np.array(self._classes)
        if not (known := one_hot.any(axis=2)).all():
            problem = f"has the value {ids[~known][0]}, which is not among the mask's values {list(self._classes)}"
            raise DataError(f"{picture.name} {problem}. Add it to mask_values, or correct the file")
        return np.asarray(one_hot[:, :, -self._sides[2] :])

    def _decode_axes(self, values: Array, layout: Layout) -> list[Any]:
        if values.shape[1:] != self._shape(layout):
            wanted = list(self._axes(layout))
            raise ShapeError(f"the output has shape {list(values.shape)}, and each of the recipe's images {wanted}")
        images = values.reshape(-1, *self._axes(layout))
        return self._decode(images if layout == "NWC" else images.transpose(0, 2, 3, 1))

    def _decode(self, values: Array) -> list[Any]:
        """From [rows, height, width, channels]: a mask's own values [height, width], or pixels as they were."""
        if self.mask:
            is_sigmoid = values.shape[3] == 1 and len(self._classes) == 2
            return list(
                np.array(self._classes)[(values[..., 0] >= 0.5).astype(int) if is_sigmoid else values.argmax(3)]
            )
        if self.scale == "vgg16":
            return list(values + np.array([_VGG16_MEANS[colour] for colour in self._colours]))
        return list(values * (2 ** (self.bits or 8) - 1) if self.scale and self.bits != 32 else values)


def _some(pictures: Callable[[], Iterator[Picture]]) -> Iterator[Picture]:
    """Spread evenly, since they are often sorted by class."""
    return islice(pictures(), 0, None, 1 + sum(1 for _ in pictures()) // _JUDGED)


def _bits_of(pixels: Array) -> int:
    return 8 if pixels.dtype == np.uint8 else 32 if pixels.dtype.kind == "f" else 16


def _checked_sides(name: str, given: Any, most: int) -> tuple[int, ...] | None:
    if given is None:
        return None
    sides = _whole_numbers(name, [given] * 2 if isinstance(given, (int, np.integer)) else given, 1, most)
    if len(sides) != 2:
        raise checks.refuse(name, "a height and a width", given)
    return sides


def _whole_numbers(name: str, given: Any, least: int, most: int) -> tuple[int, ...]:
    found = [checks.whole(name, one, least, most) for one in checks.items(name, given)]
    if None in found:
        raise checks.refuse(name, "whole numbers", given)
    return tuple(found)  # type: ignore[arg-type]
