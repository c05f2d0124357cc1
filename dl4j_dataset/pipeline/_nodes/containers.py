"""DataSets as sources, in memory or saved. Each of their arrays is a column, and a block of rows is one gather."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from dl4j_dataset._containers.base import Container
from dl4j_dataset._containers.saved import Saved
from dl4j_dataset.pipeline._chunks import Chunk, Indices, as_array
from dl4j_dataset.pipeline._draws import Draws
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
