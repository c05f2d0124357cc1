"""What the vertices of a graph that are not layers do to shapes."""

from __future__ import annotations

from dataclasses import replace

from dl4j_dataset._check.model.config import Component
from dl4j_dataset._check.model.flow import Flow, differ, shown
from dl4j_dataset._check.model.layers import Unknown

_KEEP_THE_SHAPE = ("elementwisevertex", "scalevertex", "shiftvertex", "l2normalizevertex", "reversetimeseriesvertex")


def through_vertex(part: Component, flows: list[Flow], inputs: dict[str, Flow]) -> Flow:
    flow = flows[0]
    if part.kind in _KEEP_THE_SHAPE:
        return flow
    if part.kind == "mergevertex":
        return _merged(part, flows)
    if part.kind == "lasttimestepvertex":
        examples, channels, steps = flow.as_sequence(False)
        masked = inputs.get(part.text("maskArrayInputName") or "", Flow())
        replace(masked, layer=flow.layer).require_mask(examples, steps)
        return flow.into(examples, channels).masked(None)
    if part.kind == "duplicatetotimeseriesvertex":
        model = inputs.get(part.text("inputName") or "", Flow())
        steps = model.shape[-1] if model.shape else None
        return replace(model, layer=flow.layer).into(*flow.of_rank(2, "[examples, columns]"), steps)
    raise Unknown(part.title)


def _merged(part: Component, flows: list[Flow]) -> Flow:
    known = [flow for flow in flows if flow.shape is not None]
    if len(known) < len(flows):
        return Flow()
    shapes = [flow.shape or () for flow in flows]
    axis = part.size("mergeAxis") or 1
    axis = axis if axis < len(shapes[0]) else 1
    for flow, shape in zip(flows, shapes, strict=True):
        if len(shape) != len(shapes[0]) or len(shape) < 2:
            flow.refuse("input-rank", "arrays of one rank, from 2")
        if any(differ(shape[other], shapes[0][other]) for other in range(1, len(shape)) if other != axis):
            flow.refuse("input-size", f"what can be joined to {shown(shapes[0])}")
    widths = [shape[axis] for shape in shapes]
    width = None if None in widths else sum(filter(None, widths))
    leader = next((flow for flow in flows if flow.mask is not None), flows[0])
    return leader.into(*shapes[0][:axis], width, *shapes[0][axis + 1 :], channels_last=flows[0].channels_last)
