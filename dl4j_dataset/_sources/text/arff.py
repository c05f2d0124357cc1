"""Weka's ARFF: dense, sparse and relational. Arrow parses each block that is plain CSV, and Python the others."""

from __future__ import annotations

import re
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import date
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from dl4j_dataset._base.wording import counted, listed, option, quoted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._sources.cell_table import Converted
from dl4j_dataset._sources.cells import BadCell, CellReader, converted
from dl4j_dataset._sources.column import Column, Kind
from dl4j_dataset._sources.table import Storage, rows_per_batch
from dl4j_dataset._sources.text.arff_header import Attribute, moment_of, read_header, unquoted, words_of
from dl4j_dataset._sources.text.file import BadLine, TableFile
from dl4j_dataset._sources.text.lines import Block, LineTable, Parser, arrow_reader, data_lines, first_lines
from dl4j_dataset._sources.text_options import Conventions, label_of
from dl4j_dataset._sources.vectors import vectors_of

_FEWEST_GATHERED = 100  # neighbouring numbers of a sparse file, which then become one column of vectors
_YEARS_BACK = 80  # where the hundred years start that Weka's years of two digits stand for
_BY_ROWS = "{}.T"
_NOT_PLAIN = r"""["\\{%\t]|(^|[\r\n,]) *,|, *[\r\n]"""
_NOT_PLAIN_WITH_QUOTES = r"'\?'|''| ,|, |(^|[\r\n']) | [\r\n']"


def open_table(file: TableFile) -> ArffTable:
    return ArffTable(file)


