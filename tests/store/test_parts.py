"""`open`, `inspect` and `check` of a whole split, as `convert` writes it."""

import json
import re
import shutil

import fsspec
import numpy as np
import pytest
from click.testing import CliRunner

import dl4j_dataset as dl
from dl4j_dataset._cli import main
from tests.store.data import numbered, steps


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def split(target, *words):
    numbered(60).save(source := target.parents[1] / "source.bin")
    result = run("convert", source, target, "--split", 30, "--validation", 12, *words)
    assert result.exit_code == 0, result.output


@pytest.fixture(params=["folders", "files", "deeper"])
def out(request, tmp_path):
    """The folder, and the path of each part."""
    folder = tmp_path / "out"
    if request.param == "files":
        folder.mkdir()
        split(folder / "data.bin", "--normalize")
        (folder / "data-recipe.json").write_text("{}")
        return folder, lambda part: folder / f"data-{part}.bin"
    inner = folder / "run" if request.param == "deeper" else folder
    (tmp_path / "work").mkdir()
    split(tmp_path / "work" / "made", "--batch-size", 8, "--normalize")
    shutil.copytree(tmp_path / "work" / "made", inner)
    (inner / "recipe.json").write_text("{}")
    (inner / ".DS_Store").touch()
    return folder, lambda part: inner / part


@pytest.fixture
def folds(tmp_path):
    for number in (0, 2, 10):
        fold = tmp_path / "folds" / f"fold-{number}"
        dl.save_batches(numbered(9, 6), fold / "train", 4)
        dl.save_batches(numbered(3, number), fold / "test")
        dl.normalizers.Standardize().fit(numbered(9, 6)).save(fold / "normalizer.bin")
        (fold / "recipe.json").write_text("{}")
    return tmp_path / "folds"


def test_open_names_a_part_that_opens(out):
    folder, part = out
    with pytest.raises(dl.FormatError, match="holds the parts of a split") as refusal:
        dl.open(folder)
    advised = re.search(r"such as (.*), or", str(refusal.value))[1]
    assert (advised, len(dl.open(advised)), len(dl.open([part("train"), part("test")]))) == (str(part("train")), 30, 48)


def test_parts_with_nothing_beside_them_are_not_mixed_either(tmp_path):
    for name in ("train", "test"):
        dl.save_batches(numbered(3), tmp_path / name)
    with pytest.raises(dl.FormatError, match="holds the parts of a split"):
        dl.open(tmp_path)
    shutil.move(tmp_path / "test", tmp_path / "more")
    assert len(dl.open(tmp_path)) == 6


def test_inspect_shows_the_whole_and_its_parts(out):
    folder, part = out
    (folder / "model.zip").touch()
    facts = dl.inspect(folder)
    assert facts == json.loads(run("inspect", folder, "--json").stdout)
    assert facts["parts"] == {name: dl.inspect(part(name)) for name in ("train", "validation", "test")}
    assert (facts["kind"], facts["examples"], facts["other_files"]) == ("DataSet", 60, ["model.zip"])
    assert [entry["count"] for entry in facts["arrays"]["labels"]["classes"]] == [20] * 3
    assert facts["arrays"]["features"]["max"] == facts["parts"]["test"]["arrays"]["features"]["max"]
    assert facts["statistics"]["features"]["mean"][0] == 14.5
    assert facts["recipe"].endswith("recipe.json")
    shown = run("inspect", folder)
    assert (shown.exit_code, shown.stderr) == (0, "")
    assert re.search(r"validation +12 +20.0%.*\n0 +a +20 +33.3% +10 +4 +6", shown.stdout, re.DOTALL)
    assert not dl.inspect(folder, values=False)["parts"]["train"]["values_read"]


def test_masks_and_the_picture_are_of_the_training_part(tmp_path):
    data = dl.sequences.pad([np.ones((length, 2)) for length in (3, 1, 2)])
    dl.save_batches(data[:2], tmp_path / "out" / "train")
    dl.save_batches(steps(1, 9), tmp_path / "out" / "test")
    (tmp_path / "out" / "recipe.json").write_text("{}")
    shown = run("inspect", tmp_path / "out", "--plot", tmp_path / "x.png").stdout
    assert shown.endswith("train (# real, . masked)\n    0  ###\n    1  #..\n")
    assert dl.plot(tmp_path / "out").get_suptitle().endswith("train")


def test_check_compares_each_part_with_training(out):
    folder, part = out
    assert dl.check(folder) == []
    for name in ("validation", "test"):
        path = part(name) if part(name).is_file() else part(name) / "dataset-0.bin"
        dl.open(part("train"))[:2].save(path)
    expected = [found for name in ("validation", "test") for found in dl.check(part("train"), test=part(name))]
    assert dl.check(folder) == expected
    assert [found.code for found in expected] == ["test-leak"] * 2


def test_what_lies_in_a_part_or_in_other_folders_is_still_checked(folds):
    fold = folds / "fold-0"
    (fold / "notes.txt").touch()
    (fold / "train" / ".DS_Store").touch()
    dl.save_batches(dl.DataSet(np.float32([[np.nan]]), np.float32([[0.5]])), fold / "val")
    assert [(found.code, found.file) for found in dl.check(fold)] == [
        ("stray-entry", str(fold / "train" / ".DS_Store")),
        ("not-finite", str(fold / "val" / "dataset-0.bin")),
    ]


def test_parts_inside_a_folder_of_batches_are_strays(folds):
    numbered(3).save(folds / "fold-0" / "dataset-0.bin")
    assert "stray-entry" in [found.code for found in dl.check(folds / "fold-0")]


def test_each_fold_is_a_split_of_its_own(folds):
    assert [(found.code, found.file) for found in dl.check(folds)] == [
        ("test-leak", str(folds / "fold-10" / "test" / "dataset-0.bin"))
    ]
    facts = dl.inspect(folds)
    assert (facts["kind"], list(facts["splits"])) == ("splits", ["fold-0", "fold-2", "fold-10"])
    assert facts["splits"]["fold-2"] | {"other_files": []} == dl.inspect(folds / "fold-2")
    assert re.search(r"fold-10 +9 +3 +Standardize", run("inspect", folds).stdout)
    with pytest.raises(dl.FormatError, match="such as .*fold-0.train"):
        dl.open(folds)
    with pytest.raises(dl.DataError, match="several splits"):
        dl.check(folds, test=numbered(3))
    assert [found.example_count for found in dl.check(folds / "fold-0", test=numbered(1, 6))] == [1]


def test_a_split_of_csv_sequences(tmp_path):
    dl.convert(steps(10, 3), tmp_path / "out", to="sequence-csv", split=0.8, normalize="standardize")
    assert dl.check(tmp_path / "out") == []


def test_a_split_at_a_url(folds):
    system = fsspec.filesystem("memory")
    system.put(str(folds / "fold-10"), "/parts", recursive=True)
    try:
        assert [found.file for found in dl.check("memory://parts")] == ["memory://parts/test/dataset-0.bin"]
        assert dl.inspect("memory://parts")["parts"]["test"]["path"] == "memory://parts/test"
    finally:
        system.rm("/parts", recursive=True)
