import json
import sys
import zipfile

import numpy as np
import pytest
from click.testing import CliRunner

import dl4j_dataset as dl
from dl4j_dataset import normalizers, sequences
from dl4j_dataset._cli import main
from dl4j_dataset._inspect import facts, picture
from tests.check.data import DATA, LSTM, OUTPUT, model
from tests.fuzz.targets import GOLDEN

NAMES = ["[red]$x^$", "b\x1b[2J", "unused"]
STEPS = [np.full((length, 2), length) for length in (3, 1, 4)]
SEQUENCES = sequences.pad(STEPS, [NAMES[0], NAMES[1], NAMES[0]], classes=NAMES)


@pytest.fixture
def folder(tmp_path):
    dl.save_batches([sequences.trim(batch) for batch in SEQUENCES.batches(2)], tmp_path / "train")
    return tmp_path / "train"


def run(*words):
    return CliRunner().invoke(main, ["inspect", *map(str, words)], catch_exceptions=False)


def test_facts_of_a_folder(folder):
    found = json.loads(run(folder, "--json").stdout)
    assert found == dl.inspect(folder)
    assert (found["kind"], found["examples"], found["files"], found["label_names"]) == ("DataSet", 3, 2, NAMES)
    features = found["arrays"]["features"]
    assert (features["smallest_shape"], features["shape"], features["dtypes"]) == ([1, 2, 3], [2, 2, 4], ["float32"])
    assert (features["min"], features["max"], features["steps"]) == (0, 4, {"min": 1, "mean": 8 / 3, "max": 4})
    assert [entry["count"] for entry in found["arrays"]["labels"]["classes"]] == [2, 1, 0]


def test_text_shows_masks_and_keeps_names_as_text(folder):
    text = run(folder).stdout
    assert "[1..2, 2, 3..4]" in text
    assert "    0  ###\n    1  #..\n    2  ####\n" in text
    assert "[red]$x^$" in text
    assert r"b\x1b[2J" in text


def test_large_data_is_not_read_unless_asked(folder, monkeypatch):
    assert "--values" in run(folder, "--headers").stdout
    monkeypatch.setattr(facts, "VALUES_UNASKED_BYTES", 100)
    assert "max" not in dl.inspect(folder)["arrays"]["features"]
    assert dl.inspect(folder, values=True)["arrays"]["features"]["max"] == 4


def test_which_releases_read_it(tmp_path):
    SEQUENCES.save(tmp_path / "old.bin", "0.9.1")
    every = dl.inspect(tmp_path / "old.bin")["releases"]
    assert (len(every), every[0], every[-1], typed := every.index("1.0.0-beta4")) == (21, "0.4.0", "1.0.0-M2.1", 13)
    assert dl.inspect(GOLDEN / "1.0.0-M2.1" / "float.bin")["releases"] == every[typed:]
    assert dl.inspect(GOLDEN / "1.0.0-beta3" / "sequences.bin")["releases"] == every[every.index("1.0.0-beta2") :]
    assert dl.inspect(GOLDEN / "0.9.1" / "gzip.bin")["releases"] == every[:typed]


@pytest.mark.parametrize("file", sorted((GOLDEN / "1.0.0-M2.1").iterdir()), ids=lambda file: file.name)
def test_every_kind_of_file_that_java_writes(file):
    assert (run(file).exit_code, json.loads(run(file, "--json").stdout)["bytes"]) == (0, file.stat().st_size)


def test_regression_targets_and_values_that_are_not_finite(tmp_path):
    dl.DataSet([[np.nan, 1.0], [np.inf, -2.0]], [[0.5, 1], [2, 0]]).save(tmp_path / "x.bin")
    arrays = dl.inspect(tmp_path / "x.bin")["arrays"]
    assert [arrays["features"][key] for key in ("min", "max", "nan", "infinite")] == [-2, 1, 1, 1]
    assert "classes" not in arrays["labels"]


