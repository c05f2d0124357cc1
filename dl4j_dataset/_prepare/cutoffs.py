"""Splits that follow the table: at one time for all series, or by a column that names each row's part."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from itertools import accumulate, pairwise
from typing import cast

import numpy as np

from dl4j_dataset._base.options import refusal
from dl4j_dataset._base.wording import counted, option, quoted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._prepare import splitting
from dl4j_dataset._prepare.clock import as_datetime, spelled
from dl4j_dataset._prepare.examples import TableExamples
from dl4j_dataset._prepare.fields import Codes
from dl4j_dataset._prepare.timeline import Cutoff, Times, on_the_clock, read_times, time_columns_of
from dl4j_dataset._prepare.windows import Windows
from dl4j_dataset._sources.column import Column, Key, Request, folded
from dl4j_dataset._sources.times import TimeStyle, has_zone
from dl4j_dataset._store.examples import Drawing, spans
from dl4j_dataset._store.parts import PARTS
from dl4j_dataset.errors import DataError, OptionError

_SPELLINGS = (("train", "training"), ("validation", "valid", "val", "dev"), ("test", "testing"))  # of each of PARTS
_YEARS = range(1678, 2262)  # that a date can have
_NAMES = dict(zip(PARTS, ("the training part", "the validation part", "the test part"), strict=True))


def rounds_in_time(
    examples: TableExamples, drawing: Drawing, time: Key | None, folds: int | None, shares: Sequence[float | str | None]
) -> Iterable[Sequence[TableExamples]] | None:
    """The parts of each fold, or of the one split; or None if they are not to be cut in time.

    `shares` are those of `split` and `validation`, or their dates.
    """
    share, validation = shares
    is_windows = isinstance(examples, Windows)
    if drawing.stratify and is_windows:
        raise OptionError(f"{option('stratify', True)} does not apply to windows, which are split in time or by id")
    if drawing.split_by == "id" and not is_windows:
        raise refusal("split_by", f"takes id for windows, so it needs {option('window')}")
    _refuse_years(examples, drawing, time, shares)
    if not isinstance(share, str) and not _cuts_in_time(examples, drawing, time, are_folds=bool(folds)):
        return None
    if drawing.stratify or drawing.by_group:
        raise refusal("stratify" if drawing.stratify else "group", "does not go with a split in time")
    cutter = _TimeSplit(examples, time)
    if share is None:
        return cutter.folds(folds or 0)
    if not isinstance(share, str):
        counts = splitting.counts_of(examples.count, share, cast("float | None", validation))
        return [cutter.parts(cutter.at_counts(list(accumulate(counts))))]
    cutoffs = [cutter.at_date(str(date), name) for name, date in (("validation", validation), ("split", share)) if date]
    if cutoffs[1:] and cutoffs[0].time >= cutoffs[1].time:
        raise refusal("validation", f"must be earlier than {option('split')}, at which the test part starts")
    return [cutter.parts(cutoffs)]


def _refuse_years(
    examples: TableExamples, drawing: Drawing, time: Key | None, shares: Sequence[float | str | None]
) -> None:
    """A whole number counts examples. Where it could also be a year at which to cut, only the user can tell."""
    share = shares[0]
    has_times = examples.timeline.has_times if examples.timeline else time is not None
    takes_a_date = has_times and not (drawing.stratify or drawing.by_group or drawing.split_by == "id")
    if not (takes_a_date and share and all(one in _YEARS for one in shares if one is not None)):
        return
    count, total, years = int(share), examples.count, _TimeSplit(examples, time).years()
    if years is None or not years[0] < count <= years[1]:
        return
    fix = f"To start the test part in that year, pass {option('split', f'{count}-01-01')}"
    if count < total:
        fraction = round((count + 0.5) / total, len(str(total)))
        fix += f". To train on {count:,} examples, pass {option('split', fraction)}"
    raise refusal("split", f"takes {count} as a number of examples, but it is also a year of the times. {fix}")


def _cuts_in_time(examples: TableExamples, drawing: Drawing, time: Key | None, *, are_folds: bool) -> bool:
    """Whether a split by shares cuts in time. A forecast does, or it would train on the future of its tests."""
    recipe = examples.recipe
    if not isinstance(examples, Windows):
        return drawing.split_by == "time" or (time is not None and recipe.time is None)
    if drawing.split_by or drawing.by_group:
        return drawing.split_by == "time"
    return are_folds or len(examples.series) == 1 or (recipe.time is not None and bool(recipe._horizon))


class _TimeSplit:
    """Cuts a table's examples in time. A sequence belongs where its last row does."""

    def __init__(self, examples: TableExamples, time: Key | None) -> None:
        self._examples, self._time = examples, time
        timeline = examples.timeline
        self._has_times = timeline.has_times if timeline else time is not None
        if not (self._has_times or isinstance(examples, Windows)):
            raise refusal("time", "must name the column of times, for a split in time")
        self._are_dates = timeline.are_dates if timeline else self._times.are_dates
        self._merging = examples.recipe._clock if examples.recipe.every else None

    @cached_property
    def _times(self) -> Times:
        """That of each example that is no window."""
        examples, timeline = self._examples, self._examples.timeline
        if timeline:
            lasts = timeline.edges[1:] - 1
            cuts = lasts.searchsorted([span.start for span in spans(int(lasts[-1]) + 1, 32)])
            each = [timeline.times(rows) for rows in np.split(lasts, cuts) if len(rows)]
            values, zones = (np.concatenate(some)[_owners(examples)] for some in zip(*each, strict=True))
            return Times(values, np.zeros(len(values), bool), timeline.are_dates, zones)
        assert self._time is not None
        columns = time_columns_of(examples.table, self._time)
        (times, _), rows = read_times(examples.table, columns), _table_rows(examples)
        if (missing := times.missing[rows]).any():
            place = examples.table.place(int(rows[missing.argmax()]), columns[0])
            raise DataError("the value is missing, and a split in time needs that of every row", place=place)
        return Times(times.values[rows], missing, times.are_dates, times.zones[rows])

    def _last_times(self, is_local: bool) -> Array:
        if isinstance(self._examples, Windows):
            return self._examples.last_times(is_local)
        return on_the_clock(self._times.values, self._times.zones, is_local)

    def years(self) -> tuple[float, float] | None:
        """The first and the last in which an example ends. None unless the times are dates, or numbers of years."""
        times = self._last_times(is_local=True)
        first, last = times.min().item(), times.max().item()
        if self._are_dates:
            return as_datetime(first).year, as_datetime(last).year
        return (first, last) if self._has_times and first >= 1000 and last < _YEARS.stop else None

    def at_counts(self, counts: Sequence[int]) -> list[Cutoff]:
        """The cutoffs with so many examples before each. Those of one time stay together, in the later part."""
        is_local = bool(self._merging and self._merging.is_local)  # so that a step starts then in every zone
        times = np.sort(self._last_times(is_local))
        cutoffs, before = [], 0
        for count in counts:
            least = int(times.searchsorted(times[before], "right"))  # so that no part is empty
            before = max(int(times.searchsorted(times[count])), least)
            if before == len(times):
                raise DataError("too many examples end at the same time, so a split in time would leave a part empty")
            cutoffs.append(Cutoff(times[before].item(), is_local))
        return cutoffs

    def at_date(self, text: str, keyword: str) -> Cutoff:
        time, is_local = TimeStyle(zoned=has_zone(text)).nanoseconds(text), not has_zone(text)
        if not self._are_dates:
            time = self._year_at(as_datetime(time), keyword)
        cutoff, timeline = Cutoff(time, is_local), self._examples.timeline
        if self._merging and timeline:  # or training would get a step merged from later rows too
            return timeline.step_at(cutoff, self._merging)
        return cutoff

    def _year_at(self, date: datetime, keyword: str) -> int:
        """Times that are numbers of years can be cut at the start of one."""
        if date == datetime(date.year, 1, 1) and self.years():
            return date.year
        fix = f"say how they are written with {option('date_format')}" if self._has_times else f"pass {option('time')}"
        raise refusal(keyword, f"is a date, so the rows need dates too: {fix}")

    def parts(self, cutoffs: Sequence[Cutoff]) -> list[TableExamples]:
        names = _NAMES.values() if len(cutoffs) > 1 else (_NAMES["train"], _NAMES["test"])
        edges = pairwise([None, *cutoffs, None])
        return [self._between(start, stop, name) for (start, stop), name in zip(edges, names, strict=True)]

    def folds(self, count: int) -> Iterator[list[TableExamples]]:
        """Each tests the next stretch of time, and trains on all before it."""
        total = self._examples.count
        if not (size := total // (count + 1)):
            raise DataError(f"cannot make {count:,} folds in time of {counted(total, 'example')}")
        cutoffs = self.at_counts([total - (count - fold) * size for fold in range(count)])
        for fold, (start, stop) in enumerate(pairwise([*cutoffs, None])):
            names = f"fold {fold}'s training part", f"fold {fold}'s test part"
            yield [self._between(None, start, names[0]), self._between(start, stop, names[1])]

    def _between(self, start: Cutoff | None, stop: Cutoff | None, name: str) -> TableExamples:
        examples = self._examples
        if self._has_times:
            name += "".join(f" {word} {self._spelled(at)}" for word, at in (("from", start), ("before", stop)) if at)
        if isinstance(examples, Windows):
            part: TableExamples = examples.between(start, stop, name)
        else:
            is_inside = np.ones(examples.count, bool)
            if start:
                is_inside &= ~self._are_before(start)
            if stop:
                is_inside &= self._are_before(stop)
            if not is_inside.any():
                first, last = (self._spelled(Cutoff(end(self._times.values).item())) for end in (np.min, np.max))
                raise DataError(f"{name} has no examples, since their times run from {first} to {last}")
            part = examples.where(is_inside)
        return replace(part, starts_at=self._spelled(start) if start and self._has_times else None)

    def _are_before(self, cutoff: Cutoff) -> Array:
        return np.asarray(on_the_clock(self._times.values, self._times.zones, cutoff.is_local) < cutoff.time)

    def _spelled(self, cutoff: Cutoff) -> str:
        timeline = self._examples.timeline
        is_utc = not cutoff.is_local and (timeline.have_zones if timeline else self._times.zones.any())
        return spelled(cutoff.time, self._are_dates) + (" UTC" if is_utc else "")


def parts_by_column(examples: TableExamples, key: Key) -> list[TableExamples]:
    """The training part, any validation part, and the test part, as each row's value names them."""
    table, column = examples.table, examples.table.find(key)
    parts = _parts_of_rows(examples, column)
    if examples.timeline and examples.timeline.runs is not None:
        rows = examples.timeline.table_rows()
        parts = parts[rows]
    elif isinstance(examples, Windows):
        raise refusal("split_by", "takes id or time for the windows of a text")
    present = [0, 1, 2] if (parts == 1).any() else [0, 2]
    if isinstance(examples, Windows) and all((parts == part).any() for part in present):
        return [examples.in_part(parts, part, _NAMES[PARTS[part]]) for part in present]
    if examples.timeline and not isinstance(examples, Windows):
        is_odd = parts != np.repeat(parts[examples.timeline.edges[:-1]], examples.timeline.lengths)
        if is_odd.any():
            problem = "the rows of one sequence name different parts. Correct it"
            raise DataError(problem, place=table.place(int(rows[is_odd.argmax()]), column))
        parts = parts[examples.timeline.edges[:-1]][_owners(examples)]
    elif not examples.timeline:
        parts = parts[_table_rows(examples)]
    for part in present:
        if not (parts == part).any():
            raise DataError(f"no example has the value {PARTS[part]}", place=f"{table.name}, {column}")
    return [examples.where(parts == part) for part in present]


def _parts_of_rows(examples: TableExamples, column: Column) -> Array:
    """For each row of the table, the position of its part in PARTS."""
    table, codes, found = examples.table, Codes(column), []
    for batch in table.batches([Request(column, "text")]):

        def place(row: int, column: Column, first: int = batch.first_row) -> str:
            return table.place(first + row, column)

        found.append(codes.read(batch.data.column(0), place))
    positions = {spelling: at for at, spellings in enumerate(_SPELLINGS) for spelling in spellings}
    rows = np.concatenate(found)
    parts = np.array([*(positions.get(folded(name), -1) for name in codes.spellings), -1], np.int8)[rows]
    if (parts < 0).any():
        row = int(parts.argmin())
        value = "a missing value" if rows[row] < 0 else quoted(codes.spellings[rows[row]])
        raise DataError(
            f"{value} names no part. Each row needs train, validation or test", place=table.place(row, column)
        )
    return np.asarray(parts)


def _owners(examples: TableExamples) -> Array:
    """The number that each example had before any was dropped."""
    numbers = np.arange(examples.total)
    return np.concatenate([numbers[piece.owners] for piece in examples.raw_pieces([])])


def _table_rows(examples: TableExamples) -> Array:
    """For examples that are one row each."""
    owners = _owners(examples)
    return np.asarray(examples.table_rows[0][owners]) if examples.table_rows else owners
