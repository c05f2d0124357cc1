"""Opens whatever users name as the input, as a table or as examples that are ready."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from dl4j_dataset._base.checks import OptionTypeError
from dl4j_dataset._base.options import refusal
from dl4j_dataset._base.wording import listed
from dl4j_dataset._containers.base import Container
from dl4j_dataset._containers.saved import Saved
from dl4j_dataset._containers.streams import each_batch
from dl4j_dataset._images import holds_images
from dl4j_dataset._io.places import is_folder
from dl4j_dataset._sources.catalog import FORMATS, Format, format_named_by, open_table, table_format
from dl4j_dataset._sources.detection import detect
from dl4j_dataset._sources.dl4j import read_containers, read_saved
from dl4j_dataset._sources.folders.listing import visible_files
from dl4j_dataset._sources.options import Reading
from dl4j_dataset._sources.patterns import path_of, paths_of
from dl4j_dataset._sources.source import Found, Needs, Source
from dl4j_dataset._sources.text.file import TableFile
from dl4j_dataset._store import lazy
from dl4j_dataset._store.examples import spans
from dl4j_dataset._store.lazy import SavedData
from dl4j_dataset._store.spool import Spool
from dl4j_dataset._store.template import example_bytes
from dl4j_dataset.errors import DataError

if TYPE_CHECKING:
    from dl4j_dataset._sources.table import Table


def is_frame(source: Any) -> bool:
    return hasattr(source, "columns") and hasattr(source, "shape")


def _is_plain_text(path: str, options: Reading) -> bool:
    """Flags for text that name no column mean the whole file. A table's name says that the column was forgotten."""
    if options.text or not (options.tokens or options.vectors):
        return False
    names = list(visible_files(path)) if is_folder(path) else [path]
    return 2 * sum(format_named_by(name) is None for name in names) > len(names)


def open_source(given: object, options: Reading, spool: Spool, needs: Needs | None = None) -> Found | Table:
    """`needs` are those of the recipe that will read it, if the options do not say how."""
    source = Source(path_of(given) or "the input", options, spool, needs)
    if options.labels_from is None:
        return _with_steps(_opened(given, source), options, needs)
    from dl4j_dataset._sources.labels import Labels

    if _is_folder_of_images(options.labels_from):
        if not _is_folder_of_images(given):
            raise refusal("labels_from", f"names images, which are masks for a folder of images; {source.path} is none")
        from dl4j_dataset._sources.folders.images import read_with_masks

        return read_with_masks(source, str(options.labels_from))
    found = _with_steps(_opened(given, source._replace(options=replace(options, label=None))), options, needs)
    if isinstance(found, Found):
        raise refusal("labels_from", f"does not apply to {source.path}, which holds DataSets already")
    return Labels(source, _opened).joined(found)


def _is_folder_of_images(given: Any) -> bool:
    path = path_of(given)
    return path is not None and is_folder(path) and holds_images(list(visible_files(path)))


def _with_steps(found: Found | Table, options: Reading, needs: Needs | None) -> Found | Table:
    """A table that has no lists holds a sequence on each line, if steps are asked for."""
    if not isinstance(found, Found) and not found.hints.rows_are_files:
        if needs and needs.conventions and needs.conventions.steps:
            from dl4j_dataset._sources.series_rows import as_in_training

            return as_in_training(found, needs)
        if options.window and not needs and (options.lists or found.hints.implied.get("lists")) == "steps":
            from dl4j_dataset._sources.series_rows import by_options

            return by_options(found, options)
    keys = needs.features if needs and needs.has_lists_of_steps else ()
    is_asked = options.lists == "steps" or any(".." in str(key) for key in keys)
    if isinstance(found, Found) or not is_asked or any(column.depth for column in found.columns):
        return found
    from dl4j_dataset._sources.line_sequences import LineSequences

    return LineSequences(found)


def _format_of(source: Source) -> Format:
    path, options = source.path, source.options
    if options.rows:
        return FORMATS["parts"]
    if not _is_plain_text(path, options):
        return detect(path)
    may_be_tagged = not (source.needs or options.window or options.labels_from is not None or is_folder(path))
    if may_be_tagged and table_format(TableFile(path, options)) is FORMATS["conll"]:
        return FORMATS["conll"]
    return FORMATS["texts"]


