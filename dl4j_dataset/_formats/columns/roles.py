"""Which columns are features, labels, id and time."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from dl4j_dataset._formats.options import Key, OptionError, Options
from dl4j_dataset._formats.tables import Column, Table
from dl4j_dataset._wording import listed
from dl4j_dataset.errors import DataError, warn


@dataclass(frozen=True)
class Roles:
    features: list[Column]
    labels: list[Column]
    categories: dict[Column, tuple[str, ...]]  # the features to one-hot, with their values if those were given
    id: Column | None
    time: Column | None
    metadata: Column | None
    notes: list[str]


def roles_of(table: Table, options: Options) -> Roles:
    labels, dropped = find_all(table, options.label), find_all(table, options.drop)
    id_column, time_column, metadata = (
        None if key is None else table.find(key) for key in (options.id, options.time, options.metadata)
    )
    categories = {column: values for key, values in options.one_hot.items() for column in _find(table, key)}
    chosen = find_all(table, options.features)
    if len(labels) > 1 and not options.regression:
        raise OptionError(
            f"--label names {len(labels)} columns, and classes come from one. For several numbers pass --regression"
        )
    uses: dict[str, Sequence[Column | None]] = {
        "--label": labels,
        "--id": [id_column],
        "--time": [time_column],
        "--one-hot": list(categories),
    }
    # A forecast learns from the past of what it predicts.
    forecast = bool(options.window and options.regression and options.steps_ahead)
    if not forecast:
        _refuse_shared("--label", labels, {"--features": chosen, "--one-hot": list(categories)})
    _refuse_shared("--drop", dropped, {use: found for use, found in uses.items() if use != "--label" or not forecast})
    _refuse_shared("--id", [id_column], {"--time": [time_column]})
    for column in filter(None, (id_column, time_column, metadata)):
        if column.depth:
            raise DataError(f"{table.name}: {column} holds lists, where each row needs one value")

    notes = []
    if not chosen:
        taken = {id_column, time_column, metadata, *([] if forecast else labels)}
        chosen = [column for column in table.columns if column not in taken]
        indexes = [column for column in chosen if column.is_index and column not in categories]
        chosen = [column for column in chosen if column not in indexes]
        notes = [f"left out {column}, which numbers the rows" for column in indexes if column not in dropped]
    features = [column for column in dict.fromkeys([*chosen, *categories]) if column not in dropped]
    if not features:
        raise DataError(f"{table.name}: no column is left for the features")
    if not table.has_order and not options.features and len(features) > 1:
        warn(
            f"{table.name}: its lines do not agree on the order of the keys, so the features are taken as "
            f"{listed(column.name for column in features)}. For the same order in every file, pass --features"
        )
    return Roles(features, labels, categories, id_column, time_column, metadata, notes)


def find_all(table: Table, keys: Iterable[Key]) -> list[Column]:
    return list(dict.fromkeys(column for key in keys for column in _find(table, key)))


def _find(table: Table, key: Key) -> Iterator[Column]:
    """A key that is no column's name may be a list, a,b,c, or a range that includes its end, 2-5 or a:c."""
    try:
        yield table.find(key)
    except DataError:
        text = str(key)
        ends = re.fullmatch(r"\s*([0-9]+)-([0-9]+)\s*", text) or re.fullmatch(r"([^:]+):([^:]+)", text)
        if "," in text:
            yield from find_all(table, text.split(","))
        elif ends:
            first, last = (table.find(end).position for end in ends.groups())
            if first > last:
                raise DataError(f"{table.name}: the range of columns {text!r} runs backwards") from None
            yield from table.columns[first : last + 1]
        else:
            raise


def _refuse_shared(use: str, columns: Iterable[Column | None], others: Mapping[str, Sequence[Column | None]]) -> None:
    for column in filter(None, columns):
        for other, found in others.items():
            if column in found:
                raise OptionError(f"{column} is named by both {use} and {other}; leave it out of one")
