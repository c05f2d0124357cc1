import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from dl4j_dataset import DataError, DataSet, DataWarning, ShapeError
from dl4j_dataset.sequences import pad
from tests.sequences.cases import drawn, layouts, lists, numbered, real_features, real_labels

TWO = numbered([3, 1])


def test_one_class_for_each_sequence_sits_at_its_last_real_step():
    data = pad(TWO, [2, 0], num_classes=3)
    assert data.features.tolist() == [[[1, 3, 5], [2, 4, 6]], [[7, 0, 0], [8, 0, 0]]]
    assert data.labels.tolist() == [[[0, 0, 0], [0, 0, 0], [0, 0, 1]], [[1, 0, 0], [0, 0, 0], [0, 0, 0]]]
    assert (drawn(data.features_mask), drawn(data.labels_mask)) == ("### #..", "..# #..")
    assert data.label_names == ["0", "1", "2"]
    assert DataSet.from_bytes(data.to_bytes()) == data


@pytest.mark.parametrize(
    ("steps", "label_steps", "align", "features_mask", "labels_mask"),
    [
        ([4, 2], [1, 1], "end", "#### ##..", "...# .#.."),
        ([4, 2], [1, 1], "start", "#### ##..", "#... #..."),
        ([4, 2], [4, 2], "end", "#### ##..", "#### ##.."),
        ([1, 1], [3, 2], "start", "#.. #..", "### ##."),
        ([1, 1], [3, 2], "end", "..# .#.", "### ##."),
        ([4, 1], [2, 3], "end", "#### ..#.", "..## ###."),
        ([2, 2], [2, 2], "equal", "## ##", "## ##"),
    ],
)
def test_alignment(steps, label_steps, align, features_mask, labels_mask):
    data = pad(numbered(steps), numbered(label_steps), align_labels=align)
    assert (drawn(data.features_mask), drawn(data.labels_mask)) == (features_mask, labels_mask)


@given(
    pairs=st.lists(st.tuples(st.integers(1, 7), st.integers(1, 7)), min_size=1, max_size=6),
    channels=st.integers(1, 3),
    align=st.sampled_from(["start", "end"]),
    side=st.sampled_from(["right", "left"]),
    truncate=st.sampled_from(["start", "end"]),
    least=st.integers(1, 4),
    most=st.none() | st.integers(4, 8),
    layout=layouts,
)
def test_all_options_together_against_a_plain_loop(pairs, channels, align, side, truncate, least, most, layout):
    features, labels = (numbered(counts, channels) for counts in zip(*pairs, strict=True))
    data = pad(
        features, labels, align_labels=align, pad_side=side, truncate=truncate, min_length=least, max_length=most,
        pad_value=-1, layout=layout,
    )  # fmt: skip
    kept = slice(None) if most is None else slice(most) if truncate == "end" else slice(-most, None)
    features, labels = ([steps[kept] for steps in stream] for stream in (features, labels))
    total = max(least, *map(len, features + labels))
    for stream, array, mask, fill in (
        (features, data.features, data.features_mask, -1),
        (labels, data.labels, data.labels_mask, 0),
    ):
        expected = np.full((len(pairs), total, channels), fill, "float32")
        for index, steps in enumerate(stream):
            span = max(len(features[index]), len(labels[index]))
            first = (total - span if side == "left" else 0) + (span - len(steps) if align == "end" else 0)
            expected[index, first : first + len(steps)] = steps
        assert_array_equal(array, expected if layout == "NWC" else expected.swapaxes(1, 2), strict=True)
        assert_array_equal(mask, (expected[:, :, 0] != fill).astype("float32"), strict=True)


@pytest.mark.parametrize("layout", ["NCW", "NWC"])
def test_enough_sequences_for_several_blocks_and_threads(layout):
    lengths = np.random.default_rng(0).integers(1, 60, 3000)
    features = numbered(lengths, 9)
    data = pad(features, layout=layout)
    assert real_features(data, layout) == lists(features)
    assert np.count_nonzero(data.features) == 9 * lengths.sum()


