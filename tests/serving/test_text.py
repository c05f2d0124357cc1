"""Texts in Java: every code point, prompts and generation."""

import numpy as np
import pytest

import dl4j_dataset as dl
from dl4j_dataset.encoders import Text
from tests.serving.jvm import Refused, as_csv, assert_same_answers, content_of, java_value

pytestmark = pytest.mark.java
POINTS = [chr(point) for point in range(0x110000) if not 0xD800 <= point < 0xE000]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ids(java, recipe, *texts, **request):
    return java.prepare(recipe, [{"t": text} for text in texts], **request).features[0][:, 0].tolist()


@pytest.mark.parametrize("way", ["words", "spaces", "chars"])
def test_every_code_point_is_of_the_same_kind_and_has_the_same_lower_case(java, way):
    """Between two letters and after a space, each kind gives other ids, and so does each letter that has a case."""
    cased = [point for point in POINTS if point.lower() != point or point.upper() != point]
    vocabulary = dict.fromkeys(["q", *cased, *(f"q{point}q" for point in cased)])
    recipe = dl.Recipe({"t": Text(way, vocabulary=list(vocabulary), lowercase=True)}).fit([{"t": "q"}])
    usual = [*POINTS[:0x10000], *cased]
    if way == "chars":
        rows = [{"t": "".join([*usual, *POINTS[::50]])}]
    else:
        rows = [{"t": "".join(f"q{point}q {point}q " for point in usual) + "q".join(POINTS[0x10000:])}]
    np.testing.assert_array_equal(java.prepare(recipe, rows).features[0], recipe.transform(rows).features)


def test_lower_case_is_letter_by_letter_in_any_locale(any_java):
    words = ["istanbul", "İstanbul", "straße", "οδοσ", "οδος", "it’s", "'", "𠮷"]
    recipe = dl.Recipe({"t": Text(vocabulary=words)}).fit([{"t": "a"}])
    text = "ISTANBUL İSTANBUL STRAẞE ΟΔΟΣ οδος IT’S'𠮷 STRASSE"
    assert ids(any_java, recipe, text) == [[2, 3, 4, 5, 6, 7, 8, 9, 1]]
    assert any_java.ask(recipe, tokens="T").tokens == ["(padding)", "(unknown)", *words]
    with pytest.raises(Refused, match="no column of texts named 'u'"):
        any_java.ask(recipe, tokens="u")


def test_a_cell_is_one_text(java):
    recipe = dl.Recipe({"t": Text("spaces", vocabulary=["12", "true", "NA", "1.5"])}).fit([{"t": "a"}])
    for cell, expected in ((12, 2), (12.0, 2), (True, 3), ("NA", 4), (1.5, 5)):
        assert ids(java, recipe, cell) == recipe.transform({"t": cell}).features[:, 0].tolist() == [[expected]]
    assert ids(java, recipe, java_value("StringBuilder", "NA 12")) == [[4, 2]]
    for cell, problem in (
        (["12"], "it is a list"),
        ("ab \ud83d", "half of a surrogate pair"),
        (" ", "the value is missing"),
        (java_value("Object"), "Pass it as text"),
    ):
        with pytest.raises(Refused, match=rf"rows\[1\], column 't': .*{problem}"):
            ids(java, recipe, "12", cell)


@pytest.mark.parametrize("is_csv", [True, False])
def test_with_words_for_a_missing_value_only_they_are_missing(java, is_csv):
    def source(*texts):
        rows = [{"k": 1, "t": text} for text in texts]
        return as_csv(rows, "in.csv") if is_csv else rows

    recipe = dl.Recipe({"t": Text(fill="unknown")}).fit(source("café - =a ' cafe\u0301 ab", "ab"), na=["-"])
    same = ["-", "café -", " ab ", "", "ab \U0001fae8", " -\t", "cafe\u0301", "a\ufeffb", "a\u0378"]
    java.assert_same(java.prepare(recipe, [{"t": text} for text in same]), recipe.transform(source(*same)))
    assert {"café", "cafe\u0301"} & {*recipe.features["t"].vocabulary} == {"café"}


def test_an_absent_target_is_no_list_where_the_first_input_is():
    recipe = dl.Recipe([{"x": dl.encoders.Tags()}, {"t": Text(start=True)}], [{"t": Text(end=True)}])
    fitted = recipe.fit({"x": [["a"], ["b"]], "t": ["one two", "two"]})
    assert fitted.transform({"x": [["a"], ["b"]]}).features[1].shape == (2, 1, 1)


