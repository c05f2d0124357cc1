"""What `inspect` shows of a table, with a command that converts it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from dl4j_dataset._base.wording import option
from dl4j_dataset._inspect.proposal import propose
from dl4j_dataset._inspect.series import find_series
from dl4j_dataset._io.places import is_folder
from dl4j_dataset._sources.catalog import FORMATS, open_table
from dl4j_dataset._sources.detection import detect
from dl4j_dataset._sources.folders import parts
from dl4j_dataset._sources.options import Reading
from dl4j_dataset._sources.patterns import path_of, paths_of
from dl4j_dataset._sources.profile import MOST_DISTINCT, Profile, compact_dates, profile
from dl4j_dataset._sources.second_header import has_second_header
from dl4j_dataset._sources.source import Source
from dl4j_dataset._sources.table import Table
from dl4j_dataset._sources.text.file import TableFile
from dl4j_dataset._store.spool import Spool

_EXAMPLES = 3


def table_facts(path: str, options: Reading) -> dict[str, Any]:
    with Spool() as spool:
        table = _opened(Source(path, replace(options, auto=True), spool))
        notes = []
        if has_second_header(table):
            options = replace(options, header_rows=2)
            table = _opened(Source(path, replace(options, auto=True), spool))
            notes.append(f"took the row below the names for a second header ({option('header_rows')})")
        if dates := compact_dates(table, None):
            options = replace(options, date_format=dates[1])
            table = _opened(Source(path, replace(options, auto=True), spool))
        profiles = profile(table, table.columns)
        notes, series = [*table.all_notes, *notes], find_series(table, profiles)
    proposal = propose(path, table, profiles, options, series)
    label = proposal.label
    return {
        "rows": profiles[0].rows or max(one.rows for one in profiles),
        "columns": list(map(_column_facts, profiles)),
        "notes": notes,
        "series": series and series.facts(),
        "label": label and (label.name or label.position),
        "forecast": dict(proposal.keywords) if proposal.is_forecast and not proposal.problem else None,
        "command": proposal.command,
        "problem": proposal.problem,
    }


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
        "words": [*found.strays, *found.missing_codes],
        "examples": list(values),
    }
