import datetime

import numpy as np
import pandas as pd
import pytest

import dl4j_dataset as dl
from dl4j_dataset import Recipe
from dl4j_dataset.encoders import Number, Time
from tests.forecasting.data import BY_MONTH, MONTHLY, ON_THREE_DAYS, SPELLINGS, W, convert, days, series, targets

PRICED = series(days(6), price=np.arange(10.0, 70, 10))
SIZES = pd.concat([series(days(4), shop="small"), series(days(4), shop="large").eval("v = 1000 * v")])


def with_future(frame, count, **known):
    return pd.concat([frame, pd.DataFrame({"day": days(count + 1, frame["day"].max())[1:], **known})])


def test_a_known_column_also_appears_moved_ahead(any_size):
    result, data = convert(PRICED, known="price", horizon=2, **W)
    assert result.feature_names == ["v", "price", "price+2"]
    assert (data.features[-1].tolist(), data.labels[-1].tolist()) == ([[3, 4], [30, 40], [50, 60]], [5, 6])
    assert (
        convert(PRICED, known="price", horizon=2, layout="NWC", **W)[1].features[-1].T.tolist()
        == data.features[-1].tolist()
    )


def test_only_a_known_column_must_be_there_in_the_future():
    frame = PRICED.assign(rain=[1, 1, 1, 1, 1, None])
    assert targets(convert(frame, known="price", missing="drop", **W)[1]) == [3, 4, 5, 6]
    assert targets(convert(frame, known="rain", missing="drop", **W)[1]) == [3, 4, 5]


def test_known_columns_can_be_an_input_of_their_own_after_a_lead():
    features = [{"v": Number(), "price": Number()}, {"price": Number()}]
    recipe = Recipe(
        features, {"v": Number()}, time="day", window=3, lead=1, horizon=2, future=["price"], labels_2d=True
    )
    data = recipe.fit(PRICED).transform(PRICED)
    assert [one.tolist() for one in (*data.features, *data.labels)] == [
        [[[1, 2, 3], [10, 20, 30]]],
        [[[50, 60]]],
        [[5, 6]],
    ]


def test_rows_of_the_future_give_only_their_known_columns():
    recipe = convert(PRICED, known="price", fill="median", horizon=2, **W)[0].recipe
    data = recipe.transform(with_future(PRICED, 4, price=[70, 80, 90, 100]), labels=False)
    assert data.features[-1].tolist() == [[5, 6], [50, 60], [70, 80]]
    assert recipe.decode(np.zeros((1, 2)), data[-1:])["day"] == [list(days(2, "2024-01-07"))]


def test_an_empty_future_row_is_no_missing_value():
    recipe = convert(PRICED, known="price", **W)[0].recipe
    assert recipe.transform(with_future(PRICED, 1, price=[70]), labels=False).features[-1, 2].tolist() == [60, 70]
    with pytest.raises(dl.DataError, match="column 'price': the value is missing"):
        recipe.transform(with_future(PRICED, 1, price=[np.nan]), labels=False)


def test_auto_forecasts_whole_numbers_and_knows_the_calendar():
    frame = series(days(30)).assign(v=np.arange(30) % 5)
    result, data = convert(frame, label="v", auto=True, window=2)
    assert result.feature_names == ["v", "day.weekday.sin", "day.weekday.cos", "day+1.weekday.sin", "day+1.weekday.cos"]
    assert result.recipe.decode(data.labels, data)["v"] == pytest.approx(frame["v"][2:], abs=1e-6)
    new = result.recipe.transform(frame[-2:], labels=False)  # no row is needed for the calendar
    assert new.features[0, 3, -1] == pytest.approx(np.sin(2 * np.pi * 2 / 7))
    assert result.recipe.decode(np.zeros((1, 1)), new)["day"] == [datetime.datetime(2024, 1, 31)]
    assert convert(frame.assign(x=np.arange(30) % 7), label="v", auto=True, window=2, horizon=0)[0].classes == list(
        "01234"
    )


@pytest.mark.parametrize(
    ("values", "options", "scale_by"),
    [
        (np.arange(60.0), {}, "window"),
        (np.arange(60.0), {"window": 7}, "id"),
        (np.arange(60.0) * (np.arange(60) % 3 == 0), {}, "id"),
        (np.arange(60.0), {"normalize_labels": True}, None),
        (np.arange(60.0), {"normalize_labels": False}, None),
    ],
)
def test_auto_scales_by_window_where_that_shows_the_size(values, options, scale_by):
    result, data = convert(series(days(60)).assign(v=values), **{"label": "v", "auto": True, "window": 8} | options)
    assert result.recipe.scale_by == scale_by
    assert result.recipe.decode(data.labels, data)["v"][-3:] == pytest.approx(values[-3:], abs=1e-4)


