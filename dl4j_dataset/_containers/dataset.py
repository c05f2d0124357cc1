"""DataSet: one array of features and one of labels."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from dl4j_dataset._base.numbers import is_number
from dl4j_dataset._codec.kinds import Kind
from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.arrays import as_numbers
from dl4j_dataset._containers.base import Container
from dl4j_dataset._containers.classes import BadClass, encode_classes, one_hot
from dl4j_dataset._containers.java_names import JavaGetters
from dl4j_dataset._containers.records import from_user
from dl4j_dataset.errors import ShapeError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

    from dl4j_dataset._containers.multi import MultiDataSet


class DataSet(Container, JavaGetters):
    """Features, labels and their masks, as DL4J trains on them. Axis 0 of each counts the examples.

    Arrays are neither cast nor copied. Pass one object as features and labels, as for an autoencoder, and it is
    stored once. Absent parts are None.
    """

    __slots__ = ()
    _kind = Kind.DATASET

    def __init__(
        self,
        features: ArrayLike | None,
        labels: ArrayLike | None = None,
        features_mask: ArrayLike | None = None,
        labels_mask: ArrayLike | None = None,
        *,
        label_names: Iterable[str] | None = None,
        metadata: Iterable[Any] | None = None,
    ) -> None:
        tails: Any = label_names, metadata
        self._hold(from_user(Record(False, (features,), (labels,), (features_mask,), (labels_mask,), *tails)))

    @classmethod
    def from_classes(
        cls,
        features: ArrayLike,
        classes_of_rows: ArrayLike,
        classes: int | Iterable[Any] | None = None,
        *,
        dtype: DTypeLike = "float32",
    ) -> DataSet:
        """Features as float32, with one-hot labels and label names made from each row's class id or name.

        The classes are those found, in natural order. To give several DataSets the same ones, pass `classes`: a list,
        or a number for ids from 0. Ids with a list of words count through it, as with scikit-learn's `target_names`.
        """
        numbers = as_numbers(features, dtype, "features")
        ids, names = _ids_and_names(classes_of_rows, classes)
        if numbers.shape[:1] != ids.shape:
            raise ShapeError(f"classes_of_rows has {len(ids):,} entries, but features has shape {list(numbers.shape)}")
        columns = numbers[:, None] if numbers.ndim == 1 else numbers
        return cls(columns, one_hot(ids, len(names), numbers.dtype), label_names=names)

    # `| Any` stands for None, which type checkers would otherwise make every caller rule out.
    @property
    def features(self) -> Array | Any:
        return self._record.features[0]

    @property
    def labels(self) -> Array | Any:
        return self._record.labels[0]

    @property
    def features_mask(self) -> Array | Any:
        return self._record.features_masks[0]

    @property
    def labels_mask(self) -> Array | Any:
        return self._record.labels_masks[0]

    @property
    def label_names(self) -> list[str] | None:
        """The name of each class, as a read-only list."""
        return self._record.label_names  # type: ignore[return-value]

    def replace(self, **parts: Any) -> DataSet:
        """The same DataSet with other parts, named as in the constructor. Labels that are the features follow them."""
        names = ("features", "labels", "features_mask", "labels_mask", "label_names", "metadata")
        if self.labels is self.features is not None and "features" in parts:
            parts.setdefault("labels", parts["features"])
        *arrays, label_names, metadata = self._replaced(names, parts)
        features, labels, features_mask, labels_mask = ((array,) for array in arrays)
        result = self._checked(Record(False, features, labels, features_mask, labels_mask, label_names, metadata))
        if "label_names" not in parts and self._names_fit() and not result._names_fit():
            raise ShapeError(
                f"the {len(label_names)} label names do not fit labels of shape {list(result.labels.shape)}. "
                "Pass label_names too, or label_names=None"
            )
        return result

    def _names_fit(self) -> bool:
        """One column holds class ids, so it fits any number of names."""
        widths = () if self.labels is None else self.labels.shape[1:]
        return not self.label_names or not widths or 1 in widths or len(self.label_names) in widths

    def to_multi(self) -> MultiDataSet:
        """The same arrays and metadata as a MultiDataSet, which has no label names."""
        from dl4j_dataset._containers.multi import MultiDataSet

        features, labels = ([] if array is None else [array] for array in (self.features, self.labels))
        masks = [self.features_mask] * len(features), [self.labels_mask] * len(labels)
        record = Record(True, tuple(features), tuple(labels), tuple(masks[0]), tuple(masks[1]), None, self.metadata)
        return MultiDataSet._of(record)


def _ids_and_names(values: Any, classes: int | Iterable[Any] | None) -> tuple[Array, list[str]]:
    if not isinstance(classes, Iterable) or isinstance(classes, (str, set, frozenset)):  # a set has no order for ids
        return encode_classes(values, classes)
    names = encode_classes([], list(classes))[1]
    try:
        return encode_classes(values, names)
    except BadClass:
        are_ids = np.asarray(np.asarray(values).tolist()).dtype.kind in "iuf"
        if not are_ids or any(map(is_number, names)):
            raise
    return encode_classes(values, len(names))[0], names
