"""A table with columns of text. Each text is a sequence, whose steps are its tokens."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._base.threads import in_order
from dl4j_dataset._base.wording import counted, listed, quoted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._prepare.bundles import Bundle, TokenField
from dl4j_dataset._prepare.scanning import Scan
from dl4j_dataset._prepare.series import Series, by_step
from dl4j_dataset._prepare.tracks import Track
from dl4j_dataset._sequences.ragged import Ragged
from dl4j_dataset._sources.column import Request
from dl4j_dataset._sources.metadata import as_metadata, joined_texts
from dl4j_dataset._store.spool import Runs
from dl4j_dataset._text.splitting import WAYS, Split, split
from dl4j_dataset._text.tokenizer_file import TokenizerFile
from dl4j_dataset._text.vectors import VectorFile
from dl4j_dataset.encoders import Text
from dl4j_dataset.encoders._base import Spellings
from dl4j_dataset.encoders._text import END, NO_TEXT, START, UNKNOWN
from dl4j_dataset.errors import DataError, warn

_SPELLINGS_AT_ONCE = 500_000


def read_texts(scan: Scan) -> Series:
    recipe, naming = scan.recipe, scan.column(scan.recipe.metadata)
    fields = ((index, bundle.fields[0]) for index, bundle in enumerate(scan.bundles))
    columns = {index: _TextColumn(scan, field) for index, field in fields if isinstance(field, TokenField)}
    stores, names = [Runs(scan.spool) for _ in scan.bundles], []

    def with_tokens(batch: tuple[list[pa.RecordBatch], list[pa.Array], int]) -> Any:
        return *batch, {index: column.split(batch[0][index].column(0)) for index, column in columns.items()}

    batches = scan.batches([Request(naming, "text", exact=True)] if naming else [])
    with closing(batches), closing(in_order(with_tokens, batches)) as ready:
        for data, cells, first_row, splits in ready:
            for index, bundle in enumerate(scan.bundles):
                if index in columns:
                    columns[index].keep(splits[index])
                else:
                    stores[index].append(*bundle.read(data[index], scan.placer(first_row)))
            if naming:
                names.append(scan.metadata_of(cells[0], naming, scan.placer(first_row)))

    lengths = {index: column.finish(scan.bundles[index], stores[index]) for index, column in columns.items()}
    tracks = [
        scan.track(bundle, runs, slice(0, bundle.array_count))
        for bundle, runs in zip(scan.bundles, stores, strict=True)
    ]
    scan.settle(tracks)
    for column in columns.values():
        column.report_unknown()
    ids, steps = naming and as_metadata(scan.table, naming, joined_texts(names)), next(iter(lengths.values()))
    rows = np.arange(scan.rows)
    if recipe.window:
        traced = (np.repeat(rows, steps),) if scan.purpose.trace else ()
        steps = np.sum(steps, keepdims=True) if scan.table.hints.rows_continue else steps
        return Series([_laid_out(scan, at, track, None) for at, track in enumerate(tracks)], ids, steps, rows=traced)
    tracks = [_laid_out(scan, at, track, lengths.get(at)) for at, track in enumerate(tracks)]
    return Series(tracks, ids, steps, rows=(rows,))


def _laid_out(scan: Scan, index: int, track: Track, lengths: Array | None) -> Track:
    output = index - len(scan.inputs)
    if isinstance(track.bundle.fields[0], TokenField):
        is_one_token = track.is_label and scan.recipe._labels_2d(output)  # the one after a window
        return replace(track, form="flat" if is_one_token else "steps", lengths=lengths)
    return replace(track, form="last" if track.is_label and not scan.recipe._labels_2d(output) else "flat")


class _TextColumn:
    """Its tokens wait until all are known, since only then can their vectors be fetched."""

    def __init__(self, scan: Scan, field: TokenField) -> None:
        assert isinstance(field.encoder, Text)
        self._scan, self._field, self._text = scan, field, field.encoder
        self._known = pa.array([], pa.large_string())  # the spellings of all batches but those that still wait
        self._waiting: list[pa.Array] = []
        self._codes = Runs(scan.spool)  # for each batch: where each of its own spellings is among the known ones
        self._counts = np.zeros(0, np.int64)  # of each code, in the steps that are kept
        self._runs = Runs(scan.spool)
        self._lengths: list[Array] = []
        self._cut = 0
        text = self._text
        self._room = text.max_length and text.max_length - text.start - text.end
        self._vectors = VectorFile(str(text.vectors)) if text.vectors else None
        self.tokenizer = (
            None
            if text.tokens in WAYS
            else TokenizerFile(str(text.tokens), text.lowercase, self._room, text.truncate == "start")
        )
        if file := self._vectors or self.tokenizer:
            field.encoder = text._from_file(file.size, file.fingerprint)

    def split(self, texts: pa.Array) -> Split:
        text = self._text
        if self._field.is_absent:
            texts = pa.nulls(len(texts), pa.string())
        if pa.types.is_nested(texts.type):
            place = f"{self._scan.table.name}, {self._field.column}"
            raise DataError("it holds lists, where each row needs one text. Join their items with spaces", place=place)
        if not self._scan.recipe.window and text.tokens not in ("words", "spaces"):
            texts = pc.ascii_trim(texts, " \t\r\n")
        if self.tokenizer is None:
            most = None if text.vectors else self._room  # words without a vector take no room
            return split(texts, str(text.tokens), most, text.truncate == "start")
        ids, lengths = self.tokenizer.split(texts.fill_null("").to_pylist(), with_specials=text.special_tokens)
        return Split(ids, self._known[:0], lengths, int((lengths == self._room).sum()))

    def keep(self, found: Split) -> None:
        self._runs.append(found.codes)
        self._lengths.append(found.lengths)
        self._waiting.append(found.spellings)
        self._cut += found.cut
        if sum(map(len, self._waiting)) > max(_SPELLINGS_AT_ONCE, len(self._known)):
            self._join_spellings()

    def _join_spellings(self) -> None:
        """Many batches at a time, since the known ones are hashed again."""
        joined = pa.concat_arrays([self._known, *self._waiting]).dictionary_encode()
        sizes = np.cumsum([len(self._known), *map(len, self._waiting)])
        for codes in np.split(joined.indices.to_numpy(), sizes)[1:-1]:
            self._codes.append(codes)
        self._known, self._waiting = joined.dictionary, []

    def finish(self, bundle: Bundle, runs: Runs) -> Array:
        """Stores the steps, and returns their number in each text."""
        self._join_spellings()
        spellings = self._field.spellings = Spellings(self._known.to_numpy(zero_copy_only=False).tolist())
        lookup = self._with_vectors(spellings) if self._vectors else None
        self._counts, done, first_row, lost = np.zeros(len(spellings), np.int64), [], 0, 0
        for tokens in self._stored():
            if lookup is not None:
                is_known = (codes := lookup.take(tokens.values)) >= 0
                lengths = np.diff(np.append(0, np.cumsum(is_known))[np.append(tokens.starts, len(codes))])
                tokens, lost = Ragged(codes[is_known], lengths), lost + len(codes) - int(is_known.sum())
            self._cut += int((tokens.lengths > self._room).sum()) if self._room else 0
            tokens = tokens.truncated(self._room, self._text.truncate == "start")
            if self._text._is_fitted and not self._text._has_file:
                self._counts += np.bincount(tokens.values, minlength=len(spellings))
            steps = self._with_markers(tokens)
            place = by_step(self._scan, first_row + np.arange(len(steps)), steps.lengths)
            if len(steps.values):
                runs.append(*bundle.read(pa.record_batch([steps.values], [""]), place))
            done.append(steps.lengths)
            first_row += len(steps)
        if lost:
            self._note(f"left out {lost:,} of {counted(len(self._runs), 'word')} of {{}}, which have no vector")
        if lost > 0.9 * len(self._runs):
            warn(f"{self._scan.table.name}, {self._field.column}: hardly any of its words is in {self._text.vectors}")
        if self._cut and self.tokenizer:  # which does not say what it has cut
            self._note(f"{counted(self._cut, 'text')} of {{}} reach the maximum length, and may be cut")
        elif self._cut:
            self._note(f"cut {counted(self._cut, 'text')} of {{}} to {counted(self._text.max_length or 0, 'step')}")
        return np.concatenate(done)

    def _note(self, pattern: str) -> None:
        if (note := pattern.replace("{}", str(self._field.column))) not in self._scan.notes:
            self._scan.notes.append(note)

    def _stored(self) -> Iterator[Ragged]:
        runs, codes = self._runs.each(), self._codes.each()  # which both lack the batches without a token
        for lengths in self._lengths:
            own = next(runs)[0] if lengths.any() else np.zeros(0, np.int32)
            yield Ragged(own if self.tokenizer or not len(own) else next(codes)[0].take(own), lengths)

    def _with_vectors(self, spellings: Spellings) -> Array:
        """Gives the spellings their vectors, and returns for each code its row of those, or -1."""
        assert self._vectors
        names = list(map(self._text._name, spellings))
        found = self._vectors.vectors({*spellings, *names})
        rows = {word: row for row, word in enumerate(found)}
        vectors = np.array([*found.values(), np.zeros(self._vectors.size)], np.float32)
        if self._text.unit_vectors:
            vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.finfo(np.float32).tiny)
        self._field.vectors = vectors
        return np.array(
            [rows.get(own, rows.get(name, -1)) for own, name in zip(spellings, names, strict=True)], np.int32
        )

    def _with_markers(self, tokens: Ragged) -> Ragged:
        """An empty text is one missing step. A decoder's input then has just its start, as when it is to generate."""
        text, lengths = self._text, tokens.lengths
        if self._scan.recipe.window or not (text._has_markers or not lengths.all()):
            return tokens
        is_empty = lengths == 0
        before = np.full(len(lengths), START) if text.start else np.full(len(lengths), NO_TEXT)
        has_before, has_after = is_empty | text.start, ~is_empty & text.end
        places = np.column_stack([tokens.starts, tokens.starts + lengths])
        markers = np.column_stack([before, np.full(len(lengths), END)])
        wanted = np.column_stack([has_before, has_after])
        return Ragged(np.insert(tokens.values, places[wanted], markers[wanted]), lengths + wanted.sum(axis=1))

    def report_unknown(self) -> None:
        """For a vocabulary that was given, or learnt from other texts."""
        text, spellings = self._text, self._field.spellings
        if not self._counts.any():
            return
        is_unknown = (spellings.lookup(text, text._id)[:-1] == (UNKNOWN if text.reserved else -1)) & (self._counts > 0)
        if not is_unknown.any():
            return
        count = int(self._counts[is_unknown].sum())
        if text.reserved:
            self._note(f"{count:,} of {counted(int(self._counts.sum()), 'token')} of {{}} are unknown")
            return
        names = listed(quoted(spellings[code]) for code in np.flatnonzero(is_unknown))
        place = f"{self._scan.table.name}, {self._field.column}"
        if any(self._field in bundle.fields for bundle in self._scan.outputs):
            raise DataError(f"training lacked {names}, so they cannot be labels. Remove them", place=place)
        warn(f"{place}: {counted(count, 'token')} that training lacked became zeros: {names}")
