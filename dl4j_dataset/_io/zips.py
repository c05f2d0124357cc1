"""The files inside a model's zip."""

from __future__ import annotations

import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from dl4j_dataset.errors import FormatError

START = b"PK"
# What zipfile raises for damage. RuntimeError covers encryption and unknown features.
_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OverflowError, RuntimeError, OSError, ValueError, struct.error)


def names_in(file: BinaryIO, place: str) -> list[str]:
    with _opened(file, place) as archive:
        return archive.namelist()


def start_of(name: str, file: BinaryIO, place: str, size: int) -> bytes | None:
    """At most `size` bytes of a member, or None if the zip has no such member."""
    with _opened(file, place) as archive:
        if name not in archive.namelist():
            return None
        if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile("DL4J reads only deflate")  # and others unpack without bound
        with archive.open(name) as member:
            return member.read(size)


@contextmanager
def _opened(file: BinaryIO, place: str) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(file) as archive:
            yield archive
    except _ERRORS as bad:
        raise FormatError(f"the zip is damaged or locked ({bad}). Copy or save it again", place=place) from None
