"""npz, npy, HDF5, IDX and ND4J arrays that other programs wrote, and ours as other programs read them."""

import gzip
import io
import json
import struct
import sys
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import dl4j_dataset as dl
from tests.formats.cases import CASES
from tests.formats.converting import command, read, saved

pytestmark = pytest.mark.usefixtures("here")
X, Y = np.arange(12.0).reshape(4, 3), np.array([2, 10, 2, 1])
EXPECTED = dl.DataSet.from_classes(X, Y)


def hdf5(name, **arrays):
    with h5py.File(name, "w") as file:
        file.update(arrays)


@pytest.fixture(params=[(np.savez, "in.npz"), (np.savez_compressed, "in.npz"), (hdf5, "in.h5")])
def archive(request):
    save, name = request.param
    return lambda **arrays: save(name, **arrays) or name


@pytest.mark.parametrize("names", [("features", "labels"), ("X", "y"), ("data", "target")])
@pytest.mark.parametrize("x", [X, np.asfortranarray(X), X.astype(">i2")])
def test_usual_names_need_no_flags(archive, names, x, any_size):
    assert read(archive(**dict(zip(names, (x, Y), strict=True)))) == EXPECTED


def test_flags_say_which_array_is_which(archive):
    steps, mask = np.ones((4, 2, 3), "float32"), X > 4
    name = archive(x_train=steps, y_train=Y, valid=mask, other=X)
    assert "Say which is which with --features" in command([name, "out.bin"], 1)
    assert "Did you mean 'x_train'?" in command([name, "out.bin", "--features", "xtrain"], 1)
    data = read(name, features="x_train", label="y_train", features_mask="valid")
    assert data == EXPECTED.replace(features=steps, features_mask=mask.astype("float32"))
    several = read(name, features=["x_train", "other"], label="y_train", regression=True)
    assert several == dl.MultiDataSet([steps, X], [Y[:, None]]).astype("float32")


def test_several_arrays_take_the_classes_of_an_earlier_output(archive):
    dl.DataSet.from_classes(np.hstack([X, X]), Y, [10, 2, 1]).save("earlier.bin")
    data = read(archive(a=X, b=X, y=Y), features="a,b", label="y", classes_from="earlier.bin")
    assert data.labels[0].argmax(axis=1).tolist() == [1, 0, 1, 2]


def test_labels_are_classes_only_as_one_value_each(archive):
    assert read(archive(x=X, y=np.array([b"b", b"a", b"b", b"a"]))).label_names == ["a", "b"]
    assert read(archive(x=X, y=EXPECTED.labels), classes=[1, 2, 10]) == EXPECTED
    assert read(archive(x=X, y=Y[:, None])).labels.tolist() == [[2], [10], [2], [1]]
    with pytest.raises(dl.DataError, match="0.5.*regression="):
        read(archive(x=X, y=Y / 4))


def test_types_become_float32_with_a_warning_for_ids(archive):
    name = archive(x=np.array([[1], [2**24 + 1]]))
    with pytest.warns(dl.DataWarning, match=r"x\[1, 0\]: 16777217 becomes 16777216"):
        assert read(name).features.dtype == np.float32
    assert read(name, dtype="keep").features.tolist() == [[1], [2**24 + 1]]


def test_nan_follows_the_policy_for_missing_values(archive, any_size):
    name = archive(x=np.where(X == 7, np.nan, X), y=Y)
    with pytest.raises(dl.DataError, match=r"x\[2, 1\]: the value is missing"):
        read(name)
    assert read(name, missing="drop") == EXPECTED[[0, 1, 3]]
    assert read(name, missing="fill", fill_value=7) == EXPECTED
    assert read(name, missing="mask").labels_mask.tolist() == [[1], [1], [0], [1]]


def test_nan_in_a_sequence_masks_its_step(archive):
    data = read(archive(x=np.array([[[1, 2, np.nan], [3, 4, 5]]])), missing="mask")
    assert (data.features_mask.tolist(), data.features[0, 0].tolist()) == ([[1, 1, 0]], [1, 2, 0])


def test_arrays_that_disagree_are_named(archive):
    with pytest.raises(dl.ShapeError, match="'y' has 3 examples but 'x' has 4"):
        read(archive(x=X, y=Y[:3]))


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


@pytest.mark.parametrize("name", ["in.npz", "in.npy"])
def test_nothing_is_unpickled(name):
    objects = np.array([Trap()] * 4)
    np.savez("in.npz", x=X, y=objects)
    np.save("in.npy", objects)
    with pytest.raises(dl.DataError, match="object"):
        read(name)
    assert not Path("unpickled").exists()


