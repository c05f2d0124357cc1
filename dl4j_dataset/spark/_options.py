"""The options of a read and of a write. Spark hands them over as strings, with their names in lower case."""

from __future__ import annotations

import ast
import difflib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, TypeVar

import numpy as np

from dl4j_dataset._codec.releases import DEFAULT_RELEASE, ReleaseName, release_named
from dl4j_dataset._codec.types import type_of
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.vocabulary import class_name
from dl4j_dataset._sequences.options import MISSING, Missing
from dl4j_dataset.errors import DataError

T = TypeVar("T", "ReadOptions", "WriteOptions")


def _names(text: str) -> tuple[str, ...]:
    """From "a,b", or from a list as Python or JSON spells it."""
    if not text.lstrip().startswith(("[", "(")):
        return tuple(name.strip() for name in text.split(",")) if text.strip() else ()
    try:
        return tuple(map(class_name, ast.literal_eval(text.strip())))
    except (SyntaxError, ValueError, TypeError):
        raise ValueError("expected a list of plain strings or numbers") from None


def _count(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise ValueError("expected a whole number from 1")
    return int(text)


def _one_of(*choices: str) -> Callable[[str], str]:
    def choose(text: str) -> str:
        for choice in choices:
            if choice.lower() == text.lower():
                return choice
        raise ValueError(f"expected {' or '.join(choices)}")

    return choose


def _flag(text: str) -> bool:
    return _one_of("true", "false")(text) == "true"


def _dtype(text: str) -> str:
    if type_of(np.dtype(text)) is None:
        raise ValueError("expected a number type, such as float32")
    return text


def _option(default: Any, read: Callable[[str], Any]) -> Any:
    return field(default=default, metadata={"read": read})


@dataclass(frozen=True)
class ReadOptions:
    path: str = _option("", str)
    paths: tuple[str, ...] = _option((), _names)  # what Spark makes of load([first, second])
    layout: Layout = _option("NCW", _one_of("NCW", "NWC"))
    masks: bool = _option(False, _flag)
    vectors: bool = _option(False, _flag)
    class_column: str = _option("", str)
    partitions: int | None = _option(None, _count)


@dataclass(frozen=True)
class WriteOptions:
    path: str = _option("", str)
    features: tuple[str, ...] = _option(("features",), _names)
    labels: tuple[str, ...] | None = _option(None, _names)
    metadata: str | None = _option(None, str)
    classes: tuple[str, ...] | None = _option(None, _names)
    num_classes: int | None = _option(None, _count)
    batch_size: int = _option(32, _count)
    shape: tuple[int, ...] = _option((), lambda text: tuple(map(_count, _names(text))))
    dtype: str = _option("float32", _dtype)
    release: ReleaseName = _option(DEFAULT_RELEASE, lambda text: release_named(text).name)
    normalizer: str = _option("", str)
    recipe: str = _option("", str)
    missing: Missing | None = _option(None, _one_of(*MISSING))
    sequences: bool = _option(False, _flag)
    layout: Layout = _option("NCW", _one_of("NCW", "NWC"))
    align_labels: Literal["start", "end"] = _option("end", _one_of("start", "end"))
    labels_per: Literal["sequence", "step"] | None = _option(None, _one_of("sequence", "step"))
    labels_2d: bool | None = _option(None, _flag)
    max_length: int | None = _option(None, _count)
    truncate: Literal["start", "end"] = _option("end", _one_of("start", "end"))


def parse(kind: type[T], given: Mapping[str, str]) -> T:
    """`batch_size` may also be spelled `batchSize`, as is usual in Spark."""
    known = {option.name.replace("_", ""): option for option in fields(kind)}
    values = {}
    for name, text in given.items():
        option = known.get(name.lower().replace("_", ""))
        if option is None:
            names = [option.name for option in known.values()]
            close = difflib.get_close_matches(name, names, 1)
            hint = f"Did you mean {close[0]!r}?" if close else f"There are: {', '.join(names)}"
            raise DataError(f"the dl4j format has no option {name!r} here. {hint}")
        try:
            values[option.name] = option.metadata["read"](text)
        except (TypeError, ValueError) as error:
            raise DataError(f"the option {option.name} is {text!r}: {error}") from None
    return kind(**values)
