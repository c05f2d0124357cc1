"""From a network's output back to class names, and to numbers in their own units."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dl4j_dataset._base.wording import counted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.arrays import as_array
from dl4j_dataset._containers.base import Container
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.masks import real_steps, steps_first
from dl4j_dataset._prepare.normalizer import ArrayScale
from dl4j_dataset._prepare.series_scale import Scales, learnt_scales
from dl4j_dataset._prepare.slots import Slot
from dl4j_dataset._prepare.window_metadata import Origin, origin_of
from dl4j_dataset._sequences.masks import last_positions
from dl4j_dataset._sources.column import Key
from dl4j_dataset.errors import DataError, ShapeError

if TYPE_CHECKING:
    from dl4j_dataset._prepare.recipe import Recipe

Answers = dict[Key, list[Any]]


def decode(recipe: Recipe, output: object, fed: object) -> Answers:
    """`fed` is the DataSet that gave the output, or else its mask."""
    is_autoencoder = recipe.labels == "features"
    slots = recipe._inputs if is_autoencoder else recipe._outputs
    if not slots:
        raise DataError("the recipe has no labels, so there is nothing to decode")
    scales = recipe.normalizer.of_outputs(is_autoencoder) if recipe.normalizer else ()
    outputs = [as_array(one, "the output") for one in _for_each_slot(output, len(slots), recipe._is_multi)]
    origins: list[Origin] = []
    if isinstance(fed, Container):
        if (count := len(outputs[0]) if outputs[0].ndim > 1 else 1) != len(fed):
            raise ShapeError(f"the output has {counted(count, 'example')}, and the data that was fed {len(fed):,}")
        masks: Sequence[object] = [_mask_of(recipe, slot, fed) for slot in slots]
        origins = [origin_of(entry, recipe.scale_by is not None) for entry in fed.metadata or ()]
    else:
        masks = _for_each_slot(fed, len(slots), recipe._is_multi)
    answers = _ids_and_times(recipe, origins)
    for index, (slot, values) in enumerate(zip(slots, outputs, strict=True)):
        scale = scales[index] if scales else None
        if slot.first._has_axes:
            answers |= _decode_axes(slot, values, scale, recipe.layout)
        else:
            own_mask = None if masks[index] is None else as_array(masks[index], "the mask")
            if recipe._words and recipe._words._has_pieces and slot.form == "steps":
                recipe._words._check_mask_of_words(real_steps(values, own_mask, recipe.layout, "the output")[:, 0])
            answers |= _decode_channels(recipe, slot, _rows_of(slot, values, own_mask, scale, recipe.layout), origins)
    return answers


def _mask_of(recipe: Recipe, slot: Slot, data: Container) -> Array | None:
    """That of the input whose steps an output has. A window has its label at its last step, even if that is masked."""
    if recipe.window and slot.form == "last" and not recipe._has_tokens:
        return None
    if recipe._words and recipe._words._has_pieces and slot.form == "steps":  # whose labels mask shows each word once
        return next(iter(data._record.labels_masks), None)
    stepped = [index for index, one in enumerate(recipe._inputs) if one.form == "steps"]
    decoders = [
        index
        for index in stepped
        if slot.first._has_tokens and slot.encoders.keys() <= recipe._inputs[index].encoders.keys()
    ]
    masks = data._record.features_masks
    return masks[(decoders or stepped)[0]] if stepped and masks else None


def _ids_and_times(recipe: Recipe, origins: Sequence[Origin]) -> Answers:
    answers: Answers = {}
    naming = recipe.metadata if recipe.id is None else recipe.id
    if origins and naming is not None and not isinstance(origins[0].id, Mapping):  # as the entries of `trace` are
        answers[naming] = [origin.id for origin in origins]
    times = [origin.times for origin in origins if origin.times]
    if times and len(times) == len(origins) and all(slot.form != "steps" for slot in recipe._outputs):
        assert recipe.time is not None
        answers[recipe.time] = [own if recipe._horizon > 1 else own[0] for own in times]
    return answers


def _scales_of(recipe: Recipe, origins: Sequence[Origin], count: int) -> Scales:
    """Those that `scale_by` gave the examples."""
    scales, are_own = learnt_scales(
        recipe, [origin.id for origin in origins] if recipe.id is not None else [""] * count
    )
    if not origins and (recipe.id is not None or are_own.any()):
        raise DataError(
            f"each {recipe.scale_by} has its own scale, which the examples' metadata tells. Pass the DataSet that was "
            "fed, with its metadata: decode(output, data)"
        )
    for at, origin in enumerate(origins):
        if origin.scale is not None and len(origin.scale[0]) == len(origin.scale[1]) == scales.centers.shape[1]:
            scales.centers[at], scales.spreads[at] = origin.scale
        elif are_own[at]:
            raise DataError(f"the metadata of example {at} tells no scale. Was the data made with this recipe?")
    return scales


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


class _Rows(NamedTuple):
    """The answers of one output."""

    values: Array  # [answers, offsets, channels]
    lengths: Array | None  # how many each example has, where each real step has one
    widths: list[int]  # the channels of each column


def _rows_of(slot: Slot, values: Array, mask: Array | None, scale: ArrayScale | None, layout: Layout) -> _Rows:
    rows, lengths = _answering_rows(slot, values, mask, layout)
    _refuse_nan(rows)
    widths = [len(encoder._channels("")) for encoder in slot.encoders.values()]
    if len(widths) == 1 and slot.first._decodes_any_width:
        widths = [rows.shape[1]]
    if rows.shape[1] != len(slot.offsets) * sum(widths):
        raise ShapeError(
            f"the output has {rows.shape[1]} channels, and the recipe's labels have {slot.width(layout)}. "
            "Is it the recipe that the network was trained with?"
        )
    rows = rows.astype(np.float64)
    rows = scale.undone(rows, layout) if scale else rows
    return _Rows(rows.reshape(-1, len(slot.offsets), sum(widths)), lengths, widths)


def _decode_channels(recipe: Recipe, slot: Slot, rows: _Rows, origins: Sequence[Origin]) -> Answers:
    values, lengths, widths = rows
    if recipe.scale_by:
        scales = _scales_of(recipe, origins, len(values if lengths is None else lengths))
        centers, spreads = (one if lengths is None else np.repeat(one, lengths, axis=0) for one in scales)
        for entry, key, offset in scales.entries(recipe):
            if key in slot.encoders:
                channel = slot.positions_of([key])[offset]
                values[:, :, channel] = values[:, :, channel] * spreads[:, entry, None] + centers[:, entry, None]
    horizon, flat = len(slot.offsets), values.reshape(-1, sum(widths))
    answers: Answers = {}
    for (key, encoder), stop, width in zip(slot.encoders.items(), np.cumsum(widths), widths, strict=True):
        answers[key] = encoder._decode(flat[:, stop - width : stop])
        if horizon > 1:
            answers[key] = _in_lists(answers[key], np.full(len(values), horizon))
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
