"""What `map` applies: built-in transforms, which take many rows at once, and chains of any functions."""

from __future__ import annotations

import inspect
import random
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from dl4j_dataset.pipeline._chunks import Array, Row
from dl4j_dataset.pipeline._dtypes import NUMERIC, TEXT_KINDS
from dl4j_dataset.pipeline._left_out import missing
from dl4j_dataset.pipeline._printing import Printed
from dl4j_dataset.pipeline._rows import Unusable, as_value


class Transform(Printed):
    """A function of a row's values that is ours, so it is known not to use the global generators in `map`."""

    _is_bulk = True  # it has `_on_rows`
    _draws = False

    def __call__(self, *values: Any) -> Any:
        # Called by users' code, it draws as that code would, so the seed covers it.
        rng = np.random.default_rng(random.getrandbits(64)) if self._draws else None
        results = tuple(map(_apart, self._applied(values, rng), values))
        return results[0] if len(results) == 1 else results

    def _applied(self, values: Row, rng: Any) -> Row:
        try:
            return self._on_row(values, rng)
        except Unusable as error:
            raise RuntimeError(f"{type(self).__name__}: {error}") from None

    def _on_row(self, values: Row, rng: Any) -> Row:
        """Never writes to the values, but may give them back, or views of them. Raises Unusable."""
        return (self._on_rows(array_of(only(values))[None])[0, ...],)

    def _on_rows(self, rows: Array) -> Array:
        """Transform each row along the first axis, without writing to any. Raises Unusable."""
        raise NotImplementedError

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            raise missing("transform", f"{type(self).__name__!r} object", name)


def _apart(result: Any, given: Any) -> Any:
    """The caller may write to a result without changing what it gave."""
    if not isinstance(result, np.ndarray):
        return result
    is_shared = isinstance(given, np.ndarray) and np.may_share_memory(result, given)
    return result.copy() if is_shared or not (result.flags.c_contiguous and result.flags.writeable) else result


def only(values: Row) -> Any:
    if len(values) != 1:
        raise Unusable("it takes one column, which holds arrays")
    return values[0]


def array_of(value: Any) -> Array:
    if type(value) is np.ndarray and value.dtype in NUMERIC:
        return value
    if isinstance(value, Mapping):
        raise Unusable("it takes one column, which holds arrays")
    array: Array = as_value(value)
    return array


def is_built_in(function: Callable[..., Any]) -> bool:
    return type(function).__call__ is Transform.__call__


def require_numbers(rows: Array) -> None:
    if rows.dtype.kind in TEXT_KINDS:
        raise Unusable("it takes numbers, not strings")


class Chain:
    """Functions applied in turn. A tuple from one is the arguments of the next."""

    def __init__(self, functions: Iterable[Any]) -> None:
        self._functions: list[Callable[..., Any]] = []
        for function in functions:
            if isinstance(function, type) and issubclass(function, (Transform, Chain)):
                raise ValueError(f"{function.__name__} is a class: make the transform, as in {function.__name__}(...)")
            self._functions += function._functions if type(function).__call__ is Chain.__call__ else [function]

    def __call__(self, *values: Any) -> Any:
        for function in self._functions:
            result = function(*values)
            values = result if isinstance(result, tuple) else (result,)
        return values[0] if len(values) == 1 else values


class RowChain:
    """A chain that is given the row's generator. Our transforms draw from it.

    With `hands_over`, each function of the user's is given it too: as `rng`, or else last.
    """

    def __init__(self, chain: Chain, hands_over: bool) -> None:
        self._hands_over = hands_over
        self._functions: list[tuple[Any, bool, bool]] = [
            (each, is_built_in(each), hands_over and _names_rng(each)) for each in chain._functions
        ]
        self.draws = hands_over or any(built_in and each._draws for each, built_in, _ in self._functions)

    def __call__(self, values: Row, rng: np.random.Generator | None) -> Row:
        for function, built_in, names_rng in self._functions:
            if built_in:
                result = function._applied(values, rng)
            elif not self._hands_over:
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
