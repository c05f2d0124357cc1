"""The one pass over a table, which stores the columns of each slot, and what can be settled right after it."""

from __future__ import annotations

import itertools
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dl4j_dataset._base.progress import progress_bar
from dl4j_dataset._codec.types import Array
from dl4j_dataset._prepare import fields
from dl4j_dataset._prepare.columns import SlotColumns, SparseColumns
from dl4j_dataset._prepare.fields import ArrayField, Field, NameField, Place, Run
from dl4j_dataset._prepare.fitting import fit_field, report_unseen
from dl4j_dataset._prepare.matching import Match
from dl4j_dataset._prepare.slots import Slot
from dl4j_dataset._prepare.stored import StoredSlot
from dl4j_dataset._prepare.words import WordField
from dl4j_dataset._sources.arrays.cells import arrays_of
from dl4j_dataset._sources.column import Column, Key, Request
from dl4j_dataset._sources.table import Table
from dl4j_dataset._store.spool import Runs, Spool
from dl4j_dataset.encoders import Array as ArrayEncoder
from dl4j_dataset.encoders import Category, Encoder
from dl4j_dataset.errors import DataError, ShapeError


@dataclass(frozen=True)
class Purpose:
    """What a table is read for, beyond what its recipe says."""

    applying: bool = False  # the recipe is fitted, and this is new data
    is_survey: bool = False  # its columns are only measured, so gaps and unseen names stop nothing
    group: Key | None = None  # the column whose values each stay on one side of a split
    trace: bool = False  # the metadata is to say where each example came from
    is_whole_input: bool = True  # and not one batch of a stream, whose labels may be empty by chance
    takes_any_order: bool = False  # windows without a time may follow the rows, whatever their dates say


class EmptyLabels(Exception):
    """New rows keep the columns of the labels, with nothing in them."""


class Scanned(NamedTuple):
    """One batch of the table's rows."""

    slots: list[pa.RecordBatch]  # the columns that each slot asked for
    keys: list[pa.Array]
    first_row: int
    place: Place

    @property
    def rows(self) -> Array:
        return np.arange(self.first_row, self.first_row + self.slots[0].num_rows)


