"""Writing folders and one large file, shuffling and splitting. Blocks are made tiny, so that small data is large."""

import io
import os
import tracemalloc
import warnings
from collections import Counter

import numpy as np
import pytest

import dl4j_dataset as dl
from dl4j_dataset import sequences
from dl4j_dataset._containers import draws, splits
from dl4j_dataset._store import shelf, single, verbatim
from dl4j_dataset._store import shuffle as shuffling
from tests.proof.golden import FOLDER as GOLDEN
from tests.store.data import ids, in_folder, multi, numbered, ragged, steps, then_failing


def gap_in_masks(count):
    return multi(count).replace(features_masks=[None, np.ones((count, 3), np.float32)])


def autoencoder(count):
    features = numbered(count).features
    return dl.DataSet(features, features)


KINDS = {
    "rows": [numbered(7), numbered(1, 7), numbered(30, 8)],
    "one row": [numbered(1)],
    "no labels": [numbered(5, labels=None, label_names=None)] * 2,
    "metadata": numbered(20, metadata=[f"m{index}" for index in range(20)]).batches(6),
    "lengths": ragged(),
    "some masks": [steps(2, 3), sequences.pad([np.ones((3, 2)), np.ones((1, 2))], [np.ones((3, 1)), np.ones((1, 1))])],
    "types": [numbered(4), numbered(4, 4).astype("float64")],
    "labels are features": [autoencoder(9), autoencoder(3)],
    "labels are features at first": [autoencoder(9), dl.DataSet(numbered(3).features, numbered(3).features + 1)],
    "multi": multi(12).batches(5),
    "multi with a gap in its masks": gap_in_masks(12).batches(5),
}


def limit_blocks(monkeypatch, size):
    limits = (single, "BLOCK_BYTES"), (shuffling, "BLOCK_BYTES"), (shelf, "WHOLE_FILE_BYTES"), (shelf, "PIECE_BYTES")
    for module, name in limits:
        monkeypatch.setattr(module, name, size)


@pytest.fixture
def tiny_blocks(monkeypatch):
    limit_blocks(monkeypatch, 200)


def merged(members, layout="NCW"):
    return type(members[0]).merge(members, layout=layout)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("release", ["1.0.0-M2.1", "0.9.1"])
def test_one_large_file_has_the_bytes_of_a_merge(tmp_path, tiny_blocks, kind, release):
    members = KINDS[kind]
    assert dl.save_merged(iter(members), tmp_path / "streamed.bin", release) == sum(map(len, members))
    assert (tmp_path / "streamed.bin").read_bytes() == merged(members).to_bytes(release)
    dl.save_batches(members, tmp_path / "a")
    dl.save_merged(dl.open(tmp_path / "a"), stream := io.BytesIO(), release)
    assert stream.getvalue() == merged(members).to_bytes(release)
    assert sorted(os.listdir(tmp_path)) == ["a", "streamed.bin"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [1, 4, 100])
@pytest.mark.parametrize("release", ["1.0.0-M2.1", "0.9.1"])
def test_rebatching_saved_data_gives_the_bytes_of_rebatching_a_stream(tmp_path, kind, size, release):
    dl.save_batches(KINDS[kind], tmp_path / "a")
    count = dl.save_batches(dl.open(tmp_path / "a"), tmp_path / "saved", size, release)
    assert dl.save_batches(iter(in_folder(tmp_path / "a")), tmp_path / "stream", size, release) == count
    for name in os.listdir(tmp_path / "stream"):
        assert (tmp_path / "saved" / name).read_bytes() == (tmp_path / "stream" / name).read_bytes()
    assert merged(in_folder(tmp_path / "saved")) == merged(in_folder(tmp_path / "a"))
    assert {len(batch) for batch in in_folder(tmp_path / "saved")[:-1]} <= {size}


@pytest.mark.parametrize("size", [1, 3, 64, 499, 1000])
def test_files_that_are_alike_are_rebatched_without_decoding(tmp_path, monkeypatch, size):
    monkeypatch.setattr(verbatim, "_ROUND_BYTES", 5 << 16)
    monkeypatch.setattr(shelf, "read_rows", None)
    dl.save_batches(numbered(600), tmp_path / "a", 37)
    dl.save_batches(dl.open(tmp_path / "a").split(100)[1], tmp_path / "b", size)
    assert in_folder(tmp_path / "b") == numbered(500, 100).batches(size)


def test_rebatching_what_java_wrote_agrees_with_loading_and_saving(tmp_path):
    for index, path in enumerate(sorted(GOLDEN.glob("*/*.bin"))):
        whole = dl.load(path)
        if isinstance(whole, np.ndarray) and whole.ndim and len(whole):
            (tmp_path / "a.bin").write_bytes(b"\1" + path.read_bytes())
            whole = dl.load(path := tmp_path / "a.bin")
        if not isinstance(whole, np.ndarray):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", dl.DataWarning)  # of types that DL4J cannot train on
                dl.save_batches(dl.open(path), tmp_path / str(index), 2)
                expected = [dl.load(batch.to_bytes()) for batch in whole.batches(2)]
            assert in_folder(tmp_path / str(index)) == expected, path


