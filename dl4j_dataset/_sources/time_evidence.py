"""Finds out how a column writes its times: their format, the order of day and month, and the century."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from itertools import pairwise

from dl4j_dataset._base.numbers import is_number
from dl4j_dataset._base.wording import option, quoted
from dl4j_dataset._sources import times
from dl4j_dataset._sources.column import Column, Kind
from dl4j_dataset._sources.text_options import Conventions
from dl4j_dataset._sources.times import TimeStyle
from dl4j_dataset.errors import FormatError, warn

_YEARS_SURELY_AHEAD, _YEARS_PERHAPS_AHEAD = 5, 20  # beyond these, a year of two digits lies in the past, as for Java
_LARGEST_GAP = 5  # between the years of one unbroken stretch


class TimeEvidence:
    """Takes the texts of one column until they settle its style.

    `date_format` is the one to follow, and `century` what the user has said of years with two digits.
    """

    def __init__(
        self, column: Column, date_format: str | None, century: int | None, earlier: Conventions | None
    ) -> None:
        self._column, self._format, self._century, self._earlier = column, date_format, century, earlier
        self.first: str | None = None
        self._day_first: bool | None = None
        self._years: set[int] = set()
        self._seeks_order = self._seeks_years = self._may_missort = False

    @property
    def is_complete(self) -> bool:
        return self.first is not None and not (self._seeks_order or self._seeks_years or self._may_missort)

    def add(self, texts: Iterable[str]) -> None:
        for text in texts:
            if self.first is None:
                self._start(text)
            if self.is_complete:
                return
            if self._seeks_order and (order := times.shows_day_first(text)) is not None:
                self._day_first, self._seeks_order = order, False
            if self._seeks_years and (year := times.short_year(text, self._format)) is not None:
                self._years.add(year)
            self._may_missort = self._may_missort and times.is_number_with_year_last(text)

    def _start(self, text: str) -> None:
        self.first = text
        earlier_format = self._earlier and self._earlier.date_format
        if not self._format and earlier_format and times.fits(text, earlier_format):
            self._format = earlier_format
        self._seeks_order = not self._format and times.needs_day_order(text)
        self._seeks_years = self._earlier is None and times.short_year(text, self._format) is not None
        self._may_missort = not self._format and is_number(text)

    def result(self, place: str, usual_order: bool | None) -> tuple[Kind, TimeStyle | None]:
        """The kind to read the column as. `usual_order` holds where neither its dates nor training tell."""
        first, column = self.first, self._column
        if first is None:
            return "time", TimeStyle(self._format)
        if column.is_duration and not self._format:
            return "time", TimeStyle(durations=True)
        if not self._format and (is_number(first) or (column.kind == "number" and not times.is_time(first))):
            self._mind_dates_that_missort(first, place)
            # A count of nanoseconds has more digits than a float keeps.
            return ("integer" if first.isdigit() and len(first) > 15 else "number"), None
        style = TimeStyle(self._format, first_year=self._first_year(first, place))
        if self._format:
            return "time", style
        before = self._earlier.day_first_in(column) if self._earlier else None
        if None not in (before, self._day_first) and before != self._day_first:
            warn(f"{place}: its dates have the {'month' if before else 'day'} first, unlike those in training")
        orders = self._day_first, before, usual_order if times.needs_day_order(first) else None
        day_first = next((order for order in orders if order is not None), None)
        return "time", replace(style, day_first=day_first, zoned=times.has_zone(first))

    def _mind_dates_that_missort(self, first: str, place: str) -> None:
        if not self._may_missort:
            return
        problem = f"times such as {quoted(first)} look like dates, which do not sort as numbers do"
        fix = f"Say how they are written with {option('date_format')}, such as %d%m%Y or %m.%Y"
        if self._earlier is None:
            raise FormatError(f"{problem}. {fix}", place=place, option="date_format")
        warn(f"{place}: {problem}. They are sorted as numbers, as in training. {fix}")

    def _first_year(self, first: str, place: str) -> int | None:
        if self._century and self._format and times.short_year(first, self._format) is not None:
            return self._century
        if self._earlier:
            return self._earlier.first_year_in(self._column)
        if not self._years:
            return None
        if start := first_year_for(self._years, date.today().year) or self._century:
            return start
        raise FormatError(
            f"years such as that of {quoted(first)} may lie in the past or in the future. Write them with four digits, "
            f"or put their century into {option('date_format')}, such as %d/%m/19%y or %d-%b-20%y",
            place=place,
            option="date_format",
        )


def first_year_for(short_years: set[int], today: int) -> int | None:
    """The first of the hundred years around those that these stand for. None if they fit two centuries."""
    latest = today + _YEARS_PERHAPS_AHEAD
    years = sorted(latest - (latest - year) % 100 for year in short_years)
    if years[-1] > today + _YEARS_SURELY_AHEAD:
        # They are a century older if they lead, without a break, up to years that surely are.
        start = years[-1]
        for later, earlier in pairwise(reversed(years)):
            if later - earlier > _LARGEST_GAP:
                break
            start = earlier
        older = [year - 100 for year in years if year >= start]
        years = [*older, *(year for year in years if year < start)]
        steps = [later - earlier for earlier, later in pairwise(years) if earlier < times.POSIX_FIRST_YEAR]
        if years[-1] < times.POSIX_FIRST_YEAR or max(steps) > _LARGEST_GAP or years[-1] > today + _YEARS_SURELY_AHEAD:
            return None
    return (years[0] + years[-1] + 1) // 2 - 50


def without_century(date_format: str | None) -> tuple[str | None, int | None]:
    """The format %d/%m/19%y stands for %d/%m/%y, with the years from 1900."""
    if found := re.search(r"(1[6-9]|2[01])%y", date_format or ""):
        return found.string.replace(found[0], "%y"), 100 * int(found[1])
    return date_format, None


def has_day_first(date_format: str | None) -> bool | None:
    """The order of a format that ends with its year, which the table's other dates are likely to share."""
    order = "".join(re.findall("%([dmyY])", date_format or "")).lower()
    return {"dmy": True, "mdy": False}.get(order)
