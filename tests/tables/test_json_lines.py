import gzip
import json
import tracemalloc

import pytest

import dl4j_dataset as dl
from dl4j_dataset._sources.json import lines
from dl4j_dataset.errors import FormatError
from tests.tables.reading import opened, read, saved, values

CLEAN = (
    '{"id": 9007199254740993, "x": 1.5, "v": [null, 2], "ok": true, "y": "café"}\n'
    '{"id": 2, "x": null, "v": [], "ok": false, "y": "2024-01-02"}\n'
    '{"id": 3, "x": -3, "v": null, "ok": true, "y": "dog"}\n'
)
KINDS = {"id": "text", "x": "number", "v": "number", "ok": "number", "y": "text"}
EXPECTED = {
    "id": ["9007199254740993", "2", "3"],
    "x": [1.5, None, -3],
    "v": [[None, 2], [], None],
    "ok": [1, 0, 1],
    "y": ["café", "2024-01-02", "dog"],
}
SAME = {
    "clean": CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "blank lines": CLEAN.replace("\n", "\n  \n\n"),
    "comment and fence": f"```json\n// export\n{CLEAN}```\n",
    "UTF-8 mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "escapes, accents apart": CLEAN.replace("é", "e\\u0301"),
    "spaces": CLEAN.replace('"dog"', '" dog "'),
    "numbers as text": CLEAN.replace("1.5", '"1.5"').replace("2]", '"2"]'),
    "exponent": CLEAN.replace("1.5", "15e-1"),
    "missing key": CLEAN.replace('"x": null, ', ""),
    "keys in another order": "".join(json.dumps(json.loads(row), sort_keys=True) + "\n" for row in CLEAN.splitlines()),
}


@pytest.mark.parametrize("way", SAME)
def test_it_gives_the_result_of_the_clean_file(tmp_path, way):
    assert read(tmp_path, SAME[way], "data.JSONL", KINDS) == EXPECTED


def test_clean_blocks_never_take_the_slow_way(tmp_path, small_blocks, monkeypatch):
    table = opened(tmp_path, CLEAN * 5, "data.txt")
    monkeypatch.delattr(lines, "records_of")
    assert values(table, KINDS) == {key: column * 5 for key, column in EXPECTED.items()}
    assert [(c.kind, c.depth) for c in table.columns][1:] == [("number", 0), ("number", 1), ("number", 0), ("text", 0)]


def test_lists_of_lists(tmp_path):
    assert read(tmp_path, '{"v": [[1, 2], [3, 4]]}\n{"v": [[5, 6]]}\n')["v"] == [[[1, 2], [3, 4]], [[5, 6]]]


def test_the_decimal_option_leaves_json_numbers_alone(tmp_path):
    assert read(tmp_path, '{"x": 1.234}\n{"x": "1,5"}\n', decimal=",")["x"] == [1.234, 1.5]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"x": "many"}', ", column 'x': 'many' is not a number"),
        ('{"x": true}', ", column 'x': 'true' is not a number"),
        ('{"v": [1, "two"]}', ", column 'v': 'two' is not a number"),
        ('{"x": [1]}', ", column 'x': there is a list where"),
        ('{"v": 1}', ", column 'v': there is '1' where"),
        ('{"x": 1, "x": 2}', ": a key appears twice"),
        ('{"x": 1,}', ": JSON allows no comma after the last item"),
        ('{"x": 1', ": this is not JSON, or is cut short"),
        ('{"x": 1} {"x": 2}', ": this is not JSON"),
        ("null", ": this is not an object"),
        ('{"y": "\\ud800"}', ": .*surrogate"),
        pytest.param('{"v": ' + "[" * 200_000, ": the values are nested too deeply", id="deep"),
    ],
)
def test_a_fault_beyond_the_first_lines_names_its_line(tmp_path, line, message):
    with pytest.raises(FormatError, match="line 1201" + message):
        read(tmp_path, CLEAN * 400 + line + "\n", "data.jsonl", KINDS)


@pytest.mark.parametrize("indent", [None, 2])
def test_one_array_is_told_from_lines(tmp_path, indent):
    assert read(tmp_path, json.dumps([{"x": 1}, {"x": 2}], indent=indent), "data.jsonl") == {"x": [1, 2]}


def test_objects_can_be_left_out_but_not_read(tmp_path):
    table = opened(tmp_path, '\n{"x": 1, "meta": {"a": 1}}\n', "data.jsonl")
    assert values(table, {"x": "number"}) == {"x": [1]}
    assert table.place(0).endswith("line 2")
    with pytest.raises(FormatError, match="column 'meta' holds neither numbers"):
        values(table)


@pytest.mark.parametrize("in_array", [False, True])
@pytest.mark.parametrize("key", ["late", "été", 'a "b":'])
def test_keys_that_first_appear_far_down_are_read(tmp_path, in_array, key):
    rows = [{"x": row, "t": '"late": no'} for row in range(6000)]
    rows[3000][key], rows[5000][key], rows[5999]["tags"] = None, "word", [1, 2]
    content = json.dumps(rows) if in_array else "\n".join(map(json.dumps, rows))
    found = read(tmp_path, content, "data.json")
    assert list(found) == ["x", "t", key, "tags"]
    assert found[key] == [row.get(key) for row in rows]
    assert found["tags"] == [row.get("tags") for row in rows]


def test_a_line_too_long_for_arrow_is_read_in_little_memory(here):
    count = 250_000
    saved(here, '{"x":[' + "0.25," * (count - 1) + "7]}\n", "long.jsonl")
    saved(here, '{"x":[1,2]}\n', "short.jsonl")
    dl.convert("short.jsonl", "short.bin")  # for its imports
    tracemalloc.start()
    try:
        result = dl.convert("long.jsonl", "long.bin")
        assert "Features: 250,000 numbers" in str(result)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 60 * count  # which one Python text for each number would exceed
    assert dl.load("long.bin").features[0, -2:].tolist() == [0.25, 7] and result.feature_names[-1] == "x_249999"
