"""New rows are compared with the profile that a recipe keeps of its training table."""

import json
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import dl4j_dataset as dl
from benchmarks.drift import false_alarms
from dl4j_dataset import Recipe, encoders
from dl4j_dataset._cli import main
from tests.check.test_recipes import zipped

pytestmark = pytest.mark.usefixtures("here")

COLUMNS = {
    "fee": encoders.Number(fill="median", scale="standardize"),
    "calls": encoders.Number(),
    "plan": encoders.Category(fill="zeros"),
    "joined": encoders.Time(["year", "month"]),
    "year": encoders.Number(),
}


def customers(rows, seed=0, year=2020):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "fee": rng.uniform(10, 60, rows).round(2),
            "calls": rng.poisson(3, rows),
            "plan": rng.choice(["basic", "plus", "max"], rows, p=[0.6, 0.3, 0.1]),
            "joined": pd.Timestamp(year, 1, 1) + pd.to_timedelta(rng.integers(0, 300, rows), "D"),
            "year": year,
            "secret": [f"secret-{row}" for row in range(rows)],
            "left": rng.choice(["no", "yes"], rows),
        }
    )


@pytest.fixture(scope="module")
def fitted():
    return Recipe(COLUMNS, {"left": encoders.Classes()}).fit(customers(2000))


def found(table, recipe):
    return [(finding.code, finding.severity, finding.array) for finding in dl.check(table, recipe=recipe)]


def test_the_profile_has_the_figures_of_the_training_part_and_nothing_of_other_columns():
    table = customers(1000)
    table.loc[900, "fee"] = 5000
    table.loc[:99, "calls"] = np.nan
    result = dl.convert(table, "out", label="left", auto=True, split=800, batch_size=100)
    text = Path(result.recipe_path).read_text()
    profile = {entry.pop("column"): entry for entry in json.loads(text)["profile"]}
    train = table[:800]
    assert profile["fee"]["range"] == [train["fee"].min(), train["fee"].max()]
    assert profile["fee"]["quantiles"][9] == pytest.approx(train["fee"].median(), abs=0.2)
    assert profile["calls"]["gaps"] == 0.1
    assert profile["plan"]["categories"] == pytest.approx(train["plan"].value_counts(normalize=True).to_dict(), 1e-3)
    assert "secret-" not in text
    assert Recipe.load("out").profile == result.recipe.profile


def test_the_profile_does_not_depend_on_how_the_rows_arrive():
    table = customers(40_000)
    table.to_csv("in.csv", index=False)
    table.to_parquet("in.parquet", row_group_size=777)
    assert Recipe(COLUMNS).fit("in.csv").profile == Recipe(COLUMNS).fit("in.parquet").profile


def test_a_column_that_is_taken_out_of_a_recipe_leaves_its_profile(fitted):
    replace(fitted, features={"calls": fitted.features["calls"]}).save("r.json")
    assert list(Recipe.load("r.json").profile) == ["calls", "left"]


def test_rows_of_a_later_year_are_no_drift(fitted):
    assert found(customers(500, seed=1, year=2031), fitted) == []
    fitted.transform(customers(5, seed=1, year=2031))


def some(table, column, share, value):
    return table.assign(**{column: table[column].mask(np.arange(len(table)) < share * len(table), value)})


CHANGES = {
    "cents": (lambda t: t.assign(fee=t["fee"] * 100), [("far-values", "error"), ("shifted", "warning")], "fee"),
    "a code": (lambda t: some(t, "fee", 0.002, -9999), [("far-values", "warning")], "fee"),
    "thousands": (lambda t: t.assign(fee=t["fee"] / 1000), [("shifted", "warning")], "fee"),
    "higher": (lambda t: t.assign(calls=t["calls"] + 1), [("shifted", "warning")], "calls"),
    "gaps": (lambda t: some(t, "fee", 0.1, np.nan), [("more-gaps", "warning")], "fee"),
    "a new plan": (lambda t: some(t, "plan", 0.002, "gold"), [("new-categories", "warning")], "plan"),
    "other shares": (lambda t: some(t, "plan", 0.3, "max"), [("shifted", "warning")], "plan"),
    "other labels": (lambda t: some(t, "left", 0.5, "yes"), [("shifted", "warning")], "left"),
}


