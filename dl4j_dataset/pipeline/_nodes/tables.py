"""Random-access sources."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dl4j_dataset.pipeline._chunks import Array, Chunk, Column, Indices, as_array
from dl4j_dataset.pipeline._draws import Draws
from dl4j_dataset.pipeline._nodes.base import Blocks, Run, SourceNode, places_of
from dl4j_dataset.pipeline._rows import Collector, Unusable, check_dtype, check_types, failure
from dl4j_dataset.pipeline._workers.job import Job, Workers
from dl4j_dataset.pipeline._workers.pool import Numbered


class TableNode(SourceNode):
    """Rows by index."""

    has_classes = False

    def __init__(self, names: list[str], types: list[str | None] | None = None) -> None:
        super().__init__(names)
        self._types = types

    @property
    def indexed(self) -> bool:
        return True

    def item(self, index: Any) -> Any:
        """A row as the source gives it."""
        raise NotImplementedError

    def classes(self, column: str) -> Array:
        """A whole column, where `has_classes`."""
        raise NotImplementedError

    def _checked(self, chunks: Numbered) -> Numbered:
        return chunks if self._types is None else self._each_checked(chunks, self._types)

    def _each_checked(self, chunks: Numbered, types: list[str | None]) -> Numbered:
        for rows, chunk in chunks:
            check_types(chunk, self._names, types, rows)
            yield rows, chunk


@dataclass(frozen=True)
class GetItems:
    """Calls `source[index]` for each index."""

    source: Any
    names: Sequence[str]

    @property
    def code(self) -> Sequence[object]:
        return [self.source]

    def __call__(self, rows: Indices, chunk: Chunk, draws: Draws) -> Chunk:
        (indices,), source, collector = chunk, self.source, Collector(len(self.names), keys=self.names)
        try:
            collector.extend(source[index] for index in draws.each_row(indices))
        except Exception as error:
            raise failure(f"row {indices[collector.count]} of the source", error) from error
        return collector.chunk()


class Items(TableNode):
    """A source that users' code reads, in workers if they are asked for."""

    def __init__(
        self,
        source: Any,
        job: Job,
        names: list[str],
        types: list[str | None] | None,
        workers: Workers,
        *,
        gathers: bool = False,  # the job reads a whole block at once, so blocks are not shared out
    ) -> None:
        super().__init__(names, types)
        self._source, self._job, self._workers, self._gathers = source, job, workers, gathers

    def length(self, run: Run | None = None) -> int:
        try:
            length = len(self._source)
        except Exception as error:
            raise failure("a source with __getitem__ needs a __len__", error) from error
        if not length:
            raise RuntimeError("the source has no rows: its length is 0")
        return length

    def item(self, index: Any) -> Any:
        return self._source[index]

    def read(self, run: Run, blocks: Blocks, size: int) -> Numbered:
        tasks: Numbered = (
            (indices if rows is None else rows, [indices if isinstance(indices, list) else as_array(indices)])
            for rows, indices in blocks
        )
        return self._checked(run.work(self, self._job, tasks, self._workers, size, self._gathers))


class Arrays(TableNode):
    """Columns in memory: one gather for each chunk, which no worker could speed up."""

    def __init__(
        self, load: Callable[[], Sequence[Array]], names: list[str], types: list[str | None] | None = None
    ) -> None:
        super().__init__(names, types)
        self._load = load
        self._loaded: Sequence[Array] | None = None

    def _columns(self) -> Sequence[Array]:
        if self._loaded is None:
            try:
                columns = self._load()
                for column in columns:
                    check_dtype(column.dtype)
                if len(columns) != len(self._names):
                    raise Unusable(f"it has {len(columns)} column(s), not the {len(self._names)} named")
                if not len(columns[0]):
                    raise Unusable("it has no rows")
            except (Unusable, OSError, ValueError) as error:
                raise failure("the source cannot be read", error) from error
            self._loaded = columns
        return self._loaded

    def length(self, run: Run | None = None) -> int:
        return len(self._columns()[0])

    def bytes_per_row(self) -> int:
        return sum(column[:1].nbytes for column in self._columns())

    def item(self, index: Any) -> Any:
        row = tuple(column[index] for column in self._columns())
        return row[0] if len(row) == 1 else row

    def read(self, run: Run, blocks: Blocks, size: int) -> Numbered:
        return self._checked(self._gathered(blocks))

    def _gathered(self, blocks: Blocks) -> Numbered:
        # take() is the faster, but would first copy all of an array that is not contiguous.
        columns = [(column, column.flags.c_contiguous and column.flags.aligned) for column in self._columns()]
        for rows, indices in blocks:
            picks = indices if type(indices) is np.ndarray else as_array(indices)
            try:
                chunk: list[Column] = [array.take(picks, 0) if plain else array[picks] for array, plain in columns]
            except (IndexError, TypeError) as error:
                raise failure("the sampler asks for a row that the source does not have", error) from error
            yield indices if rows is None else rows, chunk


class LabelledArrays(Arrays):
    """Arrays whose labels a PKSampler may look at."""

    has_classes = True

    def classes(self, column: str) -> Array:
        return self._columns()[places_of("PKSampler", [column], self._names)[0]]