def test_names_are_one_hot_in_natural_order_or_in_the_order_given():
    found = pad(numbered([1, 2, 1]), ["c10", "c2", "c10"], labels_2d=True)
    assert (found.label_names, found.labels.tolist()) == (["c2", "c10"], [[0, 1], [1, 0], [0, 1]])
    assert found.labels_mask is None
    listed = pad(TWO, ["b", "a"], classes=iter("cba"))
    assert (listed.label_names, real_labels(listed)) == (["c", "b", "a"], [[[0, 1, 0]], [[0, 0, 1]]])


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
def test_a_step_without_a_class_is_masked(gap):
    for labels, options in (([["a", gap, "b"], ["b"]], {}), ([[0, gap, 1], [1]], {"num_classes": 2})):
        data = pad(TWO, labels, **options)
        assert drawn(data.labels_mask) == "#.# #.."
        assert real_labels(data) == [[[1, 0], [0, 1]], [[0, 1]]]


@pytest.mark.parametrize(
    ("labels", "options", "expected"),
    [
        ([2, 5], {}, [[[2]], [[5]]]),
        ([[1, 2], [3, 4]], {}, [[[1, 2]], [[3, 4]]]),
        (np.array([[1, 2], [3, 4]]), {}, [[[1, 2]], [[3, 4]]]),
        ([[1, 2], [3, 4]], {"labels_per": "step"}, [[[1], [2]], [[3], [4]]]),
        ([[1, 2, 3], [4]], {}, [[[1], [2], [3]], [[4]]]),
    ],
)
def test_numbers_are_regression_targets(labels, options, expected):
    data = pad(TWO, labels, **options)
    assert (real_labels(data), data.label_names) == (expected, None)


def test_a_matrix_as_wide_as_the_sequences_are_long_must_be_explained():
    features, labels = numbered([2, 2]), np.array([[1, 2], [3, 4]])
    with pytest.raises(ShapeError, match="labels_per='sequence' or labels_per='step'"):
        pad(features, labels)
    assert pad(features, labels, labels_per="sequence").labels.shape == (2, 2, 2)
    assert pad(features, labels, labels_per="step").labels.shape == (2, 1, 2)


def test_token_ids_are_one_channel_and_a_real_zero_stays_real():
    data = pad([[4, 0, 2], [0]])
    assert (data.features.tolist(), drawn(data.features_mask)) == ([[[4, 0, 2]], [[0, 0, 0]]], "### #..")
    assert (data.labels, data.labels_mask) == (None, None)


def test_ids_that_float32_would_change_are_reported():
    with pytest.warns(DataWarning, match="16777217"):
        pad([[2**24 + 1]])
    assert pad([[2**24 + 1]], dtype="float64").features.item() == 2**24 + 1


@pytest.mark.parametrize("dtype", [None, "float64", "float16", "int32"])
@pytest.mark.parametrize("labels", [["a", "b"], [1, 2], [[1, 2, 3], [4]]])
def test_every_array_has_the_one_type(dtype, labels):
    data = pad([[1, 2, 3], [4]], labels, **({"dtype": dtype} if dtype else {}))
    parts = data.features, data.labels, data.features_mask, data.labels_mask
    assert {part.dtype.name for part in parts} == {dtype or "float32"}


def test_a_sequence_keeps_its_one_label_and_its_metadata_when_cut():
    data = pad(TWO, ["a", "b"], max_length=2, metadata=["x", "y"])
    assert (drawn(data.labels_mask), data.metadata) == (".# #.", ["x", "y"])


def test_the_result_shares_no_memory_with_the_input():
    features, labels = np.ones((2, 3, 1), "float32"), np.ones((2, 4), "float32")
    data = pad(features, labels, labels_2d=True, layout="NWC")
    assert not np.shares_memory(data.features, features)
    assert not np.shares_memory(data.labels, labels)


