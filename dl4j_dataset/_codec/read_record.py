"""Reads the files of DataSet.save and MultiDataSet.save."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

from dl4j_dataset._codec.decode import read_payload, skip_payload
from dl4j_dataset._codec.header import ArrayHeader, read_header
from dl4j_dataset._codec.record import (
    ARRAY_FLAGS,
    LABEL_NAMES,
    LABELS_ARE_FEATURES,
    METADATA,
    MULTI_METADATA,
    Record,
    part_name,
)
from dl4j_dataset._codec.types import Array
from dl4j_dataset._io.reader import Reader

_MOST_ARRAYS = 65_535  # in each list of a MultiDataSet


class _StoredArray(NamedTuple):
    header: ArrayHeader
    array: Array | None


@dataclass(frozen=True)
class Unread(Sequence[Any]):
    """Stands for metadata that has one entry for each example, and was stepped over."""

    length: int
    start: int  # in the file
    stop: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: Any) -> Any:
        raise TypeError("the metadata was not read")


def read_record(reader: Reader, *, multi: bool) -> Record[Array]:
    record = (_read_multi if multi else _read_single)(reader, load=True, metadata=True)
    return record.map(lambda part: cast(Array, part.array))


def scan_record(reader: Reader, *, multi: bool, metadata: bool = True) -> Record[ArrayHeader]:
    """The headers, label names and metadata. Payloads are stepped over.

    Without `metadata` that is stepped over too, where it can be, and is then an Unread.
    """
    record = (_read_multi if multi else _read_single)(reader, load=False, metadata=metadata)
    return record.map(lambda part: part.header)


def _read_single(reader: Reader, *, load: bool, metadata: bool) -> Record[_StoredArray]:
    flags = reader.read(1, "flags")[0]
    features, labels, features_mask, labels_mask = (
        _read_part(reader, part_name(False, group, 0), load) if flags & flag else None
        for group, flag in enumerate(ARRAY_FLAGS)
    )
    if labels is None and flags & LABELS_ARE_FEATURES:
        labels = features
    entries = None
    if flags & METADATA:
        entries = None if metadata else _skip_metadata(reader, features, is_last=not flags & LABEL_NAMES)
        entries = entries or _read_list(reader, "metadata")
    start = reader.offset
    names = _read_list(reader, "label names") if flags & LABEL_NAMES else None
    if names and not all(isinstance(name, str) for name in names):
        raise reader.error("expected a list of strings. In Java, give every class a name", start)
    return Record(False, (features,), (labels,), (features_mask,), (labels_mask,), names, entries)


def _read_multi(reader: Reader, *, load: bool, metadata: bool) -> Record[_StoredArray]:
    start = reader.offset
    counts = struct.unpack(">4i", reader.read(16, "array counts"))
    if not all(0 <= count <= _MOST_ARRAYS for count in counts):
        raise reader.error(
            f"expected a MultiDataSet's array counts, up to {_MOST_ARRAYS:,} each, found {list(counts)}. "
            "The file is damaged or foreign",
            start,
        )
    groups: list[list[_StoredArray | None]] = [[], [], [], []]
    markers = []
    for group, count in enumerate(counts):
        for index in range(count):
            name = part_name(True, group, index)
            part = _read_part(reader, name, load)
            is_marker = group >= 2 and part.array is not None and _is_one_value(part.header) and part.array.item() == -1
            groups[group].append(None if is_marker else part)
            markers += [name] * is_marker
    features, labels, features_masks, labels_masks = map(tuple, groups)
    entries = None
    if _finds_metadata(reader):
        entries = None if metadata else _skip_metadata(reader, next(iter(features), None), is_last=True)
        entries = entries or _read_list(reader, "metadata")
    return Record(True, features, labels, features_masks, labels_masks, None, entries, tuple(markers))


def _finds_metadata(reader: Reader) -> bool:
    """No flag announces a MultiDataSet's metadata, so this has to look past the arrays."""
    reader.part = "metadata"
    with_magic = MULTI_METADATA + b"\xac\xed"
    following = reader.peek(len(with_magic))
    if not following or not with_magic.startswith(following):
        return False
    reader.read(len(MULTI_METADATA), "the metadata mark")
    return True


def _skip_metadata(reader: Reader, features: _StoredArray | None, *, is_last: bool) -> Sequence[Any] | None:
    from dl4j_dataset._codec.java import skip_list

    if features is None or not features.header.shape:
        return None
    reader.part, start, length = "metadata", reader.offset, features.header.shape[0]
    is_skipped = skip_list(reader, length, is_last=is_last)
    return Unread(length, start, reader.offset) if is_skipped else None


def _read_part(reader: Reader, name: str, load: bool) -> _StoredArray:
    reader.part = name
    header = read_header(reader)
    if load or _is_one_value(header):  # it may be the marker for a null mask
        return _StoredArray(header, read_payload(reader, header))
    skip_payload(reader, header)
    return _StoredArray(header, None)


def _is_one_value(header: ArrayHeader) -> bool:
    return header.shape in ((1,), (1, 1))


def _read_list(reader: Reader, name: str) -> Sequence[Any] | None:
    from dl4j_dataset._codec.java import read_list

    reader.part = name
    return read_list(reader) or None
