"""MATLAB's .mat files. SciPy reads those up to version 7, whole. Version 7.3 is HDF5, with the axes reversed."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from contextlib import closing
from typing import Any

import numpy as np

from dl4j_dataset._base.extras import need
from dl4j_dataset._base.wording import listed, option
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.vocabulary import class_name
from dl4j_dataset._io.places import open_binary
from dl4j_dataset._sources.arrays import hdf5
from dl4j_dataset._sources.arrays.hdf5_process import Hdf5Process, Item
from dl4j_dataset._sources.arrays.matlab_process import MatlabReader
from dl4j_dataset._sources.arrays.names import choose
from dl4j_dataset._sources.arrays.npy import read_with_files
from dl4j_dataset._sources.arrays.table import table_of_arrays
from dl4j_dataset._sources.arrow.sparse import SparseMatrix, checked, is_sparse
from dl4j_dataset._sources.library_process import LibraryProcess
from dl4j_dataset._sources.source import Source
from dl4j_dataset._sources.table import Table
from dl4j_dataset.errors import DataError, FormatError

PATIENCE = 10  # seconds, and one more for each megabyte of the file
_MEMORY, _MEMORY_PER_BYTE = 1 << 30, 200
_NUMBERS = {"double", "single", "logical", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))}
_FIX = "In MATLAB, save each as a matrix of numbers, or as a cell array of texts with -v7"


def read(source: Source) -> Table:
    with open_binary(source.path) as stream:
        content = stream.read(128)
        is_hdf5 = content[124:] in (b"\0\x02IM", b"\x02\0MI")  # its version, in either byte order
        content += b"" if is_hdf5 else stream.read()
    variables = _of_hdf5(source) if is_hdf5 else _of_scipy(content, source.path)
    others = [name for name, value in variables.items() if value is None]
    what = f"{listed(others)}, which hold{'' if others[1:] else 's'} no array of real numbers or texts"
    usable = {name: value for name, value in variables.items() if value is not None}
    if not usable:
        raise FormatError(f"it has only {what}. {_FIX}" if others else "it has no variables", place=source.path)
    arrays, notes = _by_example(usable, _chosen(source, variables))
    notes += [f"left out {what}"] if others else []
    table = _table(source, arrays)
    table.first_notes = notes
    return table


def _table(source: Source, arrays: dict[str, Any]) -> Table:
    first, *others = arrays
    is_named = first in (source.needs.features if source.needs else source.options.features)
    if not (others or is_named or is_sparse(arrays[first])):
        return read_with_files(source, {"features": arrays[first]})
    columns = {name: SparseMatrix.of_scipy(one, source.path) if is_sparse(one) else one for name, one in arrays.items()}
    return table_of_arrays(source, columns)


def _chosen(source: Source, variables: Mapping[str, Any]) -> list[str]:
    """The variables that will be the features and the labels. One that cannot be read never gives way to another."""
    options, usable = source.options, [name for name, value in variables.items() if value is not None]
    if source.needs:
        wanted = [key for key in (*source.needs.features, *source.needs.labels) if key in variables]
    else:
        try:
            wanted = [name for _, name in choose(source.path, variables, options).named()]
        except DataError:  # the variables are columns, or the one that there is has them
            wanted = [key for key in (*options.features, *options.label) if key in variables]
            if len(usable) == 1 < len(variables) and not options.features:
                fix = f"If {usable[0]!r} holds the features, pass {option('features', usable[0])}"
                unread = listed(name for name in variables if name not in usable)
                raise DataError(f"{unread} cannot be read. {_FIX}. {fix}", place=source.path) from None
        if options.features and not options.label:  # labels that merely have a usual name are not insisted on
            wanted = [name for name in wanted if name in usable or name in options.features] or wanted
    for name in wanted:
        if name not in usable:
            raise DataError(f"{name!r} is no array of real numbers or texts. {_FIX}", place=source.path)
    return list(map(str, wanted)) or usable


def _by_example(arrays: Mapping[str, Any], chosen: Collection[str]) -> tuple[dict[str, Any], list[str]]:
    """MATLAB has no arrays of rank 1, and often counts examples along the last axis, as the chosen arrays show."""
    vectors = {name: array[:].reshape(-1) for name, array in arrays.items() if _is_vector(array)}
    matrices = {name: array for name, array in arrays.items() if name not in vectors}
    counts = {len(vector) for name, vector in vectors.items() if name in chosen} - {1}
    firsts, lasts = ({array.shape[axis] for name, array in matrices.items() if name in chosen} for axis in (0, -1))
    if not counts and len(firsts) > 1 and len(lasts) == 1:
        counts = lasts
    turned = [name for name, array in matrices.items() if array.shape[0] not in counts and array.shape[-1] in counts]
    if len(arrays) == 1 and all(array.shape[0] == 1 for array in arrays.values()):
        vectors = {}  # a lone row is one example
    notes = [f"took the last axis of {name} as its examples, since another array has as many" for name in turned]
    return {**arrays, **vectors, **{name: _turned(arrays[name]) for name in turned}}, notes


def _is_vector(array: Any) -> bool:
    return not is_sparse(array) and (len(array.shape) == 1 or (len(array.shape) == 2 and 1 in array.shape))


def _turned(array: Any) -> Any:
    if isinstance(array, _Dataset):
        return array.turned()
    return array.T if is_sparse(array) else np.moveaxis(array, -1, 0)


def _of_scipy(content: bytes, name: str) -> dict[str, Any]:
    need("scipy.io", "sparse", "Reading a MATLAB file")
    limits = PATIENCE + len(content) / 1e6, _MEMORY + _MEMORY_PER_BYTE * len(content)
    with closing(LibraryProcess(MatlabReader, *limits)) as process:
        variables: dict[str, Any] = process.ask(name, "variables", content)
    return variables


class _Dataset:
    """`is_turned` says that MATLAB's last axis has been moved to the front."""

    def __init__(self, process: Hdf5Process, name: str, item: Item, *, is_turned: bool = False) -> None:
        self._process, self._name, self._item, self._is_turned = process, name, item, is_turned
        shape, self.dtype = (item.shape or ())[::-1], np.dtype(item.dtype)
        self.shape = (shape[-1], *shape[:-1]) if is_turned else shape

    def turned(self) -> _Dataset:
        return _Dataset(self._process, self._name, self._item, is_turned=True)

    def __getitem__(self, rows: slice) -> Array:
        if self._is_turned:
            return np.moveaxis(self._process.rows(self._name, rows).T, -1, 0)
        return self._process.rows(self._name, (..., rows)).T


