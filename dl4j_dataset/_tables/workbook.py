"""Excel and OpenDocument workbooks. calamine turns a sheet into CSV text, so that all the rules of CSV hold for it."""

from __future__ import annotations

import csv
import datetime
import importlib
import io
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._extras import need
from dl4j_dataset._tables.csv import CsvTable
from dl4j_dataset._tables.library_process import LibraryProcess
from dl4j_dataset._tables.options import Settled
from dl4j_dataset._tables.text import TableFile, count_lines
from dl4j_dataset._wording import listed, option, quoted
from dl4j_dataset.errors import FormatError

PATIENCE = 10  # seconds, and ten more for each megabyte of the file
_MEMORY, _MEMORY_PER_BYTE = 512 << 20, 100


class _Sheet(NamedTuple):
    name: str
    others: list[str]
    text: bytes
    inner_lines: list[int]  # those that start inside a cell


def open_table(file: TableFile) -> SheetTable:
    need("python_calamine", "excel", "Reading a workbook")
    with file.open() as stream:
        content = stream.read()
    limits = PATIENCE + len(content) / 1e5, _MEMORY + _MEMORY_PER_BYTE * len(content)
    decimal = file.options.decimal or "."
    with closing(LibraryProcess(_Reader, *limits)) as process:
        sheet = process.ask(file.name, "sheet", content, file.options.sheet, decimal)
    if isinstance(sheet, list):
        problem = f"no sheet is named {file.options.sheet!r}. Its sheets are {listed(map(quoted, sheet), 20)}"
        raise FormatError(problem, place=file.name, option="sheet")
    if not sheet.text.strip():
        raise FormatError(f"the sheet {quoted(sheet.name)} is empty", place=file.name)
    options = replace(file.options, separator="\t", quote='"', encoding="utf-8", decimal=decimal)
    return SheetTable(TableFile(file.name, options, file.earlier, sheet.text), sheet)


class SheetTable(CsvTable):
    def __init__(self, file: TableFile, sheet: _Sheet) -> None:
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

    def settled(self) -> Settled:
        return replace(super().settled(), separator=None, quote=None, decimal=None, encoding=None)

    def _numbered(self, lines: Array) -> Array:
        return np.asarray(lines - self._inner_lines.searchsorted(lines, "right"))

    def _line_place(self, line: int) -> str:
        return f"sheet {quoted(self._sheet.name)}, row {self._numbered(np.array(line)) + 1}"


class _Reader:
    damaged = "the Excel workbook or OpenDocument spreadsheet is damaged, too sparse or another kind of document"

    def __init__(self) -> None:
        self._calamine: Any = importlib.import_module("python_calamine")

    def sheet(self, content: bytes, wanted: str | None, decimal: str) -> _Sheet | list[str]:
        """By default the first that is shown and not empty. Where none is as wanted, the names of all."""
        try:
            book = self._calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        except self._calamine.PasswordError:
            raise FormatError("the workbook has a password. Save it without one") from None
        sheets = [one for one in book.sheets_metadata if one.typ == self._calamine.SheetTypeEnum.WorkSheet]
        names = [one.name for one in sheets]
        if wanted is None:
            hidden = {one.name for one in sheets if one.visible != self._calamine.SheetVisibleEnum.Visible}
            candidates = sorted(names, key=hidden.__contains__)
        else:
            candidates = [name for name in names if name == wanted]
            candidates = candidates or [name for name in names if name.casefold() == wanted.casefold()]
            candidates = candidates or [name for at, name in enumerate(names) if str(at) == wanted]
            if not candidates:
                return names
        for name in candidates:
            sheet = book.get_sheet_by_name(name)
            if sheet.start is not None:
                return _Sheet(name, [other for other in names if other != name], *_as_text(sheet, decimal))
        if wanted is None:
            raise FormatError("the workbook has no sheet with any values")
        return _Sheet(candidates[0], [], b"", [])


def _as_text(sheet: Any, decimal: str) -> tuple[bytes, list[int]]:
    text, inner_lines, has_begun = io.StringIO(), list[int](), False
    writer = csv.writer(text, delimiter="\t")
    for number, row in enumerate(sheet.iter_rows()):
        cells = [_spelled(cell, decimal) for cell in row]
        has_begun = has_begun or any(cells)
        writer.writerow(cells if has_begun else ())
        whole = "\t".join(cells)
        if "\n" in whole or "\r" in whole:
            first = number + len(inner_lines) + 1
            inner_lines += range(first, first + count_lines(whole.encode()))
    return text.getvalue().encode(), inner_lines


def _spelled(cell: Any, decimal: str) -> str:
    if isinstance(cell, datetime.timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return str(cell).lower() if isinstance(cell, bool) else str(cell)
