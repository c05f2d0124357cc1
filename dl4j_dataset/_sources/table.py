"""What every table offers, whatever its format: finding columns, and reading them as numbers, text or times."""

from __future__ import annotations

import difflib
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import pyarrow as pa

from dl4j_dataset._base.wording import option, quoted
from dl4j_dataset._codec.java.datavec import Origin
from dl4j_dataset._io.remote import is_url
from dl4j_dataset._sources.cells import codes_among
from dl4j_dataset._sources.column import Column, Key, Request, StoredArray, folded
from dl4j_dataset._sources.text_options import Conventions, TextOptions, label_of
from dl4j_dataset.errors import DataError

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
    forecast: Mapping[str, Any] = field(default_factory=dict)  # more of them, for windows that predict its `label`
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
        parts = name.split(",")
        if len(parts) > 1 and all(folded(part) in names for part in parts):
            return "Only one column can be named here, so join these into one first."
        close = difflib.get_close_matches(folded(name), names, n=1)
        if close:
            return f"Did you mean {names[close[0]]!r}?"
        shown = ", ".join(map(quoted, list(names.values())[:_NAMES_SHOWN]))
        return f"Its columns are {shown}{' and more' if len(names) > _NAMES_SHOWN else ''}."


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
