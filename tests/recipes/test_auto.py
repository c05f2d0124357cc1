"""What `--auto` makes of dirty columns and of labels, and how it tells its decisions."""

import shlex
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dl4j_dataset as dl
from dl4j_dataset._sources import profile
from dl4j_dataset.encoders import Category, Number
from tests.formats.converting import command, saved

ROWS = 200
NOISE = np.random.default_rng(0).normal(size=(4, ROWS)).round(3)


def auto(columns, *, typed=False, **options):
    frame = pd.DataFrame(columns)
    frame.to_csv("in.csv", index=False)
    return dl.convert(frame if typed else "in.csv", "out.bin", auto=True, force=True, **options)


def decision(result, name):
    (found,) = [line for line in result.decisions if line.startswith(f"column {name!r}")]
    return found


def beside_noise(values, **options):
    return auto({"x": values, "other": np.sin(range(len(values)))}, **options)


def standardized(values):
    return (np.array(values) - np.mean(values)) / np.std(values)


AMOUNTS = [
    (["$2.39", "$1,200.00", "$15"], [2.39, 1200, 15]),
    (["0.81%", "12%", "-3.5%"], [0.81, 12, -3.5]),
    (["199.65K", "1.2M", "870"], [199_650, 1_200_000, 870]),
    (["1248 CC", "998 CC", "2494 CC"], [1248, 998, 2494]),
    (["1,40,000 kms", "12,45,000 kms", "9400 kms"], [140_000, 1_245_000, 9400]),
    (["₹4,25,000", "₹1,20,00,000.50", "₹950"], [425_000, 12_000_000.5, 950]),
    (["10h 15m", "45m", "2h"], [36_900, 2700, 7200]),
]


@pytest.mark.parametrize("typed", [False, True])
@pytest.mark.parametrize(("cells", "numbers"), AMOUNTS)
def test_amounts_are_numbers_as_features_and_as_the_label(cells, numbers, typed):
    recipe = auto({"x": cells * 4, "y": cells[::-1] * 4}, label="y", typed=typed).recipe
    data = dl.load("out.bin")
    np.testing.assert_allclose(data.features[:, 0], standardized(numbers * 4), atol=1e-6)
    assert recipe.decode(data.labels)["y"] == pytest.approx(numbers[::-1] * 4, rel=1e-4)


def test_the_refusal_of_a_price_leads_to_a_command_that_reads_it():
    output = command(
        f"{saved('x,price' + chr(10) + '1,$2.39' + chr(10) + '4,$5.00')} o.bin --label price --regression", 1
    )
    assert "column 'price': a number in '$'" in output
    command(shlex.split(output.splitlines()[-1])[2:])
    assert dl.Recipe.load("o.bin").decode(dl.load("o.bin").labels) == {"price": pytest.approx([2.39, 5])}


@pytest.mark.parametrize(("units", "named"), [((" kmpl", " km/kg"), "'kmpl' and 'km/kg'"), (("%", ""), "'%' and none")])
def test_mixed_units_are_named(units, named):
    cells = [f"{10 + row / 8}{units[row % 3 == 0]}" for row in range(ROWS)]
    with pytest.warns(dl.DataWarning, match=named):
        assert beside_noise(cells).feature_names == ["other"]
    assert named in decision(beside_noise(cells[:30] * 4), "x")
    with pytest.raises(dl.DataError, match=named):
        beside_noise(cells, label="x")


@pytest.mark.parametrize(
    "names",
    [
        ["1st", "2nd", "3rd"],
        ["1B", "2B", "3B"],
        ["170", "171a", "171b"],
        ["2WD", "4WD", "AWD"],
        ["1 year", "10+ years"],
    ],
)
def test_names_with_digits_stay_categories(names):
    result = beside_noise(names * 10)
    assert isinstance(result.recipe.features["x"], Category) and "unit" not in decision(result, "x")


@pytest.mark.parametrize(
    ("values", "name", "is_number"),
    [
        (np.random.default_rng(0).integers(1, 978, 2200), "y", True),
        (np.repeat(np.arange(1, 31), np.arange(60, 0, -2)), "y", True),
        ([0, 1, 2, 5] * 9, "visit_count", True),
        ([250_000, 310_000, 185_000, 420_000, 199_000], "y", True),
        (np.arange(300) % 100, "y", False),
        (np.repeat(np.arange(1, 31), np.arange(60, 0, -2)), "class", False),
        ([f"{code:03}" for code in range(0, 300, 10)] * 3, "y", False),
    ],
)
def test_a_count_is_a_number_to_predict_and_ids_are_classes(values, name, is_number):
    assert (auto({"x": np.sin(range(len(values))), name: values}, label=name).classes is None) == is_number


