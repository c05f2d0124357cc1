"""The base of the tables that convert their own cells. It settles how each column is written."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property

import pyarrow as pa

from dl4j_dataset._base.numbers import MISSING, NumberStyle
from dl4j_dataset._base.wording import listed
from dl4j_dataset._sources import times, vectors
from dl4j_dataset._sources.cells import BadCell, CellReader, holds_durations
from dl4j_dataset._sources.column import Column, Kind, Request, WrongKind, folded
from dl4j_dataset._sources.table import Batch, Table, batch_of, rows_per_batch, without_lists
from dl4j_dataset._sources.text_options import NO_ZONE, Conventions, TextOptions, label_of
from dl4j_dataset._sources.time_evidence import TimeEvidence, has_day_first, without_century

Converted = tuple[int, list[pa.Array], int]  # a number of rows, their converted columns, and Batch.done


class CellTable(Table):
    """A table that converts its own cells, after settling how each column is written."""

    def __init__(self, name: str, options: TextOptions, earlier: Conventions | None = None) -> None:
        super().__init__(name, options, earlier)
        self._follows_training = earlier is not None
        self._has_calendars = False
        self._zones: dict[str, str | None] = {}
        self._read_as_seconds: dict[Column, None] = {}
        self._time_styles: dict[Request, tuple[Kind, times.TimeStyle | None]] = {}  # shared with its twins

    @abstractmethod
    def _converted(self, readers: Sequence[CellReader]) -> Generator[Converted]: ...

    def settled(self) -> Conventions:
        styles = {label_of(request.column): style for request, (_, style) in self._time_styles.items() if style}
        settled = super().settled()
        is_literal = any(style.date_format == settled.date_format for style in styles.values())
        return replace(
            settled,
            local_clock=self._has_calendars,
            zones={name: zone for name, zone in self._zones.items() if zone},
            date_format=settled.date_format if is_literal else without_century(settled.date_format)[0],
            day_first={name: style.day_first for name, style in styles.items() if style.day_first is not None},
            first_year={name: style.first_year for name, style in styles.items() if style.first_year},
        )

    @property
    def all_notes(self) -> list[str]:
        notes = super().all_notes
        for request, (_, style) in self._time_styles.items():
            if style and style.first_year:
                years = f"from {style.first_year} to {style.first_year + 99}"
                notes.append(f"read the two-digit years of {request.column} as years {years}")
        if self._read_as_seconds:
            notes.append(f"read {listed(self._read_as_seconds)} as seconds")
        return list(dict.fromkeys(notes))

    def batches(self, requests: Sequence[Request]) -> Generator[Batch]:
        readers = self._readers(requests)
        names = [request.column.name for request in requests]
        first_row = 0
        try:
            with closing(self._converted(readers)) as converted:
                has_vectors = any(request.column.size for request in requests)
                for rows, arrays, done in _cut(converted, requests, readers) if has_vectors else converted:
                    if rows:
                        data = pa.RecordBatch.from_arrays(arrays, names) if arrays else batch_of([], rows)
                        yield Batch(data, first_row, done)
                    first_row += rows
        except BadCell as bad:
            row = first_row + bad.row
            problem = bad.problem + self.advice(row, bad.column)
            raise WrongKind(problem, place=self.place(row, bad.column)).of(bad.column) from None

    # Formats of text override these.

    @staticmethod
    def _tidy(text: str) -> str | None:
        return text

    def _number_style(self, columns: Sequence[Column]) -> NumberStyle:
        decimal = self._options.decimal or self._earlier.decimal
        return NumberStyle(decimal or ".", sure=decimal is not None)

    def _holds_booleans(self, column: Column) -> bool:
        return True

    def _names_of_ids(self, column: Column) -> tuple[str, ...]:
        return ()

    def _with_durations(self, column: Column, samples: Iterable[str]) -> Column:
        """The column as one of seconds, if these cells of it are lengths of time, or were in training."""
        if self._follows_training:
            is_duration = folded(label_of(column)) in self._earlier.folded_durations
        else:
            is_duration = column.kind != "number" and holds_durations(samples)
        return replace(column, kind="number", is_duration=True) if is_duration else column

    def _readers(self, requests: Sequence[Request]) -> list[CellReader]:
        for column, kind, *_ in requests:
            if column.kind == "other" and kind != "bytes":
                problem = f"{column} holds neither numbers, text nor times; leave it out"
                raise WrongKind(problem, place=self.name).of(column)
        self._settle_times([_of_time(one) for one in requests if one.kind == "time"])
        styles = [self._time_styles[_of_time(one)] if one.kind == "time" else (one.kind, None) for one in requests]
        numeric = [one.column for one, (kind, _) in zip(requests, styles, strict=True) if kind in ("number", "integer")]
        numbers = self._number_style(numeric)
        follows_clock = self._earlier.local_clock or not self._follows_training
        self._has_calendars |= follows_clock and any(one.with_clock for one in requests)
        self._read_as_seconds.update(dict.fromkeys(column for column in numeric if column.is_duration))
        return [
            CellReader(
                one.column,
                kind,
                str if one.exact and self.storage(one.column).value_type else self._tidy,
                self._missing_words.union(one.na) if one.na else self._missing_words,
                numbers,
                style,
                self._holds_booleans(one.column),
                one.coded,
                one.verbatim,
                self._names_of_ids(one.column) if one.kind == "text" and not one.as_ids else (),
                self._missing_codes,
                one.with_clock and follows_clock,
                one.unit,
            )
            for one, (kind, style) in zip(requests, styles, strict=True)
        ]

    def _settle_times(self, requests: Sequence[Request]) -> None:
        """All columns at once, in one reading that stops as soon as it can."""
        unsettled = []
        for request in dict.fromkeys(requests):
            column = request.column
            if not self.storage(column).is_text and request.date_format and column.kind == "number":
                self._time_styles[request] = "time", times.TimeStyle(request.date_format)  # such as 20240131
            elif not self.storage(column).is_text:
                self._time_styles[request] = ("time" if column.kind == "time" or column.is_duration else "number"), None
                self._zones[label_of(column)] = self.storage(column).zone
            elif request not in self._time_styles:
                unsettled.append(request)
        if not unsettled:
            return
        evidence: dict[Request, TimeEvidence] = {}
        asked = [Request(request.column, "text", request.na) for request in unsettled]
        with closing(self.for_first_rows().batches(asked)) as batches:
            for batch in batches:
                for request, array in zip(unsettled, batch.data.columns, strict=True):
                    if request in evidence and evidence[request].is_complete:
                        continue
                    if texts := [text for text in _distinct(array) if text != "NaT"]:
                        evidence[request] = evidence.get(request) or self._evidence(request, texts[0])
                        evidence[request].add(texts)
                if len(evidence) == len(unsettled) and all(one.is_complete for one in evidence.values()):
                    break
        usual_order = has_day_first(self._options.date_format)
        for request in unsettled:
            found = evidence.get(request) or TimeEvidence(request.column, None, None, None)
            self._time_styles[request] = found.result(f"{self.name}, {request.column}", usual_order)
            if style := self._time_styles[request][1]:
                self._zones[label_of(request.column)] = _zone_of(style, found.first or "")

    def _evidence(self, request: Request, first: str) -> TimeEvidence:
        """The table's format may be meant for another of its columns."""
        date_format = self._options.date_format
        century = None
        if date_format and not times.fits(first, date_format):
            date_format, century = without_century(date_format)
        if date_format and not request.date_format and not times.fits(first, date_format) and self._has_format_in_use:
            date_format = None
        earlier = self._earlier if self._follows_training else None
        return TimeEvidence(request.column, request.date_format or date_format, century, earlier)

    @cached_property
    def _has_format_in_use(self) -> bool:
        given = self._options.date_format or ""
        formats = {given, without_century(given)[0] or ""}
        flat = [one for one in self.columns if one.kind != "other" and not one.depth and self.storage(one).is_text]
        with closing(self.for_first_rows().batches([Request(column, "text") for column in flat])) as batches:
            columns = next(batches).data.columns
        firsts = (text for array in columns for text in _distinct(array)[:1])
        return any(times.fits(text, date_format) for text in firsts for date_format in formats)

    def _distinct_texts(self, columns: Sequence[Column]) -> Generator[str]:
        """The values in the columns, block by block, each once in a block. Reads only as far as it is asked to."""
        for batch in self.for_first_rows().batches([Request(column, "text") for column in columns]):
            for array in batch.data.columns:
                yield from _distinct(array)


