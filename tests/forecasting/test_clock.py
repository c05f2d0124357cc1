import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dl4j_dataset as dl
from dl4j_dataset import Recipe
from dl4j_dataset._prepare.timeline import survey
from dl4j_dataset._sources.arrow.frames import table_of
from dl4j_dataset._sources.text_options import TextOptions
from dl4j_dataset.encoders import Category, Number, Time
from tests.forecasting.data import W, convert, days, pairs, series, targets

GAPPED = series(days(3).append(days(3, "2024-06-01")))
HOLED = series(days(8)).drop([3, 4])
TWO_SHOPS = pd.concat([series(days(4), shop="a"), series(days(4), shop="b")], ignore_index=True)
BERLIN = pd.date_range("2024-03-25", periods=12, freq="D", tz="Europe/Berlin")


@pytest.mark.parametrize(
    ("times", "step"),
    [
        (days(12), "1d"),
        (days(12, freq="15min"), "15min"),
        (days(12, freq="36h"), "36h"),
        (days(12, freq="250ms"), "250ms"),
        (days(12, freq="7D"), "1w"),
        (days(12, freq="28D"), "4w"),
        (days(12, freq="30D"), "30d"),
        (days(12, freq="MS"), "1mo"),
        (days(12, freq="MS") + pd.offsets.MonthEnd(), "1mo"),
        (days(12, freq="QS"), "3mo"),
        (days(12, freq="YS"), "1y"),
        (days(14, "2024-12-16", "B").delete([7, 8]), "1bd"),
        (days(12, freq="B").tz_localize("Asia/Tokyo"), "1bd"),
        (BERLIN, "1d"),
        ([time.isoformat() for time in BERLIN], "1d"),
        (pd.date_range("2024-10-26 22:00", periods=12, freq="h", tz="Europe/Berlin"), "1h"),
        (days(12, freq="10min") + pd.to_timedelta([0, 2, -1, 3, 1, 0, -3, 4, 2, -2, 0, 5], "s"), "10min"),
        (np.arange(12) * 5, 5),
        (np.arange(12) / 10, 0.1),
        (np.arange(12) * 10**9 + 1_700_000_000 * 10**9, 10**9),
    ],
)
def test_the_step_is_found_and_saved_and_an_unbroken_series_loses_no_window(times, step):
    result, data = convert(series(times), save_recipe="r.json", **W)
    assert (Recipe.load("r.json").step, result.recipe.gaps, len(data), result.notes) == (step, "break", 10, [])


def test_no_window_spans_a_gap(any_size):
    result, data = convert(GAPPED, **W)
    assert pairs(data) == [([1, 2], [3]), ([4, 5], [6])]
    assert result.notes == ["2 of 4 windows would span 1 gap in steps of 1 day, and so are left out"]
    assert len(convert(GAPPED, gaps="ignore", **W)[1]) == 4


def test_a_long_pause_in_trading_is_a_gap():
    assert len(convert(series(days(30, freq="B").delete(range(10, 20))), **W)[1]) == 16


def test_no_window_spans_a_repeated_time(any_size):
    result, data = convert(series(days(8).insert(4, days(8)[3])), **W)
    assert targets(data) == [3, 4, 7, 8, 9] and "1 repeated time" in result.notes[0]


def test_a_stored_recipe_without_a_step_still_counts_rows():
    convert(GAPPED, save_recipe="r.json", **W)
    content = json.loads(Path("r.json").read_text())
    del content["step"], content["gaps"]
    Path("r.json").write_text(json.dumps(content))
    assert len(Recipe.load("r.json").transform(GAPPED)) == 4
    assert len(convert(GAPPED, recipe="r.json", gaps="break")[1]) == 2


def test_new_rows_follow_the_step_of_training():
    recipe = convert(series(days(9)), **W)[0].recipe
    with pytest.raises(dl.DataError, match="gives no examples: 4 of 4 windows would span 5 gaps in steps of 1 day"):
        recipe.transform(series(days(6, freq="7D")))
    with pytest.raises(dl.DataError, match="the times are plain numbers, and the step is 1 day"):
        recipe.transform(series(range(6)))
    assert recipe.fit(series(days(6, freq="7D"))).step == "1w"


def test_events_without_a_step_stay_one_step_each():
    result, data = convert(series(np.cumsum([1, 7, 2, 30, 11, 4, 19, 50])), **W)
    assert (result.recipe.step, len(data)) == ("row", 6) and "no regular step" in result.notes[0]


def test_losing_most_windows_is_refused():
    with pytest.raises(dl.DataError, match=r'6 of 10 windows would span 3 gaps.*gaps="fill".*every=.*gaps="ignore"'):
        convert(series([1, 2, 3, 5, 6, 7, 9, 10, 11, 13, 14, 15]), **W)


