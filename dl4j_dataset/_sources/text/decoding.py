"""A file's bytes as UTF-8. charset-normalizer names the encoding, once for the whole file."""

from __future__ import annotations

import codecs
import math
import re
from collections.abc import Callable, Generator
from contextlib import closing
from functools import cached_property
from itertools import islice
from typing import TypeAlias

from dl4j_dataset._base.wording import option
from dl4j_dataset.errors import FormatError

Pieces: TypeAlias = "Generator[tuple[bytes, int]]"  # each with the number of stored bytes read so far

_SAMPLE_BYTES = 1 << 16
_TELLING = re.compile(rb"[^\x01-\x7f]")  # plain ASCII is the same in every encoding of one byte, and in UTF-8
# Nearly any bytes decode as Windows-1252. Runs of accented signs, or the Ã© of damaged UTF-8, show that it is wrong.
_GIBBERISH = re.compile(rb"[\x80-\xff]{4}|(?<![A-Za-z\x80-\xff])[\x80-\xff]{2,3}(?![A-Za-z])|\xc3[\xa0-\xbc]")


class Decoder:
    """`given` is the encoding that the user names, and `earlier` that of the training file."""

    def __init__(self, name: str, stored: Callable[[int], Pieces], given: str | None, earlier: str | None) -> None:
        self._name, self._stored, self._given = name, stored, given
        self._legacy = codecs.lookup(earlier or "cp1252").name
        self.notes: list[str] = []

    def pieces(self, size: int) -> Pieces:
        decoder, index = None, 0
        try:
            with closing(self._stored(size)) as pieces:
                for index, (piece, done) in enumerate(pieces):
                    if decoder is None and not self._given and piece.isascii() and b"\0" not in piece:
                        yield piece, done
                        continue
                    decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                    text = decoder.decode(piece)
                    yield (text if index else text.lstrip("\ufeff")).encode(), done
            index += 1
            if decoder:
                decoder.decode(b"", final=True)
        except UnicodeError as error:
            with closing(self.pieces(size)) as sound:
                line = 1 + sum(piece.count(b"\n") for piece, _ in islice(sound, index))
            line += error.object.count(b"\n", 0, error.start) if isinstance(error, UnicodeDecodeError) else 0
            problem = f"this is not {self.encoding} text; unless the file is damaged or cut short, {encoding_hint()}"
            raise FormatError(problem, place=f"{self._name}, line {line}") from None

    @cached_property
    def encoding(self) -> str:
        """The first bytes that are not plain ASCII decide. A byte-order mark counts for more than what is given."""
        from charset_normalizer import from_bytes

        sample, is_start = self._sample()
        wide = ["utf_16_le", "utf_16_be"] if is_start and 4 * sample.count(0) > len(sample) else []
        matches = from_bytes(
            sample,
            cp_isolation=["utf_16", "utf_32", *(wide or ["utf_8", self._legacy])],
            threshold=math.inf,  # a column of symbols is chaos to it, so valid UTF-8 must not be judged by looks
            preemptive_behaviour=False,
        )
        match = min(matches, key=lambda one: (not one.bom, one.encoding != "utf_8", one.chaos), default=None)
        if self._given and not (match and match.bom):
            return self._given
        if match is None or (match.encoding == "cp1252" and _GIBBERISH.search(sample)):
            return "utf-8"  # which then fails, at the line to name
        name = codecs.lookup(match.encoding).name
        if name != "utf-8":
            shown = "Windows-1252" if name == "cp1252" else name.upper()
            self.notes.append(f"read as {shown}, since it is not UTF-8 ({option('encoding')})")
        return name

    def _sample(self) -> tuple[bytes, bool]:
        """Also whether it starts the file."""
        with closing(self._stored(_SAMPLE_BYTES)) as pieces:
            for index, (piece, _) in enumerate(pieces):
                if found := _TELLING.search(piece):
                    start = max(0, found.start() - 1024) // 4 * 4
                    more = next(pieces, (b"", 0))[0]
                    sample = (piece[start:] + more)[:_SAMPLE_BYTES]
                    while len(more) > start and not sample[-2:].isascii():  # so that no character is cut in two
                        sample = sample[:-4]
                    return sample, not (index or start)
                if self._given:
                    break
        return b"", False


def encoding_hint() -> str:
    return f"name its encoding with {option('encoding')}, such as cp1250, cp1251, shift_jis or gbk"
