"""Named arrays, as in npz and HDF5, as a table with a column for each."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.types import Array, DType, type_of
from dl4j_dataset._containers.vocabulary import class_name
from dl4j_dataset._sources.arrays.names import PACKED_METADATA, choose
from dl4j_dataset._sources.arrow.frames import as_lists
from dl4j_dataset._sources.arrow.sparse import SparseMatrix
from dl4j_dataset._sources.arrow.typed import Stored, TypedTable
from dl4j_dataset._sources.column import Column, StoredArray
from dl4j_dataset._sources.options import Reading
from dl4j_dataset._sources.source import Source
from dl4j_dataset._sources.table import Storage, Table, batch_of, rows_per_batch
from dl4j_dataset.errors import DataError, FormatError, ShapeError

# With one of these options, the arrays are the plain columns of a table.
_OF_COLUMNS = {"id", "time", "window", "lists", "one_hot", "drop", "text"}


class ArraysTable(TypedTable):
    """Arrays with one number of rows. A further axis is a level of lists, and `storage` gives each array whole."""

    def __init__(self, source: Source, arrays: Mapping[str, StoredArray | SparseMatrix], rows: int) -> None:
        usable = {name: array for name, array in arrays.items() if _is_column(array, rows)}
        if not usable:
            raise DataError("it holds no array of numbers, text or times", place=source.path)
        self._arrays = list(usable.values())
        schema = pa.schema({name: _cell_type(array) for name, array in usable.items()})
        super().__init__(source.path, source.options, source.earlier, schema, rows)
        self.notes = [
            f"left out the array {name!r}, which has no value for each row" for name in arrays if name not in usable
        ]

    def storage(self, column: Column) -> Storage:
        array = self._arrays[column.position]
        return super().storage(column)._replace(array=None if isinstance(array, SparseMatrix) else array)

    def name_classes(self, column: str, names: list[str]) -> None:
        """From now on, the ids in this column count through these names."""
        self._class_names[column] = tuple(names)

    def _names_of_ids(self, column: Column) -> tuple[str, ...]:
        is_id = self._arrays[column.position].dtype.kind in "iuf" and not column.depth
        return self._class_names.get(column.name, ()) if is_id else ()

    def declared(self, column: Column) -> tuple[str, ...] | None:
        return self._class_names.get(column.name)

    def _stored(self, positions: list[int]) -> Stored:
        arrays = [self._arrays[position] for position in positions]
        counts = (one.stored if isinstance(one, SparseMatrix) else math.prod(one.shape) for one in arrays)
        step = rows_per_batch(self.size, 8 * sum(counts))
        for start in range(0, self.size, step):
            stop = min(start + step, self.size)
            yield batch_of([_cells(array, slice(start, stop)) for array in arrays], stop - start), stop


def _is_column(array: StoredArray | SparseMatrix, rows: int) -> bool:
    has_rows = array.shape[:1] == (rows,)
    return has_rows and (bool(type_of(array.dtype)) or array.dtype.kind in "USOM")


def _cell_type(array: StoredArray | SparseMatrix) -> pa.DataType:
    """It reads no dense array, since one that nobody asks for may be pickled or damaged."""
    if isinstance(array, SparseMatrix):
        return array[:1].type
    found = pa.string() if array.dtype.kind in "USO" else pa.from_numpy_dtype(_native(array.dtype))
    for extent in () if array.shape[1:] == (1,) else reversed(array.shape[1:]):
        found = pa.list_(found, extent)
    return found


def _native(dtype: DType) -> DType:
    return dtype.newbyteorder("=")


def _cells(array: StoredArray | SparseMatrix, rows: slice) -> pa.Array:
    if isinstance(array, SparseMatrix):
        return array[rows]
    values = array[rows]
    if values.dtype.kind in "SO":
        values = np.vectorize(class_name, [object])(values)
    if values.dtype.kind == "f":  # so that NaN is a missing class, and no name
        return as_lists(values) if values.shape[1:] not in ((), (1,)) else _with_nulls(values.reshape(-1))
    return as_lists(values[:, 0] if values.shape[1:] == (1,) else values)


def _with_nulls(values: Array) -> pa.Array:
    return pa.array(values.astype(_native(values.dtype), copy=False), mask=np.isnan(values))


def table_of_arrays(
    source: Source, arrays: Mapping[str, StoredArray | SparseMatrix], mark: Mapping[str, Any] | None = None
) -> Table:
    """The arrays that options name, or that have the usual names, take their roles. `mark` says that we wrote them."""
    arrays, options = dict(arrays), source.options
    label_names = _label_names(arrays.pop("label_names", None))
    if PACKED_METADATA in arrays:
        arrays.setdefault("metadata", _unpacked(source.path, arrays.pop(PACKED_METADATA)))
    if options.labels_from is not None and not source.needs:
        arrays = _only_features(source, arrays)
    is_sparse = any(isinstance(array, SparseMatrix) for array in arrays.values())
    if source.needs or is_sparse or _are_columns(arrays, options):
        table = ArraysTable(source, arrays, _rows_wanted(source, arrays))
        labels = _imply_roles(table, arrays, options, with_features=is_sparse and not options.auto)
    else:
        chosen = choose(source.path, arrays, options)
        table = ArraysTable(source, arrays, _count(source.path, {name: arrays[name] for _, name in chosen.named()}))
        table.hints.implied = {"lists": "arrays"}
        labels = [] if chosen.multi else list(filter(None, chosen.labels))
    table.hints.mark = mark
    if label_names and len(labels) == 1:
        table.name_classes(labels[0], label_names)
    return table


def sparse_table(source: Source, matrix: SparseMatrix) -> Table:
    table = ArraysTable(source, {"features": matrix}, matrix.shape[0])
    table.hints.doubt = f". A sparse matrix is one column, so give its labels with {option('labels_from')}"
    return table


def has_axes(arrays: Mapping[str, StoredArray | SparseMatrix]) -> bool:
    """Whether they hold sequences or images, and so are no plain table."""
    return any(len(array.shape) > 2 for array in arrays.values())


def _are_columns(arrays: Mapping[str, StoredArray | SparseMatrix], options: Reading) -> bool:
    if options.lists == "arrays":
        return False
    has_masks = options.features_mask or options.labels_mask or any("_mask" in name for name in arrays)
    is_guessed = options.auto and not has_axes(arrays) and not has_masks and "features_0" not in arrays
    return is_guessed or not _OF_COLUMNS.isdisjoint(options.asked)


def _imply_roles(
    table: Table, arrays: Mapping[str, StoredArray | SparseMatrix], options: Reading, *, with_features: bool
) -> list[str]:
    """Among plain columns, labels with a usual name keep their role. Returns their names."""
    table.hints.not_features = [column for column in table.columns if column.name == "metadata"]
    try:
        chosen = choose(table.name, arrays, options)
    except DataError:
        if with_features:
            raise
        return []
    labels = list(filter(None, chosen.labels))
    implied: dict[str, Any] = {"features": chosen.features} if with_features else {}
    if labels and not options.label:
        implied["label"] = labels
    if any(arrays[name].shape[1:] not in ((), (1,)) for name in labels):
        implied["regression"] = True  # so a one-hot matrix stays as it is
    table.hints.implied = implied
    return labels


def _only_features(
    source: Source, arrays: dict[str, StoredArray | SparseMatrix]
) -> dict[str, StoredArray | SparseMatrix]:
    """Labels that are kept apart take the place of the file's own, and are matched by nothing but their order."""
    with suppress(DataError):
        chosen = choose(source.path, arrays, replace(source.options, label=None))
        return {name: array for name, array in arrays.items() if name not in chosen.labels}
    return arrays


