"""Rules about the values in some examples of a batch."""

from __future__ import annotations

import math

import numpy as np

from dl4j_dataset._check.batch import CheckedBatch, Side
from dl4j_dataset._check.findings import Fault, Faults, first, where
from dl4j_dataset._codec.types import Array

_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)
_MOSTLY = 2 / 3
_SUM_TOLERANCE = 0.01  # allows for probabilities that were rounded when written


def not_finite(batch: CheckedBatch) -> Faults:
    for side in batch.sides:
        suspects = [] if all(map(math.isfinite, side.extremes)) else [(side.name, side.array)]
        suspects += [] if side.mask is None else [(side.mask_name, np.atleast_1d(side.mask))]
        for name, array in suspects:
            if (bad := ~np.isfinite(array)).any():
                yield Fault("not-finite", name, f"It holds {first(array, bad)}.", where(bad))


def float32_overflow(batch: CheckedBatch) -> Faults:
    network_type = batch.setting.network_type
    for side in batch.sides:
        if side.array.dtype != np.float64 or network_type == "DOUBLE" or _within(side, _LARGEST_FLOAT32):
            continue
        if (bad := np.isfinite(side.array) & (np.abs(side.array) > _LARGEST_FLOAT32)).any():
            problem = f"It holds {first(side.array, bad)}, which is too large for float32."
            yield Fault("float32-overflow", side.name, problem, where(bad), certain=network_type is not None)


def rounded_ids(batch: CheckedBatch) -> Faults:
    for side in batch.features:
        if side.array.dtype.kind != "f":
            continue
        exact = 2 ** (np.finfo(side.array.dtype).nmant + 1)
        # Every large float is whole, so only the small values can show that these are ids and not measurements.
        could_be_ids = side.use.vocabulary is not None or (side.array.ndim == 2 and side.extremes[0] >= 0)
        if could_be_ids and exact <= side.extremes[1] < 2**31 and not _fractions(side.array).any():
            problem = (
                f"It looks like ids, and reaches {side.extremes[1]:,.0f}. {side.array.dtype} is exact to {exact:,}."
            )
            yield Fault("rounded-ids", side.name, problem, where(side.array >= exact))


def embedding_range(batch: CheckedBatch) -> Faults:
    for side in batch.features:
        size = side.use.vocabulary
        if size and (bad := (side.array <= -1) | (side.array >= np.float64(size))).any():
            problem = f"It holds the id {first(side.array, bad)}, but the embedding has ids from 0 to {size - 1:,}."
            yield Fault("embedding-range", side.name, problem, where(bad))


def fractional_ids(batch: CheckedBatch) -> Faults:
    for side in batch.features:
        if side.use.vocabulary and (bad := _fractions(side.array)).any():
            yield Fault("fractional-ids", side.name, f"It holds {first(side.array, bad)} as an id.", where(bad))


def rows_masked_as_steps(batch: CheckedBatch) -> Faults:
    for side in batch.features:
        if side.array.ndim == 2 and side.real is not None and not side.use.vocabulary and _fractions(side.array).any():
            problem = f"It has the shape of {side.name}, which suits only token ids, but those have fractions."
            yield Fault("features-mask-shape", side.mask_name, problem)


def flat_labels(batch: CheckedBatch) -> Faults:
    for side in batch.labels:
        if side.array.ndim == 1 and side.use.loss is None:  # a model's output layer has its own rules
            are_ids = side.extremes[0] >= 0 and not _fractions(side.array).any()
            sparse_takes_them = are_ids and batch.setting.release.name == "1.0.0-M2.1"
            yield Fault("flat-labels", side.name, "It has only one axis.", certain=not sparse_takes_them)


def mask_values(batch: CheckedBatch) -> Faults:
    for side in batch.sides:
        if side.mask is not None:
            mask = np.atleast_1d(side.mask)
            if (bad := (mask != 0) & (mask != 1) & np.isfinite(mask)).any():
                yield Fault("mask-values", side.mask_name, f"It holds {first(mask, bad)}.", where(bad))


def per_output_mask(batch: CheckedBatch) -> Faults:
    for side in batch.labels:
        if side.mask is None or side.use.loss is not None:  # a model's output layer has its own rules
            continue
        is_single = side.array.ndim == 2 and side.mask.shape == (1, 1) and len(batch.whole.sides[0].array) == 1
        if (side.mask.shape == side.array.shape or is_single) and side.is_one_hot:
            problem = f"It has the shape {'[1, 1]' if is_single else 'of the labels'}, and {side.name} look one-hot."
            yield Fault("per-output-mask", side.mask_name, problem)


def example_mask(batch: CheckedBatch) -> Faults:
    for side in [] if batch.record.multi else batch.labels:  # a MultiDataSet needs such masks to fill its gaps
        is_column = side.array.ndim == 2 and side.mask is not None and side.mask.shape == (len(side.array), 1)
        if is_column and side.use.loss in (None, "softmax") and side.is_one_hot:
            yield Fault("example-mask", side.mask_name, f"It is one column, and {side.name} look one-hot.")


def label_values(batch: CheckedBatch) -> Faults:
    for side in batch.labels:
        labels, loss, outputs = side.channels_first, side.use.loss, side.use.outputs
        if loss == "sparse" and labels.ndim == 1:
            labels = labels[:, None]
        if labels.ndim not in (2, 3) or (outputs and labels.shape[1] != (1 if loss == "sparse" else outputs)):
            continue
        if loss == "sparse":
            bad = (labels < 0) | (labels >= np.float64(outputs or np.inf)) | _fractions(labels)
            shown, wanted = labels, "the network has no class of that id"
        elif loss == "binary":
            bad, shown, wanted = (labels < 0) | (labels > 1), labels, "a binary output lies between 0 and 1"
        elif loss == "softmax" or (loss is None and _are_classes(batch, side)):
            shown = labels.sum(axis=1, keepdims=True, dtype=np.float64)
            bad, wanted = np.abs(shown - 1) > _SUM_TOLERANCE, "the classes of one label should sum to 1"
            if labels.ndim == 3 and side.real is None:
                bad &= shown != 0  # filler, which the rules about masks report
        else:
            continue
        if (bad := bad & side.active[:, None]).any():
            problem = f"Found {first(shown, bad)}, but {wanted}."
            yield Fault("label-values", side.name, problem, where(bad), certain=loss is not None)


def _are_classes(batch: CheckedBatch, side: Side) -> bool:
    """Whether most labels are one-hot. Sequences of numbers can be that by chance, so those need label names."""
    labels = side.channels_first
    if labels.shape[1] < 2 or side.extremes[1] < 1 or (labels.ndim == 3 and not batch.record.label_names):
        return False
    if side.is_one_hot:
        return True
    one_hot = (np.count_nonzero(labels, axis=1) == 1) & (labels.max(axis=1) == 1)
    return bool(np.count_nonzero(one_hot) >= _MOSTLY * np.count_nonzero(labels.any(axis=1)))


def _within(side: Side, limit: float) -> bool:
    return -limit <= side.extremes[0] and side.extremes[1] <= limit


def _fractions(array: Array) -> Array:
    return np.asarray(array > np.floor(array)) if array.dtype.kind == "f" else np.zeros(array.shape, bool)


RULES = (
    not_finite,
    float32_overflow,
    rounded_ids,
    embedding_range,
    fractional_ids,
    rows_masked_as_steps,
    flat_labels,
    mask_values,
    per_output_mask,
    example_mask,
    label_values,
)
