"""Windows over a table that has a whole series on each row."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dl4j_dataset as dl

pytestmark = pytest.mark.usefixtures("here")
M4 = '"V1","V2","V3","V4","V5","V6"\n"H1","1","2","3","4","5"\n"H2","10","20","30",,\n'
PASTS, TARGETS = [[1, 2], [2, 3], [3, 4], [10, 20]], [3, 4, 5, 30]


def converted(source, name="in.csv", **options):
    if isinstance(source, str):
        Path(name).write_text(source)
        source = name
    settings = {"lists": "steps", "window": 2, "labels_2d": True, "save_recipe": "r.json"} | options
    dl.convert(source, "out.bin", force=True, **settings)
    data = dl.load("out.bin")
    assert options.get("trace") or dl.Recipe.load("r.json").transform(source) == data
    return data


@pytest.mark.parametrize(
    ("source", "options", "ids"),
    [
        (M4, {}, ["H1", "H2"]),
        (M4, {"id": "V1", "features": "V2:V6", "label": "value"}, ["H1", "H2"]),
        (M4, {"drop": "V1"}, [0, 1]),
        ("1,2,3,4,5\n10,20,30\n", {}, [0, 1]),
        ("7,1,2,3,4,5\n8,10,20,30\n", {"id": 0}, [7, 8]),
        ("1,2,3,4,5,7\n10,20,30,8\n", {"id": -1}, [7, 8]),
        (pd.DataFrame({"n": ["a", "b"], "y": [[1, 2, 3, 4, 5], [10, 20, 30]]}), {"id": "n"}, ["a", "b"]),
        (pd.DataFrame([[1, 2, 3, 4, 5], [10, 20, 30, None, None]], columns=list("abcde")), {}, [0, 1]),
    ],
)
def test_each_row_is_cut_by_itself(source, options, ids):
    data = converted(source, **options)
    assert (data.features[:, 0].tolist(), data.labels[:, 0].tolist()) == (PASTS, TARGETS)
    assert list(data.metadata) == [ids[0]] * 3 + [ids[1]]


def test_many_lines_give_what_their_long_table_gives(monkeypatch):
    monkeypatch.setattr("dl4j_dataset._sources.text.lines.BLOCK_BYTES", 1 << 12)
    random = np.random.default_rng(0)
    series = {f"s{at}": random.integers(0, 10**6, random.integers(20, 90)) for at in range(400)}
    long = pd.DataFrame([(name, one) for name, values in series.items() for one in values], columns=["n", "value"])
    options = {"window": 6, "horizon": 3, "stride": 4, "labels_2d": True}
    dl.convert(long, "long.bin", id="n", **options)
    text = "".join(f"{name},{','.join(map(str, values))}\n" for name, values in series.items())
    assert converted(text, header=False, **options) == dl.load("long.bin")
    with pytest.raises(dl.DataError, match="line 401, column 2: the value is missing"):
        converted(text + "last,1,,3\n", header=False, **options)


def test_the_recipe_takes_lines_of_another_length_and_a_long_table():
    converted(M4)
    recipe = dl.Recipe.load("r.json")
    Path("later.csv").write_text("V1,V2,V3,V4,V5,V6,V7,V8\nH9,1,2,3,4,5,6,7\n")
    assert recipe.transform("later.csv").labels[:, 0].tolist() == [3, 4, 5, 6, 7]
    assert recipe.transform({"V1": ["H1"] * 3, "value": [7, 8, 9]}).labels.tolist() == [[9]]


def test_a_label_of_the_whole_line_belongs_to_each_window_and_is_no_feature():
    classes = converted("1,5,6,7\n0,8,9\n", label=0)
    assert classes.features.tolist() == [[[5, 6]], [[6, 7]], [[8, 9]]] and classes.labels.argmax(1).tolist() == [
        1,
        1,
        0,
    ]
    numbers = converted("@problemName p\n@targetLabel true\n@data\n5,6,7:0.5\n8,9:1.5\n", "in.ts", lists=None)
    assert np.array_equal(numbers.features, classes.features) and numbers.labels[:, 0].tolist() == [0.5, 0.5, 1.5]


def test_lists_run_side_by_side_and_may_hold_the_times():
    frame = pd.DataFrame({"t": [[3, 1, 2]], "y": [[30, 10, 20]], "x": [[3.5, 1.5, 2.5]], "size": [9]})
    data = converted(frame, time="t", label="y", regression=True)
    assert (data.features.tolist(), data.labels.tolist()) == ([[[10, 20], [1.5, 2.5], [9, 9]]], [[30]])


def test_a_window_is_traced_to_its_line():
    assert [entry["line"] for entry in converted(M4, trace=True).metadata] == [1, 1, 1, 2]


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (M4.replace("H2", "H1"), {}, "line 3, column 'V1': an earlier series is named 'H1'"),
        (M4.replace('"20"', '"x"'), {}, "line 3, column 'V2..V6': 'x' is not"),
        (M4, {"time": "V3"}, "'V3' is one of the steps"),
        (pd.DataFrame({"a": [[1, 2, 3]], "b": [[1, 2]]}), {}, "column 'b': it has 2 steps, and column 'a' has 3"),
    ],
)
def test_a_fault_names_its_place(source, options, message):
    with pytest.raises(dl.DataError, match=message):
        converted(source, **options)
