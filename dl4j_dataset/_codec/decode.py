"""An array's elements, from a file into NumPy."""

from __future__ import annotations

import os

import numpy as np

from dl4j_dataset._base.threads import take_turns
from dl4j_dataset._codec.compressed import MOST_INFLATED_BYTES, inflating
from dl4j_dataset._codec.header import ArrayHeader, read_header, skip_buffer_head
from dl4j_dataset._codec.types import BFLOAT16, Array, ElementType
from dl4j_dataset._io.reader import Reader

CHUNK_BYTES = 512 << 10  # swapped while it is still in the core's own cache
_HUGE_PAGE_BYTES = 2 << 20


def read_array(reader: Reader) -> Array:
    return read_payload(reader, read_header(reader))


def read_payload(reader: Reader, header: ArrayHeader) -> Array:
    """The array, native-endian and writable, from a reader that has just given its header."""
    if header.packed is None:
        return _arranged(_read_buffer(reader, header), header)
    size = header.stored * header.element.stored.itemsize
    if size > MOST_INFLATED_BYTES:
        raise reader.error(f"{size:,} bytes after decompression are past the limit. Save it uncompressed")
    with inflating(reader, header.packed) as inner:
        skip_buffer_head(inner)
        elements = _read_buffer(inner, header)
        if inner.peek(1):  # reaching the end also checks the CRC
            raise inner.error("expected the end of the compressed buffer. The file is damaged")
    return _arranged(elements, header)


def skip_payload(reader: Reader, header: ArrayHeader) -> None:
    if header.packed is None:
        reader.skip(header.stored * header.element.stored.itemsize, f"{header.element.name} elements")


def decode_into(out: Array, stored: Array, element: ElementType) -> None:
    """Convert elements as a file stores them to what they load as."""
    if element is BFLOAT16:
        np.left_shift(stored, 16, out=out.view(np.uint32), dtype=np.uint32)
    else:
        out[...] = stored


def _read_buffer(reader: Reader, header: ArrayHeader) -> Array:
    element, count = header.element, header.span
    if reader.descriptor is not None and count * element.stored.itemsize > CHUNK_BYTES and hasattr(os, "preadv"):
        elements = _read_by_offset(reader, reader.descriptor, element, count)
    else:
        elements = _read_in_order(reader, element, count)
    if header.stored > count:
        reader.skip((header.stored - count) * element.stored.itemsize, f"{element.name} elements")
    return elements


def _read_in_order(reader: Reader, element: ElementType, count: int) -> Array:
    step = CHUNK_BYTES // element.stored.itemsize
    # The header of a stream of unknown length may claim anything, so memory is taken as the bytes arrive.
    out = np.empty(min(count, step) if reader.end is None else count, element.dtype)
    for start in range(0, count, step):
        stop = min(start + step, count)
        if stop > len(out):
            out.resize(min(count, 2 * len(out)), refcheck=False)
        stored = _landing(out[start:stop], element)
        reader.read_into(stored.view(np.uint8).data, f"{element.name} elements")
        decode_into(out[start:stop], stored, element)
    return out


def _read_by_offset(reader: Reader, descriptor: int, element: ElementType, count: int) -> Array:
    width = element.stored.itemsize
    out = np.empty(count, element.dtype)
    # Each piece is one huge page of memory, which the system clears, we fill and we swap while it is in the cache.
    first_edge = (-out.ctypes.data % _HUGE_PAGE_BYTES or _HUGE_PAGE_BYTES) // out.itemsize
    edges = [0, *range(first_edge, count, _HUGE_PAGE_BYTES // out.itemsize), count]

    def read_piece(index: int) -> None:
        piece = out[edges[index] : edges[index + 1]]
        stored = _landing(piece, element)
        rest, position = stored.view(np.uint8).data, edges[index] * width
        while rest:
            got = os.preadv(descriptor, [rest], reader.offset + position)
            if not got:
                raise reader.cut_short(count * width, position, f"{element.name} elements")
            rest, position = rest[got:], position + got
        decode_into(piece, stored, element)

    take_turns(read_piece, range(len(edges) - 1), fewest_each=2)
    reader.seek(reader.offset + count * width)
    return out


def _landing(out: Array, element: ElementType) -> Array:
    """Where to read the bytes for `out`: into itself, to be swapped in place, unless they have to widen."""
    return np.empty(len(out), element.stored) if element is BFLOAT16 else out.view(element.stored)


def _arranged(elements: Array, header: ArrayHeader) -> Array:
    shape = header.shape
    if not len(elements):
        return elements.reshape(shape)
    axes = [(stride, extent) for stride, extent in zip(header.strides, shape, strict=True) if extent > 1]
    if _is_dense(axes[::-1]):
        return elements.reshape(shape)
    if _is_dense(axes):
        return elements.reshape(shape, order="F")
    strides = [stride * elements.itemsize * (extent > 1) for stride, extent in zip(header.strides, shape, strict=True)]
    view: Array = np.ndarray(shape, elements.dtype, elements.data, strides=strides)
    return view if _is_dense(sorted(axes)) else view.copy()


def _is_dense(axes: list[tuple[int, int]]) -> bool:
    """Whether (stride, extent) pairs, fastest first, use each element once and leave none out."""
    expected = 1
    for stride, extent in axes:
        if stride != expected:
            return False
        expected *= extent
    return True
