"""Finds the columns that a user's keys name: by name or position, in lists and in ranges."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from dl4j_dataset._sources.column import Column, Key
from dl4j_dataset._sources.table import Table
from dl4j_dataset.errors import DataError


def find_all(table: Table, keys: Iterable[Key]) -> list[Column]:
    return list(dict.fromkeys(column for key in keys for column in _find(table, key)))


def _find(table: Table, key: Key) -> Iterator[Column]:
    """A key that is no column's name may be a list, a,b,c, or a range that includes its end, 2-5 or a:c."""
    try:
        yield table.find(key)
    except DataError:
        text = str(key)
        ends = re.fullmatch(r"\s*([0-9]+)-([0-9]+)\s*", text) or re.fullmatch(r"([^:]+):([^:]+)", text)
        if "," in text:
            yield from find_all(table, text.split(","))
        elif ends:
            first, last = (table.find(end).position % len(table.columns) for end in ends.groups())
            if first > last:
                raise DataError(f"the range of columns {text!r} runs backwards", place=table.name) from None
            yield from table.columns[first : last + 1]
        else:
            raise
