"""Columns of names: categories, classes and tags."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._base.numbers import MISSING
from dl4j_dataset._base.options import refusal
from dl4j_dataset._base.wording import counted, listed, option, quoted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.classes import warn_of_lone_class
from dl4j_dataset._containers.vocabulary import (
    MOST_CLASSES,
    NO_CLASS,
    UNSEEN,
    Vocabulary,
    class_name,
    fold_of,
    folded_names,
    natural_key,
)
from dl4j_dataset._sequences.labels import IGNORED
from dl4j_dataset.encoders._base import (
    BadName,
    Cells,
    Encoder,
    Prediction,
    Reads,
    Spellings,
    Training,
    Unseen,
    Use,
    require_room,
)
from dl4j_dataset.errors import DataError, OptionError, ShapeError, warn

OnUnseen = Literal["warn", "error"]

_FRACTION = re.compile(r"[-+]?[0-9]*[.,][0-9]+([eE][-+]?[0-9]+)?")
_POOLED = "(other)"


@dataclass(frozen=True, repr=False)
class Category(Encoder):
    """One of several categories, as one-hot channels or as an index for an embedding layer.

    Args:
        categories: In this order. By default they are those that the column's type declares, as a pandas Categorical
            does, or else those of the training rows in natural order.
        index: Give one channel with the category's position from 1. The index 0 is reserved for missing values,
            and for unseen ones where there is no pool.
        max_categories: The most categories. Beyond it, the rarest are pooled in a last one, which counts too.
        min_count: Pool the categories with fewer training rows than this.
        drop_first: Leave out the first category's channel.
        fill: What a missing value becomes: "zeros", the training "mode", or the category with this name.
        unseen: A category that training lacked joins the pool or, without one, becomes zeros or the index 0. That
            comes with a warning; or it is an "error".
        rare: The pooled categories. Fitting learns them.
        pool_unseen: Whether the pool takes unseen categories too. Fitting sets it.
        fill_value: The mode. Fitting learns it.
    """

    categories: Sequence[Any] | None = None
    _: KW_ONLY
    index: bool = False
    max_categories: int | None = None
    min_count: int | None = None
    drop_first: bool = False
    fill: str | None = None
    unseen: OnUnseen = "warn"
    rare: Sequence[str] | None = None
    pool_unseen: bool | None = None
    fill_value: str | None = None

    def __post_init__(self) -> None:
        checks.choice("unseen", self.unseen, "warn", "error")
        self._set(
            categories=_names("categories", self.categories),
            index=checks.switch("index", self.index),
            max_categories=checks.whole("max_categories", self.max_categories, 2),
            min_count=checks.whole("min_count", self.min_count, 1),
            drop_first=checks.switch("drop_first", self.drop_first),
            fill=checks.text("fill", self.fill),
            rare=_names("rare", self.rare or None),
            pool_unseen=None if self.pool_unseen is None else checks.switch("pool_unseen", self.pool_unseen),
            fill_value=checks.text("fill_value", self.fill_value),
        )
        if self.index and self.drop_first:
            raise OptionError("drop_first leaves out a one-hot channel, and an index has none")
        if self.categories is not None and self._filler and self._vocabulary.position(self._filler) < 0:
            raise OptionError(f"the fill {quoted(self._filler)} is not among the categories. Add it to them")

    @property
    def count(self) -> int:
        """The number of one-hot channels or, for an index, of the embedding layer's inputs."""
        return len(self.categories or ()) + bool(self.rare) + self.index - self.drop_first

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        """A named fill has no say in the fold, so that NA stays missing among numbers."""
        names = (*(self.categories or ()), *(self.rare or ()))
        return Vocabulary(names, fold_of(name for name in names if self.fill == "mode" or name != self._filler))

    @property
    def _reads(self) -> Reads:
        return Reads("name", names=self.categories or ())

    @property
    def _id_count(self) -> int | None:
        return self.count if self.index else None

    @property
    def _may_lack_values(self) -> bool:
        return True

    def _filled(self, how: str | float, *, is_general: bool) -> Category:
        if is_general:
            return self._with(fill="mode" if how == "mode" else "zeros")
        if how in ("mean", "median", "previous"):
            raise refusal("fill", f"takes mode, zeros or a name for categories; not {how!r}")
        return self._with(fill=str(how))

    def _describe_fit(self) -> str | None:
        if self.index:
            return f"is an index with {counted(self.count, 'id')}"
        return f"is one-hot in the order {listed(self._names)}"

    def _describe_unseen(self) -> str:
        return quoted(_POOLED) if self.rare and self.pool_unseen else self._describe_nothing()

    def _pooled_share(self, cells: Cells) -> float:
        return float(np.mean(self._positions(cells) >= len(self.categories or ()))) if self.rare else 0

    def _describe_nothing(self) -> str:
        return "the index 0" if self.index else "zeros"

    @property
    def _is_fitted(self) -> bool:
        return self.categories is not None and not (self.fill == "mode" and self.fill_value is None)

    @property
    def _fills(self) -> bool:
        return self.fill is not None

    @property
    def _filler(self) -> str | None:
        return {"mode": self.fill_value, "zeros": None}.get(self.fill or "zeros", self.fill)

    def _learnt_with(self) -> dict[str, Any]:
        caps = {"max_categories": self.max_categories, "min_count": self.min_count}
        return caps if "categories" in self._learnt else {}

    def _describe_fill(self) -> str:
        return quoted(self._filler) if self._filler else self._describe_nothing()

    def _fit(self, training: Training) -> Category:
        counts, gaps = spelling_counts(training)
        found = counts or Counter([self._filler] if self._filler else [])
        names = self.categories or training.declared or _learn(found, training, "category", "categories").names
        if self._filler and Vocabulary.given(names).position(self._filler) < 0:
            names = (*names, self._filler) if training.declared else sorted([*names, self._filler], key=natural_key)
        if self._filler:
            counts[self._filler] += gaps
        vocabulary = Vocabulary.given(names)
        sizes = _sizes(vocabulary, counts)
        mode = names[int(sizes.argmax())] if self.fill == "mode" else None
        if self.categories is not None:
            return self._learning(fill_value=mode)
        if self.fill is None and (lost := [name for name in counts if vocabulary.position(name) == NO_CLASS]):
            warn(
                f"{training.place}: among the training rows {quoted(lost[0])} is a missing value, and becomes "
                f"{self._describe_nothing()}. To fill it, pass {option('fill')}"
            )
        if mode is not None:
            sizes[sizes.argmax()] += gaps
        is_common = _common(sizes, self.max_categories, self.min_count, pooled=True)
        if not (self.index or self.max_categories or training.declared):
            _mind_identifiers(int(is_common.sum()), int(sizes.sum()), training.place)
        return self._learning(
            categories=[name for name, common in zip(names, is_common, strict=True) if common],
            rare=[name for name, common in zip(names, is_common, strict=True) if not common] or None,
            pool_unseen=None if is_common.all() else True,
            fill_value=mode,
        )

    def _too_many(self, spellings: int) -> str | None:
        if self.categories or self.max_categories or self.min_count or spellings <= MOST_CLASSES:
            return None
        return f"more than {MOST_CLASSES:,} different values are too many to one-hot. {_leave_out_or_cap()}"

    def _missing_spellings(self, spellings: Spellings) -> Array:
        return _missing(spellings, self._vocabulary if self.categories else None)

    def _positions(self, cells: Cells) -> Array:
        return _positions(cells, cells.spellings.lookup(self, self._vocabulary.position))

    def _unseen(self, cells: Cells) -> Unseen | None:
        return _unseen(cells, self._positions(cells))

    def _unseen_problem(self, name: str) -> str | None:
        if self.unseen == "warn":
            return None
        return (
            f"{quoted(name)} is not among the categories ({listed(self.categories or ())}). "
            f"Add it to them, or pass it to {option('na')}"
        )

    def _channels(self, column: str) -> list[str]:
        return [column] if self.index else [f"{column}={name}" for name in self._names[self.drop_first :]]

    @property
    def _names(self) -> list[str]:
        return [*(self.categories or ()), _POOLED] if self.rare else list(self.categories or ())

    def _encode(self, cells: Cells, out: Array) -> None:
        positions = self._positions(cells)
        if self._filler:  # the fitted names say what is missing, as they will for later rows
            positions[positions == NO_CLASS] = self._vocabulary.position(self._filler)
        if self.rare and self.pool_unseen:
            positions[positions == UNSEEN] = len(self.categories or ())
        if self.rare:
            positions = np.minimum(positions, len(self.categories or ()))
        if self.index:
            require_room(out.dtype, self.count)
            out[:, 0] = np.maximum(positions + 1, 0)
        else:
            set_ones(out, positions - 1 if self.drop_first else positions)

    def _decode(self, values: Array) -> list[Any]:
        if self.index:
            known = [None, *self._names]
            return [known[at] if 0 <= at < len(known) else None for at in values[:, 0].round().astype(int).tolist()]
        if self.drop_first:
            values = np.column_stack([1 - values.sum(axis=1), values])
        return predictions(self._names, values)


