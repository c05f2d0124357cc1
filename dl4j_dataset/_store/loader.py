"""To PyTorch."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from dl4j_dataset._base.extras import need
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.base import Container
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._store import lazy

if TYPE_CHECKING:
    from torch.utils.data import DataLoader


def to_torch(data: Any, batch_size: int = 1, *, layout: Layout = "NCW", **options: Any) -> DataLoader[Any]:
    """A DataLoader over a DataSet, a MultiDataSet, or saved data: a path or the result of `open`, read as needed.

    Each batch is a list of tensors: features, labels, features mask and labels mask, without those that are absent.
    Other keywords, such as `shuffle` and `num_workers`, go to the DataLoader.
    """
    loader = need("torch.utils.data", "torch", "A DataLoader").DataLoader
    if isinstance(data, (str, os.PathLike)):
        data = lazy.open(data, layout=layout)
    if not isinstance(data, (Container, lazy.SavedData)):
        raise TypeError(f"expected a DataSet, a path or the result of open(), not a {type(data).__name__}")
    return loader(_WholeBatches(data), batch_size, collate_fn=_tensors, **options)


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
            return self._data._rows(list(indices))
        return tuple(part for _, part in self._data[list(indices)]._record.named())


def _tensors(parts: Sequence[Array]) -> list[Any]:
    return list(map(need("torch", "torch", "A DataLoader").from_numpy, parts))
