"""Each way of saving a table gives the clean file's result, or a message with the cause and the flag for it."""

import codecs
import gzip
import re
import unicodedata

import pytest

from dl4j_dataset.errors import FormatError
from tests.tables.reading import opened, read, values

HEADER = "width,price,city,kind\n"
ROWS = "5.1,1250.5,Zürich,cat\n-3.25,13000.75,New York,dog\n6,980,São Paulo,cat\n0.5,2400000.25,Zürich,dog\n"
CLEAN = HEADER + ROWS
KINDS = {"width": "number", "price": "number", "city": "text", "kind": "text"}
EXPECTED = {
    "width": [5.1, -3.25, 6, 0.5],
    "price": [1250.5, 13000.75, 980, 2400000.25],
    "city": ["Zürich", "New York", "São Paulo", "Zürich"],
    "kind": ["cat", "dog", "cat", "dog"],
}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
QUOTED = re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN)


def between_rows(line):
    return CLEAN.replace("dog\n6", f"dog\n{line}\n6")


def with_index(name):
    return f"{name},{HEADER}" + "".join(f"{n},{row}\n" for n, row in enumerate(ROWS.splitlines()))


SAME = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "separator named for Excel": "sep=;\r\n" + GERMAN,
    "decimal commas": GERMAN,
    "decimal commas between tabs": GERMAN.replace(";", "\t"),
    "decimal commas in quotes": QUOTED.replace(".", ","),
    "thousands points": GERMAN.replace("1250", "1.250").replace("2400000", "2.400.000"),
    "thousands spaces": GERMAN.replace("1250", "1\u00a0250").replace("2400000", "2\u202f400\u202f000"),
    "thousands commas": QUOTED.replace("1250", "1,250").replace("2400000", "2,400,000"),
    "thousands apostrophes": CLEAN.replace("1250", "1'250"),
    "exponents": CLEAN.replace("1250.5", "1.2505E+03"),
    "plus sign": CLEAN.replace("5.1", "+5.1"),
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "full-width digits": CLEAN.replace("5.1", "５．１"),
    "UTF-8 mark": codecs.BOM_UTF8 + CLEAN.encode(),
    "UTF-8 mark before a quote": codecs.BOM_UTF8 + QUOTED.encode(),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 big-endian": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "UTF-32": CLEAN.encode("utf-32"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "accents apart": unicodedata.normalize("NFD", CLEAN),
    "one accent apart": CLEAN.replace("ü", "u\u0308", 1),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip in two members": gzip.compress(HEADER.encode()) + gzip.compress(ROWS.encode()),
    "gzip of UTF-16": gzip.compress(CLEAN.encode("utf-16")),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CRCRLF": CLEAN.replace("\n", "\r\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "Ctrl-Z": CLEAN + "\x1a",
    "all quoted": QUOTED,
    "spaces after separators": CLEAN.replace(",", ", "),
    "spaces before quotes": QUOTED.replace(",", ", "),
    "spaces around cells": CLEAN.replace(",", " , "),
    "NUL padding": CLEAN.replace("cat", "cat\0\0"),
    "names in capitals": HEADER.upper() + ROWS,
    "names with spaces": HEADER.replace(",", " ,") + ROWS,
    "title": "Pet report\n\n" + CLEAN,
    "title with a comma and a quote": 'Pets, up to 5" wide\n' + CLEAN,
    "padded title": "Pet report,,,\n,,,\n" + CLEAN,
    "export details": "Exported,2024-01-02\nRows,4\n\n" + CLEAN,
    "group names": "Numbers,,Words,\n" + CLEAN,
    "comments": "# Exported: 2024-01-02\n#Source: a, b\n" + CLEAN,
    "comment as wide as the table": "# one, two, three, four\n" + CLEAN,
    "many comments": "# note\n" * 300 + CLEAN,
    "header as a comment": "# " + CLEAN,
    "comment between rows": between_rows("# checked"),
    "padded comment between rows": between_rows("# checked,,,"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "blank lines": "\n\n" + between_rows("") + "\n\n",
    "line of spaces": between_rows("   "),
    "row of separators": between_rows(",,,") + ",,,\n,,,\n",
    "stray separators": CLEAN.replace("\n", ",\n"),
    "stray separators in the header only": CLEAN.replace("\n", ",,\n", 1),
    "stray separators in the rows only": HEADER + ROWS.replace("\n", ",\n"),
    "pandas index": with_index(""),
    "pandas index, read and saved again": with_index("Unnamed: 0"),
    "R row names": re.sub(r"\n(?=.)", lambda end: f'\n"r{end.start()}",', QUOTED),
}


