"""A table's file: its bytes, and its text as UTF-8."""

from __future__ import annotations

import gzip
import io
import os
import re
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from itertools import islice
from typing import BinaryIO

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._io.places import open_binary
from dl4j_dataset._tables.decoding import Decoder, encoding_hint
from dl4j_dataset._tables.options import Settled, TextOptions
from dl4j_dataset.errors import FormatError

HEAD_BYTES = 1 << 16


class TableFile:
    """`head` is the start of the file as stored. A file that fits into it is never opened again."""

    def __init__(
        self, path: str, options: TextOptions, earlier: Settled | None = None, content: bytes | None = None
    ) -> None:
        self.name = path
        self.options = options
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
        """The content, unpacked if it is gzip, in pieces; with each, the number of stored bytes read so far."""
        with self.open() as stored:
            content = gzip.GzipFile(fileobj=stored, mode="rb") if self.head.startswith(b"\x1f\x8b") else stored
            try:
                while piece := content.read(size):
                    yield piece, stored.tell()
            except EOFError:
                raise FormatError(f"{self.name}: the gzip file is cut short; copy or download it again") from None
            except (gzip.BadGzipFile, zlib.error) as error:
                raise FormatError(f"{self.name}: the gzip file is damaged ({error})") from None


MAX_ROW_BYTES = 32 << 20
MAX_COLUMNS = 200_000  # room for an image of 256 x 256 x 3
TOO_WIDE = f"there are more columns than the limit of {MAX_COLUMNS:,}; store such data as arrays or lists"
ROW_TOO_LONG = f"a row is longer than the limit of {MAX_ROW_BYTES >> 20} MB, or a quote is never closed"
_LINE_END = re.compile(rb"\r\n?|\n")
_SAMPLE_LINES = 60
_SAMPLE_BYTES = 1 << 20  # enough, once it holds a few lines

_FOREIGN = {
    b"PK\x03\x04": "an Excel workbook or another zip archive; save the sheet as CSV, or unpack the archive",
    b"\xd0\xcf\x11\xe0": "an old Excel workbook; save the sheet as CSV",
    b"%PDF-": "a PDF document",
    b"\x89HDF": "an HDF5 file; give it the extension .h5",
    b"\x93NUMPY": "a NumPy file; give it the extension .npy",
    b"SQLite format 3\0": "an SQLite database; export a table as CSV",
    b"BZh91AY": "packed with bzip2; unpack it, or pack it with gzip",
    b"\xfd7zXZ": "packed with xz; unpack it, or pack it with gzip",
    b"\x28\xb5\x2f\xfd": "packed with Zstandard; unpack it, or pack it with gzip",
    b"version https://git-lfs": "a Git LFS pointer; fetch the real file with `git lfs pull`",
}
_MARKUP = re.compile(r"\s*<(!doctype|html|\?xml|table)\b", re.IGNORECASE)
_CONTROLS = bytes([*range(1, 8), *range(14, 26)])


class BadLine(Exception):
    """A fault in a stretch of text; `line` counts from 0 at the start of that stretch."""

    def __init__(self, line: int, problem: str) -> None:
        self.line = line
        self.problem = problem


class DecodedText:
    """`sample` holds the first whole lines after the skipped ones; `complete` says if those are all."""

    def __init__(self, source: TableFile) -> None:
        self.name = source.name
        with closing(source.pieces(HEAD_BYTES)) as pieces:
            head = next(pieces, (b"", 0))[0]
        for magic, what in _FOREIGN.items():
            if head.startswith(magic):
                raise FormatError(f"{self.name}: this is not a text table but {what}")
        decoder = Decoder(self.name, source.pieces, source.options.encoding, (source.earlier or Settled()).encoding)
        self.pieces, self.notes = decoder.pieces, decoder.notes  # which may grow while it is read
        if _is_binary(head) and not (source.options.encoding or decoder.encoding.startswith(("utf-16", "utf-32"))):
            raise FormatError(f"{self.name}: this is binary data, not a text table; if it is text, {encoding_hint()}")
        data, self.complete = self._first_lines(source.options.skip_rows or 0)
        self.sample = data.decode()
        if _MARKUP.match(self.sample):
            raise FormatError(f"{self.name}: this is not a text table but a web page or XML; save the table as CSV")

    def _first_lines(self, skip_lines: int) -> tuple[bytes, bool]:
        data, lines = bytearray(), 0
        with closing(without_lines(self.pieces(HEAD_BYTES), skip_lines)) as pieces:
            for piece, _ in pieces:
                if lines >= (_SAMPLE_LINES if len(data) < _SAMPLE_BYTES else 4):
                    break
                if len(data) > MAX_ROW_BYTES:
                    if lines < 2:
                        raise FormatError(f"{self.name}, line {skip_lines + lines + 1}: {ROW_TOO_LONG}")
                    break
                data += piece
                lines += count_lines(piece)
            else:
                return bytes(data.rstrip(b"\x1a")), True  # DOS programs end a file with Ctrl-Z
        return bytes(data[: max(data.rfind(b"\n"), data.rfind(b"\r")) + 1]), False


def without_lines(pieces: Generator[tuple[bytes, int]], count: int) -> Generator[tuple[bytes, int]]:
    """The pieces that follow the first `count` lines."""
    after_return = False  # a piece may end between the two bytes of a line end
    with closing(pieces):
        for piece, done in pieces:
            start = int(after_return and piece.startswith(b"\n"))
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
    return head.startswith(b"\0") or controls > len(head) / 100
