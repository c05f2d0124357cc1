"""A flag does its own job and nothing else, so one with nothing to do changes no byte."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import dl4j_dataset as dl
from dl4j_dataset import Recipe
from dl4j_dataset._cli import main
from tests.formats.converting import command, contents, read, read_text, saved
from tests.recipes.data import passengers

pytestmark = pytest.mark.filterwarnings("ignore::dl4j_dataset.DataWarning")

# Without gaps in the data, none of these has anything to do.
IDLE = [
    {"save_recipe": "mine.json"},
    {"fill": "mean"},
    {"fill": 0},
    {"missing": "fill", "fill_value": 7},
    {"missing": "drop"},
    {"missing": "mask"},
    {"missing": "error"},
    {"na": "-999"},
]


def written(source, **options):
    shutil.rmtree("out", ignore_errors=True)
    os.mkdir("out")
    Path("mine.json").unlink(missing_ok=True)
    dl.convert(source, "out/data", batch_size=3, **options)
    return {name: content for name, content in contents("out").items() if not name.endswith(".json")}


@settings(max_examples=25)
@given(
    seed=st.integers(0, 1000),
    form=st.sampled_from(["csv", "parquet", "jsonl", "frame"]),
    labels=st.sampled_from([["yes", "no"], [True, False], [3, 1, 20], ["low", "mid", "high"]]),
    shape=st.sampled_from([{}, {"id": "who"}, {"id": "who", "labels_per": "step"}]),
    parts=st.sampled_from(
        [{}, {"split": 2}, {"split": 0.6, "shuffle": True, "seed": 1}, {"split": 2, "normalize": True}]
    ),
    idle=st.lists(st.sampled_from(IDLE), min_size=2, max_size=2),
)
def test_on_a_table(seed, form, labels, shape, parts, idle):
    random = np.random.default_rng(seed)
    who = np.repeat(np.arange(5), random.integers(1, 4, 5))
    frame = pd.DataFrame({"who": who, "a": random.normal(size=len(who)).round(2)})
    frame["c"] = [*random.choice(["u", "v"], len(who) - 1), "only in the last row"]
    frame["y"] = [labels[one % 2] for one in who]
    if len(labels) == 3 and form in ("parquet", "frame"):
        frame["y"] = pd.Categorical(frame["y"], labels)
    source = frame if form == "frame" else f"in.{form}"
    if form == "jsonl":
        frame.to_json(source, orient="records", lines=True)
    elif form != "frame":
        getattr(frame, f"to_{form}")(source, index=False)
    options = {"label": "y", "features": "a,c", "one_hot": "c", **shape, **parts}
    plain = written(source, **options)
    for flags in idle:
        assert written(source, **options, **flags) == plain, flags


@pytest.mark.parametrize("idle", IDLE, ids=str)
@pytest.mark.parametrize("shape", [(4,), (4, 2), (4, 2, 3), (4, 2, 3, 2)], ids=str)
def test_on_arrays(shape, idle):
    x, y = np.arange(np.prod(shape), dtype=float).reshape(shape), np.array([2, 0, 2, 10])
    np.savez("in.npz", x=x, y=y)
    np.save("x.npy", x)
    np.save("y.npy", y)
    plain = written("in.npz", split=3)
    assert np.array_equal(dl.load("out/data/train/dataset-0.bin").features.reshape(-1), x[:3].reshape(-1))
    assert written("in.npz", split=3, **idle) == plain == written("x.npy", label="y.npy", split=3, **idle)


@pytest.mark.parametrize("idle", IDLE[:3], ids=str)
def test_on_datasets(idle):
    dl.sequences.pad([[1, 2], [3]], ["a", "b"]).save("in.bin")
    assert written("in.bin", **idle) == written("in.bin")


def test_the_rules_of_recipes_hold_for_flags():
    assert read_text("a,y\n1,True\n2,False\n", label="y").label_names == ["false", "true"]
    result = dl.convert(saved("c,y\nu,0\nv,1\nu,1\nw,0\n"), "d.bin", label="y", one_hot="c", split=3)
    assert result.feature_names == ["c=u", "c=v"]
    dl.convert(saved("k,a\np,1\nq,2\nr,3\nr,4\nr,5\n"), "s.bin", id="k", split=2)
    assert dl.load("s-train.bin").features.shape == (2, 1, 1)


def test_a_missing_category_becomes_zeros_by_flags_and_by_recipe_unless_that_is_an_error():
    saved("a,c\n1,u\n2,\n3,v\n")
    with pytest.warns(dl.DataWarning, match="column 'c': 1 missing value became zeros"):
        by_flags = read("in.csv", one_hot="c")
    recipe = Recipe({"a": dl.encoders.Number(), "c": dl.encoders.Category()})
    assert by_flags == recipe.fit("in.csv").transform("in.csv")
    assert by_flags.features.tolist() == [[1, 1, 0], [2, 0, 0], [3, 0, 1]]
    assert "line 3, column 'c': the value is missing" in command("in.csv out.bin --one-hot c --missing error", 1)


@pytest.mark.parametrize("names", ["id,step,v", "who,when,v"])
def test_the_names_of_columns_decide_nothing(names):
    key, time, _ = names.split(",")
    assert read_text(f"{names}\n0,0,1\n1,0,\n2,0,3\n", id=key, time=time, missing="mask").metadata == [0, 2]


@pytest.mark.parametrize("shape", [(6, 2), (6, 2, 3), (6, 2, 3, 2)], ids=str)
def test_arrays_have_a_recipe_that_prepares_later_ones(shape):
    x, y = np.random.default_rng(0).normal(5, 2, shape), np.array([0, 1, 2, 2, 1, 1])
    mask = {"features_mask": np.array([[1, 1, 0]] * 6)} if len(shape) == 3 else {}
    np.savez("train.npz", x=x, y=y, **mask)
    np.savez("test.npz", x=x[3:], y=y[3:], **{name: values[3:] for name, values in mask.items()})
    dl.convert("train.npz", "out", batch_size=6, normalize=True)
    whole, recipe = dl.open("out")[:], Recipe.load("out")
    assert read("test.npz", recipe="out") == whole[3:]
    assert recipe.transform({"x": x, **mask}) == whole.replace(labels=None, label_names=None)
    assert recipe.decode(whole.labels) == {"y": list(map(str, y))}
    np.savez("wider.npz", x=np.zeros((2, 3, *shape[2:])), **{name: values[:2] for name, values in mask.items()})
    with pytest.raises(dl.ShapeError, match=r"wider.npz, x: an example has the shape \[3"):
        read("wider.npz", recipe="out")


def test_the_recipe_of_an_npy_file_finds_the_labels_of_another():
    for name, labels in (("train", [0, 1, 2]), ("test", [2, 2, 1])):
        np.save(f"x-{name}.npy", np.eye(3))
        np.save(f"y-{name}.npy", labels)
    dl.convert("x-train.npy", "out", label="y-train.npy", batch_size=2)
    assert read("x-test.npy", label="y-test.npy", recipe="out").labels.argmax(axis=1).tolist() == [2, 2, 1]


def test_the_recipe_of_datasets_scales_later_ones():
    data = dl.DataSet(np.array([[1, 10], [3, 30]], "float32"), np.eye(2, dtype="float32"), metadata=["p", 7])
    dl.convert(data, "out", batch_size=2, normalize="minmax")
    later = read(data[1:], recipe="out")
    assert (later.features.tolist(), later.metadata) == ([[1, 1]], [7])
    with pytest.raises(dl.ShapeError, match="has the shape"):
        read(dl.DataSet(np.ones((1, 3))), recipe="out")


def test_the_gaps_of_an_array_can_get_the_mean_of_their_channel():
    np.savez("in.npz", x=[[[1, 3, 0], [10, np.nan, 0]], [[np.nan, 5, 0], [30, 20, 0]]], features_mask=[[1, 1, 0]] * 2)
    assert read("in.npz", fill="mean").features.tolist() == [[[1, 3, 0], [10, 20, 0]], [[3, 5, 0], [30, 20, 0]]]


@pytest.mark.parametrize("kind", ["standardize", "minmax"])
def test_a_normalizer_learns_from_the_columns_what_it_would_from_their_arrays(kind, any_size):
    passengers(200).to_csv("in.csv", index=False)
    options = {"label": "survived", "features": "sex,age,fare,port,ship", "one_hot": "sex,port,ship", "fill": "mean"}
    plain = read("in.csv", **options)
    normalizer = dl.normalizers.Standardize() if kind == "standardize" else dl.normalizers.MinMax()
    assert read("in.csv", normalize=kind, **options) == normalizer.fit(plain).transform(plain)


def test_an_integer_type_changes_no_value_by_any_way_in():
    np.savez("in.npz", x=[[1.0], [1.5]])
    for source in ("in.npz", saved("x\n1\n1.5\n"), dl.DataSet(np.array([[1], [1.5]]))):
        with pytest.raises(dl.DataError, match=r"1\.5"):
            read(source, dtype="int32")


def test_batches_hand_on_their_recipe_and_the_names_of_their_columns():
    saved("size,colour,kind\n1,red,a\n2,blue,b\n3,red,a\n")
    first = dl.convert("in.csv", "out", label="kind", one_hot="colour", batch_size=2).recipe
    dl.convert("out", "again", batch_size=3)
    dl.convert("in.csv", "applied.bin", recipe="out")
    dl.convert(saved("colour,size\nred,5\n", "new.csv"), "unlabelled.bin", recipe="out")
    assert [Recipe.load(name) for name in ("out", "again", "applied.bin", "unlabelled.bin")] == [first] * 4
    dl.convert("again", "back.csv")
    assert (
        list(pd.read_csv("back.csv"))
        == list(dl.to_pandas("applied.bin"))
        == ["size", "colour=blue", "colour=red", "kind"]
    )
    scaled = dl.convert("out", "scaled", batch_size=3, normalize=True)
    assert scaled.recipe.transform("in.csv") == dl.open("scaled")[:]


def test_merging_the_data_of_two_recipes_is_refused():
    for name, colour in (("a", "red"), ("b", "tan")):
        dl.convert(saved(f"c\nblue\n{colour}\n"), name, one_hot="c", batch_size=2)
    assert "made by another recipe" in CliRunner().invoke(main, ["merge", "a", "b", "both.bin"]).output
    assert not os.path.exists("both.bin")
    assert CliRunner().invoke(main, ["merge", "a", "twice.bin"]).exit_code == 0
    assert Recipe.load("twice.bin") == Recipe.load("a")


def test_an_old_models_normalizer_goes_with_a_recipe_that_scales_nothing():
    saved("a,b,y\n1,10,p\n3,30,q\n")
    scaled = dl.convert("in.csv", "old.bin", label="y", normalize=True)
    plain = dl.convert("in.csv", "plain", label="y", batch_size=2).recipe
    assert read("in.csv", recipe="plain", normalize=scaled.normalizer) == dl.load("old.bin")
    assert Recipe.load("result.bin").transform("in.csv") == dl.load("old.bin")
    by_hand = Recipe(plain.features, plain.labels, normalizer=dl.normalizers.load(scaled.normalizer))
    assert by_hand.fit("in.csv").transform("in.csv") == dl.load("old.bin")
    assert "has its own scaling" in command(f"in.csv twice.bin --recipe old.bin --normalize {scaled.normalizer}", 2)


@pytest.mark.parametrize("flags", ["--auto", "--normalize", "--normalize minmax", "--normalize --dtype float64"])
def test_a_column_that_differs_only_by_rounding_is_constant(flags):
    saved("a,b,y\n0.3,1,0\n0.30000000000000004,5,1\n0.3,2,0\n0.4,3,1\n")
    command(f"in.csv d.bin --label y --split 3 {flags}")
    assert np.abs(dl.load("d-train.bin").features[:, 0]).max() < 1e-6
    assert dl.load("d-test.bin").features[0, 0] == pytest.approx(0.1)


@pytest.mark.parametrize("output", [[[np.nan, np.nan]], [[np.nan, 0.9]]])
def test_an_output_with_nan_is_no_answer(output):
    recipe = dl.convert(saved("a,y\n1,no\n2,yes\n"), "d.bin", label="y").recipe
    with pytest.raises(dl.DataError, match="NaN"):
        recipe.decode(np.array(output))


@pytest.mark.parametrize("shape", [(6, 3), (6, 2, 3), (6, 1, 2, 3)], ids=str)
def test_the_recipe_of_named_arrays_takes_a_bare_array(shape):
    x, y = np.random.default_rng(0).normal(size=shape), np.arange(6) % 2
    np.savez("in.npz", x=x, y=y)
    np.save("x.npy", x)
    np.save("y.npy", y)
    recipe = dl.convert("in.npz", "out.bin", normalize=True).recipe
    expected = dl.load("out.bin")
    assert recipe.transform(x[:2]) == dl.DataSet(expected.features[:2])
    assert read("x.npy", recipe=recipe, label="y.npy") == expected
    with pytest.raises(dl.ShapeError):
        recipe.transform(x[..., :2].swapaxes(0, 1) if len(shape) == 3 else x[..., :2])


@pytest.mark.parametrize("shape", [(4,), (4, 1)], ids=str)
def test_one_number_to_predict_decodes_to_a_number_from_arrays_as_from_a_table(shape):
    np.savez("in.npz", x=np.arange(24).reshape(4, 2, 3), y=np.reshape([1, 3, 1, 3], shape))
    recipe = dl.convert("in.npz", "out.bin", regression=True, normalize=True, normalize_labels=True).recipe
    answers = recipe.decode(dl.load("out.bin").labels)["y"]
    assert answers == [1, 3, 1, 3] and isinstance(answers[0], float)


@pytest.mark.parametrize("normalize", [False, True])
def test_flattened_arrays_are_masked_as_the_same_rows_are(normalize):
    x = np.arange(24.0).reshape(4, 2, 3)
    x[1, 0, 1] = x[2, 0] = np.nan
    np.savez("steps.npz", x=x, y=[0, 1, 0, 1])
    np.savez("rows.npz", x=x.reshape(4, 6), y=[0, 1, 0, 1])
    data = read("steps.npz", flatten=True, missing="mask", normalize=normalize)
    assert data.features_mask is None and data.labels_mask.tolist() == [[1], [0], [0], [1]]
    assert data == read("rows.npz", missing="mask", normalize=normalize)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_column_of_infinities_is_refused_without_a_warning_of_numpy():
    with pytest.raises(dl.DataError, match=r"in\.csv, column 'a': an infinite"):
        read_text("a,b\ninf,0.1\ninf,0.2\n", normalize=True)
    assert len(read_text("a,b\ninf,1\n2,3\n4,5\n", normalize=True, na="inf,-inf", missing="drop")) == 2


def test_booleans_count_as_the_ids_0_and_1_by_every_way_in():
    frame = pd.DataFrame({"x": [1, 2, 3], "y": [True, False, True]})
    np.savez("in.npz", **frame)
    frame.to_csv("in.csv", index=False)
    expected = dl.DataSet(np.float32([[1], [2], [3]]), np.eye(2, dtype="f4")[[1, 0, 1]], label_names=["0", "1"])
    for source in ("in.npz", "in.csv", frame):
        assert read(source, label="y", classes=2) == expected


@pytest.mark.parametrize("fill", ["mean", "median", "mode"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_fill_narrows_no_type_that_is_kept(fill, dtype):
    x = np.array([[0.1], [np.nan], [0.1]], dtype)
    np.savez("in.npz", x=x)
    np.testing.assert_array_equal(read("in.npz", dtype="keep", fill=fill).features, x[[0, 0, 0]], strict=True)


@pytest.mark.parametrize(("dtype", "huge"), [("float16", 1.7e9), ("float32", 1e60)])
@pytest.mark.parametrize("options", [{}, {"fill": "mean"}, {"normalize": True}], ids=str)
def test_an_overflow_is_refused_by_every_way_in_even_after_a_value_that_is_only_rounded(dtype, huge, options):
    x = np.array([[2049.0 if dtype == "float16" else 2.0**24 + 1], [huge]])
    np.savez("in.npz", x=x)
    pd.DataFrame({"x": x[:, 0]}).to_csv("in.csv", index=False)
    for source, place in (("in.csv", "line 3"), ("in.npz", r"x\[1, 0]"), (dl.DataSet(x), r"features\[1, 0]")):
        with pytest.raises(dl.DataError, match=f"{place}.*does not fit {dtype}"):
            read(source, dtype=dtype, **options)


@pytest.mark.parametrize("options", [{"auto": True}, {"normalize": True}], ids=str)
def test_a_value_that_is_scaled_first_may_be_too_large_for_the_type(options):
    data = read_text("x\n1700000000.5\n1700000002.5\n", dtype="float16", **options)
    assert data.features.tolist() == [[-1], [1]]
