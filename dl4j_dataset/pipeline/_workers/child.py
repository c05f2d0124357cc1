"""The inside of a worker process."""

from __future__ import annotations

import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn

import cloudpickle

from dl4j_dataset.pipeline._draws import Loan, Seeding, seed_globals
from dl4j_dataset.pipeline._workers.channel import GREETING, Pipe, Slots
from dl4j_dataset.pipeline._workers.generators import reseed_own_generators
from dl4j_dataset.pipeline._workers.job import Job
from dl4j_dataset.pipeline._workers.threads import in_caller

# A spawned worker never runs the user's script, so that script needs no `__main__` guard. Its standard input and output
# are the pipes, the one way to hand them over that works everywhere; what it prints goes to standard error.
SPAWN_PROGRAM = """
import os, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
tasks, results = os.dup(0), os.dup(1)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.path[:] = sys.argv[2:]
number, sys.argv[1:] = int(sys.argv[1]), []
from dl4j_dataset.pipeline._workers.child import serve
serve(tasks, results, number, None)
"""


class WorkerTraceback(Exception):
    """Carries the text of a traceback from another process."""


@dataclass(frozen=True)
class Failure:
    """An exception in a form that survives the trip."""

    message: str
    traceback: str
    cause: bytes

    @classmethod
    def of(cls, message: str, cause: BaseException) -> Failure:
        text = "\n" + "".join(traceback.format_exception(cause))
        for pickler in (pickle, cloudpickle):  # by name first: the parent then finds its own class
            with suppress(Exception):
                return cls(message, text, pickler.dumps(cause))
        return cls(message, text, b"")

    def throw(self) -> NoReturn:
        cause: BaseException = WorkerTraceback(self.traceback)
        with suppress(Exception):  # many exceptions do not unpickle
            original = pickle.loads(self.cause)
            original.__cause__ = cause
            cause = original
        raise RuntimeError(self.message) from cause


def serve(task_descriptor: int, result_descriptor: int, number: int, setup: tuple[Job, Slots, int] | None) -> NoReturn:
    """Answer tasks in order until the parent is gone. Without `setup`, that is the first message."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    results = Pipe(result_descriptor, "w")
    inbox: queue.SimpleQueue[bytearray] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(Pipe(task_descriptor, "r"), inbox), daemon=True).start()
    try:
        results.file.write(GREETING)
        try:
            job, slots, key = setup or pickle.loads(inbox.get())
            reseed_own_generators(job.code, [key, number])
            if torch := sys.modules.get("torch"):
                torch.set_num_threads(1)  # its thread pool does not survive a fork, and waiting for it would hang
        except Exception as error:
            failure = Failure.of(f"a worker could not load its work: {type(error).__name__}: {error}", error)
            results.send(Slots(1).pack(0, failure))
            threading.Event().wait()
        _answer(job, slots, inbox, results)
    except (BrokenPipeError, EOFError):  # the parent is gone
        os._exit(0)


def _answer(job: Job, slots: Slots, inbox: queue.SimpleQueue[bytearray], results: Pipe) -> NoReturn:
    loan = Loan(lasting=True)  # and never ended: the process is ours
    while True:
        ticket, key, seeding, rows, chunk = slots.unpack(inbox.get())
        result: object
        try:
            if seeding is Seeding.NONE:
                seed_globals(key + ticket)
            result = in_caller(job, loan, key, seeding, rows, chunk)
        except Exception as error:
            result = Failure.of(str(error), error.__cause__ or error)
        for stream in (sys.stdout, sys.stderr):  # workers end by being killed
            with suppress(AttributeError, OSError, ValueError):
                stream.flush()
        results.send(slots.pack(ticket, result))


def _listen(tasks: Pipe, inbox: queue.SimpleQueue[bytearray]) -> None:
    """On a thread of its own, so that the parent's death is noticed in the middle of a task."""
    try:
        while True:
            inbox.put(tasks.receive())
    finally:
        os._exit(0)
