"""Writes HDF5. An attribute marks the file as ours."""

from __future__ import annotations

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO

from dl4j_dataset._base.extras import need
from dl4j_dataset._containers.base import Container
from dl4j_dataset._io.writer import Writer
from dl4j_dataset._sources.arrays.names import MARK
from dl4j_dataset._store.spool import scratch_file
from dl4j_dataset._writers.output import Output, ReadBack
from dl4j_dataset._writers.whole import Whole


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
