"""From a DataFrame's rows to DataSets. The schema and the options decide how, so every executor does the same."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple, cast

import numpy as np
import pyarrow as pa
from pyspark.sql import types

from dl4j_dataset._base.wording import listed
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers import DataSet
from dl4j_dataset._containers.streams import rebatch
from dl4j_dataset._prepare.in_memory import BatchEncoder, Given, input_slot, output_slot
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._prepare.slots import Form, Slot
from dl4j_dataset._sequences.labels import label_steps, one_row_each
from dl4j_dataset._sequences.placing import Padder
from dl4j_dataset._sequences.ragged import Ragged
from dl4j_dataset._sources.column import folded
from dl4j_dataset.errors import DataError, DataWarning, ShapeError
from dl4j_dataset.spark._arrays import to_dense, to_steps
from dl4j_dataset.spark._options import WriteOptions
from dl4j_dataset.spark._series import SeriesColumns

# What a read notes on its labels column, so that a write can give the same files back.
LABEL_NAMES, LABELS_2D = "dl4j_label_names", "dl4j_labels_2d"


_BESIDE_A_RECIPE = ("path", "recipe", "batch_size", "release")
_ROWS_AT_ONCE = 8192


class _Column(NamedTuple):
    name: str
    rank: int  # of one row's value
    is_text: bool
    is_vector: bool


class Columns:
    """The engine's slots for a schema and its options. What those show to be wrong is refused at once."""

    def __init__(self, schema: Any, options: WriteOptions) -> None:
        self._options = options
        self._features = [_column(schema, name, "features") for name in options.features]
        self._masks = {
            name: _column(schema, name, name) for name in ("features_mask", "labels_mask") if name in schema.names
        }
        self._metadata = (
            ("metadata" if "metadata" in schema.names else "") if options.metadata is None else options.metadata
        )
        labels = options.labels
        if labels is None:
            labels = ("labels",) if set(schema.names) - {*options.features, *self._masks, self._metadata} else ()
        self._labels = [_column(schema, name, "labels") for name in labels]
        noted = schema[labels[0]].metadata if len(labels) == 1 else {}
        self._label_names = noted.get(LABEL_NAMES)
        self._labels_2d = noted.get(LABELS_2D, False) if options.labels_2d is None else options.labels_2d
        self._classes = options.classes or options.num_classes
        self._is_sequence = options.sequences or any(column.rank == 2 for column in self._features)
        if self._metadata:
            _column(schema, self._metadata, "metadata")
        self._check()
        self._labels_per = self._choose_labels_per() if self._is_sequence and self._labels else None
        self._slots = self._make_slots()

    @property
    def used(self) -> list[str]:
        names = [column.name for column in (*self._features, *self._labels, *self._masks.values())]
        return list(dict.fromkeys([*names, *filter(None, [self._metadata])]))

    def datasets(self, batches: Iterable[Any]) -> Iterator[DataSet]:
        """Rows are cut into batches first, since sparse vectors and padded sequences can be far larger than they."""
        options = self._options
        padder = Padder(
            align_labels=options.align_labels,
            max_length=options.max_length,
            truncate=options.truncate,
            layout=options.layout,
        )
        encoder = BatchEncoder(self._slots, padder, np.dtype(options.dtype), label_names=self._label_names)
        for rows in _evenly(batches, options.batch_size):
            metadata = rows[self._metadata].to_pylist() if self._metadata else None
            with warnings.catch_warnings():
                warnings.simplefilter("error", DataWarning)  # nobody would see it on an executor
                dataset = cast(DataSet, encoder(self._values(rows), metadata))
            yield _in_shape(dataset, options.shape) if options.shape else dataset

    def _check(self) -> None:
        options, first = self._options, next(iter(self._labels), None)
        if not self._features:
            raise DataError("the option features names no column")
        if options.classes and options.num_classes:
            raise DataError("set the option num_classes for ids from 0 or classes for a list of them, not both")
        if self._classes and (
            len(self._labels) != 1 or self._labels[0].is_vector or self._labels[0].rank > self._is_sequence
        ):
            raise DataError("classes need one column of labels, with an id or a name for each example or step")
        if not self._classes and first and first.is_text:
            raise DataError(
                f"column {first.name!r} holds names, and all executors must number them alike. Give their order: "
                f'.option("classes", dl4j_dataset.spark.classes(frame, {first.name!r}))'
            )
        for column in (*self._features, *self._labels[bool(self._classes) :]):
            if column.is_text:
                raise DataError(f"column {column.name!r} holds text, not numbers. Cast or encode it first")
        for columns in (self._features, self._labels):
            if len(columns) > 1 and any(column.rank > 1 + self._is_sequence for column in columns):
                raise DataError("only scalars, vectors and sequences can be joined with other columns")
        for column in self._features if self._is_sequence else ():
            if column.rank not in (1, 2) or (column.rank == 1 and column.is_vector):
                raise DataError(f"column {column.name!r} is no sequence: expected an array with an entry for each step")
        if options.shape and self._is_sequence:
            raise DataError("the option shape is for flat rows, not for sequences")
        if not self._is_sequence and (options.max_length or options.labels_per):
            raise DataError("max_length and labels_per are for sequences. For arrays of steps, set sequences to true")

    def _choose_labels_per(self) -> Literal["sequence", "step"]:
        first = self._labels[0]
        if self._options.labels_per:
            return self._options.labels_per
        if first.rank == 2 or (first.rank == 1 and self._classes):
            return "step"
        if first.rank == 0 or first.is_vector or self._labels_2d:
            return "sequence"
        raise DataError(
            f"the arrays of column {first.name!r} may be one label of several outputs, or a label for each step. "
            "Set the option labels_per to sequence or step"
        )

    def _make_slots(self) -> list[Slot]:
        missing, masks = self._options.missing, {name: name for name in self._masks}
        form: Form = "steps" if self._is_sequence else "row"
        slots = [input_slot([column.name for column in self._features], form, masks.get("features_mask"), missing)]
        if not self._labels:
            return slots
        if self._is_sequence and self._labels_2d:
            form = "row"
        elif self._labels_per == "sequence":
            form = "last"
        elif self._labels[0].rank == 2:
            form = "steps"
        names = [column.name for column in self._labels]
        return [*slots, output_slot(names, form, masks.get("labels_mask"), missing, self._classes)]

    def _values(self, rows: Any) -> list[Given]:
        inputs = {column.name: _read(rows, column, has_steps=self._is_sequence) for column in self._features}
        first = inputs[self._features[0].name]
        outputs = {}
        for column in self._labels:
            has_steps = self._labels_per == "step" or column.rank == 2 or bool(self._classes and column.rank)
            found = _read(rows, column, has_steps=has_steps)
            if isinstance(found, Ragged) and isinstance(first, Ragged):
                found = label_steps(
                    found, first.lengths, len(self._slots[1].first._class_names or ()), self._labels_per
                )
                found = one_row_each(found) if self._labels_2d else found
            outputs[column.name] = found
        values: list[Given] = []
        for slot, columns in zip(self._slots, (inputs, outputs), strict=False):
            mask = None
            if slot.mask is not None:
                column = self._masks[str(slot.mask)]
                mask = _read(rows, column, has_steps=slot.form != "row" and column.rank > 0)
            values.append((list(columns.values()), mask))
        return values


