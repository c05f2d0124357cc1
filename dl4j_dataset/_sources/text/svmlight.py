"""SVMLight and LIBSVM: on each line a label, and then index:value for the features that are not zero.

The features are one column of sparse vectors. Its name, such as features[1-5], has the first and the last index, so a
recipe reads every later file with the index base and the width of the first.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._base.wording import option
from dl4j_dataset._containers.vocabulary import MOST_CLASSES, Vocabulary
from dl4j_dataset._sources.cells import BadCell, CellReader
from dl4j_dataset._sources.column import Column, folded
from dl4j_dataset._sources.table import Storage
from dl4j_dataset._sources.text.file import TableFile
from dl4j_dataset._sources.text.lines import Block, LineTable, Parser
from dl4j_dataset._sources.text.svmlight_lines import Lines, glance
from dl4j_dataset._sources.vectors import MOST_ENTRIES, vectors_of
from dl4j_dataset.errors import FormatError

_RANGE = re.compile(r"(?:features\[)?([01])-([0-9]{1,9})\]?")
_LABEL, _FEATURES, _QID = range(3)  # the positions of the columns


def open_table(file: TableFile) -> SvmLightTable:
    return SvmLightTable(file)


@dataclass
class _Survey:
    lowest: int = MOST_ENTRIES
    highest: int = -1
    labels: set[str] = field(default_factory=set)  # as far as they may be classes
    has_several: bool = False
    has_qid: bool = False


class SvmLightTable(LineTable):
    def __init__(self, file: TableFile) -> None:
        super().__init__(file, file.options.skip_rows or 0, None)
        self.columns = ()
        found = self._survey()
        if found.highest < 0:
            raise FormatError("there is no index:value in it, as SVMLight has for each feature", place=self.name)
        self._features = _features(min(found.lowest, 1), found.highest)
        labels = [Column("label", _LABEL, "number", int(found.has_several))] if found.labels else []
        self.columns = (*labels, self._features)
        self.columns_apart = (Column("qid", _QID, "number", apart="qid"),) if found.has_qid else ()
        self._tags: tuple[str, ...] | None = None
        self.hints.implied = {"label": "label"} if labels else {}
        if any(map(_has_fraction, found.labels)):
            self.hints.implied = {**self.hints.implied, "regression": True}
            self.hints.why_label = "the labels have fractions, so they are numbers to predict"
        elif found.has_several and len(found.labels) <= MOST_CLASSES:
            self._tags = Vocabulary.learn(found.labels).names
            self.hints.why_label = (
                "lines have several labels, which are taken as tags. "
                f"If they are numbers to predict, pass {option('regression', True)}"
            )
        self._read: set[str] = set()

    def _survey(self) -> _Survey:
        """Only the whole file tells the width."""
        found = _Survey()

        def look(block: Block) -> tuple[int, list[Any]]:
            seen = glance(block.data)
            return seen.rows, [seen]

        for _, (seen,), _ in self._parsed(look):
            found.lowest = int(seen.indices.min(initial=found.lowest))
            found.highest = int(seen.indices.max(initial=found.highest))
            found.has_qid |= seen.has_qid
            distinct = seen.labels.unique().drop_null()
            labels = pc.split_pattern(distinct, ",").flatten()
            found.has_several |= len(labels) > len(distinct)
            if len(found.labels) <= MOST_CLASSES:
                found.labels |= set(_without_plus(labels).to_pylist()) - {""}
        return found

    @property
    def notes(self) -> Sequence[str]:  # type: ignore[override]
        notes = list(super().notes)
        if self.columns_apart and "qid" not in self._read:
            notes.append(f"left out the qid of each line. To keep it, pass {option('metadata', 'qid')}")
        return notes

    def named(self, name: str) -> Column | None:
        if found := _RANGE.fullmatch(folded(name)):
            first, last = int(found[1]), int(found[2])
            return _features(first, last) if first <= last <= MOST_ENTRIES else None
        return self._features if folded(name) == "features" else super().named(name)

    def widened(self, column: Column, other: Column) -> Column:
        if not (column.span and other.span):
            return column
        return _features(min(column.span[0], other.span[0]), max(column.span[1], other.span[1]))

    def storage(self, column: Column) -> Storage:
        return super().storage(column)._replace(is_tags=column.position == _LABEL and self._tags is not None)

    def declared(self, column: Column) -> tuple[str, ...] | None:
        return self._tags if column.position == _LABEL else None

    @property
    def _block_bytes(self) -> int:
        return super()._block_bytes // 2  # so that the arrays of its marks stay in the processor's cache

    def _row_lines(self, block: Block) -> list[int]:
        return Lines(block.data).line_numbers()

    def _parser(self, readers: Sequence[CellReader]) -> Parser:
        self._read.update(reader.column.name for reader in readers)

        def parse(block: Block) -> tuple[int, list[pa.Array]]:
            lines = Lines(block.data)
            return len(lines), [_cells(lines, reader) for reader in readers]

        return parse


def _features(first: int, last: int) -> Column:
    name = f"features[{first}-{last}]"
    return Column(name, _FEATURES, "number", 1, apart=name, span=(first, last), size=last - first + 1)


def _has_fraction(label: str) -> bool:
    try:
        return float(label) % 1 > 0
    except ValueError:
        return False


def _without_plus(labels: pa.Array) -> pa.Array:
    return pc.ascii_ltrim(labels, "+")


def _cells(lines: Lines, reader: CellReader) -> pa.Array:
    column = reader.column
    if column.span:
        return _vectors(lines, reader, *column.span)
    if column.position == _QID:
        return reader.convert(lines.qids)
    if not column.depth:
        return reader.convert(_without_plus(lines.labels))
    lists = pc.split_pattern(lines.labels, ",")  # a line without a label has no tags
    return reader.convert(pa.ListArray.from_arrays(lists.offsets, _without_plus(lists.values)))


def _vectors(lines: Lines, reader: CellReader, first: int, last: int) -> pa.Array:
    indices, rows = lines.indices, np.repeat(np.arange(len(lines)), lines.counts)
    lowest, highest = indices.min(initial=first), indices.max(initial=last)
    if (lowest, highest) != (first, last):
        lines.refuse_pairs(
            (indices < first) | (indices > last),
            f"lies outside the indices from {first} to {last}. To make room, convert all files, "
            f"those for training too, with {option('features', f'{lowest}-{highest}')}",
        )
    positions = rows * (last + 1) + indices
    if not (positions[1:] > positions[:-1]).all():
        order = np.argsort(positions, kind="stable")
        lines.refuse_pairs(order[1:][np.diff(positions[order]) == 0], "repeats an index of its line")
    values = lines.values() if reader.kind == "number" else None
    if values is None:
        try:
            values = reader.stored_numbers(lines.value_texts())
        except BadCell as bad:
            raise BadCell(int(rows[bad.row]), reader.column, bad.problem) from None
    return vectors_of(lines.counts, indices - first, values, last - first + 1)
