"""A table's column, and how it is asked for."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

import numpy as np

from dl4j_dataset._base.wording import quoted
from dl4j_dataset._codec.types import Array
from dl4j_dataset.errors import DataError, FormatError

Kind: TypeAlias = Literal["number", "integer", "text", "time", "bytes", "other"]
Key: TypeAlias = "str | int"  # a column's name or position

_PANDAS_INDEX = re.compile(r"Unnamed: 0(\.\d+)*|__index_level_\d+__")


@dataclass(frozen=True)
class Column:
    """`kind` is a guess from the first rows, and `depth` counts the levels of lists around the values."""

    name: str
    position: int
    kind: Kind
    depth: int = 0
    is_index: bool = False  # row labels that pandas or R wrote, which are no data
    apart: str = ""  # for a column that lies outside the table's own, as in a second file: the key that finds it
    span: tuple[int, int] | None = None  # for one whose lists gather several of the file's: the first and the last
    size: int = 0  # for one of sparse vectors: their length
    is_duration: bool = False  # its numbers are seconds, which the file writes as lengths of time

    @property
    def has_made_up_name(self) -> bool:
        """A matrix has no names, so we call its columns x0, x1 and so on."""
        return self.name == f"x{self.position}"

    def __hash__(self) -> int:
        return self.position  # quicker than all fields, for the dicts of a wide table

    def __str__(self) -> str:
        return f"column {quoted(self.name)}" if self.name else f"column {self.position}"


class Request(NamedTuple):
    """A column and the kind to read it as. A missing value is null or NaN, and one of another kind a WrongKind.

    number   float64 from text; a typed file keeps its own type; lists become large lists
    integer  int64, exactly
    text     string
    bytes    large binary, for a column that holds files
    time     timestamp[ns], or numbers where the file has numbers
    """

    column: Column
    kind: Kind
    na: tuple[str, ...] = ()  # more spellings of a missing value, for this column alone
    date_format: str | None = None
    coded: bool = False  # give text as a dictionary array, whose values come in the order of their first rows
    exact: bool = False  # keep text as it is, where the format tells text from the spaces around it
    verbatim: bool = False  # keep it so in every format
    sparse: bool = False  # sparse vectors may come unchecked, as `vectors` has them, and not as lists with zeros
    as_ids: bool = False  # where a file stores ids and lists their names, give the ids as text, and not the names
    with_clock: bool = False  # times with a zone may come as structs of `utc` and of `clock`, which their zone shows
    unit: str | None = None  # text may have it beside its number, as `units` reads it


class ColumnError(DataError):
    """A column that cannot be used as asked, where another use of it would work."""

    column: Column | None = None

    def of(self, column: Column) -> ColumnError:
        self.column = column
        return self


class WrongKind(ColumnError, FormatError):
    """A cell that is not of the kind asked for."""


def is_index_name(name: str, position: int) -> bool:
    return (position == 0 and not name) or bool(_PANDAS_INDEX.fullmatch(name))


def folded(name: str) -> str:
    """Names are the same if they differ only in letter case and spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().lstrip("#").split())


def is_by_position(key: Key) -> bool:
    """Whether it is a position, or a list or a range of them, and so no name."""
    return bool(re.fullmatch(r"[-0-9,: ]+", str(key)))


class StoredArray(Protocol):
    """An array that is read a range of rows at a time."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...

    def __getitem__(self, rows: slice, /) -> Array: ...
