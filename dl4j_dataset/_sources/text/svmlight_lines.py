"""Takes a block of SVMLight lines apart. Words are found by the marks around them, and are parsed where they lie."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._base.wording import quoted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._sources.text.file import BadLine, count_lines, line_ends
from dl4j_dataset._sources.text.lines import data_lines
from dl4j_dataset._sources.vectors import MOST_ENTRIES, TOO_LONG

_COLON, _SPACE = b": "
_MOST_DIGITS = 9


class Glance(NamedTuple):
    rows: int
    indices: Array
    labels: pa.Array
    has_qid: bool


def glance(data: bytes) -> Glance:
    """What settles the columns, at a fraction of the cost of `Lines`, which is left to find the faults."""
    bare = _bare(data)
    codes = np.frombuffer(bare, np.uint8)
    indices, digits = _numbers_before(codes, np.flatnonzero(codes == _COLON))
    if indices.max(initial=0) > MOST_ENTRIES or b"\0" in bare:
        lines = Lines(data)
        return Glance(len(lines), lines.indices, lines.labels, lines.qids.null_count < len(lines))
    texts = data_lines(bare)[1]
    labels = pc.extract_regex(texts, r"^(?P<label>[^\0- :]+)(?:[\0- ]|$)").flatten()[0]
    are_indices = digits > 0
    return Glance(len(texts), indices[are_indices], labels, not are_indices.all() and b"qid:" in bare)


def _bare(data: bytes) -> bytes:
    """Without comments, and with a line end at either side."""
    return b"".join((b"\n", re.sub(rb"#[^\r\n]*", b" ", data) if b"#" in data else data, b"\n"))


def _numbers_before(codes: Array, colons: Array) -> tuple[Array, Array]:
    """Each number and its count of digits. Reading back from the colons is several times as fast as a cast of each."""
    numbers, counts = np.zeros(len(colons), np.int32), np.zeros(len(colons), np.uint8)
    goes_on = np.ones(len(colons), bool)
    for place in range(_MOST_DIGITS):
        digits = codes.take(colons - (place + 1), mode="clip") - np.uint8(ord("0"))
        goes_on &= digits < 10
        if not goes_on.any():
            break
        numbers += (digits * goes_on).astype(np.int32) * 10**place
        counts += goes_on
    return numbers, counts


class Lines:
    """A mark is a colon, or like Java any byte up to the space. Word number n lies between the marks n and n + 1."""

    def __init__(self, data: bytes) -> None:
        self._data = _bare(data)
        codes = np.frombuffer(self._data, np.uint8)
        self._marks = np.flatnonzero((codes <= _SPACE) | (codes == _COLON))
        kinds, self._lengths = codes.take(self._marks), np.diff(self._marks.astype(np.int32)) - 1
        if not kinds.all() and (zeros := self._data.find(b"\0\0")) >= 0:
            raise BadLine(self._line_at(zeros), "the line holds a run of zero bytes, so the file is damaged")

        is_colon = kinds == _COLON
        is_index, is_value = is_colon[1:], is_colon[:-1]
        self._pairs = np.flatnonzero(is_index)  # each by the word of its index
        self._refuse(np.flatnonzero(is_index & is_value), "is not of the form index:value")
        self._refuse(np.flatnonzero(is_value & (self._lengths == 0)) - 1, "has no value, so the file may be cut short")
        line_starts = np.flatnonzero((kinds == ord("\n")) | (kinds == ord("\r")))
        labels = np.flatnonzero(~(is_index | is_value) & (self._lengths > 0))
        lines_of_labels = line_starts.searchsorted(labels, "right") - 1
        pairs_before = self._pairs.searchsorted(line_starts)
        is_late = self._pairs.searchsorted(labels) > pairs_before[lines_of_labels]
        is_late[1:] |= np.diff(lines_of_labels) == 0
        self._refuse(labels[is_late], "is not of the form index:value")

        label_of_line = np.full(len(line_starts) - 1, -1)
        label_of_line[lines_of_labels] = np.arange(len(labels))
        is_row = (label_of_line >= 0) | (np.diff(pairs_before) > 0)
        self._row_starts = line_starts[:-1][is_row]
        self.labels = _picked(self._texts(labels), label_of_line[is_row])
        self.qids = self._taken_qids(codes)
        self.counts = np.diff(self._pairs.searchsorted(self._row_starts), append=len(self._pairs))
        self.indices = self._indices(codes)

    def __len__(self) -> int:
        return len(self._row_starts)

    def line_numbers(self) -> list[int]:
        ends = np.flatnonzero(line_ends(self._data))
        return list((ends.searchsorted(self._marks[self._row_starts], "right") - 1).tolist())

    def values(self) -> Array | None:
        """None unless all are plain numbers."""
        with suppress(pa.ArrowInvalid):
            stored = self._spaced(self._pairs + 1).cast(pa.float64()).buffers()[1]
            return np.frombuffer(stored, np.float64, 2 * len(self._pairs))[::2]
        return None

    def value_texts(self) -> pa.Array:
        return self._texts(self._pairs + 1)

    def refuse_pairs(self, pairs: Array, problem: str) -> None:
        """Raises for the first of them, if there is one."""
        self._refuse(self._pairs[pairs], problem)

    def _taken_qids(self, codes: Array) -> pa.Array:
        """They are no pairs from then on."""
        if b"q" not in self._data:
            return pa.nulls(len(self), pa.string())
        maybe = np.flatnonzero(codes[self._marks[self._pairs] + 1] == ord("q"))
        found = maybe[np.asarray(pc.equal(self._texts(self._pairs[maybe]), "qid"))]
        words, self._pairs = self._pairs[found], np.delete(self._pairs, found)
        qid_of_row = np.full(len(self), -1)
        qid_of_row[self._row_starts.searchsorted(words, "right") - 1] = np.arange(len(words))
        return _picked(self._texts(words + 1), qid_of_row)

    def _indices(self, codes: Array) -> Array:
        indices, digits = _numbers_before(codes, self._marks[1:].take(self._pairs))
        odd = self._pairs[(digits != self._lengths.take(self._pairs)) | (digits == 0) | (indices > MOST_ENTRIES)][:1]
        if len(odd) and self._texts(odd)[0].as_py().isdecimal():
            self._refuse(odd, f"has an index that {TOO_LONG}")
        self._refuse(odd, "does not start with an index, which is a whole number from 0")
        return indices

    def _spaced(self, words: Array) -> pa.Array:
        """The words without a copy: after each comes a null, which covers the bytes up to the next."""
        offsets = np.zeros(2 * len(words) + 1, np.int32)
        offsets[:-1:2], offsets[1::2] = self._marks.take(words) + 1, self._marks[1:].take(words)
        offsets[-1] = len(self._data)
        is_word = np.full(len(words) // 4 + 1, 0b01010101, np.uint8)
        return pa.StringArray.from_buffers(2 * len(words), *map(pa.py_buffer, (offsets, self._data, is_word)))

    def _texts(self, words: Array) -> pa.Array:
        return self._spaced(words).drop_null()

    def _line_at(self, position: int) -> int:
        return count_lines(self._data[1:position])

    def _refuse(self, words: Array, problem: str) -> None:
        if len(words):
            at = int(self._marks[words[0]]) + 1
            start = max(self._data.rfind(space, 0, at) for space in (b" ", b"\t", b"\r", b"\n")) + 1
            word = b"".join(self._data[start : start + 1000].split()[:1])
            raise BadLine(self._line_at(at), f"{quoted(word.decode(errors='ignore'))} {problem}")


def _picked(texts: pa.Array, picks: Array) -> pa.Array:
    """Null for -1."""
    return texts.take(pa.array(picks, mask=picks < 0))
