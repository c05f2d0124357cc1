"""Rules that compare a batch with those before it, and the test split with the training split."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dl4j_dataset._base.wording import listed
from dl4j_dataset._check.batch import CheckedBatch, Side
from dl4j_dataset._check.classes import FEWEST_TELLING
from dl4j_dataset._check.findings import Fault, Faults
from dl4j_dataset._codec.types import Array

_NAN_FROM = 256  # in float32, Java's 1e-5 widening of an empty range vanishes from here on


class Earlier(NamedTuple):
    """The batch that others are compared with."""

    title: str
    batch: CheckedBatch


def _differences(batch: CheckedBatch, earlier: Earlier, *, is_test: bool) -> Faults:
    code = "test-shapes-differ" if is_test else "shapes-differ"
    sides = {side.name: side for side in earlier.batch.sides}
    if batch.record.multi and batch.labels and earlier.batch.labels and len(batch.sides) != len(sides):
        yield Fault(code, None, f"It has {len(batch.sides)} arrays, but {earlier.title} has {len(sides)}.", None, True)
    if bool(batch.labels) != bool(earlier.batch.labels) and not is_test:
        problem = f"It has {'labels' if batch.labels else 'no labels'}, unlike {earlier.title}."
        yield Fault("no-labels", "labels", problem, certain=True)
    for side in batch.sides:
        if (other := sides.get(side.name)) is None:
            continue
        problem = f"The shape is {list(side.array.shape)}, but in {earlier.title} it is {list(other.array.shape)}."
        if (certain := _misfit(side, other)) is not None:
            yield Fault(code, side.name, problem, certain=certain)
        elif side.channels_last and side.steps != other.steps and not is_test:
            yield Fault("channels-last-lengths", side.name, problem)
        if side.array.dtype != other.array.dtype and side.array.ndim != 3 and not is_test:
            problem = f"It is {side.array.dtype}, but in {earlier.title} it is {other.array.dtype}."
            yield Fault("types-differ", side.name, problem)


def _misfit(side: Side, other: Side) -> bool | None:
    """None if the shapes fit, and else whether no network takes both."""
    shape, known = side.array.shape, other.array.shape
    if len(shape) != len(known):
        return True
    if len(shape) == 3:  # a batch with no padding may have no mask to show its layout
        axis = 2 if side.channels_last or other.channels_last else 1
        return True if shape[axis] != known[axis] else None
    if shape[1:] == known[1:]:
        return None
    could_be_ids = len(shape) == 2 and bool(side.steps or other.steps)
    return not could_be_ids and (len(shape) == 2 or (shape[1] != known[1] and shape[-1] != known[-1]))


class History:
    """What is remembered of a split. Its size depends on the number of columns and classes alone."""

    def __init__(self) -> None:
        self.first: Earlier | None = None
        self.named: tuple[str, Sequence[str]] | None = None  # the first file with label names, and those
        self._constants: dict[str, tuple[Array, Array, int]] = {}  # values, whether each still holds, and a count
        self._classes: set[int] = set()  # of the current batch
        self._labelled = 0
        self._lone_classes: set[int] = set()
        self._pure = self._mixed = 0

    def begin(
        self, file: str | None, batch: CheckedBatch, names: Sequence[str] | None, training: History | None
    ) -> Faults:
        """`batch` has the shapes of a whole file."""
        self._end_batch()
        if not batch.features:
            return
        title = file or "the training data"
        if self.first:
            yield from _differences(batch, self.first, is_test=False)
        elif training and training.first:
            yield from _differences(batch, training.first, is_test=True)
        self.first = self.first or Earlier(title, batch)
        if names:
            self.named = self.named or (training.named if training else None) or (title, names)
            title, known = self.named
            if list(names) != list(known):
                at = next((i for i, pair in enumerate(zip(names, known, strict=False)) if pair[0] != pair[1]), 0)
                problem = f"From {at} on the classes are {listed(names[at:])}, but in {title} they are "
                yield Fault("class-order", "labels", f"{problem}{listed(known[at:])}.")

    def add(self, piece: CheckedBatch) -> None:
        for side in piece.features:
            if 2 <= side.array.ndim <= 3 and side.use.vocabulary is None:
                self._watch_columns(side)
        if len(piece.labels) == 1 and (side := piece.labels[0]).is_one_hot:
            present = (side.channels_first != 0) & side.active[:, None]
            self._classes.update(np.flatnonzero(present.any(axis=(0, *range(2, present.ndim)))).tolist())
            self._labelled += len(present)

    def end(self) -> Faults:
        self._end_batch()
        yield from self._constant_columns()
        if len(self._lone_classes) > 1 and self._pure > self._mixed:
            problem = f"{self._pure:,} of {self._pure + self._mixed:,} batches hold one class each."
            yield Fault("one-class-batches", "labels", problem)

    def _end_batch(self) -> None:
        if len(self._classes) > 1:
            self._mixed += 1
        elif self._labelled >= FEWEST_TELLING:
            self._pure += 1
            self._lone_classes |= self._classes
        self._classes, self._labelled = set(), 0

    def _watch_columns(self, side: Side) -> None:
        known = self._constants.get(side.name)
        if (known and not known[1].any()) or not side.active.any():
            return
        cells = np.moveaxis(side.channels_first, 1, -1)
        if known is None:
            values = cells[np.unravel_index(side.active.argmax(), side.active.shape)].astype(np.float64)
            known = values, np.isfinite(values) & (np.abs(values) >= _NAN_FROM), 0
        values, holds, count = known
        if len(values) == cells.shape[-1]:
            holds[holds] = (cells[..., holds][side.active] == values[holds]).all(axis=0)
            self._constants[side.name] = values, holds, count + len(cells)

    def _constant_columns(self) -> Faults:
        for name, (values, holds, count) in self._constants.items():
            if count > 1 and holds.any():
                columns = (f"{column} (always {values[column]:g})" for column in np.flatnonzero(holds))
                yield Fault("constant-column", name, f"These columns never change: {listed(columns)}.")
