"""`convert`, `split` and `merge`. Data flows: input, parts, fitted recipe, balance, shuffle, batches, files."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from dl4j_dataset._base.extras import load_arrow
from dl4j_dataset._base.options import as_flags, from_keywords, python_call, refusal, two_arguments_and
from dl4j_dataset._base.progress import progress_bar
from dl4j_dataset._base.wording import command_line, counted, is_command, option
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._convert.destination import Destination, format_of, part_names
from dl4j_dataset._convert.settings import Settings
from dl4j_dataset._convert.summary import Conversion, Summary, Tally
from dl4j_dataset._io.places import Place, is_folder, is_same_place
from dl4j_dataset._io.remote import address_of
from dl4j_dataset._prepare import recipe_file, recipe_places, splitting
from dl4j_dataset._prepare.datasets import DataSetExamples, recipe_of_datasets, shared_recipe
from dl4j_dataset._prepare.normalizer import KINDS
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._sources.catalog import FORMATS, Format
from dl4j_dataset._sources.detection import detect
from dl4j_dataset._sources.patterns import path_of, paths_of
from dl4j_dataset._store import lazy
from dl4j_dataset._store.by_length import batches_by_length
from dl4j_dataset._store.examples import Piece, Ready
from dl4j_dataset._store.shuffle import shuffle as shuffled
from dl4j_dataset._store.spool import Spool
from dl4j_dataset._writers.output import Files, Output, ReadBack
from dl4j_dataset.errors import DataError, OptionError, joining_like_warnings

if TYPE_CHECKING:
    from dl4j_dataset._prepare.fitting import Prepared
    from dl4j_dataset._prepare.inputs import Input


@two_arguments_and(Settings)
def convert(source: Any, target: Place, **keywords: Any) -> Conversion:
    """What `dl4j-dataset convert` does, with a keyword for each flag. It streams, and writes all or nothing.

    The files are written under hidden names and checked, and those that replace older data are synced to the disk.
    Then the old files leave, the recipe first, and the new ones arrive, the recipe last.

    `trace=True` stores DataVec's own metadata. For a row, that is its file and its line, counted from 0 with the
    header, and for a sequence or a window its first and last line. For an image, or a sequence in a file of its own,
    it is the file's name, and for a row of a binary file its index.

    Args:
        source: A path or URL of any format; a pandas, Polars or Arrow table; or DataSets.
        target: A path or URL. Its extension names the format.
        **keywords: Such as label="species", one_hot={"color": ["red", "blue"]} or recipe=fitted.
            `dl4j-dataset convert --help` lists them.
    """
    options, target, path = from_keywords(Settings, keywords), address_of(target), path_of(source)
    may_have_batches = options.batch_size is None and not options.rows and path is not None and is_folder(path)
    found = format_of(target, options.to, options.batch_size, may_have_batches and detect(str(path)).name == "batches")
    if isinstance(options.recipe, str):
        options = replace(options, recipe=recipe_places.locate(options.recipe))
    load_arrow()
    from dl4j_dataset._prepare.advice import Advisor
    from dl4j_dataset._prepare.inputs import read_input

    rounds = part_names(options.split, options.validation, options.folds)
    with Files(_inputs(source, options), options.force) as files, Spool(target) as spool:
        advisor = Advisor(options, partial(_call, path, target), lambda whole: options.rounds(whole, options.drawing()))
        given = None
        if options.part_column is not None:  # only its values tell whether there is a validation part
            given = read_input(source, options, spool, advisor)
            (parts,) = options.rounds(given.examples, options.drawing())
            rounds = part_names(1, 1 if parts[2:] else None)
        destination = Destination(target, found, rounds, files, options.normalize in KINDS)
        job = _Job(options, found, destination, files, spool)
        with joining_like_warnings():
            result = job.convert(given or read_input(source, options, spool, advisor), rounds)
        destination.mind_leftovers()
        files.finish()
    return result


def reshape(sources: Sequence[str], target: str, options: Settings) -> list[tuple[str, int, int | None]]:
    """`merge` and `split`, which return the place, the examples and the batches of each part.

    OUT may be the very input, since it then gets all of the input's examples back.
    """
    target, size, paths = address_of(target), options.batch_size, list(map(address_of, sources))
    saved = lazy.open(sources, layout=options.layout)
    if not len(saved):
        raise DataError("no examples, so there is nothing to write", place=", ".join(sources))
    saved._check_alike()
    if size is None and options.split is not None and not target.lower().endswith(".bin"):
        if not saved._shelf.files[0].name:
            raise OptionError(f"pass {option('batch_size')} to write folders, or end OUT with .bin to write files")
        size = max(outline.length for outline in saved._shelf.outlines)
    found, (names,) = FORMATS["batches" if size else "dl4j"], part_names(options.split, options.validation)
    recipe = shared_recipe(paths) or recipe_of_datasets(saved[:1], options, None)
    is_in_place = found.is_folder or options.split is None
    inputs = [path for path in paths if not (is_in_place and is_same_place(path, target))]
    with Files(inputs, options.force) as files, Spool(target) as spool:
        destination = Destination(target, found, [names], files)
        job = _Job(options, found, destination, files, spool)
        (parts,) = options.rounds(Ready(len(saved), saved._pieces, options.layout, saved=saved), job.drawing, "train")
        if size or not recipe._is_evident:
            destination.save_recipe(names[0], recipe_file.to_bytes(recipe), is_dispensable=True)
        for name, part in zip(names, parts, strict=True):
            stream: Any = part.saved
            if options.by_length:
                stream = job.by_length(stream, size, options.layout)
            elif options.shuffle:
                stream = shuffled(stream, size, seed=job.drawing.generator, near=target)
            job.write(name, stream, part.count, replace(job.output, batch_size=size))
        destination.mind_leftovers()
        files.finish()
    return [
        (destination.place(name), part.count, size and -(-part.count // size))
        for name, part in zip(names, parts, strict=True)
    ]


class _Job:
    """One run, from examples that are read to the files of their parts."""

    def __init__(self, options: Settings, found: Format, destination: Destination, files: Files, spool: Spool) -> None:
        if options.by_length and found.name != "batches":
            raise refusal("by_length", f"is for a folder of batches, so it needs {option('batch_size')}")
        self._options, self._format, self._destination, self._spool = options, found, destination, spool
        self._saves_recipe_inside = options.save_recipe and destination.is_usual_for_recipe(options.save_recipe)
        self.drawing = options.drawing()
        self.output = Output(found.name, options.release, options.layout, (), (), files, spool)

    def convert(self, given: Input, rounds: Sequence[Sequence[str]]) -> Conversion:
        options, summary = self._options, Summary(self._format.name, given, self._options)
        for names, parts in zip(rounds, options.rounds(given.examples, self.drawing), strict=True):
            self._convert_round(names, parts, given, summary)
            summary.add_cutoffs(names, parts)
            lost = given.examples.count - sum(part.count for part in parts)
            if lost > 0 and not options.folds:
                summary.notes.append(f"left out {counted(lost, 'window')} at the split, which no window may cross")
        return summary.result()

    def _convert_round(self, names: Sequence[str], parts: Sequence[Prepared], given: Input, summary: Summary) -> None:
        from dl4j_dataset._prepare.fitting import fit_parts

        given.compare_with_start(parts[0])
        train, *tests = fit_parts(parts, with_warnings=not summary.recipes)
        summary.add_recipe(train)
        self._save_recipe(names[0], given, train.recipe, summary)
        step = train.recipe.normalizer
        if step and step.original and self._options.normalize in KINDS:
            content = step.original.to_bytes(self._options.release)
            summary.normalizer = self._destination.save_normalizer(names[0], content)
        if self._options.balance:
            train = self._balanced(names[0] or "the data", train, summary)
        has_columns = self._format.name not in ("dl4j", "batches")  # whose names take more memory than a wide row
        features, targets = given.column_names(train.recipe) if has_columns else ([], [])
        output = replace(self.output, layout=train.recipe.layout, feature_names=features, target_names=targets)
        for name, part in zip(names, [train, *tests], strict=True):
            self._write_part(name, part, output, summary)

    def _save_recipe(self, train: str, given: Input, fitted: Recipe, summary: Summary) -> None:
        """A folder of batches always gets its recipe. A file does unless it shows all that the recipe knows."""
        options, recipe = self._options, given.whole_recipe(fitted)
        content = recipe_file.to_bytes(recipe)
        is_own = self._format.name == "dl4j" or recipe is not given.inherited  # a table has the names instead
        is_needed = options.recipe is not None or bool(options.folds) or (is_own and not recipe._is_evident)
        if is_needed or self._format.name == "batches" or self._saves_recipe_inside:
            has_copy = bool(options.save_recipe or given.applied) or recipe is given.inherited
            is_dispensable = has_copy or recipe._is_evident
            summary.recipe_path = self._destination.save_recipe(train, content, is_dispensable=is_dispensable)
        if options.save_recipe:
            self._destination.save_recipe_at(options.save_recipe, content)
            summary.recipe_path = options.save_recipe

    def _balanced(self, name: str, train: Prepared, summary: Summary) -> Prepared:
        generator = self.drawing.generator
        if generator is None and self._options.seed is not None:
            generator = np.random.default_rng(self._options.seed)
        balanced = splitting.balanced(train, str(self._options.balance), generator)
        change = counted(abs(balanced.count - train.count), "example")
        verb = "repeated" if balanced.count >= train.count else "left out"
        summary.notes.append(f"{verb} {change} to balance the classes of {name}")
        return balanced

    def _write_part(self, name: str, part: Prepared, output: Output, summary: Summary) -> None:
        options, tally = self._options, Tally(output.layout)
        size, pieces = options.batch_size, part.pieces
        is_batches = self._format.name == "batches"
        if is_batches and size is None and isinstance(part, DataSetExamples):
            if part.batches and not (options.shuffle or options.by_length):  # each file stays a batch
                pieces = part.source_batches
            else:
                size = part.batch_size
        stream: Iterable[Any] = map(tally.add, pieces())
        masks_labels = any(slot.missing == "mask" for slot in part.recipe._outputs)
        if masks_labels and output.layout == "NWC" and (is_batches or self._format.name == "dl4j"):
            stream = map(_with_masks_of_steps, stream)
        if options.by_length:
            stream = self.by_length(stream, size, output.layout)
        elif options.shuffle:
            stream = shuffled(stream, seed=self.drawing.generator, layout=output.layout, near=self._spool.near)
        is_padded = part.padded and not options.by_length
        output = replace(output, batch_size=size, padded=is_padded, padding=tally.padding)
        read_back = self.write(name, stream, part.count, output)
        batches = None
        if is_batches:
            batches = -(-part.count // size) if size else tally.pieces
        summary.add(name or "data", tally.part(self._destination.place(name), batches, read_back), tally)

    def by_length(self, stream: Iterable[Any], size: int | None, layout: Layout) -> Iterator[Piece]:
        if size is None:
            raise refusal("by_length", f"needs {option('batch_size')}")
        return batches_by_length(stream, size, self.drawing.generator, layout, self._spool.near)

    def write(self, name: str, stream: Iterable[Piece], count: int, output: Output) -> ReadBack:
        if self._format.is_table:
            from dl4j_dataset._writers.tabulating import write
        else:
            write = self._format.writer.write
        with progress_bar(f"Writing {self._destination.place(name)}", count) as show:
            stream = stream if isinstance(stream, lazy.SavedData) else _shown(stream, show)
            return write(stream, self._destination.of_part(name), replace(output, show=show))


def _with_masks_of_steps(piece: Piece) -> Piece:
    """DL4J reads a mask for each output with its channels first in any layout, and cannot merge such examples."""
    if any(mask is not None and mask.ndim == 3 for mask in piece._record.labels_masks):
        raise DataError(
            "some steps lack only a part of their labels, and DL4J cannot mask single outputs with the channels last. "
            f"Pass {option('layout', 'NCW')}, or {option('missing', 'drop')} to leave such steps out"
        )
    return piece


def _call(source: str | None, target: str, keywords: Mapping[str, Any]) -> str:
    """What the user would type to convert with these keywords."""
    if is_command() and source is not None:
        paths = (f"./{path}" if path.startswith("-") else path for path in (source, target))
        return command_line(["dl4j-dataset", "convert", *paths, *as_flags(Settings, keywords)])
    return python_call(f"convert({'source' if source is None else repr(source)}, {target!r}", keywords)


def _inputs(source: object, options: Settings) -> list[str]:
    """Formats of one array take the others from further files."""
    keys = (*options.features, *options.label, *options.features_mask, *options.labels_mask)
    files = [key for key in keys if isinstance(key, str) and ("://" in key or os.path.isfile(key))]
    others = (*paths_of(source), *paths_of(options.labels_from), options.saved_normalizer, options.recipe)
    return [*(place for place in others if isinstance(place, str)), *files]


def _shown(pieces: Iterable[Piece], show: Callable[[float], None]) -> Iterator[Piece]:
    done = 0
    for piece in pieces:
        yield piece
        done += len(piece)
        show(done)
