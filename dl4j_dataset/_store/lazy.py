"""`open`: saved data that is read only as it is asked for."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers import DataSet, splits
from dl4j_dataset._containers.classes import classes_of_examples
from dl4j_dataset._containers.java_names import Split
from dl4j_dataset._containers.layout import Layout, is_channels_last
from dl4j_dataset._containers.lengths import Lengths
from dl4j_dataset._containers.records import describe
from dl4j_dataset._containers.saved import Saved
from dl4j_dataset._containers.selection import checked_range, positions, select
from dl4j_dataset._io.places import Place
from dl4j_dataset._store.epochs import Batches
from dl4j_dataset._store.rows import Rows
from dl4j_dataset._store.shelf import Shelf, shelf_of
from dl4j_dataset._store.subsets import Span, Subset, sides, where
from dl4j_dataset._store.template import Template

_READ_AHEAD_BYTES = 8 << 20


def open(file_or_folder: Place | Iterable[Place], *, layout: Layout = "NCW") -> SavedData:
    """The examples of a file, a folder or a list of them, without loading them. Only headers are read.

    A folder's files may have any names and depth, and come in natural order. Hidden files and Hadoop's markers are
    ignored. `layout` says where the steps are, for padding sequences whose length differs between files.
    Of a split, name one part, such as OUT/train, or list several to read them as one.

    The markers are _SUCCESS, _temporary, *.crc and the paths/ listing of DL4J's export. Any other file must be a batch.
    """
    is_channels_last(layout)
    is_several = isinstance(file_or_folder, Iterable) and not isinstance(file_or_folder, (str, bytes, io.IOBase))
    places: list[Any] = list(file_or_folder) if is_several else [file_or_folder]  # type: ignore[arg-type]
    for place in places:
        if not isinstance(place, (str, os.PathLike)):
            raise TypeError(f"open takes a path, a URL or a list of them, not {type(place).__name__}. Try load")
    return SavedData(shelf_of(places), layout)


class SavedData(Saved):
    """What `open` returns. Indexing gives DataSets, or MultiDataSets, and reads only those examples.

    It holds no open file, so it needs no closing, pickles, and is safe in threads and worker processes.
    """

    def __init__(self, shelf: Shelf, layout: Layout, subsets: tuple[Subset, ...] = ()) -> None:
        self._shelf = shelf
        self._layout: Layout = layout
        self._subsets = subsets  # each of the one before it

    @property
    def label_names(self) -> list[str] | None:
        """The name of each class. Raises DataError if the files disagree."""
        return self._template.example.label_names  # type: ignore[return-value]

    def __len__(self) -> int:
        return len(self._subsets[-1] if self._subsets else self._shelf)

    def __getitem__(self, index: Any) -> DataSet | Any:
        """The examples at an int, a slice, a list of ints or a boolean mask. The example axis stays."""
        picks = positions(index, len(self))
        if isinstance(picks, slice):
            rows = range(len(self))[picks]
            if rows.step == 1:
                return self._shelf.kind._of(self._read(rows))
            picks = np.arange(rows.start, rows.stop, rows.step)
        order = np.argsort(picks, kind="stable")
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        return self._shelf.kind._of(select(self._read(picks[order]), places, len(picks)))

    def __iter__(self) -> Iterator[DataSet | Any]:
        return self._in_order(1, len(self))

    def get_range(self, start: int, stop: int) -> DataSet | Any:
        """The examples from `start` up to `stop`. Unlike a slice, a range past the end is an IndexError."""
        return self[checked_range(start, stop, len(self))]

    def batches(
        self,
        size: int,
        *,
        shuffle: bool = False,
        seed: int | np.random.Generator | None = None,
        drop_remainder: bool = False,
        by_length: bool = False,
    ) -> Batches:
        """Batches of `size` examples, read as they are iterated. With `shuffle`, each iteration has a new order.

        With `by_length`, sequences of like length share a batch, which is cut to its longest.
        """
        shuffle, drop_remainder = checks.switch("shuffle", shuffle), checks.switch("drop_remainder", drop_remainder)
        if seed is not None and not shuffle:
            raise ValueError("a seed does nothing without shuffle=True")
        lengths = self._lengths if checks.switch("by_length", by_length) else None
        return Batches(self, size, np.random.default_rng(seed) if shuffle else None, drop_remainder, lengths)

    def split(
        self,
        train: float = 0.8,
        *,
        seed: int | np.random.Generator | None = None,
        stratify: bool = False,
        groups: Any = None,
    ) -> Split[SavedData]:
        """The pair (train, test), both lazy and in the stored order. They hold what `DataSet.split` chooses."""
        length = len(self)
        count = splits.training_count(train, length)
        generator = None if seed is None else np.random.default_rng(seed)
        classes = self._classes if checks.switch("stratify", stratify) else None
        first, rest = sides(length, count, splits.training_side(length, count, generator, classes, groups))
        return Split(self._within(first), self._within(rest))

    def folds(
        self,
        count: int = 5,
        *,
        seed: int | np.random.Generator | None = None,
        stratify: bool = False,
        groups: Any = None,
    ) -> Sequence[Split[SavedData]]:
        """A lazy pair (train, test) for each fold, with the same examples as `DataSet.folds` gives."""
        classes = np.concatenate(list(self._classes())) if checks.switch("stratify", stratify) else None
        generator = None if seed is None else np.random.default_rng(seed)
        numbers = splits.fold_numbers(len(self), count, generator, classes, groups)
        return splits.Folds(numbers, count, lambda chosen: self._within(where(chosen)))

    def __getitems__(self, indices: list[int]) -> list[tuple[Array, ...]]:
        """PyTorch's DataLoader fetches through this, and stacks the rows that it gets."""
        return list(zip(*self._batch(indices), strict=True))

    def __repr__(self) -> str:
        first, count = self._shelf.outlines[0].blank, len(self._shelf.files)
        return (
            f"<{len(self):,} saved examples in {count:,} file{'s' * (count != 1)}; "
            f"{self._shelf.files[0].path!r} holds {self._shelf.kind.__name__}({describe(first)})>"
        )

    def __array__(self, *_: object, **__: object) -> Array:
        raise TypeError("saved data is not one array: read some examples, as in data[:32].features")

    def _rows(self, index: Any) -> tuple[Array, ...]:
        batch = self[index]
        return tuple(part for _, part in self._template.fit(batch._record, len(batch)).named())

    def _batch(self, index: Any) -> tuple[Array, ...]:
        """The same arrays, but where the files differ in length, only as long as the longest of these sequences."""
        batch = self[index]
        record = self._template.fit(batch._record, len(batch), keeps_steps=True)
        if self._template.lengths_differ:
            record = Lengths(record, self._layout).cut().map(np.ascontiguousarray)
        return tuple(part for _, part in record.named())

    def _pieces(self, *, features: bool = True) -> Iterator[Any]:
        for start, stop in self._shelf.pieces():
            for subset in self._subsets:
                start, stop = subset.count_before(start), subset.count_before(stop)
            if start < stop:
                yield self._shelf.kind._of(self._read(range(start, stop), features=features))

    def _whole_files(self) -> Iterator[Any]:
        return (self[rows.start : rows.stop] for rows in self._rows_of_files())

    def _rows_of_files(self) -> list[range]:
        edges = self._shelf.starts.tolist()
        for subset in self._subsets:
            edges = list(map(subset.count_before, edges))
        return [range(start, stop) for start, stop in pairwise(edges) if start < stop]

    def _in_order(self, size: int, stop: int) -> Iterator[Any]:
        """Reads one batch at first, and then ever more at once."""
        most = max(1, _READ_AHEAD_BYTES // (self._shelf.widest_example * size))
        start, ahead = 0, 1
        while start < stop:
            rows = self._positions(range(start, min(start + size * ahead, stop)))
            yield from map(self._shelf.kind._of, self._shelf.read_batches(rows, size, self._layout))
            start, ahead = start + len(rows), min(2 * ahead, most)

    def _read(self, rows: Rows, *, features: bool = True) -> Record[Array]:
        return self._shelf.read(self._positions(rows), self._layout, features=features)

    def _positions(self, rows: Rows) -> Rows:
        for subset in reversed(self._subsets):
            rows = subset.positions(rows)
        return rows

    def _stretch(self) -> range | None:
        """Where the examples are on the shelf, if they lie side by side."""
        is_unbroken = all(isinstance(subset, Span) for subset in self._subsets)
        rows = self._positions(range(len(self))) if is_unbroken else None
        return rows if isinstance(rows, range) else None

    def _within(self, subset: Subset) -> SavedData:
        return SavedData(self._shelf, self._layout, (*self._subsets, subset))

    def _in_layout(self, layout: Layout) -> SavedData:
        return self if layout == self._layout else SavedData(self._shelf, layout, self._subsets)

    def _check_alike(self) -> None:
        """Raises, naming two files, unless all could be merged."""
        _ = self._template

    def _classes(self) -> Iterator[Array]:
        self._check_alike()
        for piece in self._pieces(features=False):
            labels, mask = piece._labels(0)
            yield classes_of_examples(labels, mask, self._layout)

    def _all_metadata(self) -> list[Any]:
        if not any(outline.metadata_length for outline in self._shelf.outlines):
            return []
        return [entry for piece in self._pieces(features=False) for entry in piece._record.metadata or ()]

    @cached_property
    def _lengths(self) -> Array:
        self._check_alike()
        each = (Lengths(piece._record, self._layout).of_examples().astype(np.int32) for piece in self._pieces())
        return np.concatenate([np.zeros(0, np.int32), *each])

    @cached_property
    def _template(self) -> Template:
        template = Template(self._layout)
        for outline, file in self._shelf.distinct().items():
            template.include(outline.blank, file.path)
        return template
