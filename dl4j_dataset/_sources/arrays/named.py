"""Examples from named arrays, as in npz and HDF5, which are read a piece at a time."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from dl4j_dataset._base.numbers import NumberStyle, marks_that_fit
from dl4j_dataset._base.wording import counted, listed, option
from dl4j_dataset._codec.java.datavec import Origin
from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.types import Array, type_of
from dl4j_dataset._containers import DataSet, MultiDataSet
from dl4j_dataset._containers.arrays import checked_cast
from dl4j_dataset._containers.classes import encode_classes, one_hot, warn_of_lone_class
from dl4j_dataset._containers.masks import hiding, shown_cells
from dl4j_dataset._containers.records import from_user
from dl4j_dataset._containers.selection import select
from dl4j_dataset._containers.vocabulary import MOST_CLASSES, NO_CLASS, UNSEEN, Vocabulary, class_name
from dl4j_dataset._sources.arrays.names import LISTS, PACKED_METADATA, choose
from dl4j_dataset._sources.options import CLASS_OPTIONS, Reading
from dl4j_dataset._sources.source import Found, Source
from dl4j_dataset._store.examples import Ready, spans
from dl4j_dataset._store.spool import Spool
from dl4j_dataset.errors import DataError, FormatError, OptionError, ShapeError, warn

if TYPE_CHECKING:
    from dl4j_dataset._sources.arrow.frames import StoredArray
    from dl4j_dataset._sources.table import Table

ARRAY_OPTIONS = CLASS_OPTIONS | {
    "features",
    "features_mask",
    "labels_mask",
    "missing",
    "fill_value",
    "trace",
    "na",
    "as_datavec",
}
_APART = "the labels"


def read(opened: Source, arrays: Mapping[str, StoredArray], mark: Mapping[str, Any] | None = None) -> Found | Table:
    if opened.as_table and getattr(opened.options, "auto", False) and has_axes(arrays):
        found: Any = read(opened._replace(as_table=False), arrays, mark)
        note = f"{option('auto', True)} chose nothing, because arrays of three or more axes stay as they are"
        return Found(found.examples, [note, *found.notes])
    if not opened.as_table and opened.labels:
        options = replace(opened.options, labels_from=None)
        features = choose(opened.path, arrays.keys(), options).features
        count = _count(opened.path, {name: arrays[name] for name in filter(None, features)})
        options = replace(options, features=list(filter(None, features)), label=_APART)
        arrays = {**{name: one for name, one in arrays.items() if name != "label_names"}, _APART: opened.labels(count)}
        return examples_of(opened.path, arrays, options, opened.spool, None)
    if not opened.as_table:
        return examples_of(opened.path, arrays, opened.options, opened.spool, mark)
    return as_table(opened, {name: one for name, one in arrays.items() if name not in ("label_names", PACKED_METADATA)})


def has_axes(arrays: Mapping[str, StoredArray]) -> bool:
    """Whether they hold sequences or images, and so are no table."""
    return any(len(array.shape) > 2 for array in arrays.values())


def as_table(opened: Source, arrays: Mapping[str, Any]) -> Table:
    """Arrays with the usual names keep their roles. For a recipe any others are plain columns."""
    from dl4j_dataset._sources.arrow.frames import ArraysTable

    table = ArraysTable(opened.path, arrays, opened.options, opened.earlier)
    try:
        names = choose(opened.path, arrays, opened.options)
    except DataError:
        if opened.as_table:
            return table
        raise
    implied: dict[str, Any] = {} if opened.as_table else {"features": names.features}
    labels = list(filter(None, names.labels))
    if labels and not opened.options.label:
        implied["label"] = labels
    if any(arrays[name].shape[1:] not in ((), (1,)) for name in labels):
        implied["regression"] = True  # so a one-hot matrix stays as it is
    table.hints.implied = implied
    return table


def examples_of(
    source: str,
    arrays: Mapping[str, StoredArray],
    options: Reading,
    spool: Spool,
    mark: Mapping[str, Any] | None,
    cuts: Sequence[slice] = (),
) -> Found:
    """With a `mark`, the arrays are a DataSet's own, and stay exactly as they are unless the options say otherwise."""
    options.refuse_all_but(ARRAY_OPTIONS, f"the arrays of {source}")
    names = choose(source, arrays.keys(), options)
    used = list(dict.fromkeys(name for _, name in names.named()))
    count = _count(source, {name: arrays[name] for name in used})
    keeps_types = options.dtype == "keep" or (mark is not None and options.dtype is None)
    keeps_gaps = options.missing == "keep" or (mark is not None and options.missing is None)
    cast = Caster(source, None if keeps_types else options.number_type)

    label_names = None if names.multi else _list(arrays, "label_names", None)
    label_names = label_names and list(map(class_name, label_names))
    classes = {
        name: _class_positions(f"{source}, {name}", arrays[name][:].reshape(-1), label_names, options)
        for name in filter(None, names.labels)
        if _holds_classes(arrays[name], options, is_own=mark is not None)
    }
    label_names = None if names.multi else next((found for _, found in classes.values()), label_names)
    if options.classes and not classes:
        label_names = _names_of_columns(source, names, arrays, label_names, options.classes)
    for name in used:
        if name not in classes and type_of(arrays[name].dtype) is None:
            raise DataError(f"{source}: the array {name!r} holds {arrays[name].dtype}, not numbers. Choose another")
    if PACKED_METADATA in arrays and "metadata" not in arrays:
        arrays = {**arrays, "metadata": _unpacked(source, arrays[PACKED_METADATA])}
    has_metadata = "metadata" in arrays and "metadata" not in used and arrays["metadata"].shape == (count,)
    marked = tuple(  # a dense layer takes no mask, but a normalizer must know the placeholders
        index
        for index, (name, mask) in enumerate(zip(names.features, names.features_masks, strict=True))
        if options.missing == "mask" and mask is None and len(arrays[str(name)].shape) != 3
    )
    origin = Origin(source) if options.trace else None

    def part(name: str, span: slice) -> Array:
        if name in classes:
            ids, found = classes[name]
            values = one_hot(ids[span], len(found), "float32" if keeps_types else options.number_type)
            if (absent := ids[span] == NO_CLASS).any():
                if keeps_gaps or values.dtype.kind != "f":
                    raise DataError(f"{source}, {name}[{span.start + absent.argmax()}]: the class is missing")
                values[absent] = np.nan
            return values
        values = arrays[name][span]
        is_mask = name not in (*names.features, *names.labels)
        values = cast(values if is_mask else _with_gaps(values, options), name, span.start)
        return values[:, None] if values.ndim == 1 and mark is None else values

    width = sum(math.prod(arrays[name].shape[1:]) for name in used) + sum(len(found) for _, found in classes.values())

    def pieces() -> Iterator[DataSet | MultiDataSet]:
        for span in cuts or spans(count, 8 * width):
            record = names.map({name: part(name, span) for name in used}.__getitem__)
            if mark and mark.get("labels_are_features") and not options.label and not options.features:
                record.labels = record.features
            metadata = _list(arrays, "metadata", span) if has_metadata else None
            if origin:
                metadata = list(map(origin.rows, range(span.start, span.stop)))
            try:
                record = from_user(replace(record, label_names=label_names, metadata=metadata))
            except ShapeError as error:
                raise ShapeError(f"{source}: {error}") from None
            record = record if keeps_gaps else _apply_missing_policy(record, source, span.start, options, marked)
            yield (MultiDataSet if names.multi else DataSet)._of(record)

    notes = [f"the classes of {name} are {listed(found)}" for name, (_, found) in classes.items() if names.multi]
    if unused := [name for name in arrays if name not in used and name not in LISTS]:
        notes.append(f"left out the arrays {listed(unused)}")
    examples = Ready(count, pieces, options.layout, marked_inputs=marked)
    if options.missing not in ("drop", "mask"):
        return Found(examples, notes)
    kept = spool.keep(pieces())
    left = sum(map(len, kept()))
    if left < count:
        why = "missing values" if options.missing == "drop" else "a missing value at every step"
        notes.append(f"dropped {counted(count - left, 'example')} with {why}")
    return Found(replace(examples, length=left, stream=kept), notes)


