"""Tables whose columns have Arrow's types: what Parquet files, Arrow files and tables in memory share."""

from __future__ import annotations

import json
import re
from abc import abstractmethod
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace

import pyarrow as pa

from dl4j_dataset._base.wording import quoted
from dl4j_dataset._containers.vocabulary import class_name
from dl4j_dataset._sources.arrow.periods import period_of
from dl4j_dataset._sources.arrow.spelled import spelled, spelled_type, spelling_of
from dl4j_dataset._sources.cell_table import CellTable, Converted
from dl4j_dataset._sources.cells import CellReader, converted, is_list, is_text
from dl4j_dataset._sources.column import Column, Kind, WrongKind, is_index_name
from dl4j_dataset._sources.table import Storage, rows_per_batch
from dl4j_dataset._sources.text_options import NO_ZONE, Conventions, TextOptions
from dl4j_dataset._sources.vectors import MOST_ENTRIES, TOO_LONG, is_vector, sizes_of
from dl4j_dataset.errors import FormatError

_BATCH_ROWS = 1 << 16

Stored = Generator[tuple[pa.RecordBatch, int]]  # each batch holds the columns asked for, and comes with Batch.done


class TypedTable(CellTable):
    def __init__(
        self, name: str, options: TextOptions, earlier: Conventions | None, schema: pa.Schema, size: int
    ) -> None:
        super().__init__(name, options, earlier)
        self.size = size
        self.metadata = schema.metadata or {}
        self._as_text = list(map(spelling_of, schema))
        for position, spelling in enumerate(self._as_text):
            if spelling:
                field = schema.field(position)
                schema = schema.set(position, field.with_type(spelled_type(field.type)))
        # A recipe that shows no sign of reading times so was trained on the ordinals.
        has_periods = earlier is None or earlier.periods or earlier.local_clock
        self._periods = [period_of(field) if has_periods else None for field in schema]
        for position, period in enumerate(self._periods):
            if period:
                schema = schema.set(position, schema.field(position).with_type(period.type))
        self._schema = schema
        self._leaves = [_leaf(field.type) for field in schema]
        row_labels = _pandas_indexes(schema)
        self.columns = tuple(
            Column(
                name,
                position,
                _kind(leaf),
                depth,
                name in row_labels or is_index_name(name, position),
                is_duration=pa.types.is_duration(leaf),
            )
            for position, (name, (leaf, depth)) in enumerate(zip(schema.names, self._leaves, strict=True))
        )
        self.columns = tuple(
            self._of_vectors(column) if is_vector(found) else column
            for column, found in zip(self.columns, schema.types, strict=True)
        )
        self._class_names = _hugging_face_classes(schema)

    @abstractmethod
    def _stored(self, positions: list[int]) -> Stored: ...

    def settled(self) -> Conventions:
        return replace(super().settled(), periods=any(self._periods))

    def _array(self, batch: pa.RecordBatch, index: int, column: Column) -> pa.Array:
        if period := self._periods[column.position]:
            return period.starts(batch.column(index))
        spelling = self._as_text[column.position]
        return spelled(batch.column(index), spelling) if spelling else batch.column(index)

    def _of_vectors(self, column: Column) -> Column:
        """The first vector tells the length of all."""
        with reporting_damage(self.name), closing(self._stored([column.position])) as stored:
            for batch, _ in stored:
                batch.validate(full=True)
                sizes = sizes_of(batch.column(0))
                for size in sizes[sizes > 0][:1].tolist():
                    if size > MOST_ENTRIES:
                        raise FormatError(f"a vector of {size:,} values {TOO_LONG}", place=f"{self.name}, {column}")
                    return replace(column, kind="number", depth=1, size=size)
        return column

    def _names_of_ids(self, column: Column) -> tuple[str, ...]:
        return self._class_names.get(column.name, ()) if pa.types.is_integer(self._leaves[column.position][0]) else ()

    def declared(self, column: Column) -> tuple[str, ...] | None:
        if names := self._names_of_ids(column):
            return tuple(dict.fromkeys(names))
        field = self._schema.field(column.position)
        if not pa.types.is_dictionary(field.type) or column.kind == "other":
            return None
        # Other dictionaries only save space, and list their values in any order.
        is_enum = any(key.startswith(b"_PL_ENUM_VALUES") for key in field.metadata or ())
        if not (field.type.ordered or is_enum or column.name in _pandas_categoricals(self._schema)):
            return None
        with reporting_damage(self.name), closing(self._stored([column.position])) as stored:
            for batch, _ in stored:
                values = self._array(batch, 0, column).dictionary.drop_null()
                return tuple(dict.fromkeys(map(class_name, values.cast(pa.string()).to_pylist())))
        return None

    def _holds_bytes(self, column: Column) -> bool:
        found = self._schema.field(column.position).type
        found = (
            found.field("bytes").type if pa.types.is_struct(found) and found.get_field_index("bytes") >= 0 else found
        )
        return found in (pa.binary(), pa.large_binary())

    def _value_type(self, column: Column) -> type | None:
        leaf = self._leaves[column.position][0]
        # pandas makes floats of whole ids that have gaps, so only our own files are taken at their word.
        is_float = pa.types.is_floating(leaf) and b"dl4j_dataset" in self.metadata
        return str if column.kind == "text" else bool if pa.types.is_boolean(leaf) else float if is_float else None

    def _zone(self, column: Column) -> str | None:
        leaf = self._leaves[column.position][0]
        if not pa.types.is_timestamp(leaf):
            return NO_ZONE if pa.types.is_date(leaf) else None
        is_sparks_instant = leaf.unit == "ns" and b"org.apache.spark.version" in self.metadata  # as INT96, with no zone
        return leaf.tz or ("UTC" if is_sparks_instant else NO_ZONE)

    def _row_place(self, row: int) -> str:
        return f"row {row} (counting from 0)"

    def storage(self, column: Column) -> Storage:
        storage = super().storage(column)
        return storage._replace(
            is_text=column.kind == "text",
            is_bytes=self._holds_bytes(column),
            value_type=self._value_type(column),
            zone=self._zone(column),
        )

    def _converted(self, readers: Sequence[CellReader]) -> Generator[Converted]:
        for reader in readers:
            if reader.column.kind == "time" and reader.kind in ("number", "integer"):
                problem = f"{reader.column} holds times, not numbers; leave it out, or sort by it"
                raise WrongKind(problem, place=self.name).of(reader.column)
        positions = sorted({reader.column.position for reader in readers})
        index_of = {position: index for index, position in enumerate(positions)}
        with reporting_damage(self.name), closing(self._stored(positions)) as stored:
            for batch, done in stored:
                batch.validate(full=True)  # Arrow trusts the offsets in a file
                step = rows_per_batch(batch.num_rows, 8 * sum(map(_count_values, batch.columns)))
                for start in range(0, batch.num_rows, step):
                    part = batch.slice(start, step)
                    arrays = [self._array(part, index_of[one.column.position], one.column) for one in readers]
                    yield min(step, batch.num_rows - start), converted(readers, arrays), done


