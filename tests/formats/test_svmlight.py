"""SVMLight, against scikit-learn and the real DataVec; and the text of the real Nd4j.writeTxt."""

import gzip
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

import dl4j_dataset as dl
import real_dl4j
from tests.formats.converting import command, read, read_text, saved
from tests.proof.nd4j import Nd4j

pytestmark = pytest.mark.usefixtures("here")
_random = np.random.default_rng(0)
X = _random.normal(size=(23, 12)) * 10.0 ** _random.integers(-20, 5, (23, 12)) * (_random.random((23, 12)) < 0.3)
X[0, 0], X[-1, -1], X[5] = 1, 2, 0
X = X.astype("float32")
IDS = np.arange(23) % 3
TAGS = (_random.random((23, 4)) < 0.5).astype("float32")
TAGS[5, 0] = 1  # a line without tags or features would be blank
TARGETS = _random.normal(size=(23, 2)).astype("float32")
ODD = "# note\n1 qid:4 2:1 4:2.5 # 9:9\n\n0\n2\t1:-1e-3  3:+4\r\n"


@pytest.mark.parametrize("zero_based", [False, True])
def test_it_reads_what_scikit_learn_writes(zero_based, any_size):
    dump_svmlight_file(X, IDS, "download", zero_based=zero_based, comment="made up", query_id=IDS + 7)
    data = read("download", metadata="qid")
    assert dl.DataSet(data.features, data.labels) == dl.DataSet(X, np.eye(3, dtype="float32")[IDS])
    assert list(map(int, data.metadata)) == list(IDS + 7)
    dump_svmlight_file(X, TAGS, "tags.svm", zero_based=zero_based, multilabel=True)
    assert read("tags.svm") == dl.DataSet(X, TAGS, label_names=list("0123"))
    assert np.array_equal(read("tags.svm", classes=list("01234")).labels, np.pad(TAGS, [(0, 0), (0, 1)]))
    dump_svmlight_file(X, TARGETS[:, 0], "targets.svm", zero_based=zero_based)
    assert np.array_equal(read("targets.svm").labels, TARGETS[:, :1])


def test_scikit_learn_reads_what_it_writes(any_size):
    features = np.hstack([X, np.zeros((23, 2), "float32")])
    dl.convert(dl.DataSet.from_classes(features, IDS - 1), "out.svm.gz")
    found, labels = load_svmlight_file("out.svm.gz", dtype="float32")
    assert np.array_equal(found.toarray(), features) and np.array_equal(labels, IDS - 1)


def test_names_of_classes_become_ids_with_a_warning():
    with pytest.warns(dl.DataWarning, match="label names a, b, which become 0, 1"):
        dl.convert(dl.DataSet.from_classes(np.eye(2, dtype="float32"), ["b", "a"]), "out.svm")
    assert Path("out.svm").read_text() == "1 1:1 2:0\n0 2:1\n"


@pytest.mark.parametrize(
    ("text", "features", "names"),
    [
        (ODD, [[0, 1, 0, 2.5], [0, 0, 0, 0], [-1e-3, 0, 4, 0]], ["0", "1", "2"]),
        ("+1 3:1 1:2\r-1 2:4", [[2, 0, 1], [0, 4, 0]], ["-1", "1"]),
        ("\ufeff1 1:10 2:20\n0 2:7\n", [[10, 20], [0, 7]], ["0", "1"]),
        ("spam 1:2 2:3\nham 1:1\n", [[2, 3], [1, 0]], ["ham", "spam"]),
        ("0\0 1:5\n1\0 2:6\n", [[5, 0], [0, 6]], ["0", "1"]),
        (" 1:1 2:2\n 2:3\n", [[1, 2], [0, 3]], []),
    ],
)
def test_lines_as_programs_write_them(text, features, names, any_size):
    data = read_text(text, "in.txt")
    assert np.array_equal(data.features, np.float32(features)) and list(data.label_names or ()) == names


def test_a_later_file_gets_the_base_and_width_of_the_first():
    read_text("0 0:1 4:2\n1 2:3\n", "train.svm", save_recipe="recipe.json")
    assert read_text("1 2:3\n", "test.svm", recipe="recipe.json").features.tolist() == [[0, 0, 3, 0, 0]]
    assert read("test.svm", features="0-4", classes=2).features.tolist() == [[0, 0, 3, 0, 0]]
    saved("1 2:3\n0 6:1\n", "wide.svm")
    assert "line 2: '6:1' lies outside" in (said := command("wide.svm out.bin --recipe recipe.json", 1))
    assert "--features 0-6" in said


