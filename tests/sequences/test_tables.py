import datetime
import decimal
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dl4j_dataset import DataError, DataSet, DataWarning, ShapeError, sequences
from dl4j_dataset.sequences import from_table, pad
from tests.sequences.cases import drawn, lengths, numbered, real_features, real_labels

LONG = {
    "who": ["b", "a", "b", "b", "a"],
    "when": [30, 2, 10, 20, 1],
    "x": [3, 5, 1, 2, 4],
    "y": [0.5, 1.5, 2.5, 3.5, 4.5],
    "kind": ["up", "down", "up", "up", "down"],
}
IN_TIME = [[1, 2, 3], [4, 5]]


def in_chunks(columns):
    table = pa.table(columns)
    return pa.concat_tables([table[:1], table[1:]])


@pytest.fixture(params=[dict, pd.DataFrame, pl.DataFrame, in_chunks])
def read(request):
    def read(changes=(), **options):
        options = {"id": "who", "time": "when", "features": "x", **options}
        return from_table(request.param({**LONG, **dict(changes)}), **options)

    return read


def test_rows_are_grouped_by_id_and_sorted_by_time(read):
    steps = [[[2.5, 1], [3.5, 2], [0.5, 3]], [[4.5, 4], [1.5, 5]]]
    data = read(features=["y", "x"], labels="kind")
    assert data == pad(steps, ["up", "down"], metadata=["b", "a"])
    assert DataSet.from_bytes(data.to_bytes()) == data


def test_without_a_time_the_rows_keep_their_order(read):
    assert read(time=None) == pad([[3, 1, 2], [5, 4]], metadata=["b", "a"])


@given(lengths, st.randoms(use_true_random=False))
def test_the_order_of_the_rows_does_not_matter(lengths, random):
    steps = numbered(lengths, 1)
    rows = [(number, time, value) for number, values in enumerate(steps) for time, (value,) in enumerate(values)]
    random.shuffle(rows)
    data = from_table(pd.DataFrame(rows), id=0, time=1, features=2, labels=0)
    assert data[np.argsort(data.metadata)] == pad(steps, range(len(steps)), metadata=range(len(steps)))


@pytest.mark.parametrize(
    "spell",
    [
        str,
        float,
        lambda day: datetime.date(2024, 1, day),
        lambda day: datetime.datetime(2024, 1, day, tzinfo=datetime.timezone.utc),
        lambda day: datetime.timedelta(day),
        lambda day: datetime.time(0, day),
        lambda day: decimal.Decimal(day),
        lambda day: f"2024-01-{day:02}",
        lambda day: f"2024-01-01T00:{day:02}:00+01:00",
        lambda day: 2**62 + day,
    ],
)
def test_times_sort_by_value(read, spell):
    assert read({"when": [spell(day) for day in (30, 10, 9, 20, 9)]}) == pad(IN_TIME, metadata=["b", "a"])


def test_duplicate_times_are_reported_and_keep_their_order(read):
    with pytest.warns(DataWarning, match="row 2 .*, column 'when': an earlier row of the same id has the same time"):
        data = read({"when": [10, 2, 10, 20, 1]})
    assert real_features(data)[0] == [[3], [1], [2]]


def test_a_label_that_varies_is_reported_unless_it_is_meant_to(read):
    varying = {"kind": ["up", "down", "down", "up", "down"]}
    with pytest.raises(DataError, match="id 'b', row 2 .*, column 'kind': the label varies.* id 'b', row 0"):
        read(varying, labels="kind")
    assert read(varying, labels="kind", labels_per="last") == read(labels="kind")
    steps = [["down", "up", "up"], ["down", "down"]]
    assert read(varying, labels="kind", labels_per="step") == pad(IN_TIME, steps, metadata=["b", "a"])


def test_some_rows_may_leave_the_label_out(read):
    sparse = {"kind": [None, "down", "up", None, None], "y": [None, 1, 0, None, None]}
    assert read(sparse, labels="kind") == read(labels="kind")
    assert real_labels(read(sparse, labels="y", num_classes=2)) == [[[1, 0]], [[0, 1]]]
    assert drawn(read(sparse, labels="kind", labels_per="step").labels_mask) == "#.. .#."
    masked = read(sparse, labels="y", labels_per="step", missing="mask")
    assert drawn(masked.labels_mask) == "#.. .#."
    assert sequences.mask_missing_labels(read(sparse, labels="y", labels_per="step", missing="keep")) == masked
    for options in ({"labels": "y"}, {"labels": "kind", "missing": "error"}):
        with pytest.raises(DataError, match="row 0 .*the value is missing. Pass missing='drop' or 'mask'"):
            read(sparse, labels_per="step", **options)


