"""The options of `convert` that decide its recipe, beyond those for reading."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from dl4j_dataset import normalizers
from dl4j_dataset._base.options import Option, refusal
from dl4j_dataset._base.wording import option
from dl4j_dataset._io.places import Place, exists
from dl4j_dataset._io.remote import address_of
from dl4j_dataset._prepare.normalizer import KINDS, Normalizing
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._sources.column import Key
from dl4j_dataset._sources.options import RECIPES, TEXT_OPTIONS, Reading, key_of

PARTS, OUTPUT = "Order and parts", "Output"

OVERRIDES = ("missing", "metadata", "id", "time", "stride", "gaps")  # of a recipe
MOVED = ("tokens", "vectors")  # files that lie elsewhere than they did in training
BESIDE_A_RECIPE = {*TEXT_OPTIONS, *OVERRIDES, *MOVED, "trace", "rows", "labels_from"}


def _recipe(given: Recipe | Place) -> Recipe | str:
    return given if isinstance(given, Recipe) else address_of(given)


def _normalize(given: bool | Place) -> str | None:
    if isinstance(given, (bool, np.bool_)):
        return "standardize" if given else None
    return str(given) if given in (*KINDS, "vgg16") else address_of(given)


@dataclass(kw_only=True)
class Preparing(Reading):
    """Each field is a keyword of `convert`, and a flag."""

    recipe: Option[Recipe | Place | None, Recipe | str | None] = Option(
        RECIPES, "PATH", "Prepare the columns by this recipe, or by that of an earlier OUT.", keep=_recipe
    )
    stratify: Option[bool, bool] = Option(PARTS, None, "Keep each class's share in every part.", False)
    group: Option[Key | None, Key | None] = Option(
        PARTS, "COLUMN", "Keep the examples of each value, such as a customer, in one part.", keep=key_of
    )
    split_by: Option[Key | None, Key | None] = Option(
        PARTS,
        "WHAT",
        "Share out the ids, cut in time, or let a column name each part: id, time or COLUMN.",
        keep=key_of,
    )
    balance: Option[Literal["oversample", "undersample"] | None, str | None] = Option(
        PARTS, "HOW", "Even out the training classes: oversample or undersample.", choices=("oversample", "undersample")
    )
    folds: Option[int | None, int | None] = Option(PARTS, "K", "Write K folds, each with its own recipe.", least=2)
    normalize: Option[bool | Literal["standardize", "minmax", "image", "vgg16"] | Place | None, str | None] = Option(
        OUTPUT,
        "[HOW]",
        "Scale the features: standardize (the default), minmax, image, vgg16, or a saved normalizer.",
        keep=_normalize,
        alone="standardize",
    )
    normalize_labels: Option[bool | None, bool | None] = Option(
        OUTPUT, None, "Whether regression labels are scaled too. By default only --auto scales them."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        can_scale_labels = self.normalize in ("standardize", "minmax") or (self.auto and not self.normalize)
        if self.normalize_labels and not can_scale_labels:
            raise refusal("normalize_labels", f"needs {option('normalize')} with standardize or minmax")
        if self.recipe is not None and self.auto:
            raise refusal("auto", f"does not go with {option('recipe')}, which has decided everything")
        if self.recipe is not None and self.normalize and not self.saved_normalizer:
            raise refusal("normalize", f"does not go with {option('recipe')}, which has its own scaling")

    @property
    def part_column(self) -> Key | None:
        """The column that names each row's part."""
        return None if self.split_by in ("id", "time") else self.split_by

    @property
    def has_parts(self) -> bool:
        return self.folds is not None or self.part_column is not None

    @property
    def saved_normalizer(self) -> str | None:
        """The path, if that is what `normalize` is."""
        return None if self.normalize in (*KINDS, "vgg16") else self.normalize

    def normalizing(self) -> Normalizing | None:
        """The last step of the recipe that these options ask for."""
        path = self.saved_normalizer
        if path is None:
            return Normalizing(self.normalize, bool(self.normalize_labels)) if self.normalize in KINDS else None
        if not exists(path):
            raise refusal("normalize", f"takes {', '.join(KINDS)} or a saved normalizer, and there is no file {path}")
        return Normalizing("saved", original=normalizers.load(path))
