"""Workers inside the caller's process: the caller itself, and threads."""

from __future__ import annotations

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor, wait

from dl4j_dataset.errors import warn
from dl4j_dataset.pipeline._chunks import Chunk, Indices
from dl4j_dataset.pipeline._draws import Draws, Loan, Seeding, drew_since_seeding, seed_globals
from dl4j_dataset.pipeline._workers.job import Done, Job


def in_caller(job: Job, loan: Loan, key: int, seeding: Seeding, rows: Indices, chunk: Chunk) -> Done:
    draws = Draws(key, rows, seeding)
    if seeding is Seeding.NONE:
        return draws.run(job, chunk)
    with loan:
        return draws.run(job, chunk)


class ThreadPool:
    """For work that is not seeded."""

    def __init__(self, job: Job, count: int) -> None:
        self._job = job
        self._executor = ThreadPoolExecutor(count, "dl4j-dataset-worker")
        self._futures: deque[Future[Done]] = deque()

    def submit(self, key: int, seeding: Seeding, rows: Indices, chunk: Chunk) -> None:
        self._futures.append(self._executor.submit(Draws(key, rows, Seeding.NONE).run, self._job, chunk))

    def take(self) -> Done:
        result = self._futures[0].result()
        self._futures.popleft()
        return result

    def close(self) -> None:
        self._executor.shutdown(wait=not self._futures, cancel_futures=True)


class SeededThreadPool(ThreadPool):
    """For seeded work that is not expected to draw: threads share the global generators, so they cannot be seeded.

    The threads work in rounds, while the caller waits. That keeps them from its generators, and shows if they do draw.
    """

    def __init__(self, job: Job, count: int, loan: Loan) -> None:
        super().__init__(job, count)
        self._loan = loan
        self._waiting: deque[tuple[int, Seeding, Indices, Chunk]] = deque()
        self._drew = False

    def submit(self, key: int, seeding: Seeding, rows: Indices, chunk: Chunk) -> None:
        self._waiting.append((key, Seeding.EACH_ROW, rows, chunk))

    def take(self) -> Done:
        if not self._futures:
            if self._drew:
                return in_caller(self._job, self._loan, *self._waiting.popleft())
            self._work_a_round()
        return super().take()

    def _work_a_round(self) -> None:
        key, _, rows, _ = self._waiting[0]
        with self._loan:
            seed_globals(key + int(rows[0]))
            while self._waiting:
                super().submit(*self._waiting.popleft())
            wait(self._futures)
            self._drew = drew_since_seeding(key + int(rows[0]))
        if self._drew:
            warn(
                f"code in worker threads drew from random or numpy.random on row {rows[0]} or soon after. Threads "
                "share these, so the seed cannot reproduce the rows. Use python_multiprocessing=True or one worker, "
                "or draw only from the generator that map(..., rng=True) gives"
            )
