"""Opens whatever users name as the input, as a table or as examples that are ready."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from dl4j_dataset._containers.base import Container
from dl4j_dataset._containers.streams import each_batch
from dl4j_dataset._formats import FORMATS, detect, format_named_by, open_table, visible_files
from dl4j_dataset._formats.dl4j import read_containers, read_saved
from dl4j_dataset._formats.options import Reading
from dl4j_dataset._formats.source import Found, Source
from dl4j_dataset._io.places import is_folder
from dl4j_dataset._io.remote import address_of
from dl4j_dataset._prepare.examples import spans
from dl4j_dataset._store.lazy import SavedData
from dl4j_dataset._store.spool import Spool
from dl4j_dataset._store.template import example_bytes
from dl4j_dataset._tables.options import Settled
from dl4j_dataset._tables.text import TableFile

if TYPE_CHECKING:
    from dl4j_dataset._tables.table import Table


def path_of(source: Any) -> str | None:
    return address_of(source) if isinstance(source, (str, os.PathLike)) else None


def is_frame(source: Any) -> bool:
    return hasattr(source, "columns") and hasattr(source, "shape")


def _is_plain_text(path: str, options: Reading) -> bool:
    """Flags for text that name no column mean the whole file. A table's name says that the column was forgotten."""
    if options.text or not (options.tokens or options.vectors):
        return False
    names = list(visible_files(path)) if is_folder(path) else [path]
    return 2 * sum(format_named_by(name) is None for name in names) > len(names)


def open_source(
    given: Any, options: Reading, spool: Spool, *, as_table: bool = False, earlier: Settled | None = None
) -> Found | Table:
    source = Source(path_of(given) or "the input", options, spool, as_table, earlier)
    if path_of(given) is not None:
        found = FORMATS["texts"] if _is_plain_text(source.path, options) else detect(source.path)
        return open_table(TableFile(source.path, options, earlier)) if found.is_table else found.module.read(source)
    is_rows = isinstance(given, (list, tuple)) and bool(given) and all(isinstance(row, Mapping) for row in given)
    if is_frame(given) or isinstance(given, Mapping) or is_rows:
        from dl4j_dataset._tables.frames import table_of

        return table_of(given, options, earlier)
    if isinstance(given, Container):
        cuts = list(spans(len(given), example_bytes(given._record)))
        return read_containers(source, len(given), lambda: map(given.__getitem__, cuts))
    if isinstance(given, SavedData):
        return read_saved(source, given._in_layout(options.layout))
    if hasattr(given, "__array__") and as_table:
        import numpy as np

        from dl4j_dataset._tables.frames import table_of_matrix

        return table_of_matrix("the array", np.asarray(given), options, earlier)
    if not hasattr(given, "__iter__") or hasattr(given, "__array__") or isinstance(given, bytes):
        raise TypeError(f"expected a path, a URL, a data frame or DataSets, not a {type(given).__name__}")
    kept = spool.keep(batch.copy() for batch in each_batch(given))  # the source may refill its arrays
    return read_containers(source, sum(map(len, kept())), kept)
