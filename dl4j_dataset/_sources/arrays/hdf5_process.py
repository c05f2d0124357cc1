"""Reads HDF5 in a process of its own, because a damaged file can crash the C library or make it loop for ever."""

from __future__ import annotations

import importlib
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from dl4j_dataset._base.wording import quoted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.vocabulary import class_name
from dl4j_dataset._sources.library_process import LibraryProcess
from dl4j_dataset.errors import FormatError

PATIENCE = 10  # seconds for one request, and one more for each megabyte of the file


class Item(NamedTuple):
    """A dataset or, with no shape, a group or a link that leads out of the file."""

    attributes: dict[str, Any]  # those that were asked for
    shape: tuple[int, ...] | None = None
    dtype: np.dtype[Any] | None = None
    is_loose_link: bool = False


class Hdf5Process:
    """`path` is a local file, and `name` is what messages call it."""

    def __init__(self, path: str, name: str) -> None:
        self._path, self._name = path, name
        self._process = LibraryProcess(_Hdf5Reader, PATIENCE + os.path.getsize(path) / 1e6)

    def items(self, *attributes: str) -> dict[str, Item]:
        """By their paths. The file itself has the path ""."""
        found: dict[str, Item] = self._process.ask(self._name, "items", self._path, attributes)
        return found

    def rows(self, dataset: str, rows: slice | tuple[Any, ...]) -> Array:
        found: Array = self._process.ask(f"{self._name}, {dataset}", "rows", dataset, rows)
        return found

    def close(self) -> None:
        self._process.close()


class _Hdf5Reader:
    damaged = "the file is damaged, cut short or not HDF5"

    def __init__(self) -> None:
        self._h5py: Any = importlib.import_module("h5py")
        with suppress(ImportError):
            importlib.import_module("hdf5plugin")  # which registers its filters
        self._datasets: dict[str, Any] = {}

    def items(self, path: str, attributes: tuple[str, ...]) -> dict[str, Item]:
        self._path = path
        file = self._h5py.File(open(self._path, "rb"), "r")  # noqa: SIM115 (a stream takes no lock, and ends with us)
        found = {}
        for name, item in (("", file), *self._below(file, "", {file.id})):
            values = {key: item.attrs[key] for key in attributes if item is not None and key in item.attrs}
            found[name] = Item(values, is_loose_link=item is None)
            if isinstance(item, self._h5py.Dataset):
                self._datasets[name] = item
                dtype = np.dtype(str if self._is_text(item) else object if item.dtype.hasobject else item.dtype)
                found[name] = Item(values, item.shape or (), dtype)
        return found

    def _below(self, group: Any, prefix: str, seen: set[Any]) -> Iterator[tuple[str, Any]]:
        for key in group:
            name, link = prefix + class_name(key), group.get(key, getlink=True)
            if isinstance(link, self._h5py.ExternalLink):
                yield name, None
                continue
            item = group.get(key) if isinstance(link, self._h5py.SoftLink) else group[key]
            yield name, item if item is None or item.file == group.file else None
            if isinstance(item, self._h5py.Group) and item.file == group.file and item.id not in seen:
                seen.add(item.id)
                yield from self._below(item, f"{name}/", seen)

    def _is_text(self, dataset: Any) -> bool:
        return self._h5py.check_string_dtype(dataset.dtype) is not None

    def rows(self, name: str, rows: Any) -> Array:
        dataset = self._datasets[name]
        if dataset.external or dataset.is_virtual:
            raise FormatError("it keeps its values in other files, which are not opened. Copy them into it")
        settings = dataset.id.get_create_plist()
        for code, _, _, title in map(settings.get_filter, range(settings.get_nfilters())):
            if not self._h5py.h5z.filter_avail(code):
                raise FormatError(
                    f"it is packed by the plug-in filter {quoted(class_name(title)) if title else code}. "
                    "Run `pip install hdf5plugin`, or save the file with gzip"
                )
        if dataset.nbytes > (1 << 30) + 100_000 * os.path.getsize(self._path):
            raise FormatError(f"its shape {list(dataset.shape)} is far more than the file holds, so it is damaged")
        return np.asarray((dataset.asstr("utf-8") if self._is_text(dataset) else dataset)[rows])
