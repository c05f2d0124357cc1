"""What every table offers, whatever its format: finding columns, and reading them as numbers, text or times."""

from __future__ import annotations

import difflib
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import pyarrow as pa

from dl4j_dataset._base.numbers import MISSING, NumberStyle
from dl4j_dataset._base.wording import listed, option, quoted
from dl4j_dataset._codec.java.datavec import Origin
from dl4j_dataset._io.remote import is_url
from dl4j_dataset._sources import times, vectors
from dl4j_dataset._sources.cells import BadCell, CellReader, codes_among, holds_durations
from dl4j_dataset._sources.column import Column, Key, Kind, Request, StoredArray, WrongKind, folded
from dl4j_dataset._sources.text_options import NO_ZONE, Conventions, TextOptions, label_of
from dl4j_dataset._sources.time_evidence import TimeEvidence, has_day_first, without_century
from dl4j_dataset.errors import DataError

Converted = tuple[int, list[pa.Array], int]  # a number of rows, their converted columns, and Batch.done
# DataVec's metadata for examples, from an array with the row of each, or from two with its first and last rows.
Origins = Callable[..., list[Any]]
_NAMES_SHOWN = 12
_BATCH_BYTES = 8 << 20
_BATCH_ROWS = 1 << 16


@dataclass(frozen=True)
class Batch:
    """Rows of the columns that were asked for, in that order. `done` counts up to the table's `size`."""

    data: pa.RecordBatch
    first_row: int
    done: int


@dataclass
class Hints:
    """What a format says about the use of its table. The reader fills it in while it opens the file."""

    implied: Mapping[str, Any] = field(default_factory=dict)  # keywords of `convert` that follow from the format
    refused: Collection[str] = ()  # and those that make no sense for it
    why_label: str = ""  # a note on the label that `implied` names
    not_features: Collection[Column] = ()  # unless the user names them
    has_order: bool = True  # False where the rows do not agree on an order of the columns
    rows_are_files: bool = False  # then each list holds the lines of a file
    rows_continue: bool = False  # they are stretches of one long text
    is_made_of_files: bool = False  # a row for each, whose other columns only tell of the file
    holds_images: bool = False
    mark: Mapping[str, Any] | None = None  # what we noted in the file, if we wrote it
    used_up: Collection[str] = ()  # options that named further files, which are columns now
    own_type: str | None = None  # the one that `dtype="keep"` means, if the values have one
    doubt: str = ""  # a sentence to add to an error about its columns, if they may have been told apart wrongly


class Storage(NamedTuple):
    """How a table stores one column."""

    folder: str  # where the files lie that the column may name
    is_text: bool = True  # the file spells the values out, and does not store them with a type
    is_bytes: bool = False  # the values may be whole files
    is_tags: bool = False  # its lists are several classes of one example
    value_type: type | None = None  # str, bool or float, where the format says that the values are such
    zone: str | None = None  # of times that are stored with a type, or NO_ZONE
    array: StoredArray | None = None  # all its cells at once, where the file holds them so


