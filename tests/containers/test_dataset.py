import copy
import pickle

import numpy as np
import pandas as pd
import pytest

import dl4j_dataset as dl
from dl4j_dataset import DataSet, MultiDataSet

X = np.arange(24, dtype="f4").reshape(2, 3, 4)
Y = np.eye(2, dtype="f4")


def test_takes_array_likes_and_neither_casts_nor_copies():
    data = DataSet(pd.DataFrame({"a": [1, 2]}), [[0.5], [1.5]], np.ones((2, 1), ">f4"))
    assert [type(part) for part in (data.features, data.labels)] == [np.ndarray] * 2
    assert (data.features.dtype, data.labels.dtype, data.features_mask.dtype) == ("i8", "f8", "=f4")
    assert DataSet(X).features is X


@pytest.mark.parametrize(
    ("parts", "error", "message"),
    [
        ({"labels": np.eye(3)}, dl.ShapeError, "labels has 3 examples but features has 2"),
        ({"features_mask": np.ones((3, 4))}, dl.ShapeError, "features_mask has 3 examples"),
        ({"features_mask": np.ones((2, 5))}, dl.ShapeError, r"features_mask has shape \[2, 5\].*\[2, 4\]"),
        ({"features_mask": np.ones(2)}, dl.ShapeError, "features_mask has shape"),
        ({"labels": Y, "labels_mask": np.ones((2, 3))}, dl.ShapeError, "labels_mask has shape"),
        ({"labels_mask": np.ones((2, 1))}, dl.ShapeError, "labels_mask is given without labels"),
        ({"metadata": [1]}, dl.ShapeError, "metadata has 1 entries for 2"),
        ({"labels": [[1], [1, 2]]}, dl.ShapeError, "labels is ragged"),
        ({"labels": ["a", "b"]}, dl.DataError, "from_classes"),
        ({"labels": np.ma.masked_equal(Y, 0)}, dl.DataError, "masked array"),
        ({"label_names": [1, 2]}, dl.DataError, "must be strings"),
        ({"label_names": "ab"}, TypeError, "must be a list"),
    ],
)
def test_says_which_part_is_wrong(parts, error, message):
    with pytest.raises(error, match=message):
        DataSet(X, **parts)


def test_repr_is_short():
    data = DataSet(X, X, label_names=list("abcdefg"), metadata=[1, 2])
    assert repr(data) == (
        "DataSet(features=float32[2, 3, 4], labels=features, label_names=['a', 'b', 'c', 'd', ...], "
        "metadata=<2 entries>)"
    )


def test_equality_is_exact():
    data = DataSet(X, Y * np.nan, metadata=[float("nan"), "b"])
    assert data == DataSet(np.asfortranarray(X), Y * np.nan, metadata=[float("nan"), "b"])
    others = [
        data.replace(features=np.nextafter(X, np.float32(99))),
        data.astype("f8"),
        data.replace(labels=None),
        data.replace(metadata=["a", "b"]),
        data.replace(label_names=["a", "b"]),
        data.to_multi(),
        "text",
    ]
    assert not any(data == other for other in others)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_pickles(protocol):
    for data in (DataSet(X, Y, label_names=["a", "b"], metadata=[1, 2]), MultiDataSet([X, Y], [Y]), DataSet(None)):
        assert pickle.loads(pickle.dumps(data, protocol)) == data


@pytest.mark.parametrize(
    "verb",
    [
        lambda d: d[:1],
        lambda d: d[[1, 0]],
        lambda d: d.shuffled(1),
        lambda d: d.sample(1),
        lambda d: d.split(1, seed=1)[1],
        lambda d: d.astype("f8"),
        lambda d: d.copy(),
        lambda d: d.replace(features=X + 1),
        lambda d: d.replace(features=Y).filter_classes(1),
        lambda d: DataSet.merge([d, DataSet(*[X[:, :, :2]] * 2)]),
        lambda d: d.to_multi().to_dataset(),
        lambda d: pickle.loads(pickle.dumps(d)),
        lambda d: DataSet(*[[[1.0]]] * 2),
        copy.deepcopy,
    ],
)
def test_labels_stay_the_features(verb):
    result = verb(DataSet(X, X))
    assert result.labels is result.features


def test_from_classes():
    table = pd.DataFrame({"a": [1, 2, 3], "b": [True, False, True], "c": ["c10", "c2", "c10"]})
    data = DataSet.from_classes(table[["a", "b"]], table["c"])
    assert data == DataSet(
        np.float32([[1, 1], [2, 0], [3, 1]]), np.float32([[0, 1], [1, 0], [0, 1]]), label_names=["c2", "c10"]
    )
    assert data.features.flags.c_contiguous
    assert DataSet.from_classes([1, 2, 3], np.array([10.0, -1, 2])).label_names == ["-1", "2", "10"]
    assert DataSet.from_classes(Y, [2, 0], 4).labels.tolist() == [[0, 0, 1, 0], [1, 0, 0, 0]]
    assert DataSet.from_classes(Y, ["a", "a"], ["b", "a"], dtype="f8").labels.tolist() == [[0, 1], [0, 1]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((Y, ["a", None]), "example 1 has the class None"),
        ((Y, ["a", float("nan")]), "example 1 has the class nan"),
        ((Y, pd.Series(["a", None], dtype="string")), "example 1 has the class <NA>"),
        ((Y, [0.5, 1.0]), "regression"),
        ((Y, [0, 3], 2), "example 1 has the class '3', which is not among"),
        ((Y, ["a", "a"], ["a", "a"]), "must differ"),
        ((Y, Y), "one-hot already"),
        ((Y, [0]), "has 1 entries"),
        ((pd.DataFrame({"a": [1, 2], "b": ["x", "y"]}), [0, 1]), r"'x' at \[0, 1\]"),
    ],
)
def test_from_classes_refuses(arguments, message):
    with pytest.raises(dl.DataError, match=message):
        DataSet.from_classes(*arguments)


