"""Writes DataVec's layout of one CSV file for each sequence."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import count, takewhile
from typing import Any

import numpy as np
import pyarrow as pa

from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.base import Container
from dl4j_dataset._io.places import CreateFile, open_binary
from dl4j_dataset._sequences.masks import ends
from dl4j_dataset._sources.folders.listing import visible_files
from dl4j_dataset._writers.csv import write_table
from dl4j_dataset._writers.output import Output, ReadBack
from dl4j_dataset._writers.tabulating import Flat
from dl4j_dataset._writers.whole import Whole
from dl4j_dataset.errors import FormatError, warn


def own_files(folder: str) -> set[str]:
    """The files that `write` may have made. A user's can have the same names, but hardly the same order and start."""
    files = visible_files(folder)

    def starts_as(name: str, pattern: str) -> bool:
        if name not in files:
            return False
        with open_binary(files[name]) as stream:
            return bool(re.match(pattern.encode(), stream.read(64)))

    own: set[str] = set()
    for side in ("features", "labels"):
        if not starts_as(f"{side}/0.csv", r"[-+0-9.,einfa]+(\n|$)"):
            break
        own.update(takewhile(files.__contains__, (f"{side}/{index}.csv" for index in count())))
    lists = (name for name in ("label_names", "metadata") if own and starts_as(f"{name}.csv", f"{name}\n"))
    return own | {f"{name}.csv" for name in lists}


def write(pieces: Iterable[Container], create: CreateFile, output: Output) -> ReadBack:
    """Each sequence's real steps, without a header, as CSVSequenceRecordReader takes them."""
    whole = Whole(pieces, output)
    flat = Flat(whole, output.layout)
    if flat.obstacle or not flat.is_long:
        raise _refusal(flat.obstacle or "examples that are not sequences")
    for loss in (*flat.losses, *flat.losses_in_text):
        warn(f"sequence-csv does not keep {loss}; Parquet, npz and HDF5 do")
    done, alignments = 0, ["end", "start"]
    piece: Any
    for piece in whole.pieces():
        (x, x_shown), (y, y_shown) = flat.sides(piece)
        x_starts, x_ends = _stretches(x_shown, done)
        _write_all(create, "features", x, x_starts, x_ends, done)
        if flat.label_width:
            y_starts, y_ends = _stretches(y_shown, done)
            _write_all(create, "labels", y.argmax(axis=2)[..., None] if flat.has_classes else y, y_starts, y_ends, done)
            holds = {"end": (x_ends == y_ends).all(), "start": (x_starts == y_starts).all()}
            alignments = [name for name in alignments if holds[name] or not flat.labels_have_steps]
            if not alignments:
                raise _refusal("labels that neither start nor end with their features")
        done += len(piece)
    for name, values in whole.lists.items():
        if name == "metadata" or flat.has_classes:
            with create(f"{name}.csv") as writer:
                write_table([pa.record_batch({name: values})], writer.stream, "csv")
    read_back = whole.read_back
    if flat.label_width:
        read_back |= {"regression": True} if not flat.has_classes else {}
        read_back |= {"labels_2d": True} if not flat.labels_have_steps else {}
        read_back |= {"align_labels": "start"} if alignments == ["start"] else {}
    return read_back | ({"layout": output.layout} if output.layout != "NCW" else {})


def _stretches(shown: Array, first_example: int) -> tuple[Array, Array]:
    """Where the real steps of each example start and end."""
    real = np.asarray(shown.any(axis=2))
    starts, stops = real.argmax(axis=1), ends(real)
    broken = (shown.all(axis=2).sum(axis=1) != stops - starts) | (stops == 0)
    if broken.any():
        raise _refusal(f"example {first_example + broken.argmax()}, which has masked values that are not padding")
    return starts, stops


def _write_all(create: CreateFile, folder: str, values: Array, starts: Array, stops: Array, first: int) -> None:
    for index, (steps, start, stop) in enumerate(zip(values, starts, stops, strict=True)):
        columns = np.ascontiguousarray(steps[start:stop].T, np.uint8 if steps.dtype == bool else None)
        batch = pa.RecordBatch.from_arrays(list(map(pa.array, columns)), [""] * len(columns))
        with create(f"{folder}/{first + index}.csv") as writer:
            write_table([batch], writer.stream, "csv", header=False)


def _refusal(what: str) -> FormatError:
    return FormatError(f"sequence-csv cannot hold {what}. Write Parquet, npz or HDF5")
