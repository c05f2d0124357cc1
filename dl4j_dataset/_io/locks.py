"""The hidden file `.NAME.*.lock`, which lets one run at a time change an output, and shows a change that was cut off.

A lock with a note in it says that the output is not whole. It outlasts a run that is killed, so readers can refuse.
"""

from __future__ import annotations

import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

from dl4j_dataset._base.wording import option
from dl4j_dataset._io import atomic, remote, remote_writes
from dl4j_dataset.errors import DataError

REPLACING = b"replacing\n"

is_lock_name = re.compile(r"\..*\.[0-9a-f]{12}\.lock", re.DOTALL).fullmatch

_MOST_NOTE_BYTES = 256


class Lock(Protocol):
    """A lock that this run holds. It is removed on release, unless it has a note then."""

    left: bytes  # the note of a run that did not finish

    def write(self, note: bytes) -> None: ...


class NoLock:
    """Stands in for the lock where a change is one step."""

    left = b""

    def write(self, note: bytes) -> None:
        pass


def path_of(output: str, is_folder: bool) -> str:
    """It lies beside the output. On S3 that of a folder lies inside, because rights there are given by prefix."""
    if remote.is_url(output):
        output = output.rstrip("/")
        name = output.rpartition("/")[2]
        start = f"{output}/" if is_folder and remote.scheme_of(output) in remote.S3 else output.removesuffix(name)
    else:
        folder, name = os.path.split(os.path.realpath(output))
        start = os.path.join(folder, "")
    return f"{start}.{name[:40]}.{zlib.crc32(name.encode(errors='replace')):012x}.lock"


def note_in(lock: str) -> bytes:
    """Nothing, if there is no such lock, or none that this user may see."""
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
        if not remote.is_url(lock):
            with open(lock, "rb") as file:
                return file.read(_MOST_NOTE_BYTES)
        system, path = remote.locate(lock)
        with remote.blaming(lock):
            return bytes(system.cat_file(path))
    return b""


def require_free(outputs: Iterable[str]) -> None:
    found = {lock: output for output in outputs for lock in _possible_locks(output)}
    each = remote.map_requests if any(map(remote.is_url, found)) else map
    for lock, note in zip(found, each(note_in, list(found)), strict=True):
        if note:
            raise unfinished(found[lock], lock, note)


def _possible_locks(output: str) -> set[str]:
    if not remote.is_url(output):
        return {path_of(output, is_folder=False)}
    is_top = "/" not in output.rpartition("://")[2].rstrip("/")
    if is_top or "::" in output or remote.scheme_of(output) in remote.WEB | remote.ARCHIVES:  # not written by us
        return set()
    return {path_of(output, is_folder=False), path_of(output, is_folder=True)}


def unfinished(output: str, lock: str, note: bytes) -> DataError:
    fix = "append again, which first takes out what that run had added"
    if note.strip() in (REPLACING.strip(), b""):
        fix = f"write it again with {option('force', True)}. Any old files are in the hidden .*.old beside that lock"
    return DataError(
        f"this output is unfinished: a run is writing it, or was stopped while it did, and left "
        f"{remote.redacted(lock)}. Wait for that run, or {fix}",
        place=remote.redacted(output),
    )


@contextmanager
def holding(lock: str, note: bytes, refusal: FileExistsError | None = None) -> Iterator[Lock]:
    """Wait for the lock. At a URL it cannot be held without a `note`, and one that is taken raises any `refusal`."""
    held = _RemoteLock(lock, note, refusal) if remote.is_url(lock) else _LocalLock(lock)
    try:
        yield held
    finally:
        held.release()


class _LocalLock:
    """The system's lock on the file, which ends with its process, tells a run that is alive from a killed one."""

    def __init__(self, path: str) -> None:
        self._path = path
        while True:
            self._file = open(path, "a+b", buffering=0)  # noqa: SIM115
            try:
                _wait_for(self._file.fileno())
                with suppress(FileNotFoundError):
                    if os.path.samestat(os.fstat(self._file.fileno()), os.stat(path)):
                        self._file.seek(0)
                        self.left = self._note = self._file.read(_MOST_NOTE_BYTES)
                        return
            except BaseException:
                self._file.close()
                raise
            self._file.close()  # the run before has removed it

    def write(self, note: bytes) -> None:
        if note == self._note:
            return
        atomic.sync_names(os.path.dirname(self._path))
        self._note = note
        with open(self._path, "r+b", buffering=0) as file:  # never empty between two notes
            file.write(note)
            file.truncate()
            if note:
                os.fsync(file.fileno())

    def release(self) -> None:
        with self._file:
            if sys.platform == "win32":  # which removes no file that is open
                self._file.close()
            if not self._note:
                with suppress(OSError):
                    os.unlink(self._path)


def _wait_for(descriptor: int) -> None:
    if sys.platform == "win32":
        import errno
        import msvcrt

        os.lseek(descriptor, _MOST_NOTE_BYTES << 10, os.SEEK_SET)  # past all that readers ask for
        while True:
            try:
                msvcrt.locking(descriptor, msvcrt.LK_LOCK, 1)
                return
            except OSError as error:
                if error.errno != errno.EDEADLOCK:  # which it gives after ten seconds
                    return
    else:
        import fcntl

        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(descriptor, fcntl.LOCK_EX)


class _RemoteLock:
    """An object that only one run can create."""

    def __init__(self, url: str, note: bytes, refusal: FileExistsError | None) -> None:
        self._url = url
        self.left = self._note = self._stored = note_in(url)
        if self.left and refusal:
            raise refusal
        if not self.left:
            self._upload(note, refusal)

    def write(self, note: bytes) -> None:
        if note and note != self._stored:
            self._upload(note)
        self._note = note

    def _upload(self, note: bytes, refusal: FileExistsError | None = None) -> None:
        with remote_writes.upload(self._url, refusal) as stream:
            stream.write(note)
        self._stored = note

    def release(self) -> None:
        if not self._note:
            system, path = remote.locate(self._url)
            with remote.blaming(self._url):
                system.rm_file(path)
