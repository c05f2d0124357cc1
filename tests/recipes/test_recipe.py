"""Recipe in Python: fitting, applying, decoding, and its file."""

import json
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dl4j_dataset as dl
from dl4j_dataset import Recipe, sequences
from dl4j_dataset.encoders import Category, Classes, Number, Tags, Text, Time
from tests.formats.converting import saved
from tests.recipes.data import passengers, visits

ROWS = {"age": [20, None, 40, 30], "port": ["S", "C", "S", "Q"], "fare": [10, 20, 30, 40], "y": list("abab")}
RECIPE = Recipe({"age": Number(fill="median", scale="minmax"), "port": Category()}, {"y": Classes()})
STEPS = {"id": "who", "time": "day"}


def test_fitting_gives_a_new_recipe_and_forgets_an_earlier_fit():
    fitted = RECIPE.fit(ROWS)
    assert (RECIPE.is_fitted, RECIPE.features["age"].fill_value, fitted.features["age"].fill_value) == (False, None, 30)
    assert (fitted.feature_names, fitted.classes) == (["age", "port=C", "port=Q", "port=S"], ["a", "b"])
    other = {"age": [1, 3], "port": ["X", "Y"], "y": ["p", "q"]}
    assert fitted.fit(other) == RECIPE.fit(other) != fitted
    with pytest.raises(TypeError, match="read-only"):
        fitted.features["age"] = Number()
    with pytest.raises(AttributeError):
        fitted.window = 3
    with pytest.raises(dl.DataError, match="not fitted"):
        RECIPE.transform(ROWS)


def test_columns_are_found_by_name_with_or_without_labels():
    fitted = RECIPE.fit(ROWS)
    expected = dl.DataSet.from_classes([[0.5, 0, 0, 1]], ["b"], ["a", "b"])
    assert fitted.transform({"Y": "b", "more": "x", " Port": "S", "age": None}) == expected
    for row in ({"port": "S", "age": 30}, [{"port": "S", "age": 30, "y": None}], saved("port,y,age\nS,,\n")):
        assert fitted.transform(row) == dl.DataSet(expected.features)
    with pytest.raises(dl.DataError, match="the recipe needs the column 'port'. Did you mean 'part'"):
        fitted.transform({"part": "S", "age": 1})


@pytest.mark.filterwarnings("ignore:.*every example has the class")
def test_a_position_becomes_the_name_of_its_column():
    fitted = Recipe({1: Number(), 0: Number()}, {-1: Classes()}).fit(saved("a,b,y\n1,2,p\n"))
    assert fitted.transform(saved("b,a\n4,3\n")).features.tolist() == [[4, 3]]


def test_a_file_without_a_header_is_read_by_position():
    fitted = Recipe({0: Number(), 2: Category()}, {1: Classes()}).fit(saved("1.5,p,u\n2.5,q,v\n"))
    assert fitted.transform(saved("3.5,q,u\n")) == dl.DataSet.from_classes([[3.5, 1, 0]], ["q"], ["p", "q"])
    assert fitted.transform(saved("3.5,v\n")) == dl.DataSet(np.float32([[3.5, 0, 1]]))
    with pytest.raises(dl.DataError, match="it has 4 columns, and the recipe counts on 3, or 2 without the labels"):
        fitted.transform(saved("1,3.5,q,u\n"))
    named = RECIPE.fit(ROWS)
    with pytest.raises(dl.DataError, match="has no header.*header=False"):
        named.transform(saved("20,S,10\n"))
    assert named.transform("in.csv", header=False).features.tolist() == [[0, 0, 0, 1]]


@pytest.mark.parametrize(
    ("train", "options", "new", "expected"),
    [
        ("t,x\n13/02/2024,1\n", {}, "x,t\n2,01/03/2024\n", [1, 2]),
        ("t,x\n02/13/2024,1\n", {}, "x,t\n2,01/03/2024\n", [3, 2]),
        ("t,x\n13022024,1\n", {"date_format": "%d%m%Y"}, "t,x\n05022024,2\n", [5, 2]),
        ("t,x\n13022024,1\n", {"date_format": "%d%m%Y"}, "t,x\n2024-02-05,2\n", [5, 2]),
        ("t;x\n2024-01-01;1,5\n", {}, "t;x\n2024-01-01;1,250\n", [1, 1.25]),
        ("t;x\n2024-01-01;1,5\n", {}, "t,x\n2024-01-01,1.250\n", [1, 1.25]),
        ("t,x\n2024-01-01,3\n2024-01-01,-999\n", {"na": "-999"}, "t,x\n2024-01-02,-999\n", [2, 3]),
        ("t,x\n2024-01-01,3\n", {}, "Export of today\nx,t\n4,2024-01-02\n", [2, 4]),
    ],
)
def test_what_training_settled_serves_a_file_too_short_to_settle_it(train, options, new, expected):
    Recipe({"t": Time("day"), "x": Number(fill="mean")}).fit(saved(train), **options).save("r.json")
    assert Recipe.load("r.json").transform(saved(new)).features.tolist() == [expected]


