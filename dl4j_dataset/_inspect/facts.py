"""`inspect`: the facts about a file or folder, as plain data."""

from __future__ import annotations

import os
from collections import Counter
from typing import Any

from dl4j_dataset import normalizers
from dl4j_dataset._base.extras import load_arrow
from dl4j_dataset._base.options import from_keywords, given
from dl4j_dataset._check.model import is_model
from dl4j_dataset._codec.header import ArrayHeader, can_read, read_header
from dl4j_dataset._codec.kinds import Kind, kind_of
from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.releases import RELEASES
from dl4j_dataset._containers.layout import Layout, is_channels_last
from dl4j_dataset._containers.streams import each_batch
from dl4j_dataset._containers.tally import Range, Tally
from dl4j_dataset._files import load
from dl4j_dataset._inspect import models
from dl4j_dataset._inspect.recipes import recipe_facts
from dl4j_dataset._io.places import Place, reading
from dl4j_dataset._io.remote import joined
from dl4j_dataset._io.stored import StoredFile
from dl4j_dataset._prepare import recipe_file
from dl4j_dataset._redaction import redacted
from dl4j_dataset._sources.catalog import format_named_by
from dl4j_dataset._sources.detection import detect
from dl4j_dataset._sources.options import Reading
from dl4j_dataset._sources.patterns import path_of, paths_of
from dl4j_dataset._sources.text.file import TableFile
from dl4j_dataset._sources.text_options import TextOptions
from dl4j_dataset._store.lazy import SavedData
from dl4j_dataset._store.listing import batch_files, first_missing, in_natural_order
from dl4j_dataset._store.parts import Contents, SavedSplit, contents_of, require_finished
from dl4j_dataset._store.scan import Outline, Outliner, scan_file
from dl4j_dataset._store.shelf import Shelf
from dl4j_dataset.errors import DataError, FormatError, ShapeError, warn

VALUES_UNASKED_BYTES = 256 << 20
MODEL, RECIPE, SPLITS, TABLE = "model", "recipe", "splits", "table"  # the kinds besides those of DL4J's files


def inspect(
    file_or_folder: Place, *, values: bool | None = None, layout: Layout = "NCW", **text_options: Any
) -> dict[str, Any]:
    """What saved data, a split, a table, a recipe, a normalizer or a model holds, as a dict that JSON can hold.

    For data that is the kind, the shapes and types, and the releases that read it. `values` adds value ranges, class
    counts and sequence lengths, for which all the data is read. By default that is done up to 256 MiB. Other
    keywords say how a text table is written, as in `convert`.

    A column of ones with one label name counts as the one-hot form of that class.
    """
    is_channels_last(layout)
    path, paths = os.fspath(file_or_folder), paths_of(file_or_folder)
    is_pattern = paths != [path_of(path)]
    require_finished(paths)
    files = [file for one in paths for file in batch_files(one)] if is_pattern else batch_files(file_or_folder)
    if not files:
        raise DataError(f"{path} holds no batches")
    values = sum(file.size for file in files) <= VALUES_UNASKED_BYTES if values is None else values
    contents = contents_of(files)
    rows = text_options.pop("rows", False)
    options = Reading(rows=rows, **given(from_keywords(TextOptions, text_options)))
    if kind := TABLE if rows else _foreign_kind(paths[0] if is_pattern else path, contents, files):
        if kind == RECIPE:
            return _start(path, kind, files) | recipe_facts(recipe_file.read(path))
        load_arrow()
        from dl4j_dataset._inspect.tables import table_facts

        return _start(path, kind, files) | table_facts(path, options)
    options.refuse_all_but((), f"{path}, which is no text table")
    if contents.splits:
        return _of_splits(path, contents, values, layout)
    kind = _kind_of(files[0]) if len(files) == 1 else None
    if kind == MODEL:
        return _start(path, kind, files) | models.model_facts(files[0].path if files[0].name else path)
    if kind == Kind.NORMALIZER.value:
        return _start(path, kind, files) | models.normalizer_facts(load(files[0].path))
    if kind == Kind.ARRAY.value:
        return _start(path, kind, files) | _of_array(files[0].path, values)
    return _Survey.of(path, files, values, layout).facts(path)