def _with_gaps(values: Array, options: Reading) -> Array:
    """NaN for the numbers that the user counts as missing."""
    codes = [NumberStyle(sure=True).number(word) for word in options.missing_words if "." in marks_that_fit(word)]
    if values.dtype.kind not in "fiu" or not codes:
        return values
    is_code = np.isin(values, np.array(codes, values.dtype if values.dtype.kind == "f" else None))
    return np.where(is_code, np.nan, values) if is_code.any() else values


def _unpacked(source: str, packed: StoredArray) -> Array:
    try:
        return np.array(packed[:].tobytes().decode(errors="surrogatepass").split("\0"), object)
    except UnicodeError:
        raise FormatError(f"the array {PACKED_METADATA} is damaged", place=source) from None


def _count(source: str, arrays: Mapping[str, StoredArray]) -> int:
    first, *_ = arrays
    for name, array in arrays.items():
        if not array.shape:
            raise ShapeError(f"{source}: the array {name!r} is a scalar, with no axis of examples")
        if array.shape[0] != arrays[first].shape[0]:
            raise ShapeError(
                f"{source}: {name!r} has {array.shape[0]:,} examples but {first!r} has {arrays[first].shape[0]:,}. "
                "Axis 0 must count the examples"
            )
    if not math.prod(arrays[first].shape):
        raise FormatError(f"{source}: the array {first!r} is empty: its shape is {list(arrays[first].shape)}")
    return arrays[first].shape[0]


