"""The classes of PySpark's data source API. Spark calls them in processes of its own, and pickles them in between."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from pyspark import TaskContext
from pyspark.sql import datasource
from pyspark.sql.pandas.types import to_arrow_schema

from dl4j_dataset import normalizers
from dl4j_dataset._codec.releases import release_named
from dl4j_dataset._store import lazy
from dl4j_dataset._store.shelf import Shelf
from dl4j_dataset._store.template import Template, example_bytes
from dl4j_dataset.errors import DataError, warn
from dl4j_dataset.spark._columns import Columns, by_recipe
from dl4j_dataset.spark._frames import schema_of, to_arrow
from dl4j_dataset.spark._options import ReadOptions, WriteOptions, parse
from dl4j_dataset.spark._series import SeriesColumns
from dl4j_dataset.spark._staging import Job, Staged

_PARTITION_BYTES = 64 << 20
_PARTITION_FILES = 1000
_ARROW_BYTES = 4 << 20
_MOST_WARNINGS = 20


class Dl4jSource(datasource.DataSource):  # type: ignore[misc]
    @classmethod
    def name(cls) -> str:
        return "dl4j"

    def schema(self) -> Any:
        options = parse(ReadOptions, self.options)
        saved = _opened(options)
        return schema_of(saved._template.example, saved._shelf.metadata_types(), options)

    def reader(self, schema: Any) -> _SparkReader:
        return _SparkReader(schema, parse(ReadOptions, self.options))

    def writer(self, schema: Any, overwrite: bool) -> _SparkWriter:
        return _SparkWriter(schema, parse(WriteOptions, self.options), overwrite)


def _opened(options: ReadOptions) -> lazy.SavedData:
    places = [*filter(None, [options.path]), *options.paths]
    if not places:
        raise DataError("name the file or folder to read: load(path)")
    return lazy.open(places, layout=options.layout)


@dataclass
class _Partition(datasource.InputPartition):  # type: ignore[misc]
    shelf: Shelf  # only the files that it needs
    rows: range
    template: Template


class _SparkReader(datasource.DataSourceReader):  # type: ignore[misc]
    def __init__(self, schema: Any, options: ReadOptions) -> None:
        self._schema = to_arrow_schema(schema)
        self._options = options

    def partitions(self) -> list[_Partition]:
        saved = _opened(self._options)
        shelf, size = saved._shelf, sum(file.size for file in saved._shelf.files)
        count = self._options.partitions or 1 + max(size // _PARTITION_BYTES, len(shelf.files) // _PARTITION_FILES)
        count = max(1, min(count, len(shelf)))
        edges = [len(shelf) * index // count for index in range(count + 1)]
        return [_Partition(*shelf.around(range(start, stop)), saved._template) for start, stop in pairwise(edges)]

    def read(self, partition: _Partition) -> Iterator[Any]:
        template = partition.template
        step = max(1, _ARROW_BYTES // example_bytes(template.example))
        for start in range(0, len(partition.rows), step):
            rows = partition.rows[start : start + step]
            record = template.fit(partition.shelf.read(rows, self._options.layout), len(rows))
            record = replace(record, label_names=template.example.label_names)
            yield to_arrow(record, len(rows), self._schema, self._options)


@dataclass
class _Message(datasource.WriterCommitMessage):  # type: ignore[misc]
    partition: int
    staged: Staged
    warnings: list[str]
    series: bytes


class _SparkWriter(datasource.DataSourceArrowWriter):  # type: ignore[misc]
    def __init__(self, schema: Any, options: WriteOptions, overwrite: bool) -> None:
        if not options.path:
            raise DataError("name the folder to write: save(path)")
        self._options = options
        self._columns = by_recipe(schema, options) if options.recipe else Columns(schema, options)
        layout = options.layout if isinstance(self._columns, Columns) else self._columns.recipe.layout
        self._normalizer = normalizers.load(options.normalizer) if options.normalizer else None
        self._job = Job(options.path, overwrite, layout)

    def write(self, iterator: Iterator[Any]) -> _Message:
        batches: Any = self._columns.datasets(iterator)
        if self._normalizer is not None:
            batches = self._normalizer.transform(batches, layout=self._options.layout)
        staged = self._job.stage(batches, release_named(self._options.release))
        warnings = [] if isinstance(self._columns, Columns) else self._columns.warnings[:_MOST_WARNINGS]
        series = self._columns.series if isinstance(self._columns, SeriesColumns) else b""
        return _Message(TaskContext.get().partitionId(), staged, warnings, series)

    def commit(self, messages: list[_Message]) -> None:
        if isinstance(self._columns, SeriesColumns):
            self._columns.refuse_torn_series([message.series for message in messages])
        for text in list(dict.fromkeys(text for message in messages for text in message.warnings))[:_MOST_WARNINGS]:
            warn(text)  # which reaches the driver's log
        self._job.publish([message.staged for message in sorted(messages, key=lambda message: message.partition)])

    def abort(self, messages: list[_Message | None]) -> None:
        self._job.clean_up()
