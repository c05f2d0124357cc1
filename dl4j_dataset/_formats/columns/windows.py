"""One example for each window of a series."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from dl4j_dataset._containers import DataSet
from dl4j_dataset._formats.columns.encoder import feature_encoder, label_encoder
from dl4j_dataset._formats.columns.padding import presence, with_masks
from dl4j_dataset._formats.columns.roles import Roles
from dl4j_dataset._formats.columns.rows import described
from dl4j_dataset._formats.columns.scanning import sides
from dl4j_dataset._formats.columns.steps import Steps, read_steps
from dl4j_dataset._formats.examples import Division, Examples, spans
from dl4j_dataset._formats.options import OptionError, Options
from dl4j_dataset._formats.spool import Spool
from dl4j_dataset._formats.tables import Table
from dl4j_dataset._wording import counted
from dl4j_dataset.errors import warn
from dl4j_dataset.sequences import windows
from dl4j_dataset.sequences._windows import window_starts


class _Series(NamedTuple):
    rows: range
    id: Any


def read(table: Table, roles: Roles, options: Options, spool: Spool) -> Examples:
    if options.steps_ahead > 1 and roles.labels and not options.regression:
        raise OptionError("a label is one class, so --horizon must be 0 or 1. For numbers pass --regression")
    if options.labels_per == "last":
        raise OptionError("a window has its label at its last step already: leave out --labels-per")
    if options.steps_ahead and not roles.labels and roles.categories:
        raise OptionError("one-hot features cannot be forecast: name what to predict with --label, or pass --horizon 0")
    features, labels = feature_encoder(roles.features, roles.categories, options), label_encoder(roles.labels, options)
    steps = read_steps(table, roles, features, labels, options, spool)
    cutter, stops = _Cutter(steps, options), np.cumsum(steps.lengths).tolist()
    series = [
        _Series(range(stop - length, stop), name)
        for stop, length, name in zip(stops, steps.lengths.tolist(), steps.ids or [None], strict=True)
    ]
    long_enough = [one for one in series if len(one.rows) >= cutter.needed] or series[:1]
    examples = cutter.examples(long_enough, table.name)
    if short := [one.id for one in series if len(one.rows) < cutter.needed]:
        warn(f"{table.name}: left out {counted(len(short), 'id')} with too few rows for a window, first {short[0]!r}")
    cuts = cutter.cut(long_enough) if cutter.has_gaps else ()
    faulty = sum(int(cutter.lacks(real).sum()) for _, real in cuts if real is not None)
    return described(replace(examples, notes=steps.notes), features, labels, options, faulty, "window")


class _Cutter:
    def __init__(self, steps: Steps, options: Options) -> None:
        self._steps, self._options = steps, options
        self._window, self._stride, self._horizon = options.window or 1, options.stride or 1, options.steps_ahead
        self.needed = self._window + self._horizon
        self.has_gaps = options.missing in ("drop", "mask") and any(
            steps.features.gaps(x).any() or steps.labels.gaps(y).any() for x, y in map(sides, steps.runs.each())
        )

    def examples(self, series: Sequence[_Series], name: str) -> Examples:
        count = sum(len(self._starts(one, name)) for one in series)

        def pieces() -> Iterator[DataSet]:
            for data, real in self.cut(series):
                if real is None:
                    yield data
                elif self._options.missing == "mask":
                    yield with_masks(data, real, self._options.layout)
                else:
                    yield data[~self.lacks(real)]

        def divide(units: int, generator: np.random.Generator | None) -> tuple[Examples, Examples]:
            if len(series) == 1:  # in time, so that no step is on both sides
                rows, own = series[0]
                first, second = [_Series(rows[:units], own)], [_Series(rows[units:], own)]
            else:
                order = np.arange(len(series)) if generator is None else generator.permutation(len(series))
                first, second = ([series[index] for index in np.sort(half)] for half in np.split(order, [units]))
            return self.examples(first, "the first part of the split"), self.examples(second, "the rest of the split")

        if self.has_gaps and self._options.missing == "drop":
            count = sum(map(len, pieces()))
        return Examples(count, pieces, division=Division(len(series) if series[1:] else len(series[0].rows), divide))

    def cut(self, series: Sequence[_Series]) -> Iterator[tuple[DataSet, DataSet | None]]:
        """Windows and, if there are gaps, the same windows of ones where there are values."""
        features, labels = self._steps.features, self._steps.labels
        row_bytes = features.row_bytes + max(1, self._horizon) * (labels.row_bytes or features.row_bytes)
        for one in series:
            starts = self._starts(one, "")
            for span in spans(len(starts), max(self._window, self._stride) * row_bytes):
                first, last = one.rows[starts[span][0]], one.rows[starts[span][-1]]
                x, y = sides(self._steps.runs.between(first, last + self.needed))
                source, targets = (labels, y) if labels.columns else (features, x)
                data = self._windows(features.matrix(x), source.matrix(targets))
                real = None
                if self.has_gaps:
                    present = presence(features, x, per_output=False), presence(source, targets, per_output=True)
                    real = self._windows(*present)
                metadata = None if one.id is None else [one.id] * len(data)
                labels_mask = None if self._options.labels_per == "step" else data.labels_mask
                yield (
                    DataSet(
                        data.features, data.labels, None, labels_mask, label_names=labels.class_names, metadata=metadata
                    ),
                    real,
                )

    def lacks(self, real: DataSet) -> Any:
        lacking = (real.features == 0).any(axis=(1, 2))
        if real.labels is None:
            return lacking
        absent = real.labels == 0
        if real.labels_mask is not None:
            absent &= np.expand_dims(real.labels_mask != 0, 2 if self._options.layout == "NWC" else 1)
        return lacking | absent.reshape(len(real), -1).any(axis=1)

    def _starts(self, series: _Series, name: str) -> range:
        return window_starts(len(series.rows), self._window, self._stride, self._horizon, name)

    def _windows(self, values: Any, targets: Any) -> DataSet:
        options = self._options
        return windows(
            values,
            self._window,
            stride=self._stride,
            horizon=self._horizon,
            targets=targets if self._horizon or self._steps.labels.columns else None,
            labels_per="step" if options.labels_per == "step" else "sequence",
            labels_2d=options.labels_2d,
            layout=options.layout,
            dtype=options.number_type,
        )
