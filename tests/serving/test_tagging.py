"""Java gives Python's arrays and answers for tagged words, next events, tokenized rows and pooled values."""

import numpy as np
import pytest

import dl4j_dataset as dl
from dl4j_dataset.encoders import Category, Classes, Number, Text, Time
from tests.recipes.test_events import LOG, SESSIONS, TOKENIZED
from tests.serving.jvm import Refused, assert_same_answers, quietly
from tests.text.data import TAGGED, WORD_ROWS, byte_level_file, write_word_files

pytestmark = pytest.mark.java
TEXTS = {
    "vocabulary": {"min_count": 2},
    "spaces": {"tokens": "spaces", "one_hot": True, "max_length": 3},
    "vectors": {"vectors": "vectors.txt", "unit_vectors": True, "max_length": 3, "truncate": "start"},
    "pieces": {"tokens": "tokenizer.json"},
    "cut pieces": {"tokens": "vocab.txt", "max_length": 6, "truncate": "start"},
    "bare pieces": {"tokens": "vocab.txt", "max_length": 4, "special_tokens": False},
}
ODD = [{"words": [" The ", "\u200b", None, "", "cafe\u0301", "[SEP]"], "tags": ["DET", "X", "X", None, "NOUN", "X"]}]
RAW = [{"words": "The dogs don't bark, cafe\u0301!"}, {"words": "dog"}]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_word_files()


def agree(java, recipe, rows):
    java.assert_same(java.prepare(recipe, rows), quietly(recipe.transform, rows))
    java.assert_same(java.prepare(recipe, rows, mode="no labels"), quietly(recipe.transform, rows, labels=False))


@pytest.mark.parametrize("grouping", [{}, {"id": "id", "layout": "NWC"}], ids=["lists", "long"])
@pytest.mark.parametrize("name", TEXTS)
def test_words_as_lists_as_rows_and_as_raw_sentences(java, name, grouping):
    text, rows = Text(by_word=True, fill="unknown", **TEXTS[name]), WORD_ROWS if grouping else TAGGED
    recipe = quietly(dl.Recipe({"words": text}, {"tags": Classes()}, missing_labels="mask", **grouping).fit, rows)
    for given in (rows, TAGGED, ODD, RAW):
        agree(java, recipe, given)
    sentence = RAW[0]["words"]
    assert java.ask(recipe, column="words", sentence=sentence).words == recipe.features["words"].words(sentence)

    data = quietly(recipe.transform, RAW)
    mask = data.features_mask if data.labels_mask is None else data.labels_mask
    output = np.random.default_rng(0).random((*mask.shape, len(recipe.classes))).astype("f4")
    output = output if grouping else output.swapaxes(1, 2)
    assert_same_answers(java.decode(recipe, [output], [mask]), recipe.decode(output, mask))
    assert recipe.decode(output, data) == recipe.decode(output, mask)
    assert_same_answers(java.prepare(recipe, RAW, fed_outputs=[output]).answers, recipe.decode(output, data))


def test_a_byte_level_tokenizer_gets_each_word_with_its_space(java):
    rows = [{"words": ["ab", "b", "<unk>"], "tags": list("XYX")}]
    recipe = dl.Recipe({"words": Text(byte_level_file(), by_word=True)}, {"tags": Classes()}).fit(rows)
    ids = {" ab": [0, 6, 4, 1], " b": [0, 7, 1], "<unk>": [0, 2, 1]}
    java.assert_same(java.prepare(recipe, rows, tokenizers={"words": ids}), recipe.transform(rows))


def test_pieces_with_a_second_input_and_with_one_label(any_java):
    rows = [row | {"size": len(row["words"]), "kind": "ab"[row["id"] == "s1"]} for row in WORD_ROWS]
    text = {"words": Text("vocab.txt", by_word=True)}
    agree(any_java, dl.Recipe([text, {"size": Number()}], {"tags": Classes()}, id="id").fit(rows), rows)
    recipe = dl.Recipe(text, {"kind": Classes()}, id="id", labels_per="sequence").fit(rows)
    agree(any_java, recipe, rows)


