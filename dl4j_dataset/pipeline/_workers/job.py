"""What workers are given to do, and how many of them there are."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from dl4j_dataset._base import checks
from dl4j_dataset.pipeline._chunks import Chunk, Indices
from dl4j_dataset.pipeline._draws import Draws
from dl4j_dataset.pipeline._settings import settings

TASKS_PER_WORKER = 4  # how far workers run ahead
_LARGEST_SLOT = 256 << 20

Done: TypeAlias = tuple[Chunk, bool]  # a job's result, and whether it was seen to draw random numbers


class Job(Protocol):
    """Row-wise work that pickles. It raises RuntimeError, naming the row, when users' code fails."""

    @property
    def code(self) -> Sequence[object]:
        """The users' functions or source that it calls."""

    def __call__(self, rows: Indices, chunk: Chunk, draws: Draws, /) -> Chunk: ...


@dataclass(frozen=True)
class Workers:
    count: int = 1  # one means the caller
    processes: bool = False
    megabytes_per_row: int | None = None
    own_generators: bool = False  # the code is handed generators, so it is not expected to draw from the global ones

    @classmethod
    def parse(cls, count: object, python_multiprocessing: object = False, max_rowsize: object = None) -> Workers:
        threads = os.cpu_count() or 1
        count = min(settings.workers, threads) if count is None else checks.integer("num_parallel_workers", count, 1)
        if count > threads:
            raise ValueError(f"num_parallel_workers is {count}, but this machine has {threads} thread(s)")
        # A pair is for input and output, which share one slot here.
        given = max_rowsize if isinstance(max_rowsize, list) and len(max_rowsize) == 2 else [max_rowsize]
        sizes = [-1 if size is None else checks.integer("max_rowsize", size, -1) for size in given]
        processes = checks.switch("python_multiprocessing", python_multiprocessing)
        return cls(count, processes, None if -1 in sizes else max(sizes))

    def options(self) -> dict[str, object]:
        """As a step prints them."""
        return {} if self.count == 1 else {"num_parallel_workers": self.count, "python_multiprocessing": self.processes}

    def slot_size(self, rows: int) -> int:
        if not settings.shares_memory:
            return 0
        if self.megabytes_per_row is None:
            return _LARGEST_SLOT
        return min(rows * self.megabytes_per_row << 20, _LARGEST_SLOT)
