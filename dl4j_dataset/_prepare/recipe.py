"""A recipe as a value: which columns become which arrays, and how.

Its verbs import the engine when they are called, since that needs pyarrow and builds recipes itself.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from dl4j_dataset._base import checks, markup
from dl4j_dataset._base.extras import load_arrow
from dl4j_dataset._base.frozen import FrozenDict
from dl4j_dataset._base.wording import counted, option
from dl4j_dataset._codec.types import DTYPES
from dl4j_dataset._containers import DataSet
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._io.places import Place, Target, writing
from dl4j_dataset._prepare.clock import EACH_ROW, Step
from dl4j_dataset._prepare.decoding import decode
from dl4j_dataset._prepare.distribution import Distribution
from dl4j_dataset._prepare.normalizer import Normalizing
from dl4j_dataset._prepare.slots import Encoders, LabelsPer, Policy, Slot, check_slots, horizon_of, slots_of
from dl4j_dataset._prepare.step_settings import check_steps, implied_settings
from dl4j_dataset._prepare.window_settings import COLUMN_LISTS, Withheld, in_one_form
from dl4j_dataset._sources.column import Key
from dl4j_dataset._sources.text_options import Conventions
from dl4j_dataset.encoders import Encoder
from dl4j_dataset.errors import DataError, OptionError
from dl4j_dataset.normalizers import Normalizer

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

_POLICIES = ("error", "drop", "mask", "keep", None)
_MOST_SHOWN = 30  # columns of one input or output


@dataclass(frozen=True, eq=False, repr=False)
class Recipe:
    """Which columns become which arrays, and how. It is frozen: `fit` returns a new one, which can be saved.

    Args:
        features: A dict with an encoder for each column, by its name or position. A list of such dicts gives a
            MultiDataSet with several inputs.
        labels: The same for the outputs; or "features", for an autoencoder.
        id: Rows with the same value in this column are the steps of one sequence.
        time: Sort the steps by this column.
        time_of_day: A second column to add to its dates: a clock, or a number of hours.
        metadata: Keep this column with each example.
        static: The columns of those inputs that are plain rows beside the sequences, with one value for each.
        lists: With "steps", each row is a sequence, and its lists are the steps.
        labels_per: One label for each "sequence", each "step", or only the "last". A list has one for each output.
        labels_2d: Labels [examples, outputs], for networks that pool or take the last step. It may be a list too.
        align_labels: Whether lists of labels "end" or "start" with their features, where they differ in length.
        attention_mask: For lists of steps, the name of a column of 0 and 1. The steps with 0 are padding.
        max_length: The most steps of a sequence. A `Text` has its own.
        truncate: The side that a longer sequence loses: its "end" or its "start".
        window: Cut each series into examples of so many steps, one every `stride` steps.
        stride: By default 1.
        horizon: The steps to forecast. By default 1, and 0 for classes. Without a window, 1 labels each step of a whole
            sequence with the next.
        lead: Steps to skip between a window and its horizon.
        gaps: What a window does at missing steps: "break", "fill" or "ignore". Fitting makes it "break".
        every: Merge the rows within each such step, as "15min", "1d" or "1mo": numbers by their mean, and other
            columns by their last value.
        sums: The columns that `every` adds up instead.
        step: That of the times, or "row" for events without one. Fitting finds it. Without it, windows count rows.
        known: Features whose future is known. Each also appears moved ahead, by the lead and the horizon.
        future: The columns of those inputs that have the steps of the horizon, and not those of the window.
        scale_by: Standardize the columns that are forecast by their own series, with "id", or by their own "window".
        scales: For each id, the mean and the deviation of each such column. Fitting learns them.
        features_mask: For arrays, the column that holds their mask. A list has one, or None, for each input.
        labels_mask: The same for the outputs.
        missing: What a missing value means that no encoder fills: an "error", or "drop", "mask" or "keep" as in
            `convert`. By default it is an error, but a missing category becomes zeros with a warning.
        missing_labels: The same for the labels, where they differ from the features.
        layout: "NCW" or "NWC", for sequences.
        dtype: That of every array.
        notes: Lines for people to read, such as the decisions of `suggest`.
        normalizer: One of `normalizers` that is fitted already, such as an old model's. `convert` sets it too.
        source: How the training table was written. Fitting sets it.
        profile: The figures of each training column, which `check` compares new rows with. Fitting sets it.
    """

    features: Mapping[Any, Encoder] | Sequence[Mapping[Any, Encoder]] | Any
    labels: Mapping[Any, Encoder] | Sequence[Mapping[Any, Encoder]] | Literal["features"] | Any = None
    _: KW_ONLY
    id: Key | None = None
    time: Key | None = None
    time_of_day: Key | None = None
    metadata: Key | None = None
    static: Sequence[Key] = ()
    lists: Literal["columns", "steps"] | None = None
    labels_per: LabelsPer | Sequence[LabelsPer] | None = None
    labels_2d: bool | Sequence[bool] = False
    align_labels: Literal["end", "start"] | None = None
    attention_mask: str | None = None
    max_length: int | None = None
    truncate: Literal["start", "end"] = "end"
    window: int | None = None
    stride: int | None = None
    horizon: int | None = None
    lead: int = 0
    gaps: Literal["break", "fill", "ignore"] | None = None
    every: str | float | None = None
    sums: Sequence[Key] = ()
    step: str | float | None = None
    known: Sequence[Key] = ()
    future: Sequence[Key] = ()
    scale_by: Literal["id", "window"] | None = None
    scales: Mapping[str, Sequence[Sequence[float]]] | None = None
    features_mask: Key | Sequence[Key | None] | None = None
    labels_mask: Key | Sequence[Key | None] | None = None
    missing: Policy | None = None
    missing_labels: Policy | None = None
    layout: Layout = "NCW"
    dtype: DTypeLike = "float32"
    notes: Sequence[str] = ()
    normalizer: Normalizing | Any = None
    source: Conventions | None = None
    profile: Mapping[Key, Distribution] | None = None

    def __post_init__(self) -> None:
        self._set(features=_checked_side("features", self.features))
        if not self._lacks_its_future and (not isinstance(self.labels, str) or self.labels != "features"):
            self._set(labels=_checked_side("labels", self.labels) if self.labels else None)
        self._check_settings()
        if self.window and self.labels is None and self.horizon != 0:
            self._forecast_the_features()
        elif self._labels_repeat_the_features():
            self._set(labels="features")
        self._set(**implied_settings(self, has_words=self._words is not None))
        check_steps(self)
        check_slots(self)

    def _set(self, **values: object) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)

    def _check_settings(self) -> None:
        dtype = self.dtype if isinstance(self.dtype, str) else np.dtype(self.dtype).name
        checks.choice("dtype", dtype, *DTYPES)
        checks.choice("lists", self.lists, "columns", "steps", None)
        checks.choice("align_labels", self.align_labels, "end", "start", None)
        checks.text("attention_mask", self.attention_mask)
        checks.choice("truncate", self.truncate, "start", "end")
        checks.choice("missing", self.missing, *_POLICIES)
        checks.choice("missing_labels", self.missing_labels, *_POLICIES)
        checks.choice("layout", self.layout, "NCW", "NWC")
        self._set(
            **{name: _checked_key(name, key) for name, key in self._keys.items()},
            **{name: _checked_keys(name, getattr(self, name)) for name in COLUMN_LISTS},
            **in_one_form(self),
            max_length=checks.whole("max_length", self.max_length, 1),
            window=checks.whole("window", self.window, 1),
            stride=checks.whole("stride", self.stride, 1),
            horizon=checks.whole("horizon", self.horizon, 0),
            dtype=dtype,
            notes=checks.texts("notes", self.notes),
        )
        if isinstance(self.normalizer, Normalizer):
            self._set(normalizer=Normalizing("saved", original=self.normalizer))
        elif self.normalizer is not None and not isinstance(self.normalizer, Normalizing):
            raise checks.refuse("normalizer", "a fitted normalizer, as from normalizers.load", self.normalizer)
        for per in self._each("labels_per", self.labels):
            checks.choice("labels_per", per, "sequence", "step", "last", None)
        for is_2d in self._each("labels_2d", self.labels):
            checks.switch("labels_2d", is_2d)
        for name, side in (("features_mask", self.features), ("labels_mask", self.labels)):
            for key in self._each(name, side):
                if key is not None:
                    _checked_key(name, key)

    def _each(self, name: str, side: object) -> tuple[object, ...]:
        """The values of a setting that has one for all inputs or outputs, or a list with one for each."""
        setting, count = getattr(self, name), len(_side(side))
        if not isinstance(setting, (list, tuple)):
            return (setting,)
        if len(setting) != count or not count:
            noun = "inputs" if side is self.features else "outputs"
            raise checks.refuse(name, f"one value, or one for each of the {count} {noun}", setting)
        self._set(**{name: tuple(setting)})
        return tuple(setting)

    def _labels_repeat_the_features(self) -> bool:
        """The same columns make no autoencoder if they lie ahead, or if a sequence has only one label."""
        if self.window or self.horizon or _in_order(_side(self.labels)) != _in_order(_side(self.features)):
            return False
        has_one_label = any(per in ("sequence", "last") for per in self._each("labels_per", self.labels))
        return not has_one_label and not any(self._each("labels_2d", self.labels))

    def _forecast_the_features(self) -> None:
        features = {key: one for encoders in _side(self.features) for key, one in encoders.items()}
        features = {key: one for key, one in features.items() if key not in (*self.static, *self.known, *self.future)}
        targets = {key: one._as_target() for key, one in features.items()}
        if None in targets.values():
            fix = f"name what to predict with {option('label')}, or pass {option('horizon', 0)}"
            if self.id is None:
                fix += f". If a column tells several series apart, pass it to {option('id')}"
            raise OptionError(f"only numbers can be forecast: {fix}")
        self._set(labels=FrozenDict(targets))
        if any(one._has_tokens for one in features.values()):  # a language model predicts at every step
            self._set(labels_per=self.labels_per or (None if self.labels_2d else "step"), horizon=self.horizon or 1)
        elif self.missing in (None, "error") and any(one._fills for one in features.values()):
            self._set(missing_labels=self.missing_labels or "drop")  # a filled value is never a target

    # The verbs

    @classmethod
    def suggest(cls, source: Any, **options: Any) -> Recipe:
        """What `convert` would do with auto=True and these keywords for reading, not yet fitted. `notes` says why."""
        load_arrow()
        from dl4j_dataset._prepare import verbs

        return verbs.suggest(source, options)

    def fit(self, source: Any, **options: Any) -> Recipe:
        """A new recipe that has learnt from these training rows, and forgotten any earlier ones. It streams.

        The source is anything that `convert` reads, a dict of columns, or a list of rows as dicts. The keywords say how
        a text file is written, as separator=";" does.
        """
        load_arrow()
        from dl4j_dataset._prepare import verbs

        return verbs.fit(self._forgetting(), source, options)

    def transform(self, source: Any, *, labels: bool = True, **options: Any) -> DataSet | Any:
        """The DataSet, or MultiDataSet, of these rows. Columns are found by name, and those of labels may be absent.

        A dict of single values is one row. With labels=False a forecast also gets the windows whose future is not
        known yet, as far as its stride reaches. For data that does not fit in memory, pass the recipe to `convert`.
        A recipe with one array of features also takes a bare array, whatever that array was named in training.
        """
        if not self.is_fitted:
            raise DataError("the recipe is not fitted. Call fit(training_data), and use the recipe that it returns")
        load_arrow()
        from dl4j_dataset._prepare import verbs

        return verbs.transform(self if labels else self._without_labels(), source, options)

    def decode(self, output: Any, data: Any = None, *, mask: Any = None) -> dict[Key, list[Any]]:
        """What a network's output means: for each label column, a list with an entry for each example.

        A class is its name, which also has `.probability` and `.probabilities`; a number is in its own units. `data`
        is the DataSet that was fed. It settles the mask and the scale, and adds each answer's id and, for a forecast
        from new rows, its time. A `mask` may stand in its place. Of sequences the last real step counts, or with
        labels_per="step" each of them. For several outputs, pass lists.
        """
        if not self.is_fitted:
            raise DataError("the recipe is not fitted, so it knows neither classes nor units")
        return decode(self, output, mask if data is None else data)

    def save(self, target: Target) -> None:
        """Write it as JSON. A path is replaced in one step."""
        from dl4j_dataset._prepare import recipe_file

        content = recipe_file.to_bytes(self)
        with writing(target) as writer:
            writer.write(content)

    @classmethod
    def load(cls, source: Place) -> Recipe:
        """Read a recipe's file, or the one that `convert` saved with this output."""
        from dl4j_dataset._prepare import recipe_file, recipe_places

        return recipe_file.read(recipe_places.locate(source))

    # What it says

    @property
    def is_fitted(self) -> bool:
        """Whether it has nothing left to learn."""
        lacks_statistics = self.normalizer is not None and self.normalizer.features is None
        lacks_statistics |= self.scale_by == "id" and self.scales is None
        lacks_statistics |= self.gaps is not None and self.step is None
        return not lacks_statistics and all(encoder._is_fitted for _, encoder in self._encoders())

    @property
    def feature_names(self) -> list[str]:
        """The name of each channel of the features, input after input."""
        return [name for slot in self._inputs for name in slot.channels]

    @property
    def classes(self) -> list[str] | None:
        """Those of the first column of classes, in the order of the labels."""
        for _, encoder in self._encoders():
            if encoder._class_names is not None:
                return list(encoder._class_names) or None
        return None

    @cached_property
    def _slots(self) -> tuple[Slot, ...]:
        return slots_of(self, _side(self.features), _side(self.labels))

    @property
    def _inputs(self) -> tuple[Slot, ...]:
        return tuple(slot for slot in self._slots if not slot.is_label)

    @property
    def _outputs(self) -> tuple[Slot, ...]:
        """An autoencoder has none of its own."""
        return tuple(slot for slot in self._slots if slot.is_label)

    def _encoders(self) -> Iterator[tuple[Key, Encoder]]:
        return (pair for slot in self._slots for pair in slot.encoders.items())

    @property
    def _keys(self) -> dict[str, Key]:
        """The columns that order and name the examples, by their settings."""
        keys = {"id": self.id, "time": self.time, "time_of_day": self.time_of_day, "metadata": self.metadata}
        return {name: key for name, key in keys.items() if key is not None}

    @property
    def _is_multi(self) -> bool:
        return isinstance(self.features, tuple) or isinstance(self.labels, tuple)

    @property
    def _has_tokens(self) -> bool:
        return any(slot.first._has_tokens for slot in self._slots)

    @property
    def _words(self) -> Encoder | None:
        """The encoder whose words are the steps, if there is one."""
        return next((one for encoders in _side(self.features) for one in encoders.values() if one._has_words), None)

    @property
    def _predicts_next(self) -> bool:
        """Whether each step of a whole sequence has the label of the step after it."""
        return bool(self.horizon) and not self.window

    @property
    def _has_steps(self) -> bool:
        return any(slot.form != "row" for slot in self._slots)

    @property
    def _cuts_arrays(self) -> bool:
        """Whether `max_length` is for arrays that are padded already, and not for rows or lists of steps."""
        has_arrays = any(slot.first._reads.kind == "array" for slot in self._inputs)
        return bool(self.max_length) and has_arrays and not self._has_steps

    @property
    def _is_evident(self) -> bool:
        """Whether it has learnt or decided nothing but what its examples show, such as their classes."""
        has_decided = self.normalizer or self.notes or self.max_length or self._predicts_next
        has_decided = has_decided or self.scale_by or self.every
        return not has_decided and all(one._is_evident for _, one in self._encoders())

    @property
    def _horizon(self) -> int:
        return horizon_of(self, _side(self.labels))

    @property
    def _reach(self) -> int:
        """The rows that one window needs, with all that lies ahead of it."""
        return max(slot.reach for slot in self._slots)

    @property
    def _clock(self) -> Step | None:
        return None if self.step in (None, EACH_ROW) else Step.parse(self.step)

    @property
    def _lacks_its_future(self) -> bool:
        return isinstance(self.labels, Withheld)

    @cached_property
    def _forecast_columns(self) -> tuple[Key, ...]:
        """Those of the labels whose past is among the features."""
        if isinstance(self.labels, Withheld):
            return self.labels.columns
        past = {key for slot in self._inputs if slot.form == "steps" for key in slot.encoders}
        return tuple(dict.fromkeys(key for slot in self._outputs for key in slot.encoders if key in past))

    @property
    def _label_names(self) -> Sequence[str] | None:
        """Those of its DataSets."""
        if self._is_multi or not self._outputs or len(self._outputs[0].encoders) > 1:
            return None
        return self._outputs[0].first._label_names or None

    @property
    def _target_names(self) -> list[str]:
        """Those of the labels' columns in a table, or none where they have no names."""
        if len(self._outputs) != 1 or not all(isinstance(key, str) for key in self._outputs[0].encoders):
            return []
        (slot,) = self._outputs
        return list(map(str, slot.encoders)) if self._label_names and self.classes else slot.channels

    # Other recipes made of it

    def _with_encoders(self, encoders: Sequence[Encoders], **changes: Any) -> Recipe:
        """`encoders` has those of each slot."""
        count = len(self._inputs)
        inputs, outputs = tuple(encoders[:count]), tuple(encoders[count:])
        labels = self.labels
        if outputs:
            labels = outputs if isinstance(self.labels, tuple) else outputs[0]
        features = inputs if isinstance(self.features, tuple) else inputs[0]
        return replace(self, features=features, labels=labels, **changes)

    def _with_each(self, change: Callable[[Key, Encoder], Encoder], **changes: Any) -> Recipe:
        changed = [{key: change(key, one) for key, one in slot.encoders.items()} for slot in self._slots]
        return self._with_encoders(changed, **changes)

    def _forgetting(self) -> Recipe:
        normalizer = self.normalizer and self.normalizer.forgetting()
        forgotten = dict.fromkeys(("source", "profile", "step", "scales"))
        return self._with_each(lambda _, encoder: encoder._forgetting(), normalizer=normalizer, **forgotten)

    def _without_labels(self) -> Recipe:
        looks_ahead = bool(self._horizon and (self.gaps or self.known or self.future or self.lead or self.scale_by))
        return replace(
            self,
            features=_side(self.features) if self._is_multi else self.features,
            labels=Withheld(self._forecast_columns) if looks_ahead else None,
            labels_per=None,
            labels_2d=False,
            labels_mask=None,
            horizon=self._horizon * looks_ahead if self.window else None,
        )

    def _settings(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        apart = ("features", "labels", "normalizer", "source", "notes", "profile")
        values = ((one, getattr(self, one.name)) for one in fields(self) if one.name not in apart)
        return {one.name: value for one, value in values if value != one.default}

    def __eq__(self, other: object) -> bool:
        return self._identity() == other._identity() if isinstance(other, Recipe) else NotImplemented

    def __hash__(self) -> int:
        return hash(_in_order(_side(self.features)))

    def _identity(self) -> tuple[object, ...]:
        columns = _in_order(_side(self.features)), _in_order(_side(self.labels)), self.labels == "features"
        return *columns, self._is_multi, self._settings(), self.normalizer, self.source

    def __repr__(self) -> str:
        lines = []
        for name, side in (("features", self.features), ("labels", self.labels)):
            if isinstance(side, tuple):
                lines.append(f"{name}=[{', '.join(map(_shown, side))}]")
            elif side is not None:
                lines.append(f"{name}={_shown(side) if isinstance(side, Mapping) else repr(side)}")
        lines += [f"{name}={value!r}" for name, value in self._settings().items()]
        if self.normalizer:
            lines.append(f"normalizer=<{self.normalizer.kind}>")
        return "Recipe(\n" + "".join(f"    {line},\n" for line in lines) + ")"

    def _repr_html_(self) -> str:
        parts = []
        for side, slots in (("input", self._inputs), ("output", self._outputs)):
            for index, slot in enumerate(slots):
                rows = [(key, width_of(one, self.layout) or "?", repr(one)) for key, one in slot.encoders.items()]
                parts.append(markup.table([f"{side} {index}", "channels", "encoder"], rows))
        if self.labels == "features":
            parts.append(markup.paragraph("The labels are the features."))
        settings = self._settings() | ({"normalizer": self.normalizer.kind} if self.normalizer else {})
        if settings:
            parts.append(markup.table(["setting", "value"], list(settings.items())))
        return markup.card("Recipe, fitted" if self.is_fitted else "Recipe, not yet fitted", parts)


def width_of(encoder: Encoder, layout: Layout) -> int | None:
    """The channels of one column, once they are known."""
    return Slot({"": encoder}).width(layout) if encoder._is_fitted else None


def _side(given: Any) -> tuple[Encoders, ...]:
    """The encoders of each input, or of each output."""
    if given is None or isinstance(given, (str, Withheld)):
        return ()
    return given if isinstance(given, tuple) else (given,)


def _in_order(side: Sequence[Encoders]) -> tuple[tuple[tuple[Key, Encoder], ...], ...]:
    """Unlike dicts, these are equal only in the same order."""
    return tuple(tuple(encoders.items()) for encoders in side)


def _shown(encoders: Encoders) -> str:
    lines = [f"{key!r}: {encoder!r}" for key, encoder in list(encoders.items())[:_MOST_SHOWN]]
    if len(encoders) > _MOST_SHOWN:
        lines.append(f"... and {counted(len(encoders) - _MOST_SHOWN, 'more column')}")
    return "{\n" + "".join(f"        {line},\n" for line in lines) + "    }"


def _checked_side(name: str, given: object) -> Encoders | tuple[Encoders, ...]:
    if isinstance(given, (list, tuple)) and given:
        return tuple(_checked_encoders(name, one) for one in given)
    return _checked_encoders(name, given)


def _checked_encoders(name: str, given: object) -> Encoders:
    if not isinstance(given, Mapping) or not given:
        raise checks.refuse(name, "a dict of encoders by column, or a list of such dicts", given)
    for key, encoder in given.items():
        if not isinstance(encoder, Encoder):
            raise checks.refuse(f"{name}[{key!r}]", "an encoder, such as encoders.Number()", encoder)
    return FrozenDict({_checked_key("a column", key): encoder for key, encoder in given.items()})


def _checked_keys(name: str, given: object) -> tuple[Key, ...]:
    return tuple(_checked_key(name, key) for key in checks.items(name, given))


def _checked_key(name: str, key: object) -> Key:
    if isinstance(key, bool) or not isinstance(key, (str, int, np.integer)):
        raise checks.refuse(name, "a name or a position", key)
    return str(key) if isinstance(key, str) else int(key)
