"""SciPy's sparse matrices, as a column of sparse vectors that is read a range of rows at a time."""

from __future__ import annotations

from typing import Any

import numpy as np

from dl4j_dataset._sources.vectors import MOST_ENTRIES, TOO_LONG, vectors_of
from dl4j_dataset.errors import FormatError, ShapeError

_MOST_EMPTY_ROWS = 1 << 24  # beyond the stored values, since each takes memory and none takes room in the file


def is_sparse(value: Any) -> bool:
    return hasattr(value, "tocsr")


class SparseMatrix:
    """In compressed rows. The indices and the values may lie in a file."""

    def __init__(self, shape: tuple[int, ...], edges: Any, indices: Any, values: Any, name: str) -> None:
        check_shape(shape, name)
        self.shape, self.dtype, self._name = shape, values.dtype, name
        self._indices, self._values = indices, values
        if self.dtype.kind not in "biuf":
            raise FormatError(f"the sparse matrix holds {self.dtype}, and not real numbers", place=name)
        are_whole = edges.dtype.kind in "iu" and indices.dtype.kind in "iu"
        if not are_whole or edges.shape != (shape[0] + 1,) or len(values.shape) != 1 or indices.shape != values.shape:
            raise self._damage()
        self._edges = edges[:].astype(np.int64)
        self.stored: int = values.shape[0]

    @classmethod
    def of_scipy(cls, matrix: Any, name: str) -> SparseMatrix:
        check_shape(matrix.shape, name)
        if matrix.shape[0] > matrix.nnz + _MOST_EMPTY_ROWS and matrix.format != "csr":
            raise FormatError(f"nearly all of its {matrix.shape[0]:,} rows are empty, so it is damaged", place=name)
        rows = matrix.tocsr()
        if rows.dtype == bool and not rows.has_canonical_format:  # whose repeats do not add up to 2
            rows = rows.tocoo().tocsr()
        return cls(rows.shape, rows.indptr, rows.indices, rows.data, name)

    def __getitem__(self, rows: slice) -> Any:
        """An Arrow array of vectors."""
        start, stop, _ = rows.indices(self.shape[0])
        edges = self._edges[start : stop + 1]
        if edges[0] < 0 or edges[-1] > self.stored or (np.diff(edges) < 0).any():
            raise self._damage()
        own = slice(int(edges[0]), int(edges[-1]))
        values = self._values[own]
        wide = np.uint8 if values.dtype == bool else np.float32 if values.dtype == np.float16 else values.dtype
        values = values.astype(
            np.float64 if values.dtype.itemsize > 8 else np.dtype(wide).newbyteorder("="), copy=False
        )
        return vectors_of(np.diff(edges), self._indices[own].astype(np.int64), values, self.shape[1])

    def _damage(self) -> FormatError:
        return FormatError("the parts of the sparse matrix do not fit together, so it is damaged", place=self._name)


def checked(matrix: Any) -> Any:
    """A compressed matrix from a file. SciPy would follow a wrong index out of its memory."""
    matrix.check_format(full_check=True)
    if (np.diff(matrix.indptr) < 0).any() or matrix.indptr[-1] < 0:
        raise ValueError("its offsets do not rise")
    return matrix


def check_shape(shape: tuple[int, ...], name: str) -> None:
    if len(shape) != 2 or min(shape) < 1:
        raise ShapeError(f"a sparse matrix must be [examples, features], and not {list(shape)}", place=name)
    if shape[1] > MOST_ENTRIES:
        raise FormatError(f"a row of {shape[1]:,} values {TOO_LONG}", place=name)
