"""Data is told from its scaled form, over many kinds of column. No JVM is needed."""

import zipfile

import numpy as np
import pytest

import dl4j_dataset as dl
from dl4j_dataset.normalizers import Hybrid, ImageScaler, MinMax, Standardize
from tests.check.data import model

COLUMNS = {
    "measures": lambda rng, n: rng.normal([5.8, 3, 3.7, 1.2], [0.8, 0.4, 1.8, 0.8], (n, 4)),
    "money": lambda rng, n: rng.lognormal(8, 1.5, (n, 2)),
    "tiny": lambda rng, n: rng.normal(0.002, 0.0005, (n, 3)),
    "counts": lambda rng, n: rng.poisson([0.5, 3, 20], (n, 3)),
    "one among categories": lambda rng, n: np.c_[rng.normal(40, 10, n), np.eye(30)[rng.zipf(1.5, n) % 30]],
    "with a constant": lambda rng, n: np.c_[rng.normal(40, 10, n), np.full(n, 7)],
    "rising price": lambda rng, n: 10 * np.exp(np.linspace(0, 2.5, n) + rng.normal(0, 0.02, n))[:, None],
}


def zipped(folder, normalizer):
    """A network that takes anything."""
    with zipfile.ZipFile(folder / "model.zip", "w") as archive:
        archive.write(model(folder, {"@class": "x.ActivationLayer"}), "configuration.json")
        archive.writestr("normalizer.bin", normalizer if isinstance(normalizer, bytes) else normalizer.to_bytes())
    return folder / "model.zip"


def unscaled(data, path, **options):
    return [found for found in dl.check(data, path, **options) if found.code == "not-scaled"]


@pytest.mark.parametrize("make", [Standardize, MinMax, lambda: MinMax(-1, 1)], ids=["standard", "0 to 1", "-1 to 1"])
@pytest.mark.parametrize("kind", COLUMNS)
def test_raw_data_is_found_and_scaled_data_is_not(tmp_path, kind, make):
    for seed in range(5):
        train, test = dl.DataSet(COLUMNS[kind](np.random.default_rng(seed), 500).astype("float32")).split(0.8)
        path = zipped(tmp_path, normalizer := make().fit(train))
        assert unscaled(train.batches(64), path) and unscaled(test, path), seed
        for part in (train, test, test[:1], test[:12]):
            assert unscaled(normalizer.transform(part), path) == [], (seed, len(part))


def test_data_scaled_in_another_way(tmp_path):
    data = dl.DataSet(COLUMNS["measures"](np.random.default_rng(0), 200).astype("float32"))
    standard, ranged = Standardize().fit(data), MinMax().fit(data)
    assert unscaled(standard.transform(data), zipped(tmp_path, ranged))
    assert unscaled(ranged.transform(data), zipped(tmp_path, standard))


def test_the_test_split_is_judged_on_its_own(tmp_path):
    train, test = dl.DataSet(np.arange(100, 200, dtype="float32")[:, None]).split(0.8, seed=0)
    normalizer = Standardize().fit(train)
    test.save(tmp_path / "test.bin")
    (found,) = unscaled(normalizer.transform(train), zipped(tmp_path, normalizer), test=tmp_path / "test.bin")
    assert (found.severity, found.file, found.array) == ("warning", str(tmp_path / "test.bin"), "features")
    assert f"Channel 0 runs from {test.features.min():g} to {test.features.max():g}" in found.problem


def test_images_labels_sequences_and_several_inputs(tmp_path):
    rng = np.random.default_rng(0)
    pixels = (rng.integers(0, 256, (4, 1, 8, 8)) * (rng.random((4, 1, 8, 8)) < 0.2)).astype("float32")
    rows = [rng.normal(50, 5, (steps, 2)) for steps in (3, 40, 4, 5)]
    near_0, large = rng.normal(0, 1, (50, 2)).astype("float32"), rng.normal(900, 50, (50, 1)).astype("float32")
    for data, normalizer, layout, array in [
        (dl.DataSet(pixels), ImageScaler(), "NCW", "features"),
        (dl.DataSet(near_0, large), Standardize(fit_labels=True), "NCW", "labels"),
        (dl.sequences.pad(rows, pad_value=999), Standardize(), "NCW", "features"),
        (dl.sequences.pad(rows, layout="NWC"), MinMax(), "NWC", "features"),
        (dl.MultiDataSet([large, large + 1]), Hybrid([None, MinMax()]), "NCW", "features[1]"),
    ]:
        path = zipped(tmp_path, normalizer.fit(data, layout=layout))
        assert [found.array for found in unscaled(data, path, layout=layout)] == [array]
        assert unscaled(normalizer.transform(data, layout=layout), path, layout=layout) == []


def test_what_cannot_be_compared_is_left_to_other_rules(tmp_path):
    data = dl.DataSet(np.float32([[100, 200], [110, 220]]))
    path = zipped(tmp_path, Standardize().fit(data))
    assert unscaled(dl.DataSet(data.features[:, :1]), path) == []
    assert unscaled([data, dl.DataSet(np.float32([[np.nan, 1]])), data], path) == []
    with pytest.warns(dl.DataWarning, match="normalizer is left out.*serialized Java object"):
        assert unscaled(data, zipped(tmp_path, b"\xac\xed\x00\x05")) == []


def test_the_advised_conversion_mends_it(tmp_path):
    data = dl.DataSet(COLUMNS["money"](np.random.default_rng(0), 50).astype("float32"))
    path = zipped(tmp_path, Standardize().fit(data))
    assert "convert --normalize model.zip" in unscaled(data, path)[0].fix
    dl.convert(data, tmp_path / "scaled.bin", normalize=path)
    assert unscaled(tmp_path / "scaled.bin", path) == []
