"""Small files of vectors and of word pieces."""

import string

import numpy as np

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