@dataclass(frozen=True, repr=False)
class Classes(Encoder):
    """The class to predict, as one-hot labels or as one column of ids. A class that it does not know is an error.

    Args:
        classes: In this order, or their number for the ids from 0. By default they are those that the column's type
            declares, or else those of all parts of a split, in natural order.
        index: Give one column with the class's position from 0, for a sparse loss or a single sigmoid output.
        aliases: Other spellings, each with the class that it means, such as {"Y": "yes"}.
        na: More spellings of a missing label, in this column alone, such as Hugging Face's "-100".
    """

    classes: Sequence[Any] | int | None = None
    _: KW_ONLY
    index: bool = False
    aliases: Mapping[Any, Any] | None = None
    na: Sequence[str] = ()

    def __post_init__(self) -> None:
        classes = self.classes
        if isinstance(classes, (int, np.integer)):
            classes = range(checks.whole("classes", classes, 1, MOST_CLASSES) or 0)
        aliases = checks.mapping("aliases", {} if self.aliases is None else self.aliases)
        self._set(
            classes=_names("classes", classes),
            index=checks.switch("index", self.index),
            na=checks.texts("na", self.na),
            aliases=dict(zip(_spelled("aliases", aliases), _spelled("aliases", aliases.values()), strict=True)) or None,
        )
        for name in (self.aliases or {}).values() if self.classes else ():
            if self._vocabulary.position(name) < 0:
                raise OptionError(f"aliases has the class {quoted(name)}, which is not among the classes")

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary.given(() if self.classes is None or isinstance(self.classes, int) else self.classes)

    @cached_property
    def _alias_spellings(self) -> Vocabulary:
        return Vocabulary.given(self.aliases or ())

    def _meant(self, spelling: str) -> str:
        position = self._alias_spellings.position(spelling)
        return self.aliases[self._alias_spellings.names[position]] if self.aliases and position >= 0 else spelling

    @property
    def _reads(self) -> Reads:
        return Reads("name", self.na, names=self._vocabulary.names)

    def _check_use(self, use: Use) -> None:
        if not use.is_label:
            raise OptionError(f"Classes is for labels. For the feature {use.column!r} use Category")

    @property
    def _is_evident(self) -> bool:
        return not (self.aliases or self.na)

    @property
    def _label_names(self) -> Sequence[str]:
        return self._vocabulary.names

    @property
    def _class_names(self) -> Sequence[str]:
        return self._vocabulary.names

    @property
    def _decodes_any_width(self) -> bool:
        return self.index  # the network has an output for each class, or one sigmoid

    @property
    def _is_fitted(self) -> bool:
        return self.classes is not None

    @property
    def _learns_from_all_parts(self) -> bool:
        return True

    def _fit(self, training: Training) -> Classes:
        spellings = spelling_counts(training)[0]
        for spelling, name in zip(spellings, folded_names(spellings), strict=True):
            if not training.declared and _FRACTION.fullmatch(self._meant(name or "")):
                raise BadName(
                    f"{quoted(spelling)} is not a class id. To predict numbers, pass {option('regression', True)}; "
                    f"if these are classes, list them with {option('classes')}"
                ).of(spelling)
        meant = Counter([*map(self._meant, training.declared or spellings), *(self.aliases or {}).values()])
        names = list(meant) if training.declared else _learn(meant, training).names
        warn_of_lone_class(names, training.place)
        _refuse_false_classes(names)
        return self._learning(classes=names)

    def _too_many(self, spellings: int) -> str | None:
        if spellings <= max(MOST_CLASSES, 2 * len(self._vocabulary)):
            return None
        fix = f"To predict numbers, pass {option('regression', True)}"
        return f"more than {MOST_CLASSES:,} different values are too many classes. {fix}"

    def _missing_spellings(self, spellings: Spellings) -> Array:
        return _missing(list(map(self._meant, spellings)), self._vocabulary if self.classes else None)

    def _class_ids(self, cells: Cells) -> Array:
        return _positions(
            cells, cells.spellings.lookup(self, lambda text: self._vocabulary.position(self._meant(text)))
        )

    def _unseen(self, cells: Cells) -> Unseen | None:
        return _unseen(cells, self._class_ids(cells))

    def _unseen_problem(self, name: str) -> str:
        return (
            f"{quoted(name)} is not among the classes ({listed(self._vocabulary.names)}). "
            f"Add it to them, or pass it to {option('na')}"
        )

    def _channels(self, column: str) -> list[str]:
        return [column] if self.index else [f"{column}={name}" for name in self._vocabulary.names]

    def _encode(self, cells: Cells, out: Array) -> None:
        if self.index:
            require_room(out.dtype, len(self._vocabulary))
            out[:, 0] = np.maximum(self._class_ids(cells), 0)
        else:
            set_ones(out, self._class_ids(cells))

    def _decode(self, values: Array) -> list[Any]:
        names = self._vocabulary.names
        if values.shape[1] == 1 and len(names) == 2:  # a sigmoid gives the probability of the second class
            values = np.column_stack([1 - values[:, 0], values[:, 0]])
        if values.shape[1] != len(names):
            raise ShapeError(f"the output has {values.shape[1]} columns for {len(names)} classes")
        return predictions(names, values)


