"""NumPy's .npz: a zip archive of .npy files. The archive's comment marks one that we wrote."""

from __future__ import annotations

import zipfile
from typing import TYPE_CHECKING

from dl4j_dataset._io.places import open_binary
from dl4j_dataset._sources.arrays import npy
from dl4j_dataset._sources.arrays.names import parse_mark
from dl4j_dataset._sources.arrays.table import table_of_arrays
from dl4j_dataset._sources.source import Source

if TYPE_CHECKING:
    from dl4j_dataset._sources.table import Table


def read(opened: Source) -> Table:
    source, spool = opened.path, opened.spool
    stream = spool.enter_context(open_binary(source))
    with npy.reporting_damage(source):
        archive = spool.enter_context(zipfile.ZipFile(stream))
        members = {
            entry.filename.removesuffix(".npy"): (spool.enter_context(archive.open(entry)), entry.file_size)
            for entry in archive.infolist()
            if entry.filename.endswith(".npy")
        }
    arrays = {name: npy.Npy(*member, f"{source}, {name}") for name, member in members.items()}
    if {"format", "shape", "data"} <= arrays.keys() and not arrays["format"].shape:
        from dl4j_dataset._sources.arrays import scipy_npz

        return scipy_npz.read(opened, arrays)
    return table_of_arrays(opened, arrays, parse_mark(archive.comment))
