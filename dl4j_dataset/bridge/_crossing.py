"""to_java and from_java: the choice of a way to cross."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from dl4j_dataset._containers import DataSet, MultiDataSet
from dl4j_dataset._containers.arrays import to_ndarray
from dl4j_dataset._containers.base import Container
from dl4j_dataset._containers.saved import Saved
from dl4j_dataset.bridge._arrays import INDARRAY, array_from_java, array_to_java
from dl4j_dataset.bridge._datasets import DATASET, MULTI_DATASET, dataset_from_java, dataset_to_java
from dl4j_dataset.bridge._jvm import ensure_started, java
from dl4j_dataset.bridge._normalizers import NORMALIZER, normalizer_from_java, normalizer_to_java
from dl4j_dataset.bridge._runtime import import_jpype
from dl4j_dataset.errors import DataError
from dl4j_dataset.normalizers import Normalizer

ITERATOR = "org.nd4j.linalg.dataset.api.iterator.DataSetIterator"
MULTI_ITERATOR = "org.nd4j.linalg.dataset.api.iterator.MultiDataSetIterator"


def to_java(value: Any) -> Any:
    """A Java copy of an array, a DataSet, a MultiDataSet or a normalizer. Nothing is cast, and None stays None.

    There is no zero-copy mode, because Java can free an array, by `close()` or by leaving a workspace, while NumPy
    still points at it.
    """
    ensure_started()
    if value is None:
        return None
    if isinstance(value, Container):
        return dataset_to_java(value)
    if isinstance(value, Normalizer):
        return normalizer_to_java(value)
    if isinstance(value, (java(INDARRAY), java(DATASET), java(MULTI_DATASET), java(NORMALIZER))):
        raise TypeError("this is a Java object already: pass it to Java as it is")
    if not _is_array_like(value):
        raise TypeError(
            f"to_java takes an array, a DataSet, a MultiDataSet or a normalizer, not this {type(value).__name__}. "
            "For several DataSets use as_iterator"
        )
    return array_to_java(to_ndarray(value, "the array"))


def _is_array_like(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        return not (value and isinstance(value[0], Container))
    return not isinstance(value, Saved) and (
        isinstance(value, (int, float, range, memoryview)) or hasattr(value, "__array__") or hasattr(value, "toarray")
    )


def from_java(value: Any) -> Any:
    """A Python copy of an INDArray, a DataSet, a MultiDataSet or a normalizer. None stays None.

    A Java array or list of those gives a list, and an array of numbers, such as `predict` returns, a NumPy array. A
    DataSetIterator or MultiDataSetIterator gives an iterable of its batches, which resets it at the start of each pass.
    """
    ensure_started()
    if value is None:
        return None
    if isinstance(value, java(INDARRAY)):
        return array_from_java(value)
    if isinstance(value, (java(DATASET), java(MULTI_DATASET))):
        return dataset_from_java(value)
    if isinstance(value, java(NORMALIZER)):
        return normalizer_from_java(value)
    if isinstance(value, (java(ITERATOR), java(MULTI_ITERATOR))):
        return JavaBatches(value)
    if isinstance(value, java("java.util.Iterator")):
        return map(from_java, value)
    is_array = isinstance(value, import_jpype().JArray)
    if is_array and value.getClass().getComponentType().isPrimitive():
        return np.array(value)
    if is_array or isinstance(value, java("java.util.List")):
        return [from_java(item) for item in value]
    raise TypeError(
        "from_java takes Java's INDArrays, DataSets, MultiDataSets, their iterators, and normalizers, "
        f"not a {type(value).__name__}"
    )


class JavaBatches:
    """The batches of a Java iterator. Each is copied before the next is asked for, as Java may reuse its memory."""

    def __init__(self, iterator: Any) -> None:
        self._iterator = iterator
        self._passes = 0

    def __iter__(self) -> Iterator[DataSet | MultiDataSet]:
        ensure_started()
        iterator = self._iterator
        if iterator.resetSupported():
            iterator.reset()
        elif self._passes:
            raise DataError("this Java iterator cannot be reset, so it gives one pass. Keep its batches with list()")
        self._passes = this_pass = self._passes + 1
        while iterator.hasNext():
            yield dataset_from_java(iterator.next())
            if self._passes != this_pass:
                raise DataError("a Java iterator gives one pass at a time, and another has begun. Use list() first")
