"""From `convert` through `Batches` to one zip that answers raw input, with real networks on photos and texts."""

import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image as Pillow

import real_dl4j
from tests.formats.converting import command
from tests.serving.jvm import as_csv
from tests.text.data import vector_file, vocabulary_file

pytestmark = [pytest.mark.java, pytest.mark.trains]


def stripes(path, is_upright, seed, **options):
    """The classes differ only in direction, so a photo that is not turned upright gets the other."""
    draw = np.random.default_rng(seed)
    wave = np.sin(np.arange(60) / 3 + draw.uniform(0, 6)) * 90 + 128
    pixels = wave[None, :, None] + draw.normal(0, 15, (60, 60, 3))
    pixels = pixels if is_upright else pixels.transpose(1, 0, 2)
    path.parent.mkdir(parents=True, exist_ok=True)
    Pillow.fromarray(pixels.clip(0, 255).astype("u1")).save(path, **options)
    return path


def reviews(count):
    draw = random.Random(0)
    for _ in range(count):
        word, mood = draw.choice([("good", "liked"), ("Bad", "disliked")])
        words = [*draw.choices(["the", "film", "was", "playing"], k=draw.randint(1, 4)), word]
        draw.shuffle(words)
        yield {"review": " ".join(words) + draw.choice(".!"), "class": mood}


def test_photos_word_pieces_and_vectors_train_from_batches_and_answer_from_one_zip(here, monkeypatch):
    (training := here / "training").mkdir()
    monkeypatch.chdir(training)
    for seed in range(120):
        stripes(Path("album", ["lying", "upright"][seed % 2], f"{seed}.jpg"), seed % 2, seed)
    as_csv(list(reviews(300)), "reviews.csv")
    usual = "--batch-size 16 --shuffle --seed 1 --split 0.8"
    command(f"album photos --image-size 12 --normalize image {usual}")
    command(f"reviews.csv pieces --text review --label class --tokens {vocabulary_file()} {usual}")
    command(f"reviews.csv words --text review --label class --vectors {vector_file('binary')} {usual}")
    names = ["photos", "pieces", "words"]
    accuracies = real_dl4j.run("serving.Deploy", "train", *(training / name for name in names)).split()
    assert len(accuracies) == 3 and min(map(float, accuracies)) > 0.9

    monkeypatch.chdir(here)
    photos, pieces, words = (shutil.move(training / f"{name}.zip", here) for name in names)
    shutil.rmtree(training)
    exif = Pillow.Exif()
    exif[274] = 6
    questions = [
        (photos, stripes(here / "plain.jpg", False, 500), "lying"),
        (photos, stripes(here / "turned.jpg", False, 501, exif=exif), "upright"),
        *((zip, "The film was GOOD!", "liked") for zip in (pieces, words)),
        *((zip, "Was the film bad.", "disliked") for zip in (pieces, words)),
    ]
    answers = real_dl4j.run("serving.Deploy", "answer", *(word for question in questions for word in question[:2]))
    assert answers.split() == [expected for *_, expected in questions]
