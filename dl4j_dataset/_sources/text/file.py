"""A table's file: its bytes, and its text as UTF-8."""

from __future__ import annotations

import bz2
import gzip
import hashlib
import io
import lzma
import os
import re
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any, BinaryIO

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._io.places import open_binary
from dl4j_dataset._sources.text.decoding import Decoder, encoding_hint
from dl4j_dataset._sources.text.foreign import foreign_file, foreign_text
from dl4j_dataset._sources.text_options import Conventions, TextOptions
from dl4j_dataset.errors import FormatError

HEAD_BYTES = 1 << 16
LEFT_OUT = ("skip_rows", "header_rows", "skip_footer")  # the options that say which lines are no data
_PACKED: dict[str, tuple[bytes, Any]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh[1-9]1AY&SY", bz2.open),
    "xz": (rb"\xfd7zXZ", lzma.open),
}


class TableFile:
    """`head` is the start of the file as stored. A file that fits into it is never opened again."""

    def __init__(
        self, path: str, options: TextOptions, earlier: Conventions | None = None, content: bytes | None = None
    ) -> None:
        self.name = self.own_name = path  # which differ for a file in an archive
        self._given = options
        self.earlier = earlier
        if content is not None:
            self.head, self.size = content, len(content)
            return
        with open_binary(self.name) as stream:
            if not stream.seekable():
                raise FormatError(f"{self.name}: a table is read more than once, so save this pipe to a file first")
            self.head = stream.read(HEAD_BYTES)
            self.size = stream.seek(0, os.SEEK_END)

    @cached_property
    def options(self) -> TextOptions:
        """Those given. The training file itself also loses the lines that it lost then."""
        earlier = self.earlier
        if not (earlier and earlier.fingerprint and earlier.fingerprint == self.fingerprint):
            return self._given
        unsaid = [name for name in LEFT_OUT if getattr(self._given, name) is None]
        return replace(self._given, **{name: getattr(earlier, name) for name in unsaid})

    @property
    def fingerprint(self) -> str:
        return f"{self.size}:{hashlib.sha256(self.head[:HEAD_BYTES]).hexdigest()[:16]}"

    @cached_property
    def text(self) -> DecodedText:
        return DecodedText(self)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        with io.BytesIO(self.head) if len(self.head) == self.size else open_binary(self.name) as stream:
            if stream.seek(0, os.SEEK_END) != self.size:
                raise FormatError(f"{self.name}: the file changed while it was being read; try again when it is whole")
            stream.seek(0)
            yield stream

    def pieces(self, size: int) -> Generator[tuple[bytes, int]]:
        """The content, unpacked if it is compressed, in pieces; with each, the number of stored bytes read so far."""
        packer = next((name for name, (magic, _) in _PACKED.items() if re.match(magic, self.head)), None)
        with self.open() as stored:
            content = _PACKED[packer][1](stored, "rb") if packer else stored
            try:
                while piece := content.read(size):
                    yield piece, stored.tell()
            except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
                if packer is None or getattr(error, "errno", None):  # the way to the file failed
                    raise
                is_short = isinstance(error, EOFError)
                problem = "cut short; copy or download it again" if is_short else f"damaged ({error})"
                raise FormatError(f"{self.name}: the {packer} file is {problem}") from None


MAX_ROW_BYTES = 32 << 20
MAX_COLUMNS = 200_000  # room for an image of 256 x 256 x 3
TOO_WIDE = f"there are more columns than the limit of {MAX_COLUMNS:,}; store such data as arrays or lists"
ROW_TOO_LONG = f"a row is longer than the limit of {MAX_ROW_BYTES >> 20} MB, or a quote is never closed"
_LINE_END = re.compile(rb"\r\n?|\n")
_SAMPLE_LINES = 60
_FEW_LINES = 100  # which are quicker to find one by one than to count
_START_BYTES = 1 << 18
_SAMPLE_BYTES = 1 << 20  # enough, once it holds a few lines

_CONTROLS = bytes([*range(1, 8), *range(14, 26)])


