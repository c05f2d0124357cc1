"""Small files of vectors and of word pieces."""

import json
import string
from pathlib import Path

import numpy as np

from dl4j_dataset._text.tokenizer_file import _as_bert
from tests.formats.converting import saved

WORDS = ["the", "film", "was", "good", "bad", "Paris", "café"]
VECTORS = dict(zip(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 3)).round(3).astype("f4"), strict=True))
PIECES = [
    "[PAD]",
    "[UNK]",
    "[CLS]",
    "[SEP]",
    "[MASK]",
    *["the", "film", "was", "good", "bad", "play", "##ing", "##ed", ",", ".", "!", "'"],
]
PIECES += [*string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)]


def vector_file(kind, name="vectors.txt"):
    header = b"" if kind == "glove" else b"%d 3\n" % len(WORDS)
    entries = (
        word.encode() + b" " + (row.tobytes() if kind == "binary" else " ".join(map(str, row)).encode()) + b"\n"
        for word, row in VECTORS.items()
    )
    return saved(header + b"".join(entries), name)


def vocabulary_file():
    return saved("\n".join(PIECES) + "\n", "vocab.txt")


SENTENCES = [["The", "dog", "barks", "."], ["None", "NA"], ["dogs", "don't", "bark", "the", "café", "?"]]
_TAGS = [["DET", "NOUN", "VERB", "PUNCT"], ["PRON", "X"], ["NOUN", "AUX", "VERB", "DET", "NOUN", "PUNCT"]]
TAGGED = [{"words": words, "tags": tags} for words, tags in zip(SENTENCES, _TAGS, strict=True)]
WORD_ROWS = [
    {"id": f"s{number}", "words": word, "tags": tag}
    for number, row in enumerate(TAGGED)
    for word, tag in zip(row["words"], row["tags"], strict=True)
]


def write_word_files():
    """The tagged sentences as a long table and as CoNLL, with a tokenizer in both forms, and word vectors."""
    Path("words.csv").write_text(
        "id,words,tags\n" + "".join(",".join(row.values()) + "\n" for row in WORD_ROWS), "utf-8"
    )
    lines = ("".join(f"{word}\t{tag}\n" for word, tag in zip(*row.values(), strict=True)) for row in TAGGED)
    Path("words.conll").write_text("\n".join(lines), "utf-8")
    pieces = "[PAD] [UNK] [CLS] [SEP] the dog bark ##s . don ' t ca ##fe n ##a"
    Path("vocab.txt").write_text(pieces.replace(" ", "\n") + "\n")
    Path("tokenizer.json").write_text(json.dumps(_as_bert(Path("vocab.txt").read_text(), True, True)))
    Path("vectors.txt").write_text("the 1 2\ndog 3 4\n")


def byte_level_file():
    """A tokenizer like RoBERTa's, in which a word after a space has another id than at the start of a text."""
    tokens = ["<s>", "</s>", "<unk>", "a", "b", "\u0120", "\u0120a", "\u0120b"]
    plain = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    settings = {
        "version": "1.0",
        "added_tokens": [{"id": at, "content": tokens[at], "special": True, **plain} for at in range(3)],
        "normalizer": None,
        "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True},
        "post_processor": {"type": "BertProcessing", "cls": ["<s>", 0], "sep": ["</s>", 1]},
        "decoder": None,
        "model": {
            "type": "BPE",
            "vocab": {token: at for at, token in enumerate(tokens)},
            "merges": [["\u0120", "a"], ["\u0120", "b"]],
        },
    }
    Path("bytes.json").write_text(json.dumps(settings))
    return "bytes.json"
