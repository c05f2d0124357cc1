"""One suite for every encoder, in both languages. A new encoder needs a maker in tables.py."""

import re
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

import dl4j_dataset as dl
import real_dl4j
from dl4j_dataset import encoders
from tests.serving.jvm import Refused, assert_same_answers, content_of, quietly, recipe_of
from tests.serving.tables import MAKERS, Draw

EXPORTED = {
    name: kind
    for name in encoders.__all__
    if issubclass(kind := getattr(encoders, name), encoders.Encoder) and kind is not encoders.Encoder
}


def test_every_encoder_has_cases():
    assert set(MAKERS) == set(EXPORTED)


def test_java_knows_every_setting_that_a_file_can_hold():
    """It refuses one that it does not know, so a new field must be read there or listed as one to ignore."""
    known = set(re.findall(r'"(\w+)"', "".join(map(Path.read_text, real_dl4j.LIBRARY_SOURCES.rglob("*.java")))))
    kinds = [dl.Recipe, type(dl.Recipe({"x": encoders.Number()}).fit({"x": [1]}).source), *EXPORTED.values()]
    assert {field.name for kind in kinds for field in fields(kind) if field.init} <= known


@pytest.mark.java
def test_an_encoder_that_java_lacks_is_named(java):
    name = "Sound"
    with pytest.raises(Refused, match=f"column 'x': this Java library has no encoder '{name}'"):
        java.ask({"recipe_version": 1, "features": [{"column": "x", "encoder": name}]})


def cases(name, is_label):
    """Fitted recipes with the encoder in the column x, each with new rows that Python takes."""
    for seed in range(12):
        draw = Draw(seed)
        draw.form, draw.separator, draw.dtype, draw.is_float = "rows", None, "float32", True
        encoder, cell = MAKERS[name][0](draw, is_label)
        sides = ({"k": encoders.Number()}, {"x": encoder}) if is_label else ({"x": encoder},)
        training = [{"k": 0, "x": cell(False)} for _ in range(60)]
        missing = "mask" if is_label and name != "Image" else "drop"
        recipe = quietly(dl.Recipe(*sides, missing=missing).fit, training)
        rows = [{"k": 0, "x": cell(True)} for _ in range(5)] + [{"k": 0, "x": None}]
        if not isinstance(recipe, Exception) and not isinstance(data := quietly(recipe.transform, rows), Exception):
            yield recipe, rows, data


@pytest.mark.java
@pytest.mark.parametrize(
    ("name", "is_label"),
    [(name, is_label) for name, (_, *roles) in MAKERS.items() for is_label in (False, True) if roles[is_label]],
)
def test_both_languages_name_encode_and_decode_alike(any_java, name, is_label):
    found = list(cases(name, is_label))
    assert len(found) > 5
    for recipe, rows, data in found:
        together = any_java.prepare(recipe, rows)
        any_java.assert_same(together, data)
        assert together.feature_names == recipe.feature_names
        if not isinstance(alone := quietly(recipe.transform, rows[:1]), Exception):
            any_java.assert_same(any_java.prepare(recipe, rows[:1]), alone)
        if is_label:
            shape = (len(data), len(recipe.classes)) if recipe.classes else data.labels.shape
            output = np.random.default_rng(0).random(shape, "float32")
            assert_same_answers(any_java.decode(recipe, [output]), recipe.decode(output))


@pytest.mark.java
@pytest.mark.parametrize("name", MAKERS)
def test_what_is_not_fitted_or_not_known_is_refused_on_loading(java, name):
    is_label = not MAKERS[name][1]
    refused = 0
    for recipe, *_ in cases(name, is_label):
        unfitted = content_of(recipe)
        unfitted["labels" if is_label else "features"][0].pop("learnt", None)
        if not recipe_of(unfitted).is_fitted:
            with pytest.raises(Refused, match="column 'x': .*not fitted"):
                java.ask(unfitted)
            refused += 1
        content = content_of(recipe)
        content["labels" if is_label else "features"][0]["newer"] = 1
        with pytest.raises(Refused, match="column 'x': .*does not know the setting 'newer'"):
            java.ask(content)
    assert refused
