"""Lists of short strings, of ints or of floats, many times faster than by the general writer and parser.

Most metadata is such a list. Each function gives None for any other, and leaves it to the general code, which also
reports all damage.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from struct import Struct
from struct import error as StructError
from typing import Any, NamedTuple

from dl4j_dataset._codec.java import grammar
from dl4j_dataset._codec.java.grammar import END, FIRST_HANDLE, PRIMITIVES, REFERENCE, Object
from dl4j_dataset._codec.java.values import Int
from dl4j_dataset._codec.java.writer import BOXES, SHARED_LENGTH, write_list
from dl4j_dataset._io.reader import Reader

_RUN = 4096  # entries that are joined at once, which keeps them in the core's cache
_SIZES = Struct(">iBBi")  # the list's size, and a block that repeats it
_END = bytes([END])
_NO_ENTRIES = write_list([])
_LIST_CLASS = _NO_ENTRIES[: -_SIZES.size - len(_END)]
OPENING_BYTES = len(_LIST_CLASS) + _SIZES.size
_STRING_HEADS = [bytes([grammar.STRING, 0, length]) for length in range(SHARED_LENGTH)]
_SEPARATOR = "\x01"

# The handles go to the list's class, the list, the numbers' class, its superclass Number, and then each number.
_REFERENCE = Struct(">BI")
_LATER_HEAD = bytes([grammar.OBJECT]) + _REFERENCE.pack(REFERENCE, FIRST_HANDLE + 2)
_FIRST_NUMBER = FIRST_HANDLE + 4
_SHARED_NUMBERS = frozenset(range(-128, 128))  # Java's boxing shares these, so a repeat is a reference


class _Long(Int):
    """A Long that was read here. Its node is made only if something asks for it."""

    @cached_property
    def _node(self) -> Object:  # type: ignore[override]
        return Object(grammar.OBJECT, BOXES["J"], [int(self)])


class _Box(NamedTuple):
    first_head: bytes  # which describes the class
    value: Struct


def _box(example: object, code: str) -> _Box:
    return _Box(write_list([example])[OPENING_BYTES : -PRIMITIVES[code].size - len(_END)], PRIMITIVES[code])


_INTEGER, _LONG, _DOUBLE = _box(0, "I"), _box(2**40, "J"), _box(0.0, "D")
_BOXES = (_INTEGER, _LONG, _DOUBLE)
_PEEKED_BYTES = OPENING_BYTES + max(len(box.first_head) for box in _BOXES)


def size_of(opening: bytes) -> int | None:
    """The number of entries of an ArrayList, from the first OPENING_BYTES of its stream."""
    if len(opening) < OPENING_BYTES or not opening.startswith(_LIST_CLASS):
        return None
    size, tag, width, _ = _SIZES.unpack_from(opening, len(_LIST_CLASS))
    return size if size > 0 and (tag, width) == (grammar.BLOCK, 4) else None


def write_plain(values: Sequence[Any]) -> bytes | None:
    """The bytes of `write_list`."""
    kinds = set(map(type, values))
    if kinds == {str}:
        entries = _strings(values)
    elif kinds == {int}:
        entries = _ints(values)
    elif kinds == {float}:
        entries = _floats(values)
    elif kinds == {_Long} and len(set(map(id, values))) == len(values):  # a repeat would be a reference
        entries = _unshared(values, _LONG)
    else:
        return None
    if entries is None or OPENING_BYTES + sum(map(len, entries)) >= grammar.MAX_BYTES:
        return None
    return b"".join([_LIST_CLASS, _SIZES.pack(len(values), grammar.BLOCK, 4, len(values)), *entries, _END])


def _strings(values: Sequence[str]) -> list[bytes] | None:
    runs = []
    for start in range(0, len(values), _RUN):
        run = values[start : start + _RUN]
        texts = grammar.encode_text(_SEPARATOR.join(run)).split(_SEPARATOR.encode())
        if len(texts) != len(run):
            return None
        parts = texts * 2
        parts[1::2] = texts
        try:
            parts[::2] = [_STRING_HEADS[len(text)] for text in texts]
        except IndexError:
            return None
        runs.append(b"".join(parts))
    return runs


def _floats(values: Sequence[float]) -> list[bytes]:
    if math.isnan(sum(values)):  # Java writes one NaN for all
        values = [math.nan if math.isnan(value) else value for value in values]
    return _unshared(values, _DOUBLE)


def _ints(values: Sequence[int]) -> list[bytes] | None:
    has_runs = len(values) > 2 and values[0] == values[1] == values[2]  # as the ids of windows do
    write = _unshared if not has_runs and _SHARED_NUMBERS.isdisjoint(values) else _shared
    for box in (_INTEGER, _LONG):
        try:
            return write(values, box)
        except StructError:  # too large for the type
            continue
    return None


def _unshared(values: Sequence[Any], box: _Box) -> list[bytes]:
    runs = []
    for start in range(0, len(values), _RUN):
        head = _LATER_HEAD if start else box.first_head
        runs.append(head + _LATER_HEAD.join(map(box.value.pack, values[start : start + _RUN])))
    return runs


def _shared(values: Sequence[int], box: _Box) -> list[bytes]:
    data, head, pack, handle = bytearray(), box.first_head, box.value.pack, _FIRST_NUMBER
    handles: dict[int, int] = {}
    for value, run in groupby(values):
        count = len(list(run))
        if value not in handles:
            data += head + pack(value)
            if value in _SHARED_NUMBERS:
                handles[value] = handle
            head, handle, count = _LATER_HEAD, handle + 1, count - 1
        if count and value in handles:
            data += _REFERENCE.pack(REFERENCE, handles[value]) * count
        elif count:
            data += (head + pack(value)) * count
            handle += count
    return [bytes(data)]


def read_numbers(reader: Reader, data: bytearray) -> list[Any] | None:
    """The entries of a list of Integers, Longs or Doubles. What is read of it is added to `data`, also with None."""
    if reader.end is None:  # a pipe cannot take back what was peeked at
        return None
    opening = reader.peek(_PEEKED_BYTES)
    size = size_of(opening)
    box = next((box for box in _BOXES if opening.startswith(box.first_head, OPENING_BYTES)), None)
    if size is None or box is None:
        return None
    data += reader.read(OPENING_BYTES, "a Java list")
    values: list[Any] = []
    objects: list[Any] = []  # by handle
    for start in range(0, size, _RUN):
        count = min(_RUN, size - start)
        run = reader.peek(len(box.first_head) + count * (len(_LATER_HEAD) + box.value.size))
        used = _add_numbers(run, count, box, values, objects)
        if used is None:
            return None
        data += reader.read(used, "a Java list")
    if reader.peek(1) != _END:
        return None
    data += reader.read(1, "a Java list")
    if box is _DOUBLE and math.isnan(sum(values)):  # one NaN object for all, as the parser gives
        return [math.nan if math.isnan(value) else value for value in values]
    return values


def _add_numbers(run: bytes, count: int, box: _Box, values: list[Any], objects: list[Any]) -> int | None:
    """How many bytes the next `count` entries take."""
    kind: Any = {_INTEGER: int, _LONG: _Long, _DOUBLE: float}[box]
    unpack, width, head, at = box.value.unpack_from, box.value.size, _LATER_HEAD if objects else box.first_head, 0
    try:
        for _ in range(count):
            if run.startswith(head, at):
                at += len(head)
                objects.append(value := kind(unpack(run, at)[0]))
                at, head = at + width, _LATER_HEAD
            else:
                tag, handle = _REFERENCE.unpack_from(run, at)
                if tag != REFERENCE or not 0 <= handle - _FIRST_NUMBER < len(objects):
                    return None
                value = objects[handle - _FIRST_NUMBER]
                at += _REFERENCE.size
            values.append(value)
    except StructError:  # cut short
        return None
    return at
