"""From examples to a table: a row for each example or step or, where cells can be lists, the arrays as they are."""

from __future__ import annotations

import gzip
import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from dl4j_dataset._codec.releases import DEFAULT_RELEASE
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers import DataSet
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.masks import steps_first
from dl4j_dataset._containers.vocabulary import folded_names
from dl4j_dataset._io.writer import Writer
from dl4j_dataset._sequences.masks import ends
from dl4j_dataset._sources.arrays.names import MARK
from dl4j_dataset._sources.arrow.frames import as_lists
from dl4j_dataset._sources.arrow.typed import MemoryTable
from dl4j_dataset._sources.catalog import FORMATS
from dl4j_dataset._sources.source import Source
from dl4j_dataset._sources.table import Table
from dl4j_dataset._writers import svmlight
from dl4j_dataset._writers.output import Files, Output, ReadBack
from dl4j_dataset._writers.whole import Whole
from dl4j_dataset.errors import FormatError, warn


class Tabulated(NamedTuple):
    """The batches' schema holds `read_back`, for the formats that store one."""

    batches: Iterator[pa.RecordBatch]
    read_back: ReadBack


def write(pieces: Iterable[Any], writer: Writer, output: Output) -> ReadBack:
    """For every table format."""
    found = FORMATS[output.format]
    is_packed = found.is_text and writer.name.lower().endswith(".gz")
    if found.name == "svmlight":  # whose rows are sparse, and so are no columns of Arrow's
        with _packing(writer.stream, is_packed) as stream:
            return svmlight.write(pieces, stream, output)
    batches, read_back = tabulate(pieces, output)
    write_table(batches, writer.stream, f"{found.name}.gz" if is_packed else found.name)
    return read_back if found.is_text else {}


def write_table(batches: Iterable[pa.RecordBatch], stream: Any, format: str, **options: Any) -> None:
    """`format` may end with .gz. The stream stays open."""
    name = format.removesuffix(".gz")
    with _packing(stream, name != format) as packed:
        FORMATS[name].writer.write_table(batches, packed, name, **options)


def _packing(stream: Any, is_packed: bool) -> Any:
    return gzip.GzipFile("", "wb", 4, stream, mtime=0) if is_packed else nullcontext(stream)


def as_table(source: Source, pieces: Iterable[Any]) -> Table:
    """The table that `to_pandas` shows, for a recipe to read."""
    output = Output("pandas", DEFAULT_RELEASE, source.options.layout, (), (), Files([], False), source.spool)
    return MemoryTable(
        pa.Table.from_batches(tabulate(pieces, output).batches), source.path, source.options, source.earlier
    )


def tabulate(pieces: Iterable[Any], output: Output) -> Tabulated:
    whole = Whole(pieces, output)
    flat = Flat(whole, output.layout)
    if output.format in ("csv", "tsv"):
        if flat.obstacle:
            raise FormatError(f"{output.format} cannot hold {flat.obstacle}. Write Parquet, npz or HDF5")
        for loss in (*flat.losses, *flat.losses_in_text):
            warn(f"{output.format} does not keep {loss}; Parquet, npz and HDF5 do")
    elif flat.obstacle or flat.losses or (output.format != "pandas" and (flat.is_long or flat.has_masks)):
        return _nested(whole, output)
    return _flat(whole, flat, output)


def _flat(whole: Whole, flat: Flat, output: Output) -> Tabulated:
    ids = whole.metadata
    names_read = folded_names(ids) if flat.is_long and ids and isinstance(ids[0], str) else ids
    if flat.is_long and (len(set(ids)) < whole.count or names_read != ids):
        if ids:
            warn("the metadata is left out: in a long table it is the id, so it must tell the examples apart")
        ids = list(range(whole.count))
    keys = ["id", "step"] if flat.is_long else ["metadata"] * bool(ids)
    targets = 1 if flat.has_classes else flat.label_width
    label_names = output.target_names or ([] if flat.has_classes else whole.label_names)
    label_names = _named(label_names, targets, "label_{}" if targets > 1 else "label")
    names = _distinct([*keys, *_named(output.feature_names, flat.feature_width, "x{}"), *label_names])
    read_back = _roles(whole, flat, names, len(keys), output)
    schema_mark = _mark(whole, names, read_back)

    def batches() -> Iterator[pa.RecordBatch]:
        done, all_ids = 0, pa.array(ids)
        piece: DataSet
        for piece in whole.pieces():  # type: ignore[assignment]
            examples, steps, columns = flat.columns(piece)
            key_columns = [all_ids.take(done + examples), pa.array(steps)] if ids else []
            yield pa.RecordBatch.from_arrays([*key_columns[: len(keys)], *columns], names, metadata=schema_mark)
            done += len(piece)

    return Tabulated(batches(), read_back)


