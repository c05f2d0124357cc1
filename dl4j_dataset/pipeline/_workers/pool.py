"""Row-wise work in order, with a bounded number of tasks under way."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from dl4j_dataset.pipeline._chunks import Chunk, Indices, cut, joined
from dl4j_dataset.pipeline._draws import BY_ROW, Draws, Loan, Seeding, Watch
from dl4j_dataset.pipeline._settings import settings
from dl4j_dataset.pipeline._workers.job import TASKS_PER_WORKER, Done, Job, Workers
from dl4j_dataset.pipeline._workers.threads import SeededThreadPool, ThreadPool, in_caller

Numbered: TypeAlias = Iterator[tuple[Indices, Chunk]]  # chunks, each with the numbers of its rows

_MOST_IDLE_POOLS = 4


class Pool(Protocol):
    def submit(self, key: int, seeding: Seeding, rows: Indices, chunk: Chunk) -> None: ...

    def take(self) -> Done:
        """The result of the oldest task."""

    def close(self) -> None: ...


class Pools:
    """The pools of one iterator. They outlive an epoch, since starting processes is slow."""

    def __init__(self) -> None:
        self._busy: list[Pool] = []
        self._idle: dict[Hashable, Pool] = {}

    @contextmanager
    def lease(self, purpose: Hashable, start: Callable[[], Pool]) -> Iterator[Pool]:
        pool = self._idle.pop(purpose, None) or start()
        self._busy.append(pool)
        try:
            yield pool
        except BaseException:  # tasks may be under way
            pool.close()
            raise
        finally:
            self._busy.remove(pool)
        if self._idle.setdefault(purpose, pool) is not pool:
            pool.close()
        if len(self._idle) > _MOST_IDLE_POOLS:
            self._idle.pop(next(iter(self._idle))).close()

    def close(self) -> None:
        for pool in [*self._busy, *self._idle.values()]:
            pool.close()
        self._idle.clear()


@dataclass(frozen=True)
class Work:
    """One pass of a job over tasks of about `size` rows. Unless `whole`, a task may be shared out among the workers."""

    job: Job
    workers: Workers
    pools: Pools | None
    loan: Loan
    key: int
    size: int
    whole: bool

    def unseeded(self, tasks: Numbered) -> Numbered:
        if self._has_workers:
            return ((rows, result) for rows, (result, _) in self._results(tasks, Seeding.NONE))
        job, key, seeding = self.job, self.key, Seeding.NONE  # the commonest case, with the fewest calls
        return ((rows, job(rows, chunk, Draws(key, rows, seeding))) for rows, chunk in tasks)

    def seeded(self, tasks: Numbered, watch: Watch, position: int) -> Numbered:
        """`position` is that of the first row in its pass."""
        if self._has_threads and self.workers.own_generators:
            seeding = Seeding.EACH_CHUNK
        else:
            for rows, (result, drew) in self._results(_covering(tasks, watch.until - position), Seeding.WATCHED):
                watch.drew |= drew
                yield rows, result
            seeding = Seeding.EACH_ROW if watch.drew else Seeding.EACH_CHUNK
        for rows, (result, _) in self._results(tasks, seeding):
            yield rows, result

    @property
    def _has_workers(self) -> bool:
        return self.pools is not None and self.workers.count > 1

    @property
    def _has_threads(self) -> bool:
        return self._has_workers and not self.workers.processes

    def _results(self, tasks: Numbered, seeding: Seeding) -> Iterator[tuple[Indices, Done]]:
        workers, is_seeded = self.workers, seeding is not Seeding.NONE
        seeds_rows = seeding in BY_ROW
        if self.pools is None or workers.count == 1 or (self._has_threads and seeds_rows):
            for rows, chunk in tasks:
                yield rows, in_caller(self.job, self.loan, self.key, seeding, rows, chunk)
            return

        is_whole = self.whole or (workers.processes and seeding is Seeding.EACH_CHUNK)
        pieces = 1 if is_whole else min(workers.count, self.size)
        with self.pools.lease((id(self.job), self.size, is_seeded), lambda: self._start(is_seeded, pieces)) as pool:
            ahead = workers.count * min(TASKS_PER_WORKER, settings.prefetch_size) // pieces
            yield from _run_ahead(pool, tasks, pieces, ahead, self.key, seeding)

    def _start(self, is_seeded: bool, pieces: int) -> Pool:
        job, workers = self.job, self.workers
        if not workers.processes:
            return SeededThreadPool(job, workers.count, self.loan) if is_seeded else ThreadPool(job, workers.count)
        from dl4j_dataset.pipeline._workers.processes import ProcessPool

        most_rows = self.size if is_seeded else -(-self.size // pieces)
        return ProcessPool(job, workers.count, workers.slot_size(most_rows), self.key)


def _covering(tasks: Numbered, count: int) -> Numbered:
    """As many tasks as it takes to have `count` rows. No further one is asked for."""
    while count > 0 and (task := next(tasks, None)):
        count -= len(task[0])
        yield task


def _run_ahead(
    pool: Pool, tasks: Numbered, pieces: int, ahead: int, key: int, seeding: Seeding
) -> Iterator[tuple[Indices, Done]]:
    under_way: deque[tuple[Indices, int]] = deque()

    def oldest() -> tuple[Indices, Done]:
        rows, count = under_way.popleft()
        results = [pool.take() for _ in range(count)]
        return rows, (joined([chunk for chunk, _ in results]), any(drew for _, drew in results))

    while True:
        try:
            rows, chunk = next(tasks)
        except Exception as error:  # the end, or a failure: either belongs after the tasks before it
            while under_way:
                yield oldest()
            if isinstance(error, StopIteration):
                return
            raise
        step = -(-len(rows) // pieces)
        starts = range(0, len(rows), step)
        for start in starts:
            pool.submit(key, seeding, rows[start : start + step], cut(chunk, start, start + step))
        under_way.append((rows, len(starts)))
        if len(under_way) == ahead:
            yield oldest()