@pytest.mark.parametrize("name", CHANGES)
def test_each_change_is_found_in_its_column(fitted, name):
    change, expected, column = CHANGES[name]
    assert found(change(customers(500, seed=1)), fitted) == [(*one, f"column '{column}'") for one in expected]


def test_what_the_recipe_refuses_is_an_error_beside_the_drift(fitted):
    table = some(customers(500, seed=1), "calls", 0.2, np.nan)
    assert found(table, fitted) == [("refused-rows", "error", None), ("more-gaps", "warning", "column 'calls'")]
    (finding,) = dl.check(customers(50).drop(columns="fee"), recipe=fitted)
    assert "needs the column 'fee'" in finding.problem


def test_a_small_difference_in_many_rows_is_no_finding():
    recipe = Recipe(COLUMNS).fit(customers(50_000))
    table = customers(50_000, seed=1)
    assert found(table.assign(fee=table["fee"] + 1), recipe) == []


@pytest.mark.parametrize(("trained", "rows"), [(100, 20), (100, 5000), (3000, 20), (3000, 3000)])
def test_rows_of_the_training_kind_hardly_ever_get_a_finding(trained, rows):
    assert false_alarms(trained, rows, runs=25) <= 1


def test_the_steps_of_one_series_are_not_taken_for_independent_rows():
    def visits(seed):
        rng = np.random.default_rng(seed)
        return {"who": np.repeat(range(20), 200), "pulse": np.repeat(rng.normal(70, 9, 20), 200) + rng.random(4000)}

    recipe = Recipe({"pulse": encoders.Number()}, id="who").fit(visits(0))
    assert [found(visits(seed), recipe) for seed in range(1, 6)] == [[]] * 5
    higher = visits(1) | {"pulse": visits(1)["pulse"] + 40}
    assert found(higher, recipe) == [("shifted", "warning", "column 'pulse'")]


def test_a_shift_is_judged_by_the_few_rows_that_are_sampled_of_long_lists():
    def pictures(seed, brightness=0):
        return {"x": list(np.random.default_rng(seed).random((1030, 1)) + np.full(400, brightness))}

    recipe = Recipe({"x": encoders.Number()}).fit(pictures(0))
    assert recipe.profile["x"].units <= 256
    assert [found(pictures(seed), recipe) for seed in range(1, 9)] == [[]] * 8
    assert found(pictures(1, 0.5), recipe) == [("shifted", "warning", "column 'x'")]


