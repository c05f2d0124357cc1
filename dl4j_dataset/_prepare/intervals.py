"""Gives the times of a series the time of the step before, where their encoder asks for it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._prepare.fields import NO_TIME
from dl4j_dataset._prepare.stored import StoredSlot
from dl4j_dataset._store.spool import Runs


def with_previous_times(runs: Runs, slots: Sequence[StoredSlot], lengths: Array) -> Runs:
    """Such a field gets one more column: the last time before it in its series, or else its own."""
    indices = []
    for stored in slots:
        own = (field for field in stored.columns.fields if field.encoder._reads.with_previous)
        indices += [stored.arrays.start + field.index for field in own]
    if not indices:
        return runs
    result, starts = Runs(runs.spool), np.cumsum(lengths) - lengths
    last = dict.fromkeys(indices, NO_TIME)  # what the run before hands on
    for first, run in zip(runs.starts, runs.each(), strict=False):
        beginnings = starts[starts.searchsorted(first) : starts.searchsorted(first + len(run[0]))] - first
        for index in indices:
            times = run[index][:, 0]
            earlier = np.append(last[index], times)
            earlier[beginnings] = NO_TIME
            is_source = earlier != NO_TIME
            is_source[beginnings] = True
            earlier = earlier[np.maximum.accumulate(np.where(is_source, np.arange(len(earlier)), 0))]
            last[index] = earlier[-1]
            run[index] = np.column_stack([run[index], np.where(earlier[:-1] == NO_TIME, times, earlier[:-1])])
        result.append(*run)
    return result
