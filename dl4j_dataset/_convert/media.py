"""The recipe that flags mean for a table with texts or images, each of which is an input or output by itself."""

from __future__ import annotations

import os
from contextlib import closing
from dataclasses import replace
from typing import Any

from dl4j_dataset._base.options import refusal
from dl4j_dataset._base.wording import counted, listed, option
from dl4j_dataset._containers.vocabulary import MOST_CLASSES
from dl4j_dataset._convert.flags import recipe_of
from dl4j_dataset._convert.settings import Settings
from dl4j_dataset._images import EXTENSIONS, java_order
from dl4j_dataset._io.places import exists
from dl4j_dataset._io.remote import is_url, joined
from dl4j_dataset._prepare.recipe import BaseRecipe
from dl4j_dataset._sources.column import Column, Request, is_by_position
from dl4j_dataset._sources.keys import find_all
from dl4j_dataset._sources.profile import profile
from dl4j_dataset._sources.table import Table
from dl4j_dataset._text.splitting import WAYS
from dl4j_dataset.encoders import Encoder, Image, Text
from dl4j_dataset.errors import DataError, warn

_OF_IMAGES = ("image_size", "channels", "background", "flatten")
_OF_TEXTS = ("text", "tokens", "vectors", "max_length")
_OF_STEPS = ("labels_2d", "window", "stride", "horizon")


def any_recipe_of(table: Table, options: Settings, *, look_at_all_rows: bool = False) -> tuple[BaseRecipe, list[str]]:
    """As `recipe_of`, for every table."""
    labels, texts = table.label_columns(lambda own: find_all(own, options.label)), find_all(table, options.text)
    is_guessed = options.header is None and table.has_header and any(table.storage(one).is_text for one in texts)
    if is_guessed and all(map(is_by_position, options.text)):
        warn(f"{table.name}: its first row is taken for a header. If it is a text, pass {option('header', False)}")
    images = _image_columns(table, options, labels, texts)
    for name in (name for name in _OF_TEXTS if name in options.asked and not texts):
        raise refusal(name, f"needs {option('text')} with the column of texts")
    if options.normalize == "vgg16" and not images:
        raise refusal("normalize", f"takes vgg16 only for images, and {table.name} has none")
    notes = []
    if len(texts) == 2 and not labels and not options.window:
        labels, notes = texts[1:], [f"{texts[1]} is the text to predict from {texts[0]}"]
    has_plain_labels = bool(labels) and not {*labels} & {*texts, *images}
    if options.as_datavec and has_plain_labels and not (options.classes or options.regression or labels[1:]):
        options = replace(options, classes=_datavec_classes(table, labels[0], are_indices=not texts))
    if not texts and not images:
        return recipe_of(table, replace(options, as_datavec=False), look_at_all_rows=look_at_all_rows)

    inputs: dict[Column, Encoder] = {column: _text(options, column in labels) for column in texts}
    inputs |= {column: _image(options) for column in images if column not in labels}
    if not inputs:
        raise DataError("no column is left for the features", place=table.name)
    own: Any = dict.fromkeys([*_OF_IMAGES, *_OF_TEXTS, "as_datavec", *(_OF_STEPS if texts else ())])
    own |= {} if has_plain_labels else {"label": None, "regression": options.regression and not labels}
    if not (options.features or options.auto):
        named = [*map(table.key_of, inputs), *(key for key in options.fill if key != "*")]
        own["features"] = named
        notes += _left_out(table, options, [*inputs, *labels])
    plain = replace(options, **own)
    if not has_plain_labels:
        plain = replace(plain, drop=[*plain.drop, *(table.key_of(one) for one in labels if one not in inputs)])
    recipe, more = recipe_of(table, plain, look_at_all_rows=look_at_all_rows, apart=inputs)

    keys = {table.key_of(column): encoder for column, encoder in inputs.items()}
    others = {key: encoder for key, encoder in recipe._inputs[0].items() if key not in keys}
    arrays = [*({key: encoder} for key, encoder in keys.items()), *([others] if others else [])]
    changes: dict[str, Any] = {"features": arrays if arrays[1:] else arrays[0]}
    if labels and not has_plain_labels:
        changes["labels"] = _media_labels(table, options, labels, inputs)
    if texts:
        changes |= _steps(options, has_plain_labels, len(arrays), notes)
    if options.normalize == "vgg16":
        notes.append("VGG16's mean is subtracted from each colour")
    if images and not options.as_datavec:
        notes.append(
            "colours are in RGB order, and images are smoothed when they shrink. DataVec's ImageRecordReader gives "
            "BGR, resizes otherwise and sorts classes as Java does; "
            f"for its very arrays pass {option('as_datavec', True)}"
        )
    return replace(recipe, **changes), [*notes, *more]


