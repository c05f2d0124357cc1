"""The columns of one input or output, read from Arrow into plain arrays that can wait in the spool.

A run of a bundle's rows is a list of arrays: a matrix of all its numbers, with NaN where one is missing; for an integer
type, where they are missing; and then one array for each of its other columns.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.arrays import checked_cast, exact_below, is_too_coarse, largest
from dl4j_dataset._containers.vocabulary import NO_CLASS, folded_names
from dl4j_dataset._sources.column import Column, ColumnError, Key, Kind, Request
from dl4j_dataset._store.spool import Runs, Spool
from dl4j_dataset.encoders._base import Cells, Encoder, Spellings
from dl4j_dataset.encoders._text import NO_TEXT
from dl4j_dataset.errors import DataError

Run: TypeAlias = "list[Array]"
Place: TypeAlias = Callable[[int, Column], str]  # from a row of the batch at hand to words for a message

NO_TIME = np.iinfo(np.int64).min
_NUMBERS, _GAPS = 0, 1
_LIST_MARK = "\0"  # starts a list that is kept as text, and parts its items
_MOST_WARNINGS = 5  # each one reads the file again to find its line


class Codes:
    """Gives each spelling of a column a code, in the order of first rows. What they mean is known only at the end."""

    def __init__(self, column: Column) -> None:
        self.column = column
        self._codes: dict[str, int] = {}
        self._news: list[tuple[int, Array, int, Place]] = []  # a batch's first new code, and the new codes' rows
        self._rows = 0

    def __len__(self) -> int:
        return len(self._codes)

    def read(self, texts: pa.Array, place: Place) -> Array:
        if pa.types.is_large_list(texts.type):
            problem = (
                f"this is a list, where one name is needed. For numbers to predict pass {option('regression', True)}, "
                f"and for sequences {option('lists', 'steps')}"
            )
            raise ColumnError(problem, place=place(0, self.column)).of(self.column)
        encoded, known = texts.dictionary_encode(), len(self._codes)
        spellings = encoded.dictionary.to_pylist()
        mapping = [NO_CLASS if text is None else self._codes.setdefault(text, len(self._codes)) for text in spellings]
        indices = encoded.indices.fill_null(NO_CLASS) if encoded.indices.null_count else encoded.indices
        codes: Array = np.array([*mapping, NO_CLASS], np.int32).take(indices.to_numpy())
        if len(self._codes) > known:
            highest = np.maximum.accumulate(np.maximum(codes, known - 1))
            self._news.append((known, np.flatnonzero(np.diff(highest, prepend=known - 1)), self._rows, place))
        self._rows += len(codes)
        return codes

    @property
    def spellings(self) -> list[str]:
        return list(self._codes)

    def first(self, code: int) -> tuple[int, Callable[[], str]]:
        """The first row that has this code, and its place."""
        known, rows, before, place = next(news for news in reversed(self._news) if news[0] <= code)
        row = int(rows[code - known])
        return before + row, lambda: place(row, self.column)

    def merged(self) -> tuple[list[str], Array]:
        """The distinct names, and each code's position among them. The code -1 and NA give NO_CLASS."""
        found: dict[str, int] = {}
        positions = [
            NO_CLASS if name is None else found.setdefault(name, len(found)) for name in folded_names(self._codes)
        ]
        return list(found), np.array([*positions, NO_CLASS], np.int32)


