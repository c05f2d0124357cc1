"""Opens the labels that are kept apart, and gives them to a table."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from dl4j_dataset._base.options import refusal
from dl4j_dataset._base.wording import listed, option
from dl4j_dataset._io.places import is_folder
from dl4j_dataset._sources.catalog import FORMATS, PLAIN_TEXT
from dl4j_dataset._sources.column import Request
from dl4j_dataset._sources.csv.reader import CsvTable
from dl4j_dataset._sources.detection import detect
from dl4j_dataset._sources.folders import sequence_csv
from dl4j_dataset._sources.folders.listing import visible_files
from dl4j_dataset._sources.joined import Joined, is_key_in
from dl4j_dataset._sources.options import TEXT_OPTIONS, InMemory, Reading
from dl4j_dataset._sources.source import Found, Source
from dl4j_dataset._sources.table import Table, all_rows
from dl4j_dataset.errors import FormatError, OptionError


class Labels:
    """`source` is that of the features. `opened` opens any input."""

    def __init__(self, source: Source, opened: Callable[[object, Source], Found | Table]) -> None:
        self._source, self._options, self._needs, self._open = source, source.options, source.needs, opened

    def _opened(self, given: object, source: Source) -> Table:
        table = self._open(given, source)
        if isinstance(table, Found):
            raise refusal("labels_from", f"takes a table or an array, and {source.path} holds DataSets")
        return table

    def joined(self, table: Table) -> Table:
        options, needs = self._options, self._needs
        labels = self._table(table.has_header)
        if isinstance(labels, CsvTable) and labels.has_header and is_key_in(table, labels):
            labels = self._table(table.has_header, header=False)  # among nothing but text, a header cannot be told
        elif isinstance(labels, CsvTable) and not labels.has_header and _starts_with_a_gap(labels):
            labels = self._table(table.has_header, header=True)  # pandas gives its index no name
        id_key = needs.id if needs else options.id
        keys = needs.labels if needs else options.label
        joined = Joined(table, labels, id_key, keys)
        if needs is None:
            self._mind_several(labels, joined.hints.implied["label"])
        return joined

    def _mind_several(self, labels: Table, keys: list[Any]) -> None:
        if keys[1:] and not (self._options.label or self._options.regression):
            raise OptionError(
                f"{labels.name} has the columns {listed(keys)}. Name that of the classes, as in "
                f"{option('label', keys[-1])}, or pass {option('regression', True)} to predict all as numbers"
            )

    def _table(self, has_header: bool, **settled: Any) -> Table:
        """It is written in its own way, so the flags for text count only where it cannot be read without them."""
        given = self._options.labels_from
        if isinstance(given, InMemory):
            return self._of_memory(given.value)
        options, spool = self._options, self._source.spool
        own = Reading(na=options.na, lists="columns", **settled)
        source = Source(str(given), own, spool)
        try:
            return self._of_path(source, has_header)
        except FormatError:
            asked = {name: getattr(options, name) for name in (TEXT_OPTIONS & {*options.asked}) - {"sheet"}}
            if not asked:
                raise
        return self._of_path(source._replace(options=replace(own, **(asked | settled))), has_header)

    def _of_path(self, source: Source, has_header: bool) -> Table:
        if is_folder(source.path):
            names = list(visible_files(source.path))
            texts = [name for name in names if name.lower().endswith(PLAIN_TEXT) and "part-" not in name]
            if 2 * len(texts) > len(names) or detect(source.path) is FORMATS["sequence-csv"]:
                return sequence_csv.read_labels(source, has_header)
        table: Table = self._opened(source.path, source)
        return table

    def _of_memory(self, value: Any) -> Table:
        options = Reading(na=self._options.na, lists="columns")
        is_rows = isinstance(value, (list, tuple)) and any(isinstance(row, Mapping) for row in value[:1])
        is_one_column = hasattr(value, "tocsr") or (hasattr(value, "__len__") and not hasattr(value, "columns"))
        if is_one_column and not (is_rows or isinstance(value, Mapping) or hasattr(value, "with_format")):
            is_column = getattr(value, "shape", ())[1:] == (1,) and isinstance(value, np.ndarray)
            value = {"label": value[:, 0] if is_column else value}
        table: Table = self._opened(value, Source("labels_from", options, self._source.spool))
        table.name = "labels_from"
        return table


def _starts_with_a_gap(labels: Table) -> bool:
    """Whether the first of several columns lacks its first value, and no other."""
    if len(labels.columns) == 1:
        return False
    (cells,) = all_rows(labels, [Request(labels.columns[0], "text")])
    return cells.null_count == 1 and not cells[0].is_valid
