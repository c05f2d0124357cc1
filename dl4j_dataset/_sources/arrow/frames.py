"""Tables in memory: data frames, dicts of columns, lists of rows, and NumPy arrays."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa

from dl4j_dataset._codec.types import Array, type_of
from dl4j_dataset._sources.arrow.sparse import SparseMatrix, is_sparse
from dl4j_dataset._sources.arrow.typed import MemoryTable
from dl4j_dataset._sources.text_options import Conventions, TextOptions
from dl4j_dataset.errors import DataError, ShapeError

_NAME = "the data frame"


def table_of(frame: Any, options: TextOptions, earlier: Conventions | None = None) -> MemoryTable:
    try:
        data = _to_arrow(frame)
    except (pa.ArrowException, ValueError, TypeError, OverflowError) as error:
        problem = "; ".join(map(str, error.args))
        raise DataError(f"{_NAME} needs columns with distinct names and one type each ({problem})") from None
    table = MemoryTable(data, _NAME, options, earlier)
    if hasattr(frame, "iloc"):
        table.hints.implied = {"lists": "steps"} if _nested_columns(frame) else {}
        table.named_by_number = {name for name in frame.columns if isinstance(name, int)}
        notes = {str(key).encode(): note.encode() for key, note in frame.attrs.items() if isinstance(note, str)}
        table.metadata = {**table.metadata, **notes}
    return table


def _to_arrow(frame: Any) -> pa.Table:
    if hasattr(frame, "iloc"):
        nested, frame = _nested_columns(frame), frame.rename(columns=str)
        for position in nested:
            frame.isetitem(position, frame.iloc[:, position].map(lambda cell: getattr(cell, "values", cell)))
        for position, dtype in enumerate(frame.dtypes):
            if hasattr(dtype, "fill_value"):  # sparse, as get_dummies can make it
                frame.isetitem(position, np.asarray(frame.iloc[:, position]))
            elif dtype == np.dtype(object) and (texts := _times_of_several_zones(frame.iloc[:, position].array)):
                frame.isetitem(position, texts)
        return pa.Table.from_pandas(frame)
    if _is_polars(frame) and hasattr(frame, "get_columns"):
        frame = frame.with_columns(list(map(_within_64_bits, frame.get_columns())))
    if isinstance(frame, (list, tuple)):  # of rows, which may leave out the keys of missing values
        frame = {key: [row.get(key) for row in frame] for key in dict.fromkeys(key for row in frame for key in row)}
    if not isinstance(frame, Mapping):
        return pa.table(frame.to_arrow() if hasattr(frame, "to_arrow") else frame)
    dense = (cells for cells in frame.values() if not is_sparse(cells))
    is_one_row = any(isinstance(cells, (str, bytes)) or not hasattr(cells, "__len__") for cells in dense)
    return pa.table({str(key): _column([cells] if is_one_row else cells) for key, cells in frame.items()})


def _is_polars(value: object) -> bool:
    return type(value).__module__.startswith("polars.")


def _within_64_bits(series: Any) -> Any:
    """Arrow has no integers of 128 bits, so Polars' become decimals or, if they are too long for that, text."""
    if "Int128" not in str(series.dtype):
        return series
    import polars

    def replaced(dtype: Any, leaf: Any) -> Any:
        return polars.List(replaced(dtype.inner, leaf)) if hasattr(dtype, "inner") else leaf

    try:
        return series.cast(replaced(series.dtype, polars.Decimal(38, 0)))
    except polars.exceptions.PolarsError:
        return series.cast(replaced(series.dtype, polars.String))


def _nested_columns(frame: Any) -> list[int]:
    """Those with a Series in each cell, as sktime has them."""
    objects = (position for position, dtype in enumerate(frame.dtypes) if dtype == np.dtype(object))
    return [at for at in objects if any(hasattr(cell, "iloc") for cell in frame.iloc[:100, at])]


def _column(cells: Any) -> pa.Array:
    if is_sparse(cells):
        return SparseMatrix.of_scipy(cells, _NAME)[:]
    is_tensor = hasattr(cells, "__dlpack__") and not isinstance(cells, (np.ndarray, pa.Array))
    if is_tensor or hasattr(getattr(cells, "dtype", None), "fill_value"):
        cells = np.asarray(cells)
    if _is_polars(cells):
        cells = _within_64_bits(cells)
    if isinstance(cells, np.ndarray) and cells.dtype != object:
        return as_lists(cells)
    if isinstance(cells, (pa.Array, pa.ChunkedArray)) or hasattr(cells, "to_arrow"):
        return cells.to_arrow() if hasattr(cells, "to_arrow") else cells
    try:
        array = pa.array(cells, from_pandas=True)
    except pa.ArrowInvalid:  # Arrow knows pandas' Periods only as a whole column
        array = pa.array([getattr(cell, "start_time", cell) for cell in cells], from_pandas=True)
    is_of_objects = getattr(cells, "dtype", np.dtype(object)) == np.dtype(object)
    if pa.types.is_timestamp(array.type) and is_of_objects and (texts := _times_of_several_zones(cells)):
        return pa.array(texts, pa.string())
    return array


def _times_of_several_zones(cells: Iterable[Any]) -> list[str | None] | None:
    """As text, since Arrow would set all their clocks to the zone of the first. None for any other column."""
    first = next((cell for cell in cells if cell is not None and not isinstance(cell, float)), None)
    if not isinstance(first, datetime):
        return None
    times = [cell for cell in cells if isinstance(cell, datetime) and cell == cell]  # which pandas' NaT is not
    if all(time.tzinfo == times[0].tzinfo for time in times):
        return None
    return [None if cell is None or isinstance(cell, float) or str(cell) == "NaT" else str(cell) for cell in cells]


def as_lists(array: Array, *, of_any_length: bool = False) -> pa.Array:
    """A cell for each row, with a level of lists for each further axis."""
    try:
        cells = pa.array(array.astype(array.dtype.newbyteorder("="), copy=False).reshape(-1))
    except UnicodeError as error:
        raise DataError(f"an array holds text that is not valid Unicode ({error.args[-1]}). Correct it") from None
    for extent in reversed(array.shape[1:]):
        if of_any_length:
            cells = pa.LargeListArray.from_arrays(np.arange(0, len(cells) + 1, extent), cells)
        else:
            cells = pa.FixedSizeListArray.from_arrays(cells, extent)
    return cells


def table_of_matrix(name: str, values: Array, options: TextOptions, earlier: Conventions | None = None) -> MemoryTable:
    """Its columns have positions, or the names of a structured array's fields."""
    if values.ndim > (1 if values.dtype.names else 2) or not values.size:
        raise ShapeError(f"{name} has shape {list(values.shape)}, so it has no columns to choose from")
    fields = values.dtype.names
    columns = [values[field] for field in fields] if fields else list(values.reshape(len(values), -1).T)
    for column in columns:
        if column.ndim > 1 or not _fits_a_cell(column.dtype):
            raise DataError(f"{name} holds {values.dtype}, and each column must be of numbers, text or times")
    names = list(fields or (f"x{position}" for position in range(len(columns))))
    return MemoryTable(pa.table(list(map(as_lists, columns)), names), name, options, earlier)


def _fits_a_cell(dtype: np.dtype[Any]) -> bool:
    return bool(type_of(dtype)) or dtype.kind in "USM"
