"""A column as the metadata of examples."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from dl4j_dataset._base.frozen import FrozenList
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.vocabulary import class_name
from dl4j_dataset._sources.column import Column
from dl4j_dataset._sources.table import Table

Metadata: TypeAlias = "Array | pa.Array"  # an entry for each example


def as_metadata(table: Table, column: Column, texts: pa.Array) -> Metadata:
    """In the type that the table stores. Else numbers where the column has nothing else and they lose nothing."""
    stored = table.storage(column).value_type
    if stored in (bool, float):
        with suppress(pa.ArrowInvalid):
            return texts.cast(pa.bool_() if stored is bool else pa.float64()).to_numpy(zero_copy_only=False)
    if column.kind != "number" or stored is str:
        return texts
    with suppress(pa.ArrowInvalid):
        whole = texts.cast(pa.int64())
        if whole.cast(texts.type).equals(texts):
            return whole.to_numpy()
    spellings = texts.to_pylist()
    with suppress(ValueError):
        values = list(map(float, spellings))
        if all(
            math.isfinite(value) and str(value) in (text, f"{text}.0")
            for value, text in zip(values, spellings, strict=True)
        ):
            return np.array(values)
    return texts


def joined_texts(chunks: Sequence[pa.Array]) -> pa.Array:
    return pa.concat_arrays([chunk.cast(pa.large_string()) for chunk in chunks])


def stored_metadata(table: Table, column: Column) -> Array | None:
    """The values themselves, where the column is an array."""
    array = table.storage(column).array
    if array is None:
        return None
    values = array[:].reshape(-1)
    if values.dtype.kind not in "SO":
        return values
    return np.array([class_name(value) if isinstance(value, bytes) else value for value in values.tolist()], object)


def entries_of(metadata: Metadata, rows: slice | Array) -> list[object]:
    if isinstance(metadata, pa.Array):
        chosen = metadata[rows] if isinstance(rows, slice) else metadata.take(rows)
        return FrozenList(chosen.to_numpy(zero_copy_only=False).tolist())
    return FrozenList(metadata[rows].tolist())
