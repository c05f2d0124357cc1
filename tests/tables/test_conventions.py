"""What a recipe remembers of its training file, and what a stored one without those keys gives."""

import openpyxl
import pandas as pd
import pytest

import dl4j_dataset as dl
from dl4j_dataset.encoders import Category, Number, Time
from tests.formats.converting import command, read, read_text, saved
from tests.tables.test_centuries import without

pytestmark = pytest.mark.usefixtures("here")
ROWS = "a,1,no\nb,2,yes\nc,3,no\n"


def fitted(source, **options):
    return read(source, save_recipe="r.json", **options)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (f"shop,x,y\n{ROWS}All shops,6,no\n", {"skip_footer": 1}),
        (f"z,9,yes\n{ROWS}", {"skip_rows": 1}),
        (f"shop,x,y\nz,9,yes\n\nshop,x,y\n{ROWS}", {"skip_rows": 3}),
        (f"shop,x,y\nz,9,yes\n{ROWS}", {"header_rows": 2}),
    ],
)
def test_the_training_file_gives_the_same_rows_again(text, options):
    expected = fitted(saved(text), label=2, features=1, **options)
    assert expected.features[:, 0].tolist() == [1, 2, 3]
    assert read("in.csv", recipe="r.json") == expected


def test_another_file_with_such_a_footer_is_a_question():
    fitted(saved(f"shop,x,y\n{ROWS}All 3 shops,6,no\n"), label="y", features="x", skip_footer=1)
    assert len(read_text(f"shop,x,y\n{ROWS}", recipe="r.json")) == 3
    saved(f"shop,x,y\n{ROWS}d,4,no\nAll 4 shops,10,no\n")
    assert "line 6: training left out the last 1 line" in command("in.csv out.bin --recipe r.json", 1)
    assert [len(read("in.csv", recipe="r.json", skip_footer=count)) for count in (1, 0)] == [4, 5]


def test_another_file_without_a_header_is_a_question():
    fitted(saved(f"z,9,yes\n{ROWS}"), label=2, features=1, skip_rows=1)
    assert "pass --skip-rows 1, and otherwise --skip-rows 0" in command([saved(ROWS), "o.bin", "--recipe", "r.json"], 1)
    assert len(read("in.csv", recipe="r.json", skip_rows=0)) == 3


def test_the_sheet_of_training_is_read_again():
    book = openpyxl.Workbook()
    for sheet, rows in ((book.active, [["x"], [9]]), (book.create_sheet("Train"), [["x"], [1], [2], [3]])):
        for row in rows:
            sheet.append(row)
    book.save("in.xlsx")
    expected = fitted("in.xlsx", sheet="Train", skip_footer=1)
    assert read("in.xlsx", recipe="r.json") == expected and len(expected) == 2


def test_a_code_for_missing_is_one_in_any_spelling():
    saved("c,x\n-999.0,1\n5,2\n-999,3\n007,4\n")
    recipe = dl.Recipe({"c": Category(["5", "007", "-999.0"], fill="zeros")}).fit("in.csv", na=[-999, 7])
    assert recipe.transform("in.csv").features.sum(axis=1).tolist() == [0, 1, 0, 1]
    assert without(recipe, "na_as_numbers").transform("in.csv").features.sum(axis=1).tolist() == [1, 1, 0, 1]


def test_no_window_closes_over_a_blank_line():
    saved("v\n1\n2\n\n4\n5\n")
    assert "line 4" in command("in.csv out.bin --window 2", 1)
    assert fitted("in.csv", window=2, horizon=0, missing="drop").features[:, 0].tolist() == [[1, 2], [4, 5]]
    stored = without(dl.Recipe.load("r.json"), "blank_steps")
    assert stored.transform("in.csv").features[:, 0].tolist() == [[1, 2], [2, 4], [4, 5]]


def test_missing_values_at_the_end_of_a_ts_line_are_padding():
    saved("@problemName W\n@classLabel true a b\n@data\n1,2,3:4,5,6:a\n7,NaN,NaN:9,?,NaN:b\n", "in.ts")
    assert read("in.ts").features_mask.tolist() == [[1, 1, 1], [1, 0, 0]]
    fitted("in.ts", missing="fill")
    stored = without(dl.Recipe.load("r.json"), "trims_padding")
    assert stored.transform("in.ts").features[1].tolist() == [[7, 0, 0], [9, 0, 0]]


