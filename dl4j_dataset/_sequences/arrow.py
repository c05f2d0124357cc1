"""Arrow columns as NumPy arrays, and those of lists as sequences."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._codec.types import Array
from dl4j_dataset._sequences.ragged import Ragged
from dl4j_dataset.errors import DataError, ShapeError


def is_list(column: Any) -> bool:
    return pa.types.is_nested(column.type) and hasattr(column.type, "value_type")


def from_column(column: Any, name: str) -> Ragged | Array:
    """Slices and chunks are honoured. A null number becomes NaN, and other nulls None; a null list is an error."""
    if pa.types.is_boolean(column.type):  # as classes, True and False must keep their names beside a null
        return np.asarray(column)
    if not is_list(column):
        return plain(column)
    lengths = _lengths(column)
    if column.null_count:
        raise DataError(f"{name}[{pc.index(column.is_null(), True)}] is missing, not a sequence. Drop the example")
    steps = pc.list_flatten(column)
    if not is_list(steps) or not len(steps):
        return Ragged(plain(steps), lengths)
    widths = _lengths(steps)
    if (odd := widths != widths[0]).any():
        example = np.searchsorted(np.cumsum(lengths), odd.argmax(), "right")
        raise ShapeError(
            f"{name}[{example}] has a step of {widths[odd.argmax()]} values, but the first step has {widths[0]}. "
            "Each list must be [steps][channels], with the same channels"
        )
    values = pc.list_flatten(steps)
    if is_list(values):
        raise ShapeError(f"{name} is of type {column.type}, but a sequence is [steps] or [steps][channels]")
    return Ragged(plain(values).reshape(len(steps), widths[0]), lengths)


def plain(column: Any) -> Array:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_null(column.type) or (pa.types.is_boolean(column.type) and column.null_count):
        column = column.cast(pa.float64())
    values: Array = column.to_numpy(zero_copy_only=False)
    return values


def _lengths(column: Any) -> Array:
    return plain(pc.list_value_length(column).fill_null(0)).astype(np.intp)
