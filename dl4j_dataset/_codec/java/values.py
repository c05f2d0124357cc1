"""Python values that remember the Java object they stand for, so that a slice or a merge saves as the same objects.

Java's String, Integer, Double and Boolean need no such memory: they are plain str, int, float and bool.
"""

from __future__ import annotations

from typing import Any, NoReturn

from dl4j_dataset._base.frozen import FrozenList
from dl4j_dataset._codec.java.grammar import Description, Object


class FromJava:
    _node: Object | Description


class Int(FromJava, int):
    """A Long, Short or Byte."""


class Float(FromJava, float):
    """A Float."""


class Text(FromJava, str):
    """A URI, File, Character, enum constant or Class."""


class Bytes(FromJava, bytes):
    """A byte[]."""


class List(FromJava, FrozenList[Any]):
    """A list, set or array."""


class Record(FromJava, dict[Any, Any]):
    """A map, or the fields of any other object. It cannot change, as it would then differ from what is saved."""

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("metadata read from Java is read-only: make a copy with dict()")

    clear = pop = popitem = setdefault = update = __setitem__ = __delitem__ = __ior__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return Record, (dict(self),), self.__dict__