@dataclass(frozen=True, repr=False)
class Tags(Encoder):
    """Any number of tags, from a list or from separated text, as multi-hot channels. An empty cell has none.

    Args:
        tags: In this order. By default they are those of the training rows, in natural order.
        separator: What stands between the tags of a text. By default a comma, a semicolon or a bar does.
        max_tags: Keep only so many of the commonest.
        min_count: Keep only the tags of at least so many training rows.
        unseen: A tag that training lacked is left out with a warning, or is an "error".
        rare: The tags that are left out for being rare. Fitting learns them.
    """

    tags: Sequence[Any] | None = None
    _: KW_ONLY
    separator: str | None = None
    max_tags: int | None = None
    min_count: int | None = None
    unseen: OnUnseen = "warn"
    rare: Sequence[str] | None = None

    def __post_init__(self) -> None:
        checks.choice("unseen", self.unseen, "warn", "error")
        self._set(
            tags=_names("tags", self.tags),
            separator=checks.text("separator", self.separator) or None,
            max_tags=checks.whole("max_tags", self.max_tags, 1),
            min_count=checks.whole("min_count", self.min_count, 1),
            rare=_names("rare", self.rare or None),
        )

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary.given([*(self.tags or ()), *(self.rare or ())])

    @property
    def _reads(self) -> Reads:
        return Reads("text")

    def _check_use(self, use: Use) -> None:
        """An empty cell has no tags, which is a label like any other."""

    @property
    def _label_names(self) -> Sequence[str] | None:
        return self.tags

    @property
    def _is_fitted(self) -> bool:
        return self.tags is not None

    @property
    def _fills(self) -> bool:
        return True

    def _learnt_with(self) -> dict[str, Any]:
        return {"max_tags": self.max_tags, "min_count": self.min_count} if "tags" in self._learnt else {}

    def _describe_fill(self) -> str:
        return "no tags"

    def _each(self, cells: Cells) -> Iterator[tuple[int, str]]:
        """Each tag with its row."""
        split = re.compile(re.escape(self.separator) if self.separator else "[,;|]").split
        for row, cell in enumerate(cells.values):
            if isinstance(cell, str) and cell in MISSING:
                continue
            for tag in dict.fromkeys(map(str.strip, split(cell) if isinstance(cell, str) else cell)):
                if tag:
                    yield row, tag

    def _found(self, cells: Cells) -> tuple[Array, Cells]:
        """The row of each tag, and the tags as a column of names."""
        codes: dict[str, int] = {}
        pairs = [(row, codes.setdefault(tag, len(codes))) for row, tag in self._each(cells)]
        rows, values = np.array(pairs, np.intp).reshape(-1, 2).T
        return rows, Cells(values, np.zeros(len(values), bool), Spellings(codes))

    def _fit(self, training: Training) -> Tags:
        counts = Counter(tag for cells in training.chunks() for _, tag in self._each(cells))
        vocabulary = _learn(counts, training, "tag", "tags")
        is_common = _common(_sizes(vocabulary, counts), self.max_tags, self.min_count, pooled=False)
        if is_common.sum() > MOST_CLASSES:
            raise DataError(f"more than {MOST_CLASSES:,} tags are too many. Leave it out, or set max_tags")
        return self._learning(
            tags=[name for name, common in zip(vocabulary.names, is_common, strict=True) if common],
            rare=[name for name, common in zip(vocabulary.names, is_common, strict=True) if not common] or None,
        )

    def _unseen(self, cells: Cells) -> Unseen | None:
        rows, tags = self._found(cells)
        unseen = _unseen(tags, self._vocabulary.positions(tags.spellings)[tags.values])
        return unseen and Unseen(unseen.counts, int(rows[unseen.first_row]))

    def _unseen_problem(self, name: str) -> str | None:
        if self.unseen == "warn":
            return None
        return f"{quoted(name)} is not among the tags ({listed(self.tags or ())}). Add it to them, or remove it"

    def _channels(self, column: str) -> list[str]:
        return [f"{column}={name}" for name in self.tags or ()]

    def _encode(self, cells: Cells, out: Array) -> None:
        rows, tags = self._found(cells)
        positions = self._vocabulary.positions(tags.spellings)[tags.values]
        kept = (positions >= 0) & (positions < out.shape[1])
        out[rows[kept], positions[kept]] = 1

    def _decode(self, values: Array) -> list[Any]:
        rows = (dict(zip(self.tags or (), row, strict=True)) for row in values.tolist())
        return [[Prediction(name, row) for name, probability in row.items() if probability >= 0.5] for row in rows]


