"""Odd spellings: Java reads a cell as Python reads it in a file like the training file, or else it throws."""

import datetime
import json
import random
from decimal import Decimal

import numpy as np
import pytest

import dl4j_dataset as dl
from dl4j_dataset.encoders import Category, Number, Tags, Time
from tests.serving.jvm import Refused, as_csv, java_value, quietly

pytestmark = pytest.mark.java

MISSING = ["", "?", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "-nan", "NULL", "null", "None"]
GAPS = [*MISSING, "\\N", " NA ", "unknown", "\u00a0"]
PLAIN = ["7", "-7", "+7", "007", " 7\t", "\u00a07\u3000", "\ufeff7", "1e3", "1E-3", "TRUE", "false", "-999", "７", "−7"]
POINTS = ["1.5", ".5", "5.", "1.5e+2", "1 234.5", "1'234.5", "1,234.5", "1,234,567", "-999.0", "1.23456789012345678"]
POINTS += ["1,23,456", "-12,34,56,789.5"]
COMMAS = ["1,5", ",5", "1,5e2", "1.234,5", "1 234,5", "1\u202f234,5", "1,234", "-999,0", "1.5"]
NOT_NUMBERS = [
    *("1,234", "1.234", "1,23,45", "1_000", "0x10", "0x1p3", "1d", "1f", "1e", "e5", "--1", "1 2", "5%", "$5", "(5)"),
    *("٣", "²", "inf", "-Infinity", "1e999", "Nan", "+nan", "nan(1)", "yes", "falſe", "\u180e7", "\u200b7", "'7", "."),
    *("123,45,678", "1,23,456,789", "1,23,4567", "1,23 456", "1.23.456"),
]
NAMES = [
    *("red", " red ", "Red", "cafe\u0301", "café", "\ufeffred", "red\u2003", "\x1cred", "'red", "'=x", "=x", "''=x"),
    *("' red", "'red ", "'", "'-1", "1", "1.0", "1,0", "1,00", "1,000", "01", "+1", "1e0", "1e+0", "1.0e1"),
    *("10", "-0.0", "0", "1.5", "1.50", "9007199254740993.0", "true", "True", "TRUE ", "İ", " unknown", "red;1|NA"),
]
DATES = [
    *("2024-01-31", "2024/1/3", "2024.01.31", "2024-01", "2024-02-29T23:59:59.123456789", "2024-01-31 1:05 PM"),
    *("2024-01-31 12:00am", "2024-01-31T00:30:00Z", "2024-01-31 00:30+05:30", "2024-01-31 23:30 -0800", "13:45"),
    *("31 Jan 2024", "31-JAN-68", "31jan69", "Wed, 31 January 2024 10:00:00 GMT", "Sept 3rd, 2024", "April 2024"),
    *("1969-12-31 23:59:59,5", "2024-01-31 1:05\u202fpm", " 2024-01-31 "),
    *("2024-01-31 24:00", "20141013T000000", "20141013T0930+02", "9999-12-31", "0001-01-01", "0000-00-00"),
]
ORDERED = ["03/02/2024", "3-2-24", "03/02/2024 10:30"]
ODD_DATES = [
    *("31/01/2024", "01/31/2024", "03.02.2024", "03.02.24", "24/01/31", "2023-02-29", "2024-01-31 24:01", "20240131"),
    *("2024-01-31T12", "1500-01-01", "2262-01-01", "31 Janu 2024", "31 Foo 2024", "2024-01-31 10:00+19:00", "5", "x"),
    *("2024-01-31 23:59:60", "2024-01-31 13:00 am", "２０２４-01-31", "1677-12-31"),
]
FORMATS = {
    "%d%m%Y": ["31012024", "1122024", "112024"],
    "%m/%d/%y %I:%M %p": ["1/31/24 12:05 am", "01/31/69  1:05 PM"],
    "%A %d %B %Y": ["monday 30 APRIL 2024", "Friday  5 May 2023"],
    "%a, %d %b (%H)": ["Mon, 28 Feb (23)"],
    "%Y-%m-%dT%H:%M:%S.%f%z": ["2024-01-31t01:02:03.5+0530", "2024-01-31T01:02:03.123456Z"],
    "%d.%m.%Y %H:%M": ["31.12.2024 24:00", "31.12.2024 23:00"],
    "%I.%M 100%%": ["12.30 100%"],
}
DURATIONS = ["0:01:05.5", "36:00:00", "-1:00:00", "-1 days +23:59:30", "2 days, 6:00:00", "P1DT2H", "-PT0.25S"]
UNITS = [  # the unit, what is written in it, and what is not
    (
        "$",
        ["$2.39", "-$2", "$-2", "$ 1,234.5", "5 $", "$199.65K", "$5m", "2B", "($5.00)", "$1 Million"],
        ["€5", "US$5", "(5)"],
    ),
    ("%", ["0.81%", "-3 %", "−1.5%"], ["5‰", "$5", "5K", "%"]),
    ("", ["199.65K", "3k", "1.5M", "2 bn", "4 Lakhs", "1 crore"], ["5m", "$5", "5KB"]),
    ("km", ["12 km", "12KM", "1,200 kms", "5K km"], ["12 mi", "12 km/h", "5K", "km 12"]),
    ("mW", ["3 mW"], ["3 MW", "3 mw"]),
    (
        "s",
        ["10h 15m", "45m", "1 day, 2 hours", "1.5 hrs", "-2min30s", "0:01:05.5", "PT1M"],
        ["5 ms", "15m 10h", "2 weeks"],
    ),
]
EVERY_PART = ["year", "month", "day", "weekday", "day_of_year", "hour", "minute", "second", "elapsed"]


