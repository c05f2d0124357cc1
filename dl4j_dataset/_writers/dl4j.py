"""Writes one DL4J file."""

from __future__ import annotations

from collections.abc import Iterable

from dl4j_dataset._codec.releases import release_named
from dl4j_dataset._containers.base import Container
from dl4j_dataset._io.writer import Writer
from dl4j_dataset._store.single import write_merged
from dl4j_dataset._writers.output import Output, ReadBack


def write(pieces: Iterable[Container], writer: Writer, output: Output) -> ReadBack:
    write_merged(pieces, writer, release_named(output.release), layout=output.layout, near=output.spool.near)
    return {}