class Scan:
    """The state of the pass. `slots` has those of the recipe and then, where a split is by group, one for the group."""

    def __init__(self, table: Table, match: Match, purpose: Purpose, spool: Spool) -> None:
        self.table, self.match, self.purpose, self.spool = table, match, purpose, spool
        self.recipe, self.notes = match.recipe, list(match.notes)
        self.rows = self.dropped_rows = 0
        self.slots = list(self.recipe._slots)
        self._dtype = np.dtype(self.recipe.dtype)
        shapes = {
            match.columns[key]: encoder._shape(self.recipe.layout)
            for key, encoder in self.recipe._encoders()
            if encoder._reads.kind == "array"
        }
        masks = [match.columns[slot.mask] for slot in self.slots if slot.mask is not None]
        self._arrays = arrays_of(table, dict.fromkeys([*shapes, *masks]), self._dtype, spool, shapes)
        self.columns = list(map(self._columns_of, self.slots))
        if purpose.group is not None:
            group = NameField(purpose.group, table.find(purpose.group), Category(min_count=1))
            self.slots.append(Slot({group.key: group.encoder}))
            self.columns.append(SlotColumns([group], np.dtype(np.float32)))

    def _columns_of(self, slot: Slot) -> SlotColumns:
        step, own = self.recipe.normalizer, [self._field(key, encoder) for key, encoder in slot.encoders.items()]
        is_normalized = step is not None and (step.labels_too or not slot.is_label)
        is_computed = any(encoder._is_computed for encoder in slot.encoders.values())
        is_computed |= bool(self.recipe.every or self.recipe.scale_by)
        is_sparse = not self.recipe._has_steps and any(field.column.size for field in own)
        mask = None
        if slot.mask is not None:
            mask = self._array_field(slot.mask, ArrayEncoder(keep_type=slot.first._keeps_type))
        columns = (SparseColumns if is_sparse else SlotColumns)(
            own, self._dtype, in_float64=is_normalized or is_computed, mask=mask
        )
        for field in columns.arrays:
            if field is not mask:
                keeps_nan = slot.missing == "keep" and not field.encoder._fills
                field.mind_gaps(mask, self.recipe.layout, keeps_nan=keeps_nan)
            field.survey(self._dtype)
        return columns

    def _field(self, key: Key, encoder: Encoder) -> Field:
        column = self.match.columns[key]
        match encoder._reads.kind:
            case "number":
                return fields.NumberField(key, column, encoder)
            case "carried":
                return fields.CarriedField(key, column, encoder)
            case "time":
                return fields.TimeField(key, column, encoder)
            case "name":
                return NameField(key, column, encoder, as_ids=self._means_ids(column, encoder._reads.names))
            case "text":
                return fields.TextField(key, column, encoder, self.spool)
            case "tokens":
                return fields.TokenField(key, column, encoder)
            case "words":
                return WordField(key, column, encoder._word_column(self.spool, f"{self.table.name}, {column}"))
            case "image":
                return fields.ImageField(key, column, encoder, self.spool, self.table)
            case "array":
                return self._array_field(key, encoder)

    def _array_field(self, key: Key, encoder: Encoder) -> ArrayField:
        column = self.match.columns[key]
        return ArrayField(key, column, encoder, self._arrays[column], self.table)

    def _means_ids(self, column: Column, names: Sequence[str]) -> bool:
        """Where a file stores ids and lists their names, the names are read, unless the recipe lists the ids."""
        if column.kind != "number" or not names or not all(map(str.isdecimal, names)):
            return False
        return not set(names) <= set(self.table.declared(column) or ())

    def column(self, key: Key | None) -> Column | None:
        return None if key is None else self.match.columns[key]

    def batches(self, keys: Sequence[Request]) -> Generator[Scanned]:
        """Each column is read once, however many slots ask for it."""
        wanted = [columns.requests for columns in self.columns]
        requests = list(dict.fromkeys(request for some in (*wanted, keys) for request in some))
        index = {request: at for at, request in enumerate(requests)}
        positions = [[index[request] for request in some] for some in wanted]
        with (
            progress_bar(f"Reading {self.table.name}", self.table.size) as show,
            closing(self.table.batches(requests)) as batches,
        ):
            for batch in batches:
                self.rows += batch.data.num_rows
                key_cells = [batch.data.column(index[request]) for request in keys]
                place = partial(self._place, batch.first_row)
                yield Scanned(list(map(batch.data.select, positions)), key_cells, batch.first_row, place)
                show(batch.done)
        if not self.rows:
            raise DataError(f"{self.table.name} has no rows of data")

    def _place(self, first_row: int, row: int, column: Column) -> str:
        return self.table.place(first_row + row, column)

    def place_by_step(self, rows: Array, lengths: Array) -> Place:
        """For a batch that has a row for each step of these rows of the table."""
        ends = np.cumsum(lengths)

        def place(step: int, column: Column) -> str:
            at = int(np.searchsorted(ends, step, "right"))
            return self.table.place(int(rows[at]), column, step - int(ends[at] - lengths[at]))

        return place

    def read_together(self, batch: Scanned) -> Run:
        """One run with the arrays of all slots."""
        run = []
        for columns, data in zip(self.columns, batch.slots, strict=True):
            run += columns.read(data, batch.place)
        return run

    def stored_together(self, runs: Runs) -> list[StoredSlot]:
        """The slots of runs that `read_together` gave. This ends the pass."""
        stored, start = [], 0
        for slot, columns in zip(self.slots, self.columns, strict=True):
            stored.append(StoredSlot(slot, columns, runs, slice(start, start + columns.array_count)))
            start += columns.array_count
        return self._settled(stored)

    def stored_apart(self, runs: Sequence[Runs]) -> list[StoredSlot]:
        """The same where each slot has its own runs."""
        each = zip(self.slots, self.columns, runs, strict=True)
        return self._settled([StoredSlot(slot, one, own, slice(0, one.array_count)) for slot, one, own in each])

    def _settled(self, slots: list[StoredSlot]) -> list[StoredSlot]:
        """What needs all rows: which spellings are missing values, the classes, and how long the lists are."""
        _align_images(slots)
        encoders = [{field.key: self._settle(field, stored) for field in stored.columns.fields} for stored in slots]
        labels = [stored.columns for stored in slots if stored.slot.is_label]
        if labels and self.purpose.applying and self.purpose.is_whole_input and all(map(_are_empty, labels)):
            raise EmptyLabels
        source = self.recipe.source if self.purpose.applying else self.table.settled()
        self.recipe = self.recipe._with_encoders(encoders[: len(self.recipe._slots)], source=source)
        return slots

    def _settle(self, field: Field, stored: StoredSlot) -> Encoder:
        def own_arrays() -> Iterator[Run]:
            at = stored.arrays.start + field.index
            return stored.runs.each(slice(at, at + 1))

        encoder = self._sized(field)
        field.close(own_arrays, lambda: self.table.declared(field.column) or ())
        if self.purpose.is_survey:
            return encoder
        if encoder._is_fitted:
            report_unseen(field, encoder, own_arrays(), self.table.name)
        elif encoder._learns_from_all_parts:
            encoder = field.encoder = fit_field(field, encoder, own_arrays, self.table, self.recipe.layout)
        return encoder

    def _sized(self, field: Field) -> Encoder:
        encoder, size = field.encoder, field.encoder._reads.size
        if size or self.purpose.applying:
            if (field.size or 1) != (size or 1):
                problem = f"it has {field.size or 1} values in a row, and the recipe {size or 1}"
                raise ShapeError(problem, place=f"{self.table.name}, {field.column}")
            return encoder
        try:
            return encoder._sized(field.size) if field.size else encoder
        except DataError as error:
            raise DataError(error.problem, place=f"{self.table.name}, {field.column}") from None


def _align_images(slots: Sequence[StoredSlot]) -> None:
    """An image must lie as the one that it predicts does, such as its mask."""
    images = [stored for stored in slots if isinstance(stored.columns.fields[0], fields.ImageField)]
    for one, other in itertools.product(images, images):
        if other.slot.is_label and not one.slot.is_label:
            field, label = one.columns.fields[0], other.columns.fields[0]
            rows = zip(_values_of(one), _values_of(other), strict=True)
            field.encoder = field.encoder._aligned(label.encoder, (row for row in rows if None not in row))


def _values_of(stored: StoredSlot) -> Iterator[object]:
    """For a slot of one column. A missing value is None."""
    for run in stored.runs.each(stored.arrays):
        cells = stored.columns.fields[0].cells_in(run)
        for value, is_missing in zip(cells.values, cells.missing, strict=True):
            yield None if is_missing else value


def _are_empty(columns: SlotColumns) -> bool:
    return not columns.arrays and all(field.gap_count == columns.rows * (field.size or 1) for field in columns.fields)
