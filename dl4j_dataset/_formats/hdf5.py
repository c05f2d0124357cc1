"""HDF5. A dataset in a group is named by its path, such as train/x. An attribute marks a file that we wrote."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import IO, TYPE_CHECKING

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.base import Container
from dl4j_dataset._extras import need
from dl4j_dataset._formats import named_arrays
from dl4j_dataset._formats.array_names import MARK, parse_mark
from dl4j_dataset._formats.hdf5_process import Hdf5Process, Item
from dl4j_dataset._formats.output import Output, ReadBack
from dl4j_dataset._formats.source import Found, Source
from dl4j_dataset._formats.whole import Whole
from dl4j_dataset._io.places import open_binary
from dl4j_dataset._io.remote import is_url
from dl4j_dataset._io.writer import Writer
from dl4j_dataset._store.spool import scratch_file
from dl4j_dataset._wording import quoted
from dl4j_dataset.errors import FormatError, warn

if TYPE_CHECKING:
    from dl4j_dataset._tables.table import Table


class _Dataset:
    def __init__(self, process: Hdf5Process, name: str, item: Item) -> None:
        self._process, self._name = process, name
        self.shape, self.dtype = item.shape or (), np.dtype(item.dtype)

    def __getitem__(self, rows: slice) -> Array:
        return self._process.rows(self._name, rows)


def opened(source: Source) -> Hdf5Process:
    """A file at a URL is fetched first, since only this process knows how to reach it."""
    need("h5py", "hdf5", "Reading HDF5")
    path, spool = source.path, source.spool
    if is_url(path):
        path = os.path.join(spool.enter_context(tempfile.TemporaryDirectory()), "fetched.h5")
        with open_binary(source.path) as stream, open(path, "xb") as copy:
            shutil.copyfileobj(stream, copy, 8 << 20)
    return spool.enter_context(closing(Hdf5Process(path, source.path)))


def read(source: Source) -> Found | Table:
    process = opened(source)
    items = process.items(MARK, "pandas_type")
    if any("pandas_type" in item.attributes for item in items.values()):
        raise FormatError(
            f"{source.path} is a store of pandas. Load it with pandas.read_hdf, and save it with to_parquet"
        )
    arrays = {name: _Dataset(process, name, item) for name, item in items.items() if item.shape is not None}
    for name in (name for name, item in items.items() if item.is_loose_link):
        problem = f"{quoted(name)} is a link to another file or to nothing, and such links are not followed"
        if not arrays:
            raise FormatError(f"{problem}. Name the file that holds the data", place=source.path)
        warn(f"{source.path}: {problem}")
    return named_arrays.read(source, arrays, parse_mark(items[""].attributes.get(MARK)))


def write(pieces: Iterable[Container], writer: Writer, output: Output) -> ReadBack:
    h5py = need("h5py", "hdf5", "Writing HDF5")
    whole = Whole(pieces, output)
    with _seekable(writer, output) as stream, h5py.File(stream, "w") as file:
        file.attrs[MARK] = whole.mark
        datasets = {name: file.create_dataset(name, *outline) for name, outline in whole.outlines.items()}
        start = 0
        for parts in whole.parts():
            for name, part in parts.items():
                datasets[name][start : start + len(part)] = part
            start += len(part)
        for name, values in whole.lists.items():
            file.create_dataset(name, data=values, dtype=h5py.string_dtype() if isinstance(values[0], str) else None)
    return {}


@contextmanager
def _seekable(writer: Writer, output: Output) -> Iterator[IO[bytes]]:
    if writer.descriptor is not None:
        yield writer.stream
        return
    with scratch_file(output.spool.near) as file:
        yield file
        file.seek(0)
        shutil.copyfileobj(file, writer.stream)
