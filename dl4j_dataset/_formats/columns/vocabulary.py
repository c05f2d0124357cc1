"""The distinct values of a column of classes, categories or ids, collected while the rows stream past."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.classes import natural_key
from dl4j_dataset._formats.options import MOST_CLASSES
from dl4j_dataset._formats.tables import Column, class_doubts, class_names
from dl4j_dataset._formats.tables.numbers import BOOLEANS
from dl4j_dataset._formats.tables.table import shown
from dl4j_dataset._wording import listed
from dl4j_dataset.errors import DataError, warn

if TYPE_CHECKING:
    import pyarrow as pa

Place: TypeAlias = Callable[[int, Column], str]  # from a row of the batch at hand to words for a message

ABSENT = -1
_FRACTION = re.compile(r"[-+]?[0-9]*[.,][0-9]+([eE][-+]?[0-9]+)?")


class Spellings:
    """Gives each spelling a code in the order of first rows. Which of them mean the same is known only at the end."""

    def __init__(self, column: Column) -> None:
        self.column = column
        self._codes: dict[str, int] = {}
        self._news: list[tuple[int, Array, Place]] = []  # the first new code of a batch, and the new codes' rows

    def codes(self, texts: pa.Array, place: Place) -> Array:
        if hasattr(texts.type, "value_type"):
            raise DataError(
                f"{place(0, self.column)}: this is a list, where one name is needed. "
                "For numbers to predict pass --regression, and for sequences --lists steps"
            )
        encoded = texts.dictionary_encode()
        known = len(self._codes)
        mapping = [self._codes.setdefault(text, len(self._codes)) for text in encoded.dictionary.to_pylist()]
        indices = encoded.indices.fill_null(ABSENT) if texts.null_count else encoded.indices
        codes: Array = np.array([*mapping, ABSENT], np.int32)[indices.to_numpy()]
        if len(self._codes) > known:
            found, rows = np.unique(codes, return_index=True)
            self._news.append((known, rows[found >= known], place))
        return codes

    def meanings(self) -> list[str | None]:
        """The name of each code, or None where it stands for a missing value."""
        return list(class_names(self._codes).values())

    def first_place(self, code: int) -> str:
        first, rows, place = next(news for news in reversed(self._news) if news[0] <= code)
        return place(int(rows[code - first]), self.column)


class Vocabulary(Spellings):
    """Classes, or the categories of a feature. After `close`, `positions[code]` is the place among `names`."""

    def __init__(self, column: Column, given: Sequence[str], *, is_label: bool) -> None:
        super().__init__(column)
        self.given = given
        self.is_label = is_label
        self.names: list[str] = []
        self.positions: Array = np.array([ABSENT])

    def codes(self, texts: pa.Array, place: Place) -> Array:
        codes = super().codes(texts, place)
        if len(self._codes) > max(MOST_CLASSES, 2 * len(self.given)):
            fix = "For numbers to predict pass --regression" if self.is_label else "Leave it out with --drop"
            raise DataError(
                f"{self.first_place(MOST_CLASSES)}: more than {MOST_CLASSES:,} different values are too many to "
                f"one-hot. {fix}"
            )
        return codes

    def close(self, source: str, gap_advice: str | None) -> None:
        """With `gap_advice`, a spelling of a missing value is an error."""
        meanings = self.meanings()
        self.names = list(self.given) or sorted({name for name in meanings if name is not None}, key=natural_key)
        position = {name: index for index, name in enumerate(self.names)}
        position = {name: position[given] for given, name in class_names(self.given).items() if name} | position
        truths = {name.lower(): index for name, index in position.items() if name.lower() in BOOLEANS}
        if len(truths) == len(self.names):  # R writes TRUE where pandas writes True
            position |= {name: truths[name.lower()] for name in meanings if name and name.lower() in truths}
        positions = []
        for code, (spelling, name) in enumerate(zip(self._codes, meanings, strict=True)):
            found = position.get(spelling, position.get(name, ABSENT) if name is not None else ABSENT)
            if found == ABSENT and name is None:
                if gap_advice:
                    raise DataError(f"{self.first_place(code)}: the value is missing. {gap_advice}")
            elif found == ABSENT:
                raise DataError(f"{self.first_place(code)}: {shown(spelling)} {self._unknown}")
            elif self.is_label and not self.given and _FRACTION.fullmatch(name or ""):
                raise DataError(
                    f"{self.first_place(code)}: {shown(spelling)} is no whole number, so it hardly names a class. "
                    "For numbers to predict pass --regression; if these are classes, list them with --classes"
                )
            positions.append(found)
        self.positions = np.array([*positions, ABSENT])
        if not self.names:
            raise DataError(f"{source}: {self.column} has no values at all. Choose another column")
        nouns = ("class", "classes") if self.is_label else ("category", "categories")
        for doubt in [] if self.given else class_doubts(self.names, *nouns):
            warn(f"{source}, {self.column}: {doubt}")

    @property
    def _unknown(self) -> str:
        what, option = ("classes", "--classes") if self.is_label else ("categories", "--one-hot")
        return f"is not among the {what} ({listed(self.names)}). Add it to {option}, or pass it to --na"
