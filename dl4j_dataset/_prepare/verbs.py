"""What a recipe's verbs do, for a whole source or for one batch of a stream."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from dl4j_dataset._base.options import from_keywords, given
from dl4j_dataset._io.places import Place
from dl4j_dataset._prepare.examples import TableExamples
from dl4j_dataset._prepare.fitting import Prepared, fit_encoders, fit_parts, report_losses
from dl4j_dataset._prepare.inputs import plan_of, read_by_recipe
from dl4j_dataset._prepare.options import Preparing
from dl4j_dataset._prepare.reading import MissingValue, read
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._prepare.scan import Purpose
from dl4j_dataset._sequences.placing import Padder
from dl4j_dataset._sources.arrow.frames import table_of
from dl4j_dataset._sources.opening import open_source
from dl4j_dataset._sources.options import Reading
from dl4j_dataset._sources.patterns import path_of
from dl4j_dataset._sources.source import Found, Source
from dl4j_dataset._sources.table import Table
from dl4j_dataset._sources.text_options import TextOptions
from dl4j_dataset._store.examples import Piece
from dl4j_dataset._store.spool import Spool
from dl4j_dataset._writers.tabulating import as_table
from dl4j_dataset.errors import DataError, joining_like_warnings, warn

_ALL_IN_MEMORY = 1 << 62


def options_for_reading(keywords: Mapping[str, Any]) -> Preparing:
    return Preparing(**given(from_keywords(Reading, keywords)))


def suggest(source: object, keywords: Mapping[str, Any]) -> Recipe:
    options = replace(options_for_reading(keywords), auto=True)
    with Spool() as spool:
        opened = open_source(source, options, spool)
        if isinstance(opened, Found):
            opened = as_table(Source(path_of(source) or "the input", options, spool), opened.examples.pieces())
        return plan_of(opened, options, look_at_all_rows=True).recipe


def fit(recipe: Recipe, source: object, keywords: Mapping[str, Any]) -> Recipe:
    with Spool() as spool, joining_like_warnings():
        found = read_by_recipe(source, recipe, options_for_reading(keywords), spool, to_fit=True)
        return fit_parts([found.examples])[0].recipe


def transform(recipe: Recipe, source: object, keywords: Mapping[str, Any]) -> Piece:
    with Spool() as spool, joining_like_warnings():
        found = read_by_recipe(source, recipe, options_for_reading(keywords), spool, to_fit=False)
        for note in found.dropped:
            warn(f"{note}, so the examples are fewer than the input's. The recipe asks for that")
        if isinstance(found.examples, TableExamples):
            report_losses(found.examples)
        return merged(found.examples)


def merged(examples: Prepared) -> Piece:
    pieces: list[Any] = list(examples.pieces())
    whole: Piece = pieces[0] if len(pieces) == 1 else type(pieces[0]).merge(pieces, layout=examples.recipe.layout)
    return whole


def transform_padded(recipe: Recipe, table: Table, padder: Padder) -> Piece:
    """Fits the recipe on a table in memory, and gives its sequences as `pad` would: each array with a mask."""
    with Spool(memory=_ALL_IN_MEMORY) as spool:
        try:
            found = read(table, recipe, spool, Purpose())
        except MissingValue as error:
            choices = "'drop' or 'mask'" if error.is_label else "'drop', 'fill', 'mask' or 'keep'"
            raise DataError(f"{error.problem}. Pass missing={choices}", place=error.place, option="missing") from None
        for note in found.dropped:
            warn(f"{table.name}: {note}")
        examples = found.examples.using(fit_encoders(found.examples))
        report_losses(examples)
        longest = padder.min_length or 1  # all pieces get one length, so that the padding lies where it is asked for
        for piece in examples.raw_pieces([]):
            lengths = (stored.lengths[piece.owners] for stored in examples.slots if stored.lengths is not None)
            longest = max(longest, *(int(steps.max()) for steps in lengths))
        padder = replace(padder, min_length=min(longest, padder.max_length or longest))
        slots = tuple(replace(one, has_mask=one.has_mask or one.slot.form != "row") for one in examples.slots)
        return merged(replace(examples, slots=slots, padder=padder))


def for_batches(given: Recipe | Place) -> Recipe:
    """A fitted recipe for the batches of a stream. Each row must be a whole example, since a batch ends anywhere."""
    recipe = given if isinstance(given, Recipe) else Recipe.load(given)
    if not recipe.is_fitted:
        raise DataError(
            "the recipe is not fitted, and each batch would learn its own. Fit it on the training data first"
        )
    if recipe.window:
        raise DataError("windows overlap, so they cannot be cut batch by batch. Pass the recipe to convert")
    if any(encoder._has_tokens and encoder._gives_fractions for _, encoder in recipe._encoders()):
        raise DataError("each batch would read the whole file of vectors again. Pass the recipe to convert")
    return recipe


def transform_batch(recipe: Recipe, columns: object, name: str) -> Piece:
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
            may_fill = not (error.is_label or error.needs_drop)
            fix = "Filter such rows out, or give its encoder a fill" if may_fill else "Filter such rows out"
            raise DataError(f"{error.problem}. {fix}", place=error.place) from None
        report_losses(found.examples)
        batch = merged(found.examples)
    for note in found.dropped:
        warn(f"{name}: {note}")
    return batch
