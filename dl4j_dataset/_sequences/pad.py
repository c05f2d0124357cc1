"""From sequences of unequal length to a padded and masked DataSet."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from dl4j_dataset._base import checks
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers import DataSet
from dl4j_dataset._containers.arrays import as_numbers
from dl4j_dataset._containers.classes import one_hot
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.vocabulary import NO_CLASS
from dl4j_dataset._sequences.labels import one_row_each, read_labels
from dl4j_dataset._sequences.options import LabelsPer, Side, classes_from
from dl4j_dataset._sequences.placing import Padder
from dl4j_dataset._sequences.ragged import Ragged, as_ragged
from dl4j_dataset.errors import DataError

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
            unless `num_classes` or `classes` says that they are classes. A step whose class is None, NaN or -100
            is masked.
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
    padder = Padder(
        align_labels=align_labels,
        min_length=min_length,
        max_length=max_length,
        truncate=truncate,
        pad_value=pad_value,
        pad_side=pad_side,
        layout=layout,
    )
    checks.choice("labels_per", labels_per, "sequence", "step", None)
    checks.switch("labels_2d", labels_2d)
    wanted = classes_from(num_classes, classes)
    if labels is None and wanted is not None:
        raise DataError("classes are given, but no labels")

    given = as_ragged(features, "features")
    inputs = _to_numbers(padder.cut(given), dtype, "features")
    dtype = inputs.values.dtype
    if labels is None:
        padded, mask = padder.features(inputs, None)
        return DataSet(padded, None, mask, metadata=metadata)
    outputs, names = read_labels(labels, given.lengths, wanted, labels_per)
    if names is None:
        outputs = _to_numbers(outputs, dtype, "labels")
    if labels_2d:
        padded, mask = padder.features(inputs, None)
        return DataSet(padded, _flat_labels(outputs, names, dtype), mask, label_names=names, metadata=metadata)
    padded, mask = padder.features(inputs, outputs.lengths)
    padded_labels, labels_mask = padder.labels(outputs, inputs.lengths, None if names is None else len(names), dtype)
    return DataSet(padded, padded_labels, mask, labels_mask, label_names=names, metadata=metadata)


def _to_numbers(stream: Ragged, dtype: DTypeLike, name: str) -> Ragged:
    try:
        values = as_numbers(stream.values, dtype, name)
    except DataError:
        for index, steps in enumerate(stream.split()):  # find the example at fault
            if steps.dtype.kind in "US":
                raise DataError(f"{name} must hold numbers, not text. Encode or parse it first") from None
            as_numbers(steps, "float64", f"{name}[{index}]")
        raise
    return Ragged(values.reshape(len(values), -1), stream.lengths)


def _flat_labels(labels: Ragged, names: list[str] | None, dtype: DTypeLike) -> Array:
    rows = one_row_each(labels)
    if names is None:
        return rows.copy()
    if rows.min() == NO_CLASS:
        raise DataError(f"labels[{rows.argmin()}] has no class. Fill it in, or drop the example")
    return one_hot(rows, len(names), dtype)
