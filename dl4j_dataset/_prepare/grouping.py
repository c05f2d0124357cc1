"""Tables in which each row is one example: a plain row, a sequence whose steps are its lists, or texts."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._base.threads import in_order
from dl4j_dataset._base.wording import counted, option
from dl4j_dataset._codec.types import Array
from dl4j_dataset._prepare.columns import SparseColumns
from dl4j_dataset._prepare.fields import NameField, Place, TokenField
from dl4j_dataset._prepare.long_table import Grouped, carried_over, one_row_each
from dl4j_dataset._prepare.scan import Scan, Scanned
from dl4j_dataset._prepare.slots import Slot
from dl4j_dataset._prepare.tokenized import AttentionMask
from dl4j_dataset._sources.column import Column, Key, Request
from dl4j_dataset._sources.metadata import Metadata, as_metadata, joined_texts, stored_metadata
from dl4j_dataset._store.sparse import SparseSpool
from dl4j_dataset._store.spool import Runs
from dl4j_dataset._text.splitting import Split
from dl4j_dataset.encoders._tokens import TokenColumn
from dl4j_dataset.errors import DataError, ShapeError


class _Names:
    """Gathers the column that names each example, if there is one."""

    def __init__(self, scan: Scan, key: Key | None) -> None:
        self._table, self._column = scan.table, scan.column(key)
        self._whole = stored_metadata(scan.table, self._column) if self._column else None
        self._texts: list[pa.Array] = []
        self.requests = [Request(self._column, "text", exact=True)] if self._column and self._whole is None else []

    def add(self, keys: Sequence[pa.Array], place: Place) -> None:
        if not (self._column and keys):
            return
        if keys[0].null_count:
            row = pc.index(keys[0].is_null(), True).as_py()
            raise DataError("the value is missing, and every example needs its own", place=place(row, self._column))
        self._texts.append(keys[0])

    def metadata(self, rows: Array | None = None) -> Metadata | None:
        """`rows` are those that were added, if not all were."""
        if self._column and self._texts:
            return as_metadata(self._table, self._column, joined_texts(self._texts))
        return self._whole if self._whole is None or rows is None else self._whole[rows]


def group_rows(scan: Scan) -> Grouped:
    names = _Names(scan, scan.recipe.metadata)
    is_sparse = any(isinstance(columns, SparseColumns) for columns in scan.columns)
    runs = Runs(SparseSpool(scan.spool) if is_sparse else scan.spool)
    for batch in scan.batches(names.requests):
        runs.append(*scan.read_together(batch))
        names.add(batch.keys, batch.place)
    traced = (np.arange(len(runs)),) if scan.purpose.trace else ()
    return Grouped(scan.stored_together(runs), names.metadata(), np.broadcast_to(np.intp(1), len(runs)), traced)


class _Lists(NamedTuple):
    """A slot, and those of its columns whose outer lists are steps, by their place in its batches."""

    slot: Slot
    columns: dict[int, Column]


def group_lists(scan: Scan) -> Grouped:
    """Beside lists, a single value repeats at every step. An input without lists is a plain row."""
    recipe = scan.recipe
    names = _Names(scan, recipe.metadata if recipe.id is None else recipe.id)
    lists = [_lists_in(scan, index) for index in range(len(scan.slots))]
    anchor = next((index for index in range(len(recipe._inputs)) if lists[index].columns), None)
    if anchor is None:
        fix = f"For single rows pass {option('lists', 'columns')}"
        raise DataError(f"no feature has steps. {fix}", place=scan.table.name)
    for slot, columns in lists if recipe._words or recipe._predicts_next else ():
        if slot.is_label and slot.form == "steps" and not columns:
            fix = f"For one label of each sequence, pass {option('labels_per', 'sequence')}"
            raise DataError(f"a label for each step needs a list in each row. {fix}", place=scan.table.name)
    scan.slots = [one.slot for one in lists]
    runs = [Runs(scan.spool) for _ in lists]
    lengths: list[list[Array]] = [[] for _ in lists]
    kept_rows = []
    mask = AttentionMask(scan.table, recipe.attention_mask)
    for batch in scan.batches([*names.requests, *mask.requests]):
        batch = _with_real_steps(scan, batch, lists, mask)
        steps = _count_steps(scan, batch, lists, anchor)
        kept = np.flatnonzero(steps[anchor])
        rows, ones = batch.first_row + kept, np.ones_like(kept)
        if not len(kept):
            continue
        for index, (slot, columns) in enumerate(lists):
            counts = steps.get(index, steps[anchor])[kept] if columns or slot.form == "steps" else ones
            data = _as_steps(batch.slots[index], columns, kept, counts)
            runs[index].append(*scan.columns[index].read(data, scan.place_by_step(rows, counts)))
            lengths[index].append(counts)
        names.add([cells.take(kept) for cells in batch.keys], scan.place_by_step(rows, ones))
        kept_rows.append(rows)
    if not kept_rows:
        raise DataError("no row has any steps", place=scan.table.name)
    rows = np.concatenate(kept_rows)
    if len(rows) < scan.rows:
        scan.notes.append(f"dropped {counted(scan.rows - len(rows), 'row')} with no steps")
    slots = []
    for stored, counts in zip(scan.stored_apart(runs), map(np.concatenate, lengths), strict=True):
        stored = replace(stored, runs=carried_over(stored.runs, [stored], counts), lengths=counts)
        is_steps = stored.slot.form == "steps"
        slots.append(stored if is_steps else one_row_each(scan, stored, scan.place_by_step(rows, counts)))
    return Grouped(slots, names.metadata(rows), np.concatenate(lengths[anchor]), (rows,))


def _lists_in(scan: Scan, index: int) -> _Lists:
    slot, fields = scan.slots[index], scan.columns[index].requested
    columns = {at: field.column for at, field in enumerate(fields) if field.has_lists}
    is_input = index < len(scan.recipe._inputs)
    if slot.form != "steps" and not scan.table.hints.rows_are_files:
        is_one_label = slot.is_label and slot.per in ("sequence", None)
        if is_input or (is_one_label and not any(isinstance(field, NameField) for field in fields)):
            columns = {}  # the lists are its channels
    return _Lists(replace(slot, form="row") if is_input and not columns else slot, columns)


def _with_real_steps(scan: Scan, batch: Scanned, lists: list[_Lists], mask: AttentionMask) -> Scanned:
    """With raw sentences as lists of words, and without the steps that the mask hides. Its column is the last key."""
    slots = list(batch.slots)
    for index, (_, columns) in enumerate(lists):
        for at, column in columns.items():
            cells = scan.columns[index].requested[at].as_lists(slots[index].column(at))
            if mask.requests:
                cells = mask.applied(cells, column, batch.keys[-1], batch.place)
            slots[index] = slots[index].set_column(at, "", cells)
    return batch._replace(slots=slots, keys=batch.keys[: len(batch.keys) - len(mask.requests)])


def _count_steps(scan: Scan, batch: Scanned, lists: list[_Lists], anchor: int) -> dict[int, Array]:
    """The steps of each row in each slot that has lists, which are 0 for a row to drop."""
    lengths_of: dict[tuple[int, Column], Array] = {}
    for index, (_, columns) in enumerate(lists):
        for at, column in columns.items():
            cells = batch.slots[index].column(at)
            lengths_of[index, column] = cells.value_lengths().fill_null(0).to_numpy().astype(np.intp)
    is_empty = np.logical_or.reduce([lengths == 0 for lengths in lengths_of.values()])
    if is_empty.any() and scan.recipe.missing != "drop":
        row = int(is_empty.argmax())
        column = next(column for (_, column), lengths in lengths_of.items() if not lengths[row])
        raise DataError(f"there are no steps. Pass {option('missing', 'drop')}", place=batch.place(row, column))
    firsts: dict[int, tuple[Column, Array]] = {}  # the first column of each slot, which its others must agree with
    for (index, column), lengths in lengths_of.items():
        is_aligned_later = index >= len(scan.recipe._inputs) and (scan.recipe.align_labels or column.apart)
        model = firsts.get(index) if index in firsts or is_aligned_later else firsts.get(anchor)
        other, expected = model or (column, lengths)
        if (odd := (lengths != expected) & ~is_empty).any():
            row = int(odd.argmax())
            problem = f"the list has {lengths[row]} steps, and that of {other} has {expected[row]}"
            if not scan.recipe._words:
                fix = f"pass {option('regression', True)} and {option('labels_per', 'sequence')}"
                problem += f". If it is one label of several numbers, {fix}"
            raise ShapeError(problem, place=batch.place(row, column))
        firsts.setdefault(index, (column, np.where(is_empty, 0, lengths)))
    return {index: lengths for index, (_, lengths) in firsts.items()}


def _as_steps(data: pa.RecordBatch, lists: dict[int, Column], kept: Array, counts: Array) -> pa.RecordBatch:
    """A row for each step of the rows that are kept."""
    columns = []
    for at, cells in enumerate(data.columns):
        cells = cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells
        columns.append(cells.take(kept).flatten() if at in lists else cells.take(np.repeat(kept, counts)))
    return pa.record_batch(columns, [""] * len(columns))


def group_texts(scan: Scan) -> Grouped:
    """Each text is a sequence, whose steps are its tokens. With a window, each is a series to cut."""
    recipe, names = scan.recipe, _Names(scan, scan.recipe.metadata)
    fields = {at: one.fields[0] for at, one in enumerate(scan.columns) if isinstance(one.fields[0], TokenField)}
    texts: dict[int, TokenColumn] = {}
    for index, field in fields.items():
        place = f"{scan.table.name}, {field.column}"
        texts[index] = field.encoder._token_column(scan.spool, place, is_one_series=bool(recipe.window))
        field.encoder = texts[index].encoder
    runs = [Runs(scan.spool) for _ in scan.slots]

    def split(batch: Scanned) -> tuple[Scanned, dict[int, Split]]:
        tokens = {}
        for index, text in texts.items():
            cells = batch.slots[index].column(0)
            is_absent = fields[index].key in scan.match.to_generate
            tokens[index] = text.split(pa.nulls(len(cells), pa.string()) if is_absent else cells)
        return batch, tokens

    with closing(scan.batches(names.requests)) as batches, closing(in_order(split, batches)) as splits:
        for batch, tokens in splits:
            for index, columns in enumerate(scan.columns):
                if index in texts:
                    texts[index].keep(tokens[index])
                else:
                    runs[index].append(*columns.read(batch.slots[index], batch.place))
            names.add(batch.keys, batch.place)
    lengths = {index: _store_tokens(scan, index, text, runs[index]) for index, text in texts.items()}
    slots = scan.stored_apart(runs)
    for index, text in texts.items():
        notes = text.report(str(fields[index].column), is_label=scan.slots[index].is_label)
        scan.notes += [note for note in notes if note not in scan.notes]
    steps, rows = next(iter(lengths.values())), np.arange(scan.rows)
    if not recipe.window:
        slots = [replace(stored, lengths=lengths.get(index)) for index, stored in enumerate(slots)]
        return Grouped(slots, names.metadata(), steps, (rows,))
    traced = (np.repeat(rows, steps),) if scan.purpose.trace else ()
    series = np.sum(steps, keepdims=True) if scan.table.hints.rows_continue else steps
    return Grouped(slots, names.metadata(), series, traced)


def _store_tokens(scan: Scan, index: int, text: TokenColumn, runs: Runs) -> Array:
    """Returns the number of steps in each text."""
    columns, lengths, first_row = scan.columns[index], [], 0
    for steps in text.steps():
        if len(steps.values):
            place = scan.place_by_step(first_row + np.arange(len(steps)), steps.lengths)
            runs.append(*columns.read(pa.record_batch([steps.values], [""]), place))
        lengths.append(steps.lengths)
        first_row += len(steps)
    (field,) = columns.fields
    assert isinstance(field, TokenField)
    field.spellings, field.vectors = text.spellings, text.vectors
    return np.concatenate(lengths)
