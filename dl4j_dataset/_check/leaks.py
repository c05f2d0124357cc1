"""Finds the test examples that also occur in training, from eight bytes for each training example."""

from __future__ import annotations

import numpy as np

from dl4j_dataset._check.batch import CheckedBatch, Side
from dl4j_dataset._check.findings import Fault, Faults, where
from dl4j_dataset._codec.types import Array


class Leaks:
    def __init__(self) -> None:
        self._prints = bytearray()
        self._sorted: Array | None = None

    def remember(self, piece: CheckedBatch) -> None:
        self._prints += _fingerprints(piece).tobytes()

    def faults(self, piece: CheckedBatch) -> Faults:
        if self._sorted is None:
            self._sorted = np.frombuffer(self._prints, np.uint64)
            self._sorted.sort()
        if len(self._sorted):
            prints = _fingerprints(piece)
            if (seen := self._sorted.take(np.searchsorted(self._sorted, prints), mode="clip") == prints).any():
                yield Fault(
                    "test-leak", piece.features[0].name, "The training data has the same features.", where(seen)
                )


def _fingerprints(piece: CheckedBatch) -> Array:
    """One number for each example, whatever its type, its layout and the amount of padding after it."""
    if len({len(side.array) for side in piece.features}) != 1:
        return np.empty(0, np.uint64)
    prints = np.zeros(len(piece.features[0].array), np.uint64)
    for side in piece.features:
        prints = _mixed(prints) + _fingerprints_of(side)
    return prints


def _fingerprints_of(side: Side) -> Array:
    values = np.add(side.channels_first, 0.0, dtype=np.float64)  # the addition makes -0 into 0
    lengths = np.uint64(side.steps or 0)
    if side.real is not None:
        values = np.where(side.real[:, None] if values.ndim == 3 else side.real, values, 0.0)
        lengths = side.real.sum(axis=1, dtype=np.uint64)
    keys = np.ones((1,) * values.ndim, np.uint64)
    axes: tuple[Array, ...] = np.indices(values.shape[1:], np.uint64, sparse=True)
    for positions in axes:
        keys = _mixed(_mixed(keys) + positions)
    cells = _mixed(_mixed(values.view(np.uint64)) * (keys | np.uint64(1)))  # a zero adds nothing
    return np.asarray(cells.sum(axis=tuple(range(1, cells.ndim)), dtype=np.uint64) + lengths)


def _mixed(bits: Array) -> Array:
    """One-to-one, with every bit of the result depending on many. Zero stays zero."""
    mixed: Array = bits ^ (bits >> np.uint64(32))
    mixed *= np.uint64(0x9E37_79B9_7F4A_7C15)
    mixed ^= mixed >> np.uint64(29)
    return mixed
