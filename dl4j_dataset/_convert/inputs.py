"""From a source and its options to examples that are read, and can be split."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from dl4j_dataset._base.extras import load_arrow
from dl4j_dataset._base.options import refusal
from dl4j_dataset._base.wording import option, quoted
from dl4j_dataset._convert import earlier
from dl4j_dataset._convert.settings import Settings
from dl4j_dataset._prepare import recipe_file
from dl4j_dataset._prepare.normalizer import Normalizing
from dl4j_dataset._prepare.recipe import BaseRecipe
from dl4j_dataset._sources.column import ColumnError, folded
from dl4j_dataset._sources.opening import open_source
from dl4j_dataset._sources.options import TEXT_OPTIONS
from dl4j_dataset._sources.patterns import path_of
from dl4j_dataset._sources.source import Found, Needs, Source
from dl4j_dataset._store.examples import Examples, Marked
from dl4j_dataset._store.spool import Spool
from dl4j_dataset.encoders import Text
from dl4j_dataset.errors import DataError, warn

if TYPE_CHECKING:
    from dl4j_dataset._convert.advice import Call
    from dl4j_dataset._sources.table import Table

_OVERRIDES = ("missing", "metadata", "id", "time", "stride")  # of a recipe
_MOVED = ("tokens", "vectors")  # files that lie elsewhere than they did in training
_BESIDE_A_RECIPE = {*TEXT_OPTIONS, *_OVERRIDES, *_MOVED, "trace", "rows", "labels_from"}


@dataclass(frozen=True)
class Input:
    """There is at least one example. Those of a table have a recipe, which may still have to be fitted."""

    examples: Examples
    notes: Sequence[str] = ()
    dropped: Sequence[str] = ()  # those of the notes that tell of rows left out
    is_applied: bool = False  # by a recipe that was fitted before
    in_file_order: bool = False  # nothing but the file chose the order of the features
    has_named_labels: bool = True


def read_input(source: Any, options: Settings, spool: Spool, call: Call, step: Normalizing | None = None) -> Input:
    """`step` is the normalizer that the options ask for."""
    load_arrow()
    if options.trace and options.metadata is not None:
        raise refusal("trace", f"fills the metadata, so it does not go with {option('metadata')}")
    if options.recipe is not None:
        recipe = (
            options.recipe if isinstance(options.recipe, BaseRecipe) else recipe_file.read(BaseRecipe, options.recipe)
        )
        if options.folds:
            return read_by_recipe(source, recipe._forgetting(), options, spool, to_fit=True)
        return read_by_recipe(source, recipe, options, spool, to_fit=not recipe.is_fitted)
    asked = options
    if options.classes_from is not None:
        options = replace(options, classes=earlier.classes_of(options, spool))
    needs_table = bool(options.auto or options.fill or options.save_recipe or options.group not in (None, "metadata"))
    needs_table = needs_table or options.normalize == "vgg16"
    opened = open_source(source, options, spool, as_table=needs_table)
    if needs_table and isinstance(opened, Found) and not opened.notes:
        opened = _tabulated(opened, source, options, spool, None)
    if not isinstance(opened, Found):
        from dl4j_dataset._convert.flags import with_stored_options

        options, mark = with_stored_options(opened, options)
        if options.lists != "arrays":
            return _by_flags(opened, options, asked, spool, call, step)
        if needs_table:
            raise refusal(
                "lists", f"takes the cells of {opened.name} as whole arrays, which leaves a recipe no columns"
            )
        from dl4j_dataset._sources.arrays import cells

        opened = cells.read(opened, options, spool, mark)
    if not opened.examples.count:
        reason = ", and ".join(opened.notes) or "it is empty"
        raise DataError(f"{path_of(source) or 'the input'} gives no examples: {reason}")
    return Input(opened.examples.changed(_flattened) if options.flatten else opened.examples, opened.notes)


def _tabulated(opened: Any, source: Any, options: Settings, spool: Spool, earlier: Any) -> Any:
    from dl4j_dataset._writers.tabulating import as_table

    if not isinstance(opened, Found):
        return opened
    return as_table(Source(path_of(source) or "the input", options, spool, True, earlier), opened.examples.pieces())


def _flattened(marked: Marked) -> Any:
    piece, record = marked[0], marked[0]._record
    if any(mask is not None for mask in record.features_masks):
        raise refusal("flatten", "would lose the masks of these features")
    return piece._of(replace(record, features=tuple(array.reshape(len(array), -1) for array in record.features)))


def _by_flags(
    table: Table, options: Settings, asked: Settings, spool: Spool, call: Call, step: Normalizing | None
) -> Input:
    from dl4j_dataset._convert.advice import with_advice
    from dl4j_dataset._convert.media import any_recipe_of
    from dl4j_dataset._prepare.reading import read
    from dl4j_dataset._prepare.scanning import Purpose

    purpose = Purpose(group=options.group, trace=options.trace, as_released=options.has_only_released_flags)

    def attempt(look_at_all_rows: bool) -> Input:
        recipe, notes = any_recipe_of(table, options, look_at_all_rows=look_at_all_rows)
        found = read(table, replace(recipe, normalizer=step), spool, purpose)
        why = (
            [table.hints.why_label] if table.hints.why_label and options.label and not _names_its_labels(asked) else []
        )
        notes = [*table.all_notes, *why, *notes, *found.notes]
        return Input(found.examples, notes, found.dropped, False, not options.features, bool(options.label))

    try:
        try:
            return attempt(False)
        except ColumnError:
            if not options.auto:
                raise
        return attempt(True)  # the first rows did not show all that a column holds
    except ColumnError as error:
        raise with_advice(error, table, options, asked, call) from None


def _names_its_labels(asked: Settings) -> bool:
    return bool(asked.label or asked.regression or asked.classes)


def read_by_recipe(source: Any, recipe: BaseRecipe, options: Settings, spool: Spool, *, to_fit: bool) -> Input:
    from dl4j_dataset._prepare.reading import read
    from dl4j_dataset._prepare.scanning import MissingValue, Purpose

    for name in options.asked:
        if name not in _BESIDE_A_RECIPE or (name, options.missing) == ("missing", "fill"):
            raise refusal(name, f"does not go with {option('recipe')}, which says how the columns are used")
    changes = {name: getattr(options, name) for name in _OVERRIDES if name in options.asked}
    if "id" in changes:
        changes["metadata"] = None
    recipe = replace(recipe, **changes) if changes else recipe
    reading: dict[str, Any] = {"layout": recipe.layout}
    if recipe._texts:
        moved = {name: getattr(options, name) for name in _MOVED if name in options.asked}
        recipe = recipe._with_each(
            lambda _, one: one._with(**moved) if isinstance(one, Text) and one._has_file else one
        )
        is_plain = {key for encoders in recipe._inputs for key in encoders} == {"text"}  # as a text file's column is
        reading |= {"tokens": "words", "window": recipe.window, "stride": None} if is_plain else {}
    reading["as_datavec"] = any(getattr(one, "as_datavec", False) for _, one in recipe._encoders())
    features, labels = (tuple(key for one in side for key in one) for side in (recipe._inputs, recipe._outputs))
    needs = Needs(features, labels, recipe.id, recipe.lists == "steps", recipe.source)
    table: Any = open_source(source, replace(options, **reading), spool, as_table=True, needs=needs)
    table = _tabulated(table, source, replace(options, **reading), spool, recipe.source)
    _mind_other_spellings(table, recipe)
    try:
        found = read(table, recipe, spool, Purpose(applying=not to_fit, group=options.group, trace=options.trace))
    except MissingValue as error:
        policies = f"pass {option('missing', 'drop')} or {option('missing', 'mask')}"
        fix = (
            f"A label cannot be filled in: {policies}" if error.is_label else f"Give its encoder a fill, or {policies}"
        )
        raise DataError(f"{error.problem}. {fix}", place=error.place, option="missing") from None
    return Input(found.examples, [*table.all_notes, *found.notes], found.dropped, not to_fit)


def _mind_other_spellings(table: Table, recipe: BaseRecipe) -> None:
    """Where some rows have the key Age and others age, only one of the two columns is read."""
    names = [column.name for column in table.columns]
    present = set(names)
    used = {folded(key): key for key, _ in recipe._encoders() if isinstance(key, str)}
    known = {*(key for key, _ in recipe._encoders()), *(recipe.source.columns if recipe.source else ())}
    for name in names:
        if name not in known and (twin := used.get(folded(name))) is not None and twin in present:
            warn(f"{table.name} has both {quoted(name)} and {quoted(twin)}, and only the second is read")
