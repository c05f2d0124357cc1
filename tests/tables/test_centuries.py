"""Years of two digits: one rule for a column, which the recipe keeps."""

import json
from datetime import date
from pathlib import Path

import pytest

import dl4j_dataset as dl
from dl4j_dataset._sources.time_evidence import first_year_for
from dl4j_dataset.encoders import Time
from tests.formats.converting import command, read, read_text, saved

pytestmark = pytest.mark.usefixtures("here")
YEARS = dl.Recipe({"day": Time("year")})


def years(recipe, source):
    return recipe.transform(source).features[:, 0].tolist()


def without(recipe, *keys):
    """As it was stored before these keys of its source existed."""
    recipe.save("stored.json")
    document = json.loads(Path("stored.json").read_text())
    for key in keys:
        del document["source"][key]
    return dl.Recipe.load(saved(json.dumps(document), "stored.json"))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ([55], [1955]),
        ([67, 68, 69, 70], [1967, 1968, 1969, 1970]),
        ([98, 3, 29], [1998, 2003, 2029]),
        ([55, 10], [1955, 2010]),
        ([*range(28, 100, 3), 4], [*range(1928, 2000, 3), 2004]),
        ([35], None),
        ([24, 27, 30, 35], None),
        ([40, 80], None),
        ([*range(100)], None),
    ],
)
def test_the_century_of_a_column(written, meant):
    start = first_year_for(set(written), 2026)
    assert (start and [start + (year - start) % 100 for year in written]) == meant


def test_a_series_keeps_its_order_across_1968():
    text = "day,v\n13/12/67,1\n13/12/68,2\n13/12/69,3\n13/12/70,4\n"
    assert read_text(text, time="day", window=4, horizon=0).features.ravel().tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(("cell", "options"), [("25/03/{}", {}), ("2503{}", {"date_format": "%d%m%y"})])
def test_the_recipe_keeps_the_century_and_a_stored_one_its_own(cell, options):
    recipe = YEARS.fit(saved(f"day,x\n{cell.format(55)},1\n"), **options)
    assert years(recipe, "in.csv") == [1955]
    assert years(recipe, saved(f"day,x\n{cell.format(30)},1\n", "new.csv")) == [1930]
    assert years(without(recipe, "first_year"), "in.csv") == [2055]


@pytest.mark.parametrize("century", [19, 20])
def test_a_doubtful_century_is_asked_for(century):
    year = (date.today().year + 12) % 100
    saved(f"day,x\n25/03/{year},1\n26/03/{year},2\n")
    assert "put their century into --date-format" in command("in.csv out.bin --auto", 1)
    assert "two-digit years of column 'day'" in command(f"in.csv out.bin --auto --date-format %d/%m/{century}%y")
    recipe = YEARS.fit("in.csv", date_format=f"%d/%m/{century}%y")
    assert years(recipe, "in.csv") == [100 * century + year] * 2


def test_arff_follows_weka():
    saved('@relation r\n@attribute day date "dd/MM/yy"\n@attribute x real\n@data\n25/03/55,1\n', "in.arff")
    recipe = YEARS.fit("in.arff")
    assert years(recipe, "in.arff") == [1955]
    assert years(without(recipe, "first_year"), "in.arff") == [2055]


def test_dates_that_would_sort_as_numbers_are_a_question():
    saved("day,v\n01022024,2\n31012024,1\n")
    assert "--date-format" in command("in.csv out.bin --time day --window 2", 1)
    assert read("in.csv", time="day", window=2, horizon=0, date_format="%d%m%Y").features.ravel().tolist() == [1, 2]
