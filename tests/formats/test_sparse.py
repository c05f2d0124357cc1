"""SciPy's sparse matrices, which must give what their dense twins do."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import dl4j_dataset as dl
from dl4j_dataset import encoders
from tests.formats.converting import read

pytestmark = pytest.mark.usefixtures("here")
_random = np.random.default_rng(0)
X = (_random.normal(size=(30, 8)) * (_random.random((30, 8)) < 0.3)).astype("float32")
Y = np.arange(30) % 3


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "dia"])
@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csr_array])
def test_every_layout_is_read_from_memory_and_from_a_file(layout, kind, any_size):
    matrix = kind(X).asformat(layout)
    sparse.save_npz("in.npz", matrix)
    assert read(matrix) == read("in.npz") == dl.DataSet(X)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float64"])
def test_values_of_any_type_and_repeats_add_up_as_in_scipy(dtype):
    matrix = sparse.csr_matrix((np.array([1, 2, 3], dtype), [2, 0, 2], [0, 3, 3]), (2, 4))
    assert np.array_equal(read(matrix).features, matrix.toarray())


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"normalize": True, "split": 0.5, "shuffle": True, "seed": 1},
        {"normalize": "minmax", "split": 0.5, "stratify": True},
        {"auto": True},
        {"missing": "drop"},
        {"fill": {"X": "median"}},
    ],
    ids=str,
)
def test_a_conversion_gives_what_it_gives_for_the_dense_matrix(options, any_size):
    dense = X.copy()
    if options.keys() & {"auto", "missing", "fill"}:
        dense[[3, 20], [1, 7]] = np.nan
    ours = dl.convert({"X": sparse.csr_matrix(dense), "y": Y}, "sparse.bin", label="y", **options)
    theirs = dl.convert({"X": dense, "y": Y}, "dense.bin", label="y", **options)
    for name, part in theirs.parts.items():
        found, expected = dl.load(ours.parts[name].place), dl.load(part.place)
        np.testing.assert_allclose(found.features, expected.features, rtol=1e-5, atol=1e-6)
        assert np.array_equal(found.labels, expected.labels)


def test_a_recipe_takes_sparse_rows():
    recipe = dl.Recipe({"X": encoders.Number(scale="standardize")}).fit({"X": sparse.csr_matrix(X)})
    found = recipe.transform({"X": sparse.csr_matrix(X[:4])}).features
    np.testing.assert_allclose(found, ((X - X.mean(0)) / X.std(0))[:4], atol=1e-3)


def test_memory_follows_the_batch():
    matrix = sparse.eye(4000, 5000, format="csr", dtype="float32")
    read(matrix[:2])  # for the imports
    tracemalloc.start()
    dl.convert(matrix, "out", batch_size=100)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * 4000 * 5000 / 2
    assert np.array_equal(dl.open("out")[3900:].features, matrix[3900:].toarray())


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"indices": [0, 9]}, "row 1 .*index 9"),
        ({"indices": [0, -1]}, "index -1"),
        ({"indptr": [0, 2, 1]}, "damaged"),
        ({"indptr": [0, 1]}, "damaged"),
        ({"format": "csc", "indices": [0, 9]}, "damaged"),
        ({"format": "other"}, "unknown layout"),
        ({"data": [1j, 2]}, "not real numbers"),
        ({"shape": [2, 10**9]}, "limit of 2,000,000"),
        ({"format": "coo", "shape": [10**12, 2], "row": [0, 1], "col": [0, 1]}, "rows are empty"),
    ],
)
def test_a_damaged_or_huge_matrix_is_refused(changes, problem):
    sound = {"format": "csr", "shape": [2, 2], "data": [1.0, 2], "indices": [0, 1], "indptr": [0, 1, 2]}
    np.savez("in.npz", **sound | changes)
    with pytest.raises(dl.DataError, match=f"in.npz.*{problem}"):
        read("in.npz")
