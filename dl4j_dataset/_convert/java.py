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
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._prepare.slots import Slot
from dl4j_dataset._redaction import redacted

_MOST_WEIGHTS = 1000
_MOST_CLASSES = 100
_SEGMENTS = 2  # that BERT tells apart
_OF_IDS = " // for a text or an index, the number of its ids, for the embedding's nIn and InputType.recurrent"
_EXPORT = "`dl4j-dataset java export FOLDER`"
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
    recipe: Recipe | None
    recipe_path: str | None
    by_length: bool = False

    @property
    def kind(self) -> str:
        return "MultiDataSet" if self.example.multi else "DataSet"

    @property
    def is_old(self) -> bool:
        return not release_named(self.release).since("beta7")

    @property
    def uses_batches(self) -> bool:
        """Whether the Java class Batches feeds it, which needs 1.0.0-beta7."""
        return self.format == "batches" and not self.is_old


def java_lines(written: Written) -> str | None:
    """They compile beside the exported library. Those for serving need a network, and so are comments."""
    if written.format not in ("batches", "dl4j"):
        return None
    imports = {"java.io.File"}
    steps = _loading, _sizes, _normalizer, _weights, _evaluation
    lines = [line for step in steps for line in step(written, imports)]
    serving = _serving(written, imports)
    return "\n".join([*(f"import {name};" for name in sorted(imports)), "", *lines, *serving])


def _loading(written: Written, imports: set[str]) -> list[str]:
    kind, lines = written.kind, []
    if any(is_url(part.place) for part in written.parts.values()):
        lines.append("// Java reads local files, so copy these here first.")
    if written.uses_batches:
        return lines + _feeding(written, imports)
    for name, part in written.parts.items():
        if written.format == "dl4j":
            imports.add(f"{_DATASETS}.{kind}")
            lines += [f"{kind} {name} = new {kind}();", f"{name}.load({_file(part.place)});"]
        elif not written.example.multi:
            lines.append(f"DataSetIterator {name} = {_plain_iterator(written, part.place, imports)};")
        else:  # 0.9.1 has no iterator over such files
            imports.add(f"{_DATASETS}.{kind}")
            lines += [
                f"for (int i = 0; i < {part.batches}; i++) {{",
                f"    {kind} {name} = new {kind}();",
                f'    {name}.load(new File({_file(part.place)}, "dataset-" + i + ".bin"));',
                "}",
            ]
    return lines


def _feeding(written: Written, imports: set[str]) -> list[str]:
    """Opens each folder with Batches, and shows DL4J's own iterator for the first."""
    example = written.example
    call = "multiDataSets" if example.multi else "dataSets"
    has_labels = any(array is not None for array in example.labels)
    mixed = [name for name in written.parts if name in ("train", "data") and has_labels]
    mixing = " It mixes the examples anew in each epoch." if mixed else ""
    lines = [f"// Get Batches with {_EXPORT}.{mixing}"]
    for name, part in written.parts.items():
        shuffle = ".shuffle(1)" if name in mixed else ""
        shuffle += ".byLength()" if shuffle and written.by_length else ""  # or mixing would bring the padding back
        lines.append(f"{written.kind}Iterator {name} = Batches.open({_file(part.place)}){shuffle}.{call}();")
    masked = zip(example.features, example.features_masks, strict=False)
    is_padded = any(_is_sequences(array) and mask is not None for array, mask in masked)
    if mixed and is_padded and not written.by_length:
        lines.append("// To spend less time on padding, add .byLength() after .shuffle(1).")
    first = next(iter(written.parts.values()))
    return [*lines, f"// With DL4J alone: {_plain_iterator(written, first.place, imports)}"]


def _plain_iterator(written: Written, place: str, imports: set[str]) -> str:
    name = f"{_DATASETS}.ExistingMiniBatchDataSetIterator"
    if written.example.multi:
        name = "org.deeplearning4j.datasets.iterator.file.FileMultiDataSetIterator"
    imports |= {name, f"{_DATASETS}.api.iterator.{written.kind}Iterator"}
    return f"new {name.rpartition('.')[2]}({_file(place)})"


