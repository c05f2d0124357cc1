"""SVMLight and LIBSVM: on each line a label, and then index:value for the features that are not zero.

The features are one column of sparse vectors. Its name, such as features[1-5], has the first and the last index, so a
recipe reads every later file with the index base and the width of the first.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.vocabulary import MOST_CLASSES, Vocabulary
from dl4j_dataset._tables.cells import BadCell, CellReader
from dl4j_dataset._tables.column import Column, folded
from dl4j_dataset._tables.lines import Block, LineTable, Parser, data_lines
from dl4j_dataset._tables.text import BadLine, TableFile
from dl4j_dataset._tables.vectors import MOST_ENTRIES, TOO_LONG, vectors_of
from dl4j_dataset._wording import option, quoted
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
    follows_declared = True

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
        self.implied = {"label": "label"} if labels else {}
        if any(map(_has_fraction, found.labels)):
            self.implied = {**self.implied, "regression": True}
            self.why_label = "the labels have fractions, so they are numbers to predict"
        elif found.has_several and len(found.labels) <= MOST_CLASSES:
            self._tags = Vocabulary.learn(found.labels).names
            self.why_label = (
                "lines have several labels, which are taken as tags. "
                f"If they are numbers to predict, pass {option('regression', True)}"
            )
        self._read: set[str] = set()

    def _survey(self) -> _Survey:
        """Only the whole file tells the width."""
        found, parts = _Survey(), []

        def look(block: Block) -> tuple[int, list[pa.Array]]:
            lines = _Lines(block.data)
            labels = pc.split_pattern(lines.labels, ",")
            parts.append(
                _Survey(
                    int(lines.indices.min(initial=MOST_ENTRIES)),
                    int(lines.indices.max(initial=-1)),
                    set(_without_plus(labels.flatten().unique()).to_pylist()) - {""},
                    len(labels.flatten()) > len(labels) - labels.null_count,
                    lines.qids.null_count < len(lines.qids),
                )
            )
            return len(lines.numbers), []

        for _ in self._parsed(look):
            while parts:
                part = parts.pop()
                found.lowest, found.highest = min(found.lowest, part.lowest), max(found.highest, part.highest)
                found.labels |= part.labels if len(found.labels) <= MOST_CLASSES else set()
                found.has_several |= part.has_several
                found.has_qid |= part.has_qid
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

    def holds_tags(self, column: Column) -> bool:
        return column.position == _LABEL and self._tags is not None

    def declared(self, column: Column) -> tuple[str, ...] | None:
        return self._tags if column.position == _LABEL else None

    def _row_lines(self, block: Block) -> list[int]:
        return list(data_lines(block.data, "#")[0].tolist())

    def _parser(self, readers: Sequence[CellReader]) -> Parser:
        self._read.update(reader.column.name for reader in readers)

        def parse(block: Block) -> tuple[int, list[pa.Array]]:
            lines = _Lines(block.data)
            return len(lines.numbers), [lines.cells(reader) for reader in readers]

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
    return pc.replace_substring_regex(labels, r"^\+", "")


class _Lines:
    """The rows of a block, taken apart."""

    def __init__(self, data: bytes) -> None:
        self.numbers, lines = data_lines(data, "#")
        if b"#" in data:
            lines = pc.replace_substring_regex(lines, r"\s*#.*", "")
        words = pc.ascii_split_whitespace(lines)
        self._words, starts = words.flatten(), np.asarray(words.offsets)
        self._rows = np.repeat(np.arange(len(lines)), np.diff(starts))
        halves = pc.split_pattern(self._words, ":", max_splits=1)
        firsts = np.asarray(halves.offsets)
        is_pair = np.diff(firsts) == 2
        has_label = ~is_pair[starts[:-1]]
        self.labels = self._words.take(pa.array(starts[:-1], mask=~has_label))
        is_stray = ~is_pair
        is_stray[starts[:-1]] = False
        self._refuse(np.flatnonzero(is_stray), "is not of the form index:value")
        qids = np.full(len(lines), -1)
        if b"qid:" in data:
            is_qid = np.asarray(pc.starts_with(self._words, "qid:"))
            qids[self._rows[is_qid]], is_pair = firsts[:-1][is_qid] + 1, is_pair & ~is_qid
        self.qids = halves.values.take(pa.array(qids, mask=qids < 0))
        self._pairs, self._halves = np.flatnonzero(is_pair), halves.values
        self._values_at = firsts[self._pairs] + 1
        self.indices = self._indices(self._halves.take(self._values_at - 1))

    def _indices(self, texts: pa.Array) -> Array:
        is_index = np.asarray(pc.ascii_is_decimal(texts)) & (np.asarray(pc.binary_length(texts)) < 19)
        self._refuse(self._pairs[~is_index], "does not start with an index, which is a whole number from 0")
        indices: Array = texts.cast(pa.int64()).to_numpy()
        self._refuse(self._pairs[indices > MOST_ENTRIES], f"has an index that {TOO_LONG}")
        return indices

    def _refuse(self, words: Array, problem: str) -> None:
        for word in words[:1].tolist():
            raise BadLine(int(self.numbers[self._rows[word]]), f"{quoted(self._words[word].as_py())} {problem}")

    def cells(self, reader: CellReader) -> pa.Array:
        column = reader.column
        if column.span:
            return self._vectors(reader, *column.span)
        if column.position == _QID:
            return reader.convert(self.qids)
        if not column.depth:
            return reader.convert(_without_plus(self.labels))
        lists = pc.split_pattern(self.labels, ",")  # a line without a label has no tags
        return reader.convert(pa.ListArray.from_arrays(lists.offsets, _without_plus(lists.values)))

    def _vectors(self, reader: CellReader, first: int, last: int) -> pa.Array:
        indices, rows = self.indices, self._rows[self._pairs]
        if len(outside := self._pairs[(indices < first) | (indices > last)]):
            wider = f"{min(first, indices.min())}-{max(last, indices.max())}"
            self._refuse(
                outside,
                f"lies outside the indices from {first} to {last}. "
                f"To make room, convert all files, those for training too, with {option('features', wider)}",
            )
        positions = rows * (last + 1) + indices
        if not (positions[1:] > positions[:-1]).all():
            order = np.argsort(positions, kind="stable")
            self._refuse(self._pairs[order[1:][np.diff(positions[order]) == 0]], "repeats an index of its line")
        texts = self._halves.take(self._values_at)
        self._refuse(
            self._pairs[np.asarray(pc.binary_length(texts)) == 0], "has no value, so the file may be cut short"
        )
        try:
            values = reader.stored_numbers(texts)
        except BadCell as bad:
            raise BadCell(int(rows[bad.row]), reader.column, bad.problem) from None
        return vectors_of(np.bincount(rows, minlength=len(self.numbers)), indices - first, values, last - first + 1)
