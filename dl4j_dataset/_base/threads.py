"""Shares work that releases the GIL among a few short-lived threads."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextvars import copy_context
from itertools import chain, islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_MOST_THREADS = 4  # more only queue for the memory bus
_BYTES_IN_FLIGHT = 32 << 20  # which bounds the memory on a machine with many cores


def in_order(
    work: Callable[[T], R], items: Iterable[T], item_bytes: int = 2 << 20, *, threads: int | None = None
) -> Generator[R]:
    """`map` on threads, a bounded way ahead. A lone item needs no thread. Errors come in the order of the items.

    There is a thread for each core, or `threads` of them for work that mostly waits. The work sees the caller's context
    variables. No thread outlives the generator, so close one that is not run to its end.
    """
    failure: list[Exception] = []

    def until_failure() -> Iterator[T]:
        try:
            yield from items
        except Exception as error:
            failure.append(error)

    remaining = until_failure()
    first = list(islice(remaining, 2))
    if len(first) < 2:
        yield from (copy_context().run(work, item) for item in first)
    else:
        from concurrent.futures import Future, ThreadPoolExecutor  # slow to import

        threads = threads or cores()
        ahead = max(2, min(2 * threads, _BYTES_IN_FLIGHT // item_bytes))
        pool = ThreadPoolExecutor(min(ahead, threads), "dl4j-dataset")
        pending: deque[Future[R]] = deque()
        try:
            for item in chain(first, remaining):
                pending.append(pool.submit(copy_context().run, work, item))
                if len(pending) > ahead:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
    if failure:
        raise failure[0]


def share(work: Callable[[Sequence[T]], None], tasks: Sequence[T], *, fewest_each: int) -> None:
    """Call `work` on consecutive runs of the tasks. No thread outlives the call, so it is safe to fork after it."""
    count = max(1, min(cores(), _MOST_THREADS, len(tasks) // fewest_each))
    runs = [tasks[len(tasks) * i // count : len(tasks) * (i + 1) // count] for i in range(count)]
    failures: list[BaseException] = []

    def attempt(run: Sequence[T]) -> None:
        try:
            work(run)
        except BaseException as failure:
            failures.append(failure)

    threads = [threading.Thread(target=copy_context().run, args=(attempt, run)) for run in runs[1:]]
    for thread in threads:
        thread.start()
    attempt(runs[0])
    for thread in threads:
        while thread.is_alive():
            try:
                thread.join()
            except KeyboardInterrupt as interrupt:  # the caller would close a file that the thread still uses
                failures.insert(0, interrupt)
    if failures:
        raise failures[0]


def take_turns(work: Callable[[T], None], tasks: Sequence[T], *, fewest_each: int) -> None:
    """Call `work` on each task, from whichever thread is free, so that a slow one holds up no others."""
    waiting = deque(tasks)

    def drain(_: object) -> None:
        while True:
            try:
                task = waiting.popleft()
            except IndexError:
                return
            work(task)

    share(drain, tasks, fewest_each=fewest_each)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
