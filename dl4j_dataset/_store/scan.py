"""What a batch file holds, from its headers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from dl4j_dataset._codec.header import ArrayHeader
from dl4j_dataset._codec.java import skip_list
from dl4j_dataset._codec.kinds import Kind, kind_of
from dl4j_dataset._codec.read_record import Unread, scan_record
from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.agreement import count_examples
from dl4j_dataset._containers.records import from_file
from dl4j_dataset._io.reader import Reader
from dl4j_dataset._io.stored import OpenFile, StoredFile, opened
from dl4j_dataset.errors import FormatError, warn

_MOST_REMEMBERED = 4096  # outlines that later files are compared with
_LONGEST_FRAME = 64 << 10


@dataclass(frozen=True, eq=False)
class Outline:
    """A file without its elements and metadata. Files that differ only in those share one."""

    headers: Record[ArrayHeader]  # `packed` is emptied, not None, for a compressed array
    blank: Record[Array]  # zeros of the arrays' shapes and types, which take no memory
    length: int
    metadata_length: int
    metadata_is_unread: bool  # it was stepped over, so damage in it has yet to show

    def __reduce__(self) -> tuple[object, ...]:
        return _outline, (self.headers, self.metadata_length, self.metadata_is_unread)

    @property
    def example_bytes(self) -> int:
        return max(1, sum(array.nbytes for _, array in self.blank.named()) // max(1, self.length))


def scan_file(file: StoredFile) -> Record[ArrayHeader]:
    """The headers, label names and metadata of a DataSet or MultiDataSet file. Its parts may disagree."""
    with opened(file) as source:
        return scan(source.reader())


def read_metadata(file: StoredFile, outline: Outline) -> Sequence[Any]:
    """Also confirms what the outline took from the file's end."""
    with opened(file) as source:
        record = scan(reader := source.reader())
    if outline.metadata_is_unread and reader.offset < file.size:
        if record.label_names != outline.headers.label_names:
            raise FormatError(f"{file.path} holds several batches, with different label names. Give each its own file")
        _warn_of_rest(reader, file)
    return record.metadata or ()


def _warn_of_rest(reader: Reader, file: StoredFile) -> None:
    warn(f"{file.path}: {file.size - reader.offset:,} bytes follow the data and are not read")


def scan(reader: Reader, *, metadata: bool = True) -> Record[ArrayHeader]:
    kind = kind_of(reader)
    if kind not in (Kind.DATASET, Kind.MULTI):
        raise FormatError(
            f"{reader.name} holds a {kind.value}, not a batch. Read it with dl4j_dataset.load, and keep it out of "
            "folders of batches"
        )
    return scan_record(reader, multi=kind is Kind.MULTI, metadata=metadata)


class _Frame(NamedTuple):
    """The bytes around a file's elements. Any file with the same ones has the same outline."""

    outline: Outline
    offsets: list[int]
    lengths: list[int]
    content: bytearray

    def fits(self, source: OpenFile) -> bool:
        return _read_frame(source, self.offsets, self.lengths) == self.content


class Outliner:
    """Parses a file only if the bytes around its elements and its metadata differ from those of an earlier file."""

    def __init__(self) -> None:
        self._by_size: dict[int, _Frame] = {}
        # Metadata makes sizes differ. This is the latest such file: the frame before it, its start, and what follows.
        self._with_metadata: tuple[_Frame, int, bytes] | None = None
        self._outlines: dict[object, Outline] = {}

    def outline(self, file: StoredFile) -> Outline:
        with opened(file) as source:
            known = self._by_size.get(file.size)
            if known and known.fits(source):
                return known.outline
            if outline := self._like_the_last_with_metadata(source):
                return outline
            reader = source.reader()
            record = scan(reader, metadata=False)
            outline = self._shared_outline(record, file.path)
            if reader.offset < file.size:
                _warn_of_rest(reader, file)
            if not isinstance(metadata := record.metadata, Unread):
                if (known or len(self._by_size) < _MOST_REMEMBERED) and (frame := _frame(source, outline, file.size)):
                    self._by_size[file.size] = frame
            elif reader.offset == file.size and (frame := _frame(source, outline, metadata.start)):
                reader.seek(metadata.stop)
                self._with_metadata = frame, metadata.start, reader.read(file.size - metadata.stop, "label names")
            return outline

    def _like_the_last_with_metadata(self, source: OpenFile) -> Outline | None:
        if self._with_metadata is None:
            return None
        frame, start, names = self._with_metadata
        if source.file.size <= start or not frame.fits(source):
            return None
        reader = source.reader()
        reader.seek(start)
        is_skipped = skip_list(reader, frame.outline.length, is_last=not names)
        return frame.outline if is_skipped and reader.peek(len(names) + 1) == names else None

    def _shared_outline(self, record: Record[ArrayHeader], path: str) -> Outline:
        """Metadata differs from file to file, and an outline for each would take kilobytes."""
        headers = record.map(lambda header: header._replace(packed=header.packed and b""))
        metadata = len(record.metadata or ()), isinstance(record.metadata, Unread)
        key = headers.multi, headers.groups, headers.null_markers, tuple(headers.label_names or ()), metadata
        if key not in self._outlines:
            fitted = from_file(headers.map(_blank), path)
            masks = [
                given + (None,) * (len(full) - len(given))
                for given, full in zip(headers.groups[2:], fitted.groups[2:], strict=True)
            ]
            headers = replace(headers, features_masks=masks[0], labels_masks=masks[1], metadata=None)
            self._outlines[key] = _outline(headers, *metadata)
        return self._outlines[key]


def _outline(headers: Record[ArrayHeader], metadata_length: int, metadata_is_unread: bool) -> Outline:
    blank = headers.map(_blank)
    return Outline(headers, blank, count_examples(blank), metadata_length, metadata_is_unread)


def _blank(header: ArrayHeader) -> Array:
    dtype = header.element.dtype
    return np.ndarray(header.shape, dtype, bytes(dtype.itemsize), strides=(0,) * len(header.shape))


def _frame(source: OpenFile, outline: Outline, size: int) -> _Frame | None:
    """What decides how the first `size` bytes parse. An array of one value counts, since it may mark a null mask."""
    payloads = {
        (header.offset, header.offset + header.stored * header.element.stored.itemsize)
        for _, header in outline.headers.named()
        if header.packed is None and header.size > 1
    }
    edges = [0, *(edge for payload in sorted(payloads) for edge in payload), size]
    ranges = [(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True) if start < stop]
    offsets, lengths = [start for start, _ in ranges], [stop - start for start, stop in ranges]
    if sum(lengths) > _LONGEST_FRAME:
        return None
    return _Frame(outline, offsets, lengths, _read_frame(source, offsets, lengths))


def _read_frame(source: OpenFile, offsets: list[int], lengths: list[int]) -> bytearray:
    frame = bytearray(sum(lengths))
    source.read(offsets, lengths, memoryview(frame))
    return frame
