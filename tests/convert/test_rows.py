"""One example for each row: columns, classes, types and missing values."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import dl4j_dataset as dl
from tests.formats.converting import command, contents, read, read_text, saved

TABLE = "key,a,b,color,y\n7,1,2,red,c10\n8,3,4,blue,c2\n9,5,6,red,c10\n"
GAPS = "a,b,y\n1,2,p\n3,,q\n5,6,\n7,8,q\n"


@pytest.mark.parametrize(
    "choice",
    [
        {"label": "y", "features": ["a", "b"]},
        {"label": -1, "features": [1, 2]},
        {"label": "4", "features": "1-2"},
        {"label": " Y", "features": "a:b"},
        {"label": "y", "features": "a,b"},
        {"label": "y", "drop": ["key", "color"]},
        {"label": "y", "features": range(3), "drop": 0},
    ],
)
def test_columns_are_chosen_by_name_or_position(choice, any_size):
    assert read_text(TABLE, **choice) == dl.DataSet.from_classes([[1, 2], [3, 4], [5, 6]], ["c10", "c2", "c10"])


def test_features_come_in_the_order_asked():
    assert read_text(TABLE, features=["b", "key"]).features.tolist() == [[2, 7], [4, 8], [6, 9]]


def test_regression_takes_several_columns():
    assert read_text(TABLE, features="key", label=["b", "a"], regression=True) == dl.DataSet(
        np.float32([[7], [8], [9]]), np.float32([[2, 1], [4, 3], [6, 5]])
    )


@pytest.mark.parametrize(
    ("one_hot", "names", "first"),
    [("color", ["blue", "red"], [0, 1]), ({"color": ["red", "green", "blue"]}, ["red", "green", "blue"], [1, 0, 0])],
)
def test_categories_become_one_hot_in_their_place(one_hot, names, first):
    result = dl.convert(saved(TABLE), "out.bin", features=["a", "color", "b"], one_hot=one_hot)
    assert result.feature_names == ["a", *(f"color={name}" for name in names), "b"]
    assert dl.load("out.bin").features[0].tolist() == [1, *first, 2]


def test_a_class_or_category_first_seen_in_the_last_row_widens_all(small_pieces):
    data = read_text("c,y\n" + "u,b\n" * 50 + "t,a\n", label="y", one_hot="c", header=True)
    assert data.features.tolist() == data.labels.tolist() == [[0, 1]] * 50 + [[1, 0]]


@pytest.mark.parametrize(
    ("classes", "names", "ids"),
    [(None, ["1", "2", "10"], [2, 1, 0]), ([10, 5, 1, 2], ["10", "5", "1", "2"], [0, 3, 2]), (11, None, [10, 2, 1])],
)
def test_class_order_is_natural_or_given(classes, names, ids):
    data = read_text("a,y\n1,10\n2,2.0\n3,1\n", label="y", classes=classes)
    assert data.label_names == (names or list(map(str, range(11))))
    assert data.labels.argmax(axis=1).tolist() == ids


@pytest.mark.parametrize(
    ("earlier", "options"),
    [("e", {"batch_size": 2}), ("e", {"batch_size": 2, "split": 2, "normalize": True}), ("e.bin", {}), ("e.npz", {})],
)
def test_classes_come_from_an_earlier_output(earlier, options):
    dl.convert(saved("a,y\n1,z\n2,x\n3,z\n"), earlier, label="y", classes=["z", "y", "x"], **options)
    data = read_text("a,y\n5,x\n", label="y", classes_from=earlier)
    assert (data.label_names, data.labels.tolist()) == (["z", "y", "x"], [[0, 0, 1]])
    with pytest.raises(dl.DataError, match=r"line 3, column 'y': 'new' is not among the classes \(z, y, x\)"):
        read_text("a,y\n5,x\n6,new\n", label="y", classes_from=earlier)


def test_categories_that_may_differ_from_an_earlier_output_are_reported():
    options = {"label": "y", "one_hot": "color", "features": "a,b,color"}
    dl.convert(saved(TABLE), "earlier.bin", **options)
    reds = read_text(TABLE.replace("blue", "red"), classes_from="earlier.bin", **options)
    assert reds.features[:, 2:].tolist() == [[0, 1]] * len(reds)
    Path("earlier-recipe.json").unlink()
    with pytest.raises(dl.ShapeError, match="have 3 features, and those of earlier.bin have 4"):
        read_text(TABLE.replace("blue", "red"), classes_from="earlier.bin", **options)
    with pytest.warns(dl.DataWarning, match="does not store the categories of 'color'"):
        read_text(TABLE.replace("blue", "tan"), classes_from="earlier.bin", **options)


@pytest.mark.parametrize("later", [{"classes_from": "e.bin"}, {"normalize": "e-normalizer.bin"}])
@pytest.mark.parametrize("shape", [{}, {"id": "key"}, {"window": 1}])
def test_columns_that_may_have_another_order_than_an_earlier_output_are_reported(later, shape):
    options = {"label": "y", "drop": None if "id" in shape else "key", **shape}
    dl.convert(saved("key,a,b,y\n1,1,2,p\n2,3,5,q\n"), "e.bin", normalize=True, **options)
    swapped = "key,b,a,y\n1,2,1,p\n2,5,3,q\n"
    assert read_text(swapped, **options, **later) == read_text(swapped, features="a,b", **options, **later)
    with pytest.raises(dl.DataError, match='come as b, a, and those of e.* as a, b.*recipe="e-recipe.json"'):
        read_text(swapped, features="b,a", **options, **later)
    Path("e-recipe.json").unlink()  # as an earlier release left it
    with pytest.warns(dl.DataWarning, match="in this input's order: b, a.*features="):
        read_text(swapped, **options, **later)
    both = {"classes_from": "e.bin", "normalize": "e-normalizer.bin"}
    assert read_text(swapped, features="a,b", **options, **both) == dl.load("e.bin")


def test_true_and_false_match_earlier_classes_in_any_letter_case():
    dl.convert(saved("a,y\n1,True\n2,False\n"), "e.bin", label="y")
    assert read_text("a,y\n1,TRUE\n2,false\n", label="y", classes_from="e.bin") == dl.load("e.bin")


def test_columns_without_names_have_no_order_to_report():
    dl.convert(saved("1,2,0\n3,5,1\n"), "e.bin", label=-1)
    assert read("in.csv", label=-1, classes_from="e.bin") == dl.load("e.bin")


@pytest.mark.parametrize("earlier", ["e.parquet", "e.arrow"])
@pytest.mark.filterwarnings("ignore:.*every example has the class")
def test_an_earlier_output_that_names_its_features_gives_their_order(earlier):
    dl.convert(saved("a,b,y\n1,2,p\n"), earlier, label="y")
    assert read_text("y,A,B\np,3,4\n", label="y", classes_from=earlier).features.tolist() == [[3, 4]]
    assert read_text("b,a,y\n4,3,p\n", label="y", classes_from=earlier).features.tolist() == [[3, 4]]


@pytest.mark.parametrize("name", ["train.csv", "train.tsv", "train.jsonl"])
@pytest.mark.filterwarnings("ignore:.*every example has the class")
def test_a_text_file_is_no_source_of_classes(name):
    dl.convert(saved("a,y\n1,p\n"), name, label="y")
    with pytest.raises(dl.DataError, match=f"{name} holds no class names"):
        read("in.csv", label="y", classes_from=name)


def test_json_keys_that_change_their_order_keep_their_values_and_are_reported(any_size):
    lines = '{"b": 2, "a": 1, "y": "p"}\n{"a": 3, "y": "q", "b": 4}\n'
    with pytest.warns(dl.DataWarning, match="order of the keys, so the features are taken as b, a.*features="):
        assert read_text(lines, "in.jsonl", label="y").features.tolist() == [[2, 1], [4, 3]]
    assert read_text(lines, "in.jsonl", label="y", features="a,b").features.tolist() == [[1, 2], [3, 4]]


def test_a_key_that_the_first_json_line_lacks_keeps_its_place():
    lines = '{"b": 2, "y": "p"}\n{"a": 3, "b": 4, "y": "q"}\n'
    assert read_text(lines, "in.jsonl", label=-1, missing="fill").features.tolist() == [[0, 2], [3, 4]]


def test_metadata_follows_its_row(any_size):
    data = read_text(TABLE, features="a", metadata="key", shuffle=True, seed=3)
    assert sorted(zip(data.metadata, data.features[:, 0], strict=True)) == [(7, 1), (8, 3), (9, 5)]
    assert read_text("k,a\n007,1\n8,2\n", metadata="k").metadata == ["007", "8"]


def test_the_index_that_pandas_writes_is_no_feature():
    result = dl.convert(saved(",a,y\n0,5,p\n1,6,q\n"), "out.bin", label="y")
    assert dl.load("out.bin").features.tolist() == [[5], [6]]
    assert "numbers the rows" in result.notes[0]


def test_columns_of_several_types_keep_every_digit():
    table = pa.table({"a": pa.array([2**24 + 1, None], pa.int32()), "b": np.float32([0.5, 2]), "c": np.uint8([200, 3])})
    data = dl.from_pandas(table, dtype="float64", missing="keep")
    np.testing.assert_array_equal(data.features, [[2**24 + 1, 0.5, 200], [np.nan, 2, 3]])


def test_a_value_that_float32_changes_is_a_warning():
    text = "a,user\n0.1,1\n0.2,16777217\n"
    with pytest.warns(dl.DataWarning, match="line 3, column 'user': 16777217 becomes 16777216 in float32"):
        assert read_text(text).features.dtype == np.float32
    assert read_text(text, dtype=np.float64).features.tolist() == [[0.1, 1], [0.2, 16777217]]


@pytest.mark.parametrize(("cell", "message"), [("300", "300 does not fit uint8"), ("1.5", "'1.5'")])
def test_a_value_that_an_integer_type_cannot_hold_is_an_error(cell, message):
    with pytest.raises(dl.DataError, match=f"line 3, column 'a': {message}"):
        read_text(f"a\n1\n{cell}\n", dtype="uint8")


@pytest.mark.parametrize(
    ("options", "place"), [({}, "line 3, column 'b'"), ({"missing": "fill"}, "line 4, column 'y'")]
)
def test_a_missing_value_is_an_error_that_names_line_and_column(options, place, any_size):
    with pytest.raises(dl.DataError, match=f"in.csv, {place}: the value is missing.*missing="):
        read_text(GAPS, label="y", **options)
    assert list(contents()) == ["in.csv"]


def test_missing_values_are_dropped(any_size):
    result = dl.convert(saved(GAPS), "out.bin", label="y", missing="drop")
    assert dl.load("out.bin") == dl.DataSet.from_classes([[1, 2], [7, 8]], ["p", "q"])
    assert result.notes == ["dropped 2 rows with missing values"]
    with pytest.raises(dl.DataError, match="gives no examples: dropped 2 rows"):
        read_text("a,b\n1,\n,2\n", missing="drop")


def test_missing_values_are_filled_or_kept():
    assert read_text(GAPS, drop="y", missing="fill", fill_value=-1).features[:, 1].tolist() == [2, -1, 6, 8]
    assert read_text(GAPS, drop="y", missing="fill").features[:, 1].tolist() == [2, 0, 6, 8]
    assert np.isnan(read_text(GAPS, drop="y", missing="keep").features[1, 1])


def test_missing_values_are_masked(any_size):
    data = read_text(GAPS, label="y", missing="mask")
    assert data.labels_mask.tolist() == [[1], [0], [0], [1]]
    assert np.isfinite(data.features).all()
    outputs = read_text("a,u,v\n1,2,\n3,4,5\n", label="u,v", regression=True, missing="mask")
    assert (outputs.labels.tolist(), outputs.labels_mask.tolist()) == ([[2, 0], [4, 5]], [[1, 0], [1, 1]])


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("--label colour", 1, "Did you mean 'color'?"),
        ("--label y", 1, "line 2, column 'color': 'red' is not a number"),
        ("--label y", 1, "--one-hot"),
        ("--label y --regression --drop color", 1, "leave out --regression"),
        ("--label a,b --drop color,y", 2, "classes come from one"),
        ("--label y --features y", 2, "named by both"),
        ("--features a --regression", 2, "--regression needs --label"),
        ("--features a --time key", 2, "--time does not apply to single rows"),
        ("--features a --image-size 3x3", 2, "--image-size does not apply"),
        ("--features a --fill-value 3", 2, "needs --missing fill"),
        ("--features a --missing mask", 2, "needs --label"),
        ("--features a --stride 2", 2, "pass --id or --window"),
        ("--features a --label y --classes c2,c2", 2, "must differ"),
        ("--features a --label y --classes 999999999", 2, "at most 50,000"),
        ("--features a --separator ab", 2, "--separator takes"),
        ("--one-hot color=red --features a", 1, "line 3, column 'color': 'blue' is not among the categories"),
    ],
)
def test_mistakes_get_a_message(line, status, message):
    assert message in " ".join(command(f"{saved(TABLE)} out.bin {line}", status).split())


def test_numbers_taken_as_classes_are_reported():
    with pytest.raises(dl.DataError, match="line 2, column 'y': '0.5' is not a class id.*regression="):
        read_text("a,y\n1,0.5\n", label="y")
    with pytest.raises(dl.DataError, match="30 classes in 30 examples, and they are numbers.*regression="):
        read_text("a,y\n" + "".join(f"1,{n}000\n" for n in range(1, 31)), label="y")
    with pytest.warns(dl.DataWarning, match="30 classes in 30 examples"):
        read_text("a,y\n" + "".join(f"1,{n}\n" for n in range(1, 31)), label="y")


def test_too_many_classes_are_refused():
    with pytest.raises(dl.DataError, match="more than 50,000 different values"):
        read_text("a,y\n" + "".join(f"1,c{n}\n" for n in range(50_001)), label="y")


def test_a_mistyped_keyword_gets_a_suggestion():
    with pytest.raises(TypeError, match="Did you mean 'label'"):
        read_text(TABLE, labels="y")


def test_names_survive_a_trip_through_csv_and_cannot_run_as_formulas():
    dl.convert(saved('{"=cmd": 1, "y": "@SUM(A1)"}\n{"=cmd": -2, "y": "+x"}\n', "in.jsonl"), "out.csv", label="y")
    assert contents()["out.csv"] == b'"\'=cmd",y\n1,"\'@SUM(A1)"\n-2,"\'+x"\n'
    assert read("out.csv", label="y", features="=cmd") == read("in.jsonl", label="y")
