"""The batches of saved data, as often as they are iterated."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np

from dl4j_dataset._containers import DataSet
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.saved import LaidOut
from dl4j_dataset._containers.selection import checked_batch_size


class _Batchable(Protocol):
    _layout: Layout

    def __len__(self) -> int: ...
    def __getitem__(self, index: Any) -> Any: ...
    def _in_order(self, size: int, stop: int) -> Iterator[Any]: ...


class Batches(LaidOut):
    """What `SavedData.batches` returns. Each iteration is an epoch."""

    def __init__(
        self, data: _Batchable, size: int, generator: np.random.Generator | None, drop_remainder: bool
    ) -> None:
        self._data = data
        self._layout = data._layout
        self._size = checked_batch_size(size)
        self._generator = generator
        self._stop = len(data) - len(data) % self._size if drop_remainder else len(data)

    def __len__(self) -> int:
        return -(-self._stop // self._size)

    def __iter__(self) -> Iterator[DataSet | Any]:
        if self._generator is None:
            return self._data._in_order(self._size, self._stop)
        order = np.arange(len(self._data), dtype=np.min_scalar_type(len(self._data)))
        self._generator.shuffle(order)
        return (self._data[order[start : start + self._size]] for start in range(0, self._stop, self._size))
