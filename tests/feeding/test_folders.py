"""Batches.open in Java, on folders that Python and DL4J wrote."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import dl4j_dataset as dl
from dl4j_dataset._cli import main
from dl4j_dataset._io import locks
from tests.feeding.examples import meaning
from tests.feeding.jvm import Refused, batches_in

pytestmark = [pytest.mark.java, pytest.mark.usefixtures("here"), pytest.mark.filterwarnings("ignore:.*astype")]
ROOT = Path(__file__).parents[2]
TYPES = ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?"]
PLANS = [{"size": 4}, {"seed": 1}, {"seed": 2, "size": 5, "prefetch": True}, {"seed": 3, "size": 3, "by_length": True}]


def save(batches, folder="in", **options):
    """Each as it is, where save_batches would refuse those that do not go together."""
    shutil.rmtree(folder, ignore_errors=True)
    Path(folder).mkdir()
    for index, batch in enumerate(batches):
        batch.save(f"{folder}/dataset-{index}.bin", **options)
    return folder


def rows(count, first=0, width=3, dtype="f4"):
    numbers = np.arange(first, first + count)
    features = np.repeat(numbers[:, None], width, axis=1).astype(dtype)
    return dl.DataSet(features, features[:, :1].copy(), metadata=numbers.tolist())


def order_of(batches):
    return [name for batch in batches for name in batch.metadata]


def random_part(random, kind, count, steps, layout):
    channels = 2 + len(kind) % 2
    shape = {"row": (channels,), "image": (channels, 2, 4), "volume": (1, 2, 2, 3)}.get(kind, (channels, steps))
    array = random.integers(1, 100, (count, *shape)).astype("f4")
    mask = None
    if len(shape) == 2 and random.random() < 0.7:
        mask = np.arange(steps) < random.integers(1, steps + 1, (count, 1))
        if kind == "outputs" and random.random() < 0.6:
            mask = mask[:, None] & (random.random(array.shape) < 0.8)
    elif len(shape) != 2 and random.random() < 0.5:
        mask = random.random((count, *random.choice([shape, (1,) * len(shape)]))) < 0.7
    if len(shape) == 2 and layout == "NWC":
        array, mask = array.swapaxes(1, 2), mask if mask is None or mask.ndim == 2 else mask.swapaxes(1, 2)
    order = random.choice(["C", "F"])
    return array.copy(order), None if mask is None else mask.astype("f4", order)


def random_batches(random, layout, is_multi):
    kinds = random.choice(["row", "image", "volume", "steps", "steps", "outputs"], 4 if is_multi else 2)
    fixed, first = random.random() < 0.3, 0
    for _ in range(random.integers(3, 7)):
        count, steps = int(random.integers(1, 8)), 6 if fixed else int(random.integers(4, 9))
        arrays, masks = zip(*(random_part(random, kind, count, steps, layout) for kind in kinds), strict=True)
        names = [f"example {number}" for number in range(first, first + count)]
        first += count
        if is_multi:  # whole lists of masks, since a gap is filled when it is saved
            sides = [None if any(mask is None for mask in side) else side for side in (masks[:2], masks[2:])]
            yield dl.MultiDataSet(arrays[:2], arrays[2:], *sides, metadata=names)
        else:
            yield dl.DataSet(*arrays, *masks, metadata=names)


@pytest.mark.parametrize("is_multi", [False, True])
@pytest.mark.parametrize("layout", ["NCW", "NWC"])
def test_every_example_comes_once_with_its_own_values_masks_and_metadata(java, layout, is_multi):
    for seed in range(15):
        stored = list(random_batches(np.random.default_rng(seed), layout, is_multi))
        save(stored)
        assert java.batches("in", multi=is_multi) == stored
        for plan in PLANS:
            for epoch in java.epochs("in", 2, multi=is_multi, **plan):
                assert sorted(meaning(epoch, layout)) == sorted(meaning(stored, layout)), (seed, plan)
                size = plan.get("size", max(map(len, stored)))
                assert {len(batch) for batch in epoch[:-1]} <= {size} and len(epoch[-1]) <= size


@pytest.mark.parametrize("dtype", TYPES)
def test_each_type_keeps_its_extreme_values(java, dtype):
    kind = np.dtype(dtype).kind
    limits = None if kind == "b" else (np.finfo if kind == "f" else np.iinfo)(dtype)
    values = [0, 1] if limits is None else [limits.min, limits.max, 0, 1]
    values += [np.nan, np.inf, -0.0, limits.smallest_subnormal] if kind == "f" else []
    array = np.resize(np.array(values, dtype), (6, 3, 5))
    data = dl.DataSet(array, array[:, 0].copy(), metadata=list(range(6)))
    save([data[:4], dl.DataSet(array[4:, :, :2], data.labels[4:], metadata=[4, 5])])
    assert java.batches("in") == batches_in("in")
    (mixed,) = java.batches("in", seed=1, size=6, prefetch=True)
    assert mixed == dl.DataSet.merge(batches_in("in"))[mixed.metadata]


def test_mixed_types_widen_to_one_that_holds_every_value(java):
    for types, wide in [("f2 u1 ?", "f4"), ("f4 i4", "f8"), ("i1 u2 i2", "i4"), ("u4 i8", "i8"), ("f8 f2", "f8")]:
        values = np.array([[-128, 0, 1, 6e-8, 65504, 2**24 + 1, 2**32 - 1]])
        with np.errstate(all="ignore"):
            stored = [dl.DataSet(values.astype(dtype)) for dtype in types.split()]
        (batch,) = java.batches(save(stored), size=5)
        assert batch.features.dtype == wide
        assert batch.features.tolist() == [one.features[0].tolist() for one in stored]
    with pytest.raises(Refused, match=r"LONG \[2, 3\] in .*dataset-1.bin, and FLOAT .*dataset-0.bin. No type holds"):
        java.batches(save([rows(2), rows(2, dtype="i8")]), size=3)


def test_the_faults_of_javas_merge_are_absent(java):
    hiding = np.float32([[1], [0]])
    plain, masked = dl.DataSet(np.ones((2, 3), "f4"), np.ones((2, 3), "f4")), np.ones((2, 3), "f4")
    images = np.ones((2, 1, 2, 2), "f4")
    cases = {
        "a mask after a member without one, and [N, 1] on [N, C]": [
            plain,
            dl.DataSet(masked, masked * 2, None, hiding),
        ],
        "masks of rank 3 on images": [dl.DataSet(images, images * 2, None, np.float32([np.eye(2)] * 2))] * 2,
        "masks of another type": [dl.DataSet(np.ones((2, 3, 1), "f4"), masked, hiding.astype("i4"))] * 2,
        "no labels, and rank 5": [dl.DataSet(np.ones((2, 1, 2, 2, 2), "f4"))] * 2,
        "rank 1": [dl.DataSet(np.float32([1, 2])), dl.DataSet(np.float32([3]))],
        "label names": [dl.DataSet.from_classes(masked, ["b", "\N{CAT}\0"])] * 2,
    }
    for case, stored in cases.items():
        (batch,) = java.batches(save(stored), size=4)
        assert batch.replace(label_names=java.answer["label_names"] or None) == dl.DataSet.merge(stored), case


def test_each_epoch_mixes_the_examples_of_all_files_anew_and_a_seed_repeats_them(java):
    dl.save_batches(rows(400), "in", 20)
    first, second = map(order_of, java.epochs("in", 2, seed=1))
    assert sorted(first) == sorted(second) == list(range(400)) and first != second
    assert len({number // 20 for number in first[:20]}) > 8
    assert list(map(order_of, java.epochs("in", 2, seed=1, size=7, prefetch=True, multi=True))) == [first, second]
    assert order_of(java.batches("in", seed=2)) != first
    assert order_of(java.batches("in", size=7)) == list(range(400))
    assert java.answer["sizes"] == [7, 3, 1]


@pytest.mark.parametrize("layout", ["NCW", "NWC"])
def test_by_length_saves_most_of_the_padding_and_still_mixes(java, layout):
    lengths = np.random.default_rng(0).integers(1, 50, 800)
    mask = (np.arange(49) < lengths[:, None]).astype("f4")
    features = np.stack([mask, mask], axis=1 if layout == "NCW" else 2)
    dl.save_batches(dl.DataSet(features, features * 2, mask, mask, metadata=list(range(800))), "in", 16, layout=layout)
    assert {batch.features_mask.shape[1] for batch in java.batches("in", seed=1)} == {49}
    assert java.answer["sizes"] == [16, 2, 2]

    first, second = java.epochs("in", 2, seed=1, by_length=True)
    steps = [batch.features_mask.shape[1] for batch in first]
    assert steps == [lengths[batch.metadata].max() for batch in first] and steps != sorted(steps)
    assert 16 * sum(steps) < 1.1 * lengths.sum()
    assert not {frozenset(batch.metadata) for batch in first} & {frozenset(batch.metadata) for batch in second}
    assert order_of(java.batches("in", by_length=True)) == np.argsort(lengths, kind="stable").tolist()


def test_by_length_cuts_no_step_that_another_array_still_has(java):
    mask = np.float32([[1, 1, 0, 0, 0]] * 2)
    labels = np.ones((2, 3, 5), "f4")
    for features, features_mask in [(np.ones((2, 5), "f4"), mask), (np.ones((2, 4, 5), "f4"), None)]:
        stored = [dl.DataSet(features, labels, features_mask, mask)]
        assert java.batches(save(stored), by_length=True) == stored


def test_ids_of_rank_2_and_sentences_of_rank_4_are_padded_where_masks_show_their_steps(java):
    for shape, mask_shape in [((1, -1), (1, -1)), ((1, 1, -1, 1), (1, 1, -1, 1))]:
        short, long = np.float32([7, 8]).reshape(shape), np.float32([1, 2, 3]).reshape(shape)
        stored = [dl.DataSet(short), dl.DataSet(long, None, np.ones(3, "f4").reshape(mask_shape))]
        (batch,) = java.batches(save(stored), size=2)
        assert batch.features.reshape(2, 3).tolist() == [[7, 8, 0], [1, 2, 3]]
        assert batch.features_mask.reshape(2, 3).tolist() == [[1, 1, 0], [1, 1, 1]]


def test_labels_that_are_the_features_stay_so(java):
    features = rows(5).features
    dl.save_batches(dl.DataSet(features, features), "in", 2)
    assert all(batch.labels is batch.features for plan in ({}, {"seed": 1}) for batch in java.batches("in", **plan))


def test_the_lines_that_convert_traced_stay_with_their_examples(java):
    options = {"label": "left", "auto": True, "trace": True}
    dl.convert(ROOT / "samples" / "customers.csv", "in", batch_size=32, **options)
    dl.convert(ROOT / "samples" / "customers.csv", "in.bin", **options)
    whole = dl.load("in.bin").replace(label_names=None)
    row_of = {entry["line"]: row for row, entry in enumerate(whole.metadata)}
    for source in ("in", "in.bin"):
        mixed = dl.DataSet.merge(java.batches(source, seed=1, size=50)).replace(label_names=None)
        assert mixed == whole[[row_of[entry["line"]] for entry in mixed.metadata]] and len(mixed) == len(whole)
        assert java.answer["label_names"] == ["no", "yes"]


def test_what_each_release_of_dl4j_wrote_gives_the_examples_that_python_reads(java):
    checked = 0
    for file in sorted((ROOT / "tests" / "golden").glob("*/*.bin")):
        if not isinstance(stored := dl.load(file), np.ndarray) and len(stored):
            stored = stored if isinstance(stored, dl.MultiDataSet) else stored.replace(label_names=None)
            for plan, expected in [({}, [stored]), ({"size": 1}, list(stored.batches(1)))]:
                fed = java.batches(file, multi=isinstance(stored, dl.MultiDataSet), **plan)
                assert [b.replace(label_names=None) if isinstance(b, dl.DataSet) else b for b in fed] == expected, file
            checked += 1
    assert checked >= 19


def test_a_compressed_array_is_refused_with_the_command_that_mends_it(java):
    Path("packed.bin").write_bytes(b"\x01" + (ROOT / "tests" / "golden" / "1.0.0-M2.1" / "gzip.bin").read_bytes())
    with pytest.raises(Refused, match=r"packed.bin, features, .* compressed\. `dl4j-dataset merge` writes it again"):
        java.batches("packed.bin")
    assert CliRunner().invoke(main, ["merge", "packed.bin", "plain.bin"]).exit_code == 0
    assert java.batches("plain.bin") == [dl.load("packed.bin")]


def test_metadata_that_some_examples_lack_is_dropped_with_a_warning(java):
    save([rows(2), rows(2).replace(metadata=None)], "partly")
    assert java.batches("partly")[0].metadata == [0, 1]
    assert not any(batch.metadata for batch in java.batches("partly", size=1))
    assert "dataset-1.bin does not have one metadata entry for each example" in java.log()


def test_files_of_any_name_come_in_natural_order_and_clutter_is_skipped(java):
    Path("in", ".hidden").mkdir(parents=True)
    for number in (10, 2, 1):
        rows(1, number).save(f"in/dataset_{number}_0.bin")
    rows(0).save("in/empty.bin")
    for name in (".DS_Store", "_SUCCESS", "dataset_1_0.bin.crc", "Thumbs.db"):
        Path("in", name).write_text("clutter")
    assert order_of(java.batches("in")) == [1, 2, 10]


@pytest.mark.parametrize(
    ("output", "options", "locked", "part"),
    [
        ("out", {"batch_size": 2}, "out", "out"),
        ("out", {"batch_size": 2, "folds": 2}, "out", "out/fold-1/test"),
        ("d.bin", {"split": 2}, "d-train.bin", "d-test.bin"),
        ("long" * 12, {"batch_size": 2, "split": 2}, "long" * 12, "long" * 12 + "/train"),
    ],
)
def test_an_unfinished_output_is_refused_as_in_python(java, output, options, locked, part):
    dl.convert(rows(4), output, **options)
    lock = Path(locks.path_of(locked, is_folder=False))
    for note, fix in ((locks.REPLACING, "--force"), (f"{locks.APPENDING} 3", "repeat the append")):
        lock.write_text(f"{note}\n")
        with pytest.raises(dl.DataError, match="unfinished"):
            dl.open(part)
        with pytest.raises(Refused, match=f"unfinished.*{fix}"):
            java.batches(part)
    lock.write_text("")  # a run holds it, and has changed nothing yet
    assert order_of(java.batches(part)) == dl.open(part)[:].metadata


def test_what_is_no_folder_of_batches_is_refused_with_the_file_and_the_fix(java):
    def refusal(source="in", **request):
        with pytest.raises(Refused) as caught:
            java.batches(source, **request)
        return str(caught.value)

    assert "nowhere does not exist" in refusal("nowhere")
    assert "holds no batches" in refusal(save([]))
    assert "there are no examples in" in refusal(save([rows(0)]))
    dl.convert(ROOT / "samples" / "flowers.csv", "out", label="species", batch_size=8, split=0.8, stratify=True)
    assert refusal("out").endswith(f"such as {Path('out/train').resolve()}")
    Path("out/train/dataset-3.bin").unlink()
    assert "dataset-3.bin is missing" in refusal("out/train")
    for name, write in [
        ("notes.txt", lambda path: path.write_text("a note")),
        ("array.bin", lambda path: dl.save_array(np.ones((2, 2), "f4"), path)),
        ("normalizer.bin", dl.normalizers.Standardize().fit(rows(3)).save),
    ]:
        write(Path(save([rows(2)]), name))
        assert f"{name} is no saved DataSet or MultiDataSet with features. Move it out" in refusal()

    save([rows(2), rows(2, width=4)])
    assert len(java.batches("in")) == 2
    assert "[2, 4] in" in refusal(seed=1) and "Only the number of examples" in refusal(size=2)
    assert "dataset-1.bin has 1 arrays of features and 0 of labels" in refusal(
        save([rows(2), dl.DataSet(np.ones((2, 3)))])
    )
    named = [dl.DataSet.from_classes(np.ones((2, 1)), classes) for classes in (["a", "b"], ["a", "c"])]
    assert "dataset-1.bin has other label names" in refusal(save(named))
    assert "Call multiDataSets()" in refusal(save([dl.MultiDataSet([np.ones((2, 1))] * 2)]))
    assert "at least 1 example, not 0" in refusal(save([rows(2)]), size=0)
