"""Scales one array."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from dl4j_dataset._base.threads import share
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.arrays import cast
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.masks import channels_first, mask_over
from dl4j_dataset.errors import DataError, ShapeError, warn
from dl4j_dataset.normalizers._rules import Pixels, Side, Steps

_BLOCK_VALUES = 1 << 17  # all the steps are done on a block while it is in the core's own cache


def scale(array: Array, mask: Array | None, side: Side, index: int, layout: Layout, name: str, *, back: bool) -> Array:
    """A new array, of floats. The same array if the side has no rule for it."""
    rule = side.rule(index)
    if rule is None:
        return array
    values = array if array.dtype == np.float64 else cast(array, np.float32, name)
    result = np.empty_like(values)
    data, out = channels_first(values, layout), channels_first(result, layout)
    steps = steps_of(side, index, data.shape[1], data.dtype, name)
    along = (-1, *(1,) * (data.ndim - 2))
    steps = steps._replace(origin=steps.origin.reshape(along), spread=steps.spread.reshape(along))
    # Only sequences have padding. In tables and images Java scales masked cells like any other.
    over = mask_over(mask, array, layout, name) if mask is not None and data.ndim == 3 else None
    if over is not None and ((over != 0) & (over != 1)).any():
        warn(f"{name} has a mask with values other than 0 and 1. As in DL4J, the result is multiplied by them")
    size = max(1, _BLOCK_VALUES * len(data) // max(1, data.size))

    def scale_blocks(starts: Sequence[int]) -> None:
        with np.errstate(all="ignore"):  # padding may hold anything
            for start in starts:
                block = slice(start, start + size)
                done = (steps.backward if back else steps.forward)(data[block], out[block])
                if over is not None:
                    done *= over[block]
                    np.copyto(done, 0, where=over[block] == 0)

    share(scale_blocks, range(0, len(data), size), fewest_each=4)
    return cast(result, np.float16, name) if array.dtype == np.float16 else result


def steps_of(side: Side, index: int, channels: int, dtype: np.dtype[Any], name: str) -> Steps:
    rule, pair = side.rule(index), side.pairs.get(index)
    with np.errstate(all="ignore"):
        if isinstance(rule, Pixels):
            return rule.steps(None, dtype)
        if rule is None or pair is None:
            raise DataError(f"the normalizer has no statistics for {name}. Fit it on data like this")
        if len(pair[0]) != channels:
            raise ShapeError(
                f"{name} has {channels} channels, but the normalizer was fitted on {len(pair[0])}. "
                "Check the columns, and the layout, 'NCW' or 'NWC'"
            )
        return rule.steps(pair, dtype)
