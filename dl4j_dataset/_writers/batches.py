"""The folders that DL4J's iterators read."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from dl4j_dataset._codec.encode import write_elements
from dl4j_dataset._codec.releases import Release, release_named
from dl4j_dataset._codec.types import Array
from dl4j_dataset._codec.write_record import plan_file
from dl4j_dataset._containers.base import Container
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.streams import rebatch
from dl4j_dataset._io.places import CreateFile
from dl4j_dataset._io.writer import Writer
from dl4j_dataset._store import lazy
from dl4j_dataset._store.batches import write_rebatched
from dl4j_dataset._store.listing import batch_name
from dl4j_dataset._store.template import Template, example_bytes
from dl4j_dataset._writers.output import Output, ReadBack

_GROUP_BYTES = 1 << 20


def write(pieces: Iterable[Container], create: CreateFile, output: Output) -> ReadBack:
    """Without a batch size, each piece is a batch."""
    release, size, layout = release_named(output.release), output.batch_size, output.layout
    if isinstance(pieces, lazy.SavedData):  # whose bytes may need no decoding
        write_rebatched(pieces, size, layout, create, release, show=output.show)
        return {}
    remaining = iter(pieces)
    first = next(remaining)
    pieces = chain([first], remaining)
    together = _GROUP_BYTES // (size * example_bytes(first._record)) if size and _is_plain(first) else 0
    if size and together > 1:
        files = (_files(group, size, release) for group in rebatch(pieces, size * together))
        for index, content in enumerate(chain.from_iterable(files)):
            with create(batch_name(index)) as writer:
                writer.write(content)
    else:
        write_rebatched(_batches(pieces, output), None, layout, create, release)
    return {}


def _batches(pieces: Iterable[Container], output: Output) -> Iterator[Container]:
    size, layout = output.batch_size, output.layout
    for batch in rebatch(pieces, size, layout) if size else pieces:
        if size and output.padded:
            batch = _trimmed(batch, layout)
        if output.padding:
            output.padding.add(batch._record, layout)
        yield batch


def _trimmed(batch: Container, layout: Layout) -> Container:
    """Without the last steps, where they are padding in every example."""
    template = Template(layout)
    template.lengths_differ = True
    return batch._of(template.without_spare_padding(batch._record))


def _is_plain(data: Container) -> bool:
    """Whether batches of one size differ in nothing but their values."""
    return not (data._record.multi or data.metadata or any(part.ndim == 3 for _, part in data._record.named()))


def _files(group: Container, size: int, release: Release) -> list[bytes | memoryview]:
    """Small batches are encoded together, since each on its own would cost more than writing its file."""
    count = len(group) // size if _is_plain(group) else 0
    others: list[bytes | memoryview] = [batch.to_bytes(release.name) for batch in group[count * size :].batches(size)]
    if not count:
        return others
    plan = plan_file(group[:size]._record.map(np.ascontiguousarray), release)
    arrays = dict(group[: count * size]._record.named())

    def repeated(data: bytes) -> Array:
        return np.broadcast_to(np.frombuffer(data, np.uint8), (count, len(data)))

    columns = [repeated(plan.start)]
    for name, header, _ in plan.arrays:
        elements = io.BytesIO()
        write_elements(Writer(elements, name), arrays[name])
        columns += repeated(header), np.frombuffer(elements.getvalue(), np.uint8).reshape(count, -1)
    columns.append(repeated(plan.end))
    files = np.concatenate(columns, axis=1, out=np.empty((count, sum(part.shape[1] for part in columns)), np.uint8))
    return [*(file.data for file in files), *others]
