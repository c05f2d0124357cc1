"""Whether a split looks scaled by the normalizer in the model's zip.

The normalizer says what the data was like before scaling, and what it is like after. A test split can drift from the
training data, so only data that is clearly more like the first, or like neither, is reported.
"""

from __future__ import annotations

import numpy as np

from dl4j_dataset._check.batch import CheckedBatch, Side
from dl4j_dataset._check.findings import Fault, Faults
from dl4j_dataset._codec.record import part_name
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset.errors import DataError
from dl4j_dataset.normalizers import Normalizer
from dl4j_dataset.normalizers._rules import EPSILON, Pair, Pixels, Range, Rule
from dl4j_dataset.normalizers._statistics import Moments, measure

_FAR = 10  # deviations, or widths of the range, that no drift explains
_FEWEST_FOR_SPREAD = 10  # values, before their spread or their ends say anything
_EVIDENCE = 10  # in nats: the log of how much likelier the data is if raw


class Scales:
    """The moments of each array that the normalizer scales."""

    def __init__(self, normalizer: Normalizer) -> None:
        self._sides = normalizer._scaling.features, normalizer._scaling.labels
        self._arrays: dict[str, tuple[Rule, Pair | None, Moments]] = {}
        self._unmeasurable: set[str] = set()

    def add(self, piece: CheckedBatch) -> None:
        sides = {side.name: side for side in piece.sides}
        for group, scaled in enumerate(self._sides):
            for index in range(len(piece.record.groups[group])):
                side, rule = sides.get(part_name(piece.record.multi, group, index)), scaled.rule(index)
                if side and rule and side.name not in self._unmeasurable:
                    self._add(side, rule, scaled.pairs.get(index))

    def _add(self, side: Side, rule: Rule, pair: Pair | None) -> None:
        moments, known = _measured(side, rule, pair), self._arrays.pop(side.name, None)
        if moments is None:
            self._unmeasurable.add(side.name)
        else:
            self._arrays[side.name] = rule, pair, known[2] + moments if known else moments

    def faults(self) -> Faults:
        for name, (rule, pair, moments) in self._arrays.items():
            if not moments.count.all():
                continue
            first, second = (np.asarray(values, np.float64) for values in pair or _bounds_of_pixels(rule))
            if isinstance(rule, (Range, Pixels)):
                odd = _not_in_range(moments, first, second, rule.low, rule.high)
                wanted = f"values from {rule.low:g} to {rule.high:g}"
            else:
                odd, wanted = _not_standard(moments, first, second), "a mean of 0 and a deviation of 1"
            if odd.any():
                at = int(np.where(odd, np.abs(moments.mean), -1).argmax())
                found = f"{moments.lowest[at]:.4g} to {moments.highest[at]:.4g}, with a mean of {moments.mean[at]:.4g}"
                subject = "It" if pair is None else f"Channel {at}"
                yield Fault("not-scaled", name, f"{subject} runs from {found}. The model's normalizer gives {wanted}.")


def _measured(side: Side, rule: Rule, pair: Pair | None) -> Moments | None:
    """None for a wrong number of channels or a value that is not finite, which have rules of their own."""
    array, mask = side.channels_first, side.real if side.array.ndim == 3 else None
    layout: Layout = "NCW"
    if pair is None:  # one range for all channels
        if not isinstance(rule, Pixels):
            return None
        if mask is not None:
            array, mask = array.swapaxes(1, 2)[mask], None
        array = array.reshape(-1, 1)
    elif (array.shape[1] if array.ndim > 1 else 1) != len(pair[0]):
        if array.ndim != 4 or array.shape[-1] != len(pair[0]):
            return None
        layout = "NWC"
    try:
        return measure(array, mask, layout, side.name)
    except DataError:
        return None


def _bounds_of_pixels(rule: Rule) -> Pair:
    assert isinstance(rule, Pixels)
    return np.zeros(1), np.full(1, rule.brightest)


def _not_standard(found: Moments, mean: Array, deviation: Array) -> Array:
    """The channels at fault. Those that the normalizer leaves as they are, or that were constant, have no say."""
    telling: Array = (deviation > 1.01 * EPSILON) & np.isfinite(mean + deviation) & ((mean != 0) | (deviation != 1))
    variance = found.squares / found.count
    power = variance + found.mean**2
    gain = np.where(telling, (power - (variance + (found.mean - mean) ** 2) / deviation**2) / 2 - np.log(deviation), 0)
    # A rare category that does not occur is about 0 either way, which a narrow deviation must not take for raw.
    gain = np.where((found.lowest == found.highest) & (deviation < 1), np.minimum(gain, 0), gain)
    is_likelier_raw = gain.sum() > 0.5 and (gain * found.count).sum() > _EVIDENCE
    if is_likelier_raw and not _spreads_as_scaled(found, telling, deviation, 1):
        return gain > 0
    fills_0_to_1 = (found.count >= _FEWEST_FOR_SPREAD) & (np.abs(found.lowest) + np.abs(found.highest - 1) < 0.05)
    return _if_most(telling, (power > _FAR**2) | fills_0_to_1)


def _not_in_range(found: Moments, lowest: Array, highest: Array, low: float, high: float) -> Array:
    """The channels at fault. Those whose raw range is much like the scaled one have no say."""
    width, middle, raw_width = high - low, (low + high) / 2, highest - lowest
    is_narrow = raw_width < width / 2
    differs = (np.abs((lowest + highest) / 2 - middle) > width) | (raw_width > 2 * width) | is_narrow
    telling: Array = differs & (raw_width > 1.01 * EPSILON)
    deviation, distance = np.sqrt(found.squares / found.count), np.abs(found.mean - middle)
    is_outside = (distance > width) | (deviation > 0.6 * width)  # within the range, it is at most half the width
    slack = np.where(raw_width < width / 10, 0.75, 0.25)  # scaled data is hardly ever so narrow by chance
    has_raw_ends = np.abs(found.lowest - lowest) + np.abs(found.highest - highest) < slack * raw_width
    looks_raw = (is_outside & (np.abs(found.mean - (lowest + highest) / 2) < 1.5 * raw_width)) | has_raw_ends
    if _spreads_as_scaled(found, telling & ~has_raw_ends, raw_width / 4, width / 4):
        looks_raw = has_raw_ends
    is_standard = (np.abs(found.mean) + np.abs(deviation - 1) < 0.3) & (found.lowest < low - width / 4)
    return _if_most(telling, looks_raw | is_standard | (distance > _FAR * width))


def _spreads_as_scaled(found: Moments, telling: Array, raw: Array, scaled: float) -> bool:
    """Drift moves a channel more than it widens it, so a spread that is far nearer to the scaled one decides."""
    some = telling & (found.count >= _FEWEST_FOR_SPREAD) & (found.highest > found.lowest)
    deviation = np.sqrt(found.squares[some] / found.count[some])
    lead = np.abs(np.log(deviation / raw[some])) - np.abs(np.log(deviation / scaled))
    return bool(some.any() and lead.mean() > 1)


def _if_most(telling: Array, odd: Array) -> Array:
    at_fault: Array = telling & odd
    return at_fault if 2 * at_fault.sum() >= telling.sum() else np.zeros_like(at_fault)
