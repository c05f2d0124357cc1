"""A column whose cells are whole arrays."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._base.options import refusal
from dl4j_dataset._codec import types
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.masks import channel_axis, channels_first
from dl4j_dataset.encoders._base import Cells, Encoder, Reads, Training
from dl4j_dataset.encoders._categories import predictions
from dl4j_dataset.encoders._number import number_fill
from dl4j_dataset.errors import DataError, ShapeError
from dl4j_dataset.normalizers._statistics import Moments, measure


@dataclass(frozen=True, repr=False)
class Array(Encoder):
    """An array of any rank as it is, with its axes in the same order. It is an input or output by itself.

    Args:
        shape: That of one example. Fitting finds it. Of two axes, the one that holds the steps may have any length.
        names: The label names, where the array is one-hot already.
        regression: Its values are numbers to predict, even if all are 0 or 1.
        fill: What a missing value becomes: a number, or the training "mean" of its channel.
        flatten: Give one row, for a dense network.
        keep_type: Keep the array's own type, whatever the recipe's `dtype` is.
        fill_value: The mean of each channel. Fitting learns it.
    """

    shape: Sequence[int] | None = None
    _: KW_ONLY
    names: Sequence[str] | None = None
    regression: bool = False
    fill: float | Literal["mean"] | None = None
    flatten: bool = False
    keep_type: bool = False
    fill_value: Sequence[float] | None = None

    def __post_init__(self) -> None:
        for name in ("regression", "flatten", "keep_type"):
            self._set(**{name: checks.switch(name, getattr(self, name))})
        if self.shape is not None:
            self._set(shape=tuple(checks.whole("shape", one, 0) or 0 for one in checks.items("shape", self.shape)))
        if self.names is not None:
            self._set(names=checks.texts("names", self.names) or None)
        if self.fill is not None and self.fill != "mean":
            self._set(fill=checks.number("fill", self.fill))
        if self.fill_value is not None:
            self._set(fill_value=checks.numbers("fill_value", self.fill_value, None))

    @property
    def _reads(self) -> Reads:
        return Reads("array")

    @property
    def _is_fitted(self) -> bool:
        return self.shape is not None and not (self.fill == "mean" and self.fill_value is None)

    @property
    def _learns_from_all_parts(self) -> bool:
        return self.fill != "mean"

    def _fit(self, training: Training) -> Array:
        shape = next(training.chunks()).values.shape[1:] or (1,)
        return self._learning(shape=shape, fill_value=_means(training) if self.fill == "mean" else None)

    def _serving_hints(self, column: str | int) -> list[str]:
        shape = list(self.shape or ())
        return [f"An array, in the column {json.dumps(column)}, is an INDArray or Java arrays of the shape {shape}."]

    @property
    def _is_evident(self) -> bool:
        return self.fill is None

    @property
    def _is_continuous(self) -> bool | None:
        return self.regression or None

    @property
    def _gives_fractions(self) -> bool:
        return self.fill == "mean"

    @property
    def _label_names(self) -> Sequence[str] | None:
        return self.names

    @property
    def _keeps_type(self) -> bool:
        return self.keep_type

    @property
    def _flattens(self) -> bool:
        return self.flatten

    @property
    def _fills(self) -> bool:
        return self.fill is not None

    def _filled(self, how: str | float, *, is_general: bool) -> Array:
        fill = number_fill(how)
        if isinstance(fill, str) and fill != "mean":
            raise refusal("fill", f"takes a number or mean for an array of three or more axes; not {how!r}")
        return self._with(fill=fill)

    def _describe_fill(self) -> str:
        return "the mean of their channel" if self.fill == "mean" else f"{self.fill:g}"

    def _channels(self, column: str) -> list[str]:
        return []  # an array has no names for them

    def _shape(self, layout: Layout) -> tuple[int, ...]:
        shape = tuple(self.shape or ())
        return (math.prod(shape),) if self.flatten else shape

    @contextmanager
    def _encoding(self, dtype: types.DType, layout: Layout) -> Iterator[Callable[[Cells], types.Array]]:
        def encoded(cells: Cells) -> types.Array:
            values = self._in_shape(cells.values, layout)
            if cells.missing.any():
                values = np.array(values)
                gaps = channels_first(cells.missing.reshape(values.shape), layout)
                np.copyto(channels_first(values, layout), self._filler(gaps.ndim), "unsafe", where=gaps)
            with np.errstate(over="ignore"):  # reading has reported what the type cannot hold
                values = values if self.keep_type else values.astype(dtype, copy=False)
            return values.reshape(len(values), -1) if self.flatten else values

        yield encoded

    def _filler(self, rank: int) -> types.Array:
        """What broadcasts against an array of that rank with its channels first."""
        values = (self.fill_value or [0]) if self.fill == "mean" else [self.fill or 0]
        return np.array(values).reshape(-1, *(1,) * (rank - 2))

    def _in_shape(self, values: types.Array, layout: Layout) -> types.Array:
        shape, found = tuple(self.shape or ()), values.shape[1:]
        if found == shape or (len(found) < 2 and math.prod(found) == math.prod(shape)):
            return values.reshape(len(values), *shape)
        channels = channel_axis(3, layout) - 1
        if len(found) == len(shape) == 2 and found[channels] == shape[channels] and not self.flatten:
            return values
        raise ShapeError(f"an example has the shape {list(found)}, and the recipe {list(shape)}")

    def _decode_axes(self, values: types.Array, layout: Layout) -> list[Any]:
        return self._decode(values)

    def _decode(self, values: types.Array) -> list[Any]:
        if self.names and values.shape[1:] == (len(self.names),) and not self.regression:
            return predictions(self.names, values)
        return list(values)


def _means(training: Training) -> list[float]:
    total: Moments | None = None
    for cells in training.chunks():
        counts = ~cells.missing if cells.shown is None else ~cells.missing & cells.shown
        moments = measure(cells.values, counts, training.layout, training.place)
        total = moments if total is None else total + moments
    if total is None or not total.count.all():
        raise DataError("a channel has no value in training, so there is no mean to fill it with")
    return list(total.mean.tolist())
