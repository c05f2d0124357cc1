"""What a conversion wrote."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from dl4j_dataset._containers.base import C
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._convert.java import java_lines
from dl4j_dataset._formats.examples import Examples
from dl4j_dataset._formats.options import Options
from dl4j_dataset._store.template import Template
from dl4j_dataset._wording import counted, listed
from dl4j_dataset.errors import DataError, warn

_MANY_CLASSES = 20


@dataclass(frozen=True)
class Part:
    """One file or folder. Its `shapes` are those that its examples would have if they were merged."""

    place: str
    examples: int
    batches: int | None
    shapes: dict[str, tuple[int, ...]]
    dtypes: dict[str, str]
    class_counts: dict[str, int]
    read_back: dict[str, Any]  # the keywords that make `convert` give these examples again


@dataclass(frozen=True)
class Conversion:
    """What `convert` returns. `parts` has "train", "validation" and "test" after a split, and otherwise "data"."""

    format: str
    parts: dict[str, Part]
    classes: list[str] | None
    feature_names: list[str]
    normalizer: str | None
    notes: list[str]
    java: str | None  # the lines that load the result, if DL4J can

    def __str__(self) -> str:
        lines = [f"Note: {note}" for note in self.notes]
        for part in self.parts.values():
            batches = f" in {counted(part.batches, 'batch', 'batches')}" if part.batches else ""
            lines.append(f"Wrote {counted(part.examples, 'example')}{batches} to {part.place}")
            lines += [f"  {name:<14} {part.dtypes[name]} {list(shape)}" for name, shape in part.shapes.items()]
            if part.class_counts:
                counts = (f"{name[:28]} ({count:,})" for name, count in part.class_counts.items())
                lines.append(f"  {'classes':<14} {listed(counts, 20)}")
        if self.classes and not part.class_counts:
            lines.append(f"Label names: {listed(self.classes, 20)}")
        if self.feature_names:
            lines.append(f"Features: {listed(self.feature_names, 20)}")
        if self.normalizer:
            lines.append(f"Scaled by the normalizer {self.normalizer}")
        return "\n".join(lines)


class Tally:
    """Watches the pieces of one part go by."""

    def __init__(self, layout: Layout) -> None:
        self.template = Template(layout)
        self.pieces = 0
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
        return Part(place, self._examples, batches, shapes, dtypes, counts, read_back)


def summary(
    format: str, parts: dict[str, Part], tally: Tally, examples: Examples, normalizer: str | None
) -> Conversion:
    example = tally.template.example
    classes = list(map(str, example.label_names)) if example.label_names else None
    notes = list(examples.notes)
    if examples.feature_names and all(labels is None for labels in example.labels):
        notes.append("the examples have no labels; to give them some, pass --label")
    java = java_lines(format, parts, example.multi, normalizer)
    return Conversion(format, parts, classes, list(examples.feature_names), normalizer, notes, java)


def warn_of_classes(result: Conversion, options: Options) -> None:
    first, *others = result.parts.values()
    total = sum(part.examples for part in result.parts.values())
    if options.label and not options.classes and len(first.class_counts) > max(_MANY_CLASSES, total / 2):
        warn(f"{len(first.class_counts):,} classes in {total:,} examples. For numbers to predict pass --regression")
        return
    seen_later = {name for part in others for name, count in part.class_counts.items() if count}
    if unseen := [name for name, count in first.class_counts.items() if not count and name in seen_later]:
        warn(
            f"no training example has the class {listed(unseen)}. If the input is sorted, pass --shuffle or --stratify"
        )
