"""The names of classes and categories: their order, and which spellings mean the same one."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from dl4j_dataset._base.numbers import BOOLEANS, MISSING, is_number
from dl4j_dataset._base.wording import option, quoted
from dl4j_dataset._codec.types import Array

# How spellings are folded into names. Among numbers, 1.0 is 1 while 01 is a code of its own, and NA is missing. Among
# booleans, letter case does not matter and NA is missing. Among words every spelling is a name, even NA. Values that
# Python hands over are exact, and nothing about them is folded.
Fold: TypeAlias = Literal["numbers", "booleans", "words", "exact"]

NO_CLASS = -1
UNSEEN = -2
MOST_CLASSES = 50_000

_WITH_POINT = re.compile(r"[-+]?(0|[1-9][0-9]*)(\.[0-9]+([eE][-+]?[0-9]{1,2})?|,0{1,2}|[eE][-+][0-9]{1,2})")
_DOUBTS_SHOWN = 5


@dataclass(frozen=True)
class Vocabulary:
    names: tuple[str, ...]
    fold: Fold

    @classmethod
    def given(cls, names: Iterable[str]) -> Vocabulary:
        names = tuple(names)
        return cls(names, fold_of(names))

    @classmethod
    def learn(cls, spellings: Collection[str], fold: Fold | None = None) -> Vocabulary:
        """The names of these spellings, in natural order."""
        fold = fold or fold_of(spellings)
        names = {name for name in folded_names(spellings, fold) if name is not None}
        return cls(tuple(sorted(names, key=natural_key)), fold)

    def __len__(self) -> int:
        return len(self.names)

    def position(self, spelling: str) -> int:
        """NO_CLASS for a spelling of a missing value, and UNSEEN for one that is no name."""
        if (found := self._positions.get(spelling)) is not None:
            return found
        if self.fold == "exact":
            return UNSEEN
        plain = plain_name(spelling)
        if (found := self._plain_positions.get(plain)) is not None:
            return found
        return NO_CLASS if not plain or (self.fold != "words" and plain in MISSING) else UNSEEN

    def positions(self, spellings: Iterable[str]) -> Array:
        return np.fromiter(map(self.position, spellings), np.int32)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def _plain_positions(self) -> dict[str, int]:
        return {plain_name(name): position for position, name in reversed(list(enumerate(self.names)))}

    def doubts(self, one: str = "class", many: str = "classes") -> list[str]:
        """Sentences about names that are probably slips: they differ only in looks, or may mean a missing value."""
        doubts = []
        first_of: dict[str | float, str] = {}
        for name in sorted(self.names):
            first = first_of.setdefault(_essence(name), name)
            if first != name:
                doubts.append(
                    f"{quoted(first)} and {quoted(name)} are taken as two {many}; if they are one, spell them alike"
                )
            elif name in MISSING and name != "None":
                fix = option("na", name)
                doubts.append(f"{quoted(name)} is taken as a {one}; if it marks a missing value, pass {fix}")
        return doubts[:_DOUBTS_SHOWN]


def fold_of(spellings: Iterable[str]) -> Fold:
    present = [text for text in spellings if text not in MISSING]
    if present and all(map(is_number, present)):
        return "numbers"
    return "booleans" if present and all(text.lower() in BOOLEANS for text in present) else "words"


def folded_names(spellings: Collection[str], fold: Fold | None = None) -> list[str | None]:
    """The name of each of a column's spellings, or None where it stands for a missing value."""
    fold = fold or fold_of(spellings)
    if fold == "numbers":
        return [None if text in MISSING else _whole(text) for text in spellings]
    if fold == "booleans":
        usual = {text.lower(): text for text in sorted(spellings) if text not in MISSING}
        return [usual.get(text.lower()) for text in spellings]
    if fold == "words" and not all(map(str.isascii, spellings)):  # an accent may be stored with its letter or apart
        known = set(spellings)
        composed = (unicodedata.normalize("NFC", text) for text in spellings)
        return [name if name in known else text for text, name in zip(spellings, composed, strict=True)]
    return list(spellings)


def natural_key(text: str) -> tuple[Any, ...]:
    """Sorts numbers by value, and then other names with their digits as numbers: 2 before 10, c2 before c10."""
    try:
        if "_" not in text and math.isfinite(number := float(text)):  # Python reads 1_10 as 110
            return 0, number, len(text), text
    except ValueError:
        pass
    runs = re.split(r"([0-9]+)", text.casefold())
    return 1, [(len(run.lstrip("0")), run.lstrip("0")) if odd % 2 else run for odd, run in enumerate(runs)], text


def class_name(value: Any) -> str:
    """The one spelling of a Python value: 1 and 1.0 are both "1", and True is "true"."""
    if isinstance(value, (bool, np.bool_)):
        return "true" if value else "false"
    if isinstance(value, (float, np.floating)) and float(value).is_integer():
        return str(int(value))
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def plain_name(text: str) -> str:
    """What two spellings share if a new one is to find a name that it does not match exactly."""
    text = unicodedata.normalize("NFC", text.strip())
    return text.lower() if text.lower() in BOOLEANS else _whole(text)


def _whole(text: str) -> str:
    if _WITH_POINT.fullmatch(text):
        value = Decimal(text.replace(",", "."))
        if value == value.to_integral_value() and value.copy_abs() <= 2**53:  # a larger one may have lost digits
            return str(int(value))
    return text


def _essence(name: str) -> str | float:
    plain = unicodedata.normalize("NFKC", name).casefold()
    if re.fullmatch(r"[-+]?[0-9]{1,15}(\.[0-9]+)?", plain):
        return float(plain)
    return " ".join(plain.split()).rstrip(".") or name
