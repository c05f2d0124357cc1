"""Turns a sheet into CSV text with calamine. It runs in a process of its own, so it imports little."""

from __future__ import annotations

import csv
import datetime
import importlib
import io
from typing import Any, NamedTuple

from dl4j_dataset._sources.text.file import count_lines
from dl4j_dataset.errors import FormatError


class Sheet(NamedTuple):
    name: str
    others: list[str]
    text: bytes
    inner_lines: list[int]  # those that start inside a cell


class SheetReader:
    damaged = "the Excel workbook or OpenDocument spreadsheet is damaged, too sparse or another kind of document"

    def __init__(self) -> None:
        self._calamine: Any = importlib.import_module("python_calamine")

    def sheet(self, content: bytes, wanted: str | None, decimal: str) -> Sheet | list[str]:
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
                return Sheet(name, [other for other in names if other != name], *_as_text(sheet, decimal))
        if wanted is None:
            raise FormatError("the workbook has no sheet with any values")
        return Sheet(candidates[0], [], b"", [])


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