class ArffTable(LineTable):
    """Each attribute inside a relational one is a column of lists, with a step for each of its rows."""

    def __init__(self, file: TableFile) -> None:
        with first_lines(file, "%#") as lines:
            header = read_header(lines)
            self._is_sparse = next(lines, (0, ""))[1].startswith("{")
        super().__init__(file, (file.options.skip_rows or 0) + header.lines, None)
        self._attributes = header.attributes
        self._weights: set[bool] = set()  # whether blocks had any; shared with its twins
        self._places: list[tuple[int, int | None]] = []  # of each column: its attribute, and any inside that
        columns, apart = list[Column](), []
        for at, attribute in enumerate(header.attributes):
            if attribute.inner and all(one.type == "numeric" for one in attribute.inner):
                name = _BY_ROWS.format(attribute.name)
                apart.append(Column(name, len(columns), "number", 2, apart=name))
            for index, one in enumerate(attribute.inner or [attribute]):
                columns.append(Column(one.name, len(columns), _kind(one), int(bool(attribute.inner))))
                self._places.append((at, index if attribute.inner else None))
        self.columns, self.columns_apart = tuple(columns), tuple(apart)
        self._read: set[Column] = set()
        self._first_years = {
            column: self._earlier.first_year_in(column) if file.earlier else date.today().year - _YEARS_BACK
            for column in columns
            if "%y" in (self._attribute(column).date_format or "")
        }
        self.hints.implied = {"lists": "steps"} if any(column.depth for column in columns) else {}
        outputs = [column for column in columns if column.name in header.outputs] or columns[1:][-1:]
        types = {self._attribute(column).type for column in outputs if not column.depth}
        if types in ({"nominal"}, {"numeric"}):
            self.hints.implied = {
                **self.hints.implied,
                "label": list(map(self.key_of, outputs)),
                "regression": "numeric" in types,
            }
            what = "a number to predict" if "numeric" in types else "the class"
            self.hints.why_label = f"took {listed(outputs)} as {what}. For another one, pass {option('label')}"

    @property
    def notes(self) -> Sequence[str]:  # type: ignore[override]
        notes = list(super().notes)
        if any(self._weights):
            notes.append("left out the weights of the rows")
        for column in self.columns_apart:
            if column not in self._read and self._attributes[self._places[column.position][0]].inner[1:]:
                notes.append(
                    "each row of a relational attribute is a step. If each is a channel, as in the UEA archive, "
                    f"pass {option('features', column.name)}"
                )
        return notes

    def settled(self) -> Conventions:
        first_years = {label_of(column): year for column, year in self._first_years.items() if year}
        return replace(super().settled(), first_year=first_years)

    def _attribute(self, column: Column) -> Attribute:
        at, inner = self._places[column.position]
        return self._attributes[at] if inner is None else self._attributes[at].inner[inner]

    def declared(self, column: Column) -> tuple[str, ...] | None:
        return None if column.apart else self._attribute(column).names or None

    def storage(self, column: Column) -> Storage:
        return super().storage(column)._replace(value_type=str if column.kind == "text" else None)

    def gathered(self, features: list[Column], others: Collection[Column]) -> list[Column]:
        if not self._is_sparse:
            return features

        def run_of(entry: tuple[int, Column]) -> int | None:
            at, column = entry
            return column.position - at if column not in others and self._fits_a_vector(column) else None

        result: list[Column] = []
        for key, entries in groupby(enumerate(features), run_of):
            run = [column for _, column in entries]
            result += [self._vectors(run[0], run[-1])] if key is not None and len(run) >= _FEWEST_GATHERED else run
        return result

    def named(self, name: str) -> Column | None:
        if (column := super().named(name)) or not (ends := self._ends_of(name)):
            return column
        spanned = self.columns[ends[0].position : ends[1].position + 1]
        return self._vectors(*ends) if spanned and all(map(self._fits_a_vector, spanned)) else None

    def _fits_a_vector(self, column: Column) -> bool:
        return not column.depth and self._attribute(column).is_number

    def _vectors(self, first: Column, last: Column) -> Column:
        name, span = self.span_name(first, last), (first.position, last.position)
        return Column(name, span[0], "number", 1, apart=name, span=span, size=span[1] - span[0] + 1)

    def _row_lines(self, block: Block) -> list[int]:
        return list(data_lines(block.data, "%")[0].tolist())

    def _parser(self, readers: Sequence[CellReader]) -> Parser:
        """It gives a block's cells as one object, from which `_converted` takes a few rows at a time."""
        self._read.update(reader.column for reader in readers)
        may_be_plain = len(self._attributes) > 1 and not any(reader.column.depth for reader in readers)
        types = {str(self._places[reader.column.position][0]): pa.string() for reader in readers} or {"0": pa.string()}

        def parse(block: Block) -> tuple[int, list[Any]]:
            numbers, lines = data_lines(block.data, "%")
            table = self._read_with_arrow(block.data, types) if may_be_plain and _is_plain(block.data) else None
            if table is not None and table.num_rows == len(lines):
                return len(lines), [table]
            try:
                cells = _Cells.of(lines.to_pylist(), self._attributes)
            except BadLine as bad:
                raise BadLine(int(numbers[bad.line]), bad.problem) from None
            self._weights.add(bool(cells.weights))
            return len(lines), [cells]

        return parse

    def _read_with_arrow(self, data: bytes, types: dict[str, pa.DataType]) -> pa.Table | None:
        names = list(map(str, range(len(self._attributes))))
        reading = arrow_csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names)
        conversion = arrow_csv.ConvertOptions(column_types=types, include_columns=list(types), check_utf8=False)
        with suppress(pa.ArrowInvalid):
            return arrow_csv.read_csv(arrow_reader(data), reading, arrow_csv.ParseOptions(quote_char="'"), conversion)
        return None

    def _converted(self, readers: Sequence[CellReader]) -> Generator[Converted]:
        step = rows_per_batch(1, len(readers))  # a sparse block stands for far more cells than it holds
        with closing(super()._converted(readers)) as blocks:
            for rows, (cells,), done in blocks:
                for start in range(0, rows, step):
                    part = cells.slice(start, step)
                    yield len(part), converted(readers, [self._column(part, reader) for reader in readers]), done

    def _column(self, cells: Any, reader: CellReader) -> pa.Array:
        array = self._spelled(cells, reader)
        first_year = self._first_years.get(reader.column)
        return _in_century(array, first_year) if first_year else array

    def _spelled(self, cells: Any, reader: CellReader) -> pa.Array:
        column = reader.column
        at, inner = self._places[column.position]
        try:
            if isinstance(cells, pa.Table):
                texts = pc.ascii_trim_whitespace(cells.column(str(at)).combine_chunks())
                return _checked(pc.if_else(pc.equal(texts, "?"), None, texts), self._attributes[at])
            if column.size:
                return cells.vectors(at, reader)
            return cells.column(at) if inner is None else cells.steps(at, None if column.depth == 2 else inner)
        except BadLine as bad:
            raise BadCell(bad.line, column, bad.problem) from None


