"""CoNLL and CoNLL-U: a line for each word, and a blank one after each sentence. A sentence is a row of lists."""

from __future__ import annotations

import re
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._base.numbers import is_number
from dl4j_dataset._base.wording import counted, option
from dl4j_dataset._codec.types import Array
from dl4j_dataset._sources.catalog import FORMATS, format_named_by
from dl4j_dataset._sources.cells import CellReader, converted, tidied
from dl4j_dataset._sources.column import Column, folded
from dl4j_dataset._sources.text.file import MAX_COLUMNS, MAX_ROW_BYTES, TOO_WIDE, BadLine, TableFile
from dl4j_dataset._sources.text.lines import Block, LineTable, Parser, data_lines, first_lines
from dl4j_dataset.errors import FormatError

_UNIVERSAL = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_DOCUMENT = "-DOCSTART-"
_DECLARATION = "# global.columns ="  # CoNLL-U Plus names its columns so
_LINES_JUDGED = 20
_NUMBERED = r"[0-9]+([-.][0-9]+)?[ \t]"
_NO_WORD = r"^[0-9]+[-.][0-9]+[ \t]"  # a range of words that are written as one, or an empty node
_REMARK = r"^# ([^ \t]+ = |(id|newdoc|newpar)([ \t]|$))"  # otherwise # is a word, if its line has all the columns
_JUDGED_CHARACTERS = 8000
_FULL_STOPS = (".", "!", "?", "\u3002")
_UP_TO_BLANK_LINE = re.compile(rb".*(\n[ \t]*\r*\n|\r[ \t]*\r(?!\n))", re.DOTALL)


def open_table(file: TableFile) -> ConllTable:
    table = ConllTable(file)
    if format_named_by(file.own_name) is None and not re.match(FORMATS["conll"].text_start or "", file.text.start):
        fix = f"If it is a table, pass {option('separator')}"
        table.first_notes = [f"read it as CoNLL: a word on each line, and a blank line after each sentence. {fix}"]
    return table


def looks_like_conll(file: TableFile) -> bool:
    """For a file whose name and first line do not tell. Any sign that it is meant as a table counts for more."""
    options, earlier = file.options, file.earlier
    if options.separator or options.header is not None or (earlier and earlier.separator):
        return False
    lines = [line.split() for line in file.text.start[:_JUDGED_CHARACTERS].replace("\r\r", "\r").splitlines()]
    names = set(map(folded, earlier.columns)) if earlier else options.named_columns
    if names and any(names <= set(map(folded, line)) for line in lines):  # a header, perhaps below a title
        return False
    lines = [line for line in lines if line[:1] != ["#"]]
    sentences = [list(words) for has_words, words in groupby(lines, bool) if has_words]
    if not sentences:
        return False
    words, width = [word for sentence in sentences for word in sentence], len(sentences[0][0])
    is_regular = width > 1 and sum(len(word) == width for word in words) >= 0.9 * len(words)
    has_separator = any(all(sign in "".join(word) for word in words) for sign in ",;")
    if not is_regular or has_separator or not names.isdisjoint(map(folded, words[0])):
        return False
    return names >= {"word", "tag"} or names >= {"form", "upos"} or _are_sentences(sentences)


def _are_sentences(blocks: list[list[list[str]]]) -> bool:
    """Blank lines also part the rows of tables and lists, so the blocks must have full stops, or tags such as B-ORG."""
    lines = [line for block in blocks for line in block]
    are_numbered = all(len(line) > 2 for line in lines) and all(block[0][0] in ("1", "1-2") for block in blocks)
    at = 1 if are_numbered else 0
    if sum(len(block) > 1 for block in blocks) < 2 or 2 * sum(is_number(line[at]) for line in lines) >= len(lines):
        return False
    has_full_stops = 2 * sum(block[-1][at] in _FULL_STOPS for block in blocks) >= len(blocks)
    tags = {line[-1] for line in lines}
    return has_full_stops or ("O" in tags and any(tag.startswith("B-") for tag in tags))


def _names(opening: str, count: int, *, is_numbered: bool) -> Sequence[str]:
    """Of the columns of a file with this first line."""
    declared = opening.removeprefix(_DECLARATION).lower().split()
    if opening.startswith(_DECLARATION) and len(declared) == count:
        return declared
    if is_numbered and count == len(_UNIVERSAL):
        return _UNIVERSAL
    leading = ["id", "word"] if is_numbered else ["word"]
    return [*leading, *(f"column_{at}" for at in range(len(leading), count - 1)), "tag"][:count]


class _Words(NamedTuple):
    """The lines of a block that hold a word."""

    numbers: Array
    fields: pa.Array  # a list for each
    starts: Array  # of the sentences, among them


class ConllTable(LineTable):
    """Ten columns that start with a number are CoNLL-U's. Otherwise the word leads, and its tag is last."""

    _rows_are_lines = False

    def __init__(self, file: TableFile) -> None:
        with first_lines(file, "") as lines:
            _, opening = next(lines, (0, ""))
        with first_lines(file, "#") as lines:
            words = list(islice((one for one in lines if not one[1].startswith(_DOCUMENT)), _LINES_JUDGED))
            number, first = words[0] if words else (0, "")
            self._has_tabs = "\t" in first
            fields = first.split("\t") if self._has_tabs else re.split("[ \t]+", first)
            if len(fields) > MAX_COLUMNS:
                raise BadLine(number, TOO_WIDE)
        if not first:
            raise FormatError("it holds no words", place=file.name)
        super().__init__(file, file.options.skip_rows or 0, None)
        self._is_numbered = len(fields) > 2 and all(re.match(_NUMBERED, line) for _, line in words)
        names = _names(opening, len(fields), is_numbered=self._is_numbered)
        self.columns = tuple(Column(name, at, "text", 1) for at, name in enumerate(names))
        word = next((name for name in ("form", "word") if name in names), names[0])
        tag = "upos" if "upos" in names else names[-1]
        self.hints.implied = {"text": word, "label": tag} if tag != word else {"text": word}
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
        spacing = 2 if b"\r\r\n" in block.data else 1  # as Python's csv module writes to a text file on Windows
        sentences = np.cumsum(np.diff(numbers, prepend=-3) > spacing)
        fields = pc.split_pattern(lines, "\t") if self._has_tabs else pc.ascii_split_whitespace(lines)
        counts, width = np.asarray(fields.value_lengths()), len(self.columns)
        is_skipped = np.array(pc.starts_with(lines, _DOCUMENT))
        if self._is_numbered:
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
