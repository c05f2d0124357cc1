"""A column of numbers."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, Literal, NamedTuple

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._base.options import refusal
from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.types import Array
from dl4j_dataset._sources.units import amount_of
from dl4j_dataset.encoders import _statistics
from dl4j_dataset.encoders._base import Cells, Encoder, Reads, Training, Use
from dl4j_dataset.errors import DataError, OptionError
from dl4j_dataset.normalizers._statistics import Moments

FILLS = ("mean", "median", "mode", "previous")
_SWITCHES = {"flag_missing": "auto", "log": "auto", "has_flag": None, "has_clip": None, "has_log": None}  # or these
_MOST_ENTRIES = 1 << 24
_NEARLY_ONE = 1 - 2**-24  # an output at or beyond the clip stands for the largest value that float32 can tell from it
_LARGEST_LOG = 709  # of a finite number
# docs/performance.md has the scores behind these.
_FREQUENT_GAPS = 0.05  # as a share of the training values
_FEWEST_GAPS = 5  # from which a network can learn anything
_SKEWED = 1.0
_FAR = 6  # spreads from the center, which a million normal values seldom reach
_USUAL_CLIP = 5


class _Learnt(NamedTuple):
    """What fitting finds for one entry."""

    fill_value: float | None
    center: float | None
    spread: float | None
    has_frequent_gaps: bool
    has_log: bool
    has_outliers: bool


@dataclass(frozen=True, kw_only=True, repr=False)
class Number(Encoder):
    """A number as it is, or filled and scaled. A column of equally long lists gives a number for each entry.

    The steps come in the order of the arguments, in float64: unit, fill, log, scale and clip. `Recipe.decode` undoes
    the last three, and makes a large finite number of an output beyond the clip.

    A currency, such as "$", "R$" or "USD", reads $5, -$5, 5 $, ($5) as -5, and $5K, $5m or $5bn. Any other unit follows
    its number, in any letter case or as a plural, though mW and MW differ, as do Gb and GB. The suffixes that multiply
    are k, K, M, B, thousand, lakh, million, mn, crore, billion and bn.

    Args:
        unit: What text may have beside its number, such as "$", "%" or "km/h". Any other unit is an error, and a bare
            number is in this one. A suffix such as K, M or "million" multiplies, also with the unit "". With "s", a
            length of time such as 10h 15m gives its seconds.
        fill: What a missing value becomes: a number, the training "mean", "median" or "mode", or in a sequence the
            "previous" step's value, with the median where there is none.
        flag_missing: Add a channel that is 1 where the value was filled. With "auto", only if at least five training
            values and 5% of them are missing.
        log: Take log(1 + x), and -log(1 - x) below 0. With "auto", only if the training values are positive, their
            skewness is at least 1, and the logarithm halves it.
        scale: "standardize" to a mean of 0 and a deviation of 1, "minmax" to the range 0 to 1, or "robust" to a median
            of 0 and quartiles 1 apart. Where the quartiles are equal, "robust" divides by the deviation.
        clip: Keep the result x between -clip and clip, softly and in order: x / sqrt(1 + (x / clip) ** 2). With "auto",
            at 5, and only if a scaled training value lies beyond 6.
        na: More spellings of a missing value, in this column alone.
        size: The length of the column's lists. Fitting finds it.
        fill_value: The mean, median or mode. Fitting learns it.
        center: With `spread`, the scaling: (x - center) / spread. Fitting learns both.
        spread: For lists, these three have an entry for each of theirs.
        has_flag: What fitting made of flag_missing="auto".
        has_clip: What fitting made of clip="auto".
        has_log: What fitting made of log="auto".
    """

    unit: str | None = None
    fill: float | Literal["mean", "median", "mode", "previous"] | None = None
    flag_missing: bool | Literal["auto"] = False
    log: bool | Literal["auto"] = False
    scale: Literal["standardize", "minmax", "robust"] | None = None
    clip: float | Literal["auto"] | None = None
    na: Sequence[str] = ()
    size: int | None = None
    fill_value: float | Sequence[float] | None = None
    center: float | Sequence[float] | None = None
    spread: float | Sequence[float] | None = None
    has_flag: bool | None = None
    has_clip: bool | None = None
    has_log: bool | None = None

    def __post_init__(self) -> None:
        if isinstance(self.fill, str):
            checks.choice("fill", self.fill, *FILLS)
        elif self.fill is not None:
            self._set(fill=checks.number("fill", self.fill))
        checks.choice("scale", self.scale, "robust", *_statistics.SCALES)
        for name, open_value in _SWITCHES.items():
            if (value := getattr(self, name)) is not False and value != open_value:
                self._set(**{name: checks.switch(name, value)})
        if self.unit is not None:
            _check_unit(self.unit)
        if self.clip == "auto" and not self.scale:
            raise OptionError('clip="auto" looks for outliers among scaled values, so it needs scale')
        if self.clip not in (None, "auto"):
            self._set(clip=checks.number("clip", self.clip))
            if self._limit <= 0:
                raise checks.refuse("clip", "a number above 0", self.clip)
        self._set(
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

    @cached_property
    def _reads(self) -> Reads:
        return Reads("carried" if self.fill == "previous" else "number", self.na, self.size, unit=self.unit)

    @property
    def _flags(self) -> bool:
        return bool(self.has_flag if self.flag_missing == "auto" else self.flag_missing)

    @property
    def _takes_log(self) -> bool:
        return bool(self.has_log if self.log == "auto" else self.log)

    @property
    def _limit(self) -> float:
        """That of the clip, or 0 for none."""
        if isinstance(self.clip, str):
            return _USUAL_CLIP if self.has_clip else 0
        return self.clip or 0

    @property
    def _changes_values(self) -> bool:
        return bool(self.scale or self.log or self.clip)

    def _sized(self, size: int) -> Number:
        return self._learning(size=size)

    def _check_use(self, use: Use) -> None:
        super()._check_use(use)
        if self.fill == "previous" and not use.has_order:
            raise OptionError(f"{use.column!r} is to be filled from the previous step, and single rows have none")

    @property
    def _is_evident(self) -> bool:
        return self.fill is None and self.unit is None and not self._changes_values

    @property
    def _is_computed(self) -> bool:
        return self._changes_values or isinstance(self.fill, str)

    @property
    def _gives_fractions(self) -> bool:
        return self._changes_values or self.fill in ("mean", "median", "previous")

    @property
    def _is_scaled(self) -> bool:
        return self._changes_values

    def _as_target(self) -> Number:
        return Number(unit=self.unit, log=self.log, scale=self.scale, na=self.na)

    def _filled(self, how: str | float, *, is_general: bool) -> Number:
        fill = number_fill(how)
        if isinstance(fill, str) and fill not in FILLS:
            problem = f"takes a number, {', '.join(FILLS)} for numbers; not {how!r}"
            raise refusal("fill", f"{problem}. For a category pass {option('one_hot')} too")
        return self._with(fill=fill)

    @property
    def _is_identity(self) -> bool:
        return not (self._changes_values or self._flags)

    @property
    def _joins_by(self) -> Hashable | None:
        if self._flags or self.fill == "previous":
            return None
        return self._fills, self._takes_log, self.scale, self._limit

    @classmethod
    def _joined(cls, encoders: Sequence[Number]) -> Number:
        def each_entry(name: str) -> list[float]:
            entries: list[float] = []
            for number in encoders:
                value = getattr(number, name)
                entries += value if isinstance(value, tuple) else [value] * (number.size or 1)
            return entries

        size = sum(number.size or 1 for number in encoders)
        joined = Number(size=size, log=encoders[0]._takes_log, clip=encoders[0]._limit or None)
        if encoders[0]._fills:
            joined = joined._with(fill="mean", fill_value=each_entry("_filler"))
        if scale := encoders[0].scale:
            joined = joined._with(scale=scale, center=each_entry("center"), spread=each_entry("spread"))
        return joined

    @property
    def _is_fitted(self) -> bool:
        lacks_fill = isinstance(self.fill, str) and self.fill_value is None
        lacks_scale = self.scale and (self.center is None or self.spread is None)
        choices = (self.flag_missing, self.has_flag), (self.log, self.has_log), (self.clip, self.has_clip)
        return not (lacks_fill or lacks_scale or ("auto", None) in choices)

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
            settings |= {"scale": self.scale, "log": self.log or None}
        return settings

    def _describe_choices(self) -> str | None:
        choices = []
        if self.log == "auto" and self.has_log:
            choices.append("its logarithm is taken first, because it is skewed")
        if self.clip == "auto" and self.has_clip:
            choices.append("its outliers are clipped softly")
        if self.flag_missing == "auto" and self.has_flag:
            choices.append("a channel flags its many missing values")
        return "; ".join(choices) or None

    def _describe_fill(self) -> str:
        if self.fill == "previous":
            return "the value before"
        if isinstance(self.fill, str):
            return f"the {self.fill}" if self.size else f"the {self.fill}, {self.fill_value:g}"
        return f"{self.fill:g}"

    def _fit(self, training: Training) -> Number:
        zeros: dict[int, _Learnt] = {}
        entries = [self._fit_entry(training, entry, zeros) for entry in range(self.size or 1)]
        learnt: dict[str, Any] = {}
        for name, values in zip(("fill_value", "center", "spread"), zip(*entries, strict=True), strict=False):
            if None not in values:
                learnt[name] = values if self.size else values[0]
        if self.flag_missing == "auto":
            learnt["has_flag"] = any(entry.has_frequent_gaps for entry in entries)
        if self.clip == "auto":
            learnt["has_clip"] = any(entry.has_outliers for entry in entries)
        if self.log == "auto":
            learnt["has_log"] = entries[0].has_log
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
        fill_value, filler, missing = None, 0.0, gaps()
        if self._filler is not None:
            filler = float(np.broadcast_to(self._filler, self.size or 1)[entry])
        elif self.fill == "mean":
            filler = fill_value = float(moments.mean[0])
        elif self.fill is not None:
            filler = fill_value = _statistics.mode(stream) if self.fill == "mode" else _statistics.median(stream, count)
        has_log = self._takes_log
        if self.log == "auto" and self.has_log is None and not self.size:
            has_log = _is_skewed(stream, moments)
        center = spread = None
        has_outliers = False
        if self.scale:
            if has_log:
                stream, filler = _logarithms(stream), float(_log(np.float64(filler)))
                moments = _statistics.moments_of(stream)
            center, spread = self._scaling(stream, moments, filler, missing if self._fills else 0)
            has_outliers = bool(max(moments.highest[0] - center, center - moments.lowest[0]) > _FAR * spread)
        has_frequent_gaps = missing >= max(_FEWEST_GAPS, _FREQUENT_GAPS * (count + missing))
        return _Learnt(fill_value, center, spread, has_frequent_gaps, has_log, has_outliers)

    def _scaling(self, stream: _statistics.Stream, moments: Moments, filler: float, fills: int) -> tuple[float, float]:
        """The center and the spread of the values, and of so many that are filled in."""
        moments = _statistics.with_repeats(moments, filler, fills)
        center, spread = _statistics.center_and_spread("minmax" if self.scale == "minmax" else "standardize", moments)
        if self.scale != "robust":
            return center, spread
        filled = _statistics.followed_by(stream, filler, fills)
        lower, middle, upper = _statistics.quartiles(filled, int(moments.count[0]))
        return middle, upper - lower or spread

    def _unknown(self, cells: Cells) -> Array:
        return np.isnan(cells.values) if self.fill == "previous" else cells.missing

    @property
    def _width(self) -> int:
        return (self.size or 1) * (2 if self._flags else 1)

    def _channels(self, column: str) -> list[str]:
        names = [f"{column}_{entry}" for entry in range(self.size)] if self.size else [column]
        return [*names, *(f"{name} is missing" for name in names)] if self._flags else names

    def _encode(self, cells: Cells, out: Array) -> None:
        values, unknown, width = cells.values, self._unknown(cells), self.size or 1
        if self.fill is not None:
            filler = np.asarray(self._filler)
            if values.dtype.kind != "f":
                filler = filler.round().astype(values.dtype)
            values = np.where(unknown, filler, values)
        if self._takes_log:
            values = _log(values)
        if self.scale:
            values = values - np.asarray(self.center, np.float64)
            values /= np.asarray(self.spread, np.float64)
        if limit := self._limit:
            values = values / np.hypot(1, values / limit)
        out[:, :width] = values if self.fill is not None else np.where(unknown, 0, values)
        if self._flags:
            out[:, width:] = cells.missing

    def _decode(self, values: Array) -> list[Any]:
        numbers = values[:, : self.size or 1].astype(np.float64)
        if limit := self._limit:
            shares = np.clip(numbers / limit, -_NEARLY_ONE, _NEARLY_ONE)
            numbers = limit * shares / np.sqrt(1 - shares**2)
        if self.scale:
            numbers = numbers * np.asarray(self.spread) + np.asarray(self.center)
        if self._takes_log:
            numbers = np.copysign(np.expm1(np.minimum(np.abs(numbers), _LARGEST_LOG)), numbers)
        return list((numbers if self.size else numbers[:, 0]).tolist())


def _check_unit(unit: object) -> None:
    amount = amount_of(f"1 {unit}".strip()) if isinstance(unit, str) else None
    if amount is None or amount.unit != unit:
        raise checks.refuse(
            "unit", 'a currency or a unit such as "$", "%" or "km/h", or "" for suffixes such as K', unit
        )


def _log(values: Any) -> Any:
    return np.copysign(np.log1p(np.abs(values)), values)


def _logarithms(stream: _statistics.Stream) -> _statistics.Stream:
    return lambda: map(_log, stream())


def _is_skewed(stream: _statistics.Stream, moments: Moments) -> bool:
    """Whether the values are positive and skewed, and their logarithms much less so."""
    if moments.lowest[0] <= 0 or (skewness := _statistics.skewness(stream, moments)) < _SKEWED:
        return False
    logarithms = _logarithms(stream)
    return abs(_statistics.skewness(logarithms, _statistics.moments_of(logarithms))) < skewness / 2


def number_fill(how: str | float) -> str | float:
    """A fill from the command line is text, even where it is a number."""
    with suppress(ValueError):
        return float(how) if isinstance(how, str) else how
    return how