def parts_of(file_or_folder: Place) -> dict[str, str]:
    """The place of each part of a split, or of its first fold, from the training part on. Empty if it is no split."""
    splits = contents_of(batch_files(file_or_folder)).splits
    parts = splits[0].parts if splits else {}
    return {role: joined(os.fspath(file_or_folder), part.name) for role, part in parts.items()}


def is_table(file_or_folder: Place) -> bool:
    files = batch_files(file_or_folder)
    return bool(files) and _foreign_kind(os.fspath(file_or_folder), contents_of(files), files) == TABLE


def _foreign_kind(path: str, contents: Contents, files: list[StoredFile]) -> str | None:
    if not files[0].name and recipe_file.looks_like_one(path):
        return RECIPE
    if len(files) == 1 and is_model(files[0].path):
        return None
    if contents.splits:
        train = next(iter(contents.splits[0].parts.values())).name
        if detect(joined(path, train)).name == "sequence-csv":
            raise DataError(f"it holds parts of CSV files. Name one, such as {joined(path, train)}", place=path)
        return None
    found = detect(path)
    if found.is_text and not files[0].name and not _is_text(path):
        return None  # damaged, and DL4J's reader says how
    return None if found.name in ("dl4j", "batches") else TABLE


def _is_text(path: str) -> bool:
    try:
        return bool(TableFile(path, TextOptions()).text)
    except FormatError:
        return format_named_by(path) is not None


def _kind_of(file: StoredFile) -> str:
    if is_model(file.path):
        return MODEL
    with reading(file.path, whole=False) as reader:
        return kind_of(reader).value


def _start(path: str, kind: str, files: list[StoredFile]) -> dict[str, Any]:
    return {"path": redacted(path), "kind": kind, "files": len(files), "bytes": sum(file.size for file in files)}


def _of_array(path: str, values: bool) -> dict[str, Any]:
    with reading(path, whole=False) as reader:
        header = read_header(reader)
    array = _form([header]) | (Range().add(load(path)).facts() if values else {})
    return {"releases": _releases([header]), "values_read": values, "arrays": {"array": array}}


def _of_splits(path: str, contents: Contents, values: bool, layout: Layout) -> dict[str, Any]:
    """One split is a whole with parts. Folds hold the same examples again and again, so they make no whole."""
    splits = [_of_split(path, split, values, layout) for split in contents.splits]
    others = {"other_files": [file.name for file in in_natural_order(contents.beside + contents.rest)]}
    if len(splits) == 1:
        return splits[0] | {"path": redacted(path)} | others
    totals = {key: sum(split[key] for split in splits) for key in ("files", "bytes")}
    by_name = {split.name: facts for split, facts in zip(contents.splits, splits, strict=True)}
    return {"path": redacted(path), "kind": SPLITS} | totals | {"splits": by_name} | others


def _of_split(path: str, split: SavedSplit, values: bool, layout: Layout) -> dict[str, Any]:
    whole, parts = _Survey(layout), {}
    for role, part in split.parts.items():
        place = joined(path, part.name)
        whole.include(survey := _Survey.of(place, part.files, values, layout))
        parts[role] = survey.facts(place)
    normalizer = None
    if split.normalizer:
        try:
            normalizer = normalizers.load(split.normalizer.path)
        except FormatError as error:
            warn(str(error))
    recipe = {"recipe": joined(path, split.recipe.name) if split.recipe else None}
    return whole.facts(joined(path, split.name)) | {"parts": parts} | models.normalizer_facts(normalizer) | recipe


