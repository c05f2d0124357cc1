"""Sequences from a table: a row for each step, or a row of lists for each sequence."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, cast

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._base.extras import load_arrow
from dl4j_dataset._containers import DataSet
from dl4j_dataset._containers.arrays import number_type
from dl4j_dataset._sequences.labels import is_scalar, rows_are_per
from dl4j_dataset._sequences.options import Classes, PadOptions, classes_from
from dl4j_dataset._sequences.placing import Padder
from dl4j_dataset._sequences.ragged import as_ragged, column_names
from dl4j_dataset.errors import DataError, OptionError, ShapeError

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from dl4j_dataset._sources.column import Column
    from dl4j_dataset.encoders import Encoder

Names: TypeAlias = "Hashable | Sequence[Hashable]"


def from_table(
    table: Any,
    *,
    features: Names,
    labels: Names | None = None,
    id: Hashable | None = None,
    time: Hashable | None = None,
    labels_per: Literal["sequence", "step", "last"] | None = None,
    missing: Literal["error", "drop", "fill", "mask", "keep"] | None = None,
    **options: Unpack[PadOptions],
) -> DataSet:
    """What `pad` makes of a pandas, Polars or Arrow table, or of a dict of columns.

    In a long table each row is a step. Rows with the same `id` form a sequence, sorted by `time` if that is given.
    Sequences come in the order in which their ids first appear, and the ids are the metadata, so that
    `data.split(groups=data.metadata)` keeps each on one side. An id's label must not vary, though some rows may leave
    it out; if it does vary, say whether to take it at each "step" or only the "last".

    If the feature columns hold lists, each row is a sequence, and `id` only names it.

    The table is read as `convert` reads it, so the ids 1 and 1.0 are one, and `missing` means the same. By default a
    missing value is an error, but a step without a class is masked. Only "drop" helps with a missing id or time.
    As in `pad`, numbers are classes only if `num_classes` or `classes` says so, and every array with steps has a mask.
    """
    checks.choice("labels_per", labels_per, "sequence", "step", "last", None)
    checks.choice("missing", missing, "error", "drop", "fill", "mask", "keep", None)
    if isinstance(id, list) or isinstance(time, list):
        raise TypeError("id and time each name one column. To use several, combine them into a new column first")
    if unknown := options.keys() - PadOptions.__optional_keys__:
        raise TypeError(f"from_table() got an unexpected keyword argument {min(unknown)!r}")
    padding: dict[str, Any] = dict(options)
    classes = classes_from(padding.pop("num_classes", None), padding.pop("classes", None))
    labels_2d, dtype = padding.pop("labels_2d", False), number_type(padding.pop("dtype", "float32"))
    padder = Padder(**padding)
    inputs, outputs = _columns(table, features), _columns(table, () if labels is None else labels)
    if not inputs:
        raise OptionError("features must name at least one column")
    if classes is not None and not outputs:
        raise DataError("classes are given, but no labels")
    columns = inputs | outputs | _columns(table, {name for name in (id, time) if name is not None})
    lengths = {name: len(column) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        raise ShapeError(f"the columns must be equally long, but their lengths are {lengths}")

    load_arrow()
    from dl4j_dataset._prepare import verbs
    from dl4j_dataset._prepare.recipe import Recipe
    from dl4j_dataset._sources.arrow.frames import table_of
    from dl4j_dataset._sources.text_options import TextOptions
    from dl4j_dataset.encoders import Number

    source = table_of(columns, TextOptions())
    source.name = "the table"
    source.id_column = None if id is None else source.find(str(id))
    first, targets = source.find(next(iter(inputs))), list(map(source.find, outputs))
    if not max(lengths.values()):
        raise DataError("the table has no rows")
    if first.depth and (time is not None or labels_per == "last"):
        raise OptionError("the features are lists, which are in order already: leave out time and labels_per='last'")
    if not first.depth and id is None:
        raise DataError("name the id column that tells the sequences apart. For one long series use sequences.windows")
    for column in (*map(source.find, inputs), *targets):
        if column.kind in ("text", "time") and column.name in inputs:
            raise DataError(f"{column} holds text or times, but must hold numbers. Encode it, or leave it out")
        if column.depth and not first.depth:
            raise ShapeError(f"{column} holds lists, but the first feature holds single values. Use one form for all")
    encoders = _label_encoders(targets, classes)
    has_classes = any(encoder._class_names is not None for encoder in encoders.values())
    if labels_per is None and targets and targets[0].depth:
        labels_per = "sequence" if labels_2d else "step"
        if len(targets) == targets[0].depth == 1 and not (has_classes or labels_2d):
            labels_per = rows_are_per(*(as_ragged(columns[one.name], str(one)).lengths for one in (targets[0], first)))
    if labels_per is None and targets:
        labels_per = "sequence"
    policy = None if missing == "fill" else missing
    recipe = Recipe(
        dict.fromkeys(inputs, Number(fill=0 if missing == "fill" else None)),
        encoders or None,
        id=None if id is None else str(id),
        time=None if time is None else str(time),
        lists="steps" if first.depth else None,
        labels_per=labels_per,
        labels_2d=labels_2d,
        align_labels="start" if padder.align_labels == "start" else "end",
        missing=policy,
        missing_labels="mask" if has_classes and labels_per == "step" and missing not in ("error", "drop") else None,
        layout=padder.layout,
        dtype=dtype,
    )
    return cast(DataSet, verbs.transform_padded(recipe, source, padder))


def _columns(table: Any, wanted: Any) -> dict[str, Any]:
    """The columns with these names, which need not be text. A level of a pandas index counts as one."""
    if not isinstance(table, Mapping) and not all(hasattr(type(table), name) for name in ("shape", "columns")):
        raise TypeError(f"expected a pandas, Polars or Arrow table or a dict of columns, not a {type(table).__name__}")
    known = Counter(list(table) if isinstance(table, Mapping) else column_names(table))
    levels = getattr(getattr(table, "index", None), "names", ())
    found = {}
    for name in [wanted] if is_scalar(wanted) else wanted:
        if known[name] > 1 or str(name) in found:
            raise DataError(f"there is more than one column {name!r}. Rename or drop one")
        if not known[name] and name not in levels:
            listed = ", ".join(map(repr, list(known)[:20])) + ", ..." * (len(known) > 20)
            raise DataError(f"there is no column {name!r}; the table has {listed}")
        found[str(name)] = _with_lists(table[name] if known[name] else table.index.get_level_values(name))
    return found


def _with_lists(column: Any) -> Any:
    """Arrow takes lists of lists, but no matrix or tensor as a cell."""
    is_of_objects = isinstance(column, (list, tuple)) or getattr(column, "dtype", None) == np.dtype(object)
    first = next(iter(column), None) if is_of_objects else None
    if is_scalar(first) or isinstance(first, (list, tuple)) or (isinstance(first, np.ndarray) and first.ndim == 1):
        return column
    return [None if cell is None else list(cell) if np.ndim(cell) == 1 else list(np.asarray(cell)) for cell in column]


def _label_encoders(columns: Iterable[Column], classes: Classes) -> dict[str, Encoder]:
    """Names are classes. Numbers stay as they are, unless classes are given."""
    from dl4j_dataset import encoders
    from dl4j_dataset._prepare.in_memory import classes_encoder

    names = [column.name for column in columns]
    if classes is None and not any(column.kind == "text" for column in columns):
        return dict.fromkeys(names, encoders.Number())
    if len(names) > 1:
        raise DataError(f"classes must be in one column, but the labels are {' and '.join(map(repr, names))}")
    return {names[0]: encoders.Classes() if classes is None else classes_encoder(classes)}
