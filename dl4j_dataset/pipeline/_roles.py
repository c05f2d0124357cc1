"""Which column becomes which part of a DataSet."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from dl4j_dataset._base import checks
from dl4j_dataset._sequences.options import Classes, LabelsPer, Missing, classes_from
from dl4j_dataset.pipeline import _conventions

if TYPE_CHECKING:
    from dl4j_dataset._codec.types import DType
    from dl4j_dataset._prepare.in_memory import BatchEncoder
    from dl4j_dataset._prepare.slots import Form
    from dl4j_dataset._sequences.placing import Padder


@dataclass(frozen=True)
class Role:
    """An input or an output."""

    column: str
    mask: str | None = None
    classes: Classes = None


@dataclass(frozen=True)
class Roles:
    """The columns that `to_datasets` uses, from which it builds the engine's slots once it has seen some rows."""

    features: list[Role]
    labels: list[Role]
    multi: bool
    lengths: str | Mapping[str, str] | None = None  # the column of real lengths, or one for each padded column

    @property
    def all(self) -> list[Role]:
        return [*self.features, *self.labels]

    @property
    def columns(self) -> list[str]:
        named = [name for role in self.all for name in (role.column, role.mask)]
        return list(dict.fromkeys(filter(None, [*named, *_length_columns(self.lengths)])))

    def forms(
        self, sequences: set[str], ranks: Mapping[str, int], per: LabelsPer | None, *, labels_2d: bool
    ) -> list[Form]:
        """That of each role. Of one input and one output, both get steps if either has them."""
        if self.multi or not sequences:
            return ["steps" if role.column in sequences else "row" for role in self.all]
        source = self.features[0].column
        forms: list[Form] = ["steps" if source in sequences or ranks[source] > 1 else "last"]
        for role in self.labels:
            has_steps = ranks[role.column] and per != "sequence"
            forms.append("row" if labels_2d else "steps" if has_steps else "last")
        return forms

    def encoder(
        self,
        forms: Sequence[Form],
        missing: Missing | None,
        padder: Padder,
        dtype: DType,
        label_names: Sequence[str] | None,
    ) -> BatchEncoder:
        from dl4j_dataset._prepare.in_memory import BatchEncoder, input_slot, output_slot  # which loads all encoders

        slots = []
        for role, form in zip(self.features, forms, strict=False):
            slots.append(input_slot([role.column], form, role.mask, missing))
        for role, form in zip(self.labels, forms[len(slots) :], strict=True):
            slots.append(output_slot([role.column], form, role.mask, missing, role.classes))
        return BatchEncoder(slots, padder, dtype, multi=self.multi, label_names=label_names)


def assign_roles(
    names: list[str],
    features: Any,
    labels: Any,
    features_mask: Any,
    labels_mask: Any,
    num_classes: Any,
    classes: Any,
    lengths: Any = None,
) -> Roles:
    if not (lengths is None or isinstance(lengths, (str, Mapping))):
        raise checks.wrong_type("lengths", "a column's name, or a dict of them by the padded columns", lengths)
    if features is None:
        features, labels = _obvious(names, labels, features_mask, labels_mask, *_length_columns(lengths))
    multi = isinstance(features, (list, tuple)) or isinstance(labels, (list, tuple))
    inputs, outputs = _listed("features", features), [] if labels is None else _listed("labels", labels)
    if isinstance(classes, str):
        raise checks.wrong_type("classes", "a list", classes)
    if classes is not None and not isinstance(classes, Mapping):
        classes = [list(classes)]

    def masks(argument: str, given: object, columns: list[str]) -> list[str | None]:
        return [_mask_of(column, names) for column in columns] if given is None else _each(argument, given, columns)

    wanted = map(classes_from, _each("num_classes", num_classes, outputs), _each("classes", classes, outputs))
    roles = Roles(
        list(map(Role, inputs, masks("features_mask", features_mask, inputs))),
        list(map(Role, outputs, masks("labels_mask", labels_mask, outputs), wanted)),
        multi,
        lengths,
    )
    if isinstance(lengths, Mapping) and not lengths.keys() <= {*inputs, *outputs}:
        raise ValueError(f"the keys of lengths must be among the features and labels, and are {list(lengths)}")
    for column in roles.columns:
        if column not in names:
            raise ValueError(f"to_datasets: there is no column {column!r}; the columns are {names}")
    return roles


def _length_columns(lengths: str | Mapping[str, str] | None) -> list[str]:
    return [lengths] if isinstance(lengths, str) else list((lengths or {}).values())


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
