"""What a user can ask of a reader. Each field is a keyword of `convert`, and a flag of the command."""

from __future__ import annotations

import difflib
import operator
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, TypeAlias

import numpy as np

from dl4j_dataset._containers.classes import class_name
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._formats.tables import TextOptions
from dl4j_dataset.errors import DataError
from dl4j_dataset.errors import OptionError as OptionError

Key: TypeAlias = "str | int"  # a column's name or position

TEXT_OPTIONS = frozenset(option.name for option in fields(TextOptions))
CLASS_OPTIONS = frozenset({"label", "regression", "classes"})
COLUMN_OPTIONS = CLASS_OPTIONS | TEXT_OPTIONS | {"features", "drop", "one_hot", "missing", "fill_value"}
MOST_CLASSES = 50_000

CHOICES: dict[str, tuple[Any, ...]] = {
    "missing": ("error", "drop", "fill", "mask", "keep"),
    "labels_per": ("sequence", "step", "last"),
    "align_labels": ("end", "start"),
    "lists": ("columns", "steps", "arrays"),
    "channels": (1, 3, 4),
    "layout": ("NCW", "NWC"),
    "dtype": ("float32", "float64", "float16", "int64", "int32", "int16", "int8", "uint8", "keep"),
}
_LEAST = {"window": 1, "stride": 1, "horizon": 0}


@dataclass(frozen=True, kw_only=True)
class Options:
    """None, False and an empty collection mean that an option was not given."""

    label: tuple[Key, ...] = ()
    regression: bool = False
    classes: tuple[str, ...] = ()
    features: tuple[Key, ...] = ()
    drop: tuple[Key, ...] = ()
    one_hot: Mapping[Key, tuple[str, ...]] = field(default_factory=dict)
    metadata: Key | None = None
    features_mask: tuple[str, ...] = ()
    labels_mask: tuple[str, ...] = ()
    missing: str | None = None
    fill_value: float | None = None
    id: Key | None = None
    time: Key | None = None
    labels_per: str | None = None
    labels_2d: bool = False
    align_labels: str | None = None
    lists: str | None = None
    window: int | None = None
    stride: int | None = None
    horizon: int | None = None
    image_size: tuple[int, ...] = ()
    channels: int | None = None
    dtype: str | None = None
    layout: Layout = "NCW"
    text: TextOptions = field(default_factory=TextOptions)

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in (None, *choices):
                raise OptionError(f"{flag(name)} takes {', '.join(map(str, choices))}; not {getattr(self, name)!r}")
        for name, least in _LEAST.items():
            if (value := getattr(self, name)) is not None and operator.index(value) < least:
                raise OptionError(f"{flag(name)} must be at least {least}, not {value}")
        conflicts = {
            "--classes does not go with --regression": self.regression and self.classes,
            "the classes must differ from each other": len(set(self.classes)) < len(self.classes),
            "--fill-value needs --missing fill": self.fill_value is not None and self.missing != "fill",
            "--stride and --horizon need --window": not self.window and (self.stride or self.horizon is not None),
            "--labels-2d holds one label for each sequence, not each step": (
                self.labels_2d and self.labels_per == "step"
            ),
            "--missing keep needs a --dtype that has NaN": self.missing == "keep" and self.number_type.kind != "f",
            "--image-size takes a height and a width from 1 to 8192": (
                self.image_size
                and (len(self.image_size) != 2 or not all(1 <= side <= 8192 for side in self.image_size))
            ),
        }
        for problem in filter(conflicts.get, conflicts):
            raise OptionError(problem)

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Options:
        """From the keywords of `convert`, where one column needs no list and `classes` may be a number."""
        known = {option.name for option in fields(cls)} - {"text"} | TEXT_OPTIONS
        for name in keywords.keys() - known:
            close = difflib.get_close_matches(name, known, n=1)
            raise TypeError(f"there is no option {name!r}" + (f". Did you mean {close[0]!r}?" if close else ""))
        given = {name: value for name, value in keywords.items() if value is not None}
        for name in given.keys() & {"label", "features", "drop", "features_mask", "labels_mask", "image_size"}:
            given[name] = _keys(given[name])
        for name in given.keys() & {"id", "time", "metadata"}:
            given[name] = _key(given[name])
        if len(given.get("image_size", ())) == 1:
            given["image_size"] *= 2
        if "classes" in given:
            given["classes"] = _names("classes", given["classes"])
        if isinstance(one_hot := given.get("one_hot", ()), Mapping):
            given["one_hot"] = {key: _names("categories", () if v is None else v) for key, v in one_hot.items()}
        else:
            given["one_hot"] = dict.fromkeys(_keys(one_hot), ())
        if not isinstance(given.get("dtype", ""), str):
            given["dtype"] = np.dtype(given["dtype"]).name
        if not isinstance(given.get("na", ""), str):
            given["na"] = ",".join(map(str, np.ravel(np.array(given["na"], object))))
        try:
            text = TextOptions(**{name: given.pop(name) for name in TEXT_OPTIONS & given.keys()})
        except DataError as error:
            raise OptionError(str(error)) from None
        return cls(**given, text=text)

    @property
    def number_type(self) -> np.dtype[Any]:
        """The type to give values that have none of their own, as those in text."""
        return np.dtype("float64" if self.dtype == "keep" else self.dtype or "float32")

    @property
    def steps_ahead(self) -> int:
        """The horizon. A class belongs to its window, while numbers are forecast."""
        return int(self.regression or not self.label) if self.horizon is None else self.horizon

    def refuse_all_but(self, allowed: Iterable[str], what: str) -> None:
        """An option that a reader would ignore is an error."""
        for name in self.given():
            if name not in {*allowed, "dtype", "layout"}:
                raise OptionError(f"{flag(name)} does not apply to {what}")

    def refuse_label_options_without_label(self) -> None:
        """Windows with no label forecast their features."""
        needy = {"classes"} if self.window else {"classes", "regression", "labels_per", "labels_2d"}
        for name in () if self.label else sorted(needy.intersection(self.given())):
            raise OptionError(f"{flag(name)} needs --label")

    def given(self) -> Iterator[str]:
        blank = Options()
        for option in fields(self):
            if option.name != "text" and getattr(self, option.name) != getattr(blank, option.name):
                yield option.name
        yield from (name for name in sorted(TEXT_OPTIONS) if getattr(self.text, name) is not None)


def flag(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


def _keys(given: Any) -> tuple[Any, ...]:
    return tuple(map(_key, given if isinstance(given, Iterable) and not isinstance(given, str) else [given]))


def _key(given: Any) -> Any:
    if isinstance(given, (str, os.PathLike)):
        return os.fspath(given)
    if not isinstance(given, (int, np.integer)):
        raise TypeError(f"expected a name or a whole number, not {given!r}")
    return int(given)


def _names(what: str, given: Any) -> tuple[str, ...]:
    if isinstance(given, str):
        raise TypeError(f"{what} must be a list or a number, not the string {given!r}")
    if not isinstance(given, Iterable) and not 1 <= operator.index(given) <= MOST_CLASSES:
        raise OptionError(f"the number of {what} must be from 1 to {MOST_CLASSES:,}, not {given}")
    return tuple(map(class_name, given if isinstance(given, Iterable) else range(given)))
