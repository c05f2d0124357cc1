"""Small inputs that are easy to misread. Each gives the right value, or says what is in doubt."""

import json
import subprocess
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import polars as pl
import psutil
import pyarrow as pa
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

import dl4j_dataset as dl
from dl4j_dataset import normalizers, sequences
from dl4j_dataset._cli import main
from dl4j_dataset._sources import library_process
from dl4j_dataset._sources.arrays import hdf5_process
from dl4j_dataset._sources.csv.workbook_process import SheetReader
from tests.formats.converting import command, contents, read, read_text, saved


def notes(source, **options):
    return "\n".join(dl.convert(source, "result.bin", force=True, **options).notes)


# Rows that are missing, and lines that are no rows


def test_a_row_of_missing_values_is_a_step_as_in_parquet(any_size):
    frame = pd.DataFrame({"a": [1, None, 3, 4, *[None] * 40, 5, 6], "b": [1, None, 3, 4, *[None] * 40, 5, 6]})
    frame.to_parquet("in.parquet")
    saved(frame.to_csv(index=False) + ",\n" * 70)
    for options in ({"window": 2, "horizon": 0, "missing": "fill"}, {"window": 2, "horizon": 0, "missing": "drop"}):
        assert read("in.csv", **options) == read("in.parquet", **options)
    assert read("in.csv", missing="fill") == read("in.parquet", missing="fill")
    assert "skipped 70 lines" in notes("in.csv", missing="fill")
    with pytest.raises(dl.DataError, match="line 3, column 'a': the value is missing"):
        read("in.csv", window=2)


def test_a_blank_step_of_a_sequence_file_is_not_closed_over():
    saved("1,1\n,\n3,3\n", "in/0.csv")
    assert read("in", missing="fill").features.tolist() == [[[1, 0, 3], [1, 0, 3]]]


def test_lines_that_are_no_data_are_counted(any_size):
    saved("a,b\n1,1\n,\n\n# a remark\n```\n# 3,\n3,3\n\n")
    assert "skipped 5 lines" in notes("in.csv")
    assert dl.load("result.bin").features.tolist() == [[1, 1], [3, 3]]
    assert "skipped 2 lines" in notes(saved('{"a": 1}\n// a remark\n\n{"a": 2}\n', "in.jsonl"))
    assert "skipped" not in notes(saved('a,b\n1,"two\n\nlines"\n2,x\n\n'), drop="b")


def test_rows_may_start_as_comments_and_fences_do():
    assert read_text("y,a\n```x,1\n```z,2\n", label="y").label_names == ["```x", "```z"]
    assert len(read_text("y,a\n# 1,5\n# 2,6\n# 3,\n", label="y", missing="fill")) == 3


def test_a_label_is_settled_before_steps_are_dropped():
    text = "id,t,v,y\nA,1,1,p\nA,2,2,p\nA,3,,q\n"
    data = read_text(text, id="id", time="t", label="y", labels_per="last", labels_2d=True, missing="drop")
    assert (data.features.tolist(), data.labels.tolist()) == ([[[1, 2]]], [[0, 1]])


def test_a_filled_value_is_no_target_and_a_missing_time_closes_no_gap():
    options = {"time": "t", "window": 2, "labels_2d": True}
    assert read_text("t,v\n1,10\n2,20\n3,\n4,40\n5,50\n", missing="fill", **options).labels.tolist() == [[40], [50]]
    text = "t,v\n1,10\n2,20\n3,30\n,40\n5,50\n6,60\n7,70\n"
    assert read_text(text, missing="drop", **options).labels.tolist() == [[30], [70]]


@pytest.mark.parametrize("options", [{}, {"window": 1, "horizon": 0}], ids=["sequences", "windows"])
def test_an_example_that_would_be_wholly_masked_is_dropped(options):
    saved("id,t,v,y\nA,1,1,p\nB,1,,q\nC,1,2,q\n")
    assert "dropped 1 " in notes("in.csv", id="id", time="t", label="y", missing="mask", **options)
    assert dl.load("result.bin").metadata == ["A", "C"]
    assert dl.check("result.bin") == []


