"""Making, comparing and describing the records that containers hold."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dl4j_dataset._base.frozen import FrozenList
from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.agreement import count_examples, shape_problems
from dl4j_dataset._containers.arrays import as_array
from dl4j_dataset.errors import DataError, ShapeError, warn

_NUMPY_SCALARS = (np.str_, np.number, np.bool_)


def from_user(given: Record[Any], *, check_metadata: bool = True) -> Record[Array]:
    """Array-likes become arrays, lists become read-only, and anything that does not fit is an error."""
    names = {id(part): name for name, part in reversed(list(given.named()))}
    record = given.map(lambda part: as_array(part, names[id(part)]))
    length = count_examples(record)
    for problem in shape_problems(record):
        raise ShapeError(problem)
    record.label_names = _frozen(given.label_names, "label_names")
    if record.label_names and not all(isinstance(name, str) for name in record.label_names):
        raise DataError(f"label_names must be strings, not {record.label_names[:5]}. Use [str(name) for name in names]")
    metadata = _frozen(given.metadata, "metadata")
    if check_metadata and metadata and len(metadata) != length:
        raise ShapeError(f"metadata has {len(metadata):,} entries for {length:,} examples. Give one for each")
    record.metadata = metadata
    return record


def from_file(record: Record[Array], file: str) -> Record[Array]:
    """Java saves parts that do not fit. As long as they have the same examples, they can be handed over."""
    try:
        count_examples(record)
        if record.multi:
            record = with_all_masks(record, short_is_fine=True)
    except ShapeError as error:
        raise ShapeError(f"{file}: {error}. `dl4j-dataset check` shows what the file holds") from None
    for problem in shape_problems(record):
        warn(f"{file}: {problem}")
    return record


def with_all_masks(record: Record[Any], *, short_is_fine: bool = False) -> Record[Any]:
    """A MultiDataSet's record with one entry, if only None, for each array in its lists of masks."""
    filled = []
    for side, arrays, masks in zip(("features", "labels"), record.groups[:2], record.groups[2:], strict=True):
        if len(masks) > len(arrays) or (0 < len(masks) < len(arrays) and not short_is_fine):
            raise ShapeError(
                f"{side}_masks has {len(masks)} entries for {len(arrays)} arrays. Give each a mask or None"
            )
        filled.append(masks + (None,) * (len(arrays) - len(masks)))
    return replace(record, features_masks=filled[0], labels_masks=filled[1])


def equal(first: Record[Array], second: Record[Array]) -> bool:
    if first.multi != second.multi or list(map(len, first.groups)) != list(map(len, second.groups)):
        return False
    pairs = (pair for group in zip(first.groups, second.groups, strict=True) for pair in zip(*group, strict=True))
    return (
        first.label_names == second.label_names
        and _equal_metadata(first.metadata or (), second.metadata or ())
        and all(_equal_arrays(*pair) for pair in pairs)
    )


def describe(record: Record[Array]) -> str:
    words = []
    for name, array in record.named():
        shared = name == "labels" and array is record.features[0]
        words.append(f"{name}=features" if shared else f"{name}={array.dtype}{list(array.shape)}")
    if names := record.label_names:
        shown = [repr(name if len(name) <= 20 else name[:17] + "...") for name in names[:4]]
        words.append(f"label_names=[{', '.join(shown + ['...'] * (len(names) > 4))}]")
    if record.metadata:
        words.append(f"metadata=<{len(record.metadata):,} entries>")
    return ", ".join(words)


def _frozen(values: Iterable[Any] | None, name: str) -> Sequence[Any] | None:
    if isinstance(values, (str, bytes, dict, set, frozenset)):
        raise TypeError(f"{name} must be a list, not a {type(values).__name__}")
    if values is None or isinstance(values, FrozenList):
        return values or None
    entries = FrozenList(values.tolist() if hasattr(values, "tolist") else values)
    if any(issubclass(kind, _NUMPY_SCALARS) for kind in set(map(type, entries))):
        entries = FrozenList(entry.item() if isinstance(entry, _NUMPY_SCALARS) else entry for entry in entries)
    return entries or None


def _equal_arrays(first: Array | None, second: Array | None) -> bool:
    if first is None or second is None:
        return first is second
    if first.dtype != second.dtype or first.shape != second.shape:
        return False
    return np.array_equal(first, second) or (first.dtype.kind not in "biu" and np.array_equal(first, second, True))


def _equal_metadata(first: Sequence[Any], second: Sequence[Any]) -> bool:
    def same(one: Any, other: Any) -> bool:
        if isinstance(one, np.ndarray) or isinstance(other, np.ndarray):
            return np.array_equal(one, other)
        return one is other or bool(one == other or (one != one and other != other))

    return len(first) == len(second) and all(map(same, first, second))
