"""An array's elements, from NumPy into a file."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from dl4j_dataset._base.threads import share
from dl4j_dataset._codec.decode import CHUNK_BYTES
from dl4j_dataset._codec.header import encode_header, fresh_strides
from dl4j_dataset._codec.releases import Release
from dl4j_dataset._codec.types import BFLOAT16, Array, ElementType, type_of
from dl4j_dataset._io.writer import Writer
from dl4j_dataset.errors import FormatError

_BY_OFFSET_BYTES = 8 * CHUNK_BYTES  # below this, threads cost more than they save
_TILE = 256  # columns of a transposed block whose cache lines can all stay loaded


def header_for(array: Array, release: Release, name: str = "the array") -> bytes:
    """Raises FormatError for an array that the release would refuse or misread."""
    element, order = _element_of(array, name), _order_of(array)
    if problem := release.refusal(element, array.shape, fresh_strides(array.shape, order)):
        raise FormatError(f"cannot save {name}: {problem}")
    return encode_header(element, array.shape, order, release)


def write_array(writer: Writer, array: Array, release: Release, name: str = "the array") -> None:
    writer.write(header_for(array, release, name))
    write_payload(writer, array)


def write_payload(writer: Writer, array: Array) -> None:
    """The elements, in the order that `header_for` declares."""
    write_elements(writer, array.T if _order_of(array) == "f" else array)


def write_elements(writer: Writer, array: Array) -> None:
    """The elements in C order, whatever the array's layout."""
    if not array.size:
        return
    element = _element_of(array, "the array")
    if element is BFLOAT16:
        array = array.view(np.uint16)
    most = CHUNK_BYTES // array.itemsize
    # Taller blocks use more of each cache line that a strided array touches.
    blocks = _blocks(array.reshape(-1), most) if array.flags.c_contiguous else _blocks(array, 2 * most)
    if writer.descriptor is not None and array.nbytes >= _BY_OFFSET_BYTES and hasattr(os, "pwrite"):
        _write_by_offset(writer, writer.descriptor, list(blocks), element)
        return
    for _, block in blocks:
        # A new buffer each time, because a caller's stream may keep what it is given.
        writer.write(_encoded(block, element, np.empty(block.size, element.stored)))


def _element_of(array: Array, name: str) -> ElementType:
    element = type_of(array.dtype)
    if element is None:
        raise FormatError(f"cannot save {name}: ND4J has no type for {array.dtype}. Cast it with astype('float32')")
    return element


def _order_of(array: Array) -> str:
    return "f" if array.flags.f_contiguous and not array.flags.c_contiguous else "c"


def _blocks(array: Array, most: int, start: int = 0) -> Iterator[tuple[int, Array]]:
    """Views of at most `most` elements that cover the array in C order, each with the position of its first."""
    row = math.prod(array.shape[1:])
    if row > most:
        for index, part in enumerate(array):
            yield from _blocks(part, most, start + index * row)
    else:
        for index in range(0, len(array), most // row):
            yield start + index * row, array[index : index + most // row]


def _write_by_offset(writer: Writer, descriptor: int, blocks: list[tuple[int, Array]], element: ElementType) -> None:
    writer.stream.flush()
    width, first = element.stored.itemsize, writer.stream.tell()
    size = (blocks[-1][0] + blocks[-1][1].size) * width
    with suppress(AttributeError, OSError):  # only a help to the file system; a full disk shows below
        os.posix_fallocate(descriptor, first, size)

    def write_blocks(run: Sequence[tuple[int, Array]]) -> None:
        chunk = np.empty(blocks[0][1].size, element.stored)
        for start, block in run:
            rest, position = _encoded(block, element, chunk[: block.size]), first + start * width
            while rest:
                done = os.pwrite(descriptor, rest, position)
                rest, position = rest[done:], position + done

    share(write_blocks, blocks, fewest_each=4)
    writer.stream.seek(first + size)


def _encoded(block: Array, element: ElementType, out: Array) -> memoryview:
    # NumPy gathers, and swaps, far faster in two steps than in one.
    values = (block if block.flags.c_contiguous and block.dtype.isnative else _gathered(block)).reshape(-1)
    out[...] = values
    if element.nan and (nans := _nans(values, element)) is not None:
        out.view(f">u{out.itemsize}")[nans] = element.nan
    return out.view(np.uint8).data


def _gathered(block: Array) -> Array:
    out = np.empty(block.shape, block.dtype.newbyteorder("="))
    transposed = block.ndim > 1 and abs(block.strides[-1]) > min(map(abs, block.strides))
    step = _TILE if transposed else block.shape[-1]
    for start in range(0, block.shape[-1], step):
        out[..., start : start + step] = block[..., start : start + step]
    return out


def _nans(values: Array, element: ElementType) -> Array | None:
    """Where the NaNs are, if there may be any. Java writes them all alike, whatever their sign and payload."""
    if values.itemsize == 2:  # NumPy's float16 arithmetic is slow
        infinity = 0x7F80 if element is BFLOAT16 else 0x7C00
        return (values.view(np.uint16) & 0x7FFF) > infinity
    return np.isnan(values) if math.isnan(values.max()) else None
