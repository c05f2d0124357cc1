"""One refusal for all the columns that are in the way, with a whole command that has been tried on the data."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from dl4j_dataset._base.options import given
from dl4j_dataset._base.wording import counted, listed, option, quoted
from dl4j_dataset._prepare.fitting import Prepared, fit_parts
from dl4j_dataset._prepare.inputs import read_input, read_table
from dl4j_dataset._prepare.options import Preparing
from dl4j_dataset._prepare.reading import MissingValue
from dl4j_dataset._prepare.roles import Roles, roles_of, with_table_options
from dl4j_dataset._prepare.suggest import flaw_of, in_unit
from dl4j_dataset._sources.column import Column, ColumnError
from dl4j_dataset._sources.options import EVERY_COLUMN
from dl4j_dataset._sources.profile import Profile, profile
from dl4j_dataset._sources.table import Table
from dl4j_dataset._store.spool import Spool
from dl4j_dataset.errors import DataError, joining_like_warnings

_MOST_LINES = 40

Rounds = Callable[[Prepared], Iterable[Sequence[Prepared]]]  # the parts of each fold, or of the one split


def _whole(examples: Prepared) -> list[list[Prepared]]:
    return [[examples]]


@dataclass(frozen=True)
class Advisor:
    """Adds advice to an error. It has no rules of its own for columns: what it proposes is `auto`."""

    options: Preparing  # the user's own
    call: Callable[[Mapping[str, Any]], str]  # from keywords to what the user would type
    rounds: Rounds = _whole

    def __call__(self, error: ColumnError, table: Table) -> ColumnError:
        problem = error.problem
        if isinstance(error, MissingValue):
            drop, fill, mask = (option("missing", policy) for policy in ("drop", "fill", "mask"))
            if error.needs_drop:
                problem += f". Pass {drop}"
            elif error.is_label:
                problem += f". A label cannot be filled in: pass {drop} or {mask}"
            else:
                problem += f". Pass {drop}, {fill} or {mask}"
        with suppress(DataError):  # a fault that no option mends, which the user will meet next
            problem += self._advice(error.column, table)
        advised = type(error)(problem, place=error.place, option=error.option)
        advised.column = error.column
        return advised

    def _advice(self, at_fault: Column | None, table: Table) -> str:
        options = with_table_options(table, self.options)
        if options.lists == "arrays" or options.text or options.image_size or table.hints.is_made_of_files:
            return ""
        roles = roles_of(table, options)
        columns = dict.fromkeys([*roles.labels, *roles.keys.values(), *roles.features])
        profiles = {found.column: found for found in profile(table, list(columns))}
        obstacles = {column: list(_obstacles(found, roles, options)) for column, found in profiles.items()}
        if options.auto:  # which has dealt with the other features
            obstacles = {one: obstacles[one] for one in obstacles if one == at_fault or one not in roles.features}
        lines = [f"  {column}: {', and '.join(reasons)}" for column, reasons in obstacles.items() if reasons]
        if at_fault is None or not obstacles.get(at_fault):
            return ""
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES:] = [f"  and {len(lines) - _MOST_LINES:,} more"]
        advice = f"\nIn the way {'are these columns' if len(lines) > 1 else 'is this column'}:\n" + "\n".join(lines)
        for changes in _proposals(table, options, roles, profiles):
            proposed = replace(self.options, **changes)
            if proposed != self.options and failure(table, proposed, self.rounds) is None:
                return f"{advice}\nThis would work:\n  {self.call(given(proposed))}"
        return advice


def failure(source: Any, options: Preparing, rounds: Rounds = _whole) -> DataError | None:
    """The error that reading, splitting, fitting and encoding a whole source with these options would end in."""
    with warnings.catch_warnings(), joining_like_warnings(), Spool() as spool:
        warnings.simplefilter("ignore")
        try:
            read = read_table if isinstance(source, Table) else read_input
            for parts in rounds(read(source, options, spool).examples):
                next(fit_parts(parts)[0].pieces())
        except DataError as error:
            return error
    return None


def _obstacles(found: Profile, roles: Roles, options: Preparing) -> Iterator[str]:
    """What keeps a column from being read as the options say."""
    column = found.column
    is_label = column in roles.labels
    is_feature = column in roles.features
    must_be_numbers = options.regression if is_label else is_feature and column not in roles.categories
    if must_be_numbers and (flaw := flaw_of(found)):
        yield f"text, because {flaw.reason}"
    elif must_be_numbers and found.kind == "text" and is_label:
        yield f"text, so if these are classes, leave out {option('regression', True)}"
    elif must_be_numbers and found.unit is not None:
        yield f"a number{in_unit(found)}, which {option('auto', True)} reads"
    elif must_be_numbers and found.kind == "text" and found.content == "category":
        yield f"text, with {counted(found.distinct, 'category', 'categories')} for {option('one_hot')}"
    elif must_be_numbers and found.kind != "number":
        kinds = {"time": "times, which are no numbers", "other": "neither numbers nor text"}
        texts = {"identifier": "an identifier", "free text": f"free text, for {option('text')}"}
        yield kinds.get(found.kind) or texts.get(found.content, "text")
    elif must_be_numbers and found.strays:
        yield f"numbers, but for {listed(map(quoted, found.strays))}"
    elif is_label and not (must_be_numbers or options.classes) and found.unit is None and not found.is_whole:
        yield "fractions, which are no classes"
    is_filled = not is_label and (column in roles.fills or (is_feature and EVERY_COLUMN in options.fills))
    is_excused = column in roles.categories and options.policy is None
    has_policy = options.policy == "drop" or (options.policy in ("mask", "keep") and column not in roles.keys.values())
    if found.missing and not (is_filled or is_excused or has_policy):
        yield counted(found.missing, "missing label" if is_label else "missing value")


def _proposals(
    table: Table, options: Preparing, roles: Roles, profiles: Mapping[Column, Profile]
) -> Iterator[dict[str, Any]]:
    """Changes to the options, the least first."""
    changes: dict[str, Any] = {"auto": True}
    strays = [word for column in roles.labels for word in profiles[column].strays if "," not in word]
    if strays:
        changes["na"] = [*filter(None, [options.na]), *strays]
    times = [column for column in roles.features if profiles[column].kind == "time" and column not in roles.named]
    if times and options.time is None and (options.window or options.id is not None) and options.lists != "steps":
        changes["time"] = table.key_of(times[0])
    yield changes
    if options.policy:
        yield changes | {"missing": None}
