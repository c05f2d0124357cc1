import itertools
import random
from collections import Counter

import numpy as np
import pytest

import dl4j_dataset as dl
import dl4j_dataset.pipeline as ds
from tests.pipeline.mindspore_cases import epochs, fail, rows, seq, shuffled, sized, source, stream


def sampled(sampler, count=10):
    return source(ds, count, sampler=sampler)


@pytest.mark.parametrize(
    ("sampler", "expected"),
    [
        (ds.SequentialSampler(7, 9), [7, 8, 9]),
        (ds.SequentialSampler(8, 0), [8, 9]),
        ([], []),
        ((3,) * 12, [3] * 12),
        (ds.DistributedSampler(3, 1, False), [1, 4, 7, 0]),
        (ds.DistributedSampler(3, 1, False, num_samples=2), [1, 4]),
        (ds.DistributedSampler(3, 1, False, offset=0), [1, 4, 7]),
        (ds.DistributedSampler(3, 1, False, offset=2), [2, 5, 8]),
    ],
)
def test_the_size_is_the_number_of_rows(sampler, expected):
    assert sized(sampled(sampler)) == {"size": len(expected), "rows": expected}


def test_more_shards_than_rows():
    assert [rows(seq(ds, 2, num_shards=5, shard_id=i)) for i in range(5)] == [[0], [1], [0], [1], [0]]


@pytest.mark.parametrize("seeds", [None, [1, 2, 3]])
def test_shards_are_dealt_anew_for_each_loop(seeds):
    shards = [source(ds, 60, num_shards=3, shard_id=i) for i in range(3)]
    dealt = []
    for _ in range(2):
        for number, shard in enumerate(shards):
            if seeds:  # each process sets its own, after the datasets are made
                ds.config.set_seed(seeds[number])
            len(shard), shard.output_shapes()  # uses up no epoch
            dealt.append(rows(shard))
    assert shuffled([*itertools.chain(*dealt[:3])], 60)
    assert shuffled([*itertools.chain(*dealt[3:])], 60)
    assert set(dealt[0]) != set(dealt[3])


def test_random_sampler():
    assert shuffled(rows(sampled(ds.RandomSampler(), 50)), 50)
    assert len(set(rows(sampled(ds.RandomSampler(num_samples=40), 50)))) == 40
    drawn = rows(sampled(ds.RandomSampler(True, 99), 50))
    assert len(set(drawn)) < len(drawn) == 50


def test_subset_random_sampler_draws_from_all_its_indices():
    drawn = epochs(sampled(ds.SubsetRandomSampler([2, 4, 6, 8], 2)), 40)
    assert ({len(set(epoch)) for epoch in drawn}, set().union(*drawn)) == ({2}, {2, 4, 6, 8})


def test_weights_are_proportions():
    ds.config.set_seed(0)
    counts = Counter(rows(sampled(ds.WeightedRandomSampler([1, 0, 3]), 4000)))
    assert counts.keys() == {0, 2}
    assert counts[2] == pytest.approx(3000, abs=100)
    without = epochs(sampled(ds.WeightedRandomSampler([0, 1, 3], replacement=False), 3), 400)
    assert {epoch[-1] for epoch in without} == {0}
    assert sum(epoch[0] == 2 for epoch in without) == pytest.approx(300, abs=35)


@pytest.mark.parametrize(
    "sampler",
    [
        ds.SequentialSampler(-1),
        ds.WeightedRandomSampler([1, -1]),
        ds.WeightedRandomSampler([0, 0]),
        ds.WeightedRandomSampler([1] * 11),
        ds.WeightedRandomSampler([1, 1], 3, replacement=False),
        ds.DistributedSampler(2, 2),
        ds.Sampler(),
        iter([1, 2]),
        range(11),
    ],
)
def test_samplers_that_fail_when_read(sampler):
    data = sampled(sampler)
    with pytest.raises(RuntimeError):
        rows(data)


def test_samplers_that_fail_at_once():
    with pytest.raises(TypeError):
        ds.WeightedRandomSampler(np.ones((2, 2)))
    with pytest.raises(NotImplementedError):
        ds.PKSampler(2, num_class=3)


