"""Steps that turn several rows into one."""

from __future__ import annotations

import bisect
import itertools
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dl4j_dataset.pipeline._chunks import Chunk, Indices, Row, chunk_of, kept_rows_of, numbered, recut, values_of
from dl4j_dataset.pipeline._draws import Draws
from dl4j_dataset.pipeline._nodes.base import ENDLESS, Node, Run, Want, distinct, places_of
from dl4j_dataset.pipeline._nodes.containers import own_longest
from dl4j_dataset.pipeline._nodes.rowwise import alongside, with_outputs
from dl4j_dataset.pipeline._printing import call
from dl4j_dataset.pipeline._rows import Unusable, as_value, failure
from dl4j_dataset.pipeline._stacking import Padding, stacked
from dl4j_dataset.pipeline._workers.job import Workers
from dl4j_dataset.pipeline._workers.pool import Numbered


@dataclass(frozen=True)
class BatchInfo:
    """What a callable batch size and `per_batch_map` are told. Both numbers start at 0."""

    _batch: int
    _epoch: int

    def get_batch_num(self) -> int:
        return self._batch

    def get_epoch_num(self) -> int:
        return self._epoch


def stack_columns(group: Chunk, names: list[str], paddings: Mapping[str, Padding], number: int) -> Chunk:
    """A group of rows as a chunk of one row, the batch."""
    batch: Chunk = []
    try:
        for name, column in zip(names, group, strict=True):
            batch.append([paddings[name].stack(column) if name in paddings else stacked(column)])
    except Unusable as error:
        raise failure(f"batch {number}, column {names[len(batch)]!r}", error) from None
    return batch


class Grouping(Node):
    """Rows are first grouped, and then each group is padded and stacked. No `paddings` pads nothing; {} pads all."""

    def __init__(self, child: Node, drop_remainder: bool, paddings: dict[str, Padding] | None) -> None:
        super().__init__(child)
        self._drop_remainder = drop_remainder
        self.paddings = paddings

    def groups(self, run: Run, want: Want) -> Iterator[Chunk]:
        """The rows of each batch that is wanted."""
        raise NotImplementedError

    def _options(self) -> dict[str, object]:
        pad_info = {name: (each.shape, each.value) for name, each in (self.paddings or {}).items()}
        return {"drop_remainder": self._drop_remainder, "pad_info": None if self.paddings is None else pad_info}

    def _padding_of_columns(self) -> dict[str, Padding]:
        names = self.child.names()
        places_of("pad_info", list(self.paddings or ()), names)
        return {} if self.paddings is None else self.paddings or dict.fromkeys(names, Padding())


class Batching(Grouping):
    def __init__(
        self, child: Node, size: int | Callable[..., Any], drop_remainder: bool, paddings: dict[str, Padding] | None
    ) -> None:
        super().__init__(child, drop_remainder, paddings)
        self._size = size
        self.mapping: dict[str, object] = {}  # the arguments of a MappedBatch above, to print
        self.batch_size = -1 if callable(size) else size

    def calls(self) -> list[str]:
        name = "batch" if self.paddings is None else "padded_batch"
        return [call(name, self._size, **self._options(), **self.mapping)]

    def length(self, run: Run | None = None) -> float | None:
        if callable(self._size) and run is None:
            return None
        rows = self.child.length(run)
        if rows is None or rows == ENDLESS:
            return rows
        if not callable(self._size) and self._size > 0:
            return (rows if self._drop_remainder else rows + self._size - 1) // self._size
        sizes, count = self._sizes(run), 0
        while rows > 0:
            rows, count = rows - next(sizes), count + 1
        return count - (rows < 0 and self._drop_remainder)

    def _sizes(self, run: Run | None) -> Iterator[int]:
        lap = 0 if run is None else run.lap
        for number in itertools.count():
            if run is not None:
                run.loan.end()  # the function is not seeded, so it draws from the caller's generators
            try:
                size = operator.index(self._size(BatchInfo(number, lap)) if callable(self._size) else self._size)
                if size < 1:
                    raise Unusable(f"it must be at least 1, not {size}")
            except Exception as error:
                raise failure(f"the size of batch {number}", error) from error
            yield size

    def groups(self, run: Run, want: Want) -> Iterator[Chunk]:
        return self._groups(run, want, self.child.chunks)

    def _groups(self, run: Run, want: Want, read: Callable[[Run, Want], Iterator[Chunk]]) -> Iterator[Chunk]:
        """`read` gives the rows for batches of a fixed size."""
        size = self._size
        if not callable(size) and size > 0:
            rows = Want(size, want.start * size, None if want.stop is None else want.stop * size)
            return recut(read(run, rows), itertools.repeat(size), self._drop_remainder)
        sizes = self._sizes(run)
        start, size = sum(itertools.islice(sizes, want.start)), next(sizes)
        groups = recut(self.child.chunks(run, Want(size, start)), itertools.chain([size], sizes), self._drop_remainder)
        return itertools.islice(groups, want.after(want.start).stop)

    def chunks(self, run: Run, want: Want) -> Iterator[Chunk]:
        names, paddings = self.child.names(), self._padding_of_columns()
        read = self.child.padded_chunks if self.paddings == {} else self.child.chunks
        cut = own_longest(self.child)
        for number, group in enumerate(self._groups(run, want, read), want.start):
            yield stack_columns(cut(group) if cut else group, names, paddings, number)


