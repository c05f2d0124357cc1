"""Pieces as named arrays whose whole shapes are known before the first value is written."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from dl4j_dataset._base.wording import quoted
from dl4j_dataset._codec.types import DTYPES, Array
from dl4j_dataset._containers.base import Container
from dl4j_dataset._sources.arrays.names import MARK, PACKED_METADATA, stored_parts
from dl4j_dataset._store.examples import spans
from dl4j_dataset._store.template import Template, example_bytes
from dl4j_dataset._writers.output import Output, ReadBack
from dl4j_dataset.errors import FormatError, warn

_MOST_PADDING = 16  # times the size of the data itself
_NEGLIGIBLE = 1 << 20


class Outline(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


class Whole:
    """What merging all pieces would give, without the memory: one length for all sequences, and masks that say so."""

    def __init__(self, pieces: Iterable[Container], output: Output) -> None:
        self.count = 0
        self.has_nan = False
        self._bytes = 0
        self._template = Template(output.layout)
        self._metadata: list[Any] = []
        self.pieces = output.spool.keep(map(self._note, pieces))
        self.example = record = self._template.example
        self.label_names = _texts(record.label_names or (), output.format)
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
        self._bytes += len(piece) * example_bytes(piece._record)
        self._metadata += piece.metadata or ()
        floats = (part for _, part in piece._record.named() if part.dtype.kind == "f" and part.size)
        self.has_nan = self.has_nan or any(np.isnan(part.max()) for part in floats)
        return piece._of(replace(piece._record, metadata=None))

    @property
    def lists(self) -> dict[str, list[Any]]:
        found = {"label_names": self.label_names, "metadata": self.metadata}
        return {name: values for name, values in found.items() if values}

    @property
    def lists_as_arrays(self) -> dict[str, Array]:
        """NumPy gives every text the room of the longest, so one long entry could make a file of gigabytes."""
        lists: dict[str, Any] = self.lists
        lengths = [len(text) + 1 for text in self.metadata if isinstance(text, str)]
        if max(lengths, default=0) * len(lengths) > max(_MOST_PADDING * sum(lengths), _NEGLIGIBLE):
            packed = "\0".join(lists.pop("metadata")).encode(errors="surrogatepass")
            lists[PACKED_METADATA] = np.frombuffer(packed, np.uint8)
        return {name: np.asarray(values) for name, values in lists.items()}

    @property
    def is_mostly_padding(self) -> bool:
        """Whether a few long sequences would make the others many times as large."""
        return self.count * example_bytes(self.example) > max(_MOST_PADDING * self._bytes, 8 * _NEGLIGIBLE)

    @property
    def read_back(self) -> ReadBack:
        """What keeps the types and NaNs, in a file that cannot say that we wrote it."""
        first, *others = {outline.dtype.name for outline in self.outlines.values()}
        dtype = "keep" if others or first not in DTYPES else first
        return ({} if dtype == "float32" else {"dtype": dtype}) | ({"missing": "keep"} if self.has_nan else {})

    def parts(self, *, keeps_steps: bool = False) -> Iterator[dict[str, Array]]:
        """The arrays of one run of examples after another. With `keeps_steps`, each is padded only as it came."""
        for piece in self.pieces():
            for span in spans(len(piece), example_bytes(piece._record if keeps_steps else self.example)):
                part = piece[span]
                fitted = stored_parts(self._template.fit(part._record, len(part), keeps_steps=keeps_steps))
                yield {name: array.astype(self.outlines[name].dtype, copy=False) for name, array in fitted}


def _texts(names: Sequence[Any], format_name: str) -> list[str]:
    if not all(isinstance(name, str) for name in names):
        warn("some label names are not text, and are written as text")
    for name in map(str, names):
        if not _can_hold(format_name, name):
            raise FormatError(
                f"{format_name} cannot hold the label name {quoted(name)}. Rename it, or write DL4J's files"
            )
    return list(map(str, names))


def _can_hold(format_name: str, text: str) -> bool:
    """Java's strings can have half of a surrogate pair, which UTF-8 cannot."""
    return format_name in ("npz", "npy") or not re.search("[\ud800-\udfff]", text)


def _plain_metadata(values: list[Any], count: int, format_name: str) -> list[Any]:
    if not values:
        return []
    kinds = {
        next((kind for kind in (bool, str, int, float) if issubclass(own, kind)), None) for own in {*map(type, values)}
    }
    kind = kinds.pop() if len(kinds) == 1 and len(values) == count else None
    if kind is str and ("\0" in (text := "".join(values)) or not _can_hold(format_name, text)):
        warn(f"the metadata is left out: {format_name} cannot hold its NUL characters, or halves of surrogate pairs")
        return []
    if kind is None or (kind is int and not -(2**63) <= min(values) <= max(values) < 2**63):
        warn(f"the metadata is left out: {format_name} keeps it only as one text, or one number, for each example")
        return []
    return list(map(kind, values))
