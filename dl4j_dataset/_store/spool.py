"""Keeps data for a later pass: the first of it in memory, and the rest in a temporary file."""

from __future__ import annotations

import math
import os
import pickle
import tempfile
import threading
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import IO, Any, NamedTuple, TypeAlias

import numpy as np

from dl4j_dataset._base.frozen import FrozenList
from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.base import C
from dl4j_dataset._containers.streams import each_batch
from dl4j_dataset._io.remote import Place, address_of, is_url
from dl4j_dataset._store.template import Template, example_bytes

MEMORY_BYTES = 64 << 20
_IN_MEMORY_BYTES = 1 << 20  # of a scratch file
_PAGE = 256  # entries of metadata that are pickled together
_BOOKKEEPING_BYTES = 32  # for each example: positions in a permutation
_METADATA_BYTES = 256  # a guess, for each example
_MOST_LOOSE = 512  # small batches, before they are joined
_ALL = slice(None)


class _OnDisk(NamedTuple):
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


Ticket: TypeAlias = "Array | _OnDisk"


class Spooled(NamedTuple):
    """The ticket for some examples."""

    parts: Record[Ticket]
    length: int
    metadata: tuple[Ticket, Ticket] | None  # where each page starts, and the bytes of the pages


class Spool(ExitStack):
    """Holds up to `memory` bytes itself, by default MEMORY_BYTES. It also closes what readers enter into it.

    The file lies near a path, as the temporary folder may be memory.
    """

    def __init__(self, near: Place | None = None, *, memory: int | None = None) -> None:
        super().__init__()
        self.near, self.memory = near, memory
        self._room = MEMORY_BYTES if memory is None else memory
        self._file: IO[bytes] | None = None
        self._seeking = threading.Lock()  # several threads may read

    def put(self, array: Array) -> Ticket:
        """The array must not be changed afterwards."""
        if array.nbytes <= self._room:
            self._room -= array.nbytes
            is_part = isinstance(array.base, np.ndarray) and array.base.nbytes > array.nbytes
            return array.copy(order="K") if is_part else array  # a view would keep the whole alive
        if self._file is None:
            self._file = self.enter_context(scratch_file(self.near))
        with self._seeking:
            offset = self._file.seek(0, os.SEEK_END)
            self._file.write(payload(array))
        return _OnDisk(offset, array.shape, array.dtype)

    def get(self, ticket: Ticket, rows: slice = _ALL) -> Array:
        """The result may be read-only."""
        if isinstance(ticket, np.ndarray):
            return ticket[rows]
        assert self._file is not None
        start, stop, _ = rows.indices(ticket.shape[0])
        row_bytes = math.prod(ticket.shape[1:]) * ticket.dtype.itemsize
        size = max(stop - start, 0) * row_bytes
        with self._seeking:
            self._file.seek(ticket.offset + start * row_bytes)
            data = self._file.read(size)
        if len(data) != size:
            raise OSError("a temporary file was cut short")
        return np.frombuffer(data, ticket.dtype).reshape(-1, *ticket.shape[1:])

    def keep(self, pieces: Iterable[C]) -> Callable[[], Iterator[C]]:
        """Take in a stream of DataSets now, and give it again as often as asked. Metadata stays in memory."""
        kept = [(type(piece), piece._record.map(self.put)) for piece in pieces]
        return lambda: (kind._of(record.map(self.get)) for kind, record in kept)

    def put_examples(self, record: Record[Array], length: int) -> Spooled:
        """The arrays, and the metadata if it has one entry for each example."""
        metadata = None
        if record.metadata and len(record.metadata) == length:
            # Entries can be any objects. Only this process can reach the file, so it unpickles nothing but its own.
            pages = [
                pickle.dumps(record.metadata[start : start + _PAGE], pickle.HIGHEST_PROTOCOL)
                for start in range(0, length, _PAGE)
            ]
            metadata = self.put(np.cumsum([0, *map(len, pages)])), self.put(np.frombuffer(b"".join(pages), np.uint8))
        return Spooled(replace(record.map(self.put), metadata=None), length, metadata)

    def get_examples(self, spooled: Spooled, rows: slice = _ALL) -> Record[Array]:
        record = spooled.parts.map(lambda ticket: self.get(ticket, rows))
        if spooled.metadata:
            start, stop, _ = rows.indices(spooled.length)
            record.metadata = self._entries(*spooled.metadata, start, stop)
        return record

    def _entries(self, starts: Ticket, pages: Ticket, start: int, stop: int) -> Sequence[Any]:
        first, skipped = divmod(start, _PAGE)
        edges = self.get(starts, slice(first, math.ceil(stop / _PAGE) + 1)).tolist()
        data = self.get(pages, slice(edges[0], edges[-1])).data
        entries: list[Any] = []
        for edge in edges[:-1]:
            entries += pickle.loads(data[edge - edges[0] :])
        return FrozenList(entries[skipped : skipped + stop - start])


