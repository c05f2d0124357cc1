"""Rules about the shapes and types within one batch."""

from __future__ import annotations

from dl4j_dataset._check.batch import CheckedBatch, Side
from dl4j_dataset._check.findings import Fault, Faults
from dl4j_dataset._containers.agreement import mask_fits


def no_data(batch: CheckedBatch) -> Faults:
    if all(array is None for array in batch.record.features):
        yield Fault("no-data", "features", "There are no features.")
    for name, array, _, _ in batch.record.masked():
        if array is not None and not (array.ndim and array.size):
            yield Fault("no-data", name, f"The shape is {list(array.shape)}.")
            return


def no_labels(batch: CheckedBatch) -> Faults:
    if batch.features and all(array is None for array in batch.record.labels):
        # Without a model, masked sequences pass for what sequences.pad makes for prediction.
        trains = any(use.loss for use in batch.setting.uses.values())
        if trains or not (batch.setting.followed or any(side.real is not None for side in batch.features)):
            yield Fault("no-labels", "labels", "There are no labels.", certain=trains)


def example_counts(batch: CheckedBatch) -> Faults:
    for side in batch.sides[1:]:
        leader = batch.sides[0]
        found, expected = len(side.array), len(leader.array)
        row_for_each_step = side.array.ndim == 2 and found == expected * (leader.steps or 0)
        if found != expected and not row_for_each_step:
            yield Fault("example-counts", side.name, f"It has {found:,} examples, but {leader.name} has {expected:,}.")


def unmergeable_rank(batch: CheckedBatch) -> Faults:
    for side in batch.sides:
        if side.array.ndim > 4 or (
            side.array.ndim == 1 and (side.name.startswith("features") or side.use.loss == "sparse")
        ):
            yield Fault("unmergeable-rank", side.name, f"The shape is {list(side.array.shape)}.")


def sequence_lengths(batch: CheckedBatch) -> Faults:
    for features, labels in batch.sequence_pairs():
        if features.steps != labels.steps and not batch.setting.followed:
            problem = f"It has {labels.steps:,} steps, but {features.name} has {features.steps:,}."
            yield Fault("sequence-lengths", labels.name, problem)


def features_mask_shape(batch: CheckedBatch) -> Faults:
    for side in batch.features:
        if side.mask is None or side.real is not None or _is_swapped(side):
            continue
        shape, mask = side.array.shape, side.mask.shape
        meaningful = mask[:1] == shape[:1] and len(mask) > 1 and mask_fits(mask, shape)
        if len(shape) > 3 and batch.setting.release.flat_image_masks:
            usual = mask == (shape[0], 1)
        else:
            usual = meaningful and len(shape) == len(mask) != 3
        # A network that was followed has had its say: if it would throw, that is reported already.
        if not usual:
            certain = not meaningful and not batch.setting.followed
            yield Fault("features-mask-shape", side.mask_name, _misfit(side), certain=certain)


def labels_mask_shape(batch: CheckedBatch) -> Faults:
    for side in batch.labels:
        if side.mask is None or side.real is not None or _is_swapped(side):
            continue
        shape, mask = side.array.shape, side.mask.shape
        if len(shape) > 4:
            usual = mask[:1] == shape[:1] and len(mask) > 1 and mask_fits(mask, shape)
        elif len(shape) == 4:  # for each example, pixel or value, with the channels first or last
            examples, pixels = shape[0], shape[2:]
            usual = mask in (
                (examples, 1),
                (examples, *pixels),
                (examples, 1, *pixels),
                shape,
                shape[:3],
                (*shape[:3], 1),
            )
        elif len(shape) == 3:  # DL4J reads such a mask with its channels first, whatever the layout
            usual = mask in (side.channels_first.shape, (shape[0], 1, side.steps))
        else:
            usual = mask == (shape[0], 1) or (mask == shape and len(shape) == 2)
        if not usual:
            yield Fault("labels-mask-shape", side.mask_name, _misfit(side))


def mask_count(batch: CheckedBatch) -> Faults:
    groups = batch.record.groups
    for side, arrays, masks in zip(("features", "labels"), groups[:2], groups[2:], strict=True):
        if masks and len(masks) != len(arrays):
            yield Fault("mask-count", f"{side}_masks", f"It has {len(masks)} entries, but {side} has {len(arrays)}.")


def mask_type(batch: CheckedBatch) -> Faults:
    for side in batch.sides:
        if side.mask is not None and side.mask.dtype != side.array.dtype and side.array.ndim == 3:
            yield Fault("mask-type", side.mask_name, f"It is {side.mask.dtype}, but {side.name} is {side.array.dtype}.")


def integer_type(batch: CheckedBatch) -> Faults:
    for side in batch.sides:
        if side.array.dtype.kind in "iub" and side.use.vocabulary is None:
            is_input, refused = side.name.startswith("features"), bool(batch.setting.release.untrainable_types)
            if is_input or refused:
                certain = refused and (batch.setting.followed or not is_input)
                yield Fault("integer-type", side.name, f"It is {side.array.dtype}.", certain=certain)


def swapped_axes(batch: CheckedBatch) -> Faults:
    stated = batch.setting.channels_last
    for side in batch.sides:
        wanted = side.use.channels_last
        if side.array.ndim == 3 and None not in (stated, wanted) and stated != wanted:
            problem = f"The layout is {'NWC' if stated else 'NCW'}, but the network takes {'NWC' if wanted else 'NCW'}."
            yield Fault("swapped-axes", side.name, problem, certain=True)
        elif _is_swapped(side) or (side.mask_fits_axis_1 and side.stated_channels_last is None):
            axis = 1 if side.mask_fits_axis_1 else 2
            problem = f"The shape is {list(side.array.shape)}, and {side.mask_name} says that axis {axis} is time."
            # A wrong mask looks the same, and DL4J fails on it only in the labels.
            certain = side.stated_channels_last is not None and side.name.startswith("labels")
            yield Fault("swapped-axes", side.name, problem, certain=certain)


def _is_swapped(side: Side) -> bool:
    """Whether the mask fits the axis that should hold the channels, and not the other."""
    shape = side.channels_first.shape
    return len(shape) == 3 and side.mask is not None and side.mask.shape == shape[:2] != shape[::2]


def _misfit(side: Side) -> str:
    assert side.mask is not None
    return f"The shape is {list(side.mask.shape)}, for {side.name} of shape {list(side.array.shape)}."


RULES = (
    no_data,
    no_labels,
    example_counts,
    unmergeable_rank,
    sequence_lengths,
    features_mask_shape,
    labels_mask_shape,
    mask_count,
    mask_type,
    integer_type,
    swapped_axes,
)
