"""What users give as labels: one for each sequence or for each step, classes or numbers."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.classes import BadClass, encode_classes
from dl4j_dataset._containers.vocabulary import NO_CLASS, class_name
from dl4j_dataset._sequences.options import Classes, LabelsPer
from dl4j_dataset._sequences.ragged import Ragged, as_items, as_ragged
from dl4j_dataset.errors import DataError, ShapeError, warn

STATE_LABELS_PER = "Pass labels_per='sequence' or labels_per='step'"
IGNORED = -100  # the label of a step that is to stay out of the loss, in PyTorch and Hugging Face


def read_labels(given: Any, steps: Array, classes: Classes, per: LabelsPer | None) -> tuple[Ragged, list[str] | None]:
    """The labels as sequences, and the class names if their values are class positions.

    `steps` is the length of each example's features.
    """
    count = classes
    if not isinstance(classes, (int, np.integer, str)) and classes is not None:
        classes = list(classes)  # they may be read twice
        count = len(classes)
    labels = label_steps(given, steps, count if isinstance(count, int) else 0, per)
    if classes is not None or has_names(labels.values):
        return _class_positions(labels, classes, per)
    values = labels.values
    if values.dtype.kind == "i" and values.min() == IGNORED and not ((values < 0) & (values != IGNORED)).any():
        warn(
            f"the labels stay numbers, {IGNORED} too. If it marks steps without a class, pass num_classes to mask them"
        )
    return labels, None


def label_steps(given: Any, steps: Array, classes: int, per: LabelsPer | None) -> Ragged:
    """The labels as sequences, in which one label is one step. `classes` is their number, or 0 if none are given."""
    items = as_items(given, "labels")
    if len(items) != len(steps):
        raise ShapeError(f"labels has {len(items):,} entries for {len(steps):,} sequences. Give one for each")
    ones = np.ones(len(steps), np.intp)
    if not isinstance(items, Ragged) and is_scalar(items[0]):
        if per == "step" and (steps != 1).any():
            raise ShapeError(
                "labels_per is 'step', but labels[0] is a single value. Give each example a list of labels"
            )
        return Ragged(_scalars(items), ones)
    labels = as_ragged(items, "labels")
    if classes or has_names(labels.values):
        if labels.values.shape[1:] not in ((), (1,)) or (per != "step" and _looks_one_hot(labels, steps, classes)):
            raise ShapeError(
                "classes are given by one id or name each, but these labels seem to be rows of several values. If they "
                "are one-hot already, leave out num_classes and classes; if they are steps, pass labels_per='step'"
            )
    elif labels.values.ndim == 1:
        per = per or rows_are_per(labels.lengths, steps, is_matrix=isinstance(items, np.ndarray))
        if per == "sequence":
            _require_all(labels.lengths, labels.lengths[0])
            return Ragged(labels.values.reshape(len(steps), -1), ones)
    if per == "sequence":
        _require_all(labels.lengths, 1)
    return labels


def one_row_each(labels: Ragged) -> Array:
    """For labels of rank 2."""
    if labels.lengths.max() > 1:
        index = labels.lengths.argmax()
        raise ShapeError(
            f"labels_2d needs one label for each sequence, but labels[{index}] has {labels.lengths[index]}"
        )
    return labels.values


def is_missing(values: Array) -> Array:
    if values.dtype == object:
        if set(map(type, values)) == {str}:  # the usual case, and much quicker to see
            return np.zeros(len(values), bool)
        null = getattr(sys.modules.get("pandas"), "NA", None)
        return np.array(
            [v is None or v is null or (isinstance(v, (float, np.floating)) and v != v) for v in values], bool
        )
    missing: Array = values != values
    return missing


def is_scalar(item: Any) -> bool:
    return isinstance(item, (str, bytes)) or not hasattr(item, "__len__") or getattr(item, "ndim", 1) == 0


def _scalars(items: Any) -> Array:
    if isinstance(items, np.ndarray):
        return items
    types = set(map(type, items))
    if all(issubclass(kind, (int, float, np.number, np.bool_)) for kind in types):
        return np.array(items)
    for index, item in enumerate(() if types == {str} else items):
        if not is_scalar(item):
            raise ShapeError(f"labels[0] is a single value but labels[{index}] is not. Give all labels the same form")
    return np.array([item.item() if hasattr(item, "item") else item for item in items], object)


def has_names(values: Array) -> bool:
    return values.dtype.kind in "UST" or (
        values.dtype == object and any(isinstance(v, (str, bytes)) for v in values.flat)
    )


def rows_are_per(lengths: Array, steps: Array, *, is_matrix: bool = False) -> LabelsPer:
    """A flat row of numbers is either the outputs of one label or the steps of one output."""
    if (lengths != lengths[0]).any():
        return "step"
    if (lengths != steps).any() or steps[0] == 1:
        return "sequence"
    if is_matrix:
        raise ShapeError(
            f"labels has {steps[0]} columns and every sequence has {steps[0]} steps, so a row may be one label of "
            f"{steps[0]} outputs or a label for each step. {STATE_LABELS_PER}"
        )
    return "step"


def _class_positions(labels: Ragged, classes: Classes, per: LabelsPer | None) -> tuple[Ragged, list[str]]:
    values, lengths = labels.values.reshape(-1), labels.lengths
    if per != "step" and (lengths == 1).all():
        ids, names = encode_classes(values, classes)
        return Ragged(ids, lengths), names
    present = ~is_missing(values)
    is_a_class = isinstance(classes, list) and str(IGNORED) in map(class_name, classes)
    if values.dtype.kind in "ifO" and not is_a_class:
        present[present] = values[present] != IGNORED
    ids = np.full(len(values), NO_CLASS)
    try:
        ids[present], names = encode_classes(values[present], classes)
    except BadClass as bad:
        sequence = np.searchsorted(np.cumsum(lengths), np.flatnonzero(present)[bad.example], "right")
        raise DataError(f"labels[{sequence}] has {bad.what}") from None
    return Ragged(ids, lengths), names


def _looks_one_hot(labels: Ragged, steps: Array, count: int) -> bool:
    if count == 1 or (labels.lengths != count).any() or (labels.lengths == steps).all():
        return False
    rows = labels.values.reshape(len(steps), -1)
    return rows.dtype.kind in "biuf" and bool(np.isin(rows, (0, 1)).all() and (rows.sum(axis=1) == 1).all())


def _require_all(lengths: Array, expected: int) -> None:
    if (odd := lengths != expected).any():
        raise ShapeError(
            f"labels_per is 'sequence', but labels[{odd.argmax()}] has {lengths[odd.argmax()]} entries and not "
            f"{expected}. For a label at each step pass labels_per='step'"
        )
