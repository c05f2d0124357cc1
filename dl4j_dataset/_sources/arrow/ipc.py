"""Arrow IPC (Feather) files and streams."""

from __future__ import annotations

import pyarrow as pa

from dl4j_dataset._sources.arrow.typed import Stored, TypedTable, reporting_damage
from dl4j_dataset._sources.text.file import TableFile
from dl4j_dataset.errors import FormatError, warn

_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"


def open_table(file: TableFile) -> IpcTable:
    if not file.head.startswith((b"ARROW1", b"FEA1", _END_OF_STREAM[:4])):
        raise FormatError("this is not an Arrow file", place=file.name)
    return IpcTable(file)


class IpcTable(TypedTable):
    def __init__(self, source: TableFile) -> None:
        if source.head.startswith(b"FEA1"):
            raise FormatError(f"{source.name}: this is Feather version 1; save it again with a current pyarrow or R")
        self._source = source
        self._is_stream = not source.head.startswith(b"ARROW1")
        with source.open() as stream, reporting_damage(source.name):
            schema = (pa.ipc.open_stream if self._is_stream else pa.ipc.open_file)(stream).schema
            super().__init__(source.name, source.options, source.earlier, schema, source.size)

    def _stored(self, positions: list[int]) -> Stored:
        with self._source.open() as stream:
            if self._is_stream:
                for batch in pa.ipc.open_stream(stream):
                    yield batch.select(positions), stream.tell()
                stream.seek(self.size - len(_END_OF_STREAM))
                if stream.read() != _END_OF_STREAM:
                    warn(f"{self.name}: the Arrow stream has no end mark, so it may be cut short")
            else:
                file = pa.ipc.open_file(stream)
                count = file.num_record_batches
                for index in range(count):
                    yield file.get_batch(index).select(positions), self.size * (index + 1) // count
