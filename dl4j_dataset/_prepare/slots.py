"""Each input and output of a recipe as a value, and the rules for which of them go together."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from dl4j_dataset._base.wording import listed, option
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._prepare.window_settings import check_windows
from dl4j_dataset._sources.column import Key
from dl4j_dataset.encoders._base import Encoder, Use
from dl4j_dataset.errors import OptionError

if TYPE_CHECKING:
    from dl4j_dataset._prepare.recipe import Recipe

Encoders: TypeAlias = "Mapping[Key, Encoder]"  # by the name or the position of each column
Policy: TypeAlias = Literal["error", "drop", "mask", "keep"]
LabelsPer: TypeAlias = Literal["sequence", "step", "last"]
# One row for each example; a row for each of its steps; or one row that is laid at its last step.
Form: TypeAlias = Literal["row", "steps", "last"]


@dataclass(frozen=True)
class Slot:
    """One input or output: its columns with their encoders, and all that decides how they become one array."""

    encoders: Encoders
    is_label: bool = False
    form: Form = "row"
    missing: Policy = "error"  # for the missing values that no encoder fills
    mask: Key | None = None  # the column that holds its mask, where the source brings one
    per: LabelsPer | None = None  # for labels of sequences, where the recipe says it
    steps: range = range(1)  # the rows of a window that are its steps
    offsets: range = range(1)  # the rows that each step shows side by side, counted from its own
    known: tuple[Key, ...] = ()  # the columns that each step shows a second time, as they are `ahead` rows later
    ahead: int = 0
    is_future: bool = False  # an input whose steps are those of the horizon

    @property
    def first(self) -> Encoder:
        """An encoder with tokens or axes is the only one of its slot."""
        return next(iter(self.encoders.values()))

    @property
    def channels(self) -> list[str]:
        """The name of each channel, for one offset."""
        names = []
        for key, encoder in self.encoders.items():
            names += encoder._channels(_name_of(key))
        for key in self.known:
            names += self.encoders[key]._channels(f"{_name_of(key)}+{self.ahead}")
        return names

    def positions_of(self, keys: Collection[Key]) -> list[int]:
        """Those of the channels of these columns."""
        owners = [key for key, encoder in self.encoders.items() for _ in range(encoder._width)]
        return [position for position, key in enumerate(owners) if key in keys]

    @property
    def reach(self) -> int:
        """The rows that it needs, from the first of a window on."""
        return self.steps.stop + (self.ahead if self.known else self.offsets[-1])

    def width(self, layout: Layout) -> int:
        """The number of its channels, for all offsets."""
        if not self.first._has_axes:
            encoders = [*self.encoders.values(), *(self.encoders[key] for key in self.known)]
            return sum(encoder._width for encoder in encoders) * len(self.offsets)
        shape = self.first._shape(layout) or (1,)
        return shape[-1] if layout == "NWC" else shape[0]


def _name_of(key: Key) -> str:
    return key if isinstance(key, str) else f"x{key}"


def slots_of(recipe: Recipe, inputs: Sequence[Encoders], outputs: Sequence[Encoders]) -> tuple[Slot, ...]:
    """The slots that a recipe's settings describe: the inputs, and then the outputs."""
    has_tokens = any(one._has_tokens for encoders in (*inputs, *outputs) for one in encoders.values())
    has_series = recipe.id is not None or recipe.lists == "steps" or bool(recipe.window)
    window, horizon = recipe.window or 1, horizon_of(recipe, outputs)
    ahead = recipe.lead + horizon

    def steps(form: Form) -> range:
        return range(window) if form == "steps" else range(window - 1, window)

    slots = []
    for index, encoders in enumerate(inputs):
        if has_tokens:
            has_steps = any(one._has_tokens for one in encoders.values())
        else:
            has_steps = has_series and not all(key in recipe.static for key in encoders)
        form: Form = "steps" if has_steps else "row"
        mask = for_slot(recipe.features_mask, index)
        slot = Slot(encoders, False, form, recipe.missing or "error", mask, steps=steps(form))
        if has_steps and horizon and all(key in recipe.future for key in encoders):
            slot = replace(slot, steps=range(window + recipe.lead, window + ahead), is_future=True)
        elif has_steps and recipe.known:
            slot = replace(slot, known=tuple(key for key in encoders if key in recipe.known), ahead=ahead)
        slots.append(slot)
    for index, encoders in enumerate(outputs):
        per: LabelsPer | None = for_slot(recipe.labels_per, index)
        if for_slot(recipe.labels_2d, index) or not (has_series or has_tokens):
            form = "row"
        elif per == "step" or any(one._has_tokens for one in encoders.values()):
            form = "steps"
        else:
            form = "last"
        missing = recipe.missing_labels or recipe.missing or "error"
        offsets = range(recipe.lead + 1, ahead + 1) if horizon else range(1)
        slots.append(
            Slot(encoders, True, form, missing, for_slot(recipe.labels_mask, index), per, steps(form), offsets)
        )
    return tuple(slots)


def for_slot(setting: object, index: int) -> Any:
    """A setting is one value for all inputs or outputs, or a tuple with one for each."""
    return setting[index] if isinstance(setting, tuple) else setting


