"""The table of releases that files can be written for."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Final, Literal, NamedTuple, TypeAlias

from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.types import TYPES, ElementType
from dl4j_dataset.errors import DataError

ReleaseName: TypeAlias = Literal[
    "0.4.0", "0.5.0", "0.6.0", "0.7.0", "0.7.1", "0.7.2", "0.8.0", "0.9.0", "0.9.1",
    "1.0.0-alpha", "1.0.0-beta", "1.0.0-beta2", "1.0.0-beta3", "1.0.0-beta4", "1.0.0-beta5", "1.0.0-beta6",
    "1.0.0-beta7", "1.0.0-M1", "1.0.0-M1.1", "1.0.0-M2", "1.0.0-M2.1",
    "alpha", "beta", "beta2", "beta3", "beta4", "beta5", "beta6", "beta7", "M1", "M1.1", "M2", "M2.1",
]  # fmt: skip
DEFAULT_RELEASE: Final = "1.0.0-M2.1"
MAX_RANK = 32
_MAX_INT = 2**31 - 1


class Release(NamedTuple):
    """The form in which a release writes arrays, and the limits of what it reads."""

    name: ReleaseName
    mode: str = "MIXED_DATA_TYPES"
    types: frozenset[str] = frozenset(TYPES)
    untrainable_types: frozenset[str] = frozenset()
    min_rank: int = 0
    min_elements: int = 0
    max_elements: int = 2**63 - 1
    flat_image_masks: bool = False  # [N, 1], where later releases want [N, 1, 1, 1]

    def since(self, first: ReleaseName) -> bool:
        """Whether this is that release or a later one."""
        names = list(RELEASES)
        return names.index(self.name) >= names.index(release_named(first).name)

    def refusal(self, element: ElementType, shape: tuple[int, ...], strides: tuple[int, ...]) -> str | None:
        """Why this release would refuse or misread such an array, with the fix."""
        size = math.prod(shape)
        if element.name not in self.types:
            fix = f"Cast it with astype('float32'), or convert it with {option('dtype', 'float32')}"
            return f"DL4J {self.name} cannot read {element.name} ({element.dtype}). {fix}"
        if len(shape) < self.min_rank:
            return f"DL4J {self.name} cannot read an array of rank {len(shape)}. Use reshape(-1, 1) to make a column"
        if size < self.min_elements:
            return f"DL4J {self.name} cannot read an empty array, and the shape is {list(shape)}. Leave it out"
        if len(shape) > MAX_RANK:
            return f"ND4J stops at rank {MAX_RANK}, and this is rank {len(shape)}. Reshape it"
        if size > self.max_elements or (size > _MAX_INT and max(*shape, *strides) > _MAX_INT):
            return f"the shape {list(shape)} is too large for DL4J {self.name}. Use save_batches()"
        return None


# Each stage says what changed with its first release.
_FIRST = Release(
    "0.4.0",
    mode="JAVACPP",
    types=frozenset({"FLOAT", "DOUBLE", "INT"}),
    untrainable_types=frozenset({"INT"}),
    min_rank=2,
    min_elements=1,
    max_elements=_MAX_INT - 1,
    flat_image_masks=True,
)
_WITH_HALF = _FIRST._replace(types=_FIRST.types | {"HALF"})
_WITH_VECTORS = _WITH_HALF._replace(min_rank=0)
_WITH_LONG_SHAPES = _WITH_VECTORS._replace(mode="LONG_SHAPE", flat_image_masks=False)
_WITH_MIXED_TYPES = Release("1.0.0-beta4", types=_WITH_HALF.types | {"LONG"}, min_elements=1)
_LATEST = Release(DEFAULT_RELEASE)
_STAGES: list[tuple[Release, list[ReleaseName]]] = [
    (_FIRST, ["0.4.0", "0.5.0", "0.6.0"]),
    (_WITH_HALF, ["0.7.0", "0.7.1", "0.7.2", "0.8.0", "0.9.0", "0.9.1"]),
    (_WITH_VECTORS, ["1.0.0-alpha", "1.0.0-beta"]),
    (_WITH_LONG_SHAPES, ["1.0.0-beta2", "1.0.0-beta3"]),
    (_WITH_MIXED_TYPES, ["1.0.0-beta4"]),
    (_LATEST, ["1.0.0-beta5", "1.0.0-beta6", "1.0.0-beta7", "1.0.0-M1", "1.0.0-M1.1", "1.0.0-M2", "1.0.0-M2.1"]),
]
RELEASES = {name: stage._replace(name=name) for stage, names in _STAGES for name in names}
_SPELLINGS = {
    spelling.lower(): release for name, release in RELEASES.items() for spelling in (name, name.removeprefix("1.0.0-"))
}


def release_named(name: str) -> Release:
    """A release by its version, in any letter case; "1.0.0-" may be left out."""
    try:
        return _SPELLINGS[str(name).lower()]
    except KeyError:
        raise DataError(f"unknown release {name!r}: choose one of {', '.join(RELEASES)}") from None


def span_of(names: Sequence[str]) -> str:
    """Releases in their order, as "first to last" if none between them is left out."""
    if len(names) > 2 and " ".join(names) in " ".join(RELEASES):
        return f"{names[0]} to {names[-1]}"
    return ", ".join(names)
