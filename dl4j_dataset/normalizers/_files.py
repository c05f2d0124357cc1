"""Loading a normalizer, from its own file or from a model zip."""

from __future__ import annotations

import io
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from dl4j_dataset._codec.kinds import Kind, expect
from dl4j_dataset._codec.releases import DEFAULT_RELEASE, ReleaseName, release_named
from dl4j_dataset._io.places import Source, reading
from dl4j_dataset._io.reader import Reader
from dl4j_dataset.errors import FormatError
from dl4j_dataset.normalizers._base import Normalizer
from dl4j_dataset.normalizers._format import decode
from dl4j_dataset.normalizers._kinds import Hybrid, ImageScaler, MinMax, Standardize
from dl4j_dataset.normalizers._rules import Pixels, Range, Standard

_MEMBER = "normalizer.bin"
_MOST_MEMBER_BYTES = 64 << 20  # eight million channels

# What zipfile raises for damage. RuntimeError covers encryption and unknown features.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OverflowError, RuntimeError, ValueError, struct.error)


def load(source: Source, *, release: ReleaseName = DEFAULT_RELEASE) -> Any:
    """The normalizer in a NormalizerSerializer file or a model zip, from a path, bytes or a stream.

    Files of every release load. `release` only says whose numbers to match where Java fitted a constant column:
    up to 1.0.0-M1.1 DL4J divides such a column by 1e-5, and later by 1.
    """
    with reading(source) as reader:
        if reader.peek(2) == b"PK":
            reader = Reader.of_bytes(_member_of(reader), f"{reader.name}, {_MEMBER}")
        expect(reader, Kind.NORMALIZER)
        return read_normalizer(reader, release)


def read_normalizer(reader: Reader, release: ReleaseName = DEFAULT_RELEASE) -> Normalizer:
    scaling = decode(reader, Standard(not release_named(release).since("M2")))
    kinds: dict[type, type[Normalizer]] = {Standard: Standardize, Range: MinMax, Pixels: ImageScaler}
    return (Hybrid if scaling.hybrid else kinds[type(scaling.features.for_all)])._of(scaling)


def _member_of(reader: Reader) -> bytes:
    try:
        with _seekable(reader) as file, zipfile.ZipFile(file) as archive:
            if _MEMBER not in archive.namelist():
                raise FormatError(
                    f"{reader.name} holds no {_MEMBER}. In Java, ModelSerializer.addNormalizerToModel puts one in"
                )
            member = archive.getinfo(_MEMBER)
            if member.file_size > _MOST_MEMBER_BYTES:
                raise FormatError(
                    f"{reader.name}: {_MEMBER} has {member.file_size:,} bytes, past the limit of "
                    f"{_MOST_MEMBER_BYTES:,}. If it is sound, unpack it and load that file"
                )
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others unpack without bound
                raise FormatError(f"{reader.name}: {_MEMBER} is packed in a way that DL4J cannot read. Use deflate")
            with archive.open(member) as stream:
                return stream.read(member.file_size + 1)
    except FormatError:
        raise
    except _ZIP_ERRORS as error:
        raise FormatError(f"{reader.name}: the zip is damaged or locked ({error}). Copy or save it again") from None


@contextmanager
def _seekable(reader: Reader) -> Iterator[Any]:
    """The rest of the reader as a file, because a zip is read from its end."""
    if reader.end is not None:
        yield _Window(reader, reader.end)
        reader.seek(reader.end)
        return
    with tempfile.TemporaryFile() as copy:
        while piece := reader.peek(1 << 20):
            copy.write(reader.read(len(piece), "the zip"))
        end = copy.tell()
        yield _Window(Reader(copy, reader.name, offset=end, end=end), end)


class _Window(io.RawIOBase):
    """A reader as a file. Offsets and sizes, which come from the zip, are kept within it."""

    def __init__(self, reader: Reader, end: int) -> None:
        self._reader, self._end = reader, end

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._reader.seek(min(max(0, offset + (0, self._reader.offset, self._end)[whence]), self._end))
        return self._reader.offset

    def read(self, size: int = -1) -> bytes:
        left = self._end - self._reader.offset
        return self._reader.read(left if size < 0 else min(size, left), "the zip")
