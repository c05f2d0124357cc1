"""Takes the shapes of a batch through a network."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from dl4j_dataset._base.wording import counted, shortened
from dl4j_dataset._check.batch import CheckedBatch, Setting, Side, Use
from dl4j_dataset._check.findings import Fault, Faults
from dl4j_dataset._check.model import outputs
from dl4j_dataset._check.model.config import Component, Network, Node
from dl4j_dataset._check.model.flow import Flow, Misfit, Origin
from dl4j_dataset._check.model.layers import Unknown, is_channels_last, through, wraps_last_step
from dl4j_dataset._check.model.vertices import through_vertex
from dl4j_dataset._codec.record import Record, part_name
from dl4j_dataset._codec.types import Array
from dl4j_dataset.errors import warn

_KERAS_NAME = re.compile(r"(embedding|lstm|simple_rnn|bidirectional)(_[0-9]+)?")


def follow(network: Network, blanks: Record[Array], setting: Setting) -> tuple[Setting, list[Fault]]:
    """The setting with what the network does with each array, and the faults."""
    batch = CheckedBatch(blanks, setting)
    setting = replace(setting, network_type=network.data_type, piece_steps=network.piece_steps)
    if len(batch.features) < len(blanks.features) or not batch.features:
        return setting, []  # empty arrays have a rule of their own
    if faults := list(_array_count(network, blanks)):
        return setting, faults
    if network.keras:
        return replace(setting, uses=dict(_keras_uses(network, batch))), []
    walk = _Walk(network, batch)
    for side in batch.features if _seems_imported(network) else ():
        side.use.keras = "unknown"
    faults = [*walk.faults(), *_truncation(network, batch), *_untrainable(network)]
    if any(fault.code == "truncated-bptt" for fault in faults):  # then no layer ever sees the batch
        faults = [fault for fault in faults if fault.code == "truncated-bptt"]
    return replace(setting, uses=walk.uses, followed=walk.followed), faults


def outputs_of(network: Network) -> tuple[str | None, int | None]:
    """The kind of loss and the size of the first output."""
    if network.keras:
        return None, None
    part = _last_layer(next(node for node in network.nodes if node.name == network.outputs[0]))
    use = outputs.use_of(part) if part.kind in outputs.RANKS else Use()
    return use.loss, use.outputs


def _keras_uses(network: Network, batch: CheckedBatch) -> Iterator[tuple[str, Use]]:
    for one, side in zip(network.keras, batch.features, strict=True):
        channels_last = one.vocabulary is None  # ids are [examples, steps] or [examples, 1, steps]
        yield side.name, Use(channels_last, one.vocabulary, keras="masks" if one.is_masked else "reads")


def _seems_imported(network: Network) -> bool:
    """An import from Keras leaves no mark, but keeps its layout and the names that it gives layers."""
    parts = (node.parts[-1] for node in network.nodes)
    return any(is_channels_last(part) and _KERAS_NAME.fullmatch(part.text("layerName") or "") for part in parts)


class _Walk:
    def __init__(self, network: Network, batch: CheckedBatch) -> None:
        self.uses = {side.name: side.use for side in batch.sides}
        self.followed = True
        self._network, self._batch = network, batch
        self._inputs = {
            name: Flow(origin.shape, origin.mask, origin, raw=True)
            for name, side in zip(network.inputs, batch.features, strict=True)
            for mask in [None if side.mask is None else side.mask.shape]
            for origin in [Origin(side.name, side.array.shape, side.mask_name, mask, side.use)]
        }

    def faults(self) -> Faults:
        flows = dict(self._inputs)
        for node in self._network.nodes:
            title = f"layer {node.name} ({node.parts[-1].title})"
            arriving = [replace(flows[source], layer=title) for source in node.sources]
            part, flow = _last_layer(node), Flow(layer=title)
            try:
                flow = self._through(node, arriving)
            except Misfit as misfit:
                yield misfit.fault
            except (Unknown, RecursionError) as unknown:
                self.followed = False
                what = shortened(str(unknown), 100)
                warn(f"{self._network.path}: shapes are not followed through {what}, so some faults can be missed")
            if part.kind in outputs.RANKS and node.name in self._network.outputs:
                if arriving[0].shape is not None:
                    yield from outputs.format_faults(part, arriving[0])
                yield from self._label_faults(self._network.outputs.index(node.name), part, flow)
            flows[node.name] = flow

    def _through(self, node: Node, arriving: list[Flow]) -> Flow:
        if node.parts[0].kind.endswith("vertex"):
            return through_vertex(node.parts[0], arriving, self._inputs)
        flow = arriving[0]
        for part in (*node.parts[:-1], _last_layer(node)):
            flow = outputs.through_output(part, flow) if part.kind in outputs.RANKS else through(part, flow)
        return flow

    def _label_faults(self, index: int, part: Component, predicted: Flow) -> Faults:
        name = part_name(self._batch.record.multi, 1, index)
        self.uses[name] = outputs.use_of(part)
        for side in self._batch.labels:
            if side.name == name:
                yield from outputs.label_faults(
                    part, predicted, replace(side, use=self.uses[name]), self._batch.setting.release
                )


def _last_layer(node: Node) -> Component:
    part = node.parts[-1]
    while part.kind in ("frozen", "frozenlayerwithbackprop"):
        part = part.part("layer")
    return part


def _array_count(network: Network, blanks: Record[Array]) -> Faults:
    for side, arrays, wanted in (
        ("features", blanks.features, network.inputs),
        ("labels", blanks.labels, network.outputs),
    ):
        if wanted and len(arrays) != len(wanted) and any(array is not None for array in arrays):
            problem = (
                f"It has {counted(len(arrays), 'array')}, but the network takes {len(wanted)}: {', '.join(wanted)}."
            )
            yield Fault("array-count", side, problem)


def _untrainable(network: Network) -> Faults:
    if any(_last_layer(node).kind in outputs.RANKS for node in network.nodes):  # else it is only for prediction
        for node in network.nodes:
            if wraps_last_step(node.parts[-1]):
                problem = f"Layer {node.name} has LastTimeStep inside Bidirectional. The data is not at fault."
                yield Fault("bidirectional-last-step", None, problem)


def _truncation(network: Network, batch: CheckedBatch) -> Faults:
    if not network.truncates or not batch.labels:
        return
    sequences = [side for side in batch.sides if side.array.ndim == 3]
    # A list of layers needs sequences on both sides; a graph goes by those that there are.
    flat = [side for side in batch.sides if side.array.ndim != 3] if not (network.is_graph and sequences) else []
    odd = [side for side in sequences if side.array.shape[2] != sequences[0].array.shape[2]]
    for side in (flat or odd)[:1]:
        need = "three axes" if flat else f"the {sequences[0].array.shape[2]:,} steps of {sequences[0].name} on axis 2"
        yield Fault(
            "truncated-bptt", side.name, f"The shape is {list(side.array.shape)}, but truncated BPTT needs {need}."
        )
    for side in sequences:
        if side.mask is not None and (side.mask.ndim != 2 or side.mask.shape[1] < side.array.shape[2]):
            yield _uncuttable(side)


def _uncuttable(side: Side) -> Fault:
    code = "features-mask-shape" if side.name.startswith("features") else "labels-mask-shape"
    return Fault(code, side.mask_name, "Truncated BPTT can only cut a mask of shape [examples, steps].", certain=True)
