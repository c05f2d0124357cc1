"""Value ranges, class counts and sequence lengths, gathered piece by piece."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.classes import classes_of_cells, is_one_named_class
from dl4j_dataset._containers.layout import Layout, is_channels_last
from dl4j_dataset._containers.lengths import Padding
from dl4j_dataset._containers.masks import real_steps
from dl4j_dataset._containers.vocabulary import NO_CLASS
from dl4j_dataset.errors import DataError

_MOST_CLASS_IDS = 1000  # one column with larger whole numbers is a count or a price, most likely


class Range:
    def __init__(self) -> None:
        self._ends: list[Any] = []
        self._nan = self._infinite = 0

    def add(self, values: Array) -> Range:
        if values.dtype.kind == "f" and not (finite := np.isfinite(values)).all():
            nan = int(np.isnan(values).sum())
            self._nan += nan
            self._infinite += values.size - int(finite.sum()) - nan
            values = values[finite]
        if values.size:
            ends = [*self._ends, values.min().item(), values.max().item()]
            self._ends = [min(ends), max(ends)]
        return self

    def include(self, other: Range) -> None:
        ends = [*self._ends, *other._ends]
        self._ends = [min(ends), max(ends)] if ends else []
        self._nan, self._infinite = self._nan + other._nan, self._infinite + other._infinite

    def facts(self) -> dict[str, Any]:
        lowest, highest = self._ends or (None, None)
        return {"min": lowest, "max": highest, "nan": self._nan, "infinite": self._infinite}


class Tally:
    """By the name of each array. Ranges cover the whole array, padding included; the rest minds the masks."""

    def __init__(self, layout: Layout) -> None:
        self._layout: Layout = layout
        self._ranges: dict[str, Range] = defaultdict(Range)
        self._lengths: dict[str, Counter[int]] = defaultdict(Counter)
        self._classes: dict[str, Counter[int] | None] = {}  # None for labels that are not classes
        self._widths: dict[str, int] = {}
        self.padding = Padding()

    def add(self, record: Record[Array]) -> None:
        for name, part in record.named():
            self._ranges[name].add(part)
        for name, array, _, mask in record.masked():
            if array is not None and array.ndim == 3:
                self._lengths[name].update(_counts(real_steps(array, mask, self._layout, name).sum(axis=1)))
        self.padding.add(record, self._layout)
        self.add_classes(record)

    def add_classes(self, record: Record[Array]) -> None:
        for name, array, _, mask in record.masked():
            if array is not None and name.startswith("labels") and self._classes.get(name, True) is not None:
                is_features = any(array is features for features in record.features)
                self._widths[name] = array.shape[-1 if is_channels_last(self._layout) else 1] if array.ndim > 1 else 1
                most_ids = max(_MOST_CLASS_IDS, len(record.label_names or ()))
                self._count(name, None if is_features else self._class_counts(array, mask, most_ids))

    def include(self, other: Tally) -> None:
        for name, found in other._ranges.items():
            self._ranges[name].include(found)
        for name, lengths in other._lengths.items():
            self._lengths[name].update(lengths)
        for name, counts in other._classes.items():
            self._count(name, counts)
        self._widths |= other._widths
        self.padding.include(other.padding)

    def _count(self, name: str, counts: Counter[int] | None) -> None:
        known = self._classes.setdefault(name, Counter())
        if known is None or counts is None:
            self._classes[name] = None
        else:
            known.update(counts)

    def facts(self, name: str, label_names: Sequence[str] | None) -> dict[str, Any]:
        facts = self._ranges[name].facts()
        if lengths := self._lengths.get(name):
            mean = sum(length * count for length, count in lengths.items()) / lengths.total()
            facts["steps"] = {"min": min(lengths), "mean": mean, "max": max(lengths)}
        if classes := self.classes(name, label_names):
            facts["classes"] = classes
        return facts

    def classes(self, name: str, label_names: Sequence[str] | None) -> list[dict[str, Any]]:
        counts = self._classes.get(name)
        if not counts:
            return []
        if is_one_named_class(self._widths[name], label_names, counts.keys()):
            counts = Counter({0: counts[1]})
        names = dict(enumerate(label_names or ()))
        ids = sorted(counts.keys() | names.keys())
        return [{"id": index, "name": names.get(index), "count": counts[index]} for index in ids]

    def _class_counts(self, labels: Array, mask: Array | None, most_ids: int) -> Counter[int] | None:
        axis = labels.ndim - 1 if is_channels_last(self._layout) else 1
        if labels.ndim == 0 or not labels.size:
            return Counter()
        one_hot = labels.ndim > 1 and labels.shape[axis] > 1
        if one_hot and not (np.all((labels == 0) | (labels == 1)) and labels.sum(axis).max() <= 1):
            return None
        try:
            cells = classes_of_cells(labels, mask, self._layout)
        except DataError:
            return None
        return _counts(cells[cells != NO_CLASS]) if one_hot or cells.max() < most_ids else None


def _counts(values: Array) -> Counter[int]:
    found, counts = np.unique(values, return_counts=True)
    return Counter(dict(zip(found.tolist(), counts.tolist(), strict=True)))
