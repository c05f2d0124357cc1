"""What a user can say about a text file when it cannot be detected, and what an earlier file has settled."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._base.options import Option, refusal
from dl4j_dataset._base.wording import option
from dl4j_dataset._sources.column import Column, folded

TEXT = "Text files, where detection cannot tell"
_ROLES = ("label", "features", "drop", "one_hot", "text", "metadata", "id", "time", "group", "split_by")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
NO_ZONE = "none"


def is_separator(text: str) -> bool:
    return len(text) == 1 and text.isascii() and not text.isalnum() and text not in '"\r\n\0'


def _separator(text: str) -> str:
    separator = _SEPARATOR_NAMES.get(str(text).lower(), str(text))
    if not is_separator(separator):
        raise refusal("separator", f"takes one ASCII sign, or 'tab' or 'space', not {text!r}")
    return separator


def _quote(text: str) -> str:
    if str(text).lower() != "none" and not (text == '"' or (is_separator(str(text)) and text not in " \t,;.+-")):
        raise refusal("quote", f"takes one ASCII sign, or 'none', not {text!r}")
    return str(text).lower()


def _decimal(mark: str) -> str:
    if mark not in (".", ","):
        raise refusal("decimal", f"takes '.' or ',', not {mark!r}")
    return mark


def checked_encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError, TypeError):
        raise refusal("encoding", f"takes a name such as utf-8 or cp1251, not {name!r}") from None
    return name


def _words(given: Any) -> str:
    return given if isinstance(given, str) else ",".join(map(str, np.ravel(np.array(given, object))))


@dataclass(kw_only=True)
class TextOptions:
    """None means: detect it."""

    separator: Option[str | None, str | None] = Option(
        TEXT, "C", "The character between cells, or 'tab' or 'space'.", keep=_separator
    )
    quote: Option[str | None, str | None] = Option(
        TEXT, "C", "The character around a cell that holds separators, or 'none'. By default \".", keep=_quote
    )
    decimal: Option[str | None, str | None] = Option(TEXT, "C", "The decimal mark: '.' or ','.", keep=_decimal)
    encoding: Option[str | None, str | None] = Option(
        TEXT, "NAME", "Such as utf-8, cp1251 or shift_jis.", keep=checked_encoding
    )
    header: Option[bool | None, bool | None] = Option(TEXT, None, "Whether the first row holds the column names.")
    header_rows: Option[int | None, int | None] = Option(
        TEXT, "N", "Rows that the header takes, such as 2 with a row of units.", least=1
    )
    skip_rows: Option[int | None, int | None] = Option(TEXT, "N", "Lines to skip at the top of the file.", least=0)
    skip_footer: Option[int | None, int | None] = Option(
        TEXT, "N", "Lines to skip at the end of the file, such as a row of totals.", least=0
    )
    date_format: Option[str | None, str | None] = Option(
        TEXT, "F", "How times are written, in strptime codes, such as %d/%m/%Y."
    )
    na: Option[str | float | Sequence[str | float] | None, str | None] = Option(
        TEXT, "A,B,...", "More spellings of a missing value, such as -999,unknown.", keep=_words
    )
    sheet: Option[str | int | None, str | None] = Option(
        TEXT,
        "NAME",
        "The sheet of a workbook, by its name or its position from 0. By default the first with data.",
        keep=str,
    )

    def __post_init__(self) -> None:
        if self.quote and self.quote == self.separator:
            raise refusal("quote", f"must differ from {option('separator')}")
        if self.header is False and self.header_rows:
            raise refusal("header_rows", f"does not go with {option('header', False)}; use {option('skip_rows')}")

    @property
    def named_columns(self) -> frozenset[str]:
        """The folded keys that the options of a subclass give a role. They can show what a file leaves open."""
        keys: list[Any] = []
        for role in _ROLES:
            given = getattr(self, role, None)
            keys += [given] if isinstance(given, (str, int)) else given or []
        return frozenset(folded(str(key)) for key in keys)

    @property
    def takes_gaps(self) -> bool:
        """Whether the options of a subclass say what becomes of missing values."""
        has_policy = getattr(self, "missing", None) not in (None, "error")
        return bool(has_policy or getattr(self, "auto", False) or getattr(self, "fill", None))

    @property
    def missing_words(self) -> frozenset[str]:
        return frozenset(word.strip() for word in (self.na or "").split(",")) - {""}


@dataclass(frozen=True, kw_only=True)
class Conventions:
    """How an earlier table was written. It decides what a later one leaves open, as one of a single row may."""

    columns: tuple[str, ...] = ()  # in the file's order; "" for one without a name
    header: bool = True
    separator: str | None = None
    quote: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    date_format: str | None = None
    na: tuple[str, ...] = ()
    na_as_numbers: bool = False  # among names too, -999.0 is the missing -999
    trims_text: bool = False  # as JSON Lines and workbooks do. That of CSV goes without saying
    local_clock: bool = False  # the calendar of a time with a zone is that of its own clock, and not that of UTC
    periods: bool = False  # pandas' Periods are the times at which they start, and not their ordinals
    trims_padding: bool = False  # the missing values at the end of a line of a .ts file are no steps
    blank_steps: bool = False  # in a file of one column, a blank line can be a missing value
    steps: tuple[str, ...] = ()  # the columns that held a whole series on each row, from which windows were cut

    # These go by a column's name, or else by its position.
    day_first: Mapping[str, bool] = field(default_factory=dict)
    first_year: Mapping[str, int] = field(default_factory=dict)  # of the hundred that years of two digits stand for
    durations: tuple[str, ...] = ()
    zones: Mapping[str, str] = field(default_factory=dict)  # of the times, or NO_ZONE. Absent where it may vary

    # What was left out of the training file. The lines are left out again only where `fingerprint` shows the same file.
    sheet: str | None = None
    skip_rows: int | None = None
    header_rows: int | None = None
    skip_footer: int | None = None
    footer_start: str | None = None  # the first cell of the last line, with 0 for each number in it
    fingerprint: str | None = None

    @classmethod
    def from_json(cls, given: Mapping[str, Any]) -> Conventions:
        checkers: dict[str, Any] = {
            "tuple[str, ...]": checks.texts,
            "bool": checks.switch,
            "str | None": checks.text,
            "int | None": lambda name, value: checks.whole(name, value, 0),
            "Mapping[str, bool]": lambda name, value: {
                key: checks.switch(name, one) for key, one in checks.mapping(name, value).items()
            },
            "Mapping[str, str]": lambda name, value: {
                key: checks.text(name, one) for key, one in checks.mapping(name, value).items()
            },
            "Mapping[str, int]": lambda name, value: {
                key: checks.integer(name, one, 1600, 2200) for key, one in checks.mapping(name, value).items()
            },
        }
        values = {
            one.name: checkers[str(one.type)](one.name, given[one.name]) for one in fields(cls) if one.name in given
        }
        TextOptions(**{name: values.get(name) for name in ("separator", "quote", "decimal", "encoding", "date_format")})
        return cls(**values)

    def to_json(self) -> dict[str, Any]:
        """Without what says nothing."""
        values = {one.name: getattr(self, one.name) for one in fields(self)}
        return {name: value for name, value in values.items() if value or name == "header"}

    def day_first_in(self, column: Column) -> bool | None:
        return self._folded_day_first.get(folded(label_of(column)))

    def first_year_in(self, column: Column) -> int | None:
        return self._folded_first_year.get(folded(label_of(column)))

    @cached_property
    def folded_durations(self) -> frozenset[str]:
        return frozenset(map(folded, self.durations))

    @cached_property
    def _folded_day_first(self) -> dict[str, bool]:
        return {folded(name): order for name, order in self.day_first.items()}

    @cached_property
    def _folded_first_year(self) -> dict[str, int]:
        return {folded(name): year for name, year in self.first_year.items()}


def label_of(column: Column) -> str:
    """What Conventions call it."""
    return column.name or str(column.position)


class Marks(NamedTuple):
    """What parts the cells of a row."""

    separator: str
    quote: str = '"'  # or "", where nothing is quoted