class Field:
    """A column, as one encoder reads it. This class is for numbers, which lie together in their bundle's matrix."""

    arrays: tuple[int, ...] = (_NUMBERS,)  # where it lies in a run
    entries = slice(None)  # and in those arrays
    is_per_sequence = False  # whether its gaps count sequences, and not rows

    def __init__(self, key: Key, column: Column, encoder: Encoder) -> None:
        self.key, self.column, self.encoder = key, column, encoder
        self.size: int | None = None
        self.gap_count = 0
        self.first_gap: tuple[int, Callable[[], str]] | None = None

    def request(self, dtype: np.dtype[Any]) -> Request:
        return Request(
            self.column, "number" if dtype.kind == "f" else "integer", tuple(getattr(self.encoder, "na", ()))
        )

    def raw(self, run: Run) -> Run:
        return [run[index][:, self.entries] for index in self.arrays]

    def cells(self, raw: Run) -> Cells:
        return Cells(raw[0], raw[1] if raw[1:] else np.isnan(raw[0]))

    def identities(self, run: Run) -> Array:
        """[rows, ...]: equal where two rows have the same value."""
        return self.cells(self.raw(run)).values

    def note_gaps(self, gaps: Array, before: int, place: Place) -> None:
        if count := int(np.count_nonzero(gaps)):
            self.gap_count += count
            if self.first_gap is None:
                row = int(gaps.reshape(len(gaps), -1).any(axis=1).argmax())
                self.first_gap = before + row, lambda: place(row, self.column)

    def matrix(self, array: pa.Array, place: Place) -> tuple[Array, Array]:
        """[rows, entries] in the column's own type, and where values are missing. All lists must have one length."""
        rows = len(array)
        if pa.types.is_large_list(array.type):
            array = self._entries(array, place)
        gaps = array.is_null(nan_is_null=True).to_numpy(zero_copy_only=False).reshape(rows, -1)
        return (array.fill_null(0) if array.null_count else array).to_numpy().reshape(rows, -1), gaps

    def _entries(self, lists: pa.Array, place: Place) -> pa.Array:
        steps = option("lists", "steps")
        if pa.types.is_large_list(lists.type.value_type):
            raise DataError(
                f"too deep a list. Pass {steps} or {option('lists', 'arrays')}", place=place(0, self.column)
            )
        lengths = lists.value_lengths().fill_null(-1).to_numpy()
        present = lengths >= 0
        size = self.size = self.size or getattr(self.encoder, "size", None) or int(lengths[present.argmax()])
        odd = present & (lengths != size)
        if size < 1 or odd.any():
            row = int(odd.argmax() if size > 0 else present.argmax())
            found = f"{lengths[row]} values where earlier ones have {size}" if size > 0 else "no values"
            raise DataError(f"a list has {found}. For sequences pass {steps}", place=place(row, self.column))
        if present.all():
            return lists.flatten()
        positions = ((np.cumsum(present) - 1) * size)[:, None] + np.arange(size)
        return lists.flatten().take(pa.array(positions.reshape(-1), mask=np.repeat(~present, size)))


class _OwnField(Field):
    """One with an array to itself."""

    kind: Kind = "text"

    def request(self, dtype: np.dtype[Any]) -> Request:
        na, date_format = tuple(getattr(self.encoder, "na", ())), getattr(self.encoder, "date_format", None)
        return Request(self.column, self.kind, na, date_format)

    def raw(self, run: Run) -> Run:
        return [run[self.arrays[0]]]

    def read(self, array: pa.Array, before: int, place: Place) -> Array:
        raise NotImplementedError


class CarriedField(_OwnField):
    """[rows, 2, entries]: each value and then, once the steps are in order, the last one that is not missing."""

    kind = "number"

    def read(self, array: pa.Array, before: int, place: Place) -> Array:
        values, gaps = self.matrix(array, place)
        self.note_gaps(gaps, before, place)
        return np.stack([np.where(gaps, np.nan, values.astype(np.float64))] * 2, axis=1)

    def cells(self, raw: Run) -> Cells:
        return Cells(raw[0][:, 1], np.isnan(raw[0][:, 0]))


class TimeField(_OwnField):
    kind = "time"

    def read(self, array: pa.Array, before: int, place: Place) -> Array:
        gaps = np.ones(len(array), bool) if pa.types.is_nested(array.type) else array.is_null(nan_is_null=True)
        gaps = np.asarray(gaps)
        if not pa.types.is_timestamp(array.type) and (pa.types.is_nested(array.type) or not gaps.all()):
            problem = f"this is no date or time. If it is one, say how it is written with {option('date_format')}"
            raise ColumnError(problem, place=place(int(gaps.argmin()), self.column)).of(self.column)
        self.note_gaps(gaps, before, place)
        return np.full(len(gaps), NO_TIME) if gaps.all() else np.asarray(array.view(pa.int64()).fill_null(NO_TIME))

    def cells(self, raw: Run) -> Cells:
        return Cells(raw[0], raw[0] == NO_TIME)


