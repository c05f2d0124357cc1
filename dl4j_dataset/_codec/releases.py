"""The table of releases that files can be written for."""

from __future__ import annotations

import math
from typing import Final, Literal, NamedTuple, TypeAlias

from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.types import TYPES, ElementType
from dl4j_dataset.errors import DataError

ReleaseName: TypeAlias = Literal[
    "0.9.1", "1.0.0-beta7", "1.0.0-M1.1", "1.0.0-M2", "1.0.0-M2.1", "beta7", "M1.1", "M2", "M2.1"
]
DEFAULT_RELEASE: Final = "1.0.0-M2.1"
MAX_RANK = 32
_MAX_INT = 2**31 - 1


class Release(NamedTuple):
    name: ReleaseName
    mode: str = "MIXED_DATA_TYPES"
    types: frozenset[str] = frozenset(TYPES)
    untrainable_types: frozenset[str] = frozenset()
    min_rank: int = 0
    min_elements: int = 0
    max_elements: int = 2**63 - 1
    flat_image_masks: bool = False  # [N, 1], where later releases want [N, 1, 1, 1]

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


RELEASES = {
    release.name: release
    for release in (
        Release(
            "0.9.1",
            mode="JAVACPP",
            types=frozenset({"HALF", "FLOAT", "DOUBLE", "INT"}),
            untrainable_types=frozenset({"INT"}),
            min_rank=2,
            min_elements=1,
            max_elements=_MAX_INT - 1,
            flat_image_masks=True,
        ),
        Release("1.0.0-beta7"),
        Release("1.0.0-M1.1"),
        Release("1.0.0-M2"),
        Release("1.0.0-M2.1"),
    )
}
_SPELLINGS = {
    spelling.lower(): release for name, release in RELEASES.items() for spelling in (name, name.removeprefix("1.0.0-"))
}


def release_named(name: str) -> Release:
    """A release by its version, in any letter case; "1.0.0-" may be left out."""
    try:
        return _SPELLINGS[str(name).lower()]
    except KeyError:
        raise DataError(f"unknown release {name!r}: choose one of {', '.join(RELEASES)}") from None
