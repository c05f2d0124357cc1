"""Excel and OpenDocument workbooks. calamine turns a sheet into CSV text, so that all the rules of CSV hold for it."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from dl4j_dataset._base.extras import need
from dl4j_dataset._base.numbers import NumberStyle
from dl4j_dataset._base.wording import listed, option, quoted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._sources.column import Column, Request
from dl4j_dataset._sources.csv.reader import CsvTable
from dl4j_dataset._sources.csv.workbook_process import Sheet, SheetReader
from dl4j_dataset._sources.library_process import LibraryProcess
from dl4j_dataset._sources.table import Batch
from dl4j_dataset._sources.text.file import TableFile, count_lines
from dl4j_dataset._sources.text_options import Conventions
from dl4j_dataset.errors import FormatError

PATIENCE = 10  # seconds, and ten more for each megabyte of the file
_MEMORY, _MEMORY_PER_BYTE = 512 << 20, 100


def open_table(file: TableFile) -> SheetTable:
    need("python_calamine", "excel", "Reading a workbook")
    with file.open() as stream:
        content = stream.read()
    limits = PATIENCE + len(content) / 1e5, _MEMORY + _MEMORY_PER_BYTE * len(content)
    earlier = file.earlier or Conventions()
    decimal = file.options.decimal or (earlier.decimal if earlier.sheet else None)
    with closing(LibraryProcess(SheetReader, *limits)) as process:
        sheet = process.ask(file.name, "sheet", content, file.options.sheet, earlier.sheet, decimal or ".")
    if isinstance(sheet, list):
        problem = f"no sheet is named {file.options.sheet!r}. Its sheets are {listed(map(quoted, sheet), 20)}"
        raise FormatError(problem, place=file.name, option="sheet")
    if not sheet.text.strip():
        raise FormatError(f"the sheet {quoted(sheet.name)} is empty", place=file.name)
    options = replace(file.options, separator="\t", quote='"', encoding="utf-8", decimal=decimal)
    if sheet.has_numbers_as_names and options.header is None and earlier.header:
        options = replace(options, header=True)
    return SheetTable(TableFile(file.name, options, file.earlier, sheet.text), sheet)


class SheetTable(CsvTable):
    """One sheet of a workbook."""

    def __init__(self, file: TableFile, sheet: Sheet) -> None:
        self._sheet, self._inner_lines = sheet, np.array(sheet.inner_lines, np.intp)
        super().__init__(file)
        self._uncomputed = self._uncomputed_in_data()

    def _uncomputed_in_data(self) -> dict[int, int]:
        """For each column, the first row of data with a formula that has no result."""
        first = int(self._numbered(np.array(self._skip_lines)))
        stop = math.inf
        if self._options.skip_footer:
            kept = self._without_footer(self._file.head, self._options.skip_footer)
            stop = int(self._numbered(np.array(count_lines(kept))))
        return {column: row for row, column in reversed(self._sheet.uncomputed) if first <= row < stop}

    def batches(self, requests: Sequence[Request]) -> Generator[Batch]:
        for column in (request.column for request in requests):
            if (row := self._uncomputed.get(column.position)) is not None:
                raise FormatError(
                    "this formula was saved without its result. Open the workbook in Excel or LibreOffice, have it "
                    f"recalculate, and save it; or pass {option('drop', self.key_of(column))}",
                    place=f"{self.name}, sheet {quoted(self._sheet.name)}, row {row + 1}, {column}",
                )
        return super().batches(requests)

    def _with_durations(self, column: Column, samples: Iterable[str]) -> Column:
        """A cell does not say whether it is a time of day or a length of time. As seconds, neither loses anything."""
        if column.position in self._sheet.durations and not self._follows_training:
            return replace(column, kind="number", is_duration=True)
        return super()._with_durations(column, samples)

    def _number_style(self, columns: Sequence[Column]) -> NumberStyle:
        """We chose the mark of the stored numbers, so it says nothing of those that are stored as text."""
        earlier = self._earlier
        took_points = self._follows_training and not (earlier.sheet or earlier.separator or earlier.decimal)
        is_sure = self._options.decimal or self._sheet.shows_points or earlier.decimal == "." or took_points
        self._style = NumberStyle(self._options.decimal or ".", sure=bool(is_sure))
        return self._style

    @property
    def notes(self) -> Sequence[str]:  # type: ignore[override]
        return [self._choice, *super().notes] if self._choice else super().notes

    def suggestion(self, name: str) -> str:
        return super().suggestion(name) + (f" We {self._choice}." if self._choice else "")

    @property
    def _choice(self) -> str:
        name, others = quoted(self._sheet.name), listed(map(quoted, self._sheet.others))
        if not others or self._options.sheet is not None:
            return ""
        return f"read the sheet {name}, and left out {others}. To choose, pass {option('sheet')}"

    def settled(self) -> Conventions:
        return replace(
            super().settled(), separator=None, quote=None, encoding=None, trims_text=True, sheet=self._sheet.name
        )

    def _numbered(self, lines: Array) -> Array:
        return np.asarray(lines - self._inner_lines.searchsorted(lines, "right"))

    def _line_place(self, line: int) -> str:
        return f"sheet {quoted(self._sheet.name)}, row {self._numbered(np.array(line)) + 1}"
