"""A table with a whole series on each row, shown as a long table, which has a row for each step.

So windows, their clock, their splits and Java need to know only long tables.
"""

from __future__ import annotations

from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from dl4j_dataset._base.wording import counted, option, quoted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._sources.column import Column, Key, Request, WrongKind, folded
from dl4j_dataset._sources.table import Batch, Origins, Storage, Table, View, batch_of
from dl4j_dataset._sources.text_options import Conventions
from dl4j_dataset.errors import DataError

VALUE, SERIES = "value", "series"  # the names of the steps and of the ids, where the file has none for them


class LongSeries(View):
    """The lists of `steps` run down the rows, and each other column of `shown` repeats beside them.

    Without a column of ids, the series are numbered from 0.
    """

    def __init__(self, table: Table, shown: Sequence[Column], steps: Sequence[Column], ids: Column | None) -> None:
        super().__init__(table)
        self._steps, self._ids = steps, ids
        self._edges = [0]  # the first row of each series that has been read, and then the end; shared with its twins
        self._inner: dict[Column, Column] = {}
        taken = {folded(column.name) for column in shown}
        for position, column in enumerate(shown):
            name = _unused(VALUE, taken) if column.span else column.name or f"x{column.position}"
            depth = column.depth - (column in steps)
            self._inner[replace(column, name=name, position=position, depth=depth, apart="", span=None)] = column
        self._outer = {inner: outer for outer, inner in self._inner.items()}
        self._numbers = None if ids else Column(_unused(SERIES, taken), len(shown), "number")
        self.columns = (*self._inner, *filter(None, [self._numbers]))
        self.has_header, self.metadata, self.columns_apart, self.named_by_number = True, {}, (), ()

        implied = {name: value for name, value in table.hints.implied.items() if name != "lists"}
        self.hints.implied = implied | {"id": (self._outer[ids] if ids else self.columns[-1]).name}
        self.hints.not_features = [self._outer[one] for one in table.hints.not_features if one in self._outer]
        values = [self._outer[column].name for column in steps if column.kind == "number"]
        if values and "label" not in implied:
            self.hints.forecast = {"label": values, "regression": True, **table.hints.forecast}

    def imply(self, options: Mapping[str, Any]) -> None:
        self.hints.implied = {**self.hints.implied, **options}

    def varies(self, column: Column) -> bool:
        """Whether each step has its own value of it."""
        return self._inner.get(column) in self._steps

    def lengths(self) -> Array:
        """The steps of each series that has any. It reads the table."""
        for _ in self.batches([]):
            pass
        lengths = np.diff(self._edges)
        return lengths[lengths > 0]

    def settled(self) -> Conventions:
        return replace(super().settled(), steps=tuple(str(self._table.key_of(column)) for column in self._steps))

    def keep_blank_rows(self) -> None:
        """Such a row has no steps."""

    def find(self, key: Key) -> Column:
        """A position counts the columns of the file."""
        if isinstance(key, str) and (column := self.named(key)):
            return column
        inner = self._table.find(key)
        if inner not in self._outer:
            raise DataError(f"{inner} is one of the steps, so it can have no other use", place=self.name)
        return self._outer[inner]

    def _source_of(self, column: Column) -> tuple[Table, Column]:
        return self._table, self._inner[column]

    def storage(self, column: Column) -> Storage:
        return Storage("", is_text=False) if column == self._numbers else super().storage(column)

    def declared(self, column: Column) -> tuple[str, ...] | None:
        return None if column == self._numbers else super().declared(column)

    def _series_of(self, rows: Array | int) -> Array:
        return np.asarray(np.searchsorted(self._edges, rows, "right") - 1)

    def place(self, row: int, column: Column | None = None, step: int = 0) -> str:
        series, inner = int(self._series_of(row)), self._inner.get(column) if column else None
        step = row - self._edges[series]
        place = self._table.place(series, inner, step)
        return f"{place}, step {step + 1}" if inner and inner in self._steps and not inner.span else place

    def origins(self) -> Origins:
        origins = self._table.origins()
        return lambda first, *_: origins(self._series_of(first))

    def batches(self, requests: Sequence[Request]) -> Generator[Batch]:
        asked = {one: self._inner_request(one) for one in requests if one.column != self._numbers}
        inner = list(dict.fromkeys(asked.values()))
        if not any(one.column in self._steps for one in inner):  # which alone tell the lengths
            inner.append(Request(self._steps[0], "number" if self._steps[0].span else "text"))
        naming = Request(self._ids, "text") if self._ids else None
        inner += [naming] if naming and naming not in inner else []
        names: set[str] = set()
        try:
            with closing(self._table.batches(inner)) as batches:
                for batch in batches:
                    cells = dict(zip(inner, batch.data.columns, strict=True))
                    if naming:
                        self._refuse_repeats(cells[naming], names, batch.first_row)
                    lengths = self._lengths(cells, batch.first_row)
                    owners = np.repeat(np.arange(len(lengths)), lengths)
                    numbers = pa.array(batch.first_row + np.arange(len(lengths)))
                    arrays = [
                        self._down(one, cells[asked[one]] if one in asked else numbers, owners) for one in requests
                    ]
                    if len(owners):
                        yield Batch(batch_of(arrays, len(owners)), self._edges[batch.first_row], batch.done)
        except WrongKind as error:
            error.column = self._outer.get(error.column) if error.column else None
            raise

    def _inner_request(self, request: Request) -> Request:
        """Only as numbers do the steps of a line show where its padding starts."""
        column = self._inner[request.column]
        kind = "number" if column.span and request.kind == "text" else request.kind
        return request._replace(column=column, kind=kind, coded=False)

    def _down(self, request: Request, cells: pa.Array, owners: Array) -> pa.Array:
        """One cell for each step."""
        is_steps = self.varies(request.column)
        cells = cells.flatten() if is_steps else cells
        if request.kind == "text" and not request.column.depth:
            cells = cells.cast(pa.string())
        cells = cells.dictionary_encode() if request.coded else cells
        return cells if is_steps else cells.take(owners)

    def _lengths(self, cells: Mapping[Request, pa.Array], first: int) -> Array:
        (column, lengths), *others = (
            (one.column, np.asarray(lists.value_lengths().fill_null(0)))
            for one, lists in cells.items()
            if one.column in self._steps
        )
        for other, own in others:
            if (own != lengths).any():
                row = int((own != lengths).argmax())
                problem = f"it has {counted(own[row], 'step')}, and {column} has {lengths[row]:,}"
                fix = f"Correct it, or leave one out with {option('drop')}"
                raise DataError(f"{problem}. {fix}", place=self._table.place(first + row, other))
        unknown = lengths[len(self._edges) - 1 - first :]
        self._edges += (self._edges[-1] + np.cumsum(unknown)).tolist()
        return lengths

    def _refuse_repeats(self, ids: pa.Array, names: set[str], first: int) -> None:
        """Two rows with one id would become one series, with windows across the seam."""
        for row, name in enumerate(ids.to_pylist(), first):
            if name in names:
                problem = f"an earlier series is named {quoted(name)} too. Give each its own id"
                fix = f"or leave the column out with {option('drop')}"
                raise DataError(f"{problem}, {fix}", place=self._table.place(row, self._ids))
            if name is not None:
                names.add(name)


def _unused(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_"
    return name
