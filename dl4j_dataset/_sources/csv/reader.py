"""CSV and TSV. Arrow parses each block that is clean; Python's csv module takes the others and finds the faults."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from dl4j_dataset._base import numbers
from dl4j_dataset._base.numbers import MISSING, NumberStyle
from dl4j_dataset._base.wording import counted, option, quoted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._sequences.ragged import runs
from dl4j_dataset._sources.cell_table import Converted
from dl4j_dataset._sources.cells import (
    NUMBER_TYPES,
    CellReader,
    cell_text,
    cell_text_in_apostrophes,
    converted,
    kind_of,
)
from dl4j_dataset._sources.column import Column, Request, is_index_name
from dl4j_dataset._sources.csv.dialect import Row, find_dialect, is_sparks, rows_of, unless_quotes_are_text
from dl4j_dataset._sources.csv.quotes import refuse_backslashes, refuse_swallowed_rows
from dl4j_dataset._sources.text.file import BadLine, TableFile, count_lines, line_ends
from dl4j_dataset._sources.text.lines import Block, LineTable, Parser, arrow_reader, data_lines
from dl4j_dataset._sources.text_options import Conventions
from dl4j_dataset.errors import FormatError

_TOTALS = re.compile(r"(grand |sub)?totals?|sum|summe|gesamt|totale|totaal|average|mean|合计|合計|итого", re.IGNORECASE)
_NOT_PLAIN = {
    decimal: re.compile(rf"[{thousands}']|[^\0-~]|\d \d|true|false", re.IGNORECASE)
    for decimal, thousands in (".,", ",.")
}
_CODED = pa.dictionary(pa.int32(), pa.string())
_JUDGED_ROWS = 50
_MANY_COLUMNS = 500
_TAIL_BYTES = 1 << 16
_ROWS_PER_LONG_ROW = 100  # where more rows have too many cells, the separator or the quotes are wrong


def open_table(file: TableFile) -> CsvTable:
    return CsvTable(file)


@dataclass
class _Uneven:
    """The rows with too few and with too many cells that one reading has met."""

    short: list[Row] = field(default_factory=list)  # the first of each block
    short_counts: list[int] = field(default_factory=list)
    long: list[Row] = field(default_factory=list)

    def notes(self, *, keeps_long: bool) -> list[str]:
        notes = []
        if self.short:
            rows, example = counted(sum(self.short_counts), "short row"), min(row.raw for row in self.short)
            notes.append(f"took the absent cells of {rows} as missing, as in {quoted(example.strip())}")
        if self.long:
            rows, example = counted(len(self.long), "row"), min(row.raw for row in self.long)
            done = "took as missing all of" if keeps_long else "left out"
            notes.append(f"{done} {rows} with too many cells, such as {quoted(example.strip())}")
        return notes


class CsvTable(LineTable):
    """A table whose cells lie between separators."""

    def __init__(self, file: TableFile) -> None:
        self._dialect = dialect = find_dialect(file)
        super().__init__(file, dialect.skip_lines, dialect.marks)
        self._style = NumberStyle()
        self.has_header = dialect.names is not None
        self._keeps_blank_rows = self._is_ragged = False
        self._accepts_uneven_rows = file.options.takes_gaps
        self._uneven_notes: list[str] = []
        self._is_sparks = is_sparks(file.own_name)
        self._trusts_quotes = bool(file.options.quote or self._earlier.quote)
        self.hints.doubt = (
            _doubt_of_one_column(dialect.rows) if dialect.width == 1 and not file.options.separator else ""
        )
        # We put double quotes around all text, so a file with bare apostrophes has none that are ours.
        is_foreign = '"' not in file.text.sample or re.search(
            rf"(?m)(^|{re.escape(dialect.separator)})'", file.text.sample
        )
        self._tidy = cell_text_in_apostrophes if is_foreign else cell_text  # type: ignore[method-assign]
        self._rows_start_with_hash = any(row[0].startswith("# ") for row in dialect.rows)
        self._samples = [
            list({row[position] for row in dialect.rows[:_JUDGED_ROWS] if position < len(row)} - self._missing_words)
            for position in range(dialect.width)
        ]
        self.columns = tuple(
            Column(
                name, position, kind_of(self._samples[position]), 0, self.has_header and is_index_name(name, position)
            )
            for position, name in enumerate(dialect.names or [""] * dialect.width)
        )
        self.columns = tuple(map(self._with_durations, self.columns, self._samples))
        earlier = self._earlier
        skipped_blank_lines = len(earlier.columns) == 1 and earlier.separator and not earlier.blank_steps
        self._has_blank_steps = dialect.width == 1 and not skipped_blank_lines

    @property
    def notes(self) -> Sequence[str]:  # type: ignore[override]
        return [*super().notes, *self._dialect.notes, *self._uneven_notes]

    def keep_blank_rows(self) -> None:
        self._keeps_blank_rows, self._rows_in_block = self._dialect.width > 1 or self._has_blank_steps, {}

    def accept_uneven_rows(self) -> None:
        self._accepts_uneven_rows, self._rows_in_block = True, {}

    def allow_ragged_rows(self) -> None:
        """From now on, a column may be a span of cells, or count from the end of each row."""
        self._is_ragged, self._rows_in_block = True, {}

    def settled(self) -> Conventions:
        decimal = self._options.decimal or (self._style.decimal if self._style.sure else None)
        return replace(
            super().settled(), separator=self._dialect.separator, decimal=decimal, blank_steps=self._has_blank_steps
        )

    def _holds_booleans(self, column: Column) -> bool:
        return not self._holds_numbers(column)

    def _holds_numbers(self, column: Column) -> bool:
        return any(map(numbers.is_number, self._samples[column.position]))

    def _number_style(self, columns: Sequence[Column]) -> NumberStyle:
        if self._options.decimal or not columns:
            return super()._number_style(columns)
        # A column of codes such as 1.0, which is not read as numbers, must not outvote the others or the recipe.
        own = NumberStyle.shown_by(cell for column in columns for cell in self._samples[column.position])
        sampled = own if self._earlier.decimal or (own and own.sure) else self._sampled_style
        self._style = sampled or self._later_style(columns)
        return self._style

    def _later_style(self, columns: Sequence[Column]) -> NumberStyle:
        """For a file whose first rows fit both decimal marks."""
        earlier = self._earlier.decimal if self._earlier.separator == self._dialect.separator else None
        usual = NumberStyle(earlier or ".", sure=earlier is not None)
        if self._dialect.separator != ";":
            return usual
        # Semicolons often go with decimal commas, so here even 1.234 needs evidence from further down.
        if not self._has_marks():
            return usual
        doubtful = None
        with closing(self._distinct_texts(columns)) as texts:
            for text in texts:
                if style := NumberStyle.shown_by([text]):
                    return style
                if doubtful is None and ("." in text or "," in text) and numbers.is_number(numbers.without_unit(text)):
                    doubtful = text
        if doubtful is None or usual.sure:
            return usual
        for batch in self.batches([Request(column, "text") for column in columns]):
            for column, array in zip(columns, batch.data.columns, strict=True):
                if doubtful in (cells := array.to_pylist()):
                    place = self.place(batch.first_row + cells.index(doubtful), column)
                    raise FormatError(f"{quoted(doubtful)} {numbers.ambiguous_mark()}", place=place)
        return usual

    @cached_property
    def _sampled_style(self) -> NumberStyle | None:
        numeric = (self._samples[column.position] for column in self.columns if column.kind == "number")
        return NumberStyle.shown_by(cell for cells in numeric for cell in cells)

    def _has_marks(self) -> bool:
        with closing(self._text.pieces(self._block_bytes)) as pieces:
            return any(b"." in piece or b"," in piece for piece, _ in pieces)

    def advice(self, row: int, column: Column) -> str:
        rows = self._dialect.rows
        if self.hints.doubt:
            return self.hints.doubt
        if row or not self.has_header or not rows or column.kind == "text" or any(map(numbers.is_number, rows[0])):
            return ""
        count = (self._options.header_rows or 1) + 1
        return f". If this row belongs to the header, as units do, pass {option('header_rows', count)}"

    def _converted(self, readers: Sequence[CellReader]) -> Generator[Converted]:
        uneven = _Uneven()
        yield from self._parsed(self._parser(readers, uneven))
        self._uneven_notes = uneven.notes(keeps_long=self._keeps_blank_rows)
        if not self._keeps_blank_rows:
            self._skipped -= sum(row.lines for row in uneven.long)

    def _parser(self, readers: Sequence[CellReader], uneven: _Uneven | None = None) -> Parser:
        if self._is_ragged:
            return lambda block: self._parse_ragged(block, readers)
        positions = [reader.column.position for reader in readers]
        uses = Counter(positions)
        as_text = dict.fromkeys(positions or [0], pa.string())
        typed = as_text | {
            reader.column.position: NUMBER_TYPES[reader.kind]
            for reader in readers
            if reader.kind in NUMBER_TYPES and uses[reader.column.position] == 1 and self._is_plain(reader)
        }
        typed |= {one.column.position: _CODED for one in readers if one.coded and uses[one.column.position] == 1}
        decimal = readers[0].numbers.decimal if readers else "."
        attempts = [self._conversion(types, decimal) for types in ([typed] if typed == as_text else [typed, as_text])]
        has_integers = pa.int64() in typed.values()
        as_floats = np.array([decimal == "." and typed[position] == pa.float64() for position in positions], bool)

        def parse(block: Block) -> tuple[int, list[pa.Array]]:
            if block.last and self._options.skip_footer is None:
                self._refuse_totals(block.data)
            if not self._trusts_quotes:
                refuse_backslashes(block.data, self._dialect.marks, is_sparks=self._is_sparks)
            if len(positions) > _MANY_COLUMNS and (arrays := self._split(block, positions, as_floats)):
                return len(arrays[0]), converted(readers, arrays)
            if self._suits_arrow(block):
                # Arrow would read 0x10 as a whole number, where a block for Python's parser would refuse it.
                has_hex = has_integers and (b"0x" in block.data or b"0X" in block.data)
                for conversion in attempts[-1:] if has_hex else attempts:
                    table = self._read_with_arrow(block, conversion)
                    if table is not None and not self._has_blank_rows(block, table):
                        arrays = [_one_array(table.column(str(position))) for position in positions]
                        return table.num_rows, converted(readers, arrays, are_coded=True)
            rows = [row.cells for row in self._rows(block, uneven)]
            arrays = [pa.array([row[position] for row in rows], pa.string()) for position in positions]
            return len(rows), converted(readers, arrays)

        return parse

    def _split(self, block: Block, positions: Sequence[int], as_floats: Array) -> list[pa.Array]:
        """The columns of a wide block without quotes or oddities, or none. Arrow's parser is slow for each column."""
        separator, quote = self._dialect.marks
        if not self._suits_arrow(block) or (quote and quote.encode() in block.data):
            return []
        lines = pa.array(block.data.splitlines(), pa.string())
        rows, width, count = pc.split_pattern(lines, separator), self._dialect.width, len(lines)
        has_blank_rows = pc.any(pc.equal(pc.ascii_trim(lines, f" \t{separator}"), "")).as_py()
        if has_blank_rows or (np.asarray(rows.value_lengths()) != width).any():
            return []
        picks = np.array(positions)[:, None] + np.arange(count) * width
        texts, floats = (rows.values.take(picks[which].reshape(-1)) for which in (~as_floats, as_floats))
        try:
            floats = pc.if_else(pc.is_in(floats, pa.array(MISSING | self._missing_words)), None, floats).cast("float64")
        except pa.ArrowInvalid:
            return []
        ranks = np.where(as_floats, np.cumsum(as_floats), np.cumsum(~as_floats)) - 1
        sources = (floats if is_float else texts for is_float in as_floats.tolist())
        return [source.slice(rank * count, count) for source, rank in zip(sources, ranks.tolist(), strict=True)]

    def _parse_ragged(self, block: Block, readers: Sequence[CellReader]) -> tuple[int, list[pa.Array]]:
        separator = self._dialect.separator
        if any(sign.encode() in block.data for sign in f"{self._dialect.marks.quote}#`\0\ufeff") or separator == "\t":
            rows = pa.array([row.cells for row in self._rows(block)], pa.list_(pa.string()))
        else:
            lines = data_lines(block.data)[1]
            lines = lines.filter(pc.not_equal(pc.ascii_trim(lines, f" \t{separator}"), ""))
            rows = pc.ascii_split_whitespace(lines) if separator == " " else pc.split_pattern(lines, separator)
        cells, edges = rows.values, np.asarray(rows.offsets, np.int64)
        starts, ends, arrays = edges[:-1], edges[1:], []
        for column in (reader.column for reader in readers):
            first, last = (at + (starts if at >= 0 else ends) for at in column.span or (column.position,) * 2)
            if column.span is None:
                arrays.append(cells.take(pa.array(first, mask=(first < starts) | (first >= ends))))
                continue
            if column.span[1] >= 0 and (ends - starts > self._dialect.cells).any():  # cells that nothing would read
                row = self._rows(block)[int((ends - starts > self._dialect.cells).argmax())]
                raise BadLine(row.line, self._ragged(row, False))
            counts = np.maximum(np.minimum(last + 1, ends) - first, 0)
            arrays.append(
                pa.LargeListArray.from_arrays(np.append(0, np.cumsum(counts)), cells.take(runs(first, counts)))
            )
        return len(rows), converted(readers, arrays)

    def _is_plain(self, reader: CellReader) -> bool:
        """Whether Arrow is likely to read the column as numbers, without thousands marks or booleans in the way."""
        if reader.missing != self._missing_words or reader.column.is_duration or reader.unit is not None:
            return False
        return not _NOT_PLAIN[reader.numbers.decimal].search("\n".join(self._samples[reader.column.position]))

    def _conversion(self, types: dict[int, pa.DataType], decimal: str) -> arrow_csv.ConvertOptions:
        stray = dict.fromkeys(range(self._dialect.width, self._dialect.cells), pa.null())
        named = {str(position): found for position, found in (types | stray).items()}
        return arrow_csv.ConvertOptions(
            column_types=named,
            include_columns=list(named),
            null_values=list(MISSING | self._missing_words),
            decimal_point=decimal,
            check_utf8=False,
        )

    def _suits_arrow(self, block: Block) -> bool:
        """Whether Arrow would find the same rows as `rows_of`, if it finds any."""
        data = block.data
        if not block.regular or b"\0" in data or not data:
            return False
        starts = [b"# ", b"##"] if b"#" in data else []
        starts += [b"```"] if b"`" in data else []
        starts += [b"\xef\xbb\xbf"] if data.startswith(b"\xef") else []
        if self._dialect.separator == " ":
            if b"  " in data or b" \n" in data or b" \r" in data or data.endswith(b" "):
                return False
            starts.append(b" ")
        return not any(data.startswith(start) or b"\n" + start in data or b"\r" + start in data for start in starts)

    def _read_with_arrow(self, block: Block, conversion: arrow_csv.ConvertOptions) -> pa.Table | None:
        names = [str(position) for position in range(self._dialect.cells)]
        reader = arrow_csv.ReadOptions(use_threads=False, block_size=len(block.data) + 1, column_names=names)
        parsing = arrow_csv.ParseOptions(
            delimiter=self._dialect.separator, quote_char=self._dialect.marks.quote or False
        )
        try:
            return arrow_csv.read_csv(arrow_reader(block.data), reader, parsing, conversion)
        except pa.ArrowInvalid:
            return None

    def _has_blank_rows(self, block: Block, table: pa.Table) -> bool:
        """Whether some row holds nothing but separators. The text is searched only if every column has a gap."""
        if self._keeps_blank_rows and self._dialect.width == 1 and count_lines(block.data) != table.num_rows:
            return True
        for column in sorted(table.columns, key=lambda column: column.type == pa.string()):  # the quick ones first
            if not column.null_count and (column.type not in (pa.string(), _CODED) or not _has_blank_text(column)):
                return False
        blank = rb"[ \t%b]+(?![^\r\n])" % re.escape("".join(self._dialect.marks).encode())
        return bool(re.match(blank, block.data) or re.search(rb"[\r\n]" + blank, block.data))

    def _regrouped(self, blocks: Generator[Block]) -> Generator[Block]:
        """Blank rows move on to the block of the next row of data, so that the last block has all those at the end."""
        held: list[bytes] = []
        blank = b" \t\r\n" + self._dialect.separator.encode()
        for block in blocks:
            if self._keeps_blank_rows:
                end = len(block.data if block.last else block.data.rstrip(blank))
                end += len(block.data[end:].splitlines(keepends=True)[0]) if 0 < end < len(block.data) else 0
                if not (end or block.last):
                    held.append(block.data)
                    continue
                block, held = replace(block, data=b"".join([*held, block.data[:end]])), [block.data[end:]]
            yield block

    def _rows(self, block: Block, uneven: _Uneven | None = None) -> list[Row]:
        """Those that hold data, each with a cell for every column unless the table is ragged."""
        dialect = self._dialect
        rows: list[Row] = []
        previous = ""
        for row in rows_of(block.data.decode(), dialect.marks):
            count = len(row.cells)
            ends_the_line_before = previous.endswith("\r") and row.raw == "\r\n"  # as Python writes on Windows
            previous = row.raw
            if row.is_blank:
                is_a_row = count >= dialect.width or (dialect.width == 1 and not ends_the_line_before)
                if self._keeps_blank_rows and is_a_row and (rows or not block.first):
                    rows.append(row._replace(cells=row.cells or [""]))
                continue
            if row.is_comment(dialect.cells) and not (self._rows_start_with_hash and count == dialect.cells):
                continue
            if dialect.width == 1 or row.cells != [""]:
                rows.append(row)
        while block.last and rows and rows[-1].is_blank:
            rows.pop()
        return rows if self._is_ragged else self._evened(block, rows, uneven or _Uneven())

    def _evened(self, block: Block, rows: list[Row], uneven: _Uneven) -> list[Row]:
        width = self._dialect.width
        short = [row for row in rows if len(row.cells) < width]
        long = [row for row in rows if len(row.cells) > width and "".join(row.cells[width:]).strip()]
        if not short and not long:
            return rows
        refused = [*short[:1], *long[:1]]
        if self._accepts_uneven_rows:
            is_whole_file = block.first and block.last
            refused = long[:1] if len(long) > len(rows) // _ROWS_PER_LONG_ROW + (not is_whole_file) else []
            if block.last and rows[-1] in short[-1:] and (block.is_open or len(rows[-1].cells) == 1):
                refused.append(rows[-1])  # a file that is cut short, or a remark below the table
        if refused:
            row = min(refused)
            raise BadLine(row.line, self._ragged(row, block.last and row is rows[-1]))

        uneven.short += short[:1]
        uneven.short_counts.append(len(short))
        uneven.long += long
        long_lines, evened = {row.line for row in long}, []
        for row in rows:
            if row.line not in long_lines:
                evened.append(row._replace(cells=row.cells + [""] * (width - len(row.cells))))
            elif self._keeps_blank_rows:
                evened.append(row._replace(cells=[""] * width))
        return evened

    def _lines_of_rows(self, block: Block, rows: int) -> int:
        quote = self._dialect.marks.quote.encode()
        if not quote or quote not in block.data:
            return rows
        codes, ends = np.frombuffer(block.data, np.uint8), np.flatnonzero(line_ends(block.data))
        if block.regular:
            joined = np.flatnonzero(np.flatnonzero(codes == ord(quote)).searchsorted(ends) % 2)
        else:
            joined = np.array([row.line + line for row in self._rows(block) for line in range(row.lines - 1)], int)
        if len(joined) and not self._trusts_quotes:
            numeric = [one.position for one in self.columns if one.kind == "number" and self._holds_numbers(one)]
            refuse_swallowed_rows(block.data, self._dialect, joined, numeric)
        return rows + len(joined)

    def _ragged(self, row: Row, is_last: bool) -> str:
        count, width = len(row.cells), self._dialect.width
        others = f"or pass {option('separator')} or {option('skip_rows')}"
        if count > width:
            fix = f"put quotes around a cell that holds {self._dialect.separator!r}, {others}"
        elif is_last:
            fix = f"the file may be cut short; if this line is no data, pass {option('skip_footer', 1)}"
        else:
            fix = f"add the separators of its empty cells, take them as missing with {option('missing')}, {others}"
        if (
            not self._is_ragged
            and sum(map(numbers.is_number, row.cells[:_JUDGED_ROWS])) >= min(count, _JUDGED_ROWS) - 1
        ):
            fix += f"; if each line is a sequence, pass {option('lists', 'steps')}"
        if self._dialect.marks.quote and self._dialect.marks.quote in row.raw:
            fix += f"; {unless_quotes_are_text()}"
        cells = "1 cell" if count == 1 else f"{count} cells"
        return f"{quoted(row.raw.strip())} has {cells} where the table has {width}; {fix}"

    def _row_lines(self, block: Block) -> list[int]:
        return [row.line for row in self._rows(block)]

    def _refuse_totals(self, data: bytes) -> None:
        """A last row named Total, unlike those before it, would become one more example."""
        separator = self._dialect.separator
        tail = data[-_TAIL_BYTES:].rstrip(b" \t\r\n`" + separator.encode())
        start = max(tail.rfind(b"\n"), tail.rfind(b"\r")) + 1
        cells = [cell.strip(' "') for cell in tail[start:].decode(errors="ignore").split(separator)]
        word, *others = [cell for cell in cells if cell] or [""]
        if (
            _TOTALS.fullmatch(word.rstrip(":"))
            and start
            and word.encode() not in tail[:start]
            and any(map(numbers.is_number, others))
        ):
            raise BadLine(
                count_lines(data[: max(len(data) - _TAIL_BYTES, 0) + start]),
                f"the last row, {quoted(word)}, looks like a summary and not like data; "
                f"pass {option('skip_footer', 1)} to leave it out, or {option('skip_footer', 0)} to keep it",
            )


def _doubt_of_one_column(rows: Sequence[Sequence[str]]) -> str:
    """Detection takes spaces only between numbers, and no rare sign at all."""
    for name, sign in (("space", None), (":", ":"), ("~", "~"), ("^", "^")):
        counts = {len(row[0].split(sign)) for row in rows if row}
        if len(counts) == 1 and min(counts) > 1 and kind_of(row[0] for row in rows if row) == "text":
            fix = option("separator", name)
            return f". The file was read as one column. If each line has {min(counts)} cells, pass {fix}"
    return ""


def _one_array(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _has_blank_text(column: pa.ChunkedArray) -> bool:
    return not all(text.strip() for text in column.unique().to_pylist())
