"""Samplers at work."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from dl4j_dataset.errors import warn
from dl4j_dataset.pipeline._chunks import Array, Chunk, Indices, groups_of, picked, values_of
from dl4j_dataset.pipeline._draws import Draws, Loan, with_own_globals
from dl4j_dataset.pipeline._keys import Keys
from dl4j_dataset.pipeline._nodes.base import BULK, Blocks, Node, Run, Want
from dl4j_dataset.pipeline._nodes.batches import stack_columns
from dl4j_dataset.pipeline._nodes.tables import TableNode
from dl4j_dataset.pipeline._printing import call
from dl4j_dataset.pipeline._rows import Collector, Unusable, failure
from dl4j_dataset.pipeline._samplers import (
    BuiltInSampler,
    DistributedSampler,
    IterableSampler,
    PKSampler,
    Population,
    Sampler,
    check_indices,
    index_limit,
    is_built_in,
    with_children,
)
from dl4j_dataset.pipeline._settings import settings
from dl4j_dataset.pipeline._workers.job import Workers
from dl4j_dataset.pipeline._workers.pool import Numbered


class Sampled(Node):
    """A child read through samplers, each picking places in the output of the one before."""

    def __init__(self, child: Node, sampler: Sampler | None = None) -> None:
        super().__init__(child)
        self._given: list[Sampler] = []
        self._last_pass = (0, 0)
        if sampler is not None:
            self._append(sampler, replace=False)

    def add(self, sampler: Sampler, *, replace: bool) -> None:
        if self.child.indexed:
            self._append(sampler, replace)
            settings.sampler_edits += 1
        else:
            warn("the sampler is ignored: a stream has no random access. Use skip, take or shuffle(buffer_size)")

    def _append(self, sampler: Sampler, replace: bool) -> None:
        before = self._given
        if replace and before:
            before = [*before[:-1], *with_children(before[-1])[-2:-1]]  # its child stays
        self._unfolded([*before, sampler])
        self._given = [*before, sampler]

    @property
    def _samplers(self) -> list[Sampler]:
        """The innermost first. A sampler may be given a child at any time."""
        return self._unfolded(self._given)

    def _unfolded(self, given: list[Sampler]) -> list[Sampler]:
        samplers = [each for sampler in given for each in with_children(sampler)]
        for level, sampler in enumerate(samplers):
            if isinstance(sampler, PKSampler) and not (isinstance(self.child, TableNode) and self.child.has_classes):
                raise ValueError("PKSampler needs every label beforehand, as MnistDataset has: give a list of indices")
            if isinstance(sampler, PKSampler) and level:
                raise ValueError("PKSampler must see the whole source: give it to use_sampler, not add_sampler")
        return samplers

    @property
    def shuffles(self) -> bool:  # type: ignore[override]
        return any(getattr(each, "_shuffles", False) for each in self._samplers)

    @property
    def shards(self) -> bool:  # type: ignore[override]
        return any(isinstance(each, DistributedSampler) for each in self._samplers)

    def calls(self) -> list[str]:
        return [call("add_sampler" if level else "use_sampler", each) for level, each in enumerate(self._samplers)]

    @property
    def indexed(self) -> bool:
        return self.child.indexed and all(map(is_built_in, self._samplers))

    def length(self, run: Run | None = None) -> float | None:
        if not self._samplers:
            return self.child.length(run)
        if not self.indexed:
            return None if run is None else sum(len(indices) for _, indices in self._blocks(run, Want(BULK)))
        size = self.child.known_length()
        for sampler in cast(list[BuiltInSampler], self._samplers):
            size = sampler._count(size, self._classes)
        return size

    def bytes_per_row(self) -> int | None:
        return self.child.bytes_per_row()

    def read(self, run: Run, blocks: Blocks, size: int) -> Numbered:
        order = self.order(run.order, run.loan)
        repeats = any(cast(BuiltInSampler, sampler)._repeats for sampler in self._samplers)
        blocks = ((places if repeats and rows is None else rows, picked(order, places)) for rows, places in blocks)
        return self.child.read(run, blocks, size)

    def chunks(self, run: Run, want: Want) -> Iterator[Chunk]:
        if not self._samplers:
            return self.child.chunks(run, want)
        if self.indexed:
            return super().chunks(run, want)
        return (chunk for _, chunk in self.child.read(run, self._blocks(run, want), want.size))

    def padded_chunks(self, run: Run, want: Want) -> Iterator[Chunk]:
        return self.chunks(run, want) if self._samplers else self.child.padded_chunks(run, want)

    def order(self, keys: Keys, loan: Loan) -> Indices:
        """The child's indices for one pass."""
        order: Indices = range(self.child.known_length())
        for level, sampler in enumerate(self._samplers):
            if is_built_in(sampler):
                population = Population(len(order), self._classes, keys.generator(self, level), keys.shared_generator)
                places = cast(BuiltInSampler, sampler)._order(population)
            else:
                places = np.array(list(self._asked(keys, loan, level, len(order))))
                check_indices(places, len(order))
            order = picked(order, places) if level and len(places) else places
        return order

    def _classes(self, column: str) -> Array:
        return cast(TableNode, self.child).classes(column)

    def _blocks(self, run: Run, want: Want) -> Blocks:
        """A user's sampler may be endless, so when it is the only one, it is asked no further than needed."""
        keys, loan, alone = run.order, run.loan, len(self._samplers) == 1
        order = self._asked(keys, loan, 0, self.child.known_length()) if alone else self.order(keys, loan)
        indices = itertools.islice(order, want.start, want.stop)
        first = want.start
        for block in groups_of(indices, want.size):
            yield range(first, first + len(block)), block
            first += len(block)

    def _asked(self, keys: Keys, loan: Loan, level: int, size: int) -> Iterator[Any]:
        sampler = self._samplers[level]
        indices = each_index(self._started(sampler, keys, size), keys, loan, keys.key(self, level))
        if keys.pinned_orders is None:
            return indices
        if (self, level) not in keys.pinned_orders:
            keys.pinned_orders[self, level] = list(indices)
        return iter(keys.pinned_orders[self, level])

    def _started(self, sampler: Sampler, keys: Keys, size: int) -> Iterator[Any]:
        this_pass = (keys.epoch, sum(keys.repeats))
        if this_pass != self._last_pass:
            for _ in range(max(keys.epoch - self._last_pass[0], 1)):  # several times when resuming at a later epoch
                for each in self._samplers:
                    each.reset()
            self._last_pass = this_pass
        sampler.dataset_size = size
        yield from itertools.islice(iter(sampler), index_limit(sampler))


