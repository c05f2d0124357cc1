"""What the writers of tables share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import numpy as np
import pyarrow as pa

from dl4j_dataset._sources.text.file import MAX_COLUMNS
from dl4j_dataset.errors import FormatError

_TEXT_BYTES = 1 << 20  # of Arrow data turned into text at once
GROUP_BYTES = 32 << 20  # of a Parquet row group, or an IPC batch
# The only float32 whose shortest digits, read as a float64 first as we and Java do, round to its neighbour.
_ROUNDS_TWICE = np.array(0x15AE43FD, np.uint32).view(np.float32)


def with_schema(batches: Iterable[pa.RecordBatch]) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    remaining = iter(batches)
    first = next(remaining, None)
    if first is None:
        raise FormatError("there are no rows to write")
    return first.schema, chain([first], remaining)


def refuse_too_wide(schema: pa.Schema) -> None:
    if len(schema) > MAX_COLUMNS:
        raise FormatError(
            f"a table of text with {len(schema):,} columns could not be read back, since the limit is {MAX_COLUMNS:,}; "
            "write Parquet or npz"
        )


def gathered(batches: Iterable[pa.RecordBatch], size: int) -> Iterator[pa.Table]:
    """Small batches joined, since each costs a fixed time to write and to read."""
    held, total = [], 0
    for batch in batches:
        held.append(batch)
        total += batch.nbytes
        if total >= size:
            yield pa.Table.from_batches(held)
            held, total = [], 0
    if held:
        yield pa.Table.from_batches(held)


def for_text(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for table in gathered(batches, _TEXT_BYTES):
        yield from table.combine_chunks().to_batches(max(1, table.num_rows * 2 * _TEXT_BYTES // max(table.nbytes, 1)))


def each_text(array: pa.Array, change: Callable[[str], str]) -> pa.Array:
    encoded = array.dictionary_encode()
    return pa.array(map(change, encoded.dictionary.to_pylist()), pa.string()).take(encoded.indices)


def exact_in_digits(array: pa.Array) -> pa.Array:
    if array.type == pa.float32() and (np.abs(array.to_numpy(zero_copy_only=False)) == _ROUNDS_TWICE).any():
        return array.cast(pa.float64())
    return array
