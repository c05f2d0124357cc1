"""Arrow columns as NumPy arrays, and back."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._codec.types import Array
from dl4j_dataset._sequences.arrow import is_list, plain
from dl4j_dataset._sequences.ragged import Ragged
from dl4j_dataset._sources.vectors import DENSE, BadVector, dense, sizes_of
from dl4j_dataset.errors import DataError, ShapeError


def to_dense(column: Any, name: str) -> Array:
    """[rows, ...] from scalars, ML vectors, or arrays of them that all have one shape."""
    shape = [len(column)]
    while is_list(column):
        shape.append(_common_length(plain(pc.list_value_length(_without_nulls(column, name))), name))
        column = pc.list_flatten(column)
    values = _from_vectors(column, name) if pa.types.is_struct(column.type) else _values(column)
    return values.reshape(*shape, *values.shape[1:])


def to_steps(column: Any, name: str) -> Ragged:
    lengths = plain(pc.list_value_length(_without_nulls(column, name))).astype(np.intp)
    if not lengths.all():
        raise DataError(f"column {name!r} holds a sequence with no steps. Filter such rows out, with size()")
    return Ragged(to_dense(pc.list_flatten(column), name), lengths)


def _values(column: Any) -> Array:
    """A null becomes NaN or None."""
    if pa.types.is_boolean(column.type):  # as classes, they must keep their names beside a null
        return np.asarray(column)
    return plain(column.cast(pa.float64()) if pa.types.is_decimal(column.type) else column)


def from_dense(array: Array) -> Any:
    """One entry for each row: a scalar, or nested lists."""
    column = pa.array(array.reshape(-1).astype(np.float32) if array.dtype == np.float16 else array.reshape(-1))
    for axis in range(array.ndim - 1, 0, -1):
        column = in_lists(column, np.full(math.prod(array.shape[:axis]), array.shape[axis]))
    return column


def in_lists(values: Any, lengths: Array) -> Any:
    return pa.ListArray.from_arrays(pa.array(np.append(0, np.cumsum(lengths)), pa.int32()), values)


def as_vectors(lists: Any, vector_type: Any) -> Any:
    kind, size, indices, values = vector_type
    children = [
        pa.array(np.full(len(lists), DENSE), kind.type),
        pa.nulls(len(lists), size.type),
        pa.nulls(len(lists), indices.type),
        lists.cast(values.type),
    ]
    return pa.StructArray.from_arrays(children, fields=list(vector_type))


def _without_nulls(column: Any, name: str) -> Any:
    if column.null_count:
        raise DataError(f"column {name!r} has a missing value. Fill it or drop its row, as with fillna() or dropna()")
    return column


def _common_length(lengths: Array, name: str) -> int:
    if len(lengths) and lengths.min() != lengths.max():
        raise ShapeError(
            f"column {name!r} holds arrays of {lengths.min()} and of {lengths.max()} values. Give them one length; "
            "if each is a sequence of single values, set the option sequences to true"
        )
    return int(lengths[0]) if len(lengths) else 0


def _from_vectors(column: Any, name: str) -> Array:
    _without_nulls(column, name)
    vectors = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    try:
        return dense(vectors, _common_length(sizes_of(vectors), name))
    except BadVector as bad:
        raise DataError(f"column {name!r}: {bad.problem}") from None
