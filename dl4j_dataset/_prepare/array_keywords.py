"""The recipe that options mean for whole arrays, each of which is an input, an output or a mask."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from dl4j_dataset._base.options import refusal
from dl4j_dataset._base.wording import listed, option
from dl4j_dataset._prepare.datasets import array_recipe
from dl4j_dataset._prepare.keywords import OF_ANY, Plan, filled, keyed, plain_label_encoders, with_datavec_classes
from dl4j_dataset._prepare.options import Preparing
from dl4j_dataset._prepare.roles import label_columns
from dl4j_dataset._prepare.slots import Encoders
from dl4j_dataset._sources.arrays.names import LISTS, choose
from dl4j_dataset._sources.column import Column
from dl4j_dataset._sources.keys import find_all
from dl4j_dataset._sources.options import EVERY_COLUMN
from dl4j_dataset._sources.table import Table
from dl4j_dataset.encoders import Array, Encoder, Number
from dl4j_dataset.errors import DataError, OptionError, ShapeError


def plan_of_arrays(table: Table, options: Preparing) -> Plan:
    """The arrays of a file that we wrote stay exactly as they are, unless the options say otherwise."""
    of_arrays = {"features_mask", "labels_mask", "flatten", "max_length"}
    options.refuse_all_but(OF_ANY | of_arrays, f"the arrays of {table.name}")
    arrays = _Arrays(table, options)
    columns = {column.name: column for column in table.columns if not column.is_index}
    is_apart = options.labels_from is not None
    chosen = choose(table.name, columns, replace(options, label=None) if is_apart else options)
    features = [columns[name] for name in chosen.features if name]
    labels = [columns[name] for name in chosen.labels if name]
    if options.flatten and any(chosen.features_masks):
        raise refusal("flatten", "would lose the masks of these features")

    inputs = [keyed(table, {column: arrays.input(column)}) for column in features]
    outputs: list[Encoders]
    if is_apart:
        outputs = [arrays.output(label_columns(table, options.label), is_only=not chosen.multi)]
    else:
        outputs = [arrays.output([column], is_only=not chosen.multi) for column in labels]
    if options.classes and not outputs:
        raise OptionError(
            f"classes are given, but {table.name} has no array of classes. Name it with {option('label')}"
        )
    used = {name for _, name in chosen.named()}
    has_metadata = "metadata" in columns and "metadata" not in used and not columns["metadata"].depth
    is_autoencoder = arrays.mark.get("labels_are_features") and not options.label and not options.features
    keeps_nan = arrays.is_own and options.missing is None and options.number_type.kind == "f"
    recipe = array_recipe(
        inputs,
        "features" if is_autoencoder and not chosen.labels_masks[0] else outputs,
        chosen.features_masks,
        chosen.labels_masks[: len(outputs)],
        is_multi=chosen.multi,
        metadata="metadata" if has_metadata else None,
        missing="keep" if keeps_nan else options.policy,
        max_length=options.max_length,
        layout=options.layout,
        dtype=arrays.made_type if arrays.keeps_types else options.number_type,
    )
    notes = []
    if unused := [name for name in columns if name not in used and name not in LISTS]:
        notes.append(f"left out the arrays {listed(unused)}")
    if options.auto:
        notes.append(f"{option('auto', True)} chose nothing, because arrays with more axes or masks stay as they are")
    return Plan(recipe, notes)


class _Arrays:
    """Chooses the encoders for one table."""

    def __init__(self, table: Table, options: Preparing) -> None:
        self._table, self._options = table, options
        self.is_own, self.mark = table.hints.mark is not None, table.hints.mark or {}
        self.keeps_types = options.dtype == "keep" or (self.is_own and options.dtype is None)
        self.made_type = "float32"  # where types are kept: that of the arrays that an encoder computes
        own_fills = {key: how for key, how in options.fill.items() if key != EVERY_COLUMN}
        self._fills = {column: how for key, how in own_fills.items() for column in find_all(table, [key])}

    def _shape(self, column: Column) -> tuple[int, ...] | None:
        """That of one cell, if the table tells it."""
        array = self._table.storage(column).array
        if array is not None:
            return array.shape[1:]
        return None if column.depth else ()

    def _array(self, column: Column) -> Array:
        is_flat = self._shape(column) == () and self.is_own  # anyone else's becomes one column
        return Array(() if is_flat else None, keep_type=self.keeps_types)

    def input(self, column: Column) -> Encoder:
        own, general = self._fills.get(column), self._options.fills.get(EVERY_COLUMN)
        encoder: Encoder = self._array(column)._with(flatten=self._options.flatten)
        if column.depth < 2 and (general if own is None else own) in ("median", "mode", "previous"):
            encoder = Number()
            array = self._table.storage(column).array
            if array is None or not np.can_cast(array.dtype, np.float32):
                self.made_type = "float64"
        return filled(encoder, column, own, general)

    def output(self, columns: list[Column], *, is_only: bool) -> Encoders:
        table, options, column = self._table, self._options, columns[0]
        if len(columns) > 1 or self._holds_classes(column) or self._holds_one_number(column):
            if options.as_datavec and not table.declared(column):
                options = with_datavec_classes(table, column, options, are_indices=True)
            options = replace(options, normalize_labels=options.normalize_labels and is_only)
            return keyed(table, plain_label_encoders(table, columns, options))
        names = self._label_names(column) if is_only else None
        return keyed(table, {column: self._array(column)._with(names=names, regression=options.regression)})

    def _holds_classes(self, column: Column) -> bool:
        """DL4J cannot train on labels of rank 1, so those must be classes. A column may be meant as it is."""
        shape = self._shape(column)
        if self._options.regression or shape not in ((), (1,)):
            return False
        return bool(self._options.classes) or column.kind == "text" or (shape == () and not self.is_own)

    def _holds_one_number(self, column: Column) -> bool:
        """It is then the label that the same column is in a table, and decodes to a number."""
        is_plain = self._shape(column) in ((), (1,)) and not (self.is_own or self.keeps_types)
        return is_plain and self._options.regression

    def _label_names(self, column: Column) -> tuple[str, ...] | None:
        """For labels that are one-hot already, classes can only name the channels."""
        noted = self.mark.get("label_names")
        stored = tuple(map(str, noted)) if isinstance(noted, list) else self._table.declared(column)
        given, shape = self._options.classes, self._shape(column)
        if given and stored and stored != given:
            problem = f"its labels are one-hot in the order {listed(stored)}, and not {listed(given)}"
            raise DataError(problem, place=self._table.name)
        if given and shape is not None and len(given) not in shape:
            problem = f"labels of shape {list(shape)} are not one-hot for {len(given)} classes"
            raise ShapeError(problem, place=self._table.name)
        return given or stored
