"""DataSets as an input. Their arrays are made already, so a recipe can only cut, cast, flatten and scale them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from dl4j_dataset._base.options import refusal
from dl4j_dataset._base.wording import option
from dl4j_dataset._containers.casts import Caster, element_place
from dl4j_dataset._prepare import recipe_file, recipe_places
from dl4j_dataset._prepare.normalizer import Normalizing, Unscaled
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._prepare.slots import Encoders
from dl4j_dataset._sequences.steps import first_steps
from dl4j_dataset._sources.arrays.names import stored_parts
from dl4j_dataset._sources.column import Key
from dl4j_dataset._sources.options import Reading
from dl4j_dataset._sources.text_options import Conventions
from dl4j_dataset._store.examples import Piece, Ready
from dl4j_dataset.encoders import Array as ArrayEncoder
from dl4j_dataset.encoders._base import Cells
from dl4j_dataset.errors import DataError, OptionError, ShapeError, warn


@dataclass(frozen=True, kw_only=True)
class DataSetExamples(Ready):
    """Examples that are ready, with a recipe that has an array for each of their inputs and outputs."""

    recipe: Recipe
    source: str

    def using(self, recipe: Recipe) -> DataSetExamples:
        return replace(self, recipe=recipe)

    def unscaled_pieces(self) -> Iterator[Unscaled]:
        return (Unscaled(piece, {}) for piece in self._encoded(super().pieces()))

    def pieces(self) -> Iterator[Piece]:
        return self._scaled(super().pieces())

    def source_batches(self) -> Iterator[Piece]:
        """The same examples, in the batches of their folder."""
        assert self.batches
        return self._scaled(self.batches())

    def _scaled(self, pieces: Iterator[Piece]) -> Iterator[Piece]:
        step = self.recipe.normalizer
        for piece in self._encoded(pieces):
            yield step.scaled(Unscaled(piece, {}), self.layout) if step else piece

    def _encoded(self, pieces: Iterator[Piece]) -> Iterator[Piece]:
        keeps_type = self.recipe._slots[0].first._keeps_type
        are_flat = [len(slot.first._shape(self.layout)) == 1 for slot in self.recipe._inputs]
        dtype, casters, done = np.dtype(self.recipe.dtype), dict[str, Caster](), 0
        for piece in pieces:
            record = piece._record
            features = list(record.features)
            for index, (array, mask, is_flat) in enumerate(
                zip(features, record.features_masks, are_flat, strict=False)
            ):
                if is_flat and array is not None and array.ndim != 2:
                    if mask is not None:
                        raise refusal("flatten", "would lose the masks of these features")
                    features[index] = array.reshape(len(array), -1)
            record = replace(record, features=tuple(features))
            if not keeps_type:
                cast = {}  # by identity, so that labels which are the features stay so
                for name, array in record.named():
                    caster = casters.setdefault(name, Caster(dtype, partial(element_place, self.source, name)))
                    cast[id(array)] = caster.cast(array, done)
                record = record.map(id).map(cast.__getitem__)
            yield piece._of(record)
            done += len(piece)


def with_recipe(examples: Ready, recipe: Recipe, source: str) -> DataSetExamples:
    return DataSetExamples(**vars(examples), recipe=recipe, source=source)


def cut_to(examples: Ready, most: int) -> Ready:
    """With the first steps of each sequence."""
    cut = partial(first_steps, length=most, layout=examples.layout)
    batches = examples.batches
    return replace(
        examples,
        stream=lambda: map(cut, examples.pieces()),
        batches=None if batches is None else lambda: map(cut, batches()),
        saved=None,
        lengths_differ=examples.padded,
    )


def recipe_cut_to(recipe: Recipe, most: int) -> Recipe | None:
    """The one that makes the cut examples from raw rows, where there is one."""
    if recipe.truncate == "start" or recipe._predicts_next:
        return None
    try:
        return replace(recipe, max_length=min(most, recipe.max_length or most))
    except OptionError:
        return None


def recipe_of_datasets(example: Piece, options: Reading, step: Normalizing | None) -> Recipe:
    """The recipe that takes the arrays of such examples as they are, under the names that our npz files give them."""
    record = example._record
    arrays = dict(stored_parts(record))
    keeps_type = options.dtype in (None, "keep")
    names = None if record.multi or not record.label_names else list(map(str, record.label_names))

    def slots(part: str, count: int, **settings: object) -> tuple[list[Encoders], list[Key | None]]:
        encoders: list[Encoders] = []
        masks: list[Key | None] = []
        for ending in (f"_{index}" for index in range(count)) if record.multi else [""]:
            if part + ending in arrays:
                shape = arrays[part + ending].shape[1:]
                encoders.append({part + ending: ArrayEncoder(shape, keep_type=keeps_type)._with(**settings)})
                masks.append(mask if (mask := f"{part}_mask{ending}") in arrays else None)
        return encoders, masks

    inputs, features_masks = slots("features", len(record.features), flatten=options.flatten)
    outputs, labels_masks = slots("labels", len(record.labels), names=names)
    inputs = inputs or [{"features": ArrayEncoder((), keep_type=keeps_type)}]
    return array_recipe(
        inputs,
        outputs,
        features_masks,
        labels_masks,
        is_multi=record.multi,
        layout=options.layout,
        dtype="float32" if keeps_type else options.number_type,
        max_length=None if options.flatten else options.max_length,
        normalizer=step,
        source=Conventions(columns=tuple(arrays)),
    )


def array_recipe(
    inputs: Sequence[Encoders],
    outputs: Sequence[Encoders] | Literal["features"],
    features_masks: Sequence[Key | None],
    labels_masks: Sequence[Key | None],
    *,
    is_multi: bool,
    **settings: Any,
) -> Recipe:
    """From lists with an entry for each input and output, even where there is only one."""

    def side(each: Sequence[object]) -> Any:
        if all(one is None for one in each):
            return None
        return each if is_multi else each[0]

    labels = outputs if outputs == "features" else side(outputs)
    return Recipe(side(inputs), labels, features_mask=side(features_masks), labels_mask=side(labels_masks), **settings)


def check_shapes(example: Piece, recipe: Recipe, source: str) -> None:
    """Whether a recipe of arrays fits DataSets such as this one. Their labels may be absent."""
    record = example._record
    for name, slots, arrays in (
        ("inputs", recipe._inputs, record.features),
        ("outputs", recipe._outputs, record.labels),
    ):
        present = [array for array in arrays if array is not None]
        if present and slots and len(present) != len(slots):
            raise ShapeError(f"it has {len(present)} {name}, and the recipe {len(slots)}", place=source)
        for slot, array in zip(slots, present, strict=False):
            with slot.first._encoding(array.dtype, recipe.layout) as encode:
                try:
                    encode(Cells(array[:1], np.zeros(array[:1].shape, bool)))
                except ShapeError as error:
                    raise ShapeError(error.problem, place=source) from None


def saved_recipe(path: str) -> Recipe | None:
    """The one that `convert` saved with this output, if it did."""
    beside = recipe_places.beside(path)
    return recipe_file.read(beside) if beside and recipe_file.is_fitted_recipe(beside) else None


def shared_recipe(paths: Sequence[str]) -> Recipe | None:
    """The one that made all of these outputs, if that is known."""
    first, *others = map(saved_recipe, paths)
    is_shared = first is not None
    for path, other in zip(paths[1:], others, strict=True):
        if first is None or other is None:
            is_shared = False
        elif replace(other, source=first.source) != first:
            is_shared = False
            problem = f"{path} was made by another recipe than {paths[0]}"
            if not (first._is_evident and other._is_evident):
                raise DataError(
                    f"{problem}, so the same number means different things in them. Convert its source again with "
                    f"{option('recipe', paths[0])}"
                )
            warn(f"{problem}, so their arrays may not mean the same")
    return first if is_shared else None
