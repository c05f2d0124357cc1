"""What `check` takes and gives. That its rules are true is the matter of test_proofs."""

import tracemalloc
from pathlib import Path

import fsspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dl4j_dataset as dl
from dl4j_dataset import sequences
from dl4j_dataset._check import pieces
from tests.check.data import RECORDS, changed, codes, ids, mask, one_hot, ones, raw, raw_multi, saved, values

GOOD = dl.DataSet(values(20, 3), one_hot(20, 4))


def with_nan(*examples):
    return GOOD.replace(features=changed(GOOD.features, (list(examples), 1), np.nan))


def test_a_finding_names_the_first_place_and_counts_the_rest(tmp_path):
    dl.save_batches([GOOD, with_nan(2, 3, 5, 7, 11, 13), GOOD, with_nan(0)], tmp_path / "train")
    (found,) = dl.check(tmp_path / "train")
    assert (found.code, found.severity, found.array) == ("not-finite", "error", "features")
    assert (found.file, found.examples) == (str(tmp_path / "train" / "dataset-1.bin"), (2, 3, 5, 7, 11))
    assert (found.example_count, found.file_count) == (7, 2)
    assert found.other_files == (str(tmp_path / "train" / "dataset-3.bin"),)
    assert "dataset-1.bin, features, examples 2, 3, 5, 7, 11 (7 examples in 2 files in all): It holds nan." in str(
        found
    )
    assert found.effect in found.message and found.fix in found.message


def test_every_kind_of_source(tmp_path):
    bad = with_nan(4)
    bad.save(tmp_path / "one.bin")
    dl.save_batches([GOOD, bad], "memory://check/train")
    try:
        for source, file in [
            (bad, None),
            (iter([GOOD, bad]), "batch 1"),
            (dl.open(tmp_path / "one.bin"), "batch 0"),
            (tmp_path / "one.bin", str(tmp_path / "one.bin")),
            ("memory://check/train", "memory://check/train/dataset-1.bin"),
        ]:
            assert [(found.file, found.examples) for found in dl.check(source)] == [(file, (4,))]
    finally:
        fsspec.filesystem("memory").rm("/check", recursive=True)
    assert [found.array for found in dl.check(dl.MultiDataSet([GOOD.features, bad.features], GOOD.labels))] == [
        "features[1]"
    ]
    assert codes(dl.check([])) == ["no-batches"]
    with pytest.raises(FileNotFoundError):
        dl.check(tmp_path / "nowhere")
    with pytest.raises(TypeError, match="expected DataSets"):
        dl.check(GOOD.features)


@pytest.mark.parametrize("order", "CF")
def test_parts_that_disagree_are_read_in_pieces_to_their_ends(order, tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 100)
    features, labels = changed(GOOD.features, 17, np.inf), changed(values(30, 2), 29, np.nan)
    path = saved(raw(np.asarray(features, order=order), labels), tmp_path / "odd.bin")
    assert [(found.code, found.array, found.examples) for found in dl.check(path)] == [
        ("example-counts", "labels", ()),
        ("not-finite", "features", (17,)),
        ("not-finite", "labels", (29,)),
    ]


def test_a_large_file_is_not_loaded(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 1 << 19)
    dl.DataSet(values(8192, 8, 64), one_hot(8192, 4), ones(8192, 64)).save(tmp_path / "large.bin")
    dl.check(GOOD)  # imports
    tracemalloc.start()
    try:
        assert dl.check(tmp_path / "large.bin") == []
        assert tracemalloc.get_traced_memory()[1] < (tmp_path / "large.bin").stat().st_size / 4
    finally:
        tracemalloc.stop()


def test_a_file_cut_at_any_byte_is_an_error(tmp_path):
    whole = dl.DataSet(values(1, 2), one_hot(1, 2), label_names=["a", "b"]).to_bytes()
    for length in range(len(whole)):
        (tmp_path / f"dataset-{length}.bin").write_bytes(whole[:length])
    (found,) = dl.check(tmp_path)
    assert (found.code, found.file_count) == ("unreadable-file", len(whole))


