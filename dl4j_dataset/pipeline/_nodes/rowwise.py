"""Steps that work on each row: project, rename, map and filter."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np

from dl4j_dataset.pipeline._chunks import Array, Chunk, Indices, numbered, packed, rows_of, selected, values_of, window
from dl4j_dataset.pipeline._draws import Draws
from dl4j_dataset.pipeline._nodes.base import Blocks, Node, Run, Want, distinct, places_of
from dl4j_dataset.pipeline._operations import Chain, RowChain, Transform, is_built_in
from dl4j_dataset.pipeline._printing import call
from dl4j_dataset.pipeline._rows import Collector, UncopiedRows, Unusable, failure
from dl4j_dataset.pipeline._workers.job import Job, Workers
from dl4j_dataset.pipeline._workers.pool import Numbered

T = TypeVar("T")


class Rowwise(Node):
    """Gives one row for each, so it is indexed if its child is."""

    @property
    def indexed(self) -> bool:
        return self.child.indexed

    def length(self, run: Run | None = None) -> float | None:
        return self.child.length(run)

    def _apply(self, run: Run, chunks: Numbered, size: int) -> Numbered:
        raise NotImplementedError

    def bytes_per_row(self) -> int | None:
        return self.child.bytes_per_row()

    def read(self, run: Run, blocks: Blocks, size: int) -> Numbered:
        return self._apply(run, self.child.read(run, blocks, size), size)

    def chunks(self, run: Run, want: Want) -> Iterator[Chunk]:
        if self.indexed:
            return super().chunks(run, want)
        return (chunk for _, chunk in self._apply(run, numbered(self.child.chunks(run, want), want.start), want.size))


class Project(Rowwise):
    def __init__(self, child: Node, columns: list[str]) -> None:
        super().__init__(child)
        self._columns = columns

    def calls(self) -> list[str]:
        return [call("project", self._columns)]

    def names(self) -> list[str]:
        places_of("project", self._columns, self.child.names())
        return self._columns

    def _apply(self, run: Run, chunks: Numbered, size: int) -> Numbered:
        places = places_of("project", self._columns, self.child.names())
        return ((rows, [chunk[place] for place in places]) for rows, chunk in chunks)


class Rename(Rowwise):
    def __init__(self, child: Node, new_names: dict[str, str]) -> None:
        super().__init__(child)
        self._new_names = new_names

    def calls(self) -> list[str]:
        return [call("rename", list(self._new_names), list(self._new_names.values()))]

    def names(self) -> list[str]:
        names = self.child.names()
        places_of("rename", list(self._new_names), names)
        return distinct("rename", [self._new_names.get(name, name) for name in names])

    def label_names(self, column: str) -> Sequence[str] | None:
        return self.child.label_names(self.child.names()[self.names().index(column)])

    def _apply(self, run: Run, chunks: Numbered, size: int) -> Numbered:
        return chunks


def with_outputs(columns: Sequence[T], places: list[int], outputs: Sequence[T]) -> list[T]:
    """Outputs replace the inputs in place if they are as many. Otherwise they come first."""
    if len(outputs) != len(places):
        return [*outputs, *(column for place, column in enumerate(columns) if place not in places)]
    result = list(columns)
    for place, output in zip(places, outputs, strict=True):
        result[place] = output
    return result


def alongside(
    work: Callable[[Numbered], Numbered], chunks: Numbered, places: list[int]
) -> Iterator[tuple[Indices, Chunk, Chunk]]:
    """Each chunk with the result of work on some of its columns. The others do not travel to a worker."""
    waiting: deque[Chunk] = deque()

    def tasks() -> Numbered:
        for rows, chunk in chunks:
            waiting.append(chunk)
            yield rows, [chunk[place] for place in places]

    for rows, result in work(tasks()):
        yield rows, waiting.popleft(), result


class Operations:
    """The job of a map."""

    def __init__(self, functions: Sequence[Callable[..., Any]], width: int, rng: bool) -> None:
        self._chain = Chain(functions)
        self._width = width
        self.functions = self._chain._functions
        self.code = [function for function in self.functions if not is_built_in(function)]
        self._call = functions[0] if len(functions) == 1 else self._chain
        self._by_row = RowChain(self._chain, rng)
        self.is_bulk = not self.code and all(cast(Transform, each)._is_bulk for each in self.functions)
        self._transforms = cast(list[Transform], self.functions if self.is_bulk and width == 1 else [])

    def __call__(self, rows: Indices, chunk: Chunk, draws: Draws) -> Chunk:
        if self._transforms and len(chunk) == 1 and not isinstance(column := packed(chunk[0]), list):
            try:
                for transform in self._transforms:
                    column = transform._on_rows(column)
                return [column]
            except Unusable:
                pass  # row by row, to name the one at fault
        collector, call = (Collector if self.code else UncopiedRows)(self._width), self._call
        try:
            inputs = draws.each_row(zip(*map(values_of, chunk), strict=True))
            if self._by_row.draws:
                collector.extend(self._by_row(row, rng) for row, rng in zip(inputs, draws.generators(), strict=True))
            elif self.code:
                collector.extend(result if isinstance(result := call(*row), tuple) else (result,) for row in inputs)
            else:
                collector.extend(self._by_row(row, None) for row in inputs)
        except Exception as error:
            raise failure(f"map failed on row {rows[collector.count]}", error) from error
        return collector.chunk()


class Map(Rowwise):
    def __init__(
        self,
        child: Node,
        functions: Sequence[Callable[..., Any]],
        inputs: list[str] | None,
        outputs: list[str] | None,
        workers: Workers,
    ) -> None:
        super().__init__(child)
        self._job = Operations(functions, len(outputs or inputs or [None]), workers.own_generators)
        self._is_empty = not functions
        self._inputs, self._outputs, self._workers = inputs, outputs, workers

    def calls(self) -> list[str]:
        functions, workers = self._job.functions, self._workers
        options = {"input_columns": self._inputs, "output_columns": self._outputs, **workers.options()}
        return [call("map", functions[0] if len(functions) == 1 else functions, **options, rng=workers.own_generators)]

    def bytes_per_row(self) -> int | None:
        return self.child.bytes_per_row() if self._job.is_bulk else None

    def _places(self, names: list[str]) -> list[int]:
        return places_of("map", self._inputs or names[:1], names)

    def names(self) -> list[str]:
        if self._is_empty:
            raise RuntimeError("map was given no operations")
        names = self.child.names()
        places = self._places(names)
        return distinct("map", with_outputs(names, places, self._outputs)) if self._outputs else names

    def label_names(self, column: str) -> Sequence[str] | None:
        is_mapped = column in (self._outputs or self._inputs or self.names()[:1])
        return None if is_mapped else super().label_names(column)

    def _apply(self, run: Run, chunks: Numbered, size: int) -> Numbered:
        places = self._places(self.child.names())
        results = alongside(lambda tasks: run.work(self, self._job, tasks, self._workers, size), chunks, places)
        for rows, chunk, outputs in results:
            yield rows, with_outputs(chunk, places, outputs)


@dataclass(frozen=True)
class _Predicate:
    function: Callable[..., Any]

    @property
    def code(self) -> Sequence[object]:
        return [self.function]

    def __call__(self, rows: Indices, chunk: Chunk, draws: Draws) -> Chunk:
        keep = []
        try:
            for row in draws.each_row(rows_of([chunk])):
                keep.append(bool(self.function(*row)))
        except Exception as error:
            raise failure(f"filter failed on row {rows[len(keep)]}", error) from error
        return [np.array(keep)]


class Filter(Node):
    depends_on_values = True

    def __init__(self, child: Node, predicate: Callable[..., Any], inputs: list[str] | None, workers: Workers) -> None:
        super().__init__(child)
        self._job: Job = _Predicate(predicate)
        self._inputs, self._workers = inputs, workers

    def calls(self) -> list[str]:
        return [call("filter", *self._job.code, input_columns=self._inputs, **self._workers.options())]

    def chunks(self, run: Run, want: Want) -> Iterator[Chunk]:
        return window(self._kept(run, want.size), want.start, want.stop)

    def _kept(self, run: Run, size: int) -> Iterator[Chunk]:
        names = self.names()
        places = places_of("filter", self._inputs or names, names)
        chunks = numbered(self.child.chunks(run, Want(size)))
        results = alongside(lambda tasks: run.work(self, self._job, tasks, self._workers, size), chunks, places)
        for _, chunk, (keep,) in results:
            if (kept := np.flatnonzero(cast(Array, keep))).size:
                yield selected(chunk, kept)
