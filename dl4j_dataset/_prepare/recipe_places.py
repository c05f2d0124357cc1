"""Where the recipe of an output lies, and how it is told from that of a namesake or of data that was replaced.

The files of an output share a stem, such as `d` in d-train.bin, d-test.bin and d-recipe.json. Under the key "output",
a saved recipe lists the endings of the others, each with a fingerprint. It leaves the stem out, so that the files can
be renamed together. If d-recipe.json belongs to a namesake, the recipe has a second name, such as d.npz-recipe.json,
d.folder-recipe.json or d-train.bin-recipe.json. A recipe without the key is found by its name alone, and one whose data
has been deleted is replaced by the next output with its stem.
"""

from __future__ import annotations

import io
import json
import os
import re
import zlib
from typing import BinaryIO, TypeAlias

from dl4j_dataset._base.wording import option
from dl4j_dataset._io import zips
from dl4j_dataset._io.places import Place, exists, is_file, is_folder, open_binary
from dl4j_dataset._io.remote import address_of, joined
from dl4j_dataset._prepare.recipe_file import MOST_BYTES
from dl4j_dataset._store.listing import batch_name
from dl4j_dataset._store.parts import NORMALIZER, PARTS, RECIPE, require_finished
from dl4j_dataset.errors import DataError

# By ending, the training part first: ".npz", "-train.bin", "/" for a folder, "/train/" for one in a split.
# A normalizer that was saved too is listed as "normalizer.bin".
Fingerprints: TypeAlias = dict[str, str]

FOLDER = "/"

_KEY = "output"
_SAMPLE_BYTES = 64 << 10
_FIRST_FILES = (batch_name(0), "features/0.csv")  # of the folders that we write
_ENDING = re.compile(rf"([-/]({'|'.join(PARTS)}))?(/|(\.[^./\\]+){{0,2}})")
_PART = re.compile(rf"[-/\\]({'|'.join(PARTS)})$")


def locate(place: Place) -> str:
    """The recipe's own file, from its path or from that of an output, or a part of one, that it was saved with.

    A model's zip that holds a recipe counts as the recipe's own file.
    """
    address = address_of(place)
    if found := beside(address):
        return found
    if address.lower().endswith(".json") and exists(address):
        return address
    path = _without_slash(address)
    for candidate in (f"{path}/{RECIPE}", *(name for name, _ in _candidates(path))):
        if is_file(candidate):
            raise DataError(
                f"{candidate} was saved with other data, or this data has been changed since. Convert it again with "
                f"{option('save_recipe')}, or name that file itself if you know that it is the right recipe",
                place=address,
            )
    if is_folder(address) or not exists(address):
        if exists(f"{address}/fold-0/{RECIPE}"):
            raise DataError(f"each fold has its own recipe. Name one, such as {address}/fold-0", place=address)
        raise DataError(
            f"there is no such recipe, and none beside it. To get one, convert with {option('save_recipe')}",
            place=address,
        )
    return address


def beside(address: str) -> str | None:
    """The recipe that `convert` saved with this output or normalizer, or that this zip holds, if there is one."""
    path = _without_slash(address)
    require_finished([path])
    if path.lower().endswith(".json"):
        _require_finished_data(path)
        return None
    if _is_zip_with_recipe(path):
        return path
    if path.endswith(NORMALIZER) and is_file(recipe := path.removesuffix(NORMALIZER) + RECIPE):
        _require_finished_data(recipe)
        return recipe
    if is_file(recipe := joined(path, RECIPE)):
        return beside(train) if is_folder(train := joined(path, "train")) else recipe
    if not recipe.endswith(RECIPE):  # it lies in an archive, whose own name ends the address
        return None
    if not exists(path) or path.lower().endswith(".zip"):
        return _of_stem(path)
    for candidate, ending in _candidates(path):
        if not is_file(candidate):
            continue
        saved = saved_with(candidate)
        if saved is None or (ending in saved and _may_be_same(saved[ending], fingerprint(path))):
            return candidate
    return None


def _of_stem(path: str) -> str | None:
    """For a name that is no data: that of a split's files, of a model, or of data that was deleted."""
    stem, extension = _split_extension(path)
    require_finished([train := f"{stem}-train{extension}"])
    if exists(train):
        return beside(train)
    for candidate, ending in [(f"{path}-{RECIPE}", ""), *_candidates(path)]:
        if is_file(candidate):
            saved = saved_with(candidate)
            if saved is None or extension.lower() in ("", ".zip") or any(one.endswith(ending) for one in saved):
                _require_finished_data(candidate)
                return candidate
    return None