@pytest.fixture(params=["one block", "many blocks"])
def either_size(request):
    if request.param == "many blocks":
        request.getfixturevalue("small_blocks")


@pytest.mark.parametrize("way", SAME)
def test_it_gives_the_result_of_the_clean_file(tmp_path, way, either_size):
    table = opened(tmp_path, SAME[way])
    assert [(c.name.lower(), c.kind) for c in table.columns if not c.is_index] == list(KINDS.items())
    assert values(table, KINDS) == EXPECTED


SETTLED = {
    "totals": (CLEAN + "Total,2415231.5,,\n", "line 6: the last row, 'Total'.*--skip-footer 1", {"skip_footer": 1}),
    "source below": (CLEAN + "\nSource: a survey\n", "line 7: .*--skip-footer 1", {"skip_footer": 1}),
    "units": (HEADER + "cm,$,,\n" + ROWS, "line 2, column 'width': 'cm'.*--header-rows 2", {"header_rows": 2}),
    "full row of units": (HEADER + "cm,$,-,-\n" + ROWS, "line 2.*--header-rows 2", {"header_rows": 2}),
    "numbers above": ("1,2,3,4\n" + CLEAN, "line 2, .*is not a number", {"skip_rows": 1}),
}


@pytest.mark.parametrize("way", SETTLED)
def test_a_message_names_the_flag_that_settles_it(tmp_path, way, either_size):
    content, message, options = SETTLED[way]
    with pytest.raises(FormatError, match=message):
        read(tmp_path, content)
    assert read(tmp_path, content, **options) == EXPECTED


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("about 5.1", "is not a number; correct it"),
        ("#DIV/0!", "spreadsheet's error value"),
        ("(5.1)", "minus sign in front"),
        ("5.1-", "minus sign in front"),
        ("$5.1", "remove the unit"),
        ("5.1 cm", "remove the unit"),
        ("true", "is not a number"),
        ("1_000", "is not a number"),
        ('"5,1"', "does not fit the decimal mark '.'"),
    ],
)
def test_a_cell_that_is_no_number_is_named(tmp_path, cell, message):
    with pytest.raises(FormatError, match=f"data.csv, line 4, column 'width': .*{message}"):
        read(tmp_path, CLEAN.replace("\n6,", f"\n{cell},"))


@pytest.mark.parametrize("cell", ["", " ", "NA", "n/a", "NaN", "null", "#N/A", "?", '""'])
def test_missing_numbers(tmp_path, cell):
    assert read(tmp_path, CLEAN.replace("\n6,", f"\n{cell},"))["width"] == [5.1, -3.25, None, 0.5]


def test_more_spellings_of_missing(tmp_path):
    content = "x,y\n-999,a\n-999.0,unknown\n-,NA\n2,b\n3,b\n4,b\n"
    assert read(tmp_path, content, na="-999, unknown,-") == {
        "x": [None, None, None, 2, 3, 4],
        "y": ["a", None, "NA", "b", "b", "b"],
    }


@pytest.mark.parametrize(
    "text", ["two\nlines", "a, b", 'say "hi"', "tab\there", "# not a comment", "Зоя", "猫", "👩\u200d🔧", "<b>x</b>"]
)
def test_text_in_quotes_is_kept(tmp_path, text, either_size):
    cell = '"' + text.replace('"', '""') + '"'
    assert read(tmp_path, "name,x\n" + f"{cell},1\n" * 9)["name"] == [text] * 9
    assert read(tmp_path, "x,name\n" + f"1,{cell}\n" * 8 + f"1,{cell}")["name"] == [text] * 9


def test_a_quote_inside_a_cell_is_text(tmp_path, either_size):
    rows = '5" disk,1\n"two\nlines",2\nplain,3\n' * 7
    assert read(tmp_path, "name,x\n" + rows)["name"] == ['5" disk', "two\nlines", "plain"] * 7


def test_rows_that_start_with_a_hash_can_be_data(tmp_path):
    assert read(tmp_path, "#ff0000,1\n# 7,2\n") == {0: ["#ff0000", "# 7"], 1: [1, 2]}
    assert read(tmp_path, "post,mood\nhello,good\n# 1 fan,good\n")["post"] == ["hello", "# 1 fan"]


