"""Tokenizers' files and word vectors in Java, and how they travel with a recipe."""

import base64
import bz2
import gzip
import json
import os
import random
import shutil
import unicodedata
import zipfile
from pathlib import Path

import numpy as np
import pytest
import tokenizers

import dl4j_dataset as dl
from dl4j_dataset.encoders import Classes, Text
from tests.formats.converting import saved
from tests.serving.jvm import Refused, assert_same_answers, quietly
from tests.serving.tables import GAPS, TOKENS
from tests.text.data import PIECES, WORDS, vector_file, vocabulary_file

pytestmark = [pytest.mark.java, pytest.mark.usefixtures("here")]
TEXTS = [
    "The film was good, playing bad!",
    "  Played café\n",
    "",
    "zebra 猫 ??",
    "Paris paris THE",
    "\u200b",
    "x" * 101,
]
BERT = {"type": "BertNormalizer", "clean_text": True, "handle_chinese_chars": True, "strip_accents": None}
TEMPLATE = {
    "type": "TemplateProcessing",
    "single": [
        {"SpecialToken": {"id": "[CLS]", "type_id": 0}},
        {"Sequence": {"id": "A", "type_id": 0}},
        {"SpecialToken": {"id": "[SEP]", "type_id": 0}},
    ],
    "pair": [{"Sequence": {"id": "A", "type_id": 0}}, {"Sequence": {"id": "B", "type_id": 1}}],
    "special_tokens": {
        name: {"id": name, "ids": [PIECES.index(name)], "tokens": [name]} for name in ("[CLS]", "[SEP]")
    },
}


def tokenizer_file(pieces=PIECES, added=(), **parts):
    """`added` has for each further token its text and its flags."""
    ids = {piece: index for index, piece in enumerate(dict.fromkeys(pieces))}
    plain = dict.fromkeys(["special", "single_word", "lstrip", "rstrip", "normalized"], False)
    tokens = [plain | {"id": ids[name], "content": name, "special": True} for name in PIECES[:5]]
    tokens += [plain | {"id": len(ids) + at, "content": text} | flags for at, (text, flags) in enumerate(added)]
    model = {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##"}
    settings = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": tokens,
        "normalizer": BERT | {"lowercase": True},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": TEMPLATE,
        "decoder": None,
        "model": model | {"max_input_chars_per_word": 100, "vocab": ids},
    }
    return saved(json.dumps(settings | parts), "tokenizer.json")


def other_tokenizer():
    """A BPE, and the ids that it gives each text."""
    ids = {piece: index for index, piece in enumerate([*PIECES, "th"])}
    model = {"type": "BPE", "unk_token": "[UNK]", "vocab": ids, "merges": [["t", "h"], ["th", "e"]]}
    path = tokenizer_file(model=model)
    tokenizer = tokenizers.Tokenizer.from_file(str(path))
    tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    return path, {text: list(tokenizer.encode(text).ids) for text in TEXTS}


def prepared(encoder, texts=TEXTS, **options):
    rows = [{"t": text, "y": at % 2} for at, text in enumerate(texts)]
    options = {"missing": "drop", "labels_2d": True} | options
    recipe = quietly(dl.Recipe({"t": encoder}, {"y": Classes()}, **options).fit, rows)
    assert not isinstance(recipe, Exception), recipe
    return recipe, rows, quietly(recipe.transform, rows)


def assert_agrees(java, encoder, texts=TEXTS, **options):
    recipe, rows, data = prepared(encoder, texts, **options)
    found = java.prepare(recipe, rows)
    java.assert_same(found, data)
    assert found.feature_names == recipe.feature_names


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"lowercase": False},
        {"max_length": 5},
        {"max_length": 5, "truncate": "start"},
        {"max_length": 6, "start": True, "end": True},
        {"special_tokens": False, "max_length": 4},
        {"fill": "unknown"},
        {"fill": "unknown", "one_hot": True},
        {"form": "bert", "max_length": 40, "special_tokens": False},
    ],
    ids=str,
)
def test_word_pieces_are_pythons(any_java, settings):
    for path in (vocabulary_file(), tokenizer_file()):
        assert_agrees(any_java, Text(path, **settings))


