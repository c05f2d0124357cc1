"""Options are a short way to write a recipe. This module writes it out for a table."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from dl4j_dataset._base.options import refusal
from dl4j_dataset._base.wording import counted, listed, option
from dl4j_dataset._containers.vocabulary import MOST_CLASSES
from dl4j_dataset._images import java_order
from dl4j_dataset._prepare.decisions import line
from dl4j_dataset._prepare.forecast_keywords import window_settings, with_forecast, with_window_choices
from dl4j_dataset._prepare.in_memory import classes_encoder
from dl4j_dataset._prepare.options import Preparing
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._prepare.roles import IMAGE_OPTIONS, TEXT_COLUMN_OPTIONS, Roles, roles_of
from dl4j_dataset._prepare.slots import Encoders
from dl4j_dataset._prepare.suggest import Wishes, described_fill, suggest
from dl4j_dataset._prepare.suggest_labels import suggest_number, why_regression
from dl4j_dataset._prepare.tokenized import NO_LABEL
from dl4j_dataset._sources.column import Column, Key
from dl4j_dataset._sources.options import CLASS_OPTIONS, EVERY_COLUMN, TEXT_OPTIONS
from dl4j_dataset._sources.profile import Profile, holds_booleans, profile, row_counters
from dl4j_dataset._sources.second_header import refuse_second_header
from dl4j_dataset._sources.table import Table
from dl4j_dataset._text.splitting import WAYS
from dl4j_dataset.encoders import Category, Classes, Encoder, Ids, Image, Number, Tags, Text
from dl4j_dataset.errors import DataError, OptionError, warn

# The options that each kind of table takes
OF_ANY = CLASS_OPTIONS | TEXT_OPTIONS | {"features", "missing", "fill_value", "fill", "lists", "trace"}
OF_ANY |= {"rows", "labels_from", "as_datavec"}
_OF_ROWS = OF_ANY | {"drop", "one_hot"}
_OF_SEQUENCES = _OF_ROWS | {"id", "labels_per", "labels_2d"}
_OF_WINDOWS = {"window", "stride", "horizon"}
_OF_SERIES = {"time", "gaps", "every", "known", "scale_by"}


class Plan(NamedTuple):
    """A recipe that is not yet fitted, with notes for the summary. The decisions of `auto` are its own notes."""

    recipe: Recipe
    notes: list[str]
    profiles: Mapping[Column, Profile] = {}  # what `auto` has seen
    optional: frozenset[Key] = frozenset()  # the features that `auto` may still leave out


def plan_of_table(table: Table, options: Preparing, *, look_at_all_rows: bool = False) -> Plan:
    decisions: list[str] = []
    options = with_window_choices(table, options, decisions)
    roles = roles_of(table, options)
    if options.as_datavec and len(roles.labels) == 1 and roles.has_plain_labels:
        options = with_datavec_classes(table, roles.labels[0], options, are_indices=not roles.texts)
    profiles: dict[Column, Profile] = {}
    numbers: dict[Column, Encoder] = {}  # the labels that `auto` predicts as numbers
    if options.auto:
        open_labels = roles.labels if roles.has_plain_labels and not options.classes else []
        undecided = list(dict.fromkeys([*roles.features, *open_labels]))
        refuse_second_header(table, undecided)
        profiles = {found.column: found for found in profile(table, undecided, whole=look_at_all_rows)}
        if any(not found.rows for found in profiles.values() if found.kind != "other"):  # those are not read
            raise DataError(f"{table.name} has no rows of data")
        if numbers := _number_labels(table, [profiles[one] for one in open_labels], options, decisions):
            options = replace(options, regression=True)
            if options.window or options.horizon:  # the past of a forecast is a feature
                roles = roles_of(table, options)
        profiles |= {found.column: found for found in profile(table, [c for c in roles.features if c not in profiles])}
    lists = _checked_lists(roles, options)

    plain = _feature_encoders(roles, options, profiles, decisions)
    inputs: list[dict[Column, Encoder]] = [{column: _text(options, column in roles.labels)} for column in roles.texts]
    if _has_words(roles, options):
        inputs = [{column: one._with(by_word=True) for column, one in text.items()} for text in inputs]
    inputs += [{column: Ids()} for column in roles.token_ids]
    inputs += [{column: Category(index=True)} for column in roles.events]
    inputs += [{column: _image(options)} for column in roles.images if column not in roles.labels]
    inputs += [plain] if plain else []
    if not inputs:
        raise DataError(f"no column is left for the features: {'; '.join(decisions)}", place=table.name)
    features = [keyed(table, encoders) for encoders in inputs]
    settings: dict[str, Any] = {
        "labels_per": options.labels_per,
        "labels_2d": options.labels_2d,
        "stride": options.stride,
        "missing": options.policy or ("drop" if options.auto else None),
        **{name: table.key_of(column) for name, column in roles.keys.items()},
        **window_settings(table, roles, options),
    }
    if roles.texts:
        settings |= _settings_for_texts(roles, options, len(inputs))
    else:
        settings |= _settings_for_steps(roles, options)
    recipe = Recipe(
        features if len(features) > 1 else features[0],
        keyed(table, numbers or _label_encoders(table, roles, options, len(inputs))) or None,
        lists=lists,
        align_labels=options.align_labels,
        window=options.window,
        horizon=options.horizon,
        layout=options.layout,
        dtype=options.number_type,
        notes=decisions,
        **settings,
    )
    if not roles.labels and recipe._outputs and not roles.texts:  # the features are forecast, in their own units
        (targets,) = recipe._outputs
        scale = _label_scale(options)
        recipe = replace(recipe, labels={key: one._with(scale=scale) for key, one in targets.encoders.items()})
    recipe = with_forecast(table, recipe, options)
    needed = {*map(table.key_of, roles.named), *recipe.known, *(key for one in recipe._outputs for key in one.encoders)}
    optional = frozenset(map(table.key_of, profiles)) - needed
    return Plan(recipe, [*roles.notes, *_notes(table, roles, options, plain, recipe)], profiles, optional)


def _number_labels(
    table: Table, labels: list[Profile], options: Preparing, decisions: list[str]
) -> dict[Column, Encoder]:
    """Nothing if the labels are classes."""
    why = why_regression(table, labels, options, decisions) if labels and not options.regression else None
    encoders = {}
    for found in labels if why or options.regression else ():
        encoder, reason, ways = suggest_number(found, options, why)
        assert encoder is not None
        encoders[found.column] = encoder
        decisions.append(line(found.column, reason, ways))
    return encoders


def keyed(table: Table, encoders: Mapping[Column, Encoder]) -> Encoders:
    return {table.key_of(column): encoder for column, encoder in encoders.items()}


def _checked_lists(roles: Roles, options: Preparing) -> Any:
    """Refuses the options that rows, a long table, lists or windows would ignore, and says what lists are."""
    if not roles.labels:
        needless = {"classes"} if options.window else {"classes", "regression", "labels_per", "labels_2d"}
        needless -= {"labels_2d"} if roles.texts else set()
        if name := next((name for name in options.asked if name in needless), None):
            raise refusal(name, f"needs {option('label')}")
    lists = options.lists
    has_lists = any(column.depth for column in (*roles.texts, *roles.token_ids, *roles.events))
    if lists is None and (has_lists or (options.id is None and any(column.depth > 1 for column in roles.features))):
        lists = "steps"
    of_media = {*IMAGE_OPTIONS, *TEXT_COLUMN_OPTIONS} | (
        {"labels_2d", "max_length", *_OF_WINDOWS} if roles.texts else set()
    )
    if lists == "steps":
        naming = "id" if "id" in roles.keys else "metadata"
        options.refuse_all_but(
            _OF_SEQUENCES | of_media | {"align_labels", "max_length", "horizon", naming}, "lists of steps"
        )
    elif options.window and not roles.texts:
        options.refuse_all_but(_OF_SEQUENCES | of_media | _OF_WINDOWS | _OF_SERIES, "windows")
    elif "id" in roles.keys:
        options.refuse_all_but(_OF_SEQUENCES | of_media | {"time", "max_length", "horizon"}, "a long table")
    else:
        rows = f"single rows. For sequences pass {option('id')} or {option('window')}"
        options.refuse_all_but(_OF_ROWS | of_media | {"metadata", *["time"] * options.has_parts}, rows)
    return lists


def _feature_encoders(
    roles: Roles, options: Preparing, profiles: Mapping[Column, Profile], decisions: list[str]
) -> dict[Column, Encoder]:
    if strays := roles.fills.keys() - set(roles.features):
        column = strays.pop()
        why = "a label is never filled" if column in roles.labels else "it is no feature"
        raise refusal("fill", f"names {column}, but {why}")
    general_fill = options.fills.get(EVERY_COLUMN)
    chooses_fills = options.auto and options.missing is None and general_fill is None
    is_float, plain = options.number_type.kind == "f", Number()  # which is shared, since a table can be very wide
    encoders: dict[Column, Encoder] = {}
    for column in roles.features:
        encoder: Encoder | None = plain
        reason = None
        if column in roles.categories:
            names = roles.categories[column]
            encoder = Category(
                names or None, unseen="error" if names else "warn", fill="zeros" if chooses_fills else None
            )
        elif options.auto:
            wishes = Wishes(
                must_keep=column in roles.named,
                fills=chooses_fills and column not in roles.fills,
                is_quantity=roles.fills.get(column) in ("mean", "median"),
                scales=is_float and not options.normalize,
                clips=bool(roles.labels) and not (options.window or options.id is not None or column.depth),
                allows_fractions=is_float,
                has_steps=options.lists == "steps",
            )
            encoder, reason, ways = suggest(profiles[column], wishes)
        if encoder is not None:
            encoders[column] = encoder = filled(encoder, column, roles.fills.get(column), general_fill)
        if reason:
            decisions.append(line(column, reason + (described_fill(encoder) if encoder else ""), ways))
    return encoders


def filled(encoder: Encoder, column: Column, own: str | float | None, general: str | float | None) -> Encoder:
    """With the column's own fill, or else the one for all columns."""
    how = general if own is None else own
    if how is None:
        return encoder
    try:
        return encoder._filled(how, is_general=own is None)
    except OptionError as error:
        raise OptionError(error.problem, place=str(column), option=error.option) from None