def test_a_class_may_be_called_total(tmp_path):
    assert read(tmp_path, "loss,x\ntotal,1\npartial,2\ntotal,3\n")["x"] == [1, 2, 3]
    assert read(tmp_path, "loss,x\npartial,2\ntotal,3\n", skip_footer=0)["x"] == [2, 3]


@pytest.mark.parametrize(
    ("encoding", "word"), [("cp1251", "кошка"), ("shift_jis", "ねこ"), ("gbk", "中国"), ("cp949", "고양이")]
)
@pytest.mark.parametrize("rows", [1, 2, 3])
def test_other_encodings_are_not_guessed(tmp_path, encoding, word, rows):
    content = ("x,y\n" + f"1,{word}\n" * rows).encode(encoding)
    with pytest.raises(FormatError, match="line 2: .*--encoding"):
        read(tmp_path, content)
    assert read(tmp_path, content, encoding=encoding)["y"] == [word] * rows


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", [CLEAN, "x\n1\n2\n"])
def test_utf16_without_its_mark_needs_its_name(tmp_path, text, encoding):
    with pytest.raises(FormatError, match="--encoding.*utf-16-le"):
        read(tmp_path, text.encode(encoding))
    assert read(tmp_path, text.encode(encoding), encoding=encoding) == read(tmp_path, text)


@pytest.mark.parametrize("sign", ["€", "°", "½", "±", "×", "✓", "α", "№", "™"])
def test_a_column_of_signs_stays_utf8(tmp_path, sign):
    for rows in (1, 3, 60):
        assert read(tmp_path, "x,y\n" + f"1,{sign}\n" * rows)["y"] == [sign] * rows


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_mark_counts_for_more_than_the_named_encoding(tmp_path, encoding):
    assert read(tmp_path, CLEAN.encode(encoding), encoding="cp1251") == EXPECTED


def test_a_windows_letter_far_down(tmp_path):
    content = ("x,y\n" + "1,tea\n" * 30_000 + "2,café\n").encode("cp1252")
    assert read(tmp_path, content)["y"][-2:] == ["tea", "café"]


def test_guesses_are_noted(tmp_path):
    notes = opened(tmp_path, ("Pet report\n" + CLEAN).encode("cp1252")).notes
    assert "Windows-1252" in notes[0] and "line 1" in notes[1] and "Pet report" in notes[1]
    assert not opened(tmp_path, CLEAN).notes


@pytest.mark.parametrize("content", ["a;b\n1.234;7\n", "a;b\n1,234;7\n", 'a,b\n"1,234",7\n', "a\tb\n1,234\t7\n"])
def test_a_mark_before_three_digits_is_not_guessed(tmp_path, content):
    with pytest.raises(FormatError, match=r"line 2, column 'a': '1.234' may hold a decimal mark.*--decimal"):
        read(tmp_path, content)
    mark, other = ".," if "." in content else ",."
    assert read(tmp_path, content, decimal=mark) == {"a": [1.234], "b": [7]}
    assert read(tmp_path, content, decimal=other) == {"a": [1234], "b": [7]}


@pytest.mark.parametrize(("late", "first"), [("0,5", 1234), ("0.5", 1.234)])
def test_a_late_cell_settles_the_mark(tmp_path, late, first):
    found = read(tmp_path, "a;b\n1.234;7\n" + "1;2\n" * 500 + f"3;{late}\n")
    assert (found["a"][0], found["b"][-1]) == (first, 0.5)


def test_a_point_is_a_decimal_mark_between_commas_or_tabs(tmp_path):
    assert read(tmp_path, "a,b\n1.234,7\n")["a"] == read(tmp_path, "a\tb\n1.234\t7\n")["a"] == [1.234]


def test_one_column_with_decimal_commas(tmp_path):
    with pytest.raises(FormatError, match="line 2: .*--decimal '?,'? or --separator '?,"):
        read(tmp_path, "size\n1,5\n2,25\n")
    assert read(tmp_path, "size\n1,5\n2,25\n", decimal=",") == {"size": [1.5, 2.25]}
    assert read(tmp_path, "size\n1,5\n2,25\n", separator=",") == {0: [1, 2], 1: [5, 25]}
    assert read(tmp_path, "a,b\n1,5\n2,25\n", decimal=",") == {"a": [1, 2], "b": [5, 25]}


def test_a_rare_separator_is_given(tmp_path):
    assert read(tmp_path, CLEAN.replace(",", ":"), separator=":") == EXPECTED
