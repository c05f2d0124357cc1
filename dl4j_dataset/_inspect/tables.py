"""What `inspect` shows of a table, with a command that converts it."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from dl4j_dataset._base.options import as_flags, given
from dl4j_dataset._base.wording import command_line
from dl4j_dataset._io.places import is_folder
from dl4j_dataset._redaction import redacted
from dl4j_dataset._sources.arrays.names import MARK, parse_mark
from dl4j_dataset._sources.catalog import FORMATS, open_table
from dl4j_dataset._sources.column import Column, Key
from dl4j_dataset._sources.detection import detect
from dl4j_dataset._sources.folders import parts
from dl4j_dataset._sources.options import Reading
from dl4j_dataset._sources.patterns import path_of, paths_of
from dl4j_dataset._sources.profile import MOST_DISTINCT, Profile, profile
from dl4j_dataset._sources.source import Source
from dl4j_dataset._sources.table import Table
from dl4j_dataset._sources.text.file import TableFile
from dl4j_dataset._store.spool import Spool

_LABEL_NAME = re.compile(r"labels?|class|target|y|outcome|survived|churn(ed)?|species|category|result", re.IGNORECASE)
_USABLE = ("number", "boolean", "category")
_EXAMPLES = 3


def table_facts(path: str, options: Reading) -> dict[str, Any]:
    with Spool() as spool:
        table = _opened(Source(path, replace(options, auto=True), spool))
        profiles = profile(table, table.columns)
    label = None if _needs_no_label(table) else _likely_label(profiles)
    keywords = given(options) | ({} if label is None else {"label": _key(table, label.column)})
    name = os.path.basename(redacted(path).rstrip("/" + os.sep))
    target = (re.split(r"[.*?\[]", name)[0].strip("-") or "data") + "-batches"
    source = f"./{path}" if path.startswith("-") else redacted(path)
    auto = [] if parse_mark(table.metadata.get(MARK.encode())) else ["--auto"]
    keywords |= _texts_if_nothing_else(table, profiles)
    words = ["dl4j-dataset", "convert", source, target, *as_flags(Reading, keywords), *auto, "--batch-size", "32"]
    return {
        "rows": profiles[0].rows or max(one.rows for one in profiles),
        "columns": list(map(_column_facts, profiles)),
        "notes": [*table.all_notes],
        "label": label and (label.column.name or label.column.position),
        "command": command_line(words),
    }


def _key(table: Table, column: Column) -> Key:
    """For a matrix, a name would mean a further file."""
    return column.position if column.has_made_up_name else table.key_of(column)


def _texts_if_nothing_else(table: Table, profiles: Sequence[Profile]) -> dict[str, Any]:
    texts = [one for one in profiles if one.content == "free text"]
    usable = [one for one in profiles if one.content in _USABLE]
    if not texts or len(usable) != 1 or table.hints.is_made_of_files:
        return {}
    return {"text": _key(table, texts[0].column), "label": _key(table, usable[0].column)}


def _opened(source: Source) -> Table:
    if (paths := paths_of(source.path)) != [path_of(source.path)]:
        return parts.read_files(source, paths)
    found = FORMATS["parts"] if source.options.rows and is_folder(source.path) else detect(source.path)
    return open_table(TableFile(source.path, source.options)) if found.is_table else found.reader.read(source)


def _column_facts(found: Profile) -> dict[str, Any]:
    values = sorted(found.values)[:_EXAMPLES] if found.kind == "text" else ()
    return {
        "name": found.column.name,
        "position": found.column.position,
        "kind": found.content,
        "lists": found.column.depth,
        "missing": found.missing,
        "missing_share": found.missing / max(1, found.cells),
        "distinct": found.distinct,
        "has_more": len(found.values) > MOST_DISTINCT,
        "words": list(found.strays),
        "examples": list(values),
    }


def _needs_no_label(table: Table) -> bool:
    is_ours = parse_mark(table.metadata.get(MARK.encode())) is not None
    return is_ours or "label" in table.hints.implied or table.hints.is_made_of_files


def _likely_label(profiles: Sequence[Profile]) -> Profile | None:
    """By its name, or else the last column that could be one."""
    usable = [one for one in profiles if one.content in _USABLE]
    named = [one for one in usable if _LABEL_NAME.fullmatch(one.column.name.strip())]
    return (named or usable)[-1] if len(usable) > 1 else None