@pytest.mark.parametrize("options", [W | {"drop": "shop"}, {"window": 2, "auto": True, "drop": "shop"}])
def test_stacked_series_are_refused(options):
    with pytest.raises(dl.DataError, match="most times repeat.*id=.*every=.*gaps="):
        convert(TWO_SHOPS, **options)


def test_stacked_series_with_their_names_are_refused_too():
    with pytest.raises(dl.DataError, match="several series apart, pass it to id="):
        convert(TWO_SHOPS, window=2, auto=True)


def test_a_recipe_opens_again_after_more_steps_were_inserted_than_there_were_rows():
    convert(GAPPED, gaps="fill", fill=0, save_recipe="r.json", **W)
    assert Recipe.load("r.json").profile["v"].gaps == pytest.approx(149 / 155, abs=1e-4)


@pytest.mark.parametrize("times", [days(6), days(6).strftime("%Y-%m-%d")], ids=["typed", "as texts"])
def test_rows_out_of_order_are_sorted_by_auto_and_else_refused(times):
    scrambled = series(times).iloc[[2, 0, 5, 1, 4, 3]].reset_index(drop=True)
    result, data = convert(scrambled, window=2, auto=True)
    assert result.recipe.decode(data.labels, data)["v"] == pytest.approx([3, 4, 5, 6])
    assert "only column of times" in result.decisions[0]
    with pytest.raises(dl.DataError, match='not in the order of their times.*time="day", and for several .* id='):
        convert(scrambled, window=2, features="v")
    assert targets(convert(scrambled, window=2, features="v", labels_2d=True, gaps="ignore")[1]) == [6, 2, 5, 4]
    assert len(convert(TWO_SHOPS, window=2, features="v", id="shop")[1]) == 4


def test_inserted_steps_are_filled_or_masked_and_never_targets(any_size):
    result, data = convert(HOLED, gaps="fill", fill="previous", **W)
    assert pairs(data) == [([1, 2], [3]), ([3, 3], [6]), ([3, 6], [7]), ([6, 7], [8])]
    assert {"inserted 2 missing steps of 1 day", "filled 2 missing values of column 'v' with the value before"} <= {
        *result.notes
    }
    _, masked = convert(HOLED, gaps="fill", missing="mask", **W)
    assert masked.features_mask.tolist() == [[1, 1], [1, 1], [1, 0], [0, 1], [1, 1]]
    assert masked.labels_mask.reshape(-1).tolist() == [1, 0, 0, 1, 1]
    with pytest.raises(dl.DataError, match="column 'v' has no value for the 2 missing steps. Pass fill="):
        convert(HOLED, gaps="fill", **W)


def test_an_inserted_step_has_its_own_calendar_and_no_category():
    ends = series(days(5, freq="MS") + pd.offsets.MonthEnd(), kind=list("ababa")).drop(1)
    features = {"day": Time(["month", "day"]), "v": Number(fill=0), "kind": Category(fill="zeros")}
    recipe = Recipe(features, {"v": Number()}, time="day", window=3, gaps="fill")
    first = convert(ends, recipe=recipe)[1]
    assert first.features[0].tolist() == [[1, 2, 3], [31, 29, 31], [1, 0, 3], [1, 0, 1], [0, 0, 0]]


def test_a_stray_time_does_not_fill_the_disk():
    with pytest.raises(dl.DataError, match="too many to fill"):
        convert(series([1, 2, 3, 4, 10**12]), gaps="fill", fill=0, **W)


@pytest.mark.parametrize(("every", "rule"), [("3h", "3h"), ("1d", "D"), ("1w", "W-SUN"), ("1mo", "MS")])
def test_resampling_gives_what_pandas_does(every, rule, any_size):
    random = np.random.default_rng(0)
    hours = {"3h": 1, "1d": 7, "1w": 50, "1mo": 200}[every]
    times = pd.date_range("2024-03-28", periods=40, freq=f"{hours}h", tz=None if every == "3h" else "Europe/Berlin")
    frame = series(times, rain=random.random(40), kind=random.choice(["a", "b"], 40))
    frame.loc[1::5, ["rain", "kind"]] = None
    expected = frame.resample(rule, on="day").agg({"v": "sum", "rain": "mean", "kind": "last"})
    features = {"v": Number(), "rain": Number(), "kind": Category(["a", "b"])}
    recipe = Recipe(features, time="day", window=1, horizon=0, every=every, sums=["v"])
    _, data = convert(frame.sample(frac=1, random_state=0), recipe=recipe)
    wanted = np.column_stack([expected["v"], expected["rain"], expected["kind"] == "a", expected["kind"] == "b"])
    np.testing.assert_allclose(data.features[:, :, 0], wanted, 1e-6)


