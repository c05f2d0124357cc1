"""A long table, which has a row for each step: its rows are sorted into series, by id and time, in bounded memory."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dl4j_dataset._base.wording import counted, option
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.vocabulary import NO_CLASS, Vocabulary
from dl4j_dataset._prepare.fields import CarriedField, Codes, Field, Place, Run
from dl4j_dataset._prepare.intervals import with_previous_times
from dl4j_dataset._prepare.resampling import Resampler
from dl4j_dataset._prepare.scan import Scan
from dl4j_dataset._prepare.stored import StoredSlot
from dl4j_dataset._prepare.timeline import (
    KEYS,
    Breaks,
    Timeline,
    Times,
    breaks_in,
    neighbours_in,
    time_requests,
    times_in,
)
from dl4j_dataset._sources.column import Column, Request
from dl4j_dataset._sources.metadata import Metadata, as_metadata
from dl4j_dataset._store import examples
from dl4j_dataset._store.spool import Runs, joined
from dl4j_dataset.errors import DataError, warn

_SAMPLES = 1024  # for each run of a sorted result


class Grouped(NamedTuple):
    """A table's rows, grouped into examples or, for windows, into series."""

    slots: list[StoredSlot]
    metadata: Metadata | None
    lengths: Array  # of the first input with steps; 0 for a sequence that has lost them all
    table_rows: tuple[Array, ...] = ()  # as in TableExamples, if they are to be traced
    breaks: Array = np.zeros(0, np.intp)  # as in Windows
    timeline: Timeline | None = None  # of a long table
    gaps: Breaks | None = None  # where its times are not one step apart, if windows are to mind that


class _Hole(NamedTuple):
    """Where a dropped row most likely belongs: in this series, after this time."""

    series: int
    time: np.number


def group_long_table(scan: Scan) -> Grouped:
    """Series come in the order of their first rows. Without an id, the table is one series."""
    table, id_column, time_column = scan.table, scan.column(scan.recipe.id), scan.column(scan.recipe.time)
    codes = Codes(id_column) if id_column else None
    runs, timeless, times = _read_with_keys(scan, codes)
    slots = scan.stored_together(runs)
    names, series_of_code = codes.merged() if codes is not None else ([""], np.array([0, NO_CLASS], np.int32))
    if id_column:
        for doubt in Vocabulary(tuple(names), "words").doubts("sequence", "sequences"):
            warn(f"{table.name}, {id_column}: {doubt}")
    runs, holes = _with_series(scan, runs, series_of_code, timeless)
    runs = _sorted_by_keys(runs)
    if scan.recipe.window:
        runs = Resampler(scan, slots, runs, times).resampled(len(names))
        holes = [] if scan.recipe._clock and scan.recipe.gaps != "ignore" else holes  # which the clock then finds
    lengths = _count_rows(runs, len(names))
    gaps = _gaps(scan, runs, time_column) if time_column else None
    runs = carried_over(runs, slots, lengths)
    present = np.flatnonzero(lengths)
    ids = as_metadata(table, id_column, pa.array(names, pa.string()).take(present)) if id_column else None
    lengths = lengths[present]
    slots = [replace(stored, runs=runs, lengths=lengths) for stored in slots]
    timeline = Timeline(lengths, runs, time_column is not None, times.are_dates, times.have_zones)
    traced = (timeline.table_rows(),) if scan.purpose.trace else ()

    def place(step: int, column: Column) -> str:
        return table.place(int(runs.between(step, step + 1, KEYS)[-1][0]), column)

    if scan.recipe.window:
        count = len(scan.recipe._slots)
        groups = [one_row_each(scan, stored, place) for stored in slots[count:]]
        slots = [replace(stored, lengths=None) for stored in slots[:count]]
        return Grouped([*slots, *groups], ids, lengths, traced, _breaks(runs, holes), timeline, gaps)
    slots = [stored if stored.slot.form == "steps" else one_row_each(scan, stored, place) for stored in slots]
    starts = np.cumsum(lengths) - lengths
    ends = tuple(end.reduceat(rows, starts) for rows in traced for end in (np.minimum, np.maximum))
    return _without_faulty_steps(scan, Grouped(slots, ids, lengths, ends, timeline=timeline), runs)


