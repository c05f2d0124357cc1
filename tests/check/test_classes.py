"""Which labels count as classes, for the findings about their numbers."""

import numpy as np
import pytest

import dl4j_dataset as dl
from dl4j_dataset import sequences
from tests.check.data import LSTM, OUTPUT, codes, csv_folder, model, values


def rows(*counts, names="abc", seed=0):
    classes = np.repeat(list(names)[: len(counts)], counts)
    return dl.DataSet.from_classes(values(len(classes), 3, seed=seed), classes, list(names)).shuffled(0)


def as_ids(data):
    return data.replace(labels=data.labels.argmax(axis=1)[:, None].astype("float32"))


@pytest.mark.parametrize("form", [lambda data: data, as_ids, dl.DataSet.to_multi, lambda data: data.batches(7)])
def test_every_form_of_classes_is_counted(form):
    assert codes(dl.check(form(rows(60, 6, 30)))) == ["class-imbalance"]
    assert codes(dl.check(form(rows(60, 7, 30)))) == []
    assert codes(dl.check(form(rows(0, 9)))) == ["one-class"]
    assert codes(dl.check(form(rows(5, 0, 5)), test=form(rows(1, 1, 1, seed=1)))) == ["unseen-class"]


def test_the_findings_name_and_count_the_classes():
    assert dl.check(rows(99, 1))[0].problem == "The class 'a' has 99 of 100 labels, and the class 'b' has 1."
    findings = dl.check(rows(5, 5, names="ac"), test=rows(1, 2, 1, seed=1))
    assert codes(findings) == ["class-order", "test-shapes-differ", "unseen-class"]
    assert findings[-1].problem == "It has 2 labels of the class 'b', and the training data has none."


def test_one_named_class_is_found_in_rows_and_in_sequences():
    for data in (rows(3, names="a"), sequences.pad([values(4, 2), values(3, 2)], ["a", "a"], classes=["a"])):
        assert [found.problem for found in dl.check(data)] == ["There is only one class, 'a'."]


def test_one_column_is_binary_labels_unless_it_holds_other_numbers():
    labels = (np.arange(100) < 3).astype("float32")[:, None]
    binary = dl.DataSet(values(100, 3), labels)
    assert codes(dl.check(binary)) == ["class-imbalance"]
    assert dl.check([binary, binary.replace(labels=2 * labels)]) == []


def test_masked_labels_do_not_count():
    labels = (np.arange(200) < 4).astype("float32")[:, None]
    assert dl.check(dl.DataSet(values(200, 3), labels, None, np.roll(labels, 4) + labels)) == []


def test_labels_for_each_step_may_have_rare_classes_but_no_overwhelming_one():
    def steps(*counts):
        return sequences.pad([values(sum(counts), 2)], [np.repeat(range(3), counts)], num_classes=3)

    assert dl.check(steps(100, 50, 1)) == []
    assert codes(dl.check(steps(100, 5, 1))) == ["class-imbalance"]


def test_the_classes_of_csv_sequences(tmp_path):
    train = csv_folder(tmp_path / "train", {"features": ["1,2,3\n", "2,3,4\n"], "labels": ["0\n", "1\n"]})
    test = csv_folder(tmp_path / "test", {"features": ["5,6,7\n"], "labels": ["3\n"]})
    assert codes(dl.check(train, test=test, num_classes=4)) == ["unseen-class"]
    assert codes(dl.check(tmp_path, model(tmp_path, LSTM, OUTPUT))) == ["unseen-class"]


def test_a_name_cannot_forge_a_line():
    name = "a\nerror [x]\u202e"
    findings = dl.check(rows(3, names=[name]), test=rows(3, names=[f"{name}!"], seed=1))
    assert codes(findings) == ["class-order", "one-class", "unseen-class"]
    assert all(str(found).isprintable() for found in findings)
