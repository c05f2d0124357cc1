"""A recipe learns what it lacks from the training examples, and says what it meets elsewhere that it has not seen."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dl4j_dataset._base.progress import progress_bar
from dl4j_dataset._base.threads import in_order
from dl4j_dataset._base.wording import counted, listed, quoted
from dl4j_dataset._containers.arrays import is_too_coarse
from dl4j_dataset._prepare.bundles import Field, NameField, Run, TextField
from dl4j_dataset._prepare.recipe import BaseRecipe
from dl4j_dataset._prepare.sparse import ByColumn
from dl4j_dataset._prepare.tracks import TableExamples, Track
from dl4j_dataset._sources.column import ColumnError
from dl4j_dataset._store.spool import Runs, Spool
from dl4j_dataset.encoders import Encoder, Image, Number, Time
from dl4j_dataset.encoders._base import BadName, Cells, Training
from dl4j_dataset.errors import DataError, FormatError, warn

_MOST_AT_ONCE = 1 << 20  # numbers of a column that are fitted in memory, each on a core

Raws = Callable[[], Iterable[Run]]  # a field's own arrays, as often as asked


def fit_parts(parts: Sequence[TableExamples], *, with_warnings: bool = True) -> list[TableExamples]:
    """The same parts with the recipe that the first one teaches. Folds need the warnings about all rows only once."""
    with progress_bar("Fitting the recipe"):
        unfitted, recipe = parts[0].recipe, fit(parts[0])
    parts = [part.using(recipe) for part in parts]
    _report_unseen_in_tests(unfitted, parts)
    if with_warnings:
        report_narrowing(parts[0])
    return list(parts)


def fit(train: TableExamples) -> BaseRecipe:
    recipe = train.recipe
    arrays = [
        dict(zip(encoders, _fit_track(train, track, list(encoders.values())), strict=True))
        for track, encoders in zip(train.tracks, (*recipe._inputs, *recipe._outputs), strict=True)
    ]
    recipe = recipe._with_arrays(arrays)
    step = recipe.normalizer
    if step is None or step.features is not None:
        return recipe
    if any(isinstance(one, Image) and one.bits == 16 for _, one in recipe._encoders()):
        step = replace(step, bits=16)
    if step.original is None and recipe.dtype in ("float32", "float16"):
        step = replace(step, in_float64=_needs_float64(train))
    pieces = train.using(replace(recipe, normalizer=step)).unscaled_pieces()
    are_numbers = [
        any(isinstance(one, (Number, Time)) or getattr(one, "mask", None) is False for one in encoders.values())
        for encoders in recipe._outputs
    ]
    return replace(recipe, normalizer=step.fitted(pieces, are_numbers or None, recipe.layout))


def _fit_track(train: TableExamples, track: Track, encoders: list[Encoder]) -> list[Encoder]:
    """The training rows are stored once more, a column at a time, so that each encoder can read its own repeatedly."""
    fields, numeric = track.bundle.fields, set(track.bundle.numbers)
    with Spool(track.runs.spool.near, memory=track.runs.spool.memory) as spool:
        for index, field in enumerate(fields):
            if field.column.size and field in numeric and not encoders[index]._is_fitted:
                encoders[index] = _fit_vectors(train, track, field, encoders[index], spool)
        columns = {index: Runs(spool) for index, encoder in enumerate(encoders) if not encoder._is_fitted}
        for run in train.rows_of(track) if columns else ():
            for index, column in columns.items():
                column.append(*map(np.ascontiguousarray, fields[index].raw(run)))
        is_small = all(len(column) * (fields[index].size or 1) <= _MOST_AT_ONCE for index, column in columns.items())
        numbers = [index for index in columns if is_small and fields[index] in numeric]

        def fit_loaded(loaded: tuple[int, Run]) -> Encoder:
            return fit_field(fields[loaded[0]], encoders[loaded[0]], lambda: [loaded[1]], train.source, None)

        loaded = ((index, columns[index].between(0, len(columns[index]))) for index in numbers)
        fitted = dict(zip(numbers, in_order(fit_loaded, loaded, 8 * _MOST_AT_ONCE), strict=True))
        for index, column in columns.items():
            field = fields[index]
            encoders[index] = fitted.get(index) or fit_field(
                field, encoders[index], column.each, train.source, train.declared(field.column)
            )
    return encoders


def _fit_vectors(train: TableExamples, track: Track, field: Field, encoder: Encoder, spool: Spool) -> Encoder:
    cells = (field.cells(field.raw(run)) for run in train.rows_of(track))
    matrices = (np.where(one.missing, np.nan, one.values) if field.gap_count else one.values for one in cells)
    values: Any = ByColumn(matrices, field.size or 1, spool)
    return fit_field(field, encoder, lambda: [[values, values.missing]], train.source, None)


def fit_field(
    field: Field, encoder: Encoder, raws: Raws, source: str, declared: tuple[str, ...] | None, as_spelled: bool = False
) -> Encoder:
    place = f"{source}, {field.column}"
    try:
        return encoder._fit(Training(lambda: map(field.cells, raws()), place, declared, as_spelled))
    except BadName as bad:
        assert isinstance(field, NameField)
        place = field.codes.first(field.spellings.index(bad.spelling))[1]()
        raise ColumnError(bad.problem, place=place).of(field.column) from None
    except DataError as error:
        if isinstance(error, FormatError):  # of a file that the column names
            raise
        raise ColumnError(error.problem, place=place).of(field.column) from None


def _needs_float64(train: TableExamples) -> bool:
    """Whether a column's values lie so close together, for their size, that narrowing would merge them."""
    dtype = np.dtype(train.recipe.dtype)
    for track in (track for track in train.tracks if track.bundle.numbers):
        lowest: Any = np.inf
        highest: Any = -np.inf
        is_changed: Any = False
        for run in train.rows_of(track):
            lowest, highest = np.fmin(lowest, np.fmin.reduce(run[0])), np.fmax(highest, np.fmax.reduce(run[0]))
            with np.errstate(over="ignore"):
                is_changed |= (np.abs(run[0].astype(dtype) - run[0]) > 0).any(axis=0)
        if (is_changed & is_too_coarse(lowest, highest, dtype)).any():
            return True
    return False


