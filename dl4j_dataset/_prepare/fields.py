"""A column as one encoder reads it: from Arrow into plain arrays that can wait in the spool, and on to its cells."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._base.numbers import NumberStyle, marks_that_fit
from dl4j_dataset._base.wording import listed, option, quoted
from dl4j_dataset._codec.types import Array, DType, type_of
from dl4j_dataset._containers.casts import Caster, element_place
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.masks import channels_first, shown_cells
from dl4j_dataset._containers.vocabulary import NO_CLASS, folded_names
from dl4j_dataset._io.remote import is_url, joined
from dl4j_dataset._sources.column import Column, ColumnError, Key, Kind, Request, StoredArray
from dl4j_dataset._sources.table import Table
from dl4j_dataset._store.examples import spans
from dl4j_dataset._store.spool import Runs, Spool
from dl4j_dataset.encoders._base import Cells, Encoder, Spellings
from dl4j_dataset.encoders._image import Picture
from dl4j_dataset.encoders._text import NO_TEXT
from dl4j_dataset.errors import DataError, ShapeError

Run: TypeAlias = "list[Array]"  # some rows, as arrays that each have an entry for every row
Place: TypeAlias = Callable[[int, Column], str]  # from a row of the batch at hand to words for a message

NO_TIME = np.iinfo(np.int64).min
_LIST_MARK = "\0"  # starts a list that is kept as text, and parts its items
_MOST_SKIPPED_BYTES = 4096  # between texts that are fetched at once


class Spot(NamedTuple):
    """A row that a message may name. Finding its place can read the file again, so that waits until it is needed."""

    row: int
    place: Callable[[], str]


class Field:
    """The base of the fields, of which there is one for each kind of cell. It counts the column's missing values."""

    kind: Kind | None = "text"  # what the table is asked for; None where the field has the column already
    index = 0  # of its array in the runs of its slot
    source: str | None = None  # for a message about all of its values

    def __init__(self, key: Key, column: Column, encoder: Encoder) -> None:
        self.key, self.column = key, column
        self.encoder = encoder  # as it was before the split, so it may still have to be fitted
        self.size: int | None = None  # of its lists of numbers
        self.gap_count = 0
        self.first_gap: Spot | None = None
        self.is_per_sequence = False  # whether its gaps count sequences, and not rows
        self.is_excused = False  # whether its gaps may stay zeros, whatever the policy
        self.loss: Callable[[], str] | None = None  # the warning for a value that the type changes
        self.overflow: Callable[[], DataError] | None = None  # the error for one that it would make infinite

    def request(self, dtype: DType) -> Request:
        assert self.kind
        reads = self.encoder._reads
        return Request(self.column, self.kind, tuple(reads.na), reads.date_format, unit=reads.unit)

    def read(self, cells: pa.Array, before: int, place: Place) -> Array:
        """What is stored of a batch, which follows `before` rows."""
        raise NotImplementedError

    @property
    def has_lists(self) -> bool:
        """Whether each of its cells can be the steps of a sequence, which `as_lists` then gives."""
        return bool(self.column.depth)

    def as_lists(self, cells: pa.Array) -> pa.Array:
        return cells

    def stored(self, run: Run) -> Run:
        """Its own part of a slot's run, as views."""
        return [run[self.index]]

    def cells(self, stored: Run) -> Cells:
        raise NotImplementedError

    def cells_in(self, run: Run) -> Cells:
        return self.cells(self.stored(run))

    def chunks(self, stored: Run) -> Iterator[Cells]:
        """The same cells, in pieces that fit in memory."""
        yield self.cells(stored)

    def lacks(self, run: Run) -> Array:
        """Whether each row has a missing value."""
        return np.asarray(self.cells_in(run).missing.reshape(len(run[0]), -1).any(axis=1))

    def identities(self, run: Run) -> Array:
        """[rows, ...]: equal where two rows have the same value."""
        return self.cells_in(run).values

    def blank(self, stored: Run, rows: Array) -> None:
        """Makes the values of these rows missing, for steps that are inserted into a series."""
        stored[0][rows] = np.nan if stored[0].dtype.kind == "f" else NO_CLASS

    def shift(self, stored: Run, distances: Array) -> None:
        """For the column that sorts steps: makes each row's time later by so much."""
        stored[0][...] += distances.reshape(-1, *(1,) * (stored[0].ndim - 1)).astype(stored[0].dtype)

    def spelled(self, run: Run, row: int) -> str:
        """A row's value, for a message."""
        return listed(np.ravel(self.cells_in(run).values[row]))

    def place_of(self, stored: Run, row: int) -> str:
        """For one that reads names or texts: where a row's value stands in the table."""
        raise NotImplementedError

    def close(self, stored: Callable[[], Iterable[Run]], declared: Callable[[], Collection[str]]) -> None:
        """Called once all rows are read."""

    def may_have_unseen(self, encoder: Encoder) -> bool:
        """Whether it is worth looking for names that the fitted encoder lacks."""
        return False

    @property
    def has_open_gaps(self) -> bool:
        """Whether it has missing values that are left to the slot's policy."""
        return bool(self.gap_count) and not (self.encoder._fills or self.is_excused)

    def note_gaps(self, gaps: Array, before: int, place: Place) -> None:
        count = int(np.count_nonzero(gaps))
        self.gap_count += count
        if count and self.first_gap is None:
            row = int(gaps.reshape(len(gaps), -1).any(axis=1).argmax())
            self.first_gap = Spot(before + row, partial(place, row, self.column))

    def matrix(self, cells: pa.Array, place: Place) -> tuple[Array, Array]:
        """Numbers as [rows, entries] in their own type, and where they are missing. All lists must have one length."""
        rows = len(cells)
        if pa.types.is_large_list(cells.type):
            cells = self._entries(cells, place)
        gaps = cells.is_null(nan_is_null=True).to_numpy(zero_copy_only=False).reshape(rows, -1)
        return (cells.fill_null(0) if cells.null_count else cells).to_numpy().reshape(rows, -1), gaps

    def _entries(self, lists: pa.Array, place: Place) -> pa.Array:
        steps = option("lists", "steps")
        if pa.types.is_large_list(lists.type.value_type):
            fix = f"Pass {steps} or {option('lists', 'arrays')}"
            raise DataError(f"too deep a list. {fix}", place=place(0, self.column))
        lengths = lists.value_lengths().fill_null(-1).to_numpy()
        present = lengths >= 0
        size = self.size = self.size or self.encoder._reads.size or int(lengths[present.argmax()])
        odd = present & (lengths != size)
        if size < 1:
            place_of_empty = place(int(present.argmax()), self.column)
            raise DataError(f"a list has no values. For sequences pass {steps}", place=place_of_empty)
        if odd.any():
            problem = f"a list has {lengths[odd.argmax()]} values where earlier ones have {size}"
            raise DataError(f"{problem}. For sequences pass {steps}", place=place(int(odd.argmax()), self.column))
        if present.all():
            return lists.flatten()
        positions = ((np.cumsum(present) - 1) * size)[:, None] + np.arange(size)
        return lists.flatten().take(pa.array(positions.reshape(-1), mask=np.repeat(~present, size)))


