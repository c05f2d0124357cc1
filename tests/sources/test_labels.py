"""Labels that are kept apart from their features."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from PIL import Image

import dl4j_dataset as dl
from dl4j_dataset import sequences
from tests.formats.converting import command, read, saved
from tests.sources.data import FRAME, expected

KEYED = FRAME.assign(id=[f"k{index}" for index in range(12)])
PIXELS = np.random.default_rng(0).integers(0, 256, (3, 4, 5), np.uint8)
MASKS = PIXELS // 128 * np.uint8(255)


def pictures(pattern, pixels=PIXELS, numbers=(1, 2, 10)):
    for number, one in zip(numbers, pixels, strict=False):
        (path := Path(pattern.format(number))).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(one).save(path)


def test_rows_are_matched_by_a_shared_column_as_pandas_merges_them(any_size):
    features, labels = KEYED[["id", "a", "b"]], KEYED[["y", "id"]].sample(frac=1, random_state=0)
    features.to_csv("x.csv", index=False), labels.to_csv("y.csv", index=False, sep=";")
    assert "by column 'id'" in command("x.csv out.bin --labels-from y.csv")
    assert dl.load("out.bin") == read(features, labels_from=labels) == expected(features.merge(labels))


def test_rows_are_matched_by_several_columns():
    features = FRAME[["a"]].assign(shop=list("uvw") * 4, day=np.repeat(range(4), 3))
    labels = features[["shop", "day"]].assign(y=FRAME.y)[::-1]
    assert read(features, labels_from=labels) == expected(features.merge(labels), ["a"])


@pytest.mark.parametrize("header", [False, True])
def test_rows_are_matched_by_order(header):
    FRAME[["a", "b"]].to_csv("x.csv", index=False, header=header), FRAME.y.to_csv("y.txt", index=False, header=header)
    assert "by their order" in command("x.csv out.bin --labels-from y.txt")
    assert dl.load("out.bin") == expected()


@pytest.mark.parametrize("kind", [list, np.array, pd.Series, pl.Series, lambda y: pl.LazyFrame({"y": y})])
def test_labels_in_memory_go_with_a_frame_or_an_array(kind):
    for features in (FRAME[["a", "b"]], FRAME[["a", "b"]].to_numpy()):
        assert read(features, labels_from=kind(FRAME.y.tolist())) == expected()


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_labels_among_the_parts_are_no_part_though_a_link_names_them():
    Path("parts").mkdir(), Path("link").symlink_to("parts")
    for number in range(2):
        KEYED[["id", "a", "b"]][number * 6 :][:6].to_csv(f"parts/part-{number}.csv", index=False)
    KEYED[["id", "y"]].to_csv("parts/labels.csv", index=False)
    assert read("parts", labels_from="link/labels.csv", rows=True) == expected()
    assert read("link", labels_from="parts/labels.csv", rows=True) == expected()


def test_arrays_in_two_files():
    np.save("x.npy", PIXELS), np.save("y.npy", [2, 0, 2]), saved("u,v\n.5,1\n1.5,2\n2.5,3\n", "y.csv")
    assert read("x.npy", labels_from="y.npy") == dl.DataSet.from_classes(PIXELS, [2, 0, 2])
    assert read("x.npy", labels_from="y.csv", regression=True).labels.tolist() == [[0.5, 1], [1.5, 2], [2.5, 3]]
    assert "as in --label v" in command("x.npy out.bin --labels-from y.csv", 2)
    saved("0\n1\n", "z.csv")
    assert "x.npy has 3 rows, and z.csv has 2 labels" in command("x.npy out.bin --labels-from z.csv", 1)


def test_a_pattern_leaves_out_the_labels():
    saved("a\n.5\n", "1.csv"), saved("a\n1.5\n", "2.csv"), saved("0\n1\n", "y.csv")
    assert read("*.csv", labels_from="y.csv") == dl.DataSet.from_classes([0.5, 1.5], [0, 1])


def test_a_position_counts_in_the_table_of_labels():
    saved("1.5\n2.5\n", "x.csv"), saved("7,8,0\n7,8,1\n", "y.csv")
    assert read("x.csv", labels_from="y.csv", label=2) == dl.DataSet.from_classes([1.5, 2.5], [0, 1])


def test_a_long_table_gets_a_label_for_each_id():
    saved("id,v\nu,1\nw,2\nu,3\n", "x.csv")
    for labels in ("id,y\nw,q\nu,p\n", "0\n1\n"):
        data = read("x.csv", id="id", labels_from=saved(labels, "y.csv"), labels_2d=True)
        assert (data.features[:, 0].tolist(), data.labels.tolist()) == ([[1, 3], [2, 0]], [[1, 0], [0, 1]])


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("id,y\n1,p\n", "x.csv, line 3, column 'id': '2' has no label in y.csv"),
        ("id,y\n1,p\n2,q\n3,p\n4,p\n", "y.csv, line 4, column 'id': '3' is not in x.csv, like 1 more"),
        ("id,y\n1,p\n2,q\n1,q\n", "y.csv, line 4, column 'id': '1' has a label already"),
        ("id,y\n1,p\n,q\n", "y.csv, line 3, column 'id': the value is missing"),
        ("id,y\n2,\n1,p\n", "y.csv, line 2, column 'y': the value is missing"),
        ("y\n0\n1\n0\n", "x.csv has 2 rows, and y.csv has 3 labels"),
    ],
)
def test_a_row_without_its_partner_is_an_error(labels, message):
    saved("id,a\n1,.5\n2,1.5\n", "x.csv"), saved(labels, "y.csv")
    assert message in command("x.csv out.bin --labels-from y.csv", 1)
    assert not Path("out.bin").exists()


def test_a_split_keeps_each_label_with_its_row_and_the_recipe_applies_again():
    features, labels = KEYED[["id", "a", "b"]], KEYED[["id", "y"]][::-1]
    options = {"auto": True, "split": 0.5, "stratify": True, "shuffle": True, "seed": 0, "batch_size": 4}
    recipe = dl.convert(features, "ours", labels_from=labels, **options).recipe
    whole = dl.convert(FRAME, "whole", label="y", **options).recipe.transform(FRAME)
    assert dl.open("ours/test")[:] == dl.open("whole/test")[:]
    assert recipe.transform(features, labels_from=labels) == recipe.transform(FRAME) == whole
    assert recipe.transform(features) == dl.DataSet(whole.features)


@pytest.mark.parametrize("key", ["walk_{}.txt", "walk_{}", "{}", "data/in/walk_{}.txt"])
def test_sequence_files_are_matched_by_name_or_number(key):
    saved("1,2\n3,4\n", "in/walk_1.txt"), saved("5,6\n", "in/walk_2.txt")
    saved(f"id,class\n{key.format(2)},b\n{key.format(1)},a\n", "in/labels.csv")
    theirs = sequences.pad([[[1, 2], [3, 4]], [[5, 6]]], ["a", "b"], metadata=["walk_1", "walk_2"])
    assert read("in", labels_from="in/labels.csv") == theirs


@pytest.mark.parametrize(
    "labels",
    [
        "file,class\np10.png,cat\np1.png,dog\np2.png,cat\n",
        "p10.png,cat\np1.png,dog\np2.png,cat\n",
        "name,image\ncat,p10\ndog,p1\ncat,p2\n",
        "id,y\n10,cat\n1,dog\n2,cat\n",
        "y\ndog\ncat\ncat\n",
    ],
)
def test_images_get_their_classes_from_a_table_and_the_recipe_applies_again(labels):
    pictures("in/p{}.png"), pictures("new/p{}.png", PIXELS[::-1]), saved(labels, "y.csv")
    theirs = dl.DataSet.from_classes(PIXELS[:, None], ["dog", "cat", "cat"])
    assert read("in", labels_from="y.csv") == read("in", labels_from="y.csv", auto=True) == theirs
    recipe = dl.Recipe.load("result.bin")
    assert recipe.transform("new") == dl.DataSet(theirs.features[::-1])
    assert recipe.transform("new", labels_from="y.csv") == theirs.replace(features=theirs.features[::-1])


def test_images_at_any_depth_get_numbers_and_a_second_input_from_a_table_beside_them():
    pictures("in/{}/deep/p.png", numbers="abc")
    saved("path,age,size\nc/deep/p.png,5.5,3\na/deep/p.png,3.5,1\nb/deep/p.png,4.5,2\n", "in/y.csv")
    assert "left out" not in command("in out.bin --labels-from in/y.csv --regression")
    assert dl.load("out.bin").labels.tolist() == [[3.5, 1], [4.5, 2], [5.5, 3]]
    data = read("in", labels_from="in/y.csv", label="age", regression=True, features=["file", "size"])
    assert (data.features[0][:, 0].tolist(), data.features[1].tolist()) == (PIXELS.tolist(), [[1], [2], [3]])


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("file,y\np1.png,a\np2.png,b\n", "'p10.png' has no label in y.csv"),
        ("file,y\np1.png,a\np2.png,b\np10.png,b\np3.png,a\n", "line 5, column 'file': 'p3.png' is not in in"),
        ("photo,y\nu.png,a\nv.png,b\nw.png,b\n", "'p1.png' has no label in y.csv, like 2 more"),
    ],
)
def test_an_image_without_its_partner_is_an_error(labels, message):
    pictures("in/p{}.png"), saved(labels, "y.csv")
    assert message in command("in out.bin --labels-from y.csv --label y", 1)


def test_texts_get_their_labels_from_a_table():
    texts = {"a.txt": "good film", "b.txt": "a bad film", "c.txt": "good"}
    for name, text in texts.items():
        saved(text, f"in/{name}")
    saved("file,text,mood\nb.txt,x,neg\nc.txt,y,pos\na.txt,z,pos\n", "in/y.csv")
    theirs = read({"text": [*texts.values()], "mood": ["pos", "neg", "pos"]}, text="text", label="mood")
    assert read("in", labels_from="in/y.csv", tokens="words") == read("in", labels_from="in/y.csv", auto=True) == theirs
    new = dl.Recipe.load("result.bin").transform(Path(saved("good", "new/d.txt")).parent)
    assert (new.features.tolist(), new.labels) == (theirs.features[2:, :, :1].tolist(), None)


@pytest.mark.parametrize("masks", ["y/p{}.png", "y/p{}_mask.bmp", "y/m_{:03}.png", "in/p{}_gt.png"])
def test_masks_in_a_folder_of_their_own(masks):
    pictures("in/p{}.png"), pictures("new/p{}.png"), pictures(masks, MASKS)
    folder = str(Path(masks).parent)
    theirs = dl.DataSet(np.float32(PIXELS[:, None]), np.float32(MASKS[:, None] > 0))
    assert read("in", labels_from=folder) == read("in", labels_from=folder, auto=True) == theirs
    recipe = dl.Recipe.load("result.bin")
    assert recipe.transform("in", labels_from=folder) == theirs
    assert recipe.transform("new") == dl.DataSet(theirs.features)


def test_with_regression_the_other_images_are_targets():
    pictures("in/p{}.png"), pictures("in/clean/p{}.png", PIXELS[::-1])
    assert read("in", labels_from="in/clean", regression=True).labels[:, 0].tolist() == PIXELS[::-1].tolist()


def test_an_image_may_have_its_label_in_a_file_of_its_own():
    pictures("in/p{}.png", PIXELS[:2]), saved("dog\n", "y/p1.txt"), saved("cat\n", "y/p2.txt")
    assert read("in", labels_from="y") == dl.DataSet.from_classes(PIXELS[:2, None], ["dog", "cat"])


def test_a_mask_without_its_partner_is_an_error():
    pictures("in/p{}.png"), pictures("y/p{}.png", MASKS[:2])
    assert "'p10.png' has no mask" in command("in out.bin --labels-from y", 1)
    pictures("y/p{}.png", MASKS, (10, 11))
    assert "'p11.png' has no image" in command("in out.bin --labels-from y", 1)
    Path("y/p11.png").rename("y/p1.bmp")
    assert "p1.bmp" in command("in out.bin --labels-from y", 1)
    assert "masks for a folder of images" in command([saved("1\n2\n"), "out.bin", "--labels-from", "y"], 2)


def test_inspect_gives_a_command_for_a_folder_of_images():
    pictures("in/{}/p.png", numbers="abc")
    facts = dl.inspect("in")
    assert facts["rows"] == 3
    assert "a (1), b (1), c (1)" in command(facts["command"].removeprefix("dl4j-dataset convert"))


def test_parts_name_their_images_from_the_top_folder():
    pictures("photos/p{}.png", PIXELS[:2])
    for number, name in ((1, "a"), (2, "b")):
        saved(f"photo\n../photos/p{number}.png\n", f"in/y={name}/part-00000.csv")
    theirs = dl.DataSet.from_classes(PIXELS[:2, None], ["a", "b"])
    assert read("in", label="y", channels=1, header=True) == theirs