def horizon_of(recipe: Recipe, outputs: Sequence[Encoders]) -> int:
    """By default a class belongs to its window, while numbers and tokens are forecast."""
    if recipe.horizon is not None or not recipe.window or recipe.labels == "features":
        return recipe.horizon or 0
    return int(all(one._is_quantity or one._has_tokens for encoders in outputs for one in encoders.values()))


def check_slots(recipe: Recipe) -> None:
    """Refuse what cannot be assembled, before any row is read."""
    _check_sequences(recipe)
    _check_lone_columns(recipe)
    _check_texts(recipe)
    _check_encoders(recipe)
    _check_labels(recipe)
    check_windows(recipe)


def _check_sequences(recipe: Recipe) -> None:
    if not recipe.window and (recipe.stride or recipe.horizon == 0):
        raise OptionError(f"{option('stride')} and {option('horizon')} need {option('window')}")
    if recipe.time is not None and recipe.id is None and not recipe.window:
        raise OptionError(f"{option('time')} sorts steps, so it needs {option('id')} or {option('window')}")
    if recipe.id is not None and recipe.metadata is not None:
        raise OptionError(f"the ids are the metadata, so leave out {option('metadata')}")
    if recipe.window and recipe.lists == "steps":
        raise OptionError(f"{option('window')} does not apply to lists of steps")
    if not recipe.static:
        return
    static = [slot for slot in recipe._inputs if set(slot.encoders) <= set(recipe.static)]
    if odd := [key for key in recipe.static if not any(key in slot.encoders for slot in static)]:
        raise OptionError(f"static must name whole inputs, and {listed(odd)} is in none or beside other columns")
    if len(static) == len(recipe._inputs):
        raise OptionError("static is for plain rows beside sequences, so one input must keep its steps")


def _check_lone_columns(recipe: Recipe) -> None:
    """A text, an image or an array is the whole of its slot, and belongs to one row."""
    has_series = recipe.id is not None or recipe.time is not None or recipe.lists == "steps" or bool(recipe.static)
    for slot in recipe._slots:
        if slot.mask is not None and recipe._has_steps:
            raise OptionError("sequences get their masks from their lengths, so a mask can be named only for arrays")
        for key, encoder in slot.encoders.items():
            if not (encoder._has_tokens or encoder._has_axes):
                continue
            if len(slot.encoders) > 1:
                fix = "Give it a dict of its own, in a list of dicts"
                raise OptionError(f"{key!r} is an input or output by itself. {fix}")
            if has_series:
                raise OptionError(f"{key!r} is one row's, so it does not go with id, time, lists or static")
            if recipe.window and encoder._has_axes:
                raise OptionError(f"{key!r} has axes of its own, so it does not go with {option('window')}")


def _check_texts(recipe: Recipe) -> None:
    if not recipe._has_tokens:
        return
    if recipe.window and (len(recipe._inputs) > 1 or len({key for key, _ in recipe._encoders()}) > 1):
        raise OptionError(f"{option('window')} cuts one text and predicts its next tokens, so it takes nothing else")
    if not any(slot.first._has_tokens for slot in recipe._inputs):
        raise OptionError("a text to predict needs a decoder's input: the same column, as Text(start=True)")
    for slot in recipe._outputs:
        if slot.form == "steps" and not slot.first._has_tokens:
            raise OptionError(f"a text has one label, so leave out {option('labels_per')}")
        if slot.form != "row" and slot.first._has_axes:
            raise OptionError("an image or an array to predict from a text needs labels_2d")


def _check_encoders(recipe: Recipe) -> None:
    is_float = np.dtype(recipe.dtype).kind == "f"
    if "keep" in (recipe.missing, recipe.missing_labels) and not is_float:
        raise OptionError(f"{option('missing', 'keep')} needs a {option('dtype')} that has NaN", option="dtype")
    has_order, is_normalized = recipe._has_steps or recipe.time is not None, recipe.normalizer is not None
    is_plain = not recipe._is_multi and recipe.labels != "features" and all(s.form == "row" for s in recipe._outputs)
    for slot in recipe._slots:
        for key, encoder in slot.encoders.items():
            if not is_float and encoder._gives_fractions:
                raise OptionError(f"the encoder of {key!r} gives fractions, which {recipe.dtype} cannot hold")
            gives_steps = slot.form == "steps"
            encoder._check_use(Use(key, slot.is_label, gives_steps, has_order, recipe.window, is_normalized, is_plain))


def _check_labels(recipe: Recipe) -> None:
    if recipe.labels == "features" and recipe.horizon:
        raise OptionError("labels that are the features lie at the same steps, so there is no horizon")
    for index, slot in enumerate(recipe._outputs):
        if slot.per == "step" and for_slot(recipe.labels_2d, index):
            raise OptionError(f"{option('labels_2d', True)} holds one label for each sequence, not each step")
        if recipe.window and slot.per == "last":
            raise OptionError(f"a window has its label at its last step already: leave out {option('labels_per')}")
        if len(slot.offsets) > 1 and not all(encoder._is_quantity for encoder in slot.encoders.values()):
            fix = f"For numbers pass {option('regression', True)}"
            raise OptionError(f"a label is one class, so {option('horizon')} must be 0 or 1. {fix}")
