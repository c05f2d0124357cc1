"""Masks [examples, steps], and the real steps of a padded array."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.arrays import as_array
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.masks import real_steps, steps_first
from dl4j_dataset._sequences.options import Side
from dl4j_dataset._sequences.ragged import Ragged
from dl4j_dataset.errors import DataError, ShapeError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike


def mask_from_lengths(
    lengths: ArrayLike, steps: int | None = None, *, pad_side: Side = "right", dtype: DTypeLike = "float32"
) -> Array:
    """Ones for each example's real steps. `steps` is the padded length, by default the longest."""
    checks.choice("pad_side", pad_side, "right", "left")
    counts = np.asarray(lengths)
    if counts.ndim != 1 or counts.dtype.kind not in "iuf":
        raise ShapeError(f"lengths must be one number for each example, not {counts.dtype}{list(counts.shape)}")
    most = np.inf if steps is None else checks.integer("steps", steps, 0)
    if (bad := ~np.isfinite(counts) | (counts < 0) | (counts > most) | (counts != np.floor(counts))).any():
        limit = "" if steps is None else f" to the padded length, {steps}"
        raise DataError(f"lengths[{bad.argmax()}] is {counts[bad.argmax()]}, but must be a whole number from 0{limit}")
    positions = np.arange(int(counts.max(initial=0)) if steps is None else steps)
    mask: Array = ((positions if pad_side == "right" else positions[::-1]) < counts[:, None]).astype(dtype)
    return mask


def lengths_from_mask(mask: ArrayLike) -> Array:
    """How many real steps each example has."""
    lengths: Array = np.count_nonzero(_as_mask(mask), axis=1)
    return lengths


def last_step_mask(mask: ArrayLike) -> Array:
    """The mask with only each example's last real step left: the labels mask for one label a sequence."""
    given = _as_mask(mask)
    result = np.zeros_like(given)
    result[np.arange(len(given)), last_positions(given != 0, "the mask")] = 1
    return result


def first_steps_mask(mask: ArrayLike, count: int) -> Array:
    """The mask with only each example's first `count` real steps left."""
    given = _as_mask(mask)
    result: Array = given * (np.cumsum(given != 0, axis=1) <= checks.integer("count", count, 0))
    return result


def unpad(array: ArrayLike, mask: ArrayLike | None, *, layout: Layout = "NCW") -> list[Array]:
    """Each example's real steps as [steps, channels]: of features, of labels or of a network's output.

    An array [examples, steps], such as token ids, gives [steps]. A mask of None means that every step is real.
    """
    return real_rows(array, mask, layout).split()


def last_steps(array: ArrayLike, mask: ArrayLike | None, *, layout: Layout = "NCW") -> Array:
    """[examples, channels]: each example's last real step. This is the answer of a many-to-one network."""
    steps, real = _steps_and_mask(array, mask, layout)
    last: Array = steps[np.arange(len(steps)), last_positions(real, "the mask")]
    return last


def real_rows(array: ArrayLike, mask: ArrayLike | None, layout: Layout) -> Ragged:
    steps, real = _steps_and_mask(array, mask, layout)
    return Ragged(steps[real], real.sum(axis=1))


def last_positions(real: Array, name: str) -> Array:
    if (empty := ~real.any(axis=1)).any():
        raise DataError(f"{name} is all zero in example {empty.argmax()}, which so has no last step. Drop the example")
    return ends(real) - 1


def ends(real: Array) -> Array:
    """One past each example's last real step, or 0 if it has none."""
    if not real.size:
        return np.zeros(len(real), np.intp)
    positions: Array = (real.shape[1] - real[:, ::-1].argmax(axis=1)) * real.any(axis=1)
    return positions


def _steps_and_mask(array: Any, mask: Any, layout: Layout) -> tuple[Array, Array]:
    values = as_array(array, "the array")
    if values.ndim not in (2, 3):
        raise ShapeError(
            f"expected padded sequences of rank 3, or 2 for token ids, but the shape is {list(values.shape)}"
        )
    real = real_steps(values, None if mask is None else as_array(mask, "the mask"), layout, "the array")
    return steps_first(values, layout), real


def _as_mask(mask: ArrayLike) -> Array:
    array = as_array(mask, "the mask")
    if array.ndim != 2:
        raise ShapeError(f"expected a mask [examples, steps], but the shape is {list(array.shape)}")
    return array
