"""MindSpore's conventions for arguments: -1 for no limit, lists but not tuples, and one name for a list of one."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from typing import Any

from dl4j_dataset._base import checks
from dl4j_dataset.errors import OptionError


def count_or_all(name: str, value: object) -> int | None:
    """A positive count, or None for the -1 or None that mean "no limit"."""
    count = -1 if value is None else checks.integer(name, value, -1)
    if count == 0:
        raise checks.refuse(name, "positive, or -1 for no limit", 0)
    return None if count == -1 else count


def sample_count(value: object) -> int | None:
    """`num_samples`, in which both None and 0 mean all."""
    return None if value is None else checks.integer("num_samples", value, 0) or None


def a_list(name: str, given: object, *, may_be_empty: bool = False) -> list[Any]:
    value = checks.plain(given)
    if not isinstance(value, list):
        raise checks.wrong_type(name, "a list", given)
    if not value and not may_be_empty:
        raise OptionError(f"{name} is empty", option=name)
    return list(value)


def names(name: str, value: object) -> list[str]:
    """One column name, or a list of distinct ones."""
    listed = checks.texts(name, [value] if isinstance(value, str) else a_list(name, value))
    if not all(listed):
        raise OptionError(f"{name} holds an empty name", option=name)
    if len(set(listed)) < len(listed):
        raise OptionError(f"{name} holds a name twice: {list(listed)}", option=name)
    return list(map(checks.plain, listed))


def optional_names(name: str, value: object) -> list[str] | None:
    return None if value is None else names(name, value)


def takes(name: str, value: Callable[..., Any], count: int, meaning: str) -> None:
    """Refuse a function that cannot be called with `count` positional arguments."""
    try:
        signature = inspect.signature(value)
    except ValueError:  # some built-ins do not tell
        return
    try:
        signature.bind(*range(count))
    except TypeError:
        raise OptionError(f"{name} must take {meaning}, but its parameters are {signature}", option=name) from None


def is_one_shot(source: object) -> bool:
    """A class of the user's may be its own iterator and still start again in `__iter__`; a built-in one cannot."""
    return isinstance(source, Iterator) and not hasattr(type(source).__iter__, "__code__")
