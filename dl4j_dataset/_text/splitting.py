"""Splits texts into characters or words.

The rules name their code points and consult no Unicode database, whose versions differ between Pythons and JVMs.
WordSplitter.java has the same ranges. Only `composed` asks the database, for an answer that Unicode keeps stable.
"""

from __future__ import annotations

import unicodedata
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._sequences.ragged import Ragged

if TYPE_CHECKING:
    import pyarrow as pa

WAYS = ("chars", "words", "spaces")

_SPACE, _LETTER, _SIGN, _APOSTROPHE = range(4)  # a sign is a token by itself
_RANGES = [  # the first and the last code point. Later ones win, and all the rest are letters
    (0x0021, 0x002F, _SIGN),
    (0x003A, 0x0040, _SIGN),
    (0x005B, 0x0060, _SIGN),
    (0x007B, 0x00BF, _SIGN),
    (0x00AA, 0x00AA, _LETTER),
    (0x00B5, 0x00B5, _LETTER),
    (0x00BA, 0x00BA, _LETTER),
    (0x00D7, 0x00D7, _SIGN),
    (0x00F7, 0x00F7, _SIGN),
    (0x060C, 0x060C, _SIGN),  # Arabic and Devanagari punctuation
    (0x061B, 0x061F, _SIGN),
    (0x06D4, 0x06D4, _SIGN),
    (0x0964, 0x0965, _SIGN),
    (0x2010, 0x2BFF, _SIGN),  # punctuation, currencies, arrows and other symbols
    (0x2E00, 0x9FFF, _SIGN),  # Chinese and Japanese, which put no spaces between words
    (0xF900, 0xFAFF, _SIGN),
    (0xFF01, 0xFF0F, _SIGN),
    (0xFF1A, 0xFF20, _SIGN),
    (0xFF5B, 0xFF9F, _SIGN),
    (0x1F000, 0x3FFFF, _SIGN),  # emoji, and rare Chinese characters
    (0x0000, 0x0020, _SPACE),
    (0x007F, 0x00A0, _SPACE),
    (0x2000, 0x200B, _SPACE),
    (0x200E, 0x200F, _SPACE),
    (0x2028, 0x202F, _SPACE),
    (0x205F, 0x206F, _SPACE),
    (0x3000, 0x3000, _SPACE),
    (0xFE0E, 0xFE0F, _SPACE),
    (0xFEFF, 0xFEFF, _SPACE),
    (0x0027, 0x0027, _APOSTROPHE),  # a letter between two letters, and else a sign
    (0x2019, 0x2019, _APOSTROPHE),
]
_BLANKS = b" \t\n\r\f"  # those of Java's StringTokenizer
_WITH_CASE = (range(0x41, 0x130), range(0x131, 0x37F), range(0x380, 0x528), range(0x1E00, 0x1F00))


class Split(NamedTuple):
    codes: Array  # of all tokens, end to end
    spellings: pa.Array  # of each code
    lengths: Array  # the tokens of each text
    cut: int = 0  # the number of texts that were longer


def split(texts: pa.Array, way: str, most: int | None = None, drop_start: bool = False) -> Split:
    """A missing text has no tokens, and a long one keeps `most`."""
    import pyarrow as pa
    import pyarrow.compute as pc

    texts = texts.fill_null("").cast(pa.large_string())
    edges = np.frombuffer(texts.buffers()[1], np.int64)[texts.offset :][: len(texts) + 1]
    data = np.frombuffer(texts.buffers()[2] or b"", np.uint8)[edges[0] : edges[-1]]
    edges = edges - edges[0]
    is_first, is_kept = {"chars": _chars, "words": _words, "spaces": _between_spaces}[way](data, edges)
    # The stretches between these cuts are the tokens and what lies between them, with no byte copied.
    is_first[edges[edges < len(data)]] = True
    cuts = np.flatnonzero(np.append(is_first, True))
    stretches = pa.Array.from_buffers(pa.large_string(), len(cuts) - 1, [None, pa.py_buffer(cuts), pa.py_buffer(data)])
    kept = np.flatnonzero(is_kept.take(cuts[:-1]))
    whole = Ragged(kept, np.diff(kept.searchsorted(cuts.searchsorted(edges))))
    wanted = whole.truncated(most, drop_start)
    tokens = pc.take(stretches, wanted.values, boundscheck=False).dictionary_encode()
    return Split(
        tokens.indices.to_numpy(), tokens.dictionary, wanted.lengths, int((wanted.lengths < whole.lengths).sum())
    )