def test_auto_keeps_the_past_of_a_label_that_counts_up():
    result, data = convert(series(days(10)).astype({"v": int}), label="v", auto=True, time="day", window=2)
    assert result.feature_names == ["v"]
    assert result.recipe.decode(data.labels, data)["v"] == pytest.approx(range(3, 11))


def test_a_remaining_life_gets_a_warning():
    frame = pd.DataFrame(
        {"unit": np.repeat([1, 2], 30), "heat": np.arange(60) % 7, "life": np.tile(np.arange(30, 0, -1), 2)}
    )
    with pytest.warns(dl.DataWarning, match="column 'life': it counts down.*horizon=0"):
        convert(frame, id="unit", label="life", auto=True, window=5, regression=True)
    assert convert(frame, id="unit", label="life", auto=True, window=5, regression=True, horizon=0)[
        0
    ].feature_names == ["heat"]


def test_labels_that_are_mostly_zeros_get_a_note():
    (note,) = convert({"v": np.arange(400.0)}, window=96, horizon=24)[0].notes
    assert "2.6 MB" in note and "labels_2d=True" in note


def test_each_series_has_the_scale_of_its_own_training_rows(any_size):
    result, train, test = convert(SIZES, id="shop", scale_by="id", split="2024-01-04", **W)
    np.testing.assert_allclose(train.features[:, 0], [[-1.224745, 0]] * 2, atol=1e-6)
    np.testing.assert_allclose(test.labels, [[2.44949]] * 2, 1e-6)
    assert Recipe.load("out-recipe.json") == result.recipe
    assert result.recipe.decode(test.labels, test) == {"shop": ["small", "large"], "v": pytest.approx([4, 4000])}
    with pytest.raises(dl.DataError, match=r"decode\(output, data\)"):
        result.recipe.decode(test.labels)


def test_a_new_id_is_scaled_by_its_own_window():
    recipe = convert(SIZES, id="shop", scale_by="id", **W)[0].recipe
    with pytest.warns(UserWarning, match="column 'shop': training lacked 1 id, first 'new'"):
        data = recipe.transform(series(days(3), shop="new").eval("v = 50 * v"))
    assert (data.features.tolist(), data.labels.tolist()) == ([[[-1, 1]]], [[3]])
    assert recipe.decode(data.labels, data) == {"shop": ["new"], "v": [150]}


@pytest.mark.parametrize("way", ["frame", "csv", "parquet"])
@pytest.mark.parametrize(("trained", "served"), SPELLINGS)
def test_an_id_keeps_its_scale_in_another_spelling(trained, served, way):
    recipe = convert(series(days(3), shop=trained), id="shop", scale_by="id", **W)[0].recipe
    rows = series(days(3), shop=served).eval("v = v + 1")
    if way != "frame":
        getattr(rows, f"to_{way}")(f"new.{way}", index=False)
    data = recipe.transform(rows if way == "frame" else f"new.{way}")
    np.testing.assert_allclose(data.features, [[[0, 1.224745]]], atol=1e-6)
    assert recipe.decode(data.labels, data)["v"] == pytest.approx([4])


def test_ids_that_training_kept_apart_keep_their_own_scales():
    frame = pd.concat([series(days(3), shop="007"), series(days(3), shop="7").eval("v = 10 * v")])
    with pytest.warns(UserWarning, match="are taken as two"):
        recipe = convert(frame, id="shop", scale_by="id", **W)[0].recipe
    assert targets(recipe.transform(frame[:3])) == pytest.approx([1.224745])
    assert targets(recipe.transform(frame[3:].assign(shop=7.0))) == pytest.approx([1.224745])
    with pytest.warns(UserWarning, match="training lacked 1 id, first '07'"):
        assert targets(recipe.transform(frame[:3].assign(shop="07"))) == [3]


@pytest.mark.parametrize("known", [[], ["day"]])
@pytest.mark.parametrize(("times", "ahead"), MONTHLY)
def test_a_series_keeps_its_day_of_the_month(times, ahead, known, any_size):
    frame = series(times.split(), shop="a")
    recipe = Recipe({"v": Number(), "day": Time(["day"])}, {"v": Number()}, known=known, **BY_MONTH).fit(frame)
    data = recipe.transform(frame, labels=False)[-1:]
    assert recipe.decode([[1, 2]], data)["day"] == [list(map(pd.Timestamp, ahead.split()))]


