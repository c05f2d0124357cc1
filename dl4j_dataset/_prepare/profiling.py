"""Measures the columns of stored rows: in training for the recipe's profile, and later to compare with it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dl4j_dataset._base.frozen import FrozenDict
from dl4j_dataset._base.wording import counted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.vocabulary import Vocabulary
from dl4j_dataset._prepare.distribution import Distribution
from dl4j_dataset._prepare.examples import TableExamples
from dl4j_dataset._prepare.fields import CarriedField, Field, NameField, NumberField, Run
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._prepare.stored import StoredSlot
from dl4j_dataset._sources.column import Key
from dl4j_dataset.encoders import Encoder
from dl4j_dataset.errors import warn

MOST_COLUMNS = 2_000
_MOST_SAMPLED = 8_192
_MOST_SAMPLED_CELLS = 2_000_000
_MOST_CELLS_OF_A_COLUMN = 100_000  # a long list shows its values in few rows
_MOST_CATEGORIES = 50
_LEVELS = np.arange(1, 20) / 20
_GOLDEN = np.uint32(2_654_435_769)  # its multiples fall evenly, so a sample by them follows no period of the rows
_LONG_ROW = 1024
_LARGEST = float(np.finfo(np.float64).max)

_CALENDAR_NAME = re.compile(
    r"(?!(.*[\W_])?per[\W_])"  # hours_per_week is a rate
    r"(.*[\W_])?(year|yr|quarter|season|month|mnth|week|weekday|day|dayofweek|hour|hr|date|datetime|timestamp)",
    re.IGNORECASE,
)
# Years, years with months, dates, and Unix times in seconds and in milliseconds
_CALENDAR_RANGES = ((1900, 2100), (1900_01, 2100_12), (1900_01_01, 2100_12_31), (6e8, 4e9), (6e11, 4e12))


@dataclass(frozen=True)
class Measured:
    """What some rows hold in one column."""

    field: Field
    encoder: Encoder
    rows: int
    gaps: float
    sample: Array | None = None  # of its numbers, in the order of the rows
    sampled_rows: int = 0
    range: tuple[float, float] = (np.nan, np.nan)
    spellings: Counter[str] | None = None

    @property
    def categories(self) -> Counter[str]:
        """The rows of each name that the encoder has a channel for."""
        names = self.encoder._reads.names
        vocabulary, counts = Vocabulary.given(names), Counter[str]()
        for spelling, count in (self.spellings or {}).items():
            if (position := vocabulary.position(spelling)) >= 0:
                counts[names[position]] += count
        return counts

    @property
    def unseen(self) -> Counter[str]:
        if not self.spellings or not isinstance(self.field, NameField):
            return Counter()
        found = self.encoder._unseen(self.field.cells([np.arange(len(self.field.spellings))]))
        return +Counter({name: self.spellings[name] for name in (found.counts if found else ())})


class Far(NamedTuple):
    """The values of a column that lie beyond its limits."""

    values: int
    farthest: float


def profile_of(train: TableExamples) -> FrozenDict[Key, Distribution] | None:
    """For the recipe of these examples, which is fitted."""
    units = train.units
    profile: dict[Key, Distribution] = {}
    for stored, slot in zip(train.slots, train.recipe._slots, strict=True):
        for found in measure(stored, list(slot.encoders.values()), train.rows_of(stored)):
            profile.setdefault(found.field.key, _distribution(found, units))
    return FrozenDict(profile) if profile else None


def measure(stored: StoredSlot, encoders: Sequence[Encoder], runs: Iterable[Run]) -> list[Measured]:
    """Gaps are counted in the whole table, because rows that have them may be gone from the runs."""
    kinds = ("number", "carried", "name", "time", "text")
    pairs = list(zip(stored.columns.fields, encoders, strict=True))[:MOST_COLUMNS]
    pairs = [(field, encoder) for field, encoder in pairs if encoder._reads.kind in kinds]
    if not pairs or is_sparse(stored):
        return []
    ranges, sample = _Ranges(stored), _Sample(stored)
    codes = {field: np.zeros(len(field.spellings), np.int64) for field, _ in pairs if isinstance(field, NameField)}
    for run in runs:
        ranges.add(run)
        sample.add(run)
        for named, counts in codes.items():
            cells = named.cells_in(run)
            counts += np.bincount(cells.values[~cells.missing] if named.gap_count else cells.values, None, len(counts))
    if not sample.seen:
        return []
    sampled, measured = sample.run, []
    for field, encoder in pairs:
        gaps = field.gap_count / (stored.columns.rows * (field.size or 1))
        found = Measured(field, encoder, sample.seen, gaps)
        if isinstance(field, NameField):
            spellings = Counter(dict(zip(field.spellings, codes[field].tolist(), strict=True)))
            found = replace(found, spellings=+spellings)
        elif _holds_numbers(field):
            found = replace(
                found, sample=_present(field, sampled), sampled_rows=len(sampled[0]), range=ranges.of(field)
            )
        measured.append(found)
    return measured


def far_values(stored: StoredSlot, field: Field, limits: Sequence[float]) -> Far:
    low, high = limits
    count, farthest, most = 0, np.nan, 0.0
    for run in stored.runs.each(stored.arrays):
        values = _present(field, run)
        beyond = np.maximum(low - values, values - high)
        count += int(np.count_nonzero(beyond > 0))
        if len(values) and beyond.max() > most:
            most, farthest = float(beyond.max()), float(values[beyond.argmax()])
    return Far(count, farthest)


def describe_far(far: Far, trained: Distribution) -> str:
    lie = "lies" if far.values == 1 else "lie"
    lowest, highest = trained.range
    return (
        f"{counted(far.values, 'value')} {lie} far outside training, where it ran from {lowest:g} to {highest:g}: "
        f"{'up to ' * (far.values > 1)}{far.farthest:g}"
    )


def warn_of_far_values(recipe: Recipe, slots: Sequence[StoredSlot], source: str) -> None:
    unreported = {key: trained for key, trained in (recipe.profile or {}).items() if trained.limits}
    for stored in slots:
        fields = [field for field in stored.columns.fields if field.key in unreported and _holds_numbers(field)]
        if not fields or is_sparse(stored):
            continue
        ranges = _Ranges(stored)
        for run in stored.runs.each(stored.arrays):
            ranges.add(run)
        for field in fields:
            trained, (lowest, highest) = unreported.pop(field.key), ranges.of(field)
            if lowest < trained.limits[0] or highest > trained.limits[1]:
                warn(f"{source}, {field.column}: {describe_far(far_values(stored, field, trained.limits), trained)}")


def is_sparse(stored: StoredSlot) -> bool:
    """Sparse vectors have too many entries to be looked at one by one."""
    return any(field.column.size for field in stored.columns.numbers)


def _holds_numbers(field: Field) -> bool:
    return isinstance(field, (NumberField, CarriedField))


def _present(field: Field, run: Run) -> Array:
    """The entries of a list count as values of one column."""
    cells = field.cells_in(run)
    values: Array = cells.values[~cells.missing].astype(np.float64)
    return values


def column_ends(matrix: Array) -> Array:
    """The least and the greatest number of each column. NumPy is much quicker along long rows."""
    rows, width = matrix.shape
    fold = max(1, min(rows, _LONG_ROW // width))
    whole = rows - rows % fold
    long = matrix[:whole].reshape(-1, fold * width)
    return np.stack(
        [end.reduce(np.vstack([end.reduce(long).reshape(fold, width), matrix[whole:]])) for end in (np.fmin, np.fmax)]
    )


class _Ranges:
    """The lowest and highest value of each column of numbers, found in one sweep over a slot's matrix."""

    def __init__(self, stored: StoredSlot) -> None:
        self._columns = stored.columns
        self._carried = [field for field in stored.columns.others if isinstance(field, CarriedField)]
        self._found: dict[Field | None, Array] = {}  # [2, entries]; None stands for the matrix

    def add(self, run: Run) -> None:
        if self._columns.numbers:
            self._add(None, run[0] if self._columns.dtype.kind == "f" else np.where(run[1], np.nan, run[0]))
        for field in self._carried:
            self._add(field, run[field.index][:, 0])

    def _add(self, owner: Field | None, matrix: Array) -> None:
        if not len(matrix):
            return
        ends = column_ends(matrix)
        self._found[owner] = column_ends(np.vstack([self._found[owner], ends])) if owner in self._found else ends

    def of(self, field: Field) -> tuple[float, float]:
        if not self._found:
            return np.nan, np.nan
        extremes = self._found[None][:, field.entries] if isinstance(field, NumberField) else self._found[field]
        return float(np.fmin.reduce(extremes[0])), float(np.fmax.reduce(extremes[1]))


