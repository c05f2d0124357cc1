"""What a user can ask of a reader. Each field is a keyword of `convert` and `from_pandas`, and a flag."""

from __future__ import annotations

import csv
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from dl4j_dataset._base import checks
from dl4j_dataset._base.options import Option, declared, given, refusal
from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.types import DTYPES
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.vocabulary import MOST_CLASSES, class_name
from dl4j_dataset._io.places import Place
from dl4j_dataset._io.remote import address_of
from dl4j_dataset._sources.column import Key
from dl4j_dataset._sources.text_options import TextOptions
from dl4j_dataset.errors import OptionError

Columns: TypeAlias = "Key | Place | Iterable[Key | Place] | None"
Keys: TypeAlias = "tuple[Key, ...]"
Missing: TypeAlias = Literal["error", "drop", "fill", "mask", "keep"]

COLUMNS, STEPS, MEDIA, RECIPES = "Columns and arrays", "Sequences", "Texts and images", "Recipes"
EVERY_COLUMN = "*"
TEXT_OPTIONS = frozenset(declared(TextOptions))
CLASS_OPTIONS = frozenset({"label", "regression", "classes"})


def _keys(given: Any) -> tuple[Any, ...]:
    return tuple(map(key_of, given if isinstance(given, Iterable) and not isinstance(given, str) else [given]))


def key_of(given: Any) -> Any:
    if isinstance(given, (str, os.PathLike)):
        return os.fspath(given)
    if isinstance(given, bool) or not isinstance(given, (int, np.integer)):
        raise checks.wrong_type("a column", "a name or a whole number", given)
    return int(given)


def _names(given: Any, what: str = "classes") -> tuple[str, ...]:
    if isinstance(given, str):
        raise checks.wrong_type(what, "a list or a number", given)
    if not isinstance(given, Iterable):
        given = range(checks.integer(f"the number of {what}", given, 1, MOST_CLASSES))
    return tuple(map(class_name, given))


def _categories(given: Any) -> dict[Key, tuple[str, ...]]:
    if not isinstance(given, Mapping):
        return dict.fromkeys(_keys(given), ())
    return {key_of(key): _names(() if names is None else names, "categories") for key, names in given.items()}


def _fills(given: Any) -> dict[Key, Any]:
    return {key_of(key): how for key, how in given.items()} if isinstance(given, Mapping) else {EVERY_COLUMN: given}


def _fill_value(given: Any) -> float:
    try:
        return float(given)
    except (TypeError, ValueError):
        fix = f"For a mean or the like, pass {option('fill', 'mean')}"
        raise refusal("fill_value", f"takes a number, not {given!r}. {fix}") from None


def _image_size(given: Any) -> tuple[int, ...]:
    if isinstance(given, str) and re.fullmatch(r"[0-9]{1,5}([x,][0-9]{1,5})?", given):
        given = list(map(int, re.split("[x,]", given)))
    sides = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    if len(sides) > 2 or not all(isinstance(side, (int, np.integer)) and 1 <= side <= 8192 for side in sides):
        raise refusal("image_size", f"takes a height and a width from 1 to 8192, such as 28x28; not {given!r}")
    return tuple(checks.integer("image_size", side) for side in (sides * 2)[:2])


