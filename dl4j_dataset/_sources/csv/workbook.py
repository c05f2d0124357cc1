"""Excel and OpenDocument workbooks. calamine turns a sheet into CSV text, so that all the rules of CSV hold for it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from dl4j_dataset._base.extras import need
from dl4j_dataset._base.wording import listed, option, quoted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._sources.csv.reader import CsvTable
from dl4j_dataset._sources.csv.workbook_process import Sheet, SheetReader
from dl4j_dataset._sources.library_process import LibraryProcess
from dl4j_dataset._sources.text.file import TableFile
from dl4j_dataset._sources.text_options import Conventions
from dl4j_dataset.errors import FormatError

PATIENCE = 10  # seconds, and ten more for each megabyte of the file
_MEMORY, _MEMORY_PER_BYTE = 512 << 20, 100


def open_table(file: TableFile) -> SheetTable:
    need("python_calamine", "excel", "Reading a workbook")
    with file.open() as stream:
        content = stream.read()
    limits = PATIENCE + len(content) / 1e5, _MEMORY + _MEMORY_PER_BYTE * len(content)
    decimal = file.options.decimal or "."
    with closing(LibraryProcess(SheetReader, *limits)) as process:
        sheet = process.ask(file.name, "sheet", content, file.options.sheet, decimal)
    if isinstance(sheet, list):
        problem = f"no sheet is named {file.options.sheet!r}. Its sheets are {listed(map(quoted, sheet), 20)}"
        raise FormatError(problem, place=file.name, option="sheet")
    if not sheet.text.strip():
        raise FormatError(f"the sheet {quoted(sheet.name)} is empty", place=file.name)
    options = replace(file.options, separator="\t", quote='"', encoding="utf-8", decimal=decimal)
    return SheetTable(TableFile(file.name, options, file.earlier, sheet.text), sheet)


class SheetTable(CsvTable):
    def __init__(self, file: TableFile, sheet: Sheet) -> None:
        self._sheet, self._inner_lines = sheet, np.array(sheet.inner_lines, np.intp)
        super().__init__(file)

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
        return replace(super().settled(), separator=None, quote=None, decimal=None, encoding=None)

    def _numbered(self, lines: Array) -> Array:
        return np.asarray(lines - self._inner_lines.searchsorted(lines, "right"))

    def _line_place(self, line: int) -> str:
        return f"sheet {quoted(self._sheet.name)}, row {self._numbered(np.array(line)) + 1}"
