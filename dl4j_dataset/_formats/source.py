"""What a format's reader is given, and what it gives if that is no table."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from dl4j_dataset._codec.types import Array
from dl4j_dataset._formats.options import Reading
from dl4j_dataset._io.remote import is_url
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

    def without_labels(self, files: Mapping[str, str]) -> dict[str, str]:
        """Of paths by their names, those that do not hold the labels kept apart, which may lie in the same folder."""
        if not isinstance(self.options.labels_from, str):
            return dict(files)
        labels = _below(self.options.labels_from)
        return {name: path for name, path in files.items() if not _below(path).startswith(labels)} or dict(files)


class Found(NamedTuple):
    examples: Ready
    notes: Sequence[str] = ()  # what was guessed or left out


def _below(path: str) -> str:
    return path.rstrip("/") + "/" if is_url(path) else os.path.join(os.path.abspath(path), "")