def _roles(whole: Whole, flat: Flat, names: list[str], keys: int, output: Output) -> ReadBack:
    found: ReadBack = dict(zip(("id", "time") if flat.is_long else ("metadata",), names[:keys], strict=False))
    if labels := names[keys + flat.feature_width :]:
        is_range = len(labels) > 3 and not any(sign in labels[0] + labels[-1] for sign in ":,")
        found["label"] = [f"{labels[0]}:{labels[-1]}"] if is_range else labels
        found |= {"classes": whole.label_names} if flat.has_classes else {"regression": True}
        if flat.is_long:
            found |= {"labels_per": "step"} if flat.labels_have_steps else {"labels_2d": True}
    found |= whole.read_back | ({"missing": "mask"} if flat.has_masks else {})
    if flat.is_long and output.layout != "NCW":
        found["layout"] = output.layout
    if output.format in ("csv", "tsv") and not all(name.isidentifier() for name in names):
        found["header"] = True
    return found


def _nested(whole: Whole, output: Output) -> Tabulated:
    if empty := [name for name, outline in whole.outlines.items() if not math.prod(outline.shape)]:
        raise FormatError(f"{output.format} cannot hold {empty[0]}, which has an empty axis. Write npz or HDF5")
    names = [*whole.outlines, *["metadata"] * bool(whole.metadata)]
    read_back = {"lists": "arrays"} | whole.read_back
    is_ragged = output.format in ("parquet", "arrow") and whole.is_mostly_padding
    later = {"version": 2, "ragged": True} if is_ragged else {}
    schema_mark = _mark(whole, names, read_back, label_names=whole.label_names, **later)
    if output.format == "jsonl" and read_back.get("dtype") == "keep":
        warn("jsonl does not keep the types of these arrays; Parquet, npz and HDF5 do")
    if output.format == "jsonl" and whole.label_names:  # it has no place for a mark
        shape = whole.outlines["labels"].shape if "labels" in whole.outlines else ()
        if len(whole.label_names) in shape[1:] and shape[1:] != (1,):
            read_back["classes"] = whole.label_names
        else:
            warn("jsonl does not keep label names that name no axis of the labels; Parquet, npz and HDF5 do")

    def batches() -> Iterator[pa.RecordBatch]:
        done, metadata = 0, pa.array(whole.metadata)
        for parts in whole.parts(keeps_steps=is_ragged):
            columns = [as_lists(part, of_any_length=is_ragged) for part in parts.values()]
            columns += [metadata.slice(done, len(columns[0]))] * bool(whole.metadata)
            yield pa.RecordBatch.from_arrays(columns, names, metadata=schema_mark)
            done += len(columns[0])

    return Tabulated(batches(), read_back)


def _mark(whole: Whole, names: list[str], read_back: ReadBack, **more: Any) -> dict[str, str]:
    return {MARK: json.dumps({MARK: {**whole.facts, "columns": names, "options": read_back, **more}})}


def _named(names: Sequence[str], count: int, pattern: str) -> list[str]:
    return list(names) if len(names) == count and all(names) else [pattern.format(index) for index in range(count)]


def _distinct(names: list[str]) -> list[str]:
    found: dict[str, str] = {}
    for name in names:
        unique, copy = name, 1
        while unique.casefold() in found:
            copy += 1
            unique = f"{name}_{copy}"
        found[unique.casefold()] = unique
    return list(found.values())


