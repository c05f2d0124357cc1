"""Reads HDF5 in a process of its own, because a damaged file can crash the C library or make it loop for ever."""

from __future__ import annotations

import faulthandler
import importlib
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.vocabulary import class_name
from dl4j_dataset._wording import quoted
from dl4j_dataset.errors import FormatError

PATIENCE = 10  # seconds for one request, and one more for each megabyte of the file

_START = f"import sys; sys.path[:] = sys.argv[3:]; from {__name__} import serve; serve(sys.argv[1], float(sys.argv[2]))"
_DAMAGED = "the file is damaged, cut short or not HDF5"


class Item(NamedTuple):
    """A dataset or, with no shape, a group or a link that leads out of the file."""

    attributes: dict[str, Any]  # those that were asked for
    shape: tuple[int, ...] | None = None
    dtype: np.dtype[Any] | None = None
    is_loose_link: bool = False


class Hdf5Process:
    """`path` is a local file, and `name` is what messages call it."""

    def __init__(self, path: str, name: str) -> None:
        self._name = name
        seconds = PATIENCE + os.path.getsize(path) / 1e6
        self._child = subprocess.Popen(
            [sys.executable, "-c", _START, path, str(seconds), *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def items(self, *attributes: str) -> dict[str, Item]:
        """By their paths. The file itself has the path ""."""
        found: dict[str, Item] = self._ask(self._name, "items", attributes)
        return found

    def rows(self, dataset: str, rows: slice) -> Array:
        found: Array = self._ask(f"{self._name}, {dataset}", "rows", dataset, rows)
        return found

    def close(self) -> None:
        self._child.kill()
        self._child.communicate()

    def _ask(self, place: str, *request: object) -> Any:
        assert self._child.stdin and self._child.stdout
        try:
            pickle.dump(request, self._child.stdin)
            self._child.stdin.flush()
            problem, answer = pickle.load(self._child.stdout)  # made by our own code, and by nothing in the file
        except (OSError, EOFError, pickle.UnpicklingError):
            problem = f"{_DAMAGED}: the HDF5 library crashed on it, or did not finish"
        if problem:
            raise FormatError(problem, place=place)
        return answer


def serve(path: str, seconds: float) -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a plug-in may print
    reader = _Reader(path)
    answer: tuple[str | None, Any]
    while True:
        try:
            method, *arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        faulthandler.dump_traceback_later(seconds, exit=True)  # which works while C code holds the interpreter
        try:
            answer = None, getattr(reader, method)(*arguments)
        except FormatError as error:
            answer = error.problem, None
        except Exception as error:  # h5py raises all kinds
            answer = f"{_DAMAGED} ({error})", None
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()


class _Reader:
    def __init__(self, path: str) -> None:
        self._path = path
        self._h5py: Any = importlib.import_module("h5py")
        with suppress(ImportError):
            importlib.import_module("hdf5plugin")  # which registers its filters
        self._datasets: dict[str, Any] = {}

    def items(self, attributes: tuple[str, ...]) -> dict[str, Item]:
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

    def rows(self, name: str, rows: slice) -> Array:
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
