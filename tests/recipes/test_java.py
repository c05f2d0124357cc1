"""Real DL4J and DataVec judge what recipes make."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dl4j_dataset as dl
import real_dl4j
from dl4j_dataset.encoders import Classes, Number
from tests.formats.converting import command
from tests.recipes.data import passengers

pytestmark = pytest.mark.java


@pytest.mark.trains
def test_a_messy_table_trains_a_real_network_after_one_command():
    passengers(600).to_csv("in.csv", index=False)
    command("in.csv out --label survived --auto --batch-size 32 --shuffle --seed 1 --split 0.8")
    assert float(real_dl4j.run("example.TrainClassifier", "out/train", "out/test").split()[-1]) > 0.88


@pytest.fixture
def judged():
    """A long table, and the same as DataVec takes it: a file for each sequence, and files with a line for each."""
    random = np.random.default_rng(0)
    tables = []
    for folder in ("steps", "last"):
        os.mkdir(folder)
    for who, length in enumerate([3, 1, 4, 2, 4, 4, 2]):
        steps = pd.DataFrame(
            {"a": random.normal(size=length), "b": random.normal(size=length), "tag": random.integers(0, 3, length)}
        )
        steps.to_csv(f"steps/{who}.csv", index=False, header=False)
        Path(f"last/{who}.csv").write_text(f"{who % 2}\n")
        tables.append(steps.assign(who=who, age=30.5 + who, size=who / 4, y=who % 2, cost=who * 1.5))
    frame = pd.concat(tables)
    frame.groupby("who")[["age", "size", "y", "cost"]].first().to_csv("rows.csv", index=False, header=False)
    real_dl4j.run("convert.SeveralInputs", Path.cwd())
    return frame


def assert_same(ours, theirs):
    """A missing mask means the same as one of ones, which each side has where the other may not."""
    assert sorted(os.listdir(ours)) == sorted(os.listdir(theirs))
    for name in os.listdir(ours):
        one, other = dl.load(Path(ours, name)), dl.load(Path(theirs, name))
        assert dl.MultiDataSet(one.features, one.labels) == dl.MultiDataSet(other.features, other.labels)
        for pair in zip(
            [*one.features_masks, *one.labels_masks], [*other.features_masks, *other.labels_masks], strict=True
        ):
            first, second = (None if mask is None or mask.all() else mask.tolist() for mask in pair)
            assert first == second


def test_several_inputs_and_outputs_and_folds_equal_those_of_dl4j(judged):
    plain = dl.Recipe([{0: Number()}, {0: Number(), 1: Number()}], [{2: Classes(2)}, {3: Number()}])
    dl.convert("rows.csv", "ours-rows", recipe=plain, batch_size=3)
    assert_same("ours-rows", "theirs-rows")

    mixed = dl.Recipe(
        [{"a": Number(), "b": Number()}, {"age": Number(), "size": Number()}],
        [{"tag": Classes(3)}, {"y": Classes(2)}, {"cost": Number()}],
        id="who",
        static=["age", "size"],
        labels_per=["step", "sequence", "sequence"],
        labels_2d=[False, False, True],
    )
    dl.convert(judged, "ours-mixed", recipe=mixed, batch_size=3)
    assert_same("ours-mixed", "theirs-mixed")

    data = dl.DataSet(np.arange(11, dtype="f4")[:, None], np.ones((11, 1), "f4"))
    ours = [test.features.ravel().tolist() for _, test in data.folds(3)]
    assert ours == [
        list(map(float, re.findall(r"[\d.]+", line))) for line in Path("folds.txt").read_text().splitlines()
    ]
