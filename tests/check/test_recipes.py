"""The data's recipe is compared with the one in the model's zip. No JVM is needed."""

import zipfile
from dataclasses import replace

import pytest

import dl4j_dataset as dl
from dl4j_dataset._prepare import recipe_file
from dl4j_dataset._prepare.normalizer import Normalizing
from dl4j_dataset.encoders import Category, Classes, Number
from tests.check.data import model

TABLE = {"size": [1, 2, 4, 8], "town": ["Arl", "Bex", "Cor", "Arl"], "y": ["p", "q", "p", "q"]}
FEATURES = {"size": Number(scale="minmax"), "town": Category()}
UNFITTED = dl.Recipe(FEATURES, {"y": Classes()})


def zipped(folder, content):
    with zipfile.ZipFile(folder / "model.zip", "w") as archive:
        archive.write(model(folder, {"@class": "x.ActivationLayer"}), "configuration.json")
        archive.writestr("recipe.json", content if isinstance(content, str) else recipe_file.to_bytes(content))
    return "model.zip"


def problems(data, model):
    return [(found.file, found.problem) for found in dl.check(data, model) if found.code == "other-recipe"]


@pytest.mark.parametrize(
    ("recipe", "changes", "difference"),
    [
        (UNFITTED, {"size": [1, 2, 4, 9]}, "the spread of 'size' is 8.0 here and 7.0 there"),
        (UNFITTED, {"town": ["Arl", "Dun", "Cor", "Arl"]}, "from channel 2, the features are town=Cor, town=Dun here"),
        (replace(UNFITTED, labels={"y": Classes(["q", "p"])}), {}, "the labels are y=q, y=p here and y=p, y=q there"),
        (replace(UNFITTED, features=dict(reversed(FEATURES.items()))), {}, "from channel 0, the features are town=Arl"),
        (replace(UNFITTED, features=FEATURES | {"size": Number()}), {}, "the scale of 'size' is not set here"),
        (replace(UNFITTED, window=2), {}, "the window is 2 here and not set there"),
        (replace(UNFITTED, normalizer=Normalizing("minmax")), {}, "only one of them has a normalizer"),
        (UNFITTED, {}, None),
        (replace(UNFITTED, labels=None, missing="drop", notes=["new"]), {"more": [0] * 4}, None),
        (replace(UNFITTED, features=FEATURES | {"town": Category(unseen="error", max_categories=9)}), {}, None),
    ],
)
def test_only_what_changes_the_numbers_is_a_difference(here, recipe, changes, difference):
    dl.convert(TABLE | changes, "data.bin", recipe=recipe, save_recipe="data-recipe.json")
    found = problems("data.bin", zipped(here, UNFITTED.fit(TABLE)))
    assert [difference in problem for _, problem in found] == ([True] if difference else [])


@pytest.mark.parametrize(
    ("changes", "settings", "difference"),
    [
        ({"t": [2, 4, 6, 8]}, {"scale_by": "window"}, "scale_by is window here and id there"),
        ({"v": [5, 1, 9, 2]}, {}, "the series have other scales"),
        ({"t": [2, 4, 6, 8]}, {}, "the step is 2 here and 1 there"),
        ({}, {"lead": 1}, "the lead is 1 here and 0 there"),
    ],
)
def test_forecasts_are_compared_by_their_clocks_and_scales(here, changes, settings, difference):
    rows, recipe = {"t": [1, 2, 3, 4], "v": [1, 2, 4, 8]}, dl.Recipe({"v": Number()}, time="t", window=2, scale_by="id")
    dl.convert(rows | changes, "data.bin", recipe=replace(recipe, **settings))
    assert difference in problems("data.bin", zipped(here, recipe.fit(rows)))[0][1]


def test_normalizers_are_compared_by_their_statistics(here):
    scaled = dl.Recipe({"size": Number()}, normalizer=Normalizing("standardize"))
    dl.convert(TABLE, "data.bin", recipe=scaled, save_recipe="data-recipe.json")
    assert problems("data.bin", zipped(here, scaled.fit(TABLE))) == []
    assert "other statistics" in problems("data.bin", zipped(here, scaled.fit({"size": [0, 1]})))[0][1]


def test_each_fold_has_its_own_recipe(here):
    table = {"size": [1, 2, 4, 8], "y": ["p", "q", "p", "q"]}
    result = dl.convert(
        table, "out", recipe=replace(UNFITTED, features={"size": FEATURES["size"]}), folds=2, batch_size=2
    )
    places = [place.replace("\\", "/") for place, _ in problems("out", zipped(here, result.recipes[0]))]
    assert places == ["out/fold-1/train", "out/fold-1/test"]


def test_a_damaged_recipe_is_a_warning_and_the_rest_is_still_checked(here):
    dl.convert(TABLE, "data.bin", recipe=UNFITTED)
    with pytest.warns(dl.DataWarning, match="the model's recipe is left out.*model.zip, recipe.json"):
        assert problems("data.bin", zipped(here, "{")) == []
        assert dl.inspect("model.zip")["recipe"] is None
    (here / "data-recipe.json").write_text('{"recipe_version": 1')
    with pytest.warns(dl.DataWarning, match="the data's recipe is not compared"):
        assert problems("data.bin", zipped(here, UNFITTED.fit(TABLE))) == []
