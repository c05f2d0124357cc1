"""Sequences that another library has padded."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers import DataSet
from dl4j_dataset._containers.arrays import to_ndarray
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.masks import steps_first
from dl4j_dataset._sequences.labels import STATE_LABELS_PER
from dl4j_dataset._sequences.masks import mask_from_lengths
from dl4j_dataset._sequences.options import LabelsPer, PadOptions, Side
from dl4j_dataset._sequences.pad import pad
from dl4j_dataset._sequences.ragged import Ragged, as_items
from dl4j_dataset.errors import DataError, ShapeError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack


def from_padded(
    features: ArrayLike,
    lengths: ArrayLike,
    labels: Any = None,
    *,
    from_layout: Layout | None = None,
    from_side: Side = "right",
    labels_per: LabelsPer | None = None,
    label_lengths: ArrayLike | None = None,
    metadata: Iterable[Any] | None = None,
    **options: Unpack[PadOptions],
) -> DataSet:
    """What `pad` makes of arrays that are padded already. The lengths say which steps are real: a real 0 stays.

    In their place you may pass an attention mask [examples, steps], which also shows on which side the padding is.
    `from_layout` must be given for arrays of rank 3; that of Keras, and of PyTorch with batch_first, is "NWC".
    `from_side` is where their padding is; Keras pads on the "left". Labels of rank 3, or with labels_per="step", are
    padded in the same way, and have the features' lengths unless `label_lengths` is given.
    """
    checks.choice("from_side", from_side, "right", "left")

    def real(array: Array, counts: ArrayLike, name: str) -> Ragged:
        if array.ndim not in (2, 3):
            raise ShapeError(f"{name} has shape {list(array.shape)}, but padded sequences are of rank 2 or 3")
        if array.ndim == 3 and from_layout is None:
            raise ShapeError(
                f"{name} has shape {list(array.shape)}. State from_layout: 'NWC' for [examples, steps, channels], or "
                "'NCW' for [examples, channels, steps]"
            )
        steps = steps_first(array, from_layout or "NWC")
        counts = to_ndarray(counts, "lengths")
        if counts.ndim == 2 and counts.shape[1] == steps.shape[1]:
            mask = _real_steps(counts)
        else:
            mask = mask_from_lengths(counts, steps.shape[1], pad_side=from_side, dtype=bool)
        if len(mask) != len(steps):
            raise ShapeError(f"there are {len(mask):,} lengths for the {len(steps):,} examples of {name}")
        return Ragged(steps[mask], mask.sum(axis=1))

    padded = to_ndarray(features, "features")
    inputs = real(padded, lengths, "features")
    if labels is not None:
        labels = as_items(labels, "labels")
        shape = np.shape(labels[0]) if not isinstance(labels, Ragged) and len(labels) else ()
        if labels_per == "step" or label_lengths is not None or len(shape) == 2:
            counts = lengths if label_lengths is None else label_lengths
            labels, labels_per = real(to_ndarray(labels, "labels"), counts, "labels"), labels_per or "step"
        elif labels_per is None and shape == steps_first(padded, from_layout or "NWC").shape[1:2] != (1,):
            raise ShapeError(f"labels has as many columns as the features have steps. {STATE_LABELS_PER}")
        else:
            labels_per = "sequence"
    return pad(inputs, labels, labels_per=labels_per, metadata=metadata, **options)


def _real_steps(mask: Array) -> Array:
    real: Array = mask == 1
    if (odd := (~real & (mask != 0)).any(axis=1)).any():
        raise DataError(f"row {odd.argmax()} of the mask has values other than 0 and 1. Pass 1 for each real step")
    if (odd := (real[:, 1:] & ~real[:, :-1]).sum(axis=1) + real[:, :1].sum(axis=1) > 1).any():
        raise DataError(
            f"row {odd.argmax()} of the mask hides a step between real ones, so it is not padding. "
            "To keep such a mask, pass it to DataSet(features, labels, features_mask)"
        )
    return real