def _candidates(path: str) -> list[tuple[str, str]]:
    """Each name that the recipe of this data can have, with the ending that it then lists for the data."""
    name, extension = (path, FOLDER) if is_folder(path) else _split_extension(path)
    found = [(f"{prefix}{RECIPE}", extension) for prefix in reversed(prefixes(name, extension))]
    if part := _PART.search(name):
        stem, ending = name[: part.start()], part[0].replace("\\", "/") + extension
        if ending.startswith("-"):
            found.append((f"{stem}-train{extension}-{RECIPE}", ending))
        found.append((name.removesuffix(part[1]) + RECIPE, ending))
    elif name in PARTS:  # in the current folder
        found.append((RECIPE, f"/{name}{extension}"))
    return found


def prefixes(stem: str, first_ending: str) -> list[str]:
    """How the names of an output's recipe and normalizer start: as a rule, and if a namesake has those."""
    return [f"{stem}-", f"{stem}{_tag(first_ending)}-"]


def _tag(first_ending: str) -> str:
    return {FOLDER: ".folder", "": ".file"}.get(first_ending, first_ending)


def data_of(recipe: str, saved: Fingerprints) -> dict[str, str]:
    """The fingerprints that a recipe lists, by the places that they stand for now."""
    stem, first = recipe.removesuffix(RECIPE)[:-1] or os.curdir, next(iter(saved))
    if not exists(stem + first):
        stem = stem.removesuffix(_tag(first))
    places = {ending: _without_slash(stem + ending) for ending in saved if _ENDING.fullmatch(ending)}
    places[NORMALIZER] = recipe.removesuffix(RECIPE) + NORMALIZER
    return {place: saved[ending] for ending, place in places.items() if ending in saved}


def _require_finished_data(recipe: str) -> None:
    if recipe.endswith(RECIPE) and is_file(recipe) and (saved := saved_with(recipe)):
        require_finished(list(data_of(recipe, saved))[:1])


def saved_with(recipe: str) -> Fingerprints | None:
    """What the recipe's file says of its output. None if it says nothing, or is no recipe."""
    with open_binary(recipe) as stream:
        saved = _parsed(stream.read(MOST_BYTES)).get(_KEY)
    if saved and isinstance(saved, dict) and all(isinstance(value, str) for value in saved.values()):
        return saved
    return None


def with_output(content: bytes, saved: Fingerprints) -> bytes:
    """A recipe's JSON, with the key for its output on a last line."""
    document = _parsed(content)
    if document.pop(_KEY, None) is not None:
        content = json.dumps(document, indent=2).encode()
    entries = content.rstrip().removesuffix(b"}").rstrip()
    return entries + f',\n  "{_KEY}": {json.dumps(saved)}\n}}\n'.encode()


def says_the_same(recipe: str, content: bytes) -> bool:
    """Whether a file holds this recipe, whichever data either was saved with."""
    with open_binary(recipe) as stream:
        stored = _parsed(stream.read(MOST_BYTES))
    return stored | {_KEY: None} == _parsed(content) | {_KEY: None}


def fingerprint(place: str) -> str:
    """The size of a file, and a checksum of its two ends. A folder's is that of its first file, so it may grow."""
    if is_folder(place):
        first = next(filter(exists, (joined(place, name) for name in _FIRST_FILES)), None)
        return fingerprint(first) if first else "none"
    with open_binary(place) as stream:
        return _fingerprint(stream) if stream.seekable() else ""


def fingerprint_of_bytes(content: bytes) -> str:
    return _fingerprint(io.BytesIO(content))


def _fingerprint(stream: BinaryIO) -> str:
    checksum = zlib.crc32(stream.read(_SAMPLE_BYTES))
    size = stream.seek(0, os.SEEK_END)
    stream.seek(max(0, size - _SAMPLE_BYTES))
    return f"{size}-{zlib.crc32(stream.read(_SAMPLE_BYTES), checksum):08x}"


def _may_be_same(saved: str, found: str) -> bool:
    return saved == found or "" in (saved, found)  # which stands for one that could not be taken


def _parsed(content: bytes) -> dict[str, object]:
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


def _split_extension(path: str) -> tuple[str, str]:
    stem = os.path.splitext(re.sub(r"(?i)\.gz$", "", path))[0]
    return stem, path[len(stem) :]


def _without_slash(path: str) -> str:
    return path.rstrip("/" + os.sep) or path


def _is_zip_with_recipe(address: str) -> bool:
    if not is_file(address):
        return False
    with open_binary(address) as stream:
        return stream.read(len(zips.START)) == zips.START and RECIPE in zips.names_in(stream, address)