class Table(ABC):
    """A table that can be read again and again. It holds no file open between readings."""

    columns: tuple[Column, ...]
    size: int  # in the units of Batch.done: bytes of a text file, else rows
    has_header = True
    notes: Sequence[str] = ()  # what was guessed about the file
    first_notes: Sequence[str] = ()  # and about the way to it, by whoever opened it
    metadata: Mapping[bytes, bytes] = {}
    columns_apart: tuple[Column, ...] = ()  # found only by their keys
    named_by_number: Collection[int] = ()  # where pandas names a column by a number, that number is no position

    def __init__(self, name: str, options: TextOptions, earlier: Conventions | None = None) -> None:
        self.name = name
        self.hints = Hints()
        self._options = options
        self._earlier = earlier or Conventions()
        self._missing_words = options.missing_words | set(self._earlier.na)

    @abstractmethod
    def batches(self, requests: Sequence[Request]) -> Generator[Batch]: ...

    @abstractmethod
    def _row_place(self, row: int) -> str: ...

    @property
    def all_notes(self) -> list[str]:
        return [*self.first_notes, *self.notes]

    @property
    def missing_words(self) -> frozenset[str]:
        """The user's own spellings of a missing value."""
        return self._missing_words

    @property
    def is_headerless_by_order(self) -> bool:
        """Whether the user has said that there is no header, and so vouches for the order of the columns."""
        return self._options.header is False

    def place(self, row: int, column: Column | None = None, step: int = 0) -> str:
        """Where a row, or a step of its lists, is. Both count from 0. This may read the file again."""
        return f"{self.name}, {self._row_place(row)}" + (f", {column}" if column else "")

    def origins(self) -> Origins:
        origin = Origin(self.name)
        return lambda *ends: list(map(origin.rows, *(rows.tolist() for rows in ends)))

    def file_names(self) -> Sequence[str] | None:
        """If each row is a file: their names below the folder, with forward slashes. Labels are matched by them."""
        return None

    def label_columns(self, find: Callable[[Table], list[Column]]) -> list[Column]:
        """What the user's keys for labels name. `find` looks them up in the table that holds the labels."""
        return find(self)

    def gathered(self, features: list[Column], others: Collection[Column]) -> list[Column]:
        """The features, with those that belong together as one column of lists. `others` have a use of their own."""
        return features

    def widened(self, column: Column, other: Column) -> Column:
        """The column that holds both this one and its like in another file of the same format."""
        return column

    def keep_blank_rows(self) -> None:  # noqa: B027
        """From now on, a line of bare separators between other rows is a row of missing values, and not a spacer."""

    def accept_uneven_rows(self) -> None:  # noqa: B027
        """From now on, the cells that a short row lacks are missing, and a rare row with too many is set aside."""

    def for_first_rows(self) -> Table:
        """The same table for a reader that will stop early, and so has no use for large blocks."""
        return self

    def storage(self, column: Column) -> Storage:
        return Storage(self.name.rpartition("/")[0] if is_url(self.name) else os.path.dirname(self.name))

    def advice(self, row: int, column: Column) -> str:
        """What to add about a cell of the wrong kind, if its row may be no data."""
        return ""

    def declared(self, column: Column) -> tuple[str, ...] | None:
        """The categories that a column's type lists, as a pandas Categorical does."""
        return None

    def is_category(self, column: Column) -> bool:
        """By what is declared. A choice between 0 and 1 is a number as it stands."""
        return self.declared(column) not in (None, ("0", "1"))

    def settled(self) -> Conventions:
        """How this table is written, as far as reading it has shown."""
        return Conventions(
            columns=tuple(column.name for column in self.columns),
            header=self.has_header,
            quote=self._options.quote,
            decimal=self._options.decimal,
            encoding=self._options.encoding,
            date_format=self._options.date_format,
            na=tuple(sorted(self._missing_words)),
            na_as_numbers=bool(self._missing_codes),
            durations=tuple(map(label_of, filter(lambda column: column.is_duration, self.columns))),
        )

    @cached_property
    def _missing_codes(self) -> frozenset[float]:
        if codes_among(self._earlier.na) and not self._earlier.na_as_numbers:
            return frozenset()
        return codes_among(self._missing_words)

    def find(self, key: Key) -> Column:
        """The column with this name or, failing that, at this position: from 0, or from -1 at the end."""
        if isinstance(key, str) or key in self.named_by_number:
            if column := self.named(str(key)):
                return column
            if not re.fullmatch(r"\s*-?[0-9]{1,9}\s*", str(key)):
                hint = self.suggestion(str(key))
                hint = hint.removesuffix(".") + self.hints.doubt if self.hints.doubt else hint
                raise DataError(f"no column is named {key!r}. {hint}", place=self.name)
        count, position = len(self.columns), int(key)
        if not -count <= position < count:
            problem = f"there is no column {position}; its {count} columns are numbered from 0{self.hints.doubt}"
            raise DataError(problem, place=self.name)
        return self.columns[position]

    def named(self, name: str) -> Column | None:
        found = self._by_name.get(folded(name), [])
        found = [column for column in found if column.name == name] or found
        if len(found) > 1:
            positions = ", ".join(str(column.position) for column in found[:_NAMES_SHOWN])
            raise DataError(f"columns {positions} are all named {name!r}; choose one by its position", place=self.name)
        return found[0] if found else None

    def _ends_of(self, name: str) -> tuple[Column, Column] | None:
        """The two columns in a name that `span_name` made."""
        for cut in re.finditer(r"(?=\.\.)", name) if name.count("..") < 4 else ():
            with suppress(DataError):
                return self.find(name[: cut.start()]), self.find(name[cut.start() + 2 :])
        return None

    def span_name(self, first: Column, last: Column) -> str:
        return f"{self.key_of(first)}..{self.key_of(last)}"

    def key_of(self, column: Column) -> Key:
        """What finds this column in a later table too: its name, unless it has none of its own."""
        namesakes = [other for other in self._by_name.get(folded(column.name), ()) if other.name == column.name]
        return column.apart or (column.name if column.name and len(namesakes) == 1 else column.position)

    @cached_property
    def _by_name(self) -> dict[str, list[Column]]:
        index: dict[str, list[Column]] = {}
        for column in (*self.columns, *self.columns_apart):
            index.setdefault(folded(column.apart or column.name), []).append(column)
        return index

    def suggestion(self, name: str) -> str:
        """What to say about a name that no column has."""
        if not self.has_header:
            return (
                f"The file was read as having no header: give a position from 0 to {len(self.columns) - 1}, "
                f"or pass {option('header', True)} if its first row holds names."
            )
        names = {folded(column.name): column.name for column in self.columns if column.name}
        close = difflib.get_close_matches(folded(name), names, n=1)
        if close:
            return f"Did you mean {names[close[0]]!r}?"
        shown = ", ".join(map(quoted, list(names.values())[:_NAMES_SHOWN]))
        return f"Its columns are {shown}{' and more' if len(names) > _NAMES_SHOWN else ''}."