NESTED = lists(TWO)
SOURCES = {
    "lists": lambda: NESTED,
    "generator": lambda: iter(TWO),
    "Fortran order, big-endian": lambda: [np.asfortranarray(steps, ">f8") for steps in TWO],
    "array of objects": lambda: np.array(TWO, object),
    "data frames": lambda: [pd.DataFrame(steps) for steps in TWO],
    "pandas, with its own index": lambda: pd.Series(TWO, [1, 0]),
    "pandas, from Arrow": lambda: pa.array(NESTED).to_pandas(),
    "pandas, backed by Arrow": lambda: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(NESTED))),
    "Polars": lambda: pl.Series(NESTED),
    "Arrow, sliced": lambda: pa.array([[[9, 9]], *NESTED, None])[1:3],
    "Arrow, in chunks": lambda: pa.chunked_array([NESTED[:1], [], NESTED[1:]], pa.list_(pa.list_(pa.float32()))),
    "Arrow, large and fixed": lambda: pa.array([[[9, 9]], *NESTED], pa.large_list(pa.list_(pa.float64(), 2)))[1:],
}


@pytest.mark.parametrize("source", SOURCES)
def test_sources_of_features(source):
    assert pad(SOURCES[source]()) == pad(TWO)


@pytest.mark.parametrize(
    "column",
    [np.array, iter, pa.array, pl.Series, pd.Categorical, lambda names: pd.Series(names, [1, 0])],
)
def test_sources_of_labels(column):
    assert pad(TWO, column(["b", "a"])) == pad(TWO, ["b", "a"])


def test_nulls_inside_an_arrow_list_are_nan_or_no_class():
    data = pad(pa.array([[1, None], [3]]), pa.array([["a", None], ["b"]]))
    assert_array_equal(data.features[:, 0], [[1, np.nan], [3, 0]])
    assert drawn(data.labels_mask) == "#. #."


@pytest.mark.parametrize("lengths", [[3, 2, 4], [4, 4, 1], [1], [2, 5, 2, 5]])
def test_tensors_and_packed_sequences_keep_their_order(lengths):
    torch = pytest.importorskip("torch")
    features, labels = numbered(lengths), torch.arange(len(lengths))
    tensors = [torch.from_numpy(steps) for steps in features]
    packed = torch.nn.utils.rnn.pack_sequence(tensors, enforce_sorted=lengths == sorted(lengths, reverse=True))
    assert pad(packed, labels) == pad(tensors, list(labels)) == pad(features, labels.tolist())


@pytest.mark.parametrize(
    ("features", "error", "message"),
    [
        ([], DataError, "holds no sequences"),
        ([TWO[0], []], DataError, r"features\[1\] has no steps"),
        ([TWO[0], np.empty((0, 2))], DataError, r"features\[1\] has no steps"),
        ([1, 2], ShapeError, "Pass a list of sequences"),
        (np.arange(3), ShapeError, "Pass a list of sequences"),
        ([steps.T for steps in TWO], ShapeError, r"features\[1\] has shape \[2, 1\].*\.T"),
        ([[[1, 2], [3]]], ShapeError, r"steps of features\[0\] differ in width"),
        ([np.ones((2, 3, 4))], ShapeError, r"\[2, 3, 4\]"),
        ([np.ones((2, 0))], ShapeError, r"\[2, 0\]"),
        ([["a"]], DataError, r"features\[0\] must hold numbers"),
        ([np.array(["a"])], DataError, "not text"),
        ([[1], [2, None]], DataError, r"features\[1\] must hold numbers, but has None"),
        ([np.ma.masked_equal([1, 2], 2)], DataError, "masked array"),
        ([pd.DataFrame([[1, 2]], columns=list(names)) for names in ("ab", "ba")], ShapeError, "in the same order"),
        ({"a": [1]}, TypeError, "not be a dict"),
        (pa.array([[1], None]), DataError, r"features\[1\] is missing"),
        (pa.array([[[1, 2]], [[3, 4], [5]]]), ShapeError, r"features\[1\] has a step of 1 values"),
        (pa.array([[[[1]]]]), ShapeError, "is of type"),
    ],
)
def test_bad_features(features, error, message):
    with pytest.raises(error, match=message):
        pad(features)


