import json
import os
import shlex
import zipfile

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from PIL import Image

import dl4j_dataset as dl
from dl4j_dataset._check import csv_text
from dl4j_dataset._cli import main
from tests.check.data import DATA, LSTM, OUTPUT, changed, csv_folder, model, one_hot, values

GOOD = dl.DataSet(values(4, 3), one_hot(4, 2))


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(main, ["check", *words], catch_exceptions=False)


def test_only_errors_give_status_1(check):
    GOOD.save("good.bin")
    GOOD.astype("float64").replace(labels=None).save("doubtful.bin")
    GOOD.replace(features=changed(GOOD.features, 2, np.nan)).save("bad.bin")
    assert (check("good.bin").exit_code, check("good.bin").output) == (0, "No findings.\n")
    result = check("doubtful.bin")
    assert result.exit_code == 0 and result.output.endswith("0 errors, 1 warning.\n")
    result = check("bad.bin")
    assert result.exit_code == 1 and result.output.startswith("error [not-finite] bad.bin, features, example 2\n")
    assert all(title in result.output for title in ("Found: It holds nan.", "DL4J:  The weights", "Fix:   Fill"))


def test_json_has_the_documented_fields(check):
    GOOD.save("good.bin")
    result = check("good.bin", "--test", "good.bin", "--release", "0.9.1", "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["errors"], report["warnings"]) == (1, 2, 1)
    assert (report["findings"][-1]["code"], report["findings"][-1]["examples"]) == ("test-leak", [0, 1, 2, 3])
    fields = "code severity file array examples example_count file_count other_files problem effect fix message"
    assert set(report["findings"][0]) == set(fields.split())


def test_model_and_layout(check, tmp_path):
    DATA.save("data.bin")
    path = str(model(tmp_path, LSTM, OUTPUT))
    assert check("data.bin", "--model", path).exit_code == 0
    assert "error [swapped-axes]" in check("data.bin", "--model", path, "--layout", "nwc").output
    model(tmp_path, {**LSTM, "nin": 7}, OUTPUT)
    assert "layer 0 (LSTM) takes 7 channels" in check("data.bin", "--model", path).output


def test_csv_options(check, tmp_path):
    csv_folder(tmp_path / "pairs", {"features": ["x\n1\n2\n", "x\n3\n"], "labels": ["y\n0,up\n", "y\n1,down\n"]})
    assert "Line 1 has 'x' in column 0" in check("pairs").output
    options = ["--skip-rows", "1", "--align-labels", "end", "--classes"]
    assert check("pairs", *options, "2").output == "No findings.\n"
    assert "Line 2 has the class '1', not 0 to 0" in check("pairs", *options, "1").output
    csv_folder(tmp_path, {"single": ["1,0\n2,0\n", "3,1\n"]})
    assert check("single", "--label", "1", "--classes", "2").output == "No findings.\n"
    assert "there is no column 2" in check("single", "--label", "2").output


def test_mistakes_get_a_message(check, tmp_path):
    GOOD.save("good.bin")
    csv_folder(tmp_path / "pairs", {"features": ["1\n"], "labels": ["0\n"]})
    for words, status, text in [
        (["nowhere"], 1, "nowhere: "),
        (["good.bin", "--model", "good.bin"], 1, "is not the configuration"),
        (["good.bin", "--classes", "2"], 1, "describe CSV sequences"),
        (["pairs", "--label", "0"], 1, "they have no column"),
        (["pairs/labels", "--classes", "2"], 1, "state the labels' column"),
        (["pairs", "--layout", "NWC"], 1, "always reads as NCW"),
        (["pairs/labels/0.csv"], 1, "looks like text"),
        (["good.bin", "--release", "7"], 2, "unknown release"),
    ]:
        result = check(*words)
        assert result.exit_code == status and text in " ".join(result.output.split()), result.output


def test_names_from_files_reach_the_terminal_as_text(check):
    dl.save_batches(GOOD.replace(label_names=["a", "b"]), "train")
    for number in (1, 2):
        GOOD.replace(label_names=["\x1b]0;title\x07", "b"]).save(f"train/dataset-{number}.bin")
    output = check("train").output
    assert "\\x1b]0;title\\x07" in output and "\x1b" not in output
    assert "Also:  train" in output and "dataset-2.bin" in output


def test_a_csv_line_past_the_limit_is_refused(check, tmp_path, monkeypatch):
    monkeypatch.setattr(csv_text, "_LONGEST_LINE", 10)
    csv_folder(tmp_path, {"long": ["1,2\n" + "1," * 20]})
    assert "Line 2 is past the limit of 10 characters" in check("long").output


def write_foreign(name):
    table = pd.DataFrame({"a": [1.5, 2.5, 3.5], "b": [4, 6, 5], "y": list("pqp")})
    if name.endswith((".csv", ".gz")):
        table.to_csv(name, index=False, encoding="utf-16" if "16" in name else "utf-8")
    elif name.endswith(".jsonl"):
        table.to_json(name, orient="records", lines=True)
    elif name.endswith(".parquet"):
        table.to_parquet(name)
    elif name.endswith(".npz"):
        np.savez(name, features=GOOD.features, labels=GOOD.labels)
    elif name.endswith(".npy"):
        np.save(name, GOOD.features)
    else:
        for shade, kind in enumerate(("cat", "dog")):
            os.makedirs(f"{name}/{kind}")
            Image.new("L", (4, 4), shade).save(f"{name}/{kind}/0.png")


@pytest.mark.parametrize(
    "name", ["my data.csv", "utf16.csv", "x.csv.gz", "x.jsonl", "x.parquet", "x.npz", "x.npy", "photos"]
)
def test_the_advice_for_a_foreign_file_works(check, name):
    write_foreign(name)
    (found,) = dl.check(name)
    assert (found.code, found.severity) == ("unreadable-file", "error")
    words = shlex.split(found.fix.partition("dl4j-dataset ")[2].replace("COLUMN", "y"))
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    assert check("OUT").exit_code == 0


def test_a_model_a_normalizer_and_a_recipe_are_told_from_data(check, tmp_path):
    DATA.save("DATA")
    with zipfile.ZipFile("model.zip", "w") as archive:
        archive.write(model(tmp_path, LSTM, OUTPUT), "configuration.json")
    for name in ("model.zip", "configuration.json"):
        (found,) = dl.check(name)
        assert check(*shlex.split(found.fix.partition("dl4j-dataset check ")[2])).output == "No findings.\n"
    dl.normalizers.Standardize().fit(GOOD).save("normalizer.bin")
    (tmp_path / "recipe.json").write_text("{}")
    for name in ("normalizer.bin", "recipe.json"):
        assert dl.check(name)[0].fix.startswith("Name the batches")


def test_a_damaged_batch_is_still_to_be_saved_again(check, tmp_path):
    for content in (GOOD.to_bytes()[:-1], b"\x99\x01\x02"):
        (tmp_path / "x.bin").write_bytes(content)
        (found,) = dl.check("x.bin")
        assert found.fix.startswith("Save or copy") and "at byte" in found.problem and "x.bin" not in found.problem