def test_a_file_that_shows_another_order_of_day_and_month_is_read_by_its_own():
    fitted = Recipe({"t": Time("day")}).fit(saved("t\n13/02/2024\n"))
    with pytest.warns(dl.DataWarning, match="month first, unlike those in training"):
        assert fitted.transform(saved("t\n02/03/2024\n02/14/2024\n")).features.tolist() == [[3], [14]]


def test_names_that_are_numbers_are_a_header_if_they_were_one():
    fitted = Recipe({"2019": Number(), "2020": Number()}).fit(saved("2019,2020\n1,2\n"), header=True)
    assert fitted.transform(saved("2020,2019\n4,3\n")).features.tolist() == [[3, 4]]


def test_rows_that_are_dropped_are_reported():
    fitted = Recipe({"age": Number()}, missing="drop").fit(ROWS)
    with pytest.warns(dl.DataWarning, match="dropped 1 row with missing values"):
        assert len(fitted.transform(ROWS)) == 3


def test_labels_have_a_policy_of_their_own():
    rows = {"x": [1, None, 3], "y": [None, 5, 6]}
    recipe = Recipe({"x": Number(fill="mean")}, {"y": Number(scale="minmax")}, missing_labels="mask")
    data = recipe.fit(rows).transform(rows)
    assert (data.features.ravel().tolist(), data.labels.ravel().tolist()) == ([1, 2, 3], [0, 0, 1])
    assert data.labels_mask.ravel().tolist() == [0, 1, 1]


def test_any_source_of_convert_can_be_fitted_on():
    x, y = np.float32([[1, 10], [3, 30]]), ["p", "q"]
    np.savez("in.npz", x=x, y=y)
    dl.DataSet.from_classes(x, y).save("in.bin")
    np.save("in.npy", x)
    scaled = Number(scale="minmax")
    for source, features in (
        ("in.npz", {"x": scaled}),
        *((s, {0: scaled, 1: scaled}) for s in ("in.bin", "in.npy", x)),
    ):
        assert Recipe(features).fit(source).transform(source).features.tolist() == [[0, 0], [1, 1]]


def test_decoding_gives_names_with_probabilities_and_numbers_in_their_units():
    recipe = Recipe(
        {"age": Number(fill=0)}, [{"y": Classes()}, {"fare": Number(scale="standardize")}, {"port": Tags()}]
    )
    fitted = recipe.fit(ROWS)
    labels = fitted.transform(ROWS).labels
    decoded = fitted.decode([[[0.2, 0.8]] * 4, labels[1], labels[2]])
    assert (decoded["y"], decoded["port"]) == (["b"] * 4, [[port] for port in ROWS["port"]])
    assert (decoded["y"][0].probability, decoded["y"][0].probabilities) == (0.8, {"a": 0.2, "b": 0.8})
    assert decoded["fare"] == pytest.approx(ROWS["fare"])
    assert json.loads(json.dumps(decoded))["y"] == ["b"] * 4
    with pytest.raises(dl.ShapeError, match="has 3 outputs"):
        fitted.decode(labels[0])
    with pytest.raises(dl.ShapeError, match="the output has 3 channels, and the recipe's labels have 2"):
        RECIPE.fit(ROWS).decode(np.ones((1, 3)))


def test_ids_are_decoded_from_a_sigmoid_or_a_softmax():
    fitted = Recipe({"fare": Number()}, {"y": Classes(index=True)}).fit(ROWS)
    assert fitted.decode([[0.9], [0.25]]) == fitted.decode([[0.1, 0.9], [0.75, 0.25]]) == {"y": ["b", "a"]}


