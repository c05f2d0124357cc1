"""convert with recipes: --auto, --recipe, --fill, the refusal that lists all columns, and where recipes are saved."""

import json
import os
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import dl4j_dataset as dl
from dl4j_dataset._cli import main
from dl4j_dataset._sources import profile
from dl4j_dataset.encoders import Category, Classes, Number
from tests.formats.converting import command, contents, read, read_text, saved
from tests.recipes.data import passengers, visits

TRAIN = "size,town,y\n1.5,Arl,0\n2.5,Bex,1\n3.5,Cor,0\n"
TEST = "size,town,y\n1.5,Bex,0\n2.5,Cor,1\n3.5,Dun,1\n"


def printed_command(output):
    return shlex.split(next(line for line in output.splitlines() if line.startswith("  dl4j-dataset convert")))[2:]


def decisions(table, **options):
    result = dl.convert(
        table if isinstance(table, str) else pd.DataFrame(table), "out.bin", auto=True, force=True, **options
    )
    return dict(line.removeprefix("column ").replace("'", "").split(": ", 1) for line in result.decisions)


def test_auto_decides_each_column_and_says_so():
    frame = passengers()
    frame.loc[7, "survived"] = None
    frame.to_csv("in.csv", index=False)
    output = command("in.csv out --label survived --auto --batch-size 32")
    notes = json.loads(Path("out-recipe.json").read_text())["notes"]
    lines = dict(note.removeprefix("column ").split(": ", 1) for note in notes)
    assert [name.strip("'") for name in lines] == ["survived", *frame.columns[:-1]]
    expected = {"PassengerId": "numbers the rows", "name": "free text", "ticket": "identifier", "ship": "constant"}
    expected |= {
        "age": "the median",
        "port": "one-hot",
        "boarded": "year, month, day, weekday",
        "alone": "true or false",
    }
    assert [name for name, words in expected.items() if words not in lines[repr(name)]] == []
    assert "dropped 1 row with missing values" in output and len(dl.open("out")) == 299
    printed = [line for line in output.splitlines() if line.startswith("Auto: ")]
    assert all(any(name in line and line.endswith(decision) for line in printed) for name, decision in lines.items())
    assert dl.check("out") == []


@pytest.mark.parametrize("target", ["out", "out.bin"])
@pytest.mark.parametrize("flags", ["--auto", "--features age,sex,port --one-hot sex,port --missing fill --normalize"])
def test_the_test_rows_alone_and_reversed_equal_the_test_part(target, flags, any_size):
    frame = passengers(60)
    frame.to_csv("in.csv", index=False)
    size = "--batch-size 8" if target == "out" else ""
    command(f"in.csv {target} --label survived {flags} --metadata PassengerId --split 0.8 --shuffle --seed 3 {size}")
    test = dl.open("out/test" if size else "out-test.bin")[:]
    frame.set_index("PassengerId", drop=False).loc[test.metadata].iloc[:, ::-1].to_csv("new.csv", index=False)
    for recipe in (target, "out/recipe.json" if size else "out-recipe.json", "out/train" if size else "out-train.bin"):
        command(f"new.csv new.bin --recipe {recipe} --force")
        assert dl.load("new.bin") == test
    assert dl.Recipe.load("new.bin") == dl.Recipe.load(target)


def test_everything_is_learnt_from_the_training_part_but_the_classes():
    text = "x,c,y\n1,a,p\n3,b,p\n,a,p\n100,z,q\n"
    with pytest.warns(dl.DataWarning) as warnings:
        recipe = dl.convert(saved(text), "out.bin", label="y", auto=True, split=3).recipe
    assert (recipe.features["x"].fill_value, recipe.features["x"].center, recipe.classes) == (2, 2, ["p", "q"])
    assert recipe.features["c"].categories == ("a", "b")
    assert "1 value that training lacked became zeros: 'z' (1)" in str(warnings[0].message)


