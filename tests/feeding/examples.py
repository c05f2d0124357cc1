"""What the examples of some batches mean, however they are grouped and padded."""

import numpy as np

import dl4j_dataset as dl


def parts_of(batch):
    """Each array with its mask."""
    if isinstance(batch, dl.DataSet):
        return [(batch.features, batch.features_mask), (batch.labels, batch.labels_mask)]
    return [
        *zip(batch.features, batch.features_masks or [None] * len(batch.features), strict=True),
        *zip(batch.labels, batch.labels_masks or [None] * len(batch.labels), strict=True),
    ]


def meaning(batches, layout):
    """Each example's metadata, its values and how much of each is shown, without the hidden steps at the end."""
    examples = []
    for batch in batches:
        for row in range(len(batch)):
            parts = [shown(array[row], None if mask is None else mask[row], layout) for array, mask in parts_of(batch)]
            examples.append((str(batch.metadata[row]) if batch.metadata else "", parts))
    return examples


def shown(values, mask, layout):
    mask = np.ones(values.shape) if mask is None else mask
    if values.ndim != 2:
        return values.tolist(), np.broadcast_to(mask, values.shape).tolist()
    if layout == "NWC":
        values, mask = values.T, mask.T
    mask = np.broadcast_to(mask, values.shape)
    steps = max(np.flatnonzero(mask.any(axis=0)), default=-1) + 1
    return values[:, :steps].tolist(), mask[:, :steps].tolist()
