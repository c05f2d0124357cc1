"""Steps with several inputs."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from dl4j_dataset.pipeline._chunks import Chunk, Row, chunks_of, cut, kept_rows_of, recut, rows_of, window
from dl4j_dataset.pipeline._dtypes import type_name
from dl4j_dataset.pipeline._nodes.base import ENDLESS, Node, Run, Want, distinct
from dl4j_dataset.pipeline._nodes.order import MIXING_BUFFER, through_buffer
from dl4j_dataset.pipeline._printing import call
from dl4j_dataset.pipeline._samplers import DistributedSampler, RandomSampler, Sampler
from dl4j_dataset.pipeline._settings import settings


class Zip(Node):
    def names(self) -> list[str]:
        return distinct("zip", [name for child in self.children for name in child.names()])

    def length(self, run: Run | None = None) -> float | None:
        lengths: list[Any] = [child.length() for child in self.children]
        return None if None in lengths else min(lengths)

    def chunks(self, run: Run, want: Want) -> Iterator[Chunk]:
        sides = [recut(child.chunks(run, want), itertools.repeat(want.size)) for child in self.children]
        for chunks in zip(*sides, strict=False):
            count = min(len(chunk[0]) for chunk in chunks)
            yield [column for chunk in chunks for column in cut(chunk, 0, count)]


class Concat(Node):
    """One part after another or, with a sampler, mixed or strided."""

    def __init__(self, *parts: Node) -> None:
        # Flat, so that adding up thousands of datasets does not nest thousands deep.
        flat = [p.children if isinstance(p, Concat) and p._sampler is None else (p,) for p in parts]
        super().__init__(*itertools.chain.from_iterable(flat))
        self._sampler: Sampler | None = None

    def calls(self) -> list[str]:
        return ["concat(...)" if self._sampler is None else f"concat(...).{call('use_sampler', self._sampler)}"]

    def use(self, sampler: Sampler) -> None:
        shuffles = type(sampler) is RandomSampler and not sampler.replacement
        shards = type(sampler) is DistributedSampler and not sampler.shuffle
        if not (shuffles or shards) or sampler.num_samples or sampler.get_child() is not None:
            raise ValueError("a concatenation takes RandomSampler() or DistributedSampler(n, id, shuffle=False)")
        self._sampler, self.shuffles, self.shards = sampler, shuffles, shards
        settings.sampler_edits += 1

    def names(self) -> list[str]:
        names = self.child.names()
        for part in self.children[1:]:
            if part.names() != names:
                raise RuntimeError(f"concat: the columns {names} and {part.names()} differ; use rename or project")
        return names

    def length(self, run: Run | None = None) -> float | None:
        lengths: list[Any] = [child.length(run) for child in self.children]
        total: float | None = ENDLESS if ENDLESS in lengths else None if None in lengths else sum(lengths)
        if isinstance(self._sampler, DistributedSampler) and isinstance(total, int):
            return len(self._sampler._places(total, wrap=False))
        return total

    def chunks(self, run: Run, want: Want) -> Iterator[Chunk]:
        if self._sampler is None:
            return self._in_turn(run, want)
        if isinstance(self._sampler, DistributedSampler):
            first, step = self._sampler._places(0, wrap=False).start, self._sampler.num_shards
            rows: Iterator[Row] = itertools.islice(rows_of(self._in_turn(run, Want(want.size))), first, None, step)
        else:
            rows = self._mixed(run, want.size)
        return chunks_of(itertools.islice(rows, want.start, want.stop), want.size)

    def _in_turn(self, run: Run, want: Want) -> Iterator[Chunk]:
        forms: list[list[str]] = []
        for number, part in enumerate(self.children):
            length = part.length()
            if want.stop == 0:
                return
            if length is not None and length <= want.start:
                want = want.after(int(length))
                continue
            count = 0 if length is None else want.start  # where the part is read from
            for chunk in self._alike(part.chunks(run, want._replace(start=count)), forms):
                yield from window([chunk], max(want.start - count, 0), None)
                count += len(chunk[0])
            if not count:
                raise ValueError(f"concat: part {number} has no rows")
            want = want.after(count)

    def _mixed(self, run: Run, size: int) -> Iterator[Row]:
        forms: list[list[str]] = []
        parts: list[Iterator[Row]] = []
        for number, part in enumerate(self.children):
            generator = run.order.generator(self, number + 1)
            if part.indexed:
                chunks = part.chunks_at(run, Want(size), generator.permutation(part.known_length()))
                parts.append(rows_of(self._alike(chunks, forms)))
            else:
                rows = kept_rows_of(self._alike(part.chunks(run, Want(size)), forms))
                parts.append(through_buffer(rows, MIXING_BUFFER, generator))
        turns = np.repeat(np.arange(len(parts)), [part.count(run) for part in self.children])
        for turn in run.order.generator(self).permutation(turns):
            yield from itertools.islice(parts[turn], 1)
        yield from itertools.chain(*parts)  # a stream may have grown since it was counted

    def _alike(self, chunks: Iterator[Chunk], forms: list[list[str]]) -> Iterator[Chunk]:
        """Compare a part's first row with that of the first part read, whose form is in `forms`."""
        for chunk in itertools.islice(chunks, 1):
            row = next(rows_of([cut(chunk, 0, 1)]))
            form = ["dict" if isinstance(v, dict) else f"{type_name(v.dtype)} of rank {v.ndim}" for v in row]
            forms[:] = forms or [form]
            if form != forms[0]:
                name, one, other = next(t for t in zip(self.names(), forms[0], form, strict=True) if t[1] != t[2])
                raise RuntimeError(f"concat: column {name!r} is {one} in one part and {other} in another")
            yield chunk
        yield from chunks
