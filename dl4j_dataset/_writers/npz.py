"""Writes NumPy's .npz. The archive's comment marks it as ours."""

from __future__ import annotations

import zipfile
from collections.abc import Iterable

from numpy.lib import format as npy_format

from dl4j_dataset._containers.base import Container
from dl4j_dataset._io.writer import Writer
from dl4j_dataset._store.spool import payload
from dl4j_dataset._writers.npy import write_header
from dl4j_dataset._writers.output import Output, ReadBack
from dl4j_dataset._writers.whole import Whole


def write(pieces: Iterable[Container], writer: Writer, output: Output) -> ReadBack:
    whole = Whole(pieces, output)
    with zipfile.ZipFile(writer.stream, "w") as archive:
        archive.comment = whole.mark.encode()
        for name, outline in whole.outlines.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                write_header(member, outline)
                for parts in whole.parts():
                    member.write(payload(parts[name]))
        for name, values in whole.lists_as_arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                npy_format.write_array(member, values, allow_pickle=False)
    return {}