def each_index(indices: Iterator[Any], keys: Keys, loan: Loan, key: int) -> Iterator[Any]:
    """What a user's sampler gives, with its draws seeded and its failures reported."""
    if keys.seeded:
        indices = itertools.chain.from_iterable(with_own_globals(groups_of(indices, BULK), key, lambda: loan))
    try:
        yield from indices
    except Exception as error:
        raise failure("the sampler failed", error) from error


@dataclass(frozen=True)
class _Collate:
    function: Callable[..., Any]
    width: int

    @property
    def code(self) -> Sequence[object]:
        return [self.function]

    def __call__(self, rows: Indices, chunk: Chunk, draws: Draws) -> Chunk:
        collector = Collector(self.width)
        try:
            collector.extend([self.function(*(column[0] for column in chunk))])
        except Exception as error:
            raise failure(f"collate_fn failed on batch {rows[0]}", error) from error
        return collector.chunk()


class BatchSampled(Node):
    """One batch for each list of indices."""

    batch_size = -1

    def __init__(self, child: TableNode, batch_sampler: Iterable[Any], collate: Callable[..., Any] | None) -> None:
        super().__init__(child)
        self._sampler = batch_sampler
        self._collate = None if collate is None else _Collate(collate, len(child.names()))

    def calls(self) -> list[str]:
        return []  # the source prints it

    def label_names(self, column: str) -> Sequence[str] | None:
        return None if self._collate else super().label_names(column)

    def length(self, run: Run | None = None) -> int | None:
        if isinstance(self._sampler, Sized):
            return len(self._sampler)
        return None if run is None else sum(1 for _ in self._blocks(run))

    def chunks(self, run: Run, want: Want) -> Iterator[Chunk]:
        groups = self.child.read(run, itertools.islice(self._blocks(run), want.start, want.stop), BULK)
        if self._collate is None:
            names = self.names()
            return (stack_columns(chunk, names, {}, number) for number, (_, chunk) in enumerate(groups, want.start))
        tasks: Numbered = (
            (range(number, number + 1), [[values_of(column)] for column in chunk])
            for number, (_, chunk) in enumerate(groups, want.start)
        )
        return (chunk for _, chunk in run.work(self, self._collate, tasks, Workers(), 1))

    def _blocks(self, run: Run) -> Blocks:
        def lists() -> Iterator[list[Any]]:
            sampler, count = IterableSampler(self._sampler), 0
            batches, length = iter(sampler), index_limit(sampler)
            for indices in itertools.islice(batches, length):
                count += 1
                yield list(indices)
            if length is not None and count < length:
                raise Unusable(f"its __len__ says {length} batches, but it gave {count}")

        first = 0
        for indices in each_index(lists(), run.order, run.loan, run.order.key(self)):
            if not indices:
                raise RuntimeError("batch_sampler gave an empty list of indices")
            yield range(first, first + len(indices)), indices
            first += len(indices)