@dataclass(frozen=True)
class _PerBatch:
    """The job of `per_batch_map`. Its one row holds a list of values for each input, and then the BatchInfo."""

    function: Callable[..., Any]
    outputs: int | None

    @property
    def code(self) -> Sequence[object]:
        return [self.function]

    def __call__(self, rows: Indices, chunk: Chunk, draws: Draws) -> Chunk:
        *columns, info = (column[0] for column in chunk)
        count, width = len(columns[0]), self.outputs or len(columns)
        try:
            result = self.function(*columns, info)
            entries = result if isinstance(result, tuple) else (result,)
            if len(entries) != width:
                raise Unusable(f"it gave {len(entries)} column(s), not {width}")
            return [[_finished(entry, count)] for entry in entries]
        except Exception as error:
            raise failure(f"per_batch_map failed on batch {rows[0]}", error) from error


def _finished(entry: Any, count: int) -> Any:
    if not isinstance(entry, list):
        return as_value(entry)
    if len(entry) != count:
        raise Unusable(f"it gave a list of {len(entry)} for a batch of {count}: return an array to change the size")
    return stacked([as_value(item) for item in entry])


class MappedBatch(Node):
    """A batch some of whose columns go through `per_batch_map` in place of being stacked."""

    def __init__(
        self,
        batch: Batching,
        function: Callable[..., Any],
        inputs: list[str] | None,
        outputs: list[str] | None,
        workers: Workers,
    ) -> None:
        super().__init__(batch)
        self._batch, self._inputs, self._outputs, self._workers = batch, inputs, outputs, workers
        self._job = _PerBatch(function, len(outputs) if outputs else None)
        batch.mapping = {
            "per_batch_map": function,
            "input_columns": inputs,
            "output_columns": outputs,
            **workers.options(),
        }

    def calls(self) -> list[str]:
        return []  # the batch prints it

    def length(self, run: Run | None = None) -> float | None:
        return self._batch.length(run)

    def names(self) -> list[str]:
        names = self._batch.names()
        places = places_of("batch", self._inputs or names, names)
        return distinct("batch", with_outputs(names, places, self._outputs)) if self._outputs else names

    def label_names(self, column: str) -> Sequence[str] | None:
        return None if column in (self._outputs or self._inputs or [column]) else super().label_names(column)

    def chunks(self, run: Run, want: Want) -> Iterator[Chunk]:
        names = self._batch.names()
        places = places_of("batch", self._inputs or names, names)

        def rows() -> Iterator[Chunk]:
            for number, group in enumerate(self._batch.groups(run, want), want.start):
                row: Chunk = [
                    [values_of(column)] if place in places else stack_columns([column], [names[place]], {}, number)[0]
                    for place, column in enumerate(group)
                ]
                yield [*row, [BatchInfo(number, run.lap)]]

        def work(tasks: Numbered) -> Numbered:
            return run.work(self, self._job, tasks, self._workers, 1)

        for _, chunk, outputs in alongside(work, numbered(rows(), want.start), [*places, len(names)]):
            yield with_outputs(chunk[:-1], places, outputs)


class Buckets(Grouping):
    depends_on_values = True
    batch_size = 1  # as MindSpore reports it

    def __init__(
        self,
        child: Node,
        columns: list[str],
        boundaries: list[int],
        sizes: list[int],
        measure: Callable[..., Any] | None,
        paddings: dict[str, Padding],
        to_boundary: bool,
        drop_remainder: bool,
    ) -> None:
        super().__init__(child, drop_remainder, paddings)
        self._columns, self._boundaries, self._sizes = columns, boundaries, sizes
        self._measure, self._to_boundary = measure, to_boundary

    def calls(self) -> list[str]:
        options = {"element_length_function": self._measure, "pad_to_bucket_boundary": self._to_boundary}
        limits = self._boundaries, self._sizes
        return [call("bucket_batch_by_length", self._columns, *limits, **options, **self._options())]

    def groups(self, run: Run, want: Want) -> Iterator[Chunk]:
        return (chunk_of(rows) for _, rows in itertools.islice(self._filled(run), want.start, want.stop))

    def chunks(self, run: Run, want: Want) -> Iterator[Chunk]:
        names, paddings = self.names(), self._padding_of_columns()
        for number, (bucket, rows) in itertools.islice(enumerate(self._filled(run)), want.start, want.stop):
            to_bucket = {name: self._padding_in(bucket, padding) for name, padding in paddings.items()}
            yield stack_columns(chunk_of(rows), names, to_bucket, number)

    def _filled(self, run: Run) -> Iterator[tuple[int, list[Row]]]:
        places = places_of("bucket_batch_by_length", self._columns, self.names())
        buckets: list[list[Row]] = [[] for _ in self._sizes]
        for number, row in enumerate(kept_rows_of(self.child.chunks(run, Want(min(self._sizes))))):
            if self._measure:
                run.loan.end()  # as for a callable batch size
            try:
                length = operator.index((self._measure or _first_extent)(*(row[place] for place in places)))
            except Exception as error:
                raise failure(f"bucket_batch_by_length cannot measure row {number}", error) from error
            bucket = bisect.bisect_right(self._boundaries, length)
            buckets[bucket].append(row)
            if len(buckets[bucket]) == self._sizes[bucket]:
                yield bucket, buckets[bucket]
                buckets[bucket] = []
        if not self._drop_remainder:
            yield from ((bucket, rows) for bucket, rows in enumerate(buckets) if rows)

    def _padding_in(self, bucket: int, padding: Padding) -> Padding:
        if not self._to_boundary or None not in (padding.shape or ()):
            return padding
        if bucket == len(self._boundaries):
            raise RuntimeError(
                f"pad_to_bucket_boundary: a row is {self._boundaries[-1]} or longer, and the last bucket has no "
                "boundary to pad to. Add a larger one"
            )
        return replace(padding, shape=[extent or self._boundaries[bucket] - 1 for extent in padding.shape or ()])


def _first_extent(value: Any) -> int:
    return len(value) if np.ndim(value) else 0
