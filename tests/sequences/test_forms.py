import numpy as np
import pytest
from hypothesis import given
from numpy import nan

from dl4j_dataset import DataError, DataSet, DataWarning, ShapeError, sequences
from tests.sequences.cases import drawn, layouts, lengths, mask_of, numbered


@given(lengths)
def test_layouts_there_and_back(lengths):
    given = numbered(lengths), numbered(lengths, 3)
    first, last = (sequences.pad(*given, layout=layout, metadata=lengths) for layout in ("NCW", "NWC"))
    assert sequences.to_nwc(first) == last
    assert sequences.to_ncw(last) == first
    assert sequences.to_nwc(first.to_multi()) == last.to_multi()


def test_a_mask_for_each_output_turns_with_its_labels_and_flat_labels_stay():
    steps = np.arange(6.0).reshape(1, 2, 3)
    turned = sequences.to_nwc(DataSet(steps, steps, None, steps % 2))
    assert turned.labels is turned.features
    assert turned.labels_mask.tolist() == (turned.labels % 2).tolist()
    assert sequences.to_nwc(DataSet(steps, [[1, 2]])).labels.tolist() == [[1, 2]]


def test_a_mask_that_contradicts_the_stated_layout_is_refused():
    with pytest.raises(ShapeError, match="not in the layout NWC"):
        sequences.to_ncw(sequences.pad(numbered([3])))
    for shape in ((1, 2), (1, 2, 3, 4)):
        with pytest.raises(ShapeError, match="rank 3"):
            sequences.to_nwc(DataSet(np.ones(shape)))


@pytest.mark.filterwarnings("ignore:every example has the class")
@given(lengths, layouts)
def test_labels_to_2d_and_back(lengths, layout):
    names = [f"class {length % 3}" for length in lengths]
    deep, flat = (sequences.pad(numbered(lengths), names, labels_2d=wish, layout=layout) for wish in (False, True))
    assert sequences.labels_to_2d(deep, layout=layout) == flat
    assert sequences.labels_to_3d(flat, layout=layout) == deep


def test_dropping_the_labels_of_earlier_steps_is_reported():
    with pytest.warns(DataWarning, match="example 1 has labels at several steps"):
        data = sequences.labels_to_2d(sequences.pad(numbered([1, 2]), [[5], [6, 7]]))
    assert data.labels.tolist() == [[5], [7]]


def test_masks_of_flat_labels_go_with_them():
    flat = sequences.pad(numbered([2, 1]), [[1, 2, 3], [4, 5, 6]], labels_2d=True)
    assert drawn(sequences.labels_to_3d(flat.replace(labels_mask=mask_of(". #"))).labels_mask) == ".. #."
    per_output = flat.replace(labels_mask=mask_of("#.# .##"))
    assert sequences.labels_to_2d(sequences.labels_to_3d(per_output)) == per_output


@pytest.mark.parametrize("layout", ["NCW", "NWC"])
def test_missing_outputs_become_zero_and_are_masked(layout):
    data = sequences.pad(numbered([3, 1]), [[[1, nan], [nan, nan], [3, 4]], [[nan, 6]]], layout=layout)
    mended = sequences.mask_missing_labels(data, layout=layout)
    mended = mended if layout == "NCW" else sequences.to_ncw(mended)
    assert mended.labels.tolist() == [[[1, 0, 3], [0, 0, 4]], [[0, 0, 0], [6, 0, 0]]]
    assert [drawn(mask) for mask in mended.labels_mask] == ["#.# ..#", "... #.."]
    assert mended.labels_mask.dtype == mended.labels.dtype == "float32"
    assert np.isnan(data.labels).sum() == 4


def test_outputs_that_are_missing_together_need_only_a_mask_of_steps():
    data = sequences.pad(numbered([2, 1]), [[[nan, nan], [3, 4]], [[5, 6]]])
    assert drawn(sequences.mask_missing_labels(data).labels_mask) == ".# #."


@pytest.mark.parametrize(
    ("labels", "mask", "expected"),
    [
        ([[0, nan], [1, 2]], None, "#. ##"),
        ([[0, nan], [1, 2]], [[1.0, 0], [0, 1]], "#. .#"),
        ([[0, nan], [1, 2]], [[1.0], [0]], "#. .."),
        ([[nan, nan], [1, 2]], None, ". #"),
    ],
)
def test_missing_flat_labels(labels, mask, expected):
    mended = sequences.mask_missing_labels(DataSet(np.ones((2, 1)), labels, None, mask))
    assert (mended.labels.tolist(), drawn(mended.labels_mask)) == ([[0, 0], [1, 2]], expected)


def test_complete_labels_get_no_mask():
    assert sequences.mask_missing_labels(DataSet([[1.0]], [[2.0]])).labels_mask is None


@pytest.mark.parametrize(
    ("call", "data", "error", "message"),
    [
        (sequences.labels_to_2d, DataSet(np.ones((1, 2, 3))), DataError, "no labels"),
        (sequences.labels_to_2d, DataSet(np.ones((1, 2, 3)), [[1]]), ShapeError, "labels of rank 3"),
        (sequences.labels_to_3d, DataSet(np.ones((1, 2)), [[1]]), ShapeError, "not that of sequences"),
        (sequences.labels_to_3d, DataSet(np.ones((1, 2, 3)), [[1]], mask_of("...")), DataError, "example 0"),
        (sequences.mask_missing_labels, np.ones((1, 2)), TypeError, "expected a DataSet"),
        (sequences.to_nwc, np.ones((1, 2, 3)), TypeError, "expected a DataSet"),
    ],
)
def test_refusals(call, data, error, message):
    with pytest.raises(error, match=message):
        call(data)
