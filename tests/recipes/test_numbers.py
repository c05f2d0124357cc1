"""`Number` with a unit, a logarithm, a robust scale and a soft clip."""

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import RobustScaler

import dl4j_dataset as dl
from dl4j_dataset import Recipe
from dl4j_dataset.encoders import Number, _statistics
from tests.formats.converting import saved


def encoded(encoder, training, new=None, **options):
    recipe = Recipe({"x": encoder}, dtype="float64").fit({"x": training}, **options)
    return recipe.transform({"x": training if new is None else new}).features[:, 0].tolist()


@pytest.mark.parametrize(
    ("unit", "cells"),
    [
        ("$", {"$2.39": 2.39, "-$5": -5, "$-5": -5, "$1,234": 1234, "7 $": 7, "($5.50)": -5.5, "8": 8}),
        ("$", {"$199.65K": 199_650, "$1.1m": 1_100_000, "$2 billion": 2e9, "3K": 3000}),
        ("%", {"0.81%": 0.81, "-3 %": -3}),
        ("", {"199.65K": 199_650, "1.5M": 1_500_000, "4.1 Lakhs": 410_000, "12": 12}),
        ("CC", {"1248 CC": 1248, "998cc": 998}),
        ("km/h", {"120 km/h": 120}),
        ("s", {"10h 15m": 36_900, "45m": 2700, "1 day, 2 hours": 93_600, "1.5 hrs": 5400, "0:01:05": 65, "3": 3}),
    ],
)
def test_a_unit_is_read_beside_its_number(unit, cells):
    assert encoded(Number(unit=unit), list(cells)) == list(cells.values())


@pytest.mark.parametrize(
    ("unit", "cell"),
    [
        ("$", "€5"),
        ("$", "CA$5"),
        ("kg", "5 lb"),
        ("kg", "5 g"),
        ("", "5%"),
        ("KB", "5 B"),
        ("mW", "5 MW"),
        ("s", "5 ms"),
    ],
)
def test_another_unit_in_new_rows_is_an_error_that_names_the_place(unit, cell):
    Recipe({"x": Number(unit=unit)}).fit({"x": ["1"]}).save("recipe.json")
    with pytest.raises(dl.DataError, match=r"line 3, column 'x': .* unit"):
        Recipe.load("recipe.json").transform(saved(f"x,y\n1,2\n{cell},2\n"))


def test_amounts_show_the_decimal_mark_of_their_file():
    recipe = Recipe({"x": Number(unit="€")}, dtype="float64").fit(saved("x;y\n2,39 €;a\n1.234 €;b\n"))
    assert recipe.transform("in.csv").features[:, 0].tolist() == [2.39, 1234]
    assert recipe.transform(saved("x;y\n5.000 €;a\n")).features.tolist() == [[5000]]
    with pytest.raises(dl.DataError, match="may hold a decimal mark or a thousands mark"):
        recipe.fit("in.csv")


def test_a_unit_goes_with_whole_types_codes_and_typed_numbers():
    recipe = Recipe({"x": Number(unit="$", na=["-999"], fill=0)}, dtype="int64").fit({"x": ["$1", "$2K"]})
    assert recipe.transform({"x": ["$1.5K", "$-999", None]}).features[:, 0].tolist() == [1500, 0, 0]
    assert recipe.transform(pd.DataFrame({"x": [3]})).features.tolist() == [[3]]


@pytest.mark.parametrize("most_sorted", [1 << 22, 16])
def test_the_robust_scale_is_that_of_scikit_learn(most_sorted, monkeypatch):
    monkeypatch.setattr(_statistics, "_MOST_SORTED", most_sorted)
    values = np.random.default_rng(0).lognormal(size=202)
    values[::9] = np.nan
    expected = RobustScaler().fit_transform(np.log1p(np.nan_to_num(values, nan=7))[:, None])[:, 0]
    np.testing.assert_allclose(encoded(Number(fill=7, log=True, scale="robust"), values), expected, atol=1e-12)


def test_the_robust_scale_of_mostly_one_value_divides_by_the_deviation():
    values = [0] * 9 + [10]
    assert encoded(Number(scale="robust"), values)[-2:] == [0, pytest.approx(10 / np.std(values))]


def test_the_clip_is_soft_and_keeps_the_order():
    found = encoded(Number(clip=3), [-1e30, -4, 0, 0.01, 4, 40])
    assert found == pytest.approx([-3, -2.4, 0, 0.01, 2.4, 2.9916], rel=1e-4)


@pytest.mark.parametrize("scale", [None, "standardize", "minmax", "robust"])
@pytest.mark.parametrize("settings", [{"log": True}, {"clip": 500}, {"log": True, "clip": 4}])
def test_decode_undoes_each_step_also_for_neighbours(settings, scale):
    rows = {"x": [1.0] * 5, "a": [-30, -0.5, 0, 2, 900], "b": [5, 4, 3, 2, 1]}
    recipe = Recipe({"x": Number()}, dict.fromkeys("ab", Number(scale=scale, **settings)), dtype="float64").fit(rows)
    answers = recipe.decode(recipe.transform(rows).labels)
    assert answers == {"a": pytest.approx(rows["a"], abs=1e-8), "b": pytest.approx(rows["b"])}
    assert np.isfinite(list(recipe.decode(np.array([[1e9, -1e9]])).values())).all()


def test_fitting_settles_what_is_left_to_it_and_a_new_fit_settles_it_anew():
    skewed = np.random.default_rng(0).lognormal(10, size=100)
    recipe = Recipe({"x": Number(fill="median", flag_missing="auto", log="auto")})
    fitted = recipe.fit({"x": [*skewed, *[None] * 20]})
    fitted.save("recipe.json")
    assert Recipe.load("recipe.json").transform({"x": np.e - 1}).features.tolist() == [[1, 0]]
    assert fitted.fit({"x": [*range(1, 100), None]}).transform({"x": 5}).features.tolist() == [[5]]


@pytest.mark.parametrize("settings", [{"unit": "K"}, {"unit": "(a)"}, {"unit": 5}, {"clip": 0}, {"log": "yes"}])
def test_odd_settings_are_refused(settings):
    with pytest.raises(dl.DataError, match=next(iter(settings))):
        Number(**settings)