@pytest.mark.parametrize("layout", ["NCW", "NWC"])
def test_sequences_are_padded_and_decoded_by_their_masks(layout):
    frame = visits()
    fitted = Recipe({"pulse": Number()}, {"outcome": Classes()}, layout=layout, **STEPS).fit(frame)
    data = fitted.transform(frame)
    assert data == sequences.from_table(frame, features="pulse", labels="outcome", layout=layout, **STEPS)
    expected = frame.groupby("who", sort=False)["outcome"].first().tolist()
    assert fitted.decode(data.labels, data.features_mask) == {"outcome": expected}
    each = Recipe({"pulse": Number()}, {"place": Classes()}, labels_per="step", layout=layout, **STEPS).fit(frame)
    data = each.transform(frame)
    places = frame.sort_values("day").groupby("who")["place"].agg(list)
    assert each.decode(data.labels, data.labels_mask) == {"place": places[data.metadata].tolist()}


def test_a_forecast_is_decoded_step_by_step_and_has_a_latest_window():
    series = {"v": [10, 20, 30, 40, 50]}
    fitted = Recipe({"v": Number(scale="minmax")}, window=2, horizon=2, labels_2d=True).fit(series)
    assert fitted.decode(fitted.transform(series).labels) == {"v": [[30, 40], [40, 50]]}
    assert fitted.transform(series, labels=False)[-1] == dl.DataSet(np.float32([[[0.75, 1]]]))


def test_the_features_can_be_the_labels():
    features = {"fare": Number(scale="minmax"), "port": Category()}
    fitted = Recipe(features, "features").fit(ROWS)
    data = fitted.transform(ROWS)
    assert data.labels is data.features and Recipe(features, features).fit(ROWS) == fitted
    assert fitted.decode(data.labels) == {"fare": pytest.approx(ROWS["fare"]), "port": ROWS["port"]}
    steps = Recipe({"pulse": Number()}, "features", **STEPS).transform(visits())
    assert steps.labels is steps.features and np.array_equal(steps.labels_mask, steps.features_mask)


def test_a_static_input_has_one_row_for_each_sequence(any_size):
    frame = visits().astype({"age": float})
    ages = frame.groupby("who", sort=False)["age"].first()
    frame.loc[frame["day"] > 0, "age"] = np.nan
    frame.to_csv("in.csv", index=False)
    recipe = Recipe([{"pulse": Number()}, {"age": Number(scale="standardize")}], static=["age"], **STEPS)
    data = recipe.fit("in.csv").transform("in.csv")
    np.testing.assert_allclose(data.features[1][:, 0], (ages - ages.mean()) / ages.std(ddof=0), atol=1e-6)
    assert data.features_masks[1] is None
    with pytest.raises(dl.DataError, match="column 'pulse': the value varies within one sequence"):
        Recipe([{"day": Number()}, {"pulse": Number()}], static=["pulse"], id="who").fit("in.csv")


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (({},), {}, "features must be a dict of encoders"),
        (({"a": Number},), {}, r"features\['a'\] must be an encoder"),
        (({"a": Classes()},), {}, "use Category"),
        (({"a": Number()}, {"y": Number(fill=0)}), {}, "a label is never filled"),
        (({"a": Number(fill="previous")},), {}, "single rows have none"),
        (({"a": Number(scale="minmax")},), {"dtype": "int32"}, "fractions, which int32 cannot hold"),
        (({"a": Number()},), {"time": "t"}, "needs id= or window="),
        (({"a": Number(), "b": Number()},), {"id": "i", "static": ["a"]}, "whole inputs"),
        (({"a": Category()},), {"window": 2}, "only numbers can be forecast"),
        (({"a": Number()}, {"y": Classes()}), {"id": "i", "labels_per": ["step", "last"]}, "each of the 1 outputs"),
    ],
)
def test_a_recipe_that_makes_no_sense_is_refused(arguments, options, message):
    with pytest.raises(dl.DataError, match=message):
        Recipe(*arguments, **options)


def test_the_file_has_its_version_first_and_a_line_for_each_column():
    RECIPE.fit(ROWS).save("r.json")
    lines = Path("r.json").read_text().splitlines()
    assert lines[1] == '  "recipe_version": 1,'
    learnt = {"categories": ["C", "Q", "S"], "fitted_with": {}}
    assert json.loads(lines[4]) == {"column": "port", "encoder": "Category", "learnt": learnt}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_edited_file_is_followed_and_its_unfitted_parts_are_fitted(encoding):
    RECIPE.fit(ROWS).save("r.json")
    text = Path("r.json").read_text().replace('"fill": "median"', '"fill": 20')
    text = text.replace(', "learnt": {"categories": ["C", "Q", "S"], "fitted_with": {}}', "")
    Path("r.json").write_text(text, encoding, newline="\r\n")
    result = dl.convert({"age": [None, 60], "port": ["X", "Y"], "y": ["a", "a"]}, "out.bin", recipe="r.json")
    assert dl.load("out.bin") == dl.DataSet.from_classes([[0, 1, 0], [2, 0, 1]], ["a", "a"], ["a", "b"])
    assert Recipe.load("out.bin") == result.recipe and result.recipe.is_fitted


