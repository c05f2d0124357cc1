"""A recipe as a value: which columns become which arrays, and how. `dl4j_dataset.Recipe` adds the ways to use it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._base.frozen import FrozenDict
from dl4j_dataset._base.wording import counted, listed, option
from dl4j_dataset._codec.types import DTYPES
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._prepare.normalizer import Normalizing
from dl4j_dataset._sources.column import Key
from dl4j_dataset._sources.text_options import Conventions
from dl4j_dataset.encoders import Classes, Encoder, Image, Number, Text, Time
from dl4j_dataset.errors import OptionError

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

R = TypeVar("R", bound="BaseRecipe")
Encoders: TypeAlias = "Mapping[Any, Encoder]"  # by the name or the position of each column
LabelsPer: TypeAlias = Literal["sequence", "step", "last"]
Policy: TypeAlias = Literal["error", "drop", "mask", "keep"]

POLICIES = ("error", "drop", "mask", "keep")


@dataclass(frozen=True, eq=False, repr=False)
class BaseRecipe:
    features: Encoders | Sequence[Encoders] | Any
    labels: Encoders | Sequence[Encoders] | Literal["features"] | Any = None
    _: KW_ONLY
    id: Key | None = None
    time: Key | None = None
    metadata: Key | None = None
    static: Sequence[Key] = ()
    lists: Literal["columns", "steps"] | None = None
    labels_per: LabelsPer | Sequence[LabelsPer] | None = None
    labels_2d: bool | Sequence[bool] = False
    align_labels: Literal["end", "start"] | None = None
    window: int | None = None
    stride: int | None = None
    horizon: int | None = None
    missing: Policy | None = None
    missing_labels: Policy | None = None
    layout: Layout = "NCW"
    dtype: DTypeLike = "float32"
    notes: Sequence[str] = ()
    normalizer: Normalizing | None = None
    source: Conventions | None = None

    def __post_init__(self) -> None:
        self._set(features=_side("features", self.features))
        if self.labels is not None and not (isinstance(self.labels, str) and self.labels == "features"):
            self._set(labels=_side("labels", self.labels) if self.labels else None)
        self._check_options()
        if self.window and self.labels is None and self._steps_ahead:
            if self._texts:
                self._predict_the_next_token()
            else:
                self._forecast_the_features()
        elif not self.window and self.labels is not None and _pairs(self._outputs) == _pairs(self._inputs):
            self._set(labels="features")
        self._check_encoders()
        self._check_texts_and_images()
        self._check_steps()

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)

    def _check_options(self) -> None:
        for name in ("id", "time", "metadata"):
            if (key := getattr(self, name)) is not None:
                self._set(**{name: _key(name, key)})
        checks.choice("lists", self.lists, "columns", "steps", None)
        checks.choice("align_labels", self.align_labels, "end", "start", None)
        checks.choice("missing", self.missing, *POLICIES, None)
        checks.choice("missing_labels", self.missing_labels, *POLICIES, None)
        checks.choice("layout", self.layout, "NCW", "NWC")
        dtype = self.dtype if isinstance(self.dtype, str) else np.dtype(self.dtype).name
        checks.choice("dtype", dtype, *DTYPES)
        self._set(
            static=tuple(_key("static", key) for key in checks.items("static", self.static)),
            window=checks.whole("window", self.window, 1),
            stride=checks.whole("stride", self.stride, 1),
            horizon=checks.whole("horizon", self.horizon, 0),
            dtype=dtype,
            notes=checks.texts("notes", self.notes),
        )
        for name in ("labels_per", "labels_2d"):
            if isinstance(each := getattr(self, name), (list, tuple)):
                if len(each) != len(self._outputs):
                    raise checks.refuse(name, f"one value, or one for each of the {len(self._outputs)} outputs", each)
                self._set(**{name: tuple(each)})
        for output in range(max(1, len(self._outputs))):
            checks.choice("labels_per", _of_output(self.labels_per, output), "sequence", "step", "last", None)
            checks.switch("labels_2d", _of_output(self.labels_2d, output))

    def _forecast_the_features(self) -> None:
        targets = {
            key: encoder for encoders in self._inputs for key, encoder in encoders.items() if key not in self.static
        }
        if not all(isinstance(encoder, Number) for encoder in targets.values()):
            raise OptionError(
                "only numbers can be forecast: "
                f"name what to predict with {option('label')}, or pass {option('horizon', 0)}"
            )
        numbers: Any = targets
        self._set(labels=FrozenDict({key: Number(scale=one.scale, na=one.na) for key, one in numbers.items()}))
        if self.missing in (None, "error") and any(encoder._fills for encoder in targets.values()):
            self._set(missing_labels=self.missing_labels or "drop")  # a filled value is never a target

    def _predict_the_next_token(self) -> None:
        ((key, text), *_) = self._inputs[0].items()
        if getattr(text, "vectors", None):
            raise OptionError(f"a language model predicts ids, so it does not go with {option('vectors')}")
        per = self.labels_per or (None if self.labels_2d else "step")
        self._set(
            labels=FrozenDict({key: text._with(one_hot=True) if self._texts[0] is text else text}),
            labels_per=per,
            horizon=self.horizon or 1,
        )

    def _check_texts_and_images(self) -> None:
        arrays = (*self._inputs, *self._outputs)
        whole = [(key, one) for array in arrays for key, one in array.items() if isinstance(one, (Text, Image))]
        if not whole:
            return
        for key in (key for array in arrays if len(array) > 1 for key, one in array.items() if (key, one) in whole):
            raise OptionError(f"{key!r} is an input or output by itself. Give it a dict of its own, in a list of dicts")
        if self.id is not None or self.time is not None or self.lists == "steps" or self.static:
            raise OptionError("a text or an image is one row's, so it does not go with id, time, lists or static")
        texts = self._texts
        if self.window and (len(texts) != len(arrays) or len(self._inputs) > 1 or len(dict(whole)) > 1):
            raise OptionError(
                f"{option('window')} cuts one text and predicts its next tokens, so it takes nothing else"
            )
        if self.window and any(text._has_markers or text.max_length or text.form for text in texts):
            raise OptionError(f"{option('window')} sets the length, and goes with no start, end, max_length or form")
        if texts and not any(isinstance(one, Text) for array in self._inputs for one in array.values()):
            raise OptionError("a text to predict needs a decoder's input: the same column, as Text(start=True)")
        if self.normalizer and any(not text.vectors or text.form for text in texts):
            raise OptionError(f"{option('normalize')} would spoil the ids of tokens. Scale numbers by their encoders")
        if any(text.form for text in texts) and (self._is_multi or not (self.labels is None or self._labels_2d(0))):
            raise OptionError("a Text with a form is the only input, and its labels need labels_2d")
        for output, array in enumerate(self._outputs):
            is_text = any(isinstance(one, Text) for one in array.values())
            if texts and self._labels_per(output) == "step" and not is_text:
                raise OptionError(f"a text has one label, so leave out {option('labels_per')}")
            if is_text and self._labels_2d(output) and not self.window:
                raise OptionError(
                    f"a text to predict has a label at each step, so leave out {option('labels_2d', True)}"
                )
            if texts and not self._labels_2d(output) and any(isinstance(one, Image) for one in array.values()):
                raise OptionError("an image to predict from a text needs labels_2d")

    def _check_encoders(self) -> None:
        is_float = np.dtype(self.dtype).kind == "f"
        if "keep" in (self.missing, self.missing_labels) and not is_float:
            raise OptionError(f"{option('missing', 'keep')} needs a {option('dtype')} that has NaN")
        for key, encoder in self._encoders():
            if not is_float and _has_fractions(encoder):
                raise OptionError(f"the encoder of {key!r} gives fractions, which {self.dtype} cannot hold")
            if isinstance(encoder, Number) and encoder.fill == "previous" and not (self._has_steps or self.time):
                raise OptionError(f"{key!r} is to be filled from the previous step, and single rows have none")
        for key, encoder in (pair for encoders in self._outputs for pair in encoders.items()):
            if getattr(encoder, "fill", None) is not None and not (self.window and isinstance(encoder, Text)):
                raise OptionError(f"a label is never filled, so {key!r} takes no fill. Set missing_labels instead")
        for key, encoder in (pair for encoders in self._inputs for pair in encoders.items()):
            if isinstance(encoder, Classes):
                raise OptionError(f"Classes is for labels. For the feature {key!r} use Category")

    def _check_steps(self) -> None:
        if not self.window and (self.stride or self.horizon is not None):
            raise OptionError(f"{option('stride')} and {option('horizon')} need {option('window')}")
        if self.time is not None and self.id is None and not self.window:
            raise OptionError(f"{option('time')} sorts steps, so it needs {option('id')} or {option('window')}")
        if self.id is not None and self.metadata is not None:
            raise OptionError(f"the ids are the metadata, so leave out {option('metadata')}")
        if self.window and self.lists == "steps":
            raise OptionError(f"{option('window')} does not apply to lists of steps")
        for output, encoders in enumerate(self._outputs):
            if self._labels_per(output) == "step" and self._labels_2d(output):
                raise OptionError(f"{option('labels_2d', True)} holds one label for each sequence, not each step")
            if self.window and self._labels_per(output) == "last":
                raise OptionError(f"a window has its label at its last step already: leave out {option('labels_per')}")
            if self._steps_ahead > 1 and not all(isinstance(encoder, Number) for encoder in encoders.values()):
                raise OptionError(
                    f"a label is one class, so {option('horizon')} must be 0 or 1. "
                    f"For numbers pass {option('regression', True)}"
                )
        if self.labels == "features" and self.horizon:
            raise OptionError("labels that are the features lie at the same steps, so there is no horizon")
        static = {key for encoders in self._inputs if self._is_static(encoders) for key in encoders}
        if odd := [key for key in self.static if key not in static]:
            raise OptionError(f"static must name whole inputs, and {listed(odd)} is in none or beside other columns")
        if self.static and all(map(self._is_static, self._inputs)):
            raise OptionError("static is for plain rows beside sequences, so one input must keep its steps")

    # What it says

    @property
    def is_fitted(self) -> bool:
        """Whether it has nothing left to learn."""
        lacks_statistics = self.normalizer is not None and self.normalizer.features is None
        return not lacks_statistics and all(encoder._is_fitted for _, encoder in self._encoders())

    @property
    def feature_names(self) -> list[str]:
        """The name of each channel of the features, input after input."""
        return [name for encoders in self._inputs for name in channels_of(encoders)]

    @property
    def classes(self) -> list[str] | None:
        """Those of the first column of classes, in the order of the labels."""
        found = (encoder for encoders in self._outputs for encoder in encoders.values() if isinstance(encoder, Classes))
        return next((list(encoder._vocabulary.names) or None for encoder in found), None)

    @property
    def _is_multi(self) -> bool:
        return isinstance(self.features, tuple) or isinstance(self.labels, tuple)

    @property
    def _inputs(self) -> tuple[Encoders, ...]:
        return _arrays(self.features)

    @property
    def _outputs(self) -> tuple[Encoders, ...]:
        """An autoencoder has none of its own."""
        return () if self.labels is None or isinstance(self.labels, str) else _arrays(self.labels)

    def _encoders(self) -> Iterator[tuple[Key, Encoder]]:
        return (pair for encoders in (*self._inputs, *self._outputs) for pair in encoders.items())

    @property
    def _has_steps(self) -> bool:
        return self.id is not None or bool(self.window) or self.lists == "steps" or bool(self._texts)

    @property
    def _texts(self) -> list[Text]:
        firsts = (next(iter(encoders.values())) for encoders in (*self._inputs, *self._outputs))
        return [encoder for encoder in firsts if isinstance(encoder, Text)]

    def _is_static(self, encoders: Encoders) -> bool:
        return all(key in self.static for key in encoders)

    def _labels_per(self, output: int) -> LabelsPer | None:
        found: LabelsPer | None = _of_output(self.labels_per, output)
        return found

    def _labels_2d(self, output: int) -> bool:
        return bool(_of_output(self.labels_2d, output))

    @property
    def _steps_ahead(self) -> int:
        """The horizon. A class belongs to its window, while numbers are forecast."""
        if self.horizon is not None or not self.window or self.labels == "features":
            return self.horizon or 0
        return int(
            all(isinstance(encoder, (Number, Text)) for encoders in self._outputs for encoder in encoders.values())
        )

    # Other recipes made of it

    def _with_arrays(self: R, arrays: Sequence[Encoders], **changes: Any) -> R:
        """`arrays` has the inputs and then the outputs."""
        inputs, outputs = tuple(arrays[: len(self._inputs)]), tuple(arrays[len(self._inputs) :])
        features = inputs if isinstance(self.features, tuple) else inputs[0]
        labels = self.labels if not outputs else outputs if isinstance(self.labels, tuple) else outputs[0]
        return replace(self, features=features, labels=labels, **changes)

    def _with_each(self: R, change: Callable[[Key, Encoder], Encoder], **changes: Any) -> R:
        arrays = (*self._inputs, *self._outputs)
        return self._with_arrays([{key: change(key, one) for key, one in array.items()} for array in arrays], **changes)

    def _forgetting(self: R) -> R:
        normalizer = self.normalizer and self.normalizer.forgetting()
        return self._with_each(lambda _, encoder: encoder._forgetting(), normalizer=normalizer, source=None)

    def _without_labels(self: R) -> R:
        features = self._inputs if self._is_multi else self.features
        horizon = 0 if self.window else None
        return replace(self, features=features, labels=None, labels_per=None, labels_2d=False, horizon=horizon)

    def _settings(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        others = (
            one for one in fields(self) if one.name not in ("features", "labels", "normalizer", "source", "notes")
        )
        return {one.name: value for one in others if (value := getattr(self, one.name)) != one.default}

    def __eq__(self, other: object) -> bool:
        return self._key() == other._key() if isinstance(other, BaseRecipe) else NotImplemented

    def __hash__(self) -> int:
        return hash(tuple(_pairs(self._inputs)))

    def _key(self) -> tuple[Any, ...]:
        arrays = _pairs(self._inputs), self.labels == "features" or _pairs(self._outputs)
        return *arrays, self._is_multi, self._settings(), self.normalizer, self.source

    def __repr__(self) -> str:
        def side(encoders: Any) -> str:
            shown = [f"{key!r}: {encoder!r}" for key, encoder in list(encoders.items())[:30]]
            rest = [f"... and {counted(len(encoders) - 30, 'more column')}"] if len(encoders) > 30 else []
            return "{\n" + "".join(f"        {line},\n" for line in (*shown, *rest)) + "    }"

        lines = []
        for name, given in (("features", self.features), ("labels", self.labels)):
            if isinstance(given, tuple):
                lines.append(f"{name}=[{', '.join(map(side, given))}]")
            elif given is not None:
                lines.append(f"{name}={given!r}" if isinstance(given, str) else f"{name}={side(given)}")
        lines += [f"{name}={value!r}" for name, value in self._settings().items()]
        if self.normalizer:
            lines.append(f"normalizer=<{self.normalizer.kind}>")
        return "Recipe(\n" + "".join(f"    {line},\n" for line in lines) + ")"


def channels_of(encoders: Encoders) -> list[str]:
    return [name for key, one in encoders.items() for name in one._channels(key if isinstance(key, str) else f"x{key}")]


def _arrays(side: Any) -> tuple[Encoders, ...]:
    return side if isinstance(side, tuple) else (side,)


def _pairs(arrays: Sequence[Encoders]) -> list[tuple[tuple[Key, Encoder], ...]]:
    """Unlike dicts, these are equal only in the same order."""
    return [tuple(encoders.items()) for encoders in arrays]


def _side(name: str, given: Any) -> Any:
    if isinstance(given, (list, tuple)) and given:
        return tuple(_array(name, one) for one in given)
    return _array(name, given)


def _array(name: str, given: Any) -> FrozenDict[Key, Encoder]:
    if not isinstance(given, Mapping) or not given:
        raise checks.refuse(name, "a dict of encoders by column, or a list of such dicts", given)
    for key, encoder in given.items():
        if not isinstance(encoder, Encoder):
            raise checks.refuse(f"{name}[{key!r}]", "an encoder, such as encoders.Number()", encoder)
    return FrozenDict({_key("a column", key): encoder for key, encoder in given.items()})


def _key(name: str, key: Any) -> Key:
    if isinstance(key, bool) or not isinstance(key, (str, int, np.integer)):
        raise checks.refuse(name, "a name or a position", key)
    return str(key) if isinstance(key, str) else int(key)


def _of_output(value: Any, output: int) -> Any:
    return value[output] if isinstance(value, tuple) and value else value


def _has_fractions(encoder: Encoder) -> bool:
    if isinstance(encoder, Number) and encoder.fill in ("mean", "median", "previous"):
        return True
    return isinstance(encoder, Time) or bool(getattr(encoder, "scale", None) or getattr(encoder, "vectors", None))
