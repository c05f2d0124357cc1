import io
import itertools
import os
import sys

import numpy as np
import pytest

import dl4j_dataset as dl
import dl4j_dataset.pipeline as ds
from dl4j_dataset import sequences

LENGTHS = [2, 4, 1, 3, 2]
SEQUENCES = [np.arange(1.0, 2 * n + 1).reshape(n, 2) for n in LENGTHS]
STEP_CLASSES = [np.arange(n) % 3 for n in LENGTHS]
CLASSES = [0, 2, 1, 1, 0]
TABLE = np.arange(15).reshape(5, 3)


def data(**columns):
    return ds.GeneratorDataset(lambda: zip(*columns.values(), strict=True), list(columns))


def assert_same(found, expected):
    assert [batch.to_bytes() for batch in found] == [batch.to_bytes() for batch in expected]


def padded(features, labels, size=2, **options):
    return [sequences.pad(features[i : i + size], labels[i : i + size], **options) for i in range(0, 5, size)]


def test_ids_become_one_hot_float32_in_every_loop():
    batches = data(y=CLASSES, x=TABLE).to_datasets(2, features="x", labels="y", num_classes=3)
    expected = list(dl.DataSet(TABLE.astype("f4"), np.eye(3, dtype="f4")[CLASSES], label_names=[*"012"]).batches(2))
    for _ in range(2):
        assert_same(batches, expected)
    assert len(batches) == 3


def test_nothing_is_one_hot_unless_asked():
    (batch,) = data(x=CLASSES, y=CLASSES).to_datasets(4, drop_remainder=True, dtype="float64")
    assert batch.features.tolist() == batch.labels.tolist() == [[0], [2], [1], [1]]
    assert batch.labels.dtype == np.float64
    assert next(iter(data(x=TABLE).to_datasets(2))).labels is None


def test_named_classes_keep_their_order_in_every_batch():
    first, second = data(x=[1, 2], y=["cat", "dog"]).to_datasets(1, classes=["dog", "cat"])
    assert (first.labels.tolist(), second.labels.tolist()) == ([[0, 1]], [[1, 0]])
    assert list(first.label_names) == ["dog", "cat"]


def test_each_loop_is_a_new_epoch_and_can_be_resumed():
    batches = ds.NumpySlicesDataset(np.arange(50)).to_datasets(10)
    assert next(iter(batches)).to_bytes() != next(iter(batches)).to_bytes()
    stopped, resumed = iter(batches), iter(batches)
    next(stopped)
    resumed.load_state_dict(stopped.state_dict())
    assert_same(resumed, list(stopped))


def test_mask_columns():
    series, mask = np.arange(24.0).reshape(2, 3, 4), np.array([[1, 1, 0, 0], [1, 1, 1, 1]], bool)
    source = data(x=series, y=-series, m=mask, n=~mask)
    expected = dl.DataSet(series, -series, mask, ~mask).astype("float32")
    assert_same(source.to_datasets(2, features_mask="m", labels_mask="n"), [expected])


@pytest.mark.parametrize("labels", [CLASSES, STEP_CLASSES])
@pytest.mark.parametrize("size", [1, 2, 5])
@pytest.mark.parametrize("options", [{}, {"align_labels": "start"}, {"max_length": 3, "layout": "NWC"}])
def test_ragged_rows_are_padded_as_sequences_does(labels, size, options):
    found = data(x=SEQUENCES, y=labels).to_datasets(size, num_classes=3, **options)
    assert_same(found, padded(SEQUENCES, labels, size, num_classes=3, **options))


def test_a_padded_batch_by_value():
    (batch,) = data(x=[[7, 8], [9]], y=[1, 0]).to_datasets(2, num_classes=2)
    assert (batch.features.tolist(), batch.features_mask.tolist()) == ([[[7, 8]], [[9, 0]]], [[1, 1], [1, 0]])
    assert batch.labels.tolist() == [[[0, 0], [0, 1]], [[1, 0], [0, 0]]]
    assert batch.labels_mask.tolist() == [[0, 1], [1, 0]]


def test_a_vector_of_targets_is_never_taken_for_steps_in_a_batch_where_it_would_fit():
    targets = np.arange(10.0).reshape(5, 2)
    assert_same(data(x=SEQUENCES, y=targets).to_datasets(1), padded(SEQUENCES, targets, 1, labels_per="sequence"))


