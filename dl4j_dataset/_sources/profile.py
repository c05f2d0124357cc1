"""What each column of a table holds: its kind, its gaps, and how many different values it has."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import compress, islice
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._base.numbers import ACCOUNTANTS_NEGATIVE, BOOLEANS, MISSING, is_number
from dl4j_dataset._base.progress import progress_bar
from dl4j_dataset._base.time_units import DAY
from dl4j_dataset._codec.types import Array
from dl4j_dataset._redaction import redacted
from dl4j_dataset._sources import number_evidence, times
from dl4j_dataset._sources.column import Column, Key, Request, WrongKind
from dl4j_dataset._sources.durations import seconds_of
from dl4j_dataset._sources.number_evidence import FEWEST_REPEATS, MOST_CODES, MOST_STRAYS
from dl4j_dataset._sources.table import Table, joined, without_lists
from dl4j_dataset._sources.time_evidence import without_century
from dl4j_dataset._sources.units import is_money
from dl4j_dataset._sources.vectors import is_vector, stored_values
from dl4j_dataset.errors import DataError

Content = Literal[
    "number",
    "boolean",
    "category",
    "time",
    "tags",
    "row counter",
    "identifier",
    "free text",
    "constant",
    "empty",
    "other",
]

HEAD_ROWS = 20_000  # by which identifiers and free text are told from categories
MOST_DISTINCT = 50_000  # that are counted
_FIRST_ROWS = 1000  # whose spellings tell the kind, until a later one disagrees
_HEAD_CELLS = 2_000_000
_JUDGED_TIMES = 9
_FIRST_COLUMNS = 50  # among which that of the time is looked for
_NO_DATES = (0, 99991231, 99999999)  # among dates that are written as numbers
_PLAIN_NUMBER = r"^-?[0-9]+([.,][0-9]+)?([eE][-+]?[0-9]+)?$"
_UNPADDED_NUMBER = r"^-?(0|[1-9][0-9]*|0[0-9])([.,][0-9]+)?([eE][-+]?[0-9]+)?$"
_TIME_NAME = re.compile(r"(?i)t|ts|step|year|day|.*(date|timestamp|epoch)|(date_?)?time")
_ID_NAME = re.compile(r"(^|[\W_])(?i:id|uuid|guid|key|index|idx|no|nr|row[\W_]?(number|num))$|[a-z](Id|ID)$")


@dataclass
class Profile:
    """`values` has the distinct ones, as far as they are counted. `strays` are the words among numbers or times."""

    column: Column
    kind: Literal["number", "time", "text", "other"]
    strays: tuple[str, ...] = ()
    is_boolean: bool = False
    rows: int = 0
    cells: int = 0  # for lists, the values inside them
    missing: int = 0
    values: Any = field(default_factory=lambda: np.zeros(0))
    head: tuple[int, int, float] = (0, 0, 0)  # values, distinct values and words in each, within the first rows
    head_range: tuple[Any, Any] = (0, 0)
    is_whole: bool = True
    counts_up: bool = True
    first: float | None = None
    has_clock: bool = False
    unit: str | None = None
    mixed_units: tuple[str, ...] = ()  # for text that would be numbers, if it had only one of these
    odd_cells: tuple[str, ...] = ()  # for text that would be numbers, but for such as 2100 - 2850
    padded: str | None = None  # a spelling such as 02107, if all its numbers have so many digits
    round_lows: Counter[float] = field(default_factory=Counter)  # how often a lowest value such as -200 occurs
    shares_round_low: bool = False  # with another column

    @property
    def request(self) -> Request:
        return Request(self.column, self.kind, self.strays, sparse=True, unit=self.unit)

    @property
    def distinct(self) -> int:
        return min(len(self.values), MOST_DISTINCT)

    @property
    def is_named_id(self) -> bool:
        return bool(_ID_NAME.search(self.column.name)) or self.column.is_index

    @property
    def _has_plain_whole_numbers(self) -> bool:
        is_plain = self.unit is None and not (self.column.depth or self.column.is_duration or self.is_boolean)
        return self.kind == "number" and self.is_whole and is_plain

    @property
    def date_format(self) -> str | None:
        """For numbers that are dates, such as 20240131."""
        if not self._has_plain_whole_numbers or self.padded or not self.distinct or self.values[-1] < 190001:
            return None
        return number_evidence.compact_date_format(self.values[~np.isin(self.values, _NO_DATES)])

    @property
    def why_code(self) -> str | None:
        """Why its numbers are names, such as postal codes, or None if they are not."""
        if not self._has_plain_whole_numbers or not self.distinct:
            return None
        if self.padded:
            return f"it has codes such as {self.padded}"
        is_code = self.distinct > 2 and number_evidence.is_name_of_code(self.column.name)
        return "its name is that of a code" if is_code else None

    @property
    def missing_codes(self) -> tuple[str, ...]:
        """Numbers such as -9999 that stand for a missing value."""
        if self.kind != "number" or self.column.size:
            return ()
        if self.date_format:
            return tuple(str(code) for code in _NO_DATES if code in self.values[[0, -1]])
        return number_evidence.missing_codes(self.values, may_be_round=self.shares_round_low)

    @property
    def round_low(self) -> str | None:
        """A number such as -200 that recurs apart from the rest. In one column it may as well be a rent or a stake."""
        if not self.round_lows or self.round_lows[self.values[0]] < FEWEST_REPEATS or is_money(self.unit or ""):
            return None
        lowest = number_evidence.spelled(self.values[0])
        return lowest if lowest in number_evidence.missing_codes(self.values, may_be_round=True) else None

    @property
    def content(self) -> Content:
        if self.kind == "other":
            return "other"
        if self.missing == self.cells:
            return "empty"
        if self.column.depth:
            return "number" if self.kind == "number" else "tags" if self.kind == "text" else "other"
        if self.distinct == 1 and self.rows > 1 and not self.missing:
            return "constant"
        present, distinct, words = self.head
        all_differ = distinct == present >= 10
        is_named_id = self.is_named_id
        if self.kind == "text":
            if (distinct > max(20, present / 2)) or all_differ:
                return "free text" if words >= 3 else "identifier"
            has_secrets = any("://" in text and redacted(text) != text for text in self.values)
            return "identifier" if has_secrets else "category"  # a recipe would save them
        if self.kind == "time" or self.date_format:
            return "time"
        if (
            self.is_whole
            and self.counts_up
            and self.rows > 2
            and (is_named_id or (self.first in (0, 1) and self.rows > 5))
        ):
            return "row counter"
        if self.is_whole and is_named_id and distinct > max(2, present / 2):
            return "identifier"
        if self.why_code:
            return "identifier" if distinct > max(20, present / 2) or all_differ else "category"
        return "boolean" if self.is_boolean else "number"

    def add(self, array: pa.Array) -> None:
        self.rows += len(array)
        if self.kind == "other":
            return
        lacking = array.null_count if pa.types.is_large_list(array.type) else 0
        if is_vector(array.type):  # of the zeros that it leaves out, one is looked at
            stored = stored_values(array)
            zeros = len(array) * self.column.size - len(stored)
            array = pa.concat_arrays([stored, pa.array([0] if zeros else [], stored.type)])
            self.cells += max(zeros - 1, 0)
        array = without_lists(array)
        self.cells += len(array) + lacking
        if self.kind == "text":
            self.missing += array.null_count + lacking
            if len(self.values) <= MOST_DISTINCT and array.null_count < len(array):
                self.values = {*self.values, *array.unique().drop_null().to_pylist()}
            return
        if pa.types.is_timestamp(array.type):
            numbers = (array.drop_null() if array.null_count else array).view(pa.int64()).to_numpy()
            self.missing += len(array) - len(numbers) + lacking
            self.has_clock = self.has_clock or bool((numbers % DAY).any())
        else:
            numbers = array.to_numpy(zero_copy_only=False).astype(np.float64)
            numbers = numbers[~np.isnan(numbers)]
            self.missing += len(array) - len(numbers) + lacking
            self._add_numbers(numbers)
        if len(self.values) <= MOST_DISTINCT:
            self.values = np.union1d(self.values, numbers) if len(self.values) else np.unique(numbers)
        elif self.kind == "number":  # codes for missing values lie at the ends
            outside = np.unique(numbers[(numbers < self.values[0]) | (numbers > self.values[-1])])
            if len(outside):
                self.values = np.union1d(self.values, [*outside[:MOST_CODES], *outside[-MOST_CODES:]])
        if self.kind == "number" and len(numbers) and number_evidence.is_round_negative(self.values[0]):
            self.round_lows[self.values[0]] += int(np.count_nonzero(numbers == self.values[0]))

    def _add_numbers(self, numbers: Any) -> None:
        self.is_whole = self.is_whole and bool((numbers == np.floor(numbers)).all())
        if self.first is None and len(numbers):
            self.first = float(numbers[0])
        if self.counts_up:
            expected = (self.first or 0) + np.arange(self.cells - len(numbers), self.cells)
            self.counts_up = not self.missing and np.array_equal(numbers, expected)


def profile(table: Table, columns: Sequence[Column], *, whole: bool = True) -> list[Profile]:
    """Without `whole`, only the first rows count, and more while a column may be empty, constant or a counter."""
    table.accept_uneven_rows()
    as_text: set[Column] = set()
    while True:
        try:
            return _with_shared_lows(_profile(table, columns, whole, as_text))
        except WrongKind as error:  # further down than the first rows, so all its cells must be looked at
            if error.column is None or error.column in as_text:
                raise
            as_text |= set(columns) if as_text else {error.column}  # and not one more reading for each


def _with_shared_lows(profiles: list[Profile]) -> list[Profile]:
    lows = Counter(found.round_low for found in profiles if found.round_low)
    for found in profiles:
        found.shares_round_low = lows[found.round_low or ""] > 1
    return profiles


def dated_columns(table: Table) -> list[Column]:
    """Those that hold times. A data frame or a Parquet file may well have them as texts."""
    flat = [column for column in table.columns if not column.depth]
    spelled = set()
    with suppress(DataError):  # which reading will report
        kinds = _kinds(table, [column for column in flat if column.kind == "text"], _FIRST_ROWS)
        spelled = {column for column, found in kinds.items() if found.kind == "time"}
    return [column for column in flat if column.kind == "time" or column in spelled]


def time_columns(table: Table) -> list[Column]:
    """Those that hold times, and then numbers with the name of a time."""
    numbers = [column for column in table.columns if column.kind == "number" and not column.depth]
    return [*dated_columns(table), *(column for column in numbers if _TIME_NAME.fullmatch(column.name))]


def compact_dates(table: Table, time: Key | None) -> tuple[Key, str] | None:
    """The column that orders a file of text by dates such as 20240131, and their format. `time` may name it."""
    if table._options.date_format or any(column.kind == "time" for column in table.columns):
        return None
    likely = [column for column in table.columns[:_FIRST_COLUMNS] if column.kind == "number" and not column.depth]
    likely = [one for one in likely if table.storage(one).is_text and time in (None, one.name, one.position)]
    with suppress(DataError):  # which reading will report
        dated = [one for one in _first_rows(table, likely) if one.date_format and not one.missing_codes]
        if len(dated) == 1 and (date_format := dated[0].date_format):
            return table.key_of(dated[0].column), date_format
    return None


def runs_backwards(table: Table, column: Column, series: Column | None) -> bool:
    """Whether, in the first rows, nearly every time lies before that of the row above it in its series."""
    requests = [Request(column, "time"), *([Request(series, "text")] if series else [])]
    with suppress(DataError), closing(table.for_first_rows().batches(requests)) as batches:
        for batch in islice(batches, 1):
            data = batch.data.slice(0, HEAD_ROWS).drop_null()
            ids = data.column(1).dictionary_encode().indices.to_numpy() if series else np.zeros(len(data), int)
            order = np.argsort(ids, kind="stable")
            values = data.column(0).to_numpy(zero_copy_only=False)[order]
            is_same = np.diff(ids[order]) == 0
            falls, rises = ((values[1:] < values[:-1]) & is_same).sum(), ((values[1:] > values[:-1]) & is_same).sum()
            return bool(falls > 1 and falls > 10 * rises)
    return False


def head_counts(table: Table, found: Profile) -> Array:
    """How often each number of a column occurs in the first rows."""
    numbers, rows = [], 0
    with closing(table.for_first_rows().batches([found.request])) as batches:
        for batch in batches:
            numbers.append(batch.data.column(0).slice(0, HEAD_ROWS - rows))
            if (rows := rows + batch.data.num_rows) >= HEAD_ROWS:
                break
    cells = without_lists(joined(numbers))
    return np.asarray(cells.filter(pc.invert(cells.is_null(nan_is_null=True))).value_counts().field(1))


def row_counters(table: Table, columns: Sequence[Column]) -> list[Column]:
    """Only the first column, and those with the name of an id, are looked at."""
    likely = [c for c in columns if c.kind == "number" and not c.depth and (not c.position or _ID_NAME.search(c.name))]
    with suppress(DataError):  # which reading will report
        return [one.column for one in _first_rows(table, likely[:5]) if one.content == "row counter"]
    return []


def holds_booleans(table: Table, column: Column) -> bool:
    """By its first rows."""
    with suppress(DataError):  # which reading will report
        return column.kind == "number" and _kinds(table, [column], _FIRST_ROWS)[column].is_boolean
    return False


def _first_rows(table: Table, columns: Sequence[Column]) -> list[Profile]:
    profiles = [Profile(column, "number") for column in columns]
    _add_rows(table, profiles, 0, _FIRST_ROWS, lambda done: None)
    return profiles


def _profile(table: Table, columns: Sequence[Column], whole: bool, as_text: set[Column]) -> list[Profile]:
    head_rows = max(100, min(HEAD_ROWS, _HEAD_CELLS // max(1, len(columns))))
    kinds = _kinds(table, [column for column in columns if column not in as_text], _FIRST_ROWS)
    kinds |= _kinds(table, [column for column in columns if column in as_text], None)
    profiles = [kinds[column] for column in columns]
    readable = [one for one in profiles if one.kind != "other"]
    with progress_bar(f"Looking at {table.name}", table.size) as show:
        done = _add_rows(table, readable, 0, head_rows, show)
        for one in readable:
            words = np.mean([len(text.split()) for text in one.values]) if one.kind == "text" and one.distinct else 0
            one.head = one.cells - one.missing, one.distinct, float(words)
            if one.kind == "number" and one.distinct:
                one.head_range = one.values[0], one.values[-1]
        if done == head_rows:
            _add_rows(table, readable if whole else list(filter(_is_doubtful, readable)), done, None, show, whole)
    return profiles


def _is_doubtful(one: Profile) -> bool:
    return one.content in ("empty", "constant", "row counter")


def _add_rows(
    table: Table, profiles: list[Profile], start: int, stop: int | None, show: Any, whole: bool = True
) -> int:
    done = start
    waiting: list[pa.RecordBatch] = []
    has_vectors = any(one.column.size for one in profiles)
    reader = table if stop is None else table.for_first_rows()
    with closing(reader.batches([one.request for one in profiles])) as batches:
        for batch in batches if profiles else ():
            data = batch.data.slice(max(0, start - batch.first_row))
            data = data if stop is None else data.slice(0, stop - done)
            waiting += [data] if data.num_rows else []
            done += data.num_rows
            show(batch.done)
            if stop is None or has_vectors:
                _add(profiles, waiting)
            if done == stop or not (whole or any(map(_is_doubtful, profiles))):
                break
    _add(profiles, waiting)
    return done


def _add(profiles: list[Profile], batches: list[pa.RecordBatch]) -> None:
    for index, one in enumerate(profiles) if batches else ():
        arrays = [batch.column(index) for batch in batches]
        for array in arrays if one.column.size else [joined(arrays)]:
            one.add(array)
    batches.clear()


def _kinds(table: Table, columns: Sequence[Column], rows: int | None) -> dict[Column, Profile]:
    """By the spellings in so many rows, or in all."""
    found = {
        column: Profile(column, "number" if column.size else "text" if table.is_category(column) else "other")
        for column in columns
    }
    open_ones = [column for column in columns if column.kind != "other" and found[column].kind == "other"]
    plain = _plainly_numbers(table, open_ones, rows)
    found |= {column: Profile(column, "number") for column in plain}
    spellings: dict[Column, Counter[str]] = {column: Counter() for column in open_ones if column not in plain}
    others = dict.fromkeys(spellings, 0)  # plain values that are not kept, of which a long column can have millions
    reader = table if rows is None else table.for_first_rows()
    with closing(reader.batches([Request(column, "text") for column in spellings])) as batches:
        for batch in batches if spellings else ():
            data = batch.data if rows is None else batch.data.slice(0, rows - batch.first_row)
            for (column, counts), array in zip(spellings.items(), data.columns, strict=True):
                cells = without_lists(array).drop_null()
                if len(counts) > _FIRST_ROWS:
                    rest = _unusual(cells, counts, column, table._options.date_format)
                    others[column], cells = others[column] + len(cells) - len(rest), rest
                if len(counts) <= MOST_DISTINCT:
                    values = cells.value_counts()
                    counts.update(dict(zip(values.field(0).to_pylist(), values.field(1).to_pylist(), strict=True)))
            if rows is not None and batch.first_row + batch.data.num_rows >= rows:
                break
    for column, counts in spellings.items():
        found[column] = _kind(table, column, counts, others[column])
    return found


def _plainly_numbers(table: Table, columns: Sequence[Column], rows: int | None) -> set[Column]:
    """Those with nothing but plain numbers and gaps. All are judged at once, which is quick in a wide table."""
    likely = [column for column in columns if column.kind == "number" and not column.depth]
    if not likely or table._options.date_format:
        return set()
    is_plain = np.ones(len(likely), bool)
    reader = table if rows is None else table.for_first_rows()
    with closing(reader.batches([Request(column, "text", verbatim=True) for column in likely])) as batches:
        for batch in batches:
            data = batch.data if rows is None else batch.data.slice(0, rows - batch.first_row)
            cells = pa.concat_arrays(data.columns)
            fits = pc.or_(pc.match_substring_regex(cells, _UNPADDED_NUMBER), pc.is_in(cells, pa.array(MISSING)))
            is_plain &= np.asarray(fits.fill_null(True)).reshape(len(likely), -1).all(axis=1)
            if rows is not None and batch.first_row + batch.data.num_rows >= rows:
                break
    return set(compress(likely, is_plain))


def _unusual(cells: pa.Array, counts: Counter[str], column: Column, date_format: str | None) -> pa.Array:
    """Without those that plainly are of the column's kind."""
    if column.kind != "time":
        return cells.filter(pc.invert(pc.match_substring_regex(cells, _PLAIN_NUMBER)))
    exists = _test_of_times(dict(islice(counts.items(), _FIRST_ROWS)), date_format)
    return cells.filter(pa.array([not exists(text) for text in cells.to_pylist()], pa.bool_()))


