"""Chooses an encoder for a feature from what it holds, and says why.

This settles only how a column is read. Whatever depends on how its values are spread, such as a flag for frequent gaps,
is left to fitting, which sees the training part alone.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np

from dl4j_dataset._base.numbers import ACCOUNTANTS_NEGATIVE
from dl4j_dataset._base.time_units import DAY
from dl4j_dataset._base.wording import is_command, listed, option, quoted
from dl4j_dataset._sources.profile import Profile
from dl4j_dataset._sources.units import NO_UNIT, SECONDS
from dl4j_dataset.encoders import Category, Encoder, Number, Tags, Time
from dl4j_dataset.errors import DataError, warn

MOST_CATEGORIES = 40
_MOST_TAGS = 200
_FILLS = {
    "previous": "the value before",
    "zeros": "zeros",
    "mean": "the mean",
    "median": "the median",
    "mode": "the mode",
}
_USELESS = {
    "row counter": "it numbers the rows",
    "identifier": "it is an identifier, or has nearly as many values as rows",
    "free text": "it is free text",
    "constant": "it is constant",
    "empty": "it is empty",
    "other": "it holds neither numbers, text nor times",
}
_shared_number = lru_cache(64)(Number)  # a wide table has thousands that are alike


class Suggestion(NamedTuple):
    """What to do with a column, and why. A doubtful one has `ways` to change it, as `decisions.line` takes them."""

    encoder: Encoder | None  # None leaves the column out
    reason: str
    ways: tuple[str, ...] = ()


class Wishes(NamedTuple):
    """What the options say about one feature."""

    must_keep: bool
    fills: bool  # they leave the fill to `auto`
    is_quantity: bool  # they name a fill that only numbers have
    scales: bool
    clips: bool  # not in a series or without labels, where outliers are often what is to be found
    allows_fractions: bool
    has_steps: bool  # the column's outer lists are the steps of a sequence


def suggest(found: Profile, wishes: Wishes) -> Suggestion:
    content = found.content
    if content in _USELESS and not (wishes.must_keep and found.kind != "other"):
        return _left_out(found)
    if found.kind == "time" or content == "time":
        return _time(found, wishes)
    is_kept_id = content in _USELESS and found.is_named_id  # of which each would be a category by itself
    if found.kind == "number" and (wishes.is_quantity or is_kept_id or not found.why_code):
        return _number(found, wishes)
    if found.column.depth > wishes.has_steps:
        return Suggestion(Tags(max_tags=_MOST_TAGS), f"tags, multi-hot, at most {_MOST_TAGS}")
    return _category(found, wishes)


def _left_out(found: Profile) -> Suggestion:
    if flaw := flaw_of(found):
        warn(f"{found.column} cannot be read as numbers, because {flaw.reason}. {flaw.fix.capitalize()}")
        return Suggestion(None, f"left out, because {flaw.reason}", (f"use it, {flaw.fix}",))
    ways: tuple[str, ...] = ()
    if found.content == "free text":
        ways = (f"use it, pass {option('text', _key(found))}",)
    elif found.content == "identifier" and found.why_code and not found.is_named_id:
        ways = (_way_to_number(found),)
    return Suggestion(None, f"left out, because {_USELESS[found.content]}", ways)


class Flaw(NamedTuple):
    """What makes text of a column that is meant to hold numbers."""

    reason: str
    fix: str


def flaw_of(found: Profile) -> Flaw | None:
    if found.mixed_units:
        units = [quoted(unit) if unit else "none" for unit in found.mixed_units]
        return Flaw(f"it mixes the units {', '.join(units[:-1])} and {units[-1]}", "write its cells in one unit")
    if found.odd_cells:
        first, second = map(quoted, found.odd_cells[:2])
        return Flaw(f"it has cells such as {first} and {second} among its numbers", "correct or empty those cells")
    return None


def _key(found: Profile) -> str | int:
    return found.column.name or found.column.position


def _way_to_number(found: Profile) -> str:
    fill = f"{_key(found)}=median" if is_command() else {_key(found): "median"}
    return f"use it as a number, pass {option('fill', fill)}"


def _category(found: Profile, wishes: Wishes) -> Suggestion:
    reason, ways = "a category, one-hot", list[str]()
    if found.why_code:
        reason += f", because {found.why_code}"
        ways.append(_way_to_number(found))
    if flaw := flaw_of(found):
        reason += f", because {flaw.reason}"
        ways.append(f"use it as a number, {flaw.fix}")
    if found.distinct > MOST_CATEGORIES:
        reason += f"; beyond {MOST_CATEGORIES}, the rarest share a channel"
    category = Category(max_categories=MOST_CATEGORIES, fill="zeros" if wishes.fills else None)
    return Suggestion(category, reason, tuple(ways))


def _number(found: Profile, wishes: Wishes) -> Suggestion:
    missing = missing_values(found)
    if found.content == "empty":
        return Suggestion(Number(fill=0 if wishes.fills else None, na=missing.spellings), f"a number{missing.reason}")
    is_scaled = wishes.scales and not found.is_boolean
    fill: Literal["median", "mode"] = "median" if is_scaled else "mode"
    tells_only_by_gaps = found.distinct == 1 and found.missing > 0
    number = _shared_number(
        unit=found.unit,
        fill=fill if wishes.fills else None,
        flag_missing=(tells_only_by_gaps or "auto") if wishes.fills else False,
        scale="standardize" if is_scaled else None,
        clip="auto" if is_scaled and wishes.clips else None,
        na=missing.spellings,
    )
    what = "true or false, as 1 or 0" if found.is_boolean else f"a number{in_unit(found)}"
    return Suggestion(number, f"{what}{', standardized' * is_scaled}{missing.reason}", missing.ways)


def in_unit(found: Profile) -> str:
    if found.unit is None:
        return ""
    return {NO_UNIT: " with suffixes such as K and M", SECONDS: " of seconds"}.get(
        found.unit, f" in {quoted(found.unit)}"
    )


class MissingValues(NamedTuple):
    """A column's own spellings of a missing value, with their part of its decision."""

    spellings: tuple[str, ...]
    reason: str = ""
    ways: tuple[str, ...] = ()