class NameField(_OwnField):
    def __init__(self, key: Key, column: Column, encoder: Encoder) -> None:
        super().__init__(key, column, encoder)
        self.codes = Codes(column)

    def request(self, dtype: np.dtype[Any]) -> Request:
        return Request(self.column, "text", coded=not self.column.depth)

    def read(self, array: pa.Array, before: int, place: Place) -> Array:
        codes = self.codes.read(array, place)
        if problem := self.encoder._too_many(len(self.codes)):
            raise ColumnError(problem, place=self.codes.first(len(self.codes) - 1)[1]()).of(self.column)
        self.note_gaps(codes == NO_CLASS, before, place)
        return codes

    def close(self, chunks: Callable[[], Any], declared: Collection[str] = ()) -> None:
        """Only all spellings together show whether NA is a name or a missing value, unless it is `declared` a name."""
        self.spellings = Spellings(self.codes.spellings)
        self._is_missing = np.append(self.encoder._missing_spellings(self.spellings), True)
        if names := set(declared):
            self._is_missing[:-1] &= np.array([spelling not in names for spelling in self.spellings], bool)
        if spelled := np.flatnonzero(self._is_missing[:-1]).tolist():
            self.gap_count = sum(int(self._is_missing[codes].sum()) for codes in chunks())
            self.first_gap = min(filter(None, (self.first_gap, self.codes.first(spelled[0]))), key=lambda gap: gap[0])

    def cells(self, raw: Run) -> Cells:
        missing = self._is_missing[raw[0]] if self.gap_count else np.zeros(len(raw[0]), bool)
        return Cells(raw[0], missing, self.spellings)

    def identities(self, run: Run) -> Array:
        cells = self.cells(self.raw(run))
        if self.encoder._is_fitted and hasattr(self.encoder, "aliases"):
            return np.asarray(self.encoder._positions(cells))  # type: ignore[attr-defined]
        if not hasattr(self, "_merged"):
            self._merged = self.codes.merged()[1]
        return np.asarray(self._merged[cells.values])


class TextField(_OwnField):
    """[rows, 3]: where each text starts among the bytes in the spool, its length or else -1, and its row."""

    def __init__(self, key: Key, column: Column, encoder: Encoder, spool: Spool) -> None:
        super().__init__(key, column, encoder)
        self._bytes = Runs(spool)
        self._places: list[tuple[int, Place]] = []

    def read(self, array: pa.Array, before: int, place: Place) -> Array:
        if pa.types.is_large_list(array.type):
            if pa.types.is_large_list(array.type.value_type):
                raise DataError(f"too deep a list. Pass {option('lists', 'steps')}", place=place(0, self.column))
            lists = pa.LargeListArray.from_arrays(array.offsets, array.values.fill_null(""), mask=array.is_null())
            array = pc.binary_join_element_wise("", pc.binary_join(lists, _LIST_MARK), _LIST_MARK)
        gaps = np.asarray(array.is_null())
        self.note_gaps(gaps, before, place)
        self._places.append((before, place))
        texts = array.fill_null("").cast(pa.large_string())
        offsets = np.frombuffer(texts.buffers()[1], np.int64)[texts.offset :][: len(texts) + 1]
        starts = offsets[:-1] - offsets[0] + len(self._bytes)
        self._bytes.append(np.frombuffer(texts.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]].copy())
        return np.column_stack([starts, np.where(gaps, -1, np.diff(offsets)), before + np.arange(len(gaps))])

    def cells(self, raw: Run) -> Cells:
        starts, lengths = raw[0][:, 0], np.maximum(raw[0][:, 1], 0)
        values, numbers = np.empty(len(starts), object), raw[0][:, 2].tolist()
        # Texts that lie close together are fetched at once.
        jumps = np.flatnonzero(np.abs(starts[1:] - starts[:-1] - lengths[:-1] - 2048) > 2048) + 1
        for first, stop in pairwise([0, *jumps.tolist(), len(starts)] if len(starts) else []):
            low, high = int(starts[first]), int(starts[stop - 1] + lengths[stop - 1])
            data = self._bytes.between(low, high)[0].tobytes() if high > low else b""
            bounds = zip((starts[first:stop] - low).tolist(), lengths[first:stop].tolist(), strict=True)
            for row, (start, length) in enumerate(bounds, first):
                values[row] = self._value(data[start : start + length], numbers[row])
        return Cells(values, raw[0][:, 1] < 0)

    def _value(self, data: bytes, row: int) -> Any:
        text = data.decode()
        return text[1:].split(_LIST_MARK) if text.startswith(_LIST_MARK) else text

    def place(self, raw: Run, row: int) -> str:
        number = int(raw[0][row, 2])
        before, place = next(entry for entry in reversed(self._places) if entry[0] <= number)
        return place(number - before, self.column)


