"""What a seed promises about users' code that draws random numbers."""

import itertools
import json
import os
import random
import threading
from collections import Counter

import numpy as np
import pytest

import dl4j_dataset as dl
import dl4j_dataset.pipeline as ds
from dl4j_dataset.pipeline._draws import WATCHED_ROWS
from tests.pipeline.mindspore_cases import Indexed, drain, epochs, listed, reader, rows, seq, stream
from tests.pipeline.seeded_cases import CASES, draw, output

LATE = WATCHED_ROWS + 50  # a row that is not watched, in batches of up to 32
COUNT = LATE + 100
THREADS = {"num_parallel_workers": 2, "python_multiprocessing": False}
PROCESSES = {"num_parallel_workers": 3, "python_multiprocessing": True}


@pytest.fixture(autouse=True)
def seed(fresh_settings):
    ds.config.set_seed(1)


def flat(data):
    return np.hstack(rows(data)).tolist()


def drawing_from(first):
    return lambda i: draw() if i >= first else 0.0


@pytest.mark.parametrize("name", CASES)
def test_the_seed_alone_decides_the_output(name):
    first = output(name, ds, 7)
    draw()
    assert output(name, ds, 7) == first != output(name, ds, 8)


@pytest.mark.parametrize("drawing_row", [0, 3, LATE, None])
@pytest.mark.parametrize("size", [1, 8])
def test_a_source_with_a_cursor_loses_no_row(drawing_row, size):
    cursor = itertools.count()

    def row(i):
        if i == drawing_row:
            draw()
        return next(cursor)

    assert flat(listed(ds, Indexed(COUNT, row)).batch(size)) == list(range(COUNT))


@pytest.mark.parametrize("drawing_row", [0, 3, LATE])
@pytest.mark.parametrize("workers", [{}, THREADS, PROCESSES])
@pytest.mark.filterwarnings("ignore:code in worker threads drew")
def test_every_function_runs_once_for_each_row(tmp_path, drawing_row, workers):
    def noted(name, i):
        with open(tmp_path / f"{os.getpid()}-{threading.get_ident()}", "a") as file:  # Windows mixes up shared appends
            file.write(f"{name}-{i}\n")
        return i if i != drawing_row else i + int(0 * draw())

    data = listed(ds, Indexed(COUNT, lambda i: noted("source", i)), **workers).map(lambda i: noted("map", i), **workers)
    data = data.filter(lambda i: noted("filter", i) >= 0, num_parallel_workers=workers.get("num_parallel_workers"))
    data = data.batch(8, per_batch_map=lambda batch, _: [noted("batch", i) for i in batch], **workers)
    assert flat(data) == list(range(COUNT))
    calls = Counter(call for path in tmp_path.iterdir() for call in path.read_text().split())
    assert (len(calls), set(calls.values())) == (4 * COUNT, {1})


class Drawing(ds.Sampler):
    def __iter__(self):
        return (i + int(0 * draw()) for i in range(self.dataset_size))


def drawing_stream():
    return (draw() for _ in range(20))


PIPELINES = {
    "quiet": lambda: seq(ds, COUNT).batch(16),
    "source": lambda: listed(ds, Indexed(20, draw)),
    "late": lambda: listed(ds, Indexed(COUNT, drawing_from(LATE))).batch(16),
    "stream": lambda: ds.GeneratorDataset(drawing_stream, "a").map(draw).batch(3),
    "generator": lambda: ds.GeneratorDataset(drawing_stream(), "a").repeat(2),
    "sampler": lambda: ds.GeneratorDataset(np.arange(20), "a", sampler=Drawing()),
    "filter": lambda: stream(ds).filter(draw).batch(2, per_batch_map=lambda *_: np.array(draw())),
    "collate": lambda: ds.GeneratorDataset(range(9), "a", batch_sampler=[[1], [2, 3]], collate_fn=draw),
    "threads": lambda: seq(ds, COUNT).map(drawing_from(LATE), **THREADS).batch(16),
    "processes": lambda: seq(ds).map(draw, **PROCESSES).map(draw),
    "rng": lambda: seq(ds).map(lambda _, rng: rng.normal() + draw(), rng=True),
    "nested": lambda: ds.GeneratorDataset(seq(ds).map(draw), "a").map(draw),
    "split": lambda: ds.GeneratorDataset(drawing_stream, "a").split([15, 5])[0],
}


