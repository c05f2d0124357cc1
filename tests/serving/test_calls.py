"""The calls of Recipe as a service makes them, with what they refuse."""

import csv
import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import dl4j_dataset as dl
from dl4j_dataset.encoders import Category, Classes, Number, Time
from tests.formats.converting import saved
from tests.serving.jvm import Refused, assert_same_answers, content_of, is_multi, java_value, quietly

pytestmark = pytest.mark.java

STORED = Path(__file__).parents[1] / "stored" / "recipe-1"
TABLE = {"Size (cm)": [1, 2, 3], "y": ["no", "yes", "no"], "town": ["Arl", "Bex", "Cor"]}
TOWNS = dl.Recipe({"Size (cm)": Number(), "town": Category()}, {"y": Classes()}).fit(TABLE)
ROW = {"town": "Cor", "Size (cm)": 5}
SERIES = [{"who": who, "t": t, "v": 10 * t + len(who)} for t in (3, 1, 0, 2, 5, 4) for who in ("a", "bb")]
FORECAST = dl.Recipe({"v": Number()}, id="who", time="t", window=3, stride=2, horizon=2).fit(SERIES)
STEPS = dl.Recipe({"v": Number()}, {"y": Classes(["p", "q"])}, id="who", time="t")


@pytest.mark.parametrize("name", ["rows", "steps"])
def test_stored_recipes_give_their_stored_arrays(any_java, name):
    recipe = dl.Recipe.load(path := STORED / f"{name}-recipe.json")
    lines = (STORED / f"{name}.csv").read_text("utf-8").splitlines()
    rows = list(csv.DictReader(lines, delimiter=content_of(recipe)["source"]["separator"]))
    any_java.assert_same(
        any_java.prepare(path, rows, multi=is_multi(recipe)), quietly(recipe.transform, STORED / f"{name}.csv")
    )


@pytest.mark.parametrize(
    "row",
    [ROW, {" TOWN": "Cor", "size  (CM)": "5", "more": 1}, ROW | {"y": None}, [5, "Cor"], [5, "", "Cor"]],
    ids=["by name", "other case", "empty label", "list without labels", "whole list"],
)
def test_columns_are_found_and_labels_are_optional(java, row):
    found = java.prepare(TOWNS, [row])
    assert (found.features[0].tolist(), found.labels, found.warnings) == ([[5, 0, 0, 1]], None, [])


def test_labels_can_be_ignored_whatever_they_hold(java):
    rows = [ROW | {"y": "yes"}, ROW | {"y": "perhaps"}, ROW]
    assert java.prepare(TOWNS, rows[:1]).labels[0].tolist() == [[0, 1]]
    assert java.prepare(TOWNS, rows, mode="no labels").features[0].shape == (3, 4)


