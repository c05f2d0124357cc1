"""Seeded pipelines whose code draws."""

import random

import numpy as np

from tests.pipeline.mindspore_cases import Indexed, epochs, seq, source, stream

PROCESSES = {"num_parallel_workers": 2, "python_multiprocessing": True}


def draw(*_):
    return np.random.rand() + np.random.randn() + random.random() + random.gauss(0, 1)


def sometimes(i):
    return draw() if i % 300 == 0 else 0.0


class Mixing:
    def __iter__(self):
        return iter(random.sample(range(9), 4) + np.random.permutation(9).tolist())


CASES = {
    "source": lambda ds: ds.GeneratorDataset(Indexed(700, draw), "a").batch(32),
    "source in processes": lambda ds: ds.GeneratorDataset(Indexed(700, draw), "a", **PROCESSES).batch(32),
    "the first row and few others": lambda ds: seq(ds, 700).map(sometimes).batch(32),
    "the first row after a skip": lambda ds: stream(ds, 1000).map(sometimes).skip(300).batch(32),
    "some rows but not the first": lambda ds: seq(ds, 700).map(lambda i: draw() if i % 7 == 5 else 0.0).batch(32),
    "map in threads": lambda ds: source(ds, 300).map(draw, num_parallel_workers=2).repeat(2).batch(7),
    "stream": lambda ds: ds.GeneratorDataset(lambda: map(draw, range(20)), "a").map(lambda a: a + draw()).batch(3),
    "generator": lambda ds: ds.GeneratorDataset(map(draw, range(20)), "a"),
    "filter": lambda ds: source(ds, 300).filter(lambda _: draw() > 1).shuffle(9),
    "split": lambda ds: source(ds, 40).filter(lambda _: draw() > 1).split([0.5, 0.5])[1].map(draw),
    "sampler": lambda ds: source(ds, 9, sampler=Mixing()).map(lambda a: a + draw()),
    "per_batch_map": lambda ds: seq(ds, 9).batch(2, per_batch_map=lambda a, _: [draw() for _ in a]),
    "collate_fn": lambda ds: source(ds, batch_sampler=[[1, 2], [3]], collate_fn=draw),
    "batch size": lambda ds: seq(ds, 30).map(draw).batch(lambda _: random.randint(1, 4)).map(np.sum),
}


def output(name, ds, seed):
    """The values of two epochs."""
    ds.config.set_seed(seed)
    return [np.hstack(epoch).tolist() for epoch in epochs(CASES[name](ds))]
