"""Checks of single arguments, for every way in: functions, options, recipes and the pipeline.

Each check returns the value in Python's own type, or raises an OptionError. If the value is of the wrong kind, the
error is a TypeError too. NumPy's scalars and arrays, and whatever converts to them, stand for Python's numbers and
lists. True and False are not numbers, and numbers are not switches.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

from dl4j_dataset._base.wording import shortened
from dl4j_dataset.errors import OptionError

Choice = TypeVar("Choice", bound=str | int | None)


class OptionTypeError(TypeError, OptionError):
    """An argument of the wrong kind, such as text where a number belongs."""

    def __init__(self, *problem: object, place: str | None = None, option: str | None = None) -> None:
        OptionError.__init__(self, *problem, place=place, option=option)


def refuse(name: str, expected: str, value: object) -> OptionError:
    """The error for a value that is of the right kind, but not allowed."""
    return OptionError(_complaint(name, expected, value), option=name)


def wrong_type(name: str, expected: str, value: object) -> OptionTypeError:
    return OptionTypeError(_complaint(name, expected, value), option=name)


def _complaint(name: str, expected: str, value: object) -> str:
    return f"{name} must be {expected}, not {shortened(repr(value), 60)}"


def plain(value: Any) -> Any:
    """Python's own number or list for an array, a tensor or a NumPy scalar. Anything else stays as it is."""
    if value is None or type(value) in (str, bool, int):  # a shortcut for the many encoders of a wide table
        return value
    if isinstance(value, np.generic):
        return value.item()
    if hasattr(value, "__array__") and not isinstance(value, type):
        return np.asanyarray(value).tolist()
    return value


def choice(name: str, value: object, *choices: Choice) -> Choice:
    given = plain(value)
    for one in choices:
        if isinstance(given, type(one)) and not isinstance(given, bool) and given == one:
            return one
    raise refuse(name, " or ".join(map(repr, choices)), value)


def switch(name: str, value: object) -> bool:
    given = plain(value)
    if not isinstance(given, bool):
        raise wrong_type(name, "true or false", value)
    return given


def integer(name: str, value: object, least: int | None = None, most: int | None = None) -> int:
    given = plain(value)
    if isinstance(given, bool) or not isinstance(given, Integral):
        raise wrong_type(name, "a whole number", value)
    found = int(given)
    if least is not None and found < least:
        raise refuse(name, f"at least {least:,}", found)
    if most is not None and found > most:
        raise refuse(name, f"at most {most:,}", found)
    return found


def whole(name: str, value: object, least: int, most: int = 2**31 - 1) -> int | None:
    """An integer that may be left out, and that by default fits Java's int."""
    return None if value is None else integer(name, value, least, most)


def number(name: str, value: object) -> float:
    """A finite number. An int stays one, so that a recipe's file spells it as it was given."""
    if type(value) is float and abs(value) <= sys.float_info.max:  # a shortcut for the long lists of a recipe
        return value
    given = plain(value)
    if isinstance(given, bool) or not isinstance(given, Real):
        raise wrong_type(name, "a finite number", value)
    found = int(given) if isinstance(given, Integral) else float(given)
    if not abs(found) <= sys.float_info.max:
        raise refuse(name, "a finite number", value)
    return found


def numbers(name: str, value: object, count: int | None) -> tuple[float, ...]:
    found = tuple(number(name, one) for one in items(name, value))
    if count not in (None, len(found)):
        raise refuse(name, f"{count} numbers", value)
    return found


def text(name: str, value: object) -> str | None:
    if value is not None and not isinstance(value, str):
        raise wrong_type(name, "text", value)
    return value


def texts(name: str, value: object) -> tuple[str, ...]:
    found = items(name, value)
    if not all(isinstance(one, str) for one in found):
        raise wrong_type(name, "a list of texts", value)
    return found


def items(name: str, value: object) -> tuple[Any, ...]:
    if type(value) is tuple:
        return value
    if isinstance(value, (bytes, Mapping)):
        raise wrong_type(name, "a list", value)
    return tuple(iterable(name, "a list", value))


def iterable(name: str, expected: str, value: Any) -> Iterable[Any]:
    """The value, unread. What can only be indexed counts, since Python iterates that too. Text does not."""
    can_be_iterated = isinstance(value, Iterable) or hasattr(type(value), "__getitem__")
    if not can_be_iterated or isinstance(value, str) or getattr(value, "shape", None) == ():
        raise wrong_type(name, expected, value)
    found: Iterable[Any] = value
    return found


def mapping(name: str, value: object) -> dict[Any, Any]:
    if not isinstance(value, Mapping):
        raise wrong_type(name, "a dict", value)
    return dict(value)


def function(name: str, value: object) -> Callable[..., Any]:
    if not callable(value):
        raise wrong_type(name, "callable", value)
    return value