def _opened(given: Any, source: Source) -> Found | Table:
    options, paths = source.options, paths_of(given)
    if paths and paths != [source.path]:
        if detect(paths[0]).name in ("dl4j", "batches"):
            return read_saved(source, lazy.open(paths, layout=options.layout))
        from dl4j_dataset._sources.folders.parts import read_files

        return read_files(source, paths)
    if options.rows and not (paths and is_folder(source.path)):
        raise refusal("rows", f"is for a folder of tables, and {source.path} is none")
    if paths:
        found = _format_of(source)
        if found.is_table:
            return open_table(TableFile(source.path, options, source.earlier))
        opened: Found | Table = found.reader.read(source)
        return opened
    if options.sheet is not None:
        raise refusal("sheet", "is for workbooks, and the input is none")
    return _in_memory(given, source)


def _is_lazy(source: Any) -> bool:
    """A Polars LazyFrame, a dataset of Hugging Face's or Arrow's, or any stream of Arrow data that is no frame."""
    kind = type(source)
    is_stream = hasattr(kind, "__arrow_c_stream__") and not hasattr(kind, "shape") and not hasattr(kind, "__len__")
    return is_stream or any(hasattr(kind, name) for name in ("collect_batches", "with_format", "scanner", "to_reader"))


def _is_of_pytorch(source: object) -> bool:
    return any(kind.__module__.startswith("torch.utils.data") for kind in type(source).__mro__)


def _not_from_pytorch() -> OptionTypeError:
    return OptionTypeError(
        "PyTorch's datasets and loaders do not say which of their values are the labels. Pass "
        'dl4j_dataset.GeneratorDataset(dataset, ["x", "y"], shuffle=False).to_datasets(32, features="x", labels="y"), '
        "with num_classes= if the labels are ids"
    )


def _is_features_and_labels(given: Any) -> bool:
    """As scikit-learn's (X, y). Two frames with a column in common are the parts of one table."""
    if not isinstance(given, (list, tuple)) or len(given) != 2:
        return False
    if all(map(is_frame, given)):
        first, second = (set(getattr(frame, "column_names", frame.columns)) for frame in given)
        return first.isdisjoint(second)
    return all(hasattr(one, "shape") or isinstance(one, list) for one in given)


def _in_memory(given: Any, source: Source) -> Found | Table:
    options, spool, earlier = source.options, source.spool, source.earlier
    if _is_lazy(given) and not (hasattr(type(given), "shape") and is_frame(given)):
        from dl4j_dataset._sources.arrow.streams import frames_of, stream_table

        if isinstance(given, Mapping):
            raise DataError(f"the input holds the splits {listed(given)}. Pass one of them")
        return stream_table(frames_of(given), options, earlier, spool)
    if hasattr(given, "tocsr"):
        from dl4j_dataset._sources.arrays.table import sparse_table
        from dl4j_dataset._sources.arrow.sparse import SparseMatrix

        return sparse_table(source._replace(path="the matrix"), SparseMatrix.of_scipy(given, "the matrix"))
    if _is_features_and_labels(given):
        raise OptionTypeError(
            "the input is a pair, and not DataSets. If it is the features and the labels, pass them apart: "
            "convert(X, target, labels_from=y)"
        )
    is_rows = isinstance(given, (list, tuple)) and bool(given) and all(isinstance(row, Mapping) for row in given)
    if is_frame(given) or isinstance(given, Mapping) or is_rows:
        from dl4j_dataset._sources.arrow.frames import table_of

        return table_of(given, options, earlier)
    if isinstance(given, Container):
        cuts = list(spans(len(given), example_bytes(given._record)))
        return read_containers(source, len(given), lambda: map(given.__getitem__, cuts))
    if isinstance(given, SavedData):
        return read_saved(source, given._in_layout(options.layout))
    if hasattr(given, "__array__"):
        from dl4j_dataset._sources.arrays.npy import read_with_files

        return read_with_files(source._replace(path="the array"), {"features": np.asarray(given)})
    if _is_of_pytorch(given) and not hasattr(given, "__iter__"):
        raise _not_from_pytorch()
    if not hasattr(given, "__iter__") or isinstance(given, bytes):
        raise OptionTypeError(f"expected a path, a URL, a data frame or DataSets, not a {type(given).__name__}")
    if not isinstance(given, Saved):
        items = iter(given)
        first = list(islice(items, 1))
        if first and _is_of_pytorch(given) and isinstance(first[0], (list, tuple)):
            raise _not_from_pytorch()
        given = chain(first, items)
        if first and (is_frame(first[0]) or isinstance(first[0], Mapping)):
            from dl4j_dataset._sources.arrow.streams import stream_table

            return stream_table(given, options, earlier, spool)
    kept = spool.keep(batch.copy() for batch in each_batch(given))  # the source may refill its arrays
    return read_containers(source, sum(map(len, kept())), kept)
