"""From what users' code returns to chunks. Every value is copied, since that code may refill its buffers."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from dl4j_dataset._base.wording import listed
from dl4j_dataset._containers.arrays import refuse_masked
from dl4j_dataset._containers.base import Container
from dl4j_dataset.pipeline._buffers import Buffers
from dl4j_dataset.pipeline._chunks import Array, Chunk, Column, Value, chunk_of, packed
from dl4j_dataset.pipeline._dtypes import NUMERIC, TEXT_KINDS, type_name

# Immutable, so they need no copy, and a column of one of these types becomes an array in a single call.
_SCALARS = {dtype.type: dtype for dtype in NUMERIC} | {kind: np.dtype(kind) for kind in (bool, float)}
_SCALARS[int] = np.dtype(np.int64)
_LONGEST_STRING = 2**31 - 1  # in an array


class Unusable(Exception):
    """A row that the pipeline cannot carry, as opposed to an exception from the code that made it."""


def failure(what: str, error: Exception) -> RuntimeError:
    """The error for users' code that failed; raise it from `error`."""
    return RuntimeError(
        f"{what}: {error}" if isinstance(error, Unusable) else f"{what}: {type(error).__name__}: {error}"
    )


def check_dtype(dtype: np.dtype[Any]) -> None:
    if dtype in NUMERIC or dtype.kind in TEXT_KINDS:
        return
    if not dtype.isnative:
        raise Unusable(f"{dtype} is not in native byte order: convert it with x.astype(x.dtype.newbyteorder('='))")
    raise Unusable(f"a value must hold booleans, integers, floats or strings, not {dtype}")


def as_value(item: Any) -> Value:
    if isinstance(item, Mapping):
        return _in_dict(item)
    refuse_masked(item, "a value")
    try:
        array: Array = np.array(item.asnumpy() if hasattr(item, "asnumpy") else item, order="C")
    except ValueError as error:
        raise Unusable(f"a value must be a number, a string or a regular array: {error}") from None
    if (array.dtype == object and not isinstance(item, np.ndarray)) or holds_mapping(item, array.ndim):
        raise Unusable(f"a value must be a number, a string, an array or a dict, not {item!r:.60}")
    check_dtype(array.dtype)
    return array


def holds_mapping(item: Any, rank: int) -> bool:
    """Whether a mapping is in the nested lists that gave an array of this rank. NumPy reads one as its keys."""
    if rank < 2 or not isinstance(item, (list, tuple)):
        return False
    level = [item]
    for _ in range(rank - 1):  # a level at a time, since an image as nested lists has millions of them
        level = [inner for outer in level if isinstance(outer, (list, tuple)) for inner in outer]
        if any(issubclass(kind, Mapping) for kind in set(map(type, level))):
            return True
    return False


def _in_dict(item: Any) -> Value:
    if isinstance(item, Mapping):
        return {key: _in_dict(inner) for key, inner in item.items()}
    if isinstance(item, (list, tuple)):
        return [_in_dict(inner) for inner in item]
    return None if item is None else as_value(item)


def _as_columns(item: Any, keys: Sequence[str]) -> tuple[Any, ...]:
    if isinstance(item, Mapping) and len(keys) > 1:
        if absent := [key for key in keys if key not in item]:
            raise Unusable(f"it is a dict without the column {absent[0]!r}: its keys are {listed(map(repr, item))}")
        return tuple(item[key] for key in keys)
    if isinstance(item, Container):  # a batch
        return tuple(array for _, array in item._record.named())
    if isinstance(item, (str, bytes, Mapping)) or hasattr(item, "__array__") or not isinstance(item, Iterable):
        return (item,)
    return tuple(item)


