"""From a table to its examples, not yet encoded, and what becomes of those that lack a value."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from dl4j_dataset._base.wording import counted, option
from dl4j_dataset._codec.types import Array
from dl4j_dataset._prepare.bundles import Field, NameField
from dl4j_dataset._prepare.matching import Match, match_for_applying, match_for_fitting
from dl4j_dataset._prepare.recipe import BaseRecipe
from dl4j_dataset._prepare.scanning import EmptyLabels, MissingValue, Purpose, Scan
from dl4j_dataset._prepare.series import Series, read_lists, read_long
from dl4j_dataset._prepare.sparse import SparseBundle
from dl4j_dataset._prepare.texts import read_texts
from dl4j_dataset._prepare.tracks import TableExamples, Track
from dl4j_dataset._prepare.windows import Windows
from dl4j_dataset._sources.column import Request
from dl4j_dataset._sources.metadata import as_metadata, joined_texts
from dl4j_dataset._sources.profile import runs_backwards, time_columns
from dl4j_dataset._sources.table import Table
from dl4j_dataset._store.sparse import SparseSpool
from dl4j_dataset._store.spool import Runs, Spool
from dl4j_dataset.encoders import Category, Image, Number
from dl4j_dataset.errors import DataError, OptionError, warn


class NoExamples(DataError):
    """Every example was dropped."""


class Read(NamedTuple):
    examples: TableExamples
    notes: list[str]
    dropped: list[str]  # those of the notes that tell of rows left out


def read(table: Table, recipe: BaseRecipe, spool: Spool, purpose: Purpose) -> Read:
    match = (match_for_applying if purpose.applying else match_for_fitting)(table, recipe)
    if (
        match.recipe.time is None
        and (match.recipe.id is not None or match.recipe.window)
        and not (match.recipe.lists == "steps" or match.recipe._texts)
    ):
        _mind_backward_times(table, match)
    if _takes_blank_rows(match.recipe, purpose):
        table.keep_blank_rows()
    scan = Scan(table, match, purpose, spool)
    try:
        series = _read_series(scan)
    except EmptyLabels:
        found = read(table, recipe._without_labels(), spool, purpose)
        return found._replace(notes=["the examples have no labels, because their columns are empty", *found.notes])
    _refuse_gaps(scan, series.tracks)
    label_steps = [track.lengths for track in series.tracks if track.is_label and track.lengths is not None]
    if table.hints.rows_are_files and recipe.labels_per is None and all(steps.max() == 1 for steps in label_steps):
        scan.recipe = replace(scan.recipe, labels_per=None)  # files of one line each, so `decode` gives one answer
    count = len(scan.inputs) + len(scan.outputs)
    common: dict[str, Any] = {
        "recipe": scan.recipe,
        "tracks": tuple(series.tracks[:count]),
        "total": len(series.lengths),
        "metadata": series.ids,
        "group_codes": _group_codes(series.tracks[count]) if series.tracks[count:] else None,
        "origins": table.origins() if purpose.trace else None,
        "rows": series.rows,
        "source": table.name,
        "declared": table.declared,
    }
    dropped = [f"dropped {counted(scan.dropped_rows, 'row')} with missing values"] if scan.dropped_rows else []
    if scan.recipe.window:
        examples, lost = _windows(scan, series, Windows(**common), dropped)
    else:
        examples, lost = _kept(TableExamples(**common), series.lengths)
    noun = "window" if scan.recipe.window else "sequence" if scan.recipe._has_steps else "row"
    if lost:
        dropped.append(f"dropped {counted(lost, noun)} with missing values")
    if not examples.count:
        raise NoExamples(f"{table.name} gives no examples: {', and '.join(dropped)}")
    masking = [track for track in examples.tracks if track.policy == "mask" and track.gappy]
    masked = sum(int(lacks.sum()) for lacks in examples.lacking(masking)) if masking else 0
    notes = [*scan.notes, *dropped, *([_masked_note(examples, masked, noun)] if masked else [])]
    return Read(_with_masks(examples, series.lengths, purpose), notes, dropped)


def _mind_backward_times(table: Table, match: Match) -> None:
    """Without a column to sort by, steps keep the table's order, and prices are often listed newest first."""
    series = None if match.recipe.id is None else match.columns[match.recipe.id]
    for column in time_columns(table)[:3]:
        if column != series and runs_backwards(table, column, series):
            warn(
                f"{table.name}, {column}: the times run backwards, so the steps do too. "
                f"To sort them, pass {option('time', table.key_of(column))}"
            )
            return


