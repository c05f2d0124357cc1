"""Sequences from a table: a row for each step, or a row of lists for each sequence."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._base.extras import load_arrow
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers import DataSet
from dl4j_dataset._containers.arrays import as_numbers
from dl4j_dataset._sequences.labels import has_names, is_missing, is_scalar
from dl4j_dataset._sequences.options import LabelsPer, PadOptions
from dl4j_dataset._sequences.pad import pad, to_numbers
from dl4j_dataset._sequences.ragged import Ragged, as_items, as_ragged, column_names
from dl4j_dataset.errors import DataError, ShapeError, warn

if TYPE_CHECKING:
    from numpy.typing import DTypeLike
    from typing_extensions import Unpack

Names: TypeAlias = "Hashable | Sequence[Hashable]"


def from_table(
    table: Any,
    *,
    features: Names,
    labels: Names | None = None,
    id: Hashable | None = None,
    time: Hashable | None = None,
    labels_per: Literal["sequence", "step", "last"] | None = None,
    **options: Unpack[PadOptions],
) -> DataSet:
    """What `pad` makes of a pandas, Polars or Arrow table, or of a dict of columns.

    In a long table each row is a step. Rows with the same `id` form a sequence, sorted by `time` if that is given.
    Sequences come in the order in which their ids first appear, and the ids are the metadata, so that
    `data.split(groups=data.metadata)` keeps each on one side. An id's label must not vary, though some rows may leave
    it out; if it does vary, say whether to take it at each "step" or only the "last".

    If the feature columns hold lists, each row is a sequence, and `id` only names it.
    """
    checks.choice("labels_per", labels_per, "sequence", "step", "last", None)
    inputs, outputs = _columns(table, features), {} if labels is None else _columns(table, labels)
    if not inputs:
        raise ValueError("features must name at least one column")
    if isinstance(id, list) or isinstance(time, list):
        raise TypeError("id and time each name one column. To use several, combine them into a new column first")
    ids, times = (None if name is None else _columns(table, [name]).popitem() for name in (id, time))
    lengths = {name: len(column) for name, column in (*inputs.items(), *outputs.items(), *filter(None, (ids, times)))}
    if len(set(lengths.values())) > 1:
        raise ShapeError(f"the columns must be equally long, but their lengths are {lengths}")
    if not max(lengths.values()):
        raise DataError("the table has no rows")
    load_arrow()
    from dl4j_dataset.sequences._long_table import ids_of_rows, sequences_of

    dtype = options.get("dtype", "float32")
    if _holds_lists(*next(iter(inputs.items()))):
        if time is not None or labels_per == "last":
            raise ValueError("the features are lists, which are in order already: leave out time and labels_per='last'")
        targets = _list_labels(outputs, dtype) if outputs else None
        names = None if ids is None else ids_of_rows(*ids)
        return pad(_list_channels(inputs, dtype), targets, labels_per=labels_per, metadata=names, **options)
    if ids is None:
        raise DataError("name the id column that tells the sequences apart. For one long series use sequences.windows")

    has_classes = options.get("num_classes") is not None or options.get("classes") is not None
    rows = _label_rows(outputs, has_classes, dtype) if outputs else None
    steps, targets, names = sequences_of(_matrix(inputs, dtype), rows, list(outputs), ids, times, labels_per)
    per: LabelsPer | None = None if targets is None else "step" if labels_per == "step" else "sequence"
    return pad(steps, targets, labels_per=per, metadata=names, **options)


def _columns(table: Any, wanted: Any) -> dict[str, Any]:
    """The columns, under the names that messages use. A level of a pandas index counts as one."""
    if not isinstance(table, Mapping) and not all(hasattr(type(table), name) for name in ("shape", "columns")):
        raise TypeError(f"expected a pandas, Polars or Arrow table or a dict of columns, not a {type(table).__name__}")
    known = Counter(list(table) if isinstance(table, Mapping) else column_names(table))
    levels = getattr(getattr(table, "index", None), "names", ())
    found = {}
    for name in [wanted] if is_scalar(wanted) else wanted:
        label = f"column {name!r}"
        if known[name] > 1 or label in found:
            raise DataError(f"there is more than one {label}. Rename or drop one")
        if not known[name] and name not in levels:
            listed = ", ".join(map(repr, list(known)[:20])) + ", ..." * (len(known) > 20)
            raise DataError(f"there is no {label}; the table has {listed}")
        found[label] = table[name] if known[name] else table.index.get_level_values(name)
    return found


def _holds_lists(name: str, column: Any) -> bool:
    items = as_items(column, name)
    return isinstance(items, Ragged) or not is_scalar(items[0])


def _values(name: str, column: Any) -> Array:
    if hasattr(column, "isna") and column.dtype.kind not in "fmM" and column.isna().any():  # pandas has several nulls
        column = column.astype(object).where(column.notna(), None)
    items = as_items(column, name)
    values = items if isinstance(items, np.ndarray) else None if isinstance(items, Ragged) else np.array(items, object)
    if values is None or values.ndim != 1:
        raise ShapeError(f"{name} holds lists, but the first feature holds single values. Use one form for all")
    return values


def _matrix(columns: dict[str, Any], dtype: DTypeLike) -> Array:
    channels = []
    for name, column in columns.items():
        values = _values(name, column)
        if has_names(values) or values.dtype.kind in "mM":
            raise DataError(f"{name} holds text or times, but must hold numbers. Encode it, or leave it out")
        if values.dtype == object:
            values = np.where(is_missing(values), np.nan, values)
        channels.append(as_numbers(values, dtype, name))
        if (missing := is_missing(channels[-1])).any():
            warn(
                f"{name} has no value in {missing.sum():,} of its rows, first in row {missing.argmax()}. They become "
                "NaN, which ruins training: fill them in, or drop the rows"
            )
    return np.stack(channels, axis=1)


def _label_rows(columns: dict[str, Any], has_classes: bool, dtype: DTypeLike) -> Array:
    """[rows] of classes, or [rows, outputs] of numbers, with NaN for those that are missing."""
    values = {name: _values(name, column) for name, column in columns.items()}
    if has_classes or any(map(has_names, values.values())):
        if len(values) > 1:
            raise DataError(f"classes must be in one column, but the labels are {' and '.join(values)}")
        return next(iter(values.values()))
    filled = {name: np.where(is_missing(v), np.nan, v) if v.dtype == object else v for name, v in values.items()}
    return np.stack([as_numbers(column, dtype, name) for name, column in filled.items()], axis=1)


def _list_channels(columns: dict[str, Any], dtype: DTypeLike) -> Ragged:
    (first_name, first), *others = ((name, to_numbers(as_ragged(c, name), dtype, name)) for name, c in columns.items())
    for name, other in others:
        if (odd := other.lengths != first.lengths).any():
            row = odd.argmax()
            raise ShapeError(
                f"in row {row}, {name} has {other.lengths[row]} steps but {first_name} has {first.lengths[row]}. "
                "The channels of a sequence must be equally long"
            )
    return Ragged(np.hstack([first.values, *(other.values for _, other in others)]), first.lengths) if others else first


def _list_labels(columns: dict[str, Any], dtype: DTypeLike) -> Any:
    name, first = next(iter(columns.items()))
    if len(columns) == 1:
        return first if _holds_lists(name, first) else _values(name, first)
    if _holds_lists(name, first):
        return _list_channels(columns, dtype)
    return Ragged(_label_rows(columns, False, dtype), np.ones(len(first), np.intp))
