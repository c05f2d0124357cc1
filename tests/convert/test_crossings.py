"""Features that meet: each case once gave a wrong value, or advice that failed."""

import os
import shlex
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import dl4j_dataset as dl
import dl4j_dataset.pipeline as ds
from dl4j_dataset._cli import main

pytestmark = pytest.mark.usefixtures("here")


def table(lines, name="in.csv"):
    Path(name).write_text(lines.replace(" / ", "\n") + "\n")
    return name


@pytest.mark.parametrize(
    ("lines", "options", "third"),
    [
        ("k,y / 1,p / 2.0,q / NA,p / 2,q", {"fill": {"k": "unknown"}}, [0, 0, 1]),
        ("k,y / 1,p / 2,q / NA,p / 2,q / x,p", {"fill": {"k": "mode"}, "split": 4}, [0, 1]),
        (
            "@relation r / @attribute k {'?',1,2} / @attribute y {p,q} / @data / 1,p / 2,q / '?',p",
            {"auto": True},
            [1, 0, 0],
        ),
    ],
)
@pytest.mark.filterwarnings("ignore::dl4j_dataset.DataWarning")
def test_the_fitting_run_equals_its_recipe_applied(lines, options, third):
    done = dl.convert(table(lines), "out.bin", label="y", one_hot=None if "auto" in options else "k", **options)
    training = dl.load(next(iter(done.parts.values())).place).features
    assert training[2].tolist() == third
    assert done.recipe.transform("in.csv").features[: len(training)].tolist() == training.tolist()


def test_each_fold_fits_a_fitted_recipe_again():
    dl.convert(table("a,y / 1,p / 3,q / 10,p / 30,q"), "all.bin", label="y", auto=True)
    done = dl.convert("in.csv", "folds.bin", recipe="all.bin", folds=2)
    assert [recipe.features["a"].center for recipe in done.recipes] == [20, 2]


@pytest.mark.parametrize("cell", ["inf", "1e39"])
def test_a_recipe_refuses_to_scale_what_would_be_infinite(cell):
    recipe = dl.convert(table("a,y / 1,p / 2,q / 4,p"), "out.bin", label="y", auto=True).recipe
    with pytest.raises(dl.DataError, match="line 3.*cannot be scaled"):
        recipe.transform(table(f"a / 1 / {cell}", "new.csv"))


def test_a_key_in_another_letter_case_is_named():
    recipe = dl.Recipe({"a": dl.encoders.Number(fill=0)}).fit({"a": [1]})
    with pytest.warns(dl.DataWarning, match="both 'A' and 'a'"):
        recipe.transform([{"a": 1}, {"A": 2}])


def test_a_recipe_that_is_said_to_be_saved_is_there():
    options = {"label": "y", "one_hot": "c", "force": True}
    table("c,y / u,p / v,q / u,p / v,q")
    for _ in range(2):
        dl.convert("in.csv", "out", batch_size=2, split=2, save_recipe="out/recipe.json", **options)
        assert dl.Recipe.load("out").classes == ["p", "q"]
    for target, place, more in (("out", "out/r.json", {"batch_size": 2, "split": 2}), ("a.bin", "a.bin", {})):
        with pytest.raises(dl.OptionError, match="beside it"):
            dl.convert("in.csv", target, save_recipe=place, **options, **more)


@pytest.mark.parametrize("place", ["t-train.bin", "t-test.bin", "t-normalizer.bin"])
def test_a_recipe_never_takes_the_name_of_another_output(here, place):
    with pytest.raises(dl.OptionError, match="names the output"):
        dl.convert(table("a,y / 1,p / 2,q / 3,p / 4,q"), "t.bin", label="y", split=2, normalize=True, save_recipe=place)
    assert os.listdir(here) == ["in.csv"]


@pytest.mark.parametrize(("labels", "is_advised"), [("0121", True), ("0101", False), ("pqpq", False)])
def test_regression_is_advised_only_for_numbers(labels, is_advised):
    done = dl.convert(pd.DataFrame({"a": [0.5, 1, 4, 2], "y": list(labels)}), "out.bin", label="y", auto=True)
    assert ("regression" in done.decisions[0]) == is_advised


@pytest.mark.skipif(os.name == "nt", reason="links need privileges on Windows")
def test_a_recipe_inside_the_output_is_seen_through_a_link(here):
    options = {"label": "y", "one_hot": "c", "batch_size": 2, "split": 2}
    table("c,y / u,p / v,q / u,p / v,q")
    (here / "link").symlink_to(here)
    with pytest.raises(dl.OptionError, match="beside it"):
        dl.convert("in.csv", "out", save_recipe="link/out/r.json", **options)
    dl.convert("in.csv", "out", save_recipe="link/out/recipe.json", **options)
    assert dl.Recipe.load("out").classes == ["p", "q"]


