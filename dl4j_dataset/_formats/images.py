"""A folder of images as a table. Folders give the classes, or a folder of masks gives each image its labels."""

from __future__ import annotations

import posixpath
import re

from dl4j_dataset._containers.classes import warn_of_lone_class
from dl4j_dataset._containers.vocabulary import natural_key
from dl4j_dataset._formats.source import Source
from dl4j_dataset._images import Decoder, Decoding, ImageFolder, java_order, list_images
from dl4j_dataset._tables.files import CLASS, FILE, FileTable
from dl4j_dataset._wording import listed, option, quoted
from dl4j_dataset.errors import DataError

MASK = "mask"

_IMAGES = re.compile(r"(?i)(images?|imgs?|jpegimages)/")
_MASKS = re.compile(r"(?i)(masks?|labels?|annotations?|segmentation\w*)/")
_MASK_ENDING = re.compile(r"(?i)[-_.](mask|label|seg|segmentation|gt)$")
_MOST_PARTS = 10  # of a file's name


def read(source: Source) -> FileTable:
    folder, options = list_images(source.path), source.options
    paths, masks = _with_masks(folder) if not options.classes else (folder.paths, {})
    has_classes = not masks and all(str(key).lower() == CLASS for key in options.label)
    classes, notes = folder.classes(options.as_datavec, options.classes) if has_classes else ([], [])
    cells = {MASK: list(masks)} if masks else {CLASS: classes} if classes else {}
    table = FileTable(source.path, paths, cells | _parts_of_names(list(paths)), options, source.earlier)
    table.holds_images = True
    table.notes = [*notes, *([f"left out {listed(folder.others)}"] if folder.others else [])]
    implied: dict[str, object] = {"features": FILE} | ({"label": next(iter(cells))} if cells else {})
    if classes and not (options.classes or options.classes_from or options.regression or source.as_table):
        implied["classes"] = names = sorted(set(classes), key=java_order if options.as_datavec else natural_key)
        warn_of_lone_class(names, source.path)
    table.implied = implied
    if options.dtype == "keep":
        how = Decoding((1, 1), as_datavec=options.as_datavec)
        table.own_type = Decoder(how).image(next(iter(paths.values()))).dtype.name
    return table


def _with_masks(folder: ImageFolder) -> tuple[dict[str, str], list[str] | dict[str, str]]:
    """For a folder that holds one of images and one of masks: the images, and the name of each one's mask."""
    images = {name: path for name, path in folder.paths.items() if _IMAGES.match(name)}
    masks = {_stem(name): name for name in folder.paths if _MASKS.match(name)}
    if not images or not masks or len(images) + len(masks) < len(folder.paths):
        return folder.paths, {}
    stems = {_stem(name): name for name in images}
    masks = {stem if stem in stems else _MASK_ENDING.sub("", stem): name for stem, name in masks.items()}
    for stem in sorted(stems.keys() ^ masks.keys())[:1]:
        lone, lacks = (stems[stem], "mask") if stem in stems else (masks[stem], "image")
        raise DataError(
            f"{quoted(lone)} has no {lacks} of the same name. Add one or, if the two folders are classes, list them "
            f"with {option('classes')}",
            place=folder.place,
        )
    return images, [masks[_stem(name)] for name in images]


def _stem(name: str) -> str:
    return posixpath.splitext(name.partition("/")[2])[0]


def _parts_of_names(names: list[str]) -> dict[str, list[str]]:
    """Columns for the labels in names such as cat.12.jpg, great_dane_7.jpg and 25_1_0042.jpg."""
    stems = [posixpath.splitext(posixpath.basename(name))[0] for name in names]
    parts = [re.split(r"[-_. ]+", stem, maxsplit=_MOST_PARTS) for stem in stems]
    columns = {f"name_{index}": [own[index] for own in parts] for index in range(min(map(len, parts), default=0))}
    return {"name": [re.sub(r"[-_. (]*[0-9]+\)?$", "", stem[-255:]) or stem for stem in stems], **columns}