def test_a_rate_is_no_part_of_the_calendar():
    table = pd.DataFrame({name: np.arange(200) % 20 + 30 for name in ("hours_per_week", "costPerDay", "paper_week")})
    recipe = Recipe(dict.fromkeys(table, encoders.Number())).fit(table)
    assert [column for *_, column in found(table // 10, recipe)] == ["column 'hours_per_week'", "column 'costPerDay'"]


def test_the_future_rows_of_a_forecast_are_no_gaps():
    table = pd.DataFrame({"day": range(200), "sold": np.arange(200.0) % 9, "price": np.arange(200) % 4})
    options = {"time": "day", "label": "sold", "regression": True, "known": "price", "window": 14, "horizon": 7}
    recipe = dl.convert(table, "out.bin", **options).recipe
    latest = table[-21:].assign(sold=table["sold"][:-7])
    assert found(latest, recipe) == []
    assert found(latest.assign(sold=latest["sold"] * 100), recipe) == [("far-values", "error", "column 'sold'")]
    assert ("more-gaps", "warning", "column 'sold'") in found(some(table, "sold", 0.3, np.nan), recipe)


def test_the_command_takes_a_recipe_or_a_model_and_draws(fitted, here):
    fitted.save("recipe.json")
    table = customers(300, seed=1)
    some(table.assign(fee=table["fee"] * 100), "plan", 0.2, "$gold$").to_csv("new.csv", index=False)
    result = CliRunner().invoke(main, ["check", "new.csv", "--recipe", "recipe.json", "--json", "--plot", "new.svg"])
    assert result.exit_code == 1
    first = json.loads(result.stdout)["findings"][0]
    assert first["message"].startswith("new.csv, column 'fee': 300 values lie far outside training")
    assert "2 of 6 columns have changed" in Path("new.svg").read_text()
    assert (
        "--force"
        in CliRunner().invoke(main, ["check", "new.csv", "--recipe", "recipe.json", "--plot", "new.svg"]).output
    )

    model = zipped(here, fitted)
    assert dl.check("new.csv", model) == dl.check("new.csv", recipe=model) == dl.check("new.csv", recipe=fitted)


def test_a_recipe_without_a_profile_says_so(fitted):
    assert found(customers(50), replace(fitted, profile=None)) == [("no-profile", "warning", None)]


def test_a_table_of_which_nothing_can_be_compared_says_so():
    table = pd.DataFrame({"words": ["a b", "b c"] * 10, "y": ["no", "yes"] * 10})
    recipe = dl.convert(table, "out.bin", text="words", label="y").recipe
    assert found(table, recipe) == []
    assert found(table[["words"]], recipe) == [("no-profile", "warning", None)]


def test_transform_and_convert_warn_of_a_value_far_outside_training():
    Path("train.csv").write_text("fee,y\n10,a\n11,b\n12,a\n13,b\n")
    Path("new.csv").write_text("fee\n1000\n14\n")
    trained = dl.convert("train.csv", "out", label="y", auto=True, batch_size=2).recipe
    message = "column 'fee': 1 value lies far outside training, where it ran from 10 to 13: 1000"
    with pytest.warns(dl.DataWarning, match=message):
        applied = dl.convert("new.csv", "new", recipe="out", batch_size=2)
    assert Recipe.load("new").profile == applied.recipe.profile == trained.profile
    with pytest.warns(dl.DataWarning, match=message):
        trained.transform({"fee": 1000})
    assert found("new.csv", "out") == [("far-values", "warning", "column 'fee'")]


@pytest.mark.parametrize("number", [encoders.Number(), encoders.Number(fill="previous")])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_training_rows_are_never_far_outside_training(number, dtype):
    table = {"id": np.arange(20_000) // 10, "x": np.random.default_rng(0).pareto(0.8, 20_000) % 1e6}
    recipe = Recipe({"x": number}, id="id", dtype=dtype).fit(table)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        recipe.transform(table)
    assert recipe.profile["x"].range == pytest.approx((table["x"].min(), table["x"].max()))


@pytest.mark.parametrize("edit", [{"rows": 0}, {"shares": [2]}, {"limits": [1]}, {"column": None}, {"what": 1}])
def test_a_damaged_profile_is_refused_by_name(fitted, edit):
    fitted.save("r.json")
    document = json.loads(Path("r.json").read_text())
    document["profile"][0] |= edit
    Path("r.json").write_text(json.dumps(document))
    with pytest.raises(dl.FormatError, match=r"r\.json, profile"):
        Recipe.load("r.json")


@pytest.mark.parametrize(
    ("content", "hint", "flags"),
    [
        ("a,b\n1,x\nabc,y\n2,x\n", "--na", ["--na", "abc", "--missing", "drop"]),
        ("a,b\n1,x\n,y\n2,x\n", "--missing drop", ["--missing", "drop"]),
        ("1,x,0\n2,y,0\n", "--no-header", ["--no-header"]),
    ],
)
def test_check_has_the_flags_that_its_hints_name(content, hint, flags):
    dl.convert({"a": [1, 2, 3], "b": list("xyx"), "c": [0, 1, 0]}, "out", label="b", drop="c", batch_size=2)
    Path("new.csv").write_text(content)
    refused = CliRunner().invoke(main, ["check", "new.csv", "--recipe", "out"])
    assert refused.exit_code == 1 and hint in " ".join(refused.output.split())
    assert CliRunner().invoke(main, ["check", "new.csv", "--recipe", "out", *flags]).exit_code == 0
    assert "needs --recipe" in CliRunner().invoke(main, ["check", "out", *flags]).output
