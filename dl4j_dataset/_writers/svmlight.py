"""Writes SVMLight, which `_sources.text.svmlight` reads. LIBSVM takes no comment, so there is none."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._base.threads import in_order
from dl4j_dataset._base.wording import listed
from dl4j_dataset._codec.types import DTYPES, Array
from dl4j_dataset._sources.vectors import MOST_ENTRIES
from dl4j_dataset._store.examples import spans
from dl4j_dataset._store.sparse import SparseSpool
from dl4j_dataset._store.spool import Runs
from dl4j_dataset._store.template import Template
from dl4j_dataset._writers.arrow_batches import exact_in_digits
from dl4j_dataset._writers.output import Output, ReadBack
from dl4j_dataset.errors import FormatError, warn


class _Rows:
    """All examples, without their zeros. Only all of them show whether the labels are classes, tags or numbers."""

    def __init__(self, pieces: Iterable[Any], output: Output) -> None:
        self.runs, template = Runs(SparseSpool(output.spool)), Template(output.layout)
        self.are_binary = self.are_one_hot = True
        self.has_nan, self.losses = False, dict[str, None]()
        for piece in pieces:
            template.include(piece._record, f"example {len(self.runs)}")
            features, labels = self._matrices(piece)
            self.are_binary &= bool(((labels == 0) | (labels == 1)).all())
            self.are_one_hot &= self.are_binary and bool((labels.sum(axis=1) == 1).all())
            self.has_nan |= any(array.dtype.kind == "f" and np.isnan(array).any() for array in (features, labels))
            for span in spans(len(piece), 64 * (features.shape[1] + labels.shape[1])):
                self.runs.append(np.ascontiguousarray(features[span]), np.ascontiguousarray(labels[span]))
        self.types = {array.dtype.name for _, array in template.example.named()}
        self.names, self.outputs = list(map(str, template.example.label_names or ())), labels.shape[1]

    def _matrices(self, piece: Any) -> tuple[Array, Array]:
        record = piece._record
        if record.multi or piece.features is None or not piece.features.size:
            raise _refusal("a MultiDataSet" if record.multi else "examples without values")
        if piece.features_mask is not None or piece.labels_mask is not None:
            raise _refusal("masks")
        labels = np.empty((len(piece), 0)) if piece.labels is None else piece.labels
        if piece.features.ndim == 3 or labels.ndim > 2:
            raise _refusal("sequences")
        if piece.features[0].size > MOST_ENTRIES:
            raise _refusal(f"more than {MOST_ENTRIES:,} features")
        if piece.features.ndim != 2 or labels.ndim != 2:
            self.losses["the shape of an example, which becomes one flat row"] = None
        if piece.metadata:
            self.losses["the metadata"] = None
        if piece.labels is piece.features:
            self.losses["that the labels are the features"] = None
        return piece.features.reshape(len(piece), -1), labels[:, None] if labels.ndim == 1 else labels


def write(pieces: Iterable[Any], stream: BinaryIO, output: Output) -> ReadBack:
    """Indices start at 1. Classes keep their names if those are whole numbers, and else become their ids."""
    rows, read_back = _Rows(pieces, output), dict[str, Any]()
    has_classes = rows.are_binary and (rows.outputs > 1 or (rows.are_one_hot and len(rows.names) == 1))
    ids = [str(at + (not rows.are_one_hot)) for at in range(rows.outputs)]  # DataVec counts tags from 1
    are_numbers = all(re.fullmatch(r"-?(0|[1-9][0-9]{0,8})", name) for name in rows.names)
    names = rows.names if are_numbers and len(set(rows.names)) == len(rows.names) == rows.outputs else ids
    if rows.names and not (has_classes and names == rows.names):
        written = f", which become {listed(names)}" if has_classes else ""
        rows.losses[f"the label names {listed(rows.names)}{written}"] = None
    if len(rows.types) > 1 or not rows.types <= set(DTYPES):
        rows.losses["the types of these arrays"] = None
    for loss in rows.losses:
        warn(f"svmlight does not keep {loss}; Parquet, npz and HDF5 do")

    def lines(numbered: tuple[int, list[Array]]) -> bytes:
        number, (features, labels) = numbered
        if has_classes:
            words = pa.array(names).take(np.nonzero(labels)[1])
            firsts = _joined(words, np.count_nonzero(labels, axis=1), ",")
        else:
            firsts = _joined(_spelled(labels.reshape(-1)), np.full(len(labels), labels.shape[1]), ",")
        text = pc.binary_join_element_wise(firsts, " ", _pairs(features, tells_width=not number), "\n", "")
        return b"".join(text.view(pa.binary()).to_pylist())

    for text in in_order(lines, enumerate(rows.runs.each())):
        stream.write(text)
    if rows.outputs:
        read_back |= {"classes": names} if has_classes else {"regression": True}
    (dtype, *others) = rows.types
    if dtype != "float32" or others:
        read_back["dtype"] = dtype if dtype in DTYPES and not others else "keep"
    return read_back | ({"missing": "keep"} if rows.has_nan else {})


def _pairs(features: Array, *, tells_width: bool) -> pa.Array:
    """A zero is written where it keeps a line from being empty, and in the last place of the first line."""
    is_written = (features != 0) | np.signbit(features) if features.dtype.kind == "f" else features != 0
    is_written[0, -1] |= tells_width
    is_written[:, 0] |= ~is_written.any(axis=1)
    rows, columns = np.divmod(np.flatnonzero(is_written), features.shape[1])
    pairs = pc.binary_join_element_wise(pa.array(columns + 1).cast(pa.string()), _spelled(features[rows, columns]), ":")
    return _joined(pairs, np.bincount(rows), " ")


def _spelled(values: Array) -> pa.Array:
    """As both Java and Python read them."""
    values = values.astype(
        np.uint8 if values.dtype == bool else np.float32 if values.dtype == np.float16 else values.dtype
    )
    texts = exact_in_digits(pa.array(values)).cast(pa.string())
    if np.isfinite(values).all():
        return texts
    return pc.replace_substring(pc.replace_substring(texts, "nan", "NaN"), "inf", "Infinity")


def _joined(words: pa.Array, counts: Array, separator: str) -> pa.Array:
    return pc.binary_join(pa.LargeListArray.from_arrays(np.append(0, np.cumsum(counts)), words), separator)


def _refusal(what: str) -> FormatError:
    return FormatError(f"svmlight cannot hold {what}. Write Parquet, npz or HDF5")
