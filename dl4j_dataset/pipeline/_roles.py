"""Which column becomes which part of a DataSet."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from dl4j_dataset._base import checks
from dl4j_dataset.pipeline import _conventions


@dataclass(frozen=True)
class Role:
    """An input or an output."""

    column: str
    mask: str | None = None
    classes: int | list[Any] | None = None


@dataclass(frozen=True)
class Roles:
    features: list[Role]
    labels: list[Role]
    multi: bool

    @property
    def all(self) -> list[Role]:
        return [*self.features, *self.labels]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for role in self.all for name in (role.column, role.mask) if name))


def assign_roles(
    names: list[str], features: Any, labels: Any, features_mask: Any, labels_mask: Any, num_classes: Any, classes: Any
) -> Roles:
    if features is None:
        features, labels = _obvious(names, labels, features_mask, labels_mask)
    multi = isinstance(features, (list, tuple)) or isinstance(labels, (list, tuple))
    inputs, outputs = _listed("features", features), [] if labels is None else _listed("labels", labels)
    if isinstance(classes, str):
        raise checks.wrong_type("classes", "a list", classes)
    if classes is not None and not isinstance(classes, Mapping):
        classes = [list(classes)]

    def classes_of(count: object, listed: Any) -> int | list[Any] | None:
        if count is not None and listed is not None:
            raise ValueError("give num_classes for ids from 0 or classes for a list of them, not both")
        return (
            list(listed) if listed is not None else None if count is None else checks.integer("num_classes", count, 1)
        )

    def masks(argument: str, given: object, columns: list[str]) -> list[str | None]:
        return [_mask_of(column, names) for column in columns] if given is None else _each(argument, given, columns)

    wanted = map(classes_of, _each("num_classes", num_classes, outputs), _each("classes", classes, outputs))
    roles = Roles(
        list(map(Role, inputs, masks("features_mask", features_mask, inputs))),
        list(map(Role, outputs, masks("labels_mask", labels_mask, outputs), wanted)),
        multi,
    )
    for column in roles.columns:
        if column not in names:
            raise ValueError(f"to_datasets: there is no column {column!r}; the columns are {names}")
    return roles


def _obvious(names: list[str], labels: Any, *masks: Any) -> tuple[Any, Any]:
    """The parts of a DataSet source by their names; otherwise the first column and the second."""
    if "features" in names:
        rest = [name for name in names if name not in ("features", "features_mask", "labels_mask", *masks)]
        if labels is not None or len(rest) < 2:
            return "features", labels or next(iter(rest), None)
    elif "features[0]" in names:
        inputs, outputs = ([name for name in names if name.startswith(side)] for side in ("features[", "labels["))
        return inputs, labels or outputs or None
    else:
        rest = [name for name in names if name not in (labels, *masks)]
        if 1 <= len(rest) <= (2 if labels is None else 1):
            return rest[0], labels or next(iter(rest[1:]), None)
    raise ValueError(f"to_datasets: say which of the columns {names} are the features= and the labels=")


def _mask_of(column: str, names: list[str]) -> str | None:
    """The mask that came with a column from a DataSet source, so that it is not lost by being left unnamed."""
    part = re.fullmatch(r"(features|labels)(\[\d+])?", column)
    mask = part and (f"{part[1]}_masks{part[2]}" if part[2] else f"{part[1]}_mask")
    return mask if mask in names else None


def _listed(argument: str, columns: object) -> list[str]:
    return _conventions.names(argument, list(columns) if isinstance(columns, tuple) else columns)


def _each(argument: str, given: Any, columns: list[str]) -> list[Any]:
    """An option for each column, from a lone value, a list, or a dict by column name."""
    if given is None:
        return [None] * len(columns)
    if isinstance(given, Mapping) and given.keys() <= set(columns):
        return [given.get(column) for column in columns]
    values = list(given) if isinstance(given, (list, tuple)) else [given]
    if isinstance(given, Mapping) or len(values) != len(columns):
        raise ValueError(
            f"{argument} must have an entry for each of the columns {columns}, or be a dict by their names"
        )
    return values
