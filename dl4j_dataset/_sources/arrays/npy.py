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
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import count, takewhile
from typing import IO, TYPE_CHECKING, Any

import numpy as np
from numpy.lib import format as npy_format

from dl4j_dataset._codec.types import Array
from dl4j_dataset._io.places import exists, open_binary
from dl4j_dataset._io.remote import is_url
from dl4j_dataset._sources.arrays.names import LISTS, PARTS
from dl4j_dataset._sources.column import Key, is_by_position
from dl4j_dataset._sources.options import EVERY_COLUMN
from dl4j_dataset._sources.source import Source
from dl4j_dataset._store.spool import Spool
from dl4j_dataset.errors import DataError, FormatError

if TYPE_CHECKING:
    from dl4j_dataset._sources.column import StoredArray
    from dl4j_dataset._sources.table import Table

_MOST_HEADER_BYTES = 1 << 20  # room for some 30,000 fields
_OF_PARTS = ("features", "label", "features_mask", "labels_mask")  # the options, in the order of PARTS
_OF_COLUMNS = {"label", "drop", "one_hot", "metadata", "window", "id"}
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


def read(source: Source) -> Table:
    paths = companions(source.path)
    paths["features_0" if any(name[-1].isdigit() for name in paths) else "features"] = source.path
    return read_with_files(source, {name: open_array(path, source.spool) for name, path in paths.items()})


def read_with_files(source: Source, arrays: Mapping[str, StoredArray]) -> Table:
    """For formats of one array, whose options name further files, or else columns by their positions."""
    from dl4j_dataset._sources.arrays.table import table_of_arrays
    from dl4j_dataset._sources.arrow.frames import table_of_matrix

    first, *others = arrays.values()
    if not others and _is_for_columns(source, first):
        return table_of_matrix(source.path, first[:], source.options, source.earlier)
    arrays, used_up = _with_further_files(source, arrays)
    if source.needs and source.needs.takes_one_array:  # a bare array has no name by which the recipe could find it
        names = dict(zip(PARTS, map(str, (*source.needs.features, *source.needs.labels)), strict=False))
        arrays = {names.get(part, part): array for part, array in arrays.items()}
    nothing: dict[str, Any] = dict.fromkeys(used_up)
    table = table_of_arrays(source._replace(options=replace(source.options, **nothing)), arrays)
    table.hints.used_up = used_up
    return table


def _is_for_columns(source: Source, array: StoredArray) -> bool:
    """Whether a lone array is to be shown as its columns."""
    options = source.options
    if array.dtype.names:
        return True
    if source.needs:
        return "features" not in source.needs.features and not source.needs.takes_one_array
    if any(not is_by_position(key) for key in (*options.features, *options.label) if key != "features"):
        return False  # they name further files
    if options.auto and len(array.shape) < 3:
        return True
    names_a_column = any(key not in ("features", EVERY_COLUMN) for key in (*options.features, *options.fill))
    return names_a_column or options.lists not in (None, "arrays") or not _OF_COLUMNS.isdisjoint(options.asked)


def _with_further_files(source: Source, own: Mapping[str, StoredArray]) -> tuple[dict[str, StoredArray], list[str]]:
    """All arrays under the usual names, which a recipe finds in other files too; and the options that named files."""
    keys = {name: getattr(source.options, name) for name in _OF_PARTS}
    named = [name for name in _OF_PARTS if any(key not in own for key in keys[name])]
    if not named:
        return dict(own), []

    def array(key: Key) -> StoredArray:
        return own[str(key)] if key in own else open_array(str(key), source.spool)

    if "features" in own and "features" not in keys["features"]:
        keys["features"] = ("features", *keys["features"])
    groups = [keys[name] or [part] * (part in own) for name, part in zip(_OF_PARTS, PARTS, strict=True)]
    is_multi = len(groups[0]) > 1 or len(groups[1]) > 1
    arrays = {name: own[name] for name in LISTS if name in own}
    for part, group in zip(PARTS, groups, strict=True):
        arrays |= {f"{part}_{index}" if is_multi else part: array(key) for index, key in enumerate(group)}
    return arrays, [name for name in _OF_PARTS if getattr(source.options, name)]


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
