"""What iterators give without `output_numpy`: an array that answers to MindSpore's names."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from dl4j_dataset.pipeline._chunks import Array, Value
from dl4j_dataset.pipeline._dtypes import TEXT_KINDS, parse_type


class TensorType:
    """Prints as MindSpore's types do, and serves wherever NumPy wants a dtype."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.dtype = dtype

    def __str__(self) -> str:
        return self.dtype.name.capitalize().replace("Uint", "UInt")

    def __repr__(self) -> str:
        return f"mindspore.{self.dtype.name}"

    def __eq__(self, other: object) -> bool:
        try:
            return parse_type("dtype", other) == self.dtype.name
        except TypeError:
            return NotImplemented

    def __hash__(self) -> int:
        return hash(self.dtype)


class Tensor(NDArrayOperatorsMixin):
    """A NumPy array with MindSpore's tensor methods. `asnumpy()` gives the array, without copying."""

    __slots__ = ("_array",)

    def __init__(self, array: Any) -> None:
        self._array: Array = np.asarray(array)

    def asnumpy(self) -> Array:
        return self._array

    numpy = asnumpy

    def tolist(self) -> Any:
        return self._array.tolist()

    def item(self) -> Any:
        return self._array.item()

    @property
    def shape(self) -> tuple[int, ...]:
        return self._array.shape

    @property
    def ndim(self) -> int:
        return self._array.ndim

    @property
    def size(self) -> int:
        return self._array.size

    @property
    def dtype(self) -> TensorType:
        return TensorType(self._array.dtype)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self._array, dtype) if copy else np.asarray(self._array, dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if "out" in options:
            options["out"] = _bare(options["out"])
        result = getattr(ufunc, method)(*_bare(inputs), **options)
        return tuple(map(Tensor, result)) if isinstance(result, tuple) else Tensor(result)

    def __getitem__(self, index: Any) -> Tensor:
        return Tensor(self._array[_bare(index)])

    def __iter__(self) -> Iterator[Tensor]:
        return map(Tensor, self._array)

    def __len__(self) -> int:
        return len(self._array)

    def __int__(self) -> int:
        return int(self.item())

    def __index__(self) -> int:
        return operator.index(self._array)

    def __float__(self) -> float:
        return float(self.item())

    def __bool__(self) -> bool:
        return bool(self.item())

    def __format__(self, specification: str) -> str:
        return format(self._array, specification) if specification else str(self)

    def __str__(self) -> str:
        return str(self._array)

    def __repr__(self) -> str:
        gap = "\n" if self.ndim > 1 else " "
        value = np.array2string(self._array, separator=", ")
        return f"Tensor(shape={list(self.shape)}, dtype={self.dtype}, value={gap}{value})"


def _bare(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_bare, value))
    return value.asnumpy() if isinstance(value, Tensor) else value


def as_tensor(value: Value) -> Any:
    """Numbers become Tensors, inside dicts too. Strings stay arrays."""
    if isinstance(value, np.ndarray):
        return value if value.dtype.kind in TEXT_KINDS else Tensor(value)
    if isinstance(value, dict):
        return {key: as_tensor(item) for key, item in value.items()}
    return [as_tensor(item) for item in value] if isinstance(value, list) else value
