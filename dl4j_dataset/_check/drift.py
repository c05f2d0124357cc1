"""Compares a raw table with the profile that a recipe keeps of its training table.

A difference is a finding only if it is large, and if chance cannot explain it at the sizes of both tables.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dl4j_dataset._base.wording import counted, listed, quoted
from dl4j_dataset._check.findings import Fault, Faults
from dl4j_dataset._codec.types import Array
from dl4j_dataset._prepare.distribution import Distribution
from dl4j_dataset._prepare.examples import TableExamples
from dl4j_dataset._prepare.inputs import read_by_recipe
from dl4j_dataset._prepare.options import Preparing
from dl4j_dataset._prepare.profiling import Measured, describe_far, far_values, measure
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._prepare.stored import StoredSlot
from dl4j_dataset._sources.column import Key
from dl4j_dataset._store.spool import Spool
from dl4j_dataset.errors import DataError, DataWarning

_CHANCE = 0.01  # that a table of the training kind gets any finding
_LEAST_SHIFT = 0.1  # of a share, below which a million rows would find differences that no network minds
_LEAST_MORE_GAPS = 0.02


class Share(NamedTuple):
    """A share, with the number of independent values that it was measured on."""

    share: float
    among: int


class Compared(NamedTuple):
    """A column of the new table, with its findings."""

    name: str
    trained: Distribution
    found: Measured
    faults: list[Fault]


class Drift(NamedTuple):
    """`faults` are those of the table as a whole."""

    faults: list[Fault]
    columns: list[Compared]


def compare(source: object, recipe: Recipe, options: Preparing) -> Drift:
    faults = []
    if not recipe.profile:
        faults.append(Fault("no-profile", None, "The recipe has no profile of its training columns."))
    if _has_only_forecast_labels(recipe):
        recipe = recipe._without_labels()  # as it is served, so that the rows of the future are no gaps
    with Spool() as spool, warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)  # what matters of them is a finding
        try:
            examples = read_by_recipe(source, recipe, options, spool, to_fit=False).examples
        except DataError as error:
            place = f"{error.place}: " if error.place else ""
            faults.append(Fault("refused-rows", None, f"{place}{error.problem.rstrip('. ')}."))
            try:
                examples = read_by_recipe(source, recipe, options, spool, to_fit=False, is_survey=True).examples
            except DataError:
                return Drift(faults, [])
        if not isinstance(examples, TableExamples):
            raise DataError("these are examples that are prepared already. Name the table that they were made of")
        columns = list(_compared(examples, recipe))
    if recipe.profile and not columns:  # as with texts that come without their labels
        faults.append(Fault("no-profile", None, "The recipe has no profile of any of these columns."))
    return Drift(faults, columns)


def _has_only_forecast_labels(recipe: Recipe) -> bool:
    labels = {key for slot in recipe._outputs for key in slot.encoders}
    return bool(recipe.window) and labels == set(recipe._forecast_columns)


def _compared(examples: TableExamples, recipe: Recipe) -> Iterator[Compared]:
    profile: dict[Key, Distribution] = dict(recipe.profile or {})
    chance = _CHANCE / max(1, 4 * len(profile))
    units = examples.units
    for stored, slot in zip(examples.slots, examples.recipe._slots, strict=True):
        for found in measure(stored, list(slot.encoders.values()), stored.runs.each(stored.arrays)):
            if trained := profile.pop(found.field.key, None):
                column = found.field.column
                name = f"column '{column.name}'" if column.name else str(column)
                comparison = _Comparison(name, trained, found, min(units, found.rows), chance)
                yield Compared(name, trained, found, list(comparison.faults(stored)))


class _Comparison(NamedTuple):
    """The four rules, for one column. Each may be wrong by the given chance."""

    name: str
    trained: Distribution
    found: Measured
    units: int
    chance: float

    def faults(self, stored: StoredSlot) -> Faults:
        yield from self._far_values(stored)
        yield from self._gaps()
        if not self.trained.is_calendar:
            yield from self._new_categories()
            yield from self._shifted_numbers()
            yield from self._shifted_categories()

    def _far_values(self, stored: StoredSlot) -> Faults:
        trained, found = self.trained, self.found
        if not trained.limits or found.sample is None:
            return
        (low, high), (lowest, highest) = trained.limits, found.range
        if not (lowest < low or highest > high):
            return
        far = far_values(stored, found.field, trained.limits)
        share = far.values / (found.rows * (found.field.size or 1))
        # The more rows there are than in training, the farther out their extremes may lie.
        widening = max(1, found.rows / trained.rows)
        first, last = trained.range
        is_extreme = lowest < first - (first - low) * widening or highest > last + (high - last) * widening
        if is_extreme or _is_beyond_chance(Share(share, found.rows), Share(0, trained.rows), self.chance):
            problem = describe_far(far, trained)
            yield Fault("far-values", self.name, f"{problem}.", certain=share > 0.5 * (1 - found.gaps))

    def _gaps(self) -> Faults:
        now, before = Share(self.found.gaps, self.found.rows), Share(self.trained.gaps, self.trained.rows)
        if now.share - before.share >= _LEAST_MORE_GAPS and _is_beyond_chance(now, before, self.chance):
            yield Fault("more-gaps", self.name, f"{now.share:.1%} are missing, and in training {before.share:.1%}.")

    def _new_categories(self) -> Faults:
        unseen, trained = self.found.unseen, self.trained
        if not unseen:
            return
        now = Share(unseen.total() / self.found.rows, self.found.rows)
        foretold = Share(min(1, trained.rare / trained.rows), trained.rows)
        if not trained.rare or (now.share > foretold.share and _is_beyond_chance(now, foretold, self.chance)):
            names = listed(f"{quoted(name)} ({count:,})" for name, count in unseen.most_common())
            yield Fault("new-categories", self.name, f"Training lacked {counted(unseen.total(), 'value')}: {names}.")

    def _shifted_numbers(self) -> Faults:
        trained, sample = self.trained, self.found.sample
        if not trained.quantiles or sample is None or not len(sample):
            return
        # Values below all of training have no quantile to show them, so its lowest serves as one.
        points = np.array([np.nextafter(trained.range[0], -np.inf), *trained.quantiles])
        now, before = np.sort(sample).searchsorted(points, "right") / len(sample), np.array([0, *trained.shares])
        sizes = min(self.units, len(sample), self.found.sampled_rows), trained.units
        if (at := self._most_changed(now, before, *sizes)) is not None:
            bound = f"at most {points[at]:g}" if at else f"below {trained.range[0]:g}"
            yield Fault("shifted", self.name, f"{now[at]:.0%} are {bound}, and in training {before[at]:.0%}.")

    def _shifted_categories(self) -> Faults:
        trained, spellings = self.trained, self.found.spellings
        if not trained.categories or not spellings:
            return
        names, counts = list(trained.categories), self.found.categories
        now = np.array([counts[name] for name in names]) / spellings.total()
        before = np.array(list(trained.categories.values()))
        if (at := self._most_changed(now, before, min(self.units, spellings.total()), trained.units)) is not None:
            problem = f"{now[at]:.0%} are {quoted(names[at])}, and in training {before[at]:.0%}."
            yield Fault("shifted", self.name, problem)

    def _most_changed(self, now: Array, before: Array, units: int, trained_units: int) -> int | None:
        """Which of these shares has changed the most, among those that count as changed."""
        trained_units = max(1, round(trained_units * (1 - self.trained.gaps)))
        changes = np.abs(now - before)
        for at in np.argsort(-changes).tolist():
            shares = Share(now[at], units), Share(before[at], trained_units)
            if changes[at] >= _LEAST_SHIFT and _is_beyond_chance(*shares, self.chance / len(changes)):
                return int(at)
        return None


def _is_beyond_chance(first: Share, second: Share, chance: float) -> bool:
    """The G-test that both shares are one, with Chernoff's bound, which also holds for few values."""
    pooled = (first.share * first.among + second.share * second.among) / (first.among + second.among)
    surprise = 0.0
    for share, among in (first, second):
        for seen, expected in ((share, pooled), (1 - share, 1 - pooled)):
            if seen > 0 and expected > 0:
                surprise += among * seen * math.log(seen / expected)
    return surprise > -math.log(chance)
