"""pandas' Periods, which Arrow stores as ordinals, as the times at which they start. A file needs no pandas."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dl4j_dataset._base.time_units import EPOCH
from dl4j_dataset._sources.cells import plain

_OLD_NAMES = {"A": "Y", "H": "h", "T": "min", "S": "s", "L": "ms", "U": "us", "N": "ns"}  # before pandas 2.2
_MONTHS_IN = {"Y": 12, "Q": 3, "M": 1}
_MONTHS = ("DEC", "NOV", "OCT", "SEP", "AUG", "JUL", "JUN", "MAY", "APR", "MAR", "FEB", "JAN")
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_FREQUENCY = re.compile(
    rf"[0-9]*(?:([YAQ])-({'|'.join(_MONTHS)})|(W)-({'|'.join(_WEEKDAYS)})|([MBDHTSLUNh]|min|[mun]?s))"
)


class Period(NamedTuple):
    """What the ordinals of a column count."""

    unit: str
    end: str = "DEC"  # the last month of a year, or the last day of a week

    @property
    def type(self) -> pa.DataType:
        return pa.timestamp(self.unit if self.unit in ("ms", "us", "ns") else "s")

    def starts(self, array: pa.Array) -> pa.Array:
        array = plain(array)
        ordinals = array.fill_null(0).to_numpy()
        if self.unit in _MONTHS_IN:
            times = (ordinals * _MONTHS_IN[self.unit] - _MONTHS.index(self.end)).astype("datetime64[M]")
        elif self.unit == "W":
            times = np.datetime64("1969-12-22") + 7 * ordinals + _WEEKDAYS.index(self.end)
        elif self.unit == "B":
            times = np.busday_offset(EPOCH.date(), ordinals)
        else:
            times = ordinals.astype(f"datetime64[{'m' if self.unit == 'min' else self.unit}]")
        return pa.array(times.astype(f"datetime64[{self.type.unit}]"), mask=np.asarray(array.is_null()))


def period_of(field: pa.Field) -> Period | None:
    """None for any other column. Until pandas is imported, its extension shows only in the metadata."""
    found = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    metadata, frequency = field.metadata or {}, ""
    if getattr(found, "extension_name", None) == "pandas.period":
        frequency = found.freq
    elif found == pa.int64() and metadata.get(b"ARROW:extension:name") == b"pandas.period":
        with suppress(LookupError, TypeError, ValueError, RecursionError):
            frequency = str(json.loads(metadata[b"ARROW:extension:metadata"])["freq"])
    if not (match := _FREQUENCY.fullmatch(frequency)):
        return None
    unit, *end = filter(None, match.groups())
    return Period(_OLD_NAMES.get(unit, unit), *end)
