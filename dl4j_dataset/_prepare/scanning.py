"""The one pass over a table, which fills a bundle for each input and output, and what is settled right after it."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._base.progress import progress_bar
from dl4j_dataset._base.wording import listed, option
from dl4j_dataset._prepare.bundles import (
    Bundle,
    CarriedField,
    Field,
    NameField,
    Place,
    Run,
    TextField,
    TimeField,
    TokenField,
)
from dl4j_dataset._prepare.fitting import fit_field, report_unseen
from dl4j_dataset._prepare.matching import Match
from dl4j_dataset._prepare.pictures import ImageField
from dl4j_dataset._prepare.recipe import Encoders
from dl4j_dataset._prepare.sparse import SparseBundle
from dl4j_dataset._prepare.tracks import Track
from dl4j_dataset._sources.column import Column, ColumnError, Key, Request
from dl4j_dataset._sources.table import Batch, Table
from dl4j_dataset._store.spool import Runs, Spool
from dl4j_dataset.encoders import Category, Classes, Encoder, Image, Number
from dl4j_dataset.errors import DataError, ShapeError, warn


@dataclass(frozen=True)
class Purpose:
    applying: bool = False  # the recipe is fitted, and this is new data
    group: Key | None = None  # the column whose values each stay on one side of a split
    trace: bool = False  # the metadata is to say where each example came from
    as_released: bool = False  # keep the results of the flags that came before recipes; docs/recipes.md lists them
    is_whole_input: bool = True  # and not one batch of a stream, whose labels may be empty by chance
    labels_apart: bool = False  # each column of a sequence's label may come from another row


class MissingValue(ColumnError):
    is_label = False


class EmptyLabels(Exception):
    """New rows keep the columns of the labels, with nothing in them."""


class Scan:
    """`tracks` has the inputs, the outputs and then any group, once a reader has laid them out."""

    def __init__(self, table: Table, match: Match, purpose: Purpose, spool: Spool) -> None:
        self.table, self.purpose, self.spool = table, purpose, spool
        self.recipe, self.columns, self.notes = match.recipe, match.columns, list(match.notes)
        self._absent = match.absent
        self.inputs = [self._bundle(encoders, is_label=False) for encoders in self.recipe._inputs]
        self.outputs = [self._bundle(encoders, is_label=True) for encoders in self.recipe._outputs]
        self.bundles = [*self.inputs, *self.outputs]
        if purpose.group is not None:
            group = NameField(purpose.group, table.find(purpose.group), Category(min_count=1))
            self.bundles.append(Bundle([group], np.dtype(np.float32), precise=False))
        self.rows = self.dropped_rows = 0

    def _bundle(self, encoders: Encoders, *, is_label: bool) -> Bundle:
        recipe = self.recipe
        fields = [self._field(key, encoder) for key, encoder in encoders.items()]
        is_normalized = recipe.normalizer is not None and (recipe.normalizer.labels_too or not is_label)
        is_changed = any(
            isinstance(one, Number) and (one.scale or isinstance(one.fill, str)) for one in encoders.values()
        )
        kind = SparseBundle if not recipe._has_steps and any(field.column.size for field in fields) else Bundle
        return kind(fields, np.dtype(recipe.dtype), precise=is_normalized or is_changed)

    def _field(self, key: Key, encoder: Encoder) -> Field:
        column = self.columns[key]
        if isinstance(encoder, Image):
            return ImageField(key, column, encoder, self.spool, self.table)
        if encoder._reads == "text":
            return TextField(key, column, encoder, self.spool)
        kinds = {"number": Field, "carried": CarriedField, "time": TimeField, "name": NameField, "tokens": TokenField}
        field = kinds[encoder._reads](key, column, encoder)
        if isinstance(field, TokenField):
            field.is_absent = key in self._absent
        return field

    def column(self, key: Key | None) -> Column | None:
        return None if key is None else self.columns[key]

    def batches(self, more: Sequence[Request]) -> Generator[tuple[list[pa.RecordBatch], list[pa.Array], int]]:
        """The columns of each bundle, those of `more`, and the number of the first row."""
        wanted = [bundle.requests for bundle in self.bundles]
        index = {
            request: at for at, request in enumerate(dict.fromkeys(one for some in (*wanted, more) for one in some))
        }
        positions = [[index[request] for request in requests] for requests in wanted]
        batch: Batch
        with (
            progress_bar(f"Reading {self.table.name}", self.table.size) as show,
            closing(self.table.batches(self._with_ids(list(index)))) as batches,
        ):
            for batch in batches:
                self.rows += batch.data.num_rows
                yield (
                    list(map(batch.data.select, positions)),
                    [batch.data.column(index[one]) for one in more],
                    batch.first_row,
                )
                show(batch.done)
        if not self.rows:
            raise DataError(f"{self.table.name} has no rows of data")

    def _with_ids(self, requests: list[Request]) -> list[Request]:
        """Stored ids are read by their names, unless the recipe lists the ids, or a released call would get those."""
        known = {
            field.column: getattr(field.encoder, "classes", None) or getattr(field.encoder, "categories", None) or ()
            for bundle in self.bundles
            for field in bundle.others
        }

        def keeps_ids(column: Column) -> bool:
            names = known.get(column, ())
            if column.kind != "number" or not all(map(str.isdecimal, names)):
                return False
            return self._ignores_declared or not set(names) <= set(self.table.declared(column) or ())

        return [one._replace(as_ids=keeps_ids(one.column)) if one.kind == "text" else one for one in requests]

    @property
    def _ignores_declared(self) -> bool:
        return self.purpose.as_released and not (self.table.hints.rows_are_files or self.table.follows_declared)

    def placer(self, first_row: int) -> Place:
        return lambda row, column: self.table.place(first_row + row, column)

    def read_all(self, columns: Sequence[pa.RecordBatch], first_row: int) -> Run:
        """The arrays of all bundles, for one run."""
        place = self.placer(first_row)
        return [array for bundle, data in zip(self.bundles, columns, strict=True) for array in bundle.read(data, place)]

    def tracks_in(self, runs: Runs) -> list[Track]:
        """For runs that `read_all` filled."""
        stops = np.cumsum([bundle.array_count for bundle in self.bundles]).tolist()
        return [
            self.track(bundle, runs, slice(stop - bundle.array_count, stop))
            for bundle, stop in zip(self.bundles, stops, strict=True)
        ]

    def track(self, bundle: Bundle, runs: Runs, which: slice) -> Track:
        is_label = bundle in self.outputs
        policy = (self.recipe.missing_labels if is_label else None) or self.recipe.missing or "error"
        return Track(bundle, runs, which, is_label, policy if bundle in self.inputs or is_label else "error")

    def settle(self, tracks: Sequence[Track]) -> None:
        """What needs all rows: which spellings are missing values, the classes, and how long the lists are."""
        arrays = [{field.key: self._settled(field, track) for field in track.bundle.fields} for track in tracks]
        labels = [(field, bundle.rows) for bundle in self.outputs for field in bundle.fields]
        are_empty = bool(labels) and all(field.gap_count == rows * (field.size or 1) for field, rows in labels)
        if are_empty and self.purpose.applying and self.purpose.is_whole_input:
            raise EmptyLabels
        source = self.recipe.source if self.purpose.applying else self.table.settled()
        self.recipe = self.recipe._with_arrays(arrays[: len(self.inputs) + len(self.outputs)], source=source)

    def _settled(self, field: Field, track: Track) -> Encoder:
        encoder = field.encoder

        def raws() -> Iterator[Run]:
            at = track.which.start + field.arrays[0]
            return track.runs.each(slice(at, at + 1))

        if isinstance(encoder, Number) and field.size != encoder.size and (encoder.size or self.purpose.applying):
            if (field.size or 1) != (encoder.size or 1):
                problem = f"it has {field.size or 1} values in a row, and the recipe {encoder.size or 1}"
                raise ShapeError(problem, place=f"{self.table.name}, {field.column}")
        elif isinstance(encoder, Number) and field.size:
            encoder = encoder._learning(size=field.size)
        if isinstance(field, NameField):
            is_learning = not (encoder._is_fitted or self._ignores_declared)
            field.close(
                lambda: (codes for (codes,) in raws()), (is_learning and self.table.declared(field.column)) or ()
            )
        as_released = self.purpose.as_released
        if encoder._is_fitted:
            report_unseen(field, encoder, raws(), self.table.name)
        elif encoder._learns_from_all_parts or (
            as_released and isinstance(encoder, Category) and track.bundle in self.inputs
        ):
            declared = self.table.declared(field.column)
            is_ignored = self._ignores_declared
            encoder = fit_field(field, encoder, raws, self.table.name, None if is_ignored else declared, as_released)
            if is_ignored and declared:
                _warn_of_other_order(f"{self.table.name}, {field.column}", declared, encoder)
        if isinstance(encoder, Classes):
            field.encoder = encoder
        return encoder

    def metadata_of(self, texts: pa.Array, column: Column, place: Place) -> pa.Array:
        if texts.null_count:
            row = pc.index(texts.is_null(), True).as_py()
            raise DataError("the value is missing, and every example needs its own", place=place(row, column))
        return texts


def _warn_of_other_order(place: str, declared: tuple[str, ...], encoder: Any) -> None:
    if (names := encoder._vocabulary.names) != declared:
        fix = option("classes") if isinstance(encoder, Classes) else option("one_hot")
        warn(
            f"{place}: its type declares {listed(declared)}, but it is encoded as {listed(names)}, the values found in "
            f"natural order. To follow the type, list them with {fix}, or pass {option('auto', True)}"
        )
