"""Lengths of time are seconds, in every format."""

import datetime

import openpyxl
import pandas as pd
import pytest

import dl4j_dataset as dl
from dl4j_dataset.encoders import Time
from tests.formats.converting import command, read, read_text, saved, saved_as_opendocument

pytestmark = pytest.mark.usefixtures("here")
SECONDS = [30, 600.5, 129_600]
FRAME = pd.DataFrame({"lap": pd.to_timedelta(SECONDS, "s"), "y": ["a", "b", "a"]})


def in_a_sheet(number_format):
    book = openpyxl.Workbook()
    book.active.append(["lap", "y"])
    for row, (seconds, label) in enumerate(zip(SECONDS, FRAME.y, strict=True), 2):
        book.active.append([seconds / 86_400, label])
        book.active.cell(row, 1).number_format = number_format
    book.save("in.xlsx")
    return "in.xlsx"


def in_opendocument():
    def row(first, label):
        text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
        timed = f'<table:table-cell office:value-type="time" office:time-value="{first}"/>'
        return f"<table:table-row>{timed if first[0] == 'P' else text(first)}{text(label)}</table:table-row>"

    rows = "".join(map(row, ["lap", "PT00H00M30S", "PT00H10M00.5S", "PT36H00M00S"], "yaba"))
    return saved_as_opendocument(rows)


SOURCES = {
    "frame": lambda: FRAME,
    "parquet": lambda: FRAME.to_parquet("in.parquet") or "in.parquet",
    "csv": lambda: FRAME.to_csv("in.csv", index=False) or "in.csv",
    "jsonl": lambda: FRAME.to_json("in.jsonl", orient="records", lines=True, date_format="iso") or "in.jsonl",
    "h:mm": lambda: in_a_sheet("h:mm"),
    "opendocument": in_opendocument,
}


@pytest.mark.parametrize("way", SOURCES)
def test_they_are_seconds_with_or_without_auto(way):
    source = SOURCES[way]()
    assert read(source, label="y").features[:, 0].tolist() == SECONDS
    assert read(source, label="y", auto=True) == read(FRAME.assign(lap=SECONDS), label="y", auto=True)


def test_a_time_of_day_in_text_stays_one():
    assert read_text("lap\n00:01:01\n00:01:20\n").features.tolist() == [[61], [80]]
    assert "is not a number" in command([saved("at\n09:30:00\n14:00:00\n"), "o.bin"], 1)


def test_a_recipe_reads_later_cells_as_seconds_too():
    read_text("lap,y\n00:01:01,a\n00:59:20,b\n", label="y", save_recipe="r.json")
    assert read_text("lap,y\n09:30:00,a\n", recipe="r.json").features.tolist() == [[34_200]]


def test_they_sort_steps():
    text = "t,v\n25:00:00,3\n00:10:00,1\n9:00:00,2\n"
    assert read_text(text, time="t", window=3, horizon=0, gaps="ignore").features.ravel().tolist() == [1, 2, 3]


def test_a_recipe_that_takes_them_as_times_still_does():
    frame = pd.DataFrame({"lap": [datetime.timedelta(hours=26, minutes=5)]})
    recipe = dl.Recipe({"lap": Time(["day", "hour", "minute"])}).fit(frame)
    assert recipe.transform(frame).features.tolist() == [[2, 2, 5]]
