"""The settings of a recipe that only windows have: their forms, and which of them go together."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._base.options import refusal
from dl4j_dataset._base.wording import listed, option
from dl4j_dataset._prepare.clock import EACH_ROW, Step
from dl4j_dataset._prepare.series_scale import Scales, ScalesById
from dl4j_dataset._sources.column import Key
from dl4j_dataset.errors import OptionError

if TYPE_CHECKING:
    from dl4j_dataset._prepare.recipe import Recipe

COLUMN_LISTS = ("static", "known", "future", "sums")
_OF_WINDOWS = ("known", "future", "lead", "scale_by", "scales", "every", "sums", "step", "gaps")


@dataclass(frozen=True)
class Withheld:
    """Stands for the labels of a forecast while it is applied to rows whose future is not known."""

    columns: tuple[Key, ...]


def in_one_form(recipe: Recipe) -> dict[str, Any]:
    """The checked settings, as the recipe keeps them."""
    checks.choice("gaps", recipe.gaps, "break", "fill", "ignore", None)
    checks.choice("scale_by", recipe.scale_by, "id", "window", None)
    settings: dict[str, Any] = {"lead": checks.integer("lead", recipe.lead, 0)}
    if recipe.every is not None:
        settings["every"] = settings["step"] = Step.parse(recipe.every).spelling
    elif recipe.step not in (None, EACH_ROW):
        settings["step"] = Step.parse(recipe.step, "step").spelling
    looks_ahead = recipe.time is not None and (recipe.known or recipe.future or recipe.lead or recipe.scale_by)
    if (recipe.every is not None or recipe.step is not None or looks_ahead) and recipe.gaps is None:
        settings["gaps"] = "break"
    if recipe.gaps == "fill" and (recipe.missing_labels or recipe.missing or "error") == "error":
        settings["missing_labels"] = "drop"  # an inserted step is never a target
    if recipe.scales is not None and not isinstance(recipe.scales, ScalesById):
        settings["scales"] = ScalesById(
            {name: _checked_pairs(pairs) for name, pairs in checks.mapping("scales", recipe.scales).items()}
        )
    return settings


def _checked_pairs(pairs: object) -> tuple[tuple[float, ...], ...]:
    checked = tuple(checks.numbers("each of the scales", pair, 2) for pair in checks.items("scales", pairs))
    if not all(spread > 0 for _, spread in checked):
        raise OptionError("the second number of a scale is its spread, which must be above 0")
    return checked


def check_windows(recipe: Recipe) -> None:
    """Refuse the settings that would have no effect, or a wrong one."""
    if recipe.time_of_day is not None and recipe.time is None:
        raise OptionError("time_of_day is added to the dates of a time, so it needs time")
    given = [name for name in _OF_WINDOWS if getattr(recipe, name)]
    if given and (not recipe.window or recipe._has_tokens):
        raise refusal(given[0], f"needs {option('window')}, over the rows of a table")
    for name in ("every", "step", "gaps"):
        if name in given and recipe.time is None:
            raise refusal(name, f"needs {option('time')}")
    for name in ("known", "future", "lead", "scale_by"):
        if name in given and not recipe._horizon:
            raise refusal(name, f"is for a forecast, so it needs a {option('horizon')} of 1 or more")
    for name in ("every", "scale_by"):
        if name in given and np.dtype(recipe.dtype).kind != "f":
            raise refusal(name, f"gives fractions, which {recipe.dtype} cannot hold")
    if recipe.sums and not recipe.every:
        raise OptionError("sums says how rows are merged, so it needs every")
    numbers = {key for key, encoder in recipe._encoders() if encoder._is_quantity}
    if recipe.labels is not None and not recipe._lacks_its_future and (odd := set(recipe.sums) - numbers):
        raise OptionError(f"sums names {listed(odd)}, which the recipe does not read as numbers")
    _check_known(recipe)
    _check_scaling(recipe)


def _check_known(recipe: Recipe) -> None:
    labels = {key for slot in recipe._outputs for key in slot.encoders}
    for name in ("known", "future"):
        if leaking := labels.intersection(getattr(recipe, name)):
            raise refusal(name, f"names the label {listed(leaking)}, which would show the network its answers")
    if odd := set(recipe.known).difference(*(slot.known for slot in recipe._inputs)):
        raise refusal("known", f"names {listed(odd)}, which is no feature of the window's steps")
    ahead = [slot for slot in recipe._inputs if slot.is_future]
    if odd := set(recipe.future).difference(*(slot.encoders for slot in ahead)):
        raise OptionError(f"future must name whole inputs, and {listed(odd)} is in none or only beside other columns")
    if ahead and next(slot for slot in recipe._inputs if slot.form == "steps").is_future:
        raise OptionError("future is for an input after the window's own, which needs a column that it does not name")


def _check_scaling(recipe: Recipe) -> None:
    if recipe.scales is not None and recipe.scale_by != "id":
        raise OptionError('the scales were learnt with scale_by "id". Change it back, or delete them')
    if recipe.scale_by is None:
        return
    if recipe.normalizer is not None:
        raise refusal("scale_by", f"does not go with {option('normalize')}, which would scale the same values again")
    columns = recipe._forecast_columns
    if not columns:
        raise refusal("scale_by", "needs a number to forecast whose past is among the features")
    for key, encoder in recipe._encoders():
        if key in columns and (encoder._is_scaled or not encoder._is_quantity):
            raise refusal("scale_by", f"scales {key!r} itself, so its encoders must give plain numbers")
    count = len(list(Scales.entries(recipe)))
    if any(len(pairs) != count for pairs in (recipe.scales or {}).values()):
        raise OptionError("the scales do not fit the columns that are forecast. To fit them again, delete them")
