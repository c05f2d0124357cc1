"""From a table to its examples, not yet encoded, and what becomes of those that lack a value."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dl4j_dataset._base.wording import counted, option
from dl4j_dataset._codec.types import Array
from dl4j_dataset._prepare.cutting import cut_sequences, with_next_labels
from dl4j_dataset._prepare.examples import TableExamples
from dl4j_dataset._prepare.fields import Field, Spot
from dl4j_dataset._prepare.grouping import group_lists, group_rows, group_texts
from dl4j_dataset._prepare.long_table import Grouped, group_long_table
from dl4j_dataset._prepare.matching import Match, match_for_applying, match_for_fitting
from dl4j_dataset._prepare.profiling import warn_of_far_values
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._prepare.scan import EmptyLabels, Purpose, Scan
from dl4j_dataset._prepare.stored import StoredSlot
from dl4j_dataset._prepare.tagging import with_tokens
from dl4j_dataset._prepare.timeline import Timeline
from dl4j_dataset._prepare.window_reports import notes_on_windows, refuse_disorder, report_breaks, warn_of_new_ids
from dl4j_dataset._prepare.windows import Windows
from dl4j_dataset._sources.column import ColumnError
from dl4j_dataset._sources.metadata import entries_of
from dl4j_dataset._sources.profile import runs_backwards, time_columns
from dl4j_dataset._sources.table import Table
from dl4j_dataset._store.spool import Spool
from dl4j_dataset.errors import DataError, OptionError, warn


class MissingValue(ColumnError):
    """A gap that nothing fills or drops. The caller knows which fixes its user has, and adds them."""

    is_label = False
    needs_drop = False  # whether neither a fill nor a mask can stand in for it


class NoExamples(DataError):
    """Every example was dropped."""


class Read(NamedTuple):
    """A table's examples, with notes for a summary."""

    examples: TableExamples
    notes: list[str]
    dropped: list[str]  # those of the notes that tell of rows left out


def read(table: Table, recipe: Recipe, spool: Spool, purpose: Purpose) -> Read:
    match = match_for_applying(table, recipe) if purpose.applying else match_for_fitting(table, recipe)
    if _takes_blank_rows(match.recipe, purpose):
        table.keep_blank_rows()
    if match.recipe.missing not in (None, "error") or any(encoder._fills for _, encoder in match.recipe._encoders()):
        table.accept_uneven_rows()
    scan = Scan(table, match, purpose, spool)
    try:
        grouped = _group(scan)
    except EmptyLabels:
        found = read(table, recipe._without_labels(), spool, purpose)
        return found._replace(notes=["the examples have no labels, because their columns are empty", *found.notes])
    if purpose.is_survey:
        return Read(TableExamples(scan.recipe, table, tuple(grouped.slots), len(grouped.lengths)), [], [])
    _refuse_gaps(scan, grouped.slots)
    if purpose.applying:
        warn_of_far_values(recipe, grouped.slots, table.name)
    if table.hints.rows_are_files and recipe.labels_per is None and _has_one_label_each(grouped):
        scan.recipe = replace(scan.recipe, labels_per=None)  # files of one line each, so `decode` gives one answer

    grouped = cut_sequences(scan, with_next_labels(scan, with_tokens(scan, grouped)))
    examples = _examples(scan, grouped)
    noun = _noun(scan.recipe)
    dropped = [f"dropped {counted(scan.dropped_rows, 'row')} with missing values"] if scan.dropped_rows else []
    emptied = 0 if scan.recipe.window else int((grouped.lengths == 0).sum())  # whose rows are counted above
    broken = examples.broken if isinstance(examples, Windows) else 0
    if lost := examples.total - examples.count - emptied - broken:
        dropped.append(f"dropped {counted(lost, noun)} with missing values")
    if broken and grouped.gaps:
        dropped.append(report_breaks(scan, grouped.gaps, broken, examples.total))
    if not examples.count:
        raise NoExamples(f"{table.name} gives no examples: {', and '.join(dropped)}")
    notes = [*scan.notes, *dropped, *_report_masked(examples, noun, purpose)]
    return Read(_with_masks(examples), notes, dropped)


def _noun(recipe: Recipe) -> str:
    if recipe.window:
        return "window"
    if recipe._has_steps:
        return "sequence"
    return "example" if recipe._slots[0].first._has_axes else "row"


def _takes_blank_rows(recipe: Recipe, purpose: Purpose) -> bool:
    """Windows must not close over such a row. Where it could only be dropped or refused, it is skipped as a spacer."""
    if recipe.window:
        return True
    if recipe.id is not None or recipe.metadata is not None or purpose.group is not None:
        return False
    is_filled = not recipe._outputs and all(encoder._fills for _, encoder in recipe._encoders())
    return is_filled or recipe.missing in ("mask", "keep")


