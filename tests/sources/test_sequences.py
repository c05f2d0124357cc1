"""A sequence on each line, in each file or in each cell."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris

import dl4j_dataset as dl
from dl4j_dataset import sequences
from tests.convert.test_java import assert_same_batches, datavec, table
from tests.formats.converting import command, read, read_text, saved

STEPS = [[0.5, 1.5, 2.5], [3.5, 4.5], [0, 6.5, 0, 7.5]]
CLASSES = ["b", "a", "b"]


def wide():
    return pd.DataFrame(map(pd.Series, STEPS)).add_prefix("t").assign(y=CLASSES)


@settings(max_examples=20)
@given(
    st.lists(st.lists(st.integers(-99, 99).map(lambda n: n / 4), min_size=1, max_size=6), min_size=4, max_size=9),
    st.sampled_from([0, -1]),
    st.sampled_from(",\t "),
)
def test_ragged_lines_give_what_pad_gives(small_pieces, steps, label, separator):
    ids = [index % 2 for index in range(len(steps))]
    lines = [[*row, y] if label else [y, *row] for row, y in zip(steps, ids, strict=True)]
    data = read_text(table(lines).replace(",", separator), label=label, lists="steps")
    theirs = sequences.pad(steps, list(map(str, ids)))
    masks = {name: None for name in ("features_mask", "labels_mask") if getattr(theirs, name).all()}
    assert data == theirs.replace(**masks)


def test_missing_values_at_the_end_are_padding(any_size):
    wide().to_csv("empty.csv", index=False), wide().to_parquet("in.parquet")
    wide().to_csv("bare.tsv", index=False, header=False, sep="\t", na_rep="NaN")
    for source in ("empty.csv", "bare.tsv", "in.parquet", wide()):
        assert read(source, label=-1, lists="steps") == sequences.pad(STEPS, CLASSES)
    matrix = wide().drop(columns="y").to_numpy()
    assert read(matrix, labels_from=CLASSES, lists="steps") == sequences.pad(STEPS, CLASSES)


def test_a_gap_inside_a_line_is_no_padding():
    assert "line 1, column 2: the value is missing" in command(
        [saved("0,1,,3\n1,4,5,6\n"), "out.bin", "--label", "0", "--lists", "steps"], 1
    )
    assert read("in.csv", label=0, lists="steps", missing="mask").features_mask.tolist() == [[1, 0, 1], [1, 1, 1]]


def test_ragged_lines_without_the_flag_name_it():
    saved("1,0.5,1.5,2.5\n0,3.5,4.5\n1,5.5,6.5,7.5\n")
    assert "if each line is a sequence, pass --lists steps" in command("in.csv out.bin --label 0", 1)
    assert read("in.csv", label=0, lists="steps").features_mask.sum(axis=1).tolist() == [3, 2, 3]


def test_a_recipe_for_lines_takes_longer_ones():
    recipe = dl.convert(wide(), "out", label="y", lists="steps", auto=True, split=2, batch_size=2).recipe
    training = np.concatenate(STEPS[:2])
    new = recipe.transform(saved("t0,t1,t2,t3,t4\n1,2,3,4,5\n"))
    np.testing.assert_allclose(new.features.ravel(), (np.arange(1, 6) - training.mean()) / training.std(), rtol=1e-5)


def test_the_steps_must_be_neighbours():
    with pytest.raises(dl.DataError, match="neighbouring columns"):
        read(wide().fillna(0).drop(columns="y"), label="t1", regression=True, lists="steps")


@pytest.mark.java
def test_sequence_files_in_every_layout_have_the_arrays_of_datavec():
    random, ids = np.random.default_rng(0), np.repeat([0, 1, 2], 4)
    for index, label in enumerate(ids):
        text = table(random.normal(size=(random.integers(1, 6), 2)).tolist())
        for name in ("java/features/{}.csv", "flat/input_{}.txt", "two/x/s{:03}.dat", f"classes/{label}/{{}}.txt"):
            saved(text, name.format(index))
        saved(text.replace(",", "  "), f"spaces/{index}.dat")
        for name in ("java/labels/{}.csv", "flat/label_{}.txt", "two/y/answer_{}.dat"):
            saved(f"{label}\n", name.format(index))
    saved("id,y\n" + table(reversed(list(enumerate(ids)))), "y.csv")
    datavec([("paired", "java", "theirs", 5, 3, "ALIGN_END")])
    for source in ("flat", "two", "classes", "spaces --labels-from y.csv", "two/x --labels-from two/y"):
        command(f"{source} ours --batch-size 5")
        assert_same_batches("ours", "theirs")
        shutil.rmtree("ours")


def test_a_folder_for_each_class_with_a_recipe_and_inspect():
    for index, (steps, name) in enumerate(zip(STEPS, CLASSES, strict=True)):
        saved("\n".join(map(str, steps)), f"in/{name}/{index}.dat")
    saved("Three walks.", "in/README.txt"), saved("1\n2\n", "new/9.dat")
    assert read("in") == sequences.pad(STEPS, CLASSES, metadata=["b/0", "a/1", "b/2"])[[1, 0, 2]]
    assert "a (1), b (2)" in command(dl.inspect("in")["command"].removeprefix("dl4j-dataset convert"))
    new = read("new", recipe="in-batches")
    assert (new.features.shape, new.labels) == ((1, 1, 2), None)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["input_0.txt", "input_1.txt", "label_0.txt"], "input_1.txt has no file of the same number"),
        (["features/0.txt", "labels/0.txt", "labels/1.txt"], "1.txt has no file of the same name in features"),
        (["0.txt", "0.dat"], "name the same sequence"),
        (["train/0.txt", "test/0.txt"], "Name one part, such as in/train"),
    ],
)
def test_files_that_do_not_pair_are_named(names, message):
    for name in names:
        saved("1\n2\n", f"in/{name}")
    assert message in command("in out.bin", 1)


def test_prose_is_not_taken_for_sequences():
    saved("It rained, and we left.\n", "in/a/0.txt"), saved("We stayed, at last.\n", "in/b/0.txt")
    assert "it holds texts" in command("in out.bin", 1)
    assert not Path("out.bin").exists()


def test_a_series_in_each_cell():
    steps = [np.arange(6.0).reshape(3, 2), np.ones((2, 2))]
    frame = pd.DataFrame({name: [pd.Series(one[:, at]) for one in steps] for at, name in enumerate("uv")})
    assert dl.from_pandas(frame, labels_from=["a", "b"]) == sequences.pad(steps, ["a", "b"])
    assert dl.from_pandas(frame.assign(y=["a", "b"]), label="y") == sequences.pad(steps, ["a", "b"])
    assert isinstance(frame.u[0], pd.Series)


def test_ids_count_through_the_names_of_scikit_learn():
    iris = load_iris()
    data = dl.DataSet.from_classes(iris.data, iris.target, iris.target_names[::-1])
    assert (data.label_names, data.labels.argmax(axis=1).tolist()) == ([*iris.target_names[::-1]], [*iris.target])
    for ids in ([0, 3], [0, -1], [0, 0.5]):
        with pytest.raises(dl.DataError):
            dl.DataSet.from_classes([1, 2], ids, iris.target_names)


@pytest.mark.parametrize("mask", [[[1, 1, 0], [1, 1, 1]], [[0, 1, 1], [1, 1, 1]]])
def test_an_attention_mask_shows_the_real_steps_on_either_side(mask):
    ids = np.array([[0, 5, 6], [7, 0, 8]])
    real = [row[np.array(shown, bool)] for row, shown in zip(ids, mask, strict=True)]
    assert sequences.from_padded(ids, mask, ["a", "b"]) == sequences.pad(real, ["a", "b"])


@pytest.mark.parametrize(("mask", "message"), [([1, 0, 1], "between real ones"), ([1, 2, 0], "other than 0 and 1")])
def test_a_mask_that_is_no_padding_is_refused(mask, message):
    with pytest.raises(dl.DataError, match=f"row 1 of the mask .*{message}"):
        sequences.from_padded([[1, 2, 3]] * 2, [[1, 1, 1], mask])


def test_a_class_folder_can_stand_for_no_class():
    for number, name in enumerate(("neg", "pos", "unsup")):
        saved(f"{number},5\n", f"in/{name}/a.csv")
    data = read("in", classes=["neg", "pos"], na="unsup", missing="drop")
    assert (data.label_names, data.features[:, 0, 0].tolist()) == (["neg", "pos"], [0, 1])
