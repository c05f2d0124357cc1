import itertools
import platform
import random
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dl4j_dataset.pipeline as ds
from tests.pipeline.mindspore_cases import (
    buckets,
    drain,
    epochs,
    fail_at_three,
    kinds,
    listed,
    named,
    pairs,
    ragged,
    reader,
    rows,
    seq,
    shuffled,
    sized,
    source,
    stream,
    triple,
)
from tests.pipeline.test_samplers import Mixing

SOURCES = {
    "items": lambda n: seq(ds, n),
    "arrays": lambda n: ds.NumpySlicesDataset(np.arange(n), "a", shuffle=False),
    "stream": lambda n: stream(ds, n),
    "generator": lambda n: ds.GeneratorDataset(iter(range(n)), "a"),
    "sampler": lambda n: source(ds, n, sampler=range(n)),
}


def sums(values, size, drop=False):
    return [sum(values[i : i + size]) for i in range(0, len(values) - (size - 1) * drop, size)]


STEPS = {  # on a dataset, and on a list
    "take": (lambda d, k: d.take(3 * k), lambda v, k: v[: 3 * k]),
    "skip": (lambda d, k: d.skip(k), lambda v, k: v[k:]),
    "repeat": (lambda d, k: d.repeat(k), lambda v, k: v * k),
    "endless": (lambda d, k: d.repeat().take(5 * k), lambda v, k: (v * 5 * k)[: 5 * k]),
    "map": (lambda d, k: d.map(lambda a: a + k), lambda v, k: [a + k for a in v]),
    "cast": (lambda d, k: d.map(ds.transforms.TypeCast("int64")), lambda v, k: v),
    "filter": (lambda d, k: d.filter(lambda a: a % (k + 1)), lambda v, k: [a for a in v if a % (k + 1)]),
    "batch": (lambda d, k: d.batch(k).map(np.sum), sums),
    "drop": (lambda d, k: d.batch(lambda _: k, True).map(np.sum), lambda v, k: sums(v, k, True)),
    "per batch": (lambda d, k: d.batch(k, per_batch_map=lambda a, _: np.sum(a)), sums),
    "concat": (lambda d, k: d + stream(ds, k) + d, lambda v, k: [*v, *range(k), *v]),
    "zip": (
        lambda d, k: d.zip(d.skip(k).rename("a", "b")).map(np.add, ["a", "b"], "a"),
        lambda v, k: [a + b for a, b in zip(v, v[k:], strict=False)],
    ),
    "split": (
        lambda d, k: d.split([1, len(d) - 1], False)[1] if len(d) > 1 else d,
        lambda v, k: v[1:] or v,
    ),
}


@settings(max_examples=5 * settings.default.max_examples)
@given(
    st.sampled_from(list(SOURCES)),
    st.integers(1, 20),
    st.lists(st.tuples(st.sampled_from(list(STEPS)), st.integers(1, 4)), max_size=4),
    st.integers(0, 30),
)
def test_any_chain_of_steps_does_what_lists_do_and_resumes_anywhere(kind, count, steps, place):
    data, expected = SOURCES[kind](count), list(range(count))
    for name, k in steps:
        if expected or name not in ("concat", "endless"):
            data, expected = STEPS[name][0](data, k), STEPS[name][1](expected, k)
    assert sized(data) == {"size": len(expected), "rows": expected}
    first, second = reader(data, 2), reader(data, 2)
    head = drain(itertools.islice(first, min(place, len(expected))))
    second.load_state_dict(first.state_dict())
    assert [head + drain(second), drain(second)] == [expected] * 2


def test_building_reads_nothing_and_take_reads_no_more_than_it_gives():
    seen = []
    data = ds.GeneratorDataset(lambda: (seen.append(i) or i for i in itertools.count()), "a")
    data.map(abs).filter(bool).shuffle(4).skip(1).repeat(2).padded_batch(2).rename("a", "b").get_col_names()
    assert seen == []
    assert rows(data.map(abs).take(3).batch(2)) == [[0, 1], [2]]
    assert seen == [0, 1, 2]


