"""A recipe inside a model's zip."""

import os
import zipfile

import numpy as np
import pytest
from click.testing import CliRunner

import dl4j_dataset as dl
from dl4j_dataset._cli import main
from dl4j_dataset.encoders import Category, Classes, Number
from tests.formats.converting import command, contents, saved
from tests.serving.jvm import Refused, bytes_of

MOST_BYTES = 256 << 20
TEXT = "size,town,y\n1,Arl,no\n2,Bex,yes\n6,Cor,no\n"
ROW = {"town": "Cor", "size": 3}


@pytest.fixture
def recipe(here):
    return dl.Recipe({"size": Number(scale="minmax"), "town": Category()}, {"y": Classes()}).fit(saved(TEXT))


def too_large():
    large = zipfile.ZipFile("large.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1)
    with large, large.open("recipe.json", "w") as member:
        for _ in range((MOST_BYTES >> 20) + 1):
            member.write(b" " * (1 << 20))
    return "large.zip"


def zipped(name, compression=zipfile.ZIP_DEFLATED, **members):
    with zipfile.ZipFile(name, "w", compression) as archive:
        for member, content in members.items():
            archive.writestr(member.replace("_", "."), content)
    return name


@pytest.mark.java
@pytest.mark.parametrize("graph", [False, True], ids=["layers", "graph"])
@pytest.mark.trains
def test_it_survives_dl4js_own_calls_and_both_languages_read_it(any_java, recipe, here, graph):
    def model(action, given=None):
        return any_java.ask(given, model=here / "model.zip", action=action, inputs=4, graph=graph)

    model("save")
    weights = model("restore").weights
    os.chmod("model.zip", 0o640)
    mode = os.stat("model.zip").st_mode
    model("add recipe", dl.Recipe({"older": Number()}))
    model("add recipe", recipe)
    assert os.stat("model.zip").st_mode == mode and sorted(os.listdir()) == ["in.csv", "model.zip"]
    assert model("add normalizer").normalizer == "NormalizerStandardize"
    assert np.array_equal(model("restore").weights, weights)
    with zipfile.ZipFile("model.zip") as archive:
        assert archive.namelist().count("recipe.json") == 1
        assert archive.read("recipe.json") == bytes_of(recipe)

    for source in ({"file": here / "model.zip"}, {"stream": here / "model.zip"}):
        any_java.assert_same(any_java.ask(rows=[ROW], **source), recipe.transform(ROW))
    assert dl.Recipe.load("model.zip") == recipe
    command("in.csv out.bin --recipe model.zip")
    assert dl.load("out.bin") == recipe.transform("in.csv")
    recipe.save("recipe.json")
    alone = dl.inspect("recipe.json")
    assert dl.inspect("model.zip")["recipe"] == {key: alone[key] for key in list(alone)[4:]}
    assert "town     3         Category(" in CliRunner().invoke(main, ["inspect", "model.zip"]).output


@pytest.mark.java
def test_a_failure_leaves_the_old_zip_whole(java, recipe, here):
    zipped("damaged.zip", zipfile.ZIP_STORED, configuration_json="{}", coefficients_bin="weights")
    saved((here / "damaged.zip").read_bytes().replace(b"weights", b"wEights"), "damaged.zip")
    saved((here / "damaged.zip").read_bytes()[:-30], "cut.zip")
    zipped("other.zip", notes_txt="mine")
    before = contents()
    for name, message in [
        ("damaged.zip", "coefficients.bin is damaged"),
        ("cut.zip", "cut.zip is unchanged"),
        ("other.zip", "not a zip that ModelSerializer.writeModel wrote"),
        ("in.csv", "in.csv is unchanged"),
        ("absent.zip", "absent.zip"),
    ]:
        with pytest.raises(Refused, match=message):
            java.ask(recipe, model=here / name, action="add recipe", inputs=4)
    assert contents() == before


@pytest.mark.java
def test_java_names_the_call_for_a_zip_without_one_and_stops_at_the_limit(java, here):
    with pytest.raises(Refused, match="model.zip: the zip holds no recipe.json.*addToModel"):
        java.ask(here / zipped("model.zip", configuration_json="{}"))
    with pytest.raises(Refused, match=f"limit of {MOST_BYTES}"):
        java.ask(here / too_large())


def test_the_zips_own_recipe_comes_before_one_beside_it(recipe):
    dl.Recipe({"beside": Number()}).save("model-recipe.json")
    assert dl.Recipe.load(zipped("model.zip", configuration_json="{}")).feature_names == ["beside"]
    assert dl.Recipe.load(zipped("model.zip", recipe_json=bytes_of(recipe))) == recipe


def test_python_refuses_a_zip_whose_recipe_it_cannot_use(recipe, here):
    content = bytes_of(recipe)
    saved((here / zipped("whole.zip", recipe_json=content)).read_bytes()[:-30], "cut.zip")
    for name, message in [
        (zipped("none.zip", configuration_json="{}"), "none.zip: the zip holds no recipe.json"),
        (
            zipped("later.zip", recipe_json='{"recipe_version": 2}'),
            "later.zip, recipe.json: the recipe is of version 2",
        ),
        (zipped("packed.zip", zipfile.ZIP_LZMA, recipe_json=content), "only deflate"),
        ("cut.zip", "cut.zip: the zip is damaged"),
    ]:
        assert message in command(f"in.csv out.bin --recipe {name}", 1)
    with pytest.raises(dl.FormatError, match="a recipe has at most"):
        dl.Recipe.load(too_large())


def test_a_zip_under_a_recipes_name_is_never_replaced(recipe, here):
    before = (here / zipped("out-recipe.json", recipe_json=bytes_of(recipe))).read_bytes()
    command("in.csv out.bin --label y --auto --force")
    assert dl.Recipe.load("out.bin") != recipe
    assert (here / "out-recipe.json").read_bytes() == before


def test_a_zips_recipe_guards_the_columns_that_its_normalizer_scales(here):
    saved(TEXT)
    command("in.csv train.bin --label y --one-hot town --normalize")
    members = {"recipe_json": "train-recipe.json", "normalizer_bin": "train-normalizer.bin"}
    zipped("model.zip", **{member: (here / name).read_bytes() for member, name in members.items()})
    saved(TEXT.replace("Arl", "Dun"), "new.csv")
    command("new.csv new.bin --label y --one-hot town --normalize model.zip")
    assert np.array_equal(dl.load("new.bin").features[1:], dl.load("train.bin").features[1:])


@pytest.mark.java
@pytest.mark.parametrize("rows", [2, 20_000])  # whose first batch is shorter, and longer, than what is summed
def test_java_takes_only_the_recipe_that_was_saved_with_a_folder(java, here, rows):
    def convert(target, scale, **options):
        dl.convert({"x": np.arange(rows) * scale}, target, normalize=True, **options)

    def served(folder):
        return java.prepare(here / folder, [{"x": 1}]).features[0].item()

    convert("d.npz", 1)
    convert("d", 10, batch_size=rows)
    convert("s", 100, batch_size=rows, split=rows - 1)
    for folder in ("d", "s"):
        assert served(folder) == pytest.approx(dl.Recipe.load(folder).transform({"x": 1}).features.item())

    os.remove("d.folder-recipe.json")
    dl.save_batches(dl.DataSet([[1.0], [2.0]]), "s/train", overwrite=True)
    for folder in ("d", "s"):
        with pytest.raises(Refused, match="was saved with other data"):
            served(folder)
