"""One refusal for all the columns that are in the way, with a whole command that would work."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from dl4j_dataset._base.options import as_flags, given
from dl4j_dataset._base.wording import command_line, counted, is_command, listed, option, quoted
from dl4j_dataset._convert.flags import Roles, roles_of
from dl4j_dataset._convert.settings import Settings
from dl4j_dataset._prepare.scanning import MissingValue
from dl4j_dataset._prepare.suggesting import why_regression
from dl4j_dataset._sources.arrays.named import gap_advice
from dl4j_dataset._sources.column import Column, ColumnError, Key
from dl4j_dataset._sources.keys import find_all
from dl4j_dataset._sources.options import EVERY_COLUMN
from dl4j_dataset._sources.profile import Profile, profile
from dl4j_dataset._sources.table import Table
from dl4j_dataset.errors import DataError

Call: TypeAlias = Callable[[Mapping[str, Any]], str]  # from keywords to what the user would type

_MOST_LINES = 40


def convert_call(source: str | None, target: str) -> Call:
    def call(keywords: Mapping[str, Any]) -> str:
        if is_command() and source is not None:
            paths = (f"./{path}" if path.startswith("-") else path for path in (source, target))
            return command_line(["dl4j-dataset", "convert", *paths, *as_flags(Settings, keywords)])
        return python_call(f"convert({'source' if source is None else repr(source)}, {target!r}")(keywords)

    return call


def python_call(start: str) -> Call:
    def plain(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: plain(one) or None if isinstance(one, tuple) else one for key, one in value.items()}
        return list(value) if isinstance(value, tuple) else value

    return lambda keywords: start + "".join(f", {option(name, plain(value))}" for name, value in keywords.items()) + ")"


def with_advice(error: ColumnError, table: Table, options: Settings, asked: Settings, call: Call) -> ColumnError:
    """`asked` is what the user gave, and `options` that with what the table implies."""
    problem = error.problem
    if isinstance(error, MissingValue):
        problem += f". {gap_advice(is_label=error.is_label)}"
    try:
        has_media = options.text or options.image_size or table.hints.is_made_of_files  # which a plan knows nothing of
        plan = None if has_media else _Plan(table, options, given(asked))
    except DataError:  # a fault that no flag mends, which the user will meet next
        plan = None
    if plan and error.column in plan.obstacles and plan.features_left:
        lines = [f"  {column}: {what}" for column, what in plan.obstacles.items()]
        lines[_MOST_LINES:] = [f"  and {len(lines) - _MOST_LINES:,} more"] if lines[_MOST_LINES:] else []
        problem += f"\nIn the way {'are these columns' if lines[1:] else 'is this column'}:\n" + "\n".join(lines)
        problem += f"\nThis would work:\n  {call(plan.keywords)}"
        if not options.auto and "convert" in call({}):
            problem += f"\nOr pass {option('auto', True)}, which encodes every column by what it holds"
    advised = type(error)(problem, place=error.place, option=error.option)
    advised.column = error.column
    return advised


class _Plan:
    def __init__(self, table: Table, options: Settings, keywords: dict[str, Any]) -> None:
        self._table, self._options, self.keywords = table, options, keywords
        self.obstacles: dict[Column, str] = {}
        roles = roles_of(table, options)
        keys = [column for column in (roles.id, roles.time) if column]
        profiles = {
            one.column: one for one in profile(table, list(dict.fromkeys([*roles.features, *roles.labels, *keys])))
        }
        self._filled = set(find_all(table, (key for key in options.fill if key != EVERY_COLUMN)))
        for column in roles.labels:
            self._mend_label(profiles[column], roles)
        for column in keys:
            if profiles[column].missing and options.missing != "drop":
                self._note(column, counted(profiles[column].missing, "missing value"))
                self._drop_faulty_rows()
        self.features_left = sum(self._mend_feature(profiles[column], roles) for column in roles.features)

    def _note(self, column: Column, what: str) -> None:
        self.obstacles[column] = f"{self.obstacles[column]}, and {what}" if column in self.obstacles else what

    def _key(self, column: Column) -> Key:
        key = self._table.key_of(column)
        return column.position if "=" in str(key) or key == EVERY_COLUMN else key

    def _add(self, name: str, column: Column, value: Any) -> None:
        self.keywords[name] = {**self.keywords.get(name, {}), self._key(column): value}

    def _drop_faulty_rows(self) -> None:
        if self.keywords.get("missing") == "fill":
            self.keywords["fill"] = {EVERY_COLUMN: self.keywords.pop("fill_value", 0), **self.keywords.get("fill", {})}
        self.keywords["missing"] = "drop"

    def _count_as_missing(self, found: Profile) -> None:
        if found.strays:
            self._note(found.column, f"numbers, but for {listed(map(quoted, found.strays))}")
            self.keywords["na"] = ",".join(filter(None, [self.keywords.get("na"), *found.strays]))

    def _mend_label(self, found: Profile, roles: Roles) -> None:
        options, column = self._options, found.column
        if found.content == "empty":
            raise DataError("no row has a label")
        if options.regression and found.kind == "text" and len(roles.labels) == 1:
            self._note(column, f"text, so if these are classes, leave out {option('regression', True)}")
            self.keywords.pop("regression", None)
            self.keywords.pop("normalize_labels", None)
        elif not options.regression and not options.classes and not found.is_whole and why_regression(found):
            self._note(column, "fractions, which are no classes")
            self.keywords["regression"] = True
            self.keywords.pop("stratify", None)
            self.keywords.pop("balance", None)
        if self.keywords.get("regression"):
            self._count_as_missing(found)
        is_kept = options.missing == "keep" and self.keywords.get("regression")
        if found.missing and options.missing not in ("drop", "mask") and not is_kept:
            self._note(column, counted(found.missing, "missing label"))
            self._drop_faulty_rows()

    def _mend_feature(self, found: Profile, roles: Roles) -> bool:
        """Whether it stays a feature."""
        options, column = self._options, found.column
        is_category = column in roles.categories
        is_unfilled = (
            options.missing in (None, "error") and column not in self._filled and EVERY_COLUMN not in options.fill
        )
        has_odd_strays = any("," in word for word in found.strays)
        if found.content in ("row counter", "identifier") and found.kind == "number" and column not in roles.named:
            return self._drop(column, f"a {found.content}" if found.content[0] == "r" else "an identifier")
        if found.content == "empty" and is_unfilled:
            return self._drop(column, "no value at all")
        if not is_category and (found.kind != "number" or has_odd_strays):
            has_steps = (options.window or options.id is not None) and options.lists != "steps"
            if (
                found.kind == "time"
                and has_steps
                and "time" not in self.keywords
                and not (found.missing or found.strays or column in roles.named)
            ):
                self._note(column, f"times; to sort the steps by them, pass {option('time', self._key(column))}")
                self.keywords["time"] = self._key(column)
                return False
            if found.kind == "time":
                return self._drop(column, "times, which are no numbers")
            if found.content not in ("category", "constant") or found.distinct > max(1000, found.rows / 2 + 20):
                return self._drop(
                    column,
                    {"identifier": "an identifier", "other": "neither numbers nor text"}.get(
                        found.content, found.content if found.content != "category" else "too many categories"
                    ),
                )
            self._note(column, f"text, with {counted(found.distinct, 'category', 'categories')}")
            self._add("one_hot", column, ())
            is_category = True
        elif not is_category:
            self._count_as_missing(found)
        if found.missing and is_unfilled:
            self._note(column, counted(found.missing, "missing value"))
            self._add(
                "fill", column, "zeros" if is_category else "median" if options.number_type.kind == "f" else "mode"
            )
        return True

    def _drop(self, column: Column, why: str) -> bool:
        self._note(column, why)
        self.keywords["drop"] = (*self.keywords.get("drop", ()), self._key(column))
        for name in ("one_hot", "fill"):
            if name in self.keywords:
                kept = self.keywords[name].items()
                self.keywords[name] = {
                    key: how for key, how in kept if key == EVERY_COLUMN or find_all(self._table, [key]) != [column]
                }
        return False
