"""The same sequences in another form: layouts, and the rank and mask of labels."""

from __future__ import annotations

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers import DataSet, MultiDataSet
from dl4j_dataset._containers.base import C
from dl4j_dataset._containers.layout import Layout, is_channels_last
from dl4j_dataset._containers.masks import hiding, real_steps, steps_first
from dl4j_dataset._sequences.masks import last_positions
from dl4j_dataset.errors import DataError, ShapeError, warn


def to_nwc(data: C) -> C:
    """From [examples, channels, steps] to [examples, steps, channels], for every array of rank 3."""
    return _swapped(data, "NCW")


def to_ncw(data: C) -> C:
    """From [examples, steps, channels] to [examples, channels, steps], for every array of rank 3."""
    return _swapped(data, "NWC")


def labels_to_2d(data: DataSet, *, layout: Layout = "NCW") -> DataSet:
    """Labels [examples, outputs] from each last labelled step, as DL4J's LabelLastTimeStepPreProcessor makes them.

    They suit networks that pool or take the last step. A mask for each output is kept, and any other dropped.
    """
    labels, mask = _labels_of(data, rank=3), data.labels_mask
    real = real_steps(labels, mask, layout, "labels")
    at = np.arange(len(labels)), last_positions(real, "the labels mask")
    if mask is not None and (several := real.sum(axis=1) > 1).any():
        warn(f"example {several.argmax()} has labels at several steps, and only the last is kept")
    kept = steps_first(mask, layout)[at] if mask is not None and mask.ndim == 3 else None
    return data.replace(labels=steps_first(labels, layout)[at], labels_mask=kept)


def labels_to_3d(data: DataSet, *, layout: Layout = "NCW") -> DataSet:
    """Labels at each example's last real step, masked elsewhere, from [examples, outputs]. For an RnnOutputLayer."""
    labels, given = _labels_of(data, rank=2), data.labels_mask
    real = real_steps(features_of(data), data.features_mask, layout, "features")
    at = np.arange(len(labels)), last_positions(real, "the features mask")

    def spread(rows: Array) -> Array:
        shape = (real.shape[1], rows.shape[1]) if is_channels_last(layout) else (rows.shape[1], real.shape[1])
        steps = np.zeros((len(rows), *shape), rows.dtype)
        steps_first(steps, layout)[at] = rows
        return steps

    if given is not None and given.size > len(given):
        return data.replace(labels=spread(labels), labels_mask=spread(given))
    mask = np.zeros(real.shape, _mask_type(data))
    mask[at] = 1 if given is None else given.reshape(-1)
    return data.replace(labels=spread(labels), labels_mask=mask)


def mask_missing_labels(data: DataSet, *, layout: Layout = "NCW") -> DataSet:
    """Labels that are NaN become 0, and are masked. A mask alone is not enough, because NaN times 0 is NaN.

    If outputs are only ever missing all together, the mask is for whole steps or examples. Otherwise it has the labels'
    own shape, which DL4J accepts with any activation but softmax. Its normalizers refuse it when they scale labels.
    """
    labels, given = _labels_of(data, rank=None), data.labels_mask
    missing = np.isnan(labels)
    if not missing.any():
        return data
    mask = hiding(missing, given, layout, "labels", per_output=True).astype(_mask_type(data))
    return data.replace(labels=np.where(missing, labels.dtype.type(0), labels), labels_mask=mask)


def features_of(data: DataSet) -> Array:
    """Rank 2 counts as token ids [examples, steps] only with a mask of that shape."""
    features, mask = _require_dataset(data).features, data.features_mask
    if features is None:
        raise DataError("the DataSet has no features")
    if features.ndim != 3 and not (features.ndim == 2 and mask is not None and mask.shape == features.shape):
        raise ShapeError(
            f"features has shape {list(features.shape)}, which is not that of sequences. They are of rank 3, or token "
            "ids [examples, steps] with a mask of the same shape"
        )
    found: Array = features
    return found


def _labels_of(data: DataSet, rank: int | None) -> Array:
    labels: Array | None = _require_dataset(data).labels
    if labels is None:
        raise DataError("the DataSet has no labels")
    if labels.ndim < 2 or rank not in (None, labels.ndim):
        raise ShapeError(f"expected labels of rank {rank or '2 or more'}, but their shape is {list(labels.shape)}")
    return labels


def _require_dataset(data: object) -> DataSet:
    if not isinstance(data, DataSet):
        raise TypeError(f"expected a DataSet, not a {type(data).__name__}")
    return data


def _mask_type(data: DataSet) -> np.dtype[np.generic]:
    model: Array = next(part for part in (data.labels_mask, data.features_mask, data.labels) if part is not None)
    return model.dtype


def _swapped(data: C, layout: Layout) -> C:
    record = (data if isinstance(data, MultiDataSet) else _require_dataset(data))._record
    if any(array.ndim > 3 for _, array in record.named()) or all(array.ndim < 3 for _, array in record.named()):
        raise ShapeError(f"expected sequences of rank 3, but this is {data}")
    for name, array, _, mask in record.masked():
        if array is None or mask is None or (array.ndim, mask.ndim) != (3, 2):
            continue
        if mask.shape != steps_first(array, layout).shape[:2]:
            raise ShapeError(
                f"{name} has shape {list(array.shape)} and its mask {list(mask.shape)}, so it is not in the layout "
                f"{layout}. Was it converted already?"
            )
    return data._of(record.map(lambda array: array.swapaxes(1, 2).copy() if array.ndim == 3 else array))
