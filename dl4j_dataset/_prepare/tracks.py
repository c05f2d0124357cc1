"""A table's examples before they are encoded: each input and output is a track of rows that wait in the spool."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from dl4j_dataset._base.frozen import FrozenList
from dl4j_dataset._base.threads import cores, in_order
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.vocabulary import NO_CLASS
from dl4j_dataset._prepare.assembly import Values, assemble
from dl4j_dataset._prepare.bundles import Bundle, Field, Run
from dl4j_dataset._prepare.encoding import Encoding
from dl4j_dataset._prepare.normalizer import scaled
from dl4j_dataset._prepare.pictures import ImageEncoding
from dl4j_dataset._prepare.recipe import BaseRecipe, channels_of
from dl4j_dataset._prepare.text_forms import in_form
from dl4j_dataset._sequences.ragged import Ragged, runs
from dl4j_dataset._sources.table import Origins
from dl4j_dataset._store import examples
from dl4j_dataset._store.examples import Examples, Marked, padded_spans, round_spans, spans
from dl4j_dataset._store.spool import Runs
from dl4j_dataset._store.subsets import Subset, picks_between
from dl4j_dataset.encoders import Classes, Image, Text
from dl4j_dataset.errors import OptionError

T = TypeVar("T", bound="TableExamples")

# A row for each example; rows that are an example's steps; or one row that is laid at its example's last step.
Form = Literal["flat", "steps", "last"]

_WIDE_BYTES = 4096  # of an example, from which a piece holds only a few batches


@dataclass(frozen=True, eq=False)
class Track:
    bundle: Bundle
    runs: Runs
    which: slice  # of a run's arrays
    is_label: bool
    policy: str  # for the missing values that no encoder fills
    form: Form = "flat"
    lengths: Array | None = None  # the steps of each example, for the form "steps"
    has_mask: bool = False
    per_output: bool | None = False  # whether a labels mask differs between outputs; None lets each piece decide

    @cached_property
    def edges(self) -> Array:
        assert self.lengths is not None
        return np.append(0, np.cumsum(self.lengths))

    @property
    def gappy(self) -> list[Field]:
        """The fields whose missing values are left to the policy."""
        return [field for field in self.bundle.fields if field.gap_count and not field.encoder._fills]

    def rows(self, start: int, stop: int) -> Run:
        if start == stop:
            return [array[:0] for array in self.runs.between(0, 1, self.which)]
        return self.runs.between(start, stop, self.which)

    def take(self, span: slice, picks: slice | Array) -> Taken:
        if self.lengths is None:
            run = [_picked(array, picks) for array in self.rows(span.start, span.stop)]
            return Taken(run, np.ones(len(run[0]), np.intp) if self.form == "last" else None)
        first, lengths = int(self.edges[span.start]), self.lengths[span][picks]
        run = self.rows(first, int(self.edges[span.stop]))
        if not (isinstance(picks, slice) and len(lengths) == span.stop - span.start):
            steps = runs(self.edges[span][picks] - first, lengths)
            run = [array.take(steps, axis=0) for array in run]
        return Taken(run, lengths)


class Taken(NamedTuple):
    """A track's rows for some examples."""

    run: Run
    lengths: Array | None = None
    order: Array | None = None  # for windows, which share rows: [steps, horizon], the rows of each step

    def laid_out(self, rows: Array) -> Array:
        """From an entry for each row of the run to one for each step."""
        return rows if self.order is None else rows.take(self.order, axis=0).reshape(len(self.order), -1)

    def sums(self, rows: Array) -> Array:
        """For each example, how many of its steps are true."""
        steps = np.asarray(self.laid_out(rows[:, None]).any(axis=1))
        if self.lengths is None:
            return steps
        return np.asarray(np.diff(np.append(0, np.cumsum(steps))[np.append(0, np.cumsum(self.lengths))]))


class Piece(NamedTuple):
    taken: list[Taken]
    owners: slice | Array  # the row, sequence or series of each example, which has its metadata and group
    least_steps: int | None = None
    starts: Array | None = None  # for windows: the first step of each


