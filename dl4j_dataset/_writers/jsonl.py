"""Writes JSON Lines."""

from __future__ import annotations

import json
from collections.abc import Iterable
from itertools import chain
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._base.threads import in_order
from dl4j_dataset._sources.cells import plain
from dl4j_dataset._sources.text.file import MAX_ROW_BYTES
from dl4j_dataset._writers.arrow_batches import each_text, exact_in_digits, for_text, refuse_too_wide, with_schema
from dl4j_dataset.errors import FormatError

_json_string = json.JSONEncoder(ensure_ascii=False).encode


def write_table(batches: Iterable[pa.RecordBatch], stream: BinaryIO, format: str) -> None:
    schema, batches = with_schema(batches)
    if len(set(schema.names)) < len(schema):
        raise FormatError("JSON Lines cannot hold two columns of the same name")
    refuse_too_wide(schema)
    keys = [f"{',' if index else '{'}{_json_string(name)}:" for index, name in enumerate(schema.names)]

    def lines(batch: pa.RecordBatch) -> bytes:
        columns = [
            _json_values(array, keeps_point=name == "metadata")
            for name, array in zip(schema.names, batch.columns, strict=True)
        ]
        parts = chain.from_iterable(zip(keys, columns, strict=True))
        rows = pc.binary_join_element_wise(*parts, "}\n", "").view(pa.binary()).to_pylist()
        if max(map(len, rows), default=0) > MAX_ROW_BYTES:
            raise FormatError(f"a line of more than {MAX_ROW_BYTES >> 20} MB could not be read back; write Parquet")
        return b"".join(rows)

    for text in in_order(lines, for_text(batches)):
        stream.write(text)


def _json_values(array: pa.Array, *, keeps_point: bool = False) -> pa.Array:
    array = plain(array)
    if pa.types.is_large_list(array.type):  # its offsets start at 0, as `plain` made them
        items = pa.LargeListArray.from_arrays(array.offsets, _json_values(array.values), mask=array.is_null())
        texts = pc.binary_join_element_wise("[", pc.binary_join(items, ","), "]", "")
    elif array.type == pa.string() or pa.types.is_temporal(array.type):
        texts = each_text(array.cast(pa.string()), _json_string)
    elif keeps_point and pa.types.is_floating(array.type):
        texts = pa.array(map(json.dumps, array.to_pylist()), pa.string())
    else:
        texts = exact_in_digits(array).cast(pa.string())
        if pa.types.is_floating(array.type) and not pc.all(pc.is_finite(array)).as_py():
            texts = pc.replace_substring(pc.replace_substring(texts, "nan", "NaN"), "inf", "Infinity")
    return texts.fill_null("null")