def test_a_normalizer_a_file_that_disagrees_and_a_foreign_one(tmp_path):
    normalizers.Standardize().fit(SEQUENCES).save(tmp_path / "n.bin")
    assert "Standardize" in run(tmp_path / "n.bin").stdout
    (tmp_path / "x.bin").write_bytes(b"\x03" + b"".join(dl.DataSet(np.eye(n)).to_bytes()[1:] for n in (2, 3)))
    result = run(tmp_path / "x.bin")
    assert ("[3, 3]" in result.stdout, "labels has 3 examples" in result.stderr) == (True, True)
    (tmp_path / "x.pdf").write_bytes(b"%PDF-1.7\n" + bytes(range(256)))
    for name, message in [("x.pdf", "PDF"), ("absent", "absent: ")]:
        result = run(tmp_path / name)
        assert (result.exit_code, message in result.stderr) == (1, True)


def test_channels_last(tmp_path):
    sequences.to_nwc(SEQUENCES).save(tmp_path / "x.bin")
    assert "--layout" in run(tmp_path / "x.bin").stderr
    assert "    1  #...\n" in run(tmp_path / "x.bin", "--layout", "NWC").stdout


def test_the_picture_is_saved_and_not_replaced_unasked(folder):
    path = folder.parent / "out.png"
    assert run(folder, "--plot", path).exit_code == 0
    assert path.read_bytes().startswith(b"\x89PNG")
    assert "--force" in run(folder, "--plot", path).stderr


def test_the_picture_shows_classes_masks_and_examples():
    classes, masks, examples = dl.plot(SEQUENCES).subfigs
    assert [bar.get_height() for bar in classes.axes[0].patches] == [2, 1, 0]
    assert np.array_equal(masks.axes[0].images[0].get_array(), SEQUENCES.features_mask)
    np.testing.assert_array_equal(examples.axes[0].lines[0].get_ydata(), [3, 3, 3, np.nan])
    images = np.arange(2 * 3 * 4 * 5).reshape(2, 3, 4, 5)
    drawn = [area.axes[0].images[0].get_array().shape for area in dl.plot(dl.MultiDataSet([images, np.eye(2)])).subfigs]
    assert drawn == [(4, 5, 3), (2, 2)]


