"""Which files make one table: those of a folder of parts, of a pattern, or of a list."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import takewhile

from dl4j_dataset._base.wording import counted, listed, option
from dl4j_dataset._io.places import open_binary
from dl4j_dataset._io.remote import is_url
from dl4j_dataset._io.stored import files_at
from dl4j_dataset._sources.catalog import format_named_by, format_of_file, open_table
from dl4j_dataset._sources.chained import Part, Parts, partitions_in
from dl4j_dataset._sources.column import folded
from dl4j_dataset._sources.csv.reader import CsvTable
from dl4j_dataset._sources.folders.file_names import splits_among
from dl4j_dataset._sources.folders.listing import is_note, visible_files
from dl4j_dataset._sources.json.lines import JsonTable
from dl4j_dataset._sources.source import Source
from dl4j_dataset._sources.table import Table
from dl4j_dataset._sources.text.file import TableFile
from dl4j_dataset._store.listing import is_clutter
from dl4j_dataset.errors import DataError, FormatError

_OF_HUGGING_FACE = {"state.json", "dataset_info.json", "dataset_dict.json"}
_SMALLEST_PACKED = 64  # bytes, below which a compressed part may be empty
_PARTS_COMPARED = 5


def read(source: Source) -> Table:
    folder, files = source.path, source.without_labels(visible_files(source.path))
    if any(re.match(r"(.*/)?(_delta_log/|metadata/[^/]*\.metadata\.json$)", name) for name in files):
        raise FormatError(
            "this is a Delta Lake or Iceberg table, whose files include rows that were deleted. Open it with "
            "polars.scan_delta or scan_iceberg, and pass the result to convert",
            place=folder,
        )
    saved = _of_hugging_face(files)
    names = saved or [name for name in files if not re.search(r"(^|/)_[^=/]*(/|$)", name)]
    kinds = {name: _kind_of(name) for name in names}
    usual = Counter(filter(None, kinds.values())).most_common(1)
    if not usual:
        raise FormatError(f"it holds no tables, but {listed(files) or 'nothing'}", place=folder)
    tables = {name: files[name] for name in names if kinds[name] == usual[0][0]}
    datasets = list(dict.fromkeys(name.partition("/")[0] for name in saved if "/" in name))
    splits = splits_among(tables) or _partitioned_splits(tables, source) or (datasets if datasets[1:] else [])
    if splits and not source.options.rows:
        own = next(name for name in tables if splits[0].lower() in name.lower())
        one = re.sub(r"[0-9]+-of-.*(\.\w+)$", r"*\1", own)
        if "/" in own:
            one = own[: own.find("/", own.lower().index(splits[0].lower()))] if "=" in own else own.partition("/")[0]
        raise DataError(
            f"it holds {listed(splits)} data, which would be mixed. Name one part, such as "
            f"{folder.rstrip('/')}/{one}, or pass {option('rows', True)} to take all",
            place=folder,
        )
    sizes = {file.name: file.size for file in files_at(folder, is_clutter)}
    unused = [name for name in files if name not in tables and name.rpartition("/")[2] not in _OF_HUGGING_FACE]
    return _table(source, folder, tables, sizes, [f"left out {listed(unused)}"] if unused else [])


def _partitioned_splits(names: Iterable[str], source: Source) -> list[str]:
    """As in split=train/ and split=test/, unless the user has a use for that column."""
    values: dict[str, set[str]] = {}
    for name in names:
        for key, value in partitions_in(name).items():
            values.setdefault(key, set()).add(value or "")
    named = source.options.named_columns
    for key, found in values.items():
        if folded(key) not in named and (splits := splits_among(sorted(found))):
            return splits
    return []


def read_files(source: Source, paths: Sequence[str]) -> Table:
    for path, count in Counter(paths).most_common(1):
        if count > 1:
            raise DataError(f"{path} is named {count} times, so its rows would be too. Name it once")
    paths = list(source.without_labels({path: path for path in paths}))
    steps = [path.replace(os.sep, "/").split("/") for path in paths]
    shared = len(
        list(takewhile(lambda folders: len(set(folders)) == 1, zip(*(one[:-1] for one in steps), strict=False)))
    )
    if pattern := re.search(r"[*?\[]", source.path):  # the folders that it leaves open count, even if one fits
        shared = min(shared, source.path[: pattern.start()].replace(os.sep, "/").count("/"))
    tables = {"/".join(one[shared:]): path for one, path in zip(steps, paths, strict=True)}
    if splits := _partitioned_splits(tables, source):
        raise DataError(
            f"these files hold the partitions {listed(splits)}, which would be mixed. Name the files of one, or keep "
            f"that column with {option('metadata')}",
            place=source.path,
        )
    sizes = {name: files_at(path)[0].size if is_url(path) else os.path.getsize(path) for name, path in tables.items()}
    return _table(source, "/".join(steps[0][:shared]), tables, sizes, [])


def _kind_of(name: str) -> str | None:
    """By the name, since a folder may hold notes too."""
    found, base = format_named_by(name), name.rpartition("/")[2].lower()
    if found:
        return found.reader_name.replace("json.objects", "json.lines") if found.is_table else None
    is_bare = base.startswith("part") or ("." not in base and not is_note(base))  # as Hive's 000000_0
    return "text" if is_bare or base.endswith((".txt", ".dat", ".data", ".gz", ".bz2", ".xz")) else None


def _of_hugging_face(files: Mapping[str, str]) -> list[str]:
    """Its folder also gets the caches of whatever is done with the dataset, so the list in state.json counts."""
    names = []
    for folder in (name.removesuffix("state.json") for name in files if re.fullmatch(r"(.*/)?state\.json", name)):
        if f"{folder}dataset_info.json" in files:
            names += _listed_in(files, folder)
    return names


def _listed_in(files: Mapping[str, str], folder: str) -> list[str]:
    path = files[f"{folder}state.json"]
    with open_binary(path) as stream:
        try:
            names = [f"{folder}{entry['filename']}" for entry in json.loads(stream.read(1 << 24))["_data_files"]]
        except (ValueError, LookupError, TypeError, RecursionError):
            raise FormatError("it does not list a dataset's files. Save that again", place=path) from None
    for name in (name for name in names if name not in files):
        raise FormatError(f"it lists {name}, which is not there. Copy the whole folder", place=path)
    return names


def _table(source: Source, folder: str, tables: Mapping[str, str], sizes: Mapping[str, int], notes: list[str]) -> Table:
    empty = {name for name, path in tables.items() if sizes[name] < _SMALLEST_PACKED and _is_empty(path, source)}
    names = [name for name in tables if name not in empty]
    if not names:
        raise FormatError(f"all its files are empty: {listed(tables)}", place=source.path)
    source = _settled_header(source, [tables[name] for name in names])
    parts = [Part(partial(_opened, tables[name], source), sizes[name], partitions_in(name)) for name in names]
    notes = [f"read {counted(len(parts), 'file')} as one table: {listed(names, 3)}", *notes]
    if empty:
        notes.append(f"left out {counted(len(empty), 'empty file')}")
    return Parts(source.path, parts, notes, folder)


def _is_empty(path: str, source: Source) -> bool:
    """Spark writes such a file for a partition without rows. Only text can be so, and Parquet would be damaged."""
    named = format_named_by(path)
    if named and not named.is_text:
        return False
    with closing(TableFile(path, source.options).pieces(1 << 10)) as pieces:
        return next(pieces, None) is None


def _opened(path: str, source: Source, first: Table | None) -> Table:
    options, earlier = source.options, source.earlier
    if isinstance(first, CsvTable):
        options, earlier = replace(options, header=first.has_header), first.settled()
    elif isinstance(first, JsonTable):
        earlier = first.settled()
    file = TableFile(path, options, earlier)
    if (found := format_of_file(file.head, path)) and not found.is_table:
        raise FormatError(f"{path} is no table but {found.name}, so it cannot be a part of one. Convert it by itself")
    return open_table(file)


def _settled_header(source: Source, paths: Sequence[str]) -> Source:
    """Where a part holds text alone, the next one shows whether it starts with names: then both start alike."""
    named = format_named_by(paths[0])
    if not paths[1:] or source.options.header is not None or source.earlier or (named and not named.is_text):
        return source
    first = open_table(TableFile(paths[0], source.options))
    if not isinstance(first, CsvTable) or any(column.kind != "text" for column in first.columns):
        return source
    with_names = replace(source.options, header=True)
    tables = [open_table(TableFile(path, with_names)) for path in paths[:_PARTS_COMPARED]]
    first_rows = {frozenset(folded(column.name) for column in table.columns) for table in tables}
    if frozenset.intersection(*first_rows) and len(first_rows) > 1:  # names that differ, or data that agrees by chance
        return source
    return source._replace(options=replace(source.options, header=len(first_rows) == 1))
