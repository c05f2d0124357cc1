"""A uniform shuffle of more examples than memory holds.

Blocks are shuffled one by one into a temporary file. They are then dealt together, the next example coming from each
block with a chance in proportion to what it has left. That makes every order of the whole equally likely.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.base import C
from dl4j_dataset._containers.draws import draw_counts
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.merge import merge
from dl4j_dataset._containers.saved import LaidOut, layout_of
from dl4j_dataset._containers.selection import checked_batch_size, select
from dl4j_dataset._containers.streams import rebatch
from dl4j_dataset._io.remote import Place
from dl4j_dataset._store.spool import Spool, Spooled, blocks, weight_of
from dl4j_dataset._store.template import Template

BLOCK_BYTES = 32 << 20
MOST_RUNS = 1024  # dealt together at once; with more, each read would be too short


def shuffle(
    datasets: C | Iterable[C],
    batch_size: int | None = None,
    *,
    seed: int | np.random.Generator | None = None,
    layout: Layout | None = None,
    near: Place | None = None,
) -> Iterator[C]:
    """All the examples in a uniformly random order, in bounded memory. The input is read once, and so is the result.

    Without `batch_size` they come in large pieces. Past 32 MB they wait in a temporary file, which lies beside the
    path `near` or else in the system's temporary folder. `layout` is "NCW", or that given to `open`.
    """
    size = None if batch_size is None else checked_batch_size(batch_size)
    template = Template(layout_of(datasets, layout))
    pieces = _shuffled(datasets, np.random.default_rng(seed), template, near)
    batches = pieces if size is None else rebatch(pieces, size, template.layout)
    return _Shuffled(batches, template)


class _Shuffled(LaidOut, Iterator[C]):
    """Unlike a generator, it can tell its layout to whatever saves it."""

    def __init__(self, batches: Iterator[C], template: Template) -> None:
        self._batches: Iterator[C] = batches
        self._template = template
        self._layout = template.layout

    def __next__(self) -> C:
        batch = next(self._batches)
        return batch._of(self._template.without_spare_padding(batch._record))


def _shuffled(
    datasets: C | Iterable[C], generator: np.random.Generator, template: Template, near: Place | None
) -> Iterator[C]:
    shuffled = map(lambda block: block.shuffled(generator), blocks(datasets, BLOCK_BYTES, template))  # noqa: C417
    start = deque(block for _, block in zip(range(2), shuffled, strict=False))
    if len(start) < 2:
        yield from start
        return
    kind = type(start[0])
    with Spool(near, memory=0) as spool:
        runs, weight = [], 1
        for block in chain((start.popleft() for _ in range(2)), shuffled):
            runs.append(Run(spool, [spool.put_examples(block._record, len(block))]))
            weight = max(weight, weight_of(block._record))
            del block
        step = max(1, BLOCK_BYTES // weight)
        runs = dealt_together(runs, MOST_RUNS, spool, step, generator, template.layout)
        for record, _ in _deal(runs, step, generator, template.layout):
            yield kind._of(record)


class Run:
    """Shuffled examples, which are taken from the front."""

    def __init__(self, spool: Spool, spooled: list[Spooled]) -> None:
        self.length = sum(block.length for block in spooled)
        self._spool = spool
        self._blocks = deque(spooled)
        self._taken = 0  # of the first block

    def take(self, count: int) -> Iterator[tuple[Record[Array], int]]:
        while count:
            block, start = self._blocks[0], self._taken
            stop = min(start + count, block.length)
            yield self._spool.get_examples(block, slice(start, stop)), stop - start
            count, self._taken = count - (stop - start), stop % block.length
            if stop == block.length:
                self._blocks.popleft()


def dealt_together(
    runs: list[Run], most: int, spool: Spool, step: int, generator: np.random.Generator, layout: Layout
) -> list[Run]:
    """The same examples in `most` runs or fewer. `step` of them fit in memory."""
    while len(runs) > most:
        groups = (runs[first : first + MOST_RUNS] for first in range(0, len(runs), MOST_RUNS))
        runs = [
            Run(spool, [spool.put_examples(*dealt) for dealt in _deal(group, step, generator, layout)])
            for group in groups
        ]
    return runs


def _deal(
    runs: list[Run], step: int, generator: np.random.Generator, layout: Layout
) -> Iterator[tuple[Record[Array], int]]:
    left = np.array([run.length for run in runs])
    while size := min(step, int(left.sum())):
        counts = draw_counts(generator, left, size)
        left -= counts
        taken = [part for run, count in zip(runs, counts.tolist(), strict=True) for part in run.take(count)]
        merged = merge([record for record, _ in taken], [length for _, length in taken], layout)
        del taken
        merged = select(merged, generator.permutation(size), size)
        yield merged, size
