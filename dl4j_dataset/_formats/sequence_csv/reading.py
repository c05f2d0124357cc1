"""Reads the files in natural order, and pairs features and labels by name."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from dl4j_dataset._formats.columns import long_table
from dl4j_dataset._formats.columns.encoder import Encoder, feature_encoder, label_encoder
from dl4j_dataset._formats.columns.padding import Side, padded
from dl4j_dataset._formats.columns.roles import roles_of
from dl4j_dataset._formats.columns.scanning import LABELS, as_metadata
from dl4j_dataset._formats.columns.steps import Steps
from dl4j_dataset._formats.detection import TEXT_EXTENSIONS, visible_files
from dl4j_dataset._formats.examples import Examples
from dl4j_dataset._formats.options import COLUMN_OPTIONS, OptionError, Options
from dl4j_dataset._formats.sequence_csv.files import placer, read_all
from dl4j_dataset._formats.spool import Spool
from dl4j_dataset._formats.tables import TextOptions, open_table
from dl4j_dataset._formats.tables.numbers import is_number
from dl4j_dataset._wording import listed
from dl4j_dataset.errors import DataError, ShapeError

_LISTS = ("label_names.csv", "metadata.csv")


def read(source: str, options: Options, spool: Spool) -> Examples:
    files = visible_files(source)
    tables = {name: path for name, path in files.items() if name.lower().endswith(TEXT_EXTENSIONS)}
    inputs, outputs = (_below(folder, tables) for folder in ("features", "labels"))
    lists = {name: _column(tables[name]) for name in _LISTS if inputs and name in tables}
    inputs = inputs or _below("", tables)
    if not inputs or any("/" in name for name in inputs):
        raise DataError(
            f"{source} holds CSV files such as {next(iter(tables))}. Name a folder that has one for each sequence, "
            "either directly or in the folders features and labels"
        )
    ids = lists.get("metadata.csv") or ([] if list(inputs) == list(map(str, range(len(inputs)))) else list(inputs))
    if ids and len(ids) != len(inputs):
        raise ShapeError(f"{tables['metadata.csv']} has {len(ids):,} rows for {len(inputs):,} sequences")
    if outputs:
        options.refuse_all_but(COLUMN_OPTIONS - {"label"} | {"align_labels", "labels_2d"}, "features/ and labels/")
        for name in inputs.keys() ^ outputs.keys():
            path, other = (inputs[name], "labels") if name in inputs else (outputs[name], "features")
            raise DataError(f"{path} has no file of the same name in {other}. Add one, or remove this one")
        names = [] if options.regression else list(map(str, lists.get("label_names.csv", ())))
        examples = _paired(list(inputs.values()), [outputs[name] for name in inputs], names, ids, options, spool)
    else:
        options.refuse_all_but(COLUMN_OPTIONS | {"labels_per", "labels_2d"}, "a folder of sequences")
        examples = _labelled_inside(list(inputs.values()), ids, options, spool)
    used = {*inputs.values(), *outputs.values(), *map(tables.get, lists)}
    unused = [name for name, path in files.items() if path not in used]
    return replace(examples, notes=[*examples.notes, *[f"left out {listed(unused)}"] * bool(unused)])


def _below(folder: str, tables: dict[str, str]) -> dict[str, str]:
    """Paths by their names without the extension."""
    prefix = f"{folder}/" * bool(folder)
    found: dict[str, str] = {}
    for name, path in tables.items():
        if name.lower().startswith(prefix):
            stem = name[len(prefix) : -len(next(filter(name.lower().endswith, TEXT_EXTENSIONS)))]
            if found.setdefault(stem, path) != path:
                raise DataError(f"{found[stem]} and {path} name the same sequence. Remove one")
    return found


def _column(path: str) -> list[Any]:
    table = open_table(path, TextOptions(header=True, separator=",", skip_footer=0))
    batches = table.batches([(table.columns[0], "text")])
    return as_metadata(table.columns[0], [text or "" for batch in batches for text in batch.data[0].to_pylist()])


def _labelled_inside(paths: Sequence[str], ids: list[Any], options: Options, spool: Spool) -> Examples:
    options.refuse_label_options_without_label()
    first = open_table(paths[0], options.text)
    roles = roles_of(first, options)
    features, labels = long_table.encoders(roles, options)
    runs, lengths = read_all(first, paths, features, labels, options.text, spool)
    place = placer(first, paths, lengths, options.text)
    return long_table.examples_of(
        place, Steps(features, labels, runs, lengths, ids, [*first.notes, *roles.notes]), options
    )


def _paired(
    inputs: Sequence[str], outputs: Sequence[str], names: list[str], ids: list[Any], options: Options, spool: Spool
) -> Examples:
    first = open_table(inputs[0], options.text)
    roles, nothing = roles_of(first, options), Encoder([], [], options, None)
    features = feature_encoder(roles.features, roles.categories, options)
    x = Side(features, *read_all(first, inputs, features, nothing, options.text, spool))

    text = TextOptions(encoding=options.text.encoding, decimal=options.text.decimal, na=options.text.na)
    text = replace(text, separator=options.text.separator, header=_has_header(outputs[0], text, first.has_header))
    first_labels = open_table(outputs[0], text)
    columns = [column for column in first_labels.columns if not column.is_index]
    if len(columns) > 1 and not options.regression:
        raise OptionError(f"{outputs[0]} has {len(columns)} columns, and classes come from one. Pass --regression")
    if names and options.classes and set(names) - set(options.classes):
        raise DataError(f"the classes must include all those in label_names.csv: {listed(names)}")
    order = list(options.classes or names)
    spelled = [str(names.index(name)) if name in names else f"({name})" for name in order] if names else order
    labels = label_encoder(columns, replace(options, classes=tuple(spelled)))
    y = Side(labels, *read_all(first_labels, outputs, nothing, labels, text, spool), LABELS)
    found = [name for vocabulary in labels.vocabularies.values() for name in vocabulary.names]
    if not order and not text.header and len(set(map(is_number, found))) > 1:
        for path in (path for path in outputs if _has_header(path, text, above_words=False)):
            raise DataError(
                f"{path} seems to have a header, and {outputs[0]} has none. Remove it or, if it is a class, "
                "list the classes with --classes"
            )
    if options.labels_2d and y.lengths.max() > 1:
        raise ShapeError(f"{outputs[int(y.lengths.argmax())]} has several rows, and --labels-2d takes only one")
    for vocabulary in labels.vocabularies.values() if names else ():
        vocabulary.names = order
    examples = padded(x, y, labels, ids, options)
    return replace(examples, notes=[*first.notes, *roles.notes, *examples.notes])


def _has_header(path: str, text: TextOptions, above_words: bool) -> bool:
    """In a file of labels, a word above numbers is a header. Above other words it may be a class."""
    table = open_table(path, replace(text, header=False))
    rows = (batch.data[table.columns[-1].position] for batch in table.batches([(c, "text") for c in table.columns]))
    first, *others = [cell for cells in rows for cell in cells.to_pylist() if cell is not None] or [""]
    if not others or is_number(first):
        return False
    return all(map(is_number, others)) or above_words
