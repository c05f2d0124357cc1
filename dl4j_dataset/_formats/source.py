"""What a format's reader is given, and what it gives if that is no table."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dl4j_dataset._codec.types import Array
from dl4j_dataset._formats.options import Reading
from dl4j_dataset._prepare.examples import Ready
from dl4j_dataset._store.spool import Spool
from dl4j_dataset._tables.options import Settled


class Source(NamedTuple):
    path: str
    options: Reading
    spool: Spool  # which also closes what the reader opens
    as_table: bool = False  # a recipe is to encode it, so arrays must come as columns
    earlier: Settled | None = None
    labels: Callable[[int], Array] | None = None  # those that are kept apart, for so many examples of arrays


class Found(NamedTuple):
    examples: Ready
    notes: Sequence[str] = ()  # what was guessed or left out
