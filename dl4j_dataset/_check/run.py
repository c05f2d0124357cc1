"""The entry point."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from dl4j_dataset._base.checks import OptionTypeError
from dl4j_dataset._base.extras import load_arrow
from dl4j_dataset._base.options import given, refusal
from dl4j_dataset._base.wording import option
from dl4j_dataset._check import recipes
from dl4j_dataset._check.batch import Setting
from dl4j_dataset._check.csv_sequences import CsvReading, check_csv_sequences, holds_csv_sequences
from dl4j_dataset._check.findings import Finding, Report
from dl4j_dataset._check.leaks import Leaks
from dl4j_dataset._check.model import read_network
from dl4j_dataset._check.split import SplitCheck
from dl4j_dataset._codec.releases import DEFAULT_RELEASE, ReleaseName, release_named
from dl4j_dataset._containers.base import Container
from dl4j_dataset._containers.layout import Layout, is_channels_last
from dl4j_dataset._io import remote
from dl4j_dataset._io.places import Place
from dl4j_dataset._io.remote import joined
from dl4j_dataset._io.stored import StoredFile, files_at
from dl4j_dataset._prepare.options import BESIDE_A_RECIPE, Preparing
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._redaction import redacted
from dl4j_dataset._sources.patterns import path_of
from dl4j_dataset._store.listing import is_clutter, refuse_locks
from dl4j_dataset._store.parts import contents_of, require_finished
from dl4j_dataset.errors import DataError

Data: TypeAlias = "Place | Container | Iterable[Container]"


def check(
    data: Data | Any,
    model: Place | None = None,
    release: ReleaseName = DEFAULT_RELEASE,
    *,
    test: Data | None = None,
    recipe: Recipe | Place | None = None,
    plot: Place | None = None,
    layout: Layout | None = None,
    num_classes: int | None = None,
    label: int | None = None,
    align_labels: Literal["start", "end", "equal"] | None = None,
    skip_rows: int = 0,
    **options: Any,
) -> list[Finding]:
    """What would go wrong if DL4J trained on the data, errors first. An empty list means that nothing was found.

    Args:
        data: A DataSet, a MultiDataSet or a stream of them; or the path or URL of a file, a folder of batches, a
            folder of CSV sequences, or a split, whose other parts are compared with its training part. With a
            recipe, or a model that holds one, it may be a raw table: anything that `convert` reads.
        model: A model zip, or its configuration.json, that the data must fit. Keras's .h5 or JSON tells which padding
            its import needs.
        release: The DL4J release that will read the data.
        test: The test part, which is checked too and compared with `data`.
        recipe: A fitted recipe, or the output that it was saved with. The data is compared with its training table.
        plot: For a raw table, a .png, .svg or .pdf file in which to draw the changed columns against training.
        layout: That of sequences. By default the model's, or else "NCW".
        num_classes: For CSV sequences whose labels are classes, their number. By default a softmax model's.
        label: For CSV sequences with no labels folder, the label's column, from 0.
        align_labels: For CSV sequences with a labels folder, the AlignmentMode that Java will use.
        skip_rows: For CSV sequences, the lines that Java will skip at the top of each file.
        **options: For a raw table, those that `convert` takes beside a recipe, such as `na` and `header`.
    """
    if unknown := options.keys() - BESIDE_A_RECIPE:
        raise OptionTypeError(f"check has no option {min(unknown)!r}")
    setting = Setting(release_named(release), None if layout is None else is_channels_last(layout))
    reading = CsvReading(num_classes, label, align_labels, skip_rows)
    network = None if model is None else read_network(model)
    if recipe is None and network and network.recipe and _is_raw_table(data):
        recipe = network.recipe
    if recipe is not None:
        if test is not None or layout is not None or replace(reading, skip_rows=0) != CsvReading():
            raise DataError("a raw table is read as its recipe says. Leave out the other options")
        recipe = recipe if isinstance(recipe, Recipe) else Recipe.load(recipe)
        return _drift(data, recipe, Preparing(skip_rows=skip_rows or None, **options), plot)
    if asked := given(Preparing(**options)):
        raise refusal(min(asked), f"says how to read a raw table, so it needs {option('recipe')}")
    if plot is not None:
        raise DataError(f"{option('plot')} draws a raw table against training, so it needs {option('recipe')}")
    comparisons = _comparisons(data, test)
    sources = [source for comparison in comparisons for source in comparison]
    _require_suitable(reading, layout, any(isinstance(source, _Stored) and source.is_csv for source in sources))
    findings: list[Finding] = []
    for training_data, *held_out in comparisons:
        leaks = Leaks() if held_out else None
        training = SplitCheck(setting, network, leaks, None)
        findings += _findings(training, training_data, reading)
        for source in held_out:
            findings += _findings(SplitCheck(setting, network, leaks, training), source, reading)
    return _errors_first(findings)


def _errors_first(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: finding.severity != "error")


def _is_raw_table(data: object) -> bool:
    path = path_of(data)
    if path is None:
        return isinstance(data, Mapping) or hasattr(data, "columns")
    load_arrow()
    from dl4j_dataset._sources.detection import detect

    try:
        return detect(path).is_table
    except (DataError, OSError):  # the rules for files say more of it
        return False


def _drift(table: object, recipe: Recipe, options: Preparing, plot: Place | None) -> list[Finding]:
    if not recipe.is_fitted:
        raise DataError("the recipe is not fitted, so it knows no training rows. Name the one that convert saved")
    load_arrow()
    from dl4j_dataset._check import drift, drift_picture

    found = drift.compare(table, recipe, options)
    if plot is not None:
        drift_picture.draw(found.columns, plot)
    report, path = Report(), path_of(table)
    report.add(
        path and redacted(path), [*found.faults, *(fault for column in found.columns for fault in column.faults)]
    )
    return _errors_first(report.findings())


@dataclass(frozen=True)
class _Stored:
    place: str
    files: list[StoredFile]

    @cached_property
    def is_csv(self) -> bool:
        return holds_csv_sequences(self.files)

    @property
    def holds_data(self) -> bool:
        names = (file.name for file in self.files if not any(map(is_clutter, file.name.split("/"))))
        return self.is_csv or any(name.endswith(".bin") for name in names)


_Source: TypeAlias = "_Stored | Container | Iterable[Container]"


def _comparisons(data: Data, test: Data | None) -> list[list[_Source]]:
    """Each is some training data, and then all that is compared with it."""
    comparisons, rest = _listed(data)
    if test is not None:
        if len(comparisons) > 1:
            raise DataError(f"{data} holds several splits, so it is not clear which one the test data is for. Name one")
        splits, other = _listed(test)
        comparisons[0] += [source for sources in splits + other for source in sources]
    return comparisons + rest


def _listed(source: Data) -> tuple[list[list[_Source]], list[list[_Source]]]:
    """The splits in a folder, each with its training part first, and the data that lies outside them."""
    if not isinstance(source, (str, os.PathLike)):
        return [[source]], []
    place = remote.address_of(source)
    require_finished([place])
    files = files_at(place)
    refuse_locks(place, files)
    contents = contents_of(files)
    rest = _Stored(place, contents.rest)
    if not contents.splits:
        return [[rest]], []
    splits: list[list[_Source]] = []
    for split in contents.splits:
        parts: list[_Source] = [_Stored(joined(place, part.name), part.files) for part in split.parts.values()]
        splits += [parts] if "train" in split.parts else [[part] for part in parts]
    return splits, [[rest]] if rest.holds_data else []


def _findings(split: SplitCheck, source: _Source, reading: CsvReading) -> list[Finding]:
    with np.errstate(all="ignore"):  # NaN and overflow are findings
        if not isinstance(source, _Stored):
            split.check_datasets(source)
        elif source.is_csv:
            check_csv_sequences(split, source.place, source.files, reading)
        else:
            split.check_files(source.place, source.files)
            if split.network and split.network.recipe:
                split.report.add(source.place, recipes.faults(source.place, split.network.recipe))
    return split.report.findings()


def _require_suitable(reading: CsvReading, layout: Layout | None, has_csv: bool) -> None:
    if has_csv and layout == "NWC":
        raise DataError("these are CSV sequences, which Java always reads as NCW. Leave out the layout")
    if not has_csv and reading != CsvReading():
        raise DataError(
            "the number of classes, the label's column, the alignment and the lines to skip describe CSV sequences, "
            "and this is not a folder of those. Leave them out"
        )
