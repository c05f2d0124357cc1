"""Rows with sparse vectors. They wait in the spool without their zeros, and become dense a piece at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.arrays import exact_below
from dl4j_dataset._prepare.bundles import Bundle, Place, Run
from dl4j_dataset._sources.column import Column, Request, WrongKind
from dl4j_dataset._sources.vectors import BadVector, dense_lists, entries_of, is_vector
from dl4j_dataset._store.sparse import SparseRows, dense
from dl4j_dataset._store.spool import Runs, Spool

_MOST_AT_ONCE = 1 << 22  # stored values that are sorted into their columns together


class SparseBundle(Bundle):
    """Its runs can be kept only by a SparseSpool."""

    @property
    def requests(self) -> list[Request]:
        return [one._replace(sparse=one.kind == "number" and bool(one.column.size)) for one in super().requests]

    def _read_numbers(self, data: pa.RecordBatch, place: Place) -> Run:
        """Rows with odd values take the usual way. So do the first, if only they can tell where each column lies."""
        if self._has_lists is None and self.numbers and all(map(_has_its_size, self.numbers, data.schema.types)):
            for field in self.numbers:
                field.size = field.column.size
            self._has_lists = True
            self._lay_out()
        is_laid_out = self._has_lists is not None and self.numbers
        matrix: Any = self._plain_matrix(data, place) if is_laid_out and self.dtype.kind == "f" else None
        if matrix is not None:
            return [matrix]
        arrays = []
        for field, array in zip(self.numbers, data.columns, strict=True):
            with _placing(field.column, place):
                arrays.append(dense_lists(array, field.column.size) if is_vector(array.type) else array)
        return super()._read_numbers(pa.record_batch(arrays, data.schema.names) if arrays else data, place)

    def _plain_matrix(self, data: pa.RecordBatch, place: Place) -> SparseRows | None:
        """None if a value is missing, or so large that the type may change it."""
        width, all_positions, all_values = self.numbers[-1].entries.stop, [], []
        for field, array in zip(self.numbers, data.columns, strict=True):
            size = field.size or 1
            if is_vector(array.type):
                with _placing(field.column, place):
                    positions, values = entries_of(array, size)
            else:
                values, gaps = field.matrix(array, place)
                positions, values = np.arange(values.size), np.where(gaps, np.nan, values).reshape(-1)
            limit = exact_below(self.dtype) / 2
            if not -limit < float(values.min(initial=0)) <= float(values.max(initial=0)) < limit:
                return None
            if size < width:
                positions = positions // size * width + positions % size + field.entries.start
            all_positions.append(positions)
            all_values.append(values.astype(self._stored_type))
        positions, values = np.concatenate(all_positions), np.concatenate(all_values)
        order = np.argsort(positions, kind="stable") if self.numbers[1:] else slice(None)
        return SparseRows(positions[order], values[order], (data.num_rows, width))


def _has_its_size(field: Any, stored: pa.DataType) -> bool:
    return is_vector(stored) and getattr(field.encoder, "size", None) in (None, field.column.size)


@contextmanager
def _placing(column: Column, place: Place) -> Iterator[None]:
    try:
        yield
    except BadVector as bad:
        raise WrongKind(bad.problem, place=place(bad.row, column)).of(column) from None


class ByColumn:
    """Rows of a wide matrix, for an encoder that learns from `[:, 0]`, then from `[:, 1]`, and so on."""

    def __init__(self, matrices: Iterable[Array], width: int, spool: Spool) -> None:
        self._stored, self._rows, self._counts = Runs(spool), 0, np.zeros(width, np.intp)
        for matrix in matrices:
            rows, columns = np.divmod(np.flatnonzero(matrix != 0), width)
            self._stored.append(rows + self._rows, columns, matrix[rows, columns])
            self._rows += len(matrix)
            self._counts += np.bincount(columns, minlength=width)
        self._columns, self._at, self._column = self._each(), -1, np.zeros(0)
        self.missing = _Missing(self)

    def __getitem__(self, index: tuple[slice, int]) -> Array:
        while self._at < index[1]:
            self._at, self._column = self._at + 1, next(self._columns)
        return self._column

    def _each(self) -> Iterator[Array]:
        edges, first = np.append(0, np.cumsum(self._counts)), 0
        while first < len(self._counts):
            stop = max(first + 1, int(edges.searchsorted(edges[first] + _MOST_AT_ONCE, "right")) - 1)
            found = [[np.zeros(0, np.intp), np.zeros(0, np.intp), np.zeros(0)]]
            for run in self._stored.each():
                is_wanted = (first <= run[1]) & (run[1] < stop)
                found.append([array[is_wanted] for array in run])
            rows, columns, values = map(np.concatenate, zip(*found, strict=True))
            order = np.argsort(columns, kind="stable")
            for column in range(first, stop):
                own = order[edges[column] - edges[first] : edges[column + 1] - edges[first]]
                yield dense(rows[own], values[own], (self._rows,))
            first = stop


@dataclass(frozen=True)
class _Missing:
    values: ByColumn

    def __getitem__(self, index: tuple[slice, int]) -> Array:
        return np.asarray(np.isnan(self.values[index]))
