"""DataVec's own classes of metadata, which say where an example came from. They are alike in all releases."""

from __future__ import annotations

from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from dl4j_dataset._codec.java import grammar
from dl4j_dataset._codec.java.classes import datavec_record
from dl4j_dataset._codec.java.grammar import SERIALIZABLE, Description, Field, Object
from dl4j_dataset._codec.java.values import Record, Text
from dl4j_dataset._io.places import exists
from dl4j_dataset._io.remote import is_url
from dl4j_dataset._redaction import redacted

_URI = Description(
    "java.net.URI",
    0xAC01782E439E49AB,
    SERIALIZABLE | grammar.HAS_WRITE_METHOD,
    (Field("L", "string", "Ljava/lang/String;"),),
)


def _kind(suffix: str, uid: int, code: str = "", *numbers: str) -> Description:
    objects = Field("L", "readerClass", "Ljava/lang/Class;"), Field("L", "uri", "Ljava/net/URI;")
    fields = (*(Field(code, name) for name in numbers), *objects)
    return Description(f"org.datavec.api.records.metadata.RecordMetaData{suffix}", uid, SERIALIZABLE, fields)


_FILE = _kind("URI", 0xE3E9ECA2C2369FDA)
_LINE = _kind("Line", 0xE92EDD4705FA87B0, "I", "lineNumber")
_LINES = _kind("LineInterval", 0x39FF94933E05D0B5, "I", "lineNumberEnd", "lineNumberStart")
_INDEX = _kind("Index", 0xF4EF76B02395B0FD, "J", "index")
_INDICES = _kind("Interval", 0x885A4AAF6ACA7CB9, "J", "from", "to")


class Origin:
    """Makes the entries of one file, or of data in memory. Lines and rows count from 0, and a range has both ends."""

    def __init__(self, address: str) -> None:
        self._uri: Text | None = None
        if exists(address):
            self._uri = Text(_uri_of(address))
            self._uri._node = Object(grammar.OBJECT, _URI, [str(self._uri), []])

    def whole(self) -> Record:
        return self._entry(_FILE)

    def lines(self, first: int, last: int | None = None) -> Record:
        return self._entry(_LINE, first) if last is None else self._entry(_LINES, last, first)

    def rows(self, first: int, last: int | None = None) -> Record:
        return self._entry(_INDEX, first) if last is None else self._entry(_INDICES, first, last)

    def _entry(self, kind: Description, *numbers: int) -> Record:
        fields: dict[str, Any] = {field.name: number for field, number in zip(kind.fields, numbers, strict=False)}
        entry = datavec_record({"uri": self._uri, **fields})
        entry._node = Object(grammar.OBJECT, kind, [*numbers, None, self._uri and self._uri._node])
        return entry


def _uri_of(address: str) -> str:
    """Java refuses to load a URI with a raw space or the like."""
    return quote(unquote(redacted(address)), safe="/:@?*") if is_url(address) else Path(address).absolute().as_uri()