def test_rows_of_one_length_are_sequences_only_if_said():
    alike = data(x=np.ones((2, 4, 3)), y=[0, 1])
    assert next(iter(alike.to_datasets(2))).features.shape == (2, 4, 3)
    assert next(iter(alike.to_datasets(2, sequences=True))).features.shape == (2, 3, 4)


def test_a_late_change_of_length_is_refused_with_the_fix():
    late = data(x=[np.ones((4, 3))] * 70 + [np.ones((5, 3))], y=[0] * 71)
    with pytest.raises(dl.ShapeError, match="batch 7: .*sequences=True"):
        list(late.to_datasets(10))
    assert len(list(late.to_datasets(10, sequences=True))) == 8
    with pytest.raises(dl.ShapeError, match="column 'x'"):
        list(late.to_datasets(71, sequences=False))


def test_one_to_many():
    (batch,) = data(x=TABLE, y=STEP_CLASSES).to_datasets(5, num_classes=3, align_labels="start", sequences="y")
    assert_same([batch], [sequences.pad(TABLE[:, None], STEP_CLASSES, num_classes=3, align_labels="start")])


def test_mask_columns_of_ragged_rows_are_padded_with_them():
    source = data(x=[[1, 2, 3], [4]], y=[[0, 1, 0], [1]], m=[[1, 0, 1], [1]], n=[[0, 1, 1], [0]])
    (batch,) = source.to_datasets(2, features_mask="m", labels_mask="n", num_classes=2)
    assert (batch.features_mask.tolist(), batch.labels_mask.tolist()) == (
        [[1, 0, 1], [1, 0, 0]],
        [[0, 1, 1], [0, 0, 0]],
    )
    (cut,) = source.to_datasets(2, features_mask="m", labels_mask="n", max_length=2, truncate="start")
    assert cut.features_mask.tolist() == [[0, 1], [1, 0]]
    with pytest.raises(dl.ShapeError, match="has 2 values in example 1, for 1 steps"):
        list(data(x=[[1, 2], [3]], m=[[1, 1], [1, 1]]).to_datasets(2, features_mask="m"))


@pytest.mark.parametrize("layout", ["NCW", "NWC"])
def test_one_label_lies_at_the_last_step_that_a_mask_column_shows(layout):
    source = data(x=[[1, 2, 3], [4, 0, 0], [5, 6, 0]], y=[1, 0, 1], m=[[1, 1, 1], [1, 0, 0], [1, 1, 0]])
    batches = source.to_datasets(3, features_mask="m", sequences=True, num_classes=2, layout=layout)
    assert_same(batches, [sequences.pad([[1, 2, 3], [4], [5, 6]], [1, 0, 1], num_classes=2, layout=layout)])


def test_already_batched_input():
    rows = data(x=TABLE, y=CLASSES)
    expected = list(rows.to_datasets(2, num_classes=3))
    assert_same(rows.batch(2).to_datasets(num_classes=3), expected)
    assert_same(rows.batch(2).map(abs).to_datasets(2, num_classes=3), expected)
    assert_same(rows.batch(3).to_datasets(2, num_classes=3), expected)
    plain = list(rows.to_datasets(2))
    assert_same(ds.GeneratorDataset(lambda: plain, ["x", "y"]).to_datasets(), plain)
    with pytest.raises(dl.ShapeError, match="give a batch_size"):
        list(rows.to_datasets())


def test_padded_and_bucketed_batches_get_their_masks():
    rows = data(x=SEQUENCES, y=CLASSES)
    expected = padded(SEQUENCES, CLASSES, num_classes=3)
    assert_same(rows.padded_batch(2, pad_info={}).to_datasets(num_classes=3, sequences=True), expected)
    bucketed = rows.bucket_batch_by_length(["x"], [3], [9, 9]).to_datasets(sequences=True)
    assert [batch.features_mask.sum(axis=1).tolist() for batch in bucketed] == [[2, 1, 2], [4, 3]]
    with pytest.warns(dl.DataWarning, match="train on the padding"):
        list(rows.padded_batch(2, pad_info={}).to_datasets())
    with pytest.raises(ValueError, match="padded earlier"):
        rows.padded_batch(2, pad_info={}).map(abs).to_datasets(sequences=True)