def _takes_blank_rows(recipe: BaseRecipe, purpose: Purpose) -> bool:
    """Windows must not close over such a row. Where it could only be dropped or refused, it is skipped as a spacer."""
    is_filled = not recipe._outputs and all(encoder._fills for _, encoder in recipe._encoders())
    needs_a_name = any(key is not None for key in (recipe.id, recipe.metadata, purpose.group))
    return bool(recipe.window) or (not needs_a_name and (is_filled or recipe.missing in ("mask", "keep")))


def _read_series(scan: Scan) -> Series:
    if scan.recipe._texts:
        return read_texts(scan)
    if scan.recipe.lists == "steps":
        return read_lists(scan)
    return read_long(scan) if scan.recipe._has_steps else _read_rows(scan)


def _read_rows(scan: Scan) -> Series:
    naming = scan.column(scan.recipe.metadata)
    is_sparse = any(isinstance(bundle, SparseBundle) for bundle in scan.bundles)
    runs, texts = Runs(SparseSpool(scan.spool) if is_sparse else scan.spool), []
    for columns, names, first_row in scan.batches([Request(naming, "text", exact=True)] if naming else []):
        runs.append(*scan.read_all(columns, first_row))
        if naming:
            texts.append(scan.metadata_of(names[0], naming, scan.placer(first_row)))
    tracks = scan.tracks_in(runs)
    scan.settle(tracks)
    ids, rows = (
        naming and as_metadata(scan.table, naming, joined_texts(texts)),
        np.arange(len(runs) if scan.purpose.trace else 0),
    )
    return Series(tracks, ids, np.broadcast_to(np.intp(1), len(runs)), rows=(rows,))


def _refuse_gaps(scan: Scan, tracks: list[Track]) -> None:
    gaps: list[tuple[int, int, Field, Track]] = []
    for track in tracks:
        is_input = track.bundle in scan.inputs
        for field in track.bundle.fields:
            if not field.first_gap or field.encoder._fills:
                continue
            if is_input and isinstance(field.encoder, Category) and scan.recipe.missing in (None, "keep"):
                field.encoder = field.encoder._with(fill="zeros")
                if scan.recipe.missing is None:
                    warn(
                        f"{scan.table.name}, {field.column}: {counted(field.gap_count, 'missing value')} "
                        f"became {field.encoder._filling()}. To choose, give its Category a fill"
                    )
            elif (
                track.policy == "error"
                or (track.policy == "keep" and not isinstance(field.encoder, Number))
                or (track.policy == "mask" and isinstance(field.encoder, Image))
            ):
                gaps.append((field.first_gap[0], len(gaps), field, track))
    if not gaps:
        return
    *_, field, track = min(gaps)
    assert field.first_gap
    problem = "the value is missing"
    if field.is_per_sequence:
        problem = f"this sequence has no {'label' if track.is_label else 'value'}"
    if track.bundle not in scan.inputs and not track.is_label:
        raise DataError(f"{problem}, and every example needs its group", place=field.first_gap[1]())
    error = MissingValue(problem, place=field.first_gap[1](), option="missing")
    error.is_label = track.is_label
    raise error.of(field.column)


def _group_codes(track: Track) -> Array:
    (field,) = track.bundle.fields
    assert isinstance(field, NameField)
    return np.concatenate([field.identities(run) for run in track.runs.each(track.which)])


def _kept(examples: TableExamples, lengths: Array) -> tuple[TableExamples, int]:
    """Without those that are to be dropped, and their number."""
    if not lengths.all():
        examples = examples.where(lengths > 0)
    dropping = [track for track in examples.tracks if track.policy == "drop" and track.gappy]
    faulty = np.concatenate(list(examples.lacking(dropping))) if dropping else np.zeros(0, bool)
    examples = examples.where(~faulty) if faulty.any() else examples
    empty = examples.wholly_masked()  # on which DL4J throws, or learns NaN
    if empty.any() and (examples.recipe.id, examples.recipe.time) == ("id", "step"):
        # A long table that we wrote must come back whole.
        warn(f"{examples.source}: every step of {counted(int(empty.sum()), 'sequence')} is masked. DL4J may fail on it")
        return examples, int(faulty.sum())
    return (examples.where(~empty) if empty.any() else examples), int(faulty.sum() + empty.sum())


