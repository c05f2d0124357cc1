"""What every encoder does, and what it is given to do it."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._base.frozen import FrozenDict
from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.arrays import exact_below
from dl4j_dataset._containers.vocabulary import NO_CLASS
from dl4j_dataset._io.remote import address_of, is_url
from dl4j_dataset._redaction import redacted
from dl4j_dataset.errors import DataError, OptionError

E = TypeVar("E", bound="Encoder")

# What an encoder is given as the values of its column:
#   number   [rows, entries] of numbers; a column of lists has several entries
#   carried  the same, but a missing value is that of the step before, if there is one
#   time     [rows] of nanoseconds since 1970
#   name     [rows] of codes, which count through the column's distinct spellings
#   text     [rows] of str, or of lists of str
#   tokens   [steps] of codes, as for names
#   image    [rows] of pictures
Reads = Literal["number", "carried", "time", "name", "text", "tokens", "image"]


class Spellings(list[str]):
    """The distinct texts of a column, in the order of their first rows."""

    def __init__(self, *texts: Any) -> None:
        super().__init__(*texts)
        self._lookups: dict[int, tuple[object, Array]] = {}

    def lookup(self, owner: object, position: Callable[[str], int]) -> Array:
        """The position of each code's spelling, worked out once for an owner. The code -1 gives NO_CLASS."""
        if id(owner) not in self._lookups:  # holding the owner keeps its id its own
            self._lookups[id(owner)] = owner, np.array([*map(position, self), NO_CLASS], np.int32)
        return self._lookups[id(owner)][1]


class Cells(NamedTuple):
    """Some rows of one column. `missing` has the shape of `values`."""

    values: Array
    missing: Array
    spellings: Spellings = Spellings()
    context: Any = None  # the vector of each code, or the decoder of the images


class Training(NamedTuple):
    """A column's training rows. `chunks` can be called again and again."""

    chunks: Callable[[], Iterator[Cells]]
    place: str
    declared: tuple[str, ...] | None = None  # the categories that the column's type lists
    as_spelled: bool = False  # keep True and False as the file spells them


class Unseen(NamedTuple):
    counts: Counter[str]
    first_row: int


class BadName(DataError):
    """A fault of one spelling, to which the engine adds the place of its first row."""

    spelling = ""

    def of(self, spelling: str) -> BadName:
        self.spelling = spelling
        return self


class Prediction(str):
    """A class name with its `probability`, and the `probabilities` of all classes by name."""

    probability: float
    probabilities: Mapping[str, float]

    def __new__(cls, name: str, probabilities: Mapping[str, float]) -> Prediction:
        prediction = super().__new__(cls, name)
        prediction.probability, prediction.probabilities = probabilities[name], probabilities
        return prediction

    def __reduce__(self) -> tuple[Any, ...]:
        return Prediction, (str(self), self.probabilities)


@dataclass(frozen=True, kw_only=True, repr=False)
class Encoder(ABC):
    """The base of the encoders."""

    _learnt: tuple[str, ...] = field(default=(), init=False, compare=False)  # the fields that fitting filled in

    @property
    @abstractmethod
    def _reads(self) -> Reads: ...

    @property
    @abstractmethod
    def _is_fitted(self) -> bool: ...

    @property
    @abstractmethod
    def _fills(self) -> bool:
        """Whether it has its own answer to a missing value. Otherwise the recipe's policy decides."""

    @abstractmethod
    def _fit(self: E, training: Training) -> E:
        """The same encoder, with whatever it still lacks."""

    @abstractmethod
    def _channels(self, column: str) -> list[str]:
        """The name of each number that a cell becomes."""

    @abstractmethod
    def _encode(self, cells: Cells, out: Array) -> None:
        """Write into [rows, channels] of zeros. A missing value that it does not fill stays zero."""

    @abstractmethod
    def _decode(self, values: Array) -> list[Any]:
        """What each row of a network's output [rows, channels] means."""

    @property
    def _learns_from_all_parts(self) -> bool:
        """Whether it learns only what the arrays look like, which must be the same in every part of a split."""
        return False

    def _learnt_with(self) -> dict[str, Any]:
        """The settings that decided what it has learnt, so that a change of one would need a new fit."""
        return {}

    def _filling(self) -> str:
        """Ends the sentence "filled 3 missing values with"."""
        return "zeros"

    def _missing_spellings(self, spellings: Spellings) -> Array:
        """For one that reads names: whether each stands for a missing value."""
        return np.zeros(len(spellings), bool)

    def _too_many(self, spellings: int) -> str | None:
        """For one that reads names: the error for so many, so that reading can stop early."""
        return None

    def _unseen(self, cells: Cells) -> Unseen | None:
        return None

    def _unseen_problem(self, name: str) -> str | None:
        """The error for a name that it has not seen, or None if that deserves only a warning."""
        return None

    def _with(self: E, **changes: Any) -> E:
        """A copy that still knows what it has learnt."""
        copy = replace(self, **changes)
        object.__setattr__(copy, "_learnt", self._learnt)
        return copy

    def _learning(self: E, **found: Any) -> E:
        """A copy with those of these fields filled in that were not given."""
        found = {name: value for name, value in found.items() if getattr(self, name) is None and value is not None}
        copy = replace(self, **found)
        object.__setattr__(copy, "_learnt", (*self._learnt, *found))
        return copy

    def _forgetting(self: E) -> E:
        nothing: Any = dict.fromkeys(self._learnt)
        return replace(self, **nothing) if nothing else self

    def _settings(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        values = ((one, getattr(self, one.name)) for one in fields(self) if one.init)
        return {one.name: value for one, value in values if value != one.default}

    def _set(self, **values: Any) -> None:
        """For `__post_init__`, which brings what was given into one form."""
        for name, value in values.items():
            object.__setattr__(self, name, FrozenDict(value) if isinstance(value, dict) else value)

    def __repr__(self) -> str:
        shown = (f"{name}={_short(value)}" for name, value in self._settings().items())
        return f"{type(self).__name__}({', '.join(shown)})"


def file_address(name: str, given: Any) -> str:
    """A recipe is saved and used elsewhere, so a path is made absolute. A URL's secrets must not get into it."""
    if not isinstance(given, (str, os.PathLike)):
        raise checks.refuse(name, "a path", given)
    address = address_of(given)
    if redacted(address) != address:
        raise OptionError(f"{name} is saved in the recipe, so its URL must hold no secret. Download the file first")
    return address if is_url(address) else os.path.abspath(address)


def require_room(dtype: np.dtype[Any], ids: int) -> None:
    if ids - 1 > (exact_below(dtype) if dtype.kind == "f" else np.iinfo(dtype).max):
        raise DataError(f"{dtype} cannot hold {ids:,} different ids. Pass a wider {option('dtype')}", option="dtype")


def _short(value: object) -> str:
    if not isinstance(value, tuple):
        return repr(value)
    return repr(list(value)) if len(value) <= 12 else f"[{', '.join(map(repr, value[:10]))}, ...]"
