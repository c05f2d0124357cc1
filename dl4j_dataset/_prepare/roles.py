"""Which columns of a table the options make features, labels, texts and so on."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from dl4j_dataset._base.options import given, refusal
from dl4j_dataset._base.wording import listed, option
from dl4j_dataset._images import EXTENSIONS
from dl4j_dataset._io.places import exists
from dl4j_dataset._io.remote import is_url, joined
from dl4j_dataset._prepare import tokenized
from dl4j_dataset._prepare.options import Preparing
from dl4j_dataset._prepare.timeline import time_columns_of
from dl4j_dataset._sources.arrays.names import MARK, parse_mark
from dl4j_dataset._sources.column import Column, Key, Request, is_by_position
from dl4j_dataset._sources.keys import find_all
from dl4j_dataset._sources.options import CLASS_OPTIONS, EVERY_COLUMN, Reading
from dl4j_dataset._sources.table import Table
from dl4j_dataset.errors import DataError, FormatError, OptionError, warn

IMAGE_OPTIONS = ("image_size", "channels", "background", "flatten")
TEXT_COLUMN_OPTIONS = ("text", "tokens", "vectors")

_STORED = {*CLASS_OPTIONS, "id", "time", "metadata", "labels_per", "labels_2d", "lists", "missing", "dtype", "layout"}
_OUR_LONG_TABLE = ["id", "step", "x0"]  # how our CSV of sequences starts, which has no place for a mark
_OWN_PLAN = {"label", "features", "id", "lists", "window", "regression", "labels_from"}  # they override stored options


def note_mark(table: Table) -> None:
    """Gives the table's hints what we noted in its file, if it still has the columns that we wrote."""
    mark, names = parse_mark(table.metadata.get(MARK.encode())), [column.name for column in table.columns]
    if mark and mark.get("columns") == names:
        table.hints.mark = mark
    elif names[:3] == _OUR_LONG_TABLE:
        table.hints.mark = {"version": 1}


def with_table_options(table: Table, options: Preparing) -> Preparing:
    """The options that we stored in the table, or that its format implies, under those that the user gives."""
    hints = table.hints
    for name in options.asked:
        if name in hints.refused:
            raise refusal(name, f"does not apply to the folder of sequences {table.name}")
    nothing: dict[str, Any] = dict.fromkeys(hints.used_up)
    options = replace(options, **nothing)
    note_mark(table)
    has_options = hints.mark is not None and "columns" in hints.mark
    if has_options and not _OWN_PLAN.isdisjoint(options.asked):
        hints.mark, has_options = None, False
    if has_options:
        return replace(options, **(_stored_options(table) | given(options)))
    own_type: dict[str, Any] = {"dtype": hints.own_type} if options.dtype == "keep" and hints.own_type else {}
    return replace(options, **(_implied_options(table, options) | given(options) | own_type))


def _stored_options(table: Table) -> dict[str, Any]:
    assert table.hints.mark
    try:
        return given(Reading(**{name: one for name, one in table.hints.mark["options"].items() if name in _STORED}))
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        problem = f"its note on how to read it is damaged ({error}). Pass {option('label')}"
        raise FormatError(problem, place=table.name) from None


def _implied_options(table: Table, options: Preparing) -> dict[str, Any]:
    """A format's own label gives way to any other use of its column."""
    implied = dict(table.hints.implied)
    used = [*options.drop, *options.features, *_present(options.metadata)]
    if "label" in implied and not options.label and used and not options.window:
        labels = label_columns(table, Reading(label=implied["label"]).label)
        taken = find_all(table, used)
        if not set(labels).isdisjoint(taken):
            implied["label"] = [table.key_of(column) for column in labels if column not in taken]
    if options.label or options.classes or not implied.get("label"):
        implied.pop("regression", None)
    forecast = table.hints.forecast
    may_forecast = options.window and options.horizon != 0 and not options.classes
    if forecast and may_forecast and set(options.label) <= set(forecast["label"]):
        implied |= forecast
    if implied.get("gaps") and (options.time is not None or not options.window):
        del implied["gaps"]
    return implied


