"""Where the parts of a job go, with their normalizers and recipes, and the one guard for all of them."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import Any

from dl4j_dataset._base.options import refusal
from dl4j_dataset._base.wording import listed, option
from dl4j_dataset._io.places import CreateFile, exists, holds, is_folder, is_same_place
from dl4j_dataset._io.remote import joined
from dl4j_dataset._io.writer import Writer
from dl4j_dataset._prepare import recipe_file
from dl4j_dataset._sources.catalog import FORMATS, Format, format_named_by
from dl4j_dataset._store.parts import NORMALIZER, PARTS, RECIPE
from dl4j_dataset._writers.output import Files
from dl4j_dataset.errors import OptionError, warn

_IN_FOLD = re.compile(r"^fold-(0|[1-9][0-9]*)/")
_IN_PART = re.compile(rf"((?:fold-(?:0|[1-9][0-9]*)/)?(?:(?:{'|'.join(PARTS)})/)?)(.*)", re.DOTALL)


def format_of(target: str, to: str | None, batch_size: int | None, source_is_batches: bool) -> Format:
    found, size = FORMATS[to] if to else format_named_by(target), option("batch_size")
    if found and not (found.writable or to) and batch_size is not None:  # a folder may have any name
        found = None
    if found is None and batch_size is None and not source_is_batches:
        raise OptionError(
            f"say what {target} is to be: pass {size} for a folder of batches, end its name with one of .bin, "
            f".npz, .npy, .h5, .csv, .tsv, .jsonl, .parquet, .arrow and .svm, or pass {option('to')}"
        )
    found = found or FORMATS["batches"]
    if not found.writable:
        raise OptionError(f"{found.name} can be read, but not written. Name another kind of file")
    if found.name != "batches" and batch_size is not None:
        raise refusal("batch_size", f"writes a folder of DL4J batches, and {target} is to be {found.name}")
    if found.name == "batches" and batch_size is None and not source_is_batches:
        raise OptionError(f"a folder of batches needs {size}")
    return found


def part_names(split: float | None, validation: float | None, folds: int | None = None) -> list[list[str]]:
    """The parts of each round, which is a fold or else the whole job. The first one trains."""
    if folds:
        return [[f"fold-{fold}/train", f"fold-{fold}/test"] for fold in range(folds)]
    if split is None:
        return [[""]]
    return [["train", "test"] if validation is None else list(PARTS)]


class Destination:
    """Opens everything at once, so that a refusal comes before the work.

    The parts of a folder OUT are OUT/train and so on, and those of a file data.bin are data-train.bin and so on. The
    normalizer and the recipe lie beside them.
    """

    def __init__(
        self, target: str, found: Format, rounds: Sequence[Sequence[str]], files: Files, has_normalizer: bool = False
    ) -> None:
        self._format, self._files, self._target = found, files, target
        self._stem, self._extension = _stem(target, found)
        self._is_inside = found.is_folder and list(rounds[0]) != [""]
        self._own_files: dict[str, set[str]] = {}
        self._create: CreateFile | None = files.folder(target, self._is_ours) if found.is_folder else None
        parts = [name for names in rounds for name in names]
        self._writers: dict[str, Writer] = (
            {} if found.is_folder else {name: files.file(self.place(name)) for name in parts}
        )
        self._written = set(map(self.place, parts))
        self._taken = [*self._written]  # which no recipe may have
        for names in rounds if has_normalizer and not self._is_inside else ():
            name = _beside(names[0], NORMALIZER)
            self._writers[name] = files.file(self._companion(name))
            self._taken.append(self._companion(name))

    def place(self, part: str) -> str:
        if not part:
            return self._stem if self._format.is_folder else self._target
        return f"{self._stem}/{part}" if self._is_inside else f"{self._stem}-{part.replace('/', '-')}{self._extension}"

    def _companion(self, name: str) -> str:
        return f"{self._stem}/{name}" if self._is_inside else f"{self._stem}-{name.replace('/', '-')}"

    def _is_ours(self, name: str) -> object:
        if name.rpartition("/")[2] == RECIPE and (found := f"{self._stem}/{name}") and exists(found):
            return _IN_FOLD.sub("", name) == RECIPE and recipe_file.is_fitted_recipe(found)
        if _IN_FOLD.sub("", name) in (NORMALIZER, RECIPE):
            return True
        folder, rest = _IN_PART.fullmatch(name).groups()  # type: ignore[union-attr]
        if folder not in self._own_files:
            self._own_files[folder] = self._format.writer.own_files(f"{self._stem}/{folder}")
        return rest in self._own_files[folder]

    def of_part(self, part: str) -> Any:
        """What the format's `write` takes."""
        create = self._create
        if create is None:
            return self._writers[part]
        return (lambda name: create(f"{part}/{name}")) if part else create

    def save_normalizer(self, train: str, content: bytes) -> str:
        return self._save(_beside(train, NORMALIZER), content)

    def save_recipe(self, train: str, content: bytes, *, is_needed: bool) -> str | None:
        """A recipe whose data is gone blocks no run, and a file of the user's under its name is never replaced."""
        name = _beside(train, RECIPE)
        path = self._companion(name)
        if not self._is_inside:
            if exists(path) and path not in self._files.inputs and not recipe_file.is_fitted_recipe(path):
                problem = f"{path} is no recipe that convert wrote, so it stays as it is"
                if is_needed:
                    raise FileExistsError(f"{problem}. Move it away, or choose another name for the output")
                warn(f"{problem}, and this run's is not saved. To get it, pass {option('save_recipe')}")
                return None
            self._writers[name] = self._files.file(path, is_stale=True)
        return self._save(name, content)

    def is_usual_for_recipe(self, path: str) -> bool:
        """Whether a recipe is saved there anyway. One elsewhere in the output would be lost with the old output."""
        is_usual = self._is_inside and is_same_place(path, joined(self._target, RECIPE))
        if not is_usual and any(holds(place, path) for place in (self._target, *self._taken)):
            raise refusal("save_recipe", "names the output, or a file inside it. Choose a place beside it")
        return is_usual

    def save_recipe_at(self, path: str, content: bytes) -> None:
        if not any(is_same_place(path, written) for written in self._written):
            self._files.file(path).write(content)

    def _save(self, name: str, content: bytes) -> str:
        if self._is_inside and self._create:
            with self._create(name) as writer:
                writer.write(content)
        else:
            self._writers[name].write(content)
        self._written.add(self._companion(name))
        return self._companion(name)

    def mind_leftovers(self) -> None:
        """What an earlier run with other flags wrote beside this one's files would be taken for a part of it."""
        names = [NORMALIZER, RECIPE]
        if not self._format.is_folder and len(self._writers) > 1:
            names.append(f"validation{self._extension}")
            fold = 0
            while exists(f"{self._stem}-fold-{fold}-test{self._extension}"):
                names += [
                    f"fold-{fold}-{name}" for name in (f"train{self._extension}", f"test{self._extension}", RECIPE)
                ]
                fold += 1
        paths = (f"{self._stem}-{name}" for name in names)
        left = [
            path
            for path in paths
            if path not in {*self._written, *self._files.inputs} and exists(path) and not is_folder(path)
        ]
        left = [path for path in left if not path.endswith(RECIPE) or recipe_file.is_fitted_recipe(path)]
        if self._files.force:  # the data that such a recipe describes is replaced now
            for path in (path for path in left if path == f"{self._stem}-{RECIPE}"):
                self._files.retire(path)
            left = [path for path in left if path != f"{self._stem}-{RECIPE}"]
        if left:
            more = f" The same goes for {listed(left[1:])}." if left[1:] else ""
            warn(f"{left[0]} is not from this run, and stays as it is.{more} Delete what is out of date")


def _beside(train: str, name: str) -> str:
    folder = train.rpartition("/")[0]
    return f"{folder}/{name}" if folder else name


def _stem(target: str, found: Format) -> tuple[str, str]:
    if found.is_folder:
        stem = target.rstrip("/" + os.sep)
        return os.path.abspath(target) if os.path.basename(stem) in ("", ".", "..") else stem, ""
    extension = next(filter(target.lower().endswith, found.extensions), os.path.splitext(target)[1])
    cut = len(target) - len(extension)
    return target[:cut], target[cut:]
