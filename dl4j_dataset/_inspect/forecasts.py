"""Pictures of a forecast: some windows with their targets, and the cutoff."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.base import Container
from dl4j_dataset._containers.masks import steps_first
from dl4j_dataset._io.figures import BLUE, ORANGE, drawable
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._prepare.slots import Slot
from dl4j_dataset._sources.column import Key
from dl4j_dataset._store.lazy import SavedData
from dl4j_dataset.errors import DataError

CUTOFF = {"color": "black", "linestyle": "--", "linewidth": 1}
_WINDOWS = 3  # of each part


def draw_window(axes: Any, steps: Array, values: Array, window: int, horizon: int) -> None:
    """The first values are the window, and the last are its targets."""
    style = {"marker": ".", "markersize": 4, "linewidth": 1}
    axes.plot(steps[:window], values[:window], color=BLUE, label="window", **style)
    axes.plot(steps[-horizon:], values[-horizon:], color=ORANGE, label="labels", **style)
    axes.tick_params(labelsize=8)


def forecast_column(recipe: Recipe) -> tuple[int, Slot, Key] | None:
    """The first number whose past and future the examples both hold, with the position and the slot of its input."""
    for key in recipe._forecast_columns if recipe._horizon else ():
        for index, slot in enumerate(recipe._inputs):
            encoder = slot.encoders.get(key)
            if encoder and encoder._is_quantity and not encoder._reads.size and slot.form == "steps":
                return index, slot, key
    return None


def draw_saved(figure: Any, recipe: Recipe, parts: Mapping[str, SavedData]) -> bool:
    """A row of windows for each part, in the column's own units. False if these are not the recipe's examples."""
    found = forecast_column(recipe)
    if found is None:
        return False
    rows: dict[str, list[tuple[str, Array]]] = {}
    with suppress(DataError):
        rows = {name: _windows_of(recipe, data, *found) for name, data in parts.items() if len(data)}
    if not rows:
        return False
    window, horizon = recipe.window or 1, recipe._horizon
    steps = np.append(np.arange(1 - window, 1), recipe.lead + 1 + np.arange(horizon))
    figure.set_size_inches(10, 0.4 + 2.8 * len(rows))
    figure.suptitle(f"Windows of {drawable(found[2])}, in its own units", fontweight="bold")
    for (name, windows), area in zip(rows.items(), figure.subfigures(len(rows), squeeze=False).flat, strict=True):
        area.suptitle(name and f"The part {name}")
        for (title, values), axes in zip(windows, area.subplots(1, len(windows), squeeze=False).flat, strict=True):
            draw_window(axes, steps, values, window, horizon)
            axes.axvline(0.5, label="cutoff", **CUTOFF)
            axes.set_title(title, fontsize=10)
            axes.set_xlabel("steps" if recipe._clock is None else f"steps of {recipe._clock}")
            axes.xaxis.get_major_locator().set_params(integer=True)
    figure.axes[0].legend(fontsize=8)
    return True


def _windows_of(recipe: Recipe, data: SavedData, index: int, slot: Slot, key: Key) -> list[tuple[str, Array]]:
    windows = []
    for position in np.unique(np.linspace(0, len(data) - 1, _WINDOWS).astype(int)).tolist():
        example = data[position : position + 1]
        answers = _decoded(recipe, example, example._record.labels)
        named = f", {drawable(answers[recipe.id][0])}" if recipe.id in answers else ""
        targets = np.ravel(answers[key])[-recipe._horizon :]
        windows.append((f"example {position}{named}", np.append(_past(recipe, example, index, slot, key), targets)))
    return windows


def _decoded(recipe: Recipe, example: Container, labels: Sequence[Any]) -> dict[Any, list[Any]]:
    if any(one is None for one in labels) or not labels:
        raise DataError("the examples have no labels")
    return recipe.decode(list(labels) if recipe._is_multi else labels[0], example)


def _past(recipe: Recipe, example: Container, index: int, slot: Slot, key: Key) -> Array:
    record = example._record
    features = np.asarray(record.features[index], np.float64)
    if features.ndim != 3 or steps_first(features, recipe.layout).shape[1:] != (recipe.window, len(slot.channels)):
        raise DataError("the examples are not those of the recipe")
    if recipe.normalizer and recipe.normalizer.features and (scale := recipe.normalizer.features[index]):
        features = scale.undone(features, recipe.layout)
    past = np.array(slot.encoders[key]._decode(steps_first(features, recipe.layout)[0][:, slot.positions_of([key])]))
    if recipe.scale_by:  # the past has the scale of the targets
        constants = ([np.full_like(labels, value, np.float64) for labels in record.labels] for value in (0.0, 1.0))
        zero, one = (np.ravel(_decoded(recipe, example, labels)[key])[0] for labels in constants)
        past = zero + past * (one - zero)
    mask = record.features_masks[index] if record.features_masks else None
    return past if mask is None else np.where(mask[0] > 0, past, np.nan)