def trials():
    """An encoder, the training cells, how they are written, the cells that Java must read, and others."""
    number, time = Number(fill=-1, flag_missing=True), Time(EVERY_PART, fill="2000-01-01")
    yield number, ["1.5"], {"separator": ","}, GAPS + PLAIN + POINTS + ["1,234", "1.234"], COMMAS + NOT_NUMBERS
    yield number, ["1,5"], {"separator": ";"}, PLAIN + COMMAS, POINTS + NOT_NUMBERS[:4]
    yield number, ["1"], {"separator": ","}, POINTS, COMMAS
    yield number, ["1.5"], {}, PLAIN + POINTS, COMMAS + NOT_NUMBERS
    yield number, ["1,5"], {"decimal": ","}, COMMAS[:-1], POINTS + NOT_NUMBERS[:4]
    for names in (["red", "café", "NA", "=x", "1", "'-1'"], ["0", "1", "10", "1.5"], ["true", "false"]):
        yield Category(fill="mode"), names, {"separator": ","}, NAMES + GAPS[:5], ["'-1'"]
        yield Category(fill="mode"), names, {}, [name for name in NAMES if name != " unknown"], [" unknown", *GAPS[:5]]
    yield Tags(), ["red,1", "NA;café"], {"separator": ","}, [*NAMES, "NA", "red,,1,", "1.0 | red"], []
    yield time, ["31/01/2024"], {"separator": ","}, DATES + ORDERED, ODD_DATES
    yield time, ["01/31/2024"], {}, ORDERED, ODD_DATES
    yield time, ["2024-01-31"], {}, DATES[:3], ORDERED + ODD_DATES[:5]
    yield time, ["31012024"], {"separator": ",", "date_format": "%d%m%Y"}, ["01022024", "2024-01-31"], ODD_DATES[:5]
    yield time, ["25/03/55"], {"separator": ","}, ["25/03/55", "25/03/30", "25 Mar 04", "25 Mar 05"], []
    yield number, ["0 days 00:00:30"], {"separator": ","}, [*DURATIONS, "7", "NaT", "NA"], ["1:30", "P", "PT1.5H"]
    yield Category(fill="mode"), ["5", "6", "-999.0"], {"separator": ","}, ["5", "6", "-999.0", "-9.99e2"], ["-0999"]
    for unit, known, others in UNITS:
        with_unit = Number(unit=unit, fill=-1, flag_missing=True)
        yield with_unit, ["1.5"], {"separator": ","}, [*known, "7", "NA", "-999"], [*others, "1,5 €", "5 5", "K"]
    yield Number(unit="€"), ["1,5 €"], {"separator": ";"}, ["2,39 €", "1.234,5€", "€ 3", "1,5k€", "2 Mn"], ["1.5 €"]
    yield Number(unit="$"), ["$5"], {}, ["$1,234", "$1.234"], ["1,234"]
    compact = Time(EVERY_PART, date_format="%Y%m%d")
    yield compact, ["20240131"], {"separator": ","}, ["20240229", "20240229.0"], ["20230229", "2024-01-31"]
    for form, cells in FORMATS.items():
        yield Time(EVERY_PART, date_format=form), cells, {}, cells, ["2024-01-31"]


