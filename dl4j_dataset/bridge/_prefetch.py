"""Reads ahead on a Python thread. An error on DL4J's own prefetch thread can leave `fit` waiting for ever."""

from __future__ import annotations

import atexit
import queue
import threading
import weakref
from collections.abc import Generator
from contextlib import closing, suppress
from functools import cache
from typing import Any, Generic, TypeVar

from dl4j_dataset.bridge._jvm import java
from dl4j_dataset.bridge._memory import collector
from dl4j_dataset.bridge._runtime import import_jpype

T = TypeVar("T")

_POLL_SECONDS = 0.1  # on Windows, Ctrl-C does not end a wait
_EXIT_SECONDS = 2.0
_readers: weakref.WeakSet[_PrefetchThread] = weakref.WeakSet()


class Prefetched(Generic[T]):
    """An iterator over a generator's items, which a thread makes up to `depth` ahead. Errors arrive in their turn."""

    def __init__(self, items: Generator[T, None, None], depth: int) -> None:
        _stop_readers_at_exit()
        self._reader = _PrefetchThread(items, depth)
        self._is_over = False
        _readers.add(self._reader)
        weakref.finalize(self, self._reader.stop).atexit = False
        self._reader.start()

    def __next__(self) -> T:
        if self._is_over:
            raise StopIteration
        self._is_over = True  # Ctrl-C can lose the item in hand, so it ends the pass, as it ends a generator
        while True:
            with suppress(queue.Empty):
                item, error = self._reader.ready.get(timeout=_POLL_SECONDS)
                break
        if error is not None:
            raise error
        self._reader.room.put(True)
        self._is_over = False
        return item  # type: ignore[no-any-return]

    def close(self) -> None:
        """Waits for the thread, so that a new pass never reads the source together with the old one."""
        self._is_over = True
        self._reader.stop()
        while self._reader.is_alive():
            self._reader.join(_POLL_SECONDS)


class _PrefetchThread(threading.Thread):
    def __init__(self, items: Generator[Any, None, None], depth: int) -> None:
        super().__init__(name="dl4j-dataset prefetch", daemon=True)
        self.ready: queue.SimpleQueue[tuple[Any, BaseException | None]] = queue.SimpleQueue()
        self.room: queue.SimpleQueue[bool] = queue.SimpleQueue()  # a semaphore that a finalizer may safely use
        self._items = items
        self._is_unwanted = False
        for _ in range(depth):
            self.room.put(True)

    def run(self) -> None:
        collector.spare_this_thread()
        try:
            with closing(self._items):
                while self.room.get() and not self._is_unwanted:
                    self.ready.put((next(self._items), None))
            raise StopIteration
        except BaseException as error:
            self.ready.put((None, error))
        with suppress(import_jpype().JVMNotRunning):  # a slow source can outlast the JVM as the process exits
            java("java.lang.Thread").detach()  # or the JVM would keep a thread object for every epoch

    def stop(self) -> None:
        self._is_unwanted = True
        self.room.put(False)


@cache
def _stop_readers_at_exit() -> None:
    """Registered after JPype's handler, so it runs first: no thread may be copying while the JVM shuts down."""

    @atexit.register
    def stop_readers() -> None:
        readers = list(_readers)
        for reader in readers:
            reader.stop()
        for reader in filter(_PrefetchThread.is_alive, readers):
            reader.join(_EXIT_SECONDS)
