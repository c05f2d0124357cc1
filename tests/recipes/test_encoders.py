"""Each encoder, beside scikit-learn where that has the same step."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import impute, preprocessing
from sklearn.pipeline import make_pipeline

import dl4j_dataset as dl
from dl4j_dataset import Recipe
from dl4j_dataset.encoders import Category, Classes, Number, Tags, Time, _statistics

WORDS = ["b", "a", "c", "a", "d", "b", "a", "e", "c"]


def encoded(encoder, train, new=None, **options):
    fitted = Recipe({"x": encoder}, dtype="float64", **options).fit({"x": train})
    return fitted.transform({"x": train if new is None else new}).features


def column(values):
    return np.array(values, object if isinstance(values[0], str) else None)[:, None]


@pytest.mark.parametrize("scale", [None, "standardize", "minmax"])
@pytest.mark.parametrize("fill", ["mean", "median", "mode", -1.5])
@pytest.mark.parametrize("count", [40, 41])
def test_numbers_are_filled_and_scaled_as_by_scikit_learn(fill, scale, count, any_size):
    random = np.random.default_rng(count)
    train, new = np.where(random.random((2, count)) < 0.2, np.nan, random.normal(3, 2, (2, count)).round(1))
    strategy = {"mode": "most_frequent", -1.5: "constant"}.get(fill, fill)
    scaler = {"standardize": preprocessing.StandardScaler(), "minmax": preprocessing.MinMaxScaler()}.get(scale)
    theirs = make_pipeline(impute.SimpleImputer(strategy=strategy, fill_value=-1.5), scaler).fit(column(train))
    pd.DataFrame({"x": train, "other": 1}).to_csv("train.csv", index=False)
    fitted = Recipe({"x": Number(fill=fill, scale=scale, flag_missing=True)}, dtype="float64").fit("train.csv")
    ours = fitted.transform({"x": new}).features
    np.testing.assert_allclose(ours[:, :1], theirs.transform(column(new)), atol=1e-12)
    assert (ours[:, 1].tolist(), fitted.feature_names) == (np.isnan(new).tolist(), ["x", "x is missing"])


@given(st.lists(st.integers(-3, 3) | st.floats(-1e9, 1e9), min_size=1, max_size=80), st.integers(1, 9))
def test_a_median_of_a_stream_is_exact(values, chunks):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_statistics, "_MOST_SORTED", 3)
        parts = np.array_split(np.array(values, float), chunks)
        assert _statistics.median(lambda: iter(parts), len(values)) == pytest.approx(np.median(values), 1e-15, 1e-300)


@pytest.mark.parametrize("scale", ["standardize", "minmax"])
def test_a_constant_becomes_zero(scale):
    assert encoded(Number(scale=scale), [0.1, 0.1, 0.1], [0.1, 1.1]).ravel().tolist() == [0, 1]


def test_large_numbers_are_scaled_before_they_are_narrowed():
    data = Recipe({"x": Number(scale="standardize")}).fit(rows := {"x": [1700000000.5, 1700000001.5]}).transform(rows)
    assert data == dl.DataSet(np.float32([[-1], [1]]))


def test_each_entry_of_a_list_has_its_own_statistics():
    lists = [[1, 10], None, [3, 30], [2, None]]
    assert encoded(Number(fill="mean", scale="minmax"), lists).tolist() == [[0, 0], [0.5, 0.5], [1, 1], [0.5, 0.5]]
    with pytest.raises(dl.DataError, match="a list has 3 values"):
        encoded(Number(), [[1, 2]], [[1, 2, 3]])
    with pytest.raises(dl.ShapeError, match="2 values in a row, and the recipe 1"):
        encoded(Number(), [1], [[1, 2]])


def test_the_previous_value_fills_a_gap_within_its_own_sequence(any_size):
    rows = {"id": list("ababab"), "t": [3, 1, 1, 2, 2, 3], "x": [None, None, 1, 5, None, None]}
    pd.DataFrame(rows).to_csv("in.csv", index=False)
    fitted = Recipe({"x": Number(fill="previous", flag_missing=True)}, id="id", time="t").fit("in.csv")
    assert fitted.transform("in.csv").features.tolist() == [[[1, 1, 1], [0, 1, 1]], [[1, 5, 5], [1, 0, 1]]]


@pytest.mark.filterwarnings("ignore:Found unknown", "ignore::dl4j_dataset.DataWarning")
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {}),
        ({"drop_first": True}, {"drop": "first"}),
        ({"max_categories": 3}, {"max_categories": 3}),
        ({"max_categories": 4}, {"max_categories": 4}),
        ({"min_count": 2}, {"min_frequency": 2}),
        ({"min_count": 2, "max_categories": 3}, {"min_frequency": 2, "max_categories": 3}),
        ({"categories": list("edcbaz")}, {"categories": [list("edcbaz")]}),
    ],
)
def test_categories_are_one_hot_as_by_scikit_learn(ours, theirs):
    new = [*"edcba", "unseen"]
    encoder = preprocessing.OneHotEncoder(sparse_output=False, handle_unknown="infrequent_if_exist", **theirs).fit(
        column(WORDS)
    )
    np.testing.assert_array_equal(encoded(Category(**ours), WORDS, new), encoder.transform(column(new)))


def test_an_index_reserves_zero():
    theirs = preprocessing.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1).fit(column(WORDS))
    with pytest.warns(dl.DataWarning, match=r"3 values that training lacked became the index 0: 'z' \(2\), 'y' \(1\)"):
        ours = encoded(Category(index=True), WORDS, new := list("ezayz"))
    np.testing.assert_array_equal(ours, theirs.transform(column(new)) + 1)
    capped = Recipe({"x": Category(index=True, max_categories=3)}).fit({"x": WORDS})
    assert capped.transform({"x": list("acde")}).features.ravel().tolist() == [1, 2, 3, 3]
    assert capped.features["x"].count == 4


def test_an_unseen_category_is_an_error_on_request():
    with pytest.raises(dl.DataError, match=r"row 1 .*column 'x': 'z' is not among the categories \(a, b, c, d, e\)"):
        encoded(Category(unseen="error"), WORDS, ["a", "z"])


@pytest.mark.parametrize(("fill", "last"), [("zeros", [0, 0]), ("mode", [0, 1]), ("a", [1, 0]), ("none", [0, 0, 1])])
def test_a_missing_category_is_filled(fill, last):
    assert encoded(Category(fill=fill), ["a", "b", "b", None])[-1].tolist() == last


def test_a_missing_category_with_no_fill_follows_the_policy():
    with pytest.warns(dl.DataWarning, match="1 missing value became zeros"):
        assert encoded(Category(), ["a", None]).tolist() == [[1], [0]]
    with pytest.raises(dl.DataError, match="the value is missing. Give its encoder a fill"):
        encoded(Category(), ["a", None], missing="error")


def test_other_spellings_find_their_category():
    assert encoded(Category(), [1, 2], ["2.0", " 1"]).tolist() == [[0, 1], [1, 0]]
    assert encoded(Category(), [True, False], ["TRUE", "False"]).tolist() == [[0, 1], [1, 0]]
    assert encoded(Category(), ["é", "x"], ["e\u0301"]).tolist() == [[0, 1]]


@pytest.mark.parametrize("form", ["pandas", "polars", "parquet"])
def test_declared_categories_keep_their_order_and_their_number(form):
    order, values = ["low", "mid", "high"], ["high", "low"]
    source = pd.DataFrame({name: pd.Categorical(values, order) for name in "xy"})
    if form == "polars":
        source = pl.DataFrame({name: pl.Series(values, dtype=pl.Enum(order)) for name in "xy"})
    elif form == "parquet":
        source.to_parquet(source := "in.parquet")
    fitted = Recipe({"x": Category()}, {"y": Classes()}).fit(source)
    assert list(fitted.features["x"].categories) == fitted.classes == order
    assert dl.convert(source, "auto.bin", label="y", auto=True).classes == order
    plain = dl.convert(source, "out.bin", label="y")
    assert (plain.classes, plain.feature_names) == (order, [f"x={name}" for name in order])


def test_classes_are_one_hot_or_ids_and_take_aliases():
    rows = {"x": [1, 2, 3], "y": ["yes", "N", "Y"]}
    aliases = {"Y": "yes", "N": "no"}
    data = Recipe({"x": Number()}, {"y": Classes(aliases=aliases)}).fit(rows).transform(rows)
    assert data == dl.DataSet.from_classes([1, 2, 3], ["yes", "no", "yes"])
    ids = Recipe({"x": Number()}, {"y": Classes(index=True)}).fit(rows).transform(rows)
    assert ids.labels.ravel().tolist() == preprocessing.LabelEncoder().fit_transform(rows["y"]).tolist()


def test_an_unseen_class_is_an_error():
    fitted = Recipe({"x": Number()}, {"y": Classes()}).fit({"x": [1, 2], "y": ["a", "b"]})
    with pytest.raises(dl.DataError, match=r"row 0 .*column 'y': 'c' is not among the classes \(a, b\)"):
        fitted.transform({"x": 1, "y": "c"})


@pytest.mark.parametrize(
    "cells", [["fast;loud", "slow", None, "loud ; loud"], [["fast", "loud"], ["slow"], [], ["loud"]]]
)
def test_tags_are_multi_hot_as_by_scikit_learn(cells, any_size):
    expected = preprocessing.MultiLabelBinarizer().fit_transform([["fast", "loud"], ["slow"], [], ["loud"]])
    np.testing.assert_array_equal(encoded(Tags(), cells), expected)
    assert encoded(Tags(max_tags=1), cells).ravel().tolist() == [1, 0, 0, 1]
    with pytest.warns(dl.DataWarning, match=r"'new' \(1\)"):
        assert encoded(Tags(), cells, ["new|slow"]).tolist() == [[0, 0, 1]]
    with pytest.raises(dl.DataError, match=r"row 1 .*'new' is not among the tags"):
        encoded(Tags(unseen="error"), cells, ["slow", "new"])


def test_a_separator_of_tags_can_be_chosen_and_spares_lists():
    assert encoded(Tags(separator="/"), ["a,b/c"]).tolist() == encoded(Tags(), [["a,b", "c"]]).tolist() == [[1, 1]]


def test_times_have_the_parts_that_pandas_gives():
    times = pd.to_datetime(np.random.default_rng(0).integers(-2 * 10**9, 4 * 10**9, 200), unit="s")
    parts = ["year", "month", "day", "weekday", "day_of_year", "hour", "minute", "second"]
    expected = np.column_stack([getattr(times, part.replace("weekday", "day_of_week")) for part in parts])
    for source in (times, times.strftime("%Y-%m-%d %H:%M:%S").tolist(), times.strftime("%d.%m.%Y %H:%M:%S").tolist()):
        np.testing.assert_array_equal(encoded(Time(parts), source), expected)
    scaled = preprocessing.StandardScaler().fit_transform(expected)
    np.testing.assert_allclose(encoded(Time(parts, scale="standardize"), times), scaled, atol=1e-9)


def test_times_are_cyclic_elapsed_and_filled_on_request():
    days = ["2024-01-01", "2024-04-01 12:00", None, "2024-07-01"]
    found = encoded(Time(["month", "elapsed"], cyclic=True, fill="median"), days)
    np.testing.assert_allclose(found, [[0, 1, 0], [1, 0, 91.5], [1, 0, 91.5], [0, -1, 182]], atol=1e-12)
    assert encoded(Time("hour"), ["2024-01-01T01:00+02:00"]).tolist() == [[1]]
    assert encoded(Time("day", date_format="%d%m%Y"), ["31012024"]).tolist() == [[31]]
    with pytest.raises(dl.DataError, match="this is no date or time.*date_format"):
        encoded(Time(), [20240131])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Number(fill="avg"), "fill must be 'mean' or"),
        (lambda: Number(flag_missing=True), "needs fill"),
        (lambda: Number(fill=float("nan")), "a finite number"),
        (lambda: Category("abc"), "must be a list"),
        (lambda: Category(["a", "a"]), "must differ"),
        (lambda: Category(["a"], fill="b"), "not among the categories"),
        (lambda: Category(index=True, drop_first=True), "an index has none"),
        (lambda: Classes(["a"], aliases={"x": "b"}), "not among the classes"),
        (lambda: Time(["week"]), "each of the parts"),
        (lambda: Time(origin="soon"), "a time such as"),
    ],
)
def test_a_wrong_setting_is_named(make, message):
    with pytest.raises(dl.DataError, match=message):
        make()
