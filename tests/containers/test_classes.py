import numpy as np
import pandas as pd
import pytest

import dl4j_dataset as dl
from dl4j_dataset import DataSet

X = np.arange(6, dtype="f4")[:, None]


def test_a_number_that_is_both_a_name_and_another_id_is_refused():
    data = DataSet.from_classes(X, [1, 2, 3] * 2)
    assert data.filter_classes("1").features.ravel().tolist() == [0, 3]
    with pytest.raises(dl.DataError, match="named '1' has the id 0"):
        data.filter_classes(1)
    assert len(DataSet.from_classes(X, [0, 1, 2] * 2).filter_classes(np.int64(1))) == 2


@pytest.mark.parametrize(("wanted", "error"), [(2, dl.DataError), (-1, dl.DataError), ([1.5], TypeError)])
def test_a_class_that_cannot_exist(wanted, error):
    with pytest.raises(error):
        DataSet.from_classes(X, ["a", "b"] * 3).filter_classes(wanted)


@pytest.mark.parametrize("labels", [[1, 0, 1], [2.5, -1.5], [0.2, 0.3], [1e30], [0.5]])
@pytest.mark.parametrize(
    "verb", [DataSet.label_counts, lambda d: d.filter_classes(0), lambda d: d.split(stratify=True)]
)
def test_no_class_is_invented(labels, verb):
    with pytest.raises(dl.DataError, match="egression"):
        verb(DataSet(X, [labels] * 6))


def test_probabilities_have_a_class_and_masked_labels_need_none():
    data = DataSet(X[:3], np.float16([[0.33, 0.66], [9, 9], [0.9, 0.1]]), labels_mask=np.float16([[1], [0], [1]]))
    assert data.label_counts() == {0: 1, 1: 1}
    assert DataSet(X, np.ones((6, 0))).label_counts() == {}
    with pytest.raises(IndexError, match="no output 3"):
        data.label_counts(output=3)


def test_classes_as_people_pass_them():
    assert DataSet.from_classes(X, list("abcdef"), set("fedcba")).label_names == list("abcdef")
    fractions = np.float32([0.1, 0.2] * 3)
    assert DataSet.from_classes(X, fractions, fractions[:2]).label_names == ["0.1", "0.2"]
    with pytest.raises(dl.DataError, match="masked array"):
        DataSet.from_classes(X, np.ma.masked_equal([0, 1] * 3, 1))
    with pytest.raises(TypeError, match="not a set"):
        DataSet(X, label_names={"a", "b"})


def test_an_id_beside_measurements_does_not_change_in_silence():
    with pytest.warns(dl.DataWarning, match="16777217"):
        DataSet.from_classes(pd.DataFrame({"id": [2**24 + 1, 3], "size": [0.1, np.nan]}), ["a", "b"])
    assert DataSet.from_classes([[2**24 + 0.5, 1e30, np.nan, np.inf]], ["a"]).features[0, 0] == 2**24
    assert DataSet.from_classes(np.array([[2**53 + 1]], object), ["a"], dtype="int64").features == 2**53 + 1
    with pytest.warns(dl.DataWarning, match="0.5 at"):
        DataSet([[0.5]]).astype("uint8")


def test_names_do_not_outlive_their_labels():
    data = DataSet.from_classes(X, ["a", "b", "c"] * 2)
    with pytest.raises(dl.ShapeError, match="label_names=None"):
        data.replace(labels=data.labels[:, :2])
    assert data.replace(labels=data.labels.argmax(1)[:, None]).label_names == ["a", "b", "c"]
    assert data.replace(labels=data.labels[:, :2], label_names=["a", "b"]).label_names == ["a", "b"]


@pytest.mark.filterwarnings("ignore:.*every example has the class")
def test_one_hot_labels_of_one_named_class_are_class_0():
    rows = dl.DataSet.from_classes(np.ones((3, 2)), ["only"] * 3)
    steps = dl.sequences.pad([np.ones((length, 2)) for length in (3, 1, 2)], ["only"] * 3)
    for data in (rows, steps):
        assert (data.label_counts(), data.filter_classes("only")) == ({0: 3}, data)
    assert rows.replace(label_names=["no", "yes"]).label_counts() == {1: 3}
    assert rows.replace(labels=[[0], [1], [1]]).label_counts() == {0: 1, 1: 2}
    assert rows.replace(labels=[[0], [0], [0]]).label_counts() == {0: 3}
