"""When the rows of series are: their times as a table gives them, their step, and where they have gaps."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from dl4j_dataset._base.time_units import DAY, HOUR, SECOND
from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.types import Array
from dl4j_dataset._prepare.clock import Step, day_of_month, find_step, is_month_end
from dl4j_dataset._prepare.fields import Codes, Place
from dl4j_dataset._sources.column import Column, Key, Request
from dl4j_dataset._sources.table import Table
from dl4j_dataset._store.spool import Runs
from dl4j_dataset.errors import DataError

KEYS = slice(-3, None)  # a run of a long table ends with each row's id, its time, and its number in the table
ZONE_AND_KEYS = slice(-4, None)  # before those come the seconds by which the row's clock is ahead of UTC
_SAMPLE = 200_000  # pairs of rows, from which the step is found


class Times(NamedTuple):
    """Those of some rows: nanoseconds since 1970 if they are dates, and otherwise plain numbers."""

    values: Array
    missing: Array
    are_dates: bool
    zones: Array  # the seconds by which each clock is ahead of UTC
    have_zones: bool = False
    of_day: Array | None = None  # the part of each that a second column gave


def on_the_clock(times: Array, zones: Array, is_local: bool) -> Array:
    """The times as their own clocks show them, if that is asked for."""
    return times + zones.astype(np.int64) * SECOND if is_local and zones.any() else times


def time_requests(columns: list[Column]) -> list[Request]:
    return [Request(column, "time", with_clock=True) for column in columns]


def time_columns_of(table: Table, key: Key) -> list[Column]:
    """The column that `time` names, or the two in "Date,Hour"."""
    if isinstance(key, str) and key.count(",") == 1 and table.named(key) is None:
        return [table.find(part.strip()) for part in key.split(",")]
    return [table.find(key)]


def times_in(cells: list[pa.Array], columns: list[Column], place: Place) -> Times:
    """From the cells of a time, and of any second column with the time of day: a clock, or a number of hours."""
    times = _plain_times(cells[0])
    if len(cells) == 1:
        return times
    clock = _plain_times(cells[1])
    if not times.are_dates and not times.missing.all():
        problem = f"this is no date. If it is one, say how it is written with {option('date_format')}"
        raise DataError(problem, place=place(int(times.missing.argmin()), columns[0]))
    is_odd = (clock.values < 0) | (clock.values > (DAY if clock.are_dates else 24))
    if is_odd.any():
        problem = "this is no time of day, such as 13:30, and no hour from 0 to 24"
        raise DataError(problem, place=place(int(is_odd.argmax()), columns[1]))
    of_day = clock.values if clock.are_dates else np.rint(clock.values * float(HOUR)).astype(np.int64)
    values, missing = times.values.astype(np.int64) + of_day, times.missing | clock.missing
    return times._replace(values=values, missing=missing, are_dates=True, of_day=of_day)


def _plain_times(cells: pa.Array) -> Times:
    if pa.types.is_struct(cells.type):
        utc, clock = map(_plain_times, cells.flatten())
        return utc._replace(zones=((clock.values - utc.values) // SECOND).astype(np.int32), have_zones=True)
    missing, are_dates = (
        cells.is_null(nan_is_null=True).to_numpy(zero_copy_only=False),
        pa.types.is_timestamp(cells.type),
    )
    values = (cells.view(pa.int64()) if are_dates else cells).fill_null(0).to_numpy(zero_copy_only=False)
    values = values.astype(np.float64 if values.dtype.kind == "f" else np.int64, copy=False)
    return Times(
        np.where(missing, 0, values) if missing.any() else values, missing, are_dates, np.zeros(len(cells), np.int32)
    )


def read_times(table: Table, columns: list[Column], series: Column | None = None) -> tuple[Times, Array]:
    """Those of all rows, in memory and in the table's order, with a code for each row's series."""
    requests = time_requests(columns)
    codes = Codes(series) if series else None
    found, ids = [], []
    for batch in table.batches([*requests, *([Request(series, "text")] if series else [])]):

        def place(row: int, column: Column, first: int = batch.first_row) -> str:
            return table.place(first + row, column)

        cells = batch.data.columns
        found.append(times_in(cells[: len(columns)], columns, place))
        ids.append(np.zeros(batch.data.num_rows, np.int32) if codes is None else codes.read(cells[-1], place))
    if not found:
        raise DataError(f"{table.name} has no rows of data")
    values, missing, are_dates, zones, have_zones, _ = zip(*found, strict=True)
    whole = Times(
        np.concatenate(values), np.concatenate(missing), any(are_dates), np.concatenate(zones), any(have_zones)
    )
    return whole, np.concatenate(ids)


class Neighbours(NamedTuple):
    """Pairs of rows that follow each other in one series."""

    rows: Array  # the later one's position among the sorted rows
    earlier: Array
    later: Array


Pairs: TypeAlias = Callable[[bool], Iterable[Neighbours]]  # all of a table's, by the local clock or else in UTC


def neighbours_in(runs: Runs, is_local: bool) -> Iterator[Neighbours]:
    for start, stop in pairwise(runs.starts):
        first = max(start - 1, 0)
        zones, ids, times, _ = runs.between(first, stop, ZONE_AND_KEYS)
        yield _neighbours(ids, on_the_clock(times, zones, is_local), first)


def _neighbours(ids: Array, times: Array, first: int = 0) -> Neighbours:
    is_same = ids[1:] == ids[:-1]
    return Neighbours(np.flatnonzero(is_same) + (first + 1), times[:-1][is_same], times[1:][is_same])


def step_of(pairs: Pairs, rows: int, times: Times) -> Step | None:
    """`times` are any of the table's, which show their kind."""
    if times.have_zones and (step := _step_of(pairs(True), rows, True)) and step.is_local:
        return step
    return _step_of(pairs(False), rows, times.are_dates)


