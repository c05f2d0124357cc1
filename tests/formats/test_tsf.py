"""The .tsf files of Monash's forecasting archive."""

import gzip
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import dl4j_dataset as dl
from dl4j_dataset._sources.catalog import open_table
from dl4j_dataset._sources.column import Request
from dl4j_dataset._sources.options import Reading
from dl4j_dataset._sources.table import all_rows
from dl4j_dataset._sources.text.file import TableFile

pytestmark = pytest.mark.usefixtures("here")
SHOPS = """# Two shops, by the café
@relation Shops
@attribute series_name string
@attribute state string
@attribute start_timestamp date
@frequency daily
@horizon 2
@missing false
@equallength false
@data
T1:NSW:2020-01-30 00-00-00:1,2,3,4,5
T2:VIC:2020-02-01 00-00-00:10,20,30,40
"""
PASTS, TARGETS = [[1, 2], [2, 3], [10, 20]], [[3, 4], [4, 5], [30, 40]]


def converted(text=SHOPS, name="in.tsf", **options):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    dl.convert(name, "out.bin", force=True, **{"window": 2, "labels_2d": True} | options)
    return dl.load("out.bin")


def times_of(frequency, start):
    text = SHOPS.replace("daily", frequency).replace("2020-01-30 00-00-00", start)
    table = open_table(TableFile("in.tsf", Reading(), content=text.encode()))
    return all_rows(table, [Request(table.find("timestamp"), "time")])[0].to_pylist()[:5]


def test_the_file_gives_the_ids_the_label_and_the_horizon(any_size):
    data = converted()
    assert (data.features[:, 0].tolist(), data.labels.tolist()) == (PASTS, TARGETS)
    assert list(data.metadata) == ["T1", "T1", "T2"]
    assert converted(label="value") == data
    assert converted(horizon=1).labels[:, 0].tolist() == [3, 4, 5, 30, 40]
    assert converted(horizon=0, labels_2d=False).labels is None


def test_the_content_tells_it_from_arff_however_it_is_saved():
    assert converted(name="download").labels.tolist() == TARGETS
    assert converted(SHOPS.replace("\n", "\r\n").encode("cp1252")).labels.tolist() == TARGETS
    assert converted(gzip.compress(SHOPS.encode()), "in.tsf.gz").labels.tolist() == TARGETS
    with zipfile.ZipFile("shops.zip", "w") as archive:
        archive.writestr("shops.tsf", SHOPS)
    assert converted(Path("shops.zip").read_bytes(), "in.zip").labels.tolist() == TARGETS


@pytest.mark.parametrize(
    ("frequency", "step"),
    {
        "4_seconds": {"seconds": 4},
        "minutely": {"minutes": 1},
        "10_minutes": {"minutes": 10},
        "half_hourly": {"minutes": 30},
        "hourly": {"hours": 1},
        "daily": {"days": 1},
        "weekly": {"weeks": 1},
        "monthly": {"months": 1},
        "quarterly": {"months": 3},
        "yearly": {"years": 1},
    }.items(),
)
@pytest.mark.parametrize("start", ["2020-01-31 00-30-01", "1899-12-01 00-00-00"])
def test_the_times_are_those_of_pandas(frequency, step, start):
    first = pd.to_datetime(start, format="%Y-%m-%d %H-%M-%S")
    later = [first + pd.DateOffset(**{unit: count * at for unit, count in step.items()}) for at in range(5)]
    assert times_of(frequency, start) == later


def test_its_recipe_takes_the_file_again_and_an_ordinary_long_table():
    data = converted(save_recipe="r.json")
    recipe = dl.Recipe.load("r.json")
    assert (recipe.id, recipe.time) == ("series_name", "timestamp") and recipe.transform("in.tsf") == data
    rows = {"timestamp": pd.date_range("2021-01-01", periods=4)[::-1], "series_name": ["T2"] * 4, "value": [4, 3, 2, 1]}
    assert recipe.transform(pd.DataFrame(rows)).labels.tolist() == [[3, 4]]


def test_attributes_are_features_or_labels_where_they_are_named():
    assert converted(one_hot="state").features[2].tolist() == [[10, 20], [0, 0], [1, 1]]
    assert converted(label="state", window=4).labels.tolist() == [[1, 0], [1, 0], [0, 1]]


def test_without_a_window_each_series_is_a_sequence():
    assert converted(window=None, labels_2d=False).features_mask.sum(axis=1).tolist() == [5, 4]


def test_a_missing_value_keeps_its_step():
    text = SHOPS.replace("1,2,3,4,5", "1,?,3,4,5,6")
    with pytest.raises(dl.DataError, match="line 11, column 'value', step 2: the value is missing"):
        converted(text)
    assert converted(text, missing="drop").features[:, 0].tolist() == [[3, 4], [10, 20]]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (SHOPS.replace("daily", "yearly").replace("2020-01-30", "2259-01-01"), "outside the years"),
        (SHOPS.replace("daily", "yearly").replace("2020-01-30", "0001-01-01"), "outside the years"),
        (SHOPS.replace("daily", "other"), "'other' is not known"),
        ("@relation r\n@attribute series_name string\n@horizon 2\n@data\na:1,2,3,4,5\nb:10,20,30,40", "horizon is 2"),
    ],
)
def test_series_without_times_count_their_steps(text, note):
    assert converted(text).labels.tolist() == TARGETS
    result = dl.convert("in.tsf", "auto.bin", window=2, auto=True)
    assert result.recipe.time is None and note in str(result)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("10,20", "10,x", "line 12, column 'value'.*'x'"),
        ("T2:VIC", "T2", "line 12: there are 3 parts between colons"),
        ("T2:", "T1:", "line 12, column 'series_name': an earlier series is named 'T1'"),
        ("2020-02-01", "2020-02-30", "line 12: '2020-02-30 00-00-00' is no date"),
        ("@horizon 2", "@horizon two", "line 7: @horizon needs a number"),
        ("state string", "state", "line 4: an attribute needs a name"),
        ("@data\n", "", "line 10: .* stands before @data"),
    ],
)
def test_a_fault_names_its_line(old, new, message):
    with pytest.raises(dl.DataError, match=message):
        converted(SHOPS.replace(old, new))
