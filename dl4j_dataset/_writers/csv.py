"""Writes CSV and TSV, in which no text can act as a spreadsheet's formula."""

from __future__ import annotations

from collections.abc import Iterable
from typing import BinaryIO

import pyarrow as pa
from pyarrow import csv as arrow_csv

from dl4j_dataset._base.threads import in_order
from dl4j_dataset._sources.cells import (
    guarded,
    plain,
)
from dl4j_dataset._writers.arrow_batches import each_text, exact_in_digits, for_text, refuse_too_wide, with_schema
from dl4j_dataset.errors import FormatError

_MOST_CELL_LENGTH = 131_072  # what Python's csv module reads in a new process, whatever a library has set in this one


def write_table(batches: Iterable[pa.RecordBatch], stream: BinaryIO, format: str, *, header: bool = True) -> None:
    schema, batches = with_schema(batches)
    separator = "\t" if format == "tsv" else ","
    refuse_too_wide(schema)
    for field in schema:
        if pa.types.is_nested(field.type):
            raise FormatError(f"a CSV cell cannot hold the lists of column {field.name!r}; write Parquet or JSON Lines")
    if header:
        stream.write((separator.join(map(_heading, schema.names)) + "\n").encode())
    options = arrow_csv.WriteOptions(include_header=False, delimiter=separator)

    def lines(batch: pa.RecordBatch) -> pa.Buffer:
        arrays = [_csv_cells(array) for array in batch.columns]
        if all(array.null_count for array in arrays):  # a row of empty cells would be skipped as blank
            arrays = [_without_gaps(array) for array in arrays]
        sink = pa.BufferOutputStream()
        arrow_csv.write_csv(pa.RecordBatch.from_arrays(arrays, schema.names), sink, options)
        return sink.getvalue()

    for text in in_order(lines, for_text(batches)):
        stream.write(text)


def _heading(name: str) -> str:
    name = _safe(name) if name else name
    return name if name.isidentifier() else '"' + name.replace('"', '""') + '"'


def _safe(text: str) -> str:
    if "\0" in text:
        raise FormatError(f"a CSV cell cannot hold the NUL character in {text!r}; write Parquet or JSON Lines")
    if len(text) >= _MOST_CELL_LENGTH:
        problem = f"a text of {len(text):,} characters is too long for a CSV cell that can be read back"
        raise FormatError(f"{problem}; write Parquet or JSON Lines")
    return guarded(text)


def _csv_cells(array: pa.Array) -> pa.Array:
    array = plain(array)
    return each_text(array, _safe) if array.type == pa.string() else exact_in_digits(array)


def _without_gaps(array: pa.Array) -> pa.Array:
    return array.fill_null("") if array.type == pa.string() else array.cast(pa.string()).fill_null("NaN")
