"""A DL4J normalizer as a recipe's last step, which scales whole arrays in ND4J's own arithmetic."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from dl4j_dataset import normalizers
from dl4j_dataset._codec.record import part_name
from dl4j_dataset._codec.types import Array, DType
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.masks import channel_axis
from dl4j_dataset._store.examples import Piece
from dl4j_dataset.errors import ShapeError
from dl4j_dataset.normalizers._apply import steps_of
from dl4j_dataset.normalizers._rules import Pair, Scaling, Side, Steps
from dl4j_dataset.normalizers._statistics import Moments, Statistics

KINDS: dict[str, Callable[..., normalizers.Normalizer]] = {
    "standardize": normalizers.Standardize,
    "minmax": normalizers.MinMax,
    "image": normalizers.ImageScaler,
}


class Unscaled(NamedTuple):
    """Examples before the normalizer. For each input that takes no mask, `placeholders` marks its missing values."""

    data: Piece
    placeholders: dict[int, Array]


class ArrayScale(NamedTuple):
    """(x - center) / spread * width + low, with a center and a spread for each channel."""

    center: tuple[float, ...]
    spread: tuple[float, ...]
    width: float = 1
    low: float = 0

    def steps(self, pair: Pair, dtype: DType) -> Steps:
        """What lets it stand in for a normalizer's rule."""
        return Steps(pair[0].astype(dtype), pair[1].astype(dtype), self.width, self.low)

    def undone(self, values: Array, layout: Layout) -> Array:
        axis = channel_axis(values.ndim, layout)
        if values.ndim < 2 or values.shape[axis] != len(self.center):
            raise ShapeError(f"the output has shape {list(values.shape)}, and the labels {len(self.center)} channels")
        last = np.moveaxis(values, axis, -1)
        undone: Array = (last - self.low) / self.width * np.array(self.spread) + np.array(self.center)
        return np.moveaxis(undone, -1, axis)


@dataclass(frozen=True)
class Normalizing:
    """What `--normalize` adds to a recipe: its kind and, once it is fitted, the scale of each input and output."""

    kind: str  # of KINDS, or "saved" for one that came from a file
    labels_too: bool = False
    features: tuple[ArrayScale | None, ...] | None = None  # None until it is fitted
    labels: tuple[ArrayScale | None, ...] = ()
    in_float64: bool = False  # where float32 would lose the differences between values before they are scaled
    bits: int = field(default=8, compare=False)  # of the pixels, for the kind "image"
    original: normalizers.Normalizer | None = field(default=None, compare=False, repr=False)  # for its own file

    def learnt_with(self) -> dict[str, Any]:
        """The settings that decided its statistics, if it has any."""
        return {} if self.features is None else {"kind": self.kind, "labels_too": self.labels_too}

    def forgetting(self) -> Normalizing:
        return self if self.kind == "saved" else Normalizing(self.kind, self.labels_too)

    def of_outputs(self, is_autoencoder: bool) -> tuple[ArrayScale | None, ...]:
        if is_autoencoder and not self.labels:
            return self.features or ()
        return self.labels

    @property
    def needs_moments(self) -> bool:
        return self.original is None and self.kind != "image"

    def fitted(
        self,
        pieces: Iterator[Unscaled],
        are_continuous: Sequence[bool],
        layout: Layout,
        moments: Sequence[Moments] | None = None,
    ) -> Normalizing:
        """`are_continuous` says which outputs are numbers to predict. No others are scaled.

        With the `moments` of the inputs, it reads only the first piece.
        """
        first = next(pieces)
        original = self.original
        if original is None and moments is not None:
            original = self._unfitted([False])._fitted(Statistics(first.data._record.multi, tuple(moments)))
        elif original is None:
            training = map(_hiding_placeholders, chain([first], pieces))
            original = self._unfitted(are_continuous).fit(training, layout=layout)
        example = first.data[:1]
        original.transform(example, layout=layout)  # which refuses arrays that it does not fit
        features, labels = (_scales(original, example, group, layout) for group in (0, 1))
        return replace(self, features=features, labels=labels, original=original)

    def _unfitted(self, are_continuous: Sequence[bool]) -> normalizers.Normalizer:
        kind = partial(KINDS["image"], bits=self.bits) if self.kind == "image" else KINDS[self.kind]
        if self.labels_too and all(are_continuous):
            return kind(fit_labels=True)
        if self.labels_too and any(are_continuous):
            choices: Any = kind(), [kind() if is_continuous else None for is_continuous in are_continuous]
            return normalizers.Hybrid(*choices)
        return kind()

    def scaled(self, unscaled: Unscaled, layout: Layout) -> Piece:
        piece = self._normalizer.transform(unscaled.data, layout=layout)
        for index, cells in unscaled.placeholders.items():
            piece._record.features[index][cells] = 0  # type: ignore[index]
        return piece

    @cached_property
    def _normalizer(self) -> normalizers.Normalizer:
        return normalizers.Normalizer._of(Scaling(_side(self.features or ()), _side(self.labels), True, hybrid=True))


def _scales(
    normalizer: normalizers.Normalizer, example: Piece, group: int, layout: Layout
) -> tuple[ArrayScale | None, ...]:
    """What a normalizer does to each array of the features, which are group 0, or of the labels."""
    record, scaling = example._record, normalizer._scaling
    side = scaling.labels if group else scaling.features
    scales: list[ArrayScale | None] = []
    for index, array in enumerate(record.groups[group]):
        if array is None or side.rule(index) is None:
            scales.append(None)
            continue
        channels = array.shape[channel_axis(array.ndim, layout)] if array.ndim > 1 else 1
        dtype = np.dtype(np.float64 if array.dtype == np.float64 else np.float32)
        steps = steps_of(side, index, channels, dtype, part_name(record.multi, group, index))
        center, spread = (tuple(np.broadcast_to(values, channels).tolist()) for values in (steps.origin, steps.spread))
        scales.append(ArrayScale(center, spread, steps.width, steps.low))
    return tuple(scales) if any(scales) else ()


def _hiding_placeholders(unscaled: Unscaled) -> Piece:
    record = unscaled.data._record
    masks = list(record.features_masks)
    for index, cells in unscaled.placeholders.items():
        masks[index] = ~cells
    return unscaled.data._of(replace(record, features_masks=tuple(masks)))


def _side(scales: Sequence[ArrayScale | None]) -> Side:
    rules: Any = {index: scale for index, scale in enumerate(scales) if scale}
    return Side(None, rules, {index: (np.array(rule.center), np.array(rule.spread)) for index, rule in rules.items()})
