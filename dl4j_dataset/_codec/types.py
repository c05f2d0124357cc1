"""The table of element types."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

import numpy as np

DType: TypeAlias = "np.dtype[Any]"
Array: TypeAlias = "np.ndarray[Any, np.dtype[Any]]"


class ElementType(NamedTuple):
    name: str  # as files spell it
    dtype: np.dtype[Any]  # what it loads as
    stored: np.dtype[Any]  # its bytes in a file
    extras: int  # its bits in the shape information, from beta4
    nan: int = 0  # the one NaN that Java writes


def _type(name: str, dtype: str, extras: int, nan: int = 0, stored: str | None = None) -> ElementType:
    return ElementType(name, np.dtype(dtype), np.dtype(stored or dtype).newbyteorder(">"), extras, nan)


_UNSIGNED = 1 << 23
# NumPy has no bfloat16. It is the upper half of a float32, so it loads as that and loses nothing.
BFLOAT16 = _type("BFLOAT16", "float32", 1 << 11, 0x7FC0, stored="uint16")
TYPES = {
    element.name: element
    for element in (
        BFLOAT16,
        _type("HALF", "float16", 1 << 12, 0x7E00),
        _type("FLOAT", "float32", 1 << 13, 0x7FC0_0000),
        _type("DOUBLE", "float64", 1 << 14, 0x7FF8_0000_0000_0000),
        _type("BYTE", "int8", 1 << 15),
        _type("SHORT", "int16", 1 << 16),
        _type("INT", "int32", 1 << 17),
        _type("LONG", "int64", 1 << 18),
        _type("UBYTE", "uint8", 1 << 15 | _UNSIGNED),
        _type("UINT16", "uint16", 1 << 16 | _UNSIGNED),
        _type("UINT32", "uint32", 1 << 17 | _UNSIGNED),
        _type("UINT64", "uint64", 1 << 18 | _UNSIGNED),
        _type("BOOL", "bool", 1 << 19, stored="uint8"),
    )
}
_BY_KIND_AND_SIZE = {(t.dtype.kind, t.dtype.itemsize): t for t in TYPES.values() if t is not BFLOAT16}


def type_of(dtype: np.dtype[Any]) -> ElementType | None:
    """The type that a dtype of either byte order is saved as, if ND4J has one. The bfloat16 of ml_dtypes counts."""
    return _BY_KIND_AND_SIZE.get((dtype.kind, dtype.itemsize)) or (BFLOAT16 if dtype.name == "bfloat16" else None)


DTYPES = ("float32", "float64", "float16", "int64", "int32", "int16", "int8", "uint8", "uint16")