def _of_hdf5(source: Source) -> dict[str, Any]:
    process = hdf5.opened(source)
    items = process.items("MATLAB_class", "MATLAB_empty", "MATLAB_sparse")
    variables: dict[str, Any] = {}
    structs = {""}
    for name, item in items.items():
        if not name or name.startswith("#") or name.rpartition("/")[0] not in structs:
            continue
        kind, variables[name] = class_name(item.attributes.get("MATLAB_class")), None
        is_real = item.shape and np.dtype(item.dtype).kind in "biuf" and "MATLAB_empty" not in item.attributes
        if kind == "struct" and item.shape is None:
            structs.add(name)
            del variables[name]
        elif "MATLAB_sparse" in item.attributes:
            variables[name] = _sparse(process, name, items, source.path)
        elif is_real and kind in _NUMBERS:
            variables[name] = _Dataset(process, name, item)
        elif is_real and kind == "char" and len(item.shape or ()) == 2:
            rows = _Dataset(process, name, item)[:].astype("<u2")
            variables[name] = np.array([row.tobytes().decode("utf-16-le", "replace").rstrip() for row in rows])
    return variables


def _sparse(process: Hdf5Process, name: str, items: Mapping[str, Item], path: str) -> Any:
    if not {f"{name}/{part}" for part in ("data", "ir", "jc")} <= {key for key, item in items.items() if item.shape}:
        return None
    values, rows, edges = (process.rows(f"{name}/{part}", slice(None)) for part in ("data", "ir", "jc"))
    if values.dtype.kind not in "biuf":
        return None
    sparse = need("scipy.sparse", "sparse", "Reading a sparse matrix of MATLAB's")
    try:
        shape = int(items[name].attributes["MATLAB_sparse"]), len(edges) - 1
        return checked(sparse.csc_matrix((values, rows.astype(np.int64), edges.astype(np.int64)), shape=shape))
    except (ValueError, TypeError, OverflowError) as error:
        raise FormatError(f"the sparse matrix is damaged ({error})", place=f"{path}, {name}") from None
