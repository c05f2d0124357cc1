"""What to do with a file that is not a batch, by what it is instead."""

from __future__ import annotations

import os

from dl4j_dataset._base.wording import command_line
from dl4j_dataset._check.findings import Fault
from dl4j_dataset._check.model import is_model
from dl4j_dataset._codec.kinds import Content, foreign_kind
from dl4j_dataset._io.stored import StoredFile
from dl4j_dataset._store.parts import RECIPE, is_companion

NAME_THE_DATA = "Name the batches instead. `dl4j-dataset inspect` shows what this file holds."


def explained(fault: Fault, start: bytes, file: StoredFile, title: str, place: str) -> Fault:
    """A fault of a file whose first bytes are not DL4J's. `place` is what the user named: the file, or a folder."""
    foreign = foreign_kind(start)
    if foreign is None:
        if not start or file.path.endswith(".bin"):
            return fault
        return fault._replace(fix=f"If it was a batch, save or copy it again. Else {_convert(title, label=False)}")
    if is_model(file.path):
        fix = f"Name the data, and pass this file as the model: dl4j-dataset check DATA --model {command_line([title])}"
        return fault._replace(problem="It is a model, not data.", fix=fix)
    if is_companion(file.path.replace(os.sep, "/")) and file.path.endswith(RECIPE):
        return fault._replace(problem="It is a recipe, not data.", fix="Name the batches that it describes.")
    if foreign.content is Content.IMAGE and file.name:
        fix = f"With one folder for each class in it, {_convert(place, label=False)}"
    elif foreign.content is Content.IMAGE:
        fix = f"Put the images in one folder for each class, and {_convert('FOLDER', label=False)}"
    elif foreign.content is Content.PACKED and file.path.endswith(".bin.gz"):
        fix = "Unpack it."
    elif foreign.content is Content.OTHER:
        fix = f"{foreign.advice}."
    else:
        is_table = foreign.content is Content.TABLE or (foreign.content is Content.PACKED and "ubyte" not in title)
        fix = f"First {_convert(title, label=is_table)}"
    return fault._replace(problem=f"It looks like {foreign.what}, not DL4J data.", fix=fix)


def _convert(source: str, *, label: bool) -> str:
    command = f"dl4j-dataset convert {command_line([source])} OUT --batch-size 32{' --label COLUMN' if label else ''}"
    return f"convert it, and check the result: {command}"
