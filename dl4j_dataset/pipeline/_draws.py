"""Reproducible draws for users' code that calls `random` or `numpy.random`.

Under a seed, the caller's generators are put aside while that code runs, and others are seeded from a key and the row's
number. Seeding takes longer than a simple row does, and most code never draws. So the first rows of each pass are
seeded one by one and watched. If one of them drew, all later rows are seeded one by one too. If none did, later rows
are seeded once for each chunk, and a chunk is then never shared out, so that the number of workers cannot matter.
"""

from __future__ import annotations

import enum
import operator
import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.random.mtrand import get_bit_generator, set_bit_generator

from dl4j_dataset.pipeline._chunks import Chunk, Indices, as_array

T = TypeVar("T")
WATCHED_ROWS = 256


def seed_globals(key: int) -> None:
    random.seed(key)
    np.random.seed(key % 2**32)


def drew_since_seeding(key: int) -> bool:
    """Whether anything was drawn since `seed_globals(key)`. Asking uses up numbers."""
    upcoming = random.random(), np.random.random()
    seed_globals(key)
    return upcoming != (random.random(), np.random.random())


class GlobalState:
    """The global generators as they are now. NumPy's is kept and not copied, so it must be swapped out next."""

    def __init__(self) -> None:
        self._python = random.getstate()
        self._bits = get_bit_generator()
        self._numpy: Any = np.random.get_state(legacy=False)

    def restore(self) -> None:
        random.setstate(self._python)
        set_bit_generator(self._bits)
        if self._numpy["has_gauss"]:  # NumPy draws normal numbers in pairs, and a swap drops the spare one
            np.random.set_state(self._numpy)


class Loan:
    """Lends the global generators to users' code, and gives them back to the caller as they were.

    Saving them is slow. So the steps of a seeded iterator share a `lasting` loan, which it ends before it returns.
    """

    def __init__(self, lasting: bool = False) -> None:
        self._lasting = lasting
        self._callers: GlobalState | None = None
        self._bits: np.random.MT19937 | None = None

    def __enter__(self) -> None:
        """The state of the generators inside is arbitrary, until they are seeded."""
        self._bits = self._bits or np.random.MT19937(0)
        self._callers = self._callers or GlobalState()
        set_bit_generator(self._bits)

    def __exit__(self, *_: object) -> None:
        if not self._lasting:
            self.end()

    def end(self) -> None:
        if self._callers is not None:
            self._callers.restore()
            self._callers = None


def with_own_globals(items: Iterator[T], key: int, loan: Callable[[], Loan]) -> Iterator[T]:
    """Advance an iterator under global generators that are seeded once and that nobody else draws from."""
    state: GlobalState | None = None
    while True:
        with loan():
            if state is None:
                random.seed(key)
                set_bit_generator(np.random.MT19937(key))
            else:
                state.restore()
            try:
                item = next(items)
            except StopIteration:
                return
            state = GlobalState()
        yield item


class Seeding(enum.Enum):
    NONE = enum.auto()
    EACH_CHUNK = enum.auto()
    EACH_ROW = enum.auto()
    WATCHED = enum.auto()  # each row, and a draw is noted


BY_ROW = (Seeding.EACH_ROW, Seeding.WATCHED)


class Draws:
    """The random numbers for one chunk. Whoever seeds must have borrowed the global generators."""

    def __init__(self, key: int, rows: Indices, seeding: Seeding) -> None:
        self._key, self._rows, self._seeding = key, rows, seeding
        self._row_key = key  # of the row that was seeded last
        self._drew = False

    def run(self, job: Callable[[Indices, Chunk, Draws], Chunk], chunk: Chunk) -> tuple[Chunk, bool]:
        """The job's result, and whether it was seen to draw."""
        if self._seeding is not Seeding.NONE:
            self._row_key = self._key + int(self._rows[0])
            seed_globals(self._row_key)
        result = job(self._rows, chunk, self)
        self._end_row()
        return result, self._drew

    def each_row(self, items: Iterable[T]) -> Iterable[T]:
        """A job of several rows takes its items from here, and finishes each before it takes the next."""
        return self._reseeding(items) if self._seeding in BY_ROW else items

    def generators(self) -> Iterator[np.random.Generator]:
        """A new one for each row."""
        return (np.random.default_rng(self._key + int(row)) for row in self._rows)

    def _reseeding(self, items: Iterable[T]) -> Iterator[T]:
        items, key, is_watched = iter(items), self._key, self._seeding is Seeding.WATCHED
        yield next(items)  # `run` has seeded the first row
        for row, item in zip(as_array(self._rows[1:]).tolist(), items, strict=True):
            if is_watched:
                self._end_row()
                self._row_key = key + row
            seed_globals(key + row)
            yield item

    def _end_row(self) -> None:
        if self._seeding is Seeding.WATCHED and not self._drew:
            self._drew = drew_since_seeding(self._row_key)


@dataclass
class Watch:
    """What the first rows of one step's pass have shown."""

    tag: int  # of the pass
    until: int  # the position of the first row that need not be watched
    drew: bool = False


class Watches:
    """The latest watch of each step. An iterator's state holds them, since a resumed pass skips its first rows."""

    def __init__(self, saved: Iterable[Iterable[int]] = ()) -> None:
        entries = (map(operator.index, entry) for entry in saved)
        self._latest = {step: Watch(tag, until, bool(drew)) for step, tag, until, drew in entries}
        self._to_resume = {(step, watch.tag): watch for step, watch in self._latest.items()}

    def start(self, step: int, key: int, position: int) -> Watch:
        tag = key % 2**48  # exact in any reader of JSON
        watch = self._to_resume.pop((step, tag), None) or Watch(tag, position + WATCHED_ROWS)
        self._latest[step] = watch
        return watch

    def saved(self) -> list[list[int]]:
        return [[step, watch.tag, watch.until, int(watch.drew)] for step, watch in sorted(self._latest.items())]