class NumberField(Field):
    """Numbers, which their slot reads into one matrix with NaN for gaps. An integer type has a second one for those."""

    entries = slice(None)  # its columns of the matrix
    arrays = 1

    def request(self, dtype: DType) -> Request:
        reads = self.encoder._reads
        return Request(self.column, "number" if dtype.kind == "f" else "integer", tuple(reads.na), unit=reads.unit)

    def stored(self, run: Run) -> Run:
        return [array[:, self.entries] for array in run[: self.arrays]]

    def cells(self, stored: Run) -> Cells:
        return Cells(stored[0], stored[1] if len(stored) > 1 else np.isnan(stored[0]))

    def blank(self, stored: Run, rows: Array) -> None:
        for array, nothing in zip(stored, (np.nan,) if len(stored) == 1 else (0, True), strict=True):
            array[rows] = nothing


class CarriedField(Field):
    """[rows, 2, entries]: each value and then, once the steps are in order, the last one that is not missing."""

    kind = "number"

    def read(self, cells: pa.Array, before: int, place: Place) -> Array:
        values, gaps = self.matrix(cells, place)
        self.note_gaps(gaps, before, place)
        return np.stack([np.where(gaps, np.nan, values.astype(np.float64))] * 2, axis=1)

    def cells(self, stored: Run) -> Cells:
        return Cells(stored[0][:, 1], np.isnan(stored[0][:, 0]))


