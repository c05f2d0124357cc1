"""MultiDataSet: several arrays of features and of labels, for a ComputationGraph."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from dl4j_dataset._base.frozen import FrozenList
from dl4j_dataset._codec.kinds import Kind
from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.base import Container
from dl4j_dataset._containers.records import from_user, with_all_masks
from dl4j_dataset.errors import DataError, ShapeError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from dl4j_dataset._containers.dataset import DataSet

Arrays: TypeAlias = "Sequence[ArrayLike | None] | Array | None"


class MultiDataSet(Container):
    """Lists of features, labels and masks, one entry for each input or output of a network.

    A lone NumPy array counts as a list of one. An array with no mask has None in the list of masks.
    """

    __slots__ = ()
    _kind = Kind.MULTI

    def __init__(
        self,
        features: Arrays,
        labels: Arrays = None,
        features_masks: Arrays = None,
        labels_masks: Arrays = None,
        *,
        metadata: Iterable[Any] | None = None,
    ) -> None:
        self._hold(from_user(_record_of(features, labels, features_masks, labels_masks, metadata)))

    @property
    def features(self) -> list[Array | Any]:
        return FrozenList(self._record.features)

    @property
    def labels(self) -> list[Array | Any]:
        return FrozenList(self._record.labels)

    @property
    def features_masks(self) -> list[Array | Any]:
        return FrozenList(self._record.features_masks)

    @property
    def labels_masks(self) -> list[Array | Any]:
        return FrozenList(self._record.labels_masks)

    def replace(self, **parts: Any) -> MultiDataSet:
        """The same MultiDataSet with other lists, named as in the constructor."""
        for name in ("features_masks", "labels_masks"):
            if all(mask is None for mask in getattr(self, name)):
                parts.setdefault(name, None)  # so that the number of arrays can change
        names = ("features", "labels", "features_masks", "labels_masks", "metadata")
        return self._checked(_record_of(*self._replaced(names, parts)))

    def to_dataset(self) -> DataSet:
        """The same arrays and metadata as a DataSet. There must be no more than one input and one output."""
        from dl4j_dataset._containers.dataset import DataSet

        if len(self.features) > 1 or len(self.labels) > 1:
            raise ShapeError(
                f"a DataSet has one input and one output, but there are {len(self.features)} and {len(self.labels)}. "
                "Choose with DataSet(d.features[0], d.labels[0])"
            )
        features, labels, features_masks, labels_masks = (parts or (None,) for parts in self._record.groups)
        return DataSet._of(Record(False, features, labels, features_masks, labels_masks, None, self.metadata))


def _record_of(features: Any, labels: Any, features_masks: Any, labels_masks: Any, metadata: Any) -> Record[Any]:
    record = Record(
        True, _listed(features), _listed(labels), _listed(features_masks), _listed(labels_masks), None, metadata
    )
    for name, array, _, _ in record.masked():
        if array is None:
            raise DataError(f"{name} is None, which only a mask may be. Leave it out of the list")
    return with_all_masks(record)


def _listed(arrays: Any) -> tuple[Any, ...]:
    if arrays is None:
        return ()
    return tuple(arrays) if isinstance(arrays, (list, tuple)) else (arrays,)
