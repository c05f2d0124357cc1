"""The three ways to scale an array, in the arithmetic of ND4J."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset.errors import warn
from dl4j_dataset.normalizers._statistics import Moments

EPSILON = 1e-5  # ND4J's floor under every deviation and range
_ABOVE_EPSILON = 1.001e-5

Pair: TypeAlias = "tuple[Array, Array]"  # mean and deviation, or minimum and maximum: one value for each channel


class Steps(NamedTuple):
    """(x - origin) / spread * width + low, rounded after each operation as Java does."""

    origin: Array
    spread: Array
    width: float = 1
    low: float = 0

    def forward(self, values: Array, out: Array) -> Array:
        np.subtract(values, self.origin, out=out)
        out /= self.spread
        if self.width != 1:
            out *= self.width
        if self.low:
            out += self.low
        return out

    def backward(self, values: Array, out: Array) -> Array:
        np.subtract(values, self.low, out=out)
        if self.width != 1:
            out /= self.width
        out *= self.spread
        out += self.origin
        return out


@dataclass(frozen=True)
class Standard:
    """`divides_by_floor` is how releases up to 1.0.0-M1.1 treat a deviation at the floor; later ones divide by 1."""

    divides_by_floor: bool = field(default=False, compare=False)

    def fit(self, moments: Moments, name: str) -> Pair:
        # Both values stay clear of the floor, so that every release does the same with them.
        mean, deviation = moments.standard
        _warn_of_narrow(deviation < _ABOVE_EPSILON, name)
        return _stored(mean, moments), _stored(np.maximum(deviation, _ABOVE_EPSILON), moments)

    def steps(self, pair: Pair, dtype: np.dtype[Any]) -> Steps:
        mean, deviation = pair
        floored = deviation <= deviation.dtype.type(EPSILON)
        deviation = np.where(floored, EPSILON if self.divides_by_floor else 1, deviation.astype(dtype))
        return Steps(mean.astype(dtype), deviation.astype(dtype))


@dataclass(frozen=True)
class Range:
    low: float
    high: float

    def fit(self, moments: Moments, name: str) -> Pair:
        lowest, highest = _stored(moments.lowest, moments), _stored(moments.highest, moments)
        constant = (lowest == highest) | moments.is_constant
        _warn_of_narrow(~constant & (highest - lowest < EPSILON), name)
        lowest[constant], highest[constant] = self._around(lowest[constant])
        return lowest, highest

    def steps(self, pair: Pair, dtype: np.dtype[Any]) -> Steps:
        lowest, highest = pair
        spread = (highest + np.maximum(EPSILON - (highest - lowest), 0) - lowest).astype(dtype)
        spread[spread == 0] = 1  # Java's own fit leaves this for a large constant, and then gives NaN
        return Steps(lowest.astype(dtype), spread, max(self.high, self.low + EPSILON) - self.low, self.low)

    def _around(self, constants: Array) -> Pair:
        """Bounds that take each constant to 0, or to the end of the range nearest to it, despite rounding."""
        goal = min(max(0.0, self.low), self.high)
        share = (goal - self.low) / (self.high - self.low)
        widths = np.exp2(np.ceil(np.log2(np.maximum(np.abs(constants.astype(np.float64)) / 1024, 1))))
        widths = widths * np.array([1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 32, 64])[:, None]
        lowest = (constants - widths * share).astype(constants.dtype)
        highest = (constants + widths * (1 - share)).astype(constants.dtype)
        reached = self.steps((lowest, highest), constants.dtype).forward(constants, np.empty_like(lowest))
        best = np.nan_to_num(np.abs(reached - goal), nan=np.inf).argmin(axis=0), np.arange(len(constants))
        return lowest[best], highest[best]


@dataclass(frozen=True)
class Pixels:
    low: float
    high: float
    brightest: float

    def fit(self, moments: Moments, name: str) -> Pair:
        """As the bounds of a Range, which is how a file for MultiDataSets can hold it."""
        darkest = np.zeros(len(moments.count), np.float32)
        return darkest, darkest + np.float32(self.brightest)

    def steps(self, pair: Pair | None, dtype: np.dtype[Any]) -> Steps:
        return Steps(np.zeros(1, dtype), np.full(1, self.brightest, dtype), self.high - self.low, self.low)


Rule: TypeAlias = "Standard | Range | Pixels"


@dataclass(frozen=True, eq=False)
class Side:
    """How the inputs, or the outputs, are scaled. A rule for one index wins over the rule for all."""

    for_all: Rule | None = None
    by_index: dict[int, Rule | None] = field(default_factory=dict)
    pairs: dict[int, Pair] = field(default_factory=dict)

    def rule(self, index: int) -> Rule | None:
        return self.by_index.get(index, self.for_all)


@dataclass(frozen=True, eq=False)
class Scaling:
    """All that a normalizer file holds. `multi` is None until it is fitted."""

    features: Side
    labels: Side
    multi: bool | None = None
    hybrid: bool = False


def _stored(values: Array, moments: Moments) -> Array:
    return values.astype(np.float64 if moments.is_double else np.float32)


def _warn_of_narrow(narrow: Array, name: str) -> None:
    if narrow.any():
        warn(
            f"{name}: channel {narrow.argmax()} varies by less than {EPSILON}, the least that DL4J divides by, so it "
            "will stay smaller than the others. Multiply it by a constant first"
        )