class MemoryTable(TypedTable):
    """A table that is held whole."""

    id_column: Column | None = None  # whose value the place of a row names too

    def __init__(self, data: pa.Table, name: str, options: TextOptions, earlier: Conventions | None = None) -> None:
        self._data = data
        super().__init__(name, options, earlier, data.schema, data.num_rows)

    def _row_place(self, row: int) -> str:
        value = self._data[self.id_column.position][row].as_py() if self.id_column else None
        if value is None or value != value:
            return super()._row_place(row)
        return f"id {quoted(value) if isinstance(value, str) else value}, {super()._row_place(row)}"

    def _stored(self, positions: list[int]) -> Stored:
        done = 0
        for batch in self._data.to_batches(_BATCH_ROWS):
            done += batch.num_rows
            yield batch.select(positions), done


@contextmanager
def reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        if getattr(error, "errno", None):  # the system's, not Arrow's
            raise
        if re.search("_pl[iu]128|more than 64 bits", str(error)):
            problem = "it has Polars' integers of 128 bits, which Arrow does not read"
            fix = "Open it with polars.scan_parquet or scan_ipc, and pass the result to convert"
            raise FormatError(f"{problem}. {fix}", place=name) from None
        raise FormatError(
            f"{name}: the data is damaged, cut short or of an unknown kind ({str(error).strip()})"
        ) from None


def _count_values(array: pa.Array) -> int:
    if isinstance(array, pa.ExtensionArray):
        return _count_values(array.storage)
    return _count_values(array.flatten()) if is_list(array.type) else len(array)


def _leaf(found: pa.DataType) -> tuple[pa.DataType, int]:
    """The type of the values inside any lists, and the depth of those."""
    if isinstance(found, pa.FixedShapeTensorType):
        in_order = not found.permutation or found.permutation == sorted(found.permutation)
        return (found.value_type, len(found.shape)) if in_order and found.shape and all(found.shape) else (found, 0)
    if isinstance(found, pa.BaseExtensionType):
        return _leaf(found.storage_type)
    if pa.types.is_dictionary(found):
        return _leaf(found.value_type)
    if is_list(found):
        leaf, depth = _leaf(found.value_type)
        return leaf, depth + 1
    return found, 0


def _kind(leaf: pa.DataType) -> Kind:
    types = pa.types
    if any(
        test(leaf) for test in (types.is_integer, types.is_floating, types.is_decimal, types.is_boolean, types.is_null)
    ):
        return "number"
    if types.is_duration(leaf):
        return "number"
    if types.is_temporal(leaf) and not types.is_interval(leaf):
        return "time"
    return "text" if is_text(leaf) else "other"


def _pandas_indexes(schema: pa.Schema) -> set[str]:
    """The columns that pandas made from its index."""
    try:
        return {name for name in json.loads(schema.metadata[b"pandas"])["index_columns"] if isinstance(name, str)}
    except (TypeError, KeyError, ValueError):
        return set()


def _hugging_face_classes(schema: pa.Schema) -> dict[str, tuple[str, ...]]:
    """The names of each ClassLabel, which may lie inside lists."""
    found = {}
    try:
        for column, feature in json.loads(schema.metadata[b"huggingface"])["info"]["features"].items():
            while isinstance(feature, list) or "feature" in feature:
                feature = feature[0] if isinstance(feature, list) else feature["feature"]
            if feature.get("_type") == "ClassLabel":
                found[column] = tuple(name.encode().decode() for name in feature["names"])
    except (TypeError, LookupError, ValueError, AttributeError, RecursionError):
        return {}
    return found


def _pandas_categoricals(schema: pa.Schema) -> set[str]:
    try:
        columns = json.loads(schema.metadata[b"pandas"])["columns"]
        return {column["field_name"] for column in columns if column["pandas_type"] == "categorical"}
    except (TypeError, KeyError, ValueError):
        return set()