class InMemory:
    """Holds an array or a frame, which cannot be compared as the other options are."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __repr__(self) -> str:
        return "labels"


def _labels_from(given: Any) -> str | InMemory:
    if isinstance(given, (str, os.PathLike)):
        return address_of(given)
    return given if isinstance(given, InMemory) else InMemory(given)


def _dtype_name(given: Any) -> str:
    return given if isinstance(given, str) else np.dtype(given).name


def _list(text: str) -> list[str]:
    """Names between commas, quoted as in CSV where they hold one."""
    try:
        return next(csv.reader([text], skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise OptionError(f'{text!r} is not a list such as a,b,"c, d" ({error})') from None


def _as_list(names: Iterable[str]) -> str:
    """The reverse. A number alone would count the classes."""
    names = list(names)
    return ",".join(
        name if re.fullmatch(r"[\w.-]+", name) and names[1:] else '"' + name.replace('"', '""') + '"' for name in names
    )


def _parse_one_hot(texts: tuple[str, ...]) -> dict[str, list[str]]:
    return {column: _list(names) for column, _, names in (text.partition("=") for text in texts)}


def _spell_one_hot(columns: Mapping[Key, Any]) -> list[str]:
    return [f"{key}={_as_list(names)}" if names else str(key) for key, names in columns.items()]


def _parse_fills(texts: tuple[str, ...]) -> dict[str, str]:
    return {column or EVERY_COLUMN: how for column, _, how in (text.rpartition("=") for text in texts)}


def _spell_fills(fills: Mapping[Key, Any]) -> list[str]:
    return [str(how) if key == EVERY_COLUMN else f"{key}={how}" for key, how in fills.items()]


def _columns(text: str, metavar: str = "COLUMN") -> Option[Columns, Keys]:
    return Option(COLUMNS, metavar, text, blank=(), keep=_keys, repeats=True)


@dataclass(kw_only=True)
class Reading(TextOptions):
    label: Option[Columns, Keys] = _columns("The classes or, with --regression, the numbers to predict.")
    regression: Option[bool, bool] = Option(COLUMNS, None, "The labels are numbers, not classes.", False)
    classes: Option[int | Iterable[Any] | None, tuple[str, ...]] = Option(
        COLUMNS,
        "A,B,...",
        "Their order, or their number for ids from 0.",
        blank=(),
        keep=_names,
        parse=lambda text: int(text) if re.fullmatch(r"[0-9]{1,9}", text) else _list(text),
        spell=lambda names: [_as_list(names)],
    )
    classes_from: Option[Place | None, str | None] = Option(
        COLUMNS, "OUT", "Take the classes of an earlier output.", keep=address_of
    )
    labels_from: Option[Any, str | InMemory | None] = Option(
        COLUMNS, "PATH", "Take the labels from another table or folder, by file name, id or order.", keep=_labels_from
    )
    rows: Option[bool, bool] = Option(COLUMNS, None, "The files of the folder IN are parts of one table.", False)
    features: Option[Columns, Keys] = _columns("The features. By default, all other columns.")
    drop: Option[Columns, Keys] = _columns("Columns to leave out.")
    one_hot: Option[Columns | Mapping[Any, Iterable[Any] | None], Mapping[Key, tuple[str, ...]]] = Option(
        COLUMNS,
        "COLUMN[=A,B]",
        "A feature of categories.",
        blank={},
        keep=_categories,
        parse=_parse_one_hot,
        spell=_spell_one_hot,
        repeats=True,
    )
    metadata: Option[Key | None, Key | None] = Option(
        COLUMNS, "COLUMN", "Keep a column, such as an id, with each example.", keep=key_of
    )
    trace: Option[bool, bool] = Option(
        COLUMNS, None, "Keep each example's file and line, as DataVec's metadata, to list wrong predictions.", False
    )
    features_mask: Option[Columns, Keys] = _columns("The array that masks the features.", "ARRAY")
    labels_mask: Option[Columns, Keys] = _columns("The array that masks the labels.", "ARRAY")
    missing: Option[Missing | None, Missing | None] = Option(
        COLUMNS,
        "POLICY",
        "For missing values: error (the default), drop, fill, mask or keep.",
        choices=("error", "drop", "fill", "mask", "keep"),
    )
    fill_value: Option[float | None, float | None] = Option(
        COLUMNS, "X", "What --missing fill puts in. By default 0.", keep=_fill_value
    )
    fill: Option[str | float | Mapping[Any, str | float] | None, Mapping[Key, Any]] = Option(
        COLUMNS,
        "[COLUMN=]HOW",
        "Fill a feature, or all: with a value, or the mean, median, mode or previous one.",
        blank={},
        keep=_fills,
        parse=_parse_fills,
        spell=_spell_fills,
        repeats=True,
    )
    dtype: Option[DTypeLike | None, str | None] = Option(
        COLUMNS,
        "TYPE",
        f"{', '.join(DTYPES)} or keep. By default float32.",
        choices=(*DTYPES, "keep"),
        keep=_dtype_name,
    )

    id: Option[Key | None, Key | None] = Option(
        STEPS, "COLUMN", "Rows with the same id are the steps of one sequence.", keep=key_of
    )
    time: Option[Key | None, Key | None] = Option(
        STEPS, "COLUMN", "Sort the steps, or split, by this column. A,B joins a date and a time of day.", keep=key_of
    )
    labels_per: Option[Literal["sequence", "step", "last"] | None, Any] = Option(
        STEPS,
        "WHAT",
        "A label for each sequence (the default) or step, or only the last.",
        choices=("sequence", "step", "last"),
    )
    labels_2d: Option[bool, bool] = Option(
        STEPS, None, "Labels [examples, outputs], for networks that pool or take the last step.", False
    )
    align_labels: Option[Literal["end", "start"] | None, Any] = Option(
        STEPS, "SIDE", "Whether labels/ files end (the default) or start with their features.", choices=("end", "start")
    )
    lists: Option[Literal["columns", "steps", "arrays"] | None, Any] = Option(
        STEPS,
        "AS",
        "Cells that hold lists are columns, steps, or whole arrays.",
        choices=("columns", "steps", "arrays"),
    )
    max_length: Option[int | None, int | None] = Option(
        STEPS, "N", "Cut longer sequences to N steps, and longer texts to N tokens.", least=1
    )
    window: Option[int | None, int | None] = Option(STEPS, "N", "Cut a series into examples of N steps.", least=1)
    stride: Option[int | None, int | None] = Option(
        STEPS, "N", "Steps from one window to the next. By default 1, and for a text the window.", least=1
    )
    horizon: Option[int | None, int | None] = Option(
        STEPS, "N", "Steps to forecast: by default 1, and 0 for classes. With --id alone, 1 is the next event.", least=0
    )
    gaps: Option[Literal["break", "fill", "ignore"] | None, Any] = Option(
        STEPS,
        "HOW",
        "What a window does at missing steps: break (the default), fill or ignore.",
        choices=("break", "fill", "ignore"),
    )
    every: Option[str | float | None, Any] = Option(
        STEPS, "STEP", "Merge the rows within each step, such as 15min, 3h, 1d, 1w, 1mo or a number."
    )
    known: Option[Columns, Keys] = Option(
        STEPS, "COLUMN", "Its future is known, so it also appears moved ahead.", blank=(), keep=_keys, repeats=True
    )
    scale_by: Option[Literal["id", "window"] | None, Any] = Option(
        STEPS, "WHAT", "Standardize what is forecast by its own id or window.", choices=("id", "window")
    )
    layout: Option[Layout, Layout] = Option(
        STEPS,
        "NCW|NWC",
        "How sequences are stored: [examples, channels, steps] (the default), or with the channels last.",
        "NCW",
        choices=("NCW", "NWC"),
    )

    text: Option[Columns, Keys] = Option(
        MEDIA,
        "COLUMN",
        "A column of texts. Of two, the second is predicted from the first.",
        blank=(),
        keep=_keys,
        repeats=True,
    )
    tokens: Option[Place | None, str | None] = Option(
        MEDIA, "HOW", "words (the default), chars, spaces, or a tokenizer.json or vocab.txt.", keep=address_of
    )
    vectors: Option[Place | None, str | None] = Option(
        MEDIA, "FILE", "Give each word its vector from word2vec's or GloVe's file.", keep=address_of
    )
    image_size: Option[int | str | tuple[int, int] | None, tuple[int, ...]] = Option(
        MEDIA, "HxW", "Resize every image.", blank=(), keep=_image_size, spell=lambda sides: ["x".join(map(str, sides))]
    )
    channels: Option[int | None, int | None] = Option(
        MEDIA, "C", "1 for gray, 3 for RGB, 4 for RGBA.", choices=(1, 3, 4)
    )
    background: Option[str | int | tuple[int, int, int] | None, Any] = Option(
        MEDIA, "COLOUR", "What lies under transparent pixels, such as white."
    )
    flatten: Option[bool, bool] = Option(MEDIA, None, "Make each image one row, for a dense network.", False)
    as_datavec: Option[bool, bool] = Option(
        MEDIA, None, "Give the very arrays of DL4J's own readers: their pixels, class ids and shapes.", False
    )

    auto: Option[bool, bool] = Option(
        RECIPES, None, "Encode every column that no flag names by what it holds, and print each decision.", False
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.regression and self.classes:
            raise refusal("classes", f"does not go with {option('regression', True)}")
        if len(set(self.classes)) < len(self.classes):
            raise OptionError("the classes must differ from each other", option="classes")
        if self.fill_value is not None and self.missing != "fill":
            raise refusal("fill_value", f"needs {option('missing', 'fill')}")

    @property
    def number_type(self) -> np.dtype[Any]:
        """The type to give values that have none of their own, as those in text."""
        return np.dtype("float64" if self.dtype == "keep" else self.dtype or "float32")

    @property
    def fills(self) -> Mapping[Key, str | float]:
        """The fill of each column that has its own, and under EVERY_COLUMN that of the others."""
        if self.missing != "fill":
            return self.fill
        value = self.fill_value or 0
        with np.errstate(all="ignore"):
            filled = np.array(float(value)).astype(self.number_type)
        if not np.isfinite(filled) or (self.number_type.kind != "f" and filled != value):
            raise refusal("fill_value", f"{value:g} is no finite {self.number_type}")
        return {EVERY_COLUMN: int(value) if value == int(value) and abs(value) < 2**53 else value, **self.fill}

    @property
    def policy(self) -> Literal["error", "drop", "mask", "keep"] | None:
        """What becomes of the missing values that are not filled."""
        return None if self.missing == "fill" else self.missing

    @property
    def asked(self) -> list[str]:
        """The options for reading that were given."""
        return [name for name in given(self) if name in declared(Reading)]

    def refuse_all_but(self, allowed: Iterable[str], what: str) -> None:
        """An option that a reader would ignore is an error."""
        for name in self.asked:
            if name not in {*allowed, "dtype", "layout", "classes_from", "auto"}:
                raise refusal(name, f"does not apply to {what}")