def test_a_header_that_claims_too_much_is_refused():
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": (2**40, 1000)})
    with zipfile.ZipFile("in.npz", "w") as file:
        file.writestr("x.npy", header.getvalue())
    for name in ("in.npz", saved(header.getvalue(), "in.npy")):
        with pytest.raises(dl.FormatError, match="cut short"):
            read(name)


def test_hdf5_never_opens_other_files():
    saved(bytes(16), "other")
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("x", (4, 1), "f4", external=[("other", 0, 16)])
    with pytest.raises(dl.FormatError, match="other files"):
        read("in.h5")


def test_npy_takes_labels_from_a_file_a_column_or_a_field():
    np.save("x.npy", X)
    np.save("y.npy", Y)
    np.save("both.npy", np.column_stack([X, Y]))
    np.save("fields.npy", np.rec.fromarrays([*X.T, Y], names="a,b,c,kind"))
    dl.save_array(np.column_stack([X, Y]), "nd4j.bin")
    for name, label in (("x.npy", Path("y.npy")), ("both.npy", -1), ("fields.npy", "kind"), ("nd4j.bin", 3)):
        assert read(name, label=label) == EXPECTED
    assert "would replace the input y.npy" in command("x.npy y.npy --label y.npy --force", 2)


def test_mnist_finds_its_labels():
    pixels = np.arange(24, dtype="u1").reshape(4, 2, 3)
    saved(gzip.compress(struct.pack(">4i", 0x803, 4, 2, 3) + pixels.tobytes()), "t10k-images-idx3-ubyte.gz")
    saved(gzip.compress(struct.pack(">2i", 0x801, 4) + bytes(Y.tolist())), "t10k-labels-idx1-ubyte.gz")
    assert read("t10k-images-idx3-ubyte.gz") == dl.DataSet.from_classes(pixels[:, None], Y)
    np.testing.assert_allclose(read("t10k-images-idx3-ubyte.gz", normalize="image").features[:, 0], pixels / 255, 1e-6)


def test_each_formats_own_library_reads_what_we_write():
    data = CASES["many to one"]
    for name in ("out.npz", "out.h5", "out.npy", "out.parquet"):
        dl.convert(data, name)
    with np.load("out.npz") as zipped, h5py.File("out.h5") as file:
        for part, expected in data._record.named():
            alone = np.load("out.npy" if part == "features" else f"out.{part}.npy")
            for found in (zipped[part], file[part], alone, pq.read_table("out.parquet")[part].to_pylist()):
                assert np.array_equal(found, expected)
        assert zipped["label_names"].tolist() == file["label_names"].asstr()[:].tolist() == data.label_names


def test_a_table_that_was_changed_since_we_wrote_it_is_read_as_any_other():
    dl.convert(CASES["classes"], "out.parquet")
    pq.write_table(pq.read_table("out.parquet").drop_columns("label"), "changed.parquet")
    assert read("changed.parquet") == dl.DataSet(CASES["classes"].features)


def test_a_missing_library_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    np.savez("in.npz", x=X)
    assert 'pip install ".[hdf5]"' in command("in.npz out.h5", 1)


@pytest.mark.parametrize("options", [{"label": [{}]}, {"dtype": "object"}, {"id": 1.5}, 3])
def test_a_damaged_note_in_a_table_is_an_error(options):
    mark = json.dumps({"dl4j_dataset": {"columns": ["a"], "options": options}})
    pq.write_table(pa.table({"a": [1]}, metadata={"dl4j_dataset": mark}), "in.parquet")
    with pytest.raises(dl.FormatError, match="in.parquet: its note on how to read it is damaged"):
        read("in.parquet")


def test_auto_takes_y_for_the_labels_and_not_for_a_feature(tmp_path):
    np.savez(tmp_path / "xy.npz", x=np.random.default_rng(0).random((12, 3)), y=[0, 1, 2] * 4)
    done = dl.convert(tmp_path / "xy.npz", tmp_path / "out.bin", auto=True)
    assert done.parts["data"].shapes == {"features": (12, 3), "labels": (12, 3)}


@pytest.mark.parametrize("name", ["masked.npz", "alone.npy"])
def test_auto_leaves_sequences_as_they_are_as_inspect_advises(name, here):
    data = dl.sequences.pad([np.random.default_rng(0).random((steps, 2)) for steps in (2, 3, 4)], list("aba"))
    dl.convert(data, "masked.npz")
    np.save("alone.npy", data.features)
    assert "--auto" in dl.inspect(name)["command"]
    assert "chose nothing" in dl.convert(name, "out.bin", auto=True).notes[0]
    assert dl.load("out.bin") == (data if name == "masked.npz" else dl.DataSet(data.features))
