"""One table through every way in and every format gives one answer, also where the ways once differed."""

import importlib.util
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dl4j_dataset as dl
from dl4j_dataset import Recipe, sequences
from dl4j_dataset._cli import main
from dl4j_dataset.encoders import Array, Classes, Number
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


# Each way below is asked for the same thing, and must give what `pad` or NumPy makes of the same values.

HAS_SPARK = importlib.util.find_spec("pyspark") is not None
few = settings(max_examples=6, deadline=None)
policies = pytest.mark.parametrize("missing", ["error", "fill", "mask", "keep"])
# Labels that a reader could take for numbers, or sort as text.
class_lists = st.sampled_from([[0, 1], [2, 10, 33], [-1, 1], [False, True]])
cells = st.sampled_from([0.0, 1.0, -2.5, 300.0, 7.25, np.nan])


def by_spark(columns, **options):
    """The executors' own conversion. Real jobs are in tests/spark."""
    from pyspark.sql.pandas.types import from_arrow_schema

    from dl4j_dataset.spark._columns import Columns, by_recipe
    from dl4j_dataset.spark._options import WriteOptions, parse

    table, chosen = pa.table(columns), parse(WriteOptions, {name: str(value) for name, value in options.items()})
    converter = (by_recipe if chosen.recipe else Columns)(from_arrow_schema(table.schema), chosen)
    return merged(converter.datasets(table.to_batches()))


def by_pipeline(columns, **options):
    rows = list(zip(*columns.values(), strict=True))
    return merged(dl.GeneratorDataset(rows, list(columns), shuffle=False).to_datasets(len(rows), **options))


def files_of(frame):
    frame.to_csv("in.csv", index=False)
    frame.to_parquet("in.parquet", index=False)
    return "in.csv", "in.parquet"


def essence(data):
    """A mask that hides nothing says what none does: `pad` always gives one, and `convert` leaves it out."""
    masks = (None if mask is None or mask.all() else mask for mask in (data.features_mask, data.labels_mask))
    arrays = (data.features, data.labels, *masks)
    return [None if one is None else (one.shape, one.dtype, one.tobytes()) for one in arrays], data.label_names


def assert_agree(ways, expected):
    """`expected` is a DataSet, or the words of the error that each must raise."""
    for name, way in ways.items():
        if "Spark" in name and not HAS_SPARK:
            continue
        if isinstance(expected, str):
            with pytest.raises(dl.DataError, match=expected):
                way()
        else:
            assert essence(way()) == essence(expected), name


def ways_by_recipe(recipe, table, rows):
    """`rows` has a row for each example, as a stream needs."""
    recipe.save("r.json")
    return {
        "Recipe.transform": lambda: recipe.transform(table),
        "convert with a recipe": lambda: read(table, recipe="r.json"),
        "the pipeline with a recipe": lambda: by_pipeline(rows, recipe=recipe),
        "Spark with a recipe": lambda: by_spark(rows, recipe="r.json"),
    }


def number(fill):
    return Number(fill=0 if fill == "fill" else None)


@policies
@few
@given(st.data(), class_lists, st.sampled_from([("a", "b"), ("id", "step")]))
def test_rows_with_gaps_booleans_and_integer_labels(missing, data, classes, names):
    count = len(classes) + 2
    y = data.draw(st.permutations([*classes, *classes[:2]]))
    first = [1.5, *data.draw(st.lists(cells, min_size=count - 1, max_size=count - 1))]
    flags = data.draw(st.lists(st.booleans(), min_size=count, max_size=count))
    columns = {names[0]: first, names[1]: flags, "y": y}
    frame, x = pd.DataFrame(columns), np.column_stack([first, flags])
    np.savez("in.npz", x=x, y=y)
    gaps = np.isnan(first)
    expected = dl.DataSet.from_classes(x if missing == "keep" else np.nan_to_num(x), y)
    if gaps.any() and missing == "mask":
        expected = expected.replace(labels_mask=np.float32(~gaps)[:, None])
    if classes[0] is False:
        assert expected.label_names == ["false", "true"]

    ways = {path: lambda path=path: read(path, label="y", missing=missing) for path in (*files_of(frame), "in.npz")}
    ways["from_pandas"] = lambda: dl.from_pandas(frame, label="y", missing=missing)
    ways["the pipeline"] = lambda: by_pipeline({"x": x, "y": y}, classes=classes, missing=missing)
    ways["Spark"] = lambda: by_spark(columns, features=list(names), labels="y", classes=classes, missing=missing)
    policy = None if missing == "fill" else missing
    recipe = Recipe(dict.fromkeys(names, number(missing)), {"y": Classes(classes)}, missing=policy)
    ways |= ways_by_recipe(recipe, frame, columns)
    assert_agree(ways, "missing" if gaps.any() and missing == "error" else expected)


