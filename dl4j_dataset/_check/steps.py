"""Rules about where the real steps, the padding and the labels of sequences lie."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from dl4j_dataset._check.batch import CheckedBatch
from dl4j_dataset._check.findings import Fault, Faults, where
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.lengths import Padding
from dl4j_dataset.errors import ShapeError

_MOST_UNLABELLED = 1 / 3  # of the pieces of truncated backpropagation
# By what a Keras model did with its padding: how the problem goes on, and its fix.
_KERAS = {
    "reads": (
        "but the Keras model has no mask_zero or Masking, and learnt to read its padding",
        "Pad as in training, which for pad_sequences is pad_side='left', and leave out the features mask.",
    ),
    "masks": (
        "but the Keras model masks zeros, and DL4J's import of it does not",
        "Pad on the right and give a features mask, as sequences.pad and from_padded do.",
    ),
    "unknown": (
        "and the network seems to be imported from Keras, whose mask_zero it does not record",
        "With mask_zero, pad on the right and give a mask. Without it, pad as in training and give none. "
        "To be told which, pass Keras's .h5 file as the model.",
    ),
}


def empty_sequence(batch: CheckedBatch) -> Faults:
    for side in batch.features:
        if side.real is not None and (bad := _is_blank(side.real)).any():
            yield Fault("empty-sequence", side.mask_name, "Every step is masked.", where(bad), side.use.needs_a_step)


def unlabelled_sequence(batch: CheckedBatch) -> Faults:
    for side in batch.labels:
        if side.real is not None and (bad := _is_blank(side.real)).any():
            yield Fault("unlabelled-sequence", side.mask_name, "Every label is masked.", where(bad))


def left_padding(batch: CheckedBatch) -> Faults:
    for side in batch.features:
        if side.use.keras in ("reads", "unknown"):  # which has a rule of its own
            continue
        if side.real is None or not (bad := ~side.real[:, 0] & side.real.any(axis=1)).any():
            continue
        for labels in batch.labels:  # ALIGN_END puts short features under the end of longer labels
            if labels.real is not None and labels.real.shape == side.real.shape:
                bad &= ~(labels.real & ~_begun(side.real)).any(axis=1)
        if bad.any():
            yield Fault("left-padding", side.mask_name, "The padding comes before the real steps.", where(bad))


def mask_gap(batch: CheckedBatch) -> Faults:
    for side in batch.features:
        if side.real is not None:
            runs = side.real[:, 0] + (side.real[:, 1:] > side.real[:, :-1]).sum(axis=1)
            if (bad := runs > 1).any():
                yield Fault("mask-gap", side.mask_name, "Masked steps lie between real ones.", where(bad))


def label_on_padding(batch: CheckedBatch) -> Faults:
    for features, labels in batch.sequence_pairs():
        if features.real is not None and labels.real is not None and features.steps == labels.steps:
            after = ~_begun(features.real[:, ::-1])[:, ::-1] & features.real.any(axis=1, keepdims=True)
            if (bad := labels.real & after).any():
                problem = f"A label comes after the last real step of {features.name}."
                yield Fault("label-on-padding", labels.mask_name, problem, where(bad))


def label_at_start(batch: CheckedBatch) -> Faults:
    for features, labels in batch.sequence_pairs():
        if labels.real is not None and labels.real[:, 0].all() and not labels.real[:, 1:].any():
            longer = np.full(len(labels.array), features.steps) if features.real is None else features.real.sum(axis=1)
            if (longer > 2).any():  # of two events, only the first has a next one as its label
                problem = "Each sequence's one label is at step 0."
                yield Fault("label-at-start", labels.mask_name, problem, where(longer > 1))


def labels_mask_missing(batch: CheckedBatch) -> Faults:
    padded = {
        labels.name: ~features.real
        for features, labels in batch.sequence_pairs()
        if features.real is not None and features.steps == labels.steps
    }
    for side in batch.labels:
        if side.steps and side.mask is None:
            # One-to-many labels go on where the features are masked, but then they are not zero.
            filler = ~side.filled & (side.is_one_hot | padded.get(side.name, False))
            if side.name in padded and side.is_one_hot:  # padded class ids come out as class 0
                filler |= padded[side.name] & ~(padded[side.name] & (side.channels_first[:, 0] == 0)).any()
            if filler.any():
                problem = "Some steps look like filler, and there is no labels mask."
                yield Fault("labels-mask-missing", side.name, problem, where(filler))


def features_mask_missing(batch: CheckedBatch) -> Faults:
    if batch.labels and all(side.real is not None for side in batch.labels):
        return  # no label comes from the steps after its own
    for side in batch.features:
        if side.steps and side.mask is None and not side.use.keras and not side.channels_first[..., -1].all():
            filled = side.filled
            # Zero steps between others show that zero is an ordinary value here.
            if not (filled[:, 1:] > filled[:, :-1]).any() and (bad := filled[:, 0] & ~filled[:, -1]).any():
                problem = "The last steps are all zero, and there is no features mask."
                yield Fault("features-mask-missing", side.name, problem, where(bad))


def keras_padding(batch: CheckedBatch) -> Faults:
    for side in batch.features:
        if not (side.use.keras and side.steps):
            continue
        if side.real is not None and side.use.keras != "masks":
            name, bad, problem = side.mask_name, ~side.real, "It hides the padding"
        elif side.mask is None and side.use.keras != "reads":
            name, bad, problem = side.name, ~side.filled[:, [0, -1]], "It is padded with zeros and has no mask"
        else:
            continue
        if bad.any():
            model, fix = _KERAS[side.use.keras]
            yield Fault("keras-padding", name, f"{problem}, {model}.", where(bad), fix=fix)


def unlabelled_pieces(batch: CheckedBatch) -> Faults:
    size = batch.setting.piece_steps
    if size is None:
        return
    starts = np.arange(0, max((side.steps or 0 for side in batch.labels), default=0), size)
    labels = [side for side in batch.labels if side.steps]
    if len(starts) < 2 or any(side.real is None or side.steps != labels[0].steps for side in labels):
        return
    is_labelled = np.logical_or.reduce([side.real for side in labels if side.real is not None])
    has_label = np.logical_or.reduceat(is_labelled, starts, axis=1)
    counts = _begun(has_label[:, ::-1])[:, ::-1]  # the pieces after an example's last label are only padding
    bad = counts & ~has_label
    if bad.any() and bad.sum() >= _MOST_UNLABELLED * counts.sum():
        problem = f"Of {counts.sum():,} pieces of {size:,} steps, {bad.sum():,} have no label."
        yield Fault("unlabelled-pieces", labels[0].mask_name, problem, where(bad))


def padding_not_zero(batch: CheckedBatch) -> Faults:
    for side in batch.features:
        if side.use.reads_padding and side.real is not None and (bad := side.filled & ~side.real).any():
            yield Fault("padding-not-zero", side.name, "Masked steps hold values other than 0.", where(bad))


def square_sequences(batch: CheckedBatch) -> Faults:
    for side in batch.features if batch.setting.channels_last is None else ():
        if side.array.ndim != 3 or not 1 < side.array.shape[1] == side.array.shape[2]:
            continue
        size = f"There are {side.steps:,} channels and as many steps"
        if side.mask is None:
            yield Fault("square-sequences", side.name, f"{size}, and no mask tells them apart.")
        elif side.real is not None and not side.real.all():
            along_channels = side.channels_first.any(axis=2)
            if (bad := side.filled & ~side.real).any() and not (along_channels & ~side.real).any():
                yield Fault("swapped-axes", side.name, f"{size}, and the padding lies along the channels.", where(bad))


def _is_blank(real: Array) -> Array:
    return np.asarray(~real.any(axis=1))


def _begun(real: Array) -> Array:
    return np.asarray(np.logical_or.accumulate(real, axis=1))


def count_padding(piece: CheckedBatch, padding: Padding, *, starts_batch: bool) -> None:
    """Arrays whose masks do not fit have findings of their own."""
    sides = [side for side in piece.sides if side.array.ndim == 3]
    if sides and all(side.mask is None or side.real is not None for side in sides):
        with suppress(ShapeError, ValueError):
            padding.add(piece.record, "NWC" if sides[0].channels_last else "NCW", starts_batch=starts_batch)


def much_padding(padding: Padding) -> Faults:
    if (least := padding.share_by_length) is not None:
        problem = f"{padding.share:.0%} of the steps are padding, and in batches of like length {least:.0%} would be."
        yield Fault("much-padding", None, problem)


RULES = (
    empty_sequence,
    unlabelled_sequence,
    left_padding,
    mask_gap,
    label_on_padding,
    label_at_start,
    labels_mask_missing,
    features_mask_missing,
    keras_padding,
    unlabelled_pieces,
    padding_not_zero,
    square_sequences,
)
