"""Quotes that a parser would take without complaint, and that would garble or swallow rows."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from dl4j_dataset._base.numbers import MISSING, is_number
from dl4j_dataset._base.wording import option, quoted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._sources.csv.dialect import Dialect
from dl4j_dataset._sources.text.file import BadLine, count_lines
from dl4j_dataset._sources.text_options import Marks


def refuse_backslashes(data: bytes, marks: Marks, *, is_sparks: bool) -> None:
    r"""A cell such as "C:\" may end with a backslash, so outside Spark's files only \" before a word counts."""
    if b'\\"' not in data:
        return
    separator = re.escape(marks.separator.encode())
    then = b"" if is_sparks else rb'(?! *(?:["\r\n]|%b))' % separator
    if found := re.search(rb'(?<![^\r\n%b])"[^"\r\n]*\\"%b' % (separator, then), data):
        raise BadLine(
            count_lines(data[: found.start()]),
            "its quotes are escaped by backslashes, as Spark does by default. Write them doubled, as Spark does with "
            f"escape='\"', or write Parquet. If the backslashes are text, pass {option('quote', chr(34))}",
        )


def refuse_swallowed_rows(data: bytes, dialect: Dialect, joined: Array, numeric: Sequence[int]) -> None:
    """`joined` has the lines that end inside quotes, and `numeric` the positions of the columns of numbers."""
    separator, quote = dialect.marks
    if dialect.cells == 1 or (dialect.cells == 2 and separator == "," and len(joined) == 1 and not numeric):
        return  # prose may have a row's one comma in each of two lines by chance
    lines = data.splitlines()
    for number in np.union1d(joined, joined + 1):
        cells = [cell.strip(f" {quote}") for cell in lines[number].decode().split(separator)]
        if len(cells) != dialect.cells or not all(is_number(cells[at]) or cells[at] in MISSING for at in numeric):
            return
    raise BadLine(
        int(joined[0]),
        f"a quote joins {quoted(lines[joined[0]].decode())} with the lines after it, though each looks like a row. If "
        f"the file's quotes are plain text, pass {option('quote', 'none')}, and otherwise {option('quote', quote)}",
    )
