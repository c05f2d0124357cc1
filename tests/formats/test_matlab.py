"""MATLAB's files, as SciPy writes them and as MATLAB lays out version 7.3. Each reading starts a process."""

import h5py
import numpy as np
import pytest
import scipy.io
from scipy import sparse

import dl4j_dataset as dl
from tests.formats.converting import command, read

pytestmark = pytest.mark.usefixtures("here")
X = np.arange(12, dtype="float32").reshape(4, 3) % 5
Y = np.array([1, 2, 2, 1])
EXPECTED = dl.DataSet.from_classes(X, list("1221"))


def save_hdf5(**variables):
    with h5py.File("in.mat", "w", userblock_size=512) as file:
        for name, value in variables.items():
            if sparse.issparse(value):
                item = file.create_group(name)
                item["data"], item["ir"], item["jc"] = value.data, value.indices, value.indptr
                item.attrs["MATLAB_sparse"] = value.shape[0]
            else:
                item = file.create_dataset(name, data=np.atleast_2d(value).T.astype(float))
            item.attrs["MATLAB_class"] = np.bytes_("double")
    with open("in.mat", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\x02IM")


@pytest.mark.parametrize(("version", "features"), [("4", X), ("5", sparse.csc_matrix(X.T.astype(float)))])
def test_the_versions_that_scipy_writes(version, features):
    scipy.io.savemat("in.mat", {"X": features, "y": Y}, format=version)
    assert read("in.mat") == EXPECTED


@pytest.mark.parametrize("features", [X, X.T, sparse.csc_matrix(X)], ids=["rows", "columns", "sparse"])
def test_version_7_3(features):
    save_hdf5(X=features, y=Y)
    assert read("in.mat") == EXPECTED


def test_examples_lie_along_the_last_axis_where_only_that_agrees():
    images, targets = np.arange(120, dtype="float32").reshape(2, 3, 5, 4), np.eye(3, 4, dtype="float32")
    scipy.io.savemat("in.mat", {"inputs": images, "targets": targets})
    assert "took the last axis of inputs" in command("in.mat out.bin")
    assert dl.load("out.bin") == dl.DataSet(np.moveaxis(images, -1, 0), targets.T)


def test_fields_of_structs_and_cells_of_texts():
    names = np.array([["b"], ["a"], ["a"], ["b"]], object)
    scipy.io.savemat("in.mat", {"train": {"x": X, "kind": names}, "z": 1j})
    assert "left out z" in command("in.mat out.bin --features train/x --label train/kind")
    assert dl.load("out.bin") == dl.DataSet.from_classes(X, list("baab"))


@pytest.mark.parametrize("flags", [{}, {"features": "X", "label": "y"}])
def test_an_unused_variable_turns_nothing(flags):
    labels = np.eye(3, dtype="float32")[Y]
    scipy.io.savemat("in.mat", {"X": X, "y": labels, "names": np.array([["p", "q", "r"]], object)})
    assert read("in.mat", **flags) == dl.DataSet(X, labels)
    scipy.io.savemat("in.mat", {"X": X.T, "y": Y, "means": X.mean(axis=0)})
    assert read("in.mat", **flags) == EXPECTED


@pytest.mark.parametrize(("cell", "other"), [("X", "y"), ("y", "X"), ("walks", "rate")])
def test_a_cell_array_is_never_replaced_by_another_variable(cell, other):
    scipy.io.savemat("in.mat", {cell: np.array([np.ones(length) for length in range(1, 5)], object), other: X})
    with pytest.raises(dl.DataError, match=f"{cell}'? (is no array|cannot be read)"):
        read("in.mat")
    assert read("in.mat", features=other) == dl.DataSet(X)
