"""Which examples go to training and which to test, in one split or in folds.

Containers, saved data and `convert` all ask here, so a seed means the same examples for each. Classes and groups count
in the order of their first examples, so it does not matter what they are called or how they are numbered.
"""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias, TypeVar, overload

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.draws import draw_counts, draw_each
from dl4j_dataset._containers.java_names import Split
from dl4j_dataset.errors import DataError, OptionError, ShapeError

T = TypeVar("T")
ReadClasses: TypeAlias = Callable[[], Iterable[Array]]  # the class of each example, in pieces of any size

CHUNK = 1 << 18  # examples that are decided at once


def training_count(train: float, length: int) -> int:
    """A fraction is rounded down, but not to 0, as in Java."""
    if isinstance(train, (float, np.floating)):
        if not 0 < train < 1:
            raise OptionError(f"the training fraction must lie between 0 and 1, not {train}")
        count = max(1, int(train * length))
    else:
        count = checks.integer("train", train)
    if not 0 < count < length:
        raise DataError(f"cannot train on {count:,} of {length:,} examples: each side of a split needs at least one")
    return count


def training_side(
    length: int,
    count: int,
    generator: np.random.Generator | None,
    classes: ReadClasses | None = None,
    groups: Any = None,
) -> Iterator[Array] | None:
    """Whether each example is among the `count` that train, in chunks. None means that the first ones do.

    With `classes` each class keeps its share, and with `groups` each group stays on one side.
    """
    if classes is not None and groups is not None:
        raise OptionError("a split can be stratified or by group, not both")
    if groups is not None:
        return in_chunks([grouped(groups, length, count, generator)])
    if classes is not None:
        return _stratified(classes, count, generator)
    return None if generator is None else _at_random(length, count, generator)


def in_chunks(arrays: Iterable[Array]) -> Iterator[Array]:
    """Cuts at every CHUNK, so that a seed gives the same split however the data is cut into files."""
    waiting: list[Array] = []
    count = 0
    for array in arrays:
        waiting.append(array)
        count += len(array)
        if count >= CHUNK:
            joined = np.concatenate(waiting) if len(waiting) > 1 else array
            whole = count - count % CHUNK
            yield from (joined[start : start + CHUNK] for start in range(0, whole, CHUNK))
            waiting, count = [joined[whole:]], count - whole
    if count:
        yield np.concatenate(waiting)


def _at_random(length: int, count: int, generator: np.random.Generator) -> Iterator[Array]:
    for start in range(0, length, CHUNK):
        chosen = np.zeros(min(CHUNK, length - start), bool)
        taken = int(draw_counts(generator, np.array([count, length - start - count]), len(chosen))[0])
        chosen[generator.choice(len(chosen), taken, replace=False, shuffle=False)] = True
        count -= taken
        yield chosen


def _stratified(classes: ReadClasses, count: int, generator: np.random.Generator | None) -> Iterator[Array]:
    """Random examples of each class, or else its first ones. The classes are read twice, and never held."""
    numbering = _ClassNumbering(classes())
    unseen = np.array(numbering.sizes)
    wanted = np.array(_quotas(numbering.sizes, count, generator))
    for chunk in in_chunks(classes()):
        codes = numbering.codes(chunk)
        sizes = np.bincount(codes, minlength=len(unseen))
        if generator is None:
            taken, order = np.minimum(wanted, sizes), np.arange(len(codes))
        else:
            taken, order = draw_each(generator, wanted, unseen - wanted, sizes), generator.permutation(len(codes))
        by_class = order[np.argsort(codes[order], kind="stable")]
        rank = np.arange(len(codes)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        chosen = np.empty(len(codes), bool)
        chosen[by_class] = rank < np.repeat(taken, sizes)
        wanted -= taken
        unseen -= sizes
        yield chosen


class _ClassNumbering:
    """Numbers the classes from 0 in the order of their first examples, and counts the examples of each."""

    def __init__(self, classes: Iterable[Array]) -> None:
        sizes: Counter[int] = Counter()
        for chunk in in_chunks(classes):
            ids, firsts, counts = np.unique(chunk, return_index=True, return_counts=True)
            order = np.argsort(firsts)
            sizes.update(dict(zip(ids[order].tolist(), counts[order].tolist(), strict=True)))
        self.sizes = list(sizes.values())
        ids = np.array(list(sizes))
        self._sorted_ids = np.sort(ids)
        self._codes = np.argsort(ids).astype(np.min_scalar_type(len(ids)))

    def codes(self, classes: Array) -> Array:
        return self._codes[self._sorted_ids.searchsorted(classes)]


def _quotas(sizes: Sequence[int], count: int, generator: np.random.Generator | None) -> list[int]:
    """How many of `count` places each class gets, in proportion to its size. A generator draws the ties."""
    total = sum(sizes)
    shares = [divmod(size * count, total) for size in sizes]
    # The places left by rounding down go first to classes that would be missing from training.
    claims = [(share > 0, -remainder) for share, remainder in shares]
    order = range(len(sizes)) if generator is None else generator.permutation(len(sizes)).tolist()
    places = count - sum(share for share, _ in shares)
    lucky = set(sorted(order, key=claims.__getitem__)[:places])
    return [share + (index in lucky) for index, (share, _) in enumerate(shares)]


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
        raise OptionError("folds can be stratified or by group, not both")
    if not 2 <= checks.integer("the number of folds", count) <= length:
        raise DataError(f"cannot make {count:,} folds of {length:,} examples: it takes 2 or more, each with an example")
    if groups is not None:
        return _grouped_folds(_group_numbers(groups, length, generator), count)
    kind = np.min_scalar_type(count)
    sizes = [length]
    if classes is not None:
        numbering = _ClassNumbering([classes])
        sizes = numbering.sizes
        classes = np.concatenate([numbering.codes(chunk) for chunk in in_chunks([classes])])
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
