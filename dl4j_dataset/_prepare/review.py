"""What `auto` decides or finds only once the training part is known."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from dl4j_dataset._base.wording import option
from dl4j_dataset._prepare import decisions
from dl4j_dataset._prepare.examples import TableExamples
from dl4j_dataset._prepare.fields import Field, NameField, NumberField, Run, TimeField
from dl4j_dataset._prepare.leakage import warn_of_leakage
from dl4j_dataset._prepare.profiling import column_ends, is_sparse
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._prepare.stored import StoredSlot
from dl4j_dataset._sources.column import Column, Key
from dl4j_dataset._sources.number_evidence import is_round_negative, looks_like_code, missing_codes
from dl4j_dataset._sources.profile import Profile
from dl4j_dataset.errors import DataError

_SAMPLE_ROWS = 5000
_SAMPLE_CELLS = 1_000_000
_MOSTLY = 0.5


def has_other_codes(examples: TableExamples, profiles: Mapping[Column, Profile]) -> bool:
    """Whether the rows that the profiles have not seen tell otherwise about codes for missing values."""
    for stored in examples.slots:
        fields = [field for field in stored.columns.numbers if field.column in profiles and not field.column.size]
        if not fields or stored.columns.rows <= min(profiles[field.column].rows for field in fields):
            continue
        if is_sparse(stored):
            continue
        ends = [column_ends(run[0]) for run in stored.runs.each(stored.arrays) if len(run[0])]
        lowest, highest = column_ends(np.concatenate(ends))
        for field in fields:
            found = profiles[field.column]
            seen = np.append(lowest[field.entries], highest[field.entries]).astype(np.float64)
            may_have_codes = any(looks_like_code(value) or is_round_negative(value) for value in seen)
            if found.kind == "number" and (found.missing_codes or may_have_codes):
                values = np.union1d(found.values, seen[~np.isnan(seen)])
                if missing_codes(values, may_be_round=True) != found.missing_codes:
                    return True
    return False


def without_empty_features(train: TableExamples) -> Recipe:
    """A column with no value in the training part has nothing to teach, unless an option names it."""
    recipe, encoders, reasons = train.recipe, [], dict[str, str]()
    for stored, slot in zip(train.slots, recipe._slots, strict=True):
        empty = [] if slot.is_label else _empty_fields(train, stored)
        gone = {field.key for field in empty}
        reasons |= {str(field.column): "left out, because it is empty in the training part" for field in empty}
        encoders.append({key: encoder for key, encoder in slot.encoders.items() if key not in gone})
    if not reasons:
        return recipe
    if not all(encoders):
        problem = f"every feature is empty in the training part. Pass {option('shuffle', True)}"
        raise DataError(problem, place=train.table.name)
    return recipe._with_encoders(encoders, notes=decisions.replaced(recipe.notes, reasons))


def _empty_fields(train: TableExamples, stored: StoredSlot) -> list[Field]:
    open_keys: frozenset[Key] = train.auto_features or frozenset()
    rows = 0
    empty: list[Field] = [
        field
        for field in stored.columns.fields
        if field.gap_count and field.key in open_keys and isinstance(field, (NumberField, NameField, TimeField))
    ]
    for run in train.rows_of(stored) if empty else ():
        rows += len(run[0])
        empty = [field for field in empty if field.gap_count >= rows and field.cells_in(run).missing.all()]
        if not empty:
            break
    return empty


def with_findings(train: TableExamples, *, with_warnings: bool) -> Recipe:
    """The fitted recipe, whose notes also tell what fitting chose, and which categories are mostly pooled."""
    additions: dict[str, tuple[str, Sequence[str]]] = {}
    sample = _sample(train)
    runs = dict(zip(train.slots, sample, strict=False))
    labels = {field.column for stored, field, _ in train.fields() if stored.slot.is_label}
    for stored, field, encoder in train.fields():
        if field.column in labels and not stored.slot.is_label:  # whose one line is about the label
            continue
        if choices := encoder._describe_choices():
            additions[str(field.column)] = choices, ()
        elif runs and isinstance(field, NameField):
            share = encoder._pooled_share(field.cells_in(runs[stored]))
            if share > _MOSTLY:
                ways = [
                    f"give each a channel, pass {option('one_hot', field.key)}",
                    f"leave it out, pass {option('drop', field.key)}",
                ]
                additions[str(field.column)] = f"(other) takes {share:.0%} of the rows", ways
    if sample and with_warnings:
        warn_of_leakage(train, sample)
    return replace(train.recipe, notes=decisions.amended(train.recipe.notes, additions)) if additions else train.recipe


def _sample(train: TableExamples) -> list[Run]:
    """For each slot, some rows from all over the training part. Nothing for sparse vectors, arrays and images."""
    fields = [field for stored in train.slots for field in stored.columns.fields]
    if any(field.column.size or field.encoder._has_axes or field.encoder._has_tokens for field in fields):
        return []
    width = sum(field.size or 1 for field in fields)
    if train.recipe._has_steps:
        return [next(train.rows_of(stored)) for stored in train.slots]
    rows = min(_SAMPLE_ROWS, max(100, _SAMPLE_CELLS // width))
    chosen = np.random.default_rng(0).random(train.count) < rows / train.count
    pieces = [piece.selections for piece in train.where(chosen).raw_pieces(train.slots)]
    return [
        [np.concatenate(arrays) for arrays in zip(*(one.run for one in selections), strict=True)]
        for selections in zip(*pieces, strict=True)
    ]
