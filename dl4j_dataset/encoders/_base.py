"""What every encoder does and declares, and what it is given to do it."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._base.frozen import FrozenDict
from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.types import Array, DType
from dl4j_dataset._containers import DataSet, MultiDataSet
from dl4j_dataset._containers.arrays import exact_below
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.vocabulary import NO_CLASS
from dl4j_dataset._io.remote import address_of, is_url
from dl4j_dataset._redaction import redacted
from dl4j_dataset.errors import DataError, OptionError

if TYPE_CHECKING:
    from dl4j_dataset._store.spool import Spool
    from dl4j_dataset.encoders._tokens import TokenColumn
    from dl4j_dataset.encoders._words import WordColumn

E = TypeVar("E", bound="Encoder")

# What an encoder is given as the values of its column:
#   number   [rows, entries] of numbers; a column of lists has several entries
#   carried  the same, but a missing value is that of the step before, if there is one
#   time     [rows] of nanoseconds since 1970
#   name     [rows] of codes, which count through the column's distinct spellings
#   text     [rows] of str, or of lists of str
#   tokens   [steps] of codes, as for names
#   words    [rows] of codes, as for names; each row is a word, and a step of a sequence
#   image    [rows] of pictures
#   array    [rows, ...] of numbers, with any further axes
CellKind = Literal["number", "carried", "time", "name", "text", "tokens", "words", "image", "array"]

ENCODERS: dict[str, type[Encoder]] = {}  # by the name that a recipe's file gives them


class Reads(NamedTuple):
    """How an encoder wants its column to be read."""

    kind: CellKind
    na: Sequence[str] = ()  # more spellings of a missing value
    size: int | None = None  # the length of its lists of numbers, if that is known
    date_format: str | None = None
    folder: str | None = None  # where the files lie that it names
    names: Sequence[str] = ()  # those that it expects, which tells whether stored ids are meant as they are
    with_previous: bool = False  # for times: it needs that of the step before too
    unit: str | None = None  # which text may have beside its number


class Use(NamedTuple):
    """What a recipe asks of an encoder, for the encoder to refuse what it cannot do."""

    column: str | int
    is_label: bool
    gives_steps: bool  # its own input or output has steps
    has_order: bool  # the rows are the steps of series
    window: int | None
    is_normalized: bool
    is_plain_classifier: bool  # the recipe has one input, and no labels with steps


class Spellings(list[str]):
    """The distinct texts of a column, in the order of their first rows."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        super().__init__(texts)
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
    vectors: Array | None = None  # for tokens: the word vector of each code
    shown: Array | None = None  # for arrays that come with a mask: the values that it does not hide
    clock: Array | None = None  # for times, which are in UTC: the same as the clocks of their own zones show them
    previous: Array | None = None  # for times, if asked for: that of the step before, or its own at the first step


class Training(NamedTuple):
    """A column's training rows. `chunks` can be called again and again."""

    chunks: Callable[[], Iterator[Cells]]
    place: str
    declared: tuple[str, ...] | None = None  # the categories that the column's type lists
    layout: Layout = "NCW"


