"""Examples that can be divided into parts, and read again and again in pieces that fit in memory."""

from __future__ import annotations

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, TypeVar

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers import DataSet, MultiDataSet, splits
from dl4j_dataset._containers.classes import classes_of_examples
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._store.lazy import SavedData
from dl4j_dataset._store.subsets import Subset, picks_between, sides, where
from dl4j_dataset.errors import DataError

E = TypeVar("E", bound="Examples")
R = TypeVar("R", bound="Ready")

Piece: TypeAlias = "DataSet | MultiDataSet"  # as many examples as are worked on at once

PIECE_BYTES = 8 << 20


@dataclass(frozen=True)
class Drawing:
    """How examples are shared out. With no generator, they are taken in order."""

    generator: np.random.Generator | None = None
    stratify: bool = False
    by_group: bool = False
    split_by: str | None = None  # for windows: "id" or "time"


class Examples(ABC):
    """What a job shares out among its parts, and writes."""

    has_table = False  # whether they come from columns, which a split can follow

    @property
    @abstractmethod
    def count(self) -> int: ...

    @property
    def padded(self) -> bool:
        """Whether a piece is padded to its longest sequence, which is more than a batch may need."""
        return False

    @property
    def are_windows(self) -> bool:
        """Whether they are cut from series, so that a split goes by time or by id."""
        return False

    @abstractmethod
    def pieces(self) -> Iterator[Piece]:
        """DataSets or MultiDataSets, of which none is empty."""

    @abstractmethod
    def within(self: E, subset: Subset) -> E: ...

    @abstractmethod
    def classes(self) -> Iterator[Array]:
        """The class of each example, in chunks."""

    @abstractmethod
    def groups(self) -> Any:
        """The group of each example."""

    def divided(self: E, count: int, drawing: Drawing) -> tuple[E, E]:
        """`count` examples, and the rest."""
        classes = self.classes if drawing.stratify else None
        groups = self.groups() if drawing.by_group else None
        trains = splits.training_side(self.count, count, drawing.generator, classes, groups)
        first, rest = sides(self.count, count, trains)
        return self.within(first), self.within(rest)

    def folds(self: E, count: int, drawing: Drawing) -> Iterator[tuple[E, E]]:
        classes = np.concatenate([chunk.astype(np.int32) for chunk in self.classes()]) if drawing.stratify else None
        groups = self.groups() if drawing.by_group else None
        numbers = splits.fold_numbers(self.count, count, drawing.generator, classes, groups)
        return iter(splits.Folds(numbers, count, self.where))

    def where(self: E, chosen: Array) -> E:
        return self.within(where(chosen))


@dataclass(frozen=True)
class Ready(Examples):
    """Examples that are arrays already. Their groups are their metadata."""

    length: int
    stream: Callable[[], Iterator[Piece]]
    layout: Layout
    batches: Callable[[], Iterator[Piece]] | None = None  # as the source has them, if it is a batch folder
    batch_size: int | None = None  # that of its largest batch
    saved: SavedData | None = None  # the same examples, if DL4J's files hold them as they are
    lengths_differ: bool = False  # for those that are not saved

    @property
    def count(self) -> int:
        return self.length

    @property
    def padded(self) -> bool:
        return self.lengths_differ if self.saved is None else self.saved._template.lengths_differ

    def pieces(self) -> Iterator[Piece]:
        return filter(len, self.stream())

    def within(self: R, subset: Subset) -> R:
        def stream() -> Iterator[Piece]:
            start = 0
            for piece in filter(len, self.stream()):
                if (picks := picks_between([subset], start, start + len(piece))) is not None:
                    yield piece[picks]
                start += len(piece)

        saved = None if self.saved is None else self.saved._within(subset)
        return replace(
            self, length=len(subset), stream=stream if saved is None else saved._pieces, batches=None, saved=saved
        )

    def classes(self) -> Iterator[Array]:
        if self.saved is not None:
            return self.saved._classes()
        return classes_in(filter(len, self.stream()), self.layout)

    def groups(self) -> list[Any]:
        entries = [entry for piece in self.stream() for entry in piece.metadata or ()]
        if len(entries) != self.count:
            raise DataError("the examples have no metadata to group them by")
        return entries


def classes_in(pieces: Iterable[Piece], layout: Layout) -> Iterator[Array]:
    """The class of each example, as its one-hot labels show it."""
    return (classes_of_examples(*piece._labels(0), layout) for piece in pieces)


def spans(count: int, bytes_each: int, first: int = 0) -> Iterator[slice]:
    """Cuts `count` examples into pieces."""
    step = max(1, PIECE_BYTES // max(1, bytes_each))
    return (slice(first + start, first + min(start + step, count)) for start in range(0, count, step))


def round_spans(first: int, stop: int, bytes_each: int) -> Iterator[slice]:
    """Cuts at the multiples of a power of two. Batches mostly end there too, and then need no copying together."""
    step = 1 << (max(1, PIECE_BYTES // bytes_each).bit_length() - 1)
    return itertools.starmap(slice, itertools.pairwise([first, *range(first - first % step + step, stop, step), stop]))


def padded_spans(lengths: Array, step_bytes: int) -> Iterator[slice]:
    """Cuts sequences into pieces that fit even when padded."""
    start, room = 0, PIECE_BYTES // max(1, step_bytes)
    while start < len(lengths):
        longest = np.maximum.accumulate(lengths[start : start + max(1, room // max(1, int(lengths[start])))])
        stop = start + max(1, int(np.searchsorted(longest * np.arange(1, len(longest) + 1), room, "right")))
        yield slice(start, stop)
        start = stop
