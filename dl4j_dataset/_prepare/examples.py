"""A table's examples before they are encoded. They can be split at once, and read when the recipe is fitted."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise, starmap
from operator import add
from typing import NamedTuple, TypeVar

import numpy as np

from dl4j_dataset._base.threads import cores, in_order
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers import DataSet
from dl4j_dataset._containers.vocabulary import NO_CLASS
from dl4j_dataset._prepare.encoding import MatrixEncoder, PieceEncoder
from dl4j_dataset._prepare.fields import Field, Run
from dl4j_dataset._prepare.normalizer import Unscaled
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._prepare.stored import Selection, StoredSlot
from dl4j_dataset._prepare.timeline import Timeline
from dl4j_dataset._sequences.placing import Padder
from dl4j_dataset._sources.arrays.cells import RaggedStack
from dl4j_dataset._sources.column import Key
from dl4j_dataset._sources.metadata import Metadata, entries_of
from dl4j_dataset._sources.table import Origins, Table
from dl4j_dataset._store import examples
from dl4j_dataset._store.examples import Examples, Piece, padded_spans, round_spans, spans
from dl4j_dataset._store.subsets import Subset, picks_between
from dl4j_dataset.encoders import Encoder
from dl4j_dataset.errors import OptionError
from dl4j_dataset.normalizers._statistics import Moments

T = TypeVar("T", bound="TableExamples")
R = TypeVar("R")

_WIDE_BYTES = 4096  # of an example, from which a piece holds only a few batches


class RawPiece(NamedTuple):
    """The stored rows of some examples."""

    selections: list[Selection]  # one for each slot that was asked for
    owners: slice | Array  # the row, sequence or series of each example, which has its metadata and group
    starts: Array | None = None  # for windows: the first step of each


@dataclass(frozen=True, eq=False)
class TableExamples(Examples):
    """One for each row or sequence of a table. A part of a split shares their rows, and has its own `subsets`."""

    has_table = True

    recipe: Recipe
    table: Table
    slots: tuple[StoredSlot, ...]  # in the recipe's order
    total: int
    metadata: Metadata | None = None
    origins: Origins | None = None  # with it, the metadata says where each example came from
    table_rows: tuple[Array, ...] = ()  # that of each example, or its first and last; for windows, that of each step
    group_codes: Array | None = None
    subsets: tuple[Subset, ...] = ()
    is_new_data: bool = False  # its recipe was fitted on other rows
    auto_features: frozenset[Key] | None = None  # where `auto` wrote the recipe: those that no option names
    lengths_differ: bool = False
    min_steps: int | None = None  # to pad every piece to
    padder: Padder | None = None  # in place of the recipe's own, for the options of `pad` that a recipe lacks
    timeline: Timeline | None = None  # for a long table, and for windows
    starts_at: str | None = None  # for a later part of a split in time: its cutoff, as a message spells it

    @property
    def count(self) -> int:
        return len(self.subsets[-1]) if self.subsets else self.total

    @property
    def units(self) -> int:
        """How many independent draws they are, for statistics."""
        return self.count

    @property
    def padded(self) -> bool:
        return self.lengths_differ

    def within(self: T, subset: Subset) -> T:
        return replace(self, subsets=(*self.subsets, subset))

    def using(self: T, recipe: Recipe) -> T:
        """The recipe may have left out some of the features that were read."""
        slots = tuple(stored.with_only(slot.encoders) for stored, slot in zip(self.slots, recipe._slots, strict=True))
        return replace(self, recipe=recipe, slots=slots)

    def learnt(self, recipe: Recipe) -> Recipe:
        """The recipe with what these examples teach it beyond its encoders."""
        return recipe

    def fields(self) -> Iterator[tuple[StoredSlot, Field, Encoder]]:
        """Each column, with the encoder that the recipe has for it now."""
        for stored, slot in zip(self.slots, self.recipe._slots, strict=True):
            for field, encoder in zip(stored.columns.fields, slot.encoders.values(), strict=True):
                yield stored, field, encoder

    # The rows

    def raw_pieces(self, slots: Sequence[StoredSlot], step_bytes: int | None = None) -> Iterator[RawPiece]:
        """The rows of these slots. `step_bytes` is what each will take, where that is more than it does now."""
        for span in self._spans(step_bytes or sum(stored.columns.row_bytes for stored in slots) or 8):
            picks = picks_between(self.subsets, span.start, span.stop)
            if picks is None:
                continue
            owners = (
                slice(span.start + picks.start, span.start + picks.stop)
                if isinstance(picks, slice)
                else span.start + picks
            )
            yield RawPiece([stored.select(span, picks) for stored in slots], owners)

    def _spans(self, step_bytes: int) -> Iterator[slice]:
        lengths = [stored.lengths for stored in self.slots if stored.lengths is not None]
        arrays = [field.array for stored in self.slots for field in stored.columns.arrays]
        edges = sorted({edge for array in arrays if isinstance(array, RaggedStack) for edge in array.edges})
        if lengths:
            yield from padded_spans(np.maximum.reduce(lengths), step_bytes)
        elif edges:  # so that no example is padded more than it was
            yield from starmap(slice, pairwise(edges))
        else:
            for start, stop in pairwise(self.slots[0].runs.starts):  # within runs, which then need no joining
                is_wide = step_bytes >= _WIDE_BYTES
                yield from round_spans(start, stop, step_bytes) if is_wide else spans(stop - start, step_bytes, start)

    def rows_of(self, stored: StoredSlot) -> Iterator[Run]:
        """Each row once, to learn from."""
        return (piece.selections[0].run for piece in self.raw_pieces([stored]))

    def lacks(self, slots: Sequence[StoredSlot]) -> Array:
        """Whether each example has a missing value in one of these slots, which is left to the policy."""
        if not slots:
            return np.zeros(self.count, bool)
        return np.concatenate([_lacks(slots, piece.selections) for piece in self.raw_pieces(slots)])

    def wholly_masked(self) -> Array:
        """Whether each example has an input with a missing value at every step."""
        is_masked = np.zeros(self.count, bool)
        for stored in self.slots:
            if stored.masks and stored.takes_mask and not stored.slot.is_label:
                pieces = self.raw_pieces([stored])
                is_masked |= np.concatenate([self._has_no_step(stored, piece.selections[0]) for piece in pieces])
        return is_masked

    def _has_no_step(self, stored: StoredSlot, selection: Selection) -> Array:
        if selection.lengths is None:
            return stored.columns.arrays[0].has_no_step(selection.run)
        return np.asarray(selection.count_steps(stored.lacks(selection.run)) == selection.lengths)

    def classes(self) -> Iterator[Array]:
        found = next((one for one in self.fields() if one[2]._class_names is not None), None)
        if found is None and any(slot.first._has_axes for slot in self.recipe._outputs):
            unscaled = self.using(self.recipe._with_each(lambda _, encoder: encoder, normalizer=None))
            yield from examples.classes_in(unscaled.pieces(), self.recipe.layout)
            return
        if found is None:
            raise OptionError("the labels are no classes, so the examples cannot be stratified or balanced by them")
        stored, field, encoder = found
        hiding = [other for other in self.slots if other.hides_labels]
        for piece in self.raw_pieces([stored, *hiding]):
            labels, *others = piece.selections
            ids = labels.by_step(encoder._class_ids(field.cells_in(labels.run))).reshape(-1)
            if labels.lengths is not None:  # a sequence has the class of its last labelled step
                starts = np.cumsum(labels.lengths) - labels.lengths
                last = np.maximum.reduceat(np.where(ids >= 0, np.arange(len(ids)), -1), starts)
                ids = np.where(last >= 0, ids[last], NO_CLASS)
            yield np.where(_lacks(hiding, others), NO_CLASS, ids) if hiding else ids

    def groups(self) -> Array:
        assert self.group_codes is not None
        return np.concatenate([self.group_codes[piece.owners] for piece in self.raw_pieces([])])

    # The examples

    def pieces(self) -> Iterator[Piece]:
        return self._encoded(self._finished)

    def unscaled_pieces(self) -> Iterator[Unscaled]:
        return self._encoded(lambda unscaled: unscaled)

    def _finished(self, unscaled: Unscaled) -> Piece:
        recipe, step = self.recipe, self.recipe.normalizer
        piece = step.scaled(unscaled, recipe.layout) if step else unscaled.data
        if step and step.in_float64:
            piece = piece.astype(recipe.dtype)
        return recipe._slots[0].first._reshaped(piece, recipe.layout) if isinstance(piece, DataSet) else piece

    def _encoded(self, finish: Callable[[Unscaled], R]) -> Iterator[R]:
        """`finish` runs on the thread that has encoded the piece, and so beside whoever writes the one before."""
        with ExitStack() as stack:
            recipe = self.recipe
            own = Padder(align_labels=recipe.align_labels or "end", min_length=self.min_steps, layout=recipe.layout)
            encoder = PieceEncoder(recipe, self.slots, self.padder or own, stack)

            def encoded(piece: RawPiece) -> R:
                return finish(encoder.encode(piece.selections, self._metadata_of(piece)))

            pieces = self.raw_pieces(self.slots, encoder.step_bytes)
            if encoder.is_trivial:
                yield from map(encoded, pieces)
            elif any(slot.first._has_axes for slot in self.recipe._slots):  # images, whose decoding is all the work
                yield from in_order(encoded, pieces, examples.PIECE_BYTES, threads=cores())
            else:  # the last core is for whoever writes the pieces
                yield from in_order(encoded, pieces, 2 * examples.PIECE_BYTES, threads=max(1, cores() - 1))

    def moments_of_inputs(self) -> list[Moments] | None:
        """For a normalizer, without making the arrays. None unless the inputs are plain rows with no open gap."""
        recipe, moments = self.recipe, []
        inputs = list(zip(self.slots, recipe._inputs, strict=False))
        for stored, slot in inputs:
            has_faults = stored.open_gaps or any(field.loss for field in stored.columns.fields)
            if recipe._has_steps or slot.first._has_axes or has_faults:
                return None
        for stored, slot in inputs:
            encoder = MatrixEncoder(stored, slot, np.dtype(recipe.dtype))
            pieces = self.raw_pieces([stored], 8 * encoder.size)
            moments.append(reduce(add, in_order(encoder.moments, (piece.selections[0].run for piece in pieces))))
        return moments

    def _metadata_of(self, piece: RawPiece) -> Sequence[object] | None:
        if self.origins:
            return self.origins(*self._rows_in_table(piece))
        return None if self.metadata is None else entries_of(self.metadata, piece.owners)

    def _rows_in_table(self, piece: RawPiece) -> list[Array]:
        return [rows[piece.owners] for rows in self.table_rows]


def _lacks(slots: Sequence[StoredSlot], selections: Sequence[Selection]) -> Array:
    each = [one.count_steps(stored.lacks(one.run)) > 0 for stored, one in zip(slots, selections, strict=True)]
    return np.asarray(np.logical_or.reduce(each))
