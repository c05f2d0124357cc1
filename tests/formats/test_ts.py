"""The .ts files of sktime and aeon, and their form of ARFF, against aeon's recorded answers.

aeon pins NumPy, so it is no dependency. To record again, run record_aeon.py where it is installed.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import dl4j_dataset as dl
from tests.formats.converting import command, read_text, saved

pytestmark = pytest.mark.usefixtures("here")
ANSWERS = json.loads(Path(__file__).with_name("aeon_answers.json").read_text())["files"]
HEADER = "@problemName p\n@univariate false\n@classLabel true up down\n@data\n1,2:3,4:up\n"


@pytest.mark.parametrize("name", ANSWERS)
def test_the_sequences_and_labels_are_those_of_aeon(name, any_size):
    answer = ANSWERS[name]
    data = read_text(answer["text"], name, labels_2d=True, missing="keep", dtype="float64", **answer["options"])
    assert len(data) == len(answer["X"])
    for at, channels in enumerate(answer["X"]):
        length = data.features.shape[2] if data.features_mask is None else int(data.features_mask[at].sum())
        assert np.array_equal(data.features[at, :, :length], np.array(channels, float), equal_nan=True)
    if data.label_names:
        assert [data.label_names[at].lower() for at in data.labels.argmax(1)] == answer["y"]
    else:
        assert ([] if data.labels is None else data.labels[:, 0].tolist()) == answer["y"]


def test_classes_keep_their_declared_order_and_any_letter_case():
    data = read_text(HEADER + "5,6:7,8:DOWN\n", "in.ts", labels_2d=True)
    assert list(data.label_names) == ["up", "down"] and data.labels.tolist() == [[1, 0], [0, 1]]


def test_a_shorter_channel_ends_with_missing_values():
    saved(HEADER + "5,6,7:8:down\n", "in.ts")
    assert "line 6" in command("in.ts out.bin", 1)
    command("in.ts out.bin --missing fill")
    assert dl.load("out.bin").features[1].tolist() == [[5, 6, 7], [8, 0, 0]]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (HEADER + "1,2:up\n", "line 6: there are 2 parts between colons, for 2 channels and a label"),
        (HEADER + "1,2:3,4:left\n", "line 6: 'left' is not among the classes"),
        (HEADER + "1,2:3,x:down\n", "line 6, column 'dim_1'.*'x' is not a number"),
        (HEADER.replace("@data\n", ""), "line 4: .*before @data"),
        ("@timeStamps true\n@data\n(0,1),(1,2):(0,1),(2,2)\n", "line 3: the channels have different timestamps"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_fault_is_refused_with_its_line(text, problem, any_size):
    with pytest.raises(dl.DataError, match=f"in.ts, {problem}"):
        read_text(text, "in.ts")
