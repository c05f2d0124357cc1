"""An array's header: everything before its elements."""

from __future__ import annotations

import math
import struct
from functools import lru_cache
from typing import NamedTuple

from dl4j_dataset._codec.compressed import inflating, read_packed
from dl4j_dataset._codec.releases import MAX_RANK, Release
from dl4j_dataset._codec.types import TYPES, ElementType
from dl4j_dataset._io.reader import Reader

LENGTH_WIDTHS = {"HEAP": 4, "DIRECT": 4, "JAVACPP": 4, "LONG_SHAPE": 8, "MIXED_DATA_TYPES": 8}  # by allocation mode
_LONGEST_NAME = 64
_EMPTY_BIT = 8
# Strides can show one stored element many times. No release writes that, so little of it is allowed.
_MOST_REPEATS = 1024
_MOST_REPEATED_ELEMENTS = 1 << 24
_MOST_EMPTY_EXTENT = 1 << 40  # the product of the other axes of an array with a zero-length one


class ArrayHeader(NamedTuple):
    element: ElementType
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in elements; these alone say where an element is
    stored: int  # elements in the buffer, which can be more than the array uses
    offset: int  # of the first element in the file
    mode: str  # the newer of its buffers' allocation modes, or "rc3.8" for that release's layout
    packed: bytes | None = None  # the GZIP stream of a compressed array; no payload then follows

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def span(self) -> int:
        """How many leading elements of the buffer the array reaches into."""
        if 0 in self.shape:
            return 0
        return 1 + sum((extent - 1) * stride for extent, stride in zip(self.shape, self.strides, strict=True))


def read_header(reader: Reader) -> ArrayHeader:
    """Leaves the reader at the payload, which the rest of a file of known size is certain to hold."""
    start = reader.offset
    if reader.peek(2) == b"\0\0":
        mode, (shape, strides) = "rc3.8", _read_rc38_shape(reader)
    else:
        mode, shape, strides = _read_shape_buffer(reader)
    data_mode, stored, name = _read_buffer_head(reader, resaved=mode == "LONG_SHAPE" and 0 not in shape)
    packed = None
    if name == "COMPRESSED":
        packed = read_packed(reader, read_name(reader, "compression algorithm"), data_mode)
        with inflating(reader, packed) as inner:
            data_mode, stored, name = _read_buffer_head(inner)
    element = _element_type(reader, name, data_mode if mode != "rc3.8" else mode)
    if LENGTH_WIDTHS.get(mode) == 4 or data_mode == "MIXED_DATA_TYPES":
        mode = data_mode
    header = ArrayHeader(element, shape, strides, stored, reader.offset, mode, packed)
    if problem := _layout_problem(header):
        raise reader.error(f"shape {list(shape)} with strides {list(strides)}: {problem}. The file is damaged", start)
    if packed is None:
        reader.require(stored * element.stored.itemsize, f"{name} elements")
    return header


def can_read(release: Release, header: ArrayHeader) -> bool:
    """A release reads its own dialect and older ones, but compressed arrays only in its own, and never rc3.8's."""
    modes = list(LENGTH_WIDTHS)  # from the oldest
    if header.mode == "rc3.8" or modes.index(header.mode) > modes.index(release.mode):
        return False
    if header.packed is not None and (header.mode == "MIXED_DATA_TYPES") != (release.mode == "MIXED_DATA_TYPES"):
        return False
    return release.refusal(header.element, header.shape, header.strides) is None


def skip_buffer_head(reader: Reader) -> None:
    _read_buffer_head(reader)


def read_name(reader: Reader, what: str) -> str:
    """A short ASCII string, as DataOutputStream.writeUTF writes it."""
    length = reader.integer(2, f"the {what}'s length")
    if not 0 < length <= _LONGEST_NAME:
        raise reader.error(f"expected the {what}, found a length of {length}. The file is damaged", reader.offset - 2)
    return reader.read(length, f"the {what}").decode("latin-1")


def encode_name(name: str) -> bytes:
    return len(name).to_bytes(2, "big") + name.encode("ascii")


def fresh_strides(shape: tuple[int, ...], order: str) -> tuple[int, ...]:
    """The strides that Nd4j.create(shape, order) gives; `order` is "c" or "f"."""
    if 0 in shape:
        return (0,) * len(shape)
    if len(shape) == 2 and 1 in shape:
        return (1, 1)
    return tuple(math.prod(shape[:axis] if order == "f" else shape[axis + 1 :]) for axis in range(len(shape)))


