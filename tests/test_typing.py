"""Both type checkers accept what users write, know the types of results, and still find mistakes."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

import dl4j_dataset as dl
from dl4j_dataset._codec.releases import RELEASES, release_named
from dl4j_dataset._convert.settings import WRITABLE, FormatName

ROOT = Path(__file__).parent.parent
SCRIPT = """
import numpy as np
import pandas as pd  # type: ignore
from typing_extensions import assert_type

import dl4j_dataset as dl
import dl4j_dataset.pipeline as ds

padded = dl.sequences.pad([np.ones((3, 2))], ["slow"])
assert_type(padded, dl.DataSet)
assert_type(padded.split(0.5), dl.Split[dl.DataSet])
padded.save("a.bin", release="beta7")
padded.save("a.bin", release="beta8")  # mistake
dl.sequences.pad([], layout="NHW")  # mistake

frame = pd.DataFrame({"x": [1.0], "y": ["a"]})
dl.from_pandas(frame, label="y").features.sum()
dl.from_pandas(frame, label="y").feature  # mistake
dl.from_pandas(frame, missing="skip")  # mistake
dl.to_pandas(padded).head()

scaler = dl.normalizers.Standardize().fit(padded)
assert_type(scaler.transform(padded), dl.DataSet)
scaler.mean.tolist()
scaler.mean.to_list()  # mistake

recipe = dl.Recipe({"x": dl.encoders.Number(fill="median")}, {"y": dl.encoders.Classes()}).fit(frame)
recipe.transform(frame).labels
recipe.transform(frame).label  # mistake
dl.encoders.Number(fill="middle")  # mistake

try:
    done = dl.convert("a.csv", "out", label="y", auto=True, to="npz", normalize="minmax", release="0.9.1")
    assert_type(done, dl.Conversion)
    assert_type(done.parts["data"], dl.Part)
    dl.convert("a.csv", "out", to="xlsx")  # mistake
    dl.convert("a.csv", "out", lable="y")  # mistake
except dl.OptionError as error:
    assert_type(error.option, str | None)

saved = dl.open("out")
assert_type(saved.split()[0], dl.SavedData)
assert_type(saved.batches(2), dl.Batches)
saved[0].feature  # mistake
assert_type(dl.check("out"), list[dl.Finding])

rows = dl.GeneratorDataset([(1, 2)], ["x", "y"])
for batch in rows.to_datasets(2, features="x", labels="y", num_classes=3, max_length=5):
    assert_type(batch, dl.DataSet)
for several in rows.to_datasets(2, features=["x"], labels="y"):
    assert_type(several, dl.MultiDataSet)
rows.to_datasets(2, recipe=recipe)
rows.to_datasets(2, pad_side="top")  # mistake


def prepared(rows: ds.Dataset) -> ds.Dataset:
    return rows.shuffle(4)


data = ds.GeneratorDataset([1, 2], ["a"])
data.add_sampler(ds.WeightedRandomSampler(np.ones(2)))
data = data.map(abs).filter(bool)
data = data.apply(prepared)
data = data + data
data = data.concat([data, ds.NumpySlicesDataset([1], "a")])
data.use_sampler(ds.RandomSampler())
data, rest = data.split([0.5, 0.5])
rest = rest.rename("a", "b")
data = ds.zip((data, rest))
data = data.batch(np.int64(2)).repeat(2)

anything = prepared(data)
anything = anything.take(1)
(anything + data).use_sampler(ds.RandomSampler())
anything.split([1, 1])[0].add_sampler(ds.RandomSampler())

data.map(abs).shufle(2)  # mistake
data.map(abs).take("2")  # mistake
"""


def mypy(folder):
    command = [sys.executable, "-m", "mypy", "--strict", "--no-warn-unused-ignores", "--follow-imports=silent"]
    cache = f"--cache-dir={ROOT / '.mypy_cache' / 'user'}"
    environment = {**os.environ, "MYPYPATH": str(ROOT), "PYTHONPATH": ""}
    done = subprocess.run([*command, cache, "script.py"], cwd=folder, env=environment, capture_output=True, text=True)
    return {int(line): text for line, text in re.findall(r"script.py:(\d+): error: (.*)", done.stdout)}


def pyright(folder):
    (folder / "pyrightconfig.json").write_text(json.dumps({"extraPaths": [str(ROOT)]}))
    command = [sys.executable, "-m", "pyright", "--outputjson", "--pythonpath", sys.executable, "script.py"]
    found = json.loads(subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout)["generalDiagnostics"]
    return {one["range"]["start"]["line"] + 1: one["message"] for one in found if one["severity"] == "error"}


@pytest.mark.slow
@pytest.mark.parametrize("checker", [mypy, pyright])
def test_a_checker_finds_the_mistakes_in_a_script_and_nothing_else(checker, tmp_path):
    pytest.importorskip(checker.__name__)
    # Without pandas-stubs, only pyright knows what a DataFrame has.
    script = SCRIPT + ("dl.to_pandas(padded).head(n='5')  # mistake\n" if checker is pyright else "")
    (tmp_path / "script.py").write_text(script)
    mistakes = {number for number, line in enumerate(script.splitlines(), 1) if line.endswith("# mistake")}
    errors = checker(tmp_path)
    assert {line: text for line, text in errors.items() if line not in mistakes} == {}
    assert errors.keys() == mistakes


def test_the_literals_list_what_the_tables_have():
    assert set(get_args(FormatName)) == set(WRITABLE)
    assert {release_named(name).name for name in get_args(dl.ReleaseName)} == set(RELEASES)