def _report_unseen_in_tests(before: BaseRecipe, parts: Sequence[TableExamples]) -> None:
    """What the parts hold that the encoders, which `before` had not yet fitted, have not seen in training."""
    recipe = parts[0].recipe
    arrays = zip((*before._inputs, *before._outputs), (*recipe._inputs, *recipe._outputs), strict=True)
    for track, (unfitted, fitted) in zip(parts[0].tracks, arrays, strict=True):
        for field, old, new in zip(track.bundle.fields, unfitted.values(), fitted.values(), strict=True):
            if not old._is_fitted:
                raws = (field.raw(run) for part in parts[1:] for run in part.rows_of(track))
                report_unseen(field, new, raws, parts[0].source)


def report_unseen(field: Field, encoder: Encoder, raws: Iterable[Run], source: str) -> None:
    if field.encoder._reads not in ("name", "text"):
        return
    if isinstance(field, NameField) and not encoder._unseen(field.cells([np.arange(len(field.spellings))])):
        return
    counts: Counter[str] = Counter()
    for raw in raws:
        cells: Cells = field.cells(raw)
        if unseen := encoder._unseen(cells):
            if problem := encoder._unseen_problem(next(iter(unseen.counts))):
                if isinstance(field, TextField):
                    raise DataError(problem, place=field.place(raw, unseen.first_row))
                assert isinstance(field, NameField)
                raise DataError(problem, place=field.codes.first(int(cells.values[unseen.first_row]))[1]())
            counts += unseen.counts
    if counts:
        names = listed(f"{quoted(name)} ({count:,})" for name, count in counts.most_common())
        result = "the index 0" if getattr(encoder, "index", False) else "zeros"
        warn(
            f"{source}, {field.column}: "
            f"{counted(counts.total(), 'value')} that training lacked became {result}: {names}"
        )


def report_narrowing(examples: TableExamples) -> None:
    """Values that the type changes, unless they are scaled first."""
    step = examples.recipe.normalizer
    if step is not None and step.in_float64:
        return
    columns = set()
    for track in examples.tracks:
        for field, message in track.bundle.narrowings.items():
            if not getattr(field.encoder, "scale", None) and field.column not in columns:
                columns.add(field.column)
                warn(message())


def fill_notes(examples: TableExamples) -> list[str]:
    """Columns with the same constant share a note."""
    fields: dict[tuple[Any, str], list[Any]] = {}
    for track, encoders in zip(examples.tracks, examples.recipe._inputs, strict=False):
        for field, encoder in zip(track.bundle.fields, encoders.values(), strict=True):
            if field.gap_count and encoder._fills:
                is_learnt = getattr(encoder, "fill", None) in ("mean", "median", "mode", "previous")
                fields.setdefault((field.column if is_learnt else None, encoder._filling()), []).append(field)
    return [
        f"filled {counted(sum(field.gap_count for field in found), 'missing value')}"
        f"{'' if found[1:] else f' of {found[0].column}'} with {what}"
        for (_, what), found in fields.items()
    ]
