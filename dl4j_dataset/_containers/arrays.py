"""From what users pass to plain NumPy arrays."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from dl4j_dataset._codec.types import Array, type_of
from dl4j_dataset.errors import DataError, ShapeError, warn

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


def as_array(value: Any, name: str) -> Array:
    """A native-endian array of a type that ND4J has. Never casts, and copies only what is not such an array."""
    array = value if type(value) is np.ndarray else to_ndarray(value, name)
    if type_of(array.dtype) is None:
        hint = "For class names use DataSet.from_classes" if name == "labels" else "Cast it with astype('float32')"
        raise DataError(f"{name} must hold numbers or booleans, not {array.dtype}. {hint}")
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def as_numbers(value: Any, dtype: DTypeLike, name: str) -> Array:
    """What the makers give: an array of the type asked for, in C order. A value may be rounded, but not lost."""
    array = to_ndarray(value, name)
    if array.dtype == object:  # as from a table whose columns differ in type
        array = _objects_to_numbers(array, name)
    array = as_array(array, name)
    result, changed = checked_cast(array, dtype, order="C")
    if changed is None:
        return result
    problem = _misfit(name, array, result, changed)
    if result.dtype.kind != "f" or np.isinf(result[changed]).any():  # more than a rounding
        raise DataError(problem, option="dtype")
    warn(problem)
    return result


def cast(array: Array, dtype: DTypeLike, name: str, *, order: Any = "K") -> Array:
    """Like astype, with no needless copy. Warns of every change but the rounding of a fraction to a narrower float."""
    result, changed = checked_cast(array, dtype, order=order)
    if changed is not None:
        warn(_misfit(name, array, result, changed))
    return result


def _misfit(name: str, array: Array, result: Array, changed: Array) -> str:
    first = np.unravel_index(changed.argmax(), changed.shape)
    return (
        f"{name}: {int(changed.sum()):,} values do not fit {result.dtype}; the first, {array[first]} at "
        f"{list(map(int, first))}, becomes {result[first]}. Use a wider dtype, such as 'float64'"
    )


def number_type(dtype: DTypeLike) -> np.dtype[Any]:
    """The type that a user asks for, if ND4J has it."""
    try:
        target = np.dtype(dtype).newbyteorder("=")
    except (TypeError, ValueError):
        raise TypeError(f"dtype must be a number type, such as 'float32'; not {dtype!r}") from None
    if type_of(target) is None:
        raise DataError(f"ND4J has no type for {target}. Use 'float32', or another number type")
    return target


def checked_cast(array: Array, dtype: DTypeLike, *, order: Any = "K") -> tuple[Array, Array | None]:
    """The values in that type and, if it changes any of them, which. The caller names the place."""
    target = number_type(dtype)
    with np.errstate(over="ignore", invalid="ignore"):
        result = array.astype(target, order=order, copy=False)
        changed = _changes(array, result) if _may_change(array, result) else None
    return result, changed if changed is not None and changed.any() else None


def exact_below(dtype: np.dtype[Any]) -> float:
    """The size up to which a float type holds every whole number."""
    return float(2 ** (np.finfo(dtype).nmant + 1))


def _changes(values: Array, result: Array) -> Array:
    """Fractions are rounded as a matter of course, and so are numbers that are too large to be ids."""
    with np.errstate(all="ignore"):
        if result.dtype.kind != "f":
            return np.asarray(result != values)
        if values.dtype.kind != "f":
            return np.asarray((result.astype(values.dtype) != values) | np.isinf(result))
        may_be_id = (values == np.floor(values)) & (np.abs(values) < np.float64(2**64))
        is_large = np.abs(values) >= exact_below(result.dtype)
        return np.asarray((result != values) & (may_be_id | np.isinf(result) | (is_large & _merges(values, result))))


def _merges(values: Array, result: Array) -> Array:
    """For each column, whether its different values lie too close together for the narrower type."""
    rows = np.atleast_1d(values)
    return np.asarray(is_too_coarse(np.fmin.reduce(rows), np.fmax.reduce(rows), result.dtype))


def is_too_coarse(lowest: Any, highest: Any, dtype: np.dtype[Any]) -> Any:
    """Whether a float type has so few values in this range that a column's differences would be lost."""
    return (lowest < highest) & (highest - lowest < 256 * np.maximum(-lowest, highest) * float(np.finfo(dtype).eps))


def _may_change(array: Array, result: Array) -> bool:
    """Rules out most casts without a temporary array."""
    if array.dtype == result.dtype or not array.size:
        return False
    if result.dtype.kind != "f":
        return result.dtype.kind in "iub"
    exact = exact_below(result.dtype)
    if array.dtype.kind in "iu":
        return not (-exact <= int(array.min()) and int(array.max()) <= exact)
    return result.itemsize < array.itemsize and largest(result) >= exact


def largest(values: Array) -> float:
    """The size of the largest value that is not NaN."""
    return max(-float(np.fmin.reduce(values, None, initial=0)), float(np.fmax.reduce(values, None, initial=0)))


def refuse_masked(value: Any, name: str) -> None:
    masked = sys.modules.get("numpy.ma")
    if masked and masked.is_masked(value):
        raise DataError(f"{name} is a masked array, whose mask would be lost. Pass its filled() values and a mask")


def to_ndarray(value: Any, name: str) -> Array:
    refuse_masked(value, name)
    try:
        return np.asarray(value.toarray() if hasattr(value, "toarray") else value)
    except ValueError as error:
        raise ShapeError(f"{name} is ragged. For sequences of unequal length use sequences.pad") from error


def _objects_to_numbers(array: Array, name: str) -> Array:
    for index, value in enumerate(array.flat):
        if not isinstance(value, (int, float, np.number, np.bool_)) and not hasattr(value, "as_integer_ratio"):
            place = list(map(int, np.unravel_index(index, array.shape)))
            raise DataError(f"{name} must hold numbers, but has {value!r} at {place}. Encode, fill or drop it")
    if all(isinstance(value, (int, np.integer)) and -(2**63) <= value < 2**63 for value in array.flat):
        return array.astype(np.int64)
    return array.astype(np.float64)
