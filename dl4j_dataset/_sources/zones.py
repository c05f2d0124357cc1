"""Times in UTC as the clocks of a zone show them."""

from __future__ import annotations

from datetime import timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._base.time_units import EPOCH, SECOND
from dl4j_dataset._base.wording import quoted
from dl4j_dataset.errors import DataError


def on_the_clock_of(zone: str, utc: pa.Array) -> pa.Array:
    """Both are nanoseconds without a zone."""
    try:
        return pc.local_timestamp(utc.view(pa.timestamp("ns", zone)))
    except pa.ArrowInvalid:  # on Windows, Arrow may have no database of zones
        return _by_python(zone, utc)


def _by_python(zone: str, utc: pa.Array) -> pa.Array:
    try:
        known = ZoneInfo(zone)
    except (ZoneInfoNotFoundError, ValueError):
        raise DataError(f"the time zone {quoted(zone)} is not known. Convert the column to UTC") from None
    times = utc.view(pa.int64()).fill_null(0).to_numpy()
    seconds, places = np.unique(times // SECOND, return_inverse=True)
    offsets = [(EPOCH + timedelta(seconds=second)).astimezone(known).utcoffset() for second in seconds.tolist()]
    clock = times + np.array(offsets, "timedelta64[ns]").astype(np.int64)[places]
    return pa.array(clock, pa.timestamp("ns"), mask=utc.is_null().to_numpy(zero_copy_only=False))
