"""One example for each window of a series. Windows share steps, so a split in time cuts the series first."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import timedelta, timezone
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dl4j_dataset._base.frozen import FrozenList
from dl4j_dataset._base.threads import cores, in_order
from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers import splits
from dl4j_dataset._prepare.clock import as_datetime, spelled
from dl4j_dataset._prepare.examples import R, RawPiece, TableExamples
from dl4j_dataset._prepare.fields import Run
from dl4j_dataset._prepare.normalizer import Unscaled
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._prepare.series_scale import fit_scales
from dl4j_dataset._prepare.stored import Selection, StoredSlot
from dl4j_dataset._prepare.timeline import Cutoff, Timeline, days_kept_to, on_the_clock
from dl4j_dataset._prepare.window_arrays import WindowEncoder
from dl4j_dataset._prepare.window_metadata import timed
from dl4j_dataset._sequences.windows import window_starts
from dl4j_dataset._sources.metadata import entries_of
from dl4j_dataset._store import examples
from dl4j_dataset._store.examples import Drawing, round_spans, spans
from dl4j_dataset._store.subsets import picks_between
from dl4j_dataset.errors import DataError

_SMALLER = 4  # than other pieces, so that windows are still in the cache when they are written


def _nothing() -> Array:
    return np.zeros(0, np.intp)


class _Block(NamedTuple):
    """Some windows that lie near each other."""

    starts: Array  # the first row of each
    series: Array


@dataclass(frozen=True, eq=False)
class Windows(TableExamples):
    """The windows of some stretches of rows. Each stretch has a first row, a length, and the series that it is of."""

    firsts: Array = field(default_factory=_nothing)
    lengths: Array = field(default_factory=_nothing)
    series: Array = field(default_factory=_nothing)
    holes: Array = field(default_factory=_nothing)  # rows before which a dropped row belongs
    gaps: Array | None = None  # rows that are not one step after the row before
    broken: int = 0  # the windows that those gaps cost

    @cached_property
    def reach(self) -> int:
        return self.recipe._reach

    @property
    def are_windows(self) -> bool:
        return True

    @property
    def units(self) -> int:
        return len(np.unique(self.series))

    @property
    def _stride(self) -> int:
        return self.recipe.stride or 1

    @property
    def _timeline(self) -> Timeline:
        assert self.timeline is not None
        return self.timeline

    def over(self, firsts: Array, lengths: Array, series: Array, name: str) -> Windows:
        """The windows of these stretches, without those that are to be dropped."""
        window = self.recipe.window or 1
        window_starts(int(lengths.max(initial=0)), window, self._stride, self.reach - window, name)
        fits = lengths >= self.reach
        total = int(((lengths[fits] - self.reach) // self._stride + 1).sum())
        windows = replace(
            self, firsts=firsts[fits], lengths=lengths[fits], series=series[fits], total=total, subsets=()
        )
        is_broken = windows._span_any(self.gaps)
        is_faulty = is_broken | windows._span_any(self.holes) | windows.wholly_masked()
        is_faulty |= windows.lacks([stored for stored in self.slots if stored.drops])
        windows = replace(windows, broken=int(is_broken.sum()))
        return windows.where(~is_faulty) if is_faulty.any() else windows

    def _span_any(self, breaks: Array | None) -> Array:
        if breaks is None or not len(breaks):
            return np.zeros(self.count, bool)
        each = (block.starts for block in self._blocks())
        return np.concatenate([breaks.searchsorted(at, "right") < breaks.searchsorted(at + self.reach) for at in each])

    # The rows

    @cached_property
    def _edges(self) -> Array:
        """The number of windows before each stretch."""
        return np.append(0, np.cumsum((self.lengths - self.reach) // self._stride + 1))

    def _blocks(self, window_bytes: int = 64, row_bytes: int = 32) -> Iterator[_Block]:
        for span in round_spans(0, self.total, window_bytes):
            picks = picks_between(self.subsets, span.start, span.stop)
            if picks is None:
                continue
            numbers = np.arange(span.start, span.stop)[picks]
            stretches = self._edges.searchsorted(numbers, "right") - 1
            starts = self.firsts[stretches] + (numbers - self._edges[stretches]) * self._stride
            # The rows between the windows are read too, and other parts of a split can make those many.
            cuts = np.flatnonzero(np.diff((starts - starts[0]) // max(1, examples.PIECE_BYTES // row_bytes))) + 1
            yield from map(_Block, np.split(starts, cuts), np.split(self.series[stretches], cuts))

    def _rows(self, stored: StoredSlot, starts: Array) -> Run:
        return stored.rows(int(starts[0]), int(starts[-1]) + self.reach)

    def raw_pieces(self, slots: Sequence[StoredSlot], step_bytes: int | None = None) -> Iterator[RawPiece]:
        step_bytes = step_bytes or sum(stored.columns.row_bytes for stored in slots) or 8
        rows_each = max((len(stored.slot.steps) * len(stored.slot.offsets) for stored in slots), default=8)
        for starts, series in self._blocks(rows_each * step_bytes, step_bytes):
            yield RawPiece([self._select(stored, starts) for stored in slots], series, starts)

    def _select(self, stored: StoredSlot, starts: Array) -> Selection:
        slot = stored.slot
        steps = (starts - starts[0])[:, None] + np.array(slot.steps)
        lengths = None if slot.form == "row" else np.full(len(starts), len(slot.steps))
        return Selection(self._rows(stored, starts), lengths, steps.reshape(-1, 1) + np.array(slot.offsets))

    def _rows_in_table(self, piece: RawPiece) -> list[Array]:
        assert piece.starts is not None
        first, last = self.table_rows[0][piece.starts], self.table_rows[0][piece.starts + self.reach - 1]
        return [np.minimum(first, last), np.maximum(first, last)]

    def rows_of(self, stored: StoredSlot) -> Iterator[Run]:
        for span, is_inside, _ in self._spans_of_rows(stored.columns.row_bytes):
            run = stored.rows(span.start, span.stop)
            yield run if is_inside.all() else [array[is_inside] for array in run]

    def _spans_of_rows(self, row_bytes: int) -> Iterator[tuple[slice, Array, Array]]:
        """Some rows at a time, with which of them lie in the stretches, and the series of those."""
        stops = self.firsts + self.lengths
        for span in spans(int(stops[-1] - self.firsts[0]), row_bytes, int(self.firsts[0])):
            first, stop = self.firsts.searchsorted([span.start, span.stop - 1], "right")
            counts = np.diff([span.start, *self.firsts[first:stop].tolist(), span.stop])
            is_inside = np.arange(span.start, span.stop) < np.repeat(stops[first - 1 : stop], counts)
            if is_inside.any():
                yield span, is_inside, np.repeat(self.series[first - 1 : stop], counts)[is_inside]

    # Missing values

    def _faulty_steps(self, stored: StoredSlot) -> Array:
        """How many steps of each window show a missing value that is left to the policy."""
        slot, counts = stored.slot, []
        known = [field for field in stored.open_gaps if field.key in slot.known]
        for starts, _ in self._blocks(row_bytes=stored.columns.row_bytes):
            run = self._rows(stored, starts)
            is_faulty = _sums(stored.lacks(run), len(slot.offsets))[slot.offsets[0] :] > 0
            if known:
                is_faulty = is_faulty[: -slot.ahead] | stored.columns.lacks(run, known)[slot.ahead :]
            counts.append(_sums(is_faulty, len(slot.steps))[starts - starts[0] + slot.steps[0]])
        return np.concatenate(counts)

    def lacks(self, slots: Sequence[StoredSlot]) -> Array:
        lacks = np.zeros(self.count, bool)
        for stored in slots:
            lacks |= self._faulty_steps(stored) > 0
        return lacks

    def wholly_masked(self) -> Array:
        is_masked = np.zeros(self.count, bool)
        for stored in self.slots:
            if stored.masks and stored.takes_mask and not stored.slot.is_label:
                is_masked |= self._faulty_steps(stored) == len(stored.slot.steps)
        return is_masked

    # The examples

    def learnt(self, recipe: Recipe) -> Recipe:
        if recipe.scale_by != "id" or recipe.scales is not None:
            return recipe
        pasts = [stored for stored in self.slots if stored.slot.form == "steps" and not stored.slot.is_label]
        fields = {field.key: (stored, field) for stored in reversed(pasts) for field in stored.columns.fields}

        def chunks() -> Iterator[tuple[Array, Array]]:
            for span, is_inside, series in self._spans_of_rows(sum(stored.columns.row_bytes for stored in pasts)):
                each = (fields[key] for key in recipe._forecast_columns)
                cells = [field.cells_in(stored.rows(span.start, span.stop)) for stored, field in each]
                yield series, np.hstack([np.where(one.missing, np.nan, one.values) for one in cells])[is_inside]

        ids = [""] if recipe.id is None or self.metadata is None else entries_of(self.metadata, slice(None))
        return replace(recipe, scales=fit_scales(chunks, ids))

    def _encoded(self, finish: Callable[[Unscaled], R]) -> Iterator[R]:
        with ExitStack() as stack:
            encoder = WindowEncoder(self.recipe, self.slots, stack)

            def loaded(block: _Block) -> tuple[list[Run], Array, Sequence[object] | None]:
                metadata = self._metadata_of(RawPiece([], block.series, block.starts))
                if self.recipe._lacks_its_future and self.recipe._clock and not self.origins:
                    metadata = self._with_times(metadata, block.starts)
                return (
                    [self._rows(stored, block.starts) for stored in self.slots],
                    block.starts - block.starts[0],
                    metadata,
                )

            row_bytes = max(encoder.step_bytes, sum(stored.columns.row_bytes for stored in self.slots))
            pieces = map(loaded, self._blocks(_SMALLER * encoder.window_bytes, row_bytes))
            threads = max(1, cores() - 1)  # the last core is for whoever writes the pieces
            yield from in_order(
                lambda piece: finish(encoder.windows(*piece)), pieces, 2 * examples.PIECE_BYTES, threads=threads
            )

    @cached_property
    def _days_kept_to(self) -> Array:
        assert self._timeline.runs is not None
        return days_kept_to(self._timeline.runs, self.recipe._clock)

    def _with_times(self, metadata: Sequence[object] | None, starts: Array) -> Sequence[object]:
        """Each entry with the times that its window forecasts. Without ids, the first of them is the entry."""
        recipe, timeline, clock = self.recipe, self._timeline, self.recipe._clock
        assert clock and recipe.window
        last, ahead = starts[:, None] + recipe.window - 1, recipe.lead + 1 + np.arange(recipe._horizon)
        if self.reach > recipe.window:  # the rows of the future are there, and show holidays too
            times, zones = timeline.times(last + ahead)
            times = on_the_clock(times, zones, True)
        else:
            times, zones = timeline.times(last)
            times = clock.after(on_the_clock(times, zones, True), ahead, self._days_kept_to[timeline.ids(last)])

        def moment(time: Any, zone: int) -> Any:
            if not timeline.are_dates:
                return time
            return as_datetime(time).replace(tzinfo=timezone(timedelta(seconds=zone)) if timeline.have_zones else None)

        entries = metadata or [spelled(time, timeline.are_dates) for time in times[:, 0].tolist()]
        each = zip(entries, times.tolist(), np.broadcast_to(zones, times.shape).tolist(), strict=True)
        return FrozenList(timed(entry, list(map(moment, own, own_zones))) for entry, own, own_zones in each)

    # Parts

    def last_times(self, is_local: bool) -> Array:
        """The time of the last row that each window needs."""
        each = (self._timeline.times(starts + self.reach - 1) for starts, _ in self._blocks())
        return np.concatenate([on_the_clock(times, zones, is_local) for times, zones in each])

    @property
    def _past(self) -> int:
        """The rows before a window's first target. Only a forecast may take them from an earlier part."""
        if not self.recipe._horizon or self.recipe._has_tokens:
            return 0
        return min((slot.steps[0] + slot.offsets[0] for slot in self.recipe._outputs), default=0)

    def between(self, start: Cutoff | None, stop: Cutoff | None, name: str) -> Windows:
        """Those whose targets all lie in this time."""
        timeline = self._timeline
        begins = 0 if start is None else np.maximum(timeline.rows_before(start)[self.series] - self._past, 0)
        ends = self.lengths if stop is None else timeline.rows_before(stop)[self.series]
        return self._part(self.firsts + begins, ends - begins, self.series, name)

    def in_part(self, parts: Array, part: int, name: str) -> Windows:
        """Those whose targets are all of one part. `parts` has that of each row, and counts up from training."""
        edges = self._timeline.edges
        starts = np.union1d(edges[:-1], np.flatnonzero(np.diff(parts)) + 1)
        is_own = parts[starts] == part
        firsts, stops = starts[is_own], np.append(starts[1:], len(parts))[is_own]
        series = edges.searchsorted(firsts, "right") - 1
        barriers = np.append(-1, np.flatnonzero(parts > part))  # a past never comes from a later part
        earliest = np.maximum(edges[series], barriers[barriers.searchsorted(firsts) - 1] + 1)
        firsts = np.maximum(firsts - self._past, earliest)
        return self._part(firsts, stops - firsts, series, name)

    def divided(self, count: int, drawing: Drawing) -> tuple[Windows, Windows]:
        """Whole series, or whole groups of them."""
        owners = np.concatenate([block.series for block in self._blocks()])
        groups = self.group_codes[owners] if self.group_codes is not None else owners
        is_chosen = np.isin(self.series, owners[splits.grouped(groups, len(owners), count, drawing.generator)])
        return self._of_series(is_chosen), self._of_series(~is_chosen)

    def folds(self, count: int, drawing: Drawing) -> Iterator[tuple[Windows, Windows]]:
        groups = None if self.group_codes is None else self.group_codes[self.series]
        numbers = splits.fold_numbers(len(self.series), count, drawing.generator, None, groups)
        return iter(splits.Folds(numbers, count, self._of_series))

    def _of_series(self, chosen: Array) -> Windows:
        return self._part(self.firsts[chosen], self.lengths[chosen], self.series[chosen], self.table.name)

    def _part(self, firsts: Array, lengths: Array, series: Array, name: str) -> Windows:
        windows = self.over(firsts, lengths, series, name)
        if windows.broken == windows.total:
            raise DataError(f"every window of {name} would span a gap. Split elsewhere, or pass {option('gaps')}")
        if not windows.count:
            raise DataError(
                f"every window of one part of the split has a missing value. Try {option('missing', 'mask')}"
            )
        return windows


def _sums(values: Array, length: int) -> Array:
    """Of each run of so many values."""
    before = np.append(0, np.cumsum(values))
    return np.asarray(before[length:] - before[:-length])