ZONED = ["2024-03-30T09:00+01:00", "2024-04-01T00:30+02:00"]


@pytest.mark.parametrize("way", ["iso", "words", "typed"])
def test_the_calendar_follows_the_clock_as_written(way):
    times = pd.to_datetime(ZONED, utc=True).tz_convert("Europe/Berlin")
    frame = pd.DataFrame({"t": {"iso": ZONED, "words": times.strftime("%d %b %Y %H:%M %z"), "typed": times}[way]})
    recipe = dl.Recipe({"t": Time(["day", "hour", "elapsed"])}, dtype="float64").fit(frame)
    assert recipe.transform(frame).features.tolist() == [[30, 9, 0], [1, 0, 1 + 14.5 / 24]]
    assert without(recipe, "local_clock").transform(frame).features.tolist() == [[30, 8, 0], [31, 22, 1 + 14.5 / 24]]


def test_steps_are_sorted_in_utc():
    text = "t,v\n2024-10-27T02:10+01:00,2\n2024-10-27T02:30+02:00,1\n"
    assert read_text(text, time="t", window=2, horizon=0).features.ravel().tolist() == [1, 2]


@pytest.mark.parametrize("options", [{"auto": True}, {"missing": "drop"}, {"missing": "fill"}, {"fill": "mean"}])
def test_a_short_row_is_one_with_missing_cells_under_any_policy(options):
    expected = read_text("a,y,c\n1,0,5\n2,1,\n3,0,7\n4,1,2\n", label="y", **options)
    assert fitted(saved("a,y,c\n1,0,5\n2,1\n3,0,7\n4,1,2\n"), label="y", **options) == expected
    assert read("in.csv", recipe="r.json") == expected


@pytest.mark.parametrize("row", [0, 3500])
@pytest.mark.parametrize("fault", ["31/02/2024,1,a", "02/13/2024,1,a", "13/02/2024,Smith, Jo,a", "1,a"])
def test_one_bad_row_among_thousands_stops_neither_auto_nor_inspect(row, fault):
    days = pd.date_range("2010-01-01", periods=4000).strftime("%d/%m/%Y")
    lines = [f"{day},{at % 7}.5,{'ab'[at % 2]}\n" for at, day in enumerate(days)]
    lines[row + 1] = fault + "\n"
    said = command([saved("day,x,y\n" + "".join(lines)), "out.bin", "--label", "y", "--auto"])
    assert len(dl.load("out.bin")) in (3999, 4000) and (fault[:10] in said or fault in said)
    assert "'day': a time" in said
    assert [one["kind"] for one in dl.inspect("in.csv")["columns"]] == ["time", "number", "category"]


def test_two_time_columns_may_have_different_formats():
    saved("a,b,c,x\n01.02.2024,2024-03-04,05/06/2024 10:30,1\n")
    recipe = dl.Recipe({**dict.fromkeys("abc", Time("month")), "x": Number()}).fit("in.csv", date_format="%d.%m.%Y")
    assert recipe.transform("in.csv").features.tolist() == [[2, 3, 6, 1]]


def test_a_placeholder_in_a_typed_column_is_missing():
    frame = pd.DataFrame({"end": pd.Series(["2024-01-31", "9999-12-31"], dtype="datetime64[s]")})
    recipe = dl.Recipe({"end": Time("year", fill="2030-01-01")}).fit(frame)
    assert recipe.transform(frame).features.tolist() == [[2024], [2030]]


@pytest.mark.parametrize("form", ["({})", "{}-"])
@pytest.mark.parametrize("count", [1, 30])
def test_auto_does_not_take_an_accountants_negative_as_missing(form, count):
    cells = [*(f"{at}.5" for at in range(40)), *(form.format(f"{at}.25") for at in range(count))]
    said = command([saved("x,z\n" + "".join(f"{cell},1\n" for cell in cells)), "out.bin", "--auto"], 1)
    assert "which may be a negative number" in said
