"""The options that the makers share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

from dl4j_dataset._base import checks
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset.errors import OptionError

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

Classes: TypeAlias = "int | Iterable[Any] | None"
LabelsPer: TypeAlias = Literal["sequence", "step"]
Side: TypeAlias = Literal["right", "left"]
Missing: TypeAlias = Literal["error", "fill", "mask", "keep"]  # for a batch, which has its size and drops no row
MISSING = ("error", "fill", "mask", "keep")


class PaddingOptions(TypedDict, total=False):
    align_labels: Literal["start", "end", "equal"]
    labels_2d: bool
    min_length: int | None
    max_length: int | None
    truncate: Literal["start", "end"]
    pad_value: float
    pad_side: Side
    layout: Layout
    dtype: DTypeLike


class PadOptions(PaddingOptions, total=False):
    """The options that other makers hand on to `pad`."""

    num_classes: int | None
    classes: Iterable[Any] | None


def classes_from(num_classes: int | None, classes: Iterable[Any] | None) -> Classes:
    if num_classes is not None and classes is not None:
        raise OptionError("pass num_classes for ids from 0 or classes for a list of them, not both")
    return classes if num_classes is None else checks.integer("num_classes", num_classes, 1)