def test_each_series_has_its_own_day_of_the_month_in_its_gaps_too(any_size):
    features = {"day": Time(["day"]), "v": Number(fill=0)}
    recipe = Recipe(features, {"v": Number()}, gaps="fill", step="1mo", **BY_MONTH | {"window": 6})
    data = recipe.transform(ON_THREE_DAYS, labels=False)
    assert data.features[:, 0].tolist() == [[28] * 6, [30, 28, 30, 30, 30, 30], [31, 28, 31, 30, 31, 30]]
    assert [times[0].day for times in recipe.decode(np.ones((3, 2)), data)["day"]] == [28, 30, 31]


def test_flat_windows_and_large_numbers_get_sensible_scales():
    _, data = convert(
        series(days(9)).assign(v=[0, 0, 5, 5, 6, 1e12, 1e12 + 4e6, 1e12 + 2e6 + 1, 0]), scale_by="window", **W
    )
    assert data.labels[[0, 2, 5], 0] == pytest.approx([5, 0.2, 5e-7])


@pytest.mark.parametrize("scale_by", ["id", "window"])
@pytest.mark.parametrize("options", [{}, {"labels_2d": False, "layout": "NWC"}, {"missing": "mask"}])
def test_saved_and_shuffled_batches_are_decoded_to_their_units(scale_by, options):
    frame = pd.concat([series(days(9), shop=shop, w=-np.arange(9.0)).eval(f"v = v * {10**shop}") for shop in (1, 2)])
    frame.loc[0, "w"] = np.nan if "missing" in options else 0
    options = W | {"label": ["v", "w"], "horizon": 2, "id": "shop", "scale_by": scale_by} | options
    dl.convert(frame, "out", batch_size=5, shuffle=True, seed=1, **options)
    recipe, batch = Recipe.load("out"), dl.open("out", layout=options.get("layout", "NCW"))[:]
    found = pd.DataFrame(recipe.decode(batch.labels, batch)).explode(["v", "w"])
    assert len(found) == 24
    np.testing.assert_allclose(found["v"].astype(float), (1 - found["w"].astype(float)) * 10.0 ** found["shop"], 1e-5)


@pytest.mark.parametrize(
    ("times", "ahead"),
    [
        (days(6, freq="MS") + pd.offsets.MonthEnd(), ["2024-07-31", "2024-08-31"]),
        (days(10, freq="B"), ["2024-01-15", "2024-01-16"]),
        (days(5, freq="h").tz_localize("Asia/Tokyo"), ["2024-01-01T05:00+09:00", "2024-01-01T06:00+09:00"]),
    ],
)
def test_a_forecast_has_its_id_and_its_times(times, ahead, tmp_path):
    frame = series(times, shop=7)
    recipe = convert(frame, id="shop", horizon=2, **W)[0].recipe
    data = recipe.transform(frame[-2:], labels=False)
    found = pd.DataFrame(recipe.decode([[1, 2]], data)).explode(["day", "v"])
    assert found.to_dict("list") == {"shop": [7, 7], "day": list(map(pd.Timestamp, ahead)), "v": [1, 2]}
    data.save("new.bin")
    assert data.metadata == dl.load("new.bin").metadata == [7]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"known": "v"}, "named by both known= and label="),
        ({"known": "price", "horizon": 0}, "known is for a forecast"),
        ({"scale_by": "id", "normalize": True}, "would scale the same values again"),
        ({"scale_by": "id", "drop": "v"}, "whose past is among the features"),
        ({"scale_by": "id", "trace": True}, "fills the metadata"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(dl.DataError, match=message):
        convert(PRICED, **W | options)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"known": ["v"]}, "would show the network its answers"),
        ({"known": ["other"]}, "no feature of the window's steps"),
        ({"future": ["price"]}, "whole inputs"),
        ({"sums": ["v"]}, "needs every"),
        ({"scale_by": "id", "scales": {"a": [[0, 0]]}}, "must be above 0"),
        ({"scale_by": "id", "scales": {"a": []}}, "do not fit the columns"),
        ({"lead": -1}, "at least 0"),
    ],
)
def test_mistakes_in_a_recipe(settings, message):
    with pytest.raises(dl.DataError, match=message):
        Recipe({"v": Number(), "price": Number()}, {"v": Number()}, window=2, **settings)


def test_flat_labels_have_a_mask_whenever_the_steps_have_one():
    rows = {"v": [1, np.nan, 3, 4, 5, 6], "y": [1, 2, 3, 4, 5, 6]}
    recipe = dl.Recipe({"v": Number()}, {"y": Number()}, window=2, missing="mask", labels_2d=True)
    assert recipe.fit(rows).transform(rows).labels_mask.tolist() == [[1]] * 4
