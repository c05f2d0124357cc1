"""What a network takes and gives, from its configuration alone."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from dl4j_dataset._check.model import layers
from dl4j_dataset._check.model.config import Component, Network, Node
from dl4j_dataset._check.model.flow import times
from dl4j_dataset._check.model.outputs import RANKS

Form: TypeAlias = "list[int | str]"  # a shape, with a word for each extent that is free or not known


class Input(NamedTuple):
    name: str
    shape: Form | None
    vocabulary: int | None  # the number of ids, for an embedding


class Output(NamedTuple):
    name: str
    shape: Form | None
    activation: str | None
    loss: str | None


def inputs_of(network: Network) -> list[Input]:
    readers: dict[str, Node] = {}
    for node in network.nodes:
        for source in node.sources:
            readers.setdefault(source, node)
    return [_input(name, readers) for name in network.inputs]


def described_outputs(network: Network) -> list[Output]:
    nodes = {node.name: node for node in network.nodes}
    return [_output(nodes[name], nodes) for name in network.outputs]


def _input(name: str, readers: dict[str, Node]) -> Input:
    """The first part that demands a shape decides."""
    source, is_merged = name, False
    while node := readers.get(source):
        source = node.name
        part, last = layers.innermost(node.parts[0]), layers.innermost(node.parts[-1])
        is_merged |= part.kind == "mergevertex"  # the layer after it knows only the width of all its inputs
        if part.kind not in (*layers.KEEP_THE_SHAPE, "mergevertex"):
            width = None if is_merged else last.size("nin")
            vocabulary = last.size("nin") if last.kind.startswith("embedding") else None
            return Input(name, _taken(node.parts[0], last, width), vocabulary)
    return Input(name, None, None)


def _taken(wrapped: Component, layer: Component, width: int | None) -> Form | None:
    part, channels_last = layers.innermost(wrapped), layers.is_channels_last(wrapped)
    if layer.kind == "embeddingsequence":
        is_fixed = layer.settings.get("inferInputLength") is False
        return ["examples", (is_fixed and layer.size("inputLength")) or "steps"]
    if part.kind == "embedding":
        return ["examples", 1]
    if part.kind == "timedistributed":
        return _sequences(part.part("underlying").size("nin"), channels_last)
    if part.kind in ("feedforwardtocnn", "rnntocnn"):
        pixels = times(*layers.image_size(part))
        return _rows(pixels) if part.kind == "feedforwardtocnn" else _sequences(pixels, channels_last)
    if part.kind in ("cnntofeedforward", "cnntornn"):
        return _images(*layers.image_size(part), channels_last=part.text("format") == "NHWC")
    if part.kind in ("rnntofeedforward", "lasttimestepvertex"):
        return _sequences(width, channels_last)
    return _form(part, width, channels_last)


def _output(node: Node, nodes: dict[str, Node]) -> Output:
    name, last = node.name, layers.innermost(node.parts[-1])
    part, activation = last, _activation(last)
    # A loss layer has no size of its own, and after a Keras import it leaves the activation to the layer before it.
    while (part.kind.endswith("loss") or part.kind in layers.KEEP_THE_SHAPE) and node.sources[0] in nodes:
        node = nodes[node.sources[0]]
        part = layers.innermost(node.parts[-1])
        if activation in (None, "identity"):
            activation = _activation(part) or activation
    is_wrapped = node.parts[-1].kind in layers.WRAPPED  # which can change the shape
    width, channels_last = None if is_wrapped else part.size("nout"), layers.is_channels_last(part)
    if last.kind in RANKS:
        shape = _form(last, width, channels_last)
    else:
        shape = None if is_wrapped else _form(part, width, channels_last)
    loss = last.part("lossFn").title.removeprefix("Loss") or last.text("lossFunction")
    return Output(name, shape, activation, loss)


def _activation(part: Component) -> str | None:
    return part.part("activationFn").kind or part.text("activationFunction")


def _form(part: Component, width: int | None, channels_last: bool) -> Form | None:
    """For layers that give the rank that they take."""
    rank = RANKS.get(part.kind) or layers.RANKS.get(part.kind)
    if rank == 2:
        return _rows(width)
    if rank == 3:
        return _sequences(width, channels_last)
    return _images(width, None, None, channels_last=channels_last) if rank == 4 else None


def _rows(columns: int | None) -> Form:
    return ["examples", columns or "columns"]


def _sequences(channels: int | None, channels_last: bool) -> Form:
    width = channels or "channels"
    return ["examples", "steps", width] if channels_last else ["examples", width, "steps"]


def _images(*size: int | None, channels_last: bool) -> Form:
    channels, *plane = (extent or word for extent, word in zip(size, ("channels", "height", "width"), strict=True))
    return ["examples", *plane, channels] if channels_last else ["examples", channels, *plane]
