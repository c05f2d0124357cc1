"""Lays sequences into a padded array."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._base.threads import share
from dl4j_dataset._codec.types import Array, DType
from dl4j_dataset._containers.arrays import as_numbers
from dl4j_dataset._containers.layout import Layout, is_channels_last
from dl4j_dataset._containers.vocabulary import NO_CLASS
from dl4j_dataset._sequences.options import Side
from dl4j_dataset._sequences.ragged import Ragged, runs
from dl4j_dataset.errors import ShapeError

_BLOCK_BYTES = 512 << 10  # transposed while it is still in the core's own cache


@dataclass(frozen=True, kw_only=True)
class Padder:
    """Cuts, aligns and pads sequences by the options of `pad`, and gives each array with its mask.

    `beside` has the lengths of the labels for features, and of the features for labels. None pads them alone.
    """

    align_labels: Literal["start", "end", "equal"] = "end"
    min_length: int | None = None
    max_length: int | None = None
    truncate: Literal["start", "end"] = "end"
    pad_value: float = 0
    pad_side: Side = "right"
    layout: Layout = "NCW"

    def __post_init__(self) -> None:
        checks.choice("align_labels", self.align_labels, "start", "end", "equal")
        checks.choice("truncate", self.truncate, "start", "end")
        checks.choice("pad_side", self.pad_side, "right", "left")
        is_channels_last(self.layout)
        checks.whole("max_length", self.max_length, checks.whole("min_length", self.min_length, 1) or 1)

    def cut(self, steps: Ragged) -> Ragged:
        return steps.truncated(self.max_length, self.truncate == "start")

    def features(self, steps: Ragged, beside: Array | None) -> tuple[Array, Array]:
        steps = self.cut(steps)
        fill = 0 if self.pad_value == 0 else as_numbers([self.pad_value], steps.values.dtype, "pad_value")[0]
        if self.align_labels == "equal":
            _require_equal(steps.lengths, None if beside is None else self._cut_lengths(beside))
        return place(steps, *self._positions(steps, beside), fill, self.layout == "NWC")

    def labels(self, steps: Ragged, beside: Array | None, classes: int | None, dtype: DType) -> tuple[Array, Array]:
        """With `classes`, the values are positions among so many, to be made one-hot."""
        steps = self.cut(steps)
        return _place_labels(steps, classes, *self._positions(steps, beside), dtype, self.layout == "NWC")

    def mask(self, steps: Ragged, beside: Array | None) -> Array:
        """From a mask's values at the real steps: one for each step, or one for each of its outputs."""
        steps = self.cut(steps)
        mask, _ = place(steps, *self._positions(steps, beside), 0, self.layout == "NWC")
        return mask.reshape(len(mask), -1) if steps.values.shape[1] == 1 else mask

    def _cut_lengths(self, lengths: Array) -> Array:
        return lengths if self.max_length is None else np.minimum(lengths, self.max_length)

    def _positions(self, steps: Ragged, beside: Array | None) -> tuple[Array, int]:
        """The step at which each sequence begins, and the padded length."""
        spans = steps.lengths if beside is None else np.maximum(steps.lengths, self._cut_lengths(beside))
        length = max(int(self.min_length or 1), int(spans.max()))
        offsets = spans - steps.lengths if self.align_labels == "end" else np.zeros_like(spans)
        return offsets + (length - spans) if self.pad_side == "left" else offsets, length


def _require_equal(features: Array, labels: Array | None) -> None:
    for name, lengths in (("features", features), ("labels", labels)):
        if lengths is not None and (odd := lengths != features[0]).any():
            raise ShapeError(
                f"align_labels is 'equal', but {name}[{odd.argmax()}] has length {lengths[odd.argmax()]} and "
                f"features[0] has length {features[0]}. Pass 'end' or 'start' to pad and mask them"
            )


def place(rows: Ragged, offsets: Array, steps: int, fill: float, channels_last: bool) -> tuple[Array, Array]:
    """The padded array and its mask. Sequence i begins at step offsets[i]."""
    count, channels, dtype = len(rows), rows.values.shape[1], rows.values.dtype
    out = np.empty((count, steps, channels) if channels_last else (count, channels, steps), dtype)
    mask = np.zeros((count, steps), dtype)
    whole_step = np.dtype((np.void, channels * dtype.itemsize))  # NumPy moves one item faster than a row of them
    source, starts = np.ascontiguousarray(rows.values).view(whole_step).reshape(-1), rows.starts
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


def _place_labels(
    labels: Ragged, classes: int | None, offsets: Array, steps: int, dtype: DType, channels_last: bool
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
