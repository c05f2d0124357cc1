"""--max-length cuts saved DataSets as `pad` and the table's own conversion do."""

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