def test_several_inputs_and_outputs():
    source = data(text=SEQUENCES, table=TABLE, tags=STEP_CLASSES, kind=CLASSES, price=CLASSES, known=[1, 0, 1, 1, 1])
    found = source.to_datasets(
        5,
        features=["text", "table"],
        labels=["tags", "kind", "price"],
        num_classes={"tags": 3, "kind": 4},
        labels_mask=[None, None, "known"],
    )
    steps, column = sequences.pad(SEQUENCES, STEP_CLASSES, num_classes=3), np.float32(CLASSES)[:, None]
    expected = dl.MultiDataSet(
        [steps.features, TABLE.astype("f4")],
        [steps.labels, np.eye(4, dtype="f4")[CLASSES], column],
        [steps.features_mask, None],
        [steps.labels_mask, None, np.float32([[1], [0], [1], [1], [1]])],
    )
    assert_same(found, [expected])


@pytest.mark.parametrize("multi", [False, True])
@pytest.mark.parametrize("saved", [False, True])
def test_a_dataset_goes_through_with_its_masks(tmp_path, multi, saved):
    whole = sequences.pad(SEQUENCES, CLASSES, num_classes=3)
    if multi:
        whole = dl.MultiDataSet([whole.features] * 2, [whole.labels], [None, whole.features_mask], [whole.labels_mask])
    whole.save(tmp_path / "whole.bin")
    source = ds.GeneratorDataset(dl.open(tmp_path / "whole.bin") if saved else whole, shuffle=False)
    assert_same(source.to_datasets(2), whole.batches(2))


def test_label_names_last_while_the_labels_are_untouched():
    def pets(*classes):
        return ds.GeneratorDataset(dl.DataSet.from_classes(TABLE[:2], classes, classes), ["x", "y"])

    def names(dataset, size=2):
        return list(next(iter(dataset.to_datasets(size))).label_names or ())

    source = pets("dog", "cat")
    assert names(source.map(abs).rename("y", "z").filter(lambda *_: True)) == ["dog", "cat"]
    assert names(source + source) == ["dog", "cat"]
    assert names(source.map(np.flip, "y")) == names(source + pets("cat", "dog")) == []
    assert names(source.batch(2, per_batch_map=lambda x, y, _: (x, y)), None) == []


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({}, ValueError, "say which"),
        ({"features": "nope"}, ValueError, "no column 'nope'"),
        ({"features": "x", "num_classes": 2}, ValueError, "num_classes"),
        ({"features": "x", "labels": "y", "num_classes": 2, "classes": [0, 1]}, ValueError, "not both"),
        ({"features": "x", "labels": ["y", "name"], "num_classes": 2}, ValueError, "an entry for each"),
        ({"features": "x", "label": "y"}, TypeError, "'label'"),
        ({"features": "x", "sequences": "y"}, ValueError, "among the features and labels"),
        ({"features": "x", "labels": "y", "num_classes": 2}, dl.DataError, "batch 0, column 'y'.*2"),
        ({"features": "x", "labels": "name"}, dl.DataError, "classes="),
        ({"features": "x", "labels": "name", "classes": ["a"]}, dl.DataError, "column 'name'.*'b'"),
        ({"features": "dicts"}, dl.DataError, "dicts"),
    ],
)
def test_refusals(options, error, message):
    with pytest.raises(error, match=message):
        list(data(x=TABLE, y=CLASSES, name="abcde", dicts=[{"a": 1}] * 5).to_datasets(2, **options))