@pytest.mark.parametrize(
    "step",
    [
        lambda d: d.shuffle(4),
        lambda d: d.filter(bool),
        lambda d: d.map(abs, num_parallel_workers=2),
        lambda d: d.bucket_batch_by_length(["a"], [2], [2, 2]),
        lambda d: d + d,
    ],
)
def test_take_ends_an_endless_stream(step):
    assert len(rows(step(ds.GeneratorDataset(itertools.count, "a")).take(5))) == 5


def test_an_endless_repeat_has_no_size():
    with pytest.raises(RuntimeError, match="for ever"):
        seq(ds).repeat().get_dataset_size()
    with pytest.raises(TypeError):
        len(seq(ds).repeat(-1))


def test_repeating_a_pass_without_rows():
    passes = iter([[1], [], [2], [3], []])
    data = ds.GeneratorDataset(lambda: [0, *next(passes)], "a").filter(bool)
    assert rows(data.repeat(3)) == [1, 2]
    with pytest.raises(RuntimeError, match="pass 1 over its input gave no rows"):
        rows(data.repeat())
    assert sized(seq(ds, 1).skip(1).repeat()) == {"size": 0, "rows": []}


def test_one_dataset_feeds_several():
    data = source(ds, 30)
    assert all(a == b for a, b in rows(data.zip(data.rename("a", "b"))))
    assert shuffled(rows(data.take(10) + data.skip(10)), 30)
    both = pairs(ds)
    one, other = (both.create_tuple_iterator(name, output_numpy=True) for name in "ab")
    assert (drain(one), drain(other)) == ([1, 2, 3], [10, 20, 30])


@pytest.mark.parametrize("kind", SOURCES)
def test_the_shuffle_buffer(kind):
    first, second = epochs(SOURCES[kind](300).shuffle(4))
    assert shuffled(first, 300)
    assert first != second
    assert max(row - place for place, row in enumerate(first)) == 3


def shuffled_by_itself():
    yield from random.sample(range(60), 60)


@pytest.mark.parametrize("seed", [None, 7])
@pytest.mark.parametrize("randomize", [True, False])
@pytest.mark.parametrize(
    "make",
    [
        lambda: source(ds, 60),
        lambda: source(ds, 60, sampler=Mixing()),
        lambda: source(ds, 60).map(abs).shuffle(9),
        lambda: source(ds, 90).filter(lambda a: a < 60),
        lambda: stream(ds, 60).shuffle(20),
        lambda: source(ds, 30) + source(ds, 30).map(lambda a: a + 30),
        lambda: ds.GeneratorDataset(iter(range(60)), "a"),
        lambda: ds.GeneratorDataset(shuffled_by_itself, "a"),
    ],
)
def test_splits_never_leak(make, randomize, seed):
    if seed:
        ds.config.set_seed(seed)
    train, test = make().split([0.75, 0.25], randomize)
    held_out = set(rows(test))
    assert len(held_out) == len(test) == 15
    for epoch in [*epochs(train), rows(train), rows(train.repeat(2))[45:]]:
        assert sorted([*epoch, *held_out]) == list(range(60))
        ds.config.set_seed(epoch[0])
        assert set(rows(test)) == held_out


def test_a_split_of_a_random_selection_never_leaks():
    for data in (source(ds, 99, num_samples=40), seq(ds, 99).filter(lambda a: random.random() < 0.5)):
        train, test = data.split([0.5, 0.5])
        assert set().union(*epochs(train, 3)).isdisjoint(set().union(*epochs(test, 3)))


def test_a_part_is_reshuffled_only_if_its_input_was():
    first, second = epochs(seq(ds, 60).split([50, 10])[0])
    assert first == second != sorted(first)
    first, second = epochs(source(ds, 60).split([50, 10])[0])
    assert first != second


def test_a_part_can_be_sharded():
    part = seq(ds).split([6, 4], False)[1]
    part.add_sampler(ds.DistributedSampler(2, 1, False))
    assert rows(part) == [7, 9]


@pytest.mark.parametrize("wrap", [lambda items: items, lambda items: lambda: iter(items)])
def test_a_split_notices_that_its_input_grew(wrap):
    items = list(range(10))
    part, _ = ds.GeneratorDataset(wrap(items), "a").split([5, 5])
    items.append(10)
    with pytest.raises(RuntimeError, match="could overlap"):
        rows(part)


