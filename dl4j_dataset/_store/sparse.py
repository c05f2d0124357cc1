"""A spool that keeps the zeros of a matrix out of its file."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._store.spool import Spool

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
