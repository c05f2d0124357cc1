"""The hidden file `.NAME.*.lock`, which lets one run at a time change an output, and shows a change that was cut off.

A lock with a note on its first line says that the output is not whole. It outlasts a run that is killed, so that
readers can refuse.
"""

from __future__ import annotations

import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, Protocol

from dl4j_dataset._base.wording import option
from dl4j_dataset._io import atomic, remote, remote_writes
from dl4j_dataset._io.places import writing
from dl4j_dataset.errors import DataError

REPLACING = "replacing"
APPENDING = "appending"  # which the details that it takes to undo the append follow

is_lock_name = re.compile(r"\..*\.[0-9a-f]{12}\.lock", re.DOTALL).fullmatch

_MOST_BYTES = 1024


class Lock(Protocol):
    """A lock that this run holds. It is removed on release, unless it has a note then."""

    left: str  # the note of a run that did not finish

    def write(self, note: str) -> None: ...


class NoLock:
    """Stands in for the lock where a change is one step."""

    left = ""

    def write(self, note: str) -> None:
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


def note_in(lock: str) -> str:
    """Nothing, if there is no such lock, or none that this user may see."""
    return _first_line(_content_of(lock))


def _content_of(lock: str) -> bytes:
    try:
        if remote.is_url(lock):
            return _download(lock)
        with open(lock, "rb") as file:
            return file.read(_MOST_BYTES)
    except (FileNotFoundError, PermissionError):
        return b""
    except OSError:
        if remote.scheme_of(lock) in remote.OBJECT_STORES:  # others have many ways to say that a file is not there
            raise
        return b""


def _download(url: str) -> bytes:
    system, path = remote.locate(url)
    with remote.blaming(url):
        return bytes(system.cat_file(path))


def _first_line(content: bytes) -> str:
    return content.decode(errors="replace").partition("\n")[0]


def require_free(outputs: Iterable[str]) -> None:
    """Refuse any of these files or folders whose lock has a note."""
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


def unfinished(output: str, lock: str, note: str) -> DataError:
    if note.startswith(APPENDING):
        fix = "repeat the append, which first takes out what that run had added"
    else:
        fix = f"write it again with {option('force', True)}. Old files that are missing are hidden there as .*.old"
    return DataError(
        "this output is unfinished: a run is writing it, or was stopped while it did, and left "
        f"{remote.redacted(lock)}. Wait for that run, or {fix}. If you have mended it by hand, delete that lock",
        place=remote.redacted(output),
    )


@contextmanager
def holding(lock: str, note: str, refusal: FileExistsError | None = None) -> Iterator[Lock]:
    """Take a lock, after waiting for any run that has it.

    A store cannot tell whether that run is alive. So at a URL, a lock that is there raises the `refusal`, or is taken
    over if there is none. Such a lock has a `note` from the start.
    """
    held = _RemoteLock(lock, note, refusal) if remote.is_url(lock) else _LocalLock(lock)
    try:
        held.acquire()
        yield held
    finally:
        held.release()


class _LocalLock:
    """The system's lock on the file, which ends with its process, tells a run that is alive from a killed one."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._file: BinaryIO | None = None
        self._note: str | None = None  # until the lock is held
        self.left = ""

    def acquire(self) -> None:
        while True:
            self._file = file = open(self._path, "a+b", buffering=0)  # noqa: SIM115
            _wait_for(file.fileno())
            with suppress(FileNotFoundError):
                if os.path.samestat(os.fstat(file.fileno()), os.stat(self._path)):
                    file.seek(0)
                    self.left = self._note = _first_line(file.read(_MOST_BYTES))
                    return
            file.close()  # the run before has removed it

    def write(self, note: str) -> None:
        if note == self._note:
            return
        self._note = note
        atomic.sync_names(os.path.dirname(self._path))
        with open(self._path, "r+b", buffering=0) as file:  # so that it is never empty between two notes
            file.write(f"{note}\n".encode() if note else b"")
            file.truncate()
            if note:
                os.fsync(file.fileno())

    def release(self) -> None:
        if self._file is None:
            return
        with self._file:
            if sys.platform == "win32":  # which removes no file that is open
                self._file.close()
            if self._note == "":
                with suppress(OSError):
                    os.unlink(self._path)


def _wait_for(descriptor: int) -> None:
    if sys.platform == "win32":
        import errno
        import msvcrt

        os.lseek(descriptor, _MOST_BYTES << 10, os.SEEK_SET)  # past all that readers ask for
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
    """An object that only one run can create. Its second line names that run, which so notices if it is taken over."""

    def __init__(self, url: str, note: str, refusal: FileExistsError | None) -> None:
        self._url = url
        self._refusal = refusal
        self._run = os.urandom(8).hex().encode()
        self._stored = note
        self._has_begun = False  # to change the output
        self._is_lost = False
        self.left = self._note = note_in(url)

    def acquire(self) -> None:
        if self.left and self._refusal:
            raise self._refusal
        if self.left:
            self._rewrite(self.left)
            return
        with remote_writes.upload(self._url, self._refusal) as stream:
            stream.write(f"{self._stored}\n".encode() + self._run)

    def write(self, note: str) -> None:
        if self._is_lost or not (self._has_begun or note):
            return
        if self._is_taken_over():
            self._is_lost = True
            problem = "another run wrote this output at the same time"
            if self._has_begun:
                self._rewrite(REPLACING)
                problem += ", so it may hold files of both, and counts as unfinished"
            raise FileExistsError(f"{remote.redacted(self._url)}: {problem}. Write it again, with one run at a time")
        self._has_begun = True
        self._note = note
        if note and note != self._stored:
            self._rewrite(note)

    def _is_taken_over(self) -> bool:
        try:
            return not _download(self._url).endswith(self._run)
        except FileNotFoundError:
            return True
        except PermissionError:  # the right to write does not bring that to read
            return False

    def _rewrite(self, note: str) -> None:
        with writing(self._url) as writer:  # so that it is never empty between two notes
            writer.write(f"{note}\n".encode() + self._run)
        self._stored = note

    def release(self) -> None:
        if self._note or self._is_lost or not (self._has_begun or self._is_ours()):
            return
        system, path = remote.locate(self._url)
        try:
            with remote.blaming(self._url):
                system.rm_file(path)
        except OSError as error:
            error.strerror = f"{error.strerror}. The output is whole, but is refused until this lock is deleted"
            raise

    def _is_ours(self) -> bool:
        return _content_of(self._url).endswith(self._run)
