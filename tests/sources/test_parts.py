"""Many files as one table, against what pandas, Polars and Arrow read of them."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import dl4j_dataset as dl
from tests.formats.converting import command, read, saved
from tests.sources.data import FRAME, expected


def write(frame, name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    if name.endswith(".parquet"):
        frame.to_parquet(name)
    elif name.endswith(".arrow"):
        frame.reset_index(drop=True).to_feather(name)
    elif name.endswith(".jsonl"):
        frame.to_json(name, orient="records", lines=True)
    else:
        frame.to_csv(name, index=False)
    return name


def thirds(pattern, numbers=(1, 2, 10)):
    """The second has its columns in another order."""
    frames = FRAME[:4], FRAME[4:8][["y", "b", "a"]], FRAME[8:]
    return [write(frame, pattern.format(number)) for frame, number in zip(frames, numbers, strict=True)]


@pytest.mark.parametrize("name", ["{}.parquet", "{}.arrow", "{}.jsonl", "part-{:05}-x.csv", "part-{:05}.csv.gz"])
def test_a_folder_is_read_in_natural_order_with_columns_by_name(name, any_size):
    thirds(f"in/{name}")
    saved("", "in/_SUCCESS")
    saved(b"\0\1", "in/.part-00001.crc")
    assert read("in", label="y") == expected()


def test_a_pattern_a_list_and_rows():
    paths = thirds("in/{}.csv")
    assert read("in/*.csv", label="y") == read("**/*.csv", label="y") == read("in", rows=True, label="y") == expected()
    assert read([Path(paths[2]), paths[0]], label="y") == expected(pd.concat([FRAME[8:], FRAME[:4]]))
    assert "read 3 files as one table: 1.csv, 2.csv, 10.csv" in command("in/*.csv out.bin --label y")


def test_a_pattern_at_a_url():
    import fsspec

    system = fsspec.filesystem("memory")
    try:
        for path in thirds("in/{}.parquet"):
            system.put_file(path, f"/sources/{path}")
        assert read("memory://sources/in/*.parquet", label="y") == read("memory://sources/in", label="y") == expected()
    finally:
        system.rm("/sources", recursive=True)


def test_a_pattern_of_batches_is_saved_data():
    dl.save_batches(expected(), "in", batch_size=4)
    assert read("in/dataset-[01].bin") == expected()[:8]


def test_other_csv_files_stay_sequences_with_a_note():
    saved("1,2\n3,4\n", "in/a.csv"), saved("5,6\n", "in/b.csv")
    assert "If they are parts of one table, pass --rows" in command("in out.bin")
    assert (dl.load("out.bin").features.shape, read("in", rows=True).features.shape) == ((2, 2, 2), (3, 2))


def test_partitions_become_columns_as_in_polars():
    frame = FRAME.assign(y=FRAME.y.map({"p": "a/b c", "q": "x=y", "r": "r"}), year=[2023, 2024] * 6)
    frame.to_parquet("in", partition_cols=["year", "y"])
    theirs = pl.read_parquet("in", hive_partitioning=True).to_pandas()
    assert read("in", label="y") == expected(theirs, ["a", "b", "year"])
    assert read("in/**/*.parquet", label="y") == expected(theirs, ["a", "b", "year"])


def test_a_partition_without_a_value_is_missing():
    FRAME.assign(y=[None, *FRAME.y[1:]]).to_parquet("in", partition_cols=["y"])
    with pytest.raises(dl.DataError, match="__HIVE_DEFAULT_PARTITION__.*missing"):
        read("in", label="y")
    assert len(read("in", label="y", missing="drop")) == 11


def test_parts_without_rows_or_a_header():
    saved("a,y\n", "named/part-00000.csv"), saved("a,y\n1,p\n2,q\n", "named/part-00001.csv")
    saved(gzip.compress(b""), "bare/part-00000.csv.gz"), saved(gzip.compress(b"1,p\n2,q\n"), "bare/part-00001.csv.gz")
    assert read("named", label="y") == read("bare", label=1) == dl.DataSet.from_classes([1, 2], ["p", "q"])


def test_hives_files_have_no_extension():
    for day in (1, 2):
        saved(FRAME.to_parquet(), f"in/day={day}/000000_0")
    assert read("in", label="y") == expected(pd.concat([FRAME.assign(day=1), FRAME.assign(day=2)]), ["a", "b", "day"])


def test_backslashes_before_quotes_are_refused_unless_they_are_text():
    saved('1,"5\\"", wide"\n2,b\n3,b\n', "in/part-00000.csv")
    assert "escaped by backslashes" in command("in out.bin --label 1", 1)
    assert read("in", label=1, quote='"').label_names == ['5\\", wide', "b"]


def test_types_may_widen_and_categories_grow():
    write(pd.DataFrame({"a": [1], "y": pd.Categorical(["low"], ["low", "mid"])}), "in/0.parquet")
    write(pd.DataFrame({"a": [2.5], "y": pd.Categorical(["high"], ["high", "low"])}), "in/1.parquet")
    assert read("in", label="y") == dl.DataSet.from_classes([1, 2.5], ["low", "high"], ["low", "mid", "high"])


def test_a_sequence_may_span_parts():
    saved("id,v,y\nu,1,p\nw,2,q\n", "in/part-00000.csv"), saved("id,v,y\nu,3,p\n", "in/part-00001.csv")
    assert read("in", id="id", label="y").features[:, 0].tolist() == [[1, 3], [2, 0]]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (FRAME.drop(columns="b"), r"1.parquet lacks the column 'b', unlike .*0.parquet"),
        (FRAME.assign(c=1), r"1.parquet has the column 'c', unlike"),
        (FRAME.assign(b=[[1, 2]] * 12), r"1.parquet, column 'b': it holds lists of numbers, and in .*0.parquet numb"),
        (FRAME.assign(b=pd.Timestamp(0)), r"1.parquet, column 'b': it holds times"),
        (FRAME.assign(b=["1", "x"] * 6), r"1.parquet, row 1 .*'x' is not a number"),
        (FRAME.assign(b=[1, 2, None] * 4), r"1.parquet, row 2 .*missing"),
    ],
)
def test_a_part_that_disagrees_is_named(frame, message):
    write(FRAME, "in/0.parquet"), write(frame, "in/1.parquet")
    with pytest.raises(dl.DataError, match=message):
        read("in", label="y")


def test_a_damaged_or_wider_part_is_named():
    saved(Path(write(FRAME, "in/0.parquet")).read_bytes()[:-9], "in/1.parquet")
    assert "1.parquet: the data is damaged" in command("in out.bin --label y", 1)
    saved("1,2\n3,4\n", "bare/part-00000.csv"), saved("1,2,3\n4,5,6\n", "bare/part-00001.csv")
    assert "part-00001.csv has 3 columns" in command("bare out.bin", 1)


def test_what_would_give_wrong_rows_is_refused():
    write(FRAME, "in/train-00000-of-00001.parquet"), write(FRAME, "in/test-00000-of-00001.parquet")
    assert "such as in/train-*.parquet" in command("in out.bin --label y", 1)
    assert (len(read("in/train-*.parquet", label="y")), len(read("in", label="y", rows=True))) == (12, 24)
    write(FRAME, "delta/part-00000.parquet"), saved("{}", "delta/_delta_log/0.json")
    assert "Delta Lake" in command("delta out.bin --label y", 1)
    assert "none that fits it as a pattern" in command("in/*.csv out.bin", 1)
    assert "is for a folder" in command("delta/part-00000.parquet out.bin --rows", 2)
    with pytest.raises(dl.DataError, match="is named 2 times"):
        read(["delta/part-00000.parquet"] * 2, label="y")


def test_a_part_is_never_overwritten():
    paths = thirds("in/{}.csv")
    before = Path(paths[0]).read_bytes()
    assert "input" in command("in/*.csv in/1.csv --label y --force", None)
    assert Path(paths[0]).read_bytes() == before


def test_an_example_is_traced_to_its_own_file():
    thirds("in/part-{:05}.csv")
    origin = read("in", label="y", trace=True).metadata[5]
    assert origin["file"].endswith("in/part-00002.csv") and origin["line"] == 2


def test_auto_and_a_split_equal_those_of_one_file():
    thirds("in/{}.parquet")
    for source, target in (("in", "ours"), (write(FRAME, "all.parquet"), "whole")):
        dl.convert(source, target, label="y", auto=True, split=0.5, stratify=True, shuffle=True, seed=0, batch_size=4)
    assert all(dl.open(f"ours/{part}")[:] == dl.open(f"whole/{part}")[:] for part in ("train", "test"))
    assert np.array_equal(read("in", recipe="ours").features, read("all.parquet", recipe="whole").features)


@pytest.mark.parametrize(("path", "options"), [("in/*.csv", {}), ("in", {"rows": True})])
def test_inspect_gives_a_command_that_works(path, options):
    thirds("in/{}.csv")
    facts = dl.inspect(path, **options)
    assert (facts["rows"], facts["files"], facts["label"]) == (12, 3, "y")
    assert "Wrote 12 examples" in command(facts["command"].removeprefix("dl4j-dataset convert"))


def test_partitions_that_are_splits_are_kept_apart():
    for split, row in (("train", "1,a\n3,b"), ("test", "2,b")):
        saved(f"x,y\n{row}\n", f"d/year=2024/split={split}/part-00000.csv")
    assert "Name one part, such as d/year=2024/split=train," in command("d out.bin --label y --features x", 1)
    assert read("d/year=2024/split=train", label="y").features.tolist() == [[1], [3]]
    assert len(read("d", label="y", features="x", metadata="split")) == 3
    assert len(read("d", label="y", features="x", rows=True)) == 3
    assert "the partitions train, test, which would be mixed" in command("d/*/*/*.csv out.bin --label y --auto", 1)
    assert read("d/*/*/*.csv", label="y", features="x", metadata="split").metadata == ["test", "train", "train"]


@pytest.mark.parametrize("source", ["d/*/*.csv", "d/kind=a*/*", "d/kind=ash/*.csv", "d/kind=ash"])
def test_a_single_partition_still_has_its_column(source):
    saved("x\n1\n2\n", "d/kind=ash/part-00000.csv")
    found = read(source, label="kind", classes=["oak", "ash"])
    assert (found.features.tolist(), found.labels.tolist()) == ([[1], [2]], [[0, 1], [0, 1]])


@pytest.mark.parametrize("header", ["", "colour,size,ok\n"])
@pytest.mark.parametrize("parts", [["red,small,yes\nblue,large,no\n"], ["red,small,yes\n", "blue,large,no\n"]])
def test_parts_of_text_alone_keep_their_first_rows(header, parts):
    for number, rows in enumerate(parts):
        saved(header + rows, f"d/part-0000{number}-c000.csv")
    found = read("d", label="ok" if header else -1, one_hot=[0, 1])
    assert (len(found), list(found.label_names)) == (2, ["no", "yes"])
