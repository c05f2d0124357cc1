"""A table that Hugging Face has tokenized: the names of its columns, and the padding that its lists hold."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from dl4j_dataset._codec.types import Array
from dl4j_dataset._sequences.labels import IGNORED
from dl4j_dataset._sources.column import Column, Request
from dl4j_dataset._sources.table import Table
from dl4j_dataset.errors import DataError, ShapeError

if TYPE_CHECKING:
    from dl4j_dataset._prepare.fields import Place

IDS, MASK, NO_LABEL = "input_ids", "attention_mask", str(IGNORED)


def lists_named(table: Table, name: str) -> Column | None:
    return next((column for column in table.columns if column.name == name and column.depth == 1), None)


class AttentionMask:
    """Takes the steps that a column of 0 and 1 hides out of each row's lists. New rows may lack that column."""

    def __init__(self, table: Table, name: str | None) -> None:
        self._column = None if name is None else table.named(name)
        if self._column and self._column.depth != 1:
            raise DataError(f"{self._column} must hold a list of 0 and 1 in each row", place=table.name)
        self.requests = [Request(self._column, "number")] if self._column else []

    def applied(self, lists: pa.Array, column: Column, masks: pa.Array, place: Place) -> pa.Array:
        assert self._column
        lengths, expected = _lengths(lists), _lengths(masks)
        if (is_odd := lengths != expected).any():
            row = int(is_odd.argmax())
            problem = f"the list has {lengths[row]} steps, and that of {self._column} has {expected[row]}"
            raise ShapeError(problem, place=place(row, column))
        ends, flags = np.cumsum(lengths), masks.flatten().to_numpy(zero_copy_only=False)
        if (is_odd := (flags != 0) & (flags != 1)).any():
            row = int(ends.searchsorted(is_odd.argmax(), "right"))
            raise DataError("a mask holds only 0 and 1", place=place(row, self._column))
        is_shown = flags == 1
        offsets = np.append(0, np.cumsum(is_shown))[np.append(0, ends)]
        return pa.LargeListArray.from_arrays(offsets, lists.flatten().filter(is_shown))


def _lengths(lists: pa.Array) -> Array:
    return np.asarray(lists.value_lengths().fill_null(0).to_numpy())
