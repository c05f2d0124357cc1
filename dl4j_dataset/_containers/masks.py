"""How a mask lies over its array, and the mask that hides missing values."""

from __future__ import annotations

import numpy as np

from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.layout import Layout, is_channels_last
from dl4j_dataset.errors import ShapeError


def channel_axis(rank: int, layout: Layout) -> int:
    return rank - 1 if is_channels_last(layout) else 1


def channels_first(array: Array, layout: Layout) -> Array:
    """A view with the channels on axis 1. A flat array is one column."""
    if is_channels_last(layout) and array.ndim > 2:
        return array.transpose(0, -1, *range(1, array.ndim - 1))
    return array.reshape(-1, 1) if array.ndim < 2 else array


def steps_first(array: Array, layout: Layout) -> Array:
    """A view with the steps on axis 1. Done twice, it gives the array back."""
    return array if is_channels_last(layout) or array.ndim != 3 else array.swapaxes(1, 2)


def mask_over(mask: Array, array: Array, layout: Layout, name: str) -> Array:
    """A view of the mask that broadcasts against `channels_first(array)`."""
    data, over = channels_first(array, layout), mask
    if mask.ndim == data.ndim:
        over = channels_first(mask, layout)
    elif mask.ndim and mask.size == len(mask):
        over = mask.reshape(len(mask), *(1,) * (data.ndim - 1))
    elif mask.ndim == data.ndim - 1:
        over = mask[:, None]
    fits = over.ndim == data.ndim and len(over) == len(data)
    if not fits or any(extent not in (1, full) for extent, full in zip(over.shape, data.shape, strict=True)):
        raise ShapeError(
            f"{name} has shape {list(array.shape)}, so in the layout {layout} its mask must be "
            f"{[len(data), *(data.shape[2:] or [1])]}, not {list(mask.shape)}. "
            f"State the layout, NCW or NWC, with {option('layout')}"
        )
    return over


def shown_cells(array: Array, mask: Array | None, layout: Layout, name: str) -> Array:
    """Booleans of the array's own shape, as a read-only view: where the mask is not 0."""
    if mask is None:
        return np.broadcast_to(True, array.shape)
    shown = np.broadcast_to(mask_over(mask, array, layout, name) != 0, channels_first(array, layout).shape)
    return np.moveaxis(shown, 1, channel_axis(array.ndim, layout)) if array.ndim > 1 else shown[:, 0]


def real_steps(array: Array, mask: Array | None, layout: Layout, name: str) -> Array:
    """Booleans [examples, steps]. Under a mask for each output, a step is real if any of its outputs is."""
    shape = steps_first(array, layout).shape[:2]
    if mask is None:
        return np.ones(shape, bool)
    if array.ndim == 2:  # token ids, which have one channel
        array = steps_first(array[:, :, None], layout)
    return np.broadcast_to((mask_over(mask, array, layout, name) != 0).any(axis=1), shape).copy()


def hiding(missing: Array, mask: Array | None, layout: Layout, name: str, *, per_output: bool) -> Array:
    """`mask`, or ones, with zeros where values are `missing`.

    A step or an example that lacks one value is hidden whole. With `per_output`, only that value is, but the mask has
    the array's own shape only where it must, because softmax takes no such mask.
    """
    axis = channel_axis(missing.ndim, layout)
    result: Array = ~(missing if per_output else np.asarray(missing.any(axis, keepdims=True)))
    if mask is not None:
        result = result * np.moveaxis(mask_over(mask, missing, layout, name), 1, axis)
    whole = result.take([0], axis)
    if (result != whole).any():
        return result
    return whole.squeeze(axis) if missing.ndim == 3 else whole
