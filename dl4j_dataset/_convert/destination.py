"""Where the parts of a job go, with their normalizers and recipes."""

from __future__ import annotations

import errno
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice, takewhile
from typing import Any

from dl4j_dataset._base.options import refusal
from dl4j_dataset._base.wording import listed, option
from dl4j_dataset._convert.companions import Companions, Leftovers, Owner
from dl4j_dataset._io import locks
from dl4j_dataset._io.places import exists, holds, is_file, is_folder, is_pipe, is_same_place, open_binary
from dl4j_dataset._io.remote import is_url, joined, redacted
from dl4j_dataset._io.remote_writes import may_write
from dl4j_dataset._io.writer import Writer
from dl4j_dataset._prepare import recipe_file, recipe_places
from dl4j_dataset._sources.catalog import FORMATS, Format, format_named_by
from dl4j_dataset._store.listing import is_batch_name, natural_path_key
from dl4j_dataset._store.parts import NORMALIZER, PARTS, RECIPE
from dl4j_dataset._writers.output import Files
from dl4j_dataset.errors import OptionError, warn

_FOLD = r"(?:fold-(?:0|[1-9][0-9]*)/)?"
_PART = rf"(?:{'|'.join(PARTS)})"
_COMPANION = re.compile(rf"{_FOLD}(?:{_PART}(?:\.folder)?-)?({re.escape(RECIPE)}|{re.escape(NORMALIZER)})")
_IN_PART = re.compile(rf"{_FOLD}(?:{_PART}/)?")
_OF_SEQUENCES = re.compile(r"((features|labels)/[0-9]+|label_names|metadata)\.csv")
_ROUNDS_CHECKED_AHEAD = 20  # there may be more folds than examples, which shows only once these are read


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


def part_names(split: float | None, validation: float | None, folds: int | None = None) -> Sequence[list[str]]:
    """The parts of each round, which is a fold or else the whole job. The first one trains."""
    if folds:
        return _Folds(folds)
    if split is None:
        return [[""]]
    return [["train", "test"] if validation is None else list(PARTS)]


class _Folds(Sequence[list[str]]):
    """The names of the parts of each fold, made when they are asked for."""

    def __init__(self, folds: int) -> None:
        self._folds = range(folds)

    def __len__(self) -> int:
        return len(self._folds)

    def __getitem__(self, index: Any) -> Any:
        fold = self._folds[index]
        return [f"fold-{fold}/train", f"fold-{fold}/test"]


@dataclass
class _Round:
    """What one round saves beside its parts. It is written last, since the recipe lists the others' fingerprints."""

    parts: list[str]
    companions: Companions
    prefix: str | None = None  # of the names of the recipe and the normalizer
    recipe: bytes | None = None
    normalizer: bytes | None = None


