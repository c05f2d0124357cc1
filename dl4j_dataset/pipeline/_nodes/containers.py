"""DataSets as sources, in memory or saved. Each of their arrays is a column, and a block of rows is one gather."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dl4j_dataset._codec.record import Record
from dl4j_dataset._containers.base import Container
from dl4j_dataset._containers.lengths import Lengths
from dl4j_dataset._containers.saved import Saved
from dl4j_dataset._store.template import Template
from dl4j_dataset.pipeline._chunks import Chunk, Indices, as_array, packed
from dl4j_dataset.pipeline._draws import Draws
from dl4j_dataset.pipeline._nodes.base import Node
from dl4j_dataset.pipeline._nodes.rowwise import Map
from dl4j_dataset.pipeline._nodes.tables import Arrays, Items, TableNode
from dl4j_dataset.pipeline._rows import failure
from dl4j_dataset.pipeline._workers.job import Workers


def holds_examples(source: object) -> bool:
    """A DataSet, a MultiDataSet, or what `open` returns."""
    return isinstance(source, (Container, Saved))


def part_names(source: Any) -> list[str]:
    record = source._record if isinstance(source, Container) else source._template.example
    return [name for name, _ in record.named()]


@dataclass(frozen=True)
class _Gather:
    source: Any
    code: Sequence[object] = ()

    def __call__(self, rows: Indices, chunk: Chunk, draws: Draws) -> Chunk:
        indices = as_array(chunk[0])
        try:
            arrays = self.source._rows(indices)
        except Exception as error:
            raise failure(f"row {indices[0]} of the source, or one read with it", error) from error
        # Labels may be the features themselves, and a map may write to either.
        return [
            array.copy() if any(array is other for other in arrays[:i]) else array for i, array in enumerate(arrays)
        ]


class _Saved(Items):
    def item(self, index: Any) -> Any:
        row = tuple(array[0] for array in self._source._rows(as_array([index])))
        return row[0] if len(row) == 1 else row

    def names(self) -> list[str]:
        if len(parts := part_names(self._source)) != len(self._names):
            raise RuntimeError(f"the source has the columns {parts}, so it cannot take the names {self._names}")
        return self._names


def own_longest(rows: Node) -> Callable[[Chunk], Chunk] | None:
    """What cuts a group of these rows to its longest sequence, if they are opened data whose files differ in length.

    Each row has the length of the longest file, so that any two can be stacked.
    """
    steps = list(rows.lineage())
    source, has_others = steps[-1], any(len(step.children) > 1 for step in steps)
    if has_others or not isinstance(source, _Saved) or not source._source._template.lengths_differ:
        return None
    template: Template = source._source._template
    example, names = template.example, source.names()
    shapes = [part.shape[1:] for _, part in example.named()]
    may_hide_a_turn = any(isinstance(step, Map) for step in steps) and any(map(_is_square, shapes))
    if sorted(rows.names()) != sorted(names) or may_hide_a_turn:
        return None
    places = [rows.names().index(name) for name in names]

    def cut(group: Chunk) -> Chunk:
        columns = [np.array(group[at]) if len(group[at]) == 1 else packed(group[at]) for at in places]
        if [getattr(column, "shape", ())[1:] for column in columns] != shapes:  # a map has changed them
            return group
        each = iter(columns)
        parts: list[Any] = [tuple(None if part is None else next(each) for part in some) for some in example.groups]
        record = Lengths(Record(example.multi, *parts), template.layout).cut()
        by_place = dict(zip(places, (array for _, array in record.named()), strict=True))
        return [np.ascontiguousarray(by_place[at]) for at in range(len(group))]

    return cut


def _is_square(shape: tuple[int, ...]) -> bool:
    return len(shape) == 2 and shape[0] == shape[1]


def container_table(source: Any, names: list[str], types: list[str | None] | None, workers: Workers) -> TableNode:
    table: TableNode
    if isinstance(source, Container):
        table = Arrays(lambda: [array for _, array in source._record.named()], names, types)
    else:
        table = _Saved(source, _Gather(source), names, types, workers, gathers=True)
    for name, part in zip(names, part_names(source), strict=False):
        if part == "labels":
            table.named_labels[name] = source.label_names
    return table
