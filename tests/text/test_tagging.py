"""A label for each word: from lists, long tables and CoNLL, with a vocabulary, vectors or a tokenizer's file."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import dl4j_dataset as dl
from dl4j_dataset import sequences
from dl4j_dataset._sources.text import lines
from dl4j_dataset.encoders import Category, Classes, Text
from tests.text.data import SENTENCES, TAGGED, WORD_ROWS, byte_level_file, write_word_files

TAGS = sorted({tag for row in TAGGED for tag in row["tags"]})
UNIVERSAL = """\
# sent_id = 1
# text = Don't # NA
1-2\tDon't\t_\t_\t_\t_\t_\t_\t_\t_
1\tDo\tdo\tAUX\tVB\t_\t0\troot\t_\t_
2\tn't\tnot\tPART\t''\t_\t1\tadvmod\t_\t_
2.1\tgo\tgo\tVERB\tVB\t_\t_\t_\t_\t_
3\t#\t#\tSYM\t#\t_\t1\tpunct\t_\t_
4\tNA\tNA\tX\t-LRB-\t_\t1\tdep\t_\t_

# sent_id = 2
1\t10 000\t10 000\tNUM\tCD\t_\t0\troot\t_\tSpaceAfter=No
2\t"\t"\tPUNCT\t``\t_\t1\tpunct\t_\t_
"""


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_word_files()


def convert(source, **options):
    done = dl.convert(source, "out.bin", force=True, **options)
    return dl.load("out.bin"), done


def words_of(data, text):
    names = ["", "(unknown)", *text.vocabulary]
    return [[names[int(at)] for at in steps[:, 0]] for steps in sequences.unpad(data.features, data.features_mask)]


def tags_of(data):
    steps = data.labels.argmax(axis=1)
    return [
        [data.label_names[at] for at in row[shown == 1]] for row, shown in zip(steps, data.labels_mask, strict=True)
    ]


def test_lists_a_long_table_and_conll_give_the_same_arrays():
    data, done = convert(TAGGED, text="words", label="tags")
    assert words_of(data, done.recipe.features["words"]) == [[word.lower() for word in row] for row in SENTENCES]
    assert tags_of(data) == [row["tags"] for row in TAGGED] and data.label_names == TAGS
    assert f"column 'words' has {done.recipe.features['words'].count} ids" in done.notes
    assert convert("words.csv", id="id", text="words", label="tags")[0].replace(metadata=None) == data
    assert convert("words.conll", text="word", label="tag")[0] == data


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("name", ["in.conllu", "in.txt"])
def test_conllu_has_the_names_of_the_standard_and_only_its_words(name, end):
    Path(name).write_bytes(UNIVERSAL.replace("\n", end).encode("utf-8-sig"))
    names = [column["name"] for column in dl.inspect(name)["columns"]]
    assert names == ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
    data, done = convert(name, text="form", label="xpos", tokens="spaces")
    assert words_of(data, done.recipe.features["form"]) == [["Do", "n't", "#", "NA"], ["10 000", '"']]
    assert tags_of(data) == [["VB", "''", "#", "-LRB-"], ["CD", "``"]]
    for options in ({}, {"auto": True}):
        data, done = convert(name, **options)
        assert tags_of(data) == [["AUX", "PART", "SYM", "X"], ["NUM", "PUNCT"]] and done.feature_names == ["form"]
    assert dl.inspect(name)["command"].endswith("in-batches --auto --batch-size 32")


def test_conll_2003_is_known_by_its_first_line_and_a_sentence_may_span_blocks(monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_BYTES", 64)
    monkeypatch.setattr(lines, "_TAIL_BYTES", 1)
    Path("eng.train").write_text("-DOCSTART- -X- O\n\n" + ("EU NNP B-ORG\n# # O\n" * 9 + " \n\n") * 30)
    data, _ = convert("eng.train", text="word", label="tag")
    assert tags_of(data) == [["B-ORG", "O"] * 9] * 30


@pytest.mark.parametrize(
    "content",
    [
        "1\t2\tNUM\n2\t#\tSYM\n\n# a source\n1\tgo\tVERB\n",
        "# global.columns = ID FORM UPOS PARSEME:MWE\n1\t2\tNUM\t*\n2\t#\tSYM\t*\n\n1\tgo\tVERB\t*\n",
        "# id 5f\tdomain=en\n2 _ _ NUM\n# _ _ SYM\n\n# id 7a\tdomain=en\ngo _ _ VERB\n",
        "# newdoc\n2 NUM\n# SYM\n\n# newpar\ngo VERB\n",
        "1-2 2# _ _ _ _ _ _ _ _\n1 2 _ NUM _ _ _ _ _ _\n2 # _ SYM _ _ _ _ _ _\n\n1 go _ VERB _ _ _ _ _ _\n",
        "2\tNUM\r\r\n#\tSYM\r\r\n\r\r\ngo\tVERB\r\r\n",
    ],
)
def test_numbers_and_comments_are_no_words_in_any_dialect(content):
    Path("in.conll").write_bytes(content.encode())
    data, done = convert("in.conll")
    (text,) = done.recipe.features.values()
    assert words_of(data, text) == [["2", "#"], ["go"]] and tags_of(data) == [["NUM", "SYM"], ["VERB"]]


@pytest.mark.parametrize(
    "content",
    [
        "EU B-ORG\nsays O\n. O\n\nin O\n1996 O\n",
        "EU\tNNP\tB-ORG\r\nsays\tVBZ\tO\r\n.\t.\tO\r\n\r\nin\tIN\tO\r\n1996\tCD\tO\r\n\r\n",
        "1 EU 2 B-ORG\n2 says 0 O\n3 . 2 O\n\n1 in 2 O\n2 1996 0 O\n",
        "EU 3\nsays 0\n. 0\n\nin 0\n1996 0\n",
    ],
)
@pytest.mark.parametrize("options", [{}, {"auto": True}, {"text": "word", "label": "tag"}, {"tokens": "vocab.txt"}])
def test_conll_is_known_by_its_shape_under_any_name(content, options):
    for name in ("train.txt", "train.conll"):
        Path(name).write_bytes(content.encode())
    data, done = convert("train.txt", **options)
    assert data == convert("train.conll", **options)[0] and data.labels_mask.sum(axis=1).tolist() == [3, 2]
    assert any("read it as CoNLL" in note and "separator=" in note for note in done.notes)
    Path("new.txt").write_bytes(content.encode().replace(b"\r", b"").split(b"\n\n")[0])
    assert len(convert("new.txt", recipe=done.recipe)[0]) == 1


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("1.5 2 a\n2.5 3 b\n\n1.5 4 a\n3.5 5 b\n", {"label": -1}),
        ("1 0.5 a\n2 0.7 b\n\n1 0.1 a\n2 0.2 b\n", {"label": -1}),
        ("red, a\nblue, b\n\nred, a\nblue, b\n", {"label": -1, "one_hot": 0}),
        ("colour\tkind\nred\ta\nblue\tb\n\nred\ta\nblue\tb\n", {"label": "kind", "one_hot": "colour"}),
        ("red\ta\nblue\tb\n\nred\ta\nblue\tb\n", {"label": -1, "one_hot": 0, "separator": "tab", "header": False}),
        ("red\ta\nblue\tb\n\nred\ta\nblue\tb\n", {"label": -1, "one_hot": 0}),
        ("colour\tkind\nred\ta\nblue\tb\n\nred\ta\nblue\tb\n", {"label": -1, "auto": True}),
        ("1\tA\t0.5\ta\n2\tB\t0.7\tb\n\n1\tB\t0.1\ta\n2\tA\t0.2\tb\n", {"label": 3, "one_hot": 1}),
        ("1\t2\ta\n?\t3\tb\n\n4\t5\ta\n6\t7\tb\n", {"label": -1, "missing": "fill"}),
        ("2020-01-01 10:00|5|a\n2020-01-02 11:00|6|b\n\n" * 2, {"label": 2, "drop": 0}),
        ("Some words\n\nword\ttag\nred\ta\nblue\tb\nred\ta\nblue\tb\n", {"label": "tag", "one_hot": "word"}),
    ],
)
def test_a_table_with_blank_lines_stays_a_table(content, options):
    Path("in.txt").write_text(content)
    data, done = convert("in.txt", **options)
    assert data.labels.tolist() == [[1, 0], [0, 1]] * 2
    assert convert("in.txt", recipe=done.recipe)[0] == data


def test_a_list_with_blank_lines_stays_plain_text():
    Path("in.txt").write_text("John Smith\nMary Ann\n\nPeter Pan\nWendy Darling\n")
    assert convert("in.txt", tokens="chars")[0].features_mask.sum(axis=1).tolist() == [10, 8, 9, 13]


def test_the_tags_of_spans_show_conll_without_full_stops():
    Path("in.txt").write_text("EU\tB-ORG\nsays\tO\nno\tO\n\nin\tO\nRome\tB-LOC\n")
    assert convert("in.txt")[0].labels_mask.sum(axis=1).tolist() == [3, 2]


def test_a_byte_level_tokenizer_gets_each_word_with_its_space():
    rows = [{"words": ["ab", "b", "<unk>", "a"], "tags": list("XYXY")}]
    data, _ = convert(rows, text="words", label="tags", tokens=byte_level_file())
    assert data.features.ravel().tolist() == [0, 6, 4, 7, 2, 6, 1]
    assert data.labels_mask.tolist() == [[0, 1, 0, 1, 1, 1, 0]]
    assert dl.Recipe.load("out.bin").transform(rows) == data
    _, done = convert(rows, text="words", label="tags", tokens="tokenizer.json")
    assert done.recipe.features["words"].prefix_space is None


def test_faults_name_their_place():
    Path("in.conll").write_text("a X\n\nb Y\nc\n")
    with pytest.raises(dl.FormatError, match="in.conll, line 4: it has 1 column, and the first word has 2"):
        convert("in.conll", text="word", label="tag")
    Path("in.conll").write_text("a X\n\nb Y\nc Z\n")
    with pytest.raises(dl.DataError, match="the sentence at line 3, column 'tag': 'Z' is not among the classes"):
        convert("in.conll", text="word", label="tag", classes=["X", "Y"])
    with pytest.raises(dl.ShapeError, match="column 'tags': the list has 1 steps, and that of column 'words' has 2$"):
        convert([{"words": ["a", "b"], "tags": ["X"]}], text="words", label="tags")


def test_labels_that_are_probably_no_classes_are_refused():
    Path("in.csv").write_text("""words,tags\n"['a', 'b']","['X', 'Y']"\n['b'],['Y']\n""")
    with pytest.raises(dl.DataError, match="column 'tags': its cells are lists written as text"):
        convert("in.csv", text="words", label="tags")
    rows = [{"words": ["a", "b", "c"], "tags": [1, -100, 0]}]
    with pytest.raises(dl.DataError, match='it has -100.*na="-100" and missing="mask"'):
        convert(rows, text="words", label="tags")
    data, _ = convert(rows, text="words", label="tags", na="-100", missing="mask")
    assert data.labels_mask.tolist() == [[1, 0, 1]] and data.label_names == ["0", "1"]


def test_a_list_of_words_may_have_one_label():
    rows = [{"words": words, "kind": kind} for words, kind in zip(SENTENCES, "aba", strict=True)]
    assert tags_of(convert(rows, text="words", label="kind")[0]) == [["a"], ["b"], ["a"]]


def test_the_vocabulary_is_that_of_the_training_words_that_are_kept():
    recipe = dl.Recipe({"words": Text(by_word=True, max_length=2, truncate="start")}, {"tags": Classes()}).fit(TAGGED)
    assert set(recipe.features["words"].vocabulary) == {word.lower() for row in SENTENCES for word in row[-2:]}
    assert tags_of(recipe.transform(TAGGED)) == [row["tags"][-2:] for row in TAGGED]


def test_a_word_without_a_vector_keeps_its_step():
    data, done = convert(TAGGED, text="words", label="tags", vectors="vectors.txt")
    assert data.features[0, :, :4].T.tolist() == [[1, 2], [3, 4], [0, 0], [0, 0]]
    assert tags_of(data) == [row["tags"] for row in TAGGED]
    assert any("have no vector, and are zeros" in note for note in done.notes)


@pytest.mark.parametrize(
    ("most", "side", "last_sentence"),
    [
        (None, "end", "[CLS] dog/NOUN ##s don/AUX ' t bark/VERB the/DET ca/NOUN ##fe [UNK]/PUNCT [SEP]"),
        (6, "end", "[CLS] dog/NOUN ##s don/AUX ' [SEP]"),
        (4, "start", "[CLS] ##fe [UNK]/PUNCT [SEP]"),
    ],
)
def test_the_first_piece_has_the_label_and_the_ids_are_those_of_the_whole_text(most, side, last_sentence):
    text = Text("tokenizer.json", max_length=most, truncate=side)
    recipe = dl.Recipe({"words": replace(text, by_word=True)}, {"tags": Classes()}).fit(TAGGED)
    data, bare = recipe.transform(TAGGED), recipe.transform(TAGGED, labels=False)
    joined = {"words": list(map(" ".join, SENTENCES))}
    whole = dl.Recipe({"words": text}).fit(joined).transform(joined)
    assert np.array_equal(data.features, whole.features) and np.array_equal(data.features_mask, whole.features_mask)

    pieces, expected = Path("vocab.txt").read_text().split(), tags_of(data)
    tags, steps = iter(expected[2]), zip(data.features[2, 0].astype(int), data.labels_mask[2], strict=True)
    assert " ".join(f"{pieces[at]}/{next(tags)}" if shown else pieces[at] for at, shown in steps) == last_sentence
    assert most or expected == [row["tags"] for row in TAGGED]
    assert np.array_equal(data.labels.sum(axis=1), data.labels_mask)
    assert expected == recipe.decode(data.labels, bare.labels_mask)["tags"]
    with pytest.raises(dl.DataError, match="mask of the first ones"):
        recipe.decode(data.labels, data.features_mask)


def test_a_word_of_which_the_tokenizer_leaves_nothing_is_unknown_and_other_inputs_follow_the_pieces():
    features = [{"words": Text("vocab.txt", by_word=True)}, {"kind": Category(index=True)}]
    rows = [{"words": ["\u200b", "barks"], "kind": ["a", "b"], "tags": ["X", "Y"]}]
    data = dl.Recipe(features, {"tags": Classes()}).fit(rows).transform(rows)
    assert [array.ravel().tolist() for array in data.features] == [[2, 1, 6, 7, 3], [1, 1, 2, 2, 2]]
    assert data.labels_masks[0].tolist() == [[0, 1, 1, 0, 0]]


@pytest.mark.parametrize("tokens", ["words", "vocab.txt"])
@pytest.mark.parametrize(("source", "grouping"), [(TAGGED, {}), (WORD_ROWS, {"id": "id"})], ids=["lists", "long"])
def test_a_raw_sentence_gets_one_answer_for_each_word(source, grouping, tokens):
    done = convert(source, text="words", label="tags", tokens=tokens, **grouping)[1]
    recipe = done.recipe
    assert ("input.getLabelsMaskArray());" in done.java) == (tokens == "vocab.txt")
    words = recipe.features["words"].words("The dog barks!")
    assert words == ["The", "dog", "barks", "!"]
    raw = recipe.transform({"words": "The dog barks!"})
    assert raw == recipe.transform([{"words": words}])
    mask = raw.features_mask if tokens == "words" else raw.labels_mask
    assert len(recipe.decode(np.ones((1, len(TAGS), mask.shape[1])), mask)["tags"][0]) == 4


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (lambda: Text("chars", by_word=True), "no chars"),
        (lambda: dl.Recipe({"a": Text(by_word=True), "b": Category()}), "an input by itself"),
        (lambda: dl.Recipe({"a": Text(by_word=True)}, max_length=3), "its own encoder"),
        (lambda: dl.Recipe({"a": Text(by_word=True)}, {"b": Classes()}, window=3), "no window"),
        (lambda: dl.Recipe({"a": Text(by_word=True)}, {"b": Classes()}).fit([{"a": ["x"], "b": "y"}]), "needs a list"),
        (lambda: Text().words("a"), "by_word"),
    ],
)
def test_refusals(make, problem):
    with pytest.raises(dl.DataError, match=problem):
        make()