def _label_encoders(table: Table, roles: Roles, options: Preparing, inputs: int) -> dict[Column, Encoder]:
    if roles.token_ids:
        encoders = plain_label_encoders(table, roles.labels, options)
        return {column: one._with(na=[NO_LABEL]) for column, one in encoders.items()}
    if roles.has_plain_labels or not roles.labels:
        return plain_label_encoders(table, roles.labels, options)
    column, *others = roles.labels
    if others or options.classes:
        raise refusal("label", f"names a text or an image, which goes with no other label and no {option('classes')}")
    if column in roles.texts:
        if inputs < 2:
            raise refusal("label", f"names the only text. To predict its next token pass {option('window')} instead")
        return {column: _text(options, True)._with(start=False, end=True, one_hot=True)}
    if options.regression:
        return {column: _image(options)._with(scale=None)}
    return {column: Image(options.image_size or None, mask=True, flatten=options.flatten)}


def plain_label_encoders(table: Table, columns: list[Column], options: Preparing) -> dict[Column, Encoder]:
    if options.regression or not columns:
        return dict.fromkeys(columns, Number(scale=_label_scale(options)))
    column, *others = columns
    if others:
        problem = f"{option('label')} names {len(columns)} columns, and classes come from one"
        raise OptionError(f"{problem}. For several numbers pass {option('regression', True)}")
    if options.normalize_labels:
        raise refusal("normalize_labels", f"is for {option('regression', True)}: classes must stay one-hot")
    if table.storage(column).is_tags:
        return {column: Tags(options.classes or table.declared(column), unseen="error")}
    if {"0", "1"} <= set(options.classes) and holds_booleans(table, column):
        return {column: classes_encoder(options.classes)}
    return {column: Classes(options.classes or None)}


