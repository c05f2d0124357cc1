"""From a source and its options to examples that are read, and can be split."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dl4j_dataset._base.options import refusal
from dl4j_dataset._base.wording import option
from dl4j_dataset._io.places import is_folder
from dl4j_dataset._prepare import recipe_file, recipe_places
from dl4j_dataset._prepare.array_keywords import plan_of_arrays
from dl4j_dataset._prepare.cutting import cut_note
from dl4j_dataset._prepare.datasets import (
    check_shapes,
    cut_to,
    recipe_cut_to,
    recipe_of_datasets,
    saved_recipe,
    with_recipe,
)
from dl4j_dataset._prepare.fitting import Prepared, fit_encoders, reviewed
from dl4j_dataset._prepare.keywords import Plan, plan_of_table
from dl4j_dataset._prepare.options import BESIDE_A_RECIPE, MOVED, OVERRIDES, Preparing
from dl4j_dataset._prepare.reading import MissingValue, read
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._prepare.review import has_other_codes
from dl4j_dataset._prepare.roles import note_mark, with_table_options
from dl4j_dataset._prepare.scan import Purpose
from dl4j_dataset._prepare.starting import Start
from dl4j_dataset._sources.column import ColumnError
from dl4j_dataset._sources.detection import detect
from dl4j_dataset._sources.opening import open_source
from dl4j_dataset._sources.patterns import path_of
from dl4j_dataset._sources.profile import compact_dates
from dl4j_dataset._sources.source import Found, Needs, Source
from dl4j_dataset._sources.table import Table
from dl4j_dataset._store.spool import Spool
from dl4j_dataset._writers.tabulating import as_table
from dl4j_dataset.errors import DataError, OptionError

Advisor = Callable[[ColumnError, Table], ColumnError]

_FURTHER_FILES = ("features", "label", "features_mask", "labels_mask")  # which only the source can tell from columns


@dataclass(frozen=True)
class Input:
    """At least one example, with a recipe that may still have to be fitted."""

    examples: Prepared
    notes: Sequence[str] = ()
    dropped: Sequence[str] = ()  # those of the notes that tell of rows left out
    applied: Recipe | None = None  # the recipe that was given, if it was fitted before
    inherited: Recipe | None = None  # for saved DataSets: the recipe that made them
    start: Start | None = None
    has_file_order: bool = False  # nothing but the file chose the order of the features

    def compare_with_start(self, train: Prepared) -> None:
        if self.start:
            self.start.compare(fit_encoders(reviewed([train])[0]), has_file_order=self.has_file_order)

    def column_names(self, fitted: Recipe) -> tuple[list[str], list[str]]:
        """Those of the features and of the labels, for a table."""
        recipe = self.inherited or fitted
        return recipe.feature_names, recipe._target_names

    def whole_recipe(self, fitted: Recipe) -> Recipe:
        """What leads from raw rows to these examples, which is more than it took to make them of this input."""
        if self.applied:
            return replace(self.applied, normalizer=fitted.normalizer)
        if self.inherited and not fitted.normalizer:
            return self.inherited
        if self.inherited and not self.inherited.normalizer and self.inherited.layout == fitted.layout:
            with suppress(OptionError):
                return replace(self.inherited, normalizer=fitted.normalizer)
        return fitted


def read_input(source: object, options: Preparing, spool: Spool, advisor: Advisor | None = None) -> Input:
    if options.trace and options.metadata is not None:
        raise refusal("trace", f"fills the metadata, so it does not go with {option('metadata')}")
    if options.recipe is not None:
        recipe = options.recipe if isinstance(options.recipe, Recipe) else recipe_file.read(options.recipe)
        recipe = recipe._forgetting() if options.folds else recipe
        return read_by_recipe(source, recipe, options, spool, to_fit=not recipe.is_fitted)
    start = _start_of(options, spool)
    opened = open_source(source, options, spool)
    if isinstance(opened, Found):
        if not (options.auto or (options.fill and _has_nan(opened))):
            return replace(_of_datasets(source, opened, options), start=start)
        opened = _tabulated(source, opened, options, spool, None)
    elif options.auto and options.window and os.path.isfile(path_of(source) or ""):
        dates = compact_dates(opened, options.time)
        if dates:  # as numbers, they would have a gap at the end of each month
            dated = replace(options, time=dates[0], date_format=dates[1])
            decision = f"read {dates[0]!r} as the time of the steps, with {option('date_format', dates[1])}"
            found = read_input(source, dated, spool, advisor)
            return replace(found, notes=[decision, *found.notes])
    try:
        return read_table(opened, options, spool, start)
    except ColumnError as error:
        raise (advisor(error, opened) if advisor else error) from None


def plan_of(table: Table, options: Preparing, *, look_at_all_rows: bool = False) -> Plan:
    """`options` are the user's own."""
    settled = with_table_options(table, options)
    if settled.lists == "arrays":
        return plan_of_arrays(table, settled)
    plan = plan_of_table(table, settled, look_at_all_rows=look_at_all_rows)
    names_its_labels = options.label or options.regression or options.classes
    if table.hints.why_label and settled.label and not names_its_labels:
        plan.notes.insert(0, table.hints.why_label)
    return plan


