"""The picture of a table of series: the forecast that `inspect` proposes for it, as `convert` would cut it."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.dates import ConciseDateFormatter

from dl4j_dataset._codec.types import Array
from dl4j_dataset._inspect.forecasts import CUTOFF, draw_window, forecast_column
from dl4j_dataset._inspect.proposal import split_in_time
from dl4j_dataset._io.figures import BLUE, LIGHT_BLUE, ORANGE, drawable
from dl4j_dataset._prepare.inputs import read_input
from dl4j_dataset._prepare.options import Preparing
from dl4j_dataset._prepare.windows import Windows
from dl4j_dataset._sources.metadata import entries_of
from dl4j_dataset._store.spool import Spool
from dl4j_dataset.errors import DataError

_MOST_SERIES = 2


def draw_series(figure: Any, path: str, keywords: Mapping[str, Any]) -> None:
    with warnings.catch_warnings(), Spool() as spool:
        warnings.simplefilter("ignore")  # they are about a conversion that nobody has asked for yet
        ((train, test),) = split_in_time(read_input(path, Preparing(**keywords), spool).examples)
        assert isinstance(train, Windows)
        assert isinstance(test, Windows)
        both = np.intersect1d(_series_in(train), _series_in(test))
        both = both if len(both) else _series_in(train)
        shown = both[np.unique(np.linspace(0, len(both) - 1, _MOST_SERIES).astype(int))].tolist()
        figure.set_size_inches(10, 5 * len(shown))
        for series, area in zip(shown, figure.subfigures(len(shown), squeeze=False).flat, strict=True):
            _draw_one(area, series, train, test)


def _series_in(part: Windows) -> Array:
    return np.unique(np.concatenate([np.unique(np.asarray(piece.owners)) for piece in part.raw_pieces([])]))


def _starts(part: Windows, series: int) -> Array:
    return np.concatenate(
        [np.asarray(piece.starts)[np.asarray(piece.owners == series)] for piece in part.raw_pieces([])]
    )


def _draw_one(area: Any, series: int, train: Windows, test: Windows) -> None:
    recipe, timeline, found = train.recipe, train.timeline, forecast_column(train.recipe)
    if found is None or timeline is None:
        raise DataError("it has no number to forecast, so there is nothing to draw", place=train.table.name)
    stored, key, (first, stop) = train.slots[found[0]], found[2], timeline.edges[series : series + 2].tolist()
    cells = next(field for field in stored.columns.fields if field.key == key).cells_in(stored.rows(first, stop))
    values = np.where(cells.missing, np.nan, cells.values)[:, 0]
    times = timeline.times(np.arange(first, stop))[0] if timeline.has_times else np.arange(stop - first)
    times = times.astype("datetime64[ns]") if timeline.are_dates else times
    name = "" if train.metadata is None else f" of {drawable(entries_of(train.metadata, np.array([series]))[0])}"
    area.suptitle(f"{drawable(key)}{name}", fontweight="bold")

    trained, tested = _starts(train, series) - first, _starts(test, series) - first
    windows = {"first training window": trained[0], "last training window": trained[-1]}
    windows |= {"first test window": tested[0]} if len(tested) else {}
    grid, window = area.add_gridspec(2, len(windows)), recipe.window or 1
    whole = area.add_subplot(grid[0, :])
    gaps = np.zeros(0, int) if train.gaps is None else train.gaps[(train.gaps > first) & (train.gaps < stop)] - first
    whole.plot(np.insert(times, gaps, times[gaps]), np.insert(values, gaps, np.nan), color=BLUE, linewidth=0.8)
    if len(tested):
        cutoff = times[tested[0] + window]
        if test.starts_at:
            cutoff = np.datetime64(test.starts_at.removesuffix(" UTC")) if timeline.are_dates else float(test.starts_at)
        whole.axvline(cutoff, label=f"cutoff {test.starts_at or ''}".strip(), **CUTOFF)
        whole.legend(fontsize=8, loc="upper left")
    for column, (title, start) in enumerate(windows.items()):
        rows, axes = slice(start, start + train.reach), area.add_subplot(grid[1, column])
        whole.axvspan(times[start], times[start + window - 1], color=LIGHT_BLUE, alpha=0.4, linewidth=0)
        whole.axvspan(times[start + window - 1], times[rows.stop - 1], color=ORANGE, alpha=0.3, linewidth=0)
        draw_window(axes, times[rows], values[rows], window, recipe._horizon)
        if len(tested) and column:
            axes.axvline(cutoff, **CUTOFF)
        axes.set_title(title, fontsize=10)
    area.axes[1].legend(fontsize=8)
    for axes in area.axes if timeline.are_dates else ():
        dates = ConciseDateFormatter(axes.xaxis.get_major_locator())  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_formatter(dates)
