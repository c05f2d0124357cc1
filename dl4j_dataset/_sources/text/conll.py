"""CoNLL and CoNLL-U: a line for each word, and a blank one after each sentence. A sentence is a row of lists."""

from __future__ import annotations

import re
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._base.wording import counted, option
from dl4j_dataset._codec.types import Array
from dl4j_dataset._sources.cells import CellReader, converted, tidied
from dl4j_dataset._sources.column import Column
from dl4j_dataset._sources.text.file import MAX_COLUMNS, MAX_ROW_BYTES, TOO_WIDE, BadLine, TableFile
from dl4j_dataset._sources.text.lines import Block, LineTable, Parser, data_lines, first_lines
from dl4j_dataset.errors import FormatError

_UNIVERSAL = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_DOCUMENT = "-DOCSTART-"
_NO_WORD = r"^[0-9]+[-.][0-9]+\t"  # a range of words that are written as one, or an empty node
_REMARK = r"^# [^ \t]+ = "  # otherwise # is a word, if its line has all the columns
_UP_TO_BLANK_LINE = re.compile(rb".*(\n[ \t]*\r?\n|\r[ \t]*\r(?!\n))", re.DOTALL)


def open_table(file: TableFile) -> ConllTable:
    return ConllTable(file)


class _Words(NamedTuple):
    """The lines of a block that hold a word."""

    numbers: Array
    fields: pa.Array  # a list for each
    starts: Array  # of the sentences, among them


class ConllTable(LineTable):
    """Ten columns that start with a word's number are CoNLL-U's. Otherwise the word is first, and its tag last."""

    _rows_are_lines = False

    def __init__(self, file: TableFile) -> None:
        with first_lines(file, "#") as lines:
            number, first = next((one for one in lines if not one[1].startswith(_DOCUMENT)), (0, ""))
            self._has_tabs = "\t" in first
            fields = first.split("\t") if self._has_tabs else re.split("[ \t]+", first)
            if len(fields) > MAX_COLUMNS:
                raise BadLine(number, TOO_WIDE)
        if not first:
            raise FormatError("it holds no words", place=file.name)
        super().__init__(file, file.options.skip_rows or 0, None)
        self._is_universal = len(fields) == len(_UNIVERSAL) and bool(re.fullmatch(r"[0-9]+([-.][0-9]+)?", fields[0]))
        names = ["word", *(f"column_{at}" for at in range(1, len(fields) - 1)), "tag"][: len(fields)]
        self.columns = tuple(
            Column(name, at, "text", 1) for at, name in enumerate(_UNIVERSAL if self._is_universal else names)
        )
        word, tag = ("form", "upos") if self._is_universal else ("word", "tag")
        self.hints.implied = {"text": word, "label": tag} if len(fields) > 1 else {"text": word}
        self.hints.why_label = f"took {tag} as the label of each word. For another column, pass {option('label')}"
        self.hints.not_features = self.columns  # which mostly give the answer away

    @staticmethod
    def _tidy(text: str) -> str | None:
        return tidied(text) or None

    def _regrouped(self, blocks: Generator[Block]) -> Generator[Block]:
        """Blocks of whole sentences."""
        rest = b""
        with closing(blocks):
            for block in blocks:
                data = rest + block.data
                whole = _UP_TO_BLANK_LINE.match(data)
                end = len(data) if block.last else whole.end() if whole else 0
                rest = data[end:]
                if end or block.last:
                    yield replace(block, data=data[:end])
                if len(rest) > MAX_ROW_BYTES:
                    raise BadLine(0, f"no blank line ends this sentence within {MAX_ROW_BYTES >> 20} MB")

    def _words(self, block: Block) -> _Words:
        numbers, lines = data_lines(block.data)
        sentences = np.cumsum(np.diff(numbers, prepend=-2) > 1)
        fields = pc.split_pattern(lines, "\t") if self._has_tabs else pc.ascii_split_whitespace(lines)
        counts, width = np.asarray(fields.value_lengths()), len(self.columns)
        is_skipped = np.array(pc.starts_with(lines, _DOCUMENT))
        if self._is_universal:
            is_skipped |= np.asarray(pc.match_substring_regex(lines, f"^#|{_NO_WORD}"))
        else:
            is_skipped |= np.asarray(pc.starts_with(lines, "#")) & (counts != width)
            is_skipped |= np.asarray(pc.match_substring_regex(lines, _REMARK))
        if (is_odd := (counts != width) & ~is_skipped).any():
            line = int(is_odd.argmax())
            problem = f"it has {counted(int(counts[line]), 'column')}, and the first word has {width}"
            raise BadLine(int(numbers[line]), f"{problem}. Correct it, unless the file is cut short")
        starts = np.flatnonzero(np.diff(sentences[~is_skipped], prepend=0))
        return _Words(numbers[~is_skipped], fields.filter(~is_skipped), starts)

    def _parser(self, readers: Sequence[CellReader]) -> Parser:
        def parse(block: Block) -> tuple[int, list[pa.Array]]:
            words = self._words(block)
            cells, firsts = words.fields.flatten(), np.arange(len(words.numbers)) * len(self.columns)
            offsets = np.append(words.starts, len(firsts))
            lists = [
                pa.LargeListArray.from_arrays(offsets, cells.take(firsts + one.column.position)) for one in readers
            ]
            return len(words.starts), converted(readers, lists)

        return parse

    def _row_lines(self, block: Block) -> list[int]:
        words = self._words(block)
        return list(words.numbers[words.starts].tolist())

    def _row_place(self, row: int) -> str:
        return f"the sentence at {super()._row_place(row)}"

    def _count_skipped(self, block: Block, rows: int) -> int:
        return 0