def _distinct(texts: pa.Array) -> list[str]:
    return [text for text in without_lists(texts).unique().drop_null().to_pylist() if text not in MISSING]


def _zone_of(style: times.TimeStyle, first: str) -> str | None:
    """An offset names no zone, since it may change with the season."""
    if not style.zoned and "%z" not in (style.date_format or ""):
        return NO_ZONE
    return "UTC" if first.upper().endswith(("Z", "UTC", "GMT", "+00", "+0000", "+00:00")) else None


def _of_time(request: Request) -> Request:
    """Without what has no bearing on how the column is written."""
    return Request(request.column, "time", request.na, request.date_format)


def _cut(parts: Iterator[Converted], requests: Sequence[Request], readers: Sequence[CellReader]) -> Iterator[Converted]:
    """Into batches that are small even with all the zeros of their sparse vectors."""
    step = rows_per_batch(1, 8 * sum(request.column.size for request in requests))
    for rows, arrays, done in parts:
        for start in range(0, rows, step):
            cells = (array.slice(start, step) for array in arrays)
            yield min(step, rows - start), list(map(_as_asked, requests, readers, cells)), done


def _as_asked(request: Request, reader: CellReader, array: pa.Array) -> pa.Array:
    column = request.column
    if not column.size or (request.sparse and not reader.missing and not array.null_count):
        return array
    try:
        return replace(reader, column=replace(column, size=0)).convert(vectors.dense_lists(array, column.size))
    except (vectors.BadVector, BadCell) as bad:
        raise BadCell(bad.row, column, bad.problem) from None
