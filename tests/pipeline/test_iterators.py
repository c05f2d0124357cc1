import gc
import itertools
import json
import pickle
import random
import sys
import weakref

import numpy as np
import pytest

import dl4j_dataset.pipeline as ds
from tests.pipeline.mindspore_cases import (
    Indexed,
    buckets,
    drain,
    epochs,
    listed,
    pairs,
    reader,
    rows,
    seq,
    shuffled,
    source,
    stream,
)
from tests.pipeline.test_samplers import Mixing


@pytest.mark.parametrize("seed", [None, 0])
def test_each_for_loop_is_a_new_epoch(seed):
    if seed is not None:
        ds.config.set_seed(seed)
    data = source(ds, 50)
    first, second = ([int(a) for (a,) in data] for _ in range(2))
    assert shuffled(first, 50)
    assert shuffled(second, 50)
    assert first != second


def test_seeded_loops_are_the_epochs_of_one_iterator_whatever_the_getters_read():
    ds.config.set_seed(1)
    data = source(ds, 50).filter(bool)
    looped = [rows(data), len(data), data.output_types(), rows(data)][::3]
    ds.config.set_seed(1)
    assert epochs(data) == looped


def test_the_seed_reaches_the_global_generators_and_5489_is_none():
    assert ds.config.get_seed() == 5489
    ds.config.set_seed(4)
    assert (random.random(), np.random.rand()) == (random.Random(4).random(), np.random.RandomState(4).rand())
    orders = []
    for _ in range(2):
        ds.config.set_seed(5489)
        orders.append(rows(source(ds, 50)))
    assert orders[0] != orders[1]


def test_a_seeded_pipeline_leaves_the_callers_generators_alone():
    ds.config.set_seed(4)
    rows(ds.GeneratorDataset(lambda: [random.random()], "a").map(lambda a: np.random.rand() + random.random()))
    assert (random.random(), np.random.rand()) == (random.Random(4).random(), np.random.RandomState(4).rand())


def test_rows_are_lists_or_dicts_in_column_order():
    data = listed(ds, [(1, "x")], "ba")
    (row,), (by_name,) = data, data.create_dict_iterator()
    assert (type(row), type(row[1]), row[0].asnumpy(), list(by_name)) == (list, np.ndarray, 1, ["b", "a"])
    assert by_name["b"].asnumpy() == 1
    assert type(next(data.create_dict_iterator(output_numpy=True, do_copy=True))["b"]) is np.ndarray


def test_reading_past_the_last_epoch():
    limited, plain = reader(seq(ds, 1)), iter(seq(ds, 1))
    assert len([*limited, *plain, *plain, *plain]) == 2
    for _ in range(2):
        with pytest.raises(RuntimeError, match="num_epochs"):
            next(limited)
    with pytest.raises(RuntimeError):
        reader(seq(ds), 0)


def test_how_often_a_stream_is_read():
    seen = []
    data = ds.GeneratorDataset(lambda: (seen.append(i) or i for i in range(3)), "a")
    assert (data.output_shapes(), data.output_types(), seen) == ([[]], [np.int64], [0, 0])
    seen.clear()
    assert (len(list(data)), len(data), data.get_dataset_size(), seen) == (3, 3, 3, [0, 1, 2])


def test_getters():
    data = pairs(ds)
    sizes = [data, data.batch(2).batch(3).take(1), data.batch(lambda _: 2), buckets(ds, ["a"], [3], [2, 2])]
    assert [each.get_batch_size() for each in sizes] == [1, 3, -1, 1]
    assert [each.get_repeat_count() for each in (data, data.repeat(2).repeat(3).batch(2), data.repeat())] == [1, 3, -1]
    assert (data.num_classes(), data.get_class_indexing(), data.input_indexs, data.reset()) == (None, {}, (), None)
    assert (stream(ds, 0).output_shapes(), stream(ds, 0).output_types()) == ([], [])


def noisy(a):
    return a + np.random.rand()


def mixed_concatenation():
    data = seq(ds, 5) + stream(ds, 6)
    data.use_sampler(ds.RandomSampler())
    return data


