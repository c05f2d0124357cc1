"""Weka's ARFF, against SciPy's reader."""

import numpy as np
import pytest
from scipy.io import arff

import dl4j_dataset as dl
from tests.formats.converting import command, read, read_text, saved
from tests.tables import reading
from tests.tables.reading import open_table, values

pytestmark = pytest.mark.usefixtures("here")
HEADER = """% made up
@RELATION 'flower pots'
@ATTRIBUTE 'top width' REAL
@attribute\tdepth integer
@attribute glaze { none, 'sea green',red }
@attribute kind {tall,flat,unused}

@DATA
"""
ROWS = "1.5,9,red,flat\n-2e3,?,'sea green',tall\n.5,1,?,flat\n"
BAGS = """@relation bags
@attribute bag relational
  @attribute x numeric
  @attribute y numeric
@end bag
@attribute class {b,a}
@data
"1,2\\n3,4\\n5,6",a
"7,8",b
"""


def columns(text):
    return values(open_table(saved(text, "in.arff")))


@pytest.mark.parametrize("remark", ["", "% a remark keeps the block from Arrow's parser\n"])
def test_dense_rows_have_the_values_of_scipy(remark, any_size):
    ours = columns(HEADER + ("0,0,'sea green',tall\n" + ROWS + remark) * 5)  # SciPy finds its quotes in the first row
    records, header = arff.loadarff("in.arff")
    assert list(ours) == header.names()
    for name in ("top width", "depth"):
        assert np.array_equal(np.array(ours[name], float), records[name], equal_nan=True)
    for name in ("glaze", "kind"):
        assert [(value or "?").encode() for value in ours[name]] == list(records[name])


def test_the_last_attribute_is_the_label_and_categories_keep_their_declared_order():
    data = read_text(HEADER + "1,2,red,flat\n3,4,none,tall\n", "in.txt")
    assert data.features.tolist() == [[1, 2, 0, 0, 1], [3, 4, 1, 0, 0]]
    assert list(data.label_names) == ["tall", "flat", "unused"] and data.labels.argmax(1).tolist() == [1, 0]
    assert read("in.txt", label="glaze").labels.tolist() == [[0, 0, 1], [1, 0, 0]]
    assert read("in.txt", drop="kind").labels is None
    assert read_text("@relation r\n@attribute x real\n@attribute y real\n@data\n1,2\n").labels.tolist() == [[2]]


def test_rows_as_weka_and_people_write_them(any_size):
    rows = "1.5 9 red flat\r\n-2e3 ,\t? , \"sea green\",tall, {3} % heavy\r\n\r\n{0 .5, 1 1, 2 ?, 3 'flat'}"
    assert columns(HEADER + rows) == columns(HEADER + ROWS)
    saved(HEADER + rows, "in.arff")
    assert "left out the weights" in command("in.arff out.bin --auto")


def test_strings_and_dates():
    header = "@relation r\n@attribute s string\n@attribute d date 'dd.MM.yyyy HH:mm Z'\n@data\n"
    found = columns(header + "'it\\'s, 5%\\n{}','01.02.2024 10:00 +0100'\n'?','03.02.2024 10:00 UTC'\n")
    assert found["s"] == ["it's, 5%\n{}", "?"]
    assert [moment.isoformat()[:16] for moment in found["d"]] == ["2024-02-01T09:00", "2024-02-03T10:00"]


@pytest.mark.parametrize("width", [4, 150])  # many neighbours become one column of sparse vectors
def test_sparse_rows_equal_dense_ones(width, any_size):
    random = np.random.default_rng(0)
    rows = np.hstack([random.integers(1, 9, (9, width)) * (random.random((9, width)) < 0.2), np.arange(9)[:, None] % 2])
    header = "@relation r\n" + "".join(f"@attribute w{at} numeric\n" for at in range(width))
    lines = (
        ",".join(f"{at} {'yes' if at == width else value}" for at, value in enumerate(row) if value) for row in rows
    )
    text = header + "@attribute y {no,yes}\n@data\n" + "".join(f"{{{line}}}\n" for line in lines)
    data = read_text(text, "in.arff", save_recipe="recipe.json")
    assert np.array_equal(data.features, rows[:, :-1]) and np.array_equal(data.labels.argmax(1), rows[:, -1])
    assert read("in.arff", recipe="recipe.json") == data


def test_a_relational_attribute_is_a_sequence_of_scipys_rows(any_size):
    data, records = read_text(BAGS, "in.arff"), arff.loadarff("in.arff")[0]
    assert data.features_mask.tolist() == [[1, 1, 1], [1, 0, 0]] and list(data.label_names) == ["b", "a"]
    for features, bag in zip(data.features, records["bag"], strict=True):
        assert features.T[: len(bag)].tolist() == list(map(list, bag.tolist()))


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (HEADER + ROWS + "1,2,red\n", "line 12: there are 3 values for 4 attributes"),
        (HEADER + ROWS + "1,2,blue,flat\n", "line 12, column 'glaze': 'blue' is not among its declared values"),
        (HEADER + ROWS + "1,two,red,flat\n", "line 12, column 'depth': 'two' is not a number"),
        (HEADER + ROWS + "1,2,red,'flat\n", "line 12: .*never closed"),
        (HEADER + ROWS + "{0 1, 4 1}\n", "line 12: .*between 0 and 3"),
        (HEADER + ROWS + "{0 1, 0 2}\n", "line 12: .*must differ"),
        (HEADER + ROWS + "{0 1, 1\n", "line 12: a sparse row"),
        (HEADER.replace("integer", "whole"), "line 4: 'whole' is no type"),
        (HEADER.replace("@DATA", ""), "no line @data"),
        (HEADER, "no rows"),
        (BAGS.replace("7,8", "7"), "line 9, .*1 value for 2 attributes"),
        (BAGS.replace("x numeric", "x relational"), "line 3: a relational attribute inside another"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_fault_is_refused_with_its_line(text, problem, any_size):
    with pytest.raises(dl.DataError, match=f"in.arff.*{problem}"):
        read_text(text, "in.arff", missing="fill")


@pytest.mark.parametrize(
    ("pattern", "text", "moment"),
    [
        ("yyyy-MM-dd kk:mm", "2024-01-31 24:30", "2024-01-31T00:30:00"),
        ("yyyy-MM-dd kk:mm", "2024-01-31 13:30", "2024-01-31T13:30:00"),
        ("yyyy-MM-dd KK:mm a", "2024-01-31 00:30 PM", "2024-01-31T12:30:00"),
        ("EEE MMM dd HH:mm:ss z yyyy", "Wed Jan 31 09:00:00 PST 2024", "2024-01-31T09:00:00-08:00"),
        ("yyyy-MM-dd HH:mm z", "2024-01-31 09:00 GMT+01:00", "2024-01-31T09:00:00+01:00"),
        ("yyyy-MM-dd HH:mm z", "2024-01-31 09:00 UTC", "2024-01-31T09:00:00+00:00"),
    ],
)
def test_dates_with_javas_own_codes(tmp_path, pattern, text, moment):
    content = f'@relation r\n@attribute t date "{pattern}"\n@attribute x real\n@data\n"{text}",1\n'
    assert reading.read(tmp_path, content, "in.arff", {"t": "text"}) == {"t": [moment]}
