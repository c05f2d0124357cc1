"""NumPy's .npz: a zip archive of .npy files. The archive's comment marks one that we wrote."""

from __future__ import annotations

import zipfile
from collections.abc import Iterable
from typing import TYPE_CHECKING

from numpy.lib import format as npy_format

from dl4j_dataset._containers.base import Container
from dl4j_dataset._formats import named_arrays, npy
from dl4j_dataset._formats.array_names import parse_mark
from dl4j_dataset._formats.output import Output, ReadBack
from dl4j_dataset._formats.source import Found, Source
from dl4j_dataset._formats.whole import Whole
from dl4j_dataset._io.places import open_binary
from dl4j_dataset._io.writer import Writer
from dl4j_dataset._store.spool import payload

if TYPE_CHECKING:
    from dl4j_dataset._tables.table import Table


def read(opened: Source) -> Found | Table:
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
        from dl4j_dataset._formats import scipy_npz

        return scipy_npz.read(opened, arrays)
    return named_arrays.read(opened, arrays, parse_mark(archive.comment))


def write(pieces: Iterable[Container], writer: Writer, output: Output) -> ReadBack:
    whole = Whole(pieces, output)
    with zipfile.ZipFile(writer.stream, "w") as archive:
        archive.comment = whole.mark.encode()
        for name, outline in whole.outlines.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                npy.write_header(member, outline)
                for parts in whole.parts():
                    member.write(payload(parts[name]))
        for name, values in whole.lists_as_arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                npy_format.write_array(member, values, allow_pickle=False)
    return {}
