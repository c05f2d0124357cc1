"""Turns the columns of one side, features or labels, into a matrix.

It takes two steps, since the width of a one-hot column is known only after the last row. Classes are labels with one
such column.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._formats.columns.numbers import Numbers
from dl4j_dataset._formats.columns.vocabulary import ABSENT, Place, Vocabulary
from dl4j_dataset._formats.options import OptionError, Options
from dl4j_dataset._formats.tables import Column, Kind
from dl4j_dataset._wording import listed
from dl4j_dataset.errors import DataError

if TYPE_CHECKING:
    import pyarrow as pa

FEATURE_GAP = "Pass --missing drop, --missing fill or --missing mask"
LABEL_GAP = "A label cannot be filled in: pass --missing drop or --missing mask"


class Raw(NamedTuple):
    """Rows after the first step."""

    numbers: Array
    gaps: Array  # where numbers are missing; it has no columns if that is an error
    codes: Array

    def rows(self, picks: slice | Array) -> Raw:
        return Raw(*(part[picks] for part in self))


class Encoder:
    """With `gap_advice`, a missing value is an error. Otherwise it becomes `fill`, or a one-hot row of zeros."""

    def __init__(
        self,
        columns: Sequence[Column],
        vocabularies: Sequence[Vocabulary],
        options: Options,
        gap_advice: str | None,
        fill: float = 0,
    ) -> None:
        self.columns = list(columns)
        self.vocabularies = {vocabulary.column: vocabulary for vocabulary in vocabularies}
        self.dtype = options.number_type
        self.gap_count = 0
        self._numbers = Numbers([column for column in columns if column not in self.vocabularies], self.dtype)
        self._gap_advice = gap_advice
        self._fill = fill
        kind: Kind = "number" if self.dtype.kind == "f" else "integer"
        self.wanted: list[tuple[Column, Kind]] = [(column, kind) for column in self._numbers.columns]
        self.wanted += [(column, "text") for column in self.vocabularies]

    def read(self, data: pa.RecordBatch, first: int, place: Place) -> Raw:
        """`data` holds the wanted columns from its column `first` on."""
        texts = first + len(self._numbers.columns)
        numbers, gaps = self._numbers.read(data.select(range(first, texts)), place)
        if gaps is not None and np.isnan(self._fill):  # they are kept, as values
            gaps = None
        if gaps is not None:
            row, index = divmod(int(gaps.argmax()), gaps.shape[1])
            self._allow_gap(place, row, self._numbers.owner(index))
            self.gap_count += int(gaps.sum())
            numbers[gaps] = self._fill
        else:
            gaps = np.zeros((len(numbers), 0 if self._gap_advice else numbers.shape[1]), bool)
        codes = np.empty((data.num_rows, len(self.vocabularies)), np.int32)
        for index, (column, vocabulary) in enumerate(self.vocabularies.items()):
            codes[:, index] = vocabulary.codes(data.column(texts + index), place)
            if absent := data.column(texts + index).null_count:
                self._allow_gap(place, int(codes[:, index].argmin()), column)
                self.gap_count += absent
        return Raw(numbers, gaps, codes)

    def _allow_gap(self, place: Place, row: int, column: Column) -> None:
        if self._gap_advice:
            raise DataError(f"{place(row, column)}: the value is missing. {self._gap_advice}")

    def close(self, source: str) -> None:
        """Call this after the last row, and before the second step."""
        for vocabulary in self.vocabularies.values():
            vocabulary.close(source, self._gap_advice)
        widths = dict(zip(self._numbers.columns, self._numbers.widths, strict=True))
        self.names: list[str] = []
        self._starts: dict[Column, int] = {}
        self._number_slots: list[int] = []
        for column in self.columns:
            name, start = column.name or f"x{column.position}", len(self.names)
            if column in self.vocabularies:
                self.names += [f"{name}={value}" for value in self.vocabularies[column].names]
                self._starts[column] = start
            else:
                width = widths[column]
                self.names += [f"{name}_{entry}" for entry in range(width)] if width else [name]
                self._number_slots += range(start, len(self.names))

    @property
    def row_bytes(self) -> int:
        return len(self.names) * self.dtype.itemsize

    @property
    def class_names(self) -> list[str] | None:
        return next((found.names for found in self.vocabularies.values() if found.is_label), None)

    @property
    def notes(self) -> list[str]:
        return [
            f"{column} is one-hot in the order {listed(found.names)}"
            for column, found in self.vocabularies.items()
            if not found.is_label
        ]

    def positions(self, raw: Raw) -> Array:
        """[rows, one-hot columns]: the place of each value among its column's names, or ABSENT."""
        positions = np.empty_like(raw.codes)
        for index, vocabulary in enumerate(self.vocabularies.values()):
            positions[:, index] = vocabulary.positions[raw.codes[:, index]]
        return positions

    def matrix(self, raw: Raw) -> Array:
        if not self.vocabularies:
            return raw.numbers
        matrix = np.zeros((len(raw.codes), len(self.names)), self.dtype)
        matrix[:, self._number_slots] = raw.numbers
        for column, positions in zip(self.vocabularies, self.positions(raw).T, strict=True):
            rows = np.flatnonzero(positions != ABSENT)
            matrix[rows, self._starts[column] + positions[rows]] = 1
        return matrix

    def gaps(self, raw: Raw) -> Array:
        """[rows, columns]: what is missing. A one-hot column counts once."""
        return np.hstack([raw.gaps, self.positions(raw) == ABSENT])


def feature_encoder(columns: Sequence[Column], categories: Mapping[Column, Sequence[str]], options: Options) -> Encoder:
    vocabularies = [Vocabulary(column, given, is_label=False) for column, given in categories.items()]
    fill, dtype = options.fill_value or 0, options.number_type
    with np.errstate(all="ignore"):
        filled = np.array(float(fill)).astype(dtype)
    if not np.isfinite(filled) or (dtype.kind != "f" and filled != fill):
        raise OptionError(f"--fill-value {fill:g} is no finite {dtype}")
    advice = FEATURE_GAP if options.missing in (None, "error") else None
    return Encoder(columns, vocabularies, options, advice, np.nan if options.missing == "keep" else fill)


def label_encoder(columns: Sequence[Column], options: Options, *, gaps_are_fine: bool = False) -> Encoder:
    vocabularies = [] if options.regression else [Vocabulary(c, options.classes, is_label=True) for c in columns]
    if options.missing == "keep" and options.regression:
        return Encoder(columns, [], options, None, np.nan)
    advice = None if gaps_are_fine or options.missing in ("drop", "mask") else LABEL_GAP
    return Encoder(columns, vocabularies, options, advice)
