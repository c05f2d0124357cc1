import itertools
import multiprocessing
import os
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from operator import getitem

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dl4j_dataset as dl
from dl4j_dataset import normalizers
from dl4j_dataset._io import stored
from dl4j_dataset._store import shelf
from tests.codec.handmade import array_file
from tests.proof.golden import FOLDER as GOLDEN
from tests.store.data import NAMES, ids, multi, numbered, ragged, steps

DATA = numbered(50, metadata=[f"row {index}" for index in range(50)])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("open") / "batches"
    dl.save_batches([DATA[start:stop] for start, stop in itertools.pairwise([0, 7, 8, 20, 23, 50])], path)
    return path


@pytest.fixture
def bytes_read(monkeypatch):
    counts, read = [], stored._LocalFile.read

    def counting(self, offsets, lengths, buffer):
        counts.append(sum(lengths))
        read(self, offsets, lengths, buffer)

    monkeypatch.setattr(stored._LocalFile, "read", counting)
    return counts


@given(st.integers(-50, 49) | st.slices(50) | st.lists(st.integers(-50, 49)))
def test_indexing_agrees_with_a_dataset_across_files(folder, index):
    assert dl.open(folder)[index] == DATA[index]


def test_the_other_ways_to_read(folder):
    saved = dl.open(folder)
    assert (len(saved), saved.label_names) == (50, NAMES)
    assert saved.get_range(5, 30) == DATA[5:30]
    assert saved[np.arange(50) % 3 == 0] == DATA[::3]
    assert list(saved) == list(DATA)
    assert "50 saved examples in 5 files" in repr(saved)
    assert ids(dl.open([folder / "dataset-1.bin", folder])[:3]) == [7, 0, 1]
    for wrong in (lambda: saved[50], lambda: saved[[0, -51]], lambda: saved.get_range(40, 51)):
        with pytest.raises(IndexError):
            wrong()
    with pytest.raises(TypeError, match="not one array"):
        np.asarray(saved)


@pytest.mark.parametrize("size", [1, 6, 25, 64])
@pytest.mark.parametrize("drop_remainder", [False, True])
def test_batches_in_order(folder, size, drop_remainder):
    batches = dl.open(folder).batches(size, drop_remainder=drop_remainder)
    expected = DATA.batches(size, drop_remainder=drop_remainder)
    assert (len(batches), list(batches), list(batches)) == (len(expected), expected, expected)


def test_shuffled_batches_differ_by_epoch_and_repeat_by_seed(folder):
    saved = dl.open(folder)
    batches = saved.batches(8, shuffle=True, seed=1)
    first, second = list(batches), list(batches)
    assert sorted(ids(first)) == sorted(ids(second)) == list(range(50))
    assert list(range(50)) != ids(first) != ids(second)
    assert first == DATA[ids(first)].batches(8) == list(saved.batches(8, shuffle=True, seed=1))
    assert list(map(len, saved.batches(8, shuffle=True, drop_remainder=True))) == [8] * 6
    with pytest.raises(ValueError, match="shuffle=True"):
        saved.batches(8, seed=1)


