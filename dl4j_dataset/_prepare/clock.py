"""The step of a series: how it is found and spelled, how many lie between two times, and which times come next.

Times are nanoseconds since 1970, or else plain numbers. Clock.java has the same rules.
"""

from __future__ import annotations

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from dl4j_dataset._base.options import refusal
from dl4j_dataset._base.time_units import DAY, EPOCH, HOUR, MINUTE, SECOND
from dl4j_dataset._base.wording import counted
from dl4j_dataset._codec.types import Array

EACH_ROW = "row"  # the step of events that have no regular one
OFF_STEP = -1  # between two times that are no whole number of steps apart

_MONTH = DAY * 487 // 16  # on average
_UNITS = {  # the nanoseconds in each, and its name
    "y": (12 * _MONTH, "year"),
    "mo": (_MONTH, "month"),
    "w": (7 * DAY, "week"),
    "d": (DAY, "day"),
    "h": (HOUR, "hour"),
    "min": (MINUTE, "minute"),
    "s": (SECOND, "second"),
    "ms": (10**6, "millisecond"),
    "us": (10**3, "microsecond"),
    "ns": (1, "nanosecond"),
    "bd": (DAY, "trading day"),
}
_FIXED = ("w", "d", "h", "min", "s", "ms", "us", "ns")
_MONDAY = 4 * DAY  # the first of 1970
_LONGEST_HOLIDAY = 10  # days from one trading day to the next
_LEEWAY = 0.25  # of a step, which allows for the lengths of months, and for a sensor's jitter
_LEEWAY_TO_FIND = 0.05


@dataclass(frozen=True)
class Step:
    """So many of a unit. Times that are plain numbers have no unit."""

    count: float
    unit: str = ""

    @classmethod
    def parse(cls, given: object, name: str = "every") -> Step:
        if isinstance(given, str) and (match := re.fullmatch(r"([0-9]{0,18}) ?([a-z-]+)", given.strip().lower())):
            count, unit = int(match[1] or 1), match[2]
            if unit in _UNITS and 0 < count * _UNITS[unit][0] < 2**62 and (count == 1 or unit != "bd"):
                return cls(count, unit)
        if isinstance(given, (str, int, float, np.number)) and not isinstance(given, bool):
            with suppress(ValueError, OverflowError):
                if 0 < (number := float(given)) < math.inf:
                    return cls(int(number) if number.is_integer() and number < 2**62 else number)
        raise refusal(name, f"takes a step such as 15min, 3h, 1d, 1w, 1mo or 1y, or a number; not {given!r}")

    @property
    def spelling(self) -> str | float:
        """As a recipe holds it."""
        return f"{self.count}{self.unit}" if self.unit else self.count

    def __str__(self) -> str:
        return counted(int(self.count), _UNITS[self.unit][1]) if self.unit else f"{self.count:g}"

    @property
    def length(self) -> float:
        """In the units of the times. That of a month is the average."""
        return self.count * _UNITS[self.unit][0] if self.unit else self.count

    @property
    def is_local(self) -> bool:
        """Days and longer steps follow the clock as written, so that summer time changes nothing. Others follow UTC."""
        return bool(self.unit) and self.length >= DAY

    @property
    def months(self) -> int:
        return int(self.count) * {"mo": 1, "y": 12}.get(self.unit, 0)

    def between(self, earlier: Array, later: Array) -> Array:
        """The steps from each time to the other: 0 for a repeat, 1 for the next, more for a gap, or OFF_STEP."""
        exact = np.minimum((later - earlier) / self.length, 2.0**53)
        steps = np.rint(exact).astype(np.int64)
        if self.unit != "bd":
            return np.where(np.abs(exact - steps) <= _LEEWAY, steps, OFF_STEP)
        days = _days(earlier)
        weekdays = np.busday_count(days, days + steps)
        return np.where(steps <= _LONGEST_HOLIDAY, np.minimum(steps, 1), weekdays)

    def after(self, times: Array, steps: Array, day: Array | int) -> Array:
        """The times so many steps later. A month's last day stands for `day`, the one that its series keeps to."""
        if self.unit == "bd":
            days = np.busday_offset(_days(times), steps, roll="backward")
            return np.asarray(days.astype(np.int64) * DAY + times % DAY)
        if not self.months:
            return np.asarray(times + steps * self.length)
        day = np.where(is_month_end(times), day, day_of_month(times))
        month = _days(times).astype("datetime64[M]") + steps * self.months
        first, last = month.astype("datetime64[D]"), (month + 1).astype("datetime64[D]") - 1
        return np.asarray(np.minimum(first + (day - 1), last).astype(np.int64) * DAY + times % DAY)

    def start_of(self, times: Array) -> Array:
        """That of the step in which each time lies. Steps count from 1970, and weeks start on Monday."""
        if self.unit == "bd":  # a weekend belongs to its Friday
            return np.asarray(np.busday_offset(_days(times), 0, roll="backward").astype(np.int64) * DAY)
        if self.months:
            months = _days(times).astype("datetime64[M]").astype(np.int64)
            first = (months - months % self.months).astype("datetime64[M]")
            return np.asarray(first.astype("datetime64[D]").astype(np.int64) * DAY)
        if times.dtype.kind == "f" or isinstance(self.length, float):
            return np.asarray(np.floor(times / self.length + 1e-9) * self.length)  # 0.3 / 0.1 is just below 3
        return np.asarray(times - (times - (_MONDAY if self.unit == "w" else 0)) % self.length)


