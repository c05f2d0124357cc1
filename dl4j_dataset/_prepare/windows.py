"""One example for each window of a series. Windows share steps, so a split cuts the series first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers import splits
from dl4j_dataset._prepare.bundles import Run
from dl4j_dataset._prepare.tracks import Piece, TableExamples, Taken, Track
from dl4j_dataset._sequences.windows import window_starts
from dl4j_dataset._store import examples
from dl4j_dataset._store.examples import Drawing, spans
from dl4j_dataset._store.subsets import picks_between
from dl4j_dataset.errors import DataError, OptionError


def _nothing() -> Array:
    return np.zeros(0, np.intp)


@dataclass(frozen=True, eq=False)
class Windows(TableExamples):
    """Each stretch of rows has a first row, a length, and the series that it is of."""

    firsts: Array = field(default_factory=_nothing)
    lengths: Array = field(default_factory=_nothing)
    series: Array = field(default_factory=_nothing)
    breaks: Array = field(default_factory=_nothing)  # rows before which a dropped row belongs

    @property
    def needed(self) -> int:
        return (self.recipe.window or 1) + self.recipe._steps_ahead

    def over(self, firsts: Array, lengths: Array, series: Array, name: str) -> Windows:
        """The windows of these stretches, without those that are to be dropped."""
        recipe = self.recipe
        window_starts(int(lengths.max()), recipe.window or 1, recipe.stride or 1, recipe._steps_ahead, name)
        fit = lengths >= self.needed
        total = int(((lengths[fit] - self.needed) // (recipe.stride or 1) + 1).sum())
        windows = replace(self, firsts=firsts[fit], lengths=lengths[fit], series=series[fit], total=total, subsets=())
        dropping = [track for track in self.tracks if track.policy == "drop" and track.gappy]
        empty = windows.wholly_masked()
        if not dropping and not len(self.breaks) and not empty.any():
            return windows
        faulty = np.concatenate(list(windows.lacking(dropping))) if dropping else np.zeros(total, bool)
        for span in spans(total if len(self.breaks) else 0, 64):
            starts = windows._starts(span)[0]
            faulty[span] |= self.breaks.searchsorted(starts, "right") < self.breaks.searchsorted(starts + self.needed)
        return windows.where(~(faulty | empty) if len(empty) else ~faulty)

    @cached_property
    def _edges(self) -> Array:
        """The number of windows before each stretch."""
        return np.append(0, np.cumsum((self.lengths - self.needed) // (self.recipe.stride or 1) + 1))

    def _starts(self, span: slice) -> tuple[Array, Array]:
        """The first row of each of these windows, and its stretch."""
        numbers = np.arange(span.start, span.stop)
        stretches = self._edges.searchsorted(numbers, "right") - 1
        return self.firsts[stretches] + (numbers - self._edges[stretches]) * (self.recipe.stride or 1), stretches

    def raw_pieces(self, tracks: Sequence[Track], step_bytes: int | None = None) -> Iterator[Piece]:
        step_bytes = step_bytes or sum(track.bundle.row_bytes for track in tracks)
        rows_each = (self.recipe.window or 1) * max(1, self.recipe._steps_ahead)
        for span in spans(self.total, rows_each * step_bytes):
            picks = picks_between(self.subsets, span.start, span.stop)
            if picks is None:
                continue
            starts, stretches = (values[picks] for values in self._starts(span))
            # The rows between the windows are read too, and other parts of a split can make those many.
            reach = (starts - starts[0]) // max(1, examples.PIECE_BYTES // step_bytes)
            cuts = np.flatnonzero(np.diff(reach)) + 1
            for some, own in zip(np.split(starts, cuts), np.split(stretches, cuts), strict=True):
                yield Piece([self._take(track, some) for track in tracks], self.series[own], starts=some)

    def _rows_in_table(self, piece: Piece) -> list[Array]:
        assert piece.starts is not None
        first, last = self.rows[0][piece.starts], self.rows[0][piece.starts + self.needed - 1]
        return [np.minimum(first, last), np.maximum(first, last)]

    def _take(self, track: Track, starts: Array) -> Taken:
        window, horizon = self.recipe.window or 1, self.recipe._steps_ahead
        run = track.rows(int(starts[0]), int(starts[-1]) + self.needed)
        steps = np.arange(window) if track.form == "steps" else np.array([window - 1])
        ahead = np.arange(1, horizon + 1) if track.is_label and horizon else np.array([0])
        order = ((starts - starts[0])[:, None] + steps).reshape(-1, 1) + ahead
        return Taken(run, None if track.form == "flat" else np.full(len(starts), len(steps)), order)

    def rows_of(self, track: Track) -> Iterator[Run]:
        stops = self.firsts + self.lengths
        for span in spans(int(stops[-1] - self.firsts[0]), track.bundle.row_bytes, int(self.firsts[0])):
            rows = np.arange(span.start, span.stop)
            inside = rows < stops[self.firsts.searchsorted(rows, "right") - 1]
            if inside.any():
                yield [array[inside] for array in track.rows(span.start, span.stop)]

    def _is_in_time(self, drawing: Drawing) -> bool:
        if drawing.stratify:
            raise OptionError(f"{option('stratify', True)} does not apply to windows, which are split in time or by id")
        return drawing.split_by == "time" or (len(self.series) == 1 and not drawing.by_group and not drawing.split_by)

    def units(self, drawing: Drawing) -> int:
        return int(self.lengths.sum()) if self._is_in_time(drawing) else len(self.series)

    def divided(self, count: int, drawing: Drawing) -> tuple[Windows, Windows]:
        names = "the first part of the split", "the rest of the split"
        if self._is_in_time(drawing):
            cuts = self.lengths * count // int(self.lengths.sum())
            return self._between(0, cuts, names[0]), self._between(cuts, self.lengths, names[1])
        if drawing.by_group:
            chosen = splits.grouped(self._groups_of_series(), len(self.series), count, drawing.generator)
        else:
            order = (
                drawing.generator.permutation(len(self.series)) if drawing.generator else np.arange(len(self.series))
            )
            chosen = np.isin(np.arange(len(order)), order[:count])
        return self._of_series(chosen), self._of_series(~chosen)

    def folds(self, count: int, drawing: Drawing) -> Iterator[tuple[Windows, Windows]]:
        self._is_in_time(drawing)
        if drawing.by_group or drawing.split_by == "id":
            groups = self._groups_of_series() if drawing.by_group else None
            numbers = splits.fold_numbers(len(self.series), count, drawing.generator, None, groups)
            yield from splits.Folds(numbers, count, self._of_series)
            return
        size = self.lengths // (count + 1)  # each fold tests the next stretch, and trains on all before it
        for fold in range(count):
            cuts = self.lengths - (count - fold) * size
            yield (
                self._between(0, cuts, f"fold {fold}'s training part"),
                self._between(cuts, cuts + size, f"fold {fold}'s test part"),
            )

    def _groups_of_series(self) -> Array:
        assert self.group_codes is not None
        return np.asarray(self.group_codes[self.series])

    def _between(self, start: Array | int, stop: Array, name: str) -> Windows:
        return _not_empty(self.over(self.firsts + start, stop - start, self.series, name))

    def _of_series(self, chosen: Array) -> Windows:
        return _not_empty(self.over(self.firsts[chosen], self.lengths[chosen], self.series[chosen], self.source))


def _not_empty(windows: Windows) -> Windows:
    if not windows.count:
        raise DataError(f"every window of one part of the split has a missing value. Try {option('missing', 'mask')}")
    return windows