class CellTable(Table):
    """A table that converts its own cells, after settling how each column is written."""

    def __init__(self, name: str, options: TextOptions, earlier: Conventions | None = None) -> None:
        super().__init__(name, options, earlier)
        self._follows_training = earlier is not None
        self._has_calendars = False
        self._zones: dict[str, str | None] = {}
        self._read_as_seconds: dict[Column, None] = {}
        self._time_styles: dict[Request, tuple[Kind, times.TimeStyle | None]] = {}  # shared with its twins

    @abstractmethod
    def _converted(self, readers: Sequence[CellReader]) -> Generator[Converted]: ...

    def settled(self) -> Conventions:
        styles = {label_of(request.column): style for request, (_, style) in self._time_styles.items() if style}
        settled = super().settled()
        is_literal = any(style.date_format == settled.date_format for style in styles.values())
        return replace(
            settled,
            local_clock=self._has_calendars,
            zones={name: zone for name, zone in self._zones.items() if zone},
            date_format=settled.date_format if is_literal else without_century(settled.date_format)[0],
            day_first={name: style.day_first for name, style in styles.items() if style.day_first is not None},
            first_year={name: style.first_year for name, style in styles.items() if style.first_year},
        )

    @property
    def all_notes(self) -> list[str]:
        notes = super().all_notes
        for request, (_, style) in self._time_styles.items():
            if style and style.first_year:
                years = f"from {style.first_year} to {style.first_year + 99}"
                notes.append(f"read the two-digit years of {request.column} as years {years}")
        if self._read_as_seconds:
            notes.append(f"read {listed(self._read_as_seconds)} as seconds")
        return list(dict.fromkeys(notes))

    def batches(self, requests: Sequence[Request]) -> Generator[Batch]:
        readers = self._readers(requests)
        names = [request.column.name for request in requests]
        first_row = 0
        try:
            with closing(self._converted(readers)) as converted:
                has_vectors = any(request.column.size for request in requests)
                for rows, arrays, done in _cut(converted, requests, readers) if has_vectors else converted:
                    if rows:
                        data = pa.RecordBatch.from_arrays(arrays, names) if arrays else _no_columns(rows)
                        yield Batch(data, first_row, done)
                    first_row += rows
        except BadCell as bad:
            row = first_row + bad.row
            problem = bad.problem + self.advice(row, bad.column)
            raise WrongKind(problem, place=self.place(row, bad.column)).of(bad.column) from None

    # Formats of text override these.

    @staticmethod
    def _tidy(text: str) -> str | None:
        return text

    def _number_style(self, columns: Sequence[Column]) -> NumberStyle:
        decimal = self._options.decimal or self._earlier.decimal
        return NumberStyle(decimal or ".", sure=decimal is not None)

    def _holds_booleans(self, column: Column) -> bool:
        return True

    def _names_of_ids(self, column: Column) -> tuple[str, ...]:
        return ()

    def _with_durations(self, column: Column, samples: Iterable[str]) -> Column:
        """The column as one of seconds, if these cells of it are lengths of time, or were in training."""
        if self._follows_training:
            is_duration = folded(label_of(column)) in self._earlier.folded_durations
        else:
            is_duration = column.kind != "number" and holds_durations(samples)
        return replace(column, kind="number", is_duration=True) if is_duration else column

    def _readers(self, requests: Sequence[Request]) -> list[CellReader]:
        for column, kind, *_ in requests:
            if column.kind == "other" and kind != "bytes":
                problem = f"{column} holds neither numbers, text nor times; leave it out"
                raise WrongKind(problem, place=self.name).of(column)
        self._settle_times([_of_time(one) for one in requests if one.kind == "time"])
        styles = [self._time_styles[_of_time(one)] if one.kind == "time" else (one.kind, None) for one in requests]
        numeric = [one.column for one, (kind, _) in zip(requests, styles, strict=True) if kind in ("number", "integer")]
        numbers = self._number_style(numeric)
        follows_clock = self._earlier.local_clock or not self._follows_training
        self._has_calendars |= follows_clock and any(one.with_clock for one in requests)
        self._read_as_seconds.update(dict.fromkeys(column for column in numeric if column.is_duration))
        return [
            CellReader(
                one.column,
                kind,
                str if one.exact and self.storage(one.column).value_type else self._tidy,
                self._missing_words.union(one.na) if one.na else self._missing_words,
                numbers,
                style,
                self._holds_booleans(one.column),
                one.coded,
                one.verbatim,
                self._names_of_ids(one.column) if one.kind == "text" and not one.as_ids else (),
                self._missing_codes,
                one.with_clock and follows_clock,
            )
            for one, (kind, style) in zip(requests, styles, strict=True)
        ]

    def _settle_times(self, requests: Sequence[Request]) -> None:
        """All columns at once, in one reading that stops as soon as it can."""
        unsettled = []
        for request in dict.fromkeys(requests):
            column = request.column
            if not self.storage(column).is_text:
                self._time_styles[request] = ("time" if column.kind == "time" or column.is_duration else "number"), None
                self._zones[label_of(column)] = self.storage(column).zone
            elif request not in self._time_styles:
                unsettled.append(request)
        if not unsettled:
            return
        evidence: dict[Request, TimeEvidence] = {}
        asked = [Request(request.column, "text", request.na) for request in unsettled]
        with closing(self.for_first_rows().batches(asked)) as batches:
            for batch in batches:
                for request, array in zip(unsettled, batch.data.columns, strict=True):
                    if request in evidence and evidence[request].is_complete:
                        continue
                    if texts := [text for text in _distinct(array) if text != "NaT"]:
                        evidence[request] = evidence.get(request) or self._evidence(request, texts[0])
                        evidence[request].add(texts)
                if len(evidence) == len(unsettled) and all(one.is_complete for one in evidence.values()):
                    break
        usual_order = has_day_first(self._options.date_format)
        for request in unsettled:
            found = evidence.get(request) or TimeEvidence(request.column, None, None, None)
            self._time_styles[request] = found.result(f"{self.name}, {request.column}", usual_order)
            if style := self._time_styles[request][1]:
                self._zones[label_of(request.column)] = _zone_of(style, found.first or "")

    def _evidence(self, request: Request, first: str) -> TimeEvidence:
        """The table's format may be meant for another of its columns."""
        date_format = self._options.date_format
        century = None
        if date_format and not times.fits(first, date_format):
            date_format, century = without_century(date_format)
        if date_format and not request.date_format and not times.fits(first, date_format) and self._has_format_in_use:
            date_format = None
        earlier = self._earlier if self._follows_training else None
        return TimeEvidence(request.column, request.date_format or date_format, century, earlier)

    @cached_property
    def _has_format_in_use(self) -> bool:
        given = self._options.date_format or ""
        formats = {given, without_century(given)[0] or ""}
        flat = [one for one in self.columns if one.kind != "other" and not one.depth and self.storage(one).is_text]
        with closing(self.for_first_rows().batches([Request(column, "text") for column in flat])) as batches:
            columns = next(batches).data.columns
        firsts = (text for array in columns for text in _distinct(array)[:1])
        return any(times.fits(text, date_format) for text in firsts for date_format in formats)

    def _distinct_texts(self, columns: Sequence[Column]) -> Generator[str]:
        """The values in the columns, block by block, each once in a block. Reads only as far as it is asked to."""
        for batch in self.for_first_rows().batches([Request(column, "text") for column in columns]):
            for array in batch.data.columns:
                yield from _distinct(array)