def _test_of_times(counts: Mapping[str, int], date_format: str | None) -> Callable[[str], bool]:
    """Whether a text is a time that exists, written in the way of most of these."""
    sample = list(islice(counts, _JUDGED_TIMES))
    for given in filter(None, (date_format, without_century(date_format)[0])):
        if 2 * sum(times.fits(text, given) for text in sample) > len(sample):
            return partial(times.fits, date_format=given)
    zoned = 2 * sum(map(times.has_zone, sample)) > len(sample)
    shown = Counter(map(times.shows_day_first, counts)) if any(map(times.needs_day_order, sample)) else Counter()
    orders = [order for order in (True, False) if shown[order] >= shown[not order]]
    styles = [times.TimeStyle(day_first=order, zoned=zoned) for order in orders]
    return lambda text: text == "NaT" or any(style.can_read(text) for style in styles)


def _kind(table: Table, column: Column, counts: Counter[str], others: int) -> Profile:
    present = {text: count for text, count in counts.items() if text.strip() not in MISSING}
    date_format = table._options.date_format
    if (column.kind == "time" or column.is_duration) and not table.storage(column).is_text:
        return Profile(column, "number" if column.is_duration else "time")
    if not others and all(text.lower() in BOOLEANS for text in present):
        return Profile(column, "number", is_boolean=bool(present))
    total = sum(present.values()) + others
    negatives = set(filter(ACCOUNTANTS_NEGATIVE.fullmatch, present))
    if negatives and len(negatives) < len(present) and not _strays(present.keys() - negatives, column):
        return Profile(column, "number", tuple(sorted(negatives)))  # however many, for a message that names them
    formats = {date_format or "", without_century(date_format)[0] or ""} - {""}
    has_format = table.storage(column).is_text and any(
        times.fits(text, given) for text in islice(present, 2) for given in formats
    )
    units = number_evidence.Units()
    if not (has_format or column.is_duration):
        units = number_evidence.units_among(present, total)
    if units.unit is not None:
        return Profile(column, "number", units.strays, unit=units.unit)
    kinds: list[Literal["number", "time"]] = ["time", "number"] if has_format else ["number", "time"]
    for kind in kinds:
        strays = _strays_among_times(present, total, date_format) if kind == "time" else _strays(present, column)
        stray_count = sum(present[text] for text in strays)
        if len(strays) > MOST_STRAYS or stray_count >= total / (100 if units.mixed else 2):
            continue
        if stray_count == 1 and table.advice(0, column):  # a row of units, which reading then reports
            return Profile(column, kind)
        are_codes = len(present) <= MOST_STRAYS < total and all(t.isdecimal() or t in strays for t in present)
        if not (strays and are_codes):  # as 0, 1, 2, 3+
            padded = number_evidence.zero_padded(present.keys() - strays) if kind == "number" else None
            return Profile(column, kind, tuple(sorted(strays)), padded=padded)
    is_code = _ID_NAME.search(column.name) or number_evidence.is_name_of_code(column.name)
    odd_cells = () if is_code else number_evidence.odd_cells(present, total)
    return Profile(column, "text", mixed_units=units.mixed, odd_cells=odd_cells)


def _strays(texts: Iterable[str], column: Column) -> list[str]:
    """The first of those that are no numbers."""
    words = (text for text in texts if not is_number(text))
    if column.is_duration:
        words = (text for text in words if seconds_of(text) is None and text != "NaT")
    return list(islice(words, MOST_STRAYS + 1))


def _strays_among_times(counts: Mapping[str, int], total: int, date_format: str | None) -> list[str]:
    """Dates that do not exist count only where they are rare. More show a mix of styles, which reading names."""
    exists = _test_of_times(counts, date_format)
    words, impossible = list[str](), list[str]()
    for text in counts:
        if not exists(text):
            (impossible if times.is_time(text) else words).append(text)
        if len(words) > MOST_STRAYS:
            break
    are_rare = len(impossible) <= MOST_STRAYS and sum(counts[text] for text in impossible) <= max(1, total // 100)
    return words + impossible if are_rare else words