@pytest.mark.parametrize(
    ("value", "dtype"), [(2**24 + 1, "f4"), (1e300, "f4"), (300, "u1"), (np.nan, "i4"), (70000, "f2")]
)
def test_a_cast_that_changes_more_than_rounding_warns(value, dtype):
    with pytest.warns(dl.DataWarning, match=r"features: 1 values do not fit .* at \[1, 0\]"):
        DataSet([[0], [value]]).astype(dtype)


def test_astype_replace_and_copy():
    data = DataSet(X, Y, np.ones((2, 4), bool), label_names=["a", "b"], metadata=[1, 2])
    assert data.astype("f4") == data.replace(features_mask=np.ones((2, 4), "f4"))
    assert data.copy() == data
    assert not np.shares_memory(data.copy().features, X)
    with pytest.raises(dl.ShapeError):
        data.replace(labels=np.eye(3))
    with pytest.raises(dl.ShapeError, match="metadata has 2 entries for 3"):
        DataSet(X, metadata=[1, 2]).replace(features=np.eye(3))
    with pytest.raises(TypeError, match="no part 'label'"):
        data.replace(label=Y)


def test_java_spellings():
    mask = np.ones((2, 4), "f4")
    data = DataSet(X, Y, mask)
    assert (data.numExamples(), data.numInputs(), data.numOutcomes(), data.labelCounts()) == (2, 3, 2, {0: 1, 1: 1})
    got = data.getFeatures(), data.getLabels(), data.getFeaturesMaskArray(), data.getLabelsMaskArray()
    assert list(map(id, got)) == list(map(id, (X, Y, mask, None)))
    assert (data.hasMaskArrays(), DataSet(X).hasMaskArrays()) == (True, False)
    split = data.splitTestAndTrain(1)
    assert data.asList() == data.batchBy(1) == [split.getTrain(), split.getTest()] == [data[0], data.getRange(1, 2)]


@pytest.mark.parametrize(
    ("habit", "line"),
    [
        (lambda d: d.shuffle(), r"d = d.shuffled\("),
        (lambda d: d.load("f.bin"), r"d = DataSet.load\("),
        (lambda d: d.merge([d]), r"d = DataSet.merge\(\[a, b\]\)"),
        (lambda d: d.setLabels(Y), r"d = d.replace\(labels="),
        (lambda d: setattr(d, "features", X), r"d = d.replace\(features="),
        (lambda d: d.label_names.append("c"), "replace"),
    ],
)
def test_java_habits_show_the_python_line(habit, line):
    with pytest.raises((AttributeError, TypeError), match=line):
        habit(DataSet(X, Y, label_names=["a", "b"]))


def test_multidataset():
    single = DataSet(X, Y, np.ones((2, 4), "f4"), metadata=[1, 2])
    assert single.to_multi() == MultiDataSet(X, Y, single.features_mask, metadata=[1, 2])
    assert single.to_multi().to_dataset() == single
    assert DataSet(X).to_multi().to_dataset() == DataSet(X)
    two = MultiDataSet([X], [Y]).replace(features=[X, Y])
    assert (len(two.features), two.features_masks, two.label_counts(output=0)) == (2, [None, None], {0: 1, 1: 1})
    with pytest.raises(dl.ShapeError, match="one input and one output"):
        two.to_dataset()
    with pytest.raises(dl.ShapeError, match=r"features\[1\] has 3 examples"):
        MultiDataSet([X, np.eye(3)])
    with pytest.raises(dl.ShapeError, match="features_masks has 1 entries for 2"):
        MultiDataSet([X, Y], None, [None])
    with pytest.raises(dl.DataError, match=r"labels\[0\] is None"):
        MultiDataSet([X], [None])


@pytest.mark.parametrize(("value", "dtype"), [(1e39, "float32"), (1.5, "int32"), (300, "uint8")])
def test_the_makers_lose_no_value_in_a_cast(value, dtype):
    with pytest.raises(dl.DataError, match=rf"do not fit {dtype}.* at \[1, 0\]"):
        dl.DataSet.from_classes([[0], [value]], ["a", "b"], dtype=dtype)
    with pytest.raises(dl.DataError, match=f"do not fit {dtype}"):
        dl.sequences.pad([[0, value]], dtype=dtype)
