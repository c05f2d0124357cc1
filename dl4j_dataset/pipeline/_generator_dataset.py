"""GeneratorDataset: a pipeline over the user's own source."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset.errors import warn
from dl4j_dataset.pipeline import _conventions
from dl4j_dataset.pipeline._chunks import Indices
from dl4j_dataset.pipeline._dataset import Dataset, SampledDataset
from dl4j_dataset.pipeline._draws import Loan
from dl4j_dataset.pipeline._dtypes import parse_type
from dl4j_dataset.pipeline._iterator import keys_under_way, upcoming_keys
from dl4j_dataset.pipeline._nodes.base import Node, SourceNode
from dl4j_dataset.pipeline._nodes.containers import container_table, holds_examples, part_names
from dl4j_dataset.pipeline._nodes.order import Slice
from dl4j_dataset.pipeline._nodes.sampled import BatchSampled, Sampled
from dl4j_dataset.pipeline._nodes.streams import Replayed, Stream
from dl4j_dataset.pipeline._nodes.tables import Arrays, GetItems, Items, TableNode
from dl4j_dataset.pipeline._printing import Name, call
from dl4j_dataset.pipeline._samplers import Sampler, choose_sampler
from dl4j_dataset.pipeline._schema import Schema
from dl4j_dataset.pipeline._settings import settings
from dl4j_dataset.pipeline._workers.job import Workers

Types = list[str | None] | None


class SourceDataset(SampledDataset):
    """A dataset straight over a source."""

    # Each order is kept with the occasion that it was made for.
    _loop_order: tuple[object, Indices] | None = None
    _resting_order: tuple[object, Indices] | None = None

    def __init__(self, node: Node, *arguments: object, **options: object) -> None:
        """The other arguments are only printed."""
        super().__init__(node)
        *_, source = node.lineage()
        assert isinstance(source, SourceNode)
        source.made_by = call(type(self).__name__, *arguments, column_names=source._names, **options)

    def __getitem__(self, index: int) -> Any:
        """The source's own item at this place of the sampler's order: that of the loop under way, if there is one.

        Otherwise it is one fixed order, which under a seed is the first epoch's. A sampler of your own is iterated
        again to find it.
        """
        node, place = self._node, checks.integer("index", index)
        if not isinstance(node, Sampled) or not isinstance(node.child, TableNode):
            raise RuntimeError("only a random-access source without a batch_sampler can be indexed")
        order = self._order(node)
        if not 0 <= place < len(order):
            raise RuntimeError(f"the index must be from 0 to {len(order) - 1}, not {place}")
        return node.child.item(np.int64(order[place]))

    def _order(self, node: Sampled) -> Indices:
        if keys := keys_under_way(node):
            occasion = settings.sampler_edits, keys.key(node)
            if self._loop_order is None or self._loop_order[0] != occasion:
                self._loop_order = occasion, node.order(keys, Loan())
            return self._loop_order[1]
        occasion = settings.sampler_edits, settings.times_seeded
        if self._resting_order is None or self._resting_order[0] != occasion:
            keys = upcoming_keys(node)
            if node.indexed:  # the first epoch's, as in MindSpore; a sampler of the user's cannot be taken back there
                keys = replace(keys, epoch=0)
            self._resting_order = occasion, node.order(keys, Loan())
        return self._resting_order[1]


class GeneratorDataset(SourceDataset):
    """Rows from Python: a random-access object, an iterable, a function that returns one, a generator or a DataSet.

    A row is a tuple or list with an item for each column; an array, scalar or string is one column. A dict has
    its columns under their names or, if only one is named, is that column. A generator object is replayed in later
    epochs, as long as its rows fit in 128 MB.

    Values hold booleans, integers, floats or strings. Each is copied as it is read, so a source may refill one buffer.
    A dict's other keys are left out. `num_samples` is the most rows that an epoch, or each shard, may have. A `sampler`
    cannot be combined with `shuffle`, `num_shards` and `shard_id`.

    `column_types` has for each column a NumPy dtype, its name, a MindSpore dtype or None. It checks and never casts.
    A `schema`, which is a `Schema` or its JSON file, gives both names and types. Only random-access sources are
    shuffled (unless `shuffle=False`), sampled, sharded, or read by workers. Those are processes that return rows
    through `max_rowsize` MB of shared memory each (larger rows take a pipe), or threads without
    `python_multiprocessing`. `batch_sampler` gives lists of indices, each a batch, which `collate_fn` may assemble
    from a list of values for each column. If it has a `__len__`, an epoch ends after so many, and fewer are an error.
    As for a `Sampler`, a `__getitem__` can take the place of its `__iter__`.
    """

    def __init__(
        self,
        source: Any,
        column_names: str | list[str] | None = None,
        column_types: list[Any] | None = None,
        schema: Schema | str | os.PathLike[str] | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = 1,
        shuffle: bool | None = None,
        sampler: Sampler | Iterable[int] | None = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        python_multiprocessing: bool = True,
        max_rowsize: int | None = 6,
        batch_sampler: Iterable[Iterable[int]] | None = None,
        collate_fn: Callable[..., Any] | None = None,
    ) -> None:
        origin = Name(source)
        if isinstance(source, Dataset):
            source = functools.partial(source.create_tuple_iterator, num_epochs=1, output_numpy=True)
        elif isinstance(source, zip):
            source = list(source)
        if not (hasattr(source, "__getitem__") or isinstance(source, Iterable) or callable(source)):
            raise checks.wrong_type("source", "random-access, iterable or callable", source)
        if column_names is None and schema is None and holds_examples(source):
            column_names = part_names(source)
        names, types = _columns(column_names, column_types, schema)
        workers = Workers.parse(num_parallel_workers, python_multiprocessing, max_rowsize)
        chosen = choose_sampler(sampler, shuffle, num_samples, num_shards, shard_id)
        if batch_sampler is None and collate_fn is not None:
            raise ValueError("collate_fn needs a batch_sampler. To assemble plain batches, use batch(per_batch_map=)")

        node: Node
        if not hasattr(source, "__getitem__"):
            if not (sampler is None and num_shards is None and batch_sampler is None):
                raise ValueError("a stream cannot be sampled or sharded: that takes a source with __getitem__")
            if shuffle:
                warn("shuffle=True cannot reorder a source without __getitem__. Use .shuffle(buffer_size)")
            stream = (Replayed if _conventions.is_one_shot(source) else Stream)(source, names, types)
            node = Sampled(Slice(stream, 0, chosen.num_samples) if chosen.num_samples else stream)
        elif batch_sampler is None:
            node = Sampled(_table(source, names, types, workers), chosen)
        else:
            if any(option is not None for option in (shuffle, sampler, num_shards, num_samples)):
                raise ValueError("batch_sampler gives its own order: leave out shuffle, sampler, shards, num_samples")
            checks.iterable("batch_sampler", "an iterable of lists of indices", batch_sampler)
            collate = None if collate_fn is None else checks.function("collate_fn", collate_fn)
            node = BatchSampled(_table(source, names, types, workers), batch_sampler, collate)
        batches = None if batch_sampler is None else Name(batch_sampler)
        super().__init__(node, origin, **workers.options(), batch_sampler=batches, collate_fn=collate_fn)


def _columns(column_names: object, column_types: object, schema: Any) -> tuple[list[str], Types]:
    names = _conventions.optional_names("column_names", column_names)
    types = None
    if column_types is not None:
        listed = _conventions.a_list("column_types", column_types, may_be_empty=True)
        types = [None if entry is None else parse_type("each of column_types", entry) for entry in listed]
    if schema is not None:
        columns: list[Mapping[str, Any]] = list((schema if isinstance(schema, Schema) else Schema(schema)).columns)
        return _conventions.names("the schema", [c["name"] for c in columns]), [c["type"] for c in columns]
    if names is None:
        raise ValueError("give column_names, or a schema")
    return names, types


def _table(source: Any, names: list[str], types: Types, workers: Workers) -> TableNode:
    if holds_examples(source):
        return container_table(source, names, types, workers)
    if type(source) is np.ndarray and source.ndim and source.dtype != object:
        return Arrays(lambda: [source], names, types)
    return Items(source, GetItems(source, names), names, types, workers)
