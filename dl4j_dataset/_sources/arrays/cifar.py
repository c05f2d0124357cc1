"""The binary files of CIFAR-10 and CIFAR-100, or their folder. Images become [examples, 3, 32, 32]."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial

import numpy as np

from dl4j_dataset._base.options import refusal
from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.java.datavec import Origin
from dl4j_dataset._containers import DataSet
from dl4j_dataset._containers.casts import Caster, element_place
from dl4j_dataset._containers.classes import one_hot
from dl4j_dataset._images import cifar_files, cifar_names, is_cifar_name, read_cifar
from dl4j_dataset._io.places import is_folder
from dl4j_dataset._io.stored import files_at
from dl4j_dataset._sources.source import Found, Source
from dl4j_dataset._store.examples import Ready
from dl4j_dataset._store.listing import is_clutter


def read(source: Source) -> Found:
    options = source.options
    options.refuse_all_but(("label", "classes", "as_datavec", "trace", "flatten"), "CIFAR's files")
    folder, paths, kind, notes = _files(source.path)
    if options.label not in ((), ("fine",), ("coarse",)) or (options.label and kind == 10):
        raise refusal("label", "takes fine or coarse for CIFAR-100, and nothing for CIFAR-10")
    count = 20 if options.label == ("coarse",) else kind
    names = list(options.classes or cifar_names(folder, count) or map(str, range(count)))
    if len(names) != count:
        raise refusal("classes", f"must name CIFAR's {count} classes in the order of their ids")
    dtype = np.dtype(np.uint8) if options.dtype == "keep" else options.number_type
    caster = Caster(dtype, partial(element_place, source.path, "features"))

    def pieces() -> Iterator[DataSet]:
        for path in paths:
            done, origin = 0, Origin(path) if options.trace else None
            for pixels, labels, coarse in read_cifar(path, kind):
                pixels = pixels[..., ::-1] if options.as_datavec else pixels
                pixels = pixels if options.layout == "NWC" else pixels.transpose(0, 3, 1, 2)
                features = caster.cast(np.ascontiguousarray(pixels), done)
                ids = coarse if coarse is not None and count == 20 else labels
                metadata = list(map(origin.rows, range(done, done + len(ids)))) if origin else None
                yield DataSet(features, one_hot(ids, count, features.dtype), label_names=names, metadata=metadata)
                done += len(ids)

    if not options.as_datavec:
        notes.append(f"the pixels are in RGB order. For DataVec's BGR pass {option('as_datavec', True)}")
    total = sum(len(block.labels) for path in paths for block in read_cifar(path, kind))
    return Found(Ready(total, pieces, options.layout), notes)


def _files(path: str) -> tuple[str, list[str], int, list[str]]:
    """The folder, the files to read, 10 or 100, and notes."""
    if not is_folder(path):
        folder, name = os.path.split(path)
        return folder or ".", [path], 10 if is_cifar_name(name, 10) else 100, []
    names = [file.name for file in files_at(path, is_clutter)]
    kind = 10 if any(is_cifar_name(name.removesuffix(".bin") + ".bin", 10) for name in names) else 100
    tests = [name for name in names if is_cifar_name(name, kind, "test")]
    notes = [f"left out {name}, which is for testing. Convert that file by itself" for name in tests]
    return path, cifar_files(path, kind, "train"), kind, notes
