"""Java serialization streams as data: the lists in which DL4J keeps label names and example metadata.

No class is loaded and nothing is executed. `parser` turns bytes into the nodes of `grammar`, `convert` turns nodes into
the Python `values`, and `writer` turns those back into bytes. `plain` is a short cut for the usual lists.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from dl4j_dataset._base.frozen import FrozenList
from dl4j_dataset._codec.java import grammar, plain
from dl4j_dataset._codec.java.convert import list_entries
from dl4j_dataset._codec.java.parser import Parser
from dl4j_dataset._codec.java.writer import write_list
from dl4j_dataset._io.reader import Reader

__all__ = ["JavaList", "encode_list", "read_list", "skip_list"]

_TAIL_BYTES = 32 << 10
_MOST_TAIL_BYTES = 16 << 20  # that are searched for the label names


class JavaList(FrozenList[Any]):
    """A list that remembers the stream it was read from, so that saving it changes nothing."""

    serialized: bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_bytes, (self.serialized,)


def read_list(reader: Reader) -> JavaList:
    """Read one stream that holds a java.util.List, and no byte past it."""
    data = bytearray()
    entries = JavaList(plain.read_numbers(reader, data) or _parse(reader, data))
    entries.serialized = bytes(data)
    return entries


def _parse(reader: Reader, data: bytearray) -> list[Any]:
    parser = Parser(reader, data)
    root = parser.stream()
    return list_entries(root, len(data), lambda problem: reader.error(problem, parser.start))


def skip_list(reader: Reader, size: int, *, is_last: bool) -> bool:
    """Step over an ArrayList of `size` entries unread, to the file's end or else to the one list that follows it.

    A stream does not state its length, so this goes by the file's end, and cannot see damage in between. The answer is
    False, and the reader is where it was, if the list or the end is not as expected.
    """
    start, end = reader.offset, reader.end
    if end is None:
        return False
    stop = start
    if plain.size_of(reader.peek(plain.OPENING_BYTES)) == size:
        stop = _end_of_list(reader, start, end, is_last) or start
    reader.seek(stop)
    return stop != start


def _end_of_list(reader: Reader, start: int, end: int, is_last: bool) -> int | None:
    """No text can hold the bytes that start a stream, so the last of them starts the label names."""
    width = _TAIL_BYTES
    while True:
        reader.seek(first := max(start + len(grammar.MAGIC), end - width))
        pieces = reader.read(end - first, "a Java list").split(grammar.MAGIC)
        if is_last or len(pieces) > 1 or width >= min(end - start, _MOST_TAIL_BYTES):
            break
        width *= 8
    is_sound = len(pieces) == (1 if is_last else 2) and all(piece.endswith(bytes([grammar.END])) for piece in pieces)
    return first + len(pieces[0]) if is_sound else None


def encode_list(values: Sequence[object]) -> bytes:
    """The stream that a JavaList came from, or what Java writes for an ArrayList of these values."""
    if isinstance(values, JavaList):
        return values.serialized
    return plain.write_plain(values) or write_list(values)


def _from_bytes(serialized: bytes) -> JavaList:
    return read_list(Reader.of_bytes(serialized))