def _read_with_keys(scan: Scan, codes: Codes | None) -> tuple[Runs, Array, Times]:
    """The runs, the rows that lack their time, and some of the times, which show their kind."""
    columns = [column for key in (scan.recipe.time, scan.recipe.time_of_day) if (column := scan.column(key))]
    requests = [*time_requests(columns), *([Request(codes.column, "text")] if codes is not None else [])]
    runs, timeless, kind = Runs(scan.spool), [], None
    for batch in scan.batches(requests):
        rows, run = batch.rows, scan.read_together(batch)
        ids = np.zeros(len(rows), np.int32) if codes is None else codes.read(batch.keys[-1], batch.place)
        times = Times(rows, np.zeros(len(rows), bool), False, np.zeros(len(rows), np.int32))
        if columns:
            times = times_in(batch.keys[: len(columns)], columns, batch.place)
        if times.of_day is not None:
            _add_time_of_day(scan, run, columns[0], times.of_day)
        timeless.append(rows[times.missing])
        kind = times if kind is None or kind.missing.all() else kind
        runs.append(*run, times.zones, ids, times.values, rows)
    assert kind is not None
    return runs, np.concatenate(timeless), kind


def _add_time_of_day(scan: Scan, run: Run, dates: Column, of_day: Array) -> None:
    """So that the calendar of the dates can show the hour too."""
    start = 0
    for columns in scan.columns:
        for field in columns.fields:
            if field.column == dates and field.kind == "time":
                field.shift(field.stored(run[start : start + columns.array_count]), of_day)
        start += columns.array_count


def _with_series(scan: Scan, runs: Runs, series_of_code: Array, timeless: Array) -> tuple[Runs, list[_Hole]]:
    """With one code for each id, and without the rows that lack an id or a time. Also where those leave holes."""
    nameless = [rows[series_of_code[codes] == NO_CLASS] for codes, _, rows in runs.each(KEYS)]
    lacking = np.union1d(np.concatenate(nameless), timeless)
    if not len(lacking) and np.array_equal(series_of_code[:-1], np.arange(len(series_of_code) - 1)):
        return runs, []
    if len(lacking) and scan.recipe.missing != "drop":
        column = scan.column(scan.recipe.time if lacking[0] in timeless else scan.recipe.id)
        problem = f"the value is missing. Fill it in, or pass {option('missing', 'drop')}"
        raise DataError(problem, place=scan.table.place(int(lacking[0]), column))
    if len(lacking) == len(runs):
        raise DataError("every row lacks its id or its time", place=scan.table.name)
    result = Runs(runs.spool)
    for *arrays, codes, times, rows in runs.each():
        nearby = lacking[lacking.searchsorted(rows[0]) : lacking.searchsorted(rows[-1], "right")]
        kept = ~np.isin(rows, nearby)
        result.append(*(array[kept] for array in (*arrays, series_of_code[codes], times, rows)))
    scan.dropped_rows += len(lacking)
    if scan.recipe.window and len(lacking):
        return result, _holes(runs, series_of_code, lacking, timeless)
    return result, []


def _holes(runs: Runs, series_of_code: Array, lacking: Array, timeless: Array) -> list[_Hole]:
    """A dropped row's neighbours in the file tell where it belongs."""
    codes, times, _ = runs.between(0, len(runs), KEYS)
    ids = series_of_code[codes]
    whole = np.delete(np.arange(len(runs)), lacking)
    by_id = whole[np.argsort(ids[whole], kind="stable")]
    keys = ids[by_id].astype(np.int64) * len(runs) + by_id
    holes = []
    for row, is_timeless in zip(lacking.tolist(), np.isin(lacking, timeless).tolist(), strict=True):
        neighbours = whole[max(0, whole.searchsorted(row) - 1) :][:2]
        candidates = set(ids[neighbours].tolist()) if ids[row] == NO_CLASS else {int(ids[row])}
        for series in candidates:
            at = int(keys.searchsorted(series * len(runs) + row))
            if not is_timeless:
                holes.append(_Hole(series, times[row]))
            elif 0 < at < len(by_id) and ids[by_id[at - 1]] == ids[by_id[at]] == series:
                holes.append(_Hole(series, min(times[by_id[at - 1]], times[by_id[at]])))
    return holes


