"""Transforms for images. Give them to `map`, or call them on one array.

An image is an array of (H, W) or (H, W, C). Axes before those are frames, which are all treated alike. A `size` is
(height, width) or one number. The transforms also take one of Pillow's images and give one back, resized and turned by
Pillow, but what leaves a `map` is an array.

In `map`, a random transform draws from a generator that belongs to the row. Called by your own code, it draws from
`random`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset.pipeline import _conventions
from dl4j_dataset.pipeline._chunks import Array
from dl4j_dataset.pipeline._dtypes import parse_dtype
from dl4j_dataset.pipeline._fixed_transforms import CenterCrop, Decode, Pad, Resize, ToPIL
from dl4j_dataset.pipeline._left_out import module_getattr
from dl4j_dataset.pipeline._operations import Transform, require_numbers
from dl4j_dataset.pipeline._pictures import Border, Inter
from dl4j_dataset.pipeline._random_transforms import (
    CutOut,
    RandomColorAdjust,
    RandomCrop,
    RandomCropDecodeResize,
    RandomErasing,
    RandomHorizontalFlip,
    RandomResizedCrop,
    RandomRotation,
    RandomVerticalFlip,
)
from dl4j_dataset.pipeline._rows import Unusable

__all__ = [
    "HWC2CHW",
    "Border",
    "CenterCrop",
    "CutOut",
    "Decode",
    "Inter",
    "Normalize",
    "Pad",
    "RandomColorAdjust",
    "RandomCrop",
    "RandomCropDecodeResize",
    "RandomErasing",
    "RandomHorizontalFlip",
    "RandomResizedCrop",
    "RandomRotation",
    "RandomVerticalFlip",
    "Rescale",
    "Resize",
    "ToPIL",
    "ToTensor",
]

if not TYPE_CHECKING:  # a checker should still know which names there are
    __getattr__ = module_getattr(__name__)


class Rescale(Transform):
    """`x * rescale + shift`, as float32.

    NumPy rounds after each operation and MindSpore only once, so with a shift they can differ in the last bit.
    """

    def __init__(self, rescale: float, shift: float) -> None:
        self.rescale = checks.number("rescale", rescale)
        self.shift = checks.number("shift", shift)

    def _on_rows(self, rows: Array) -> Array:
        require_numbers(rows)
        if self.rescale < 0:
            raise Unusable(f"rescale must not be negative, and is {self.rescale}")
        result = rows.astype(np.float32)
        result *= self.rescale
        if self.shift:
            result += self.shift
        return result


class Normalize(Transform):
    """`(x - mean) / std` for each channel, as float32. One mean and one std serve all channels.

    Channels are the last axis, or the third from last if not `is_hwc`. An array of rank 2 has one channel.
    """

    def __init__(self, mean: Sequence[float] | Array, std: Sequence[float] | Array, is_hwc: bool = True) -> None:
        self.mean, self.std = _per_channel("mean", mean), _per_channel("std", std)
        self.is_hwc = checks.switch("is_hwc", is_hwc)
        if len(self.mean) != len(self.std):
            raise ValueError(f"mean has {len(self.mean)} values and std has {len(self.std)}")
        if not (np.abs(self.mean) <= 255).all() or not ((self.std > 0) & (self.std <= 255)).all():
            raise ValueError(f"mean must be in [-255, 255] and std in (0, 255], not {mean} and {std}")

    def _on_rows(self, rows: Array) -> Array:
        require_numbers(rows)
        if rows.ndim < 3:
            raise Unusable(f"it takes images, not arrays of shape {rows.shape[1:]}")
        channels = 1 if rows.ndim == 3 else rows.shape[-1 if self.is_hwc else -3]
        if len(self.mean) not in (1, channels):
            raise Unusable(f"it has {len(self.mean)} means for {channels} channel(s), in the shape {rows.shape[1:]}")
        mean, std = self.mean[:, None, None], self.std[:, None, None]
        if self.is_hwc:  # a whole line of pixels at a time: NumPy is slow over an axis of three
            mean, std = (np.tile(each, (rows.shape[-2] if len(each) > 1 else 1, 1)) for each in (self.mean, self.std))
        result = rows.astype(np.float32, order="C")
        result -= mean
        result /= std
        return result


def _per_channel(name: str, values: object) -> Array:
    listed = _conventions.a_list(name, list(values) if isinstance(values, tuple) else values)
    return np.array([checks.number(f"each of {name}", value) for value in listed], np.float32)


class HWC2CHW(Transform):
    """Move the channels first, as DL4J's convolutions expect by default. An array of rank 2 stays as it is."""

    def _on_rows(self, rows: Array) -> Array:
        return rows if rows.ndim == 3 else np.ascontiguousarray(_channels_first(rows))


class ToTensor(Transform):
    """Divide by 255 and move the channels first. `(H, W)` becomes `(1, H, W)`."""

    def __init__(self, output_type: Any = np.float32) -> None:
        self.output_type = parse_dtype("output_type", output_type)

    def _on_rows(self, rows: Array) -> Array:
        require_numbers(rows)
        precision = np.float64 if self.output_type == np.float64 else np.float32
        result: Array = _channels_first(rows).astype(precision, order="C")
        result /= 255
        return result.astype(self.output_type, copy=False)


def _channels_first(rows: Array) -> Array:
    if rows.ndim not in (3, 4):
        raise Unusable(f"it takes one image, (H, W, C) or (H, W), not the shape {rows.shape[1:]}: map before you batch")
    return rows[:, None] if rows.ndim == 3 else rows.transpose(0, 3, 1, 2)
