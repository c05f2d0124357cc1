"""Finds a recipe's columns in a table."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from dl4j_dataset._base.wording import listed, option, quoted
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._prepare.slots import LabelsPer, Slot
from dl4j_dataset._prepare.window_settings import COLUMN_LISTS
from dl4j_dataset._sources.column import Column, Key, folded
from dl4j_dataset._sources.table import Table
from dl4j_dataset.errors import DataError, OptionError, warn


class Match(NamedTuple):
    """A recipe as it applies to one table, and the column that each of its keys names."""

    recipe: Recipe
    columns: dict[Key, Column]
    notes: list[str]
    to_generate: tuple[Key, ...] = ()  # a decoder's inputs that the table lacks, for which other columns stand in


def match_for_fitting(table: Table, recipe: Recipe) -> Match:
    """A position becomes the column's name, if it has one, so that a later table may have another order."""
    columns: dict[Key, Column] = {}

    def lasting(key: Key) -> Key:
        column = table.find(key)
        is_name = isinstance(key, str) and folded(key) == folded(column.name)
        key = key if is_name else table.key_of(column)
        columns[key] = column
        return key

    encoders = []
    for slot in recipe._slots:
        encoders.append({lasting(key): encoder for key, encoder in slot.encoders.items()})
        if len({columns[key] for key in encoders[-1]}) < len(slot.encoders):
            raise OptionError("the recipe names one column twice in the same input or output", place=table.name)
    columns |= {key: table.find(key) for key in _masks(recipe)}
    keys: dict[str, Any] = {name: lasting(key) for name, key in recipe._keys.items()}
    keys |= {name: list(map(lasting, getattr(recipe, name))) for name in COLUMN_LISTS}
    recipe = recipe._with_encoders(encoders, **keys)
    return Match(_with_lists(table, recipe, columns), columns, [])


def match_for_applying(table: Table, recipe: Recipe) -> Match:
    """Labels and metadata may be absent. Positions count only where the training table had no names."""
    features = {key: encoder for slot in recipe._inputs for key, encoder in slot.encoders.items()}
    outputs = [key for slot in recipe._outputs for key in slot.encoders]
    labels = [key for key in outputs if key not in features]
    finder = _Finder(table, recipe, labels)
    found = {key: finder.find(key) for key in (*features, *labels, *_masks(recipe), *recipe._keys.values())}
    _mind_other_spellings(table, recipe)

    generated = [key for key, encoder in features.items() if encoder._is_generated]
    targets = [key for key in outputs if key in generated]
    stand_in = next((found[key] for key in features if found[key] and key not in generated), None)
    to_generate = tuple(key for key in targets or generated if found[key] is None and stand_in)
    labels, notes = labels + targets, []
    if labels and all(found[key] is None for key in labels):
        notes.append(f"the examples have no labels, because the input lacks {_named(labels)}")
        recipe = recipe._without_labels()
    found |= dict.fromkeys(to_generate, stand_in)
    if recipe._words:
        recipe = _for_sentences(recipe, found)
    if recipe.metadata is not None and found[recipe.metadata] is None:
        recipe = replace(recipe, metadata=None)

    needed = dict.fromkeys([*(key for key, _ in recipe._encoders()), *_masks(recipe), *recipe._keys.values()])
    if absent := [key for key in needed if found[key] is None]:
        hint = table.suggestion(str(absent[0]))
        if not table.has_header:
            fix = f"Add one or, if its columns are in the training order, pass {option('header', False)}"
            hint = f"The file has no header. {fix}"
        raise DataError(f"the recipe needs {_named(absent)}. {hint}", place=table.name)
    columns = {key: column for key in needed if (column := found[key])}
    return Match(_with_lists(table, recipe, columns), columns, notes, to_generate)


def _for_sentences(recipe: Recipe, found: Mapping[Key, Column | None]) -> Recipe:
    """However training had its words, a new row may be a whole sentence. It is one word only beside an id."""
    text = next(found[key] for key, encoder in recipe._encoders() if encoder._has_words)
    has_id = recipe.id is not None and found[recipe.id] is not None
    if has_id and not (text and text.depth):
        return recipe
    return replace(recipe, lists="steps", time=None, id=recipe.id if has_id else None)