def _step_of(pairs: Iterable[Neighbours], rows: int, are_dates: bool) -> Step | None:
    share, samples = min(1, _SAMPLE / max(rows, 1)), []
    for _, earlier, later in pairs:  # the first of each run, since every n-th pair could always miss a weekend
        count = int(np.ceil(share * len(later)))
        samples.append((earlier[:count].copy(), later[:count].copy()))
    earlier, later = map(np.concatenate, zip(*samples, strict=True))
    return find_step(earlier, later, are_dates)


def days_kept_to(runs: Runs, clock: Step | None) -> Array:
    """For each id, the day of the month of its series: the highest that it has, or 31 if it has only months' ends."""
    count = int(runs.between(len(runs) - 1, len(runs), KEYS)[0][0]) + 1
    highest, has_only_ends = np.zeros(count, np.int64), np.ones(count, bool)
    if clock and clock.months:
        for zones, ids, times, _ in runs.each(ZONE_AND_KEYS):
            times = on_the_clock(times, zones, True)
            np.maximum.at(highest, ids, day_of_month(times))
            has_only_ends[ids[~is_month_end(times)]] = False
    return np.where(has_only_ends, 31, highest)


class Breaks(NamedTuple):
    """The places where a row is not one step after the row before it."""

    rows: Array
    gaps: int
    missing_steps: int
    repeats: int  # rows that have the time of the row before
    repeated_times: int


def breaks_in(pairs: Pairs, step: Step | None) -> Breaks:
    """Events without a step have no gaps."""
    rows, steps = [], []
    for some in pairs(step is not None and step.is_local):
        between = step.between(some.earlier, some.later) if step else (some.later > some.earlier).astype(np.int64)
        is_break = between != 1
        rows.append(some.rows[is_break])
        steps.append(between[is_break])
    places, counts = np.concatenate(rows), np.concatenate(steps)
    repeats = places[counts == 0]
    times = len(repeats) - int(np.count_nonzero(np.diff(repeats) == 1))
    return Breaks(places, len(places) - len(repeats), int((counts[counts > 1] - 1).sum()), len(repeats), times)


class Survey(NamedTuple):
    """What the times of a table are like. `clock.spelled` gives the first and the last as text."""

    step: Step | None  # None for events without a regular one
    are_dates: bool
    first: float
    last: float
    lengths: Array  # the rows of each series
    breaks: Breaks
    is_in_order: bool  # whether each series has its rows in the order of their times