@given(st.lists(RECORDS, min_size=1, max_size=3), st.sampled_from([None, "NCW", "NWC"]))
def test_any_arrays_at_all_give_findings_and_no_exception(tmp_path_factory, records, layout):
    folder = tmp_path_factory.mktemp("any")
    for number, record in enumerate(records):
        saved(record, folder / f"dataset-{number}.bin")
    severities = [found.severity for found in dl.check(folder, test=folder, layout=layout)]
    assert severities == sorted(severities)


@given(st.lists(st.integers(1, 5), min_size=1, max_size=6), st.integers(1, 5), st.sampled_from([0, 1, None]))
def test_what_sequences_makes_by_default_gets_no_finding(tmp_path_factory, lengths, channels, constant):
    rng = np.random.default_rng(0)
    rows = [rng.normal(size=(n, channels)) if constant is None else np.full((n, channels), constant) for n in lengths]
    classes = rng.integers(0, 3, len(rows))
    per_step = [rng.integers(0, 3, length) for length in lengths]
    other_lengths = [rng.integers(0, 3, 6 - length) for length in lengths]
    made = [
        sequences.pad(rows),
        sequences.pad(rows, classes),
        sequences.pad(rows, classes, num_classes=3),
        sequences.pad(rows, list("abcabc"[: len(rows)])),
        sequences.pad(rows, rng.normal(size=len(rows))),
        sequences.pad(rows, [rng.integers(0, 2, (length, 2)) for length in lengths]),
        sequences.pad(rows, per_step, num_classes=3),
        sequences.pad(rows, other_lengths, num_classes=3),
        sequences.pad([row[:1] for row in rows], per_step, num_classes=3),
        sequences.pad(per_step, classes, num_classes=3),
    ]
    series = rng.normal(size=(40, channels))
    made += [sequences.windows(series, lengths[0], horizon=horizon) for horizon in (1, 3)]
    made += [*sequences.split_windows(series, lengths[0])]
    made += [
        sequences.from_table({"id": [1, 1, 2], "x": [1, 2, 3], "y": list("aab")}, features="x", labels="y", id="id")
    ]
    for data in (made[2], made[6]):
        made += [sequences.reverse(data), sequences.segments(data, 2), sequences.trim(data)]
        made += [sequences.batches_by_length(data, 2), dl.normalizers.Standardize().fit(data).transform(data)]
    made += [sequences.labels_to_2d(made[2]), sequences.labels_to_3d(sequences.labels_to_2d(made[2]))]
    made += [sequences.from_padded(made[0].features, lengths, classes, from_layout="NCW", num_classes=3)]
    made += [sequences.move_padding_right(sequences.pad(rows, classes, num_classes=3, pad_side="left"))]
    made += [tmp_path_factory.mktemp("made") / "train"]
    dl.save_batches(made[2], made[-1], batch_size=2)
    # Classes that are drawn at random can come out uneven.
    assert [one for data in made for one in dl.check(data) if one.code not in ("one-class", "class-imbalance")] == []


def test_sound_data_of_other_kinds_gets_no_finding(tmp_path):
    several_binary = np.random.default_rng(0).integers(0, 2, (50, 4)).astype("float32")
    smoothed = 0.9 * GOOD.labels + np.float32(0.025)
    for data in [
        dl.DataSet(values(50, 3), several_binary),
        GOOD.replace(labels=smoothed),
        GOOD.replace(labels=GOOD.features),
        GOOD.batches(1),
        dl.DataSet(ids(2, 5), one_hot(2, 4), mask("11111", "11100")),
        dl.DataSet(values(2, 3, 5), values(2, 4, 5), None, ones(2, 4, 5)),
        dl.MultiDataSet([values(2, 3, 5), values(2, 3)], [one_hot(2, 4)], [ones(2, 5), None]),
    ]:
        assert dl.check(data) == []
        dl.save_batches(data, tmp_path / "saved", overwrite=True)
        assert dl.check(tmp_path / "saved") == []


