"""The `convert` command that `inspect` proposes for a table, which it tries on the data first."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from dl4j_dataset._base.options import as_flags, given
from dl4j_dataset._base.wording import command_line, speaking_of_flags
from dl4j_dataset._prepare.advice import failure
from dl4j_dataset._prepare.options import Preparing
from dl4j_dataset._redaction import redacted
from dl4j_dataset._sources.arrays.names import MARK, parse_mark
from dl4j_dataset._sources.column import Column, Key
from dl4j_dataset._sources.options import Reading
from dl4j_dataset._sources.profile import Profile
from dl4j_dataset._sources.table import Table

_LABEL_NAME = re.compile(r"labels?|class|target|y|outcome|survived|churn(ed)?|species|category|result", re.IGNORECASE)
_USABLE = ("number", "boolean", "category")
_MOST_LABELS_TRIED = 3
_MOST_CELLS_TRIED = 20_000_000  # beyond it, a trial would take as long as the conversion that it is to save
_CELLS_OF_A_COLUMN = 4_000  # which a column costs however short it is


class Proposal(NamedTuple):
    """A command, with the column that it predicts. `problem` is its error, if none was found to work."""

    command: str
    label: Column | None
    problem: str | None = None


def propose(path: str, table: Table, profiles: Sequence[Profile], options: Reading) -> Proposal:
    cells = sum(max(one.cells, _CELLS_OF_A_COLUMN) for one in profiles)
    is_tried = not table.hints.is_made_of_files and cells <= _MOST_CELLS_TRIED
    failed = []
    for label, changes in _candidates(table, profiles):
        keywords = given(options) | changes
        proposal = Proposal(_command(path, keywords), label)
        with speaking_of_flags():
            error = failure(path, Preparing(**keywords)) if is_tried else None
        if error is None:
            return proposal
        failed.append(proposal._replace(problem=str(error)))
    return failed[0]


def _candidates(table: Table, profiles: Sequence[Profile]) -> Iterator[tuple[Column | None, dict[str, Any]]]:
    """The likeliest first."""
    if parse_mark(table.metadata.get(MARK.encode())) is not None:  # we wrote it, so it says how it is read
        yield None, {}
        return
    usable = [one.column for one in profiles if one.content in _USABLE]
    texts = [one.column for one in profiles if one.content == "free text"]
    if table.hints.is_made_of_files:
        yield None, {"auto": True}
        return
    if texts and len(usable) == 1:
        yield usable[0], {"text": _key(table, texts[0]), "label": _key(table, usable[0]), "auto": True}
    if len(usable) > 1 and "label" not in table.hints.implied:
        named = [column for column in usable if _LABEL_NAME.fullmatch(column.name.strip())]
        for column in list(dict.fromkeys([*reversed(named), *reversed(usable)]))[:_MOST_LABELS_TRIED]:
            yield column, {"label": _key(table, column), "auto": True}
    yield None, {"auto": True}


def _key(table: Table, column: Column) -> Key:
    """For a matrix, a name would mean a further file."""
    return column.position if column.has_made_up_name else table.key_of(column)


def _command(path: str, keywords: dict[str, Any]) -> str:
    name = os.path.basename(redacted(path).rstrip("/" + os.sep))
    target = (re.split(r"[.*?\[]", name)[0].strip("-") or "data") + "-batches"
    source = f"./{path}" if path.startswith("-") else redacted(path)
    flags = [*as_flags(Preparing, keywords), "--batch-size", "32"]
    return command_line(["dl4j-dataset", "convert", source, target, *flags])
