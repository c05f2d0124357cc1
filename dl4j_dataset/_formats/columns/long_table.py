"""One example for each id."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._formats.columns.encoder import LABEL_GAP, Encoder, feature_encoder, label_encoder
from dl4j_dataset._formats.columns.ordering import KEYS
from dl4j_dataset._formats.columns.padding import Side, padded
from dl4j_dataset._formats.columns.roles import Roles
from dl4j_dataset._formats.columns.scanning import LABELS
from dl4j_dataset._formats.columns.steps import Steps, read_steps
from dl4j_dataset._formats.columns.vocabulary import Place
from dl4j_dataset._formats.examples import Examples, padded_spans
from dl4j_dataset._formats.options import Options
from dl4j_dataset._formats.spool import Runs, Spool
from dl4j_dataset._formats.tables import Table
from dl4j_dataset._formats.tables.table import shown
from dl4j_dataset._wording import listed
from dl4j_dataset.errors import DataError


def read(table: Table, roles: Roles, options: Options, spool: Spool) -> Examples:
    return examples_of(table.place, read_steps(table, roles, *encoders(roles, options), options, spool), options)


def encoders(roles: Roles, options: Options) -> tuple[Encoder, Encoder]:
    """The label of a whole sequence may stand in only one of its rows."""
    labels = label_encoder(roles.labels, options, gaps_are_fine=options.labels_per != "step")
    return feature_encoder(roles.features, roles.categories, options), labels


def examples_of(place: Place, steps: Steps, options: Options) -> Examples:
    labels = Side(steps.labels, steps.runs, steps.lengths, LABELS) if steps.labels.columns else None
    if labels and options.labels_per != "step":
        labels = _one_label_each(place, steps, labels, options)
    examples = padded(Side(steps.features, steps.runs, steps.lengths), labels, steps.labels, steps.ids, options)
    return replace(examples, notes=[*steps.notes, *examples.notes])


def _one_label_each(place_of_row: Place, steps: Steps, side: Side, options: Options) -> Side:
    """The last label that each sequence gives."""
    encoder, chosen = side.encoder, Runs(steps.runs.spool)

    keeps_nan = options.missing == "keep" and options.regression

    def place(step: int) -> str:
        return place_of_row(int(steps.runs.between(step, step + 1, KEYS)[-1][0]), encoder.columns[0])

    def named(label: Array) -> str:
        return shown(encoder.class_names[label[0]]) if encoder.class_names else listed(label)

    for span in padded_spans(side.lengths, encoder.row_bytes):
        raw, first = side.raw(span), int(side.edges[span.start])
        given, starts = np.logical_not(encoder.gaps(raw).any(axis=1)), side.edges[span] - first
        given &= ~np.isnan(raw.numbers).any(axis=1)  # which --missing keep leaves
        last = np.maximum.reduceat(np.where(given, np.arange(len(given)), -1), starts)
        if last.min() < 0 and options.missing not in ("drop", "mask") and not keeps_nan:
            raise DataError(f"{place(first + int(starts[last.argmin()]))}: this sequence has no label. {LABEL_GAP}")
        last = np.where(last < 0, starts + side.lengths[span] - 1, last)
        values = encoder.positions(raw) if encoder.vocabularies else raw.numbers
        own = np.repeat(last, side.lengths[span])
        varies = given & (values != values[own]).any(axis=1)
        if options.labels_per != "last" and varies.any():
            step = int(varies.argmax())
            raise DataError(
                f"{place(first + step)}: the label varies within one sequence. It is {named(values[step])} here, and "
                f"{named(values[own[step]])} in {place(first + int(own[step]))}. Correct it, or pass --labels-per step "
                "for a label at each step, or --labels-per last for the last one"
            )
        chosen.append(*raw.rows(last))
    return Side(encoder, chosen, np.ones_like(side.lengths))
