"""Finds a recipe's columns in a table."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

from dl4j_dataset._base.wording import listed, option, quoted
from dl4j_dataset._prepare.recipe import BaseRecipe
from dl4j_dataset._sources.column import Column, Key, folded
from dl4j_dataset._sources.table import Table
from dl4j_dataset.errors import DataError, OptionError


class Match(NamedTuple):
    recipe: BaseRecipe
    columns: dict[Key, Column]
    notes: list[str]
    absent: tuple[Key, ...] = ()  # a decoder's inputs, for which other columns stand in


def match_for_fitting(table: Table, recipe: BaseRecipe) -> Match:
    """A position becomes the column's name, if it has one, so that a later table may have another order."""
    columns: dict[Key, Column] = {}

    def lasting(key: Key) -> Key:
        column = table.find(key)
        is_name = isinstance(key, str) and folded(key) == folded(column.name)
        columns[key := key if is_name else table.key_of(column)] = column
        return key

    arrays = []
    for encoders in (*recipe._inputs, *recipe._outputs):
        arrays.append({lasting(key): encoder for key, encoder in encoders.items()})
        if len({columns[key] for key in arrays[-1]}) < len(encoders):
            raise OptionError("the recipe names one column twice in the same input or output", place=table.name)
    keys: dict[str, Any] = {name: lasting(key) for name, key in _keys(recipe).items()}
    recipe = recipe._with_arrays(arrays, **keys, static=list(map(lasting, recipe.static)))
    return Match(_with_lists(table, recipe, columns), columns, [])


def match_for_applying(table: Table, recipe: BaseRecipe) -> Match:
    """Labels and metadata may be absent. Positions count only where the training table had no names."""
    features = [key for encoders in recipe._inputs for key in encoders]
    labels = [key for encoders in recipe._outputs for key in encoders if key not in features]
    finder = _Finder(table, recipe, labels)
    found = {key: finder.find(key) for key in (*features, *labels, *_keys(recipe).values())}
    notes = []
    starts = [key for encoders in recipe._inputs for key, one in encoders.items() if getattr(one, "start", False)]
    stand_in = next((column for key in features if (column := found[key]) and key not in starts), None)
    targets = [key for encoders in recipe._outputs for key in encoders if key in starts]
    to_generate = tuple(key for key in targets or starts if found[key] is None and stand_in)
    labels += targets
    if labels and all(found[key] is None for key in labels):
        notes.append(f"the examples have no labels, because the input lacks {_named(labels)}")
        recipe = recipe._without_labels()
    found |= dict.fromkeys(to_generate, stand_in)
    if recipe.metadata is not None and found[recipe.metadata] is None:
        recipe = replace(recipe, metadata=None)
    needed = dict.fromkeys([*(key for key, _ in recipe._encoders()), *_keys(recipe).values()])
    if absent := [key for key in needed if found[key] is None]:
        hint = table.suggestion(str(absent[0]))
        if not table.has_header:
            hint = (
                "The file has no header. "
                f"Add one or, if its columns are in the training order, pass {option('header', False)}"
            )
        raise DataError(f"the recipe needs {_named(absent)}. {hint}", place=table.name)
    columns = {key: column for key in needed if (column := found[key])}
    return Match(_with_lists(table, recipe, columns), columns, notes, to_generate)


class _Finder:
    def __init__(self, table: Table, recipe: BaseRecipe, labels: list[Key]) -> None:
        self._table, self._source = table, recipe.source
        self._by_order = table._options.header is False
        names = list(enumerate(recipe.source.columns if recipe.source else ()))
        self._names = {folded(name): at for at, name in names} | {name: at for at, name in names}
        self._labels = {at for key in labels if (at := self._training_position(key)) is not None}

    def _training_position(self, key: Key) -> int | None:
        return key if isinstance(key, int) else self._names.get(key, self._names.get(folded(key)))

    def find(self, key: Key) -> Column | None:
        table = self._table
        if isinstance(key, str) and ((column := table.named(key)) or not self._by_order):
            return column
        position = self._training_position(key)
        if position is None:
            return None
        if self._source is None or not self._source.columns:
            return table.columns[position] if -len(table.columns) <= position < len(table.columns) else None
        return self._at(position, self._source.columns)

    def _at(self, position: int, names: tuple[str, ...]) -> Column | None:
        table, width = self._table, len(names)
        if len(table.columns) not in (width, width - len(self._labels)) or not 0 <= position < width:
            without = f", or {width - len(self._labels)} without the labels" if self._labels else ""
            problem = f"it has {len(table.columns)} columns, and the recipe counts on {width}{without}, in one order"
            raise DataError(problem, place=table.name)
        if len(table.columns) < width and position in self._labels:
            return None
        column = table.columns[position - sum(at < position for at in self._labels if len(table.columns) < width)]
        if names[position] and column.name and folded(column.name) != folded(names[position]):
            raise DataError(f"{column} stands where training had {quoted(names[position])}", place=table.name)
        return column


def _keys(recipe: BaseRecipe) -> dict[str, Key]:
    return {name: key for name in ("id", "time", "metadata") if (key := getattr(recipe, name)) is not None}


def _named(keys: list[Key]) -> str:
    return f"the column{'s' if keys[1:] else ''} {listed(map(repr, keys), 20)}"


def _with_lists(table: Table, recipe: BaseRecipe, columns: dict[Key, Column]) -> BaseRecipe:
    """Settles what the table's lists mean, where the recipe leaves that open."""
    for key in _keys(recipe).values():
        if columns[key].depth:
            raise DataError(f"{columns[key]} holds lists, where each row needs one value", place=table.name)
    if recipe._texts:
        return recipe
    depths = [columns[key].depth for encoders in recipe._inputs for key in encoders]
    if table.hints.rows_are_files or (recipe.lists is None and not recipe._has_steps and max(depths) > 1):
        recipe = replace(recipe, lists="steps")
    if recipe.lists != "steps":
        return recipe
    if not any(depths):
        if recipe.id is not None and recipe.source:  # the same sequences, as a long table
            return replace(recipe, lists=None)
        raise OptionError(f"{option('lists', 'steps')} needs a feature that holds lists, and {table.name} has none")
    if recipe.time is not None:
        raise OptionError(f"{option('time')} does not apply to lists of steps")
    if recipe.labels_per is None and recipe._outputs:
        per = [
            "step"
            if not recipe._labels_2d(output)
            and any(columns[key].depth and (columns[key].apart or not table.hints.rows_are_files) for key in encoders)
            and not any(encoder._reads == "text" and columns[key].depth == 1 for key, encoder in encoders.items())
            else None
            for output, encoders in enumerate(recipe._outputs)
        ]
        if any(per):
            each: Any = [one or "sequence" for one in per]
            recipe = replace(recipe, labels_per=each if each[1:] else each[0])
    return recipe
