"""Moving, dropping and cutting the steps of padded sequences."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._base.options import refusal
from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers import DataSet
from dl4j_dataset._containers.base import C
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.masks import real_steps, steps_first
from dl4j_dataset._containers.selection import checked_batch_size, select
from dl4j_dataset._sequences.forms import features_of
from dl4j_dataset._sequences.masks import ends
from dl4j_dataset._sequences.ragged import runs
from dl4j_dataset.errors import ShapeError, warn

Change = Callable[[Array], Array]  # takes and gives an array with its steps on axis 1


def trim(data: DataSet, *, layout: Layout = "NCW") -> DataSet:
    """Without the steps, at either end, that are padding in every example. The arrays are views."""

    def trimmed(real: Array) -> Change:
        used = np.flatnonzero(real.any(axis=0))
        return lambda steps: steps[:, used[0] : used[-1] + 1] if len(used) else steps[:, :1]

    return _changed(data, layout, *map(trimmed, _occupied(data, layout)))


def move_padding_right(data: DataSet, *, layout: Layout = "NCW") -> DataSet:
    """Every example starts at step 0, as DL4J expects. Its features and labels move together."""

    def rolled(real: Array) -> Change:
        return _picking((np.arange(real.shape[1]) + real.argmax(axis=1)[:, None]) % real.shape[1])

    inputs, *outputs = _real(data, layout)
    if outputs and not inputs[:, 0].all():
        _warn_if_unmasked(data, inputs, outputs[0], "the padding stays on the left")
    return _changed(data, layout, *map(rolled, _occupied(data, layout)))


def reverse(data: DataSet, *, labels: bool = True, layout: Layout = "NCW") -> DataSet:
    """Each example's real steps in reverse. Unlike in DL4J's reverseTimeSeries, the padding stays where it is.

    The label of a step goes with it, unless `labels` is false. A sequence's one label stays at its last step.
    """
    inputs, *outputs = _real(data, layout)
    mirror = _mirror(inputs)
    if not outputs or not labels:
        return _changed(data, layout, _picking(mirror), None)
    real, positions = outputs[0], np.arange(outputs[0].shape[1])
    _warn_if_unmasked(data, inputs, real, "are reversed, apart from the features")
    order = _mirror(real)
    if real.shape == inputs.shape:
        within = (real.argmax(axis=1) >= inputs.argmax(axis=1)) & (ends(real) <= ends(inputs))
        order[within] = mirror[within]
        order[_has_one_label(inputs, real)] = positions
    return _changed(data, layout, _picking(mirror), _picking(order))


def segments(data: DataSet, length: int, *, drop_remainder: bool = False, layout: Layout = "NCW") -> DataSet:
    """Each sequence cut into examples of `length` steps. Its last piece is padded, or with `drop_remainder` left out.

    The label of a step goes with it; a sequence's one label, and its metadata, go to each of its pieces.
    """
    length = checks.integer("length", length, 1)
    inputs, *outputs = _real(data, layout)
    if outputs and outputs[0].shape != inputs.shape:
        raise ShapeError("the features and the labels differ in their number of steps, so they cannot be cut together")
    occupied = _occupied(data, layout)[0]
    firsts, stops = occupied.argmax(axis=1), ends(occupied)
    counts = (stops - firsts + (0 if drop_remainder else length - 1)) // length
    source = np.repeat(np.arange(len(data)), counts)
    positions = (firsts[source] + length * runs(np.zeros_like(counts), counts))[:, None] + np.arange(length)
    beyond = positions >= stops[source, None]
    positions[beyond] = 0

    def cut(steps: Array) -> Array:
        pieces: Array = steps[source[:, None], positions]
        pieces[beyond] = 0
        return pieces

    if (bare := ~cut(inputs).any(axis=1)).any():
        warn(
            f"piece {bare.argmax()}, of example {source[bare.argmax()]}, has no real features, which pooling and "
            "last-step layers cannot take. Drop such pieces, or cut longer ones"
        )
    masks = {"features_mask": inputs} | ({"labels_mask": outputs[0]} if outputs else {})
    data = data.replace(
        **{name: real.astype(data.features.dtype) for name, real in masks.items() if getattr(data, name) is None}
    )
    record = _changed_record(data, layout, cut, cut)
    metadata = select(Record[Array](False, (), (), (), (), metadata=data.metadata), source, len(data)).metadata
    if not outputs:
        labels, labels_mask = (None if part is None else part[source] for part in (data.labels, data.labels_mask))
        return DataSet._of(replace(record, labels=(labels,), labels_masks=(labels_mask,), metadata=metadata))
    pieces = DataSet._of(replace(record, metadata=metadata))
    repeated = np.flatnonzero(_has_one_label(inputs, outputs[0])[source])
    origin = source[repeated], stops[source[repeated]] - 1
    last = repeated, (~beyond[repeated]).sum(axis=1) - 1
    for part, whole in ((pieces.labels, data.labels), (pieces.labels_mask, data.labels_mask)):
        steps_first(part, layout)[last] = steps_first(whole, layout)[origin]
    return pieces


class _Sequences(NamedTuple):
    """An input or an output that has steps."""

    array: Array
    mask: Array | None
    real: Array


def first_steps(data: C, length: int, layout: Layout) -> C:
    """Each sequence from step 0, and without its steps after `length`. Its one label stays, at its new last step.

    Arrays of one length share their steps, so that they stay aligned. Java's ArrayCutter does the same.
    """
    inputs, outputs = _sequences_of(data._record, layout)
    changes: dict[int, Change] = {}
    for index, one in enumerate(inputs + outputs):
        alike = [other.real for other in inputs + outputs if other.real.shape == one.real.shape]
        occupied = np.logical_or.reduce(alike)
        positions = occupied.argmax(axis=1)[:, None] + np.arange(min(length, occupied.shape[1]))
        if index >= len(inputs):
            _keep_one_label(positions, one.real, [other.real for other in inputs])
        cut = _cutting(positions, ends(occupied))
        if index < len(inputs) and (one.real.any(axis=1) & ~cut(one.real).any(axis=1)).any():
            raise refusal("max_length", "would leave an input nothing but its padding. Pad the sequences at their end")
        changes.setdefault(id(one.array), cut)
        if one.mask is not None and steps_first(one.mask, layout).shape[:2] == one.real.shape:
            changes.setdefault(id(one.mask), cut)

    def changed(array: Array) -> Array:
        if id(array) not in changes:
            return array
        return np.ascontiguousarray(steps_first(changes[id(array)](steps_first(array, layout)), layout))

    return data._of(data._record.map(changed))


def _sequences_of(record: Record[Array], layout: Layout) -> tuple[list[_Sequences], list[_Sequences]]:
    inputs: list[_Sequences] = []
    outputs: list[_Sequences] = []
    for index, (name, array, _, mask) in enumerate(record.masked()):
        is_input = index < len(record.features)
        if array is None or (not is_input and mask is None and any(array is one for one in record.features)):
            continue
        if array.ndim == 3:
            (inputs if is_input else outputs).append(_Sequences(array, mask, real_steps(array, mask, layout, name)))
        elif is_input and array.ndim == 2 and mask is not None and mask.size > len(mask):  # BERT would lose its [SEP]
            raise refusal(
                "max_length", f"cuts arrays of three axes, and {name} has 2. Cut the texts as you convert them"
            )
    if not inputs:
        fix = f"If each row is a sequence, pass {option('lists', 'steps')} with the array or the table"
        raise refusal("max_length", f"cuts features of three axes, and these have none. {fix}")
    return inputs, outputs


def _keep_one_label(positions: Array, labelled: Array, inputs: list[Array]) -> None:
    """Where a sequence's one label lies past the positions, it takes the place of the last."""
    for real in inputs:
        if real.shape == labelled.shape:
            moved = _has_one_label(real, labelled) & (ends(labelled) > positions[:, -1])
            positions[moved, -1] = ends(labelled)[moved] - 1


