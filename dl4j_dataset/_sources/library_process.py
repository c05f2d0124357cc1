"""Runs a library's reader in a process of its own, since a damaged file can make it crash, loop or fill the memory."""

from __future__ import annotations

import faulthandler
import importlib
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

from dl4j_dataset._base.wording import shortened
from dl4j_dataset.errors import FormatError

_START = f"import sys; sys.path[:] = sys.argv[5:]; from {__name__} import serve; serve(*sys.argv[1:5])"
_GRACE = 20  # seconds for the process to start, and to end itself


class LibraryProcess:
    """Calls the methods of one `reader()`, whose `damaged` is what to say when they fail.

    Each call gets so many seconds. On Linux, the process may grow by so many bytes of memory, if they are given.
    """

    def __init__(self, reader: Any, seconds: float, memory: int = 0) -> None:
        self._damaged, self._seconds = reader.damaged, seconds
        words = map(str, (reader.__module__, reader.__name__, seconds, memory, *sys.path))
        self._child = subprocess.Popen(
            [sys.executable, "-c", _START, *words],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def ask(self, place: str, method: str, *arguments: object) -> Any:
        assert self._child.stdin and self._child.stdout
        # On Windows, a process that ends itself can hang while its libraries are unloaded.
        watchdog = threading.Timer(self._seconds + _GRACE, self._child.kill)
        watchdog.start()
        try:
            pickle.dump((method, *arguments), self._child.stdin)
            self._child.stdin.flush()
            problem, answer = pickle.load(self._child.stdout)  # made by our own code, and by nothing in the file
        except (OSError, EOFError, pickle.UnpicklingError):
            problem = f"{self._damaged}: its library crashed on it, ran out of memory, or did not finish"
        finally:
            watchdog.cancel()
        if problem:
            raise FormatError(problem, place=place)
        return answer

    def close(self) -> None:
        self._child.kill()
        with suppress(OSError):  # what was left of a request cannot be sent any more
            self._child.communicate()


def serve(module: str, name: str, seconds: str, memory: str) -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a plug-in may print
    reader = getattr(importlib.import_module(module), name)()
    if int(memory) and sys.platform == "linux":
        _limit_growth(int(memory))
    answer: tuple[str | None, Any]
    while True:
        try:
            method, *arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        faulthandler.dump_traceback_later(float(seconds), exit=True)  # which works while C code holds the interpreter
        try:
            answer = None, getattr(reader, method)(*arguments)
        except FormatError as error:
            answer = error.problem, None
        except BaseException as error:  # libraries raise all kinds, and a panic of Rust's is no Exception
            answer = f"{reader.damaged} ({shortened(str(error) or type(error).__name__, 200)})", None
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()


def _limit_growth(more: int) -> None:
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(OSError, ValueError), open("/proc/self/statm") as status:  # a lower limit may be in force already
        limit = int(status.read().split()[0]) * resource.getpagesize() + more
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
