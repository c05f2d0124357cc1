"""The pages, messages, help and docstrings avoid the words that docs/contributing.md has a better one for."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# Whole words only, so a name such as LastTimeStep or ExistingMiniBatchDataSetIterator passes.
NEVER_RIGHT = re.compile(
    r"\b(time[- ]?steps?|(sub)?director(y|ies)|learned|mini[- ]?batch(es)?|(training|validation|test) (sub)?sets?)\b",
    re.IGNORECASE,
)
OTHERS_NAMES = re.compile(r"`[^`\n]+`|\"directory\"|(working|Root|Is a|Not a|such file or|first|central) directory")


def prose(text):
    return [re.sub(r"^```.*?^```$", "", text, flags=re.MULTILINE | re.DOTALL)]


def python_sentences(text):
    """A string of one word is a key or a name."""
    if not NEVER_RIGHT.search(text):  # which saves parsing most files
        return []
    values = [node.value for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant)]
    return [value for value in values if isinstance(value, str) and " " in value]


def java_sentences(text):
    return re.findall(r'/\*\*.*?\*/|"(?:[^"\\\n]|\\.)*"', text, re.DOTALL)


def wrong_words(sentences):
    texts = (OTHERS_NAMES.sub("", " ".join(sentence.split())) for sentence in sentences)
    return [match[0] for text in texts for match in NEVER_RIGHT.finditer(text)]


@pytest.mark.parametrize(
    ("pattern", "sentences_of", "faulty"),
    [
        ("README.md", prose, "It learned."),
        ("docs/*.md", prose, "It learned."),
        ("dl4j_dataset/**/*.py", python_sentences, 'warn(f"{name} has learned")'),
        ("java/library/src/main/**/*.java", java_sentences, 'warn(name + " has learned");'),
    ],
    ids=["readme", "pages", "python", "java"],
)
def test_users_read_no_word_that_is_never_right(pattern, sentences_of, faulty):
    assert wrong_words(sentences_of(faulty)) == ["learned"]
    found = {path: wrong_words(sentences_of(path.read_text("utf-8"))) for path in ROOT.glob(pattern)}
    assert found
    assert {path: words for path, words in found.items() if words} == {}
