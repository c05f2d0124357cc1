"""What the numbers of a column stand for: amounts in a unit, missing values, dates or names."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from dl4j_dataset._base.time_units import EPOCH
from dl4j_dataset._codec.types import Array
from dl4j_dataset._sources import times
from dl4j_dataset._sources.durations import is_duration, seconds_of
from dl4j_dataset._sources.units import NO_UNIT, SECONDS, Amount, amount_of, is_money, same_for

MOST_STRAYS = 10
MOST_CODES = 4  # for missing values, at each end of a column's range
FEWEST_REPEATS = 5  # of a round number, for it to be such a code

_MOST_UNITS = 6  # more are words, as in addresses
_FEW_NAMES = 20
_MANY_READINGS = 10
_FEW_ODD = 0.1  # as a share of the cells
_NAME = re.compile(r"[0-9]{1,2}[A-Z]{1,2}|[0-9]+(st|nd|rd|th)\b.*")  # such as 2B, 4WD and 1st
_MISSING_CODE = re.compile(r"-9|-?9+[6-9](\.9+)?|-?(7{3,}|8{3,})|-3276[78]|32767|65535|-?214748364[78]|4294967295")
_HUGE = 1e20  # as NetCDF and GIS files fill their gaps
_CODE_NAME = re.compile(r"(?i)(.*[\W_])?(zip|plz|fips|(zip|post|postal|pin)[\W_]?code)")
_KEY_NAME = re.compile(r".*([\W_](?i:id|code)|[a-z](Id|ID|Code))|(?i:code)")


class Units(NamedTuple):
    """The one unit of a column with the words among its numbers, or else the several units that it mixes."""

    unit: str | None = None
    strays: tuple[str, ...] = ()
    mixed: tuple[str, ...] = ()


def units_among(counts: Mapping[str, int], total: int) -> Units:
    """`counts` has the column's spellings. It may lack plain numbers, which `total` counts too."""
    amounts: dict[str, Amount | None] = {}  # None for a length of time in several units
    strays = []
    for text in counts:
        amount = amount_of(text)
        if amount is None and not _is_duration_in_words(text):
            strays.append(text)
            if len(strays) > MOST_STRAYS:
                return Units()
        elif amount is None or amount.unit or amount.power:
            amounts[text] = amount
    stray_count, marked = (sum(counts[text] for text in texts) for texts in (strays, amounts))
    are_few = len(counts) <= _FEW_NAMES and 2 * len(counts) <= total
    if not amounts or 2 * stray_count >= total or (are_few and (strays or all(map(_NAME.fullmatch, amounts)))):
        return Units()
    bare = total - stray_count - marked - counts.get("0", 0)
    units = _spellings_of_units(amounts, counts)
    if len(units) == 1 and None not in amounts.values():
        (unit,) = units
        if unit == NO_UNIT or is_money(unit) or not bare or (unit != "%" and bare < marked):
            return Units(unit, tuple(sorted(strays)))
        return Units(mixed=(unit, NO_UNIT))  # 0.5 may be 50%
    if not bare and all(map(_is_duration_in_words, amounts)):
        return Units(SECONDS, tuple(sorted(strays)))
    endings = {unit.lower() for unit in units}
    are_no_units = {"a", "b"} <= endings or {"am", "pm"} <= endings  # as in the courses 171a and 171b
    if len(units) > _MOST_UNITS or are_no_units or all(map(_NAME.fullmatch, amounts)):
        return Units()
    return Units(mixed=(*units, *[NO_UNIT] * bool(bare)))


def odd_cells(counts: Mapping[str, int], total: int) -> tuple[str, ...]:
    """The spellings that are no numbers in the usual unit, if they fill few cells, yet are too many for strays."""
    unit_of: dict[str, str | None] = {}  # None for no number
    cells: Counter[str | None] = Counter({NO_UNIT: total - sum(counts.values())})
    for text, count in counts.items():
        amount = amount_of(text)
        unit_of[text] = same_for(amount.unit) if amount else None
        cells[unit_of[text]] += count
        if cells[None] > _FEW_ODD * total:
            return ()
    ((usual, usual_cells),) = cells.most_common(1)
    odd = tuple(text for text, unit in unit_of.items() if unit != usual)
    return odd if len(odd) > MOST_STRAYS and total - usual_cells <= _FEW_ODD * total else ()


def _is_duration_in_words(text: str) -> bool:
    return text[-1:].isalpha() and not is_duration(text) and seconds_of(text) is not None


