"""Settings shared by every pipeline of the process."""

from __future__ import annotations

import random
from typing import TYPE_CHECKING

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset.pipeline._left_out import module_getattr
from dl4j_dataset.pipeline._settings import settings

__all__ = [
    "get_enable_shared_mem",
    "get_multiprocessing_start_method",
    "get_num_parallel_workers",
    "get_numa_enable",
    "get_prefetch_size",
    "get_seed",
    "set_enable_shared_mem",
    "set_multiprocessing_start_method",
    "set_num_parallel_workers",
    "set_numa_enable",
    "set_prefetch_size",
    "set_seed",
]

if not TYPE_CHECKING:  # a checker should still know which names there are
    __getattr__ = module_getattr(__name__)


def set_seed(seed: int) -> None:
    """Make every order and random draw reproducible, and seed `random` and `numpy.random` too.

    Datasets start again at their first epoch. As in MindSpore, the initial value 5489 stands for "no seed".

    Code that uses those two generators runs once for each row, with your own states put aside. That takes about a tenth
    of a millisecond for each batch, and twice that for a stream. A stream or a sampler is seeded once for each epoch.
    Other code is seeded for each row, in several microseconds, unless it draws nothing in the first 256 rows of an
    epoch or a `repeat`, rounded up to whole batches. After `batch`, a row is a batch.

    Those first rows run in the caller, and threads take the rest only if nothing was drawn. If code in a thread draws
    later, the pipeline warns and goes on in the caller. With `rng=True`, threads start at the first row. A task of a
    worker process may be a whole batch.
    """
    settings.seed = checks.integer("seed", seed, 0, 2**32 - 1)
    settings.times_seeded += 1
    random.seed(settings.seed)
    np.random.seed(settings.seed)


def get_seed() -> int:
    """The seed last set, or 5489."""
    return settings.seed


def set_multiprocessing_start_method(start_method: str = "fork") -> None:
    """Choose "fork" or "spawn" for worker processes. Spawn is used anyway where forking is impossible or unsafe."""
    settings.start_method = checks.choice("start_method", start_method, "fork", "spawn")


def get_multiprocessing_start_method() -> str:
    """How a worker process would be started now."""
    return "fork" if settings.may_fork() else "spawn"


def set_num_parallel_workers(num: int) -> None:
    """The workers of each step that is made from now on and names no number, up to the machine's threads.

    A `GeneratorDataset` has one unless it is told otherwise.
    """
    settings.workers = checks.integer("num", num, 1, 2**31 - 1)


def get_num_parallel_workers() -> int:
    """The number last set, or 1."""
    return settings.workers


def set_prefetch_size(size: int) -> None:
    """How many tasks each worker may run ahead. They never run more than four ahead, so only less has an effect."""
    settings.prefetch_size = checks.integer("size", size, 1, 2**31 - 1)


def get_prefetch_size() -> int:
    """The size last set, or 16."""
    return settings.prefetch_size


def set_enable_shared_mem(enable: bool) -> None:
    """Whether worker processes that start from now on return rows through shared memory, or else through pipes."""
    settings.shares_memory = checks.switch("enable", enable)


def get_enable_shared_mem() -> bool:
    """The value last set, or True."""
    return settings.shares_memory


def set_numa_enable(numa_enable: bool) -> None:
    """Has no effect: MindSpore binds a process to its device's NUMA node, and here there is no device."""
    settings.numa = checks.switch("numa_enable", numa_enable)


def get_numa_enable() -> bool:
    """The value last set, or False."""
    return settings.numa
