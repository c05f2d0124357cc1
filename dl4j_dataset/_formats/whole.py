"""Pieces as named arrays whose whole shapes are known before the first value is written."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.base import Container
from dl4j_dataset._formats.array_names import MARK, stored_parts
from dl4j_dataset._formats.output import Output, ReadBack
from dl4j_dataset._prepare.examples import spans
from dl4j_dataset._prepare.recipe import DTYPES
from dl4j_dataset._store.template import Template, example_bytes
from dl4j_dataset.errors import warn


class Outline(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


class Whole:
    """What merging all pieces would give, without the memory: one length for all sequences, and masks that say so."""

    def __init__(self, pieces: Iterable[Container], output: Output) -> None:
        self.count = 0
        self.has_nan = False
        self._template = Template(output.layout)
        self._metadata: list[Any] = []
        self.pieces = output.spool.keep(map(self._note, pieces))
        self.example = record = self._template.example
        self.label_names = _texts(record.label_names or ())
        self.metadata = _plain_metadata(self._metadata, self.count, output.format)
        self.outlines = {
            name: Outline((self.count, *part.shape[1:]), part.dtype) for name, part in stored_parts(record)
        }
        shared = not record.multi and record.labels[0] is record.features[0]
        self.facts = {"version": 1, "labels_are_features": shared}
        self.mark = json.dumps({MARK: self.facts})

    def _note(self, piece: Container) -> Container:
        self._template.include(piece._record, f"example {self.count}")
        self.count += len(piece)
        self._metadata += piece.metadata or ()
        floats = (part for _, part in piece._record.named() if part.dtype.kind == "f" and part.size)
        self.has_nan = self.has_nan or any(np.isnan(part.max()) for part in floats)
        return piece._of(replace(piece._record, metadata=None))

    @property
    def lists(self) -> dict[str, list[Any]]:
        found = {"label_names": self.label_names, "metadata": self.metadata}
        return {name: values for name, values in found.items() if values}

    @property
    def read_back(self) -> ReadBack:
        """What keeps the types and NaNs, in a file that cannot say that we wrote it."""
        first, *others = {outline.dtype.name for outline in self.outlines.values()}
        dtype = "keep" if others or first not in DTYPES else first
        return ({} if dtype == "float32" else {"dtype": dtype}) | ({"missing": "keep"} if self.has_nan else {})

    def parts(self) -> Iterator[dict[str, Array]]:
        """The arrays of one run of examples after another."""
        for piece in self.pieces():
            for span in spans(len(piece), example_bytes(self.example)):
                part = piece[span]
                fitted = stored_parts(self._template.fit(part._record, len(part)))
                yield {name: array.astype(self.outlines[name].dtype, copy=False) for name, array in fitted}


def _texts(names: Sequence[Any]) -> list[str]:
    if not all(isinstance(name, str) for name in names):
        warn("some label names are not text, and are written as text")
    return list(map(str, names))


def _plain_metadata(values: list[Any], count: int, format_name: str) -> list[Any]:
    if not values:
        return []
    for kind in (bool, str, int, float):
        fits = len(values) == count and all(isinstance(value, kind) for value in values)
        if fits and (kind is not str or not any("\0" in value for value in values)):
            return list(map(kind, values))
    warn(f"the metadata is left out: {format_name} keeps it only as one text, or one number, for each example")
    return []
