import datetime

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import dl4j_dataset as dl
from dl4j_dataset._cli import main
from tests.forecasting.data import W, convert, days, pairs, series, targets

TEN = series(days(10))
IN_TURN = series(days(16), shop=["a"] * 8 + ["b"] * 8)
ROWS = series(days(10), y=np.arange(1.0, 11)).iloc[::-1].reset_index(drop=True)
OF_ROWS = {"label": "y", "regression": True, "time": "day"}


@pytest.mark.parametrize("by", [None, "time"])
def test_all_series_have_one_cutoff(by, any_size):
    result, train, test = convert(IN_TURN, id="shop", split=0.5, split_by=by, **W)
    assert (targets(train), targets(test)) == ([3, 4, 5, 6, 7, 8], [11, 12, 13, 14, 15, 16])
    assert result.notes == ["the test part starts at 2024-01-11"]


def test_each_fold_trains_only_on_what_came_before():
    _, *parts = convert(IN_TURN, id="shop", folds=2, **W)
    assert [(min(targets(part)), max(targets(part))) for part in parts] == [(3, 6), (7, 12), (3, 12), (13, 16)]


def test_a_test_window_takes_its_past_from_before_the_cutoff():
    _, train, test = convert(TEN[["v"]], window=3, labels_2d=True, split=0.8)
    assert (targets(train), pairs(test)) == ([4, 5, 6, 7, 8], [([6, 7, 8], [9]), ([7, 8, 9], [10])])


@pytest.mark.parametrize("options", [{"horizon": 3}, {"stride": 3}, {"labels_per": "step", "labels_2d": False}])
def test_no_target_is_in_two_parts_and_none_is_skipped_at_a_cutoff(options):
    _, *parts = convert(series(days(30)), split="2024-01-23", validation="2024-01-15", **W | options)
    assert [min(targets(part)) for part in parts[1:]] == [15, 23]
    assert max(targets(parts[0])) < 15 and max(targets(parts[1])) < 23


def test_windows_that_classify_their_own_steps_share_none():
    _, train, test = convert(series(days(20), y=list("ab") * 10), time="day", label="y", window=3, split=0.5)
    assert (train.features.max(), test.features.min()) == (11, 12)


def test_a_number_counts_examples():
    assert [len(part) for part in convert(TEN, split=5, validation=2, **W)[1:]] == [5, 2, 1]
    frame = pd.concat([series(days(5), shop=name) for name in "abcd"])
    assert [len(part) for part in convert(frame, id="shop", split=6, split_by="id", **W)[1:]] == [6, 6]


@pytest.mark.parametrize(
    "date",
    ["2024-01-08", datetime.date(2024, 1, 8), np.datetime64("2024-01-07T12:00"), pd.Timestamp("2024-01-08"), 0.7],
)
def test_plain_rows_are_split_by_their_times(date):
    result, train, test = convert(ROWS, split=date, **OF_ROWS)
    assert (targets(train), targets(test), result.feature_names) == ([7, 6, 5, 4, 3, 2, 1], [10, 9, 8], ["v"])
    assert targets(convert(ROWS, recipe=result.recipe, time="day", split=date)[2]) == [10, 9, 8]


def test_the_command_takes_dates_and_folds_in_time():
    ROWS.assign(y=ROWS["y"].where(ROWS["y"] != 9)).to_csv("in.csv", index=False)
    words = "convert in.csv o.bin --label y --regression --time day --missing drop"
    words += " --split 2024-01-08 --validation 2024-01-06"
    assert "the validation part starts at 2024-01-06" in CliRunner().invoke(main, words.split()).output
    assert [targets(dl.load(f"o-{name}.bin")) for name in ("validation", "test")] == [[7, 6], [10, 8]]
    assert [targets(part) for part in convert(ROWS, folds=2, **OF_ROWS)[1:3]] == [[4, 3, 2, 1], [7, 6, 5]]


def test_a_date_without_a_zone_means_the_local_clock():
    frame = series(days(10).tz_localize("Asia/Tokyo"))
    assert targets(convert(frame, split="2024-01-08", **W)[2]) == [8, 9, 10]
    assert targets(convert(frame, split="2024-01-08T00:00Z", **W)[2]) == [9, 10]


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_no_row_after_the_date_is_merged_into_a_step_of_training(zone):
    result, train, test = convert(series(days(42).tz_localize(zone)), every="1w", split="2024-01-31", **W)
    assert (targets(train), targets(test)) == ([18, 25], [32, 39])
    assert "the test part starts at 2024-01-29" in result.notes


@pytest.mark.parametrize(
    ("every", "date", "first", "start"),
    [
        ("1d", "2024-01-05T12:00", 96, "2024-01-05"),
        ("1d", "2024-01-05T12:00+09:00", 96, "2024-01-05"),
        ("1d", "2024-01-04T15:00Z", 96, "2024-01-05"),
        ("1d", "2024-01-04T14:59Z", 72, "2024-01-04"),
        ("1bd", "2024-01-07T00:00Z", 96, "2024-01-05"),
        ("6h", "2024-01-05", 93, "2024-01-04T12:00:00 UTC"),
        ("6h", "2024-01-04T15:00Z", 93, "2024-01-04T12:00:00 UTC"),
    ],
)
def test_a_cutoff_moves_to_the_start_of_its_step_on_any_clock(every, date, first, start, any_size):
    """`first` is the first row of the test part."""
    frame = series(days(240, freq="h").tz_localize("Asia/Tokyo"))
    result, train, test = convert(
        frame.assign(v=frame.index >= first).astype({"v": float}), every=every, split=date, **W
    )
    assert (set(targets(train)), set(targets(test))) == ({0}, {1})
    assert f"the test part starts at {start}" in result.notes


