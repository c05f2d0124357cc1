"""A DL4J normalizer as a recipe's last step, which scales whole arrays in ND4J's own arithmetic."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from dl4j_dataset import normalizers
from dl4j_dataset._codec.record import part_name
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._store.examples import Marked
from dl4j_dataset.normalizers._apply import steps_of
from dl4j_dataset.normalizers._rules import Pair, Scaling, Side, Steps

KINDS: dict[str, Callable[..., normalizers.Normalizer]] = {
    "standardize": normalizers.Standardize,
    "minmax": normalizers.MinMax,
    "image": normalizers.ImageScaler,
}


class ArrayScale(NamedTuple):
    """(x - center) / spread * width + low, with a center and a spread for each channel."""

    center: tuple[float, ...]
    spread: tuple[float, ...]
    width: float = 1
    low: float = 0

    def steps(self, pair: Pair, dtype: np.dtype[Any]) -> Steps:
        """What lets it stand in for a normalizer's rule."""
        return Steps(pair[0].astype(dtype), pair[1].astype(dtype), self.width, self.low)


@dataclass(frozen=True)
class Normalizing:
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

    def fit(
        self, pieces: Iterable[Marked], are_numbers: Sequence[bool] | None, layout: Layout
    ) -> normalizers.Normalizer:
        """`are_numbers` says which outputs are regression targets. No others are scaled."""
        kind = partial(KINDS["image"], bits=self.bits) if self.kind == "image" else KINDS[self.kind]
        if not self.labels_too or are_numbers is None or all(are_numbers):
            unfitted = kind(fit_labels=True) if self.labels_too else kind()
        elif any(are_numbers):
            choices: Any = kind(), [kind() if is_number else None for is_number in are_numbers]
            unfitted = normalizers.Hybrid(*choices)
        else:
            unfitted = kind()
        return unfitted.fit(map(hiding_placeholders, pieces), layout=layout)

    def fitted(self, pieces: Iterator[Marked], are_numbers: Sequence[bool] | None, layout: Layout) -> Normalizing:
        first = next(pieces)
        original, example = self.original or self.fit(chain([first], pieces), are_numbers, layout), first[0][:1]
        original.transform(example, layout=layout)  # which refuses arrays that it does not fit
        record, scaling = example._record, original._scaling
        sides = []
        for group, side in enumerate((scaling.features, scaling.labels)):
            scales: list[ArrayScale | None] = []
            for index, array in enumerate(record.groups[group]):
                if array is None or side.rule(index) is None:
                    scales.append(None)
                    continue
                channels = array.shape[-1 if layout == "NWC" else 1]
                dtype = np.dtype(np.float64 if array.dtype == np.float64 else np.float32)
                steps = steps_of(side, index, channels, dtype, part_name(record.multi, group, index))
                center, spread = (tuple(np.broadcast_to(values, channels).tolist()) for values in steps[:2])
                scales.append(ArrayScale(center, spread, steps.width, steps.low))
            sides.append(tuple(scales) if any(scales) else ())
        return replace(self, features=sides[0], labels=sides[1], original=original)

    @cached_property
    def normalizer(self) -> normalizers.Normalizer:
        return normalizers.Normalizer._of(Scaling(_side(self.features or ()), _side(self.labels), True, hybrid=True))


def scaled(marked: Marked, normalizer: normalizers.Normalizer, layout: Layout) -> Any:
    piece = normalizer.transform(marked[0], layout=layout)
    for index, cells in marked[1].items():
        piece._record.features[index][cells] = 0
    return piece


def hiding_placeholders(marked: Marked) -> Any:
    piece, placeholders = marked
    masks = [~placeholders[i] if i in placeholders else mask for i, mask in enumerate(piece._record.features_masks)]
    return piece._of(replace(piece._record, features_masks=tuple(masks)))


def _side(scales: Sequence[ArrayScale | None]) -> Side:
    rules: Any = {index: scale for index, scale in enumerate(scales) if scale}
    return Side(None, rules, {index: (np.array(rule.center), np.array(rule.spread)) for index, rule in rules.items()})
