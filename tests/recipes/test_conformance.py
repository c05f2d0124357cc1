"""Every encoder in every role. `Log` is defined here, and passes with no edit to the engine."""

import io
import pickle
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import PIL.Image
import pytest

import dl4j_dataset as dl
from dl4j_dataset import Recipe, encoders
from dl4j_dataset.encoders import Array, Category, Classes, Encoder, Ids, Image, Number, Tags, Text, Time
from dl4j_dataset.encoders._base import Reads

pytestmark = pytest.mark.filterwarnings("ignore::dl4j_dataset.DataWarning")


@dataclass(frozen=True, repr=False)
class Log(Encoder):
    """The logarithm of a number, less that of the smallest in training."""

    floor: float | None = None

    @property
    def _reads(self):
        return Reads("number")

    @property
    def _is_fitted(self):
        return self.floor is not None

    def _fit(self, training):
        return self._learning(floor=min(float(cells.values[~cells.missing].min()) for cells in training.chunks()))

    def _channels(self, column):
        return [f"log {column}"]

    def _encode(self, cells, out):
        out[:] = np.where(cells.missing, 0, np.log(cells.values / self.floor))

    def _decode(self, values):
        return (np.exp(values[:, 0]) * self.floor).tolist()


def png(shade):
    PIL.Image.new("L", (2, 2), shade).save(stream := io.BytesIO(), "png")
    return stream.getvalue()


ROW_ROLES = {"feature", "label", "second input", "autoencoder", "dropped", "normalized"}
STEP_ROLES = {"step", "static", "label of a sequence", "label of each step", "window", "masked step"}
FORECAST_ROLES = {"forecast", "forecast of three steps", "forecast of the features"}
AS_LABEL = {"label", "label of a sequence", "label of each step", "forecast"}


class Case(NamedTuple):
    encoder: Encoder
    values: list
    roles: set  # which it takes; it must refuse the others with an OptionError
    decoded: list | None = None  # what decoding its own labels gives, if not the values
    is_forecast: bool = False


NUMBERS = [1.5, 3, 7, 2, 8, 4]
WORDS = ["a", "b", "c", "b", "a", "c"]
ANYWHERE = ROW_ROLES | STEP_ROLES | {"forecast"}
DAYS = [f"2024-0{month}-01" for month in range(1, 7)]
CASES = {
    Number: Case(Number(scale="standardize"), NUMBERS, ANYWHERE | FORECAST_ROLES, is_forecast=True),
    Log: Case(Log(), NUMBERS, ANYWHERE | FORECAST_ROLES, is_forecast=True),
    Category: Case(Category(), WORDS, ANYWHERE),
    Classes: Case(Classes(), WORDS, AS_LABEL),
    Tags: Case(
        Tags(), ["a;b", "b", "c", "a;c", "b", "a"], ANYWHERE, [["a", "b"], ["b"], ["c"], ["a", "c"], ["b"], ["a"]]
    ),
    Time: Case(Time(["month"], cyclic=True), DAYS, ANYWHERE, [{"month": month} for month in range(1, 7)]),
    Text: Case(Text(), WORDS, {"feature", "second input", "autoencoder", "dropped", "forecast of the features"}),
    Ids: Case(Ids(), [4, 0, 9, 1, 4, 2], ANYWHERE - AS_LABEL - {"normalized"}),
    Image: Case(
        Image(), list(map(png, range(0, 60, 10))), ROW_ROLES, [[[[shade]] * 2] * 2 for shade in range(0, 60, 10)]
    ),
    Array: Case(Array(), np.arange(24.0).reshape(6, 2, 2).tolist(), ROW_ROLES),
}


def recipe_for(role, encoder):
    x, n = {"x": encoder}, {"n": Number()}
    return {
        "feature": lambda: Recipe(x),
        "label": lambda: Recipe(n, x),
        "second input": lambda: Recipe([n, x]),
        "autoencoder": lambda: Recipe(x, "features"),
        "dropped": lambda: Recipe(x, missing="drop"),
        "normalized": lambda: Recipe(x, normalizer=dl.normalizers.ImageScaler()),
        "step": lambda: Recipe(x, id="who"),
        "static": lambda: Recipe([n, x], id="own", static=["x"]),
        "label of a sequence": lambda: Recipe(n, x, id="own"),
        "label of each step": lambda: Recipe(n, x, id="who", labels_per="step"),
        "masked step": lambda: Recipe(x, id="who", missing="mask"),
        "window": lambda: Recipe(x, {"n": Number()}, window=2),
        "forecast": lambda: Recipe(n, x, window=2, labels_2d=True),
        "forecast of three steps": lambda: Recipe(n, x, window=2, horizon=3, labels_2d=True),
        "forecast of the features": lambda: Recipe(x, window=1, labels_2d=True),
    }[role]()


