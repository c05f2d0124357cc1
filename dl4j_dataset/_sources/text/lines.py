"""What the formats of text share: blocks of whole rows, parsed on every core, and the way from a row to its line."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from copy import copy
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._base.threads import in_order
from dl4j_dataset._base.wording import counted, option
from dl4j_dataset._codec.java.datavec import Origin
from dl4j_dataset._codec.types import Array
from dl4j_dataset._sources.cell_table import CellTable, Converted
from dl4j_dataset._sources.cells import CellReader
from dl4j_dataset._sources.table import Origins
from dl4j_dataset._sources.text.file import (
    LEFT_OUT,
    MAX_ROW_BYTES,
    ROW_TOO_LONG,
    BadLine,
    TableFile,
    count_lines,
    line_ends,
    without_lines,
)
from dl4j_dataset._sources.text_options import Conventions, Marks
from dl4j_dataset.errors import FormatError

BLOCK_BYTES = 2 << 20
_SMALL_BLOCK_BYTES, _SMALL_BLOCKS = 1 << 17, 32
_TAIL_BYTES = 1 << 16  # a shorter last block joins the one before, so that a footer never stands alone
_FOOTER_CHARACTERS = 20


@dataclass(frozen=True)
class Block:
    data: bytes
    done: int  # stored bytes read so far
    regular: bool = True  # whether every quote opens or closes a cell, or is doubled inside one
    last: bool = False
    first: bool = False
    is_open: bool = False  # the file has no line end after its last line


def cut(pieces: Iterable[tuple[bytes, int]], marks: Marks | None) -> Generator[Block]:
    """Blocks of whole rows. With marks, a line end inside a quoted cell does not end a row."""
    held: Block | None = None
    rest, done = b"", 0
    for piece, done in pieces:
        end = piece.rfind(b"\n") + 1 or piece.rfind(b"\r", 0, -1) + 1  # a last \r may be half of \r\n
        data, rest = (b"".join((rest, memoryview(piece)[:end])), piece[end:]) if end else (b"", rest + piece)
        end, regular = _whole_rows(data, marks)
        data, rest = data[:end], data[end:] + rest
        if data and held and len(data) < _TAIL_BYTES and len(held.data) < 2 * BLOCK_BYTES:
            held = Block(held.data + data, done, held.regular and regular)
        elif data:
            if held:
                yield held
            held = Block(data, done, regular)
        if len(rest) > MAX_ROW_BYTES:
            if held:
                yield held
            raise BadLine(0, ROW_TOO_LONG)
    rest = rest.rstrip(b"\x1a")
    is_open = bool(rest) and not rest.endswith((b"\n", b"\r"))
    if is_open:
        rest += b"\n"  # or Arrow would end the last row at a line end inside its quotes
    end, regular = _whole_rows(rest, marks)
    block = Block(rest, done, regular and end == len(rest), last=True, is_open=is_open)
    yield replace(block, data=held.data + rest, regular=held.regular and block.regular) if held else block


def _whole_rows(lines: bytes, marks: Marks | None) -> tuple[int, bool]:
    """Where the last whole row ends, and whether the quotes are regular."""
    if marks is None or not marks.quote or marks.quote.encode() not in lines:
        return len(lines), True
    separator, quote = marks.separator, marks.quote.encode()
    codes = np.frombuffer(b"".join((b"\n", lines, b"\n")), np.uint8)
    quotes = np.flatnonzero(codes == ord(quote))
    is_edge = np.zeros(256, bool)
    is_edge[list(quote + b"\r\n" + separator.encode())] = True
    regular = bool(is_edge[codes[quotes[0::2] - 1]].all() and is_edge[codes[quotes[1::2] + 1]].all())
    if regular and len(quotes) % 2 == 0:
        return len(lines), True

    # A quote opens a cell only at its start: 5" is plain text. Walk the quoted cells to find one left open.
    edge = re.escape(separator.encode()) + rb"\r\n"
    spaces = b"" if separator == " " else b" *"
    quoted_cell = rb'"[^"]*(?:""[^"]*)*("|\Z)'.replace(b'"', re.escape(quote))
    row_start = position = 0
    for cell in re.finditer(rb"(?<![^%b])%b%b" % (edge, spaces, quoted_cell), lines):
        between = position, cell.start()
        row_start = max(row_start, lines.rfind(b"\n", *between) + 1, lines.rfind(b"\r", *between) + 1)
        if not cell[1]:
            return row_start, regular
        position = cell.end()
    return len(lines), regular


def arrow_reader(data: bytes) -> pa.BufferReader:
    """A copy in Arrow's own memory. Its threads may let go of Python's memory during shutdown, which aborts."""
    buffer = pa.allocate_buffer(len(data))
    memoryview(buffer).cast("B")[:] = data
    return pa.BufferReader(buffer)


def data_lines(data: bytes, comments: str = "") -> tuple[Array, pa.Array]:
    """The number and the trimmed text of each line that is not blank, and starts with none of these signs."""
    offsets = np.concatenate([[0], np.flatnonzero(line_ends(data)) + 1, [len(data)]]).astype(np.int32)
    lines = pc.ascii_trim_whitespace(pa.StringArray.from_buffers(len(offsets) - 1, *map(pa.py_buffer, (offsets, data))))
    has_data = np.asarray(pc.binary_length(lines)) > 0
    for sign in (sign for sign in comments if sign.encode() in data):
        has_data &= ~np.asarray(pc.starts_with(lines, sign))
    return np.flatnonzero(has_data), lines.filter(has_data)


@contextmanager
def first_lines(file: TableFile, comments: str) -> Iterator[Iterator[tuple[int, str]]]:
    """For a header of any length: the lines that say something, with the numbers that a BadLine in the block takes."""

    def numbered(blocks: Iterable[Block]) -> Iterator[tuple[int, str]]:
        before = 0
        for block in blocks:
            numbers, lines = data_lines(block.data, comments)
            yield from zip((before + numbers).tolist(), lines.to_pylist(), strict=True)
            before += count_lines(block.data)

    skipped = file.options.skip_rows or 0
    try:
        with closing(without_lines(file.text.pieces(_SMALL_BLOCK_BYTES), skipped)) as pieces:
            yield numbered(cut(pieces, None))
    except BadLine as bad:
        raise FormatError(f"{file.name}, line {skipped + bad.line + 1}: {bad.problem}") from None


Parser = Callable[[Block], tuple[int, list[pa.Array]]]  # gives the number of rows and the converted columns


def _as_in_training(end: str, name: str, count: int) -> str:
    return (
        f"training left out the {end} {counted(count, 'line')} of another file. If this one has such lines too, "
        f"pass {option(name, count)}, and otherwise {option(name, 0)}"
    )


class LineTable(CellTable):
    """Lines are counted only for a message, since counting them all would slow every reading."""

    _rows_are_lines = True  # so a block with as many rows as lines has one on each

    def __init__(self, file: TableFile, skip_lines: int, marks: Marks | None) -> None:
        super().__init__(file.name, file.options, file.earlier)
        self.size = file.size
        self._text = file.text
        self._skip_lines = skip_lines
        self._marks = marks
        self._skipped = 0
        self._rows_in_block: dict[int, int] = {}
        self._starts_small = False
        self._file = file
        self._footer_start: str | None = None
        skipped = self._earlier.skip_rows
        if skipped and file.options.skip_rows is None and not (marks and self._earlier.header):  # which would show it
            raise FormatError(_as_in_training("first", "skip_rows", skipped), place=self.name)

    def settled(self) -> Conventions:
        left_out = {name: getattr(self._options, name) for name in LEFT_OUT}
        if not any(left_out.values()):
            return super().settled()
        fingerprint = self._file.fingerprint
        return replace(super().settled(), **left_out, footer_start=self._footer_start, fingerprint=fingerprint)

    def for_first_rows(self) -> LineTable:
        twin = copy(self)
        twin._rows_in_block, twin._starts_small = {}, True
        return twin

    @abstractmethod
    def _parser(self, readers: Sequence[CellReader]) -> Parser: ...

    @abstractmethod
    def _row_lines(self, block: Block) -> list[int]:
        """The line within the block, from 0, at which each of its rows starts."""

    @property
    def notes(self) -> Sequence[str]:  # type: ignore[override]
        if not self._skipped:
            return self._text.notes
        return [*self._text.notes, f"skipped {counted(self._skipped, 'line')} with no data: empty, or a comment"]

    def _lines_of_rows(self, block: Block, rows: int) -> int:
        """How many of a block's lines its rows take."""
        return rows

    def _count_skipped(self, block: Block, rows: int) -> int:
        """Empty lines around the data do not count."""
        data = block.data.lstrip(b"\r\n") if block.first else block.data
        data = data.rstrip(b" \t\r\n") if block.last else data
        lines = count_lines(data) + (block.last and bool(data))
        return 0 if lines == rows else max(0, lines - self._lines_of_rows(block, rows))

    def _converted(self, readers: Sequence[CellReader]) -> Generator[Converted]:
        return self._parsed(self._parser(readers))

    def _parsed(self, parse: Parser) -> Generator[Converted]:
        skipped = []

        def work(block: Block) -> Converted:
            block = self._prepared(block)
            rows, arrays = parse(block)
            skipped.append(self._count_skipped(block, rows))
            return rows, arrays, block.done

        index = 0
        try:
            with closing(self._blocks()) as raw, closing(self._each(work, raw)) as parts:
                for part in parts:
                    self._rows_in_block[index] = part[0]
                    yield part
                    index += 1
            self._skipped = sum(skipped)
        except BadLine as bad:
            with closing(self._blocks()) as raw:
                before = self._skip_lines + sum(count_lines(block.data) for block in islice(raw, index))
            raise FormatError(f"{self.name}, {self._line_place(before + bad.line)}: {bad.problem}") from None

    def _line_place(self, line: int) -> str:
        return f"line {line + 1}"

    def _numbered(self, lines: Array) -> Array:
        """As the user counts them, from 0."""
        return lines

    def _each(self, work: Callable[[Block], Converted], blocks: Generator[Block]) -> Generator[Converted]:
        if self._starts_small:  # with no reading ahead at first
            yield from map(work, islice(blocks, _SMALL_BLOCKS))
        yield from in_order(work, blocks, self._block_bytes)

    def _row_place(self, row: int) -> str:
        before, remaining = self._skip_lines, row
        with closing(self._blocks()) as raw:
            for index, block in enumerate(raw):
                rows = self._rows_in_block.get(index)
                if rows is None or remaining < rows:
                    try:
                        lines = self._row_lines(self._prepared(block))
                    except BadLine:
                        break
                    if remaining < len(lines):
                        return self._line_place(before + lines[remaining])
                    rows = len(lines)
                before, remaining = before + count_lines(block.data), remaining - rows
        return f"data row {row + 1}"

    def origins(self) -> Origins:
        """It reads the file again, for the line of each row."""
        origin, before, found = Origin(self.name), self._skip_lines, []
        with closing(self._blocks()) as raw:
            for index, block in enumerate(raw):
                count = count_lines(block.data)
                is_plain = self._rows_are_lines and self._rows_in_block.get(index) == count
                found.append(
                    before + np.array(range(count) if is_plain else self._row_lines(self._prepared(block)), int)
                )
                before += count
        lines = self._numbered(np.concatenate(found))
        return lambda *ends: list(map(origin.lines, *(lines[rows].tolist() for rows in ends)))

    @property
    def _block_bytes(self) -> int:
        # Each column costs a fixed time in each block, so a wide table takes larger ones.
        return BLOCK_BYTES * min(4, 1 + len(self.columns) // 250)

    def _blocks(self) -> Generator[Block]:
        size = min(self._block_bytes, max(32 * self.size, 1 << 12))  # a tiny file needs no large buffer
        size = min(size, _SMALL_BLOCK_BYTES) if self._starts_small and len(self.columns) < 250 else size
        with closing(without_lines(self._text.pieces(size), self._skip_lines)) as pieces:
            for index, block in enumerate(self._regrouped(cut(pieces, self._marks))):
                yield block if index else replace(block, first=True)

    def _regrouped(self, blocks: Generator[Block]) -> Generator[Block]:
        return blocks

    def _prepared(self, block: Block) -> Block:
        if block.last and self._options.skip_footer:
            self._footer_start = self._start_of_last_line(block.data)
            return replace(block, data=self._without_footer(block.data, self._options.skip_footer))
        skipped = self._earlier.skip_footer
        may_have_footer = block.last and skipped and self._options.skip_footer is None
        if may_have_footer and self._earlier.footer_start in (None, self._start_of_last_line(block.data)):
            raise BadLine(count_lines(block.data.rstrip()), _as_in_training("last", "skip_footer", skipped or 0))
        return block

    def _start_of_last_line(self, data: bytes) -> str:
        """What the last lines of like files share: the first cell that is not empty, whatever its numbers."""
        separator = self._marks.separator if self._marks else ":"
        blank = f' \t\r\n"{separator}'
        lines = data[-_TAIL_BYTES:].decode(errors="ignore").rstrip(blank).splitlines() or [""]
        cell = lines[-1].lstrip(blank).partition(separator)[0].strip(blank)
        return re.sub(r"-?[0-9][0-9.,]*", "0", cell).casefold()[:_FOOTER_CHARACTERS]

    def _without_footer(self, data: bytes, count: int) -> bytes:
        lines, blank = (
            data.splitlines(keepends=True),
            b" \t\r\n" + (self._marks.separator.encode() if self._marks else b""),
        )
        while lines and count:
            count -= bool(lines.pop().strip(blank))
        if count and len(data) < self.size and not self._text.complete:
            raise FormatError(
                f"{self.name}: {option('skip_footer')} reaches only the last 64 KB of a large file; remove the rest"
            )
        return b"".join(lines)
