"""What a format's reader is given, and what it gives if that is no table."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from dl4j_dataset._io.places import holds
from dl4j_dataset._sources.column import Key
from dl4j_dataset._sources.options import Reading
from dl4j_dataset._sources.text_options import Conventions
from dl4j_dataset._store.examples import Ready
from dl4j_dataset._store.spool import Spool


class Needs(NamedTuple):
    """What a recipe will ask of a source, which decides how some formats show their columns."""

    features: tuple[Key, ...]
    labels: tuple[Key, ...]
    id: Key | None
    has_lists_of_steps: bool
    conventions: Conventions | None
    takes_one_array: bool = False  # as its only input, with at most one array of labels


class Source(NamedTuple):
    """An input to open."""

    path: str
    options: Reading
    spool: Spool  # which also closes what the reader opens
    needs: Needs | None = None  # of the recipe that will read it, if the options do not say how

    @property
    def earlier(self) -> Conventions | None:
        return self.needs.conventions if self.needs else None

    def without_labels(self, files: Mapping[str, str]) -> dict[str, str]:
        """Of paths by their names, those that do not hold the labels kept apart, which may lie in the same folder."""
        labels = self.options.labels_from
        if not isinstance(labels, str):
            return dict(files)
        in_labels = cache(partial(holds, labels))  # it asks the disk, so it runs for each folder and not each file
        labels_name = os.path.basename(labels).casefold()

        def has_labels(path: str) -> bool:
            folder, name = os.path.split(path)
            return in_labels(folder) or (name.casefold() == labels_name and in_labels(path))

        return {name: path for name, path in files.items() if not has_labels(path)} or dict(files)


class Found(NamedTuple):
    """DataSets, which are examples already."""

    examples: Ready
    notes: Sequence[str] = ()  # what was guessed or left out
