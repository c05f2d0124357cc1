"""The arrays of windows. Each row is encoded once, and then copied straight into every window that shows it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.masks import steps_first
from dl4j_dataset._prepare.assembly import SlotValues, container_of, mask_of_gaps
from dl4j_dataset._prepare.encoding import PieceEncoder
from dl4j_dataset._prepare.fields import Run
from dl4j_dataset._prepare.normalizer import Unscaled
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._prepare.series_scale import Scales, scales_of_windows
from dl4j_dataset._prepare.slots import Slot
from dl4j_dataset._prepare.stored import StoredSlot
from dl4j_dataset._prepare.window_metadata import with_scales
from dl4j_dataset._sequences.placing import Padder


class _Steps(NamedTuple):
    """One slot of some windows, as [windows, steps, channels]."""

    values: Array
    gaps: Array | None  # where a value only stands in for a missing one


class WindowEncoder(PieceEncoder):
    """Makes the DataSets, or MultiDataSets, of windows."""

    def __init__(self, recipe: Recipe, slots: Sequence[StoredSlot], stack: ExitStack) -> None:
        super().__init__(recipe, slots, Padder(layout=recipe.layout), stack)
        self._result_type = np.dtype(recipe.dtype) if recipe.scale_by else self._dtype
        self.window_bytes = self._dtype.itemsize * sum(
            slot.width(recipe.layout) * (1 if slot.form == "row" else max(len(slot.steps), recipe.window or 1))
            for slot in recipe._slots
        )

    def windows(self, runs: Sequence[Run], starts: Array, metadata: Sequence[object] | None) -> Unscaled:
        """`runs` has the rows of each slot, through which `starts` counts."""
        recipe = self._recipe
        found = [self._steps(index, run, starts) for index, run in enumerate(runs)]
        if recipe.scale_by:
            metadata = self._scale(found, metadata)
        pairs: list[tuple[Array | None, Array | None]] = []
        placeholders: dict[int, Array] = {}
        hidden: Array | None = None  # the windows that lose their labels
        for index, (stored, (values, gaps)) in enumerate(zip(self._slots, found, strict=True)):
            if gaps is not None and stored.hides_labels:
                placeholders[index], gaps = gaps[:, 0], None
                hidden = np.asarray(np.hstack(list(placeholders.values())).any(axis=1))
            mask = self._mask_of(stored, _Steps(values, gaps if stored.masks else None), hidden)
            pairs.append((self._laid_out(stored.slot, values), mask))
        count = len(recipe._inputs)
        data = container_of(pairs[:count], pairs[count:], recipe._is_multi, self._label_names, metadata)
        if recipe.labels == "features":
            data = self._as_autoencoder(data, placeholders, hidden)
        return Unscaled(data, placeholders)

    def _steps(self, index: int, run: Run, starts: Array) -> _Steps:
        slot, encoder = self._recipe._slots[index], self._encoders[index]
        values = self._gathered(slot, encoder.values(run), starts)
        has_gaps = self._slots[index].masks or (self._recipe.scale_by and self._slots[index].open_gaps)
        return _Steps(values, self._gathered(slot, encoder.gaps(run), starts) if has_gaps else None)

    def _gathered(self, slot: Slot, rows: Array, starts: Array) -> Array:
        """[windows, steps, channels] from a row for each step. In memory it has the recipe's layout already."""
        if slot.known:
            rows = np.hstack([rows[: -slot.ahead], rows[slot.ahead :, slot.positions_of(slot.known)]])
        width = rows.shape[1]
        if len(slot.offsets) > 1:
            rows = sliding_window_view(rows.reshape(-1), len(slot.offsets) * width)[::width]
        firsts = starts + slot.steps[0] + slot.offsets[0]
        if len(slot.steps) == 1:
            return np.asarray(rows[firsts][:, None])
        if self._recipe.layout == "NWC":
            return np.asarray(sliding_window_view(rows, len(slot.steps), axis=0).swapaxes(1, 2)[firsts])
        by_channel = sliding_window_view(np.ascontiguousarray(rows.T), len(slot.steps), axis=1)
        return np.asarray(by_channel.swapaxes(0, 1)[firsts].swapaxes(1, 2))

    def _scale(self, found: list[_Steps], metadata: Sequence[object] | None) -> Sequence[object] | None:
        """Standardizes the forecast columns in place. Returns the metadata, which has a window's own scale."""
        recipe = self._recipe
        scales, are_own = scales_of_windows(recipe, metadata, len(found[0].values), lambda: self._pasts(found))
        for slot, (values, gaps) in zip(recipe._slots, found, strict=True):
            for entry, key, offset in scales.entries(recipe):
                if key in slot.encoders and (slot.is_label or slot.form == "steps"):
                    channels = slice(slot.positions_of([key])[offset], None, values.shape[2] // len(slot.offsets))
                    _standardize(values[:, :, channels], None if gaps is None else gaps[:, :, channels], scales, entry)
        return with_scales(metadata, scales, are_own, has_ids=recipe.id is not None)

    def _pasts(self, found: list[_Steps]) -> list[Array]:
        """For each number that is forecast, [windows, steps] with NaN where it is missing."""
        recipe, pasts = self._recipe, []
        for _, key, offset in Scales.entries(recipe):
            index = next(at for at, slot in enumerate(recipe._inputs) if key in slot.encoders and slot.form == "steps")
            (values, gaps), channel = found[index], recipe._inputs[index].positions_of([key])[offset]
            pasts.append(values[:, :, channel] if gaps is None else np.where(gaps, np.nan, values)[:, :, channel])
        return pasts

    def _mask_of(self, stored: StoredSlot, steps: _Steps, hidden: Array | None) -> Array | None:
        if not stored.has_mask:
            return None
        (count, length, width), slot = steps.values.shape, stored.slot
        gaps = None if steps.gaps is None else steps.gaps.reshape(-1, width)
        flat = SlotValues(np.empty((0, width), bool), None, np.full(count, length))
        hidden, each_output = (hidden, None) if slot.is_label else (None, False)
        mask = mask_of_gaps(flat, gaps, hidden, self._recipe.layout, each_output=each_output)
        shown = np.ones((count, length, 1), bool) if mask is None else mask.reshape(count, length, -1)
        laid_out = self._laid_out(slot, shown)
        return laid_out.reshape(count, -1) if shown.shape[2] == 1 else laid_out

    def _laid_out(self, slot: Slot, steps: Array) -> Array:
        layout, (count, _, width) = self._recipe.layout, steps.shape
        if slot.form == "row":
            return np.ascontiguousarray(steps[:, 0], self._result_type)
        if slot.form == "steps":
            return np.ascontiguousarray(steps_first(steps, layout), self._result_type)
        window = self._recipe.window or 1
        array = np.zeros((count, window, width) if layout == "NWC" else (count, width, window), self._result_type)
        steps_first(array, layout)[:, -1] = steps[:, 0]
        return array


def _standardize(values: Array, gaps: Array | None, scales: Scales, entry: int) -> None:
    values -= scales.centers[:, entry, None, None]
    values /= scales.spreads[:, entry, None, None]
    if gaps is not None:
        values[gaps & ~np.isnan(values)] = 0
