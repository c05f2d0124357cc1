"""Long tables, lists and windows."""

import json

import numpy as np
import pandas as pd
import pytest

import dl4j_dataset as dl
from dl4j_dataset import sequences
from tests.formats.converting import read, read_text, saved

LONG = "id,t,a,y\nb,2,20,up\na,10,3,down\nb,1,10,up\na,9,2,down\na,1,1,down\nc,5,7,up\n"
KEYS = {"id": "id", "time": "t"}
SERIES = "t,a,b\n" + "".join(f"{t},{t},{100 + t}\n" for t in range(20))
VALUES = np.float32([[t, 100 + t] for t in range(20)])


def lines(*rows):
    return saved("".join(json.dumps(row) + "\n" for row in rows), "in.jsonl")


@pytest.mark.parametrize("options", [{}, {"labels_2d": True}, {"layout": "NWC"}])
def test_a_long_table_gives_one_sorted_sequence_for_each_id(options, any_size):
    expected = sequences.pad([[10, 20], [1, 2, 3], [7]], ["up", "down", "up"], metadata=list("bac"), **options)
    assert read_text(LONG, label="y", **KEYS, **options) == expected


@pytest.mark.parametrize("seed", range(6))
def test_a_large_table_in_any_order_agrees_with_from_table(seed, small_pieces):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(150, 3)).astype("float32"), columns=["a", "b", "y"])
    frame["id"], frame["t"] = random.integers(0, [1, 3, 40][seed % 3], 150), random.permutation(150)
    frame.to_csv("in.csv", index=False)
    keys = KEYS if seed < 3 else {"id": "id"}
    expected = sequences.from_table(frame, features=["a", "b"], labels="y", labels_per="step", **keys)
    if seed % 3 == 0:
        expected = expected.replace(features_mask=None, labels_mask=None)
    assert read("in.csv", features="a,b", label="y", regression=True, labels_per="step", **keys) == expected


@pytest.mark.parametrize(
    "times", [("2024-02-01", "2024-01-13"), ("01/02/2024", "13/01/2024"), ("1 Feb 2024 9:00 AM", "13 Jan 2024 1:00 PM")]
)
def test_dates_sort_as_dates(times):
    assert read_text("id,t,a\nx,{},2\nx,{},1\n".format(*times), **KEYS).features.tolist() == [[[1, 2]]]


@pytest.mark.parametrize(
    ("later", "earlier", "date_format"),
    [("01022024", "31012024", "%d%m%Y"), ("1152024", "12312023", "%m%d%Y"), ("01.2024", "02.2023", "%m.%Y")],
)
def test_dates_that_look_like_numbers_are_reported(later, earlier, date_format):
    text = f"id,t,a\nx,{later},2\nx,{earlier},1\n"
    with pytest.raises(dl.DataError, match=f"column 't': times such as '{later}' look like dates.*date_format="):
        read_text(text, **KEYS)
    assert read_text(text, date_format=date_format, **KEYS).features.tolist() == [[[1, 2]]]


@pytest.mark.parametrize("times", [("1.2024", "0.5"), ("20240201", "20240131")])
def test_numbers_that_sort_well_are_not_taken_for_such_dates(times):
    assert read_text("id,t,a\nx,{},2\nx,{},1\n".format(*times), **KEYS).features.tolist() == [[[1, 2]]]


def test_spellings_of_one_id_are_one_sequence(any_size):
    data = read_text("id,a\n1,1\n2,5\n1.0,2\n", id="id")
    assert (data.metadata, data.features.tolist()) == ([1, 2], [[[1, 2]], [[5, 0]]])
    with pytest.warns(dl.DataWarning, match="'A' and 'a' are taken as two sequences"):
        read_text("id,x\na,1\nA,2\n", id="id")


def test_a_label_that_varies_needs_a_choice(any_size):
    text = LONG.replace("2,down", "2,up")
    with pytest.raises(dl.DataError, match="line 5, column 'y': the label varies.*line 3.*labels_per=.step"):
        read_text(text, label="y", **KEYS)
    assert read_text(text, label="y", labels_per="last", **KEYS) == read_text(LONG, label="y", **KEYS)
    steps = read_text(text, label="y", labels_per="step", **KEYS)
    assert steps.labels[1].argmax(axis=0).tolist() == [0, 1, 0]
    assert np.array_equal(steps.labels_mask, steps.features_mask)


@pytest.mark.filterwarnings("ignore:.*every example has the class")
def test_a_label_may_stand_in_one_row_only(any_size):
    text = LONG.replace("3,down", "3,").replace("2,down", "2,")
    assert read_text(text, label="y", **KEYS) == read_text(LONG, label="y", **KEYS)
    text = text.replace("1,down", "1,")
    with pytest.raises(dl.DataError, match="line 6, column 'y': this sequence has no label"):
        read_text(text, label="y", **KEYS)
    dropped = read_text(text, label="y", missing="drop", **KEYS)
    assert dropped == sequences.pad([[10, 20], [7]], ["up", "up"], metadata=["b", "c"])
    assert read_text(text, label="y", missing="mask", **KEYS).labels_mask.sum(axis=1).tolist() == [1, 0, 1]