def _windows(scan: Scan, series: Series, windows: Windows, dropped: list[str]) -> tuple[TableExamples, int]:
    lengths = series.lengths
    windows = replace(windows, breaks=series.breaks)
    windows = windows.over(np.cumsum(lengths) - lengths, lengths, np.arange(len(lengths)), scan.table.name)
    if len(short := np.flatnonzero(lengths < windows.needed)):
        first = (short if series.ids is None else series.ids)[0 if series.ids is None else int(short[0])]
        first = first.as_py() if hasattr(first, "as_py") else first.item()
        step = "token" if scan.recipe._texts else "row"
        ids = f"{counted(len(short), 'text' if scan.recipe._texts else 'id')} with too few {step}s for a window"
        warn(f"{scan.table.name}: left out {ids}, first {first!r}")
        scan.notes.append(f"left out {counted(int(lengths[short].sum()), step)} of {ids}")
    return windows, windows.total - windows.count


def _masked_note(examples: TableExamples, masked: int, noun: str) -> str:
    note = f"masked the missing values of {counted(masked, noun)}"
    if not (hiding := examples.hiding_tracks):
        return note
    lost = counted(sum(int(lacks.sum()) for lacks in examples.lacking(hiding)), noun)
    if examples.recipe.labels is None:
        warn(f"{examples.source}: in {lost} a missing feature became 0, and without labels no mask can show that")
        return note
    return (
        f"{note}; a dense layer takes no mask, so {lost} with a missing feature will not count in the loss at all. "
        f"To keep them, pass {option('fill')}"
    )


def _with_masks(examples: TableExamples, lengths: Array, purpose: Purpose) -> TableExamples:
    """As in DataVec, a mask that would hide nothing in any example is left out."""
    recipe, is_windows = examples.recipe, isinstance(examples, Windows)
    hides = bool(examples.hiding_tracks) and any(lacks.any() for lacks in examples.lacking(examples.hiding_tracks))
    if recipe.missing == "mask" and recipe.labels is None and not recipe._has_steps and not purpose.applying:
        raise OptionError(
            f"{option('missing', 'mask')} keeps rows out of the loss, so it needs {option('label')}. "
            f"Or pass {option('missing', 'fill')}"
        )
    stepped = [track.lengths for track in examples.tracks if track.lengths is not None]
    kept = np.zeros(examples.total if stepped else 0, bool)
    for piece in examples.raw_pieces([], 8) if stepped else ():
        kept[piece.owners] = True
    spans = np.maximum.reduce(stepped) * kept if stepped else np.ones(1, np.intp)
    longest = int(spans.max())
    any_gaps = any(track.policy == "mask" and track.gappy for track in examples.tracks)
    tracks = []
    for track in examples.tracks:
        if is_windows:
            has_mask = track.form == "last" or (any_gaps and (track.is_label or track.form == "steps"))
            tracks.append(replace(track, has_mask=has_mask, per_output=None))
            continue
        is_padded = (
            longest > 1 if track.form == "last" else track.lengths is not None and (track.lengths[kept] < longest).any()
        )
        can_mask = track.policy == "mask" and track.gappy and (track.is_label or track.form == "steps")
        has_gaps = can_mask and any(lacks.any() for lacks in examples.lacking([track]))
        is_padded = is_padded or (bool(recipe._texts) and track.form != "flat")  # whatever the lengths at hand
        has_mask = bool(is_padded or has_gaps or (hides and track.is_label))
        tracks.append(
            replace(track, has_mask=has_mask, per_output=bool(has_gaps) and _differs_by_output(examples, track))
        )
    if text := next((text for text in recipe._texts if text.form), None):  # which has no steps that can be merged
        return replace(examples, tracks=tuple(tracks), kept_lengths=np.full(len(spans), text.max_length or longest))
    return replace(
        examples,
        tracks=tuple(tracks),
        lengths_differ=bool(stepped) and (bool(recipe._texts) or bool((spans[kept] < longest).any())),
        kept_lengths=spans if stepped and purpose.as_released else None,
    )


def _differs_by_output(examples: TableExamples, track: Track) -> bool:
    """Whether a label that counts lacks only some of its values."""
    hiding = examples.hiding_tracks if track.form != "steps" else []
    for piece in examples.raw_pieces([track, *hiding]) if track.is_label else ():
        run = piece.taken[0].run
        fields = track.bundle.fields
        gaps = np.hstack([field.cells(field.raw(run)).missing.reshape(len(run[0]), -1) for field in fields])
        partly = (gaps != gaps[:, :1]).any(axis=1)
        for other, taken in zip(hiding, piece.taken[1:], strict=True):
            partly &= ~other.bundle.lacking(taken.run, other.gappy)
        if partly.any():
            return True
    return False