def test_sequences_and_windows_learn_from_their_training_steps():
    frame = visits()
    result = dl.convert(frame, "out.bin", id="who", time="day", label="outcome", auto=True, split=0.5)
    training = frame[frame["who"].isin(dl.load("out-train.bin").metadata)]
    assert result.recipe.features["pulse"].center == pytest.approx(training["pulse"].mean())
    windows = dl.convert({"v": np.arange(20) * 1.5}, "w.bin", window=3, auto=True, split=0.5)
    test = dl.load("w-test.bin")
    assert windows.recipe.decode(test.labels, test)["v"][0] == pytest.approx(16.5)
    scaled = dl.convert({"v": np.arange(20) * 1.5}, "n.bin", window=3, auto=True, normalize_labels=True, split=0.5)
    assert scaled.recipe.features["v"].center == pytest.approx(7.5)


def test_a_recipe_scales_only_its_numbers_and_the_released_flag_all_channels():
    auto, flag = read_text(TRAIN, label="y", auto=True), read_text(TRAIN, label="y", one_hot="town", normalize=True)
    assert auto.features[:, 1:].tolist() == np.eye(3).tolist()
    np.testing.assert_allclose(flag.features.mean(axis=0), 0, atol=1e-6)


def test_a_recipe_reverts_the_labels_of_its_normalizer():
    result = dl.convert(
        saved(TRAIN), "out.bin", features="y", label="size", regression=True, normalize="minmax", normalize_labels=True
    )
    for recipe in (result.recipe, dl.Recipe.load("out.bin")):
        assert recipe.decode(dl.load("out.bin").labels) == {"size": [1.5, 2.5, 3.5]}


def test_any_flag_overrides_auto():
    frame = passengers(50)
    options = {"label": "survived", "auto": True, "force": True}
    named = dl.convert(frame, "a.bin", drop="sex", one_hot="ship", fill={"age": 0, "PassengerId": 0}, **options).recipe
    assert "sex" not in named.features and isinstance(named.features["ship"], Category)
    assert (named.features["age"].fill, named.features["age"].scale, "PassengerId" in named.features) == (
        0,
        "standardize",
        True,
    )
    chosen = dl.convert(frame, "b.bin", features="PassengerId,age", **options)
    assert chosen.feature_names == ["PassengerId", "age", "age is missing"]
    dropped = dl.convert(frame, "c.bin", missing="drop", normalize="minmax", **options)
    assert dropped.parts["data"].examples == len(frame.dropna()) and dl.load("c.bin").features.min() == 0


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0.5, 1.5] * 20, "a number to predict, because it has fractions"),
        (np.arange(40) * 1000, "a number to predict"),
        (list(range(30)) * 3, "as classes"),
        ([3, 7] * 20, "as classes"),
    ],
)
def test_auto_tells_numbers_to_predict_from_classes(values, expected):
    assert expected in decisions({"x": np.sin(range(len(values))), "y": values}, label="y")["y"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["0", "1", "2", "3+"] * 10, "a category"),
        ([*map(str, np.arange(39) / 2), "unknown"], "unknown counts as missing"),
        (["Y", None] * 20, "a category"),
        ([None] * 40, "it is empty"),
        (list(range(40)), "it numbers the rows"),
        (list(range(1990, 2030)), "a number"),
        ([["a", "b"], ["c"]] * 20, "tags"),
        ([f"k{n % 45}" for n in range(400)], "beyond 40, the rarest share a channel"),
        ([{"a": 1}] * 40, "left out"),
    ],
)
def test_auto_knows_the_kinds_of_columns(values, expected):
    assert expected in decisions({"x": values, "other": np.sin(range(len(values)))})["x"]


@pytest.mark.parametrize(
    ("late", "expected"), [("unknown,k,7", "unknown counts as missing"), ("1,other,7", "a category")]
)
@pytest.mark.slow
def test_auto_minds_what_comes_after_the_first_rows(late, expected, small_pieces, monkeypatch):
    monkeypatch.setattr(profile, "_FIRST_ROWS", 5)
    monkeypatch.setattr(profile, "HEAD_ROWS", 5)
    found = decisions(saved("a,b,c\n" + "".join(f"{n}.5,k,{n}\n" for n in range(3000)) + late))
    assert expected in found["a"] + found["b"] and "a number" in found["c"]


def test_fill_gives_each_column_its_own_and_goes_with_drop():
    text = "a,b,c,y\n1,,u,p\n2,4,,\n,6,u,q\n9,8,,q\n"
    saved(text)
    command("in.csv out.bin --label y --one-hot c --fill a=mean --fill b=-1 --fill c=none --missing drop")
    assert dl.load("out.bin").features.tolist() == [[1, -1, 0, 1], [5, 6, 0, 1], [9, 8, 1, 0]]
    assert read_text(text, features="a,b", fill="median").features[:, 0].tolist() == [1, 2, 2, 9]


