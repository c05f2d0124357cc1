"""The recipe that a table's flags mean."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dl4j_dataset._base.options import given, refusal
from dl4j_dataset._base.wording import listed, option
from dl4j_dataset._convert.settings import Settings
from dl4j_dataset._prepare.recipe import BaseRecipe
from dl4j_dataset._prepare.suggesting import described, suggest, why_regression
from dl4j_dataset._sources.arrays.names import MARK, parse_mark
from dl4j_dataset._sources.column import Column
from dl4j_dataset._sources.keys import find_all
from dl4j_dataset._sources.options import CLASS_OPTIONS, EVERY_COLUMN, TEXT_OPTIONS, Reading
from dl4j_dataset._sources.profile import Profile, profile, row_counters
from dl4j_dataset._sources.table import Table
from dl4j_dataset.encoders import Category, Classes, Encoder, Number, Tags, Time
from dl4j_dataset.encoders._number import FILLS
from dl4j_dataset.errors import DataError, FormatError, OptionError, warn

_OF_COLUMNS = (
    CLASS_OPTIONS | TEXT_OPTIONS | {"features", "drop", "one_hot", "missing", "fill_value", "fill", "lists", "trace"}
) | {"rows", "labels_from"}
_OF_SEQUENCES = _OF_COLUMNS | {"id", "labels_per", "labels_2d"}
_MARKED = {*CLASS_OPTIONS, "id", "time", "metadata", "labels_per", "labels_2d", "lists", "missing", "dtype", "layout"}
_MOST_LIKELY_CLASSES = 100
_OWN_PLAN = {
    "label",
    "features",
    "id",
    "lists",
    "window",
    "regression",
    "labels_from",
}  # a user who gives these overrides a mark


def with_stored_options(table: Table, options: Settings) -> tuple[Settings, dict[str, Any] | None]:
    """The options that we stored in the table, or that its format implies, under those that the user gives."""
    for name in set(table.hints.refused).intersection(options.asked):
        raise refusal(name, f"does not apply to the folder of sequences {table.name}")
    mark = parse_mark(table.metadata.get(MARK.encode()))
    if not mark or mark.get("columns") != [column.name for column in table.columns] or _OWN_PLAN & {*options.asked}:
        own_type: Any = {"dtype": table.hints.own_type} if options.dtype == "keep" and table.hints.own_type else {}
        return replace(options, **(_implied(table, options) | given(options) | own_type)), None
    try:
        stored = given(Reading(**{name: value for name, value in mark["options"].items() if name in _MARKED}))
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        problem = f"its note on how to read it is damaged ({error}). Pass {option('label')}"
        raise FormatError(problem, place=table.name) from None
    return replace(options, **(stored | given(options))), mark


def _implied(table: Table, options: Settings) -> dict[str, Any]:
    """A format's own label gives way to any other use of its column."""
    implied = dict(table.hints.implied)
    if "label" in implied and not options.label and (options.drop or options.features or options.metadata is not None):
        labels = table.label_columns(lambda own: find_all(own, Reading(label=implied["label"]).label))
        used = [*options.drop, *options.features, *([] if options.metadata is None else [options.metadata])]
        if not set(labels).isdisjoint(find_all(table, used)) and not options.window:
            implied["label"] = [table.key_of(column) for column in labels if column not in find_all(table, used)]
    if options.label or options.classes or not implied.get("label"):
        implied.pop("regression", None)
    return implied


@dataclass(frozen=True)
class Roles:
    features: list[Column]
    labels: list[Column]
    categories: dict[Column, tuple[str, ...]]  # the features to one-hot, with their values if those were given
    id: Column | None
    time: Column | None
    metadata: Column | None
    named: set[Column]  # the features that a flag names, and that so stay whatever they hold
    notes: list[str]