def _in_century(dates: pa.Array, first_year: int) -> pa.Array:
    """Dates in ISO 8601, with their years moved into the hundred from this one."""
    if pa.types.is_large_list(dates.type):
        return pa.LargeListArray.from_arrays(dates.offsets, _in_century(dates.values, first_year))
    moved = [text and f"{first_year + (int(text[:4]) - first_year) % 100}{text[4:]}" for text in dates.to_pylist()]
    return pa.array(moved, pa.string())


def _is_plain(data: bytes) -> bool:
    """Whether Arrow would find what `_Cells` does. Arrow's patterns are many times as fast as Python's."""
    quotes = data.count(b"'")
    pattern = f"{_NOT_PLAIN}|{_NOT_PLAIN_WITH_QUOTES}" if quotes else _NOT_PLAIN
    return not quotes % 2 and not pc.match_substring_regex(pa.array([data]), pattern)[0].as_py()


def _kind(attribute: Attribute) -> Kind:
    return "number" if attribute.is_number else "time" if attribute.type == "date" else "text"


class _Cells:
    """The values that some rows spell out, each with its row and its attribute. A fault is a BadLine with the row."""

    def __init__(
        self, attributes: Sequence[Attribute], counts: Array, indices: Array, texts: pa.Array, weights: int = 0
    ) -> None:
        self._attributes, self._counts, self._indices, self._texts = attributes, counts, indices, texts
        self._rows = np.repeat(np.arange(len(counts)), counts)
        self._relations: dict[int, tuple[Array, _Cells]] = {}
        self.weights = weights

    @classmethod
    def of(cls, lines: Iterable[str], attributes: Sequence[Attribute]) -> _Cells:
        counts, indices, texts, weights = [], list[int](), list[str | None](), 0
        for row, line in enumerate(lines):
            try:
                own, words, has_weight = _row(line, len(attributes))
                texts += [None if word == "?" else unquoted(word) for word in words]
            except ValueError as error:
                raise BadLine(row, str(error)) from None
            counts.append(len(words))
            indices += own
            weights += has_weight
        return cls(attributes, np.array(counts, int), np.array(indices, int), pa.array(texts, pa.string()), weights)

    def __len__(self) -> int:
        return len(self._counts)

    def slice(self, start: int, count: int) -> _Cells:
        first, stop = self._rows.searchsorted([start, start + count]).tolist()
        return _Cells(
            self._attributes, self._counts[start:][:count], self._indices[first:stop], self._texts[first:stop]
        )

    @cached_property
    def _by_attribute(self) -> tuple[Array, Array]:
        order = np.argsort(self._indices, kind="stable")
        return order, self._indices[order].searchsorted(np.arange(len(self._attributes) + 1))

    def column(self, at: int) -> pa.Array:
        (order, edges), attribute = self._by_attribute, self._attributes[at]
        own = order[edges[at] : edges[at + 1]]
        picks = np.full(len(self), len(own))
        picks[self._rows[own]] = np.arange(len(own))
        texts = pa.concat_arrays([self._texts.take(own), pa.array([attribute.zero], pa.string())])
        return _checked(texts.take(picks), attribute)

    def vectors(self, first: int, reader: CellReader) -> pa.Array:
        size = reader.column.size
        own = np.flatnonzero((first <= self._indices) & (self._indices < first + size))
        try:
            values = reader.stored_numbers(self._texts.take(own))
        except BadCell as bad:
            raise BadLine(int(self._rows[own[bad.row]]), bad.problem) from None
        return vectors_of(np.bincount(self._rows[own], minlength=len(self)), self._indices[own] - first, values, size)

    def steps(self, at: int, inner: int | None) -> pa.Array:
        """One attribute inside a relational one. Without `inner`, those are the steps, and each row is a channel."""
        attributes = self._attributes[at].inner
        if at not in self._relations:
            bags = [[line for line in (text or "").split("\n") if line.strip()] for text in self.column(at).to_pylist()]
            edges = np.cumsum([0, *map(len, bags)])
            with _by_bag(edges):
                self._relations[at] = edges, _Cells.of((line for bag in bags for line in bag), attributes)
            if len(attributes) * edges[-1] > 64 * len(self._relations[at][1]._indices) + (1 << 22):
                raise BadLine(0, "the relational attribute is too sparse to be a sequence. Select its attributes")
        edges, cells = self._relations[at]
        with _by_bag(edges):
            if inner is not None:
                return pa.LargeListArray.from_arrays(edges, cells.column(inner))
            by_attribute = pa.concat_arrays([cells.column(index) for index in range(len(attributes))])
        channels, starts = np.diff(edges), np.arange(len(attributes))[:, None] * len(cells)
        picks = [(starts + np.arange(first, stop)).reshape(-1) for first, stop in pairwise(edges)]
        step_edges = np.append(0, np.cumsum(np.repeat(channels[channels > 0], len(attributes))))
        steps = pa.LargeListArray.from_arrays(step_edges, by_attribute.take(np.concatenate(picks)))
        return pa.LargeListArray.from_arrays(np.append(0, np.cumsum(channels > 0)) * len(attributes), steps)


