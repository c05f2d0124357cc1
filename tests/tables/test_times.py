from datetime import datetime

import pytest

from dl4j_dataset._sources.column import Request
from dl4j_dataset.errors import FormatError
from tests.tables.reading import opened

MOMENTS = [datetime(2024, 2, 1, 0, 5), datetime(2024, 1, 20, 14, 30), datetime(2023, 12, 3, 12, 0)]


def times(folder, cells, **options):
    table = opened(folder, "t,x\n" + "".join(f'"{cell}",1\n' for cell in cells), **options)
    arrays = [batch.data["t"] for batch in table.batches([Request(table.find("t"), "time")])]
    return [
        value for array in arrays for value in (array if array.type == "double" else array.cast("int64")).to_pylist()
    ]


def nanoseconds(moments):
    return [int((moment - datetime(1970, 1, 1)).total_seconds()) * 10**9 for moment in moments]


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%S.%f",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y%m%dT%H%M%S",
        " %Y-%m-%d %H:%M UTC",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%m/%d/%y %H:%M",
        "%d.%m.%Y %H:%M:%S",
        "%d %b %Y %H:%M",
        "%d-%b-%y %H:%M",
        "%B %d, %Y %I:%M%p",
        "%a, %d %b %Y %H:%M:%S GMT",
    ],
)
def test_spellings(tmp_path, spelling):
    assert times(tmp_path, [moment.strftime(spelling) for moment in MOMENTS]) == nanoseconds(MOMENTS)


@pytest.mark.parametrize("date", ["2024-01-20T", "20 Jan 2024 "])
def test_zones_and_fractions(tmp_path, date):
    (start,) = nanoseconds([datetime(2024, 1, 20, 12)])
    assert times(tmp_path, [f"{date}14:00:00+02:00", f"{date}06:30:00-0530"]) == [start, start]
    assert times(tmp_path, [f"{date}12:00:00.000000001", ""]) == [start + 1, None]


def test_clock_times_and_numbers_sort_as_such(tmp_path):
    assert times(tmp_path, ["9:00", "10:00"]) == [9 * 3600 * 10**9, 10 * 3600 * 10**9]
    assert times(tmp_path, ["9", "45293.5"]) == [9, 45293.5]
    assert times(tmp_path, ["1700000000000000001", "1700000000000000002"]) == [17 * 10**17 + 1, 17 * 10**17 + 2]


@pytest.mark.parametrize(("cell", "date_format"), [("01/02/2024", "%d/%m/%Y"), ("24/02/01", "%y/%m/%d")])
def test_an_unknown_order_is_not_guessed(tmp_path, cell, date_format):
    with pytest.raises(FormatError, match=f"line 2, column 't': '{cell}' does not show the order.*--date-format"):
        times(tmp_path, [cell])
    assert times(tmp_path, [cell], date_format=date_format) == nanoseconds([datetime(2024, 2, 1)])


def test_a_date_far_down_settles_the_order(tmp_path, small_blocks):
    assert times(tmp_path, ["01/02/2024"] * 200 + ["13/02/2024"])[:1] == nanoseconds([datetime(2024, 2, 1)])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["13/02/2024", "02/13/2024"], "no date or time that exists with the day first"),
        (["2024-02-28", "2024-02-30"], "no date or time that exists"),
        (["2024-02-28", "soon"], "not a date or time"),
        (["2024-02-28", "2500-12-31"], "outside the years"),
        (["2024-02-28 10:00", "2024-02-28 10:00Z"], "has a time zone, unlike"),
        (["1", "2024-02-28"], "not a number"),
    ],
)
def test_a_bad_time_is_named(tmp_path, cells, message):
    with pytest.raises(FormatError, match=f"line 3, column 't': .*{message}"):
        times(tmp_path, cells)


def test_a_date_format_that_does_not_fit(tmp_path):
    with pytest.raises(FormatError, match="line 2.*does not fit --date-format"):
        times(tmp_path, ["2024-02-28"], date_format="%d/%m/%Y")


@pytest.mark.parametrize("options", [{}, {"date_format": "%d/%m/%Y %H:%M"}])
def test_a_day_ends_at_24(tmp_path, options):
    found = times(tmp_path, ["31/01/2024 23:00", "31/01/2024 24:00"], **options)
    assert found == nanoseconds([datetime(2024, 1, 31, 23), datetime(2024, 2, 1)])
    with pytest.raises(FormatError, match="line 2"):
        times(tmp_path, ["31/01/2024 24:01"], **options)


@pytest.mark.parametrize("cell", ["9999-12-31", "9999-12-31T23:59:59Z", "0001-01-01", "0000-00-00 00:00:00"])
def test_a_placeholder_is_missing(tmp_path, cell):
    assert times(tmp_path, ["2024-02-28", cell]) == [*nanoseconds([datetime(2024, 2, 28)]), None]