def label_columns(table: Table, keys: Sequence[Key]) -> list[Column]:
    return table.label_columns(lambda own: find_all(own, keys))


def _present(*keys: Key | None) -> list[Key]:
    return [key for key in keys if key is not None]


@dataclass(frozen=True)
class Roles:
    """The use of each column. A text or an image is an input by itself, unless it is among the labels."""

    features: list[Column]  # the plain ones, which share one input
    labels: list[Column]
    texts: list[Column]
    images: list[Column]
    categories: dict[Column, tuple[str, ...]]  # the features to one-hot, with their values if those were given
    fills: dict[Column, str | float]
    keys: dict[str, Column]  # the id, the time and the metadata
    named: set[Column]  # the features that an option names, and that so stay whatever they hold
    notes: list[str]
    events: list[Column]  # the label, where its past is an input and its next value is predicted
    token_ids: list[Column]  # those that Hugging Face has made
    attention_mask: Column | None

    @property
    def has_plain_labels(self) -> bool:
        return bool(self.labels) and set(self.labels).isdisjoint([*self.texts, *self.images])


def roles_of(table: Table, options: Preparing) -> Roles:
    labels, texts = label_columns(table, options.label), _text_columns(table, options)
    images, notes = _image_columns(table, options, labels, texts), []
    if len(texts) == 2 and not labels and not options.window:
        labels = texts[1:]
        notes.append(f"{texts[1]} is the text to predict from {texts[0]}")
    dropped, chosen = find_all(table, options.drop), find_all(table, options.features)
    keys = {name: table.find(key) for name in ("id", "metadata") for key in _present(getattr(options, name))}
    if options.time is not None:
        keys |= dict(zip(("time", "time_of_day"), time_columns_of(table, options.time), strict=False))
    known = find_all(table, options.known)
    categories = {column: names for key, names in options.one_hot.items() for column in find_all(table, [key])}
    own_fills = {key: how for key, how in options.fill.items() if key != EVERY_COLUMN}
    fills = {column: how for key, how in own_fills.items() for column in find_all(table, [key])}
    token_ids = _token_ids(table, options, chosen, {*labels, *dropped, *categories})
    attention_mask = tokenized.lists_named(table, tokenized.MASK) if token_ids else None
    predicts_next = bool(options.horizon and not options.window and not texts)
    events = [column for column in labels if predicts_next and not options.regression and column not in categories]
    events = [column for column in events if column not in dropped]
    media = {*texts, *images, *token_ids, *events}

    is_forecast = predicts_next or bool(options.window and options.regression and options.horizon != 0 and not texts)
    if not is_forecast:  # which learns from the past of what it predicts
        plain_labels = [column for column in labels if column not in media]
        _refuse_shared("label", plain_labels, {"features": chosen, "one_hot": categories})
        _refuse_shared("drop", dropped, {"label": labels})
    _refuse_shared("drop", dropped, {"id": [keys.get("id")], "one_hot": categories})
    _refuse_shared("id", [keys.get("id")], {"time": [keys.get("time")]})
    _refuse_shared("known", known, {"label": labels, "drop": dropped, "id": [keys.get("id")]})

    named = {*chosen, *categories, *fills, *known, *(labels if is_forecast else [])}
    taken = {*keys.values(), *map(table.find, _present(options.group, options.part_column))}
    if options.time is not None and options.id is None and not options.window:  # it says only where to split
        times = {keys.pop(name) for name in ("time", "time_of_day") if name in keys}
        taken -= times if options.auto else set()
    if not chosen:
        unavailable = {*taken, *dropped, *media, *table.hints.not_features, *([] if is_forecast else labels)}
        chosen = [column for column in table.columns if column not in unavailable and column != attention_mask]
        if token_ids or (media and not options.auto):
            notes += _note_on_left_out(table, [column for column in chosen if column not in named])
            chosen = list(fills)
        indexes = [column for column in chosen if column.is_index and column not in categories]
        notes += [f"left out {column}, which numbers the rows" for column in indexes]
        chosen = [column for column in chosen if column not in indexes]
    left_out = {*dropped, *media}
    features = [column for column in dict.fromkeys([*chosen, *categories, *known]) if column not in left_out]
    if not options.auto:
        categories = {column: () for column in features if table.is_category(column)} | categories
    features = table.gathered(features, {*taken, *labels, *dropped, *categories, *fills})
    if not features and not events and media <= {*labels} - {*texts}:
        forecast = f". To forecast the label from its past, pass {option('regression', True)}" if options.window else ""
        raise DataError(f"no column is left for the features{table.hints.doubt}{forecast}", place=table.name)
    return Roles(
        features, labels, texts, images, categories, fills, keys, named, notes, events, token_ids, attention_mask
    )


