import os
import subprocess
import sys
from pathlib import Path

import pytest

import dl4j_dataset

SCRIPT = """
import numpy as np

import dl4j_dataset.pipeline as ds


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

data.map(abs).shufle(2)  # type: ignore[attr-defined]
data.map(abs).take("2")  # type: ignore[arg-type]
"""


def test_mypy_accepts_a_variable_that_follows_its_steps_and_still_finds_mistakes(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "script.py"]
    environment = {**os.environ, "MYPYPATH": str(Path(dl4j_dataset.__file__).parent.parent), "PYTHONPATH": ""}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
