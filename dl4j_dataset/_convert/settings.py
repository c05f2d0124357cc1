"""What a user can ask of a conversion, beyond how to read. Each field is a keyword of `convert`, and a flag."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal, TypeAlias, cast

import numpy as np

from dl4j_dataset._base.options import Option, refusal
from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.releases import DEFAULT_RELEASE, RELEASES, ReleaseName, release_named, span_of
from dl4j_dataset._io.places import Place
from dl4j_dataset._io.remote import address_of
from dl4j_dataset._prepare import splitting
from dl4j_dataset._prepare.options import OUTPUT, PARTS, Preparing
from dl4j_dataset._sources.catalog import FORMATS
from dl4j_dataset._sources.options import RECIPES
from dl4j_dataset._sources.times import TimeStyle, has_zone, is_time
from dl4j_dataset._store.examples import Drawing, E
from dl4j_dataset.errors import OptionError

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


def parse_share_or_date(text: str) -> float | str:
    if is_time(text):
        return text
    try:
        return parse_share(text)
    except OptionError:
        raise OptionError(f"expected a fraction such as 0.8, a number of examples, or a date; not {text!r}") from None


def _share_or_date(given: Any) -> Any:
    if isinstance(given, np.datetime64):
        given = given.astype("datetime64[us]").item()
    return given.isoformat() if isinstance(given, date) else given


def _seed(given: Any) -> Any:
    if isinstance(given, (str, float)) or (isinstance(given, (int, np.integer)) and given < 0):
        raise refusal("seed", f"takes a whole number that is not negative; not {given!r}")
    return given


def _check_share(name: str, share: object) -> None:
    if isinstance(share, str) and is_time(share):
        try:
            TimeStyle(zoned=has_zone(share)).nanoseconds(share)
        except ValueError:
            raise refusal(name, f"takes a date such as 2024-01-31; not {share!r}") from None
        return
    is_fraction = isinstance(share, (float, np.floating)) and 0 < share < 1
    if share is not None and not is_fraction and not (isinstance(share, (int, np.integer)) and share >= 1):
        raise refusal(name, f"takes a fraction such as 0.8, a number of examples, or a date; not {share!r}")


@dataclass(kw_only=True)
class Settings(Preparing):
    """All the options of `convert`."""

    save_recipe: Option[Place | None, str | None] = Option(RECIPES, "PATH", "Save the recipe here.", keep=address_of)

    shuffle: Option[bool, bool] = Option(PARTS, None, "Put the examples in a random order.", False)
    seed: Option[int | None, int | None] = Option(PARTS, "N", "Make --shuffle repeatable.", keep=_seed)
    split: Option[float | str | date | None, Any] = Option(
        PARTS,
        "SHARE",
        "The fraction or number that trains, or the date at which the test part starts.",
        keep=_share_or_date,
        parse=parse_share_or_date,
    )
    validation: Option[float | str | date | None, Any] = Option(
        PARTS,
        "SHARE",
        "A third part, also as a share of the whole, or by its first date.",
        keep=_share_or_date,
        parse=parse_share_or_date,
    )

    batch_size: Option[int | None, int | None] = Option(
        OUTPUT, "N", "Write a folder of batches of N examples.", least=1
    )
    by_length: Option[bool, bool] = Option(
        OUTPUT, None, "Sequences of like length share a batch, so that it has little padding.", False
    )
    to: Option[FormatName | None, str | None] = Option(OUTPUT, "FORMAT", f"{', '.join(WRITABLE)}.", choices=WRITABLE)
    release: Option[ReleaseName, ReleaseName] = Option(
        OUTPUT,
        "R",
        f"The DL4J release: {span_of(list(RELEASES))}. By default the last.",
        DEFAULT_RELEASE,
        keep=lambda name: release_named(name).name,
    )
    force: Option[bool, bool] = Option(OUTPUT, None, "Replace earlier output.", False)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_parts()
        if self.trace and not release_named(self.release).since("beta7"):
            raise refusal("trace", f"needs DL4J 1.0.0-beta7 or later, and the release is {self.release}")
        if self.save_recipe and self.folds:
            raise refusal("save_recipe", f"does not go with {option('folds')}, which saves a recipe with each fold")

    def _check_parts(self) -> None:
        for name, share in (("split", self.split), ("validation", self.validation)):
            _check_share(name, share)
        split, has_parts, is_dated = option("split"), self.has_parts, isinstance(self.split, str)
        if self.split is not None and self.validation is not None and is_dated != isinstance(self.validation, str):
            raise refusal("validation", f"and {split} must both be dates, or both be shares")
        has_other_rule = self.split is not None or self.folds or self.stratify or self.group is not None
        if self.part_column is not None and has_other_rule:
            problem = f"takes id or time beside {split} or {option('folds')}. A column names each row's part by itself"
            raise refusal("split_by", problem)
        if is_dated and self.split_by == "id":
            raise refusal("split_by", f"takes id only where {split} is a share")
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
        if (
            self.split
            and self.validation
            and not is_dated
            and max(self.split, self.validation) < 1 <= self.split + self.validation
        ):
            raise refusal("split", f"and {option('validation')} leave nothing to test on")

    @property
    def has_parts(self) -> bool:
        return self.split is not None or super().has_parts

    def drawing(self) -> Drawing:
        generator = np.random.default_rng(self.seed) if self.shuffle else None
        return Drawing(generator, self.stratify, self.group is not None, str(self.split_by) if self.split_by else None)

    def rounds(self, examples: E, drawing: Drawing, keyword: str = "split") -> Iterable[Sequence[E]]:
        """The parts of each fold, or else of the one split. The first part trains."""
        if not self.has_parts:
            return [[examples]]
        if examples.has_table:
            from dl4j_dataset._prepare import cutoffs

            rows: Any = examples
            if self.part_column is not None:
                return [cast("list[E]", cutoffs.parts_by_column(rows, self.part_column))]
            in_time = cutoffs.rounds_in_time(rows, drawing, self.time, self.folds, (self.split, self.validation))
            if in_time is not None:
                return cast("Iterable[Sequence[E]]", in_time)
        elif self.split_by is not None or isinstance(self.split, str):
            raise refusal("split_by" if self.split_by else keyword, "needs a table's columns, and DataSets have none")
        if self.folds:
            rounds: Iterable[Sequence[E]] = examples.folds(self.folds, drawing)
        else:
            rounds = [splitting.split(examples, self.split, self.validation, drawing, keyword)]
        is_in_order = not (self.shuffle or self.stratify or examples.are_windows)
        return map(splitting.unless_sorted, rounds) if is_in_order else rounds
