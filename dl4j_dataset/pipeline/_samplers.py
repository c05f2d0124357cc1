"""Samplers: which rows of a random-access source are read, and in what order."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dl4j_dataset._base import checks
from dl4j_dataset.pipeline import _conventions
from dl4j_dataset.pipeline._chunks import Array, Indices
from dl4j_dataset.pipeline._printing import Printed
from dl4j_dataset.pipeline._settings import settings


class Sampler(Printed):
    """Subclass this and define `__iter__`, which gives the indices of one epoch.

    `dataset_size` is set beforehand, and `reset` is called between epochs. `num_samples` keeps the first indices,
    and without it so does a `__len__`. A `__getitem__` can take the place of `__iter__`.
    """

    dataset_size = 0
    num_samples: int | None = None
    _added_child: Sampler | None = None

    def __init__(self, num_samples: int | None = None) -> None:
        self.num_samples = _conventions.sample_count(num_samples)

    def __iter__(self) -> Iterator[int]:
        if hasattr(self, "__getitem__"):
            return _by_place(self)
        raise NotImplementedError(f"{type(self).__name__} must define __iter__ to be iterated")

    def add_child(self, sampler: Sampler) -> None:
        """Have this sampler pick among the rows that `sampler` gives, and not among all."""
        if not isinstance(sampler, Sampler):
            raise checks.wrong_type("sampler", "a Sampler", sampler)
        if self._added_child is not None:
            raise RuntimeError("this sampler has a child already: add the new one to get_child()")
        if any(each is self for each in with_children(sampler)):
            raise ValueError("a sampler cannot pick among its own rows")
        self._added_child = sampler
        settings.sampler_edits += 1

    def get_child(self) -> Sampler | None:
        """What `add_child` was given."""
        return self._added_child

    def get_num_samples(self) -> int | None:
        """The least `num_samples` of this sampler and its children, if any has one."""
        return min(filter(None, (each.num_samples for each in with_children(self))), default=None)

    def reset(self) -> None:
        """Called between epochs."""


def with_children(sampler: Sampler | None) -> list[Sampler]:
    """The innermost first."""
    return [] if sampler is None else [*with_children(sampler._added_child), sampler]


def _by_place(indices: Any) -> Iterator[Any]:
    """The items of what can only be indexed: as many as its length, or without one until an IndexError."""
    if isinstance(indices, Sized):
        yield from (indices[place] for place in range(len(indices)))  # type: ignore[index]
        return
    with suppress(IndexError):
        yield from (indices[place] for place in itertools.count())


@dataclass(frozen=True)
class Population:
    """What a built-in sampler chooses from in one epoch."""

    size: int
    classes: Callable[[str], Array]  # the values of a column
    generator: np.random.Generator
    shared_generator: Callable[[int], np.random.Generator]


class BuiltInSampler(Sampler):
    """Knows its count beforehand, and gives a whole epoch's order at once."""

    _shuffles = False
    _repeats = True  # may give an index twice

    def _count(self, size: int, classes: Callable[[str], Array]) -> int:
        return self._at_most(size)

    def _order(self, population: Population) -> Indices:
        raise NotImplementedError

    def _at_most(self, count: int) -> int:
        return min(count, self.num_samples or count)


