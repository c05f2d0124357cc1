"""Checks of the fields of recipes and encoders, which come from Python callers and from files alike."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from dl4j_dataset._base.wording import shortened
from dl4j_dataset.errors import OptionError


def refuse(name: str, expected: str, value: object) -> OptionError:
    return OptionError(f"{name} must be {expected}, not {shortened(repr(value), 60)}", option=name)


def choice(name: str, value: object, *choices: str | None) -> None:
    if not isinstance(value, (str, type(None))) or value not in choices:
        raise refuse(name, " or ".join(map(repr, choices)), value)


def switch(name: str, value: object) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise refuse(name, "true or false", value)
    return bool(value)


def whole(name: str, value: object, least: int, most: int = 2**31 - 1) -> int | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, (int, np.integer)) or not least <= int(value) <= most:
        raise refuse(name, f"a whole number from {least} to {most:,}", value)
    return int(value)


def number(name: str, value: object) -> float:
    is_number = isinstance(value, (int, float, np.integer, np.floating)) and not isinstance(value, bool)
    if not is_number or not -math.inf < value < math.inf or abs(value) > 1.7e308:  # type: ignore[operator, arg-type]
        raise refuse(name, "a finite number", value)
    return int(value) if isinstance(value, (int, np.integer)) else float(value)  # type: ignore[arg-type]


def numbers(name: str, value: object, count: int | None) -> tuple[float, ...]:
    found = tuple(number(name, one) for one in items(name, value))
    if count not in (None, len(found)):
        raise refuse(name, f"{count} numbers", value)
    return found


def text(name: str, value: object) -> str | None:
    if value is not None and not isinstance(value, str):
        raise refuse(name, "text", value)
    return value


def texts(name: str, value: object) -> tuple[str, ...]:
    found = items(name, value)
    if not all(isinstance(one, str) for one in found):
        raise refuse(name, "a list of texts", value)
    return found


def items(name: str, value: object) -> tuple[Any, ...]:
    if isinstance(value, (str, bytes, Mapping)) or not isinstance(value, Iterable):
        raise refuse(name, "a list", value)
    return tuple(value)


def mapping(name: str, value: object) -> dict[Any, Any]:
    if not isinstance(value, Mapping):
        raise refuse(name, "a dict", value)
    return dict(value)
