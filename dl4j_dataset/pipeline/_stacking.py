"""From a column of rows to the value of one batch, with or without padding."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset.pipeline import _conventions
from dl4j_dataset.pipeline._chunks import Array, Column, Value, values_of
from dl4j_dataset.pipeline._dtypes import NUMERIC, TEXT_KINDS
from dl4j_dataset.pipeline._rows import Unusable, as_value

_LONGEST = 2**31 - 1


def stacked(column: Column) -> Value:
    if not isinstance(column, list):
        return column
    if all(isinstance(value, dict) for value in column):
        return _stacked_dicts(column)
    _common_dtype(column)
    shapes = list(dict.fromkeys([value.shape for value in column]))
    if len(shapes) > 1:
        raise Unusable(f"rows have the shapes {shapes[0]} and {shapes[1]}: pad them, with padded_batch(pad_info={{}})")
    return np.array(column)


def _stacked_dicts(column: list[dict[Any, Any]]) -> Value:
    for row in column:
        if row.keys() != column[0].keys():
            raise Unusable(f"rows have the keys {list(column[0])} and {list(row)}")
        if any(isinstance(item, dict) for item in row.values()):
            raise Unusable("a dict inside a dict cannot be batched")
    return {key: stacked([as_value(row[key]) for row in column]) for key in column[0]}


def _common_dtype(values: list[Value]) -> np.dtype[Any]:
    try:
        dtypes = {value.dtype for value in values}
    except AttributeError:
        raise Unusable("dicts cannot be padded, nor batched together with arrays") from None
    if len(dtypes) > 1 and {dtype.kind for dtype in dtypes} not in ({"U"}, {"S"}):
        raise Unusable(f"rows have the types {' and '.join(sorted(map(str, dtypes)))}: give them one, with TypeCast")
    return max(dtypes, key=lambda dtype: dtype.itemsize)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Padding:
    """The shape to pad or cut each row to, with None for "the largest", and what to fill with."""

    shape: Sequence[int | None] | None = None
    value: Any = None

    @classmethod
    def parse(cls, shape: object, value: object) -> Padding:
        extents = None
        if shape is not None:
            listed = _conventions.a_list("a pad shape", shape, may_be_empty=True)
            extents = [None if n is None else checks.integer("a pad extent", n, 1, _LONGEST) for n in listed]
        fill = value if np.isscalar(value) else checks.plain(value)
        if fill is not None and not isinstance(fill, (int, float, str, bytes, np.integer, np.floating, np.bool_)):
            raise checks.wrong_type("a pad value", "a number or a string", value)
        return cls(extents, fill)

    def stack(self, column: Column) -> Array:
        if not isinstance(column, list) and (self.shape is None or column.ndim == 1):
            return column
        values = values_of(column)
        dtype = _common_dtype(values)
        shapes = {value.shape for value in values}
        ranks = set(map(len, shapes))
        if ranks == {0}:
            return np.array(values)
        if self.shape is not None:
            ranks.add(len(self.shape))
        if len(ranks) > 1:
            raise Unusable(
                f"the rows and the pad shape must have one rank, not {' and '.join(map(str, sorted(ranks)))}"
            )

        axes = [set(axis) for axis in zip(*shapes, strict=True)]
        shape = [fixed or max(axis) for fixed, axis in zip(self.shape or [None] * len(axes), axes, strict=True)]
        blank = self._filled(tuple(shape), dtype)
        if dtype in NUMERIC and max(axes[0]) <= shape[0] and axes[1:] == [{extent} for extent in shape[1:]]:
            return _lengthened(values, blank)
        batch = np.repeat(blank[None], len(values), axis=0)
        for row, value in enumerate(values):
            shared = tuple(map(slice, map(min, value.shape, shape)))
            batch[row][shared] = value[shared]
        return batch

    def _filled(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        if self.value is None:
            return np.zeros(shape, dtype)
        value = np.array(self.value)
        if (value.dtype.kind in TEXT_KINDS) != (dtype.kind in TEXT_KINDS):
            raise Unusable(f"{self.value!r} cannot pad values of type {dtype}")
        if dtype.kind in TEXT_KINDS:
            dtype = np.promote_types(dtype, value.astype(dtype.kind).dtype)
        elif dtype.kind in "iu" and not np.iinfo(dtype).min <= self.value <= np.iinfo(dtype).max:
            raise Unusable(f"the pad value {self.value} does not fit in {dtype}")
        return np.full(shape, value.astype(dtype), dtype)


def _lengthened(sequences: list[Array], blank: Array) -> Array:
    """Sequences, the common case: each is followed by the rest of a blank row. One join writes every byte once."""
    filling = memoryview(blank.tobytes())
    pieces: list[Any] = []
    for sequence in map(np.ascontiguousarray, sequences):
        pieces += sequence, filling[sequence.nbytes :]
    return np.ndarray((len(sequences), *blank.shape), blank.dtype, bytearray().join(pieces))


def parse_pad_info(pad_info: object) -> dict[str, Padding]:
    if not isinstance(pad_info, Mapping):
        raise checks.wrong_type("pad_info", "a dict", pad_info)
    paddings = {}
    for name, entry in pad_info.items():
        if not isinstance(name, str):
            raise checks.wrong_type("each key of pad_info", "a column name", name)
        if entry is not None and (not isinstance(entry, (tuple, list)) or len(entry) != 2):
            raise ValueError(f"pad_info[{name!r}] must be None or (shape, value), not {entry!r}")
        paddings[name] = Padding() if entry is None else Padding.parse(*entry)
    return paddings
