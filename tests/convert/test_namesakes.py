"""Outputs that share a stem each find their own recipe, and no run touches that of other data."""

import itertools
import json
import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import dl4j_dataset as dl
from dl4j_dataset._cli import main
from dl4j_dataset._prepare import recipe_places

OUTPUTS = {
    "d": {"batch_size": 2},
    "d.bin": {},
    "d.npz": {},
    "d.csv.gz": {},
    "d.parquet": {},
    "d.npy": {},
    "d.h5": {"split": 2},
}


@pytest.fixture(autouse=True)
def _in_a_new_folder(here):
    pass


def convert(center, target, **options):
    """The recipe that this run learns has the center `center`."""
    table = {"x": [center - 1.0, center + 1.0] * 2, "y": ["no", "yes"] * 2}
    return dl.convert(table, target, label="y", normalize=True, **(OUTPUTS.get(target, {}) | options))


def center_of(place):
    return dl.Recipe.load(place).normalizer.features[0].center[0]


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def without_its_output(path):
    document = json.loads(Path(path).read_text())
    del document["output"]
    Path(path).write_text(json.dumps(document))


@pytest.mark.parametrize(("first", "second"), [*itertools.pairwise([*OUTPUTS, "d"]), ("d", "d.npz"), ("d.bin", "d")])
def test_a_namesake_leaves_the_files_of_the_first_alone(first, second):
    convert(2, first)
    before = files()
    assert {"d-recipe.json", "d-normalizer.bin"} <= set(before)
    for center, force in ((105, False), (7, True)):
        convert(center, second, force=force)
        assert before.items() <= files().items()
        assert (center_of(first), center_of(second)) == (2, center)
    (normalizer,) = (name for name in files().keys() - before.keys() if name.endswith("normalizer.bin"))
    assert dl.load(normalizer).mean.tolist() == [center_of(normalizer)] == [7]


def test_a_file_and_the_split_of_that_name_are_different_data():
    convert(2, "d.bin")
    convert(105, "d.bin", split=2)
    assert [center_of(name) for name in ("d.bin", "d-train.bin", "d-test.bin")] == [2, 105, 105]


def test_a_namesake_without_a_recipe_neither_deletes_nor_gets_one():
    convert(2, "d")
    before = files()
    dl.convert(dl.open("d")[:], "d.parquet", force=True)
    assert before.items() <= files().items()
    with pytest.raises(dl.DataError, match="d-recipe.json was saved with other data"):
        dl.Recipe.load("d.parquet")


def test_an_output_keeps_its_second_name_when_the_first_is_free_again():
    convert(2, "d.bin")
    convert(3, "d.npz")
    for name in ("d.bin", "d-recipe.json", "d-normalizer.bin"):
        os.remove(name)
    convert(4, "d.npz", force=True)
    assert (sorted(files()), center_of("d.npz")) == (["d.npz", "d.npz-normalizer.bin", "d.npz-recipe.json"], 4)


def test_the_recipe_of_deleted_data_gives_way():
    convert(2, "d.bin")
    os.remove("d.bin")
    assert center_of("d.bin") == center_of("d") == 2
    convert(3, "d.npz", force=True)
    assert (sorted(files()), center_of("d.npz")) == (["d-normalizer.bin", "d-recipe.json", "d.npz"], 3)


def test_outputs_can_be_moved_and_renamed_with_their_recipes():
    convert(2, "d")
    convert(3, "d.npz")
    convert(4, "d.h5")
    os.mkdir("moved")
    for name in set(os.listdir()) - {"moved"}:
        shutil.move(name, f"moved/other{name[1:]}")
    assert [center_of(f"moved/other{ending}") for ending in ("", ".npz", "-test.h5", ".h5")] == [2, 3, 4, 4]


@pytest.mark.parametrize(
    ("target", "options", "part"), [("d.bin", {}, ""), ("d", {}, ""), ("d", {"split": 2}, "/train")]
)
def test_data_that_was_replaced_in_another_way_has_no_recipe(target, options, part):
    convert(2, target, **options)
    other = dl.DataSet.from_classes([[5.0], [6.0]], ["no", "yes"])
    other.save(target) if target == "d.bin" else dl.save_batches(other, target + part, overwrite=True)
    with pytest.raises(dl.DataError, match="has been changed since"):
        dl.Recipe.load(target + part)
    with pytest.raises(dl.DataError, match="has been changed since"):
        dl.Recipe.load(target)


def test_a_recipe_that_does_not_name_its_output_is_found_and_spared():
    convert(2, "d")
    without_its_output("d-recipe.json")
    before = files()
    with pytest.warns(dl.DataWarning, match="is not from this run.*d-recipe.json"):
        convert(3, "d.npz", force=True)
    assert before.items() <= files().items()
    assert (center_of("d"), center_of("d.npz")) == (2, 3)


def test_such_a_recipe_is_replaced_with_the_only_data_that_it_can_be_of():
    Path("d.csv").write_text("x,y\n4,no\n6,yes\n")
    convert(2, "d.bin")
    without_its_output("d-recipe.json")
    dl.convert("d.csv", "d.bin", label="y", normalize=True, force=True)
    assert center_of("d-recipe.json") == 5


