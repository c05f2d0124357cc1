"""Writes Arrow IPC (Feather) files."""

from __future__ import annotations

from collections.abc import Iterable
from typing import BinaryIO

import pyarrow as pa

from dl4j_dataset._writers.arrow_batches import GROUP_BYTES, gathered, with_schema


def write_table(batches: Iterable[pa.RecordBatch], stream: BinaryIO, format: str) -> None:
    schema, batches = with_schema(batches)
    with pa.ipc.new_file(stream, schema) as writer:
        for table in gathered(batches, GROUP_BYTES):
            writer.write_table(table.combine_chunks())
