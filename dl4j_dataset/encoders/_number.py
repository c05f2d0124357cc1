"""A column of numbers."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._base.options import refusal
from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.types import Array
from dl4j_dataset.encoders import _statistics
from dl4j_dataset.encoders._base import Cells, Encoder, Reads, Training, Use
from dl4j_dataset.encoders._statistics import Scale
from dl4j_dataset.errors import DataError, OptionError

FILLS = ("mean", "median", "mode", "previous")
_MOST_ENTRIES = 1 << 24
_Learnt = tuple[float | None, float | None, float | None]  # of one entry: its fill value, center and spread


@dataclass(frozen=True, kw_only=True, repr=False)
class Number(Encoder):
    """A number as it is, or filled and scaled. A column of equally long lists gives a number for each entry.

    Args:
        fill: What a missing value becomes: a number, the training "mean", "median" or "mode", or in a sequence the
            "previous" step's value, with the median where there is none.
        flag_missing: Add a channel that is 1 where the value was filled.
        scale: "standardize" to a mean of 0 and a deviation of 1, or "minmax" to the range 0 to 1. It is measured and
            applied after filling, in float64.
        na: More spellings of a missing value, in this column alone.
        size: The length of the column's lists. Fitting finds it.
        fill_value: The mean, median or mode. Fitting learns it.
        center: With `spread`, the scaling: (x - center) / spread. Fitting learns both.
        spread: For lists, these three have an entry for each of theirs.
    """

    fill: float | Literal["mean", "median", "mode", "previous"] | None = None
    flag_missing: bool = False
    scale: Scale | None = None
    na: Sequence[str] = ()
    size: int | None = None
    fill_value: float | Sequence[float] | None = None
    center: float | Sequence[float] | None = None
    spread: float | Sequence[float] | None = None

    def __post_init__(self) -> None:
        if isinstance(self.fill, str):
            checks.choice("fill", self.fill, *FILLS)
        elif self.fill is not None:
            self._set(fill=checks.number("fill", self.fill))
        checks.choice("scale", self.scale, *_statistics.SCALES)
        self._set(
            flag_missing=checks.switch("flag_missing", self.flag_missing),
            na=checks.texts("na", self.na),
            size=checks.whole("size", self.size, 1, _MOST_ENTRIES),
        )
        for name in ("fill_value", "center", "spread"):
            value = getattr(self, name)
            if value is not None:
                value = checks.numbers(name, value, self.size) if self.size else checks.number(name, value)
                self._set(**{name: value})
        if self.flag_missing and self.fill is None:
            raise OptionError("flag_missing marks the values that were filled, so it needs fill")
        if self.spread is not None and not np.all(self.spread):
            raise OptionError("spread cannot be 0")

    @property
    def _reads(self) -> Reads:
        return Reads("carried" if self.fill == "previous" else "number", self.na, self.size)

    def _sized(self, size: int) -> Number:
        return self._learning(size=size)

    def _check_use(self, use: Use) -> None:
        super()._check_use(use)
        if self.fill == "previous" and not use.has_order:
            raise OptionError(f"{use.column!r} is to be filled from the previous step, and single rows have none")

    @property
    def _is_evident(self) -> bool:
        return self.fill is None and self.scale is None

    @property
    def _is_computed(self) -> bool:
        return self.scale is not None or isinstance(self.fill, str)

    @property
    def _gives_fractions(self) -> bool:
        return self.scale is not None or self.fill in ("mean", "median", "previous")

    @property
    def _is_scaled(self) -> bool:
        return self.scale is not None

    def _as_target(self) -> Number:
        return Number(scale=self.scale, na=self.na)

    def _filled(self, how: str | float, *, is_general: bool) -> Number:
        fill = number_fill(how)
        if isinstance(fill, str) and fill not in FILLS:
            problem = f"takes a number, {', '.join(FILLS)} for numbers; not {how!r}"
            raise refusal("fill", f"{problem}. For a category pass {option('one_hot')} too")
        return self._with(fill=fill)

    @property
    def _is_identity(self) -> bool:
        return not (self.scale or self.flag_missing)

    @property
    def _joins_by(self) -> Hashable | None:
        return None if self.flag_missing or self.fill == "previous" else (self._fills, self.scale)

    @classmethod
    def _joined(cls, encoders: Sequence[Number]) -> Number:
        def each_entry(name: str) -> list[float]:
            entries: list[float] = []
            for number in encoders:
                value = getattr(number, name)
                entries += value if isinstance(value, tuple) else [value] * (number.size or 1)
            return entries

        joined = Number(size=sum(number.size or 1 for number in encoders))
        if encoders[0]._fills:
            joined = joined._with(fill="mean", fill_value=each_entry("_filler"))
        if scale := encoders[0].scale:
            joined = joined._with(scale=scale, center=each_entry("center"), spread=each_entry("spread"))
        return joined

    @property
    def _is_fitted(self) -> bool:
        lacks_fill = isinstance(self.fill, str) and self.fill_value is None
        return not lacks_fill and not (self.scale and (self.center is None or self.spread is None))

    @property
    def _fills(self) -> bool:
        return self.fill is not None

    @property
    def _filler(self) -> Any:
        return self.fill_value if isinstance(self.fill, str) else self.fill

    def _learnt_with(self) -> dict[str, Any]:
        settings: dict[str, Any] = {}
        if isinstance(self.fill, str) and "fill_value" in self._learnt:
            settings["fill"] = self.fill
        if self.scale and "center" in self._learnt:
            settings["scale"] = self.scale
        return settings

    def _describe_fill(self) -> str:
        if self.fill == "previous":
            return "the value before"
        if isinstance(self.fill, str):
            return f"the {self.fill}" if self.size else f"the {self.fill}, {self.fill_value:g}"
        return f"{self.fill:g}"

    def _fit(self, training: Training) -> Number:
        zeros: dict[int, _Learnt] = {}
        entries = [self._fit_entry(training, entry, zeros) for entry in range(self.size or 1)]
        learnt = {}
        for name, values in zip(("fill_value", "center", "spread"), zip(*entries, strict=True), strict=True):
            if None not in values:
                learnt[name] = values if self.size else values[0]
        return self._learning(**learnt)

    def _fit_entry(self, training: Training, entry: int, zeros: dict[int, _Learnt]) -> _Learnt:
        """`zeros` has the result for an entry of so many zeros alone, as most of a wide sparse vector are."""
        gaps = 0

        def present() -> Iterator[Array]:
            nonlocal gaps
            gaps = 0
            for cells in training.chunks():
                values, unknown = cells.values[:, entry], self._unknown(cells)[:, entry]
                gaps += (count := int(np.count_nonzero(unknown)))
                yield values[~unknown] if count else values

        chunks = list(islice(present(), 2))
        stream = present if chunks[1:] else lambda: iter(chunks)  # a lone chunk need not be filtered again
        if len(chunks) != 1 or gaps or self._filler is not None or np.count_nonzero(chunks[0]):
            return self._learnt_from(stream, entry, lambda: gaps)
        if len(chunks[0]) not in zeros:
            zeros[len(chunks[0])] = self._learnt_from(stream, entry, lambda: 0)
        return zeros[len(chunks[0])]

    def _learnt_from(self, stream: _statistics.Stream, entry: int, gaps: Callable[[], int]) -> _Learnt:
        """The number of gaps is known once the stream has been read."""
        moments = _statistics.moments_of(stream)
        if not (count := int(moments.count[0])):
            raise DataError("it has no value in training, so there is nothing to learn from. Leave it out")
        fill_value = None
        if self._filler is not None:
            filler = float(np.broadcast_to(self._filler, self.size or 1)[entry])
        elif self.fill == "mean":
            filler = fill_value = float(moments.mean[0])
        elif self.fill is not None:
            filler = fill_value = _statistics.mode(stream) if self.fill == "mode" else _statistics.median(stream, count)
        if not self.scale:
            return fill_value, None, None
        if self.fill is not None:
            moments = _statistics.with_repeats(moments, filler, gaps())
        return fill_value, *_statistics.center_and_spread(self.scale, moments)

    def _unknown(self, cells: Cells) -> Array:
        return np.isnan(cells.values) if self.fill == "previous" else cells.missing

    @property
    def _width(self) -> int:
        return (self.size or 1) * (2 if self.flag_missing else 1)

    def _channels(self, column: str) -> list[str]:
        names = [f"{column}_{entry}" for entry in range(self.size)] if self.size else [column]
        return [*names, *(f"{name} is missing" for name in names)] if self.flag_missing else names

    def _encode(self, cells: Cells, out: Array) -> None:
        values, unknown, width = cells.values, self._unknown(cells), self.size or 1
        if self.fill is not None:
            filler = np.asarray(self._filler)
            if values.dtype.kind != "f":
                filler = filler.round().astype(values.dtype)
            values = np.where(unknown, filler, values)
        if self.scale:
            values = values - np.asarray(self.center, np.float64)
            values /= np.asarray(self.spread, np.float64)
        out[:, :width] = values if self.fill is not None else np.where(unknown, 0, values)
        if self.flag_missing:
            out[:, width:] = cells.missing

    def _decode(self, values: Array) -> list[Any]:
        numbers = values[:, : self.size or 1].astype(np.float64)
        if self.scale:
            numbers = numbers * np.asarray(self.spread) + np.asarray(self.center)
        return list((numbers if self.size else numbers[:, 0]).tolist())


def number_fill(how: str | float) -> str | float:
    """A fill from the command line is text, even where it is a number."""
    with suppress(ValueError):
        return float(how) if isinstance(how, str) else how
    return how
