"""The npz files of scipy.sparse.save_npz. Compressed rows are streamed, and SciPy loads the other layouts whole."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from dl4j_dataset._base.extras import need
from dl4j_dataset._containers.vocabulary import class_name
from dl4j_dataset._sources.arrays.npy import Npy, reporting_damage
from dl4j_dataset._sources.arrays.table import sparse_table
from dl4j_dataset._sources.arrow.sparse import SparseMatrix, check_shape, checked
from dl4j_dataset._sources.source import Source
from dl4j_dataset._sources.table import Table
from dl4j_dataset.errors import FormatError


def read(source: Source, arrays: Mapping[str, Npy]) -> Table:
    path = source.path
    with reporting_damage(path):
        try:
            layout, shape = class_name(arrays["format"].whole().item()), tuple(map(int, arrays["shape"].whole()))
            check_shape(shape, path)
            if layout == "csr":
                matrix = SparseMatrix(shape, arrays["indptr"], arrays["indices"], arrays["data"], path)
            else:
                matrix = SparseMatrix.of_scipy(_loaded(layout, shape, arrays), path)
        except (LookupError, OverflowError) as error:
            raise FormatError(f"the sparse matrix is damaged, or of an unknown layout ({error})", place=path) from None
    return sparse_table(source, matrix)


def _loaded(layout: str, shape: tuple[int, ...], arrays: Mapping[str, Npy]) -> Any:
    sparse = need("scipy.sparse", "sparse", f"Reading a sparse matrix in the layout {layout}")
    parts = {name: array.whole() for name, array in arrays.items()}
    if layout == "coo":
        indices = tuple(parts["coords"]) if "coords" in parts else (parts["row"], parts["col"])
        return sparse.coo_matrix((parts["data"], indices), shape=shape)
    if layout == "dia":
        return sparse.dia_matrix((parts["data"], parts["offsets"]), shape=shape)
    kind = {"csc": sparse.csc_matrix, "bsr": sparse.bsr_matrix}[layout]
    return checked(kind((parts["data"], parts["indices"], parts["indptr"]), shape=shape))
