"""Running statistics. They pickle, and `+` combines those of separate parts of the data."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dl4j_dataset._codec.record import part_name
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.masks import channels_first, mask_over
from dl4j_dataset.errors import DataError, ShapeError

_BLOCK_VALUES = 1 << 16  # as float64, these stay in the core's own cache
_FEWEST_PER_CHANNEL = 32  # with fewer, combining the blocks costs more than measuring them


@dataclass(frozen=True, eq=False)
class Moments:
    """One float64 for each channel. `squares` sums the squared distances from the mean."""

    count: Array
    mean: Array
    squares: Array
    lowest: Array
    highest: Array
    is_double: bool

    @classmethod
    def of_nothing(cls, channels: int) -> Moments:
        zeros = np.zeros(channels)
        return cls(zeros, zeros, zeros, zeros + np.inf, zeros - np.inf, False)

    @classmethod
    def of_repeated(cls, rows: Array, times: Array) -> Moments:
        """As if each of these rows, [rows, channels], had come so many times."""
        values, weights = rows[times > 0].astype(np.float64), times[times > 0].astype(np.float64)
        mean = weights @ values / weights.sum()
        count, squares = np.full(len(mean), weights.sum()), weights @ np.square(values - mean)
        return cls(count, mean, squares, values.min(axis=0), values.max(axis=0), rows.dtype == np.float64)

    @classmethod
    def side_by_side(cls, parts: Sequence[Moments]) -> Moments:
        arrays = [(one.count, one.mean, one.squares, one.lowest, one.highest) for one in parts]
        count, mean, squares, lowest, highest = map(np.concatenate, zip(*arrays, strict=True))
        return cls(count, mean, squares, lowest, highest, parts[0].is_double)

    @property
    def is_constant(self) -> Array:
        return is_constant(self.lowest, self.highest)

    @property
    def standard(self) -> tuple[Array, Array]:
        """The center and the spread that standardize each channel. A constant one becomes 0, and is not stretched."""
        deviation = np.sqrt(self.squares / self.count)
        is_flat = self.is_constant | (deviation == 0)
        return np.where(is_flat, self.lowest, self.mean), np.where(is_flat, 1, deviation)

    def __add__(self, other: Moments) -> Moments:
        if not np.count_nonzero(self.count):  # as the first of every sum is
            return other
        count = self.count + other.count
        share = other.count / np.maximum(count, 1)
        with np.errstate(over="ignore", invalid="ignore"):
            gap = other.mean - self.mean
            squares = self.squares + other.squares + gap * self.count * share * gap
        extremes = np.minimum(self.lowest, other.lowest), np.maximum(self.highest, other.highest)
        return Moments(count, self.mean + gap * share, squares, *extremes, self.is_double or other.is_double)


@dataclass(frozen=True, eq=False)
class Statistics:
    """The moments of each input and output; None for an array that is not measured. `multi` is None without data."""

    multi: bool | None = None
    features: tuple[Moments | None, ...] = ()
    labels: tuple[Moments | None, ...] = ()

    def __add__(self, other: Statistics) -> Statistics:
        if self.multi is None or other.multi is None:
            return other if self.multi is None else self
        if self.multi != other.multi:
            raise DataError("the data mixes DataSets and MultiDataSets. Fit on one kind")
        return Statistics(
            self.multi, self._sum(0, self.features, other.features), self._sum(1, self.labels, other.labels)
        )

    def _sum(
        self, group: int, these: tuple[Moments | None, ...], those: tuple[Moments | None, ...]
    ) -> tuple[Moments | None, ...]:
        if len(these) != len(those):
            raise ShapeError(f"there are {len(those)} {('inputs', 'outputs')[group]}, but {len(these)} before")
        pairs = list(zip(these, those, strict=True))
        for index, (one, other) in enumerate(pairs):
            if one and other and len(one.count) != len(other.count):
                raise ShapeError(
                    f"{part_name(bool(self.multi), group, index)} has {len(other.count)} channels, but "
                    f"{len(one.count)} before. If the channels are on the last axis, pass layout='NWC'"
                )
        return tuple(one + other if one and other else one or other for one, other in pairs)


def is_constant(lowest: Array, highest: Array) -> Array:
    """Whether each channel's values differ by no more than the rounding of float64, as 0.3 and 0.1 + 0.2 do."""
    return np.asarray(highest - lowest <= 8 * np.spacing(np.maximum(np.abs(lowest), np.abs(highest))))


def measure(array: Array, mask: Array | None, layout: Layout, name: str) -> Moments:
    """Over the cells whose mask is not 0, a block of examples at a time."""
    data = channels_first(array, layout)
    over = None if mask is None else mask_over(mask, array, layout, name)
    total = Moments.of_nothing(data.shape[1])
    if not data.size:
        return total
    size = max(1, _BLOCK_VALUES // data[0].size, _FEWEST_PER_CHANNEL // math.prod(data.shape[2:]))
    for start in range(0, len(data), size):
        block, real = data[start : start + size], None if over is None else over[start : start + size] != 0
        moments = _of_block(block, real)
        if not np.isfinite(moments.mean).all():
            _refuse_missing(block, real, name, start)
        total += moments
    return total


def _of_block(block: Array, real: Array | None) -> Moments:
    channels = block.shape[1]
    rows = block.swapaxes(0, 1).reshape(channels, -1)
    where: Array | bool = True
    if real is not None and not real.all():
        cells = np.broadcast_to(real, (len(block), real.shape[1], *block.shape[2:]))
        if real.shape[1] == 1:
            rows = rows.compress(cells.reshape(-1), axis=1)
        else:
            where = cells.swapaxes(0, 1).reshape(channels, -1)
    rows = rows.astype(np.float64, order="C")
    count = np.full(channels, float(rows.shape[1])) if isinstance(where, bool) else where.sum(axis=1, dtype=float)
    with np.errstate(over="ignore", invalid="ignore"):
        lowest, highest = rows.min(1, initial=np.inf, where=where), rows.max(1, initial=-np.inf, where=where)
        mean = rows.sum(1, where=where) / np.maximum(count, 1)
        rows -= mean[:, None]
        squares = np.square(rows, out=rows).sum(1, where=where)
    return Moments(count, mean, squares, lowest, highest, block.dtype == np.float64)


def _refuse_missing(block: Array, real: Array | None, name: str, start: int) -> None:
    bad = ~np.isfinite(block) if real is None else ~np.isfinite(block) & real
    if bad.any():
        place = np.unravel_index(bad.argmax(), bad.shape)
        raise DataError(
            f"{name} has {block[place]} in example {start + place[0]}, channel {place[1]}, which would spoil the whole "
            "channel. Fill it in, or mask it (for labels, sequences.mask_missing_labels does that)"
        )