@lru_cache(maxsize=256)
def encode_header(element: ElementType, shape: tuple[int, ...], order: str, release: Release) -> bytes:
    size = math.prod(shape)
    wide = LENGTH_WIDTHS[release.mode] == 8
    extras = 0
    if release.mode == "MIXED_DATA_TYPES":
        extras = element.extras if size else element.extras | _EMPTY_BIT
    words = (len(shape), *shape, *fresh_strides(shape, order), extras, 1 if size else 0, ord(order))
    code, mode = "q" if wide else "i", encode_name(release.mode)
    return b"".join(
        (
            *(mode, struct.pack(f">{code}", len(words)), encode_name("LONG" if wide else "INT")),
            struct.pack(f">{len(words)}{code}", *words),
            *(mode, struct.pack(f">{code}", size), encode_name(element.name)),
        )
    )


def _read_buffer_head(reader: Reader, *, resaved: bool = False) -> tuple[str, int, str]:
    start = reader.offset
    mode = read_name(reader, "allocation mode")
    if mode not in LENGTH_WIDTHS:
        expected = ", ".join(LENGTH_WIDTHS)
        raise reader.error(f"expected an allocation mode ({expected}), found {mode!r}. The file is damaged", start)
    length = reader.integer(LENGTH_WIDTHS[mode], "the buffer's length")
    if resaved and length == 0 and LENGTH_WIDTHS[mode] == 4:
        length = reader.integer(4, "the buffer's length")  # beta2 gave buffers from older files 8-byte lengths
    if length < 0:
        raise reader.error(f"expected a buffer's length, found {length}. The file is damaged", start)
    return mode, length, read_name(reader, "element type")


def _read_shape_buffer(reader: Reader) -> tuple[str, tuple[int, ...], tuple[int, ...]]:
    start = reader.offset
    mode, length, name = _read_buffer_head(reader)
    if name not in ("INT", "LONG") or not 4 <= length <= 2 * MAX_RANK + 4:
        raise reader.error(
            f"expected shape information (INT or LONG, rank {MAX_RANK} at most), found {length:,} entries of {name!r}. "
            "The file is damaged",
            start,
        )
    code, width = ("i", 4) if name == "INT" else ("q", 8)
    words = struct.unpack(f">{length}{code}", reader.read(length * width, "shape information"))
    rank, extras = words[0], words[-3]
    if length != 2 * rank + 4 and (rank, length) != (0, 6):
        raise reader.error(
            f"expected {2 * rank + 4} entries for rank {rank}, found {length}. The file is damaged", start
        )
    if name == "INT" and extras:
        raise reader.error(f"expected an offset of 0, found {extras}. Save a dup() of the array in Java", start)
    if rank == 0 and extras & _EMPTY_BIT:
        raise reader.error("this is Nd4j.empty(), which has no shape and no data. Leave it out in Java", start)
    return mode, words[1 : 1 + rank], words[1 + rank : 1 + 2 * rank]


def _read_rc38_shape(reader: Reader) -> tuple[tuple[int, ...], tuple[int, ...]]:
    start = reader.offset
    rank = reader.integer(4, "the rank")
    if not 1 <= rank <= MAX_RANK:
        raise reader.error("expected an array's allocation mode, found zero bytes. The file is damaged", start)
    words = struct.unpack(f">{2 * rank}i", reader.read(8 * rank, "shape information"))
    kind = read_name(reader, "element type"), read_name(reader, "number kind")
    if kind not in (("float", "real"), ("double", "real")):
        raise reader.error(f"expected real floats or doubles, found {kind}, which cannot be read", start)
    return words[:rank], words[rank:]


def _element_type(reader: Reader, name: str, mode: str) -> ElementType:
    if name == "UTF8":
        raise reader.error("this is a UTF8 array, and ND4J never writes its strings. Save them as label names instead")
    if name not in TYPES:
        raise reader.error(f"expected an element type ({', '.join(TYPES)}), found {name!r}. The file is damaged")
    if (name == "LONG" and LENGTH_WIDTHS.get(mode) != 8) or (name == "INT" and mode == "rc3.8"):
        raise reader.error(f"the release that wrote this {name} array rounded it to float32. Save it as DOUBLE in Java")
    return TYPES[name]


def _layout_problem(header: ArrayHeader) -> str | None:
    shape, size = header.shape, header.size
    if shape and min(shape) < 0:
        return "expected no negative extent"
    if size == 0:
        return None if math.prod(filter(None, shape)) <= _MOST_EMPTY_EXTENT else "expected a smaller shape"
    if any(stride < 0 and extent > 1 for extent, stride in zip(shape, header.strides, strict=True)):
        return "expected no negative stride"
    span = header.span
    if span > header.stored:
        return f"expected {span:,} elements, but the buffer has {header.stored:,}"
    if size > span and size > min(span * _MOST_REPEATS, _MOST_REPEATED_ELEMENTS):
        return f"the strides repeat {span:,} stored elements into {size:,}, which is past the limit"
    return None
