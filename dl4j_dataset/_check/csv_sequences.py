"""Rules about a folder with one CSV file for each sequence, as SequenceRecordReaderDataSetIterator reads it.

Either `features` and `labels` are folders of their own, for two readers, or one reader finds the label in a column.
"""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._check.batch import blank
from dl4j_dataset._check.csv_text import CsvText, read_text
from dl4j_dataset._check.findings import Fault, Faults, Report
from dl4j_dataset._check.folders import shown
from dl4j_dataset._check.model import outputs_of
from dl4j_dataset._check.split import SplitCheck
from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.types import Array
from dl4j_dataset._io.stored import StoredFile
from dl4j_dataset._store.listing import in_natural_order, is_clutter
from dl4j_dataset.errors import DataError

_NUMBERED = re.compile(r"(.*?)([0-9]{1,18})(\.csv)", re.IGNORECASE).fullmatch


@dataclass(frozen=True)
class CsvReading:
    """How Java will read the files."""

    num_classes: int | None = None
    label: int | None = None
    align_labels: str | None = None
    skip_rows: int = 0

    def __post_init__(self) -> None:
        checks.choice("align_labels", self.align_labels, "start", "end", "equal", None)
        checks.whole("num_classes", self.num_classes, 1)
        checks.integer("skip_rows", self.skip_rows, 0)


class _Sequence(NamedTuple):
    title: str
    text: CsvText


def holds_csv_sequences(files: list[StoredFile]) -> bool:
    return bool(_csv_files(files)) and not any(file.name.endswith(".bin") for file in files)


def check_csv_sequences(split: SplitCheck, folder: str, files: list[StoredFile], reading: CsvReading) -> None:
    groups: dict[str, dict[str, StoredFile]] = {}
    for file in in_natural_order(_csv_files(files)):
        parent, name = posixpath.split(file.name)
        groups.setdefault(parent, {})[name] = file
    for parent, group in groups.items():
        if all(posixpath.join(parent, side) in groups for side in ("features", "labels")):
            continue  # neither reader sees these, such as the label_names.csv that convert writes
        above, name = posixpath.split(parent)
        split.report.add(shown(folder, next(iter(group.values()))._replace(name=parent)), _gaps(list(group)))
        if name != "labels" or posixpath.join(above, "features") not in groups:
            labels = groups.get(posixpath.join(above, "labels")) if name == "features" else None
            _check_group(split, folder, group, labels, reading)
    split.end(folder)


def _csv_files(files: list[StoredFile]) -> list[StoredFile]:
    return [f for f in files if f.name.lower().endswith(".csv") and not any(map(is_clutter, f.name.split("/")))]


def _gaps(names: list[str]) -> Faults:
    parts = [found for name in names if (found := _NUMBERED(name))]
    if len(parts) == len(names) and len({found[1] for found in parts}) == 1:
        numbers = sorted({int(found[2]) for found in parts})
        for expected, number in enumerate(numbers, numbers[0]):
            if number != expected:
                yield Fault("csv-missing-file", None, f"There is no file {expected}, though there is a file {number}.")
                return


def _check_group(
    split: SplitCheck,
    folder: str,
    inputs: dict[str, StoredFile],
    labels: dict[str, StoredFile] | None,
    reading: CsvReading,
) -> None:
    report, column = split.report, reading.label
    if labels is not None and column is not None:
        raise DataError(f"{folder} has its labels in a folder of their own, so they have no column. Leave it out")
    if labels is None and column is None and (reading.num_classes or split.network):
        raise DataError(f"{folder} has no labels folder, so state the labels' column (--label, or label=)")
    loss, outputs = outputs_of(split.network) if split.network else (None, None)
    classes = reading.num_classes or (outputs if loss in ("softmax", "sparse") else None)
    firsts: dict[str, _Sequence] = {}

    def read(side: str, file: StoredFile, class_column: int | None) -> _Sequence:
        text = read_text(file.path, reading.skip_rows, class_column, classes, only=side == "labels")
        sequence = _Sequence(shown(folder, file), text)
        report.add(sequence.title, sequence.text.faults.values())
        if sequence.text.lines:
            _compare(sequence, firsts.setdefault(side, sequence), report, reading if labels else None)
        return sequence

    for name, file in (inputs | (labels or {})).items():
        if labels is not None and (name not in labels or name not in inputs):
            problem = f"It has no partner in the {'labels' if name in inputs else 'features'} folder."
            report.add(shown(folder, file), [Fault("csv-missing-file", None, problem)])
            continue
        features = read("features", inputs[name], column)
        target = features if labels is None else read("labels", labels[name], 0)
        read_now = {"features": features} if labels is None else {"features": features, "labels": target}
        if labels is not None:
            report.add(target.title, _alignment(features.text, target.text, reading))
        elif column is not None and features.text.lines and not -features.text.width <= column < features.text.width:
            problem = f"It has {features.text.width:,} columns, so there is no column {column} for the label."
            report.add(features.title, [Fault("csv-widths", None, problem)])
            continue
        if all(not one.text.faults and one.text.width == firsts[side].text.width for side, one in read_now.items()):
            class_width = 1 if loss == "sparse" else classes
            split.check_sequence(
                features.title, *_example(features.text, target.text if labels else None, column, class_width)
            )
            if class_width and target.text.classes:
                split.count_classes(class_width, target.text.classes)


def _example(
    features: CsvText, labels: CsvText | None, column: int | None, class_width: int | None
) -> tuple[Record[Array], Record[Array]]:
    """The shapes that Java gives one sequence, and its values. Those leave out classes, which have their own rule."""
    inputs, outputs = features.steps(), None
    if column is not None:
        inputs, outputs = np.delete(inputs, column, axis=1), inputs[:, [column]]
    elif labels and not class_width:
        outputs = labels.steps()
    steps = max(features.lines, labels.lines if labels else 0)
    width = class_width or (None if outputs is None else outputs.shape[1])
    shapes = (1, inputs.shape[1], steps), (1, width, steps) if width else None
    blanks = [(shape and blank(shape, inputs.dtype),) for shape in shapes]
    values = Record(False, (inputs,), (None if class_width else outputs,), (None,), (None,))
    return Record(False, blanks[0], blanks[1], (None,), (None,)), values


def _compare(sequence: _Sequence, first: _Sequence, report: Report, two_readers: CsvReading | None) -> None:
    text, known = sequence.text, first.text
    if text.width != known.width:
        problem = f"It has {text.width:,} columns, but {first.title} has {known.width:,}."
        report.add(sequence.title, [Fault("csv-widths", None, problem)])
    if text.lines != known.lines and two_readers and two_readers.align_labels in ("equal", None):
        problem = f"It has {text.lines:,} lines, but {first.title} has {known.lines:,}."
        report.add(sequence.title, [Fault("csv-lengths", None, problem, certain=two_readers.align_labels == "equal")])


def _alignment(features: CsvText, labels: CsvText, reading: CsvReading) -> Faults:
    if labels.lines == 1 < features.lines and reading.align_labels == "start":
        yield Fault("label-at-start", None, f"It has one label for {features.lines:,} steps, aligned at the start.")
    elif 0 < labels.lines != features.lines > 0 and reading.align_labels == "equal":
        yield Fault("sequence-lengths", None, f"It has {labels.lines:,} lines for {features.lines:,} steps.")
