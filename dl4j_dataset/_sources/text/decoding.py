"""A file's bytes as UTF-8. charset-normalizer names the encoding, once for the whole file."""

from __future__ import annotations

import codecs
from collections.abc import Callable, Generator
from contextlib import closing
from functools import cached_property
from itertools import islice
from typing import TypeAlias

from dl4j_dataset._base.wording import option
from dl4j_dataset.errors import FormatError

Pieces: TypeAlias = "Generator[tuple[bytes, int]]"  # each with the number of stored bytes read so far

_SAMPLE_BYTES = 1 << 16
_CANDIDATES = ["utf_8", "utf_16", "utf_32", "cp1252"]  # with more, real Western files are misread
_RIVALS = ["cp1251", "cp932", "gb18030", "cp949"]  # which are never chosen, but may make it a question
_FEW_BYTES = 512  # of which nearly any look like Windows-1252
_TOO_FEW_BYTES = 32  # for the library to judge, unless they are repeated


class Decoder:
    """`given` is the encoding that the user names, and `earlier` that of the training file."""

    def __init__(self, name: str, stored: Callable[[int], Pieces], given: str | None, earlier: str | None) -> None:
        self._name, self._stored, self._given, self._earlier = name, stored, given, earlier
        self.notes: list[str] = []

    def pieces(self, size: int) -> Pieces:
        decoder, index = None, 0
        try:
            with closing(self._stored(size)) as pieces:
                for index, (piece, done) in enumerate(pieces):
                    if decoder is None and not self._given and piece.isascii():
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
        """The first bytes that are not plain ASCII decide. A byte-order mark counts for more than what is named."""
        with closing(self._stored(_SAMPLE_BYTES)) as pieces:
            sample = next((piece for piece, _ in pieces if self._given or not piece.isascii()), b"")
        # The library judges by looks, and so would take valid UTF-8 with many signs such as € for Windows-1252.
        if not self._given and _is_utf8(sample):
            return "utf-8"
        from charset_normalizer import from_bytes

        sample *= 1 + _TOO_FEW_BYTES // max(len(sample), 1)
        rivals = _RIVALS if len(sample) < _FEW_BYTES else []
        matches = from_bytes(sample, cp_isolation=_CANDIDATES + rivals, preemptive_behaviour=False)
        fitting = ((one, name) for one in matches for name in one.could_be_from_charset if name in _CANDIDATES)
        match, found = next(fitting, (None, ""))
        if match and any(other < match for other in matches):
            match = None
        named = self._given or self._earlier
        name = named or "utf-8"  # which fails where nothing fits, at the line to name
        if match and (match.bom or not named):
            name = codecs.lookup(found).name
        if name not in ("utf-8", self._given):
            shown = "Windows-1252" if name == "cp1252" else name.upper()
            self.notes.append(f"read as {shown}, since it is not UTF-8 ({option('encoding')})")
        return name


def _is_utf8(sample: bytes) -> bool:
    try:
        codecs.getincrementaldecoder("utf-8")().decode(sample)  # whose last character may be cut
    except UnicodeDecodeError:
        return False
    return True


def encoding_hint() -> str:
    examples = "cp1252, cp1251, shift_jis, gbk or utf-16-le; latin-1 takes any bytes"
    return f"name its encoding with {option('encoding')}, such as {examples}"