def roles_of(table: Table, options: Settings, apart: Collection[Column] = ()) -> Roles:
    labels = table.label_columns(lambda own: find_all(own, options.label))
    dropped, chosen = find_all(table, options.drop), find_all(table, options.features)
    id_column, time_column, metadata, group = (
        None if key is None else table.find(key) for key in (options.id, options.time, options.metadata, options.group)
    )
    categories = {column: names for key, names in options.one_hot.items() for column in find_all(table, [key])}
    is_forecast = bool(options.window and options.regression and options.horizon != 0)
    if not is_forecast:  # which learns from the past of what it predicts
        _refuse_shared("label", labels, {"features": chosen, "one_hot": list(categories)})
        _refuse_shared("drop", dropped, {"label": labels})
    _refuse_shared("drop", dropped, {"id": [id_column], "one_hot": list(categories)})
    _refuse_shared("id", [id_column], {"time": [time_column]})
    filled = find_all(table, (key for key in options.fill if key != EVERY_COLUMN))
    named = {*chosen, *categories, *filled}
    left_out, notes = {*dropped, *apart}, []
    if not chosen:
        taken = {id_column, time_column, metadata, group, *([] if is_forecast else labels), *table.hints.not_features}
        chosen = [column for column in table.columns if column not in taken]
        indexes = [column for column in chosen if column.is_index and column not in {*categories, *dropped}]
        left_out.update(indexes)
        notes = [f"left out {column}, which numbers the rows" for column in indexes]
    features = [column for column in dict.fromkeys([*chosen, *categories]) if column not in left_out]
    if not options.auto and table.follows_declared:
        categories = {column: () for column in features if table.is_category(column)} | categories
    others = {id_column, time_column, metadata, group, *labels, *dropped, *categories, *filled}
    features = table.gathered(features, set(filter(None, others)))
    if not features and not apart:
        forecast = f". To forecast the label from its past, pass {option('regression', True)}" if options.window else ""
        raise DataError(f"no column is left for the features{table.hints.doubt}{forecast}", place=table.name)
    return Roles(features, labels, categories, id_column, time_column, metadata, named, notes)


def _refuse_shared(use: str, columns: Iterable[Column | None], others: Mapping[str, Sequence[Column | None]]) -> None:
    for other, found in others.items():
        for column in set(found).intersection(filter(None, columns)):
            raise OptionError(f"{column} is named by both {option(use)} and {option(other)}; leave it out of one")