def test_so_is_one_of_an_array_but_not_one_of_our_own_long_table():
    np.savez("in.npz", x=[[[1, np.nan]], [[np.nan, np.nan]]], y=[0, 1])
    assert "dropped 1 example" in notes("in.npz", missing="mask")
    assert len(read_text("id,step,x0\n0,0,1\n1,0,\n", id="id", time="step", missing="mask")) == 2


# Scaling


@pytest.mark.parametrize("source", ["in.csv", "in.npy", "in.npz"])
def test_placeholders_do_not_reach_the_statistics(source, any_size):
    x, y = np.array([[100], [np.nan], [102], [101]]), [0, 1, 0, 1]
    pd.DataFrame({"x": x[:, 0], "y": y}).to_csv("in.csv", index=False)
    np.save("in.npy", np.column_stack([x, y]))
    np.savez("in.npz", x=x, y=y)
    data = read(source, label=-1 if source == "in.npy" else "y", missing="mask", normalize=True)
    assert normalizers.load("result-normalizer.bin").mean.tolist() == [101]
    assert (data.features[1].tolist(), data.features_mask, data.labels_mask[:, 0].tolist()) == ([0], None, [1, 0, 1, 1])


def test_close_values_are_scaled_before_they_are_narrowed_or_get_a_warning():
    saved("a,y\n1700000000.5,p\n1700000001.5,q\n")
    assert read("in.csv", label="y", normalize=True).features.tolist() == [[-1], [1]]
    Path("result-normalizer.bin").unlink()
    np.savez("in.npz", x=(x := [[1700000000.5], [1700000001.5]]))
    for narrow in (
        lambda: read("in.csv", label="y"),
        lambda: read("in.npz"),
        lambda: dl.DataSet.from_classes(x, [0, 1]),
    ):
        with pytest.warns(dl.DataWarning, match="1700000000.5"):
            narrow()


def test_only_regression_outputs_are_scaled():
    np.savez("in.npz", x=[[1.0], [3.0]], cls=[0, 1], val=[[10.0], [30.0]], y=np.eye(2))
    scaling = {"features": "x", "normalize": True, "normalize_labels": True}
    data = read("in.npz", label=["cls", "val"], **scaling)
    assert [labels.tolist() for labels in data.labels] == [[[1, 0], [0, 1]], [[-1], [1]]]
    assert normalizers.load("result-normalizer.bin").revert(data).labels[1].tolist() == [[10], [30]]
    with pytest.warns(dl.DataWarning, match="all 0 or 1"):
        assert read("in.npz", label="y", **scaling).labels.tolist() == [[1, 0], [0, 1]]
    assert read("in.npz", label="y", regression=True, **scaling).labels.tolist() == [[1, -1], [-1, 1]]


def test_a_recipe_that_scales_its_labels_leaves_its_classes_alone():
    outputs = [[{"column": "y", "encoder": "Classes"}], [{"column": "n", "encoder": "Number"}]]
    recipe = {"features": [{"column": "a", "encoder": "Number"}], "labels": outputs}
    saved(json.dumps({"recipe_version": 1, **recipe, "normalizer": {"kind": "minmax", "labels_too": True}}), "r.json")
    data = read_text("a,y,n\n1,p,5\n2,q,7\n3,q,9\n", recipe="r.json")
    assert [labels.tolist() for labels in data.labels] == [[[1, 0], [0, 1], [0, 1]], [[0], [0.5], [1]]]


# Classes


