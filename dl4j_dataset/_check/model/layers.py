"""What each kind of layer and preprocessor demands of a shape and its mask, and what it makes of them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from dl4j_dataset._check.model.config import Component
from dl4j_dataset._check.model.flow import Flow, Shape, differ, shown, times

WRAPPED = {"lasttimestep": "underlying", "maskzero": "underlying", "bidirectional": "fwd"}
_FROZEN = ("frozen", "frozenlayerwithbackprop")
_DENSE = "dense autoencoder variationalautoencoder elementwisemultiplication"
_RECURRENT = "lstm graveslstm gravesbidirectionallstm simplernn"
_WINDOWS_1D = "convolution1d subsampling1d"
_WINDOWS_2D = "convolution convolution2d separableconvolution2d subsampling"
KEEP_THE_SHAPE = ("activation", "dropout", "batchnormalization", "localresponsenormalization", "prelu", "mask")
RANKS = {  # of what they take and give
    kind: rank
    for kinds, rank in ((_DENSE, 2), (_RECURRENT, 3), (_WINDOWS_1D, 3), (_WINDOWS_2D, 4))
    for kind in kinds.split()
}


class Unknown(Exception):
    """A part whose effect on shapes is not known here."""


def through(part: Component, flow: Flow) -> Flow:
    if part.kind not in _KINDS:
        raise Unknown(part.title or "a nameless layer")
    return _KINDS[part.kind](part, flow)


def innermost(part: Component) -> Component:
    """The layer inside any wrappers."""
    while part.kind in WRAPPED or part.kind in _FROZEN:
        part = part.part(WRAPPED.get(part.kind, "layer"))
    return part


def is_channels_last(part: Component) -> bool:
    part = innermost(part)
    if "rnnDataFormat" in part.settings:  # a Convolution1DLayer has the setting for images too
        return part.text("rnnDataFormat") == "NWC"
    keys = ("outputFormat", "cnn2dDataFormat", "format")
    return any(part.text(key) in ("NWC", "NHWC") for key in keys)


def dense(part: Component, flow: Flow) -> Flow:
    rows, columns = flow.of_rank(2, "[examples, columns]")
    flow.require_width(columns, part.size("nin"), "columns")
    flow.require_mask(rows, 1)
    return flow.into(rows, part.size("nout"))


def recurrent(part: Component, flow: Flow) -> Flow:
    examples, channels, steps = flow.as_sequence(is_channels_last(part))
    flow.require_width(channels, part.size("nin"), "channels")
    if part.kind in ("simplernn", "gravesbidirectionallstm"):  # a plain LSTM ignores the mask
        flow.require_mask(examples, steps)
    return _sequence(flow, examples, part.size("nout"), steps, is_channels_last(part))


def _bidirectional(part: Component, flow: Flow) -> Flow:
    inner = through(part.part("fwd"), flow)
    if flow.mask is not None and len(flow.mask) not in (2, 3):
        flow.refuse_mask()
    copies = 2 if part.text("mode") == "CONCAT" else 1
    if wraps_last_step(part):
        examples, columns = inner.of_rank(2, "[examples, columns]")
        return inner.into(examples, times(columns, copies))
    examples, channels, steps = inner.as_sequence(inner.channels_last)
    return _sequence(inner, examples, times(channels, copies), steps, inner.channels_last)


def wraps_last_step(part: Component) -> bool:
    """What DL4J makes of Keras's Bidirectional without return_sequences."""
    return part.kind == "bidirectional" and part.part("fwd").kind == "lasttimestep"


def _last_step(part: Component, flow: Flow) -> Flow:
    inner = through(part.part("underlying"), flow)
    examples, channels, steps = inner.as_sequence(inner.channels_last)
    inner.require_mask(examples, steps)
    flow.use.needs_a_step = True
    return inner.into(examples, channels).masked(None)


def _time_distributed(part: Component, flow: Flow) -> Flow:
    examples, channels, steps = flow.as_sequence(is_channels_last(part))
    flow.require_mask(examples, steps)
    rows = through(part.part("underlying"), replace(flow, shape=(times(examples, steps), channels), mask=None))
    return _sequence(flow, examples, rows.of_rank(2, "rows")[1], steps, is_channels_last(part))


