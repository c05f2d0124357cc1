"""A file of plain text as a table with one column: a row for each line, or stretches of one long text."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from contextlib import closing

import pyarrow as pa

from dl4j_dataset._sources.cells import CellReader
from dl4j_dataset._sources.column import Column
from dl4j_dataset._sources.text.file import MAX_ROW_BYTES, BadLine, TableFile, without_lines
from dl4j_dataset._sources.text.lines import Block, LineTable, Parser

TEXT = "text"


class Lines(LineTable):
    """Empty lines are skipped."""

    columns = (Column(TEXT, 0, "text"),)

    def __init__(self, file: TableFile) -> None:
        super().__init__(file, file.options.skip_rows or 0, None)

    def _parser(self, readers: Sequence[CellReader]) -> Parser:
        def parse(block: Block) -> tuple[int, list[pa.Array]]:
            texts = pa.array(self._texts(block), pa.binary()).cast(pa.string())
            return len(texts), [reader.convert(texts) for reader in readers]

        return parse

    def _texts(self, block: Block) -> list[bytes]:
        return list(filter(bytes.strip, block.data.splitlines()))

    def _row_lines(self, block: Block) -> list[int]:
        return [number for number, line in enumerate(block.data.splitlines()) if line.strip()]


class LongText(Lines):
    """Its rows end where lines do, so no word is cut in two."""

    def __init__(self, file: TableFile) -> None:
        super().__init__(file)
        self.hints.rows_continue = True

    def _blocks(self) -> Generator[Block]:
        rest = b""
        with closing(without_lines(self._text.pieces(self._block_bytes), self._skip_lines)) as pieces:
            for piece, done in pieces:
                data = rest + piece
                end = max(data.rfind(b"\n"), data.rfind(b" ")) + 1
                if not end and len(data) > MAX_ROW_BYTES:
                    raise BadLine(0, f"there is no space or line end in {MAX_ROW_BYTES >> 20} MB of text")
                rest = data[end:]
                yield Block(data[:end], done)
        yield Block(rest, self.size, last=True)

    def _texts(self, block: Block) -> list[bytes]:
        return [block.data] if block.data else []

    def _row_lines(self, block: Block) -> list[int]:
        return [0] if block.data else []

    def _count_skipped(self, block: Block, rows: int) -> int:
        return 0