class Runs:
    """Rows that arrive in runs. Each run is several arrays with one entry for each row."""

    def __init__(self, spool: Spool) -> None:
        self.spool = spool
        self.starts = [0]  # of each run, and then the end
        self._tickets: list[list[Ticket]] = []

    def append(self, *arrays: Array) -> None:
        if len(arrays[0]):
            self._tickets.append(list(map(self.spool.put, arrays)))
            self.starts.append(len(self) + len(arrays[0]))

    def __len__(self) -> int:
        return self.starts[-1]

    def each(self, which: slice = _ALL) -> Iterator[list[Array]]:
        return (list(map(self.spool.get, tickets[which])) for tickets in self._tickets)

    def between(self, start: int, stop: int, which: slice = _ALL) -> list[Array]:
        """At least one row, from as many runs as it takes."""
        parts = []
        for run in range(bisect_right(self.starts, start) - 1, bisect_right(self.starts, stop - 1)):
            rows = slice(max(start - self.starts[run], 0), stop - self.starts[run])
            parts.append([self.spool.get(ticket, rows) for ticket in self._tickets[run][which]])
        return joined(parts)


def joined(runs: list[list[Array]]) -> list[Array]:
    return runs[0] if len(runs) == 1 else list(map(np.concatenate, zip(*runs, strict=True)))


def payload(array: Array) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def scratch_file(near: Place | None) -> IO[bytes]:
    """A file with no name. It lies on the disk of the output, if known, because /tmp is often memory."""
    folder = None
    if near is not None and not is_url(address := address_of(near)):
        folder = os.path.dirname(os.path.abspath(address))
        while not os.path.isdir(folder) and folder != os.path.dirname(folder):
            folder = os.path.dirname(folder)
        is_device = os.path.exists(address) and not (os.path.isfile(address) or os.path.isdir(address))
        if is_device or not os.access(folder, os.W_OK):
            folder = None
    return tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES, prefix=".", dir=folder)


def weight_of(record: Record[Array]) -> int:
    """The memory that one example takes while it is worked on."""
    return example_bytes(record) + _BOOKKEEPING_BYTES + _METADATA_BYTES * bool(record.metadata)


def blocks(datasets: C | Iterable[C], most_bytes: int, template: Template) -> Iterator[C]:
    """The same examples in blocks that are as large as fits, padding included. Each batch joins the template."""
    joined: list[C] = []
    loose: list[C] = []
    count = weight = 0
    for index, batch in enumerate(each_batch(datasets)):
        if not len(batch):
            continue
        template.include(batch._record, f"batch {index}")
        start, own_weight = 0, weight_of(batch._record)
        while start < len(batch):
            weight = max(weight, own_weight)
            room = max(most_bytes // weight - count, 0 if count else 1)
            part = batch[start : start + room]
            start, count = start + len(part), count + len(part)
            if len(part) < room:
                loose.append(part.copy())  # the source may refill its arrays
                if len(loose) == _MOST_LOOSE:
                    joined, loose = [*joined, _joined(loose, template)], []
            else:
                block = _joined([*joined, *loose, *([part] if room else [])], template)
                joined, loose, count, weight = [], [], 0, 0
                yield block
                del block
    if count:
        yield _joined([*joined, *loose], template)


def _joined(members: list[C], template: Template) -> C:
    return members[0] if len(members) == 1 else type(members[0]).merge(members, layout=template.layout)
