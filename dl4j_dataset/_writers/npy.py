"""Writes NumPy's .npy, with a file for each array: x.npy, x.labels.npy and so on."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import IO

from numpy.lib import format as npy_format

from dl4j_dataset._containers.base import Container
from dl4j_dataset._io.writer import Writer
from dl4j_dataset._sources.arrays.npy import companions
from dl4j_dataset._store.spool import payload
from dl4j_dataset._writers.output import Output, ReadBack
from dl4j_dataset._writers.whole import Outline, Whole


def write(pieces: Iterable[Container], writer: Writer, output: Output) -> ReadBack:
    whole, stem = Whole(pieces, output), os.path.splitext(writer.name)[0]
    lists = whole.lists_as_arrays
    first, *others = *whole.outlines, *lists
    for name, path in companions(writer.name).items():
        if name not in others:
            output.files.retire(path)
    writers = {first: writer} | {name: output.files.file(f"{stem}.{name}.npy") for name in others}
    for name, outline in whole.outlines.items():
        write_header(writers[name].stream, outline)
    for parts in whole.parts():
        for name, part in parts.items():
            writers[name].write(payload(part))
    for name, values in lists.items():
        npy_format.write_array(writers[name].stream, values, allow_pickle=False)
    return whole.read_back


def write_header(stream: IO[bytes], outline: Outline) -> None:
    fields = {"descr": npy_format.dtype_to_descr(outline.dtype), "fortran_order": False, "shape": outline.shape}
    npy_format.write_array_header_1_0(stream, fields)
