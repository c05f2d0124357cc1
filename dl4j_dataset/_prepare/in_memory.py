"""The engine's entry for batches whose values are in memory already, and which cannot afford a table and a scan.

It takes the same slots, and applies the same cast, rules for gaps and assembly. Each column is an array or a class.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._base.frozen import FrozenList
from dl4j_dataset._base.wording import listed, option, quoted
from dl4j_dataset._codec.types import Array, DType
from dl4j_dataset._containers import DataSet, MultiDataSet
from dl4j_dataset._containers.casts import Caster
from dl4j_dataset._containers.classes import MOST_IDS
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.masks import real_steps, shown_cells
from dl4j_dataset._containers.vocabulary import NO_CLASS, UNSEEN, class_name
from dl4j_dataset._prepare.assembly import Masked, SlotValues, assemble, container_of, either, mask_of_gaps
from dl4j_dataset._prepare.slots import Form, Policy, Slot
from dl4j_dataset._sequences.labels import IGNORED, is_missing
from dl4j_dataset._sequences.options import Missing
from dl4j_dataset._sequences.placing import Padder
from dl4j_dataset._sequences.ragged import Ragged
from dl4j_dataset._sources.column import Key
from dl4j_dataset.encoders import Array as ArrayEncoder
from dl4j_dataset.encoders import Classes, Encoder
from dl4j_dataset.encoders._base import Cells, Spellings, Training
from dl4j_dataset.errors import DataError, ShapeError

Column: TypeAlias = "Array | Ragged"  # a row for each example, or the steps of each
Given: TypeAlias = "tuple[Sequence[Column], Column | None]"  # for a slot: a column for each encoder, and its mask


def input_slot(columns: Iterable[Key], form: Form, mask: Key | None, missing: Missing | None) -> Slot:
    """For numbers as they are."""
    encoder = ArrayEncoder(fill=0 if missing == "fill" else None)
    return Slot(dict.fromkeys(columns, encoder), False, form, _policy(missing), mask)


def output_slot(
    columns: Iterable[Key],
    form: Form,
    mask: Key | None,
    missing: Missing | None,
    classes: int | Iterable[object] | None,
) -> Slot:
    """For numbers as they are, or one column of classes. As in `pad`, a step without a class is masked."""
    if classes is None:
        return Slot(dict.fromkeys(columns, ArrayEncoder()), True, form, _policy(missing), mask)
    policy = "mask" if form == "steps" and missing != "error" else _policy(missing)
    return Slot(dict.fromkeys(columns, classes_encoder(classes)), True, form, policy, mask)


def _policy(missing: Missing | None) -> Policy:
    """Filling is the job of an encoder, and a label is never filled."""
    return "error" if missing is None or missing == "fill" else missing


def classes_encoder(classes: int | Iterable[object]) -> Encoder:
    """For the arguments `num_classes` and `classes`. As in `pad`, -100 is no class, and False and True may be ids."""
    if isinstance(classes, int):
        classes = range(checks.integer("num_classes", classes, 1, MOST_IDS))
    encoder = Classes(classes)  # type: ignore[arg-type]
    names = {name.lower() for name in encoder._class_names}
    if names >= {"0", "1"} and not names & {"false", "true"}:
        encoder = encoder._with(aliases={"false": 0, "true": 1})
    return encoder if str(IGNORED) in names else encoder._with(na=[str(IGNORED)])


class _Rows(NamedTuple):
    """One column of a batch, with a row for each example or, with `lengths`, for each step."""

    key: Key
    values: Array
    lengths: Array | None

    def place(self, index: Sequence[int]) -> str:
        example = index[0] if self.lengths is None else np.searchsorted(np.cumsum(self.lengths), index[0], "right")
        return f"column {self.key!r}, example {example}"

    def first(self, cells: Array) -> str:
        """The place of the first of these cells."""
        return self.place([int(cells.reshape(len(cells), -1).any(axis=1).argmax())])


class BatchEncoder:
    """Makes a DataSet, or a MultiDataSet, of the columns of each batch. It can be called from several threads."""

    def __init__(
        self,
        slots: Sequence[Slot],
        padder: Padder,
        dtype: DType,
        *,
        multi: bool = False,
        label_names: Sequence[str] | None = None,
    ) -> None:
        """The inputs come first in `slots`. `label_names` take the place of the classes' own."""
        self.slots, self._padder, self._dtype, self._multi = slots, padder, dtype, multi
        self._input_count = sum(not slot.is_label for slot in slots)
        self._label_names = FrozenList(label_names or slots[-1].first._label_names or ()) or None
        has_masked_steps = slots[0].form == "steps" and slots[0].mask is not None
        has_one_label = slots[-1].is_label and slots[-1].form == "last" and slots[-1].mask is None
        self._label_follows_mask = has_masked_steps and has_one_label and not multi and padder.align_labels == "end"
        self._class_ids = [_ClassIds(slot.first) if slot.first._class_names else None for slot in slots]

    def __call__(self, batch: Sequence[Given], metadata: Sequence[object] | None = None) -> DataSet | MultiDataSet:
        made = []
        hidden: Array | None = None  # the examples that lose their labels
        for slot, given, class_ids in zip(self.slots, batch, self._class_ids, strict=True):
            encoded, gaps = self._encoded(slot, given, class_ids)
            if gaps is not None and not slot.is_label and encoded.lengths is None and gaps.ndim != 3:
                hidden, gaps = either(hidden, np.asarray(gaps.reshape(len(gaps), -1).any(axis=1))), None
                if self._input_count == len(self.slots):
                    raise DataError(f"{option('missing', 'mask')} keeps rows out of the loss, so it needs labels")
            if gaps is not None or (slot.is_label and hidden is not None):
                encoded = self._masked(slot, encoded, gaps, hidden if slot.is_label else None)
            made.append(encoded)
        count = self._input_count
        pairs = assemble(made[:count], made[count:], self._padder, self._dtype, aligned=not self._multi)
        if self._label_follows_mask:
            _move_to_last_real_step(pairs[0], pairs[-1], self._padder.layout)
        return container_of(pairs[:count], pairs[count:], self._multi, self._label_names, metadata)

    def _encoded(self, slot: Slot, given: Given, class_ids: _ClassIds | None) -> tuple[SlotValues, Array | None]:
        """The values with the mask that came with them, and the gaps that are still to be masked."""
        columns, given_mask = given
        named = list(zip(slot.encoders, columns, strict=True))
        if slot.mask is not None and given_mask is not None:
            named.append((slot.mask, given_mask))
        each = self._rows(named, has_steps=slot.form != "row")
        mask, lengths = None if given_mask is None else self._cast(each.pop()), each[0].lengths
        if class_ids:
            return self._classes(slot, each[0], class_ids, mask)
        parts = [self._numbers(slot, rows, mask) for rows in each]
        values, gaps = parts[0]
        if len(parts) > 1:
            values = np.concatenate([part for part, _ in parts], axis=1)
            if any(own is not None for _, own in parts):
                gaps = np.hstack([np.zeros(part.shape, bool) if own is None else own for part, own in parts])
        return SlotValues(values, mask, lengths), gaps

    def _rows(self, named: list[tuple[Key, Column]], *, has_steps: bool) -> list[_Rows]:
        """Steps that `max_length` cuts off are left out at once, so that nothing in them counts."""
        each, lengths = [], []
        for key, column in named:
            if not has_steps:
                assert not isinstance(column, Ragged)
                each.append(_Rows(key, column, None))
                continue
            steps = column if isinstance(column, Ragged) else Ragged(column, np.ones(len(column), np.intp))
            lengths.append(steps.lengths)
            if each and (odd := steps.lengths != lengths[0]).any():
                example = int(odd.argmax())
                raise ShapeError(
                    f"column {key!r} has {steps.lengths[example]} values in example {example}, "
                    f"for {lengths[0][example]} steps of column {each[0].key!r}"
                )
            steps = self._padder.cut(steps)
            each.append(_Rows(key, steps.values, steps.lengths))
        return each

    def _cast(self, rows: _Rows) -> Array:
        """A column of scalars becomes [rows, 1]."""
        values = rows.values[:, None] if rows.values.ndim == 1 else rows.values
        if values.dtype != self._dtype:
            values = Caster(self._dtype, rows.place, can_keep=False).cast(values)
        return np.ascontiguousarray(values)

    def _numbers(self, slot: Slot, rows: _Rows, mask: Array | None) -> tuple[Array, Array | None]:
        encoder, values = slot.encoders[rows.key], rows.values
        if values.dtype == object:
            values = np.where(is_missing(values.reshape(-1)).reshape(values.shape), np.nan, values).astype(np.float64)
            rows = rows._replace(values=values)
        may_have_gaps = values.dtype.kind == "f" and slot.missing != "keep"
        if not (may_have_gaps and math.isnan(np.maximum.reduce(values, None, initial=0))):
            return self._cast(rows), None
        values = values[:, None] if values.ndim == 1 else values
        is_nan = np.isnan(values)
        gaps = is_nan & shown_cells(values, mask, self._padder.layout, f"column {rows.key!r}")  # a hidden NaN is no gap
        cells = Cells(self._cast(rows._replace(values=np.where(is_nan, 0, values))), gaps)
        fitted = encoder._fit(Training(partial(iter, [cells]), f"column {rows.key!r}"))
        with fitted._encoding(self._dtype, self._padder.layout) as encode:
            return encode(cells), None if encoder._fills else _to_mask(slot, rows, gaps)

    def _classes(
        self, slot: Slot, rows: _Rows, class_ids: _ClassIds, mask: Array | None
    ) -> tuple[SlotValues, Array | None]:
        count = class_ids.count
        if rows.values.size != len(rows.values):
            problem = f"expected one class for each example or step, found the shape {list(rows.values.shape)}"
            fix = "If the labels are one-hot already, leave out num_classes and classes"
            raise ShapeError(f"{problem}. {fix}", place=f"column {rows.key!r}")
        ids = class_ids(rows)
        gaps = None
        if ids.min() == NO_CLASS:
            gaps = np.broadcast_to((ids == NO_CLASS)[:, None], (len(ids), count))
            shown = shown_cells(gaps, mask, self._padder.layout, f"column {rows.key!r}")
            gaps = _to_mask(slot, rows, gaps if mask is None else gaps & shown)
        if rows.lengths is not None:
            return SlotValues(ids, mask, rows.lengths, count), gaps
        values = np.zeros((len(ids), count), self._dtype)
        values[np.arange(len(ids)), ids] = ids != NO_CLASS
        return SlotValues(values, mask), gaps

    def _masked(self, slot: Slot, encoded: SlotValues, gaps: Array | None, hidden: Array | None) -> SlotValues:
        layout, final = self._padder.layout, encoded
        if encoded.classes:  # the mask follows the shape that the values will have
            final = encoded._replace(
                values=np.broadcast_to(self._dtype.type(0), (len(encoded.values), encoded.classes))
            )
        mask = mask_of_gaps(final, gaps, hidden, layout, each_output=None if slot.is_label else False)
        assert mask is not None
        if not slot.is_label:
            if encoded.lengths is None:
                has_step = real_steps(encoded.values, mask, layout, "the features").any(axis=1)
            else:
                has_step = np.logical_or.reduceat(mask.any(axis=1), np.cumsum(encoded.lengths) - encoded.lengths)
            if not has_step.all():
                problem = f"example {has_step.argmin()} lacks a value at every step, and DL4J cannot train on that"
                raise DataError(f"{problem}. Filter such rows out", place=f"column {next(iter(slot.encoders))!r}")
        return encoded._replace(mask=mask)


