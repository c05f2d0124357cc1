"""Java cuts, scales and decodes the windows of a forecast as Python does."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import dl4j_dataset as dl
from dl4j_dataset import Recipe
from dl4j_dataset.encoders import Category, Number, Time
from tests.forecasting.data import BY_MONTH, MONTHLY, ON_THREE_DAYS, SPELLINGS, days, panel, series
from tests.serving.jvm import Refused, arrays_of, assert_same_answers, content_of, quietly

pytestmark = pytest.mark.java

LONGER = {"D": "2d", "h": "3h", "MS": "3mo", "7D": "1mo", "15min": "1h", "B": "1w"}
PRICED = series(days(6), price=np.arange(10.0, 70, 10), shop="a")
SHOP = {"id": "shop", "time": "day", "window": 2, "labels_2d": True}


def rows_of(frame):
    def cell(value):
        return None if pd.isna(value) else value.isoformat() if isinstance(value, pd.Timestamp) else value

    return [{name: cell(value) for name, value in row.items()} for row in frame.to_dict("records")]


def random_job(seed):
    frame, freq, shape = panel(seed)
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    frame = frame.reset_index(drop=True).assign(kind=random.choice(["x", "y"], len(frame)))
    for name in ("v", "price", "kind"):
        frame[name] = frame[name].where(random.random(len(frame)) > 0.04)
    if freq in ("D", "B", "MS"):
        frame["day"] = frame["day"].dt.tz_localize(pick(None, "Europe/Berlin", "America/New_York"))
    fill = pick(None, "previous", 0)
    past = {"v": Number(fill=fill, flag_missing=fill == 0), "price": Number(fill=fill), "kind": Category(fill="zeros")}
    past["day"] = Time(["weekday", "day", "hour"])
    settings = pick({}, {"known": ["day"]}, {"known": ["kind", "price", "day"]}, {"future": ["price"]})
    settings |= pick({}, {"every": LONGER[freq]}, {"every": LONGER[freq], "sums": ["v"]})
    settings |= pick({"labels_2d": True}, {}, {"labels_per": "step"}) | shape
    settings |= {"gaps": pick("break", "fill", "ignore"), "scale_by": pick(None, "id", "window"), "stride": pick(1, 2)}
    settings |= {"missing": pick("drop", "mask"), "layout": pick("NCW", "NWC"), "time": "day"}
    if frame["shop"].nunique() > 1 or pick(True, False):
        settings["id"] = "shop"
    features = [past, {"price": Number(fill=fill)}] if "future" in settings else past
    return Recipe(features, {"v": Number(), "rain": Number()}, **settings), frame


@pytest.mark.parametrize("seed", range(48))
def test_random_panels(java, seed):
    recipe, frame = random_job(seed)
    rows = rows_of(frame)
    recipe = quietly(recipe.fit, [row for row in rows if row["shop"] != "c"])
    data = quietly(recipe.transform, rows)
    found = java.prepare(recipe, rows)
    java.assert_same(found, data)
    assert found.feature_names == recipe.feature_names

    new = quietly(recipe.transform, rows, labels=False)
    output = np.random.default_rng(0).random((len(new), *arrays_of(data).labels[0].shape[1:])).astype("f4")
    found = java.prepare(recipe, rows, mode="no labels", fed_outputs=[output])
    java.assert_same(found, new)
    assert_same_answers(found.answers, recipe.decode(output, new))


def test_a_future_row_gives_only_its_known_columns(any_java):
    recipe = Recipe({"v": Number(fill="median"), "price": Number()}, {"v": Number()}, known=["price"], **SHOP).fit(
        PRICED
    )
    future = [{"shop": "a", "day": f"2024-01-0{day}", "v": None, "price": day * 10} for day in (7, 8)]
    found = any_java.prepare(recipe, rows_of(PRICED) + future, mode="latest", fed_outputs=[np.ones((1, 1))])
    assert found.features[0].tolist() == [[[5, 6], [50, 60], [60, 70]]]
    assert found.answers == [{"shop": "a", "day": "2024-01-07T00:00", "v": 1}]
    with pytest.raises(
        Refused, match="lacks the 1 rows after its last observation. They need the known columns 'price'"
    ):
        any_java.prepare(recipe, rows_of(PRICED), mode="latest")


def test_an_empty_target_is_never_the_latest_observation(java):
    recipe = Recipe({"v": Number(fill="median")}, **SHOP).fit(PRICED)
    rows = [*rows_of(PRICED), {"shop": "a", "day": "2024-01-07", "v": None}]
    found = java.prepare(recipe, rows, mode="latest")
    assert found.features[0].tolist() == [[[5, 6]]] and "rows[6]: from here on the rows lack" in found.warnings[0]


def test_numbers_with_a_unit_are_merged(java):
    rows = [{"shop": "a", "day": day, "v": f"{day * day} kg"} for day in range(8)]
    recipe = Recipe({"v": Number(unit="kg")}, every=2, **SHOP).fit(rows)
    java.assert_same(java.prepare(recipe, rows), recipe.transform(rows))
    assert java.prepare(recipe, rows, mode="latest").features[0].tolist() == [[[20.5, 42.5]]]


@pytest.mark.parametrize("known", [[], ["day"]])
def test_each_series_keeps_its_day_of_the_month(java, known):
    features = {"day": Time(["day"]), "v": Number(fill=0)}
    for frame in ON_THREE_DAYS, *(series(times.split(), shop="a") for times, _ in MONTHLY):
        rows, step = rows_of(frame), "1mo" if frame is ON_THREE_DAYS else None
        recipe = Recipe(features, {"v": Number()}, known=known, **BY_MONTH)
        recipe = replace(recipe, step=step, gaps="fill") if step else recipe.fit(rows)
        new = recipe.transform(rows, labels=False)
        found = java.prepare(recipe, rows, mode="no labels", fed_outputs=[output := np.ones((len(new), 2))])
        java.assert_same(found, new)
        assert_same_answers(found.answers, recipe.decode(output, new))


def test_a_weekend_is_merged_into_its_friday(java):
    rows = rows_of(series(days(8), shop="a"))
    recipe = Recipe({"v": Number()}, every="1bd", **SHOP).fit(rows)
    assert java.prepare(recipe, rows, mode="latest").features[0].tolist() == [[[6, 8]]]


@pytest.mark.parametrize(("trained", "served"), SPELLINGS)
def test_an_id_keeps_its_scale_in_another_spelling(java, trained, served):
    recipe = Recipe({"v": Number()}, scale_by="id", **SHOP).fit(series(days(3), shop=trained))
    found = java.prepare(recipe, rows_of(series(days(3), shop=served)), mode="latest", fed_outputs=[np.zeros((1, 1))])
    np.testing.assert_allclose(found.features[0], [[[0, 1.224745]]], atol=1e-6)
    assert found.answers[0]["v"] == 2 and not found.warnings


def test_an_id_that_may_be_either_of_two_is_new(java):
    frame = pd.concat([series(days(3), shop=shop) for shop in ("007", "7")])
    recipe = quietly(Recipe({"v": Number()}, scale_by="id", **SHOP).fit, frame)
    found = java.prepare(recipe, rows_of(series(days(3), shop="07")), mode="latest")
    assert found.features[0].tolist() == [[[-1, 1]]] and "training lacked this id" in found.warnings[0]


def test_a_recipe_of_periods_takes_their_starts(java):
    recipe = Recipe({"v": Number()}, **SHOP).fit(series(pd.period_range("2024Q1", periods=4, freq="Q"), shop="a"))
    rows = rows_of(series(days(2, freq="QS"), shop="a"))
    found = java.prepare(recipe, rows, mode="latest", fed_outputs=[np.ones((1, 1))])
    assert found.answers[0]["day"] == "2024-07-01T00:00"


def test_the_latest_window_minds_gaps(java):
    recipe = Recipe({"v": Number(fill=0)}, **SHOP).fit(PRICED)
    rows = rows_of(pd.concat([PRICED.drop(4), PRICED.assign(shop="b")]))
    found = java.prepare(recipe, rows, mode="latest")
    assert found.metadata == ["b"] and "rows[4], column 'day': left out a window" in found.warnings[0]
    with pytest.raises(Refused, match="not one step of 1d after the one before"):
        java.prepare(recipe, rows[:5], mode="latest")
    assert java.prepare(replace(recipe, gaps="fill"), rows[:5], mode="latest").features[0].tolist() == [[[0, 6]]]
    stored = {name: value for name, value in content_of(recipe).items() if name not in ("step", "gaps")}
    assert java.prepare(stored, rows[:5], mode="latest").features[0].tolist() == [[[4, 6]]]


@pytest.mark.parametrize("hour", [lambda time: time.hour, lambda time: f"{time:%H:%M}"])
def test_a_date_and_a_time_of_day(java, hour):
    rows = [{"Date": f"{time:%Y-%m-%d}", "Hour": hour(time), "v": time.hour} for time in days(30, freq="h")][::-1]
    features = {"v": Number(), "Date": Time(["day", "hour"])}
    recipe = Recipe(features, {"v": Number()}, time="Date", time_of_day="Hour", window=3, known=["Date"]).fit(rows)
    java.assert_same(java.prepare(recipe, rows), recipe.transform(rows))
    java.assert_same(java.prepare(recipe, rows, mode="latest"), recipe.transform(rows, labels=False)[-1:])


@pytest.mark.parametrize("scale_by", ["id", "window"])
def test_each_language_decodes_the_saved_data_of_the_other(java, scale_by, tmp_path):
    frame = pd.concat([PRICED.assign(shop=1), PRICED.assign(shop=2).eval("v = v * v")])
    recipe = Recipe({"v": Number()}, scale_by=scale_by, **SHOP).fit(frame[:6])
    data, expected = quietly(recipe.transform, frame), [3, 4, 5, 6, 9, 16, 25, 36]
    data.save(tmp_path / "python.bin")
    found = java.ask(recipe, saved=tmp_path / "python.bin", fed_outputs=[data.labels]).answers
    assert [one["v"] for one in found] == pytest.approx(expected) and found[-1]["shop"] == "2"
    java.prepare(recipe, rows_of(frame), save=tmp_path / "java.bin", fed_outputs=[data.labels])
    assert recipe.decode(data.labels, dl.load(tmp_path / "java.bin"))["v"] == pytest.approx(expected)
    with pytest.raises(Refused, match=r"decode\(output, data\)"):
        java.decode(recipe, [data.labels])
    with pytest.raises(Refused, match="scale_by.*latestWindow"):
        java.ask(recipe, steps=rows_of(frame))
