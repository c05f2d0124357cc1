"""Columns of the types that pandas, Polars and Arrow add to the plain ones."""

import uuid
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

import dl4j_dataset as dl
from tests.formats.converting import read

IDS = [uuid.UUID(int=number << 100) for number in (7, 7, 3, 3)]
NUMBERS = {
    "sparse": lambda: pd.DataFrame({"c": pd.arrays.SparseArray([1.0, 0, 0, 1], fill_value=0)}),
    "dummies": lambda: pd.get_dummies(pd.Series(list("cddc")), sparse=True)[["c"]],
    "sparse in a dict": lambda: {"c": pd.Series(pd.arrays.SparseArray([1, 0, 0, 1]))},
    "coded decimals": lambda: pa.table({"c": pa.array(map(Decimal, ["1.0", "0.0", "0.0", "1.0"])).dictionary_encode()}),
    "Int128": lambda: pl.DataFrame({"c": pl.Series([1, 0, 0, 1], dtype=pl.Int128)}),
    "lazy Int128": lambda: pl.LazyFrame({"c": pl.Series([1, 0, 0, 1], dtype=pl.Int128)}),
    "lists of Int128": lambda: pl.DataFrame({"c": pl.Series([[1], [0], [0], [1]], dtype=pl.List(pl.Int128))}),
    "Int128 in a dict": lambda: {"c": pl.Series([1, 0, 0, 1], dtype=pl.Int128)},
}


@pytest.mark.parametrize("name", NUMBERS)
def test_numbers(name):
    assert read(NUMBERS[name]()).features.ravel().tolist() == [1, 0, 0, 1]


def test_the_callers_frame_stays_sparse():
    read(frame := NUMBERS["sparse"]())
    assert frame.c.sparse.density == 0.5


def test_ids_of_128_bits_stay_apart():
    ids = pl.Series([2**127 - 1, 2**127 - 2, 2**127 - 1], dtype=pl.Int128)
    assert read(pl.DataFrame({"c": ids, "x": [1, 2, 3]}), id="c").features.tolist() == [[[1, 3]], [[2, 0]]]


@pytest.mark.parametrize(("write", "scan"), [("write_parquet", pl.scan_parquet), ("write_ipc", pl.scan_ipc)])
def test_a_file_of_polars_own_integers_is_refused_with_a_way_out(write, scan):
    getattr(NUMBERS["Int128"](), write)("wide")
    with pytest.raises(dl.FormatError, match="integers of 128 bits.*polars.scan_parquet or scan_ipc"):
        read("wide")
    assert read(scan("wide")).features.ravel().tolist() == [1, 0, 0, 1]


@pytest.mark.parametrize("as_given", [lambda frame: frame, lambda frame: iter([frame[:2], frame[2:]]), dict])
@pytest.mark.parametrize("right", [True, False])
def test_the_intervals_of_cut_are_categories_in_their_order(as_given, right):
    frame = pd.DataFrame({"x": [1, 2, 3, 4], "c": pd.cut([1, 15, 7, 15], [0, 5, 10, 20], right=right)})
    data = read(as_given(frame), label="c", auto=True)
    assert data.label_names == list(map(str, frame.c.cat.categories))
    assert data.labels.argmax(axis=1).tolist() == frame.c.cat.codes.tolist()


def test_intervals_in_a_file_are_spelt_as_in_csv():
    frame = pd.DataFrame({"x": [1, 2], "c": pd.arrays.IntervalArray.from_breaks([0.5, 1, 2.25], closed="left")})
    frame.to_parquet("in.parquet")
    frame.to_csv("in.csv", index=False)
    assert read("in.parquet", label="c") == read("in.csv", label="c")


@pytest.mark.parametrize("kind", ["objects", "parquet", "bytes"])
def test_a_uuid_is_an_id(kind):
    source = pd.DataFrame({"c": IDS, "x": [1, 2, 3, 4]})
    if kind == "parquet":
        parquet.write_table(pa.table(source), source := "in.parquet")
    elif kind == "bytes":
        source = pa.table({"c": pa.array([one.bytes for one in IDS], pa.binary(16)), "x": source.x})
    data = read(source, id="c")
    assert (data.metadata, data.features.tolist()) == ([str(IDS[0]), str(IDS[2])], [[[1, 2]], [[3, 4]]])
