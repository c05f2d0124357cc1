"""Make, read, check and feed Deeplearning4j training data, with no JVM."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from dl4j_dataset._codec.releases import ReleaseName as ReleaseName
from dl4j_dataset._containers import DataSet, MultiDataSet
from dl4j_dataset._containers.java_names import Split
from dl4j_dataset._containers.layout import Layout as Layout
from dl4j_dataset._files import load, load_array, save_array
from dl4j_dataset.errors import DataError, DataWarning, FormatError, OptionError, ShapeError

# `open` is left out, so that a star import does not hide the built-in.
__all__ = [
    "Batches",
    "Conversion",
    "DataError",
    "DataSet",
    "DataWarning",
    "Finding",
    "FormatError",
    "GeneratorDataset",
    "MultiDataSet",
    "OptionError",
    "Part",
    "Recipe",
    "SavedData",
    "ShapeError",
    "Split",
    "check",
    "convert",
    "from_pandas",
    "inspect",
    "load",
    "load_array",
    "plot",
    "save_array",
    "save_batches",
    "save_merged",
    "shuffle",
    "to_pandas",
    "to_torch",
]

# Imported on first use, so that importing the package costs little more than importing NumPy.
_MODULES = ("bridge", "encoders", "normalizers", "pipeline", "sequences", "spark")
_HOMES = {
    "Batches": "_store.epochs",
    "Conversion": "_convert.summary",
    "Finding": "_check",
    "GeneratorDataset": "pipeline",
    "Part": "_convert.summary",
    "Recipe": "_prepare.recipe",
    "SavedData": "_store.lazy",
    "check": "_check",
    "convert": "_convert.job",
    "from_pandas": "_convert.frames",
    "inspect": "_inspect",
    "open": "_store.lazy",
    "plot": "_inspect",
    "save_batches": "_store.batches",
    "save_merged": "_store.single",
    "shuffle": "_store.shuffle",
    "to_pandas": "_convert.frames",
    "to_torch": "_store.loader",
}

if TYPE_CHECKING:
    from dl4j_dataset import bridge as bridge
    from dl4j_dataset import encoders as encoders
    from dl4j_dataset import normalizers as normalizers
    from dl4j_dataset import pipeline as pipeline
    from dl4j_dataset import sequences as sequences
    from dl4j_dataset import spark as spark
    from dl4j_dataset._check import Finding, check
    from dl4j_dataset._convert.frames import from_pandas, to_pandas
    from dl4j_dataset._convert.job import convert
    from dl4j_dataset._convert.summary import Conversion, Part
    from dl4j_dataset._inspect import inspect, plot
    from dl4j_dataset._prepare.recipe import Recipe
    from dl4j_dataset._store.batches import save_batches
    from dl4j_dataset._store.epochs import Batches
    from dl4j_dataset._store.lazy import SavedData
    from dl4j_dataset._store.lazy import open as open
    from dl4j_dataset._store.loader import to_torch
    from dl4j_dataset._store.shuffle import shuffle
    from dl4j_dataset._store.single import save_merged
    from dl4j_dataset.pipeline import GeneratorDataset
else:

    def __getattr__(name):
        if name in _MODULES:
            return importlib.import_module(f"{__name__}.{name}")
        if name in _HOMES:
            return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*__all__, *_MODULES, *_HOMES})
