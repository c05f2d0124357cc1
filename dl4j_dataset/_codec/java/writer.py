"""From Python values to the bytes that Java writes for an ArrayList of them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from dl4j_dataset._codec.java import grammar
from dl4j_dataset._codec.java.grammar import CUSTOM, PRIMITIVES, SERIALIZABLE, Description, Field, Object
from dl4j_dataset._codec.java.values import FromJava
from dl4j_dataset.errors import FormatError

_ARRAY_LIST = Description(
    "java.util.ArrayList", 0x7881D21D99C7619D, SERIALIZABLE | grammar.HAS_WRITE_METHOD, (Field("I", "size"),)
)
_NUMBER = Description("java.lang.Number", 0x86AC951D0B94E08B, SERIALIZABLE)
BOXES = {
    code: Description(f"java.lang.{name}", uid, SERIALIZABLE, (Field(code, "value"),), None if code == "Z" else _NUMBER)
    for code, name, uid in [
        ("Z", "Boolean", 0xCD207280D59CFAEE),
        ("B", "Byte", 0x9C4E6084EE50F51C),
        ("S", "Short", 0x684D37133460DA52),
        ("I", "Integer", 0x12E2A0A4F7818738),
        ("J", "Long", 0x3B8BE490CC8F23DF),
        ("F", "Float", 0xDAEDC9A2DB3CF0EC),
        ("D", "Double", 0x80B3C24A296BFB04),
    ]
}
_NUMPY_CODES = {"b1": "Z", "i1": "B", "i2": "S", "i4": "I", "i8": "J", "f2": "F", "f4": "F", "f8": "D"}
_NUMPY_CODES |= {"u1": "S", "u2": "I", "u4": "J", "u8": "J"}  # Java has no unsigned numbers
SHARED_LENGTH = 256  # an entry this long is written once, however often it is repeated


def write_list(values: Sequence[object]) -> bytes:
    writer = _ObjectWriter()
    writer.array_list(values)
    if len(writer.data) > grammar.MAX_BYTES:
        raise FormatError(
            f"the list takes {len(writer.data):,} bytes, over the limit of {grammar.MAX_BYTES:,}: save smaller batches"
        )
    return bytes(writer.data)


class _ObjectWriter:
    def __init__(self) -> None:
        self.data = bytearray(grammar.MAGIC)
        self._next_handle = grammar.FIRST_HANDLE
        self._references: dict[object, bytes] = {}
        self._small_numbers: dict[tuple[str, int], Object] = {}

    def array_list(self, values: Sequence[object]) -> None:
        data, size = self.data, len(values).to_bytes(4, "big")
        data.append(grammar.OBJECT)
        self._description(_ARRAY_LIST)
        self._next_handle += 1
        data += size + bytes([grammar.BLOCK, 4]) + size
        # One type for all of a list's ints, so that Java can cast every entry alike.
        wide = any(type(value) is int and not -(2**31) <= value < 2**31 for value in values)
        for index, value in enumerate(values):
            if isinstance(value, FromJava):
                self._node(value._node, 1)
            elif isinstance(value, str) and len(value) < SHARED_LENGTH:
                text = grammar.encode_text(value)
                data += (grammar.STRING << 16 | len(text)).to_bytes(3, "big") + text
                self._next_handle += 1
            elif value is None or isinstance(value, str):
                self._node(value, 1)
            else:
                self._node(self._boxed(value, index, "J" if wide else "I"), 1)
        data.append(grammar.END)

    def _boxed(self, value: Any, index: int, int_code: str) -> Object:
        code = None
        if isinstance(value, np.generic):
            code = _NUMPY_CODES.get(value.dtype.str[1:])
        elif isinstance(value, bool | float):
            code = "Z" if isinstance(value, bool) else "D"
        elif isinstance(value, int):
            code = int_code if -(2**31) <= value < 2**31 else "J"
        if code is None:
            raise FormatError(
                f"entry {index} is of type {type(value).__name__}, which a DL4J file cannot hold. "
                "Use a string, a number, a bool or None: str() or json.dumps() makes a string of it"
            )
        if code in "FD":  # Java writes one NaN for all
            return Object(grammar.OBJECT, BOXES[code], [math.nan if math.isnan(value) else float(value)])
        number = int(value)
        if not -(2**63) <= number < 2**63:
            raise FormatError(f"entry {index} is an integer too large for Java's Long: make it a string with str()")
        box = Object(grammar.OBJECT, BOXES[code], [number])
        # Java's boxing shares these, so a repeat is written as a reference.
        return self._small_numbers.setdefault((code, number), box) if -128 <= number < 128 else box

    def _node(self, node: Any, depth: int) -> None:
        if node is None:
            self.data.append(grammar.NULL)
        elif isinstance(node, str):
            self._string(node)
        elif isinstance(node, bytes):
            self._sized(node, grammar.BLOCK, 1, grammar.LONG_BLOCK, 4)
        elif isinstance(node, Description):
            key = (grammar.CLASS, _signature(node))
            if not self._refer(key):
                self.data.append(grammar.CLASS)
                self._description(node)
                self._assign(key)
        elif not self._refer(node):
            self._object(node, depth)

    def _object(self, node: Object, depth: int) -> None:
        if depth > grammar.MAX_DEPTH:
            raise FormatError(grammar.TOO_DEEP)
        self.data.append(node.tag)
        self._description(node.description)
        self._assign(node)
        if node.tag == grammar.ENUM:
            self._string(node.values, fresh=True)  # Java refuses a reference here
        elif node.tag == grammar.OBJECT:
            for slot, value in zip(node.description.slots, node.values, strict=True):
                if layout := PRIMITIVES.get(slot.code):
                    self.data += layout.pack(value)
                elif slot.code == CUSTOM:
                    self._nodes(value, depth + 1)
                    self.data.append(grammar.END)
                else:
                    self._node(value, depth + 1)
        elif layout := PRIMITIVES.get(node.description.name[1:]):
            self.data += (len(node.values) // layout.size).to_bytes(4, "big") + node.values
        else:
            self.data += len(node.values).to_bytes(4, "big")
            self._nodes(node.values, depth + 1)

    def _nodes(self, nodes: list[Any], depth: int) -> None:
        for node in nodes:
            self._node(node, depth)

    def _description(self, description: Description | None) -> None:
        if description is None:
            self.data.append(grammar.NULL)
            return
        if self._refer(description):
            return
        # Merged lists bring each their own copy of a class.
        signature = _signature(description)
        if not self._refer(signature):
            self._assign(signature)
            self._new_description(description)
        self._references[description] = self._references[signature]

    def _new_description(self, description: Description) -> None:
        if description.interfaces is None:
            self.data.append(grammar.DESCRIPTION)
            self._name(description.name)
            self.data += description.uid.to_bytes(8, "big") + bytes([description.flags])
            self.data += len(description.fields).to_bytes(2, "big")
            for field in description.fields:
                self.data.append(ord(field.code))
                self._name(field.name)
                if field.type_name is not None:
                    self._string(field.type_name)
        else:
            self.data.append(grammar.PROXY_DESCRIPTION)
            self.data += len(description.interfaces).to_bytes(4, "big")
            for interface in description.interfaces:
                self._name(interface)
        self.data.append(grammar.END)
        self._description(description.parent)

    def _name(self, name: str) -> None:
        text = grammar.encode_text(name)
        self.data += len(text).to_bytes(2, "big") + text

    def _string(self, string: str, *, fresh: bool = False) -> None:
        if fresh or not self._refer(string):
            self._assign(string)
            self._sized(grammar.encode_text(string), grammar.STRING, 2, grammar.LONG_STRING, 8)

    def _sized(self, payload: bytes, short_tag: int, short_width: int, long_tag: int, long_width: int) -> None:
        tag, width = (short_tag, short_width) if len(payload) < 256**short_width else (long_tag, long_width)
        self.data += bytes([tag]) + len(payload).to_bytes(width, "big") + payload

    def _refer(self, key: object) -> bool:
        """Write a reference, if the object is in the stream already."""
        reference = self._references.get(key, b"")
        self.data += reference
        return bool(reference)

    def _assign(self, key: object) -> None:
        self._references[key] = (grammar.REFERENCE << 32 | self._next_handle).to_bytes(5, "big")
        self._next_handle += 1


def _signature(description: Description) -> tuple[object, ...]:
    parent = description.parent and _signature(description.parent)
    return description.name, description.uid, description.flags, description.fields, description.interfaces, parent
