"""Rows as the steps of sequences: a long table, which has a row for each step, or a table whose cells are lists."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from dl4j_dataset._base.wording import counted, option, quoted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.vocabulary import NO_CLASS, Vocabulary
from dl4j_dataset._prepare.bundles import Bundle, CarriedField, Codes, Field, NameField, Place, Run
from dl4j_dataset._prepare.ordering import KEYS, sorted_by_keys
from dl4j_dataset._prepare.scanning import Scan
from dl4j_dataset._prepare.tracks import Form, Track
from dl4j_dataset._sources.column import Column, Request
from dl4j_dataset._sources.metadata import as_metadata, joined_texts
from dl4j_dataset._store.examples import padded_spans
from dl4j_dataset._store.spool import Runs
from dl4j_dataset.errors import DataError, ShapeError, warn


class Series(NamedTuple):
    tracks: list[Track]
    ids: Any  # as metadata, or None
    lengths: Array  # of the first input with steps; 0 for a sequence that has lost them all
    breaks: Array = np.zeros(0, np.intp)  # as in Windows
    rows: tuple[Array, ...] = ()  # as in TableExamples, if they are to be traced


def read_long(scan: Scan) -> Series:
    """Series come in the order of their first rows. Without an id, the table is one series."""
    recipe, table = scan.recipe, scan.table
    id_column, time_column = scan.column(recipe.id), scan.column(recipe.time)
    codes = Codes(id_column) if id_column else None
    keys = [Request(column, kind) for column, kind in ((id_column, "text"), (time_column, "time")) if column]  # type: ignore[arg-type]
    runs, timeless = Runs(scan.spool), [np.zeros(0, np.intp)]
    for columns, cells, first_row in scan.batches(keys):
        rows = np.arange(first_row, first_row + columns[0].num_rows)
        own = np.zeros(len(rows), np.int32) if codes is None else codes.read(cells[0], scan.placer(first_row))
        times, absent = _times(cells[-1]) if time_column else (rows, rows < 0)
        timeless.append(rows[absent])
        runs.append(*scan.read_all(columns, first_row), own, times, rows)
    tracks = scan.tracks_in(runs)
    scan.settle(tracks)
    names, positions = ([""], np.array([0, NO_CLASS], np.int32)) if codes is None else codes.merged()
    for doubt in [] if codes is None else Vocabulary(tuple(names), "words").doubts("sequence", "sequences"):
        warn(f"{table.name}, {id_column}: {doubt}")
    runs, holes = _with_keys(scan, runs, positions, np.concatenate(timeless))
    runs = sorted_by_keys(runs)
    lengths = _lengths(runs, len(names))
    if time_column:
        _report_duplicates(scan, runs, time_column)
    runs = _carried(runs, tracks, lengths)
    present = np.flatnonzero(lengths)
    ids = as_metadata(table, id_column, pa.array(names, pa.string()).take(present)) if id_column else None
    lengths = lengths[present]

    def place(step: int, column: Column) -> str:
        return table.place(int(runs.between(step, step + 1, KEYS)[-1][0]), column)

    tracks = [replace(track, runs=runs, form="steps", lengths=lengths) for track in tracks]
    forms = [_form(scan, index) for index in range(len(tracks))]
    traced = (runs.between(0, len(runs), slice(-1, None))[0],) if scan.purpose.trace else ()
    if recipe.window:
        tracks = [
            replace(track, form=form, lengths=None)
            if index < len(scan.inputs) + len(scan.outputs)
            else _one_each(scan, track, form, place)
            for index, (track, form) in enumerate(zip(tracks, forms, strict=True))
        ]
        return Series(tracks, ids, lengths, _breaks(runs, holes), traced)
    tracks = [
        track if form == "steps" else _one_each(scan, track, form, place)
        for track, form in zip(tracks, forms, strict=True)
    ]
    ends = [end.reduceat(rows, np.cumsum(lengths) - lengths) for rows in traced for end in (np.minimum, np.maximum)]
    return Series(*_without_faulty_steps(scan, tracks, runs, lengths, ids), rows=tuple(ends))


def _form(scan: Scan, index: int) -> Form:
    recipe, output = scan.recipe, index - len(scan.inputs)
    if output < 0:
        return "flat" if recipe._is_static(recipe._inputs[index]) else "steps"
    if output >= len(scan.outputs) or recipe._labels_2d(output):
        return "flat"
    return "steps" if recipe._labels_per(output) == "step" else "last"


def _times(column: pa.Array) -> tuple[Array, Array]:
    """Numbers that sort as the times do, and where there is none."""
    absent = column.is_null(nan_is_null=True).to_numpy(zero_copy_only=False)
    column = column.view(pa.int64()) if pa.types.is_timestamp(column.type) else column
    return column.fill_null(0).to_numpy(), absent


def _with_keys(scan: Scan, runs: Runs, positions: Array, timeless: Array) -> tuple[Runs, list[tuple[int, Any]]]:
    """With one code for each id, and without the rows that lack an id or a time. Also where those leave holes."""
    nameless = [rows[positions[codes] == NO_CLASS] for codes, _, rows in runs.each(KEYS)]
    lacking = np.union1d(np.concatenate(nameless), timeless)
    if not len(lacking) and np.array_equal(positions[:-1], np.arange(len(positions) - 1)):
        return runs, []
    if len(lacking) and scan.recipe.missing != "drop":
        column = scan.columns[scan.recipe.time if lacking[0] in timeless else scan.recipe.id]  # type: ignore[index]
        problem = f"the value is missing. Fill it in, or pass {option('missing', 'drop')}"
        raise DataError(problem, place=scan.table.place(int(lacking[0]), column))
    if len(lacking) == len(runs):
        raise DataError("every row lacks its id or its time", place=scan.table.name)
    result = Runs(runs.spool)
    for *arrays, codes, times, rows in runs.each():
        kept = ~np.isin(rows, lacking[lacking.searchsorted(rows[0]) : lacking.searchsorted(rows[-1], "right")])
        result.append(*(array[kept] for array in (*arrays, positions[codes], times, rows)))
    scan.dropped_rows += len(lacking)
    return result, _holes(runs, positions, lacking, timeless) if scan.recipe.window and len(lacking) else []


def _holes(runs: Runs, positions: Array, lacking: Array, timeless: Array) -> list[tuple[int, Any]]:
    """For each dropped row, the id and the time after which it most likely belongs: its neighbours in the file tell."""
    codes, times, _ = runs.between(0, len(runs), KEYS)
    ids, is_whole = positions[codes], np.ones(len(runs), bool)
    is_whole[lacking] = False
    whole, has_time = np.flatnonzero(is_whole), ~np.isin(lacking, timeless)
    by_id = whole[np.argsort(ids[whole], kind="stable")]
    keys = ids[by_id].astype(np.int64) * len(runs) + by_id
    holes = []
    for row, is_timed in zip(lacking.tolist(), has_time.tolist(), strict=True):
        near = whole[max(0, whole.searchsorted(row) - 1) :][:2]
        for series in set(ids[near].tolist()) if ids[row] == NO_CLASS else [int(ids[row])]:
            at = int(keys.searchsorted(series * len(runs) + row))
            if is_timed:
                holes.append((series, times[row]))
            elif 0 < at < len(by_id) and ids[by_id[at - 1]] == ids[by_id[at]] == series:
                holes.append((series, min(times[by_id[at - 1]], times[by_id[at]])))
    return holes


def _breaks(runs: Runs, holes: list[tuple[int, Any]]) -> Array:
    if not holes:
        return np.zeros(0, np.intp)
    ids, times, _ = runs.between(0, len(runs), KEYS)
    bounds = ((ids.searchsorted(series), ids.searchsorted(series, "right"), time) for series, time in holes)
    return np.unique([start + times[start:stop].searchsorted(time, "right") for start, stop, time in bounds])


def _lengths(runs: Runs, count: int) -> Array:
    lengths = np.zeros(count, np.intp)
    for codes, _, _ in runs.each(KEYS):
        lengths[codes[0] : codes[-1] + 1] += np.bincount(codes - codes[0])
    return lengths


def _report_duplicates(scan: Scan, runs: Runs, time: Column) -> None:
    count = 0
    first: list[int] = []
    for start, stop in zip(runs.starts, runs.starts[1:], strict=False):
        ids, times, rows = runs.between(max(start - 1, 0), stop, KEYS)
        same = np.flatnonzero((ids[1:] == ids[:-1]) & (times[1:] == times[:-1]))
        count += len(same)
        first = first or [int(rows[at + 1]) for at in same[:1]]
    for row in first:
        whose, fix = (
            ("", f". For several series pass {option('id')}") if scan.recipe.id is None else ("of the same id ", "")
        )
        warn(
            f"{scan.table.place(row, time)}: an earlier row {whose}has the same time ({counted(count, 'such row')} in "
            f"all). Each stays a step, in the table's order{fix}"
        )


def _carried(runs: Runs, tracks: Sequence[Track], lengths: Array) -> Runs:
    """Lets the fields that ask for it carry their last value over a gap, within each series."""
    carried = [
        track.which.start + field.arrays[0]
        for track in tracks
        for field in track.bundle.fields
        if isinstance(field, CarriedField) and field.gap_count
    ]
    if not carried:
        return runs
    result, starts = Runs(runs.spool), np.cumsum(lengths) - lengths
    last: dict[int, Array] = {}
    for first, run in zip(runs.starts, runs.each(), strict=False):
        beginnings = starts[starts.searchsorted(first) : starts.searchsorted(first + len(run[0]))] - first
        for index in carried:
            values = run[index][:, 0]
            known = np.vstack([last.get(index, values[:1]), values])  # the run before hands on its last row
            is_source = ~np.isnan(known)
            is_source[beginnings + 1] = True
            sources = np.maximum.accumulate(np.where(is_source, np.arange(len(known))[:, None], 0), axis=0)
            filled = np.take_along_axis(known, sources, axis=0)[1:]
            run[index], last[index] = np.stack([values, filled], axis=1), filled[-1:]
        result.append(*run)
    return result


def _one_each(scan: Scan, track: Track, form: Form, place: Place) -> Track:
    """The last value that each sequence gives. Rows may leave it out, but unless the last is asked for must agree."""
    bundle, lengths = track.bundle, track.lengths
    assert lengths is not None
    may_vary = track.is_label and scan.recipe._labels_per(scan.outputs.index(bundle)) == "last"
    together = [bundle.fields] if track.is_label and not scan.purpose.labels_apart else [[one] for one in bundle.fields]
    chosen = Runs(scan.spool)
    for span in padded_spans(lengths, bundle.row_bytes):
        first = int(track.edges[span.start])
        run, starts, stops = (
            track.rows(first, int(track.edges[span.stop])),
            track.edges[span] - first,
            track.edges[1:][span] - first,
        )
        result = [array[stops - 1] for array in run]
        for fields in together:
            given = ~bundle.lacking(run, fields)
            last = np.maximum.reduceat(np.where(given, np.arange(len(given)), -1), starts)
            last = np.where(last < 0, stops - 1, last)
            for field in fields:
                for target, source in zip(field.raw(result), field.raw(run), strict=True):
                    target[...] = source[last]
                if not may_vary:
                    own = np.repeat(last, lengths[span])
                    _refuse_varying(scan, track, field, run, given, own, place, first)
        chosen.append(*result)
    for field in (field for field in bundle.fields if field.gap_count):
        gaps = np.concatenate([bundle.lacking(run, [field]) for run in chosen.each()])
        field.gap_count, field.first_gap, field.is_per_sequence = 0, None, True
        field.note_gaps(gaps, 0, lambda sequence, column: place(int(track.edges[sequence]), column))
    return replace(track, runs=chosen, which=slice(0, bundle.array_count), form=form, lengths=None)


def _refuse_varying(
    scan: Scan, track: Track, field: Field, run: Run, given: Array, own: Array, place: Place, first: int
) -> None:
    values = field.identities(run)
    varies = given & (values != values[own]).reshape(len(own), -1).any(axis=1)
    if not varies.any():
        return

    def shown(step: int) -> str:
        cells = field.cells(field.raw(run))
        value = cells.values[step]
        return (
            quoted(cells.spellings[value]) if isinstance(field, NameField) else scan.table.spelled(field.column, value)
        )

    step = int(varies.argmax())
    problem = (
        f"the {'label' if track.is_label else 'value'} varies within one sequence. It is {shown(step)} here, and "
        f"{shown(own[step])} in {place(first + int(own[step]), field.column)}. Correct it"
    )
    if track.is_label:
        problem += (
            f", or pass {option('labels_per', 'step')} for a label at each step, or "
            f"{option('labels_per', 'last')} for the last one"
        )
    raise DataError(problem, place=place(first + step, field.column))


def _without_faulty_steps(
    scan: Scan, tracks: list[Track], runs: Runs, lengths: Array, ids: Any
) -> tuple[list[Track], Any, Array]:
    """A long table drops the row that lacks a value, and not its sequence. Its label was settled before."""
    dropping = [track for track in tracks if track.form == "steps" and track.policy == "drop" and track.gappy]
    if not dropping:
        return tracks, ids, lengths
    result, edges, lengths = Runs(runs.spool), np.cumsum(lengths), lengths.copy()
    for first, run in zip(runs.starts, runs.each(), strict=False):
        faulty = np.logical_or.reduce([track.bundle.lacking(run[track.which], track.gappy) for track in dropping])
        np.subtract.at(lengths, edges.searchsorted(first + np.flatnonzero(faulty), "right"), 1)
        result.append(*(array[~faulty] for array in run))
    if not len(result):
        fixes = f"{option('missing', 'fill')} or {option('missing', 'mask')}"
        raise DataError(f"every row has a missing value. Try {fixes}", place=scan.table.name)
    scan.dropped_rows += len(runs) - len(result)
    return [replace(t, runs=result, lengths=lengths) if t.form == "steps" else t for t in tracks], ids, lengths


def read_lists(scan: Scan) -> Series:
    """Each row is a sequence. Beside lists, a single value repeats at every step."""
    recipe = scan.recipe
    naming = scan.column(recipe.metadata if recipe.id is None else recipe.id)
    forms = [_form(scan, index) for index in range(len(scan.bundles))]
    lists = [_lists_in(scan, index, form) for index, form in enumerate(forms)]
    anchor = next((index for index in range(len(scan.inputs)) if lists[index]), None)
    if anchor is None:
        raise DataError(
            f"no feature has steps. For single rows pass {option('lists', 'columns')}", place=scan.table.name
        )
    forms = ["flat" if index < len(scan.inputs) and not lists[index] else form for index, form in enumerate(forms)]
    stores = [Runs(scan.spool) for _ in scan.bundles]
    lengths: list[list[Array]] = [[] for _ in scan.bundles]
    texts, kept_rows = [], []
    for columns, names, first_row in scan.batches([Request(naming, "text", exact=True)] if naming else []):
        steps = _steps(scan, columns, lists, anchor, scan.placer(first_row))
        kept = np.flatnonzero(steps[anchor])
        for index, (bundle, data) in enumerate(zip(scan.bundles, columns, strict=True)) if len(kept) else ():
            counts = (
                steps[index if lists[index] else anchor][kept]
                if lists[index] or forms[index] == "steps"
                else np.ones_like(kept)
            )
            cells = (one.dictionary_decode() if pa.types.is_dictionary(one.type) else one for one in data.columns)
            arrays = [
                array.take(kept).flatten() if at in lists[index] else array.take(np.repeat(kept, counts))
                for at, array in enumerate(cells)
            ]
            place = by_step(scan, first_row + kept, counts)
            stores[index].append(*bundle.read(pa.record_batch(arrays, [""] * len(arrays)), place))
            lengths[index].append(counts)
        if naming:
            texts.append(
                scan.metadata_of(names[0].take(kept), naming, by_step(scan, first_row + kept, np.ones_like(kept)))
            )
        kept_rows.append(first_row + kept)
    rows = np.concatenate(kept_rows)
    if not len(rows):
        raise DataError("no row has any steps", place=scan.table.name)
    if len(rows) < scan.rows:
        scan.notes.append(f"dropped {counted(scan.rows - len(rows), 'row')} with no steps")
    tracks = [
        scan.track(bundle, runs, slice(0, bundle.array_count))
        for bundle, runs in zip(scan.bundles, stores, strict=True)
    ]
    scan.settle(tracks)
    for index, (track, form) in enumerate(zip(tracks, forms, strict=True)):
        counts = np.concatenate(lengths[index])
        track = replace(track, runs=_carried(track.runs, [track], counts), form="steps", lengths=counts)
        tracks[index] = track if form == "steps" else _one_each(scan, track, form, by_step(scan, rows, counts))
    ids = naming and as_metadata(scan.table, naming, joined_texts(texts))
    return Series(tracks, ids, np.concatenate(lengths[anchor]), rows=(rows,))


def _lists_in(scan: Scan, index: int, form: Form) -> dict[int, Column]:
    """The columns of a bundle, by their place in its batches, whose outer lists are steps."""
    bundle: Bundle = scan.bundles[index]
    fields = [*bundle.numbers, *bundle.others]
    output = index - len(scan.inputs)
    if not scan.table.hints.rows_are_files and form != "steps":
        is_one_label = 0 <= output < len(scan.outputs) and scan.recipe._labels_per(output) in ("sequence", None)
        if output < 0 or (is_one_label and not any(isinstance(field, NameField) for field in fields)):
            return {}  # the lists are its channels
    return {at: field.column for at, field in enumerate(fields) if field.column.depth}


def _steps(
    scan: Scan, columns: list[pa.RecordBatch], lists: list[dict[int, Column]], anchor: int, place: Place
) -> dict[int, Array]:
    """The steps of each row in each bundle that has lists; 0 in the anchor's for a row to drop."""
    found = {
        (index, column): columns[index].column(at).value_lengths().fill_null(0).to_numpy().astype(np.intp)
        for index, own in enumerate(lists)
        for at, column in own.items()
    }
    empty = np.logical_or.reduce([lengths == 0 for lengths in found.values()])
    if empty.any() and scan.recipe.missing != "drop":
        row = int(empty.argmax())
        column = next(column for (_, column), lengths in found.items() if not lengths[row])
        raise DataError(f"there are no steps. Pass {option('missing', 'drop')}", place=place(row, column))
    steps: dict[int, tuple[Column, Array]] = {}
    for (index, column), lengths in found.items():
        is_free = index >= len(scan.inputs) and (scan.recipe.align_labels or column.apart)  # to be aligned
        other, expected = steps.get(index) or (None if is_free else steps.get(anchor)) or (column, lengths)
        if (odd := (lengths != expected) & ~empty).any():
            row = int(odd.argmax())
            problem = (
                f"the list has {lengths[row]} steps, and that of {other} has {expected[row]}. If it is one label of "
                f"several numbers, pass {option('regression', True)} and {option('labels_per', 'sequence')}"
            )
            raise ShapeError(problem, place=place(row, column))
        steps.setdefault(index, (column, np.where(empty, 0, lengths)))
    return {index: lengths for index, (_, lengths) in steps.items()}


def by_step(scan: Scan, rows: Array, lengths: Array) -> Callable[[int, Column], str]:
    ends = np.cumsum(lengths)

    def place(step: int, column: Column) -> str:
        at = int(np.searchsorted(ends, step, "right"))
        return scan.table.place(int(rows[at]), column, step - int(ends[at] - lengths[at]))

    return place