@pytest.mark.parametrize("unit", ["", " km"])
def test_many_odd_cells_among_numbers_are_named(unit):
    cells = [f"{row} - {row + 9}" if row % 15 == 0 else f"{row}{unit}" for row in range(300, 300 + ROWS)]
    named = "cells such as '300 - 309' and '315 - 324' among its numbers"
    with pytest.warns(dl.DataWarning, match=named):
        assert "To use it, correct or empty those cells" in decision(beside_noise(cells), "x")
    assert named in decision(beside_noise(cells * 4), "x")
    with pytest.raises(dl.DataError, match=named):
        beside_noise(cells * 4, label="x")
    assert "identifier" in decision(auto({"order_id": cells, "x": NOISE[0]}), "order_id")
    emptied = ["" if "-" in cell else cell for cell in cells]
    assert isinstance(beside_noise(emptied).recipe.features["x"], Number)


def test_a_refusal_does_not_blame_the_features_that_auto_handles():
    with pytest.raises(dl.DataError, match="column 'y': text") as caught:
        auto({"color": ["red", "blue"] * 9, "y": ["low", "high"] * 9}, label="y", regression=True)
    assert "color" not in str(caught.value)


def test_a_code_for_a_missing_value_is_missing_and_the_decision_stands_out():
    saved("temp,y\n12.5,0\n13.1,1\n-9999,0\n11.9,1\n-9999,0\n14.2,1\n")
    output = command("in.csv out.bin --label y --auto")
    assert "Auto: CHECK column 'temp': a number, standardized; -9999 counts as missing" in output
    expected = standardized([12.5, 13.1, 12.8, 11.9, 12.8, 14.2])
    np.testing.assert_allclose(dl.load("out.bin").features[:, 0], expected, atol=1e-6)
    assert dl.Recipe.load("out.bin").transform({"temp": -9999.0}).features[0, 0] == pytest.approx(expected[2])


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([1, 2, 3, 4, 5, 98, 99], ("98", "99")),
        ([-999.9, -12.5, 30.1, 9999], ("-999.9", "9999")),
        ([-99, 0, 700, 2500], ("-99",)),
        ([0.5, 3, 1e20], ("1e+20",)),
        ([-9999, -9, 0, 40], ("-9999",)),
        ([12, 45, 80, 99], ()),
        ([199, 499, 999], ()),
        ([4.99, 9.99, 19.99, 999.99], ()),
        ([10, 20, 99], ()),
        ([-99, -60, 20], ()),
        ([1e21, 2e22, 5e25], ()),
    ],
)
def test_a_code_lies_far_from_all_readings(values, codes):
    assert beside_noise(values * 3).recipe.features["x"].na == codes


@pytest.mark.parametrize(
    ("cells", "codes"),
    [
        ([-200] * 5 + [*NOISE[0]], ("-200",)),
        ([-200] * 300 + [*range(7, 1200, 9)], ("-200",)),
        ([-200] * 4 + [*NOISE[0]], ()),
        ([-100] * 5 + [*NOISE[0]], ()),
        ([-200] * 5 + [*range(-150, 50, 7)], ()),
        ([-200, 0, 200, 500] * 5, ()),
        (["-$200"] * 5 + [f"${price}" for price in range(50)], ()),
    ],
)
@pytest.mark.parametrize("head_rows", [100, 20_000])
def test_a_round_negative_number_that_recurs_apart_from_many_readings_is_a_code(cells, codes, head_rows, monkeypatch):
    monkeypatch.setattr(profile, "HEAD_ROWS", head_rows)
    features = auto({"x": cells, "z": cells[::-1]}).recipe.features
    assert features["x"].na == features["z"].na == codes