def test_the_label_that_pytorch_ignores_is_masked_as_in_pad(read):
    found = read({"y": [0, 1, -100, 1, -100]}, labels="y", labels_per="step", num_classes=2)
    assert found == pad(IN_TIME, [[-100, 1, 0], [-100, 1]], num_classes=2, metadata=["b", "a"])
    lists = {"x": IN_TIME, "y": [[-100, 1, 0], [-100, 1]]}
    assert from_table(lists, features="x", labels="y", num_classes=2) == found.replace(metadata=None)


def test_true_and_false_are_classes_beside_a_null(read):
    data = read({"kind": [True, False, None, True, False]}, labels="kind", classes=[False, True], labels_2d=True)
    assert (data.label_names, data.labels.tolist()) == (["false", "true"], [[0, 1], [1, 0]])
    ids = read({"kind": [True, False, None, True, False]}, labels="kind", num_classes=2, labels_2d=True)
    assert ids == data.replace(label_names=["0", "1"])


def test_several_targets_and_the_options_of_pad(read):
    data = read(labels=["x", "y"], labels_per="last", labels_2d=True, max_length=1, truncate="start", dtype="float64")
    assert (data.features.tolist(), data.labels.tolist()) == ([[[3]], [[5]]], [[3, 0.5], [5, 1.5]])
    assert data.labels.dtype == "float64"


def test_a_missing_feature_is_an_error_unless_a_policy_is_named(read):
    gap, ids = {"x": [3, 5, 1, None, 4]}, ["b", "a"]
    with pytest.raises(DataError, match="row 3 .*column 'x': the value is missing. Pass missing="):
        read(gap)
    assert np.isnan(read(gap, missing="keep").features[0, 0, 1])
    filled = pad([[1, 0, 3], [4, 5]], metadata=ids)
    assert read(gap, missing="fill") == filled
    assert read(gap, missing="mask") == filled.replace(features_mask=np.float32([[1, 0, 1], [1, 1, 0]]))
    with pytest.warns(DataWarning, match="dropped 1 row"):
        assert read(gap, missing="drop") == pad([[1, 3], [4, 5]], metadata=ids)


@pytest.mark.parametrize(
    "options",
    [
        {"pad_side": "left", "pad_value": -1},
        {"min_length": 9, "pad_side": "left", "layout": "NWC"},
        {"max_length": 3, "truncate": "start", "align_labels": "start"},
    ],
)
def test_the_options_of_pad_hold_for_the_whole_table_however_it_is_read(options, monkeypatch):
    monkeypatch.setattr("dl4j_dataset._store.examples.PIECE_BYTES", 64)
    steps = [np.arange(1, count + 1) for count in (2, 1, 7, 3, 1, 2)]
    expected = pad(steps, range(6), metadata=range(6), **options)
    long = {"id": np.repeat(range(6), list(map(len, steps))), "x": np.concatenate(steps)}
    for table in (long, {"id": range(6), "x": steps}):
        assert from_table(table, id="id", features="x", labels="id", **options) == expected


def test_cells_that_are_matrices_or_rows_of_targets():
    steps, targets = [np.ones((2, 3)), np.zeros((1, 3))], [[1, 2, 3], [4, 5, 6]]
    for table in (dict, pd.DataFrame):
        assert from_table(table({"x": steps, "y": targets}), features="x", labels="y") == pad(steps, targets)
        assert from_table(table({"x": steps}), features="x", labels="x") == pad(steps, steps)


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame.set_index(["who", "when"]),
        lambda frame: frame.set_axis([4, 2, 0, 1, 3]),
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.astype("category"),
        lambda frame: frame.astype(object),
        lambda frame: pl.from_pandas(frame.astype({"who": "category", "kind": "category"})),
        lambda frame: pa.RecordBatch.from_pandas(frame.astype("category")),
    ],
)
def test_indexes_categories_and_nullable_types(convert):
    table = convert(pd.DataFrame({**LONG, "kind": ["up", "down", None, "up", "down"]}))
    data = from_table(table, id="who", time="when", features="x", labels="kind")
    assert data == pad(IN_TIME, ["up", "down"], metadata=["b", "a"])


@pytest.mark.parametrize(
    "spell",
    [int, float, lambda n: np.uint64(2**63 + n), lambda n: datetime.date(2024, 1, n), lambda n: uuid.UUID(int=n).bytes],
)
def test_ids_of_any_type_can_be_saved(spell):
    data = from_table({"id": [spell(n) for n in (2, 1, 2)], "x": [1, 2, 3]}, id="id", features="x")
    assert DataSet.from_bytes(data.to_bytes()).metadata == data.metadata
    assert len(set(data.metadata)) == 2


