"""Exact reads from a binary stream, with errors that name the file, the part and the offset."""

from __future__ import annotations

import io
from typing import Any, BinaryIO, cast

from dl4j_dataset.errors import FormatError, warn

_STEP = 1 << 20  # the most that a stream of unknown length is asked for at once


def read_at_most(stream: BinaryIO, count: int, start: bytes = b"") -> bytes:
    """With the `start` that was read already. One `read` would reserve all that memory, however short the stream."""
    pieces, count = [start], count - len(start)
    while count > 0 and (piece := stream.read(min(count, _STEP))):
        pieces.append(piece)
        count -= len(piece)
    return b"".join(pieces)


class _ViewStream(io.RawIOBase):
    """Like BytesIO, which would copy anything but a bytes object."""

    def __init__(self, view: memoryview) -> None:
        self._view = view
        self._position = 0

    def readinto(self, buffer: Any) -> int:
        piece = self._view[self._position : self._position + len(buffer)]
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, len(self._view))[whence]
        return self._position


class Reader:
    """Takes from a stream the bytes asked for and not one more.

    `end` is the offset at which the stream ends, or None where it cannot tell. `descriptor` is set for a local file,
    whose bytes may then also be read by offset. `part` names what is being read, for error messages.
    """

    def __init__(
        self, stream: BinaryIO, name: str, *, offset: int = 0, end: int | None = None, descriptor: int | None = None
    ) -> None:
        self.name = name
        self.offset = offset
        self.end = end
        self.descriptor = descriptor
        self.part = "header"
        self._stream = stream
        self._peeked = b""

    @classmethod
    def of_bytes(cls, data: bytes | bytearray | memoryview, name: str = "<bytes>") -> Reader:
        view = memoryview(data)
        if isinstance(data, bytes) or not view.c_contiguous or not view.nbytes:
            return cls(io.BytesIO(bytes(data)), name, end=view.nbytes)
        return cls(cast(BinaryIO, _ViewStream(view.cast("B"))), name, end=view.nbytes)

    def error(self, problem: str, offset: int | None = None) -> FormatError:
        at = self.offset if offset is None else offset
        return FormatError(f"{self.part}, at byte {at}: {problem}", place=self.name)

    def require(self, count: int, what: str) -> None:
        """Refuse a size that the rest of the stream cannot hold, before anything is allocated for it."""
        if self.end is not None and count > self.end - self.offset:
            raise self.cut_short(count, self.end - self.offset, what)

    def cut_short(self, expected: int, found: int, what: str) -> FormatError:
        return self.error(
            f"expected {expected:,} byte{'s' * (expected != 1)} of {what}, but {found:,} remain. "
            "The file is cut short or damaged: copy or save it again"
        )

    def read(self, count: int, what: str) -> bytes:
        if count > _STEP:
            self.require(count, what)
        data = self._take(count)
        if len(data) < count:
            raise self.cut_short(count, len(data), what)
        self.offset += count
        return data

    def integer(self, width: int, what: str) -> int:
        """A signed big-endian integer of `width` bytes."""
        return int.from_bytes(self.read(width, what), "big", signed=True)

    def peek(self, count: int) -> bytes:
        """The next bytes, fewer at the end of the stream."""
        if not self._peeked and type(self._stream) is io.BufferedReader:
            buffered = self._stream.peek(count)
            if len(buffered) >= count:
                return buffered[:count]
        data = self._take(count)
        self._peeked = data + self._peeked
        return data

    def put_back(self) -> None:
        """Return to the stream what was only peeked at."""
        if not self._peeked:
            return
        try:
            self._stream.seek(-len(self._peeked), io.SEEK_CUR)
        except (AttributeError, OSError):
            warn(
                f"{self.name}: {len(self._peeked)} bytes past the data were read to find its end, and this stream "
                "cannot take them back. Send each MultiDataSet on a stream of its own, or with its length"
            )
        self._peeked = b""

    def read_into(self, buffer: memoryview, what: str) -> None:
        filled = min(len(self._peeked), len(buffer))
        buffer[:filled] = self._take(filled)
        read_into = getattr(self._stream, "readinto", None)
        while filled < len(buffer):
            if read_into:
                count = read_into(buffer[filled:]) or 0
            else:
                data = self._take(min(len(buffer) - filled, _STEP))
                count = len(data)
                buffer[filled : filled + count] = data
            if not count:
                raise self.cut_short(len(buffer), filled, what)
            filled += count
        self.offset += filled

    def skip(self, count: int, what: str) -> None:
        self.require(count, what)
        if self.end is None:
            for done in range(0, count, _STEP):
                self.read(min(_STEP, count - done), what)
        else:
            self.seek(self.offset + count)

    def seek(self, offset: int) -> None:
        """Only for a stream whose end is known."""
        self._stream.seek(offset)
        self._peeked = b""
        self.offset = offset

    def _take(self, count: int) -> bytes:
        if self._peeked:
            data, self._peeked = self._peeked[:count], self._peeked[count:]
        else:
            data = self._stream.read(min(count, _STEP)) or b""
        return data if len(data) == count else read_at_most(self._stream, count, data)
