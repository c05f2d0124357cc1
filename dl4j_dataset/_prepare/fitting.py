"""A recipe learns what it lacks from the training examples, and says what it meets elsewhere that it has not seen."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from dl4j_dataset._base.options import refusal
from dl4j_dataset._base.progress import progress_bar
from dl4j_dataset._base.threads import in_order
from dl4j_dataset._base.wording import counted, listed, option, quoted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.arrays import is_too_coarse
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._prepare import review
from dl4j_dataset._prepare.datasets import DataSetExamples
from dl4j_dataset._prepare.examples import TableExamples
from dl4j_dataset._prepare.fields import Field, NameField, NumberField, Run
from dl4j_dataset._prepare.profiling import profile_of
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._prepare.slots import Encoders
from dl4j_dataset._prepare.stored import StoredSlot
from dl4j_dataset._sources.column import Column, ColumnError, Key
from dl4j_dataset._sources.table import Table
from dl4j_dataset._store.sparse import ByColumn
from dl4j_dataset._store.spool import Runs, Spool
from dl4j_dataset.encoders._base import BadName, Cells, Encoder, Training
from dl4j_dataset.errors import DataError, FormatError, warn
from dl4j_dataset.normalizers._statistics import is_constant

Prepared = TableExamples | DataSetExamples
P = TypeVar("P", bound=Prepared)

_MOST_AT_ONCE = 1 << 20  # numbers of a column that are fitted in memory, each on a core
_FEWEST_FOR_THREADS = 10_000  # rows; with fewer, the threads would only queue for the GIL


def fit_parts(parts: Sequence[P], *, with_warnings: bool = True) -> list[P]:
    """The same parts with the recipe that the first one teaches. Folds need the warnings about all rows only once."""
    parts = reviewed(parts)
    train = parts[0]
    with progress_bar("Fitting the recipe"):
        recipe = fit_encoders(train)
        recipe = _with_normalizer(train, train.learnt(recipe) if isinstance(train, TableExamples) else recipe)
        if isinstance(train, TableExamples) and train.auto_features is not None:
            recipe = review.with_findings(train.using(recipe), with_warnings=with_warnings)
        if isinstance(train, TableExamples) and not train.is_new_data:
            recipe = replace(recipe, profile=profile_of(train.using(recipe)))
    fitted: list[Any] = [part.using(recipe) for part in parts]
    if isinstance(train, TableExamples):
        _report_unseen_in_tests(train, fitted)
        if with_warnings:
            report_losses(fitted[0])
    return fitted


def reviewed(parts: Sequence[P]) -> Sequence[P]:
    """Without the features that `auto` chose, and that the first part has no value of."""
    train = parts[0]
    if not (isinstance(train, TableExamples) and train.auto_features):
        return parts
    recipe = review.without_empty_features(train)
    narrowed: list[Any] = [part.using(recipe) for part in parts]
    return narrowed


def fit_encoders(train: Prepared) -> Recipe:
    recipe = train.recipe
    if isinstance(train, DataSetExamples) or all(encoder._is_fitted for _, encoder in recipe._encoders()):
        return recipe
    slots = zip(train.slots, recipe._slots, strict=True)
    return recipe._with_encoders([_fit_slot(train, stored, slot.encoders) for stored, slot in slots])


def _fit_slot(train: TableExamples, stored: StoredSlot, given: Encoders) -> Encoders:
    """The training rows are stored once more, a column at a time, so that each encoder can read its own repeatedly."""
    encoders, layout = dict(given), train.recipe.layout
    unfitted = [field for field in stored.columns.fields if not encoders[field.key]._is_fitted]
    with Spool(stored.runs.spool.near, memory=stored.runs.spool.memory) as spool:
        columns: dict[Field, Runs] = {}
        for field in unfitted:
            if field.column.size and isinstance(field, NumberField):
                encoders[field.key] = _fit_vectors(train, stored, field, encoders[field.key], spool)
            else:
                columns[field] = Runs(spool)
        for run in train.rows_of(stored) if columns else ():
            for field, column in columns.items():
                column.append(*map(np.ascontiguousarray, field.stored(run)))

        def fit_in_memory(loaded: tuple[Field, Run]) -> tuple[Key, Encoder]:
            field, run = loaded
            return field.key, fit_field(field, encoders[field.key], lambda: [run], train.table, layout)

        numbers = {field: column for field, column in columns.items() if isinstance(field, NumberField)}
        if all(len(column) * (field.size or 1) <= _MOST_AT_ONCE for field, column in numbers.items()):
            loaded = ((field, column.between(0, len(column))) for field, column in numbers.items())
            is_long = any(len(column) >= _FEWEST_FOR_THREADS for column in numbers.values())
            encoders |= in_order(fit_in_memory, loaded, 8 * _MOST_AT_ONCE) if is_long else map(fit_in_memory, loaded)
        for field, column in columns.items():
            if not encoders[field.key]._is_fitted:
                encoders[field.key] = fit_field(field, encoders[field.key], column.each, train.table, layout)
    return encoders


def _fit_vectors(train: TableExamples, stored: StoredSlot, field: Field, encoder: Encoder, spool: Spool) -> Encoder:
    """Sparse vectors are too wide to be read once for each entry."""

    def matrices() -> Iterator[Array]:
        for run in train.rows_of(stored):
            cells = field.cells_in(run)
            yield np.where(cells.missing, np.nan, cells.values) if field.gap_count else cells.values

    values: Any = ByColumn(matrices(), field.size or 1, spool)
    return fit_field(field, encoder, lambda: [[values, values.missing]], train.table, train.recipe.layout)


def fit_field(
    field: Field, encoder: Encoder, stored: Callable[[], Iterable[Run]], table: Table, layout: Layout
) -> Encoder:
    """`stored` gives the field's own arrays, as often as asked."""

    def chunks() -> Iterator[Cells]:
        for run in stored():
            yield from field.chunks(run)

    place = f"{table.name}, {field.column}"
    declared = None if isinstance(field, NumberField) else table.declared(field.column)
    try:
        return encoder._fit(Training(chunks, place, declared, layout))
    except BadName as bad:
        assert isinstance(field, NameField)
        first = field.codes.first(field.spellings.index(bad.spelling))
        raise ColumnError(bad.problem, place=first.place()).of(field.column) from None
    except FormatError:  # of a file that the column names
        raise
    except DataError as error:
        raise ColumnError(error.problem, place=place).of(field.column) from None