def _label_scale(options: Preparing) -> Any:
    """With a normalizer, that scales the labels."""
    return "standardize" if options.normalize_labels and not options.normalize else None


def with_datavec_classes(table: Table, column: Column, options: Preparing, *, are_indices: bool) -> Preparing:
    """DataVec takes a whole number as the index of its class's column, and sorts names as Java does."""
    if options.classes or options.regression:
        return options
    (found,) = profile(table, [column])
    if found.kind == "text":
        return replace(options, classes=sorted(found.values, key=java_order))
    if found.kind != "number" or not found.is_whole or not found.distinct or found.is_boolean:
        return options
    if not are_indices:
        return replace(options, classes=sorted((str(int(value)) for value in found.values), key=java_order))
    if not 0 <= found.values[0] <= found.values[-1] < MOST_CLASSES:
        problem = f"DataVec's class ids run from 0, and ours up to {MOST_CLASSES:,}"
        raise DataError(f"{problem}. List the classes with {option('classes')}", place=f"{table.name}, {column}")
    return replace(options, classes=int(found.values[-1]) + 1)


def _image(options: Preparing) -> Image:
    return Image(
        options.image_size or None,
        channels=options.channels,
        as_datavec=options.as_datavec,
        background=options.background,
        flatten=options.flatten,
        scale="vgg16" if options.normalize == "vgg16" else None,
    )


