"""Values that Arrow stores in a form of their own, and that are read as the text which a CSV file would have."""

from __future__ import annotations

import json
import uuid
from collections.abc import Callable
from functools import partial
from typing import Any

import pyarrow as pa

_BRACKETS = {"right": "(]", "left": "[)", "both": "[]", "neither": "()"}

Spelling = Callable[[Any], str]


def spelling_of(field: pa.Field) -> Spelling | None:
    """For a column of UUIDs or of pandas' intervals. An extension that nobody has registered shows in the metadata."""
    found = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    metadata = field.metadata or {}
    name, stored = metadata.get(b"ARROW:extension:name", b"").decode(errors="replace"), found
    if isinstance(found, pa.BaseExtensionType):
        name, stored = found.extension_name, found.storage_type
    if stored == pa.binary(16):
        return _uuid
    if name == "pandas.interval" and pa.types.is_struct(stored) and [part.name for part in stored] == ["left", "right"]:
        return partial(_interval, _BRACKETS.get(getattr(found, "closed", None) or _closed_side(metadata), "(]"))
    return None


def spelled_type(found: pa.DataType) -> pa.DataType:
    return pa.dictionary(found.index_type, pa.string(), found.ordered) if pa.types.is_dictionary(found) else pa.string()


def spelled(array: pa.Array, spelling: Spelling) -> pa.Array:
    if pa.types.is_dictionary(array.type):
        texts = spelled(array.dictionary, spelling)
        return pa.DictionaryArray.from_arrays(array.indices, texts, ordered=array.type.ordered)
    values = (array.storage if isinstance(array, pa.ExtensionArray) else array).to_pylist()
    return pa.array([None if value is None else spelling(value) for value in values], pa.string())


def with_spelled_categories(data: pa.Table) -> pa.Table:
    """Arrow cannot unify dictionaries of intervals."""
    for position, field in enumerate(data.schema):
        if pa.types.is_dictionary(field.type) and (spelling := spelling_of(field)):
            chunks = [spelled(chunk, spelling) for chunk in data.column(position).chunks]
            data = data.set_column(position, field.name, pa.chunked_array(chunks, spelled_type(field.type)))
    return data


def _uuid(value: bytes) -> str:
    return str(uuid.UUID(bytes=value))


def _interval(brackets: str, ends: dict[str, object]) -> str:
    return f"{brackets[0]}{ends['left']}, {ends['right']}{brackets[1]}"


def _closed_side(metadata: dict[bytes, bytes]) -> str:
    try:
        return str(json.loads(metadata[b"ARROW:extension:metadata"])["closed"])
    except (LookupError, TypeError, ValueError, RecursionError):
        return "right"