@pytest.mark.parametrize(
    ("labels", "options", "error", "message"),
    [
        ([1], {}, ShapeError, "1 entries for 2 sequences"),
        ([1, 2], {"num_classes": 2}, DataError, "example 1 has the class '2'"),
        ([-1, 0], {"num_classes": 2}, DataError, "example 0 has the class '-1'"),
        ([0, None], {"num_classes": 2}, DataError, "example 1 has the class None"),
        ([[0, 1, 1], [7]], {"num_classes": 2}, DataError, r"labels\[1\] has the class '7'"),
        ([[0, 1], [1, 0]], {"num_classes": 2}, ShapeError, "one-hot already"),
        ([["a"], ["b", "a"]], {"labels_per": "sequence"}, ShapeError, r"labels\[1\] has 2 entries"),
        ([["a"], [None]], {"labels_per": "step", "labels_2d": True}, DataError, r"labels\[1\] has no class"),
        ([1, [2]], {}, ShapeError, "same form"),
        ([1, 2], {"labels_per": "step"}, ShapeError, "single value"),
        ([[1, 2, 3], [4]], {"labels_per": "sequence"}, ShapeError, r"labels\[1\] has 1 entries"),
        ([[1, 2, 3], [4]], {"labels_2d": True}, ShapeError, r"labels\[0\] has 3"),
        (None, {"num_classes": 2}, DataError, "no labels"),
        ([0, 1], {"num_classes": 2, "classes": "ab"}, ValueError, "not both"),
        (None, {"align_labels": "equal"}, ShapeError, r"features\[1\] has length 1"),
        (None, {"align_labels": "ALIGN_END"}, ValueError, "'start' or 'end' or 'equal'"),
        (None, {"pad_side": "pre"}, ValueError, "'right' or 'left'"),
        (None, {"truncate": "post"}, ValueError, "'start' or 'end'"),
        (None, {"layout": "ntc"}, ValueError, "layout must be"),
        (None, {"min_length": 4, "max_length": 3}, ValueError, "max_length must be at least 4"),
        (None, {"metadata": [1]}, ShapeError, "metadata has 1 entries"),
    ],
)
def test_bad_labels_and_options(labels, options, error, message):
    with pytest.raises(error, match=message):
        pad(TWO, labels, **options)


@pytest.mark.parametrize(("steps", "label_steps"), [([2, 3], [2, 3]), ([3, 3], [1, 1]), ([2, 2], [2, 3])])
def test_equal_refuses_what_datavec_lets_through(steps, label_steps):
    with pytest.raises(ShapeError, match="align_labels is 'equal'"):
        pad(numbered(steps), numbered(label_steps), align_labels="equal")


@pytest.mark.parametrize("flags", [[True, False], np.array([True, False]), np.array([np.True_, np.False_], object)])
def test_booleans_are_the_ids_0_and_1_unless_they_are_the_classes(flags):
    rows = [[1], [2]]
    assert pad(rows, flags, num_classes=2) == pad(rows, [1, 0], num_classes=2)
    assert pad(rows, flags, classes=[1, 0]) == pad(rows, [1, 0], classes=[1, 0])
    named = pad(rows, flags, classes=[True, False])
    assert (named.label_names, named.labels[..., 0].tolist()) == (["true", "false"], [[1, 0], [0, 1]])


def test_the_label_that_pytorch_ignores_is_masked():
    words, tags = [[5, 7, 9], [4, 6]], [[-100, 1, 0], [1, -100]]
    expected = pad(words, [[None, 1, 0], [1, None]], num_classes=2)
    assert expected.labels_mask.tolist() == [[0, 1, 1], [1, 0, 0]]
    assert pad(words, tags, num_classes=2) == pad(words, tags, classes=[0, 1]) == expected
    assert pad(words, [[-100, "b", "a"], ["b", -100]]).labels_mask.tolist() == expected.labels_mask.tolist()
    assert pad(words, tags, classes=[-100, 0, 1]).labels_mask.sum() == 5
    with pytest.warns(DataWarning, match="stay numbers, -100 too.*num_classes"):
        assert pad(words, tags).labels[0, 0, 0] == -100
    assert pad(words, [[-100, -3, 0], [1, 2]]).labels_mask.sum() == 5