@policies
@few
@given(st.data(), class_lists, st.booleans(), st.sampled_from([("who", "day"), ("id", "step")]))
def test_sequences_with_gaps_and_integer_labels(missing, data, classes, is_per_step, keys):
    """The first step of each is whole. `pad` keeps integer labels as numbers, so each way is told the classes."""
    x = [[1.5, *rest] for rest in data.draw(st.lists(st.lists(cells, max_size=3), min_size=3, max_size=4))]
    y = [[classes[(at + is_per_step * step) % len(classes)] for step in range(len(one))] for at, one in enumerate(x)]
    per, lengths = "step" if is_per_step else "sequence", list(map(len, x))
    rows = {"x": x, "y": y if is_per_step else [one[0] for one in y]}
    ids, steps = np.repeat(range(len(x)), lengths), np.concatenate(list(map(np.arange, lengths)))
    long = pd.DataFrame({keys[0]: ids, keys[1]: steps, "x": np.concatenate(x), "y": np.concatenate(y)})
    long = long.sort_values([keys[0], keys[1]], ascending=[True, False])
    expected = sequences.pad(x, rows["y"], classes=classes, labels_per=per)
    gaps = np.isnan(expected.features[:, 0])
    if missing != "keep":
        expected = expected.replace(features=np.nan_to_num(expected.features))
    if missing == "mask":
        expected = expected.replace(features_mask=expected.features_mask * ~gaps)

    by_keys, asked = {"id": keys[0], "time": keys[1]}, {"classes": classes, "labels_per": per, "missing": missing}
    ways = {path: lambda path=path: read(path, label="y", **by_keys, **asked) for path in files_of(long)}
    ways |= {
        "from_pandas": lambda: dl.from_pandas(long, label="y", **by_keys, **asked),
        "from_pandas of lists": lambda: dl.from_pandas(pd.DataFrame(rows), label="y", lists="steps", **asked),
        "from_table": lambda: sequences.from_table(long, features="x", labels="y", **by_keys, **asked),
        "from_table of lists": lambda: sequences.from_table(rows, features="x", labels="y", **asked),
        "the pipeline": lambda: by_pipeline(rows, sequences=True, **asked),
        "Spark": lambda: by_spark(rows, features="x", labels="y", sequences=True, **asked),
    }
    policy = None if missing == "fill" else missing
    recipe = Recipe({"x": number(missing)}, {"y": Classes(classes)}, labels_per=per, missing=policy, **by_keys)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*seem to be padded")  # equally long ones that end in 0
        assert_agree(
            ways | ways_by_recipe(recipe, long, rows), "missing" if gaps.any() and missing == "error" else expected
        )


