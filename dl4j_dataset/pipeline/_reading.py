"""The half of a dataset that reads it: iterators and getters."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, TypeVar

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset.pipeline import _conventions
from dl4j_dataset.pipeline._chunks import Row, rows_of
from dl4j_dataset.pipeline._iterator import EpochIterator, batch_size_of, upcoming_keys
from dl4j_dataset.pipeline._nodes.base import BULK, ENDLESS, Node, Run, Want
from dl4j_dataset.pipeline._nodes.rowwise import Project
from dl4j_dataset.pipeline._settings import settings
from dl4j_dataset.pipeline._tensor import as_tensor
from dl4j_dataset.pipeline._workers.pool import Pools

T = TypeVar("T")
_ROWS_TO_ESTIMATE = 1000


class Sizeable:
    """A pipeline that can be counted and iterated. Getters look at the next epoch without using it up."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._counted: dict[int, int] = {}  # by settings.sampler_edits
        self._iterated_at: tuple[tuple[int, int], weakref.ref[Any]] | None = None

    def get_dataset_size(self) -> int:
        """Rows, or batches, in an epoch. Where only reading tells, the rows are read once and the count is kept."""
        if (length := self._node.length()) not in (None, ENDLESS):
            return int(length or 0)
        if settings.sampler_edits not in self._counted:
            with self._look(Pools()) as run:
                self._counted[settings.sampler_edits] = self._node.count(run)
        return self._counted[settings.sampler_edits]

    def __len__(self) -> int:
        length = self._node.length()
        if length == ENDLESS:
            raise TypeError("a dataset that repeats for ever has no len()")
        # list(dataset) calls iter() and then len() from one instruction. It can do without a count, and told so by a
        # TypeError, it does not make a stream be read twice.
        if length is None and self._iterated_at and self._iterated_at[0] == caller() and self._iterated_at[1]():
            raise TypeError("a stream is not counted just to size a list")
        return self.get_dataset_size()

    def __getstate__(self) -> dict[str, Any]:
        """A function that is sent to a spawned worker may hold a dataset, and weak references do not pickle."""
        return {**vars(self), "_iterated_at": None}

    def __repr__(self) -> str:
        return "\n".join(self._node.lines())

    def __bool__(self) -> bool:
        return True

    def _for_loop(self, present: Callable[[Row], T], called_at: tuple[int, int]) -> EpochIterator[T]:
        iterator = self._iterator(self._node, present, None)
        self._iterated_at = called_at, weakref.ref(iterator)
        return iterator

    def _iterator(self, node: Node, present: Callable[[Row], T], num_epochs: int | None) -> EpochIterator[T]:
        counted, edits = self._counted, settings.sampler_edits
        return EpochIterator(node, present, num_epochs, on_epoch_end=lambda rows: counted.setdefault(edits, rows))

    @contextmanager
    def _look(self, pools: Pools | None = None) -> Iterator[Run]:
        self._node.names()
        keys = upcoming_keys(self._node)
        with closing(pools or Pools()):
            yield Run(keys, keys, 0, pools)


def caller() -> tuple[int, int]:
    """The frame and instruction that called the method that calls this."""
    frame = sys._getframe(1)
    return (id(frame.f_back), frame.f_back.f_lasti) if frame.f_back else (0, 0)


class Readable(Sizeable):
    def __iter__(self) -> EpochIterator[list[Any]]:
        """One new epoch of rows, each a list of tensors."""
        return self._for_loop(_tensors, caller())

    def create_tuple_iterator(
        self,
        columns: str | list[str] | None = None,
        num_epochs: int = -1,
        output_numpy: bool = False,
        do_copy: bool = False,
    ) -> EpochIterator[list[Any]]:
        """Rows as lists, of all columns or of `columns`. They are always copies, whatever `do_copy` says."""
        node = self._node if columns is None else Project(self._node, _conventions.names("columns", columns))
        return self._iterator(node, _presenter(output_numpy, do_copy), _epoch_count(num_epochs))

    def create_dict_iterator(
        self, num_epochs: int = -1, output_numpy: bool = False, do_copy: bool = False
    ) -> EpochIterator[dict[str, Any]]:
        """Rows as dicts by column name."""
        present, count, names = _presenter(output_numpy, do_copy), _epoch_count(num_epochs), self._node.names()
        return self._iterator(self._node, lambda row: dict(zip(names, present(row), strict=True)), count)

    def get_col_names(self) -> list[str]:
        """The names of the columns, in order. No row is read."""
        return list(self._node.names())

    def output_shapes(self, estimate: bool = False) -> list[list[int | None]]:
        """The shapes in the first row. With `estimate`, None is an extent that varies in the first 1,000 rows."""
        shapes: list[list[int | None]] = []
        with self._look() as run:
            want = Want(BULK, 0, _ROWS_TO_ESTIMATE) if checks.switch("estimate", estimate) else Want(1, 0, 1)
            for row in rows_of(self._node.chunks(run, want)):
                found: list[list[int | None]] = [list(getattr(value, "shape", [0])) for value in row]
                shapes = list(map(_shared_extents, shapes or found, found))
        return shapes

    def output_types(self) -> list[np.dtype[Any]]:
        """The NumPy types in the first row."""
        with self._look() as run:
            row = next(rows_of(self._node.chunks(run, Want(1, 0, 1))), ())
        return [getattr(value, "dtype", np.dtype(object)) for value in row]

    def get_batch_size(self) -> int:
        """The size of the last batch step: 1 if there is none or it is bucketed, -1 if a function decides."""
        return batch_size_of(self._node)

    def get_repeat_count(self) -> int:
        """The count of the last repeat: 1 if there is none, -1 for ever."""
        return next((step.repeat_count for step in self._node.lineage() if step.repeat_count), 1)

    def num_classes(self) -> int | None:
        """The number of classes of an ImageFolderDataset. For the other sources it is None, as in MindSpore."""
        return len(self.get_class_indexing()) or None

    def get_class_indexing(self) -> dict[str, int]:
        """The id of each class of an ImageFolderDataset. For the other sources it is empty, as in MindSpore."""
        *_, source = self._node.lineage()
        return source.class_ids()

    @property
    def input_indexs(self) -> tuple[()]:
        """Empty, as in MindSpore."""
        return ()

    def reset(self) -> None:
        """Does nothing, as in MindSpore: each new iterator starts a new epoch."""


def _tensors(row: Row) -> list[Any]:
    return [as_tensor(value) for value in row]


def _presenter(output_numpy: bool, do_copy: bool) -> Callable[[Row], list[Any]]:
    checks.switch("do_copy", do_copy)
    return list if checks.switch("output_numpy", output_numpy) else _tensors


def _epoch_count(num_epochs: int) -> int:
    count = checks.integer("num_epochs", num_epochs, -1)
    if not count:
        raise RuntimeError("num_epochs must be positive, or -1 for no limit, not 0")
    return count


def _shared_extents(one: list[int | None], other: list[int | None]) -> list[int | None]:
    if len(one) != len(other):
        raise RuntimeError(f"a column has rows of different ranks: {one} and {other}")
    return [extent if extent == twin else None for extent, twin in zip(one, other, strict=True)]
