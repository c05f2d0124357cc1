"""Reads what a Keras model does with its inputs' padding, which DL4J's import of it does not record."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from dl4j_dataset._store.spool import Spool
from dl4j_dataset.errors import FormatError

HDF5_START = b"\x89HDF"


class KerasInput(NamedTuple):
    """One input of a Keras model."""

    name: str
    is_masked: bool  # by an Embedding with mask_zero, or by a Masking layer
    vocabulary: int | None  # the number of ids, for an Embedding


def configuration_in_hdf5(path: str) -> Any:
    from dl4j_dataset._sources.arrays import hdf5
    from dl4j_dataset._sources.options import Reading
    from dl4j_dataset._sources.source import Source

    with Spool() as spool:
        text = hdf5.opened(Source(path, Reading(), spool)).items("model_config")[""].attributes.get("model_config")
    if text is None:
        raise FormatError(f"{path} holds no Keras model, or only its weights. Pass the file that model.save wrote")
    return json.loads(text)


def keras_inputs(root: Any) -> tuple[KerasInput, ...]:
    """From the JSON of a Sequential or functional model."""
    config = root["config"]
    layers = config if isinstance(config, list) else config["layers"]  # a bare list before Keras 2.2.3
    if root["class_name"] == "Sequential":
        return (_input("input", layers),)
    entries = config["input_layers"]
    names = [entries[0]] if isinstance(entries[0], str) else [entry[0] for entry in entries]
    return tuple(_input(name, _downstream(name, layers)) for name in names)


def _downstream(name: str, layers: list[Any]) -> list[Any]:
    """The layers that depend on this input alone. Keras lists each after those that feed it."""
    all_names = {layer["config"]["name"] for layer in layers}
    reached, found = {name}, []
    for layer in layers:
        for call in layer.get("inbound_nodes") or ():  # a shared layer has several
            sources = _texts_in(call) & all_names
            if sources and sources <= reached:
                reached.add(layer["config"]["name"])
                found.append(layer)
    return found


def _texts_in(value: Any) -> set[str]:
    if isinstance(value, (list, dict)):
        return set().union(*map(_texts_in, value.values() if isinstance(value, dict) else value))
    return {value} if isinstance(value, str) else set()


def _input(name: str, layers: list[Any]) -> KerasInput:
    layers = [layer for layer in layers if layer["class_name"] != "InputLayer"]
    is_masked = any(layer["class_name"] == "Masking" or layer["config"].get("mask_zero") for layer in layers)
    has_ids = bool(layers) and layers[0]["class_name"] == "Embedding"
    return KerasInput(name, is_masked, int(layers[0]["config"]["input_dim"]) if has_ids else None)