def _is_sequences(array: Array | None) -> bool:
    return array is not None and array.ndim == 3


def _answering_slots(recipe: Recipe) -> tuple[Slot, ...]:
    return recipe._inputs if recipe.labels == "features" else recipe._outputs


def _sizes(written: Written, imports: set[str]) -> list[str]:
    example, recipe, lines = written.example, written.recipe, []
    inputs, outputs = (recipe._inputs, _answering_slots(recipe)) if recipe else ((), ())
    has_form = bool(inputs) and inputs[0].first._fixed_steps is not None
    layout: Layout = "NCW" if has_form else written.layout
    for name, arrays, slots in (("numInputs", example.features, inputs), ("numOutputs", example.labels, outputs)):
        shapes = [channels_first(array, layout).shape for array in arrays if array is not None]
        ids = {index: count for index, slot in enumerate(slots) if (count := _count_of_ids(slot))}
        ids |= {1: _SEGMENTS} if has_form and example.multi and name == "numInputs" else {}
        sizes = ", ".join(str(ids.get(index, shape[1])) for index, shape in enumerate(shapes))
        if shapes:
            line = f"int[] {name} = {{{sizes}}};" if example.multi else f"int {name} = {sizes};"
            lines.append(line + (_OF_IDS if ids and name == "numInputs" else ""))
        if name == "numInputs" and len(sides := {shape[2:] for shape in shapes if len(shape) == 4}) == 1:
            lines.append("int height = {}, width = {};".format(*sides.pop()))
    if written.classes and len(written.classes) > _MOST_CLASSES:
        source = "`dl4j-dataset inspect --json` lists"
        if recipe and written.recipe_path and recipe.classes:
            source = "recipe.classes() gives"
        lines.append(f"// {source} the names of the {len(written.classes):,} classes.")
    elif written.classes:
        imports |= {"java.util.Arrays", "java.util.List"}
        lines.append(f"List<String> classes = Arrays.asList({', '.join(map(json.dumps, written.classes))});")
    return lines


def _count_of_ids(slot: Slot) -> int | None:
    return slot.first._id_count if len(slot.encoders) == 1 else None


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


def _evaluation(written: Written, imports: set[str]) -> list[str]:
    """DL4J takes axis 1 for the channels when it evaluates. With a mask it then throws, and setAxis does not help."""
    labels = written.example.labels[0] if written.example.labels else None
    if written.layout != "NWC" or written.is_old or labels is None or labels.ndim < 3:
        return []
    kind = "classification.Evaluation" if written.classes else "regression.RegressionEvaluation"
    imports |= {f"org.nd4j.evaluation.{kind}", "java.io.Serializable", "java.util.List"}
    imports.add("org.nd4j.linalg.api.ndarray.INDArray")
    name = kind.partition(".")[2]
    axes = ", ".join(map(str, (0, labels.ndim - 1, *range(1, labels.ndim - 1))))
    names = "classes" if 0 < len(written.classes or ()) <= _MOST_CLASSES else ""
    part = list(written.parts)[-1] if written.format == "batches" else "iterator"
    return [
        f"// network.evaluate misreads labels with the channels last. Call network.doEvaluation({part}, evaluation).",
        f"{name} evaluation = new {name}({names}) {{",
        "    @Override",
        "    public void eval(INDArray labels, INDArray output, INDArray mask, List<? extends Serializable> origins) {",
        f"        int[] axes = {{{axes}}};",
        "        INDArray shown = mask != null && mask.rank() == axes.length ? mask.permute(axes) : mask;",
        "        super.eval(labels.permute(axes), output.permute(axes), shown, origins);",
        "    }",
        "};",
    ]


