"""One example for each row."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers import DataSet
from dl4j_dataset._formats.columns.encoder import Encoder, Raw, feature_encoder, label_encoder
from dl4j_dataset._formats.columns.roles import Roles
from dl4j_dataset._formats.columns.scanning import as_metadata, encode, metadata_texts, scan, sides
from dl4j_dataset._formats.examples import Examples, spans
from dl4j_dataset._formats.options import OptionError, Options
from dl4j_dataset._formats.spool import Runs, Spool
from dl4j_dataset._formats.tables import Table
from dl4j_dataset._wording import counted


def read(table: Table, roles: Roles, options: Options, spool: Spool) -> Examples:
    if options.missing == "mask" and not roles.labels:
        raise OptionError("--missing mask keeps rows out of the loss, so it needs --label. Or pass --missing fill")
    features, labels = feature_encoder(roles.features, roles.categories, options), label_encoder(roles.labels, options)
    runs, texts = Runs(spool), []
    for data, place in scan(table, features, labels, [(roles.metadata, "text")] if roles.metadata else []):
        runs.append(*encode(data, place, features, labels))
        texts += metadata_texts(data, roles.metadata, place) if roles.metadata else []
    features.close(table.name)
    labels.close(table.name)
    metadata = as_metadata(roles.metadata, texts) if roles.metadata else []

    def hidden(x: Raw, y: Raw) -> Array:
        """[rows, outputs]. A dense layer takes no mask, so a row that lacks a feature loses its labels."""
        lacking = np.asarray(features.gaps(x).any(axis=1, keepdims=True))
        return labels.gaps(y) | lacking if roles.labels else lacking

    faulty, per_output = 0, False
    for gaps in (hidden(*sides(run)) for run in runs.each()) if options.missing in ("drop", "mask") else ():
        faulty += int(gaps.any(axis=1).sum())
        per_output |= bool((gaps != gaps[:, :1]).any())

    def pieces() -> Iterator[DataSet]:
        for first, run in zip(runs.starts, runs.each(), strict=False):
            for span in spans(len(run[0]), features.row_bytes + labels.row_bytes):
                x, y = (side.rows(span) for side in sides(run))
                piece = DataSet(
                    features.matrix(x),
                    labels.matrix(y) if roles.labels else None,
                    label_names=labels.class_names,
                    metadata=metadata[first + span.start : first + span.stop],
                )
                if faulty and options.missing == "drop":
                    piece = piece[~hidden(x, y).any(axis=1)]
                elif faulty:
                    mask = np.logical_not(hidden(x, y)[:, : None if per_output else 1])
                    piece = piece.replace(labels_mask=mask.astype(labels.dtype))
                yield piece

    count = len(runs) - faulty if options.missing == "drop" else len(runs)
    return described(Examples(count, pieces), features, labels, options, faulty, "row")


def described(
    examples: Examples, features: Encoder, labels: Encoder, options: Options, faulty: int, noun: str
) -> Examples:
    """With the names of the columns, and a note on what became of missing values."""
    notes = [*examples.notes, *features.notes]
    if faulty and options.missing == "drop":
        notes.append(f"dropped {counted(faulty, noun)} with missing values")
    elif faulty:
        notes.append(f"masked the missing values of {counted(faulty, noun)}")
    if options.missing == "fill" and features.gap_count:
        notes.append(f"filled {counted(features.gap_count, 'missing value')} with {options.fill_value or 0:g}")
    has_names = labels.class_names is None and all(column.name for column in labels.columns)
    targets = labels.names if has_names else [column.name for column in labels.columns if column.name]
    named = [column.name for column in features.columns if column.name not in ("", f"x{column.position}")]
    in_file_order = named if len(named) > 1 and not options.features else []
    return replace(
        examples, feature_names=features.names, in_file_order=in_file_order, target_names=targets, notes=notes
    )
