"""Streams of DataSets."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from dl4j_dataset._containers.base import C, Container
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.saved import Saved
from dl4j_dataset._containers.selection import checked_batch_size


def each_batch(datasets: C | Iterable[C]) -> Iterator[C]:
    """Where several DataSets are expected, a lone one counts as one batch. Saved data comes in large pieces."""
    if isinstance(datasets, Container):
        yield datasets
        return
    kind = None
    for index, batch in enumerate(datasets._pieces() if isinstance(datasets, Saved) else datasets):
        if not isinstance(batch, Container):
            raise TypeError(f"expected DataSets or MultiDataSets, but item {index} is a {type(batch).__name__}")
        kind = kind or batch._kind
        if batch._kind is not kind:
            raise TypeError(f"item {index} is a {batch._kind.value}, but those before it are {kind.value}s")
        yield batch  # type: ignore[misc]


def rebatch(datasets: C | Iterable[C], size: int, layout: Layout = "NCW") -> Iterator[C]:
    """Batches of `size` examples, and then the remainder. Holds one batch besides the input's current one."""
    size = checked_batch_size(size)
    waiting: list[C] = []
    missing = size
    for batch in each_batch(datasets):
        start = 0
        while len(batch) - start >= missing:
            last = batch[start : start + missing]
            yield type(last).merge([*waiting, last], layout=layout) if waiting else last
            start, waiting, missing = start + missing, [], size
        if start < len(batch):
            waiting.append(batch[start:].copy())  # the source may refill its arrays
            missing -= len(batch) - start
    if waiting:
        yield type(waiting[0]).merge(waiting, layout=layout)
