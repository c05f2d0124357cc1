"""The .ts files of sktime and aeon: on each line the channels of one sequence, and its label, between colons."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._base.wording import counted, listed, quoted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.vocabulary import Vocabulary
from dl4j_dataset._sources.cells import CellReader, converted
from dl4j_dataset._sources.column import Column
from dl4j_dataset._sources.text.file import MAX_COLUMNS, TOO_WIDE, BadLine, TableFile
from dl4j_dataset._sources.text.lines import Block, LineTable, Parser, data_lines, first_lines
from dl4j_dataset._sources.text_options import Conventions

_COMMENTS = "#%"
_STAMPED = re.compile(r"\(([^()]*),([^(),]*)\)")  # a time and a value
_PADDING = r"(?i)(,\s*(nan|\?)\s*)+$"
_MOST_PADDING = 16  # times the size of a block


def open_table(file: TableFile) -> TsTable:
    return TsTable(file)


class TsTable(LineTable):
    def __init__(self, file: TableFile) -> None:
        with first_lines(file, _COMMENTS) as lines:
            tags, count = _header(lines)
            switches = {tag for tag, words in tags.items() if words and words[0].lower() == "true"}
            self._has_times = "@timestamps" in switches
            label = "class" if "@classlabel" in switches else "target" if "@targetlabel" in switches else None
            first = next(lines, (0, ""))[1]
            channels = _STAMPED.sub("", first).count(":") + 1 - bool(label)
            stated = (tags.get("@dimensions") or tags.get("@dimension") or [""])[0]
            channels = (
                1 if "@univariate" in switches else int(stated) if re.fullmatch("[0-9]{1,9}", stated) else channels
            )
            if channels > MAX_COLUMNS:
                raise BadLine(count - 1, TOO_WIDE)
        super().__init__(file, (file.options.skip_rows or 0) + count, None)
        self._channels = max(channels, 1)
        self._trims_padding = file.earlier is None or file.earlier.trims_padding
        self._padded: set[bool] = set()  # whether blocks had any; shared with its twins
        self._classes = tuple(dict.fromkeys(tags["@classlabel"][1:])) if label == "class" else ()
        self.columns = tuple(Column(f"dim_{at}", at, "number", 1) for at in range(self._channels))
        self.hints.implied = {"lists": "steps"}
        if label:
            self.columns += (Column(label, self._channels, "text" if label == "class" else "number"),)
            self.hints.implied = {"lists": "steps", "label": label, "regression": label == "target"}

    @property
    def notes(self) -> Sequence[str]:  # type: ignore[override]
        stamps = ["left out the timestamps; the steps keep their order"] if self._has_times else []
        padding = ["took the missing values at the ends of lines as padding"] if any(self._padded) else []
        return [*super().notes, *stamps, *padding]

    def settled(self) -> Conventions:
        return replace(super().settled(), trims_padding=self._trims_padding)

    def declared(self, column: Column) -> tuple[str, ...] | None:
        return None if column.depth else self._classes or None

    def _row_lines(self, block: Block) -> list[int]:
        return list(data_lines(block.data, _COMMENTS)[0].tolist())

    def _parser(self, readers: Sequence[CellReader]) -> Parser:
        def parse(block: Block) -> tuple[int, list[pa.Array]]:
            numbers, lines = data_lines(block.data, _COMMENTS)
            try:
                columns = self._columns(lines, [reader.column.position for reader in readers], len(block.data))
            except BadLine as bad:
                raise BadLine(int(numbers[bad.line]), bad.problem) from None
            return len(lines), converted(readers, columns)

        return parse

    def _columns(self, lines: pa.Array, positions: Sequence[int], size: int) -> list[pa.Array]:
        """A channel that is shorter than the others of its line ends with missing values."""
        if self._has_times:
            lines = pa.array([_without_times(line, row) for row, line in enumerate(lines.to_pylist())], pa.string())
        split, width = pc.split_pattern(lines, ":"), len(self.columns)
        counts = np.asarray(split.value_lengths())
        for row in np.flatnonzero(counts != width)[:1].tolist():
            expected = counted(self._channels, "channel") + (" and a label" if width > self._channels else "")
            problem = f"there are {counted(counts[row], 'part')} between colons, for {expected}"
            raise BadLine(row, f"{problem}. Correct it, unless the file is cut short")
        parts, starts = split.flatten(), np.arange(len(lines)) * width
        if self._trims_padding:
            is_label = pa.array(np.arange(len(parts)) % width == self._channels)
            has_padding = pc.and_not(pc.match_substring_regex(pc.utf8_slice_codeunits(parts, -8), _PADDING), is_label)
            if has_padding.true_count:
                self._padded.add(True)
                parts = pc.if_else(has_padding, pc.replace_substring_regex(parts, _PADDING, ""), parts)
        commas = np.asarray(pc.count_substring(parts, ",")).reshape(-1, width)[:, : self._channels]
        lacking: Array = commas.max(axis=1, keepdims=True, initial=0) - commas
        if lacking.sum() > _MOST_PADDING * size + (1 << 20):
            raise BadLine(
                int(lacking.sum(axis=1).argmax()), "the channels differ far too much in length. Resample them"
            )
        columns = []
        for position in positions:
            cells = parts.take(starts + position)
            if position == self._channels:
                columns.append(self._labels(pc.utf8_trim_whitespace(cells)))
                continue
            if lacking[:, position].any():
                cells = pc.binary_join_element_wise(cells, pc.binary_repeat(",", lacking[:, position]), "")
            columns.append(pc.split_pattern(cells, ","))
        return columns

    def _labels(self, texts: pa.Array) -> pa.Array:
        """sktime and aeon mind no letter case in classes."""
        texts = pc.if_else(pc.equal(texts, "?"), None, texts)
        if not self._classes:
            return texts
        vocabulary, lowered = Vocabulary.given(self._classes), {name.lower(): name for name in self._classes}
        encoded, names = texts.dictionary_encode(), []
        for code, text in enumerate(encoded.dictionary.to_pylist()):
            at = vocabulary.position(text)
            names.append(self._classes[at] if at >= 0 else lowered.get(text.lower()))
            if names[-1] is None:
                problem = f"{quoted(text)} is not among the classes of @classLabel ({listed(self._classes)})"
                raise BadLine(pc.index(encoded.indices, code).as_py(), f"{problem}. Correct it, or add it there")
        return pa.array(names, pa.string()).take(encoded.indices)


def _header(lines: Iterator[tuple[int, str]]) -> tuple[dict[str, list[str]], int]:
    """The words after each tag, and the number of lines."""
    tags, number = dict[str, list[str]](), 0
    for number, line in lines:
        tag, *words = line.split() or ["@"]
        if tag.lower() == "@data":
            return tags, number + 1
        if not tag.startswith("@"):
            raise BadLine(number, f"{quoted(line.strip())} stands before @data, where a .ts file has only tags")
        tags[tag.lower()] = words
    raise BadLine(number, "there is no line @data, so the file is cut short or no .ts file")


def _without_times(line: str, row: int) -> str:
    channels = [[time.strip() for time, _ in _STAMPED.findall(part)] for part in re.split(r"(?<=\))\s*:", line)]
    longest = max(channels, key=len)
    if any(times != longest[: len(times)] for times in channels):
        raise BadLine(row, "the channels have different timestamps, so they have no steps in common. Resample them")
    return _STAMPED.sub(r"\2", line)
