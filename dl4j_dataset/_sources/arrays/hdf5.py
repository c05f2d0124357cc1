"""HDF5. A dataset in a group is named by its path, such as train/x. An attribute marks a file that we wrote."""

from __future__ import annotations

import os
import shutil
import tempfile
from contextlib import closing
from typing import TYPE_CHECKING

import numpy as np

from dl4j_dataset._base.extras import need
from dl4j_dataset._base.wording import quoted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._io.places import open_binary
from dl4j_dataset._io.remote import is_url
from dl4j_dataset._sources.arrays.hdf5_process import Hdf5Process, Item
from dl4j_dataset._sources.arrays.names import MARK, parse_mark
from dl4j_dataset._sources.arrays.table import table_of_arrays
from dl4j_dataset._sources.source import Source
from dl4j_dataset.errors import FormatError, warn

if TYPE_CHECKING:
    from dl4j_dataset._sources.table import Table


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


def read(source: Source) -> Table:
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
    return table_of_arrays(source, arrays, parse_mark(items[""].attributes.get(MARK)))