class SequentialSampler(BuiltInSampler):
    """Rows in order, from `start_index`."""

    _repeats = False

    def __init__(self, start_index: int | None = None, num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        self.start_index = 0 if start_index is None else checks.integer("start_index", start_index)

    def _count(self, size: int, classes: Callable[[str], Array]) -> int:
        if not 0 <= self.start_index < max(size, 1):
            raise RuntimeError(f"start_index is {self.start_index}, but the source has the rows 0 to {size - 1}")
        return self._at_most(size - self.start_index)

    def _order(self, population: Population) -> Indices:
        return range(self.start_index, self.start_index + self._count(population.size, population.classes))


class RandomSampler(BuiltInSampler):
    """Rows at random, anew each epoch; never more than the source has."""

    _shuffles = True

    def __init__(self, replacement: bool = False, num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        self.replacement = self._repeats = checks.switch("replacement", replacement)

    def _order(self, population: Population) -> Indices:
        return population.generator.choice(population.size, self._at_most(population.size), self.replacement)


class SubsetSampler(BuiltInSampler):
    """The given rows, in the given order."""

    def __init__(self, indices: Iterable[int], num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        if not (isinstance(indices, np.ndarray) and indices.ndim == 1 and indices.dtype.kind in "iu"):
            given = checks.iterable("indices", "an iterable of ints", indices)
            indices = [checks.integer("each index of a sampler", index, -(2**63), 2**63 - 1) for index in given]
        self.indices = np.array(indices, np.int64)

    def _count(self, size: int, classes: Callable[[str], Array]) -> int:
        return self._at_most(len(self.indices))

    def _order(self, population: Population) -> Indices:
        check_indices(self.indices, population.size)
        order = population.generator.permutation(self.indices) if self._shuffles else self.indices
        return order[: self.num_samples]


class SubsetRandomSampler(SubsetSampler):
    """The given rows, shuffled anew each epoch. `num_samples` draws from all of them."""

    _shuffles = True


class WeightedRandomSampler(BuiltInSampler):
    """Rows at random, in proportion to their weights. Rows past the last weight are never drawn."""

    _shuffles = True

    def __init__(self, weights: ArrayLike, num_samples: int | None = None, replacement: bool = True) -> None:
        super().__init__(num_samples)
        self.weights = [checks.number("each weight", weight) for weight in _conventions.a_list("weights", weights)]
        self.replacement = self._repeats = checks.switch("replacement", replacement)

    def _order(self, population: Population) -> Indices:
        weights, count = np.array(self.weights, float), self._at_most(population.size)
        if weights.min() < 0 or not weights.any():
            raise RuntimeError("weights must not be negative, and one must be positive")
        if len(weights) > population.size:
            raise RuntimeError(f"there are {len(weights)} weights for {population.size} rows")
        weights /= weights.max()
        if self.replacement:
            return population.generator.choice(len(weights), count, p=weights / weights.sum())
        if count > len(weights):
            raise RuntimeError(f"{count} rows cannot be drawn without replacement from {len(weights)} weights")
        with np.errstate(divide="ignore"):  # a race in which zero weights come last
            return np.argsort(population.generator.exponential(size=len(weights)) / weights, kind="stable")[:count]


class DistributedSampler(BuiltInSampler):
    """Every `num_shards`-th row of an order that all shards share, wrapping round so that shards are equally long.

    With `offset` of 0 or more nothing wraps round, and place i of the order goes to shard `(i + offset) % num_shards`.
    """

    _repeats = False

    def __init__(
        self, num_shards: int, shard_id: int, shuffle: bool = True, num_samples: int | None = None, offset: int = -1
    ) -> None:
        super().__init__(num_samples)
        self.num_shards = checks.integer("num_shards", num_shards, 1)
        self.shard_id = checks.integer("shard_id", shard_id)
        self.shuffle = self._shuffles = checks.switch("shuffle", shuffle)
        self.offset = checks.integer("offset", offset)
        self._seed = settings.seed  # as of now: processes often go on to set a seed of their own

    def _places(self, size: int, wrap: bool) -> range:
        if not 0 <= self.shard_id < self.num_shards:
            raise RuntimeError(f"shard_id must be from 0 to {self.num_shards - 1}, not {self.shard_id}")
        first = (self.shard_id - max(self.offset, 0)) % self.num_shards
        return range(first, size + -size % self.num_shards * wrap, self.num_shards)[: self.num_samples]

    def _count(self, size: int, classes: Callable[[str], Array]) -> int:
        return len(self._places(size, self.offset < 0))

    def _order(self, population: Population) -> Indices:
        places = self._places(population.size, self.offset < 0)
        size = population.size or 1  # the remainders are taken first, since NumPy turns huge integers into floats
        order: Array = (places.start % size + places.step % size * np.arange(len(places))) % size
        return population.shared_generator(self._seed).permutation(population.size)[order] if self.shuffle else order


class PKSampler(BuiltInSampler):
    """`num_val` rows of each class, classes ascending unless shuffled. A small class repeats its rows.

    It serves MNIST, CIFAR and `ImageFolderDataset`.
    """

    def __init__(
        self,
        num_val: int,
        num_class: int | None = None,
        shuffle: bool = False,
        class_column: str = "label",
        num_samples: int | None = None,
    ) -> None:
        super().__init__(num_samples)
        if num_class is not None:
            raise NotImplementedError("num_class is not supported, here or in MindSpore: every class is sampled")
        self.num_val = checks.integer("num_val", num_val, 1)
        self.shuffle = self._shuffles = checks.switch("shuffle", shuffle)
        if not isinstance(class_column, str):
            raise checks.wrong_type("class_column", "a str", class_column)
        self.class_column = class_column

    def _count(self, size: int, classes: Callable[[str], Array]) -> int:
        return self._at_most(self.num_val * len(np.unique(classes(self.class_column))))

    def _order(self, population: Population) -> Indices:
        classes = population.classes(self.class_column)
        mix: Any = population.generator.permutation if self.shuffle else np.asarray
        groups = [np.resize(mix(np.flatnonzero(classes == label)), self.num_val) for label in mix(np.unique(classes))]
        return np.array(groups, np.int64).ravel()[: self.num_samples]


def is_built_in(sampler: Sampler) -> bool:
    return isinstance(sampler, BuiltInSampler) and type(sampler).__iter__ is Sampler.__iter__


def check_indices(indices: Array, size: int) -> None:
    if indices.dtype.kind not in "iu" and indices.size:
        raise RuntimeError(f"the sampler must give integers, not {indices.dtype}")
    outside = indices[(indices < 0) | (indices >= size)]
    if outside.size:
        raise RuntimeError(f"the sampler asks for row {outside[0]}, but the source has the rows 0 to {size - 1}")


class IterableSampler(Sampler):
    """Any iterable of indices, iterated once for each epoch."""

    def __init__(self, indices: Iterable[Any], num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        self._indices = indices

    def __iter__(self) -> Iterator[Any]:
        if _conventions.is_one_shot(self._indices):
            raise TypeError("a generator or other iterator would be empty from the second epoch: pass list(sampler)")
        return iter(self._indices) if isinstance(self._indices, Iterable) else _by_place(self._indices)


def index_limit(sampler: Sampler) -> int | None:
    """How many of the indices of a user's sampler count: `num_samples`, or else as many as its `__len__` says."""
    if count := _conventions.sample_count(sampler.num_samples):
        return count
    given = sampler._indices if isinstance(sampler, IterableSampler) else sampler
    try:
        return (len(given) or None) if isinstance(given, Sized) else None
    except (TypeError, NotImplementedError):  # how a wrapper says that what it wraps has no length
        return None


def choose_sampler(
    sampler: object, shuffle: bool | None, num_samples: int | None, num_shards: int | None, shard_id: int | None
) -> Sampler:
    """The one sampler that a dataset's arguments amount to."""
    if shuffle is not None:
        shuffle = checks.switch("shuffle", shuffle)
    count = _conventions.sample_count(num_samples)
    if sampler is not None:
        sampler = checks.iterable("sampler", "a Sampler or an iterable of indices", sampler)
        if hasattr(sampler, "__array__") and np.asarray(sampler).dtype == bool:
            raise TypeError("sampler must hold indices, not booleans: for a mask, pass np.flatnonzero(mask)")
        if shuffle is not None or num_shards is not None or shard_id is not None:
            raise ValueError("a sampler gives its own order: leave out shuffle, num_shards and shard_id")
        if not isinstance(sampler, Sampler):
            listed = isinstance(sampler, (list, tuple, np.ndarray))
            return SubsetSampler(sampler, count) if listed else IterableSampler(sampler, count)
        if num_samples is not None:
            raise ValueError("give num_samples to the sampler, not beside it")
        return sampler
    if num_shards is None and shard_id is None:
        return SequentialSampler(0, count) if shuffle is False else RandomSampler(False, count)
    if num_shards is None or shard_id is None:
        raise ValueError("num_shards and shard_id go together: give both or neither")
    checks.integer("shard_id", shard_id, 0, checks.integer("num_shards", num_shards, 1) - 1)
    return DistributedSampler(num_shards, shard_id, shuffle is not False, count)
