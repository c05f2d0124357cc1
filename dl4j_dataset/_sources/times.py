"""Dates and times as people write them, as nanoseconds since 1970."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from functools import lru_cache

from dl4j_dataset._base.time_units import EPOCH, SECOND
from dl4j_dataset._base.wording import option
from dl4j_dataset._sources.durations import seconds_of

POSIX_FIRST_YEAR = 1969  # of the hundred that strptime gives to years of two digits
PLACEHOLDER_YEARS = (1, 9999)  # databases write such dates for "never" and "still open"

COMPACT_FORMATS = ("%Y%m%d", "%Y%m")  # of dates that pass for numbers

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:size]: number for number, name in enumerate(_MONTHS.split(), 1) for size in (3, 4, len(name))}
_CLOCK = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)? ?(?P<half>[ap]m)?"
    r" ?(?P<zone>z|utc|gmt|[-+]\d\d(?::?\d\d)?)?"
)
_DATES = (
    r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
    r"(?P<first>\d\d?)(?P<mark>[-/.])(?P<next>\d\d?)(?P=mark)(?P<year>\d{4}|\d\d)",
    r"(?:[a-z]{3,9},? )?(?P<day>\d\d?)\.?[- /]?(?P<month>[a-z]{3,9})\.?,?[- /]?(?P<year>\d{4}|\d\d)",
    r"(?:[a-z]{3,9},? )?(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})",
    r"(?P<year>\d{4})[-/](?P<month>\d\d)",
    r"(?P<month>[a-z]{3,9})[- ](?P<year>\d{4})",
)
_WITHOUT_MARKS = (
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)t(?P<hour>\d\d)(?P<minute>\d\d)"
    r"(?:(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)?(?P<zone>z|[-+]\d\d(?::?\d\d)?)?"
)
_FORMS = [
    re.compile(form, re.ASCII)
    for form in (*(rf"{date}(?:(?:t|,? +){_CLOCK})?" for date in _DATES), _CLOCK, _WITHOUT_MARKS)
]
_END_OF_DAY = re.compile(r"(?<![\d:])24(?=:00(:00(\.0+)?)?(?![\d:.]))")
_SECONDS = re.compile(r"-?[0-9]{1,10}(\.[0-9]+)?")
_LONGEST = 100  # of the texts that are worth keeping
_OUTSIDE = "is outside the years 1678 to 2261"
_MICROSECOND = timedelta(microseconds=1)
_YEAR, _DAY, _MONTH = r"(?:19|20)\d\d", r"(?:0[1-9]|[12]\d|3[01])", r"(?:0[1-9]|1[0-2])"
_YEAR_LAST = re.compile(rf"(?:{_MONTH}\.|{_DAY}{_MONTH}|{_MONTH}{_DAY}){_YEAR}")


def _fields(text: str) -> Mapping[str, str] | None:
    return _cached_fields(text) if len(text) < _LONGEST else _found_fields(text)


def _found_fields(text: str) -> Mapping[str, str] | None:
    text = text.strip().lower().replace("\u202f", " ")
    for form in _FORMS:
        if match := form.fullmatch(text):
            fields = {name: value for name, value in match.groupdict().items() if value}
            month = fields.get("month", "1")
            return fields if month.isdigit() or month in _MONTH_NUMBERS else None
    return None


_cached_fields = lru_cache(1 << 12)(_found_fields)  # dates repeat, and each is asked about several times


def is_time(text: str) -> bool:
    return _fields(text) is not None


def fits(text: str, date_format: str) -> bool:
    return TimeStyle(date_format).can_read(text)


def is_number_with_year_last(text: str) -> bool:
    """Whether it is a date such as 31012024 or 01.2024, perhaps without a leading zero."""
    return bool(_YEAR_LAST.fullmatch(text) or _YEAR_LAST.fullmatch("0" + text))


def short_year(text: str, date_format: str | None) -> int | None:
    """The year of a date that has only two digits for it."""
    if not date_format:
        year = (_fields(text) or {}).get("year", "")
        return int(year) if len(year) == 2 else None
    try:
        return _formatted(text, date_format).year % 100 if "%y" in date_format else None
    except ValueError:
        return None


def needs_day_order(text: str) -> bool:
    return "first" in (_fields(text) or ())


def shows_day_first(text: str) -> bool | None:
    """Whether a date such as 31/01/2024 starts with its day, or None if it does not tell."""
    fields = _fields(text)
    if not fields or "first" not in fields:
        return None
    if int(fields["next"]) > 12:
        return False if int(fields["first"]) <= 12 or len(fields["year"]) == 2 else None
    if int(fields["year"]) <= 31:  # 24/01/31 may also start with its year
        return None
    return True if int(fields["first"]) > 12 or fields["mark"] == "." else None


def has_zone(text: str) -> bool:
    return "zone" in (_fields(text) or ())


@dataclass(frozen=True)
class TimeStyle:
    """How one column writes its times. Those with a zone become UTC, and the others are taken as they stand."""

    date_format: str | None = None
    day_first: bool | None = None
    zoned: bool = False
    first_year: int | None = None  # of the hundred that years of two digits stand for
    durations: bool = False  # they count from the start of 1970, as a time of day does
    ignores_zone: bool = False  # give the clock as it is written

    def can_read(self, text: str) -> bool:
        try:
            self.read(text)
        except ValueError:
            return False
        return True

    def read(self, text: str) -> int | None:
        """As `nanoseconds`, with None for a placeholder."""
        try:
            return self.nanoseconds(text)
        except _Placeholder:
            return None

    def nanoseconds(self, text: str) -> int:
        """A ValueError holds the rest of a sentence that starts with the text."""
        if self.durations and (seconds := Decimal(text) if _SECONDS.fullmatch(text) else seconds_of(text)) is not None:
            count = int(seconds * SECOND)
        else:
            moment, fraction = self._moment(text)
            moment = moment.replace(tzinfo=timezone.utc) if self.ignores_zone else moment
            count = (moment - EPOCH) // _MICROSECOND * 1000 + fraction
        if abs(count) >= 2**63:
            raise ValueError(_OUTSIDE)
        return count

    def _moment(self, text: str) -> tuple[datetime, int]:
        """With its nanoseconds."""
        if text.startswith("0000-00-00"):  # MySQL's
            raise _Placeholder(_OUTSIDE)
        if not self.date_format:
            return self._detected(text)
        text, days = _END_OF_DAY.subn("00", text) if "%H:%M" in self.date_format else (text, 0)
        moment = _formatted(text, self.date_format)
        if moment.year in PLACEHOLDER_YEARS:
            raise _Placeholder(_OUTSIDE)
        if "%y" in self.date_format:
            moment = moment.replace(year=self._full_year(moment.year % 100))
        return moment + timedelta(days), 0

    def _full_year(self, digits: int) -> int:
        start = self.first_year or POSIX_FIRST_YEAR
        return start + (digits - start) % 100

    def _detected(self, text: str) -> tuple[datetime, int]:
        fields = _fields(text)
        if fields is None:
            raise ValueError(f"is not a date or time that can be recognized; correct it, or {_hint()}")
        if fields.get("year") in ("0001", "9999"):
            raise _Placeholder(_OUTSIDE)
        if ("zone" in fields) != self.zoned:
            raise ValueError(f"has {'no' if self.zoned else 'a'} time zone, unlike the first time in the column")
        day, month = fields.get("day", "1"), fields.get("month", "1")
        day_first = shows_day_first(text) if self.day_first is None else self.day_first
        if "first" in fields:
            day, month = (fields["first"], fields["next"]) if day_first else (fields["next"], fields["first"])
            if day_first is None and (int(day) != int(month) or len(fields["year"]) == 2):
                raise ValueError(
                    f"does not show the order of day, month and year, nor does any other date in the column; {_hint()}"
                )
        year = int(fields.get("year", EPOCH.year))
        if len(fields.get("year", "")) == 2:
            year = self._full_year(year)
        hour, minute, second = (int(fields.get(part, 0)) for part in ("hour", "minute", "second"))
        if "half" in fields and hour <= 12:
            hour = hour % 12 + (12 if fields["half"] == "pm" else 0)
        days = int((hour, minute, second, int(fields.get("fraction", 0))) == (24, 0, 0, 0))  # the end of the day
        hour -= 24 * days
        try:
            number = _MONTH_NUMBERS.get(month) or int(month)
            moment = datetime(year, number, int(day), hour, minute, second, tzinfo=_zone(fields.get("zone", "z")))
        except ValueError:
            order = f" with the {'day' if day_first else 'month'} first" if "first" in fields else ""
            raise ValueError(f"is no date or time that exists{order}; correct it, or {_hint()}") from None
        return moment + timedelta(days), int(fields.get("fraction", "").ljust(9, "0"))


class _Placeholder(ValueError):
    """A date that stands for none."""


def _formatted(text: str, date_format: str) -> datetime:
    if date_format in COMPACT_FORMATS:
        text = text.removesuffix(".0")  # as pandas writes whole numbers beside a gap
    try:
        moment = datetime.strptime(text, date_format)
    except (ValueError, re.error):
        raise ValueError(f"does not fit {option('date_format', date_format)}") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)


def _zone(text: str) -> timezone:
    if text[0] not in "+-":
        return timezone.utc
    digits = text[1:].replace(":", "")
    offset = timedelta(hours=int(digits[:2]), minutes=int(digits[2:] or 0))
    return timezone(-offset if text[0] == "-" else offset)


def _hint() -> str:
    return f"say how times are written with {option('date_format')}, such as %d/%m/%Y or '%m/%d/%Y %H:%M'"