def test_a_users_sampler_may_be_endless_or_fail():
    class Endless(ds.Sampler):
        def __iter__(self):
            return itertools.cycle(range(self.dataset_size))

    class Failing(ds.Sampler):
        __iter__ = fail

    assert sized(sampled(Endless(), 2).take(5)) == {"size": 5, "rows": [0, 1, 0, 1, 0]}
    with pytest.raises(RuntimeError, match="the sampler failed") as caught:
        rows(sampled(Failing()))
    assert isinstance(caught.value.__cause__, KeyError)


class Mixing(ds.Sampler):
    def __iter__(self):
        return iter(random.sample(range(self.dataset_size), self.dataset_size))


def test_a_users_sampler_follows_the_seed():
    ds.config.set_seed(3)
    first, second = epochs(sampled(Mixing(), 50))
    ds.config.set_seed(3)
    random.random()
    assert epochs(sampled(Mixing(), 50)) == [first, second]
    assert first != second


def test_a_users_sampler_picks_among_the_rows_of_another():
    data = sampled([9, 7, 5])
    data.add_sampler(Mixing())
    assert (len(data), sorted(rows(data))) == (3, [5, 7, 9])


def test_a_new_sampler_reaches_what_was_built_before():
    data = seq(ds)
    odd = data.filter(lambda a: a % 2)
    assert len(odd) == 5
    data.use_sampler(ds.SubsetSampler([1, 2]))
    assert sized(odd) == {"size": 1, "rows": [1]}


def test_where_no_sampler_can_be_added():
    assert not hasattr(seq(ds).batch(2), "add_sampler")
    with pytest.raises(TypeError, match="SubsetSampler"):
        seq(ds).add_sampler([1])
    with pytest.raises(ValueError, match="RandomSampler"):
        (seq(ds) + seq(ds)).use_sampler(ds.SequentialSampler())
    data = stream(ds, 2)
    with pytest.warns(dl.DataWarning, match="ignored"):
        data.add_sampler(ds.SubsetSampler([1]))
    assert rows(data) == [0, 1]


@pytest.mark.parametrize("seed", [None, 1])
def test_indexing_follows_the_loop_under_way_and_is_fixed_outside_it(seed):
    def order():
        return [data[i] for i in range(30)]

    if seed:
        ds.config.set_seed(seed)
    data = source(ds, 30)
    resting = order()
    for _ in range(2):
        for (batch,) in data.batch(30):
            assert order() == batch.tolist()
            assert all(data[i] == a for i, (a,) in enumerate(data))
            assert order() == batch.tolist()
    for _ in data:
        break
    assert order() == resting
    ds.config.set_seed(2)
    assert order() == rows(data) != resting


def test_indexing_follows_a_seeded_sampler_of_the_users():
    ds.config.set_seed(1)
    data = sampled(Mixing(), 30)
    assert all(data[i] == a for _ in range(2) for i, (a,) in enumerate(data))


def test_a_samplers_length_may_be_unknown_too_long_or_depend_on_the_source():
    class Half(ds.Sampler):
        def __iter__(self):
            return itertools.cycle(range(3))

        def __len__(self):
            return self.dataset_size // 2

    class Unknown(Mixing):
        def __len__(self):
            raise NotImplementedError

    class Long(Mixing):
        def __len__(self):
            return 99

    assert sized(sampled(Half())) == {"size": 5, "rows": [0, 1, 2, 0, 1]}
    assert len(sampled(Unknown())) == len(rows(sampled(Long()))) == 10


@pytest.mark.parametrize("count", [7, 2**63 - 1, 2**70])
def test_any_number_of_shards_wraps_round(count):
    for shard in (0, count // 2, count - 1):
        assert rows(source(ds, 3, num_shards=count, shard_id=shard, shuffle=False)) == [shard % 3]
        assert rows(ds.NumpySlicesDataset([0, 1, 2], num_shards=count, shard_id=shard, shuffle=False)) == [shard % 3]