def find_step(earlier: Array, later: Array, are_dates: bool) -> Step | None:
    """From pairs of neighbouring times. Half of those that differ must be one step apart, or there is none."""
    differ = later > earlier
    earlier, later = earlier[differ], later[differ]
    if not len(later):
        return None
    distances = later - earlier
    usual = np.sort(distances)[(len(distances) - 1) // 2].item()
    is_exact = 2 * int(np.count_nonzero(distances == usual)) >= len(distances)
    step = _of_nanoseconds(usual, is_exact) if are_dates else Step.parse(f"{usual:.{12 if is_exact else 3}g}")
    if are_dates:
        step = _in_calendar(step, earlier, later)
    if step.unit == "bd":
        is_next = step.between(earlier, later) == 1
    else:
        is_next = np.abs(distances / step.length - 1) <= (_LEEWAY if step.months else _LEEWAY_TO_FIND)
    return step if 2 * np.count_nonzero(is_next) >= len(distances) else None


def _of_nanoseconds(length: int, is_exact: bool) -> Step:
    """In the largest unit that measures it. Jitter may have put it a little off."""
    for unit in _FIXED:
        count = round(length / _UNITS[unit][0])
        if abs(count * _UNITS[unit][0] - length) <= (0 if is_exact else length / 100):
            return Step(count, unit)
    return Step(length, "ns")


def _in_calendar(fixed: Step, earlier: Array, later: Array) -> Step:
    """Months or trading days, where those fit the times better."""

    day = np.maximum(day_of_month(earlier), day_of_month(later))

    def hits(step: Step) -> int:
        return int(np.count_nonzero(np.abs(step.after(earlier, np.array(1), day) - later) <= HOUR))

    if months := round(fixed.length / _MONTH):
        step = Step(months, "mo") if months % 12 else Step(months // 12, "y")
        return step if hits(step) >= max(1, hits(fixed)) else fixed
    lacks_weekends = fixed == Step(1, "d") and np.is_busday(_days(np.append(earlier, later))).all()
    return Step(1, "bd") if lacks_weekends and hits(Step(1, "bd")) > hits(fixed) else fixed


def _days(times: Array) -> Array:
    return np.asarray(times // DAY).astype("datetime64[D]")


def day_of_month(times: Array) -> Array:
    days = _days(times)
    return np.asarray((days - days.astype("datetime64[M]")).astype(np.int64) + 1)


def is_month_end(times: Array) -> Array:
    return np.asarray(day_of_month(times + DAY) == 1)


def as_datetime(nanoseconds: int) -> datetime:
    return EPOCH.replace(tzinfo=None) + timedelta(microseconds=nanoseconds // 1000)


def spelled(time: float, is_date: bool) -> str:
    """A time as a message gives it."""
    if not is_date:
        return f"{time:.15g}" if isinstance(time, float) else str(time)
    return as_datetime(int(time)).isoformat().removesuffix("T00:00:00")
