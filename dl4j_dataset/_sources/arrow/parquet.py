"""Parquet files."""

from __future__ import annotations

from pyarrow import parquet

from dl4j_dataset._sources.arrow.typed import Stored, TypedTable, reporting_damage
from dl4j_dataset._sources.table import rows_per_batch
from dl4j_dataset._sources.text.file import TableFile
from dl4j_dataset.errors import FormatError

_PROBED_ROWS = 32


def open_table(file: TableFile) -> ParquetTable:
    if not file.head.startswith(b"PAR1"):
        raise FormatError("this is not a Parquet file", place=file.name)
    return ParquetTable(file)


class ParquetTable(TypedTable):
    def __init__(self, source: TableFile) -> None:
        self._source = source
        with source.open() as stream, reporting_damage(source.name):
            file = parquet.ParquetFile(stream)
            super().__init__(source.name, source.options, source.earlier, file.schema_arrow, file.metadata.num_rows)

    def _stored(self, positions: list[int]) -> Stored:
        all_names = self._schema.names
        names = [all_names[position] for position in positions]
        # Parquet selects by name, and takes a dot as a step into a struct.
        by_name = len(set(all_names)) == len(all_names) and not any("." in name for name in names)
        done = 0
        with self._source.open() as stream:
            file = parquet.ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False, page_checksum_verification=True)
            for index in range(file.num_row_groups):
                group = file.metadata.row_group(index)
                chosen = names if by_name else None
                # Arrow ends the process if the metadata of a damaged column is asked for, so a few rows tell the size.
                width = len(positions)
                if any(self.columns[position].depth for position in positions):
                    first = next(file.iter_batches(_PROBED_ROWS, [index], chosen, use_threads=False), None)
                    width = first.nbytes // (4 * first.num_rows) if first else width
                rows = rows_per_batch(group.num_rows, max(group.total_byte_size, 8 * width * group.num_rows))
                for batch in file.iter_batches(rows, [index], chosen, use_threads=False):
                    done += batch.num_rows
                    yield batch.select(names if by_name else positions), done
        if done != self.size:
            raise FormatError(f"{self.name}: the file is damaged: it promises {self.size} rows and holds {done}")
