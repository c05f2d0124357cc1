"""The columns of one slot, read together.

A run of their rows is a list of arrays: a matrix of all the numbers, with NaN where one is missing; for an integer
type, where they are missing; and then one array for each other column.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np
import pyarrow as pa

from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.types import Array, DType
from dl4j_dataset._containers.arrays import checked_cast, exact_below, is_too_coarse, largest
from dl4j_dataset._containers.casts import Caster
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.masks import channels_first
from dl4j_dataset._prepare.fields import ArrayField, Field, NumberField, Place, Run
from dl4j_dataset._sources.column import Column, ColumnError, Request, WrongKind
from dl4j_dataset._sources.vectors import BadVector, dense_lists, entries_of, is_vector
from dl4j_dataset._store.sparse import SparseRows
from dl4j_dataset.errors import DataError

_MOST_WARNINGS = 5  # each one reads the file again to find its line
_FEW_FIELDS = 8


class SlotColumns:
    """Reads a slot's fields. `dtype` is the recipe's, and numbers still to be computed with wait `in_float64`."""

    def __init__(
        self, fields: Sequence[Field], dtype: DType, *, in_float64: bool = False, mask: ArrayField | None = None
    ) -> None:
        self.fields, self.dtype, self.mask = list(fields), dtype, mask
        self.numbers = [field for field in fields if isinstance(field, NumberField)]
        self.others = [field for field in (*fields, mask) if field and not isinstance(field, NumberField)]
        self.rows = 0
        self._stored_type = np.dtype(np.float64) if in_float64 and dtype.kind == "f" else dtype
        self._expects_lists = any(field.encoder._reads.size for field in self.numbers)
        self._has_lists: bool | None = None  # known after the first batch
        self._losses = 0
        shared = 1 if dtype.kind == "f" else 2
        for number in self.numbers:
            number.arrays = shared
        for index, field in enumerate(self.others, shared):
            field.index = index
        self.array_count = shared + len(self.others)

    @property
    def requested(self) -> list[Field]:
        """The fields whose columns `read` is given, in that order."""
        return [*self.numbers, *(field for field in self.others if field.kind)]

    @property
    def requests(self) -> list[Request]:
        return [field.request(self.dtype) for field in self.requested]

    @property
    def arrays(self) -> list[ArrayField]:
        return [field for field in self.others if isinstance(field, ArrayField)]

    @property
    def row_bytes(self) -> int:
        return 8 * (sum(field.size or 1 for field in self.fields) + 1) + sum(field.row_bytes for field in self.arrays)

    @property
    def has_wider_numbers(self) -> bool:
        """Whether it holds numbers that its type has still to narrow."""
        if self.numbers:
            return self._stored_type != self.dtype
        first = self.fields[0]
        is_cast = isinstance(first, ArrayField) and not first.encoder._keeps_type
        return is_cast and not np.can_cast(self.arrays[0].array.dtype, self.dtype)

    def numbers_in(self, run: Run, layout: Layout) -> Array:
        """Those numbers, with a column for each channel."""
        if self.numbers:
            return run[0]
        by_channel = channels_first(self.fields[0].cells_in(run).values, layout).swapaxes(0, 1)
        return by_channel.reshape(len(by_channel), -1).T.astype(np.float64, copy=False)

    def read(self, data: pa.RecordBatch, place: Place) -> Run:
        count = len(self.numbers)
        numbers = data.select(range(count)) if self.others else data
        run = self._read_numbers(self._with_empty_lists(numbers) if self._expects_lists else numbers, place)
        cells = (data.column(index) for index in range(count, data.num_columns))
        for field in self.others:
            run.append(field.read(next(cells) if field.kind else pa.nulls(data.num_rows), self.rows, place))
        self.rows += data.num_rows
        return run

    def lacks(self, run: Run, fields: Sequence[Field]) -> Array:
        """Whether each row lacks a value of one of these fields."""
        lacks = np.zeros(len(run[0]), bool)
        with_gaps = {field for field in self.numbers if field.gap_count}
        if len(fields) > _FEW_FIELDS and self.dtype.kind == "f" and with_gaps <= set(fields):
            lacks |= np.isnan(run[0]).any(axis=1)  # at once, for a wide table
            fields = [field for field in fields if not isinstance(field, NumberField)]
        for field in fields:
            lacks |= field.lacks(run)
        return lacks

    def _with_empty_lists(self, data: pa.RecordBatch) -> pa.RecordBatch:
        """A column of nothing but missing lists has lost their type."""
        for index, field in enumerate(self.numbers):
            if field.encoder._reads.size and data.column(index).null_count == data.num_rows:
                data = data.set_column(index, "", pa.nulls(data.num_rows, pa.large_list(pa.float64())))
        return data

    def _read_numbers(self, data: pa.RecordBatch, place: Place) -> Run:
        if not self.numbers:
            return [np.empty((data.num_rows, 0), self._stored_type)] * (self.array_count - len(self.others))
        if self.dtype.kind == "f":
            return [self._read_floats(data, place)]
        matrices = [field.matrix(cells, place) for field, cells in zip(self.numbers, data.columns, strict=True)]
        self._lay_out(data)
        values = []
        for field, (matrix, _) in zip(self.numbers, matrices, strict=True):
            values.append(Caster(self.dtype, partial(_cell_place, place, field.column)).cast(matrix))
        gaps = np.hstack([gaps for _, gaps in matrices])
        self._note_gaps(gaps, place)
        return [np.hstack(values), gaps]

    def _read_floats(self, data: pa.RecordBatch, place: Place) -> Array:
        has_lists = _has_lists(data) if self._has_lists is None else self._has_lists
        if has_lists:
            matrices = (field.matrix(cells, place) for field, cells in zip(self.numbers, data.columns, strict=True))
            by_column = np.hstack([np.where(gaps, np.nan, values.astype(np.float64)) for values, gaps in matrices])
        else:
            by_column = data.to_tensor(null_to_nan=True, row_major=False).to_numpy()
        self._lay_out(data)
        with np.errstate(over="ignore"):  # what the type cannot hold becomes infinite, and is reported
            matrix = np.array(by_column, self._stored_type, order="C")
        exact = exact_below(self.dtype) * (1 - 2**-10)  # what is just below may be rounded up to it
        if not matrix.size or (-exact < float(matrix.min()) and float(matrix.max()) < exact):  # false for NaN too
            return matrix
        self._note_gaps(np.isnan(by_column), place)
        if largest(matrix) >= exact:
            for index in self._fields_at(np.abs(matrix) >= exact):
                self._refuse_infinite(self.numbers[index], matrix, place)
                self._note_overflow(self.numbers[index], by_column, place)
                self._note_loss(self.numbers[index], data.column(index), place)
        return matrix

    def _lay_out(self, data: pa.RecordBatch) -> None:
        """The first batch tells how many entries of the matrix each field has."""
        if self._has_lists is not None:
            return
        self._has_lists = _has_lists(data)
        start = 0
        for field in self.numbers:
            field.entries = slice(start, start + (field.size or 1))
            start = field.entries.stop

    def _fields_at(self, cells: Array) -> list[int]:
        """The positions of the fields that have one of these cells of the matrix."""
        found = np.flatnonzero(cells.any(axis=0))
        if self._has_lists:
            found = np.unique(np.searchsorted([field.entries.stop for field in self.numbers], found, "right"))
        return list(found.tolist())

    def _note_gaps(self, gaps: Array, place: Place) -> None:
        for index in self._fields_at(gaps):
            field = self.numbers[index]
            field.note_gaps(gaps[:, field.entries], self.rows, place)

    def _refuse_infinite(self, field: NumberField, matrix: Array, place: Place) -> None:
        """Scaling would turn such a value into one that spoils a network, with no sign."""
        if not field.encoder._is_scaled:
            return
        most = float(np.finfo(np.promote_types(self.dtype, np.float32)).max)
        is_huge = (np.abs(matrix[:, field.entries]) > most).any(axis=1)
        if is_huge.any():
            problem = f"an infinite or huge value cannot be scaled. To count it as missing, pass it to {option('na')}"
            raise ColumnError(problem, place=place(int(is_huge.argmax()), field.column)).of(field.column)

    def _note_overflow(self, field: NumberField, by_column: Array, place: Place) -> None:
        values = by_column[:, field.entries]
        with np.errstate(over="ignore"):
            overflows = np.isinf(values.astype(self.dtype)) & np.isfinite(values)
        if field.overflow or not overflows.any():
            return
        row = int(overflows.any(axis=1).argmax())
        problem = f"{values[overflows][0]:.10g} does not fit {self.dtype}. Pass a wider {option('dtype')}"
        problem += f", or count it as missing with {option('na')}"
        field.overflow = lambda: DataError(problem, place=place(row, field.column), option="dtype")

    def _note_loss(self, field: NumberField, cells: pa.Array, place: Place) -> None:
        if field.loss or self._losses >= _MOST_WARNINGS:
            return
        if found := _first_loss(*field.matrix(cells, place), self.dtype):
            row, problem = found
            field.loss = lambda: f"{place(row, field.column)}: {problem}"
            self._losses += 1


def _has_lists(data: pa.RecordBatch) -> bool:
    return any(pa.types.is_large_list(found) or is_vector(found) for found in data.schema.types)


def _cell_place(place: Place, column: Column, index: Sequence[int]) -> str:
    return place(index[0], column)


def _first_loss(values: Array, gaps: Array, dtype: DType) -> tuple[int, str] | None:
    """The first row with a value that this float type spoils, and what to say of it."""
    narrow, changed = checked_cast(values, dtype)
    size = np.abs(values.astype(np.float64))
    is_long = (size >= 2.0**53) & (size < 2.0**64)
    is_lost = np.isinf(size) | (is_long & (values.dtype == np.float64))  # parsing has lost those digits already
    if changed is not None:
        is_lost |= changed
    present = values[~gaps]
    if not is_lost.any() and len(np.unique(narrow[~gaps])) < len(np.unique(present)):
        merges = is_too_coarse(float(present.min()), float(present.max()), dtype)
        is_lost = (size >= exact_below(dtype)) & (narrow != values) & merges
    if not is_lost.any():
        return None
    at, drop = np.unravel_index(is_lost.argmax(), is_lost.shape), option("drop")
    if np.isinf(size[at]):
        problem = f"the value is infinite, which turns a network's weights into NaN. Pass {option('na', 'inf,-inf')}"
    elif is_long[at]:
        problem = (
            f"a number this long loses digits in {dtype}. If it is an id, pass {drop} or {option('dtype', 'int64')}"
        )
    else:
        fix = f"If it is an id, leave it out with {drop}; else pass {option('dtype', 'float64')}"
        problem = f"{values[at]:.16g} becomes {float(narrow[at]):.16g} in {dtype}. {fix}"
    return int(at[0]), problem


class SparseColumns(SlotColumns):
    """Rows with sparse vectors. Their runs hold no zeros, and can be kept only by a SparseSpool."""

    @property
    def requests(self) -> list[Request]:
        return [one._replace(sparse=one.kind == "number" and bool(one.column.size)) for one in super().requests]

    def _read_numbers(self, data: pa.RecordBatch, place: Place) -> Run:
        """Rows with odd values take the usual way. So do the first, if only they can tell where each column lies."""
        if not self.numbers:
            return super()._read_numbers(data, place)
        if self._has_lists is None and all(map(_has_its_size, self.numbers, data.schema.types)):
            for field in self.numbers:
                field.size = field.column.size
            self._lay_out(data)
        if self._has_lists is not None and self.dtype.kind == "f":
            matrix = self._sparse_matrix(data, place)
            if matrix is not None:
                return [matrix]  # type: ignore[list-item]
        columns = []
        for field, cells in zip(self.numbers, data.columns, strict=True):
            with _placing(field.column, place):
                columns.append(dense_lists(cells, field.column.size) if is_vector(cells.type) else cells)
        return super()._read_numbers(pa.record_batch(columns, data.schema.names), place)

    def _sparse_matrix(self, data: pa.RecordBatch, place: Place) -> SparseRows | None:
        """None if a value is missing, or so large that the type may change it."""
        width, limit = self.numbers[-1].entries.stop, exact_below(self.dtype) / 2
        all_positions, all_values = [], []
        for field, cells in zip(self.numbers, data.columns, strict=True):
            size = field.size or 1
            if is_vector(cells.type):
                with _placing(field.column, place):
                    positions, values = entries_of(cells, size)
            else:
                values, gaps = field.matrix(cells, place)
                positions, values = np.arange(values.size), np.where(gaps, np.nan, values).reshape(-1)
            if not -limit < float(values.min(initial=0)) <= float(values.max(initial=0)) < limit:
                return None
            if size < width:
                positions = positions // size * width + positions % size + field.entries.start
            all_positions.append(positions)
            all_values.append(values.astype(self._stored_type))
        positions, values = np.concatenate(all_positions), np.concatenate(all_values)
        order = np.argsort(positions, kind="stable") if len(self.numbers) > 1 else slice(None)
        return SparseRows(positions[order], values[order], (data.num_rows, width))


def _has_its_size(field: Field, stored: pa.DataType) -> bool:
    return is_vector(stored) and field.encoder._reads.size in (None, field.column.size)


@contextmanager
def _placing(column: Column, place: Place) -> Iterator[None]:
    try:
        yield
    except BadVector as bad:
        raise WrongKind(bad.problem, place=place(bad.row, column)).of(column) from None