def test_channels_last_is_one_warning_until_it_is_stated():
    data = sequences.pad([values(5, 2), values(3, 2)], ["a", "b"], layout="NWC")
    assert {(found.code, found.severity) for found in dl.check(data)} == {("swapped-axes", "warning")}
    assert dl.check(data, layout="NWC") == []
    assert "swapped-axes" in codes(dl.check(sequences.to_ncw(data), layout="NWC"))


def test_padded_class_ids_that_became_class_0_need_a_mask():
    padding = mask("111", "100")
    labels = np.eye(3, dtype="float32")[[[1, 2, 1], [2, 0, 0]]].swapaxes(1, 2)
    (found,) = dl.check(dl.DataSet(values(2, 2, 3), labels, padding))
    assert (found.code, found.examples) == ("labels-mask-missing", (1,))


def test_a_leak_is_found_whatever_the_padding_and_the_type():
    rows = [values(steps, 2, seed=steps) for steps in (3, 9, 4, 5)]
    train = sequences.pad(rows[:3], list("aba"))
    test = sequences.pad([rows[3], rows[2], rows[0][::-1], rows[0][:2]], list("abab"), dtype="float64", pad_value=7)
    assert [(found.code, found.examples) for found in dl.check(train, test=test)] == [("test-leak", (1,))]


def test_whole_numbers_in_another_order_are_no_leak():
    rows = np.indices((6,) * 5, "float32").reshape(5, -1).T
    data = dl.DataSet(rows, values(len(rows), 1)).shuffled(0)
    assert dl.check(data[:4000], test=data[4000:]) == []


def test_a_column_is_constant_only_over_all_batches_and_real_steps():
    batches = [GOOD.replace(features=changed(GOOD.features, np.s_[:, 2], value)) for value in (300, 300, 301)]
    assert "2 (always 300)" in dl.check(batches[:2])[0].problem
    assert dl.check(batches) == []
    assert codes(dl.check(sequences.pad([np.full(3, 999), np.full(2, 999)], ["a", "b"]))) == ["constant-column"]


def test_the_release_decides_what_can_be_read(tmp_path):
    booleans = GOOD.replace(labels=GOOD.labels.astype(bool))
    assert dl.check(booleans) == []
    assert "wrong-release" in codes(dl.check(booleans, release="0.9.1"))
    marked = saved(raw_multi([values(2, 3)] * 2, [one_hot(2, 4)], [ones(2, 1), -ones(1, 1)]), tmp_path / "m", "0.9.1")
    assert dl.check(marked, release="0.9.1") == []
    assert codes(dl.check(marked)) == ["null-mask-marker"]


def test_each_subfolder_has_its_own_numbering(tmp_path):
    for name in ("a", "b"):
        dl.save_batches([GOOD, GOOD], tmp_path / name)
    assert dl.check(tmp_path) == []
    (tmp_path / "b" / "dataset-0.bin").rename(tmp_path / "b" / ".DS_Store")
    assert [(found.code, found.file) for found in dl.check(tmp_path)] == [
        ("stray-entry", str(tmp_path / "b" / ".DS_Store")),
        ("batch-numbering", str(tmp_path / "b")),
    ]


def test_what_java_wrote_is_read_as_load_reads_it(tmp_path):
    golden = Path(__file__).parents[1] / "golden"
    compressed = (golden / "1.0.0-M2.1" / "gzip.bin").read_bytes()
    (tmp_path / "gzip.bin").write_bytes(compressed if compressed[0] else b"\x01" + compressed)
    paths = [tmp_path / "gzip.bin", *golden.glob("*/sequences.bin"), *golden.glob("*/csv-lines.bin")]
    assert len(paths) > 3
    for path in paths:
        data = dl.load(path)
        findings = {found.code: found for found in dl.check(path, test=data)}
        assert findings["test-leak"].example_count == len(data)
        assert not findings.keys() & {"unreadable-file", "wrong-release", "metadata-class", "trailing-bytes"}