@pytest.mark.parametrize("name", PIPELINES)
@pytest.mark.filterwarnings("ignore:code in worker threads drew")
def test_the_callers_generators_are_left_as_they_were_with_their_spare_normal_numbers(name):
    python, numpy = random.Random(1), np.random.RandomState(1)

    def check():  # every other call leaves a spare
        assert (random.gauss(0, 1), np.random.randn()) == (python.gauss(0, 1), numpy.randn())

    check()
    data = PIPELINES[name]()
    data.output_shapes(), data.get_dataset_size()
    for _ in data:
        check()
    check()


def test_the_callers_generators_outlast_a_failure_and_may_be_of_any_kind():
    usual, bits = np.random.get_bit_generator(), np.random.PCG64(3)
    twin = np.random.RandomState(np.random.PCG64(3))
    expected = rows(seq(ds).map(draw))
    ds.config.set_seed(1)
    np.random.set_bit_generator(bits)
    try:
        assert np.random.randn() == twin.randn()
        assert rows(seq(ds).map(draw)) == expected
        with pytest.raises(RuntimeError, match="ZeroDivisionError"):
            rows(seq(ds).map(lambda _: int(draw()) // 0))
        assert np.random.get_bit_generator() is bits
        assert np.random.randn(3).tolist() == twin.randn(3).tolist()
    finally:
        np.random.set_bit_generator(usual)


def test_a_generator_that_a_second_iterator_reads_on_gives_the_generators_back():
    data = ds.GeneratorDataset(drawing_stream(), "a")
    next(iter(data))
    rows(data)
    assert (random.random(), np.random.rand()) == (random.Random(1).random(), np.random.RandomState(1).rand())


def test_without_a_seed_what_follows_a_split_draws_anew():
    ds.config.set_seed(5489)
    data = stream(ds).split([8, 2])[0].map(draw)
    assert len({float(a) for _ in range(2) for (a,) in data}) == 16


@pytest.mark.parametrize("first", [0, 5, WATCHED_ROWS - 1, LATE])
@pytest.mark.parametrize("size", [1, 7, 32])
@pytest.mark.slow
def test_workers_cannot_change_the_output_wherever_the_draws_begin(first, size):
    def read(**workers):
        ds.config.set_seed(1)
        data = listed(ds, Indexed(COUNT, lambda i: (i, drawing_from(first)(i))), "ab", **workers)
        data = data.map(drawing_from(first), **workers).batch(size)
        return [np.hstack(epoch).tolist() for epoch in epochs(data)]

    expected = read()
    assert len(set(np.ravel(expected)) - {0}) == 4 * (COUNT - first)
    assert read(**PROCESSES) == expected
    if first < WATCHED_ROWS:
        assert read(**THREADS) == expected


@pytest.mark.parametrize("drawing_rows", [{0, LATE}, {WATCHED_ROWS - 1, LATE}, {LATE, LATE + 1, COUNT - 1}])
@pytest.mark.parametrize("kind", ["source", "stream"])
def test_rare_draws_resume_at_every_batch(drawing_rows, kind):
    def make():
        data = seq(ds, COUNT) if kind == "source" else stream(ds, COUNT)
        return reader(data.map(lambda i: draw() if int(i) in drawing_rows else 0.0).batch(32))

    iterator = make()
    states = [json.dumps(iterator.state_dict())]
    batches = []
    for (batch,) in iterator:
        batches.append(batch.tolist())
        states.append(json.dumps(iterator.state_dict()))
    for place, state in enumerate(states):
        resumed = make()
        resumed.load_state_dict(json.loads(state))
        assert resumed.state_dict() == json.loads(state)
        assert [batch.tolist() for (batch,) in resumed] == batches[place:]


def test_a_released_state_still_resumes():
    expected = rows(seq(ds).map(draw))
    iterator = reader(seq(ds).map(draw))
    iterator.load_state_dict({"seed": 1, "seeded": True, "epoch": 0, "finished_epochs": 0, "rows": 4, "batch_size": 1})
    assert drain(iterator) == expected[4:]


def test_seeded_threads_work_at_the_same_time_once_the_code_is_seen_not_to_draw():
    barrier = threading.Barrier(2, timeout=60)

    def meet(i):
        if i >= WATCHED_ROWS:
            barrier.wait()
        return i

    assert flat(seq(ds, WATCHED_ROWS + 40).map(meet, **THREADS).batch(4)) == list(range(WATCHED_ROWS + 40))


def test_a_draw_in_threads_is_reported_once_and_its_advice_works():
    def read(function, **options):
        ds.config.set_seed(1)
        return flat(seq(ds, COUNT).map(function, **options).batch(8))

    with pytest.warns(dl.DataWarning, match="python_multiprocessing=True.*rng=True") as caught:
        values = read(drawing_from(LATE), **THREADS)
    assert (len(caught), len(set(values[LATE:]))) == (1, COUNT - LATE)
    assert read(drawing_from(LATE), **PROCESSES) == read(drawing_from(LATE))

    def own(i, rng):
        return rng.random() if i >= LATE else 0.0

    assert read(own, rng=True, **THREADS) == read(own, rng=True)


def test_each_row_has_its_own_generator_whatever_the_workers_and_batches(start_method):
    def read(size, **workers):
        ds.config.set_seed(1)
        data = ds.GeneratorDataset(range(20), "a").map(lambda _, rng: rng.random(), rng=True, **workers)
        data = data.map(lambda a, rng: (a, rng.random()), "a", ["a", "b"], rng=True, **workers)
        return [np.hstack(epoch).tolist() for epoch in epochs(data.repeat(2).batch(size))]

    expected = read(1)
    assert len(set(np.ravel(expected))) == 160
    assert read(7) == read(4, **THREADS) == read(5, **PROCESSES) == expected


def test_a_row_that_is_sampled_twice_gets_two_generators():
    data = ds.GeneratorDataset(np.arange(3), "a", sampler=[1, 1, 1]).map(lambda _, rng: rng.random(), rng=True)
    assert len(set(rows(data))) == 3


def test_own_generators_keep_threads_at_work_from_the_first_row():
    barrier = threading.Barrier(2, timeout=60)
    assert len(set(rows(seq(ds, 4).map(lambda _, rng: 0 * barrier.wait() + rng.random(), rng=True, **THREADS)))) == 4


def test_own_generators_without_a_seed_differ_between_runs_and_resume():
    ds.config.set_seed(5489)
    first, second, resumed = (reader(seq(ds).map(lambda _, rng: rng.random(), rng=True)) for _ in range(3))
    assert next(first) != next(second)
    resumed.load_state_dict(first.state_dict())
    assert list(resumed) == list(first)


def test_the_generator_goes_to_the_parameter_rng_or_last_and_not_to_transforms():
    given = []

    def by_name(a, shift=1, rng=None):
        given.append(rng)
        return a + shift

    def by_place(a, generator):
        given.append(generator)
        return a

    chain = ds.transforms.Compose([ds.transforms.TypeCast("float32"), by_place])
    assert rows(seq(ds, 2).map([by_name, chain], rng=True).batch(2)) == [[1, 2]]
    assert {type(each) for each in given} == {np.random.Generator}
    assert given[0] is given[1] is not given[2] is given[3]
    with pytest.raises(RuntimeError, match="map failed on row 0: TypeError"):
        rows(seq(ds).map(lambda a: a, rng=True))
