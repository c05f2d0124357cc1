"""The sizes that `split` and `bucket_batch_by_length` are given."""

from __future__ import annotations

import itertools
import numbers
from typing import Any

from dl4j_dataset._base import checks
from dl4j_dataset.pipeline import _conventions


def split_sizes(sizes: object) -> list[Any]:
    listed = _conventions.a_list("sizes", sizes)
    if all(isinstance(size, numbers.Integral) and not isinstance(size, bool) for size in listed):
        if min(listed) < 1:
            raise ValueError(f"sizes must be positive, not {listed}")
    elif not all(isinstance(size, numbers.Real) and not isinstance(size, numbers.Integral) for size in listed):
        raise ValueError(f"sizes must be all ints or all floats, not {listed}")
    elif not all(0 < size <= 1 for size in listed) or abs(sum(listed) - 1) > 1e-5:
        raise ValueError(f"fractions must be above 0 and add up to 1, not {listed}")
    return listed


def split_bounds(sizes: list[int] | list[float], total: int) -> list[tuple[int, int]]:
    """The start and stop of each part. The first part that can do so makes up for rounding."""
    counts = [round(size) if isinstance(size, numbers.Integral) else round(size * total) for size in sizes]
    if not isinstance(sizes[0], numbers.Integral):
        if 0 in counts:
            raise RuntimeError(f"the fraction {sizes[counts.index(0)]} of {total} rows is no row at all")
        excess = sum(counts) - total
        counts[next((place for place, count in enumerate(counts) if count > excess), 0)] -= excess
    if sum(counts) != total or min(counts) < 1:
        raise RuntimeError(f"{total} rows cannot be split into {sizes}")
    return list(itertools.pairwise(itertools.accumulate(counts, initial=0)))


def bucket_limits(boundaries: object, batch_sizes: object) -> tuple[list[int], list[int]]:
    edges, sizes = (
        [checks.integer(f"each of {name}", item, 1) for item in _conventions.a_list(name, value)]
        for name, value in (("bucket_boundaries", boundaries), ("bucket_batch_sizes", batch_sizes))
    )
    if edges != sorted(set(edges)):
        raise ValueError(f"bucket_boundaries must rise, and are {edges}")
    if len(sizes) != len(edges) + 1:
        raise ValueError(f"{len(edges)} boundaries make {len(edges) + 1} buckets, but there are {len(sizes)} sizes")
    return edges, sizes
