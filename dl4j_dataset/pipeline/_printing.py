"""Steps as the calls that made them. Nothing here reads a row or runs users' code, not even its `__repr__`."""

from __future__ import annotations

import enum
import functools
import inspect
from collections.abc import Iterable

import numpy as np

from dl4j_dataset._base.wording import quoted, shortened

MOST_ITEMS = 10


class Printed:
    """A sampler or a transform of ours. It prints the arguments that it keeps, unless they are the defaults."""

    def __repr__(self) -> str:
        if not type(self).__module__.startswith("dl4j_dataset."):  # a subclass may keep anything
            return f"{name_of(self)}(...)"
        options = []
        for name, parameter in inspect.signature(type(self)).parameters.items():
            value = getattr(self, name, None)
            if value is not None and shown(value) != shown(parameter.default):
                options.append(f"{name}={shown(value)}")
        return f"{name_of(self)}({', '.join(options)})"


class Name:
    """Prints as the name of something that may be a long list, such as a source."""

    def __init__(self, value: object) -> None:
        self.text = name_of(value)


def call(name: str, *arguments: object, **options: object) -> str:
    """Options that are None or False are left out."""
    named = [f"{key}={shown(value)}" for key, value in options.items() if value is not None and value is not False]
    return f"{name}({', '.join([*map(shown, arguments), *named])})"


def shown(value: object) -> str:
    if isinstance(value, Name):
        return value.text
    if isinstance(value, np.ndarray):
        return _bracketed(value.flat[:MOST_ITEMS], value.size)
    if type(value) is list or type(value) is tuple:
        return _bracketed(value[:MOST_ITEMS], len(value))
    if type(value) is dict:
        pairs = [f"{shown(key)}: {shown(value[key])}" for key in list(value)[:MOST_ITEMS]]
        return "{" + ", ".join([*pairs, "..."] if len(value) > MOST_ITEMS else pairs) + "}"
    if isinstance(value, enum.Enum):
        return f"{type(value).__name__}.{value.name}"
    if isinstance(value, str):
        return quoted(str(value))
    if isinstance(value, (float, np.floating)):
        return f"{value:.6g}"
    if value is None or isinstance(value, (int, np.generic, np.dtype)):
        return str(value)
    return Printed.__repr__(value) if isinstance(value, Printed) else name_of(value)


def name_of(value: object) -> str:
    """The name of a function or a generator, and otherwise that of the class."""
    while isinstance(value, functools.partial):
        value = value.func
    is_named = inspect.isroutine(value) or inspect.isgenerator(value) or isinstance(value, (type, np.ufunc))
    kind = type(value).__name__
    return shortened(getattr(value, "__name__", kind) if is_named else kind, 60)


def _bracketed(first: Iterable[object], count: int) -> str:
    rest = f", ... {count - MOST_ITEMS:,} more" if count > MOST_ITEMS else ""
    return f"[{', '.join(map(shown, first))}{rest}]"
