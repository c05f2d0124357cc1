"""Splits CSV text into rows, and finds the separator, the titles and the header in the first of them."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import dropwhile, islice
from typing import Any, NamedTuple

from dl4j_dataset._base.numbers import BOOLEANS, MISSING, is_number
from dl4j_dataset._base.wording import option
from dl4j_dataset._sources.cells import cell_text, kind_of
from dl4j_dataset._sources.column import Kind, folded
from dl4j_dataset._sources.text.file import MAX_COLUMNS, TOO_WIDE, BadLine, TableFile, without_lines
from dl4j_dataset._sources.text.lines import BLOCK_BYTES, cut
from dl4j_dataset._sources.text_options import Marks, TextOptions, is_separator
from dl4j_dataset._sources.times import is_time
from dl4j_dataset.errors import FormatError

_FENCE = re.compile(r"`{3,}[\w-]*")
_END = "\ud800"  # no decoded text holds a lone surrogate


class Row(NamedTuple):
    line: int  # of its start, from 0
    raw: str  # its first line
    cells: list[str]
    lines: int = 1

    @property
    def is_blank(self) -> bool:
        """A table of one column writes a missing value as "", which is no blank line."""
        return not "".join(self.cells).strip(" \t") and self.raw.rstrip("\r\n") != '""'

    def is_comment(self, width: int) -> bool:
        """A row may start with # and still be data, such as a colour or #N/A. Then it looks like the other rows."""
        if not self.raw.startswith("#"):
            return False
        spaced = self.raw.startswith(("# ", "##"))
        if len(self.cells) == width:
            return spaced and not any(self.cells[1:])
        return spaced or not any(map(is_number, self.cells[1:]))


def rows_of(text: str, marks: Marks) -> Iterator[Row]:
    """The rows of `text`, blank ones too, but not the fences around a pasted block of code."""
    separator, quote = marks
    lines = io.StringIO(text, newline="").readlines()
    if "\0" in text:
        lines = [_without_padding(line, number, separator) for number, line in enumerate(lines)]
    if separator == " ":
        lines = [line.rstrip(" \r\n") + "\n" for line in lines]
    quoting: Any = {"quotechar": quote} if quote else {"quoting": csv.QUOTE_NONE, "quotechar": None}
    reader = csv.reader([*lines, _END], delimiter=separator, skipinitialspace=True, **quoting)
    end = 0
    try:
        for cells in reader:
            start, end = end, reader.line_num
            if start == len(lines):
                return
            if end > len(lines):
                raise BadLine(start, f"a quote is opened and never closed; close it, {unless_quotes_are_text()}")
            if end - start > 1 and not _closes_its_cells("".join(lines[start:end]), marks):
                problem = f"a stray quote joins this line with the next {end - start - 1}"
                raise BadLine(start, f"{problem}; close it, {unless_quotes_are_text()}")
            if not (lines[start].startswith("```") and _FENCE.fullmatch(cells[0].strip()) and not any(cells[1:])):
                yield Row(start, lines[start], cells, end - start)
    except csv.Error:
        problem = f"a cell has more than {csv.field_size_limit():,} characters, or a quote is never closed"
        raise BadLine(end, f"{problem}; close it, {unless_quotes_are_text()}") from None


def unless_quotes_are_text() -> str:
    return f"or if the file's quotes are plain text, pass {option('quote', 'none')}"


def _without_padding(line: str, number: int, separator: str) -> str:
    """Fixed-width exports pad cells with NULs. Anywhere else they mark data that was lost."""
    if re.search(rf'^\0|\0[^\0\r\n" {re.escape(separator)}]', line):
        raise BadLine(number, f"there are NUL bytes here; the file is damaged, or needs {option('encoding')}")
    return line.replace("\0", "")


def _closes_its_cells(row: str, marks: Marks) -> bool:
    """Whether each quoted stretch with a line end in it ends where a cell does."""
    return all(
        row[cell.end() : cell.end() + 1] in ("", marks.separator, " ", "\r", "\n")
        for cell in re.finditer('"[^"]*(?:""[^"]*)*"'.replace('"', re.escape(marks.quote)), row)
        if "\n" in cell[0] or "\r" in cell[0]
    )


