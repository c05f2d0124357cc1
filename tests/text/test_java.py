"""Real DL4J makes the same arrays of texts, and learns from ours."""

import numpy as np
import pandas as pd
import pytest

import dl4j_dataset as dl
import real_dl4j
from dl4j_dataset.encoders import Classes, Text
from tests.formats.converting import command, read, saved
from tests.text.data import vector_file, vocabulary_file

pytestmark = pytest.mark.java


def test_the_arrays_are_those_of_its_iterators(here):
    lines = ["b\tThe film was good , playing the bad film", "Z\tbad café", "10\tit's unknown!", "2\twas Paris played"]
    saved("\n".join(lines), "in.tsv")
    real_dl4j.run("text.Iterators", "in.tsv", vocabulary_file(), vector_file("binary", "vectors.bin"), 5, here)
    flags = {"text": 1, "label": 0, "header": False, "max_length": 5, "as_datavec": True}
    read("in.tsv", tokens="vocab.txt", **flags)
    assert dl.Recipe.load("result.bin").transform("in.tsv", header=False) == dl.load("bert.bin")

    def assert_close(ours, name):
        theirs = dl.load(name)
        np.testing.assert_allclose(ours.features, theirs.features, atol=1e-6)
        assert ours.replace(features=theirs.features, label_names=None) == theirs

    for vectors in ("vectors.bin", "written.txt"):
        assert_close(read("in.tsv", vectors=vectors, **flags), "CNN2D.bin")
    text = Text("spaces", vectors="vectors.bin", unit_vectors=True, max_length=5)
    recipe = dl.Recipe({1: text}, {0: Classes(["10", "2", "Z", "b"])}, labels_2d=True, missing="drop")
    for name in ("RNN.bin", "CNN1D.bin"):
        assert_close(read("in.tsv", recipe=recipe, header=False), name)


@pytest.mark.trains
def test_it_trains_on_what_one_command_made(here):
    random = np.random.default_rng(0)
    filler, verdicts = ["the", "plot", "was", "a", "film", "very", ","], {"pos": "great", "neg": "awful"}
    for index, name in enumerate(random.choice(list(verdicts), 400)):
        words = [*random.choice(filler, random.integers(2, 9)), verdicts[name]]
        saved(" ".join(random.permutation(words)).capitalize(), f"texts/{name}/{index}.txt")
    saved("".join(random.choice(["the quick fox. ", "lazy dogs jump!\n"], 400)), "book.txt")
    numbers = {"one": "eins", "two": "zwei", "three": "drei", "four": "vier"}
    said = [random.choice(list(numbers), random.integers(1, 3)) for _ in range(400)]
    pairs = {"en": map(" ".join, said), "de": (" ".join([*map(numbers.get, words), "!"]) for words in said)}
    pd.DataFrame({name: list(texts) for name, texts in pairs.items()}).to_csv("pairs.csv", index=False)

    usual = "--batch-size 40 --split 0.8 --shuffle --seed 1"
    command(f"texts reviews --tokens words {usual}")
    command(f"book.txt book --tokens chars --window 30 {usual}")
    command(f"pairs.csv pairs --text en,de {usual}")
    recipes = [dl.Recipe.load(name) for name in ("reviews", "book", "pairs")]
    counts = [text.count for recipe in recipes for slot in recipe._inputs for text in slot.encoders.values()]
    printed = real_dl4j.run("text.Train", here, *counts).splitlines()
    scores = {name: float(value) for name, value in map(str.split, printed[-3:])}
    assert scores["reviews"] > 0.9 and scores["book"] > 0.8 and scores["pairs"] > 0.9, scores
    assert [one for name in scores for one in dl.check(name) if one.severity == "error"] == []
