"""The next event of whole sessions, the time between steps, the pool of rare values, and tokenized tables."""

import json
from pathlib import Path

import numpy as np
import pytest

import dl4j_dataset as dl
from dl4j_dataset import sequences
from dl4j_dataset._sources.text import lines
from dl4j_dataset.encoders import Category, Classes, Ids, Number, Time

LOG = [
    {"user": "ann", "at": "2024-01-01T12:00:00", "page": "cart", "x": 2},
    {"user": "bo", "at": "2024-01-05T00:00:00", "page": "home", "x": 5},
    {"user": "ann", "at": "2024-01-01T00:00:00", "page": "home", "x": 1},
    {"user": "cy", "at": "2024-01-01T00:00:00", "page": "home", "x": 9},
    {"user": "ann", "at": "2024-01-03T12:00:00", "page": "pay", "x": 3},
    {"user": "bo", "at": "2024-01-05T06:00:00", "page": "home", "x": 6},
]
SESSIONS = {"id": "user", "time": "at"}
TOKENIZED = [
    {"input_ids": [5, 7, 0], "token_type_ids": [0, 0, 0], "attention_mask": [1, 1, 0], "labels": [1, 0, -100]},
    {"input_ids": [0, 9, 8], "token_type_ids": [0, 0, 0], "attention_mask": [0, 1, 1], "labels": [-100, -100, 1]},
    {"input_ids": [4, 3, 2], "token_type_ids": [0, 0, 0], "attention_mask": [1, 1, 1], "labels": [0, 0, -100]},
]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def convert(source, **options):
    done = dl.convert(source, "out.bin", force=True, **options)
    return dl.load("out.bin"), done


def test_each_step_is_labelled_with_the_next_event():
    data, done = convert(LOG, label="page", horizon=1, **SESSIONS)
    assert data.metadata == ["ann", "bo"] and data.label_names == ["cart", "home", "pay"]
    assert data.features[:, 0].tolist() == [[2, 1, 3], [2, 2, 0]]
    assert data.labels.swapaxes(1, 2).tolist() == [[[1, 0, 0], [0, 0, 1], [0, 0, 0]], [[0, 1, 0], [0, 0, 0], [0, 0, 0]]]
    assert data.labels_mask.tolist() == [[1, 1, 0], [1, 0, 0]]
    assert {"left out 1 sequence of one step, which nothing follows", "column 'page' is an index with 4 ids"} <= {
        *done.notes
    }
    assert "int numInputs = 4;" in done.java
    assert done.recipe.transform(LOG) == data
    assert done.recipe.transform(LOG, labels=False).features[:, 0].tolist() == [[2, 1, 3], [2, 2, 0], [2, 0, 0]]
    lists = [{"page": ["home", "cart", "pay"]}, {"page": ["home", "home"]}]
    assert convert(lists, label="page", horizon=1)[0] == data.replace(metadata=None)


def test_batches_of_sessions_of_two_events_get_no_finding():
    rows = [{"page": list(pages)} for pages in ("ab", "ba", "aba", "bab")]
    dl.convert(rows, "out", label="page", horizon=1, batch_size=2, by_length=True)
    assert dl.check("out") == []


def test_a_long_session_keeps_its_latest_events():
    data, _ = convert(LOG, label="page", horizon=1, max_length=2, **SESSIONS)
    assert data.features[0, 0].tolist() == [1, 3] and data.labels[0].T.tolist() == [[0, 0, 1], [0, 0, 0]]


def test_other_columns_are_a_second_input_and_a_number_can_be_the_next_value():
    data, _ = convert(LOG, label="page", features="x", horizon=1, **SESSIONS)
    assert [array[0, 0].tolist() for array in data.features] == [[2, 1, 3], [1, 2, 3]]
    data, _ = convert(LOG, label="x", drop="page", regression=True, horizon=1, **SESSIONS)
    assert data.features[:, 0].tolist() == [[1, 2, 3], [5, 6, 0]] and data.labels[:, 0].tolist() == [
        [2, 3, 0],
        [6, 0, 0],
    ]


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"horizon": 2}, "can only be 1"),
        ({"horizon": 1, "labels_2d": True}, "labels every step"),
        ({"horizon": 1, "max_length": 1}, "2 at least"),
        ({"horizon": 1, "id": "x"}, "no sequence has a second step"),
    ],
)
def test_refusals(options, problem):
    with pytest.raises(dl.DataError, match=problem):
        convert(LOG, label="page", **(SESSIONS | options))


