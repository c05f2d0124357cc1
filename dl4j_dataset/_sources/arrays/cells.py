"""Tables whose columns are whole arrays: each cell is one example's part, as nested lists."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Collection, Mapping
from contextlib import closing
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa

from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.types import Array, DType
from dl4j_dataset._sources.column import Column, Kind, Request, StoredArray
from dl4j_dataset._sources.table import Table
from dl4j_dataset._store.examples import spans
from dl4j_dataset._store.spool import Runs, Spool
from dl4j_dataset.errors import DataError


class _Stack:
    """A column's cells as one array. Missing numbers are NaN."""

    def __init__(self, table: Table, column: Column, spool: Spool, first_row: int = 0) -> None:
        self._table, self._column, self._first_row = table, column, first_row
        self._runs = Runs(spool)
        self._extents: list[int] = []
        self.dtype: DType = np.dtype(bool)

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self._runs), *self._extents

    def append(self, cells: pa.Array) -> None:
        rows, level = len(cells), 0
        while pa.types.is_large_list(cells.type):
            lengths = cells.value_lengths().fill_null(0).to_numpy()
            self._extents += [int(lengths[0])] * (level == len(self._extents))
            if (odd := (lengths != self._extents[level]) | (lengths == 0)).any():
                raise DataError(
                    f"{self._place(odd.argmax() * rows // len(cells))}: a list has {lengths[odd.argmax()]} values, but "
                    f"arrays need lists of one length, with at least one. For sequences pass {option('lists', 'steps')}"
                )
            cells, level = cells.flatten(), level + 1
        self._store(cells.to_numpy(zero_copy_only=False).reshape(rows, *self._extents))

    def _store(self, values: Array) -> None:
        self.dtype = np.result_type(self.dtype, values.dtype) if len(self._runs) else values.dtype
        self._runs.append(values)

    def _place(self, row: int | np.intp) -> str:
        return self._table.place(self._first_row + len(self._runs) + int(row), self._column)

    def __getitem__(self, rows: slice) -> Array:
        return self._runs.between(*rows.indices(len(self._runs))[:2])[0].astype(self.dtype, copy=False)


class _StackWithGaps(_Stack):
    """A missing cell becomes an array of NaN. `usual` is its shape if no cell shows one."""

    def __init__(self, table: Table, column: Column, spool: Spool, usual: tuple[int, ...]) -> None:
        super().__init__(table, column, spool)
        self._usual = usual
        self._waiting = 0  # missing cells that are not stored yet

    def append(self, cells: pa.Array) -> None:
        if cells.null_count == len(cells):
            self._waiting += len(cells)
        elif not (cells.null_count and pa.types.is_large_list(cells.type)):
            super().append(cells)
        else:
            is_missing = cells.is_null().to_numpy(zero_copy_only=False)
            for start, stop in pairwise([0, *(np.flatnonzero(np.diff(is_missing)) + 1).tolist(), len(cells)]):
                self.append(cells[start:stop])

    def _store(self, values: Array) -> None:
        self._store_gaps()
        super()._store(values)

    def _store_gaps(self) -> None:
        for span in spans(self._waiting, 4 * math.prod(self._extents)):
            super()._store(np.full((span.stop - span.start, *self._extents), np.nan, np.float32))
        self._waiting = 0

    def _place(self, row: int | np.intp) -> str:
        return super()._place(self._waiting + row)

    def finish(self) -> None:
        if not len(self._runs):
            self._extents = list(self._usual)
        self._store_gaps()


class RaggedStack:
    """A column that we wrote with shorter lists for shorter sequences. Rows are padded only as far as they must be."""

    def __init__(self, table: Table, column: Column, spool: Spool) -> None:
        self._new_stack = partial(_Stack, table, column, spool)
        self._stacks: list[_Stack] = []
        self.edges = [0]  # between the stacks
        self.shape: tuple[int, ...] = (0,)
        self.dtype: DType = np.dtype(bool)

    def append(self, cells: pa.Array) -> None:
        ends, values = np.arange(len(cells) + 1), cells
        while pa.types.is_large_list(values.type):
            ends, values = np.append(0, np.cumsum(values.value_lengths().fill_null(0)))[ends], values.flatten()
        for start, stop in pairwise([0, *(np.flatnonzero(np.diff(ends, 2)) + 1).tolist(), len(cells)]):
            self._stacks.append(stack := self._new_stack(self.edges[-1]))
            stack.append(cells[start:stop])
            self.edges.append(self.edges[-1] + stop - start)
            self.shape = (self.edges[-1], *np.maximum(self.shape[1:] or 0, stack.shape[1:]).tolist())
            self.dtype = np.result_type(self.dtype, stack.dtype)

    def __getitem__(self, rows: slice) -> Array:
        start, stop, _ = rows.indices(self.shape[0])
        stacks = range(bisect_right(self.edges, start) - 1, bisect_right(self.edges, stop - 1))
        parts = [self._stacks[at][max(0, start - self.edges[at]) : stop - self.edges[at]] for at in stacks]
        extents = np.max([part.shape[1:] for part in parts], axis=0)
        widths = ([(0, 0), *((0, more) for more in extents - part.shape[1:])] for part in parts)
        return np.concatenate(list(map(np.pad, parts, widths)))


def arrays_of(
    table: Table, columns: Collection[Column], dtype: DType, spool: Spool, may_lack: Mapping[Column, tuple[int, ...]]
) -> dict[Column, StoredArray]:
    """Each column as one array: the file's own, or else one that is stacked from its cells in a pass of its own.

    `may_lack` has the columns whose cells may be missing, with the usual shape of a cell.
    """
    arrays = {column: array for column in columns if (array := table.storage(column).array) is not None}
    is_ragged = bool(table.hints.mark and table.hints.mark.get("ragged"))

    def stack(column: Column) -> _Stack | RaggedStack:
        if is_ragged:
            return RaggedStack(table, column, spool)
        if column in may_lack:
            return _StackWithGaps(table, column, spool, may_lack[column])
        return _Stack(table, column, spool)

    stacks = {column: stack(column) for column in columns if column not in arrays}
    if not stacks:
        return arrays
    kind: Kind = "number" if dtype.kind == "f" else "integer"
    with closing(table.batches([Request(column, kind) for column in stacks])) as batches:
        for batch in batches:
            for stacked, cells in zip(stacks.values(), batch.data.columns, strict=True):
                stacked.append(cells)
    for stacked in stacks.values():
        if isinstance(stacked, _StackWithGaps):
            stacked.finish()
    return {**arrays, **stacks}