def edited(path, change):
    document = json.loads(Path(path).read_text())
    change(document)
    Path(path).write_text(json.dumps(document))
    return path


@pytest.mark.parametrize(
    ("encoder", "values", "edit"),
    [
        (Number(fill="median"), [1, None, 2, 9], {"fill": "mean"}),
        (Number(scale="minmax"), [1, 5, 2, 9], {"scale": "standardize"}),
        (Category(), list("ppqr"), {"max_categories": 2}),
        (Category(min_count=2), list("ppqr"), {"min_count": None}),
        (Tags(), ["p", "p,q", "p", "r"], {"max_tags": 1}),
        (Time("month", scale="minmax"), ["2024-01-09", "2024-03-02", "2024-04-20", "2024-07-01"], {"parts": ["day"]}),
        (Text(), ["a cat", "a dog", "cat", "Dog"], {"tokens": "chars"}),
        (Text(), ["a cat", "a dog", "cat", "Dog"], {"lowercase": False}),
    ],
)
def test_an_edit_that_needs_a_new_fit_is_refused_until_what_was_learnt_is_deleted(encoder, values, edit):
    rows = {"x": values, "y": ROWS["y"]}
    fitted = Recipe({"x": encoder}, {"y": Classes()}).fit(rows)
    fitted.save("r.json")
    assert Recipe.load("r.json") == fitted
    with pytest.raises(dl.FormatError, match=f"r.json.*{min(edit)} was changed.*\"learnt\" of the column 'x'"):
        Recipe.load(edited("r.json", lambda document: document["features"][0].update(edit)))
    dl.convert(rows, "out.bin", recipe=edited("r.json", lambda document: document["features"][0].pop("learnt")))
    wanted = Recipe({"x": replace(encoder, **edit)}, {"y": Classes()}).fit(rows)
    assert dl.load("out.bin") == wanted.transform(rows) != fitted.transform(rows)


def test_another_kind_of_normalizer_is_refused_until_its_statistics_are_deleted():
    options = {"label": "y", "features": ["fare"]}
    dl.convert(ROWS, "old.bin", normalize="minmax", **options)
    path = edited("old-recipe.json", lambda document: document["normalizer"].update(kind="standardize"))
    with pytest.raises(dl.FormatError, match='normalizer: kind was changed.*leave it only its "kind"'):
        Recipe.load(path)
    edited(path, lambda document: document.update(normalizer={"kind": "standardize"}))
    dl.convert(ROWS, "new.bin", recipe=path)
    dl.convert(ROWS, "wanted.bin", normalize="standardize", **options)
    assert dl.load("new.bin") == dl.load("wanted.bin") != dl.load("old.bin")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"recipe_version": 1', '"recipe_version": 2', "of version 2, and this package reads 1. Upgrade"),
        ('"recipe_version": 1,', "", "this is not a recipe"),
        ('"labels": [', '"labels": ', "line 9: this is not JSON"),
        ('"scale"', '"scal"', r"features\[0\]: there is no setting 'scal'. Did you mean 'scale'"),
        ('"Category"', '"os.system"', r"features\[1\]: encoder must be"),
        ('"spread": 20.0', '"spread": 0', "spread cannot be 0"),
        ('"spread": 20.0', '"spread": NaN', "spread must be a finite number"),
        ('"column": "port"', '"column": "age"', "that no other entry has"),
        ('"column": "port"', '"column": "port", "column": "x"', "a key appears twice"),
        ('"labels"', '"window": "many", "labels"', "window must be a whole number"),
        ('"header": true', '"header": 3', "source: header must be true or false"),
        (
            '"labels"',
            '"normalizer": {"kind": "minmax", "features": [{"center": [0], "spread": [1]}]}, "labels"',
            "do not fit",
        ),
    ],
)
def test_a_damaged_file_gets_a_clear_error(old, new, message):
    RECIPE.fit(ROWS).save("r.json")
    text = Path("r.json").read_text()
    assert old in text
    with pytest.raises(dl.FormatError, match=f"r.json.*{message}"):
        Recipe.load(saved(text.replace(old, new), "r.json"))


def test_a_file_cut_anywhere_is_refused():
    RECIPE.fit(ROWS).save("r.json")
    whole = Path("r.json").read_bytes().rstrip()
    for length in range(len(whole)):
        with pytest.raises(dl.FormatError):
            Recipe.load(saved(whole[:length], "cut.json"))


