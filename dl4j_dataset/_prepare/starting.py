"""`--classes-from OUT` and `--normalize FILE` start a recipe from an earlier output's. Its columns must agree."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from dl4j_dataset._base.wording import listed, option
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._sources.column import Key, folded
from dl4j_dataset.encoders import Encoder
from dl4j_dataset.errors import DataError, ShapeError, warn


class Start(NamedTuple):
    """An earlier output. Without a recipe of its own, it has the one that reads its examples as they are."""

    place: str
    recipe: Recipe | None = None
    recipe_path: str | None = None

    @property
    def classes(self) -> list[str]:
        names = self.recipe and (self.recipe.classes or self.recipe._label_names)
        if not names:
            fix = f"Name the output that was made of it, or pass {option('classes')}"
            raise DataError(f"{self.place} holds no class names. {fix}")
        return list(names)

    def continued_by(self, recipe: Recipe, *, may_reorder: bool) -> Recipe:
        """Where the features are the same columns, they get the earlier order and what was learnt of them."""
        if self.recipe is None or len(recipe._inputs) != 1 or len(self.recipe._inputs) != 1:
            return recipe
        earlier = {folded(str(key)): one for key, one in self.recipe._inputs[0].encoders.items()}
        own = {folded(str(key)): (key, one) for key, one in recipe._inputs[0].encoders.items()}
        if earlier.keys() != own.keys():
            return recipe
        encoders: dict[Key, Encoder] = {}
        for name in earlier if may_reorder else own:
            key, encoder = own[name]
            encoders[key] = earlier[name] if earlier[name]._forgetting() == encoder else encoder
        return replace(recipe, features=[encoders] if isinstance(recipe.features, tuple) else encoders)

    def compare(self, recipe: Recipe, *, has_file_order: bool) -> None:
        """Refuses a fitted recipe that gives other channels, and warns where nothing can tell."""
        fix = (
            f"To get the training columns, pass {option('recipe', self.recipe_path)} in place of the flags for columns"
        )
        if self.recipe_path is None:
            fix = (
                f"Name them with {option('features')} and {option('one_hot')}, or convert again with "
                f"{option('save_recipe')} and use {option('recipe')}"
            )
        ours, theirs = recipe.feature_names, self.recipe.feature_names if self.recipe else []
        if list(map(folded, ours)) == list(map(folded, theirs)) and ours:
            return
        if ours and _columns(ours) == _columns(theirs):  # columns with other names may still mean the same
            raise DataError(
                f"the features come as {listed(ours)}, and those of {self.place} as {listed(theirs)}. {fix}"
            )
        if self.recipe and _width(recipe) != _width(self.recipe):
            widths = (
                f"the examples have {_width(recipe)} features, and those of {self.place} have {_width(self.recipe)}"
            )
            raise ShapeError(f"{widths}. {fix}")
        self._warn_of_doubts(recipe, has_file_order)

    def _warn_of_doubts(self, recipe: Recipe, has_file_order: bool) -> None:
        encoders = recipe._inputs[-1].encoders
        for key, encoder in encoders.items():
            if encoder._learnt and encoder._reads.names:
                warn(
                    f"{self.place} does not store the categories of {key!r}, so they are taken from this input: "
                    f"{listed(encoder._reads.names)}. "
                    f"To be sure, list them with {option('one_hot')}, or use {option('recipe')}"
                )
        named = [key for key in encoders if isinstance(key, str) and not (key[:1] == "x" and key[1:].isdecimal())]
        if has_file_order and len(named) > 1:
            warn(
                f"{self.place} does not store the names of these features, so they are taken in this input's order: "
                f"{listed(named)}. To be sure that it is the earlier order, name them with {option('features')}"
            )


def _columns(channels: list[str]) -> set[str]:
    return {folded(name).partition("=")[0] for name in channels}


def _width(recipe: Recipe) -> int:
    return sum(slot.width(recipe.layout) for slot in recipe._inputs)
