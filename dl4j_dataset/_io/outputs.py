"""The files and folders of one output, which replace the old ones all together or not at all.

Everything is written under hidden names and checked first. Then, under the output's lock, all old files leave before
any new one arrives. A failure takes these steps back. A kill leaves the lock, which readers refuse.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Protocol, TypeAlias, TypeVar

from dl4j_dataset._io import atomic, locks, remote, remote_writes
from dl4j_dataset._io.places import CreateFile, NewFile, Place, exists, is_pipe, new_file, writer_of, writing
from dl4j_dataset._io.writer import Writer

NewFolder: TypeAlias = atomic.NewFolder | remote_writes.NewFolder
SomeOutputs = TypeVar("SomeOutputs", bound="Outputs")

_MOST_OPEN_FILES = 16
_MOST_NAMED = 5  # kept files, in an error


class Change(Protocol):
    """What happens at one name, in steps. Those that undo are right wherever the step before was interrupted."""

    path: str
    spare: str  # where the new content waits, if it has a name
    aside: str  # and where the old content does

    def seal(self) -> None:
        """Finish writing."""

    def check(self) -> None:
        """Raise unless what has the name now may be replaced."""

    def withdraw(self) -> None:
        """Move the old content aside."""

    def publish(self) -> None:
        """Give the new content the name."""

    def unpublish(self) -> None:
        """Undo `publish`."""

    def put_back(self) -> None:
        """Undo `withdraw`."""

    def delete_old(self) -> None:
        """After a success."""

    def discard(self) -> None:
        """Delete the new content, after a failure."""


class Outputs:
    """One output in the making. Nothing has its name before `finish`, and leaving the block without it keeps nothing.

    The first file or folder is the main one: it has the lock, and is there only while the other data is. Companions,
    such as a recipe, describe the data, so they are the first to leave and the last to arrive.
    """

    def __init__(self, overwrite: bool, keyword: str = "force") -> None:
        self._overwrite = overwrite
        self._keyword = keyword
        self._data: list[Change] = []
        self._companions: list[Change] = []
        self._retired_companions: list[Change] = []
        self._open_files: list[NewFile] = []
        self._late_writes: list[Callable[[], None]] = []
        self._guards: list[Callable[[], None]] = []
        self._pipes = ExitStack()
        self._locking = ExitStack()
        self._lock: locks.Lock | None = None
        self._keeps_new = False

    def __enter__(self: SomeOutputs) -> SomeOutputs:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with self._locking, self._pipes:
            if not self._keeps_new:
                for change in (*self._data, *self._companions):
                    change.discard()
        written = [change.path for change in self._data if change.spare]
        if isinstance(error, OSError) and written:
            with atomic.blaming(written[-1]):
                raise error

    def file(self, path: str, *, is_alone: bool = False) -> Writer:
        """`is_alone` says that no other file is likely to follow, which saves a copy on an object store."""
        if is_pipe(path):
            return self._pipes.enter_context(writing(path))
        file = new_file(path, self._overwrite, self._keyword, is_alone=is_alone)
        self._data.append(file)
        self._open_files.append(file)
        return writer_of(file)

    def folder(self, path: str, is_ours: Callable[[str], object]) -> NewFolder:
        """`is_ours` tells by its relative path whether a file in the old folder may be deleted."""
        kind = remote_writes.NewFolder if remote.is_url(path) else atomic.NewFolder
        folder = kind(path, is_ours, self._overwrite, self._keyword)
        self._data.append(folder)
        folder.open()
        return folder

    def companion(self, path: str, content: bytes, *, guard: Callable[[], None] | None = None) -> None:
        """A `guard` raises if the file that has the name at the end must stay. Without one, `overwrite` decides."""
        if is_pipe(path):
            self.file(path).write(content)
            return
        file = new_file(path, self._overwrite or guard is not None, self._keyword, is_alone=False)
        self._companions.append(file)
        with atomic.blaming(path):
            writer_of(file).write(content)
        file.seal()
        if guard:
            self._guards.append(guard)

    def retire(self, path: str, *, is_companion: bool = False) -> None:
        """Remove a file of an earlier run, which would be taken for a part of this one."""
        old = remote_writes.OldFile(path) if remote.is_url(path) else atomic.OldFile(path)
        (self._retired_companions if is_companion else self._data).append(old)

    def after_data(self, write: Callable[[], None]) -> None:
        """Call `write` once the data is whole, and can be read at `spare_of`."""
        self._late_writes.append(write)

    def spare_of(self, path: str) -> str | None:
        """Where the new content of a file or folder waits for its name."""
        return next((change.spare for change in reversed(self._data) if change.path == path and change.spare), None)

    def limit_open_files(self) -> None:
        """To be called when all files so far are written. A few stay open, and so nameless in case of a kill."""
        if len(self._open_files) >= _MOST_OPEN_FILES:
            for file in self._open_files:
                file.seal()
            self._open_files.clear()

    def lock(self) -> locks.Lock:
        """Keep other runs from finishing this output from now on."""
        if self._lock is None:
            main = self._main
            state = "is being written by another run, or was when that run was killed"
            refusal = None if self._overwrite else atomic.taken(main.path, state, self._keyword)
            self._lock = self._locking.enter_context(locks.holding(self._lock_path, locks.REPLACING, refusal))
        return self._lock

    def finish(self) -> None:
        """Give everything its name."""
        self._pipes.close()
        if self._late_writes:
            for change in self._data:
                change.seal()
        for write in self._late_writes:
            write()
        changes = [*reversed(self._data), *self._companions, *reversed(self._retired_companions)]
        if not changes:
            return
        main = self._main
        is_alone = len(changes) == 1 and not locks.note_in(self._lock_path)
        if is_alone and isinstance(main, NewFile):
            self._publish_alone(main)
            return
        for change in changes:
            change.seal()
        is_one_step = is_alone and isinstance(main, atomic.NewFolder)
        lock = locks.NoLock() if is_one_step else self.lock()
        self._replace(changes, lock)
        try:
            lock.write("")
            self._locking.close()
            _delete_old(changes)
        except KeyboardInterrupt:  # it is too late to stop, and the old data would stay hidden for good
            _delete_old(changes)
            raise

    @property
    def _main(self) -> Change:
        return (self._data or self._companions)[0]

    @property
    def _lock_path(self) -> str:
        return locks.path_of(self._main.path, isinstance(self._main, NewFolder))

    def _publish_alone(self, file: NewFile) -> None:
        try:
            file.publish_alone()
        except OSError as error:
            self._keeps_new = bool(atomic.kept_by(error))
            raise
        self._keeps_new = True

    def _replace(self, changes: list[Change], lock: locks.Lock) -> None:
        for change in changes:
            change.check()
        for guard in self._guards:
            guard()
        current = self._main
        try:
            lock.write(locks.REPLACING)
            self._keeps_new = True  # until it is certain again which content is where
            for current in reversed(changes):
                current.withdraw()
            for current in changes:
                current.publish()
        except BaseException as error:
            is_failure = isinstance(error, OSError) and error.errno is not None  # and no refusal of our own
            try:
                _take_back(changes)
            except OSError as further:
                raise self._stuck(error if isinstance(error, OSError) and is_failure else further) from error
            self._keeps_new = is_failure and bool(self._main.spare) and exists(self._main.spare)
            lock.write(lock.left)
            if isinstance(error, OSError) and self._keeps_new:
                raise self._kept(error, current) from error
            raise

    def _stuck(self, error: OSError) -> OSError:
        main = self._main
        kind = "folder" if isinstance(main, NewFolder) else "file"
        result = atomic.unpublished(error, main.path, main.spare or main.path)
        result.strerror = f"{result.strerror}. Not all could be put back as it was. The old {kind} is now {main.aside}"
        return result

    def _kept(self, error: OSError, failed: Change) -> OSError:
        """Hours of work are not thrown away because a name could not be given."""
        kept = [change for change in (*self._data, *self._companions) if change.spare]
        first = failed if failed.spare else kept[0]
        result = atomic.unpublished(error, failed.path, first.spare)
        others = [change for change in kept if change is not first]
        for other in others[:_MOST_NAMED]:
            likewise = f"Likewise, {remote.redacted(other.path)} is kept as {remote.redacted(other.spare)}"
            result.strerror = f"{result.strerror}. {likewise}"
        if others[_MOST_NAMED:]:
            result.strerror = f"{result.strerror}, and so on"
        return result


def _delete_old(changes: list[Change]) -> None:
    for change in changes:
        change.delete_old()


def _take_back(changes: list[Change]) -> None:
    for change in reversed(changes):
        change.unpublish()
    for change in changes:
        change.put_back()


@contextmanager
def writing_folder(
    folder: Place, is_ours: Callable[[str], object], overwrite: bool, *, keyword: str = "force"
) -> Iterator[CreateFile]:
    """A function that creates files, by relative path, in a folder that appears whole or not at all."""
    with Outputs(overwrite, keyword) as outputs:
        yield outputs.folder(remote.address_of(folder), is_ours).create
        outputs.finish()