def rows_for(case, role):
    values = ["a b c a b c"] * 6 if isinstance(case.encoder, Text) and "forecast" in role else case.values
    return {"x": values, "n": list(range(6)), "who": list("pppqqq"), "own": list("uvwxyz")}


def channels(case):
    """What each row becomes as a plain label or feature, which it must also become in every other role."""
    rows = rows_for(case, "")
    if "feature" in case.roles:
        return Recipe({"x": case.encoder}).fit(rows).transform(rows).features
    return Recipe({"n": Number()}, {"x": case.encoder}).fit(rows).transform(rows).labels


def assert_decoded(answers, expected):
    if isinstance(expected[0], (str, dict)) or (isinstance(expected[0], list) and isinstance(expected[0][0], str)):
        assert answers == expected
    else:
        np.testing.assert_allclose(np.array(answers, float), expected, rtol=1e-5)


def test_every_encoder_has_a_case():
    assert {kind.__name__ for kind in CASES} - {"Log"} == set(encoders.__all__) - {"Encoder", "Prediction"}


@pytest.mark.parametrize("role", sorted(ROW_ROLES | STEP_ROLES | FORECAST_ROLES))
@pytest.mark.parametrize("kind", CASES, ids=lambda kind: kind.__name__)
def test_an_encoder_serves_in_a_role_or_refuses_it(kind, role):
    case = CASES[kind]
    if role not in case.roles:
        with pytest.raises(dl.OptionError):
            recipe_for(role, case.encoder)
        return
    rows, recipe = rows_for(case, role), recipe_for(role, case.encoder)
    fitted = recipe.fit(rows)
    assert (recipe.is_fitted, fitted.is_fitted, fitted.fit(rows)) == (
        kind is Time and role != "normalized",
        True,
        fitted,
    )
    fitted.save("recipe.json")
    assert Recipe.load("recipe.json") == fitted == pickle.loads(pickle.dumps(fitted))
    data, alone = Recipe.load("recipe.json").transform(rows), channels(case)
    answers = case.decoded or case.values
    by_sequence = alone.reshape(2, 3, -1).swapaxes(1, 2)
    ahead = int(case.is_forecast)  # a number is forecast, while any other label belongs to its window

    if role == "feature":
        assert data == dl.DataSet.merge(fitted.transform([{"x": value}]) for value in case.values)
    elif role == "label":
        assert np.array_equal(data.labels, alone)
        assert_decoded(fitted.decode(data.labels)["x"], answers)
    elif role in ("second input", "static"):
        assert np.array_equal(data.features[1], alone)
    elif role == "autoencoder":
        assert np.array_equal(data.labels, alone)
    elif role == "dropped" and kind not in (Tags, Array):  # to which an empty cell is no gap
        assert np.array_equal(fitted.transform({"x": [None, *case.values]}).features, alone)
    elif role == "normalized":
        np.testing.assert_allclose(data.features, alone / 255, rtol=1e-6)
    elif role == "step":
        assert np.array_equal(data.features, by_sequence)
    elif role == "masked step" and kind is not Tags:
        masked = fitted.transform(rows | {"x": [None, *case.values[1:]]})
        assert masked.features_mask.tolist() == [[0, 1, 1], [1, 1, 1]]
        assert np.array_equal(masked.features, by_sequence * masked.features_mask[:, None])
    elif role == "label of a sequence":
        assert np.array_equal(data.labels[:, :, 0], alone)
        assert_decoded(fitted.decode(data.labels)["x"], answers)
    elif role == "label of each step":
        assert np.array_equal(data.labels, by_sequence)
        assert_decoded([answer for steps in fitted.decode(data.labels)["x"] for answer in steps], answers)
    elif role == "window":
        assert np.array_equal(data.features, np.stack([alone[:4], alone[1:5]], axis=2))
    elif role == "forecast":
        assert np.array_equal(data.labels, alone[1 + ahead :])
        assert_decoded(fitted.decode(data.labels)["x"], answers[1 + ahead :])
    elif role == "forecast of three steps":
        assert_decoded(fitted.decode(data.labels)["x"], [answers[2:5], answers[3:6]])
    elif role == "forecast of the features":
        expected = list("bcabc") * 6 if kind is Text else answers[1:]
        assert_decoded(fitted.decode(data.labels)["x"], expected)


def test_nothing_outside_the_encoders_asks_for_their_classes():
    names = "|".join(set(encoders.__all__) - {"Encoder", "Prediction"})
    asking = re.compile(rf"isinstance\([^()]*, \(?[\w, ]*\b({names})(Encoder)?\b|(get|has)attr\((\w+\.)?encoder\b")
    package = Path(dl.__file__).parent
    files = [path for path in package.rglob("*.py") if path.parent.name != "encoders"]
    assert [path.name for path in files if asking.search(path.read_text("utf-8"))] == []
    assert asking.search("isinstance(one, (Text, Image))") and asking.search('getattr(field.encoder, "size", None)')