class TimeField(Field):
    """[rows, 2] of nanoseconds since 1970: each time in UTC, and as the clock of its own zone shows it."""

    kind = "time"

    def request(self, dtype: DType) -> Request:
        return super().request(dtype)._replace(with_clock=True)

    def read(self, cells: pa.Array, before: int, place: Place) -> Array:
        cells, clock = cells.flatten() if pa.types.is_struct(cells.type) else (cells, cells)
        is_nested = pa.types.is_nested(cells.type)
        gaps = np.zeros(len(cells), bool) if is_nested else np.asarray(cells.is_null(nan_is_null=True))
        if not (pa.types.is_timestamp(cells.type) or gaps.all()):
            problem = f"this is no date or time. If it is one, say how it is written with {option('date_format')}"
            raise ColumnError(problem, place=place(int(gaps.argmin()), self.column)).of(self.column)
        self.note_gaps(gaps, before, place)
        if gaps.all():
            return np.full((len(gaps), 2), NO_TIME)
        return np.column_stack([times.view(pa.int64()).fill_null(NO_TIME) for times in (cells, clock)])

    def cells(self, stored: Run) -> Cells:
        times, clock, *previous = stored[0].T  # the third is added once the steps are in order
        return Cells(times, times == NO_TIME, clock=clock, previous=previous[0] if previous else None)

    def blank(self, stored: Run, rows: Array) -> None:
        stored[0][rows] = NO_TIME


class Codes:
    """Gives each spelling of a column a code, in the order of first rows. What they mean is known only at the end."""

    class _News(NamedTuple):
        """The codes that one batch brought."""

        first_code: int
        rows: Array  # in the batch
        before: int
        place: Place

    def __init__(self, column: Column) -> None:
        self.column = column
        self._codes: dict[str, int] = {}
        self._news: list[Codes._News] = []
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
            first_rows = np.flatnonzero(np.diff(highest, prepend=known - 1))
            self._news.append(self._News(known, first_rows, self._rows, place))
        self._rows += len(codes)
        return codes

    @property
    def spellings(self) -> list[str]:
        return list(self._codes)

    def first(self, code: int) -> Spot:
        """The first row that has this code."""
        news = next(news for news in reversed(self._news) if news.first_code <= code)
        row = int(news.rows[code - news.first_code])
        return Spot(news.before + row, partial(news.place, row, self.column))

    def merged(self) -> tuple[list[str], Array]:
        """The distinct names, and each code's position among them. The code -1 and NA give NO_CLASS."""
        names: dict[str, int] = {}
        positions = [
            NO_CLASS if name is None else names.setdefault(name, len(names)) for name in folded_names(self._codes)
        ]
        return list(names), np.array([*positions, NO_CLASS], np.int32)