class _Survey:
    """What is known of some batches."""

    def __init__(self, layout: Layout) -> None:
        self._files: list[StoredFile] = []
        self._records: Counter[Record[ArrayHeader]] = Counter()  # each distinct set of headers, and its files
        self._tally = Tally(layout)
        self._has_metadata = False
        self._parts_agree = self._values_read = True

    @classmethod
    def of(cls, path: str, files: list[StoredFile], values: bool, layout: Layout) -> _Survey:
        survey = cls(layout)
        outlines = survey._read_headers(files)
        if missing := first_missing(files):
            warn(f"{path} has no {missing}, so batches may be missing. Run `dl4j-dataset check`")
        survey._values_read = values and survey._parts_agree
        if survey._values_read:
            for piece in each_batch(SavedData(Shelf(files, outlines), layout)):
                survey._tally.add(piece._record)
        return survey

    def _read_headers(self, files: list[StoredFile]) -> list[Outline]:
        self._files, outliner, outlines = list(files), Outliner(), []
        for file in files:
            try:
                outlines.append(outline := outliner.outline(file))
                self._records[outline.headers] += 1
                self._has_metadata |= outline.metadata_length > 0
            except ShapeError as error:
                warn(str(error))
                self._records[scan_file(file)] += 1
                self._parts_agree = False
        return outlines

    def include(self, other: _Survey) -> None:
        self._files += other._files
        self._records.update(other._records)
        self._tally.include(other._tally)
        self._has_metadata |= other._has_metadata
        self._parts_agree &= other._parts_agree
        self._values_read &= other._values_read

    def facts(self, path: str) -> dict[str, Any]:
        if len({record.multi for record in self._records}) > 1:
            warn(f"{path} holds both DataSets and MultiDataSets. Keep each kind in a folder of its own")
        kind = Kind.MULTI if next(iter(self._records)).multi else Kind.DATASET
        facts = _start(path, kind.value, self._files) | _from_headers(self._records)
        facts |= {"metadata": self._has_metadata, "parts_agree": self._parts_agree, "values_read": self._values_read}
        if self._values_read:
            for name, array in facts["arrays"].items():
                array |= self._tally.facts(name, facts["label_names"])
            if (padding := self._tally.padding).share is not None:
                facts["padding"] = {"share": padding.share, "by_length": padding.share_by_length}
        return facts


def _from_headers(records: Counter[Record[ArrayHeader]]) -> dict[str, Any]:
    headers: dict[str, list[ArrayHeader]] = {}
    files: Counter[str] = Counter()
    examples = 0
    for record, count in records.items():
        for index, (name, header) in enumerate(record.named()):
            headers.setdefault(name, []).append(header)
            files[name] += count
            examples += count * (*header.shape, 1)[0] * (index == 0)
    names = dict.fromkeys(tuple(record.label_names) for record in records if record.label_names)
    if len(names) > 1:
        warn("the files differ in their label names, so the classes are shown by id. Run `dl4j-dataset check`")
    return {
        "releases": _releases([header for each in headers.values() for header in each]),
        "examples": examples,
        "label_names": list(*names) if len(names) == 1 else None,
        "labels_are_features": all(not r.multi and r.labels[0] is r.features[0] is not None for r in records),
        "arrays": {name: _form(each) | {"files": files[name]} for name, each in headers.items()},
    }


def _form(headers: list[ArrayHeader]) -> dict[str, Any]:
    """Where files differ, `shape` has the largest extent of each axis and `smallest_shape` the smallest."""
    rank = len(headers[0].shape)
    axes = list(zip(*(header.shape for header in headers if len(header.shape) == rank), strict=True))
    if any(len(header.shape) != rank for header in headers):
        warn(f"the files differ in the rank of an array; those of rank {rank} are shown. Run `dl4j-dataset check`")
    return {
        "shape": list(map(max, axes)),
        "smallest_shape": list(map(min, axes)),
        "types": sorted({header.element.name for header in headers}),
        "dtypes": sorted({str(header.element.dtype) for header in headers}),
    }


def _releases(headers: list[ArrayHeader]) -> list[str]:
    return [name for name, release in RELEASES.items() if all(can_read(release, header) for header in headers)]
