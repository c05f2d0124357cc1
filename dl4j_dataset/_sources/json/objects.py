"""JSON objects that do not each have a line to themselves: in one array, with commas between them, or indented.

Blocks are cut between objects, and turned into JSON Lines.
"""

from __future__ import annotations

import json
import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from dl4j_dataset._base.options import refusal
from dl4j_dataset._base.wording import quoted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._sources.cells import CellReader
from dl4j_dataset._sources.json.lines import JsonTable, records_of
from dl4j_dataset._sources.text.file import MAX_ROW_BYTES, BadLine, TableFile, count_lines, line_ends, without_lines
from dl4j_dataset._sources.text.lines import Block, Parser

_ONE_LINE = bytes.maketrans(b"\r\n", b"  ")
_BETWEEN = re.compile(rb"\s*(,\s*)?")
_TOO_LONG = (
    f"an object is longer than the limit of {MAX_ROW_BYTES >> 20} MB, or is never closed. If the rows lie inside it, "
    "save their array as a file of its own"
)


def open_table(file: TableFile) -> JsonTable:
    return JsonTable(file) if _is_in_lines(file.text.start.lstrip()) else ObjectsTable(file)


def _is_in_lines(start: str) -> bool:
    try:
        end = json.JSONDecoder().raw_decode(start)[1] if start.startswith("{") else 0
    except (ValueError, RecursionError):  # faulty, or too long to be seen whole
        line = start.partition("\n")[0].rstrip()
        return not line.endswith(("{", "[", ","))
    return end > 0 and "\n" not in start[:end] and not re.match(r"\s*,|[ \t]*\{", start[end:])


class ObjectsTable(JsonTable):
    _rows_are_lines = False

    def __init__(self, file: TableFile) -> None:
        if file.options.skip_footer:
            raise refusal("skip_footer", f"counts lines, and {file.name} does not have one for each row")
        self._is_array = file.text.start.lstrip().startswith("[")
        super().__init__(file)

    def _first_records(self) -> Iterator[dict[str, Any]]:
        with closing(self.for_first_rows()._blocks()) as blocks:
            for block in islice(blocks, 1):
                lines = self._as_lines(block)
                with _by_object(block):
                    yield from (record for _, record in records_of(lines))

    def _blocks(self) -> Generator[Block]:
        """Each ends with an object, but for the last."""
        size = min(self._block_bytes, max(32 * self.size, 1 << 12), 1 << 17 if self._starts_small else 1 << 30)
        rest, done, is_first, least = b"", 0, True, 0
        with closing(without_lines(self._text.pieces(size), self._skip_lines)) as pieces:
            for piece, done in pieces:
                rest += piece
                if len(rest) < least:  # a long object is not searched again for each piece
                    continue
                ends = _spans(rest)[1]
                if len(ends):
                    yield Block(rest[: ends[-1]], done, first=is_first)
                    rest, is_first = rest[ends[-1] :], False
                if len(rest) > MAX_ROW_BYTES:
                    raise BadLine(0, _TOO_LONG)
                least = min(2 * len(rest), MAX_ROW_BYTES)
        yield Block(rest, done, last=True, first=is_first)

    def _as_lines(self, block: Block) -> bytes:
        data = block.data
        starts, ends = (edges.tolist() for edges in _spans(data))
        gaps = list(zip([0, *ends], [*starts, len(data)], strict=False))
        if len(starts) > len(ends) and block.last:
            raise BadLine(count_lines(data[: starts[-1]]), "this object is never closed, so the file may be cut short")
        texts = [data[start:stop] for start, stop in gaps]
        if block.first and self._is_array:
            texts[0] = texts[0].replace(b"[", b" ", 1)
        if block.last and self._is_array:
            if not texts[-1].rstrip().endswith(b"]"):
                raise BadLine(count_lines(data.rstrip()), "the array is never closed, so the file may be cut short")
            texts[-1] = texts[-1].rstrip()[:-1]
        if odd := {text for text in set(texts) if not _BETWEEN.fullmatch(text)}:
            (start, _), text = next(pair for pair in zip(gaps, texts, strict=True) if pair[1] in odd)
            stray = text.lstrip(b", \t\r\n") or b","
            problem = f'{quoted(stray.decode(errors="replace").strip())} is not an object such as {{"x": 1}}'
            raise BadLine(count_lines(data[: start + len(text) - len(stray)]), f"{problem}, as each row must be")
        flat = data.translate(_ONE_LINE)
        return b"".join([flat[start:stop] + b"\n" for start, stop in zip(starts, ends, strict=False)])

    def _parser(self, readers: Sequence[CellReader]) -> Parser:
        parse_lines = super()._parser(readers)

        def parse(block: Block) -> tuple[int, list[pa.Array]]:
            lines = self._as_lines(block)
            with _by_object(block):
                return parse_lines(replace(block, data=lines))

        return parse

    def _row_lines(self, block: Block) -> list[int]:
        return _first_lines(block)

    def _count_skipped(self, block: Block, rows: int) -> int:
        return 0


def _first_lines(block: Block) -> list[int]:
    return list(np.flatnonzero(line_ends(block.data)).searchsorted(_spans(block.data)[0]).tolist())


@contextmanager
def _by_object(block: Block) -> Iterator[None]:
    try:
        yield
    except BadLine as bad:
        raise BadLine(_first_lines(block)[bad.line], bad.problem) from None


def _spans(data: bytes) -> tuple[Array, Array]:
    """Where each outermost object starts, and where those end that do. The data starts outside of all."""
    if b"\\" in data:
        data = data.replace(b"\\\\", b"  ").replace(b'\\"', b"  ")
    codes = np.frombuffer(data, np.uint8)
    braces = np.flatnonzero((codes == ord("{")) | (codes == ord("}")))
    braces = braces[np.flatnonzero(codes == ord('"')).searchsorted(braces) % 2 == 0]
    opens = codes[braces] == ord("{")
    depths = np.cumsum(np.where(opens, 1, -1))
    is_sound = np.minimum.accumulate(depths) >= 0  # all after a stray } is left to be refused as no object
    return braces[is_sound & opens & (depths == 1)], braces[is_sound & (depths == 0)] + 1
