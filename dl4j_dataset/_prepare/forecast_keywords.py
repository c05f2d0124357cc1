"""What the options, and `auto`, make of windows: their time, their known columns and their scale."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from dl4j_dataset._base.options import refusal
from dl4j_dataset._base.time_units import DAY
from dl4j_dataset._base.wording import listed, option
from dl4j_dataset._codec.types import Array
from dl4j_dataset._prepare.clock import Step
from dl4j_dataset._prepare.options import Preparing
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._prepare.roles import Roles, label_columns
from dl4j_dataset._prepare.timeline import survey
from dl4j_dataset._sources.column import Key, Request
from dl4j_dataset._sources.keys import find_all
from dl4j_dataset._sources.profile import dated_columns, profile
from dl4j_dataset._sources.table import Table, without_lists
from dl4j_dataset.encoders import Encoder, Number, Time
from dl4j_dataset.errors import DataError, warn

_CYCLES = (("hour", DAY), ("weekday", 7 * DAY), ("day_of_year", 365 * DAY))
_LEAST_FOR_A_SCALE = 8  # steps of a window
_FLAT_SHARE = 0.2  # of the rows, that have one value


def with_window_choices(table: Table, options: Preparing, decisions: list[str]) -> Preparing:
    """Under `auto`, windows follow the table's one column of times, and a label of numbers is forecast."""
    if not (options.auto and options.window) or options.text:
        return options
    used = {*find_all(table, [key for key in (options.id, options.group) if key is not None])}
    dated = [column for column in dated_columns(table) if column not in used]
    if options.time is None and options.gaps != "ignore" and len(dated) == 1:
        with suppress(DataError):  # such a column is then a feature as any other
            found = survey(table, table.key_of(dated[0]), options.id)
            if found.first < 0 or found.last > DAY:  # a clock alone starts again each day
                options = replace(options, time=table.key_of(dated[0]))
                decisions.append(f"{dated[0]}: the time of the steps, because it is the only column of times")
    wants_classes = options.classes or options.stratify or options.balance
    if options.label and not (options.regression or wants_classes) and options.horizon != 0:
        labels = profile(table, label_columns(table, options.label), whole=False)
        if all(one.kind == "number" and not one.is_boolean and not set(one.values) <= {0, 1} for one in labels):
            options = replace(options, regression=True)
    return options


def window_settings(table: Table, roles: Roles, options: Preparing) -> dict[str, Any]:
    """Those of the recipe that the options give as they are."""
    known = [table.key_of(column) for column in find_all(table, options.known)]
    gaps = None if options.gaps == "ignore" and "time" not in roles.keys else options.gaps
    return {"gaps": gaps, "every": options.every, "known": known}


def with_forecast(table: Table, recipe: Recipe, options: Preparing) -> Recipe:
    """With the calendar that `auto` adds, and with the scale of the forecast columns."""
    if not recipe.window or recipe._has_tokens:
        return replace(recipe, scale_by=options.scale_by) if options.scale_by else recipe  # which it refuses
    if options.auto and recipe._horizon:
        _warn_of_countdowns(table, recipe)
    if options.auto and recipe.time is not None and np.dtype(recipe.dtype).kind == "f" and not options.features:
        recipe = _with_calendar(table, recipe, options)
    if options.scale_by and options.trace:
        raise refusal("trace", f"fills the metadata, which {option('scale_by')} needs")
    scale_by = options.scale_by or _suggested_scale(table, recipe, options)
    return _scaled_by(recipe, scale_by, options) if scale_by else recipe


