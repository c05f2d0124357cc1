"""Where every way in ends: the values of each slot get their masks, and become a DataSet or MultiDataSet."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from dl4j_dataset._codec.types import Array, DType
from dl4j_dataset._containers import DataSet, MultiDataSet
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.masks import hiding
from dl4j_dataset._sequences.placing import Padder
from dl4j_dataset._sequences.ragged import Ragged

Masked: TypeAlias = "tuple[Array, Array | None]"  # an array and its mask


class SlotValues(NamedTuple):
    """An encoded input or output: a row for each example or, with `lengths`, for each step of each."""

    values: Array
    mask: Array | None = None  # with the same rows; for steps, it takes the place of the ones that padding gives
    lengths: Array | None = None
    classes: int | None = None  # the steps hold positions among so many classes, and become one-hot as they are placed


def assemble(
    inputs: Sequence[SlotValues], outputs: Sequence[SlotValues], padder: Padder, dtype: DType, *, aligned: bool = True
) -> list[Masked]:
    """The inputs, and then the outputs. Those with steps are `aligned` with the first such input, or padded alone."""
    anchor = next((one.lengths for one in inputs if one.lengths is not None), None) if aligned else None
    partner = outputs[0].lengths if aligned and len(inputs) == len(outputs) == 1 else None
    features = [_padded(one, partner, padder, dtype, is_label=False) for one in inputs]
    return features + [_padded(one, anchor, padder, dtype, is_label=True) for one in outputs]


def _padded(one: SlotValues, beside: Array | None, padder: Padder, dtype: DType, *, is_label: bool) -> Masked:
    if one.lengths is None:
        return one.values, one.mask
    steps = Ragged(one.values, one.lengths)
    array, mask = padder.labels(steps, beside, one.classes, dtype) if is_label else padder.features(steps, beside)
    return array, mask if one.mask is None else padder.mask(Ragged(one.mask, one.lengths), beside)


def container_of(
    inputs: Sequence[tuple[Array | None, Array | None]],
    outputs: Sequence[tuple[Array | None, Array | None]],
    multi: bool,
    label_names: Sequence[str] | None,
    metadata: Sequence[object] | None,
) -> DataSet | MultiDataSet:
    """From each array with its mask."""
    if multi:
        features, labels = ([array for array, _ in side] for side in (inputs, outputs))
        features_masks, labels_masks = ([mask for _, mask in side] for side in (inputs, outputs))
        return MultiDataSet(features, labels, features_masks, labels_masks, metadata=metadata)
    (values, values_mask), (targets, targets_mask) = inputs[0], outputs[0] if outputs else (None, None)
    return DataSet(values, targets, values_mask, targets_mask, label_names=label_names, metadata=metadata)


def mask_of_gaps(
    slot: SlotValues, gaps: Array | None, hidden: Array | None, layout: Layout, *, each_output: bool | None
) -> Array | None:
    """The slot's mask, with zeros at its `gaps` and in the `hidden` examples.

    A gap hides its whole step or example or, with `each_output`, only its own value. None leaves that to the gaps.
    """
    values = slot.values
    if gaps is None and hidden is None:
        return slot.mask
    if hidden is not None:
        hidden = hidden if slot.lengths is None else np.repeat(hidden, slot.lengths)
        hidden = hidden.reshape(-1, *(1,) * (values.ndim - 1))
    if slot.mask is not None or values.ndim != 2:
        missing = np.broadcast_to(either(gaps, hidden), values.shape)
        return hiding(missing, slot.mask, layout, "the array", per_output=each_output is not False).astype(values.dtype)
    if gaps is not None:
        if each_output is None:
            each_output = bool((gaps != gaps[:, :1]).any())
        gaps = gaps if each_output else np.asarray(gaps.any(axis=1, keepdims=True))
    return (~either(gaps, hidden)).astype(values.dtype)


def either(first: Array | None, second: Array | None) -> Array:
    """Of which one at least is given."""
    if first is not None and second is not None:
        return np.asarray(first | second)
    return np.asarray(second if first is None else first)
