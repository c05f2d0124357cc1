"""The tags, nodes and limits of a stream, after chapter 6 of the Java Object Serialization Specification.

A node is None, a str, bytes (a block that a class wrote by itself), a Description (a java.lang.Class) or an Object.
Nodes may be shared and form cycles, so they compare by identity.
"""

from __future__ import annotations

import re
from functools import cached_property
from struct import Struct
from typing import Any, NamedTuple

MAX_BYTES = 2**31 - 1
MAX_DEPTH = 100  # of objects within objects, and of superclasses
# With every shared object counted each time it is used, as == and repr do, a stream may hold this many values...
MAX_VALUES = 10_000_000
# ...and this many more for each of its bytes.
MAX_VALUES_PER_BYTE = 20
TOO_DEEP = f"Java objects are nested over {MAX_DEPTH} deep, which is the limit: use plainer metadata"

MAGIC = b"\xac\xed\x00\x05"
FIRST_HANDLE = 0x7E0000
NULL, REFERENCE, DESCRIPTION, OBJECT, STRING, ARRAY, CLASS, BLOCK = range(0x70, 0x78)
END, RESET, LONG_BLOCK, EXCEPTION, LONG_STRING, PROXY_DESCRIPTION, ENUM = range(0x78, 0x7F)
HAS_WRITE_METHOD, SERIALIZABLE, EXTERNALIZABLE, HAS_BLOCKS = 1, 2, 4, 8

PRIMITIVES = {code: Struct(">" + layout) for code, layout in zip("BCDFIJSZ", "bHdfiqh?", strict=True)}
CUSTOM = "<data>"  # the name and the code of the slot that holds what a class wrote after its fields
_PAST_16_BITS = re.compile("[\U00010000-\U0010ffff]")


class Field(NamedTuple):
    code: str  # a key of PRIMITIVES, "L" for an object or "[" for an array
    name: str
    type_name: str | None = None


class Slot(NamedTuple):
    owner: str
    name: str
    code: str


class Description:
    """A class. That of a dynamic proxy has `interfaces` and no fields."""

    def __init__(
        self,
        name: str,
        uid: int,
        flags: int,
        fields: tuple[Field, ...] = (),
        parent: Description | None = None,
        interfaces: tuple[str, ...] | None = None,
    ) -> None:
        self.name, self.uid, self.flags, self.fields = name, uid, flags, fields
        self.parent, self.interfaces = parent, interfaces
        self.lineage: tuple[str, ...] = (name, *(parent.lineage if parent else ()))

    @cached_property
    def slots(self) -> tuple[Slot, ...]:
        """What an instance stores, in stream order: superclasses come first."""
        custom = Slot(self.name, CUSTOM, CUSTOM)
        if self.flags & EXTERNALIZABLE:
            return (custom,)
        inherited = self.parent.slots if self.parent else ()
        own = (Slot(self.name, field.name, field.code) for field in self.fields)
        return (*inherited, *own, *([custom] if self.flags & HAS_WRITE_METHOD else []))


class Object:
    """An instance (one value per slot), an array (its nodes, or its bytes if primitive) or an enum (its name)."""

    def __init__(self, tag: int, description: Description, values: Any) -> None:
        self.tag, self.description, self.values = tag, description, values


def decode_text(data: bytes | bytearray) -> str:
    """Read modified UTF-8, in which NUL takes two bytes and each half of a surrogate pair takes three."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        halves = data.replace(b"\xc0\x80", b"\0").decode("utf-8", "surrogatepass")
        return halves.encode("utf-16-be", "surrogatepass").decode("utf-16-be", "surrogatepass")


def encode_text(text: str) -> bytes:
    if not text.isascii():
        text = _PAST_16_BITS.sub(_surrogates, text)
    return text.encode("utf-8", "surrogatepass").replace(b"\0", b"\xc0\x80")


def _surrogates(character: re.Match[str]) -> str:
    beyond = ord(character[0]) - 0x10000
    return chr(0xD800 + (beyond >> 10)) + chr(0xDC00 + (beyond & 0x3FF))