def _holds_classes(array: StoredArray, options: Reading, *, is_own: bool) -> bool:
    """DL4J cannot train on labels of rank 1, so those must be classes. A column may be meant as it is."""
    if options.regression or array.shape[1:] not in ((), (1,)):
        return False
    return bool(options.classes) or array.dtype.kind in "USO" or (len(array.shape) == 1 and not is_own)


def _names_of_columns(
    source: str,
    names: Record[str],
    arrays: Mapping[str, StoredArray],
    stored: Sequence[str] | None,
    given: Sequence[str],
) -> list[str]:
    """For labels that are one-hot already, classes can only name the columns."""
    if names.multi or names.labels[0] is None:
        raise OptionError(f"classes are given, but {source} has no array of classes. Name it with {option('label')}")
    shape = arrays[names.labels[0]].shape
    if stored and list(stored) != list(given):
        raise DataError(f"{source}: its labels are one-hot in the order {listed(stored)}, and not {listed(given)}")
    if len(given) not in shape[1:]:
        raise ShapeError(f"{source}: labels of shape {list(shape)} are not one-hot for {len(given)} classes")
    return list(given)


def _list(arrays: Mapping[str, StoredArray], name: str, span: slice | None) -> list[Any] | None:
    if name not in arrays or len(arrays[name].shape) != 1:
        return None
    values = arrays[name][span or slice(None)].tolist()
    return [class_name(value) if isinstance(value, bytes) else value for value in values]


def _class_positions(
    place: str, values: Array, stored_names: Sequence[str] | None, options: Reading
) -> tuple[Array, list[str]]:
    """Each value's position among the classes, or NO_CLASS for NaN, and their names."""
    values = _with_gaps(values, options)
    present = values == values
    if values.dtype.kind == "f" and not options.classes:
        odd = present & ((values != np.floor(values)) | np.isinf(values))
        if odd.any():
            raise DataError(
                f"{place}: example {odd.argmax()} has {values[odd.argmax()]}, which is no whole number and hardly "
                f"names a class. For numbers to predict pass {option('regression', True)}"
            )
    if values.dtype.kind in "USO":
        return _named_classes(place, values, options.classes or stored_names, options.missing_words)
    positions = np.full(len(values), NO_CLASS, np.int32)
    if options.as_datavec and not (options.classes or stored_names) and present.any():  # an id is its column's index
        options = replace(options, classes=max(int(values[present].max()), 0) + 1)
    filled = np.where(present, values, values[present.argmax()]) if values.dtype.kind == "f" else values
    try:
        if stored_names and values.dtype.kind != "b":  # ids, which count through the file's own names
            filled = np.array(stored_names, object)[encode_classes(filled, len(stored_names))[0]]
        ids, names = encode_classes(filled, options.classes or stored_names or None)
    except DataError as error:
        raise DataError(f"{place}: {error}") from None
    if len(names) > max(MOST_CLASSES, len(options.classes)):
        raise DataError(
            f"{place}: {len(names):,} classes are too many. For numbers to predict pass {option('regression', True)}"
        )
    positions[present] = ids[present]
    return positions, names


def _named_classes(
    place: str, values: Array, given: Sequence[str] | None, na: Collection[str]
) -> tuple[Array, list[str]]:
    """Text is read as in a table, so that 1 and 1.0 are one class."""
    found: dict[str, int] = {}
    codes = np.fromiter((found.setdefault(class_name(value), len(found)) for value in values.tolist()), np.intp)
    spellings = list(found)
    present = [text for text in spellings if text.strip() not in na]
    vocabulary = Vocabulary.given(given) if given else Vocabulary.learn(present)
    if not vocabulary.names:
        raise DataError("every class is missing. Choose another array", place=place)
    warn_of_lone_class([] if given else vocabulary.names, place)
    if len(vocabulary) > max(MOST_CLASSES, len(given or ())):
        raise DataError(f"{len(vocabulary):,} classes are too many. Choose another array", place=place)
    for doubt in [] if given else vocabulary.doubts():
        warn(f"{place}: {doubt}")
    positions = np.where([text.strip() in na for text in spellings], NO_CLASS, vocabulary.positions(spellings))[codes]
    for example in np.flatnonzero(positions == UNSEEN)[:1]:
        raise DataError(
            f"example {example} has the class {spellings[codes[example]]!r}, which is not among the classes "
            f"({listed(vocabulary.names)}). Add it to them, or drop the example",
            place=place,
        )
    return positions, list(vocabulary.names)


