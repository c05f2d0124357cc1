"""Writes the folders that DL4J's iterators read."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._base.options import refusal
from dl4j_dataset._base.progress import progress_bar
from dl4j_dataset._codec.releases import DEFAULT_RELEASE, Release, ReleaseName, release_named
from dl4j_dataset._codec.write_record import plan_file
from dl4j_dataset._containers.base import Container
from dl4j_dataset._containers.layout import Layout, is_channels_last
from dl4j_dataset._containers.saved import layout_of
from dl4j_dataset._containers.streams import each_batch, rebatch
from dl4j_dataset._io.outputs import writing_folder
from dl4j_dataset._io.places import CreateFile, Place
from dl4j_dataset._store.by_length import batches_by_length
from dl4j_dataset._store.lazy import SavedData
from dl4j_dataset._store.listing import batch_name, is_batch_name
from dl4j_dataset._store.verbatim import can_copy, copy_batches
from dl4j_dataset.errors import DataError


def save_batches(
    datasets: Container | Iterable[Container],
    folder: Place,
    batch_size: int | None = None,
    release: ReleaseName = DEFAULT_RELEASE,
    overwrite: bool = False,
    *,
    layout: Layout | None = None,
    progress: bool = True,
    by_length: bool = False,
    seed: int | np.random.Generator | None = None,
) -> int:
    """Write dataset-0.bin, dataset-1.bin and so on, as they come, and return the number of files.

    With `batch_size` the examples are re-batched, and the remainder is kept. The folder appears whole or not at all.
    `overwrite` replaces an earlier run; a folder that holds any other file is refused. `layout` is "NCW", or that
    given to `open`. With `by_length`, sequences of like length share a batch, which is cut to its longest. The batches
    then run from short to long, or with a `seed` come in random order.
    """
    target = release_named(release)
    total = len(datasets) if isinstance(datasets, (SavedData, Container)) else None
    if checks.switch("by_length", by_length):
        if batch_size is None:
            raise refusal("by_length", "makes new batches, so it needs batch_size")
        layout, generator = layout_of(datasets, layout), None if seed is None else np.random.default_rng(seed)
        datasets, batch_size = batches_by_length(datasets, batch_size, generator, layout, folder), None
    elif seed is not None:
        raise refusal("seed", "orders the batches of by_length=True. To mix other examples, save dl.shuffle(datasets)")
    with (
        writing_folder(folder, is_batch_name, overwrite, keyword="overwrite") as create,
        progress_bar("Saving examples", total, shown=progress) as show,
    ):
        files = write_rebatched(datasets, batch_size, layout, create, target, show=show)
        if not files:
            raise DataError(f"there are no examples to save in {os.fspath(folder)}. Was a generator used up?")
    return files


def write_rebatched(
    datasets: Container | Iterable[Container],
    size: int | None,
    layout: Layout | None,
    create: CreateFile,
    release: Release,
    *,
    prefix: str = "",
    show: Callable[[float], None] = lambda examples: None,
) -> int:
    layout = layout_of(datasets, layout)
    if size is None:
        batches: Iterable[Container] = each_batch(datasets)
    elif isinstance(datasets, SavedData):  # which can tell the file at fault, and may not need decoding
        saved = datasets._in_layout(layout)
        batches = saved.batches(size)
        if (rows := saved._stretch()) and can_copy(saved._shelf, size):
            return copy_batches(saved._shelf, rows, size, lambda n: create(prefix + batch_name(n)), release, show)
    else:
        batches = rebatch(datasets, size, layout)
    return write_batches(batches, create, release, layout=layout, prefix=prefix, show=show)


def write_batches(
    batches: Iterable[Container],
    create: CreateFile,
    release: Release,
    *,
    layout: Layout = "NCW",
    prefix: str = "",
    show: Callable[[float], None] = lambda examples: None,
) -> int:
    files = examples = 0
    for batch in filter(len, batches):  # DL4J cannot train on an empty batch
        plan = plan_file(batch._record, release, channels_last=is_channels_last(layout))
        with create(prefix + batch_name(files)) as writer:
            plan.write(writer)
        files, examples = files + 1, examples + len(batch)
        show(examples)
    return files
