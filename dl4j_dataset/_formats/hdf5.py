"""HDF5. A dataset in a group is named by its path, such as train/x. An attribute marks a file that we wrote."""

from __future__ import annotations

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.base import Container
from dl4j_dataset._extras import need
from dl4j_dataset._formats import named_arrays
from dl4j_dataset._formats.array_names import MARK, parse_mark
from dl4j_dataset._formats.output import Output, ReadBack
from dl4j_dataset._formats.source import Found, Source
from dl4j_dataset._formats.whole import Whole
from dl4j_dataset._io.places import open_binary
from dl4j_dataset._io.writer import Writer
from dl4j_dataset._store.spool import scratch_file
from dl4j_dataset.errors import FormatError

if TYPE_CHECKING:
    from dl4j_dataset._tables.table import Table


class _Dataset:
    def __init__(self, dataset: Any, name: str, is_text: bool) -> None:
        self._dataset = dataset
        self._name = name
        self._is_text = is_text
        self.shape: tuple[int, ...] = dataset.shape or ()
        self.dtype: np.dtype[Any] = np.dtype(str) if is_text else dataset.dtype

    def __getitem__(self, rows: slice) -> Array:
        if self._dataset.external or self._dataset.is_virtual:
            raise FormatError(f"{self._name} keeps its values in other files, which are not opened. Copy them into it")
        with _reporting_damage(self._name):
            return np.asarray((self._dataset.asstr("utf-8") if self._is_text else self._dataset)[rows])


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError, KeyError, ValueError, TypeError) as error:
        raise FormatError(f"{name}: the file is damaged, cut short or not HDF5 ({error})") from None


def read(opened: Source) -> Found | Table:
    source, spool = opened.path, opened.spool
    h5py = need("h5py", "hdf5", "Reading HDF5")
    stream = spool.enter_context(open_binary(source))
    arrays: dict[str, _Dataset] = {}

    def note(name: str | bytes, item: Any) -> None:
        name = name.decode(errors="replace") if isinstance(name, bytes) else name
        if isinstance(item, h5py.Dataset):
            arrays[name] = _Dataset(item, f"{source}, {name}", h5py.check_string_dtype(item.dtype) is not None)

    with _reporting_damage(source):
        file = spool.enter_context(h5py.File(stream, "r"))
        file.visititems(note)
        mark = parse_mark(file.attrs.get(MARK))
        is_pandas = any("pandas_type" in item.attrs for item in file.values() if isinstance(item, h5py.Group))
    if is_pandas:
        raise FormatError(f"{source} is a store of pandas. Load it with pandas.read_hdf, and save it with to_parquet")
    return named_arrays.read(opened, arrays, mark)


def write(pieces: Iterable[Container], writer: Writer, output: Output) -> ReadBack:
    h5py = need("h5py", "hdf5", "Writing HDF5")
    whole = Whole(pieces, output)
    with _seekable(writer, output) as stream, h5py.File(stream, "w") as file:
        file.attrs[MARK] = whole.mark
        datasets = {name: file.create_dataset(name, *outline) for name, outline in whole.outlines.items()}
        start = 0
        for parts in whole.parts():
            for name, part in parts.items():
                datasets[name][start : start + len(part)] = part
            start += len(part)
        for name, values in whole.lists.items():
            file.create_dataset(name, data=values, dtype=h5py.string_dtype() if isinstance(values[0], str) else None)
    return {}


@contextmanager
def _seekable(writer: Writer, output: Output) -> Iterator[IO[bytes]]:
    if writer.descriptor is not None:
        yield writer.stream
        return
    with scratch_file(output.spool.near) as file:
        yield file
        file.seek(0)
        shutil.copyfileobj(file, writer.stream)