@policies
@few
@given(st.data(), st.sampled_from([(2, 3), (3, 3), (1, 2)]))
def test_arrays_of_rank_3_keep_their_axes(missing, data, shape):
    size = 3 * shape[0] * shape[1]
    x, y = np.reshape(data.draw(st.lists(cells, min_size=size, max_size=size)), (3, *shape)), [1, 0, 1]
    x[:, :, 0] = 1
    np.savez("in.npz", x=x, y=y)
    gaps = np.isnan(x).any(axis=1)
    expected = dl.DataSet.from_classes(x if missing == "keep" else np.nan_to_num(x), y)
    if missing == "mask":
        expected = expected.replace(features_mask=np.float32(~gaps))

    rows, asked = {"x": x.tolist(), "y": y}, {"num_classes": 2, "missing": missing}
    pd.DataFrame(rows).to_parquet("in.parquet")
    by_step = {"features": x.swapaxes(1, 2).tolist(), "labels": y}  # Spark's arrays of arrays are steps
    ways = {
        "npz": lambda: read("in.npz", missing=missing),
        "npz that saves its recipe": lambda: read("in.npz", missing=missing, save_recipe="saved.json"),
        "Parquet": lambda: read("in.parquet", features="x", label="y", lists="arrays", missing=missing),
        "from_pandas": lambda: dl.from_pandas(
            pd.DataFrame(rows), features="x", label="y", lists="arrays", missing=missing
        ),
        "the pipeline": lambda: by_pipeline(rows, **asked),
        "Spark": lambda: by_spark(by_step, labels_2d=True, **asked),
    }
    encoder, policy = (Array(shape, fill=0), None) if missing == "fill" else (Array(shape), missing)
    ways |= ways_by_recipe(Recipe({"x": encoder}, {"y": Classes(2)}, missing=policy), pd.DataFrame(rows), rows)
    assert_agree(ways, "missing" if gaps.any() and missing == "error" else expected)


@pytest.mark.parametrize("missing", ["error", "mask", "keep"])
def test_targets_that_lack_some_values(missing):
    columns = {"x": [1.0, 2.0, 3.0], "p": [1.0, np.nan, 3.0], "q": [4.0, 5.0, 6.0]}
    frame, targets = pd.DataFrame(columns), np.column_stack([columns["p"], columns["q"]])
    expected = dl.DataSet(frame[["x"]].to_numpy("f4"), targets.astype("f4"))
    asked = {"label": ["p", "q"], "regression": True, "missing": missing}
    ways = {path: lambda path=path: read(path, **asked) for path in files_of(frame)}
    ways["the pipeline"] = lambda: by_pipeline({"x": columns["x"], "y": targets}, missing=missing)
    ways["Spark"] = lambda: by_spark(columns, features="x", labels="p,q", missing=missing)
    ways |= ways_by_recipe(Recipe({"x": Number()}, dict.fromkeys("pq", Number()), missing=missing), frame, columns)
    assert_agree(ways, {"error": "missing", "mask": sequences.mask_missing_labels(expected), "keep": expected}[missing])


def test_a_fraction_fits_no_integer_type():
    columns = {"id": [1, 1], "x": [1.0, 1.5]}
    frame = pd.DataFrame(columns)
    np.savez("in.npz", x=[[1.0], [1.5]])
    ways = {path: lambda path=path: read(path, dtype="int32") for path in (*files_of(frame), "in.npz")}
    ways |= {
        "from_pandas": lambda: dl.from_pandas(frame, dtype="int32"),
        "from_table": lambda: sequences.from_table(frame, id="id", features="x", dtype="int32"),
        "pad": lambda: sequences.pad([columns["x"]], dtype="int32"),
        "the pipeline": lambda: by_pipeline(columns, features="x", dtype="int32"),
        "Spark": lambda: by_spark(columns, features="x", labels="", dtype="int32"),
    }
    assert_agree(ways | ways_by_recipe(Recipe({"x": Number()}, dtype="int32"), frame, columns), r"1\.5")


def test_1_and_1_point_0_are_one_id_and_one_class():
    columns = {"id": ["1", "1.0", "2"], "x": [1.0, 2.0, 3.0], "y": ["1.0", "1", "0"]}
    frame = pd.DataFrame(columns)
    ways = {path: lambda path=path: read(path, id="id", label="y") for path in files_of(frame)}
    ways["from_table"] = lambda: sequences.from_table(frame, id="id", features="x", labels="y")
    assert_agree(ways, sequences.pad([[1, 2], [3]], [1, 0], num_classes=2))
    rows = {"x": columns["x"], "y": columns["y"]}
    ways = ways_by_recipe(Recipe({"x": Number()}, {"y": Classes(2)}), frame, rows)
    ways["the pipeline"] = lambda: by_pipeline(rows, num_classes=2)
    ways["Spark"] = lambda: by_spark(rows, features="x", labels="y", num_classes=2)
    assert_agree(ways, dl.DataSet.from_classes(columns["x"], [1, 1, 0]))
