"""--max-length cuts saved DataSets and arrays as `pad` and the table's own conversion do."""

from pathlib import Path

import numpy as np
import pytest

import dl4j_dataset as dl
from dl4j_dataset.sequences import pad

STEPS = [np.arange(1, 2 * length + 1).reshape(length, 2) for length in (5, 1, 3, 2)]
LABELS = {
    "one": {"labels": ["p", "q", "p", "q"]},
    "flat": {"labels": ["p", "q", "p", "q"], "labels_2d": True},
    "each step": {"labels": [steps * 10 for steps in STEPS]},
}


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("layout", ["NCW", "NWC"])
@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize("most", [1, 3, 9])
def test_it_gives_what_pad_does(labels, layout, side, most):
    options = LABELS[labels] | {"layout": layout}
    dl.convert(pad(STEPS, pad_side=side, **options), "out.bin", max_length=most, layout=layout)
    assert dl.load("out.bin") == pad(STEPS, max_length=most, **options)


def test_the_recipe_of_a_cut_folder_cuts_new_rows_too():
    rows = {"id": [1, 1, 1, 2], "v": [1, 2, 3, 4], "y": ["p", "p", "p", "q"]}
    dl.convert(rows, "whole", id="id", label="y", batch_size=2)
    dl.convert("whole", "cut", max_length=2, batch_size=2)
    assert dl.open("cut")[:].features.tolist() == [[[1, 2]], [[4, 0]]]
    assert dl.Recipe.load("cut").transform(rows) == dl.open("cut")[:]


def test_rows_cannot_be_cut():
    with pytest.raises(dl.OptionError, match="max_length"):
        dl.convert(dl.DataSet([[1.0]]), "out.bin", max_length=2)
    with pytest.raises(dl.OptionError, match='max_length.*lists="steps"'):
        dl.convert(np.ones((2, 3)), "out.bin", max_length=2)
    assert not Path("out.bin").exists()


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("layout", ["NCW", "NWC"])
@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize("source", ["in.npz", "in.bin"])
def test_the_recipe_of_cut_arrays_cuts_new_ones_too(labels, layout, side, source):
    options = LABELS[labels] | {"layout": layout}
    dl.convert(pad(STEPS, pad_side=side, **options), source, layout=layout)
    done = dl.convert(source, "out.bin", max_length=2, layout=layout)
    assert sum("to the first 2 steps" in note for note in done.notes) == 1
    assert dl.load("out.bin") == pad(STEPS, max_length=2, **options)
    for new in ("in.npz", "in.bin"):
        dl.convert(pad(STEPS, pad_side=side, **options), new, layout=layout, force=True)
        done = dl.convert(new, "again.bin", recipe="out.bin", force=True)
        assert sum("to the first 2 steps" in note for note in done.notes) == 1
        assert dl.load("again.bin") == dl.load("out.bin")


def test_a_bare_array_is_scaled_by_the_steps_that_are_kept():
    features = np.array([[[1, 1, 50]], [[3, 3, 90]]], "f4")
    dl.convert(features, "out.bin", labels_from=["p", "q"], max_length=2, normalize="standardize")
    np.testing.assert_allclose(dl.load("out.bin").features, [[[-1, -1]], [[1, 1]]], 1e-4)


@pytest.mark.parametrize("source", ["in.npz", "in.bin"])
def test_each_array_of_a_multidataset_is_cut(source):
    def made(most):
        first = pad(STEPS, ["p", "q", "p", "q"], max_length=most)
        second = pad([steps[:4] for steps in STEPS[::-1]], max_length=most)
        features = [first.features, second.features, np.ones((4, 5), "f4")]
        masks = [first.features_mask, second.features_mask, None]
        return dl.MultiDataSet(features, [first.labels], masks, [first.labels_mask])

    dl.convert(made(None), source)
    dl.convert(source, "out.bin", max_length=2)
    assert dl.load("out.bin") == dl.load(made(2).to_bytes())


def test_a_cut_that_would_spoil_an_input_is_refused():
    steps, mask = np.ones((1, 1, 3), "f4"), np.array([[0, 0, 1]], "f4")
    with pytest.raises(dl.OptionError, match="nothing but its padding"):
        dl.convert(dl.MultiDataSet([steps, steps + 1], [], [None, mask]), "out.bin", max_length=2)
    with pytest.raises(dl.OptionError, match=r"features\[1\] has 2"):
        dl.convert(dl.MultiDataSet([steps, steps[0]], [], [None, mask]), "out.bin", max_length=2)
