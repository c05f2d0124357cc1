"""A bundle's rows as one matrix, by fitted encoders."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import copy
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._prepare.bundles import Bundle, Field, Run
from dl4j_dataset.encoders import Encoder, Number


class _Stretch(NamedTuple):
    field: Field
    encoder: Encoder
    channels: slice


class Encoding:
    def __init__(self, bundle: Bundle, encoders: Sequence[Encoder], dtype: np.dtype[Any], *, keeps_nan: bool) -> None:
        self.dtype = dtype
        self.width = 0
        self._keeps_nan = keeps_nan
        self._stretches: list[_Stretch] = []
        for field, encoder in _joined(bundle, encoders):
            start, self.width = self.width, self.width + len(encoder._channels(""))
            self._stretches.append(_Stretch(field, encoder, slice(start, self.width)))
        field, encoder, _ = self._stretches[0]
        is_unchanged = isinstance(encoder, Number) and not (encoder.scale or encoder.flag_missing or field.gap_count)
        self.is_stored_matrix = is_unchanged and len(self._stretches) == 1 and not bundle.others

    def matrix(self, run: Run) -> Array:
        with np.errstate(over="ignore"):  # reading has reported what the type cannot hold
            if self.is_stored_matrix:
                return run[0].astype(self.dtype, copy=False)
            matrix = np.zeros((len(run[0]), self.width), self.dtype)
            for field, encoder, channels in self._stretches:
                cells = field.cells(field.raw(run))
                encoder._encode(cells, matrix[:, channels])
                if self._keeps_nan and isinstance(encoder, Number) and not encoder._fills:
                    matrix[:, channels][cells.missing] = np.nan
        return matrix

    def placeholders(self, run: Run) -> Array:
        """[rows, channels]: where the matrix stands in for a value that is missing and was not filled."""
        found = np.zeros((len(run[0]), self.width), bool)
        for field, encoder, channels in self._stretches:
            if field.gap_count and not encoder._fills:
                found[:, channels] = field.cells(field.raw(run)).missing.reshape(len(found), -1)
        return found


def _joined(bundle: Bundle, encoders: Sequence[Encoder]) -> Iterator[tuple[Field, Encoder]]:
    """Neighbouring numbers that are treated alike become one column of lists, so that a wide table is no slower."""

    def treatment(pair: tuple[Field, Encoder]) -> object:
        field, encoder = pair
        can_join = isinstance(encoder, Number) and encoder._reads == "number" and not encoder.flag_missing
        return (encoder._fills, encoder.scale) if isinstance(encoder, Number) and can_join else field

    for _, group in groupby(zip(bundle.fields, encoders, strict=True), treatment):
        fields, numbers = zip(*group, strict=True)
        if len(fields) == 1:
            yield fields[0], numbers[0]
            continue
        whole = copy(fields[0])
        whole.entries = slice(fields[0].entries.start, fields[-1].entries.stop)
        whole.gap_count = sum(field.gap_count for field in fields)
        fills, scale = numbers[0]._fills, numbers[0].scale
        yield (
            whole,
            Number(
                fill="mean" if fills else None,
                scale=scale,
                size=whole.entries.stop - whole.entries.start,
                fill_value=_each_entry(numbers, "_filler") if fills else None,
                center=_each_entry(numbers, "center") if scale else None,
                spread=_each_entry(numbers, "spread") if scale else None,
            ),
        )


def _each_entry(numbers: Sequence[Number], name: str) -> list[float]:
    values = ((getattr(number, name), number.size or 1) for number in numbers)
    return [entry for value, size in values for entry in (value if isinstance(value, tuple) else [value] * size)]
