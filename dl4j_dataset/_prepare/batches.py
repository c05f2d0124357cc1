"""A fitted recipe for the batches of a stream, as a pipeline or a Spark executor has them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from dl4j_dataset._prepare import recipe_file, recipe_places
from dl4j_dataset._prepare.fitting import report_narrowing
from dl4j_dataset._prepare.reading import read
from dl4j_dataset._prepare.recipe import BaseRecipe
from dl4j_dataset._prepare.scanning import MissingValue, Purpose
from dl4j_dataset._sources.arrow.frames import table_of
from dl4j_dataset._sources.text_options import TextOptions
from dl4j_dataset._store.spool import Spool
from dl4j_dataset.errors import DataError, warn

_ALL_IN_MEMORY = 1 << 62


def for_batches(given: Any) -> BaseRecipe:
    """From a recipe or its path. Each row must be a whole example, since a batch ends wherever it does."""
    recipe = given if isinstance(given, BaseRecipe) else recipe_file.read(BaseRecipe, recipe_places.locate(given))
    if not recipe.is_fitted:
        raise DataError(
            "the recipe is not fitted, and each batch would learn its own. Fit it on the training data first"
        )
    if recipe.window:
        raise DataError("windows overlap, so they cannot be cut batch by batch. Pass the recipe to convert")
    if any(text.vectors for text in recipe._texts):
        raise DataError("each batch would read the whole file of vectors again. Pass the recipe to convert")
    return recipe


def transform(recipe: BaseRecipe, columns: Any, name: str) -> Any:
    """`columns` is a table in memory. Where the recipe has an id, each row is a sequence with a list in each column."""
    table = table_of(columns, TextOptions(), recipe.source)
    table.name = name
    if recipe.id is not None and recipe.lists != "steps":
        if not any(column.depth for column in table.columns):
            raise DataError(
                "the recipe makes a sequence of the rows of each id, and a batch would cut through those. Give each "
                "sequence one row, with its steps in order as a list in each column"
            )
        has_id = table.named(str(recipe.id)) is not None
        per = recipe.labels_per or ("sequence" if recipe._outputs else None)
        recipe = replace(recipe, lists="steps", time=None, id=recipe.id if has_id else None, labels_per=per)
    with Spool(memory=_ALL_IN_MEMORY) as spool:
        try:
            found = read(table, recipe, spool, Purpose(applying=True, is_whole_input=False))
        except MissingValue as error:
            fix = "Filter such rows out" + ("" if error.is_label else ", or give its encoder a fill")
            raise DataError(f"{error.problem}. {fix}", place=error.place) from None
        report_narrowing(found.examples)
        pieces = list(found.examples.pieces())
    for note in found.dropped:
        warn(f"{name}: {note}")
    return pieces[0] if len(pieces) == 1 else type(pieces[0]).merge(pieces, layout=recipe.layout)
