"""The one routine that picks examples."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._base.frozen import FrozenList
from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.types import Array
from dl4j_dataset.errors import warn


def positions(index: Any, length: int) -> slice | Array:
    """What `data[index]` means: a slice, or an array of positions from 0 to length - 1."""
    if isinstance(index, slice):
        return index
    if isinstance(index, (tuple, bool, np.bool_, str)):
        raise TypeError(f"index by an int, a slice, a list of ints or a boolean mask, not by {type(index).__name__}")
    picks = np.asarray(index)
    if picks.ndim == 0:
        position = operator.index(index)
        if not -length <= position < length:
            raise IndexError(f"example {position} is out of range for {length:,} examples")
        return slice(position % length, position % length + 1)
    if picks.ndim != 1 or (picks.size and picks.dtype.kind not in "biu"):
        raise TypeError(f"an index list must be flat and hold ints or booleans, not {picks.dtype} {list(picks.shape)}")
    if picks.dtype.kind == "b":
        if len(picks) != length:
            raise IndexError(f"the boolean mask has {len(picks):,} entries for {length:,} examples")
        return np.flatnonzero(picks)
    if not picks.size:
        return picks.astype(np.intp)
    lowest, highest = int(picks.min()), int(picks.max())
    if lowest < -length or highest >= length:
        raise IndexError(f"example {lowest if lowest < -length else highest} is out of range for {length:,} examples")
    picks = picks.astype(np.intp, copy=False)
    return picks % length if lowest < 0 else picks


def checked_range(start: int, stop: int, length: int) -> slice:
    if not 0 <= operator.index(start) <= operator.index(stop) <= length:
        raise IndexError(f"the range {start} to {stop} is not within 0 to {length:,}")
    return slice(start, stop)


def checked_batch_size(size: int) -> int:
    return checks.integer("a batch size", size, 1)


def select(record: Record[Array], picks: slice | Array, length: int) -> Record[Array]:
    """Views for a slice, copies for positions."""
    chosen = record.map(lambda part: (part if part.ndim else part[None])[picks])
    metadata = record.metadata
    if metadata is None or _is_all(picks, length):
        return chosen
    if len(metadata) == length:
        chosen.metadata = select_entries(metadata, picks)
    else:
        warn(f"the metadata has {len(metadata):,} entries for {length:,} examples, so it cannot follow them: dropped")
        chosen.metadata = None
    return chosen


def select_entries(metadata: Sequence[Any], picks: slice | Array) -> Sequence[Any] | None:
    """All of a list is the list itself, which may remember the bytes that it was read from."""
    if _is_all(picks, len(metadata)):
        return metadata
    entries = metadata[picks] if isinstance(picks, slice) else [metadata[position] for position in picks.tolist()]
    return FrozenList(entries) or None


def _is_all(picks: slice | Array, length: int) -> bool:
    return isinstance(picks, slice) and picks.indices(length) == (0, length, 1)
