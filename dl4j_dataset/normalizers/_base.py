"""What every normalizer does."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, TypeVar, overload

import numpy as np

from dl4j_dataset._codec.record import Record, part_name
from dl4j_dataset._codec.releases import DEFAULT_RELEASE, ReleaseName, release_named
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.arrays import as_array
from dl4j_dataset._containers.base import C, Container
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.saved import Saved
from dl4j_dataset._containers.streams import each_batch
from dl4j_dataset._io.places import Target, writing
from dl4j_dataset.errors import DataError, ShapeError
from dl4j_dataset.normalizers._apply import scale
from dl4j_dataset.normalizers._fitting import fitted, measure_all, refuse_path
from dl4j_dataset.normalizers._format import encode
from dl4j_dataset.normalizers._rules import Pixels, Scaling, Side
from dl4j_dataset.normalizers._statistics import Statistics

N = TypeVar("N", bound="Normalizer")
Scalable: TypeAlias = "Container | Array | Iterable[Container]"


class Normalizer:
    """The base of the normalizers. Each scales every channel on its own: axis 1, or with layout="NWC" the last axis."""

    _scaling: Scaling

    @classmethod
    def _of(cls: type[N], scaling: Scaling) -> N:
        normalizer = object.__new__(cls)
        normalizer._scaling = scaling
        return normalizer

    def fit(self: N, data: Container | Iterable[Container], *, layout: Layout = "NCW") -> N:
        """Measure a DataSet, a MultiDataSet or a stream of either, in one pass. Masked cells do not count.

        Returns this normalizer, which forgets any earlier fit.
        """
        self._scaling = fitted(self._scaling, self._measure(data, layout=layout))
        return self

    def _measure(self, data: Container | Iterable[Container], *, layout: Layout = "NCW") -> Statistics:
        """The first half of `fit`. The statistics of separate parts of the data add up with `+`."""
        return measure_all(self._scaling, data, layout)

    def _fitted(self: N, statistics: Statistics) -> N:
        """The second half of `fit`, as a new normalizer."""
        return self._of(fitted(self._scaling, statistics))

    @overload
    def transform(self, data: C, *, layout: Layout = ...) -> C: ...
    @overload
    def transform(self, data: Array, *, layout: Layout = ...) -> Array: ...
    @overload
    def transform(self, data: Iterable[C], *, layout: Layout = ...) -> Iterable[C]: ...
    def transform(self, data: Scalable, *, layout: Layout = "NCW") -> Scalable:
        """A scaled copy, in which the padding of sequences is 0. Floats keep their type; integers become float32.

        A bare array counts as features. A list of DataSets gives a list; any other stream is scaled as it is read.
        """
        return self._scale(data, layout, back=False)

    @overload
    def revert(self, data: C, *, layout: Layout = ...) -> C: ...
    @overload
    def revert(self, data: Array, *, layout: Layout = ...) -> Array: ...
    @overload
    def revert(self, data: Iterable[C], *, layout: Layout = ...) -> Iterable[C]: ...
    def revert(self, data: Scalable, *, layout: Layout = "NCW") -> Scalable:
        """The reverse of `transform`, for the labels too if they were scaled."""
        return self._scale(data, layout, back=True)

    def revert_labels(self, labels: Any, mask: Any = None, *, output: int = 0, layout: Layout = "NCW") -> Array:
        """A network's output in the labels' own units. It is returned as it is if the labels were not scaled."""
        mask = None if mask is None else as_array(mask, "mask")
        return scale(as_array(labels, "the output"), mask, self._ready().labels, output, layout, "labels", back=True)

    def save(self, target: Target, release: ReleaseName = DEFAULT_RELEASE) -> None:
        """Write the file that `NormalizerSerializer.getDefault().restore` reads in that DL4J release."""
        data = self.to_bytes(release)
        with writing(target) as writer:
            writer.write(data)

    def to_bytes(self, release: ReleaseName = DEFAULT_RELEASE) -> bytes:
        """The bytes that `save` writes."""
        return encode(self._ready(), release_named(release))

    def _ready(self) -> Scaling:
        if self._scaling.multi is None:
            raise DataError(f"this {type(self).__name__} is not fitted. Call fit(training_data) first")
        return self._scaling

    def _scale(self, data: Any, layout: Layout, *, back: bool) -> Scalable:
        scaling = self._ready()

        def scale_batch(batch: C) -> C:
            return batch._of(_scaled(batch._record, scaling, layout, back))

        if isinstance(data, Container):
            return scale_batch(data)
        if hasattr(data, "__array__") and not isinstance(data, Saved):
            if scaling.multi:
                raise DataError(
                    "this normalizer is for MultiDataSets, so a bare array could be any input. Wrap it in one"
                )
            return scale(as_array(data, "features"), None, scaling.features, 0, layout, "features", back=back)
        refuse_path(data)
        stream = _Scaled(data, scale_batch)
        return list(stream) if isinstance(data, (list, tuple)) else stream

    def _statistic(self, side: Side, which: int) -> Any:
        values = [pair[which].copy() for pair in side.pairs.values()]
        return values if self._ready().multi and values else next(iter(values), None)

    def __eq__(self, other: object) -> bool:
        return self._key() == other._key() if isinstance(other, Normalizer) else NotImplemented

    def _key(self) -> list[Any]:
        key: list[Any] = [type(self), self._scaling.multi]
        for side in (self._scaling.features, self._scaling.labels):
            key += side.for_all, side.by_index, {i: np.array(pair).tobytes() for i, pair in side.pairs.items()}
        return key

    def __repr__(self) -> str:
        scaling, rule = self._scaling, self._scaling.features.for_all
        words = [f"{name}={getattr(rule, name):g}" for name in ("low", "high") if hasattr(rule, name)]
        for group, side in enumerate((scaling.features, scaling.labels)):
            for index, pair in side.pairs.items():
                channels = f"{len(pair[0]):,} channel{'s' * (len(pair[0]) != 1)}"
                words.append(f"{part_name(bool(scaling.multi), group, index)}=<{channels}>")
        return f"{type(self).__name__}({', '.join(words + ['<not fitted>'] * (scaling.multi is None))})"


@dataclass(frozen=True)
class _Scaled:
    """Can be read as often as its source can."""

    source: Iterable[Any]
    scale_batch: Callable[[Any], Any]

    def __iter__(self) -> Iterator[Any]:
        return map(self.scale_batch, each_batch(self.source))


def _scaled(record: Record[Array], scaling: Scaling, layout: Layout, back: bool) -> Record[Array]:
    for_any_number = scaling.hybrid or isinstance(scaling.features.for_all, Pixels)
    if not for_any_number and len(record.features) != len(scaling.features.pairs):
        raise ShapeError(
            f"the data has {len(record.features)} inputs, but the normalizer is for {len(scaling.features.pairs)}"
        )
    scaled_features: dict[int, Array] = {}
    groups = []
    for group, side in enumerate((scaling.features, scaling.labels)):
        arrays = list(record.groups[group])
        for index, (array, mask) in enumerate(zip(arrays, record.groups[group + 2], strict=True)):
            if array is None:
                continue
            if group and side.rule(index) is None:
                arrays[index] = scaled_features.get(id(array), array)  # an autoencoder's labels follow its features
                continue
            name = part_name(record.multi, group, index)
            arrays[index] = scaled = scale(array, mask, side, index, layout, name, back=back)
            if not group:
                scaled_features[id(array)] = scaled
        groups.append(tuple(arrays))
    return replace(record, features=groups[0], labels=groups[1])