def test_a_kept_nan_is_no_other_label():
    data = read_text("id,a,y\n1,1,5\n1,2,\n2,3,\n", id="id", label="y", regression=True, labels_2d=True, missing="keep")
    np.testing.assert_array_equal(data.labels, [[5], [np.nan]])


def test_a_missing_step_is_dropped_filled_or_masked(any_size):
    text, options = LONG.replace("9,2,", "9,,"), {"label": "y", **KEYS}
    with pytest.raises(dl.DataError, match="line 5, column 'a': the value is missing"):
        read_text(text, **options)
    assert read_text(text, missing="drop", **options).features[1].tolist() == [[1, 3]]
    assert read_text(text, missing="fill", fill_value=9, **options).features[1].tolist() == [[1, 9, 3]]
    masked = read_text(text, missing="mask", **options)[1]
    assert (masked.features.tolist(), masked.features_mask.tolist()) == ([[[1, 0, 3]]], [[1, 0, 1]])


@pytest.mark.parametrize(("row", "column"), [(",1,5", "id"), ("NA,1,5", "id"), ("2,,5", "t")])
def test_a_row_without_its_id_or_time(row, column, any_size):
    text = f"id,t,a\n1,1,1\n{row}\n1,2,2\n"
    with pytest.raises(dl.DataError, match=f"line 3, column '{column}': the value is missing"):
        read_text(text, **KEYS)
    assert read_text(text, missing="drop", **KEYS) == dl.DataSet(np.float32([[[1, 2]]]), metadata=[1])


def test_duplicate_times_are_a_warning(any_size):
    with pytest.warns(dl.DataWarning, match="line 5, column 't': an earlier row of the same id has the same time"):
        assert read_text(LONG.replace("a,9", "a,10"), drop="y", **KEYS).features[1].tolist() == [[1, 3, 2]]


def test_each_batch_is_as_long_as_its_longest_sequence(any_size):
    dl.convert(saved(LONG), "out", label="y", batch_size=1, shuffle=True, seed=1, **KEYS)
    batches = [dl.load(f"out/dataset-{index}.bin") for index in range(3)]
    assert {batch.metadata[0]: batch.labels.shape[2] for batch in batches} == {"a": 3, "b": 2, "c": 1}


def test_lists_of_one_length_are_features_unless_they_are_steps():
    source = lines({"v": [1, 2], "w": 3, "y": "p"}, {"v": [4, 5], "w": 6, "y": "q"})
    result = dl.convert(source, "out.bin", label="y")
    assert dl.load("out.bin").features.tolist() == [[1, 2, 3], [4, 5, 6]]
    assert 'lists="steps"' in result.notes[0]
    assert read(source, label="y", lists="steps").features.tolist() == [[[1, 2], [3, 3]], [[4, 5], [6, 6]]]


def test_ragged_lists_are_steps_on_request(any_size):
    source = lines({"k": "u", "v": [1, 2, 3], "y": "p"}, {"k": "w", "v": [4], "y": "q"})
    with pytest.raises(dl.DataError, match="line 2, column 'v': a list has 1 values.*lists=.steps"):
        read(source, label="y", drop="k")
    expected = sequences.pad([[1, 2, 3], [4]], ["p", "q"], metadata=["u", "w"])
    assert read(source, label="y", lists="steps", id="k") == expected


@pytest.mark.parametrize("name", ["in.jsonl", "in.parquet"])
def test_lists_of_lists_are_steps_of_channels(name, any_size):
    steps, tags = [[[1, 2], [3, 4]], [[5, 6]]], [["n", "v"], ["n"]]
    frame = pd.DataFrame({"v": steps, "y": tags})
    frame.to_parquet("in.parquet")
    frame.to_json("in.jsonl", orient="records", lines=True)
    assert read(name, label="y") == sequences.pad(steps, tags)


def test_a_list_of_labels_is_steps_or_outputs():
    source = lines({"v": [1, 2, 3], "y": [7, 8]}, {"v": [4], "y": [5, 6]})
    options = {"label": "y", "regression": True, "lists": "steps"}
    with pytest.raises(dl.DataError, match="line 1, column 'y': the list has 2 steps.*labels_per=.sequence"):
        read(source, **options)
    assert read(source, labels_per="sequence", labels_2d=True, **options).labels.tolist() == [[7, 8], [5, 6]]


