"""Which examples go to training and which to test, in one split or in folds."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, overload

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.java_names import Split
from dl4j_dataset.errors import DataError, ShapeError

T = TypeVar("T")


def training_count(train: float, length: int) -> int:
    """A fraction is rounded down, but not to 0, as in Java."""
    if isinstance(train, (float, np.floating)):
        if not 0 < train < 1:
            raise ValueError(f"the training fraction must lie between 0 and 1, not {train}")
        count = max(1, int(train * length))
    else:
        count = checks.integer("train", train)
    if not 0 < count < length:
        raise DataError(f"cannot train on {count:,} of {length:,} examples: each side of a split needs at least one")
    return count


def quotas(sizes: Sequence[int], count: int, generator: np.random.Generator | None) -> list[int]:
    """How many of `count` places each class gets, in proportion to its size."""
    total = sum(sizes)
    shares = [divmod(size * count, total) for size in sizes]
    # The places left by rounding down go first to classes that would be missing from training.
    claims = [(share > 0, -remainder) for share, remainder in shares]
    waiting = sorted(range(len(sizes)), key=claims.__getitem__)
    places = count - sum(share for share, _ in shares)
    lucky = set(waiting[:places])
    tied = [index for index in waiting if claims[index] == claims[waiting[places]]]
    # A tie goes to the first classes. Among many small ones that would be a bias, so there it is drawn.
    is_biased = len(tied) > 3 and min(sizes[index] for index in tied) <= max(10, len(tied))
    if generator is not None and is_biased and lucky & {*tied}:
        drawn = generator.choice(tied, len(lucky & {*tied}), replace=False)
        lucky = (lucky - {*tied}) | {*drawn.tolist()}
    return [share + (index in lucky) for index, (share, _) in enumerate(shares)]


def stratified(classes: Array, count: int, generator: np.random.Generator | None) -> Array:
    """True for `count` examples: the first ones of each class, in proportion to its size."""
    _, codes, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    shares = quotas(sizes.tolist(), count, generator)
    by_class = np.argsort(codes, kind="stable")
    rank = np.arange(len(classes)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    chosen = np.empty(len(classes), bool)
    chosen[by_class] = rank < np.repeat(shares, sizes)
    return chosen


def grouped(groups: Any, length: int, count: int, generator: np.random.Generator | None) -> Array:
    """True for whole groups that have as near to `count` examples as the order allows."""
    codes = _group_numbers(groups, length, generator)
    if not codes.any():
        raise DataError("all examples are of one group, so they cannot be split by group")
    last = np.abs(np.cumsum(np.bincount(codes))[:-1] - count).argmin()
    chosen: Array = codes <= last
    return chosen


def fold_numbers(
    length: int, count: int, generator: np.random.Generator | None, classes: Array | None = None, groups: Any = None
) -> Array:
    """The fold that tests each example. With none of the last three, they are those of DL4J's KFoldIterator."""
    if classes is not None and groups is not None:
        raise ValueError("folds can be stratified or by group, not both")
    if not 2 <= checks.integer("the number of folds", count) <= length:
        raise DataError(f"cannot make {count:,} folds of {length:,} examples: it takes 2 or more, each with an example")
    if groups is not None:
        return _grouped_folds(_group_numbers(groups, length, generator), count)
    kind = np.min_scalar_type(count)
    sizes = [length] if classes is None else np.unique(classes, return_counts=True)[1].tolist()
    by_class, dealt = [], 0
    for size in sizes:
        # The remainders are dealt round, so that the folds stay even over all classes too.
        shares = size // count + np.roll(np.arange(count) < size % count, dealt)
        by_class.append(np.repeat(np.arange(count, dtype=kind), shares))
        dealt += size
        if generator is not None:
            generator.shuffle(by_class[-1])
    if classes is None:
        return by_class[0]
    folds = np.empty(length, kind)
    folds[np.argsort(classes, kind="stable")] = np.concatenate(by_class)
    return folds


def _grouped_folds(codes: Array, count: int) -> Array:
    """The largest groups go first, each to the fold that is smallest so far."""
    sizes = np.bincount(codes)
    if len(sizes) < count:
        raise DataError(f"cannot make {count:,} folds of {len(sizes):,} groups: each fold needs a group to test on")
    fold_of, folds = np.empty(len(sizes), np.min_scalar_type(count)), [(0, fold) for fold in range(count)]
    for group in np.argsort(-sizes, kind="stable").tolist():
        size, fold_of[group] = smallest = folds[0]
        heapq.heapreplace(folds, (size + int(sizes[group]), smallest[1]))
    result: Array = fold_of[codes]
    return result


def _group_numbers(groups: Any, length: int, generator: np.random.Generator | None) -> Array:
    """Groups count from 0 in the order of their first examples, or in a random one."""
    if len(groups) != length:
        raise ShapeError(f"groups has {len(groups):,} entries for {length:,} examples")
    seen: dict[Any, int] = {}
    codes = np.fromiter((seen.setdefault(group, len(seen)) for group in groups), np.min_scalar_type(length), length)
    return codes if generator is None else generator.permutation(len(seen)).astype(codes.dtype)[codes]


class Folds(Sequence[Split[T]]):
    """A pair (train, test) for each fold. Each is made only when it is asked for."""

    def __init__(self, numbers: Array, count: int, select: Callable[[Array], T]) -> None:
        self._numbers, self._count, self._select = numbers, count, select

    def __len__(self) -> int:
        return self._count

    @overload
    def __getitem__(self, index: int) -> Split[T]: ...
    @overload
    def __getitem__(self, index: slice) -> list[Split[T]]: ...
    def __getitem__(self, index: int | slice) -> Split[T] | list[Split[T]]:
        if isinstance(index, slice):
            return [self[fold] for fold in range(self._count)[index]]
        tests = self._numbers == range(self._count)[index]
        return Split(self._select(~tests), self._select(tests))
