"""Excel and OpenDocument workbooks, against pandas. Each reading starts a process, so there are few."""

import re
import zipfile
from datetime import datetime

import openpyxl
import pandas as pd
import pytest

import dl4j_dataset as dl
from tests.formats.converting import command, read, saved_as_opendocument

pytestmark = pytest.mark.usefixtures("here")
ROWS = [
    ["day", "weight", "count", "wet", "kind"],
    [datetime(2024, 2, 1), 0.1 + 0.2, 3, True, 'a "b"\tc'],
    [datetime(2024, 2, 2, 13, 30), -1.5e-7, 10**15, False, "two\nlines"],
    [datetime(2024, 3, 1), 1234.5, -2, True, "007"],
]


def save(rows):
    """With a hidden sheet before the table, and a title above it."""
    book = openpyxl.Workbook()
    book.active.append(["secret"])
    book.active.sheet_state, book.active = "hidden", book.create_sheet("Pots")
    for row in (["Pots of 2024"], [], *rows):
        book["Pots"].append([None, *row])
    for row in (["x"], [1], [2]):
        (book["More"] if "More" in book else book.create_sheet("More")).append(row)
    book.save("in.xlsx")


def test_a_sheet_gives_what_the_frame_of_pandas_gives():
    save([*ROWS[:2], [], *ROWS[2:]])
    frame = pd.read_excel("in.xlsx", "Pots", header=2, usecols="B:F", engine="openpyxl").dropna()
    said = command("in.xlsx out.bin --label kind --auto --dtype float64")
    assert "read the sheet 'Pots', and left out 'Sheet', 'More'" in said
    assert dl.load("out.bin") == read(frame.astype({"wet": bool}), label="kind", auto=True, dtype="float64")


def test_a_sheet_is_chosen_by_name_or_position():
    save(ROWS)
    assert read("in.xlsx", sheet="more").features.tolist() == read("in.xlsx", sheet=2).features.tolist() == [[1], [2]]
    assert "Its sheets are 'Sheet', 'Pots', 'More'" in command("in.xlsx out.bin --sheet Pans", 1)


def test_a_fault_is_named_by_its_row_in_the_sheet():
    save([*ROWS, [datetime(2024, 3, 2), "#DIV/0!", 1, True, "c"]])
    with pytest.raises(dl.DataError, match="in.xlsx, sheet 'Pots', row 7, column 'weight': the value is missing"):
        read("in.xlsx", features="weight")
    assert "left out 'Sheet', 'More'. To choose, pass --sheet" in command("in.xlsx out.bin --label x", 1)


def test_opendocument():
    def cell(value):
        typed = f'office:value-type="float" office:value="{value}"'
        kind = 'office:value-type="string"' if isinstance(value, str) else typed
        return f"<table:table-cell {kind}><text:p>{value}</text:p></table:table-cell>"

    rows = [["x", "y"], [1.5, "b"], [-2, "a"]]
    table = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    saved_as_opendocument(table)
    assert read("in.ods", label="y") == read(pd.DataFrame(rows[1:], columns=rows[0]), label="y")


def sheet_of(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("in.xlsx")
    return "in.xlsx"


def test_text_above_numbers_is_a_header():
    sheet_of(["Spectra"], ["400", "410", "420"], [1, 2, 3], [4, 5, 6])
    assert read("in.xlsx", features="410").features.tolist() == [[2], [5]]


def test_a_mark_in_text_is_not_settled_by_the_stored_numbers():
    sheet_of(["price", "share"], ["1,500", 0.5], ["2,250", 0.25])
    assert "'1,500' may hold a decimal mark or a thousands mark" in command("in.xlsx out.bin", 1)
    expected = read("in.xlsx", decimal=",", save_recipe="r.json")
    assert expected.features.tolist() == [[1.5, 0.5], [2.25, 0.25]]
    assert read("in.xlsx", recipe="r.json") == expected


@pytest.mark.parametrize("result", [b"<v />", b"<v>0</v>"], ids=["openpyxl", "XlsxWriter"])
def test_a_formula_without_its_result_is_refused(result):
    sheet_of([None, "x", "twice"], [None, 1, "=2*B2"], [None, 2, "=2*B3"], [None, "=SUM(B2:B3)", "all"])
    with zipfile.ZipFile("in.xlsx") as book, zipfile.ZipFile("script.xlsx", "w") as changed:
        for name in book.namelist():
            changed.writestr(name, re.sub(rb"<v ?/>|<v></v>", result, book.read(name)))
    said = command("script.xlsx out.bin --skip-footer 1 --missing fill", 1)
    assert "row 2, column 'twice': this formula was saved without its result" in said
    assert read("script.xlsx", drop="twice", skip_footer=1).features.tolist() == [[1], [2]]
