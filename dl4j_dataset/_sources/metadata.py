"""A column as the metadata of examples."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from dl4j_dataset._sources.column import Column
from dl4j_dataset._sources.table import Table


def as_metadata(table: Table, column: Column, texts: pa.Array) -> Any:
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
