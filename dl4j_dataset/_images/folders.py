"""A folder of images: which files they are, in what order, and the class that each one's folder gives it."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from dl4j_dataset._base.wording import counted, option, quoted, spelled_out
from dl4j_dataset._io.remote import is_url
from dl4j_dataset._io.stored import files_at
from dl4j_dataset._store.listing import in_natural_order, is_clutter
from dl4j_dataset.errors import DataError

EXTENSIONS = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".pjpeg", ".pjp"),
    *(".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm", ".pgm", ".pbm", ".pnm"),
)

_names_a_part = re.compile(r"(?<![a-z])(train(ing)?|test(ing)?|val(id(ation)?)?|dev|eval)(?![a-z])", re.I).search


class ImageFolder(NamedTuple):
    place: str
    paths: dict[str, str]  # of the images, by their names below the folder, in natural order
    others: list[str]  # the names of the other files, without what operating systems leave

    def classes(self, as_datavec: bool = False, known: Collection[str] = ()) -> tuple[list[str], list[str]]:
        """The class of each image, or none if all lie in the folder itself; and notes on how they were told.

        A class is a folder directly in this one, with all below it. `known` classes are not mistaken for the parts of
        a data set. DataVec takes the folder directly above each image instead.
        """
        nested = [name for name in self.paths if name.count("/") > 1]
        if not known and not any("/" in name for name in self.paths):
            return [], []
        if as_datavec:
            return self._parents(nested)
        classes = [name.partition("/")[0] for name in self.paths]
        is_one_folder = len(set(classes)) == 1
        for name, top in zip(self.paths, classes, strict=True):
            is_above_classes = name.count("/") > 1 and top not in known and (is_one_folder or _names_a_part(top))
            if name == top or is_above_classes:
                fix = _fix_for_folder_above_classes(top) if is_above_classes else ""
                raise DataError(
                    f"{spelled_out(name)} is not directly in a class's folder. Name a folder of such folders{fix}",
                    place=self.place,
                )
        if not nested:
            return classes, []
        first = f"{spelled_out(nested[0])} is of the class {quoted(nested[0].partition('/')[0])}"
        return classes, [f"folders below a class's folder belong to it ({counted(len(nested), 'image')}): {first}"]

    def _parents(self, nested: list[str]) -> tuple[list[str], list[str]]:
        own_name = (self.place if is_url(self.place) else os.path.abspath(self.place).replace(os.sep, "/")).rstrip("/")
        classes = {name: f"{own_name}/{name}".split("/")[-2] for name in self.paths}
        notes = [
            f"as in DataVec, an image's class is the folder directly above it: {spelled_out(name)} is of the class "
            f"{quoted(classes[name])}"
            for name in (nested or [name for name in self.paths if "/" not in name])[:1]
        ]
        return list(classes.values()), notes


def _fix_for_folder_above_classes(top: str) -> str:
    parts = f": first the training part, and then each other part with its {option('recipe')}"
    return f"{parts if _names_a_part(top) else ''}; or if {quoted(top)} is a class, list all with {option('classes')}"


def list_images(folder: str, extensions: tuple[str, ...] = EXTENSIONS) -> ImageFolder:
    """At any depth, on a disk or at a URL. No file is opened. `extensions` are in lower case."""
    paths, others = {}, []
    for file in in_natural_order(files_at(folder, is_clutter)):
        if file.name.lower().endswith(extensions):
            paths[file.name] = file.path if is_url(file.path) else os.path.join(folder, file.name)
        else:
            others.append(file.name)
    return ImageFolder(folder, paths, others)


def holds_images(names: Sequence[str]) -> bool:
    """Whether most of these files are images. Annotations, such as a.xml or a.png.json for a.png, do not count."""
    images = {name for name in names if name.lower().endswith(EXTENSIONS)}
    stems = {_stem(name) for name in images}
    # DL4J's files and tables of numbers are data of their own, whose pictures may lie beside them.
    is_annotation = re.compile(r".*\.(xml|json|txt|ya?ml|xmp|cat|pts|mat)", re.I | re.DOTALL).fullmatch
    others = [name for name in names if name not in images and not (is_annotation(name) and _stem(name) in stems)]
    return len(images) > len(others)


def java_order(text: str) -> bytes:
    """A key that sorts as Java's strings do, by their UTF-16 units: 10 before 2, and Banana before apple."""
    return text.encode("utf-16-be", "surrogatepass")


def _stem(name: str) -> str:
    return name.rpartition("/")[2].partition(".")[0]
