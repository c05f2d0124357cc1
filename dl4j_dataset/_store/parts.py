"""Finds the parts of a split among the files of a folder, and the files that `convert` writes beside them.

The parts are OUT/train and so on, or data-train.bin and so on. Folds are splits in the folders OUT/fold-0 and so on.
"""

from __future__ import annotations

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dl4j_dataset._io import locks
from dl4j_dataset._io.remote import is_url
from dl4j_dataset._io.stored import StoredFile
from dl4j_dataset._store.listing import in_natural_order, is_batch_name, is_clutter, natural_path_key

PARTS = ("train", "validation", "test")
NORMALIZER = "normalizer.bin"
RECIPE = "recipe.json"

_PART = re.compile(rf"(?:^|(?<=/))({'|'.join(PARTS)})(?=/)|(?<=-)({'|'.join(PARTS)})\.bin$")
_IN_FOLDER = re.compile(rf"(/fold-[0-9]+)?(/({'|'.join(PARTS)}|{NORMALIZER}|{RECIPE}))?$")
_PART_FILE = re.compile(rf"(?P<fold>-fold-[0-9]+)?-({'|'.join(PARTS)})(?P<extension>(\.\w+)*)$")


class Part(NamedTuple):
    name: str  # below the listed folder: "fold-0/train", or "data-train.bin"
    files: list[StoredFile]  # named as if the part itself had been listed


class SavedSplit(NamedTuple):
    name: str  # "" if the listed folder is the split; else such as "fold-0", or "data"
    parts: dict[str, Part]  # in the order of PARTS
    normalizer: StoredFile | None
    recipe: StoredFile | None


class Contents(NamedTuple):
    splits: list[SavedSplit]
    beside: list[StoredFile]  # what lies beside the parts and is no batch, such as a model or notes
    rest: list[StoredFile]  # all the files, if there is no split


def contents_of(files: list[StoredFile]) -> Contents:
    """A split has a training part and another, or any part and a normalizer or a recipe."""
    found = {file.name: list(_places(file.name)) for file in files if not is_batch_name(file.name)}
    roles: dict[str, set[str]] = defaultdict(set)
    for places in found.values():
        for prefix, role, _ in places:
            roles[prefix].add(role)
    if not roles:
        return Contents([], [], files)
    by_name = {file.name: file for file in files}
    of_batches = {posixpath.dirname(name) for name in by_name if is_batch_name(posixpath.basename(name))}

    def is_split(prefix: str) -> bool:
        if of_batches.intersection(_above(prefix)) or any(map(is_clutter, prefix.split("/"))):
            return False  # in a folder of batches, DL4J stumbles over every other entry
        has_companion = prefix + NORMALIZER in by_name or prefix + RECIPE in by_name
        return has_companion or ("train" in roles[prefix] and len(roles[prefix]) > 1)

    parts: dict[str, dict[str, Part]] = {prefix: {} for prefix in roles if is_split(prefix)}
    others = []
    for file in in_natural_order(files) if parts else files:
        for prefix, role, name in found.get(file.name, ()):
            if prefix in parts:
                part = parts[prefix].setdefault(role, Part(name, []))
                part.files.append(file._replace(name=file.name[len(name) + 1 :]))
                break
        else:
            others.append(file)
    prefixes = sorted((prefix for prefix in parts if parts[prefix]), key=natural_path_key)
    splits = [
        SavedSplit(
            prefix[:-1],
            {role: parts[prefix][role] for role in PARTS if role in parts[prefix]},
            by_name.get(prefix + NORMALIZER),
            by_name.get(prefix + RECIPE),
        )
        for prefix in prefixes
    ]
    companions = {file for split in splits for file in (split.normalizer, split.recipe)}
    around = {folder for prefix in prefixes for folder in _above(prefix)}
    beside, rest = [], []
    for file in others:
        folder, name = posixpath.split(file.name)
        if folder not in around or (name.endswith(".bin") and not is_companion(name) and not is_clutter(name)):
            rest.append(file)
        elif file not in companions and not is_clutter(name):
            beside.append(file)
    return Contents(splits, beside, rest)


def is_companion(name: str) -> bool:
    """Whether a file has the name that `convert` gives a normalizer or a recipe."""
    return re.split("[/-]", name)[-1] in (NORMALIZER, RECIPE)


def require_finished(places: Iterable[str]) -> None:
    """Refuse an output, or a part of one, whose files are getting their names, or were when their run was killed."""
    locks.require_free(dict.fromkeys(output for place in places for output in _outputs_around(place)))


def _outputs_around(place: str) -> list[str]:
    """The places whose lock covers this one. That of split files is the lock of the first training part."""
    path = place.rstrip("/") if is_url(place) else os.path.abspath(place)
    outputs = [path]
    if found := _IN_FOLDER.search(path.replace(os.sep, "/")):
        outputs.append(path[: found.start()])
    if found := _PART_FILE.search(path):
        first = "-fold-0-train" if found["fold"] else "-train"
        outputs.append(path[: found.start()] + first + found["extension"])
    return outputs


def _places(name: str) -> Iterator[tuple[str, str, str]]:
    """Each part that a file could be in, outermost first: what stands before it, which part it is, and its name."""
    for found in _PART.finditer(name):
        yield name[: found.start()], found[1] or found[2], name[: found.end()]


def _above(prefix: str) -> list[str]:
    """The folders that a split lies in, from the listed one down."""
    names = prefix.split("/")[:-1]
    return ["/".join(names[:depth]) for depth in range(len(names) + 1)]
