"""Batches of sequences of like length, from more examples than memory holds.

Each block of the input is divided into bands of like length, which wait in the spool without their padding. Laid end to
end from short to long, the bands are cut into batches. These can come in any order, since each takes the next examples
of its band.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.base import C
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.lengths import Lengths, bands_of, batch_starts
from dl4j_dataset._containers.merge import merge
from dl4j_dataset._containers.selection import checked_batch_size, select
from dl4j_dataset._io.remote import Place
from dl4j_dataset._store import shuffle
from dl4j_dataset._store.shuffle import Run, dealt_together
from dl4j_dataset._store.spool import Spool, Spooled, blocks, weight_of
from dl4j_dataset._store.template import Template


def batches_by_length(
    datasets: C | Iterable[C], size: int, generator: np.random.Generator | None, layout: Layout, near: Place | None
) -> Iterator[C]:
    """Each is cut to its longest sequence. They run from short to long, or with a generator come in random order."""
    size = checked_batch_size(size)
    with Spool(near, memory=shuffle.BLOCK_BYTES) as spool:
        bands, kind = _Bands(spool, generator, layout), None
        for block in blocks(datasets, shuffle.BLOCK_BYTES, Template(layout)):
            kind = type(block)
            bands.add(block._record)
            del block
        for record in bands.batches(size):
            assert kind
            yield kind._of(record)


class _Bands:
    """The examples so far, by the band of their length."""

    def __init__(self, spool: Spool, generator: np.random.Generator | None, layout: Layout) -> None:
        self._spool, self._generator = spool, generator
        self._layout: Layout = layout
        self._spooled: dict[int, list[Spooled]] = defaultdict(list)
        self._weights: dict[int, int] = defaultdict(int)

    def add(self, block: Record[Array]) -> None:
        lengths = Lengths(block, self._layout)
        bands = bands_of(lengths.of_examples(), are_mixed=self._generator is not None)
        order = np.arange(len(bands)) if self._generator is None else self._generator.permutation(len(bands))
        order = order[np.argsort(bands[order], kind="stable")]
        for members in np.split(order, np.flatnonzero(np.diff(bands[order])) + 1):
            band, record = int(bands[members[0]]), select(lengths.cut(members), members, len(bands))
            self._spooled[band].append(self._spool.put_examples(record, len(members)))
            self._weights[band] = max(self._weights[band], weight_of(record))

    def batches(self, size: int) -> Iterator[Record[Array]]:
        runs = list(map(self._run, sorted(self._spooled)))
        edges = np.cumsum([0, *(run.length for run in runs)])
        total = int(edges[-1])
        for start in batch_starts(total, size, self._generator):
            stop = min(start + size, total)
            parts: list[tuple[Record[Array], int]] = []
            for band in range(edges.searchsorted(start, "right") - 1, edges.searchsorted(stop)):
                parts += runs[band].take(int(min(stop, edges[band + 1]) - max(start, edges[band])))
            records, counts = zip(*parts, strict=True)
            record = records[0] if len(parts) == 1 else merge(records, counts, self._layout)
            yield Lengths(record, self._layout).cut()

    def _run(self, band: int) -> Run:
        """All of a band's examples, mixed across the blocks if they are to be."""
        if self._generator is None:
            return Run(self._spool, self._spooled[band])
        runs = [Run(self._spool, [spooled]) for spooled in self._spooled[band]]
        step = max(1, shuffle.BLOCK_BYTES // self._weights[band])
        return dealt_together(runs, 1, self._spool, step, self._generator, self._layout)[0]
