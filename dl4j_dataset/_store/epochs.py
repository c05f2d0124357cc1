"""The batches of saved data, as often as they are iterated."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers import DataSet
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.lengths import Lengths, bands_of, batch_starts
from dl4j_dataset._containers.saved import LaidOut
from dl4j_dataset._containers.selection import checked_batch_size


class _Batchable(Protocol):
    _layout: Layout

    def __len__(self) -> int: ...
    def __getitem__(self, index: Any) -> Any: ...
    def _in_order(self, size: int, stop: int) -> Iterator[Any]: ...


class Batches(LaidOut):
    """What `SavedData.batches` returns. Each iteration is an epoch. With `lengths`, it batches by them."""

    def __init__(
        self,
        data: _Batchable,
        size: int,
        generator: np.random.Generator | None,
        drop_remainder: bool,
        lengths: Array | None = None,
    ) -> None:
        self._data = data
        self._layout = data._layout
        self._size = checked_batch_size(size)
        self._generator = generator
        self._bands = None if lengths is None else bands_of(lengths, are_mixed=generator is not None)
        self._stop = len(data) - len(data) % self._size if drop_remainder else len(data)

    def __len__(self) -> int:
        return -(-self._stop // self._size)

    def __iter__(self) -> Iterator[DataSet | Any]:
        if self._generator is None and self._bands is None:
            return self._data._in_order(self._size, self._stop)
        order = np.arange(len(self._data), dtype=np.min_scalar_type(len(self._data)))
        if self._generator is not None:
            self._generator.shuffle(order)
        if self._bands is None:
            return (self._data[order[start : start + self._size]] for start in range(0, self._stop, self._size))
        order = order[: self._stop]  # before sorting, or the remainder would always be the longest
        order = order[np.argsort(self._bands[order], kind="stable")]
        starts = batch_starts(self._stop, self._size, self._generator)
        return (self._cut(self._data[order[start : start + self._size]]) for start in starts)

    def _cut(self, batch: Any) -> Any:
        return batch._of(Lengths(batch._record, self._layout).cut())
