"""Drawing without replacement from more examples than can be listed."""

from __future__ import annotations

import numpy as np

from dl4j_dataset._codec.types import Array

MOST_FOR_NUMPY = 10**9 - 1  # its hypergeometric distribution stops here


def draw_counts(generator: np.random.Generator, sizes: Array, count: int) -> Array:
    """How many come from each group, when `count` are drawn from groups of these sizes."""
    total = int(sizes.sum())
    if total <= MOST_FOR_NUMPY:
        return generator.multivariate_hypergeometric(sizes, count)
    drawn = generator.choice(total, count, replace=False, shuffle=False)
    return np.bincount(np.cumsum(sizes).searchsorted(drawn, "right"), minlength=len(sizes))


def draw_each(generator: np.random.Generator, good: Array, bad: Array, counts: Array) -> Array:
    """For each of several urns, how many good ones come up when its count is drawn."""
    if (good + bad).max() <= MOST_FOR_NUMPY:
        return generator.hypergeometric(good, bad, counts)
    urns = np.stack([good, bad], axis=1)
    return np.array([draw_counts(generator, urn, count)[0] for urn, count in zip(urns, counts.tolist(), strict=True)])
