"""A column of ids that some tokenizer has given already."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._base.wording import counted, option
from dl4j_dataset._codec.types import Array
from dl4j_dataset.encoders._base import Cells, Encoder, Reads, Training, Use, require_room
from dl4j_dataset.errors import DataError, OptionError

_MOST_IDS = 1 << 24


@dataclass(frozen=True, repr=False)
class Ids(Encoder):
    """Whole numbers from 0 that are an embedding layer's ids as they stand, such as Hugging Face's `input_ids`.

    Args:
        count: The number of ids. By default it is one more than the highest in any part of a split. A later row may
            have a higher one, since a pretrained embedding knows more than the training data shows.
    """

    count: int | None = None

    def __post_init__(self) -> None:
        self._set(count=checks.whole("count", self.count, 1, _MOST_IDS))

    @property
    def _reads(self) -> Reads:
        return Reads("number")

    @property
    def _is_quantity(self) -> bool:
        return False

    @property
    def _is_continuous(self) -> bool:
        return False

    @property
    def _is_computed(self) -> bool:
        return True  # so that an id which the type cannot hold is refused, and not rounded

    @property
    def _gives_fractions(self) -> bool:
        return False

    @property
    def _id_count(self) -> int | None:
        return self.count

    @property
    def _is_fitted(self) -> bool:
        return self.count is not None

    @property
    def _learns_from_all_parts(self) -> bool:
        return True

    def _check_use(self, use: Use) -> None:
        if use.is_label:
            raise OptionError(f"Ids is for features. For the label {use.column!r} use Classes")
        if use.is_normalized:
            raise OptionError(f"{option('normalize')} would spoil the ids. Scale numbers by their encoders")

    def _fit(self, training: Training) -> Ids:
        return self._learning(count=1 + max(int(_ids(cells).max(initial=0)) for cells in training.chunks()))

    def _describe_fit(self) -> str:
        return f"has {counted(self.count or 0, 'id')}"

    def _channels(self, column: str) -> list[str]:
        return [column]

    def _encode(self, cells: Cells, out: Array) -> None:
        ids = _ids(cells)
        require_room(out.dtype, int(ids.max(initial=0)) + 1)
        out[:] = ids

    def _decode(self, values: Array) -> list[Any]:
        return list(values[:, 0].round().tolist())


def _ids(cells: Cells) -> Array:
    ids = np.where(cells.missing, 0, cells.values)
    if (is_odd := (ids < 0) | (ids >= _MOST_IDS) | (ids != np.floor(ids))).any():
        raise DataError(f"{ids[is_odd][0]:g} is no id, which is a whole number from 0 to {_MOST_IDS - 1:,}. Correct it")
    return ids