@pytest.mark.parametrize("target", ["d.bin", "d.npz"])
def test_a_recipe_that_the_run_reads_stays_the_same(target):
    convert(2, "d.bin")
    recipe = dl.Recipe.load("d.bin")
    dl.convert({"x": [8.0], "y": ["no"]}, target, recipe="d-recipe.json", force=True)
    assert dl.Recipe.load("d-recipe.json") == recipe


def test_an_output_that_keeps_its_recipe_keeps_its_normalizer():
    convert(2, "d.bin")
    before = files()
    dl.convert(
        {"x": [8.0], "y": ["no"]}, "d.bin", recipe=dl.Recipe.load("d.bin"), save_recipe="d-recipe.json", force=True
    )
    assert (files()["d-normalizer.bin"], center_of("d.bin")) == (before["d-normalizer.bin"], 2)


def test_a_recipe_that_is_saved_under_a_second_name_is_printed_with_it():
    convert(2, "d.bin")
    assert "d.npz-recipe.json" in str(convert(3, "d.npz"))


@pytest.mark.parametrize(
    ("words", "normalizer"),
    [("merge d d --batch-size 3", "d-normalizer.bin"), ("split d d --train 0.5", "d/normalizer.bin")],
)
def test_a_folder_that_is_reshaped_in_place_keeps_its_recipe_and_normalizer(words, normalizer):
    convert(2, "d")
    assert CliRunner().invoke(main, [*words.split(), "--force"]).exit_code == 0
    assert [name for name in files() if name.endswith("normalizer.bin")] == [os.path.normpath(normalizer)]
    assert dl.load(normalizer).mean.tolist() == [center_of("d")] == [2]


def test_the_output_is_no_part_of_the_recipe():
    convert(2, "d.bin", save_recipe="copy.json")
    dl.Recipe.load("d.bin").save("again.json")
    assert list(json.loads(Path("d-recipe.json").read_text())["output"]) == [".bin", "normalizer.bin"]
    assert "output" not in json.loads(Path("again.json").read_text())
    assert dl.Recipe.load("copy.json") == dl.Recipe.load("d.bin")


def test_the_recipe_of_a_namesake_cannot_be_named_as_the_place_for_another():
    convert(2, "d.bin")
    before = files()
    with pytest.raises(dl.DataError, match="the recipe of other data"):
        convert(3, "d.npz", save_recipe="d-recipe.json", force=True)
    assert files() == before


@pytest.mark.parametrize(
    ("before", "after"),
    [({"split": 2, "validation": 1}, {"split": 2}), ({"folds": 4}, {"folds": 2})],
)
def test_parts_that_the_new_run_lacks_go_with_the_old_output(before, after):
    convert(3, "d.bin", **after)
    expected = files()
    for name in expected:
        os.remove(name)
    convert(2, "d.bin", **before)
    convert(3, "d.bin", force=True, **after)
    assert files() == expected


def test_a_split_folder_takes_the_recipe_of_the_plain_one_away():
    convert(2, "d")
    convert(3, "d", split=2, force=True)
    assert (os.listdir(), center_of("d"), center_of("d/test")) == (["d"], 3, 3)


def test_a_part_that_is_converted_on_its_own_has_its_own_recipe():
    convert(2, "d", split=2)
    convert(3, "d/test", batch_size=2, force=True)
    assert [center_of(name) for name in ("d", "d/train", "d/test")] == [2, 2, 3]
    convert(4, "d", split=2, force=True)
    assert sorted(os.listdir("d")) == ["normalizer.bin", "recipe.json", "test", "train"]


def test_a_folder_of_outputs_opens_in_spite_of_their_recipes():
    os.mkdir("all")
    for name in "ab":
        dl.convert({"x": [1.0, 2.0], "y": ["no", "yes"]}, f"all/{name}", label="y", auto=True, batch_size=2)
        Path(f"all/{name}-normalizer.bin").unlink(missing_ok=True)
    assert os.path.exists("all/a-recipe.json")
    assert len(dl.open("all")) == 4


@pytest.mark.parametrize(("options", "recipe"), [({}, "d-recipe.json"), ({"split": 2}, "d/recipe.json")])
def test_a_recipe_is_not_saved_over_that_of_another_output(options, recipe):
    convert(2, "d", **options)
    with pytest.raises(dl.DataError, match="the recipe of other data"):
        convert(105, "e.bin", save_recipe=recipe, force=True)
    assert center_of("d") == 2 and not os.path.exists("e.bin")


def test_a_recipe_that_another_run_takes_away_while_it_is_looked_at_stops_nothing(monkeypatch):
    dl.convert({"x": [1, 2]}, "d", batch_size=2, normalize=True)
    saved_with = recipe_places.saved_with

    def taken_away(recipe):
        os.remove(recipe)
        monkeypatch.setattr(recipe_places, "saved_with", saved_with)
        return saved_with(recipe)

    monkeypatch.setattr(recipe_places, "saved_with", taken_away)
    result = dl.convert({"x": [1, 5]}, "d", batch_size=2, normalize=True, force=True)
    assert result.recipe_path == "d-recipe.json" and dl.Recipe.load("d") == result.recipe