class _Sample:
    """An even sample of a stream of rows. It depends on their positions alone, and not on how they come in runs."""

    def __init__(self, stored: StoredSlot) -> None:
        self.seen = 0
        cells = min(_MOST_SAMPLED_CELLS, _MOST_CELLS_OF_A_COLUMN * len(stored.columns.fields))
        self._most = min(_MOST_SAMPLED, max(256, 8 * cells // stored.columns.row_bytes))
        self._highest = np.iinfo(np.uint32).max  # of the lots that are taken
        self._runs: list[Run] = []  # each with its rows' lots at the end

    def add(self, run: Run) -> None:
        lots = np.arange(self.seen, self.seen + len(run[0]), dtype=np.int64).astype(np.uint32) * _GOLDEN
        self.seen += len(lots)
        while self.seen * (self._highest / 2**32) > self._most:
            self._highest //= 2
            self._runs = list(map(self._taken, self._runs))
        self._runs.append(self._taken([*run, lots]))

    def _taken(self, run: Run) -> Run:
        rows = np.flatnonzero(run[-1] <= self._highest)
        return [array[rows] for array in run]

    @property
    def run(self) -> Run:
        return [np.concatenate(arrays) for arrays in zip(*self._runs, strict=True)][:-1]


def _distribution(found: Measured, units: int) -> Distribution:
    trained = Distribution(found.rows, min(units, found.rows), _rounded(found.gaps))
    is_calendar = bool(_CALENDAR_NAME.fullmatch(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", found.field.column.name)))
    if found.spellings:
        commonest = found.categories.most_common(_MOST_CATEGORIES)
        shares = {name: _rounded(count / found.spellings.total()) for name, count in sorted(commonest)}
        rare = sum(count for count in found.spellings.values() if count <= 2) + found.unseen.total()
        return replace(trained, categories=FrozenDict(shares), rare=rare, is_calendar=is_calendar)
    if found.sample is None or not len(found.sample) or not np.isfinite(found.range).all():
        return trained
    values = np.sort(found.sample)
    quantiles = np.unique(values[(_LEVELS * len(values)).astype(int)])
    shares_below = values.searchsorted(quantiles, "right") / len(values)
    is_calendar = bool(np.all(values == values.round())) and (is_calendar or _moves_on(found.sample, found.range))
    return replace(
        trained,
        units=min(trained.units, found.sampled_rows),
        range=found.range,
        limits=_limits(values, found, is_calendar),
        quantiles=tuple(map(float, quantiles)),
        shares=tuple(map(_rounded, shares_below)),
        is_calendar=is_calendar,
    )


def _moves_on(values: Array, extremes: tuple[float, float]) -> bool:
    """Whether whole numbers look like times, and rise with the rows."""
    lowest, highest = extremes
    looks_like_time = any(first <= lowest and highest <= last for first, last in _CALENDAR_RANGES)
    return looks_like_time and bool(np.all(np.diff(values) >= 0))


def _limits(values: Array, found: Measured, is_calendar: bool) -> tuple[float, float]:
    """From 3 to 30 times the range beyond each end: the more, the longer that tail is and the fewer the rows are."""
    lowest, highest = found.range
    span = highest - lowest or max(abs(highest), 1)
    if is_calendar:  # one month's rows say little of the months, or the years, to come
        span = max(span, abs(highest), 30)
    low, middle, high = values[(np.array([0.1, 0.5, 0.9]) * len(values)).astype(int)].tolist()

    def margin(tail: float, body: float) -> float:
        by_tail = 1.5 * tail / body if body else 30 if tail else 0
        return span * min(max(3, by_tail, 60 / len(values)), 30)

    below, above = margin(middle - lowest, middle - low), margin(highest - middle, high - middle)
    return max(lowest - below, -_LARGEST), min(highest + above, _LARGEST)


def _rounded(share: float) -> float:
    return float(f"{share:.4g}")
