"""What a conversion wrote."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from dl4j_dataset._base.wording import counted, listed, option, shortened
from dl4j_dataset._containers.base import C
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.lengths import Padding
from dl4j_dataset._convert.java import Written, java_lines
from dl4j_dataset._convert.settings import Settings
from dl4j_dataset._prepare.datasets import DataSetExamples
from dl4j_dataset._prepare.decisions import shown
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._redaction import redacted_text
from dl4j_dataset._store.template import Template
from dl4j_dataset.errors import DataError, warn

if TYPE_CHECKING:
    from dl4j_dataset._prepare.fitting import Prepared
    from dl4j_dataset._prepare.inputs import Input

_MANY_CLASSES = 20
_MOST_NAMED = 200_000  # features; only a list has more, whose entries have no names of their own
_UNEVEN = 3  # times as many examples in the largest class as in the smallest


@dataclass(frozen=True)
class Part:
    """One file or folder. Its `shapes` are those that its examples would have if they were merged.

    `read_back` has the keywords that make `convert` give these examples again.
    """

    place: str
    examples: int
    batches: int | None
    shapes: dict[str, tuple[int, ...]]
    dtypes: dict[str, str]
    class_counts: dict[str, int]
    read_back: dict[str, Any]
    padding: float | None = None  # for batches of sequences: the share of their steps that is padding


@dataclass(frozen=True)
class Conversion:
    """What `convert` returns. `parts` has "train", "validation" and "test" after a split, and otherwise "data".

    Folds have "fold-0/train", "fold-0/test" and so on. `recipe`, the paths and the weights are then the last fold's.

    Attributes:
        normalizer: The path of its file.
        notes: What was guessed, dropped or left out.
        java: The lines that load the result, if DL4J can, and show how to serve.
        recipes: The fitted recipe of each fold.
        recipe_path: Where the recipe was saved, if it was.
        class_weights: For the loss, where the training classes are far from even.
        decisions: The lines of `auto`.
    """

    format: str
    parts: dict[str, Part]
    classes: list[str] | None
    normalizer: str | None
    notes: list[str]
    java: str | None
    recipes: list[Recipe] = field(default_factory=list)
    recipe_path: str | None = None
    class_weights: dict[str, float] | None = None
    decisions: list[str] = field(default_factory=list)

    @property
    def recipe(self) -> Recipe | None:
        return self.recipes[-1] if self.recipes else None

    @property
    def feature_names(self) -> list[str]:
        return self.recipe.feature_names if self.recipe else []

    def __str__(self) -> str:
        lines = [*(f"Auto: {line}" for line in shown(self.decisions)), *(f"Note: {note}" for note in self.notes)]
        for part in self.parts.values():
            batches = f" in {counted(part.batches, 'batch', 'batches')}" if part.batches else ""
            lines.append(f"Wrote {counted(part.examples, 'example')}{batches} to {part.place}")
            lines += [f"  {name:<14} {part.dtypes[name]} {list(shape)}" for name, shape in part.shapes.items()]
            if part.padding:
                lines.append(f"  {'padding':<14} {part.padding:.0%} of the steps")
            if part.class_counts:
                counts = (f"{shortened(name, 28)} ({count:,})" for name, count in part.class_counts.items())
                lines.append(f"  {'classes':<14} {listed(counts, 20)}")
        if self.classes and not part.class_counts:
            lines.append(f"Label names: {listed(self.classes, 20)}")
        if (named := _named_channels(self.recipe)) > _MOST_NAMED:
            lines.append(f"Features: {named:,} numbers")
        elif named:
            lines.append(f"Features: {listed(self.feature_names, 20)}")
        if self.normalizer:
            lines.append(f"Scaled by the normalizer {self.normalizer}")
        if self.class_weights:
            weights = (f"{shortened(name, 28)} {weight:g}" for name, weight in self.class_weights.items())
            lines.append(f"The classes are uneven. Class weights for the loss: {listed(weights, 20)}")
        if self.recipe_path:
            lines.append(
                f"Saved the recipe {self.recipe_path}. For new rows, pass {option('recipe', self.recipe_path)}"
            )
        return redacted_text("\n".join(lines))


class Tally:
    """Watches the pieces of one part go by."""

    def __init__(self, layout: Layout) -> None:
        self.template = Template(layout)
        self.pieces = 0
        self.padding = Padding()  # of the batches, which their writer counts
        self._examples = 0
        self._classes: Counter[int] | None = Counter()

    def add(self, piece: C) -> C:
        self.template.include(piece._record, f"example {self._examples}")
        self.pieces, self._examples = self.pieces + 1, self._examples + len(piece)
        counts, self._classes = self._classes, None
        if counts is not None and piece._record.label_names:
            with suppress(DataError):  # names of outputs that are no classes
                counts.update(piece.label_counts(layout=self.template.layout))
                self._classes = counts
        return piece

    def part(self, place: str, batches: int | None, read_back: dict[str, Any]) -> Part:
        arrays = dict(self.template.example.named())
        names: Sequence[Any] = self.template.example.label_names or ()
        counts = {} if self._classes is None else {str(name): self._classes[at] for at, name in enumerate(names)}
        shapes = {name: (self._examples, *array.shape[1:]) for name, array in arrays.items()}
        dtypes = {name: array.dtype.name for name, array in arrays.items()}
        return Part(place, self._examples, batches, shapes, dtypes, counts, read_back, self.padding.share)


class Summary:
    """Gathers a conversion while its parts are written."""

    def __init__(self, format: str, given: Input, options: Settings) -> None:
        self._format, self._given, self._options = format, given, options
        self._parts: dict[str, Part] = {}
        self.notes = list(given.notes)
        self.recipes: list[Recipe] = []
        self.recipe_path: str | None = None
        self.normalizer = options.saved_normalizer

    def add(self, name: str, part: Part, tally: Tally) -> None:
        least = tally.padding.share_by_length
        if least is not None and not (self._parts or self._options.by_length):
            self.notes.append(
                f"{part.padding:.0%} of the steps of {part.place} are padding, on which DL4J spends its time too. "
                f"For about {least:.0%}, pass {option('by_length', True)}"
            )
        self._parts[name], self._example = part, tally.template.example

    def add_recipe(self, train: Prepared) -> None:
        from dl4j_dataset._prepare.fitting import fill_notes, fit_notes

        given = self._given
        self.recipes.append(given.whole_recipe(train.recipe) if given.inherited else train.recipe)
        if isinstance(given.examples, DataSetExamples) or self._options.folds:  # each of which has its own figures
            return
        examples = given.examples.using(train.recipe)
        if not (given.applied or self._options.auto):
            self.notes += fit_notes(examples)
        self.notes += fill_notes(examples, is_whole=not given.dropped)

    def add_cutoffs(self, names: Sequence[str], parts: Sequence[Prepared]) -> None:
        for name, part in zip(names, parts, strict=True):
            if not isinstance(part, DataSetExamples) and part.starts_at:
                self.notes.append(f"the {name} part starts at {part.starts_at}")

    def result(self) -> Conversion:
        example, recipe = self._example, self.recipes[-1] if self.recipes else None
        classes = list(map(str, example.label_names)) if example.label_names else None
        is_of_columns = bool(_named_channels(recipe)) and not self._given.inherited
        if is_of_columns and self._options.recipe is None and all(labels is None for labels in example.labels):
            self.notes.append(f"the examples have no labels; to give them some, pass {option('label')}")
        names = list(self._parts)
        last_round = {name: self._parts[name] for name in (names[-2:] if self._options.folds else names)}
        for start in range(0, len(names), len(last_round)):
            self._warn_of_classes([self._parts[name] for name in names[start : start + len(last_round)]])
        is_language = recipe is not None and _predicts_tokens(recipe)  # which are meant to be uneven
        weights = (
            None if self._given.applied or is_language else _class_weights(next(iter(last_round.values())).class_counts)
        )
        parts = {name.rpartition("/")[2]: part for name, part in last_round.items()}
        options = self._options
        if options.label and not (options.classes or options.classes_from or options.as_datavec):
            self.notes += _note_on_ids(classes or [])
        written = Written(
            format=self._format,
            release=options.release,
            parts=parts,
            example=example,
            layout=recipe.layout if recipe else options.layout,
            classes=classes or (recipe.classes if recipe else None),
            weights=weights,
            normalizer=self.normalizer,
            is_normalizer_new=options.saved_normalizer is None,
            recipe=recipe,
            recipe_path=self.recipe_path,
            by_length=options.by_length,
        )
        return Conversion(
            self._format,
            self._parts,
            classes,
            self.normalizer,
            self.notes,
            java_lines(written),
            self.recipes,
            self.recipe_path,
            weights,
            list(recipe.notes) if recipe and self._options.auto else [],
        )

    def _warn_of_classes(self, parts: Sequence[Part]) -> None:
        first, *others = parts
        total, options = sum(part.examples for part in parts), self._options
        if options.label and not options.classes and len(first.class_counts) > max(_MANY_CLASSES, total / 2):
            problem = f"{len(first.class_counts):,} classes in {total:,} examples"
            if _are_measurements(list(first.class_counts)):
                raise DataError(
                    f"the label has {problem}, and they are numbers. To predict them pass "
                    f"{option('regression', True)}. If they are classes, list them with {option('classes')}"
                )
            warn(f"{problem}. For numbers to predict pass {option('regression', True)}")
            return
        seen_later = {name for part in others for name, count in part.class_counts.items() if count}
        if unseen := [name for name, count in first.class_counts.items() if not count and name in seen_later]:
            whose = f" of {first.place}" if options.folds else ""
            fix = f"To give each part its share, pass {option('stratify', True)}"
            warn(f"no training example{whose} has the class {listed(unseen)}. {fix}")


def _are_measurements(classes: Sequence[str]) -> bool:
    """Whether they are numbers, and not ids that count up from 0 or 1."""
    if not all(re.fullmatch(r"-?[0-9]+", name) for name in classes):
        return False
    return not 0 <= min(map(int, classes)) <= max(map(int, classes)) <= len(classes)


def _predicts_tokens(recipe: Recipe) -> bool:
    has_tags = recipe._words is not None and any(slot.form == "steps" for slot in recipe._outputs)
    return has_tags or recipe._predicts_next or bool(recipe.window and recipe._has_tokens)


def _class_weights(counts: dict[str, int]) -> dict[str, float] | None:
    """Each class that occurs then counts the same in the loss, and the mean weight of an example stays 1."""
    present = [count for count in counts.values() if count]
    if not present or max(present) < _UNEVEN * min(present):
        return None
    return {
        name: float(f"{sum(present) / (len(present) * count):.4g}") if count else 1.0 for name, count in counts.items()
    }


def _note_on_ids(classes: Sequence[str]) -> list[str]:
    ids = [int(name) for name in classes if re.fullmatch(r"0|[1-9][0-9]{0,3}", name)]
    if len(ids) < max(2, len(classes)) or ids == list(range(len(ids))):
        return []
    return [
        f"the classes {listed(classes)} take the columns 0 to {len(ids) - 1}. To make each id the index of its "
        f"column, as DataVec does, pass {option('classes', max(ids) + 1)}"
    ]


def _named_channels(recipe: Recipe | None) -> int:
    """How many feature names there are, without making those of a long list."""
    encoders = (encoder for slot in (recipe._inputs if recipe else ()) for encoder in slot.encoders.values())
    return sum(encoder._width for encoder in encoders)
