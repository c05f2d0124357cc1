"""A plain table with one sequence on each line. Its neighbouring features are the steps of one channel.

They are one column of lists, named by the first and the last of them, as in t0..t9. Without a header, positions below
0 count from the end of each line: 1..-1 is all but its first cell.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Generator, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np
import pyarrow as pa

from dl4j_dataset._base.wording import counted, option
from dl4j_dataset._sources.column import Column, Key, Request, folded
from dl4j_dataset._sources.csv.reader import CsvTable
from dl4j_dataset._sources.table import Batch, Table, View, batch_of, joined
from dl4j_dataset.errors import OptionError


class LineSequences(View):
    def __init__(self, table: Table) -> None:
        super().__init__(table)
        self._is_text = isinstance(table, CsvTable)
        self._counts_from_the_end = self._is_text and not table.has_header
        if isinstance(table, CsvTable):
            table.allow_ragged_rows()
        if self._counts_from_the_end:
            self.columns = tuple(self._at(column.position) for column in table.columns)
        self._padding: dict[int, int] = {}  # by the first row of each batch; shared with its twins

    @property
    def notes(self) -> Sequence[str]:  # type: ignore[override]
        count = sum(self._padding.values())
        return [*super().notes, *([f"took {counted(count, 'missing value')} at the ends as padding"] if count else [])]

    def keep_blank_rows(self) -> None:
        """Such a row has no steps."""

    def for_first_rows(self) -> Table:
        twin = super().for_first_rows()
        vars(twin)["_padding"] = {}
        return twin

    def _at(self, position: int) -> Column:
        """Its key is text, because a recipe takes a number for a position in a table of one width."""
        return replace(self._table.columns[position], position=position, apart=str(position))

    def find(self, key: Key) -> Column:
        return super().find(str(key) if self._counts_from_the_end else key)

    def named(self, name: str) -> Column | None:
        width = len(self.columns)
        if self._counts_from_the_end and re.fullmatch(r"-?[0-9]{1,9}", name):
            return self._at(int(name)) if -width <= int(name) < width else None
        if column := super().named(name):
            return column
        if ends := self._as_in_training(name) or self._ends_of(name):
            is_in_order = ends[0].position % width <= ends[1].position % width and not (ends[0].span or ends[1].span)
            return replace(self._steps(*ends), name=name, apart=name) if is_in_order else None
        return None

    def _as_in_training(self, name: str) -> tuple[Column, Column] | None:
        """A later table may be padded to another length, so its steps go on up to a column that had another use."""
        earlier = list(map(folded, self._earlier.columns)) if self.has_header else []
        first, _, last = folded(name).partition("..")
        if not (last and first in earlier and last in earlier and (start := super().named(first))):
            return None
        others = {*earlier[: earlier.index(first)], *earlier[earlier.index(last) + 1 :]}
        later = self.columns[start.position + 1 :]
        stop = next((column.position for column in later if folded(column.name) in others), len(self.columns))
        return start, self.columns[stop - 1]

    def _steps(self, first: Column, last: Column) -> Column:
        name = self.span_name(first, last)
        end = -1 if self._is_text and last.position == len(self.columns) - 1 else last.position
        return Column(name, first.position, "number", 1, apart=name, span=(first.position % len(self.columns), end))

    def gathered(self, features: list[Column], others: Collection[Column]) -> list[Column]:
        if any(column.span for column in features):
            return features
        width, from_the_end = len(self.columns), {column.position for column in others if column.position < 0}
        single = [column for column in features if column in others]  # categories, which repeat at every step
        positions = [c.position % width for c in features if c.position - width not in from_the_end and c not in single]
        if not positions:
            return single
        if positions != list(range(positions[0], positions[0] + len(positions))):
            raise OptionError(
                f"{option('lists', 'steps')} takes neighbouring columns of {self.name} as the steps, and the features "
                f"are not. Name the first and the last with {option('features', 'FIRST:LAST')}"
            )
        last = self.columns[positions[-1]]
        if self._counts_from_the_end and from_the_end >= set(range(last.position + 1 - width, 0)):
            last = self._at(last.position - width)
        return [self._steps(self.columns[positions[0]], last), *single]

    def beside(self, steps: Column) -> list[Column]:
        """The columns before and after a column of steps."""
        assert steps.span
        first, last = steps.span
        after = self.columns[last + 1 :] if last >= 0 else map(self._at, range(last + 1, 0))
        return [*self.columns[:first], *after]

    def place(self, row: int, column: Column | None = None, step: int = 0) -> str:
        if column and column.span:
            position = column.span[0] + step
            column = self.columns[position] if position < len(self.columns) else Column("", position, "number")
        return self._table.place(row, column)

    def _source_of(self, column: Column) -> tuple[Table, Column]:
        return self._table, self._table.columns[column.position]

    def batches(self, requests: Sequence[Request]) -> Generator[Batch]:
        groups = [self._inner(one) for one in requests]
        with closing(self._table.batches([one for group in groups for one in group])) as batches:
            for batch in batches:
                cells, arrays, padding = iter(batch.data.columns), [], 0
                for request, group in zip(requests, groups, strict=True):
                    own = [next(cells) for _ in group]
                    if request.column.span:
                        padded = own[0] if self._is_text else _side_by_side(own)
                        own = [_without_padding(padded)]
                        padding += len(padded.flatten()) - len(own[0].flatten())
                    arrays += own
                self._padding[batch.first_row] = padding
                yield replace(batch, data=batch_of(arrays, batch.data.num_rows))

    def _inner(self, request: Request) -> list[Request]:
        span = request.column.span
        if span is None or self._is_text:
            return [request]
        return [request._replace(column=column) for column in self.columns[span[0] : span[1] + 1]]


def _side_by_side(columns: Sequence[pa.Array]) -> pa.Array:
    rows, width = len(columns[0]), len(columns)
    values = joined(columns).take((np.arange(rows)[:, None] + np.arange(width) * rows).reshape(-1))
    return pa.LargeListArray.from_arrays(np.arange(rows + 1) * width, values)


def _without_padding(lists: pa.Array) -> pa.Array:
    values, lengths = lists.flatten(), np.asarray(lists.value_lengths())
    is_present = ~np.asarray(values.is_null(nan_is_null=True))
    if is_present.all():
        return lists
    rows = np.repeat(np.arange(len(lists)), lengths)
    steps = np.arange(len(values)) - (np.cumsum(lengths) - lengths)[rows]
    kept = np.zeros(len(lists), np.int64)
    np.maximum.at(kept, rows[is_present], steps[is_present] + 1)
    return pa.LargeListArray.from_arrays(np.append(0, np.cumsum(kept)), values.filter(steps < kept[rows]))
