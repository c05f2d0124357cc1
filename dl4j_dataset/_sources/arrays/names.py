"""Which array of a file is which part of a DataSet."""

from __future__ import annotations

import difflib
import itertools
import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from dl4j_dataset._base.wording import listed, option
from dl4j_dataset._codec.record import Record
from dl4j_dataset._sources.column import Key
from dl4j_dataset._sources.options import Reading
from dl4j_dataset.errors import DataError, FormatError, OptionError

T = TypeVar("T")

PARTS = ("features", "labels", "features_mask", "labels_mask")
PACKED_METADATA = "metadata_bytes"  # its texts in UTF-8 with zeros between them, where their lengths differ by far
LISTS = ("label_names", "metadata", PACKED_METADATA)
_OTHER_NAMES = {"features": ("x", "data", "images", "inputs"), "labels": ("y", "label", "target", "targets")}

MARK = "dl4j_dataset"  # the key under which a file says that we wrote it
_LATEST_VERSION = 2  # which only files with ragged lists have


def parse_mark(text: object) -> dict[str, Any] | None:
    """What `Whole` wrote, or None for anything else."""
    try:
        found = json.loads(text)[MARK]  # type: ignore[arg-type]
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    if isinstance(found, dict) and isinstance(version := found.get("version"), int) and version > _LATEST_VERSION:
        raise FormatError(f"this file is in version {version} of its format, which is too new. Upgrade dl4j-dataset")
    return found if isinstance(found, dict) else None


def stored_parts(record: Record[T]) -> Iterator[tuple[str, T]]:
    """The arrays under the names that we store them by. Those of a MultiDataSet are numbered."""
    for name, parts in zip(PARTS, record.groups, strict=True):
        for index, part in enumerate(parts):
            if part is not None:
                yield f"{name}_{index}" if record.multi else name, part


def choose(source: str, names: Collection[str], options: Reading) -> Record[str]:
    """The names of the parts: those that the options give, and otherwise the usual ones."""
    asked = options.features, options.label, options.features_mask, options.labels_mask
    features, labels, features_masks, labels_masks = (
        tuple(name for key in keys for name in _find(source, names, key)) for keys in asked
    )
    usual = _usual(names)
    if not features:
        others = [name for name in names if name not in (*labels, *features_masks, *labels_masks, *LISTS)]
        features = tuple(filter(None, usual.features)) or (tuple(others) if len(others) == 1 else ())
    if not features:
        raise DataError(
            f"{source} holds the arrays {listed(names)}. "
            f"Say which is which with {option('features')} and {option('label')}"
            if names
            else f"{source} holds no arrays"
        )
    if not labels and features == usual.features:
        labels = tuple(filter(None, usual.labels))
    multi = len(features) > 1 or len(labels) > 1 or (usual.multi and not options.features)
    record: Record[str] = Record(
        multi,
        features,
        labels,
        _masks("features_mask", features_masks, features, usual.features, usual.features_masks),
        _masks("labels_mask", labels_masks, labels, usual.labels, usual.labels_masks),
    )
    return record if multi or labels else replace(record, labels=(None,), labels_masks=(None,))


def _usual(names: Collection[str]) -> Record[str]:
    if "features_0" in names and "features" not in names:
        features, labels = (
            tuple(itertools.takewhile(names.__contains__, (f"{part}_{index}" for index in itertools.count())))
            for part in PARTS[:2]
        )
        features_masks, labels_masks = (
            tuple(name if (name := f"{part}_{index}") in names else None for index in range(len(arrays)))
            for part, arrays in zip(PARTS[2:], (features, labels), strict=True)
        )
        return Record(True, features, labels, features_masks, labels_masks)
    lowered = {name.lower(): name for name in sorted(names)}
    one, other, one_mask, other_mask = (
        (next((lowered[name] for name in (part, *_OTHER_NAMES.get(part, ())) if name in lowered), None),)
        for part in PARTS
    )
    return Record(False, one, other, one_mask, other_mask)


def _masks(
    keyword: str, given: Sequence[str], arrays: Sequence[str], usual: Sequence[str | None], masks: Sequence[str | None]
) -> tuple[str | None, ...]:
    if given and len(given) != len(arrays):
        raise OptionError(f"{option(keyword)} names {len(given)} masks for {len(arrays)} arrays. Give each one mask")
    own = dict(zip(usual, masks, strict=True))
    return tuple(given) or tuple(own.get(name, own.get(None) if len(arrays) == 1 else None) for name in arrays)


def _find(source: str, names: Collection[str], key: Key) -> list[str]:
    text = str(key)
    found = [name for name in names if name in (text, text.lstrip("/"))]
    found = found or [name for name in names if name.casefold() == text.casefold()]
    if len(found) == 1:
        return found
    if "," in text:
        return [name for part in text.split(",") for name in _find(source, names, part.strip())]
    close = difflib.get_close_matches(text, list(names), n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"It holds {listed(names)}"
    raise DataError(f"{source}: no array is named {text!r}. {hint}")
