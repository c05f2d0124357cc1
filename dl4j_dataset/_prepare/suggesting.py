"""Chooses an encoder for a column from what it holds, and says why."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from dl4j_dataset._base.numbers import WITH_UNIT
from dl4j_dataset._base.wording import listed, option, quoted
from dl4j_dataset._sources.profile import Profile
from dl4j_dataset.encoders import Category, Encoder, Number, Tags, Time
from dl4j_dataset.errors import warn

MOST_CATEGORIES = 40
_MOST_TAGS = 200
_MOST_CLASS_IDS = 20  # beyond it, whole numbers are classes only if they count up from 0 or 1
_USELESS = {
    "row counter": "it numbers the rows",
    "identifier": "it is an identifier, or has nearly as many values as rows",
    "free text": "it is free text",
    "constant": "it is constant",
    "empty": "it is empty",
    "other": "it holds neither numbers, text nor times",
}


class Suggestion(NamedTuple):
    encoder: Encoder | None  # None leaves the column out
    reason: str


def suggest(found: Profile, *, must_keep: bool, fills: bool, scales: bool, has_steps: bool = False) -> Suggestion:
    """`has_steps` says that the column's outer lists are the steps of a sequence."""
    if found.content == "identifier" and found.kind == "text" and all(map(WITH_UNIT.fullmatch, found.values)):
        reason = f"its numbers have a unit, as in {quoted(min(found.values))}"
        warn(f"{found.column} cannot be read as numbers, because {reason}. Remove the unit from the cells")
        if not must_keep:
            return Suggestion(None, f"left out, because {reason}")
    if found.content in _USELESS and not (must_keep and found.kind != "other"):
        hint = f"; to use it pass {option('text', found.column.name)}" if found.content == "free text" else ""
        return Suggestion(None, f"left out, because {_USELESS[found.content]}{hint}")
    strays = f"; {listed(map(quoted, found.strays))} counts as missing" if found.strays else ""
    if found.kind == "number":
        number = _number(found, fills, scales)
        what = "true or false, as 1 or 0" if found.is_boolean else "a number"
        return Suggestion(number, f"{what}{strays}")
    if found.kind == "time":
        parts = _parts(found)
        time = Time(
            parts,
            cyclic=True,
            scale="standardize" if scales else None,
            fill="median" if fills else None,
            na=found.strays,
        )
        return Suggestion(time, f"a time, as its {listed(parts)}{strays}")
    if found.column.depth > has_steps:
        return Suggestion(Tags(max_tags=_MOST_TAGS), f"tags, multi-hot, at most {_MOST_TAGS}")
    category = Category(max_categories=MOST_CATEGORIES, fill="zeros" if fills else None)
    cap = f"; beyond {MOST_CATEGORIES}, the rarest share a channel" if found.distinct > MOST_CATEGORIES else ""
    return Suggestion(category, f"a category, one-hot{cap}")


def _number(found: Profile, fills: bool, scales: bool) -> Number:
    if found.content == "empty":
        return Number(fill=0 if fills else None, na=found.strays)
    return Number(
        fill=None if not fills else "median" if scales and not found.is_boolean else "mode",
        flag_missing=fills and found.distinct == 1 and found.missing > 0,  # which is then all that it tells
        scale="standardize" if scales and not found.is_boolean else None,
        na=found.strays,
    )


def described(encoder: Encoder) -> str:
    fill, scale = getattr(encoder, "fill", None), getattr(encoder, "scale", None)
    filling = {"previous": "the value before", "zeros": "zeros"}.get(
        fill or "", f"the {fill}" if fill in ("mean", "median", "mode") else repr(fill)
    )
    return (", standardized" if scale else "") + ("" if fill is None else f"; a missing one becomes {filling}")


def _parts(found: Profile) -> list[Any]:
    """Those that can vary, as far as the times seen tell."""
    days = np.asarray(found.values, np.int64) // (86_400 * 10**9)
    is_clock_alone = len(days) > 0 and not days.any()
    return [
        *([] if is_clock_alone else ["year", "month", "day", "weekday"]),
        *(["hour"] if found.has_clock or is_clock_alone else []),
    ]


def why_regression(found: Profile) -> str | None:
    """Why a label is a number to predict, or None if it is a class."""
    if found.kind != "number" or found.is_boolean or found.content == "empty":
        return None
    if not found.is_whole:
        return "it has fractions"
    (present, distinct, _), (lowest, highest) = found.head, found.head_range
    counts_up = lowest in (0, 1) and highest - lowest < 1.2 * distinct
    if distinct <= _MOST_CLASS_IDS or (counts_up and distinct < present / 2):
        return None
    return f"it has more than {_MOST_CLASS_IDS} different numbers"
