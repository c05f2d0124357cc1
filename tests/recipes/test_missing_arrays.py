"""An image or an array that is missing, as a whole or in part."""

import numpy as np
import pytest
from PIL import Image as Pillow

import dl4j_dataset as dl
from dl4j_dataset.encoders import Array, Classes, Image

pytestmark = pytest.mark.filterwarnings("ignore::dl4j_dataset.DataWarning")
CELLS = np.arange(24.0).reshape(4, 2, 3)


def rows_without(*missing):
    return [{"x": None if at in missing else cell.tolist(), "y": at % 2} for at, cell in enumerate(CELLS)]


@pytest.mark.parametrize("missing", [None, "mask"])
def test_a_missing_image_is_refused_with_the_one_policy_that_works(missing):
    Pillow.new("RGB", (2, 2)).save("a.png")
    with open("in.csv", "w") as file:
        file.write("x,y\na.png,p\n,q\na.png,q\n")
    with pytest.raises(dl.DataError, match=r"the image is missing.*\. Pass missing=.drop.$"):
        dl.Recipe({"x": Image()}, {"y": Classes()}, missing=missing).fit("in.csv")
    assert len(dl.Recipe({"x": Image()}, {"y": Classes()}, missing="drop").fit("in.csv").transform("in.csv")) == 2


@pytest.mark.parametrize("missing", [(0,), (1, 2), (3,)], ids=str)
def test_a_missing_array_follows_the_policy(missing):
    rows, lacks = rows_without(*missing), np.isin(range(4), missing)
    dropping = dl.Recipe({"x": Array()}, {"y": Classes()}, missing="drop").fit(rows)
    assert np.array_equal(dropping.transform(rows).features, CELLS[~lacks])
    filling = dl.Recipe({"x": Array(fill=-1)}, {"y": Classes()}).fit(rows)
    assert np.array_equal(filling.transform(rows).features, np.where(lacks[:, None, None], -1, CELLS))
    assert np.array_equal(filling.transform([{"x": None}]).features, np.full((1, 2, 3), -1))
    with pytest.raises(dl.DataError, match=rf"\[{missing[0]}, .*the value is missing"):
        dl.Recipe({"x": Array()}, {"y": Classes()}).fit(rows)


def test_a_missing_mask_is_never_taken_for_a_gap():
    rows = [row | {"m": [1, 1, 0] if at else None} for at, row in enumerate(rows_without())]
    with pytest.raises(dl.DataError, match="a list has 0 values"):
        dl.Recipe({"x": Array()}, {"y": Classes()}, features_mask="m", missing="drop").fit(rows)


def test_a_gap_in_a_flattened_array_hides_the_label_as_for_any_dense_input():
    rows = rows_without()
    rows[1]["x"][0][1] = None
    data = dl.Recipe({"x": Array(flatten=True)}, {"y": Classes()}, missing="mask").fit(rows).transform(rows)
    assert data.features_mask is None and data.labels_mask.ravel().tolist() == [1, 0, 1, 1]