@pytest.mark.parametrize(
    "make",
    [
        lambda: read_text("1.5,2.5,0\n3.5,4.5,0\n", label=2),
        lambda: read("ids.npz"),
        lambda: read("names.npz"),
        lambda: dl.DataSet.from_classes([1, 2], [0, 0]),
        lambda: sequences.pad([[1], [2]], ["0", "0"]),
    ],
)
def test_a_single_class_gets_a_warning_and_right_counts(make):
    np.savez("ids.npz", x=[1, 2], y=[0, 0])
    np.savez("names.npz", x=[1, 2], y=["0", "0"])
    with pytest.warns(dl.DataWarning, match="every example has the class '0'.*classes="):
        assert make().label_counts() == {0: 2}


def test_ids_with_a_gap_get_a_note_that_gives_datavecs_columns():
    saved("1.5,0\n2.5,2\n3.5,2\n")
    assert "--classes 3" in command("in.csv out.bin --label 1")
    assert "--classes" not in command("in.csv out.bin --label 1 --classes 3 --force")
    assert dl.load("out.bin").labels.argmax(axis=1).tolist() == [0, 2, 2]


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"a": [1, 2], "y": pd.Categorical(["low", "high"], ["low", "mid", "high"])}),
        pl.DataFrame({"a": [1, 2], "y": pl.Series(["low", "high"], dtype=pl.Enum(["low", "mid", "high"]))}),
    ],
)
def test_declared_classes_are_taken_by_every_call(frame):
    assert read(frame, label="y", auto=True).label_names == ["low", "mid", "high"]
    assert dl.from_pandas(frame, label="y").label_names == ["low", "mid", "high"]


def test_names_with_underscores_are_in_natural_order():
    names = ["1_1", "1_2", "1_10", "2_1"]
    assert dl.DataSet.from_classes(range(4), names[::-1]).label_names == names
    for name in names:
        saved("1\n2\n", f"in/{name}.csv")
    assert read("in").metadata == names


def test_missing_classes_and_numbers_of_arrays_can_be_named():
    np.savez("in.npz", x=[1, -999, 3, 4], y=["a", "b", "NA", "b"])
    assert "--na NA" in command("in.npz out.bin")
    command("in.npz out.bin --na NA,-999 --missing drop --force")
    assert (dl.load("out.bin").features.tolist(), dl.load("out.bin").label_names) == ([[1], [4]], ["a", "b"])


