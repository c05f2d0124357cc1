"""Turns a sheet into CSV text with calamine. It runs in a process of its own, so it imports little."""

from __future__ import annotations

import csv
import datetime
import importlib
import io
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from dl4j_dataset._base.numbers import NumberStyle, is_number
from dl4j_dataset._sources.csv import formulas
from dl4j_dataset._sources.durations import is_duration
from dl4j_dataset._sources.text.file import count_lines
from dl4j_dataset.errors import FormatError

_JUDGED_TEXTS = 1000


class Sheet(NamedTuple):
    """A sheet as text, and what the types of its cells tell that the text does not. Columns count as in the text."""

    name: str
    others: list[str]
    text: bytes = b""
    inner_lines: Sequence[int] = ()  # those that start inside a cell
    has_numbers_as_names: bool = False  # the first row with anything like a number has it as text, above a number
    shows_points: bool = False  # the numbers that are stored as text have decimal points
    durations: Collection[int] = ()  # the columns whose times are no dates
    uncomputed: Sequence[tuple[int, int]] = ()  # the rows and columns of formulas without results


class SheetReader:
    """What that process runs."""

    damaged = "the Excel workbook or OpenDocument spreadsheet is damaged, too sparse or another kind of document"

    def __init__(self) -> None:
        self._calamine: Any = importlib.import_module("python_calamine")

    def sheet(self, content: bytes, wanted: str | None, earlier: str | None, decimal: str) -> Sheet | list[str]:
        """By default that of training, or the first that is shown and not empty. If none is as wanted, all names."""
        try:
            book = self._calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        except self._calamine.PasswordError:
            raise FormatError("the workbook has a password. Save it without one") from None
        sheets = [one for one in book.sheets_metadata if one.typ == self._calamine.SheetTypeEnum.WorkSheet]
        names = [one.name for one in sheets]
        if wanted is None:
            hidden = {one.name for one in sheets if one.visible != self._calamine.SheetVisibleEnum.Visible}
            candidates = sorted(names, key=lambda name: (name != earlier, name in hidden))
        else:
            candidates = [name for name in names if name == wanted]
            candidates = candidates or [name for name in names if name.casefold() == wanted.casefold()]
            candidates = candidates or [name for at, name in enumerate(names) if str(at) == wanted]
            if not candidates:
                return names
        for name in candidates:
            sheet = book.get_sheet_by_name(name)
            if sheet.start is not None:
                found = _as_text(Sheet(name, [other for other in names if other != name]), sheet, decimal)
                cells = [(row, column - sheet.start[1]) for row, column in formulas.without_results(content, name)]
                return found._replace(uncomputed=cells)
        if wanted is None:
            raise FormatError("the workbook has no sheet with any values")
        return Sheet(candidates[0], [])


class _Types:
    """Gathers what the types of the cells tell, row by row."""

    def __init__(self) -> None:
        self.has_numbers_as_names: bool | None = None
        self.marked_texts: set[str] = set()
        self._above: list[int] = []  # where the row before has numbers as text
        self._times: set[int] = set()  # columns with times of day, or dates that are such a time of over a day
        self._dates: set[int] = set()

    def add(self, row: Sequence[Any]) -> None:
        if self.has_numbers_as_names is None:
            numbers = [at for at, cell in enumerate(row) if type(cell) in (int, float)]
            if numbers or self._above:
                self.has_numbers_as_names = not set(numbers).isdisjoint(self._above)
            self._above = [at for at, cell in enumerate(row) if isinstance(cell, str) and is_number(cell)]
        for at, cell in enumerate(row):
            if isinstance(cell, float):
                continue
            if isinstance(cell, datetime.date):
                is_early = cell.year in (1900, 1904) and cell.month < 3
                (self._times if is_early else self._dates).add(at)
            elif isinstance(cell, datetime.time) or _is_iso_duration(cell):
                self._times.add(at)
            elif isinstance(cell, str) and len(self.marked_texts) < _JUDGED_TEXTS and "." in cell and is_number(cell):
                self.marked_texts.add(cell)

    @property
    def durations(self) -> set[int]:
        return self._times - self._dates


def _is_iso_duration(cell: Any) -> bool:
    """calamine leaves OpenDocument's lengths of a day or more as they are written."""
    return isinstance(cell, str) and cell.startswith(("PT", "-PT")) and is_duration(cell)


def _as_text(found: Sheet, sheet: Any, decimal: str) -> Sheet:
    types = _Types()
    text, inner_lines, has_begun = io.StringIO(), list[int](), False
    writer = csv.writer(text, delimiter="\t")
    for number, row in enumerate(sheet.iter_rows()):
        types.add(row)
        cells = [_spelled(cell, decimal) for cell in row]
        has_begun = has_begun or any(cells)
        writer.writerow(cells if has_begun else ())
        whole = "\t".join(cells)
        if "\n" in whole or "\r" in whole:
            first = number + len(inner_lines) + 1
            inner_lines += range(first, first + count_lines(whole.encode()))
    return found._replace(
        text=text.getvalue().encode(),
        inner_lines=inner_lines,
        has_numbers_as_names=bool(types.has_numbers_as_names),
        shows_points=NumberStyle.shown_by(types.marked_texts) == NumberStyle(".", sure=True),
        durations=types.durations,
    )


def _spelled(cell: Any, decimal: str) -> str:
    if isinstance(cell, datetime.timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return str(cell).lower() if isinstance(cell, bool) else str(cell)
