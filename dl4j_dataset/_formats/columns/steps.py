"""The rows of a long table, as the steps of its series."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from dl4j_dataset._codec.types import Array
from dl4j_dataset._formats.columns.encoder import Encoder
from dl4j_dataset._formats.columns.ordering import KEYS, in_order
from dl4j_dataset._formats.columns.roles import Roles
from dl4j_dataset._formats.columns.scanning import as_metadata, encode, scan, sides
from dl4j_dataset._formats.columns.vocabulary import ABSENT, Spellings
from dl4j_dataset._formats.options import Options
from dl4j_dataset._formats.spool import Runs, Spool
from dl4j_dataset._formats.tables import Column, Kind, Table, class_doubts
from dl4j_dataset._wording import counted
from dl4j_dataset.errors import DataError, warn

_NO_KEY = "the value is missing. Fill it in, or pass --missing drop"


@dataclass(frozen=True)
class Steps:
    """`runs` holds the features, the labels and the keys of all series, one series after the other."""

    features: Encoder
    labels: Encoder
    runs: Runs
    lengths: Array
    ids: list[Any]  # empty if the series have none
    notes: list[str]


def read_steps(table: Table, roles: Roles, features: Encoder, labels: Encoder, options: Options, spool: Spool) -> Steps:
    """Series come in the order of their first rows. Without an id, the table is one series."""
    keys: list[tuple[Column | None, Kind]] = [(roles.id, "text"), (roles.time, "time")]
    spellings = Spellings(roles.id) if roles.id else None
    runs = Runs(spool)
    for data, place in scan(table, features, labels, [(column, kind) for column, kind in keys if column]):
        rows = np.arange(len(runs), len(runs) + data.num_rows)
        codes, times = np.zeros(len(rows), np.int32), rows
        if spellings:
            codes = spellings.codes(data.column(len(features.wanted) + len(labels.wanted)), place)
            if options.missing != "drop" and codes.min() == ABSENT:
                raise DataError(f"{place(int(codes.argmin()), spellings.column)}: {_NO_KEY}")
        if roles.time:
            times, absent = _times(data.column(data.num_columns - 1))
            if options.missing != "drop" and absent.any():
                raise DataError(f"{place(int(absent.argmax()), roles.time)}: {_NO_KEY}")
            codes[absent] = ABSENT
        runs.append(*encode(data, place, features, labels), codes, times, rows)
    features.close(table.name)
    labels.close(table.name)

    names, positions = _ids(table, spellings, options) if spellings else ([], np.array([0, ABSENT], np.int32))
    total = len(runs)
    if options.missing == "drop" or len(names) < len(positions) - 1 > 1:
        runs = _tidied(runs, positions, features, labels, options)
    if not len(runs):
        raise DataError(f"{table.name}: every row has a missing value. Try --missing fill or --missing mask")
    runs = in_order(runs)
    lengths = np.zeros(max(1, len(names)), np.intp)
    for codes, _, _ in runs.each(KEYS):
        lengths[codes[0] : codes[-1] + 1] += np.bincount(codes - codes[0])
    if roles.time:
        _report_duplicates(table, roles, runs)
    ids = as_metadata(roles.id, [names[index] for index in np.flatnonzero(lengths)]) if roles.id else []
    notes = [f"dropped {counted(total - len(runs), 'row')} with missing values"] * (len(runs) < total)
    return Steps(features, labels, runs, lengths[lengths > 0], ids, notes)


def _times(column: pa.Array) -> tuple[Array, Array]:
    """Numbers that sort as the times do, and where there is none."""
    absent = column.is_null(nan_is_null=True).to_numpy(zero_copy_only=False)
    column = column.view(pa.int64()) if pa.types.is_timestamp(column.type) else column
    return column.fill_null(0).to_numpy(), absent


def _ids(table: Table, spellings: Spellings, options: Options) -> tuple[list[str], Array]:
    """The distinct ids, and the position among them of each spelling's code."""
    found: dict[str, int] = {}
    positions = [ABSENT if name is None else found.setdefault(name, len(found)) for name in spellings.meanings()]
    if ABSENT in positions and options.missing != "drop":
        raise DataError(f"{spellings.first_place(positions.index(ABSENT))}: {_NO_KEY}")
    for doubt in class_doubts(found, "sequence", "sequences"):
        warn(f"{table.name}, {spellings.column}: {doubt}")
    return list(found), np.array([*positions, ABSENT], np.int32)


def _tidied(runs: Runs, positions: Array, features: Encoder, labels: Encoder, options: Options) -> Runs:
    """With one code for each id, and without the rows to drop. Windows must not close up, so they are dropped later."""
    result = Runs(runs.spool)
    for *parts, codes, times, rows in runs.each():
        ids = positions[codes]
        faulty = ids == ABSENT
        if options.missing == "drop" and not options.window:
            x, y = sides(parts)
            faulty |= features.gaps(x).any(axis=1) | (labels.gaps(y).any(axis=1) & (options.labels_per == "step"))
        result.append(*(part[~faulty] for part in (*parts, ids, times, rows)))
    return result


def _report_duplicates(table: Table, roles: Roles, runs: Runs) -> None:
    count = 0
    first: list[int] = []
    for start, stop in zip(runs.starts, runs.starts[1:], strict=False):
        ids, times, rows = runs.between(max(start - 1, 0), stop, KEYS)
        same = np.flatnonzero((ids[1:] == ids[:-1]) & (times[1:] == times[:-1]))
        count += len(same)
        first = first or [int(rows[at + 1]) for at in same[:1]]
    for row in first:
        whose = "of the same id " if roles.id else ""
        warn(
            f"{table.place(row, roles.time)}: an earlier row {whose}has the same time ({counted(count, 'such row')} in "
            "all). Each stays a step, in the table's order" + ("" if roles.id else ". For several series pass --id")
        )
