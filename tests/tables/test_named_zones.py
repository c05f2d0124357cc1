"""Where Arrow has no database of zones, as on Windows, Python's gives the same clocks."""

import pandas as pd
import pyarrow as pa
import pytest

import dl4j_dataset as dl
from dl4j_dataset._sources import zones


@pytest.mark.parametrize("convert", [zones.on_the_clock_of, zones._by_python])
@pytest.mark.parametrize("zone", ["Europe/Berlin", "Asia/Kathmandu", "America/St_Johns"])
def test_the_clocks_are_those_of_pandas(convert, zone):
    utc = pd.DatetimeIndex([*pd.date_range("2024-03-01", "2024-11-30", freq="7h13min"), None, "1969-12-31 23:59:59.5"])
    expected = utc.tz_localize("UTC").tz_convert(zone).tz_localize(None)
    assert convert(zone, pa.array(utc, pa.timestamp("ns"))) == pa.array(expected, pa.timestamp("ns"))


def test_an_unknown_zone_is_named():
    table = pa.table({"t": pa.array([0], pa.timestamp("s", "Nowhere/Land"))})
    with pytest.raises(dl.DataError, match="'Nowhere/Land' is not known"):
        dl.Recipe({"t": dl.encoders.Time(["hour"])}).fit(table)
