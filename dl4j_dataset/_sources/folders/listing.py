"""Lists a folder, and tells its format by the names in it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable

from dl4j_dataset._base.numbers import MISSING, is_number
from dl4j_dataset._base.wording import quoted
from dl4j_dataset._codec.kinds import SIGNATURE_BYTES, unread_kind
from dl4j_dataset._images import holds_images
from dl4j_dataset._io.places import open_binary
from dl4j_dataset._io.remote import is_url, joined
from dl4j_dataset._io.stored import files_at
from dl4j_dataset._sources.catalog import (
    FORMATS,
    HEAD_BYTES,
    PLAIN_TEXT,
    SEPARATED_TEXT,
    Format,
    format_named_by,
    table_format,
)
from dl4j_dataset._store.listing import in_natural_order, is_clutter
from dl4j_dataset.errors import FormatError

_TEXTS_JUDGED = 8
_UNREAD_MEDIA = (
    *(".wav", ".mp3", ".flac", ".ogg", ".opus", ".m4a", ".aac", ".aif", ".aiff"),
    *(".mp4", ".mov", ".avi", ".mkv", ".webm", ".heic", ".avif"),
)
_UNREAD_BY_NAME = {
    (".pdf", ".doc", ".docx", ".odt", ".rtf", ".html", ".htm", ".xml"): (
        "a document. Save the text of each as a .txt file, in a folder for each class, and convert those"
    ),
    (".dcm", ".nii", ".nii.gz"): "a medical scan. Load them with pydicom or NiBabel, and save them as an npz file",
}
_SPARK_PART = re.compile(r"(.*/)?part-([mr]-)?[0-9]{5}([-.][^/]*)?|(.*/)?[^/=]+=[^/]*/[^/]*")  # or a partition's


def is_note(name: str) -> bool:
    return bool(re.match(r"(?i)(read ?_?me|licen[cs]e|notes?|description|info|about)\b[^/]*$", name))


def visible_files(folder: str) -> dict[str, str]:
    """Paths by their names below a folder, in natural order, without what operating systems leave."""
    files = in_natural_order(files_at(folder, is_clutter))
    return {file.name: file.path if is_url(file.path) else os.path.join(folder, file.name) for file in files}


def folder_format(folder: str) -> Format:
    names = [file.name for file in files_at(folder, is_clutter)]
    if holds_images(names):
        return FORMATS["images"]
    if {"batches.meta.txt", "batches.meta", "fine_label_names.txt", "data_batch_1.bin"} & {*names}:
        return FORMATS["cifar"]

    def are_most(test: Callable[[str], object]) -> bool:
        return 2 * sum(map(bool, map(test, names))) > len(names)

    has_batches = any(name.endswith(".bin") for name in names)
    if "_delta_log" in {name.partition("/")[0] for name in names} or {"state.json", "dataset_dict.json"} & {*names}:
        return FORMATS["parts"]
    if not has_batches and are_most(
        lambda name: _SPARK_PART.fullmatch(name) and not name.lower().endswith(FORMATS["images"].holds)
    ):
        return FORMATS["parts"]
    for found in FORMATS.values():
        if are_most(lambda name: name.lower().endswith(found.holds)):  # noqa: B023
            return found
    names = [name for name in names if not is_note(name) and not name.startswith("_")]
    if not has_batches and are_most(lambda name: name.lower().endswith(_UNREAD_MEDIA)):
        _refuse_media(folder, min(name for name in names if name.lower().endswith(_UNREAD_MEDIA)))
    for endings, what in _UNREAD_BY_NAME.items():
        unread = [name for name in names if name.lower().endswith(endings)]
        if not has_batches and 2 * len(unread) > len(names):
            raise FormatError(f"its files are not read: {quoted(min(unread))} is {what}", place=folder)
    if are_most(lambda name: name.lower().endswith((*PLAIN_TEXT, *SEPARATED_TEXT))):
        return _of_plain_text(folder, [name for name in names if name.lower().endswith(PLAIN_TEXT)])
    if not has_batches and are_most(lambda name: (named := format_named_by(name)) and named.is_table):
        return FORMATS["parts"]
    tables = [name for name in names if (named := format_named_by(name)) and named.name not in ("dl4j", "json")]
    if 2 * len(tables) > len(names):
        raise FormatError(f"{folder} is a folder of files such as {min(tables)}. Name one of them")
    return FORMATS["batches"]


def _refuse_media(folder: str, name: str) -> None:
    with open_binary(joined(folder, name)) as stream:
        unread = unread_kind(stream.read(SIGNATURE_BYTES))
    if unread:
        raise FormatError(f"its files are not read: {quoted(name)} is {unread.what}. {unread.advice}", place=folder)


def _of_plain_text(folder: str, names: list[str]) -> Format:
    """Such files are sequences only if they are tables of numbers. A few of them are looked at."""
    from dl4j_dataset._sources.text.file import TableFile
    from dl4j_dataset._sources.text_options import TextOptions

    names, words = sorted(names), []
    for name in names[:: 1 + len(names) // _TEXTS_JUDGED]:
        file = TableFile(joined(folder, name), TextOptions(encoding="latin-1"))
        if table_format(file).name != "csv":
            return FORMATS["parts"]
        words += re.findall(r"[^\s,;|]+", "\n".join(file.text.start[:HEAD_BYTES].splitlines()[-20:]))
    if 2 * sum(is_number(word.strip('"')) or word in MISSING for word in words) >= len(words):
        return FORMATS["sequence-csv"]
    return FORMATS["texts"]
