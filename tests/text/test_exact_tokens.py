"""A text has the same tokens however its accents are stored, and from a tokenizer's file that tokenizer's own."""

import json
from pathlib import Path

import pandas as pd
import pytest

import dl4j_dataset as dl
from dl4j_dataset.encoders import Text
from tests.formats.converting import read, saved
from tests.text.data import PIECES, vector_file, vocabulary_file

pytestmark = pytest.mark.usefixtures("here")
SPELLINGS = ["caf\u00e9", "cafe\u0301"]


def ids(recipe, text):
    return recipe.transform({"t": [text]}).features.ravel().tolist()


def without(recipe, key):
    """The recipe as it was stored before it had this key."""
    recipe.save("recipe.json")
    content = json.loads(Path("recipe.json").read_text("utf-8"))
    del content["features"][0]["learnt"][key]
    return dl.Recipe.load(saved(json.dumps(content), "earlier.json"))


@pytest.mark.parametrize("way", ["words", "chars", "spaces", "vectors"])
def test_an_accent_is_one_with_its_letter(way):
    options = {"vectors": vector_file("glove")} if way == "vectors" else {"tokens": way}
    frame = pd.DataFrame({"t": [*SPELLINGS, "the"]})
    frame.to_parquet("in.parquet")
    frame.to_csv("in.csv", index=False)
    data = read("in.parquet", text="t", **options)
    assert data[0] == data[1]
    assert read("in.csv", text="t", header=True, **options) == data


def test_a_stored_recipe_that_kept_accents_apart_still_does():
    recipe = dl.Recipe({"t": Text()}).fit({"t": SPELLINGS})
    assert (ids(recipe, SPELLINGS[1]), ids(without(recipe, "compose_accents"), SPELLINGS[1])) == ([2], [1])


def test_berts_own_tokens_inside_a_text():
    recipe = dl.Recipe({"t": Text(vocabulary_file())}).fit({"t": ["a"]})
    expected = ["[CLS]", "a", "[SEP]", "b", "[MASK]", ".", "[SEP]"]
    assert ids(recipe, "a [SEP] b[MASK].") == list(map(PIECES.index, expected))
    assert PIECES.index("[SEP]") not in ids(without(recipe, "verbatim"), "a [SEP] b")[:-1]


def test_spaces_at_the_ends_reach_the_tokenizer():
    bytewise = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
    model = {"type": "BPE", "vocab": {"b": 0, "a": 1, "\u0120": 2, "\u0120a": 3}, "merges": [["\u0120", "a"]]}
    nothing = dict.fromkeys(["normalizer", "post_processor", "decoder"])
    settings = {"version": "1.0", "added_tokens": [], "pre_tokenizer": bytewise, "model": model, **nothing}
    recipe = dl.Recipe({"t": Text(saved(json.dumps(settings), "tokenizer.json"))}).fit({"t": ["a"]})
    assert (ids(recipe, " a "), ids(without(recipe, "verbatim"), " a ")) == ([3, 2], [1])


def test_a_vocabulary_of_another_model_than_bert_is_refused():
    path = saved("\n".join(["<s>", "<pad>", "</s>", *PIECES]), "vocab.txt")
    with pytest.raises(dl.FormatError, match="<s>.*tokenizer.json"):
        read({"t": ["a"]}, text="t", tokens=path)
