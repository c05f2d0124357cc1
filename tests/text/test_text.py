import gzip
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dl4j_dataset as dl
from dl4j_dataset import Recipe, sequences
from dl4j_dataset._text import splitting
from dl4j_dataset.encoders import Classes, Number, Text
from tests.formats.converting import command, read, read_text, saved
from tests.text.data import PIECES, VECTORS, vector_file, vocabulary_file

REVIEWS = pd.DataFrame({"review": ["The film was good.", "bad, BAD film", "good"], "n": [1, 2, 4], "y": list("pqp")})
VOCABULARY = ("bad", "film", "good", ",", ".", "the", "was")
IDS = [[7, 3, 8, 4, 6], [2, 5, 2, 3], [4]]


def steps(data, index=None):
    """The real steps of each example's first channel."""
    array, mask = (
        (data.features, data.features_mask) if index is None else (data.features[index], data.features_masks[index])
    )
    return [row[0][real != 0].tolist() for row, real in zip(array, mask, strict=True)]


def tokens_of(texts, way):
    found = splitting.split(pa.array(["skipped", *texts], pa.string())[1:], way)
    tokens = iter(found.codes)
    return [[found.spellings[next(tokens)].as_py() for _ in range(length)] for length in found.lengths]


@given(st.lists(st.text() | st.text("a'’é 猫\r\n.😀\u00a0"), min_size=1, max_size=4))
def test_splitting_equals_a_regular_expression(texts):
    def kind(sign):
        return " aS'"[splitting._kinds()[ord(sign)]]

    def words(text):
        return [text[slice(*found.span())] for found in re.finditer(r"a+(?:'a+)*|[S']", "".join(map(kind, text)))]

    assert tokens_of(texts, "words") == list(map(words, texts))
    assert tokens_of(texts, "chars") == [list(text.replace("\r\n", "\n")) for text in texts]
    assert tokens_of(texts, "spaces") == [re.findall(r"[^ \t\n\r\f]+", text) for text in texts]


def test_words_are_what_people_would_expect():
    assert tokens_of(["Don’t—it's 'Größe' 3.5 Привет! 猫が😀"], "words") == [
        ["Don’t", "—", "it's", "'", "Größe", "'", "3", ".", "5", "Привет", "!", "猫", "が", "😀"]
    ]
    assert list(map(splitting.lowered, ["ÉΣЖA", "İ"])) == ["éσжa", "İ"]


@pytest.mark.parametrize("source", ["in.csv", "in.jsonl", "in.parquet", "frame", "folder"])
def test_a_column_or_a_folder_gives_padded_ids_with_masks(source, any_size):
    REVIEWS.to_csv("in.csv", index=False)
    REVIEWS.to_json("in.jsonl", orient="records", lines=True)
    REVIEWS.to_parquet("in.parquet")
    for row, (text, _, name) in enumerate(REVIEWS.to_numpy()):
        saved(text + "\r\n", f"folder/{name}/{row}.txt")
    options = {"tokens": "words"} if source == "folder" else {"text": "review", "label": "y"}
    expected = sequences.pad(IDS, list("pqp"))
    assert read(REVIEWS if source == "frame" else source, **options) == (
        expected[[0, 2, 1]] if source == "folder" else expected
    )
    (text,) = Recipe.load("result.bin").features.values()
    assert (text.vocabulary, text.count) == (VOCABULARY, 9)
    assert dl.check("result.bin") == []


def test_the_vocabulary_is_that_of_the_training_part_and_serves_new_rows(any_size):
    result = dl.convert(REVIEWS, "out", text="review", split=1, batch_size=1)
    assert result.recipe.features["review"].vocabulary == (".", "film", "good", "the", "was")
    assert dl.load("out/test/dataset-0.bin").features.tolist() == [[[1, 1, 1, 3]]]
    assert dl.load("out/test/dataset-1.bin").features.tolist() == [[[4]]]
    assert "1 of 2 tokens of column 'review' are unknown" in command(
        [saved("review\nodd film\n"), "new.bin", "--recipe", "out"]
    )
    assert steps(dl.load("new.bin")) == [[1, 3]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (Text(max_tokens=2), [[1, 3, 1, 1, 1], [2, 1, 2, 3], [1]]),
        (Text(min_count=2), [[1, 3, 1, 4, 1], [2, 1, 2, 3], [4]]),
        (Text(vocabulary=["BAD", "good"], lowercase=False), [[1, 1, 1, 3, 1], [1, 1, 2, 1], [3]]),
        (Text(vocabulary=VOCABULARY, max_length=2), [[7, 3], [2, 5], [4]]),
        (Text(vocabulary=VOCABULARY, max_length=2, truncate="start"), [[4, 6], [2, 3], [4]]),
        (Text(vocabulary=VOCABULARY, max_length=3, start=True, end=True), [[2, 9, 3], [2, 4, 3], [2, 6, 3]]),
        (Text("chars", vocabulary=list("go"), max_length=3), [[1, 1, 1], [1, 1, 1], [2, 3, 3]]),
    ],
    ids=repr,
)
def test_caps_and_lengths(text, expected):
    fitted = Recipe({"review": text}).fit(REVIEWS)
    fitted.save("r.json")
    assert steps(Recipe.load("r.json").transform(REVIEWS)) == expected