def _group(scan: Scan) -> Grouped:
    recipe = scan.recipe
    if recipe._has_tokens:
        return group_texts(scan)
    if recipe.lists == "steps":
        return group_lists(scan)
    if not recipe._has_steps:
        return group_rows(scan)
    if recipe.time is None:
        refuse_disorder(scan)
        _mind_backward_times(scan.table, scan.match)
    return group_long_table(scan)


def _mind_backward_times(table: Table, match: Match) -> None:
    """Without a column to sort by, steps keep the table's order, and prices are often listed newest first."""
    series = None if match.recipe.id is None else match.columns[match.recipe.id]
    for column in time_columns(table)[:3]:
        if column != series and runs_backwards(table, column, series):
            fix = f"To sort them, pass {option('time', table.key_of(column))}"
            warn(f"{table.name}, {column}: the times run backwards, so the steps do too. {fix}")
            return


def _has_one_label_each(grouped: Grouped) -> bool:
    lengths = [stored.lengths for stored in grouped.slots if stored.slot.is_label and stored.lengths is not None]
    return all(steps.max() == 1 for steps in lengths)


def _refuse_gaps(scan: Scan, slots: list[StoredSlot]) -> None:
    """Raises for the first missing value that neither a fill nor the policy takes care of."""
    refused: list[tuple[Spot, Field, int]] = []
    for index, stored in enumerate(slots):
        for field in stored.open_gaps:
            assert field.first_gap
            is_input = index < len(scan.recipe._inputs)
            if is_input and field.encoder._may_lack_values and scan.recipe.missing in (None, "keep"):
                _excuse(scan, field)
            elif not _is_taken_care_of(stored, field):
                refused.append((field.first_gap, field, index))
    if not refused:
        return
    spot, field, index = min(refused, key=lambda gap: gap[0].row)
    is_label = slots[index].slot.is_label
    problem = "the value is missing"
    if field.is_per_sequence:
        problem = f"this sequence has no {'label' if is_label else 'value'}"
    if index >= len(scan.recipe._slots):
        raise DataError(f"{problem}, and every example needs its group", place=spot.place())
    if not _can_be_masked(field):
        problem = "the image is missing, and neither a fill nor a mask can stand in for one"
    error = MissingValue(problem, place=spot.place(), option="missing")
    error.is_label, error.needs_drop = is_label, not _can_be_masked(field)
    raise error.of(field.column)


def _excuse(scan: Scan, field: Field) -> None:
    field.is_excused = True
    if scan.recipe.missing is None:
        gaps, result = counted(field.gap_count, "missing value"), field.encoder._describe_nothing()
        warn(f"{scan.table.name}, {field.column}: {gaps} became {result}. To choose, pass {option('fill')}")


def _is_taken_care_of(stored: StoredSlot, field: Field) -> bool:
    if stored.slot.missing == "keep":
        return field.encoder._is_quantity
    if stored.slot.missing == "mask":
        return _can_be_masked(field)
    return stored.slot.missing == "drop"


def _can_be_masked(field: Field) -> bool:
    return field.encoder._reads.kind != "image"


def _examples(scan: Scan, grouped: Grouped) -> TableExamples:
    """Without those that are to be dropped."""
    count, lengths = len(scan.recipe._slots), grouped.lengths
    group_codes = None
    for group in grouped.slots[count:]:
        (field,) = group.columns.fields
        group_codes = np.concatenate([field.identities(run) for run in group.runs.each(group.arrays)])
    examples = (Windows if scan.recipe.window else TableExamples)(
        scan.recipe,
        scan.table,
        tuple(grouped.slots[:count]),
        len(lengths),
        metadata=grouped.metadata,
        origins=scan.table.origins() if scan.purpose.trace else None,
        table_rows=grouped.table_rows,
        group_codes=group_codes,
        is_new_data=scan.purpose.applying,
        timeline=grouped.timeline or (Timeline(lengths) if scan.recipe.window else None),
    )
    if isinstance(examples, Windows):
        return _windows(scan, grouped, replace(examples, holes=grouped.breaks, gaps=grouped.gaps and grouped.gaps.rows))
    examples = _without(examples, lengths == 0)
    examples = _without(examples, examples.lacks([stored for stored in examples.slots if stored.drops]))
    if scan.table.hints.mark:  # what we wrote comes back whole
        return examples
    return _without(examples, examples.wholly_masked())  # on which DL4J throws, or learns NaN


def _without(examples: TableExamples, is_faulty: Array) -> TableExamples:
    return examples.where(~is_faulty) if is_faulty.any() else examples


