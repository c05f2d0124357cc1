"""DL4J's own files. They hold examples that are ready, and no columns."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from dl4j_dataset._codec.kinds import Kind, kind_of
from dl4j_dataset._containers import DataSet, MultiDataSet
from dl4j_dataset._files import load_array
from dl4j_dataset._io.places import reading
from dl4j_dataset._sources.source import Found, Source
from dl4j_dataset._store import lazy
from dl4j_dataset._store.examples import Ready

if TYPE_CHECKING:
    from dl4j_dataset._sources.table import Table


def read(source: Source) -> Found | Table:
    with reading(source.path, whole=False) as reader:
        is_array = kind_of(reader) is Kind.ARRAY
    if is_array:
        from dl4j_dataset._sources.arrays.npy import read_with_files

        return read_with_files(source, {"features": load_array(source.path)})
    return read_saved(source, lazy.open(source.path, layout=source.options.layout))


def read_saved(source: Source, saved: lazy.SavedData, *, is_folder: bool = False) -> Found:
    saved._check_alike()
    examples = replace(read_containers(source, len(saved), saved._pieces).examples, saved=saved)
    if not is_folder:
        return Found(examples)
    lengths = [outline.length for outline in saved._shelf.outlines]

    def files() -> Iterator[DataSet | MultiDataSet]:
        return (saved[start:stop] for start, stop in pairwise([0, *accumulate(lengths)]) if start < stop)

    return Found(replace(examples, batches=files, batch_size=max(lengths)))


def read_containers(source: Source, count: int, pieces: Callable[[], Iterator[DataSet | MultiDataSet]]) -> Found:
    if not (source.needs or source.options.auto or source.options.fill):  # which see them as a table
        source.options.refuse_all_but(["flatten", "max_length"], f"{source.path}, which holds DataSets already")
    return Found(Ready(count, pieces, source.options.layout))
