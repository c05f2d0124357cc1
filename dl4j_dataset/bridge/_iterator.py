"""Python batches as a DataSetIterator or MultiDataSetIterator."""

from __future__ import annotations

import inspect
import os
from collections.abc import Generator, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from dl4j_dataset._base import checks
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.base import Container
from dl4j_dataset._containers.layout import Layout, is_channels_last
from dl4j_dataset._containers.saved import Saved
from dl4j_dataset._containers.selection import checked_batch_size
from dl4j_dataset._containers.streams import each_batch, rebatch
from dl4j_dataset._store import lazy
from dl4j_dataset.bridge._crossing import ITERATOR, MULTI_ITERATOR
from dl4j_dataset.bridge._datasets import dataset_from_java, dataset_to_java
from dl4j_dataset.bridge._error import BridgeError
from dl4j_dataset.bridge._jvm import ensure_started, java
from dl4j_dataset.bridge._lists import list_to_java
from dl4j_dataset.bridge._memory import collector
from dl4j_dataset.bridge._prefetch import Prefetched
from dl4j_dataset.bridge._runtime import import_jpype
from dl4j_dataset.errors import DataError

_ONE_EPOCH = (
    "A generator is used up after one epoch: pass something that can be iterated again, such as a list, a folder or a "
    "pipeline's to_datasets(...)"
)


def as_iterator(
    datasets: Container | Iterable[Container] | str | os.PathLike[str],
    *,
    batch_size: int | None = None,
    prefetch: int = 2,
    layout: Layout = "NCW",
) -> Any:
    """A Java DataSetIterator, or MultiDataSetIterator, over anything that can be iterated once for each epoch.

    That may be a list of DataSets, a pipeline's `to_datasets(...)`, or the path of a folder of batches. The batches
    are served as they come, or re-batched to `batch_size`. The first is read at once, to learn what kind they are.
    For sequences with the channels last, pass layout="NWC".

    A Python thread reads and copies up to `prefetch` batches ahead. With 0, the thread that trains does that itself,
    as it always does for a list, a tuple or a lone DataSet.
    """
    prefetch = checks.integer("prefetch", prefetch, 0)
    size = None if batch_size is None else checked_batch_size(batch_size)
    is_channels_last(layout)
    ensure_started()
    if isinstance(datasets, (java(ITERATOR), java(MULTI_ITERATOR))):
        raise TypeError("this is a Java iterator already: pass it to Java as it is")
    if hasattr(datasets, "to_datasets"):
        raise TypeError("a pipeline gives rows, not DataSets: pass its to_datasets(batch_size, ...)")
    if isinstance(datasets, (str, os.PathLike)):
        datasets = lazy.open(datasets, layout=layout)
    if isinstance(datasets, (list, tuple, Container)):
        prefetch = 0  # there is nothing to wait for, and a thread would cost more than the copy
    feed = _Feed(datasets, size, prefetch, layout)
    interface = java(MULTI_ITERATOR if feed.is_multi else ITERATOR)
    return interface @ import_jpype().JProxy(interface, inst=feed)


class _JavaBatch(NamedTuple):
    python: Container  # only for its shapes and names: the source may since have refilled its arrays
    java: Any


def _crossed(batch: Container) -> _JavaBatch:
    return _JavaBatch(batch, dataset_to_java(batch))


def _one_pass(source: Any, size: int | None, layout: Layout) -> Generator[_JavaBatch, None, None]:
    if size is None and isinstance(source, Saved):
        source = source._whole_files()  # in pieces, a large one would train differently
    is_empty = True
    for batch in each_batch(source) if size is None else rebatch(source, size, layout):
        if len(batch):  # DL4J cannot train on an empty one
            is_empty = False
            yield _crossed(batch)
    if is_empty:
        raise DataError(f"the source gave no examples. {_ONE_EPOCH}")


def _can_start_over(source: Any) -> bool:
    """A class that is its own iterator may rewind in `__iter__`. Generators and the built-in iterators never do."""
    return not isinstance(source, Iterator) or inspect.isfunction(type(source).__iter__)


