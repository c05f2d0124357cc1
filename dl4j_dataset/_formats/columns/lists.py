"""One example for each row, whose lists are the steps of a sequence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from dl4j_dataset._codec.types import Array
from dl4j_dataset._formats.columns import long_table
from dl4j_dataset._formats.columns.roles import Roles
from dl4j_dataset._formats.columns.scanning import as_metadata, encode, metadata_texts, scan
from dl4j_dataset._formats.columns.steps import Steps
from dl4j_dataset._formats.columns.vocabulary import Place
from dl4j_dataset._formats.examples import Examples
from dl4j_dataset._formats.options import OptionError, Options
from dl4j_dataset._formats.spool import Runs, Spool
from dl4j_dataset._formats.tables import Column, Table
from dl4j_dataset._wording import counted
from dl4j_dataset.errors import DataError


def read(table: Table, roles: Roles, options: Options, spool: Spool) -> Examples:
    """The table is unrolled into a long one. A column of single values repeats at every step."""
    if not any(column.depth for column in roles.features):
        raise OptionError(f"--lists steps needs a feature that holds lists, and {table.name} has none")
    if options.labels_per is None and any(column.depth for column in roles.labels):
        options = replace(options, labels_per="step")
    whole_labels = options.labels_per == "sequence" and options.regression  # their lists are outputs
    features, labels = long_table.encoders(roles, options)
    columns = [column for column, _ in (*features.wanted, *labels.wanted)]
    count = len(features.wanted) if whole_labels else len(columns)
    unrolled = {index: column for index, column in enumerate(columns[:count]) if column.depth}
    naming = roles.id or roles.metadata
    runs, lengths, texts, done = Runs(spool), [], [], 0
    for data, place in scan(table, features, labels, [(naming, "text")] if naming else []):
        found = _lengths(data, unrolled, place, options)
        rows, kept = np.repeat(np.arange(len(found)), found), pa.array(found > 0)
        arrays = [
            array.filter(kept).flatten() if index in unrolled else array.take(rows)
            for index, array in enumerate(data.columns[: len(columns)])
        ]
        if len(rows):
            steps = pa.RecordBatch.from_arrays(arrays, [""] * len(arrays))
            runs.append(*encode(steps, _by_step(place, found), features, labels), done + rows)
        texts += metadata_texts(data.filter(kept), naming, _by_step(place, found > 0)) if naming else []
        lengths.append(found[found > 0])
        done += len(found)
    if not len(runs):
        raise DataError(f"{table.name}: no row has any steps")
    features.close(table.name)
    labels.close(table.name)
    empty = done - sum(map(len, lengths))
    notes = [f"dropped {counted(empty, 'row')} with no steps"] * bool(empty)
    ids = as_metadata(naming, texts) if naming else []
    return long_table.examples_of(
        table.place, Steps(features, labels, runs, np.concatenate(lengths), ids, notes), options
    )


def _lengths(data: pa.RecordBatch, unrolled: dict[int, Column], place: Place, options: Options) -> Array:
    """The steps of each row, or 0 for one to drop."""
    columns: Sequence[Column] = list(unrolled.values())
    lengths = np.stack([data.column(index).value_lengths().fill_null(0).to_numpy() for index in unrolled], axis=1)
    empty = (lengths == 0).any(axis=1)
    if empty.any() and options.missing != "drop":
        row = int(empty.argmax())
        raise DataError(f"{place(row, columns[lengths[row].argmin()])}: there are no steps. Pass --missing drop")
    if (odd := (lengths != lengths[:, :1]) & ~empty[:, None]).any():
        row, index = divmod(int(odd.argmax()), len(columns))
        raise DataError(
            f"{place(row, columns[index])}: the list has {lengths[row, index]} steps, and that of {columns[0]} has "
            f"{lengths[row, 0]}. If it is one label of several numbers, pass --regression --labels-per sequence"
        )
    return np.where(empty, 0, lengths[:, 0]).astype(np.intp)


def _by_step(place: Place, lengths: Array) -> Place:
    ends = np.cumsum(lengths)
    return lambda step, column: place(int(np.searchsorted(ends, step, "right")), column)