@pytest.mark.parametrize("split", [0.4, 0.5, "2024-01-06T20:00Z"])
def test_series_in_several_zones_are_cut_at_the_same_step(split):
    zones = ("+09:00", "-05:00")
    frame = pd.concat([series(days(12).strftime(f"%Y-%m-%dT12:00{zone}"), shop=zone) for zone in zones])
    result, _, test = convert(frame, id="shop", every="1d", split=split, **W)
    first = int(result.notes[-1].removeprefix("the test part starts at 2024-01-"))
    assert targets(test) == [*range(first, 13)] * 2


@pytest.mark.parametrize("options", [W, OF_ROWS | {"label": "v"}], ids=["windows", "rows"])
@pytest.mark.parametrize("years", [range(2001, 2013), days(12, "2001", "YS")], ids=["numbers", "dates"])
def test_a_count_that_may_be_a_year_is_refused_with_both_spellings(years, options):
    frame = pd.concat([series(years, shop=shop) for shop in range(250)], ignore_index=True)
    options = options | {"id": "shop"} if "window" in options else options
    with pytest.raises(dl.OptionError, match='split="2010-01-01". To train on 2,010 examples') as caught:
        convert(frame, split=2010, **options)
    total = len(convert(frame, **options)[1]) if "window" in options else len(frame)
    assert int(float(str(caught.value).rpartition("=")[2]) * total) == 2010
    assert set(targets(convert(frame, split="2010-01-01", **options)[2])) == {10, 11, 12}
    assert len(convert(frame, split=2000, **options)[1]) == 2000
    with pytest.raises(dl.OptionError, match='pass split="2010-01-01"$'):
        convert(frame[:12], split=2010, **options)


def test_a_count_stays_one_where_it_cannot_be_a_year():
    assert len(convert(series(range(2100)), split=2010, **W)[1]) == 2010
    frame = pd.concat([series(range(2001, 2013), shop=shop) for shop in range(250)])
    assert len(convert(frame, id="shop", split=2010, split_by="id", **W)[1]) == 2010


def test_a_sequence_belongs_where_its_last_row_does():
    _, train, test = convert(IN_TURN, id="shop", time="day", split="2024-01-12")
    assert (train.metadata, test.metadata) == (["a"], ["b"])


def test_a_column_names_the_parts():
    frame = TEN.assign(part=["train"] * 5 + ["Val"] * 2 + ["TEST"] * 3)
    result, *parts = convert(frame.iloc[::-1].reset_index(drop=True), split_by="part", **W)
    assert (list(map(targets, parts)), result.feature_names) == ([[3, 4, 5], [6, 7], [8, 9, 10]], ["v"])
    rows = frame.replace("Val", "test").assign(x=1)
    result, *parts = convert(rows, split_by="part", label="v", regression=True, drop="day")
    assert (list(result.parts), list(map(len, parts)), result.feature_names) == (["train", "test"], [5, 5], ["x"])
    _, train, test = convert(IN_TURN.assign(part=["test"] * 8 + ["train"] * 8), id="shop", time="day", split_by="part")
    assert (train.metadata, test.metadata) == (["b"], ["a"])


def test_training_takes_no_past_from_the_test_part():
    _, train, test = convert(TEN.assign(part=["train"] * 4 + ["test"] * 2 + ["train"] * 4), split_by="part", **W)
    assert (targets(train), targets(test)) == ([3, 4, 9, 10], [5, 6])


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (ROWS, OF_ROWS | {"split": "2025-01-01"}, "from 2025-01-01 has no examples.*run from 2024-01-01 to 2024-01-10"),
        (TEN, W | {"split": "2024-01-02"}, "the training part before 2024-01-02 has 1 steps"),
        (TEN, W | {"split": "2024-01-05", "validation": "2024-01-08"}, "must be earlier than split"),
        (TEN, W | {"split": "2024-01-05", "validation": 0.1}, "both be dates"),
        (TEN, W | {"split": "01/02/2024"}, "takes a date such as 2024-01-31"),
        (series(range(9)), W | {"split": "2024-01-05"}, "the rows need dates too"),
        (ROWS, {"drop": "day", "split": "2024-01-05"}, "time must name the column of times"),
        (ROWS, OF_ROWS | {"split": 0.5, "group": "y"}, "does not go with a split in time"),
        (TEN.assign(part="tarin"), W | {"split_by": "part"}, "column 'part': 'tarin' names no part"),
        (TEN.assign(part="train"), W | {"split_by": "part"}, "no example has the value test"),
        (TEN.assign(part="train"), W | {"split_by": "part", "split": 0.5}, "names each row's part by itself"),
        (
            IN_TURN.assign(part=["train", "test"] * 8),
            {"id": "shop", "time": "day", "split_by": "part"},
            "different parts",
        ),
        (dl.DataSet(np.eye(3)), {"split": "2024-01-05"}, "needs a table's columns"),
    ],
)
def test_mistakes(frame, options, message):
    with pytest.raises(dl.DataError, match=message):
        convert(frame, **options)