def _cutting(positions: Array, stops: Array) -> Change:
    beyond = positions >= stops[:, None]

    def cut(steps: Array) -> Array:
        kept = _picking(np.where(beyond, 0, positions))(steps)
        kept[beyond] = 0
        return kept

    return cut


def batches_by_length(
    data: DataSet, size: int, *, seed: int | np.random.Generator | None = None, layout: Layout = "NCW"
) -> list[DataSet]:
    """Batches of sequences of similar length, each trimmed, so that little of the training is spent on padding.

    They run from short to long. With a seed, equally long sequences and the batches themselves come in random order.
    """
    size = checked_batch_size(size)
    lengths = sum(real.sum(axis=1) for real in _occupied(data, layout))
    generator = None if seed is None else np.random.default_rng(seed)
    order = np.arange(len(data)) if generator is None else generator.permutation(len(data))
    order = order[np.argsort(np.asarray(lengths)[order], kind="stable")]
    starts = np.arange(0, len(data), size)
    starts = starts if generator is None else generator.permutation(starts)
    return [trim(data[order[start : start + size]], layout=layout).copy() for start in starts]


def _real(data: DataSet, layout: Layout) -> list[Array]:
    """The real steps of the features and, if they have steps, of the labels."""
    features, labels = features_of(data), data.labels
    real = [real_steps(features, data.features_mask, layout, "features")]
    if not real[0].shape[1]:
        raise ShapeError(f"features has shape {list(features.shape)}, and so no steps")
    if labels is not None and (labels.ndim == 3 or labels is features):
        mask = data.features_mask if labels is features and data.labels_mask is None else data.labels_mask
        real.append(real_steps(labels, mask, layout, "labels"))
    return real


