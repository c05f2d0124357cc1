"""From a network's output back to class names, and to numbers in their own units."""

from __future__ import annotations

from typing import Any

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.arrays import as_array
from dl4j_dataset._containers.masks import real_steps, steps_first
from dl4j_dataset._prepare.recipe import BaseRecipe, Encoders, channels_of
from dl4j_dataset._sequences.masks import last_positions
from dl4j_dataset._sequences.ragged import Ragged
from dl4j_dataset._sources.column import Key
from dl4j_dataset.encoders import Classes, Image, Text
from dl4j_dataset.errors import DataError, ShapeError


def decode(recipe: BaseRecipe, output: Any, mask: Any) -> dict[Key, list[Any]]:
    arrays = recipe._inputs if recipe.labels == "features" else recipe._outputs
    if not arrays:
        raise DataError("the recipe has no labels, so there is nothing to decode")
    outputs, masks = _each(output, len(arrays), recipe._is_multi), _each(mask, len(arrays), recipe._is_multi)
    decoded: dict[Key, list[Any]] = {}
    for index, (columns, values, own_mask) in enumerate(zip(arrays, outputs, masks, strict=True)):
        decoded |= _decode_output(recipe, index, columns, as_array(values, "the output"), own_mask)
    return decoded


def _each(given: Any, count: int, is_multi: bool) -> list[Any]:
    if given is None:
        return [None] * count
    is_list = isinstance(given, (list, tuple)) and (
        count > 1 or (is_multi and len(given) == 1 and np.ndim(given[0]) != 1)
    )
    if not is_list and count == 1:
        return [given]
    if not is_list or len(given) != count:
        raise ShapeError(f"the recipe has {count} outputs, so pass a list with an array for each")
    return list(given)


def _decode_output(recipe: BaseRecipe, index: int, columns: Encoders, values: Array, mask: Any) -> dict[Key, list[Any]]:
    (key, first), *_ = columns.items()
    if isinstance(first, Image):
        return {key: first._decode(_channels_last(recipe, index, first, values))}
    values = values[None] if values.ndim == 1 else values
    if values.ndim not in (2, 3):
        raise ShapeError(f"the output has shape {list(values.shape)}, and must be of rank 2 or 3")
    lengths = None
    if values.ndim == 3:
        real = real_steps(values, None if mask is None else as_array(mask, "the mask"), recipe.layout, "the output")
        steps = steps_first(values, recipe.layout)
        if recipe._labels_per(index) == "step" or recipe.labels == "features" or isinstance(first, Text):
            values, lengths = steps[real], real.sum(axis=1)
        else:
            values = steps[np.arange(len(steps)), last_positions(real, "the mask")]
    horizon = max(1, recipe._steps_ahead)
    widths = [len(encoder._channels("")) for encoder in columns.values()]
    if len(columns) == 1 and (isinstance(first, Text) or (isinstance(first, Classes) and first.index)):
        widths = [values.shape[1]]  # the network has an output for each class, or one sigmoid
    if values.shape[1] != horizon * sum(widths):
        raise ShapeError(
            f"the output has {values.shape[1]} channels, and the recipe's labels have "
            f"{horizon * len(channels_of(columns))}. Is it the recipe that the network was trained with?"
        )
    values = _unscaled(recipe, index, values.astype(np.float64)).reshape(-1, sum(widths))
    decoded = {}
    for (key, encoder), stop, width in zip(columns.items(), np.cumsum(widths), widths, strict=True):
        answers = encoder._decode(values[:, stop - width : stop])
        if horizon > 1:
            answers = [answers[start : start + horizon] for start in range(0, len(answers), horizon)]
        decoded[key] = answers if lengths is None else Ragged(answers, lengths).split()  # type: ignore[arg-type]
    return decoded


def _channels_last(recipe: BaseRecipe, index: int, image: Image, values: Array) -> Array:
    (height, width, channels), is_last = image._shape, recipe.layout == "NWC"
    shape = (height, width, channels) if is_last else (channels, height, width)
    if values.shape[1:] != ((height * width * channels,) if image.flatten else shape):
        raise ShapeError(f"the output has shape {list(values.shape)}, and each of the recipe's images {list(shape)}")
    values = _unscaled(recipe, index, values) if image.flatten else values
    values = values.reshape(-1, *shape) if is_last else values.reshape(-1, *shape).transpose(0, 2, 3, 1)
    return values if image.flatten else _unscaled(recipe, index, values)


def _unscaled(recipe: BaseRecipe, index: int, values: Array) -> Array:
    step = recipe.normalizer
    scales = () if step is None else step.labels or (step.features if recipe.labels == "features" else ())
    if not scales or (scale := scales[index]) is None:
        return values
    return np.asarray((values - scale.low) / scale.width * np.array(scale.spread) + np.array(scale.center))
