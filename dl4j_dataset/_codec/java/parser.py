"""From the bytes of a stream to its nodes."""

from __future__ import annotations

from typing import Any

from dl4j_dataset._codec.java import grammar
from dl4j_dataset._codec.java.grammar import CUSTOM, MAX_BYTES, MAX_DEPTH, PRIMITIVES, Description, Field, Object
from dl4j_dataset._io.reader import Reader
from dl4j_dataset.errors import FormatError

_READ_AHEAD = 1 << 16
_UNFINISHED = object()


class Parser:
    """Reads one stream, adding its bytes to `data`, which holds those that were read already."""

    def __init__(self, reader: Reader, data: bytearray) -> None:
        self.start = reader.offset - len(data)
        self.data = data
        self._reader = reader
        self._position = 0
        self._handles: list[Any] = []
        # A stream does not state its length. But each list entry still to come takes a byte or more, so that many
        # bytes can be read ahead without passing the end.
        self._entries_to_come = 0

    def stream(self) -> Any:
        magic = self._take(4)
        if magic != grammar.MAGIC:
            raise self._error(f"expected a Java serialization stream, which starts aced0005, not {magic.hex()}", 4)
        return self._node(self._tag(), 0)

    def _node(self, tag: int, depth: int) -> Any:
        if tag == grammar.REFERENCE:
            return self._reference()
        if tag == grammar.NULL:
            return None
        if tag in (grammar.STRING, grammar.LONG_STRING):
            return self._remember(self._text(2 if tag == grammar.STRING else 8))
        if depth > MAX_DEPTH:
            raise self._too_deep()
        if tag == grammar.OBJECT:
            return self._instance(depth + 1)
        if tag == grammar.ARRAY:
            return self._array(depth + 1)
        if tag == grammar.CLASS:
            return self._remember(self._class())
        if tag == grammar.ENUM:
            constant = self._remember(Object(tag, self._class(), None))
            constant.values = self._string()
            return constant
        if tag == grammar.EXCEPTION:
            raise self._error("Java failed while writing this list: make every entry Serializable and save again", 1)
        raise self._damaged(f"a Java object, found the byte {tag:#04x}", 1)

    def _instance(self, depth: int) -> Object:
        description = self._class()
        if description.flags & (grammar.EXTERNALIZABLE | grammar.HAS_BLOCKS) == grammar.EXTERNALIZABLE:
            raise self._error(f"only Java can read {description.name!r}, which uses the stream protocol of JDK 1.1")
        values: list[Any] = []
        instance = Object(grammar.OBJECT, description, values)
        self._handles.append(instance)
        for owner, _, code in description.slots:
            if layout := PRIMITIVES.get(code):
                values.append(layout.unpack(self._take(layout.size))[0])
            elif code != CUSTOM:
                values.append(self._node(self._tag(), depth))
            elif owner == "java.util.ArrayList" and len(values) == 1 and type(values[0]) is int:
                values.append(self._list_data(values[0], depth))
            else:
                values.append(self._custom_data(depth))
        return instance

    def _custom_data(self, depth: int) -> list[Any]:
        contents: list[Any] = []
        while (tag := self._tag()) != grammar.END:
            if tag in (grammar.BLOCK, grammar.LONG_BLOCK):
                contents.append(bytes(self._take(self._unsigned(1 if tag == grammar.BLOCK else 4))))
            else:
                contents.append(self._node(tag, depth))
        return contents

    def _list_data(self, size: int, depth: int) -> list[Any]:
        if size < 0 or self._take(2) != bytes([grammar.BLOCK, 4]):
            raise self._damaged("the size of a list", 2)
        contents = [bytes(self._take(4)), *self._nodes(size, depth)]
        if self._tag() != grammar.END:
            raise self._damaged(f"the end of a list of {size:,} entries", 1)
        return contents

    def _nodes(self, count: int, depth: int) -> list[Any]:
        nodes: list[Any] = []
        data, outer = self.data, self._entries_to_come
        for left in reversed(range(count)):
            at = self._position
            # Most lists hold plain strings. Those already read ahead are taken here, several times faster.
            if at + 3 <= len(data) and data[at] == grammar.STRING:
                end = at + 3 + (data[at + 1] << 8 | data[at + 2])
                if end <= len(data) and "\ufffd" not in (string := data[at + 3 : end].decode("utf-8", "replace")):
                    self._handles.append(string)
                    nodes.append(string)
                    self._position = end
                    continue
            self._entries_to_come = outer + left
            nodes.append(self._node(self._tag(), depth))
        self._entries_to_come = outer
        return nodes

    def _array(self, depth: int) -> Object:
        array = Object(grammar.ARRAY, self._class(), None)
        if not array.description.name.startswith("["):
            raise self._damaged(f"an array class, found {array.description.name!r}")
        self._handles.append(array)
        count = self._unsigned(4)
        layout = PRIMITIVES.get(array.description.name[1:])
        array.values = bytes(self._take(count * layout.size)) if layout else self._nodes(count, depth)
        return array

    def _class(self) -> Description:
        description = self._description(0)
        if description is None:
            raise self._damaged("a class, found null", 1)
        return description

    def _description(self, depth: int) -> Description | None:
        tag = self._tag()
        if tag == grammar.NULL:
            return None
        if tag == grammar.REFERENCE and isinstance(known := self._reference(), Description):
            return known
        if tag not in (grammar.DESCRIPTION, grammar.PROXY_DESCRIPTION):
            raise self._damaged("a class", 1)
        if depth > MAX_DEPTH:
            raise self._too_deep()
        handle = len(self._handles)
        self._handles.append(_UNFINISHED)
        fields: tuple[Field, ...] = ()
        if tag == grammar.DESCRIPTION:
            name, uid, flags, interfaces = self._text(2), self._unsigned(8), self._tag(), None
            fields = tuple(self._field() for _ in range(self._unsigned(2)))
        else:
            name, uid, flags = "<proxy>", 0, grammar.SERIALIZABLE
            interfaces = tuple(self._text(2) for _ in range(self._unsigned(4)))
        if self._tag() != grammar.END:  # ObjectOutputStream, which DL4J uses, annotates no class
            raise self._damaged(f"the end of the class {name!r}", 1)
        description = Description(name, uid, flags, fields, self._description(depth + 1), interfaces)
        if len(description.lineage) > MAX_DEPTH:
            raise self._too_deep()
        self._handles[handle] = description
        return description

    def _field(self) -> Field:
        code = chr(self._tag())
        if code in PRIMITIVES:
            return Field(code, self._text(2))
        if code in "L[":
            return Field(code, self._text(2), self._string())
        raise self._damaged("the type of a field", 1)

    def _string(self) -> str:
        tag = self._tag()
        if tag in (grammar.STRING, grammar.LONG_STRING, grammar.REFERENCE):
            string = self._node(tag, 0)
            if isinstance(string, str):
                return string
        raise self._damaged("a string", 1)

    def _reference(self) -> Any:
        index = self._unsigned(4) - grammar.FIRST_HANDLE
        if not 0 <= index < len(self._handles) or self._handles[index] is _UNFINISHED:
            raise self._damaged("a reference to an earlier object", 4)
        return self._handles[index]

    def _remember(self, node: Any) -> Any:
        self._handles.append(node)
        return node

    def _text(self, length_width: int) -> str:
        data = self._take(self._unsigned(length_width))
        try:
            return grammar.decode_text(data)
        except UnicodeDecodeError:
            raise self._damaged("text in Java's modified UTF-8", len(data)) from None

    def _tag(self) -> int:
        return self._take(1)[0]

    def _unsigned(self, width: int) -> int:
        return int.from_bytes(self._take(width), "big")

    def _take(self, count: int) -> bytearray:
        start, end = self._position, self._position + count
        if end > len(self.data):
            if end > MAX_BYTES:
                raise self._error(
                    f"the Java list claims {end:,} bytes, over the limit of {MAX_BYTES:,}. "
                    "The file is damaged, or needs saving in smaller batches"
                )
            self.data += self._reader.read(
                end - len(self.data) + min(self._entries_to_come, _READ_AHEAD), "a Java list"
            )
        self._position = end
        return self.data[start:end]

    def _too_deep(self) -> FormatError:
        return self._error(grammar.TOO_DEEP)

    def _damaged(self, expected: str, back: int = 0) -> FormatError:
        return self._error(f"expected {expected}. The file is damaged: copy or save it again", back)

    def _error(self, problem: str, back: int = 0) -> FormatError:
        return self._reader.error(problem, self.start + self._position - back)
