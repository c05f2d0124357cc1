"""Which names an output's recipe and normalizer take, and which files of an earlier run are the output's own."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from dl4j_dataset._io.places import exists, is_file, is_folder
from dl4j_dataset._prepare import recipe_file, recipe_places
from dl4j_dataset._sources.catalog import FORMATS
from dl4j_dataset._store.parts import NORMALIZER, RECIPE
from dl4j_dataset._writers.output import Files


class Owner(Enum):
    """Whose are the recipe and the normalizer whose names start with some prefix."""

    NOBODY = auto()  # there are none
    OUTPUT = auto()  # an earlier run onto this output saved them
    GONE = auto()  # they were saved with a namesake that has been deleted
    NAMESAKE = auto()
    UNKNOWN = auto()  # they do not say, and there is a namesake
    USER = auto()  # the recipe's name is that of a file that `convert` did not write


class Leftovers(NamedTuple):
    """Files of an earlier run that would be taken for a part of this one."""

    own: list[str]  # known to be of the output that is replaced
    doubtful: list[str]


@dataclass(frozen=True)
class Companions:
    """The recipe and the normalizer beside some data, whose files are `stem` plus each of `endings`."""

    stem: str
    endings: tuple[str, ...]
    files: Files

    @property
    def prefixes(self) -> list[str]:
        return recipe_places.prefixes(self.stem, self.endings[0])

    @property
    def _first_part(self) -> str:
        return self.stem + self.endings[0].rstrip("/")

    def owner(self, prefix: str) -> Owner:
        try:
            return self._owner(prefix)
        except FileNotFoundError:  # another run is replacing them, and this one looks again once it has the lock
            return Owner.NOBODY

    def _owner(self, prefix: str) -> Owner:
        recipe = prefix + RECIPE
        if not exists(recipe):
            if not exists(prefix + NORMALIZER):
                return Owner.NOBODY
        elif is_folder(recipe):
            return Owner.USER
        elif saved := recipe_places.saved_with(recipe):
            data = [place for place in recipe_places.data_of(recipe, saved) if not place.endswith(NORMALIZER)]
            if data[:1] == [self._first_part] and next(iter(saved)) == self.endings[0]:
                return Owner.OUTPUT
            return Owner.NAMESAKE if any(map(exists, data)) else Owner.GONE
        elif not recipe_file.is_fitted_recipe(recipe):
            return Owner.USER
        return Owner.UNKNOWN if prefix == self.prefixes[0] and self._has_namesake() else Owner.OUTPUT

    def _has_namesake(self) -> bool:
        """Whether other data could be an output with this stem. A table that the run reads is hardly one."""
        others = [self.stem] if is_folder(self.stem) else []
        for kind in FORMATS.values():
            if not kind.writable:
                continue
            for path in (self.stem + part + ending for part in ("", "-train") for ending in kind.extensions):
                if exists(path) and not (kind.is_table and self.files.is_input(path)):
                    others.append(path)
        return any(path != self._first_part for path in others)

    def may_take(self, prefix: str) -> bool:
        return self.owner(prefix) in (Owner.NOBODY, Owner.OUTPUT, Owner.GONE)

    def free_prefix(self, recipe: bytes | None) -> str:
        """The usual prefix if it can be had. An output that has taken the second one keeps it."""
        usual, second = self.prefixes
        choices = [second] if self.owner(second) is Owner.OUTPUT else []
        for prefix in (*choices, usual, second):
            if self.may_take(prefix) and not self._would_change_input(prefix, recipe):
                return prefix
        raise FileExistsError(
            f"{usual}{RECIPE} and {second}{RECIPE} are both taken, so this output's recipe and normalizer have no "
            "place. Choose another name for the output"
        )

    def _would_change_input(self, prefix: str, recipe: bytes | None) -> bool:
        path = prefix + RECIPE
        if not self.files.is_input(path):
            return False
        return not (recipe and self.owner(prefix) is Owner.OUTPUT and recipe_places.says_the_same(path, recipe))

    def leftovers(self) -> Leftovers:
        """What lies beside the data now, whether or not this run replaces it."""
        found = Leftovers([], [])
        for prefix in self.prefixes:
            owner = self.owner(prefix)
            recipe, normalizer = prefix + RECIPE, prefix + NORMALIZER
            if owner is Owner.OUTPUT and exists(recipe):
                found.own.append(recipe)
                found.own.extend(_unchanged_files_of(recipe))
            elif owner is Owner.UNKNOWN and exists(recipe):
                found.doubtful.append(recipe)
            if (
                owner in (Owner.OUTPUT, Owner.GONE, Owner.UNKNOWN)
                and normalizer not in found.own
                and exists(normalizer)
            ):
                found.doubtful.append(normalizer)
        return found


def _unchanged_files_of(recipe: str) -> list[str]:
    """The files that a recipe was saved with, as far as they are still the same."""
    saved = recipe_places.saved_with(recipe)
    if saved is None:
        return []
    listed = recipe_places.data_of(recipe, saved)
    files = [place for place in listed if is_file(place)]
    return [place for place in files if recipe_places.fingerprint(place) == listed[place]]
