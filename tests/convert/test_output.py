"""Batches, shuffling, splits, normalizers, and what the command says and spares."""

import inspect
import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import dl4j_dataset as dl
from dl4j_dataset._cli import convert as cli
from tests.formats.cases import CASES
from tests.formats.converting import command, contents, read, saved

ROOT = Path(__file__).parents[2]
TABLE = "a,y\n" + "".join(f"{n},{'pq'[n >= 30]}\n" for n in range(40))
PARTS = ("train", "validation", "test")


def convert(target="out", **options):
    sizing = {} if "." in target else {"batch_size": 8}
    return dl.convert(saved(TABLE), target, **{"label": "y", **sizing, **options})


def rows(place):
    return dl.open(place)[:].features[:, 0].tolist()


@pytest.mark.parametrize("release", ["0.9.1", "M2.1"])
@pytest.mark.parametrize("size", [1, 3, 7, 9])
@pytest.mark.parametrize("case", ["classes", "edges", "masked rows", "named rows", "images", "autoencoder", "several"])
def test_batches_have_the_bytes_that_save_batches_writes(case, size, release, any_size):
    result = dl.convert(CASES[case], "ours", batch_size=size, release=release)
    assert result.parts["data"].batches == dl.save_batches(CASES[case], "theirs", size, release)
    assert {k[4:]: v for k, v in contents("ours").items()} == {k[6:]: v for k, v in contents("theirs").items()}


def test_rows_keep_their_order_unless_shuffled(any_size):
    convert()
    assert rows("out") == list(range(40))
    orders = [convert(f"{n}.bin", shuffle=True, seed=seed) and rows(f"{n}.bin") for n, seed in enumerate([1, 1, 2])]
    assert orders[0] == orders[1] != orders[2]
    assert sorted(orders[0]) == list(range(40))
    data = dl.load("0.bin")
    assert np.array_equal(data.labels[:, 1], data.features[:, 0] >= 30)


def test_a_split_in_order_takes_the_first_examples(any_size):
    dl.convert({"a": range(40), "y": ["p", "q"] * 20}, "out", label="y", batch_size=8, split=0.5, validation=5)
    assert [rows(f"out/{name}") for name in PARTS] == [[*range(20)], [*range(20, 25)], [*range(25, 40)]]


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_stratified_split_keeps_the_shares(shuffle, any_size):
    result = convert(split=0.6, validation=0.2, stratify=True, shuffle=shuffle)
    assert [list(part.class_counts.values()) for part in result.parts.values()] == [[18, 6], [6, 2], [6, 2]]
    assert sorted(row for name in PARTS for row in rows(f"out/{name}")) == list(range(40))


def test_a_shuffled_split_draws_from_the_whole(any_size):
    convert(split=0.75, shuffle=True, seed=0)
    assert sorted(rows("out/train") + rows("out/test")) == list(range(40))
    assert len(rows("out/test")) == 10
    assert min(rows("out/test")) < 20


@pytest.mark.parametrize(
    ("target", "places"),
    [
        ("out", ["out/train", "out/test", "out/normalizer.bin"]),
        ("d.bin", ["d-train.bin", "d-test.bin", "d-normalizer.bin"]),
    ],
)
def test_the_normalizer_is_fitted_on_the_training_part_alone(target, places, any_size):
    result = convert(target, split=35, normalize=True)
    assert [*(part.place for part in result.parts.values()), result.normalizer] == places
    normalizer, mean, std = dl.load(places[2]), 17, np.arange(35).std()
    np.testing.assert_allclose([normalizer.mean, normalizer.std], [[mean], [std]], rtol=1e-6)
    np.testing.assert_allclose(rows(places[0]) + rows(places[1]), (np.arange(40) - mean) / std, atol=1e-6)


def test_the_normalizer_lies_beside_the_folder_and_scales_later_files():
    convert("out/", normalize="minmax")
    assert sorted(os.listdir("out")) == [f"dataset-{index}.bin" for index in range(5)]
    later = read(saved("a,y\n78,p\n"), label="y", normalize="out-normalizer.bin", classes_from="out")
    assert later == dl.DataSet.from_classes([[2]], ["p"], ["p", "q"])
    convert(force=True)
    assert not os.path.exists("out-normalizer.bin")


def test_scaled_labels_can_be_reverted_and_padding_stays_zero():
    dl.convert(CASES["many to many"], "out.bin", normalize=True, normalize_labels=True)
    data = dl.load("out.bin")
    assert not (data.features * (1 - data.features_mask[:, None])).any()
    assert not np.allclose(data.labels, CASES["many to many"].labels)
    reverted = dl.load("out-normalizer.bin").revert_labels(data.labels, data.labels_mask)
    np.testing.assert_allclose(reverted, CASES["many to many"].labels, atol=1e-5)


def test_split_files_keep_a_double_extension():
    convert("d.csv.gz", split=35)
    assert sorted(contents()) == ["d-test.csv.gz", "d-train.csv.gz", "in.csv"]


def test_a_folder_goes_to_another_release_batch_by_batch():
    batches = [CASES["many to one"][:2], CASES["many to one"][2:]]
    dl.save_batches(batches, "new")
    assert dl.convert("new", "old", release="0.9.1").parts["data"].batches == 2
    assert list(map(contents().get, ["old/dataset-0.bin", "old/dataset-1.bin"])) == [
        b.to_bytes("0.9.1") for b in batches
    ]
    dl.convert("old", "again")
    assert sorted(contents("again").values()) == sorted(contents("new").values())


