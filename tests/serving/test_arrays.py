"""The recipe that `convert` saves for arrays serves new ones in Java."""

import numpy as np
import pytest

import dl4j_dataset as dl
from tests.serving.jvm import Refused, quietly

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


@pytest.mark.parametrize("layout", ["NCW", "NWC"])
@pytest.mark.parametrize("labels_shape", [(4, 3, 3), (4, 2)], ids=["each step", "each output"])
def test_columns_of_masks_are_passed_on_and_keep_their_zeros(any_java, here, layout, labels_shape):
    random = np.random.default_rng(0)
    steps = np.array([[1, 1, 0], [1, 1, 1], [1, 0, 0], [1, 1, 0]], "f4")
    arrays = {"features": random.normal(5, 2, (4, 3, 3)), "labels": random.normal(9, 2, labels_shape)}
    arrays |= {"features_mask": steps, "labels_mask": steps if labels_shape[2:] else steps[:, :2]}
    np.savez("in.npz", **{name: array.astype("f4") for name, array in arrays.items()})
    dl.convert("in.npz", "out.bin", normalize="standardize", normalize_labels=True, layout=layout)
    rows = [{name: array[at].astype("f4") for name, array in arrays.items()} for at in range(4)]
    found = any_java.prepare(here / "out-recipe.json", rows)
    any_java.assert_same(found, dl.load("out.bin"))
    assert [column["name"] for column in found.columns] == ["features", "features_mask"]
    for mask, problem in (([1, 1], "does not fit its array"), (None, "the mask is missing"), (1, "another shape")):
        with pytest.raises(Refused, match=rf"rows\[1\], column 'features_mask': .*{problem}"):
            any_java.prepare(here / "out-recipe.json", [rows[0], rows[1] | {"features_mask": mask}])
