"""Lays sequences into a padded array."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dl4j_dataset._base.threads import share
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.vocabulary import NO_CLASS
from dl4j_dataset._sequences.ragged import Ragged, runs

_BLOCK_BYTES = 512 << 10  # transposed while it is still in the core's own cache


def place(rows: Ragged, offsets: Array, steps: int, fill: float, channels_last: bool) -> tuple[Array, Array]:
    """The padded array and its mask. Sequence i begins at step offsets[i]; the values are C-ordered rows."""
    count, channels, dtype = len(rows), rows.values.shape[1], rows.values.dtype
    out = np.empty((count, steps, channels) if channels_last else (count, channels, steps), dtype)
    mask = np.zeros((count, steps), dtype)
    whole_step = np.dtype((np.void, channels * dtype.itemsize))  # NumPy moves one item faster than a row of them
    source, starts = rows.values.view(whole_step).reshape(-1), rows.starts
    size = max(1, _BLOCK_BYTES // (steps * whole_step.itemsize))

    def fill_blocks(firsts: Sequence[int]) -> None:
        for first in firsts:
            block = slice(first, first + size)
            lengths = rows.lengths[block]
            cells = runs(np.arange(len(lengths)) * steps + offsets[block], lengths)
            mask[block].reshape(-1)[cells] = 1
            direct = channels_last or channels == 1
            padded = out[block] if direct else np.empty((len(lengths), steps, channels), dtype)
            padded.fill(fill)
            padded.reshape(-1).view(whole_step)[cells] = source[starts[first] : starts[first] + len(cells)]
            if not direct:
                out[block] = padded.swapaxes(1, 2)

    share(fill_blocks, range(0, count, size), fewest_each=4)
    return out, mask


def place_labels(
    labels: Ragged, classes: int | None, offsets: Array, steps: int, dtype: np.dtype[np.generic], channels_last: bool
) -> tuple[Array, Array]:
    """The same for labels, which fill few of their cells. With `classes`, the values are positions to set to 1."""
    if classes is None and labels.lengths.max() > 1:
        return place(labels, offsets, steps, 0, channels_last)
    width = labels.values.shape[1] if classes is None else classes
    out = np.zeros((len(labels), steps, width) if channels_last else (len(labels), width, steps), dtype)
    mask = np.zeros((len(labels), steps), dtype)
    by_step = out if channels_last else out.swapaxes(1, 2)
    example, step = np.repeat(np.arange(len(labels)), labels.lengths), runs(offsets, labels.lengths)
    if classes is None:
        by_step[example, step] = labels.values
    else:
        known = labels.values != NO_CLASS
        example, step = example[known], step[known]
        by_step[example, step, labels.values[known]] = 1
    mask[example, step] = 1
    return out, mask