def recipe_of(
    table: Table, options: Settings, *, look_at_all_rows: bool = False, apart: Collection[Column] = ()
) -> tuple[BaseRecipe, list[str]]:
    """Also notes for the summary. The decisions of `auto` are the recipe's own notes.

    The columns `apart` are features that the caller will encode. Plain numbers stand in for them.
    """
    decisions: list[str] = []
    profiles: dict[Column, Profile] = {}
    roles = roles_of(table, options, apart)
    if options.auto:
        undecided = [*roles.features, *([] if options.regression or options.classes else roles.labels)]
        profiles = {found.column: found for found in profile(table, undecided, whole=look_at_all_rows)}
        options = _with_kind_of_label(roles, profiles, options, decisions)
        roles = roles_of(table, options, apart)
        profiles |= {found.column: found for found in profile(table, [c for c in roles.features if c not in profiles])}
    lists = _checked_form(table, roles, options)
    encoders = _feature_encoders(table, roles, options, profiles, decisions)
    if not encoders and not apart:
        raise DataError(f"no column is left for the features: {'; '.join(decisions)}", place=table.name)
    if not table.hints.has_order and not options.features and len(encoders) > 1:
        warn(
            f"{table.name}: its lines do not agree on the order of the keys, so the features are taken as "
            f"{listed(column.name for column in encoders)}. For the same order in every file, pass {option('features')}"
        )
    scale: Any = "standardize" if options.normalize_labels and not options.normalize else None
    keys: dict[str, Any] = {
        name: getattr(roles, name) and table.key_of(getattr(roles, name)) for name in ("id", "time", "metadata")
    }
    missing: Any = "error" if options.missing in (None, "fill") else options.missing
    recipe = BaseRecipe(
        {table.key_of(column): one for column, one in (encoders | dict.fromkeys(apart, Number())).items()},
        {table.key_of(column): _label_encoder(table, column, options, scale) for column in roles.labels} or None,
        **keys,
        lists=lists,
        labels_per=options.labels_per,
        labels_2d=options.labels_2d,
        align_labels=options.align_labels,
        window=options.window,
        stride=options.stride,
        horizon=options.horizon,
        missing="drop" if options.auto and options.missing in (None, "fill") else missing,
        layout=options.layout,
        dtype=options.number_type,
        notes=decisions,
    )
    if not roles.labels and recipe._outputs:  # the features are forecast, in their own units unless asked
        recipe = replace(recipe, labels={key: one._with(scale=scale) for key, one in recipe._outputs[0].items()})
    guessed = [
        column for column in encoders if column.depth == 1 and not lists and isinstance(encoders[column], Number)
    ]
    guessed = [column for column in guessed if not column.size]  # sparse vectors are no steps
    notes = [
        f"took the lists of {column} as features; for sequences pass {option('lists', 'steps')}" for column in guessed
    ]
    unnamed = [] if options.auto or options.window else [column for column in encoders if column not in roles.named]
    counters = [
        f"{column} is a feature, though it seems only to number the rows. "
        f"To leave it out, pass {option('drop', table.key_of(column))}"
        for column in row_counters(table, unnamed)
    ]
    return recipe, [*roles.notes, *(notes if not recipe._has_steps else []), *counters]


def _checked_form(table: Table, roles: Roles, options: Settings) -> Any:
    """Refuses the options that rows, a long table, lists or windows would ignore, and says what lists are."""
    for name in () if options.label else ("classes", "regression", "labels_per", "labels_2d"):
        if name in options.asked and (name == "classes" or not options.window):  # windows forecast their features
            raise refusal(name, f"needs {option('label')}")
    if len(roles.labels) > 1 and not options.regression:
        raise OptionError(
            f"{option('label')} names {len(roles.labels)} columns, and classes come from one. "
            f"For several numbers pass {option('regression', True)}"
        )
    lists = options.lists
    if lists is None and options.id is None and any(column.depth > 1 for column in roles.features):
        lists = "steps"
    if lists == "steps":
        options.refuse_all_but(_OF_SEQUENCES | {"align_labels", *([] if roles.id else ["metadata"])}, "lists of steps")
    elif options.window:
        options.refuse_all_but(_OF_SEQUENCES | {"time", "window", "stride", "horizon"}, "windows")
    elif roles.id:
        options.refuse_all_but(_OF_SEQUENCES | {"time"}, "a long table")
    else:
        options.refuse_all_but(
            _OF_COLUMNS | {"metadata"}, f"single rows. For sequences pass {option('id')} or {option('window')}"
        )
    return lists


def _with_kind_of_label(
    roles: Roles, profiles: Mapping[Column, Profile], options: Settings, decisions: list[str]
) -> Settings:
    if options.regression or options.classes or not roles.labels:
        return options
    reason = "there are several" if roles.labels[1:] else why_regression(profiles[roles.labels[0]])
    reason = reason or ("it is to be scaled" if options.normalize_labels else None)
    if reason and (options.stratify or options.balance) and profiles[roles.labels[0]].distinct > _MOST_LIKELY_CLASSES:
        asked = option("stratify", True) if options.stratify else option("balance")
        warn(f"{roles.labels[0]} looks like a number to predict, but {asked} makes each of its values a class")
    if reason is None or options.stratify or options.balance:
        is_number = profiles[roles.labels[0]].content == "number"
        hint = f"; to predict it as a number pass {option('regression', True)}" if is_number else ""
        decisions.append(f"{roles.labels[0]}: the label, as classes{hint}")
        return options
    hint = "" if options.normalize_labels else f"; to standardize it pass {option('normalize_labels', True)}"
    decisions += [f"{column}: the label, as a number to predict, because {reason}{hint}" for column in roles.labels]
    return replace(options, regression=True)