def _spelled(what: str, values: Iterable[Any]) -> tuple[str, ...]:
    values = tuple(values)
    if not all(isinstance(value, (str, bytes, int, float, np.generic)) for value in values):
        raise checks.refuse(what, "a list of names", list(values))
    return tuple(map(class_name, values))


def _names(what: str, given: Any) -> tuple[str, ...] | None:
    if given is None:
        return None
    names = _spelled(what, checks.items(what, given))
    if not names or len(set(names)) < len(names):
        raise OptionError(f"the {what} must differ from each other, and there must be one at least")
    return tuple(sorted(names, key=natural_key)) if isinstance(given, (set, frozenset)) else names


def spelling_counts(training: Training) -> tuple[Counter[str], int]:
    """How many rows have each spelling, and how many have none."""
    totals, spellings, gaps = np.zeros(0, np.intp), Spellings(), 0
    for cells in training.chunks():
        spellings, present = cells.spellings, cells.values[~cells.missing]
        found = np.bincount(present, minlength=len(spellings))
        totals, gaps = found + totals if len(totals) else found, gaps + len(cells.values) - len(present)
    return Counter({spellings[code]: int(totals[code]) for code in np.flatnonzero(totals)}), gaps


def _learn(counts: Counter[str], training: Training, one: str = "class", many: str = "classes") -> Vocabulary:
    vocabulary = Vocabulary.learn(counts)
    if not vocabulary.names:
        raise DataError("it has no values at all. Choose another column")
    if vocabulary.fold == "booleans":  # each format has its own way to write them
        vocabulary = Vocabulary.given(name.lower() for name in vocabulary.names)
    for doubt in vocabulary.doubts(one, many):
        warn(f"{training.place}: {doubt}")
    return vocabulary