@pytest.mark.parametrize("lowercase", [True, False])
def test_every_code_point_is_cleaned_lowered_and_split_as_by_tokenizers(java, lowercase):
    """Each kind of character gives other ids between two letters, and so does each letter with a case or an accent."""
    points = [chr(point) for point in (*range(0xD800), *range(0xE000, 0x1F000), *range(0x1F000, 0x110000, 16))]
    old = unicodedata.ucd_3_2_0  # later letters have a case and accents only in some JVMs
    changing = {point for point in points if point.lower() != point or unicodedata.normalize("NFD", point) != point}
    forms = {sign for point in changing if old.category(point) != "Cn" for sign in unicodedata.normalize("NFD", point)}
    known = [sign for form in sorted(forms) for sign in (form, form.lower()) if old.category(sign[0]) != "Cn"]
    path = tokenizer_file([*PIECES, *(f"##{sign}" for sign in known)], normalizer=BERT | {"lowercase": lowercase})
    usual = [point for point in points if old.category(point) != "Cn" or point not in changing]
    if tokenizers.__version__.startswith("0."):  # which had the punctuation of Unicode 8
        usual = [point for point in usual if old.category(point) != "Cn" and point != "\u166d"]
    texts = [" ".join(f"q{point}q" for point in usual[start::2]) for start in (0, 1)]
    assert_agrees(java, Text(path), texts)


