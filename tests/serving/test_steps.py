"""`steps()`: one row at a time gives what the whole sequence gives."""

import numpy as np
import pytest

import dl4j_dataset as dl
from dl4j_dataset.encoders import Category, Number, Text
from tests.serving.jvm import Refused, content_of, quietly, slots_of
from tests.serving.tables import case_of

pytestmark = pytest.mark.java
ROWS = [{"who": "a", "t": t, "v": v, "w": t} for t, v in enumerate([1, None, None, 40, None])]
CARRIED = dl.Recipe({"v": Number(fill="previous"), "w": Number()}, id="who", time="t")


def test_a_gap_is_filled_from_the_rows_before(any_java):
    recipe = CARRIED.fit(ROWS)
    steps = any_java.ask(recipe, steps=ROWS).steps
    assert [step[0].tolist() for step in steps] == [[[[v], [t]]] for t, v in enumerate([1, 1, 1, 40, 40])]


def test_random_sequences_agree_with_python(java):
    compared = 0
    for seed in range(300):
        case = quietly(case_of, seed)
        if isinstance(case, Exception) or case.separator or not case.recipe.id or case.recipe.window:
            continue
        if case.recipe.lists or isinstance(recipe := quietly(case.recipe.fit, case.training), Exception):
            continue
        rows = [row for row in case.rows if row["who"] == case.rows[0]["who"] and row["when"] is not None]
        rows.sort(key=lambda row: row["when"])
        if isinstance(data := quietly(recipe.transform, rows, labels=False), Exception):
            continue
        steps = [step for step in java.ask(recipe, steps=rows).steps if not isinstance(step, str)]
        arrays = data.features if isinstance(data, dl.MultiDataSet) else [data.features]
        assert len(arrays) == len(slots_of(recipe.features))
        for index, array in enumerate(arrays):
            own = [step[index] for step in steps]
            found = np.concatenate(own, 2 if recipe.layout == "NCW" else 1) if array.ndim == 3 else own[-1]
            np.testing.assert_allclose(found, array, 1e-6, 1e-12, err_msg=f"seed {seed}")
        compared += 1
    assert compared > 12


def test_a_refused_row_leaves_nothing_behind(java):
    rows = [
        ROWS[1] | {"v": 5},
        ROWS[2] | {"v": 6, "w": "x"},
        ROWS[2] | {"v": 7, "who": "b"},
        ROWS[0],
        {"v": None, "w": 0},
    ]
    _, bad, other, earlier, last = java.ask(CARRIED.fit(ROWS), steps=rows).steps
    assert bad.startswith("rows[1], column 'w': 'x' is not a number")
    assert other.startswith("rows[2], column 'who': the earlier rows are of 'a'")
    assert earlier.startswith("rows[3], column 't': it is earlier")
    assert last[0].ravel().tolist() == [5, 0]


def test_a_dropped_row_still_fills_later_gaps_and_a_masked_one_is_told(java):
    rows = [ROWS[0], ROWS[1] | {"v": 9, "w": None}, ROWS[2]]
    content = content_of(CARRIED.fit(ROWS))
    _, dropped, last = java.ask(content | {"missing": "drop"}, steps=rows).steps
    assert "dropped the row" in dropped and last[0].ravel().tolist() == [9, 2]
    (warning,) = java.ask(content | {"missing": "mask"}, steps=rows).warnings
    assert warning.startswith("rows[1], column 'w': a missing value became 0")


def test_a_static_input_is_remembered(java):
    recipe = dl.Recipe([{"v": Number()}, {"town": Category(["Arl", "Bex"])}], id="who", static=["town"])
    steps = java.ask(recipe, steps=[{"v": 1, "town": town} for town in ("Bex", None, "Arl")]).steps
    assert steps[1][1].tolist() == [[0, 1]] and "a sequence has one value here" in steps[2]


def test_a_language_model_takes_its_prompt_and_then_token_by_token(java):
    recipe = dl.Recipe({"t": Text("chars", vocabulary=["a", "b", " "])}, window=2)
    steps = java.ask(recipe, steps=[{"t": "abba"}, {"t": " "}]).steps
    assert [step[0].tolist() for step in steps] == [[[[2, 3, 3, 2]]], [[[4]]]]


def test_plain_rows_have_no_steps(java):
    with pytest.raises(Refused, match="call toDataSet"):
        java.ask(dl.Recipe({"v": Number()}), steps=[])