def missing_values(found: Profile) -> MissingValues:
    if negatives := list(filter(ACCOUNTANTS_NEGATIVE.fullmatch, found.strays)):
        raise DataError(
            f"{found.column} has {quoted(negatives[0])}, which may be a negative number. Write it with a minus sign in "
            f"front, or pass it to {option('na')}"
        )
    codes = found.missing_codes
    reason, ways = "", []
    if found.strays or codes:
        reason += f"; {listed([*codes, *map(quoted, found.strays)])} counts as missing"
        ways += ["keep it as a value, take it out of 'na' in the recipe" if codes else "keep it, correct those cells"]
    if (low := found.round_low) and low not in codes:
        reason += f"; {low} recurs far below the rest, and stays a value"
        ways += [f"count {low} as missing, pass {option('na', low)}"]
    return MissingValues((*found.strays, *codes), reason, tuple(ways))


def _time(found: Profile, wishes: Wishes) -> Suggestion:
    if not wishes.allows_fractions:
        return Suggestion(None, "left out, because it holds times, which need a float type")
    parts, missing = _parts(found), missing_values(found)
    time = Time(
        parts,
        cyclic=True,
        scale="standardize" if wishes.scales else None,
        fill="median" if wishes.fills else None,
        date_format=found.date_format,
        na=(*missing.spellings, *(f"{code}.0" for code in found.missing_codes)),
    )
    what = f"a date in the form {found.date_format}" if found.date_format else "a time"
    reason = f"{what}, as its {listed(parts)}{', standardized' * wishes.scales}{missing.reason}"
    return Suggestion(time, reason, missing.ways)


def described_fill(encoder: Encoder) -> str:
    """The end of a decision. The fill may be the user's own."""
    fill = encoder._settings().get("fill")
    return "" if fill is None else f"; a missing one becomes {_FILLS.get(fill, repr(fill))}"


def _parts(found: Profile) -> list[Any]:
    """Those that can vary, as far as the times seen tell."""
    if found.date_format:
        return ["year", "month", *(["day", "weekday"] if "%d" in found.date_format else [])]
    days = np.asarray(found.values, np.int64) // DAY
    is_clock_alone = len(days) > 0 and days.min() >= 0 and max(found.values) <= DAY  # which is 24:00
    return [
        *([] if is_clock_alone else ["year", "month", "day", "weekday"]),
        *(["hour"] if found.has_clock or is_clock_alone else []),
    ]
