"""Lengths of time as people, pandas, Python, ISO 8601 and spreadsheets write them."""

from __future__ import annotations

import re
from collections.abc import Collection
from datetime import date
from decimal import Decimal

from dl4j_dataset._base.time_units import DAY, SECOND

_CLOCK = r"(?P<hours>\d{1,6}):(?P<minutes>[0-5]\d):(?P<seconds>[0-5]\d(?:\.\d{1,9})?)"
_WRITTEN = [
    re.compile(form, re.ASCII)
    for form in (
        rf"(?P<minus>-)?{_CLOCK}",
        rf"(?P<days>-?\d{{1,5}}) days?,? \+?{_CLOCK}",
        r"(?P<minus>-)?P(?=.*\d)(?:(?P<days>\d{1,5})D)?"
        r"(?:T(?:(?P<hours>\d{1,6})H)?(?:(?P<minutes>\d{1,7})M)?(?:(?P<seconds>\d{1,9}(?:\.\d{1,9})?)S)?)?",
    )
]
# A spreadsheet's cell in the format h:mm that holds more than a day is a date just after its calendar begins.
_EARLY_DATE = re.compile(rf"(?P<date>190[04]-\d\d-\d\d)(?: {_CLOCK})?", re.ASCII)
_COUNT = r"\d{1,9}(?:\.\d{1,9})?"
# Alone, 45m may as well be metres. So these count only in a column that is known to hold lengths of time.
_IN_WORDS = re.compile(
    rf"(?P<minus>-)?(?=\d)(?:(?P<days>{_COUNT}) ?d(?:ays?)?,? ?)?(?:(?P<hours>{_COUNT}) ?h(?:(?:ou)?rs?)?,? ?)?"
    rf"(?:(?P<minutes>{_COUNT}) ?m(?:in(?:ute)?s?)?,? ?)?(?:(?P<seconds>{_COUNT}) ?s(?:ec(?:ond)?s?)?)?",
    re.ASCII | re.IGNORECASE,
)
_SECONDS_IN = {"days": DAY // SECOND, "hours": 3600, "minutes": 60, "seconds": 1}


def seconds_of(text: str) -> Decimal | None:
    """None if the text is no duration."""
    match = next(filter(None, (form.fullmatch(text) for form in (*_WRITTEN, _EARLY_DATE, _IN_WORDS))), None)
    if match is None:
        return None
    fields = match.groupdict()
    if "date" in fields:
        try:
            fields["days"] = _serial_number(date.fromisoformat(fields["date"]))
        except ValueError:
            return None
    seconds = sum((Decimal(fields.get(unit) or 0) * size for unit, size in _SECONDS_IN.items()), Decimal())
    return -seconds if fields.get("minus") else seconds


def _serial_number(day: date) -> int:
    if day.year == 1904:
        return (day - date(1904, 1, 1)).days
    return (day - date(1899, 12, 31)).days + (day.month > 2)  # Excel counts a 29 February 1900


def is_duration(text: str) -> bool:
    return any(form.fullmatch(text) for form in _WRITTEN)


def are_durations(texts: Collection[str]) -> bool:
    """Whether they are no times of day: one is not written as such, or all are within the first hour."""
    durations = list(filter(is_duration, texts))
    if 2 * len(durations) <= len(texts):
        return False
    if not all(re.match(r"([01]?\d|2[0-3]):|24:00:00$", text) for text in durations):
        return not all(re.fullmatch(r"P\d+D", text) for text in durations)  # which may as well be codes
    return len(durations) > 1 and all(re.match(r"00?:", text) for text in durations)
