"""A text whose words are the steps of a sequence, and the pieces into which a tokenizer's file splits those steps."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from dl4j_dataset._codec.types import Array, DType
from dl4j_dataset._prepare.fields import NameField, Place, Run
from dl4j_dataset._sequences.ragged import Ragged, runs
from dl4j_dataset._sources.column import Column, Key, Request
from dl4j_dataset._store.examples import padded_spans
from dl4j_dataset._store.spool import Runs
from dl4j_dataset.encoders._base import Cells, Encoder
from dl4j_dataset.encoders._words import Pieces, WordColumn, lists_of

if TYPE_CHECKING:
    from dl4j_dataset._prepare.stored import StoredSlot


class WordField(NameField):
    """A code for each word's spelling or, once the words are split into pieces, each piece's id."""

    def __init__(self, key: Key, column: Column, words: WordColumn) -> None:
        super().__init__(key, column, words.encoder)
        self.words = words

    def request(self, dtype: DType) -> Request:
        return Request(self.column, "text", verbatim=True)

    @property
    def has_lists(self) -> bool:
        return True

    def as_lists(self, cells: pa.Array) -> pa.Array:
        return cells if pa.types.is_large_list(cells.type) else lists_of(self.words.encoder, cells)

    def read(self, cells: pa.Array, before: int, place: Place) -> Array:
        return super().read(self.words.tidied(cells), before, place)

    def close(self, stored: Callable[[], Iterable[Run]], declared: Callable[[], Collection[str]]) -> None:
        super().close(stored, declared)
        self.words.close(self.spellings, (codes for (codes,) in stored()))

    def cells(self, stored: Run) -> Cells:
        return Cells(stored[0], stored[0] < 0, self.spellings, self.words.vectors)

    def may_have_unseen(self, encoder: Encoder) -> bool:
        return False


class _Steps(NamedTuple):
    """The pieces of some sentences, with the special tokens around each."""

    ids: Array
    words: Array  # the word of each, among those of all these sentences; a special token has the nearest
    are_first: Array  # of their words
    lengths: Array
    cut: int  # the number of sentences that were longer


def split_into_pieces(slots: list[StoredSlot], text: StoredSlot, pieces: Pieces) -> tuple[list[StoredSlot], int]:
    """Every slot with steps gets one for each piece, and the number of sentences that were cut.

    Other inputs repeat their word's values. The text and the labels mark each word's first piece.
    """
    assert text.lengths is not None
    (field,) = text.columns.fields
    results = {stored: Runs(stored.runs.spool) for stored in slots if stored.lengths is not None}
    lengths, cut = [], 0
    for span in padded_spans(text.lengths, sum(stored.columns.row_bytes for stored in results)):
        first, stop = int(text.edges[span.start]), int(text.edges[span.stop])
        steps = _steps_of(Ragged(text.rows(first, stop)[field.index], text.lengths[span]), pieces)
        for stored, result in results.items():
            run = [array.take(steps.words, axis=0) for array in stored.rows(first, stop)]
            if stored is text:
                run[field.index] = steps.ids
            result.append(*run, steps.are_first)
        lengths.append(steps.lengths)
        cut += steps.cut

    def with_pieces(stored: StoredSlot) -> StoredSlot:
        has_marks = stored is text or stored.slot.is_label
        arrays = slice(0, stored.columns.array_count + has_marks)
        return replace(
            stored, runs=results[stored], arrays=arrays, lengths=np.concatenate(lengths), has_marks=has_marks
        )

    return [with_pieces(stored) if stored in results else stored for stored in slots], cut


def _steps_of(sentences: Ragged, pieces: Pieces) -> _Steps:
    counts = pieces.ids.lengths[sentences.values]
    first_pieces = np.append(0, np.cumsum(counts))
    whole = np.diff(first_pieces[np.append(sentences.starts, len(counts))])
    kept = Ragged(np.arange(first_pieces[-1]), whole).truncated(pieces.room, pieces.loses_start)
    words = np.repeat(np.arange(len(counts)), counts)[kept.values]
    within = kept.values - first_pieces[words]
    ids = pieces.ids.values[pieces.starts[sentences.values[words]] + within]

    has_words = kept.lengths > 0
    lengths = kept.lengths + has_words * (len(pieces.before) + len(pieces.after))
    starts = np.cumsum(lengths) - lengths
    inner = runs(starts + len(pieces.before), kept.lengths)
    steps = _Steps(
        np.empty(lengths.sum(), np.int32),
        np.empty(lengths.sum(), np.intp),
        np.zeros(lengths.sum(), bool),
        lengths,
        int((kept.lengths < whole).sum()),
    )
    steps.ids[inner], steps.words[inner], steps.are_first[inner] = ids, words, within == 0
    opening = starts[has_words, None] + np.arange(len(pieces.before))
    closing = (starts + lengths)[has_words, None] + np.arange(-len(pieces.after), 0)
    steps.ids[opening], steps.ids[closing] = pieces.before, pieces.after
    steps.words[opening] = words[kept.starts[has_words], None]
    steps.words[closing] = words[(kept.starts + kept.lengths - 1)[has_words], None]
    return steps
