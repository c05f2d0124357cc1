"""The Java lines that load a conversion's result and serve a network that was trained on it."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.releases import release_named
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.masks import channels_first
from dl4j_dataset._io import zips
from dl4j_dataset._io.places import open_binary
from dl4j_dataset._io.remote import is_url
from dl4j_dataset._prepare.recipe import BaseRecipe
from dl4j_dataset._redaction import redacted
from dl4j_dataset._wording import option

_MOST_WEIGHTS = 1000
_MOST_CLASSES = 100
_DATASETS = "org.nd4j.linalg.dataset"


@dataclass(frozen=True, kw_only=True)
class Written:
    """What the lines tell of. `example` shows the arrays, and `recipe_path` is None if the recipe is in no file."""

    format: str
    release: str
    parts: Mapping[str, Any]
    example: Record[Array]
    layout: Layout
    classes: Sequence[str] | None
    weights: Mapping[str, float] | None
    normalizer: str | None
    is_normalizer_new: bool
    recipe: BaseRecipe | None
    recipe_path: str | None

    @property
    def kind(self) -> str:
        return "MultiDataSet" if self.example.multi else "DataSet"

    @property
    def is_old(self) -> bool:
        return release_named(self.release).name == "0.9.1"


def java_lines(written: Written) -> str | None:
    """They compile as they are. Those for serving need a network and Recipe.java, and so are comments."""
    if written.format not in ("batches", "dl4j"):
        return None
    imports = {"java.io.File"}
    lines = [line for step in (_loading, _sizes, _normalizer, _weights) for line in step(written, imports)]
    return "\n".join([*(f"import {name};" for name in sorted(imports)), "", *lines, *_serving(written)])


def _loading(written: Written, imports: set[str]) -> list[str]:
    kind, lines = written.kind, []
    if any(is_url(part.place) for part in written.parts.values()):
        lines.append("// Java reads local files, so copy these here first.")
    for name, part in written.parts.items():
        if written.format == "dl4j":
            imports.add(f"{_DATASETS}.{kind}")
            lines += [f"{kind} {name} = new {kind}();", f"{name}.load({_file(part.place)});"]
        elif not written.example.multi:
            imports |= {f"{_DATASETS}.ExistingMiniBatchDataSetIterator", f"{_DATASETS}.api.iterator.DataSetIterator"}
            lines.append(f"DataSetIterator {name} = new ExistingMiniBatchDataSetIterator({_file(part.place)});")
        elif written.is_old:  # which has no iterator over such files
            imports.add(f"{_DATASETS}.{kind}")
            lines += [
                f"for (int i = 0; i < {part.batches}; i++) {{",
                f"    {kind} {name} = new {kind}();",
                f'    {name}.load(new File({_file(part.place)}, "dataset-" + i + ".bin"));',
                "}",
            ]
        else:
            imports.add("org.deeplearning4j.datasets.iterator.file.FileMultiDataSetIterator")
            imports.add(f"{_DATASETS}.api.iterator.MultiDataSetIterator")
            iterator = f"new FileMultiDataSetIterator({_file(part.place)})"
            lines.append(f"MultiDataSetIterator {name} = {iterator}; // takes the batches in a random order")
    return lines


def _sizes(written: Written, imports: set[str]) -> list[str]:
    example, lines = written.example, []
    for name, arrays in (("numInputs", example.features), ("numOutputs", example.labels)):
        shapes = [channels_first(array, written.layout).shape for array in arrays if array is not None]
        sizes = ", ".join(str(shape[1]) for shape in shapes)
        if shapes:
            lines.append(f"int[] {name} = {{{sizes}}};" if example.multi else f"int {name} = {sizes};")
        if name == "numInputs" and not example.multi and shapes and len(shapes[0]) == 4:
            lines.append(f"int height = {shapes[0][2]}, width = {shapes[0][3]};")
    if written.classes and len(written.classes) > _MOST_CLASSES:
        source = "recipe.classes() gives" if written.recipe_path else "`dl4j-dataset inspect --json` lists"
        lines.append(f"// {source} the names of the {len(written.classes):,} classes.")
    elif written.classes:
        imports |= {"java.util.Arrays", "java.util.List"}
        lines.append(f"List<String> classes = Arrays.asList({', '.join(map(json.dumps, written.classes))});")
    return lines


def _normalizer(written: Written, imports: set[str]) -> list[str]:
    if not written.normalizer:
        return []
    scaler = "MultiDataNormalization" if written.example.multi else "DataNormalization"
    imports.add(f"{_DATASETS}.api.preprocessor.{scaler}")
    if not written.is_normalizer_new and _is_zip(written.normalizer):
        imports.add("org.deeplearning4j.util.ModelSerializer")
        restore = "ModelSerializer.restoreNormalizerFromFile"
    else:
        imports.add(f"{_DATASETS}.api.preprocessor.serializer.NormalizerSerializer")
        restore = "NormalizerSerializer.getDefault().restore"
    return [
        "// These examples are scaled already. The normalizer is for new input, and to revert predictions.",
        f"{scaler} normalizer = {restore}({_file(written.normalizer)});",
    ]


def _is_zip(path: str) -> bool:
    with open_binary(path) as file:
        return file.read(len(zips.START)) == zips.START


def _weights(written: Written, imports: set[str]) -> list[str]:
    if not written.weights or len(written.weights) > _MOST_WEIGHTS:
        return []
    imports |= {"org.nd4j.linalg.factory.Nd4j", "org.nd4j.linalg.lossfunctions.impl.LossMCXENT"}
    row = ", ".join(f"{weight:g}f" for weight in written.weights.values())
    return [
        "// The classes are uneven. To weigh them alike, give the output layer this loss.",
        f"LossMCXENT loss = new LossMCXENT(Nd4j.create(new float[][] {{{{{row}}}}}));",
    ]


def _serving(written: Written) -> list[str]:
    recipe = written.recipe
    if recipe is None:
        return []
    if written.recipe_path is None:
        return [f"// To prepare raw rows in Java as these were, convert with {option('save_recipe')}."]
    mode = "latestWindow" if recipe.window else "withoutLabels"
    lines = [
        f"Recipe recipe = Recipe.load({_file(written.recipe_path)}).{mode}();",
        f"{written.kind} input = recipe.to{written.kind}(rows);",
    ]
    if recipe.labels is not None:
        before, output, mask = _output(recipe, written.is_old)
        lines += [*before, f"List<Map<String, Object>> answers = recipe.decode({output}{mask});"]
    scaling = " It scales them too, so leave the normalizer out." if recipe.normalizer else ""
    return [
        "// To serve, get Recipe.java with `dl4j-dataset java export FOLDER`.",
        f"// It prepares a list of raw rows, each a Map by column name.{scaling}",
        *(f"//   {line}" for line in lines),
    ]


def _output(recipe: BaseRecipe, is_old: bool) -> tuple[list[str], str, str]:
    """Lines that must come first, the network's output, and the argument that gives `decode` its mask."""
    if not recipe._has_steps:
        return [], "network.output(input.getFeatures())", ""
    if not recipe._is_multi:
        mask = "input.getFeaturesMaskArray()"
        return [], f"network.output(input.getFeatures(), false, {mask}, null)", f", {mask}"
    first = next(index for index, columns in enumerate(recipe._inputs) if not recipe._is_static(columns))
    masks, mask = "input.getFeaturesMaskArrays()", f", input.getFeaturesMaskArray({first})"
    if is_old:
        return [f"network.setLayerMaskArrays({masks}, null);"], "network.output(input.getFeatures())", mask
    return [], f"network.output(false, input.getFeatures(), {masks})", mask


def _file(place: str) -> str:
    """A JSON string is a Java string, whatever the path holds, and it cannot end a comment."""
    path = redacted(place).partition("?")[0].rpartition("/")[2] if is_url(place) else os.path.abspath(place)
    return f"new File({json.dumps(path)})"
