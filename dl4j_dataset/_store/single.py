"""Writes one large file from many batches without holding them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, BinaryIO, cast

import numpy as np

from dl4j_dataset._base.progress import progress_bar
from dl4j_dataset._codec.encode import header_for, write_elements
from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.releases import DEFAULT_RELEASE, Release, ReleaseName, release_named
from dl4j_dataset._codec.types import Array
from dl4j_dataset._codec.write_record import plan_file
from dl4j_dataset._containers.base import Container
from dl4j_dataset._containers.layout import Layout, is_channels_last
from dl4j_dataset._containers.saved import layout_of
from dl4j_dataset._containers.selection import select
from dl4j_dataset._io.places import Place, Target, writing
from dl4j_dataset._io.writer import Writer
from dl4j_dataset._store.lazy import SavedData
from dl4j_dataset._store.spool import Spool, blocks, scratch_file
from dl4j_dataset._store.template import Template, example_bytes
from dl4j_dataset.errors import warn

BLOCK_BYTES = 16 << 20


def save_merged(
    datasets: Container | Iterable[Container],
    target: Target,
    release: ReleaseName = DEFAULT_RELEASE,
    *,
    layout: Layout | None = None,
    progress: bool = True,
) -> int:
    """Write one file of what `merge` would give, in bounded memory, and return the number of examples.

    A file starts with its shapes, so batches of a stream wait in a temporary file until the last is known; of the
    result of `open`, only the arrays after the features do. Only metadata is held in memory. The file appears whole or
    not at all. `layout` is "NCW", or that given to `open`.
    """
    chosen = release_named(release)
    with writing(target) as writer:
        near = target if isinstance(target, (str, os.PathLike)) else None
        return write_merged(datasets, writer, chosen, layout=layout, near=near, progress=progress)


def write_merged(
    datasets: Container | Iterable[Container],
    writer: Writer,
    release: Release,
    *,
    layout: Layout | None = None,
    near: Place | None = None,
    progress: bool = True,
) -> int:
    layout = layout_of(datasets, layout)
    with ExitStack() as stack:
        pieces: Iterator[tuple[Record[Array], int]]
        if isinstance(datasets, SavedData):
            saved = datasets._in_layout(layout)
            template, length, metadata = saved._template, len(saved), saved._all_metadata()
            pieces = ((replace(piece._record, metadata=None), len(piece)) for piece in saved._pieces())
        else:
            template = Template(layout)
            spool, spooled, metadata = stack.enter_context(Spool(near, memory=0)), [], []
            with progress_bar("Reading examples", shown=progress) as show:
                length = 0
                for block in blocks(datasets, BLOCK_BYTES, template):
                    spooled.append(spool.put_examples(replace(block._record, metadata=None), len(block)))
                    metadata += block.metadata or ()
                    show(length := length + len(block))
            pieces = ((spool.get_examples(block), block.length) for block in spooled)
        if len(metadata) not in (0, length):
            warn("only some of the examples have metadata, so all metadata is dropped")
            metadata = []
        show = stack.enter_context(progress_bar("Saving examples", length, shown=progress))
        _write(_fitted(pieces, template, show), template, length, metadata, writer, release, near)
    return length


def _fitted(
    pieces: Iterable[tuple[Record[Array], int]], template: Template, show: Callable[[float], None]
) -> Iterator[dict[str, Array]]:
    step, done = max(1, BLOCK_BYTES // example_bytes(template.example)), 0  # padding can make a piece much larger
    for record, length in pieces:
        for start in range(0, length, step):
            part = record if length <= step else select(record, slice(start, start + step), length)
            yield dict(template.fit(part, min(step, length - start)).named())
        show(done := done + length)


def _write(
    pieces: Iterable[dict[str, Array]],
    template: Template,
    length: int,
    metadata: Sequence[Any],
    writer: Writer,
    release: Release,
    near: Place | None,
) -> None:
    """The first array goes straight to the writer, while the others wait for their turn in scratch files."""
    example, channels_last = template.example, is_channels_last(template.layout)
    plan = plan_file(replace(example, metadata=metadata or None), release, channels_last=channels_last)
    given = dict(example.named())
    # These give the headers, and the elements too of a mask of ones that the plan adds.
    whole = {name: np.broadcast_to(row, (length, *row.shape[1:])) for name, _, row in plan.arrays}
    headers = {name: header_for(array, release, name) for name, array in whole.items()}
    with ExitStack() as stack:
        first, *later = whole
        waiting = {name: stack.enter_context(scratch_file(near)) for name in later if name in given}
        writers = {first: writer} | {name: Writer(cast(BinaryIO, file), writer.name) for name, file in waiting.items()}
        writer.write(plan.start + headers[first])
        for piece in pieces:
            for name, target in writers.items():
                write_elements(target, piece[name].astype(given[name].dtype, copy=False))
        for name in later:
            writer.write(headers[name])
            if name in waiting:
                waiting[name].seek(0)
                while data := waiting[name].read(1 << 20):
                    writer.write(data)
                waiting[name].close()
            else:
                write_elements(writer, whole[name])
        writer.write(plan.end)
