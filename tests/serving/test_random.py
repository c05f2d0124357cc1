"""Seeded random recipes and tables: Java makes what Python makes, and refuses what Python refuses."""

from collections import Counter
from dataclasses import fields, replace
from typing import Any, NamedTuple

import numpy as np
import pytest

import dl4j_dataset as dl
from dl4j_dataset.encoders import Text
from tests.serving.jvm import (
    Refused,
    arrays_of,
    as_csv,
    assert_same_answers,
    content_of,
    is_multi,
    java_value,
    quietly,
    slots_of,
)
from tests.serving.tables import SHARING, case_of, text_case_of

pytestmark = pytest.mark.java
SEEDS = range(300)


class Expectation(NamedTuple):
    seed: int
    recipe: dl.Recipe
    rows: list
    mode: str
    data: Any  # or the error


def expectation(seed, folder, maker=case_of):
    """None if the draw is no recipe, or does not fit its training table."""
    case = quietly(maker, seed)
    if isinstance(case, Exception):
        return None

    def source(rows):
        return as_csv(rows, folder / "table.csv", case.separator) if case.separator else rows

    recipe = quietly(case.recipe.fit, source(case.training))
    if isinstance(recipe, Exception):
        return None
    mode, rows = "no labels" if seed % 7 == 0 else "all", case.rows
    data = quietly(recipe.transform, source(rows), labels=mode == "all")
    if seed % 3 == 0:  # as a RecordReader gives them
        rows = [[java_value("Text", cell) if isinstance(cell, str) else cell for cell in row.values()] for row in rows]
    return Expectation(seed, recipe, rows, mode, data)


def compare(java, expected):
    recipe, data = expected.recipe, expected.data
    try:
        found = java.prepare(recipe, expected.rows, mode=expected.mode)
    except Refused as refusal:
        is_hole = recipe.window and "every step needs it" in str(refusal)  # whose place in time Python guesses
        assert isinstance(data, Exception) or is_hole, refusal
        return "refused"
    assert not isinstance(data, Exception), data
    assert (found.feature_names, found.classes or None) == (recipe.feature_names, recipe.classes)
    java.assert_same(found, data)
    labels = [array for array in arrays_of(data).labels if array is not None]
    if not labels:
        return "prepared"
    random = np.random.default_rng(expected.seed)
    shapes = [list(array.shape) for array in labels]
    for shape, columns in zip(shapes, slots_of(recipe.labels) or slots_of(recipe.features), strict=True):
        if isinstance(text := next(iter(columns.values())), Text):  # a network has an output for each id
            shape[1 if recipe.layout == "NCW" else -1] = text.count
    outputs = [random.uniform(0, 1.2, shape).astype("float32") for shape in shapes]
    masks = list(arrays_of(data).labels_masks) or [None] * len(labels)
    decoded = quietly(recipe.decode, *((outputs, masks) if is_multi(recipe) else (outputs[0], masks[0])))
    if isinstance(decoded, Exception):
        with pytest.raises(Refused):
            java.decode(recipe, outputs, masks)
        return "prepared"
    assert_same_answers(java.decode(recipe, outputs, masks), decoded)
    return "decoded"


@pytest.fixture(scope="module")
def expectations(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    return [found for seed in SEEDS if (found := expectation(seed, folder))]


@pytest.fixture(scope="module")
def text_expectations(tmp_path_factory):
    folder = tmp_path_factory.mktemp("texts")
    return [found for seed in range(200) if (found := expectation(seed, folder, text_case_of))]


def outcomes_of(java, expectations):
    outcomes = Counter()
    for expected in expectations:
        try:
            outcomes[compare(java, expected)] += 1
        except AssertionError as failure:
            raise AssertionError(f"seed {expected.seed}: {expected.recipe}") from failure
    return outcomes


def test_java_agrees(any_java, expectations):
    outcomes = outcomes_of(any_java, expectations)
    assert min(outcomes["decoded"], outcomes["prepared"]) > 80 and outcomes["refused"] > 20


def test_java_agrees_on_texts(any_java, text_expectations):
    outcomes = outcomes_of(any_java, text_expectations)
    assert min(outcomes["decoded"], outcomes["prepared"]) > 40 and outcomes["refused"] > 10, outcomes


def test_the_cases_use_every_encoder_and_every_option(expectations):
    recipes = [expected.recipe for expected in expectations if not isinstance(expected.data, Exception)]
    slots = [slot for recipe in recipes for slot in (*slots_of(recipe.features), *slots_of(recipe.labels))]
    assert {type(encoder).__name__ for slot in slots for encoder in slot.values()} == set(SHARING)
    contents = list(map(content_of, recipes))
    options = {field.name for field in fields(dl.Recipe) if field.init} - {"notes", "features_mask", "labels_mask"}
    options -= {"attention_mask", "truncate", "max_length"}  # the tests of sequences have these
    options -= {"time_of_day", "lead", "every", "sums", "known", "future", "scale_by", "scales"}  # test_forecasts.py
    assert {name for content in contents for name in content} >= options
    assert {name for content in contents for name in content.get("normalizer", ())} >= {"in_float64", "labels"}
    assert any(recipe.labels == "features" for recipe in recipes)


def test_the_latest_window_is_the_last_that_python_makes_of_each_series(java, expectations):
    compared = 0
    for _, recipe, rows, *_ in expectations:
        if not recipe.window or "separator" in content_of(recipe)["source"] or isinstance(rows[0], list):
            continue
        if recipe.missing in ("drop", "mask"):  # with which Python's last window may be an older one
            recipe = replace(recipe, missing="error")
        every = quietly(replace(recipe, stride=None).transform, rows, labels=False)
        if not isinstance(every, Exception):
            ids = [None] * len(every) if recipe.id is None else every.metadata
            last = {name: at for at, name in enumerate(ids)}
            java.assert_same(java.prepare(recipe, rows, mode="latest"), every[list(last.values())])
            compared += 1
    assert compared > 3