class BadLine(Exception):
    """A fault in a stretch of text; `line` counts from 0 at the start of that stretch."""

    def __init__(self, line: int, problem: str) -> None:
        self.line = line
        self.problem = problem


class DecodedText:
    """`sample` holds the first whole lines after the skipped ones; `complete` says if those are all.

    `start` is the beginning of the same text, for a format whose lines may be of any length.
    """

    def __init__(self, source: TableFile) -> None:
        self.name = source.name
        with closing(source.pieces(HEAD_BYTES)) as pieces:
            head = next(pieces, (b"", 0))[0]
        if what := foreign_file(head):
            raise FormatError(f"{self.name}: this is not a text table but {what}")
        decoder = Decoder(self.name, source.pieces, source.options.encoding, (source.earlier or Conventions()).encoding)
        self.pieces, self.notes = decoder.pieces, decoder.notes  # which may grow while it is read
        if _is_binary(head) and not (source.options.encoding or decoder.encoding.startswith(("utf-16", "utf-32"))):
            raise FormatError(f"{self.name}: this is binary data, not a text table; if it is text, {encoding_hint()}")
        self._skip_lines = source.options.skip_rows or 0
        self._data, self.complete = self._first_lines(self._skip_lines)
        self.start = self._data[:_START_BYTES].decode(errors="ignore")
        if what := foreign_text(self.start):
            raise FormatError(f"{self.name}: this is not a text table but {what}")

    @cached_property
    def sample(self) -> str:
        data = self._data
        if self.complete:
            return data.decode()
        if (lines := count_lines(data)) < 2 and len(data) > MAX_ROW_BYTES:
            raise FormatError(f"{self.name}, line {self._skip_lines + lines + 1}: {ROW_TOO_LONG}")
        return data[: max(data.rfind(b"\n"), data.rfind(b"\r")) + 1].decode()

    def _first_lines(self, skip_lines: int) -> tuple[bytes, bool]:
        data, lines = bytearray(), 0
        with closing(without_lines(self.pieces(HEAD_BYTES), skip_lines)) as pieces:
            for piece, _ in pieces:
                if lines >= (_SAMPLE_LINES if len(data) < _SAMPLE_BYTES else 4):
                    break
                if len(data) > MAX_ROW_BYTES:
                    break
                data += piece
                lines += count_lines(piece)
            else:
                return bytes(data.rstrip(b"\x1a")), True  # DOS programs end a file with Ctrl-Z
        return bytes(data), False


def without_lines(pieces: Generator[tuple[bytes, int]], count: int) -> Generator[tuple[bytes, int]]:
    """The pieces that follow the first `count` lines."""
    after_return = False  # a piece may end between the two bytes of a line end
    with closing(pieces):
        for piece, done in pieces:
            start = int(after_return and piece.startswith(b"\n"))
            if count > _FEW_LINES and (lines := count_lines(piece[start:])) < count:
                start, count = len(piece), count - lines
            for line_end in islice(_LINE_END.finditer(piece, start), min(count, len(piece))):
                start, count = line_end.end(), count - 1
            after_return = start == len(piece) and piece.endswith(b"\r")
            if not count:
                yield piece[start:], done


def count_lines(data: bytes) -> int:
    return int(np.count_nonzero(line_ends(data)))


def line_ends(data: bytes) -> Array:
    """Whether each byte ends a line, in any of the three ways."""
    codes = np.frombuffer(data, np.uint8)  # which is many times faster than bytes.count
    is_end = codes == ord("\n")
    if b"\r" in data:
        is_end |= (codes == ord("\r")) & ~np.append(is_end[1:], False)
    return np.asarray(is_end)


def _is_binary(head: bytes) -> bool:
    controls = len(head) - len(head.translate(None, _CONTROLS))
    return head.startswith(b"\0") or controls > len(head) / 100 or has_many_nuls(head)


def has_many_nuls(data: bytes) -> bool:
    """As UTF-16 without its mark has, which is also valid UTF-8."""
    return 3 * data.count(0) > len(data)