def _distinct(texts: pa.Array) -> list[str]:
    return [text for text in without_lists(texts).unique().drop_null().to_pylist() if text not in MISSING]


def _zone_of(style: times.TimeStyle, first: str) -> str | None:
    """An offset names no zone, since it may change with the season."""
    if not style.zoned and "%z" not in (style.date_format or ""):
        return NO_ZONE
    return "UTC" if first.upper().endswith(("Z", "UTC", "GMT", "+00", "+0000", "+00:00")) else None


def _of_time(request: Request) -> Request:
    """Without what has no bearing on how the column is written."""
    return Request(request.column, "time", request.na, request.date_format)


class View(Table):
    """Another table with more columns. Whatever is not about those is left to it."""

    def __init__(self, table: Table) -> None:
        super().__init__(table.name, table._options, table._earlier)
        self._table = table
        self.columns, self.size = table.columns, table.size
        self.has_header, self.metadata, self.first_notes = table.has_header, table.metadata, table.first_notes
        self.columns_apart, self.named_by_number = table.columns_apart, table.named_by_number
        self.hints = replace(table.hints)

    @property
    def notes(self) -> Sequence[str]:  # type: ignore[override]
        return self._table.notes

    def _row_place(self, row: int) -> str:
        return self._table._row_place(row)

    def place(self, row: int, column: Column | None = None, step: int = 0) -> str:
        return self._table.place(row, column, step)

    def origins(self) -> Origins:
        return self._table.origins()

    def file_names(self) -> Sequence[str] | None:
        return self._table.file_names()

    def keep_blank_rows(self) -> None:
        self._table.keep_blank_rows()

    def accept_uneven_rows(self) -> None:
        self._table.accept_uneven_rows()

    def for_first_rows(self) -> Table:
        twin = copy(self)
        twin._table = self._table.for_first_rows()
        return twin

    def settled(self) -> Conventions:
        return self._table.settled()

    def _source_of(self, column: Column) -> tuple[Table, Column]:
        """The table that can tell what a column holds, and the column there."""
        return self._table, column

    def storage(self, column: Column) -> Storage:
        table, own = self._source_of(column)
        return table.storage(own)

    def declared(self, column: Column) -> tuple[str, ...] | None:
        table, own = self._source_of(column)
        return table.declared(own)


