"""Batches.of in Java, on rows that DataVec's CSVRecordReader gives."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image as Picture

import dl4j_dataset as dl
from dl4j_dataset.encoders import Category, Classes, Image, Number, Text
from tests.feeding.examples import meaning
from tests.feeding.jvm import Refused

pytestmark = [pytest.mark.java, pytest.mark.usefixtures("here")]
LEVEL, STATE = {"level": Number()}, {"state": Classes()}
SERIES = {"id": "pump", "time": "day"}
RECIPES = {
    "rows": lambda: dl.Recipe({**LEVEL, "kind": Category()}, STATE, metadata="note"),
    "sequences": lambda: dl.Recipe(LEVEL, STATE, **SERIES),
    "channels last": lambda: dl.Recipe({**LEVEL, "kind": Category()}, STATE, **SERIES, layout="NWC"),
    "windows": lambda: dl.Recipe(LEVEL, **SERIES, window=3, horizon=2),
    "a forecast": lambda: dl.Recipe(
        [{**LEVEL, "day": Number()}, {"kind": Category()}],
        LEVEL,
        **SERIES,
        window=2,
        lead=1,
        known=["day"],
        future=["kind"],
        scale_by="id",
    ),
    "several inputs": lambda: dl.Recipe([LEVEL, {"kind": Category()}], [STATE], **SERIES, static=["kind"]),
    "texts": lambda: dl.Recipe({"note": Text()}, STATE),
    "photos": lambda: dl.Recipe({"photo": Image(folder=Path.cwd())}, STATE),
    "an autoencoder": lambda: dl.Recipe(LEVEL, "features"),
}


def pumps(count=14):
    random, lines = np.random.default_rng(0), ["pump,day,level,kind,note,photo,state"]
    for pump in range(count):
        photo = f"{pump}.png"
        Picture.fromarray(random.integers(0, 256, (4, 5, 3), np.uint8)).save(photo)
        for day in range(5 + pump % 7):
            note = " ".join(random.choice(["hums", "leaks", "runs"], day + 1))
            lines.append(f"P{pump},{day},{random.integers(999) / 8},k{pump % 3},{note},{photo},s{pump % 2}")
    Path("rows.csv").write_text("\n".join(lines) + "\n")
    return "rows.csv"


def saved(recipe, table):
    recipe = recipe.fit(table)
    recipe.save("recipe.json")
    return recipe, Path("recipe.json").resolve()


@pytest.mark.parametrize("name", RECIPES)
def test_every_epoch_has_the_examples_that_python_makes(java, name):
    recipe, path = saved(RECIPES[name](), pumps())
    whole = recipe.transform("rows.csv")
    expected = meaning([whole], recipe.layout)
    asked = {"recipe": path, "multi": isinstance(whole, dl.MultiDataSet)}

    batches = java.batches("rows.csv", **asked)
    assert meaning(batches, recipe.layout) == expected and len(batches) == -(-len(whole) // 32)
    if not asked["multi"]:
        channels = 1 if recipe.layout == "NCW" else -1
        assert java.answer["sizes"] == [32, whole.features.shape[channels], whole.labels.shape[channels]]
        assert (java.answer["label_names"] or None) == whole.label_names
    for plan in ({"prefetch": True}, {"by_length": True}):
        epochs = java.epochs("rows.csv", 2, seed=1, size=3, **asked, **plan)
        first, second = (meaning(epoch, recipe.layout) for epoch in epochs)
        assert sorted(first) == sorted(second) == sorted(expected) and expected != first != second
        assert {len(batch) for batch in epochs[0][:-1]} == {3}


def test_by_length_leaves_no_padding_where_lengths_come_in_pairs(java):
    _, path = saved(RECIPES["sequences"](), pumps())
    batches = java.batches("rows.csv", recipe=path, size=2, by_length=True)
    assert [(batch.features.shape[2], batch.features_mask) for batch in batches] == [(n, None) for n in range(5, 12)]


def test_rows_without_labels_are_refused_unless_that_is_meant(java):
    _, path = saved(RECIPES["rows"](), pumps())
    lines = Path("rows.csv").read_text().splitlines()
    Path("new.csv").write_text("".join(line.rpartition(",")[0] + "\n" for line in lines))
    with pytest.raises(Refused, match=r"the rows have no labels.*withoutLabels"):
        java.batches("new.csv", recipe=path)
    assert java.batches("new.csv", recipe=path, unlabelled=True)[0].labels is None


def test_a_bad_row_is_named_before_any_batch(java):
    _, path = saved(RECIPES["rows"](), pumps())
    with open("rows.csv", "a") as file:
        file.write("P0,99,much,k0,hums,none,s0\n")
    with pytest.raises(Refused, match=r"rows\[112\], column 'level': 'much'"):
        java.batches("rows.csv", recipe=path)
