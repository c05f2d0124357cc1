"""Chooses among the steps of whole sequences: the next one as each step's label, and those that fit `max_length`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from dl4j_dataset._base.wording import counted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._prepare.long_table import Grouped
from dl4j_dataset._prepare.scan import Scan
from dl4j_dataset._prepare.stored import StoredSlot
from dl4j_dataset._sequences.ragged import runs
from dl4j_dataset._store.examples import padded_spans
from dl4j_dataset._store.spool import Runs
from dl4j_dataset.errors import DataError

# From some sequences, and where each starts among their rows: the row of each new step, and whether it is marked.
Choice: TypeAlias = Callable[[slice, Array], tuple[Array, "Array | None"]]


def with_next_labels(scan: Scan, grouped: Grouped) -> Grouped:
    """Each step gets the label of the step after it. The last step stays, with its label masked."""
    if not scan.recipe._predicts_next:
        return grouped
    lengths = grouped.lengths
    if lengths.max() < 2:
        raise DataError("no sequence has a second step, so there is no next one to predict", place=scan.table.name)

    def following(span: slice, starts: Array) -> tuple[Array, Array]:
        rows, last = runs(starts + 1, lengths[span]), np.repeat(starts + lengths[span] - 1, lengths[span])
        return np.minimum(rows, last), rows <= last

    slots = [rearranged(one, lengths, following) if one.slot.is_label else one for one in grouped.slots]
    if lone := int((lengths == 1).sum()):
        scan.notes.append(f"left out {counted(lone, 'sequence')} of one step, which nothing follows")
    return grouped._replace(slots=slots, lengths=np.where(lengths == 1, 0, lengths))


def cut_sequences(scan: Scan, grouped: Grouped) -> Grouped:
    if scan.recipe.max_length and scan.recipe._cuts_arrays:
        scan.notes.append(cut_note(scan.recipe.max_length))
    return cut_to(scan, grouped, scan.recipe.max_length, scan.recipe.truncate == "start")


def cut_to(scan: Scan, grouped: Grouped, most: int | None, loses_start: bool) -> Grouped:
    """A sequence's one label was settled before, from all of its rows."""
    if most is None:
        return grouped
    slots, is_cut = [], np.zeros(len(grouped.lengths), bool)
    for stored in grouped.slots:
        if stored.lengths is not None and stored.lengths.max() > most:
            is_cut |= stored.lengths > most
            stored = _cut(stored, stored.lengths, most, loses_start)
        slots.append(stored)
    note_cuts(scan, int(is_cut.sum()), most, loses_start)
    return grouped._replace(slots=slots, lengths=np.minimum(grouped.lengths, most))


def note_cuts(scan: Scan, count: int, most: int, loses_start: bool) -> None:
    if count:
        steps = f"{'last' if loses_start else 'first'} {counted(most, 'step')}"
        scan.notes.append(f"cut {counted(count, 'sequence')} to the {steps}")


def cut_note(most: int) -> str:
    """For arrays that are padded already. They are cut as they are written, so no count is known."""
    return f"cut the longer sequences, and the labels of their steps, to the first {counted(most, 'step')}"


def _cut(stored: StoredSlot, lengths: Array, most: int, loses_start: bool) -> StoredSlot:
    kept = np.minimum(lengths, most)
    skipped = (lengths - kept) * loses_start
    return rearranged(stored, kept, lambda span, starts: (runs(starts + skipped[span], kept[span]), None))


def rearranged(stored: StoredSlot, lengths: Array, choose: Choice) -> StoredSlot:
    """The slot with other steps, of which each sequence has `lengths`. Marks are given to a slot only once."""
    assert stored.lengths is not None
    result, edges, has_marks = Runs(stored.runs.spool), stored.edges, stored.has_marks
    for span in padded_spans(np.maximum(stored.lengths, lengths), stored.columns.row_bytes):
        first = int(edges[span.start])
        rows, marks = choose(span, edges[span] - first)
        run = [array.take(rows, axis=0) for array in stored.rows(first, int(edges[span.stop]))]
        if marks is not None:
            run.append(marks)
            has_marks = True
        result.append(*run)
    arrays = slice(0, stored.columns.array_count + has_marks)
    return replace(stored, runs=result, arrays=arrays, lengths=lengths, has_marks=has_marks)
