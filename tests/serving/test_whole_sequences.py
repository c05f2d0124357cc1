"""Sequences that a recipe cuts, in Python and in Java."""

import numpy as np
import pytest

import dl4j_dataset as dl
from dl4j_dataset import sequences
from dl4j_dataset.encoders import Classes, Number, Text
from tests.serving.jvm import as_csv

SERIES = {"a": [1, 2, 3, 4, 5], "b": [6], "c": [7, 8, 9]}
LONG = [{"id": name, "x": x, "y": name, "z": x % 2} for name, steps in SERIES.items() for x in steps]
LISTS = [{"x": steps, "y": name, "z": [x % 2 for x in steps]} for name, steps in SERIES.items()]


def cut_recipe(rows, label, truncate):
    grouping = {"id": "id"} if rows is LONG else {"lists": "steps"}
    per = "step" if label == "z" else None
    return dl.Recipe({"x": Number()}, {label: Classes()}, max_length=2, truncate=truncate, labels_per=per, **grouping)


@pytest.mark.parametrize("truncate", ["start", "end"])
@pytest.mark.parametrize("label", ["y", "z"])
@pytest.mark.parametrize("rows", [LONG, LISTS], ids=["long", "lists"])
class TestMaxLength:
    def test_it_cuts_as_pad_does(self, rows, label, truncate):
        labels = [row[label] if label == "y" else list(map(str, row[label])) for row in LISTS]
        expected = sequences.pad(list(SERIES.values()), labels, max_length=2, truncate=truncate)
        assert cut_recipe(rows, label, truncate).fit(rows).transform(rows).replace(metadata=None) == expected

    @pytest.mark.java
    def test_java_cuts_alike(self, java, rows, label, truncate):
        recipe = cut_recipe(rows, label, truncate).fit(rows)
        java.assert_same(java.prepare(recipe, rows), recipe.transform(rows))


@pytest.mark.java
def test_the_last_value_of_the_only_feature_is_a_label_and_no_autoencoder(java):
    recipe = dl.Recipe({"x": Number()}, {"x": Number()}, id="id", labels_per="last").fit(LONG)
    java.assert_same(java.prepare(recipe, LONG), recipe.transform(LONG))


def test_the_flag_counts_what_it_cuts_and_statistics_come_from_the_rest(tmp_path):
    table = as_csv(LONG, tmp_path / "in.csv")
    done = dl.convert(table, tmp_path / "out.bin", id="id", features="x", label="y", max_length=2, normalize=True)
    assert "cut 2 sequences to the first 2 steps" in done.notes
    kept = np.array([1, 2, 6, 7, 8])
    found = dl.load(tmp_path / "out.bin")
    np.testing.assert_allclose(found.features[:, 0][found.features_mask == 1], (kept - 4.8) / kept.std(), 1e-5)
    assert dl.Recipe.load(tmp_path / "out.bin").transform(table) == found


def test_files_of_sequences_are_cut_too(tmp_path):
    (tmp_path / "in.ts").write_text("@problemName p\n@classLabel true a b\n@data\n1,2,3:a\n4:b\n")
    for name, steps in (("a", "1\n2\n3\n"), ("b", "4\n")):
        (tmp_path / "files" / name).mkdir(parents=True)
        (tmp_path / "files" / name / "0.csv").write_text(steps)
    for source in ("in.ts", "files"):
        dl.convert(tmp_path / source, tmp_path / "out.bin", max_length=2, force=True)
        assert dl.load(tmp_path / "out.bin").replace(metadata=None) == sequences.pad([[1, 2], [4]], ["a", "b"])


def test_a_recipe_that_only_cuts_is_saved_with_a_single_file(tmp_path):
    dl.convert(as_csv(LONG, tmp_path / "in.csv"), tmp_path / "out.bin", id="id", label="y", max_length=2)
    assert dl.Recipe.load(tmp_path / "out.bin").max_length == 2


@pytest.mark.parametrize(
    ("features", "settings", "problem"),
    [
        ({"x": Number()}, {}, "cuts whole sequences"),
        ({"x": Number()}, {"window": 3}, "cuts whole sequences"),
        ({"x": Text()}, {}, "its own encoder"),
    ],
)
def test_max_length_is_refused_where_it_would_do_nothing(features, settings, problem):
    with pytest.raises(dl.DataError, match=problem):
        dl.Recipe(features, max_length=2, **settings)