@pytest.mark.parametrize(
    ("recipe", "rows", "message"),
    [
        (TOWNS, [], "there are no rows"),
        (TOWNS, [{"town": "Arl"}], r"rows\[0\], column 'Size \(cm\)': the row has no such column"),
        (TOWNS, [ROW, {"Size (cm)": 1}], r"rows\[1\], column 'town': the row has no such column"),
        (TOWNS, [{"Size (cm)": 1, "Town": "a", "TOWN": "b"}], "column 'town': several keys"),
        (TOWNS, [ROW, [5, "Cor"]], r"rows\[1\]: every row must be a Map"),
        (TOWNS, [None], r"rows\[0\]: every row must be a Map"),
        (TOWNS, [[5]], r"rows\[0\]: the row has 1 cells, and the training file had 3, or 2 without the labels"),
        (TOWNS, [[5, "Cor"], [5, "no", "Cor"]], r"rows\[1\].*not as long as the first"),
        (TOWNS, [ROW | {"y": "yes"}, ROW], r"rows\[1\], column 'y': the label is missing.*withoutLabels"),
        (TOWNS, [ROW | {"y": "perhaps"}], r"rows\[0\], column 'y': 'perhaps' is not among the classes"),
        (replace(TOWNS, missing="drop"), [ROW | {"town": None}], r"no example is left. rows\[0\], column 'town'"),
        (replace(TOWNS, dtype="int8"), [ROW | {"Size (cm)": 128}], "128.0 does not fit int8"),
        (replace(TOWNS, dtype="int64"), [ROW | {"Size (cm)": 2**53 + 1}], "does not fit int64"),
        (replace(TOWNS, dtype="int32"), [ROW | {"Size (cm)": 0.5}], "0.5 does not fit int32"),
        (dl.Recipe({0: Number()}), [{"0": 1}], "column 0: .*pass rows as lists"),
        (FORECAST, SERIES[:6], "fewer than the 5 rows.*latestWindow"),
        (FORECAST, [*SERIES, {"who": "a", "t": None, "v": 1}], r"rows\[12\], column 't': the value is missing"),
        (FORECAST, [*SERIES, {"who": "a", "t": "2024-01-31", "v": 1}], r"rows\[12\].*both numbers and times"),
        (STEPS, [{"who": 1, "t": t, "v": 1, "y": y} for t, y in enumerate("pq")], r"rows\[0\], column 'y'.*rows\[1\]"),
        (dl.Recipe({"a": Number(), "b": Number()}, lists="steps"), [{"a": [1], "b": [1, 2]}], "column 'b'.*2 steps"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else "",
)
def test_rows_that_cannot_be_used(java, recipe, rows, message):
    with pytest.raises(Refused, match=message):
        java.prepare(recipe, rows)


def test_warnings_name_the_first_row_the_column_and_the_values(java):
    rows = [ROW, *(ROW | {"town": town} for town in ("Dun", None, "Ely", "Dun"))]
    assert java.prepare(TOWNS, rows).warnings == [
        "rows[1], column 'town': a category that training lacked became zeros: 'Dun', 'Ely' (3 times in all)",
        "rows[2], column 'town': a missing category became zeros",
    ]
    found = java.prepare(replace(TOWNS, missing="drop"), [ROW, ROW | {"Size (cm)": "NA"}])
    assert found.warnings == ["rows[1], column 'Size (cm)': a value is missing, so the recipe dropped the row"]


def test_a_value_far_outside_training_is_warned_of_where_python_does(java):
    low, high = TOWNS.profile["Size (cm)"].limits
    rows = [ROW | {"Size (cm)": size} for size in (low, high, 1000, low - 0.5)]
    assert java.prepare(TOWNS, rows).warnings == [
        "rows[2], column 'Size (cm)': a value lies far outside training, where it ran from 1 to 3: "
        f"'1000', '{low - 0.5}' (2 times in all)"
    ]
    with pytest.warns(dl.DataWarning, match="2 values lie far outside training, where it ran from 1 to 3"):
        TOWNS.transform(rows)


def test_a_row_may_leave_out_what_its_sequence_has_once(java):
    recipe = dl.Recipe([{"v": Number()}, {"town": Category(["Arl"])}], id="who", static=["town"])
    found = java.prepare(recipe, [{"who": 1, "v": 1, "town": town} for town in (None, "Arl", None)])
    assert (found.features[1].tolist(), found.warnings) == ([[1]], [])


def test_the_latest_window_ends_at_the_last_row_whatever_the_stride(any_java):
    found = any_java.prepare(FORECAST, SERIES, mode="latest")
    assert (found.features[0].tolist(), found.metadata) == ([[[31, 41, 51]], [[32, 42, 52]]], ["a", "bb"])
    output, mask = np.arange(12, dtype="f4").reshape(2, 2, 3), None
    assert any_java.decode(FORECAST, [output]) == [{"v": [2, 5]}, {"v": [8, 11]}]
    assert_same_answers(any_java.decode(FORECAST, [output], [mask]), FORECAST.decode(output))


def test_a_gap_in_the_latest_window_never_gives_an_older_one(java):
    rows = [row | {"v": None} if row["t"] == 4 else row for row in SERIES]
    with pytest.raises(Refused, match="no example is left"):
        java.prepare(replace(FORECAST, missing="drop"), rows, mode="latest")
    with pytest.raises(Refused, match="makes no windows"):
        java.prepare(TOWNS, [ROW], mode="latest")


@pytest.mark.parametrize(
    "ids",
    [["1", "1.0", "2", "NA"], ["1", "1.0", "x", "NA"], ["True", "false", "TRUE", "?"], ["01", "1", "1,0", "1e+0"]],
)
def test_the_same_spellings_of_an_id_are_one_sequence(java, ids):
    recipe, rows = replace(STEPS, missing="drop"), [{"who": who, "t": -at, "v": at} for at, who in enumerate(ids)]
    java.assert_same(java.prepare(recipe, rows), quietly(recipe.transform, rows))


@pytest.mark.parametrize(
    "times",
    [["10", "9", "-1.5"], [2**60 + 1, 2**60, 5], [str(2**60 + 1), str(2**60), "5"], ["1:00+01:00", "0:30Z", "0:10Z"]],
)
def test_steps_are_sorted_by_the_value_of_their_time(java, times):
    rows = [{"who": "a", "t": time, "v": at} for at, time in enumerate(times)]
    java.assert_same(java.prepare(STEPS, rows), STEPS.transform(rows))


def test_labels_that_half_the_steps_lack_are_still_labels(java):
    recipe = dl.Recipe({"v": Number()}, {"y": Number()}, id="who", labels_per="step", missing="drop")
    found = java.prepare(recipe, [{"who": "a", "v": v, "y": v if v % 2 else None} for v in range(4)])
    assert found.features[0].tolist() == found.labels[0].tolist() == [[[1, 3]]]


def test_one_sequence_of_writables_is_scaled_as_its_file_was(any_java, here):
    for number, text in enumerate(["1,20,a\n3,50,a\n4,10,a\n", "7,0,b\n2,5,b\n"]):
        saved(text, f"files/{number}.csv")
    dl.convert("files", "data.bin", label=-1, normalize="standardize")
    rows = [[java_value("Text", cell) for cell in line] for line in (("1", "20"), ("3", "50"), ("4", "10"))]
    (features,) = any_java.prepare(here / "data-recipe.json", rows).features
    assert np.array_equal(features, dl.load("data.bin").features[:1])


def test_threads_can_share_a_recipe(any_java):
    recipe = dl.Recipe({"v": Number(fill="previous"), "c": Category(), "d": Time()}, id="who", time="t")
    rows = [{"who": t % 3, "t": t, "v": t % 4 or None, "c": t % 5, "d": f"{t + 1} Jan 2024"} for t in range(30)]
    assert any_java.prepare(recipe.fit(rows[:20]), rows, threads=8).threads_agree


def test_a_sigmoid_and_a_sparse_softmax_give_classes(java):
    recipe = dl.Recipe({"v": Number()}, {"y": Classes(["p", "q"], index=True)})
    for output in (np.array([[0.25], [0.75]]), np.array([[0.75, 0.25], [0.25, 0.75]])):
        answers = java.decode(recipe, [output])
        assert [(one["y"]["name"], one["y"]["probability"]) for one in answers] == [("p", 0.75), ("q", 0.75)]


@pytest.mark.parametrize(
    ("recipe", "shape", "masks", "message"),
    [
        (TOWNS, (1, 3), [], "3 channels for 2 classes"),
        (FORECAST, (1, 3), [], "3 channels, and the recipe's labels have 2"),
        (TOWNS, (1, 2, 1, 1), [], "rank 2 or 3"),
        (STEPS, (2, 2, 3), [], "pass decode the mask"),
        (STEPS, (2, 2, 3), [np.ones((2, 4))], r"the mask has the shape \[2, 4\]"),
        (STEPS, (2, 2, 3), [np.array([[1, 0, 0], [0, 0, 0]])], "all zero in example 1"),
        (dl.Recipe({"v": Number()}), (1, 1), [], "nothing to decode"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else "",
)
def test_outputs_that_cannot_be_decoded(java, recipe, shape, masks, message):
    with pytest.raises(Refused, match=message):
        java.decode(recipe, [np.ones(shape)], masks)


def test_several_inputs_need_a_multi_dataset(java):
    with pytest.raises(Refused, match="call toMultiDataSet"):
        java.prepare(dl.Recipe([{"a": Number()}, {"b": Number()}]), [{"a": 1, "b": 2}], multi=False)
    assert java.prepare(TOWNS, [ROW], multi=True).features[0].tolist() == [[5, 0, 0, 1]]


CONTENT = content_of(TOWNS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CONTENT | {"recipe_version": 2, "features": "new"}, "of version 2, and this Java library reads 1. Upgrade"),
        (CONTENT | {"weights": "w"}, "does not know the setting 'weights'"),
        (CONTENT | {"dtype": "bool"}, "dtype cannot be 'bool'"),
        (CONTENT | {"normalizer": {"kind": "standardize"}}, "not fitted"),
        (CONTENT | {"normalizer": {"kind": "saved", "features": [{"center": [0], "spread": [1]}]}}, "need 4"),
        (CONTENT | {"time": "t", "id": "i", "source": {"date_format": "%j"}}, "date format's code '%j'"),
        ({"recipe_version": 1, "features": CONTENT["features"][:1], "window": 2}, "not fitted"),
        ({"features": []}, "not a recipe"),
        ('{"recipe_version": 1, "recipe_version": 1}', "Duplicate"),
        (json.dumps(CONTENT) + "{}", "more follows"),
        (json.dumps(CONTENT)[:-9], "end-of-input"),
        ("[" * 100_000, "deeply"),
    ],
    ids=lambda value: value[-20:] if isinstance(value, str) else "",
)
def test_a_recipe_that_cannot_be_used_is_refused_on_loading(any_java, content, message):
    with pytest.raises(Refused, match=f"(?s)^the recipe: .*{message}"):
        any_java.ask(content)


def test_any_value_at_any_place_of_the_file_is_used_or_refused(java):
    """Another exception would end the JVM, and so fail this."""

    def changed(node):
        yield from (None, "x", -1, 10**9, math.pi, [], [[]], {}, True)
        if isinstance(node, (dict, list)):
            for key in node if isinstance(node, dict) else range(len(node)):
                for value in changed(node[key]):
                    copy = node.copy()
                    copy[key] = value
                    yield copy

    refused = 0
    for name, separator in (("rows", ";"), ("steps", ",")):
        rows = list(csv.DictReader((STORED / f"{name}.csv").read_text("utf-8").splitlines()[:4], delimiter=separator))
        for content in changed(json.loads((STORED / f"{name}-recipe.json").read_bytes())):
            try:
                assert java.prepare(json.dumps(content), rows, multi=True).features
            except Refused:
                refused += 1
    assert refused > 500


def test_a_name_in_single_quotes_keeps_them(java, here):
    recipe = dl.Recipe({"c": Category()}).fit(saved("k,c\n1,'-1'\n2,'1'\n"))
    java.assert_same(java.prepare(recipe, [{"c": "'-1'"}, {"c": "'1'"}]), recipe.transform("in.csv"))


def test_a_users_text_stays_text(java, tmp_path):
    names = ['"); System.exit(3); //', "\\u0022", "*/", "猫", "\U0001f600", "a\nb"]
    recipe = dl.Recipe({name: Category(names) for name in names[:2]})
    recipe.save(tmp_path / "recipe.json")
    rows = [dict.fromkeys(names[:2], name) for name in names]
    found = java.prepare(tmp_path, rows)
    java.assert_same(found, recipe.transform(rows))
    assert found.feature_names == recipe.feature_names
