"""Batches of like length, by every way in, and the share of padding that the tools report."""

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import dl4j_dataset as dl
from dl4j_dataset import sequences
from dl4j_dataset._cli import main
from dl4j_dataset._store import shuffle

LENGTHS = np.ceil(np.random.default_rng(0).lognormal(3, 0.7, 2000)).astype(int)


def numbered(lengths, numbers=None, **options):
    """Each step holds its example's number, which is its metadata too."""
    numbers = list(range(len(lengths))) if numbers is None else numbers
    steps = [np.full((lengths[number], 2), number + 1) for number in numbers]
    return sequences.pad(steps, [number % 2 for number in numbers], num_classes=2, metadata=numbers, **options)


def files(folder):
    return [dl.load(folder / f"dataset-{index}.bin") for index in range(len(list(folder.iterdir())))]


def padding(batches):
    return 1 - sum(batch.features_mask.sum() for batch in batches) / sum(batch.features_mask.size for batch in batches)


def run(*words):
    result = CliRunner().invoke(main, list(map(str, words)))
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lengths") / "source"
    dl.save_batches(dl.shuffle([sequences.trim(batch) for batch in numbered(LENGTHS).batches(32)], 32, seed=0), folder)
    return folder


@settings(max_examples=20)
@given(
    st.lists(st.integers(1, 30), min_size=1, max_size=40),
    st.integers(1, 7),
    st.none() | st.integers(0, 9),
    st.sampled_from([{}, {"layout": "NWC"}, {"labels_2d": True}]),
    st.sampled_from([2000, 1 << 20]),
)
def test_each_example_comes_once_in_a_batch_with_no_spare_step(tmp_path_factory, lengths, size, seed, form, memory):
    folder, layout = tmp_path_factory.mktemp("out") / "out", form.get("layout", "NCW")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shuffle, "BLOCK_BYTES", memory)
        patch.setattr(shuffle, "MOST_RUNS", 2)
        dl.save_batches(numbered(lengths, **form).batches(3), folder, size, by_length=True, seed=seed, layout=layout)
    opened = dl.open(folder, layout=layout).batches(size, by_length=True, shuffle=seed is not None, seed=seed)
    for batches in (files(folder), list(opened)):
        numbers = [number for batch in batches for number in batch.metadata]
        assert sorted(numbers) == list(range(len(lengths)))
        assert all(len(batch) == size for batch in batches[:-1])
        assert all(batch == numbered(lengths, list(batch.metadata), **form) for batch in batches)
        assert seed is not None or numbers == sorted(range(len(lengths)), key=lengths.__getitem__)


@pytest.mark.parametrize("command", ["convert", "split", "merge"])
def test_the_commands_leave_little_padding_in_a_random_order(source, tmp_path, command):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        run(command, source, tmp_path / name, "--batch-size", 32, "--by-length", "--shuffle", "--seed", seed)
    first, same, other = (files(tmp_path / name) for name in "abc")
    assert padding(first) < 0.15 < 0.6 < padding(files(source))
    assert first == same
    assert abs(np.corrcoef([batch.features.shape[2] for batch in first[:-1]], range(len(first) - 1))[0, 1]) < 0.4
    assert len({frozenset(batch.metadata) for batch in first} & {frozenset(batch.metadata) for batch in other}) < 3


def test_members_are_drawn_from_the_whole_input(tmp_path, monkeypatch):
    monkeypatch.setattr(shuffle, "BLOCK_BYTES", 20_000)
    dl.save_batches(numbered([5] * 1000), tmp_path / "out", 50, by_length=True, seed=1)
    assert all(np.ptp(batch.metadata) > 700 for batch in files(tmp_path / "out"))


def test_opened_data_has_new_batches_in_each_epoch_and_drops_a_random_remainder(source):
    epochs = dl.open(source).batches(300, by_length=True, shuffle=True, seed=1, drop_remainder=True)
    first, second = ({number for batch in epochs for number in batch.metadata} for _ in range(2))
    assert len(epochs) == 6 and len(first) == len(second) == 1800 and first != second
    assert LENGTHS[list(first)].mean() == pytest.approx(LENGTHS.mean(), rel=0.05)


def test_each_array_of_a_multidataset_is_cut_to_its_own_longest(tmp_path):
    first, second = sequences.pad([[1] * n for n in (9, 2, 8, 1)]), sequences.pad([[2] * n for n in (5, 3, 4, 1)])
    rows = np.arange(4.0)[:, None]
    data = dl.MultiDataSet(
        [first.features, rows], [second.features], [first.features_mask, None], [second.features_mask]
    )
    dl.save_batches(data, tmp_path / "out", 2, by_length=True)
    short, long = files(tmp_path / "out")
    assert [array.shape for array in (*short.features, *short.labels)] == [(2, 1, 2), (2, 1), (2, 1, 3)]
    assert short.features[1].tolist() == [[3], [1]] and long.labels_masks[0].sum(axis=1).tolist() == [4, 5]


def test_the_mask_says_what_is_padding_and_labels_stay_aligned(tmp_path):
    data = sequences.pad([[1, 2], [3] * 6], [[0] * 4, [1]], num_classes=2, align_labels="start", pad_value=-1)
    dl.save_batches(data, tmp_path / "out", 1, by_length=True)
    short, long = files(tmp_path / "out")
    assert short.features.tolist() == [[[1, 2, -1, -1]]] and short.labels.shape == (1, 2, 4)
    assert long.labels_mask.tolist() == [[1, 0, 0, 0, 0, 0]]


def test_the_summary_inspect_and_check_give_the_share_and_name_the_flag(source, tmp_path):
    plain = dl.convert(source, tmp_path / "plain", batch_size=32, shuffle=True, seed=1)
    share = padding(files(tmp_path / "plain"))
    assert all(batch.features_mask[:, -1].any() for batch in files(tmp_path / "plain"))
    assert plain.parts["data"].padding == dl.inspect(tmp_path / "plain")["padding"]["share"] == pytest.approx(share)
    assert f"padding        {share:.0%} of the steps" in str(plain) and "pass by_length=True" in str(plain)
    assert f"{share:.0%} of the steps are padding. Batched with --by-length" in run("inspect", tmp_path / "plain")
    (finding,) = dl.check(tmp_path / "plain")
    assert finding.code == "much-padding" and f"{share:.0%}" in finding.problem and "--by-length" in finding.fix

    ours = dl.convert(source, tmp_path / "ours", by_length=True, shuffle=True, seed=1)
    assert ours.parts["data"].padding == pytest.approx(padding(files(tmp_path / "ours")))
    assert "by_length" not in str(ours) and "--by-length" not in run("inspect", tmp_path / "ours")
    assert dl.check(tmp_path / "ours") == [] and ".shuffle(1).byLength().dataSets()" in ours.java


def test_refusals_leave_nothing(source, tmp_path):
    rows, out = dl.DataSet(np.ones((4, 3))), tmp_path / "out"
    for call, problem in (
        (lambda: dl.save_batches(rows, out, 2, by_length=True), "is for sequences"),
        (lambda: dl.save_batches(numbered([1]), out, by_length=True), "needs batch_size"),
        (lambda: dl.save_batches(numbered([1]), out, 2, seed=1), "orders the batches of by_length"),
        (lambda: dl.save_batches([], out, 2, by_length=True), "no examples"),
        (lambda: dl.convert(source, tmp_path / "out.bin", by_length=True), "is for a folder of batches"),
    ):
        with pytest.raises(dl.DataError, match=problem):
            call()
    assert not list(tmp_path.iterdir())
