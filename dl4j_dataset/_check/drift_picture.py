"""Draws the columns of a new table against those of the training table."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from dl4j_dataset._check.drift import Compared
from dl4j_dataset._io.figures import BLUE, LARGEST_DRAWN, ORANGE, drawable, drawing
from dl4j_dataset._io.places import Place

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PANELS = 12
_ACROSS = 3
_MOST_BARS = 12


def draw(columns: Sequence[Compared], target: Place) -> None:
    """Those with a finding. If none has one, the first few show that."""
    changed = [column for column in columns if column.faults]
    shown = (changed or columns)[:_MOST_PANELS]
    rows = max(1, math.ceil(len(shown) / _ACROSS))
    with drawing(target, overwrite=True) as figure:
        figure.set_size_inches(12, 0.5 + 3 * rows)
        first = f", of which the first {len(shown)} are drawn" if len(changed) > len(shown) else ""
        figure.suptitle(f"{len(changed):,} of {len(columns):,} columns have changed{first}", fontweight="bold")
        for index, column in enumerate(shown, 1):
            axes = figure.add_subplot(rows, _ACROSS, index)
            codes = ", ".join(fault.code for fault in column.faults)
            axes.set_title(f"{drawable(column.name, 40)}\n{codes}", fontsize="medium")
            if column.trained.quantiles and [fault.code for fault in column.faults] != ["more-gaps"]:
                _numbers(axes, column)
            else:
                _shares(axes, column)
            axes.legend(frameon=False)


def _numbers(axes: Axes, column: Compared) -> None:
    trained, sample = column.trained, column.found.sample
    lowest, highest = trained.range
    points = np.clip([lowest, *trained.quantiles, highest], -LARGEST_DRAWN, LARGEST_DRAWN)
    axes.plot(points, [0, *trained.shares, 1], "o:", markersize=4, color=BLUE, label="training")
    if sample is not None and len(sample):
        values = np.clip(np.sort(sample), -LARGEST_DRAWN, LARGEST_DRAWN)
        axes.step([values[0], *values], np.linspace(0, 1, len(values) + 1), where="post", color=ORANGE, label="new")
    axes.set_ylabel("share up to the value")


def _shares(axes: Axes, column: Compared) -> None:
    trained, found = column.trained, column.found
    total = found.spellings.total() if found.spellings else 1
    now = {name: count / total for name, count in (found.categories + found.unseen).items()}
    names = list({**trained.categories, **now})
    names.sort(key=lambda name: -abs(now.get(name, 0) - trained.categories.get(name, 0)))
    del names[_MOST_BARS:]
    places = np.arange(len(names) + 1)
    before = [*(trained.categories.get(name, 0) for name in names), trained.gaps]
    axes.barh(places - 0.2, before, 0.4, color=BLUE, label="training")
    axes.barh(places + 0.2, [*(now.get(name, 0) for name in names), found.gaps], 0.4, color=ORANGE, label="new")
    axes.set_yticks(places, [*map(drawable, names), "(missing)"])
    axes.invert_yaxis()
    axes.set_xlabel("share")
