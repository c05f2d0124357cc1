"""Writes the files of DataSet.save and MultiDataSet.save."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from dl4j_dataset._codec.encode import header_for, write_payload
from dl4j_dataset._codec.record import ARRAY_FLAGS, LABEL_NAMES, LABELS_ARE_FEATURES, METADATA, MULTI_METADATA, Record
from dl4j_dataset._codec.releases import Release
from dl4j_dataset._codec.types import Array, type_of
from dl4j_dataset._io.writer import Writer
from dl4j_dataset.errors import FormatError, warn


class FilePlan(NamedTuple):
    """A file that is known to be writable: whatever can be refused has been."""

    start: bytes
    arrays: list[tuple[str, bytes, Array]]  # name, header, elements
    end: bytes

    def write(self, writer: Writer) -> None:
        writer.write(self.start)
        for _, header, array in self.arrays:
            writer.write(header)
            write_payload(writer, array)
        writer.write(self.end)


def plan_file(record: Record[Array], release: Release, *, channels_last: bool = False) -> FilePlan:
    """`channels_last` shapes the masks written for a MultiDataSet's gaps, unless its other masks show the layout."""
    stored, start, end = _lay_out_multi(record, release, channels_last) if record.multi else _lay_out_single(record)
    arrays = [(name, header_for(array, release, name), array) for name, array in stored.named()]
    for problem in _training_problems(record, release):
        warn(problem)
    return FilePlan(start, arrays, end)


def _lay_out_single(record: Record[Array]) -> tuple[Record[Array], bytes, bytes]:
    shared = record.labels[0] is not None and record.labels[0] is record.features[0]
    stored = replace(record, labels=(None,)) if shared else record
    flags = sum(flag for flag, (part,) in zip(ARRAY_FLAGS, stored.groups, strict=True) if part is not None)
    flags |= LABELS_ARE_FEATURES * shared | METADATA * bool(record.metadata) | LABEL_NAMES * bool(record.label_names)
    # Releases that do not know a list ignore it, so it is written for all of them and is there to read back.
    return (
        stored,
        bytes([flags]),
        _java_list(record.metadata, "metadata") + _java_list(record.label_names, "label names"),
    )


def _lay_out_multi(record: Record[Array], release: Release, channels_last: bool) -> tuple[Record[Array], bytes, bytes]:
    inputs, outputs = (list(zip(*record.groups[side::2], strict=True)) for side in (0, 1))
    features_masks = _without_gaps(
        inputs, _shows_channels_last(inputs + outputs, channels_last), release.flat_image_masks
    )
    labels_masks = _without_gaps(outputs, _shows_channels_last(outputs + inputs, channels_last), flat_images=True)
    stored = Record(True, record.features, record.labels, features_masks, labels_masks)
    end = MULTI_METADATA + _java_list(record.metadata, "metadata") if record.metadata else b""
    return stored, struct.pack(">4i", *map(len, stored.groups)), end


def _shows_channels_last(pairs: list[tuple[Any, ...]], otherwise: bool) -> bool:
    """The layout is not stored, but the first mask of sequences that fits only one of the two shows it."""
    for array, mask in pairs:
        if mask is not None and array.ndim == 3:
            fits_last, fits_first = mask.shape == array.shape[:2], mask.shape == array.shape[::2]
            if fits_last != fits_first:
                return bool(fits_last)
    return otherwise


def _without_gaps(pairs: list[tuple[Any, ...]], channels_last: bool, flat_images: bool) -> tuple[Array, ...]:
    """A fresh JVM takes Java's own marker for null as a real mask, so a gap gets one that hides nothing."""
    if all(mask is None for _, mask in pairs):
        return ()

    def ones(array: Array) -> Array:
        if array.ndim == 3:
            return np.ones(array.shape[:2] if channels_last else array.shape[::2], array.dtype)
        rank = 2 if flat_images and array.ndim == 4 else max(2, array.ndim)
        return np.ones((len(array), *(1,) * (rank - 1)), array.dtype)

    return tuple(ones(array) if mask is None else mask for array, mask in pairs)


def _java_list(values: Sequence[Any] | None, name: str) -> bytes:
    if not values:
        return b""
    from dl4j_dataset._codec.java import encode_list

    try:
        return encode_list(values)
    except FormatError as error:
        raise FormatError(f"cannot save the {name}: {error.problem}") from None


def _training_problems(record: Record[Array], release: Release) -> Iterator[str]:
    for name, array, mask_name, mask in record.masked():
        if array is None:
            continue
        if array.ndim == 1 and name.startswith("labels"):
            yield (
                f"{name} has rank 1, which DL4J loads but cannot train on. "
                "Use DataSet.from_classes for classes, or reshape(-1, 1) for one value each"
            )
        if (element := type_of(array.dtype)) and element.name in release.untrainable_types:
            yield f"{name} is {array.dtype}, which DL4J {release.name} takes only as token ids. Use astype('float32')"
        if mask is not None and mask.dtype != array.dtype:
            yield (
                f"{mask_name} is {mask.dtype} but {name} is {array.dtype}, which DL4J's normalizers and some layers "
                "refuse. Use astype('float32')"
            )
        if mask is not None and mask.ndim == 1:
            yield f"{mask_name} has rank 1, which DL4J loads but cannot train on. Use reshape(-1, 1)"
