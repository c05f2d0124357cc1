"""Hands the rows of one batch to the engine, as the values of each input and output or as columns for a recipe."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from dl4j_dataset._containers import DataSet, MultiDataSet
from dl4j_dataset._prepare.assembly import SlotValues, assemble
from dl4j_dataset.errors import DataError, ShapeError
from dl4j_dataset.pipeline._chunks import Column, values_of
from dl4j_dataset.pipeline._dtypes import TEXT_KINDS
from dl4j_dataset.pipeline._roles import Role, Roles
from dl4j_dataset.pipeline._rows import Unusable
from dl4j_dataset.pipeline._stacking import stacked

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

Batch = Mapping[str, Column]


@dataclass(frozen=True)
class Assembly:
    roles: Roles
    sequences: frozenset[str]  # the columns whose rows are [steps, channels] or [steps]
    dtype: DTypeLike
    pad_options: Mapping[str, Any]
    label_names: Sequence[str] | None  # of labels that came one-hot from a DataSet

    def __call__(self, batch: Batch) -> DataSet | MultiDataSet:
        for role in self.roles.all:
            first = values_of(batch[role.column][:1])[0]
            if isinstance(first, dict):
                raise DataError(f"column {role.column!r} holds dicts: map them to arrays")
            if first.dtype.kind in TEXT_KINDS and role.classes is None:
                raise DataError(f"column {role.column!r} holds text. If it names classes, list them all in classes=")
        roles = self.roles
        together = bool(self.sequences) and not roles.multi  # `pad` then reads and aligns the labels
        return assemble(
            [self._values(role, batch, together, is_input=True) for role in roles.features],
            [self._values(role, batch, together, is_input=False) for role in roles.labels],
            multi=roles.multi,
            aligned=together,
            dtype=self.dtype,
            label_names=self.label_names,
            **self.pad_options,
        )

    def _values(self, role: Role, batch: Batch, together: bool, *, is_input: bool) -> SlotValues:
        name = f"column {role.column!r}"
        if not (together or role.column in self.sequences):
            mask = None if role.mask is None else _stacked(batch, role.mask)
            return SlotValues(name, _stacked(batch, role.column), False, mask, role.classes)
        rows = values_of(batch[role.column])
        if is_input and role.column not in self.sequences:  # one to many
            rows = [row if row.ndim > 1 else row.reshape(1, -1) for row in rows]
        masks = None if role.mask is None else [np.atleast_1d(row) for row in values_of(batch[role.mask])]
        return SlotValues(name, [row if row.ndim else row[()] for row in rows], True, masks, role.classes)


def _stacked(batch: Batch, column: str) -> Any:
    try:
        return stacked(batch[column])
    except Unusable as error:
        raise ShapeError(str(error), place=f"column {column!r}") from None


@dataclass(frozen=True)
class ByRecipe:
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