def test_whole_numbers_are_several_outputs_when_asked_and_keep_their_digits():
    data = read_text(f"7,2 1:{2**60 + 1}\n3,3 2:1\n", "in.svm", regression=True, dtype="int64")
    assert data.labels.tolist() == [[7, 2], [3, 3]] and data.features.tolist() == [[2**60 + 1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("1 2:", "'2:' has no value"),
        ("1 2:1 7", "'7' is not of the form"),
        ("1 7 2:1", "'7' is not of the form"),
        ("1 2:3:4", "'2:3:4' is not of the form"),
        ("1 -2:3", "'-2:3' does not start with an index"),
        ("1 :3", "':3' does not start with an index"),
        ("1 0x2:3", "'0x2:3' does not start with an index"),
        ("1 2:1 1:1 2:5", "'2:5' repeats an index"),
        ("1 2000001:1", "limit of 2,000,000"),
        (f"1 {2**64 + 1}:1", "limit of 2,000,000"),
        ("1 2:many", "'many' is not a number"),
        ("1 2:1\0\0\0\0", "zero bytes"),
    ],
)
def test_a_fault_is_refused_with_its_line(line, problem, any_size):
    with pytest.raises(dl.DataError, match=f"in.svm.gz, line 23.*{problem}"):
        read_text(gzip.compress(("# note\r\n\r\n" + "0 1:1\r\n1 2:2\r\n" * 10 + line).encode()), "in.svm.gz")


@pytest.mark.java
def test_datavec_reads_the_same_arrays_from_our_files_and_from_others():
    dl.convert(dl.DataSet.from_classes(X, IDS), "classes.svm")
    dl.convert(dl.DataSet(X, TAGS), "tags.svm")
    dl.convert(dl.DataSet(X, TARGETS), "targets.svm")
    dump_svmlight_file(sparse.csr_matrix(X), IDS, "zero.svm", zero_based=True)
    saved(ODD.replace("\n\n", "\n").replace("  ", " "), "odd.svm")  # DataVec fails on those
    # Classes, features, the first index and outputs.
    jobs = {"classes": (3, 12, 1, 1), "tags": (0, 12, 1, 4), "targets": (-1, 12, 1, 2), "zero": (3, 12, 0, 1)}
    jobs["odd"] = (3, 4, 1, 1)
    lines = ["\t".join(map(str, ("svmlight", f"{name}.svm", name, 5, *more))) + "\n" for name, more in jobs.items()]
    done = subprocess.run(real_dl4j.command("convert.DataVec"), input="".join(lines), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for name in jobs:
        theirs, ours = dl.open(name)[:], read(f"{name}.svm")
        assert np.array_equal(theirs.features, ours.features) and np.array_equal(theirs.labels, ours.labels), name
        assert name == "odd" or np.array_equal(theirs.features, X)
    assert np.array_equal(dl.open("tags")[:].labels, TAGS) and np.array_equal(dl.open("targets")[:].labels, TARGETS)


@pytest.mark.java
def test_it_reads_the_text_that_datavec_and_nd4j_write():
    arrays = {
        "edges": np.float32([[1.5, -2e-30, np.nan], [np.inf, -np.inf, 1234567.9]]),
        "cube": _random.normal(size=(2, 3, 4)),
        "long": np.int64([[2**60 + 1, -2]]),
        "switches": np.array([[True, False]]),
        "large": _random.normal(size=(40, 1100)).astype("float32"),  # more than one piece of text
    }
    for name, array in arrays.items():
        dl.save_array(array, f"{name}.bin")
    saved("".join(",".join([*map(repr, row), str(y)]) + "\n" for row, y in zip(X.tolist(), IDS, strict=True)))
    real_dl4j.run("formats.WriteText", "in.csv", *(f"{name}.bin" for name in arrays))
    assert read("in.csv.svm") == dl.DataSet.from_classes(X, list(map(str, IDS)))
    for name, array in arrays.items():
        for order in ("", ".f"):
            found = read(f"{name}.bin{order}.txt", missing="keep", dtype="keep").features
            assert np.array_equal(found, array, equal_nan=True), name


@pytest.mark.java
@pytest.mark.parametrize("release", ["0.4.0", "0.9.1"])
def test_the_text_of_releases_before_1_0(release, here):
    values = np.array([[[1.5, -2345.25], [np.nan, 1234567.5]], [[0, 999], [np.inf, -1000]]])
    with Nd4j(release) as java:
        for country, order, separator in (("en-US", "c", ","), ("de-DE", "f", ","), ("fr-FR", "c", ";")):
            locale = java["java.util.Locale"]
            locale.setDefault(locale.forLanguageTag(country))
            java.Nd4j.writeTxt(java.array(values, order), str(here / "old.txt"), separator, 3)
            assert np.array_equal(read("old.txt", missing="keep").features, values, equal_nan=True), country


def test_old_text_with_no_space_before_its_commas():
    text = '{\n"filefrom:" "dl4j",\n"ordering:" "c",\n"shape":\t[2,2],\n"data":\n[[1.50, 2.00],\n [3.00, 1,004.00]]\n}'
    assert read_text(text, "old.txt").features.tolist() == [[1.5, 2], [3, 1004]]


def test_entries_that_are_always_zero_are_fitted_as_the_others():
    found = read_text("1 1:1\n0 5000:3\n", "in.svm", auto=True).features
    assert found[:, [0, -1]].tolist() == [[1, -1], [-1, 1]] and not found[:, 1:-1].any()
