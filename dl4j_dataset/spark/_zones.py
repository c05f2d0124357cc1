"""Spark keeps a time as an instant, and labels it with the session's zone. A recipe wants it as training had it."""

from __future__ import annotations

import re
from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._sources.cells import is_list, plain
from dl4j_dataset._sources.column import folded
from dl4j_dataset._sources.text_options import NO_ZONE
from dl4j_dataset.errors import DataError

_OFFSET = re.compile(r"(?:UTC|UT|GMT)?([-+])([0-9]{1,2})(?::?([0-9]{2}))?")


def as_in_training(rows: pa.Table, zones: Mapping[str, str]) -> pa.Table:
    """`zones` are those of the training table. Where that had none, a time is what the session's clock shows."""
    trained = {folded(name): zone for name, zone in zones.items()}
    for position, field in enumerate(rows.schema):
        zone = trained.get(folded(field.name), trained.get(str(position)))
        if _has_instants(field.type):
            rows = rows.set_column(position, field.name, _in_zone(rows.column(position).combine_chunks(), zone))
    return rows


def _has_instants(found: pa.DataType) -> bool:
    return _has_instants(found.value_type) if is_list(found) else pa.types.is_timestamp(found) and bool(found.tz)


def _in_zone(times: pa.Array, zone: str | None) -> pa.Array:
    if is_list(times.type):
        lists = plain(times)
        return pa.LargeListArray.from_arrays(lists.offsets, _in_zone(lists.values, zone), mask=lists.is_null())
    if zone not in (None, NO_ZONE):
        return times.view(pa.timestamp(times.type.unit, zone))
    in_session = times.view(pa.timestamp(times.type.unit, _known_to_arrow(times.type.tz)))
    if zone is None:
        return in_session
    try:
        return pc.local_timestamp(in_session)
    except pa.ArrowInvalid:
        fix = "Set spark.sql.session.timeZone to a region, such as Asia/Tokyo, or to an offset"
        raise DataError(f"the session's time zone {times.type.tz!r} is not known outside Java. {fix}") from None


def _known_to_arrow(zone: str) -> str:
    """Java has more spellings of an offset."""
    if offset := _OFFSET.fullmatch(zone):
        return f"{offset[1]}{int(offset[2]):02}:{offset[3] or '00'}"
    return "UTC" if zone in ("Z", "UT") else zone
