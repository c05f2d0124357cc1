"""A seed chooses the same examples by every way in."""

from collections import Counter

import numpy as np
import pytest
from click.testing import CliRunner

import dl4j_dataset as dl
from dl4j_dataset._cli import main
from dl4j_dataset._containers import draws, splits

COUNT = 700
CLASSES = np.random.default_rng(0).integers(0, 7, COUNT)
GROUPS = [f"g{row * 7 % 31}" for row in range(COUNT)]
DATA = dl.DataSet(np.arange(COUNT, dtype="f4")[:, None], np.eye(7, dtype="f4")[CLASSES])


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(splits, "CHUNK", 256)
    dl.save_batches(DATA.batches(90), "saved")
    lines = (f"{row},{'gfedcba'[CLASSES[row]]},{GROUPS[row]}\n" for row in range(COUNT))  # numbered in reverse
    (tmp_path / "in.csv").write_text("x,y,g\n" + "".join(lines))
    np.savez("in.npz", x=DATA.features, y=CLASSES)


def rows(data):
    data = dl.open(data) if isinstance(data, str) else data
    return sorted(data[:].features.ravel().astype(int).tolist())


@pytest.mark.parametrize("seed", [None, 1, 2])
@pytest.mark.parametrize("stratify", [False, True])
def test_all_ways_test_the_same_examples(seed, stratify):
    expected = rows(DATA.split(0.7, seed=seed, stratify=stratify)[1])
    assert rows(dl.open("saved").split(0.7, seed=seed, stratify=stratify)[1]) == expected
    flags = ["--stratify"] * stratify + ["--shuffle", "--seed", str(seed)] * (seed is not None)
    assert CliRunner().invoke(main, ["split", "saved", "cut.bin", "--train", "0.7", *flags]).exit_code == 0
    assert rows("cut-test.bin") == expected
    for source, columns in ("saved", {}), ("in.npz", {}), ("in.csv", {"features": "x", "label": "y"}):
        options = {"split": 0.7, "shuffle": seed is not None, "seed": seed, "stratify": stratify}
        dl.convert(source, "out.bin", force=True, **options, **columns)
        assert rows("out-test.bin") == expected, source


def test_all_ways_test_the_same_groups():
    expected = rows(DATA.split(0.7, seed=1, groups=GROUPS)[1])
    dl.convert("in.csv", "out.bin", features="x", label="y", group="g", split=0.7, shuffle=True, seed=1)
    assert rows(dl.open("saved").split(0.7, seed=1, groups=GROUPS)[1]) == rows("out-test.bin") == expected


def test_all_ways_make_the_same_folds():
    dl.convert("in.csv", "out", features="x", label="y", folds=3, stratify=True, shuffle=True, seed=1, batch_size=99)
    expected = [rows(fold[1]) for fold in DATA.folds(3, seed=1, stratify=True)]
    assert [rows(fold[1]) for fold in dl.open("saved").folds(3, seed=1, stratify=True)] == expected
    assert [rows(f"out/fold-{fold}/test") for fold in range(3)] == expected


def test_a_tie_between_two_classes_is_drawn():
    data = dl.DataSet(np.zeros((50, 1)), np.eye(2)[[0, 1] * 25])
    shares = Counter(data.split(25, seed=seed, stratify=True)[0].label_counts()[0] for seed in range(100))
    assert set(shares) == {12, 13}
    assert min(shares.values()) > 30


@pytest.mark.parametrize("limit", [draws.MOST_FOR_NUMPY, 10])
@pytest.mark.parametrize("stratify", [False, True])
def test_each_example_is_as_likely_to_be_tested(monkeypatch, limit, stratify):
    monkeypatch.setattr(draws, "MOST_FOR_NUMPY", limit)
    tested = np.concatenate([rows(DATA.split(0.5, seed=seed, stratify=stratify)[1]) for seed in range(100)])
    times = np.bincount(tested, minlength=COUNT)
    assert times.sum() == 50 * COUNT
    assert 25 < times.min() < times.max() < 75
    assert times.reshape(7, 100).mean(axis=1) == pytest.approx(50, abs=2)


@pytest.mark.parametrize("flags", [["--train", "2024-01-01"], ["--train", "0.5", "--validation", "2024-01-01"]])
def test_the_command_split_takes_no_date(flags):
    done = CliRunner().invoke(main, ["split", "saved", "cut.bin", *flags])
    assert done.exit_code == 2 and flags[-2] in done.output and "2024-01-01" in done.output
    assert "date" not in CliRunner().invoke(main, ["split", "--help"]).output
