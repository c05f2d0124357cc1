"""Whole writes to a binary stream."""

from __future__ import annotations

import errno
import io
from typing import BinaryIO


class Writer:
    """`name` is the address as it was given, so redact it for a message.

    `descriptor` is set for a new local file of ours, whose bytes may then also be written by offset.
    """

    def __init__(self, stream: BinaryIO, name: str, descriptor: int | None = None) -> None:
        self.stream = stream
        self.name = name
        self.descriptor = descriptor

    def write(self, data: bytes | memoryview) -> None:
        rest = data
        while rest:
            count: int | None = self.stream.write(rest)
            if count is None and not isinstance(self.stream, io.RawIOBase):
                return  # many file-like objects take everything and report nothing
            if not count:
                raise BlockingIOError(errno.EAGAIN, "the stream takes no more bytes; use a blocking one", self.name)
            rest = memoryview(rest)[count:]
