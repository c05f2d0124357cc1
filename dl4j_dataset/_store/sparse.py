"""A spool that keeps the zeros of a matrix out of its file."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._store.spool import Runs, Spool

_ALL = slice(None)


@dataclass(frozen=True)
class SparseRows:
    """A matrix as its values, and their rising positions in it. In the spool, both are tickets."""

    positions: Any
    values: Any
    shape: tuple[int, ...]

    def __len__(self) -> int:
        return self.shape[0]


class SparseSpool(Spool):
    """Stands before a spool, and keeps the zeros of a matrix out of it."""

    def __init__(self, spool: Spool) -> None:
        super().__init__(spool.near, memory=spool.memory)
        self._spool = spool

    def put(self, array: Any) -> Any:
        if isinstance(array, np.ndarray) and array.ndim == 2 and array.shape[1] > 1:
            positions = np.flatnonzero(array.view(f"u{array.itemsize}"))  # by the bits, so that -0.0 stays
            array = SparseRows(positions, array.reshape(-1)[positions], array.shape)
        if not isinstance(array, SparseRows):
            return self._spool.put(array)
        cells = math.prod(array.shape)
        if 2 * len(array.positions) > cells:
            return self._spool.put(dense(array.positions, array.values, array.shape))
        positions = array.positions.astype(np.min_scalar_type(cells))
        return SparseRows(self._spool.put(positions), self._spool.put(array.values), array.shape)

    def get(self, ticket: Any, rows: slice = _ALL) -> Array:
        if not isinstance(ticket, SparseRows):
            return self._spool.get(ticket, rows)
        (start, stop, _), width = rows.indices(len(ticket)), ticket.shape[1]
        positions = self._spool.get(ticket.positions).astype(np.intp)
        first, last = positions.searchsorted([start * width, stop * width]).tolist()
        values = self._spool.get(ticket.values, slice(first, last))
        return dense(positions[first:last] - start * width, values, (stop - start, width))


def dense(positions: Array, values: Array, shape: tuple[int, ...]) -> Array:
    matrix = np.zeros(shape, values.dtype)
    matrix.reshape(-1)[positions] = values
    return matrix


_MOST_AT_ONCE = 1 << 22  # stored values that are sorted into their columns together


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