SHUFFLED = {
    "source": lambda: source(ds, 11).batch(2),
    "shard": lambda: source(ds, 11, num_shards=2, shard_id=1),
    "weights": lambda: source(ds, 9, sampler=ds.WeightedRandomSampler([1, 2, 3])),
    "stream": lambda: stream(ds, 7).shuffle(4).repeat(2).batch(3),
    "repeat": lambda: source(ds, 5).repeat(3).batch(2),
    "split": lambda: source(ds, 12).split([8, 4])[0],
    "buckets": lambda: source(ds, 9).bucket_batch_by_length(["a"], [4], [2, 3], int),
    "concat": mixed_concatenation,
    "growing": lambda: source(ds, 12).batch(lambda info: 1 + info.get_batch_num() + info.get_epoch_num()),
    "batch sampler": lambda: source(ds, batch_sampler=[[1, 2], [3], [4, 5]]),
}
DRAWING = {
    "map": lambda: source(ds, 7).map(noisy).batch(2),
    "filter": lambda: stream(ds, 12).filter(lambda a: random.random() < 0.7),
    "drawing stream": lambda: ds.GeneratorDataset(lambda: map(noisy, range(7)), "a").batch(2),
    "sampler": lambda: source(ds, 7, sampler=Mixing()),
    "workers": lambda: ds.GeneratorDataset(Indexed(5, noisy), "a", num_parallel_workers=2).batch(2),
}


@pytest.mark.parametrize("name", [*SHUFFLED, *DRAWING])
def test_a_new_pipeline_resumes_at_every_row(name):
    if name in DRAWING:
        ds.config.set_seed(2)
    make = {**SHUFFLED, **DRAWING}[name]
    iterator, states, steps = reader(make(), 2), [], []
    while steps.count([]) < 2:
        states.append(json.dumps(iterator.state_dict()))
        steps.append(drain(itertools.islice(iterator, 1)))  # empty at the end of an epoch
    for place, state in enumerate(states):
        resumed = reader(make(), 2)
        resumed.load_state_dict(json.loads(state))
        assert [drain(itertools.islice(resumed, 1)) for _ in steps[place:]] == steps[place:]


def test_resuming_reads_no_earlier_row_and_later_loops_follow_on():
    ds.config.set_seed(1)
    seen = []
    first, second, third = epochs(source(ds, 50), 3)
    data = source(ds, 50)
    rows(data)
    stopped = iter(data)
    list(itertools.islice(stopped, 20))
    data = ds.GeneratorDataset(Indexed(50, lambda i: seen.append(i) or i), "a")
    resumed = iter(data)
    resumed.load_state_dict(stopped.state_dict())
    assert [int(a) for (a,) in resumed] == seen == second[20:]
    assert rows(data) == third != first


def test_a_state_that_does_not_fit_is_refused():
    state = iter(seq(ds).batch(2)).state_dict()
    for wrong in (None, {}, {**state, "rows": -1}, {**state, "seed": "1"}):
        with pytest.raises(ValueError, match="state_dict"):
            iter(seq(ds).batch(2)).load_state_dict(wrong)
    with pytest.raises(ValueError, match="batches of 2"):
        iter(seq(ds).batch(3)).load_state_dict(state)


def tensor(value):
    return next(iter(listed(ds, [(value,)])))[0]


def test_tensors_print_as_mindspores_do():
    assert repr(tensor(1)) == "Tensor(shape=[], dtype=Int64, value= 1)"
    assert repr(tensor([1.0, 1.0])) == "Tensor(shape=[2], dtype=Float64, value= [1., 1.])"
    assert repr(tensor([[True]])) == "Tensor(shape=[1, 1], dtype=Bool, value=\n[[ True]])"
    assert (str(tensor(np.uint8(3)).dtype), repr(tensor(np.float32(3)).dtype)) == ("UInt8", "mindspore.float32")
    assert f"{tensor(1.5):.2f} {tensor([1, 2])}" == "1.50 [1 2]"


def test_tensors_compute():
    vector = tensor([1, 2])
    assert (2 * vector + vector).asnumpy().tolist() == [3, 6]
    assert (vector > 1).numpy().tolist() == [False, True]
    assert [int(item) for item in vector] == pickle.loads(pickle.dumps(vector)).tolist()
    assert ("abc"[tensor(1)], int(vector[tensor(1)]), int(tensor([7]))) == ("b", 2, 7)
    assert vector.dtype == np.int64 == np.zeros(1, vector.dtype).dtype
    assert vector.dtype == tensor(1).dtype != tensor(1.0).dtype
    vector += 1
    assert vector.tolist() == [2, 3]
    with pytest.raises(ValueError):
        int(vector)
    with pytest.raises(TypeError):
        len(tensor(1))


