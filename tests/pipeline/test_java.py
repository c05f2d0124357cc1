"""Real DL4J networks on folders that pipelines saved."""

import re
import subprocess
import sys

import numpy as np
import pytest

import dl4j_dataset as dl
import dl4j_dataset.pipeline as ds
import real_dl4j

pytestmark = pytest.mark.java


class Stripes:
    """Noisy 4 x 4 images, in which the bright row is the class."""

    def __len__(self):
        return 400

    def __getitem__(self, index):
        image = np.random.randint(0, 150, (4, 4, 1), np.uint8)
        image[index % 4] += 100
        return image, index % 4


@pytest.mark.parametrize("release", ["0.9.1", real_dl4j.LATEST])
@pytest.mark.trains
def test_a_classifier_learns_images(tmp_path, release):
    ds.config.set_seed(0)
    images = ds.GeneratorDataset(Stripes(), ["image", "label"], num_parallel_workers=2)
    parts = images.map([ds.vision.Rescale(1 / 255, 0), np.ravel]).split([0.75, 0.25])
    for name, part in zip(["train", "test"], parts, strict=True):
        dl.save_batches(part.to_datasets(64, num_classes=4), tmp_path / name, release=release)
    output = real_dl4j.run("example.TrainClassifier", tmp_path / "train", tmp_path / "test", release=release)
    assert float(output.splitlines()[-1].removeprefix("Test accuracy: ")) > 0.9


@pytest.mark.trains
def test_an_lstm_learns_ragged_sequences(tmp_path):
    def slopes(count):
        for index in range(count):
            steps = np.random.randint(4, 12)
            yield np.linspace(-1, 1, steps) * (index % 3 - 1) + np.random.normal(0, 0.1, steps), index % 3

    ds.config.set_seed(0)
    for name, count in [("train", 300), ("test", 90)]:
        batches = ds.GeneratorDataset(slopes(count), ["x", "y"]).shuffle(50).to_datasets(30, num_classes=3)
        dl.save_batches(batches, tmp_path / name)
    output = real_dl4j.run("sequences.TrainLstm", tmp_path / "train", tmp_path / "test")
    assert float(re.search(r"test: accuracy ([\d.]+)", output)[1]) > 0.9


def test_a_process_that_holds_a_jvm_is_not_forked():
    pytest.importorskip("jpype")
    program = """
import os, sys, jpype
import dl4j_dataset.pipeline as ds
os.cpu_count = lambda: 2
jpype.startJVM()
ds.config.set_multiprocessing_start_method("fork")
data = ds.NumpySlicesDataset([1, 2]).map(lambda x: "jpype" in sys.modules, None, None, 2, python_multiprocessing=True)
print(*(inherited for inherited, in data))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["False", "False"]