def test_a_weekend_is_merged_into_its_friday(any_size):
    frame = series(days(15, "2024-01-06"))
    expected = frame.resample("B", on="day")["v"].mean()
    assert targets(convert(frame, every="1bd", **W)[1]) == expected.tolist()[2:]


@pytest.mark.filterwarnings("ignore:.*(BDay|PeriodDtype.B).*")
@pytest.mark.parametrize("freq", ["Y", "Y-JUN", "Q", "Q-FEB", "M", "2M", "W", "W-WED", "B", "D", "h", "15min", "ms"])
def test_periods_are_the_times_at_which_they_start(freq):
    periods = pd.period_range("1969-12-30", periods=6, freq=freq)
    recipe = Recipe({"day": Time(["year", "day_of_year", "elapsed"])})
    expected = recipe.fit(frame := series(periods.to_timestamp())).transform(frame)
    series(periods).to_parquet("in.parquet")
    for source in series(periods), series(pd.Categorical(periods)), {"day": list(periods)}, "in.parquet":
        assert recipe.fit(source).transform(source) == expected


def test_periods_have_a_step_and_dates_where_pandas_is_not_imported():
    frame = series(pd.period_range("2023-01", periods=9, freq="M"))
    frame.loc[0, "day"] = None
    frame.to_parquet("in.parquet")
    options = W | {"split": "2023-08-01", "missing": "drop"}
    code = f"import dl4j_dataset as dl; print(dl.convert('in.parquet', 'o.bin', **{options}).recipe.step)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "1mo"
    assert targets(dl.load("o-test.bin")) == [8, 9]


def test_a_stored_recipe_that_read_periods_as_ordinals_still_does():
    frame = series(pd.period_range("1970-03", periods=2, freq="M"))
    recipe = Recipe({"day": Number()})
    assert recipe.fit(frame.assign(day=[2, 3])).transform(frame).features.tolist() == [[2], [3]]
    with pytest.raises(dl.DataError, match="holds times, not numbers"):
        recipe.fit(frame)
    for rows in frame, iter([frame[:1], frame[1:]]):
        assert Recipe({"day": Category()}).fit(rows).transform(frame).features.tolist() == [[1, 0], [0, 1]]


def test_every_merges_repeats_and_takes_numbers():
    result, data = convert(TWO_SHOPS, every="1d", drop="shop", **W)
    assert targets(data) == [3, 4] and result.notes == ["merged 8 rows into 4 steps of 1 day"]
    assert pairs(convert(series(np.arange(6) / 10), every=0.2, **W)[1]) == [([1.5, 3.5], [5.5])]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"every": "fortnight"}, "takes a step such as 15min"),
        ({"every": 0}, "takes a step such as 15min"),
        ({"every": 3}, "the times are dates, and the step is 3. Give the step a unit"),
        ({"every": "1d", "time": None, "drop": "day"}, "every needs time="),
        ({"every": "1d", "dtype": "int32"}, "gives fractions"),
        ({"gaps": "fill", "window": None, "time": None}, "does not apply to single rows"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(dl.DataError, match=message):
        convert(GAPPED, **W | options)


@pytest.mark.parametrize("spelled", [lambda time: time.hour, lambda time: f"{time:%H:%M}"])
def test_a_date_and_a_time_of_day_are_joined(spelled):
    times = days(120, freq="h")
    frame = pd.DataFrame(
        {"Date": times.strftime("%Y-%m-%d"), "Hour": list(map(spelled, times)), "v": np.arange(120.0) % 50}
    )
    frame.sample(frac=1, random_state=0).to_csv("in.csv", index=False)
    result, data = convert("in.csv", time="Date,Hour", window=2, label="v", auto=True)
    assert (result.recipe.step, len(data), result.feature_names[1]) == ("1h", 118, "Date.hour.sin")
    np.testing.assert_allclose(data.features[:, 1, 0], np.sin(np.arange(118) * np.pi / 12), atol=1e-6)
    with pytest.raises(dl.DataError, match="column 'v': this is no time of day"):
        convert("in.csv", time="Date,v", window=2, features="v")


def test_a_survey_tells_the_step_the_span_and_the_gaps():
    found = survey(
        table_of(pd.concat([HOLED.assign(shop="a"), HOLED.assign(shop="b")]), TextOptions(), None), "day", "shop"
    )
    assert (str(found.step), found.last - found.first, found.lengths.tolist()) == ("1 day", 7 * 86400e9, [6, 6])
    assert (found.breaks.gaps, found.breaks.missing_steps, found.breaks.repeats, found.is_in_order) == (2, 4, 0, True)
