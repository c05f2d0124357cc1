"""A column of texts."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._base.extras import load_arrow
from dl4j_dataset._base.wording import counted, option
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers import DataSet, MultiDataSet
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.masks import steps_first
from dl4j_dataset._text.splitting import WAYS, lowered
from dl4j_dataset._text.tokenizer_file import TokenizerFile
from dl4j_dataset._text.vectors import MOST_SIZE
from dl4j_dataset.encoders._base import Cells, Encoder, Reads, Training, Use, file_address, require_room
from dl4j_dataset.encoders._categories import predictions, set_ones, spelling_counts
from dl4j_dataset.errors import DataError, OptionError, ShapeError

if TYPE_CHECKING:
    from dl4j_dataset._store.spool import Spool
    from dl4j_dataset.encoders._tokens import TokenColumn
    from dl4j_dataset.encoders._words import WordColumn

# A column of tokens has a code for each: that of its spelling or, from a tokenizer's file, its id. Or one of these.
NO_TEXT, START, END = -1, -2, -3

UNKNOWN = 1
_RESERVED = ("(padding)", "(unknown)", "(start)", "(end)")
_MOST_IDS = 1 << 24


@dataclass(frozen=True, repr=False)
class Text(Encoder):
    """A text as a masked sequence of tokens: their ids, one-hot channels, or word vectors. It is an input by itself.

    The id 0 is padding and 1 an unknown token. With `start` or `end`, these are 2 and 3. The vocabulary follows, with
    the commonest token first.

    Args:
        tokens: "chars"; "words", where each punctuation mark is a token too; "spaces", for what lies between them; or
            the path of a tokenizer.json or a BERT vocab.txt, which brings its own ids.
        by_word: The words are given, as a list or as the rows of an id, and each can have a label. A tokenizer's file
            splits each into pieces, of which the first has the label. A raw sentence is split by `words`.
        vocabulary: The tokens in order. By default it is learnt from the training texts.
        max_tokens: Learn only so many of the commonest.
        min_count: Learn only those that occur so often.
        lowercase: By default true for "words". With vectors, a word is first looked up as it is written.
        max_length: The most steps, with any start, end or special tokens.
        truncate: The side that a longer text loses.
        one_hot: Give a channel for each id, as labels need.
        reserved: If false, there is a one-hot channel for each token and no other. Like classes, the tokens then come
            from all parts of a split.
        start: Put a start token first, as in a decoder's input.
        end: Put an end token last, as in a decoder's labels.
        fill: With "unknown", an empty text is one unknown token. Otherwise it is a missing value.
        vectors: The path of word2vec's or GloVe's vectors. Words that they lack are left out.
        unit_vectors: Scale each vector to the length 1.
        special_tokens: Whether a tokenizer's file adds its own, such as [CLS] and [SEP].
        form: "cnn2d" gives vectors as [examples, 1, steps, size], and "bert" ids and segments as [examples, steps].
            All examples then have `max_length` steps, or those of the longest.
        compose_accents: Take a letter and its accent as one character, however they are stored. Fitting sets it,
            unless a tokenizer's file decides.
        verbatim: Give a tokenizer's file the text with the spaces at its ends, and take a [SEP] in it for BERT's own
            token. Fitting sets it, except for the arrays of DL4J's BertIterator.
        prefix_space: With `by_word`, give a tokenizer's file each word with a space before it. Fitting sets it where
            the file marks a word's start by that space and adds none itself, as those of GPT-2 and RoBERTa do.
        size: The length of a vector, or the number of a tokenizer's ids. Fitting finds it.
        fingerprint: By which a changed file is noticed. Fitting finds it.
    """

    tokens: Literal["chars", "words", "spaces"] | str | os.PathLike[str] = "words"
    _: KW_ONLY
    by_word: bool = False
    vocabulary: Sequence[str] | None = None
    max_tokens: int | None = None
    min_count: int | None = None
    lowercase: bool | None = None
    max_length: int | None = None
    truncate: Literal["start", "end"] = "end"
    one_hot: bool = False
    reserved: bool = True
    start: bool = False
    end: bool = False
    fill: Literal["unknown"] | None = None
    vectors: str | os.PathLike[str] | None = None
    unit_vectors: bool = False
    special_tokens: bool = True
    form: Literal["cnn2d", "bert"] | None = None
    compose_accents: bool | None = None
    verbatim: bool | None = None
    prefix_space: bool | None = None
    size: int | None = None
    fingerprint: str | None = None

    def __post_init__(self) -> None:
        checks.choice("truncate", self.truncate, "start", "end")
        checks.choice("fill", self.fill, "unknown", None)
        checks.choice("form", self.form, "cnn2d", "bert", None)
        checks.text("fingerprint", self.fingerprint)
        for name in ("by_word", "one_hot", "reserved", "start", "end", "unit_vectors", "special_tokens"):
            self._set(**{name: checks.switch(name, getattr(self, name))})
        for name in ("lowercase", "compose_accents", "verbatim", "prefix_space"):
            if getattr(self, name) is not None:
                self._set(**{name: checks.switch(name, getattr(self, name))})
        self._set(
            tokens=self.tokens if self.tokens in WAYS else file_address("tokens", self.tokens),
            vectors=None if self.vectors is None else file_address("vectors", self.vectors),
            vocabulary=None if self.vocabulary is None else checks.texts("vocabulary", self.vocabulary),
            max_tokens=checks.whole("max_tokens", self.max_tokens, 1),
            min_count=checks.whole("min_count", self.min_count, 1),
            max_length=checks.whole("max_length", self.max_length, 1 + self._has_markers, _MOST_IDS),
            size=checks.whole("size", self.size, 1, MOST_SIZE if self.vectors else _MOST_IDS),
        )
        self._check_choices()

    def _check_choices(self) -> None:
        learns = self.vocabulary is not None or self.max_tokens or self.min_count or not self.reserved
        if self.vocabulary is not None and not 0 < len(set(self.vocabulary)) == len(self.vocabulary):
            raise OptionError(
                "the tokens of the vocabulary must differ from each other, and there must be one at least"
            )
        if self._has_file and learns:
            raise OptionError("the file decides which tokens there are, so there is no vocabulary to give or to cap")
        if self.verbatim and self.tokens in WAYS:
            raise OptionError("verbatim is for a tokenizer's file")
        if self.prefix_space and not self._has_pieces:
            raise OptionError("prefix_space is for by_word with a tokenizer's file")
        if self.vectors and (self.tokens not in WAYS or self.one_hot or self._has_markers):
            raise OptionError("vectors go with chars, words or spaces, and not with one_hot, start or end")
        if not self.reserved and (not self.one_hot or self._has_markers or self.max_tokens or self.min_count):
            raise OptionError("reserved=False needs one_hot, and leaves no id for a start, an end or a rare token")
        if (self.unit_vectors or self.form == "cnn2d") and not self.vectors:
            raise OptionError('unit_vectors and form="cnn2d" need vectors')
        if self.form == "bert" and (self.vectors or self.one_hot):
            raise OptionError('form="bert" gives ids, so it does not go with vectors or one_hot')
        if self.by_word and (self.tokens == "chars" or self._has_markers or self.form):
            raise OptionError("words that are given one by one go with no chars, start, end or form")
        if self.start and self.end and self.max_length == 2:
            raise OptionError("max_length leaves no room between the start and the end")

    @property
    def count(self) -> int:
        """The number of ids, which is that of an embedding layer's inputs; or the length of a vector."""
        if self._has_file:
            return (self.size or 0) + 2 * self._has_markers
        return self._first_id + len(self.vocabulary or ())

    def words(self, sentence: str) -> list[str]:
        """With `by_word`: the words of a raw sentence, for each of which `decode` gives a label."""
        if not self.by_word:
            raise OptionError("only a Text with by_word splits a sentence into words")
        load_arrow()
        import pyarrow as pa

        from dl4j_dataset.encoders._words import lists_of

        return list(lists_of(self, pa.array([checks.text("sentence", sentence)], pa.string()))[0].as_py())

    @property
    def _has_file(self) -> bool:
        return bool(self.vectors) or self.tokens not in WAYS

    @property
    def _has_markers(self) -> bool:
        return self.start or self.end

    @property
    def _first_id(self) -> int:
        return 4 if self._has_markers else 2 if self.reserved else 0

    @property
    def _reads(self) -> Reads:
        return Reads("words" if self.by_word else "tokens")

    def _word_column(self, spool: Spool, place: str) -> WordColumn:
        from dl4j_dataset.encoders._words import WordColumn  # which needs pyarrow

        return WordColumn(self._with_choices(), spool, place, is_one_series=False)

    @property
    def _has_pieces(self) -> bool:
        return self.by_word and self.tokens not in WAYS

    def _check_mask_of_words(self, first_steps: Array) -> None:
        if first_steps.any() and self.special_tokens and self._starts_with_special:
            raise DataError(
                "a word may have several pieces, so decode needs the mask of the first ones: pass data.labels_mask"
            )

    @cached_property
    def _starts_with_special(self) -> bool:
        return bool(TokenizerFile(str(self.tokens), self.lowercase).special_ids()[0])

    def _describe_fit(self) -> str | None:
        return f"has {counted(self.count, 'id')}" if self._id_count else None

    def _token_column(self, spool: Spool, place: str, *, is_one_series: bool) -> TokenColumn:
        from dl4j_dataset.encoders._tokens import TokenColumn  # which needs pyarrow

        return TokenColumn(self._with_choices(), spool, place, is_one_series=is_one_series)

    def _with_choices(self) -> Text:
        """These decide the tokens, so they are settled before the first text is split. A fitted one keeps its own."""
        if self._is_fitted:
            return self
        if self.tokens in WAYS:
            return self._learning(compose_accents=True)
        if self.by_word and TokenizerFile(str(self.tokens), self.lowercase).needs_prefix_space():
            return self._learning(verbatim=True, prefix_space=True)
        return self._learning(verbatim=self.special_tokens or self.form != "bert")

    def _check_use(self, use: Use) -> None:
        if self.by_word and (use.is_label or use.window or not use.gives_steps):
            raise OptionError(f"the words of {use.column!r} are the steps of a feature, and go with no window")
        if use.window and (self._has_markers or self.max_length or self.form):
            raise OptionError(f"{option('window')} sets the length, and goes with no start, end, max_length or form")
        if use.is_normalized and (not self.vectors or self.form):
            raise OptionError(f"{option('normalize')} would spoil the ids of tokens. Scale numbers by their encoders")
        if self.form and not use.is_plain_classifier:
            raise OptionError("a Text with a form is the only input, and its labels need labels_2d")
        if not use.window:
            super()._check_use(use)
        if use.is_label and not use.gives_steps and not use.window:
            raise OptionError(f"a text to predict has a label at each step, so leave out {option('labels_2d', True)}")

    def _as_target(self) -> Text:
        if self.vectors:
            raise OptionError(f"a language model predicts ids, so it does not go with {option('vectors')}")
        return self._with(one_hot=True)

    @property
    def _gives_fractions(self) -> bool:
        return self.vectors is not None

    @property
    def _label_names(self) -> Sequence[str] | None:
        return None if self.reserved else self._names

    @property
    def _id_count(self) -> int | None:
        return None if self.one_hot or self.vectors else self.count

    @property
    def _decodes_any_width(self) -> bool:
        return True

    @property
    def _is_generated(self) -> bool:
        return self.start

    @property
    def _fixed_steps(self) -> int | None:
        return (self.max_length or 0) if self.form else None

    def _reshaped(self, data: DataSet, layout: Layout) -> DataSet | MultiDataSet:
        if self.form is None:
            return data
        steps, mask = steps_first(data.features, layout), data.features_mask
        if self.form == "cnn2d":
            return data.replace(features=np.ascontiguousarray(steps[:, None]), features_mask=mask[:, None, :, None])
        ids = steps[:, :, 0].astype(np.int32)
        labels, labels_masks = ([], []) if data.labels is None else ([data.labels], [data.labels_mask])
        masks = [mask.astype(np.int32), None]
        return MultiDataSet([ids, np.zeros_like(ids)], labels, masks, labels_masks, metadata=data.metadata)

    def _serving_hints(self, column: str | int) -> list[str]:
        hints = []
        if self.by_word:
            hints.append("A row has a List of words, or a raw sentence, whose words recipe.words(column, text) gives.")
        if self.start:
            hints.append(
                "To generate, give the decoder's column the List of the tokens so far, and take the last answer."
            )
        if str(self.tokens).lower().endswith(".json"):
            hints.append("If the tokenizer is not WordPiece, pass your own to recipe.withTokenizer(column, function).")
        return hints

    def _with_files(self, paths: Mapping[str, str]) -> Text:
        return self._with(**paths) if self._has_file else self

    @property
    def _is_fitted(self) -> bool:
        return (self.size if self._has_file else self.vocabulary) is not None

    @property
    def _fills(self) -> bool:
        return self.fill is not None

    @property
    def _learns_from_all_parts(self) -> bool:
        return not self.reserved

    def _learnt_with(self) -> dict[str, Any]:
        names = ("tokens", "max_tokens", "min_count", "lowercase") if "vocabulary" in self._learnt else ()
        return {name: getattr(self, name) for name in names}

    def _describe_fill(self) -> str:
        return "one step of zeros" if self._has_file or not self.reserved else "one unknown token"

    def _name(self, spelling: str) -> str:
        return lowered(spelling) if (self.tokens == "words" if self.lowercase is None else self.lowercase) else spelling

    def _fit(self, training: Training) -> Text:
        counts: Counter[str] = Counter()
        tokens = training._replace(chunks=lambda: map(_without_markers, training.chunks()))
        for spelling, count in spelling_counts(tokens)[0].items():
            counts[self._name(spelling)] += count
        common = sorted(name for name, count in counts.items() if count >= (self.min_count or 1))
        if self.reserved:
            common.sort(key=counts.__getitem__, reverse=True)
        if not common:
            raise DataError("no token is in training often enough. Lower min_count, or choose another column")
        return self._learning(vocabulary=common[: self.max_tokens])

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.vocabulary or (), self._first_id)}

    def _id(self, spelling: str) -> int:
        return self._ids.get(self._name(spelling), UNKNOWN if self.reserved else -1)

    @cached_property
    def _names(self) -> list[str]:
        if self._has_file:
            return [*TokenizerFile(str(self.tokens), self.lowercase).names(), *_RESERVED[2 : 2 + 2 * self._has_markers]]
        return [*_RESERVED[: self._first_id], *(self.vocabulary or ())]

    def _channels(self, column: str) -> list[str]:
        if self.vectors or (self.one_hot and self._has_file):
            return [f"{column}_{index}" for index in range(self.count)]
        return [f"{column}={name}" for name in self._names] if self.one_hot else [column]

    def _encode(self, cells: Cells, out: Array) -> None:
        codes, spellings = cells.values, cells.spellings
        if cells.vectors is not None:
            out[:] = cells.vectors.take(codes, axis=0)  # whose last row, for NO_TEXT, is zeros
            return
        first_marker = self.size or 0 if self._has_file else 2
        unknown = -1 if self._has_file or not self.reserved else UNKNOWN
        known = np.arange(first_marker) if self._has_file else spellings.lookup(self, self._id)[:-1]
        # The codes below 0 count from the end.
        ids = np.append(known, [first_marker + 1, first_marker, unknown if self._fills else -1]).take(codes)
        if self.one_hot:
            set_ones(out, ids)
        else:
            require_room(out.dtype, self.count)
            out[:, 0] = np.maximum(ids, 0)

    def _decode(self, values: Array) -> list[Any]:
        if self.vectors:
            return list(values.tolist())
        if values.shape[1] != self.count:
            raise ShapeError(f"the output has {values.shape[1]} channels for {self.count} tokens")
        return predictions(self._names, values)

    def _from_file(self, size: int, fingerprint: str) -> Text:
        if self.fingerprint not in (None, fingerprint) or self.size not in (None, size):
            path = self.vectors or self.tokens
            flag = option("vectors" if self.vectors else "tokens")
            raise DataError(f"{path} is not the file that the recipe was fitted with. Name that one with {flag}")
        return self._learning(size=size, fingerprint=fingerprint)


def _without_markers(cells: Cells) -> Cells:
    return cells._replace(missing=cells.values < 0)