def test_a_type_that_the_release_lacks_names_the_flag():
    data = dl.DataSet(np.ones((2, 2), "int64"))
    data.save("in.bin")
    assert "--dtype float32" in command("in.bin out.bin --release 0.9.1", 1)
    command("in.bin out.bin --release 0.9.1 --dtype float32")
    assert contents()["out.bin"] == data.astype("float32").to_bytes("0.9.1")


def test_a_stream_and_opened_data_are_sources():
    data = CASES["classes"]
    assert read(iter(data.batches(3))) == data
    data.save("in.bin")
    assert read(dl.open("in.bin").split(5)[0]) == data[:5]


def test_force_replaces_an_earlier_run_and_nothing_else():
    convert(split=35, normalize=True)
    convert(batch_size=40, force=True)
    assert os.listdir("out") == ["dataset-0.bin"]
    saved("mine", "out/notes.txt")
    before = contents()
    with pytest.raises(FileExistsError, match="notes.txt"):
        convert(force=True)
    assert contents() == before


def test_existing_output_is_refused_before_the_input_is_read():
    saved("old", "out.npz")
    assert "out.npz exists" in command("absent.csv out.npz", 1)


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("in.csv in.csv --force", 2, "would replace the input"),
        ("old old --force", 2, "would replace the input"),
        ("old old/all.bin", 2, "lies inside the input"),
        ("in.csv out", 2, "--batch-size"),
        ("in.csv out.npz --batch-size 3", 2, "is to be npz"),
        ("in.csv out.idx", 2, "not written"),
        ("in.csv out --batch-size 0", 2, "at least 1"),
        ("in.csv out.bin --seed 1", 2, "without --shuffle"),
        ("in.csv out.bin --stratify", 2, "need --split"),
        ("in.csv out.bin --split 1.5", 2, "a fraction"),
        ("in.csv out.bin --split 0.8 --validation 0.2", 2, "nothing to test on"),
        ("in.csv out.bin --label y --split 40", 1, "at least one"),
        ("in.csv out.bin --normalize zscore", 2, "standardize, minmax, image"),
        ("in.csv out.bin --label y --normalize --normalize-labels", 2, "classes must stay one-hot"),
        ("in.csv out.bin --label y --classes-from in.csv", 1, "in.csv"),
        ("old out.bin --label y", 2, "--label does not apply"),
        ("absent.csv out.bin", 1, "absent.csv: No such file"),
        ("in.csv absent/out.bin", 1, "absent/out.bin: No such file"),
    ],
)
def test_mistakes_get_a_message_and_change_nothing(line, status, message):
    convert("old")
    before = contents()
    assert message in " ".join(command(line, status).split())
    assert contents() == before


def test_the_command_ends_with_shapes_classes_and_java():
    output = command(f"{saved(TABLE)} out --label y --batch-size 16")
    assert "\nWrote 40 examples in 3 batches to out\n" in output
    for text in ("float32 [40, 1]", "float32 [40, 2]", "p (30), q (10)", "new ExistingMiniBatchDataSetIterator("):
        assert text in output


def test_text_from_a_file_reaches_the_terminal_without_control_codes():
    assert "\x1b" not in command([saved("a,y\n1,\x1b[2Jx\n2,z\n"), "out.csv", "--label", "y"])


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar():
    import pty

    reader, terminal = pty.openpty()
    words = [sys.executable, "-m", "dl4j_dataset", "convert", saved(TABLE), "out.bin", "--label", "y"]
    subprocess.run(words, stderr=terminal, stdout=subprocess.DEVNULL, env={**os.environ, "TERM": "xterm"}, check=True)
    os.set_blocking(reader, False)
    assert b"Reading in.csv" in os.read(reader, 1 << 16)
    os.close(reader)
    os.close(terminal)
    assert subprocess.run([*words, "--force"], capture_output=True, check=True).stderr == b""


def test_help_has_an_example_and_every_flag_without_heavy_imports():
    words = [sys.executable, "-X", "importtime", "-m", "dl4j_dataset", "convert", "--help"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert "dl4j-dataset convert in.csv" in done.stdout
    assert [name for name in ("pyarrow", "rich", "pandas") if f" {name}\n" in done.stderr] == []
    manual = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md") if page.name != "api.md")
    for flag in (parameter.opts[0] for parameter in cli.command.params[2:]):
        assert f"  {flag} " in done.stdout
        assert f"`{flag}" in manual


def test_every_flag_is_a_keyword():
    flags = {parameter.name for parameter in cli.command.params[2:]}
    assert flags == inspect.signature(dl.convert).parameters.keys() - {"source", "target"}


def test_the_script_for_users_to_copy(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["csv_to_batches.py", str(ROOT / "samples/flowers.csv"), "species", "out"])
    runpy.run_path(str(ROOT / "scripts/csv_to_batches.py"), run_name="__main__")
    assert dl.open("out/train")[:].label_counts() == {0: 80, 1: 80, 2: 80}
    assert len(dl.open("out/test")) == 60
    assert "normalizer.bin" in capsys.readouterr().out


def test_the_first_screen_of_the_help_has_examples_and_the_common_flags():
    lines = command("--help").splitlines()
    screen = "\n".join(lines[:24])
    assert all(f"\n  {flag} " in screen for flag in ("--label", "--auto", "--batch-size", "--split", "--recipe"))
    assert "dl4j-dataset convert in.csv out" in screen
    titles = [line for line in lines if line.endswith(":") and not line.startswith(" ")]
    assert len(titles) == len(set(titles))
