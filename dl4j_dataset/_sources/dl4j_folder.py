"""The folders of batches that DL4J's iterators read."""

from __future__ import annotations

from dl4j_dataset._sources.dl4j import read_saved
from dl4j_dataset._sources.source import Found, Source
from dl4j_dataset._store import lazy


def read(source: Source) -> Found:
    return read_saved(source, lazy.open(source.path, layout=source.options.layout), is_folder=True)
