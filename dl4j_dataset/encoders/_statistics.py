"""Fill values and scales, learnt exactly from a stream of numbers in bounded memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Literal, TypeAlias

import numpy as np

from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.types import Array
from dl4j_dataset.errors import DataError
from dl4j_dataset.normalizers._statistics import Moments, measure

Scale: TypeAlias = Literal["standardize", "minmax"]
Stream: TypeAlias = Callable[[], Iterator[Array]]  # flat arrays without missing values, as often as asked

SCALES = ("standardize", "minmax", None)
_MOST_SORTED = 1 << 22
_SAMPLES = 1 << 14


def moments_of(stream: Stream) -> Moments:
    total = Moments.of_nothing(1)
    for values in stream():
        if np.isinf(values).any():
            fix = f"To count it as missing, pass {option('na', 'inf,-inf')}"
            raise DataError(f"an infinite value would spoil the column's statistics. {fix}")
        total += measure(values, None, "NCW", "the column")
    return total


def with_repeats(moments: Moments, value: float, count: int) -> Moments:
    """As if the value had come `count` more times."""
    one = np.array([float(value)])
    return moments + Moments(np.array([float(count)]), one, one * 0, one, one, True) if count else moments


def center_and_spread(scale: Scale, moments: Moments) -> tuple[float, float]:
    """The same measures as a normalizer's, without DL4J's floor under the spread."""
    if scale == "minmax" and not moments.is_constant[0]:
        return float(moments.lowest[0]), float(moments.highest[0] - moments.lowest[0])
    center, spread = moments.standard
    return float(center[0]), float(spread[0])


def median(stream: Stream, count: int) -> float:
    """Of `count` values. Each pass keeps fewer candidates, until they fit in memory."""
    if count > _MOST_SORTED:
        return _at_rank(stream, count, (count - 1) // 2) / 2 + _at_rank(stream, count, count // 2) / 2
    values = np.concatenate(list(stream()))
    values.partition(count // 2)
    upper = float(values[count // 2])
    return upper if count % 2 else float(values[: count // 2].max()) / 2 + upper / 2


def quartiles(stream: Stream, count: int) -> tuple[float, float, float]:
    """Of `count` values, each between its two neighbours as in NumPy."""
    if count <= _MOST_SORTED:
        lower, middle, upper = np.quantile(np.concatenate(list(stream())), [0.25, 0.5, 0.75]).tolist()
        return lower, middle, upper

    def quartile(which: int) -> float:
        rank, rest = divmod(which * (count - 1), 4)
        below = _at_rank(stream, count, rank)
        return below + (_at_rank(stream, count, rank + 1) - below) * rest / 4 if rest else below

    return quartile(1), quartile(2), quartile(3)


def followed_by(stream: Stream, value: float, count: int) -> Stream:
    """As if the value came `count` more times."""

    def longer() -> Iterator[Array]:
        yield from stream()
        for start in range(0, count, _MOST_SORTED):
            yield np.full(min(_MOST_SORTED, count - start), value)

    return longer


def skewness(stream: Stream, moments: Moments) -> float:
    """It is above 0 where the large values lie further out than the small ones."""
    center, spread = center_and_spread("standardize", moments)
    return sum(float((((values - center) / spread) ** 3).sum()) for values in stream()) / float(moments.count[0])


def _at_rank(stream: Stream, count: int, rank: int) -> float:
    low, high = -np.inf, np.inf

    def candidates() -> Iterator[Array]:
        return (values[(low < values) & (values < high)] for values in stream())

    while count > _MOST_SORTED:
        stride = max(1, count // _SAMPLES)
        sample = np.sort(np.concatenate([values[::stride].copy() for values in candidates()]))
        middle, margin = rank * len(sample) // count, len(sample) // 50
        first, second = sample[max(middle - margin, 0)], sample[min(middle + margin, len(sample) - 1)]
        ends = np.zeros(4, np.int64)  # of the values below, and up to, each of the two
        for values in candidates():
            ends += list(map(np.count_nonzero, (values < first, values <= first, values < second, values <= second)))
        if ends[0] <= rank < ends[1] or ends[2] <= rank < ends[3]:
            return float(first if rank < ends[1] else second)
        if rank < ends[0]:
            high, count = first, int(ends[0])
        elif rank < ends[2]:
            low, high, rank, count = first, second, rank - int(ends[1]), int(ends[2] - ends[1])
        else:
            low, rank, count = second, rank - int(ends[3]), count - int(ends[3])
    return float(np.partition(np.concatenate(list(candidates())), rank)[rank])


def mode(stream: Stream) -> float:
    """The commonest value; of several, the smallest."""
    found = [np.unique(values, return_counts=True) for values in stream()]
    values, places = np.unique(np.concatenate([distinct for distinct, _ in found]), return_inverse=True)
    return float(values[np.bincount(places, np.concatenate([counts for _, counts in found])).argmax()])
