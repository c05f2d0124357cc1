"""DL4J's own files. Their examples stay exactly as they are, unless a type is asked for."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any

from dl4j_dataset._codec.kinds import Kind, kind_of
from dl4j_dataset._containers.base import Container
from dl4j_dataset._files import load_array
from dl4j_dataset._io.places import reading
from dl4j_dataset._sources.arrays.named import Caster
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


def read_saved(source: Source, saved: lazy.SavedData, *, is_folder: bool = False) -> Found | Table:
    saved._check_alike()
    found = read_containers(source, len(saved), saved._pieces)
    if not isinstance(found, Found):
        return found
    examples = replace(found.examples, saved=saved) if source.options.dtype in (None, "keep") else found.examples
    if not is_folder:
        return Found(examples)
    lengths = [outline.length for outline in saved._shelf.outlines]

    def files() -> Iterator[Container]:
        return (saved[start:stop] for start, stop in pairwise([0, *accumulate(lengths)]) if start < stop)

    return Found(replace(examples, batches=_in_type(source, files), batch_size=max(lengths)))


def read_containers(source: Source, count: int, pieces: Callable[[], Iterator[Any]]) -> Found | Table:
    if source.as_table:
        return Found(Ready(count, pieces, source.options.layout))
    source.options.refuse_all_but((), f"{source.path}, which holds DataSets already")
    return Found(Ready(count, _in_type(source, pieces), source.options.layout))


def _in_type(source: Source, pieces: Callable[[], Iterator[Any]]) -> Callable[[], Iterator[Any]]:
    if source.options.dtype in (None, "keep"):
        return pieces
    cast = Caster(source.path, source.options.number_type)

    def in_type() -> Iterator[Container]:
        done = 0
        for piece in pieces():
            results = {id(part): cast(part, part_name, done) for part_name, part in piece._record.named()}
            yield piece._of(piece._record.map(id).map(results.__getitem__))
            done += len(piece)

    return in_type
