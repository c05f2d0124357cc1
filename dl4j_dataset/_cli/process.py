"""What the command does to its own process, and the library never may: it guards the streams and handles signals."""

from __future__ import annotations

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

_ENDING_SIGNALS = ("SIGTERM", "SIGHUP", "SIGBREAK")


@contextmanager
def guarding_streams(clean: Callable[[str], str]) -> Iterator[None]:
    """All that is printed passes through `clean`, and neither a closed stream nor a narrow encoding is an error."""
    _fill_closed_descriptors()
    streams = sys.stdout, sys.stderr
    sys.stdout, sys.stderr = (_Guarded(stream, clean) for stream in streams)
    try:
        yield
    except SystemExit:  # after any other exception the guards stay, for its traceback
        sys.stdout, sys.stderr = streams
        raise
    sys.stdout, sys.stderr = streams


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """SIGTERM and a closed terminal clean up as Ctrl-C does. The exit status is a shell's: 128 plus the signal."""
    received: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        received.append(number)
        if len(received) == 1:  # `timeout` signals twice, and the second must not cut the cleaning short
            raise KeyboardInterrupt

    is_main = threading.current_thread() is threading.main_thread()
    numbers = [getattr(signal, name) for name in _ENDING_SIGNALS if is_main and hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]  # as nohup ignores one
    try:
        for number in numbers:
            signal.signal(number, interrupt)
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        if received:
            sys.exit(128 + received[0])


def _fill_closed_descriptors() -> None:
    """Or the next file opened would get the number of a standard stream, and with it what native code prints."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)


class _Guarded:
    """A text stream. It has no `buffer`, through which Click would write past it."""

    errors = "backslashreplace"

    def __init__(self, stream: TextIO | None, clean: Callable[[str], str]) -> None:
        self._stream = stream or open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115
        self._clean = clean
        self.encoding = getattr(self._stream, "encoding", None) or "utf-8"

    def write(self, text: str) -> int:
        if not isinstance(text, str):  # by which Click tells a text stream from a binary one
            raise TypeError(f"expected text, not {type(text).__name__}")
        with self._failing_once():
            self._stream.write(self._clean(text).encode(self.encoding, self.errors).decode(self.encoding))
        return len(text)

    def flush(self) -> None:
        with self._failing_once():
            self._stream.flush()

    def isatty(self) -> bool:
        return self._stream.isatty()

    def fileno(self) -> int:
        return self._stream.fileno()

    @contextmanager
    def _failing_once(self) -> Iterator[None]:
        """After a broken pipe or a full disk, Python would complain again when it flushes the stream at exit."""
        try:
            yield
        except OSError:
            with suppress(OSError), open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
            raise