def test_pieces_refuse_the_mask_of_the_features_and_single_steps(java):
    recipe = dl.Recipe({"words": Text("vocab.txt", by_word=True)}, {"tags": Classes()}).fit(TAGGED)
    data = recipe.transform(TAGGED)
    assert java.ask(recipe, ids="words").ids == recipe.features["words"].count == 16
    with pytest.raises(Refused, match="pass data.getLabelsMaskArray"):
        java.decode(recipe, [data.labels], [data.features_mask])
    with pytest.raises(Refused, match="around a whole sentence"):
        java.ask(recipe, steps=[{"words": "dog"}])


@pytest.mark.parametrize(
    "options",
    [
        {"label": "page"},
        {"label": "page", "max_length": 2, "features": "x"},
        {"label": "page", "one_hot": "page", "normalize": True},
        {"label": "x", "drop": "page", "regression": True, "normalize": True, "normalize_labels": True},
    ],
    ids=str,
)
def test_the_next_event(any_java, options):
    agree(any_java, dl.convert(LOG, "out.bin", horizon=1, **SESSIONS, **options).recipe, LOG)


def test_a_session_of_one_event_is_served_without_labels(java):
    recipe = dl.convert(LOG, "out.bin", label="page", horizon=1, **SESSIONS).recipe
    assert java.ask(recipe, ids="page").ids == 4
    assert java.prepare(recipe, LOG[:1], mode="no labels").features[0].tolist() == [[[1]]]
    with pytest.raises(Refused, match="use recipe.withoutLabels"):
        java.prepare(recipe, LOG[:1])
    with pytest.raises(Refused, match="no column of ids named 'x'"):
        java.ask(recipe, ids="x")


@pytest.mark.parametrize(
    "settings", [{}, {"missing": "drop"}, {"missing": "mask"}, {"window": 2, "horizon": 0}], ids=str
)
def test_the_time_since_the_step_before(java, settings):
    days = ["1700-01-01", "2024-01-02", None, "2024-01-05", "2024-02-01"]
    rows = [{"user": user, "at": day, "x": 1} for user in "ab" for day in days]
    time = Time(["since_previous", "weekday"], scale="standardize", fill=None if "missing" in settings else "median")
    recipe = quietly(dl.Recipe({"at": time, "x": Number()}, id="user", **settings).fit, rows)
    agree(java, recipe, rows)
    if not settings:
        steps = [arrays[0] for arrays in java.ask(recipe, steps=rows[:5]).steps]
        np.testing.assert_allclose(np.concatenate(steps, axis=2), recipe.transform(rows[:5]).features, 1e-6)


@pytest.mark.parametrize("index", [False, True])
def test_an_unseen_value_joins_the_pool(java, index):
    recipe = dl.Recipe({"c": Category(index=index, min_count=2)}).fit({"c": list("aabc")})
    rows = [{"c": name} for name in ("new", "b", None, "a")]
    agree(java, recipe, rows)
    assert "became '(other)'" in java.prepare(recipe, rows).warnings[0]


@pytest.mark.parametrize("options", [{}, {"max_length": 2, "features": ["input_ids", "token_type_ids"]}], ids=str)
def test_tokenized_rows(java, options):
    recipe = dl.convert(TOKENIZED, "out.bin", label="labels", **options).recipe
    agree(java, recipe, TOKENIZED)
    agree(java, recipe, [{"input_ids": [30_000, 1], "token_type_ids": [0, 1]}])
    assert java.ask(recipe, ids="input_ids").ids == 10
    for change, problem in (
        ({"attention_mask": [1, 1]}, "the list has 2 steps"),
        ({"attention_mask": [0, 0, 0]}, "there are no steps"),
        ({"input_ids": [1, -2, 3]}, "is no id"),
    ):
        with pytest.raises(Refused, match=problem):
            java.prepare(recipe, [TOKENIZED[0] | change])