def _token_ids(table: Table, options: Preparing, chosen: list[Column], taken: set[Column]) -> list[Column]:
    """Hugging Face's column of ids, unless the options have another use for it."""
    column = tokenized.lists_named(table, tokenized.IDS)
    if column is None or column in taken or (chosen and column not in chosen):
        return []
    return [] if options.text or options.lists == "columns" else [column]


def _refuse_shared(use: str, columns: Iterable[Column | None], others: Mapping[str, Iterable[Column | None]]) -> None:
    own = set(filter(None, columns))
    for other, found in others.items():
        if shared := own.intersection(found):
            raise OptionError(f"{shared.pop()} is named by both {option(use)} and {option(other)}; leave it out of one")


def _note_on_left_out(table: Table, columns: list[Column]) -> list[str]:
    if not columns or table.hints.is_made_of_files:
        return []
    names = listed(column.name or column.position for column in columns)
    return [f"left out the columns {names}. To make them another input, name them with {option('features')}"]


def _text_columns(table: Table, options: Preparing) -> list[Column]:
    texts = find_all(table, options.text)
    for name in TEXT_COLUMN_OPTIONS:
        if name in options.asked and not texts:
            raise refusal(name, f"needs {option('text')} with the column of texts")
    is_guessed = options.header is None and table.has_header and any(table.storage(one).is_text for one in texts)
    if is_guessed and all(map(is_by_position, options.text)):
        warn(f"{table.name}: its first row is taken for a header. If it is a text, pass {option('header', False)}")
    return texts


def _image_columns(table: Table, options: Preparing, labels: list[Column], texts: list[Column]) -> list[Column]:
    """Those whose first value is an image, or the name of one. They are looked for only if an option asks for that."""
    asked = [name for name in IMAGE_OPTIONS if name in options.asked]
    is_expected = bool(asked) or options.normalize == "vgg16" or table.hints.holds_images
    if not (is_expected or options.auto):
        return []
    naming = find_all(table, _present(options.metadata, options.group))
    chosen = find_all(table, options.features) or [column for column in table.columns if column not in naming]
    unused = {*texts, *find_all(table, [*options.drop, *options.one_hot])}
    likely = [column for column in dict.fromkeys([*chosen, *labels]) if column not in unused and not column.depth]
    likely = [column for column in likely if column.kind in ("text", "other")]
    with_bytes = {column for column in likely if table.storage(column).is_bytes}
    images = {column for column in with_bytes if is_expected or column.kind == "other"}
    with_names = [column for column in likely if column.kind == "text" and column not in with_bytes]
    for column, name in _first_texts(table, with_names).items():
        folder = table.storage(column).folder
        path = joined(folder, name) if is_url(folder) else os.path.join(folder, name)
        if name.lower().endswith(EXTENSIONS) and (is_expected or (not is_url(name) and exists(path))):
            images.add(column)
    if asked and not images:
        raise refusal(asked[0], f"does not apply to {table.name}, where no column holds images or names their files")
    if options.normalize == "vgg16" and not images:
        raise refusal("normalize", f"takes vgg16 only for images, and {table.name} has none")
    return [column for column in likely if column in images]


def _first_texts(table: Table, columns: list[Column]) -> dict[Column, str]:
    if not columns:
        return {}
    with closing(table.for_first_rows().batches([Request(column, "text") for column in columns])) as batches:
        first = next(batches, None)
    present = [cells.drop_null() for cells in first.data.columns] if first else []
    return {column: cells[0].as_py() for column, cells in zip(columns, present, strict=False) if len(cells)}
