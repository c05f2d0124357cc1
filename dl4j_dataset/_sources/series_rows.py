"""Which columns are the steps and the ids, where windows are cut from a table with a series on each row."""

from __future__ import annotations

from dl4j_dataset._base.wording import option
from dl4j_dataset._sources.column import Column
from dl4j_dataset._sources.keys import find_all
from dl4j_dataset._sources.line_sequences import LineSequences
from dl4j_dataset._sources.long_series import VALUE, LongSeries
from dl4j_dataset._sources.options import Reading
from dl4j_dataset._sources.source import Needs
from dl4j_dataset._sources.table import Table
from dl4j_dataset.errors import DataError


def by_options(table: Table, options: Reading) -> LongSeries:
    """The steps are its lists or, if it has none, its neighbouring features."""
    if isinstance(table, LongSeries):  # as its format is
        table.hints.used_up = ("lists",)
        return table
    has_lists = any(column.depth for column in table.columns)
    long = _of_lists(table, options) if has_lists else _of_lines(LineSequences(table), options)
    labels = find_all(long, options.label or Reading(label=long.hints.implied.get("label")).label)
    if labels and not any(map(long.varies, labels)):
        long.imply({"horizon": 0})  # its own past would give such a label away
    if not any(column.kind == "time" and long.varies(column) for column in long.columns):
        long.imply({"gaps": "ignore"})  # a date that holds for a whole series is no clock
    return long


def _of_lists(table: Table, options: Reading) -> LongSeries:
    unused = find_all(table, options.drop)
    if options.features:
        named = [*options.features, *options.label, *options.known, *options.one_hot, options.time]
        used = find_all(table, [key for key in named if key is not None])
        unused += [column for column in table.columns if column not in used]
    steps = [column for column in table.columns if column.depth and column not in unused]
    if not steps:
        raise DataError(f"{option('lists', 'steps')} needs a feature that holds lists", place=table.name)
    long = LongSeries(table, table.columns, steps, None if options.id is None else table.find(options.id))
    long.hints.used_up = (*long.hints.used_up, "lists")
    return long


def _of_lines(table: LineSequences, options: Reading) -> LongSeries:
    labels = [key for key in options.label if key != VALUE or table.named(VALUE)]
    keys = [getattr(options, name, None) for name in ("id", "group", "part_column")]
    dropped = find_all(table, options.drop)
    others = {*dropped, *find_all(table, [*labels, *options.one_hot, *(key for key in keys if key is not None)])}
    ids, first = None if options.id is None else table.find(options.id), table.columns[0]
    if ids is None and first.kind == "text" and first not in others:
        ids = first
        table.first_notes = [*table.first_notes, f"took {ids} as the names of the series"]
    others |= {column for column in table.columns if column.is_index or column == ids}
    features = find_all(table, options.features) or [column for column in table.columns if column not in others]
    steps = [column for column in table.gathered(features, others) if column.span]
    if not steps:
        raise DataError("no column is left for the steps", place=table.name)
    beside = [column for column in table.beside(steps[0]) if column in others and column not in dropped]
    long = LongSeries(table, [*beside, *steps], steps, ids)
    long.hints.used_up = (*long.hints.used_up, "lists", "features", "drop")
    return long


def as_in_training(table: Table, needs: Needs) -> Table:
    """The recipe is that of a long table, so it takes one too."""
    assert needs.conventions
    keys = needs.conventions.steps
    if isinstance(table, LongSeries):
        return table
    if any(column.depth for column in table.columns):
        steps = [column for key in keys if (column := table.named(key)) and column.depth]
        shown = list(table.columns)
    elif table.named(VALUE) or ".." not in keys[0]:
        return table
    else:
        table = LineSequences(table)
        steps = [table.find(keys[0])]
        shown = [*table.beside(steps[0]), *steps]
    return LongSeries(table, shown, steps, _named(shown, str(needs.id))) if steps else table


def _named(columns: list[Column], name: str) -> Column | None:
    return next((column for column in columns if name in (column.name, f"x{column.position}")), None)