def _with_normalizer(train: Prepared, recipe: Recipe) -> Recipe:
    step = recipe.normalizer
    if step is None or step.features is not None:
        return recipe
    if any(encoder._pixel_bits == 16 for _, encoder in recipe._encoders()):
        step = replace(step, bits=16)
    if step.original is None and recipe.dtype in ("float32", "float16") and isinstance(train, TableExamples):
        step = replace(step, in_float64=_needs_float64(train))
    train = train.using(replace(recipe, normalizer=step))
    are_continuous = _continuous_outputs(train) if step.labels_too else []
    try:
        moments = None
        if isinstance(train, TableExamples) and step.needs_moments and not (step.in_float64 or any(are_continuous)):
            moments = train.moments_of_inputs()
        return replace(recipe, normalizer=step.fitted(train.unscaled_pieces(), are_continuous, recipe.layout, moments))
    except DataError:
        if isinstance(train, TableExamples) and step.needs_moments:
            _refuse_overflows(train)
            _refuse_infinities(train, step.labels_too)
        raise


def _refuse_infinities(train: TableExamples, labels_too: bool) -> None:
    """Names the column, where a normalizer knows only its channel."""
    for stored, field, _ in train.fields():
        if not isinstance(field, NumberField) or (stored.slot.is_label and not labels_too):
            continue
        if any(np.isinf(field.cells_in(run).values).any() for run in train.rows_of(stored)):
            fix = f"To count it as missing, pass {option('na', 'inf,-inf')}"
            raise DataError(f"an infinite value cannot be scaled. {fix}", place=f"{train.table.name}, {field.column}")


def _continuous_outputs(train: Prepared) -> list[bool]:
    """Which outputs a normalizer may scale. An array of nothing but 0 and 1 holds classes or tags."""
    declared = [[one._is_continuous for one in slot.encoders.values()] for slot in train.recipe._outputs]
    are_continuous = [any(answers) for answers in declared]
    undecided = [index for index, answers in enumerate(declared) if None in answers]
    if not undecided:
        return are_continuous
    for piece, _ in train.unscaled_pieces():
        for index in undecided:
            labels = piece._record.labels[index]
            are_continuous[index] |= bool(np.any((labels != 0) & (labels != 1)))
        if all(are_continuous):
            break
    if not any(are_continuous) and train.recipe._label_names:
        raise refusal("normalize_labels", f"is for {option('regression', True)}: classes must stay one-hot")
    if not any(are_continuous):
        warn(f"the labels are all 0 or 1, as classes are, so {option('normalize_labels', True)} leaves them alone")
    return are_continuous