def _rows_wanted(source: Source, arrays: Mapping[str, StoredArray | SparseMatrix]) -> int:
    keys: Collection[object] = source.needs.features if source.needs else source.options.features
    named = [array for name, array in arrays.items() if name in keys]
    return max((array.shape[0] for array in named or arrays.values() if array.shape), default=0)


def _count(place: str, arrays: Mapping[str, StoredArray | SparseMatrix]) -> int:
    """The examples that all of these arrays have."""
    first, *_ = arrays
    for name, array in arrays.items():
        if not array.shape:
            raise ShapeError(f"the array {name!r} is a scalar, with no axis of examples", place=place)
        if array.shape[0] != arrays[first].shape[0]:
            counts = f"{name!r} has {array.shape[0]:,} examples but {first!r} has {arrays[first].shape[0]:,}"
            raise ShapeError(f"{counts}. Axis 0 must count the examples", place=place)
        if not _is_column(array, array.shape[0]):
            raise DataError(f"the array {name!r} holds {array.dtype}, not numbers. Choose another", place=place)
    if not math.prod(arrays[first].shape):
        raise FormatError(f"the array {first!r} is empty: its shape is {list(arrays[first].shape)}", place=place)
    return arrays[first].shape[0]


def _label_names(array: StoredArray | SparseMatrix | None) -> list[str]:
    if array is None or len(array.shape) != 1:
        return []
    return list(map(class_name, array[:].tolist()))


def _unpacked(place: str, packed: StoredArray | SparseMatrix) -> Array:
    try:
        return np.array(packed[:].tobytes().decode(errors="surrogatepass").split("\0"), object)
    except UnicodeError:
        raise FormatError(f"the array {PACKED_METADATA} is damaged", place=place) from None
