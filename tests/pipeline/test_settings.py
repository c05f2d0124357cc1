"""The settings of `config`, chained samplers, and stopping an iterator."""

import multiprocessing
import threading

import numpy as np
import pytest

import dl4j_dataset.pipeline as ds
from dl4j_dataset.pipeline._workers.channel import Slots
from tests.pipeline.mindspore_cases import OnlyIndexed, reader, rows, seq, source, two_megabytes


def threads_of(**options):
    return set(rows(seq(ds, 20).map(lambda _: threading.get_ident(), **options)))


def test_the_number_of_workers_is_the_default_of_later_steps():
    caller = {threading.get_ident()}
    assert threads_of() == caller
    ds.config.set_num_parallel_workers(64)
    assert threads_of().isdisjoint(caller) and threads_of(num_parallel_workers=1) == caller
    assert "num_parallel_workers=4" in repr(seq(ds).map(abs))


@pytest.mark.parametrize(("size", "ahead"), [(1, 2), (2, 4), (16, 8)])
def test_the_prefetch_size_bounds_how_far_workers_run_ahead(size, ahead):
    ds.config.set_prefetch_size(size)
    read = []
    data = ds.GeneratorDataset(lambda: (read.append(i) or i for i in range(50)), "a").map(abs, num_parallel_workers=2)
    next(iter(data))
    assert len(read) == ahead
    assert rows(data.batch(25)) == [list(range(25)), list(range(25, 50))]


@pytest.mark.parametrize("shares", [True, False])
def test_rows_arrive_with_and_without_shared_memory(shares, monkeypatch):
    sizes, create = [], Slots.create
    monkeypatch.setattr(Slots, "create", lambda count, size: sizes.append(size) or create(count, size))
    ds.config.set_enable_shared_mem(shares)
    data = seq(ds, 3).map(two_megabytes, num_parallel_workers=2, python_multiprocessing=True, max_rowsize=[1, 3])
    assert [int(x[-1]) for (x,) in reader(data)] == [0, 1, 2]
    assert sizes == [3 << 20 if shares else 0]


def test_numa_is_only_remembered():
    ds.config.set_numa_enable(True)
    assert ds.config.get_numa_enable() is True
    with pytest.raises(TypeError, match="numa_enable must be true or false"):
        ds.config.set_numa_enable(1)


def test_stop_ends_the_workers_and_the_iterator():
    iterator = seq(ds, 99, num_parallel_workers=2).create_tuple_iterator()
    next(iterator)
    iterator.stop()
    iterator.stop()
    assert not multiprocessing.active_children()
    with pytest.raises(RuntimeError, match="this iterator was stopped"):
        next(iterator)


class Backwards(ds.Sampler):
    def __iter__(self):
        return reversed(range(self.dataset_size))


def test_a_child_may_come_late_and_be_of_the_users_own():
    sampler = Backwards()
    data = source(ds, 6, sampler=sampler)
    assert len(data) == 6
    sampler.add_child(ds.DistributedSampler(2, 0, shuffle=False))
    assert (len(data), rows(data)) == (3, [4, 2, 0])
    with pytest.raises(RuntimeError, match="a sharded dataset cannot be split"):
        data.split([1, 2])
    outer = ds.SequentialSampler(1)
    outer.add_child(Backwards())
    assert rows(source(ds, 4, sampler=outer)) == [2, 1, 0]


def test_a_child_that_cannot_work_is_refused():
    outer, inner = ds.RandomSampler(), ds.SequentialSampler()
    outer.add_child(inner)
    with pytest.raises(ValueError, match="its own rows"):
        inner.add_child(outer)
    with pytest.raises(TypeError, match="must be a Sampler, not"):
        inner.add_child([1])
    with pytest.raises(ValueError, match="a concatenation takes"):
        (seq(ds) + seq(ds)).use_sampler(outer)


def test_whatever_can_be_indexed_is_a_sampler():
    class Unbounded:
        def __len__(self):
            return 3

        def __getitem__(self, place):
            return 2 * place

    class Unsized:
        __getitem__ = OnlyIndexed.__getitem__

    class Derived(ds.Sampler, Unbounded):
        pass

    class Batches(Unbounded):
        def __getitem__(self, place):
            return np.array([place, 9])

    assert rows(source(ds, sampler=Unbounded())) == rows(source(ds, sampler=Derived())) == [0, 2, 4]
    assert rows(source(ds, sampler=Unsized())) == [7, 2, 5]
    assert rows(source(ds, batch_sampler=Batches())) == [[0, 9], [1, 9], [2, 9]]
