"""Finds the recipe that belongs to an output, to a part of one, or to a model."""

from __future__ import annotations

import os

from dl4j_dataset._base.wording import option
from dl4j_dataset._io import zips
from dl4j_dataset._io.places import Place, exists, is_folder, open_binary
from dl4j_dataset._io.remote import address_of
from dl4j_dataset._store.parts import PARTS, RECIPE
from dl4j_dataset.errors import DataError


def locate(place: Place) -> str:
    """The recipe's own file, from its path or from that of an output, or a part of one, that it was saved with.

    A model's zip that holds a recipe counts as the recipe's own file.
    """
    address = address_of(place)
    if found := beside(address):
        return found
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
    if address.lower().endswith(".json"):
        return None
    if _is_zip_with_recipe(address):
        return address
    path = address.rstrip("/" + os.sep)
    stem = path if is_folder(path) else os.path.splitext(path.removesuffix(".gz"))[0]
    candidates = [f"{path}/{RECIPE}", f"{stem}-{RECIPE}"]
    candidates += [stem.removesuffix(part) + RECIPE for part in (*PARTS, "normalizer") if stem.endswith(part)]
    return next((candidate for candidate in candidates if exists(candidate) and not is_folder(candidate)), None)


def _is_zip_with_recipe(address: str) -> bool:
    if not exists(address) or is_folder(address):
        return False
    with open_binary(address) as stream:
        return stream.read(len(zips.START)) == zips.START and RECIPE in zips.names_in(stream, address)