class NameField(Field):
    """A code for each row's spelling. With `as_ids`, a file's stored ids are read, and not the names that it lists."""

    def __init__(self, key: Key, column: Column, encoder: Encoder, *, as_ids: bool = False) -> None:
        super().__init__(key, column, encoder)
        self.codes = Codes(column)
        self._as_ids = as_ids

    def request(self, dtype: DType) -> Request:
        na = tuple(self.encoder._reads.na)
        return Request(self.column, "text", na, coded=not self.column.depth, as_ids=self._as_ids)

    def read(self, cells: pa.Array, before: int, place: Place) -> Array:
        codes = self.codes.read(cells, place)
        if problem := self.encoder._too_many(len(self.codes)):
            raise ColumnError(problem, place=self.codes.first(len(self.codes) - 1).place()).of(self.column)
        self.note_gaps(codes == NO_CLASS, before, place)
        return codes

    def close(self, stored: Callable[[], Iterable[Run]], declared: Callable[[], Collection[str]]) -> None:
        """Only all spellings together show whether NA is a name or a missing value, unless it is declared a name."""
        self.spellings = Spellings(self.codes.spellings)
        self._is_missing = np.append(self.encoder._missing_spellings(self.spellings), True)
        if not self.encoder._is_fitted and (names := set(declared())):
            self._is_missing[:-1] &= np.array([spelling not in names for spelling in self.spellings], bool)
        if self._is_missing[:-1].any():
            self.gap_count = sum(int(self._is_missing[codes].sum()) for (codes,) in stored())
            first = self.codes.first(int(self._is_missing.argmax()))
            if self.first_gap is None or first.row < self.first_gap.row:
                self.first_gap = first

    def cells(self, stored: Run) -> Cells:
        (codes,) = stored
        return Cells(codes, self._is_missing[codes] if self.gap_count else np.zeros(len(codes), bool), self.spellings)

    def may_have_unseen(self, encoder: Encoder) -> bool:
        return encoder._unseen(self.cells([np.arange(len(self.spellings))])) is not None

    def identities(self, run: Run) -> Array:
        cells = self.cells_in(run)
        if self.encoder._class_names:  # which may have several spellings
            return self.encoder._class_ids(cells)
        return np.asarray(self._name_of_code[cells.values])

    @cached_property
    def _name_of_code(self) -> Array:
        return self.codes.merged()[1]

    def spelled(self, run: Run, row: int) -> str:
        return quoted(self.spellings[run[self.index][row]])

    def place_of(self, stored: Run, row: int) -> str:
        return self.codes.first(int(stored[0][row])).place()


class TextField(Field):
    """[rows, 3]: where each text starts among the bytes in the spool, its length or else -1, and its row."""

    def __init__(self, key: Key, column: Column, encoder: Encoder, spool: Spool) -> None:
        super().__init__(key, column, encoder)
        self._bytes = Runs(spool)
        self._places: list[tuple[int, Place]] = []

    def read(self, cells: pa.Array, before: int, place: Place) -> Array:
        if pa.types.is_large_list(cells.type):
            if pa.types.is_large_list(cells.type.value_type):
                raise DataError(f"too deep a list. Pass {option('lists', 'steps')}", place=place(0, self.column))
            lists = pa.LargeListArray.from_arrays(cells.offsets, cells.values.fill_null(""), mask=cells.is_null())
            cells = pc.binary_join_element_wise("", pc.binary_join(lists, _LIST_MARK), _LIST_MARK)
        gaps = np.asarray(cells.is_null())
        self.note_gaps(gaps, before, place)
        self._places.append((before, place))
        texts = cells.fill_null("").cast(pa.large_string())
        offsets = np.frombuffer(texts.buffers()[1], np.int64)[texts.offset :][: len(texts) + 1]
        starts = offsets[:-1] - offsets[0] + len(self._bytes)
        self._bytes.append(np.frombuffer(texts.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]].copy())
        return np.column_stack([starts, np.where(gaps, -1, np.diff(offsets)), before + np.arange(len(gaps))])

    def cells(self, stored: Run) -> Cells:
        starts, lengths, rows = stored[0].T
        missing, lengths = lengths < 0, np.maximum(lengths, 0)
        values, stops = np.empty(len(starts), object), starts + lengths
        skipped = starts[1:] - stops[:-1]
        jumps = np.flatnonzero((skipped < 0) | (skipped > _MOST_SKIPPED_BYTES)) + 1
        for first, stop in pairwise([0, *jumps.tolist(), len(starts)] if len(starts) else []):
            low, high = int(starts[first]), int(stops[stop - 1])
            data = self._bytes.between(low, high)[0].tobytes() if high > low else b""
            bounds = np.column_stack([starts[first:stop] - low, stops[first:stop] - low, rows[first:stop]])
            for at, (start, end, row) in enumerate(bounds.tolist(), first):
                values[at] = self._value(data[start:end], row)
        return Cells(values, missing)

    def _value(self, data: bytes, row: int) -> object:
        text = data.decode()
        return text[1:].split(_LIST_MARK) if text.startswith(_LIST_MARK) else text

    def lacks(self, run: Run) -> Array:
        return np.asarray(run[self.index][:, 1] < 0)

    def may_have_unseen(self, encoder: Encoder) -> bool:
        return True

    def place_of(self, stored: Run, row: int) -> str:
        number = int(stored[0][row, 2])
        before, place = next(entry for entry in reversed(self._places) if entry[0] <= number)
        return place(number - before, self.column)


