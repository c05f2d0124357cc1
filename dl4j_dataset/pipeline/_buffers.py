"""Memory for batches that is used again once nobody holds them.

An allocator hands large blocks of varying size back to the system, and every page of the next one is then a page fault.
"""

from __future__ import annotations

import weakref
from collections import deque

import numpy as np

from dl4j_dataset.pipeline._chunks import Array

_SMALLEST = 64 << 10  # bytes; allocators keep smaller blocks themselves
_MOST_SPARE = 2


class Buffers:
    """For one column of one pass, with which the spare memory goes."""

    def __init__(self) -> None:
        self._spare: deque[Array] = deque(maxlen=_MOST_SPARE)

    def empty(self, size: int) -> Array:
        """So many arbitrary bytes. Every array that is made over them keeps them from being handed out again."""
        if size < _SMALLEST:
            return np.empty(size, np.uint8)
        memory = self._spare.pop() if self._spare else None
        if memory is None or not size <= len(memory) <= 2 * size:
            memory = np.empty(size + size // 8, np.uint8)
        # Through a memoryview, since NumPy would otherwise tie views to `memory` itself and not to `lent`.
        lent = np.frombuffer(memory.data, np.uint8, size)
        weakref.finalize(lent, _give_back, weakref.ref(self), memory)
        return lent


def _give_back(owner: weakref.ref[Buffers], memory: Array) -> None:
    if (buffers := owner()) is not None:
        buffers._spare.append(memory)
