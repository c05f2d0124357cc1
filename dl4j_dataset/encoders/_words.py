"""A column whose words are given one by one, so that each can have a label."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._base.wording import counted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._sequences.ragged import Ragged
from dl4j_dataset._text.splitting import composed, split
from dl4j_dataset.encoders._base import Spellings
from dl4j_dataset.encoders._text import NO_TEXT, Text
from dl4j_dataset.encoders._tokens import TokenColumn
from dl4j_dataset.errors import DataError, OptionError, warn


class Pieces(NamedTuple):
    """What a tokenizer's file makes of a column's words."""

    ids: Ragged  # for each code, and then for a missing word
    starts: Array
    before: list[int]  # the special tokens around a sentence
    after: list[int]
    room: int | None  # between those
    loses_start: bool


def lists_of(text: Text, sentences: pa.Array) -> pa.Array:
    """The words of raw sentences."""
    sentences = composed(sentences) if text.compose_accents else sentences
    words = split(sentences, "spaces" if text.tokens == "spaces" else "words")
    spelled = words.spellings.take(words.codes).cast(pa.string())
    return pa.LargeListArray.from_arrays(np.append(0, np.cumsum(words.lengths)), spelled)


class WordColumn(TokenColumn):
    """The engine groups the words as it does any steps. This knows their spellings, vectors and pieces."""

    def tidied(self, words: pa.Array) -> pa.Array:
        """Only a blank word is missing: NA and None are words like any other."""
        if pa.types.is_nested(words.type):
            raise DataError("it holds lists of lists, where each row needs one list of words", place=self._place)
        words = pc.ascii_trim(words, " \t\r\n")
        words = pc.if_else(pc.equal(words, ""), None, words)
        return composed(words) if self.encoder.compose_accents else words

    def close(self, spellings: Spellings, codes: Iterable[Array]) -> None:
        """Called once all words are read. One without a vector gets zeros, since its label needs a step."""
        self.spellings, self._counts = spellings, np.zeros(len(spellings), np.int64)
        for some in codes:
            self._counts += np.bincount(some[some >= 0], minlength=len(spellings))
        if self._vector_file:
            rows = self._fetch_vectors(self._vector_file)
            assert self.vectors is not None
            self.vectors = self.vectors.take(np.append(rows, -1), axis=0)
            self._lost_words = int(self._counts[rows < 0].sum())

    def pieces(self) -> Pieces | None:
        """None unless a tokenizer's file splits the words. One of which it leaves nothing is unknown."""
        if self._tokenizer is None:
            return None
        words = self._tokenizer.with_prefix_space(self.spellings) if self.encoder.prefix_space else self.spellings
        ids, lengths = self._tokenizer.split(words, with_specials=False)
        ids = np.insert(ids, np.cumsum(lengths)[lengths == 0], self._tokenizer.unknown_id)
        each = Ragged(np.append(ids, NO_TEXT), np.append(np.maximum(lengths, 1), 1))
        before, after = self._tokenizer.special_ids() if self.encoder.special_tokens else ([], [])
        room = self._room and self._room - len(before) - len(after)
        if room is not None and room < 1:
            raise OptionError(
                f"a length of {self._room} leaves no room beside the special tokens of {self.encoder.tokens}"
            )
        return Pieces(each, each.starts, before, after, room, self._keeps_end)

    def report(self, column: str, *, is_label: bool) -> list[str]:
        total = int(self._counts.sum())
        if self._lost_words > 0.9 * total:
            warn(f"{self._place}: hardly any of its words is in {self.encoder.vectors}")
        if self._lost_words:
            return [f"{self._lost_words:,} of {counted(total, 'word')} of {column} have no vector, and are zeros"]
        if self.encoder._is_fitted and not self.encoder._has_file:
            return self._report_unknown(column, is_label)
        return []
