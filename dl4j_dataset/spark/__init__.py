"""Folders of DL4J batches as a data source of Apache Spark. Executors need this package, but no ND4J."""

from __future__ import annotations

import functools
import operator
import pickle
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from dl4j_dataset._base.extras import need
from dl4j_dataset._containers.vocabulary import class_name, natural_key
from dl4j_dataset.errors import DataError

if TYPE_CHECKING:
    from dl4j_dataset.normalizers import Normalizer

__all__ = ["classes", "fit", "register"]

N = TypeVar("N", bound="Normalizer")

_MOST_CLASSES = 100_000


def register(session: Any) -> None:
    """Teach a SparkSession `read.format("dl4j")` and `write.format("dl4j")`."""
    need("pyspark", "spark", "Spark's data source")
    from dl4j_dataset.spark._source import Dl4jSource

    session.dataSource.register(Dl4jSource)


def classes(frame: Any, column: str = "labels") -> list[str]:
    """The distinct values of a column, or of its arrays, in natural order: a value for the option `classes`."""
    from pyspark.sql import functions, types

    values, kind = frame[_quoted(column)], frame.schema[column].dataType
    if isinstance(kind, types.ArrayType):
        values, kind = functions.explode(values), kind.elementType
    rows = frame.select(values.alias("value")).dropna().distinct().limit(_MOST_CLASSES + 1).collect()
    if len(rows) > _MOST_CLASSES:
        raise DataError(f"column {column!r} has more than {_MOST_CLASSES:,} values. Does it really hold classes?")
    found: Any = [row.value for row in rows]
    if isinstance(kind, types.FractionalType):  # spelled as the executors will: 1, not 1.00
        found = np.array(found, np.float32 if isinstance(kind, types.FloatType) else np.float64)
    return sorted(set(map(class_name, found)), key=natural_key)


def fit(normalizer: N, frame: Any, **options: Any) -> N:
    """Fit a normalizer on a DataFrame, and return it. The options are those of a write.

    Each partition is measured on its executor, and only the statistics reach the driver.
    """
    need("pandas", "spark", "Fitting across partitions")
    from dl4j_dataset.spark._columns import Columns
    from dl4j_dataset.spark._options import WriteOptions, parse

    chosen = parse(WriteOptions, {name: str(value) for name, value in options.items() if value is not None})
    columns = Columns(frame.schema, chosen)

    def measure(batches: Iterator[Any]) -> Iterator[Any]:
        import pyarrow as pa

        statistics = normalizer._measure(columns.datasets(batches), layout=chosen.layout)
        yield pa.record_batch({"statistics": [pickle.dumps(statistics)]})

    rows = frame.select(*map(_quoted, columns.used)).mapInArrow(measure, "statistics binary").collect()
    parts = [pickle.loads(row.statistics) for row in rows]
    normalizer._scaling = normalizer._fitted(functools.reduce(operator.add, parts, normalizer._measure([])))._scaling
    return normalizer


def _quoted(column: str) -> str:
    return "`" + column.replace("`", "``") + "`"
