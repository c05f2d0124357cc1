"""Examples from whatever users name as the input."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from dl4j_dataset._containers.base import Container
from dl4j_dataset._containers.streams import each_batch
from dl4j_dataset._formats.detection import detect
from dl4j_dataset._formats.examples import Examples, spans
from dl4j_dataset._formats.options import OptionError, Options
from dl4j_dataset._formats.spool import Spool
from dl4j_dataset._io.places import is_folder
from dl4j_dataset._io.remote import address_of
from dl4j_dataset._store.template import example_bytes
from dl4j_dataset._wording import listed
from dl4j_dataset.errors import DataError, ShapeError, warn


def path_of(source: Any) -> str | None:
    return address_of(source) if isinstance(source, (str, os.PathLike)) else None


def options_of(keywords: Mapping[str, Any]) -> Options:
    return Options.of({name: value for name, value in keywords.items() if name != "classes_from"})


def examples_of(source: Any, options: Options, classes_from: Any, spool: Spool) -> Examples:
    """There is at least one, and no piece is empty."""
    earlier = None if classes_from is None else _earlier(address_of(classes_from), options, spool)
    if earlier is not None:
        options = replace(options, classes=tuple(map(str, earlier.example.label_names)))
    examples = _read(source, options, spool)
    if not examples.count:
        reason = ", and ".join(note for note in examples.notes if note.startswith("dropped")) or "it is empty"
        raise DataError(f"{path_of(source) or 'the input'} gives no examples: {reason}")
    pieces = examples.pieces
    examples = replace(examples, pieces=lambda: filter(len, pieces()))
    if earlier is not None:
        _compare(examples, earlier, options)
    return examples


def _read(source: Any, options: Options, spool: Spool) -> Examples:
    if (path := path_of(source)) is not None:
        examples: Examples = detect(path).module.read(path, options, spool)
        return examples
    if hasattr(source, "columns") and hasattr(source, "shape"):
        from dl4j_dataset._formats.frame import read

        return read(source, options, spool)

    from dl4j_dataset._formats.dl4j import read_containers

    if isinstance(source, Container):
        cuts = list(spans(len(source), example_bytes(source._record)))
        return read_containers("the input", len(source), lambda: map(source.__getitem__, cuts), options)
    if hasattr(source, "_pieces") and hasattr(source, "_shelf"):
        return read_containers("the input", len(source), source._pieces, options)
    if not hasattr(source, "__iter__") or hasattr(source, "__array__") or isinstance(source, (bytes, Mapping)):
        raise TypeError(f"expected a path, a URL, a data frame or DataSets, not a {type(source).__name__}")
    kept = spool.keep(batch.copy() for batch in each_batch(source))  # the source may refill its arrays
    return read_containers("the input", sum(map(len, kept())), kept, options)


def warn_of_order(examples: Examples, earlier: str) -> None:
    """DL4J's files have no place for the names of columns, so nothing shows whether two inputs had one order."""
    if examples.in_file_order:
        warn(
            f"{earlier} does not store the names of these features, so they are taken in this input's order: "
            f"{listed(examples.in_file_order)}. To be sure that it is the earlier order, name them with --features"
        )


class _Earlier(NamedTuple):
    place: str
    example: Any
    feature_names: Sequence[str]


def _earlier(place: str, options: Options, spool: Spool) -> _Earlier:
    if options.classes or options.regression:
        raise OptionError("--classes-from does not go with --classes or --regression")
    train = f"{place.rstrip('/')}/train"
    path = train if is_folder(place) and is_folder(train) else place
    is_text = detect(path).name in ("csv", "tsv", "jsonl")
    examples = None if is_text else _read(path, Options(layout=options.layout), spool)
    first: Any = examples and next(examples.pieces(), None)
    if examples is None or not getattr(first, "label_names", None):
        raise DataError(f"{place} holds no class names. Name the output that was made of it, or pass --classes")
    return _Earlier(place, first[:1].copy(), examples.feature_names)


def _compare(examples: Examples, earlier: _Earlier, options: Options) -> None:
    axis = -1 if options.layout == "NWC" else 1
    found, expected = (
        sum(part.shape[axis] for part in data._record.features if part is not None and part.ndim > 1)
        for data in (next(examples.pieces()), earlier.example)
    )
    if found != expected:
        raise ShapeError(
            f"the examples have {found} features, and those of {earlier.place} have {expected}. "
            "Choose the same columns, and list categories: --one-hot color=red,blue"
        )
    names, stored = ([name.casefold() for name in side.feature_names] for side in (examples, earlier))
    if names == stored:
        return
    if sorted(names) == sorted(stored):
        raise DataError(
            f"the features come as {listed(examples.feature_names)}, and those of {earlier.place} as "
            f"{listed(earlier.feature_names)}. Name them in that order with --features"
        )
    for column in (column for column, categories in options.one_hot.items() if not categories):
        warn(f"{earlier.place} does not store the categories of {column!r}. To be sure, pass --one-hot '{column}=a,b'")
    warn_of_order(examples, earlier.place)
