"""Steps that choose among one dataset's rows by position: skip, take, shuffle, split and repeat."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from dl4j_dataset.pipeline._chunks import (
    Array,
    Chunk,
    Indices,
    chunks_of,
    kept_rows_of,
    numbered,
    picked,
    selected,
    window,
)
from dl4j_dataset.pipeline._keys import Keys
from dl4j_dataset.pipeline._nodes.base import BULK, ENDLESS, Blocks, Node, Run, Want
from dl4j_dataset.pipeline._printing import call
from dl4j_dataset.pipeline._workers.pool import Numbered

T = TypeVar("T")
MIXING_BUFFER = 10_000  # rows, where a stream has to be shuffled and the user names no buffer


class Reordered(Node):
    """Over an indexed child, only an order of indices. Over a stream, each subclass has its own way."""

    @property
    def indexed(self) -> bool:
        return self.child.indexed

    def _order(self, run: Run) -> Indices:
        raise NotImplementedError

    def _streamed(self, run: Run, want: Want) -> Iterator[Chunk]:
        raise NotImplementedError

    def _run_below(self, run: Run) -> Run:
        return run

    def bytes_per_row(self) -> int | None:
        return self.child.bytes_per_row()

    def read(self, run: Run, blocks: Blocks, size: int) -> Numbered:
        order = self._order(run)
        return self.child.read(self._run_below(run), ((rows, picked(order, at)) for rows, at in blocks), size)

    def chunks(self, run: Run, want: Want) -> Iterator[Chunk]:
        return super().chunks(run, want) if self.indexed else self._streamed(run, want)


class Slice(Reordered):
    def __init__(self, child: Node, start: int, stop: int | None) -> None:
        super().__init__(child)
        self._start, self._stop = start, stop

    def calls(self) -> list[str]:
        return [call("skip", self._start) if self._start else call("take", self._stop or -1)]

    def length(self, run: Run | None = None) -> float | None:
        length = self.child.length(run if self._stop is None else None)  # a sampler may be endless
        return None if length is None else max(min(length, self._stop or ENDLESS) - self._start, 0)

    def _order(self, run: Run) -> Indices:
        return range(self.child.known_length())[self._start : self._stop]

    def _streamed(self, run: Run, want: Want) -> Iterator[Chunk]:
        stops = [
            stop for stop in (self._stop, None if want.stop is None else self._start + want.stop) if stop is not None
        ]
        return self.child.chunks(run, Want(want.size, self._start + want.start, min(stops, default=None)))


class Shuffle(Reordered):
    shuffles = True

    def __init__(self, child: Node, buffer_size: int) -> None:
        super().__init__(child)
        self._buffer_size = buffer_size

    def calls(self) -> list[str]:
        return [call("shuffle", self._buffer_size)]

    def length(self, run: Run | None = None) -> float | None:
        return self.child.length(run)

    def _order(self, run: Run) -> Indices:
        length, generator = self.known_length(), run.order.generator(self)
        if self._buffer_size >= length:
            return generator.permutation(length)
        return np.fromiter(through_buffer(range(length), self._buffer_size, generator), np.int64, length)

    def _streamed(self, run: Run, want: Want) -> Iterator[Chunk]:
        rows = kept_rows_of(self.child.chunks(run, Want(want.size)))
        mixed = through_buffer(rows, self._buffer_size, run.order.generator(self))
        return chunks_of(itertools.islice(mixed, want.start, want.stop), want.size)


def through_buffer(items: Iterable[T], size: int, generator: np.random.Generator) -> Iterator[T]:
    """Each item takes the place of a random one in the buffer, so none comes more than `size - 1` places early."""
    items = iter(items)
    buffer = list(itertools.islice(items, size))
    if len(buffer) == size:
        places = itertools.chain.from_iterable(generator.integers(size, size=1024).tolist() for _ in itertools.count())
        for item, place in zip(items, places, strict=False):
            yield buffer[place]
            buffer[place] = item
    for place in generator.permutation(len(buffer)).tolist():
        yield buffer[place]


class Division(Node):
    """What the parts of one split share: an order of the child's rows that never changes."""

    def __init__(self, child: Node, seed: int, randomize: bool) -> None:
        super().__init__(child)
        steps = self.walk()
        self._seed = seed
        self._pinned_orders: dict[object, list[Any]] = {}
        self.randomize = randomize
        self.input_shuffles = any(step.shuffles for step in steps)
        self._pins_draws = any(step.depends_on_values for step in steps)
        self.size = child.count(self.pinned(Run(self.keys, self.keys)))
        self.places: Indices = self.keys.generator(self).permutation(self.size) if randomize else range(self.size)

    @property
    def keys(self) -> Keys:
        """Not kept, since they refer to this node, and that cycle would keep the source of a dropped pipeline."""
        return Keys(self._seed, True, 0, self.walk(), pinned_orders=self._pinned_orders)

    def pinned(self, run: Run) -> Run:
        keys = self.keys
        return replace(run, order=keys, draws=keys if self._pins_draws else run.draws, lap=0)

    def require_size(self, size: float | None) -> None:
        if size not in (None, self.size):
            raise RuntimeError(f"split divided {self.size} rows, but its input now has {size}: the parts could overlap")