@pytest.mark.parametrize("axes", list(itertools.permutations(range(3))))
@pytest.mark.parametrize(("chunk", "gap"), [(16, 0), (100, 30), (1 << 19, 1 << 12)])
def test_any_order_of_the_stored_axes(tmp_path, monkeypatch, axes, chunk, gap):
    shape = (40, 3, 2)
    expected = np.arange(240, dtype=np.float32).reshape([shape[axis] for axis in axes]).transpose(np.argsort(axes))
    (tmp_path / "a.bin").write_bytes(b"\1" + array_file(shape, [stride // 4 for stride in expected.strides], 240))
    saved = dl.open(tmp_path / "a.bin")
    monkeypatch.setattr(stored._LocalFile, "chunk", chunk)
    monkeypatch.setattr(stored._LocalFile, "gap", gap)
    for index in (slice(None), slice(3, 38), slice(1, None, 3), [39, 0, 0, 17, 18, 20], [5]):
        assert np.array_equal(saved[index].features, expected[index])


def test_strides_that_skip_elements(tmp_path):
    (tmp_path / "a.bin").write_bytes(b"\1" + array_file((4, 2), (5, 2), 20))
    assert dl.open(tmp_path / "a.bin")[[3, 1]].features.tolist() == [[15, 17], [5, 7]]


def test_every_batch_that_java_wrote():
    compared = 0
    for path in sorted(GOLDEN.glob("*/*.bin")):
        whole = dl.load(path)
        if isinstance(whole, (dl.DataSet, dl.MultiDataSet)):
            assert (dl.open(path)[:], dl.open(path)[[-1, 0]]) == (whole, whole[[-1, 0]]), path
            compared += 1
    assert compared > 15


@pytest.mark.parametrize("name", ["gzip", "permuted", "bfloat16", "bool", "half", "uint64", "vector"])
def test_rare_arrays_that_java_wrote(tmp_path, name):
    (tmp_path / "a.bin").write_bytes(b"\1" + (GOLDEN / "1.0.0-M2.1" / f"{name}.bin").read_bytes())
    assert dl.open(tmp_path / "a.bin")[[1, 0]] == dl.load(tmp_path / "a.bin")[[1, 0]]


@pytest.mark.parametrize("order", "CF")
def test_only_the_bytes_that_are_needed_are_read(tmp_path, bytes_read, order):
    data = dl.DataSet(np.arange(2_000_000, dtype=np.float32).reshape(-1, 20).copy(order))
    data.save(tmp_path / "a.bin")
    saved = dl.open(tmp_path / "a.bin")
    assert sum(bytes_read) < 10_000
    for index in (slice(50_000, 50_032), [90_000, 7, 40_000]):
        bytes_read.clear()
        assert saved[index] == data[index]
        assert sum(bytes_read) == data[index].features.nbytes
    assert list(saved.batches(30_000)) == data.batches(30_000)


def test_a_system_without_preadv(tmp_path, monkeypatch):
    data = numbered(20_000, width=64)
    data.save(tmp_path / "a.bin")
    monkeypatch.delattr(os, "preadv", raising=False)
    assert dl.open(tmp_path / "a.bin")[1:] == data[1:]


@pytest.mark.parametrize("layout", ["NCW", "NWC"])
def test_lengths_that_differ_are_padded_only_where_they_meet(tmp_path, layout):
    first, second, third = members = ragged(layout)
    dl.save_batches(members, tmp_path / "a")
    saved = dl.open(tmp_path / "a", layout=layout)
    assert saved[:] == dl.DataSet.merge(members, layout=layout)
    assert saved[[8, 0]] == dl.DataSet.merge([third[3], first[0]], layout=layout)
    assert saved[[8, 0]].features_mask.tolist() == [[1, 1, 1, 0], [1, 1, 1, 1]]
    assert list(saved.batches(3)) == [first, dl.DataSet.merge([second, third[0]], layout=layout), third[1:]]


def test_multidatasets(tmp_path):
    dl.save_batches(multi(10), tmp_path / "a", 4)
    assert dl.open(tmp_path / "a")[[9, 2, 5]] == multi(10)[[9, 2, 5]]
    numbered(2).save(tmp_path / "a" / "dataset-3.bin")
    with pytest.raises(dl.FormatError, match="holds a MultiDataSet, but .*dataset-3.bin does not"):
        dl.open(tmp_path / "a")


def test_files_that_disagree_are_named(tmp_path):
    dl.save_batches([numbered(2), numbered(2, width=5), numbered(2, label_names=["x", "y", "z"])], tmp_path / "a")
    saved = dl.open(tmp_path / "a")
    with pytest.raises(dl.ShapeError, match=r"dataset-1.bin has shape \[1, 5\], and of .*dataset-0.bin"):
        saved[1:3]
    with pytest.raises(dl.DataError, match="dataset-2.bin has the label names"):
        saved[[0, 5]]


def test_a_folder_as_dl4j_s_spark_export_leaves_it(tmp_path):
    names = ["2/data/dataset_0ab_2.bin", "2/data/dataset_0ab_10.bin", "2/data/no suffix", "10/data/dataset_1ab_0.bin"]
    clutter = ["_SUCCESS", ".DS_Store", "2/data/.dataset_0ab_2.bin.crc", "2/x.crc", "2/paths/part-00000"]
    for index, name in enumerate([*names, *clutter, "_temporary/0/dataset_9_9.bin"]):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(numbered(1, index).to_bytes() if name in names else b"junk")
    assert ids(dl.open(tmp_path)) == [0, 1, 2, 3]


def test_numbered_batches_come_in_order_and_a_gap_is_a_warning(tmp_path):
    dl.save_batches(numbered(12), tmp_path / "a", 1)
    numbered(0).save(tmp_path / "a" / "dataset-12.bin")
    assert ids(dl.open(tmp_path / "a")) == list(range(12))
    (tmp_path / "a" / "dataset-4.bin").unlink()
    with pytest.warns(dl.DataWarning, match="has no dataset-4.bin"):
        assert len(dl.open(tmp_path / "a")) == 11


def test_what_is_no_folder_of_batches(tmp_path):
    with pytest.raises(FileNotFoundError):
        dl.open(tmp_path / "absent")
    with pytest.raises(dl.DataError, match="holds no batches"):
        dl.open(tmp_path)
    with pytest.raises(dl.DataError, match="the list is empty"):
        dl.open([])
    with pytest.raises(TypeError, match="a path, a URL or a list of them"):
        dl.open(DATA.to_bytes())
    normalizers.Standardize().fit(DATA).save(tmp_path / "scale.bin")
    with pytest.raises(dl.FormatError, match="scale.bin holds a normalizer"):
        dl.open(tmp_path)
    (tmp_path / "notes.txt").write_text("about this data")
    with pytest.raises(dl.FormatError, match="notes.txt"):
        dl.open(tmp_path)


@pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
def test_a_loop_and_a_pipe_are_errors_and_do_not_hang(tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path)
    with pytest.raises(OSError, match="leads to a folder that holds it"):
        dl.open(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="cannot be read in parts"):
        dl.open(tmp_path / "pipe")


def test_a_file_cut_at_any_byte_is_refused(tmp_path):
    whole = numbered(2).to_bytes()
    for length in range(0, len(whole), 7):
        (tmp_path / "a.bin").write_bytes(whole[:length])
        os.utime(tmp_path / "a.bin", (0, 0))  # a file that was just written is waited for
        with pytest.raises(dl.FormatError, match="a.bin"):
            dl.open(tmp_path / "a.bin")


def test_files_of_one_size_are_not_taken_for_alike(tmp_path):
    members = [dl.DataSet(np.ones((2, 6), np.float32)), dl.DataSet(np.ones((2, 6), np.int32))]
    members.append(dl.DataSet(np.arange(12, dtype=np.float32).reshape(6, 2).T))
    dl.save_batches(members, tmp_path / "a")
    assert list(dl.open(tmp_path / "a").batches(2)) == members


@pytest.mark.parametrize(
    "change",
    [
        lambda path: os.truncate(path, 200),
        lambda path: path.write_bytes(numbered(9, 100).to_bytes()),
        lambda path: numbered(9, 100).save(path),
        os.unlink,
    ],
    ids=["cut", "rewritten", "replaced", "removed"],
)
def test_a_file_that_changes_under_it_is_an_error(tmp_path, change):
    numbered(9).save(tmp_path / "a.bin")
    saved = dl.open(tmp_path / "a.bin")
    assert ids(saved[0]) == [0]
    change(tmp_path / "a.bin")
    with pytest.raises(dl.FormatError, match="a.bin was changed, cut short or removed"):
        saved[8]


def test_new_permissions_or_a_new_working_folder_are_no_change(tmp_path, monkeypatch):
    numbered(9).save(tmp_path / "a.bin")
    monkeypatch.chdir(tmp_path)
    saved = dl.open("a.bin")
    os.chmod("a.bin", 0o444)
    monkeypatch.chdir(tmp_path.parent)
    assert saved[:] == numbered(9)


def test_many_files_take_no_handles_and_little_pickle(tmp_path):
    content = numbered(2).to_bytes()
    for index in range(3000):
        (tmp_path / f"dataset-{index}.bin").write_bytes(content)
    before = [file.path for file in psutil.Process().open_files()]
    saved = dl.open(tmp_path)
    batches = iter(saved.batches(1000, shuffle=True))
    assert (len(saved), len(next(batches)), len(saved[:])) == (6000, 1000, 6000)
    assert [file.path for file in psutil.Process().open_files()] == before
    assert len(pickle.dumps(saved)) < 3000 * (len(str(tmp_path)) + 120)


def test_metadata_of_its_own_does_not_make_each_file_cost_more(tmp_path):
    data = numbered(1000, metadata=[f"row {index}" for index in range(1000)])
    dl.save_batches(data, tmp_path / "a", 2)
    saved = dl.open(tmp_path / "a")
    assert len(pickle.dumps(saved)) < 500 * (len(str(tmp_path)) + 120)
    assert saved[:] == data


def test_threads_share_it(folder, monkeypatch):
    monkeypatch.setattr(shelf, "_KEPT_METADATA", 10)
    saved, picks = dl.open(folder), np.random.default_rng(0).integers(0, 50, (100, 9))
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(saved.__getitem__, picks)) == [DATA[some] for some in picks]


def test_it_pickles_into_a_worker(folder):
    train, _ = dl.open(folder).split(30, seed=1)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(getitem, train, [29, 3]).result() == train[[29, 3]]


@pytest.mark.parametrize("workers", [1, 2])
def test_as_the_source_of_a_generator_dataset(folder, workers):
    rows = dl.GeneratorDataset(dl.open(folder), ["x", "y"], shuffle=False, num_parallel_workers=workers)
    found = dl.DataSet.merge(rows.to_datasets(8, features="x", labels="y"))
    assert found == DATA.replace(metadata=None)


@pytest.mark.parametrize("workers", [0, 2])
def test_as_the_source_of_a_dataloader(tmp_path, workers):
    torch = pytest.importorskip("torch")
    dl.save_batches(ragged(), tmp_path / "a")
    loader = torch.utils.data.DataLoader(dl.open(tmp_path / "a"), batch_size=4, shuffle=True, num_workers=workers)
    found = dl.DataSet.merge(dl.DataSet(*(tensor.numpy() for tensor in batch)) for batch in loader)
    assert found[np.argsort(ids(found))] == dl.DataSet.merge(ragged())


def test_rows_for_a_dataloader_are_as_long_as_the_longest_of_their_batch(tmp_path):
    dl.save_batches([steps(2, 3), steps(2, 5)], tmp_path / "a")
    ((features, _, mask, _),) = dl.open(tmp_path / "a").__getitems__([0])
    assert (features.shape, mask.tolist()) == ((2, 3), [1, 1, 1])
    assert [row[2].tolist() for row in dl.open(tmp_path / "a").__getitems__([0, 3])] == [[1, 1, 1, 0, 0], [1] * 5]


@pytest.mark.parametrize("layout", ["NCW", "NWC"])
@pytest.mark.parametrize(("size", "expected"), [(2, [2, 5, 9]), (None, [2, 5, 9]), (3, [4, 9])])
def test_to_torch_pads_each_batch_to_its_own_longest(tmp_path, layout, size, expected):
    pytest.importorskip("torch")
    rows = [np.ones((count, 3)) for count in (1, 2, 4, 5, 8, 9)]
    dl.save_batches([dl.sequences.pad(rows[at : at + 2], [0, 1], layout=layout) for at in (0, 2, 4)], tmp_path / "a")
    found = [
        dl.DataSet(*(part.numpy() for part in batch)) for batch in dl.to_torch(tmp_path / "a", size, layout=layout)
    ]
    assert [batch.features_mask.shape[1] for batch in found] == expected
    assert dl.DataSet.merge(found, layout=layout) == dl.open(tmp_path / "a", layout=layout)[:]


def test_a_class_may_have_the_name_of_a_member(tmp_path):
    for number, name in enumerate(["member 0", "member 7"]):
        numbered(2, label_names=["a", "b", name]).save(tmp_path / f"{number}.bin")
    message = r"1\.bin has the label names \['a', 'b', 'member 7'\], and .*0\.bin has \['a', 'b', 'member 0'\]"
    for read in (lambda saved: saved[:], lambda saved: saved.label_names):
        with pytest.raises(dl.DataError, match=message):
            read(dl.open(tmp_path))


def test_check_takes_the_files_in_the_order_of_open(tmp_path):
    names = ["a/x.bin", "a-b/x.bin", "a.bin", "c2.bin", "c10.bin"]
    for number, name in enumerate(names):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        dl.DataSet(np.float32([[number, np.nan]]), np.float32([[0.5]])).save(tmp_path / name)
    assert ids(dl.open(tmp_path)[:]) == [0, 1, 2, 3, 4]
    (found,) = dl.check(tmp_path)
    assert [found.file, *found.other_files] == [str(tmp_path / name) for name in names]