def _read(rows: Any, column: _Column, *, has_steps: bool) -> Array | Ragged:
    if has_steps and not column.rank:
        raise DataError(f"column {column.name!r} has one value for each example, not one for each step")
    return (to_steps if has_steps else to_dense)(rows[column.name], column.name)


def _in_shape(dataset: DataSet, shape: tuple[int, ...]) -> DataSet:
    features = dataset.features
    if math.prod(shape) != features[0].size:
        raise ShapeError(f"the option shape is {list(shape)}, but a row has {features[0].size:,} features")
    return dataset.replace(features=features.reshape(len(features), *shape))


def by_recipe(schema: Any, options: WriteOptions) -> RecipeColumns | SeriesColumns:
    from dl4j_dataset._prepare.verbs import for_batches

    for name, value in vars(options).items():
        if name not in _BESIDE_A_RECIPE and value != getattr(WriteOptions, name):
            raise DataError(f"a recipe says how the columns are used, so leave out the option {name}")
    recipe = Recipe.load(options.recipe)
    if recipe.window and recipe.is_fitted and not recipe._has_tokens:
        return SeriesColumns(schema, recipe, options.batch_size)
    return RecipeColumns(schema, for_batches(recipe), options.batch_size)


class RecipeColumns:
    """As Columns, by a fitted recipe. Its warnings are gathered, since nobody would see them on an executor."""

    def __init__(self, schema: Any, recipe: Recipe, batch_size: int) -> None:
        self.recipe, self._size = recipe, batch_size
        self.warnings: list[str] = []
        names = {folded(name) for name in schema.names}
        needed = (key for slot in self.recipe._inputs for key in slot.encoders if isinstance(key, str))
        if absent := [key for key in needed if folded(key) not in names]:
            raise DataError(f"the recipe needs the columns {listed(map(repr, absent))}, which the DataFrame lacks")

    def datasets(self, batches: Iterable[Any]) -> Iterator[Any]:
        has_steps = self.recipe._has_steps  # whose batches are each padded to their own longest
        pieces = map(self._transform, _evenly(batches, self._size if has_steps else max(self._size, _ROWS_AT_ONCE)))
        examples = (piece for piece in pieces if piece is not None)
        return examples if has_steps else rebatch(examples, self._size)

    def _transform(self, rows: Any) -> Any:
        from dl4j_dataset._prepare.reading import NoExamples
        from dl4j_dataset._prepare.verbs import transform_batch
        from dl4j_dataset.spark._zones import as_in_training

        rows = as_in_training(rows, self.recipe.source.zones if self.recipe.source else {})
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", DataWarning)
            try:
                piece = transform_batch(self.recipe, rows, "a partition")
            except NoExamples as error:
                piece = None
                self.warnings.append(str(error))
        self.warnings += [str(one.message) for one in caught if one.category is DataWarning]
        return piece


def _column(schema: Any, name: str, option: str) -> _Column:
    if schema.names.count(name) != 1:
        fix = f"Name the right one with the option {option}" + (", or none with ''" if option == "labels" else "")
        raise DataError(f"expected one column named {name!r} among {', '.join(schema.names)}. {fix}")
    kind, rank = schema[name].dataType, 0
    while isinstance(kind, types.ArrayType):
        kind, rank = kind.elementType, rank + 1
    is_vector = type(kind).__name__ == "VectorUDT"
    if not is_vector and not isinstance(kind, (types.NumericType, types.BooleanType, types.StringType)):
        raise DataError(f"column {name!r} is of type {schema[name].dataType.simpleString()}. Cast it to numbers first")
    return _Column(name, rank + is_vector, isinstance(kind, types.StringType), is_vector)


def _evenly(batches: Iterable[Any], size: int) -> Iterator[Any]:
    waiting, count = [], 0
    for batch in batches:
        waiting.append(batch)
        count += len(batch)
        if count >= size:
            table, whole = pa.Table.from_batches(waiting), count - count % size
            yield from (table.slice(start, size) for start in range(0, whole, size))
            waiting, count = table.slice(whole).to_batches(), count - whole
    if count:
        yield pa.Table.from_batches(waiting)
