"""The shapes and types that batches would have once merged, found without holding them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.layout import Layout, is_channels_last
from dl4j_dataset._containers.merge import merge
from dl4j_dataset.errors import DataError


class Template:
    """One example of zeros that is merged with one of each new form, so the rules are those of `merge`."""

    def __init__(self, layout: Layout) -> None:
        is_channels_last(layout)
        self.layout = layout
        self.lengths_differ = False
        self._example: Record[Array] | None = None
        self._first = ""
        self._seen: set[tuple[Any, ...]] = set()
        self._mask_types: dict[tuple[int, int], np.dtype[Any]] = {}  # of the masks that were given, not made

    @property
    def example(self) -> Record[Array]:
        if self._example is None:
            raise DataError("there are no examples. Was a generator used up?")
        return self._example

    def include(self, record: Record[Array], name: str) -> None:
        """Raises, with the name, if such a batch cannot be merged with the earlier ones."""
        form = (form_of(record), tuple(record.label_names or ()))
        if form in self._seen:
            return
        self._seen.add(form)
        example = replace(record.map(lambda part: np.zeros((1, *part.shape[1:]), part.dtype)), metadata=None)
        for side, masks in enumerate(record.groups[2:]):
            for index, mask in enumerate(masks):
                if mask is not None:
                    self._mask_types[side, index] = np.result_type(mask, self._mask_types.get((side, index), mask))
        if self._example is None:
            self._example, self._first = example, name
            return
        merged = merge([self._example, example], [1, 1], self.layout, [self._first, name].__getitem__)
        self.lengths_differ |= _data_shapes(example) != _data_shapes(self._example)
        features_masks, labels_masks = (
            tuple(
                None if mask is None else np.zeros(mask.shape, self._mask_types.get((side, index), data.dtype))  # type: ignore[union-attr]
                for index, (data, mask) in enumerate(zip(merged.groups[side], merged.groups[side + 2], strict=True))
            )
            for side in (0, 1)
        )
        merged = replace(merged, features_masks=features_masks, labels_masks=labels_masks)
        self._example = merged.map(lambda part: part[:1])

    def fit(self, record: Record[Array], length: int, *, keeps_steps: bool = False) -> Record[Array]:
        """An included batch with the masks and types of the whole and, unless it `keeps_steps`, its lengths."""
        if form_of(record) == form_of(self.example):
            return record
        example = self.without_spare_padding(self.example) if keeps_steps else self.example
        merged = merge([example, replace(record, metadata=None)], [1, length], self.layout)
        return replace(merged.map(lambda part: part[1:]), metadata=record.metadata)

    def without_spare_padding(self, record: Record[Array]) -> Record[Array]:
        """Where merging has padded sequences, cuts the last steps at which every array and mask is zero."""
        if not self.lengths_differ:
            return record
        axis = 1 if is_channels_last(self.layout) else 2
        sequences = [(data, mask) for _, data, _, mask in record.masked() if data is not None and data.ndim == 3]
        kept = dict.fromkeys((data.shape[axis] for data, _ in sequences), 1)  # arrays of one length stay so
        timed = {}
        for data, mask in sequences:
            steps = data.shape[axis]
            if mask is None or mask.shape[axis if mask.ndim == 3 else -1] != steps:
                kept[steps] = steps
                continue
            for part, time in ((data, axis), (mask, axis if mask.ndim == 3 else 1)):
                used = np.flatnonzero(part.any(axis=tuple(other for other in range(part.ndim) if other != time)))
                kept[steps] = max([kept[steps], *(used[-1:] + 1).tolist()])
                timed[id(part)] = time

        def cut(part: Array) -> Array:
            time = timed.get(id(part))
            return part if time is None else part[(slice(None),) * time + (slice(kept[part.shape[time]]),)]

        return record.map(cut)


def form_of(record: Record[Array]) -> tuple[Any, ...]:
    """Equal for batches that differ only in their values and number of examples."""
    parts = [part for group in record.groups for part in group]
    first_place = {id(part): place for place, part in reversed(list(enumerate(parts)))}
    forms = [None if part is None else (part.shape[1:], part.dtype, first_place[id(part)]) for part in parts]
    return len(record.features), *forms


def example_bytes(record: Record[Array]) -> int:
    return max(1, sum(part[:1].nbytes if part.ndim else part.nbytes for _, part in record.named()))


def _data_shapes(record: Record[Array]) -> list[tuple[int, ...]]:
    return [part.shape for part in (*record.features, *record.labels) if part is not None]
