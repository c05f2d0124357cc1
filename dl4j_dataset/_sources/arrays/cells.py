"""Tables whose columns are whole arrays: each cell is one example's part, as nested lists."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import pairwise, starmap
from typing import Any

import numpy as np
import pyarrow as pa

from dl4j_dataset._base.wording import listed, option
from dl4j_dataset._codec.types import Array
from dl4j_dataset._sources.arrays.named import examples_of
from dl4j_dataset._sources.arrays.names import choose
from dl4j_dataset._sources.column import Column, Kind, Request
from dl4j_dataset._sources.metadata import as_metadata
from dl4j_dataset._sources.options import TEXT_OPTIONS, Reading
from dl4j_dataset._sources.source import Found
from dl4j_dataset._sources.table import Table
from dl4j_dataset._store.spool import Runs, Spool
from dl4j_dataset.errors import DataError


class _Stacked:
    """A column's cells as one array. Missing numbers are NaN."""

    def __init__(self, table: Table, column: Column, spool: Spool, first_row: int = 0) -> None:
        self._table, self._column, self._first_row = table, column, first_row
        self._runs = Runs(spool)
        self._extents: list[int] = []
        self.dtype: np.dtype[Any] = np.dtype(bool)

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
        values = cells.to_numpy(zero_copy_only=False)
        if values.dtype == object:
            if cells.null_count:
                row = values.tolist().index(None) * rows // len(cells)
                raise DataError(f"{self._place(row)}: the value is missing. Fill it in, or remove the row")
            values = values.astype(str)
        self.dtype = np.result_type(self.dtype, values.dtype) if len(self._runs) else values.dtype
        self._runs.append(values.reshape(rows, *self._extents))

    def _place(self, row: Any) -> str:
        return self._table.place(self._first_row + len(self._runs) + int(row), self._column)

    def __getitem__(self, rows: slice) -> Array:
        return self._runs.between(*rows.indices(len(self._runs))[:2])[0].astype(self.dtype, copy=False)


class _Ragged:
    """A column that we wrote with shorter lists for shorter sequences. Rows are padded only as far as they must be."""

    def __init__(self, table: Table, column: Column, spool: Spool) -> None:
        self._new_stack = partial(_Stacked, table, column, spool)
        self._stacks: list[_Stacked] = []
        self.edges = [0]  # between the stacks
        self.shape: tuple[int, ...] = (0,)
        self.dtype: np.dtype[Any] = np.dtype(bool)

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


def read(table: Table, options: Reading, spool: Spool, mark: Mapping[str, Any] | None) -> Found:
    settled: Any = dict.fromkeys(["lists", "rows", *TEXT_OPTIONS])
    options = replace(options, **settled)
    columns = {column.name: column for column in table.columns if not column.is_index}
    used = dict.fromkeys(name for _, name in choose(table.name, columns, options).named())
    number: Kind = "number" if options.number_type.kind == "f" else "integer"
    wanted = [Request(columns[name], "text" if columns[name].kind == "text" else number) for name in used]
    is_ragged = bool(mark and mark.get("ragged"))
    stacks = [(_Ragged if is_ragged else _Stacked)(table, column, spool) for column, *_ in wanted]
    naming = None if "metadata" in used else columns.get("metadata")
    texts: list[Any] = []
    with closing(table.batches(wanted + ([Request(naming, "text", exact=True)] if naming else []))) as batches:
        for batch in batches:
            for stack, cells in zip(stacks, batch.data.columns, strict=False):
                stack.append(cells)
            texts += batch.data.columns[-1].to_pylist() if naming else []
    arrays: dict[str, Any] = dict(zip(used, stacks, strict=True))
    if naming and not naming.depth and None not in texts:
        arrays["metadata"] = np.asarray(as_metadata(table, naming, pa.array(texts, pa.string()))).astype(object)
    if mark and isinstance(mark.get("label_names"), list):
        arrays["label_names"] = np.array(list(map(str, mark["label_names"])), object)
    edges = sorted({edge for stack in stacks if isinstance(stack, _Ragged) for edge in stack.edges})
    examples, notes = examples_of(table.name, arrays, options, spool, mark, list(starmap(slice, pairwise(edges))))
    if unused := [name for name in columns if name not in arrays]:
        notes = [*notes, f"left out the columns {listed(unused)}"]
    return Found(examples, [*table.all_notes, *notes])
