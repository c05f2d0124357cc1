"""Tells from its first bytes what a file holds."""

from __future__ import annotations

import re
from enum import Enum, auto
from typing import NamedTuple

from dl4j_dataset._codec.header import LENGTH_WIDTHS, encode_name
from dl4j_dataset._codec.record import LABEL_NAMES, METADATA
from dl4j_dataset._codec.releases import MAX_RANK
from dl4j_dataset._io.reader import Reader
from dl4j_dataset.errors import FormatError


class Kind(Enum):
    DATASET = "DataSet"
    MULTI = "MultiDataSet"
    ARRAY = "bare array"
    NORMALIZER = "normalizer"


_LOADERS = {
    Kind.DATASET: "DataSet.load",
    Kind.MULTI: "MultiDataSet.load",
    Kind.ARRAY: "load_array",
    Kind.NORMALIZER: "normalizers.load",
}
_MODES = tuple(encode_name(mode)[:6] for mode in LENGTH_WIDTHS)
_NOT_ARRAYS = METADATA | LABEL_NAMES
_EMPTY_MULTI_BYTES = 16
_CONVERT = "Turn it into DL4J files with `dl4j-dataset convert`"


class Content(Enum):
    TABLE = auto()
    ARRAYS = auto()
    IMAGE = auto()
    PACKED = auto()
    OTHER = auto()  # nothing that `convert` reads


class Foreign(NamedTuple):
    what: str
    content: Content
    advice: str = _CONVERT


_TEXT = Foreign("text", Content.TABLE)
_IMAGE = Foreign(
    "an image",
    Content.IMAGE,
    "`dl4j-dataset convert` turns a folder of images into DL4J files, if their names end in .jpg, .png or the like",
)
_FOREIGN = {
    b"PK\x03\x04": Foreign(
        "a zip archive", Content.ARRAYS, f"For a model zip use normalizers.load. An npz file? {_CONVERT}"
    ),
    b"\x93NUMPY": Foreign("a NumPy .npy file", Content.ARRAYS),
    b"\x89HDF": Foreign("an HDF5 file", Content.ARRAYS),
    b"PAR1": Foreign("a Parquet file", Content.TABLE),
    b"ARROW1": Foreign("an Arrow file", Content.TABLE),
    b"\0\0\x08": Foreign("an IDX file", Content.ARRAYS),
    b"\x1f\x8b": Foreign("a gzip file", Content.PACKED, "Unpack it, or load from gzip.open(path)"),
    b"\xac\xed": Foreign(
        "a serialized Java object", Content.OTHER, "It is never opened. In Java, use the object's save method"
    ),
    b"\0\0\0\x01Bud1": Foreign("a .DS_Store file of macOS", Content.OTHER, "Delete it"),
    b"version ": Foreign("a Git LFS pointer", Content.OTHER, "Fetch the real file with `git lfs pull`"),
    **dict.fromkeys((b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"II*\0", b"MM\0*"), _IMAGE),
    **dict.fromkeys((b"\xff\xfe", b"\xfe\xff"), _TEXT),  # UTF-16
}
_SOUND = Foreign(
    "sound",
    Content.OTHER,
    "Load each recording in Python as an array [steps, channels] of its samples or features, as scipy.io.wavfile.read "
    "does for WAV, and pass the list of them to dl4j_dataset.sequences.pad",
)
_VIDEO = Foreign(
    "a video", Content.OTHER, "Save its frames as PNG files, in a folder for each class, and convert those"
)
_UNREAD = {  # by a pattern for the first SIGNATURE_BYTES
    rb"RIFF....WAVE|FORM....AIF[FC]|fLaC[\0\x80]|OggS\0|ID3[\x02-\x04]|\xff[\xfb\xf3\xf1]|\0\0..ftypM4A": _SOUND,
    rb"\0\0..ftyp(hei[cx]|mif1|avif)": Foreign("a HEIC or AVIF image", Content.OTHER, "Save it as JPEG or PNG"),
    rb"\0\0..ftyp|RIFF....AVI |\x1a\x45\xdf\xa3": _VIDEO,
    rb"\xba\x16\x4f\x2f": Foreign(
        "a model of fastText",
        Content.OTHER,
        "For its word vectors, pass the .vec file that fastText writes beside it as the vectors",
    ),
}
SIGNATURE_BYTES = 12


def kind_of(reader: Reader) -> Kind:
    """Consumes nothing. Raises FormatError, saying what the file is instead, if DL4J did not write it."""
    first = reader.peek(1)
    if not first and reader.offset:
        raise reader.error("expected DL4J data, but the stream is at its end. To read it again, call seek(0)")
    if not first:
        raise reader.error(
            "expected DL4J data, but there are no bytes. A save that fails in Java can leave such a file"
        )
    if first[0] and not first[0] & ~_NOT_ARRAYS and _begins(reader.peek(3)[1:], (b"\xac\xed",)):
        return Kind.DATASET  # of label names or metadata alone
    start = reader.peek(8)
    if start == b"\0" or (0 < start[0] < 0x80 and _begins(start[1:], _MODES)):
        return Kind.DATASET
    if _begins(start, _MODES):
        return Kind.ARRAY
    if start == encode_name("NORMALIZER")[:8]:
        return Kind.NORMALIZER
    if foreign := foreign_kind(reader.peek(SIGNATURE_BYTES)):
        found = f"looks like text: {start!r}" if foreign is _TEXT else f"is {foreign.what}"
        raise reader.error(f"expected DL4J data, but this {found}. {foreign.advice}")
    if start == bytes(8) and reader.peek(_EMPTY_MULTI_BYTES + 1) == bytes(_EMPTY_MULTI_BYTES + 1):
        raise reader.error("expected DL4J data, found only zeros, as a crash can leave. Copy or save the file again")
    if start.startswith(b"\0\0"):
        return Kind.ARRAY if _is_rc38_array(reader, int.from_bytes(start[:4], "big")) else Kind.MULTI
    raise reader.error(
        f"expected a DataSet, MultiDataSet, array or normalizer, found {start.hex(' ')}. The file is damaged or foreign"
    )


def foreign_kind(start: bytes) -> Foreign | None:
    """What the first bytes of a file that is not DL4J's say it is."""
    if unread := unread_kind(start):
        return unread
    for magic, foreign in _FOREIGN.items():
        if start.startswith(magic):
            return foreign
    start = start[:8]
    is_text = all(byte >= 32 or byte in b"\t\r\n" for byte in start) and any(32 <= byte < 127 for byte in start)
    return _TEXT if is_text else None


def unread_kind(start: bytes) -> Foreign | None:
    """Kinds of file that people take for training data, and that no reader here takes."""
    return next((foreign for pattern, foreign in _UNREAD.items() if re.match(pattern, start, re.DOTALL)), None)


def expect(reader: Reader, kind: Kind) -> None:
    found = kind_of(reader)
    if found is not kind:
        raise FormatError(
            f"{reader.name} holds a {found.value}, not a {kind.value}. Use {_LOADERS[found]} or dl4j_dataset.load"
        )


def _begins(data: bytes, names: tuple[bytes, ...]) -> bool:
    """Also true of data that ends inside a name, so that a file cut short is reported as that."""
    return any(name.startswith(data[: len(name)]) for name in names)


def _is_rc38_array(reader: Reader, rank: int) -> bool:
    """That layout starts with its rank, where a MultiDataSet starts with its number of inputs."""
    at = 4 + 8 * rank
    return 1 <= rank <= MAX_RANK and reader.peek(at + 7)[at:] in (b"\0\x05float", b"\0\x06doubl")