def _windows(scan: Scan, grouped: Grouped, windows: Windows) -> Windows:
    lengths = grouped.lengths
    windows = windows.over(np.cumsum(lengths) - lengths, lengths, np.arange(len(lengths)), scan.table.name)
    short = np.flatnonzero(lengths < windows.reach)
    if len(short):
        first = int(short[0]) if grouped.metadata is None else entries_of(grouped.metadata, short[:1])[0]
        series, step = ("text", "token") if scan.recipe._has_tokens else ("id", "row")
        which = f"{counted(len(short), series)} with too few {step}s for a window"
        warn(f"{scan.table.name}: left out {which}, first {first!r}")
        scan.notes.append(f"left out {counted(int(lengths[short].sum()), step)} of {which}")
    warn_of_new_ids(scan, grouped.metadata)
    scan.notes += notes_on_windows(scan, windows.count)
    return windows


def _report_masked(examples: TableExamples, noun: str, purpose: Purpose) -> list[str]:
    recipe = examples.recipe
    has_no_mask = recipe.labels is None and not any(stored.takes_mask for stored in examples.slots)
    if recipe.missing == "mask" and has_no_mask and not purpose.applying:
        problem = f"{option('missing', 'mask')} keeps rows out of the loss, so it needs {option('label')}"
        raise OptionError(f"{problem}. Or pass {option('missing', 'fill')}")
    masked = int(examples.lacks([stored for stored in examples.slots if stored.masks]).sum())
    if not masked:
        return []
    note = f"masked the missing values of {counted(masked, noun)}"
    hiding = [stored for stored in examples.slots if stored.hides_labels]
    if not hiding:
        return [note]
    lost = counted(int(examples.lacks(hiding).sum()), noun)
    if recipe.labels is None:
        warn(f"{examples.table.name}: in {lost} a missing feature became 0, and without labels no mask can show that")
        return [note]
    return [
        f"{note}; a dense layer takes no mask, so {lost} with a missing feature will not count in the loss at all. "
        f"To keep them, pass {option('fill')}"
    ]


def _with_masks(examples: TableExamples) -> TableExamples:
    """Decides which slots have a mask. As in DataVec, one that would hide nothing in any example is left out."""
    if isinstance(examples, Windows):
        return replace(examples, slots=tuple(_window_with_mask(stored, examples) for stored in examples.slots))
    recipe = examples.recipe
    lengths = [stored.lengths for stored in examples.slots if stored.lengths is not None]
    is_kept = np.zeros(examples.total if lengths else 0, bool)
    for piece in examples.raw_pieces([]) if lengths else ():
        is_kept[piece.owners] = True
    steps = np.maximum.reduce(lengths)[is_kept] if lengths else np.ones(1, np.intp)
    longest = int(steps.max())
    hides_labels = examples.lacks([stored for stored in examples.slots if stored.hides_labels]).any()
    slots = []
    for stored in examples.slots:
        slot = stored.slot
        if slot.form == "row":
            is_padded = False
        elif recipe._has_tokens or recipe._words or stored.has_marks:  # whatever the lengths at hand
            is_padded = True
        else:
            is_padded = longest > 1 if stored.lengths is None else bool((stored.lengths[is_kept] < longest).any())
        has_gaps = stored.masks and stored.takes_mask and bool(examples.lacks([stored]).any())
        has_mask = is_padded or has_gaps or slot.mask is not None or bool(hides_labels and slot.is_label)
        each_output = has_gaps and slot.is_label and _differs_by_output(examples, stored)
        slots.append(replace(stored, has_mask=has_mask, masks_each_output=each_output))
    fixed_steps = recipe._slots[0].first._fixed_steps
    if fixed_steps is not None:
        return replace(examples, slots=tuple(slots), min_steps=fixed_steps or longest)
    return replace(examples, slots=tuple(slots), lengths_differ=recipe._has_tokens or bool((steps < longest).any()))


def _window_with_mask(stored: StoredSlot, windows: Windows) -> StoredSlot:
    has_gaps = stored.takes_mask and any(other.masks for other in windows.slots)
    return replace(stored, has_mask=stored.slot.form == "last" or has_gaps, masks_each_output=None)


def _differs_by_output(examples: TableExamples, labels: StoredSlot) -> bool:
    """Whether a label that counts lacks only some of its values."""
    hiding = [] if labels.slot.form == "steps" else [stored for stored in examples.slots if stored.hides_labels]
    for piece in examples.raw_pieces([labels, *hiding]):
        own, *others = piece.selections
        rows = len(own.run[0])
        gaps = np.hstack([field.cells_in(own.run).missing.reshape(rows, -1) for field in labels.columns.fields])
        is_partial = (gaps != gaps[:, :1]).any(axis=1)
        for stored, selection in zip(hiding, others, strict=True):
            is_partial &= ~stored.lacks(selection.run)
        if is_partial.any():
            return True
    return False