def composed(texts: pa.Array) -> pa.Array:
    """Unicode's NFC, in which a letter and its accent are one code point. Arrow's own only decomposes."""
    import pyarrow as pa
    import pyarrow.compute as pc

    has_accents = pc.invert(pc.string_is_ascii(texts)).fill_null(False)
    given = texts.filter(has_accents).to_pylist()
    normal = [unicodedata.normalize("NFC", text) for text in given]
    return texts if normal == given else pc.replace_with_mask(texts, has_accents, pa.array(normal, texts.type))


def lowered(token: str) -> str:
    """Latin, Greek and Cyrillic letters, one by one."""
    return token.lower() if token.isascii() else token.translate(_lower_case())


def _chars(data: Array, edges: Array) -> tuple[Array, Array]:
    """Whether each byte starts a stretch, and whether such a stretch is a token. CRLF counts as one line feed."""
    is_kept = ~((data == ord("\r")) & _shifted(data == ord("\n"), edges, -1))
    return data & 0xC0 != 0x80, is_kept


def _between_spaces(data: Array, edges: Array) -> tuple[Array, Array]:
    is_kept = ~np.isin(data, list(_BLANKS), kind="table")
    return is_kept != _shifted(is_kept, edges, 1), is_kept


def _words(data: Array, edges: Array) -> tuple[Array, Array]:
    kinds = np.frombuffer(bytearray(data.data).translate(_kinds()[:256].tobytes()), np.uint8)
    starts, widths = np.flatnonzero(data >= 0xC0), np.zeros(0, np.intp)
    if len(starts):
        points = np.frombuffer(data[data >= 0x80].tobytes().decode().encode("utf-32-le"), np.uint32)
        widths = 2 + (points >= 0x800) + (points >= 0x10000)
        kinds[data >= 0x80] = np.repeat(_kinds()[points], widths)
    is_letter = kinds == _LETTER
    marks = np.flatnonzero((kinds == _APOSTROPHE) & (data & 0xC0 != 0x80))
    ends = marks + np.where(data[marks] < 0x80, 1, 3)
    inside = ~np.isin(marks, edges) & ~np.isin(ends, edges)
    inside[inside] = is_letter[marks[inside] - 1] & is_letter[ends[inside]]
    for offset in range(3):
        is_letter[np.minimum(marks[inside] + offset, ends[inside] - 1)] = True
    is_first = ~(is_letter & _shifted(is_letter, edges, 1))
    if len(starts):
        is_first &= data & 0xC0 != 0x80
    return is_first, kinds != _SPACE


def _shifted(flags: Array, edges: Array, by: int) -> Array:
    """The flag of the byte before or, with -1, after; false where that lies in another text."""
    moved = np.roll(flags, by)
    outer = edges if by == 1 else edges - 1
    moved[outer[(outer >= 0) & (outer < len(flags))]] = False
    return moved


@cache
def _kinds() -> Array:
    kinds = np.full(0x110000, _LETTER, np.uint8)
    for first, last, kind in _RANGES:
        kinds[first : last + 1] = kind
    return kinds


@cache
def _lower_case() -> dict[int, str]:
    """The case pairs of these ranges have not changed since Java 8's Unicode."""
    return {point: chr(point).lower() for points in _WITH_CASE for point in points}
