"""Examples from named arrays, which are read a piece at a time."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.types import Array, type_of
from dl4j_dataset._containers import DataSet, MultiDataSet
from dl4j_dataset._containers.classes import NO_CLASS, class_name, one_hot
from dl4j_dataset._containers.records import from_user
from dl4j_dataset._formats.arrays.classes import class_positions
from dl4j_dataset._formats.arrays.gaps import mended
from dl4j_dataset._formats.arrays.names import LISTS, choose
from dl4j_dataset._formats.casting import Caster
from dl4j_dataset._formats.examples import Examples, spans
from dl4j_dataset._formats.options import CLASS_OPTIONS, OptionError, Options
from dl4j_dataset._formats.spool import Spool
from dl4j_dataset._wording import counted, listed
from dl4j_dataset.errors import DataError, FormatError, ShapeError

ARRAY_OPTIONS = CLASS_OPTIONS | {"features", "features_mask", "labels_mask", "missing", "fill_value"}
MARK = "dl4j_dataset"  # the key under which a file says that we wrote it


class Stored(Protocol):
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    def __getitem__(self, rows: slice, /) -> Array: ...


def parse_mark(text: object) -> dict[str, Any] | None:
    """What `writing.mark` wrote, or None for anything else."""
    try:
        found = json.loads(text)[MARK]  # type: ignore[arg-type]
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def read(
    source: str, arrays: Mapping[str, Stored], options: Options, spool: Spool, mark: Mapping[str, Any] | None = None
) -> Examples:
    """With a `mark`, the arrays are a DataSet's own, and stay exactly as they are unless the options say otherwise."""
    options.refuse_all_but(ARRAY_OPTIONS, f"the arrays of {source}")
    names = choose(source, arrays.keys(), options)
    used = list(dict.fromkeys(name for _, name in names.named()))
    count = _count(source, {name: arrays[name] for name in used})
    keeps_types = options.dtype == "keep" or (mark is not None and options.dtype is None)
    keeps_gaps = options.missing == "keep" or (mark is not None and options.missing is None)
    cast = Caster(source, None if keeps_types else options.number_type)

    label_names = None if names.multi else _list(arrays, "label_names", None)
    label_names = label_names and list(map(class_name, label_names))
    classes = {
        name: class_positions(f"{source}, {name}", arrays[name][:].reshape(-1), label_names, options)
        for name in filter(None, names.labels)
        if _holds_classes(arrays[name], options, is_own=mark is not None)
    }
    label_names = None if names.multi else next((found for _, found in classes.values()), label_names)
    if options.classes and not classes:
        label_names = _names_of_columns(source, names, arrays, label_names, options.classes)
    for name in used:
        if name not in classes and type_of(arrays[name].dtype) is None:
            raise DataError(f"{source}: the array {name!r} holds {arrays[name].dtype}, not numbers. Choose another")
    has_metadata = "metadata" in arrays and "metadata" not in used and arrays["metadata"].shape == (count,)

    def part(name: str, span: slice) -> Array:
        if name in classes:
            ids, found = classes[name]
            values = one_hot(ids[span], len(found), "float32" if keeps_types else options.number_type)
            if (absent := ids[span] == NO_CLASS).any():
                if keeps_gaps or values.dtype.kind != "f":
                    raise DataError(f"{source}, {name}[{span.start + absent.argmax()}]: the class is missing")
                values[absent] = np.nan
            return values
        values = cast(arrays[name][span], name, span.start)
        return values[:, None] if values.ndim == 1 and mark is None else values

    width = sum(math.prod(arrays[name].shape[1:]) for name in used) + sum(len(found) for _, found in classes.values())

    def pieces() -> Iterator[DataSet | MultiDataSet]:
        for span in spans(count, 8 * width):
            record = names.map({name: part(name, span) for name in used}.__getitem__)
            if mark and mark.get("labels_are_features") and not options.label and not options.features:
                record.labels = record.features
            metadata = _list(arrays, "metadata", span) if has_metadata else None
            try:
                record = from_user(replace(record, label_names=label_names, metadata=metadata))
            except ShapeError as error:
                raise ShapeError(f"{source}: {error}") from None
            record = record if keeps_gaps else mended(record, source, span.start, options)
            yield (MultiDataSet if names.multi else DataSet)._of(record)

    notes = [f"the classes of {name} are {listed(found)}" for name, (_, found) in classes.items() if names.multi]
    if unused := [name for name in arrays if name not in used and name not in LISTS]:
        notes.append(f"left out the arrays {listed(unused)}")
    if options.missing != "drop":
        return Examples(count, pieces, notes=notes)
    kept = spool.keep(pieces())
    left = sum(map(len, kept()))
    notes += [f"dropped {counted(count - left, 'example')} with missing values"] * (left < count)
    return Examples(left, kept, notes=notes)


def _count(source: str, arrays: Mapping[str, Stored]) -> int:
    first, *_ = arrays
    for name, array in arrays.items():
        if not array.shape:
            raise ShapeError(f"{source}: the array {name!r} is a scalar, with no axis of examples")
        if array.shape[0] != arrays[first].shape[0]:
            raise ShapeError(
                f"{source}: {name!r} has {array.shape[0]:,} examples but {first!r} has {arrays[first].shape[0]:,}. "
                "Axis 0 must count the examples"
            )
    if not math.prod(arrays[first].shape):
        raise FormatError(f"{source}: the array {first!r} is empty: its shape is {list(arrays[first].shape)}")
    return arrays[first].shape[0]


def _holds_classes(array: Stored, options: Options, *, is_own: bool) -> bool:
    """DL4J cannot train on labels of rank 1, so those must be classes. A column may be meant as it is."""
    if options.regression or array.shape[1:] not in ((), (1,)):
        return False
    return bool(options.classes) or array.dtype.kind in "USO" or (len(array.shape) == 1 and not is_own)


def _names_of_columns(
    source: str, names: Record[str], arrays: Mapping[str, Stored], stored: Sequence[str] | None, given: Sequence[str]
) -> list[str]:
    """For labels that are one-hot already, classes can only name the columns."""
    if names.multi or names.labels[0] is None:
        raise OptionError(f"classes are given, but {source} has no array of classes. Name it with --label")
    shape = arrays[names.labels[0]].shape
    if stored and list(stored) != list(given):
        raise DataError(f"{source}: its labels are one-hot in the order {listed(stored)}, and not {listed(given)}")
    if len(given) not in shape[1:]:
        raise ShapeError(f"{source}: labels of shape {list(shape)} are not one-hot for {len(given)} classes")
    return list(given)


def _list(arrays: Mapping[str, Stored], name: str, span: slice | None) -> list[Any] | None:
    if name not in arrays or len(arrays[name].shape) != 1:
        return None
    values = arrays[name][span or slice(None)].tolist()
    return [value.decode(errors="replace") if isinstance(value, bytes) else value for value in values]