class _Finder:
    """Finds the columns of the training table in a later one."""

    def __init__(self, table: Table, recipe: Recipe, labels: list[Key]) -> None:
        self._table = table
        self._names = recipe.source.columns if recipe.source else ()
        self._positions = {folded(name): at for at, name in enumerate(self._names)}
        self._positions |= {name: at for at, name in enumerate(self._names)}
        self._labels = {at for key in labels if (at := self._training_position(key)) is not None}

    def _training_position(self, key: Key) -> int | None:
        return key if isinstance(key, int) else self._positions.get(key, self._positions.get(folded(key)))

    def find(self, key: Key) -> Column | None:
        table = self._table
        if isinstance(key, str):
            column = table.named(key)
            if column or not table.is_headerless_by_order:
                return column
        position = self._training_position(key)
        if position is None:
            return None
        if self._names:
            return self._at(position)
        return table.columns[position] if -len(table.columns) <= position < len(table.columns) else None

    def _at(self, position: int) -> Column | None:
        table, width = self._table, len(self._names)
        if len(table.columns) not in (width, width - len(self._labels)) or not 0 <= position < width:
            without = f", or {width - len(self._labels)} without the labels" if self._labels else ""
            problem = f"it has {len(table.columns)} columns, and the recipe counts on {width}{without}, in one order"
            raise DataError(problem, place=table.name)
        absent = self._labels if len(table.columns) < width else set()
        if position in absent:
            return None
        column, name = table.columns[position - sum(at < position for at in absent)], self._names[position]
        if name and column.name and folded(column.name) != folded(name):
            raise DataError(f"{column} stands where training had {quoted(name)}", place=table.name)
        return column


def _masks(recipe: Recipe) -> list[Key]:
    return [slot.mask for slot in recipe._slots if slot.mask is not None]


def _named(keys: list[Key]) -> str:
    return f"the column{'s' if keys[1:] else ''} {listed(map(repr, keys), 20)}"


def _mind_other_spellings(table: Table, recipe: Recipe) -> None:
    """Where some rows have the key Age and others age, only one of the two columns is read."""
    names = dict.fromkeys(column.name for column in table.columns)
    used = {folded(key): key for key, _ in recipe._encoders() if isinstance(key, str)}
    known = {*(key for key, _ in recipe._encoders()), *(recipe.source.columns if recipe.source else ())}
    for name in names:
        if name not in known and (twin := used.get(folded(name))) in names:
            warn(f"{table.name} has both {quoted(name)} and {quoted(twin)}, and only the second is read")


def _with_lists(table: Table, recipe: Recipe, columns: Mapping[Key, Column]) -> Recipe:
    """Settles what the table's lists mean, where the recipe leaves that open."""
    for key in recipe._keys.values():
        if columns[key].depth:
            raise DataError(f"{columns[key]} holds lists, where each row needs one value", place=table.name)
    if recipe._has_tokens or any(slot.first._has_axes for slot in recipe._slots):
        return recipe
    depth = max(columns[key].depth for slot in recipe._inputs for key in slot.encoders)
    if recipe._words and recipe.lists == "steps":
        depth = max(depth, 1)  # a raw sentence is split into a list
    if table.hints.rows_are_files or (recipe.lists is None and not recipe._has_steps and depth > 1):
        recipe = replace(recipe, lists="steps")
    if recipe.lists != "steps":
        return recipe
    if not depth and recipe.id is not None and recipe.source:  # the same sequences, as a long table
        return replace(recipe, lists=None)
    if not depth:
        raise OptionError(f"{option('lists', 'steps')} needs a feature that holds lists, and {table.name} has none")
    if recipe.time is not None:
        raise OptionError(f"{option('time')} does not apply to lists of steps")
    per = [_labels_per(table, slot, columns) for slot in recipe._outputs]
    if recipe.labels_per is None and "step" in per:
        return replace(recipe, labels_per=per if len(per) > 1 else per[0])
    return recipe


def _labels_per(table: Table, slot: Slot, columns: Mapping[Key, Column]) -> LabelsPer:
    """A list of labels has one for each step, unless it is the tags of its sequence."""
    has_lists = any(
        columns[key].depth and (columns[key].apart or not table.hints.rows_are_files) for key in slot.encoders
    )
    has_tags = any(one._reads.kind == "text" and columns[key].depth == 1 for key, one in slot.encoders.items())
    return "step" if slot.form != "row" and has_lists and not has_tags else "sequence"
