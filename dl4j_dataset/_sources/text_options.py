"""What a user can say about a text file when it cannot be detected, and what an earlier file has settled."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from dl4j_dataset._base.options import Option, refusal
from dl4j_dataset._base.wording import option
from dl4j_dataset._sources.column import folded

TEXT = "Text files, where detection cannot tell"
_ROLES = ("label", "features", "drop", "one_hot", "text", "metadata", "id", "time", "group", "split_by")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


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
    day_first: Mapping[str, bool] = field(default_factory=dict)  # by the column's name, or else its position


class Marks(NamedTuple):
    """What parts the cells of a row."""

    separator: str
    quote: str = '"'  # or "", where nothing is quoted
