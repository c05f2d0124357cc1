"""Plain text: a folder with a file for each example, in a folder for each class; or one file."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dl4j_dataset._base.wording import listed, option
from dl4j_dataset._images import ImageFolder
from dl4j_dataset._io.places import is_folder
from dl4j_dataset._sources.folders.files import CLASS, TextFiles
from dl4j_dataset._sources.folders.listing import visible_files
from dl4j_dataset._sources.source import Source
from dl4j_dataset._sources.text.file import TableFile
from dl4j_dataset._sources.text.prose import TEXT, Lines, LongText
from dl4j_dataset.errors import DataError

if TYPE_CHECKING:
    from dl4j_dataset._sources.table import Table


def read(source: Source) -> Table:
    options = source.options
    if not (options.tokens or options.vectors or options.text or options.auto or source.needs):
        raise DataError(
            f"it holds texts. Say how to split them, as with {option('tokens', 'words')}", place=source.path
        )
    table: Table
    if is_folder(source.path):
        table = _folder(source)
    else:
        table = (LongText if options.window else Lines)(TableFile(source.path, options, source.earlier))
    has_classes = table.named(CLASS) and not options.window
    table.hints.implied = {"text": TEXT, **({"label": CLASS} if has_classes else {})}
    return table


def _folder(source: Source) -> TextFiles:
    files = source.without_labels(visible_files(source.path))
    has_classes = source.options.labels_from is None
    in_folders = {name: path for name, path in files.items() if "/" in name}
    paths = in_folders if in_folders and has_classes else files  # beside the classes lie notes
    texts = {name: path for name, path in paths.items() if name.lower().endswith((".txt", ".text", ".md", ".txt.gz"))}
    paths = texts or paths
    if not paths:
        raise DataError("the folder has no files", place=source.path)
    folder = ImageFolder(source.path, paths, [])
    classes, notes = folder.classes(False, source.options.classes) if has_classes else ([], [])
    cells = {TEXT: list(paths), **({CLASS: classes} if classes else {})}
    table = TextFiles(source.path, paths, cells, source.options, source.earlier)
    table.hints.not_features = table.columns[:1]  # the names of the files
    others = [name for name in files if name not in paths]
    table.notes = [*notes, *([f"left out {listed(others)}"] if others else [])]
    return table
