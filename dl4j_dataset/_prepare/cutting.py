"""Keeps a stretch of each sequence: the steps that fit a recipe's `max_length`."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from dl4j_dataset._base.wording import counted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._prepare.long_table import Grouped
from dl4j_dataset._prepare.scan import Scan
from dl4j_dataset._prepare.stored import StoredSlot
from dl4j_dataset._sequences.ragged import runs
from dl4j_dataset._store.examples import padded_spans
from dl4j_dataset._store.spool import Runs


def cut_sequences(scan: Scan, grouped: Grouped) -> Grouped:
    """A sequence's one label was settled before, from all of its rows."""
    most, loses_start = scan.recipe.max_length, scan.recipe.truncate == "start"
    if most is None:
        return grouped
    slots, is_cut = [], np.zeros(len(grouped.lengths), bool)
    for stored in grouped.slots:
        if stored.lengths is not None and stored.lengths.max() > most:
            is_cut |= stored.lengths > most
            kept = np.minimum(stored.lengths, most)
            stored = _keeping(stored, (stored.lengths - kept) * loses_start, kept)
        slots.append(stored)
    if is_cut.any():
        steps = f"{'last' if loses_start else 'first'} {counted(most, 'step')}"
        scan.notes.append(f"cut {counted(int(is_cut.sum()), 'sequence')} to the {steps}")
    return grouped._replace(slots=slots, lengths=np.minimum(grouped.lengths, most))


def _keeping(stored: StoredSlot, skipped: Array, kept: Array) -> StoredSlot:
    """With `kept` steps of each sequence, which follow its `skipped` ones."""
    assert stored.lengths is not None
    result, edges = Runs(stored.runs.spool), stored.edges
    for span in padded_spans(stored.lengths, stored.columns.row_bytes):
        first = int(edges[span.start])
        steps = runs(edges[span] - first + skipped[span], kept[span])
        result.append(*(array.take(steps, axis=0) for array in stored.rows(first, int(edges[span.stop]))))
    return replace(stored, runs=result, arrays=slice(0, stored.columns.array_count), lengths=kept)