@pytest.mark.parametrize(
    ("change", "flags", "columns"),
    [
        ({}, "", ["name", "sex", "age", "ticket", "port", "ship", "boarded"]),
        ({"survived": [None, *"ab" * 24, None]}, "--missing fill --drop name", ["survived", "sex", "port"]),
        (
            {"fare": [*np.arange(49.5)[:49], "free"]},
            "--features fare,age --split 0.8 --shuffle --normalize",
            ["fare", "age"],
        ),
        ({"survived": np.arange(50) / 4}, "--features sex", ["survived", "sex"]),
        ({"a=b; $(x)": ["u", "v"] * 25, "-c": [None, 1] * 25}, "--drop 0-9", ["a=b; $(x)", "-c"]),
    ],
)
def test_one_refusal_lists_all_columns_in_the_way_and_a_command_that_works(change, flags, columns):
    passengers(50).assign(**change).to_csv("in.csv", index=False)
    output = command(f"in.csv out --label survived --batch-size 8 {flags}", 1)
    assert [name for name in columns if f"\n  column {name!r}: " not in output] == []
    command(printed_command(output))
    assert np.isfinite(dl.open("out/train" if "split" in flags else "out")[:].features).all()


def test_a_python_caller_is_told_keywords_and_finds_the_place_in_a_field():
    frame = passengers(50)
    with pytest.raises(dl.DataError, match='Pass missing="drop"') as caught:
        dl.from_pandas(frame, features="age,port", one_hot="port", label="survived")
    assert (caught.value.option, "--" in str(caught.value)) == ("missing", False)
    assert caught.value.place.startswith("the data frame, row ")
    call = next(line for line in str(caught.value).splitlines() if line.startswith("  from_pandas"))
    assert len(eval(call.strip(), {"from_pandas": dl.from_pandas, "frame": frame})) == 50
    assert "Pass --missing drop" in command(f"{saved('a,b' + chr(10) + '1,')} out.bin", 1)


@pytest.mark.parametrize("name", ["in.csv", "in.parquet", "in.jsonl"])
def test_inspect_shows_a_table_and_a_command_that_works(name):
    frame = passengers()
    frame.to_csv("in.csv", index=False, sep=";", decimal=",")
    frame.to_parquet("in.parquet")
    frame.to_json("in.jsonl", orient="records", lines=True)
    facts = dl.inspect(name)
    columns = {column["name"]: column for column in facts["columns"]}
    kinds = "row counter,free text,category,number,identifier,number,category,constant,time,boolean,category"
    assert (facts["rows"], [column["kind"] for column in columns.values()]) == (300, kinds.split(","))
    assert {name: column["distinct"] for name, column in columns.items()} == frame.nunique().to_dict()
    assert columns["age"]["missing_share"] == frame["age"].isna().mean()
    output = CliRunner().invoke(main, ["inspect", name], catch_exceptions=False).output
    assert f"{frame['age'].isna().mean():.1%}" in output
    assert "Wrote 300 examples" in command(printed_command(output))
    assert (
        "Category(categories=['C', 'Q', 'S']" in CliRunner().invoke(main, ["inspect", "in-batches-recipe.json"]).output
    )


@pytest.mark.parametrize(
    ("flags", "recipes"),
    [
        ("out --batch-size 2 --one-hot town", ["out-recipe.json"]),
        ("out --batch-size 2 --drop town", ["out-recipe.json"]),
        ("data.bin --drop town --split 2", []),
        ("data.bin --one-hot town", ["data-recipe.json"]),
        ("data.bin --drop town --fill 0", ["data-recipe.json"]),
        ("out --batch-size 2 --one-hot town --split 2", ["out/recipe.json"]),
        ("out --batch-size 2 --one-hot town --normalize", ["out-recipe.json"]),
        ("out --batch-size 2 --drop town --fill mean --split 2", ["out/recipe.json"]),
        ("data.bin --auto", ["data-recipe.json"]),
        ("data.csv.gz --drop town --normalize --split 2", ["data-recipe.json"]),
        ("data.bin --drop town --save-recipe mine.json", ["mine.json"]),
    ],
)
def test_batches_always_get_their_recipe_and_a_file_if_more_than_its_classes_was_learnt(flags, recipes):
    command(f"{saved(TRAIN)} {flags} --label y")
    assert [name for name in contents() if name.endswith(".json")] == recipes


