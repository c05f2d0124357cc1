"""What Nd4j.writeTxt writes: one array in something like JSON, row by row whatever its "ordering" says."""

from __future__ import annotations

import math
import re
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain

import numpy as np

from dl4j_dataset._base.wording import quoted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._sources.arrays.npy import read_with_files
from dl4j_dataset._sources.arrow.frames import table_of_matrix
from dl4j_dataset._sources.source import Source
from dl4j_dataset._sources.table import Table
from dl4j_dataset._sources.text.file import TableFile
from dl4j_dataset.errors import FormatError

_HEADER = re.compile(rb'[^[]*"shape"\s*:\s*\[((?:\s*[0-9]{1,10}\s*,?){0,32})\]\s*,\s*"data"\s*:')
_SPACES = bytes.maketrans(b"[],}", b"    ")
_BRACKETS = bytes.maketrans(b"[]}", b"   ")
_SPELLINGS = {"∞": "inf", "\ufffd": "nan", "−": "-", "true": "1", "false": "0"}  # Java 8 writes NaN as U+FFFD
_LONGEST_NUMBER = 1000
# Before 1.0.0, numbers are spelt as the writer's locale has it. Each has a decimal mark, which is its last sign.
_OLD_KEY = b'"filefrom:"'
_GROUPING = re.compile(r"(?<=[0-9])[.,'\u2019\xa0\u202f](?=[0-9]{3}[.,'\u2019\xa0\u202f])")
_SEPARATOR = re.compile(r"[,;:|](?!\S)")


def read(source: Source) -> Table:
    values = array_of(TableFile(source.path, source.options))
    return read_with_files(source._replace(options=replace(source.options, encoding=None)), {"features": values})


def open_table(file: TableFile) -> Table:
    return table_of_matrix(file.name, array_of(file), file.options, file.earlier)


def array_of(file: TableFile) -> Array:
    parts, rest, ending = [], b"", b""
    with closing(file.text.pieces(1 << 20)) as pieces:
        first = next(pieces, (b"", 0))[0]
        if not (header := _HEADER.match(first[:_LONGEST_NUMBER])):
            raise FormatError('"shape" and "data" do not follow "filefrom", as Nd4j.writeTxt has them', place=file.name)
        shape = list(map(int, header[1].replace(b",", b" ").split()))
        is_old = _OLD_KEY in header[0]
        for piece in chain([first[header.end() :]], (piece for piece, _ in pieces)):
            ending = piece.rstrip()[-1:] or ending
            text = rest + piece.translate(_BRACKETS if is_old else _SPACES)
            end = max(text.rfind(b" "), len(text) - _LONGEST_NUMBER, 0)
            words = text[:end].decode(errors="ignore")
            parts.append(_numbers(_without_locale(words) if is_old else words, file.name))
            rest = text[end:]
    count = sum(map(len, parts))
    if ending != b"}" or count != math.prod(shape) or not count:
        problem = f"the shape {shape} does not fit its {count:,} values, so the file is empty, cut short or damaged"
        raise FormatError(problem, place=file.name)
    return np.concatenate([part for part in parts if len(part)]).reshape(shape)


def _without_locale(text: str) -> str:
    return _GROUPING.sub("", _SEPARATOR.sub("", text)).replace(",", ".")


def _numbers(text: str, name: str) -> Array:
    for spelling, meaning in _SPELLINGS.items():
        text = text.replace(spelling, meaning)
    words = text.split()
    with suppress(ValueError, OverflowError):
        return np.fromiter(map(int, words), np.int64)
    values = np.empty(len(words))
    for at, word in enumerate(words):
        try:
            values[at] = float(word)
        except ValueError:
            raise FormatError(f"{quoted(word)} is not a number. Correct it", place=name) from None
    return values
