"""A batch as the rules see it: each array beside its mask, and what is known of its use."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.releases import Release
from dl4j_dataset._codec.types import Array


@dataclass
class Use:
    """What a network does with one array. The defaults stand for a network that was not shown."""

    channels_last: bool | None = None
    vocabulary: int | None = None
    needs_a_step: bool = False
    reads_padding: bool = False
    loss: str | None = None  # "softmax", "sparse", "binary" or "other"
    outputs: int | None = None
    keras: Literal["masks", "reads", "unknown"] | None = None  # what the Keras model did with the padding


@dataclass(frozen=True)
class Setting:
    """What is known besides the data."""

    release: Release
    channels_last: bool | None  # as the user states it
    uses: dict[str, Use] = field(default_factory=dict)  # by the array's name
    followed: bool = False  # whether the shapes were followed through a whole network
    network_type: str | None = None
    piece_steps: int | None = None  # of the network's truncated backpropagation


@dataclass
class Side:
    """Features or labels. For the rules about shapes, the arrays are blanks."""

    name: str
    array: Array
    mask_name: str
    mask: Array | None
    use: Use
    stated_channels_last: bool | None

    @cached_property
    def channels_last(self) -> bool:
        """Unless told, a mask that fits only axis 1 decides, so that one mistake does not set off every rule."""
        if self.stated_channels_last is not None:
            return self.stated_channels_last
        return self.mask_fits_axis_1

    @property
    def mask_fits_axis_1(self) -> bool:
        shape = self.array.shape
        return len(shape) == 3 and self.mask is not None and self.mask.shape == shape[:2] != shape[::2]

    @cached_property
    def channels_first(self) -> Array:
        return np.moveaxis(self.array, -1, 1) if self.channels_last and self.array.ndim == 3 else self.array

    @cached_property
    def steps(self) -> int | None:
        """None unless these are sequences. Rows count as sequences of ids if a model or their mask says so."""
        if self.array.ndim == 3:
            return int(self.channels_first.shape[2])
        masked_alike = self.mask is not None and self.mask.shape == self.array.shape
        are_ids = self.name.startswith("features") and (masked_alike or self.use.vocabulary is not None)
        return self.array.shape[1] if self.array.ndim == 2 and self.array.shape[1] > 1 and are_ids else None

    @cached_property
    def real(self) -> Array | None:
        """[examples, steps], from a mask of that shape."""
        if self.mask is None or self.mask.shape != (len(self.array), self.steps):
            return None
        return np.asarray(self.mask != 0)

    @cached_property
    def filled(self) -> Array:
        """[examples, steps] of a sequence: whether any channel is not zero."""
        return np.asarray(self.channels_first.any(axis=1) if self.array.ndim == 3 else self.array != 0)

    @cached_property
    def active(self) -> Array:
        """[examples, ...] without the channels: the cells that the mask, if it has a usual shape, does not hide."""
        if self.real is not None and self.array.ndim == 3:
            return self.real
        cells = self.channels_first.shape[:1] + self.channels_first.shape[2:]
        if self.mask is not None and self.mask.shape == (*cells, 1):
            return np.asarray(self.mask[..., 0] != 0)
        return np.ones(cells, bool)

    @cached_property
    def extremes(self) -> tuple[float, float]:
        """Both are NaN if any value is."""
        return float(self.array.min()), float(self.array.max())

    @cached_property
    def is_one_hot(self) -> bool:
        """All-zero labels, which are filler, do not count against it."""
        labels = self.channels_first
        if labels.ndim not in (2, 3) or labels.shape[1] < 2 or self.extremes != (0, 1):
            return False
        return bool(np.count_nonzero(labels == 1) == np.count_nonzero(labels) == np.count_nonzero(labels.any(axis=1)))


class CheckedBatch:
    """A whole batch, or some examples of `whole`. Scalars and empty arrays have a rule of their own, and no side."""

    def __init__(self, record: Record[Array], setting: Setting, whole: CheckedBatch | None = None) -> None:
        self.record, self.setting = record, setting
        self.whole = whole or self
        self.sides: list[Side] = []
        for name, array, mask_name, mask in record.masked():
            if array is not None and array.ndim and array.size and (not whole or whole.has(name)):
                use = setting.uses.get(name) or Use()
                stated = use.channels_last if setting.channels_last is None else setting.channels_last
                self.sides.append(Side(name, array, mask_name, mask, use, stated))
        self.features = [side for side in self.sides if side.name.startswith("features")]
        self.labels = [side for side in self.sides if side.name.startswith("labels")]
        if any(side.mask_fits_axis_1 for side in self.sides):
            for side in self.sides:
                side.channels_last = side.channels_last or (side.stated_channels_last is None and side.mask is None)

    def has(self, name: str) -> bool:
        return any(side.name == name for side in self.sides)

    def sequence_pairs(self) -> list[tuple[Side, Side]]:
        """Features with each sequence of labels. Of several input sequences, no one can tell which goes with which."""
        inputs = [side for side in self.features if side.steps]
        if len(inputs) != 1:
            return []
        return [(inputs[0], side) for side in self.labels if side.steps and len(side.array) == len(inputs[0].array)]


def blank(shape: tuple[int, ...], dtype: np.dtype[np.generic]) -> Array:
    """An array that has a shape and a type, and takes no memory."""
    return np.broadcast_to(np.zeros((), dtype), shape)