class ImageField(TextField):
    """The names or the bytes of images. Their pixels are made only for the piece at hand."""

    def __init__(self, key: Key, column: Column, encoder: Encoder, spool: Spool, table: Table) -> None:
        super().__init__(key, column, encoder, spool)
        storage = table.storage(column)
        self._table, self._folder, self._has_bytes = table, encoder._reads.folder or storage.folder, storage.is_bytes

    def request(self, dtype: DType) -> Request:
        return Request(self.column, "bytes" if self._has_bytes else "text", exact=True)

    def read(self, cells: pa.Array, before: int, place: Place) -> Array:
        if pa.types.is_nested(cells.type):
            raise DataError("this is a list, where one image is needed", place=place(0, self.column))
        return super().read(cells.view(pa.large_string()) if self._has_bytes else cells, before, place)

    def _value(self, data: bytes, row: int) -> Picture:
        if self._has_bytes:
            return Picture(data, f"{self._table.name}, row {row} (counting from 0), {self.column}")
        path = name = data.decode(errors="surrogateescape")
        if not is_url(name):
            path = joined(self._folder, name) if is_url(self._folder) else os.path.join(self._folder, name)
        elif not (is_url(self._folder) and name.startswith(self._folder.rstrip("/") + "/")):
            problem = f"{quoted(name)} is a URL, and a table must not make us fetch one. Give it as the Image's folder"
            raise DataError(problem, place=self._table.place(row, self.column))
        return Picture(path, path)

    def may_have_unseen(self, encoder: Encoder) -> bool:
        return False


class TokenField(Field):
    """A code for each step of the texts, which are split before it reads them."""

    spellings = Spellings()
    vectors: Array | None = None

    def request(self, dtype: DType) -> Request:
        return Request(self.column, "text", verbatim=True)

    def read(self, cells: pa.Array, before: int, place: Place) -> Array:
        codes: Array = cells.to_numpy()
        self.note_gaps(codes == NO_TEXT, before, place)
        return codes

    def cells(self, stored: Run) -> Cells:
        return Cells(stored[0], stored[0] == NO_TEXT, self.spellings, self.vectors)