@contextmanager
def _by_bag(edges: Array) -> Iterator[None]:
    try:
        yield
    except BadLine as bad:
        raise BadLine(int(edges.searchsorted(bad.line, "right")) - 1, bad.problem) from None


def _row(line: str, width: int) -> tuple[Iterable[int], list[str], bool]:
    """The indices and the words of its values, and whether it has a weight."""
    is_sparse = line.lstrip().startswith("{")
    for with_spaces in (False,) if is_sparse else (True, False):
        words = words_of(line, with_spaces=with_spaces)
        has_weight = len(words) > 3 and words[-3] == "{" and words[-1] == "}"
        words = words[:-3] if has_weight else words
        if not is_sparse and len(words) == width and "{" not in words:
            return range(width), words, has_weight
    if not is_sparse:
        raise ValueError(
            f"there are {counted(len(words), 'value')} for {counted(width, 'attribute')}. Write ? for a missing one, "
            "and put quotes around one with spaces or commas"
        )
    if words[-1] != "}" or len(words) % 2 or not all(word.isdecimal() and len(word) < 10 for word in words[1:-1:2]):
        raise ValueError("a sparse row is written as {index value, index value}. Correct it")
    indices = list(map(int, words[1:-1:2]))
    if max(indices, default=0) >= width or len(set(indices)) < len(indices):
        raise ValueError(f"the indices of a sparse row must differ, and lie between 0 and {width - 1}")
    return indices, words[2:-1:2], has_weight


def _checked(texts: pa.Array, attribute: Attribute) -> pa.Array:
    """Nominal values must be declared. Dates come back in ISO 8601."""
    if attribute.type == "nominal":
        is_known = pc.or_(pc.is_in(texts, pa.array(attribute.names, pa.string())), texts.is_null())
        if (row := pc.index(is_known, False).as_py()) >= 0:
            problem = f"is not among its declared values ({listed(attribute.names)}). Correct it, or declare it"
            raise BadLine(row, f"{quoted(texts[row].as_py())} {problem}")
    if attribute.date_format is None:
        return texts
    encoded, moments = texts.dictionary_encode(), []
    for code, text in enumerate(encoded.dictionary.to_pylist()):
        try:
            moments.append(moment_of(text, attribute.date_format).isoformat())
        except (ValueError, re.error):
            problem = f"{quoted(text)} does not fit the date format that its attribute declares. Correct it"
            raise BadLine(pc.index(encoded.indices, code).as_py(), problem) from None
    return pa.array(moments, pa.string()).take(encoded.indices)
