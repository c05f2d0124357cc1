"""Each way of saving a table, through the whole conversion: a row table, a long table and JSON Lines."""

import json
import os
import re
import subprocess
import sys
from datetime import date

import numpy as np
import pytest

import dl4j_dataset as dl
from dl4j_dataset import sequences
from tests.formats.converting import command, read_text, saved
from tests.tables.test_as_people_save_them import CLEAN, SAME
from tests.tables.test_json_lines import SAME as SAME_LINES

ROWS = {"label": "kind", "one_hot": "city"}
FEATURES = [[5.1, 1250.5, 0, 0, 1], [-3.25, 13000.75, 1, 0, 0], [6, 980, 0, 1, 0], [0.5, 2400000.25, 0, 0, 1]]
EXPECTED = dl.DataSet.from_classes(FEATURES, ["cat", "dog", "cat", "dog"])
LONG = "who,day,pulse,y\np1,2024-01-15,72,well\np2,2024-02-03,88,ill\np1,2023-12-02,70,well\n"
STEPS = {"id": "who", "time": "day", "label": "y"}


@pytest.mark.parametrize("way", SAME)
def test_a_table_gives_the_clean_files_rows_and_sequences(way):
    assert read_text(SAME[way], **ROWS) == EXPECTED
    expected = sequences.pad([[980, 1250.5], [13000.75, 2400000.25]], metadata=["cat", "dog"])
    found = read_text(SAME[way], id="kind", time="price", features="price")
    assert found == expected.replace(features_mask=None)


@pytest.mark.parametrize("way", SAME_LINES)
def test_json_lines_give_the_clean_files_rows(way):
    options = {"name": "in.jsonl", "label": "y", "features": "x,ok", "metadata": "id", "missing": "mask"}
    assert read_text(SAME_LINES[way], **options) == read_text(SAME_LINES["clean"], **options)


@pytest.mark.parametrize(
    "spelling", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%Y/%m/%d", "%Y-%m-%dT12:00:00+02:00", "serial"]
)
def test_dates_in_any_spelling_sort_the_steps(spelling):
    def spelled(found):
        day = date.fromisoformat(found[0])
        return str((day - date(1899, 12, 30)).days) if spelling == "serial" else day.strftime(spelling)

    data = read_text(re.sub(r"\d{4}-\d\d-\d\d", spelled, LONG), **STEPS)
    assert data == sequences.pad([[70, 72], [88]], ["well", "ill"], metadata=["p1", "p2"])


def test_named_features_make_the_order_of_columns_and_extra_ones_harmless():
    header, *rows = (line.split(",")[::-1] for line in CLEAN.splitlines())
    table = "".join(",".join([*row, "checked"]) + "\n" for row in [header, *rows])
    lines = "".join(json.dumps(dict(zip(header, row, strict=True))) + "\n" for row in rows)
    for text, name in ((table, "in.csv"), (lines, "in.jsonl")):
        assert read_text(text, name, features="width,price,city", **ROWS) == EXPECTED
    assert "Features: city=New York, " in command(["in.jsonl", "out.bin", "--label=kind", "--one-hot=city"])


@pytest.mark.parametrize("spelling", ["CAT", "cat.", "ｃａｔ"])
def test_a_class_in_two_spellings_is_reported(spelling):
    text = CLEAN.replace("cat", spelling, 1)
    with pytest.warns(dl.DataWarning, match="in.csv, column 'kind': .* are taken as two classes"):
        read_text(text, **ROWS)
    with pytest.warns(dl.DataWarning, match="are taken as two categories"):
        read_text(text, one_hot="city,kind")


@pytest.mark.parametrize("name", ["Деси", "帘谰", "👩‍🎨 ✅", "<b>x</b>", "two\nlines", "a\tb"])
def test_any_text_is_a_class_name_under_any_path(name):
    data = read_text(CLEAN.replace("cat", f'"{name}"'), "Zoë 帘 (copy 2)/in.CSV", **ROWS)
    assert data.label_names[data.labels[0].argmax()] == name


def test_infinity_is_reported():
    with pytest.warns(dl.DataWarning, match="line 2, column 'width': the value is infinite"):
        assert np.isinf(read_text(CLEAN.replace("5.1", "inf"), **ROWS).features[0, 0])
    assert len(read_text(CLEAN.replace("5.1", "inf"), na=["inf"], missing="drop", **ROWS)) == 3


def test_a_column_whose_type_changes_late(small_pieces):
    start = "a,y\n" + "1,7\n" * 300
    data = read_text(start + "2.5,seven\n", label="y")
    assert (data.features[-1, 0], data.label_names) == (2.5, ["7", "seven"])
    with pytest.raises(dl.DataError, match="line 302, column 'a': 'many' is not a number"):
        read_text(start + "many,7\n", label="y")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *((LONG.replace("88", cell), "line 3, column 'pulse': the value is missing") for cell in ("", "NaN", "N/A")),
        *((LONG.replace("88", cell), "line 3, column 'pulse'") for cell in ("#DIV/0!", "about 8", "(8)", "8-", "$8")),
        (LONG.replace("72,well", "72,<b>well</b>"), "It is 'well' here, and '<b>well</b>' in in.csv, line 2"),
        (LONG.replace("01-15", "01-05").replace("2024-01-05", "01/05/2024"), "date_format="),
        (LONG.replace("y\n", "y\n-,-,bpm,-\n", 1), "header_rows=2"),
        (LONG + "Total,,230,\n", "skip_footer=1"),
        (LONG.replace("\n", ",checked\n"), "column 'checked': text"),
        (re.sub("well|ill", "", LONG), "in.csv, column 'y': it has no values at all"),
        (re.sub(",(y|well|ill)", "", LONG), "no column is named 'y'"),
        (LONG.partition("\n")[0], "has no rows of data"),
        ("", "the file is empty"),
    ],
)
def test_a_refusal_names_the_cause(text, message):
    with pytest.raises(dl.DataError, match=re.escape(message)):
        read_text(text, **STEPS)


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_the_summary_prints_in_any_locale(encoding):
    words = [sys.executable, "-m", "dl4j_dataset", "convert", saved("a,y\n1,猫\n2,é\n"), "out.bin", "--label", "y"]
    done = subprocess.run(words, capture_output=True, env={**os.environ, "PYTHONIOENCODING": encoding})
    assert (done.returncode, done.stderr) == (0, b"")
    assert rb"\u732b (1)" in done.stdout