@pytest.mark.parametrize("draw", [random.random, lambda: random.gauss(0, 1), np.random.rand])
def test_a_late_draw_is_seeded_whatever_the_caller_draws_between_batches(draw):
    def output(size, between):
        ds.config.set_seed(3)
        data = ds.GeneratorDataset(Indexed(20, lambda i: draw() if i % 9 == 8 else 0.0), "a", shuffle=False)
        batches, mine = zip(*((a.tolist(), between()) for (a,) in data.batch(size)), strict=True)
        return np.concatenate(batches).tolist(), list(mine)

    values, mine = output(4, lambda: random.gauss(0, 1))
    assert values == output(1, int)[0]
    assert len(set(values)) == 3
    alone = random.Random(3)
    assert mine == [alone.gauss(0, 1) for _ in mine]


@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_seeded_stream_draws_what_it_would_on_its_own(size):
    def normals():
        np.random.seed(0)
        for _ in range(7):
            np.random.set_state(np.random.get_state())
            yield np.random.randn()

    ds.config.set_seed(1)
    assert np.concatenate(rows(ds.GeneratorDataset(normals, "a").batch(size))) == pytest.approx(
        list(normals()), abs=1e-4
    )


def test_a_stream_of_normal_numbers_resumes_among_batches_of_growing_size():
    ds.config.set_seed(1)
    data = ds.GeneratorDataset(lambda: (np.random.randn() for _ in range(12)), "a")
    first, second = (reader(data.batch(lambda info: info.get_batch_num() + 1)) for _ in range(2))
    next(first), next(first)
    second.load_state_dict(first.state_dict())
    assert drain(second) == drain(first)


@pytest.fixture
def no_garbage_collector():
    gc.disable()
    yield
    gc.enable()


class Watched:
    """A source that is both random-access and, through `rows`, a stream."""

    def __len__(self):
        return 40

    def __getitem__(self, index):
        return np.full(3, index)

    def rows(self):
        return (self[index] for index in range(len(self)))


@pytest.mark.usefixtures("no_garbage_collector")
@pytest.mark.parametrize("seeded", [False, True])
@pytest.mark.parametrize("count", [0, 2, None], ids=["unread", "partly read", "read"])
@pytest.mark.parametrize(
    "build",
    [
        lambda own: ds.GeneratorDataset(own, "a"),
        lambda own: ds.GeneratorDataset(own, "a", sampler=range(9)).map(abs).filter(any).batch(2),
        lambda own: ds.GeneratorDataset(own, "a", batch_sampler=[[0], [1], [2]]),
        pytest.param(
            lambda own: ds.GeneratorDataset(own, "a", num_parallel_workers=2),
            marks=pytest.mark.skipif(sys.version_info < (3, 11), reason="there this needs the collector"),
        ),
        lambda own: ds.GeneratorDataset(own, "a").split([0.5, 0.5])[0].repeat(2),
        lambda own: ds.GeneratorDataset(own, "a").to_datasets(2, features="a"),
        lambda own: ds.GeneratorDataset(own.rows, "a").shuffle(4).padded_batch(2, pad_info={}),
        lambda own: ds.GeneratorDataset(own.rows, "a").zip(ds.GeneratorDataset(own, "b")),
        lambda own: ds.GeneratorDataset(own.rows(), "a"),
        lambda own: ds.GeneratorDataset(own.rows, "a").split([0.5, 0.5])[0],
        lambda own: ds.GeneratorDataset(own.rows, "a").bucket_batch_by_length(["a"], [2], [2, 2]),
        lambda own: ds.GeneratorDataset(own, "a").batch(2, per_batch_map=lambda rows, _: rows),
        lambda own: ds.GeneratorDataset(own, "a") + ds.GeneratorDataset(own.rows, "a"),
    ],
)
def test_a_dropped_pipeline_frees_its_source_at_once(build, count, seeded):
    """A source can hold gigabytes, and the collector of cycles may not run for a long time."""
    if seeded:
        ds.config.set_seed(1)
    own = Watched()
    reference = weakref.ref(own)
    iterator = iter(build(own))
    list(itertools.islice(iterator, count))
    del own, iterator
    assert reference() is None


@pytest.mark.usefixtures("no_garbage_collector")
@pytest.mark.parametrize("end", ["stop", "close"])
def test_an_ended_iterator_holds_no_rows(end):
    iterator = ds.GeneratorDataset(Watched(), "a").batch(2).create_tuple_iterator(output_numpy=True)
    reference = weakref.ref(next(iterator)[0])
    assert reference() is not None
    getattr(iterator, end)()
    assert reference() is None
