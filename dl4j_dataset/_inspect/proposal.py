"""The `convert` command that `inspect` proposes for a table, which it tries on the data first."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from dl4j_dataset._base.options import as_flags, given
from dl4j_dataset._base.wording import command_line, speaking_of_flags
from dl4j_dataset._inspect.series import Series
from dl4j_dataset._prepare.advice import failure
from dl4j_dataset._prepare.cutoffs import rounds_in_time
from dl4j_dataset._prepare.examples import TableExamples
from dl4j_dataset._prepare.fitting import Prepared
from dl4j_dataset._prepare.options import Preparing
from dl4j_dataset._redaction import redacted
from dl4j_dataset._sources.arrays.names import MARK, parse_mark
from dl4j_dataset._sources.column import Column, Key
from dl4j_dataset._sources.options import Reading
from dl4j_dataset._sources.profile import Profile
from dl4j_dataset._sources.table import Table
from dl4j_dataset._store.examples import Drawing

_LABEL_NAME = re.compile(r"labels?|class|target|y|outcome|survived|churn(ed)?|species|category|result", re.IGNORECASE)
_OUTCOME_NAME = re.compile(r"(.*[\W_])?(price|sales|salary|wage|revenue|charges|purchase|close|default|fraud)", re.I)
_USABLE = ("number", "boolean", "category")
_MOST_LABELS_TRIED = 3
_TRAINING_SHARE = 0.8
_MOST_GAPS = 0.2  # as a share of a likely label's rows, which are dropped
_MOST_CELLS_TRIED = 20_000_000  # beyond it, a trial would take as long as the conversion that it is to save
_CELLS_OF_A_COLUMN = 4_000  # which a column costs however short it is


class Proposal(NamedTuple):
    """A command, with the column that it predicts. `problem` is its error, if none was found to work."""

    command: str
    label: Column | None
    keywords: Mapping[str, Any]
    problem: str | None = None

    @property
    def is_forecast(self) -> bool:
        return "window" in self.keywords


def propose(path: str, table: Table, profiles: Sequence[Profile], options: Reading, series: Series | None) -> Proposal:
    """A forecast comes first, unless a column has the name and the values of classes."""
    cells = sum(max(one.cells, _CELLS_OF_A_COLUMN) for one in profiles)
    is_tried = not table.hints.is_made_of_files and cells <= _MOST_CELLS_TRIED
    classes = [one.column for one in profiles if one.content in ("boolean", "category")]
    has_classes = any(_LABEL_NAME.fullmatch(column.name.strip()) for column in classes)
    forecasts = series.forecasts(table) if series and not (has_classes and series.labels) else ()
    failed = []
    for label, changes in [*forecasts, *_candidates(table, profiles)]:
        keywords = given(options) | changes
        split = []
        if series and "window" in keywords:
            split = ["--split", str(_TRAINING_SHARE), *(["--split-by", "time"] if series.time is None else [])]
        proposal, error = Proposal(_command(path, keywords, split), label, keywords), None
        with speaking_of_flags():
            if is_tried and split:
                error = failure(path, Preparing(**keywords), split_in_time)
            elif is_tried:
                error = failure(path, Preparing(**keywords))
        if error is None:
            return proposal
        failed.append(proposal._replace(problem=str(error)))
    return failed[0]


def split_in_time(windows: Prepared) -> Iterable[Sequence[Prepared]]:
    """The split that a proposed forecast has."""
    assert isinstance(windows, TableExamples)
    rounds = rounds_in_time(windows, Drawing(split_by="time"), None, None, (_TRAINING_SHARE, None))
    assert rounds is not None
    return rounds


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
        if {"x", "y", "z"} <= {column.name.lower() for column in usable}:  # a place or a size
            named = [column for column in named if column.name.lower() != "y"]
        outcomes = [column for column in usable if _OUTCOME_NAME.fullmatch(column.name.strip())]
        filled = [one.column for one in profiles if one.content in _USABLE and one.missing <= _MOST_GAPS * one.cells]
        likely = [*reversed(named), *reversed(outcomes), *reversed(filled), *reversed(usable)]
        for column in list(dict.fromkeys(likely))[:_MOST_LABELS_TRIED]:
            yield column, {"label": _key(table, column), "auto": True}
    yield None, {"auto": True}


def _key(table: Table, column: Column) -> Key:
    """For a matrix, a name would mean a further file."""
    return column.position if column.has_made_up_name else table.key_of(column)


def _command(path: str, keywords: dict[str, Any], split: Sequence[str]) -> str:
    name = os.path.basename(redacted(path).rstrip("/" + os.sep))
    target = (re.split(r"[.*?\[]", name)[0].strip("-") or "data") + "-batches"
    source = f"./{path}" if path.startswith("-") else redacted(path)
    flags = [*as_flags(Preparing, keywords), *split, "--batch-size", "32"]
    return command_line(["dl4j-dataset", "convert", source, target, *flags])
