"""Checks on single arguments: TypeError for the wrong kind of value, ValueError for one out of range.

NumPy's scalars, arrays and whatever converts to them stand for Python's numbers and lists.
"""

from __future__ import annotations

import inspect
import numbers
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, cast

import numpy as np


def wrong_type(name: str, expected: str, value: object) -> TypeError:
    return TypeError(f"{name} must be {expected}, not {type(value).__name__}")


def plain(value: Any) -> Any:
    """Python's own number or list for an array, a tensor or a NumPy scalar. Anything else stays as it is."""
    if isinstance(value, np.generic):
        return value.item()
    if hasattr(value, "__array__") and not isinstance(value, type):
        return np.asanyarray(value).tolist()
    return value


def integer(name: str, given: object, least: int | None = None, most: int | None = None) -> int:
    value = plain(given)
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise wrong_type(name, "an int", given)
    if least is not None and int(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    if most is not None and int(value) > most:
        raise ValueError(f"{name} must be at most {most}, not {value}")
    return int(value)


def count_or_all(name: str, value: object) -> int | None:
    """A positive count, or None for the -1 or None that mean "no limit"."""
    count = -1 if value is None else integer(name, value, -1)
    if count == 0:
        raise ValueError(f"{name} must be positive, or -1 for no limit, not 0")
    return None if count == -1 else count


def sample_count(value: object) -> int | None:
    """`num_samples`, in which both None and 0 mean all."""
    return None if value is None else integer("num_samples", value, 0) or None


def number(name: str, given: object) -> float:
    value = plain(given)
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise wrong_type(name, "a number", given)
    return float(value)


def flag(name: str, given: object) -> bool:
    value = plain(given)
    if not isinstance(value, bool):
        raise wrong_type(name, "True or False", given)
    return value


def choice(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r:.60}")
    return str(value)


def a_list(name: str, given: object, *, may_be_empty: bool = False) -> list[Any]:
    value = plain(given)
    if not isinstance(value, list):
        raise wrong_type(name, "a list", given)
    if not value and not may_be_empty:
        raise ValueError(f"{name} is empty")
    return list(value)


def iterable(name: str, expected: str, value: Any) -> Iterable[Any]:
    """Also what can only be indexed, which Python iterates too."""
    can_be_iterated = isinstance(value, Iterable) or hasattr(type(value), "__getitem__")
    if not can_be_iterated or isinstance(value, str) or getattr(value, "shape", None) == ():
        raise wrong_type(name, expected, value)
    return cast(Iterable[Any], value)


def names(name: str, value: object) -> list[str]:
    """One column name, or a list of distinct ones."""
    listed = [value] if isinstance(value, str) else a_list(name, value)
    for item in listed:
        if not isinstance(item, str):
            raise wrong_type(f"each of {name}", "a str", item)
        if not item:
            raise ValueError(f"{name} holds an empty name")
    if len(set(listed)) < len(listed):
        raise ValueError(f"{name} holds a name twice: {listed}")
    return list(map(plain, listed))


def optional_names(name: str, value: object) -> list[str] | None:
    return None if value is None else names(name, value)


def function(name: str, value: object) -> Callable[..., Any]:
    if not callable(value):
        raise wrong_type(name, "callable", value)
    return value


def takes(name: str, value: Callable[..., Any], count: int, meaning: str) -> None:
    """Refuse a function that cannot be called with `count` positional arguments."""
    try:
        signature = inspect.signature(value)
    except ValueError:  # some built-ins do not tell
        return
    try:
        signature.bind(*range(count))
    except TypeError:
        raise ValueError(f"{name} must take {meaning}, but its parameters are {signature}") from None


def is_one_shot(source: object) -> bool:
    """A class of the user's may be its own iterator and still start again in `__iter__`; a built-in one cannot."""
    return isinstance(source, Iterator) and not hasattr(type(source).__iter__, "__code__")
