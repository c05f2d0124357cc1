"""From DataSets to a DataFrame's schema and rows."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import types

from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.classes import classes_of_examples
from dl4j_dataset._containers.vocabulary import NO_CLASS
from dl4j_dataset.errors import DataError
from dl4j_dataset.spark._arrays import as_vectors, from_dense, in_lists
from dl4j_dataset.spark._columns import LABEL_NAMES, LABELS_2D
from dl4j_dataset.spark._options import ReadOptions

# Spark has no unsigned or half types.
_TYPES = {
    name: kind
    for names, kind in (
        ("bool", types.BooleanType),
        ("int8", types.ByteType),
        ("int16 uint8", types.ShortType),
        ("int32 uint16", types.IntegerType),
        ("int64 uint32 uint64", types.LongType),
        ("float16 float32", types.FloatType),
        ("float64", types.DoubleType),
    )
    for name in names.split()
}


def schema_of(example: Record[Array], metadata_types: Collection[type], options: ReadOptions) -> Any:
    fields = []
    for name, array, _ in _columns(example, options):
        kind: Any = _TYPES[array.dtype.name]()
        for _ in range(array.ndim - 1):
            kind = types.ArrayType(kind)
        if options.vectors and array.ndim == 2 and "mask" not in name:
            from pyspark.ml.linalg import VectorUDT

            kind = VectorUDT()
        noted: dict[str, Any] = {}
        if name == "labels":
            noted = {LABELS_2D: array.ndim < 3} | ({LABEL_NAMES: [*example.label_names]} if example.label_names else {})
        fields.append(types.StructField(name, kind, metadata=noted))
    if options.class_column:
        if not example.labels or example.labels[0] is None:
            raise DataError("the option class_column needs labels, and the files have none")
        if options.class_column in ("metadata", *(field.name for field in fields)):
            raise DataError(f"the option class_column adds a column, and the name {options.class_column!r} is taken")
        fields.append(
            types.StructField(options.class_column, types.StringType() if example.label_names else types.LongType())
        )
    if metadata_types:
        is_whole = all(kind is int for kind in metadata_types)
        fields.append(types.StructField("metadata", types.LongType() if is_whole else types.StringType()))
    return types.StructType(fields)


def to_arrow(record: Record[Array], length: int, schema: Any, options: ReadOptions) -> Any:
    """The columns that an Arrow schema names, in its types."""
    arrays = {name: (array, mask) for name, array, mask in _columns(record, options)}
    ends = [_ends(mask) for _, mask in arrays.values() if mask is not None]
    columns = []
    for field in schema:
        if field.name == options.class_column:
            column = _classes(record, options)
        elif field.name == "metadata":
            entries = record.metadata or [None] * length
            as_text = pa.types.is_string(field.type)
            column = pa.array([str(entry) if as_text and entry is not None else entry for entry in entries])
        elif field.name not in arrays:
            raise DataError(f"the files have no column {field.name!r}; they have {', '.join(arrays)}")
        else:
            array, mask = arrays[field.name]
            column = from_dense(array) if mask is None else _unpadded(array, mask, ends, field.name)
        columns.append(as_vectors(column, field.type) if pa.types.is_struct(field.type) else column.cast(field.type))
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _columns(record: Record[Array], options: ReadOptions) -> Iterator[tuple[str, Array, Array | None]]:
    """Each column's name, its array with any steps on axis 1, and the mask by which it is to lose its padding."""
    masks = []
    for name, array, mask_name, mask in record.masked():
        if array is None:
            continue
        if array.ndim == 3 and options.layout == "NCW":
            array, mask = array.swapaxes(1, 2), mask.swapaxes(1, 2) if mask is not None and mask.ndim == 3 else mask
        if array.ndim == 3 and mask is not None and mask.ndim == 2 and mask.shape[1] != array.shape[1]:
            raise DataError(f"{mask_name} does not fit the steps of {name}. Set the option layout to NCW or NWC")
        if mask is not None and (options.masks or (array.ndim, mask.ndim) != (3, 2)):
            masks.append((_column_name(mask_name), mask, None))
            mask = None
        yield _column_name(name), array, mask
    yield from masks


def _column_name(part: str) -> str:
    """Brackets would need quoting: features_masks[1] becomes features_mask_1."""
    return part.replace("masks", "mask").replace("[", "_").removesuffix("]")


def _ends(mask: Array) -> Array:
    ends: Array = mask.shape[1] - (mask != 0)[:, ::-1].argmax(axis=1)
    return ends


def _unpadded(array: Array, mask: Array, all_ends: list[Array], name: str) -> Any:
    """Dropping masked steps must lose nothing: the rest is one run that starts first, or ends with the longest."""
    real = mask != 0
    starts, ends, lengths = real.argmax(axis=1), _ends(mask), real.sum(axis=1)
    is_padded = (ends - starts == lengths) & ((starts == 0) | (ends == np.max(all_ends, axis=0)))
    if not (is_padded | (lengths == 0)).all() or (mask[real] != 1).any():
        raise DataError(
            f"the mask of {name} has weights or hides inner steps, which would be lost with the padding. "
            "Set the option masks to true, to get every step and the masks as columns"
        )
    return in_lists(from_dense(array[real]), lengths)


def _classes(record: Record[Array], options: ReadOptions) -> Any:
    labels = record.labels[0]
    assert labels is not None
    ids = classes_of_examples(labels, record.labels_masks[0], options.layout, record.label_names)
    column = pa.array(ids, mask=ids == NO_CLASS)
    return pa.array(list(record.label_names), pa.string()).take(column) if record.label_names else column
