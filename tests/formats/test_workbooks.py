"""Excel and OpenDocument workbooks, against pandas. Each reading starts a process, so there are few."""

import zipfile
from datetime import datetime

import openpyxl
import pandas as pd
import pytest

import dl4j_dataset as dl
from tests.formats.converting import command, read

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
    spaces = "".join(f' xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    with zipfile.ZipFile("in.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content{spaces}><office:body><office:spreadsheet><table:table table:name="S">{table}'
            "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    assert read("in.ods", label="y") == read(pd.DataFrame(rows[1:], columns=rows[0]), label="y")
