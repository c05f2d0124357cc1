"""The recipe that `convert` saves for arrays serves new ones in Java."""

import numpy as np
import pytest

import dl4j_dataset as dl
from tests.serving.jvm import quietly

pytestmark = pytest.mark.java


@pytest.mark.parametrize("shape", [(2, 3), (3, 2, 4)], ids=str)
@pytest.mark.parametrize(
    "options",
    [{}, {"layout": "NWC"}, {"flatten": True}, {"fill": "mean"}, {"fill": "mean", "layout": "NWC"}],
    ids=str,
)
def test_new_arrays_are_filled_and_scaled_as_in_training(any_java, here, shape, options):
    features = np.random.default_rng(0).normal(5, 2, (8, *shape)).astype("f4")
    if "fill" in options:
        features[1].flat[::2] = np.nan
    np.savez("in.npz", x=features, y=np.arange(8) % 2)
    done = quietly(dl.convert, "in.npz", "out.bin", normalize="standardize", save_recipe="recipe.json", **options)
    assert not isinstance(done, Exception), done
    asked = any_java.ask(here / "recipe.json")
    assert asked.columns == [{"name": "x", "kind": "ARRAY", "values": []}]
    rows = [{"x": np.where(np.isnan(one), None, one).tolist() if at % 2 else one} for at, one in enumerate(features)]
    (found,) = any_java.prepare(here / "recipe.json", rows).features
    np.testing.assert_allclose(found, dl.load("out.bin").features, 1e-6, 1e-6, strict=True)
