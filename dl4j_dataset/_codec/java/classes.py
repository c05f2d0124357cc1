"""How the classes that metadata commonly holds are read. Any other class is read as a Record of its fields.

Each rule takes the converted fields of an instance, with its custom data under CUSTOM. It raises LookupError or
TypeError where a class has a known name but another layout.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from dl4j_dataset._codec.java.grammar import CUSTOM
from dl4j_dataset._codec.java.values import Float, Int, List, Record, Text

Fields = dict[str, Any]
COPIES = "java.util.Collections$CopiesList"

_DATAVEC_PREFIXES = ("org.datavec.api.records.metadata.RecordMetaData", "org.datavec.jdbc.records.metadata.")
_DATAVEC_NAMES = {
    "uri": "file",
    "lineNumber": "line",
    "lineNumberStart": "first_line",
    "lineNumberEnd": "last_line",
    "origC": "channels",
    "origH": "height",
    "origW": "width",
    "meta": "parts",
}


def rule_for(lineage: tuple[str, ...]) -> Callable[[Fields], Any]:
    if lineage[0].startswith(_DATAVEC_PREFIXES):
        return datavec_record
    return next((_RULES[name] for name in lineage if name in _RULES), Record)


def datavec_record(fields: Fields) -> Record:
    names = sorted(fields.keys() - {"readerClass"}, key=lambda name: (name != "uri", _DATAVEC_NAMES.get(name, name)))
    return Record({_DATAVEC_NAMES.get(name, name): fields[name] for name in names})


def _typed(value: Any, kind: type) -> Any:
    if not isinstance(value, kind):
        raise TypeError(kind)
    return value


def _double(fields: Fields) -> float:
    # One NaN object for all, because lists are equal where their entries are identical.
    return math.nan if math.isnan(fields["value"]) else float(fields["value"])


def _written(fields: Fields) -> list[Any]:
    """The objects of the custom data, without the blocks that hold its sizes."""
    return [value for value in fields[CUSTOM] if type(value) is not bytes]


def _map(keys_and_values: list[Any]) -> Record | List:
    keys, values = keys_and_values[::2], keys_and_values[1::2]
    if len(keys) != len(values):
        raise LookupError
    if not any(isinstance(key, list | dict) for key in keys) and len(set(keys)) == len(keys):
        return Record(zip(keys, values, strict=True))
    return List(zip(keys, values, strict=True))  # keys that a dict cannot hold, or cannot tell apart


def _immutable_collection(fields: Fields) -> Record | List:
    is_map = fields["tag"] & 0xFF == 3
    return _map(_written(fields)) if is_map else List(_written(fields))


def _vector(fields: Fields) -> List:
    return List(_typed(fields["elementData"], list)[: fields["elementCount"]])


def _list_in(name: str) -> Callable[[Fields], List]:
    return lambda fields: List(_typed(fields[name], list))


def _text_in(name: str) -> Callable[[Fields], Text]:
    return lambda fields: Text(_typed(fields[name], str))


def _each(names: str, rule: Callable[[Fields], Any]) -> dict[str, Callable[[Fields], Any]]:
    return dict.fromkeys((f"java.{name}" for name in names.split()), rule)


_RULES: dict[str, Callable[[Fields], Any]] = {
    "java.lang.Boolean": lambda fields: _typed(fields["value"], bool),
    "java.lang.Integer": lambda fields: _typed(fields["value"], int),
    "java.lang.Double": _double,
    "java.lang.Float": lambda fields: Float(_typed(fields["value"], float)),
    **_each("lang.Long lang.Short lang.Byte", lambda fields: Int(_typed(fields["value"], int))),
    "java.lang.Character": _text_in("value"),
    "java.net.URI": _text_in("string"),
    "java.io.File": _text_in("path"),
    **_each(
        "util.ArrayList util.LinkedList util.ArrayDeque util.HashSet util.concurrent.CopyOnWriteArrayList",
        lambda fields: List(_written(fields)),
    ),
    "java.util.TreeSet": lambda fields: List(_written(fields)[1:]),  # after its comparator
    "java.util.Vector": _vector,
    "java.util.Arrays$ArrayList": _list_in("a"),
    **_each("util.Collections$EmptyList util.Collections$EmptySet", lambda _: List()),
    **_each("util.Collections$SingletonList util.Collections$SingletonSet", lambda fields: List([fields["element"]])),
    COPIES: lambda fields: List([fields["element"]] * _typed(fields["n"], int)),
    **_each(
        "util.Collections$UnmodifiableCollection util.Collections$SynchronizedCollection "
        "util.Collections$CheckedCollection",
        _list_in("c"),
    ),
    "java.util.CollSer": _immutable_collection,
    "com.google.common.collect.ImmutableList$SerializedForm": _list_in("elements"),
    "org.nd4j.shade.guava.collect.ImmutableList$SerializedForm": _list_in("elements"),
    **_each("util.HashMap util.TreeMap util.Hashtable", lambda fields: _map(_written(fields))),
    "java.util.concurrent.ConcurrentHashMap": lambda fields: _map(_written(fields)[:-2]),  # before two nulls
    "java.util.Collections$EmptyMap": lambda _: Record(),
    "java.util.Collections$SingletonMap": lambda fields: _map([fields["k"], fields["v"]]),
    **_each(
        "util.Collections$UnmodifiableMap util.Collections$SynchronizedMap",
        lambda fields: Record(_typed(fields["m"], dict)),
    ),
}
