"""Classes: from ids or names to one-hot labels, and back."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._base.wording import listed, option, quoted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.arrays import refuse_masked
from dl4j_dataset._containers.layout import Layout, is_channels_last
from dl4j_dataset._containers.masks import shown_cells
from dl4j_dataset._containers.vocabulary import NO_CLASS, UNSEEN, Vocabulary, class_name, natural_key
from dl4j_dataset.errors import DataError, ShapeError, warn

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

_FEW_CLASSES = 16
MOST_IDS = 1 << 24
_SUM_TOLERANCE = 0.05  # probabilities may have been rounded


class BadClass(DataError):
    """`example` counts from 0, and `what` it has ends the sentence "example N has"."""

    example: int
    what: str

    @classmethod
    def at(cls, example: int, what: str) -> BadClass:
        error = cls(f"example {example} has {what}")
        error.example, error.what = example, what
        return error


def encode_classes(values: Any, classes: int | Iterable[Any] | None = None) -> tuple[Array, list[str]]:
    """Each value's position among the classes, and their names.

    `classes` is their order, or their number for ids from 0. Without it they are the values found, in natural order.
    """
    refuse_masked(values, "the list of classes")
    rows = np.asarray(values, dtype=object if isinstance(values, (list, tuple)) else None)
    if rows.ndim != 1 and rows.shape[1:] != (1,):
        raise ShapeError(
            f"expected one class for each example, found shape {list(rows.shape)}. Labels that are one-hot already "
            "go to DataSet(features, labels)"
        )
    found, codes = _distinct(rows.reshape(-1))
    for code, value in enumerate(found):
        if not isinstance(value, (str, bytes, int, np.integer, np.bool_)) and not _is_whole(value, classes):
            raise BadClass.at(
                int(np.argmax(codes == code)),
                f"the class {value!s}, which is neither an id nor a name. "
                "Fill or drop missing classes; for regression labels use DataSet(features, labels)",
            )
    found_names = [class_name(value) for value in found]
    vocabulary = Vocabulary.learn(found_names, "exact") if classes is None else _given(classes)
    if classes is None and len(codes) > 1:
        warn_of_lone_class(vocabulary.names)
    for code, value in enumerate(found):
        if isinstance(value, (bool, np.bool_)):  # the classes may spell it otherwise, or be ids
            spellings = (found_names[code], str(value), str(int(value)))
            found_names[code] = next((name for name in spellings if name in vocabulary.names), spellings[0])
    positions = vocabulary.positions(found_names).astype(np.intp)
    for code in np.flatnonzero(positions == UNSEEN).tolist():
        raise BadClass.at(
            int(np.argmax(codes == code)),
            f"the class {found_names[code]!r}, which is not among the classes ({listed(vocabulary.names)}). "
            "Add it to them, or drop the example",
        )
    return positions[codes], list(vocabulary.names)


def warn_of_lone_class(found: Sequence[str], place: str = "") -> None:
    if len(found) == 1:
        warn(
            f"{place}{': ' if place else ''}every example has the class {quoted(found[0])}, so the labels are one "
            f"column of ones. If there are other classes, list them all with {option('classes')}"
        )


def one_hot(ids: Array, count: int, dtype: DTypeLike = "float32") -> Array:
    """[examples, count], from ids that are known to be in range."""
    labels = np.zeros((len(ids), count), dtype)
    labels[np.arange(len(ids)), ids] = 1
    return labels


def is_one_named_class(width: int, names: Sequence[str] | None, values: Iterable[int]) -> bool:
    """Whether one column is the one-hot labels of a single class, 0, and not the id 1. `values` are those found."""
    return width == 1 and len(names or ()) == 1 and set(values) == {1}


def classes_of_cells(labels: Array, mask: Array | None, layout: Layout, names: Sequence[str] | None = None) -> Array:
    """[examples, cells]: the class of each label, at each step or pixel. NO_CLASS where masked or all zero."""
    if labels.ndim == 1:
        labels = labels[:, None]
    if labels.ndim == 2 and labels.shape[1] <= _FEW_CLASSES:
        labels = np.asfortranarray(labels)  # NumPy is slow along a short axis, unless that is the outer one
    axis = labels.ndim - 1 if is_channels_last(layout) else 1
    shown = shown_cells(labels, mask, layout, "labels")
    present = shown.take(0, axis) if mask is None and labels.size else np.asarray(shown.any(axis))
    if labels.shape[axis] == 1:  # a binary label, or a class id
        ids = np.where(present, labels.squeeze(axis), 0)
        wide = ids.astype(np.float64)
        if not np.all((wide >= 0) & (wide < 2**31) & (wide == np.floor(wide))):
            raise DataError("the labels are one column, but not of class ids. Regression labels have no classes")
        ids = ids.astype(np.intp)
        if names and is_one_named_class(1, names, np.unique(ids[np.broadcast_to(present, ids.shape)]).tolist()):
            ids = np.zeros_like(ids)
    else:
        present = present & labels.any(axis) & ~np.isnan(labels).any(axis)
        if not present.any():
            ids = np.zeros(present.shape, np.intp)
        else:
            _require_one_class_each(labels, axis, present)
            ids = labels.argmax(axis)
    return np.where(present, ids, NO_CLASS).reshape(len(labels), math.prod(ids.shape[1:]))


def classes_of_examples(labels: Array, mask: Array | None, layout: Layout, names: Sequence[str] | None = None) -> Array:
    """A sequence has the class of its last labelled step."""
    cells = classes_of_cells(labels, mask, layout, names)
    if not cells.size:
        return np.full(len(cells), NO_CLASS)
    last = cells.shape[1] - 1 - (cells != NO_CLASS)[:, ::-1].argmax(axis=1)
    classes: Array = cells[np.arange(len(cells)), last]
    return classes


def class_ids(wanted: Any, names: Sequence[str] | None, labels: Array, layout: Layout) -> list[int]:
    """Strings are label names; ints are positions."""
    width = labels.shape[-1 if is_channels_last(layout) else 1] if labels.ndim > 1 else 1
    items = wanted if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]
    return [_class_id(item, list(names or ()), width) for item in items]


def _class_id(item: Any, names: list[str], width: int) -> int:
    if isinstance(item, str):
        if item not in names:
            raise DataError(f"there is no class named {item!r}; the label names are {names or None}")
        return names.index(item)
    position = operator.index(item)
    if (name := str(position)) in names and names.index(name) != position:
        raise DataError(f"the class named {name!r} has the id {names.index(name)}. Pass names, such as {name!r}")
    if position < 0 or position >= width > 1:
        raise DataError(f"class ids start at 0 and count the labels' columns, so there is no class {position}")
    return position


def _require_one_class_each(labels: Array, axis: int, present: Array) -> None:
    """One-hot labels and probabilities have a class. Argmax would invent one for any others."""
    with np.errstate(over="ignore"):
        totals = np.maximum(labels, 0).sum(axis, np.float64)  # hinge loss has -1 for the other classes
    odd = present & ~(np.abs(totals - 1) < _SUM_TOLERANCE)
    if odd.any():
        raise DataError(
            f"the labels of example {np.unravel_index(odd.argmax(), odd.shape)[0]} are neither one-hot nor "
            "probabilities, so it has no one class. For multi-label data or regression, use NumPy on .labels"
        )


def _distinct(rows: Array) -> tuple[list[Any], Array]:
    if rows.dtype != object:
        found, codes = np.unique(rows, return_inverse=True)
        # As a Python float, float32's 0.1 would be spelled 0.10000000149.
        return list(found) if found.dtype.kind == "f" else found.tolist(), codes
    seen: dict[Any, int] = {}
    try:
        codes = np.fromiter((seen.setdefault(value, len(seen)) for value in rows), np.intp, len(rows))
    except TypeError as error:
        raise DataError(f"expected one id or name for each example ({error})") from None
    return list(seen), codes


def _is_whole(value: Any, classes: object) -> bool:
    """Fractions count only when the classes are listed: otherwise they are regression labels, most likely."""
    is_number = isinstance(value, (float, np.floating)) and math.isfinite(value)
    return is_number and (classes is not None or float(value).is_integer())


def _given(classes: int | Iterable[Any]) -> Vocabulary:
    if isinstance(classes, str):
        raise checks.wrong_type("classes", "a list or a number", classes)
    if not isinstance(classes, Iterable) and checks.integer("classes", classes) > MOST_IDS:
        raise DataError(f"{classes:,} classes are too many for one-hot labels, whose limit is {MOST_IDS:,}")
    names = [class_name(value) for value in (classes if isinstance(classes, Iterable) else range(classes))]
    if len(set(names)) != len(names):
        raise DataError(f"the classes must differ from each other, but they are {names}")
    return Vocabulary(
        tuple(sorted(names, key=natural_key) if isinstance(classes, (set, frozenset)) else names), "exact"
    )
