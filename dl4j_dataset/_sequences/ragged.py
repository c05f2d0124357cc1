"""Sequences of unequal length, held end to end in one array."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.arrays import to_ndarray
from dl4j_dataset.errors import DataError, ShapeError


@dataclass(frozen=True)
class Ragged:
    """`values` is [all steps] or [all steps, channels]; `lengths` says how many steps each sequence has."""

    values: Array
    lengths: Array

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def starts(self) -> Array:
        starts: Array = np.cumsum(self.lengths) - self.lengths
        return starts

    def split(self) -> list[Array]:
        bounds = zip(self.starts.tolist(), self.lengths.tolist(), strict=True)
        return [self.values[start : start + length] for start, length in bounds]

    def first_steps(self, counts: Array) -> Ragged:
        return Ragged(self.values[runs(self.starts, counts)], counts)

    def truncated(self, most: int | None, drop_start: bool) -> Ragged:
        if most is None or self.lengths.max() <= most:
            return self
        kept = np.minimum(self.lengths, most)
        return Ragged(self.values[runs(self.starts + (self.lengths - kept) * drop_start, kept)], kept)


def runs(starts: Array, lengths: Array) -> Array:
    """The ranges from each start, of each length, end to end."""
    positions: Array = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    positions += np.arange(len(positions))
    return positions


def as_ragged(sequences: Any, name: str) -> Ragged:
    """From a list of [steps] or [steps, channels], an array of equally long ones, or a column of lists."""
    items = as_items(sequences, name)
    if not len(items):
        raise DataError(f"{name} holds no sequences")
    if isinstance(items, np.ndarray):
        if items.ndim == 1:
            raise _not_a_sequence(name, 0, items[0])
        ragged = Ragged(
            items.reshape(len(items) * items.shape[1], *items.shape[2:]), np.full(len(items), items.shape[1])
        )
    else:
        ragged = items if isinstance(items, Ragged) else _joined(items, name)
    if not ragged.lengths.all():
        raise _no_steps(name, int(ragged.lengths.argmin()))
    if ragged.values.ndim > 2 or not ragged.values.size:
        shape = [int(ragged.lengths[0]), *ragged.values.shape[1:]]
        raise ShapeError(f"{name}[0] has shape {shape}, but a sequence is [steps] or [steps, channels]. Reshape it")
    return ragged


def as_items(column: Any, name: str) -> Ragged | Array | Sequence[Any]:
    """One entry for each example, by position. An array that comes back is not of objects."""
    if isinstance(column, tuple) and hasattr(column, "batch_sizes"):
        return _unpacked(column, name)
    if isinstance(column, (Ragged, list, tuple)):
        return column
    if isinstance(column, (str, bytes, Mapping, set)) or not (
        hasattr(column, "__iter__") or hasattr(column, "__len__")
    ):
        raise TypeError(f"{name} must have one entry for each example, in order, and not be a {type(column).__name__}")
    if hasattr(column, "to_arrow") and not hasattr(column, "columns"):  # a Polars series
        column = column.to_arrow()
    arrow = sys.modules.get("pyarrow")
    if arrow and isinstance(column, (arrow.Array, arrow.ChunkedArray)):
        from dl4j_dataset._sequences.arrow import from_column

        column = from_column(column, name)
        if isinstance(column, Ragged):
            return column
    if not hasattr(column, "__array__"):
        return list(column)
    array = to_ndarray(column, name)
    return list(array) if array.dtype == object else array


def _unpacked(packed: Any, name: str) -> Ragged:
    """PyTorch's PackedSequence holds every first step, longest sequence first, then every second step, and so on."""
    running = to_ndarray(packed.batch_sizes, name)
    ranks = np.arange(running[0]) if packed.unsorted_indices is None else to_ndarray(packed.unsorted_indices, name)
    lengths = np.searchsorted(-running, -ranks)
    positions = (np.cumsum(running) - running)[runs(np.zeros_like(lengths), lengths)] + np.repeat(ranks, lengths)
    return Ragged(to_ndarray(packed.data, name)[positions], lengths)


def _joined(items: Sequence[Any], name: str) -> Ragged:
    types = set(map(type, items))
    if types == {getattr(sys.modules.get("torch"), "Tensor", None)}:
        items = [item.numpy() for item in items]  # several times faster than np.asarray
    elif types != {np.ndarray} or items[0].dtype == object:
        _require_same_columns(items, name)
        items = [_as_steps(item, name, index) for index, item in enumerate(items)]
    try:
        return Ragged(np.concatenate(items), np.fromiter(map(len, items), np.intp, len(items)))
    except (TypeError, ValueError) as error:
        for index, item in enumerate(items):
            if not item.ndim:
                raise _not_a_sequence(name, index, item.item()) from None
            if not len(item):
                raise _no_steps(name, index) from None
            if item.shape[1:] != items[0].shape[1:]:
                raise ShapeError(
                    f"{name}[{index}] has shape {list(item.shape)} but {name}[0] has {list(items[0].shape)}. Each must "
                    "be [steps, channels] with the same channels; if yours are [channels, steps], pass each one's .T"
                ) from None
        raise DataError(f"{name} mixes types that do not go together ({error})") from None


def _require_same_columns(items: Sequence[Any], name: str) -> None:
    """Channels are taken by position, so data frames must agree on their order."""
    if not hasattr(items[0], "columns"):
        return
    first = column_names(items[0])
    for index, item in enumerate(items):
        if hasattr(item, "columns") and column_names(item) != first:
            raise ShapeError(
                f"{name}[{index}] has the columns {column_names(item)} but {name}[0] has {first}. Select the same "
                "ones from each, in the same order"
            )


def column_names(table: Any) -> list[Any]:
    return list(table.column_names if hasattr(type(table), "column_names") else table.columns)


def _as_steps(item: Any, name: str, index: int) -> Array:
    try:
        steps = to_ndarray(item, f"{name}[{index}]")
        if steps.dtype == object and steps.ndim == 1 and len(steps) and np.ndim(steps[0]):
            return to_ndarray(list(steps), name)  # pandas holds a list of lists as an array of arrays
    except ShapeError:
        raise ShapeError(f"the steps of {name}[{index}] differ in width. Give each step the same channels") from None
    # NumPy would spell a NaN among names as "nan".
    return np.array(item, object) if steps.dtype.kind in "US" and isinstance(item, (list, tuple)) else steps


def _not_a_sequence(name: str, index: int, item: object) -> ShapeError:
    return ShapeError(f"{name}[{index}] is {item}, not a sequence. Pass a list of sequences, even if there is only one")


def _no_steps(name: str, index: int) -> DataError:
    return DataError(f"{name}[{index}] has no steps, and DL4J cannot train on that. Drop the example")
