"""Lazy frames, Arrow's readers and datasets, Hugging Face's datasets and iterators of frames, as one table.

A table is read more than once, and a stream may not give the same rows again. So it is run once, into the spool.
"""

from __future__ import annotations

import importlib
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._sources.arrow.frames import table_of
from dl4j_dataset._sources.arrow.spelled import with_spelled_categories
from dl4j_dataset._sources.arrow.typed import MemoryTable
from dl4j_dataset._sources.cells import is_list, plain
from dl4j_dataset._sources.chained import Part, Parts
from dl4j_dataset._sources.column import Column
from dl4j_dataset._sources.table import Origins, Table, rows_per_batch
from dl4j_dataset._sources.text_options import Conventions, TextOptions
from dl4j_dataset._store.spool import Spool, Ticket
from dl4j_dataset.errors import DataError

_NAME = "the stream"
_ROWS = 4096  # asked for at once
_ROWS_OF_FILES = 128
_PART_BYTES = 2 << 20


def frames_of(source: Any) -> Iterable[Any]:
    """The frames of a lazy source, in its order."""
    if hasattr(source, "collect_batches"):  # Polars
        return source.collect_batches()  # type: ignore[no-any-return]
    if hasattr(source, "with_format"):
        return _of_hugging_face(source)
    if hasattr(source, "scanner"):  # an Arrow dataset, which by default reads gigabytes ahead
        source = source.scanner(batch_size=_ROWS, batch_readahead=1, fragment_readahead=1)
    return source.to_reader() if hasattr(source, "to_reader") else pa.RecordBatchReader.from_stream(source)  # type: ignore[no-any-return]


def _of_hugging_face(dataset: Any) -> Iterator[pa.Table]:
    """Its `iter` follows any shuffle or selection. After a lazy step, only `features` still has the class names."""
    if getattr(dataset, "format", {}).get("type") == "custom":
        raise DataError("the dataset has a transform, which its stored rows do not show. Apply that with map")
    features = dataset.features
    has_files = any(hasattr(feature, "embed_storage") for feature in (features or {}).values())
    metadata = features.arrow_schema.metadata if features else None
    lost = _lost_class_labels(dataset)
    for frame in dataset.with_format("arrow").iter(_ROWS_OF_FILES if has_files else _ROWS):
        frame = frame.replace_schema_metadata(metadata)
        for position, name in enumerate(frame.column_names):
            if name in lost:
                frame = frame.set_column(position, name, _without_unlabelled(frame.column(name).combine_chunks()))
        # An image may be stored as its path alone.
        yield importlib.import_module("datasets.table").embed_table_storage(frame) if has_files else frame


def _lost_class_labels(dataset: Any) -> set[str]:
    """The columns that were ClassLabels before a lazy `map` forgot it. Only the private chain of steps still tells."""
    names: set[str] = set()
    steps = [getattr(dataset, "_ex_iterable", None)]
    while steps:
        if (step := steps.pop()) is not None:
            names |= _class_labels(getattr(step, "features", None))
            steps += [getattr(step, "ex_iterable", None), *getattr(step, "ex_iterables", ())]
    renamed = {"label", "labels"} if names else set()  # as models want them called
    return (names | renamed) - _class_labels(dataset.features)


def _class_labels(features: Mapping[str, Any] | None) -> set[str]:
    inner = {name: getattr(feature, "feature", feature) for name, feature in (features or {}).items()}
    return {name for name, feature in inner.items() if hasattr(feature, "int2str")}


def _without_unlabelled(ids: pa.Array) -> pa.Array:
    """The id -1 is missing. The names of the others are not restored, since the map may have changed their meaning."""
    if is_list(ids.type):
        lists = plain(ids)
        return pa.LargeListArray.from_arrays(lists.offsets, _without_unlabelled(lists.values), mask=lists.is_null())
    return pc.if_else(pc.equal(ids, -1), None, ids) if pa.types.is_signed_integer(ids.type) else ids


def stream_table(frames: Iterable[Any], options: TextOptions, earlier: Conventions | None, spool: Spool) -> Table:
    """The frames may also be rows, each a dict."""

    def opened(ticket: Ticket, first_row: int, first: Table | None) -> Table:
        data = pa.ipc.open_stream(pa.py_buffer(spool.get(ticket))).read_all().unify_dictionaries().combine_chunks()
        table = _Frame(data, f"{_NAME} from row {first_row:,}" if first else f"the start of {_NAME}", options, earlier)
        table.first_row = first_row
        vars(table).update(of_first)
        return table

    def pieces() -> Iterator[pa.Table]:
        for frame in _in_frames(iter(frames)):
            table = table_of(frame, options, earlier)
            if not of_first:
                of_first.update(hints=table.hints, named_by_number=table.named_by_number)
            step = rows_per_batch(table.size, table._data.nbytes)
            data = with_spelled_categories(table._data)
            yield from (data.slice(start, step) for start in range(0, table.size, step))

    of_first: dict[str, Any] = {}
    parts, rows = [], 0
    for content, count in _packed(pieces()):
        parts.append(Part(partial(opened, spool.put(np.frombuffer(content, np.uint8)), rows), count))
        rows += count
    if not parts:
        raise DataError(f"{_NAME} has no rows. An iterator or a reader can be used only once")
    return _Stream(_NAME, parts)


def _packed(pieces: Iterator[pa.Table]) -> Iterator[tuple[pa.Buffer, int]]:
    """Small pieces of one kind go together. Each is copied at once, since its source may refill its arrays."""
    piece = next(pieces, None)
    while piece is not None:
        sink, kind, rows = pa.BufferOutputStream(), _kind_of(piece), 0
        with pa.ipc.new_stream(sink, piece.schema) as writer:
            while piece is not None and sink.tell() < _PART_BYTES and _kind_of(piece) == kind:
                writer.write_table(piece)
                rows += len(piece)
                piece = next(pieces, None)
        yield sink.getvalue(), rows


def _kind_of(piece: pa.Table) -> tuple[pa.Schema, dict[bytes, bytes]]:
    """pandas notes the range of each frame's index."""
    return piece.schema, {key: note for key, note in (piece.schema.metadata or {}).items() if key != b"pandas"}


def _in_frames(items: Iterator[Any]) -> Iterator[Any]:
    for item in items:
        yield [item, *islice(items, _ROWS - 1)] if isinstance(item, Mapping) else item


class _Frame(MemoryTable):
    first_row = 0

    def place(self, row: int, column: Column | None = None, step: int = 0) -> str:
        return f"{_NAME}, {self._row_place(self.first_row + row)}" + (f", {column}" if column else "")


class _Stream(Parts):
    def origins(self) -> Origins:
        return Table.origins(self)
