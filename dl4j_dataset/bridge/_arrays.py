"""Arrays cross in one copy, which NumPy makes straight into or out of ND4J's native memory."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from dl4j_dataset._codec.decode import decode_into
from dl4j_dataset._codec.header import fresh_strides
from dl4j_dataset._codec.releases import MAX_RANK
from dl4j_dataset._codec.types import BFLOAT16, TYPES, Array, ElementType, type_of
from dl4j_dataset.bridge import _memory
from dl4j_dataset.bridge._jvm import ND4J, java
from dl4j_dataset.bridge._runtime import import_jpype
from dl4j_dataset.errors import DataError

INDARRAY = "org.nd4j.linalg.api.ndarray.INDArray"

_LARGE_BYTES = 4 << 20  # from here on, huge pages pay
_MAX_INT = 2**31 - 1
_POINTERS = {"b1": "Boolean", "f4": "Float", "f8": "Double"}
_POINTERS_BY_SIZE = {1: "Byte", 2: "Short", 4: "Int", 8: "Long"}


class _Plan(NamedTuple):
    """How to make an ND4J array. JPype picks the right overloads only for values that have Java types."""

    element: ElementType
    dtype: np.dtype[Any]
    strides: tuple[int, ...]
    java_type: Any
    java_order: Any
    java_shape: Any


def array_to_java(array: Array) -> Any:
    """A new INDArray outside any workspace: in F order if the array is, else in C order."""
    order = "f" if array.flags.f_contiguous and not array.flags.c_contiguous else "c"
    plan = _plan(array.dtype, array.shape, order)
    _memory.collector.before_crossing(array.nbytes)
    if array.nbytes >= _LARGE_BYTES and _memory.HAS_HUGE_PAGES and _is_on_cpu():
        result = _in_huge_pages(plan, array.size)
    else:
        result = java(ND4J).createUninitializedDetached(plan.java_type, plan.java_order, plan.java_shape)
    if array.size:
        target = _view(result, plan.dtype, array.shape, plan.strides)
        target[...] = array.view(np.uint16) if plan.element is BFLOAT16 else array
        if not _is_on_cpu():
            java(ND4J).getAffinityManager().tagLocation(result, _host())
    return result


def array_from_java(array: Any) -> Array:
    """A NumPy array with memory of its own, and its axes in the same order in memory."""
    _refuse_freed(array)
    if array.isCompressed():
        array = java(ND4J).getCompressor().decompress(array)
    element = TYPES.get(name := str(array.dataType().name()))
    if element is None:
        raise DataError(f"an INDArray of type {name} cannot cross: only numbers and booleans can")
    shape = _numbers(array.shape())
    if array.isEmpty():
        return np.empty(shape if 0 in shape else 0, element.dtype)  # Nd4j.empty() has no shape
    source = _view(array, _dtype_in_memory(element), shape, _numbers(array.stride()))
    _memory.collector.before_crossing(source.nbytes)
    result = np.empty_like(source, element.dtype)
    decode_into(result, source, element)
    return result


@lru_cache(maxsize=256)
def _plan(dtype: np.dtype[Any], shape: tuple[int, ...], order: str) -> _Plan:
    element, strides = type_of(dtype), fresh_strides(shape, order)
    if element is None:
        raise DataError(f"ND4J has no type for {dtype}. Cast the array with astype('float32')")
    if len(shape) > MAX_RANK:
        raise DataError(f"ND4J stops at rank {MAX_RANK}, and this is rank {len(shape)}. Reshape it")
    if max((*shape, *strides), default=0) > _MAX_INT:
        raise DataError(f"ND4J counts an axis and its stride in 32 bits, too few for {list(shape)}. Split the array")
    jpype = import_jpype()
    java_type = java("org.nd4j.linalg.api.buffer.DataType").valueOf(element.name)
    return _Plan(element, _dtype_in_memory(element), strides, java_type, jpype.JChar(order), jpype.JLong[:](shape))


def _dtype_in_memory(element: ElementType) -> np.dtype[Any]:
    return np.dtype(np.uint16) if element is BFLOAT16 else element.dtype


def _in_huge_pages(plan: _Plan, count: int) -> Any:
    """ND4J's own allocation touches every page at once, so this wraps memory that JavaCPP allocates and frees."""
    jpype, nd4j = import_jpype(), java(ND4J)
    kind = _POINTERS.get(plan.dtype.str[1:]) or _POINTERS_BY_SIZE[plan.dtype.itemsize]
    length = jpype.JLong(count)
    pointer = java(f"org.bytedeco.javacpp.{kind}Pointer")(length)
    _memory.ask_for_huge_pages(int(pointer.address()), count * plan.dtype.itemsize)
    if plan.element.name == "UINT32":  # beta7 picks the wrong indexer for it
        indexer = java("org.bytedeco.javacpp.indexer.UIntIndexer").create(pointer, jpype.JLong[:]([count]))
        buffer = nd4j.createBuffer(pointer, plan.java_type, length, indexer)
    else:
        buffer = nd4j.createBuffer(pointer, length, plan.java_type)
    strides = jpype.JLong[:](plan.strides)
    return nd4j.create(buffer, plan.java_shape, strides, jpype.JLong(0), plan.java_order, plan.java_type)


def _view(array: Any, dtype: np.dtype[Any], shape: tuple[int, ...], strides: tuple[int, ...]) -> Array:
    if not _is_on_cpu():
        java(ND4J).getAffinityManager().ensureLocation(array, _host())
    # Of a buffer's addresses, only this one includes the offset of a view.
    return _memory.view(array, int(array.data().addressPointer().address()), dtype, shape, strides)


def _refuse_freed(array: Any) -> None:
    if array.wasClosed():
        raise DataError("this INDArray was closed, so its memory is gone. Call from_java before close()")
    if array.isAttached():
        try:
            java("org.nd4j.linalg.workspace.WorkspaceUtils").assertValidArray(array, "")
        except java("java.lang.RuntimeException") as error:
            raise DataError(
                "this INDArray lives in a workspace that has been closed, so its memory may hold something else. "
                "Call from_java or detach() while the workspace is open"
            ) from error


@cache
def _is_on_cpu() -> bool:
    return bool(java(ND4J).getEnvironment().isCPU())


def _host() -> Any:
    return java("org.nd4j.linalg.api.concurrency.AffinityManager$Location").HOST


def _numbers(longs: Any) -> tuple[int, ...]:
    return tuple(map(int, longs))
