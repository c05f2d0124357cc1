"""Sources that can only be read from the start: iterables, callables and generators."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np

from dl4j_dataset.errors import warn
from dl4j_dataset.pipeline._buffers import Buffers
from dl4j_dataset.pipeline._chunks import Chunk, copy_of, numbered, window
from dl4j_dataset.pipeline._draws import Loan, with_own_globals
from dl4j_dataset.pipeline._nodes.base import Run, SourceNode, Want
from dl4j_dataset.pipeline._rows import Collector, check_types, failure

REPLAY_LIMIT = 128 << 20  # bytes of a generator's rows that are kept for later passes


@dataclass
class _Consumer:
    """Who reads a pass. A pass over a generator goes from one reader to the next."""

    size: int  # of a chunk
    loan: Loan


class Stream(SourceNode):
    """An iterable, or a function that returns one, started anew for each pass."""

    def __init__(self, source: Any, names: list[str], types: list[str | None] | None) -> None:
        super().__init__(names)
        self._source, self._types = source, types
        self._passes = 0
        self._had_rows = False

    def length(self, run: Run | None = None) -> int | None:
        return len(self._source) if isinstance(self._source, Sized) else None

    def chunks(self, run: Run, want: Want) -> Iterator[Chunk]:
        chunks = self._pass(self._key(run), _Consumer(want.size, run.loan), want.stop)
        return window(chunks, want.start, want.stop)

    def padded_chunks(self, run: Run, want: Want) -> Iterator[Chunk]:
        chunks = self._pass(self._key(run), _Consumer(want.size, run.loan), want.stop, pads=True)
        return window(chunks, want.start, want.stop)

    def _key(self, run: Run) -> int | None:
        """What the source's own draws are seeded with, if they are."""
        return run.order.key(self) if run.order.seeded else None

    def _pass(self, key: int | None, reader: _Consumer, stop: int | None, pads: bool = False) -> Iterator[Chunk]:
        chunks = self._read(reader, stop, pads)
        if key is not None:
            chunks = with_own_globals(chunks, key, lambda: reader.loan)
        for rows, chunk in numbered(chunks):
            if self._types is not None:
                check_types(chunk, self._names, self._types, rows)
            yield chunk

    def _read(self, reader: _Consumer, stop: int | None, pads: bool) -> Iterator[Chunk]:
        try:
            items = iter(self._source if isinstance(self._source, Iterable) else self._source())
        except Exception as error:
            raise failure("row 0 of the source", error) from error
        self._passes = this_pass = self._passes + 1
        shared, length, count = items is self._source, self.length(), 0
        items = itertools.islice(items, stop)  # also stays ended once it has ended
        buffers = [Buffers() for _ in self._names] if pads else []
        while True:
            if shared and self._passes != this_pass:
                raise RuntimeError(
                    "the source is its own iterator, and another reader has started it again: "
                    "pass a function that makes a new one, as in lambda: MySource()"
                )
            collector, problem = Collector(len(self._names), buffers, self._names), None
            try:
                collector.extend(itertools.islice(items, reader.size))
            except Exception as error:
                problem = error
            count += collector.count
            if length is not None and (count > length or (count < length and not (collector.count or problem))):
                raise RuntimeError(f"the source's __len__ says {length} rows, but it gave {count}")
            if collector.count:
                self._had_rows = True
                yield collector.chunk()
            if problem:
                raise failure(f"row {count} of the source", problem) from problem
            if not collector.count:
                break
        if self._had_rows and not count:
            warn("the source gave rows before and gives none now. If it can be read only once, pass lambda: make_it()")


class Replayed(Stream):
    """An iterator that can be read only once. Its rows are kept for later passes, up to a limit."""

    def __init__(self, source: Iterator[Any], names: list[str], types: list[str | None] | None) -> None:
        super().__init__(source, names, types)
        self._live: Iterator[Chunk] | None = None
        self._kept: list[Chunk] | None = []
        self._taken = self._bytes = 0  # of chunks from the iterator
        self._front = _Consumer(1, Loan())
        self._problem: BaseException | None = None

    def chunks(self, run: Run, want: Want) -> Iterator[Chunk]:
        return window(self._replay(run, want.size), want.start, want.stop)

    padded_chunks = chunks  # the rows are kept for any reader

    def _replay(self, run: Run, size: int) -> Iterator[Chunk]:
        for place in itertools.count():
            if place < self._taken:
                if self._kept is None:
                    raise RuntimeError(
                        f"the source is a generator or iterator with more than {REPLAY_LIMIT >> 20} MB of rows, too "
                        "many to keep for a second pass. Pass a function that makes it, as in lambda: my_generator()"
                    )
                yield copy_of(self._kept[place])
            elif chunk := self._next(run, size):
                yield chunk
            else:
                return

    def _next(self, run: Run, size: int) -> Chunk | None:
        if self._problem is not None:  # a generator that raised would now seem to have ended
            raise RuntimeError(f"the source stopped in an earlier pass: {self._problem!r}") from self._problem
        self._front.size, self._front.loan = size, run.loan
        if self._live is None:  # a pass of this node's own would be a reference cycle, and keep the rows once dropped
            self._live = Stream(self._source, self._names, self._types)._pass(self._key(run), self._front, None)
        try:
            chunk = next(self._live, None)
        except BaseException as error:
            self._problem = error
            raise
        if chunk is not None:
            self._taken += 1
            if self._kept is not None:
                self._kept.append(copy_of(chunk))
                self._bytes += _size_of(self._kept[-1])
                self._kept = self._kept if self._bytes <= REPLAY_LIMIT else None
        return chunk


def _size_of(value: Any) -> int:
    """Bytes held by a copy, whose arrays own their data."""
    if isinstance(value, np.ndarray) or value is None:
        return sys.getsizeof(value)
    return sys.getsizeof(value) + sum(map(_size_of, value.values() if isinstance(value, dict) else value))