class ArrayField(Field):
    """The number of each row. The values stay in their array, and are fetched for the piece at hand."""

    kind = None

    def __init__(self, key: Key, column: Column, encoder: Encoder, array: StoredArray, table: Table) -> None:
        super().__init__(key, column, encoder)
        if type_of(array.dtype) is None:
            raise DataError(f"{column} holds {array.dtype}, not numbers. Choose another", place=table.name)
        self.array, self.source = array, f"{table.name}, {column.name}"
        self._place = partial(element_place, table.name, column.name)
        self._missing_words = table.missing_words
        self._codes: list[float] = []
        self._mask: ArrayField | None = None
        self._layout: Layout = "NCW"
        self._minds_gaps = False
        self._lacks = np.zeros(array.shape[0], bool)

    def mind_gaps(self, mask: ArrayField | None, layout: Layout, *, keeps_nan: bool) -> None:
        """For an array of data, as against a mask. A NaN that the mask hides is no gap, and becomes 0."""
        words = (word for word in self._missing_words if "." in marks_that_fit(word))
        self._codes = [NumberStyle(sure=True).number(word) for word in words] if self.array.dtype.kind != "b" else []
        self._mask, self._layout, self._minds_gaps = mask, layout, not keeps_nan

    def survey(self, dtype: DType) -> None:
        """One pass over the values, to find their gaps and any that the type would change."""
        may_have_gaps = self._minds_gaps and (self.array.dtype.kind == "f" or bool(self._codes))
        caster = (
            None if self.encoder._keeps_type or np.can_cast(self.array.dtype, dtype) else Caster(dtype, self._place)
        )
        for span in spans(len(self._lacks), self.row_bytes) if may_have_gaps or caster else ():
            cells = self.cells([np.arange(span.start, span.stop)])
            values = cells.values
            if cells.missing.any():
                self._note_array_gaps(cells.missing, span)
                values = np.where(cells.missing, 0, values)
            if caster:
                caster.check(values, span.start)
        if caster and caster.loss:
            self.loss = partial(str, caster.loss)
        self.overflow = caster.overflow if caster else None

    def _note_array_gaps(self, gaps: Array, span: slice) -> None:
        self._lacks[span] = gaps.reshape(len(gaps), -1).any(axis=1)
        self.gap_count += int(gaps.sum())
        if self.first_gap is None:
            row, *rest = map(int, np.unravel_index(gaps.argmax(), gaps.shape))
            self.first_gap = Spot(span.start + row, partial(self._place, [span.start + row, *rest]))

    @property
    def row_bytes(self) -> int:
        return 8 * int(np.prod(self.array.shape[1:]))

    def read(self, cells: pa.Array, before: int, place: Place) -> Array:
        return np.arange(before, before + len(cells))

    def fetch(self, rows: Array) -> Array:
        """`rows` do not fall."""
        first = int(rows[0])
        values = self.array[first : int(rows[-1]) + 1]
        if (np.diff(rows) != 1).any():
            values = values.take(rows - first, axis=0)
        values = values.astype(values.dtype.newbyteorder("="), copy=False)
        if not self._codes:
            return values
        is_code = np.isin(values, np.array(self._codes, values.dtype if values.dtype.kind == "f" else None))
        return np.where(is_code, np.nan, values) if is_code.any() else values

    def cells(self, stored: Run) -> Cells:
        values = self.fetch(stored[0])
        has_nan = self._minds_gaps and values.dtype.kind == "f" and values.size > 0 and np.isnan(values.max())
        missing = np.isnan(values) if has_nan else np.broadcast_to(False, values.shape)
        if self._mask is None or not (has_nan or self.gap_count or self.encoder._fills):
            return Cells(values, missing)
        try:
            shown = shown_cells(values, self._mask.fetch(stored[0]), self._layout, self.column.name)
        except ShapeError as error:
            raise ShapeError(error.problem, place=self.source) from None
        return Cells(np.where(missing & ~shown, 0, values), missing & shown, shown=shown)

    def lacks(self, run: Run) -> Array:
        return np.asarray(self._lacks[run[self.index]])

    def chunks(self, stored: Run) -> Iterator[Cells]:
        return (self.cells([stored[0][span]]) for span in spans(len(stored[0]), self.row_bytes))

    def has_no_step(self, run: Run) -> Array:
        """For sequences: whether the missing values of each leave none of its steps."""
        cells = self.cells_in(run)
        is_real = ~cells.missing if cells.shown is None else ~cells.missing & cells.shown
        has_step = np.any(np.all(channels_first(is_real, self._layout), axis=1), axis=-1)
        return np.asarray(self.lacks(run) & ~has_step)
