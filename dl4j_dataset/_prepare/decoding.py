"""From a network's output back to class names, and to numbers in their own units."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.arrays import as_array
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.masks import real_steps, steps_first
from dl4j_dataset._prepare.normalizer import ArrayScale
from dl4j_dataset._prepare.slots import Slot
from dl4j_dataset._sequences.masks import last_positions
from dl4j_dataset._sources.column import Key
from dl4j_dataset.errors import DataError, ShapeError

if TYPE_CHECKING:
    from dl4j_dataset._prepare.recipe import Recipe

Answers = dict[Key, list[Any]]


def decode(recipe: Recipe, output: object, mask: object) -> Answers:
    is_autoencoder = recipe.labels == "features"
    slots = recipe._inputs if is_autoencoder else recipe._outputs
    if not slots:
        raise DataError("the recipe has no labels, so there is nothing to decode")
    scales = recipe.normalizer.of_outputs(is_autoencoder) if recipe.normalizer else ()
    outputs, masks = (_for_each_slot(given, len(slots), recipe._is_multi) for given in (output, mask))
    answers: Answers = {}
    for index, slot in enumerate(slots):
        values, scale = as_array(outputs[index], "the output"), scales[index] if scales else None
        if slot.first._has_axes:
            answers |= _decode_axes(slot, values, scale, recipe.layout)
        else:
            own_mask = None if masks[index] is None else as_array(masks[index], "the mask")
            if recipe._words and recipe._words._has_pieces and slot.form == "steps":
                recipe._words._check_mask_of_words(real_steps(values, own_mask, recipe.layout, "the output")[:, 0])
            answers |= _decode_channels(slot, values, own_mask, scale, recipe.layout)
    return answers


def _for_each_slot(given: object, count: int, is_multi: bool) -> list[object]:
    if given is None:
        return [None] * count
    if isinstance(given, (list, tuple)):
        is_one_of_one = is_multi and len(given) == 1 and np.ndim(given[0]) != 1
        if len(given) == count and (count > 1 or is_one_of_one):
            return list(given)
    if count > 1:
        raise ShapeError(f"the recipe has {count} outputs, so pass a list with an array for each")
    return [given]


def _refuse_nan(values: Array) -> None:
    if np.isnan(values).any():
        problem = "the output has NaN, so it holds no answer"
        raise DataError(f"{problem}. The network has diverged, or its input has NaN: run `check` on the training data")


def _decode_axes(slot: Slot, values: Array, scale: ArrayScale | None, layout: Layout) -> Answers:
    _refuse_nan(values)
    ((key, encoder),) = slot.encoders.items()
    return {key: encoder._decode_axes(scale.undone(values, layout) if scale else values, layout)}


def _decode_channels(
    slot: Slot, values: Array, mask: Array | None, scale: ArrayScale | None, layout: Layout
) -> Answers:
    rows, lengths = _answering_rows(slot, values, mask, layout)
    _refuse_nan(rows)
    horizon = len(slot.offsets)
    widths = [len(encoder._channels("")) for encoder in slot.encoders.values()]
    if len(widths) == 1 and slot.first._decodes_any_width:
        widths = [rows.shape[1]]
    if rows.shape[1] != horizon * sum(widths):
        raise ShapeError(
            f"the output has {rows.shape[1]} channels, and the recipe's labels have {slot.width(layout)}. "
            "Is it the recipe that the network was trained with?"
        )
    rows = rows.astype(np.float64)
    rows = (scale.undone(rows, layout) if scale else rows).reshape(-1, sum(widths))
    answers: Answers = {}
    for (key, encoder), stop, width in zip(slot.encoders.items(), np.cumsum(widths), widths, strict=True):
        answers[key] = encoder._decode(rows[:, stop - width : stop])
        if horizon > 1:
            answers[key] = _in_lists(answers[key], np.full(len(rows) // horizon, horizon))
        if lengths is not None:
            answers[key] = _in_lists(answers[key], lengths)
    return answers


def _answering_rows(slot: Slot, values: Array, mask: Array | None, layout: Layout) -> tuple[Array, Array | None]:
    """[answers, channels] and, where each real step has an answer, how many each example has."""
    if values.ndim in (1, 2):
        return np.atleast_2d(values), None
    if values.ndim != 3:
        raise ShapeError(f"the output has shape {list(values.shape)}, and must be of rank 2 or 3")
    real, steps = real_steps(values, mask, layout, "the output"), steps_first(values, layout)
    if slot.form == "steps":
        return steps[real], real.sum(axis=1)
    return steps[np.arange(len(steps)), last_positions(real, "the mask")], None


def _in_lists(answers: list[Any], lengths: Array) -> list[Any]:
    stops = np.cumsum(lengths).tolist()
    return [answers[stop - length : stop] for stop, length in zip(stops, lengths.tolist(), strict=True)]
