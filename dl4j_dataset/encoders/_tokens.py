"""Splits a column of texts into tokens, while the table is read."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._base.wording import counted, listed, quoted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._sequences.ragged import Ragged
from dl4j_dataset._store.spool import Runs, Spool
from dl4j_dataset._text.splitting import WAYS, Split, composed, split
from dl4j_dataset._text.tokenizer_file import TokenizerFile
from dl4j_dataset._text.vectors import VectorFile
from dl4j_dataset.encoders._base import Spellings
from dl4j_dataset.encoders._text import END, NO_TEXT, START, UNKNOWN
from dl4j_dataset.errors import DataError, warn

if TYPE_CHECKING:
    from dl4j_dataset.encoders._text import Text

_SPELLINGS_AT_ONCE = 500_000


class TokenColumn:
    """The tokens of one column. They wait until all are known, since only then can their vectors be fetched.

    Each batch is `split`, on any thread, and then kept in order. `steps` gives the batches back.
    """

    def __init__(self, text: Text, spool: Spool, place: str, *, is_one_series: bool) -> None:
        self._place, self._is_one_series = place, is_one_series
        self._keeps_end = text.truncate == "start"
        self._room = text.max_length and text.max_length - text.start - text.end
        self._vector_file = VectorFile(str(text.vectors)) if text.vectors else None
        self._tokenizer = None
        if text.tokens not in WAYS:
            path, verbatim = str(text.tokens), bool(text.verbatim)
            most = None if text.by_word else self._room  # a sentence is cut, and not each of its words
            self._tokenizer = TokenizerFile(path, text.lowercase, most, self._keeps_end, verbatim=verbatim)
            if verbatim and text.special_tokens:
                self._tokenizer.refuse_other_markers()
        file = self._vector_file or self._tokenizer
        self.encoder = text._from_file(file.size, file.fingerprint) if file else text
        self.spellings = Spellings()
        self.vectors: Array | None = None

        self._known = pa.array([], pa.large_string())  # the spellings of all batches but those that still wait
        self._waiting: list[pa.Array] = []
        self._tokens = Runs(spool)  # for each batch: its tokens, as positions among its own spellings
        self._codes = Runs(spool)  # and where each of those is among the known ones
        self._lengths: list[Array] = []
        self._counts = np.zeros(0, np.int64)  # of each code, in the steps that are kept
        self._cut_texts = self._lost_words = 0

    def split(self, texts: pa.Array) -> Split:
        text = self.encoder
        if pa.types.is_nested(texts.type):
            problem = "it holds lists, where each row needs one text. Join their items with spaces"
            raise DataError(problem, place=self._place)
        if not self._is_one_series and text.tokens not in ("words", "spaces"):
            trimmed = pc.ascii_trim(texts, " \t\r\n")
            texts = pc.if_else(pc.equal(trimmed, ""), trimmed, texts) if text.verbatim else trimmed
        if text.compose_accents:
            texts = composed(texts)
        if self._tokenizer is None:
            most = None if text.vectors else self._room  # words without a vector take no room
            return split(texts, str(text.tokens), most, self._keeps_end)
        ids, lengths = self._tokenizer.split(texts.fill_null("").to_pylist(), with_specials=text.special_tokens)
        return Split(ids, self._known[:0], lengths, int((lengths == self._room).sum()))

    def keep(self, batch: Split) -> None:
        self._tokens.append(batch.codes)
        self._lengths.append(batch.lengths)
        self._waiting.append(batch.spellings)
        self._cut_texts += batch.cut
        if sum(map(len, self._waiting)) > max(_SPELLINGS_AT_ONCE, len(self._known)):
            self._join_spellings()

    def _join_spellings(self) -> None:
        """Many batches at a time, since the known ones are hashed again."""
        joined = pa.concat_arrays([self._known, *self._waiting]).dictionary_encode()
        sizes = np.cumsum([len(self._known), *map(len, self._waiting)])
        for codes in np.split(joined.indices.to_numpy(), sizes)[1:-1]:
            self._codes.append(codes)
        self._known, self._waiting = joined.dictionary, []

    def steps(self) -> Iterator[Ragged]:
        """The codes of each batch's texts, cut and with their markers."""
        self._join_spellings()
        self.spellings = Spellings(self._known.to_numpy(zero_copy_only=False).tolist())
        self._counts = np.zeros(len(self.spellings), np.int64)
        vector_rows = self._fetch_vectors(self._vector_file) if self._vector_file else None
        for tokens in self._stored():
            if vector_rows is not None:
                tokens = self._with_vectors(tokens, vector_rows)
            if self._room:
                self._cut_texts += int((tokens.lengths > self._room).sum())
                tokens = tokens.truncated(self._room, self._keeps_end)
            if self.encoder._is_fitted and not self.encoder._has_file:
                self._counts += np.bincount(tokens.values, minlength=len(self.spellings))
            yield self._with_markers(tokens)

    def _stored(self) -> Iterator[Ragged]:
        tokens, codes = self._tokens.each(), self._codes.each()  # which both lack the batches without a token
        for lengths in self._lengths:
            if not lengths.any():
                yield Ragged(np.zeros(0, np.int32), lengths)
            elif self._tokenizer:
                yield Ragged(next(tokens)[0], lengths)
            else:
                yield Ragged(next(codes)[0].take(next(tokens)[0]), lengths)

    def _fetch_vectors(self, file: VectorFile) -> Array:
        """Fills `vectors`, and returns for each code its row of those, or -1."""
        names = list(map(self.encoder._name, self.spellings))
        found = file.vectors({*self.spellings, *names})
        self.vectors = np.array([*found.values(), np.zeros(file.size)], np.float32)
        if self.encoder.unit_vectors:
            lengths = np.linalg.norm(self.vectors, axis=1, keepdims=True)
            self.vectors /= np.maximum(lengths, np.finfo(np.float32).tiny)
        rows = {word: row for row, word in enumerate(found)}
        pairs = zip(self.spellings, names, strict=True)
        return np.array([rows.get(spelling, rows.get(name, -1)) for spelling, name in pairs], np.int32)

    def _with_vectors(self, tokens: Ragged, vector_rows: Array) -> Ragged:
        codes = vector_rows.take(tokens.values)
        is_known = codes >= 0
        self._lost_words += len(codes) - int(is_known.sum())
        known_before = np.append(0, np.cumsum(is_known))
        return Ragged(codes[is_known], np.diff(known_before[np.append(tokens.starts, len(codes))]))

    def _with_markers(self, tokens: Ragged) -> Ragged:
        """An empty text is one missing step. A decoder's input then has just its start, as when it is to generate."""
        text, lengths = self.encoder, tokens.lengths
        if self._is_one_series or (lengths.all() and not text._has_markers):
            return tokens
        is_empty = lengths == 0
        places = np.column_stack([tokens.starts, tokens.starts + lengths])
        markers = np.broadcast_to([START if text.start else NO_TEXT, END], places.shape)
        wanted = np.column_stack([is_empty | text.start, ~is_empty & text.end])
        return Ragged(np.insert(tokens.values, places[wanted], markers[wanted]), lengths + wanted.sum(axis=1))

    def report(self, column: str, *, is_label: bool) -> list[str]:
        """Notes on what the steps lack. It warns of, or refuses, tokens that have no id at all."""
        notes = []
        words, texts = counted(len(self._tokens), "word"), counted(self._cut_texts, "text")
        if self._lost_words:
            notes.append(f"left out {self._lost_words:,} of {words} of {column}, which have no vector")
        if self._lost_words > 0.9 * len(self._tokens):
            warn(f"{self._place}: hardly any of its words is in {self.encoder.vectors}")
        if self._cut_texts and self._tokenizer:  # which does not say what it has cut
            notes.append(f"{texts} of {column} reach the maximum length, and may be cut")
        elif self._cut_texts:
            notes.append(f"cut {texts} of {column} to {counted(self.encoder.max_length or 0, 'step')}")
        if self._counts.any():
            notes += self._report_unknown(column, is_label)
        return notes

    def _report_unknown(self, column: str, is_label: bool) -> list[str]:
        text = self.encoder
        ids = self.spellings.lookup(text, text._id)[:-1]
        is_unknown = (ids == (UNKNOWN if text.reserved else -1)) & (self._counts > 0)
        count = int(self._counts[is_unknown].sum())
        if not count:
            return []
        if text.reserved:
            return [f"{count:,} of {counted(int(self._counts.sum()), 'token')} of {column} are unknown"]
        names = listed(quoted(self.spellings[code]) for code in np.flatnonzero(is_unknown))
        if is_label:
            raise DataError(f"training lacked {names}, so they cannot be labels. Remove them", place=self._place)
        warn(f"{self._place}: {counted(count, 'token')} that training lacked became zeros: {names}")
        return []