@pytest.mark.parametrize(
    ("count", "fractions", "sizes"),
    [
        (10, [0.33, 0.33, 0.34], [4, 3, 3]),
        (5, [0.5, 0.5], [3, 2]),
        (7, [0.5, 0.5], [3, 4]),
        (10, [0.25, 0.75], [2, 8]),
        (10, [0.35, 0.35, 0.3], [3, 4, 3]),
    ],
)
def test_fractions_round_as_in_mindspore(count, fractions, sizes):
    assert [len(rows(part)) for part in seq(ds, count).split(fractions)] == sizes


def test_an_excess_that_no_part_can_absorb():
    with pytest.raises(RuntimeError, match="cannot be split"):
        seq(ds, 3).split([0.25] * 4)


def test_map_places_its_outputs():
    swapped = triple(ds).map(lambda c, a: (-c, -a), ["c", "a"], ["x", "y"])
    assert named(swapped) == [[["y", -1], ["b", 2], ["x", -3]]]
    with pytest.raises(RuntimeError, match="two columns called 'b'"):
        rows(triple(ds).map(abs, "a", "b"))
    with pytest.raises(RuntimeError, match="no operations"):
        rows(triple(ds).map([]))


def test_map_is_given_writable_arrays_and_dicts():
    assert rows(seq(ds, 2).map(lambda a: (type(a) is np.ndarray) and a.flags.writeable)) == [True] * 2
    assert rows(listed(ds, [{"x": 2}]).map(lambda a: {"y": a["x"] + 1})) == [{"y": 3}]


@pytest.mark.parametrize("kind", SOURCES)
@pytest.mark.parametrize("step", ["map", "filter"])
def test_a_failing_function_names_the_row(kind, step):
    with pytest.raises(RuntimeError, match=f"{step} failed on row 3") as caught:
        rows(getattr(SOURCES[kind](9), step)(fail_at_three).batch(2))
    assert isinstance(caught.value.__cause__, KeyError)


def test_project_reorders_and_rename_swaps():
    assert named(triple(ds).project(["c", "a"]).rename(["a", "c"], ["c", "a"])) == [[["a", 3], ["c", 1]]]


def test_batches_of_dicts():
    assert rows(listed(ds, [{"x": 1, "y": [1, 2]}, {"y": [3, 4], "x": 2}]).batch(2)) == [
        {"x": [1, 2], "y": [[1, 2], [3, 4]]}
    ]
    for items in ([{"x": [1]}, {"x": [1, 2]}], [{"x": {"y": 1}}] * 2, [{"x": 1}, 1]):
        with pytest.raises(RuntimeError, match="batch 0, column 'a'"):
            rows(listed(ds, items).batch(2))


def test_a_ragged_batch_says_how_to_pad():
    with pytest.raises(RuntimeError, match=r"batch 1, column 'a'.*\(2,\) and \(3,\).*padded_batch"):
        rows(ragged(ds, (1, 1, 2, 3)).batch(2))


def test_batch_info_counts_batches_and_epochs_but_not_repeats():
    data = seq(ds, 3).batch(lambda info: info.get_epoch_num() + 1).repeat(2)
    assert epochs(data) == [[[0], [1], [2]] * 2, [[0, 1], [2]] * 2]
    told = seq(ds, 4).batch(2, per_batch_map=lambda a, info: np.array([info.get_epoch_num(), info.get_batch_num()]))
    assert epochs(told.repeat(2)) == [[[0, 0], [0, 1]] * 2, [[1, 0], [1, 1]] * 2]


