"""Rules about what a folder of batches holds besides its batches, and about their names."""

from __future__ import annotations

import os
import posixpath
import re
from collections import defaultdict

from dl4j_dataset._check.findings import Fault, Report
from dl4j_dataset._io import remote
from dl4j_dataset._io.remote import joined
from dl4j_dataset._io.stored import StoredFile
from dl4j_dataset._store.listing import batch_name, in_natural_order, is_clutter

_NUMBERED = re.compile(r"dataset-[0-9]+\.bin").fullmatch


def batches_among(folder: str, files: list[StoredFile], report: Report) -> list[StoredFile]:
    """The files to check as batches. The rest are reported.

    A folder with names like dataset-0.bin is taken to be for ExistingMiniBatchDataSetIterator, and any other for
    FileDataSetIterator, which can be told to read only the extension "bin".
    """
    numbered = {posixpath.dirname(file.name) for file in files if _NUMBERED(posixpath.basename(file.name))}
    has_bin = any(file.name.endswith(".bin") for file in files)
    batches = []
    for file in in_natural_order(files):
        parent, name = posixpath.split(file.name)
        if parent in numbered and _NUMBERED(name):
            batches.append(file)
        elif any(file.name.startswith(f"{inner}/" if inner else "") for inner in numbered):
            report.add(shown(folder, file), [_stray(certain=True)])
        elif any(map(is_clutter, file.name.split("/"))) or (has_bin and not name.endswith(".bin")):
            report.add(shown(folder, file), [_stray(certain=False)])
        else:
            batches.append(file)
    for inner in () if remote.is_url(folder) else sorted(numbered):
        for entry in sorted(os.scandir(os.path.join(folder, inner)), key=lambda entry: entry.name):
            if entry.is_dir() and not any(names for _, _, names in os.walk(entry.path)):  # so not among the files
                report.add(entry.path, [_stray(certain=True)])
    return batches


def check_numbering(folder: str, batches: list[StoredFile], report: Report) -> None:
    names = defaultdict(set)
    for file in batches:
        parent, name = posixpath.split(file.name)
        if _NUMBERED(name):
            names[parent].add(name)
    for parent, present in names.items():
        expected = [batch_name(index) for index in range(len(present))]
        if missing := [name for name in expected if name not in present]:
            problem = f"There is no {missing[0]}, though there is {min(present.difference(expected))}."
            report.add(joined(folder, parent), [Fault("batch-numbering", None, problem)])


def shown(folder: str, file: StoredFile) -> str:
    """The file's path, starting as the user wrote it."""
    return joined(folder, file.name)


def _stray(*, certain: bool) -> Fault:
    return Fault("stray-entry", None, "It lies among the batches, and is not named as one.", certain=certain)