def test_a_small_file_takes_little_memory():
    RECIPE.fit(ROWS).save("r.json")
    tracemalloc.start()
    try:
        Recipe.load("r.json")
        assert tracemalloc.get_traced_memory()[1] < 4 << 20
    finally:
        tracemalloc.stop()


def test_recipes_of_earlier_releases_give_what_they_gave():
    folder = Path(__file__).parent.parent / "stored" / "recipe-1"
    for name in ("rows", "steps"):
        expected = dl.load(folder / f"{name}.bin")
        found = Recipe.load(folder / f"{name}-recipe.json").transform(folder / f"{name}.csv")
        for (_, ours), (_, theirs) in zip(found._record.named(), expected._record.named(), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-6)


BY_FLAGS = Path(__file__).parent.parent / "stored" / "recipe-1" / "by-flags"


@pytest.mark.parametrize(("name", "source"), json.loads((BY_FLAGS / "sources.json").read_text()).items())
@pytest.mark.filterwarnings("ignore::dl4j_dataset.DataWarning")
def test_recipes_that_version_0_2_made_of_flags_give_its_very_arrays(name, source):
    recipe = Recipe.load(BY_FLAGS / f"{name}-recipe.json")
    recipe.save("again.json")
    found, expected = Recipe.load("again.json").transform(BY_FLAGS / source), dl.load(BY_FLAGS / f"{name}.bin")
    assert found.replace(features=expected.features) == expected
    np.testing.assert_allclose(found.features, expected.features, atol=1e-6)  # sines differ between machines


def test_a_suggestion_is_what_auto_does():
    passengers().to_csv("in.csv", index=False)
    suggested = Recipe.suggest("in.csv", label="survived")
    assert not suggested.is_fitted
    assert suggested.fit("in.csv") == dl.convert("in.csv", "out.bin", label="survived", auto=True).recipe
    assert Recipe.suggest(pd.read_csv("in.csv"), label="survived") == suggested


@pytest.mark.filterwarnings("ignore:.*examples are fewer")
def test_labels_are_absent_only_if_every_row_lacks_them():
    recipe = Recipe({"x": Number()}, {"y": Number()}, id="i", labels_per="step", missing="drop")
    fitted = recipe.fit({"i": ["a"], "x": [1], "y": [1]})
    rows = {"i": ["a"] * 4, "x": [1, 2, 3, 4]}
    assert fitted.transform(rows | {"y": [1, None, 3, None]}).labels.tolist() == [[[1, 3]]]
    assert fitted.transform(rows | {"y": [None] * 4}) == fitted.transform(rows)


def test_names_that_differ_in_case_keep_their_places_without_a_header():
    fitted = Recipe({"a": Number(), "A": Number()}).fit(saved("a,A\n1,100\n2,200\n"))
    assert fitted.transform(saved("3,300\n"), header=False).features.tolist() == [[3, 300]]


@pytest.mark.filterwarnings("ignore:.*far outside training")
def test_text_in_new_rows_is_read_by_the_rules_of_the_training_file():
    columns = {"x": Number(), "c": Category(fill="1.0"), "t": Time("month", fill="median")}
    fitted = Recipe(columns).fit(saved("x;c;t\n1,5;1.0;31/01/2024\n2,5;u;31/01/2024\n3,5;?;\n"), na="?")
    rows = {"x": ["1.234", "1,5", "2"], "c": ["1.0", " ?", "u"], "t": ["2024-03-01", "03/02/2024", "NaT"]}
    expected = [[1234, 1, 0, 3], [1.5, 1, 0, 2], [2, 0, 1, 1]]
    assert fitted.transform(rows).features.tolist() == expected
    for row, features in zip(zip(*rows.values(), strict=True), expected, strict=True):
        if "/" not in row[2]:
            assert fitted.transform(saved(f"x;c;t\n{';'.join(row)}\n")).features.tolist() == [features]


def test_a_lone_missing_list_is_filled():
    fitted = Recipe({"x": Number(fill="mean")}).fit({"x": [[1, 2], [3, 4]]})
    assert fitted.transform([{"x": None}]).features.tolist() == [[2, 3]]


def test_files_with_one_label_each_decode_to_one_answer():
    dl.convert(dl.sequences.pad([[1, 2], [3]], ["a", "b"]), "folder", to="sequence-csv")
    fitted = dl.convert("folder", "out.bin").recipe
    data = fitted.transform("folder")
    assert data == dl.load("out.bin")
    assert list(fitted.decode(data.labels, data.features_mask).values()) == [["a", "b"]]
