"""The recipe that `convert` saves for arrays serves new ones in Java."""

import numpy as np
import pytest

import dl4j_dataset as dl
from dl4j_dataset.encoders import Array, Classes
from tests.serving.jvm import Refused, assert_same_answers, content_of, quietly, recipe_of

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


@pytest.mark.parametrize("layout", ["NCW", "NWC"])
@pytest.mark.parametrize("labels", ["one", "each step", "each value", "unmasked"])
@pytest.mark.parametrize("most", [1, 3, 9])
def test_arrays_are_cut_as_in_training(any_java, here, layout, labels, most):
    random = np.random.default_rng(0)
    steps = np.array([[1, 1, 1, 1, 1], [0, 0, 0, 1, 1], [1, 1, 1, 1, 0], [0, 1, 0, 1, 1]], "f4")
    arrays = {name: in_layout(random.normal(5, 2, (4, 2, 5)).astype("f4"), layout) for name in ("features", "labels")}
    if labels != "unmasked":
        each_value = in_layout(np.stack([steps, steps * [1, 0, 1, 0, 1]], 1).astype("f4"), layout)
        masks = {"one": np.eye(5, dtype="f4")[[4, 4, 3, 4]], "each step": steps, "each value": each_value}
        arrays |= {"features_mask": steps, "labels_mask": masks[labels]}
    np.savez("in.npz", **arrays)
    done = dl.convert("in.npz", "out.bin", max_length=most, normalize="standardize", layout=layout)
    rows = [{name: array[at] for name, array in arrays.items()} for at in range(4)]
    assert in_layout(dl.load("out.bin").labels, layout).shape == (4, 2, min(most, 5))
    any_java.assert_same(any_java.prepare(done.recipe, rows), dl.load("out.bin"))


def rows_of(features, **more):
    """With None for a missing value."""
    cells = {name: np.where(np.isnan(array), None, array).tolist() for name, array in {"x": features, **more}.items()}
    return [{name: cells[name][at] for name in cells} for at in range(len(features))]


def in_layout(array, layout):
    return array.swapaxes(1, 2) if layout == "NWC" else array


@pytest.mark.parametrize("layout", ["NCW", "NWC"])
@pytest.mark.parametrize("steps", [1, 5])
def test_an_array_of_two_axes_may_have_other_steps_than_in_training(java, here, layout, steps):
    random = np.random.default_rng(0)
    x, y, new_x, new_y = (in_layout(random.normal(5, 2, (4, 2, count)), layout) for count in (3, 3, steps, steps))
    np.savez("in.npz", x=x, y=y)
    dl.convert("in.npz", "out.bin", normalize="standardize", normalize_labels=True, layout=layout)
    recipe = dl.Recipe.load("out.bin")
    data = recipe.transform(rows := rows_of(new_x, y=new_y))
    java.assert_same(java.prepare(recipe, rows), data)
    assert_same_answers(java.decode(recipe, [data.labels]), recipe.decode(data.labels))
    with pytest.raises(Refused, match=rf"rows\[1\], column 'x': it has 3 steps, and an earlier row has {steps}"):
        java.prepare(recipe, [rows[0], *rows_of(x, y=y)])


@pytest.mark.parametrize("layout", ["NCW", "NWC"])
@pytest.mark.parametrize("normalizer", [{}, {"normalizer": {"kind": "standardize"}}], ids=["plain", "scaled"])
@pytest.mark.parametrize("case", ["mask", "flat", "drop", "given too", "given alone"])
def test_gaps_in_arrays_are_masked_and_dropped_as_by_python(java, layout, normalizer, case):
    features, given = np.random.default_rng(0).normal(5, 2, (5, 2, 3)), np.ones((5, 3))
    features[1, 0, 2] = features[2] = np.nan
    given[1:3, 2] = 0
    if case == "given alone":
        features[2] = 1
    elif case == "given too":
        features[3, 1, 0] = np.nan
    rows = rows_of(in_layout(features, layout), y=np.arange(5.0) % 2, m=given)
    if "given" not in case:
        rows[2]["x"] = None
    options = {"missing": {"drop": "drop", "given alone": None}.get(case, "mask"), "layout": layout}
    options |= {"features_mask": "m"} if "given" in case else {}
    content = content_of(dl.Recipe({"x": Array(flatten=case == "flat")}, {"y": Classes()}, **options))
    recipe = quietly(recipe_of(content | normalizer).fit, rows)
    java.assert_same(java.prepare(recipe, rows), quietly(recipe.transform, rows))


@pytest.mark.parametrize("layout", ["NCW", "NWC"])
def test_a_missing_array_of_labels_is_masked_at_each_step(java, layout):
    rows = rows_of(np.ones((3, 4)), y=in_layout(np.arange(18.0).reshape(3, 2, 3), layout))
    rows[1]["y"] = None
    recipe = dl.Recipe({"x": Array()}, {"y": Array()}, missing="mask", layout=layout).fit(rows)
    data = recipe.transform(rows)
    assert data.labels_mask.tolist() == [[1, 1, 1], [0, 0, 0], [1, 1, 1]]
    java.assert_same(java.prepare(recipe, rows), data)