def test_a_source_that_changes_while_it_is_rebatched_leaves_no_output(tmp_path):
    dl.save_batches(numbered(40), tmp_path / "a", 10)
    saved = dl.open(tmp_path / "a")
    numbered(10).save(tmp_path / "a" / "dataset-3.bin")
    with pytest.raises(dl.FormatError, match="dataset-3.bin was changed"):
        dl.save_batches(saved, tmp_path / "b", 4)
    assert os.listdir(tmp_path) == ["a"]


def test_f_order_is_merged_and_rebatched(tmp_path, tiny_blocks):
    data = numbered(40)
    data.replace(features=np.asfortranarray(data.features)).save(tmp_path / "f.bin")
    dl.save_merged(dl.open(tmp_path / "f.bin"), tmp_path / "c.bin")
    dl.save_batches(dl.open(tmp_path / "f.bin"), tmp_path / "a", 7)
    assert (dl.load(tmp_path / "c.bin"), in_folder(tmp_path / "a")) == (data, data.batches(7))


def test_the_layout_given_to_open_holds_for_what_follows(tmp_path, tiny_blocks):
    dl.save_batches(ragged("NWC"), tmp_path / "a")
    saved, expected = dl.open(tmp_path / "a", layout="NWC"), merged(ragged("NWC"), "NWC")
    dl.save_merged(saved, tmp_path / "one.bin")
    dl.save_batches(saved, tmp_path / "b", 9)
    (shuffled,) = dl.shuffle(saved, 9)
    assert dl.load(tmp_path / "one.bin") == in_folder(tmp_path / "b")[0] == expected
    assert shuffled == expected[ids(shuffled)]
    for stream in (dl.shuffle(saved, 2), saved.batches(2), dl.shuffle(saved.batches(2), 2)):
        dl.save_merged(stream, tmp_path / "one.bin")
        found = dl.load(tmp_path / "one.bin")
        assert found[np.argsort(ids(found))] == expected
    with pytest.raises(dl.ShapeError, match="layout='NWC'"):
        dl.save_merged(saved, tmp_path / "one.bin", layout="NCW")


@pytest.mark.parametrize(("layout", "shape"), [("NCW", (4, 2)), ("NWC", (4, 3))])
def test_the_layout_shapes_the_mask_that_fills_a_gap(tmp_path, layout, shape):
    features = [np.ones((4, 3, 2), np.float32), np.ones((4, 5), np.float32)]
    data = dl.MultiDataSet(features, [features[1]], [None, np.ones((4, 1), np.float32)])
    dl.save_merged(data, tmp_path / "one.bin", layout=layout)
    dl.save_batches(data, tmp_path / "a", layout=layout)
    assert [dl.load(tmp_path / name).features_masks[0].shape for name in ("one.bin", "a/dataset-0.bin")] == [shape] * 2


def refilled(count):
    features = np.empty((3, 2), np.float32)
    for start in range(0, count, 3):
        features[:] = np.arange(start, start + 3)[:, None]
        yield dl.DataSet(features)


def test_a_source_may_refill_its_arrays(tmp_path, tiny_blocks):
    dl.save_merged(refilled(60), tmp_path / "one.bin")
    dl.save_batches(refilled(60), tmp_path / "a", 7)
    assert ids(dl.load(tmp_path / "one.bin")) == ids(in_folder(tmp_path / "a")) == list(range(60))
    assert sorted(ids(dl.shuffle(refilled(60)))) == list(range(60))


@pytest.mark.parametrize(
    ("batches", "error", "message"),
    [
        (lambda: then_failing(*numbered(99).batches(9)), RuntimeError, "the source fails"),
        (lambda: iter([]), dl.DataError, "no examples"),
        (lambda: [numbered(2), numbered(2, width=9)], dl.ShapeError, r"has shape \[\d, 9\]"),
        (lambda: [numbered(2), multi(2)], TypeError, "item 1 is a MultiDataSet"),
    ],
)
def test_a_failed_write_leaves_the_old_data(tmp_path, batches, error, message):
    dl.save_merged(numbered(3), tmp_path / "one.bin")
    dl.save_batches(numbered(3), tmp_path / "a")
    with pytest.raises(error, match=message):
        dl.save_merged(batches(), tmp_path / "one.bin")
    with pytest.raises(error, match=message):
        dl.save_batches(batches(), tmp_path / "a", 4, overwrite=True)
    assert [dl.load(tmp_path / "one.bin")] == in_folder(tmp_path / "a") == [numbered(3)]
    assert sorted(os.listdir(tmp_path)) == ["a", "one.bin"]


def test_data_can_be_rewritten_in_its_own_place(tmp_path):
    dl.save_batches(numbered(20), tmp_path / "a", 3)
    with pytest.raises(FileExistsError, match="overwrite=True"):
        dl.save_batches(dl.open(tmp_path / "a"), tmp_path / "a", 8)
    dl.save_batches(dl.open(tmp_path / "a"), tmp_path / "a", 8, overwrite=True)
    assert in_folder(tmp_path / "a") == numbered(20).batches(8)


