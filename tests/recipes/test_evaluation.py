"""Groups, folds, balance and class weights."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection
from sklearn.utils.class_weight import compute_class_weight

import dl4j_dataset as dl
from tests.formats.converting import command, contents
from tests.recipes.data import visits

FRAME = pd.DataFrame(
    {"x": np.arange(41) + 0.5, "who": np.arange(41) % 7, "y": ["rare" if n % 5 == 0 else "usual" for n in range(41)]}
)
DATA = dl.DataSet.from_classes(FRAME[["x"]], FRAME["y"].tolist()).replace(metadata=FRAME["who"].tolist())


def rows(data):
    return (dl.open(data) if isinstance(data, str) else data)[:].features[:, 0].astype(int).tolist()


@pytest.fixture(autouse=True)
def _table(here):
    FRAME.to_csv("in.csv", index=False)


@pytest.mark.parametrize("more", ["", "--shuffle --seed 1", "--validation 0.2"])
def test_a_group_stays_on_one_side_and_is_no_feature(more, any_size):
    assert "Features: x\n" in command(f"in.csv out --label y --group who --split 0.6 --batch-size 4 {more}")
    parts = [rows(f"out/{name}") for name in ("train", "validation", "test") if f"out/{name}" in contents()]
    assert sorted(row for part in parts for row in part) == list(range(41))
    assert sum(len({row % 7 for row in part}) for part in parts) == 7
    assert abs(len(parts[0]) - 24) <= 3


@pytest.mark.parametrize("shape", [{}, {"window": 2}])
def test_sequences_and_windows_are_grouped_by_a_column_of_their_own(shape):
    frame = visits().assign(clinic=lambda rows: rows["age"] % 4)
    dl.convert(frame, "out.bin", id="who", time="day", features="pulse", group="clinic", split=0.5, **shape)
    train, test = ({int(who[1:]) % 4 for who in dl.load(f"out-{name}.bin").metadata} for name in ("train", "test"))
    assert (len(train), len(test), train & test) == (2, 2, set())


def test_saved_examples_are_grouped_by_their_metadata():
    dl.convert(DATA, "out.bin", group="metadata", split=0.6)
    assert not set(dl.load("out-train.bin").metadata) & set(dl.load("out-test.bin").metadata)


def test_plain_folds_are_those_of_scikit_learn():
    expected = [(train.tolist(), test.tolist()) for train, test in model_selection.KFold(3).split(FRAME)]
    assert [(rows(train), rows(test)) for train, test in DATA.folds(3)] == expected


@pytest.mark.parametrize("seed", [None, 4])
@pytest.mark.parametrize("how", ["plain", "stratified", "grouped"])
def test_folds_are_the_same_in_memory_on_disk_and_from_a_table(how, seed, any_size):
    options = {"plain": {}, "stratified": {"stratify": True}, "grouped": {"groups": DATA.metadata}}[how]
    flags = {"plain": "--drop who", "stratified": "--stratify --drop who", "grouped": "--group who"}[how]
    folds = [(rows(train), rows(test)) for train, test in DATA.folds(4, seed=seed, **options)]
    dl.save_batches(DATA, "saved", 6)
    assert [(rows(train), rows(test)) for train, test in dl.open("saved").folds(4, seed=seed, **options)] == folds
    command(f"in.csv out --label y --folds 4 --batch-size 8 {flags} {'' if seed is None else '--shuffle --seed 4'}")
    assert [tuple(sorted(rows(f"out/fold-{n}/{part}")) for part in ("train", "test")) for n in range(4)] == folds
    assert sorted(row for _, test in folds for row in test) == list(range(41))
    assert all(sorted(train + test) == list(range(41)) for train, test in folds)
    if how == "stratified":
        assert sorted((sum(row % 5 == 0 for row in test), len(test)) for _, test in folds) == [(2, 10)] * 3 + [(3, 11)]
    if how == "grouped":
        assert sum(len({row % 7 for row in test}) for _, test in folds) == 7


@pytest.mark.parametrize("target", ["out", "out.bin"])
def test_each_fold_has_a_recipe_of_its_own_training_part(target):
    options = {"label": "y", "features": "x", "auto": True, "batch_size": 8 if target == "out" else None}
    result = dl.convert("in.csv", target, folds=3, **options)
    for fold, (train, _) in enumerate(model_selection.KFold(3).split(FRAME)):
        recipe = dl.Recipe.load(result.parts[f"fold-{fold}/train"].place)
        assert recipe == result.recipes[fold] and recipe.features["x"].center == pytest.approx(train.mean() + 0.5)
    again = dl.convert("in.csv", f"again-{target}", recipe=result.recipe, folds=3, batch_size=options["batch_size"])
    assert again.recipes == result.recipes
    if target == "out":
        dl.convert("in.csv", target, folds=2, force=True, **options)
        assert "out/fold-2" not in contents() and "out/fold-1/recipe.json" in contents()
    else:
        dl.convert("in.csv", target, folds=2, force=True, **options)
        assert not list(Path().glob("out-fold-2-*"))


def test_folds_of_windows_go_forward_in_time():
    command("in.csv out --features x --window 2 --horizon 0 --folds 3 --batch-size 8")
    for fold, expected in enumerate(model_selection.TimeSeriesSplit(3).split(FRAME)):
        for part, steps in zip(("train", "test"), expected, strict=True):
            assert np.unique(dl.open(f"out/fold-{fold}/{part}")[:].features).astype(int).tolist() == steps.tolist()


@pytest.mark.parametrize("more", ["", "--seed 2"])
@pytest.mark.parametrize(("how", "each"), [("oversample", 24), ("undersample", 6)])
def test_balance_touches_only_the_training_part(how, each, more, any_size):
    command("in.csv plain.bin --label y --drop who --split 30 --normalize")
    output = command(f"in.csv out.bin --label y --drop who --split 30 --normalize --balance {how} {more}")
    assert contents()["out-test.bin"] == contents()["plain-test.bin"]
    train = dl.load("out-train.bin")
    assert train.label_counts() == {0: each, 1: each}
    assert set(train.features.flat) <= set(dl.load("plain-train.bin").features.flat)
    assert len(np.unique(train.features)) == min(30, 2 * each)
    assert "18 examples to balance the classes of train" in output and "Class weights" not in output


def test_saved_examples_are_balanced_too():
    DATA.save("in.bin")
    assert dl.convert("in.bin", "out.bin", balance="oversample").parts["data"].class_counts == {"rare": 32, "usual": 32}


def test_uneven_classes_get_the_weights_of_scikit_learn():
    result = dl.convert("in.csv", "out.bin", label="y", split=30)
    expected = compute_class_weight("balanced", classes=np.array(["rare", "usual"]), y=FRAME["y"][:30])
    assert list(result.class_weights.values()) == pytest.approx(expected, 1e-3)
    assert "rare 2.5, usual 0.625" in str(result) and "{{2.5f, 0.625f}}" in result.java
    assert dl.convert("in.csv", "even.bin", label="who", drop="y").class_weights is None


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--folds 1", 2, "at least 2"),
        ("--folds 42", 1, "cannot make 42 folds of 41 examples"),
        ("--folds 8 --group who", 1, "8 folds of 7 groups"),
        ("--folds 2 --split 0.5", 2, "does not go with --split"),
        ("--group who", 2, "needs --split or --folds"),
        ("--group who --split 0.5 --stratify", 2, "does not go with --stratify"),
        ("--split 0.5 --split-by time", 2, "--time must name the column of times"),
        ("--split 0.5 --split-by id", 2, "takes id for windows"),
        ("--balance oversample", 2, "the labels are no classes"),
    ],
)
def test_mistakes_get_a_message(flags, status, message):
    assert message in " ".join(command(f"in.csv out.bin --features x {flags}", status).split())