@pytest.fixture
def language():
    with open("book.txt", "w", encoding="utf-8") as file:
        file.write("ab 😀\n" * 9)
    dl.convert("book.txt", "book.bin", tokens="chars", window=4)
    return dl.Recipe.load("book.bin")


def test_a_folder_of_batches_leads_to_the_recipe_beside_it(java, language, tmp_path):
    dl.convert("book.txt", "batches", tokens="chars", window=4, batch_size=2)
    assert java.ask(tmp_path / "batches", tokens="text").tokens == list(language.features["text"].vocabulary)


def test_a_prompt_of_any_length_gives_its_last_window(any_java, language):
    found = any_java.prepare(language, [{"text": "ab 😀\r\nab "}, {"text": "😀 "}], mode="latest")
    any_java.assert_same(
        any_java.prepare(language, [{"text": "ab 😀\r\nab "}], mode="latest"),
        language.transform({"text": "\nab "}, labels=False),
    )
    assert found.features[0].argmax(axis=1).tolist() == [[0, 2, 3, 1], [4, 1, 0, 0]]
    assert found.features_masks[0].tolist() == [[1, 1, 1, 1], [1, 1, 0, 0]]

    output, mask = found.features[0], found.features_masks[0]
    answers = any_java.decode(language, [output], [mask])
    assert ["".join(token["name"] for token in answer["text"]) for answer in answers] == ["\nab ", "😀 "]
    assert_same_answers(answers, language.decode(output, mask))
    with pytest.raises(Refused, match="may be padded"):
        any_java.decode(language, [output])
    with pytest.raises(Refused, match="3 channels for 5 tokens"):
        any_java.decode(language, [output[:, :3]], [mask])


def test_what_a_language_model_cannot_use_is_told(java, language):
    found = java.prepare(language, [{"text": ""}, {"text": "axb"}], mode="latest")
    assert found.features[0].sum(axis=1).tolist() == [[1, 0, 1]]
    assert found.warnings == [
        "rows[1], column 'text': a token that training lacked became zeros: 'x'",
        "rows[0]: left out an empty text",
    ]
    with pytest.raises(Refused, match="training lacked 'x', so it cannot be a label"):
        java.prepare(language, [{"text": "ababx"}])
    with pytest.raises(Refused, match="left out a text with fewer than the 5 tokens of a window"):
        java.prepare(language, [{"text": "ab"}])


def test_a_decoder_starts_alone_and_goes_on_from_its_tokens(any_java):
    as_csv([{"en": "a b", "de": "x y"}], "pairs.csv")
    dl.convert("pairs.csv", "pairs.bin", text=["en", "de"], tokens="chars")
    recipe = dl.Recipe.load("pairs.bin")
    assert any_java.ask(recipe, tokens="de").tokens == ["(padding)", "(unknown)", "(start)", "(end)", " ", "x", "y"]
    for row in ({"en": "a"}, {"en": "a", "de": None}, ["a"]):
        any_java.assert_same(any_java.prepare(recipe, [row]), recipe.transform({"en": "a"}))
    rows = [{"en": "a", "de": ["x", "(unknown)", " "]}, {"en": "b", "de": []}, {"en": "b", "de": "y "}]
    found = any_java.prepare(recipe, rows, mode="no labels", threads=3)
    assert found.features[1][:, 0].tolist() == [[2, 5, 1, 4], [2, 0, 0, 0], [2, 6, 0, 0]]
    assert found.threads_agree


@pytest.mark.parametrize(
    ("settings", "options", "problem"),
    [
        ({"vocabulary": ["a", "a"]}, {}, "listed twice"),
        ({"vocabulary": list(map(str, range(127)))}, {"dtype": "int8"}, "int8 cannot hold 129 different ids"),
        ({"reserved": False}, {}, "must be plain one-hot"),
        ({"start": True, "max_length": 1}, {}, "max_length cannot be 1"),
        ({"end": True}, {"window": 2}, "a window goes with no start"),
        ({}, {"id": "k"}, "does not go with id"),
        ({}, {"labels": [{"column": "t", "encoder": "Text", "vocabulary": ["a"]}] * 2}, "by itself"),
    ],
)
def test_an_edited_recipe_that_makes_no_sense_is_refused_on_loading(java, settings, options, problem):
    content = content_of(dl.Recipe({"t": Text(vocabulary=["a"])}))
    content["features"][0] |= settings
    with pytest.raises(Refused, match=problem):
        java.ask(content | options)