def test_save_batches_streams_and_reads_once(tmp_path):
    files_at_row = []

    def rows():
        for i in range(200):
            files_at_row.append(len(list(tmp_path.rglob("dataset-*.bin"))))
            yield np.full((1, 2, 2), i), i % 2

    assert dl.save_batches(ds.GeneratorDataset(rows, ["x", "y"]).to_datasets(50, num_classes=2), tmp_path / "out") == 4
    assert files_at_row == [i // 50 for i in range(200)]
    assert dl.open(tmp_path / "out")[:].features[:, 0, 0, 0].tolist() == list(range(200))


def test_save_batches_shows_progress_on_a_terminal(tmp_path, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    dl.save_batches(ds.GeneratorDataset(itertools.count, "x").take(1234).to_datasets(500), tmp_path / "out")
    assert "Saving examples" in terminal.getvalue()
    assert "1,234" in terminal.getvalue()


def test_a_failing_pipeline_saves_nothing(tmp_path):
    with pytest.raises(RuntimeError, match="row 99"):
        dl.save_batches(data(x=[1] * 99 + [None]).to_datasets(2), tmp_path / "out")
    assert os.listdir(tmp_path) == []


def test_a_fixed_pad_shape_is_not_ignored_in_silence():
    rows = data(x=SEQUENCES, y=CLASSES)
    for shape in ([3, 2], [None, 1]):
        with pytest.raises(dl.ShapeError, match="of 'x' in pad_info.*max_length"):
            list(rows.padded_batch(2, pad_info={"x": (shape, 0)}).to_datasets(sequences=True))
    found = rows.padded_batch(2, pad_info={"x": ([None, 2], 0)}).to_datasets(sequences=True)
    assert_same(found, padded(SEQUENCES, CLASSES))
    batches = rows.padded_batch(2, pad_info={}).to_datasets(min_length=3, max_length=3)
    assert [batch.features.shape[2] for batch in batches] == [3, 3, 3]


def test_padded_token_ids_without_a_mask_warn():
    with pytest.warns(dl.DataWarning, match="train on the padding"):
        list(data(x=STEP_CLASSES, y=CLASSES).padded_batch(2, pad_info={}).to_datasets())


def test_nan_is_an_error_unless_a_mask_hides_it_or_a_policy_is_named():
    rows = data(x=[[1.0, 2.0], [3.0, np.nan]], y=[5.0, 6.0], m=[[1, 1], [1, 0]])
    options = {"features": "x", "labels": "y"}
    with pytest.raises(dl.DataError, match="batch 0, column 'x', example 1: the value is missing.*option missing"):
        list(rows.to_datasets(2, **options))
    assert np.isnan(next(iter(rows.to_datasets(2, missing="keep", **options))).features[1, 1])
    (hidden,) = rows.to_datasets(2, features_mask="m", sequences=True, **options)
    assert hidden.features.tolist() == [[[1, 2]], [[3, 0]]]
    assert list(data(x=[[1.0, np.nan], [2.0]]).to_datasets(2, max_length=1)) == [sequences.pad([[1], [2]])]
    with pytest.raises(dl.DataError, match="example 1 lacks a value at every step"):
        list(data(x=[[1.0, 2.0], [np.nan]]).to_datasets(2, missing="mask"))
    with pytest.raises(dl.OptionError, match="missing"):
        rows.to_datasets(2, missing="drop", **options)


def test_a_step_without_a_class_is_masked():
    words, expected = [[4, 8, 15], [16]], [[1, 0, 1], [1, 0, 0]]
    for tags in ([[0, -100, 1], [1]], [[0, np.nan, 1], [1.0]]):
        (batch,) = data(x=words, y=tags).to_datasets(2, num_classes=2)
        assert batch == sequences.pad(words, tags, num_classes=2)
        assert batch.labels_mask.tolist() == expected
    with pytest.raises(dl.DataError, match="example 1: the value is missing"):
        list(data(x=words, y=[0, -100]).to_datasets(2, num_classes=2))


def test_one_column_as_steps_and_as_a_row_of_labels():
    (batch,) = data(x=TABLE).to_datasets(5, features="x", labels="x", labels_2d=True, labels_per="sequence")
    assert batch == sequences.pad(TABLE, TABLE, labels_2d=True, labels_per="sequence")


def padded_already(size, **columns):
    """As a DataLoader with pad_sequence gives them."""

    def lengthened(rows):
        longest = max(map(len, rows))
        return np.array([np.concatenate([row, np.zeros((longest - len(row), *row.shape[1:]), int)]) for row in rows])

    batches = []
    for start in range(0, 5, size):
        rows = {name: column[start : start + size] for name, column in columns.items()}
        batches.append({name: lengthened(one) if np.ndim(one[0]) else np.array(one) for name, one in rows.items()})
    return ds.GeneratorDataset(lambda: batches, list(columns))


@pytest.mark.parametrize("labels", [CLASSES, STEP_CLASSES])
@pytest.mark.parametrize("size", [None, 3])
def test_lengths_mask_batches_that_are_padded_already(labels, size):
    loader = padded_already(2, x=SEQUENCES, y=labels, n=LENGTHS)
    loader = loader if size is None else loader.batch(1).map(lambda *row: tuple(one[0] for one in row), ["x", "y", "n"])
    found = loader.to_datasets(size, num_classes=3, lengths="n")
    assert_same(found, padded(SEQUENCES, labels, size or 2, num_classes=3))


def test_lengths_by_column():
    other = SEQUENCES[::-1]
    loader = padded_already(5, a=SEQUENCES, b=other, y=CLASSES, n=LENGTHS, m=LENGTHS[::-1])
    (batch,) = loader.to_datasets(features=["a", "b"], labels=["y"], lengths={"a": "n", "b": "m"})
    for found, mask, rows in zip(batch.features, batch.features_masks, (SEQUENCES, other), strict=True):
        assert dl.DataSet(found, None, mask) == sequences.pad(rows)
    (one,) = loader.to_datasets(features="a", labels="b", lengths={"a": "n", "b": "m"})
    assert one == sequences.pad(SEQUENCES, other)


def test_padded_batches_without_their_lengths_warn():
    with pytest.warns(dl.DataWarning, match="column 'x' seem to be padded already.*lengths="):
        list(padded_already(2, x=SEQUENCES, y=CLASSES).to_datasets(num_classes=3, sequences=True))
    with pytest.warns(dl.DataWarning, match="padded already"):  # with another id than 0
        list(padded_already(2, x=SEQUENCES, y=CLASSES).map(lambda x: x + 1).to_datasets(sequences=True))
    list(data(x=np.ones((4, 5, 2))).batch(2).to_datasets(sequences=True))


@pytest.mark.parametrize(
    ("lengths", "message"),
    [([2, 4, 0, 3, 2], "example 2 is 0"), ([2, 5, 1, 3, 2], "from 1 to the 4 steps"), ([2.5] * 5, "whole number")],
)
def test_lengths_that_cannot_be_right(lengths, message):
    with pytest.raises(dl.DataError, match=f"column 'n'.*{message}"):
        list(padded_already(5, x=SEQUENCES, n=lengths).to_datasets(lengths="n"))


@pytest.mark.parametrize("layout", ["NCW", "NWC"])
def test_batches_of_opened_data_are_as_long_as_their_own_longest(tmp_path, layout):
    rows, classes = [np.full((count, 3), count) for count in (1, 2, 4, 5, 8, 9)], [0, 1] * 3

    def expected(size):
        starts = range(0, 6, size)
        return [sequences.pad(rows[i : i + size], classes[i : i + size], num_classes=2, layout=layout) for i in starts]

    dl.save_batches(expected(2), tmp_path / "a", layout=layout)
    source = ds.GeneratorDataset(dl.open(tmp_path / "a", layout=layout), shuffle=False)
    for size in (1, 2, 3):
        assert_same(source.to_datasets(size), expected(size))
        assert_same(source.map(abs).batch(size).to_datasets(), expected(size))
    assert [batch[0].shape[1 if layout == "NWC" else 2] for batch in source.batch(3)] == [4, 9]
    rebatched = source.batch(3).to_datasets(2)
    assert dl.DataSet.merge(list(rebatched), layout=layout) == expected(6)[0]
    for batch in source.shuffle(6).to_datasets(2):
        assert batch.features_mask[:, -1].any()
    turned = source.map(np.transpose).batch(2)
    assert {batch[0].size for batch in turned} == {2 * 3 * 9}


def test_opened_data_of_one_length_keeps_it(tmp_path):
    dl.save_batches(padded(SEQUENCES, CLASSES, min_length=6), tmp_path / "a")
    assert {one.features.shape[2] for one in ds.GeneratorDataset(dl.open(tmp_path / "a")).to_datasets(2)} == {6}


def test_a_name_among_class_ids_is_refused_with_the_keyword_that_takes_names():
    rows = dl.GeneratorDataset(lambda: [([1.0], "rock"), ([2.0], "mine")], ["x", "y"])
    with pytest.raises(dl.DataError, match="List all of them with classes="):
        list(rows.to_datasets(2, num_classes=2))
    assert next(iter(rows.to_datasets(2, classes=["mine", "rock"]))).labels.tolist() == [[0, 1], [1, 0]]
