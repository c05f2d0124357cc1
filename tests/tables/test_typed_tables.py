"""Parquet, Arrow IPC and tables in memory."""

import io
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import feather, parquet

from dl4j_dataset import Recipe, encoders
from dl4j_dataset._sources.arrow.typed import MemoryTable
from dl4j_dataset._sources.column import Request
from dl4j_dataset._sources.text_options import TextOptions
from dl4j_dataset.errors import DataWarning, FormatError
from tests.tables.reading import open_table, opened, read, values

DATA = pa.table({"a.b": [1.5, None, 3], "y": ["cat", " dog", None], "v": [[1, 2], None, []]}, metadata={"key": "value"})


def table_of(data, options=None):
    return MemoryTable(data, "the table", options or TextOptions())


def as_stream(data, sink):
    with pa.ipc.new_stream(sink, data.schema) as writer:
        writer.write_table(data, 2)


WRITERS = {
    "parquet": lambda data, sink: parquet.write_table(data, sink, row_group_size=2),
    "feather": lambda data, sink: feather.write_feather(data, sink, chunksize=2),
    "stream": as_stream,
}


def stored(way, data=DATA):
    sink = io.BytesIO()
    WRITERS[way](data, sink)
    return sink.getvalue()


@pytest.mark.parametrize("way", WRITERS)
def test_the_content_tells_the_format(tmp_path, way):
    table = opened(tmp_path, stored(way), "misnamed.csv")
    assert values(table) == DATA.to_pydict()
    assert values(table, {"v": "number", "y": "text"}) == DATA.select(["v", "y"]).to_pydict()
    assert [batch.data.num_rows for batch in table.batches([])] == [2, 1]
    assert table.metadata[b"key"] == b"value"


@pytest.mark.parametrize("way", WRITERS)
def test_columns_of_one_name_are_told_apart(tmp_path, way):
    twins = pa.table([[1], [2]], names=["x", "x"])
    assert read(tmp_path, stored(way, twins), kinds={1: "number"}) == {1: [2]}


@pytest.mark.parametrize("way", WRITERS)
def test_a_file_cut_short(tmp_path, way):
    whole = stored(way)
    for size in range(1, len(whole), 37):
        with pytest.raises((FormatError, DataWarning)):
            read(tmp_path, whole[:size], "data.parquet")


@pytest.mark.parametrize("way", WRITERS)
def test_a_changed_byte_gives_a_result_or_a_format_error(tmp_path, way):
    whole = stored(way)
    for position in range(0, len(whole), 11):
        with suppress(FormatError, DataWarning):
            table = opened(tmp_path, whole[:position] + b"\x7f" + whole[position + 1 :], "data.parquet")
            assert all(batch.data.num_rows for batch in table.batches([Request(c, c.kind) for c in table.columns]))


def test_a_stream_without_its_end(tmp_path):
    with pytest.warns(DataWarning, match="may be cut short"):
        read(tmp_path, stored("stream")[:-8])


@pytest.mark.parametrize("name", [None, "patient"])
def test_the_pandas_index_is_marked(tmp_path, name):
    pandas = pytest.importorskip("pandas")
    pandas.DataFrame({"x": [1, 2, 3]}, pandas.Index([7, 3, 4], name=name)).to_parquet(tmp_path / "data.parquet")
    columns = open_table(tmp_path / "data.parquet").columns
    assert [(c.name, c.is_index) for c in columns] == [("x", False), (name or "__index_level_0__", True)]


@pytest.mark.parametrize(
    ("array", "kind", "expected"),
    [
        (pa.array([2**53 + 1]), "number", [2**53 + 1]),
        (pa.array([2**53 + 1]), "text", ["9007199254740993"]),
        (pa.array([1.0, None]), "text", ["1", None]),
        (pa.array([1.0, float("nan")]), "integer", [1, None]),
        (pa.array(np.float16([1.5])), "number", [1.5]),
        (pa.array([True, None]), "number", [1, None]),
        (pa.array([Decimal("0.3"), None]), "number", [0.3, None]),
        (pa.array([Decimal("9007199254740993.0")]), "integer", [2**53 + 1]),
        (pa.array(["1.5", "NA", "", " 2"]), "number", [1.5, None, None, 2]),
        (pa.array(["b", None, "a"]).dictionary_encode(), "text", ["b", None, "a"]),
        (pa.array(["a"], pa.string_view()), "text", ["a"]),
        (pa.nulls(2), "number", [None, None]),
        (pa.array([[1, 2], None, [3, 4]], pa.list_(pa.int8(), 2))[1:], "number", [None, [3, 4]]),
        (pa.array([[[1]], [[2], [3, None]]])[1:], "number", [[[2], [3, None]]]),
        (pa.FixedShapeTensorArray.from_numpy_ndarray(np.arange(4).reshape(1, 2, 2)), "number", [[[0, 1], [2, 3]]]),
        (pa.array([3, 1]), "time", [3, 1]),
    ],
)
def test_types(array, kind, expected):
    assert values(table_of(pa.table({"x": array})), {"x": kind}) == {"x": expected}


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        (date(1970, 1, 2), 86400),
        (datetime(1970, 1, 1, 1), 3600),
        (time(0, 1), 60),
        (timedelta(seconds=5), 5),
        ("2 Jan 1970", 86400),
    ],
)
def test_times(value, seconds):
    table = table_of(pa.table({"t": [value]}))
    (batch,) = table.batches([Request(table.columns[0], "time")])
    assert batch.data["t"].type == pa.timestamp("ns")
    assert batch.data["t"].cast("int64").to_pylist() == [seconds * 10**9]


@pytest.mark.parametrize(
    ("array", "kind", "message"),
    [
        (
            pa.chunked_array([["1"], ["2", "x"]]),
            "number",
            r"row 2 \(counting from 0\), column 'x': 'x' is not a number",
        ),
        (pa.array([1, 1.5]), "integer", "row 1 .*not a whole number"),
        (pa.array([date(2024, 1, 1), date(2500, 1, 1)]), "time", "row 1 .*outside the years"),
        (pa.array([date(2024, 1, 1)]), "number", "holds times, not numbers"),
        (pa.array([{"a": 1}]), "number", "holds neither"),
    ],
)
def test_a_value_of_another_kind_is_named(array, kind, message):
    with pytest.raises(FormatError, match=message):
        values(table_of(pa.table({"x": array})), {"x": kind})


def test_a_code_for_missing():
    table = table_of(pa.table({"x": np.float32([-99.9, 1])}), TextOptions(na="-99.9,unknown"))
    assert values(table) == {"x": [None, 1]}


@pytest.mark.parametrize("table", [dict, pd.DataFrame, lambda columns: [{"t": cell} for cell in columns["t"]]])
def test_times_of_several_zones_keep_their_clocks(table):
    cells = [None, *map(datetime.fromisoformat, ["2024-01-01 09:00+01:00", *["2024-07-01 11:00+02:00"] * 2])]
    recipe = Recipe({"t": encoders.Time(parts=["hour"], cyclic=False, fill="median")})
    source = table({"t": cells})
    assert recipe.fit(source).transform(source).features.tolist() == [[11], [9], [11], [11]]
    assert "hour" in Recipe.suggest(source).features["t"].parts


def test_an_accent_stored_in_two_ways_is_one_name():
    names = ["cafe\u0301", "caf\u00e9", "the\u0301"]
    source = {"x": names, "y": names}
    data = Recipe({"x": encoders.Category()}, {"y": encoders.Classes(index=True)}).fit(source).transform(source)
    assert data.features.tolist() == [[1, 0], [1, 0], [0, 1]] and data.label_names == names[1:]
