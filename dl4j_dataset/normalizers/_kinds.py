"""The normalizers that users make."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from dl4j_dataset._base import checks
from dl4j_dataset._codec.releases import DEFAULT_RELEASE, ReleaseName
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.base import Container
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset.errors import warn
from dl4j_dataset.normalizers._base import Normalizer
from dl4j_dataset.normalizers._rules import EPSILON, Pixels, Range, Rule, Scaling, Side, Standard


class Standardize(Normalizer):
    """(x - mean) / std for each channel: DL4J's NormalizerStandardize, or MultiNormalizerStandardize.

    The statistics are arrays, or lists of them if it was fitted on MultiDataSets. Those of the labels are None without
    `fit_labels`. A constant channel has a std of 1.
    """

    def __init__(self, *, fit_labels: bool = False) -> None:
        self._scaling = _uniform(Standard(), fit_labels)

    @property
    def mean(self) -> Array | Any:
        return self._statistic(self._scaling.features, 0)

    @property
    def std(self) -> Array | Any:
        return self._statistic(self._scaling.features, 1)

    @property
    def label_mean(self) -> Array | Any:
        return self._statistic(self._scaling.labels, 0)

    @property
    def label_std(self) -> Array | Any:
        return self._statistic(self._scaling.labels, 1)


class MinMax(Normalizer):
    """Each channel from `low` to `high`, unclipped: DL4J's NormalizerMinMaxScaler, or MultiNormalizerMinMaxScaler.

    The statistics are as for Standardize. A constant channel gets bounds that take it to 0, or as near as the range
    allows.
    """

    def __init__(self, low: float = 0, high: float = 1, *, fit_labels: bool = False) -> None:
        self._scaling = _uniform(Range(*_checked_range(low, high)), fit_labels)

    @property
    def min(self) -> Array | Any:
        return self._statistic(self._scaling.features, 0)

    @property
    def max(self) -> Array | Any:
        return self._statistic(self._scaling.features, 1)

    @property
    def label_min(self) -> Array | Any:
        return self._statistic(self._scaling.labels, 0)

    @property
    def label_max(self) -> Array | Any:
        return self._statistic(self._scaling.labels, 1)


class ImageScaler(Normalizer):
    """Pixels of so many `bits` from `low` to `high`: DL4J's ImagePreProcessingScaler. It needs no fitting.

    It scales every input of a MultiDataSet. To choose among them, or for a file that Java applies to them, see Hybrid.
    """

    def __init__(self, low: float = 0, high: float = 1, *, bits: int = 8, fit_labels: bool = False) -> None:
        bits = checks.integer("bits", bits, 1, 32)
        rule = Pixels(*_checked_range(low, high), 2.0**bits - 1)
        self._scaling = Scaling(Side(rule), Side(rule if fit_labels else None), multi=False)

    def fit(self, data: Container | Iterable[Container], *, layout: Layout = "NCW") -> ImageScaler:
        """Does nothing, and leaves the data unread."""
        return self

    def to_bytes(self, release: ReleaseName = DEFAULT_RELEASE) -> bytes:
        if self._scaling.labels.for_all is not None:
            warn("an image scaler's file cannot say that labels are scaled. In Java, call fitLabel(true) after loading")
        return super().to_bytes(release)


Choice: TypeAlias = "Standardize | MinMax | ImageScaler | None"


class Hybrid(Normalizer):
    """Its own kind of scaling for each array of a MultiDataSet: DL4J's MultiNormalizerHybrid.

    Each side is one normalizer for all its arrays, or a list with a normalizer or None for each. They only name the
    kind and the range: it is the Hybrid that is fitted.
    """

    def __init__(self, features: Choice | Sequence[Choice], labels: Choice | Sequence[Choice] = None) -> None:
        self._scaling = Scaling(_side_of(features), _side_of(labels), hybrid=True)


def _uniform(rule: Rule, fit_labels: bool) -> Scaling:
    return Scaling(Side(rule), Side(rule if fit_labels else None))


def _checked_range(low: float, high: float) -> tuple[float, float]:
    if not (math.isfinite(high - low) and high - low >= EPSILON):
        raise ValueError(f"high must lie at least {EPSILON} above low, but the range is {low} to {high}")
    return float(low), float(high)


def _side_of(choice: Choice | Sequence[Choice]) -> Side:
    if isinstance(choice, Sequence):
        return Side(by_index={index: _rule_of(one) for index, one in enumerate(choice) if one is not None})
    return Side(None if choice is None else _rule_of(choice))


def _rule_of(choice: Choice) -> Rule | None:
    if not isinstance(choice, (Standardize, MinMax, ImageScaler)):
        raise TypeError(f"expected Standardize(), MinMax(), ImageScaler(), None or a list of them, not {choice!r}")
    if choice._scaling.labels.for_all is not None:
        raise ValueError("fit_labels means nothing inside a Hybrid. Say how to scale the labels with its `labels`")
    return choice._scaling.features.for_all
