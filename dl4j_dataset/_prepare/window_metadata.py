"""What the metadata of a window carries for `decode`: its id, a scale of its own, and the times that it forecasts.

A window with a scale of its own has a text of JSON, so that saved batches keep it. The times stay in memory.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dl4j_dataset._base.frozen import FrozenList
from dl4j_dataset._codec.types import Array
from dl4j_dataset._prepare.series_scale import Scales

_SCALED = '{"center": '


class _Timed:
    """An entry that also knows the times which its window forecasts. It equals the plain one, and is saved so."""

    times: list[Any]


class _TimedText(_Timed, str):
    pass


class _TimedWhole(_Timed, int):
    pass


class _TimedFloat(_Timed, float):
    pass


def with_scales(
    metadata: Sequence[object] | None, scales: Scales, are_own: Array, *, has_ids: bool
) -> Sequence[object] | None:
    if not are_own.any():
        return metadata
    entries: list[Any] = list(metadata or [None] * len(are_own))
    centers, spreads = scales.centers.tolist(), scales.spreads.tolist()
    ids = {entry: f', "id": {json.dumps(entry, ensure_ascii=False)}' if has_ids else "" for entry in set(entries)}
    for at in np.flatnonzero(are_own).tolist():
        entry = entries[at]
        text = f'{_SCALED}{centers[at]}, "spread": {spreads[at]}{ids[entry]}}}'  # a list of floats prints as JSON
        entries[at] = timed(text, entry.times) if isinstance(entry, _Timed) else text
    return FrozenList(entries)


def timed(entry: Any, times: list[Any]) -> object:
    kind: Any = _TimedText if isinstance(entry, str) else _TimedFloat if isinstance(entry, float) else _TimedWhole
    made = kind(entry)
    made.times = times
    return made


class Origin(NamedTuple):
    """What one entry says."""

    id: Any
    times: list[Any] | None
    scale: tuple[list[float], list[float]] | None


def origin_of(entry: Any, may_be_scaled: bool) -> Origin:
    times = None
    if isinstance(entry, _Timed):
        times, entry = entry.times, type(entry).__bases__[1](entry)
    if may_be_scaled and isinstance(entry, str) and entry.startswith(_SCALED):
        found = json.loads(entry)
        return Origin(found.get("id"), times, (found["center"], found["spread"]))
    return Origin(entry, times, None)
