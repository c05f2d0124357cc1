"""One example for each window of a series. Windows share steps, so a split cuts the series first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers import splits
from dl4j_dataset._prepare.examples import RawPiece, TableExamples
from dl4j_dataset._prepare.fields import Run
from dl4j_dataset._prepare.stored import Selection, StoredSlot
from dl4j_dataset._sequences.windows import window_starts
from dl4j_dataset._store import examples
from dl4j_dataset._store.examples import Drawing, spans
from dl4j_dataset._store.subsets import picks_between
from dl4j_dataset.errors import DataError, OptionError


def _nothing() -> Array:
    return np.zeros(0, np.intp)


@dataclass(frozen=True, eq=False)
class Windows(TableExamples):
    """The windows of some stretches of rows. Each stretch has a first row, a length, and the series that it is of."""

    firsts: Array = field(default_factory=_nothing)
    lengths: Array = field(default_factory=_nothing)
    series: Array = field(default_factory=_nothing)
    breaks: Array = field(default_factory=_nothing)  # rows before which a dropped row belongs

    @cached_property
    def reach(self) -> int:
        """The rows that one window needs, with all that lies ahead of it."""
        return (self.recipe.window or 1) + self.recipe._horizon

    @property
    def is_in_time(self) -> bool:
        return True

    @property
    def _stride(self) -> int:
        return self.recipe.stride or 1

    def over(self, firsts: Array, lengths: Array, series: Array, name: str) -> Windows:
        """The windows of these stretches, without those that are to be dropped."""
        window_starts(int(lengths.max()), self.recipe.window or 1, self._stride, self.recipe._horizon, name)
        fits = lengths >= self.reach
        total = int(((lengths[fits] - self.reach) // self._stride + 1).sum())
        windows = replace(
            self, firsts=firsts[fits], lengths=lengths[fits], series=series[fits], total=total, subsets=()
        )
        is_faulty = windows.lacks([stored for stored in self.slots if stored.drops]) | windows.wholly_masked()
        if len(self.breaks):
            for span in spans(total, 64):
                starts = windows._starts(span)[0]
                breaks_before = self.breaks.searchsorted(starts, "right")
                is_faulty[span] |= breaks_before < self.breaks.searchsorted(starts + self.reach)
        return windows.where(~is_faulty) if is_faulty.any() else windows

    @cached_property
    def _edges(self) -> Array:
        """The number of windows before each stretch."""
        return np.append(0, np.cumsum((self.lengths - self.reach) // self._stride + 1))

    def _starts(self, span: slice) -> tuple[Array, Array]:
        """The first row of each of these windows, and its stretch."""
        numbers = np.arange(span.start, span.stop)
        stretches = self._edges.searchsorted(numbers, "right") - 1
        return self.firsts[stretches] + (numbers - self._edges[stretches]) * self._stride, stretches

    def raw_pieces(self, slots: Sequence[StoredSlot], step_bytes: int | None = None) -> Iterator[RawPiece]:
        step_bytes = step_bytes or sum(stored.columns.row_bytes for stored in slots) or 8
        rows_each = max(len(stored.slot.steps) * len(stored.slot.offsets) for stored in self.slots)
        for span in spans(self.total, rows_each * step_bytes):
            picks = picks_between(self.subsets, span.start, span.stop)
            if picks is None:
                continue
            starts, stretches = (values[picks] for values in self._starts(span))
            # The rows between the windows are read too, and other parts of a split can make those many.
            shares = (starts - starts[0]) // max(1, examples.PIECE_BYTES // step_bytes)
            cuts = np.flatnonzero(np.diff(shares)) + 1
            for some, own in zip(np.split(starts, cuts), np.split(stretches, cuts), strict=True):
                yield RawPiece([self._select(stored, some) for stored in slots], self.series[own], some)

    def _select(self, stored: StoredSlot, starts: Array) -> Selection:
        slot = stored.slot
        run = stored.rows(int(starts[0]), int(starts[-1]) + self.reach)
        steps = (starts - starts[0])[:, None] + np.array(slot.steps)
        lengths = None if slot.form == "row" else np.full(len(starts), len(slot.steps))
        return Selection(run, lengths, steps.reshape(-1, 1) + np.array(slot.offsets))

    def _rows_in_table(self, piece: RawPiece) -> list[Array]:
        assert piece.starts is not None
        first, last = self.table_rows[0][piece.starts], self.table_rows[0][piece.starts + self.reach - 1]
        return [np.minimum(first, last), np.maximum(first, last)]

    def rows_of(self, stored: StoredSlot) -> Iterator[Run]:
        stops = self.firsts + self.lengths
        for span in spans(int(stops[-1] - self.firsts[0]), stored.columns.row_bytes, int(self.firsts[0])):
            rows = np.arange(span.start, span.stop)
            is_inside = rows < stops[self.firsts.searchsorted(rows, "right") - 1]
            if is_inside.any():
                yield [array[is_inside] for array in stored.rows(span.start, span.stop)]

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
        return _not_empty(self.over(self.firsts[chosen], self.lengths[chosen], self.series[chosen], self.table.name))


def _not_empty(windows: Windows) -> Windows:
    if not windows.count:
        raise DataError(f"every window of one part of the split has a missing value. Try {option('missing', 'mask')}")
    return windows