def _apply_missing_policy(
    record: Record[Array], source: str, first_example: int, options: Reading, marked: Sequence[int]
) -> Record[Array]:
    """A NaN that a mask hides already becomes 0 under every policy but "keep", since DL4J would trip over it."""
    groups = [list(parts) for parts in record.groups]
    count = len(groups[0][0])  # type: ignore[arg-type]
    faulty, empty = np.zeros(count, bool), np.zeros(count, bool)
    for index in marked:
        groups[2][index] = np.asarray(record.features[index] == record.features[index])
    for side, name in enumerate(("features", "labels")):
        for index, (values, mask) in enumerate(zip(groups[side], record.groups[side + 2], strict=True)):
            if values is None or values.dtype.kind != "f" or not values.size or not np.isnan(values.max()):
                continue
            nans = np.isnan(values)
            gaps = nans & shown_cells(values, mask, options.layout, name)
            groups[side][index] = values = np.where(nans, values.dtype.type(0), values)
            if not gaps.any():
                continue
            if options.missing in (None, "error") or (options.missing == "fill" and side):
                first, *rest = map(int, np.unravel_index(gaps.argmax(), gaps.shape))
                place = f"{source}, {name}{[first_example + first, *rest]}"
                raise DataError(
                    f"the value is missing. {gap_advice(is_label=bool(side))}", place=place, option="missing"
                )
            if options.missing == "fill":
                values[gaps] = options.fill_value or 0
            elif options.missing == "drop" or (not side and values.ndim != 3):
                faulty |= gaps.reshape(count, -1).any(axis=1)
            else:
                shown = hiding(gaps, mask, options.layout, name, per_output=bool(side))
                groups[side + 2][index] = shown.astype(values.dtype)
                if not side:
                    empty |= gaps.reshape(count, -1).any(axis=1) & ~shown.reshape(count, -1).any(axis=1)
    if options.missing == "mask" and faulty.any():
        if all(labels is None for labels in record.labels):
            raise OptionError(f"{option('missing', 'mask')} keeps examples out of the loss, so it needs labels")
        for index, (values, mask) in enumerate(zip(groups[1], groups[3], strict=True)):
            gaps = np.broadcast_to(faulty.reshape(-1, *(1,) * (values.ndim - 1)), values.shape)  # type: ignore[union-attr]
            groups[3][index] = hiding(gaps, mask, options.layout, "labels", per_output=False).astype(values.dtype)  # type: ignore[union-attr]
    features, labels, features_masks, labels_masks = map(tuple, groups)
    record = replace(record, features=features, labels=labels, features_masks=features_masks, labels_masks=labels_masks)
    lost = faulty if options.missing == "drop" else empty
    return select(record, np.flatnonzero(~lost), count) if lost.any() else record


def gap_advice(*, is_label: bool) -> str:
    drop, mask = option("missing", "drop"), option("missing", "mask")
    return (
        f"A label cannot be filled in: pass {drop} or {mask}"
        if is_label
        else f"Pass {drop}, {option('missing', 'fill')} or {mask}"
    )


class Caster:
    """Casts the pieces of a source's arrays, and warns once for each array."""

    def __init__(self, source: str, dtype: np.dtype[Any] | None) -> None:
        self._source = source
        self._dtype = dtype
        self._warned: set[str] = set()

    def __call__(self, values: Array, name: str, first_example: int) -> Array:
        if self._dtype is None or values.dtype == self._dtype:
            return values
        result, changed = checked_cast(values, self._dtype)
        if changed is None:
            return result
        # Cutting off a fraction is what was asked for, but a value out of range would become any other.
        with np.errstate(invalid="ignore"):
            wrapped = changed & ~(np.abs(result - values.astype(np.float64)) < 1) & (result.dtype.kind != "f")
        index = np.unravel_index((wrapped if wrapped.any() else changed).argmax(), changed.shape)
        place = f"{self._source}, {name}{[first_example + int(index[0]), *map(int, index[1:])]}"
        fix = f"pass a wider {option('dtype')}, or {option('dtype', 'keep')}"
        if wrapped.any():
            raise DataError(f"{values[index].item()} does not fit {self._dtype}: {fix}", place=place, option="dtype")
        if name not in self._warned:
            self._warned.add(name)
            warn(f"{place}: {values[index].item()} becomes {result[index].item()} in {self._dtype}. To keep it, {fix}")
        return result
