"""Warns of a feature that gives the label away, as one does that is written down only after the outcome."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.types import Array
from dl4j_dataset._prepare.examples import TableExamples
from dl4j_dataset._prepare.fields import Field, NameField, NumberField, Run
from dl4j_dataset.errors import warn

_MOST_ERRORS = 0.02  # as a share of those of always answering the commonest class
_LEAST_CORRELATION = 0.999
_FEWEST_ROWS = 50  # from which a feature's values are judged; a made-up table of fewer is often that regular
_ODDS = 100  # against a warning by chance, in a whole table
_MOST_NUMBERS = 100  # of a wide table that are looked at closely
_MOST_WARNINGS = 5


def warn_of_leakage(train: TableExamples, sample: Sequence[Run]) -> None:
    """For single rows with one label. `sample` has the same rows of each slot."""
    labels = [one for one in train.fields() if one[0].slot.is_label]
    if train.recipe._has_steps or len(labels) != 1 or labels[0][1].size:
        return
    runs = dict(zip(train.slots, sample, strict=True))
    stored, label, encoder = labels[0]
    cells = label.cells_in(runs[stored])
    is_known = ~cells.missing.reshape(-1)
    features = {
        field: [array[is_known] for array in field.stored(runs[stored])]
        for stored, field, _ in train.fields()
        if not stored.slot.is_label and not field.size and field.column != label.column
    }
    if encoder._class_names:
        leaks = _telling_classes(features, np.unique(encoder._class_ids(cells)[is_known], return_inverse=True)[1])
    elif encoder._is_quantity:
        leaks = _telling_numbers(features, cells.values[is_known, 0].astype(np.float64))
    else:
        return
    for field, how in list(leaks.items())[:_MOST_WARNINGS]:
        warn(
            f"{train.table.name}, {field.column}: {how}, which may be leakage. If it is not known when the label is "
            f"to be predicted, pass {option('drop', field.key)}"
        )


def _telling_classes(features: dict[Field, Run], classes: Array) -> dict[Field, str]:
    sizes = np.bincount(classes)
    if len(sizes) < 2:
        return {}
    leaks, has_enough_rows = {}, len(classes) >= _FEWEST_ROWS
    likely = _likeliest_numbers(features, classes) if has_enough_rows else {}
    for field, stored in features.items():
        if field.gap_count and _tells(field.cells(stored).missing.reshape(-1), classes, len(features)):
            leaks[field] = "whether it is filled gives the label away"
        elif field in likely or (has_enough_rows and isinstance(field, NameField)):
            groups = _ranges(likely[field], classes) if field in likely else stored[0]
            if _tells(groups, classes, len(features)):
                leaks[field] = "its value alone gives the label away"
    return leaks


def _tells(groups: Array, classes: Array, trials: int) -> bool:
    """Whether nearly every row has the commonest class of its group, and chance is unlikely to do that."""
    sizes = np.bincount(classes)
    pairs, counts = np.unique(groups.astype(np.int64) * len(sizes) + classes, return_counts=True)
    starts = np.flatnonzero(np.diff(pairs // len(sizes), prepend=-2))
    errors = len(classes) - np.maximum.reduceat(counts, starts).sum()
    if errors > _MOST_ERRORS * (len(classes) - sizes.max()):
        return False
    shares = sizes / len(classes)
    group_sizes = np.add.reduceat(counts, starts)
    log_chance = np.logaddexp.reduce(group_sizes[:, None] * np.log(shares), axis=1).sum()  # that all groups are pure
    return bool(log_chance < -np.log(_ODDS * trials) and len(starts) <= len(classes) / 4)


def _ranges(values: Array, classes: Array) -> Array:
    """The group of each value: itself if there are few, or else the stretch that one class would take if they tell."""
    distinct, groups = np.unique(values, return_inverse=True)
    sizes = np.bincount(classes)
    if len(distinct) <= 2 * len(sizes):
        return groups
    order = np.argsort(np.bincount(classes, groups) / sizes)
    cuts = np.sort(groups)[np.cumsum(sizes[order])[:-1] - 1]
    return np.asarray(np.searchsorted(cuts, groups))


def _telling_numbers(features: dict[Field, Run], label: Array) -> dict[Field, str]:
    if len(label) < _FEWEST_ROWS:
        return {}
    ranks, leaks = _ranks(label), {}
    for field, values in _likeliest_numbers(features, label).items():
        is_present = ~np.isnan(values)
        if 2 * is_present.sum() > len(values):
            own = ranks if is_present.all() else _ranks(label[is_present])
            if _correlations(_ranks(values[is_present])[:, None], own)[0] > _LEAST_CORRELATION:
                leaks[field] = "it moves in step with the label"
    return leaks


def _likeliest_numbers(features: dict[Field, Run], label: Array) -> dict[Field, Array]:
    """The features of numbers with their values. Of very many, those that go most with the label."""
    numbers = {field: stored[0][:, 0] for field, stored in features.items() if isinstance(field, NumberField)}
    if len(numbers) <= _MOST_NUMBERS:
        return dict(numbers.items())
    fields = list(numbers)
    strengths = _correlations(np.nan_to_num(np.column_stack(list(numbers.values())).astype(np.float64)), label)
    return {fields[at]: numbers[fields[at]] for at in np.sort(np.argsort(-strengths)[:_MOST_NUMBERS])}


def _ranks(values: Array) -> Array:
    _, groups, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2)[groups])


def _correlations(columns: Array, label: Array) -> Array:
    """Without their signs, and 0 for a constant column."""
    with np.errstate(all="ignore"):
        columns, label = columns - columns.mean(axis=0), label - label.mean()
        return np.asarray(np.nan_to_num(np.abs(label @ columns) / np.sqrt((columns**2).sum(axis=0) * (label**2).sum())))