def test_an_empty_text_is_one_unknown_token_or_a_missing_value():
    saved('t,y\na b,p\n" ",q\n,q\nb,q\n')
    assert "filled 2 missing values" in command("in.csv out.bin --text t --label y")
    assert steps(dl.load("out.bin")) == [[3, 2], [1], [1], [2]]
    assert len(read("in.csv", text="t", label="y", missing="drop")) == 2
    with pytest.raises(dl.DataError, match="line 3, column 't': the value is missing"):
        read("in.csv", text="t", label="y", missing="error")


def test_other_columns_are_left_out_aloud_or_are_another_input():
    assert "left out the columns n" in str(dl.convert(REVIEWS, "out.bin", text="review", label="y"))
    data = read(REVIEWS, text="review", label="y", features="n", metadata="y")
    assert (steps(data, 0), data.features[1].tolist(), data.labels[0].shape) == (IDS, [[1], [2], [4]], (3, 2))
    assert read(REVIEWS, text="review", label="y", auto=True).features[1].mean() == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("kind", ["glove", "text", "binary", "packed"])
def test_vectors(kind, any_size):
    path = vector_file(kind)
    if kind == "packed":
        path = saved(gzip.compress(Path(path).read_bytes()), "vectors.gz")
    frame = pd.DataFrame({"t": ["The odd film!", "Paris CAFÉ was bad", "nothing known"]})
    data = read(frame, text="t", vectors=path, max_length=3)
    rows = [[VECTORS[word] for word in words] for words in (["the", "film"], ["Paris", "café", "was"])]
    assert data == sequences.pad([*rows, np.zeros((1, 3))])
    shutil.move(path, "moved")
    assert read(frame, recipe=Recipe.load("result.bin"), vectors="moved") == data


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("binary", lambda data: data[:-5], "cut short"),
        ("glove", lambda data: data[:-9], "cut short"),
        ("text", lambda data: data[: data.index(b"Paris")], "has 5 words, and its first line says 7"),
        ("text", lambda data: data.replace(b"film ", b"film 1 "), "word 2: the vector of 'film' is not 3"),
        ("text", lambda data: b"PK\x03\x04\n" + data, "no word vectors"),
    ],
)
def test_damaged_vectors_are_refused(kind, change, message):
    path = saved(change(Path(vector_file(kind)).read_bytes()), "damaged")
    with pytest.raises(dl.FormatError, match=message):
        read(REVIEWS, text="review", vectors=path)


def test_a_recipe_notices_another_file():
    fitted = Recipe({"review": Text(vectors=vector_file("glove"))}).fit(REVIEWS)
    vector_file("text")
    with pytest.raises(dl.DataError, match="not the file that the recipe was fitted with"):
        fitted.transform(REVIEWS)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_long_text_makes_a_language_models_data(ending, any_size):
    book = "a rose is a rose,\n\n  is a rosé\n" * 3
    data = read_text(("\ufeff" + book).replace("\n", ending), "book.txt", tokens="chars", window=10)
    signs = sorted(set(book))
    assert (data.features.shape, data.label_names, data.features_mask) == ((9, len(signs), 10), signs, None)
    for array, start in ((data.features, 0), (data.labels, 1)):
        assert array.sum(axis=1).min() == 1
        assert "".join(signs[at] for at in array.argmax(axis=1).flat) == book[start : start + 90]
    fitted = Recipe.load("result.bin")
    assert "".join(fitted.decode(data.labels[:1])["text"][0]) == book[1:11]
    assert read("book.txt", recipe=fitted) == data
    assert fitted.transform({"text": book[:10]}, labels=False) == dl.DataSet(data.features[:1])


def test_each_part_of_a_long_text_has_every_character_and_words_work_too():
    saved("abab abab " * 10 + "xyz xyz", "book.txt")
    with pytest.warns(dl.DataWarning, match="no training example has the class x"):
        parts = dl.convert("book.txt", "out.bin", tokens="chars", window=3, stride=1, split=0.8).parts
    assert [part.shapes["features"] for part in parts.values()] == [(83, 6, 3), (18, 6, 3)]
    data = read("book.txt", tokens="words", window=2, labels_2d=True)
    assert (data.features.shape, data.labels.shape) == ((10, 1, 2), (10, 4))
    assert steps(read_text("b a\n\nb\n", "lines.txt", tokens="words")) == [[2, 3], [2]]


