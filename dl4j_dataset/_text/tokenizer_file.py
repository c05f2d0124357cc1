"""A tokenizer.json or a BERT vocab.txt, through Hugging Face's tokenizers."""

from __future__ import annotations

import codecs
import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

from dl4j_dataset._base.extras import need
from dl4j_dataset._base.wording import listed, option
from dl4j_dataset._codec.types import Array
from dl4j_dataset._io.places import exists, open_binary
from dl4j_dataset._io.reader import read_at_most
from dl4j_dataset._text.splitting import WAYS
from dl4j_dataset.errors import FormatError, OptionError

_MOST_BYTES = 128 << 20
_SPECIAL = re.compile(r"\[\w+\]|<\w+>")
_OF_BERT = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")


class TokenizerFile:
    """`lowercase` is for a vocab.txt, which does not say. By default it follows from the tokens.

    Texts are cut to `most` ids, and special tokens survive that. With `verbatim`, a vocab.txt finds its special tokens
    inside a text, as Hugging Face's BERT does. DL4J's own iterator takes [SEP] for three words.
    """

    def __init__(
        self,
        path: str,
        lowercase: bool | None,
        most: int | None = None,
        drop_start: bool = False,
        *,
        verbatim: bool = False,
    ) -> None:
        if not exists(path):
            raise OptionError(f"{option('tokens')} takes {listed(WAYS)} or a tokenizer's file, and there is no {path}")
        with open_binary(path) as stream:
            content = read_at_most(stream, _MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise FormatError(f"a tokenizer's file has at most {_MOST_BYTES >> 20} MB", place=path)
        self._path, self._content, self._lowercase = path, content, lowercase
        self.fingerprint = hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]
        self._tokenizer = _parsed(path, content, lowercase, most, drop_start, verbatim)
        self._most = most
        self.size: int = max(self._tokenizer.get_vocab().values(), default=0) + 1

    def refuse_other_markers(self) -> None:
        """A vocab.txt does not say which tokens surround a text. MPNet's has BERT's too, and does not use them."""
        if not _is_json(self._content) and "<s>" in self._tokenizer.get_vocab():
            raise FormatError(
                "it has the token <s>, so its model may not put BERT's [CLS] and [SEP] around a text. "
                "Name the model's tokenizer.json, which says how",
                place=self._path,
            )

    @property
    def unknown_id(self) -> int:
        ids = self._tokenizer.get_vocab()
        return int(ids.get("[UNK]", ids.get("<unk>", 0)))

    def special_ids(self) -> tuple[list[int], list[int]]:
        """Those that it puts before a text, and after it."""
        whole, own = (self.split(["a"], with_specials=wanted)[0].tolist() for wanted in (True, False))
        start = next((at for at in range(len(whole)) if whole[at : at + len(own)] == own), 0)
        return whole[:start], whole[start + len(own) :]

    def needs_prefix_space(self) -> bool:
        """Whether a word by itself lacks the mark of a space that it has in a sentence, as with GPT-2 and RoBERTa."""
        word, spaced, pair = (self.split([text], with_specials=False)[0].tolist() for text in ("a", " a", "a a"))
        return bool(word != spaced and pair == word + spaced)

    def with_prefix_space(self, words: list[str]) -> list[str]:
        """As with Hugging Face's add_prefix_space, an added token such as <unk> gets none."""
        added = _added_tokens(self._content)
        return [word if word.startswith(added) else " " + word for word in words]

    def names(self) -> list[str]:
        return [self._tokenizer.id_to_token(index) or f"({index})" for index in range(self.size)]

    def split(self, texts: list[str], *, with_specials: bool) -> tuple[Array, Array]:
        """The ids end to end, and their number in each text."""
        with _reporting(self._path):
            specials = (
                len(_parsed(self._path, self._content, self._lowercase, None, False, False).encode("").ids)
                if self._most and with_specials
                else 0
            )
        if self._most and self._most <= specials:
            raise OptionError(f"a length of {self._most} leaves no room beside the special tokens of {self._path}")
        with _reporting(self._path):
            encodings = self._tokenizer.encode_batch(texts, add_special_tokens=with_specials)
        ids: list[list[int]] = [encoding.ids if text else [] for text, encoding in zip(texts, encodings, strict=True)]
        return np.fromiter(chain.from_iterable(ids), np.int32), np.fromiter(map(len, ids), np.intp)


@lru_cache(maxsize=4)  # a pipeline asks for each batch
def _parsed(
    path: str, content: bytes, lowercase: bool | None, most: int | None, drop_start: bool, verbatim: bool
) -> Any:
    """Everything is set in the JSON, which all releases of the library read alike."""
    tokenizers = need("tokenizers", "text", "Reading a tokenizer's file")
    side = "Left" if drop_start else "Right"
    truncation = most and {"max_length": most, "direction": side, "strategy": "LongestFirst", "stride": 0}
    with _reporting(path):
        text = content.decode("utf-8-sig")
        settings = json.loads(text) if _is_json(content) else _as_bert(text, lowercase, verbatim)
        tokenizer = tokenizers.Tokenizer.from_str(json.dumps(settings | {"truncation": truncation, "padding": None}))
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer  # since its release 1.0


@lru_cache(maxsize=4)
def _added_tokens(content: bytes) -> tuple[str, ...]:
    settings = json.loads(content) if _is_json(content) else {}
    return tuple(token["content"] for token in settings.get("added_tokens", ()))


def _is_json(content: bytes) -> bool:
    return content.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{")


def _as_bert(text: str, lowercase: bool | None, verbatim: bool) -> dict[str, Any]:
    tokens = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    ids = {token: index for index, token in enumerate(tokens)}
    if lowercase is None:
        lowercase = not any(re.search("[A-Z]", token) and not _SPECIAL.fullmatch(token) for token in tokens)
    if absent := {"[UNK]", "[CLS]", "[SEP]"} - ids.keys():
        raise ValueError(f"it lacks {min(absent)}")
    cleaning = {"clean_text": True, "handle_chinese_chars": True, "strip_accents": None, "lowercase": lowercase}
    pieces = {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100, "vocab": ids}
    as_written = {"special": True, "normalized": False, "single_word": False, "lstrip": False, "rstrip": False}
    specials = sorted((ids[token], token) for token in _OF_BERT if verbatim and token in ids)
    return {
        "version": "1.0",
        "added_tokens": [{"id": index, "content": token, **as_written} for index, token in specials],
        "normalizer": {"type": "BertNormalizer", **cleaning},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {"type": "WordPiece", **pieces},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", ids["[CLS]"]], "sep": ["[SEP]", ids["[SEP]"]]},
        "decoder": None,
    }


@contextmanager
def _reporting(path: str) -> Iterator[None]:
    try:
        yield
    except BaseException as error:  # the library raises a bare Exception, and a panic is not even that
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        problem = f"this is no sound tokenizer.json, and no vocab.txt of BERT ({error})"
        raise FormatError(problem, place=path) from None
