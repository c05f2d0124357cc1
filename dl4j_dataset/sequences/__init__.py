"""Sequences for DL4J's recurrent networks: padding, masks, windows, and the way back.

Arrays are [examples, channels, steps] unless layout="NWC" says otherwise; masks are [examples, steps].
"""

from dl4j_dataset._sequences.forms import labels_to_2d, labels_to_3d, mask_missing_labels, to_ncw, to_nwc
from dl4j_dataset._sequences.masks import (
    first_steps_mask,
    last_step_mask,
    last_steps,
    lengths_from_mask,
    mask_from_lengths,
    unpad,
)
from dl4j_dataset._sequences.pad import pad
from dl4j_dataset._sequences.padded import from_padded
from dl4j_dataset._sequences.steps import batches_by_length, move_padding_right, reverse, segments, trim
from dl4j_dataset._sequences.windows import split_windows, windows
from dl4j_dataset.sequences._tables import from_table

__all__ = [
    "batches_by_length",
    "first_steps_mask",
    "from_padded",
    "from_table",
    "labels_to_2d",
    "labels_to_3d",
    "last_step_mask",
    "last_steps",
    "lengths_from_mask",
    "mask_from_lengths",
    "mask_missing_labels",
    "move_padding_right",
    "pad",
    "reverse",
    "segments",
    "split_windows",
    "to_ncw",
    "to_nwc",
    "trim",
    "unpad",
    "windows",
]