class TokenField(_OwnField):
    """A code for each step of the texts, which the reader of texts hands it."""

    is_absent = False  # a decoder's input, where there is nothing to continue yet
    vectors: Array | None = None

    def __init__(self, key: Key, column: Column, encoder: Encoder) -> None:
        super().__init__(key, column, encoder)
        self.spellings = Spellings()

    def request(self, dtype: np.dtype[Any]) -> Request:
        return Request(self.column, "text", verbatim=True)

    def read(self, array: pa.Array, before: int, place: Place) -> Array:
        codes: Array = array.to_numpy()
        self.note_gaps(codes == NO_TEXT, before, place)
        return codes

    def cells(self, raw: Run) -> Cells:
        return Cells(raw[0], raw[0] == NO_TEXT, self.spellings, self.vectors)


class Bundle:
    """`dtype` is the recipe's. Numbers that are still to be filled in or scaled wait in float64, with `precise`."""

    def __init__(self, fields: Sequence[Field], dtype: np.dtype[Any], *, precise: bool) -> None:
        self.fields = list(fields)
        self.dtype = dtype
        self.numbers = [field for field in fields if not isinstance(field, _OwnField)]
        self.others = [field for field in fields if isinstance(field, _OwnField)]
        self.narrowings: dict[Field, Callable[[], str]] = {}  # warnings, which scaling can make needless
        self.rows = 0
        self._stored_type = np.dtype(np.float64) if precise and dtype.kind == "f" else dtype
        self._expects_lists = any(getattr(field.encoder, "size", None) for field in self.numbers)
        self._has_lists: bool | None = None
        shared = (_NUMBERS,) if dtype.kind == "f" else (_NUMBERS, _GAPS)
        for field in self.numbers:
            field.arrays = shared
        for index, field in enumerate(self.others, len(shared)):
            field.arrays = (index,)
        self.array_count = len(shared) + len(self.others)

    @property
    def requests(self) -> list[Request]:
        return [field.request(self.dtype) for field in (*self.numbers, *self.others)]

    @property
    def row_bytes(self) -> int:
        return 8 * (sum(field.size or 1 for field in self.fields) + 1)

    def read(self, data: pa.RecordBatch, place: Place) -> Run:
        """`data` has the columns of `requests`."""
        count = len(self.numbers)
        for index, field in enumerate(self.numbers) if self._expects_lists else ():
            if getattr(field.encoder, "size", None) and data.column(index).null_count == data.num_rows:
                data = data.set_column(index, "", pa.nulls(data.num_rows, pa.large_list(pa.float64())))
        run = self._read_numbers(data.select(range(count)) if self.others else data, place)
        run += [field.read(data.column(index), self.rows, place) for index, field in enumerate(self.others, count)]
        self.rows += data.num_rows
        return run

    def _read_numbers(self, data: pa.RecordBatch, place: Place) -> Run:
        is_first = self._has_lists is None
        if is_first:
            self._has_lists = any(map(pa.types.is_large_list, data.schema.types))
        gaps = None
        if not self.numbers:
            matrix, gaps = np.empty((data.num_rows, 0), self._stored_type), np.empty((data.num_rows, 0), bool)
        elif self.dtype.kind != "f":
            matrix, gaps = self._read_integers(data, place)
        else:
            with np.errstate(over="ignore"):  # what the type cannot hold becomes infinite, and is reported
                by_column = self._read_floats(data, place)
                matrix = np.array(by_column, self._stored_type, order="C")
        if is_first:
            self._lay_out()
        if self.dtype.kind == "f" and matrix.size:
            exact = exact_below(self.dtype) * (1 - 2**-10)  # what is just below may be rounded up to it
            if -exact < float(matrix.min()) and float(matrix.max()) < exact:  # false for NaN as well
                return [matrix]
            gaps = np.isnan(by_column)
            if largest(matrix) >= exact:
                for index in self._fields_at((np.abs(matrix) >= exact).any(axis=0)):
                    self._refuse_infinite(self.numbers[index], matrix, place)
                    self._note_narrowing(self.numbers[index], data.column(index), place)
        assert gaps is not None
        for index in self._fields_at(gaps.any(axis=0)):
            self.numbers[index].note_gaps(gaps[:, self.numbers[index].entries], self.rows, place)
        return [matrix] if self.dtype.kind == "f" else [matrix, gaps]

    def _refuse_infinite(self, field: Field, matrix: Array, place: Place) -> None:
        """Scaling would turn it into one that spoils a network, with no sign."""
        if getattr(field.encoder, "scale", None):
            most = float(np.finfo(np.promote_types(self.dtype, np.float32)).max)
            for row in np.flatnonzero((np.abs(matrix[:, field.entries]) > most).any(axis=1))[:1].tolist():
                problem = (
                    f"an infinite or huge value cannot be scaled. To count it as missing, pass it to {option('na')}"
                )
                raise ColumnError(problem, place=place(row, field.column)).of(field.column)

    def _lay_out(self) -> None:
        stops = np.cumsum([field.size or 1 for field in self.numbers]).tolist()
        for field, stop in zip(self.numbers, stops, strict=True):
            field.entries = slice(stop - (field.size or 1), stop)

    def _fields_at(self, entries: Any) -> list[int]:
        found = np.flatnonzero(entries)
        if self._has_lists:
            found = np.unique(np.searchsorted([field.entries.stop for field in self.numbers], found, "right"))
        return found.tolist()

    def _read_floats(self, data: pa.RecordBatch, place: Place) -> Array:
        if not self._has_lists:
            return np.asarray(data.to_tensor(null_to_nan=True, row_major=False).to_numpy())
        parts = (field.matrix(array, place) for field, array in zip(self.numbers, data.columns, strict=True))
        return np.hstack([np.where(gaps, np.nan, values.astype(np.float64)) for values, gaps in parts])

    def _read_integers(self, data: pa.RecordBatch, place: Place) -> tuple[Array, Array]:
        parts = []
        for field, array in zip(self.numbers, data.columns, strict=True):
            values, gaps = field.matrix(array, place)
            narrow, changed = checked_cast(values, self.dtype)
            if changed is not None:
                row, entry = np.unravel_index(changed.argmax(), changed.shape)
                problem = f"{values[row, entry]} does not fit {self.dtype}. Pass a wider {option('dtype')}"
                raise DataError(problem, place=place(int(row), field.column))
            parts.append((narrow, gaps))
        return np.hstack([values for values, _ in parts]), np.hstack([gaps for _, gaps in parts])

    def _note_narrowing(self, field: Field, array: pa.Array, place: Place) -> None:
        if field in self.narrowings or len(self.narrowings) >= _MOST_WARNINGS:
            return
        values, gaps = field.matrix(array, place)
        narrow, changed = checked_cast(values, self.dtype)
        size = np.abs(values.astype(np.float64))
        is_long = (size >= 2.0**53) & (size < 2.0**64)
        changed = np.isinf(size) | (is_long & (values.dtype == np.float64)) | (False if changed is None else changed)
        if not changed.any() and len(np.unique(narrow[~gaps])) < len(np.unique(values[~gaps])):
            changed = (size >= exact_below(self.dtype)) & (narrow != values) & _collapse(values[~gaps], self.dtype)
        if not changed.any():
            return
        at = np.unravel_index(changed.argmax(), changed.shape)
        drop = option("drop")
        if np.isinf(size[at]):
            problem = (
                f"the value is infinite, which turns a network's weights into NaN. Pass {option('na', 'inf,-inf')}"
            )
        elif is_long[at]:
            problem = (
                f"a number this long loses digits in {self.dtype}. "
                f"If it is an id, pass {drop} or {option('dtype', 'int64')}"
            )
        else:
            problem = (
                f"{values[at]:.16g} becomes {float(narrow[at]):.16g} in {self.dtype}. "
                f"If it is an id, leave it out with {drop}; else pass {option('dtype', 'float64')}"
            )
        self.narrowings[field] = lambda: f"{place(int(at[0]), field.column)}: {problem}"

    def lacking(self, run: Run, fields: Sequence[Field]) -> Array:
        """Whether each row lacks a value of one of these fields."""
        if len(fields) > 8 and self.dtype.kind == "f" and set(fields) >= {f for f in self.numbers if f.gap_count}:
            lacks: Any = np.isnan(run[_NUMBERS]).any(axis=1)  # at once, for a wide table
            fields = [field for field in fields if isinstance(field, _OwnField)]
        else:
            lacks = np.zeros(len(run[0]), bool)
        for field in fields:
            lacks |= field.cells(field.raw(run)).missing.reshape(len(lacks), -1).any(axis=1)
        return np.asarray(lacks)


def _collapse(values: Array, dtype: np.dtype[Any]) -> bool:
    return bool(is_too_coarse(float(values.min()), float(values.max()), dtype))
