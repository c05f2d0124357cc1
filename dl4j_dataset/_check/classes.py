"""Rules about how many labels each class has, in a whole split."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from dl4j_dataset._base.wording import counted, listed, quoted
from dl4j_dataset._check.batch import CheckedBatch, Side
from dl4j_dataset._check.findings import Fault, Faults
from dl4j_dataset._containers.classes import is_one_named_class

FEWEST_TELLING = 8  # fewer examples can be of one class by chance
_IMBALANCE = 10  # times as many labels in one class as in another
_FEWEST_IN_MAJORITY = 50  # with fewer, a rare class is rare by chance


@dataclass
class _Labels:
    """One array of labels, over all batches."""

    width: int
    names: Sequence[str]
    counts: Counter[int] = field(default_factory=Counter)
    examples: int = 0

    @property
    def present(self) -> dict[int, int]:
        if is_one_named_class(self.width, self.names, self.counts.keys()):
            return {0: self.counts[1]}
        return dict(sorted(self.counts.items()))

    def title(self, index: int) -> str:
        return quoted(self.names[index]) if index < len(self.names) else str(index)


class ClassCounts:
    def __init__(self) -> None:
        self._arrays: dict[str, _Labels | None] = {}  # None for labels that are not classes

    def add(self, piece: CheckedBatch) -> None:
        names = piece.record.label_names or ()
        for side in piece.labels:
            if self._arrays.get(side.name, True) is None:
                continue
            counts = None if any(side.array is other.array for other in piece.features) else _count(side, names)
            if counts is None:
                self._arrays[side.name] = None
            else:
                width = side.channels_first.shape[1] if side.array.ndim > 1 else 1
                self.add_counts(side.name, width, names, counts, len(side.array))

    def add_counts(self, name: str, width: int, names: Sequence[str], counts: Mapping[int, int], examples: int) -> None:
        labels = self._arrays.setdefault(name, _Labels(width, names))
        if labels is None or labels.width != width or (names and labels.names and list(names) != list(labels.names)):
            self._arrays[name] = None  # batches that disagree have rules of their own
            return
        labels.names = labels.names or names
        labels.counts.update(counts)
        labels.examples += examples

    def faults(self, training: ClassCounts | None) -> Faults:
        """`training` is given if this is a test split, which may have any shares."""
        for name, labels in self._arrays.items():
            if labels is None or not labels.counts:
                continue
            if training is None:
                yield from _one_class(name, labels)
                yield from _imbalance(name, labels)
            elif (known := training._arrays.get(name)) and known.counts:
                yield from _unseen(name, labels, known)


def _count(side: Side, names: Sequence[str]) -> dict[int, int] | None:
    """One-hot labels are classes, and so is one column of ids: of 0 and 1, unless names or a model allow more."""
    labels = side.channels_first if side.array.ndim > 1 else side.array[:, None]
    if labels.ndim > 3:
        return None
    if labels.shape[1] > 1:
        if not side.is_one_hot and side.extremes != (0, 0):
            return None
        counts = np.count_nonzero((labels != 0) & side.active[:, None], axis=(0, *range(2, labels.ndim)))
        found = np.flatnonzero(counts)
        return dict(zip(found.tolist(), counts[found].tolist(), strict=True))
    if side.use.loss == "other":
        return None
    active = side.active
    if side.mask is not None and side.mask.shape == side.array.shape:
        active = side.mask.reshape(active.shape) != 0
    ids = labels[:, 0][active].astype(np.float64)
    limit = (side.use.outputs if side.use.loss == "sparse" else None) or max(len(names), 2)
    if not np.all((ids >= 0) & (ids < min(limit, 2**31)) & (ids == np.floor(ids))):
        return None
    found, counts = np.unique(ids.astype(np.intp), return_counts=True)
    return dict(zip(found.tolist(), counts.tolist(), strict=True))


def _one_class(name: str, labels: _Labels) -> Faults:
    if len(labels.present) != 1:
        return
    (index,) = labels.present
    if len(labels.names) == 1 and index == 0 and labels.examples > 1:
        yield Fault("one-class", name, f"There is only one class, {labels.title(index)}.")
    elif labels.examples >= FEWEST_TELLING:
        yield Fault("one-class", name, f"All {labels.examples:,} examples have the class {labels.title(index)}.")


def _imbalance(name: str, labels: _Labels) -> Faults:
    counts = labels.present
    common, rare = max(counts, key=counts.__getitem__), min(counts, key=counts.__getitem__)
    total = sum(counts.values())
    # Where each step has a label, as in text, rare classes are the rule. Only one that swamps all others counts there.
    others = total - counts[common] if total > labels.examples else counts[rare]
    if len(counts) > 1 and counts[common] >= max(_IMBALANCE * others, _FEWEST_IN_MAJORITY):
        problem = (
            f"The class {labels.title(common)} has {counts[common]:,} of {total:,} labels, "
            f"and the class {labels.title(rare)} has {counts[rare]:,}."
        )
        yield Fault("class-imbalance", name, problem)


def _unseen(name: str, labels: _Labels, training: _Labels) -> Faults:
    by_name = bool(labels.names and training.names)
    if not by_name and labels.width != training.width:
        return

    def key(side: _Labels, index: int) -> str | int:
        return side.names[index] if by_name and index < len(side.names) else index

    known = {key(training, index) for index in training.present}
    if unseen := {index: count for index, count in labels.present.items() if key(labels, index) not in known}:
        which = f"the class{'es' if len(unseen) > 1 else ''} {listed(map(labels.title, unseen))}"
        problem = f"It has {counted(sum(unseen.values()), 'label')} of {which}, and the training data has none."
        yield Fault("unseen-class", name, problem)
