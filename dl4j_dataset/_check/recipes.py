"""Whether data was prepared by the recipe in the model's zip."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from dl4j_dataset._base.wording import listed, quoted, shortened
from dl4j_dataset._check.findings import Fault, Faults
from dl4j_dataset._prepare import recipe_file, recipe_places
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._prepare.slots import Slot
from dl4j_dataset._sources.column import folded
from dl4j_dataset.errors import FormatError, warn

# These say how a file spells its cells, or steer only the fitting, so the same cells still give the same numbers.
_WITHOUT_EFFECT = ("na", "date_format", "separator", "aliases", "unseen", "min_count", "max_categories", "max_tags")


def faults(place: str, trained: Recipe) -> Faults:
    """For the recipe that `convert` saved with this data, if there is one."""
    try:
        if (path := recipe_places.beside(place)) is None:
            return
        own = recipe_file.read(path)
    except FormatError as error:
        warn(f"the data's recipe is not compared with the model's. {error}")
        return
    if _is_comparable(own, trained) and (difference := next(_differences(own, trained), None)):
        yield Fault("other-recipe", None, f"Its recipe, {path}, is not the model's: {difference}.")


def _is_comparable(own: Recipe, trained: Recipe) -> bool:
    """A recipe of arrays that were made elsewhere does not tell how they came from the columns of the model's."""
    return own.source is not None and bool(own.feature_names) == bool(trained.feature_names)


def _differences(own: Recipe, trained: Recipe) -> Iterator[str]:
    yield from _of_arrays("features", own._inputs, trained._inputs)
    if own._outputs:
        yield from _of_arrays("labels", own._outputs, trained._outputs)
        yield from _of_values("the horizon", own._horizon, trained._horizon)
        yield from _of_values("the lead", own.lead, trained.lead)
    yield from _of_values("the window", own.window, trained.window)
    yield from _of_values("scale_by", own.scale_by, trained.scale_by)
    if own.scales != trained.scales:
        yield "the series have other scales"
    if own.step and trained.step:
        yield from _of_values("the step", own.step, trained.step)
    here, there = own.normalizer, trained.normalizer
    if here is None or there is None:
        if here is not there:
            yield "only one of them has a normalizer"
    elif here.features != there.features or (own._outputs and here.labels != there.labels):
        yield "the normalizer has other statistics"


def _of_arrays(side: str, own: tuple[Slot, ...], trained: tuple[Slot, ...]) -> Iterator[str]:
    for slot, other_slot in zip_longest(own, trained, fillvalue=Slot({})):
        names, expected = slot.channels, other_slot.channels
        if list(map(folded, names)) != list(map(folded, expected)):
            first = next(at for at, pair in enumerate(zip_longest(names, expected)) if pair[0] != pair[1])
            here, there = (listed(some[first:], 3) or "nothing" for some in (names, expected))
            yield f"from channel {first}, the {side} are {here} here and {there} there"
        for (key, encoder), other in zip(slot.encoders.items(), other_slot.encoders.values(), strict=False):
            settings = encoder._settings(), other._settings()
            for name in dict.fromkeys([*settings[0], *settings[1]]):
                if name not in _WITHOUT_EFFECT:
                    yield from _of_values(f"the {name} of {quoted(str(key))}", *(one.get(name) for one in settings))


def _of_values(what: str, here: Any, there: Any) -> Iterator[str]:
    if here != there:
        yield f"{what} is {_shown(here)} here and {_shown(there)} there"


def _shown(value: Any) -> str:
    return listed(value, 5) if isinstance(value, tuple) else "not set" if value is None else shortened(str(value))
