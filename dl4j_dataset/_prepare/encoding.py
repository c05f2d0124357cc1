"""Turns the stored rows of some examples into their arrays and masks, slot by slot, by a fitted recipe."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from copy import copy
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from dl4j_dataset._base.frozen import FrozenList
from dl4j_dataset._codec.types import Array, DType
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._prepare.assembly import SlotValues, assemble, container_of, either, mask_of_gaps
from dl4j_dataset._prepare.fields import Field, NameField, NumberField, Run
from dl4j_dataset._prepare.normalizer import Unscaled
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._prepare.slots import Slot
from dl4j_dataset._prepare.stored import Selection, StoredSlot
from dl4j_dataset._sequences.placing import Padder
from dl4j_dataset._sequences.steps import first_steps
from dl4j_dataset._store.examples import Piece
from dl4j_dataset.encoders import Encoder
from dl4j_dataset.errors import ShapeError
from dl4j_dataset.normalizers._statistics import Moments, measure


class _Channels(NamedTuple):
    """The columns of a slot's matrix that one encoder fills."""

    field: Field
    encoder: Encoder
    span: slice


class MatrixEncoder:
    """For a slot whose encoders each give some channels."""

    def __init__(self, stored: StoredSlot, slot: Slot, dtype: DType) -> None:
        self._dtype, self._keeps_nan = dtype, stored.slot.missing == "keep"
        self._channels: list[_Channels] = []
        self.size = 0
        for field, encoder in _joined(stored.columns.fields, list(slot.encoders.values())):
            start, self.size = self.size, self.size + encoder._width
            self._channels.append(_Channels(field, encoder, slice(start, self.size)))
        field, encoder, _ = self._channels[0]
        is_one_matrix = len(self._channels) == 1 and isinstance(field, NumberField)
        is_one_matrix = is_one_matrix and len(stored.columns.numbers) == len(stored.columns.fields)
        self.is_trivial = is_one_matrix and encoder._is_identity and not field.gap_count

    def values(self, run: Run) -> Array:
        with np.errstate(over="ignore"):  # reading has reported what the type cannot hold
            if self.is_trivial:
                return run[0].astype(self._dtype, copy=False)
            matrix = np.zeros((len(run[0]), self.size), self._dtype)
            for field, encoder, span in self._channels:
                cells = field.cells_in(run)
                encoder._encode(cells, matrix[:, span])
                if self._keeps_nan and field.has_open_gaps:
                    np.copyto(matrix[:, span], np.nan, where=cells.missing)
        return matrix

    def moments(self, run: Run) -> Moments:
        """Those of `values`. Each name is encoded only once, and counts as often as it occurs."""
        parts = []
        for field, encoder, span in self._channels:
            stored, times = field.stored(run), None
            if isinstance(field, NameField):
                times = np.bincount(stored[0] + 1)  # the code -1 is a missing value
                codes = np.flatnonzero(times)
                stored, times = [codes - 1], times[codes]
            values = np.zeros((len(stored[0]), span.stop - span.start), self._dtype)
            with np.errstate(over="ignore"):
                encoder._encode(field.cells(stored), values)
            parts.append(
                measure(values, None, "NCW", "features") if times is None else Moments.of_repeated(values, times)
            )
        return Moments.side_by_side(parts)

    def gaps(self, run: Run) -> Array:
        """Where the values only stand in for missing ones."""
        gaps = np.zeros((len(run[0]), self.size), bool)
        for field, _, span in self._channels:
            if field.has_open_gaps:
                gaps[:, span] = field.cells_in(run).missing.reshape(len(gaps), -1)
        return gaps


def _joined(fields: Sequence[Field], encoders: Sequence[Encoder]) -> Iterator[tuple[Field, Encoder]]:
    """Neighbouring numbers that are treated alike become one column of lists, so that a wide table is no slower."""

    skipped: dict[Field, int] = {}  # the entries before each field that belong to columns which were left out
    unused = end = 0
    for field in fields:
        if isinstance(field, NumberField):
            unused, end = unused + field.entries.start - end, field.entries.stop
        skipped[field] = unused

    def treatment(pair: tuple[Field, Encoder]) -> object:
        field, encoder = pair
        return field if encoder._joins_by is None else (type(encoder), encoder._joins_by, skipped[field])

    for _, pairs in groupby(zip(fields, encoders, strict=True), treatment):
        neighbours, alike = zip(*pairs, strict=True)
        if len(neighbours) == 1:
            yield neighbours[0], alike[0]
            continue
        whole = copy(neighbours[0])
        whole.entries = slice(neighbours[0].entries.start, neighbours[-1].entries.stop)
        whole.gap_count = sum(field.gap_count for field in neighbours)
        yield whole, type(alike[0])._joined(alike)


class _AxesEncoder:
    """For a slot that is one image or array."""

    def __init__(self, stored: StoredSlot, slot: Slot, dtype: DType, layout: Layout, stack: ExitStack) -> None:
        (self._field,) = stored.columns.fields
        self._encode = stack.enter_context(slot.first._encoding(dtype, layout))
        self._is_flat = len(slot.first._shape(layout)) == 1
        self.size = math.prod(slot.first._shape(layout))
        self.is_trivial = False

    def values(self, run: Run) -> Array:
        try:
            return self._encode(self._field.cells_in(run))
        except ShapeError as error:
            raise ShapeError(error.problem, place=error.place or self._field.source) from None

    def gaps(self, run: Run) -> Array:
        gaps = self._field.cells_in(run).missing
        return gaps.reshape(len(gaps), -1) if self._is_flat else gaps


