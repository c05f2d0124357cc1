"""From sequences of unequal length to a padded and masked DataSet."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers import DataSet
from dl4j_dataset._containers.arrays import as_numbers
from dl4j_dataset._containers.classes import one_hot
from dl4j_dataset._containers.layout import Layout, is_channels_last
from dl4j_dataset._containers.vocabulary import NO_CLASS
from dl4j_dataset._sequences.labels import read_labels
from dl4j_dataset._sequences.options import LabelsPer, Side, classes_from
from dl4j_dataset._sequences.placing import place, place_labels
from dl4j_dataset._sequences.ragged import Ragged, as_ragged
from dl4j_dataset.errors import DataError, ShapeError

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


def pad(
    features: Any,
    labels: Any = None,
    *,
    num_classes: int | None = None,
    classes: Iterable[Any] | None = None,
    align_labels: Literal["start", "end", "equal"] = "end",
    labels_per: LabelsPer | None = None,
    labels_2d: bool = False,
    min_length: int | None = None,
    max_length: int | None = None,
    truncate: Literal["start", "end"] = "end",
    pad_value: float = 0,
    pad_side: Side = "right",
    layout: Layout = "NCW",
    dtype: DTypeLike = "float32",
    metadata: Iterable[Any] | None = None,
) -> DataSet:
    """Features [examples, channels, steps] and masks [examples, steps], from sequences of any lengths.

    Args:
        features: For each example [steps, channels], or [steps] for one channel or token ids. A column of lists from
            Arrow, Polars or pandas will do, and so will PyTorch's PackedSequence.
        labels: For each example one label, or a sequence of them. Names become one-hot; numbers stay as they are,
            unless `num_classes` or `classes` says that they are classes. A step whose class is None or NaN is masked.
        num_classes: The labels are ids from 0, of so many classes.
        classes: The labels are among these, and one-hot in this order.
        align_labels: Whether an example's features and labels "start" or "end" at the same step, as in DataVec.
            Either way the padding follows them. "equal" demands that all have one length.
        labels_per: Whether a flat row of numbers is one label for the "sequence" or one for each "step". Unless
            stated, rows are steps if they differ in length or are as long as the features.
        labels_2d: Give [examples, outputs] and no labels mask, for networks that pool or take the last step.
        min_length: Pad to at least so many steps.
        max_length: Cut longer features and labels to so many steps, before they are aligned.
        truncate: The side that is cut off.
        pad_value: What the features' padding holds. That of labels is 0.
        pad_side: "left" pads as Keras does. It changes what most DL4J networks compute, an LSTM among them, whatever
            the mask says. `move_padding_right` undoes it.
        layout: That of the result. "NWC" gives [examples, steps, channels].
        dtype: That of every array, masks too.
        metadata: One value for each example.
    """
    checks.choice("align_labels", align_labels, "start", "end", "equal")
    checks.choice("labels_per", labels_per, "sequence", "step", None)
    checks.switch("labels_2d", labels_2d)
    checks.choice("truncate", truncate, "start", "end")
    checks.choice("pad_side", pad_side, "right", "left")
    channels_last, wanted = is_channels_last(layout), classes_from(num_classes, classes)
    least = 1 if min_length is None else checks.integer("min_length", min_length, 1)
    if max_length is not None:
        checks.integer("max_length", max_length, least)
    if labels is None and wanted is not None:
        raise DataError("classes are given, but no labels")

    given = as_ragged(features, "features")
    inputs = to_numbers(given.truncated(max_length, truncate == "start"), dtype, "features")
    dtype = inputs.values.dtype
    fill = as_numbers([pad_value], dtype, "pad_value")[0]
    outputs = names = flat_labels = None
    if labels is not None:
        outputs, names = read_labels(labels, given.lengths, wanted, labels_per)
        outputs = outputs if names is not None else to_numbers(outputs, dtype, "labels")
        if labels_2d:
            flat_labels, outputs = _one_row_each(outputs, names, dtype), None
        else:
            outputs = outputs.truncated(max_length, truncate == "start")
    if align_labels == "equal":
        _require_equal(inputs, outputs)

    spans = inputs.lengths if outputs is None else np.maximum(inputs.lengths, outputs.lengths)
    steps = max(least, int(spans.max()))

    def offsets(stream: Ragged) -> Array:
        first: Array = (steps - spans) * (pad_side == "left") + (spans - stream.lengths) * (align_labels == "end")
        return first

    padded, mask = place(inputs, offsets(inputs), steps, fill, channels_last)
    if outputs is None:
        return DataSet(padded, flat_labels, mask, label_names=names, metadata=metadata)
    count = None if names is None else len(names)
    padded_labels, labels_mask = place_labels(outputs, count, offsets(outputs), steps, padded.dtype, channels_last)
    return DataSet(padded, padded_labels, mask, labels_mask, label_names=names, metadata=metadata)


def to_numbers(stream: Ragged, dtype: DTypeLike, name: str) -> Ragged:
    try:
        values = as_numbers(stream.values, dtype, name)
    except DataError:
        for index, steps in enumerate(stream.split()):  # find the example at fault
            if steps.dtype.kind in "US":
                raise DataError(f"{name} must hold numbers, not text. Encode or parse it first") from None
            as_numbers(steps, "float64", f"{name}[{index}]")
        raise
    return Ragged(values.reshape(len(values), -1), stream.lengths)


def _one_row_each(labels: Ragged, names: list[str] | None, dtype: DTypeLike) -> Array:
    if labels.lengths.max() > 1:
        index = labels.lengths.argmax()
        raise ShapeError(
            f"labels_2d needs one label for each sequence, but labels[{index}] has {labels.lengths[index]}"
        )
    if names is None:
        return labels.values.copy()
    if labels.values.min() == NO_CLASS:
        raise DataError(f"labels[{labels.values.argmin()}] has no class. Fill it in, or drop the example")
    return one_hot(labels.values, len(names), dtype)


def _require_equal(features: Ragged, labels: Ragged | None) -> None:
    expected = features.lengths[0]
    for name, stream in (("features", features), ("labels", labels)):
        if stream is not None and (odd := stream.lengths != expected).any():
            raise ShapeError(
                f"align_labels is 'equal', but {name}[{odd.argmax()}] has length {stream.lengths[odd.argmax()]} and "
                f"features[0] has length {expected}. Pass 'end' or 'start' to pad and mask them"
            )
