"""What a user can ask of a conversion, beyond how to read. Each field is a keyword of `convert`, and a flag."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from dl4j_dataset._base.options import Option, refusal
from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.releases import DEFAULT_RELEASE, RELEASES, ReleaseName, release_named
from dl4j_dataset._io.places import Place
from dl4j_dataset._io.remote import address_of
from dl4j_dataset._prepare.normalizer import KINDS
from dl4j_dataset._prepare.recipe import BaseRecipe
from dl4j_dataset._sources.catalog import FORMATS
from dl4j_dataset._sources.column import Key
from dl4j_dataset._sources.options import Reading, key_of
from dl4j_dataset.errors import OptionError

RECIPES, PARTS, OUTPUT = "Recipes", "Order and parts", "Output"
FormatName: TypeAlias = Literal[
    "dl4j", "batches", "npz", "npy", "hdf5", "csv", "tsv", "jsonl", "svmlight", "parquet", "arrow", "sequence-csv"
]
WRITABLE = tuple(name for name, found in FORMATS.items() if found.writable)


def parse_share(text: str) -> float:
    if re.fullmatch(r"[1-9][0-9]*", text):
        return int(text)
    if re.fullmatch(r"0?\.[0-9]+", text) and 0 < float(text) < 1:
        return float(text)
    raise OptionError(f"expected a fraction such as 0.8, or a number of examples, not {text!r}")


def _recipe(given: Any) -> BaseRecipe | str:
    return given if isinstance(given, BaseRecipe) else address_of(given)


def _normalize(given: Any) -> str | None:
    if isinstance(given, (bool, np.bool_)):
        return "standardize" if given else None
    return given if given in (*KINDS, "vgg16") else address_of(given)


def _seed(given: Any) -> Any:
    if isinstance(given, (str, float)) or (isinstance(given, (int, np.integer)) and given < 0):
        raise refusal("seed", f"takes a whole number that is not negative; not {given!r}")
    return given


@dataclass(kw_only=True)
class Settings(Reading):
    auto: Option[bool, bool] = Option(
        RECIPES, None, "Encode every column that no flag names by what it holds, and print each decision.", False
    )
    recipe: Option[BaseRecipe | Place | None, BaseRecipe | str | None] = Option(
        RECIPES, "PATH", "Prepare the columns by this recipe, or by that of an earlier OUT.", keep=_recipe
    )
    save_recipe: Option[Place | None, str | None] = Option(RECIPES, "PATH", "Save the recipe here.", keep=address_of)

    shuffle: Option[bool, bool] = Option(PARTS, None, "Put the examples in a random order.", False)
    seed: Option[int | None, int | None] = Option(PARTS, "N", "Make --shuffle repeatable.", keep=_seed)
    split: Option[float | None, float | None] = Option(
        PARTS, "SHARE", "The fraction or number that trains; the rest tests.", parse=parse_share
    )
    validation: Option[float | None, float | None] = Option(
        PARTS, "SHARE", "A third part, also as a share of the whole.", parse=parse_share
    )
    folds: Option[int | None, int | None] = Option(PARTS, "K", "Write K folds, each with its own recipe.", least=2)
    stratify: Option[bool, bool] = Option(PARTS, None, "Keep each class's share in every part.", False)
    group: Option[Key | None, Key | None] = Option(
        PARTS, "COLUMN", "Keep the examples of each value, such as a customer, in one part.", keep=key_of
    )
    split_by: Option[Literal["id", "time"] | None, str | None] = Option(
        PARTS, "WHAT", "For windows: share out the ids, or cut every id in time.", choices=("id", "time")
    )
    balance: Option[Literal["oversample", "undersample"] | None, str | None] = Option(
        PARTS, "HOW", "Even out the training classes: oversample or undersample.", choices=("oversample", "undersample")
    )

    batch_size: Option[int | None, int | None] = Option(
        OUTPUT, "N", "Write a folder of batches of N examples.", least=1
    )
    to: Option[FormatName | None, str | None] = Option(OUTPUT, "FORMAT", f"{', '.join(WRITABLE)}.", choices=WRITABLE)
    normalize: Option[bool | Literal["standardize", "minmax", "image", "vgg16"] | Place | None, str | None] = Option(
        OUTPUT,
        "[HOW]",
        "Scale the features: standardize (the default), minmax, image, vgg16, or a saved normalizer.",
        keep=_normalize,
        alone="standardize",
    )
    normalize_labels: Option[bool, bool] = Option(OUTPUT, None, "Scale regression labels too.", False)
    release: Option[ReleaseName, ReleaseName] = Option(
        OUTPUT,
        "R",
        f"The DL4J release: {', '.join(RELEASES)}. By default the last.",
        DEFAULT_RELEASE,
        keep=lambda name: release_named(name).name,
    )
    force: Option[bool, bool] = Option(OUTPUT, None, "Replace earlier output.", False)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_parts()
        if (
            self.normalize_labels
            and self.normalize not in ("standardize", "minmax")
            and not (self.auto and not self.normalize)
        ):
            raise refusal("normalize_labels", f"needs {option('normalize')} with standardize or minmax")
        if self.trace and self.release == "0.9.1":
            raise refusal("trace", "needs DL4J 1.0.0-beta7 or later, since 0.9.1 loads no metadata")
        if self.save_recipe and self.folds:
            raise refusal("save_recipe", f"does not go with {option('folds')}, which saves a recipe with each fold")
        if self.recipe is not None and self.auto:
            raise refusal("auto", f"does not go with {option('recipe')}, which has decided everything")
        if self.recipe is not None and self.normalize:
            raise refusal("normalize", f"does not go with {option('recipe')}, which has its own scaling")

    def _check_parts(self) -> None:
        for name, share in (("split", self.split), ("validation", self.validation)):
            is_fraction = isinstance(share, (float, np.floating)) and 0 < share < 1
            if share is not None and not is_fraction and not (isinstance(share, (int, np.integer)) and share >= 1):
                raise refusal(name, f"takes a fraction such as 0.8, or a number of examples; not {share!r}")
        split, has_parts = option("split"), self.split is not None or self.folds is not None
        if self.seed is not None and not (self.shuffle or self.balance):
            raise refusal("seed", f"does nothing without {option('shuffle', True)}")
        if (self.validation is not None and self.split is None) or (self.stratify and not has_parts):
            raise refusal("validation", f"and {option('stratify', True)} need {split}")
        if self.split is not None and self.folds is not None:
            raise refusal("folds", f"does not go with {split}: each fold is a split")
        if (self.group is not None or self.split_by) and not has_parts:
            raise refusal("split_by" if self.split_by else "group", f"needs {split} or {option('folds')}")
        if self.group is not None and (self.stratify or self.split_by == "time"):
            other = option("stratify", True) if self.stratify else option("split_by", "time")
            raise refusal("group", f"moves whole groups, so it does not go with {other}")
        if self.regression and (self.stratify or self.balance):
            raise refusal(
                "stratify" if self.stratify else "balance", f"is for classes, and {option('regression', True)} has none"
            )
        if self.split and self.validation and max(self.split, self.validation) < 1 <= self.split + self.validation:
            raise refusal("split", f"and {option('validation')} leave nothing to test on")

    @property
    def saved_normalizer(self) -> str | None:
        """The path, if that is what `normalize` is."""
        return None if self.normalize in (*KINDS, "vgg16") else self.normalize

    @property
    def has_only_released_flags(self) -> bool:
        """Whether the command could be one from before recipes, whose results and files must stay the same."""
        newer = (self.auto, self.fill, self.folds, self.balance, self.split_by, self.text, self.tokens, self.vectors)
        return not any(newer) and self.normalize != "vgg16" and self.recipe is None and self.group is None
