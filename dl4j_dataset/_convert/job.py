"""`convert`, `split` and `merge`. Data flows: input, parts, recipe, normalizer, balance, shuffle, batches, files."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dl4j_dataset import normalizers
from dl4j_dataset._base.options import from_keywords, refusal, two_arguments_and
from dl4j_dataset._base.progress import progress_bar
from dl4j_dataset._base.wording import counted, listed, option
from dl4j_dataset._convert import earlier
from dl4j_dataset._convert.destination import Destination, format_of, part_names
from dl4j_dataset._convert.inputs import Input, read_input
from dl4j_dataset._convert.recipe import Recipe
from dl4j_dataset._convert.settings import Settings
from dl4j_dataset._convert.summary import Conversion, Part, Summary, Tally
from dl4j_dataset._io.places import Place, exists, is_folder, is_same_place
from dl4j_dataset._io.remote import address_of
from dl4j_dataset._prepare import recipe_file, recipe_places, splitting
from dl4j_dataset._prepare.normalizer import KINDS, Normalizing, scaled
from dl4j_dataset._sources.catalog import FORMATS, Format
from dl4j_dataset._sources.detection import detect
from dl4j_dataset._sources.patterns import path_of, paths_of
from dl4j_dataset._store import lazy
from dl4j_dataset._store.examples import Drawing, Examples, Ready
from dl4j_dataset._store.shuffle import shuffle as shuffled
from dl4j_dataset._store.spool import Spool
from dl4j_dataset._writers.output import Files, Output, ReadBack
from dl4j_dataset.errors import DataError, OptionError, warn


@two_arguments_and(Settings)
def convert(source: Any, target: Place, **keywords: Any) -> Conversion:
    """What `dl4j-dataset convert` does, with a keyword for each flag. It streams, and writes all or nothing.

    Args:
        source: A path or URL of any format; a pandas, Polars or Arrow table; or DataSets.
        target: A path or URL. Its extension names the format.
        **keywords: Such as label="species", batch_size=32 or recipe=fitted. `dl4j-dataset convert --help` lists them.
    """
    options, target, path = from_keywords(Settings, keywords), address_of(target), path_of(source)
    may_have_batches = options.batch_size is None and not options.rows and path is not None and is_folder(path)
    has_batches = may_have_batches and detect(str(path)).name == "batches"
    found, step = format_of(target, options.to, options.batch_size, has_batches), _normalizer(options)
    if isinstance(options.recipe, str):
        options = replace(options, recipe=recipe_places.locate(options.recipe))
    rounds = part_names(options.split, options.validation, options.folds)
    with Files(_inputs(source, options), options.force) as files, Spool(target) as spool:
        destination = Destination(target, found, rounds, files, options.normalize in KINDS)
        job = _Job(options, found, destination, files, spool)
        given = read_input(source, options, spool, _call(path, target), step)
        summary = Summary(found.name, given, options)
        for names, parts in zip(rounds, job.rounds(given.examples), strict=True):
            job.convert_round(names, parts, given, step, summary)
            if not options.folds and (lost := given.examples.count - sum(part.count for part in parts)) > 0:
                summary.notes.append(f"left out {counted(lost, 'window')} at the split, which no window may cross")
        result = summary.result()
        if options.label and not (options.classes or options.classes_from or options.as_datavec):
            result.notes.extend(_note_on_ids(result.classes or []))
        destination.mind_leftovers()
        files.finish()
    return result


def reshape(sources: Sequence[str], target: str, options: Settings) -> list[tuple[str, int, int | None]]:
    """`merge` and `split`, which return the place, the examples and the batches of each part.

    OUT may be the very input, since it then gets all of the input's examples back.
    """
    target, size = address_of(target), options.batch_size
    saved = lazy.open(sources, layout=options.layout)
    if not len(saved):
        raise DataError("no examples, so there is nothing to write", place=", ".join(sources))
    saved._check_alike()
    if size is None and options.split is not None and not target.lower().endswith(".bin"):
        if not saved._shelf.files[0].name:
            raise OptionError(f"pass {option('batch_size')} to write folders, or end OUT with .bin to write files")
        size = max(outline.length for outline in saved._shelf.outlines)
    found, (names,) = FORMATS["batches" if size else "dl4j"], part_names(options.split, options.validation)
    is_in_place = found.is_folder or options.split is None
    inputs = [path for path in map(address_of, sources) if not (is_in_place and is_same_place(path, target))]
    with Files(inputs, options.force) as files, Spool(target) as spool:
        destination = Destination(target, found, [names], files)
        job = _Job(options, found, destination, files, spool)
        (parts,) = job.rounds(Ready(len(saved), saved._pieces, options.layout, saved=saved), "train")
        for name, part in zip(names, parts, strict=True):
            stream = part.saved
            if options.shuffle:
                stream = shuffled(stream, size, seed=job.drawing.generator, near=target)
            job.write(name, stream, part.count, replace(job.output, batch_size=size))
        destination.mind_leftovers()
        files.finish()
    return [
        (destination.place(name), part.count, size and -(-part.count // size))
        for name, part in zip(names, parts, strict=True)
    ]


class _Job:
    def __init__(self, options: Settings, found: Format, destination: Destination, files: Files, spool: Spool) -> None:
        self._options, self._format, self._destination, self._spool = options, found, destination, spool
        self._saves_recipe_inside = options.save_recipe and destination.is_usual_for_recipe(options.save_recipe)
        generator = np.random.default_rng(options.seed) if options.shuffle else None
        self.drawing = Drawing(generator, options.stratify, options.group is not None, options.split_by)
        self.output = Output(found.name, options.release, options.layout, (), (), files, spool)

    def rounds(self, examples: Any, keyword: str = "split") -> Iterable[Sequence[Any]]:
        options = self._options
        if options.split_by and not getattr(examples, "recipe", options).window:
            raise refusal("split_by", f"is for windows, so it needs {option('window')}")
        if options.folds:
            return examples.folds(options.folds, self.drawing)  # type: ignore[no-any-return]
        if options.split is None:
            return [[examples]]
        return [splitting.split(examples, options.split, options.validation, self.drawing, keyword)]

    def convert_round(
        self, names: Sequence[str], parts: Sequence[Any], given: Input, step: Normalizing | None, summary: Summary
    ) -> None:
        options = self._options
        if isinstance(parts[0], Ready):
            parts, normalizer, output = *self._scaled(parts, step), self.output
            earlier.compare(options.classes_from and next(parts[0].pieces()), None, False, options, self._spool)
        else:
            parts, normalizer, output = self._fitted(names[0], parts, given, summary)
        if normalizer is not None and options.normalize in KINDS:
            summary.normalizer = self._destination.save_normalizer(names[0], normalizer.to_bytes(options.release))
        if options.balance:
            generator = self.drawing.generator or (
                None if options.seed is None else np.random.default_rng(options.seed)
            )
            before, parts = parts[0].count, [splitting.balanced(parts[0], options.balance, generator), *parts[1:]]
            change = counted(abs(parts[0].count - before), "example")
            summary.notes.append(
                f"{'repeated' if parts[0].count >= before else 'left out'} {change} to balance the classes of "
                f"{names[0] or 'the data'}"
            )
        for name, part in zip(names, parts, strict=True):
            summary.add(name or "data", *self._write_counting(name, part, output))

    def _fitted(
        self, train: str, parts: Sequence[Any], given: Input, summary: Summary
    ) -> tuple[list[Any], Any, Output]:
        from dl4j_dataset._prepare import fitting

        options, unfitted = self._options, parts[0].recipe
        if options.classes_from or options.saved_normalizer:
            unscaled = parts[0].using(fitting.fit(parts[0].using(replace(unfitted, normalizer=None))))
            earlier.compare(next(unscaled.pieces()), unscaled.recipe, given.in_file_order, options, self._spool)
        parts = fitting.fit_parts(parts, with_warnings=not summary.recipes)
        recipe = Recipe._of(parts[0].recipe)
        summary.add_recipe(recipe, parts[0])
        has_learnt = not options.has_only_released_flags and not given.is_applied
        if has_learnt or options.normalize in KINDS or self._saves_recipe_inside:
            path = self._destination.save_recipe(train, recipe_file.to_bytes(recipe), is_needed=has_learnt)
            summary.recipe_path = path
        if options.save_recipe:
            self._destination.save_recipe_at(options.save_recipe, recipe_file.to_bytes(recipe))
            summary.recipe_path = options.save_recipe
        targets = parts[0].target_names if given.has_named_labels else []
        output = replace(self.output, layout=recipe.layout, feature_names=recipe.feature_names, target_names=targets)
        return parts, recipe.normalizer and recipe.normalizer.original, output

    def _scaled(self, parts: Sequence[Ready], step: Normalizing | None) -> tuple[Sequence[Ready], Any]:
        if step is None:
            return parts, None
        layout, normalizer = self._options.layout, step.original
        if normalizer is None:
            are_numbers = self._regression_outputs(parts[0]) if step.labels_too else None
            with progress_bar("Fitting the normalizer", parts[0].count):
                normalizer = step.fit(parts[0].unscaled_pieces(), are_numbers, layout)
        return [part.changed(lambda marked: scaled(marked, normalizer, layout)) for part in parts], normalizer

    def _regression_outputs(self, train: Ready) -> list[bool] | None:
        """Arrays do not say what they are. Labels of nothing but 0 and 1 are classes or tags, unless we are told."""
        first = next(train.pieces())._record
        if self._options.regression or all(labels is None for labels in first.labels):
            return None
        are_numbers = np.zeros(len(first.labels), bool)
        for piece in train.pieces():
            are_numbers |= [((labels != 0) & (labels != 1)).any() for labels in piece._record.labels]
            if are_numbers.all():
                break
        if first.label_names and not are_numbers.any():
            raise refusal("normalize_labels", f"is for {option('regression', True)}: classes must stay one-hot")
        if not are_numbers.any():
            warn(f"the labels are all 0 or 1, as classes are, so {option('normalize_labels', True)} leaves them alone")
        return are_numbers.tolist()

    def _write_counting(self, name: str, part: Examples, output: Output) -> tuple[Part, Tally]:
        options, tally = self._options, Tally(output.layout)
        size, pieces = options.batch_size, part.pieces
        if isinstance(part, Ready) and size is None and self._format.name == "batches":
            if part.batches and not options.shuffle:  # each file stays a batch
                pieces = part.batches
            else:
                size = part.batch_size
        stream: Iterable[Any] = map(tally.add, pieces())
        if options.shuffle:
            stream = shuffled(stream, seed=self.drawing.generator, layout=output.layout, near=self._spool.near)
        read_back = self.write(name, stream, part.count, replace(output, batch_size=size, padded=part.padded))
        batches = -(-part.count // size) if size else tally.pieces if self._format.name == "batches" else None
        return tally.part(self._destination.place(name), batches, read_back), tally

    def write(self, name: str, stream: Any, count: int, output: Output) -> ReadBack:
        if self._format.is_table:
            from dl4j_dataset._writers.tabulating import write
        else:
            write = self._format.writer.write
        with progress_bar(f"Writing {self._destination.place(name)}", count) as show:
            stream = stream if isinstance(stream, lazy.SavedData) else _shown(stream, show)
            return write(stream, self._destination.of_part(name), replace(output, show=show))


def _note_on_ids(classes: Sequence[str]) -> list[str]:
    ids = [int(name) for name in classes if re.fullmatch(r"0|[1-9][0-9]{0,3}", name)]
    if len(ids) < max(2, len(classes)) or ids == list(range(len(ids))):
        return []
    return [
        f"the classes {listed(classes)} take the columns 0 to {len(ids) - 1}. To make each id the index of its "
        f"column, as DataVec does, pass {option('classes', max(ids) + 1)}"
    ]


def _normalizer(options: Settings) -> Normalizing | None:
    path = options.saved_normalizer
    if path is None:
        return Normalizing(options.normalize, options.normalize_labels) if options.normalize in KINDS else None
    if not exists(path):
        raise refusal("normalize", f"takes {', '.join(KINDS)} or a saved normalizer, and there is no file {path}")
    return Normalizing("saved", original=normalizers.load(path))


def _call(path: str | None, target: str) -> Any:
    def call(keywords: Any) -> str:
        from dl4j_dataset._convert.advice import convert_call  # which needs pyarrow, as only tables do

        return convert_call(path, target)(keywords)

    return call


def _inputs(source: Any, options: Settings) -> list[str]:
    """Formats of one array take the others from further files."""
    keys = (*options.features, *options.label, *options.features_mask, *options.labels_mask)
    files = [key for key in keys if isinstance(key, str) and ("://" in key or os.path.isfile(key))]
    others = (*paths_of(source), *paths_of(options.labels_from), options.saved_normalizer, options.recipe)
    return [*(place for place in others if isinstance(place, str)), *files]


def _shown(pieces: Iterable[Any], show: Callable[[float], None]) -> Iterator[Any]:
    done = 0
    for piece in pieces:
        yield piece
        show(done := done + len(piece))
