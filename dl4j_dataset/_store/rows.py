"""Reads some examples of one stored array.

Whatever the order of its axes, a dense array is stored as [planes, examples, cells]. C order has one plane, and
F order has one cell.
"""

from __future__ import annotations

import itertools
import math
import os
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from dl4j_dataset._base.threads import share
from dl4j_dataset._codec.decode import decode_into
from dl4j_dataset._codec.header import ArrayHeader
from dl4j_dataset._codec.types import TYPES, Array
from dl4j_dataset._io.stored import OpenFile

Rows: TypeAlias = "range | Array"  # positions in rising order; a range has a step of 1


class Arrangement(NamedTuple):
    planes: int
    cells: int
    axes: tuple[int, ...]  # slowest first


@lru_cache(maxsize=1024)
def arrangement_of(shape: tuple[int, ...], strides: tuple[int, ...]) -> Arrangement | None:
    """None for a scalar, and for strides that skip or repeat elements."""
    if not shape:
        return None
    axes = sorted(range(len(shape)), key=lambda axis: -strides[axis] if shape[axis] > 1 else -math.inf)
    extents = [shape[axis] for axis in axes]
    if 0 not in shape and any(
        shape[axis] > 1 and strides[axis] != math.prod(extents[place + 1 :]) for place, axis in enumerate(axes)
    ):
        return None
    place = axes.index(0)
    return Arrangement(math.prod(extents[:place]), math.prod(extents[place + 1 :]), tuple(axes))


def can_read_rows(header: ArrayHeader) -> bool:
    return header.packed is None and arrangement_of(header.shape, header.strides) is not None


def read_rows(source: OpenFile, header: ArrayHeader, rows: Rows) -> Array:
    """These examples, with their axes in the stored order."""
    arrangement = arrangement_of(header.shape, header.strides)
    assert arrangement is not None
    planes, cells, axes = arrangement
    out = np.empty((planes, len(rows), cells), header.element.dtype)
    if out.size:
        _fill(out, source, header, rows)
    shape = [header.shape[axis] if axis else len(rows) for axis in axes]
    return out.reshape(shape).transpose([axes.index(axis) for axis in range(len(axes))])


class _Reading(NamedTuple):
    """Ranges of examples that are read from each plane, and which of the examples in them are wanted."""

    place: slice  # in the result
    starts: list[int]
    counts: list[int]
    wanted: slice | Array


def _fill(out: Array, source: OpenFile, header: ArrayHeader, rows: Rows) -> None:
    element, (planes, _, cells), length = TYPES[header.element.name], out.shape, header.shape[0]
    row_bytes = cells * element.stored.itemsize
    most, gap = max(1, source.chunk // row_bytes), source.gap // row_bytes
    tasks = []
    for reading in _readings(rows, most, gap):
        if planes > 1 and len(reading.starts) == 1 and length - reading.counts[0] <= gap:
            reading = _Reading(reading.place, [0], [length], np.asarray(rows[reading.place]))  # planes then adjoin
        step = max(1, most // sum(reading.counts))
        tasks += [(reading, range(first, min(first + step, planes))) for first in range(0, planes, step)]

    def work(run: Sequence[tuple[_Reading, range]]) -> None:
        buffer = np.empty(max(len(some) * sum(reading.counts) for reading, some in run) * cells, element.stored)
        for (place, starts, counts, wanted), some in run:
            stored = buffer[: len(some) * sum(counts) * cells]
            if counts == [length]:
                offsets, lengths = [header.offset + some.start * length * row_bytes], [stored.nbytes]
            else:
                offsets = [header.offset + (plane * length + start) * row_bytes for plane in some for start in starts]
                lengths = [count * row_bytes for count in counts] * len(some)
            source.read(offsets, lengths, stored.view(np.uint8).data)
            decode_into(out[some.start : some.stop, place], stored.reshape(len(some), -1, cells)[:, wanted], element)

    if len(tasks) < 8 or planes > 1 or not isinstance(rows, range) or not hasattr(os, "preadv"):
        work(tasks)  # short reads would only fight for the GIL
    else:
        share(work, tasks, fewest_each=4)


def _readings(rows: Rows, most: int, gap: int) -> Iterator[_Reading]:
    """Each reads about `most` examples at most. Stretches of up to `gap` unwanted ones are read, too."""
    if isinstance(rows, range):
        for first in range(0, len(rows), most):
            some = rows[first : first + most]
            yield _Reading(slice(first, first + len(some)), [some.start], [len(some)], slice(None))
        return
    steps = np.diff(rows, prepend=rows[0])
    jumps = steps > gap + 1
    places = np.cumsum(np.where(jumps, 1, steps))  # among all the examples that are read
    edges = [0, *(np.flatnonzero(np.diff(places // most)) + 1).tolist(), len(rows)]
    for first, stop in itertools.pairwise(edges):
        breaks = np.flatnonzero(jumps[first + 1 : stop]) + first + 1
        starts, lasts = rows[np.append(first, breaks)], rows[np.append(breaks, stop) - 1]
        wanted = places[first:stop] - places[first]
        yield _Reading(slice(first, stop), starts.tolist(), (lasts - starts + 1).tolist(), wanted)
