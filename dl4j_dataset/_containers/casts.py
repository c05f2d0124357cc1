"""The cast that every way into a recipe shares: an integer type changes no value, and a float type warns."""

from __future__ import annotations

from collections.abc import Callable, Sequence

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

    def check(self, values: Array, first_row: int = 0) -> Array:
        """The values in the type. A loss is only noted, since scaling may still make it harmless."""
        result, changed = checked_cast(values, self._dtype)
        if changed is None or self.loss:
            return result
        index = np.unravel_index(changed.argmax(), changed.shape)
        place, value = self._place([first_row + int(index[0]), *map(int, index[1:])]), values[index].item()
        fix = f"a wider {option('dtype')}" + (f", or {option('dtype', 'keep')}" if self._can_keep else "")
        if self._dtype.kind != "f":
            raise DataError(f"{value} does not fit {self._dtype}. Pass {fix}", place=place, option="dtype")
        self.loss = f"{place}: {value} becomes {result[index].item()} in {self._dtype}. To keep it, pass {fix}"
        return result

    def cast(self, values: Array, first_row: int = 0) -> Array:
        """The same, with one warning for the first loss."""
        has_warned = self.loss is not None
        result = self.check(values, first_row)
        if self.loss and not has_warned:
            warn(self.loss)
        return result


def element_place(source: str, name: str, index: Sequence[int]) -> str:
    return f"{source}, {name}{list(index)}"
