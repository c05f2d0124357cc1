import json

import numpy as np
import pytest

from dl4j_dataset import Recipe
from dl4j_dataset.encoders import Number
from tests.forecasting.data import convert, panel
from tests.forecasting.record_darts import ANSWERS, SEEDS, digest


@pytest.mark.parametrize("seed", SEEDS)
def test_random_panels_give_the_windows_of_darts(seed):
    frame, _, shape = panel(seed)
    features = [{"v": Number(), "rain": Number()}, {"price": Number()}]
    recipe = Recipe(
        features, {"v": Number()}, id="shop", time="day", future=["price"], gaps="break", labels_2d=True, **shape
    )
    _, data = convert(frame, recipe=recipe)
    rows = np.hstack([array.reshape(len(data), -1) for array in (*data.features, *data.labels)])
    assert digest(rows) == json.loads(ANSWERS.read_text())["panels"][seed]