def _image_columns(table: Table, options: Settings, labels: list[Column], texts: list[Column]) -> list[Column]:
    """Those whose first value is an image, or the name of one. They are looked for only if a flag speaks of images."""
    is_asked = bool({*_OF_IMAGES} & {*options.asked}) or options.normalize == "vgg16" or table.hints.holds_images
    if not (is_asked or options.auto):
        return []
    naming = find_all(table, [key for key in (options.metadata, options.group) if key is not None])
    chosen = find_all(table, options.features) or [column for column in table.columns if column not in naming]
    used = dict.fromkeys([*chosen, *labels])
    unused = {*texts, *find_all(table, [*options.drop, *options.one_hot])}
    likely = [one for one in used if one not in unused and not one.depth]
    found = [one for one in likely if table.storage(one).is_bytes and (is_asked or one.kind == "other")]
    named = [one for one in likely if one.kind == "text" and not table.storage(one).is_bytes]
    with closing(table.for_first_rows().batches([Request(one, "text") for one in named])) as batches:
        data = next(batches, None) if named else None
    for column, cells in zip(named, data.data.columns if data else (), strict=False):
        name = next(iter(cells.drop_null()[:1].to_pylist()), "")
        folder = table.storage(column).folder
        path = joined(folder, name) if is_url(folder) else os.path.join(folder, name)
        if name.lower().endswith(EXTENSIONS) and (is_asked or (not is_url(name) and exists(path))):
            found.append(column)
    if is_asked and not found:
        for name in (name for name in _OF_IMAGES if name in options.asked):
            raise refusal(name, f"does not apply to {table.name}, where no column holds images or names their files")
    return sorted(found, key=list(used).index)


def _datavec_classes(table: Table, column: Column, *, are_indices: bool) -> list[str]:
    """DataVec takes a whole number as the index of its class's column, and sorts names as Java does."""
    (found,) = profile(table, [column])
    if found.kind == "number" and found.is_whole and found.distinct and not found.is_boolean:
        if are_indices and not 0 <= found.values[0] <= found.values[-1] < MOST_CLASSES:
            problem = f"DataVec's class ids run from 0, and ours up to {MOST_CLASSES:,}. List the classes with"
            raise DataError(f"{problem} {option('classes')}", place=f"{table.name}, {column}")
        names = range(int(found.values[-1]) + 1) if are_indices else map(int, found.values)
        return list(map(str, names)) if are_indices else sorted(map(str, names), key=java_order)
    return sorted(found.values, key=java_order) if found.kind == "text" else []


def _left_out(table: Table, options: Settings, used: list[Column]) -> list[str]:
    keys = [*options.drop, *options.one_hot, *(key for key in options.fill if key != "*")]
    named = find_all(table, [*keys, *(key for key in (options.metadata, options.group) if key is not None)])
    others = [column.name or column.position for column in table.columns if column not in (*used, *named)]
    if not others or table.hints.is_made_of_files:
        return []
    return [f"left out the columns {listed(others)}. To make them another input, name them with {option('features')}"]


def _image(options: Settings) -> Image:
    return Image(
        options.image_size or None,
        channels=options.channels,
        as_datavec=options.as_datavec,
        background=options.background,
        flatten=options.flatten,
        scale="vgg16" if options.normalize == "vgg16" else None,
    )


def _text(options: Settings, is_target: bool) -> Text:
    """A target's column is also the decoder's input."""
    is_cnn, has_file = bool(options.as_datavec and options.vectors), options.tokens not in (None, *WAYS)
    if options.as_datavec and not (is_cnn or has_file):
        raise refusal("as_datavec", f"needs {option('vectors')} or a BERT vocab.txt for texts")
    way = options.tokens or ("spaces" if is_cnn else "words")
    is_each_char = way == "chars" and bool(options.window) and not options.vectors
    return Text(
        way,
        max_tokens=None if has_file or options.vectors or is_each_char else MOST_CLASSES,
        max_length=options.max_length,
        one_hot=is_each_char,
        reserved=not is_each_char,
        start=is_target,
        fill="unknown" if options.missing in (None, "fill") and not (is_cnn or is_target) else None,
        vectors=options.vectors,
        unit_vectors=is_cnn,
        special_tokens=not (options.as_datavec or is_target or options.window),
        form="cnn2d" if is_cnn else "bert" if options.as_datavec else None,
    )


def _media_labels(table: Table, options: Settings, labels: list[Column], inputs: dict[Column, Encoder]) -> Any:
    if labels[1:] or options.classes:
        raise refusal("label", f"names a text or an image, which goes with no other label and no {option('classes')}")
    key, text = table.key_of(labels[0]), inputs.get(labels[0])
    if text is None:
        image = _image(options)._with(scale=None) if options.regression else None
        return {key: image or Image(options.image_size or None, mask=True, flatten=options.flatten)}
    if len(inputs) < 2:
        raise refusal("label", f"names the only text. To predict its next token pass {option('window')} instead")
    return {key: text._with(start=False, end=True, one_hot=True)}


def _steps(options: Settings, has_plain_labels: bool, inputs: int, notes: list[str]) -> dict[str, Any]:
    if not options.window:
        changes: dict[str, Any] = {
            "labels_2d": options.labels_2d or (has_plain_labels and (options.as_datavec or inputs > 1))
        }
        skips_empty = options.as_datavec and options.vectors and options.missing is None  # as DL4J's iterator does
        return changes | ({"missing": "drop"} if skips_empty else {})
    if options.stride is None:
        notes.append(
            f"a window starts every {counted(options.window, 'step')}; for more windows pass {option('stride')}"
        )
    stride = options.stride or options.window
    return {"window": options.window, "stride": stride, "horizon": options.horizon, "labels_2d": options.labels_2d}
