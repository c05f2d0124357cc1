"""What `map` applies: built-in transforms, which take many rows at once, and chains of any functions."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from dl4j_dataset.pipeline._chunks import Array, Row
from dl4j_dataset.pipeline._dtypes import TEXT_KINDS
from dl4j_dataset.pipeline._printing import Printed
from dl4j_dataset.pipeline._rows import Unusable, as_value


class Transform(Printed):
    """A function of one array that draws no random numbers."""

    def __call__(self, *values: Any) -> Array:
        try:
            if len(values) != 1 or isinstance(values[0], Mapping):
                raise Unusable("it takes one column, which holds arrays")
            result: Array = self._on_rows(as_value(values[0])[None])[0, ...]
        except Unusable as error:
            raise RuntimeError(f"{type(self).__name__}: {error}") from None
        return result

    def _on_rows(self, rows: Array) -> Array:
        """Transform each row along the first axis, without writing to any. Raises Unusable."""
        raise NotImplementedError


def is_built_in(function: Callable[..., Any]) -> bool:
    return type(function).__call__ is Transform.__call__


def require_numbers(rows: Array) -> None:
    if rows.dtype.kind in TEXT_KINDS:
        raise Unusable("it takes numbers, not strings")


class Chain:
    """Functions applied in turn. A tuple from one is the arguments of the next."""

    def __init__(self, functions: Iterable[Callable[..., Any]]) -> None:
        self._functions: list[Callable[..., Any]] = []
        for function in functions:
            self._functions += function._functions if type(function).__call__ is Chain.__call__ else [function]  # type: ignore[attr-defined]

    def __call__(self, *values: Any) -> Any:
        for function in self._functions:
            result = function(*values)
            values = result if isinstance(result, tuple) else (result,)
        return values[0] if len(values) == 1 else values


class RandomChain:
    """A chain in which each function of the user's is also given the row's generator: as `rng`, or else last."""

    def __init__(self, chain: Chain) -> None:
        self._functions = [(each, is_built_in(each), _names_rng(each)) for each in chain._functions]

    def __call__(self, values: Row, rng: np.random.Generator) -> Row:
        for function, built_in, names_rng in self._functions:
            if built_in:
                result = function(*values)
            elif names_rng:
                result = function(*values, rng=rng)
            else:
                result = function(*values, rng)
            values = result if isinstance(result, tuple) else (result,)
        return values


def _names_rng(function: Callable[..., Any]) -> bool:
    try:
        parameter = inspect.signature(function).parameters.get("rng")
    except ValueError:  # some built-ins do not tell
        return False
    return parameter is not None and parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