@np.errstate(over="ignore", invalid="ignore")  # the normalizer refuses infinities itself
def _needs_float64(train: TableExamples) -> bool:
    """Whether a column's values lie so close together, for their size, that narrowing would merge them."""
    dtype = np.dtype(train.recipe.dtype)
    for stored in train.slots:
        if not stored.columns.has_wider_numbers:
            continue
        lowest: Any = np.inf
        highest: Any = -np.inf
        is_changed: Any = False
        for run in train.rows_of(stored):
            numbers = stored.columns.numbers_in(run, train.recipe.layout)
            lowest, highest = np.fmin(lowest, np.fmin.reduce(numbers)), np.fmax(highest, np.fmax.reduce(numbers))
            if np.all((lowest < highest) & ~is_too_coarse(lowest, highest, dtype)):
                break  # more rows can only widen the ranges
            is_changed |= (np.abs(numbers.astype(dtype) - numbers) > 0).any(axis=0)
        if np.any(is_changed & is_too_coarse(lowest, highest, dtype) & ~is_constant(lowest, highest)):
            return True
    return False


def _report_unseen_in_tests(unfitted: TableExamples, parts: Sequence[TableExamples]) -> None:
    """What the later parts hold that the encoders have not seen in training."""
    for (stored, field, before), (*_, encoder) in zip(unfitted.fields(), parts[0].fields(), strict=True):
        if not before._is_fitted:
            runs = (field.stored(run) for part in parts[1:] for run in part.rows_of(stored))
            report_unseen(field, encoder, runs, unfitted.table.name)


def report_unseen(field: Field, encoder: Encoder, stored: Iterable[Run], source: str) -> None:
    if not field.may_have_unseen(encoder):
        return
    counts: Counter[str] = Counter()
    for run in stored:
        unseen = encoder._unseen(field.cells(run))
        if unseen is None:
            continue
        if problem := encoder._unseen_problem(next(iter(unseen.counts))):
            raise DataError(problem, place=field.place_of(run, unseen.first_row))
        counts += unseen.counts
    if counts:
        names = listed(f"{quoted(name)} ({count:,})" for name, count in counts.most_common())
        values = counted(counts.total(), "value")
        warn(f"{source}, {field.column}: {values} that training lacked became {encoder._describe_unseen()}: {names}")


def _refuse_overflows(examples: TableExamples) -> None:
    step = examples.recipe.normalizer
    if step is not None and step.in_float64:
        return
    for _, field, encoder in examples.fields():
        if field.overflow and not encoder._is_scaled:
            raise field.overflow()


def report_losses(examples: TableExamples) -> None:
    """Refuses values that the type cannot hold, and warns of those that it changes, unless they are scaled first."""
    _refuse_overflows(examples)
    step = examples.recipe.normalizer
    if step is not None and step.in_float64:
        return
    reported = set()
    for _, field, encoder in examples.fields():
        is_scaled = encoder._is_scaled or (examples.recipe.scale_by and field.key in examples.recipe._forecast_columns)
        if field.loss and not is_scaled and field.column not in reported:
            reported.add(field.column)
            warn(field.loss())


def fit_notes(examples: TableExamples) -> list[str]:
    """What the encoders of the features have learnt, where a user needs it to read the arrays."""
    notes = []
    for stored, field, encoder in examples.fields():
        if not stored.slot.is_label and (description := encoder._describe_fit()):
            notes.append(f"{field.column} {description}")
    return notes


def fill_notes(examples: TableExamples, *, is_whole: bool) -> list[str]:
    """Columns with the same fill share a note. `is_whole` says that no row of the table was dropped."""
    counts: dict[str, dict[Column, int]] = {}
    for stored, slot in zip(examples.slots, examples.recipe._inputs, strict=False):
        pairs = zip(stored.columns.fields, slot.encoders.values(), strict=True)
        fills = {field: encoder._describe_fill() for field, encoder in pairs if field.gap_count and encoder._fills}
        for field, count in _missing_counts(examples, stored, list(fills), is_whole=is_whole).items():
            if count:
                counts.setdefault(fills[field], {})[field.column] = count
    notes = []
    for fill, columns in counts.items():
        listed_columns = listed((column.name or column.position for column in columns), most=4)
        whose = f" of {next(iter(columns))}" if len(columns) == 1 else f" of the columns {listed_columns}"
        notes.append(f"filled {counted(sum(columns.values()), 'missing value')}{whose} with {fill}")
    return notes


def _missing_counts(
    examples: TableExamples, stored: StoredSlot, fields: list[Field], *, is_whole: bool
) -> dict[Field, int]:
    if is_whole or not fields:
        return {field: field.gap_count for field in fields}
    counts = dict.fromkeys(fields, 0)
    for run in examples.rows_of(stored):
        for field in fields:
            counts[field] += int(field.cells_in(run).missing.sum())
    return counts