def survey(table: Table, time: Key, series: Key | None = None) -> Survey:
    """Reads the times and the ids of a table to find its step, span and gaps. Rows that lack either are left out."""
    times, ids = read_times(table, time_columns_of(table, time), None if series is None else table.find(series))
    is_whole = ~times.missing & (ids >= 0)
    if not is_whole.any():
        raise DataError("every row lacks its id or its time", place=table.name)
    values, zones, ids = times.values[is_whole], times.zones[is_whole], ids[is_whole]
    order = np.argsort(ids, kind="stable")
    _, earlier, later = _neighbours(ids[order], values[order])
    is_in_order = bool((later >= earlier).all())
    order = order if is_in_order else np.lexsort((values, ids))

    def pairs(is_local: bool) -> list[Neighbours]:
        return [_neighbours(ids[order], on_the_clock(values, zones, is_local)[order])]

    step, lengths, local = step_of(pairs, len(values), times), np.bincount(ids), on_the_clock(values, zones, True)
    first, last = local.min().item(), local.max().item()
    return Survey(step, times.are_dates, first, last, lengths[lengths > 0], breaks_in(pairs, step), is_in_order)


class Cutoff(NamedTuple):
    """The time at which a part of a split starts."""

    time: float
    is_local: bool = False  # whether it is meant by each row's own clock


@dataclass(frozen=True, eq=False)
class Timeline:
    """The sorted rows of all series. Without a column of times, a row's time is how far through its series it is."""

    lengths: Array
    runs: Runs | None = None  # a text has none
    has_times: bool = False
    are_dates: bool = False
    have_zones: bool = False

    @cached_property
    def edges(self) -> Array:
        """The first row of each series, and then the end."""
        return np.append(0, np.cumsum(self.lengths))

    def times(self, rows: Array) -> tuple[Array, Array]:
        """Those of some rows, with their zones. All rows between them are read."""
        if self.runs is None or not self.has_times:
            series = self.edges.searchsorted(rows, "right") - 1
            return (rows - self.edges[series] + 1) / self.lengths[series], np.zeros(rows.shape, np.int32)
        first = int(rows.min())
        zones, _, times, _ = self.runs.between(first, int(rows.max()) + 1, ZONE_AND_KEYS)
        return times[rows - first], zones[rows - first]

    def ids(self, rows: Array) -> Array:
        """The codes that some rows have in the runs. All rows between them are read."""
        assert self.runs is not None
        first = int(rows.min())
        return np.asarray(self.runs.between(first, int(rows.max()) + 1, KEYS)[0][rows - first])

    def step_at(self, cutoff: Cutoff, clock: Step) -> Cutoff:
        """The start of the first merged step that does not end by the cutoff, in whichever zone that is earliest."""
        assert self.runs is not None
        firsts = []
        for zones, _, times, _ in self.runs.each(ZONE_AND_KEYS):
            starts = on_the_clock(times, zones, clock.is_local)
            on_their_clocks = cutoff.time + (starts - on_the_clock(times, zones, cutoff.is_local))
            if len(later := starts[starts >= clock.start_of(on_their_clocks)]):
                firsts.append(later.min().item())
        return Cutoff(min(firsts), clock.is_local) if firsts else cutoff

    def rows_before(self, cutoff: Cutoff) -> Array:
        """How many each series has."""
        if self.runs is None or not self.has_times:
            return np.asarray(np.ceil(cutoff.time * self.lengths * (1 - 1e-14)).astype(np.intp) - 1)
        counts = np.zeros(len(self.lengths), np.intp)
        for first, (zones, _, times, _) in zip(self.runs.starts, self.runs.each(ZONE_AND_KEYS), strict=False):
            rows = first + np.flatnonzero(on_the_clock(times, zones, cutoff.is_local) < cutoff.time)
            if len(series := self.edges.searchsorted(rows, "right") - 1):
                counts[series[0] : series[-1] + 1] += np.bincount(series - series[0])
        return counts

    def table_rows(self) -> Array:
        """The number that each row has in the table."""
        assert self.runs is not None
        return self.runs.between(0, len(self.runs), slice(-1, None))[0]