_SEPARATORS = "\t;,|"  # of two that fit equally well, the earlier is less likely to be part of a cell
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*(\r\n?|\n|$)', re.IGNORECASE)
_ROWS = 100
_CELLS = 20_000  # a wide table is judged by fewer rows


@dataclass(frozen=True)
class Dialect:
    marks: Marks
    names: list[str] | None
    width: int  # columns of the table
    cells: int  # cells in most rows, with the empty ones that stray separators add
    skip_lines: int  # before the data
    rows: list[list[str]]  # the first rows of data
    notes: list[str]

    @property
    def separator(self) -> str:
        return self.marks.separator


def find_dialect(file: TableFile) -> Dialect:
    text, options = file.text, file.options
    sample, skipped = text.sample, options.skip_rows or 0
    separator = options.separator
    if (hint := _EXCEL_HINT.match(sample)) and is_separator(hint[1]):
        separator = separator or hint[1]
        sample, skipped = sample[hint.end() :], skipped + 1
    quote = options.quote or (file.earlier and file.earlier.quote) or '"'
    quote = "" if quote == "none" else quote
    was_one_column = bool(file.earlier and len(file.earlier.columns) == 1)
    separator = separator or _find_separator(sample, options.decimal, quote, was_one_column)
    marks = Marks(separator, "" if quote == separator else quote)
    try:
        rows = _first_rows(sample, marks)
        if not rows:
            raise FormatError(f"{text.name}: the file {'has no rows' if text.sample.strip() else 'is empty'}")
        cells = _usual_length([row for row in rows if not row.raw.startswith("# ")] or rows)
        titles, options = _as_earlier(rows, file)
        is_assumed = options.header is None and is_sparks(file.own_name) and _lacks_signs_of_names(rows, options)
        options = replace(options, header=False) if is_assumed else options
        header = find_header(rows[len(titles) :], cells, separator, options)
        header = replace(header, titles=[*titles, *header.titles])
    except BadLine as bad:
        raise FormatError(f"{text.name}, line {skipped + bad.line + 1}: {bad.problem}") from None

    data = [row.cells for row in header.data]
    names = _names(header, data)
    width = _width(names, data, cells)
    if names and width < len(names) and not names[width - 1]:
        # Values already lie in a column without a name, so those after it may be as real, and only rarer.
        width = _later_width(file, marks, skipped + header.end, width, len(names))
    notes = [
        f"skipped line {skipped + row.line + 1}, above the table: {row.raw.strip()[:40]!r}" for row in header.titles
    ]
    if is_assumed:
        notes.append(
            f"took the first row as data, as Spark writes it. If it holds names, pass {option('header', True)}"
        )
    return Dialect(
        marks,
        None if names is None else (names + [""] * width)[:width],
        width,
        max(cells, width),
        skipped + header.end,
        data,
        notes[:3],
    )


def is_sparks(path: str) -> bool:
    return bool(re.search(r"(^|[/\\])part-[0-9]{5}[^/\\]*$", path))


def _lacks_signs_of_names(rows: Sequence[Row], options: TextOptions) -> bool:
    """Whether the table holds text alone, and the user names no column by a cell of its first row."""
    if options.header_rows or options.named_columns.intersection(map(folded, rows[0].cells)):
        return False
    return not _Body.of(rows, len(rows[0].cells), MISSING | options.missing_words).kinds


def _as_earlier(rows: list[Row], file: TableFile) -> tuple[list[Row], TextOptions]:
    """The titles, and options that say what a short file may not show: the header is the row with the known names."""
    options, earlier = file.options, file.earlier
    if earlier is None or options.header is False or options.skip_rows is not None:
        return [], options
    if not earlier.header:
        return [], options if options.header or options.header_rows else replace(options, header=False)
    known = set(map(folded, earlier.columns)) - {""}
    scores = [len(known.intersection(map(folded, row.cells))) * (not _is_remark(row)) for row in rows]
    best = scores.index(max(scores))
    if 2 * scores[best] <= min(len(known), _filled(rows[best])):
        return [], options
    return rows[:best], replace(options, header=True, skip_rows=0)