@dataclass(frozen=True, eq=False)
class TableExamples(Examples):
    """One for each row or sequence. They can be split and classified at once, and read when the recipe is fitted."""

    recipe: BaseRecipe
    tracks: tuple[Track, ...]  # the inputs, and then the outputs
    total: int
    metadata: Any = None  # a NumPy or Arrow array
    origins: Origins | None = None  # with it, the metadata says where each example came from
    rows: tuple[Array, ...] = ()  # in the table: that of each example, or its first and last; for windows, of each step
    group_codes: Array | None = None
    subsets: tuple[Subset, ...] = ()
    kept_lengths: Array | None = None  # with it, a piece is as long as it would be before a split
    lengths_differ: bool = False
    source: str = ""
    declared: Callable[[Any], tuple[str, ...] | None] = field(default=lambda column: None)

    @property
    def count(self) -> int:
        return len(self.subsets[-1]) if self.subsets else self.total

    @property
    def padded(self) -> bool:
        return self.lengths_differ

    def within(self: T, subset: Subset) -> T:
        return replace(self, subsets=(*self.subsets, subset))

    def using(self: T, recipe: BaseRecipe) -> T:
        return replace(self, recipe=recipe)

    @property
    def target_names(self) -> list[str]:
        """Those of the labels' columns in a table, or none if they have no names."""
        outputs = self.recipe._outputs
        columns = [field.column for track in self.tracks if track.is_label for field in track.bundle.fields]
        if not all(column.name for column in columns) or len(outputs) != 1:
            return []
        named = dict(zip((column.name for column in columns), outputs[0].values(), strict=True))
        return list(named) if self._label_names and self.recipe.classes else channels_of(named)

    # The rows

    def raw_pieces(self, tracks: Sequence[Track], step_bytes: int | None = None) -> Iterator[Piece]:
        step_bytes = step_bytes or sum(track.bundle.row_bytes for track in tracks)
        lengths = [track.lengths for track in self.tracks if track.lengths is not None]
        if lengths:
            cuts = padded_spans(np.maximum.reduce(lengths), step_bytes)
        elif step_bytes >= _WIDE_BYTES:
            cuts = (cut for a, b in pairwise(self.tracks[0].runs.starts) for cut in round_spans(a, b, step_bytes))
        else:  # within runs, which then need no joining
            cuts = (cut for a, b in pairwise(self.tracks[0].runs.starts) for cut in spans(b - a, step_bytes, a))
        for span in cuts:
            picks = picks_between(self.subsets, span.start, span.stop)
            if picks is None:
                continue
            owners = (
                slice(span.start + picks.start, span.start + picks.stop)
                if isinstance(picks, slice)
                else span.start + picks
            )
            least = None if self.kept_lengths is None else int(self.kept_lengths[span].max())
            yield Piece([track.take(span, picks) for track in tracks], owners, least)

    def rows_of(self, track: Track) -> Iterator[Run]:
        """Each row once, to learn from."""
        return (piece.taken[0].run for piece in self.raw_pieces([track]))

    def lacking(self, tracks: Sequence[Track]) -> Iterator[Array]:
        """Whether each example lacks a value in one of these tracks."""
        for piece in self.raw_pieces(tracks):
            yield _lacks(tracks, piece.taken)

    def wholly_masked(self) -> Array:
        """Whether each example has an input with a missing value at every step. It is empty if none can have."""
        tracks = [t for t in self.tracks if not t.is_label and t.form == "steps" and t.policy == "mask" and t.gappy]
        found = [np.zeros(0, bool)]
        for piece in self.raw_pieces(tracks) if tracks else ():
            pairs = zip(tracks, piece.taken, strict=True)
            each = [taken.sums(track.bundle.lacking(taken.run, track.gappy)) == taken.lengths for track, taken in pairs]
            found.append(np.logical_or.reduce(each))
        return np.concatenate(found)

    def classes(self) -> Iterator[Array]:
        arrays = (*self.recipe._inputs, *self.recipe._outputs)
        found = [
            (track, field, encoder)
            for track, encoders in zip(self.tracks, arrays, strict=True)
            for field, encoder in zip(track.bundle.fields, encoders.values(), strict=True)
            if isinstance(encoder, Classes)
        ]
        if not found:
            raise OptionError("the labels are no classes, so the examples cannot be stratified or balanced by them")
        track, field, encoder = found[0]
        hiding = self.hiding_tracks
        for piece in self.raw_pieces([track, *hiding]):
            taken, *others = piece.taken
            ids = taken.laid_out(encoder._positions(field.cells(field.raw(taken.run)))).reshape(-1)
            if taken.lengths is not None:  # a sequence has the class of its last labelled step
                starts = np.cumsum(taken.lengths) - taken.lengths
                last = np.maximum.reduceat(np.where(ids >= 0, np.arange(len(ids)), -1), starts)
                ids = np.where(last >= 0, ids[last], NO_CLASS)
            yield np.where(_lacks(hiding, others), NO_CLASS, ids) if hiding else ids

    def groups(self) -> Array:
        assert self.group_codes is not None
        return np.concatenate([self.group_codes[piece.owners] for piece in self.raw_pieces([], 8)])

    @property
    def hiding_tracks(self) -> list[Track]:
        """A dense layer takes no mask, so an example that lacks a value in such an input loses its labels."""
        return [t for t in self.tracks if not t.is_label and t.form == "flat" and t.policy == "mask" and t.gappy]

    # The examples

    def pieces(self) -> Iterator[Any]:
        step, form = self.recipe.normalizer, next((text.form for text in self.recipe._texts), None)
        for marked in self.unscaled_pieces():
            piece = marked[0] if step is None else scaled(marked, step.normalizer, self.recipe.layout)
            piece = piece.astype(self.recipe.dtype) if step and step.in_float64 else piece
            yield in_form(piece, form, self.recipe.layout) if form else piece

    def unscaled_pieces(self) -> Iterator[Marked]:
        encodings = self.encodings()
        step_bytes = sum(encoding.width for encoding in encodings) * encodings[0].dtype.itemsize
        pieces, work = self.raw_pieces(self.tracks, step_bytes), partial(self._assembled, encodings=encodings)
        if encodings[0].is_stored_matrix:
            yield from map(work, pieces)
            return
        with ExitStack() as stack:
            decoders = [stack.enter_context(one.decoder) for one in encodings if isinstance(one, ImageEncoding)]
            threads = cores() if decoders else max(1, cores() - 1)  # the last is for whoever writes the pieces
            yield from in_order(work, pieces, examples.PIECE_BYTES * (1 if decoders else 2), threads=threads)

    def encodings(self) -> list[Any]:
        recipe, found = self.recipe, list[Any]()
        dtype = np.dtype(np.float64 if recipe.normalizer and recipe.normalizer.in_float64 else recipe.dtype)
        for track, columns in zip(self.tracks, (*recipe._inputs, *recipe._outputs), strict=True):
            encoders = list(columns.values())
            if isinstance(encoders[0], Image):
                found.append(ImageEncoding(track.bundle, encoders[0], dtype, recipe.layout))
            else:
                found.append(Encoding(track.bundle, encoders, dtype, keeps_nan=track.policy == "keep"))
        return found

    def _assembled(self, piece: Piece, encodings: list[Encoding]) -> Marked:
        recipe, arrays, placeholders = self.recipe, [], {}
        hidden: Any = None  # the examples that lose their labels
        for index, (track, taken, encoding) in enumerate(zip(self.tracks, piece.taken, encodings, strict=True)):
            values, mask = taken.laid_out(encoding.matrix(taken.run)), None
            missing = (
                taken.laid_out(encoding.placeholders(taken.run)) if track.policy == "mask" and track.gappy else None
            )
            if missing is not None and not track.is_label and track.form == "flat":
                placeholders[index] = missing
                hidden = missing.any(axis=1) if hidden is None else hidden | missing.any(axis=1)
            elif track.has_mask:
                mask = _mask(track, taken, len(values), missing, hidden if track.is_label else None)
            if taken.lengths is not None:
                arrays.append(
                    Values(
                        "", Ragged(values, taken.lengths), True, None if mask is None else Ragged(mask, taken.lengths)
                    )
                )
            else:
                arrays.append(Values("", values, False, mask))
        padding: dict[str, Any] = {
            "layout": recipe.layout,
            "align_labels": recipe.align_labels or "end",
            "min_length": piece.least_steps,
        }
        count = len(recipe._inputs)
        data = assemble(
            arrays[:count],
            arrays[count:],
            multi=recipe._is_multi,
            aligned=not any(track.is_label and track.lengths is not None and recipe._texts for track in self.tracks),
            dtype=encodings[0].dtype,
            label_names=self._label_names,
            metadata=self.origins(*self._rows_in_table(piece))
            if self.origins
            else _entries(self.metadata, piece.owners),
            **padding,
        )
        masks = (*data._record.features_masks, *data._record.labels_masks)
        kept = [mask if track.has_mask else None for track, mask in zip(self.tracks, masks, strict=False)]
        record = replace(
            data._record, features_masks=tuple(kept[:count]), labels_masks=tuple(kept[count:] or masks[count:])
        )
        if recipe.labels == "features":
            masks = record.features_masks
            if hidden is not None:
                masks = tuple(
                    (~hidden[:, None]).astype(encodings[0].dtype) if index in placeholders else mask
                    for index, mask in enumerate(masks)
                )
            record = replace(record, labels=record.features, labels_masks=masks)
        return data._of(record), placeholders

    def _rows_in_table(self, piece: Piece) -> list[Array]:
        return [rows[piece.owners] for rows in self.rows]

    @cached_property
    def _label_names(self) -> list[str] | None:
        outputs = self.recipe._outputs
        if self.recipe._is_multi or not outputs or len(outputs[0]) > 1:
            return None
        (encoder,) = outputs[0].values()
        if isinstance(encoder, Text) and not encoder.reserved:
            return FrozenList(encoder._names)
        return FrozenList(self.recipe.classes or getattr(encoder, "tags", None) or ()) or None


