"""The one routine that joins examples."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import accumulate, chain
from typing import Any, TypeAlias

import numpy as np

from dl4j_dataset._base.frozen import FrozenList
from dl4j_dataset._base.threads import share
from dl4j_dataset._codec.record import Record, part_name
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.layout import Layout, is_channels_last
from dl4j_dataset.errors import DataError, ShapeError, warn

_BYTES_FOR_A_THREAD = 4 << 20


Title: TypeAlias = Callable[[int], str]  # what messages call the member at a position


def merge(
    records: Sequence[Record[Array]], lengths: Sequence[int], layout: Layout, title: Title = "member {}".format
) -> Record[Array]:
    time_axis = 1 if is_channels_last(layout) else 2
    first = records[0]
    _check_same_parts(records, title)
    merged: dict[tuple[int, ...], Array] = {}  # by the members' identities, so that shared arrays stay shared
    groups: list[list[Array | None]] = [[], [], [], []]
    for group in (0, 1):
        for index, present in enumerate(first.groups[group]):
            arrays: list[Any] = [record.groups[group][index] for record in records]
            masks = [record.groups[group + 2][index] for record in records]
            name, mask_name = part_name(first.multi, group, index), part_name(first.multi, group + 2, index)
            data = mask = None
            if present is not None:
                key = tuple(map(id, arrays))
                data = merged[key] = merged[key] if key in merged else _merge_data(arrays, name, time_axis, title)
                mask = _merge_masks(masks, arrays, data, mask_name, time_axis, title)
            elif any(mask is not None for mask in masks):
                raise ShapeError(f"cannot merge a {mask_name} that has no {name}. Remove it with replace()")
            groups[group].append(data)
            groups[group + 2].append(mask)
    features, labels, features_masks, labels_masks = map(tuple, groups)
    tails = _common_names(records, title), _joined_metadata(records, lengths, title)
    return Record(first.multi, features, labels, features_masks, labels_masks, *tails)


def _check_same_parts(records: Sequence[Record[Array]], title: Title) -> None:
    def counts(record: Record[Array]) -> list[int]:
        return [len(parts) if record.multi else int(parts[0] is not None) for parts in record.groups[:2]]

    expected = counts(records[0])
    for member, record in enumerate(records):
        if counts(record) != expected:
            what = "features" if counts(record)[0] != expected[0] else "labels"
            found, wanted = counts(record)[what == "labels"], expected[what == "labels"]
            raise ShapeError(
                f"cannot merge: {title(member)} has {found} arrays of {what}, and {title(0)} has {wanted}. "
                f"Give every member the same {what}, or remove them with replace()"
            )


def _merge_data(arrays: list[Array], name: str, time_axis: int, title: Title) -> Array:
    first = arrays[0]
    shapes = {array.shape[1:] for array in arrays}
    if len(shapes) > 1 or first.ndim == 0:
        _check_only_lengths_differ(arrays, name, time_axis, title)
    shape = (sum(map(len, arrays)), *map(max, zip(*shapes, strict=True)))
    keeps_f_order = first.ndim == 2 and first.flags.f_contiguous and not first.flags.c_contiguous  # as in Java
    allocate = np.zeros if len(shapes) > 1 else np.empty
    out = allocate(shape, _common_type(arrays, name), order="F" if keeps_f_order else "C")
    starts = [0, *accumulate(map(len, arrays))]

    def fill(members: Sequence[int]) -> None:
        for member in members:
            array = arrays[member]
            out[(slice(starts[member], starts[member + 1]), *map(slice, array.shape[1:]))] = array

    share(fill, range(len(arrays)), fewest_each=1 + len(arrays) * _BYTES_FOR_A_THREAD // (out.nbytes + 1))
    return out


def _check_only_lengths_differ(arrays: list[Array], name: str, time_axis: int, title: Title) -> None:
    first, channel_axis = arrays[0].shape, 3 - time_axis
    for member, array in enumerate(arrays):
        shape = array.shape
        if not shape:
            raise ShapeError(f"cannot merge: {name} of {title(member)} is a scalar. Use reshape(1, 1)")
        sequences = len(shape) == len(first) == 3
        if shape[1:] != first[1:] and not (sequences and shape[channel_axis] == first[channel_axis]):
            fix = "Only the number of examples, and of a sequence's steps, may differ"
            if sequences and time_axis == 2 and shape[2] == first[2]:
                fix = "If the sequences are [examples, steps, channels], pass layout='NWC'"
            raise ShapeError(
                f"cannot merge: {name} of {title(member)} has shape {list(shape)}, "
                f"and of {title(0)} {list(first)}. {fix}"
            )


def _merge_masks(
    masks: list[Array | None], arrays: list[Array], data: Array, name: str, time_axis: int, title: Title
) -> Array | None:
    given = [mask for mask in masks if mask is not None]
    padded = any(array.shape[1:] != data.shape[1:] for array in arrays)
    if not given and not padded:
        return None
    dtype = _common_type(given, name) if given else data.dtype
    shapes = {mask.shape[1:] for mask in given}
    if len(given) == len(masks) and len(shapes) == 1 and not padded:
        return np.concatenate(given, dtype=dtype)
    if data.ndim == 3:
        return _merge_step_masks(masks, arrays, data, dtype, name, time_axis, title)
    if len(shapes) > 1:  # whole-example masks stretch to the finer ones
        rank = max(map(len, shapes)) + 1
        masks = [m.reshape(len(m), *(1,) * (rank - 1)) if m is not None and m.size == len(m) else m for m in masks]
        shapes = {mask.shape[1:] for mask in masks if mask is not None}
        if len(set(map(len, shapes))) > 1 or any(len(set(axis) - {1}) > 1 for axis in zip(*shapes, strict=True)):
            raise ShapeError(f"cannot merge: an example's {name} has the shapes {sorted(shapes)}. Give all one shape")
    out = np.empty((len(data), *np.broadcast_shapes(*shapes)), dtype)
    for stop, array, mask in zip(accumulate(map(len, arrays)), arrays, masks, strict=True):
        out[stop - len(array) : stop] = 1 if mask is None else mask
    return out


def _merge_step_masks(
    masks: list[Array | None],
    arrays: list[Array],
    data: Array,
    dtype: np.dtype[Any],
    name: str,
    time_axis: int,
    title: Title,
) -> Array:
    channel_axis = 3 - time_axis
    channels = [mask.shape[channel_axis] for mask in masks if mask is not None and mask.ndim == 3]
    shape = list(data.shape)
    shape[channel_axis] = max(channels, default=1)
    out = np.zeros(shape, dtype)
    steps_last = out if time_axis == 2 else out.swapaxes(1, 2)
    for member, (stop, array, mask) in enumerate(zip(accumulate(map(len, arrays)), arrays, masks, strict=True)):
        steps = array.shape[time_axis]
        slot = steps_last[stop - len(array) : stop, :, :steps]
        if mask is None:
            slot[...] = 1
        elif mask.shape[1:] == (steps,):
            slot[...] = mask[:, None, :]
        elif mask.ndim == 3 and mask.shape[time_axis] in (1, steps) and mask.shape[channel_axis] in (1, slot.shape[1]):
            slot[...] = mask if time_axis == 2 else mask.swapaxes(1, 2)
        else:
            raise ShapeError(
                f"cannot merge: {name} of {title(member)} has shape {list(mask.shape)}, but its sequences have "
                f"{steps} steps. State their layout, 'NCW' or 'NWC'"
            )
    return out if channels else out.squeeze(channel_axis)


def _common_type(arrays: list[Array], name: str) -> np.dtype[Any]:
    dtypes = {array.dtype for array in arrays}
    common = np.result_type(*dtypes)
    if len(dtypes) > 1 and common.kind == "f":
        for array in arrays:
            if array.dtype.kind in "iu" and array.size and max(int(array.max()), -int(array.min())) > 2**53:
                found = ", ".join(sorted(map(str, dtypes)))
                raise DataError(f"cannot merge: no type holds all the values of {name} ({found}). Use astype() first")
    return common


def _common_names(records: Sequence[Record[Array]], title: Title) -> Sequence[str] | None:
    named = [(member, record.label_names) for member, record in enumerate(records) if record.label_names]
    for member, names in named:
        if names != named[0][1]:
            raise DataError(
                f"cannot merge: {title(member)} has the label names {names[:10]}, and {title(named[0][0])} has "
                f"{named[0][1][:10]}. Make all members with the same classes, in the same order"
            )
    return named[0][1] if named else None


def _joined_metadata(records: Sequence[Record[Array]], lengths: Sequence[int], title: Title) -> Sequence[Any] | None:
    if len(records) == 1 or not any(record.metadata for record in records):
        return records[0].metadata
    for member, (record, length) in enumerate(zip(records, lengths, strict=True)):
        if len(record.metadata or ()) != length:
            warn(f"{title(member)} does not have one metadata entry for each example, so all metadata is dropped")
            return None
    return FrozenList(chain.from_iterable(record.metadata or () for record in records))