def test_the_time_since_the_step_before_follows_the_order_and_passes_over_a_gap(monkeypatch):
    recipe = dl.Recipe({"at": Time("since_previous")}, **SESSIONS).fit(LOG)
    assert recipe.transform(LOG).features[:, 0].tolist() == [[0, 0.5, 2], [0, 0.25, 0], [0, 0, 0]]

    monkeypatch.setattr(lines, "BLOCK_BYTES", 100)
    monkeypatch.setattr(lines, "_TAIL_BYTES", 1)
    days = [1, 2, None, 5, 9]
    rows = (f"u{user},{f'2024-01-0{day}' if day else ''}\n" for user in range(40) for day in days)
    Path("in.csv").write_text("user,at\n" + "".join(rows))
    recipe = dl.Recipe({"at": Time("since_previous", fill="median")}, id="user").fit("in.csv")
    assert recipe.transform("in.csv").features[:, 0].tolist() == [[0, 1, 0, 3, 4]] * 40
    with pytest.raises(dl.DataError, match="needs a step before"):
        dl.Recipe({"at": Time("since_previous")})


def test_the_time_since_the_step_before_is_scaled_by_the_training_steps():
    data = dl.Recipe({"at": Time("since_previous", scale="standardize")}, **SESSIONS).fit(LOG).transform(LOG)
    days = np.array([0, 0.5, 2, 0, 0.25, 0])
    np.testing.assert_allclose(data.features[:, 0][data.features_mask == 1], (days - days.mean()) / days.std(), 1e-5)


@pytest.mark.parametrize(("index", "pooled", "nothing"), [(True, [2], [0]), (False, [0, 1], [0, 0])])
def test_an_unseen_value_joins_the_pool_but_a_stored_recipe_keeps_its_arrays(index, pooled, nothing):
    recipe = dl.Recipe({"c": Category(index=index, min_count=2)}).fit({"c": list("aabc")})
    with pytest.warns(dl.DataWarning, match=r"that training lacked became '\(other\)'"):
        assert recipe.transform({"c": ["new", "b"]}).features.tolist() == [pooled, pooled]
    recipe.save("recipe.json")
    stored = json.loads(Path("recipe.json").read_text())
    del stored["features"][0]["learnt"]["pool_unseen"]
    Path("recipe.json").write_text(json.dumps(stored))
    with pytest.warns(dl.DataWarning, match="became (zeros|the index 0)"):
        assert dl.Recipe.load("recipe.json").transform({"c": ["new", "b"]}).features.tolist() == [nothing, pooled]


@pytest.mark.parametrize("options", [{}, {"lists": "steps"}, {"auto": True}])
def test_a_tokenized_table_is_understood_as_it_is(options):
    Path("in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in TOKENIZED))
    data, done = convert("in.jsonl", label="labels", **options)
    assert data == sequences.pad([[5, 7], [9, 8], [4, 3, 2]], [["1", "0"], [None, "1"], ["0", "0", None]])
    assert "int numInputs = 10;" in done.java
    assert done.recipe.transform("in.jsonl") == data
    assert done.recipe.transform([{"input_ids": [12, 1]}]).features.tolist() == [[[12, 1]]]


def test_a_tokenized_table_may_have_one_label_and_its_faults_are_named():
    rows = [row | {"labels": number % 2} for number, row in enumerate(TOKENIZED)]
    assert convert(rows, label="labels")[0].labels_mask.tolist() == [[0, 1, 0], [0, 1, 0], [0, 0, 1]]
    for change, options, problem in (
        ({"attention_mask": [1, 1]}, {}, "the list has 3 steps, and that of column 'attention_mask' has 2"),
        ({"attention_mask": [1, 2, 0]}, {}, "only 0 and 1"),
        ({"input_ids": [1, -2, 3]}, {}, "-2 is no id"),
        ({}, {"normalize": True}, "would spoil the ids"),
        ({"input_ids": [1, 5000, 3]}, {"dtype": "float16"}, "cannot hold 5,001"),
    ):
        with pytest.raises(dl.DataError, match=problem):
            convert([rows[0] | change, *rows[1:]], label="labels", **options)
    with pytest.raises(dl.DataError, match="Ids is for features"):
        dl.Recipe({"a": Number()}, {"b": Ids()})
    with pytest.raises(dl.DataError, match="hides steps of lists"):
        dl.Recipe({"a": Number()}, {"b": Classes()}, attention_mask="m")