def _first_rows(sample: str, marks: Marks, count: int = _ROWS) -> list[Row]:
    rows: list[Row] = []
    cells = counted = 0
    try:
        for row in (row for row in rows_of(sample, marks) if not row.is_blank):
            if len(row.cells) > MAX_COLUMNS:
                raise BadLine(row.line, TOO_WIDE)
            rows.append(row)
            cells, counted = cells + len(row.cells), counted + (not row.raw.startswith("#"))
            if counted >= count or (cells > _CELLS and counted >= 8):
                break
    except BadLine:  # the sample may end inside a quoted cell; a real fault is met again in reading
        if not rows:
            raise
    return rows


def _usual_length(rows: Sequence[Row]) -> int:
    """The commonest number of cells; in a tie, that of the earlier row unless it is a lone title."""
    counts = Counter(len(row.cells) for row in rows)
    return max(counts, key=lambda length: (counts[length], length > 1))


def _find_separator(sample: str, decimal: str | None, quote: str, was_one_column: bool) -> str:
    """The one that gives rows of equal length, and of those the one that leaves the most numbers whole."""
    if decimal == "," and _is_one_column(sample.strip().splitlines()[:_ROWS]):
        return ";"
    present = [mark for mark in _SEPARATORS if mark in sample and mark != quote]
    if present == [","] and " " not in sample:
        return ","
    fits = {mark: fit for mark in present if (fit := _fit(sample, Marks(mark, quote)))}
    if fits:
        return max(fits, key=lambda mark: sum(fits[mark]))
    if " " in sample and (fit := _fit(sample, Marks(" ", quote))) and fit[1] > 0.5:
        return " "
    if " " in sample and not was_one_column and _has_numbers_among_codes(sample, quote):
        return " "
    return ";" if decimal == "," else ","


def _has_numbers_among_codes(sample: str, quote: str) -> bool:
    """Whether spaces give each line as many cells, and one column nothing but numbers, as prose would not."""
    rows: list[Row] = []
    with suppress(BadLine):
        rows = [row for row in _first_rows(sample, Marks(" ", quote)) if not row.raw.startswith("#")]
    if len(rows) < 2 or len({len(row.cells) for row in rows}) > 1 or len(rows[0].cells) < 2:
        return False
    if is_time(rows[-1].raw) or is_number(rows[-1].raw):  # 31 Jan 2024, or 1 234
        return False
    columns = zip(*(row.cells for row in rows[1:]), strict=True)
    return any(all(is_number(cell) or cell in MISSING for cell in column) for column in columns)


def _is_one_column(lines: Sequence[str]) -> bool:
    """Whether each comma can be a decimal mark."""
    words = [line for line in lines if not is_number(line)]
    return 2 * len(words) <= len(lines) and not any(mark in line for line in words for mark in _SEPARATORS)


def _fit(sample: str, marks: Marks) -> tuple[float, float] | None:
    """The share of rows that have the usual length and of cells that are numbers; None if it splits too few rows."""
    rows: list[Row] = []
    with suppress(BadLine):
        rows = _first_rows(sample, marks, 40)
    rows = [row for row in rows if not row.raw.startswith("#")] or rows
    length = _usual_length(rows) if rows else 0
    if length < 2:
        return None
    usual = [row for row in rows if len(row.cells) == length]
    cells = [cell for row in usual[1:][-5:] or usual for cell in islice(row.cells, 50) if cell]
    return len(usual) / len(rows), sum(map(is_number, cells)) / max(len(cells), 1)


def _names(header: Header, data: list[list[str]]) -> list[str] | None:
    if header.row is None:
        return None
    names = [cell_text(cell) or "" for cell in header.row.cells]
    # R's write.table gives its row names no heading at all. They are quoted, or count from 1.
    if data and all(len(row) == len(names) + 1 for row in data) and any(row[-1].strip() for row in data):
        quoted = header.row.raw.startswith('"') and all(row.raw.startswith('"') for row in header.data)
        if quoted and len({row[0] for row in data}) == len(data):
            return ["", *names]
    return names