def test_a_name_that_only_the_training_rows_show_to_be_missing_is_reported():
    table("c,y / 1,p / 2,q / NA,p / 1,q / word,p")
    recipe = dl.Recipe({"c": dl.encoders.Category()}, {"y": dl.encoders.Classes()})
    with pytest.warns(dl.DataWarning) as caught:
        dl.convert("in.csv", "out", recipe=recipe, batch_size=4, split=4)
    assert any("'NA' is a missing value, and becomes zeros" in str(one.message) for one in caught)
    assert dl.load("out/train/dataset-0.bin").features.tolist() == [[1, 0], [0, 1], [0, 0], [1, 0]]


def test_windows_that_a_split_loses_are_counted():
    done = dl.convert(pd.DataFrame({"v": np.arange(20.0)}), "out.bin", window=3, horizon=3, split=0.5)
    assert sum(part.examples for part in done.parts.values()) == 13
    assert "left out 2 windows at the split, which no window may cross" in done.notes


def test_auto_saves_no_signed_url():
    frame = pd.DataFrame({"a": [1, 2, 4], "u": [f"https://example.org/{n}?Signature=SECRET" for n in "aab"]})
    dl.convert(frame, "out.bin", auto=True)
    assert "SECRET" not in Path("out-recipe.json").read_text()
    with pytest.raises(ValueError, match=r"\*\*\*"):
        ds.ImageFolderDataset("http://name:SECRET@example.org/photos")


def test_auto_scales_a_label_of_few_whole_numbers_on_request():
    done = dl.convert(table("a,y / 1,0 / 2,1 / 4,2"), "out.bin", label="y", auto=True, normalize_labels=True)
    assert done.parts["data"].shapes["labels"] == (3, 1)


def test_numbers_without_names_are_labels_and_no_keys():
    table("1,10 / 2,20 / 3,30")
    table("3,7 / 1,8 / 2,9", "y.csv")
    x, y = [[1, 10], [2, 20], [3, 30]], [[3, 7], [1, 8], [2, 9]]
    for source, labels in (("in.csv", "y.csv"), (pd.DataFrame(x), pd.DataFrame(y))):
        dl.convert(source, "out.bin", labels_from=labels, regression=True, force=True)
        assert dl.load("out.bin") == dl.DataSet(np.float32(x), np.float32(y))


def test_ids_are_found_in_a_later_column_under_another_name():
    table("a,cust / 10,u1 / 20,u2 / 30,u3")
    table("customer_id,y / u3,c / u1,a / u2,b", "y.csv")
    dl.convert("in.csv", "out.bin", labels_from="y.csv", label="y", drop="cust")
    assert dl.load("out.bin").labels.tolist() == np.eye(3).tolist()


def test_a_first_text_is_not_lost():
    table("# good day\tp / awful\tn / bad day\tn / ok\tp", "in.tsv")
    assert dl.convert("in.tsv", "a.bin", text=0, label=1, header=False).parts["data"].examples == 4
    with pytest.warns(dl.DataWarning, match="header=False"):
        dl.convert(table("Go.\tGeh. / Hi.\tHallo! / Run!\tLauf!", "pairs.tsv"), "b.bin", text=[0, 1])


def test_files_that_hold_their_labels_are_not_paired():
    Path("walks").mkdir()
    for index, name in enumerate(("x_0", "y_0", "x_1", "y_1")):
        table(f"1,{index % 2} / 2,{index % 2}", f"walks/{name}.csv")
    assert dl.convert("walks", "out.bin", label=-1).parts["data"].examples == 4


@pytest.mark.parametrize("name", ["matrix.npy", "texts.csv"])
def test_the_command_that_inspect_prints_works(name):
    np.save("matrix.npy", np.column_stack([np.random.default_rng(0).random((12, 2)), [0, 1] * 6]))
    table("review,verdict / " + " / ".join(f"it was film number {n},{'ab'[n % 2]}" for n in range(30)), "texts.csv")
    result = CliRunner().invoke(main, shlex.split(dl.inspect(name)["command"])[1:])
    assert result.exit_code == 0, result.output


def test_classes_that_pandas_saved_with_their_index():
    pd.DataFrame({"a": [1.5, 2.5, 3.5]}, [7, 3, 5]).to_csv("in.csv")
    pd.Series(list("bca"), [3, 5, 7], name="y").to_csv("y.csv")
    dl.convert("in.csv", "out.bin", labels_from="y.csv")
    assert dl.load("out.bin").labels.tolist() == np.eye(3).tolist()


def test_a_zip_of_vectors_is_to_be_unpacked():
    with zipfile.ZipFile("glove.zip", "w") as archive:
        archive.writestr("glove.txt", "good 1 2\nbad 3 4\n")
    with pytest.raises(dl.FormatError, match="Unpack"):
        dl.convert(table("t,y / good,a / bad,b"), "out.bin", text="t", label="y", vectors="glove.zip")
