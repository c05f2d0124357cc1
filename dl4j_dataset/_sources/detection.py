"""Tells the format of a file by its first bytes, and that of a folder by the names in it."""

from __future__ import annotations

import gzip
import os
import re
import zlib
from contextlib import suppress
from typing import BinaryIO

from dl4j_dataset._codec.kinds import kind_of
from dl4j_dataset._images import is_cifar_name
from dl4j_dataset._io.places import is_folder, open_binary
from dl4j_dataset._io.reader import Reader
from dl4j_dataset._sources.catalog import (
    FORMATS,
    HEAD_BYTES,
    Format,
    format_by_magic,
    format_of_file,
)
from dl4j_dataset._sources.folders.listing import folder_format
from dl4j_dataset.errors import FormatError


def detect(source: str) -> Format:
    """A file by its first bytes, and a folder by the names in it. Text is told apart only by `open_table`."""
    if is_folder(source):
        return folder_format(source)
    if os.path.exists(source) and not os.path.isfile(source):
        raise FormatError("the input is read more than once, so save this pipe to a file first", place=source)
    with open_binary(source) as stream:
        head = stream.read(HEAD_BYTES)
        if head.startswith(b"\x1f\x8b"):
            stream.seek(0)
            with suppress(OSError, EOFError, zlib.error):  # the reader says what is wrong
                found = format_by_magic(gzip.GzipFile(fileobj=stream).read(16))
                if found and found.name in ("idx", "nd4j-text"):
                    return found
        if _is_cifar(os.path.basename(source), stream, head):
            return FORMATS["cifar"]
    if found := format_of_file(head, source):
        return found
    with suppress(FormatError):
        kind_of(Reader.of_bytes(head))
        return FORMATS["dl4j"]
    return FORMATS["csv"]


def _is_cifar(name: str, stream: BinaryIO, head: bytes) -> bool:
    """Its files have no header, and DL4J's can have the same names."""
    kind = next((kind for kind in (10, 100) if is_cifar_name(name, kind)), None)
    is_ours = re.search(rb"MIXED_DATA_TYPES|JAVACPP|DIRECT|HEAP|LONG_SHAPE", head[:64])
    return bool(kind and head and not is_ours and stream.seek(0, os.SEEK_END) % (3073 if kind == 10 else 3074) == 0)