@pytest.mark.parametrize(
    "parts",
    [
        {"normalizer": BERT | {"lowercase": False, "strip_accents": True, "handle_chinese_chars": False}},
        {"normalizer": None, "pre_tokenizer": {"type": "WhitespaceSplit"}, "post_processor": None},
        {
            "normalizer": {
                "type": "Sequence",
                "normalizers": [{"type": t} for t in ("NFD", "Lowercase", "StripAccents")],
            },
            "pre_tokenizer": {"type": "Whitespace"},
            "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        },
        {"added": [("The film", {"normalized": True}), ("ab", {"single_word": True}), ("<x>", {}), ("<x>>", {})]},
    ],
    ids=["cased", "bare", "from parts", "added tokens"],
)
def test_the_parts_of_a_tokenizers_file_are_followed(java, parts):
    draw = random.Random(0)
    words = [token for token in TOKENS if token != "\u2c2f"]  # a letter that only later JVMs know
    words += ["[SEP]", "[sep]", "[MASK]", "THE FILM", "ab", "<x>", ">", "playing"] * 4
    texts = ["".join(draw.choice(words) + draw.choice(GAPS) for _ in range(8)) for _ in range(200)]
    assert_agrees(java, Text(tokenizer_file(**parts)), texts)


def test_a_decoder_with_a_tokenizers_file_names_its_tokens(java):
    saved("en,de\nthe film,playing bad\ngood,was\n")
    dl.convert("in.csv", "pairs.bin", text=["en", "de"], tokens=vocabulary_file())
    recipe, rows = dl.Recipe.load("pairs.bin"), [{"en": "the film", "de": "playing bad"}]
    data = recipe.transform(rows)
    java.assert_same(java.prepare(recipe, rows), data)
    assert_same_answers(java.decode(recipe, data.labels), recipe.decode(list(data.labels)))
    found = java.prepare(recipe, [{"en": "the film", "de": ["play", "##ing", "bad"]}], mode="no labels", tokens="de")
    assert np.array_equal(found.features[1], data.features[1]) and found.tokens == [*PIECES, "(start)", "(end)"]


@pytest.mark.parametrize("settings", [{}, {"max_length": 5, "truncate": "start"}, {"special_tokens": False}], ids=str)
def test_any_other_tokenizer_is_the_callers_function(java, settings):
    path, ids = other_tokenizer()
    recipe, rows, data = prepared(Text(path, **settings))
    java.assert_same(java.prepare(recipe, rows, tokenizers={"T": ids}, serialized=True), data)
    assert java.ask(recipe, tokens="t").tokens == [*PIECES, "th"]
    for functions, problem in (
        ({}, "cannot apply its tokenizer, because it is no WordPiece.*withTokenizer"),
        ({"t": {text: own[1:-1] for text, own in ids.items()}}, r"must give the special tokens \[2\] before"),
        ({"t": dict.fromkeys(ids, (2, 999, 3))}, "gave the id 999"),
        ({"y": ids}, "no tokenizer's file for a column named 'y'"),
    ):
        with pytest.raises(Refused, match=problem):
            java.prepare(recipe, rows, tokenizers=functions)


@pytest.mark.parametrize("kind", ["glove", "text", "binary"])
@pytest.mark.parametrize(
    "settings",
    [{}, {"lowercase": False, "max_length": 2}, {"fill": "unknown", "unit_vectors": True}, {"form": "cnn2d"}],
    ids=str,
)
def test_vectors_are_pythons(any_java, kind, settings):
    assert_agrees(any_java, Text(vectors=vector_file(kind), **settings))


def test_vectors_as_other_tools_write_them(java):
    in_base64 = b"B64:" + base64.b64encode("café".encode())
    lines = [
        b"the 1 2",
        b". . . 3 4",
        in_base64 + b" 5e-1 -6 ",
        b"the 7 8",
        b"",
        b"bad\xff 1 1",
        b"odd x 1",
        b"film .5 +1",
    ]
    plain = b"\r\n".join(lines)
    for content in (plain, b"\xef\xbb\xbf7 2 0\n" + plain + b"\n", gzip.compress(plain), bz2.compress(plain)):
        assert_agrees(java, Text(vectors=saved(content, "vectors")), layout="NWC", labels_2d=False)
    assert_agrees(java, Text(vectors=saved(b"the\t1 2\nfilm\t3\t4\n", "tabs")))
    recipe, *_ = prepared(Text(vectors="vectors"))
    with pytest.raises(Refused, match="the vector of 'odd' is not 2 finite numbers"):
        java.prepare(recipe, [{"t": "odd"}])


@pytest.mark.parametrize("is_binary", [False, True])
def test_vectors_beyond_the_first_megabyte(java, is_binary):
    vectors = np.random.default_rng(0).normal(size=(9000, 70)).astype("f4")
    rows = (row.tobytes() if is_binary else " ".join(map(str, row)).encode() + b"\n" for row in vectors)
    path = saved(b"9000 70\n" + b"".join(b"w%d %b" % pair for pair in enumerate(rows)), "vectors")
    assert_agrees(java, Text(vectors=path), [" ".join(f"w{at}" for at in range(start, 9000, 7)) for start in (0, 4)])


@pytest.mark.trains
@pytest.mark.parametrize("kind", ["tokenizer", "vectors"])
def test_the_file_travels_in_the_zip_and_in_the_serialized_recipe(any_java, here, kind):
    def model(action, given=None):
        return any_java.ask(given, model=here / "model.zip", action=action, inputs=4)

    earlier, *_ = prepared(Text(tokenizer_file()))
    path = vocabulary_file() if kind == "tokenizer" else vector_file("text")
    recipe, rows, data = prepared(Text(path) if kind == "tokenizer" else Text(vectors=path))
    model("save")
    model("add recipe", earlier)
    model("add recipe", recipe)
    os.remove(path)
    model("add normalizer")
    assert model("restore").weights
    assert [Path(name).suffix for name in zipfile.ZipFile("model.zip").namelist() if "-" in name] == [f".{kind}"]
    for source in ({"file": here / "model.zip"}, {"stream": here / "model.zip", "serialized": True}):
        any_java.assert_same(any_java.ask(rows=rows, **source), data)
    assert dl.Recipe.load("model.zip") == recipe


@pytest.mark.parametrize("kind", ["tokenizer", "vectors"])
def test_a_file_that_moved_is_found_beside_the_recipe_and_one_that_changed_is_refused(java, here, kind):
    path = Path(vocabulary_file() if kind == "tokenizer" else vector_file("text"))
    recipe, rows, data = prepared(Text(path) if kind == "tokenizer" else Text(vectors=path))
    os.mkdir("service")
    recipe.save("service/recipe.json")
    shutil.move(path, "service")
    java.assert_same(java.prepare(here / "service", rows), data)
    with pytest.raises(Refused, match=f"column 't': there is no file .*{path.name}.*beside the recipe"):
        java.ask(recipe)
    path.write_bytes(Path("service", path.name).read_bytes().replace(WORDS[1].encode(), b"reel"))
    with pytest.raises(Refused, match="is not the file that the recipe was fitted with"):
        java.ask(recipe)


@pytest.mark.parametrize("is_new", [True, False])
def test_special_tokens_and_accents_follow_the_recipes_choice(java, is_new):
    rows = [{"t": text} for text in ("a [SEP] b[MASK]. [sep]", "caf\u00e9 the", " cafe\u0301 the ")]
    choice = None if is_new else False
    for text in (
        Text(vocabulary_file(), verbatim=choice),
        Text("chars", compose_accents=choice),
        Text(vectors=vector_file("glove"), compose_accents=choice, fill="unknown"),
    ):
        recipe = quietly(dl.Recipe({"t": text}).fit, rows)
        assert np.array_equal(java.prepare(recipe, rows).features[0], quietly(recipe.transform, rows).features)
