"""Reads a CSV file as DataVec's CSVSequenceRecordReader does: strictly, and with none of the repairs of `convert`."""

from __future__ import annotations

import io
import re
from array import array
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from dl4j_dataset._check.findings import Fault
from dl4j_dataset._codec.types import Array
from dl4j_dataset._io.places import open_binary

_FLOAT32_LIMIT = 3.4028235677973366e38  # what rounds to infinity
_SPACE = r"[\x00-\x20]*"
_DECIMAL = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_JAVA_DOUBLE = re.compile(
    rf"{_SPACE}(?:[+-]?(?:NaN|Infinity)|([+-]?{_DECIMAL})[fFdD]?){_SPACE}|(0x[0-9a-fA-F]{{1,15}})"
)
_JAVA_INT = re.compile(r"[+-]?[0-9]{1,10}").fullmatch
_PLAIN = r"-?[0-9]{1,30}(?:\.[0-9]+)?(?:[eE]-[0-9]+|[eE]\+?0{1,2}[0-8])?"
_PLAIN_LINE = re.compile(rf"{_PLAIN}(?:,{_PLAIN})*").fullmatch  # finite for sure, so no cell needs a look
_LONGEST_LINE = 16 << 20


@dataclass
class CsvText:
    lines: int = 0
    width: int = 0  # of its first line
    faults: dict[str, Fault] = field(default_factory=dict)  # the first of each code
    cells: array[float] = field(default_factory=lambda: array("f"))
    classes: Counter[int] = field(default_factory=Counter)

    def steps(self) -> Array:
        """[1, columns, lines], if there are no faults."""
        return np.frombuffer(self.cells, np.float32).reshape(1, self.lines, self.width).swapaxes(1, 2)

    def note(self, code: str, problem: str) -> None:
        self.faults.setdefault(code, Fault(code, None, problem))


def read_text(path: str, skip_rows: int, class_column: int | None, num_classes: int | None, *, only: bool) -> CsvText:
    """`class_column` holds classes if `num_classes` is given. With `only`, the other columns are then not read."""
    text = CsvText()
    for number, line in enumerate(islice(_lines(path), skip_rows, None), skip_rows + 1):
        if len(line) >= _LONGEST_LINE:
            text.note("csv-not-a-number", f"Line {number:,} is past the limit of {_LONGEST_LINE:,} characters.")
            break
        cells = _cells(line)
        text.lines += 1
        text.width = text.width or len(cells)
        if len(cells) != text.width and line:
            text.note("csv-widths", f"Line {number:,} has {len(cells):,} columns, but the first has {text.width:,}.")
        if num_classes and class_column is not None and -len(cells) <= class_column < len(cells):
            cell, cells[class_column] = cells[class_column], "0"
            if not _JAVA_INT(cell) or not 0 <= int(cell) < num_classes:
                text.note("csv-class", f"Line {number:,} has the class {cell[:40]!r}, not 0 to {num_classes - 1:,}.")
            else:
                text.classes[int(cell)] += 1
            if only:
                continue
        if _PLAIN_LINE(line):
            text.cells.extend(map(float, cells))
            continue
        for column, cell in enumerate(cells):
            value = _java_double(cell)
            if value is not None and abs(value) < _FLOAT32_LIMIT:
                text.cells.append(value)
            else:
                problem = f"Line {number:,} has {cell[:40]!r} in column {column:,}."
                text.note("csv-not-a-number" if value is None else "not-finite", problem)
    if not text.lines and not text.faults:
        text.note("csv-empty", "The file has no lines of data.")
    return text


def _java_double(cell: str) -> float | None:
    """None if Java cannot parse it, and NaN for the infinities too."""
    found = _JAVA_DOUBLE.fullmatch(cell)
    return found and (float.fromhex(found[2]) if found[2] else float(found[1] or "nan"))


def _lines(path: str) -> Iterator[str]:
    with io.TextIOWrapper(open_binary(path), "utf-8", "replace") as stream:
        while line := stream.readline(_LONGEST_LINE + 1):
            yield line.removesuffix("\n")


def _cells(line: str) -> list[str]:
    """Java's split, which knows no quotes and drops empty cells at the end."""
    return line.rstrip(",").split(",")