def test_faults_inside_lists_name_their_line(any_size):
    source = lines({"v": [1, 2]}, {"v": []}, {"v": [3, None, 4]}, {"v": [5]})
    with pytest.raises(dl.DataError, match="line 2, column 'v': there are no steps"):
        read(source, lists="steps")
    assert read(source, lists="steps", missing="drop") == sequences.pad([[1, 2], [5]])
    with pytest.raises(dl.DataError, match="line 2, column 'v': the value is missing"):
        read(lines({"v": [1, 2]}, {"v": [3, None]}), lists="steps")
    with pytest.raises(dl.DataError, match="line 2, column 'v': a list has 3 values"):
        read(lines({"v": [[1, 2]]}, {"v": [[3, 4, 5]]}), lists="arrays")


@pytest.mark.parametrize("more", [{}, {"stride": 3, "horizon": 2}, {"labels_2d": True}, {"labels_per": "step"}])
def test_windows_forecast_a_column_or_all(more, any_size):
    for options, targets in (({"label": "b", "regression": True}, VALUES[:, 1]), ({}, None)):
        expected = sequences.windows(VALUES, 4, targets=targets, **more).replace(features_mask=None)
        expected = expected.replace(labels_mask=None) if "labels_per" in more else expected
        assert read_text(SERIES, time="t", window=4, **options, **more) == expected


def test_a_window_has_the_class_of_its_last_step_and_stays_within_its_id(any_size):
    with pytest.warns(dl.DataWarning, match="left out 1 id with too few rows for a window, first 'c'"):
        data = read_text(LONG.replace("a,1,1", "a,8,1"), label="y", window=2, labels_2d=True, **KEYS)
    assert data.features.tolist() == [[[10, 20]], [[1, 2]], [[2, 3]]]
    assert (data.labels.argmax(axis=1).tolist(), data.metadata) == ([1, 0, 0], ["b", "a", "a"])


def test_a_series_that_runs_backwards_is_sorted(small_pieces):
    header, *rows = SERIES.splitlines(keepends=True)
    assert read_text(header + "".join(rows[::-1]), time="t", window=3) == read_text(SERIES, time="t", window=3)


def test_windows_never_close_up_over_a_gap(any_size):
    text, options = SERIES.replace("\n5,5,", "\n5,,"), {"time": "t", "drop": "b", "window": 3, "labels_2d": True}
    result = dl.convert(saved(text), "out.bin", missing="drop", **options)
    assert dl.load("out.bin").features[:, 0, 0].tolist() == [0, 1, *range(6, 17)]
    assert result.notes == ["dropped 4 windows with missing values"]
    masked = read_text(text, missing="mask", **options)
    assert masked.features_mask[2:7].tolist() == [[1, 1, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1], [1, 1, 1]]
    assert np.flatnonzero(masked.labels_mask == 0).tolist() == [2]


def test_a_split_of_windows_shares_no_target_even_when_shuffled(any_size):
    options = {"time": "t", "drop": "b", "window": 2, "labels_2d": True, "shuffle": True, "seed": 0}
    dl.convert(saved(SERIES), "out.bin", split=0.5, validation=0.25, **options)
    parts = [dl.load(f"out-{name}.bin") for name in ("train", "validation", "test")]
    assert [{*part.labels.flat} for part in parts] == [set(range(2, 11)), set(range(11, 15)), set(range(15, 20))]


def test_a_split_of_windows_keeps_each_id_on_one_side():
    text = "id,a\n" + "".join(f"{n % 5},{n}\n" for n in range(30))
    dl.convert(saved(text), "out.bin", id="id", window=2, split=0.6, shuffle=True, seed=0)
    train, test = (set(dl.load(f"out-{name}.bin").metadata) for name in ("train", "test"))
    assert (len(train), len(test), len(train | test)) == (3, 2, 5)


def test_a_series_too_short_for_a_window():
    with pytest.raises(dl.DataError, match="in.csv has 20 steps, but a window of 20 with a horizon of 1 needs 21"):
        read_text(SERIES, window=20)


@pytest.mark.parametrize("form", [{"id": "id", "labels_per": "step"}, {"window": 2, "drop": ["id", "p", "q"]}])
def test_a_mask_for_each_output_is_not_written_for_dl4j_with_the_channels_last(form, tmp_path):
    options = {"label": ["p", "q"], "regression": True, "missing": "mask", "layout": "NWC", **form}
    partly = saved("id,a,p,q\na,1,2,3\na,4,5,6\na,7,8,\n")
    for target, more in [("out.bin", {}), ("out", {"batch_size": 2})]:
        with pytest.raises(dl.DataError, match="channels last"):
            dl.convert(partly, tmp_path / target, **options, **more)
        assert not (tmp_path / target).exists()
    assert len(dl.convert(partly, "out.npz", **options).parts["data"].shapes["labels_mask"]) == 3
    assert read(partly, **options | {"layout": "NCW"}).labels_mask.ndim == 3
    assert read_text("id,a,p,q\na,1,2,3\na,4,5,6\na,7,,\na,9,1,2\n", **options).labels_mask.ndim == 2
