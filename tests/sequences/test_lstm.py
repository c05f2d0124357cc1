"""A real LSTM learns sequences that Python padded, masked, normalized and saved."""

import re

import numpy as np
import pytest

import dl4j_dataset as dl
import real_dl4j
from dl4j_dataset import normalizers, sequences

pytestmark = [pytest.mark.java, pytest.mark.trains]

KINDS = ("normal", "cyclic", "rising", "falling", "shift up", "shift down")


def control_chart(kind, random):
    """A noisy level of 30 with one pattern on it, in the manner of Alcock and Manolopoulos's synthetic charts."""
    time = np.arange(random.integers(20, 41))
    trend = random.uniform(0.4, 0.7) * time
    shift = random.uniform(10, 20) * (time >= random.uniform(1 / 3, 2 / 3) * len(time))
    cycle = random.uniform(10, 15) * np.sin(2 * np.pi * time / random.uniform(10, 15))
    pattern = (0, cycle, trend, -trend, shift, -shift)[KINDS.index(kind)]
    return 30 + random.uniform(-2, 2, len(time)) + pattern


def charts(count, seed):
    random = np.random.default_rng(seed)
    kinds = random.permutation(KINDS * (count // len(KINDS)))
    return [control_chart(kind, random) for kind in kinds], kinds


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Accuracy and score of one trained network on the same test sequences, padded in several ways."""
    folder = tmp_path_factory.mktemp("lstm")
    train = sequences.pad(*charts(600, seed=1), classes=KINDS)
    normalizer = normalizers.Standardize().fit(train)
    dl.save_batches(normalizer.transform(train), folder / "train", batch_size=150)

    def padded(**options):
        return normalizer.transform(sequences.pad(*charts(300, seed=2), classes=KINDS, **options))

    left = padded(min_length=100, pad_side="left")
    tests = {
        "plain": padded(),
        "longer": padded(min_length=100),
        "left": left,
        "moved": sequences.move_padding_right(left),
        "by_length": sequences.batches_by_length(padded(), 50, seed=0),
    }
    for name, data in tests.items():
        dl.save_batches(data, folder / name)
    output = real_dl4j.run("sequences.TrainLstm", folder / "train", *(folder / name for name in tests))
    return {name: (float(a), float(s)) for name, a, s in re.findall(r"(\w+): accuracy (\S+), score (\S+)", output)}


def test_accuracy_is_over_90_percent(results):
    assert results["plain"][0] > 0.9


@pytest.mark.parametrize("name", ["longer", "moved", "by_length"])
def test_padding_on_the_right_changes_nothing(results, name):
    assert results[name] == pytest.approx(results["plain"], rel=1e-5, abs=2e-7)


def test_padding_on_the_left_changes_the_score(results):
    assert results["left"][1] != pytest.approx(results["plain"][1], rel=0.05)
