"""Tables whose columns are whole arrays: each cell is one example's part, as nested lists."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from dl4j_dataset._codec.types import Array
from dl4j_dataset._formats.array_names import choose
from dl4j_dataset._formats.named_arrays import examples_of
from dl4j_dataset._formats.options import TEXT_OPTIONS, Reading
from dl4j_dataset._formats.source import Found
from dl4j_dataset._prepare.scanning import as_metadata
from dl4j_dataset._store.spool import Runs, Spool
from dl4j_dataset._tables.column import Column, Kind, Request
from dl4j_dataset._tables.table import Table
from dl4j_dataset._wording import listed, option
from dl4j_dataset.errors import DataError


class _Stacked:
    """A column's cells as one array. Missing numbers are NaN."""

    def __init__(self, table: Table, column: Column, spool: Spool) -> None:
        self._table, self._column = table, column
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
        return self._table.place(len(self._runs) + int(row), self._column)

    def __getitem__(self, rows: slice) -> Array:
        return self._runs.between(*rows.indices(len(self._runs))[:2])[0].astype(self.dtype, copy=False)


def read(table: Table, options: Reading, spool: Spool, mark: Mapping[str, Any] | None) -> Found:
    settled: Any = dict.fromkeys(["lists", *TEXT_OPTIONS])
    options = replace(options, **settled)
    columns = {column.name: column for column in table.columns if not column.is_index}
    used = dict.fromkeys(name for _, name in choose(table.name, columns, options).named())
    number: Kind = "number" if options.number_type.kind == "f" else "integer"
    wanted = [Request(columns[name], "text" if columns[name].kind == "text" else number) for name in used]
    stacks = [_Stacked(table, column, spool) for column, *_ in wanted]
    naming = None if "metadata" in used else columns.get("metadata")
    texts: list[Any] = []
    with closing(table.batches(wanted + ([Request(naming, "text")] if naming else []))) as batches:
        for batch in batches:
            for stack, cells in zip(stacks, batch.data.columns, strict=False):
                stack.append(cells)
            texts += batch.data.columns[-1].to_pylist() if naming else []
    arrays: dict[str, Any] = dict(zip(used, stacks, strict=True))
    if naming and not naming.depth and None not in texts:
        arrays["metadata"] = np.asarray(as_metadata(naming, pa.array(texts, pa.string()))).astype(object)
    if mark and isinstance(mark.get("label_names"), list):
        arrays["label_names"] = np.array(list(map(str, mark["label_names"])), object)
    examples, notes = examples_of(table.name, arrays, options, spool, mark)
    if unused := [name for name in columns if name not in arrays]:
        notes = [*notes, f"left out the columns {listed(unused)}"]
    return Found(examples, [*table.notes, *notes])
