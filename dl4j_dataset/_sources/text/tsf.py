"""The .tsf files of Monash's forecasting archive: on each line the attributes and the values of one series."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._base.time_units import DAY, SECOND
from dl4j_dataset._base.wording import counted, listed, option, quoted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._sources.cells import CellReader, converted
from dl4j_dataset._sources.column import Column, Kind, WrongKind
from dl4j_dataset._sources.long_series import VALUE, LongSeries
from dl4j_dataset._sources.table import Storage
from dl4j_dataset._sources.text.file import MAX_COLUMNS, TOO_WIDE, BadLine, TableFile
from dl4j_dataset._sources.text.lines import Block, LineTable, Parser, data_lines, first_lines
from dl4j_dataset._sources.text_options import NO_ZONE

_COMMENTS = "#"
_TIMESTAMP = "timestamp"
_KINDS: dict[str, Kind] = {"string": "text", "numeric": "number", "date": "time"}
_DAY = DAY // SECOND
_UNITS = {  # the seconds and the months in each
    "second": (1, 0),
    "minute": (60, 0),
    "half_hour": (1800, 0),
    "hour": (3600, 0),
    "day": (_DAY, 0),
    "dai": (_DAY, 0),  # as in "daily"
    "week": (7 * _DAY, 0),
    "month": (0, 1),
    "quarter": (0, 3),
    "year": (0, 12),
}
_FREQUENCY = re.compile(rf"(?:([1-9][0-9]{{0,3}})_)?({'|'.join(_UNITS)})(?:s|ly)?")
_DATE = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2})(?: ([0-9]{2})-([0-9]{2})-([0-9]{2}))?")
_EARLIEST, _LATEST = np.datetime64("1678-01-01"), np.datetime64("2262-01-01")


class _Header(NamedTuple):
    attributes: list[Column]
    tags: dict[str, str]
    lines: int


def open_table(file: TableFile) -> LongSeries:
    lines = _TsfLines(file)
    ids = next((column for column in lines.columns if column.name == "series_name"), None)
    return LongSeries(lines, lines.columns, [column for column in reversed(lines.columns) if column.depth], ids)


class _TsfLines(LineTable):
    """A row for each line. The start of its series becomes a list with the time of each value."""

    def __init__(self, file: TableFile) -> None:
        with first_lines(file, _COMMENTS) as lines:
            header = _header(lines)
        super().__init__(file, (file.options.skip_rows or 0) + header.lines, None)
        self.columns = (*header.attributes, Column(VALUE, len(header.attributes), "number", 1))
        self._own_notes: list[str] = []
        if self._find_clock(header):
            self.hints.implied = {"time": _TIMESTAMP}
        else:
            self.hints.implied = {"gaps": "ignore"}
        if horizon := int(header.tags.get("@horizon", 0)):
            self.hints.forecast = {"horizon": horizon}
            self._own_notes.append(f"the file's own horizon is {counted(horizon, 'step')}")
        self.hints.not_features = self.columns[:-1]
        if names := [column.name for column in self.columns if not column.depth and column.name != "series_name"]:
            named = f"{option('one_hot')} or {option('features')}"
            self._own_notes.append(f"its attributes are features only if {named} names them: {listed(names)}")

    def _find_clock(self, header: _Header) -> bool:
        """Makes the start a column of times, if those of all steps can be told."""
        dates = [column for column in header.attributes if column.kind == "time"]
        starts = [column for column in dates if column.name == "start_timestamp"] or dates
        frequency = header.tags.get("@frequency", "")
        found = _FREQUENCY.fullmatch(frequency.lower())
        if not (starts and found):
            if starts:
                lack = f"the frequency {quoted(frequency)} is not known" if frequency else "there is no @frequency"
                self._own_notes.append(f"{lack}, so the steps have no times")
            return False
        self._seconds, self._months = (int(found[1] or 1) * length for length in _UNITS[found[2]])
        times = Column(_TIMESTAMP, starts[0].position, "time", 1)
        if self._months and not self._fits_our_years(times):  # as some yearly series of M4 do not
            self._own_notes.append("some series lie outside the years 1678 to 2261, so the steps have no times")
            self.columns = tuple(Column(c.name, c.position, "text") if c in starts else c for c in self.columns)
            return False
        self.columns = tuple(times if column == starts[0] else column for column in self.columns)
        return True

    def _fits_our_years(self, times: Column) -> bool:
        def check(parts: list[pa.Array]) -> list[pa.Array]:
            starts = _dates(parts[times.position])
            ends = self._after(starts, np.asarray(pc.count_substring(parts[-1], ",")))
            return [pa.array((starts < _EARLIEST) | (ends >= _LATEST))]

        return not any(arrays[0].true_count for _, arrays, _ in self._parsed(self._of_parts(check)))

    @property
    def notes(self) -> Sequence[str]:  # type: ignore[override]
        return [*super().notes, *self._own_notes]

    def storage(self, column: Column) -> Storage:
        storage = super().storage(column)
        return storage._replace(is_text=False, zone=NO_ZONE) if column.kind == "time" else storage

    def _row_lines(self, block: Block) -> list[int]:
        return list(data_lines(block.data, _COMMENTS)[0].tolist())

    def _parser(self, readers: Sequence[CellReader]) -> Parser:
        for reader in readers:
            if reader.column.kind == "time" and reader.kind in ("number", "integer"):
                raise WrongKind(f"{reader.column} holds times, not numbers", place=self.name).of(reader.column)
        return self._of_parts(lambda parts: converted(readers, [self._cells(one.column, parts) for one in readers]))

    def _of_parts(self, convert: Callable[[list[pa.Array]], list[pa.Array]]) -> Parser:
        """`convert` is given what stands between the colons, column by column."""

        def parse(block: Block) -> tuple[int, list[pa.Array]]:
            numbers, lines = data_lines(block.data, _COMMENTS)
            split, width = pc.split_pattern(lines, ":"), len(self.columns)
            counts = np.asarray(split.value_lengths())
            try:
                if (counts != width).any():
                    row = int((counts != width).argmax())
                    expected = f"{counted(width - 1, 'attribute')} and the values"
                    problem = f"there are {counted(counts[row], 'part')} between colons, for {expected}"
                    raise BadLine(row, f"{problem}. Correct it, unless the file is cut short")
                parts = split.flatten()
                return len(lines), convert([parts.take(np.arange(at, len(parts), width)) for at in range(width)])
            except BadLine as bad:
                raise BadLine(int(numbers[bad.line]), bad.problem) from None

        return parse

    def _cells(self, column: Column, parts: list[pa.Array]) -> pa.Array:
        texts = parts[column.position]
        if column.kind != "time":
            return pc.split_pattern(texts, ",") if column.depth else pc.utf8_trim_whitespace(texts)
        starts = _dates(texts)
        if not column.depth:
            return pa.array(starts)
        lengths = np.asarray(pc.count_substring(parts[-1], ",")).astype(np.int64) + 1
        edges = np.append(0, np.cumsum(lengths))
        times = self._after(np.repeat(starts, lengths), np.arange(edges[-1]) - np.repeat(edges[:-1], lengths))
        return pa.LargeListArray.from_arrays(edges, pa.array(times))

    def _after(self, starts: Array, steps: Array) -> Array:
        """A month that is too short for the day of the start gives its last."""
        steps = steps.astype(np.int64)
        if not self._months:
            return np.asarray(starts + steps * self._seconds)
        days = starts.astype("datetime64[D]")
        first = days.astype("datetime64[M]")
        months = first + steps * self._months
        return np.asarray(
            np.minimum(months + (days - first), (months + 1).astype("datetime64[D]") - 1) + (starts - days)
        )


def _dates(texts: pa.Array) -> Array:
    encoded, dates = texts.dictionary_encode(), []
    for code, text in enumerate(encoded.dictionary.to_pylist()):
        found = _DATE.fullmatch(text.strip())
        try:
            dates.append(np.datetime64("{}T{}:{}:{}".format(*found.groups("00")) if found else "?", "s"))
        except ValueError:
            row = pc.index(encoded.indices, code).as_py()
            raise BadLine(row, f"{quoted(text)} is no date such as 2024-01-31 13-30-00. Correct it") from None
    return np.asarray(np.array(dates, "datetime64[s]")[np.asarray(encoded.indices)])


def _header(lines: Iterator[tuple[int, str]]) -> _Header:
    attributes, tags, number = list[Column](), dict[str, str](), 0
    for number, line in lines:
        tag, *words = line.split() or ["@"]
        if not tag.startswith("@"):
            raise BadLine(number, f"{quoted(line)} stands before @data, where a .tsf file has only tags")
        tag = tag.lower()
        if tag == "@data":
            return _Header(attributes, tags, number + 1)
        if tag == "@attribute":
            if len(words) != 2 or words[1].lower() not in _KINDS:
                raise BadLine(number, f"an attribute needs a name, and one of the types {listed(_KINDS)}")
            if words[0] in (VALUE, _TIMESTAMP) and words[1].lower() != "date":
                raise BadLine(number, f"the name {quoted(words[0])} is that of the steps. Give the attribute another")
            if len(attributes) == MAX_COLUMNS:
                raise BadLine(number, TOO_WIDE)
            attributes.append(Column(words[0], len(attributes), _KINDS[words[1].lower()]))
        tags[tag] = " ".join(words)
        if tag == "@horizon" and not re.fullmatch("[0-9]{1,9}", tags[tag]):
            raise BadLine(number, f"@horizon needs a number of steps, not {quoted(tags[tag])}")
    raise BadLine(number, "there is no line @data, so the file is cut short or no .tsf file")
