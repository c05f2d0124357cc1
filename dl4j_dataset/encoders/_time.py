"""A column of dates or times."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._base.time_units import DAY, EPOCH, SECOND
from dl4j_dataset._codec.types import Array
from dl4j_dataset._sources.times import TimeStyle
from dl4j_dataset.encoders import _statistics
from dl4j_dataset.encoders._base import Cells, Encoder, Reads, Training, Use
from dl4j_dataset.encoders._statistics import Scale
from dl4j_dataset.errors import DataError, OptionError

Part = Literal[
    "year", "month", "day", "weekday", "day_of_year", "hour", "minute", "second", "elapsed", "since_previous"
]

_CYCLES = {  # the first value, and the period
    "month": (1, 12),
    "day": (1, 31),
    "weekday": (0, 7),
    "day_of_year": (1, 366),
    "hour": (0, 24),
    "minute": (0, 60),
    "second": (0, 60),
}


@dataclass(frozen=True, repr=False)
class Time(Encoder):
    """A date or time, as parts of the calendar or as the time elapsed. The parts follow the clock as written.

    Args:
        parts: Any of "year", "month", "day", "weekday" (Monday is 0), "day_of_year", "hour", "minute" and "second",
            "elapsed", the days since `origin`, and "since_previous", the days since the step before. That is 0 at a
            sequence's first step, and at a step whose time is filled in.
        cyclic: Give each part that repeats as a sine and a cosine, so that December lies next to January.
        scale: "standardize" or "minmax", for the parts that are not cyclic.
        fill: What a missing time becomes: the training "median", or this time in ISO 8601.
        date_format: How the column writes its times, in strptime codes, where that cannot be detected.
        na: More spellings of a missing value, in this column alone.
        origin: In ISO 8601. By default it is the earliest training time.
        fill_value: The median. Fitting learns it.
        center: With `spread`, the scaling of each part that is not cyclic. Fitting learns both.
        spread: What such a part is divided by.
    """

    parts: Sequence[Part] | Part = ("year", "month", "day", "weekday")
    _: KW_ONLY
    cyclic: bool = False
    scale: Scale | None = None
    fill: str | None = None
    date_format: str | None = None
    na: Sequence[str] = ()
    origin: str | None = None
    fill_value: str | None = None
    center: Sequence[float] | None = None
    spread: Sequence[float] | None = None

    def __post_init__(self) -> None:
        parts = checks.items("parts", [self.parts] if isinstance(self.parts, str) else self.parts)
        for part in parts:
            checks.choice("each of the parts", part, "year", *_CYCLES, "elapsed", "since_previous")
        if not parts or len(set(parts)) < len(parts):
            raise OptionError("the parts must differ from each other, and there must be one at least")
        checks.choice("scale", self.scale, *_statistics.SCALES)
        checks.text("date_format", self.date_format)
        self._set(parts=parts, na=checks.texts("na", self.na), cyclic=checks.switch("cyclic", self.cyclic))
        for name in ("fill", "origin", "fill_value"):
            if (value := checks.text(name, getattr(self, name))) is not None and (name, value) != ("fill", "median"):
                self._set(**{name: _in_iso(_parsed(name, value))})
        for name in ("center", "spread"):
            if (values := getattr(self, name)) is not None:
                self._set(**{name: checks.numbers(name, values, len(self._straight))})
        if self.spread is not None and not all(self.spread):
            raise OptionError("spread cannot be 0")

    @property
    def _straight(self) -> list[str]:
        return [part for part in self.parts if not (self.cyclic and part in _CYCLES)]

    @property
    def _reads(self) -> Reads:
        return Reads("time", self.na, date_format=self.date_format, with_previous="since_previous" in self.parts)

    def _check_use(self, use: Use) -> None:
        super()._check_use(use)
        if "since_previous" in self.parts and not use.gives_steps:
            raise OptionError(f'"since_previous" needs a step before, and {use.column!r} is not given at every step')

    @property
    def _gives_fractions(self) -> bool:
        return True

    def _filled(self, how: str | float, *, is_general: bool) -> Time:
        return self._with(fill="median" if is_general else str(how))

    @property
    def _is_fitted(self) -> bool:
        lacks_origin = "elapsed" in self.parts and self.origin is None
        lacks_scale = self.scale and (self.center is None or self.spread is None)
        return not (lacks_origin or lacks_scale or (self.fill == "median" and self.fill_value is None))

    @property
    def _fills(self) -> bool:
        return self.fill is not None

    def _learnt_with(self) -> dict[str, Any]:
        return {"scale": self.scale, "parts": list(self.parts)} if self.scale and "center" in self._learnt else {}

    def _describe_fill(self) -> str:
        return f"the median, {self.fill_value}" if self.fill == "median" else str(self.fill)

    def _fit(self, training: Training) -> Time:
        def seconds() -> Iterator[Array]:
            return ((cells.values[~cells.missing] // SECOND).astype(np.float64) for cells in training.chunks())

        def clock_seconds() -> Iterator[Array]:
            for cells in training.chunks():
                clock = cells.values if cells.clock is None else cells.clock
                yield (clock[~cells.missing] // SECOND).astype(np.float64)

        moments = _statistics.moments_of(seconds)
        if not (count := int(moments.count[0])):
            raise DataError("it has no value in training, so there is nothing to learn from. Leave it out")
        has_calendar = not {"elapsed", "since_previous"}.issuperset(self.parts)
        typical = clock_seconds if has_calendar else seconds
        median = int(_statistics.median(typical, count) // 1) if self.fill == "median" else None
        dated = self._learning(
            origin=_in_iso(int(moments.lowest[0]) * SECOND) if "elapsed" in self.parts else None,
            fill_value=None if median is None else _in_iso(median * SECOND),
        )
        if not self.scale:
            return dated

        def values_of(part: str) -> Iterator[Array]:
            for cells in training.chunks():
                yield dated._part(dated._times(cells, part)[slice(None) if dated._fills else ~cells.missing], part)

        measured = (_statistics.moments_of(partial(values_of, part)) for part in self._straight)
        pairs = [_statistics.center_and_spread(self.scale, moments) for moments in measured]
        return dated._learning(center=[center for center, _ in pairs], spread=[spread for _, spread in pairs])

    def _times(self, cells: Cells, part: str) -> Array:
        if part == "since_previous":  # in microseconds, since nanoseconds would overflow past 292 years
            previous = cells.values if cells.previous is None else cells.previous
            return np.where(cells.missing, 0, cells.values // 1000 - previous // 1000)
        times = cells.values if part == "elapsed" or cells.clock is None else cells.clock
        filler = self.fill_value if self.fill == "median" else self.fill
        return np.where(cells.missing, 0 if filler is None else _parsed("fill", filler), times)

    def _part(self, times: Array, part: str) -> Array:
        if part == "since_previous":
            return times / (DAY // 1000)
        days, within = np.divmod(times, DAY)
        if part == "elapsed":
            first_day, first_within = divmod(_parsed("origin", self.origin or ""), DAY)
            return np.asarray(days - first_day + (within - first_within) / DAY)
        if part in ("hour", "minute", "second"):
            return np.asarray(within // SECOND // {"hour": 3600, "minute": 60, "second": 1}[part] % _CYCLES[part][1])
        if part == "weekday":
            return np.asarray((days + 3) % 7)  # 1970 began on a Thursday
        dates = days.astype("datetime64[D]")
        if part in ("day", "day_of_year"):
            return np.asarray(
                (dates - dates.astype("datetime64[M]" if part == "day" else "datetime64[Y]")).astype(int) + 1
            )
        months = dates.astype("datetime64[M]").astype(np.int64)
        return np.asarray(months // 12 + EPOCH.year if part == "year" else months % 12 + 1)

    def _channels(self, column: str) -> list[str]:
        endings = {part: [""] if part in self._straight else [".sin", ".cos"] for part in self.parts}
        return [f"{column}.{part}{ending}" for part in self.parts for ending in endings[part]]

    def _encode(self, cells: Cells, out: Array) -> None:
        channels = []
        for part in self.parts:
            values = self._part(self._times(cells, part), part)
            if part not in self._straight:
                angles = 2 * np.pi * (values - _CYCLES[part][0]) / _CYCLES[part][1]
                channels += [np.sin(angles), np.cos(angles)]
            else:
                center, spread = self._scaling(part)
                channels.append((values - center) / spread)
        out[:] = np.column_stack(channels)
        if not self._fills:
            out[cells.missing] = 0

    def _scaling(self, part: str) -> tuple[float, float]:
        if not (self.scale and self.center and self.spread):
            return 0, 1
        return self.center[self._straight.index(part)], self.spread[self._straight.index(part)]

    def _decode(self, values: Array) -> list[Any]:
        """A dict of the parts for each row, since they need not make up a time."""
        channels, parts = iter(values.astype(np.float64).T), []
        for part in self.parts:
            if part in self._straight:
                center, spread = self._scaling(part)
                parts.append(next(channels) * spread + center)
            else:
                first, period = _CYCLES[part]
                parts.append(
                    np.round(np.arctan2(next(channels), next(channels)) * period / (2 * np.pi)) % period + first
                )
        return [dict(zip(self.parts, row, strict=True)) for row in np.column_stack(parts).tolist()]


def _parsed(name: str, text: str) -> int:
    try:
        return TimeStyle().nanoseconds(text)
    except ValueError:
        raise checks.refuse(name, "a time such as 2024-01-31T12:00:00", text) from None


def _in_iso(nanoseconds: int) -> str:
    return str(np.datetime64(nanoseconds // SECOND, "s"))