class Collector:
    """Gathers rows of `width` columns into a chunk. When `extend` raises, `count` is the place of the row at fault.

    Each value is noted as three entries: itself, and for a numeric array its shape and dtype. An array shaped like the
    one above it is kept as bytes, which are twice as fast to make and to join as arrays. With `pads`, the memory
    for each column, all are, and columns that differ only in length come out padded with zeros.
    """

    def __init__(self, width: int, pads: Sequence[Buffers] = (), keys: Sequence[str] = ()) -> None:
        """With several `keys`, a row that is a dict has its columns under them."""
        self._width, self._stride, self._pads, self._keys = width, 3 * width, pads, keys
        self._entries: list[Any] = [None] * self._stride  # a blank row, and then row after row

    @property
    def count(self) -> int:
        return len(self._entries) // self._stride - 1

    def extend(self, items: Iterable[Any]) -> None:
        # The hottest loop of the package, hence the local names and exact type tests.
        width, entries, ndarray, numeric, scalars = self._width, self._entries, np.ndarray, NUMERIC, _SCALARS
        shape_above, pads = 1 - self._stride, bool(self._pads)
        for item in items:
            if type(item) is not tuple:
                item = (item,) if type(item) is ndarray or type(item) in scalars else _as_columns(item, self._keys)
            if len(item) != width:
                raise _other_width(len(item), width)
            for value in item:
                if type(value) is ndarray and (dtype := value.dtype) in numeric:
                    shape = value.shape
                    entries += value.tobytes() if pads or shape == entries[shape_above] else value.copy(), shape, dtype
                elif type(value) in scalars and (type(value) is not int or -(2**63) <= value < 2**63):
                    entries += value, None, None
                else:
                    entries += as_value(value), None, None

    def chunk(self) -> Chunk:
        entries, stride = self._entries, self._stride
        end = (self.count + 1) * stride
        columns: Chunk = []
        for place, first in enumerate(range(stride, 2 * stride, 3)):
            noted = entries[first:end:stride], entries[first + 1 : end : stride], entries[first + 2 : end : stride]
            columns.append(_padded_column(*noted, self._pads[place]) if self._pads else _column(*noted))
        return columns


class UncopiedRows:
    """A Collector for what our own transforms give. They refill no buffer, so large images need not be copied."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._rows: list[list[Value]] = []

    @property
    def count(self) -> int:
        return len(self._rows)

    def extend(self, rows: Iterable[Sequence[Any]]) -> None:
        for row in rows:
            if len(row) != self._width:
                raise _other_width(len(row), self._width)
            self._rows.append([value if _is_finished(value) else as_value(value) for value in row])

    def chunk(self) -> Chunk:
        return chunk_of(self._rows)


def _is_finished(value: Any) -> bool:
    """A view of a part would keep the whole alive."""
    if type(value) is not np.ndarray or not (value.flags.c_contiguous and value.flags.writeable):
        return False
    return value.base is None or getattr(value.base, "nbytes", None) == value.nbytes


def _other_width(found: int, width: int) -> Unusable:
    return Unusable(f"it has {found} column(s), not the {width} named (a tuple gives one per item)")


def _padded_column(values: list[Any], shapes: list[Any], dtypes: list[Any], buffers: Buffers) -> Column:
    count = len(values)
    if all(shapes) and dtypes.count(dtypes[0]) == count:
        lengths, *others = itertools.zip_longest(*shapes)
        longest = lengths.index(max(lengths))
        size = len(values[longest])
        if 0 < size < _LONGEST_STRING and all(extents.count(extents[0]) == count for extents in others):
            memory = buffers.empty(count * size)
            memory.view(f"S{size}")[:] = values  # NumPy fills byte strings up with zeros
            return np.ndarray((count, *shapes[longest]), dtypes[0], memory)
    return _column(values, shapes, dtypes)


def _column(values: list[Any], shapes: list[Any], dtypes: list[Any]) -> Column:
    count = len(values)
    if count > 1 and shapes[0] is not None and shapes.count(shapes[0]) == count == dtypes.count(dtypes[0]):
        return np.ndarray((count, *shapes[0]), dtypes[0], bytearray().join(values))
    if bytes in (kinds := set(map(type, values))):
        values = [
            np.ndarray(shapes[row], dtypes[row], bytearray(value)) if type(value) is bytes else value
            for row, value in enumerate(values)
        ]
    if kinds.isdisjoint(_SCALARS):
        return packed(values)
    if len(kinds) == 1:
        return np.array(values, _SCALARS[kinds.pop()])
    return packed([np.array(value, _SCALARS[type(value)]) if type(value) in _SCALARS else value for value in values])


def check_types(chunk: Chunk, names: list[str], types: list[str | None], rows: Any) -> None:
    """Compare a chunk with `column_types` or a schema. `rows` numbers its rows."""
    if len(types) < len(names):
        raise RuntimeError(f"column_types has {len(types)} entries for the columns {names}: use None to check nothing")
    for column, name, expected in zip(chunk, names, types, strict=False):
        for row, value in zip(rows, column if isinstance(column, list) else [column], strict=False):
            found = "dict" if isinstance(value, dict) else type_name(value.dtype)
            if expected not in (None, found):
                raise RuntimeError(
                    f"row {row} of the source has {found} in column {name!r}, where {expected} was declared. "
                    "Declared types are checked, never cast: to cast, use transforms.TypeCast"
                )
