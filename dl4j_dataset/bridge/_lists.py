"""Label names and metadata cross as data.

They may have come from a file, so Java rebuilds only objects of the classes below, none of which acts on what it
reads. Anything else arrives as maps and lists of its fields.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from dl4j_dataset._base.frozen import FrozenList
from dl4j_dataset._codec.java import encode_list, grammar, read_list
from dl4j_dataset._codec.java.values import FromJava
from dl4j_dataset._io.reader import Reader
from dl4j_dataset.bridge._jvm import java
from dl4j_dataset.bridge._runtime import import_jpype
from dl4j_dataset.errors import DataError, FormatError, warn

_is_inert = re.compile(
    r"java\.lang\.(Object|String|Number|Boolean|Character|Byte|Short|Integer|Long|Float|Double)"
    r"|java\.(net\.URI|io\.File)"
    r"|java\.util\.(ArrayList|LinkedList|Arrays\$ArrayList|(Linked)?Hash(Map|Set)|Map\$Entry|Date|UUID)"
    r"|java\.util\.Collections\$(Empty|Singleton)(List|Set|Map)"
    r"|org\.datavec\.api\.records\.metadata\.RecordMetaData\w*"
).fullmatch
# DataVec's metadata names the class of its reader, but holds no reader.
_may_be_named = re.compile(r"org\.datavec\.[\w.$]+").fullmatch
# What Python's own values are written as, and the arrays that lists and maps allocate as they are read.
_ALWAYS_ALLOWED = (
    *(f"java.lang.{name}" for name in ("Number", "Boolean", "Byte", "Short", "Integer", "Long", "Float", "Double")),
    *("java.util.ArrayList", "java.lang.Object", "java.util.Map$Entry"),
)


def list_to_java(values: Sequence[Any], name: str) -> Any:
    """An ArrayList with what Java would find after loading these values from a file."""
    if all(type(value) is str for value in values):
        return java("java.util.ArrayList")(_strings(tuple(values)))
    classes = dict(_classes_in(values))
    foreign = sorted(kind for kind, is_allowed in classes.items() if not is_allowed)
    if not foreign:
        try:
            return _deserialize(encode_list(list(values)), [kind.removeprefix("class ") for kind in classes])
        except FormatError:
            pass  # values that no file can hold, such as dicts
        except (java("java.io.IOException"), java("java.lang.ClassNotFoundException")) as error:
            warn(f"{name}: Java could not rebuild the objects ({error}), so they cross as maps of their fields")
    else:
        warn(f"{name}: the bridge never rebuilds a {foreign[0]}, so the objects cross as maps of their fields")
    return _plain(list(values), name)


def list_from_java(values: Any, name: str) -> Sequence[Any] | None:
    """What Python would find after loading this list from a file."""
    if values is None or values.isEmpty():
        return None
    stream = java("java.io.ByteArrayOutputStream")()
    try:
        with java("java.io.ObjectOutputStream")(stream) as objects:
            objects.writeObject(java("java.util.ArrayList")(values))  # a subList is not Serializable
    except java("java.io.NotSerializableException") as error:
        warn(f"{name}: {error.getMessage()} is not Serializable, so the entries cross as their toString()")
        return FrozenList(None if value is None else str(value) for value in values)
    reader = Reader.of_bytes(bytes(stream.toByteArray()), "a Java DataSet")
    reader.part = name
    return read_list(reader)


@lru_cache(maxsize=2)  # every batch brings the same label names
def _strings(values: tuple[str, ...]) -> Any:
    return java("java.util.Arrays").asList(import_jpype().JString[:](values))


def _classes_in(values: Sequence[Any]) -> Iterator[tuple[str, bool]]:
    """Each class that the values' stream would mention, and whether it may."""
    waiting: list[Any] = [value._node for value in values if isinstance(value, FromJava)]
    seen: set[int] = set()
    while waiting:
        node = waiting.pop()
        if id(node) in seen:
            continue
        seen.add(id(node))
        if isinstance(node, list):
            waiting += node
        elif isinstance(node, grammar.Description):
            for kind in node.lineage:
                yield f"class {kind}", bool(_is_inert(kind) or _may_be_named(kind))
        elif isinstance(node, grammar.Object):
            waiting.append(node.values)
            for kind in node.description.lineage:
                if not re.fullmatch(r"\[+[BCDFIJSZ]", kind):
                    kind = re.sub(r"^\[+L(.*);$", r"\1", kind)
                    yield kind, bool(_is_inert(kind))


def _deserialize(data: bytes, classes: list[str]) -> Any:
    """Java's own filter enforces the list of classes a second time, and refuses sizes that the stream cannot fill."""
    pattern = ";".join([f"maxarray={len(data)}", *_ALWAYS_ALLOWED, *classes, "!*"])
    # The JDK's own stream looks for classes in its caller's loader, and a call from Python has none.
    stream = java("org.apache.commons.io.input.ClassLoaderObjectInputStream")(
        java("java.lang.ClassLoader").getSystemClassLoader(), java("java.io.ByteArrayInputStream")(data)
    )
    stream.setObjectInputFilter(java("java.io.ObjectInputFilter$Config").createFilter(pattern))
    return stream.readObject()


def _plain(value: Any, name: str) -> Any:
    jpype = import_jpype()
    value = value.tolist() if isinstance(value, (np.generic, np.ndarray)) else value
    if value is None or isinstance(value, jpype.JObject):
        return value
    if isinstance(value, str):
        return jpype.JString(str(value))
    if isinstance(value, bytes):
        return jpype.JByte[:](bytes(value))
    if isinstance(value, bool):
        return jpype.JBoolean(value)
    if isinstance(value, float):
        return jpype.JDouble(value)
    if isinstance(value, int) and -(2**63) <= value < 2**63:
        return jpype.JInt(value) if -(2**31) <= value < 2**31 else jpype.JLong(value)
    if isinstance(value, Mapping):
        entries = java("java.util.LinkedHashMap")()
        for key, entry in value.items():
            entries.put(_plain(key, name), _plain(entry, name))
        return entries
    if isinstance(value, (list, tuple)):
        items = java("java.util.ArrayList")()
        for item in value:
            items.add(_plain(item, name))
        return items
    raise DataError(
        f"{name} holds a {type(value).__name__} that Java has no form for. Use strings, numbers of up to 64 bits, and "
        f"lists or dicts of them, or drop it with replace({name}=None)"
    )
