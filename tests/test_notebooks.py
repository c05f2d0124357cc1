"""What a notebook shows."""

from html.parser import HTMLParser

import numpy as np
import pytest

import dl4j_dataset as dl
from dl4j_dataset.encoders import Category, Classes, Number

MARKUP = '<img src=x onerror="alert(1)"> & </td>'


class Shown(HTMLParser):
    def __init__(self, value):
        super().__init__()
        self.tags, self.rows = set(), []
        self.feed(value._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag in ("tr", "p"):
            self.rows.append([])

    def handle_data(self, text):
        self.rows[-1].append(text)


@pytest.mark.parametrize("layout", ["NCW", "NWC"])
def test_a_dataset_shows_its_shapes_classes_and_masks(layout):
    walks = [np.ones((steps, 3)) for steps in (2, 5, 3)]
    rows = Shown(dl.sequences.pad(walks, ["slow", "fast", "slow"], layout=layout)).rows
    assert rows[0] == ["DataSet of 3 examples"]
    assert ["features", "float32", "[3, 3, 5]" if layout == "NCW" else "[3, 5, 3]"] in rows
    assert ["0", "fast", "1"] in rows and ["1", "slow", "2"] in rows
    assert ["features_mask shows 67% of its cells."] in rows
    assert ["0", "■■□□□", "2"] in rows and ["0", "□■□□□", "1"] in rows


def test_numbers_to_predict_are_not_shown_as_classes():
    rows = Shown(dl.MultiDataSet([np.ones((2, 3))], [np.array([[0.2, 0.8], [0.5, 0.5]]), np.eye(2)])).rows
    assert [row[0] for row in rows if row[0].startswith("class in")] == ["class in labels[1]"]


@pytest.mark.parametrize(
    "data",
    [
        dl.DataSet(np.ones((0, 2)), np.ones((0, 2))),
        dl.DataSet(np.ones(3)),
        dl.DataSet(np.ones((2, 1, 4, 4)), np.ones((2, 1, 4, 4)), None, np.ones((2, 1, 4, 4))),
        dl.DataSet(np.ones((2, 2)), np.full((2, 1), np.nan)),
    ],
)
def test_any_dataset_can_be_shown(data):
    assert Shown(data).rows[2][0] == "features"


def test_a_recipe_shows_its_columns():
    recipe = dl.Recipe({"age": Number(fill="median"), "town": Category()}, {"left": Classes()}, missing="drop")
    assert Shown(recipe).rows[0] == ["Recipe, not yet fitted"]
    rows = Shown(recipe.fit({"age": [1, 3], "town": ["a", "b"], "left": ["no", "yes"]})).rows
    assert rows[0] == ["Recipe, fitted"]
    assert ["town", "2", "Category(categories=['a', 'b'])"] in rows and ["missing", "drop"] in rows


def test_the_text_of_users_stays_text():
    data = dl.DataSet.from_classes(np.ones((2, 1)), [MARKUP, "b"])
    recipe = dl.Recipe({MARKUP: Category([MARKUP])}, metadata=MARKUP)
    for shown in (Shown(data), Shown(recipe)):
        assert shown.tags <= {"div", "p", "b", "table", "thead", "tbody", "tr", "th", "td"}
        assert any(MARKUP in row for row in shown.rows)


def test_many_classes_and_columns_are_cut_short():
    data = dl.DataSet.from_classes(np.ones((500, 1)), np.arange(500))
    recipe = dl.Recipe({f"x{index}": Number() for index in range(500)})
    for shown in (Shown(data), Shown(recipe)):
        assert len(shown.rows) < 40 and ["... and 470 more rows"] in shown.rows
