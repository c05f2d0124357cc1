"""Has the engine group and sort a long table's rows, and choose each sequence's label."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._codec.types import Array
from dl4j_dataset._prepare.reading import MissingValue, read
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._prepare.scan import Purpose
from dl4j_dataset._sequences.labels import is_missing
from dl4j_dataset._sequences.ragged import Ragged
from dl4j_dataset._sources.arrow.typed import MemoryTable
from dl4j_dataset._sources.column import Column
from dl4j_dataset._sources.text_options import TextOptions
from dl4j_dataset._store.spool import Spool
from dl4j_dataset.encoders import Number
from dl4j_dataset.errors import DataError


def sequences_of(
    features: Array,
    labels: Array | None,
    label_columns: list[str],
    ids: tuple[str, Any],
    times: tuple[str, Any] | None,
    labels_per: Any,
) -> tuple[Ragged, Ragged | None, list[Any]]:
    """The steps, the labels and the id of each sequence. Columns come with the names that messages use.

    Values keep their own types here, and `pad` gives them their meaning. So the engine gets numbers that stand for
    them: the row for a step, and a code for each distinct id and label.
    """
    encoded = _complete(*ids).dictionary_encode()
    columns = {"row": pa.array(np.arange(len(features))), "id": encoded.indices}
    if times is not None:
        columns["time"] = _complete(*times)
    has_one_label = labels is not None and labels_per != "step"
    spellings = {}
    if labels is not None and has_one_label:
        for name, values in zip(label_columns, labels.reshape(len(labels), -1).T, strict=True):
            spellings[name], columns[name] = _coded(values)
    recipe = Recipe(
        {"row": Number()},
        dict.fromkeys(spellings, Number()) or None,
        id="id",
        time=None if times is None else "time",
        labels_per=labels_per if has_one_label else None,
        dtype="float64",
    )
    names = _as_metadata(encoded.dictionary)
    table = _Table(pa.table(columns), times[0] if times else "", spellings, names)
    with Spool(memory=1 << 62) as spool:
        try:
            steps, *targets = read(table, recipe, spool, Purpose(labels_apart=True)).examples.slots
        except MissingValue as error:
            raise DataError(f"{error.problem}. Fill it in, or drop the id", place=error.place) from None
        assert steps.lengths is not None
        order = steps.rows(0, len(features))[0][:, 0].astype(np.intp)
        chosen = [track.rows(0, len(names))[0].astype(np.intp) for track in targets]
    inputs = Ragged(features.take(order, axis=0), steps.lengths)
    if not chosen:
        return inputs, None if labels is None else Ragged(labels.take(order, axis=0), steps.lengths), names
    values = np.stack([found[codes] for found, codes in zip(spellings.values(), chosen[0].T, strict=True)], axis=1)
    return inputs, Ragged(values, np.ones_like(steps.lengths)), names


class _Table(MemoryTable):
    """Names a place by its id too, and a column as the caller does."""

    def __init__(self, data: pa.Table, time: str, spellings: dict[str, Array], ids: list[Any]) -> None:
        super().__init__(data, "the table", TextOptions())
        self._time, self._spellings, self._ids = time, spellings, ids

    def place(self, row: int, column: Column | None = None, step: int = 0) -> str:
        name = "" if column is None else f", {self._time if column.name == 'time' else column.name}"
        return f"id {self._ids[self._data['id'][row].as_py()]!r}, row {row}{name}"


def _coded(values: Array) -> tuple[Array, pa.Array]:
    missing = is_missing(values)
    seen: dict[Any, int] = {}
    codes = np.zeros(len(values), np.intp)
    if values.dtype == object:
        codes[~missing] = [seen.setdefault(value, len(seen)) for value in values[~missing]]
        distinct = np.array(list(seen), object)
    else:
        distinct, codes[~missing] = np.unique(values[~missing], return_inverse=True)
    return distinct, pa.array(codes, mask=missing)


def ids_of_rows(name: str, column: Any) -> list[Any]:
    return _as_metadata(_complete(name, column))


def _complete(name: str, column: Any) -> Any:
    """One plain Arrow array, with nothing missing."""
    column = column.to_arrow() if hasattr(column, "to_arrow") else column
    try:
        array = column if isinstance(column, (pa.Array, pa.ChunkedArray)) else pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError) as error:
        raise DataError(f"{name} must hold values of one type ({error}). Convert it to numbers or to text") from None
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    array = array.storage if isinstance(array, pa.ExtensionArray) else array
    array = array.dictionary_decode() if pa.types.is_dictionary(array.type) else array
    if pa.types.is_nested(array.type):
        raise DataError(f"{name} must hold single values, not {array.type}")
    if (row := pc.index(array.is_null(nan_is_null=True), True).as_py()) >= 0:
        raise DataError(f"{name} has no value in row {row}. Fill it in, or drop the row")
    return array


def _as_metadata(ids: Any) -> list[Any]:
    """Values that a DataSet file can hold."""
    if pa.types.is_uint64(ids.type) and pc.max(ids).as_py() >= 2**63:  # hashes, too large for Java's Long
        ids = ids.cast(pa.string())
    return [
        v if isinstance(v, (int, float, str)) else v.hex() if isinstance(v, bytes) else str(v) for v in ids.to_pylist()
    ]