def read_table(table: Table, options: Preparing, spool: Spool, start: Start | None = None) -> Input:
    """By the recipe that the options mean."""
    if start and options.classes_from is not None:
        options = replace(options, classes=start.classes)

    def attempt(look_at_all_rows: bool) -> Input | None:
        """None if the rows beyond those that were looked at call for another recipe."""
        recipe, notes, profiles, optional = plan_of(table, options, look_at_all_rows=look_at_all_rows)
        if start:
            recipe = start.continued_by(recipe, may_reorder=not options.features)
        if options.normalize:
            recipe = replace(recipe, normalizer=options.normalizing())
        purpose = Purpose(group=options.group, trace=options.trace, takes_any_order=options.gaps == "ignore")
        found = read(table, recipe, spool, purpose)
        notes = [*table.all_notes, *notes, *found.notes]
        if not look_at_all_rows and has_other_codes(found.examples, profiles):
            return None
        examples = replace(found.examples, auto_features=optional) if profiles else found.examples
        return Input(examples, notes, found.dropped, start=start, has_file_order=not options.features)

    found = None
    if options.auto:
        with suppress(ColumnError):  # the first rows may not show all that a column holds
            found = attempt(False)
    found = found or attempt(True)
    assert found
    return found


def read_by_recipe(
    source: object, recipe: Recipe, options: Preparing, spool: Spool, *, to_fit: bool, is_survey: bool = False
) -> Input:
    _refuse_options(options, allowed=_FURTHER_FILES)
    recipe = _with_overrides(recipe, options)
    features, labels = ([key for slot in side for key in slot.encoders] for side in (recipe._inputs, recipe._outputs))
    takes_arrays = all(slot.first._reads.kind == "array" for slot in recipe._inputs)
    takes_one_array = takes_arrays and len(features) == 1 and len(labels) <= 1
    has_lists = recipe.lists == "steps" and not recipe._words  # which may be raw sentences
    needs = Needs(tuple(features), tuple(labels), recipe.id, has_lists, recipe.source, takes_one_array)
    reading: dict[str, Any] = {"layout": recipe.layout}
    for _, encoder in recipe._encoders():
        reading |= encoder._source_options
    if recipe._has_tokens and set(features) == {"text"}:  # as the column of a text file is named
        reading |= {"tokens": "words", "window": recipe.window, "stride": None}
    options_of_source = replace(options, **reading)
    opened = open_source(source, options_of_source, spool, needs)
    _refuse_options(options, allowed=() if isinstance(opened, Found) else tuple(opened.hints.used_up))
    applied = None if to_fit else recipe
    if isinstance(opened, Found):
        if takes_arrays and not to_fit:
            return replace(_of_datasets(source, opened, options, recipe), applied=applied)
        opened = _tabulated(source, opened, options_of_source, spool, needs)
    note_mark(opened)
    purpose = Purpose(applying=not to_fit, is_survey=is_survey, group=options.group, trace=options.trace)
    purpose = replace(purpose, takes_any_order=options.gaps == "ignore")
    try:
        found = read(opened, recipe, spool, purpose)
    except MissingValue as error:
        policies = f"pass {option('missing', 'drop')} or {option('missing', 'mask')}"
        fix = (
            f"A label cannot be filled in: {policies}" if error.is_label else f"Give its encoder a fill, or {policies}"
        )
        if error.needs_drop:
            fix = f"Pass {option('missing', 'drop')}"
        raise DataError(f"{error.problem}. {fix}", place=error.place, option="missing") from None
    return Input(found.examples, [*opened.all_notes, *found.notes], found.dropped, applied)


