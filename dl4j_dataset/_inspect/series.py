"""Whether a table holds time series, what their clock is like, and which forecasts suit them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from dl4j_dataset._base.time_units import DAY, HOUR
from dl4j_dataset._codec.types import Array
from dl4j_dataset._prepare.clock import Step, spelled
from dl4j_dataset._prepare.timeline import Survey, survey, time_columns_of
from dl4j_dataset._sources.column import Column, Key
from dl4j_dataset._sources.long_series import LongSeries
from dl4j_dataset._sources.options import Reading
from dl4j_dataset._sources.profile import MOST_DISTINCT, Profile, time_columns
from dl4j_dataset._sources.series_rows import by_options
from dl4j_dataset._sources.table import Table
from dl4j_dataset._sources.times import is_time
from dl4j_dataset.errors import DataError

_TARGET_NAME = re.compile(r"(?i)y|ot|cnt|close|(.*[\W_])?(target|value|sales|demand|load|consumption|count)")
_CALENDAR_NAME = re.compile(r"(?i)y(ea)?r|quarter|season|mo?nth|week|(week)?day|h(ou)?r|minute")
_HOUR_NAME = re.compile(r"(?i)h(ou)?r")
_MOST_ROWS = 50_000_000  # whose times are held in memory
_MOST_TRIED = 3  # columns, for each use
_MOST_REPEATS = 0.1  # of the rows. With more, they are not the steps of a series
_FEWEST_STEPS = 8  # in a series that is worth a forecast
_SIZES = (  # up to this step: the window and the horizon
    (HOUR * 3 // 4, 96, 24),
    (DAY // 2, 48, 24),
    (2 * DAY, 28, 7),
    (14 * DAY, 26, 4),
    (45 * DAY, 24, 6),
    (120 * DAY, 12, 4),
)
_PLAIN_SIZES = 12, 1


class Series(NamedTuple):
    """The series of one table."""

    time: Key | None
    id: Key | None
    lengths: Array
    times: Survey | None
    keywords: dict[str, Any]  # those that make `convert` read it so
    labels: Sequence[Column] = ()  # what may be forecast, the likeliest first. Without any, the format says it
    own_horizon: int | None = None

    @property
    def step(self) -> Step | None:
        return self.times.step if self.times else None

    def facts(self) -> dict[str, Any]:
        lengths = {"min": int(self.lengths.min()), "max": int(self.lengths.max())}
        facts = {"time": self.time, "id": self.id, "count": len(self.lengths), "lengths": lengths}
        if (times := self.times) is None:
            return facts
        return facts | {
            "step": times.step and times.step.spelling,
            "first": spelled(times.first, times.are_dates),
            "last": spelled(times.last, times.are_dates),
            "gaps": times.breaks.gaps,
            "missing_steps": times.breaks.missing_steps,
            "repeated_times": times.breaks.repeats,
            "in_order": times.is_in_order,
        }

    def forecasts(self, table: Table) -> Iterator[tuple[Column | None, dict[str, Any]]]:
        """Each label with the keywords of a forecast, the likeliest first."""
        if (self.times and not self.step) or np.median(self.lengths) < _FEWEST_STEPS:
            return
        window, horizon = self._sizes()
        sizes = {"window": window, "horizon": horizon, "labels_2d": True, "auto": True}
        has_gaps = bool(self.times and self.times.breaks.missing_steps)
        labels: Sequence[Column | None] = self.labels or (None,)
        for label in labels:
            keywords = self.keywords | sizes | ({"label": table.key_of(label), "regression": True} if label else {})
            yield label, keywords
            if has_gaps:
                yield label, keywords | {"gaps": "fill"}
            yield label, keywords | {"window": min(window, 4), "horizon": 1}

    def _sizes(self) -> tuple[int, int]:
        """A few seasons, or less where the series are short."""
        step, (window, horizon) = self.step, _PLAIN_SIZES
        if step and step.unit == "bd":
            window, horizon = 20, 5
        elif step and step.unit:
            window, horizon = next((sizes[1:] for sizes in _SIZES if step.length <= sizes[0]), _PLAIN_SIZES)
        usual = int(np.median(self.lengths))
        if self.own_horizon and self.own_horizon <= usual // 3:
            window, horizon = max(window, 2 * self.own_horizon), self.own_horizon
        else:
            horizon = max(1, min(horizon, usual // 10))
        return max(2, min(window, usual // 3)), horizon


def find_series(table: Table, profiles: Sequence[Profile]) -> Series | None:
    if table.hints.is_made_of_files or table.hints.mark or not 2 <= profiles[0].rows <= _MOST_ROWS:
        return None
    with suppress(DataError):  # which the proposal reports, if it matters
        if isinstance(table, LongSeries):
            return _of_rows(table, {})
        if _has_a_series_on_each_line(profiles):
            keywords: dict[str, Any] = {"lists": "steps"}
            return _of_rows(by_options(table, Reading(**keywords)), keywords)
        return _of_long_table(table, {one.column: one for one in profiles})
    return None


def _has_a_series_on_each_line(profiles: Sequence[Profile]) -> bool:
    """A name and then numbers, under dates or in lines of unequal length."""
    first, *steps = profiles
    if first.kind != "text" or len(steps) < _FEWEST_STEPS or any(one.kind != "number" for one in steps):
        return False
    lacking = [one.missing for one in steps]
    are_ragged = lacking[0] == 0 < lacking[-1] and all(before <= after for before, after in pairwise(lacking))
    return (are_ragged and lacking[-2] > 0) or all(is_time(one.column.name) for one in steps)


def _of_rows(table: LongSeries, keywords: dict[str, Any]) -> Series:
    time, ids = table.hints.implied.get("time"), table.hints.implied["id"]
    times = None if time is None else survey(table, time, ids)
    lengths = times.lengths if times else table.lengths()
    return Series(time, ids, lengths, times, keywords, own_horizon=table.hints.forecast.get("horizon"))


def _of_long_table(table: Table, profiles: dict[Column, Profile]) -> Series | None:
    for time, ids in _ways_to_read(table, profiles):
        with suppress(DataError):
            times = survey(table, time, ids)
            rows, breaks = int(times.lengths.sum()), times.breaks
            is_regular = times.step is not None and 2 * len(breaks.rows) < rows
            is_log = times.are_dates and times.is_in_order  # of events, which have no step
            if breaks.repeats <= _MOST_REPEATS * rows and (is_regular or is_log):
                used = {*time_columns_of(table, time), *([] if ids is None else [table.find(ids)])}
                labels = _labels([one for one in profiles.values() if one.column not in used])
                keywords = {"time": time} if ids is None else {"id": ids, "time": time}
                return Series(time, ids, times.lengths, times, keywords, labels) if labels else None
    return None


def _ways_to_read(table: Table, profiles: dict[Column, Profile]) -> Iterator[tuple[Key, Key | None]]:
    """Each time with an id, or none. Together they must have enough values to tell the rows apart."""
    clocks = [one for one in profiles.values() if _is_clock(one)]
    dates = [profiles[column] for column in time_columns(table) if not _is_clock(profiles[column])]
    for date in [one for one in dates if one.kind in ("time", "number") and one.distinct > 2][:_MOST_TRIED]:
        rows, key = date.rows - date.missing, table.key_of(date.column)
        count = rows if date.distinct == MOST_DISTINCT else date.distinct
        times = {key: count}
        for clock in clocks[:1] if date.kind == "time" and not date.has_clock else ():
            times[f"{key},{table.key_of(clock.column)}"] = count * clock.distinct
        enough = (1 - _MOST_REPEATS) * rows
        yield from ((time, None) for time, count in times.items() if count >= enough)
        naming = [one for one in profiles.values() if one is not date and _may_name_series(one)]
        naming.sort(key=lambda one: (one.kind != "text", one.distinct))
        for time, count in times.items():
            for one in [one for one in naming if one.distinct * count >= enough][:_MOST_TRIED]:
                yield time, table.key_of(one.column)


def _is_clock(one: Profile) -> bool:
    """Whether it holds the time of day alone."""
    if one.column.depth or not one.distinct:
        return False
    if one.kind == "number":
        return bool(_HOUR_NAME.fullmatch(one.column.name))
    return bool(one.kind == "time" and one.values[0] >= 0 and one.values[-1] <= DAY)


def _may_name_series(one: Profile) -> bool:
    is_name = one.kind == "text" or (one.kind == "number" and one.is_whole and not _is_clock(one))
    return is_name and not one.column.depth and 2 <= one.distinct <= one.rows // 4


def _labels(profiles: Sequence[Profile]) -> list[Column]:
    numbers = [one.column for one in profiles if one.content == "number" and not one.column.depth]
    numbers = [column for column in numbers if not _CALENDAR_NAME.fullmatch(column.name)]
    return sorted(numbers, key=lambda column: not _TARGET_NAME.fullmatch(column.name.strip()))[:_MOST_TRIED]