class _Feed:
    """The methods of both Java interfaces, under Java's names."""

    def __init__(self, source: Any, size: int | None, prefetch: int, layout: Layout) -> None:
        self._source, self._size, self._prefetch, self._layout = source, size, prefetch, layout
        self._pre_processor = None
        self._pass: Prefetched[_JavaBatch] | Generator[_JavaBatch, None, None] | None = None
        self._upcoming: _JavaBatch | None = None
        self._is_untouched = True  # then a reset has nothing to undo, and costs no epoch of the source
        self._can_begin = True
        self.hasNext()
        assert self._upcoming is not None
        first = self._upcoming.python._record
        self.is_multi: bool = first.multi
        self._batch_size: int = size or len(self._upcoming.python)
        self._inputs: int = self._columns(first.features)
        self._outcomes: int = self._columns(first.labels)
        self._label_names: Sequence[Any] | None = first.label_names

    def hasNext(self) -> bool:
        if self._upcoming is None:
            was_untouched, self._is_untouched = self._is_untouched, False  # so that a reset follows an error
            if self._pass is None:
                if not self._can_begin:  # it would go on from the middle, without the batches that were read ahead
                    raise DataError(f"the source cannot start over. {_ONE_EPOCH}")
                self._can_begin = _can_start_over(self._source)
                batches = _one_pass(self._source, self._size, self._layout)
                self._pass = Prefetched(batches, self._prefetch) if self._prefetch else batches
            self._upcoming = next(self._pass, None)
            self._is_untouched = was_untouched
        return self._upcoming is not None

    def next(self, count: int | None = None) -> Any:
        batch = (self._take() if count is None else self._take_examples(checked_batch_size(int(count)))).java
        if self._pre_processor is not None:
            self._pre_processor.preProcess(batch)
        return batch

    def reset(self) -> None:
        """The next pass starts only when a batch is wanted: DL4J also resets after the last epoch."""
        if not self._is_untouched:
            if self._pass is not None:
                self._pass.close()
            self._pass, self._upcoming, self._is_untouched = None, None, True

    def resetSupported(self) -> bool:
        _refuse_java_prefetch()
        return True

    def asyncSupported(self) -> bool:
        return False

    def setPreProcessor(self, pre_processor: Any) -> None:
        self._pre_processor = pre_processor

    def getPreProcessor(self) -> Any:
        return self._pre_processor

    def batch(self) -> int:
        return self._batch_size

    def inputColumns(self) -> int:
        return self._inputs

    def totalOutcomes(self) -> int:
        return self._outcomes

    def getLabels(self) -> Any:
        return list_to_java(self._label_names, "label_names") if self._label_names else None

    def toString(self) -> str:
        return f"as_iterator({type(self._source).__name__})"

    def _take(self) -> _JavaBatch:
        collector.collect_if_due()
        self.hasNext()
        batch, self._upcoming, self._is_untouched = self._upcoming, None, False
        if batch is None:
            raise java("java.util.NoSuchElementException")("the epoch is over: call reset() for the next one")
        return batch

    def _take_examples(self, count: int) -> _JavaBatch:
        taken = [self._take()]
        missing = count - len(taken[0].python)
        if not missing:
            return taken[0]
        while missing > 0 and self.hasNext():
            taken.append(self._take())
            missing -= len(taken[-1].python)
        pieces: list[Any] = [dataset_from_java(batch.java) for batch in taken]
        if missing < 0:
            self._upcoming = _crossed(pieces[-1][missing:])
            pieces[-1] = pieces[-1][:missing]
        return _crossed(type(pieces[0]).merge(pieces, layout=self._layout))

    def _columns(self, arrays: tuple[Array | None, ...]) -> int:
        if not arrays or arrays[0] is None:
            return 0
        shape = (*arrays[0].shape, 1, 1)
        return int(shape[2 if is_channels_last(self._layout) and arrays[0].ndim == 3 else 1])


def _refuse_java_prefetch() -> None:
    """DL4J's prefetching iterators ignore asyncSupported(), but ask for resetSupported() as they are made."""
    for frame in java("java.lang.Thread").currentThread().getStackTrace():
        if frame.getMethodName() == "<init>" and (name := str(frame.getClassName())).endswith(
            (".AsyncDataSetIterator", ".AsyncMultiDataSetIterator")
        ):
            raise BridgeError(
                f"do not wrap as_iterator(...) in an {name.rpartition('.')[2]}: an error on its thread can hang fit. "
                "as_iterator reads ahead by itself"
            )