def mutated(cell, draw):
    at = draw.randrange(len(cell) + 1)
    return cell[:at] + draw.choice(["", *"0123 .,-+:/e'"]) + cell[at + draw.randrange(2) :]


def readings(folder, mutations=20):
    """For each cell: the recipe, the cell, whether Java must read it, and what Python makes of it."""
    draw = random.Random(0)
    for encoder, training, style, known, others in trials():

        def source(cells, separator=style.get("separator")):  # noqa: B008
            rows = [{"k": "k", "x": cell} for cell in cells]
            return as_csv(rows, folder / "cells.csv", separator) if separator else rows

        header = {"header": True} if "separator" in style else {}
        unfitted = dl.Recipe({"x": encoder}, dtype="float64")
        recipe = quietly(unfitted.fit, source(training), na="unknown,-999", **style, **header)
        assert not isinstance(recipe, Exception), recipe
        for cell in [*known, *others, *(mutated(draw.choice(known + others), draw) for _ in range(mutations))]:
            yield recipe, cell, cell in known, quietly(recipe.transform, source([cell]), **header)


@pytest.fixture(scope="module")
def all_readings(tmp_path_factory):
    return list(readings(tmp_path_factory.mktemp("cells")))


def disagreements(java, found):
    for recipe, cell, is_known, data in found:
        try:
            features = java.prepare(recipe, [{"x": cell}]).features[0]
        except Refused as refusal:
            if is_known or not str(refusal).startswith("rows[0], column 'x': "):
                yield cell, recipe.source, refusal
            continue
        if isinstance(data, Exception) or not np.allclose(features, data.features.astype(features.dtype), 1e-14, 0):
            yield cell, recipe.source, features.tolist(), getattr(data, "features", data)


def test_text_is_read_as_python_reads_it_or_not_at_all(any_java, all_readings):
    assert list(disagreements(any_java, all_readings)) == []


UTC = datetime.timezone.utc
CHATHAM = datetime.timezone(datetime.timedelta(hours=13, minutes=45))
NOON = datetime.datetime(2024, 1, 31, 12, 30, 5)
VALUES = [  # an encoder, what Java gets, and the same in Python
    *((Number(fill=-1, na=["0.1"]), *pair) for pair in [
        (7, 7), (2**40, 2**40), (True, True), (None, None), (0.1, 0.1), (java_value("Double", "NaN"), np.nan),
        (java_value("Float", 0.1), np.float32(0.1)), (java_value("Float", 0.3), np.float32(0.3)),
        (java_value("BigDecimal", "1.10"), Decimal("1.10")), (java_value("StringBuilder", "1.5"), "1.5"),
        (java_value("Text", " 1.5"), "1.5"), (java_value("IntWritable", 3), 3), (java_value("LongWritable", 3), 3),
        (java_value("DoubleWritable", 1e-9), 1e-9), (java_value("FloatWritable", 0.3), np.float32(0.3)),
        (java_value("BooleanWritable", True), True), (java_value("NullWritable"), None),
    ]),
    (Number(size=2), java_value("double[]", "1 2.5"), [1, 2.5]),
    *((Category(["1", "1.5", "0.1", "true", "MONDAY", "2024-01-31"], fill="1.5", unseen="error"), *pair) for pair in [
        (1, 1), (1.0, 1.0), (1.5, 1.5), (True, True), (java_value("Float", 0.1), np.float32(0.1)),
        (java_value("Double", "NaN"), np.nan), (java_value("BigDecimal", "1.00"), Decimal("1.00")),
        (java_value("Enum", "MONDAY"), "MONDAY"), (NOON.date(), NOON.date()), (java_value("IntWritable", 1), 1),
    ]),
    (Time(fill="2020-01-01"), "NaT", None),
    (Time(fill="2020-01-01"), datetime.date.max, datetime.date.max),
    (Tags(["1", "2", "a"]), [2, 1.0], [2.0, 1.0]),
    *((Time(EVERY_PART, origin="2020-01-01"), *pair) for pair in [
        (NOON, NOON), (NOON.date(), NOON.date()), (NOON.time(), NOON.time()),
        (java_value("OffsetDateTime", "2024-02-01T02:15:05+13:45"), NOON.replace(tzinfo=UTC).astimezone(CHATHAM)),
        (java_value("Instant", "2024-01-31T12:30:05Z"), NOON.replace(tzinfo=UTC)),
        (java_value("Date", "2024-01-31T12:30:05Z"), NOON.replace(tzinfo=UTC)),
    ]),
]  # fmt: skip


