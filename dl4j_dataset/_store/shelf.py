"""Files in a row, as one sequence of examples. No file stays open between reads."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dl4j_dataset._base.wording import listed
from dl4j_dataset._codec.read_record import read_record
from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers import DataSet, MultiDataSet
from dl4j_dataset._containers.base import Container
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.merge import merge
from dl4j_dataset._containers.records import with_all_masks
from dl4j_dataset._containers.selection import select, select_entries
from dl4j_dataset._io.remote import Place, address_of, is_url, joined, map_requests
from dl4j_dataset._io.stored import OpenFile, StoredFile, opened
from dl4j_dataset._store.listing import batch_files, first_missing
from dl4j_dataset._store.parts import RECIPE, contents_of, require_finished
from dl4j_dataset._store.recent import Recent
from dl4j_dataset._store.rows import Rows, can_read_rows, read_rows
from dl4j_dataset._store.scan import Outline, Outliner, read_metadata
from dl4j_dataset.errors import DataError, FormatError, warn

_KEPT_METADATA = 200_000  # entries
_KEPT_BYTES = 64 << 20  # of files that can only be read whole
WHOLE_FILE_BYTES = 64 << 20  # up to this, a file is one piece
PIECE_BYTES = 16 << 20
_MOST_PIECE_EXAMPLES = 1 << 20


def shelf_of(places: Sequence[Place]) -> Shelf:
    if not places:
        raise DataError("there is nothing to open: the list is empty")
    require_finished(map(address_of, places))
    files = []
    for place in places:
        found = batch_files(place)
        if not found:
            raise DataError(f"{os.fspath(place)} holds no batches")
        _guard_parts(os.fspath(place), found)
        found = [file for file in found if not file.name.endswith(f"-{RECIPE}")] or found  # of the outputs in a folder
        if missing := first_missing(found):
            warn(f"{os.fspath(place)} has no {missing}, so batches may be missing. Is it still being written?")
        files += found
    outline = Outliner().outline
    each = map_requests if any(is_url(file.path) for file in files) else map
    return Shelf(files, [outline(files[0]), *each(outline, files[1:])])


def _guard_parts(place: str, files: list[StoredFile]) -> None:
    """Training on the test part spoils every score, and nothing later would show it."""
    contents = contents_of(files)
    if not contents.splits:
        return
    parts = [part.name for split in contents.splits for part in split.parts.values()]
    problem = f"{place} holds the parts of a split ({listed(parts, 6)})"
    fix = f"Name one of them, such as {joined(place, parts[0])}, or each one that you want"
    raise FormatError(f"{problem}. {fix}")


class Shelf:
    def __init__(self, files: Sequence[StoredFile], outlines: Sequence[Outline]) -> None:
        """Files with no examples are left out, unless all are such."""
        filled = [index for index, outline in enumerate(outlines) if outline.length] or [0]
        self.files = [files[index] for index in filled]
        self.outlines = [outlines[index] for index in filled]
        self.starts = np.cumsum([0, *(outline.length for outline in self.outlines)])
        self.kind: type[Container] = MultiDataSet if self.outlines[0].headers.multi else DataSet
        self.widest_example = max(outline.example_bytes for outline in self.distinct())
        self.is_remote = any(is_url(file.path) for file in self.files)
        self._metadata: Recent[Sequence[Any]] = Recent(_KEPT_METADATA)
        self._whole: Recent[Record[Array]] = Recent(_KEPT_BYTES)
        for outline, file in self.distinct().items():
            if outline.headers.multi != self.outlines[0].headers.multi:
                raise FormatError(
                    f"{self.files[0].path} holds a {self.kind.__name__}, but {file.path} does not. "
                    "Keep DataSets and MultiDataSets in separate folders"
                )
            if outline.metadata_length not in (0, outline.length):
                warn(f"{file.path}: the metadata does not have one entry for each example, so it is not read")

    def __len__(self) -> int:
        return int(self.starts[-1])

    def distinct(self) -> dict[Outline, StoredFile]:
        """Each outline, with the first file that has it."""
        found: dict[Outline, StoredFile] = {}
        for outline, file in zip(self.outlines, self.files, strict=True):
            found.setdefault(outline, file)
        return found

    def pieces(self) -> Iterator[tuple[int, int]]:
        """Where each file starts and stops, or each piece of a large one."""
        for first, outline in zip(self.starts.tolist(), self.outlines, strict=False):
            step = outline.length
            if step * outline.example_bytes > WHOLE_FILE_BYTES or step > _MOST_PIECE_EXAMPLES:
                step = min(PIECE_BYTES // outline.example_bytes, _MOST_PIECE_EXAMPLES)
            for start in range(0, outline.length, max(step, 1)):
                yield first + start, first + min(start + max(step, 1), outline.length)

    def around(self, rows: range) -> tuple[Shelf, range]:
        """A shelf of only the files that hold these examples, and the examples' positions on it."""
        indices = [index for index, _ in self.by_file(rows)]
        first, some = int(self.starts[indices[0]]), slice(indices[0], indices[-1] + 1)
        return Shelf(self.files[some], self.outlines[some]), range(rows.start - first, rows.stop - first)

    def _metadata_of(self, index: int) -> Sequence[Any]:
        outline = self.outlines[index]
        return self._metadata.get(index, outline.length, lambda: read_metadata(self.files[index], outline))

    def metadata_types(self) -> set[type]:
        """The types of the entries, for which all the metadata is read."""
        indices = (index for index, outline in enumerate(self.outlines) if outline.metadata_length)
        return {kind for index in indices for kind in set(map(type, self._metadata_of(index)))}

    def read(self, rows: Rows, layout: Layout, *, features: bool = True) -> Record[Array]:
        """Without `features`, only the labels, their masks and the metadata."""
        return self._merged(self._read_apart(rows, features), layout)

    def read_batches(self, rows: Rows, size: int, layout: Layout) -> Iterator[Record[Array]]:
        """Read at once, but each padded only to fit the files that it is from."""
        waiting, missing = [], size
        for index, record, length in self._read_apart(rows, True):
            start = 0
            while count := min(missing, length - start):
                waiting.append((index, select(record, slice(start, start + count), length), count))
                start, missing = start + count, missing - count
                if not missing:
                    yield self._merged(waiting, layout)
                    waiting, missing = [], size
        if waiting:
            yield self._merged(waiting, layout)

    def _merged(self, parts: list[tuple[int, Record[Array], int]], layout: Layout) -> Record[Array]:
        if len(parts) == 1:
            return parts[0][1]
        indices, records, lengths = zip(*parts, strict=True)
        return merge(records, lengths, layout, lambda member: self.files[indices[member]].path)

    def _read_apart(self, rows: Rows, features: bool) -> list[tuple[int, Record[Array], int]]:
        def read(part: tuple[int, Rows]) -> tuple[int, Record[Array], int]:
            return part[0], self._read_file(*part, features), len(part[1])

        return list((map_requests if self.is_remote else map)(read, list(self.by_file(rows))))

    def by_file(self, rows: Rows) -> Iterator[tuple[int, Rows]]:
        """The number of each file that has some of these examples, and their positions in it."""
        if not len(rows):
            yield 0, range(0)
        elif isinstance(rows, range):
            first, last = (self.starts.searchsorted((rows[0], rows[-1]), "right") - 1).tolist()
            for index in range(first, last + 1):
                start, stop = self.starts[index : index + 2].tolist()
                yield index, range(max(rows.start, start) - start, min(rows.stop, stop) - start)
        else:
            indices = self.starts.searchsorted(rows, "right") - 1
            inside = rows - self.starts[indices]
            edges = [0, *(np.flatnonzero(np.diff(indices)) + 1).tolist(), len(rows)]
            for first, stop in itertools.pairwise(edges):
                lone = range(inside[first], inside[first] + 1)
                yield int(indices[first]), lone if stop - first == 1 else inside[first:stop]

    def _read_file(self, index: int, rows: Rows, features: bool) -> Record[Array]:
        outline = self.outlines[index]
        headers = outline.headers
        if not features and any(headers.labels):
            headers = replace(headers, features=(None,), features_masks=(None,))
        with opened(self.files[index]) as source:
            if all(can_read_rows(header) for _, header in headers.named()):
                record = headers.map(lambda header: read_rows(source, header, rows))
            else:
                whole = self._whole.get(index, outline.example_bytes * outline.length, lambda: self._load(source))
                record = select(whole, np.asarray(rows, np.intp), outline.length)
        if len(rows) and outline.metadata_length == outline.length:
            picks = slice(rows.start, rows.stop) if isinstance(rows, range) else rows
            record.metadata = select_entries(self._metadata_of(index), picks)
        return record

    def _load(self, source: OpenFile) -> Record[Array]:
        record = replace(read_record(source.reader(), multi=self.kind is MultiDataSet), metadata=None)
        return with_all_masks(record, short_is_fine=True)
