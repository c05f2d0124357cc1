"""Many files, or a stream of data frames, as one table. Each part is opened only while it is read."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from dl4j_dataset._base.wording import listed, quoted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._sources.arrow.typed import MemoryTable
from dl4j_dataset._sources.cells import kind_of
from dl4j_dataset._sources.column import Column, Request, WrongKind, folded
from dl4j_dataset._sources.table import Batch, Origins, Storage, Table, View, all_rows, batch_of
from dl4j_dataset.errors import DataError, ShapeError

_MARK = b"dl4j_dataset"
_NULL = "__HIVE_DEFAULT_PARTITION__"


class Part(NamedTuple):
    open: Callable[[Table | None], Table]  # is given the first part, to be read in the same way
    size: int
    values: Mapping[str, str | None] = {}  # of the columns that its path holds, as in year=2024/


class Parts(View):
    """Columns are matched by name, and have the order of the first part. `folder` holds all the parts.

    The partitions in the name of that folder itself are the same for all rows, so they are found only by name.
    """

    def __init__(self, name: str, parts: Sequence[Part], notes: Sequence[str] = (), folder: str = "") -> None:
        super().__init__(first := parts[0].open(None))
        self.name, self.size = name, sum(part.size for part in parts)
        self._parts, self._first_notes, self._folder = parts, list(notes), folder
        self._notes: dict[int, Sequence[str]] = {}  # of each part that has been read to its end
        self._starts = [0]  # the first row of each part, as far as they have been read
        self._keeps_blank_rows = self._accepts_uneven_rows = self._starts_small = False
        self._declared: dict[Column, tuple[str, ...] | None] = {}
        if any(column.span for column in self.columns):  # whose width each part tells only for itself
            for table in map(self._open, range(1, len(parts))):
                others = {column.position: column for column in table.columns}
                self.columns = tuple(first.widened(one, others.get(one.position, one)) for one in self.columns)
        self._width = len(self.columns)
        keys = dict.fromkeys(key for part in parts for key in part.values)
        cells = {key: [part.values.get(key) for part in parts] for key in keys}
        for key, value in partitions_in(f"{folder}/").items():
            cells.setdefault(key, [value] * len(parts))
        cells = {key: values for key, values in cells.items() if not first.named(key)}
        self._paths = MemoryTable(pa.table(cells, pa.schema(dict.fromkeys(cells, pa.string()))), name, self._options)
        self._in_paths = [
            Column(key, position, kind_of(filter(None, values)), apart="" if key in keys else key)
            for position, (key, values) in enumerate(cells.items(), self._width)
        ]
        self.columns += tuple(column for column in self._in_paths if not column.apart)
        self.columns_apart += tuple(column for column in self._in_paths if column.apart)

    @property
    def notes(self) -> Sequence[str]:  # type: ignore[override]
        """What several parts have to say is said once, with their number."""
        counts: dict[str, int] = {}
        for note in (note for notes in (self._notes or {0: self._table.notes}).values() for note in notes):
            counts[note] = counts.get(note, 0) + 1
        own = [f"{note} ({count:,} of the parts)" for note, count in counts.items()]
        return [*self._first_notes, *own]

    def named(self, name: str) -> Column | None:
        if column := super().named(name):
            return column
        column, usual = self._table.named(name), self._table.columns
        return self.columns[usual.index(column)] if column in usual else column

    def gathered(self, features: list[Column], others: Collection[Column]) -> list[Column]:
        own = [column for column in features if not self._is_in_paths(column)]
        gathered = self._table.gathered(own, others)
        return features if gathered == own else [*gathered, *filter(self._is_in_paths, features)]

    def keep_blank_rows(self) -> None:
        self._keeps_blank_rows, self._starts = True, [0]
        self._table.keep_blank_rows()

    def accept_uneven_rows(self) -> None:
        self._accepts_uneven_rows, self._starts = True, [0]
        self._table.accept_uneven_rows()

    def for_first_rows(self) -> Table:
        twin = super().for_first_rows()
        vars(twin)["_starts_small"] = True
        return twin

    def _is_in_paths(self, column: Column) -> bool:
        return column.position >= self._width and column in self._in_paths

    def _source_of(self, column: Column) -> tuple[Table, Column]:
        if self._is_in_paths(column):
            return self._paths, self._paths.columns[column.position - self._width]
        return self._table, column

    def storage(self, column: Column) -> Storage:
        storage = super().storage(column)._replace(folder=self._folder)
        return storage._replace(value_type=None) if self._is_in_paths(column) else storage

    def declared(self, column: Column) -> tuple[str, ...] | None:
        """Those of the first part, and then any that later ones add."""
        if column not in self._declared:
            names = super().declared(column)
            for table in map(self._open, range(1, len(self._parts))) if names else ():
                names = tuple(dict.fromkeys([*(names or ()), *(table.declared(self._within(table, column)) or ())]))
            self._declared[column] = names
        return self._declared[column]

    def _open(self, index: int) -> Table:
        first = self._table
        if not index:
            return first
        table = self._parts[index].open(first)
        if self._keeps_blank_rows:
            table.keep_blank_rows()
        if self._accepts_uneven_rows:
            table.accept_uneven_rows()
        ours, theirs = _names(first), _names(table)
        if not first.has_header and len(first.columns) != len(table.columns):
            raise ShapeError(
                f"{table.name} has {len(table.columns)} columns, and {first.name} has {len(first.columns)}"
            )
        for names, others, has in ((ours, theirs, "lacks"), (theirs, ours, "has")):
            if odd := [quoted(name) for key, name in names.items() if key not in others]:
                raise DataError(
                    f"{table.name} {has} the column{'s' if odd[1:] else ''} {listed(odd)}, unlike {first.name}. "
                    "Give all parts the same columns, or leave this one out"
                )
        mark = first.metadata.get(_MARK, b"")
        if b'"label_names"' in mark and table.metadata.get(_MARK) != mark:
            raise DataError(f"{table.name} holds other arrays or classes than {first.name}. Convert each by itself")
        return table.for_first_rows() if self._starts_small else table

    def _within(self, table: Table, column: Column) -> Column:
        if table is self._table:
            return column
        key = column.apart or self._table.key_of(column)
        found = table.find(key)
        if not column.apart and found.name != column.name and isinstance(key, int):
            raise DataError(f"{table.name} has {found} where {self._table.name} has {column}. Give both one order")
        if (found.depth, found.size) != (column.depth, column.size) or (
            "time" in (found.kind, column.kind) and "number" in (found.kind, column.kind) and _are_typed(table, found)
        ):
            raise DataError(
                f"{table.name}, {found}: it holds {_described(found)}, and in {self._table.name} {_described(column)}. "
                "Give all parts the same types"
            )
        return found

    def batches(self, requests: Sequence[Request]) -> Generator[Batch]:
        in_paths = [one for one in requests if self._is_in_paths(one.column)]
        own = [one for one in requests if not self._is_in_paths(one.column)]
        constants = dict(zip(in_paths, map(self._of_paths, in_paths), strict=True))
        row = done = 0
        for index, part in enumerate(self._parts):
            table = self._open(index)
            asked = [one._replace(column=self._within(table, one.column)) for one in own]
            try:
                with closing(table.batches(asked)) as batches:
                    for batch in batches:
                        rows, cells = batch.data.num_rows, iter(batch.data.columns)
                        arrays = [
                            constants[one].take(np.full(rows, index)) if one in constants else next(cells)
                            for one in requests
                        ]
                        yield Batch(batch_of(arrays, rows), row, done + part.size * batch.done // max(table.size, 1))
                        row += rows
            except WrongKind as error:
                outer = {inner.column: one.column for inner, one in zip(asked, own, strict=True)}
                error.column = outer.get(error.column) if error.column else None
                raise
            done += part.size
            self._notes[index] = table.notes
            self._starts += [row] if len(self._starts) == index + 1 else []

    def _of_paths(self, request: Request) -> pa.Array:
        try:
            return all_rows(self._paths, [request._replace(column=self._source_of(request.column)[1], coded=False)])[0]
        except WrongKind as error:
            place = f"{self.name}, the folders {request.column.name}=..."
            raise WrongKind(error.problem, place=place).of(request.column) from None

    def place(self, row: int, column: Column | None = None, step: int = 0) -> str:
        index = min(bisect_right(self._starts, row), len(self._parts)) - 1
        return self._open(index).place(row - self._starts[index], column, step)

    def origins(self) -> Origins:
        """An example whose rows lie in several parts is traced to its first row."""
        starts = np.array(self._starts[: len(self._parts)])
        each = [self._open(index).origins() for index in range(len(self._parts))]

        def origins(*ends: Array) -> list[Any]:
            parts = [starts.searchsorted(rows, "right") - 1 for rows in ends]
            found: list[Any] = [None] * len(ends[0])
            for index in np.unique(parts[0]).tolist():
                for count, is_own in ((len(ends), parts[-1] == index), (1, parts[-1] != index)):
                    own = np.flatnonzero(is_own & (parts[0] == index))
                    entries = each[index](*(rows[own] - starts[index] for rows in ends[:count]))
                    for at, entry in zip(own.tolist(), entries, strict=True):
                        found[at] = entry
            return found

        return origins


def partitions_in(path: str) -> dict[str, str | None]:
    """The values that the folders above a file hold, as Hive names them."""
    pairs = (folder.split("=", 1) for folder in path.replace(os.sep, "/").split("/")[:-1] if "=" in folder[1:])
    return {unquote(key): None if value == _NULL else unquote(value) for key, value in pairs}


def _names(table: Table) -> dict[str, str]:
    """pandas stores its index only where that does not count the rows, so parts may differ in it."""
    return {folded(one.name): one.name for one in table.columns if one.name and not (one.is_index or one.span)}


def _are_typed(table: Table, column: Column) -> bool:
    """Whether the kind is more than a guess from the first rows."""
    return not table.storage(column).is_text


def _described(column: Column) -> str:
    if column.size:
        return f"vectors of {column.size:,} values"
    return "lists of " * column.depth + {"number": "numbers", "time": "times"}.get(column.kind, "text")