def test_a_round_number_in_one_column_stays_a_value_with_a_doubt():
    columns = {"profit": [-200] * 30 + [*range(20, 900, 11)], "rent": [-1200] * 10 + [*NOISE[0, :100]]}
    done = dl.convert(columns, "out.bin", label="profit", auto=True)
    assert len(dl.load("out.bin")) == 110 and done.recipe.features["rent"].na == ()
    assert any("-200 recurs" in one and 'pass na="-200"' in one for one in done.decisions)
    dl.convert(columns, "less.bin", label="profit", auto=True, na="-200")
    assert len(dl.load("less.bin")) == 80


def test_a_list_that_looks_like_lakhs_leaves_decimal_commas_as_they_are():
    Path("in.csv").write_text('x,z\n"1,5",1\n"2,125",2\n"1,23,456",3\n"1,23,456",4\n')
    recipe = dl.Recipe({"x": Number(fill=0, na=["1,23,456"])})
    dl.convert("in.csv", "out.bin", recipe=recipe)
    assert dl.load("out.bin").features.ravel().tolist() == [1.5, 2.125, 0, 0]


def test_a_code_is_found_in_float32_and_in_a_label():
    values = np.float32([-999.9, 1.5, 2.5, 4] * 3)
    assert beside_noise(values, typed=True).recipe.features["x"].center == pytest.approx(2.625)
    assert beside_noise(values, label="x").parts["data"].examples == 9


@pytest.mark.parametrize(("first", "last", "codes"), [([], [-9999], ("-9999",)), ([999], [700, 1500], ())])
def test_the_rows_after_the_first_ones_count_for_codes(first, last, codes, monkeypatch):
    monkeypatch.setattr(profile, "HEAD_ROWS", 100)
    monkeypatch.setattr(profile, "MOST_DISTINCT", 120)
    assert beside_noise([*first, *NOISE[0], *last]).recipe.features["x"].na == codes


@pytest.mark.parametrize(("prices", "has_log"), [(np.exp(12 + NOISE[0]), True), (2e5 + 1e4 * NOISE[0], False)])
def test_a_label_of_numbers_is_scaled_and_decoded(prices, has_log):
    result = auto({"x": NOISE[1], "price": prices}, label="price")
    labels = dl.load("out.bin").labels
    np.testing.assert_allclose(labels[:, 0], standardized(np.log1p(prices) if has_log else prices), atol=1e-5)
    assert result.recipe.decode(labels)["price"] == pytest.approx(prices, rel=1e-5)
    assert "decode" in decision(result, "price") and ("logarithm" in decision(result, "price")) == has_log
    assert "pass --no-normalize-labels" in command("in.csv out.bin --label price --auto --regression --force")
    command("in.csv out.bin --label price --auto --no-normalize-labels --force")
    np.testing.assert_allclose(dl.load("out.bin").labels[:, 0], prices, rtol=1e-6)
    command("in.csv out.bin --label price --auto --normalize-labels --force")
    np.testing.assert_allclose(dl.load("out.bin").labels[:, 0], standardized(prices), atol=1e-5)


def test_labels_of_0_and_1_stay_as_they_are():
    auto({"x": NOISE[0], "a": NOISE[1] > 0, "b": (NOISE[2] > 0).astype(int)}, label="a,b")
    assert np.unique(dl.load("out.bin").labels).tolist() == [0, 1]


def test_frequent_gaps_get_a_flag():
    rows = np.arange(ROWS) + 1
    result = auto({"often": np.where(rows % 5, NOISE[0], np.nan), "seldom": np.where(rows % 99, NOISE[1], np.nan)})
    assert result.feature_names == ["often", "often is missing", "seldom"] and "flags" in decision(result, "often")
    assert dl.load("out.bin").features[:, 1].tolist() == (rows % 5 == 0).tolist()


def test_only_a_column_with_outliers_is_clipped():
    wild = np.append(NOISE[0, 1:], 1e4)
    result = auto({"wild": wild, "tame": NOISE[1], "y": ["p", "q"] * 100}, label="y")
    found, plain = dl.load("out.bin").features, standardized(wild)
    np.testing.assert_allclose(found.T, [plain / np.sqrt(1 + plain**2 / 25), standardized(NOISE[1])], atol=1e-5)
    assert "clipped" in decision(result, "wild") and "clipped" not in decision(result, "tame")


def test_the_test_part_decides_no_flag_clip_or_logarithm():
    x, y = NOISE[0].copy(), 50 + NOISE[1]
    x[150:], y[150:] = np.nan, np.exp(8 + 2 * NOISE[2, 150:])
    x[-1] = 1e4
    recipe = auto({"x": x, "y": y}, label="y", split=150).recipe
    assert (recipe.feature_names, recipe.features["x"].has_clip, recipe.labels["y"].has_log) == (["x"], False, False)


