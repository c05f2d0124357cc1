"""Hands the rows of one batch to the engine: as the columns of slots, or as a table for a recipe."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers import DataSet, MultiDataSet
from dl4j_dataset._sequences.labels import label_steps, one_row_each
from dl4j_dataset._sequences.ragged import Ragged, as_ragged
from dl4j_dataset.errors import DataError, ShapeError
from dl4j_dataset.pipeline._chunks import Column
from dl4j_dataset.pipeline._dtypes import TEXT_KINDS
from dl4j_dataset.pipeline._rows import Unusable
from dl4j_dataset.pipeline._stacking import stacked

if TYPE_CHECKING:
    from dl4j_dataset._prepare.in_memory import BatchEncoder
    from dl4j_dataset._sequences.options import LabelsPer

Batch = Mapping[str, Column]


@dataclass(frozen=True)
class BySlots:
    """Gives each slot its column, as one array or as steps."""

    encoder: BatchEncoder
    follows_features: bool  # the labels are read as `pad` reads them
    labels_per: LabelsPer | None
    lengths: Mapping[str, str]  # for each column that is padded already, the one with its real lengths

    @property
    def has_only_rows(self) -> bool:
        return all(slot.form == "row" for slot in self.encoder.slots)

    def __call__(self, batch: Batch) -> DataSet | MultiDataSet:
        given = []
        steps = np.ones(len(next(iter(batch.values()))), np.intp)
        for slot in self.encoder.slots:
            name = str(next(iter(slot.encoders)))
            column, classes = batch[name], slot.first._class_names
            _require_numbers(name, column[0], may_be_text=classes is not None)
            values: Array | Ragged
            if slot.is_label and self.follows_features:
                values = label_steps(_plain_scalars(column), steps, len(classes or ()), self.labels_per)
                values = one_row_each(values) if slot.form == "row" else values
            else:
                values = as_ragged(column, f"column {name!r}") if slot.form == "steps" else _stacked(batch, name)
            if isinstance(values, Ragged) and not slot.is_label:
                steps = values.lengths
            mask = None
            if slot.mask is not None:
                mask = self._unpadded(_mask(batch, str(slot.mask), has_steps=isinstance(values, Ragged)), name, batch)
            given.append(([self._unpadded(values, name, batch)], mask))
        return self.encoder(given)

    def _unpadded(self, values: Array | Ragged, name: str, batch: Batch) -> Array | Ragged:
        if name not in self.lengths or not isinstance(values, Ragged):
            return values
        lengths = _stacked(batch, self.lengths[name])
        place = f"column {self.lengths[name]!r}"
        if lengths.size != len(values) or lengths.dtype.kind not in "iuf":
            raise ShapeError(f"a length is one number, not {lengths.dtype}{list(lengths.shape[1:])}", place=place)
        lengths = lengths.reshape(-1)
        if (odd := (lengths < 1) | (lengths > values.lengths) | (lengths != np.floor(lengths))).any():
            at = odd.argmax()
            problem = f"the length of example {at} is {lengths[at]}, and must be a whole number from 1 to"
            raise DataError(f"{problem} the {values.lengths[at]} steps of column {name!r}", place=place)
        return values.first_steps(lengths.astype(np.intp))


def _require_numbers(name: str, first: Any, *, may_be_text: bool) -> None:
    if isinstance(first, dict):
        raise DataError(f"column {name!r} holds dicts: map them to arrays")
    if first.dtype.kind in TEXT_KINDS and not may_be_text:
        raise DataError(f"column {name!r} holds text. If it names classes, list them all in classes=")


def _plain_scalars(column: Column) -> Column:
    return [row if row.ndim else row[()] for row in column] if isinstance(column, list) else column


def _mask(batch: Batch, name: str, *, has_steps: bool) -> Array | Ragged:
    if not has_steps:
        return _stacked(batch, name)
    return as_ragged(list(map(np.atleast_1d, batch[name])), f"column {name!r}")


def _stacked(batch: Batch, column: str) -> Array:
    try:
        return np.asarray(stacked(batch[column]))
    except Unusable as error:
        raise ShapeError(str(error), place=f"column {column!r}") from None


@dataclass(frozen=True)
class ByRecipe:
    """Gives a fitted recipe the batch as a table."""

    recipe: Any

    def __call__(self, batch: Batch) -> Any:
        from dl4j_dataset._prepare.verbs import transform_batch

        return transform_batch(self.recipe, dict(_table_columns(batch)), "the batch")


def _table_columns(batch: Batch) -> Iterator[tuple[str, Any]]:
    """A column of dicts, as when each row is one, gives a column for each key."""
    for name, column in batch.items():
        if isinstance(column, np.ndarray):
            yield name, column
        elif isinstance(column[0], dict):
            for key in dict.fromkeys(key for row in column for key in row):
                yield key, [_plain(row.get(key)) for row in column]
        else:
            yield name, list(map(_plain, column))


def _plain(value: Any) -> Any:
    if not isinstance(value, (np.ndarray, np.generic)):
        return value
    return (value.astype("datetime64[us]") if value.dtype.kind == "M" else value).tolist()
