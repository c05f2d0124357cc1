"""The shapes of DL4J's own iterators over text, made from ordinary sequences."""

from __future__ import annotations

from typing import Any

import numpy as np

from dl4j_dataset._containers import DataSet, MultiDataSet
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.masks import steps_first


def in_form(data: DataSet, form: str, layout: Layout) -> Any:
    steps, mask = steps_first(data.features, layout), data.features_mask
    if form == "cnn2d":
        return data.replace(features=np.ascontiguousarray(steps[:, None]), features_mask=mask[:, None, :, None])
    ids = steps[:, :, 0].astype(np.int32)
    labels, labels_masks = ([], []) if data.labels is None else ([data.labels], [data.labels_mask])
    masks = [mask.astype(np.int32), None]
    return MultiDataSet([ids, np.zeros_like(ids)], labels, masks, labels_masks, metadata=data.metadata)
