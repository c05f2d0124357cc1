"""The sides of a split, at one bit for each example."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers import splits
from dl4j_dataset._store.rows import Rows

_LINE = 256  # bits for which one running count is kept

Subset: TypeAlias = "Span | Scattered | Repeated"


class Span:
    """Examples that lie side by side."""

    def __init__(self, start: int, stop: int) -> None:
        self._start, self._stop = start, stop

    def __len__(self) -> int:
        return self._stop - self._start

    def positions(self, rows: Rows) -> Rows:
        """Where these examples of the subset are in the whole."""
        if isinstance(rows, range):
            return range(rows.start + self._start, rows.stop + self._start)
        return rows + self._start

    def count_before(self, position: int) -> int:
        return min(max(position - self._start, 0), len(self))


class Scattered:
    """Any of the examples, in their order."""

    def __init__(self, chunks: Iterable[Array]) -> None:
        """From whether each example belongs, in chunks of splits.CHUNK and then a remainder."""
        lines, counts = [], [np.zeros(1, np.intp)]
        for chunk in chunks:
            flags = np.pad(chunk, (0, -len(chunk) % _LINE)).reshape(-1, _LINE)
            lines.append(np.packbits(flags, axis=1))
            counts.append(flags.sum(axis=1))
        self._lines = np.concatenate(lines)
        self._before = np.cumsum(np.concatenate(counts))

    def __len__(self) -> int:
        return int(self._before[-1])

    def others(self, length: int) -> Scattered:
        step = splits.CHUNK // _LINE
        return Scattered(
            np.unpackbits(self._lines[first : first + step])[: length - first * _LINE] == 0
            for first in range(0, len(self._lines), step)
        )

    def positions(self, rows: Rows) -> Rows:
        if isinstance(rows, range):
            first = int(self._before.searchsorted(rows.start, "right")) - 1
            members = np.flatnonzero(np.unpackbits(self._lines[first : self._before.searchsorted(rows.stop)]))
            return members[rows.start - self._before[first] :][: len(rows)] + first * _LINE
        line_of = self._before.searchsorted(rows, "right") - 1
        lines, place_of = np.unique(line_of, return_inverse=True)
        sizes = self._before[lines + 1] - self._before[lines]
        members = np.flatnonzero(np.unpackbits(self._lines[lines]))
        found: Array = members[(np.cumsum(sizes) - sizes)[place_of] + rows - self._before[line_of]]
        return line_of * _LINE + found % _LINE  # type: ignore[no-any-return]

    def count_before(self, position: int) -> int:
        line, rest = divmod(position, _LINE)
        return int(self._before[line]) + int(np.unpackbits(self._lines[line : line + 1])[:rest].sum())


class Repeated:
    """Each example any number of times, in their order."""

    def __init__(self, times: Array) -> None:
        """From how often each example is taken."""
        self._before = np.append(0, np.cumsum(times))

    def __len__(self) -> int:
        return int(self._before[-1])

    def positions(self, rows: Rows) -> Rows:
        ranks = np.arange(rows.start, rows.stop) if isinstance(rows, range) else rows
        return self._before.searchsorted(ranks, "right") - 1

    def count_before(self, position: int) -> int:
        return int(self._before[position])


def picks_between(subsets: Sequence[Subset], start: int, stop: int) -> slice | Array | None:
    """Which of the examples from `start` to `stop` remain, counted from `start`. Each subset is of the one before."""
    first, last = start, stop
    for subset in subsets:
        first, last = subset.count_before(first), subset.count_before(last)
    if first == last:
        return None
    rows: Rows = range(first, last)
    for subset in reversed(subsets):
        rows = subset.positions(rows)
    return slice(rows.start - start, rows.stop - start) if isinstance(rows, range) else rows - start


def sides(length: int, count: int, trains: Iterable[Array] | None) -> tuple[Subset, Subset]:
    """The two sides of what `splits.training_side` chose."""
    if trains is None:
        return Span(0, count), Span(count, length)
    chosen = Scattered(trains)
    return chosen, chosen.others(length)


def where(chosen: Array) -> Scattered:
    return Scattered(splits.in_chunks([chosen]))