def _refuse_false_classes(names: Sequence[str]) -> None:
    otherwise = f"If they are classes, list them with {option('classes')}"
    if all(name.startswith("[") and name.endswith("]") for name in names) and any("'" in n or '"' in n for n in names):
        fix = "For a label at each step, save the table as JSON Lines or Parquet, which keep lists"
        raise DataError(f"its cells are lists written as text. {fix}. {otherwise}")
    ids = [name for name in names if name != str(IGNORED)]
    if len(ids) < len(names) and all(name.isdecimal() and int(name) < len(ids) + 1 for name in ids):
        fix = f"{option('na', str(IGNORED))} and {option('missing', 'mask')}"
        raise DataError(f"beside class ids it has {IGNORED}, which usually means no label: pass {fix}. {otherwise}")


def _sizes(vocabulary: Vocabulary, counts: Counter[str]) -> Array:
    positions, sizes = vocabulary.positions(counts), np.array(list(counts.values()), np.float64)
    return np.bincount(positions[positions >= 0], sizes[positions >= 0], len(vocabulary))


def _common(sizes: Array, most: int | None, least: int | None, *, pooled: bool) -> Array:
    """Which names stay. As in scikit-learn, the pool counts towards `most`, and a tie goes to the later name."""
    is_common = sizes >= (least or 0)
    if most is not None and is_common.sum() + (pooled and not is_common.all()) > most:
        is_common[np.argsort(sizes, kind="stable")[: len(sizes) - most + pooled]] = False
    if not is_common.any():
        raise DataError(f"none of its values is in {least:,} training rows. Lower min_count, or leave the column out")
    return is_common


