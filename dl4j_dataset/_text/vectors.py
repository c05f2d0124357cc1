"""Word vectors in the formats of word2vec, text and binary, and of GloVe. Only the wanted ones are held."""

from __future__ import annotations

import base64
import binascii
import hashlib
import re
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from itertools import chain

import numpy as np

from dl4j_dataset._base.progress import progress_bar
from dl4j_dataset._base.wording import quoted
from dl4j_dataset._codec.kinds import unread_kind
from dl4j_dataset._codec.types import Array
from dl4j_dataset._sources.text.file import TableFile
from dl4j_dataset._sources.text_options import TextOptions
from dl4j_dataset.errors import FormatError

MOST_SIZE = 16_384

_PIECE_BYTES = 1 << 20
_LONGEST_ENTRY = 1 << 20
_HEADER = re.compile(rb" *([0-9]{1,12}) +([0-9]{1,12})(?: [0-9]+)? *\r?\n")  # DL4J adds a count of documents
_NUMBERS = re.compile(rb"[-+0-9.eE \t\r]+")
_WITH_TAB = re.compile(rb"[^ \t]+\t" + _NUMBERS.pattern)


class VectorFile:
    """It may be packed with gzip. `size` is the length of a vector."""

    def __init__(self, path: str) -> None:
        self._file, self._path = TableFile(path, TextOptions()), path
        with closing(self._file.pieces(_PIECE_BYTES)) as pieces:
            head = next(pieces, (b"", 0))[0]
        if unread := unread_kind(head):
            raise FormatError(f"this is {unread.what}. {unread.advice}", place=path)
        self.fingerprint = hashlib.sha256(b"%d %b" % (self._file.size, head)).hexdigest()[:16]
        start = 3 * head.startswith(b"\xef\xbb\xbf")
        header = _HEADER.match(head, start)
        self._start = header.end() if header else start
        self._count = int(header[1]) if header else None
        first_line = head[self._start :].partition(b"\n")[0]
        self._after_word = b"\t" if _WITH_TAB.fullmatch(first_line) else b" "
        numbers = first_line.partition(self._after_word)[2]
        is_text = bool(_NUMBERS.fullmatch(numbers))
        self.size = int(header[2]) if header else len(numbers.split()) * is_text
        self._is_binary = bool(header) and not (is_text and len(numbers.split()) == self.size)
        if head.startswith(b"PK\x03\x04") or not 1 <= self.size <= MOST_SIZE:
            raise FormatError(
                f"these are no word vectors as word2vec or GloVe write them, of up to {MOST_SIZE:,} numbers each. "
                "Unpack an archive, or save a model in word2vec's format",
                place=path,
            )

    def vectors(self, words: Collection[str]) -> dict[str, Array]:
        """Those that the file has. Of a word that it has twice, the first."""
        wanted, found, count = {word.encode() for word in words}, {}, 0
        entries = self._binary_entries() if self._is_binary else self._text_entries()
        for count, (word, values) in enumerate(entries, 1):
            if word.startswith(b"B64:"):  # as DL4J writes words
                with suppress(binascii.Error):
                    word = base64.b64decode(word[4:], validate=True)
            if word in wanted and (vector := self._parsed(word, values, count)) is not None:
                wanted.remove(word)
                found[word.decode()] = vector
        if self._count is not None and count != self._count:
            problem = f"it has {count:,} words, and its first line says {self._count:,}. It is damaged or cut short"
            raise FormatError(problem, place=self._path)
        return found

    def _pieces(self) -> Iterator[bytes]:
        with progress_bar(f"Reading {self._path}", self._file.size) as show:
            for index, (piece, done) in enumerate(self._file.pieces(_PIECE_BYTES)):
                yield piece if index else piece[self._start :]
                show(done)

    def _text_entries(self) -> Iterator[tuple[bytes, bytes]]:
        rest, last = b"", b""
        for piece in chain(self._pieces(), [b"\n"]):
            *lines, rest = (rest + piece).split(b"\n")
            self._mind_length(rest)
            for last in filter(bytes.strip, lines):
                word, _, values = last.partition(self._after_word)
                yield word, values
        if len(last.split()) <= self.size:
            raise FormatError("the last line is cut short. Copy or download the file again", place=self._path)

    def _binary_entries(self) -> Iterator[tuple[bytes, bytes]]:
        data, width = b"", 4 * self.size
        for piece in self._pieces():
            data, start = data + piece, 0
            while 0 <= (space := data.find(b" ", start)) < len(data) - width:
                yield data[start:space].lstrip(b"\n"), data[space + 1 : space + 1 + width]
                start = space + 1 + width
            self._mind_length(data := data[start:])
        if data.strip():
            raise FormatError("the last vector is cut short. Copy or download the file again", place=self._path)

    def _mind_length(self, entry: bytes) -> None:
        if len(entry) > _LONGEST_ENTRY:
            raise FormatError(f"an entry is longer than {_LONGEST_ENTRY >> 20} MB, so it is damaged", place=self._path)

    def _parsed(self, word: bytes, values: bytes, number: int) -> Array | None:
        """None for an entry of several words, as GloVe has some."""
        vector = None
        if self._is_binary:
            vector = np.frombuffer(values, "<f4")
        elif len(texts := values.split()) > self.size and not _NUMBERS.fullmatch(texts[0].strip(b".")):
            return None
        elif len(texts) == self.size:
            with suppress(ValueError), np.errstate(over="ignore"):
                vector = np.array(list(map(float, texts)), np.float32)
        if vector is None or not np.isfinite(vector).all():
            problem = f"the vector of {quoted(word.decode())} is not {self.size} finite numbers. Correct it"
            raise FormatError(problem, place=f"{self._path}, word {number:,}")
        return vector