@pytest.mark.parametrize(
    ("name", "codes", "typed"),
    [
        ("area", ["02107", "10001", "94110"], False),
        ("zipcode", [98178, 98125, 98028], True),
        ("store_id", [1, 2, 7], False),
    ],
)
def test_numeric_codes_are_categories(name, codes, typed):
    result = auto({name: codes * 9, "x": NOISE[0, :27]}, typed=typed)
    assert result.feature_names[:3] == [f"{name}={code}" for code in sorted(codes)]
    with pytest.warns(dl.DataWarning, match="training lacked"):
        assert result.recipe.transform({name: "99999", "x": 0}).features[0, :3].tolist() == [0, 0, 0]
    assert f"fill={ {name: 'median'} }" in decision(result, name)
    assert isinstance(auto({name: codes * 9}, fill={name: "median"}).recipe.features[name], Number)


@pytest.mark.parametrize("typed", [False, True])
@pytest.mark.parametrize("last", [20240301, None, 0])
def test_a_compact_date_is_a_date(last, typed):
    recipe = beside_noise([20240131, 20231224, 20240229, last], typed=typed).recipe
    found = dl.load("out.bin").features
    beside_noise(["2024-01-31", "2023-12-24", "2024-02-29", "2024-03-01" if last else None])
    assert np.array_equal(found, dl.load("out.bin").features)
    assert np.array_equal(recipe.transform({"x": 20240131, "other": 0}).features[0], found[0])


def test_numbers_that_only_look_like_dates_stay_numbers():
    assert isinstance(beside_noise([20240131, 20230229, 20240105]).recipe.features["x"], Number)


@pytest.mark.parametrize("options", [{}, {"normalize": True}, {"fill": "0"}])
def test_columns_that_are_empty_in_training_are_left_out_and_counted(options):
    late = [None] * 150
    columns = {"a": NOISE[0], "n": [*late, *NOISE[1, :50]], "b": NOISE[2], "c": [*late, *"uv" * 25]}
    columns |= {"t": [*late, *["2024-01-31"] * 50], "y": ["p", "q"] * 100}
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        result = auto(columns, label="y", split=150, **options)
    assert "Auto: columns 'n', 'c', 't': left out, because it is empty in the training part" in str(result)
    found = dl.load("out-test.bin")
    auto({name: columns[name] for name in "aby"}, label="y", split=150, **options)
    assert found == dl.load("out-test.bin") == result.recipe.transform(pd.DataFrame(columns)[["a", "b", "y"]][150:])


@pytest.mark.parametrize(
    "second", ["Response,Response,Response,Response", "Do you smoke?,Your region,Your age group,Are you happy?"]
)
def test_a_second_header_row_is_asked_about(second):
    saved(f"q1,q2,q3,q4\n{second}\n" + "Yes,North,young,Yes\nNo,South,old,No\nNo,North,old,Yes\nNo,South,old,No\n" * 4)
    assert "in.csv, line 2: is this row a second header?" in command("in.csv out.bin --label q4 --auto", 1)
    assert dl.convert("in.csv", "out.bin", label="q4", auto=True, header_rows=2).classes == ["No", "Yes"]
    assert "--header-rows 2" in dl.inspect("in.csv")["command"]
    assert dl.Recipe.suggest("in.csv", header_rows=1).features


LEFT = NOISE[3] > 0.5


@pytest.mark.parametrize(
    ("feature", "label"),
    [
        (np.where(LEFT, NOISE[1], np.nan), LEFT),
        (np.where(LEFT, "2024-01-31", None), LEFT),
        (np.where(LEFT, np.where(NOISE[1] > 0, "price", "moved"), "active"), LEFT),
        (np.where(LEFT, np.exp(NOISE[1]), 0), LEFT),
        (np.exp(NOISE[3]) * 1.2, NOISE[3]),
    ],
)
def test_a_feature_that_gives_the_label_away_gets_a_warning(feature, label):
    with pytest.warns(dl.DataWarning, match="column 'x': .* leakage.* drop=\"x\"") as caught:
        auto({"a": NOISE[0], "x": feature, "y": label}, label="y")
    assert len(caught) == 1


