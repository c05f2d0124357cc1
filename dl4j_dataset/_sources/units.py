"""Numbers with a currency, a percent sign, a unit or a suffix such as K. Java's `Unit` reads the same."""

from __future__ import annotations

import re
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from dl4j_dataset._base.numbers import CURRENCY, NumberStyle, is_number, split_unit
from dl4j_dataset._base.wording import option, quoted
from dl4j_dataset._sources.durations import seconds_of

SECONDS = "s"  # the unit that takes every spelling of a length of time
NO_UNIT = ""  # which still takes a suffix such as K

_POWERS = {"k": 3, "K": 3, "M": 6, "B": 9}
_POWERS_OF_WORDS = {"thousand": 3, "lakh": 5, "mn": 6, "million": 6, "crore": 7, "bn": 9, "billion": 9}
_POWERS_OF_MONEY = {"m": 6, "b": 9, "t": 12, "cr": 7}
_CASE_MATTERS = re.compile(r"[mM][A-Z][a-z]?|[kKMGT]?[bB]")  # mW is not MW, and Gb is not GB


class Amount(NamedTuple):
    """A cell taken apart. It is worth its number times 10 to the `power`."""

    number: str
    power: int
    unit: str


def amount_of(text: str) -> Amount | None:
    """None if the text is no number, with or without a unit."""
    if is_number(text):
        return Amount(text, 0, NO_UNIT)
    parts = split_unit(text)
    if parts is None:
        return None
    currency, number, rest = parts
    first, _, unit = rest.partition(" ")
    if not unit and CURRENCY.fullmatch(first[1:]) and not first[1:].isascii() and first[0] in _POWERS:  # as in 5k€
        first, unit = first[0], first[1:]
    power = _POWERS.get(first) or _POWERS_OF_WORDS.get(same_for(first))
    if currency or CURRENCY.fullmatch(unit):
        power = power or _POWERS_OF_MONEY.get(first.lower())
    return Amount(number, power or 0, f"{currency} {unit if power else rest}".strip())


def same_for(unit: str) -> str:
    """What all spellings of one unit share, such as Kg, kg and kgs."""
    if _CASE_MATTERS.fullmatch(unit):
        return unit
    return unit.lower().removesuffix("s") if len(unit) > 2 else unit.lower()


def is_money(unit: str) -> bool:
    return bool(CURRENCY.fullmatch(unit.partition(" ")[0]))


def value_in(unit: str, text: str, style: NumberStyle) -> Decimal:
    """A bare number is in that unit too. A ValueError holds the rest of a sentence that starts with the text."""
    if unit == SECONDS and (seconds := seconds_of(text)) is not None:
        return seconds
    amount = amount_of(text) or Amount(text, 0, NO_UNIT)
    if amount.unit and same_for(amount.unit) != same_for(unit):
        own = f"is in {quoted(unit)}" if unit else "has none"
        raise ValueError(
            f"has the unit {quoted(amount.unit)}, and the column {own}; convert it, or count it as missing with "
            f"{option('na')}"
        )
    if amount.power and not amount.unit and unit and not is_money(unit):  # beside 5 KB, 5 B is no billion
        raise ValueError(
            f"lacks the column's unit {quoted(unit)}; correct it, or count it as missing with {option('na')}"
        )
    if is_money(amount.unit):  # $1,234 is no dollar and a bit
        style = replace(style, sure=True)
    return Decimal(repr(style.number(amount.number))).scaleb(amount.power)
