"""The lengths of padded sequences: how much of a batch is padding, and which examples should share a batch."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dl4j_dataset._base.options import refusal
from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.layout import Layout, is_channels_last
from dl4j_dataset._containers.masks import mask_over

_BAND_RATIO = 1.12  # of the longest to the shortest length in a band, whose batches are then about 5% padding
_WORTH_SORTING = 0.2  # the share of all steps that batching by length must save
_FEWEST_BATCHES = 8  # below which the time is not worth a word


class _Sequences(NamedTuple):
    """An array of rank 3, and the mask that has a value for each of its steps, if there is one."""

    array: Array
    mask: Array | None
    steps: int
    ends: Array  # of each example: the position after its last real step


class Lengths:
    """Where the sequences of some examples end, in each of their inputs and outputs."""

    def __init__(self, record: Record[Array], layout: Layout) -> None:
        self._record = record
        self._axis = 1 if is_channels_last(layout) else 2
        self._all = [
            self._measured(array, mask, layout, name)
            for name, array, _, mask in record.masked()
            if array is not None and array.ndim == 3
        ]

    def _measured(self, array: Array, mask: Array | None, layout: Layout, name: str) -> _Sequences:
        steps = array.shape[self._axis]
        over = None if mask is None or steps < 2 else mask_over(mask, array, layout, name)
        if over is None or over.shape[2] != steps:
            return _Sequences(array, None, steps, np.full(len(array), steps))
        real = over[:, 0] != 0 if over.shape[1] == 1 else np.asarray(over.any(axis=1))
        last = steps - 1 - real[:, ::-1].argmax(axis=1)
        return _Sequences(array, mask, steps, np.where(real[np.arange(len(real)), last], last + 1, 0))

    def of_examples(self) -> Array:
        """The steps of each example in all of its arrays, by which examples are sorted."""
        if not self._all:
            raise refusal("by_length", "is for sequences of rank 3, and these examples have none")
        return np.asarray(sum(one.ends for one in self._all))

    def _used(self, picks: Array | slice) -> dict[int, int]:
        """For each number of steps, how many these examples need. Arrays of one length stay so, and thus aligned."""
        used: dict[int, int] = {}
        for one in self._all:
            used[one.steps] = max(used.get(one.steps, 1), int(one.ends[picks].max(initial=0)))
        return used

    def cut(self, picks: Array | slice = slice(None)) -> Record[Array]:
        """Views of all examples, without the last steps that are padding in each of `picks`."""
        used, cuts = self._used(picks), {}
        for one in self._all:
            kept = slice(used[one.steps])
            for part in (one.array, one.mask):
                if part is not None:
                    cuts[id(part)] = (slice(None),) * min(self._axis, part.ndim - 1) + (kept,)
        return self._record.map(lambda part: part[cuts.get(id(part), ...)])

    def stretches(self) -> Iterator[tuple[int, Array]]:
        """Each number of steps, and where the examples end in the arrays that have so many."""
        for steps in dict.fromkeys(one.steps for one in self._all):
            yield steps, np.maximum.reduce([one.ends for one in self._all if one.steps == steps])


def bands_of(lengths: Array, *, are_mixed: bool) -> Array:
    """A number that rises with the length. Examples with the same one may take each other's place in a batch."""
    if not are_mixed:
        return lengths
    return np.asarray(np.log(np.maximum(lengths, 1)) // np.log(_BAND_RATIO), np.intp)


def batch_starts(count: int, size: int, generator: np.random.Generator | None) -> Array:
    """Where each batch starts among examples that are sorted, in the order of training. A short one stays last."""
    starts = np.arange(0, count, size)
    if generator is not None:
        generator.shuffle(starts[: count // size])
    return starts


class Padding:
    """Counts the padding of batches as they go by: the steps after each example's last real one."""

    def __init__(self) -> None:
        self._steps = self._examples = self._batches = 0
        self._lengths: Counter[int] = Counter()

    def add(self, record: Record[Array], layout: Layout, *, starts_batch: bool = True) -> None:
        if any(mask is not None for *_, mask in record.masked()):
            stretches = list(Lengths(record, layout).stretches())
            steps = sum(steps for steps, _ in stretches)
            counts = np.bincount(sum(ends for _, ends in stretches)) if stretches else np.zeros(0)
            lengths = {length: int(counts[length]) for length in counts.nonzero()[0].tolist()}
        else:  # all have every step
            arrays = [array for _, array in record.named() if array.ndim == 3]
            steps = sum({array.shape[1 if is_channels_last(layout) else 2] for array in arrays})
            lengths = {steps: len(arrays[0])} if arrays else {}
        if not lengths:
            return
        self._steps += steps * sum(lengths.values())
        self._examples += sum(lengths.values())
        self._batches += starts_batch
        self._lengths.update(lengths)

    def include(self, other: Padding) -> None:
        self._steps += other._steps
        self._examples += other._examples
        self._batches += other._batches
        self._lengths += other._lengths

    @property
    def share(self) -> float | None:
        """None where there are no sequences."""
        return 1 - self._real_steps / self._steps if self._steps else None

    @property
    def _real_steps(self) -> int:
        return sum(length * count for length, count in self._lengths.items())

    @property
    def share_by_length(self) -> float | None:
        """About what as many batches of like length would have. None unless that saves enough to be worth it."""
        if self._batches < _FEWEST_BATCHES or not self._real_steps:
            return None
        lengths, counts = np.array(sorted(self._lengths.items())).T
        edges = np.linspace(0, self._examples, self._batches + 1).round()
        steps = int(lengths[np.cumsum(counts).searchsorted(edges[1:])] @ np.diff(edges))
        return 1 - self._real_steps / steps if steps <= (1 - _WORTH_SORTING) * self._steps else None