def _serving(written: Written, imports: set[str]) -> list[str]:
    recipe = written.recipe
    if recipe is None:
        return []
    if written.recipe_path is None:
        if all(slot.first._reads.kind == "array" and slot.first._is_evident for slot in recipe._inputs):
            return []  # the network takes new arrays as they are
        return [f"// To prepare raw rows in Java as these were, convert with {option('save_recipe')}."]
    imports.add(f"{_DATASETS}.{written.kind}")
    mode = "latestWindow" if recipe.window else "withoutLabels"
    lines = [
        f"Recipe recipe = Recipe.load({_file(written.recipe_path)}).{mode}();",
        f"{written.kind} input = recipe.to{written.kind}(rows);",
    ]
    if recipe.labels is not None:
        lines += _answering(written, recipe)
    source = f"get Recipe with {_EXPORT}"
    if written.uses_batches:
        source = "use Recipe, which comes with Batches"
    elif written.is_old:
        source = "get Recipe with `dl4j-dataset java export FOLDER --release 0.9.1`"
    scaling = " It scales them too, so leave the normalizer out." if recipe.normalizer else ""
    has_names = all(isinstance(key, str) for slot in recipe._inputs for key in slot.encoders)
    row = "a Map by column name" if has_names else "a List in the order of the file's columns"
    return [
        f"// To serve, {source}.",
        f"// It prepares a list of raw rows, each {row}.{scaling}",
        *_hints(recipe),
        *(f"//   {line}" for line in lines),
    ]


def _hints(recipe: Recipe) -> list[str]:
    """What a row holds, or what else Java needs, for texts, images and arrays."""
    hints = [hint for slot in recipe._inputs for key, one in slot.encoders.items() for hint in one._serving_hints(key)]
    for slot in recipe._inputs:
        if slot.mask is not None:
            hints.append(f"The column {json.dumps(slot.mask)} holds the example's mask.")
    if recipe.window and recipe._has_tokens:
        hints.insert(0, "A row's text is the prompt, and the last of its answers is the next token.")
    if recipe._predicts_next:
        hints.insert(0, "The rows are a session so far, and the last of its answers is the next event.")
    if {*recipe.known, *recipe.future} - {recipe.time}:
        rows = recipe.lead + recipe._horizon
        hints.append(f"End each series with a row for each of the next {rows} steps: its known columns, and null.")
    return [f"// {hint}" for hint in dict.fromkeys(hints)]


def _answering(written: Written, recipe: Recipe) -> list[str]:
    """The lines that ask the network, with the masks of any sequences, and that decode its output."""
    example, lines = written.example, []
    has_pieces = recipe._words and recipe._words._has_pieces and all(one.form == "steps" for one in recipe._outputs)
    is_window = bool(recipe.window) and not recipe._has_tokens  # whose DataSet tells the scale, the id and the time
    if not recipe._has_steps and all(mask is None for mask in example.features_masks):
        arguments = "network.output(input.getFeatures())"
    elif not example.multi:
        mask = "input.getFeaturesMaskArray()"
        arguments = f"network.output(input.getFeatures(), false, {mask}, null), "
        arguments += "input" if is_window else "input.getLabelsMaskArray()" if has_pieces else mask
    else:
        masks = "input.getFeaturesMaskArrays()"
        if written.is_old:
            lines.append(f"network.setLayerMaskArrays({masks}, null);")
            arguments = "network.output(input.getFeatures())"
        else:
            arguments = f"network.output(false, input.getFeatures(), {masks})"
        shown = "".join(f", input.getFeaturesMaskArray({index})" for index in _inputs_with_the_masks(recipe))
        arguments += ", input" if is_window else ", input.getLabelsMaskArray(0)" if has_pieces else shown
    return [*lines, f"Answers answers = recipe.decode({arguments});"]


def _inputs_with_the_masks(recipe: Recipe) -> list[int]:
    """The input whose steps each output has, or one for all. A text to predict has those of its decoder's input."""
    if not recipe._has_steps:  # the masks are those of arrays
        return []
    inputs = list(enumerate(recipe._inputs))
    texts = {key: index for index, slot in inputs for key in slot.encoders if slot.first._has_tokens}
    first = min(index for index, slot in inputs if slot.form == "steps")
    each = [texts.get(next(iter(slot.encoders)), first) for slot in _answering_slots(recipe)]
    return each if len(set(each)) > 1 else each[:1]


def _file(place: str) -> str:
    """A JSON string is a Java string, whatever the path holds, and it cannot end a comment."""
    path = redacted(place).partition("?")[0].rpartition("/")[2] if is_url(place) else os.path.abspath(place)
    return f"new File({json.dumps(path)})"
