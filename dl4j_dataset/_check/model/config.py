"""Reads configuration.json, in the spellings of every release, as a graph. A list of layers is a graph too."""

from __future__ import annotations

import graphlib
import json
import os
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from dl4j_dataset import normalizers
from dl4j_dataset._check.model.keras import HDF5_START, KerasInput, configuration_in_hdf5, keras_inputs
from dl4j_dataset._io import zips
from dl4j_dataset._io.places import Place, open_binary
from dl4j_dataset._io.reader import read_at_most
from dl4j_dataset._prepare import recipe_file
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._store.parts import RECIPE
from dl4j_dataset.errors import FormatError, warn

_MEMBER = "configuration.json"
_NORMALIZER = "normalizer.bin"
_CONFIGURATION = re.compile(rb'\s*\{.*?"(confs|networkInputs|backprop|backpropType)"\s*:', re.DOTALL)
_MOST_BYTES = 64 << 20
_AFFIXES = re.compile(r"^(loss|activation)(?!layer$)(?=.)|(?<=.)(layer|preprocessor)$")


class Component:
    """A layer, vertex, preprocessor, loss or activation. A setting that is absent or of the wrong type is None."""

    def __init__(self, value: Any) -> None:
        value = value if isinstance(value, dict) else {}
        if "@class" in value:
            self.title, self.settings = str(value["@class"]).rpartition(".")[2], value
        elif len(value) == 1 and isinstance(inner := next(iter(value.values())), dict):  # 0.9.1 names it by a wrapper
            self.title, self.settings = next(iter(value)), inner
        else:
            self.title, self.settings = "", value
        self.kind = _AFFIXES.sub("", self.title.lower())  # "dense" for both DenseLayer and dense

    def part(self, key: str) -> Component:
        return Component(self.settings.get(key))

    def text(self, key: str) -> str | None:
        value = self.settings.get(key)
        return value if isinstance(value, str) else None

    def size(self, key: str, index: int | None = None) -> int | None:
        """A positive number, or that entry of a list of them. DL4J writes 0 for a size that it does not know."""
        value = self.settings.get(key)
        if index is not None:
            value = value[index] if isinstance(value, list) and index < len(value) else None
        return value if type(value) is int and value > 0 else None


class Node(NamedTuple):
    name: str
    sources: tuple[str, ...]
    parts: tuple[Component, ...]  # a preprocessor, if any, and then the layer; or a vertex


@dataclass(frozen=True)
class Network:
    path: str
    is_graph: bool
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    nodes: tuple[Node, ...]  # each after its sources
    truncates: bool
    data_type: str
    members: tuple[str, ...]  # the files in its zip
    piece_steps: int | None = None  # those that truncated backpropagation takes at a time
    keras: tuple[KerasInput, ...] = ()  # for Keras's own file, of which nothing else is read

    @cached_property
    def normalizer(self) -> normalizers.Normalizer | None:
        if _NORMALIZER not in self.members:
            return None
        try:
            normalizer: normalizers.Normalizer = normalizers.load(self.path)
        except FormatError as error:
            warn(f"the model's normalizer is left out. {error}")
            return None
        return normalizer

    @cached_property
    def recipe(self) -> Recipe | None:
        if RECIPE not in self.members:
            return None
        try:
            return recipe_file.read(self.path)
        except FormatError as error:
            warn(f"the model's recipe is left out. {error}")
            return None


def is_model(path: str) -> bool:
    """Whether a file is a model zip or a configuration, if perhaps a damaged one."""
    with open_binary(path) as file:
        start = file.read(4096)
        if not start.startswith(zips.START):
            return bool(_CONFIGURATION.match(start))
        try:
            return _MEMBER in zips.names_in(file, path)
        except FormatError:
            return _MEMBER.encode() in start  # DL4J writes it first


def read_network(model: Place) -> Network:
    path = os.fspath(model)
    try:
        root, members = _configuration(path)
        if "class_name" in root:
            found = keras_inputs(root)
            return Network(path, True, tuple(one.name for one in found), (), (), False, "FLOAT", (), keras=found)
        inputs, outputs, nodes = _graph(root) if "vertices" in root else _chain(root)
        if not outputs or set(outputs) - {node.name for node in nodes}:
            raise KeyError("output layer")
    except FormatError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise FormatError(
            f"{path} is not the configuration of a MultiLayerNetwork or a ComputationGraph ({type(error).__name__}: "
            f"{str(error)[:80]}). Pass the zip that ModelSerializer.writeModel wrote, or a file with toJson()'s text"
        ) from None
    truncates = root.get("backpropType") == "TruncatedBPTT"
    data_type = str(root.get("dataType") or "FLOAT")
    piece_steps = Component(root).size("tbpttFwdLength") if truncates else None
    return Network(path, "vertices" in root, inputs, outputs, nodes, truncates, data_type, members, piece_steps)


def _configuration(path: str) -> tuple[Any, tuple[str, ...]]:
    members: tuple[str, ...] = ()
    with open_binary(path) as file:
        text = file.read(len(HDF5_START))
        if text == HDF5_START:
            return configuration_in_hdf5(path), members
        if not text.startswith(zips.START):
            text = read_at_most(file, _MOST_BYTES + 1, text)
        elif (member := zips.start_of(_MEMBER, file, path, _MOST_BYTES + 1)) is None:
            fix = "Save the model with ModelSerializer.writeModel or, in Keras, as .h5"
            raise FormatError(f"{path} holds no {_MEMBER}. {fix}")
        else:
            text, members = member, tuple(zips.names_in(file, path))
    if len(text) > _MOST_BYTES:
        raise FormatError(f"{path}: the configuration is past the limit of {_MOST_BYTES:,} bytes. Is it a model?")
    return json.loads(text), members


def _chain(root: Any) -> tuple[tuple[str, ...], tuple[str, ...], tuple[Node, ...]]:
    nodes, source = [], "input"
    for index, entry in enumerate(root["confs"]):
        preprocessor = (root.get("inputPreProcessors") or {}).get(str(index))
        nodes.append(Node(str(index), (source,), (*_optional(preprocessor), Component(dict(entry["layer"])))))
        source = str(index)
    return ("input",), (source,), tuple(nodes)


def _graph(root: Any) -> tuple[tuple[str, ...], tuple[str, ...], tuple[Node, ...]]:
    inputs, nodes = tuple(map(str, root["networkInputs"])), []
    for name in graphlib.TopologicalSorter(root["vertexInputs"]).static_order():
        if name not in inputs:
            vertex, sources = Component(root["vertices"][name]), tuple(root["vertexInputs"][name])
            if not sources:
                raise KeyError(f"input of {name}")
            parts = _optional(vertex.settings.get("preProcessor"))
            if vertex.kind == "layervertex":
                parts += (Component(vertex.settings["layerConf"]["layer"]),)
            nodes.append(Node(name, sources, parts or (vertex,)))
    return inputs, tuple(map(str, root["networkOutputs"])), tuple(nodes)


def _optional(value: Any) -> tuple[Component, ...]:
    return () if value is None else (Component(value),)
