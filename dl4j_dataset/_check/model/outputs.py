"""Whether labels and their mask fit an output layer."""

from __future__ import annotations

from dl4j_dataset._check.batch import Side, Use
from dl4j_dataset._check.findings import Fault, Faults
from dl4j_dataset._check.model import layers
from dl4j_dataset._check.model.config import Component
from dl4j_dataset._check.model.flow import Flow, differ, shown
from dl4j_dataset._codec.releases import Release

RANKS = {"output": 2, "centerlossoutput": 2, "loss": 2, "rnnoutput": 3, "rnnloss": 3, "cnnloss": 4}  # of their labels


def use_of(part: Component) -> Use:
    loss, activation = part.part("lossFn").kind, part.part("activationFn").kind
    if loss == "sparsemcxent":
        name = "sparse"
    elif loss in ("mcxent", "negativeloglikelihood") and activation == "softmax":
        name = "softmax"
    else:
        name = "binary" if loss == "binaryxent" else "other"
    channels_last = layers.is_channels_last(part) if RANKS[part.kind] == 3 and not _is_unset(part) else None
    return Use(channels_last, loss=name, outputs=None if part.kind.endswith("loss") else part.size("nout"))


def through_output(part: Component, flow: Flow) -> Flow:
    """The shape of the predictions."""
    if part.kind == "rnnloss":
        examples, _, steps = flow.as_sequence(flow.channels_last)
        flow.require_mask(examples, steps)
    if part.kind.endswith("loss"):
        return flow
    if part.kind != "rnnoutput":
        return layers.dense(part, flow)
    if _is_unset(part):
        part = Component({**part.settings, "rnnDataFormat": "NWC" if flow.channels_last else "NCW"})
    return layers.recurrent(part, flow)


def format_faults(part: Component, flow: Flow) -> Faults:
    # DL4J then takes axis 1 for time in its one check of the lengths, so it compares nIn with nOut.
    mismatch = differ(part.size("nin"), part.size("nout"))
    if part.kind == "rnnoutput" and _is_unset(part) and mismatch and not flow.channels_last:
        problem = f"The rnnDataFormat of {flow.layer} is null. The data is not at fault."
        yield Fault("rnn-format-unset", None, problem)


def label_faults(part: Component, predicted: Flow, side: Side, release: Release) -> Faults:
    rank, shape, use = RANKS[part.kind], side.array.shape, side.use
    wanted = predicted.shape if predicted.shape and len(predicted.shape) == rank else (None,) * rank
    channels_last = predicted.channels_last if use.channels_last is None else use.channels_last
    class_axis = rank - 1 if channels_last else 1
    use.outputs = use.outputs or wanted[class_axis]
    width = 1 if use.loss == "sparse" else use.outputs
    wanted = (*wanted[:class_axis], width, *wanted[class_axis + 1 :])
    problem = f"The shape is {list(shape)}, but {predicted.layer} takes {shown(wanted)}."
    examples = predicted.origin.shape[0] if predicted.origin else None
    if use.loss == "sparse" and rank == 2 and len(shape) == 1 and release.name == "1.0.0-M2.1":
        shape = (*shape, 1)
    if rank == 2 and differ(wanted[0], examples) and differ(wanted[0], shape[0]):
        problem = f"The shape is {list(shape)}, but every step reaches {predicted.layer}, as {wanted[0]:,} rows."
        yield Fault("steps-into-output", side.name, problem)
    elif len(shape) != rank:
        yield Fault("flat-labels" if len(shape) == 1 else "label-rank", side.name, problem, certain=True)
    elif rank == 3 and any(map(differ, shape[1:], wanted[1:])) and not any(map(differ, shape[:0:-1], wanted[1:])):
        yield Fault("swapped-axes", side.name, problem, certain=True)
    elif differ(shape[class_axis], width):
        yield Fault("output-size", side.name, problem)
    elif any(map(differ, shape[1:], wanted[1:])):
        yield Fault("sequence-lengths" if rank == 3 else "output-size", side.name, problem, certain=True)
    elif differ(shape[0], wanted[0]):
        yield Fault("example-counts", side.name, problem)
    elif rank == 4 and side.mask is None and predicted.origin and (predicted.origin.mask or ())[1:] == (1, 1, 1):
        problem = f"With no labels mask, {predicted.layer} takes this one, and needs a value for each pixel."
        yield Fault("features-mask-shape", predicted.origin.mask_name, problem, certain=True)
    elif side.mask is not None and use.loss in ("softmax", "sparse"):
        mask = side.mask.shape
        if (mask == (1, 1) and release.since("alpha")) or (
            len(mask) == rank < 4 and mask[1] == use.outputs != 1  # a mask has its channels first in any layout
        ):
            problem = f"The shape is {list(mask)}, and {predicted.layer} has softmax."
            yield Fault("per-output-mask", side.mask_name, problem, certain=True)


def _is_unset(part: Component) -> bool:
    return part.settings.get("rnnDataFormat", "NCW") is None  # 0.9.1 has no such setting