@pytest.mark.parametrize("way", ["convert", "split"])
def test_stratifying_does_not_always_short_the_same_small_classes(way):
    data, shorted = dl.DataSet.from_classes(range(30), np.arange(30) // 3), Counter()
    for seed in range(12):
        if way == "convert":
            dl.convert(data, "out.bin", split=0.5, stratify=True, shuffle=True, seed=seed, force=True)
        train = dl.load("out-train.bin") if way == "convert" else data.split(0.5, seed=seed, stratify=True)[0]
        assert sorted(train.label_counts().values()) == [1] * 5 + [2] * 5
        shorted.update(label for label, count in train.label_counts().items() if count == 1)
    assert len(shorted) == 10


# Text


def test_single_quotes_stay_or_go_together():
    saved("0.5,'-1'\n1.5,'1'\n2.5,'-1'\n")
    assert read("in.csv", label=1).label_names == ["'1'", "'-1'"]
    assert read_text("0.5,'a, b'\n1.5,'it''s'\n", label=1, quote="'", header=False).label_names == ["a, b", "it's"]


def test_quotes_that_swallow_rows_get_a_question_whose_flag_works(any_size):
    saved('7\t<b>\t"\t1.5\t0\n7\t<i>\tkw\t2.5\t1\n7\t<b>\t-\t3.5\t0\n7\t<i>\t"\t4.5\t1\n7\t<u>\tzz\t5.5\t1\n', "in.tsv")
    assert "--quote none" in command("in.tsv out.bin --label -1 --drop 1,2", status=1)
    assert "Wrote 5 examples" in command(
        "in.tsv out.bin --label -1 --drop 1,2 --quote none --force --save-recipe r.json"
    )
    assert read("in.tsv", recipe="r.json") == dl.load("out.bin")
    assert "--quote none" in command([saved('a\tb\n1\t"open\n2\tx\n'), "other.bin", "--drop", "b"], status=1)


def test_a_file_has_one_encoding():
    start = "x,y\n1,café\n".encode() + b"2,tea\n" * 900_000
    with pytest.raises(dl.FormatError, match="line 900003: this is not utf-8"):
        read_text(start + b"3,caf\xff\n", label="y")
    saved(b"x,y\n" + b"2,tea\n" * 900_000 + "1,café\n".encode("cp1252"))
    assert "Windows-1252" in notes("in.csv", label="y")


@given(st.lists(st.text(st.characters(min_codepoint=128, categories=["L", "N", "S", "P"]), min_size=1), min_size=1))
@pytest.mark.filterwarnings("ignore::dl4j_dataset.DataWarning")
def test_utf8_is_never_taken_for_another_encoding(words):
    assert notes(saved("x,y\n" + "".join(f"1,{word}\n" for word in words)), drop="y") == notes(saved("x\n1\n"))


def test_a_recipe_knows_the_encoding_of_its_training_file_and_still_reads_utf8():
    text = "x,y\n1,кошка\n2,собака\n"
    expected = read_text(text.encode("cp1251"), label="y", encoding="cp1251", save_recipe="r.json")
    assert read("in.csv", recipe="r.json") == read_text(text, recipe="r.json") == expected


@pytest.mark.parametrize("dtype", ["int64", "float64"])
@pytest.mark.parametrize(
    "cell", ["0x10", "0X1f", "1_0", "1e2", "+5", " 7", "1.0", "0b1", "nan(1)", "+nan", "nAn", "1d2"]
)
@pytest.mark.filterwarnings("ignore::dl4j_dataset.DataWarning")
def test_a_cell_has_one_meaning_whichever_parser_takes_its_block(cell, dtype):
    def outcome(more):
        try:
            return read_text(f"a,b\n1,1\n2,2\n{cell},3\n{more}", dtype=dtype, missing="fill").features[:3].tolist()
        except dl.FormatError as error:
            return str(error)

    assert outcome("") == outcome("# a remark\n") == outcome("1 000,4\n")


def test_times_that_run_backwards_are_sorted_or_reported():
    saved("Date,Close,who\n" + "".join(f"2021-03-0{day},{day},a\n" for day in range(5, 0, -1)))
    assert "run backwards" in command("in.csv out.bin --id who --drop Date")
    assert "--time Date" in command("in.csv no.bin --window 2 --features Close", status=1)
    command("in.csv new.bin --window 2 --label Close --auto")
    data = dl.load("new.bin")
    assert dl.Recipe.load("new.bin").decode(data.labels, data) == {"Close": pytest.approx([3, 4, 5])}


def test_a_row_counter_among_the_features_gets_a_note():
    saved("Id,a,y\n1,0.5,x\n2,1.5,x\n3,0.7,x\n4,2.5,z\n")
    assert "--drop Id" in command("in.csv out.bin --label y")
    assert "number the rows" not in command("in.csv named.bin --label y --features Id,a")


def test_auto_does_not_take_prices_for_identifiers():
    data = read_text("a,fee\n" + "".join(f"{row % 3},${row}.5\n" for row in range(30)), auto=True)
    assert data.features[:, 1].argsort().tolist() == list(range(30))


def test_a_name_forges_no_line_of_the_summary():
    dl.DataSet.from_classes([1, 2], ["a\nWrote 9", "b\u202e"]).save("in.bin")
    output = command("in.bin out.bin")
    assert "\nWrote 9" not in output and "\u202e" not in output


# Metadata

METADATA = [["1", "2"], [True, False], ["", " a "], [1.0, 2.0], [0.5, 1e300], [1, 2**62], ["NA", "1.0"], ["x", "y"]]


@pytest.mark.parametrize("metadata", METADATA, ids=repr)
@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.parquet", "out.arrow", "out.npz", "out.h5"])
@pytest.mark.parametrize("shape", [(2, 1), (2, 1, 3)], ids=["rows", "sequences"])
def test_metadata_comes_back_exactly_or_csv_warns(metadata, name, shape, recwarn):
    result = dl.convert(dl.DataSet(np.ones(shape, "f4"), metadata=metadata), name)
    if [warning for warning in recwarn if "metadata" in str(warning.message)]:
        assert name == "out.csv" and metadata != ["x", "y"]
    else:
        assert list(map(repr, read(name, **result.parts["data"].read_back).metadata)) == list(map(repr, metadata))


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.parquet", "out.h5"])
def test_text_that_is_no_unicode_is_refused_or_left_out(name):
    with pytest.warns(dl.DataWarning, match="surrogate"):
        dl.convert(dl.DataSet(np.ones((1, 1), "f4"), metadata=["\ud800"]), name)
    with pytest.raises(dl.FormatError, match="cannot hold the label name"):
        dl.convert(dl.DataSet.from_classes([1, 2], ["\ud800", "a"]), name, force=True)
    np.savez("in.npz", x=[1, 2], y=[b"\xff", b"a"])
    assert read("in.npz").label_names == ["\\xff", "a"]


# Sizes


@pytest.mark.parametrize("name", ["out.npz", "out.npy"])
def test_one_long_entry_of_metadata_does_not_widen_the_others(name):
    data = dl.DataSet(np.ones((2000, 1), "f4"), metadata=["é" * 5000, "", *map(str, range(1998))])
    dl.convert(data, name)
    assert sum(path.stat().st_size for path in Path().iterdir()) < 50_000
    assert read(name) == data


@pytest.mark.parametrize("layout", ["NCW", "NWC"])
@pytest.mark.parametrize("name", ["out.parquet", "out.arrow"])
def test_one_long_sequence_does_not_lengthen_the_others(name, layout):
    steps = [np.full((5, 2), index) for index in range(600)]
    steps[70] = np.ones((3000, 2))
    batches = [sequences.pad(steps[at : at + 4], [0, 1] * 2, layout=layout) for at in range(0, 600, 4)]
    dl.convert(batches, name, layout=layout)
    assert (parquet.read_table(name) if name == "out.parquet" else pa.ipc.open_file(name).read_all()).nbytes < 2e6
    assert read(name, layout=layout) == dl.DataSet.merge(batches, layout=layout)


def test_a_file_of_a_later_version_is_refused():
    parquet.write_table(
        pa.table({"a": [1]}, metadata={"dl4j_dataset": '{"dl4j_dataset": {"version": 3}}'}), "in.parquet"
    )
    with pytest.raises(dl.FormatError, match="Upgrade"):
        read("in.parquet")


def test_one_hot_channels_for_an_identifier_are_refused():
    with pytest.raises(dl.DataError, match="as an identifier would"):
        read(pd.DataFrame({"key": list(map(str, range(2000)))}), one_hot="key")


# Files of the user


def test_split_spares_its_input_and_minds_an_old_part():
    def split(line):
        return CliRunner().invoke(main, ["split", *line.split()])

    dl.DataSet(np.eye(10)).save("d-train.bin")
    before = contents()
    assert "would replace the input" in split("d-train.bin d.bin --train 0.5 --force").output
    assert contents() == before
    split("d-train.bin e.bin --train 0.5 --validation 0.2")
    assert "e-validation.bin is not from this run" in split("d-train.bin e.bin --train 0.5 --force").output


@pytest.mark.parametrize(
    "files",
    [
        {"features/2023.csv": "1\n"},
        {"metadata.csv": "metadata\nx\n"},
        {"features/0.csv": "price\n1\n"},
        {"features/0.csv": "1\n", "metadata.csv": "owner,date\n"},
        {"features/0.csv": "1\n", "features/2.csv": "1\n"},
    ],
)
def test_force_spares_files_that_are_only_named_like_ours(files):
    data = sequences.pad([[1, 2], [3]], ["a", "b"], metadata=["x", "y"])
    for name, text in files.items():
        saved(text, f"theirs/{name}")
    before = contents()
    with pytest.raises(FileExistsError, match="never deleted"):
        dl.convert(data, "theirs", to="sequence-csv", force=True)
    assert contents() == before
    for split in (None, 0.5, None):
        dl.convert(data.replace(label_names=None), "ours", to="sequence-csv", force=True, split=split)


# Foreign files


def test_sound_hdf5_and_npy_files_are_not_called_damaged():
    with h5py.File("block.h5", "w", userblock_size=512) as file:
        file["raw/values"] = [[1.0], [2.0]]
        file["x"] = h5py.SoftLink("/raw/values")
        file["raw/again"] = file["raw"]
    Path("block.h5").rename("block.data")
    assert read("block.data").features.tolist() == [[1], [2]]
    with h5py.File("link.h5", "w") as file:
        file["x"] = h5py.ExternalLink("block.data", "/x")
    with pytest.raises(dl.FormatError, match="'x' is a link to another file"):
        read("link.h5")
    with h5py.File("packed.h5", "w") as file:
        packed = file.create_dataset("x", (2, 1), "f4", chunks=(2, 1), compression=32001, allow_unknown_filter=True)
        packed.id.write_direct_chunk((0, 0), bytes(8))
    with pytest.raises(dl.FormatError, match="plug-in filter 32001"):
        read("packed.h5")
    np.save("wide.npy", np.ones(2, [(f"field_number_{index}", "f4") for index in range(600)]))
    assert read("wide.npy").features.shape == (2, 600)
    with pytest.warns(UserWarning, match="format 3.0"):
        np.save("names.npy", np.ones(2, [("größe", "f4"), ("猫", "f4")]))
    assert dl.convert("names.npy", "out.bin").feature_names == ["größe", "猫"]


SURVIVOR = """
import sys, warnings
from pathlib import Path
import dl4j_dataset as dl
from dl4j_dataset._sources.arrays import hdf5_process
hdf5_process.PATIENCE = 2
warnings.simplefilter("ignore")
path, refused = Path(sys.argv[1]), 0
sound = path.read_bytes()
for at in range(0, len(sound), int(sys.argv[2])):
    path.unlink()
    path.write_bytes(sound[:at] + bytes([sound[at] ^ (1 << at % 8)]) + sound[at + 1 :])
    try:
        dl.convert(path, "out.bin", force=True)
    except dl.DataError:
        refused += 1
print(refused)
"""


@pytest.mark.parametrize(("name", "step"), [("in.parquet", 7), ("in.arrow", 13), ("in.h5", 997), ("in.npz", 5)])
@pytest.mark.slow
def test_a_damaged_foreign_file_never_ends_the_process(name, step):
    dl.convert(sequences.pad([[1, 2], [3]], ["a", "b"], metadata=["x", "y"]), name)
    done = subprocess.run([sys.executable, "-c", SURVIVOR, name, str(step)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) > 0


@pytest.mark.slow
def test_a_library_that_cannot_even_end_itself_is_ended(monkeypatch):
    monkeypatch.setattr(library_process, "_GRACE", 0)
    with closing(library_process.LibraryProcess(SheetReader, 0.5)) as process:
        psutil.Process(process._child.pid).suspend()
        with pytest.raises(dl.FormatError, match="did not finish"):
            process.ask("in.xlsx", "anything")


def test_hdf5_that_makes_its_library_loop_is_refused(monkeypatch):
    monkeypatch.setattr(hdf5_process, "PATIENCE", 2)
    dl.convert(dl.DataSet.from_classes([1, 2], ["a", "b"]), "in.h5")
    data = bytearray(Path("in.h5").read_bytes())
    first_object = data.index(b"GCOL") + 16  # in the heap of texts: free space of no size
    data[first_object : first_object + 16] = bytes(16)
    with pytest.raises(dl.FormatError, match="damaged"):
        read(saved(bytes(data), "in.h5"))
