"""To PyTorch."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from dl4j_dataset._base import checks
from dl4j_dataset._base.extras import need
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.base import Container
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._store import lazy
from dl4j_dataset.errors import OptionError

if TYPE_CHECKING:
    from torch.utils.data import DataLoader


def to_torch(data: Any, batch_size: int | None = 1, *, layout: Layout = "NCW", **options: Any) -> DataLoader[Any]:
    """A DataLoader over a DataSet, a MultiDataSet, or saved data: a path or the result of `open`, read as needed.

    Each batch is a list of tensors: features, labels, features mask and labels mask, without those that are absent.
    With a `batch_size` of None, each saved file is one batch, and so is a DataSet. Where the files differ in length,
    each batch is as long as its longest sequence. Other keywords, such as `shuffle` and `num_workers`, go to the
    DataLoader.
    """
    batch_size = checks.whole("batch_size", batch_size, 1)
    if "collate_fn" in options:
        raise OptionError("to_torch gathers whole batches, so it takes no collate_fn. Give open(path) to a DataLoader")
    if isinstance(data, (str, os.PathLike)):
        data = lazy.open(data, layout=layout)
    if not isinstance(data, (Container, lazy.SavedData)):
        raise checks.wrong_type("data", "a DataSet, a path or the result of open()", data)
    loader = need("torch.utils.data", "torch", "A DataLoader").DataLoader
    dataset = _StoredBatches(data) if batch_size is None else _WholeBatches(data)
    return loader(dataset, batch_size, collate_fn=_tensors, **options)


class _WholeBatches:
    """The DataLoader asks `__getitems__` for a batch, which so is gathered at once and not stacked from rows."""

    def __init__(self, data: Container | lazy.SavedData) -> None:
        self._data = data

    def __len__(self) -> int:
        return len(self._data)

    def __getitem__(self, index: int) -> tuple[Array, ...]:
        return tuple(part[0] for part in self.__getitems__([index]))

    def __getitems__(self, indices: Sequence[int]) -> tuple[Array, ...]:
        if isinstance(self._data, lazy.SavedData):
            return self._data._batch(list(indices))
        return tuple(part for _, part in self._data[list(indices)]._record.named())


class _StoredBatches:
    """Each item is a batch already, which the DataLoader only has to put in order."""

    def __init__(self, data: Container | lazy.SavedData) -> None:
        self._examples = _WholeBatches(data)
        self._rows = data._rows_of_files() if isinstance(data, lazy.SavedData) else [range(len(data))]

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> tuple[Array, ...]:
        return self._examples.__getitems__(self._rows[checks.integer("the index of a batch", index)])


def _tensors(parts: Sequence[Array]) -> list[Any]:
    return list(map(need("torch", "torch", "A DataLoader").from_numpy, parts))
