"""Settings shared by every pipeline of the process."""

from __future__ import annotations

import random

import numpy as np

from dl4j_dataset.pipeline import _arguments
from dl4j_dataset.pipeline._settings import settings

__all__ = ["get_multiprocessing_start_method", "get_seed", "set_multiprocessing_start_method", "set_seed"]


def set_seed(seed: int) -> None:
    """Make every order and random draw reproducible, and seed `random` and `numpy.random` too.

    Datasets start again at their first epoch. As in MindSpore, the initial value 5489 stands for "no seed".
    """
    settings.seed = _arguments.integer("seed", seed, 0, 2**32 - 1)
    settings.times_seeded += 1
    random.seed(settings.seed)
    np.random.seed(settings.seed)


def get_seed() -> int:
    """The seed last set, or 5489."""
    return settings.seed


def set_multiprocessing_start_method(start_method: str = "fork") -> None:
    """Choose "fork" or "spawn" for worker processes. Spawn is used anyway where forking is impossible or unsafe."""
    settings.start_method = _arguments.choice("start_method", start_method, ("fork", "spawn"))


def get_multiprocessing_start_method() -> str:
    """How a worker process would be started now."""
    return "fork" if settings.may_fork() else "spawn"