def rows_per_batch(rows: int, size: int) -> int:
    """How many of so many rows, which take `size` bytes, make one batch."""
    return max(1, min(_BATCH_ROWS, rows * _BATCH_BYTES // max(size, 1)))


def _cut(parts: Iterator[Converted], requests: Sequence[Request], readers: Sequence[CellReader]) -> Iterator[Converted]:
    """Into batches that are small even with all the zeros of their sparse vectors."""
    step = rows_per_batch(1, 8 * sum(request.column.size for request in requests))
    for rows, arrays, done in parts:
        for start in range(0, rows, step):
            cells = (array.slice(start, step) for array in arrays)
            yield min(step, rows - start), list(map(_as_asked, requests, readers, cells)), done


def _as_asked(request: Request, reader: CellReader, array: pa.Array) -> pa.Array:
    column = request.column
    if not column.size or (request.sparse and not reader.missing and not array.null_count):
        return array
    try:
        return replace(reader, column=replace(column, size=0)).convert(vectors.dense_lists(array, column.size))
    except (vectors.BadVector, BadCell) as bad:
        raise BadCell(bad.row, column, bad.problem) from None


def all_rows(table: Table, requests: Sequence[Request]) -> list[pa.Array]:
    """Whole columns, in memory."""
    batches = [batch.data.columns for batch in table.batches(requests)]
    if not batches:
        raise DataError(f"{table.name} has no rows of data")
    return [joined(arrays) for arrays in zip(*batches, strict=True)]


def joined(arrays: Sequence[pa.Array]) -> pa.Array:
    """The batches of a column, whose numbers may have another type in each file."""
    if any(array.type != arrays[0].type for array in arrays):
        schemas = [pa.schema({"cells": array.type}) for array in arrays]
        common = pa.unify_schemas(schemas, promote_options="permissive").types[0]
        arrays = [array.cast(common, safe=False) for array in arrays]
    return pa.concat_arrays(arrays)


def batch_of(arrays: Sequence[pa.Array], rows: int) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays(arrays, [""] * len(arrays)) if arrays else _no_columns(rows)


def without_lists(array: pa.Array) -> pa.Array:
    while pa.types.is_large_list(array.type):
        array = array.flatten()
    return array


def _no_columns(rows: int) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays([pa.nulls(rows)], [""]).select([])