def _embedding(part: Component, flow: Flow) -> Flow:
    shape = flow.shape or (None,)
    if len(shape) > 1:
        flow.require_width(flow.of_rank(2, "[examples, 1]")[1], 1, "column of ids")
    flow.require_mask(shape[0], 1)
    flow.use.vocabulary = part.size("nin") if flow.raw else flow.use.vocabulary
    return flow.into(shape[0], part.size("nout"))


def _embedding_sequence(part: Component, flow: Flow) -> Flow:
    shape = flow.shape or (None, None)
    if len(shape) > 3 or (len(shape) == 3 and differ(shape[1], 1)):
        flow.refuse("input-rank", "ids as [examples, steps] or [examples, 1, steps]")
    steps = shape[-1] if len(shape) > 1 else 1
    if part.settings.get("inferInputLength") is False and differ(steps, part.size("inputLength")):
        flow.refuse("input-size", f"{part.size('inputLength')} steps")
    flow.require_mask(shape[0], steps)
    flow.note_layout(False)
    flow.use.vocabulary = part.size("nin") if flow.raw else flow.use.vocabulary
    return _sequence(flow, shape[0], part.size("nout"), steps, is_channels_last(part))


def _window_1d(part: Component, flow: Flow) -> Flow:
    channels_last = is_channels_last(part) if "rnnDataFormat" in part.settings else flow.channels_last
    examples, channels, steps = flow.as_sequence(channels_last)
    flow.require_width(channels, part.size("nin"), "channels")
    flow.require_mask(None, None)
    flow.use.reads_padding |= flow.raw and (part.size("kernelSize", 0) or 1) > 1
    slid = _sequence(flow, examples, part.size("nout") or channels, _slide(part, flow, steps, 0), channels_last)
    return slid.masked(flow.mask and (flow.mask[0], _slide(part, flow, flow.mask[1], 0, of_mask=True)))


def _window_2d(part: Component, flow: Flow) -> Flow:
    channels_last = is_channels_last(part)
    examples, channels, height, width = _as_images(flow, channels_last)
    flow.require_width(channels, part.size("nin"), "channels")
    if "cnn2dDataFormat" in part.settings:  # 0.9.1 has no such setting, and no such demand
        flow.require_mask(examples, None, None, None)
    size = _slide(part, flow, height, 0), _slide(part, flow, width, 1)
    channels = part.size("nout") or channels
    shape = (examples, *size, channels) if channels_last else (examples, channels, *size)
    return flow.into(*shape, channels_last=channels_last)


def _global_pooling(part: Component, flow: Flow) -> Flow:
    pooled = part.settings.get("poolingDimensions")
    if part.settings.get("collapseDimensions") is False or pooled not in (None, [2], [2, 3], [1], [1, 2]):
        raise Unknown(f"{part.title} with dimensions of its own")
    # The layout of the layer before it does not count, and masked images are always pooled as channels first.
    channels_last = pooled == [1] or (pooled == [1, 2] and flow.mask is None)
    if flow.shape is not None and len(flow.shape) < 3:
        flow.refuse("input-rank", "sequences or images")
    if flow.shape is not None and len(flow.shape) == 3 and not channels_last:
        flow.require_mask(flow.shape[0], flow.shape[2])
    flow.use.needs_a_step |= part.text("poolingType") != "SUM"
    shape = flow.shape or (None, None)
    return flow.into(shape[0], shape[-1 if channels_last else 1]).masked(None)


def _steps_to_rows(part: Component, flow: Flow) -> Flow:
    if flow.shape is not None and len(flow.shape) == 2:
        return flow
    examples, channels, steps = flow.as_sequence(is_channels_last(part))
    flow.require_mask(None, None)
    rows = replace(flow, shape=(times(examples, steps), channels))
    return rows.masked(flow.mask and (times(*flow.mask), 1))


def _rows_to_steps(part: Component, flow: Flow) -> Flow:
    rows, columns = flow.of_rank(2, "[examples, columns]")
    examples = flow.origin.shape[0] if flow.origin else None
    steps = rows // examples if rows and examples else None
    folded = _sequence(flow, examples, columns, steps, is_channels_last(part))
    return folded.masked(flow.mask and (examples, steps))