def _label_encoder(table: Table, column: Column, options: Settings, scale: Any) -> Encoder:
    if options.regression:
        return Number(scale=scale)
    if options.normalize_labels:
        raise refusal("normalize_labels", f"is for {option('regression', True)}: classes must stay one-hot")
    if table.storage(column).is_tags:
        return Tags(options.classes or table.declared(column), unseen="error")
    return Classes(options.classes or None)


def _feature_encoders(
    table: Table, roles: Roles, options: Settings, profiles: Mapping[Column, Profile], decisions: list[str]
) -> dict[Column, Encoder]:
    fills = {
        column: how for key, how in options.fill.items() if key != EVERY_COLUMN for column in find_all(table, [key])
    }
    for column in fills.keys() - set(roles.features):
        why = "a label is never filled" if column in roles.labels else "it is no feature"
        raise refusal("fill", f"names {column}, but {why}")
    usual = _constant(options) if options.missing == "fill" else None
    usual = options.fill.get(EVERY_COLUMN, usual)
    is_float = options.number_type.kind == "f"
    encoders: dict[Column, Encoder] = {}
    plain = Number()  # shared, since a table can be very wide
    for column in roles.features:
        encoder: Encoder | None = plain
        if column in roles.categories:
            names = roles.categories[column]
            encoder = Category(names or None, unseen="error" if names else "warn")
            encoder = _filled(encoder, "zeros", column) if options.auto and options.missing is None else encoder
        elif options.auto:
            encoder, reason = suggest(
                profiles[column],
                must_keep=column in roles.named,
                fills=options.missing is None and usual is None and column not in fills,
                scales=is_float and not options.normalize,
                has_steps=options.lists == "steps",
            )
            encoder = None if isinstance(encoder, Time) and not is_float else encoder
        if encoder is not None and column in fills:
            encoder = _filled(encoder, fills[column], column)
        elif encoder is not None and usual is not None:
            encoder = _filled(encoder, _for_its_kind(encoder, usual), column)
        if options.auto and column not in roles.categories:
            decisions.append(f"{column}: {reason}{'' if encoder is None else described(encoder)}")
        if encoder is not None:
            encoders[column] = encoder
    return encoders


def _constant(options: Settings) -> float:
    fill, dtype = options.fill_value or 0, options.number_type
    with np.errstate(all="ignore"):
        filled = np.array(float(fill)).astype(dtype)
    if not np.isfinite(filled) or (dtype.kind != "f" and filled != fill):
        raise refusal("fill_value", f"{fill:g} is no finite {dtype}")
    return int(fill) if fill == int(fill) and abs(fill) < 2**53 else fill


def _for_its_kind(encoder: Encoder, how: Any) -> Any:
    """What a fill for all columns means for this one."""
    if isinstance(encoder, Category):
        return "mode" if how == "mode" else "zeros"
    return "median" if isinstance(encoder, Time) else how


def _filled(encoder: Encoder, how: Any, column: Column) -> Encoder:
    if isinstance(encoder, Number) and isinstance(how, str) and how not in FILLS:
        with suppress(ValueError):
            how = float(how)
        if isinstance(how, str):
            choices = f"a number, {', '.join(FILLS)}"
            raise refusal(
                "fill", f"for {column} takes {choices}; not {how!r}. For a category pass {option('one_hot')} too"
            )
    if isinstance(encoder, Category) and how in ("mean", "median", "previous"):
        raise refusal("fill", f"for the categories of {column} takes mode, zeros or a name; not {how!r}")
    if not hasattr(encoder, "fill"):
        return encoder
    return encoder._with(fill=how if isinstance(encoder, Number) else str(how))
