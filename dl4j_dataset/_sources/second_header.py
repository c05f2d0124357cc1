"""Finds the second header row that survey tools write, with the questions or the word Response."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing

import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._base.numbers import MISSING, is_number
from dl4j_dataset._base.wording import listed, option, quoted
from dl4j_dataset._sources.column import Column, Request
from dl4j_dataset._sources.table import Table
from dl4j_dataset.errors import DataError

_WORDS = ("Response", "Open-Ended Response")  # SurveyMonkey's
_MOST_COLUMNS = 200
_ROWS = 1000
_ROWS_PER_ANSWER = 4  # on average, in a column of choices
_FEWEST_ODD = 3  # cells that are unlike all below them, from which that is no chance


def refuse_second_header(table: Table, columns: Sequence[Column]) -> None:
    if cells := _cells_of_header(table, columns):
        raise DataError(
            f"is this row a second header? It has {listed(map(quoted, dict.fromkeys(cells)), 3)}, unlike the rows "
            f"below. If so, pass {option('header_rows', 2)}; if it is data, pass {option('header_rows', 1)}",
            place=table.place(0),
            option="header_rows",
        )


def has_second_header(table: Table) -> bool:
    return bool(_cells_of_header(table, table.columns))


def _cells_of_header(table: Table, columns: Sequence[Column]) -> list[str]:
    """Those that show it: the first row has no number, and none of the answers that the other rows repeat."""
    if not table.has_header or table._options.header_rows or table.settled().separator is None:
        return []
    flat = [column for column in columns if not column.depth and column.kind != "other"][:_MOST_COLUMNS]
    with closing(table.for_first_rows().batches([Request(column, "text") for column in flat])) as batches:
        first = next(batches, None)
    if first is None or first.data.num_rows < 3:
        return []
    answers = {}
    for column, cells in zip(flat, first.data.slice(0, _ROWS).columns, strict=True):
        if (text := cells[0].as_py()) is not None and text not in MISSING:
            answers[column] = text, cells[1:].drop_null()
    if any(is_number(text) for text, _ in answers.values()):
        return []
    choices = [pair for column, pair in answers.items() if column.kind == "number" or _are_choices(pair[1])]
    odd = [text for text, below in choices if _lacks(below, text)]
    words = [text for text, below in answers.values() if text in _WORDS and _lacks(below, text)]
    return words or (odd if len(odd) >= max(_FEWEST_ODD, len(choices) / 2) else [])


def _are_choices(cells: pa.Array) -> bool:
    return 0 < _ROWS_PER_ANSWER * len(cells.unique()) <= len(cells)


def _lacks(cells: pa.Array, text: str) -> bool:
    return not pc.any(pc.equal(cells, text)).as_py()