class PieceEncoder:
    """Makes DataSets, or MultiDataSets, of the rows of all slots. What it opens is closed with `stack`."""

    def __init__(self, recipe: Recipe, slots: Sequence[StoredSlot], padder: Padder, stack: ExitStack) -> None:
        self._recipe, self._slots, self._padder = recipe, slots, padder
        is_scaled_later = recipe.scale_by or (recipe.normalizer and recipe.normalizer.in_float64)
        self._dtype = np.dtype(np.float64 if is_scaled_later else recipe.dtype)
        self._label_names = FrozenList(recipe._label_names or ()) or None
        self._encoders: list[MatrixEncoder | _AxesEncoder] = []
        for stored, slot in zip(slots, recipe._slots, strict=True):
            if slot.first._has_axes:
                self._encoders.append(_AxesEncoder(stored, slot, self._dtype, recipe.layout, stack))
            else:
                self._encoders.append(MatrixEncoder(stored, slot, self._dtype))
        self.step_bytes = sum(encoder.size for encoder in self._encoders) * self._dtype.itemsize
        # Threads would gain nothing, or would read one file at once.
        self.is_trivial = self._encoders[0].is_trivial or any(stored.columns.arrays for stored in slots)

    def encode(self, selections: Sequence[Selection], metadata: Sequence[object] | None) -> Unscaled:
        made: list[SlotValues] = []
        placeholders: dict[int, Array] = {}
        hidden: Array | None = None  # the examples that lose their labels
        for index, (stored, encoder, rows) in enumerate(zip(self._slots, self._encoders, selections, strict=True)):
            if hidden is None and (ids := self._ids_of_steps(index, rows)) is not None:
                made.append(SlotValues(ids, None, rows.lengths, encoder.size))
                continue
            values = rows.by_step(encoder.values(rows.run))
            gaps = rows.by_step(encoder.gaps(rows.run)) if stored.masks else None
            if gaps is not None and stored.hides_labels:
                hidden = either(hidden, np.asarray(gaps.reshape(len(gaps), -1).any(axis=1)))
                placeholders[index], gaps = gaps, None
            if stored.has_marks and stored.slot.is_label:
                values = np.where(rows.run[-1][:, None], values, 0)
            one = SlotValues(values, self._given_mask(stored, rows, values), rows.lengths)
            if stored.slot.is_label:
                each_output = stored.masks_each_output if one.mask is None and values.ndim == 2 else None
                mask = mask_of_gaps(one, gaps, hidden, self._recipe.layout, each_output=each_output)
            else:
                mask = mask_of_gaps(one, gaps, None, self._recipe.layout, each_output=False)
            made.append(one._replace(mask=mask))
        data = self._assembled(made, metadata)
        if self._recipe.labels == "features":
            data = self._as_autoencoder(data, placeholders, hidden)
        for stored, rows in zip(self._slots, selections, strict=True):
            if stored.has_marks and self._recipe.labels is None:
                data = self._with_first_pieces(data, rows)
        if self._recipe.max_length and self._recipe._cuts_arrays:
            data = first_steps(data, self._recipe.max_length, self._recipe.layout)
        return Unscaled(data, placeholders)

    def _ids_of_steps(self, index: int, rows: Selection) -> Array | None:
        """For a class at every step, which becomes one-hot only as it is padded, since that saves a large copy."""
        stored, encoder = self._slots[index], self._recipe._slots[index].first
        field, *others = stored.columns.fields
        is_one_hot = isinstance(field, NameField) and len(encoder._class_names or ()) == encoder._width
        is_plain = not (others or field.gap_count or stored.has_marks or stored.columns.mask) and rows.order is None
        if not (stored.slot.is_label and rows.lengths is not None and is_one_hot and is_plain and encoder._width > 1):
            return None
        return encoder._class_ids(field.cells_in(rows.run)).reshape(-1)

    def _given_mask(self, stored: StoredSlot, rows: Selection, values: Array) -> Array | None:
        if stored.has_marks and stored.slot.is_label:
            return rows.run[-1][:, None].astype(self._dtype)
        if stored.columns.mask is None:
            return None
        given = stored.columns.mask.fetch(rows.run[stored.columns.mask.index])
        if stored.slot.first._keeps_type:
            return given
        return (given[:, None] if given.ndim == 1 and values.ndim > 1 else given).astype(self._dtype, copy=False)

    def _assembled(self, made: list[SlotValues], metadata: Sequence[object] | None) -> Piece:
        recipe, count = self._recipe, len(self._recipe._inputs)
        has_own_steps = recipe._has_tokens and any(slot.form == "steps" for slot in recipe._outputs)
        padded = assemble(made[:count], made[count:], self._padder, self._dtype, aligned=not has_own_steps)
        pairs = [
            (array, mask if one.has_mask else None) for (array, mask), one in zip(padded, self._slots, strict=True)
        ]
        return container_of(pairs[:count], pairs[count:], recipe._is_multi, self._label_names, metadata)

    def _with_first_pieces(self, data: Piece, text: Selection) -> Piece:
        """Words without labels get labels that only mark their first pieces, since `decode` needs that mask."""
        assert text.lengths is not None
        mask = np.zeros((len(data), int(text.lengths.max())), self._dtype)
        mask[np.arange(mask.shape[1]) < text.lengths[:, None]] = text.run[-1]
        labels = np.expand_dims(mask, 2 if self._recipe.layout == "NWC" else 1)
        return data._of(replace(data._record, labels=(labels,), labels_masks=(mask,)))

    def _as_autoencoder(self, data: Piece, placeholders: dict[int, Array], hidden: Array | None) -> Piece:
        masks = list(data._record.features_masks)
        if hidden is not None:
            for index in placeholders:
                masks[index] = (~hidden[:, None]).astype(self._dtype)
        return data._of(replace(data._record, labels=data._record.features, labels_masks=tuple(masks)))