@pytest.mark.parametrize("seed", range(3))
def test_a_split_keeps_the_pieces_of_an_id_on_one_side(seed):
    pieces = sequences.segments(from_table({"id": np.arange(60) % 10, "x": range(60)}, id="id", features="x"), 2)
    train, test = pieces.split(0.7, seed=seed, groups=pieces.metadata)
    assert (len(train), len(test)) == (21, 9)
    assert not set(train.metadata) & set(test.metadata)


@pytest.mark.parametrize("table", [dict, pd.DataFrame, pl.DataFrame, in_chunks])
def test_columns_of_lists(table):
    single = {"id": [7, 8], "n": [1, 2], "kind": ["x", "y"]}
    rows = table({"a": [[1, 2], [3]], "b": [[4, 5], [6]], "odd": [[1, 2], [3, 4]], **single})
    steps = [[[1, 4], [2, 5]], [[3, 6]]]
    assert from_table(rows, id="id", features=["a", "b"], labels="kind") == pad(steps, ["x", "y"], metadata=[7, 8])
    assert from_table(rows, features="a", labels=["a", "b"]) == pad([[1, 2], [3]], steps)
    assert from_table(rows, features="a", labels="b") == pad([[1, 2], [3]], [[4, 5], [6]])
    assert from_table(rows, features="a", labels=["id", "n"]) == pad([[1, 2], [3]], [[[7, 1]], [[8, 2]]])
    with pytest.raises(ShapeError, match="row 1 .*column 'odd': the list has 2 steps, and that of column 'a' has 1"):
        from_table(rows, features=["a", "odd"])
    with pytest.raises(ValueError, match="leave out time"):
        from_table(rows, features="a", time="id")


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {"features": "z"}, "no column 'z'; the table has 'who', 'when'"),
        ({}, {"features": ["x", "x"]}, "more than one column 'x'"),
        ({}, {"features": []}, "at least one column"),
        ({}, {"features": "kind"}, "column 'kind' holds text"),
        ({}, {"id": None}, "name the id column"),
        ({}, {"labels": ["kind", "y"]}, "classes must be in one column"),
        ({"who": ["b", None, "b", "b", "a"]}, {}, "the table, row 1 .*column 'who': the value is missing"),
        ({"who": [7, 8, 7, 7, 8], "x": [1, None, 3, 4, 5]}, {}, "id 8, row 1 .*column 'x': the value is missing"),
        ({"when": [1.0, 2.0, float("nan"), 4.0, 5.0]}, {}, "row 2 .*column 'when': the value is missing"),
        ({"who": [[1]] * 5}, {}, "column 'who' holds lists"),
        ({"when": ["1/2/24"] * 5}, {}, "does not show the order of day, month and year"),
        (
            {"kind": ["up", None, "up", "up", None]},
            {"labels": "kind", "classes": ["up", "down"]},
            "id 'a', row 4 .*column 'kind': this sequence has no label",
        ),
        ({"y": [[1]] * 5}, {"features": ["x", "y"]}, "column 'y' holds lists"),
        ({name: [] for name in LONG}, {}, "no rows"),
    ],
)
def test_refusals(read, changes, options, message):
    with pytest.raises(ValueError, match=message):
        read(changes, **options)


def test_what_is_not_a_table():
    with pytest.raises(TypeError, match="not a ndarray"):
        from_table(np.ones((2, 2)), id=0, features=1)
    with pytest.raises(DataError, match="one type each"):
        from_table({"id": [1, "a"], "x": [1, 2]}, id="id", features="x")
    with pytest.raises(TypeError, match="combine them"):
        from_table(LONG, id=["who", "kind"], features="x")
    with pytest.raises(ShapeError, match="equally long"):
        from_table({"id": [1], "x": [1, 2]}, id="id", features="x")


def test_a_label_that_is_also_the_only_feature_is_taken_as_any_other():
    options = {"id": "who", "time": "when", "features": "x", "labels": "x"}
    assert from_table(LONG, **options, labels_per="last", labels_2d=True).labels.tolist() == [[3], [5]]
    assert from_table(LONG, **options, labels_per="last").labels_mask.tolist() == [[0, 0, 1], [0, 1, 0]]
    with pytest.raises(DataError, match="varies"):
        from_table(LONG, **options)


def test_an_unknown_keyword_is_named_with_the_function():
    with pytest.raises(TypeError, match=r"from_table.*'maxlen'"):
        from_table(LONG, id="who", features="x", maxlen=2)