@pytest.mark.parametrize(
    ("attempt", "error"),
    [
        (lambda d: d.batch(True), TypeError),
        (lambda d: d.batch(2, pad_info={}), TypeError),
        (lambda d: rows(d.batch(-1)), RuntimeError),
        (lambda d: d.map(abs, column_order=["a"]), TypeError),
        (lambda d: d.map(abs, num_parallel_workers=5), ValueError),
        (lambda d: d.filter(bool, num_parallel_workers=5), ValueError),
        (lambda d: d.padded_batch(2, pad_info={"a": ((2,), 0)}), TypeError),
        (lambda d: d.padded_batch(2, pad_info={"a": 0}), ValueError),
        (lambda d: d.bucket_batch_by_length("a", [1], [1, 1]), TypeError),
        (lambda d: d.bucket_batch_by_length(["a"], [0], [1, 1]), ValueError),
        (lambda d: d.zip([d]), TypeError),
        (lambda d: ds.zip([d, d]), TypeError),
        (lambda d: d.concat((d,)), TypeError),
        (lambda d: d + d.skip(10), ValueError),
        (lambda d: rows(d + stream(ds, 0)), ValueError),
        (lambda d: d.split((5, 5)), TypeError),
    ],
)
def test_bad_arguments(attempt, error):
    with pytest.raises(error):
        attempt(seq(ds))


@pytest.mark.parametrize(
    ("first", "value", "padded"),
    [(1, 16777217, 16777217), (1.0, 0.1, 0.1), (1, 1.7, 1), ("a", None, ""), ("a", "pad", "pad")],
)
def test_pad_values_are_exact(first, value, padded):
    ((batch,),) = reader(listed(ds, [np.array([first])]).padded_batch(1, pad_info={"a": ([2], value)}))
    assert batch.tolist() == [[first, padded]]


def test_rows_that_are_not_contiguous_are_padded():
    data = ds.NumpySlicesDataset(np.arange(8).reshape(2, 2, 2).T, "a", shuffle=False)
    assert rows(data.padded_batch(2, pad_info={"a": ([3, 2], 9)})) == [
        [[[0, 4], [2, 6], [9, 9]], [[1, 5], [3, 7], [9, 9]]]
    ]


def test_what_cannot_be_padded():
    with pytest.raises(RuntimeError, match="-1 does not fit in uint8"):
        rows(listed(ds, [np.ones(1, np.uint8)]).padded_batch(1, pad_info={"a": ([2], -1)}))
    with pytest.raises(RuntimeError, match="one rank"):
        rows(listed(ds, [np.ones(1), np.ones((1, 1))]).padded_batch(2, pad_info={}))


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(1, 3)), min_size=1, max_size=5), st.none() | st.integers(1, 5))
def test_padding_agrees_with_numpy(shapes, fixed):
    items = [np.arange(1, a * b + 1).reshape(a, b) for a, b in shapes]
    steps, width = fixed or max(a for a, _ in shapes), max(b for _, b in shapes)
    ((batch,),) = reader(listed(ds, items).padded_batch(lambda _: 5, pad_info={"a": ([fixed, None], -1)}))
    assert np.array_equal(batch, [np.pad(item, (0, 5), constant_values=-1)[:steps, :width] for item in items])


def test_buckets_pad_to_their_boundaries():
    data = buckets(ds, ["a"], [3, 7], [9, 9, 9], pad_info={"a": ([None], 0)}, pad_to_bucket_boundary=True)
    assert [row[0] for row in kinds(data)] == [["int64", [3, 2]], ["int64", [4, 6]]]
    assert rows(seq(ds, 3).bucket_batch_by_length(["a"], [1], [2, 9])) == [[0, 1], [2]]


def test_a_row_that_cannot_be_measured_is_named():
    with pytest.raises(RuntimeError, match="cannot measure row 3"):
        rows(seq(ds).bucket_batch_by_length(["a"], [1], [2, 2], fail_at_three))


def test_a_random_sampler_mixes_a_concatenation():
    data = seq(ds, 30) + stream(ds, 60).skip(30)
    data.use_sampler(ds.RandomSampler())
    first, second = epochs(data)
    assert shuffled(first, 60)
    assert first != second
    assert min(first[:30]) < 30 <= max(first[:30])


def test_thousands_of_parts():
    assert rows(seq(ds, 1500).flat_map(lambda a: listed(ds, [a]))) == list(range(1500))
    assert len(sum([seq(ds, 1)] * 1500, seq(ds, 1))) == 1501


