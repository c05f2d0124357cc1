"""Where every way in ends: the inputs and outputs of some examples become a DataSet or MultiDataSet."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers import DataSet, MultiDataSet
from dl4j_dataset._containers.arrays import as_numbers
from dl4j_dataset._containers.classes import encode_classes, one_hot
from dl4j_dataset._containers.masks import steps_first
from dl4j_dataset._sequences.options import Classes
from dl4j_dataset._sequences.pad import pad
from dl4j_dataset._sequences.ragged import Ragged, as_ragged
from dl4j_dataset.errors import DataError, ShapeError

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


class SlotValues(NamedTuple):
    """An input or output: an array with an entry for each example or, with `has_steps`, whatever `pad` takes."""

    name: str
    values: Any
    has_steps: bool = False
    mask: Any = None  # in the same form; for sequences, a value for each real step, or one for each of its outputs
    classes: Classes = None  # then the values are ids or names, to be made one-hot


class _Made(NamedTuple):
    array: Array
    mask: Array | None
    names: list[str] | None = None


def assemble(
    inputs: Sequence[SlotValues],
    outputs: Sequence[SlotValues],
    *,
    multi: bool = False,
    aligned: bool = True,
    dtype: DTypeLike = "float32",
    label_names: Sequence[str] | None = None,
    metadata: Sequence[Any] | None = None,
    **padding: Any,
) -> DataSet | MultiDataSet:
    """`padding` has options of `pad`. Outputs with steps are `aligned` with the first such input, or padded alone."""
    padding["dtype"] = dtype
    anchor = next((one for one in inputs if one.has_steps), None) if aligned else None
    if anchor and len(inputs) == len(outputs) == 1 and outputs[0].has_steps:
        both = pad(anchor.values, outputs[0].values, **_classes(outputs[0]), **padding)
        features = [_Made(both.features, _with_mask(both.features_mask, anchor, padding))]
        labels = [_labels_of(both, outputs[0], padding)]
    else:
        features = [_alone(one, None, padding) for one in inputs]
        labels = [_alone(one, anchor, padding) for one in outputs]
    names = labels[0].names if labels else None
    return container_of(
        [made[:2] for made in features], [made[:2] for made in labels], multi, names or label_names, metadata
    )


def container_of(
    inputs: Sequence[tuple[Array | None, Array | None]],
    outputs: Sequence[tuple[Array | None, Array | None]],
    multi: bool,
    label_names: Sequence[str] | None,
    metadata: Sequence[Any] | None,
) -> DataSet | MultiDataSet:
    """From each array with its mask."""
    if multi:
        features, labels = ([array for array, _ in side] for side in (inputs, outputs))
        features_masks, labels_masks = ([mask for _, mask in side] for side in (inputs, outputs))
        return MultiDataSet(features, labels, features_masks, labels_masks, metadata=metadata)
    (values, values_mask), (targets, targets_mask) = inputs[0], outputs[0] if outputs else (None, None)
    return DataSet(values, targets, values_mask, targets_mask, label_names=label_names, metadata=metadata)


def _alone(one: SlotValues, anchor: SlotValues | None, padding: dict[str, Any]) -> _Made:
    with _naming(one.name):
        if not one.has_steps:
            mask = None if one.mask is None else _matrix(one.mask, one.name, padding["dtype"])
            if one.classes is None:
                return _Made(_matrix(one.values, one.name, padding["dtype"]), mask)
            ids, names = encode_classes(one.values, one.classes)
            return _Made(one_hot(ids, len(names), padding["dtype"]), mask, names)
        if anchor is None and one.classes is None:
            padded = pad(one.values, **padding)
            return _Made(padded.features, _with_mask(padded.features_mask, one, padding))
        lengths = as_ragged((anchor or one).values, one.name).lengths
        blank = Ragged(np.zeros(int(lengths.sum()), np.float32), lengths)
        options = padding if anchor else padding | {"labels_per": "step"}
        return _labels_of(pad(blank, one.values, **_classes(one), **options), one, padding)


def _matrix(values: Any, name: str, dtype: DTypeLike) -> Array:
    array = as_numbers(values, dtype, name)
    return array[:, None] if array.ndim == 1 else array


def _labels_of(padded: DataSet, one: SlotValues, padding: dict[str, Any]) -> _Made:
    if padded.labels_mask is not None:
        return _Made(padded.labels, _with_mask(padded.labels_mask, one, padding), padded.label_names)
    mask = None if one.mask is None else _matrix(one.mask, one.name, padding["dtype"])
    return _Made(padded.labels, mask, padded.label_names)


def _with_mask(real_steps: Array, one: SlotValues, padding: dict[str, Any]) -> Array:
    """The mask that padding made, with the values of the given mask at its real steps."""
    if one.mask is None:
        return real_steps
    given = as_ragged(one.mask, f"the mask of {one.name}")
    given = given.truncated(padding.get("max_length"), padding.get("truncate") == "start")
    real, values = real_steps != 0, given.values.reshape(len(given.values), -1)
    if (odd := given.lengths != real.sum(axis=1)).any():
        example = int(odd.argmax())
        raise ShapeError(
            f"the mask of {one.name} has {given.lengths[example]} values in example {example}, "
            f"for {real[example].sum()} steps"
        )
    mask = np.zeros((*real.shape, values.shape[1]), real_steps.dtype)
    mask[real] = values
    return (
        mask[:, :, 0] if values.shape[1] == 1 else np.ascontiguousarray(steps_first(mask, padding.get("layout", "NCW")))
    )


def _classes(one: SlotValues) -> dict[str, Any]:
    return {"num_classes" if isinstance(one.classes, int) else "classes": one.classes}


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise type(error)(error.problem, place=error.place or name) from None
