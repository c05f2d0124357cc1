"""Turns the cells of one column into the kind that was asked for."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._base.numbers import BOOLEANS, CURRENCY, MISSING, NumberStyle, is_number
from dl4j_dataset._base.wording import quoted
from dl4j_dataset._sources.column import Column, Kind
from dl4j_dataset._sources.durations import are_durations, seconds_of
from dl4j_dataset._sources.times import PLACEHOLDER_YEARS, TimeStyle, is_time
from dl4j_dataset._sources.units import value_in
from dl4j_dataset._sources.zones import on_the_clock_of

NUMBER_TYPES = {"number": pa.float64(), "integer": pa.int64()}
_TIME = pa.timestamp("ns")
_NOT_A_NUMBER = re.compile(r"(?i)[-+]?nan(\(\w*\))?", re.ASCII)  # as C prints it, and Arrow reads it
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_ISO_ZONE = r"(:\d\d(?:\.\d+)?)(?:Z|[-+]\d\d(?::?\d\d)?)$"
_CODE = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]*)?([eE][-+]?[0-9]+)?")  # 007 is a name, and no spelling of 7
_TIDY = r"^[!-&(-~]([ -~]*[!-~])?$"  # ASCII, with no space at either end and no apostrophe in front


class BadCell(Exception):
    """A value that is not of the wanted kind; `row` counts from 0 at the start of its batch."""

    def __init__(self, row: int, column: Column, problem: str) -> None:
        self.row = row
        self.column = column
        self.problem = problem


@dataclass(frozen=True)
class CellReader:
    """How to read one column."""

    column: Column
    kind: Kind
    tidy: Callable[[str], str | None]
    missing: frozenset[str]  # the user's own spellings of a missing value
    numbers: NumberStyle
    times: TimeStyle | None = None
    booleans: bool = False  # whether true and false count as 1 and 0
    coded: bool = False  # as in Request
    verbatim: bool = False
    names: tuple[str, ...] = ()  # what the column's ids stand for; a negative one is missing
    missing_codes: frozenset[float] = frozenset()  # a name that spells one of these numbers is missing too
    with_clock: bool = False  # as in Request
    unit: str | None = None  # as in Request

    def convert(self, array: pa.Array, *, is_coded: bool = False) -> pa.Array:
        """`is_coded` says that the parser has made the dictionary that was asked for."""
        if self.kind == "bytes":  # Hugging Face keeps an image's bytes beside its path
            return (pc.struct_field(array, "bytes") if pa.types.is_struct(array.type) else array).cast(
                pa.large_binary()
            )
        if self.column.size:  # sparse vectors, which are converted once they are cut into small batches
            return array
        if self.names and not self.column.depth:
            array, is_coded = self._named(array), False
        if self.with_clock:
            return self._with_clock(array)
        if not self.coded:
            return self._convert(array)
        if not is_coded:
            array = plain(array)
            array = (array if pa.types.is_string(array.type) else array.cast(pa.string())).dictionary_encode()
        return pa.DictionaryArray.from_arrays(array.indices, self._from_text(array.dictionary), safe=False)

    def stored_numbers(self, texts: pa.Array) -> pa.Array:
        """The values of sparse vectors."""
        kind: Kind = "integer" if self.kind == "integer" else "number"
        if kind == "number":
            with suppress(pa.ArrowInvalid):
                return texts.cast(pa.float64())
        return replace(self, kind=kind, times=None)._from_text(texts)

    def _with_clock(self, array: pa.Array) -> pa.Array:
        array, reader = plain(array), replace(self, with_clock=False)
        utc = reader.convert(array)
        if not pa.types.is_timestamp(utc.type):
            return utc
        if pa.types.is_timestamp(array.type) and array.type.tz:
            clock = on_the_clock_of(array.type.tz, utc)
        elif self.times and (self.times.zoned or "%z" in (self.times.date_format or "")):
            clock = replace(reader, times=replace(self.times, ignores_zone=True)).convert(array)
        else:
            return utc
        return pa.StructArray.from_arrays([utc, clock], ["utc", "clock"], mask=utc.is_null())

    def _named(self, ids: pa.Array) -> pa.Array:
        numbers = np.asarray(plain(ids).cast(pa.int64()).fill_null(-1))
        for row in np.flatnonzero(numbers >= len(self.names))[:1]:
            raise BadCell(
                int(row), self.column, f"the id {numbers[row]} has no name among the {len(self.names)} listed"
            )
        return pa.array(self.names, pa.string()).take(pa.array(numbers, mask=numbers < 0))

    def _convert(self, array: pa.Array) -> pa.Array:
        array = plain(array)
        if pa.types.is_decimal(array.type) and self.kind != "text":
            digits = array.cast(pa.string())  # Arrow's own cast of a decimal does not give the nearest float
            if self.kind == "integer":
                return self._from_numbers(self._each(digits, NumberStyle().integer, pa.int64(), MISSING))
            array = digits.cast(pa.float64())
        if pa.types.is_large_list(array.type):
            return self._lists(array)
        if pa.types.is_string(array.type):
            return self._from_text(array)
        if self.kind == "text":
            return self._from_text(array.cast(pa.string()))
        if pa.types.is_duration(array.type) and self.kind != "time":
            counts = array.view(pa.int64()).cast(pa.float64(), safe=False)
            return self._from_numbers(pc.divide(counts, _PER_SECOND[array.type.unit]))
        if pa.types.is_temporal(array.type):
            return self._from_times(array)
        if self.times and self.times.date_format:  # a date that is stored as a number
            return self._from_text(array.cast(pa.string()))
        return self._from_numbers(array)

    def _lists(self, array: pa.Array) -> pa.Array:
        ends = np.cumsum(array.value_lengths().fill_null(0).to_numpy())
        try:
            values = array.flatten()
            values = self.convert(self._named(values) if self.names and not is_list(values.type) else values)
        except BadCell as bad:
            raise BadCell(int(np.searchsorted(ends, bad.row, "right")), self.column, bad.problem) from None
        return pa.LargeListArray.from_arrays(np.append(0, ends), values, mask=array.is_null())

    def _from_numbers(self, array: pa.Array) -> pa.Array:
        if pa.types.is_boolean(array.type):
            array = array.cast(pa.uint8())
        if codes := [self.numbers.number(word) for word in self.missing if _is_plain(word, self.numbers)]:
            values = array.to_numpy(zero_copy_only=False)
            is_code = np.isin(values, np.array(codes, values.dtype if values.dtype.kind == "f" else None))
            array = pc.if_else(is_code, None, array)
        if self.kind != "integer":
            return array
        try:
            return array.cast(pa.int64())
        except pa.ArrowInvalid:
            return self._each(array.cast(pa.string()), NumberStyle().integer, pa.int64(), MISSING)

    def _from_times(self, array: pa.Array) -> pa.Array:
        if pa.types.is_time(array.type):
            return array.cast(pa.time64("ns")).view(_TIME)
        with suppress(pa.ArrowInvalid):
            return array.cast(pa.duration("ns")).view(_TIME) if pa.types.is_duration(array.type) else array.cast(_TIME)
        if not pa.types.is_duration(array.type):
            in_utc = array.view(pa.timestamp(array.type.unit)) if pa.types.is_timestamp(array.type) else array
            array = pc.if_else(pc.is_in(pc.year(in_utc), pa.array(PLACEHOLDER_YEARS)), None, array)
        try:
            return array.cast(pa.duration("ns")).view(_TIME) if pa.types.is_duration(array.type) else array.cast(_TIME)
        except pa.ArrowInvalid:
            counts = array.view(pa.int32() if array.type.bit_width == 32 else pa.int64())
            farthest = int(np.abs(counts.fill_null(0).to_numpy()).argmax())
            raise BadCell(farthest, self.column, "the time is outside the years 1678 to 2261") from None

    def _from_text(self, array: pa.Array) -> pa.Array:
        if self.kind == "text":
            if self.verbatim:
                return self._without_missing(array)
            is_worth_a_look = len(array) > 50 and not self.missing
            if is_worth_a_look and pc.all(pc.match_substring_regex(array.unique(), _TIDY)).as_py():
                return array  # spares Python a column whose cells all differ
            return self._each(array, self._name, pa.string(), frozenset())
        if self.times is not None:
            return self._times_from_text(array, self.times)
        if self.kind == "number":
            with suppress(pa.ArrowInvalid):
                return self._from_numbers(self._plain_numbers(array))
        return self._from_numbers(self._each(array, self._number, NUMBER_TYPES[self.kind], MISSING))

    def _name(self, text: str) -> str | None:
        is_missing = self.missing_codes and _CODE.fullmatch(text) and float(text) in self.missing_codes
        return None if is_missing else text

    def _times_from_text(self, texts: pa.Array, style: TimeStyle) -> pa.Array:
        missing = MISSING | {"NaT"}
        if not style.date_format and not style.durations:
            iso = pc.if_else(pc.is_in(texts, pa.array(missing | self.missing, pa.string())), None, texts)
            if style.ignores_zone:
                iso = pc.replace_substring_regex(iso, _ISO_ZONE, r"\1")
            zone = "UTC" if style.zoned and not style.ignores_zone else None
            with suppress(pa.ArrowInvalid):  # Arrow reads ISO 8601 much faster, where that is all there is
                return iso.cast(pa.timestamp("us", zone)).cast(_TIME)
        return self._each(texts, style.read, pa.int64(), missing).view(_TIME)

    def _without_missing(self, texts: pa.Array) -> pa.Array:
        if not self.missing:
            return texts
        return pc.if_else(pc.is_in(pc.ascii_trim(texts, " \t\r\n"), pa.array(self.missing)), None, texts)

    def _plain_numbers(self, array: pa.Array) -> pa.Array:
        """The quick way, for a column that has nothing but plain numbers, spaces and missing values."""
        array = pc.utf8_trim_whitespace(array)
        if self.unit:
            unit, digits = re.sub(r"[$.]", r"\\\g<0>", self.unit), "(-?[0-9]+(?:[.,][0-9]+)?)"
            in_front = f"{unit} ?{digits}" if CURRENCY.fullmatch(self.unit) else f"{digits}"
            array = pc.replace_substring_regex(array, f"^(?:{in_front}|{digits} ?{unit})$", r"\1\2")
        array = pc.if_else(pc.is_in(array, pa.array(MISSING | self.missing)), None, array)
        if self.numbers.decimal == ",":
            array = pc.replace_substring(pc.replace_substring(array, ".", "?"), ",", ".")  # a point must not pass
        return array.cast(pa.float64())

    def _number(self, text: str) -> float:
        if self.booleans and text.lower() in BOOLEANS:
            return BOOLEANS[text.lower()]
        if self.kind == "number" and _NOT_A_NUMBER.fullmatch(text):
            return math.nan
        if self.column.is_duration and (seconds := seconds_of(text)) is not None:
            return NumberStyle().integer(str(seconds)) if self.kind == "integer" else float(seconds)
        if self.column.is_duration and text == "NaT" and self.kind == "number":
            return math.nan
        if self.unit is not None:
            value = value_in(self.unit, text, self.numbers)
            return NumberStyle().integer(str(value)) if self.kind == "integer" else float(value)
        return self.numbers.integer(text) if self.kind == "integer" else self.numbers.number(text)

    def _each(self, array: pa.Array, parse: Callable[[str], Any], to: pa.DataType, missing: frozenset[str]) -> pa.Array:
        """Parse each distinct text once. They come in the order of their first rows, so the first fault is told."""
        encoded = array.dictionary_encode()
        cells, values = encoded.dictionary.to_pylist(), []
        missing |= self.missing
        for code, cell in enumerate(cells):
            text = self.tidy(cell) if self.kind == "text" else cell.replace("\ufeff", "").strip()
            try:
                values.append(None if text is None or text in missing or text.strip() in self.missing else parse(text))
            except ValueError as error:
                row = pc.index(encoded.indices, code).as_py()
                raise BadCell(row, self.column, f"{quoted(text or '')} {error}") from None
        return array if to == array.type and values == cells else pa.array(values, to).take(encoded.indices)


def converted(readers: Sequence[CellReader], arrays: Sequence[pa.Array], *, are_coded: bool = False) -> list[pa.Array]:
    """Each array in its wanted kind. Of several faults, the one in the earliest row is raised."""
    results, faults = [], []
    for reader, array in zip(readers, arrays, strict=True):
        try:
            results.append(reader.convert(array, is_coded=are_coded and pa.types.is_dictionary(array.type)))
        except BadCell as bad:
            faults.append(bad)
    if faults:
        raise min(faults, key=lambda bad: bad.row)
    return results


def codes_among(words: Iterable[str]) -> frozenset[float]:
    return frozenset(float(word) for word in words if _CODE.fullmatch(word))


def holds_durations(cells: Iterable[str]) -> bool:
    return are_durations([text for cell in cells if (text := cell.strip()) not in MISSING and text != "NaT"])


def _is_plain(word: str, style: NumberStyle) -> bool:
    try:
        style.number(word)
    except ValueError:
        return False
    return True


def plain(array: pa.Array) -> pa.Array:
    """The same values in one of few types: string, large list, time, boolean, and numbers that NumPy has."""
    found = array.type
    if found == pa.float64() or found == pa.string():
        return array
    if isinstance(found, pa.BaseExtensionType):
        array = array.storage
        if isinstance(found, pa.FixedShapeTensorType):  # stored flat, in the order of its `shape`
            values = array.values.slice(array.offset * array.type.list_size, len(array) * array.type.list_size)
            for size in reversed(found.shape[1:]):
                values = pa.FixedSizeListArray.from_arrays(values, size)
            array = pa.FixedSizeListArray.from_arrays(values, found.shape[0], mask=array.is_null())
        return plain(array)
    if pa.types.is_dictionary(found):
        return plain(plain(array.dictionary).take(array.indices))
    if is_list(found):
        ends = np.cumsum(pc.list_value_length(array).fill_null(0).to_numpy(), dtype=np.int64)
        return pa.LargeListArray.from_arrays(np.append(0, ends), array.flatten(), mask=array.is_null())
    if pa.types.is_float16(found):
        return array.cast(pa.float32())
    if found in (pa.string_view(), pa.binary_view()) and pa.cpp_version_info.major < 18:  # which cannot cast them
        return pa.array(array.to_pylist(), pa.binary()).cast(pa.string())
    if is_text(found) or pa.types.is_null(found):
        return array.cast(pa.string())
    return array


def is_list(found: pa.DataType) -> bool:
    lists = pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType
    return isinstance(found, lists) and not pa.types.is_map(found)


def is_text(found: pa.DataType) -> bool:
    return found in (pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary(), pa.binary_view())


def kind_of(cells: Iterable[str]) -> Kind:
    """What most of these cells are, so that a stray word leaves a column of numbers one of numbers."""
    present = [text for cell in cells if (text := cell.strip()) not in MISSING]
    if 2 * sum(map(is_number, present)) >= len(present) or all(text.lower() in BOOLEANS for text in present):
        return "number"
    return "time" if 2 * sum(map(is_time, present)) >= len(present) else "text"


_FORMULA_STARTS = tuple("=+-@＝＋－＠")
_PLAIN_NUMBER = re.compile(r"[-+][0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")


def tidied(text: str) -> str:
    """Without stray spaces, and with each accent as one character with its letter."""
    return text.strip() if text.isascii() else unicodedata.normalize("NFC", text.replace("\ufeff", "").strip())


def guarded(text: str) -> str:
    """With the apostrophe in front that makes a spreadsheet show a cell as text, if it needs one."""
    return f"'{text}" if _needs_guard(text) else text


def cell_text(text: str) -> str | None:
    """What a cell says, or None if it is empty. This undoes `guarded`."""
    text = text.lstrip(" ")
    if text.startswith("'") and _needs_guard(text[1:]):
        return text[1:]
    return tidied(text) or None


def cell_text_in_apostrophes(text: str) -> str | None:
    """The same for a file that we did not write, where '-1' is text in single quotes and not a guarded -1'."""
    return tidied(text) if re.fullmatch(r"'.+'", text.strip(" ")) else cell_text(text)


def _needs_guard(text: str) -> bool:
    text = text.lstrip("'")  # text that looks guarded needs a guard of its own
    return not text or tidied(text) != text or (text.startswith(_FORMULA_STARTS) and not _PLAIN_NUMBER.fullmatch(text))