def test_metadata_of_only_some_examples_is_dropped_aloud(tmp_path):
    dl.save_batches([numbered(2, metadata=["x", "y"]), numbered(2, 2)], tmp_path / "a")
    with pytest.warns(dl.DataWarning, match="all metadata is dropped"):
        dl.save_merged(dl.open(tmp_path / "a"), tmp_path / "one.bin")
    assert dl.load(tmp_path / "one.bin") == numbered(4)


@pytest.mark.parametrize("work", ["stream", "merge", "rebatch", "shuffle"])
@pytest.mark.slow
def test_the_data_is_never_held(tmp_path, monkeypatch, work):
    limit_blocks(monkeypatch, 1 << 20)
    stream = (numbered(100, start, width=1000) for start in range(0, 20_000, 100))  # 80 MB
    if work != "stream":
        dl.save_merged(stream, tmp_path / "in.bin")
    tracemalloc.start()
    try:
        source = stream if work == "stream" else dl.open(tmp_path / "in.bin")
        if work == "rebatch":
            dl.save_batches(source, tmp_path / "out", 100)
        else:
            dl.save_merged(dl.shuffle(source) if work == "shuffle" else source, tmp_path / "out")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 25e6
    assert sorted(ids(dl.open(tmp_path / "out").batches(1000))) == list(range(20_000))


@pytest.mark.parametrize("most_runs", [1024, 2])
def test_every_order_is_equally_likely(monkeypatch, most_runs):
    monkeypatch.setattr(shuffling, "BLOCK_BYTES", 72 if most_runs > 2 else 36)  # two examples, or one
    monkeypatch.setattr(shuffling, "MOST_RUNS", most_runs)
    data, generator = dl.DataSet(np.arange(4, dtype=np.float32)[:, None]), np.random.default_rng(0)
    counts = np.array(list(Counter(tuple(ids(dl.shuffle(data, seed=generator))) for _ in range(720)).values()))
    assert len(counts) == 24
    assert ((counts - 30) ** 2 / 30).sum() < 50  # chi-squared's 99.9% point, for 23 degrees of freedom


@pytest.mark.parametrize("kind", ["rows", "one row", "metadata", "multi"])
def test_a_shuffle_keeps_each_example_whole_and_repeats_by_seed(tmp_path, tiny_blocks, kind):
    found = list(dl.shuffle(iter(KINDS[kind]), 4, seed=3, near=tmp_path / "out"))
    assert sorted(ids(found)) == ids(KINDS[kind])
    assert found == merged(KINDS[kind])[ids(found)].batches(4) == list(dl.shuffle(merged(KINDS[kind]), 4, seed=3))
    assert os.listdir(tmp_path) == []


def test_shuffled_sequences_are_padded_only_to_the_longest_of_their_batch(tiny_blocks):
    lengths = [4] * 3 + [7] * 2 + [3] * 4
    for batch in dl.shuffle(ragged(), 2, seed=0):
        own = [lengths[index] for index in ids(batch)]
        assert batch.features.shape[2] == max(own)
        assert np.array_equal(batch.features, merged(ragged())[ids(batch)].features[..., : max(own)])
        assert own == ([max(own)] * len(own) if batch.features_mask is None else batch.features_mask.sum(1).tolist())


def test_drawing_from_more_than_a_billion():
    counts = draws.draw_counts(np.random.default_rng(0), np.array([3 * 10**9, 0, 10**9]), 4000)
    assert (counts.sum(), counts[1]) == (4000, 0)
    assert abs(counts[0] - 3000) < 150


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.setattr(splits, "CHUNK", 256)
    dl.save_batches(numbered(900), tmp_path / "a", 70)
    return dl.open(tmp_path / "a")


@pytest.mark.parametrize("options", [{}, {"stratify": True}, {"groups": np.arange(900) % 50}])
def test_a_split_without_a_seed_is_that_of_a_dataset(saved, options):
    assert [part[:] for part in saved.split(0.7, **options)] == list(numbered(900).split(0.7, **options))


@pytest.mark.parametrize("stratify", [False, True])
def test_a_random_split(saved, tmp_path, stratify):
    train, test = saved.split(600, seed=1, stratify=stratify)
    assert sorted(ids(train[:]) + ids(test[:])) == list(range(900))
    assert 160 < sum(index < 300 for index in ids(train[:])) < 240
    assert (train[:].label_counts() == {0: 200, 1: 200, 2: 200}) == stratify
    assert train[[599, 0, 300]] == train[:][[599, 0, 300]]
    dl.save_merged(saved, tmp_path / "one.bin")
    assert dl.open(tmp_path / "one.bin").split(600, seed=1, stratify=stratify)[0][:] == train[:]

    first, second = test.split(0.5, seed=2, stratify=stratify)
    dl.save_merged(first, tmp_path / "first.bin")
    dl.save_batches(second, tmp_path / "second", 32)
    assert sorted(ids(dl.load(tmp_path / "first.bin")) + ids(in_folder(tmp_path / "second"))) == ids(test[:])
    assert len(test[:0]) == 0