def _images_to_rows(part: Component, flow: Flow) -> Flow:
    if flow.shape is not None and len(flow.shape) == 2:
        return flow
    examples, *found = _as_images(flow, is_channels_last(part))
    wanted = image_size(part)
    if any(map(differ, found, wanted)):
        flow.refuse("input-size", f"channels, height and width of {shown(wanted)}")
    return flow.into(examples, times(*found)).masked(None if flow.mask and len(flow.mask) == 4 else flow.mask)


def _rows_to_images(part: Component, flow: Flow) -> Flow:
    if flow.shape is not None and len(flow.shape) == 4:
        return flow
    rows, columns = flow.of_rank(2, "[examples, pixels]")
    flow.require_width(columns, times(*image_size(part)), "columns")
    return flow.into(rows, *image_size(part))


def _steps_to_images(part: Component, flow: Flow) -> Flow:
    return _rows_to_images(part, _steps_to_rows(part, flow)).masked(None)


def _images_to_steps(part: Component, flow: Flow) -> Flow:
    images = Component({**part.settings, "rnnDataFormat": None})
    return _rows_to_steps(part, _images_to_rows(images, flow))


def _slide(part: Component, flow: Flow, extent: int | None, axis: int, *, of_mask: bool = False) -> int | None:
    kernel, stride = part.size("kernelSize", axis), part.size("stride", axis)
    if extent is None or kernel is None or stride is None:
        return None
    mode = part.text("convolutionMode")
    if mode in ("Same", "Causal"):
        return -(-extent // stride)
    reach = (kernel - 1) * (part.size("dilation", axis) or 1) + 1
    room = extent + 2 * (part.size("padding", axis) or 0) - reach
    if room < 0 and of_mask:
        flow.refuse_mask()
    if room < 0 or (mode == "Strict" and room % stride and not of_mask):
        flow.refuse("input-size", f"a size that suits a kernel of {reach} and a stride of {stride}")
    return room // stride + 1


def _sequence(flow: Flow, examples: int | None, channels: int | None, steps: int | None, channels_last: bool) -> Flow:
    shape = (examples, steps, channels) if channels_last else (examples, channels, steps)
    return flow.into(*shape, channels_last=channels_last)


def _as_images(flow: Flow, channels_last: bool) -> Shape:
    """Examples, channels, height and width."""
    form = "[examples, height, width, channels]" if channels_last else "[examples, channels, height, width]"
    shape = flow.of_rank(4, form)
    return (shape[0], shape[3], *shape[1:3]) if channels_last else shape


def image_size(part: Component) -> Shape:
    return part.size("numChannels"), part.size("inputHeight"), part.size("inputWidth")


def _each(kinds: str, rule: Callable[[Component, Flow], Flow]) -> dict[str, Callable[[Component, Flow], Flow]]:
    return dict.fromkeys(kinds.split(), rule)


_KINDS: dict[str, Callable[[Component, Flow], Flow]] = {
    **_each(_DENSE, dense),
    **_each(_RECURRENT, recurrent),
    **_each(_WINDOWS_1D, _window_1d),
    **_each(_WINDOWS_2D, _window_2d),
    **dict.fromkeys(KEEP_THE_SHAPE, lambda part, flow: flow),
    **dict.fromkeys(_FROZEN, lambda part, flow: through(part.part("layer"), flow)),
    "maskzero": lambda part, flow: through(part.part("underlying"), flow.masked(None)).masked(flow.mask),
    "bidirectional": _bidirectional,
    "lasttimestep": _last_step,
    "timedistributed": _time_distributed,
    "embedding": _embedding,
    "embeddingsequence": _embedding_sequence,
    "globalpooling": _global_pooling,
    "rnntofeedforward": _steps_to_rows,
    "feedforwardtornn": _rows_to_steps,
    "cnntofeedforward": _images_to_rows,
    "feedforwardtocnn": _rows_to_images,
    "rnntocnn": _steps_to_images,
    "cnntornn": _images_to_steps,
}