def _refuse_options(options: Preparing, allowed: Sequence[str]) -> None:
    for name in options.asked:
        if (name not in BESIDE_A_RECIPE and name not in allowed) or (name, options.missing) == ("missing", "fill"):
            raise refusal(name, f"does not go with {option('recipe')}, which says how the columns are used")


def _with_overrides(recipe: Recipe, options: Preparing) -> Recipe:
    changes = {name: getattr(options, name) for name in OVERRIDES if name in options.asked}
    if "time" in changes and options.has_parts and recipe.id is None and not recipe.window:
        del changes["time"]  # it says only where to split
    if changes.get("gaps") == "ignore" and changes.get("time", recipe.time) is None:
        del changes["gaps"]
    if "id" in changes:
        changes["metadata"] = None
    if options.saved_normalizer:
        if recipe.normalizer or any(encoder._is_scaled for _, encoder in recipe._encoders()):
            raise refusal("normalize", f"does not go with this {option('recipe')}, which has its own scaling")
        changes["normalizer"] = options.normalizing()
    moved = {name: getattr(options, name) for name in MOVED if name in options.asked}
    if not changes and not moved:
        return recipe
    return recipe._with_each(lambda _, encoder: encoder._with_files(moved), **changes)


def _of_datasets(source: object, found: Found, options: Preparing, recipe: Recipe | None = None) -> Input:
    path = path_of(source)
    name = path or "the input"
    if not found.examples.count:
        raise DataError(f"{name} gives no examples: {', and '.join(found.notes) or 'it is empty'}")
    if options.group not in (None, "metadata"):
        raise refusal("group", f"takes only metadata for {name}, which holds DataSets and no columns")
    if most := recipe.max_length if recipe else options.max_length:
        found = found._replace(examples=cut_to(found.examples, most), notes=[*found.notes, cut_note(most)])
    example = next(found.examples.pieces())[:1]
    if recipe is not None:
        check_shapes(example, recipe, name)
        return Input(with_recipe(found.examples, recipe, name), found.notes)
    examples = with_recipe(found.examples, recipe_of_datasets(example, options, options.normalizing()), name)
    is_unchanged = options.dtype in (None, "keep") and not options.flatten
    inherited = saved_recipe(path) if path and is_unchanged else None
    if inherited and options.max_length:
        inherited = recipe_cut_to(inherited, options.max_length)
    return Input(examples, found.notes, inherited=inherited)


def _has_nan(found: Found) -> bool:
    arrays = (array for piece in found.examples.pieces() for _, array in piece._record.named())
    return any(array.dtype.kind == "f" and np.isnan(array).any() for array in arrays)


def _tabulated(source: object, found: Found, options: Preparing, spool: Spool, needs: Needs | None) -> Table:
    return as_table(Source(path_of(source) or "the input", options, spool, needs), found.examples.pieces())


def _start_of(options: Preparing, spool: Spool) -> Start | None:
    if options.classes_from is not None and (options.classes or options.regression):
        raise refusal("classes_from", f"does not go with {option('classes')} or {option('regression', True)}")
    places = [place for place in (options.classes_from, options.saved_normalizer) if place is not None]
    for place in places:
        recipe = saved_recipe(place)
        if recipe and (recipe.classes or recipe._label_names or options.classes_from is None):
            return Start(places[0], recipe, recipe_places.beside(place))
    if options.classes_from is None:
        return Start(places[0]) if places else None
    place = options.classes_from
    train = f"{place.rstrip('/')}/train"
    path = train if is_folder(place) and is_folder(train) else place
    if detect(path).is_text:  # which does not say what its classes are
        return Start(place)
    return Start(place, fit_encoders(read_input(path, Preparing(layout=options.layout), spool).examples))