def test_java_values_are_read_as_pythons_own(any_java):
    for encoder, ours, theirs in VALUES:
        recipe = dl.Recipe({"x": encoder}, dtype="float64")
        any_java.assert_same(any_java.prepare(recipe, [{"x": ours}]), recipe.transform({"x": [theirs]}))


def test_the_ids_of_json_lines_lose_their_spaces_in_both(java, tmp_path):
    rows = [{"id": "p", "x": 1, "c": "a"}, {"id": "p ", "x": 2, "c": " a"}, {"id": "q", "x": 3, "c": "b"}]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    recipe = dl.Recipe({"x": Number(), "c": Category()}, id="id").fit(tmp_path / "in.jsonl")
    data = recipe.transform(tmp_path / "in.jsonl")
    assert len(data) == 2
    java.assert_same(java.prepare(recipe, rows), data)


def test_a_duration_is_seconds(java):
    recipe = dl.Recipe({"x": Number()}).fit({"x": [datetime.timedelta(seconds=30)]})
    assert java.prepare(recipe, [{"x": java_value("Duration", "PT25M0.5S")}]).features[0].tolist() == [[1500.5]]


@pytest.mark.parametrize(
    ("encoder", "cell", "message"),
    [
        (Number(), "about 5\nERROR forged", r"'about 5\?ERROR forged' is not a number"),
        (Number(), "1" + ",000" * 100_000 + "x", "is not a number"),
        (Number(), 1e39, "does not fit float32"),
        (Number(), java_value("Double", "Infinity"), "infinite"),
        (Number(), NOON, "the LocalDateTime '2024-01-31T12:30:05' is not a number"),
        (Number(), java_value("Object"), "the Object .* is not a number"),
        (Number(), [1, 2], "it has 2 values, and the recipe needs 1"),
        (Number(), None, "the value is missing"),
        (Category(["a"]), 1e-7, "Pass it as text"),
        (Category(["a"]), ["a"], "the list .* is not one name"),
        (Category(["a"], unseen="error"), "b", r"'b' is not among the categories \('a'\)"),
        (Tags(["a"], unseen="error"), "a,b", "'b' is not among the tags"),
        (Time(), 20240131, "is not a time"),
        (Time(), java_value("Timestamp", "2024-01-31 12:00:00"), "the Timestamp .* is not a time"),
        (Time(), "31/01/2024", "training does not settle the order"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_the_row_and_the_column(java, encoder, cell, message):
    fine = {Number: 1, Category: "a", Tags: "a", Time: "2024-01-31"}[type(encoder)]
    with pytest.raises(Refused, match=rf"^rows\[1\], column 'x': .*{message}"):
        java.prepare(dl.Recipe({"x": encoder}), [{"x": fine}, {"x": cell}])
