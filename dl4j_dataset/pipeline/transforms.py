"""Transforms for any column. Give them to `map`, or call them on one array."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset.pipeline import _conventions
from dl4j_dataset.pipeline._chunks import Array
from dl4j_dataset.pipeline._dtypes import TEXT_KINDS, parse_dtype
from dl4j_dataset.pipeline._left_out import module_getattr
from dl4j_dataset.pipeline._operations import Chain, Transform
from dl4j_dataset.pipeline._rows import Unusable
from dl4j_dataset.pipeline._stacking import Padding

__all__ = ["Compose", "OneHot", "PadEnd", "TypeCast"]

if not TYPE_CHECKING:  # a checker should still know which names there are
    __getattr__ = module_getattr(__name__)


class TypeCast(Transform):
    """Cast as `astype` does: floats are truncated and integers wrap round."""

    def __init__(self, data_type: Any) -> None:
        self.data_type = parse_dtype("data_type", data_type)

    def _on_rows(self, rows: Array) -> Array:
        if (rows.dtype.kind in TEXT_KINDS) != (self.data_type.kind in TEXT_KINDS):
            raise Unusable("it does not convert between strings and numbers")
        return rows.astype(self.data_type, copy=False)


class OneHot(Transform):
    """Class ids to one-hot vectors of the same type, or of float64 when smoothed.

    The shapes `()` and `(1,)` give `(C,)`; `(k,)` and `(k, 1)` give `(k, C)`.
    """

    def __init__(self, num_classes: int, smoothing_rate: float = 0.0) -> None:
        self.num_classes = checks.integer("num_classes", num_classes, 1)
        self.smoothing_rate = checks.number("smoothing_rate", smoothing_rate)
        if not 0 <= self.smoothing_rate <= 1:
            raise ValueError(f"smoothing_rate must be from 0 to 1, not {smoothing_rate}")

    def _on_rows(self, rows: Array) -> Array:
        ids = rows.reshape(len(rows), *(extent for extent in rows.shape[1:] if extent != 1))
        if ids.dtype.kind not in "iu" or ids.ndim > 2:
            raise Unusable(f"it takes an integer or a vector of them, not {rows.dtype} of shape {rows.shape[1:]}")
        outside = ids[(ids < 0) | (ids >= self.num_classes)]
        if outside.size:
            raise Unusable(f"the class {outside[0]} is not from 0 to {self.num_classes - 1}")
        hot: Array = ids[..., None] == np.arange(self.num_classes)
        if self.smoothing_rate:
            return (1 - self.smoothing_rate) * hot + self.smoothing_rate / self.num_classes
        return hot.astype(ids.dtype)


class PadEnd(Transform):
    """Pad or cut each axis at its end. An extent of None stays as it is, and a scalar passes through."""

    def __init__(self, pad_shape: list[int | None], pad_value: float | str | bytes | None = None) -> None:
        self._padding = Padding.parse(_conventions.a_list("pad_shape", pad_shape, may_be_empty=True), pad_value)
        self.pad_shape, self.pad_value = self._padding.shape, self._padding.value

    def _on_rows(self, rows: Array) -> Array:
        return self._padding.stack(rows)


class Compose(Chain):
    """Transforms and plain functions, applied in turn."""

    def __init__(self, transforms: list[Callable[..., Any]]) -> None:
        listed = _conventions.a_list("transforms", transforms)
        super().__init__([checks.function("each of transforms", item) for item in listed])
