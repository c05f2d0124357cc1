"""What a fitted recipe remembers of a training column, to tell later whether new rows are still like it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from dl4j_dataset._base import checks
from dl4j_dataset._base.frozen import FrozenDict
from dl4j_dataset.errors import DataError


@dataclass(frozen=True)
class Distribution:
    """One column's entry in a recipe's profile. It has figures of the column as a whole, and no row."""

    rows: int
    units: int  # how many of them are independent: the steps of one series are not
    gaps: float = 0.0  # as a share

    # For numbers
    range: tuple[float, ...] = ()
    limits: tuple[float, ...] = ()  # beyond which a value is far outside training
    quantiles: tuple[float, ...] = ()
    shares: tuple[float, ...] = ()  # of the values up to each quantile, which ties make uneven
    is_calendar: bool = False  # it tells the time, so it is bound to move on

    # For categories and classes
    categories: Mapping[str, float] = field(default_factory=FrozenDict)  # the shares of the commonest
    rare: int = 0  # rows whose category is hardly or not at all known, which foretell how many new ones will come

    def to_json(self) -> dict[str, Any]:
        blank = vars(Distribution(rows=-1, units=-1))
        return {name: value for name, value in vars(self).items() if value != blank[name]}

    @classmethod
    def from_json(cls, given: Mapping[str, Any]) -> Distribution:
        def numbers(name: str, count: int | None) -> tuple[float, ...]:
            return checks.numbers(name, given[name], count) if name in given else ()

        def count(name: str, least: int) -> int:
            return checks.whole(name, given.get(name), least, 2**63) or 0

        def share(name: str, value: object) -> float:
            if not 0 <= (number := checks.number(name, value)) <= 1:
                raise checks.refuse(name, "a share from 0 to 1", value)
            return number

        quantiles = numbers("quantiles", None)
        shares = tuple(share("shares", one) for one in numbers("shares", len(quantiles)))
        if len(shares) != len(quantiles) or ("limits" in given) != ("range" in given):
            raise DataError("quantiles go with shares, and limits with range")
        categories = checks.mapping("categories", given.get("categories", {}))
        return cls(
            count("rows", 1),
            count("units", 1),
            share("gaps", given.get("gaps", 0)),
            numbers("range", 2),
            numbers("limits", 2),
            quantiles,
            shares,
            checks.switch("is_calendar", given.get("is_calendar", False)),
            FrozenDict({name: share("categories", one) for name, one in categories.items()}),
            count("rare", 0),
        )