def _breaks(runs: Runs, holes: list[_Hole]) -> Array:
    """The sorted rows before which a dropped one belongs."""
    if not holes:
        return np.zeros(0, np.intp)
    ids, times, _ = runs.between(0, len(runs), KEYS)
    rows = []
    for series, time in holes:
        start, stop = ids.searchsorted(series), ids.searchsorted(series, "right")
        rows.append(start + times[start:stop].searchsorted(time, "right"))
    return np.unique(rows)


def _sorted_by_keys(runs: Runs) -> Runs:
    """Each run is sorted and sampled. The samples then cut all runs into shares that are sorted together."""
    if _is_sorted(runs):
        return runs
    size = max(1, examples.PIECE_BYTES // sum(part.nbytes for part in runs.between(0, 1)))
    stride = max(1, size // _SAMPLES)
    partly, result = Runs(runs.spool), Runs(runs.spool)
    for run in runs.each():
        partly.append(*_sorted(run))
    samples = np.concatenate([_pairs(keys)[::stride].copy() for keys in partly.each(KEYS)])
    cuts = samples[np.lexsort((samples["time"], samples["id"]))][size // stride :: size // stride]
    edges = []
    for (start, stop), keys in zip(pairwise(partly.starts), partly.each(KEYS), strict=True):
        edges.append([start, *(start + _pairs(keys).searchsorted(cuts)).tolist(), stop])
    for share in range(len(cuts) + 1):
        if parts := [partly.between(edge[share], edge[share + 1]) for edge in edges if edge[share] < edge[share + 1]]:
            result.append(*_sorted(joined(parts)))
    return result


def _is_sorted(runs: Runs) -> bool:
    last = None
    for ids, times, _ in runs.each(KEYS):
        falls = (ids[1:] < ids[:-1]) | ((ids[1:] == ids[:-1]) & (times[1:] < times[:-1]))
        if falls.any() or (last is not None and (ids[0], times[0]) < last):
            return False
        last = ids[-1], times[-1]
    return True


def _sorted(run: Run) -> Run:
    ids, times, _ = run[KEYS]
    order = np.lexsort((times, ids))  # stable, so rows of one time keep their order
    return [array.take(order, axis=0) for array in run]


def _pairs(keys: Run) -> Array:
    ids, times, _ = keys
    pairs = np.empty(len(ids), [("id", ids.dtype), ("time", times.dtype)])
    pairs["id"], pairs["time"] = ids, times
    return pairs


def _count_rows(runs: Runs, series: int) -> Array:
    lengths = np.zeros(series, np.intp)
    for ids, _, _ in runs.each(KEYS):
        lengths[ids[0] : ids[-1] + 1] += np.bincount(ids - ids[0])
    return lengths


def _gaps(scan: Scan, runs: Runs, time: Column) -> Breaks | None:
    """Those at which windows end. Elsewhere a repeated time gets only a warning."""
    recipe = scan.recipe
    if recipe.step is not None and recipe.gaps != "ignore":
        gaps = breaks_in(partial(neighbours_in, runs), recipe._clock)
        if 2 * gaps.repeated_times > len(runs) - gaps.repeats and not scan.purpose.applying:
            several = f"If these are several series, name their column with {option('id')}"
            if recipe.id is not None:
                several = f"Make sure that {option('id')} names what tells the series apart"
            raise DataError(
                f"most times repeat, so the rows are not the steps of one series. {several}. To merge the rows of each "
                f"step pass {option('every')}, and to keep each as a step {option('gaps', 'ignore')}",
                place=f"{scan.table.name}, {time}",
            )
        if recipe._clock:
            return gaps
    _report_duplicates(scan, runs, time)
    return None


def _report_duplicates(scan: Scan, runs: Runs, time: Column) -> None:
    count, first = 0, None
    for start, stop in pairwise(runs.starts):
        ids, times, rows = runs.between(max(start - 1, 0), stop, KEYS)
        repeats = rows[1:][(ids[1:] == ids[:-1]) & (times[1:] == times[:-1])]
        count += len(repeats)
        if first is None and len(repeats):
            first = int(repeats[0])
    if first is None:
        return
    whose, fix = "of the same id ", ""
    if scan.recipe.id is None:
        whose, fix = "", f". For several series pass {option('id')}"
    warn(
        f"{scan.table.place(first, time)}: an earlier row {whose}has the same time ({counted(count, 'such row')} in "
        f"all). Each stays a step, in the table's order{fix}"
    )


def carried_over(runs: Runs, slots: Sequence[StoredSlot], lengths: Array) -> Runs:
    """Lets the fields that ask for it carry their last value over a gap, within each series."""
    runs, carried = with_previous_times(runs, slots, lengths), []
    for stored in slots:
        own = (field for field in stored.columns.fields if isinstance(field, CarriedField) and field.gap_count)
        carried += [stored.arrays.start + field.index for field in own]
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


def one_row_each(scan: Scan, stored: StoredSlot, place: Place) -> StoredSlot:
    """The last value that each sequence gives. Rows may leave it out, but unless the last is asked for must agree."""
    columns, lengths, edges = stored.columns, stored.lengths, stored.edges
    assert lengths is not None
    groups = [columns.fields] if stored.slot.is_label else [[field] for field in columns.fields]
    chosen = Runs(scan.spool)
    for span in examples.padded_spans(lengths, columns.row_bytes):
        first = int(edges[span.start])
        run = stored.rows(first, int(edges[span.stop]))
        starts, stops = edges[span] - first, edges[1:][span] - first
        result = [array[stops - 1] for array in run]
        for fields in groups:
            is_given = ~columns.lacks(run, fields)
            last = np.maximum.reduceat(np.where(is_given, np.arange(len(is_given)), -1), starts)
            last = np.where(last < 0, stops - 1, last)
            for field in fields:
                for target, source in zip(field.stored(result), field.stored(run), strict=True):
                    target[...] = source[last]
                if stored.slot.per != "last":
                    values, last_of_step = field.identities(run), np.repeat(last, lengths[span])
                    varies = is_given & (values != values[last_of_step]).reshape(len(values), -1).any(axis=1)
                    if varies.any():
                        step = int(varies.argmax())
                        raise _variation(stored, field, run, (step, int(last_of_step[step])), first, place)
        chosen.append(*result)

    def place_of_sequence(sequence: int, column: Column) -> str:
        return place(int(edges[sequence]), column)

    for field in columns.fields:
        if field.gap_count:
            gaps = np.concatenate([field.lacks(run) for run in chosen.each()])
            field.gap_count, field.first_gap, field.is_per_sequence = 0, None, True
            field.note_gaps(gaps, 0, place_of_sequence)
    return replace(stored, runs=chosen, arrays=slice(0, columns.array_count), lengths=None)


def _variation(
    stored: StoredSlot, field: Field, run: Run, steps: tuple[int, int], first: int, place: Place
) -> DataError:
    """For two steps of one sequence, which count through a run that starts at the row `first`."""
    here, there = steps
    problem = (
        f"the {'label' if stored.slot.is_label else 'value'} varies within one sequence. It is "
        f"{field.spelled(run, here)} here, and {field.spelled(run, there)} in {place(first + there, field.column)}. "
        "Correct it"
    )
    if stored.slot.is_label:
        step, last = option("labels_per", "step"), option("labels_per", "last")
        problem += f", or pass {step} for a label at each step, or {last} for the last one"
    return DataError(problem, place=place(first + here, field.column))


def _without_faulty_steps(scan: Scan, grouped: Grouped, runs: Runs) -> Grouped:
    """A long table drops the row that lacks a value, and not its sequence. Its label was settled before."""
    dropping = [stored for stored in grouped.slots if stored.slot.form == "steps" and stored.drops]
    if not dropping:
        return grouped
    result, ends, lengths = Runs(runs.spool), np.cumsum(grouped.lengths), grouped.lengths.copy()
    for first, run in zip(runs.starts, runs.each(), strict=False):
        is_faulty = np.logical_or.reduce([stored.lacks(run[stored.arrays]) for stored in dropping])
        np.subtract.at(lengths, ends.searchsorted(first + np.flatnonzero(is_faulty), "right"), 1)
        result.append(*(array[~is_faulty] for array in run))
    if not len(result):
        fixes = f"{option('missing', 'fill')} or {option('missing', 'mask')}"
        raise DataError(f"every row has a missing value. Try {fixes}", place=scan.table.name)
    scan.dropped_rows += len(runs) - len(result)
    slots = [replace(one, runs=result, lengths=lengths) if one.slot.form == "steps" else one for one in grouped.slots]
    return grouped._replace(slots=slots, lengths=lengths)