class Flat:
    """`obstacle` says what cannot be written in this way at all, and `losses` what would not come back."""

    def __init__(self, whole: Whole, layout: Layout) -> None:
        self._whole, self._layout = whole, layout
        self.losses: list[str] = []
        self.has_masks = self.has_classes = self.is_long = False
        self.obstacle = self._obstacle()
        if self.obstacle:
            return
        (features,), (labels,), *_ = whole.example.groups
        self.is_long = _rank(features) == 3
        self.labels_have_steps = self.is_long and _rank(labels) == 3
        self.feature_width = self.cells(features, None, self.is_long)[0].shape[-1]
        self.label_width = 0 if labels is None else self.cells(labels, None, self.labels_have_steps)[0].shape[-1]
        self.has_classes = len(set(whole.label_names)) == len(whole.label_names) == self.label_width > 0
        for piece in whole.pieces():
            self._survey(piece)
        if _rank(features) not in (2, 3) or _rank(labels) not in (None, 2, 3 if self.is_long else 2):
            self.losses.append("the shape of an example, which becomes one flat row")
        if whole.label_names and not self.has_classes:
            self.losses.append("the label names of labels that are not one-hot")
        if whole.read_back.get("dtype") == "keep":
            self.losses.append("the types of these arrays")
        if whole.has_nan and self.has_masks:
            self.losses.append("the difference between NaN and a masked value")
        if whole.facts["labels_are_features"]:
            self.losses.append("that the labels are the features")
        self.losses_in_text = [] if _keeps_its_type_in_csv(whole.metadata) else ["the type of this metadata"]

    def _obstacle(self) -> str | None:
        record = self._whole.example
        if record.multi:
            return "a MultiDataSet"
        (features,), (labels,), (features_mask,), (labels_mask,) = record.groups
        if features is None or not features.size or (labels is not None and not labels.size):
            return "examples without values"
        steps = steps_first(features, self._layout).shape[1] if features.ndim == 3 else None
        if features_mask is not None and features_mask.shape[1:] != (steps,):
            return "a features mask other than [examples, steps] of sequences"
        if labels is None:
            return None
        has_steps = steps is not None and labels.ndim == 3
        if has_steps and steps_first(labels, self._layout).shape[1] != steps:
            return "features and labels with different numbers of steps"
        if labels_mask is not None and labels_mask.shape[1:] not in (labels.shape[1:], (steps if has_steps else 1,)):
            return f"a labels mask of shape {list(self._whole.outlines['labels_mask'].shape)}"
        return None

    def _survey(self, piece: Any) -> None:
        if any(
            ((mask != 0) & (mask != 1)).any() for mask in (piece.features_mask, piece.labels_mask) if mask is not None
        ):
            self.obstacle = "a mask with values other than 0 and 1"
        _, _, x, y = self._rows(piece)
        self.has_masks |= not (x[1].all() and y[1].all())
        if self.has_classes:
            labelled = y[0][y[1].any(axis=1)]
            one_hot = ((labelled == 1).sum(axis=1) == 1).all() and np.count_nonzero(labelled) == len(labelled)
            self.has_classes = bool(one_hot and (y[1] == y[1][:, :1]).all())

    def cells(self, array: Any, mask: Array | None, has_steps: bool) -> tuple[Array, Array]:
        """The values as [examples, steps, columns], and whether each is shown."""

        def laid_out(part: Array) -> Array:
            if not has_steps:
                return part.reshape(len(part), 1, math.prod(part.shape[1:]))
            return part[:, :, None] if part.ndim == 2 else steps_first(part, self._layout)

        values = laid_out(array)
        return values, np.broadcast_to(True if mask is None else laid_out(mask) != 0, values.shape)

    def sides(self, piece: DataSet) -> tuple[tuple[Array, Array], tuple[Array, Array]]:
        labels = np.empty((len(piece), 0)) if piece.labels is None else piece.labels
        return (
            self.cells(piece.features, piece.features_mask, self.is_long),
            self.cells(labels, piece.labels_mask, self.labels_have_steps),
        )

    def _rows(self, piece: DataSet) -> tuple[Array, Array, tuple[Array, Array], tuple[Array, Array]]:
        """Each row's example and step, then its features and labels. Padding at the end has no rows."""
        x, y = self.sides(piece)
        real = x[1].any(axis=2) | (y[1].any(axis=2) if self.labels_have_steps else False)
        examples, steps = np.nonzero(np.arange(real.shape[1]) < np.maximum(ends(np.asarray(real)), 1)[:, None])
        at = steps if self.labels_have_steps else 0
        return examples, steps, (x[0][examples, steps], x[1][examples, steps]), (y[0][examples, at], y[1][examples, at])

    def columns(self, piece: DataSet) -> tuple[Array, Array, list[pa.Array]]:
        examples, steps, x, y = self._rows(piece)
        columns = self._numbers("features", *x)
        if self.has_classes:
            ids = pa.array(y[0].argmax(axis=1), mask=~y[1][:, 0])
            columns.append(pa.array(self._whole.label_names).take(ids))
        elif self.label_width:
            columns += self._numbers("labels", *y)
        return examples, steps, columns

    def _numbers(self, name: str, values: Array, shown: Array) -> list[pa.Array]:
        by_column = np.ascontiguousarray(values.T, self._whole.outlines[name].dtype)
        masks = [None] * len(by_column) if shown.all() else ~shown.T
        return [pa.array(column, mask=mask) for column, mask in zip(by_column, masks, strict=True)]


def _keeps_its_type_in_csv(metadata: list[Any]) -> bool:
    """A cell cannot tell the text "1" from the number, nor 1.0 from 1."""
    if not metadata or type(metadata[0]) is int:
        return True
    if isinstance(metadata[0], float):
        spelled = pa.array(metadata).cast(pa.string()).to_pylist()
        is_exact = all(str(value) in (text, f"{text}.0") for value, text in zip(metadata, spelled, strict=True))
        return is_exact and not all(map(float.is_integer, metadata))
    return isinstance(metadata[0], str) and not all(
        re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?", text) for text in metadata
    )


def _rank(array: Array | None) -> int | None:
    return None if array is None else array.ndim
