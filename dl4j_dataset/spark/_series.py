"""Windows by a fitted recipe. Each task cuts the series of its partition, which must hold all of their rows."""

from __future__ import annotations

import hashlib
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import types

from dl4j_dataset._base.wording import listed
from dl4j_dataset._containers.streams import rebatch
from dl4j_dataset._containers.vocabulary import class_name
from dl4j_dataset._prepare.examples import TableExamples
from dl4j_dataset._prepare.fitting import report_losses
from dl4j_dataset._prepare.inputs import read_by_recipe
from dl4j_dataset._prepare.options import Preparing
from dl4j_dataset._prepare.reading import NoExamples
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._sequences.windows import TooShort
from dl4j_dataset._sources.cells import tidied
from dl4j_dataset._sources.column import folded
from dl4j_dataset._store.spool import Spool
from dl4j_dataset.errors import DataError, DataWarning
from dl4j_dataset.spark._zones import as_in_training

_DIGEST_BYTES = 8


class SeriesColumns:
    """The engine reads a partition as `convert` reads a file, so its rows may come in any order and be of any number.

    Spark lets a writer ask for no partitioning. So each task reports its series, and the driver compares them.
    """

    def __init__(self, schema: Any, recipe: Recipe, batch_size: int) -> None:
        self.recipe, self._size = recipe, batch_size
        self.warnings: list[str] = []
        self._series: set[bytes] = set()
        names = {folded(name): name for name in schema.names}
        keys = [*(key for slot in recipe._inputs for key in slot.encoders), recipe.id, recipe.time, recipe.time_of_day]
        if absent := [key for key in dict.fromkeys(keys) if isinstance(key, str) and folded(key) not in names]:
            raise DataError(f"the recipe needs the columns {listed(map(repr, absent))}, which the DataFrame lacks")
        self._id = names[folded(recipe.id)] if isinstance(recipe.id, str) else None
        if isinstance(recipe.id, int):
            self._id = schema.names[recipe.id]
        steps = [names[folded(key)] for key in (recipe.source.steps if recipe.source else ()) if folded(key) in names]
        if recipe.time is None and not any(isinstance(schema[name].dataType, types.ArrayType) for name in steps):
            raise DataError("Spark keeps no order of rows, so windows need a recipe with a column of times")

    @property
    def series(self) -> bytes:
        """A digest of each id that this task has read."""
        return b"".join(self._series)

    def datasets(self, batches: Iterable[Any]) -> Iterator[Any]:
        tables = (self._noted(pa.Table.from_batches([batch])) for batch in batches if len(batch))
        if (first := next(tables, None)) is None:
            return
        with warnings.catch_warnings(record=True) as caught, Spool() as spool:
            warnings.simplefilter("always", DataWarning)
            try:
                found = read_by_recipe(chain([first], tables), self.recipe, Preparing(), spool, to_fit=False)
            except (NoExamples, TooShort) as error:
                self.warnings.append(f"a partition has no windows: {error}")
                return
            self.warnings += [f"a partition: {note}" for note in found.dropped]
            assert isinstance(found.examples, TableExamples)
            report_losses(found.examples)
            yield from rebatch(found.examples.pieces(), self._size, self.recipe.layout)
        self.warnings += [str(one.message) for one in caught if one.category is DataWarning]

    def _noted(self, rows: pa.Table) -> pa.Table:
        for value in [""] if self._id is None else rows[self._id].unique().drop_null().to_pylist():
            name = tidied(class_name(value))  # Spark tells apart some spellings that are one id to a recipe
            self._series.add(hashlib.blake2b(name.encode(), digest_size=_DIGEST_BYTES).digest())
        return as_in_training(rows, self.recipe.source.zones if self.recipe.source else {})

    def refuse_torn_series(self, series_of_tasks: Sequence[bytes]) -> None:
        """Such a series would lose the windows across its seams, and its merged steps would be wrong."""
        digests = np.frombuffer(b"".join(series_of_tasks), f"u{_DIGEST_BYTES}")
        if len(np.unique(digests)) == len(digests):
            return
        fix = "frame.repartition(1)" if self._id is None else f"frame.repartition({self._id!r})"
        raise DataError(f"the rows of a series lie in several partitions, so nothing was saved. Write {fix} instead")
