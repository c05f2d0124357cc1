"""Which files of a folder are its batches, and in what order."""

from __future__ import annotations

import os
import re
from typing import Any

from dl4j_dataset._containers.vocabulary import natural_key
from dl4j_dataset._io import locks
from dl4j_dataset._io.places import Place
from dl4j_dataset._io.stored import StoredFile, files_at

is_batch_name = re.compile(r"dataset-(0|[1-9][0-9]*)\.bin").fullmatch

# What desktops, Hadoop and Spark leave beside data.
is_clutter = re.compile(
    r"\..*|.*\.crc|_SUCCESS|_temporary|_(started|committed)_.*|.*_\$folder\$|__MACOSX|Thumbs\.db|[Dd]esktop\.ini",
    re.DOTALL,
).fullmatch
_EXPORT_LISTING = re.compile(r"(.*/)?paths/part-[0-9]+")  # DL4J's Spark export lists its data/ folder there


def batch_files(place: Place) -> list[StoredFile]:
    """A file, or the files at any depth of a folder in natural order, without the clutter. None is opened."""
    files = files_at(place, lambda name: is_clutter(name) and not locks.is_lock_name(name))
    refuse_locks(place, files)
    return in_natural_order([file for file in files if not (_EXPORT_LISTING.fullmatch(file.name) or _is_lock(file))])


def refuse_locks(place: Place, files: list[StoredFile]) -> None:
    """Refuse a folder that holds an unfinished output."""
    for file in filter(_is_lock, files):
        if note := locks.note_in(file.path):
            raise locks.unfinished(os.fspath(place), file.path, note)


def _is_lock(file: StoredFile) -> bool:
    return file.name.endswith(".lock") and bool(locks.is_lock_name(file.name.rpartition("/")[2]))


def in_natural_order(files: list[StoredFile]) -> list[StoredFile]:
    """Folder by folder, and with numbers by their value: a/x, a-b/x, a.bin, c2.bin, c10.bin."""
    if all(is_batch_name(file.name) for file in files):  # the same order, found sooner
        return sorted(files, key=lambda file: (len(file.name), file.name))
    return sorted(files, key=lambda file: natural_path_key(file.name))


def first_missing(files: list[StoredFile]) -> str | None:
    """The first gap among files that are all named dataset-N.bin."""
    if not all(is_batch_name(file.name) for file in files):
        return None
    return next((batch_name(index) for index, file in enumerate(files) if file.name != batch_name(index)), None)


def batch_name(index: int) -> str:
    return f"dataset-{index}.bin"


def natural_path_key(name: str) -> list[tuple[Any, ...]]:
    return [natural_key(part) for part in name.split("/")]
