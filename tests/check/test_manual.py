"""What the pages on sequences, normalizers and check say about DL4J on data that gets no finding, or another one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import dl4j_dataset as dl
from dl4j_dataset import sequences
from dl4j_dataset.normalizers import ImageScaler, Standardize
from real_dl4j import LATEST
from tests.check.data import changed, mask, one_hot, ones, values

pytestmark = pytest.mark.java

PADDING = mask("11111", "11100")
STEPS = dl.DataSet(values(2, 3, 5), values(2, 4, 5), PADDING, PADDING)


@pytest.fixture
def jvm(dl4j_of):
    return dl4j_of(LATEST)


def applied(jvm, normalizer, data):
    normalizer.save(path := jvm.new_path())
    return jvm.make("apply", path, jvm.file(data)).data


@pytest.mark.parametrize(
    ("network", "labels_2d", "same_score", "same_gradient"),
    [
        ("lstm", False, True, True),
        ("bidirectional", False, False, False),
        ("last-step-bidirectional", True, True, False),
    ],
)
@pytest.mark.trains
def test_more_padding_on_the_right(jvm, network, labels_2d, same_score, same_gradient):
    rows = [values(5, 3), values(3, 3)]
    # A new LSTM with no biases stays at zero over zeros, which would hide the change.
    options = {"num_classes": 4, "labels_2d": labels_2d, "pad_value": 1}
    short, long = (jvm.fit(network, sequences.pad(rows, [0, 1], min_length=length, **options)) for length in (5, 9))
    assert (short.score == pytest.approx(long.score), short.learned_as(long)) == (same_score, same_gradient)


def test_file_iterator_skips_the_normalizer_for_some_batches(jvm):
    folder = jvm.folder([dl.DataSet(255 * ones(4, 1), one_hot(4, 2))] * 2)
    for size, largest in [((), 255), ((4,), 255), ((8,), 1)]:
        assert jvm.make("scale-files", folder, *size).data.features.max() == largest


def test_a_constant_can_become_noise(jvm):
    data = dl.DataSet(np.full((370, 1), 1234.567, "float32"), ones(370, 1))
    assert np.abs(jvm.make("standardize-folder", jvm.folder(data.batches(37))).data.features).max() > 0.1


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_value_that_is_not_finite_spoils_its_channel(jvm, value):
    data = dl.DataSet(changed(values(4, 2), (0, 1), value), ones(4, 1))
    assert np.isfinite(jvm.make("standardize", jvm.file(data)).data.features).tolist() == [[True, False]] * 4


def test_nan_in_the_padding_stays(jvm):
    data = STEPS.replace(features=changed(STEPS.features, (1, 0, 4), np.nan))
    normalizer = Standardize().fit(data)
    assert np.isnan(applied(jvm, normalizer, data).features[1, 0, 4])
    assert normalizer.transform(data).features[1, 0, 4] == 0


@pytest.mark.parametrize("shape", [(4, 3), (4, 3, 2, 2)])
def test_masks_of_tables_and_images_are_ignored(jvm, shape):
    plain = dl.DataSet(values(*shape), ones(4, 1))
    masked = plain.replace(features_mask=mask("1", "1", "1", "0").reshape(4, *[1] * (len(shape) - 1)))
    expected = Standardize().fit(plain).transform(plain).features
    assert_allclose(jvm.make("standardize", jvm.file(masked)).data.features, expected, atol=1e-4)
    normalizer = Standardize().fit(masked)
    assert normalizer == Standardize().fit(plain[:3])
    assert_allclose(applied(jvm, normalizer, masked).features, normalizer.transform(masked).features, atol=1e-6)


def test_a_mask_for_each_output_is_refused_when_labels_are_scaled(jvm):
    path = jvm.file(sequences.mask_missing_labels(STEPS.replace(labels=changed(STEPS.labels, (0, 0, 0), np.nan))))
    assert jvm.make("standardize-labels", path).error
    assert not jvm.make("standardize", path).error


def test_the_image_scaler_ignores_the_mask(jvm):
    data = STEPS.replace(features=STEPS.features * PADDING[:, None])
    assert_array_equal(applied(jvm, ImageScaler(-1, 1), data).features[1, :, 3:], -1)
    assert_array_equal(ImageScaler(-1, 1).transform(data).features[1, :, 3:], 0)
