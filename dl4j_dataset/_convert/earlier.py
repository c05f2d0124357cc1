"""The classes or the normalizer of an earlier output, for a table that has no recipe, and whether the columns agree."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from dl4j_dataset._base.options import refusal
from dl4j_dataset._base.wording import listed, option
from dl4j_dataset._convert.settings import Settings
from dl4j_dataset._io.places import is_folder
from dl4j_dataset._prepare import recipe_file, recipe_places
from dl4j_dataset._prepare.recipe import BaseRecipe
from dl4j_dataset._sources.detection import detect
from dl4j_dataset._sources.opening import open_source
from dl4j_dataset._sources.source import Found
from dl4j_dataset._store.spool import Spool
from dl4j_dataset.encoders import Category
from dl4j_dataset.errors import DataError, ShapeError, warn


def classes_of(options: Settings, spool: Spool) -> list[str]:
    if options.classes or options.regression:
        raise refusal("classes_from", f"does not go with {option('classes')} or {option('regression', True)}")
    return list(map(str, _first_example(options, spool)[0].label_names))


def _first_example(options: Settings, spool: Spool) -> tuple[Any, Sequence[str]]:
    """That of the output named by `classes_from`, and the names of its features if it stores them."""
    place = str(options.classes_from)
    train = f"{place.rstrip('/')}/train"
    path = train if is_folder(place) and is_folder(train) else place
    first: Any = None
    names: Sequence[str] = ()
    if not detect(path).is_text:
        plain = Settings(layout=options.layout)
        opened: Any = open_source(path, plain, spool)
        if not isinstance(opened, Found):
            opened, names = _stored_table(opened, plain, spool)
        first = next(opened.examples.pieces(), None)
    if not getattr(first, "label_names", None):
        raise DataError(
            f"{place} holds no class names. Name the output that was made of it, or pass {option('classes')}"
        )
    return first[:1].copy(), names


def _stored_table(table: Any, options: Settings, spool: Spool) -> tuple[Any, Sequence[str]]:
    from dl4j_dataset._convert.flags import recipe_of, with_stored_options
    from dl4j_dataset._prepare.reading import read
    from dl4j_dataset._prepare.scanning import Purpose
    from dl4j_dataset._sources.arrays import cells

    options, mark = with_stored_options(table, options)
    if options.lists == "arrays":
        return cells.read(table, options, spool, mark), ()
    found = read(table, recipe_of(table, options)[0], spool, Purpose(as_released=True))
    return found, found.examples.recipe.feature_names


def compare(example: Any, recipe: BaseRecipe | None, in_file_order: bool, options: Settings, spool: Spool) -> None:
    """DL4J's files have no place for the names of columns, but a recipe beside them, or a table, has."""
    place = options.classes_from or options.saved_normalizer
    if place is None:
        return
    stored: Sequence[str] = ()
    theirs = None
    if options.classes_from is not None:
        theirs, stored = _first_example(options, spool)
    saved = next(
        filter(None, map(recipe_places.beside, filter(None, (options.classes_from, options.saved_normalizer)))), None
    )
    if saved is not None and recipe_file.is_fitted_recipe(saved):
        stored = recipe_file.read(BaseRecipe, saved).feature_names
    fix = f"To get the training columns, pass {option('recipe', saved)} in place of the flags for columns"
    if saved is None:
        fix = (
            f"Name them with {option('features')} and {option('one_hot')}, or convert again with "
            f"{option('save_recipe')} and use {option('recipe')}"
        )
    if recipe is not None and _differ(recipe.feature_names, stored):
        raise DataError(
            f"the features come as {listed(recipe.feature_names)}, and those of {place} as {listed(stored)}. {fix}"
        )
    if theirs is not None and (widths := [_width(data, options) for data in (example, theirs)])[0] != widths[1]:
        raise ShapeError(f"the examples have {widths[0]} features, and those of {place} have {widths[1]}. {fix}")
    if recipe is not None and _folded(recipe.feature_names) != _folded(stored):
        _warn_of_doubts(recipe, in_file_order, place)


def _folded(names: Sequence[str]) -> list[str]:
    return [name.casefold() for name in names]


def _differ(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """Whether the same columns give other channels. Columns with other names may still mean the same."""
    columns = [{name.partition("=")[0] for name in _folded(names)} for names in (ours, theirs)]
    return columns[0] == columns[1] and _folded(ours) != _folded(theirs)


def _width(data: Any, options: Settings) -> int:
    axis = -1 if options.layout == "NWC" else 1
    return sum(part.shape[axis] for part in data._record.features if part is not None and part.ndim > 1)


def _warn_of_doubts(recipe: BaseRecipe, in_file_order: bool, place: str) -> None:
    (columns,) = recipe._inputs
    for key, encoder in columns.items():
        if isinstance(encoder, Category) and "categories" in encoder._learnt:
            warn(
                f"{place} does not store the categories of {key!r}, so they are taken from this input: "
                f"{listed(encoder.categories or ())}. "
                f"To be sure, list them with {option('one_hot')}, or use {option('recipe')}"
            )
    named = [key for key in columns if isinstance(key, str) and not (key[:1] == "x" and key[1:].isdecimal())]
    if in_file_order and len(named) > 1:
        warn(
            f"{place} does not store the names of these features, so they are taken in this input's order: "
            f"{listed(named)}. To be sure that it is the earlier order, name them with {option('features')}"
        )
