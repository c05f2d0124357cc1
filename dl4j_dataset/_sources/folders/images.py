"""A folder of images as a table. Folders give the classes, or a folder of masks gives each image its labels."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence

from dl4j_dataset._base.wording import listed, option, quoted
from dl4j_dataset._containers.classes import warn_of_lone_class
from dl4j_dataset._containers.vocabulary import natural_key
from dl4j_dataset._images import Decoder, Decoding, ImageFolder, java_order, list_images
from dl4j_dataset._io.places import is_same_place
from dl4j_dataset._io.remote import joined
from dl4j_dataset._sources.folders.file_names import key_forms
from dl4j_dataset._sources.folders.files import CLASS, FILE, FileTable
from dl4j_dataset._sources.source import Source
from dl4j_dataset.errors import DataError

MASK = "mask"

_IMAGES = re.compile(r"(?i)(images?|imgs?|jpegimages)/")
_MASKS = re.compile(r"(?i)(masks?|labels?|annotations?|segmentation\w*)/")
_MASK_ENDING = re.compile(r"(?i)[-_.](mask|label|seg|segmentation|gt)(?=\.\w+$)")
_MOST_PARTS = 10  # of a file's name


def read(source: Source) -> FileTable:
    folder, options = _listed(source), source.options
    if options.labels_from is not None:
        return _table(source, folder, {})
    images = {name: path for name, path in folder.paths.items() if _IMAGES.match(name)}
    masks = [name for name in folder.paths if _MASKS.match(name)]
    if images and masks and len(images) + len(masks) == len(folder.paths) and not options.classes:
        fix = f"Add one or, if the two folders are classes, list them with {option('classes')}"
        note = f"took the masks for the labels. If the two folders are classes, list them with {option('classes')}"
        return _table(
            source, folder._replace(paths=images), {MASK: _paired([*images], masks, source.path, fix)}, [note]
        )
    has_classes = all(str(key).lower() == CLASS for key in options.label)
    classes, notes = folder.classes(options.as_datavec, options.classes) if has_classes else ([], [])
    table = _table(source, folder, {CLASS: classes} if classes else {}, notes)
    if classes and not (options.classes or options.classes_from or options.regression or source.needs):
        names = sorted(set(classes) - set(options.missing_words), key=java_order if options.as_datavec else natural_key)
        warn_of_lone_class(names, source.path)
        table.hints.implied = {**table.hints.implied, "classes": names}
    return table


def read_with_masks(source: Source, place: str) -> FileTable:
    """The masks lie in the folder `place`. If that is the images' own, the endings of their names tell them."""
    folder, masks = _listed(source), list_images(place)
    if is_same_place(source.path, place) and (named := set(filter(_MASK_ENDING.search, masks.paths))):
        folder = folder._replace(paths={name: path for name, path in folder.paths.items() if name not in named})
        masks = ImageFolder(place, {name: path for name, path in masks.paths.items() if name in named}, [])
    names = _paired([*folder.paths], [*masks.paths], f"{source.path} and {place}", "Add one, or remove this file")
    notes = [f"paired each image with its mask in {place}, such as {next(iter(folder.paths))} with {names[0]}"]
    if masks.others:
        notes.append(f"left out {listed(masks.others)} of {place}")
    table = _table(source, folder, {MASK: names}, notes)
    table.folders[MASK] = place
    return table


def _listed(source: Source) -> ImageFolder:
    folder = list_images(source.path)
    files = source.without_labels(folder.paths | {name: joined(source.path, name) for name in folder.others})
    paths = {name: path for name, path in folder.paths.items() if name in files}
    return ImageFolder(folder.place, paths, [name for name in folder.others if name in files])


def _table(source: Source, folder: ImageFolder, labels: dict[str, list[str]], notes: Sequence[str] = ()) -> FileTable:
    options, paths = source.options, folder.paths
    cells, trained = labels | _parts_of_names(list(paths)), source.earlier.columns if source.earlier else ()
    if options.labels_from is not None or (FILE in trained and "name" not in trained):
        del cells["name"]  # a table of labels may have such a column, which a recipe must not find here
    table = FileTable(source.path, paths, cells, options, source.earlier)
    table.hints.holds_images = True
    table.notes = [*notes, *([f"left out {listed(folder.others)}"] if folder.others else [])]
    table.hints.implied = {"features": FILE} | ({"label": next(iter(labels))} if labels else {})
    if options.dtype == "keep":
        how = Decoding((1, 1), as_datavec=options.as_datavec)
        table.hints.own_type = Decoder(how).image(next(iter(paths.values()))).dtype.name
    return table


def _paired(images: list[str], masks: list[str], place: str, fix: str) -> list[str]:
    """The name of each image's mask, by the form of their names that pairs the most. Of those, the strictest."""
    shortened = [_MASK_ENDING.sub("", name) for name in masks]
    forms = (_without_top, *key_forms([*images, *masks]))
    keys = [([*map(form, images)], [*map(form, names)]) for form in forms for names in (masks, shortened)]
    ours, theirs = max(keys, key=lambda pair: len({*pair[0]} & {*pair[1]}))
    for names, own, others, lacks in ((images, ours, {*theirs}, "mask"), (masks, theirs, {*ours}, "image")):
        first: dict[str, str] = {}
        for name, key in zip(names, own, strict=True):
            if key not in others:
                raise DataError(f"{quoted(name)} has no {lacks} of the same name. {fix}", place=place)
            if first.setdefault(key, name) != name:
                both = f"{quoted(first[key])} and {quoted(name)}"
                raise DataError(f"{both} fit the same {lacks}. Remove one", place=place)
    by_key = dict(zip(theirs, masks, strict=True))
    return [by_key[key] for key in ours]


def _without_top(name: str) -> str:
    is_sorted = _IMAGES.match(name) or _MASKS.match(name)
    return posixpath.splitext(name.partition("/")[2] if is_sorted else name)[0]


def _parts_of_names(names: list[str]) -> dict[str, list[str]]:
    """Columns for the labels in names such as cat.12.jpg, great_dane_7.jpg and 25_1_0042.jpg."""
    stems = [posixpath.splitext(posixpath.basename(name))[0] for name in names]
    parts = [re.split(r"[-_. ]+", stem, maxsplit=_MOST_PARTS) for stem in stems]
    columns = {f"name_{index}": [own[index] for own in parts] for index in range(min(map(len, parts), default=0))}
    return {"name": [re.sub(r"[-_. (]*[0-9]+\)?$", "", stem[-255:]) or stem for stem in stems], **columns}