def _spellings_of_units(amounts: Mapping[str, Amount | None], counts: Mapping[str, int]) -> list[str]:
    """The commonest spelling of each unit, the commonest unit first."""
    spellings: Counter[str] = Counter()
    suffixes: Counter[str] = Counter()
    for text, amount in amounts.items():
        if amount and amount.unit:
            spellings[amount.unit] += counts[text]
        elif amount:
            suffixes[text.lstrip("+-0123456789., ")] += counts[text]
    if suffixes and not spellings:
        return [NO_UNIT]
    if not all(map(is_money, spellings)):  # beside 5 KB, 5 B is no billion
        spellings += suffixes
    units: dict[str, str] = {}
    for spelling, _ in spellings.most_common():
        units.setdefault(same_for(spelling), spelling)
    return list(units.values())


def missing_codes(values: Array, *, may_be_round: bool) -> tuple[str, ...]:
    """Those of these sorted, distinct values that look like -9999, and lie far from all the others.

    With `may_be_round`, the lowest of many may also look like -200.
    """
    starts_with_round_code = may_be_round and len(values) > _MANY_READINGS and is_round_negative(values[0])
    low, high = int(starts_with_round_code), len(values)
    while low < min(high, MOST_CODES) and values[low] < 0 and looks_like_code(values[low]):
        low += 1
    while high > max(low, len(values) - MOST_CODES) and values[high - 1] > 0 and looks_like_code(values[high - 1]):
        high -= 1
    while high - low >= 2 and (low or high < len(values)):
        least, most = values[low], values[high - 1]
        if max(-least, most) >= _HUGE / 1e3:  # the column's own numbers are that large
            return ()
        span = most - least
        is_only_negative = low > 0 and least >= 0 and values[low - 1] <= -99
        if low and not is_only_negative and least - values[low - 1] <= 2 * span:
            low -= 1
        elif high < len(values) and not _stands_above(values[high], values[low:high]):
            high += 1
        else:
            return tuple(map(spelled, (*values[:low], *values[high:])))
    return ()


def _stands_above(code: float, readings: Array) -> bool:
    """Prices end in 9 too. And 99 is a likely reading, unless the others are many or are the answers of a survey."""
    least, most = readings[0], readings[-1]
    if len(readings) < _MANY_READINGS and most > 9 and (code < 100 or spelled(most).endswith("9")):
        return False
    return bool(code - most > 3 * (most - least))


def looks_like_code(value: float) -> bool:
    if -9 < value < 96:
        return False
    if abs(value) >= _HUGE:
        return bool(np.isfinite(value))
    text = f"{value:.7g}" if value % 1 else spelled(value)  # float32 does not hold -999.9 exactly
    return bool(_MISSING_CODE.fullmatch(text))


def is_round_negative(value: float) -> bool:
    """-100 is rather a whole loss, in percent."""
    return bool(-_HUGE < value < -100 and value % 100 == 0)


def spelled(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def compact_date_format(values: Array) -> str | None:
    """For sorted, distinct, whole numbers that are all dates such as 20240131, or months such as 202401."""
    if len(values) and values[0] >= 19000101 and values[-1] <= 21001231:
        months, days = np.divmod(values.astype(np.int64), 100)
        starts = ((months // 100 - EPOCH.year) * 12 + months % 100 - 1).astype("datetime64[M]")
        lengths = ((starts + 1).astype("datetime64[D]") - starts.astype("datetime64[D]")).astype(int)
        exist = (months % 100 >= 1) & (months % 100 <= 12) & (days >= 1) & (days <= lengths)
        return times.COMPACT_FORMATS[0] if exist.all() else None
    if len(values) > 3 and values[0] >= 190001 and values[-1] <= 210012:
        return times.COMPACT_FORMATS[1] if ((values % 100 >= 1) & (values % 100 <= 12)).all() else None
    return None


def zero_padded(texts: Collection[str]) -> str | None:
    """A spelling such as 02107, if all are digits of one length. Two digits are rather a month or an hour."""
    if len(set(map(len, texts))) != 1 or not all(text.isascii() and text.isdigit() for text in texts):
        return None
    return min(texts) if len(min(texts)) > 2 and min(texts).startswith("0") else None


def is_name_of_code(name: str) -> bool:
    return bool(_CODE_NAME.fullmatch(name.strip()) or _KEY_NAME.fullmatch(name.strip()))