def test_two_texts_make_a_sequence_to_sequence_set(any_size):
    saved("en,de\none two,eins zwei\ntwo two two two,zwei\n")
    data = read("in.csv", text=["en", "de"])
    assert (steps(data, 0), steps(data, 1)) == ([[3, 2], [2, 2, 2, 2]], [[2, 5, 4], [2, 4]])
    assert data.labels[0].argmax(axis=1).tolist() == [[5, 4, 3], [4, 3, 0]]
    assert data.labels_masks[0].tolist() == data.features_masks[1].tolist() == [[1, 1, 1], [1, 1, 0]]
    assert read("in.csv", text=["en", "de"], label="de") == data
    fitted = Recipe.load("result.bin")
    assert fitted.decode(data.labels, data.labels_masks) == {"de": [["eins", "zwei", "(end)"], ["zwei", "(end)"]]}
    alone = fitted.transform({"en": "two one"})
    assert (steps(alone, 0), steps(alone, 1), alone.labels) == ([[2, 3]], [[2]], [])


def test_a_tokenizers_file_gives_its_own_ids():
    frame = pd.DataFrame({"t": ["The film was good.", "Playing, bad"]})
    pieces = [["[CLS]", "the", "film", "was", "good", "[SEP]"], ["[CLS]", "play", "##ing", ",", "bad", "[SEP]"]]
    assert steps(read(frame, text="t", tokens=vocabulary_file(), max_length=6)) == [
        list(map(PIECES.index, row)) for row in pieces
    ]
    assert Recipe.load("result.bin").features["t"].count == len(PIECES)
    with pytest.raises(dl.DataError, match="no room beside the special tokens"):
        read(frame, text="t", tokens="vocab.txt", max_length=2)
    model = {"type": "WordLevel", "vocab": {"?": 0, "film": 1, "bad": 2}, "unk_token": "?"}
    saved(json.dumps({"version": "1.0", "model": model, "pre_tokenizer": {"type": "Whitespace"}}), "tokenizer.json")
    assert steps(read(frame, text="t", tokens="tokenizer.json")) == [[0, 1, 0, 0, 0], [0, 0, 2]]


def test_a_pipeline_applies_a_recipe_of_texts():
    fitted = Recipe({"review": Text()}, {"y": Classes()}).fit(REVIEWS)
    stream = dl.GeneratorDataset(list(map(tuple, REVIEWS.to_numpy())), list(REVIEWS), shuffle=False)
    assert dl.DataSet.merge(list(stream.to_datasets(2, recipe=fitted))) == fitted.transform(REVIEWS)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tokens": "words"}, "needs text="),
        ({"text": "review", "tokens": "wrods"}, "takes chars, words, spaces or a tokenizer's file"),
        ({"text": "review", "tokens": "in.csv"}, "no sound tokenizer.json"),
        ({"text": "review", "normalize": True}, "spoil the ids"),
        ({"text": "review", "label": "review"}, "the only text"),
        ({"text": "review", "label": "y", "window": 2}, "takes nothing else"),
        ({"text": "review", "as_datavec": True}, "needs vectors="),
        ({"text": "review", "tokens": "https://a:b@localhost/vocab.txt"}, "no secret"),
    ],
)
def test_mistakes_get_a_message(options, message):
    REVIEWS.to_csv("in.csv", index=False)
    with pytest.raises(dl.DataError, match=message):
        read("in.csv", **options)


def test_a_text_stands_alone_and_its_ids_must_fit_their_type():
    with pytest.raises(dl.DataError, match="a dict of its own"):
        Recipe({"review": Text(), "n": Number()})
    with pytest.raises(dl.DataError, match="uint8 cannot hold 302"):
        read(pd.DataFrame({"t": [" ".join(map(str, range(300)))]}), text="t", dtype="uint8")
    saved("Some prose, here.\nAnd more.", "folder/a/1.txt")
    assert "--tokens words" in command("folder out.bin", status=1)


@pytest.mark.parametrize("header", ["", "3 2\n"])
@pytest.mark.parametrize("line", ["{}\t{} {}\n", "{}\t{}\t{}\r\n", "{} {}\t{}\n"])
def test_vectors_with_tabs(header, line):
    path = saved(header + "".join(line.format(*entry) for entry in [("a", 1, 2), ("7", 3, 4), ("b", 5, 6)]), "v.txt")
    assert read({"t": ["b 7 a"]}, text="t", vectors=path).features.tolist() == [[[5, 3, 1], [6, 4, 2]]]
