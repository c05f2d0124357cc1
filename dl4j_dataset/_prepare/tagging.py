"""What a text's words need once they are grouped into sentences: their pieces, the cut, and notes on both."""

from __future__ import annotations

import numpy as np

from dl4j_dataset._prepare.cutting import cut_to, note_cuts
from dl4j_dataset._prepare.long_table import Grouped
from dl4j_dataset._prepare.scan import Scan
from dl4j_dataset._prepare.words import WordField, split_into_pieces


def with_tokens(scan: Scan, grouped: Grouped) -> Grouped:
    for index, stored in enumerate(grouped.slots):
        field = stored.columns.fields[0]
        if not isinstance(field, WordField):
            continue
        text, pieces = field.words.encoder, field.words.pieces()
        scan.notes += field.words.report(str(field.column), is_label=False)
        if pieces is None:
            return cut_to(scan, grouped, text.max_length, text.truncate == "start")
        slots, cut = split_into_pieces(grouped.slots, stored, pieces)
        note_cuts(scan, cut, text.max_length or 0, pieces.loses_start)
        return grouped._replace(slots=slots, lengths=np.asarray(slots[index].lengths))
    return grouped