def test_a_saved_recipe_keeps_the_columns_of_a_later_file():
    command(f"{saved(TRAIN)} train.bin --label y --one-hot town --save-recipe r.json")
    output = command(f"{saved(TEST)} test.bin --recipe r.json")
    assert dl.load("test.bin").features[:, 1:].tolist() == [[0, 1, 0], [0, 0, 1], [0, 0, 0]]
    assert "'Dun' (1)" in output


@pytest.mark.parametrize("later", ["--normalize e-normalizer.bin", "--classes-from e.parquet"])
def test_an_earlier_output_starts_the_recipe_or_a_difference_is_told(later):
    command(f"{saved(TRAIN)} e.parquet --label y --one-hot town --normalize")
    line = f"{saved(TEST)} test.bin --label y --one-hot town --features size,town {later}"
    assert "'Dun' (1)" in command(line)
    assert dl.Recipe.load("test.bin").feature_names == dl.Recipe.load("e.parquet").feature_names
    assert "pass --recipe e-recipe.json" in command(f"{line} --fill town=mode --force", 1)
    os.remove("e-recipe.json")
    line += " --force"
    assert "--recipe" in command(line, int("parquet" in later))


def test_a_recipe_whose_data_is_gone_blocks_no_run_and_a_stale_one_is_removed():
    command(f"{saved(TRAIN)} out.bin --label y --auto")
    os.remove("out.bin")
    command(f"{saved(TEST)} out.bin --label y --auto")
    assert "town=Dun" in dl.Recipe.load("out.bin").feature_names
    command("in.csv out.bin --label y --drop town --force")
    assert sorted(contents()) == ["in.csv", "out.bin"]


def test_a_file_of_the_user_is_never_replaced_by_a_recipe():
    dl.Recipe({"size": Number(scale="minmax")}, {"y": Classes()}).save("out-recipe.json")
    saved("{}", "parts/recipe.json")
    before = contents() | {"in.csv": TRAIN.encode()}
    saved(TRAIN)
    assert "recipe.json" in command("in.csv parts --label y --auto --split 2 --batch-size 2 --force", 1)
    assert contents() == before
    assert "saved as out.bin-recipe.json" in command("in.csv out.bin --label y --drop town --normalize")
    assert "out.bin-recipe.json" in command("in.csv out.bin --recipe out-recipe.json --force")
    assert contents()["out-recipe.json"] == before["out-recipe.json"]


def test_a_recipe_of_a_folder_of_sequences_reads_another():
    for folder, scale in (("a", 1), ("b", 2)):
        for number in range(3):
            saved("".join(f"{step * scale},1\n" for step in range(number + 1)), f"{folder}/features/{number}.csv")
            saved(f"{number % 2}\n", f"a/labels/{number}.csv")
    dl.convert("a", "a.bin", normalize="minmax")
    assert read("a", recipe="a.bin") == dl.load("a.bin")
    unlabelled = read("b", recipe="a.bin")
    assert (unlabelled.features[2, 0].tolist(), unlabelled.labels) == ([0, 1, 2], None)


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--recipe absent.json", 1, "there is no such recipe"),
        ("--recipe in.csv", 1, "this is no recipe"),
        ("--recipe r.json --label y", 2, "--label does not go with --recipe"),
        ("--recipe r.json --normalize", 2, "has its own scaling"),
        ("--recipe r.json --auto", 2, "has decided everything"),
        ("--label y --drop town --fill y=0", 2, "a label is never filled"),
        ("--label y --drop town --fill size=avg", 2, "takes a number, mean, median"),
        ("--label y --one-hot town --fill town=mean", 2, "takes mode, zeros or a name"),
    ],
)
def test_mistakes_get_a_message(flags, status, message):
    dl.Recipe({"size": Number()}).save("r.json")
    assert message in " ".join(command(f"{saved(TRAIN)} out.bin {flags}", status).split())
