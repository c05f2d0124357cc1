"""DataVec's layout of one CSV file for each sequence. `sequence_files` reads it as a table."""

from __future__ import annotations

from collections.abc import Mapping

from dl4j_dataset._base.wording import listed, option
from dl4j_dataset._sources.catalog import FORMATS, PLAIN_TEXT, open_table
from dl4j_dataset._sources.folders.listing import is_note, visible_files
from dl4j_dataset._sources.folders.sequence_files import LabelFiles, SequenceFiles
from dl4j_dataset._sources.source import Source


def read(source: Source) -> SequenceFiles:
    options, files = source.options, source.without_labels(visible_files(source.path))
    table = SequenceFiles(source.path, _tables(files), open_table, options, source.earlier)
    table.minds_headers = not options.classes and not source.earlier
    if table.may_be_parts and options.labels_from is None:
        rows = option("rows", True)
        table.first_notes = [
            f"took each of the {table.size:,} files as a sequence. If they are parts of one table, pass {rows}"
        ]
    if unused := [name for name, path in files.items() if path not in table.used]:
        table.notes = [*table.notes, f"left out {listed(unused)}"]
    return table


def read_labels(source: Source, has_header: bool) -> LabelFiles:
    """`has_header` is about the features."""
    files = visible_files(source.path)
    table = LabelFiles(source.path, tables := _tables(files), open_table, source.options, has_header)
    unused = [name for name in files if name not in tables]
    table.notes = [f"left out {listed(unused)}"] if unused else []
    return table


def _tables(files: Mapping[str, str]) -> dict[str, str]:
    """Where most are CSV files, a .txt beside them is a note."""
    tables = {name: path for name, path in files.items() if name.lower().endswith(FORMATS["sequence-csv"].holds)}
    if 2 * len(tables) > len(files):
        return tables
    return {
        name: path
        for name, path in files.items()
        if name in tables or (name.lower().endswith(PLAIN_TEXT) and not is_note(name))
    }