class Destination:
    """The names of all that a job writes. A name that cannot be had is refused before the work.

    The parts of a folder OUT are OUT/train and so on, and those of a file data.bin are data-train.bin and so on. The
    normalizer and the recipe lie beside them. Those of other data with the same stem are left alone.
    """

    def __init__(
        self, target: str, found: Format, rounds: Sequence[Sequence[str]], files: Files, has_normalizer: bool = False
    ) -> None:
        self._format = found
        self._files = files
        self._target = target
        self._stem, self._extension = _stem_and_extension(target, found)
        self._first_parts = list(rounds[0])
        self._is_split = self._first_parts != [""]
        self._is_inside = found.is_folder and self._is_split  # whether recipes and normalizers lie in the folder
        self._is_pipe = not (found.is_folder or self._is_split or is_folder(target)) and is_pipe(target)
        self._rounds: dict[str, _Round] = {}
        self._written: set[str] = set()
        self._own_files: dict[str, set[str]] = {}
        self._writers: dict[str, Writer] = {}
        self._has_further_recipe = False
        self._folder = files.folder(target, self._is_ours) if found.is_folder else None
        self._claimed: list[str] = []
        for parts in islice(rounds, _ROUNDS_CHECKED_AHEAD):
            self._claim(parts, has_normalizer)
        if not (found.is_folder or is_url(target)):  # so that a missing folder or right shows now
            self._writers[self._first_parts[0]] = files.file(self.place(self._first_parts[0]))

    def _claim(self, parts: Sequence[str], has_normalizer: bool) -> None:
        paths = [] if self._format.is_folder else [self.place(part) for part in parts]
        for path in paths:
            self._files.claim(path)
        if has_normalizer and not self._is_inside:
            paths.append(self._round(parts[0]).companions.free_prefix(None) + NORMALIZER)
            self._files.claim(paths[-1])
        self._claimed += paths

    def place(self, part: str) -> str:
        if not part:
            return self._stem if self._format.is_folder else self._target
        if self._is_inside:
            return f"{self._stem}/{part}"
        return f"{self._stem}-{part.replace('/', '-')}{self._extension}"

    def of_part(self, part: str) -> Any:
        """What the format's `write` takes. The parts before this one must have been written."""
        folder = self._folder
        if folder is not None:
            return lambda name: folder.create(f"{part}/{name}" if part else name)
        self._written.add(self.place(part))
        if part in self._writers:
            return self._writers.pop(part)
        self._files.limit_open_files()
        has_companions = self._has_further_recipe or any(one.prefix for one in self._rounds.values())
        is_alone = not (self._is_split or self._format.name == "npy" or has_companions)
        return self._files.file(self.place(part), is_alone=is_alone)

    def save_normalizer(self, train: str, content: bytes) -> str:
        saved = self._round(train)
        path = self._prefix(saved) + NORMALIZER
        if not self._is_inside:
            self._files.claim(path)
        saved.normalizer = content
        self._written.add(path)
        return path

    def save_recipe(self, train: str, content: bytes, *, is_dispensable: bool = False) -> str | None:
        """Save the recipe of the round that trains on `train`, and return its path, if there is a place for it.

        A file of the user's under the recipe's name is never replaced. The recipe then takes its second name. One that
        `is_dispensable` is left out where a store gives rights to the folder alone.
        """
        if self._is_pipe:
            return None
        saved = self._round(train)
        usual = saved.companions.prefixes[0]
        if self._format.is_folder and not self._is_inside and is_url(usual) and not may_write(usual + RECIPE):
            if is_dispensable and not saved.companions.leftovers().own:
                return None
            problem = "there is no right to save the recipe beside the folder. Name a folder inside that one"
            raise PermissionError(errno.EACCES, problem, redacted(usual + RECIPE))
        saved.recipe = content
        path = self._prefix(saved) + RECIPE
        if not self._is_inside and path != usual + RECIPE and saved.companions.owner(usual) is Owner.USER:
            warn(
                f"{usual}{RECIPE} is no recipe that convert wrote, so it stays as it is. This run's is saved as {path}"
            )
        self._written.add(path)
        return path

    def is_usual_for_recipe(self, path: str) -> bool:
        """Whether a recipe is saved there anyway. One elsewhere in the output would be lost with the old output."""
        is_usual = self._is_inside and is_same_place(path, joined(self._target, RECIPE))
        if not is_usual and any(holds(place, path) for place in (self._target, *self._claimed)):
            raise refusal("save_recipe", "names the output, or a file inside it. Choose a place beside it")
        return is_usual

    def save_recipe_at(self, path: str, content: bytes) -> None:
        """Save the recipe where the user asks. Under the output's usual name, it too says which data it is for."""
        if any(is_same_place(path, written) for written in self._written):
            return
        train = self._first_parts[0]
        companions = self._round(train).companions
        usual = companions.prefixes[0]
        is_usual = not (self._is_inside or self._is_pipe) and is_same_place(path, usual + RECIPE)
        is_of_others = companions.owner(usual) is Owner.NAMESAKE if is_usual else self._is_of_other_data(path)
        if is_of_others:
            raise refusal("save_recipe", f"names {path}, which is the recipe of other data. Choose another name")
        self._files.claim(path)
        if is_usual and companions.may_take(usual) and companions.free_prefix(content) == usual:
            self.save_recipe(train, content)
            return
        self._files.companion(path, content)
        self._has_further_recipe = True
        self._written.add(usual + RECIPE if is_usual else path)

    def _is_of_other_data(self, recipe: str) -> bool:
        if not (recipe.endswith(RECIPE) and is_file(recipe)) or is_pipe(recipe):
            return False
        saved = recipe_places.saved_with(recipe)
        data = [place for place in recipe_places.data_of(recipe, saved) if exists(place)] if saved else []
        return bool(data) and not any(is_same_place(data[0], self.place(part)) for part in self._first_parts)

    def _round(self, train: str) -> _Round:
        if train not in self._rounds:
            fold = _fold_of(train)
            parts = [train, f"{fold}/test"] if fold else self._first_parts
            self._rounds[train] = _Round(parts, self._companions(parts))
        return self._rounds[train]

    def _companions(self, parts: Sequence[str]) -> Companions:
        stem = self._stem
        if fold := _fold_of(parts[0]):
            stem += f"/{fold}" if self._is_inside else f"-{fold}"
        slash = recipe_places.FOLDER if self._format.is_folder else ""
        return Companions(stem, tuple(self.place(part)[len(stem) :] + slash for part in parts), self._files)

    def _prefix(self, saved: _Round) -> str:
        if saved.prefix is None:
            companions = saved.companions
            saved.prefix = f"{companions.stem}/" if self._is_inside else companions.free_prefix(saved.recipe)
            self._files.after_data(partial(self._write_companions, saved, saved.prefix))
        return saved.prefix

    def _write_companions(self, saved: _Round, prefix: str) -> None:
        if saved.normalizer is not None:
            self._write(saved, prefix, NORMALIZER, saved.normalizer)
        if saved.recipe is None:
            return
        path = prefix + RECIPE
        if self._files.is_input(path) and recipe_places.saved_with(path) is None:
            return  # it says the same, and has nothing to bring up to date
        endings = zip(saved.companions.endings, saved.parts, strict=True)
        output = {ending: self._fingerprint(part) for ending, part in endings}
        if saved.normalizer is not None:
            output[NORMALIZER] = recipe_places.fingerprint_of_bytes(saved.normalizer)
        self._write(saved, prefix, RECIPE, recipe_places.with_output(saved.recipe, output))

    def _write(self, saved: _Round, prefix: str, name: str, content: bytes) -> None:
        def guard() -> None:
            if not saved.companions.may_take(prefix):
                raise FileExistsError(f"another run has saved {prefix}{name} for other data meanwhile. Run this again")

        if self._folder is not None and self._is_inside:
            with self._folder.create(prefix[len(self._stem) + 1 :] + name) as writer:
                writer.write(content)
        else:
            self._files.companion(prefix + name, content, guard=guard)

    def _fingerprint(self, part: str) -> str:
        if self._folder is not None:
            return recipe_places.fingerprint(joined(self._folder.spare, part))
        spare = self._files.spare_of(self.place(part))
        return recipe_places.fingerprint(spare) if spare else ""

    def _is_ours(self, name: str) -> bool:
        """Whether a file in the old folder is of a kind that this job writes."""
        if companion := _COMPANION.fullmatch(name):
            path = f"{self._stem}/{name}"
            if companion[1] == NORMALIZER or not exists(path):
                return True
            return recipe_places.saved_with(path) is not None or recipe_file.is_fitted_recipe(path)
        folder = _IN_PART.match(name)[0]  # type: ignore[index]
        if self._format.name == "batches":
            return bool(is_batch_name(name.removeprefix(folder)))
        if self._was_interrupted:  # so the first files, by which the others are known, may be missing
            return bool(_OF_SEQUENCES.fullmatch(name.removeprefix(folder)))
        if folder not in self._own_files:
            self._own_files[folder] = self._format.writer.own_files(f"{self._stem}/{folder}")
        return name.removeprefix(folder) in self._own_files[folder]

    @cached_property
    def _was_interrupted(self) -> bool:
        return locks.note_in(locks.path_of(self._target, is_folder=True)) == locks.REPLACING

    def mind_leftovers(self) -> None:
        """Remove what is left of the output that this run replaces, and warn of files that only may be that."""
        if self._is_pipe:
            return
        if self._files.force and not is_url(self._target):
            self._files.lock()  # or another run could leave its files after this look
        own, doubtful = self._leftovers()
        if self._files.force:
            for path in own:
                if path.endswith(NORMALIZER):
                    self._carry_on_normalizer(path)
                if path not in self._written:
                    self._files.retire(path, is_companion=path.endswith((RECIPE, NORMALIZER)))
        else:
            doubtful = own + doubtful
        if doubtful:
            more = f" The same goes for {listed(doubtful[1:])}." if doubtful[1:] else ""
            warn(f"{doubtful[0]} is not from this run, and stays as it is.{more} Delete what is out of date")

    def _carry_on_normalizer(self, path: str) -> None:
        """An output that is written again with the recipe that it had, as by `merge` in place, keeps its normalizer."""
        train = self._first_parts[0]
        saved = self._round(train)
        old_recipe = path.removesuffix(NORMALIZER) + RECIPE
        if saved.normalizer is None and saved.recipe and recipe_places.says_the_same(old_recipe, saved.recipe):
            with open_binary(path) as stream:
                self.save_normalizer(train, stream.read())

    def _leftovers(self) -> Leftovers:
        rounds = self._earlier_rounds()
        if self._format.is_folder:  # what lies inside goes with the folder
            earlier = [Companions(self._stem, (recipe_places.FOLDER,), self._files)]
        else:
            earlier = [self._companions(parts) for parts in rounds]
        parts = [self.place(part) for names in rounds for part in names if part]
        for path in sorted(self._written.intersection(parts)):  # which may have been an output of its own
            earlier.append(Companions(path.removesuffix(self._extension), (self._extension,), self._files))
        found = [companions.leftovers() for companions in earlier]
        own = self._not_of_this_run([path for one in found for path in one.own])
        doubtful = [*(path for one in found for path in one.doubtful), *parts]
        return Leftovers(own, self._not_of_this_run(sorted(set(doubtful).difference(own), key=natural_path_key)))

    def _earlier_rounds(self) -> list[list[str]]:
        """The files that an earlier run onto this output may have written, as the parts of its rounds."""
        if self._format.is_folder:
            return []
        if not _fold_of(self._first_parts[0]):
            return [list(PARTS) if self._is_split else [""]]
        return list(takewhile(lambda parts: exists(self.place(parts[1])), _Folds(sys.maxsize)))

    def _not_of_this_run(self, paths: list[str]) -> list[str]:
        others = (path for path in dict.fromkeys(paths) if path not in self._written)
        return [path for path in others if is_file(path) and not self._files.is_input(path)]


def _fold_of(part: str) -> str:
    return part.rpartition("/")[0]


def _stem_and_extension(target: str, found: Format) -> tuple[str, str]:
    if found.is_folder:
        stem = target.rstrip("/" + os.sep)
        if os.path.basename(stem) in ("", ".", ".."):
            stem = os.path.abspath(target)
        return stem, ""
    extension = next(filter(target.lower().endswith, found.extensions), os.path.splitext(target)[1])
    cut = len(target) - len(extension)
    return target[:cut], target[cut:]
