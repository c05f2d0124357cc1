"""A wrong argument gets the same answer by every way in, and a hint is safe to paste."""

import os
import pickle
import subprocess

import numpy as np
import pytest

import dl4j_dataset as dl
import dl4j_dataset.pipeline as ds
from dl4j_dataset import encoders, sequences
from dl4j_dataset._base.wording import option, speaking_of_flags

DATA = dl.DataSet(np.ones((8, 2)), np.eye(2)[[0, 1] * 4])
STEPS = [np.ones((3, 1))]


def convert(folder, **options):
    (folder / "in.csv").write_text("v\n" + "".join(f"{i}\n" for i in range(8)))
    return dl.convert(folder / "in.csv", folder / "out.bin", force=True, **options)


COUNTS = {
    "convert": lambda value, folder: convert(folder, window=value),
    "recipe": lambda value, _: dl.Recipe({"v": encoders.Number()}, window=value),
    "encoder": lambda value, _: encoders.Text(max_length=value),
    "windows": lambda value, _: sequences.windows(np.arange(8), value),
    "pad": lambda value, _: sequences.pad(STEPS, max_length=value),
    "batches": lambda value, _: DATA.batches(value),
    "scaler": lambda value, _: dl.normalizers.ImageScaler(bits=value),
    "pipeline": lambda value, _: ds.transforms.OneHot(value),
}
SWITCHES = {
    "convert": lambda value, folder: convert(folder, shuffle=value),
    "recipe": lambda value, _: dl.Recipe({"v": encoders.Number()}, window=2, labels_2d=value),
    "windows": lambda value, _: sequences.windows(np.arange(8), 2, labels_2d=value),
    "batches": lambda value, _: DATA.batches(2, drop_remainder=value),
    "pipeline": lambda value, _: ds.NumpySlicesDataset([1, 2]).batch(2, drop_remainder=value),
}


@pytest.mark.parametrize("way", COUNTS)
def test_a_count_is_checked_alike(way, tmp_path):
    for value in (True, np.True_, 2.0, "2", [2]):
        with pytest.raises(TypeError, match="must be a whole number, not") as caught:
            COUNTS[way](value, tmp_path)
        assert isinstance(caught.value, dl.OptionError)
    with pytest.raises(dl.OptionError, match="must be at least 1, not 0") as caught:
        COUNTS[way](0, tmp_path)
    assert not isinstance(caught.value, TypeError)
    for value in (3, np.uint8(3), np.array(3)):
        COUNTS[way](value, tmp_path)


@pytest.mark.parametrize("way", SWITCHES)
def test_a_switch_is_checked_alike(way, tmp_path):
    for value in (1, "no"):
        with pytest.raises(TypeError, match="must be true or false, not") as caught:
            SWITCHES[way](value, tmp_path)
        assert isinstance(caught.value, dl.OptionError)
    SWITCHES[way](np.False_, tmp_path)


@pytest.mark.parametrize("name", ["label", "classes", "channels", "image_size"])
def test_true_is_not_taken_for_one(name, tmp_path):
    with pytest.raises(dl.OptionError, match="not True"):
        convert(tmp_path, **{name: True})


def test_the_error_names_its_keyword_also_in_another_process(tmp_path):
    with pytest.raises(TypeError) as caught, speaking_of_flags():
        convert(tmp_path, batch_size=True)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.option, str(error)) == ("batch_size", "--batch-size must be a whole number, not True")


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
@pytest.mark.parametrize("name", ["t;touch MARK", "$(touch MARK)", "`touch MARK`", "it's", "a b", "*", "~", ""])
def test_a_shell_takes_the_value_of_a_hint_as_it_is(name, tmp_path):
    with speaking_of_flags():
        hint = option("text", name)
    words = subprocess.check_output(f"printf '%s\\n' {hint}", shell=True, cwd=tmp_path, text=True)
    assert (words.splitlines(), list(tmp_path.iterdir())) == (["--text", name], [])
