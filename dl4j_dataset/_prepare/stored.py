"""The rows of one slot while they wait in the spool, and the choice of those that some examples need."""

from __future__ import annotations

from collections.abc import Collection
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._prepare.columns import SlotColumns
from dl4j_dataset._prepare.fields import Field, Run
from dl4j_dataset._prepare.slots import Slot
from dl4j_dataset._sequences.ragged import runs
from dl4j_dataset._sources.column import Key
from dl4j_dataset._store.spool import Runs


class Selection(NamedTuple):
    """A slot's rows for some examples."""

    run: Run
    lengths: Array | None = None  # the steps of each example, unless each is one row
    order: Array | None = None  # for windows, which share rows: [steps, offsets], the rows of each step

    def by_step(self, rows: Array) -> Array:
        """From an entry for each row of the run to one for each step."""
        if self.order is None:
            return rows
        return rows.take(self.order, axis=0).reshape(len(self.order), -1)

    def count_steps(self, rows: Array) -> Array:
        """For each example, how many of its steps have a row that is true."""
        steps = np.asarray(self.by_step(rows[:, None]).any(axis=1))
        if self.lengths is None:
            return steps
        before = np.append(0, np.cumsum(steps))
        return np.asarray(np.diff(before[np.append(0, np.cumsum(self.lengths))]))


@dataclass(frozen=True, eq=False)
class StoredSlot:
    """A slot with its rows. Several slots may share their `runs`, of whose arrays each has its own slice."""

    slot: Slot
    columns: SlotColumns
    runs: Runs
    arrays: slice
    lengths: Array | None = None  # the steps of each example, unless each is one row or a window
    has_mask: bool = False
    has_marks: bool = False  # its runs end with a flag for each step: it has a label, or is a word's first piece
    masks_each_output: bool | None = False  # whether a labels mask differs between outputs; None lets each piece decide

    @cached_property
    def edges(self) -> Array:
        """The first row of each example, and then the end."""
        assert self.lengths is not None
        return np.append(0, np.cumsum(self.lengths))

    @property
    def open_gaps(self) -> list[Field]:
        """The fields whose missing values are left to the policy."""
        return [field for field in self.columns.fields if field.has_open_gaps]

    @property
    def drops(self) -> bool:
        return self.slot.missing == "drop" and bool(self.open_gaps)

    @property
    def masks(self) -> bool:
        return self.slot.missing == "mask" and bool(self.open_gaps)

    @property
    def takes_mask(self) -> bool:
        """Labels do, and so do inputs with steps. A dense layer takes none."""
        has_step_axis = any(
            len(field.array.shape) == 3 for field in self.columns.arrays if field in self.columns.fields
        )
        return self.slot.is_label or self.slot.form == "steps" or (has_step_axis and not self.slot.first._flattens)

    @property
    def hides_labels(self) -> bool:
        """Whether an example that lacks one of its values must be kept out of the loss instead."""
        return self.masks and not self.takes_mask

    def with_only(self, keys: Collection[Key]) -> StoredSlot:
        """Without the fields of other columns, whose values stay in the runs unused."""
        if len(keys) == len(self.columns.fields):
            return self
        columns = copy(self.columns)
        columns.fields = [field for field in columns.fields if field.key in keys]
        return replace(self, columns=columns)

    def lacks(self, run: Run) -> Array:
        """Whether each row has a missing value that is left to the policy."""
        return self.columns.lacks(run, self.open_gaps)

    def rows(self, start: int, stop: int) -> Run:
        if start == stop:
            return [array[:0] for array in self.runs.between(0, 1, self.arrays)]
        return self.runs.between(start, stop, self.arrays)

    def select(self, span: slice, picks: slice | Array) -> Selection:
        """`picks` counts through the examples of `span`."""
        if self.lengths is None:
            run = self.rows(span.start, span.stop)
            run = [array[picks] if isinstance(picks, slice) else array.take(picks, axis=0) for array in run]
            return Selection(run, np.ones(len(run[0]), np.intp) if self.slot.form == "last" else None)
        first, lengths = int(self.edges[span.start]), self.lengths[span][picks]
        run = self.rows(first, int(self.edges[span.stop]))
        takes_all = isinstance(picks, slice) and len(lengths) == span.stop - span.start
        if not takes_all:
            steps = runs(self.edges[span][picks] - first, lengths)
            run = [array.take(steps, axis=0) for array in run]
        return Selection(run, lengths)