def _mind_identifiers(categories: int, rows: int, place: str) -> None:
    """One-hot channels for a value that differs in every row would take the square of the rows, and teach nothing."""
    problem = f"it has {categories:,} categories in {rows:,} rows, as an identifier would. {_leave_out_or_cap()}"
    if categories > max(1000, 0.9 * rows):
        raise DataError(problem)
    if categories > max(20, rows / 2):
        warn(f"{place}: {problem}")


def _leave_out_or_cap() -> str:
    return f"Leave it out with {option('drop')}, or pool the rare ones with max_categories in a recipe"


def _missing(spellings: Sequence[str], vocabulary: Vocabulary | None) -> Array:
    if vocabulary is not None:
        return np.asarray(vocabulary.positions(spellings) == NO_CLASS)
    return np.array([name is None for name in folded_names(spellings)], bool)


def _positions(cells: Cells, lookup: Array) -> Array:
    positions: Array = lookup.take(cells.values)
    if cells.missing.any():
        positions[cells.missing] = NO_CLASS
    return positions


def _unseen(cells: Cells, positions: Array) -> Unseen | None:
    rows = np.flatnonzero(positions == UNSEEN)
    if not len(rows):
        return None
    return Unseen(Counter(map(cells.spellings.__getitem__, cells.values[rows].tolist())), int(rows[0]))


def set_ones(out: Array, positions: Array) -> None:
    if positions.min(initial=0) >= 0:
        out[np.arange(len(out)), positions] = 1
    else:
        rows = np.flatnonzero(positions >= 0)
        out[rows, positions[rows]] = 1


def predictions(names: Sequence[str], values: Array) -> list[Any]:
    best = values.argmax(axis=1).tolist()
    return [
        Prediction(names[at], dict(zip(names, row, strict=True))) for at, row in zip(best, values.tolist(), strict=True)
    ]