def _with_calendar(table: Table, recipe: Recipe, options: Preparing) -> Recipe:
    """The cycles that the steps can show, and that the series is long enough to repeat."""
    assert options.time is not None and recipe.time is not None
    column = table.find(recipe.time)
    if column in find_all(table, options.drop) or recipe.time in recipe._inputs[0].encoders:
        return recipe
    found = survey(table, options.time, options.id)
    step = Step.parse(options.every) if options.every else found.step
    length = step.length if step else (found.last - found.first) / found.lengths.max()
    parts: Any = [part for part, cycle in _CYCLES if 2 * length < cycle <= (found.last - found.first) / 2]
    if not (found.are_dates and parts):
        return recipe
    is_known = bool(step and recipe._horizon and recipe.gaps != "ignore")
    note = f"{column}: its calendar is a feature{' whose future is known' * is_known}, as its {listed(parts)}"
    return replace(
        recipe,
        features={**recipe._inputs[0].encoders, recipe.time: Time(parts, cyclic=True)},
        known=[*recipe.known, *[recipe.time] * is_known],
        notes=[*recipe.notes, note],
    )


def _suggested_scale(table: Table, recipe: Recipe, options: Preparing) -> Any:
    """docs/performance.md has the scores behind this choice."""
    has_other_wish = options.normalize or options.normalize_labels is not None or options.trace
    if not options.auto or has_other_wish or not recipe._horizon or np.dtype(recipe.dtype).kind != "f":
        return None
    own = [encoder for key, encoder in recipe._encoders() if key in recipe._forecast_columns]
    if not (own and all(encoder._is_quantity for encoder in own)):
        return None
    is_short = (recipe.window or 1) < _LEAST_FOR_A_SCALE
    return "id" if is_short or any(_is_often_flat(table, key) for key in recipe._forecast_columns) else "window"


def _is_often_flat(table: Table, key: Key) -> bool:
    """As rain and rare sales are. A window of those says little of the size of what follows."""
    values = _first_values(table, key)
    counts = np.unique(values[~np.isnan(values)], return_counts=True)[1]
    return bool(counts.max(initial=0) > _FLAT_SHARE * counts.sum())


def _scaled_by(recipe: Recipe, scale_by: Any, options: Preparing) -> Recipe:
    columns, notes = recipe._forecast_columns, list(recipe.notes)
    chooses_fills = options.auto and not options.fills

    def plain(key: Key, encoder: Encoder) -> Encoder:
        if key not in columns or not encoder._is_quantity:
            return encoder
        settings: Mapping[str, Any] = encoder._settings()
        kept = {name: settings[name] for name in ("unit", "fill", "flag_missing", "na", "size") if name in settings}
        if chooses_fills and encoder._fills:
            kept["fill"] = "previous"  # the median of all series may be far from this one's values
        return Number(**kept)

    if options.auto:
        own = "series" if scale_by == "id" else "window"
        starts = tuple(f"column {key!r}: a number" for key in columns)

        def reworded(note: str) -> str:
            note = note.replace(", standardized", f"; its past is a feature, standardized by its own {own}")
            return note.replace("becomes the median", "becomes the value before") if chooses_fills else note

        notes = [reworded(note) if note.startswith(starts) else note for note in notes]
    return recipe._with_each(plain, scale_by=scale_by, notes=notes)


def _first_values(table: Table, key: Key) -> Array:
    """The numbers in a column's first rows, or none if reading is going to refuse them."""
    request = Request(table.find(key), "number")
    with suppress(DataError), closing(table.for_first_rows().batches([request])) as batches:
        for batch in batches:
            return np.asarray(without_lists(batch.data.column(0)).to_numpy(zero_copy_only=False), np.float64)
    return np.zeros(0)


def _warn_of_countdowns(table: Table, recipe: Recipe) -> None:
    """The last value of a remaining life gives the next one away, and nobody knows it when it matters."""
    for key in recipe._forecast_columns[:1]:
        changes = np.diff(_first_values(table, key))
        falls = changes[changes < 0]
        if len(falls) > 2 and (falls == falls[0]).all() and len(falls) > 3 * np.count_nonzero(changes > 0):
            warn(
                f"{table.name}, {table.find(key)}: it counts down, so its own past gives the answer away. To predict "
                f"it from the other columns, as for a remaining life, pass {option('horizon', 0)}"
            )
