"""Chooses an encoder for a column from what it holds, and says why."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from dl4j_dataset._base.numbers import ACCOUNTANTS_NEGATIVE, WITH_UNIT
from dl4j_dataset._base.wording import listed, option, quoted
from dl4j_dataset._prepare.options import Preparing
from dl4j_dataset._sources.profile import Profile
from dl4j_dataset.encoders import Category, Encoder, Number, Tags, Time
from dl4j_dataset.errors import DataError, warn

MOST_CATEGORIES = 40
_MOST_TAGS = 200
_MOST_CLASS_IDS = 20  # beyond it, whole numbers are classes only if they count up from 0 or 1
_MOST_LIKELY_CLASSES = 100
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


class Suggestion(NamedTuple):
    """What to do with a column, and why."""

    encoder: Encoder | None  # None leaves the column out
    reason: str


def suggest(
    found: Profile, *, must_keep: bool, fills: bool, scales: bool, allows_fractions: bool, has_steps: bool
) -> Suggestion:
    """`has_steps` says that the column's outer lists are the steps of a sequence."""
    if found.content == "identifier" and found.kind == "text" and all(map(WITH_UNIT.fullmatch, found.values)):
        reason = f"its numbers have a unit, as in {quoted(min(found.values))}"
        warn(f"{found.column} cannot be read as numbers, because {reason}. Remove the unit from the cells")
        if not must_keep:
            return Suggestion(None, f"left out, because {reason}")
    if found.content in _USELESS and not (must_keep and found.kind != "other"):
        key = found.column.name or found.column.position
        hint = f"; to use it pass {option('text', key)}" if found.content == "free text" else ""
        return Suggestion(None, f"left out, because {_USELESS[found.content]}{hint}")
    if negatives := list(filter(ACCOUNTANTS_NEGATIVE.fullmatch, found.strays)):
        raise DataError(
            f"{found.column} has {quoted(negatives[0])}, which may be a negative number. Write it with a minus sign in "
            f"front, or pass it to {option('na')}"
        )
    strays = f"; {listed(map(quoted, found.strays))} counts as missing" if found.strays else ""
    if found.kind == "number":
        number = _number(found, fills, scales)
        what = "true or false, as 1 or 0" if found.is_boolean else "a number"
        return Suggestion(number, f"{what}{strays}")
    if found.kind == "time" and not allows_fractions:
        return Suggestion(None, "left out, because it holds times, which need a float type")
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
    is_scaled = scales and not found.is_boolean
    fill: Literal["median", "mode"] = "median" if is_scaled else "mode"
    return Number(
        fill=fill if fills else None,
        flag_missing=fills and found.distinct == 1 and found.missing > 0,  # which is then all that it tells
        scale="standardize" if is_scaled else None,
        na=found.strays,
    )


def described(encoder: Encoder) -> str:
    """The end of a decision, for the settings that several encoders share."""
    settings = encoder._settings()
    text = ", standardized" if settings.get("scale") else ""
    if "fill" in settings:
        text += f"; a missing one becomes {_FILLS.get(settings['fill'], repr(settings['fill']))}"
    return text


def _parts(found: Profile) -> list[Any]:
    """Those that can vary, as far as the times seen tell."""
    days = np.asarray(found.values, np.int64) // (86_400 * 10**9)
    is_clock_alone = len(days) > 0 and days.min() >= 0 and max(found.values) <= 86_400 * 10**9  # which is 24:00
    return [
        *([] if is_clock_alone else ["year", "month", "day", "weekday"]),
        *(["hour"] if found.has_clock or is_clock_alone else []),
    ]


def suggest_regression(labels: Sequence[Profile], options: Preparing, decisions: list[str]) -> bool:
    """Whether the labels are numbers to predict. It adds that to the decisions."""
    first = labels[0]
    reason = "there are several" if len(labels) > 1 else _why_regression(first)
    reason = reason or ("it is to be scaled" if options.normalize_labels else None)
    needs_classes = options.stratify or options.balance
    if reason and needs_classes and first.distinct > _MOST_LIKELY_CLASSES:
        asked = option("stratify", True) if options.stratify else option("balance")
        raise DataError(
            f"{first.column} looks like a number to predict, and {asked} is for classes. Leave it out, or list the "
            f"classes with {option('classes')}"
        )
    if reason is None or needs_classes:
        hint = f"; to predict it as a number pass {option('regression', True)}" if first.content == "number" else ""
        decisions.append(f"{first.column}: the label, as classes{hint}")
        return False
    hint = "" if options.normalize_labels else f"; to standardize it pass {option('normalize_labels', True)}"
    decisions += [f"{one.column}: the label, as a number to predict, because {reason}{hint}" for one in labels]
    return True


def _why_regression(found: Profile) -> str | None:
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