def _text(options: Preparing, is_target: bool) -> Text:
    """A target's column is also the decoder's input."""
    is_cnn, has_file = bool(options.as_datavec and options.vectors), options.tokens not in (None, *WAYS)
    if options.as_datavec and not (is_cnn or has_file):
        raise refusal("as_datavec", f"needs {option('vectors')} or a BERT vocab.txt for texts")
    tokens = options.tokens or ("spaces" if is_cnn else "words")
    is_each_char = tokens == "chars" and bool(options.window) and not options.vectors
    form: Any = None
    if options.as_datavec:
        form = "cnn2d" if is_cnn else "bert"
    return Text(
        tokens,
        max_tokens=None if has_file or options.vectors or is_each_char else MOST_CLASSES,
        max_length=options.max_length,
        one_hot=is_each_char,
        reserved=not is_each_char,
        start=is_target,
        fill="unknown" if options.policy is None and not (is_cnn or is_target) else None,
        vectors=options.vectors,
        unit_vectors=is_cnn,
        special_tokens=not (options.as_datavec or is_target or options.window),
        form=form,
    )


def _has_words(roles: Roles, options: Preparing) -> bool:
    """Whether the texts come word by word: as lists, or as the rows of a long table."""
    return any(column.depth or "id" in roles.keys for column in roles.texts) and not options.window


def _settings_for_steps(roles: Roles, options: Preparing) -> dict[str, Any]:
    settings: dict[str, Any] = {"max_length": options.max_length}
    if options.max_length and options.horizon:
        settings["truncate"] = "start"  # the next step follows the latest ones
    if roles.token_ids and roles.labels:
        settings["missing_labels"] = "mask"
    if roles.attention_mask:
        settings["attention_mask"] = roles.attention_mask.name
    return settings


def _settings_for_texts(roles: Roles, options: Preparing, inputs: int) -> dict[str, Any]:
    if _has_words(roles, options):
        has_one_label = any(text.depth and not label.depth for text in roles.texts for label in roles.labels)
        return {"labels_per": options.labels_per or "sequence"} if has_one_label else {}
    if options.window:
        return {"stride": options.stride or options.window}
    is_pooled = roles.has_plain_labels and (options.as_datavec or inputs > 1)
    settings: dict[str, Any] = {"labels_2d": options.labels_2d or is_pooled}
    if options.as_datavec and options.vectors and options.missing is None:
        settings["missing"] = "drop"  # DL4J's iterator skips a text without vectors
    return settings


def _notes(
    table: Table, roles: Roles, options: Preparing, plain: Mapping[Column, Encoder], recipe: Recipe
) -> list[str]:
    """What a user may not expect of the recipe."""
    notes = []
    if not table.hints.has_order and not options.features and len(plain) > 1:
        warn(
            f"{table.name}: its lines do not agree on the order of the keys, so the features are taken as "
            f"{listed(column.name for column in plain)}. For the same order in every file, pass {option('features')}"
        )
    if roles.texts and options.window and options.stride is None:
        notes.append(
            f"a window starts every {counted(options.window, 'step')}; for more windows pass {option('stride')}"
        )
    if options.normalize == "vgg16":
        notes.append("VGG16's mean is subtracted from each colour")
    if roles.images and not options.as_datavec:
        notes.append(
            "colours are in RGB order, and images are smoothed when they shrink. DataVec's ImageRecordReader gives "
            "BGR, resizes otherwise and sorts classes as Java does; "
            f"for its very arrays pass {option('as_datavec', True)}"
        )
    if not recipe.lists and not recipe._has_steps:
        for column, encoder in plain.items():
            if column.depth == 1 and encoder._is_quantity and not column.size:  # sparse vectors are no steps
                notes.append(f"took the lists of {column} as features; for sequences pass {option('lists', 'steps')}")
    if not options.auto and not options.window:
        for column in row_counters(table, [column for column in plain if column not in roles.named]):
            fix = f"To leave it out, pass {option('drop', table.key_of(column))}"
            notes.append(f"{column} is a feature, though it seems only to number the rows. {fix}")
    return notes
