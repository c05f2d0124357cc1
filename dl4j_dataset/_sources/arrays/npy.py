"""NumPy's .npy. A file holds one array, so the other parts of x.npy lie beside it: x.labels.npy and so on."""

from __future__ import annotations

import errno
import glob
import math
import os
import re
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count, takewhile
from typing import IO, TYPE_CHECKING, Any

import numpy as np
from numpy.lib import format as npy_format

from dl4j_dataset._codec.types import Array
from dl4j_dataset._io.places import exists, open_binary
from dl4j_dataset._io.remote import is_url
from dl4j_dataset._sources.arrays import named
from dl4j_dataset._sources.arrays.names import LISTS, PARTS
from dl4j_dataset._sources.column import is_by_position
from dl4j_dataset._sources.source import Found, Source
from dl4j_dataset._store.spool import Spool
from dl4j_dataset.errors import DataError, FormatError

if TYPE_CHECKING:
    from dl4j_dataset._sources.arrow.frames import StoredArray
    from dl4j_dataset._sources.table import Table

_MOST_HEADER_BYTES = 1 << 20  # room for some 30,000 fields
_COMPANION = re.compile(rf"\.((?:{'|'.join(PARTS)})(?:_[0-9]+)?|{'|'.join(LISTS)})\.npy")


class Npy:
    """The array in a stream of `size` bytes. Only a Fortran-ordered one is ever read whole."""

    def __init__(self, stream: IO[bytes], size: int, name: str) -> None:
        self._stream = stream
        self._name = name
        self._whole: Array | None = None
        with reporting_damage(name):
            version = npy_format.read_magic(stream)
            parse = npy_format.read_array_header_1_0 if version == (1, 0) else npy_format.read_array_header_2_0
            self.shape, self._is_fortran, self.dtype = parse(stream, max_header_size=_MOST_HEADER_BYTES)
            if version >= (3, 0) and self.dtype.names:  # its header is UTF-8, and was parsed as Latin-1
                self.dtype.names = tuple(name.encode("latin-1").decode() for name in self.dtype.names)
        self._start = stream.tell()
        needed = math.prod(self.shape) * self.dtype.itemsize
        if min(self.shape, default=0) < 0 or (needed > size - self._start and not self.dtype.hasobject):
            raise FormatError(
                f"{name}: the shape {list(self.shape)} needs {needed:,} bytes, and {size - self._start:,} follow. "
                "The file is cut short or damaged"
            )

    def __getitem__(self, rows: slice) -> Array:
        if self.dtype.hasobject:
            raise pickled(self._name)
        if self._is_fortran:
            if self._whole is None:
                self._whole = self._read(0, self.shape[::-1]).T
            return self._whole[rows]
        start, stop, _ = rows.indices(self.shape[0])
        return self._read(start * math.prod(self.shape[1:]), (stop - start, *self.shape[1:]))

    def whole(self) -> Array:
        return self[:] if self.shape or self.dtype.hasobject else self._read(0, ())

    def _read(self, first: int, shape: tuple[int, ...]) -> Array:
        with reporting_damage(self._name):
            offset = self._start + first * self.dtype.itemsize
            if offset != self._stream.tell():  # a zip member checks its checksum only if it is read straight through
                self._stream.seek(offset)
            return np.frombuffer(self._stream.read(math.prod(shape) * self.dtype.itemsize), self.dtype).reshape(shape)


def pickled(name: str) -> FormatError:
    return FormatError(
        f"{name} holds Python objects, which are never unpickled. Save it with astype(str) or astype('float32'); "
        "pad ragged sequences with sequences.pad"
    )


@contextmanager
def reporting_damage(name: str) -> Iterator[None]:
    kinds = (ValueError, EOFError, SyntaxError, TypeError, RuntimeError, tokenize.TokenError)
    try:
        yield
    except DataError:
        raise
    except (*kinds, OSError, zipfile.BadZipFile, zlib.error) as error:
        if isinstance(error, OSError) and error.errno != errno.EINVAL and (error.errno or type(error) is not OSError):
            raise  # the way to the file failed, and not a seek to an offset that it claims
        raise FormatError(f"{name}: the file is damaged, cut short or not NumPy's ({error})") from None


def read(source: Source) -> Found | Table:
    paths = companions(source.path)
    paths["features_0" if any(name[-1].isdigit() for name in paths) else "features"] = source.path
    return read_with_files(source, {name: open_array(path, source.spool) for name, path in paths.items()})


def read_with_files(source: Source, arrays: dict[str, Any]) -> Found | Table:
    """For formats of one array, whose options name further files, or else columns by their positions."""
    options = source.options
    has_fields = any(array.dtype.names for array in arrays.values())
    for key in () if has_fields else (*options.features, *options.label, *options.features_mask, *options.labels_mask):
        if isinstance(key, str) and key not in arrays and not is_by_position(key):
            arrays[key] = open_array(key, source.spool)
    keys = (*options.features, *options.label, *options.drop, *options.one_hot)
    has_columns = source.as_table and not named.has_axes(arrays)
    is_table = has_columns or has_fields or options.window or options.id is not None or options.lists == "steps"
    if len(arrays) == 1 and (is_table or any(key not in arrays for key in keys)):
        from dl4j_dataset._sources.arrow.frames import table_of_matrix

        return table_of_matrix(source.path, next(iter(arrays.values()))[:], options, source.earlier)
    if options.features and "features" in arrays and "features" not in options.features:
        source = source._replace(options=replace(options, features=("features", *options.features)))
    return named.read(source, arrays)


def open_array(path: str, spool: Spool) -> StoredArray:
    """An npy or IDX file."""
    stream = spool.enter_context(open_binary(path))
    if stream.read(2) in (b"\0\0", b"\x1f\x8b"):
        from dl4j_dataset._idx import read_idx

        return read_idx(path)
    size = stream.seek(0, os.SEEK_END)
    stream.seek(0)
    return Npy(stream, size, path)


def companions(path: str) -> dict[str, str]:
    stem = os.path.splitext(path)[0]
    if is_url(path):
        return {name: f"{stem}.{name}.npy" for name in _asked_for(stem)}
    candidates = (_COMPANION.fullmatch(found[len(stem) :]) for found in sorted(glob.glob(glob.escape(stem) + ".*.npy")))
    return {match[1]: stem + match[0] for match in candidates if match and match[1] not in ("features", "features_0")}


def _asked_for(stem: str) -> list[str]:
    """The companions at a URL, where there may be no listing."""

    def is_there(name: str) -> bool:
        return name == "features_0" or exists(f"{stem}.{name}.npy")

    arrays = [name for part in PARTS[:2] for name in takewhile(is_there, (f"{part}_{index}" for index in count()))]
    masks = [name.replace("_", "_mask_") for name in arrays]
    return [*arrays[1:], *filter(is_there, (*masks, *PARTS[1:], *LISTS))]