def test_without_matplotlib_the_extra_is_named(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "dl4j-dataset[plot]" in run(folder, "--plot", folder.parent / "out.png").stderr


def test_faults_of_a_folder_show_in_its_headers(folder):
    (folder / "dataset-1.bin").unlink()
    SEQUENCES.replace(metadata=range(3)).to_multi().save(folder / "dataset-2.bin")
    shown = run(folder, "--headers")
    assert "no dataset-1.bin" in shown.stderr and "both DataSets and MultiDataSets" in shown.stderr
    assert "It has metadata" in shown.stdout


def test_masks_of_files_that_cannot_be_merged(tmp_path):
    dl.save_batches([sequences.pad([np.ones((2, channels))]) for channels in (3, 5)], tmp_path / "mixed")
    assert run(tmp_path / "mixed").stdout.endswith("0  ##\n    1  ##\n")


def test_extreme_values_and_names_can_be_drawn(tmp_path):
    dl.plot(dl.DataSet([[1e308, -1e308]] * 2, np.eye(2), label_names=["\ud800", "b"]), tmp_path / "x.png")
    assert (tmp_path / "x.png").read_bytes().startswith(b"\x89PNG")


def test_one_named_class_is_class_0_and_a_named_binary_column_is_not(tmp_path):
    data = dl.DataSet.from_classes(np.ones((3, 2)), ["only"] * 3, ["only"])
    dl.save_batches(data, tmp_path / "one")
    assert dl.inspect(tmp_path / "one")["arrays"]["labels"]["classes"] == [{"id": 0, "name": "only", "count": 3}]
    assert [bar.get_height() for bar in dl.plot(data).subfigs[0].axes[0].patches] == [3]
    dl.save_batches([data, data.replace(labels=0 * data.labels)], tmp_path / "two")
    assert [entry["count"] for entry in dl.inspect(tmp_path / "two")["arrays"]["labels"]["classes"]] == [3, 3]


@pytest.mark.parametrize("flag", ["--values", "--headers"])
def test_a_name_cannot_forge_a_line(tmp_path, flag):
    dl.DataSet(np.eye(2), np.eye(2), label_names=["a\nforged", "b\u202e\u2028"]).save(tmp_path / "x.bin")
    text = run(tmp_path / "x.bin", flag).stdout
    assert r"a\nforged" in text and r"b\u202e\u2028" in text


def test_the_statistics_of_each_kind_of_normalizer(tmp_path):
    data = dl.DataSet(np.float32([[1, 10], [3, 30]]), np.float32([[5], [9]]))
    ranges = {"scaling": "minmax", "low": -1, "high": 1, "min": [1, 10], "max": [3, 30]}
    label = {"scaling": "standardize", "mean": [7], "std": [2]}
    for normalizer, statistics, line in [
        (normalizers.MinMax(-1, 1).fit(data), {"features": ranges}, "channel 1 10 30 -1 to 1"),
        (
            normalizers.Standardize(fit_labels=True).fit(data),
            {"features": {"scaling": "standardize", "mean": [2, 20], "std": [1, 10]}, "labels": label},
            "labels mean std channel 0 7 2",
        ),
        (
            normalizers.Hybrid(normalizers.MinMax(-1, 1), normalizers.Standardize()).fit(data.to_multi()),
            {"features[0]": ranges, "labels[0]": label},
            "labels[0] mean std",
        ),
        (
            normalizers.ImageScaler(),
            {"features": {"scaling": "image", "low": 0, "high": 1, "min": [0], "max": [255]}},
            "all channels 0 255 0 to 1",
        ),
    ]:
        normalizer.save(tmp_path / "n.bin")
        assert json.loads(run(tmp_path / "n.bin", "--json").stdout)["statistics"] == statistics
        assert line in " ".join(run(tmp_path / "n.bin").stdout.split())


def test_a_model(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.zip", "w") as archive:
        archive.write(model(tmp_path, LSTM, OUTPUT), "configuration.json")
        archive.writestr("normalizer.bin", normalizers.Standardize().fit(DATA).to_bytes())
    text = " ".join(run(tmp_path / "model.zip").stdout.split())
    assert "[examples, 3, steps]" in text and "[examples, 4, steps] softmax MCXENT" in text and "channel 2" in text
    assert "Normalizer: none" in run(tmp_path / "configuration.json").stdout
    assert "draws only examples" in run(tmp_path / "model.zip", "--plot", tmp_path / "x.png").stderr
    (tmp_path / "cut.zip").write_bytes((tmp_path / "model.zip").read_bytes()[:200])
    assert "the zip is damaged" in run(tmp_path / "cut.zip").stderr


def test_a_picture_of_many_classes_keeps_the_largest_and_the_smallest():
    ids = np.r_[1:40_000, [7] * 999].astype("float32")[:, None]
    axes = dl.plot(dl.DataSet(ids + 0.5, ids, label_names=map(str, range(40_000)))).subfigs[0].axes[0]
    largest, smallest = (patch.get_data().values for patch in axes.patches)
    assert (len(largest), largest.max(), smallest.min()) == (picture._MOST_POINTS, 1000, 0)
    assert "100" in [label.get_text() for label in axes.get_yticklabels()]


def test_a_picture_of_a_long_sequence_keeps_a_spike_and_a_lone_label():
    values = np.zeros((100_000, 1))
    values[54_321] = 9
    _, masks, examples = dl.plot(sequences.pad([values, values[:60_000]], ["a", "b"])).subfigs
    assert examples.axes[0].dataLim.ymax == 9
    shown = masks.axes[1].images[0].get_array()
    assert (shown.shape, (shown > 0.5).sum(axis=1).tolist()) == ((2, picture._MOST_MASK_POINTS), [1, 1])


def test_a_picture_of_large_data_says_what_it_leaves_out(tmp_path, monkeypatch):
    monkeypatch.setattr(picture, "_COUNTED_BYTES", 400)
    monkeypatch.setattr(picture, "_PIECE_BYTES", 100)
    data = dl.DataSet.from_classes(np.ones((200, 2)), np.arange(200) % 2)
    dl.save_batches(data, tmp_path / "train", 30)
    for source in (data, tmp_path / "train"):
        area = dl.plot(source).subfigs[0]
        assert area.get_suptitle().endswith("in a random 50 of 200 examples")
        assert sum(bar.get_height() for bar in area.axes[0].patches) == 50
    figure = dl.plot(dl.MultiDataSet([np.eye(2) + number for number in range(100)]))
    assert (figure.get_suptitle(), len(figure.subfigs)) == ("The first 8 of 100 panels", 8)