class SplitSide(Reordered):
    """The same rows in every epoch; in a new order each time, if the input was shuffled."""

    def __init__(self, division: Division, start: int, stop: int) -> None:
        super().__init__(division.child)
        self.shuffles = division.input_shuffles
        self._division = division
        self._places = division.places[start:stop]

    def calls(self) -> list[str]:
        return [f"split(...)  # {len(self._places):,} of {self._division.size:,} rows"]

    def length(self, run: Run | None = None) -> int:
        return len(self._places)

    def _run_below(self, run: Run) -> Run:
        self._division.require_size(self.child.length())
        return self._division.pinned(run)

    def _order(self, run: Run) -> Indices:
        if self.shuffles:
            return picked(self._places, run.order.generator(self).permutation(len(self._places)))
        return self._places

    def _streamed(self, run: Run, want: Want) -> Iterator[Chunk]:
        rows = kept_rows_of(self._members(run))
        if self.shuffles:
            rows = through_buffer(rows, MIXING_BUFFER, run.order.generator(self))
        elif self._division.randomize:
            rows = through_buffer(rows, MIXING_BUFFER, self._division.keys.generator(self._division, 1))
        return chunks_of(itertools.islice(rows, want.start, want.stop), want.size)

    def _members(self, run: Run) -> Iterator[Chunk]:
        is_member: Array = np.zeros(self._division.size, bool)
        is_member[self._places] = True
        count = 0
        # One chunk size for all parts, so that a seeded source takes the very same course for each.
        for places, chunk in numbered(self.child.chunks(self._run_below(run), Want(BULK))):
            count = places.stop
            if count > len(is_member):
                break
            yield selected(chunk, np.flatnonzero(is_member[places.start : count]))
        self._division.require_size(count)


class Repeat(Node):
    def __init__(self, child: Node, count: int | None) -> None:
        super().__init__(child)
        self._count = count
        self.repeat_count = count or -1

    def calls(self) -> list[str]:
        return [call("repeat", self._count) if self._count else "repeat()"]

    def length(self, run: Run | None = None) -> float | None:
        length = self.child.length(run)
        if self._count is None:
            return 0 if length == 0 else ENDLESS
        return None if length is None else length * self._count

    def chunks(self, run: Run, want: Want) -> Iterator[Chunk]:
        length = self.child.length()
        if length == 0:
            return iter(())
        if length is None or length == ENDLESS:
            return window(self._turns(run, want._replace(start=0), 0), want.start, None)
        first = want.start // int(length)
        return self._turns(run, want.after(first * int(length)), first)

    def _turns(self, run: Run, want: Want, first: int) -> Iterator[Chunk]:
        for turn in itertools.count(first) if self._count is None else range(first, self._count):
            count = want.start
            for chunk in self.child.chunks(run.repeated(turn), want):
                count += len(chunk[0])
                yield chunk
            want = want.after(count)
            if want.stop == 0:
                return
            if not count and self._count is None:
                raise RuntimeError(f"repeat() cannot go on for ever: pass {turn} over its input gave no rows")
