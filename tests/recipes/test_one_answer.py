"""One table through every way in and every format gives one answer. Spark's is in tests/spark."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import dl4j_dataset as dl
from dl4j_dataset import Recipe, sequences
from dl4j_dataset._cli import main
from dl4j_dataset.encoders import Classes, Number
from tests.formats.converting import command, read
from tests.recipes.data import passengers, visits

ROWS = pd.DataFrame({"a": [1.5, -2, 300, 4], "b": [7, 8, 9, 16], "y": ["10", "2", "2.0", "1"]})
EXPECTED = dl.DataSet.from_classes(ROWS[["a", "b"]], [10, 2, 2, 1])
NUMBERS = {"a": Number(), "b": Number()}


def sources(frame):
    frame.to_csv("in.csv", index=False)
    frame.to_csv("in.tsv.gz", index=False, sep="\t")
    frame.to_csv("excel.csv", index=False, sep=";", decimal=",", encoding="utf-16")
    frame.to_json("in.jsonl", orient="records", lines=True)
    frame.to_parquet("in.parquet", index=False)
    frame.reset_index(drop=True).to_feather("in.arrow")
    files = ["in.csv", "in.tsv.gz", "excel.csv", "in.jsonl", "in.parquet", "in.arrow"]
    return [*files, frame, pl.from_pandas(frame), pa.Table.from_pandas(frame, preserve_index=False)]


def merged(batches):
    return dl.DataSet.merge(list(batches))


def test_rows(any_size):
    recipe = Recipe(NUMBERS, {"y": Classes()})
    for source in sources(ROWS):
        assert read(source, label="y") == read(source, recipe=recipe) == EXPECTED
        assert recipe.fit(source).transform(source) == EXPECTED
        assert isinstance(source, str) or dl.from_pandas(source, label="y") == EXPECTED
    np.savez("in.npz", x=ROWS[["a", "b"]], y=ROWS["y"].to_numpy(str))
    np.save("in.npy", ROWS.to_numpy(float))
    assert read("in.npz") == read("in.npy", label=-1) == EXPECTED
    pairs = dl.GeneratorDataset([([a, b], int(float(y))) for a, b, y in ROWS.to_numpy()], ["x", "y"], shuffle=False)
    assert merged(pairs.to_datasets(3, classes=[1, 2, 10])) == EXPECTED
    columns = dl.GeneratorDataset(list(map(tuple, ROWS.to_numpy())), list(ROWS), shuffle=False)
    assert merged(columns.to_datasets(3, recipe=recipe.fit(ROWS))) == EXPECTED


def test_a_value_that_the_type_cannot_hold_is_refused_in_every_format():
    np.savez("in.npz", x=ROWS[["a", "b"]].abs().round())
    for source, options in ((ROWS.assign(a=[1, 2, 300, 4]), {"drop": "y"}), ("in.npz", {})):
        with pytest.raises(dl.DataError, match="300(.0)? does not fit uint8"):
            read(source, dtype="uint8", **options)


def test_sequences(any_size):
    frame, keys = visits(5).sort_values(["who", "day"], ascending=[True, False]), {"id": "who", "time": "day"}
    grouped = (
        frame.sort_values("day").groupby("who").agg(pulse=("pulse", list), outcome=("outcome", "first")).reset_index()
    )
    expected = sequences.pad(grouped["pulse"], grouped["outcome"].tolist(), metadata=grouped["who"].tolist())
    fitted = Recipe({"pulse": Number()}, {"outcome": Classes()}, **keys).fit(frame)
    for source in sources(frame):
        assert read(source, features="pulse", label="outcome", **keys) == fitted.transform(source) == expected
        assert (
            isinstance(source, str)
            or sequences.from_table(source, features="pulse", labels="outcome", **keys) == expected
        )
    assert read(grouped, lists="steps", id="who", label="outcome") == expected
    assert sequences.from_table(grouped, id="who", features="pulse", labels="outcome") == expected
    dl.convert(expected, "folder", to="sequence-csv")
    assert read("folder") == expected
    stream = dl.GeneratorDataset(list(map(tuple, grouped.to_numpy())), list(grouped), shuffle=False)
    assert merged(stream.to_datasets(5, recipe=fitted)) == expected
    plain = stream.to_datasets(2, features="pulse", labels="outcome", classes=["a", "b"], sequences=True)
    assert merged(plain) == expected.replace(metadata=None)


def test_a_messy_table(any_size):
    frame = passengers(40)
    expected = read(frame, label="survived", auto=True)
    dl.Recipe.load("result.bin").save("r.json")
    for source in sources(frame):
        assert read(source, recipe="r.json") == expected
        found = read(source, label="survived", auto=True)
        np.testing.assert_allclose(found.features, expected.features, atol=1e-6)
    rows = dl.GeneratorDataset([(row,) for row in frame.to_dict("records")], ["row"], shuffle=False)
    assert merged(rows.to_datasets(7, recipe="r.json")) == expected


def test_split_and_convert_draw_the_same_parts():
    dl.save_batches(dl.DataSet.from_classes(np.arange(50), np.arange(50) % 3), "in", 7)
    flags = "--validation 0.2 --stratify --shuffle --seed 1 --batch-size 4"
    command(f"in a --split 0.6 {flags}")
    main(f"split in b --train 0.6 {flags}".split(), standalone_mode=False)
    for part in ("train", "validation", "test"):
        assert dl.open(f"a/{part}")[:] == dl.open(f"b/{part}")[:]


def test_a_pipeline_refuses_a_recipe_that_its_batches_would_cut():
    frame = visits(3)
    stream = dl.GeneratorDataset(list(map(tuple, frame.to_numpy())), list(frame), shuffle=False)
    with pytest.raises(dl.DataError, match="not fitted"):
        stream.to_datasets(2, recipe=Recipe({"pulse": Number(scale="minmax")}))
    with pytest.raises(dl.DataError, match="windows overlap"):
        stream.to_datasets(2, recipe=Recipe({"pulse": Number()}, window=2))
    with pytest.raises(dl.DataError, match="Give each sequence one row"):
        list(stream.to_datasets(2, recipe=Recipe({"pulse": Number()}, id="who")))
    with pytest.raises(ValueError, match="only batch_size"):
        stream.to_datasets(2, features="pulse", recipe=Recipe({"pulse": Number()}))