class Unseen(NamedTuple):
    """The names in some cells that training lacked."""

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
    """The base of the encoders, each of which turns one column into channels."""

    # A subclass is a frozen dataclass, whose fields are its JSON. It needs the first four members below. The others
    # declare all that the engine may know of it, and their defaults follow from the kind of cells that it reads.

    _learnt: tuple[str, ...] = field(default=(), init=False, compare=False)  # the fields that fitting filled in

    def __init_subclass__(cls) -> None:
        ENCODERS[cls.__name__] = cls

    @property
    @abstractmethod
    def _reads(self) -> Reads: ...

    @abstractmethod
    def _channels(self, column: str) -> list[str]:
        """The name of each number that a cell becomes."""

    def _encode(self, cells: Cells, out: Array) -> None:
        """Write into [rows, channels] of zeros. A missing value that it does not fill stays zero."""
        raise NotImplementedError

    @abstractmethod
    def _decode(self, values: Array) -> list[Any]:
        """What each row of a network's output [rows, channels] means."""

    # Fitting

    @property
    def _is_fitted(self) -> bool:
        return True

    def _fit(self: E, training: Training) -> E:
        """The same encoder, with whatever it still lacks."""
        return self

    def _aligned(self: E, label: Encoder, rows: Iterable[tuple[Any, Any]]) -> E:
        """For an image: the same encoder, made to match an image that it predicts. `rows` has the cells of both."""
        return self

    @property
    def _learns_from_all_parts(self) -> bool:
        """Whether it learns only what the arrays look like, which must be the same in every part of a split."""
        return False

    def _sized(self: E, size: int) -> E:
        """The same encoder for a column of lists of so many numbers."""
        raise DataError(f"it holds lists, and {type(self).__name__} takes one value in each row")

    def _learnt_with(self) -> dict[str, Any]:
        """The settings that decided what it has learnt, so that a change of one would need a new fit."""
        return {}

    def _describe_fit(self) -> str | None:
        """What a summary should tell of it, after the column's name."""
        return None

    def _describe_choices(self) -> str | None:
        """What fitting chose where a setting left it open, to end the line of `auto` about its column."""
        return None

    def _pooled_share(self, cells: Cells) -> float:
        """The share of these cells that it cannot tell apart, because their names are rare."""
        return 0

    def _serving_hints(self, column: str | int) -> list[str]:
        """Sentences for whoever serves the network from Java, about what a row must hold."""
        return []

    @property
    def _is_evident(self) -> bool:
        """Whether the examples themselves show all that it knows, so that nobody needs a recipe to repeat it."""
        return False

    # Roles

    def _check_use(self, use: Use) -> None:
        """Raise an OptionError if it cannot serve so."""
        if use.is_label and self._fills:
            raise OptionError(f"a label is never filled, so {use.column!r} takes no fill. Set missing_labels instead")

    @property
    def _is_quantity(self) -> bool:
        """Whether it gives measurements, which a window forecasts for several steps and which may stay NaN."""
        return self._reads.kind in ("number", "carried")

    @property
    def _is_continuous(self) -> bool | None:
        """Whether a normalizer may scale it as a label. None leaves that to its values."""
        return self._reads.kind in ("number", "carried", "time")

    @property
    def _gives_fractions(self) -> bool:
        """Whether it needs a float type even for a column of whole numbers."""
        return self._is_computed

    @property
    def _is_computed(self) -> bool:
        """Whether it computes with its numbers, which must then reach it in float64."""
        return self._is_quantity

    @property
    def _is_scaled(self) -> bool:
        """Whether large numbers become small ones, and so lose nothing in a narrow type."""
        return False

    def _as_target(self) -> Encoder | None:
        """The encoder that forecasts this feature, where a window has no labels of its own."""
        return self if self._is_quantity and not self._fills else None

    @property
    def _label_names(self) -> Sequence[str] | None:
        """The label names of a DataSet whose only label it encodes."""
        return None

    @property
    def _class_names(self) -> Sequence[str] | None:
        """The classes, if it gives each example one; they are empty until it is fitted."""
        return None

    def _class_ids(self, cells: Cells) -> Array:
        """Each cell's position among those classes."""
        raise NotImplementedError

    @property
    def _id_count(self) -> int | None:
        """If its one channel holds ids for an embedding layer, how many there are."""
        return None

    @property
    def _decodes_any_width(self) -> bool:
        """Whether a network has other outputs than it has channels, as for an index."""
        return False

    # Missing and unseen values

    @property
    def _fills(self) -> bool:
        """Whether it has its own answer to a missing value. Otherwise the slot's policy decides."""
        return False

    @property
    def _may_lack_values(self) -> bool:
        """Whether zeros say truly that a feature is missing, so that it needs neither a fill nor a policy."""
        return False

    def _filled(self: E, how: str | float, *, is_general: bool) -> E:
        """With the fill that a user names. One that `is_general` is for all columns, and need not suit this one."""
        return self

    def _describe_fill(self) -> str:
        """Ends the sentence "filled 3 missing values with"."""
        return "zeros"

    def _describe_nothing(self) -> str:
        """Ends the sentence "3 missing values became"."""
        return "zeros"

    def _describe_unseen(self) -> str:
        """Ends the sentence "3 values that training lacked became"."""
        return self._describe_nothing()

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

    # Speed in wide tables

    @property
    def _is_identity(self) -> bool:
        """Whether its channels are the numbers as they were read, as long as none is missing."""
        return False

    @property
    def _joins_by(self) -> Hashable | None:
        """Neighbours of one class that agree on this are encoded at once, by what `_joined` makes of them."""
        return None

    @classmethod
    def _joined(cls: type[E], encoders: Sequence[E]) -> E:
        raise NotImplementedError

    # Images and arrays, which have axes of their own

    @property
    def _has_axes(self) -> bool:
        return self._reads.kind in ("image", "array")

    @property
    def _keeps_type(self) -> bool:
        """Whether its array has the type of its cells, and not the recipe's."""
        return False

    @property
    def _flattens(self) -> bool:
        """Whether it lays its axes out as one row."""
        return False

    @property
    def _pixel_bits(self) -> int | None:
        return None

    @property
    def _width(self) -> int:
        """The number of its channels."""
        return len(self._channels(""))

    def _shape(self, layout: Layout) -> tuple[int, ...]:
        """That of one example, or of one step."""
        return (self._width,)

    def _encoding(self, dtype: DType, layout: Layout) -> AbstractContextManager[Callable[[Cells], Array]]:
        """For one with axes, in place of `_encode`: a function from cells to [rows, *shape]."""
        raise NotImplementedError

    def _decode_axes(self, values: Array, layout: Layout) -> list[Any]:
        """For one with axes, in place of `_decode`."""
        raise NotImplementedError

    # Texts, which have steps of their own

    @property
    def _has_tokens(self) -> bool:
        return self._reads.kind == "tokens"

    def _token_column(self, spool: Spool, place: str, *, is_one_series: bool) -> TokenColumn:
        """What splits its texts while the table is read."""
        raise NotImplementedError

    @property
    def _has_words(self) -> bool:
        """Whether its words are the steps of the recipe's sequences. A raw sentence is split into them."""
        return self._reads.kind == "words"

    def _word_column(self, spool: Spool, place: str) -> WordColumn:
        raise NotImplementedError

    @property
    def _has_pieces(self) -> bool:
        """Whether one of its words may take several steps, of which only the first has the word's label."""
        return False

    def _check_mask_of_words(self, first_steps: Array) -> None:
        """For one with pieces: refuse a mask that shows these first steps, if they can be no word's."""
        raise NotImplementedError

    @property
    def _is_generated(self) -> bool:
        """Whether it is a decoder's input, whose column new rows lack."""
        return False

    @property
    def _fixed_steps(self) -> int | None:
        """The steps of every example, or 0 for those of the longest. None pads each batch by itself."""
        return None

    def _reshaped(self, data: DataSet, layout: Layout) -> DataSet | MultiDataSet:
        """For one with fixed steps: the examples in the form that its kind of network takes."""
        return data

    # Files that it names

    def _with_files(self: E, paths: Mapping[str, str]) -> E:
        """With the files that it needs, by the names of their options, where they lie now."""
        return self

    @property
    def _source_options(self) -> dict[str, Any]:
        """Options that the source of its column must be opened with."""
        return {}

    # The fields

    def _with(self: E, **changes: Any) -> E:
        """A copy that still knows what it has learnt."""
        copy = replace(self, **changes)
        copy._set(_learnt=self._learnt)
        return copy

    def _learning(self: E, **found: Any) -> E:
        """A copy with those of these fields filled in that were not given."""
        found = {name: value for name, value in found.items() if getattr(self, name) is None and value is not None}
        copy = replace(self, **found)
        copy._set(_learnt=(*self._learnt, *found))
        return copy

    def _forgetting(self: E) -> E:
        nothing: dict[str, Any] = dict.fromkeys(self._learnt)
        return replace(self, **nothing) if nothing else self

    def _settings(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        values = ((one, getattr(self, one.name)) for one in fields(self) if one.init)
        return {one.name: value for one, value in values if value != one.default}

    def _set(self, **values: object) -> None:
        """For `__post_init__`, which brings what was given into one form."""
        for name, value in values.items():
            object.__setattr__(self, name, FrozenDict(value) if isinstance(value, dict) else value)

    def __repr__(self) -> str:
        shown = (f"{name}={_short(value)}" for name, value in self._settings().items())
        return f"{type(self).__name__}({', '.join(shown)})"


def file_address(name: str, given: object) -> str:
    """The absolute path or the URL of a file that a recipe names. A URL's secrets must not get into the recipe."""
    if not isinstance(given, (str, os.PathLike)):
        raise checks.refuse(name, "a path", given)
    address = address_of(given)
    if redacted(address) != address:
        raise OptionError(f"{name} is saved in the recipe, so its URL must hold no secret. Download the file first")
    return address if is_url(address) else os.path.abspath(address)


def require_room(dtype: DType, ids: int) -> None:
    highest = exact_below(dtype) if dtype.kind == "f" else np.iinfo(dtype).max
    if ids - 1 > highest:
        raise DataError(f"{dtype} cannot hold {ids:,} different ids. Pass a wider {option('dtype')}", option="dtype")


def _short(value: object) -> str:
    if not isinstance(value, tuple):
        return repr(value)
    return repr(list(value)) if len(value) <= 12 else f"[{', '.join(map(repr, value[:10]))}, ...]"
