"""The Java lines that load a conversion's result and serve a network that was trained on it."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.releases import release_named
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.masks import channels_first
from dl4j_dataset._io import zips
from dl4j_dataset._io.places import open_binary
from dl4j_dataset._io.remote import is_url
from dl4j_dataset._prepare.recipe import BaseRecipe, Encoders
from dl4j_dataset._redaction import redacted
from dl4j_dataset.encoders import Encoder, Image, Text

_MOST_WEIGHTS = 1000
_MOST_CLASSES = 100
_SEGMENTS = 2  # that BERT tells apart
_OF_IDS = " // for a text, the number of its ids, for the embedding's nIn and InputType.recurrent"
_IMAGE_SCALERS = {"unit": "ImagePreProcessingScaler", "vgg16": "VGG16ImagePreProcessor"}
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
    example, recipe, lines = written.example, written.recipe, []
    inputs = recipe._inputs if recipe else ()
    outputs = inputs if recipe and recipe.labels == "features" else recipe._outputs if recipe else ()
    form = next((text.form for text in recipe._texts), None) if recipe else None
    layout: Layout = "NCW" if form else written.layout
    for name, arrays, columns in (("numInputs", example.features, inputs), ("numOutputs", example.labels, outputs)):
        shapes = [channels_first(array, layout).shape for array in arrays if array is not None]
        ids = {index: count for index, own in enumerate(columns) if (count := _count_of_ids(own))}
        ids |= {1: _SEGMENTS} if form == "bert" and name == "numInputs" else {}
        sizes = ", ".join(str(ids.get(index, shape[1])) for index, shape in enumerate(shapes))
        if shapes:
            line = f"int[] {name} = {{{sizes}}};" if example.multi else f"int {name} = {sizes};"
            lines.append(line + (_OF_IDS if ids and name == "numInputs" else ""))
        if name == "numInputs" and len(sides := {shape[2:] for shape in shapes if len(shape) == 4}) == 1:
            lines.append("int height = {}, width = {};".format(*sides.pop()))
    if written.classes and len(written.classes) > _MOST_CLASSES:
        source = "`dl4j-dataset inspect --json` lists"
        if recipe and written.recipe_path and not _instead_of_recipe(recipe):
            source = "recipe.classes() gives" if recipe.classes else source
        lines.append(f"// {source} the names of the {len(written.classes):,} classes.")
    elif written.classes:
        imports |= {"java.util.Arrays", "java.util.List"}
        lines.append(f"List<String> classes = Arrays.asList({', '.join(map(json.dumps, written.classes))});")
    return lines


def _first(columns: Encoders) -> Encoder:
    """A text or an image is the only column of its array."""
    return next(iter(columns.values()))


def _count_of_ids(columns: Encoders) -> int | None:
    text = _first(columns)
    return text.count if isinstance(text, Text) and not (text.one_hot or text.vectors) else None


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
    if instead := _instead_of_recipe(recipe):
        return instead
    if written.recipe_path is None:
        return [f"// To prepare raw rows in Java as these were, convert with {option('save_recipe')}."]
    mode = "latestWindow" if recipe.window else "withoutLabels"
    lines = [
        f"Recipe recipe = Recipe.load({_file(written.recipe_path)}).{mode}();",
        f"{written.kind} input = recipe.to{written.kind}(rows);",
    ]
    if recipe.labels is not None:
        before, output, mask = _output(recipe, written.example.multi, written.is_old)
        lines += [*before, f"List<Map<String, Object>> answers = recipe.decode({output}{mask});"]
    if recipe.window and recipe._texts:
        hints = ["// A row's text is the prompt, and the last of its answers is the next token."]
    elif any(text.start for text in recipe._texts):
        hints = ["// To generate, give the decoder's column the List of the tokens so far, and take the last answer."]
    else:
        hints = []
    scaling = " It scales them too, so leave the normalizer out." if recipe.normalizer else ""
    return [
        "// To serve, get Recipe.java with `dl4j-dataset java export FOLDER`.",
        f"// It prepares a list of raw rows, each a Map by column name.{scaling}",
        *hints,
        *(f"//   {line}" for line in lines),
    ]


def _instead_of_recipe(recipe: BaseRecipe) -> list[str]:
    """For what Recipe.java refuses, the classes of DL4J that do the job."""
    lines: list[str] = []
    for _, one in recipe._encoders():
        flags = option("as_datavec", True)
        if isinstance(one, Image):
            what, tools, is_same = (
                "images",
                "DataVec's ImageRecordReader and NativeImageLoader",
                one.as_datavec or one.mask,
            )
        elif isinstance(one, Text) and one.vectors:
            what, tools = "word vectors", "DL4J's CnnSentenceDataSetIterator and WordVectorSerializer"
            is_same = one.form == "cnn2d"
        elif isinstance(one, Text) and one._has_file:
            what, tools, is_same = "tokenizer's file", "DL4J's BertIterator", one.form == "bert"
            flags += " and a BERT vocab.txt"
        else:
            continue
        if not any(what in line for line in lines):
            lines.append(f"// Recipe.java reads no {what}. To serve, use {tools}.")
            lines += [] if is_same else [f"// To get the very arrays that DL4J makes, convert with {flags}."]
            if isinstance(one, Image) and one.scale:
                lines.append(f"// These images are scaled already. Scale new ones with {_IMAGE_SCALERS[one.scale]}.")
    return lines


def _output(recipe: BaseRecipe, is_multi: bool, is_old: bool) -> tuple[list[str], str, str]:
    """Lines that must come first, the network's output, and the argument that gives `decode` its mask."""
    if not recipe._has_steps:
        return [], "network.output(input.getFeatures())", ""
    if not is_multi:
        mask = "input.getFeaturesMaskArray()"
        return [], f"network.output(input.getFeatures(), false, {mask}, null)", f", {mask}"
    masks = "input.getFeaturesMaskArrays()"
    mask = "".join(f", input.getFeaturesMaskArray({index})" for index in _inputs_with_the_masks(recipe))
    if is_old:
        return [f"network.setLayerMaskArrays({masks}, null);"], "network.output(input.getFeatures())", mask
    return [], f"network.output(false, input.getFeatures(), {masks})", mask


def _inputs_with_the_masks(recipe: BaseRecipe) -> list[int]:
    """The input whose steps each output has, or one for all. A text to predict has those of its decoder's input."""
    inputs = list(enumerate(recipe._inputs))
    texts = {key: index for index, columns in inputs for key, one in columns.items() if isinstance(one, Text)}
    first = min(texts.values() or (index for index, columns in inputs if not recipe._is_static(columns)))
    each = [texts.get(next(iter(columns)), first) for columns in recipe._outputs or recipe._inputs]
    return each if len(set(each)) > 1 else each[:1]


def _file(place: str) -> str:
    """A JSON string is a Java string, whatever the path holds, and it cannot end a comment."""
    path = redacted(place).partition("?")[0].rpartition("/")[2] if is_url(place) else os.path.abspath(place)
    return f"new File({json.dumps(path)})"
