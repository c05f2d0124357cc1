import pytest

from dl4j_dataset._sources.text_options import TextOptions
from dl4j_dataset.errors import DataError, FormatError
from tests.tables.reading import opened, read


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1,2\n3,4\n", {0: [1, 3], 1: [2, 4]}),
        ("0,1,2\n3,4,5\n", {0: [0, 3], 1: [1, 4], 2: [2, 5]}),
        ("1.5,cat\n2,dog\n", {0: [1.5, 2], 1: ["cat", "dog"]}),
        ("1,5;2,5\n3,5;4,5\n", {0: [1.5, 3.5], 1: [2.5, 4.5]}),
        (" 1.5  2\n 3   -4 \n", {0: [1.5, 3], 1: [2, -4]}),
        ("# x y\n1 2\n3 4\n", {"x": [1, 3], "y": [2, 4]}),
        ("3", {0: [3]}),
        ("cat\n", {0: ["cat"]}),
        ("1.5\n\n2.5\n", {0: [1.5, 2.5]}),
        ('x\n1\n""\n3\n', {"x": [1, None, 3]}),
        ("cat\ndog\ncat\n", {0: ["cat", "dog", "cat"]}),
        ("pet\nbig dog\nsmall cat\n", {"pet": ["big dog", "small cat"]}),
        ("True,1\nfalse,2\n", {0: [1, 0], 1: [1, 2]}),
        ("NA,cat\n1,dog\n2,dog\n", {0: [None, 1, 2], 1: ["cat", "dog", "dog"]}),
        ("a,,\nb,c,\nd,e,1\nf,g,2\n", {0: list("abdf"), 1: [None, *"ceg"], 2: [None, None, 1, 2]}),
        ("Measurements\n1.5,2\n3,4\n", {0: [1.5, 3], 1: [2, 4]}),
        ("x,y,spam\n1,2,ham\n3,4,spam\n", {"x": [1, 3], "y": [2, 4], "spam": ["ham", "spam"]}),
        ("x,y\n", {"x": [], "y": []}),
        ("x,y\n1,\n2,\n", {"x": [1, 2], "y": [None, None]}),
        ('"x\n(cm)",y\n1,2\n', {"x\n(cm)": [1], "y": [2]}),
        (",0,1\n0,1.5,2.5\n1,3.5,4.5\n", {"0": [1.5, 3.5], "1": [2.5, 4.5]}),
        (",x\n0,1.5\n1,3.5\n", {"x": [1.5, 3.5]}),
        ("id,2019,2020\n1,5,6\n2,7,8\n", {"id": [1, 2], "2019": [5, 7], "2020": [6, 8]}),
        ("land,2020-01-22\nChad,5\nPeru,7\n", {"land": ["Chad", "Peru"], "2020-01-22": [5, 7]}),
    ],
)
def test_a_header_or_none(tmp_path, content, expected):
    assert read(tmp_path, content) == expected


@pytest.mark.parametrize(
    "content",
    [
        "0,1,2\n0.5,1.5,2.5\n3.5,4.5,5.5\n",
        "land,2019,2020\nChad,5,6\nPeru,7,8\n",
        "id,400.5,401.5\n1,5,6\n2,7,8\n",
        "about 5,3.5\n1,2\n3,4\n",
        "about 5,cat\n1,dog\n3,cat\n",
    ],
)
def test_a_first_row_that_may_be_either_is_not_guessed(tmp_path, content):
    with pytest.raises(FormatError, match="line 1: .*--header, --no-header"):
        opened(tmp_path, content)
    assert len(read(tmp_path, content, kinds={0: "text"}, header=True)[0]) == 2
    assert len(read(tmp_path, content, kinds={0: "text"}, header=False)[0]) == 3


def test_skipping_more_lines_than_the_sample_holds(tmp_path):
    assert read(tmp_path, 'a "long preamble\r\n' * 9000 + "x\r\n1\r\n", skip_rows=9000) == {"x": [1]}


def test_finding_columns(tmp_path):
    table = opened(tmp_path, "Petal Width,species,0,x,x,X\n1,a,2,3,4,5\n", header=True)
    keys = [" petal  width", "SPECIES", "0", 0, "1", -1, "-2", "X"]
    assert [table.find(key).position for key in keys] == [0, 1, 2, 0, 1, 5, 4, 5]
    for key, message in [
        ("speces", "Did you mean 'species'"),
        ("colour", "Its columns are 'Petal Width', 'species'"),
        ("x", "columns 3, 4 are all named 'x'; choose one by its position"),
        (6, "no column 6; its 6 columns are numbered from 0"),
    ]:
        with pytest.raises(DataError, match=message):
            table.find(key)


def test_a_name_in_a_file_without_a_header(tmp_path):
    with pytest.raises(DataError, match="position from 0 to 1, or pass --header"):
        opened(tmp_path, "1,2\n").find("label")


@pytest.mark.parametrize(
    "options",
    [
        {"separator": "::"},
        {"decimal": ";"},
        {"encoding": "hex"},
        {"skip_rows": -1},
        {"header_rows": 2, "header": False},
    ],
)
def test_a_bad_option_names_its_flag(options):
    with pytest.raises(DataError, match="--" + next(iter(options)).replace("_", "-")):
        TextOptions(**options)


@pytest.mark.parametrize("spelling", ["tab", "\\t", "\t"])
def test_ways_to_type_a_tab(spelling):
    assert TextOptions(separator=spelling).separator == "\t"