def test_a_strong_feature_is_no_leakage_and_nor_is_chance_in_a_wide_table():
    gaps = np.random.default_rng(1).random((12, 300)) < 0.5
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        auto({"x": NOISE[3] + NOISE[0] / 4, "y": LEFT}, label="y")
        auto({"x": NOISE[3] + NOISE[0] / 4, "y": NOISE[3]}, label="y")
        auto(pd.DataFrame(np.where(gaps, np.nan, 1.5)).add_prefix("c").assign(y=["p", "q"] * 6), label="y")


def test_routine_decisions_share_a_line_and_doubtful_ones_come_last():
    columns = {f"n{index}": np.roll(NOISE[0], index).repeat(10) for index in range(78)}
    result = auto({"town": [f"t{row % 190}" for row in range(2000)], **columns, "y": ["p", "q", "q", "p"] * 500})
    lines = [line for line in str(result).splitlines() if line.startswith("Auto: ")]
    assert len(result.decisions) == 80 and len(lines) == 3
    assert "'n11' and 66 more: a number, standardized" in lines[0]
    assert lines[-1].startswith("Auto: CHECK column 'town'") and "(other) takes 79% of the rows" in lines[-1]
    assert 'pass one_hot="town"' in lines[-1]


@pytest.mark.parametrize("options", [{}, {"scale_by": "window"}, {"normalize_labels": True}])
def test_a_forecast_keeps_its_unit_and_its_codes_and_is_scaled_once(options):
    prices = (1000 + 100 * NOISE[0, :40]).round()
    cells = ["-9999", *(f"${price:,.2f}" for price in prices[1:])]
    result = auto({"price": cells}, label="price", window=3, **options)
    data = dl.load("out.bin")
    assert np.ravel(result.recipe.decode(data.labels, data)["price"]) == pytest.approx(prices[3:], rel=1e-5)
    assert 0.3 < data.labels[:, 0, -1].std() < 9 and "-9999 counts as missing" in str(result)
    auto({"price": cells}, label="price", window=3, normalize_labels=False)
    assert dl.load("out.bin").labels[:, 0, -1].tolist() == prices[3:].tolist()


@pytest.mark.parametrize("options", [{}, {"time": "date", "label": "v"}])
def test_windows_over_compact_dates_have_no_gap_between_the_months(options):
    days = pd.date_range("2024-01-01", periods=100).strftime("%Y%m%d")
    result = auto({"date": days[::-1], "v": NOISE[0, :100]}, window=5, **options)
    data = result.recipe.transform("in.csv")
    assert data == dl.load("out.bin")
    assert np.ravel(result.recipe.decode(data.labels, data)["v"]) == pytest.approx(NOISE[0, 94::-1], abs=1e-5)
    assert dl.inspect("in.csv")["series"]["gaps"] == 0


def test_inspect_proposes_a_price_and_no_label_that_is_mostly_missing():
    sparse = np.where(NOISE[2] > 0, NOISE[2], np.nan)
    for name, label in (("sale price", "sale price"), ("size", "age")):
        pd.DataFrame({name: NOISE[0], "age": NOISE[1], "rare": sparse}).to_csv("in.csv", index=False)
        assert dl.inspect("in.csv")["label"] == label


@pytest.mark.parametrize(("third", "label"), [("z", "price"), ("w", "y")])
def test_inspect_takes_no_coordinate_for_the_label(third, label):
    pd.DataFrame(dict(zip(["price", "x", "y", third], NOISE, strict=True))).to_csv("in.csv", index=False)
    assert dl.inspect("in.csv")["label"] == label


def test_the_questions_of_a_survey_are_its_names_though_the_row_below_is_fuller():
    rows = "".join(
        f"{900 + 7 * row},Yes,{row % 3},{row % 2},{row % 5},{'FM'[row % 2 * row % 3 > 0]}\n" for row in range(20)
    )
    saved("id,Seen?,Rank them,,,Gender\n,Response,Film I,Film II,Film III,Response\n" + rows)
    assert "is this row a second header?" in command("in.csv out.bin --label Gender --auto", 1)
    result = dl.convert("in.csv", "out.bin", label="Gender", auto=True, header_rows=2)
    assert result.classes == ["F", "M"] and result.recipe.transform("in.csv") == dl.load("out.bin")
