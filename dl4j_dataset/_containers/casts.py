"""The cast that every way into a recipe shares: a float type may round a value, and nothing else is changed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.types import Array, DType
from dl4j_dataset._containers.arrays import checked_cast
from dl4j_dataset.errors import DataError, warn


class Caster:
    """Casts the pieces of one column or array. `place` gives the words for the index of one of its values."""

    def __init__(self, dtype: DType, place: Callable[[Sequence[int]], str], *, can_keep: bool = True) -> None:
        self._dtype, self._place, self._can_keep = dtype, place, can_keep
        self.loss: str | None = None  # the warning for the first value that a float type changed
        self.overflow: Callable[[], DataError] | None = None  # the error for the first that the type cannot hold

    def check(self, values: Array, first_row: int = 0) -> Array:
        """The values in the type. What a float type spoils is only noted, since scaling may still make it harmless."""
        result, changed = checked_cast(values, self._dtype)
        if changed is None or self.overflow:
            return result
        unfit = changed & np.isinf(result) if self._dtype.kind == "f" else changed
        fix = f"a wider {option('dtype')}" + (f", or {option('dtype', 'keep')}" if self._can_keep else "")
        if unfit.any():
            index, place = self._first(unfit, first_row)
            problem = f"{values[index].item()} does not fit {self._dtype}. Pass {fix}"
            self.overflow = partial(DataError, problem, place=place, option="dtype")
            if self._dtype.kind != "f":
                raise self.overflow()
        elif not self.loss:
            index, place = self._first(changed, first_row)
            change = f"{values[index].item()} becomes {result[index].item()} in {self._dtype}"
            self.loss = f"{place}: {change}. To keep it, pass {fix}"
        return result

    def cast(self, values: Array, first_row: int = 0) -> Array:
        """The same for values that are not scaled: an overflow is an error, and the first loss gives one warning."""
        has_warned = self.loss is not None
        result = self.check(values, first_row)
        if self.overflow:
            raise self.overflow()
        if self.loss and not has_warned:
            warn(self.loss)
        return result

    def _first(self, cells: Array, first_row: int) -> tuple[tuple[int, ...], str]:
        """The index and the place of the first of these cells."""
        row, *others = map(int, np.unravel_index(cells.argmax(), cells.shape))
        return (row, *others), self._place([first_row + row, *others])


def element_place(source: str, name: str, index: Sequence[int]) -> str:
    return f"{source}, {name}{list(index)}"