def _move_to_last_real_step(features: Masked, labels: Masked, layout: Layout) -> None:
    """Rows with a mask of their own may end in padding, where a sequence's one label would follow no data."""
    real = real_steps(*features, layout, "the features")
    last = real.shape[1] - 1 - real[:, ::-1].argmax(axis=1)
    now = real_steps(*labels, layout, "the labels").argmax(axis=1)
    examples = np.arange(len(real))
    for part in labels:
        assert part is not None
        by_step = part if layout == "NWC" else part.swapaxes(1, -1)
        by_step[examples, last], by_step[examples, now] = by_step[examples, now], by_step[examples, last]


def _to_mask(slot: Slot, rows: _Rows, gaps: Array) -> Array | None:
    """The gaps, if there are any and the slot masks them."""
    if not gaps.any():
        return None
    if slot.missing == "mask":
        return gaps
    choices = "mask" if slot.first._class_names else "mask or keep" if slot.is_label else "fill, mask or keep"
    problem = f"the value is missing. Filter such rows out, or set the option missing to {choices}"
    raise DataError(problem, place=rows.first(gaps), option="missing")


class _ClassIds:
    """The position of each value of a column among the classes. The encoder is asked once for each distinct value."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder, self._names = encoder, encoder._class_names or ()
        self.count = len(self._names)
        self._known: dict[object, int] = {None: NO_CLASS}

    def __call__(self, rows: _Rows) -> Array:
        column = rows.values.reshape(-1)
        values = column.tolist()
        try:
            return np.fromiter(map(self._known.__getitem__, values), np.intp, len(values))
        except KeyError:
            is_gap = is_missing(column).tolist()  # NaN equals nothing, so it can be no key
            values = [None if gap else value for value, gap in zip(values, is_gap, strict=True)]
        self._learn([value for value in dict.fromkeys(values) if value not in self._known], values, rows)
        return np.fromiter(map(self._known.__getitem__, values), np.intp, len(values))

    def _learn(self, new: list[object], values: list[object], rows: _Rows) -> None:
        spell = rows.values.dtype.type if rows.values.dtype.kind == "f" else lambda value: value  # 0.1 of float32
        spellings = Spellings(class_name(spell(value)) for value in new)
        cells = Cells(np.arange(len(new)), self._encoder._missing_spellings(spellings), spellings)
        for value, spelling, position in zip(new, spellings, self._encoder._class_ids(cells).tolist(), strict=True):
            if position == UNSEEN and spelling not in self._encoder._reads.na:
                problem = f"the class {quoted(spelling)} is not among the classes ({listed(self._names)})"
                fix = f"List all of them with {option('classes')}, or drop the row"
                raise DataError(f"{problem}. {fix}", place=rows.place([values.index(value)]))
            self._known[value] = max(position, NO_CLASS)