def _warn_if_unmasked(data: DataSet, inputs: Array, outputs: Array, consequence: str) -> None:
    if data.labels_mask is None and inputs.shape == outputs.shape and (inputs != outputs).any():
        warn(
            f"the labels have no mask, so all their steps count as real and {consequence}. If they are padded like "
            "the features, pass data.replace(labels_mask=data.features_mask)"
        )


def _occupied(data: DataSet, layout: Layout) -> list[Array]:
    """The same, but features and labels of one length share their steps, so that they stay aligned."""
    real = _real(data, layout)
    return [real[0] | real[1]] * 2 if len(real) > 1 and real[0].shape == real[1].shape else real


def _has_one_label(inputs: Array, outputs: Array) -> Array:
    """The examples whose only label is at the features' last real step."""
    found: Array = (outputs.sum(axis=1) == 1) & (ends(outputs) == ends(inputs))
    return found


def _mirror(real: Array) -> Array:
    """For each step, the one that takes its place when the stretch from the first real step to the last is flipped."""
    positions, first, stop = np.arange(real.shape[1]), real.argmax(axis=1)[:, None], ends(real)[:, None]
    return np.where((first <= positions) & (positions < stop), first + stop - 1 - positions, positions)


def _picking(positions: Array) -> Change:
    return lambda steps: steps[np.arange(len(steps))[:, None], positions]


def _changed(data: DataSet, layout: Layout, features: Change, labels: Change | None = None) -> DataSet:
    return DataSet._of(_changed_record(data, layout, features, labels))


def _changed_record(data: DataSet, layout: Layout, features: Change, labels: Change | None) -> Record[Array]:
    """Each change is made to an array and to its mask. Labels without steps stay as they are."""

    def changed(array: Array | None, change: Change | None) -> tuple[Array | None]:
        if array is None or change is None:
            return (array,)
        result = steps_first(change(steps_first(array, layout)), layout)
        return (result if np.may_share_memory(result, array) else np.ascontiguousarray(result),)

    are_features = data.labels is data.features
    if data.labels is None or not (data.labels.ndim == 3 or are_features):
        labels = None
    inputs, mask = changed(data.features, features), changed(data.features_mask, features)
    outputs = changed(data.labels, labels)
    if are_features and np.array_equal(inputs[0], outputs[0]):  # type: ignore[arg-type]
        outputs = inputs  # still stored once
    return replace(
        data._record,
        features=inputs,
        labels=outputs,
        features_masks=mask,
        labels_masks=changed(data.labels_mask, labels),
    )
