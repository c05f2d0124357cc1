"""What `scale_by` does: the forecast columns are standardized by their own series, or by their own window."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dl4j_dataset._base.frozen import FrozenDict
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.vocabulary import class_name, plain_name
from dl4j_dataset._sources.column import Key

if TYPE_CHECKING:
    from dl4j_dataset._prepare.recipe import Recipe

_FLAT = 1e-6  # a deviation below this share of the mean is rounding
_LEADING_ZEROS = re.compile(r"^0+(?=[0-9]+$)")


class Scales(NamedTuple):
    """(x - center) / spread. Both are [windows or series, numbers that are forecast]."""

    centers: Array
    spreads: Array

    @staticmethod
    def entries(recipe: Recipe) -> Iterator[tuple[int, Key, int]]:
        """Each such number's position here, its column, and its position in that column's list."""
        encoders = {key: encoder for slot in recipe._inputs for key, encoder in slot.encoders.items()}
        pairs = [(key, at) for key in recipe._forecast_columns for at in range(encoders[key]._reads.size or 1)]
        return ((entry, key, at) for entry, (key, at) in enumerate(pairs))


class ScalesById(FrozenDict[str, Any]):
    """Those that a recipe keeps. There may be very many, so they are checked only once, and not shown."""

    def __repr__(self) -> str:
        return f"<of {len(self):,} series>"

    def find(self, name: str) -> Any:
        """Those of this id, or else of the only one that it can be another spelling of, or None."""
        return self[name] if name in self else self._by_bare_id.get(_bare(name))

    @cached_property
    def _by_bare_id(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for name, pairs in self.items():
            bare = _bare(name)
            found[bare] = None if bare in found else pairs
        return found


def _bare(name: str) -> str:
    """Spelled as for a category, and without the leading zeros that a column of numbers cannot keep."""
    return _LEADING_ZEROS.sub("", plain_name(name))


def _from_moments(means: Array, variances: Array) -> Scales:
    """Flat values are divided by their size, so that a change still counts in proportion. Zeros stay as they are."""
    deviations, sizes = np.sqrt(variances), np.abs(means)
    return Scales(means, np.where(deviations > _FLAT * sizes, deviations, np.where(sizes > 0, sizes, 1)))


def _of_pasts(pasts: Sequence[Array]) -> Scales:
    means, variances = [], []
    for past in pasts:
        is_given = ~np.isnan(past)
        counts = np.maximum(is_given.sum(axis=1), 1)
        means.append(np.where(is_given, past, 0).sum(axis=1) / counts)
        variances.append((np.where(is_given, past - means[-1][:, None], 0) ** 2).sum(axis=1) / counts)
    return _from_moments(np.column_stack(means), np.column_stack(variances))


def learnt_scales(recipe: Recipe, ids: Sequence[object]) -> tuple[Scales, Array]:
    """Those that the recipe has for these ids, and which of the ids it lacks."""
    count = len(list(Scales.entries(recipe)))
    positions: dict[object, int] = {}
    rows = np.fromiter((positions.setdefault(one, len(positions)) for one in ids), np.intp, len(ids))
    unknown = [(np.nan, np.nan)] * count
    learnt = recipe.scales if isinstance(recipe.scales, ScalesById) else ScalesById()
    pairs = np.array([learnt.find(class_name(one)) or unknown for one in positions], np.float64)
    pairs = pairs.reshape(-1, count, 2)[rows]
    return Scales(pairs[:, :, 0], pairs[:, :, 1]), np.isnan(pairs[:, 0, 0])


def scales_of_windows(
    recipe: Recipe, ids: Sequence[object] | None, count: int, pasts: Callable[[], Sequence[Array]]
) -> tuple[Scales, Array]:
    """The scales of some windows, and which are the window's own, as those of an id that training lacked are."""
    scales, are_own = learnt_scales(recipe, ids if ids and recipe.id is not None else [""] * count)
    if are_own.any():
        own = _of_pasts(pasts())
        scales.centers[are_own], scales.spreads[are_own] = own.centers[are_own], own.spreads[are_own]
    return scales, are_own


def fit_scales(
    chunks: Callable[[], Iterable[tuple[Array, Array]]], ids: Sequence[object]
) -> dict[str, list[list[float]]]:
    """What a recipe keeps. `chunks` gives the series of some training rows, and their numbers with NaN for gaps."""

    def totals(of: Callable[[Array, Array], Array]) -> Array:
        found = None
        for series, values in chunks():
            found = np.zeros((len(ids), values.shape[1])) if found is None else found
            starts = np.flatnonzero(np.diff(series, prepend=-1))
            found[series[starts]] += np.add.reduceat(np.where(np.isnan(values), 0.0, of(series, values)), starts)
        assert found is not None
        return found

    counts = totals(lambda _, values: np.ones(values.shape))
    means = totals(lambda _, values: values) / np.maximum(counts, 1)
    variances = totals(lambda series, values: (values - means[series]) ** 2) / np.maximum(counts, 1)
    pairs = np.stack(_from_moments(means, variances), axis=2)
    return {class_name(ids[series]): pairs[series].tolist() for series in np.flatnonzero(counts.all(axis=1)).tolist()}
