"""IDX, the format of MNIST. Images become [examples, 1, height, width]."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from dl4j_dataset._idx import read_idx
from dl4j_dataset._io.places import exists
from dl4j_dataset._sources.arrays.npy import read_with_files
from dl4j_dataset._sources.source import Source

if TYPE_CHECKING:
    from dl4j_dataset._sources.table import Table


def read(source: Source) -> Table:
    values, options = read_idx(source.path), source.options
    paired = re.sub(r"images([-.])idx3(?=[^/\\]*$)", r"labels\1idx1", source.path)
    notes = []
    if not options.label and paired != source.path and exists(paired):
        options, notes = replace(options, label=(paired,)), [f"took the labels from {paired}"]
    if values.ndim == 3:
        values = values[..., None] if options.layout == "NWC" else values[:, None]
    table = read_with_files(source._replace(options=options), {"features": values})
    table.first_notes = notes
    return table
