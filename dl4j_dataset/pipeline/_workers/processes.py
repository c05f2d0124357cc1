"""Worker processes, seen from the parent."""

from __future__ import annotations

import multiprocessing
import os
import queue
import subprocess
import sys
import threading
from collections import deque
from contextlib import suppress
from typing import Any

import cloudpickle

from dl4j_dataset.pipeline._chunks import Chunk, Indices
from dl4j_dataset.pipeline._draws import Seeding
from dl4j_dataset.pipeline._settings import settings
from dl4j_dataset.pipeline._workers.channel import GREETING, Pipe, Slots
from dl4j_dataset.pipeline._workers.child import SPAWN_PROGRAM, Failure, serve
from dl4j_dataset.pipeline._workers.job import TASKS_PER_WORKER, Done, Job

_Inbox = queue.SimpleQueue[tuple[int, bytearray | None]]  # a worker's number, and its message or None at its death
_PATIENCE = 0.5  # seconds; Windows delivers Ctrl-C only between waits


class ProcessPool:
    """Tasks are dealt to the workers in turn, and their results are taken in the same order."""

    def __init__(self, job: Job, count: int, slot_size: int, key: int) -> None:
        self._owner: int | None = os.getpid()
        self._slots = Slots.create(count * TASKS_PER_WORKER, slot_size)
        self._inbox: _Inbox = queue.SimpleQueue()
        self._workers: list[_Worker] = []
        self._submitted = self._taken = 0
        try:
            setup = (job, self._slots, key)
            pickled = None if settings.may_fork() else _pickled(setup)
            for number in range(count):
                self._workers.append(_Worker(number, setup, fork=pickled is None))
            for worker in self._workers:  # threads only after the last fork
                worker.listen(self._inbox)
                if pickled is not None:
                    worker.send(pickled)
        except BaseException:
            self.close()
            raise

    def submit(self, key: int, seeding: Seeding, rows: Indices, chunk: Chunk) -> None:
        ticket = self._submitted
        self._workers[ticket % len(self._workers)].send(self._slots.pack(ticket, (ticket, key, seeding, rows, chunk)))
        self._submitted += 1

    def take(self) -> Done:
        worker = self._workers[self._taken % len(self._workers)]
        while not worker.answers:
            try:
                number, message = self._inbox.get(timeout=_PATIENCE)
            except queue.Empty:
                continue
            if message is None:
                raise self._workers[number].death()
            self._workers[number].answers.append(message)
        self._taken += 1
        try:
            result: Done | Failure = self._slots.unpack(worker.answers.popleft())
        except EOFError:
            raise worker.death() from None
        if isinstance(result, Failure):
            result.throw()
        return result

    def close(self) -> None:
        if self._owner != os.getpid():  # closed already, or a forked copy
            return
        self._owner = None
        for worker in self._workers:
            worker.process.kill()
        for worker in self._workers:
            worker.reap()
        self._slots.close()


def _pickled(setup: object) -> bytes:
    try:
        pickled: bytes = cloudpickle.dumps(setup)
    except Exception as error:
        raise RuntimeError(
            f"the source or function cannot be sent to a spawned worker: {error}. "
            "Open files and connections on first use, or use threads with python_multiprocessing=False"
        ) from error
    return pickled


class _Worker:
    def __init__(self, number: int, setup: tuple[Job, Slots, int], fork: bool) -> None:
        self.answers: deque[bytearray] = deque()
        self.process: Any
        self._number = number
        self._listener: threading.Thread | None = None
        (their_tasks, tasks), (results, their_results) = os.pipe(), os.pipe()
        self._tasks, self._results = Pipe(tasks, "w"), Pipe(results, "r")
        try:
            if fork:
                arguments = (their_tasks, their_results, number, setup)
                self.process = multiprocessing.get_context("fork").Process(target=serve, args=arguments, daemon=True)
                self.process.start()
            else:
                command = [sys.executable, "-c", SPAWN_PROGRAM, str(number), *map(str, sys.path)]
                memory = [] if setup[1].descriptor is None else [setup[1].descriptor]
                self.process = subprocess.Popen(command, stdin=their_tasks, stdout=their_results, pass_fds=memory)
        finally:
            os.close(their_tasks)
            os.close(their_results)

    def listen(self, inbox: _Inbox) -> None:
        """A thread keeps the pipe empty, so the worker never waits for the consumer, and reports its end at once."""

        def forward() -> None:
            with self._results.file as file, suppress(EOFError, OSError):
                while (line := file.readline()) and not line.endswith(GREETING):
                    pass  # printed while Python started
                while True:
                    inbox.put((self._number, self._results.receive()))
            inbox.put((self._number, None))

        self._listener = threading.Thread(target=forward, name="dl4j-dataset-listener", daemon=True)
        self._listener.start()

    def send(self, message: bytes) -> None:
        with suppress(OSError):  # the listener reports a death
            self._tasks.send(message)

    def death(self) -> RuntimeError:
        status = self._status(timeout=10)  # its pipe closes before it is gone, on a busy machine long before
        how = f"was killed by signal {-status}" if status and status < 0 else f"exited with status {status}"
        return RuntimeError(
            f"worker process {self.process.pid} died: it {how}. It may have run out of memory or crashed in native "
            "code; num_parallel_workers=1 does the same work in this process"
        )

    def reap(self) -> None:
        if self._status(timeout=None) is not None and not isinstance(self.process, subprocess.Popen):
            self.process.close()  # or a traceback that someone keeps would keep its pipes open
        self._tasks.file.close()
        if self._listener is None:
            self._results.file.close()
        elif self._listener is not threading.current_thread():  # the garbage collector runs on any thread
            self._listener.join(_PATIENCE)

    def _status(self, timeout: float | None) -> Any:
        if isinstance(self.process, subprocess.Popen):
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(timeout)
            return self.process.returncode
        self.process.join(timeout)
        return self.process.exitcode
