"""Sorts the rows of a long table by id and time, in bounded memory."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._store import examples
from dl4j_dataset._store.spool import Runs, joined

KEYS = slice(-3, None)  # a run ends with each row's id, its time, and its number in the table
_SAMPLES = 1024  # for each run of the result


def sorted_by_keys(runs: Runs) -> Runs:
    """Each run is sorted and sampled. The samples then cut all runs into shares that are sorted together."""
    if _is_sorted(runs):
        return runs
    size = max(1, examples.PIECE_BYTES // sum(part.nbytes for part in runs.between(0, 1)))
    stride = max(1, size // _SAMPLES)
    partly, result = Runs(runs.spool), Runs(runs.spool)
    for run in runs.each():
        partly.append(*_sorted(run))
    samples = np.concatenate([_pairs(*keys)[::stride].copy() for keys in partly.each(KEYS)])
    cuts = samples[np.lexsort((samples["time"], samples["id"]))][size // stride :: size // stride]
    edges = [
        [start, *(start + _pairs(*keys).searchsorted(cuts)).tolist(), stop]
        for (start, stop), keys in zip(pairwise(partly.starts), partly.each(KEYS), strict=True)
    ]
    for share in range(len(cuts) + 1):
        if parts := [partly.between(edge[share], edge[share + 1]) for edge in edges if edge[share] < edge[share + 1]]:
            result.append(*_sorted(joined(parts)))
    return result


def _is_sorted(runs: Runs) -> bool:
    last = None
    for ids, times, _ in runs.each(KEYS):
        falls = (ids[1:] < ids[:-1]) | ((ids[1:] == ids[:-1]) & (times[1:] < times[:-1]))
        if falls.any() or (last is not None and (ids[0], times[0]) < last):
            return False
        last = ids[-1], times[-1]
    return True


def _sorted(run: list[Array]) -> list[Array]:
    ids, times, _ = run[KEYS]
    order = np.lexsort((times, ids))  # stable, so rows of one time keep their order
    return [part.take(order, axis=0) for part in run]


def _pairs(ids: Array, times: Array, rows: Array) -> Any:
    pairs = np.empty(len(ids), [("id", ids.dtype), ("time", times.dtype)])
    pairs["id"], pairs["time"] = ids, times
    return pairs
