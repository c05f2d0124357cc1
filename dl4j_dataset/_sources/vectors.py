"""Sparse vectors as one Arrow column. They have the form of Spark's, whatever they were read from."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._codec.types import Array

MOST_ENTRIES = 2_000_000
TOO_LONG = f"is more than the limit of {MOST_ENTRIES:,}, and DL4J's batches are dense. Select or hash the features"

_PARTS = ["type", "size", "indices", "values"]
_SPARSE, DENSE = 0, 1  # the `type`. A dense vector has only values


class BadVector(Exception):
    def __init__(self, row: int, problem: str) -> None:
        self.row, self.problem = row, problem


def is_vector(found: pa.DataType) -> bool:
    if not pa.types.is_struct(found) or [field.name for field in found] != _PARTS:
        return False
    kind, size, indices, values = (field.type for field in found)
    if not all(pa.types.is_list(one) or pa.types.is_large_list(one) for one in (indices, values)):
        return False
    is_numeric = pa.types.is_floating(values.value_type) or pa.types.is_integer(values.value_type)
    return is_numeric and all(map(pa.types.is_integer, (kind, size, indices.value_type)))


def vectors_of(counts: Array, indices: Array, values: Array | pa.Array, size: int) -> pa.Array:
    """`counts` says how many of the indices and values each row has."""
    offsets = np.append(0, np.cumsum(counts, dtype=np.int64))
    lists = (pa.LargeListArray.from_arrays(offsets, part) for part in (indices, values))
    heads = np.full(len(counts), _SPARSE, np.int8), np.full(len(counts), size, np.int32)
    return pa.StructArray.from_arrays([*map(pa.array, heads), *lists], _PARTS)


def sizes_of(vectors: pa.Array) -> Array:
    """A missing vector has the size 0."""
    kinds, sizes, _, values = vectors.flatten()
    return np.where(_numbers(kinds) == DENSE, _numbers(pc.list_value_length(values)), _numbers(sizes))


def stored_values(vectors: pa.Array) -> pa.Array:
    return vectors.flatten()[-1].flatten()


def entries_of(vectors: pa.Array, size: int) -> tuple[Array, Array]:
    """The stored values, after their rising positions in a flat [rows, size]. As in SciPy, repeats add up."""
    kinds, _, indices, values = vectors.flatten()
    is_dense, counts, sizes = _numbers(kinds) == DENSE, _numbers(pc.list_value_length(values)), sizes_of(vectors)
    if (odd := (sizes != size) & np.asarray(vectors.is_valid())).any():
        raise BadVector(int(odd.argmax()), f"a vector has {sizes[odd.argmax()]} values where the first has {size}")
    if (odd := ~is_dense & (_numbers(pc.list_value_length(indices)) != counts)).any():
        raise BadVector(int(odd.argmax()), "a vector has more or fewer indices than values, so it is damaged")
    rows = np.repeat(np.arange(len(vectors)), counts)
    if is_dense.any():
        columns = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
        columns[~is_dense[rows]] = _numbers(indices.filter(pa.array(~is_dense)).flatten(), -1)
    else:
        columns = _numbers(indices.flatten(), -1)
    if len(columns) and not 0 <= columns.min() <= columns.max() < size:
        at = ((columns < 0) | (columns >= size)).argmax()
        raise BadVector(int(rows[at]), f"a vector of {size} values has the index {columns[at]}, so it is damaged")
    positions, stored = rows * size + columns, values.flatten().to_numpy(zero_copy_only=False)
    if (positions[1:] > positions[:-1]).all():
        return positions, stored
    order = np.argsort(positions, kind="stable")
    distinct, starts = np.unique(positions[order], return_index=True)
    return distinct, np.add.reduceat(stored[order], starts, dtype=stored.dtype)


def dense(vectors: pa.Array, size: int) -> Array:
    positions, values = entries_of(vectors, size)
    matrix = np.zeros(len(vectors) * size, values.dtype)
    matrix[positions] = values
    return matrix.reshape(len(vectors), size)


def dense_lists(vectors: pa.Array, size: int) -> pa.Array:
    values = pa.array(dense(vectors, size).reshape(-1), from_pandas=True)
    return pa.LargeListArray.from_arrays(np.arange(len(vectors) + 1) * size, values, mask=vectors.is_null())


def _numbers(array: pa.Array, missing: int = 0) -> Array:
    array = array.cast(pa.int64(), safe=False)
    return np.asarray(array.fill_null(missing) if array.null_count else array)
