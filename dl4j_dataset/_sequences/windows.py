"""Sliding windows over one long series."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dl4j_dataset._base import checks
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers import DataSet
from dl4j_dataset._containers.arrays import as_numbers, to_ndarray
from dl4j_dataset._containers.classes import encode_classes, one_hot
from dl4j_dataset._containers.java_names import Split
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.masks import steps_first
from dl4j_dataset._containers.splits import training_count
from dl4j_dataset._sequences.labels import has_names
from dl4j_dataset._sequences.options import LabelsPer, classes_from
from dl4j_dataset.errors import DataError, ShapeError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike
    from typing_extensions import Unpack


class WindowOptions(TypedDict, total=False):
    targets: ArrayLike | None
    num_classes: int | None
    classes: Iterable[Any] | None
    labels_per: LabelsPer
    labels_2d: bool
    layout: Layout
    dtype: DTypeLike


def windows(
    series: ArrayLike,
    window: int,
    *,
    stride: int = 1,
    horizon: int = 1,
    targets: ArrayLike | None = None,
    num_classes: int | None = None,
    classes: Iterable[Any] | None = None,
    labels_per: LabelsPer = "sequence",
    labels_2d: bool = False,
    layout: Layout = "NCW",
    dtype: DTypeLike = "float32",
) -> DataSet:
    """An example for every `stride` steps of a series [steps, channels]: `window` steps, labelled with what follows.

    The label is the next `horizon` steps of `targets`, by default the series itself, as horizon * channels outputs
    with the nearest step first. With a horizon of 0 it is their value at the window's own last step, and without
    them there is then none. labels_per="step" gives every step such a label, not only the last. Windows that would
    run past the end are left out. The other options are those of `pad`.

    Each window is a copy, so a stride of 1 takes `window` times the memory of the series.
    """
    options = targets, num_classes, classes, labels_per, labels_2d, layout, dtype
    return _Series(series, window, stride, horizon, *options).cut(slice(None), "the series")


def split_windows(
    series: ArrayLike,
    window: int,
    train: float = 0.8,
    *,
    stride: int = 1,
    horizon: int = 1,
    **options: Unpack[WindowOptions],
) -> Split[DataSet]:
    """The pair (train, test) of `windows`, split in time: no step is on both sides, as a feature or as a label.

    `train` is the fraction or the number of the series' first steps that train.
    """
    whole = _Series(series, window, stride, horizon, **options)
    cut = training_count(train, len(whole.values))
    return Split(whole.cut(slice(cut), "the training part"), whole.cut(slice(cut, None), "the test part"))


class TooShort(DataError):
    """No series has the steps for one window."""


def window_starts(steps: int, window: int, stride: int, horizon: int, name: str = "the series") -> range:
    """The first step of each window."""
    needed = checks.integer("window", window, 1) + checks.integer("horizon", horizon, 0)
    if steps < needed:
        raise TooShort(
            f"{name} has {steps:,} steps, but a window of {window:,} with a horizon of {horizon:,} needs {needed:,}. "
            "Use a shorter window, or more data"
        )
    return range(0, steps - needed + 1, checks.integer("stride", stride, 1))


@dataclass
class _Series:
    """A series and its targets. They are encoded once, so that all its parts have the same classes."""

    series: ArrayLike
    window: int
    stride: int
    horizon: int
    targets: ArrayLike | None = None
    num_classes: int | None = None
    classes: Iterable[Any] | None = None
    labels_per: LabelsPer = "sequence"
    labels_2d: bool = False
    layout: Layout = "NCW"
    dtype: DTypeLike = "float32"

    def __post_init__(self) -> None:
        checks.choice("labels_per", self.labels_per, "sequence", "step")
        if checks.switch("labels_2d", self.labels_2d) and self.labels_per == "step":
            raise ValueError("labels_2d holds one label for each window, so labels_per cannot be 'step'")
        self.values = _rows(self.series, self.dtype, "the series")
        self.outputs, self.names = self._outputs_and_names()
        if self.outputs is not None and len(self.outputs) != len(self.values):
            raise ShapeError(f"targets has {len(self.outputs):,} steps but the series has {len(self.values):,}")

    def _outputs_and_names(self) -> tuple[Array | None, list[str] | None]:
        targets, wanted = self.targets, classes_from(self.num_classes, self.classes)
        if wanted is None and targets is None:
            return self.values if self.horizon else None, None
        if wanted is None and not has_names(to_ndarray(targets, "targets")):
            return _rows(targets, self.dtype, "targets"), None
        if targets is None and not self.horizon:
            raise DataError("classes are given, but no labels. Pass targets, or a horizon of 1")
        if self.horizon > 1:
            raise ValueError(f"a label is one class, so the horizon must be 0 or 1, not {self.horizon}")
        ids, names = encode_classes(self.series if targets is None else targets, wanted)
        return one_hot(ids, len(names), self.values.dtype), names

    def cut(self, part: slice, name: str) -> DataSet:
        values = self.values[part]
        starts = window_starts(len(values), self.window, self.stride, self.horizon, name)
        features, mask = self._windows(values, starts), np.ones((len(starts), self.window), values.dtype)
        if self.outputs is None:
            return DataSet(features, None, mask)
        # Row t holds the label of step t.
        ahead = self.outputs[part]
        if self.horizon:
            width = ahead.shape[1]
            ahead = sliding_window_view(ahead[1:].reshape(-1), self.horizon * width)[::width]
        if self.labels_per == "step":
            return DataSet(features, self._windows(ahead, starts), mask, mask.copy(), label_names=self.names)
        last = ahead[self.window - 1 :: starts.step][: len(starts)]
        if self.labels_2d:
            return DataSet(features, last.copy(), mask, label_names=self.names)
        shape = (self.window, last.shape[1]) if self.layout == "NWC" else (last.shape[1], self.window)
        labels, labels_mask = np.zeros((len(last), *shape), last.dtype), np.zeros_like(mask)
        steps_first(labels, self.layout)[:, -1], labels_mask[:, -1] = last, 1
        return DataSet(features, labels, mask, labels_mask, label_names=self.names)

    def _windows(self, rows: Array, starts: range) -> Array:
        channels_first = sliding_window_view(rows, self.window, axis=0)[: starts.stop : starts.step]
        return steps_first(channels_first.swapaxes(1, 2), self.layout).copy()


def _rows(given: Any, dtype: DTypeLike, name: str) -> Array:
    values = as_numbers(given, dtype, name)
    if values.ndim not in (1, 2) or values.shape[1:] == (0,):
        raise ShapeError(f"{name} must be [steps] or [steps, channels], but its shape is {list(values.shape)}")
    return values[:, None] if values.ndim == 1 else values
