"""Re-batching that moves the stored bytes as they are, where all files are alike and in C order.

It writes the same files as decoding and encoding would, in about half the time.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

import numpy as np

from dl4j_dataset._base.threads import share
from dl4j_dataset._codec.header import ArrayHeader, fresh_strides
from dl4j_dataset._codec.releases import Release
from dl4j_dataset._codec.types import type_of
from dl4j_dataset._codec.write_record import plan_file
from dl4j_dataset._io.stored import opened
from dl4j_dataset._io.writer import Writer
from dl4j_dataset._store.scan import Outline
from dl4j_dataset._store.shelf import PIECE_BYTES, Shelf
from dl4j_dataset._store.template import form_of

_ROUND_BYTES = 256 << 20  # after which the threads meet, to show progress and to stop at an error


def can_copy(shelf: Shelf, size: int) -> bool:
    outlines = shelf.distinct()
    forms = {(form_of(outline.blank), tuple(outline.blank.label_names or ())) for outline in outlines}
    # A remote store is better asked for many batches at once.
    is_cheap = not shelf.is_remote and size * shelf.widest_example <= PIECE_BYTES
    return is_cheap and len(forms) == 1 and all(map(_is_as_we_write_it, outlines))


def copy_batches(
    shelf: Shelf,
    rows: range,
    size: int,
    create: Callable[[int], AbstractContextManager[Writer]],
    release: Release,
    show: Callable[[float], None],
) -> int:
    """Write these examples into the files that `create` makes by number, and return how many files there are."""

    def copy(numbers: Sequence[int]) -> None:
        some, number = rows[numbers[0] * size : (numbers[-1] + 1) * size], numbers[0]
        left = len(some)
        batch = _BatchBytes(shelf.outlines[0], min(size, left), release)
        for index, inside in shelf.by_file(some):
            offsets = {name: header.offset for name, header in shelf.outlines[index].headers.named()}
            start, stop = inside[0], inside[-1] + 1
            with opened(shelf.files[index]) as source:
                while count := min(batch.length - batch.filled, stop - start):
                    for name, place, row_bytes in batch.parts:
                        room = batch.content[place + batch.filled * row_bytes :]
                        source.read([offsets[name] + start * row_bytes], [count * row_bytes], room)
                    start, left, batch.filled = start + count, left - count, batch.filled + count
                    if batch.filled == batch.length:
                        with create(number) as writer:
                            writer.write(batch.content)
                        number, batch.filled = number + 1, 0
                        if 0 < left < size:
                            batch = _BatchBytes(shelf.outlines[0], left, release)

    files, step = -(-len(rows) // size), max(1, _ROUND_BYTES // max(size * shelf.widest_example, 64 << 10))
    for first in range(0, files, step):
        share(copy, range(first, min(first + step, files)), fewest_each=2)
        show(min((first + step) * size, len(rows)))
    return files


class _BatchBytes:
    """The bytes of a file, with room for the elements."""

    def __init__(self, outline: Outline, length: int, release: Release) -> None:
        plan = plan_file(outline.blank.map(lambda part: np.broadcast_to(part[0], (length, *part.shape[1:]))), release)
        content = bytearray(plan.start)
        self.parts: list[tuple[str, int, int]] = []  # name, where its elements start, bytes of one example
        for name, header, array in plan.arrays:
            content += header
            self.parts.append((name, len(content), array.nbytes // length))
            content += bytes(array.nbytes)
        self.content = memoryview(content + plan.end)
        self.length = length
        self.filled = 0


def _is_as_we_write_it(outline: Outline) -> bool:
    headers = outline.headers
    masks = (headers.features_masks, headers.labels_masks)
    has_gaps = any(None in side and any(side) for side in masks)  # which get masks of ones
    return not (outline.metadata_length or has_gaps) and all(_is_plain(header) for _, header in headers.named())


def _is_plain(header: ArrayHeader) -> bool:
    axes = zip(header.shape, header.strides, fresh_strides(header.shape, "c"), strict=True)
    return (
        bool(header.shape)
        and header.packed is None
        and type_of(header.element.dtype) == header.element
        and all(extent == 1 or found == expected for extent, found, expected in axes)
    )