def _width(names: list[str] | None, data: list[list[str]], cells: int) -> int:
    """Columns at the end with neither a name nor a value are stray separators."""
    width = cells if names is None else len(names)
    filled = {position for row in (names or [], *data) for position, cell in enumerate(row[:width]) if cell.strip()}
    return max(filled, default=0) + 1


def _later_width(file: TableFile, marks: Marks, skip_lines: int, width: int, most: int) -> int:
    """The number of columns, up to `most`, that any row of the file fills."""
    lines = without_lines(file.text.pieces(BLOCK_BYTES), skip_lines)
    with closing(lines), suppress(BadLine):  # a fault is met again in reading
        for block in cut(lines, marks):
            rows = [row.cells for row in rows_of(block.data.decode(), marks) if len(row.cells) <= most]
            width = max(width, _width(None, rows, most))
            if width == most:
                break
    return width


_YEARS = {str(year) for year in range(1900, 2100)}


@dataclass(frozen=True)
class Header:
    titles: Sequence[Row]
    row: Row | None
    data: Sequence[Row]
    end: int  # the number of lines before the data


@dataclass(frozen=True)
class _Body:
    """What the later rows look like. A header has words where they have values: numbers, booleans or times."""

    length: int
    kinds: dict[int, Kind]  # of the columns that hold values
    missing: frozenset[str]

    @classmethod
    def of(cls, rows: Sequence[Row], length: int, missing: frozenset[str]) -> _Body:
        later = [row.cells for row in rows[len(rows) // 2 :] if len(row.cells) >= length][:15]
        columns = ({row[position].strip() for row in later} - missing for position in range(length))
        kinds = {position: kind_of(cells) for position, cells in enumerate(columns) if cells}
        return cls(length, {position: kind for position, kind in kinds.items() if kind != "text"}, missing)

    def split(self, row: Row) -> tuple[list[str], list[str]]:
        """The values and the words that a row has in the columns of values."""
        values: list[str] = []
        words: list[str] = []
        for position, cell in enumerate(map(str.strip, row.cells)):
            if position in self.kinds and cell not in self.missing:
                fits = is_time(cell) if self.kinds[position] == "time" else is_number(cell) or cell.lower() in BOOLEANS
                (values if fits else words).append(cell)
        return values, words


def find_header(rows: Sequence[Row], length: int, separator: str, options: TextOptions) -> Header:
    """`length` is the number of cells in most rows."""
    wanted = True if options.header_rows else options.header
    comments = rows
    # Where all is text and there is no header, a first row that starts with # is like any other.
    is_prose = wanted is False and length > 1 and not any(is_number(cell) for row in rows for cell in row.cells)
    rows = [row for row in (rows if is_prose else dropwhile(_is_remark, rows)) if not row.is_comment(length)]
    if not rows:
        raise BadLine(0, f"the file starts with nothing but comments. If rows follow, pass {option('skip_rows')}")
    missing = MISSING | options.missing_words
    if len(rows[0].cells) == length and all(map(is_number, rows[0].cells)):  # a shortcut for plain files of numbers
        body, start = _Body(length, dict.fromkeys(range(length), "number"), missing), 0
    else:
        body = _Body.of(rows, length, missing)
        start = 0 if options.skip_rows is not None else _table_start(rows, body)
    titles, first, below = rows[:start], rows[start], rows[start + 1 :]

    commented = None if wanted is False else _commented_names(comments, first, length)
    if wanted is None or (wanted and commented):
        wanted = _holds_names(first, below, body)
    if wanted is None and not commented:
        choices = f"{option('header', True)}, {option('header', False)} or {option('skip_rows')}"
        raise BadLine(first.line, f"this row may hold column names or data; pass {choices}")
    if wanted:
        last, *data = rows[start + (options.header_rows or 1) - 1 :] or rows[-1:]
        return Header(titles, first, data, last.line + last.lines)
    if titles and separator == "," and not options.separator and _may_be_one_column(titles[-1], first, length):
        choices = f"{option('decimal', ',')} or {option('separator', ',')}"
        raise BadLine(first.line, f"this may be one number with a decimal comma, or two numbers; pass {choices}")
    return Header(titles, commented, [first, *below], first.line)


def _is_remark(row: Row) -> bool:
    return row.raw.startswith(("# ", "##")) and not any(map(is_number, row.cells[1:]))


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _table_start(rows: Sequence[Row], body: _Body) -> int:
    """The index of the header, or of the first row of data if there is none. The rows above it are titles."""
    usual = sorted(map(_filled, rows))[len(rows) // 2]
    full = [index for index, row in enumerate(rows) if 2 * _filled(row) > usual or _filled(row) == usual]
    first_data = next((index for index in full if body.split(rows[index])[0]), None)
    if first_data is None:  # there are no values to go by
        return next(index for index, row in enumerate(rows) if _filled(row) > 1 or index in full)

    above = [(index, row, *body.split(row)) for index, row in enumerate(rows[:first_data])]
    # The name of an index may be empty, and the header must still outbid a full row of units below it.
    named = {
        index: min(_filled(row) + (not row.cells[0].strip()), body.length)
        for index, row, values, words in above
        if words and not values
    }
    # A survey has the word Response below many of its questions, and that row is often the fuller one.
    named = {index: size for index, size in named.items() if rows[index].cells.count("Response") < 2} or named
    if named and (max(named.values()) > 1 or body.length == 1):
        return max(named, key=named.__getitem__)
    for index, row, values, words in above:
        if _filled(row) > 1 or values or (len(row.cells) >= body.length and not words):
            return index
    return first_data


def _commented_names(rows: Sequence[Row], first: Row, length: int) -> Row | None:
    """NumPy's savetxt writes its header as a comment."""
    row = next((row for row in rows if row.line == first.line - 1 and _is_remark(row)), None)
    if row is None:
        return None
    cells = row.cells[1:] if row.cells[0] == "#" else [row.cells[0].lstrip("#"), *row.cells[1:]]
    return row._replace(cells=cells) if len(cells) == length and all(map(str.strip, cells)) else None


def _holds_names(first: Row, below: Sequence[Row], body: _Body) -> bool | None:
    """None where the row could be either."""
    if not body.kinds:
        return not _recurs(first, below, body) if below else len(first.cells) > 1
    values, words = body.split(first)
    if not values:
        named = len(words) > 1 and any(character.isalpha() for character in "".join(words))
        return None if words and not named and _recurs(first, below, body) else bool(words)
    start = values[0]
    counts_up = start.isdecimal() and len(start) < 9 and values == [str(int(start) + n) for n in range(len(values))]
    if counts_up and start == "0" and below and not first.cells[0] and all(row.cells[0] for row in below):
        return True  # pandas numbers nameless columns from 0, after its index
    if words:
        return True if counts_up and len(values) > 1 and (start in _YEARS or len(values) > 2) else None
    if counts_up and len(values) > 1 and below:
        following = [value for row in below[:20] for value in body.split(row)[0]] or [""]
        if start in _YEARS and following[0] not in _YEARS:
            return None
        fractions = 2 * sum("." in value or "," in value for value in following) > len(following)
        counts_on = following[0] in ("1", str(len(values)))
        if start == "0" and ((len(values) >= 3 and fractions) or (len(values) >= 8 and not counts_on)):
            return None
    return False


def _recurs(first: Row, below: Sequence[Row], body: _Body) -> bool:
    """Whether a text of the first row comes again in its column, as a class does and a name does not."""
    return any(
        cell.strip() and cell.strip() == other.strip() and position not in body.kinds
        for row in below
        if row.cells != first.cells or not body.kinds
        for position, (cell, other) in enumerate(zip(first.cells, row.cells, strict=False))
    )


def _may_be_one_column(title: Row, first: Row, length: int) -> bool:
    """A word right above rows such as 1,5 may as well name one column of numbers with decimal commas."""
    return length == 2 and len(title.cells) == 1 and title.line == first.line - 1 and is_number(first.raw)