def _mask(track: Track, taken: Taken, steps: int, missing: Array | None, hidden: Array | None) -> Array | None:
    """[steps, 1], or for labels [steps, outputs] where they differ. None where the padding's own mask says it all."""
    if missing is None and hidden is None:
        return np.ones((steps, 1), bool) if taken.lengths is None else None
    missing = np.zeros((steps, 1), bool) if missing is None else missing
    per_output = (missing != missing[:, :1]).any() if track.per_output is None else track.per_output
    if not (track.is_label and per_output):
        missing = np.asarray(missing.any(axis=1, keepdims=True))
    if hidden is not None:
        missing = missing | (hidden if taken.lengths is None else np.repeat(hidden, taken.lengths))[:, None]
    return ~missing


def _lacks(tracks: Sequence[Track], takens: Sequence[Taken]) -> Array:
    each = (
        taken.sums(track.bundle.lacking(taken.run, track.gappy)) > 0
        for track, taken in zip(tracks, takens, strict=True)
    )
    return np.asarray(np.logical_or.reduce(list(each)))


def _picked(array: Array, picks: slice | Array) -> Array:
    return array[picks] if isinstance(picks, slice) else array.take(picks, axis=0)


def _entries(metadata: Any, owners: slice | Array) -> list[Any] | None:
    if metadata is None:
        return None
    if isinstance(metadata, pa.Array):
        chosen = metadata[owners] if isinstance(owners, slice) else metadata.take(owners)
        return FrozenList(chosen.to_numpy(zero_copy_only=False).tolist())
    return FrozenList(metadata[owners].tolist())