@pytest.mark.parametrize(
    "step",
    [
        lambda d: d.map(np.negative).filter(lambda a, b: b % 3).shuffle(50).padded_batch(8, pad_info={}),
        lambda d: d.bucket_batch_by_length(["a"], [600], [8, 8]),
        lambda d: d.map(np.negative, num_parallel_workers=2).batch(1),
        lambda d: d.to_datasets(8, num_classes=10),
    ],
)
@pytest.mark.slow
def test_memory_stays_flat_over_a_longer_stream(step):
    def peak(count):
        data = step(ds.GeneratorDataset(lambda: ((np.ones(500 + i % 200), i % 10) for i in range(count)), ["a", "b"]))
        tracemalloc.start()
        try:
            assert sum(1 for _ in data)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(100)  # what is done once in a process
    assert peak(3000) < peak(300) + 200_000  # a thirtieth of the rows would be twice that


RAGGED = {
    "sequences": lambda i: np.arange(1, 1 + 3 * (i % 5), dtype=np.float32).reshape(-1, 3),
    "ending in zeros": lambda i: np.arange(i % 4)[::-1],
    "transposed": lambda i: np.arange(2 * i + 2, dtype=np.int16).reshape(2, -1).T,
    "booleans": lambda i: np.ones(i % 3, bool),
    "empty": lambda i: np.ones((0, 2)),
    "no channels": lambda i: np.ones((i, 0)),
    "two axes": lambda i: np.full((1 + i % 2, 3 - i % 3), i),
    "lists among arrays": lambda i: [i] * (i + 1) if i % 3 else np.full(2, i),
    "strings": lambda i: np.array(["a" * i] * (1 + i % 3)),
    "scalars": lambda i: np.array(i) if i % 5 else i,
}


@pytest.mark.parametrize("kind", RAGGED)
@pytest.mark.parametrize("then", [lambda d: d, lambda d: d.skip(1), lambda d: d.take(2)])
def test_a_stream_that_pads_as_it_reads_gives_what_a_list_does(kind, then):
    def batches(source):
        data = then(ds.GeneratorDataset(source, ["a", "b"], shuffle=False).padded_batch(4, pad_info={}))
        found = data.create_tuple_iterator(output_numpy=True)
        return [(a.dtype, a.shape, a.tolist(), a.flags.writeable, a.flags.aligned, b.tolist()) for a, b in found]

    items = [(RAGGED[kind](i), i) for i in range(13)]
    assert batches(lambda: items) == batches(items) != []


def test_padding_a_stream_copies_its_buffer_and_leaves_other_readers_their_lengths():
    def refilled():
        buffer = np.zeros(3, int)
        for i in range(1, 4):
            buffer[:] = i
            yield buffer[:i]

    for made in (refilled, refilled()):
        data = ds.GeneratorDataset(made, "a")
        assert rows(data.padded_batch(3, pad_info={})) == [[[1, 0, 0], [2, 2, 0], [3, 3, 3]]]
        assert rows(data.padded_batch(2, pad_info={"a": (None, 9)})) == [[[1, 9], [2, 2]], [[3, 3, 3]]]
        assert rows(data) == [[1], [2, 2], [3, 3, 3]]


@pytest.mark.parametrize(("odd", "message"), [(np.ones(1, int), "float64 and int64"), (np.ones((1, 1)), "one rank")])
def test_padding_a_stream_refuses_unlike_rows(odd, message):
    with pytest.raises(RuntimeError, match=message):
        rows(ds.GeneratorDataset(lambda: [np.ones(2), odd], "a").padded_batch(2, pad_info={}))


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="asks glibc")
@pytest.mark.parametrize("step", ["padded_batch(2, pad_info={})", "to_datasets(2, sequences=True)"])
def test_padding_leaves_the_thresholds_of_malloc_alone(step):
    program = f"""
import numpy as np, dl4j_dataset.pipeline as ds
list(ds.GeneratorDataset(lambda: [np.ones(1), np.ones(2)], "a").{step})
block = np.empty(12 << 20, np.uint8)
heap = [line.split()[0].split("-") for line in open("/proc/self/maps") if "[heap]" in line]
print(any(int(start, 16) <= block.ctypes.data < int(end, 16) for start, end in heap))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"
