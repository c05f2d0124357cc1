"""Puts the sorted rows of series on their clock: one row for each step, where the recipe asks for that."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from dl4j_dataset._base.wording import counted, option
from dl4j_dataset._codec.types import Array
from dl4j_dataset._prepare.clock import EACH_ROW, Step
from dl4j_dataset._prepare.fields import Field, Run
from dl4j_dataset._prepare.scan import Scan
from dl4j_dataset._prepare.stored import StoredSlot
from dl4j_dataset._prepare.timeline import (
    KEYS,
    ZONE_AND_KEYS,
    Times,
    breaks_in,
    days_kept_to,
    neighbours_in,
    on_the_clock,
    step_of,
)
from dl4j_dataset._sources.column import Column
from dl4j_dataset._store import examples
from dl4j_dataset._store.spool import Runs, joined
from dl4j_dataset.errors import DataError

_MOST_INSERTED = 100  # steps for each row of the table
_FEW_STEPS = 100_000  # that may be inserted into any table


def _times_in(run: Run, clock: Step) -> Array:
    zones, _, times, _ = run[ZONE_AND_KEYS]
    return on_the_clock(times, zones, clock.is_local)


class Resampler:
    """Rewrites the runs of a long table. `runs` has the result so far."""

    def __init__(self, scan: Scan, slots: Sequence[StoredSlot], runs: Runs, times: Times) -> None:
        """`times` are any of the table's, which show their kind."""
        self.runs = self._given = runs
        self._scan, self._slots, self._times = scan, slots, times
        self._time = scan.column(scan.recipe.time)
        self._place = f"{scan.table.name}, {self._time}"
        self._observed_until: Array | None = None  # for each series, the last sorted row that is not in the future

    def resampled(self, series: int) -> Runs:
        self._settle_step()
        self._fill_gaps()
        self._reach_ahead(series)
        self._count_gaps()
        return self.runs

    def _fields(self) -> Iterator[tuple[StoredSlot, Field]]:
        return ((stored, field) for stored in self._slots for field in stored.columns.fields)

    def _shows_the_time(self, field: Field) -> bool:
        return field.column == self._time and field.kind != "text"

    # The step

    def _settle_step(self) -> None:
        """Merges rows if the recipe has `every`. Else a recipe that is being fitted learns its step."""
        scan, recipe = self._scan, self._scan.recipe
        if recipe.time is None:
            return
        if not scan.purpose.applying or (recipe.gaps and recipe.step is None):
            found = None if recipe.every else step_of(partial(neighbours_in, self.runs), len(self.runs), self._times)
            step = recipe.every or (found.spelling if found else EACH_ROW)
            recipe = scan.recipe = replace(recipe, step=step, gaps=recipe.gaps or "break")
        clock = recipe._clock
        if clock and bool(clock.unit) != self._times.are_dates:
            fix = f"If they are dates, say how they are written with {option('date_format')}"
            kind, fix = ("dates", "Give the step a unit, as in 1d") if self._times.are_dates else ("plain numbers", fix)
            raise DataError(f"the times are {kind}, and the step is {clock}. {fix}", place=self._place)
        if clock and recipe.every:
            self._merge(clock)

    def _merge(self, clock: Step) -> None:
        result, waiting = Runs(self.runs.spool), None
        for run in self.runs.each():
            run = run if waiting is None else joined([waiting, run])
            ids, steps = run[KEYS][0], clock.start_of(_times_in(run, clock))
            starts = np.flatnonzero(np.append(True, (ids[1:] != ids[:-1]) | (steps[1:] != steps[:-1])))
            if len(starts) > 1:  # the last step may go on in the next run
                result.append(*self._merged([array[: starts[-1]] for array in run], starts[:-1], clock))
            waiting = [array[starts[-1] :] for array in run]
        assert waiting is not None
        result.append(*self._merged(waiting, np.zeros(1, np.intp), clock))
        if len(result) < len(self.runs):
            rows, merged = counted(len(self.runs), "row"), counted(len(result), "step")
            self._scan.notes.append(f"merged {rows} into {merged} of {clock}")
        self.runs = result

    def _merged(self, run: Run, starts: Array, clock: Step) -> Run:
        """One row for the rows from each start on: numbers have their mean or sum, and the rest their last value."""
        lasts = np.append(starts[1:], len(run[0])) - 1
        result = [array[lasts] for array in run]
        for stored, field in self._fields():
            own, merged = run[stored.arrays], field.stored(result[stored.arrays])
            if field.encoder._is_quantity and not self._shows_the_time(field):
                (values,) = field.stored(own)
                counts = np.add.reduceat(~np.isnan(values), starts, dtype=np.int64)
                sums = np.add.reduceat(np.where(np.isnan(values), 0, values), starts)
                divisors = 1 if field.key in self._scan.recipe.sums else np.maximum(counts, 1)
                merged[0][...] = np.where(counts > 0, sums / divisors, np.nan)
            elif field.gap_count:
                given = np.maximum.reduceat(np.where(field.lacks(own), -1, np.arange(len(run[0]))), starts)
                for target, source in zip(merged, field.stored(own), strict=True):
                    target[...] = source[np.where(given < 0, lasts, given)]
        times = _times_in(result, clock)
        return self._moved(result, clock.start_of(times) - times)

    def _moved(self, run: Run, distances: Array) -> Run:
        """With later times, which a calendar among the features then shows too."""
        for stored, field in self._fields():
            if self._shows_the_time(field):
                field.shift(field.stored(run[stored.arrays]), distances)
        return [*run[:-2], run[-2] + distances, run[-1]]

    # Steps that the table lacks

    def _fill_gaps(self) -> None:
        clock = self._scan.recipe._clock
        if clock is None or self._scan.recipe.gaps != "fill":
            return
        breaks = breaks_in(partial(neighbours_in, self.runs), clock)
        if not breaks.missing_steps:
            return
        steps = counted(breaks.missing_steps, "missing step")
        if breaks.missing_steps > max(_FEW_STEPS, _MOST_INSERTED * len(self.runs)):
            fix = f"Correct any stray time, or pass a longer step with {option('every')}"
            raise DataError(f"{steps} of {clock} are too many to fill. {fix}", place=self._place)
        for stored, field in self._fields():
            is_open = not (field.encoder._fills or field.encoder._may_lack_values) and stored.slot.missing == "error"
            if is_open and self._is_blanked(stored, field):
                fix = f"Pass {option('fill', 'previous')}, {option('fill', 0)} or {option('missing', 'mask')}"
                raise DataError(f"{field.column} has no value for the {steps}. {fix}", place=self._scan.table.name)

        def missing_after(start: int, stop: int) -> Array:
            keys = self.runs.between(start, min(stop + 1, len(self.runs)), ZONE_AND_KEYS)
            ids, times = keys[1], _times_in(keys, clock)
            between = np.where(ids[1:] == ids[:-1], clock.between(times[:-1], times[1:]), 0)
            return np.asarray(np.maximum(np.append(between, 0)[: stop - start] - 1, 0))

        self._insert(missing_after, clock)
        self._scan.notes.append(f"inserted {steps} of {clock}")

    def _is_blanked(self, stored: StoredSlot, field: Field) -> bool:
        """An inserted step has its own time, and the static values of the row before it."""
        return not self._shows_the_time(field) and (stored.slot.is_label or stored.slot.form != "row")

    def _insert(self, counts_after: Callable[[int, int], Array], clock: Step | None) -> None:
        """Gives each row from a start to a stop so many empty steps after it. A count of -1 removes the row."""
        result, days = Runs(self.runs.spool), days_kept_to(self.runs, clock)
        row_bytes = sum(array.nbytes for array in self.runs.between(0, 1))
        for (start, stop), run in zip(pairwise(self.runs.starts), self.runs.each(), strict=True):
            edges = np.append(0, np.cumsum(counts_after(start, stop) + 1))
            for span in examples.spans(int(edges[-1]), row_bytes):
                rows = np.arange(span.start, span.stop)
                sources = edges.searchsorted(rows, "right") - 1
                later, some = rows - edges[sources], [array[sources] for array in run]
                if clock:
                    times = _times_in(some, clock)
                    distances = clock.after(times, later, days[some[KEYS][0]]) - times
                    some = self._moved(some, np.where(later > 0, distances, 0))
                for stored, field in self._fields():
                    if self._is_blanked(stored, field):
                        field.blank(field.stored(some[stored.arrays]), later > 0)
                result.append(*some)
        self.runs = result

    # Rows of the future

    def _reach_ahead(self, series: int) -> None:
        """For a forecast from new rows: a series ends with the steps whose known columns its last window needs.

        The rows after the last observation give nothing else. Where only the calendar is known, they need not be there.
        """
        recipe = self._scan.recipe
        if not recipe._lacks_its_future:
            return
        known, ahead = {*recipe.known, *recipe.future}, recipe._reach - (recipe.window or 1)
        clock = recipe._clock if known == {recipe.time} else None
        observed, last = self._last_rows(series)
        if (observed < 0).all():
            raise DataError("no row has a value to forecast from", place=self._scan.table.name)
        wanted = np.where(observed < 0, -1, observed + ahead)

        def counts_after(start: int, stop: int) -> Array:
            rows, (ids, _, _) = np.arange(start, stop), self.runs.between(start, stop, KEYS)
            is_extended = (rows == last[ids]) & (clock is not None)
            return np.where(rows > wanted[ids], -1, np.where(is_extended, wanted[ids] - rows, 0))

        self._insert(counts_after, clock)
        for _, field in self._fields():
            field.gap_count += 1  # so that it looks for missing values, until they are counted again
        self._observed_until = self._last_rows(series)[0]

    def _last_rows(self, series: int) -> tuple[Array, Array]:
        """For each series, its last row with an observation and its very last. Either may be -1."""
        observed, last = np.full(series, -1), np.full(series, -1)
        recipe = self._scan.recipe
        past = {key for slot in recipe._inputs if slot.form == "steps" for key in slot.encoders}
        columns = recipe._forecast_columns or past - {*recipe.known, *recipe.future}
        fields = [(stored, field) for stored, field in self._fields() if field.key in columns]
        for first, run in zip(self.runs.starts, self.runs.each(), strict=False):
            ids, rows = run[KEYS][0], first + np.arange(len(run[0]))
            is_observed = np.full(len(rows), not fields)
            for stored, field in fields:
                is_observed |= ~field.cells_in(run[stored.arrays]).missing.reshape(len(rows), -1).all(axis=1)
            np.maximum.at(observed, ids[is_observed], rows[is_observed])
            np.maximum.at(last, ids, rows)
        return observed, last

    def _count_gaps(self) -> None:
        """Counts the rows and each column's missing values again, if the rows have changed."""
        if self.runs is self._given:
            return
        for stored in self._slots:
            stored.columns.rows = len(self.runs)
        known = {*self._scan.recipe.known, *self._scan.recipe.future}
        for stored, field in self._fields():
            field.gap_count, field.first_gap = 1, None
            for first, run in zip(self.runs.starts, self.runs.each(), strict=False):
                ids, _, rows = run[KEYS]
                gaps = field.cells_in(run[stored.arrays]).missing.reshape(len(rows), -1)
                if self._observed_until is not None and field.key not in known:
                    gaps = gaps & (first + np.arange(len(rows)) <= self._observed_until[ids])[:, None]
                field.note_gaps(gaps, first, partial(self._place_of, rows))
            field.gap_count -= 1

    def _place_of(self, table_rows: Array, row: int, column: Column) -> str:
        return self._scan.table.place(int(table_rows[row]), column)
